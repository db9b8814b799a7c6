//! Removes the edges that are never taken.
//!
//! The phis of a block that loses edges are repaired once, at the end, so a block with thousands of predecessors costs
//! no more than their number.

use mir_core::{
    Block, BlockOrder, CallFlags, Constant, Context, Function, Inst, InstFlags, Label, Module, Opcode, Position, VReg,
};

use super::{CALL, FOLD, SimplifyFlow};
use crate::flow::edges::{
    Branch, body, cases, default_target, drop_all_stale_inputs, edit_cost, end_with, input_from, is_dead_end,
    is_narrow_switch, jump_target, normalise_probabilities, target_at, target_for, terminator,
};

/// How many blocks are followed from a landing pad, to see whether it only unwinds further.
const MAX_CLEANUP_BLOCKS: usize = 16;

pub(super) fn has_constant_condition(function: &Function, block: Block) -> bool {
    let last = terminator(function, block);
    matches!(function.opcode(last), Opcode::G_BRANCH | Opcode::G_SWITCH | Opcode::G_INDIRECT_BRANCH)
        && function.constant(function.value(last, 0)).is_some()
}

/// The only successor that the terminator of `block` can go to.
fn certain_target(function: &Function, block: Block) -> Option<Block> {
    if !has_constant_condition(function, block) {
        let branch = Branch::ending(function, block)?;
        let dead_end = [branch.then, branch.otherwise].into_iter().find(|&target| is_dead_end(function, target))?;
        return Some(branch.other(dead_end));
    }
    let last = terminator(function, block);
    match (function.opcode(last), function.constant(function.value(last, 0))?) {
        (Opcode::G_BRANCH, Constant::Int(0) | Constant::Undef) => Some(target_at(function, last, 2)),
        (Opcode::G_BRANCH, Constant::Int(_)) => Some(target_at(function, last, 1)),
        (Opcode::G_SWITCH, Constant::Undef) => Some(default_target(function, last)),
        (Opcode::G_SWITCH, Constant::Int(number)) if is_narrow_switch(function, last) => {
            Some(target_for(function, last, number))
        }
        (Opcode::G_INDIRECT_BRANCH, Constant::Address(Label::Block(target), 0)) => {
            function.successors(block).contains(&target).then_some(target)
        }
        _ => None,
    }
}

/// Whether `inst` goes on unwinding with `exception`.
fn resumes(function: &Function, module: &Module, inst: Inst, exception: VReg) -> bool {
    let mut inputs = function.inputs(inst);
    let callee = match inputs.next().and_then(|callee| function.constant(callee)) {
        Some(Constant::Address(Label::Library(name), 0)) => function.name(name),
        Some(Constant::Address(Label::Symbol(symbol), 0)) => module[symbol].name(),
        _ => return false,
    };
    function.opcode(inst) == Opcode::G_CALL && callee == "_Unwind_Resume" && inputs.next() == Some(exception)
}

/// Whether nothing would miss `inst` if the function were left right after it.
fn is_idle(function: &Function, inst: Inst) -> bool {
    matches!(function.opcode(inst), Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END) || !function.has_effects(inst)
}

impl SimplifyFlow {
    /// As [`end_with`], and notes the blocks that may lose an edge.
    fn cut_edges(&mut self, function: &mut Function, block: Block, target: Option<Block>) {
        self.blocks.extend_from_slice(function.successors(block));
        end_with(function, block, target);
    }

    /// Removes what follows each call that never returns.
    pub(super) fn end_blocks_at_last_calls(&mut self, function: &mut Function, context: &mut Context<'_>) {
        if !context.allows(FOLD) {
            return;
        }
        for place in 0..function.layout().len() {
            let mut block = function.layout()[place];
            let never_returns = |&inst: &Inst| {
                function.flags(inst) & (InstFlags::NO_RETURN | InstFlags::MUST_TAIL) == InstFlags::NO_RETURN
            };
            let Some(call) = function.insts(block).find(never_returns) else { continue };
            let mut last_kept = Some(call);
            if function.opcode(call) == Opcode::G_INVOKE {
                block = target_at(function, call, function.operands(call).len() - 2);
                last_kept = None;
            }
            let last = terminator(function, block);
            if function.opcode(last) == Opcode::UNREACHABLE && function.previous_inst(last) == last_kept {
                continue;
            }
            while let Some(inst) = function.previous_inst(last).filter(|&inst| Some(inst) != last_kept) {
                function.remove(inst);
            }
            self.cut_edges(function, block, None);
            context.record(FOLD, function, function.location(call));
        }
    }

    /// Whether the landing pad `pad` catches nothing, and does nothing before the unwinding goes on.
    fn only_resumes(&mut self, function: &Function, module: &Module, pad: Block) -> bool {
        let catches = function.block(pad).landing_pad.as_ref().is_none_or(|pad| !pad.clauses.is_empty());
        let landing = function.first_inst(pad).filter(|&first| function.opcode(first) == Opcode::G_LANDING_PAD);
        let Some(landing) = landing.filter(|_| !catches) else { return false };
        let mut exception = function.value(landing, 0);
        let mut block = pad;
        for _ in 0..MAX_CLEANUP_BLOCKS {
            if !self
                .budget
                .spend_on(function.insts(block).take_while(|&inst| inst == landing || is_idle(function, inst)))
            {
                return false;
            }
            if let Some(first) = body(function, block).find(|&inst| inst != landing && !is_idle(function, inst)) {
                return resumes(function, module, first, exception);
            }
            let Some(next) = jump_target(function, block) else { return false };
            if !self.budget.spend(edit_cost(function, next)) {
                return false;
            }
            let carrier = function.phis(next).find(|&phi| input_from(function, phi, block) == exception);
            exception = carrier.map_or(exception, |phi| function.value(phi, 0));
            block = next;
        }
        false
    }

