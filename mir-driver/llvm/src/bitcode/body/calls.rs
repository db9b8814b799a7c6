//! Calls and invokes.

use mir_core::InstFlags;

use super::Body;
use super::arithmetic::fast_math;
use super::values::Operand;
use crate::bitcode::attributes::convention;
use crate::bitcode::codes::{bundle, constant as code, inst};
use crate::bitcode::constants::Form;
use crate::bitcode::damaged;
use crate::bitcode::records::{Fields, bytes_of};
use crate::intrinsics::{Intrinsic, Lowering};
use crate::lower::{Argument, Assembly, Bundle, Call, Callee, OTHER_BUNDLE, TailMark, Value, kinds};
use crate::metadata::{self, Node};
use crate::names::as_text;
use crate::types::{TYPED_POINTERS, Ty};
use crate::{Result, refuse};

/// The bits of a call's flags. Those of an invoke have the convention lowest, and then whether the type is stated.
const TAIL: u64 = 1;
const CONVENTION_MASK: u64 = 0x3ff;
const MUST_TAIL: u64 = 1 << 14;
const STATES_TYPE: u64 = 1 << 15;
const NO_TAIL: u64 = 1 << 16;
const HAS_FAST_MATH: u64 = 1 << 17;
const INVOKE_STATES_TYPE: u64 = 1 << 13;

/// What precedes the type of a call.
#[derive(Clone, Copy)]
struct Lead {
    attributes: u64,
    flags: u64,
    fast_math: InstFlags,
}

impl Lead {
    #[inline(always)]
    fn read(fields: &mut Fields) -> Result<Self> {
        Ok(Self { attributes: fields.next()?, flags: fields.next()?, fast_math: InstFlags::empty() })
    }

    #[inline(always)]
    fn tail_mark(self) -> TailMark {
        match self.flags {
            flags if flags & NO_TAIL != 0 => TailMark::NoTail,
            flags if flags & MUST_TAIL != 0 => TailMark::MustTail,
            flags if flags & TAIL != 0 => TailMark::Tail,
            _ => TailMark::None,
        }
    }
}

impl<'a> Body<'a> {
    #[inline(never)]
    pub(super) fn call(&mut self, fields: &mut Fields) -> Result<Value> {
        let mut lead = Lead::read(fields)?;
        if lead.flags & HAS_FAST_MATH != 0 {
            lead.fast_math = fast_math(fields.next()?);
        }
        self.with_call(lead, fields, |body, call, callee| body.lower.call(call, callee))
    }

    #[inline(never)]
    pub(super) fn invoke(&mut self, fields: &mut Fields) -> Result<Value> {
        let mut lead = Lead::read(fields)?;
        let states_type = if lead.flags & INVOKE_STATES_TYPE != 0 { STATES_TYPE } else { 0 };
        lead.flags = (lead.flags & CONVENTION_MASK) << 1 | states_type;
        let (continuation, handler) = (fields.next()?, fields.next()?);
        self.with_call(lead, fields, |body, call, callee| {
            let targets = [body.target(continuation)?, body.target(handler)?];
            body.read_weights()?;
            body.lower.invoke(call, callee, targets, body.attached.odds(&body.buffers.weights))
        })
    }

    /// `callbr`.
    #[inline(never)]
    pub(super) fn call_and_branch(&mut self, fields: &mut Fields) -> Result<Value> {
        let lead = Lead::read(fields)?;
        let (next, label_count) = (fields.next()?, fields.next()?);
        let numbers = [&[next], fields.take(label_count)?].concat();
        self.with_call(lead, fields, |body, call, callee| {
            let targets = body.targets(&numbers)?;
            body.lower.call_and_branch(call, callee, &targets)
        })
    }

    /// The type of the result of the instruction with that code, which calls.
    pub(super) fn result_of_call(&self, code: u32, fields: &mut Fields) -> Result<Ty> {
        let lead = Lead::read(fields)?;
        let before_type = match code {
            inst::CALL => u64::from(lead.flags & HAS_FAST_MATH != 0),
            inst::INVOKE => 2,
            _ => fields.next().and_then(|_| fields.next())?,
        };
        fields.take(before_type)?;
        Ok(self.tables.types.function(fields.next()?, fields.at)?.result)
    }

    /// Reads what all instructions that call have in common, and leaves the rest to `finish`.
    #[inline(always)]
    fn with_call(
        &mut self,
        lead: Lead,
        fields: &mut Fields,
        finish: impl FnOnce(&mut Self, &mut Call<'a>, Callee<'a>) -> Result<Value>,
    ) -> Result<Value> {
        let mut call = Call::new(lead.tail_mark(), std::mem::take(&mut self.buffers.arguments));
        let callee = self.fill_call(&mut call, lead, fields)?;
        let result = finish(self, &mut call, callee);
        call.arguments.clear();
        self.buffers.arguments = call.arguments;
        result
    }

