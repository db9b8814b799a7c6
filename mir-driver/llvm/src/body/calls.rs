//! Calls and invokes.

use smallvec::SmallVec;

use super::Body;
use crate::attributes::{CallFacts, FunctionAttributes};
use crate::intrinsics::{Intrinsic, Lowering};
use crate::lower::{Argument, Assembly, Bundle, Call, Callee, FAST_MATH, OTHER_BUNDLE, TailMark, Value, kinds};
use crate::names::{Name, Span};
use crate::syntax::cursor::Cursor;
use crate::types::Ty;
use crate::{Result, refuse};

impl<'a> Body<'a> {
    #[inline]
    pub(super) fn marked_call(&mut self, mark: TailMark) -> Result<Value> {
        self.parser.expect_word("call")?;
        self.call(mark)
    }

    #[inline(never)]
    pub(super) fn call(&mut self, mark: TailMark) -> Result<Value> {
        self.with_call(mark, |body, call, callee| body.lower.call(call, callee))
    }

    #[inline(never)]
    pub(super) fn invoke(&mut self) -> Result<Value> {
        self.with_call(TailMark::None, |body, call, callee| {
            body.parser.expect_word("to")?;
            let continuation = body.target()?;
            body.parser.expect_word("unwind")?;
            let handler = body.target()?;
            body.branch_attachments()?;
            body.lower.invoke(call, callee, [continuation, handler], body.attached.odds(&body.buffers.weights))
        })
    }

    /// `callbr`.
    #[inline(never)]
    pub(super) fn call_and_branch(&mut self) -> Result<Value> {
        self.with_call(TailMark::None, |body, call, callee| {
            body.parser.expect_word("to")?;
            let mut targets = vec![body.target()?];
            body.target_list(&mut targets)?;
            body.lower.call_and_branch(call, callee, &targets)
        })
    }

    /// Parses what all instructions that call have in common, and leaves the rest to `finish`.
    #[inline(always)]
    fn with_call(
        &mut self,
        tail_mark: TailMark,
        finish: impl FnOnce(&mut Self, &mut Call<'a>, Callee<'a>) -> Result<Value>,
    ) -> Result<Value> {
        let mut call = Call::new(tail_mark, std::mem::take(&mut self.buffers.arguments));
        let callee = self.fill_call(&mut call)?;
        let result = finish(self, &mut call, callee);
        call.arguments.clear();
        self.buffers.arguments = call.arguments;
        result
    }

    #[inline(never)]
    fn fill_call(&mut self, call: &mut Call<'a>) -> Result<Callee<'a>> {
        if let Some(ty) = self.parser.common_type() {
            call.result.ty = ty;
        } else {
            call.fast_math = self.flags(FAST_MATH)?;
            call.convention = self.parser.convention()?;
            call.result = self.parser.result()?;
        }
        let stated = if self.parser.peek() == b'(' { Some(self.stated_parameters(call)?) } else { None };
        let callee_start = self.parser.at;
        let callee = self.callee()?;
        let callee_span = Span::new(callee_start, self.parser.at);
        self.call_arguments(call)?;
        if let Some(types) = &stated
            && !call.takes(types.iter().copied(), call.fixed_count.is_some())
        {
            return refuse(self.lower.start(), "the arguments do not fit the type of the call");
        }
        self.call_attributes(call)?;
        self.lower.complete_call(call, &callee)?;
        if call.facts.forbidden_by.is_some() || call.facts.warning.is_some() {
            self.report_call(&call.facts, callee_span)?;
        }
        if let Callee::Intrinsic(intrinsic, _) = &callee
            && intrinsic.reads_metadata()
        {
            match intrinsic.lowering {
                Lowering::Record(kind) => self.record_of_call(kind, &call.arguments)?,
                Lowering::Statepoint => call.bundles.map_or(Ok(()), |at| self.bundles(at))?,
                _ => self.metadata_strings(call, intrinsic)?,
            }
        }
        Ok(callee)
    }

    #[cold]
    fn report_call(&mut self, facts: &CallFacts, callee: Span) -> Result {
        let name = String::from_utf8_lossy(callee.of(self.parser.text));
        self.lower.report_call(facts, name.trim().trim_matches(['@', '"']))
    }

    #[cold]
    fn metadata_strings(&self, call: &mut Call<'a>, intrinsic: &Intrinsic) -> Result {
        let text = self.parser.text;
        for Argument { value, .. } in &call.arguments {
            let mut operand = Cursor { text, at: value.id as usize };
            call.strings.push(match value.ty {
                Ty::METADATA if intrinsic.lowering == Lowering::ReadRegister => {
                    operand.node(self.parser.index)?.items(text).next()?.and_then(Cursor::as_string)
                }
                Ty::METADATA => operand.as_string(),
                _ => None,
            });
        }
        Ok(())
    }

    /// Parses the list of types that makes the type of a call a function's.
    fn stated_parameters(&mut self, call: &mut Call) -> Result<SmallVec<[Ty; 8]>> {
        let mut types = SmallVec::new();
        call.fixed_count = self.parser.parameter_types(&mut types)?;
        Ok(types)
    }

    /// Parses the operand bundles of a statepoint, which stand at byte `at`.
    #[cold]
    fn bundles(&mut self, at: usize) -> Result {
        let resume = std::mem::replace(&mut self.parser.at, at);
        self.parser.expect(b'[')?;
        loop {
            let tag_start = self.parser.at;
            let bundle = match &*self.parser.text_string()? {
                "gc-live" => Bundle::Live,
                "deopt" => Bundle::Deopt,
                _ => return refuse(tag_start, OTHER_BUNDLE),
            };
            self.parser.expect(b'(')?;
            let mut has_more = self.parser.peek() != b')';
            while has_more {
                let value = self.typed(kinds::SIZED)?;
                self.lower.add_bundled(bundle, value);
                has_more = self.parser.eat(b',');
            }
            self.parser.expect(b')')?;
            if !self.parser.eat(b',') {
                break;
            }
        }
        self.parser.expect(b']')?;
        self.parser.at = resume;
        Ok(())
    }

    #[inline(always)]
    fn callee(&mut self) -> Result<Callee<'a>> {
        let at = self.parser.at;
        if self.parser.peek() != b'@' {
            return match self.parser.eat_word("asm") {
                true => Ok(Callee::Assembly(self.assembly()?)),
                false => Ok(Callee::Function(self.value(self.parser.pointer)?, None)),
            };
        }
        let global = match self.parser.global() {
            Ok(global) => global,
            Err(error) => {
                return self.undeclared_intrinsic(at)?.map(|known| Callee::Intrinsic(known, None)).ok_or(error);
            }
        };
        let header = self.top.headers[global].as_deref();
        Ok(match header {
            Some(declared) if let Some(intrinsic) = declared.intrinsic => Callee::Intrinsic(intrinsic, header),
            _ => Callee::Function(self.lower.global_address(self.parser.index.globals[global].symbol, at)?, header),
        })
    }

