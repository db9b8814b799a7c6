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

use super::{BlockLabel, TopLevel};
use crate::literal::Literal;
use crate::names::Name;
use crate::types::{Step, Ty, Types};
use crate::{Result, refuse};

pub(crate) const NOT_RELOCATABLE: &str = "no relocation can compute this constant expression";

/// `plus - minus + addend`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Address {
    plus: Option<Symbol>,
    minus: Option<Symbol>,
    addend: i64,
}

impl Address {
    pub(crate) fn of(symbol: Symbol) -> Self {
        Self { plus: Some(symbol), ..Self::default() }
    }

    pub(crate) fn of_number(addend: i64) -> Self {
        Self { addend, ..Self::default() }
    }

    /// That of a scalar, if it is short enough.
    pub(crate) fn of_literal(literal: &Literal, at: usize) -> Result<Self> {
        match *literal {
            Literal::Int(number) => Ok(Self::of_number(number)),
            Literal::Undef => Ok(Self::default()),
            Literal::Bytes(_) => refuse(at, NOT_RELOCATABLE),
        }
    }

    /// The `value` of the expression at byte `at`, which has type `ty`.
    pub(crate) fn of_expression(value: Option<Self>, ty: Ty, at: usize) -> Result<Self> {
        match value {
            Some(address) if ty.mir.bits() <= 64 => Ok(Self { addend: ty.mir.sign_extend(address.addend), ..address }),
            _ => refuse(at, NOT_RELOCATABLE),
        }
    }

    /// The symbol whose address it is; none for null.
    pub(crate) fn as_symbol(self, at: usize) -> Result<Option<Symbol>> {
        match self.as_place() {
            Some((symbol, 0)) => Ok(Some(symbol)),
            _ if self.as_number() == Some(0) => Ok(None),
            _ => refuse(at, "expected the address of a function or variable"),
        }
    }

    /// The same bits in another type. A narrower relocation cuts an address, but none extends one.
    pub(crate) fn converted(self, from: Ty, to: Ty) -> Option<Self> {
        let widened = |number| Self::of_number(from.mir.zero_extend(number) as i64);
        if to.mir.bits() > from.mir.bits() { self.as_number().map(widened) } else { Some(self) }
    }

    pub(crate) fn as_number(self) -> Option<i64> {
        (self.plus == self.minus).then_some(self.addend)
    }

    pub(crate) fn as_place(self) -> Option<(Symbol, i64)> {
        self.plus.filter(|_| self.minus.is_none()).map(|symbol| (symbol, self.addend))
    }

    pub(crate) fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    pub(crate) fn sum(self, other: Self) -> Option<Self> {
        let one = |a: Option<Symbol>, b: Option<Symbol>| (a.is_none() || b.is_none()).then(|| a.or(b));
        let (plus, minus) = (one(self.plus, other.plus)?, one(self.minus, other.minus)?);
        Some(Self { plus, minus, addend: self.addend.wrapping_add(other.addend) })
    }
}

/// A constant `getelementptr` that has taken some of its indexes.
pub(crate) struct ElementAddress {
    pub(crate) address: Address,
    /// The type that the next index goes into. The first index counts whole objects of it instead.
    indexed: Ty,
    is_at_first: bool,
}

impl ElementAddress {
    pub(crate) fn new(base: Address, indexed: Ty) -> Self {
        Self { address: base, indexed, is_at_first: true }
    }

    /// Takes the next index, which has type `ty` and stands at byte `at`.
    pub(crate) fn add_index(&mut self, index: Address, ty: Ty, types: &Types, at: usize) -> Result {
        let Some(index) = index.as_number() else { return refuse(at, NOT_RELOCATABLE) };
        let step = match std::mem::take(&mut self.is_at_first) {
            true => Step::Element(types.size(self.indexed) as i64),
            false => types.step_into(&mut self.indexed, ty, Some(index), at)?,
        };
        self.address.addend = self.address.addend.wrapping_add(match step {
            Step::Field(offset) => offset,
            Step::Element(size) => size.wrapping_mul(index),
        });
        Ok(())
    }
}

/// The bytes that the numbers in the initial values of a file may take. A few of its own can spell thousands.
pub(super) fn number_bytes_for(file_bytes: usize) -> usize {
    (16 << 20) + 16 * file_bytes
}

impl TopLevel {
    /// Counts `bytes` of initial values against their limit.
    #[inline]
    pub(crate) fn spend(&mut self, bytes: usize, at: usize) -> Result {
        let Some(rest) = self.spare_number_bytes.checked_sub(bytes) else {
            return refuse(at, "initial values are past the limit of 16 MiB and 16 bytes for each byte of the file");
        };
        self.spare_number_bytes = rest;
        Ok(())
    }

    /// Puts `literal`, which has type `ty`, into `data` at `offset`.
    #[inline]
    pub(crate) fn add_literal(&mut self, literal: &Literal, ty: Ty, offset: u64, data: &mut Data, at: usize) -> Result {
        if !matches!(literal, Literal::Undef | Literal::Int(0)) {
            self.spend(ty.mir.bytes() as usize, at)?;
            data.append(offset, &literal.bytes(ty.mir));
        }
        Ok(())
    }

    /// Puts `address`, which has type `ty`, into `data` at `offset`.
    pub(crate) fn add_address(&mut self, address: Address, ty: Ty, offset: u64, data: &mut Data, at: usize) -> Result {
        if let Some(number) = address.as_number() {
            return self.add_literal(&Literal::Int(number), ty, offset, data, at);
        }
        let (Some(symbol), 8 | 16 | 32 | 64) = (address.plus, ty.mir.bits()) else {
            return refuse(at, NOT_RELOCATABLE);
        };
        let mut relocation = DataRelocation::new(offset, ty.mir.bytes() as u8, symbol);
        (relocation.addend, relocation.minus) = (address.addend, address.minus);
        data.relocations.push(relocation);
        Ok(())
    }

    /// The symbol for a `block` of the global `function`, which a `blockaddress` at byte `at` names.
    pub(crate) fn label(&mut self, function: usize, block: Name, strings: &[u8], at: usize) -> Symbol {
        let key = match block {
            Name::Number(number) => (function, number, Vec::new()),
            Name::Text(span) => (function, u32::MAX, span.of(strings).to_vec()),
        };
        if let Some(&symbol) = self.label_for_block.get(&key) {
            return symbol;
        }
        let symbol = self.fresh_symbol("block", SymbolKind::Label);
        self.module[symbol].definition = Definition::Code;
        self.labels.entry(function).or_default().push(BlockLabel { block, symbol, at });
        self.label_for_block.insert(key, symbol);
        symbol
    }

    /// Refuses the address of a block of a function that has no body.
    pub(crate) fn check_labels(&self) -> Result {
        let orphans = self.labels.iter().filter(|(function, _)| self.bodies.binary_search(function).is_err());
        match orphans.map(|(_, labels)| labels[0].at).min() {
            Some(at) => refuse(at, "the block's function has no body in this module"),
            None => Ok(()),
        }
    }
}
