//! Calls and invokes.

use mir_core::{CallFlags, FunctionFlags, InstFlags, Opcode, Operand, ParamFlags, Signature};
use smallvec::SmallVec;

use super::arithmetic::FAST_MATH;
use super::values::Value;
use super::{Body, Operands};
use crate::intrinsics::{Intrinsic, Lowering};
use crate::names::{Name, excerpt};
use crate::outline::headers::Header;
use crate::syntax::attributes::{NamedConvention, Parameter};
use crate::syntax::function_attributes::{CallFacts, FunctionAttributes};
use crate::types::Ty;
use crate::{Result, refuse};

/// A call as the text has it, but for its callee.
#[derive(Clone)]
pub(super) struct Call {
    pub(super) result: Parameter,
    pub(super) arguments: SmallVec<[Argument; 8]>,
    pub(super) facts: CallFacts,
    pub(super) fast_math: InstFlags,
    /// If the callee is variadic, the number of its parameters.
    fixed_count: Option<usize>,
    /// The byte of its operand bundles.
    bundles: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub(super) parameter: Parameter,
    pub(super) value: Value,
}

/// The instruction that makes a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CallKind {
    Plain,
    /// `notail call`.
    NotTail,
    Invoke,
    /// `callbr`.
    AsmGoto,
}

