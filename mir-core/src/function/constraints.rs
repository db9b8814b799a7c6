//! Giving generic values the classes that selected instructions ask of them.

use super::Function;
use super::creation::Mention;
use super::values::Origin;
use crate::{Inst, Location, Opcode, Operand, Position, Reg, RegClass, RegisterFile, Type, VReg};

/// What a selector supplies to have the operands of an instruction constrained.
pub trait Classifier {
    /// The class for a value of type `ty` that has none yet.
    fn class_for(&self, ty: Type) -> RegClass;

    /// Told of each input that is no constant.
    fn note_input(&mut self, value: VReg);
}

impl Function {
    /// Gives each virtual register of `inst` a class that its row accepts. Returns false if it had to pass one over:
    /// a constant, or a register whose class has nothing in common with the row's.
    #[inline]
    pub fn constrain_operands(&mut self, inst: Inst, classifier: &mut impl Classifier) -> bool {
        self.code_revision += 1;
        let header = &self.insts[inst];
        let (shapes, registers) = (self.isa.info(header.opcode).operands, self.isa.registers());
        let mut is_done = true;
        for (index, operand) in header.operands(&self.operands).iter().enumerate() {
            if let Operand::Reg(operand) = operand
                && let Reg::Virtual(vreg) = operand.reg
            {
                let class = shapes.get(index).and_then(|shape| shape.class()).filter(|_| operand.sub.is_whole());
                let mention = Mention { vreg, data: &mut self.vregs[vreg], is_def: operand.is_def(), class };
                is_done &= constrain(mention, registers, classifier);
            }
        }
        is_done
    }

    /// [`Self::insert`] before `next` and [`Self::constrain_operands`], in one walk over the operands.
    #[inline]
    pub fn insert_constrained(
        &mut self,
        next: Inst,
        opcode: Opcode,
        operands: &[Operand],
        location: Location,
        classifier: &mut impl Classifier,
    ) -> (Inst, bool) {
        let inst = Inst::new(self.insts.len());
        let first = self.operands.len();
        let mut is_done = true;
        let effects = self.push_completed(inst, opcode, operands, |mention, registers| {
            if !constrain(mention, registers, classifier) {
                is_done = false;
            }
        });
        let links = self.link_neighbours(inst, Position::Before(next));
        self.push_header(opcode, effects, first, links, location);
        (inst, is_done)
    }
}

#[inline(always)]
fn constrain(mention: Mention<'_>, registers: &RegisterFile, classifier: &mut impl Classifier) -> bool {
    let Mention { vreg, data, is_def, class } = mention;
    if !is_def {
        if let Origin::Constant(_) = data.origin {
            return false;
        }
        classifier.note_input(vreg);
    }
    let own = *data.class.get_or_insert_with(|| classifier.class_for(data.ty));
    if let Some(wanted) = class.filter(|&wanted| wanted != own) {
        let Some(common) = registers.common_class(own, wanted) else { return false };
        data.class = Some(common);
    }
    true
}
