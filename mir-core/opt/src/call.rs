//! The operands of a generic call or invoke.

use mir_core::{CallFlags, CallSite, Constant, Function, Inst, Label, Operand, Symbol, VReg};

#[derive(Clone, Copy)]
pub(crate) struct Call {
    pub(crate) inst: Inst,
    pub(crate) site: CallSite,
    /// The number of its results, which is the index of its signature.
    result_count: usize,
}

impl Call {
    /// `inst` must be a `G_CALL` or a `G_INVOKE`.
    #[inline]
    pub(crate) fn of(function: &Function, inst: Inst) -> Self {
        let result_count = function.operands(inst).iter().take_while(|operand| operand.is_def()).count();
        Self { inst, site: function.site_of(inst).expect("a generic call has a signature"), result_count }
    }

    #[inline]
    pub(crate) fn callee(self, function: &Function) -> VReg {
        function.value(self.inst, self.result_count + 1)
    }

    /// The function that it calls, unless it is indirect.
    #[inline]
    pub(crate) fn symbol(self, function: &Function) -> Option<Symbol> {
        match function.constant(self.callee(function))? {
            Constant::Address(Label::Symbol(symbol), 0) => Some(symbol),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn arguments(self, function: &Function) -> impl Iterator<Item = VReg> {
        function.operands(self.inst)[self.result_count + 2..].iter().filter_map(Operand::vreg)
    }

    /// Copies of a call share a signature, so this one gets its own.
    pub(crate) fn add_flags(self, function: &mut Function, flags: CallFlags) {
        let mut signature = function.call_site(self.site).clone();
        signature.flags |= flags;
        let site = function.add_call_site(signature);
        function.operands_mut(self.inst)[self.result_count] = Operand::CallSite(site);
    }
}
