//! Instructions as expressions: which ones only compute, which are equal, and replacing one by another.

use std::hash::{Hash, Hasher};

use mir_core::{
    DebugSource, Function, IdMap, Inst, Opcode, OpcodeFlags, Operand, Reg, RegFlags, RegOperand, UnitSet, VReg,
};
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
    let mut hasher = FxHasher::default();
    function.opcode(inst).hash(&mut hasher);
    for operand in function.operands(inst) {
        match operand {
            Operand::Reg(operand) => match operand.reg {
                Reg::Virtual(_) if operand.is_def() => {}
                reg => reg.hash(&mut hasher),
            },
            other => other.hash(&mut hasher),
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

/// Whether `inst` computes the same wherever it stands, given its virtual inputs.
#[derive(Default)]
pub(crate) struct Purity {
    /// The reserved units that only calls write, which restore them; found when first needed.
    fixed_units: Option<UnitSet>,
}

impl Purity {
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
                let units = function.isa().registers().unit_set(reg);
                units.intersects(function.reserved_units())
                    && (units & !*self.fixed_units.get_or_insert_with(|| fixed_units(function))).is_empty()
            }
            Operand::Clobbers(_) => false,
            _ => true,
        })
    }
}

fn fixed_units(function: &Function) -> UnitSet {
    let writers = function.all_insts().filter(|&inst| !function.effects(inst).contains(OpcodeFlags::CALL));
    writers.fold(function.reserved_units(), |fixed, inst| fixed & !function.read_and_written_units(inst).1)
}

/// Whether `inst` makes a value from nothing, so that the allocator can make it again instead of keeping it.
#[inline]
pub(crate) fn is_constant(function: &Function, inst: Inst) -> bool {
    function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE) && function.inputs(inst).next().is_none()
}

/// Values that other values stand in for.
#[derive(Default)]
pub(crate) struct Replacements {
    new_for_old: IdMap<VReg, Option<VReg>>,
}

impl Replacements {
    pub(crate) fn clear(&mut self) {
        self.new_for_old.clear();
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.new_for_old.is_empty()
    }

    pub(crate) fn add(&mut self, old: VReg, new: VReg) {
        self.new_for_old.grow(old.index() + 1, None);
        self.new_for_old[old] = Some(new);
    }

    #[inline]
    pub(crate) fn resolve(&self, mut value: VReg) -> VReg {
        while let Some(&Some(new)) = self.new_for_old.get(value) {
            value = new;
        }
        value
    }

    /// Removes `duplicate` in favour of the equal `kept`, unless their results' classes or types differ.
    pub(crate) fn merge(&mut self, function: &mut Function, duplicate: Inst, kept: Inst) -> bool {
        let pairs = || function.results(duplicate).zip(function.results(kept));
        let agree = |(old, new)| match (function.try_class(old), function.try_class(new)) {
            (Some(old), Some(new)) => old == new,
            _ => function.ty(old) == function.ty(new),
        };
        if !pairs().all(agree) {
            return false;
        }
        pairs().for_each(|(old, new)| self.add(old, new));
        function.set_flags(kept, function.flags(kept) & function.flags(duplicate));
        function.remove(duplicate);
        true
    }

    /// Renames the inputs of one instruction.
    #[inline]
    pub(crate) fn apply_to(&self, function: &mut Function, inst: Inst) {
        if self.is_empty() {
            return;
        }
        for operand in function.operands_mut(inst) {
            if let Operand::Reg(used) = operand
                && let Reg::Virtual(vreg) = used.reg
                && used.is_use()
            {
                used.reg = self.resolve(vreg).into();
            }
        }
    }

    /// Renames the inputs of all instructions, and the debug values.
    pub(crate) fn apply(&self, function: &mut Function) {
        if !self.is_empty() {
            function.replace_uses(|value| self.resolve(value));
            self.apply_to_debug_values(function);
        }
    }

    pub(crate) fn apply_to_debug_values(&self, function: &mut Function) {
        for index in 0..function.debug_values().len() {
            if let DebugSource::Def { inst, operand, sub } = function.debug_values()[index].source
                && !function.is_placed(inst)
                && let Some(old) = function.operands(inst).get(operand as usize).and_then(Operand::vreg)
                && let new = self.resolve(old)
                && let Some(inst) = function.definition(new)
                && let Some(operand) = function.operands(inst).iter().position(|def| def.vreg() == Some(new))
            {
                function.debug_values_mut()[index].source = DebugSource::Def { inst, operand: operand as u32, sub };
            }
        }
    }
}
