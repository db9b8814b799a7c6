//! The values and blocks that `%` names, which may be used before they are defined.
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

use mir_core::{Block, Constant, Inst, Operand, Replacements, VReg};

use super::values::Value;
use super::{Body, ENTRY};
use crate::names::{Name, NameTable};
use crate::types::Ty;
use crate::{Result, refuse};

pub(super) struct Local {
    name: Name,
    value: Value,
    /// The block that defines it, once that is read.
    pub(super) block: Option<Block>,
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
    local_for_name: NameTable,
    pub(super) all: Vec<Local>,
    /// What the next value or block without a name is called.
    next_number: u32,
    undefined_count: usize,
    pub(super) uses: Vec<Use>,
    /// The members of aggregate values.
    pub(super) parts: Vec<VReg>,
    /// For a value that stood in for one defined later, that one.
    real_for_placeholder: Replacements,
}

impl Locals {
    pub(super) fn reset(&mut self, text_bytes: usize) {
        self.local_for_name.reset(text_bytes);
        self.all.clear();
        (self.next_number, self.undefined_count) = (0, 0);
        self.uses.clear();
        self.parts.clear();
        self.real_for_placeholder.clear();
    }

    #[inline]
    fn add(&mut self, local: Local, text: &[u8]) -> u32 {
        let number = self.all.len() as u32;
        self.local_for_name.insert(local.name, number, text);
        self.undefined_count += usize::from(local.block.is_none());
        self.all.push(local);
        number
    }
}

impl Body<'_> {
    /// Parses `%name` as a value of type `ty`, and returns its [`Value::id`].
    pub(super) fn local(&mut self, ty: Ty) -> Result<u32> {
        let at = self.parser.at;
        let name = self.parser.name()?;
        let number = match self.locals.local_for_name.get(name, self.parser.text) {
            Some(number) => number,
            None => self.add_placeholder(name, ty, at)?,
        };
        let Local { value, block, .. } = self.locals.all[number as usize];
        if value.ty != ty || self.constant_depth != 0 {
            return self.misused(number, ty, at);
        }
        if block != Some(ENTRY) && (block != Some(self.block) || self.is_in_phi) {
            self.locals.uses.push(Use { local: number, at: at as u32, block: self.block, from: None });
        }
        Ok(value.id)
    }

    #[inline(never)]
    fn add_placeholder(&mut self, name: Name, ty: Ty, at: usize) -> Result<u32> {
        let value = if self.parser.types.is_large(ty) {
            Value::of(ty, self.function.new_value(self.address_type()))
        } else {
            self.build(ty, |body, leaf| body.function.new_value(leaf.mir))?
        };
        if ty.is_pointer() {
            self.origins.set_pending(value.leaf());
        }
        Ok(self.locals.add(Local { name, value, block: None, first_use: at as u32 }, self.parser.text))
    }

    #[cold]
    fn misused<T>(&self, number: u32, wanted: Ty, at: usize) -> Result<T> {
        let (name, types) = (self.local_name(number), &self.parser.types);
        if self.constant_depth != 0 && wanted != Ty::LABEL {
            return refuse(at, format_args!("`%{name}` is not a constant"));
        }
        let local = &self.locals.all[number as usize];
        let verb = if local.block.is_some() { "is defined" } else { "was used before" };
        let (found, wanted) = (types.show(local.value.ty), types.show(wanted));
        refuse(at, format_args!("`%{name}` {verb} with type `{found}`, but here it has type `{wanted}`"))
    }

    pub(super) fn local_name(&self, number: u32) -> String {
        self.locals.all[number as usize].name.show(self.parser.text)
    }

    /// Parses `%block`.
    #[inline]
    pub(super) fn block_name(&mut self) -> Result<Block> {
        let at = self.parser.at;
        if self.parser.peek() != b'%' {
            return self.parser.expected("a block");
        }
        let name = self.parser.name()?;
        self.block_named(name, at)
    }

    #[inline]
    pub(super) fn block_named(&mut self, name: Name, at: usize) -> Result<Block> {
        let Some(number) = self.locals.local_for_name.get(name, self.parser.text) else {
            let block = self.new_block();
            let value = Value { ty: Ty::LABEL, id: block.index() as u32 };
            self.locals.add(Local { name, value, block: None, first_use: at as u32 }, self.parser.text);
            return Ok(block);
        };
        match self.locals.all[number as usize].value {
            Value { ty: Ty::LABEL, id } => Ok(Block::new(id as usize)),
            _ => self.misused(number, Ty::LABEL, at),
        }
    }

    /// The name of the next definition. Numbers must rise, as they give the definitions without a name theirs.
    #[inline]
    fn next_name(&mut self, name: Option<Name>) -> Result<Name> {
        let least = self.locals.next_number;
        let name = name.unwrap_or(Name::Number(least));
        if let Name::Number(number) = name {
            if number < least || number == u32::MAX {
                return refuse(self.start, format_args!("`%{number}` is defined twice or numbered out of order"));
            }
            self.locals.next_number = number + 1;
        }
        Ok(name)
    }

    /// Marks the local that was used before as defined in the current block, and returns what stood in for it.
    fn define_used(&mut self, number: u32, ty: Ty) -> Result<Value> {
        let Local { value, block, .. } = self.locals.all[number as usize];
        if block.is_some() {
            return refuse(self.start, format_args!("`%{}` is defined twice", self.local_name(number)));
        }
        if value.ty != ty {
            return self.misused(number, ty, self.start);
        }
        self.locals.all[number as usize].block = Some(self.block);
        self.locals.undefined_count -= 1;
        Ok(value)
    }

    /// Defines a label, and returns its block.
    pub(super) fn define_label(&mut self, name: Option<Name>, is_entry: bool) -> Result<Block> {
        let name = self.next_name(name)?;
        if let Some(number) = self.locals.local_for_name.get(name, self.parser.text) {
            return Ok(Block::new(self.define_used(number, Ty::LABEL)?.id as usize));
        }
        let block = if is_entry { ENTRY } else { self.new_block() };
        let value = Value { ty: Ty::LABEL, id: block.index() as u32 };
        self.locals.add(Local { name, value, block: Some(block), first_use: 0 }, self.parser.text);
        Ok(block)
    }

    /// Names the result of an instruction, whose MIR starts at index `first_inst`.
    #[inline]
    pub(super) fn define(&mut self, name: Option<Name>, value: Value, first_inst: usize) -> Result {
        let name = self.next_name(name)?;
        if let Some(number) = self.locals.local_for_name.get(name, self.parser.text) {
            return self.define_late(number, value, first_inst);
        }
        self.locals.add(Local { name, value, block: Some(self.block), first_use: 0 }, self.parser.text);
        Ok(())
    }

    /// Defines the local `number`, for which a placeholder has stood so far.
    fn define_late(&mut self, number: u32, value: Value, first_inst: usize) -> Result {
        let placeholder = self.define_used(number, value.ty)?;
        if value.ty.is_pointer() {
            self.origins.settle(self.function, placeholder.leaf(), value.leaf());
        }
        // Mostly the instruction just made can define the placeholder itself, which spares a sweep over the function.
        let last = Inst::new(self.function.inst_count() - 1);
        if value.ty.is_leaf()
            && last.index() >= first_inst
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
                format_args!("`%{}` is not defined", local.name.show(self.parser.text)),
            );
        }
        if !self.locals.real_for_placeholder.is_empty() {
            self.function.replace_uses(|value| self.locals.real_for_placeholder.resolve_and_compress(value));
        }
        Ok(())
    }
}
