//! What a function's header says: its attributes, its signature and its parameters.

use mir_core::{CallFlags, FunctionFlags, MemoryBase, Opcode, ParamFlags, StackProtector};

use super::values::Value;
use super::{Lowerer, Operands};
use crate::Result;
use crate::attributes::Protection;
use crate::metadata::attachments::OnFunction;

impl Lowerer<'_> {
    /// Makes the entry block, and appends the values of the parameters to `values`.
    pub(crate) fn enter_function(&mut self, attached: &OnFunction, values: &mut Vec<Value>) -> Result {
        self.describe_function()?;
        self.function.attributes.prefix.extend(attached.prefix.iter().flatten().flatten());
        self.new_block();
        let mut operands = Operands::new();
        for (number, declared) in self.top.parameters[self.header.parameters.clone()].iter().enumerate() {
            let parameter = &declared.parameter;
            parameter.flatten(&self.types, self.start, &mut self.function.signature.params)?;
            let value = self.new_results(parameter.ty, &mut operands)?;
            if self.top.keeps_facts
                && parameter.is_noalias
                && let Some(param) = self.function.signature.params.last_mut()
            {
                param.flags |= ParamFlags::NO_ALIAS;
            }
            // A copy lies in the frame, which the lowering of calls writes under another name.
            if parameter.ty.is_pointer() && !parameter.is_by_value() {
                let base = if parameter.is_noalias { MemoryBase::NoAliasArgument } else { MemoryBase::Argument };
                self.origins.set_root(value.leaf(), base(number as u32));
            }
            values.push(value);
        }
        let signature = &mut self.function.signature;
        signature.fixed_count = self.header.is_variadic.then_some(signature.params.len() as u32);
        let inst = self.emit(Opcode::G_ARGUMENTS, &operands);
        self.function.set_location(inst, self.function.location);
        self.call_hooks(false);
        Ok(())
    }

    /// Gives the function what its header says.
    fn describe_function(&mut self) -> Result {
        let (header, module) = (self.header, &self.top.module);
        let (source, attributes) = (&header.attributes, &mut self.function.attributes);
        attributes.flags = source.flags | self.top.function_flags;
        let may_unwind = !source.call.flags.contains(CallFlags::NEVER_UNWINDS);
        let is_unwound = may_unwind || source.wants_unwind_table || header.personality.is_some();
        attributes.flags.set(FunctionFlags::NO_UNWIND_TABLE, !is_unwound && module.debug_unit.is_none());
        attributes.cpu = source.cpu.clone().unwrap_or_default();
        attributes.features = source.features.clone().unwrap_or_default();
        attributes.patchable.nops_before = source.nops_before.unwrap_or(0);
        attributes.patchable.nops_after = source.nops_after.unwrap_or(0);
        attributes.patchable.section = source.patch_section.as_deref().map(Into::into);
        attributes.personality = header.personality;
        attributes.flags.set(FunctionFlags::AWAITS_INLINING, self.top.keeps_facts && header.personality.is_some());
        attributes.warn_stack_size = source.warn_stack_size;
        attributes.stack_protector = match source.protection {
            Protection::None => StackProtector::None,
            Protection::Texts | Protection::Strong => StackProtector::IfBuffers,
            Protection::All => StackProtector::Always,
        };
        self.function.signature.flags = self.kept_flags(source.call.flags);
        // A hook counts the calls of this function, and one that returns twice needs a frame of its own.
        if !source.hooks.is_empty() || source.call.returns_twice {
            self.function.signature.flags |= CallFlags::NO_INLINE;
        }
        self.function.signature.convention = header.convention.resolve(self.start)?;
        header.result.flatten_result(&self.types, self.start, &mut self.function.signature.results)
    }
}
