//! The numbers that LLVM gives to the kinds of blocks and records. Those that LLVM 15 no longer writes are left out.

/// The kinds of blocks, and the one record of the block of information that matters.
pub(super) mod block {
    pub(crate) const INFO: u64 = 0;
    pub(crate) const MODULE: u64 = 8;
    pub(crate) const ATTRIBUTE_LISTS: u64 = 9;
    pub(crate) const ATTRIBUTE_GROUPS: u64 = 10;
    pub(crate) const CONSTANTS: u64 = 11;
    pub(crate) const FUNCTION: u64 = 12;
    pub(crate) const IDENTIFICATION: u64 = 13;
    pub(crate) const METADATA: u64 = 15;
    pub(crate) const ATTACHMENTS: u64 = 16;
    pub(crate) const TYPES: u64 = 17;
    pub(crate) const METADATA_KINDS: u64 = 22;
    pub(crate) const STRINGS: u64 = 23;
    pub(crate) const SET_KIND: u32 = 1;
}

/// The records that say who wrote the file.
pub(super) mod identification {
    pub(crate) const PRODUCER: u32 = 1;
    pub(crate) const EPOCH: u32 = 2;
}

/// The records of a module.
pub(super) mod module {
    pub(crate) const VERSION: u32 = 1;
    pub(crate) const TRIPLE: u32 = 2;
    pub(crate) const LAYOUT: u32 = 3;
    pub(crate) const ASSEMBLY: u32 = 4;
    pub(crate) const SECTION: u32 = 5;
    pub(crate) const VARIABLE: u32 = 7;
    pub(crate) const FUNCTION: u32 = 8;
    pub(crate) const COLLECTOR: u32 = 11;
    pub(crate) const COMDAT: u32 = 12;
    pub(crate) const ALIAS: u32 = 14;
    pub(crate) const SOURCE_NAME: u32 = 16;
    pub(crate) const INDIRECT_FUNCTION: u32 = 18;
}

/// The tags of operand bundles, whose numbers are the same in every version.
pub(super) mod bundle {
    pub(crate) const DEOPT: u64 = 0;
    pub(crate) const LIVE: u64 = 5;
}

/// The records of the table of types.
pub(super) mod ty {
    pub(crate) const COUNT: u32 = 1;
    pub(crate) const VOID: u32 = 2;
    pub(crate) const FLOAT: u32 = 3;
    pub(crate) const DOUBLE: u32 = 4;
    pub(crate) const LABEL: u32 = 5;
    pub(crate) const OPAQUE: u32 = 6;
    pub(crate) const INTEGER: u32 = 7;
    pub(crate) const TYPED_POINTER: u32 = 8;
    pub(crate) const HALF: u32 = 10;
    pub(crate) const ARRAY: u32 = 11;
    pub(crate) const VECTOR: u32 = 12;
    pub(crate) const EXTENDED: u32 = 13;
    pub(crate) const QUAD: u32 = 14;
    pub(crate) const DOUBLE_DOUBLE: u32 = 15;
    pub(crate) const METADATA: u32 = 16;
    pub(crate) const MMX: u32 = 17;
    pub(crate) const STRUCTURE: u32 = 18;
    pub(crate) const NAME: u32 = 19;
    pub(crate) const NAMED_STRUCTURE: u32 = 20;
    pub(crate) const FUNCTION: u32 = 21;
    pub(crate) const TOKEN: u32 = 22;
    pub(crate) const BRAIN: u32 = 23;
    pub(crate) const AMX: u32 = 24;
    pub(crate) const POINTER: u32 = 25;
    pub(crate) const TARGET: u32 = 26;
}

