//! Walks a callee with the constants that one call passes, to find the code that is left and what it costs.
//!
//! A block is visited only after an edge to it was taken, so its dominators have been visited, and all values that it
//! reads are known or known to vary. The walk gives up as soon as the cost passes the limit.

use mir_core::{
    Block, BlockFlags, Constant, Function, IdMap, Inst, InstFlags, Label, Opcode, Operand, ParamFlags, VReg,
};

use crate::call::Call;

/// A call, with the registers that it destroys, costs as much as this many instructions and its arguments.
const CALL_COST: u32 = 5;
/// The intrinsics whose answer depends on the frame that they run in.
const FRAME_INTRINSICS: [&str; 6] =
    ["returnaddress", "frameaddress", "addressofreturnaddress", "sponentry", "eh.dwarf.cfa", "eh.unwind.init"];

/// One block of the callee that can run.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub(super) block: Block,
    /// The one way on, if its terminator is a jump or tests a constant.
    pub(super) only_target: Option<Block>,
}

#[derive(Default)]
pub(super) struct Plan {
    /// Each block comes after its dominators.
    pub(super) visits: Vec<Visit>,
    /// Whether the callee grows the stack, which then has to be put back.
    pub(super) grows_stack: bool,
    /// Whether it has a call that may only be moved, so that the callee must go away afterwards.
    pub(super) forbids_copies: bool,
    /// The instructions that are left.
    pub(super) size: usize,
    /// The constants, in the caller's terms. An entry counts only if it has the current stamp, so that a large callee
    /// that is soon given up costs no clearing.
    known: IdMap<VReg, (u64, Constant)>,
    stamp_for_block: IdMap<Block, u64>,
    stamp: u64,
    pending: Vec<Block>,
    is_forced: bool,
    is_must_tail: bool,
}

impl Plan {
    /// Returns whether `callee` can be inlined at `call` and costs at most `limit` more than the call.
    pub(super) fn make(&mut self, caller: &Function, call: Call, callee: &Function, limit: u32) -> bool {
        self.stamp += 1;
        self.known.grow(callee.vreg_count(), (0, Constant::Undef));
        self.stamp_for_block.grow(callee.block_count(), 0);
        self.visits.clear();
        self.pending.clear();
        self.grows_stack = false;
        self.forbids_copies = false;
        self.size = 0;
        self.is_forced = limit == u32::MAX;
        self.is_must_tail = caller.flags(call.inst).contains(InstFlags::MUST_TAIL);
        self.pass_arguments(caller, call, callee);

        let mut allowance = limit.saturating_add(CALL_COST + callee.signature.params.len() as u32);
        // A body without branches blends into the code around it.
        if callee.layout().len() == 1 {
            allowance = allowance.saturating_add(limit / 2);
        }
        self.reach(callee.entry());
        while let Some(block) = self.pending.pop() {
            match self.visit(callee, block, allowance) {
                Some(left) => allowance = left,
                None => return false,
            }
        }
        true
    }

    /// The constant that the callee's `value` is for this call, if it is none already.
    #[inline]
    pub(super) fn known(&self, value: VReg) -> Option<Constant> {
        let (stamp, constant) = self.known[value];
        (stamp == self.stamp).then_some(constant)
    }

    /// Whether the code that is left is one run of instructions that ends in a return.
    pub(super) fn is_straight(&self, callee: &Function) -> bool {
        let (last, others) = self.visits.split_last().expect("the entry is visited");
        let returns = callee.last_inst(last.block).is_some_and(|inst| callee.opcode(inst) == Opcode::G_RETURN);
        returns && others.iter().all(|visit| visit.only_target.is_some())
    }

    fn pass_arguments(&mut self, caller: &Function, call: Call, callee: &Function) {
        let first = callee.first_inst(callee.entry()).filter(|&inst| callee.opcode(inst) == Opcode::G_ARGUMENTS);
        let parameters = first.into_iter().flat_map(|inst| callee.results(inst)).zip(callee.signature.params.iter());
        for ((parameter, param), argument) in parameters.zip(call.arguments(caller)) {
            // Bytes and names are in the caller's tables, which the folder would take for the callee's.
            if let Some(constant @ (Constant::Int(_) | Constant::Slot(..) | Constant::Address(Label::Symbol(_), _))) =
                caller.constant(argument)
                && !param.flags.contains(ParamFlags::BY_VALUE)
            {
                self.known[parameter] = (self.stamp, constant);
            }
        }
    }

    #[inline]
    fn constant(&self, callee: &Function, value: VReg) -> Option<Constant> {
        match callee.constant(value) {
            Some(constant @ (Constant::Int(_) | Constant::Address(Label::Symbol(_), _))) => Some(constant),
            Some(_) => None,
            None => self.known(value),
        }
    }

