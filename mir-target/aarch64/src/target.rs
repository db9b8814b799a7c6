//! AArch64 as a [`Target`].

use std::sync::Arc;

use mir_core::{Commute, Error};
use mir_pipeliner::Model;
use mir_regalloc::{CoalescerHooks, SpillHooks, TwoAddressHooks};

use super::conventions::conventions;
use super::encode::Aarch64Encoder;
use super::features::CATALOGUE;
use super::merge_accesses::MergeAccesses;
use super::neon::structures::strided_intrinsic;
use super::semantics::Aarch64Semantics;
use super::shorten::ShortenVectors;
use super::table::isa;
use super::tune_loops::TuneLoops;
use mir_target_api::target_names::is_linux_triple;
use mir_target_api::{Architecture, Conventions, RowTable, Stage, StridedAccesses, Target};

/// The entry for a list of targets.
pub const ARCHITECTURE: Architecture =
    Architecture::new("aarch64", |triple| is_linux_triple(triple, &["aarch64", "arm64"]), configure)
        .with_catalogue(CATALOGUE);

/// The hooks of one processor.
pub(super) struct Aarch64 {
    /// Whether it has the atomic instructions of Armv8.1.
    pub(super) has_lse: bool,
    /// Whether an aligned `ldp` or `stp` is one atomic access, as from Armv8.4.
    pub(super) has_lse2: bool,
    /// Whether it has `sdot` and `udot`.
    pub(super) has_dot_products: bool,
    pub(super) allows_misaligned: bool,
    pub(super) conventions: Conventions,
    pub(super) rows: RowTable,
}

impl Commute for Aarch64 {}
impl TwoAddressHooks for Aarch64 {}
impl CoalescerHooks for Aarch64 {}
impl SpillHooks for Aarch64 {}

/// The features that the calling convention needs.
const NEEDED: &[&str] = &["fp-armv8", "neon"];
/// The beginnings of the features that change the calling convention or harden the code.
const REFUSED: &[&str] = &["reserve-x", "harden-sls", "call-saved-x", "tpidr", "execute-only", "fix-cortex"];

/// The cores that issue in order or are as small, and the name that may stand for any of them.
#[rustfmt::skip]
const PREFER_SELECTS: &[&str] = &[
    "generic", "cortex-a34", "cortex-a35", "cortex-a53", "cortex-a55", "cortex-a65", "cortex-a65ae", "cortex-a320",
    "cortex-a510", "cortex-a520", "cortex-a520ae", "cortex-r82", "cortex-r82ae", "c1-nano", "neoverse-e1",
];

/// The cores that have a bundled model of the same name.
const MODELLED: &[&str] = &["cortex-a53", "cortex-a55", "cortex-a510", "cortex-a520"];

fn configure(cpu: &str, switches: &str) -> Result<Target, Error> {
    let processor = CATALOGUE.resolve(cpu, switches)?;
    processor.require(ARCHITECTURE.name, NEEDED, REFUSED)?;
    let hooks = Arc::new(Aarch64 {
        has_lse: processor.has("lse"),
        has_lse2: processor.has("lse2"),
        has_dot_products: processor.has("dotprod"),
        allows_misaligned: !processor.has("strict-align"),
        conventions: conventions(),
        rows: crate::direct::rows(),
    });
    let mut target = Target::new(isa().clone(), hooks.clone());
    target.add_pass(Stage::Generic, || StridedAccesses::new(strided_intrinsic));
    target.model = MODELLED.contains(&processor.name()).then(|| Model::bundled(processor.name())).flatten();
    let in_order = target.model.clone().filter(|model| model.is_in_order());
    let is_in_order = in_order.is_some();
    target.add_pass(Stage::Selected, move || TuneLoops { model: in_order.clone() });
    target.add_pass(Stage::Selected, ShortenVectors::default);
    target.add_pass(Stage::Framed, move || MergeAccesses { is_in_order });
    target.pipelining = Some(hooks);
    target.encoder = Some(Arc::new(Aarch64Encoder));
    target.semantics = Some(Arc::new(Aarch64Semantics));
    target.addressing = mir_target_api::Addressing::IndexTimesSize;
    target.branch_policy.skips_divisions =
        processor.has("predictable-select-expensive") || !PREFER_SELECTS.contains(&processor.name());
    target.warnings = processor.into_warnings();
    Ok(target)
}
