//! What needs the whole body: the checks of phis and of dominance, and the removal of unreachable blocks.

use mir_core::{
    Block, BlockFlags, BlockOrder, Constant, Dominators, FunctionFlags, Inst, Label, Opcode, Position, Session,
    StackProtector, VReg,
};

use super::control::{Latch, PhiInput};
use super::{Body, ENTRY};
use crate::outline::BlockLabel;
use crate::syntax::function_attributes::Protection;
use crate::{Result, refuse};

impl Body<'_> {
    pub(super) fn finish(&mut self, session: &mut Session) -> Result {
        for &BlockLabel { block: name, symbol, at } in self.top.labels.get(&self.global).into_iter().flatten() {
            let block = self.block_named(name, at)?;
            let info = self.function.block_mut(block);
            info.symbol = Some(symbol);
            info.flags |= BlockFlags::ADDRESS_TAKEN;
        }
        if self.function.block(ENTRY).flags.contains(BlockFlags::ADDRESS_TAKEN) {
            return refuse(self.parser.index.globals[self.global].start, "the entry block has no address");
        }
        self.finish_locals()?;
        self.drop_unreliable_lifetimes();
        self.connect_pads()?;
        self.origins.solve(self.function, &self.top.module);
        if self.function.block_count() > 1 || !self.locals.uses.is_empty() {
            self.finish_graph(session)?;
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
        Ok(())
    }

    fn finish_graph(&mut self, session: &mut Session) -> Result {
        self.function.set_layout(&self.flow.layout);
        for index in 0..self.flow.layout.len() {
            let block = self.flow.layout[index];
            let mut cursor = self.function.cursor(block);
            while let Some(phi) = cursor.next_phi(self.function) {
                self.finish_phi(phi, block)?;
            }
        }
        let mut context = session.context(&self.top.module);
        let dominators = context.analysis::<Dominators>(self.function);
        let order = context.analysis::<BlockOrder>(self.function);
        self.check_dominance(&dominators, &order)?;
        for index in 0..self.flow.latches.len() {
            // The hints belong to the header of the innermost loop that the branch closes.
            let Latch { block: latch, hints } = self.flow.latches[index];
            let headers = self.function.successors(latch).iter().filter(|&&block| dominators.dominates(block, latch));
            if let Some(&header) = headers.max_by_key(|&&block| dominators.depth(block)) {
                self.read_loop_hints(header, hints)?;
            }
        }
        if order.blocks().len() != self.flow.layout.len() {
            self.remove_unreachable(&order);
        }
        self.join_asm_outputs(&dominators, &order);
        Ok(())
    }

    /// The text has an input for each time that a terminator names the block, and MIR has one for each predecessor.
    fn finish_phi(&mut self, phi: Inst, block: Block) -> Result {
        let (length, mut kept) = (self.function.operands(phi).len(), 1);
        let mut fits = length / 2 == self.flow.blocks[block].incoming as usize;
        for index in (1..length).step_by(2) {
            let (value, named) = (self.function.value(phi, index), self.function.operands(phi)[index + 1].block());
            let from = self.edge_source(named.expect("a phi has pairs"), block);
            match self.flow.blocks[from].last_input.replace(PhiInput { phi, value }) {
                // A repeated block must bring the same value, and is dropped.
                Some(earlier) if earlier.phi == phi => fits &= self.may_be_equal(earlier.value, value),
                _ => {
                    self.function.operands_mut(phi)[kept..kept + 2].copy_from_slice(&[value.into(), from.into()]);
                    kept += 2;
                }
            }
        }
        self.function.truncate_operands(phi, kept);
        let predecessors = self.function.predecessors(block);
        let has_input = |&from: &Block| self.flow.blocks[from].last_input.is_some_and(|last| last.phi == phi);
        if !fits || kept / 2 != predecessors.len() || !predecessors.iter().all(has_input) {
            let error = mir_core::Error::input("the phi's inputs do not match the branches to its block");
            return Err(error.at(self.function.location(phi)));
        }
        Ok(())
    }

    /// Each mention of a constant is a value of its own, and each of a constant expression has its own instructions.
    fn may_be_equal(&self, a: VReg, b: VReg) -> bool {
        let function = &*self.function;
        // Those instructions are in the entry block, though their text comes after its terminator.
        let is_hoisted = |value| {
            let offset = |inst| function.location(inst).input_offset();
            let end = function.last_inst(ENTRY).and_then(offset);
            function.definition(value).is_some_and(|inst| function.block_of(inst) == ENTRY && offset(inst) > end)
        };
        match (function.constant(a), function.constant(b)) {
            (Some(Constant::Bytes(a)), Some(Constant::Bytes(b))) => function.bytes(a) == function.bytes(b),
            (None, None) => a == b || (is_hoisted(a) && is_hoisted(b)),
            (a, b) => a == b,
        }
    }

    fn check_dominance(&self, dominators: &Dominators, order: &BlockOrder) -> Result {
        for used in &self.locals.uses {
            let defined = self.locals.all[used.local as usize].block.expect("all locals are defined");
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
