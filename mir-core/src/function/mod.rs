//! A function: blocks of instructions, and the tables that their operands index.
//!
//! # The operand pool
//!
//! An instruction is a small header, linked to its neighbours in its block. Its operands are a run of one pool that the
//! whole function shares, so making an instruction allocates nothing. An instruction that outgrows its run gets a new
//! one at the end of the pool. The old run stays as a hole until [`Function::compact`].
//!
//! ```text
//! headers    ADD {first 0, count 3}    CALL {first 7, count 3}    RET {first 5, count 2}
//! pool       | %2 %0 %1 | (hole) (hole) | $r0 $r1 | @f $r0 $r1 |
//!              0          3               5         7
//! ```
//!
//! There are no use lists, so an edit touches only the instruction itself. A value knows its definition; a pass that
//! needs uses takes [`UseCounts`](crate::UseCounts) or [`Uses`](crate::Uses).
//!
//! # Revisions
//!
//! Every edit advances one of two counters: one for blocks and edges, and one for instructions. The
//! [`Context`](crate::Context) compares them with those at which it computed an analysis.

mod append;
mod attributes;
mod blocks;
mod bundles;
mod compact;
mod constraints;
mod copy;
mod creation;
mod debug_values;
mod edges;
mod instructions;
mod physical;
mod queries;
mod shrink;
mod source_lines;
mod tables;
mod values;
mod walks;

use std::sync::Arc;

pub use attributes::{Attributes, FunctionFlags, Patchable, StackProtector};
pub use blocks::{BlockFlags, BlockInfo, Clause, LandingPad, LoopHints};
pub use constraints::Classifier;
pub use debug_values::{DebugSource, DebugValue};
pub use instructions::{InstFlags, Location, Position};
pub use source_lines::{InlinedCallInfo, SourceLine};
pub use tables::Annotation;
pub use values::Constant;
pub use walks::Cursor;

use crate::{Block, Frame, IdMap, Inst, Isa, Memory, OpcodeFlags, Operand, Properties, Signature, Symbol, Type, VReg};

/// One function, at any stage from generic SSA to physical registers.
#[derive(Clone, Debug)]
pub struct Function {
    /// The symbol that it defines.
    pub symbol: Symbol,
    /// Its parameters and results.
    pub signature: Signature,
    /// What the source says about it.
    pub attributes: Attributes,
    /// What holds of it at this point of the pipeline.
    pub properties: Properties,
    /// Its stack frame.
    pub frame: Frame,
    /// Where it is defined.
    pub location: Location,
    isa: Arc<Isa>,
    layout: Vec<Block>,
    blocks: IdMap<Block, blocks::BlockData>,
    insts: IdMap<Inst, instructions::InstData>,
    operands: Vec<Operand>,
    memories: Vec<Memory>,
    vregs: IdMap<VReg, values::VRegData>,
    constants: Vec<Constant>,
    tables: tables::Tables,
    spare: compact::Spare,
    /// The effects of all instructions that it has had, and the types of all values. They spare passes a search.
    effects_seen: OpcodeFlags,
    types_seen: Type,
    control_flow_revision: u64,
    code_revision: u64,
}

impl Default for Function {
    fn default() -> Self {
        Self::new(Symbol::new(0), Signature::default())
    }
}

impl Function {
    /// A generic SSA function without blocks.
    pub fn new(symbol: Symbol, signature: Signature) -> Self {
        Self {
            symbol,
            signature,
            attributes: Attributes::default(),
            properties: Properties::SSA,
            frame: Frame::default(),
            location: Location::default(),
            isa: Isa::generic(),
            layout: Vec::new(),
            blocks: IdMap::default(),
            insts: IdMap::default(),
            operands: Vec::new(),
            memories: Vec::new(),
            vregs: IdMap::default(),
            constants: Vec::new(),
            tables: tables::Tables::default(),
            spare: compact::Spare::default(),
            effects_seen: OpcodeFlags::empty(),
            types_seen: Type::NONE,
            control_flow_revision: 0,
            code_revision: 0,
        }
    }

    /// Makes this what [`Self::new`] returns, but keeps its memory and its instruction set.
    pub fn reset(&mut self, symbol: Symbol, signature: Signature) {
        self.symbol = symbol;
        self.signature = signature;
        self.attributes = Attributes::default();
        self.properties = Properties::SSA;
        self.frame.clear();
        self.location = Location::default();
        self.layout.clear();
        self.blocks.clear();
        self.insts.clear();
        self.operands.clear();
        self.memories.clear();
        self.vregs.clear();
        self.constants.clear();
        self.tables.clear();
        self.effects_seen = OpcodeFlags::empty();
        self.types_seen = Type::NONE;
        self.control_flow_revision += 1;
    }

    /// Makes room for the instructions in that much LLVM text and for all that they become, so that no table has to
    /// move. It is only a guess, so it has a limit.
    pub fn reserve_for_text(&mut self, bytes: usize) {
        const BYTES_PER_INSTRUCTION: usize = 50;
        const MAX_INSTRUCTIONS: usize = 1 << 20;
        let count = (bytes / BYTES_PER_INSTRUCTION).min(MAX_INSTRUCTIONS);
        self.insts.reserve(3 * count);
        self.operands.reserve(9 * count);
        self.vregs.reserve(2 * count);
        self.memories.reserve(count / 2);
        self.blocks.reserve(count / 4);
    }

    /// Makes room for about `count` generic instructions.
    pub(crate) fn reserve(&mut self, count: usize) {
        self.insts.reserve(count);
        self.operands.reserve(5 * count / 2);
        self.vregs.reserve(2 * count);
        self.constants.reserve(count / 2);
        self.blocks.reserve(count / 4);
        self.layout.reserve(count);
    }

    /// The instruction set of its opcodes and registers. Clone the handle to read it while editing.
    #[inline]
    pub fn isa(&self) -> &Arc<Isa> {
        &self.isa
    }

    /// Gives the function to a target. It holds no other target's opcodes or registers.
    pub fn set_isa(&mut self, isa: Arc<Isa>) {
        let is_new = !Arc::ptr_eq(&self.isa, &isa);
        self.isa = isa;
        if is_new {
            for inst in self.insts.keys() {
                if self.opcode(inst).target_row().is_some() {
                    self.update_effects(inst);
                }
            }
        }
    }

    #[inline]
    pub(crate) fn control_flow_revision(&self) -> u64 {
        self.control_flow_revision
    }

    #[inline]
    pub(crate) fn code_revision(&self) -> u64 {
        self.code_revision
    }
}
