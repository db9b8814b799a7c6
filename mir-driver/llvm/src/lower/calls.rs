//! Calls and invokes.

use mir_core::{Block, CallFlags, Convention, FunctionFlags, Inst, InstFlags, Opcode, Operand, ParamFlags, Signature};

use super::hints::Odds;
use super::inline_asm::Assembly;
use super::values::Value;
use super::{Lowerer, Operands};
use crate::attributes::CallFacts;
use crate::intrinsics::{Intrinsic, Lowering};
use crate::parameters::{NamedConvention, Parameter};
use crate::top::Header;
use crate::types::Ty;
use crate::{Result, refuse};

/// A call as the input has it, but for its callee.
#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) tail_mark: TailMark,
    pub(crate) convention: NamedConvention,
    pub(crate) fast_math: InstFlags,
    pub(crate) result: Parameter,
    pub(crate) arguments: Vec<Argument>,
    /// For an intrinsic that [reads metadata](Intrinsic::reads_metadata): the string that each argument is or holds.
    pub(crate) strings: Vec<Option<&'a [u8]>>,
    pub(crate) facts: CallFacts,
    /// If the callee is variadic, the number of its parameters.
    pub(crate) fixed_count: Option<usize>,
    /// The byte of its operand bundles.
    pub(crate) bundles: Option<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub(crate) parameter: Parameter,
    pub(crate) value: Value,
}

/// Whether a call may become a jump.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TailMark {
    None,
    Tail,
    MustTail,
    NoTail,
}

