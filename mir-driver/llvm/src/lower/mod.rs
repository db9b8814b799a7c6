//! The lowering of one function's body to generic MIR, from operands that are parsed already.
//!
//! It knows nothing of how the input is spelt. A parser calls it once for each instruction, in order, and there is no
//! syntax tree: each call checks its operands and emits its MIR at once. The parser checks the type of each single
//! operand against one of the [`kinds`], as it knows where that stands. Other checks are made here, and blame the byte
//! of the input that the parser passes as `at`, or else the instruction's.
//!
//! What cannot be known yet is noted and settled when the body ends:
//!
//! | noted | settled by |
//! |---|---|
//! | a name that is used before its definition | [`locals`] |
//! | whether definitions dominate their uses, and phis match their predecessors | [`finish`] |
//! | which invokes lead to a landing pad | [`exceptions`] |
//! | the object that a phi of pointers points into | [`provenance`] |
//! | by which edge an output of `asm goto` arrives | [`asm_goto`] |
//! | which pointers a statepoint relocates | [`statepoints`] |

mod addresses;
mod aggregates;
mod alias_types;
mod arithmetic;
mod asm_goto;
mod calls;
mod constants;
mod constrained;
mod control;
mod diagnostics;
mod entry;
mod exceptions;
mod expectations;
mod expressions;
mod finish;
mod hints;
mod inline_asm;
mod intrinsic_calls;
pub(crate) mod kinds;
mod large_aggregates;
mod lifetimes;
mod locals;
mod memory;
mod naked;
mod phis;
mod profiling;
mod provenance;
mod statepoints;
mod values;
mod variables;

pub(crate) use addresses::Index;
pub(crate) use arithmetic::{FAST_MATH, Predicate, WRAPS, float_condition};
pub(crate) use calls::{Argument, Call, Callee, TailMark};
pub(crate) use constants::MAX_CONSTANT_DEPTH;
pub(crate) use control::Case;
pub(crate) use exceptions::WINDOWS_EXCEPTIONS;
pub(crate) use hints::{Odds, StatedLoopHints};
pub(crate) use inline_asm::Assembly;
pub(crate) use large_aggregates::Pieces;
pub(crate) use locals::Mention;
pub(crate) use memory::{Access, NOT_FOR_LOADS, NOT_FOR_STORES};
use mir_core::{
    Block, CallFlags, Error, Function, Inst, InstFlags, Line, Location, Opcode, Operand, Session, Signature, Type, VReg,
};
pub(crate) use profiling::Hook;
use smallvec::SmallVec;
pub(crate) use statepoints::{Bundle, OTHER_BUNDLE, check_strategy};
pub(crate) use values::Value;
pub(crate) use variables::Statement;

use crate::metadata::Metadata;
use crate::top::{Header, TopLevel};
use crate::types::{Ty, Types};

type Operands = SmallVec<[Operand; 12]>;

const ENTRY: Block = Block::new(0);

/// What a thread keeps from body to body.
#[derive(Default)]
pub(crate) struct Buffers {
    locals: locals::Locals,
    flow: control::Flow,
    origins: provenance::Origins,
    records: variables::Records,
    alias_types: alias_types::AliasTypes,
    statepoints: statepoints::Statepoints,
    session: Session,
    /// The warnings about the last body.
    pub(crate) warnings: Vec<Error>,
}

/// The function whose body is lowered.
pub(crate) struct Definition<'a> {
    pub(crate) top: &'a TopLevel,
    pub(crate) types: Types<'a>,
    pub(crate) metadata: Metadata<'a>,
    /// The bytes that the spans of names point into.
    pub(crate) strings: &'a [u8],
    pub(crate) symbol: mir_core::Symbol,
    pub(crate) header: &'a Header,
    /// The byte of the input at which it starts.
    pub(crate) at: usize,
    /// About how many bytes the body has as text.
    pub(crate) text_bytes: usize,
}

/// The lowering of one body.
pub(crate) struct Lowerer<'a> {
    top: &'a TopLevel,
    types: Types<'a>,
    /// The type `ptr`.
    pointer: Ty,
    metadata: Metadata<'a>,
    strings: &'a [u8],
    header: &'a Header,
    header_start: usize,
    pub(crate) function: &'a mut Function,
    locals: &'a mut locals::Locals,
    flow: &'a mut control::Flow,
    origins: &'a mut provenance::Origins,
    records: &'a mut variables::Records,
    alias_types: &'a mut alias_types::AliasTypes,
    statepoints: &'a mut statepoints::Statepoints,
    session: &'a mut Session,
    pub(crate) warnings: &'a mut Vec<Error>,
    /// The block at whose end new instructions go.
    block: Block,
    /// The block whose values so far need no check of dominance, beside the entry's: `block`, but not for a phi.
    trusted_block: Block,
    is_terminated: bool,
    /// The instructions of the input in this block so far that are no phis.
    ordinary_count: u32,
    /// The byte of the input at which the current instruction starts.
    start: usize,
    /// The index of the first MIR instruction that the current instruction makes.
    first_inst: usize,
    /// A bound on the size of the slots so far.
    frame_bytes: u64,
    /// Whether a lifetime starts through a pointer that names no one variable.
    starts_unknown_lifetime: bool,
    /// What the last `llvm.expect` said.
    expectation: Option<expectations::Expectation>,
}