/// The records of a block of constants.
pub(super) mod constant {
    pub(crate) const SET_TYPE: u32 = 1;
    pub(crate) const ZERO: u32 = 2;
    pub(crate) const UNDEF: u32 = 3;
    pub(crate) const INTEGER: u32 = 4;
    pub(crate) const WIDE_INTEGER: u32 = 5;
    pub(crate) const FLOAT: u32 = 6;
    pub(crate) const AGGREGATE: u32 = 7;
    pub(crate) const STRING: u32 = 8;
    pub(crate) const C_STRING: u32 = 9;
    pub(crate) const BINARY: u32 = 10;
    pub(crate) const CAST: u32 = 11;
    pub(crate) const OLD_ADDRESS: u32 = 12;
    pub(crate) const SELECT: u32 = 13;
    pub(crate) const EXTRACT_LANE: u32 = 14;
    pub(crate) const INSERT_LANE: u32 = 15;
    pub(crate) const SHUFFLE: u32 = 16;
    pub(crate) const COMPARE: u32 = 17;
    pub(crate) const RESIZING_SHUFFLE: u32 = 19;
    pub(crate) const OLD_INBOUNDS_ADDRESS: u32 = 20;
    pub(crate) const BLOCK_ADDRESS: u32 = 21;
    pub(crate) const DATA: u32 = 22;
    pub(crate) const OLD_RANGED_ADDRESS: u32 = 24;
    pub(crate) const NEGATE: u32 = 25;
    pub(crate) const POISON: u32 = 26;
    pub(crate) const LOCAL_EQUIVALENT: u32 = 27;
    pub(crate) const ASSEMBLY: u32 = 30;
    pub(crate) const RANGED_ADDRESS: u32 = 31;
    pub(crate) const ADDRESS: u32 = 32;
}

/// The opcodes of casts.
pub(super) mod cast {
    pub(crate) const TRUNC: u64 = 0;
    pub(crate) const ZEXT: u64 = 1;
    pub(crate) const SEXT: u64 = 2;
    pub(crate) const FPTOUI: u64 = 3;
    pub(crate) const FPTOSI: u64 = 4;
    pub(crate) const UITOFP: u64 = 5;
    pub(crate) const SITOFP: u64 = 6;
    pub(crate) const FPTRUNC: u64 = 7;
    pub(crate) const FPEXT: u64 = 8;
    pub(crate) const PTRTOINT: u64 = 9;
    pub(crate) const INTTOPTR: u64 = 10;
    pub(crate) const BITCAST: u64 = 11;
    pub(crate) const ADDRSPACECAST: u64 = 12;
    pub(crate) const PTRTOADDR: u64 = 13;
}

/// The opcodes of binary operations. On floats, the signed ones stand for their own.
pub(super) mod binary {
    pub(crate) const ADD: u64 = 0;
    pub(crate) const SUB: u64 = 1;
    pub(crate) const MUL: u64 = 2;
    pub(crate) const UDIV: u64 = 3;
    pub(crate) const SDIV: u64 = 4;
    pub(crate) const UREM: u64 = 5;
    pub(crate) const SREM: u64 = 6;
    pub(crate) const SHL: u64 = 7;
    pub(crate) const LSHR: u64 = 8;
    pub(crate) const ASHR: u64 = 9;
    pub(crate) const AND: u64 = 10;
    pub(crate) const OR: u64 = 11;
    pub(crate) const XOR: u64 = 12;
}

