//! The trait of every transformation.

use bitflags::bitflags;

use crate::{Context, Error, Function, Transform};

bitflags! {
    /// What holds of a function at some point of the pipeline.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// Each virtual register has one definition, which dominates its uses.
        const SSA = 1;
        /// Only types and generic operations that the target can select are left.
        const LEGAL = 2;
        /// No generic opcode and no constant value is left, and every virtual register in use has a class.
        const SELECTED = 4;
        /// No phi is left.
        const NO_PHIS = 8;
        /// A tied use names the register of its definition; no `REG_SEQUENCE` or `INSERT_SUBREG` is left.
        const TIES_RESOLVED = 16;
        /// No virtual register is left.
        const ALLOCATED = 32;
        /// Prologue and epilogues are in place, and no operand is a slot.
        const FRAMED = 64;
        /// Instructions are in [bundles](Function::bundles), and blocks have their final order.
        const PACKED = 128;
    }
}

/// A transformation of one function at a time. It owns its buffers, so each worker has its own instance.
pub trait Pass: Send {
    /// The name by which flags, traces and errors know it.
    fn name(&self) -> &'static str;

    /// What must hold before it runs.
    fn requires(&self) -> Properties {
        Properties::empty()
    }

    /// What must not hold yet when it runs.
    fn precedes(&self) -> Properties {
        Properties::empty()
    }

    /// What holds afterwards.
    fn establishes(&self) -> Properties {
        Properties::empty()
    }

    /// What no longer holds afterwards.
    fn breaks(&self) -> Properties {
        Properties::empty()
    }

    /// Whether it only improves the code. Such a pass can be [switched off](crate::Pipeline::disable), and a
    /// [`Pipeline`](crate::Pipeline) skips it for a function that is not optimised.
    fn is_optional(&self) -> bool {
        false
    }

    /// Its transformations that are counted and can be switched off.
    fn transforms(&self) -> &'static [Transform] {
        &[]
    }

    /// Transforms `function`. The caller updates the function's properties.
    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error>;

    /// Called in place of [`Self::run`] when the pass is skipped, for a pass that reports on what it leaves alone.
    fn skip(&mut self, _function: &mut Function, _context: &mut Context<'_>) -> Result<(), Error> {
        Ok(())
    }
}
