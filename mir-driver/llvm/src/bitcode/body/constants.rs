//! Constants as operands. An expression is lowered like the instruction of its name.

use super::Body;
use super::values::Operand;
use crate::bitcode::codes::constant as code;
use crate::bitcode::constants::{Form, Found, address_start, elements, is_element_address, misfit};
use crate::bitcode::records::Fields;
use crate::literal::Literal;
use crate::lower::{MAX_CONSTANT_DEPTH, Pieces, Value};
use crate::parameters::check_value_type;
use crate::types::Ty;
use crate::{Result, refuse};

impl<'a> Body<'a> {
    #[inline(never)]
    pub(super) fn constant(&mut self, operand: Operand) -> Result<Value> {
        let at = self.lower.start();
        let constant = self.constants.get_as(operand.id, operand.ty, &self.types, at)?;
        match constant.form {
            Form::Int(bits) if operand.ty.is_leaf() => Ok(self.lower.number(operand.ty, bits)),
            Form::Global(global) => self.lower.global_address(self.tables.symbol(global), at),
            _ => self.other_constant(constant),
        }
    }

    #[inline(never)]
    fn other_constant(&mut self, constant: Found) -> Result<Value> {
        let (ty, at) = (constant.ty, self.lower.start());
        if let Some(blank) = constant.blank() {
            return self.lower.literal(ty, &blank);
        }
        check_value_type(&self.types, ty, at)?;
        // Lanes are quick to pack.
        self.spend(if ty.is_leaf() { 1 + ty.mir.bytes() as usize / 16 } else { self.types.leaf_count(ty) as usize })?;
        if ty.is_leaf()
            && let Some(literal) = self.constants.literal(constant, &self.types, at)?
        {
            return self.lower.literal(ty, &literal);
        }
        let value = self.nested(|this| match (constant.members(&this.types, at)?, constant.record(at)) {
            (Some(lanes), _) if ty.is_vector() => this.vector_constant(ty, lanes),
            (Some(members), _) => this.aggregate_constant(ty, members),
            (None, Some((code, fields))) => this.expression(code, fields, ty),
            (None, None) => this.array_constant(constant),
        })?;
        self.types.check_same(at, ty, value.ty).map(|()| value)
    }

    /// Counts `steps` of work on constants. They share their parts, so a few records can stand for any number.
    pub(super) fn spend(&mut self, steps: usize) -> Result {
        let Some(rest) = self.spare_steps.checked_sub(steps) else {
            return refuse(self.lower.start(), "the constants of the function expand past the limit for its size");
        };
        self.spare_steps = rest;
        Ok(())
    }

