//! What selection knows of the generic code beforehand: how each value is used, and where effects lie.
//!
//! One backward walk finds it all. It counts uses itself, as [`UseCounts`](mir_core::UseCounts) would take a second.
//!
//! The selector drops an instruction that nothing selected reads. That rule cannot judge a value that a phi reads along
//! a back edge, since the phi is visited later. So liveness is found here, from the effects backward, and the inputs of
//! live phis are marked as needed in advance.

use mir_core::{Block, Function, IdMap, Inst, Opcode, OpcodeFlags, Operand, Reg, RegOperand, VReg};

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    /// How many generic operands read the value.
    pub(super) count: u32,
    /// How many of those are addresses of loads and stores, directly or through a sum that is only that.
    pub(super) as_address: u32,
    pub(super) feeds_phi: bool,
    /// Whether something selected reads it.
    pub(super) is_needed: bool,
    /// Whether an effect depends on it. A cycle of phis that only feeds itself is not live.
    is_live: bool,
}

#[derive(Default)]
pub(super) struct Tables {
    pub(super) usage: IdMap<VReg, Usage>,
    /// Two instructions have the same epoch if they are in one block and nothing with effects runs between them.
    pub(super) epoch_for_inst: IdMap<Inst, u32>,
    /// A result that a later instruction leaves to the pattern of this one.
    pub(super) extra_result_for_inst: IdMap<Inst, Option<VReg>>,
    /// Values that were found live after their definitions had been passed.
    revived: Vec<VReg>,
    /// A buffer for the operands of a call.
    pub(super) call_operands: Vec<Operand>,
}

impl Tables {
    /// `blocks` are in reverse postorder.
    pub(super) fn survey(&mut self, function: &Function, blocks: &[Block], phis: &[Inst]) {
        self.usage.reset(function.vreg_count(), Usage::default());
        self.epoch_for_inst.reset(function.inst_count(), 0);
        self.extra_result_for_inst.reset(function.inst_count(), None);
        self.walk(function, blocks);
        // Liveness flows on from the values that only a back edge showed to be live.
        while let Some(value) = self.revived.pop() {
            for input in function.definition(value).into_iter().flat_map(|inst| function.inputs(inst)) {
                if !std::mem::replace(&mut self.usage[input].is_live, true) {
                    self.revived.push(input);
                }
            }
        }
        for &phi in phis {
            if self.usage[function.value(phi, 0)].is_live {
                for input in function.inputs(phi) {
                    self.usage[input].feeds_phi = true;
                    self.usage[input].is_needed = true;
                }
            }
        }
    }

    #[inline(never)]
    fn walk(&mut self, function: &Function, blocks: &[Block]) {
        let mut epoch = 0;
        for &block in blocks.iter().rev() {
            epoch += 1;
            for inst in function.insts_reversed(block) {
                let has_effects = function.has_effects(inst);
                epoch += u32::from(has_effects);
                self.epoch_for_inst[inst] = epoch;
                if function.effects(inst).contains(OpcodeFlags::GENERIC) {
                    self.count_generic_uses(function, inst, has_effects);
                } else {
                    self.count_other_uses(function, inst, has_effects);
                }
            }
        }
    }

    /// Results come first among the operands, and their uses have been seen, so they are judged before any input.
    #[inline(always)]
    fn count_generic_uses(&mut self, function: &Function, inst: Inst, has_effects: bool) {
        let (opcode, operands) = (function.opcode(inst), function.operands(inst));
        let (mut is_live, mut is_address_sum) = (has_effects, false);
        for operand in operands {
            let Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(value), .. }) = operand else { continue };
            let usage = &mut self.usage[*value];
            if operand.is_def() {
                is_live |= usage.is_live;
                is_address_sum = matches!(opcode, Opcode::G_ADD | Opcode::G_SHL) && usage.count == usage.as_address;
            } else {
                usage.count += 1;
                usage.as_address += u32::from(is_address_sum);
                usage.is_live |= is_live;
            }
        }
        if let (Opcode::G_LOAD | Opcode::G_STORE, [_, address, ..]) = (opcode, operands)
            && let Some(address) = address.vreg()
        {
            self.usage[address].as_address += 1;
        }
    }

    /// The same for a phi, a copy or inline assembly. One that names a physical register is live.
    #[inline(always)]
    fn count_other_uses(&mut self, function: &Function, inst: Inst, has_effects: bool) {
        let keeps_it = |operand: &Operand| match operand {
            Operand::Reg(operand) => {
                operand.reg.vreg().is_none_or(|value| operand.is_def() && self.usage[value].is_live)
            }
            _ => false,
        };
        let operands = function.operands(inst);
        let is_live = has_effects || operands.iter().any(keeps_it);
        for operand in operands {
            let Some(value) = operand.vreg().filter(|_| !operand.is_def()) else { continue };
            let usage = &mut self.usage[value];
            usage.count += 1;
            if is_live && !usage.is_live {
                usage.is_live = true;
                // Epochs start at 1.
                let is_passed = |def: Inst| self.epoch_for_inst[def] != 0;
                if function.opcode(inst) == Opcode::PHI && function.definition(value).is_some_and(is_passed) {
                    self.revived.push(value);
                }
            }
        }
    }
}
