//! Instructions as expressions: which ones only compute, which are equal, and replacing one by another.

use std::hash::{Hash, Hasher};

use mir_core::{Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Reg, RegFlags, RegOperand, Replacements, UnitSet};
use rustc_hash::FxHasher;

/// The operand without what does not bear on the value: which virtual register is defined, and deadness.
#[inline]
fn essence(operand: &Operand) -> Operand {
    match *operand {
        Operand::Reg(def) if def.is_def() => match def.reg {
            Reg::Virtual(_) => Operand::None,
            Reg::Physical(reg) => RegOperand::new(reg, def.flags - RegFlags::DEAD).into(),
        },
        other => other,
    }
}

/// A hash on which [`are_equal`] instructions agree.
#[inline]
pub(crate) fn hash(function: &Function, inst: Inst) -> u64 {
    const VIRTUAL_WORDS: u64 = 0x9e37_79b9_7f4a_7c15;
    const PHYSICAL_WORDS: u64 = 0xc2b2_ae3d_27d4_eb4f;
    let mut hasher = FxHasher::default();
    function.opcode(inst).hash(&mut hasher);
    for operand in function.operands(inst) {
        // The common operands are one word each. Registers lie in ranges where numbers seldom do.
        match *operand {
            Operand::Reg(operand) => match operand.reg {
                Reg::Virtual(_) if operand.is_def() => {}
                Reg::Virtual(vreg) => hasher.write_u64(VIRTUAL_WORDS + vreg.index() as u64),
                Reg::Physical(preg) => hasher.write_u64(PHYSICAL_WORDS + preg.index() as u64),
            },
            Operand::Imm(number) => hasher.write_i64(number),
            Operand::None => hasher.write_u64(PHYSICAL_WORDS - 1),
            _ => operand.hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// Whether two instructions do the same to the same inputs.
pub(crate) fn are_equal(function: &Function, a: Inst, b: Inst) -> bool {
    function.opcode(a) == function.opcode(b)
        && function.operands(a).iter().map(essence).eq(function.operands(b).iter().map(essence))
}

/// Whether nothing reads the physical registers that `inst` writes, and none of them is allocatable.
pub(crate) fn physical_results_are_dead(function: &Function, inst: Inst) -> bool {
    let registers = function.isa().registers();
    function.reg_operands(inst).all(|(_, operand)| match operand.reg {
        Reg::Physical(reg) if operand.is_def() => {
            !registers.unit_set(reg).intersects(registers.allocatable())
                && (operand.flags.contains(RegFlags::DEAD)
                    || function.next_inst(inst).is_some_and(|next| !function.may_be_live_before(next, reg)))
        }
        _ => true,
    })
}

/// Tells the pure instructions of one function: those whose results depend only on their virtual inputs.
#[derive(Default)]
pub(crate) struct Purity {
    /// The function's reserved units; found when first needed.
    reserved_units: Option<UnitSet>,
    /// The reserved units that only calls write, which restore them; found when first needed.
    fixed_units: Option<UnitSet>,
}

impl Purity {
    /// Whether `inst` is pure. It may read a reserved register, such as the thread pointer, that nothing changes.
    #[inline(always)]
    pub(crate) fn holds(&mut self, function: &Function, inst: Inst) -> bool {
        if function.has_effects(inst)
            || function.reads_changeable_memory(inst)
            || function.effects(inst).contains(OpcodeFlags::NOT_DUPLICABLE)
            || matches!(function.opcode(inst), Opcode::PHI | Opcode::IMPLICIT_DEF)
        {
            return false;
        }
        function.operands(inst).iter().all(|operand| match *operand {
            Operand::Reg(used @ RegOperand { reg: Reg::Physical(reg), .. }) if used.is_use() => {
                self.is_fixed(function, reg)
            }
            Operand::Clobbers(_) => false,
            _ => true,
        })
    }

    fn is_fixed(&mut self, function: &Function, reg: PReg) -> bool {
        let units = function.isa().registers().unit_set(reg);
        units.intersects(*self.reserved_units.get_or_insert_with(|| function.reserved_units()))
            && (units & !*self.fixed_units.get_or_insert_with(|| fixed_units(function))).is_empty()
    }
}

fn fixed_units(function: &Function) -> UnitSet {
    let mut fixed = function.reserved_units();
    for inst in function.all_insts().filter(|&inst| !function.effects(inst).contains(OpcodeFlags::CALL)) {
        fixed &= !function.written_units(inst);
    }
    fixed
}

/// Whether `inst` makes a value from nothing, so that the allocator can rematerialise it instead of spilling it.
#[inline]
pub(crate) fn is_constant(function: &Function, inst: Inst) -> bool {
    function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE) && function.inputs(inst).next().is_none()
}

/// Removes `duplicate` in favour of the equal `kept`. Returns false if their results differ in class or type.
pub(crate) fn merge(function: &mut Function, replacements: &mut Replacements, duplicate: Inst, kept: Inst) -> bool {
    let pairs = || function.results(duplicate).zip(function.results(kept));
    let agree = |(old, new)| match (function.try_class(old), function.try_class(new)) {
        (Some(old), Some(new)) => old == new,
        _ => function.ty(old) == function.ty(new),
    };
    if !pairs().all(agree) {
        return false;
    }
    pairs().for_each(|(old, new)| replacements.add(old, new));
    // `kept` now serves both, so it may promise only what both did.
    function.set_flags(kept, function.flags(kept) & function.flags(duplicate));
    function.remove(duplicate);
    true
}
