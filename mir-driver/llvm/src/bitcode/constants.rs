//! The tables of constants: the module's, which starts with its globals, and one for each body.

use smallvec::{SmallVec, smallvec};

use super::codes::constant as code;
use super::damaged;
use super::records::{Fields, Record, signed};
use super::stream::{Block, Head};
use super::types::TypeList;
use crate::Result;
use crate::literal::{Bits, Literal};
use crate::names::Span;
use crate::types::{AddressFlags, Form as TypeForm, Ty, Types};

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Undef,
    /// The bits of each scalar in it, extended by their sign. Only 0 fits an aggregate.
    Int(i64),
    /// The address of the global of that number.
    Global(usize),
    /// The elements of an array or a vector, as whole bytes without gaps.
    Bytes(Span),
    /// Anything else. It is decoded each time that it is used.
    Record(Record),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Constant {
    pub(super) ty: Ty,
    pub(super) form: Form,
}

#[derive(Debug, Default)]
pub(super) struct ConstantTable {
    pub(super) all: Vec<Constant>,
    bytes: Vec<u8>,
    numbers: Vec<u64>,
}

impl ConstantTable {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.bytes.clear();
        self.numbers.clear();
    }

    /// Appends the constants of `block`.
    pub(super) fn read(&mut self, mut block: Block, list: &TypeList, types: &Types) -> Result {
        let mut ty = Ty::I32;
        while let Some(head) = block.next_record()? {
            let form = match head.code {
                // No value has the type that stands for a refused one. What has such an operand is refused before.
                code::SET_TYPE => {
                    ty = list.get(only_number(&mut block, head)?, head.at()).unwrap_or(Ty::OPAQUE);
                    continue;
                }
                code::ZERO => block.skip(head).map(|()| Form::Int(0))?,
                code::UNDEF | code::POISON => block.skip(head).map(|()| Form::Undef)?,
                code::INTEGER if ty.is_leaf() && ty.has_ints() => {
                    Form::Int(ty.mir.sign_extend(signed(only_number(&mut block, head)?)))
                }
                code::FLOAT if ty.has_floats() && ty.mir.element_bits() <= 64 => {
                    Form::Int(ty.mir.sign_extend(only_number(&mut block, head)? as i64))
                }
                code::STRING | code::C_STRING | code::DATA if ty != Ty::OPAQUE => {
                    self.read_elements(&mut block, head, ty, types)?
                }
                _ => Form::Record(Record::read(&mut block, head, &mut self.numbers)?),
            };
            self.all.push(Constant { ty, form });
        }
        Ok(())
    }

    fn read_elements(&mut self, block: &mut Block, head: Head, ty: Ty, types: &Types) -> Result<Form> {
        let (element, count) = match types.form(ty) {
            Some(TypeForm::Array { element, count }) => (element, count),
            _ if ty.is_vector() => (ty.element(), ty.mir.lanes().into()),
            _ => return misfit(head.at()),
        };
        if !element.is_leaf() || element.is_vector() || !matches!(element.mir.bits(), 8 | 16 | 32 | 64) {
            return misfit(head.at());
        }
        let (start, width) = (self.bytes.len(), element.mir.bytes() as usize);
        if width == 1 {
            block.read(head, |number| self.bytes.push(number as u8))?;
        } else {
            block.read(head, |number| self.bytes.extend_from_slice(&number.to_le_bytes()[..width]))?;
        }
        if head.code == code::C_STRING {
            self.bytes.push(0);
        }
        if (self.bytes.len() - start) as u64 != count * width as u64 || self.bytes.len() > u32::MAX as usize {
            return misfit(head.at());
        }
        Ok(Form::Bytes(Span::new(start, self.bytes.len())))
    }
}

#[inline(never)]
fn only_number(block: &mut Block, head: Head) -> Result<u64> {
    let mut last = None;
    block.read(head, |number| last = Some(number))?;
    last.map_or_else(|| misfit(head.at()), Ok)
}

#[cold]
pub(super) fn misfit<T>(at: usize) -> Result<T> {
    damaged(at, "a constant does not fit its type")
}

/// The constants at hand: the module's, and those of one body.
#[derive(Clone, Copy)]
pub(super) struct Constants<'a> {
    pub(super) module: &'a ConstantTable,
    /// With the number of its first value.
    pub(super) own: Option<(&'a ConstantTable, usize)>,
}

/// A constant, with the table that has its bytes and numbers.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub(super) ty: Ty,
    pub(super) form: Form,
    table: &'a ConstantTable,
}

impl<'a> Found<'a> {
    /// Its elements, if it has them as bytes.
    pub(super) fn bytes(self) -> Option<&'a [u8]> {
        if let Form::Bytes(span) = self.form { Some(span.of(&self.table.bytes)) } else { None }
    }

    /// The code and the numbers of its record, if it is kept as one. They blame the byte `at`, where it is used.
    pub(super) fn record(self, at: usize) -> Option<(u32, Fields<'a>)> {
        let Form::Record(record) = self.form else { return None };
        Some((record.code, Fields::new(record.fields(&self.table.numbers).rest(), at)))
    }

    /// Its value, if it is all zeros or all undefined.
    pub(super) fn blank(self) -> Option<Literal> {
        match self.form {
            Form::Undef => Some(Literal::Undef),
            Form::Int(0) => Some(Literal::Int(0)),
            _ => None,
        }
    }

    /// The values of its members, if it is an aggregate or a vector that lists them.
    pub(super) fn members(self, types: &Types, at: usize) -> Result<Option<&'a [u64]>> {
        let Some((code::AGGREGATE, fields)) = self.record(at) else { return Ok(None) };
        let count = match types.form(self.ty) {
            Some(TypeForm::Array { count, .. }) => count,
            Some(TypeForm::Struct { count, .. }) => count as u64,
            None if self.ty.is_vector() => self.ty.mir.lanes().into(),
            None => return misfit(at),
        };
        if fields.rest().len() as u64 == count { Ok(Some(fields.rest())) } else { misfit(at) }
    }
}

