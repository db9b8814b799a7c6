//! x86-64 as a [`Target`].

use std::sync::Arc;

use mir_core::{Error, Type};

use super::encode::X86Encoder;
use super::features::{CATALOGUE, Features};
use super::registers::*;
use super::table::isa;
use mir_target_api::spelling::is_linux_triple;
use mir_target_api::{Abi, Architecture, Target, VaField};

/// The entry for a list of targets.
pub const ARCHITECTURE: Architecture =
    Architecture::new("x86_64", |triple| is_linux_triple(triple, &["x86_64", "amd64"]), configure)
        .with_catalogue(CATALOGUE);

/// The hooks of one processor.
pub(super) struct X86 {
    pub(super) features: Features,
    pub(super) abi: Abi,
}

impl X86 {
    pub(super) fn has(&self, features: Features) -> bool {
        self.features.contains(features)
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
    let (features, mut abi) = (Features::of(&processor), system_v());
    if features.contains(Features::AVX) {
        (abi.arguments.upper_halves, abi.results.upper_halves) = (&UPPER_HALVES, &UPPER_HALVES);
    }
    let hooks = Arc::new(X86 { features, abi });
    let mut target = Target::new(isa().clone(), hooks.clone());
    target.pipelining = Some(hooks);
    target.encoder = Some(Arc::new(X86Encoder));
    target.loop_align_log2 = 4;
    target.addressing = mir_target_api::Addressing::ScaledIndexAndOffset;
    target.warnings = processor.into_warnings();
    // There are only 16 general registers, and most addresses need no pointer of their own.
    target.pointer_budget.without_calls = 4;
    Ok(target)
}

fn system_v() -> Abi {
    let mut abi = Abi::new(Type::I64, RSP, RBP, C_CLOBBERS);
    abi.arguments.integers = &[RDI, RSI, RDX, RCX, R8, R9];
    abi.arguments.floats = &XMM[..8];
    // LLVM returns more than the ABI's two of each kind in registers, and Rust relies on it.
    abi.results.integers = &[RAX, RDX, RCX];
    abi.results.floats = &XMM[..4];
    abi.results.extended_floats = &[FPSTACK, FPSTACK];
    abi.returns_result_address = true;
    abi.can_realign_stack = true;
    abi.static_chain = Some(R10);
    abi.variadic_float_count = Some(RAX);
    abi.va_list = &[
        (0, VaField::IntegerOffset(0)),
        (4, VaField::FloatOffset(48)),
        (8, VaField::NextOnStack),
        (16, VaField::SaveArea(0)),
    ];
    abi.exception_registers = Some([RAX, RDX]);
    abi
}