    /// Does `work` within one more expression or aggregate.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.constant_depth == MAX_CONSTANT_DEPTH {
            return refuse(
                self.lower.start(),
                format_args!("the operand nests deeper than the limit of {MAX_CONSTANT_DEPTH}"),
            );
        }
        self.constant_depth += 1;
        work(self).inspect(|_| self.constant_depth -= 1)
    }

    /// Reads the number of a constant that is an operand of another.
    fn part(&self, fields: &mut Fields) -> Result<Operand> {
        let id = fields.next()?;
        Ok(Operand { id, ty: self.constants.get(id, fields.at)?.ty })
    }

    /// As [`Self::part`], where its type precedes it.
    fn typed_part(&self, fields: &mut Fields) -> Result<Operand> {
        self.ty(fields)?;
        self.part(fields)
    }

    fn expression(&mut self, code: u32, mut fields: Fields, ty: Ty) -> Result<Value> {
        let fields = &mut fields;
        self.spend(fields.rest().len())?;
        match code {
            code::BINARY => {
                let (opcode, left, right) = (fields.next()?, self.part(fields)?, self.part(fields)?);
                self.binary(opcode, fields.optional(), left, right)
            }
            code::NEGATE => {
                let (_opcode, input) = (fields.next()?, self.part(fields)?);
                self.negate(fields.optional(), input)
            }
            code::CAST => {
                let (opcode, input) = (fields.next()?, self.typed_part(fields)?);
                self.cast(opcode, 0, input, ty)
            }
            code::COMPARE => {
                let (left, right) = (self.typed_part(fields)?, self.part(fields)?);
                self.compare(fields.next()?, 0, left, right)
            }
            code::SELECT => self.select(0, [self.part(fields)?, self.part(fields)?, self.part(fields)?]),
            code::EXTRACT_LANE => self.extract_lane(self.typed_part(fields)?, self.typed_part(fields)?),
            code::INSERT_LANE => self.insert_lane(self.part(fields)?, self.part(fields)?, self.typed_part(fields)?),
            code::SHUFFLE => self.shuffle(self.part(fields)?, self.part(fields)?, fields.next()?),
            code::RESIZING_SHUFFLE => self.shuffle(self.typed_part(fields)?, self.part(fields)?, fields.next()?),
            code::LOCAL_EQUIVALENT => self.constant(self.typed_part(fields)?),
            code::BLOCK_ADDRESS => {
                let (function, block) = self.constants.block_address(fields.clone())?;
                if function != self.global {
                    return refuse(fields.at, "code cannot take the address of another function's block");
                }
                let block = self.block(block.into())?;
                Ok(self.lower.block_address(block))
            }
            _ if is_element_address(code) => {
                let (indexed, promises) = address_start(code, fields)?;
                let indexed = self.tables.types.get(indexed, fields.at)?;
                self.element_address(promises, indexed, fields, Self::typed_part)
            }
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT | code::ASSEMBLY => misfit(fields.at),
            _ => refuse(fields.at, format_args!("constants of kind {code} are not supported")),
        }
    }

    /// A vector of which some lanes are addresses.
    fn vector_constant(&mut self, ty: Ty, lanes: &[u64]) -> Result<Value> {
        self.spend(lanes.len())?;
        let mut vector = self.lower.literal(ty, &Literal::Undef)?;
        for (index, &id) in (0..).zip(lanes) {
            let lane = self.constant(Operand { id, ty: ty.element() })?;
            let index = self.lower.number(self.types.pointer(), index);
            vector = self.lower.insert_lane(vector, lane, index);
        }
        Ok(vector)
    }

    fn aggregate_constant(&mut self, ty: Ty, ids: &[u64]) -> Result<Value> {
        self.spend(ids.len())?;
        let types = self.types;
        let members =
            ids.iter().zip(types.members(ty)).map(|(&id, member)| self.constant(Operand { id, ty: member.ty }));
        let members = members.collect::<Result<Vec<_>>>()?;
        Ok(self.lower.aggregate(ty, &members))
    }

    /// The elements of an array that has them as bytes.
    fn elements_of(&mut self, array: Found) -> Result<Vec<Value>> {
        let Some(first) = self.types.member(array.ty, 0) else { return Ok(Vec::new()) };
        elements(array.bytes().unwrap_or_default(), first.ty)
            .map(|number| self.lower.literal(first.ty, &number))
            .collect()
    }

    fn array_constant(&mut self, array: Found) -> Result<Value> {
        let members = self.elements_of(array)?;
        Ok(self.lower.aggregate(array.ty, &members))
    }

    /// Lowers a large aggregate, or a member of one, that is to be stored at `offset`.
    pub(super) fn large_operand(&mut self, operand: Operand, offset: u64, pieces: &mut Pieces) -> Result {
        let (ty, types, at) = (operand.ty, self.types, self.lower.start());
        if !types.is_large(ty) || self.constant_depth == 0 && self.constants.find(operand.id).is_none() {
            self.spend(types.leaf_count(ty).min(crate::types::MAX_LEAVES) as usize / 16)?;
            let value = if self.constant_depth == 0 { self.unchecked_value(operand) } else { self.constant(operand) };
            pieces.add_value(offset, value?);
            return Ok(());
        }
        let constant = self.constants.get_as(operand.id, ty, &types, at)?;
        if let Some(blank) = constant.blank() {
            self.lower.add_blank_piece(pieces, offset, ty, &blank);
        } else if let Some(bytes) = constant.bytes() {
            self.spend(bytes.len())?;
            if types.member(ty, 0).is_some_and(|first| first.ty == Ty::I8) {
                self.lower.add_byte_pieces(pieces, offset, bytes);
            } else {
                let members = self.elements_of(constant)?.into_iter().zip(types.members(ty));
                members.for_each(|(value, member)| pieces.add_value(offset + member.offset, value));
            }
        } else {
            let Some(ids) = constant.members(&types, at)? else { return misfit(at) };
            self.spend(ids.len())?;
            self.nested(|this| {
                ids.iter().zip(types.members(ty)).try_for_each(|(&id, member)| {
                    this.large_operand(Operand { id, ty: member.ty }, offset + member.offset, pieces)
                })
            })?;
        }
        Ok(())
    }
}
