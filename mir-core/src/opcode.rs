//! The opcodes that all targets share.
//!
//! Those without a prefix are structural and appear at any stage. The generic ones (`G_`) work on typed values, lane
//! by lane on vectors, and mean what the LLVM instruction or intrinsic of the same name means.

use crate::{OpcodeFlags, OpcodeInfo};

/// What an instruction does: a shared opcode, or a row of the target's table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Opcode(u16);

/// The kinds of opcodes. Code asks for the group, and never for the order of opcodes, which means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OpcodeGroup {
    /// Those that appear at any stage, such as phis, copies and jumps.
    Structural,
    /// Branches, calls, intrinsics and inline assembly.
    Control,
    /// Arithmetic on integers that is in no group below.
    Integer,
    /// Divisions and remainders of integers.
    Division,
    /// And, or and exclusive or.
    Logic,
    /// Shifts, but no rotations.
    Shift,
    /// Arithmetic whose second result says whether it overflowed.
    Overflow,
    /// Arithmetic on floats.
    Float,
    /// Comparisons.
    Comparison,
    /// `G_SELECT` and `G_FREEZE`.
    Choice,
    /// Truncations and extensions of integers.
    Resize,
    /// `G_BITCAST`.
    Bitcast,
    /// Conversions to or from floats.
    FloatConversion,
    /// Those that move lanes of one type.
    Lanes,
    /// Those whose result has another number of lanes than their inputs. The legaliser makes them, on registers.
    Regrouping,
    /// Those that stand for several operations on vectors of integers, for the targets that have them as one.
    Idiom,
    /// Loads and stores.
    Access,
    /// Atomic updates.
    Atomic,
    /// Fences, and those on blocks of memory, the stack and variadic lists.
    Memory,
    /// A row of a target's table.
    Target,
}

const FIRST_TARGET: usize = 256;

impl Opcode {
    /// The opcode of row `row` of a target's table.
    #[inline]
    pub const fn target(row: usize) -> Self {
        Self::from_index(FIRST_TARGET + row)
    }

    /// Its row in the target's table, unless it is shared.
    #[inline]
    pub const fn target_row(self) -> Option<usize> {
        self.index().checked_sub(FIRST_TARGET)
    }

    /// A small number that no other opcode of the same target has, for dense tables.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether it is selected inline assembly, with labels or without.
    #[inline]
    pub fn is_inline_asm(self) -> bool {
        matches!(self, Self::INLINE_ASM | Self::INLINE_ASM_GOTO)
    }

    /// The kind of thing that it does.
    #[inline]
    pub const fn group(self) -> OpcodeGroup {
        if self.index() < GROUPS.len() { GROUPS[self.index()] } else { OpcodeGroup::Target }
    }

    /// Whether it is a generic operation that computes on values or accesses one in memory.
    #[inline]
    pub const fn is_operation(self) -> bool {
        use OpcodeGroup::*;
        !matches!(self.group(), Structural | Control | Memory | Target)
    }

    /// Whether it is a generic division or remainder of integers.
    #[inline]
    pub const fn is_division(self) -> bool {
        matches!(self.group(), OpcodeGroup::Division)
    }

    /// Whether it is `G_AND`, `G_OR` or `G_XOR`.
    #[inline]
    pub const fn is_logic(self) -> bool {
        matches!(self.group(), OpcodeGroup::Logic)
    }

    /// Whether it is a generic truncation or extension of integers.
    #[inline]
    pub const fn is_resize(self) -> bool {
        matches!(self.group(), OpcodeGroup::Resize)
    }

    /// Whether it is a generic conversion to or from floats.
    #[inline]
    pub const fn is_float_conversion(self) -> bool {
        matches!(self.group(), OpcodeGroup::FloatConversion)
    }

    pub(crate) const fn from_index(index: usize) -> Self {
        Self(index as u16)
    }
}

impl std::fmt::Debug for Opcode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.target_row() {
            Some(row) => write!(out, "target({row})"),
            None => out.write_str(SHARED_ROWS[self.index()].name),
        }
    }
}

