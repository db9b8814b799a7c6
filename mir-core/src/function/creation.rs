//! Making instructions.
//!
//! Every pass pays for this. Operands are copied into the pool at once and completed where they lie, and a header is
//! written once, with its links.

use super::Function;
use super::instructions::{InstData, Links};
use super::values::{Origin, VRegData};
use crate::{
    Inst, InstFlags, Location, Opcode, OpcodeFlags, Operand, Position, Reg, RegClass, RegFlags, RegOperand,
    RegisterFile, Shape, VReg,
};

/// A virtual register that is an operand of an instruction.
pub(super) struct Mention<'a> {
    pub(super) vreg: VReg,
    pub(super) data: &'a mut VRegData,
    pub(super) is_def: bool,
    /// The class that the row asks of it.
    pub(super) class: Option<RegClass>,
}

impl Function {
    /// Inserts a new instruction at `position`, completed from its row: the row's definitions, early clobbers and
    /// ties are marked, and its implicit registers appended. A shared opcode's definitions are marked by the caller.
    pub fn insert(&mut self, position: Position, opcode: Opcode, operands: &[Operand], location: Location) -> Inst {
        let inst = Inst::new(self.insts.len());
        let first = self.operands.len();
        let effects = self.push_completed(inst, opcode, operands, |_, _| {});
        let links = self.link_neighbours(inst, position);
        self.push_header(opcode, effects, first, links, location);
        inst
    }

    /// Inserts a `COPY` at `position`.
    #[inline]
    pub fn insert_copy(&mut self, position: Position, to: Reg, from: Reg, location: Location) -> Inst {
        self.insert_exact(position, Opcode::COPY, &[Operand::def(to), from.into()], location)
    }

    /// Inserts a new instruction with exactly these operands.
    #[inline(always)]
    pub(super) fn insert_exact(
        &mut self,
        position: Position,
        opcode: Opcode,
        operands: &[Operand],
        location: Location,
    ) -> Inst {
        let inst = Inst::new(self.insts.len());
        let first = self.operands.len();
        self.push_exact(inst, operands);
        let links = self.link_neighbours(inst, position);
        self.push_header(opcode, self.isa.flags(opcode), first, links, location);
        inst
    }

    /// A new instruction with exactly these operands, in no block.
    #[inline]
    pub fn create(&mut self, opcode: Opcode, operands: &[Operand], location: Location) -> Inst {
        let inst = Inst::new(self.insts.len());
        let first = self.operands.len();
        self.push_exact(inst, operands);
        self.push_header(opcode, self.isa.flags(opcode), first, Links::default(), location);
        inst
    }