enum Callee<'a> {
    /// With its declaration, if it is named directly.
    Function(Value, Option<&'a Header>),
    Intrinsic(Intrinsic, Option<&'a Header>),
    /// The byte after `asm`.
    Assembly(usize),
}

impl<'a> Body<'a> {
    pub(super) fn marked_call(&mut self, flags: InstFlags) -> Result<Value> {
        self.parser.expect_word("call")?;
        let is_dropped = self.header.attributes.forbids_tail_calls && !flags.contains(InstFlags::MUST_TAIL);
        self.call(if is_dropped { InstFlags::empty() } else { flags }, CallKind::Plain)
    }

    pub(super) fn call(&mut self, flags: InstFlags, kind: CallKind) -> Result<Value> {
        let fast_math = self.flags(FAST_MATH)?;
        let convention = self.parser.convention()?;
        let (result, arguments) = (self.parser.result()?, SmallVec::new());
        let mut call =
            Call { result, arguments, facts: CallFacts::default(), fast_math, fixed_count: None, bundles: None };
        let stated = (self.parser.peek() == b'(').then(|| self.stated_parameters(&mut call)).transpose()?;
        let callee_start = self.parser.at;
        let callee = self.callee()?;
        let callee_end = self.parser.at;
        self.call_arguments(&mut call, flags.contains(InstFlags::MUST_TAIL))?;
        if stated.is_some_and(|types| !call.takes(types.into_iter(), call.fixed_count.is_some())) {
            return refuse(self.start, "the arguments do not fit the type of the call");
        }
        self.call_attributes(&mut call)?;

        // A function may be called with another type than it is declared with, and then passes on only its attributes.
        if let Callee::Function(_, Some(header)) | Callee::Intrinsic(_, Some(header)) = callee
            && !self.inherit(&mut call, header)
            && matches!(callee, Callee::Intrinsic(..))
        {
            return refuse(self.start, "the call does not fit the declaration of the intrinsic");
        }
        if let Some(span) = call.facts.forbidden_by {
            let why = excerpt(span.of(self.parser.text));
            self.refuse_if_reached(format!("an attribute forbids this call: {why}"))?;
        }
        if let Some(note) = call.facts.warning {
            let name = String::from_utf8_lossy(&self.parser.text[callee_start..callee_end]);
            self.warn_of_call(name.trim().trim_matches(['@', '"']), note);
        }
        if call.facts.is_untracked && matches!(callee, Callee::Function(_, None)) {
            return refuse(self.start, "an indirect call with `nocf_check` is not supported");
        }
        if let Some(at) = call.bundles
            && !matches!(callee, Callee::Intrinsic(Intrinsic { lowering: Lowering::Nothing, .. }, _))
        {
            return refuse(at, "operand bundles are not supported");
        }
        if self.top.keeps_facts {
            self.add_facts_of_caller(&mut call, kind);
        }
        let is_invoke = kind == CallKind::Invoke;
        match callee {
            Callee::Assembly(at) if kind == CallKind::AsmGoto => self.asm_goto(&call, at),
            _ if kind == CallKind::AsmGoto => refuse(self.start, "only inline assembly can be called by `callbr`"),
            Callee::Function(address, _) => self.function_call(&call, address, convention, flags, is_invoke),
            _ if is_invoke => refuse(self.start, "an invoke of an intrinsic or of inline assembly is not supported"),
            Callee::Intrinsic(intrinsic, _) => self.intrinsic_call(&mut call, &intrinsic),
            Callee::Assembly(at) => self.inline_asm(&call, at),
        }
    }

    /// Adds what depends on the calling function and on the instruction.
    fn add_facts_of_caller(&self, call: &mut Call, kind: CallKind) {
        let (caller, facts) = (&self.header.attributes, &mut call.facts);
        if !facts.is_no_builtin && !caller.forbids_builtins {
            facts.flags |= CallFlags::BUILTIN;
        }
        facts.flags.set(CallFlags::NOT_TAIL, kind == CallKind::NotTail || caller.forbids_tail_calls);
        facts.flags.set(CallFlags::FRESH_RESULT, call.result.is_noalias);
    }

    /// Parses the list of types that makes the type of a call a function's.
    fn stated_parameters(&mut self, call: &mut Call) -> Result<SmallVec<[Ty; 8]>> {
        let mut types = SmallVec::new();
        self.parser.expect(b'(')?;
        while call.fixed_count.is_none() && self.parser.peek() != b')' {
            if !types.is_empty() {
                self.parser.expect(b',')?;
            }
            if self.parser.eat_word("...") {
                call.fixed_count = Some(types.len());
            } else {
                types.push(self.parser.ty()?);
            }
        }
        self.parser.expect(b')').map(|()| types)
    }

    fn callee(&mut self) -> Result<Callee<'a>> {
        let (at, text) = (self.parser.at, self.parser.text);
        if self.parser.eat_word("asm") {
            let start = self.parser.at;
            while self.parser.peek() != b'(' {
                self.parser.skip_token()?;
            }
            return Ok(Callee::Assembly(start));
        }
        if self.parser.peek() != b'@' {
            return Ok(Callee::Function(self.value(self.parser.pointer)?, None));
        }
        let global = match self.parser.global() {
            Ok(global) => global,
            // An intrinsic needs no declaration.
            Err(error) => {
                self.parser.at = at;
                return match self.parser.name()? {
                    Name::Text(span) if span.of(text).starts_with(b"llvm.") => {
                        Ok(Callee::Intrinsic(Intrinsic::named(span, text), None))
                    }
                    _ => Err(error),
                };
            }
        };
        let header = self.top.headers[global].as_deref();
        Ok(match header.and_then(|header| header.intrinsic) {
            Some(intrinsic) => Callee::Intrinsic(intrinsic, header),
            None => Callee::Function(self.global_address(global, at)?, header),
        })
    }

    fn call_arguments(&mut self, call: &mut Call, is_must_tail: bool) -> Result {
        self.parser.expect(b'(')?;
        while !self.parser.eat(b')') {
            if !call.arguments.is_empty() {
                self.parser.expect(b',')?;
            }
            if is_must_tail && self.parser.peek() == b'.' {
                return refuse(self.parser.at, "a call that forwards variable arguments is not supported");
            }
            let parameter = self.parser.parameter()?;
            let value = if parameter.ty == Ty::METADATA {
                let id = self.parser.at as u32;
                self.parser.skip_item().map(|()| Value { ty: Ty::METADATA, id })?
            } else {
                self.value(parameter.ty)?
            };
            call.arguments.push(Argument { parameter, value });
        }
        Ok(())
    }

    fn call_attributes(&mut self, call: &mut Call) -> Result {
        // A record of debug information starts with the same sign as a group.
        while self.parser.peek() == b'#' && self.parser.byte(self.parser.at + 1).is_ascii_digit() {
            call.facts.merge(&self.parser.attribute_group(&self.top.groups)?.call);
        }
        if matches!(self.parser.peek(), b'a'..=b'z' | b'"') {
            let mut attributes = FunctionAttributes::default();
            self.parser.function_attributes(&self.top.groups, &mut attributes)?;
            call.facts.merge(&attributes.call);
        }
        if self.parser.peek() == b'[' {
            call.bundles = Some(self.parser.at);
            self.parser.skip_brackets()?;
        }
        Ok(())
    }

    /// Adds what the callee's declaration says, and returns whether the call has the declared type.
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

    fn function_call(
        &mut self,
        call: &Call,
        callee: Value,
        convention: NamedConvention,
        mut flags: InstFlags,
        is_invoke: bool,
    ) -> Result<Value> {
        let (mut signature, mut operands) = (Signature::default(), Operands::new());
        signature.convention = convention.resolve(self.start)?;
        call.result.flatten_result(&self.parser.types, self.start, &mut signature.results)?;
        let result = self.new_results(call.result.ty, &mut operands)?;
        // The signature is whole only after the arguments, so its operand is filled in then.
        let site_operand = operands.len();
        operands.extend_from_slice(&[Operand::None, callee.leaf().into()]);
        signature.fixed_count = call.fixed_count.map(|_| 0);
        for (index, Argument { parameter, value }) in call.arguments.iter().enumerate() {
            parameter.flatten(&self.parser.types, self.start, &mut signature.params)?;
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
        if call.facts.never_returns {
            signature.flags |= call.facts.flags & CallFlags::NEVER_UNWINDS;
        }
        operands[site_operand] = Operand::CallSite(self.function.add_call_site(signature));

        if call.facts.returns_twice {
            self.function.attributes.flags |= FunctionFlags::CALLS_RETURNS_TWICE;
        }
        if flags.contains(InstFlags::MUST_TAIL) {
            self.call_hooks(true);
        }
        flags.set(InstFlags::NO_RETURN, call.facts.never_returns);
        flags.set(InstFlags::COLD, call.facts.is_cold);
        let inst = if is_invoke { self.emit_invoke(&mut operands)? } else { self.emit(Opcode::G_CALL, &operands) };
        self.function.set_flags(inst, flags);
        Ok(result)
    }
}

impl Call {
    /// Whether the arguments have these `types`.
    fn takes(&self, types: impl ExactSizeIterator<Item = Ty>, allows_more: bool) -> bool {
        let count_fits = self.arguments.len() == types.len() || (allows_more && self.arguments.len() > types.len());
        count_fits && types.zip(&self.arguments).all(|(ty, argument)| ty == argument.parameter.ty)
    }
}
