//! The spelling of initial values.

use mir_core::Data;

use super::Scanner;
use crate::top::data::{Address, ElementAddress, NOT_RELOCATABLE};
use crate::types::Ty;
use crate::{Result, refuse};

impl Scanner<'_> {
    /// Parses a constant of type `ty` into `data` at `offset`.
    pub(super) fn initial_value(&mut self, ty: Ty, offset: u64, data: &mut Data) -> Result {
        if ty.is_leaf() {
            return self.initial_leaf(ty, offset, data);
        }
        if self.parser.blank().is_some() {
            return Ok(());
        }
        if let Some(bytes) = self.parser.byte_string(ty)? {
            data.append(offset, &bytes);
            return Ok(());
        }
        self.parser.enter()?;
        let closing = self.parser.open_aggregate(ty)?;
        let mut index = 0;
        while let Some(member) = self.parser.types.member(ty, index) {
            self.parser.start_item(index, member.ty)?;
            self.initial_value(member.ty, offset + member.offset, data)?;
            index += 1;
        }
        self.parser.leave();
        self.parser.expect_each(closing)
    }

    fn initial_leaf(&mut self, ty: Ty, offset: u64, data: &mut Data) -> Result {
        let at = self.parser.at;
        if let Some(literal) = self.parser.literal(ty)? {
            return self.top.add_literal(&literal, ty, offset, data, at);
        }
        if ty.is_vector() && ty.mir.element_bits().is_multiple_of(8) && self.parser.eat(b'<') {
            for lane in 0..ty.mir.lanes().into() {
                self.parser.start_item(lane, ty.element())?;
                self.initial_leaf(ty.element(), offset + lane * u64::from(ty.mir.element_bits() / 8), data)?;
            }
            return self.parser.expect(b'>');
        }
        let address = self.address(ty)?;
        self.top.add_address(address, ty, offset, data, at)
    }

    /// Parses a constant integer or pointer.
    pub(super) fn address(&mut self, ty: Ty) -> Result<Address> {
        let at = self.parser.at;
        if !ty.mir.is_int() {
            return self.parser.expected_value(ty);
        }
        if let Some(literal) = self.parser.literal(ty)? {
            return Address::of_literal(&literal, at);
        }
        self.parser.enter()?;
        let (address, found) = self.expression(ty)?;
        self.parser.leave();
        self.parser.types.check_same(at, ty, found)?;
        Address::of_expression(address, ty, at)
    }

    fn typed_address(&mut self) -> Result<(Address, Ty)> {
        let ty = self.parser.ty()?;
        Ok((self.address(ty)?, ty))
    }

    /// Parses an expression, and returns its type and its value, if a relocation can compute that.
    fn expression(&mut self, wanted: Ty) -> Result<(Option<Address>, Ty)> {
        let at = self.parser.at;
        let word = self.parser.word();
        let value = match word {
            b"" | b"dso_local_equivalent" if self.parser.peek() == b'@' => {
                let global = self.parser.global()?;
                let Some(symbol) = self.parser.index.globals[global].symbol else {
                    return refuse(at, "an intrinsic has no address");
                };
                return Ok((Some(Address::of(symbol)), self.parser.pointer));
            }
            b"blockaddress" => {
                let (function, block) = self.parser.block_address()?;
                let label = self.top.label(function, block, self.parser.text, at);
                return Ok((Some(Address::of(label)), self.parser.pointer));
            }
            b"getelementptr" => (self.element_address()?, self.parser.pointer),
            b"ptrtoint" | b"ptrtoaddr" | b"inttoptr" | b"bitcast" | b"addrspacecast" | b"trunc" => {
                self.parser.expect(b'(')?;
                let (address, from) = self.typed_address()?;
                self.parser.expect_word("to")?;
                let to = self.parser.ty()?;
                (address.converted(from, to), to)
            }
            b"add" | b"sub" => {
                while self.parser.eat_word("nuw") || self.parser.eat_word("nsw") {}
                self.parser.expect(b'(')?;
                let (left, ty) = self.typed_address()?;
                self.parser.start_item(1, ty)?;
                let right = self.address(ty)?;
                (left.sum(if word == b"sub" { right.negated() } else { right }), ty)
            }
            [b'a'..=b'z', ..] if matches!(self.parser.peek(), b'(' | b'a'..=b'z') => {
                return refuse(at, NOT_RELOCATABLE);
            }
            _ => {
                self.parser.at = at;
                return self.parser.expected_value(wanted);
            }
        };
        self.parser.expect(b')').map(|()| value)
    }

    fn element_address(&mut self) -> Result<Option<Address>> {
        self.parser.address_flags()?;
        self.parser.expect(b'(')?;
        let ty = self.parser.sized_type()?;
        self.parser.start_item(1, self.parser.pointer)?;
        let mut element = ElementAddress::new(self.address(self.parser.pointer)?, ty);
        while self.parser.eat(b',') {
            self.parser.eat_word("inrange");
            let at = self.parser.at;
            let (index, index_type) = self.typed_address()?;
            element.add_index(index, index_type, &self.parser.types, at)?;
        }
        Ok(Some(element.address))
    }
}
