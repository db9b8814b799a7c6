//! The values and blocks of a body, which may be used before they are defined.
//!
//! Every use states its type. So a *forward reference* can make a new MIR value of that type, a *placeholder*, and go
//! on. When the definition comes, its instruction is mostly changed to define the placeholder itself:
//!
//! ```text
//! %i = phi i32 [ 0, %entry ], [ %next, %loop ]      v1 = PHI 0, v2      v2 is the placeholder of %next
//! %next = add i32 %i, 1                             v2 = G_ADD v1, 1    and so no use has to change
//! ```
//!
//! That fails if the definition makes no instruction, as a cast that changes no bits does not. The placeholder then
//! becomes a constant, or is replaced in one sweep at the end. A block that is named early is simply made early.
//!
//! Dominance cannot be checked before the graph is whole, so uses are listed for [`finish`](super::finish). Those of a
//! value from the entry block, or from earlier in their own block, are right for certain and are not listed.

use mir_core::{Block, Constant, Function, Inst, Operand, Replacements, VReg};

use super::values::Value;
use super::{ENTRY, Lowerer};
use crate::names::Name;
use crate::types::Ty;
use crate::{Result, refuse};

/// A local value or block, as the parser has looked it up. Locals are numbered in the order of their first mentions.
#[derive(Clone, Copy)]
pub(crate) enum Mention {
    Known(u32),
    /// It gets the number [`Lowerer::next_local`], and has that name in messages.
    First(Name),
}

struct Local {
    name: Name,
    value: Value,
    /// The block that defines it, once that is read.
    block: Option<Block>,
    /// The byte to blame if it is never defined.
    first_use: u32,
}

/// A use that the definition is not yet known to dominate.
pub(super) struct Use {
    pub(super) local: u32,
    pub(super) at: u32,
    pub(super) block: Block,
    /// In a phi, the block that the value comes from.
    pub(super) from: Option<Block>,
}

#[derive(Default)]
pub(super) struct Locals {
    all: Vec<Local>,
    undefined_count: usize,
    pub(super) uses: Vec<Use>,
    /// The members of aggregate values.
    pub(super) parts: Vec<VReg>,
    /// For a value that stood in for one defined later, that one.
    real_for_placeholder: Replacements,
}

impl Locals {
    pub(super) fn reset(&mut self) {
        self.all.clear();
        self.undefined_count = 0;
        self.uses.clear();
        self.parts.clear();
        self.real_for_placeholder.clear();
    }

    /// Adds a local that is used at byte `at` before its definition, and returns its number.
    #[inline]
    fn add_undefined(&mut self, name: Name, value: Value, at: usize) -> u32 {
        self.undefined_count += 1;
        self.all.push(Local { name, value, block: None, first_use: at as u32 });
        self.all.len() as u32 - 1
    }

    pub(super) fn value(&self, number: u32) -> Value {
        self.all[number as usize].value
    }

    /// Lets the source variables of `function` name the values that have replaced placeholders.
    pub(super) fn settle_variables(&self, function: &mut Function) {
        self.real_for_placeholder.apply_to_debug_values(function);
    }

    /// Makes the last use one at the end of the block `from`, as a phi's is.
    #[inline]
    pub(super) fn move_last_use_to(&mut self, from: Block) {
        let Some(used) = self.uses.last_mut() else { return };
        used.from = Some(from);
        if self.all[used.local as usize].block == Some(from) {
            self.uses.pop();
        }
    }

    /// The block that defines what is used, once the body has ended.
    #[inline]
    pub(super) fn home_of(&self, used: &Use) -> Block {
        self.all[used.local as usize].block.expect("all locals are defined")
    }
}

