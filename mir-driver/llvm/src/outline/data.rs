//! The initial values of variables: bytes, and the expressions that a linker can work out.
//!
//! A relocation can add one symbol, subtract another and add a number. So a constant expression is folded into that
//! form, an [`Address`], and refused as soon as a step has none:
//!
//! ```text
//! getelementptr (i32, ptr @a, i32 2)                    a + 8
//! trunc (sub (ptrtoint @a), (ptrtoint @b)) to i32       a - b, in four bytes
//! add (ptrtoint @a), (ptrtoint @b)                      refused
//! ```

use mir_core::{Data, DataRelocation, Definition, Symbol, SymbolKind};

use super::{BlockLabel, Scanner};
use crate::literal::Literal;
use crate::names::Name;
use crate::types::{Step, Ty};
use crate::{Result, refuse};

/// `plus - minus + addend`.
#[derive(Clone, Copy, Default)]
pub(super) struct Address {
    plus: Option<Symbol>,
    minus: Option<Symbol>,
    addend: i64,
}

impl Address {
    fn of(symbol: Symbol) -> Self {
        Self { plus: Some(symbol), ..Self::default() }
    }

    pub(super) fn as_number(self) -> Option<i64> {
        (self.plus == self.minus).then_some(self.addend)
    }

    pub(super) fn as_place(self) -> Option<(Symbol, i64)> {
        self.plus.filter(|_| self.minus.is_none()).map(|symbol| (symbol, self.addend))
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    fn sum(self, other: Self) -> Option<Self> {
        let one = |a: Option<Symbol>, b: Option<Symbol>| (a.is_none() || b.is_none()).then(|| a.or(b));
        let (plus, minus) = (one(self.plus, other.plus)?, one(self.minus, other.minus)?);
        Some(Self { plus, minus, addend: self.addend.wrapping_add(other.addend) })
    }
}

/// The numbers in initial values may take this many bytes, and some more for each byte of the file.
const MAX_NUMBER_BYTES: usize = 16 << 20;
const NUMBER_BYTES_FOR_TEXT_BYTE: usize = 16;

const NOT_RELOCATABLE: &str = "no relocation can compute this constant expression";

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

    /// Adds a number. A few letters can spell thousands of bytes, so their sum is limited by the size of the file.
    fn append(&mut self, number: &[u8], offset: u64, data: &mut Data, at: usize) -> Result {
        self.number_bytes += number.len();
        if self.number_bytes > MAX_NUMBER_BYTES + NUMBER_BYTES_FOR_TEXT_BYTE * self.parser.text.len() {
            return refuse(at, "initial values are past the limit of 16 MiB and 16 bytes for each byte of the file");
        }
        data.append(offset, number);
        Ok(())
    }

    fn initial_leaf(&mut self, ty: Ty, offset: u64, data: &mut Data) -> Result {
        let at = self.parser.at;
        if let Some(literal) = self.parser.literal(ty)? {
            let is_zero = matches!(literal, Literal::Undef | Literal::Int(0));
            return if is_zero { Ok(()) } else { self.append(&literal.bytes(ty.mir), offset, data, at) };
        }
        if ty.is_vector() && ty.mir.element_bits().is_multiple_of(8) && self.parser.eat(b'<') {
            for lane in 0..ty.mir.lanes().into() {
                self.parser.start_item(lane, ty.element())?;
                self.initial_leaf(ty.element(), offset + lane * u64::from(ty.mir.element_bits() / 8), data)?;
            }
            return self.parser.expect(b'>');
        }
        let address = self.address(ty)?;
        if let Some(number) = address.as_number() {
            return self.append(&Literal::Int(number).bytes(ty.mir), offset, data, at);
        }
        let (Some(symbol), 8 | 16 | 32 | 64) = (address.plus, ty.mir.bits()) else {
            return refuse(at, NOT_RELOCATABLE);
        };
        let mut relocation = DataRelocation::new(offset, ty.mir.bytes() as u8, symbol);
        (relocation.addend, relocation.minus) = (address.addend, address.minus);
        data.relocations.push(relocation);
        Ok(())
    }

