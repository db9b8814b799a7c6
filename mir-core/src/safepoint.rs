//! Safepoints in generic code: calls during which a collector may move objects.
//!
//! A safepoint takes each pointer that outlives it, a *root*, as one more argument, and gives it back as one more
//! result. Later code reads only that result. Its last argument is its number.
//!
//! ```text
//! %r, %q = G_CALL (i32, i64 root, i64) -> (i32, i64 root) safepoint, @f, %n, %p, i64 7
//! %x = G_LOAD %q
//! ```
//!
//! So a pass needs to know nothing of collectors. To it, `%q` is an integer that has nothing to do with `%p`, and the
//! call may write any memory, so no access moves across it. The `G_LANDING_PAD` of an invoke gives the roots back on
//! the way of an exception, after its own two results.

use crate::{
    CallFlags, Function, Inst, InstFlags, Opcode, Operand, Param, ParamFlags, Position, Signature, Type, VReg,
};

/// The results of every `G_LANDING_PAD`: the exception and the selector.
pub(crate) const LANDED: usize = 2;

/// A collector reads and writes any memory, whatever is known of the callee.
pub(crate) const FALSE_AT_SAFEPOINTS: CallFlags = CallFlags::NO_READS
    .union(CallFlags::NO_WRITES)
    .union(CallFlags::ONLY_ARGUMENTS)
    .union(CallFlags::FRESH_RESULT)
    .union(CallFlags::BUILTIN)
    .union(CallFlags::NEVER_COLLECTS);

/// A value that a stack map lists. It is as wide as an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeptValue {
    /// What it is before the call.
    pub value: VReg,
    /// Whether it is part of the state that the run-time system may read, as in LLVM's `deopt` bundle.
    pub is_state: bool,
    /// For a root, what it is once the call has returned.
    pub returned: Option<VReg>,
    /// For a root of an invoke, what it is in the landing pad, if that is needed.
    pub unwound: Option<VReg>,
}

impl KeptValue {
    /// A pointer to the start of an object, which comes back as `returned`.
    pub const fn root(value: VReg, returned: VReg) -> Self {
        Self { value, is_state: false, returned: Some(returned), unwound: None }
    }

    /// A value that is only read.
    pub const fn state(value: VReg) -> Self {
        Self { value, is_state: true, returned: None, unwound: None }
    }

    /// How a signature marks it.
    fn flags(&self) -> ParamFlags {
        let mut flags = ParamFlags::empty();
        flags.set(ParamFlags::STATE, self.is_state);
        flags.set(ParamFlags::ROOT, self.returned.is_some());
        flags
    }
}

/// All that a safepoint has beyond its call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Safepoint {
    /// The number that its stack map bears.
    pub id: u64,
    /// The values that the map lists.
    pub kept: Vec<KeptValue>,
}

impl Safepoint {
    /// The safepoint with that number and those values.
    pub const fn new(id: u64, kept: Vec<KeptValue>) -> Self {
        Self { id, kept }
    }
}

/// How many of `params`, from the end, are kept values.
fn count_kept(params: &[Param]) -> usize {
    params.iter().rev().take_while(|param| param.flags.intersects(ParamFlags::ROOT | ParamFlags::STATE)).count()
}

impl Signature {
    /// The parameters that stand for the kept values, if this is the signature of a safepoint.
    pub fn kept_params(&self) -> &[Param] {
        match self.params.split_last() {
            Some((_id, rest)) if self.flags.contains(CallFlags::SAFEPOINT) => &rest[rest.len() - count_kept(rest)..],
            _ => &[],
        }
    }

    /// The results without the roots that a safepoint gives back.
    pub fn callee_results(&self) -> &[Param] {
        let roots = if self.flags.contains(CallFlags::SAFEPOINT) { count_kept(&self.results) } else { 0 };
        &self.results[..self.results.len() - roots]
    }
}

impl Function {
    /// Whether `inst` is a generic call or invoke that is a safepoint.
    #[inline]
    pub fn is_safepoint(&self, inst: Inst) -> bool {
        self.call_flags(inst).contains(CallFlags::SAFEPOINT)
    }

