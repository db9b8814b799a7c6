//! PowerPC as a [`Target`].

use std::sync::Arc;

use mir_core::{Commute, Error, Type};
use mir_regalloc::{CoalescerHooks, SpillHooks, TwoAddressHooks};

use super::encode::PowerEncoder;
use super::registers::*;
use super::table::isa;
use mir_target_api::spelling::{feature_switches, is_linux_triple, unsupported_feature};
use mir_target_api::{Abi, Addressing, Architecture, ArgumentLayout, Target, VaField};

/// The entry for a list of targets.
pub const ARCHITECTURE: Architecture =
    Architecture::new("ppc64le", |triple| is_linux_triple(triple, &["powerpc64le", "ppc64le"]), configure);

/// The hooks of one processor.
pub(super) struct Power {
    /// Whether it has the instructions of version 3.0, which POWER9 brought.
    pub(super) is_power9: bool,
    /// Whether bits can move between integer and float registers without passing through memory.
    pub(super) has_direct_move: bool,
    /// Whether it can reserve a byte or a halfword.
    pub(super) has_partword_atomics: bool,
    pub(super) abi: Abi,
}

impl Commute for Power {}
impl TwoAddressHooks for Power {}
impl CoalescerHooks for Power {}
impl SpillHooks for Power {}

fn configure(cpu: &str, switches: &str) -> Result<Target, Error> {
    let generation =
        cpu.strip_prefix("pwr").or(cpu.strip_prefix("power")).and_then(|number| number.parse::<u32>().ok());
    let is_power9 = match (cpu, generation) {
        ("" | "generic" | "ppc64le", _) | (_, Some(8)) => false,
        ("future", _) | (_, Some(9..)) => true,
        _ => return Err(Error::input(format!("the processor `{cpu}` is not supported on ppc64le: use pwr8 or later"))),
    };
    let mut hooks = Power { is_power9, has_direct_move: true, has_partword_atomics: true, abi: elf_version_2() };
    for (name, is_on) in feature_switches(switches) {
        match (name, is_on) {
            ("direct-move", _) => hooks.has_direct_move = is_on,
            ("partword-atomics", _) => hooks.has_partword_atomics = is_on,
            ("isa-v30-instructions" | "power9-vector", false) => hooks.is_power9 = false,
            ("hard-float" | "altivec" | "vsx" | "power8-vector", false)
            | ("rop-protect" | "longcall" | "spe", true) => {
                return Err(unsupported_feature(name, is_on, ARCHITECTURE.name));
            }
            _ => {}
        }
    }
    let hooks = Arc::new(hooks);
    let mut target = Target::new(isa().clone(), hooks.clone());
    target.pipelining = Some(hooks);
    target.model = mir_pipeliner::Model::bundled("pwr9").filter(|_| matches!(cpu, "pwr9" | "power9"));
    target.encoder = Some(Arc::new(PowerEncoder));
    (target.addressing, target.loop_align_log2) = (Addressing::Index, 4);
    Ok(target)
}

fn elf_version_2() -> Abi {
    let mut abi = Abi::new(Type::I64, SP, FP, C_CLOBBERS);
    let (integers, floats, vectors) = const { (&run_from::<8>(r(3)), &run_from::<13>(f(1)), &run_from::<12>(v(2))) };
    abi.layout = ArgumentLayout::Shadowed;
    abi.arguments.integers = integers;
    abi.arguments.floats = floats;
    abi.arguments.vectors = vectors;
    abi.results.integers = &integers[..4];
    abi.results.floats = &floats[..8];
    abi.results.vectors = &vectors[..8];
    abi.linkage_bytes = 32;
    (abi.extended_type, abi.trusts_result_extension) = (Type::I64, true);
    abi.static_chain = Some(r(11));
    abi.va_list = &[(0, VaField::NextOnStack)];
    abi.exception_registers = Some([r(3), r(4)]);
    abi
}
