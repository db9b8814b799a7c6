//! The calls on entry and exit that `-pg` and `-finstrument-functions` ask for.

use mir_core::{Constant, Label, Opcode, Operand, Signature, Type};

use super::{Lowerer, Operands};

/// The hooks that take the function and its return address.
const TRACERS: [&str; 2] = ["__cyg_profile_func_enter", "__cyg_profile_func_exit"];
/// Those that take the return address on some targets. On the others they find it themselves, and ignore an argument.
const COUNTERS: [&str; 4] = ["mcount", "_mcount", "__mcount", "__cyg_profile_func_enter_bare"];

/// A function that an attribute asks to call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hook {
    name: &'static str,
    is_on_exit: bool,
}

impl Hook {
    /// The hook of the attribute `"key"="value"`, if it is known what that takes.
    pub(crate) fn of(key: &[u8], value: &[u8]) -> Option<Self> {
        let is_on_exit = match key.strip_prefix(b"instrument-function-")? {
            b"entry" | b"entry-inlined" => false,
            b"exit" | b"exit-inlined" => true,
            _ => return None,
        };
        let value = value.strip_prefix(br"\01").unwrap_or(value);
        let name = TRACERS.into_iter().chain(COUNTERS).find(|name| name.as_bytes() == value)?;
        Some(Self { name, is_on_exit })
    }
}

impl Lowerer<'_> {
    #[inline]
    pub(super) fn call_hooks(&mut self, is_on_exit: bool) {
        if !self.header.attributes.hooks.is_empty() {
            self.emit_hooks(is_on_exit);
        }
    }

    fn emit_hooks(&mut self, is_on_exit: bool) {
        if self.header.attributes.flags.contains(mir_core::FunctionFlags::NAKED) {
            return;
        }
        for hook in self.header.attributes.hooks.iter().filter(|hook| hook.is_on_exit == is_on_exit) {
            let address_type = self.address_type();
            let function = &mut *self.function;
            let [callee, own] = [Label::Library(function.add_name(hook.name)), Label::Symbol(function.symbol)]
                .map(|label| function.new_constant(address_type, Constant::Address(label, 0)));
            let inputs = [Operand::Name(function.add_name("returnaddress")), function.new_int(Type::I32, 0).into()];
            let arguments = [own, self.compute(Opcode::G_INTRINSIC, Default::default(), address_type, inputs)];
            let arguments = if TRACERS.contains(&hook.name) { &arguments[..] } else { &arguments[1..] };
            let mut signature = Signature::default();
            signature.params.extend(arguments.iter().map(|_| address_type.into()));
            let site = Operand::CallSite(self.function.add_call_site(signature));
            let mut operands = Operands::from_slice(&[site, callee.into()]);
            operands.extend(arguments.iter().map(|&argument| Operand::from(argument)));
            self.emit(Opcode::G_CALL, &operands);
        }
    }
}
