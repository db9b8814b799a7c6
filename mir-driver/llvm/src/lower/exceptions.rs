//! `invoke`, `landingpad` and `resume`.
//!
//! An invoke gets two blocks of its own, which jump to the ones that it names. The unwinder enters the second, so the
//! `landingpad` in the named block is a pair of phis. That gives the call's results a block in which they alone are
//! defined, and lets many invokes share a `landingpad` while its registers are read at the start of a block.
//!
//! ```text
//! invoke @f() to %next unwind %handler            G_INVOKE @f, normal, pad
//!                                        normal:  JUMP next
//!                                        pad:     e, s = G_LANDING_PAD; JUMP handler
//! handler: landingpad { ptr, i32 } ...   handler: PHI e, pad, ...; PHI s, pad, ...
//! ```

use std::sync::Arc;

use mir_core::{
    Block, CallFlags, Clause, Constant, Inst, InstFlags, Label, LandingPad, Opcode, Operand, Signature, Type, VReg,
};

use super::hints::Odds;
use super::values::Value;
use super::{Lowerer, Operands};
use crate::types::{Form, Ty};
use crate::{Result, refuse};

pub(crate) const WINDOWS_EXCEPTIONS: &str = "exception handling in the style of Windows is not supported";

pub(super) struct Invoke {
    /// The block that it names for unwinding.
    handler: Block,
    normal: Block,
    pad: Block,
    /// The exception and the selector.
    landed: [VReg; 2],
    at: usize,
}

pub(super) struct Pad {
    handled: Arc<LandingPad>,
    phis: [Inst; 2],
    /// The places in the list of invokes of those that unwind to it.
    invokes: Vec<usize>,
    at: usize,
}