/// The records of a function's body.
pub(super) mod inst {
    pub(crate) const BLOCK_COUNT: u32 = 1;
    pub(crate) const BINARY: u32 = 2;
    pub(crate) const CAST: u32 = 3;
    pub(crate) const EXTRACT_LANE: u32 = 6;
    pub(crate) const INSERT_LANE: u32 = 7;
    pub(crate) const SHUFFLE: u32 = 8;
    pub(crate) const RETURN: u32 = 10;
    pub(crate) const BRANCH: u32 = 11;
    pub(crate) const SWITCH: u32 = 12;
    pub(crate) const INVOKE: u32 = 13;
    pub(crate) const UNREACHABLE: u32 = 15;
    pub(crate) const PHI: u32 = 16;
    pub(crate) const ALLOCA: u32 = 19;
    pub(crate) const LOAD: u32 = 20;
    pub(crate) const VA_ARG: u32 = 23;
    pub(crate) const EXTRACT_VALUE: u32 = 26;
    pub(crate) const INSERT_VALUE: u32 = 27;
    pub(crate) const COMPARE: u32 = 28;
    pub(crate) const SELECT: u32 = 29;
    pub(crate) const INDIRECT_BRANCH: u32 = 31;
    pub(crate) const SAME_LOCATION: u32 = 33;
    pub(crate) const CALL: u32 = 34;
    pub(crate) const LOCATION: u32 = 35;
    pub(crate) const FENCE: u32 = 36;
    pub(crate) const RESUME: u32 = 39;
    pub(crate) const ATOMIC_LOAD: u32 = 41;
    pub(crate) const ADDRESS: u32 = 43;
    pub(crate) const STORE: u32 = 44;
    pub(crate) const ATOMIC_STORE: u32 = 45;
    pub(crate) const COMPARE_EXCHANGE: u32 = 46;
    pub(crate) const LANDING_PAD: u32 = 47;
    pub(crate) const FIRST_FOR_WINDOWS: u32 = 48;
    pub(crate) const LAST_FOR_WINDOWS: u32 = 52;
    pub(crate) const BUNDLE: u32 = 55;
    pub(crate) const NEGATE: u32 = 56;
    pub(crate) const CALL_AND_BRANCH: u32 = 57;
    pub(crate) const FREEZE: u32 = 58;
    pub(crate) const READ_MODIFY_WRITE: u32 = 59;
    pub(crate) const BLOCK_ADDRESS_USERS: u32 = 60;
    pub(crate) const DEBUG_VALUE: u32 = 61;
    pub(crate) const DEBUG_DECLARE: u32 = 62;
    pub(crate) const DEBUG_ASSIGN: u32 = 63;
    pub(crate) const DEBUG_SIMPLE_VALUE: u32 = 64;
    pub(crate) const DEBUG_LABEL: u32 = 65;
    pub(crate) const DEBUG_DECLARE_VALUE: u32 = 66;
}

/// The records of a block of metadata.
pub(super) mod node {
    pub(crate) const VALUE: u32 = 2;
    pub(crate) const TUPLE: u32 = 3;
    pub(crate) const NAME: u32 = 4;
    pub(crate) const DISTINCT_TUPLE: u32 = 5;
    pub(crate) const KIND: u32 = 6;
    pub(crate) const LOCATION: u32 = 7;
    pub(crate) const NAMED: u32 = 10;
    pub(crate) const SUBRANGE: u32 = 13;
    pub(crate) const ENUMERATOR: u32 = 14;
    pub(crate) const BASIC_TYPE: u32 = 15;
    pub(crate) const FILE: u32 = 16;
    pub(crate) const DERIVED_TYPE: u32 = 17;
    pub(crate) const COMPOSITE_TYPE: u32 = 18;
    pub(crate) const SUBROUTINE_TYPE: u32 = 19;
    pub(crate) const COMPILE_UNIT: u32 = 20;
    pub(crate) const SUBPROGRAM: u32 = 21;
    pub(crate) const LEXICAL_BLOCK: u32 = 22;
    pub(crate) const LEXICAL_BLOCK_FILE: u32 = 23;
    pub(crate) const NAMESPACE: u32 = 24;
    pub(crate) const TEMPLATE_TYPE: u32 = 25;
    pub(crate) const TEMPLATE_VALUE: u32 = 26;
    pub(crate) const GLOBAL_VARIABLE: u32 = 27;
    pub(crate) const LOCAL_VARIABLE: u32 = 28;
    pub(crate) const EXPRESSION: u32 = 29;
    pub(crate) const PROPERTY: u32 = 30;
    pub(crate) const IMPORTED_ENTITY: u32 = 31;
    pub(crate) const MODULE: u32 = 32;
    pub(crate) const STRINGS: u32 = 35;
    pub(crate) const GLOBAL_ATTACHMENT: u32 = 36;
    pub(crate) const GLOBAL_VARIABLE_EXPRESSION: u32 = 37;
    pub(crate) const INDEX_OFFSET: u32 = 38;
    pub(crate) const INDEX: u32 = 39;
    pub(crate) const LABEL: u32 = 40;
    pub(crate) const STRING_TYPE: u32 = 41;
    pub(crate) const COMMON_BLOCK: u32 = 44;
    pub(crate) const GENERIC_SUBRANGE: u32 = 45;
    pub(crate) const ARGUMENT_LIST: u32 = 46;
    pub(crate) const SUBRANGE_TYPE: u32 = 48;
    pub(crate) const FIXED_POINT_TYPE: u32 = 49;
}
