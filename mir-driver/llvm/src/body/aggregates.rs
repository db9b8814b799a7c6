//! Instructions on the members of aggregates and the lanes of vectors.

use super::Body;
use crate::lower::{Value, kinds};
use crate::types::{Member, Ty};
use crate::{Result, refuse};

impl Body<'_> {
    /// Parses the indexes of a member of `ty`, and returns where it lies in the whole.
    fn member_path(&mut self, ty: Ty) -> Result<Member> {
        let mut member = Member { ty, offset: 0, first_leaf: 0 };
        self.parser.expect(b',')?;
        loop {
            let (at, index) = (self.parser.at, self.parser.number()?);
            member = self.lower.inner_member(member, index, at)?;
            if !self.parser.eat_list_comma() {
                return Ok(member);
            }
        }
    }

    pub(super) fn extract_value(&mut self) -> Result<Value> {
        let ty = self.type_of(kinds::AGGREGATE)?;
        let aggregate = self.unchecked_value(ty)?;
        let member = self.member_path(ty)?;
        self.lower.extract_value(aggregate, member)
    }

    pub(super) fn insert_value(&mut self) -> Result<Value> {
        let aggregate = self.typed(kinds::AGGREGATE)?;
        self.parser.expect(b',')?;
        let (at, value) = (self.parser.at, self.typed(kinds::MEMBER)?);
        let member = self.member_path(aggregate.ty)?;
        self.lower.insert_value(aggregate, member, value, at)
    }

    fn first_vector(&mut self) -> Result<Value> {
        self.open_operands()?;
        self.typed(kinds::VECTOR)
    }

    pub(super) fn extract_lane(&mut self) -> Result<Value> {
        let vector = self.first_vector()?;
        let index = self.next_typed(kinds::INTEGER)?;
        Ok(self.lower.extract_lane(vector, index))
    }

    pub(super) fn insert_lane(&mut self) -> Result<Value> {
        let vector = self.first_vector()?;
        let lane = self.next_typed_as(vector.ty.element())?;
        let index = self.next_typed(kinds::INTEGER)?;
        Ok(self.lower.insert_lane(vector, lane, index))
    }

    pub(super) fn shuffle(&mut self) -> Result<Value> {
        let first = self.first_vector()?;
        let second = self.next_typed_as(first.ty)?;
        self.parser.expect(b',')?;
        let mask_type = self.type_of(kinds::MASK)?;
        let at = self.parser.at;
        let Some(lanes) = self.parser.lanes(mask_type)? else { return refuse(at, "the mask must be a constant") };
        self.lower.shuffle(first, second, &lanes, at)
    }
}
