//! Calls and invokes, of earlier functions and of one without a body.

use std::sync::Arc;

use mir_core::{
    CallFlags, Clause, FunctionFlags, Inst, InstFlags, LandingPad, Memory, Opcode as O, Operand, ParamFlags, Signature,
    Type, VReg,
};

use super::{ALIGNMENT, Generator, OBJECT_BYTES, POINTERS};

/// A call that is still to be made.
struct Call {
    signature: Signature,
    /// The callee, and then the arguments.
    inputs: Vec<VReg>,
}

impl Generator<'_> {
    pub(super) fn call(&mut self) {
        let is_outside = self.callees.is_empty() || self.random.one_in(3);
        let call = if is_outside { self.call_outside() } else { self.call_earlier() };
        if self.random.one_in(4) {
            return self.invoke(&call);
        }
        let inst = self.make(O::G_CALL, &call, &[]);
        self.take_result(inst);
        if self.random.one_in(6) {
            self.statement();
            let again = self.make(O::G_CALL, &call, &[]);
            self.take_result(again);
        }
    }

    fn call_outside(&mut self) -> Call {
        let ty = self.integer_type();
        let mut signature = Signature::new(&[ty], &[ty]);
        let mut inputs = vec![self.builder.address_of(self.symbols.outside), self.expression(ty, 1)];
        let harmless = CallFlags::NEVER_UNWINDS | CallFlags::TERMINATES | CallFlags::ONLY_ARGUMENTS;
        let (none, reads) = (CallFlags::empty(), harmless | CallFlags::NO_WRITES);
        signature.flags =
            self.random.pick(&[none, none, CallFlags::NEVER_UNWINDS, harmless, reads, CallFlags::EFFECTS]);
        if signature.flags != CallFlags::EFFECTS && self.random.one_in(2) {
            signature.params.push(Type::I64.into());
            inputs.push(self.passed_object(1));
        }
        Call { signature, inputs }
    }

    fn call_earlier(&mut self) -> Call {
        let callee = &self.callees[self.random.below(self.callees.len())];
        let mut signature = callee.signature.clone();
        signature.flags = CallFlags::empty();
        let mut inputs = vec![self.builder.address_of(callee.symbol)];
        for (place, param) in callee.signature.params.iter().enumerate() {
            inputs.push(match place {
                _ if param.flags.contains(ParamFlags::NO_ALIAS) => self.lent_slot(),
                ..POINTERS => self.whole_object(),
                _ if self.random.one_in(3) => self.number(param.ty),
                _ => self.expression(param.ty, 1),
            });
        }
        Call { signature, inputs }
    }

    /// A slot that only one call knows of.
    fn lent_slot(&mut self) -> VReg {
        let address = self.builder.stack_slot(OBJECT_BYTES.into(), ALIGNMENT);
        let inputs = [address, self.whole_object(), self.builder.int(Type::I64, OBJECT_BYTES.into())];
        self.block_operation(O::G_MEMCPY, inputs, Memory::new(OBJECT_BYTES, 1));
        address
    }

    fn make(&mut self, opcode: O, call: &Call, targets: &[Operand]) -> Inst {
        let mut operands = vec![Operand::CallSite(self.builder.function().add_call_site(call.signature.clone()))];
        operands.extend(call.inputs.iter().map(|&input| Operand::from(input)));
        operands.extend(targets);
        let results: Vec<Type> = call.signature.results.iter().map(|result| result.ty).collect();
        self.builder.instruction(opcode, &results, &operands)
    }

    fn take_result(&mut self, call: Inst) {
        let result = self.builder.function().value(call, 0);
        self.values.push(result);
        let ty = self.ty(result);
        if let Some(&local) = self.locals.iter().find(|local| local.ty == ty) {
            self.set(local, result);
        }
    }

    /// Its landing pad catches everything, or cleans up and lets the exception go on.
    fn invoke(&mut self, call: &Call) {
        let [normal, pad, join] = [(); 3].map(|()| self.builder.block());
        let invoke = self.make(O::G_INVOKE, call, &[normal.into(), pad.into()]);
        self.arm(normal, join, |this| this.take_result(invoke));

        let function = self.builder.function();
        function.attributes.personality = Some(self.symbols.personality);
        function.attributes.flags |= FunctionFlags::AWAITS_INLINING;
        let is_cleanup = self.random.one_in(2);
        let mut handled = LandingPad::default();
        handled.is_cleanup = is_cleanup;
        handled.clauses.extend((!is_cleanup).then(|| Clause::Catch(function.add_exception_type(None))));
        function.block_mut(pad).landing_pad = Some(Arc::new(handled));

        self.arm(pad, join, |this| {
            let landing = this.builder.instruction(O::G_LANDING_PAD, &[Type::I64, Type::I32], &[]);
            if !is_cleanup {
                return this.statement();
            }
            if this.random.one_in(2) {
                this.copy_or_fill();
            }
            this.resume(landing);
        });
        self.builder.switch_to(join);
    }

    fn resume(&mut self, landing: Inst) {
        let mut signature = Signature::new(&[Type::I64, Type::I32], &[]);
        signature.flags = CallFlags::RESUMES;
        let mut inputs = vec![self.builder.address_of(self.symbols.resume)];
        inputs.extend(self.builder.function().results(landing));
        let call = self.make(O::G_CALL, &Call { signature, inputs }, &[]);
        self.builder.function().set_flags(call, InstFlags::NO_RETURN);
        self.builder.unreachable();
    }
}
