//! The members of aggregates, which take no instruction, and the lanes of vectors.

use mir_core::{InstFlags, Opcode, Operand, VReg};
use smallvec::SmallVec;

use super::Lowerer;
use super::values::Value;
use crate::literal::Literal;
use crate::types::Member;
use crate::{Result, refuse};

impl Lowerer<'_> {
    /// Member `index` of `outer`, as a member of the whole that `outer` lies in. The index stands at byte `at`.
    pub(crate) fn inner_member(&self, outer: Member, index: u64, at: usize) -> Result<Member> {
        let Some(inner) = self.types.member(outer.ty, index) else {
            return refuse(at, format_args!("type `{}` has no member {index}", self.types.show(outer.ty)));
        };
        let first_leaf = outer.first_leaf.saturating_add(inner.first_leaf);
        Ok(Member { ty: inner.ty, offset: outer.offset + inner.offset, first_leaf })
    }

    /// The place of `member` among the parts of the whole.
    fn part_range(&self, member: Member) -> std::ops::Range<usize> {
        let first = member.first_leaf as usize;
        first..first + self.types.leaf_count(member.ty) as usize
    }

    pub(crate) fn extract_value(&mut self, aggregate: Value, member: Member) -> Result<Value> {
        if self.types.is_large(aggregate.ty) {
            return self.member_of_large(aggregate, member.ty, member.offset);
        }
        let parts = self.parts(aggregate);
        Ok(self.gather(member.ty, &parts[self.part_range(member)]))
    }

    /// `aggregate` with `value`, which stands at byte `at`, as its `member`.
    pub(crate) fn insert_value(&mut self, aggregate: Value, member: Member, value: Value, at: usize) -> Result<Value> {
        if member.ty != value.ty {
            return self.types.wrong_type(at, &format!("the member's type `{}`", self.types.show(member.ty)), value.ty);
        }
        let mut parts = self.parts(aggregate);
        parts[self.part_range(member)].copy_from_slice(&self.parts(value));
        Ok(self.gather(aggregate.ty, &parts))
    }

    fn lane_index(&mut self, index: Value) -> VReg {
        self.resize(index.leaf(), self.address_type(), Opcode::G_ZEXT)
    }

    pub(crate) fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        let (ty, index) = (vector.ty.element(), self.lane_index(index));
        Value::of(ty, self.apply(Opcode::G_EXTRACT_LANE, ty.mir, [vector.leaf(), index]))
    }

    pub(crate) fn insert_lane(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        let index = self.lane_index(index);
        Value::of(vector.ty, self.apply(Opcode::G_INSERT_LANE, vector.ty.mir, [vector.leaf(), lane.leaf(), index]))
    }

    /// The `lanes` of the mask stand at byte `at`.
    pub(crate) fn shuffle(&mut self, first: Value, second: Value, lanes: &[Literal], at: usize) -> Result<Value> {
        let mut mask = SmallVec::<[Option<u32>; 32]>::new();
        for lane in lanes {
            mask.push(match *lane {
                Literal::Int(lane) if (0..2 * i64::from(first.ty.mir.lanes())).contains(&lane) => Some(lane as u32),
                Literal::Undef => None,
                _ => return refuse(at, "the mask names a lane that the inputs do not have"),
            });
        }
        let ty = first.ty.vector(lanes.len() as u32);
        let inputs = [first.leaf().into(), second.leaf().into(), Operand::Mask(self.function.add_shuffle_mask(mask))];
        Ok(Value::of(ty, self.compute(Opcode::G_SHUFFLE, InstFlags::empty(), ty.mir, inputs)))
    }
}
