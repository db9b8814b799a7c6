//! What needs the whole body: the checks of phis and of dominance, and the removal of unreachable blocks.

use mir_core::{
    Block, BlockFlags, BlockOrder, Constant, Dominators, FunctionFlags, Label, Opcode, Position, StackProtector, VReg,
};

use super::control::Latch;
use super::locals::Use;
use super::{ENTRY, Lowerer};
use crate::attributes::Protection;
use crate::{Result, refuse};

impl Lowerer<'_> {
    /// Comes after the last block.
    pub(crate) fn finish(&mut self) -> Result {
        if self.function.block(ENTRY).flags.contains(BlockFlags::ADDRESS_TAKEN) {
            return refuse(self.header_start, "the entry block has no address");
        }
        self.finish_locals()?;
        self.drop_unreliable_lifetimes();
        self.connect_pads()?;
        if !self.statepoints.is_empty() {
            self.finish_statepoints()?;
        }
        self.origins.solve(self.function, &self.top.module);
        if self.function.block_count() > 1 || !self.locals.uses.is_empty() {
            self.finish_graph()?;
        }
        if self.header.attributes.protection == Protection::Strong {
            if self.top.keeps_facts {
                self.function.attributes.flags |= FunctionFlags::GUARD_ESCAPING_SLOTS;
            } else if self.function.lets_a_slot_escape() {
                self.function.attributes.stack_protector = StackProtector::Always;
            }
        }
        if self.function.attributes.flags.contains(FunctionFlags::NAKED) {
            self.finish_naked()?;
        }
        self.finish_variables();
        Ok(())
    }

    fn finish_graph(&mut self) -> Result {
        self.function.set_layout(&self.flow.layout);
        for index in 0..self.flow.phis.all.len() {
            self.finish_phi(self.flow.phis.all[index])?;
        }
        // Unoptimised code has few values that leave their block, and mostly needs no analysis at all.
        let needs_dominators = !self.flow.latches.is_empty()
            || !self.flow.asm_gotos.is_empty()
            || !self.locals.uses.iter().all(|used| self.follows_definition(used));
        if !needs_dominators && !self.flow.may_have_unreachable {
            return Ok(());
        }

        let mut context = self.session.context(&self.top.module);
        let order = context.analysis::<BlockOrder>(self.function);
        let dominators = needs_dominators.then(|| context.analysis::<Dominators>(self.function));
        if let Some(dominators) = &dominators {
            self.check_dominance(dominators, &order)?;
            self.place_loop_hints(dominators);
        }
        if order.blocks().len() != self.flow.layout.len() {
            self.remove_unreachable(&order);
        }
        if let Some(dominators) = &dominators {
            self.join_asm_outputs(dominators, &order);
        }
        Ok(())
    }

    /// Whether the only way to a use is straight from the block of its definition.
    fn follows_definition(&self, used: &Use) -> bool {
        let defined = self.locals.home_of(used);
        let block = used.from.map_or(used.block, |from| self.edge_source(from, used.block));
        self.function.predecessors(block) == [defined] || used.from == Some(defined)
    }

    /// The hints of a branch belong to the header of the innermost loop that it closes.
    fn place_loop_hints(&mut self, dominators: &Dominators) {
        for &Latch { block: latch, hints } in &self.flow.latches {
            let is_header = |block: &&Block| dominators.dominates(**block, latch);
            let headers = self.function.successors(latch).iter().filter(is_header);
            if let Some(&header) = headers.max_by_key(|&&block| dominators.depth(block)) {
                hints.add_to(&mut self.function.block_mut(header).loop_hints);
            }
        }
    }

    fn check_dominance(&self, dominators: &Dominators, order: &BlockOrder) -> Result {
        for used in &self.locals.uses {
            let defined = self.locals.home_of(used);
            let is_dominated = match used.from {
                Some(from) => dominators.dominates(defined, self.edge_source(from, used.block)),
                // A use after the definition in the same block is never listed.
                None if defined == used.block => !order.is_reachable(defined),
                None => dominators.dominates(defined, used.block),
            };
            if !is_dominated {
                let name = self.local_name(used.local);
                return refuse(
                    used.at as usize,
                    format_args!("the definition of `%{name}` does not dominate this use"),
                );
            }
        }
        Ok(())
    }

    /// A block that a variable names stays, as an empty one. Code that takes the address of another gets a 1.
    fn remove_unreachable(&mut self, order: &BlockOrder) {
        let function = &mut *self.function;
        for value in (0..function.vreg_count()).map(VReg::new) {
            if let Some(Constant::Address(Label::Block(block), offset)) = function.constant(value)
                && !order.is_reachable(block)
                && function.block(block).symbol.is_none()
            {
                function.set_constant(value, Constant::Int(1 + i64::from(offset)));
            }
        }
        function.remove_blocks(|block| !order.is_reachable(block));
        self.flow.layout.retain(|&block| order.is_reachable(block) || function.block(block).symbol.is_some());
        function.set_layout(&self.flow.layout);
        for &block in self.flow.layout.iter().filter(|&&block| !order.is_reachable(block)) {
            function.block_mut(block).flags = BlockFlags::ADDRESS_TAKEN;
            function.insert(Position::End(block), Opcode::UNREACHABLE, &[], function.location);
        }
    }
}
