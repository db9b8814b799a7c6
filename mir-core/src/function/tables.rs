//! The side tables that operands and locations index.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{DebugValue, Function, InlinedCallInfo, SourceLine};
use crate::{
    AliasType, Asm, Block, Bytes, CallFlags, CallSite, IdMap, InlineAsm, InlinedCall, Inst, JumpTable, Line, Name,
    Operand, Signature, Symbol, Variables,
};

#[derive(Clone, Copy, Debug)]
struct AliasTypeData {
    parent: Option<AliasType>,
    key: Option<u32>,
}

/// A named number on an instruction, such as its cycle in a schedule written by hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation {
    /// The instruction.
    pub inst: Inst,
    /// What the number is.
    pub key: Name,
    /// The number.
    pub value: i64,
}

impl Annotation {
    /// The number `value` on `inst`, under the name `key`.
    pub const fn new(inst: Inst, key: Name, value: i64) -> Self {
        Self { inst, key, value }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tables {
    byte_pool: Vec<u8>,
    byte_ranges: IdMap<Bytes, Range<usize>>,
    name_pool: String,
    name_ranges: IdMap<Name, Range<usize>>,
    /// The names past the first few, which most functions do not have.
    id_for_late_name: FxHashMap<String, Name>,
    pub(super) jump_tables: IdMap<JumpTable, Vec<Block>>,
    pub(super) call_sites: IdMap<CallSite, Signature>,
    inline_asms: IdMap<Asm, InlineAsm>,
    pub(super) lines: IdMap<Line, SourceLine>,
    pub(super) inlined_calls: IdMap<InlinedCall, InlinedCallInfo>,
    alias_types: IdMap<AliasType, AliasTypeData>,
    exception_types: Vec<Option<Symbol>>,
    place_for_exception_type: FxHashMap<Option<Symbol>, u32>,
    pub(super) debug_values: Vec<DebugValue>,
    pub(super) annotations: Vec<Annotation>,
    pub(super) variables: Option<Box<Variables>>,
}

/// The number of entries in each table that has no public length.
pub(crate) struct TableSizes {
    pub(crate) bytes: usize,
    pub(crate) names: usize,
    pub(crate) call_sites: usize,
    pub(crate) inline_asms: usize,
    pub(crate) lines: usize,
    pub(crate) alias_types: usize,
}

impl Tables {
    pub(super) fn clear(&mut self) {
        self.byte_pool.clear();
        self.byte_ranges.clear();
        self.name_pool.clear();
        self.name_ranges.clear();
        self.id_for_late_name.clear();
        self.jump_tables.clear();
        self.call_sites.clear();
        self.inline_asms.clear();
        self.lines.clear();
        self.inlined_calls.clear();
        self.alias_types.clear();
        self.exception_types.clear();
        self.place_for_exception_type.clear();
        self.debug_values.clear();
        self.annotations.clear();
        self.variables = None;
    }
}

/// A shuffle's mask is stored as two bytes for each lane, and this stands for a lane that does not matter.
const UNDEFINED_LANE: u16 = u16::MAX;

impl Function {
    /// Stores constant bytes. As a pool entry they are aligned to their size, rounded up to a power of two and at
    /// most 16. Equal bytes that were stored lately get the same id.
    pub fn add_bytes(&mut self, bytes: &[u8]) -> Bytes {
        // A full search would take quadratic time, and a missed duplicate only costs space.
        const MAX_LOOK_BACK: usize = 32;
        let recent = self.tables.byte_ranges.keys().rev().take(MAX_LOOK_BACK).find(|&id| self.bytes(id) == bytes);
        recent.unwrap_or_else(|| self.push_bytes(bytes))
    }

    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Bytes {
        let start = self.tables.byte_pool.len();
        self.tables.byte_pool.extend_from_slice(bytes);
        self.tables.byte_ranges.push(start..start + bytes.len())
    }

    pub(crate) fn table_sizes(&self) -> TableSizes {
        let tables = &self.tables;
        TableSizes {
            bytes: tables.byte_ranges.len(),
            names: tables.name_ranges.len(),
            call_sites: tables.call_sites.len(),
            inline_asms: tables.inline_asms.len(),
            lines: tables.lines.len(),
            alias_types: tables.alias_types.len(),
        }
    }

    /// Stored constant bytes.
    #[inline]
    pub fn bytes(&self, id: Bytes) -> &[u8] {
        &self.tables.byte_pool[self.tables.byte_ranges[id].clone()]
    }

    /// Stores the mask of a shuffle: for each lane of the result a lane of both inputs in a row, or none.
    pub fn add_shuffle_mask(&mut self, lanes: impl IntoIterator<Item = Option<u32>>) -> Bytes {
        let encode = |lane: Option<u32>| lane.map_or(UNDEFINED_LANE, |lane| lane as u16).to_le_bytes();
        self.add_bytes(&lanes.into_iter().flat_map(encode).collect::<smallvec::SmallVec<[u8; 64]>>())
    }

    /// A stored mask of a shuffle.
    pub fn shuffle_mask(&self, id: Bytes) -> impl ExactSizeIterator<Item = Option<u32>> + Clone {
        let (pairs, _) = self.bytes(id).as_chunks();
        let lanes = pairs.iter().map(|&lane| u16::from_le_bytes(lane));
        lanes.map(|lane| (lane != UNDEFINED_LANE).then_some(lane.into()))
    }

    /// Stores a string. Equal ones get the same id.
    pub fn add_name(&mut self, name: &str) -> Name {
        // The first names are found by a linear search, so that most functions never fill the hash table.
        const MAX_SEARCHED: usize = 32;
        let early = self.tables.name_ranges.keys().take(MAX_SEARCHED).find(|&id| self.name(id) == name);
        early.or_else(|| self.tables.id_for_late_name.get(name).copied()).unwrap_or_else(|| {
            let start = self.tables.name_pool.len();
            self.tables.name_pool.push_str(name);
            let id = self.tables.name_ranges.push(start..start + name.len());
            if id.index() >= MAX_SEARCHED {
                self.tables.id_for_late_name.insert(name.into(), id);
            }
            id
        })
    }

    /// A stored string.
    #[inline]
    pub fn name(&self, id: Name) -> &str {
        &self.tables.name_pool[self.tables.name_ranges[id].clone()]
    }

    /// Adds a jump table. Exactly one terminator names it, so that redirecting that block's edges can rewrite it.
    pub fn add_jump_table(&mut self, targets: Vec<Block>) -> JumpTable {
        self.tables.jump_tables.push(targets)
    }

    /// All jump tables. One that no instruction names is dead, and may list removed blocks.
    pub fn jump_tables(&self) -> &IdMap<JumpTable, Vec<Block>> {
        &self.tables.jump_tables
    }

    /// Stores the signature of a call.
    #[inline]
    pub fn add_call_site(&mut self, signature: Signature) -> CallSite {
        self.tables.call_sites.push(signature)
    }

    /// The signature of a call.
    #[inline]
    pub fn call_site(&self, id: CallSite) -> &Signature {
        &self.tables.call_sites[id]
    }

    /// The signatures of all calls, those of removed ones included.
    pub fn call_sites(&self) -> &[Signature] {
        self.tables.call_sites.values()
    }

    /// What is known of the generic call or invoke `call`, apart from what its callee's body shows.
    #[inline]
    pub fn call_flags(&self, call: Inst) -> CallFlags {
        self.site_of(call).map_or(CallFlags::empty(), |site| self.call_site(site).flags)
    }

    /// The signature's id, if `inst` is a generic call or invoke. The callee is the next operand, and then come the
    /// arguments.
    #[inline]
    pub fn site_of(&self, inst: Inst) -> Option<CallSite> {
        let first_input = self.operands(inst).iter().find(|operand| !operand.is_def());
        if let Some(&Operand::CallSite(site)) = first_input { Some(site) } else { None }
    }

    /// Stores a piece of inline assembly.
    pub fn add_inline_asm(&mut self, asm: InlineAsm) -> Asm {
        self.tables.inline_asms.push(asm)
    }

    /// A piece of inline assembly.
    pub fn inline_asm(&self, id: Asm) -> &InlineAsm {
        &self.tables.inline_asms[id]
    }

    /// All pieces of inline assembly, removed ones included.
    pub fn inline_asms(&self) -> &[InlineAsm] {
        self.tables.inline_asms.values()
    }

    /// Adds a type for alias analysis, below `parent` or as a root. Types of two functions that have the same `key` stay
    /// one type after inlining.
    pub fn add_alias_type(&mut self, parent: Option<AliasType>, key: Option<u32>) -> AliasType {
        self.tables.alias_types.push(AliasTypeData { parent, key })
    }

    /// The types for alias analysis, each after its parent.
    pub fn alias_types(&self) -> impl ExactSizeIterator<Item = AliasType> + use<> {
        (0..self.tables.alias_types.len()).map(AliasType::new)
    }

    /// The number by which all functions of the module know a type for alias analysis.
    #[inline]
    pub fn alias_type_key(&self, id: AliasType) -> Option<u32> {
        self.tables.alias_types[id].key
    }

    /// The parent of a type for alias analysis.
    #[inline]
    pub fn alias_type_parent(&self, id: AliasType) -> Option<AliasType> {
        self.tables.alias_types[id].parent
    }

    /// The place of a type's descriptor in [`Self::exception_types`], where it is added if need be. `None` catches all.
    pub fn add_exception_type(&mut self, descriptor: Option<Symbol>) -> u32 {
        let types = &mut self.tables.exception_types;
        *self.tables.place_for_exception_type.entry(descriptor).or_insert_with(|| {
            types.push(descriptor);
            types.len() as u32 - 1
        })
    }

    /// The descriptors of the types that landing pads name.
    pub fn exception_types(&self) -> &[Option<Symbol>] {
        &self.tables.exception_types
    }

    /// The source variables, if it has any.
    #[inline]
    pub fn variables(&self) -> Option<&Variables> {
        self.tables.variables.as_deref()
    }

    /// The source variables, to change. From now on it has them.
    pub fn variables_mut(&mut self) -> &mut Variables {
        self.tables.variables.get_or_insert_default()
    }

    /// Lends the variables out, so that they and the function can be changed together.
    pub(crate) fn take_variables(&mut self) -> Option<Box<Variables>> {
        self.tables.variables.take()
    }

    pub(crate) fn put_variables(&mut self, variables: Box<Variables>) {
        self.tables.variables = Some(variables);
    }

    /// The named numbers on instructions.
    pub fn annotations(&self) -> &[Annotation] {
        &self.tables.annotations
    }

    /// The named numbers on instructions, to change.
    pub fn annotations_mut(&mut self) -> &mut Vec<Annotation> {
        &mut self.tables.annotations
    }
}
