//! x86-64 as a [`Target`].

use std::sync::Arc;

use mir_core::{Error, Opcode};

use super::conventions::conventions;
use super::direct::rows_for;
use super::encoder::X86Encoder;
use super::features::{CATALOGUE, Features};
use super::peepholes::Peepholes;
use super::semantics::X86Semantics;
use super::short_loops::AlignShortLoops;
use super::table::isa;
use super::upper_halves::ClearUpperHalves;
use super::vex::vex;
use mir_target_api::target_names::is_linux_triple;
use mir_target_api::{Architecture, Conventions, RowTable, Stage, Target};

/// The entry for a list of targets.
pub const ARCHITECTURE: Architecture =
    Architecture::new("x86_64", |triple| is_linux_triple(triple, &["x86_64", "amd64"]), configure)
        .with_catalogue(CATALOGUE);

/// The hooks of one processor.
pub(super) struct X86 {
    pub(super) features: Features,
    /// The bits of the widest vector register, as the calling conventions see it.
    pub(super) vector_bits: u32,
    pub(super) conventions: Conventions,
    /// The operations that are one instruction.
    pub(super) rows: RowTable,
}

impl X86 {
    pub(super) fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// The VEX form of `opcode` if the processor has AVX, as mixing the two encodings is slow.
    pub(super) fn preferred(&self, opcode: Opcode) -> Opcode {
        if self.has(Features::AVX) { vex(opcode) } else { opcode }
    }
}

/// The features that the calling convention needs.
const NEEDED: &[&str] = &["sse", "sse2", "x87"];
/// The beginnings of the features that change the calling convention or harden the code.
const REFUSED: &[&str] =
    &["soft-float", "16bit-mode", "32bit-mode", "x32", "retpoline", "lvi-", "harden-sls", "seses", "reserve-r"];

fn configure(cpu: &str, switches: &str) -> Result<Target, Error> {
    let processor = CATALOGUE.resolve(cpu, switches)?;
    processor.require(ARCHITECTURE.name, NEEDED, REFUSED)?;
    let features = Features::of(&processor);
    let vector_bits = match features.contains(Features::AVX) {
        true if processor.has("avx512f") => 512,
        true => 256,
        false => 128,
    };
    let hooks =
        Arc::new(X86 { features, vector_bits, conventions: conventions(vector_bits), rows: rows_for(features) });
    let mut target = Target::new(isa().clone(), hooks.clone());
    let has_avx = features.contains(Features::AVX);
    target.add_pass(Stage::Allocated, move || Peepholes { has_avx });
    target.add_pass(Stage::Allocated, move || ClearUpperHalves::new(has_avx));
    target.add_pass(Stage::Framed, || AlignShortLoops);
    target.pipelining = Some(hooks);
    target.encoder = Some(Arc::new(X86Encoder));
    target.semantics = Some(Arc::new(X86Semantics));
    target.loop_align_log2 = 4;
    target.addressing = mir_target_api::Addressing::ScaledIndexAndOffset;
    target.warnings = processor.into_warnings();
    // There are only 16 general registers, and most addresses need no pointer of their own.
    target.pointer_budget.without_calls = 4;
    target.branch_policy.skips_divisions = true;
    target.branch_policy.skips_loads = true;
    target.branch_policy.follows_weights = true;
    Ok(target)
}
