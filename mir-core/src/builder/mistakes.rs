//! The mistakes of a front end that the verifier cannot see, and where each was made.

use std::fmt;
use std::panic::Location as Maker;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use crate::{Error, Extension, Module, Param, ParamFlags, Signature, SourceLine, Symbol, SymbolKind};

/// Until a callee's signature is known, so many different ones of its calls are kept. One that is not variadic can
/// match only one of them.
const MAX_EARLY_CALLS: usize = 8;

/// Where something was built.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    /// The place in the front end's own code.
    pub(crate) maker: &'static Maker<'static>,
    /// The place in the program that it compiles.
    pub(crate) position: Option<SourceLine>,
}

impl Origin {
    /// The error that says `message`, and then both places.
    pub(crate) fn error(self, message: &str, module: &Module) -> Error {
        let error = Error::input(message).at_position(self.position, module);
        let position = error.source_position().map(|position| format!(" at {position}")).unwrap_or_default();
        Error::input(format!("{message}{position}")).at_position(self.position, module).made_by(self.maker)
    }
}

impl Error {
    /// The error with the place in the front end that built what it is about.
    pub(crate) fn made_by(self, maker: &Maker<'_>) -> Self {
        self.with_details(&format!("built by {maker}"))
    }
}

/// A call whose callee was not known when its function was finished.
#[derive(Clone)]
struct EarlyCall {
    caller: Symbol,
    signature: Signature,
    origin: Origin,
}

#[derive(Clone)]
enum Known {
    Declared(Signature),
    Built(Signature),
    Called(Vec<EarlyCall>),
}

/// The signatures that builders have seen in one module. They only catch mistakes, so they are neither saved nor
/// compared. A builder has only `&Module`, and several may finish at once, hence the lock.
#[derive(Default)]
pub(crate) struct Callees(Mutex<FxHashMap<Symbol, Known>>);

impl Clone for Callees {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.lock().clone()))
    }
}

impl PartialEq for Callees {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Callees {}

impl fmt::Debug for Callees {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Callees")
    }
}

impl Callees {
    fn lock(&self) -> MutexGuard<'_, FxHashMap<Symbol, Known>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether what is `sent` as one parameter or result is what its receiver expects.
fn arrives_as(sent: &Param, expected: &Param) -> bool {
    const PLACEMENT: ParamFlags = ParamFlags::BY_VALUE.union(ParamFlags::RESULT_ADDRESS).union(ParamFlags::NEST);
    sent.ty == expected.ty
        && sent.size == expected.size
        && sent.flags & PLACEMENT == expected.flags & PLACEMENT
        && [Extension::None, sent.extension].contains(&expected.extension)
}

/// The parameters but for the further arguments of a variadic call.
fn fixed_params(signature: &Signature) -> &[Param] {
    signature.fixed_count.and_then(|count| signature.params.get(..count as usize)).unwrap_or(&signature.params)
}

fn fits(call: &Signature, callee: &Signature) -> bool {
    let all_arrive = |sent: &[Param], expected: &[Param]| {
        sent.len() == expected.len() && sent.iter().zip(expected).all(|(sent, expected)| arrives_as(sent, expected))
    };
    (call.convention, call.fixed_count) == (callee.convention, callee.fixed_count)
        && all_arrive(fixed_params(call), fixed_params(callee))
        && all_arrive(&callee.results, &call.results)
}

/// Such as `(i64, i8 zeroext, ...) -> (i32)`.
fn shown(signature: &Signature) -> String {
    let param = |param: &Param| {
        let extension = (param.extension != Extension::None).then(|| param.extension.name().to_owned());
        let flags = param.flags.iter_names().map(|(name, _)| name.to_owned());
        let size = (param.size != param.ty.bytes()).then(|| format!("of {} bytes", param.size));
        [param.ty.to_string()].into_iter().chain(extension).chain(flags).chain(size).collect::<Vec<_>>().join(" ")
    };
    let rest = signature.fixed_count.map(|_| "...".to_owned());
    let params: Vec<_> = fixed_params(signature).iter().map(param).chain(rest).collect();
    let results: Vec<_> = signature.results.iter().map(param).collect();
    let convention = if signature.convention == Default::default() { "" } else { signature.convention.name() };
    format!("{convention}({}) -> ({})", params.join(", "), results.join(", "))
}

impl Module {
    /// Notes the signature of `symbol`, and checks the calls of it so far. Only a declaration binds later definitions.
    pub(crate) fn note_signature(
        &self,
        symbol: Symbol,
        signature: &Signature,
        is_declaration: bool,
    ) -> Result<(), Error> {
        let name = self[symbol].name();
        let differs_from = |earlier: &Signature| {
            let is_same = fits(signature, earlier) && fits(earlier, signature);
            let message = || format!("`{name}` has the signature {} already, not {}", shown(earlier), shown(signature));
            if is_same { Ok(()) } else { Err(Error::input(message())) }
        };
        let mut callees = self.callees.lock();
        match callees.get(&symbol) {
            Some(Known::Declared(earlier)) => return differs_from(earlier),
            Some(Known::Built(earlier)) if is_declaration => differs_from(earlier)?,
            Some(Known::Called(calls))
                if let Some(call) = calls.iter().find(|call| !fits(&call.signature, signature)) =>
            {
                let (caller, own, called) = (self[call.caller].name(), shown(signature), shown(&call.signature));
                let message = format!("`{name}` is {own}, but `{caller}` calls it as {called}");
                return Err(call.origin.error(&message, self));
            }
            _ => {}
        }
        let known = if is_declaration { Known::Declared } else { Known::Built };
        callees.insert(symbol, known(signature.clone()));
        Ok(())
    }

    /// Checks a call in `caller` against what is known of `callee`, or else keeps it until that is known.
    pub(super) fn note_call(
        &self,
        caller: Symbol,
        callee: Symbol,
        signature: &Signature,
        origin: Origin,
    ) -> Result<(), Error> {
        let name = self[callee].name();
        if matches!(self[callee].kind, SymbolKind::Data | SymbolKind::ThreadLocal) {
            return Err(origin.error(&format!("`{name}` is a variable, but it is called as a function"), self));
        }
        match self.callees.lock().entry(callee).or_insert_with(|| Known::Called(Vec::new())) {
            Known::Declared(own) | Known::Built(own) if !fits(signature, own) => {
                let message = format!("`{name}` is {}, but it is called as {}", shown(own), shown(signature));
                return Err(origin.error(&message, self));
            }
            Known::Called(calls)
                if calls.len() < MAX_EARLY_CALLS && calls.iter().all(|call| call.signature != *signature) =>
            {
                calls.push(EarlyCall { caller, signature: signature.clone(), origin });
            }
            _ => {}
        }
        Ok(())
    }
}
