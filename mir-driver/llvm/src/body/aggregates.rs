//! The members of aggregates, which take no instruction, and the lanes of vectors.

use mir_core::{InstFlags, Opcode, Operand, VReg};
use smallvec::SmallVec;

use super::Body;
use super::values::Value;
use crate::syntax::literals::Literal;
use crate::types::{Member, Ty};
use crate::{Result, refuse};

impl Body<'_> {
    /// Parses the indices of a member of `ty`, and returns where it lies in the whole.
    fn member_path(&mut self, ty: Ty) -> Result<Member> {
        let mut path = Member { ty, offset: 0, first_leaf: 0 };
        self.parser.expect(b',')?;
        loop {
            let (at, index) = (self.parser.at, self.parser.number()?);
            let Some(member) = self.parser.types.member(path.ty, index) else {
                return refuse(at, format_args!("type `{}` has no member {index}", self.parser.types.show(path.ty)));
            };
            path.ty = member.ty;
            path.offset += member.offset;
            path.first_leaf = path.first_leaf.saturating_add(member.first_leaf);
            if !self.parser.eat_list_comma() {
                return Ok(path);
            }
        }
    }

    /// The place of `member` among the parts of the whole.
    fn part_range(&self, member: Member) -> std::ops::Range<usize> {
        let first = member.first_leaf as usize;
        first..first + self.parser.types.leaf_count(member.ty) as usize
    }

    pub(super) fn extract_value(&mut self) -> Result<Value> {
        let ty = self.parser.type_that(Ty::is_aggregate, "an aggregate type")?;
        let aggregate = self.value_of_any_size(ty)?;
        let member = self.member_path(ty)?;
        if self.parser.types.is_large(ty) {
            return self.member_of_large(aggregate, member.ty, member.offset);
        }
        let parts = self.parts(aggregate);
        Ok(self.gather(member.ty, &parts[self.part_range(member)]))
    }

    pub(super) fn insert_value(&mut self) -> Result<Value> {
        let aggregate = self.typed(Ty::is_aggregate, "an aggregate type")?;
        self.parser.expect(b',')?;
        let (at, member) = (self.parser.at, self.typed(Ty::is_sized, "the type of a member")?);
        let path = self.member_path(aggregate.ty)?;
        let (ty, range) = (path.ty, self.part_range(path));
        if ty != member.ty {
            return self.parser.wrong_type(
                at,
                &format!("the member's type `{}`", self.parser.types.show(ty)),
                member.ty,
            );
        }
        let mut parts = self.parts(aggregate);
        parts[range].copy_from_slice(&self.parts(member));
        Ok(self.gather(aggregate.ty, &parts))
    }

    fn first_vector(&mut self) -> Result<Value> {
        self.open_operands()?;
        self.typed(Ty::is_vector, "a vector type")
    }

    fn lane_index(&mut self) -> Result<VReg> {
        self.parser.expect(b',')?;
        let index = self.typed(Ty::is_int, "an integer type")?.leaf();
        Ok(self.resize(index, self.address_type(), Opcode::G_ZEXT))
    }

    pub(super) fn extract_lane(&mut self) -> Result<Value> {
        let (vector, index) = (self.first_vector()?, self.lane_index()?);
        let ty = vector.ty.element();
        Ok(Value::of(ty, self.apply(Opcode::G_EXTRACT_LANE, ty.mir, [vector.leaf(), index])))
    }

    pub(super) fn insert_lane(&mut self) -> Result<Value> {
        let vector = self.first_vector()?;
        let (lane, index) = (self.next_typed_as(vector.ty.element())?.leaf(), self.lane_index()?);
        Ok(Value::of(vector.ty, self.apply(Opcode::G_INSERT_LANE, vector.ty.mir, [vector.leaf(), lane, index])))
    }

    pub(super) fn shuffle(&mut self) -> Result<Value> {
        let first = self.first_vector()?;
        let second = self.next_typed_as(first.ty)?;
        self.parser.expect(b',')?;
        let mask_type = self.parser.type_that(|ty| ty.is_vector() && ty.element() == Ty::I32, "a vector of `i32`")?;
        let at = self.parser.at;
        let Some(lanes) = self.parser.lanes(mask_type)? else { return refuse(at, "the mask must be a constant") };
        let mut mask = SmallVec::<[Option<u32>; 32]>::new();
        for lane in lanes {
            mask.push(match lane {
                Literal::Int(lane) if (0..2 * i64::from(first.ty.mir.lanes())).contains(&lane) => Some(lane as u32),
                Literal::Undef => None,
                _ => return refuse(at, "the mask names a lane that the inputs do not have"),
            });
        }
        let (ty, mask) = (mask_type.with_element(first.ty), Operand::Mask(self.function.add_shuffle_mask(mask)));
        let inputs = [first.leaf().into(), second.leaf().into(), mask];
        Ok(Value::of(ty, self.compute(Opcode::G_SHUFFLE, InstFlags::empty(), ty.mir, inputs)))
    }
}
