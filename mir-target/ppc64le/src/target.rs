//! PowerPC as a [`Target`].

use std::sync::Arc;

use mir_core::{Commute, Error};
use mir_pipeliner::Model;
use mir_regalloc::{CoalescerHooks, SpillHooks, TwoAddressHooks};

use super::conventions::conventions;
use super::direct::rows_for;
use super::encode::PowerEncoder;
use super::features::CATALOGUE;
use super::passes::{CountLoops, UpdateForms};
use super::semantics::PowerSemantics;
use super::table::isa;
use mir_target_api::target_names::is_linux_triple;
use mir_target_api::{Addressing, Architecture, Conventions, RowTable, Stage, Target};

/// The entry for a list of targets.
pub const ARCHITECTURE: Architecture =
    Architecture::new("ppc64le", |triple| is_linux_triple(triple, &["powerpc64le", "ppc64le"]), configure)
        .with_catalogue(CATALOGUE);

/// The hooks of one processor.
pub(super) struct Power {
    /// Whether it has the instructions of version 3.0, which POWER9 brought.
    pub(super) is_power9: bool,
    /// Whether bits can move between integer and float registers without passing through memory.
    pub(super) has_direct_move: bool,
    /// Whether it can reserve a byte or a halfword.
    pub(super) has_partword_atomics: bool,
    /// Whether it can access 16 bytes atomically.
    pub(super) has_quadword_atomics: bool,
    pub(super) conventions: Conventions,
    /// The operations that are one instruction.
    pub(super) rows: RowTable,
}

impl Commute for Power {}
impl TwoAddressHooks for Power {}
impl CoalescerHooks for Power {}
impl SpillHooks for Power {}

/// The features that the calling convention needs.
const NEEDED: &[&str] = &["hard-float", "altivec", "vsx", "power8-vector"];
/// The beginnings of the features that change the calling convention or harden the code.
const REFUSED: &[&str] = &["rop-protect", "longcall", "spe"];

fn configure(cpu: &str, switches: &str) -> Result<Target, Error> {
    let processor = CATALOGUE.resolve(cpu, switches)?;
    processor.require(ARCHITECTURE.name, NEEDED, REFUSED)?;
    let is_power9 = processor.has("power9-vector");
    let has_direct_move = processor.has("direct-move");
    let hooks = Arc::new(Power {
        is_power9,
        has_direct_move,
        has_partword_atomics: processor.has("partword-atomics"),
        has_quadword_atomics: processor.has("quadword-atomics"),
        conventions: conventions(),
        rows: rows_for(is_power9, has_direct_move),
    });
    let mut target = Target::new(isa().clone(), hooks.clone());
    target.add_pass(Stage::Framed, || CountLoops);
    target.add_pass(Stage::Framed, || UpdateForms);
    target.pipelining = Some(hooks);
    target.model = match processor.name() {
        "pwr8" | "power8" => Model::bundled("pwr8"),
        "pwr9" | "power9" => Model::bundled("pwr9"),
        _ => None,
    };
    target.encoder = Some(Arc::new(PowerEncoder));
    target.code_model = "medium";
    target.semantics = Some(Arc::new(PowerSemantics));
    target.addressing = Addressing::Index;
    target.loop_align_log2 = 4;
    target.branch_policy.skips_divisions = true;
    target.branch_policy.lacks_float_selects = true;
    target.warnings = processor.into_warnings();
    Ok(target)
}