impl Lowerer<'_> {
    /// The number of the next local that is mentioned for the first time.
    #[inline(always)]
    pub(crate) fn next_local(&self) -> u32 {
        self.locals.all.len() as u32
    }

    /// The local that is used at byte `at` as a value of type `ty`.
    #[inline(always)]
    pub(crate) fn use_value(&mut self, mention: Mention, ty: Ty, at: usize) -> Result<Value> {
        let number = match mention {
            Mention::Known(number) => number,
            Mention::First(name) => self.add_placeholder(name, ty, at)?,
        };
        let Local { value, block, .. } = self.locals.all[number as usize];
        if value.ty != ty {
            return Err(self.misuse(number, ty, at));
        }
        if block != Some(self.trusted_block) && block != Some(ENTRY) {
            self.locals.uses.push(Use { local: number, at: at as u32, block: self.block, from: None });
        }
        Ok(Value { ty, id: value.id })
    }

    #[inline(never)]
    fn add_placeholder(&mut self, name: Name, ty: Ty, at: usize) -> Result<u32> {
        let value = if self.types.is_large(ty) {
            Value::of(ty, self.function.new_value(self.address_type()))
        } else {
            self.new_value(ty)?
        };
        if ty.is_pointer() {
            self.origins.set_pending(value.leaf());
        }
        Ok(self.locals.add_undefined(name, value, at))
    }

    #[cold]
    #[inline(never)]
    fn misuse(&self, number: u32, wanted: Ty, at: usize) -> mir_core::Error {
        let (name, local) = (self.local_name(number), &self.locals.all[number as usize]);
        let verb = if local.block.is_some() { "is defined" } else { "was used before" };
        let (found, wanted) = (self.types.show(local.value.ty), self.types.show(wanted));
        crate::fault(at, format_args!("`%{name}` {verb} with type `{found}`, but here it has type `{wanted}`"))
    }

    pub(super) fn local_name(&self, number: u32) -> String {
        self.locals.all[number as usize].name.show(self.strings)
    }

    /// The local that is used at byte `at` as a block.
    #[inline(always)]
    pub(crate) fn use_block(&mut self, mention: Mention, at: usize) -> Result<Block> {
        match mention {
            Mention::First(name) => {
                let block = self.new_block();
                self.locals.add_undefined(name, Value::of_block(block), at);
                Ok(block)
            }
            Mention::Known(number) => match self.locals.all[number as usize].value {
                Value { ty: Ty::LABEL, id } => Ok(Block::new(id as usize)),
                _ => Err(self.misuse(number, Ty::LABEL, at)),
            },
        }
    }

    /// Marks the local that was used before as defined in the current block, and returns what stood in for it.
    #[inline]
    fn define_used(&mut self, number: u32, ty: Ty) -> Result<Value> {
        let Local { value, block, .. } = self.locals.all[number as usize];
        if block.is_some() {
            return refuse(self.start, format_args!("`%{}` is defined twice", self.local_name(number)));
        }
        if value.ty != ty {
            return Err(self.misuse(number, ty, self.start));
        }
        self.locals.all[number as usize].block = Some(self.block);
        self.locals.undefined_count -= 1;
        Ok(value)
    }

    /// Defines a label, and returns its block.
    #[inline]
    pub(super) fn define_label(&mut self, label: Mention, is_entry: bool) -> Result<Block> {
        match label {
            Mention::Known(number) => Ok(Block::new(self.define_used(number, Ty::LABEL)?.id as usize)),
            Mention::First(name) => {
                let block = if is_entry { ENTRY } else { self.new_block() };
                self.locals.all.push(Local { name, value: Value::of_block(block), block: Some(block), first_use: 0 });
                Ok(block)
            }
        }
    }

    /// Makes `value`, which is a parameter or the result of the current instruction, a local.
    #[inline(always)]
    pub(crate) fn define(&mut self, mention: Mention, value: Value) -> Result {
        match mention {
            Mention::Known(number) => self.define_late(number, value),
            Mention::First(name) => {
                self.locals.all.push(Local { name, value, block: Some(self.block), first_use: 0 });
                Ok(())
            }
        }
    }

    /// Defines the local `number`, for which a placeholder has stood so far.
    #[inline(never)]
    fn define_late(&mut self, number: u32, value: Value) -> Result {
        let placeholder = self.define_used(number, value.ty)?;
        if value.ty.is_pointer() {
            self.origins.settle(self.function, placeholder.leaf(), value.leaf());
        }
        // Mostly the instruction just made can define the placeholder itself, which spares a sweep over the function.
        let last = Inst::new(self.function.inst_count() - 1);
        if value.ty.is_leaf()
            && self.has_emitted()
            && self.function.operands(last).first() == Some(&Operand::def(value.leaf()))
        {
            self.function.set_reg(last, 0, placeholder.leaf());
            return Ok(());
        }
        for (placeholder, real) in self.parts(placeholder).into_iter().zip(self.parts(value)) {
            let real = self.locals.real_for_placeholder.resolve_and_compress(real);
            // Only unreachable code may define a value as itself.
            let constant = if real == placeholder { Some(Constant::Undef) } else { self.function.constant(real) };
            match constant {
                Some(constant) => self.function.set_constant(placeholder, constant),
                None => self.locals.real_for_placeholder.add(placeholder, real),
            }
        }
        Ok(())
    }

    /// Refuses a name that was never defined, and replaces the placeholders that are left.
    pub(super) fn finish_locals(&mut self) -> Result {
        if self.locals.undefined_count != 0
            && let Some(local) = self.locals.all.iter().find(|local| local.block.is_none())
        {
            return refuse(
                local.first_use as usize,
                format_args!("`%{}` is not defined", local.name.show(self.strings)),
            );
        }
        if !self.locals.real_for_placeholder.is_empty() {
            self.function.replace_uses(|value| self.locals.real_for_placeholder.resolve_and_compress(value));
        }
        Ok(())
    }
}