    /// A copy of `inst` in no block, with its ties, flags, memory operand and location. Its definitions still count
    /// as the original's until [`Self::set_reg`] renames them.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let data = self.insts[inst];
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_within(data.operand_range());
        self.insts.push(InstData { first_operand, block: None, previous: None, next: None, ..data })
    }

    /// Gives `inst` another opcode and other operands, completed as by [`Self::insert`]. It keeps its id, place,
    /// flags, memory operand and location.
    pub fn rewrite(&mut self, inst: Inst, opcode: Opcode, operands: &[Operand]) {
        let first = self.operands.len();
        self.push_completed(inst, opcode, operands, |_, _| {});
        let data = &mut self.insts[inst];
        data.first_operand = first as u32;
        data.operand_count = (self.operands.len() - first) as u32;
        self.set_opcode(inst, opcode);
    }

    /// Adds an instruction whose operands are those from `first` to the end of the pool.
    #[inline(always)]
    pub(super) fn push_header(
        &mut self,
        opcode: Opcode,
        effects: OpcodeFlags,
        first: usize,
        Links { block, previous, next }: Links,
        location: Location,
    ) {
        self.effects_seen |= effects;
        self.insts.push(InstData {
            opcode,
            flags: InstFlags::empty(),
            effects,
            first_operand: first as u32,
            operand_count: (self.operands.len() - first) as u32,
            block,
            previous,
            next,
            memory: 0,
            location,
        });
    }

    /// Appends `operands` to the pool as those of `inst`.
    #[inline(always)]
    fn push_exact(&mut self, inst: Inst, operands: &[Operand]) {
        self.operands.extend_from_slice(operands);
        for operand in operands {
            if let Some(vreg) = operand.defined_vreg() {
                self.vregs[vreg].origin = Origin::Inst(inst);
            }
        }
    }

    /// Appends `operands` to the pool as those of `inst`, completed from the row of `opcode`, and shows each virtual
    /// register to `visit`. Returns the row's flags.
    #[inline(always)]
    pub(super) fn push_completed(
        &mut self,
        inst: Inst,
        opcode: Opcode,
        operands: &[Operand],
        mut visit: impl FnMut(Mention<'_>, &RegisterFile),
    ) -> OpcodeFlags {
        let first = self.operands.len();
        self.operands.extend_from_slice(operands);
        let (row, registers) = (self.isa.info(opcode), self.isa.registers());
        for (index, operand) in self.operands[first..].iter_mut().enumerate() {
            let Operand::Reg(operand) = operand else { continue };
            let class = row.operands.get(index).and_then(|shape| take_role(operand, shape));
            if let Reg::Virtual(vreg) = operand.reg {
                let (data, is_def) = (&mut self.vregs[vreg], operand.is_def());
                if is_def {
                    data.origin = Origin::Inst(inst);
                }
                visit(Mention { vreg, data, is_def, class: class.filter(|_| operand.sub.is_whole()) }, registers);
            }
        }
        for &register in row.implicit_defs {
            self.operands.push(Operand::implicit_def(register));
        }
        for &register in row.implicit_uses {
            self.operands.push(Operand::implicit_use(register));
        }
        row.flags
    }
}

/// Marks `operand` as `shape` says, and returns the shape's class. The operand may come from another instruction, so
/// its old role and tie do not count.
#[inline(always)]
fn take_role(operand: &mut RegOperand, shape: &Shape) -> Option<RegClass> {
    operand.flags.remove(RegFlags::DEF | RegFlags::EARLY_CLOBBER);
    operand.set_tie(None);
    match *shape {
        Shape::Def(_) => operand.flags |= RegFlags::DEF,
        Shape::EarlyDef(_) => operand.flags |= RegFlags::DEF | RegFlags::EARLY_CLOBBER,
        Shape::Tied(_, def) => operand.set_tie(Some(def)),
        _ => {}
    }
    shape.class()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Isa, OpcodeInfo, Type};

    #[test]
    fn effects_follow_the_opcode_the_flags_and_the_instruction_set() {
        let mut function = Function::default();
        let block = function.add_block();
        let inst = function.append(block, Opcode::G_INTRINSIC, InstFlags::PURE, &[], Location::default());
        assert!(!function.has_effects(inst));
        function.set_flags(inst, InstFlags::UNWINDS);
        assert!(function.effects(inst).contains(OpcodeFlags::TERMINATOR | OpcodeFlags::SIDE_EFFECTS));
        function.rewrite(inst, Opcode::G_ADD, &[]);
        function.set_flags(inst, InstFlags::empty());
        assert_eq!(function.effects(inst), function.info(inst).flags);

        function.set_opcode(inst, Opcode::target(0));
        assert!(!function.may_have(OpcodeFlags::PSEUDO));
        let rows = [OpcodeInfo::new("WAIT", &[]).with(OpcodeFlags::PSEUDO)];
        function.set_isa(Arc::new(Isa::new("toy", RegisterFile::default(), &rows)));
        assert_eq!(function.effects(inst), OpcodeFlags::PSEUDO);
        assert!(function.may_have(OpcodeFlags::PSEUDO));
    }

    #[test]
    fn a_function_knows_whether_it_had_a_vector() {
        let mut function = Function::default();
        for ty in [Type::I1, Type::F80, Type::int(Type::MAX_BITS)] {
            function.new_value(ty);
        }
        assert!(!function.may_have_vectors());
        function.new_int(Type::I8.vector(1), 0);
        assert!(function.may_have_vectors());
        function.reset(function.symbol, Default::default());
        assert!(!function.may_have_vectors());
    }
}