    #[inline(never)]
    fn fill_call(&mut self, call: &mut Call<'a>, lead: Lead, fields: &mut Fields) -> Result<Callee<'a>> {
        let (tables, at) = (self.tables, fields.at);
        if lead.flags & STATES_TYPE == 0 {
            return refuse(at, TYPED_POINTERS);
        }
        if call.tail_mark == TailMark::MustTail && self.header.is_variadic {
            return refuse(at, "a call that forwards variable arguments is not supported");
        }
        let (list, ty) = (tables.attribute_list(lead.attributes, at)?, tables.types.function(fields.next()?, at)?);
        call.convention = convention(lead.flags >> 1 & CONVENTION_MASK);
        call.fast_math = lead.fast_math;
        call.result = list.parameter(0, ty.result, &self.types, at)?;
        call.fixed_count = ty.is_variadic.then_some(ty.parameters.len());
        call.bundles = self.has_bundles.then_some(at);
        if let Some(group) = list.function {
            call.facts = self.top.groups[group].call;
        }

        let called = self.operand(fields)?;
        let callee = self.callee(called)?;
        let mut fixed = ty.parameters.iter();
        loop {
            let operand = match fixed.next() {
                Some(&ty) => self.operand_as(ty, fields)?,
                None if fields.is_empty() => break,
                None if ty.is_variadic => self.operand(fields)?,
                None => return damaged(at, "a call has too many arguments"),
            };
            let value = match operand.ty {
                // Its number is that of metadata.
                Ty::METADATA => Value { ty: Ty::METADATA, id: tables.metadata.resolve(operand.id, self.scope, at)?.0 },
                _ => self.inline_value(operand)?,
            };
            let parameter = list.parameter(call.arguments.len() + 1, operand.ty, &self.types, at)?;
            call.arguments.push(Argument { parameter, value });
        }

        self.lower.complete_call(call, &callee)?;
        if call.facts.forbidden_by.is_some() || call.facts.warning.is_some() {
            self.lower.report_call(&call.facts, &self.name_of(called))?;
        }
        if let Callee::Intrinsic(intrinsic, _) = &callee
            && intrinsic.reads_metadata()
        {
            match intrinsic.lowering {
                Lowering::Record(kind) => self.record_of_call(kind, &call.arguments)?,
                Lowering::Statepoint => self.bundles(at)?,
                _ => self.metadata_strings(call, intrinsic)?,
            }
        }
        Ok(callee)
    }

    /// Reads the operand bundles of the statepoint at byte `at`.
    #[cold]
    fn bundles(&mut self, at: usize) -> Result {
        for mut fields in self.decoded.bundles_of(at) {
            let bundle = match fields.next()? {
                bundle::LIVE => Bundle::Live,
                bundle::DEOPT => Bundle::Deopt,
                _ => return refuse(at, OTHER_BUNDLE),
            };
            while !fields.is_empty() {
                let value = self.value_of(kinds::SIZED, self.operand(&mut fields)?)?;
                self.lower.add_bundled(bundle, value);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn callee(&mut self, operand: Operand) -> Result<Callee<'a>> {
        let (constant, at) = (self.constants.find(operand.id), self.lower.start());
        if let Some(Form::Global(global)) = constant.map(|constant| constant.form) {
            let header = self.top.headers[global].as_deref();
            return Ok(match header {
                Some(declared) if let Some(intrinsic) = declared.intrinsic => Callee::Intrinsic(intrinsic, header),
                _ => Callee::Function(self.lower.global_address(self.tables.symbol(global), at)?, header),
            });
        }
        match constant.and_then(|constant| constant.record(at)) {
            Some((code::ASSEMBLY, fields)) => Ok(Callee::Assembly(self.assembly(fields)?)),
            _ => Ok(Callee::Function(self.value(Operand { ty: self.types.pointer(), ..operand })?, None)),
        }
    }

    #[cold]
    fn name_of(&self, callee: Operand) -> String {
        match self.constants.find(callee.id).map(|constant| constant.form) {
            Some(Form::Global(global)) => {
                String::from_utf8_lossy(self.tables.globals[global].stated.name.of(self.bytes)).into()
            }
            _ => "a function".into(),
        }
    }

    #[cold]
    fn assembly(&mut self, mut fields: Fields) -> Result<Box<Assembly>> {
        self.spend(fields.rest().len() / 16)?;
        let (_type, flags, at) = (fields.next()?, fields.next()?, fields.at);
        let [has_effects, uses_stack, is_intel_syntax, unwinds] = [0, 1, 2, 3].map(|bit| flags >> bit & 1 != 0);
        if unwinds {
            return refuse(at, "inline assembly that unwinds is not supported");
        }
        let mut string = || -> Result<String> {
            let length = fields.next()?;
            Ok(as_text(&bytes_of(fields.take(length)?), at)?.into())
        };
        let (template, constraints) = (string()?, string()?);
        Ok(Box::new(Assembly { template, constraints, constraints_at: at, has_effects, uses_stack, is_intel_syntax }))
    }

    #[cold]
    fn metadata_strings(&self, call: &mut Call<'a>, intrinsic: &Intrinsic) -> Result {
        let nodes = self.tables.nodes(self.bytes);
        for Argument { value, .. } in &call.arguments {
            let operand = match value.ty {
                Ty::METADATA if intrinsic.lowering == Lowering::ReadRegister => nodes.items(Node(value.id))?.next()?,
                Ty::METADATA => Some(nodes.operand(Node(value.id))?),
                _ => None,
            };
            call.strings.push(match operand {
                Some(metadata::Operand::String(std::borrow::Cow::Borrowed(string))) => Some(string),
                _ => None,
            });
        }
        Ok(())
    }
}