impl<'a> Lowerer<'a> {
    /// Empties `function` for the body of `definition`.
    pub(crate) fn new(definition: Definition<'a>, function: &'a mut Function, buffers: &'a mut Buffers) -> Self {
        let Definition { top, types, metadata, strings, symbol, header, at, text_bytes } = definition;
        let Buffers { locals, flow, origins, records, alias_types, statepoints, session, warnings } = buffers;
        function.reset(symbol, Signature::default());
        function.reserve_for_text(text_bytes);
        function.location = Location::at_offset(at);
        locals.reset();
        flow.reset();
        origins.reset();
        records.reset();
        statepoints.reset();
        alias_types.start_body(top.id);
        Self {
            top,
            types,
            pointer: types.pointer(),
            metadata,
            strings,
            header,
            header_start: at,
            function,
            locals,
            flow,
            origins,
            records,
            alias_types,
            statepoints,
            session,
            warnings,
            block: ENTRY,
            trusted_block: ENTRY,
            is_terminated: false,
            ordinary_count: 0,
            start: at,
            first_inst: 0,
            frame_bytes: 0,
            starts_unknown_lifetime: false,
            expectation: None,
        }
    }

    /// Starts on the instruction at byte `at` of the input.
    #[inline(always)]
    pub(crate) fn start_instruction(&mut self, at: usize) {
        self.start = at;
        self.first_inst = self.function.inst_count();
        self.ordinary_count += 1;
    }

    /// Blames the byte `at` for what precedes the next instruction.
    pub(crate) fn blame(&mut self, at: usize) {
        self.start = at;
    }

    /// The byte of the input at which the current instruction starts.
    #[inline]
    pub(crate) fn start(&self) -> usize {
        self.start
    }

    /// Whether the current instruction has made any MIR instruction.
    #[inline]
    pub(crate) fn has_emitted(&self) -> bool {
        self.function.inst_count() != self.first_inst
    }

    /// Gives its source line to all that the current instruction has made.
    #[inline]
    pub(crate) fn set_line(&mut self, line: Option<Line>) {
        for inst in (self.first_inst..self.function.inst_count()).map(Inst::new) {
            self.function.set_location(inst, self.function.location(inst).with_line(line));
        }
    }

    /// The MIR type of a pointer, which lengths and the indexes of lanes have too.
    #[inline]
    fn address_type(&self) -> Type {
        self.pointer.mir
    }

    /// Those of `flags` that go into the IR. The back end has no use for the optimiser's facts.
    #[inline]
    fn kept_flags(&self, flags: CallFlags) -> CallFlags {
        if self.top.keeps_facts { flags } else { flags & CallFlags::NO_INLINE }
    }

    /// Emits one of the common instructions, whose operands the caller spells out.
    #[inline(always)]
    fn emit_inline(&mut self, opcode: Opcode, flags: InstFlags, operands: &[Operand]) -> Inst {
        self.function.append(self.block, opcode, flags, operands, Location::at_offset(self.start))
    }

    #[inline(never)]
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        self.emit_inline(opcode, InstFlags::empty(), operands)
    }

    /// Emits an instruction with one result.
    #[inline(always)]
    fn compute_inline<const N: usize>(
        &mut self,
        opcode: Opcode,
        flags: InstFlags,
        ty: Type,
        inputs: [Operand; N],
    ) -> VReg {
        let result = self.function.new_value(ty);
        let mut operands = [Operand::def(result); 4];
        operands[1..=N].copy_from_slice(&inputs);
        self.emit_inline(opcode, flags, &operands[..=N]);
        result
    }

    #[inline(never)]
    fn compute<const N: usize>(&mut self, opcode: Opcode, flags: InstFlags, ty: Type, inputs: [Operand; N]) -> VReg {
        self.compute_inline(opcode, flags, ty, inputs)
    }

    /// Emits an instruction with one result, on two values.
    #[inline(never)]
    fn combine(&mut self, opcode: Opcode, flags: InstFlags, ty: Type, left: VReg, right: VReg) -> VReg {
        self.compute_inline(opcode, flags, ty, [left.into(), right.into()])
    }

    /// Emits an instruction with one result, on values alone and without flags.
    #[inline]
    fn apply<const N: usize>(&mut self, opcode: Opcode, ty: Type, inputs: [VReg; N]) -> VReg {
        self.compute(opcode, InstFlags::empty(), ty, inputs.map(Operand::from))
    }
}
