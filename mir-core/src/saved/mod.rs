//! The model of a saved program, of which the text and JSON forms are two spellings.
//!
//! ```text
//!             save_*                     text::print_*, serde
//!   Program  ------->  saved::Document  --------------------->  .mir, .json
//!            <-------                   <---------------------
//!             load_*                     text::parse_*, serde
//! ```
//!
//! The model names opcodes, registers and symbols by name, and shares no layout with the IR in memory, so the IR can
//! change while old files still open. The names of its fields are the keys of the JSON form: none may be renamed or
//! removed, and a new one must be optional. A field that has its default is left out. `place` is the byte of the file
//! at which something was read, for errors.

mod debug;
mod landing_pad;
mod load_function;
mod load_module;
mod save_function;
mod save_module;
mod spelling;
mod variables;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use debug::Line;
pub(crate) use load_module::load;
pub(crate) use save_function::{inferred_successors, save_function};
pub(crate) use save_module::save_module;
pub(crate) use spelling::{Hex, Spelling, Word, Words, byte_of_digits};

use crate::{
    AsmRole, AtomicOp, BlockFlags, CallFlags, Condition, Convention, Conversion, DebugField, DebugFlags, DebugTag,
    Error, Extension, FunctionFlags, InstFlags, Linkage, MemoryFlags, Operator, Ordering, ParamFlags, Properties,
    RegFlags, SlotKind, StackProtector, SubReg, SymbolKind, TlsModel, Type, Visibility,
};

pub(crate) const VERSION: u32 = 1;

