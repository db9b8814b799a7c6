//! Makes each `G_FREEZE` one value at all its uses.
//!
//! Two things could give it several. A fold could look through it and trust facts that do not hold of poison, so it
//! stays until selection makes it a copy. And the allocator keeps no undefined value in a register, so zero takes the
//! place of every undefined constant that can flow into it.

use mir_core::{Constant, Function, IdMap, Inst, InstFlags, Opcode as O, OpcodeFlags, Operand, VReg};

use super::parts::Form;
use super::{Emitter, Operation, Values};

impl Emitter<'_> {
    pub(super) fn freeze(&self, value: VReg) -> VReg {
        let ty = self.ty(value);
        match (self.constant_of(value), self.form(value)) {
            (Some(Constant::Undef), _) => self.int(ty, 0),
            (Some(_), _) => value,
            (None, Form::Held) => self.freeze_register(value),
            (None, form) => {
                let freeze_part = |part| if form == Form::Mask { self.freeze_mask(part) } else { self.freeze(part) };
                self.join(ty, &self.parts(value).into_iter().map(freeze_part).collect::<Values>())
            }
        }
    }

    /// An undefined lane of a mask may have any bits, and must become all ones or all zeros.
    fn freeze_mask(&self, part: VReg) -> VReg {
        let is_compared = matches!(self.defining_opcode(part), Some(O::G_ICMP | O::G_FCMP));
        let frozen = self.freeze(part);
        if is_compared { frozen } else { self.sign_mask(frozen) }
    }

    fn freeze_register(&self, value: VReg) -> VReg {
        match self.defining_opcode(value) {
            Some(O::G_ARGUMENTS | O::G_CALL | O::G_INVOKE | O::G_LOAD | O::G_FREEZE) => value,
            // With its inputs frozen instead, a comparison can still be folded into a branch or a select.
            Some(O::G_ICMP | O::G_FCMP) => {
                let inst = self.function().definition(value).expect("an instruction defines it");
                let comparison = Operation::of_inst(&self.function(), inst);
                let frozen = comparison.map_inputs(|_, input| self.freeze_input(input));
                self.emit(frozen.with_flags(InstFlags::empty()))
            }
            _ => self.insert_freeze(value),
        }
    }

    /// Freezes an input of a comparison. A chain of comparisons is not followed, as it may have any length.
    fn freeze_input(&self, input: VReg) -> VReg {
        match self.defining_opcode(input) {
            Some(O::G_ICMP | O::G_FCMP) => self.insert_freeze(input),
            _ => self.freeze(input),
        }
    }

    fn insert_freeze(&self, value: VReg) -> VReg {
        let frozen = self.new_value(self.ty(value));
        let inst = self.insert(O::G_FREEZE, &[Operand::def(frozen), value.into()]);
        self.defer_freeze(inst);
        frozen
    }

    fn defining_opcode(&self, value: VReg) -> Option<O> {
        let function = self.function();
        function.definition(value).map(|inst| function.opcode(inst))
    }
}

/// Replaces by zero each undefined constant that `freezes` are computed from. Phis must have all their inputs.
pub(super) fn define_sources(function: &mut Function, freezes: Vec<Inst>) {
    if freezes.is_empty() {
        return;
    }
    let mut is_visited = IdMap::<Inst, bool>::default();
    is_visited.reset(function.inst_count(), false);
    let mut pending = freezes;
    while let Some(inst) = pending.pop() {
        // What comes from memory or from a call is defined, whatever the address and the arguments are.
        if std::mem::replace(&mut is_visited[inst], true) || function.effects(inst).contains(OpcodeFlags::LOADS) {
            continue;
        }
        for index in 0..function.operands(inst).len() {
            let operand = function.operands(inst)[index];
            let Some(input) = operand.vreg().filter(|_| !operand.is_def()) else { continue };
            if function.constant(input) == Some(Constant::Undef) {
                let zero = function.new_int(function.ty(input), 0);
                function.set_reg(inst, index, zero);
            }
            pending.extend(function.definition(input));
        }
    }
}