    fn reach(&mut self, block: Block) {
        if std::mem::replace(&mut self.stamp_for_block[block], self.stamp) != self.stamp {
            self.pending.push(block);
        }
    }

    /// Returns what is left of `allowance`.
    fn visit(&mut self, callee: &Function, block: Block, mut allowance: u32) -> Option<u32> {
        if callee.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN) {
            return None;
        }
        let mut only_target = None;
        for inst in callee.insts(block) {
            if let Some(constant) = callee.evaluate(inst, |value| self.constant(callee, value)) {
                self.known[callee.value(inst, 0)] = (self.stamp, constant);
                continue;
            }
            only_target = self.only_target(callee, inst);
            if only_target.is_none() {
                self.size += 1;
                self.forbids_copies |= callee.flags(inst).contains(InstFlags::NO_DUPLICATE);
                allowance = allowance.checked_sub(self.cost(callee, inst)?)?;
            }
        }
        self.visits.push(Visit { block, only_target });
        match only_target {
            Some(target) => self.reach(target),
            None => callee.successors(block).iter().rev().for_each(|&successor| self.reach(successor)),
        }
        Some(allowance)
    }

    #[inline]
    fn only_target(&self, callee: &Function, inst: Inst) -> Option<Block> {
        let number = |operand: &Operand| match self.constant(callee, operand.vreg()?)? {
            Constant::Int(number) => Some(number),
            _ => None,
        };
        match (callee.opcode(inst), callee.operands(inst)) {
            (Opcode::JUMP, [target]) => target.block(),
            (Opcode::G_BRANCH, [condition, then, otherwise]) => {
                if number(condition)? != 0 { then } else { otherwise }.block()
            }
            (Opcode::G_SWITCH, [value, default, cases @ ..]) => {
                let wanted = number(value)?;
                let (cases, _) = cases.as_chunks();
                // A wide case may be spelled as bytes.
                cases.iter().all(|[case, _]| number(case).is_some()).then_some(())?;
                cases
                    .iter()
                    .find(|[case, _]| number(case) == Some(wanted))
                    .map_or(default, |[_, target]| target)
                    .block()
            }
            _ => None,
        }
    }

    /// The machine instructions that `inst` is likely to become. There is no cost for one that cannot be inlined.
    #[inline]
    fn cost(&mut self, callee: &Function, inst: Inst) -> Option<u32> {
        let operands = callee.operands(inst);
        let is_in_callers_slot =
            |address: usize| matches!(self.known(callee.value(inst, address)), Some(Constant::Slot(..)));
        Some(match callee.opcode(inst) {
            Opcode::PHI | Opcode::G_ARGUMENTS | Opcode::G_RETURN | Opcode::UNREACHABLE | Opcode::G_LANDING_PAD => 0,
            Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END => 0,
            Opcode::G_TRUNC | Opcode::G_BITCAST | Opcode::G_FREEZE => 0,
            // An address takes the offset, and a slot may then be promoted.
            Opcode::G_ADD if callee.flags(inst).contains(InstFlags::FROM_POINTER) => {
                callee.int(callee.value(inst, 2)).is_none().into()
            }
            Opcode::G_LOAD | Opcode::G_STORE if is_in_callers_slot(1) => 0,
            Opcode::G_SWITCH => operands.len() as u32 / 2,
            // A chain of such calls must not grow the stack. And in a variadic function, it hands on the further arguments.
            Opcode::G_CALL
                if callee.flags(inst).contains(InstFlags::MUST_TAIL)
                    && (self.is_must_tail || callee.signature.fixed_count.is_some()) =>
            {
                return None;
            }
            Opcode::G_CALL | Opcode::G_INVOKE => CALL_COST + Call::of(callee, inst).arguments(callee).count() as u32,
            Opcode::G_MEMCPY | Opcode::G_MEMMOVE | Opcode::G_MEMSET => CALL_COST,
            Opcode::G_ALLOCA if self.is_forced => {
                self.grows_stack = true;
                1
            }
            Opcode::G_ALLOCA | Opcode::G_VA_START | Opcode::G_INDIRECT_BRANCH => return None,
            Opcode::G_INTRINSIC => {
                let name = operands
                    .iter()
                    .find_map(|operand| if let Operand::Name(name) = operand { Some(*name) } else { None });
                let asks_for_frame = name.is_some_and(|name| FRAME_INTRINSICS.contains(&callee.name(name)));
                (self.is_forced || !asks_for_frame).then_some(1)?
            }
            _ => 1,
        })
    }
}
