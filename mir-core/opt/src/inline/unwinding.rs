//! Keeps exceptions on their way when the call that is inlined is an invoke.
//!
//! The callee's frame is gone, so what would have left it must reach the invoke's landing pad by other means:
//!
//! | in the callee | becomes |
//! |---|---|
//! | a call that may unwind | an invoke, with a pad of its own that jumps to the caller's |
//! | a landing pad | one that also takes what the caller's takes |
//! | a resumption of unwinding | a jump to the caller's pad |
//!
//! The caller's pad becomes an ordinary block, whose phis take the exception and the selector.

use std::sync::Arc;

use mir_core::{Block, CallFlags, Clause, Function, Inst, LandingPad, Location, Opcode, Operand, Position, VReg};

use super::copy::Copier;
use crate::call::Call;

/// The successors of the invoke that is inlined.
pub(super) struct Handler {
    normal: Block,
    pad: Block,
    handled: Arc<LandingPad>,
    /// The `G_LANDING_PAD` of `pad`.
    landing: Option<Inst>,
    /// The blocks that jump to `pad`, each with its exception and selector.
    arrivals: Vec<(Block, [VReg; 2])>,
}

impl Handler {
    pub(super) fn of(caller: &Function, call: Inst) -> Option<Self> {
        let &[.., Operand::Block(normal), Operand::Block(pad)] = caller.operands(call) else { return None };
        let handled = caller.block(pad).landing_pad.clone().expect("an invoke unwinds to a landing pad");
        let landing = caller.first_inst(pad).filter(|&first| caller.opcode(first) == Opcode::G_LANDING_PAD);
        Some(Self { normal, pad, handled, landing, arrivals: Vec::new() })
    }
}

impl Copier<'_> {
    pub(super) fn copy_landing_pad(&mut self, pad: &LandingPad) -> Arc<LandingPad> {
        let mut renumber = |&place: &u32| self.caller.add_exception_type(self.callee.exception_types()[place as usize]);
        let mut copy = LandingPad::default();
        copy.is_cleanup = pad.is_cleanup;
        copy.clauses.extend(pad.clauses.iter().map(|clause| match clause {
            Clause::Catch(caught) => Clause::Catch(renumber(caught)),
            Clause::Filter(allowed) => Clause::Filter(allowed.iter().map(&mut renumber).collect()),
        }));
        let takes_all = |clause: &Clause| match clause {
            Clause::Catch(caught) => self.caller.exception_types()[*caught as usize].is_none(),
            Clause::Filter(allowed) => allowed.is_empty(),
        };
        if let Some(Handler { handled, .. }) = self.handler.as_ref().filter(|_| !copy.clauses.iter().any(takes_all)) {
            copy.is_cleanup |= handled.is_cleanup;
            for clause in &handled.clauses {
                if !copy.clauses.contains(clause) {
                    copy.clauses.push(clause.clone());
                }
            }
        }
        Arc::new(copy)
    }

    /// Makes `call`, the last instruction copied, an invoke if it needs to be one. The copy goes on after it.
    pub(super) fn catch_exceptions_of(&mut self, call: Inst) {
        let Some(handler) = &self.handler else { return };
        if self.caller.call_flags(call).contains(CallFlags::NEVER_UNWINDS) {
            return;
        }
        let (handled, landing) = (handler.handled.clone(), handler.landing);
        let location = self.caller.location(call);
        let [normal, pad] = [self.caller.add_block(), self.caller.add_block()];
        self.caller.set_opcode(call, Opcode::G_INVOKE);
        self.caller.push_operands(call, &[normal.into(), pad.into()]);
        self.caller.add_edge(self.block, normal, 0.5);
        self.caller.add_edge(self.block, pad, 0.5);
        self.caller.block_mut(pad).landing_pad = Some(handled);

        self.block = pad;
        let landed =
            landing.map(|landing| [0, 1].map(|part| self.caller.new_vreg_like(self.caller.value(landing, part))));
        if let Some(landed) = landed {
            self.emitter(location).insert(Opcode::G_LANDING_PAD, &landed.map(Operand::def));
        }
        self.go_to_handler(landed, location);
        self.block = normal;
    }

    /// Ends the block in place of the callee's `resumption`, whose arguments are the exception and the selector.
    pub(super) fn resume_in_caller(&mut self, resumption: Inst) {
        let callee = self.callee;
        let mut arguments = Call::of(callee, resumption).arguments(callee);
        let landed =
            arguments.next().zip(arguments.next()).map(|landed| <[VReg; 2]>::from(landed).map(|part| self.value(part)));
        let location = self.buffers.tables.location(self.caller, callee, callee.location(resumption));
        self.go_to_handler(landed, location);
    }

    fn go_to_handler(&mut self, landed: Option<[VReg; 2]>, location: Location) {
        let handler = self.handler.as_mut().expect("the call is an invoke");
        handler.arrivals.extend(landed.map(|landed| (self.block, landed)));
        let pad = handler.pad;
        self.jump(pad, location);
    }

    /// Goes on to the normal successor, and lets the pad take what arrives. If nothing does, it is unreachable.
    pub(super) fn finish_invoke(&mut self, location: Location) {
        let Some(Handler { normal, pad, landing, arrivals, .. }) = self.handler.take() else { return };
        self.jump(normal, location);
        self.caller.block_mut(pad).landing_pad = None;
        let Some(landing) = landing else { return };
        for part in 0..2 {
            let inputs = arrivals.iter().flat_map(|&(from, landed)| [Operand::from(landed[part]), from.into()]);
            let operands: Vec<_> = [self.caller.operands(landing)[part]].into_iter().chain(inputs).collect();
            self.caller.insert(Position::Before(landing), Opcode::PHI, &operands, location);
        }
        self.caller.remove(landing);
    }
}
