//! A function: blocks of instructions, and the tables that their operands index.
//!
//! Instructions are a small header each, linked within their block, with their operands in one pool. There are no use
//! lists. Every edit advances a revision counter, which outdates cached analyses.

mod attributes;
mod blocks;
mod compact;
mod edges;
mod instructions;
mod physical;
mod queries;
mod tables;
mod values;
mod walks;

use std::sync::Arc;

pub use attributes::{Attributes, FunctionFlags, Patchable, StackProtector};
pub use blocks::{BlockFlags, BlockInfo, Clause, LandingPad, LoopHints};
pub use instructions::{InstFlags, Location, Position};
pub use tables::{Annotation, DebugSource, DebugValue, SourceLine};
pub use values::Constant;
pub use walks::Cursor;

use crate::{Block, Frame, IdMap, Inst, Isa, Memory, Operand, Properties, Signature, Symbol, VReg};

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
        self.control_flow_revision += 1;
    }

    /// The instruction set of its opcodes and registers. Clone the handle to read it while editing.
    #[inline]
    pub fn isa(&self) -> &Arc<Isa> {
        &self.isa
    }

    /// Gives the function to a target. It holds no other target's opcodes or registers.
    pub fn set_isa(&mut self, isa: Arc<Isa>) {
        self.isa = isa;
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
