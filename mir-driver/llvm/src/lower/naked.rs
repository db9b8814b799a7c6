//! `naked` functions, whose assembly finds the parameters and keeps the calling convention itself.

use mir_core::{Error, FunctionFlags, StackProtector, VReg};
use rustc_hash::FxHashSet;

use super::{ENTRY, Lowerer};
use crate::Result;

impl Lowerer<'_> {
    /// Takes away all that would put code before the assembly: the parameters, and what attributes ask of a frame.
    pub(super) fn finish_naked(&mut self) -> Result {
        let function = &mut *self.function;
        let arguments = function.first_inst(ENTRY).expect("the parameters are defined first");
        let parameters: FxHashSet<VReg> = function.results(arguments).collect();
        let uses_parameter = |&inst: &_| function.inputs(inst).any(|value| parameters.contains(&value));
        if let Some(user) = function.all_insts().find(uses_parameter) {
            return Err(Error::input("a naked function cannot use its parameters").at(function.location(user)));
        }
        function.set_operands(arguments, &[]);
        function.signature.params.clear();
        function.signature.fixed_count = None;
        function.attributes.stack_protector = StackProtector::None;
        function.attributes.flags -= FunctionFlags::REALIGN_STACK;
        Ok(())
    }
}
