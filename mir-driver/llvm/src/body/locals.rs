//! The names of local values and blocks.

use mir_core::Block;

use super::Body;
use crate::lower::{Mention, Value};
use crate::names::Name;
use crate::types::Ty;
use crate::{Result, refuse};

impl Body<'_> {
    #[inline(always)]
    fn look_up(&mut self, name: Name) -> Mention {
        let known = self.buffers.local_for_name.get_or_insert(name, self.lower.next_local(), self.parser.text);
        known.map_or(Mention::First(name), Mention::Known)
    }

    /// Parses `%name` as a value of type `ty`.
    #[inline(always)]
    pub(super) fn local(&mut self, ty: Ty) -> Result<Value> {
        let at = self.parser.at;
        if self.constant_depth == 0
            && let Some(number) = self.parser.short_number(at + 1)
            && let Some(local) = self.buffers.local_for_name.get_small(number.value)
        {
            self.parser.at = number.next;
            return self.lower.use_value(Mention::Known(local), ty, at);
        }
        self.any_local(ty).map(|value| Value { ty, ..value })
    }

    #[inline(never)]
    fn any_local(&mut self, ty: Ty) -> Result<Value> {
        let (at, name) = (self.parser.at, self.parser.name()?);
        if self.constant_depth != 0 {
            return refuse(at, format_args!("`%{}` is not a constant", name.show(self.parser.text)));
        }
        let mention = self.look_up(name);
        self.lower.use_value(mention, ty, at)
    }

    /// Parses `%block`.
    #[inline(always)]
    pub(super) fn block_mention(&mut self) -> Result<Mention> {
        if self.parser.peek() != b'%' {
            return self.parser.expected("a block");
        }
        let name = self.parser.name()?;
        Ok(self.look_up(name))
    }

    pub(super) fn block_named(&mut self, name: Name, at: usize) -> Result<Block> {
        let mention = self.look_up(name);
        self.lower.use_block(mention, at)
    }

    /// The local that is defined at byte `at`. Numbers must rise, as they give the definitions without a name theirs.
    #[inline(always)]
    pub(super) fn next_definition(&mut self, name: Option<Name>, at: usize) -> Result<Mention> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            if number < self.next_number || number == u32::MAX {
                return out_of_order(number, at);
            }
            self.next_number = number + 1;
        }
        Ok(self.look_up(name))
    }

    /// Names a parameter, or the result of the current instruction.
    #[inline(always)]
    pub(super) fn define(&mut self, name: Option<Name>, value: Value) -> Result {
        let mention = self.next_definition(name, self.lower.start())?;
        self.lower.define(mention, value)
    }
}

#[cold]
fn out_of_order(number: u32, at: usize) -> Result<Mention> {
    refuse(at, format_args!("`%{number}` is defined twice or numbered out of order"))
}