impl<'a> Constants<'a> {
    #[inline(always)]
    pub(super) fn find(self, id: u64) -> Option<Found<'a>> {
        let id = usize::try_from(id).ok()?;
        let (table, first) = self.own.filter(|_| id >= self.module.all.len()).unwrap_or((self.module, 0));
        table.all.get(id.checked_sub(first)?).map(|&Constant { ty, form }| Found { ty, form, table })
    }

    /// The constant `id`, which is named at byte `at`.
    #[inline(always)]
    pub(super) fn get(self, id: u64, at: usize) -> Result<Found<'a>> {
        self.find(id).map_or_else(|| damaged(at, "a value is not defined, or is no constant"), Ok)
    }

    /// As [`Self::get`], for one that must have type `ty`.
    #[inline(always)]
    pub(super) fn get_as(self, id: u64, ty: Ty, types: &Types, at: usize) -> Result<Found<'a>> {
        let found = self.get(id, at)?;
        types.check_same(at, ty, found.ty).map(|()| found)
    }

    /// Reads the record of a `blockaddress`: the number of its function among the globals, and that of its block.
    pub(super) fn block_address(self, mut fields: Fields) -> Result<(usize, u32)> {
        let (_type, function, block) = (fields.next()?, fields.next()?, fields.next()?);
        match (self.get(function, fields.at)?.form, u32::try_from(block)) {
            (Form::Global(function), Ok(block)) => Ok((function, block)),
            _ => damaged(fields.at, "the address of a block is malformed"),
        }
    }

    /// The value of a scalar or a vector, unless it involves an address or an expression.
    pub(super) fn literal(self, constant: Found, types: &Types, at: usize) -> Result<Option<Literal>> {
        let ty = constant.ty;
        Ok(match constant.form {
            Form::Undef => Some(Literal::Undef),
            Form::Int(bits) => Some(Literal::Int(bits)),
            _ if ty.is_vector() => self.lanes(constant, types, at)?.map(|lanes| Literal::of_lanes(ty.mir, &lanes)),
            _ => wide_number(constant, at)?,
        })
    }

    /// The lanes of a vector, if all are literals.
    pub(super) fn lanes(self, vector: Found, types: &Types, at: usize) -> Result<Option<SmallVec<[Literal; 16]>>> {
        let element = vector.ty.element();
        if let Some(bytes) = vector.bytes() {
            return Ok(Some(elements(bytes, element).collect()));
        }
        if let Some(ids) = vector.members(types, at)? {
            return ids.iter().map(|&id| self.literal(self.get_as(id, element, types, at)?, types, at)).collect();
        }
        // A number stands for itself in every lane.
        let lane = self.literal(Found { ty: element, ..vector }, types, at)?;
        Ok(lane.map(|lane| smallvec![lane; vector.ty.mir.lanes() as usize]))
    }
}

/// The scalars of type `element` in `bytes`.
pub(super) fn elements(bytes: &[u8], element: Ty) -> impl Iterator<Item = Literal> {
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | i64::from(byte));
    bytes
        .chunks_exact(element.mir.bytes() as usize)
        .map(move |bytes| Literal::Int(element.mir.sign_extend(number(bytes))))
}

/// The value of a scalar, if it is a number of several words.
fn wide_number(constant: Found, at: usize) -> Result<Option<Literal>> {
    let ty = constant.ty;
    let mut bytes: Bits = match constant.record(at) {
        Some((code::WIDE_INTEGER, words)) if ty.is_int() => {
            words.rest().iter().flat_map(|&word| signed(word).to_le_bytes()).collect()
        }
        Some((code::FLOAT, mut words)) if ty.has_floats() => {
            let (first, second) = (u128::from(words.next()?), u128::from(words.next()?));
            // The 80 bits of an extended float have their top 64 first.
            let bits = if ty.mir.bits() == 80 { first << 16 | second & 0xffff } else { second << 64 | first };
            Bits::from_slice(&bits.to_le_bytes())
        }
        _ => return Ok(None),
    };
    bytes.resize(ty.mir.bytes() as usize, 0);
    Ok(Some(Literal::of_scalar(ty.mir, bytes)))
}

pub(super) fn is_element_address(code: u32) -> bool {
    matches!(
        code,
        code::ADDRESS
            | code::RANGED_ADDRESS
            | code::OLD_ADDRESS
            | code::OLD_INBOUNDS_ADDRESS
            | code::OLD_RANGED_ADDRESS
    )
}

/// Reads what precedes the operands of a constant `getelementptr`: the id of the indexed type, and the promises.
pub(super) fn address_start(code: u32, fields: &mut Fields) -> Result<(u64, AddressFlags)> {
    let indexed = fields.next()?;
    let flags = match code {
        code::OLD_ADDRESS => 0,
        code::OLD_INBOUNDS_ADDRESS => 1,
        // The other bits say which index has a range.
        code::OLD_RANGED_ADDRESS => fields.next()? & 1,
        _ => fields.next()?,
    };
    if code == code::RANGED_ADDRESS {
        let bits = fields.next()?;
        fields.skip_range(bits)?;
    }
    Ok((indexed, address_flags(flags)))
}

/// The bits are `inbounds`, `nusw` and `nuw`.
#[inline(always)]
pub(super) fn address_flags(bits: u64) -> AddressFlags {
    AddressFlags { no_signed_wrap: bits & 0b011 != 0, no_unsigned_wrap: bits & 0b100 != 0 }
}