pub(crate) fn check_version(version: u32) -> Result<(), Error> {
    match version {
        1..=VERSION => Ok(()),
        _ => {
            Err(Error::input(format!("the file has format version {version}, and this release reads up to {VERSION}")))
        }
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares structs with required fields, then after `;` optional ones, then after `;` what is not saved.
macro_rules! records {
    ($($name:ident {
        $($required:ident: $required_type:ty),*; $($optional:ident: $optional_type:ty),* $(; $place:ident)?
    })*) => {$(
        #[derive(Clone, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub(crate) struct $name {
            $(pub(crate) $required: $required_type,)*
            $(#[serde(default, skip_serializing_if = "is_default")] pub(crate) $optional: $optional_type,)*
            $(#[serde(skip)] pub(crate) $place: usize,)?
        }

        impl $name {
            #[allow(dead_code)]
            pub(crate) fn new($($required: $required_type),*) -> Self {
                Self { $($required,)* $($optional: Default::default(),)* $($place: 0,)? }
            }
        }
    )*};
}

records! {
    Document { mir: u32, module: Module; functions: Vec<Function> }
    Module {
        ; triple: String, source_name: String, for_executable: bool, binds_library_eagerly: bool,
        allows_interposition: bool, assembly: String,
        files: Vec<SourceFile>, debug_unit: Option<DebugUnit>, comdats: Vec<Comdat>, symbols: Vec<Symbol>,
        constructors: Vec<Initialiser>, destructors: Vec<Initialiser>, dependent_libraries: Vec<String>,
        debug_roots: Vec<u32>, debug_entries: Vec<DebugEntry>
    }
    SourceFile { name: String; directory: String }
    DebugUnit { file: u32; producer: String, language: u16, version: Option<u16> }
    DebugEntry {
        number: u32, describes: Word<DebugTag>;
        flags: Words<DebugFlags>, fields: BTreeMap<Word<DebugField>, DebugDatum>;
        place
    }
    Comdat { name: String; deduplicated: bool }
    Initialiser { function: String, priority: u16; associated: Option<String> }
    Symbol {
        name: String, kind: Word<SymbolKind>, align: u64;
        definition: Definition, linkage: Word<Linkage>, visibility: Word<Visibility>, dso_local: bool, mergeable: bool,
        retained: bool, odr: bool, discardable: bool, bound_eagerly: bool, tls_model: Word<TlsModel>,
        section: Option<String>, comdat: Option<u32>, associated: Option<String>;
        place
    }
    Data { size: u64; constant: bool, chunks: Vec<(u64, Hex)>, relocations: Vec<Relocation> }
    Relocation { offset: u64, size: u8, symbol: String; addend: i64, minus: Option<String> }

    Function {
        name: String, properties: Words<Properties>;
        isa: Option<String>, signature: Signature, flags: Words<FunctionFlags>, cpu: String, features: String,
        stack_protector: Word<StackProtector>, personality: Option<String>, source_name: Option<String>,
        warn_stack_size: Option<u32>, nops_before: u16, nops_after: u16, patch_section: Option<String>,
        prefix: Hex, line: Option<Line>, slots: Vec<Slot>, reserved: Vec<String>, outgoing_bytes: u32,
        dynamic_stack: bool, vreg_count: u32, block_count: u32, vregs: Vec<VReg>, constants: Vec<Hex>,
        jump_tables: Vec<Vec<u32>>, inline_asms: Vec<InlineAsm>, alias_types: Vec<Option<u32>>,
        alias_keys: BTreeMap<u32, u32>, inlined_calls: Vec<InlinedCall>, exception_types: Vec<Option<String>>,
        debug_values: Vec<DebugValue>, variables: Option<Variables>, blocks: Vec<Block>;
        place
    }
    Signature {
        ; convention: Word<Convention>, params: Vec<Param>, results: Vec<Param>, fixed_count: Option<u32>,
        flags: Words<CallFlags>
    }
    InlinedCall { ; callee: Option<String>, line: Option<Line>, inlined_by: Option<u32> }
    Param { r#type: Word<Type>; size: Option<u32>, align: u32, extension: Word<Extension>, flags: Words<ParamFlags> }
    Slot { kind: Word<SlotKind>, size: u64, align: u32; offset: i64 }
    VReg { number: u32; r#type: Word<Type>, class: Option<String>, constant: Option<Constant>; place }
    InlineAsm { template: String; operands: Vec<AsmOperand>, clobbers: Vec<String>, intel_syntax: bool }
    AsmOperand { role: Word<AsmRole>, constraint: String, r#type: Word<Type>; indirect: bool }
    DebugValue { variable: u32, source: DebugSource; sub: Word<SubReg>; place }
    Variables {
        ; cells: Vec<Cell>, terms: Vec<Term>, moments: Vec<Moment>, homes: Vec<(u32, u32)>, realigned_bytes: Option<u32>
    }
    Cell { variable: u32; inlined_by: Option<u32>, offset: u32, size: Option<u32> }
    Term { r#type: Word<Type>, is: TermKind; }
    Moment { cell: u32, term: u32; previous: Option<u32> }
    Block {
        number: u32;
        frequency: Option<f32>, flags: Words<BlockFlags>, align_log2: u8, symbol: Option<String>,
        live_ins: Vec<String>, no_pipelining: bool, kernel: bool, initiation_interval: Option<u32>,
        remainder: bool, max_trips: Option<u32>, unroll_factor: Option<u32>,
        loop_line: Option<Line>, landing_pad: Option<LandingPad>, successors: Option<Vec<(u32, f32)>>,
        instructions: Vec<Inst>;
        place
    }
    LandingPad { ; catches: Vec<u32>, filter: Option<Vec<u32>>, later: Vec<Clause>, cleanup: bool }
    Inst {
        opcode: String;
        flags: Words<InstFlags>, operands: Vec<Operand>, memory: Option<Memory>, line: Option<Line>,
        inlined_by: Option<u32>, moment: Option<u32>, annotations: Vec<(String, i64)>, tag: Option<u32>;
        place
    }
    RegOperand { reg: Reg; sub: Word<SubReg>, flags: Words<RegFlags>, tied_to: Option<u32> }
    Address { label: Label; offset: i32, modifier: Option<String> }
    Memory {
        ; base: MemoryBase, offset: Option<i32>, size: u32, align_log2: u8, flags: Words<MemoryFlags>,
        ordering: Word<Ordering>, alias_type: Option<u32>, trap_code: u32
    }
}

impl Default for Signature {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! choices {
    ($($(#[$meta:meta])* $name:ident $variants:tt)*) => {$(
        #[derive(Clone, PartialEq, Serialize, Deserialize)]
        $(#[$meta])*
        pub(crate) enum $name $variants
    )*};
}

choices! {
    #[derive(Default)]
    #[serde(rename_all = "snake_case")]
    Definition { #[default] External, Code, Data(Data), Alias(String, i64), Indirect(String) }

    #[serde(rename_all = "snake_case")]
    Constant { Int(i64), Bytes(u32), Undef, Address(Label, i32), Slot(u32, i32) }

    #[serde(rename_all = "snake_case")]
    DebugDatum { Number(i64), Text(String), Bytes(Hex), Entry(u32), List(Vec<u32>), Symbol(String) }

    #[serde(untagged)]
    Reg { Virtual(u32), Physical(String) }

    #[serde(rename_all = "snake_case")]
    Label { Symbol(String), Library(String), Constant(u32), JumpTable(u32), Block(u32) }

    #[serde(rename_all = "snake_case")]
    Clause { Catch(u32), Filter(Vec<u32>) }

    #[serde(rename_all = "snake_case")]
    DebugSource {
        Def { tag: u32, operand: u32 }, BlockEntry { block: u32, reg: Reg }, InSlot { block: u32, slot: u32 },
        Before { tag: u32, reg: String }, After { tag: u32, reg: String }, Lost,
    }

    #[serde(rename_all = "snake_case")]
    TermKind {
        Unknown, Value(u32), Tracked(u32), Int(i64), Slot(u32, i32), Unary(Word<Conversion>, u32),
        Binary(Word<Operator>, u32, u32),
    }

    #[derive(Default)]
    #[serde(rename_all = "snake_case")]
    MemoryBase { #[default] Unknown, Slot(u32), Symbol(String), Argument(u32), NoaliasArgument(u32) }

    #[serde(rename_all = "snake_case")]
    Operand {
        Reg(RegOperand), Imm(i64), Block(u32), Slot(u32), Address(Address), Clobbers(String), Class(String),
        Subreg(Word<SubReg>), Condition(Word<Condition>), Atomic(Word<AtomicOp>), CallSite(Signature), Asm(u32),
        Name(String), Mask(u32), None,
    }
}

/// The id that a file numbers so. The verifier finds one that is out of range.
fn id<K: crate::Id>(number: u32) -> K {
    K::new(number.min(u32::MAX - 1) as usize)
}

fn number(id: impl crate::Id) -> u32 {
    id.index() as u32
}

/// A broken function is still worth a dump, so this does not insist that the symbol exists.
fn symbol_name(module: &crate::Module, symbol: crate::Symbol) -> String {
    module.symbols().get(symbol).map_or_else(|| symbol.to_string(), |info| info.name().into())
}
