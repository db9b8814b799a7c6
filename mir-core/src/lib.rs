#![doc = include_str!("../README.md")]

mod analysis;
mod bodies;
mod builder;
mod commute;
mod condition;
mod context;
mod debug;
mod disjoint_sets;
mod error;
pub mod fold;
mod frame;
mod function;
mod ids;
mod inline_asm;
mod isa;
pub mod json;
mod list;
mod memory;
mod module;
mod named_enum;
mod opcode;
mod operand;
mod pass;
mod pipeline;
mod prologue;
mod register;
mod register_file;
mod register_sets;
mod replacements;
mod safepoint;
mod saved;
mod signature;
mod statepoint;
mod symbol;
mod table;
pub mod text;
mod types;
mod use_counts;
mod variables;
mod verify;

pub use analysis::{Analysis, BlockOrder, Dominators, Loop, Loops, Scope, Use, Uses};
pub use bodies::Bodies;
pub use builder::{Builder, ValueOrNumber, Variable};
pub use commute::Commute;
pub use condition::{AtomicOp, Condition};
pub use context::{Context, Session, Transform};
pub use debug::{DebugDatum, DebugEncoding, DebugEntry, DebugFault, DebugField, DebugFlags, DebugInfo, DebugTag};
pub use disjoint_sets::DisjointSets;
pub use error::{Error, ErrorKind};
pub use frame::{Frame, SlotInfo, SlotKind};
pub use function::{
    Annotation, Attributes, BlockFlags, BlockInfo, Classifier, Clause, Constant, Cursor, DebugSource, DebugValue,
    Function, FunctionFlags, InlinedCallInfo, InstFlags, LandingPad, Location, LoopHints, Patchable, Position,
    SourceLine, StackProtector,
};
pub use ids::{
    AliasType, Asm, Block, Bytes, CallSite, Cell, Comdat, DebugId, File, Id, IdMap, InlinedCall, Inst, JumpTable, Line,
    Moment, Name, Slot, Symbol, Term, VReg,
};
pub use inline_asm::{AsmOperand, AsmRole, InlineAsm};
pub use isa::{Isa, OpcodeFlags, OpcodeInfo, Shape};
pub use list::{SmallList, SmallListItems};
pub use memory::{Memory, MemoryBase, MemoryFlags, Ordering};
pub use module::{ComdatInfo, DebugUnit, Initialiser, Module, Program, SourceFile};
pub use opcode::{Opcode, OpcodeGroup};
pub use operand::{Label, Operand, RegFlags, RegOperand};
pub use pass::{Pass, Properties};
pub use pipeline::{Dump, Observer, Pipeline, RunOptions};
pub use prologue::prologue_block;
pub use register::{ClobberSet, PReg, Reg, RegClass, SubReg, Unit};
pub use register_file::{ClassInfo, Clobbers, RegisterFile, RegisterInfo};
pub use register_sets::{LaneMask, UnitSet};
pub use replacements::Replacements;
pub use safepoint::{KeptValue, Safepoint};
pub use signature::{CallFlags, Convention, Extension, Param, ParamFlags, Signature};
pub use statepoint::{KeptKind, KeptOperand, StatepointCall};
pub use symbol::{Data, DataRelocation, Definition, Linkage, SymbolInfo, SymbolKind, TlsModel, Visibility};
pub use types::{FloatKind, Type};
pub use use_counts::UseCounts;
pub use variables::{
    Assignments, CellInfo, Conversion, Home, MomentInfo, Operator, Residents, TermInfo, TermKind, Valuation, Variables,
};
