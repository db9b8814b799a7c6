//! The short way for the usual call: all its arguments travel in registers, it has at most one result, and it returns.
//!
//! What such a call becomes follows from its signature alone, and a program has few signatures. So the convention is
//! asked once for each, and its answer is kept as a [`Route`].

use mir_core::{Extension, Frame, Function, Inst, InstFlags, Opcode, Operand, PReg, ParamFlags, Signature, Type};
use rustc_hash::FxHashMap;

use super::tail::returns_results_of;
use super::{Lowering, narrow_received};
use crate::{Inserter, Selection};

/// When there are this many routes, all are forgotten.
const MAX_ROUTES: usize = 4096;

/// How the calls of one signature are made.
struct Route {
    /// The register of each argument.
    arguments: Vec<PReg>,
    /// Whether an argument may have to be extended.
    has_narrow_argument: bool,
    float_count: Option<FloatCount>,
    result: Option<Returned>,
    /// The operands of the lowered call. The first two are left for its site and its callee.
    operands: Vec<Operand>,
    outgoing_bytes: u32,
}

/// The register that tells a variadic callee how many float registers carry arguments.
#[derive(Clone, Copy)]
struct FloatCount {
    register: PReg,
    count: i64,
}

#[derive(Clone, Copy)]
struct Returned {
    register: PReg,
    extension: Extension,
}

/// The route of each signature that was met, if it has one.
#[derive(Default)]
pub(super) struct Routes {
    place_for_signature: FxHashMap<Signature, usize>,
    routes: Vec<Option<Route>>,
}

impl Routes {
    #[inline]
    fn find(&mut self, signature: &Signature, hooks: &dyn Selection) -> Option<&mut Route> {
        let known = self.place_for_signature.get(signature).copied();
        let place = known.unwrap_or_else(|| self.add(signature, hooks));
        self.routes[place].as_mut()
    }

    #[cold]
    fn add(&mut self, signature: &Signature, hooks: &dyn Selection) -> usize {
        if self.routes.len() == MAX_ROUTES {
            *self = Self::default();
        }
        self.place_for_signature.insert(signature.clone(), self.routes.len());
        self.routes.push(Route::of(signature, hooks));
        self.routes.len() - 1
    }
}

impl Route {
    fn of(signature: &Signature, hooks: &dyn Selection) -> Option<Self> {
        let abi = hooks.convention(signature.convention).filter(|abi| !abi.binds_eagerly)?;
        let assignment = abi.assign(signature, true);
        let area_bytes =
            (u64::from(abi.linkage_bytes) + assignment.area_bytes).next_multiple_of(abi.stack_align.into());
        if assignment.difference.is_some()
            || assignment.uses_memory()
            || !assignment.image.is_empty()
            || area_bytes > Frame::MAX_BYTES
            || signature.params.iter().any(|param| param.flags.contains(ParamFlags::BY_VALUE))
        {
            return None;
        }
        let arguments: Vec<PReg> = assignment.places.iter().map(|place| place.register).collect::<Option<_>>()?;
        let result = match (&signature.results[..], &abi.assign_results(&signature.results)?[..]) {
            ([], []) => None,
            ([result], &[register]) => {
                let extension = if abi.trusts_result_extension { result.extension } else { Extension::None };
                Some(Returned { register, extension })
            }
            _ => return None,
        };
        // Where that register carries an argument, the count is not passed.
        let is_passed = |register: &PReg| signature.fixed_count.is_some() && !arguments.contains(register);
        let count_register = abi.variadic_float_count.filter(is_passed);

        let mut operands = vec![Operand::None, Operand::None, Operand::Clobbers(abi.clobbers)];
        operands.extend(arguments.iter().copied().chain(count_register).map(Operand::implicit_use));
        operands.extend(result.map(|result| Operand::implicit_def(result.register)));
        let may_extend = |ty: Type, extension| ty == Type::I1 || extension != Extension::None;
        Some(Self {
            arguments,
            has_narrow_argument: signature.params.iter().any(|param| may_extend(param.ty, param.extension)),
            float_count: count_register.map(|register| FloatCount { register, count: assignment.used.floats as i64 }),
            result,
            operands,
            outgoing_bytes: area_bytes as u32,
        })
    }
}

impl Lowering<'_> {
    /// Does what [`Self::lower_call`] does, if `call` is a usual one, and else nothing.
    pub(super) fn lower_call_in_registers(
        &mut self,
        function: &mut Function,
        call: Inst,
        may_jump: bool,
        routes: &mut Routes,
    ) -> Option<()> {
        let flags = function.flags(call);
        let may_jump = may_jump && self.makes_tail_calls && flags.contains(InstFlags::TAIL);
        if function.opcode(call) != Opcode::G_CALL
            || flags.contains(InstFlags::MUST_TAIL)
            || may_jump && returns_results_of(function, call)
        {
            return None;
        }
        let (result, site, callee) = match *function.operands(call) {
            [Operand::CallSite(site), callee, ..] => (None, site, callee),
            [result, Operand::CallSite(site), callee, ..] => (result.vreg(), site, callee),
            _ => return None,
        };
        let first_argument = usize::from(result.is_some()) + 2;
        let route = routes.find(function.call_site(site), self.hooks)?;
        function.frame.outgoing_bytes = function.frame.outgoing_bytes.max(route.outgoing_bytes);

        let mut out = Inserter::before(function, call);
        if route.has_narrow_argument {
            for index in 0..route.arguments.len() {
                let param = out.function.call_site(site).params[index];
                let argument = out.function.value(call, first_argument + index);
                let extended = self.extend(&mut out, argument, &param);
                out.function.set_reg(call, first_argument + index, extended);
            }
        }
        for (index, &register) in route.arguments.iter().enumerate() {
            let argument = out.function.value(call, first_argument + index);
            out.copy(register, argument);
        }
        if let Some(FloatCount { register, count }) = route.float_count {
            let count = out.function.new_int(Type::I32, count);
            out.copy(register, count);
        }
        route.operands[..2].copy_from_slice(&[Operand::CallSite(site), callee]);
        function.rewrite(call, Opcode::G_CALL, &route.operands);
        function.set_flags(call, flags - InstFlags::TAIL - InstFlags::UNWINDS);

        if let Some((value, Returned { register, extension })) = result.zip(route.result) {
            let (next, location) =
                (function.next_inst(call).expect("a block has a terminator"), function.location(call));
            let mut out = Inserter::before(function, next).located(location);
            let received = self.receive(&mut out, value, register, extension);
            narrow_received(&mut out, received.as_slice());
        }
        Some(())
    }
}
