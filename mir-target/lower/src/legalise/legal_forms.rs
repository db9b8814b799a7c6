//! Remembers which operations are legal on which types, so that the target is asked once for each.

use std::cell::Cell;
use std::hash::BuildHasher;

use mir_core::{Opcode, Type};
use rustc_hash::FxBuildHasher;

/// Scalar code has about a hundred forms.
const SLOTS: usize = 512;

/// An operation with the types of its first result and its first input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub(super) opcode: Opcode,
    pub(super) result: Type,
    pub(super) input: Type,
}

/// A cache in which a form has one slot, and displaces any other there.
pub(super) struct LegalForms {
    slots: Box<[Cell<Form>; SLOTS]>,
}

impl Default for LegalForms {
    fn default() -> Self {
        // A jump is no operation, so nothing matches this.
        const EMPTY: Form = Form { opcode: Opcode::JUMP, result: Type::NONE, input: Type::NONE };
        Self { slots: Box::new([const { Cell::new(EMPTY) }; SLOTS]) }
    }
}

impl LegalForms {
    /// Whether `form` is legal. `decide` says so if that is not known.
    #[inline(always)]
    pub(super) fn contains(&self, form: Form, decide: impl FnOnce() -> bool) -> bool {
        let slot = &self.slots[FxBuildHasher.hash_one(form) as usize % SLOTS];
        if slot.get() == form {
            return true;
        }
        let is_legal = decide();
        if is_legal {
            slot.set(form);
        }
        is_legal
    }
}
