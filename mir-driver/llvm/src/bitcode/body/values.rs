//! Operands and blocks, by their numbers.
//!
//! The values of the module are numbered first, then a body's parameters, its constants and the results of its
//! instructions. An instruction mostly names an operand by how far back that is. One that is defined later is followed
//! by its type, unless the instruction gives that away.

use mir_core::Block;

use super::Body;
use crate::Result;
use crate::bitcode::damaged;
use crate::bitcode::records::Fields;
use crate::lower::kinds::Kind;
use crate::lower::{Mention, Value};
use crate::names::Name;
use crate::parameters::check_value_type;
use crate::types::Ty;

/// A value that is named, but not yet lowered.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub(super) id: u64,
    pub(super) ty: Ty,
}

/// One of the values of a body.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// It is known once the value is defined.
    pub(super) ty: Ty,
    /// Its number in the lowering, or one of the two below.
    pub(super) local: u32,
}

/// Nothing has named the value or the block yet.
pub(super) const UNSEEN: u32 = u32::MAX;
pub(super) const CONSTANT: u32 = u32::MAX - 1;

impl Body<'_> {
    #[inline(always)]
    pub(super) fn ty(&self, fields: &mut Fields) -> Result<Ty> {
        self.tables.types.get(fields.next()?, fields.at)
    }

    /// Refuses `ty` unless it is of that kind.
    #[inline(always)]
    pub(super) fn check(&self, kind: Kind<impl Fn(Ty) -> bool>, ty: Ty) -> Result {
        if (kind.fits)(ty) { Ok(()) } else { self.types.wrong_type(self.lower.start(), kind.name, ty) }
    }

    /// Reads a type of that kind.
    #[inline(always)]
    pub(super) fn type_of(&self, kind: Kind<impl Fn(Ty) -> bool>, fields: &mut Fields) -> Result<Ty> {
        let ty = self.ty(fields)?;
        self.check(kind, ty).map(|()| ty)
    }

    /// The value that is `distance` before the next. Writers count in 32 bits.
    #[inline(always)]
    pub(super) fn id_at(&self, distance: u64) -> u64 {
        self.next_id.wrapping_sub(distance as u32).into()
    }

    /// The place of the value `id` among the body's own; past their end if it is the module's.
    #[inline(always)]
    pub(super) fn slot_of(&self, id: u64) -> usize {
        id.wrapping_sub(self.constants.module.all.len() as u64).min(usize::MAX as u64) as usize
    }

    /// The type of the value `id`, if that is defined already.
    #[inline(always)]
    pub(super) fn type_of_earlier(&self, id: u64) -> Option<Ty> {
        match self.constants.module.all.get(id as usize) {
            Some(constant) => Some(constant.ty),
            None => (id < self.next_id.into()).then(|| self.buffers.slots[self.slot_of(id)].ty),
        }
    }

    /// Reads an operand, and its type if it is defined later.
    #[inline(always)]
    pub(super) fn operand(&self, fields: &mut Fields) -> Result<Operand> {
        let id = self.id_at(fields.next()?);
        let ty = self.type_of_earlier(id).map_or_else(|| self.ty(fields), Ok)?;
        Ok(Operand { id, ty })
    }

    /// Reads an operand that has type `ty`.
    #[inline(always)]
    pub(super) fn operand_as(&self, ty: Ty, fields: &mut Fields) -> Result<Operand> {
        Ok(Operand { id: self.id_at(fields.next()?), ty })
    }

    /// Lowers a scalar, a vector or a large aggregate.
    #[inline(always)]
    pub(super) fn unchecked_value(&mut self, operand: Operand) -> Result<Value> {
        match self.buffers.slots.get(self.slot_of(operand.id)) {
            None | Some(Slot { local: CONSTANT, .. }) => self.constant(operand),
            Some(Slot { local: UNSEEN, .. }) => self.later_value(operand),
            Some(&Slot { local, .. }) => self.lower.use_value(Mention::Known(local), operand.ty, self.lower.start()),
        }
    }

    #[inline(never)]
    fn later_value(&mut self, operand: Operand) -> Result<Value> {
        let slot = self.slot_of(operand.id);
        let mention = mention(&mut self.buffers.slots[slot].local, slot, self.lower.next_local());
        self.lower.use_value(mention, operand.ty, self.lower.start())
    }

    /// Lowers an operand, in one of the most common instructions.
    #[inline(always)]
    pub(super) fn inline_value(&mut self, operand: Operand) -> Result<Value> {
        if operand.ty.is_aggregate() {
            check_value_type(&self.types, operand.ty, self.lower.start())?;
        }
        self.unchecked_value(operand)
    }

    #[inline(never)]
    pub(super) fn value(&mut self, operand: Operand) -> Result<Value> {
        self.inline_value(operand)
    }

    /// Lowers an operand whose type must be of that kind.
    #[inline(always)]
    pub(super) fn value_of(&mut self, kind: Kind<impl Fn(Ty) -> bool>, operand: Operand) -> Result<Value> {
        self.check(kind, operand.ty)?;
        self.value(operand)
    }

    /// Lowers an operand that must be a pointer.
    #[inline(always)]
    pub(super) fn pointer(&mut self, operand: Operand) -> Result<Value> {
        let plain = self.types.pointer();
        self.unchecked_value(Operand { ty: if operand.ty.is_managed() { plain.managed() } else { plain }, ..operand })
    }

    /// Gives the next number to a parameter, or to the result of the current instruction.
    #[inline(always)]
    pub(super) fn define(&mut self, value: Value) -> Result {
        let place = self.slot_of(self.next_id.into());
        self.next_id += 1;
        let slot = &mut self.buffers.slots[place];
        slot.ty = value.ty;
        self.lower.define(mention(&mut slot.local, place, self.lower.next_local()), value)
    }

    #[inline(always)]
    pub(super) fn block_mention(&mut self, number: u64) -> Result<Mention> {
        match usize::try_from(number).ok().and_then(|number| self.buffers.blocks.get_mut(number)) {
            Some(local) => Ok(mention(local, number as usize, self.lower.next_local())),
            None => damaged(self.lower.start(), "a block is not defined"),
        }
    }

    pub(super) fn block(&mut self, number: u64) -> Result<Block> {
        let mention = self.block_mention(number)?;
        self.lower.use_block(mention, self.lower.start())
    }

    /// The block `number`, as one that the current instruction may go to.
    #[inline(never)]
    pub(super) fn target(&mut self, number: u64) -> Result<Block> {
        let mention = self.block_mention(number)?;
        self.lower.target(mention, self.lower.start())
    }
}

/// A mention of the value or the block `number`, whose `local` becomes `next` if it has none.
#[inline(always)]
fn mention(local: &mut u32, number: usize, next: u32) -> Mention {
    if *local != UNSEEN {
        return Mention::Known(*local);
    }
    *local = next;
    Mention::First(Name::Number(number as u32))
}
