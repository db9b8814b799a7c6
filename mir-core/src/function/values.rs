//! Virtual registers, and the constants of generic code.

use super::Function;
use crate::{Bytes, Inst, Label, Opcode, Operand, Reg, RegClass, Slot, Type, VReg};

/// A generic value that no instruction defines. It is available everywhere, and selection makes it where it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// A scalar's bits, extended by their sign; in a vector, every lane's. Floats are given by their bits too.
    Int(i64),
    /// The value's little-endian bytes, as a store would write them.
    Bytes(Bytes),
    /// An arbitrary value, which may differ at each use.
    Undef,
    /// The address of a label plus an offset.
    Address(Label, i32),
    /// The address of a frame slot plus an offset.
    Slot(Slot, i32),
}

/// What defines a virtual register. Outside SSA form, an instruction here is only one of those that do.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Unset,
    Inst(Inst),
    /// An index into the function's constants.
    Constant(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct VRegData {
    pub(super) ty: Type,
    pub(super) class: Option<RegClass>,
    pub(super) origin: Origin,
}

impl Function {
    /// A new generic value of type `ty`, for an instruction to define.
    #[inline]
    pub fn new_value(&mut self, ty: Type) -> VReg {
        self.types_seen = self.types_seen.overlaid(ty);
        self.vregs.push(VRegData { ty, class: None, origin: Origin::Unset })
    }

    /// A new virtual register of `class`.
    #[inline]
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.vregs.push(VRegData { ty: Type::NONE, class: Some(class), origin: Origin::Unset })
    }

    /// A new virtual register with the type and class of `like`.
    #[inline]
    pub fn new_vreg_like(&mut self, like: VReg) -> VReg {
        self.vregs.push(VRegData { origin: Origin::Unset, ..self.vregs[like] })
    }

    /// A new constant value. Equal constants need not be one value.
    #[inline]
    pub fn new_constant(&mut self, ty: Type, constant: Constant) -> VReg {
        let value = self.new_value(ty);
        self.set_constant(value, constant);
        value
    }

    /// A new constant value with the low bits of `bits`.
    #[inline]
    pub fn new_int(&mut self, ty: Type, bits: i64) -> VReg {
        self.new_constant(ty, Constant::Int(bits))
    }

    /// Turns `value` into a constant. The caller removes the instruction that defined it, if one did.
    #[inline]
    pub fn set_constant(&mut self, value: VReg, constant: Constant) {
        self.code_revision += 1;
        let data = &mut self.vregs[value];
        data.origin = Origin::Constant(self.constants.len() as u32);
        self.constants.push(match constant {
            Constant::Int(bits) => Constant::Int(data.ty.sign_extend(bits)),
            other => other,
        });
    }

    /// One more than the greatest index of a virtual register.
    #[inline]
    pub fn vreg_count(&self) -> usize {
        self.vregs.len()
    }

    /// The type of `value`; [`Type::NONE`] if it has only a class.
    #[inline]
    pub fn ty(&self, value: VReg) -> Type {
        self.vregs[value].ty
    }

    /// Changes the type of `value`.
    #[inline]
    pub(crate) fn set_type(&mut self, value: VReg, ty: Type) {
        self.types_seen = self.types_seen.overlaid(ty);
        self.vregs[value].ty = ty;
    }

    /// Whether a value may be a vector. It takes no time, and may say yes for one that is gone.
    #[inline]
    pub fn may_have_vectors(&self) -> bool {
        self.types_seen.is_vector()
    }

    /// The class of `vreg`, which must have one.
    #[inline]
    pub fn class(&self, vreg: VReg) -> RegClass {
        self.vregs[vreg].class.expect("a selected register has a class")
    }

    /// The class of `vreg`, if it has one.
    #[inline]
    pub fn try_class(&self, vreg: VReg) -> Option<RegClass> {
        self.vregs[vreg].class
    }

    /// Changes the class of `vreg`.
    #[inline]
    pub fn set_class(&mut self, vreg: VReg, class: RegClass) {
        self.code_revision += 1;
        self.vregs[vreg].class = Some(class);
    }

    /// Narrows the class of `vreg` to a subclass of `class`. Returns false, and changes nothing, if there is none.
    #[inline]
    pub fn constrain(&mut self, vreg: VReg, class: RegClass) -> bool {
        if self.try_class(vreg) == Some(class) {
            return true;
        }
        let common = self.try_class(vreg).map_or(Some(class), |own| self.isa.registers().common_class(own, class));
        let Some(common) = common else { return false };
        self.set_class(vreg, common);
        true
    }

    /// In SSA form, the instruction that defines `vreg`: the last one that was given it as a definition.
    #[inline]
    pub fn definition(&self, vreg: VReg) -> Option<Inst> {
        if let Origin::Inst(inst) = self.vregs[vreg].origin { Some(inst) } else { None }
    }

    /// In SSA form, the instruction that defines `vreg`, if it has `opcode`.
    #[inline]
    pub fn defined_by(&self, vreg: VReg, opcode: Opcode) -> Option<Inst> {
        self.definition(vreg).filter(|&inst| self.opcode(inst) == opcode)
    }

    /// The constant that `value` is, if it is one.
    #[inline]
    pub fn constant(&self, value: VReg) -> Option<Constant> {
        let Origin::Constant(index) = self.vregs[value].origin else { return None };
        self.constants.get(index as usize).copied()
    }

    /// Whether `value` is a constant.
    #[inline]
    pub fn is_constant(&self, value: VReg) -> bool {
        matches!(self.vregs[value].origin, Origin::Constant(_))
    }

    /// The bits of `value`, extended by their sign, if it is a [`Constant::Int`].
    #[inline]
    pub fn int(&self, value: VReg) -> Option<i64> {
        if let Some(Constant::Int(bits)) = self.constant(value) { Some(bits) } else { None }
    }

    /// Replaces each use of a virtual register by what `replacement` returns for it, in one sweep.
    pub fn replace_uses(&mut self, mut replacement: impl FnMut(VReg) -> VReg) {
        self.code_revision += 1;
        for &block in &self.layout {
            let mut cursor = self.cursor(block);
            while let Some(inst) = cursor.next(self) {
                for operand in self.insts[inst].operands_mut(&mut self.operands) {
                    if let Operand::Reg(used) = operand
                        && let Reg::Virtual(vreg) = used.reg
                        && used.is_use()
                    {
                        used.reg = replacement(vreg).into();
                    }
                }
            }
        }
    }
}