macro_rules! shared_opcodes {
    ($($group:ident { $($name:ident [$($flag:ident)*] $(($a:literal, $b:literal))? $doc:literal;)* })*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Number { $($($name,)*)* }

        impl Opcode {
            $($(#[doc = $doc] pub const $name: Self = Self(Number::$name as u16);)*)*
        }

        pub(crate) const SHARED_ROWS: &[OpcodeInfo] = &[$($(
            shared_row(stringify!($name))$(.with(OpcodeFlags::$flag))*$(.commuting($a, $b))?,
        )*)*];

        /// The group of each shared opcode, by its index.
        const GROUPS: &[OpcodeGroup] = &[$($({ let _ = Number::$name; OpcodeGroup::$group },)*)*];
    };
}

const fn shared_row(name: &'static str) -> OpcodeInfo {
    let row = OpcodeInfo::new(name, &[]).with(OpcodeFlags::VARIADIC);
    if let [b'G', b'_', ..] = name.as_bytes() { row.with(OpcodeFlags::GENERIC) } else { row }
}

shared_opcodes! {
    Structural {
    PHI [] "`d = PHI v, block, v, block, ...`: one pair for each predecessor. Phis stand first in their block.";
    COPY [CHEAP] "`d = COPY s`: moves the bytes that both classes have and leaves any others undefined. Between two \
        physical registers a class operand may follow and say how many bytes matter.";
    IMPLICIT_DEF [CHEAP REMATERIALISABLE] "`d = IMPLICIT_DEF`: an arbitrary value. It takes no code.";
    REG_SEQUENCE [] "`d = REG_SEQUENCE v, subreg, v, subreg, ...`: a tuple from its parts; other lanes are undefined.";
    INSERT_SUBREG [] "`d = INSERT_SUBREG base, v, subreg`: the tuple `base` with one part replaced.";
    SPILL [STORES] "`SPILL r, slot, class`: stores a value of that class to a spill slot.";
    RELOAD [LOADS] "`r = RELOAD slot, class`: loads a value of that class from a spill slot.";
    JUMP [TERMINATOR BARRIER] "`JUMP block`. No block falls through: the emitter leaves out a jump to the next one.";
    UNREACHABLE [TERMINATOR BARRIER] "`UNREACHABLE`: ends a block that control never leaves.";
    STATEPOINT [CALL LOADS STORES SIDE_EFFECTS] "`d... = STATEPOINT id, v..., clobbers`: a point at which a collector \
        may move each pointer `v` that is tied to a `d`. After allocation a spill slot may stand for any `v` or `d`. \
        One that is to be encoded also holds a call: see [`StatepointCall`](crate::StatepointCall).";
    INLINE_ASM [SIDE_EFFECTS LOADS STORES] "`d... = INLINE_ASM asm, operands...`: selected inline assembly.";
    INLINE_ASM_GOTO [SIDE_EFFECTS LOADS STORES TERMINATOR NOT_DUPLICABLE] "As `INLINE_ASM`, but it may jump to its \
        block operands. Its results are physical registers. It is its block's first terminator, and a `JUMP` follows.";
    CFI [SIDE_EFFECTS] "`CFI kind, operands...`: a step in the description of the frame for unwinders.";
    }

    Control {
    G_ARGUMENTS [SIDE_EFFECTS] "`p... = G_ARGUMENTS`: the function's parameters; first in the entry block.";
    G_RETURN [TERMINATOR BARRIER RETURN] "`G_RETURN v...`";
    G_BRANCH [TERMINATOR BARRIER] "`G_BRANCH c, then, else`, on an `i1`.";
    G_SWITCH [TERMINATOR BARRIER] "`G_SWITCH v, default, constant, block, constant, block, ...`";
    G_JUMP_TABLE [TERMINATOR BARRIER] "`G_JUMP_TABLE index, table`: the index is as wide as an address, and in range.";
    G_INDIRECT_BRANCH [TERMINATOR BARRIER INDIRECT_BRANCH] "`G_INDIRECT_BRANCH address`, to one of the successors.";
    G_CALL [CALL LOADS STORES SIDE_EFFECTS] "`r... = G_CALL site, callee, argument...`";
    G_INVOKE [CALL LOADS STORES SIDE_EFFECTS TERMINATOR BARRIER] "`r... = G_INVOKE site, callee, argument..., normal, \
        pad`: a call that may unwind. Both successors have no other predecessor and no phi.";
    G_LANDING_PAD [SIDE_EFFECTS] "`exception, selector, root... = G_LANDING_PAD`: first in a landing pad. The roots \
        are those of a [safepoint](crate::Safepoint).";
    G_INTRINSIC [LOADS STORES SIDE_EFFECTS] "`r... = G_INTRINSIC name, argument...`: LLVM's intrinsic of that name, \
        without `llvm.` and without type suffixes, such as `sin`, `returnaddress` or `x86.sse2.pmadd.wd`.";
    G_INLINE_ASM [LOADS STORES SIDE_EFFECTS] "`r... = G_INLINE_ASM asm, argument...`";
    G_INLINE_ASM_GOTO [LOADS STORES SIDE_EFFECTS TERMINATOR BARRIER NOT_DUPLICABLE] "`G_INLINE_ASM_GOTO asm, \
        argument..., next`: the argument for a label is a block. No successor has another predecessor or a phi.";
    G_ASM_OUTPUTS [SIDE_EFFECTS] "`r... = G_ASM_OUTPUTS`: first in each successor of a `G_INLINE_ASM_GOTO` that has \
        results.";
    G_TRAP [SIDE_EFFECTS] "`G_TRAP`: stops the program. A memory operand may give it a trap code.";
    }

    Integer {
    G_ADD [] (1, 2) "`d = G_ADD a, b`";
    G_SUB [] "`d = G_SUB a, b`";
    G_MUL [] (1, 2) "`d = G_MUL a, b`";
    }

    Division {
    G_SDIV [MAY_TRAP] "`d = G_SDIV a, b`";
    G_UDIV [MAY_TRAP] "`d = G_UDIV a, b`";
    G_SREM [MAY_TRAP] "`d = G_SREM a, b`";
    G_UREM [MAY_TRAP] "`d = G_UREM a, b`";
    }

    Logic {
    G_AND [] (1, 2) "`d = G_AND a, b`";
    G_OR [] (1, 2) "`d = G_OR a, b`";
    G_XOR [] (1, 2) "`d = G_XOR a, b`";
    }

    Shift {
    G_SHL [] "`d = G_SHL a, count`: all three have one type. A count of the width or more gives an arbitrary value.";
    G_LSHR [] "`d = G_LSHR a, count`";
    G_ASHR [] "`d = G_ASHR a, count`";
    }

    Integer {
    G_ROTL [] "`d = G_ROTL a, count`, by the count modulo the width.";
    G_ROTR [] "`d = G_ROTR a, count`, by the count modulo the width.";
    G_FSHL [] "`d = G_FSHL high, low, count`";
    G_FSHR [] "`d = G_FSHR high, low, count`";
    G_SMULH [] (1, 2) "`d = G_SMULH a, b`: the upper half of the signed product.";
    G_UMULH [] (1, 2) "`d = G_UMULH a, b`: the upper half of the unsigned product.";
    G_SMIN [] (1, 2) "`d = G_SMIN a, b`";
    G_SMAX [] (1, 2) "`d = G_SMAX a, b`";
    G_UMIN [] (1, 2) "`d = G_UMIN a, b`";
    G_UMAX [] (1, 2) "`d = G_UMAX a, b`";
    G_SADDSAT [] (1, 2) "`d = G_SADDSAT a, b`";
    G_UADDSAT [] (1, 2) "`d = G_UADDSAT a, b`";
    G_SSUBSAT [] "`d = G_SSUBSAT a, b`";
    G_USUBSAT [] "`d = G_USUBSAT a, b`";
    G_ABS [] "`d = G_ABS a`";
    G_CTLZ [] "`d = G_CTLZ a`: the width for zero, unless the instruction is marked `ZERO_IS_POISON`.";
    G_CTTZ [] "`d = G_CTTZ a`: the width for zero, unless the instruction is marked `ZERO_IS_POISON`.";
    G_CTPOP [] "`d = G_CTPOP a`";
    G_BSWAP [] "`d = G_BSWAP a`";
    G_BITREVERSE [] "`d = G_BITREVERSE a`";
    }

    Overflow {
    G_SADDO [] (2, 3) "`d, overflow = G_SADDO a, b`";
    G_UADDO [] (2, 3) "`d, overflow = G_UADDO a, b`";
    G_SSUBO [] "`d, overflow = G_SSUBO a, b`";
    G_USUBO [] "`d, overflow = G_USUBO a, b`";
    G_SMULO [] (2, 3) "`d, overflow = G_SMULO a, b`";
    G_UMULO [] (2, 3) "`d, overflow = G_UMULO a, b`";
    }

    Integer {
    G_ADD_WIDE [] "`low, high = G_ADD_WIDE a_low, a_high, b_low, b_high`: a sum of twice the width.";
    G_SUB_WIDE [] "`low, high = G_SUB_WIDE a_low, a_high, b_low, b_high`: a difference of twice the width.";
    G_UMUL_WIDE [] (2, 3) "`low, high = G_UMUL_WIDE a, b`: the whole unsigned product.";
    }

    Float {
    G_FADD [] (1, 2) "`d = G_FADD a, b`";
    G_FSUB [] "`d = G_FSUB a, b`";
    G_FMUL [] (1, 2) "`d = G_FMUL a, b`";
    G_FDIV [] "`d = G_FDIV a, b`";
    G_FREM [] "`d = G_FREM a, b`";
    G_FMA [] (1, 2) "`d = G_FMA a, b, c`: `a * b + c`, rounded once.";
    G_FMULADD [] (1, 2) "`d = G_FMULADD a, b, c`: `a * b + c`, fused if the target does that quickly.";
    G_FNEG [] "`d = G_FNEG a`";
    G_FABS [] "`d = G_FABS a`";
    G_FSQRT [] "`d = G_FSQRT a`";
    G_FCOPYSIGN [] "`d = G_FCOPYSIGN magnitude, sign`";
    G_FMINNUM [] "`d = G_FMINNUM a, b`: a NaN loses.";
    G_FMAXNUM [] "`d = G_FMAXNUM a, b`: a NaN loses.";
    G_FMINIMUM [] "`d = G_FMINIMUM a, b`: a NaN wins, and -0 is less than 0.";
    G_FMAXIMUM [] "`d = G_FMAXIMUM a, b`: a NaN wins, and -0 is less than 0.";
    G_FFLOOR [] "`d = G_FFLOOR a`";
    G_FCEIL [] "`d = G_FCEIL a`";
    G_FTRUNC [] "`d = G_FTRUNC a`: rounds toward zero.";
    G_FROUND [] "`d = G_FROUND a`: rounds halves away from zero.";
    G_FROUNDEVEN [] "`d = G_FROUNDEVEN a`";
    G_FRINT [] "`d = G_FRINT a`";
    G_FNEARBYINT [] "`d = G_FNEARBYINT a`";
    }

    Comparison {
    G_ICMP [] "`d = G_ICMP condition, a, b`: an `i1` for each lane; once legalised, a vector's lanes are as wide as \
        the inputs' and all ones or all zeros.";
    G_FCMP [] "`d = G_FCMP condition, a, b`: as `G_ICMP`.";
    }

    Choice {
    G_SELECT [] "`d = G_SELECT c, then, else`: `c` is an `i1`, or a vector as comparisons give it.";
    G_FREEZE [] "`d = G_FREEZE a`: `a`, or one fixed arbitrary value if that is undefined.";
    }

    Resize {
    G_TRUNC [] "`d = G_TRUNC a`";
    G_ZEXT [] "`d = G_ZEXT a`";
    G_SEXT [] "`d = G_SEXT a`";
    G_ANYEXT [] "`d = G_ANYEXT a`: the new bits are arbitrary.";
    }

    Bitcast {
    G_BITCAST [] "`d = G_BITCAST a`";
    }

    FloatConversion {
    G_FPEXT [] "`d = G_FPEXT a`";
    G_FPTRUNC [] "`d = G_FPTRUNC a`";
    G_FPTOSI [] "`d = G_FPTOSI a`";
    G_FPTOUI [] "`d = G_FPTOUI a`";
    G_FPTOSI_SAT [] "`d = G_FPTOSI_SAT a`";
    G_FPTOUI_SAT [] "`d = G_FPTOUI_SAT a`";
    G_SITOFP [] "`d = G_SITOFP a`";
    G_UITOFP [] "`d = G_UITOFP a`";
    }

    Lanes {
    G_EXTRACT_LANE [] "`d = G_EXTRACT_LANE vector, index`: an index out of range gives an arbitrary value.";
    G_INSERT_LANE [] "`d = G_INSERT_LANE vector, v, index`";
    G_SHUFFLE [] "`d = G_SHUFFLE a, b, mask`";
    G_SPLAT [] "`d = G_SPLAT v`: `v` in every lane.";
    }

    Regrouping {
    G_ZEXT_HALF [] "`d = G_ZEXT_HALF a, half`: the lower (0) or upper (1) half of the lanes, at twice their width.";
    G_SEXT_HALF [] "`d = G_SEXT_HALF a, half`: as `G_ZEXT_HALF`, extended by their signs.";
    G_TRUNC_PAIR [] "`d = G_TRUNC_PAIR a, b`: the lanes of both in a row, at half their width.";
    G_ZEXT_LOW [] "`d = G_ZEXT_LOW a`: the first lanes of `a`, as many as `d` has, at a greater width.";
    G_SEXT_LOW [] "`d = G_SEXT_LOW a`: as `G_ZEXT_LOW`, extended by their signs.";
    G_EXTRACT_HALF [] "`d = G_EXTRACT_HALF a, half`: the lower (0) or upper (1) half of the lanes.";
    G_CONCAT [] "`d = G_CONCAT a, b`: the lanes of both in a row.";
    G_MASK_BITS [] "`d = G_MASK_BITS a`: an `i32` whose low bits are the sign bits of the lanes.";
    }

    Idiom {
    G_SAVG_FLOOR [] (1, 2) "`d = G_SAVG_FLOOR a, b`: `(a + b) >> 1` on signed lanes, without overflow.";
    G_UAVG_FLOOR [] (1, 2) "`d = G_UAVG_FLOOR a, b`: the same on unsigned lanes.";
    G_SAVG_CEIL [] (1, 2) "`d = G_SAVG_CEIL a, b`: `(a + b + 1) >> 1` on signed lanes, without overflow.";
    G_UAVG_CEIL [] (1, 2) "`d = G_UAVG_CEIL a, b`: the same on unsigned lanes.";
    G_SABD [] (1, 2) "`d = G_SABD a, b`: the greater signed lane minus the lesser, as an unsigned number.";
    G_UABD [] (1, 2) "`d = G_UABD a, b`: the greater unsigned lane minus the lesser.";
    G_ASHR_ROUND [] "`d = G_ASHR_ROUND a, count`: `(a + (1 << (count - 1))) >> count` on signed lanes, without \
        overflow. The count is an immediate, more than zero and less than the width.";
    G_LSHR_ROUND [] "`d = G_LSHR_ROUND a, count`: the same on unsigned lanes.";
    G_SMULH_ROUND [] (1, 2) "`d = G_SMULH_ROUND a, b`: the rounded product of fractions: for 16 bits, the low bits of \
        `(a * b + 0x4000) >> 15` on signed lanes.";
    G_PACK_SSAT [] "`d = G_PACK_SSAT a, b`: as `G_TRUNC_PAIR`, but signed lanes saturate to the signed range.";
    G_PACK_SUSAT [] "`d = G_PACK_SUSAT a, b`: the same, and signed lanes saturate to the unsigned range.";
    G_PACK_USAT [] "`d = G_PACK_USAT a, b`: the same, and unsigned lanes saturate to the unsigned range.";
    G_SADD_GROUPS [] "`d = G_SADD_GROUPS a, sum`: each lane of `sum` plus the narrower signed lanes of `a` that lie \
        in the same bits. The sums wrap.";
    G_UADD_GROUPS [] "`d = G_UADD_GROUPS a, sum`: the same on unsigned lanes.";
    G_UABD_GROUPS [] (1, 2) "`d = G_UABD_GROUPS a, b, sum`: `G_UADD_GROUPS` of what `G_UABD` gives.";
    G_SDOT [] (1, 2) "`d = G_SDOT a, b, sum`: as `G_SADD_GROUPS`, of the whole products of signed lanes.";
    G_UDOT [] (1, 2) "`d = G_UDOT a, b, sum`: the same on unsigned lanes.";
    G_USDOT [] "`d = G_USDOT a, b, sum`: the same, where `a` is unsigned and `b` signed.";
    }

    Access {
    G_LOAD [LOADS] "`d = G_LOAD address`; it has a memory operand.";
    G_STORE [STORES] "`G_STORE v, address`; it has a memory operand.";
    }

    Atomic {
    G_ATOMIC_RMW [LOADS STORES SIDE_EFFECTS] "`old = G_ATOMIC_RMW operation, address, v`; it has a memory operand.";
    G_CMPXCHG [LOADS STORES SIDE_EFFECTS] "`old, success = G_CMPXCHG address, expected, new`; it has a memory operand.";
    }

    Memory {
    G_FENCE [LOADS STORES SIDE_EFFECTS] "`G_FENCE`; its memory operand holds the ordering.";
    G_MEMCPY [LOADS STORES] "`G_MEMCPY to, from, length`; its memory operand has the lesser of the two alignments, \
        and no base.";
    G_MEMMOVE [LOADS STORES] "`G_MEMMOVE to, from, length`; its memory operand is as `G_MEMCPY`'s.";
    G_MEMSET [STORES] "`G_MEMSET to, byte, length`; its memory operand has the alignment.";
    G_TLS_ADDRESS [] "`d = G_TLS_ADDRESS label`: this thread's copy of a thread-local variable.";
    G_ALLOCA [SIDE_EFFECTS] "`d = G_ALLOCA bytes, alignment`: grows the stack. The alignment is an immediate.";
    G_STACK_SAVE [SIDE_EFFECTS] "`d = G_STACK_SAVE`";
    G_STACK_RESTORE [SIDE_EFFECTS] "`G_STACK_RESTORE v`";
    G_VA_START [STORES SIDE_EFFECTS] "`G_VA_START list`";
    G_VA_COPY [LOADS STORES SIDE_EFFECTS] "`G_VA_COPY to, from`";
    G_VA_ARG [LOADS STORES SIDE_EFFECTS] "`d = G_VA_ARG list`";
    G_LIFETIME_START [STORES SIDE_EFFECTS] "`G_LIFETIME_START slot`: the slot comes to life, with arbitrary bytes. A \
        slot that has such a marker is dead until then. Its address may be computed and kept at any time.";
    G_LIFETIME_END [STORES SIDE_EFFECTS] "`G_LIFETIME_END slot`: the slot is dead until its lifetime starts again. \
        Nothing stores to a dead slot, and a load from one gives an arbitrary value.";
    }
}

const _: () = assert!(SHARED_ROWS.len() <= FIRST_TARGET);
