//! Zeroes registers before a function leaves, so that they hold neither secrets nor values for a chain of returns.

use mir_core::{Error, Function, FunctionFlags, Inst, OpcodeFlags, Operand, PReg, UnitSet};

use super::Finishing;
use crate::{Abi, Inserter};

/// What to zero before one return or tail call. A target passes over the registers that it reserves for good.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Zeroing {
    /// The return or tail call.
    pub exit: Inst,
    /// The units that are asked for and that the function need not preserve.
    pub wanted: UnitSet,
    /// The units that `exit` reads, which must stay as they are.
    pub live: UnitSet,
    /// Whether only integer registers are asked for.
    pub only_integers: bool,
    /// Whether every register is asked for, also those that the target's register file does not know.
    pub is_total: bool,
}

impl Zeroing {
    /// The registers that are wanted and not live.
    pub fn registers(&self, function: &Function) -> Vec<PReg> {
        let file = function.isa().registers();
        (self.wanted & !self.live).iter().map(|unit| file.register_of_unit(unit)).collect()
    }
}

/// Runs once prologue and epilogues are in place, as they use registers too.
pub(super) fn zero_at_exits(function: &mut Function, abi: &Abi, hooks: &dyn Finishing) -> Result<(), Error> {
    let (flags, file) = (function.attributes.flags, function.isa().registers());
    let zeroes_all = flags.contains(FunctionFlags::ZERO_ALL_REGISTERS);
    let only_integers = flags.contains(FunctionFlags::ZERO_ONLY_INTEGERS);
    let only_arguments = flags.contains(FunctionFlags::ZERO_ONLY_ARGUMENTS);
    let mut wanted = if zeroes_all {
        file.registers().keys().fold(UnitSet::EMPTY, |all, register| all | file.unit_set(register))
    } else {
        used_units(function)
    };
    if only_arguments {
        wanted &= argument_units(function, abi);
    }
    wanted &= !function.callee_saved();

    let is_exit = |&inst: &Inst| function.info(inst).flags.contains(OpcodeFlags::RETURN);
    let exits: Vec<Inst> = function.all_insts().filter(is_exit).collect();
    let is_total = zeroes_all && !only_integers && !only_arguments;
    for exit in exits {
        let (live, _) = function.read_and_written_units(exit);
        let zeroing = Zeroing { exit, wanted, live, only_integers, is_total };
        hooks.zero_registers(&mut Inserter::before(function, exit), &zeroing)?;
    }
    Ok(())
}

/// The units that an operand names. What only a callee writes is not among them.
fn used_units(function: &Function) -> UnitSet {
    let file = function.isa().registers();
    let named = function.all_insts().flat_map(|inst| function.operands(inst)).filter_map(Operand::preg);
    named.fold(UnitSet::EMPTY, |used, register| used | file.unit_set(register))
}

fn argument_units(function: &Function, abi: &Abi) -> UnitSet {
    let (file, banks) = (function.isa().registers(), &abi.arguments);
    let special = [abi.result_address, abi.static_chain, abi.variadic_float_count];
    let ordinary = [banks.integers, banks.floats, banks.vectors].into_iter().flatten().copied();
    let all = ordinary.chain(special.into_iter().flatten());
    all.fold(UnitSet::EMPTY, |units, register| units | file.unit_set(register))
}
