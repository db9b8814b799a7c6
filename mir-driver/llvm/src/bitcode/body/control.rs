//! Terminators, phis and landing pads.

use mir_core::{Block, LandingPad};

use super::Body;
use super::values::Operand;
use crate::Result;
use crate::bitcode::records::{Fields, signed};
use crate::lower::{Case, Value, kinds};
use crate::types::Ty;

impl Body<'_> {
    /// Reads the weights of the current instruction's profile, if it has one.
    #[inline(always)]
    pub(super) fn read_weights(&mut self) -> Result {
        self.attached.profile.map_or(Ok(()), |profile| self.metadata().read_weights(profile, &mut self.buffers.weights))
    }

    pub(super) fn targets(&mut self, numbers: &[u64]) -> Result<Vec<Block>> {
        numbers.iter().map(|&number| self.target(number)).collect()
    }

    #[inline(never)]
    pub(super) fn branch(&mut self, fields: &mut Fields) -> Result {
        let first = fields.next()?;
        if fields.is_empty() {
            let target = self.target(first)?;
            self.lower.jump(target);
        } else {
            let second = fields.next()?;
            let condition = self.unchecked_value(self.operand_as(Ty::I1, fields)?)?;
            let (then, otherwise) = (self.target(first)?, self.target(second)?);
            self.read_weights()?;
            self.lower.branch(condition, then, otherwise, self.attached.odds(&self.buffers.weights));
        }
        if let Some(node) = self.attached.loop_node {
            let (mut hints, location) = self.metadata().loop_hints(node)?;
            hints.line = location.map_or(Ok(None), |location| self.line_of_node(location))?;
            self.lower.add_loop_hints(hints);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn switch(&mut self, fields: &mut Fields) -> Result {
        let ty = self.type_of(kinds::INTEGER, fields)?;
        let value = self.value(self.operand_as(ty, fields)?)?;
        let default = self.target(fields.next()?)?;
        self.buffers.cases.clear();
        while !fields.is_empty() {
            // A case has its own number, and not a distance.
            let value = self.constant(Operand { id: fields.next()?, ty })?;
            let case = Case { value, target: self.target(fields.next()?)?, at: fields.at };
            self.buffers.cases.push(case);
        }
        self.read_weights()?;
        self.lower.switch(value, default, &self.buffers.cases, self.attached.odds(&self.buffers.weights))
    }

    pub(super) fn indirect_branch(&mut self, fields: &mut Fields) -> Result {
        let address = self.pointer(self.operand_as(self.ty(fields)?, fields)?)?;
        let targets = self.targets(fields.rest())?;
        self.read_weights()?;
        self.lower.indirect_branch(address, &targets, self.attached.odds(&self.buffers.weights));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn return_(&mut self, fields: &mut Fields) -> Result {
        let value = if fields.is_empty() { Value::VOID } else { self.value(self.operand(fields)?)? };
        self.types.check_same(fields.at, self.header.result.ty, value.ty)?;
        self.lower.return_(value);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn phi(&mut self, fields: &mut Fields) -> Result<Value> {
        self.lower.start_phi()?;
        let ty = self.type_of(kinds::VALUE, fields)?;
        // Flags may follow the pairs.
        for &[distance, from] in fields.rest().as_chunks().0 {
            let value = self.inline_value(Operand { id: self.id_at(signed(distance) as u64), ty })?;
            let mention = self.block_mention(from)?;
            let from = self.lower.use_block(mention, fields.at)?;
            self.lower.add_phi_input(value, from);
        }
        self.lower.end_phi(ty)
    }

    #[inline(never)]
    pub(super) fn landing_pad(&mut self, fields: &mut Fields) -> Result<Value> {
        const CATCH: u64 = 0;
        self.lower.start_landing_pad()?;
        let (ty, mut handled) = (self.ty(fields)?, LandingPad::default());
        self.lower.check_landed_type(ty, fields.at)?;
        handled.is_cleanup = fields.next()? != 0;
        for _ in 0..fields.next()? {
            let kind = if fields.next()? == CATCH { kinds::CATCH_CLAUSE } else { kinds::FILTER_CLAUSE };
            let types = self.value_of(kind, self.operand(fields)?)?;
            self.lower.add_clause(&mut handled, types)?;
        }
        self.lower.end_landing_pad(ty, handled)
    }

    pub(super) fn resume(&mut self, fields: &mut Fields) -> Result {
        let landed = self.operand(fields)?;
        self.lower.check_landed_type(landed.ty, fields.at)?;
        let landed = self.value(landed)?;
        self.lower.resume(landed)
    }
}
