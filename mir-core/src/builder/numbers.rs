//! Plain numbers as the second input of the builder's operations.

use super::Builder;
use crate::{Type, VReg};

/// A value, or a number that takes the type of the operation's other input: `b.add(x, y)`, `b.add(x, 1)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ValueOrNumber {
    /// A value.
    Value(VReg),
    /// A number for an integer, or for each lane of a vector of them. It is cut to their width.
    Int(i64),
    /// A number for an `f32` or `f64`, or for each lane of a vector of them.
    Float(f64),
}

impl From<VReg> for ValueOrNumber {
    fn from(value: VReg) -> Self {
        Self::Value(value)
    }
}

impl From<i64> for ValueOrNumber {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<f64> for ValueOrNumber {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl Builder {
    /// `input` as a value. A number gets the type of `like`.
    #[track_caller]
    pub(super) fn value_like(&mut self, like: VReg, input: ValueOrNumber) -> VReg {
        let ty = self.function.ty(like);
        let bits = match (input, ty.element()) {
            (ValueOrNumber::Value(value), _) => return value,
            (ValueOrNumber::Int(number), element) if element.is_int() => number,
            (ValueOrNumber::Float(number), Type::F32) => (number as f32).to_bits().into(),
            (ValueOrNumber::Float(number), Type::F64) => number.to_bits() as i64,
            _ => {
                self.note_mistake(format!("{input:?} is no number of type {ty}"));
                0
            }
        };
        self.int(ty, bits)
    }
}