    /// Parses a constant integer or pointer.
    pub(super) fn address(&mut self, ty: Ty) -> Result<Address> {
        let at = self.parser.at;
        if !ty.mir.is_int() {
            return self.parser.expected_value(ty);
        }
        match self.parser.literal(ty)? {
            Some(Literal::Int(addend)) => return Ok(Address { addend, ..Address::default() }),
            Some(Literal::Undef) => return Ok(Address::default()),
            Some(Literal::Bytes(_)) => return refuse(at, NOT_RELOCATABLE),
            None => {}
        }
        self.parser.enter()?;
        let (address, found) = self.expression(ty)?;
        self.parser.leave();
        self.parser.types.check_same(at, ty, found)?;
        match address {
            Some(address) if ty.mir.bits() <= 64 => {
                Ok(Address { addend: ty.mir.sign_extend(address.addend), ..address })
            }
            _ => refuse(at, NOT_RELOCATABLE),
        }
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
            b"blockaddress" => return Ok((Some(Address::of(self.label(at)?)), self.parser.pointer)),
            b"getelementptr" => (self.element_address()?, self.parser.pointer),
            b"ptrtoint" | b"ptrtoaddr" | b"inttoptr" | b"bitcast" | b"trunc" => {
                self.parser.expect(b'(')?;
                let (address, from) = self.typed_address()?;
                self.parser.expect_word("to")?;
                let to = self.parser.ty()?;
                // A narrower relocation cuts an address, but none extends one.
                let widened = |number| Address { addend: from.mir.zero_extend(number) as i64, ..Address::default() };
                (if to.mir.bits() > from.mir.bits() { address.as_number().map(widened) } else { Some(address) }, to)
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
        let mut ty = self.parser.sized_type()?;
        self.parser.start_item(1, self.parser.pointer)?;
        let mut address = self.address(self.parser.pointer)?;
        let mut first_step = Some(Step::Element(self.parser.types.size(ty) as i64));
        while self.parser.eat(b',') {
            self.parser.eat_word("inrange");
            let at = self.parser.at;
            let (index, index_type) = self.typed_address()?;
            let Some(index) = index.as_number() else { return refuse(at, NOT_RELOCATABLE) };
            let step =
                first_step.take().map_or_else(|| self.parser.types.step_into(&mut ty, index_type, Some(index), at), Ok);
            address.addend = address.addend.wrapping_add(match step? {
                Step::Field(offset) => offset,
                Step::Element(size) => size.wrapping_mul(index),
            });
        }
        Ok(Some(address))
    }

    /// The symbol for the block that the `blockaddress` at byte `at` names.
    fn label(&mut self, at: usize) -> Result<Symbol> {
        let (function, block) = self.parser.block_address()?;
        let key = match block {
            Name::Number(number) => (function, number, Vec::new()),
            Name::Text(span) => (function, u32::MAX, span.of(self.parser.text).to_vec()),
        };
        if let Some(&symbol) = self.label_for_block.get(&key) {
            return Ok(symbol);
        }
        let symbol = self.fresh_symbol("block", SymbolKind::Label);
        self.top.module[symbol].definition = Definition::Code;
        self.top.labels.entry(function).or_default().push(BlockLabel { block, symbol, at });
        self.label_for_block.insert(key, symbol);
        Ok(symbol)
    }

    /// Refuses the address of a block of a function that has no body.
    pub(super) fn check_labels(&self) -> Result {
        let orphans = self.top.labels.iter().filter(|(function, _)| self.top.bodies.binary_search(function).is_err());
        match orphans.map(|(_, labels)| labels[0].at).min() {
            Some(at) => refuse(at, "the block's function has no body in this module"),
            None => Ok(()),
        }
    }
}
