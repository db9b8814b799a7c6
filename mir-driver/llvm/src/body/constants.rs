//! Constants as operands. An expression is parsed like the instruction of its name.

use super::Body;
use crate::literal::Literal;
use crate::lower::{MAX_CONSTANT_DEPTH, Pieces, Value};
use crate::parameters::check_value_type;
use crate::types::Ty;
use crate::{Result, refuse};

impl Body<'_> {
    #[inline(never)]
    pub(super) fn constant(&mut self, ty: Ty) -> Result<Value> {
        if ty.is_int()
            && let Some(number) = self.parser.small_integer()
        {
            return Ok(self.lower.number(ty, number));
        }
        self.other_constant(ty)
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Ty) -> Result<Value> {
        let at = self.parser.at;
        if ty == self.parser.pointer && self.parser.peek() == b'@' {
            let global = self.parser.global()?;
            return self.lower.global_address(self.parser.index.globals[global].symbol, at);
        }
        if ty.is_pointer() && self.parser.peek() == b'n' && self.parser.eat_word("null") {
            return Ok(self.lower.number(ty, 0));
        }
        if ty.is_leaf()
            && let Some(literal) = self.parser.literal(ty)?
        {
            return self.lower.literal(ty, &literal);
        }
        self.enter_constant()?;
        let value = match self.parser.peek() {
            _ if !ty.is_leaf() => self.aggregate_constant(ty)?,
            b'<' if ty.is_vector() => self.vector_constant(ty)?,
            b'a'..=b'z' => self.expression(ty)?,
            _ => return self.parser.expected_value(ty),
        };
        self.constant_depth -= 1;
        self.parser.types.check_same(at, ty, value.ty).map(|()| value)
    }

    /// Counts one more expression or aggregate around the cursor.
    fn enter_constant(&mut self) -> Result {
        if self.constant_depth == MAX_CONSTANT_DEPTH {
            return refuse(
                self.parser.at,
                format_args!("the operand nests deeper than the limit of {MAX_CONSTANT_DEPTH}"),
            );
        }
        self.constant_depth += 1;
        Ok(())
    }

    fn expression(&mut self, ty: Ty) -> Result<Value> {
        let at = self.parser.at;
        match self.parser.word() {
            b"dso_local_equivalent" => self.constant(self.parser.pointer),
            b"blockaddress" => {
                let (function, name) = self.parser.block_address()?;
                if function != self.global {
                    return refuse(at, "code cannot take the address of another function's block");
                }
                let block = self.block_named(name, at)?;
                Ok(self.lower.block_address(block))
            }
            b"splat" if ty.is_vector() => {
                self.parser.expect(b'(')?;
                let lane = self.typed_as(ty.element())?;
                self.parser.expect(b')')?;
                Ok(self.lower.splat(ty, lane))
            }
            b"null" | b"true" | b"false" => {
                self.parser.at = at;
                self.parser.expected_value(ty)
            }
            word => {
                let value = self.operation(word, at)?;
                self.parser.expect(b')').map(|()| value)
            }
        }
    }

    /// Parses the bracket that stands before the operands of a constant expression.
    #[inline(always)]
    pub(super) fn open_operands(&mut self) -> Result {
        if self.constant_depth != 0 { self.parser.expect_each(b"(") } else { Ok(()) }
    }

    /// A vector of which some lanes are addresses.
    fn vector_constant(&mut self, ty: Ty) -> Result<Value> {
        self.parser.expect(b'<')?;
        let mut vector = self.lower.literal(ty, &Literal::Undef)?;
        for index in 0..ty.mir.lanes() {
            self.parser.start_item(index.into(), ty.element())?;
            let lane = self.value(ty.element())?;
            let index = self.lower.number(self.parser.pointer, index.into());
            vector = self.lower.insert_lane(vector, lane, index);
        }
        self.parser.expect(b'>').map(|()| vector)
    }

    fn aggregate_constant(&mut self, ty: Ty) -> Result<Value> {
        let types = self.parser.types;
        check_value_type(&types, ty, self.parser.at)?;
        if let Some(blank) = self.parser.blank() {
            return self.lower.literal(ty, &blank);
        }
        if let Some(bytes) = self.parser.byte_string(ty)? {
            return Ok(self.lower.byte_array(ty, &bytes));
        }
        let (closing, mut members) = (self.parser.open_aggregate(ty)?, Vec::new());
        for (index, member) in (0..).zip(types.members(ty)) {
            self.parser.start_item(index, member.ty)?;
            members.push(self.value(member.ty)?);
        }
        self.parser.expect_each(closing)?;
        Ok(self.lower.aggregate(ty, &members))
    }

    /// Parses a large aggregate, or a member of one, that is to be stored at `offset`.
    pub(super) fn large_operand(&mut self, ty: Ty, offset: u64, pieces: &mut Pieces) -> Result {
        let types = self.parser.types;
        if !types.is_large(ty) || self.parser.peek() == b'%' {
            pieces.add_value(offset, self.unchecked_value(ty)?);
        } else if let Some(blank) = self.parser.blank() {
            self.lower.add_blank_piece(pieces, offset, ty, &blank);
        } else if let Some(bytes) = self.parser.byte_string(ty)? {
            self.lower.add_byte_pieces(pieces, offset, &bytes);
        } else {
            self.enter_constant()?;
            let closing = self.parser.open_aggregate(ty)?;
            for (index, member) in (0..).zip(types.members(ty)) {
                self.parser.start_item(index, member.ty)?;
                self.large_operand(member.ty, offset + member.offset, pieces)?;
            }
            self.parser.expect_each(closing)?;
            self.constant_depth -= 1;
        }
        Ok(())
    }
}
