//! Loads the types, classes and constant values of virtual registers.
//!
//! The text form may declare a register at any operand that names it, and so more than once. A later declaration may
//! add to an earlier one, but not contradict it.

use super::Loader;
use crate::saved::id;
use crate::{Constant, Error, Type, saved};

impl Loader<'_> {
    pub(super) fn declare(&mut self, saved: &saved::VReg) -> Result<(), Error> {
        let vreg = self.vreg(saved.number)?;
        let mut ty = Some(saved.r#type.0).filter(|&ty| ty != Type::NONE);
        let class = saved.class.as_ref().and_then(|name| self.class(name));
        // In `%0:name`, a name that is no class may be a type.
        if let (Some(name), None) = (&saved.class, class) {
            ty = Some(Type::from_name(name).filter(|_| ty.is_none()).ok_or_else(|| self.unknown_type(name))?);
        }
        let constant = saved.constant.as_ref().map(|constant| self.constant(constant));

        let function = &mut self.function;
        let mut agrees = true;
        if let Some(ty) = ty {
            agrees &= [Type::NONE, ty].contains(&function.ty(vreg));
            function.set_type(vreg, ty);
        }
        if let Some(class) = class {
            agrees &= function.try_class(vreg).is_none_or(|earlier| earlier == class);
            function.set_class(vreg, class);
        }
        if let Some(constant) = constant {
            // Compare what is stored, since storing cuts an integer to its type.
            let earlier = function.constant(vreg);
            function.set_constant(vreg, constant);
            agrees &= earlier.is_none() || earlier == function.constant(vreg);
        }
        if !agrees {
            return Err(Error::input(format!("{vreg} was given another type, class or value before")));
        }
        Ok(())
    }

    fn constant(&mut self, saved: &saved::Constant) -> Constant {
        match *saved {
            saved::Constant::Int(bits) => Constant::Int(bits),
            saved::Constant::Bytes(bytes) => Constant::Bytes(id(bytes)),
            saved::Constant::Undef => Constant::Undef,
            saved::Constant::Address(ref label, offset) => Constant::Address(self.label(label), offset),
            saved::Constant::Slot(slot, offset) => Constant::Slot(id(slot), offset),
        }
    }

    fn unknown_type(&self, name: &str) -> Error {
        let (bits, lanes, all) = (Type::MAX_BITS, Type::MAX_LANES, Type::MAX_VECTOR_BITS);
        let limits =
            format!("the limits are {bits} bits for an integer, and {lanes} lanes and {all} bits for a vector");
        let has_size = matches!(name.as_bytes(), [b'i' | b'v', b'1'..=b'9', ..]);
        if has_size {
            Error::input(format!("`{name}` is no type; {limits}"))
        } else {
            self.unknown("class or type", name)
        }
    }
}