    /// Parses the name at byte `at`. An intrinsic needs no declaration.
    #[cold]
    fn undeclared_intrinsic(&mut self, at: usize) -> Result<Option<Intrinsic>> {
        let text = self.parser.text;
        self.parser.at = at;
        Ok(match self.parser.name()? {
            Name::Text(span) if span.of(text).starts_with(b"llvm.") => Some(Intrinsic::named(span, text)),
            _ => None,
        })
    }

    /// Parses what follows `asm`.
    #[cold]
    fn assembly(&mut self) -> Result<Box<Assembly>> {
        let parser = &mut self.parser;
        let has_effects = parser.eat_word("sideeffect");
        let uses_stack = parser.eat_word("alignstack");
        let is_intel_syntax = parser.eat_word("inteldialect");
        if parser.peek_word() == b"unwind" {
            return refuse(parser.at, "inline assembly that unwinds is not supported");
        }
        let template = parser.text_string()?;
        parser.expect(b',')?;
        let (constraints_at, constraints) = (parser.at, parser.text_string()?);
        Ok(Box::new(Assembly { template, constraints, constraints_at, has_effects, uses_stack, is_intel_syntax }))
    }

    #[inline(always)]
    fn call_arguments(&mut self, call: &mut Call) -> Result {
        self.parser.expect(b'(')?;
        if self.parser.eat(b')') {
            return Ok(());
        }
        loop {
            if call.tail_mark == TailMark::MustTail && self.parser.peek() == b'.' {
                return refuse(self.parser.at, "a call that forwards variable arguments is not supported");
            }
            let parameter = self.parser.parameter()?;
            let value = if parameter.ty == Ty::METADATA {
                // It is parsed later, from this byte, if anything needs it.
                let id = self.parser.at as u32;
                self.parser.skip_item().map(|()| Value { ty: Ty::METADATA, id })?
            } else {
                self.inline_value(parameter.ty)?
            };
            call.arguments.push(Argument { parameter, value });
            if self.parser.eat(b')') {
                return Ok(());
            }
            self.parser.expect(b',')?;
        }
    }

    #[inline(always)]
    fn call_attributes(&mut self, call: &mut Call) -> Result {
        // A record of debug information starts with the same sign as a group.
        while self.parser.peek() == b'#' && self.parser.byte(self.parser.at + 1).is_ascii_digit() {
            call.facts.merge(&self.parser.attribute_group(&self.top.groups)?.call);
        }
        if self.parser.may_be_at_attribute() {
            call.facts.merge(&self.spelt_attributes()?);
        }
        if self.parser.peek() == b'[' {
            call.bundles = Some(self.parser.at);
            self.parser.skip_brackets()?;
        }
        Ok(())
    }

    #[inline(never)]
    fn spelt_attributes(&mut self) -> Result<CallFacts> {
        let mut attributes = FunctionAttributes::default();
        self.parser.function_attributes(&self.top.groups, &mut attributes)?;
        Ok(attributes.call)
    }
}