/// What is called. A function that is named directly, and an intrinsic, may have a declaration.
pub(crate) enum Callee<'a> {
    Function(Value, Option<&'a Header>),
    Intrinsic(Intrinsic, Option<&'a Header>),
    Assembly(Box<Assembly>),
}

impl Lowerer<'_> {
    /// Gives `call` what the declaration of `callee` says. It comes before the call is lowered.
    #[inline]
    pub(crate) fn complete_call(&self, call: &mut Call, callee: &Callee) -> Result {
        // A function may be called with another type than it is declared with, and then passes on only its attributes.
        if let Callee::Function(_, Some(header)) | Callee::Intrinsic(_, Some(header)) = callee
            && !self.inherit(call, header)
            && matches!(callee, Callee::Intrinsic(..))
        {
            return refuse(self.start, "the call does not fit the declaration of the intrinsic");
        }
        if self.top.keeps_facts {
            self.add_facts_of_caller(call);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn call(&mut self, call: &mut Call, callee: Callee) -> Result<Value> {
        self.check_call(call, &callee)?;
        match callee {
            Callee::Function(address, _) => {
                self.function_call(call, address, |this, operands| this.emit(Opcode::G_CALL, operands))
            }
            Callee::Intrinsic(intrinsic, _) => self.intrinsic_call(call, &intrinsic),
            Callee::Assembly(assembly) => self.inline_asm(call, *assembly),
        }
    }

    /// The `targets` are the block where it goes on, and the one where it unwinds to.
    pub(crate) fn invoke(&mut self, call: &Call, callee: Callee, targets: [Block; 2], odds: Odds) -> Result<Value> {
        self.check_call(call, &callee)?;
        let emit = |this: &mut Self, operands: &mut Operands| this.emit_invoke(operands, targets, odds);
        match callee {
            Callee::Function(address, _) => self.function_call(call, address, emit),
            Callee::Intrinsic(Intrinsic { lowering: Lowering::Statepoint, .. }, _) => self.statepoint(call, emit),
            _ => refuse(self.start, "an invoke of an intrinsic or of inline assembly is not supported"),
        }
    }

    /// `callbr`.
    pub(crate) fn call_and_branch(&mut self, call: &Call, callee: Callee, targets: &[Block]) -> Result<Value> {
        self.check_call(call, &callee)?;
        let Callee::Assembly(assembly) = callee else {
            return refuse(self.start, "only inline assembly can be called by `callbr`");
        };
        self.asm_goto(call, *assembly, targets)
    }

    #[inline(always)]
    fn check_call(&self, call: &Call, callee: &Callee) -> Result {
        if call.facts.is_untracked && matches!(callee, Callee::Function(_, None)) {
            return refuse(self.start, "an indirect call with `nocf_check` is not supported");
        }
        if let Some(at) = call.bundles
            && !matches!(
                callee,
                Callee::Intrinsic(Intrinsic { lowering: Lowering::Nothing | Lowering::Statepoint, .. }, _)
            )
        {
            return refuse(at, "operand bundles are not supported");
        }
        Ok(())
    }

    /// Adds what depends on the calling function and on the instruction.
    fn add_facts_of_caller(&self, call: &mut Call) {
        let (caller, facts) = (&self.header.attributes, &mut call.facts);
        if !facts.is_no_builtin && !caller.forbids_builtins {
            facts.flags |= CallFlags::BUILTIN;
        }
        facts.flags.set(CallFlags::NOT_TAIL, call.tail_mark == TailMark::NoTail || caller.forbids_tail_calls);
        facts.flags.set(CallFlags::FRESH_RESULT, call.result.is_noalias);
    }

    /// Adds what the callee's declaration says, and returns whether the call has the declared type.
    #[inline(always)]
    fn inherit(&self, call: &mut Call, header: &Header) -> bool {
        // What the call itself says about inlining comes before what its callee says.
        let mut declared_facts = header.attributes.call;
        declared_facts.flags -= CallFlags::NO_INLINE | CallFlags::ALWAYS_INLINE | CallFlags::INLINE_HINT;
        call.facts.merge(&declared_facts);
        let declared = &self.top.parameters[header.parameters.clone()];
        let fits = call.result.ty == header.result.ty
            && call.fixed_count == header.is_variadic.then_some(declared.len())
            && call.takes(declared.iter().map(|declared| declared.parameter.ty), header.is_variadic);
        if fits {
            call.result.inherit(&header.result);
            for (argument, declared) in call.arguments.iter_mut().zip(declared) {
                argument.parameter.inherit(&declared.parameter);
            }
        }
        fits
    }

    /// `emit` makes the instruction from the operands of a plain call.
    #[inline(always)]
    pub(super) fn function_call(
        &mut self,
        call: &Call,
        callee: Value,
        emit: impl FnOnce(&mut Self, &mut Operands) -> Inst,
    ) -> Result<Value> {
        let (mut signature, mut operands) = (Signature::default(), Operands::new());
        signature.convention = call.convention.resolve(self.start)?;
        call.result.flatten_result(&self.types, self.start, &mut signature.results)?;
        let result = self.new_results(call.result.ty, &mut operands)?;
        // The signature is whole only after the arguments, so its operand is filled in then.
        let site_operand = operands.len();
        operands.push(Operand::None);
        operands.push(callee.leaf().into());
        signature.fixed_count = call.fixed_count.map(|_| 0);
        for (index, Argument { parameter, value }) in call.arguments.iter().enumerate() {
            parameter.flatten(&self.types, self.start, &mut signature.params)?;
            self.push_uses(*value, &mut operands);
            if self.top.keeps_facts
                && call.facts.size_arguments.unbounded_shr(index as u32) & 1 != 0
                && parameter.ty.is_int()
                && let Some(param) = signature.params.last_mut()
            {
                param.flags |= ParamFlags::ALLOCATED_SIZE;
            }
            // The count is of flattened parameters.
            if call.fixed_count == Some(index + 1) {
                signature.fixed_count = Some(signature.params.len() as u32);
            }
        }
        signature.flags = self.kept_flags(call.facts.flags);
        // The stack protector checks its guard before a call that never returns, unless that never unwinds either.
        if call.facts.inst_flags.contains(InstFlags::NO_RETURN) {
            signature.flags |= call.facts.flags & CallFlags::NEVER_UNWINDS;
        }
        operands[site_operand] = Operand::CallSite(self.function.add_call_site(signature));

        if call.facts.returns_twice {
            self.function.attributes.flags |= FunctionFlags::CALLS_RETURNS_TWICE;
        }
        let tail_flags = match call.tail_mark {
            TailMark::MustTail => {
                self.call_hooks(true);
                InstFlags::TAIL | InstFlags::MUST_TAIL
            }
            TailMark::Tail if !self.header.attributes.forbids_tail_calls => InstFlags::TAIL,
            _ => InstFlags::empty(),
        };
        let inst = emit(self, &mut operands);
        self.function.set_flags(inst, tail_flags | call.facts.inst_flags);
        Ok(result)
    }
}

impl Call<'_> {
    /// A call without arguments or a result. It takes an empty list to reuse.
    #[inline(always)]
    pub(crate) fn new(tail_mark: TailMark, arguments: Vec<Argument>) -> Self {
        Self {
            tail_mark,
            convention: NamedConvention::Known(Convention::C),
            fast_math: InstFlags::empty(),
            result: Parameter::new(Ty::VOID),
            arguments,
            strings: Vec::new(),
            facts: CallFacts::default(),
            fixed_count: None,
            bundles: None,
        }
    }

    /// Whether the arguments have these `types`.
    #[inline]
    pub(crate) fn takes(&self, types: impl ExactSizeIterator<Item = Ty>, allows_more: bool) -> bool {
        let count_fits = self.arguments.len() == types.len() || (allows_more && self.arguments.len() > types.len());
        count_fits && types.zip(&self.arguments).all(|(ty, argument)| ty == argument.parameter.ty)
    }
}
