//! Constants as initial values, and as the items of LLVM's special lists.

use mir_core::{Data, Symbol};

use super::Scanner;
use crate::bitcode::codes::{binary, cast, constant as code};
use crate::bitcode::constants::{Form, Found, address_start, is_element_address, misfit};
use crate::bitcode::damaged;
use crate::bitcode::records::Fields;
use crate::names::Name;
use crate::top::data::{Address, ElementAddress, NOT_RELOCATABLE};
use crate::top::lists::List;
use crate::types::Ty;
use crate::{MAX_NESTING, Result, refuse};

impl<'a> Scanner<'a> {
    /// The constant `id`, which must have type `ty`. Constants share their parts, so each visit counts against a limit.
    fn visit(&mut self, id: u64, ty: Ty, at: usize) -> Result<Found<'a>> {
        self.top.spend(1, at)?;
        self.tables.constants().get_as(id, ty, &self.types, at)
    }

    /// Does `work` one level deeper. A constant that holds itself runs into the limit.
    fn nested<T>(&mut self, at: usize, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return refuse(at, format_args!("constants nest deeper than the limit of {MAX_NESTING}"));
        }
        self.depth += 1;
        work(self).inspect(|_| self.depth -= 1)
    }

    /// Puts the constant `id` of type `ty` into `data` at `offset`. Its variable stands at byte `at`.
    pub(super) fn initial_value(&mut self, id: u64, ty: Ty, offset: u64, data: &mut Data, at: usize) -> Result {
        let (constant, types) = (self.visit(id, ty, at)?, self.types);
        if ty.is_leaf() {
            return self.initial_leaf(id, constant, offset, data, at);
        }
        if constant.blank().is_some() {
            return Ok(());
        }
        if let Some(bytes) = constant.bytes() {
            self.top.spend(bytes.len(), at)?;
            match types.member(ty, 0).map(|first| first.ty) {
                None | Some(Ty::I8) => data.append(offset, bytes),
                Some(element) => {
                    let places = (0..).map(|index| offset + index * types.size(element));
                    bytes.chunks(element.mir.bytes() as usize).zip(places).for_each(|(one, at)| data.append(at, one));
                }
            }
            return Ok(());
        }
        let Some(ids) = constant.members(&types, at)? else { return misfit(at) };
        self.nested(at, |this| {
            let mut members = ids.iter().zip(types.members(ty));
            members.try_for_each(|(&id, member)| this.initial_value(id, member.ty, offset + member.offset, data, at))
        })
    }

    fn initial_leaf(&mut self, id: u64, constant: Found, offset: u64, data: &mut Data, at: usize) -> Result {
        let ty = constant.ty;
        if ty.is_vector() && constant.blank().is_none() {
            self.top.spend(ty.mir.lanes() as usize, at)?;
        }
        if let Some(literal) = self.tables.constants().literal(constant, &self.types, at)? {
            return self.top.add_literal(&literal, ty, offset, data, at);
        }
        if let Some(lanes) = constant.members(&self.types, at)?.filter(|_| ty.mir.element_bits().is_multiple_of(8)) {
            let mut places = (0..).map(|lane| offset + lane * u64::from(ty.mir.element_bits() / 8)).zip(lanes);
            return places.try_for_each(|(offset, &id)| self.initial_value(id, ty.element(), offset, data, at));
        }
        let address = self.address(id, ty, at)?;
        self.top.spend(ty.mir.bytes() as usize, at)?;
        self.top.add_address(address, ty, offset, data, at)
    }

    /// The constant integer or pointer `id`.
    pub(super) fn address(&mut self, id: u64, ty: Ty, at: usize) -> Result<Address> {
        let constant = self.visit(id, ty, at)?;
        if !ty.mir.is_int() {
            return refuse(at, NOT_RELOCATABLE);
        }
        if let Form::Global(global) = constant.form {
            return self
                .tables
                .symbol(global)
                .map(Address::of)
                .map_or_else(|| refuse(at, "an intrinsic has no address"), Ok);
        }
        if let Some(literal) = self.tables.constants().literal(constant, &self.types, at)? {
            return Address::of_literal(&literal, at);
        }
        let Some((code, fields)) = constant.record(at) else { return misfit(at) };
        let value = self.nested(at, |this| this.expression(code, fields, ty))?;
        Address::of_expression(value, ty, at)
    }

    /// Reads a type and a value of it.
    fn typed_address(&mut self, fields: &mut Fields) -> Result<(Address, Ty)> {
        let ty = self.tables.types.get(fields.next()?, fields.at)?;
        Ok((self.address(fields.next()?, ty, fields.at)?, ty))
    }

    /// The value of an expression of type `ty`, if a relocation can compute it.
    fn expression(&mut self, code: u32, mut fields: Fields, ty: Ty) -> Result<Option<Address>> {
        let at = fields.at;
        Ok(match code {
            code::CAST => match fields.next()? {
                cast::PTRTOINT
                | cast::PTRTOADDR
                | cast::INTTOPTR
                | cast::BITCAST
                | cast::ADDRSPACECAST
                | cast::TRUNC => {
                    let (address, from) = self.typed_address(&mut fields)?;
                    address.converted(from, ty)
                }
                _ => None,
            },
            code::BINARY => {
                let opcode @ (binary::ADD | binary::SUB) = fields.next()? else { return Ok(None) };
                let (left, right) = (self.address(fields.next()?, ty, at)?, self.address(fields.next()?, ty, at)?);
                left.sum(if opcode == binary::SUB { right.negated() } else { right })
            }
            _ if !ty.is_pointer() => None,
            code::LOCAL_EQUIVALENT => Some(self.typed_address(&mut fields)?.0),
            code::BLOCK_ADDRESS => {
                let (function, block) = self.tables.constants().block_address(fields)?;
                Some(Address::of(self.top.label(function, Name::Number(block), &[], at)))
            }
            _ if is_element_address(code) => {
                let indexed = self.tables.types.get(address_start(code, &mut fields)?.0, at)?;
                let (base, base_type) = self.typed_address(&mut fields)?;
                if !indexed.is_sized() || base_type != ty {
                    return misfit(at);
                }
                let mut element = ElementAddress::new(base, indexed);
                while !fields.is_empty() {
                    let (index, ty) = self.typed_address(&mut fields)?;
                    element.add_index(index, ty, &self.types, at)?;
                }
                Some(element.address)
            }
            _ => None,
        })
    }

    /// The symbol whose address the constant `id` is; none for null.
    pub(super) fn symbol_operand(&mut self, id: u64, at: usize) -> Result<Option<Symbol>> {
        self.address(id, self.types.pointer(), at)?.as_symbol(at)
    }

    /// The values of the members of the aggregate `id`; none if it is blank.
    fn members_of(&self, id: u64, at: usize) -> Result<&'a [u64]> {
        let constant = self.tables.constants().get(id, at)?;
        let members = constant.members(&self.types, at)?.or(constant.blank().map(|_| &[][..]));
        members.map_or_else(|| misfit(at), Ok)
    }

    /// Reads the items of `list`, which the constant `id` has.
    pub(super) fn special_list(&mut self, list: List, id: u64, at: usize) -> Result {
        for &item in self.members_of(id, at)? {
            if !list.has_initialisers() {
                let symbol = self.symbol_operand(item, at)?;
                self.top.add_used(list, symbol);
                continue;
            }
            match *self.members_of(item, at)? {
                [] => {}
                [priority, function, associated] => {
                    let Some(priority) = self.address(priority, Ty::I32, at)?.as_number() else { return misfit(at) };
                    let symbols = [self.symbol_operand(function, at)?, self.symbol_operand(associated, at)?];
                    self.top.add_initialiser(list, priority as u64, symbols);
                }
                _ => return damaged(at, "an item of a list of constructors or destructors is malformed"),
            }
        }
        Ok(())
    }
}