    /// Makes the plain call or invoke `call` a safepoint, which defines the values that `safepoint` gives back.
    ///
    /// # Panics
    /// If `call` is no generic call.
    pub fn attach_safepoint(&mut self, call: Inst, safepoint: &Safepoint) {
        let mut parts = CallParts::of(self, call);
        let word = self.ty(parts.callee);
        parts.signature.flags = (parts.signature.flags - FALSE_AT_SAFEPOINTS) | CallFlags::SAFEPOINT;
        for kept in &safepoint.kept {
            parts.signature.params.push(Param { flags: kept.flags(), ..word.into() });
            parts.arguments.push(kept.value);
            if let Some(returned) = kept.returned {
                parts.signature.results.push(Param { flags: ParamFlags::ROOT, ..word.into() });
                parts.results.push(returned);
            }
        }
        parts.signature.params.push(word.into());
        parts.arguments.push(self.new_int(word, safepoint.id as i64));
        parts.write(self, call);
        self.set_flags(call, self.flags(call) - InstFlags::TAIL);

        if let &[.., Operand::Block(pad)] = self.operands(call)
            && safepoint.kept.iter().any(|kept| kept.unwound.is_some())
        {
            let landing = self.landing_of(call).unwrap_or_else(|| {
                let landed = [word, Type::I32].map(|ty| Operand::def(self.new_value(ty)));
                self.insert(Position::Start(pad), Opcode::G_LANDING_PAD, &landed, self.location(call))
            });
            let roots = safepoint.kept.iter().filter(|kept| kept.returned.is_some());
            let unwound: Vec<_> =
                roots.map(|root| Operand::def(root.unwound.unwrap_or_else(|| self.new_value(word)))).collect();
            self.push_operands(landing, &unwound);
        }
    }

    /// Makes the safepoint `call` a plain call. The values that it gave back have no definition, until the caller
    /// [attaches](Self::attach_safepoint) them again or defines them otherwise.
    ///
    /// # Panics
    /// If `call` is no safepoint of a verified function.
    pub fn detach_safepoint(&mut self, call: Inst) -> Safepoint {
        let mut parts = CallParts::of(self, call);
        let kept_params = parts.signature.kept_params().to_vec();
        let id = parts.arguments.pop().and_then(|id| self.int(id)).expect("a safepoint ends with its number");
        let values = parts.arguments.split_off(parts.arguments.len() - kept_params.len());
        let mut returned = parts.results.split_off(parts.signature.callee_results().len()).into_iter();
        parts.signature.params.truncate(parts.arguments.len());
        parts.signature.results.truncate(parts.results.len());
        parts.signature.flags -= CallFlags::SAFEPOINT;
        parts.write(self, call);

        let mut unwound = Vec::new().into_iter();
        if let Some(landing) = self.landing_of(call) {
            unwound = self.results(landing).skip(LANDED).collect::<Vec<_>>().into_iter();
            self.truncate_operands(landing, LANDED);
        }
        let kept = values.into_iter().zip(kept_params).map(|(value, param)| {
            let mut kept = KeptValue { is_state: param.flags.contains(ParamFlags::STATE), ..KeptValue::state(value) };
            if param.flags.contains(ParamFlags::ROOT) {
                (kept.returned, kept.unwound) = (returned.next(), unwound.next());
            }
            kept
        });
        Safepoint { id: id as u64, kept: kept.collect() }
    }

    /// The `G_LANDING_PAD` to which `call` unwinds, if it is an invoke and its pad has one.
    pub(crate) fn landing_of(&self, call: Inst) -> Option<Inst> {
        let pad = self.operands(call).last()?.block()?;
        self.first_inst(pad).filter(|&first| self.opcode(first) == Opcode::G_LANDING_PAD)
    }

    /// The values that `call` gives back for `root`, each with the first place at which code can follow on that way.
    pub fn ways_out(&self, call: Inst, root: &KeptValue) -> impl Iterator<Item = (VReg, Position)> + use<> {
        let (returned, unwound) = match *self.operands(call) {
            [.., Operand::Block(normal), Operand::Block(pad)] => {
                (Position::Start(normal), Some(self.landing_of(call).map_or(Position::Start(pad), Position::After)))
            }
            _ => (Position::After(call), None),
        };
        root.returned.zip(Some(returned)).into_iter().chain(root.unwound.zip(unwound))
    }
}

/// The operands of a generic call or invoke, to be edited.
struct CallParts {
    results: Vec<VReg>,
    signature: Signature,
    callee: VReg,
    arguments: Vec<VReg>,
}

impl CallParts {
    fn of(function: &Function, call: Inst) -> Self {
        let signature = function.call_site(function.site_of(call).expect("a call has a signature")).clone();
        let mut inputs = function.inputs(call);
        let callee = inputs.next().expect("a call has a callee");
        Self { results: function.results(call).collect(), signature, callee, arguments: inputs.collect() }
    }

    /// Copies of a call share a signature, so `call` gets a new one.
    fn write(self, function: &mut Function, call: Inst) {
        let mut operands: Vec<_> = self.results.into_iter().map(Operand::def).collect();
        operands.extend([Operand::CallSite(function.add_call_site(self.signature)), self.callee.into()]);
        operands.extend(self.arguments.into_iter().map(Operand::from));
        operands.extend(function.operands(call).iter().filter(|operand| operand.block().is_some()));
        function.set_operands(call, &operands);
    }
}
