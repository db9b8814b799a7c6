//! Terminators, phis and landing pads.

use mir_core::{Block, LandingPad};

use super::Body;
use crate::Result;
use crate::lower::{Case, Value, kinds};
use crate::types::Ty;

impl Body<'_> {
    /// Parses `label %block`.
    #[inline(never)]
    pub(super) fn target(&mut self) -> Result<Block> {
        if !self.parser.eat_up_to_sigil("label %") {
            self.parser.expect_word("label")?;
        }
        let (at, mention) = (self.parser.at, self.block_mention()?);
        self.lower.target(mention, at)
    }

    #[inline(always)]
    fn next_target(&mut self) -> Result<Block> {
        self.parser.expect(b',')?;
        self.target()
    }

    /// Parses `[label %a, label %b]`, and appends these to `targets`.
    pub(super) fn target_list(&mut self, targets: &mut Vec<Block>) -> Result {
        let earlier = targets.len();
        self.parser.expect(b'[')?;
        while !self.parser.eat(b']') {
            targets.push(if targets.len() == earlier { self.target()? } else { self.next_target()? });
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn branch(&mut self) -> Result {
        if self.parser.peek() == b'l' {
            let target = self.target()?;
            self.attachments()?;
            self.lower.jump(target);
        } else {
            let condition = match self.parser.eat_up_to_sigil("i1 %") {
                true => self.local(Ty::I1)?,
                false => self.typed_as(Ty::I1)?,
            };
            let (then, otherwise) = (self.next_target()?, self.next_target()?);
            self.branch_attachments()?;
            self.lower.branch(condition, then, otherwise, self.attached.odds(&self.buffers.weights));
        }
        if let Some(node) = self.attached.loop_node {
            let (mut hints, location) = self.parser.metadata().loop_hints(node)?;
            hints.line = location.map_or(Ok(None), |location| self.line(location))?;
            self.lower.add_loop_hints(hints);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn switch(&mut self) -> Result {
        let value = self.typed(kinds::INTEGER)?;
        let default = self.next_target()?;
        self.buffers.cases.clear();
        self.parser.expect(b'[')?;
        while !self.parser.eat(b']') {
            let at = self.parser.at;
            self.parser.expect_type(value.ty)?;
            let case = Case { value: self.constant(value.ty)?, target: self.next_target()?, at };
            self.buffers.cases.push(case);
        }
        self.branch_attachments()?;
        self.lower.switch(value, default, &self.buffers.cases, self.attached.odds(&self.buffers.weights))
    }

    pub(super) fn indirect_branch(&mut self) -> Result {
        let (address, mut targets) = (self.typed_as(self.parser.pointer)?, Vec::new());
        self.parser.expect(b',')?;
        self.target_list(&mut targets)?;
        self.branch_attachments()?;
        self.lower.indirect_branch(address, &targets, self.attached.odds(&self.buffers.weights));
        Ok(())
    }

    pub(super) fn unreachable(&mut self) -> Result {
        self.lower.unreachable();
        Ok(())
    }

    #[inline(never)]
    pub(super) fn return_(&mut self) -> Result {
        let ty = self.header.result.ty;
        self.parser.expect_type(ty)?;
        let value = if ty == Ty::VOID { Value::VOID } else { self.value(ty)? };
        self.lower.return_(value);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn phi(&mut self) -> Result<Value> {
        self.lower.start_phi()?;
        self.flags(crate::lower::FAST_MATH)?;
        let ty = self.type_of(kinds::VALUE)?;
        self.parser.expect(b'[')?;
        loop {
            let value = self.inline_value(ty)?;
            self.parser.expect(b',')?;
            let (at, mention) = (self.parser.at, self.block_mention()?);
            let from = self.lower.use_block(mention, at)?;
            self.lower.add_phi_input(value, from);
            if self.parser.eat_phrase("], [ ") {
                continue;
            }
            self.parser.expect(b']')?;
            if !self.parser.eat_list_comma() {
                return self.lower.end_phi(ty);
            }
            self.parser.expect(b'[')?;
        }
    }

    fn landed_type(&mut self) -> Result<Ty> {
        let (at, ty) = (self.parser.at, self.parser.ty()?);
        self.lower.check_landed_type(ty, at).map(|()| ty)
    }

    #[inline(never)]
    pub(super) fn landing_pad(&mut self) -> Result<Value> {
        self.lower.start_landing_pad()?;
        let (ty, mut handled) = (self.landed_type()?, LandingPad::default());
        handled.is_cleanup = self.parser.eat_word("cleanup");
        while let word @ (b"catch" | b"filter") = self.parser.peek_word() {
            self.parser.pass(word);
            let types = self.typed(if word == b"catch" { kinds::CATCH_CLAUSE } else { kinds::FILTER_CLAUSE })?;
            self.lower.add_clause(&mut handled, types)?;
        }
        self.lower.end_landing_pad(ty, handled)
    }

    pub(super) fn resume(&mut self) -> Result {
        let ty = self.landed_type()?;
        let landed = self.value(ty)?;
        self.lower.resume(landed)
    }
}