impl Lowerer<'_> {
    /// Ends the block with an invoke that has these operands, and those of its targets.
    pub(super) fn emit_invoke(
        &mut self,
        operands: &mut Operands,
        [continuation, handler]: [Block; 2],
        odds: Odds,
    ) -> Inst {
        let (normal, pad) = (self.new_block(), self.new_block());
        operands.extend([Operand::Block(normal), Operand::Block(pad)]);
        let inst = self.emit(Opcode::G_INVOKE, operands);
        self.add_edges(&[normal, pad], odds);
        self.flow.blocks[self.block].invoke = Some(self.flow.invokes.len() as u32);

        self.enter_block(pad);
        let landed = [self.address_type(), Type::I32].map(|ty| self.function.new_value(ty));
        self.emit(Opcode::G_LANDING_PAD, &landed.map(Operand::def));
        self.jump(handler);
        // The pad is laid out beside its handler, when that is known.
        self.flow.layout.pop();
        self.flow.invokes.push(Invoke { handler, normal, pad, landed, at: self.start });

        // The results are defined only on this path.
        self.enter_block(normal);
        self.jump(continuation);
        inst
    }

    /// The block from which control comes to `to`, when the input says `from`.
    #[inline]
    pub(super) fn edge_source(&self, from: Block, to: Block) -> Block {
        if let Some(goto) = self.flow.blocks[from].asm_goto {
            return self.flow.asm_gotos[goto as usize].edge_to(to).unwrap_or(from);
        }
        let Some(invoke) = self.flow.blocks[from].invoke else { return from };
        let invoke = &self.flow.invokes[invoke as usize];
        if invoke.handler == to { invoke.pad } else { invoke.normal }
    }

    /// Refuses `ty`, at byte `at`, unless it is that of what lands: a pointer and an `i32`, or the token
    /// of a statepoint.
    pub(crate) fn check_landed_type(&self, ty: Ty, at: usize) -> Result {
        let is_structure = matches!(self.types.form(ty), Some(Form::Struct { .. }));
        let is_pair = is_structure && self.types.members(ty).map(|field| field.ty).eq([self.pointer, Ty::I32]);
        if !is_pair && ty != Ty::TOKEN {
            return self.types.wrong_type(at, "type `{ ptr, i32 }`", ty);
        }
        if self.header.personality.is_none() {
            return refuse(self.start, "the function handles exceptions, but has no personality");
        }
        Ok(())
    }

    /// The place among the function's exception types of the one that `descriptor` points to.
    pub(super) fn exception_type(&mut self, descriptor: VReg) -> Result<u32> {
        let symbol = match self.function.constant(descriptor) {
            Some(Constant::Address(Label::Symbol(symbol), 0)) => Some(symbol),
            Some(Constant::Int(0)) => None,
            _ => return refuse(self.start, "an exception's type must be a symbol or null"),
        };
        Ok(self.function.add_exception_type(symbol))
    }

    /// Comes before the type of a landing pad.
    pub(crate) fn start_landing_pad(&self) -> Result {
        self.check_at_top("a landing pad")
    }

    /// Adds a clause: `catch` if `types` is one pointer, and `filter` if it is an aggregate of them.
    pub(crate) fn add_clause(&mut self, handled: &mut LandingPad, types: Value) -> Result {
        let places = self.parts(types).into_iter().map(|part| self.exception_type(part)).collect::<Result<Vec<_>>>()?;
        // An empty filter takes every exception.
        if handled.clauses.last().is_none_or(|last| !last.types().is_empty()) {
            handled.clauses.push(if types.ty.is_pointer() { Clause::Catch(places[0]) } else { Clause::Filter(places) });
        }
        Ok(())
    }

    pub(crate) fn end_landing_pad(&mut self, ty: Ty, handled: LandingPad) -> Result<Value> {
        if handled == LandingPad::default() {
            return refuse(self.start, "a landing pad needs a clause");
        }
        let parts = [self.address_type(), Type::I32].map(|ty| self.function.new_value(ty));
        let phis = parts.map(|part| self.emit(Opcode::PHI, &[Operand::def(part)]));
        self.flow.phis.all.extend(phis);
        self.flow.blocks[self.block].pad = Some(self.flow.pads.len() as u32);
        self.flow.pads.push(Pad { handled: Arc::new(handled), phis, invokes: Vec::new(), at: self.start });
        if ty == Ty::TOKEN {
            return Ok(Value::of(ty, self.apply(Opcode::IMPLICIT_DEF, ty.mir, [])));
        }
        Ok(self.gather(ty, &parts))
    }

    pub(crate) fn resume(&mut self, landed: Value) -> Result {
        if landed.ty == Ty::TOKEN {
            return refuse(self.start, "a token holds no exception that `resume` could pass on");
        }
        let callee = match self.top.module.symbol_named("_Unwind_Resume") {
            Some(symbol) => Label::Symbol(symbol),
            None => Label::Library(self.function.add_name("_Unwind_Resume")),
        };
        let callee = self.function.new_constant(self.address_type(), Constant::Address(callee, 0));
        // If the function is inlined, its caller's landing pad needs the selector too.
        let count = if self.top.keeps_facts { 2 } else { 1 };
        let mut signature = Signature::new(&[self.address_type(), Type::I32][..count], &[]);
        signature.flags = self.kept_flags(CallFlags::RESUMES);
        let mut operands =
            Operands::from_slice(&[Operand::CallSite(self.function.add_call_site(signature)), callee.into()]);
        operands.extend((0..count).map(|part| Operand::from(self.part(landed, part))));
        let call = self.emit(Opcode::G_CALL, &operands);
        self.function.set_flags(call, InstFlags::NO_RETURN);
        self.unreachable();
        Ok(())
    }

    /// Joins each invoke's own pad to the landing pad that it names, and lays it out before that.
    pub(super) fn connect_pads(&mut self) -> Result {
        let flow = &mut *self.flow;
        for (place, invoke) in flow.invokes.iter().enumerate() {
            let Some(pad) = flow.blocks[invoke.handler].pad else {
                return refuse(invoke.at, "the invoke unwinds to a block that is no landing pad");
            };
            let pad = &mut flow.pads[pad as usize];
            pad.invokes.push(place);
            self.function.block_mut(invoke.pad).landing_pad = Some(pad.handled.clone());
        }
        if flow.pads.is_empty() {
            return Ok(());
        }
        for block in std::mem::take(&mut flow.layout) {
            if let Some(pad) = flow.blocks[block].pad.map(|pad| &flow.pads[pad as usize]) {
                if pad.invokes.len() != flow.blocks[block].incoming as usize {
                    return refuse(pad.at, "only the unwinding of an invoke may lead to a landing pad");
                }
                let invokes = || pad.invokes.iter().map(|&place| &flow.invokes[place]);
                for (part, &phi) in pad.phis.iter().enumerate() {
                    for invoke in invokes() {
                        self.function.push_operands(phi, &[invoke.landed[part].into(), invoke.pad.into()]);
                    }
                }
                flow.layout.extend(invokes().map(|invoke| invoke.pad));
            }
            flow.layout.push(block);
        }
        Ok(())
    }
}