    /// Turns `invoke` into a call if its landing pad is never entered, or has nothing to do.
    fn drop_landing_pad(&mut self, function: &mut Function, module: &Module, block: Block, invoke: Inst) -> bool {
        let count = function.operands(invoke).len();
        let (normal, pad) = (target_at(function, invoke, count - 2), target_at(function, invoke, count - 1));
        if !function.call_flags(invoke).contains(CallFlags::NEVER_UNWINDS) && !self.only_resumes(function, module, pad)
        {
            return false;
        }
        function.set_opcode(invoke, Opcode::G_CALL);
        function.truncate_operands(invoke, count - 2);
        function.insert(Position::End(block), Opcode::JUMP, &[normal.into()], function.location(invoke));
        end_with(function, block, Some(normal));
        true
    }

    /// Turns a switch on a choice between two numbers into a branch.
    fn branch_on_choice(&mut self, function: &mut Function, block: Block, switch: Inst) -> Option<()> {
        let select = function.defined_by(function.value(switch, 0), Opcode::G_SELECT)?;
        let numbers = [function.int(function.value(select, 2))?, function.int(function.value(select, 3))?];
        if !is_narrow_switch(function, switch) {
            return None;
        }
        let targets = numbers.map(|number| target_for(function, switch, number));
        let operands = [function.value(select, 1).into(), targets[0].into(), targets[1].into()];
        function.rewrite(switch, Opcode::G_BRANCH, &operands);
        self.retain_edges(function, block, |_, target| targets.contains(&target));
        Some(())
    }

    /// Drops the cases that lead to dead ends. A dead default stays in a large switch, where it saves the range check.
    fn drop_dead_cases(&mut self, function: &mut Function, block: Block, switch: Inst) -> bool {
        let mut default = default_target(function, switch);
        let is_live = |target: &Block| !is_dead_end(function, *target);
        let live_count = function.successors(block).iter().copied().filter(is_live).count();
        let keeps_dead_default = !is_live(&default) && live_count > 2;
        if live_count + usize::from(keeps_dead_default) == function.successors(block).len() {
            return false;
        }
        if !is_live(&default) && !keeps_dead_default {
            default = cases(function, switch).map(|case| case.target).filter(is_live).last().unwrap_or(default);
        }
        self.operands.clear();
        self.operands.extend([function.operands(switch)[0], default.into()]);
        for case in cases(function, switch).filter(|case| is_live(&case.target)) {
            self.operands.push(case.constant.into());
            self.operands.push(case.target.into());
        }
        function.set_operands(switch, &self.operands);
        self.retain_edges(function, block, |function, target| target == default || !is_dead_end(function, target));
        true
    }

    /// Removes the edges from `block` to the successors that `keeps` refuses.
    fn retain_edges(&mut self, function: &mut Function, block: Block, keeps: impl Fn(&Function, Block) -> bool) {
        let edges = function.successors(block).iter().copied().zip(function.probabilities(block).iter().copied());
        let edges: smallvec::SmallVec<[_; 16]> = edges.collect();
        function.clear_edges(block);
        for (target, probability) in edges {
            if keeps(function, target) {
                function.add_edge(block, target, probability);
            } else {
                self.blocks.push(target);
            }
        }
        normalise_probabilities(function, block);
    }

    /// Removes edges that leave `block` and are never taken, and returns whether there were any.
    fn fold_terminator(&mut self, function: &mut Function, block: Block) -> bool {
        let last = terminator(function, block);
        let mut has_changed = false;
        if let Some(target) = certain_target(function, block) {
            self.cut_edges(function, block, Some(target));
            has_changed = true;
        } else if function.opcode(last) == Opcode::G_SWITCH {
            has_changed =
                self.branch_on_choice(function, block, last).is_some() || self.drop_dead_cases(function, block, last);
        }
        if jump_target(function, block).is_some_and(|next| is_dead_end(function, next)) {
            self.cut_edges(function, block, None);
            has_changed = true;
        }
        if function.opcode(last) == Opcode::UNREACHABLE {
            // If nothing is left before it, the block is a dead end for its predecessors in turn.
            let is_needless =
                |function: &Function, inst| function.opcode(inst) != Opcode::PHI && is_idle(function, inst);
            while let Some(inst) = function.previous_inst(last).filter(|&inst| is_needless(function, inst)) {
                function.remove(inst);
            }
        }
        has_changed
    }

    /// Removes the edges that are never taken and the blocks that nothing reaches. Returns whether an edge went.
    pub(super) fn prune(&mut self, function: &mut Function, context: &mut Context<'_>) -> bool {
        drop_all_stale_inputs(function, &mut self.blocks);
        let mut has_changed = false;
        // Successors come first, so that dead ends spread backward in one walk.
        for &block in context.analysis::<BlockOrder>(function).blocks().iter().rev() {
            let last = terminator(function, block);
            let transform = if function.opcode(last) == Opcode::G_INVOKE {
                (context.allows(CALL) && self.drop_landing_pad(function, context.module(), block, last)).then_some(CALL)
            } else {
                (context.allows(FOLD) && self.fold_terminator(function, block)).then_some(FOLD)
            };
            if let Some(transform) = transform {
                context.record(transform, function, function.location(last));
                has_changed = true;
            }
        }
        drop_all_stale_inputs(function, &mut self.blocks);
        function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        has_changed
    }
}
