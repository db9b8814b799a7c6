//! Calls. A function without a body does all that the flags of its call allow.
//!
//! It looks at each object that it can reach and changes a byte of it, keeps the last address that it was given for
//! later calls, and sometimes unwinds. What it does depends only on the number of events before it.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use mir_core::{CallFlags, Constant, Inst, InstFlags, Label, Opcode, ParamFlags, Symbol};
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::End;
use super::memory::{Byte, Promise, State};
use super::outcome::{Action, Event};
use super::run::{Frame, Run, Values};
use super::value::Value;
use crate::generate::Random;

const UNWINDING_ODDS: usize = 4;
/// The results of a landing pad that are no roots.
pub(super) const LANDED: usize = 2;

impl Run<'_> {
    /// Executes a call or an invoke, and sets its results. An exception is the error [`End::Unwinds`].
    pub(super) fn call(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Result<(), End> {
        let function = frame.function;
        let Some(site) = function.site_of(inst).filter(|_| function.is_safepoint(inst)) else {
            return self.plain_call(frame, inst, usize::MAX);
        };
        // No collector runs here, so a safepoint gives its roots back as they are.
        let signature = function.call_site(site);
        let kept = signature.kept_params();
        let argument_count = signature.params.len() - kept.len() - 1;
        let kept = function.inputs(inst).skip(1 + argument_count).zip(kept);
        let roots = kept.filter(|(_, param)| param.flags.contains(ParamFlags::ROOT));
        let roots = roots.map(|(root, _)| self.read(frame, root)).collect::<Result<Values, _>>()?;
        let outcome = self.plain_call(frame, inst, argument_count);
        let landing = function.operands(inst).last().and_then(|pad| function.first_inst(pad.block()?));
        let landing = landing.filter(|&first| function.opcode(first) == Opcode::G_LANDING_PAD);
        let unwound = landing.into_iter().flat_map(|landing| function.results(landing).skip(LANDED));
        let returned = function.results(inst).skip(signature.callee_results().len());
        returned.zip(&roots).chain(unwound.zip(&roots)).for_each(|(result, &root)| frame.set(result, root));
        outcome
    }

    /// The callee gets the first `argument_count` arguments.
    fn plain_call(&mut self, frame: &mut Frame<'_>, inst: Inst, argument_count: usize) -> Result<(), End> {
        let function = frame.function;
        let flags = function.call_flags(inst);
        let mut inputs = function.inputs(inst);
        let callee = inputs.next().expect("a call has a callee");
        let name = match function.constant(callee) {
            Some(Constant::Address(Label::Library(name), _)) => function.name(name),
            Some(Constant::Address(Label::Symbol(symbol), _)) => self.module[symbol].name(),
            _ => "",
        };
        if name == "_Unwind_Resume" {
            return Err(End::Unwinds);
        }
        let object = self.read(frame, callee)?.known().and_then(|address| self.objects.at(address));
        let symbol = object.filter(|&object| object < self.module.symbols().len()).map(Symbol::new);
        let symbol = symbol.ok_or(End::Undefined("a call of something that is no function"))?;
        let arguments =
            inputs.take(argument_count).map(|input| self.read(frame, input)).collect::<Result<Values, _>>()?;

        let is_tail = function.flags(inst).intersects(InstFlags::TAIL | InstFlags::MUST_TAIL);
        let barred = if is_tail { frame.slots.clone() } else { 0..0 };
        if let Some(body) = self.bodies.body(symbol) {
            let results = self.enter(body, arguments, flags, barred)?;
            function.results(inst).zip(results).for_each(|(result, value)| frame.set(result, value));
        } else {
            let answer =
                self.promising(flags, &arguments, barred, |run| run.call_outside(symbol, &arguments, flags))?;
            for result in function.results(inst) {
                let ty = function.ty(result);
                frame.set(result, answer.map_or(Value::undefined(ty), |bits| Value::new(ty, bits.into())));
            }
        }
        match function.flags(inst).contains(InstFlags::NO_RETURN) {
            true => Err(End::Undefined("a return from a call that says it never returns")),
            false => Ok(()),
        }
    }

    fn object_of(&self, value: Value) -> Option<usize> {
        self.objects.at(value.known()?)
    }

    /// Runs `call` under the promises of `flags`.
    pub(super) fn promising<T>(
        &mut self,
        flags: CallFlags,
        arguments: &[Value],
        barred: Range<usize>,
        call: impl FnOnce(&mut Self) -> Result<T, End>,
    ) -> Result<T, End> {
        let passed = arguments.iter().filter_map(|&argument| self.object_of(argument)).collect();
        self.objects.promises.push(Promise { flags, first_own: self.objects.count(), passed, barred });
        let outcome = call(self);
        self.objects.promises.pop();
        match outcome {
            Err(End::Unwinds) if flags.contains(CallFlags::NEVER_UNWINDS) => {
                Err(End::Undefined("an exception from a call that says it has none"))
            }
            other => other,
        }
    }

    /// Returns the bits of its results, unless they are undefined.
    fn call_outside(&mut self, callee: Symbol, arguments: &[Value], flags: CallFlags) -> Result<Option<u64>, End> {
        if arguments.iter().any(|argument| argument.poison != 0) {
            return Err(End::Undefined("poison as the argument of a function without a body"));
        }
        let mut event = Event { action: Action::Call(callee), values: SmallVec::new(), seen: Vec::new() };
        let mut last_passed = None;
        for &argument in arguments {
            // Addresses differ from run to run, so only the offset in the object counts.
            let object = self.object_of(argument);
            let offset = object.map(|object| Value::exactly(argument.bits.wrapping_sub(self.objects.address(object))));
            event.values.push(offset.unwrap_or(argument));
            if let Some(object) = object {
                self.touch(object, flags, &mut event)?;
                last_passed = Some(object);
            }
        }
        if flags.contains(CallFlags::NO_WRITES) {
            return Ok(digest(&event));
        }
        if !flags.contains(CallFlags::ONLY_ARGUMENTS) {
            self.let_others_run(&mut event)?;
            self.escaped = last_passed.or(self.escaped);
        }
        self.record(event)?;
        let mut random = Random(self.events.len() as u64);
        if !flags.contains(CallFlags::NEVER_UNWINDS) && random.one_in(UNWINDING_ODDS) {
            return Err(End::Unwinds);
        }
        Ok(Some(random.below(8) as u64))
    }

    /// Lets `event` see the bytes of `object`, and changes one of them, as far as `flags` allow.
    fn touch(&mut self, object: usize, flags: CallFlags, event: &mut Event) -> Result<(), End> {
        if !flags.contains(CallFlags::NO_READS) {
            self.objects.admit(object, false)?;
            event.seen.push(self.objects.content(object).to_vec());
        }
        if !flags.contains(CallFlags::NO_WRITES) && self.objects.state(object) == State::Writable {
            self.objects.admit(object, true)?;
            let number = self.events.len() + 1;
            let bytes = self.objects.content(object);
            let place = (4 * number).checked_rem(bytes.len());
            place.into_iter().for_each(|place| bytes[place] = Byte::new(number as u8));
        }
        Ok(())
    }

    /// Does what unknown code could: it touches the module's variables, and the object whose address it has kept.
    pub(super) fn let_others_run(&mut self, event: &mut Event) -> Result<(), End> {
        for object in 0..self.module.symbols().len() {
            if self.objects.state(object) == State::Writable {
                self.touch(object, CallFlags::empty(), event)?;
            }
        }
        // It comes last, as only the objects that the original run saw are compared.
        self.escaped.map_or(Ok(()), |object| self.touch(object, CallFlags::empty(), event))
    }

    pub(super) fn record(&mut self, event: Event) -> Result<(), End> {
        if self.objects.promises.iter().any(|promise| promise.flags.contains(CallFlags::NO_WRITES)) {
            return Err(End::Undefined("an effect in a call that says it writes nothing"));
        }
        self.events.push(event);
        Ok(())
    }
}

/// A small number that depends on all that a call has read, unless some of that is undefined.
fn digest(event: &Event) -> Option<u64> {
    let mut hasher = FxHasher::default();
    let bytes = event.seen.iter().flatten().map(|byte| byte.value());
    for value in event.values.iter().copied().chain(bytes) {
        value.known()?.hash(&mut hasher);
    }
    Some(Random(hasher.finish()).below(256) as u64)
}
