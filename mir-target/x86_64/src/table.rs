//! The instructions of x86-64. The notation is in [`super::row`].
//!
//! A name ends in a letter for each operand that the assembly names: register, memory or immediate. The encoder
//! picks short forms, so they have no rows. The VEX forms of SSE's instructions are derived: see [`super::vex`].

// Underscores part the bytes of an opcode.
#![allow(clippy::mistyped_literal_suffixes)]

use std::sync::Arc;

use mir_core::{Isa, Opcode, OpcodeFlags as Flags};

use super::families::*;
use super::registers::*;
use super::row::format::*;
use super::row::*;
use super::rows::{rows, table};

/// Condition codes. Flipping the low bit inverts one.
pub(crate) mod cc {
    pub(crate) const O: i64 = 0;
    pub(crate) const B: i64 = 2;
    pub(crate) const AE: i64 = 3;
    pub(crate) const E: i64 = 4;
    pub(crate) const NE: i64 = 5;
    pub(crate) const BE: i64 = 6;
    pub(crate) const A: i64 = 7;
    pub(crate) const S: i64 = 8;
    pub(crate) const NS: i64 = 9;
    pub(crate) const P: i64 = 10;
    pub(crate) const NP: i64 = 11;
    pub(crate) const L: i64 = 12;
    pub(crate) const GE: i64 = 13;
    pub(crate) const LE: i64 = 14;
    pub(crate) const G: i64 = 15;
}

/// Modifiers of labels.
pub(crate) mod modifier {
    pub(crate) const NAMES: &[&str] = &["gotpcrel", "plt", "tpoff", "gottpoff", "tlsgd"];
    pub(crate) const GOTPCREL: u8 = 1;
    pub(crate) const PLT: u8 = 2;
    pub(crate) const TPOFF: u8 = 3;
    pub(crate) const GOTTPOFF: u8 = 4;
    pub(crate) const TLSGD: u8 = 5;
}

/// The registers and instructions, which all processors share.
pub(crate) fn isa() -> &'static Arc<Isa> {
    &table().isa
}

const CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::CHEAP);
const ORDERED: Flags = Flags::LOADS.union(Flags::STORES).union(Flags::SIDE_EFFECTS);
const CALLS: Flags = ORDERED.union(Flags::CALL).union(Flags::VARIADIC);
const ENDS_BLOCK: Flags = Flags::TERMINATOR.union(Flags::BARRIER);
const RETURNS: Flags = ENDS_BLOCK.union(Flags::RETURN);

/// The mnemonics of an operation on a float, a double, floats and doubles.
macro_rules! on_each_float {
    ($stem:literal) => {
        [concat!($stem, "ss"), concat!($stem, "sd"), concat!($stem, "ps"), concat!($stem, "pd")]
    };
}

rows! {
    N;

    // Moves. Writing 8 or 16 bits leaves the rest of a register as it was; writing 32 clears it.
    MOV8rr MOV16rr MOV32rr MOV64rr
        = integer("mov", RM_REG, 0x89, "dr", N).with(Flags::CHEAP).with_if(N == 2, Flags::ZERO_EXTENDS),
    MOV16ri MOV32ri MOV64ri = integer("mov", IN_OPCODE, 0xb8, ["di", "di", "dq"][N], N + 1).with(CONSTANT),
    MOV8rm MOV16rm MOV32rm MOV64rm = integer("mov", REG_RM, 0x8b, "dm", N).with(Flags::REMATERIALISABLE),
    MOV8mr MOV16mr MOV32mr MOV64mr = integer("mov", RM_REG, 0x89, "wr", N),
    MOV8mi MOV16mi MOV32mi MOV64mi = integer("mov", RM, 0xc7, "wi", N);
    MOV32r0 = integer("xor", RM_REG, 0x31, "d", 2).sets_flags().with(CONSTANT);
    MOVZX32rr8 MOVZX32rm8 = zero_extension("movzb", 0x0f_b6, 0, N);
    MOVZX32rr16 MOVZX32rm16 = zero_extension("movzw", 0x0f_b7, 1, N);
    MOVSX32rr8 MOVSX32rm8 = extension("movsb", 0x0f_be, 0, 2, N);
    MOVSX32rr16 MOVSX32rm16 = extension("movsw", 0x0f_bf, 1, 2, N);
    MOVSX64rr8 MOVSX64rm8 = extension("movsb", 0x0f_be, 0, 3, N);
    MOVSX64rr16 MOVSX64rm16 = extension("movsw", 0x0f_bf, 1, 3, N);
    MOVSX64rr32 MOVSX64rm32 = extension("movsl", 0x63, 2, 3, N);
    LEA32r LEA64r = integer("lea", REG_RM, 0x8d, ["dh", "da"][N], N + 2).with(Flags::REMATERIALISABLE);
    CMOV16rr CMOV32rr CMOV64rr CMOV16rm CMOV32rm CMOV64rm = wider("cmov", 0x0f_40, ["dtrc", "dtmc"], N);
    SETCCr SETCCm = row("set", RM, 0x0f_90, ["dc", "wc"][N], [GPR32; 2], 0);
    PUSH64r = row("pushq", IN_OPCODE, 0x50, "r", [GPR64; 2], 3).reading(&[RSP]).writing(&[RSP]).with(ORDERED);
    POP64r = row("popq", IN_OPCODE, 0x58, "d", [GPR64; 2], 3).reading(&[RSP]).writing(&[RSP]).with(ORDERED);

    // Integer arithmetic.
    ADD8rr ADD16rr ADD32rr ADD64rr ADD8ri ADD16ri ADD32ri ADD64ri ADD8rm ADD16rm ADD32rm ADD64rm ADD8mr ADD16mr ADD32mr
        ADD64mr ADD8mi ADD16mi ADD32mi ADD64mi = arithmetic("add", 0, N).with_if(N == 7, Flags::ADDS_IMMEDIATE);
    OR8rr OR16rr OR32rr OR64rr OR8ri OR16ri OR32ri OR64ri OR8rm OR16rm OR32rm OR64rm OR8mr OR16mr OR32mr OR64mr OR8mi
        OR16mi OR32mi OR64mi = arithmetic("or", 1, N);
    ADC8rr ADC16rr ADC32rr ADC64rr ADC8ri ADC16ri ADC32ri ADC64ri ADC8rm ADC16rm ADC32rm ADC64rm ADC8mr ADC16mr ADC32mr
        ADC64mr ADC8mi ADC16mi ADC32mi ADC64mi = arithmetic("adc", 2, N);
    SBB8rr SBB16rr SBB32rr SBB64rr SBB8ri SBB16ri SBB32ri SBB64ri SBB8rm SBB16rm SBB32rm SBB64rm SBB8mr SBB16mr SBB32mr
        SBB64mr SBB8mi SBB16mi SBB32mi SBB64mi = arithmetic("sbb", 3, N);
    AND8rr AND16rr AND32rr AND64rr AND8ri AND16ri AND32ri AND64ri AND8rm AND16rm AND32rm AND64rm AND8mr AND16mr AND32mr
        AND64mr AND8mi AND16mi AND32mi AND64mi = arithmetic("and", 4, N);
    SUB8rr SUB16rr SUB32rr SUB64rr SUB8ri SUB16ri SUB32ri SUB64ri SUB8rm SUB16rm SUB32rm SUB64rm SUB8mr SUB16mr SUB32mr
        SUB64mr SUB8mi SUB16mi SUB32mi SUB64mi = arithmetic("sub", 5, N);
    XOR8rr XOR16rr XOR32rr XOR64rr XOR8ri XOR16ri XOR32ri XOR64ri XOR8rm XOR16rm XOR32rm XOR64rm XOR8mr XOR16mr XOR32mr
        XOR64mr XOR8mi XOR16mi XOR32mi XOR64mi = arithmetic("xor", 6, N);
    CMP8rr CMP16rr CMP32rr CMP64rr CMP8ri CMP16ri CMP32ri CMP64ri CMP8rm CMP16rm CMP32rm CMP64rm CMP8mr CMP16mr CMP32mr
        CMP64mr CMP8mi CMP16mi CMP32mi CMP64mi = arithmetic("cmp", 7, N);
    TEST8rr TEST16rr TEST32rr TEST64rr TEST8mr TEST16mr TEST32mr TEST64mr
        = integer("test", RM_REG, 0x85, ["rr", "mr"][N / 4], N % 4).sets_flags().commutative();
    TEST8ri TEST16ri TEST32ri TEST64ri TEST8mi TEST16mi TEST32mi TEST64mi
        = integer("test", RM, 0xf7, ["ri", "mi"][N / 4], N % 4).sets_flags().flag(ACCUMULATOR);
    INC8r INC16r INC32r INC64r INC8m INC16m INC32m INC64m = unary("inc", 0xff, 0, N).sets_flags();
    DEC8r DEC16r DEC32r DEC64r DEC8m DEC16m DEC32m DEC64m = unary("dec", 0xff, 1, N).sets_flags();
    NOT8r NOT16r NOT32r NOT64r NOT8m NOT16m NOT32m NOT64m = unary("not", 0xf7, 2, N);
    NEG8r NEG16r NEG32r NEG64r NEG8m NEG16m NEG32m NEG64m = unary("neg", 0xf7, 3, N).sets_flags();
    IMUL16rr IMUL32rr IMUL64rr IMUL16rm IMUL32rm IMUL64rm
        = wider("imul", 0x0f_af, ["dtr", "dtm"], N).sets_flags().commutative().timed("mul");
    IMUL16rri IMUL32rri IMUL64rri IMUL16rmi IMUL32rmi IMUL64rmi
        = wider("imul", 0x69, ["dri", "dmi"], N).sets_flags().flag(SHORT_IMMEDIATE).timed("mul");
    MUL8r MUL16r MUL32r MUL64r MUL8m MUL16m MUL32m MUL64m = on_accumulator("mul", 4, N);
    IMUL8r IMUL16r IMUL32r IMUL64r IMUL8m IMUL16m IMUL32m IMUL64m = on_accumulator("imul", 5, N);
    DIV8r DIV16r DIV32r DIV64r DIV8m DIV16m DIV32m DIV64m = on_accumulator("div", 6, N);
    IDIV8r IDIV16r IDIV32r IDIV64r IDIV8m IDIV16m IDIV32m IDIV64m = on_accumulator("idiv", 7, N);
    CWD CDQ CQO = fixed(["cwtd", "cltd", "cqto"][N], [0x66_99, 0x99, 0x48_99][N]).reading(&[RAX]).writing(&[RDX]);

    // Shifts and bits.
    ROL8ri ROL16ri ROL32ri ROL64ri ROL8rCL ROL16rCL ROL32rCL ROL64rCL ROL8mi ROL16mi ROL32mi ROL64mi ROL8mCL ROL16mCL
        ROL32mCL ROL64mCL = shift("rol", 0, N);
    ROR8ri ROR16ri ROR32ri ROR64ri ROR8rCL ROR16rCL ROR32rCL ROR64rCL ROR8mi ROR16mi ROR32mi ROR64mi ROR8mCL ROR16mCL
        ROR32mCL ROR64mCL = shift("ror", 1, N);
    SHL8ri SHL16ri SHL32ri SHL64ri SHL8rCL SHL16rCL SHL32rCL SHL64rCL SHL8mi SHL16mi SHL32mi SHL64mi SHL8mCL SHL16mCL
        SHL32mCL SHL64mCL = shift("shl", 4, N);
    SHR8ri SHR16ri SHR32ri SHR64ri SHR8rCL SHR16rCL SHR32rCL SHR64rCL SHR8mi SHR16mi SHR32mi SHR64mi SHR8mCL SHR16mCL
        SHR32mCL SHR64mCL = shift("shr", 5, N);
    SAR8ri SAR16ri SAR32ri SAR64ri SAR8rCL SAR16rCL SAR32rCL SAR64rCL SAR8mi SAR16mi SAR32mi SAR64mi SAR8mCL SAR16mCL
        SAR32mCL SAR64mCL = shift("sar", 7, N);
    SHLD16rri SHLD32rri SHLD64rri SHLD16rrCL SHLD32rrCL SHLD64rrCL = double_shift("shld", 0x0f_a4, N);
    SHRD16rri SHRD32rri SHRD64rri SHRD16rrCL SHRD32rrCL SHRD64rrCL = double_shift("shrd", 0x0f_ac, N);
    SHLX32rrr SHLX64rrr SHLX32rmr SHLX64rmr = flagless_shift("shlx", 0x66_0f_38_f7, N);
    SHRX32rrr SHRX64rrr SHRX32rmr SHRX64rmr = flagless_shift("shrx", 0xf2_0f_38_f7, N);
    SARX32rrr SARX64rrr SARX32rmr SARX64rmr = flagless_shift("sarx", 0xf3_0f_38_f7, N);
    BEXTR32rrr BEXTR64rrr = flagless_shift("bextr", 0x0f_38_f7, N).sets_flags();
    PDEP32rrr PDEP64rrr = integer("pdep", REG_RM_VVVV, 0xf2_0f_38_f5, "drr", 2 + N).flag(VEX | RM_FIRST).timed("mul");
    PEXT32rrr PEXT64rrr = integer("pext", REG_RM_VVVV, 0xf3_0f_38_f5, "drr", 2 + N).flag(VEX | RM_FIRST).timed("mul");
    BZHI32rrr BZHI64rrr BZHI32rmr BZHI64rmr = flagless_shift("bzhi", 0x0f_38_f5, N).sets_flags();
    ANDN32rrr ANDN64rrr ANDN32rrm ANDN64rrm
        = integer("andn", REG_VVVV_RM, 0x0f_38_f2, ["drr", "drm"][N / 2], 2 + N % 2).flag(VEX).sets_flags();
    BLSR32rr BLSR64rr = integer("blsr", VVVV_RM, 0x0f_38_f3, "dr", 2 + N).digit(1).flag(VEX).sets_flags();
    BLSMSK32rr BLSMSK64rr = integer("blsmsk", VVVV_RM, 0x0f_38_f3, "dr", 2 + N).digit(2).flag(VEX).sets_flags();
    BLSI32rr BLSI64rr = integer("blsi", VVVV_RM, 0x0f_38_f3, "dr", 2 + N).digit(3).flag(VEX).sets_flags();
    RORX32ri RORX64ri RORX32mi RORX64mi
        = integer("rorx", REG_RM, 0xf2_0f_3a_f0, ["drb", "dmb"][N / 2], 2 + N % 2).flag(VEX);
    MOVBE32rm MOVBE64rm = integer("movbe", REG_RM, 0x0f_38_f0, "dm", 2 + N);
    MOVBE32mr MOVBE64mr = integer("movbe", RM_REG, 0x0f_38_f1, "wr", 2 + N);
    BT16rr BT32rr BT64rr BT16ri BT32ri BT64ri = bit_test(N);
    BSF16rr BSF32rr BSF64rr BSF16rm BSF32rm BSF64rm
        = wider("bsf", 0x0f_bc, ["dr", "dm"], N).sets_flags().zeroing_above(0);
    BSR16rr BSR32rr BSR64rr BSR16rm BSR32rm BSR64rm
        = wider("bsr", 0x0f_bd, ["dr", "dm"], N).sets_flags().zeroing_above(0);
    TZCNT16rr TZCNT32rr TZCNT64rr TZCNT16rm TZCNT32rm TZCNT64rm
        = wider("tzcnt", 0xf3_0f_bc, ["dr", "dm"], N).sets_flags();
    LZCNT16rr LZCNT32rr LZCNT64rr LZCNT16rm LZCNT32rm LZCNT64rm
        = wider("lzcnt", 0xf3_0f_bd, ["dr", "dm"], N).sets_flags();
    POPCNT16rr POPCNT32rr POPCNT64rr POPCNT16rm POPCNT32rm POPCNT64rm
        = wider("popcnt", 0xf3_0f_b8, ["dr", "dm"], N).sets_flags();
    BSWAP32r BSWAP64r = integer("bswap", IN_OPCODE, 0x0f_c8, "dt", N + 2);

    // Atomics.
    LOCK_ADD8mr LOCK_ADD16mr LOCK_ADD32mr LOCK_ADD64mr LOCK_ADD8mi LOCK_ADD16mi LOCK_ADD32mi LOCK_ADD64mi
        = locked_arithmetic("add", 0, N);
    LOCK_OR8mr LOCK_OR16mr LOCK_OR32mr LOCK_OR64mr LOCK_OR8mi LOCK_OR16mi LOCK_OR32mi LOCK_OR64mi
        = locked_arithmetic("or", 1, N);
    LOCK_AND8mr LOCK_AND16mr LOCK_AND32mr LOCK_AND64mr LOCK_AND8mi LOCK_AND16mi LOCK_AND32mi LOCK_AND64mi
        = locked_arithmetic("and", 4, N);
    LOCK_SUB8mr LOCK_SUB16mr LOCK_SUB32mr LOCK_SUB64mr LOCK_SUB8mi LOCK_SUB16mi LOCK_SUB32mi LOCK_SUB64mi
        = locked_arithmetic("sub", 5, N);
    LOCK_XOR8mr LOCK_XOR16mr LOCK_XOR32mr LOCK_XOR64mr LOCK_XOR8mi LOCK_XOR16mi LOCK_XOR32mi LOCK_XOR64mi
        = locked_arithmetic("xor", 6, N);
    XCHG8rm XCHG16rm XCHG32rm XCHG64rm = integer("xchg", REG_RM, 0x87, "dtu", N).with(Flags::SIDE_EFFECTS);
    LOCK_XADD8rm LOCK_XADD16rm LOCK_XADD32rm LOCK_XADD64rm
        = integer("xadd", REG_RM, 0x0f_c1, "dtu", N).flag(REVERSED).locked().sets_flags();
    LOCK_CMPXCHG8mr LOCK_CMPXCHG16mr LOCK_CMPXCHG32mr LOCK_CMPXCHG64mr
        = integer("cmpxchg", RM_REG, 0x0f_b1, "ur", N).locked().reading(&[RAX]).writing(&[RAX, EFLAGS]);
    LOCK_CMPXCHG16B = on_memory("cmpxchg16b", 0x0f_c7, 1, "u").flag(WIDE).rm_size(4).locked()
        .reading(&[RAX, RDX, RBX, RCX]).writing(&[RAX, RDX, EFLAGS]);
    LOCK_BTS16mr LOCK_BTS32mr LOCK_BTS64mr = integer("bts", RM_REG, 0x0f_ab, "ur", N + 1).locked().sets_flags();
    LOCK_BTR16mr LOCK_BTR32mr LOCK_BTR64mr = integer("btr", RM_REG, 0x0f_b3, "ur", N + 1).locked().sets_flags();
    LOCK_BTC16mr LOCK_BTC32mr LOCK_BTC64mr = integer("btc", RM_REG, 0x0f_bb, "ur", N + 1).locked().sets_flags();
    LFENCE MFENCE SFENCE = fixed(["lfence", "mfence", "sfence"][N], 0x0f_ae_e8 + 8 * N as u64).with(ORDERED);
    COMPILER_FENCE = fixed("# fence", 0).with(ORDERED);

    // Control. Clobbers, a landing pad or a jump table may follow the operands of the row.
    JCC = relative("j", 0x70, "kc").with(Flags::TERMINATOR);
    JMP64r JMP64m = indirect("jmpq", 4, N).with(ENDS_BLOCK).with(Flags::INDIRECT_BRANCH);
    JMP_TABLE = indirect("jmpq", 4, 0).with(ENDS_BLOCK).with(Flags::NOT_DUPLICABLE);
    CALL = relative("callq", 0xe8, "l").with(CALLS);
    CALL64r CALL64m = indirect("callq", 2, N).with(CALLS);
    TAILJMP = relative("jmp", 0xe9, "l").with(CALLS).with(RETURNS);
    TAILJMP64r TAILJMP64m = indirect("jmpq", 4, N).with(CALLS).with(RETURNS);
    RET = fixed("retq", 0xc3).with(RETURNS);
    UD2 INT3 NOP PAUSE ENDBR64
        = fixed(["ud2", "int3", "nop", "pause", "endbr64"][N], [0x0f_0b, 0xcc, 0x90, 0xf3_90, 0xf3_0f_1e_fa][N])
        .with(Flags::SIDE_EFFECTS);
    XGETBV = fixed("xgetbv", 0x0f_01_d0).reading(&[RCX]).writing(&[RAX, RDX]).with(Flags::SIDE_EFFECTS);
    RDTSCP = fixed("rdtscp", 0x0f_01_f9).writing(&[RAX, RCX, RDX]).with(ORDERED);
    CPUID = fixed("cpuid", 0x0f_a2).reading(&[RAX, RCX]).writing(&[RAX, RBX, RCX, RDX]).with(ORDERED);
    RDRAND16 RDRAND32 RDRAND64 = random("rdrand", 6, N + 1);
    RDSEED16 RDSEED32 RDSEED64 = random("rdseed", 7, N + 1);
    // The buffer of `__builtin_setjmp` holds the frame pointer, the place to resume at, and the stack pointer.
    SET_JUMP = fixed("leaq 8(%rip), %rax\n\tmovq %rax, 8(%rdi)\n\txorl %eax, %eax\n\tjmp .+11\n\tendbr64\n\tmovl $1, %eax", 0).reading(&[RDI]).with(CALLS);
    LONG_JUMP = fixed("movq (%rdi), %rbp\n\tmovq 8(%rdi), %rax\n\tmovq 16(%rdi), %rsp\n\tjmpq *%rax", 0).reading(&[RDI]).with(ORDERED);
    MONITOR = fixed("monitor", 0x0f_01_c8).reading(&[RAX, RCX, RDX]).with(ORDERED);
    MWAIT = fixed("mwait", 0x0f_01_c9).reading(&[RAX, RCX]).with(ORDERED);
    EMMS = fixed("emms", 0x0f_77).x87();
    RDTSC = fixed("rdtsc", 0x0f_31).writing(&[RAX, RDX]).with(Flags::SIDE_EFFECTS);
    PREFETCHNTA PREFETCHT0 PREFETCHT1 PREFETCHT2
        = on_memory(["prefetchnta", "prefetcht0", "prefetcht1", "prefetcht2"][N], 0x0f_18, N as u32, "a")
        .with(Flags::SIDE_EFFECTS);

    // Pseudo-instructions. A select is `d, then, else, condition`. Moving the stack pointer is an effect.
    SELECT_SS SELECT_SD SELECT_V = row("", FIXED, 0, "drrc", [FLOATS[N]; 2], 2).with(Flags::PSEUDO);
    SET_STACK = row("", FIXED, 0, "r", [GPR64; 2], 3).writing(&[RSP]).with(ORDERED).with(Flags::PSEUDO);
    LOAD_GUARD = row("", FIXED, 0, "d", [GPR64; 2], 3).with(Flags::LOADS).with(Flags::PSEUDO);

    // The thread's segment.
    MOV64rm_FS = integer("mov", REG_RM, 0x8b, "dm", 3).flag(FS);
    ADD64rm_FS = arithmetic("add", 0, 11).flag(FS);
    TLS_GD = row("", TLS_CALL, 0, "l", [GPR64; 2], 3).writing(&[RAX]).with(CALLS);

    // Moves of floats and vectors.
    MOVAPSrr = sse("movaps", REG_RM, 0x0f_28, "dr", [VEC128; 2], 4).with(Flags::CHEAP).flag(REVERSIBLE),
    MOVAPSrm MOVAPSmr = transfer("movaps", [0x0f_28, 0x0f_29], VEC128, 4, N).flag(ALIGNED);
    MOVUPSrm MOVUPSmr = transfer("movups", [0x0f_10, 0x0f_11], VEC128, 4, N);
    MOVSSrm MOVSSmr = transfer("movss", [0xf3_0f_10, 0xf3_0f_11], FPR32, 2, N);
    MOVSDrm MOVSDmr = transfer("movsd", [0xf2_0f_10, 0xf2_0f_11], FPR64, 3, N);
    MOVSSrr = sse("movss", REG_RM, 0xf3_0f_10, "dts", [VEC128, FPR32], 2);
    MOVSDrr = sse("movsd", REG_RM, 0xf2_0f_10, "dts", [VEC128, FPR64], 3);
    MOVDI2SSrr MOVDI2SSrm = convert("movd", 0x66_0f_6e, [FPR32, GPR32], 2, N);
    MOV64toSDrr = convert("movq", 0x66_0f_6e, [FPR64, GPR64], 3, 0).flag(WIDE);
    MOVSS2DIrr = sse("movd", RM_REG, 0x66_0f_7e, "ds", [GPR32, FPR32], 2).zeroing_above(32);
    MOVSDto64rr = sse("movq", RM_REG, 0x66_0f_7e, "ds", [GPR64, FPR64], 3).flag(WIDE);
    SS_SET0 SD_SET0 V_SET0 = sse("xorps", REG_RM, 0x0f_57, "d", [FLOATS[N]; 2], 4).with(CONSTANT).flag(MERGES).only_128();
    V_SETALLONES = sse("pcmpeqd", REG_RM, 0x66_0f_76, "d", [VEC128; 2], 4).with(CONSTANT).flag(MERGES);

    // Float arithmetic.
    ADDSSrr ADDSSrm ADDSDrr ADDSDrm ADDPSrr ADDPSrm ADDPDrr ADDPDrm
        = float(on_each_float!("add"), 0x58, ["dtr", "dtm"], N).commutative();
    MULSSrr MULSSrm MULSDrr MULSDrm MULPSrr MULPSrm MULPDrr MULPDrm
        = float(on_each_float!("mul"), 0x59, ["dtr", "dtm"], N).commutative();
    SUBSSrr SUBSSrm SUBSDrr SUBSDrm SUBPSrr SUBPSrm SUBPDrr SUBPDrm
        = float(on_each_float!("sub"), 0x5c, ["dtr", "dtm"], N);
    MINSSrr MINSSrm MINSDrr MINSDrm MINPSrr MINPSrm MINPDrr MINPDrm
        = float(on_each_float!("min"), 0x5d, ["dtr", "dtm"], N);
    DIVSSrr DIVSSrm DIVSDrr DIVSDrm DIVPSrr DIVPSrm DIVPDrr DIVPDrm
        = float(on_each_float!("div"), 0x5e, ["dtr", "dtm"], N);
    MAXSSrr MAXSSrm MAXSDrr MAXSDrm MAXPSrr MAXPSrm MAXPDrr MAXPDrm
        = float(on_each_float!("max"), 0x5f, ["dtr", "dtm"], N);
    SQRTSSrr SQRTSSrm SQRTSDrr SQRTSDrm SQRTPSrr SQRTPSrm SQRTPDrr SQRTPDrm
        = float(on_each_float!("sqrt"), 0x51, ["dr", "dm"], N);
    CMPSSrri CMPSSrmi CMPSDrri CMPSDrmi CMPPSrri CMPPSrmi CMPPDrri CMPPDrmi
        = float(on_each_float!("cmp"), 0xc2, ["dtrb", "dtmb"], N);
    ANDSSrr ANDSSrm ANDSDrr ANDSDrm ANDPSrr ANDPSrm = logic("andps", 0x0f_54, N).commutative();
    ORSSrr ORSSrm ORSDrr ORSDrm ORPSrr ORPSrm = logic("orps", 0x0f_56, N).commutative();
    XORSSrr XORSSrm XORSDrr XORSDrm XORPSrr XORPSrm = logic("xorps", 0x0f_57, N).commutative();
    UCOMISSrr UCOMISSrm = sse("ucomiss", REG_RM, 0x0f_2e, ["rr", "rm"][N], [FPR32; 2], 2).sets_flags();
    ROUNDSSrri ROUNDSSrmi = sse("roundss", REG_RM, 0x66_0f_3a_0a, ["drb", "dmb"][N], [FPR32; 2], 2).flag(MERGES);
    UCOMISDrr UCOMISDrm = sse("ucomisd", REG_RM, 0x66_0f_2e, ["rr", "rm"][N], [FPR64; 2], 3).sets_flags();
    ROUNDSDrri ROUNDSDrmi = sse("roundsd", REG_RM, 0x66_0f_3a_0b, ["drb", "dmb"][N], [FPR64; 2], 3).flag(MERGES);
    CVTSS2SDrr CVTSS2SDrm = convert("cvtss2sd", 0xf3_0f_5a, [FPR64, FPR32], 2, N).flag(MERGES);
    CVTSD2SSrr CVTSD2SSrm = convert("cvtsd2ss", 0xf2_0f_5a, [FPR32, FPR64], 3, N).flag(MERGES);
    CVTSI2SSrr CVTSI2SSrm = convert("cvtsi2ssl", 0xf3_0f_2a, [FPR32, GPR32], 2, N).flag(MERGES);
    CVTSI642SSrr CVTSI642SSrm = convert("cvtsi2ssq", 0xf3_0f_2a, [FPR32, GPR64], 3, N).flag(WIDE).flag(MERGES);
    CVTTSS2SIrr CVTTSS2SIrm CVTTSS2SI64rr CVTTSS2SI64rm = to_integer("cvttss2si", 0xf3_0f_2c, 0, N);
    CVTSS2SIrr CVTSS2SIrm CVTSS2SI64rr CVTSS2SI64rm = to_integer("cvtss2si", 0xf3_0f_2d, 0, N);
    CVTSI2SDrr CVTSI2SDrm = convert("cvtsi2sdl", 0xf2_0f_2a, [FPR64, GPR32], 2, N).flag(MERGES);
    CVTSI642SDrr CVTSI642SDrm = convert("cvtsi2sdq", 0xf2_0f_2a, [FPR64, GPR64], 3, N).flag(WIDE).flag(MERGES);
    CVTTSD2SIrr CVTTSD2SIrm CVTTSD2SI64rr CVTTSD2SI64rm = to_integer("cvttsd2si", 0xf2_0f_2c, 1, N);
    CVTSD2SIrr CVTSD2SIrm CVTSD2SI64rr CVTSD2SI64rm = to_integer("cvtsd2si", 0xf2_0f_2d, 1, N);
    LDMXCSR STMXCSR = on_memory(["ldmxcsr", "stmxcsr"][N], 0x0f_ae, 2 + N as u32, ["m", "w"][N]).with(ORDERED);

    // Integer vectors, up to SSE4.2.
    PADDBrr PADDBrm = packed("paddb", 0xfc, N).commutative();
    PADDWrr PADDWrm = packed("paddw", 0xfd, N).commutative();
    PADDDrr PADDDrm = packed("paddd", 0xfe, N).commutative();
    PADDQrr PADDQrm = packed("paddq", 0xd4, N).commutative();
    PADDSBrr PADDSBrm = packed("paddsb", 0xec, N).commutative();
    PADDSWrr PADDSWrm = packed("paddsw", 0xed, N).commutative();
    PADDUSBrr PADDUSBrm = packed("paddusb", 0xdc, N).commutative();
    PADDUSWrr PADDUSWrm = packed("paddusw", 0xdd, N).commutative();
    PANDrr PANDrm = packed("pand", 0xdb, N).commutative();
    PORrr PORrm = packed("por", 0xeb, N).commutative();
    PXORrr PXORrm = packed("pxor", 0xef, N).commutative();
    PAVGBrr PAVGBrm = packed("pavgb", 0xe0, N).commutative();
    PAVGWrr PAVGWrm = packed("pavgw", 0xe3, N).commutative();
    PCMPEQBrr PCMPEQBrm = packed("pcmpeqb", 0x74, N).commutative();
    PCMPEQWrr PCMPEQWrm = packed("pcmpeqw", 0x75, N).commutative();
    PCMPEQDrr PCMPEQDrm = packed("pcmpeqd", 0x76, N).commutative();
    PCMPEQQrr PCMPEQQrm = packed("pcmpeqq", 0x38_29, N).commutative();
    PMINSBrr PMINSBrm = packed("pminsb", 0x38_38, N).commutative();
    PMINSWrr PMINSWrm = packed("pminsw", 0xea, N).commutative();
    PMINSDrr PMINSDrm = packed("pminsd", 0x38_39, N).commutative();
    PMINUBrr PMINUBrm = packed("pminub", 0xda, N).commutative();
    PMINUWrr PMINUWrm = packed("pminuw", 0x38_3a, N).commutative();
    PMINUDrr PMINUDrm = packed("pminud", 0x38_3b, N).commutative();
    PMAXSBrr PMAXSBrm = packed("pmaxsb", 0x38_3c, N).commutative();
    PMAXSWrr PMAXSWrm = packed("pmaxsw", 0xee, N).commutative();
    PMAXSDrr PMAXSDrm = packed("pmaxsd", 0x38_3d, N).commutative();
    PMAXUBrr PMAXUBrm = packed("pmaxub", 0xde, N).commutative();
    PMAXUWrr PMAXUWrm = packed("pmaxuw", 0x38_3e, N).commutative();
    PMAXUDrr PMAXUDrm = packed("pmaxud", 0x38_3f, N).commutative();
    PMULLWrr PMULLWrm = packed("pmullw", 0xd5, N).commutative();
    PMULLDrr PMULLDrm = packed("pmulld", 0x38_40, N).commutative();
    PMULHWrr PMULHWrm = packed("pmulhw", 0xe5, N).commutative();
    PMULHUWrr PMULHUWrm = packed("pmulhuw", 0xe4, N).commutative();
    PMULHRSWrr PMULHRSWrm = packed("pmulhrsw", 0x38_0b, N).commutative();
    PMULUDQrr PMULUDQrm = packed("pmuludq", 0xf4, N).commutative();
    PMULDQrr PMULDQrm = packed("pmuldq", 0x38_28, N).commutative();
    PMADDWDrr PMADDWDrm = packed("pmaddwd", 0xf5, N).commutative();
    PSADBWrr PSADBWrm = packed("psadbw", 0xf6, N).commutative();
    PSUBBrr PSUBBrm = packed("psubb", 0xf8, N);
    PSUBWrr PSUBWrm = packed("psubw", 0xf9, N);
    PSUBDrr PSUBDrm = packed("psubd", 0xfa, N);
    PSUBQrr PSUBQrm = packed("psubq", 0xfb, N);
    PSUBSBrr PSUBSBrm = packed("psubsb", 0xe8, N);
    PSUBSWrr PSUBSWrm = packed("psubsw", 0xe9, N);
    PSUBUSBrr PSUBUSBrm = packed("psubusb", 0xd8, N);
    PSUBUSWrr PSUBUSWrm = packed("psubusw", 0xd9, N);
    PANDNrr PANDNrm = packed("pandn", 0xdf, N);
    PCMPGTBrr PCMPGTBrm = packed("pcmpgtb", 0x64, N);
    PCMPGTWrr PCMPGTWrm = packed("pcmpgtw", 0x65, N);
    PCMPGTDrr PCMPGTDrm = packed("pcmpgtd", 0x66, N);
    PCMPGTQrr PCMPGTQrm = packed("pcmpgtq", 0x38_37, N);
    PMADDUBSWrr PMADDUBSWrm = packed("pmaddubsw", 0x38_04, N);
    PHADDWrr PHADDWrm = packed("phaddw", 0x38_01, N);
    PHADDDrr PHADDDrm = packed("phaddd", 0x38_02, N);
    PHADDSWrr PHADDSWrm = packed("phaddsw", 0x38_03, N);
    PHSUBWrr PHSUBWrm = packed("phsubw", 0x38_05, N);
    PHSUBDrr PHSUBDrm = packed("phsubd", 0x38_06, N);
    PHSUBSWrr PHSUBSWrm = packed("phsubsw", 0x38_07, N);
    PSIGNBrr PSIGNBrm = packed("psignb", 0x38_08, N);
    PSIGNWrr PSIGNWrm = packed("psignw", 0x38_09, N);
    PSIGNDrr PSIGNDrm = packed("psignd", 0x38_0a, N);
    PSHUFBrr PSHUFBrm = packed("pshufb", 0x38_00, N);
    PACKSSWBrr PACKSSWBrm = packed("packsswb", 0x63, N);
    PACKSSDWrr PACKSSDWrm = packed("packssdw", 0x6b, N);
    PACKUSWBrr PACKUSWBrm = packed("packuswb", 0x67, N);
    PACKUSDWrr PACKUSDWrm = packed("packusdw", 0x38_2b, N);
    PUNPCKLBWrr PUNPCKLBWrm = packed("punpcklbw", 0x60, N);
    PUNPCKLWDrr PUNPCKLWDrm = packed("punpcklwd", 0x61, N);
    PUNPCKLDQrr PUNPCKLDQrm = packed("punpckldq", 0x62, N);
    PUNPCKLQDQrr PUNPCKLQDQrm = packed("punpcklqdq", 0x6c, N);
    PUNPCKHBWrr PUNPCKHBWrm = packed("punpckhbw", 0x68, N);
    PUNPCKHWDrr PUNPCKHWDrm = packed("punpckhwd", 0x69, N);
    PUNPCKHDQrr PUNPCKHDQrm = packed("punpckhdq", 0x6a, N);
    PUNPCKHQDQrr PUNPCKHQDQrm = packed("punpckhqdq", 0x6d, N);
    PSLLWrr PSLLWrm = packed("psllw", 0xf1, N).flag(SCALAR_INPUT);
    PSLLDrr PSLLDrm = packed("pslld", 0xf2, N).flag(SCALAR_INPUT);
    PSLLQrr PSLLQrm = packed("psllq", 0xf3, N).flag(SCALAR_INPUT);
    PSRLWrr PSRLWrm = packed("psrlw", 0xd1, N).flag(SCALAR_INPUT);
    PSRLDrr PSRLDrm = packed("psrld", 0xd2, N).flag(SCALAR_INPUT);
    PSRLQrr PSRLQrm = packed("psrlq", 0xd3, N).flag(SCALAR_INPUT);
    PSRAWrr PSRAWrm = packed("psraw", 0xe1, N).flag(SCALAR_INPUT);
    PSRADrr PSRADrm = packed("psrad", 0xe2, N).flag(SCALAR_INPUT);
    PSLLWri = sse("psllw", RM, 0x66_0f_71, "dtb", [VEC128; 2], 4).digit(6);
    PSLLDri = sse("pslld", RM, 0x66_0f_72, "dtb", [VEC128; 2], 4).digit(6);
    PSLLQri = sse("psllq", RM, 0x66_0f_73, "dtb", [VEC128; 2], 4).digit(6);
    PSRLWri = sse("psrlw", RM, 0x66_0f_71, "dtb", [VEC128; 2], 4).digit(2);
    PSRLDri = sse("psrld", RM, 0x66_0f_72, "dtb", [VEC128; 2], 4).digit(2);
    PSRLQri = sse("psrlq", RM, 0x66_0f_73, "dtb", [VEC128; 2], 4).digit(2);
    PSRAWri = sse("psraw", RM, 0x66_0f_71, "dtb", [VEC128; 2], 4).digit(4);
    PSRADri = sse("psrad", RM, 0x66_0f_72, "dtb", [VEC128; 2], 4).digit(4);
    PSLLDQri = sse("pslldq", RM, 0x66_0f_73, "dtb", [VEC128; 2], 4).digit(7);
    PSRLDQri = sse("psrldq", RM, 0x66_0f_73, "dtb", [VEC128; 2], 4).digit(3);
    PABSBrr PABSBrm = vector("pabsb", 0x66_0f_38_1c, ["dr", "dm"], N);
    PABSWrr PABSWrm = vector("pabsw", 0x66_0f_38_1d, ["dr", "dm"], N);
    PABSDrr PABSDrm = vector("pabsd", 0x66_0f_38_1e, ["dr", "dm"], N);
    PHMINPOSUWrr PHMINPOSUWrm = vector("phminposuw", 0x66_0f_38_41, ["dr", "dm"], N).only_128();
    PMOVSXBWrr PMOVSXBWrm = widening("pmovsxbw", 0x66_0f_38_20, 3, N);
    PMOVSXWDrr PMOVSXWDrm = widening("pmovsxwd", 0x66_0f_38_23, 3, N);
    PMOVSXDQrr PMOVSXDQrm = widening("pmovsxdq", 0x66_0f_38_25, 3, N);
    PMOVZXBWrr PMOVZXBWrm = widening("pmovzxbw", 0x66_0f_38_30, 3, N);
    PMOVZXWDrr PMOVZXWDrm = widening("pmovzxwd", 0x66_0f_38_33, 3, N);
    PMOVZXDQrr PMOVZXDQrm = widening("pmovzxdq", 0x66_0f_38_35, 3, N);
    PMOVSXBDrr PMOVSXBDrm = widening("pmovsxbd", 0x66_0f_38_21, 2, N);
    PMOVSXBQrr PMOVSXBQrm = widening("pmovsxbq", 0x66_0f_38_22, 1, N);
    PMOVSXWQrr PMOVSXWQrm = widening("pmovsxwq", 0x66_0f_38_24, 2, N);
    PMOVZXBDrr PMOVZXBDrm = widening("pmovzxbd", 0x66_0f_38_31, 2, N);
    PMOVZXBQrr PMOVZXBQrm = widening("pmovzxbq", 0x66_0f_38_32, 1, N);
    PMOVZXWQrr PMOVZXWQrm = widening("pmovzxwq", 0x66_0f_38_34, 2, N);
    PBLENDWrri PBLENDWrmi = vector("pblendw", 0x66_0f_3a_0e, ["dtrb", "dtmb"], N);
    PSHUFDrri PSHUFDrmi = vector("pshufd", 0x66_0f_70, ["drb", "dmb"], N);
    PSHUFLWrri PSHUFLWrmi = vector("pshuflw", 0xf2_0f_70, ["drb", "dmb"], N);
    PSHUFHWrri PSHUFHWrmi = vector("pshufhw", 0xf3_0f_70, ["drb", "dmb"], N);
    PALIGNRrri PALIGNRrmi = vector("palignr", 0x66_0f_3a_0f, ["dtrb", "dtmb"], N);
    MPSADBWrri MPSADBWrmi = vector("mpsadbw", 0x66_0f_3a_42, ["dtrb", "dtmb"], N);
    PTESTrr PTESTrm = vector("ptest", 0x66_0f_38_17, ["rr", "rm"], N).sets_flags();
    PCMPESTRMrri = vector("pcmpestrm", 0x66_0f_3a_60, ["rrb"; 2], 0).reading(&[RAX, RDX]).writing(&[XMM0, EFLAGS]).only_128();
    PCMPESTRIrri = vector("pcmpestri", 0x66_0f_3a_61, ["rrb"; 2], 0).reading(&[RAX, RDX]).writing(&[RCX, EFLAGS]).only_128();
    PCMPISTRMrri = vector("pcmpistrm", 0x66_0f_3a_62, ["rrb"; 2], 0).writing(&[XMM0, EFLAGS]).only_128();
    PCMPISTRIrri = vector("pcmpistri", 0x66_0f_3a_63, ["rrb"; 2], 0).writing(&[RCX, EFLAGS]).only_128();
    PINSRBrri PINSRBrmi = sse("pinsrb", REG_RM, 0x66_0f_3a_20, ["dtsb", "dtmb"][N], [VEC128, GPR32], 0);
    PINSRWrri PINSRWrmi = sse("pinsrw", REG_RM, 0x66_0f_c4, ["dtsb", "dtmb"][N], [VEC128, GPR32], 1);
    PINSRDrri PINSRDrmi = sse("pinsrd", REG_RM, 0x66_0f_3a_22, ["dtsb", "dtmb"][N], [VEC128, GPR32], 2);
    PINSRQrri PINSRQrmi = sse("pinsrq", REG_RM, 0x66_0f_3a_22, ["dtsb", "dtmb"][N], [VEC128, GPR64], 3).flag(WIDE);
    PEXTRBrri = sse("pextrb", RM_REG, 0x66_0f_3a_14, "dsb", [GPR32, VEC128], 2).zeroing_above(8);
    PEXTRWrri = sse("pextrw", REG_RM, 0x66_0f_c5, "dsb", [GPR32, VEC128], 4).zeroing_above(16).only_128();
    PEXTRDrri = sse("pextrd", RM_REG, 0x66_0f_3a_16, "dsb", [GPR32, VEC128], 2).zeroing_above(32);
    PEXTRQrri = sse("pextrq", RM_REG, 0x66_0f_3a_16, "dsb", [GPR64, VEC128], 3).flag(WIDE);
    PMOVMSKBrr = sse("pmovmskb", REG_RM, 0x66_0f_d7, "ds", [GPR32, VEC128], 4).zeroing_above(16);
    MOVDI2PDIrr MOVDI2PDIrm = convert("movd", 0x66_0f_6e, [VEC128, GPR32], 2, N);
    MOV64toPQIrr = convert("movq", 0x66_0f_6e, [VEC128, GPR64], 3, 0).flag(WIDE);
    MOVQrr MOVQrm = convert("movq", 0xf3_0f_7e, [VEC128; 2], 3, N);
    MASKMOVDQU = vector("maskmovdqu", 0x66_0f_f7, ["rr"; 2], 0).reading(&[RDI]).with(ORDERED).only_128();
    CRC32r8 CRC32r16 CRC32r32 CRC32r64 = checksum(N);
    AESENCrr AESENCrm = packed("aesenc", 0x38_dc, N);
    AESENCLASTrr AESENCLASTrm = packed("aesenclast", 0x38_dd, N);
    AESDECrr AESDECrm = packed("aesdec", 0x38_de, N);
    AESDECLASTrr AESDECLASTrm = packed("aesdeclast", 0x38_df, N);
    AESIMCrr AESIMCrm = vector("aesimc", 0x66_0f_38_db, ["dr", "dm"], N).only_128();
    AESKEYGENASSISTrri = vector("aeskeygenassist", 0x66_0f_3a_df, ["drb"; 2], 0).only_128();
    PCLMULQDQrri PCLMULQDQrmi = vector("pclmulqdq", 0x66_0f_3a_44, ["dtrb", "dtmb"], N);
    SHA1RNDS4rri = vector("sha1rnds4", 0x0f_3a_cc, ["dtrb"; 2], 0).only_sse();
    SHA1NEXTErr = vector("sha1nexte", 0x0f_38_c8, ["dtr"; 2], 0).only_sse();
    SHA1MSG1rr = vector("sha1msg1", 0x0f_38_c9, ["dtr"; 2], 0).only_sse();
    SHA1MSG2rr = vector("sha1msg2", 0x0f_38_ca, ["dtr"; 2], 0).only_sse();
    SHA256RNDS2rr = vector("sha256rnds2", 0x0f_38_cb, ["dtr"; 2], 0).flag(BY_XMM0).reading(&[XMM0]).only_sse();
    SHA256MSG1rr = vector("sha256msg1", 0x0f_38_cc, ["dtr"; 2], 0).only_sse();
    SHA256MSG2rr = vector("sha256msg2", 0x0f_38_cd, ["dtr"; 2], 0).only_sse();
    ZERO_ZMM16 ZERO_ZMM17 ZERO_ZMM18 ZERO_ZMM19 ZERO_ZMM20 ZERO_ZMM21 ZERO_ZMM22 ZERO_ZMM23 ZERO_ZMM24 ZERO_ZMM25
        ZERO_ZMM26 ZERO_ZMM27 ZERO_ZMM28 ZERO_ZMM29 ZERO_ZMM30 ZERO_ZMM31 = zero_high_zmm(N).with(ORDERED);
    ZERO_K0 ZERO_K1 ZERO_K2 ZERO_K3 ZERO_K4 ZERO_K5 ZERO_K6 ZERO_K7 = zero_mask(N).with(ORDERED);
    CLFLUSH = on_memory("clflush", 0x0f_ae, 7, "a").with(ORDERED);

    // Float vectors, beside those under float arithmetic.
    HADDPSrr HADDPSrm = vector("haddps", 0xf2_0f_7c, ["dtr", "dtm"], N);
    HADDPDrr HADDPDrm = vector("haddpd", 0x66_0f_7c, ["dtr", "dtm"], N);
    HSUBPSrr HSUBPSrm = vector("hsubps", 0xf2_0f_7d, ["dtr", "dtm"], N);
    HSUBPDrr HSUBPDrm = vector("hsubpd", 0x66_0f_7d, ["dtr", "dtm"], N);
    ADDSUBPSrr ADDSUBPSrm = vector("addsubps", 0xf2_0f_d0, ["dtr", "dtm"], N);
    ADDSUBPDrr ADDSUBPDrm = vector("addsubpd", 0x66_0f_d0, ["dtr", "dtm"], N);
    ANDNPSrr ANDNPSrm = vector("andnps", 0x0f_55, ["dtr", "dtm"], N);
    BLENDPSrri BLENDPSrmi = vector("blendps", 0x66_0f_3a_0c, ["dtrb", "dtmb"], N);
    SHUFPSrri SHUFPSrmi = vector("shufps", 0x0f_c6, ["dtrb", "dtmb"], N);
    DPPSrri DPPSrmi = vector("dpps", 0x66_0f_3a_40, ["dtrb", "dtmb"], N);
    DPPDrri DPPDrmi = vector("dppd", 0x66_0f_3a_41, ["dtrb", "dtmb"], N).only_128();
    ROUNDPSrri ROUNDPSrmi = vector("roundps", 0x66_0f_3a_08, ["drb", "dmb"], N);
    ROUNDPDrri ROUNDPDrmi = vector("roundpd", 0x66_0f_3a_09, ["drb", "dmb"], N);
    RCPPSrr RCPPSrm = vector("rcpps", 0x0f_53, ["dr", "dm"], N);
    RSQRTPSrr RSQRTPSrm = vector("rsqrtps", 0x0f_52, ["dr", "dm"], N);
    CVTDQ2PSrr CVTDQ2PSrm = vector("cvtdq2ps", 0x0f_5b, ["dr", "dm"], N);
    CVTPS2DQrr CVTPS2DQrm = vector("cvtps2dq", 0x66_0f_5b, ["dr", "dm"], N);
    CVTTPS2DQrr CVTTPS2DQrm = vector("cvttps2dq", 0xf3_0f_5b, ["dr", "dm"], N);
    CVTPD2DQrr CVTPD2DQrm = vector("cvtpd2dq", 0xf2_0f_e6, ["dr", "dm"], N).flag(NARROW_RESULT);
    CVTTPD2DQrr CVTTPD2DQrm = vector("cvttpd2dq", 0x66_0f_e6, ["dr", "dm"], N).flag(NARROW_RESULT);
    CVTPD2PSrr CVTPD2PSrm = vector("cvtpd2ps", 0x66_0f_5a, ["dr", "dm"], N).flag(NARROW_RESULT);
    CVTDQ2PDrr CVTDQ2PDrm = widening("cvtdq2pd", 0xf3_0f_e6, 3, N);
    CVTPS2PDrr CVTPS2PDrm = widening("cvtps2pd", 0x0f_5a, 3, N);
    RCPSSrr = convert("rcpss", 0xf3_0f_53, [FPR32; 2], 2, 0).flag(MERGES);
    RSQRTSSrr = convert("rsqrtss", 0xf3_0f_52, [FPR32; 2], 2, 0).flag(MERGES);
    INSERTPSrri = vector("insertps", 0x66_0f_3a_21, ["dtrb"; 2], 0).only_128();
    MOVMSKPSrr = sse("movmskps", REG_RM, 0x0f_50, "ds", [GPR32, VEC128], 4).zeroing_above(4);
    MOVMSKPDrr = sse("movmskpd", REG_RM, 0x66_0f_50, "ds", [GPR32, VEC128], 4).zeroing_above(2);

    // AVX, AVX2 and F16C, beside the VEX forms of the rows above.
    VZEROUPPER = fixed("vzeroupper", 0xc5_f8_77).with(ORDERED);
    VZEROALL = fixed("vzeroall", 0xc5_fc_77).writing(&XMM).with(ORDERED);
    VPBROADCASTBrr VPBROADCASTBrm = broadcast("vpbroadcastb", 0x78, 0, N);
    VPBROADCASTWrr VPBROADCASTWrm = broadcast("vpbroadcastw", 0x79, 1, N);
    VPBROADCASTDrr VPBROADCASTDrm = broadcast("vpbroadcastd", 0x58, 2, N);
    VPBROADCASTQrr VPBROADCASTQrm = broadcast("vpbroadcastq", 0x59, 3, N);
    VPSLLVDrr VPSLLVDrm = avx("vpsllvd", 0x38_47, ["drr", "drm"], N);
    VPSLLVQrr VPSLLVQrm = avx("vpsllvq", 0x38_47, ["drr", "drm"], N).flag(WIDE);
    VPSRLVDrr VPSRLVDrm = avx("vpsrlvd", 0x38_45, ["drr", "drm"], N);
    VPSRLVQrr VPSRLVQrm = avx("vpsrlvq", 0x38_45, ["drr", "drm"], N).flag(WIDE);
    VPSRAVDrr VPSRAVDrm = avx("vpsravd", 0x38_46, ["drr", "drm"], N);
    VPERMILPSrr VPERMILPSrm = avx("vpermilps", 0x38_0c, ["drr", "drm"], N);
    VPERMILPDrr VPERMILPDrm = avx("vpermilpd", 0x38_0d, ["drr", "drm"], N);
    VPBLENDVBrrr VPBLENDVBrmr = avx("vpblendvb", 0x3a_4c, ["drrr", "drmr"], N);
    VBLENDVPSrrr VBLENDVPSrmr = avx("vblendvps", 0x3a_4a, ["drrr", "drmr"], N);
    VBLENDVPDrrr VBLENDVPDrmr = avx("vblendvpd", 0x3a_4b, ["drrr", "drmr"], N);
    VINSERTF128rri VINSERTF128rmi = avx_256("vinsertf128", REG_VVVV_RM, 0x3a_18, ["drsb", "drmb"][N], [VEC256, VEC128]);
    VEXTRACTF128rri VEXTRACTF128mri = avx_256("vextractf128", RM_REG, 0x3a_19, ["dsb", "wsb"][N], [VEC128, VEC256]);
    VPERM2F128rri VPERM2F128rmi = avx_256("vperm2f128", REG_VVVV_RM, 0x3a_06, ["drrb", "drmb"][N], [VEC256; 2]);
    VPERMQrri VPERMQrmi = avx_256("vpermq", REG_RM, 0x3a_00, ["drb", "dmb"][N], [VEC256; 2]).flag(WIDE);
    VPERMDrr VPERMDrm = avx_256("vpermd", REG_VVVV_RM, 0x38_36, ["drr", "drm"][N], [VEC256; 2]);
    VMASKMOVPSrm VMASKMOVPSmr = masked_move("vmaskmovps", 0x2c, N);
    VMASKMOVPDrm VMASKMOVPDmr = masked_move("vmaskmovpd", 0x2d, N);
    VPGATHERDDrm VPGATHERDDYrm = gather("vpgatherdd", 0x90, [VEC256, VEC256], N);
    VPGATHERDQrm VPGATHERDQYrm = gather("vpgatherdq", 0x90, [VEC256, VEC128], N).flag(WIDE);
    VPGATHERQDrm VPGATHERQDYrm = gather("vpgatherqd", 0x91, [VEC128, VEC256], N);
    VPGATHERQQrm VPGATHERQQYrm = gather("vpgatherqq", 0x91, [VEC256, VEC256], N).flag(WIDE);
    VCVTPH2PSrr VCVTPH2PSrm = widening("vcvtph2ps", 0x66_0f_38_13, 3, N).only_vex();
    VCVTPS2PHrri = sse("vcvtps2ph", RM_REG, 0x66_0f_3a_1d, "drb", [VEC128; 2], 4).only_vex().flag(NARROW_RESULT);

    // FMA.
    VFMADD132SSr VFMADD132SSm VFMADD132SDr VFMADD132SDm VFMADD132PSr VFMADD132PSm VFMADD132PDr VFMADD132PDm
        = fused(on_each_float!("vfmadd132"), 0x98, N);
    VFMADD213SSr VFMADD213SSm VFMADD213SDr VFMADD213SDm VFMADD213PSr VFMADD213PSm VFMADD213PDr VFMADD213PDm
        = fused(on_each_float!("vfmadd213"), 0xa8, N).commuting(1, 2);
    VFMADD231SSr VFMADD231SSm VFMADD231SDr VFMADD231SDm VFMADD231PSr VFMADD231PSm VFMADD231PDr VFMADD231PDm
        = fused(on_each_float!("vfmadd231"), 0xb8, N).commuting(2, 3);
    VFMSUB132SSr VFMSUB132SSm VFMSUB132SDr VFMSUB132SDm VFMSUB132PSr VFMSUB132PSm VFMSUB132PDr VFMSUB132PDm
        = fused(on_each_float!("vfmsub132"), 0x9a, N);
    VFMSUB213SSr VFMSUB213SSm VFMSUB213SDr VFMSUB213SDm VFMSUB213PSr VFMSUB213PSm VFMSUB213PDr VFMSUB213PDm
        = fused(on_each_float!("vfmsub213"), 0xaa, N).commuting(1, 2);
    VFMSUB231SSr VFMSUB231SSm VFMSUB231SDr VFMSUB231SDm VFMSUB231PSr VFMSUB231PSm VFMSUB231PDr VFMSUB231PDm
        = fused(on_each_float!("vfmsub231"), 0xba, N).commuting(2, 3);
    VFNMADD132SSr VFNMADD132SSm VFNMADD132SDr VFNMADD132SDm VFNMADD132PSr VFNMADD132PSm VFNMADD132PDr VFNMADD132PDm
        = fused(on_each_float!("vfnmadd132"), 0x9c, N);
    VFNMADD213SSr VFNMADD213SSm VFNMADD213SDr VFNMADD213SDm VFNMADD213PSr VFNMADD213PSm VFNMADD213PDr VFNMADD213PDm
        = fused(on_each_float!("vfnmadd213"), 0xac, N).commuting(1, 2);
    VFNMADD231SSr VFNMADD231SSm VFNMADD231SDr VFNMADD231SDm VFNMADD231PSr VFNMADD231PSm VFNMADD231PDr VFNMADD231PDm
        = fused(on_each_float!("vfnmadd231"), 0xbc, N).commuting(2, 3);
    VFNMSUB132SSr VFNMSUB132SSm VFNMSUB132SDr VFNMSUB132SDm VFNMSUB132PSr VFNMSUB132PSm VFNMSUB132PDr VFNMSUB132PDm
        = fused(on_each_float!("vfnmsub132"), 0x9e, N);
    VFNMSUB213SSr VFNMSUB213SSm VFNMSUB213SDr VFNMSUB213SDm VFNMSUB213PSr VFNMSUB213PSm VFNMSUB213PDr VFNMSUB213PDm
        = fused(on_each_float!("vfnmsub213"), 0xae, N).commuting(1, 2);
    VFNMSUB231SSr VFNMSUB231SSm VFNMSUB231SDr VFNMSUB231SDm VFNMSUB231PSr VFNMSUB231PSm VFNMSUB231PDr VFNMSUB231PDm
        = fused(on_each_float!("vfnmsub231"), 0xbe, N).commuting(2, 3);

    // The code of format version 1 moves upper halves and `half`s through `xmm15` with these.
    SET_UPPER0 SET_UPPER1 SET_UPPER2 SET_UPPER3 SET_UPPER4 SET_UPPER5 SET_UPPER6 SET_UPPER7
        = fixed(["vinsertf128 $1, %xmm15, %ymm0, %ymm0", "vinsertf128 $1, %xmm15, %ymm1, %ymm1", "vinsertf128 $1, %xmm15, %ymm2, %ymm2", "vinsertf128 $1, %xmm15, %ymm3, %ymm3", "vinsertf128 $1, %xmm15, %ymm4, %ymm4", "vinsertf128 $1, %xmm15, %ymm5, %ymm5", "vinsertf128 $1, %xmm15, %ymm6, %ymm6", "vinsertf128 $1, %xmm15, %ymm7, %ymm7"][N], 0xc4_c3_7d_18_c7_01 ^ (N as u64) << 27 | (N as u64) << 11)
        .reading(&[XMM15]).writing(&UPPER_HALVES[N..=N]).with(ORDERED);
    GET_UPPER0 GET_UPPER1 GET_UPPER2 GET_UPPER3 GET_UPPER4 GET_UPPER5 GET_UPPER6 GET_UPPER7
        = fixed(["vextractf128 $1, %ymm0, %xmm15", "vextractf128 $1, %ymm1, %xmm15", "vextractf128 $1, %ymm2, %xmm15", "vextractf128 $1, %ymm3, %xmm15", "vextractf128 $1, %ymm4, %xmm15", "vextractf128 $1, %ymm5, %xmm15", "vextractf128 $1, %ymm6, %xmm15", "vextractf128 $1, %ymm7, %xmm15"][N], 0xc4_c3_7d_19_c7_01 | (N as u64) << 11)
        .reading(&UPPER_HALVES[N..=N]).writing(&[XMM15]).with(ORDERED);
    TO_HALVES0 TO_HALVES1 TO_HALVES2 TO_HALVES3 TO_HALVES4
        = fixed(["vcvtps2ph $0, %xmm15, %xmm15", "vcvtps2ph $1, %xmm15, %xmm15", "vcvtps2ph $2, %xmm15, %xmm15", "vcvtps2ph $3, %xmm15, %xmm15", "vcvtps2ph $4, %xmm15, %xmm15"][N], 0xc4_43_79_1d_ff_00 + N as u64)
        .reading(&[XMM15]).writing(&[XMM15]).with(Flags::SIDE_EFFECTS);

    // x87. Every store pops. `FSUBP` and `FDIVP` leave st(1) - st(0) and st(1) / st(0), whatever AT&T calls them.
    FLD32m = on_memory("flds", 0xd9, 0, "m").x87();
    FLD64m = on_memory("fldl", 0xdd, 0, "m").x87();
    FLD80m = on_memory("fldt", 0xdb, 5, "m").x87();
    FSTP32m = on_memory("fstps", 0xd9, 3, "w").x87();
    FSTP64m = on_memory("fstpl", 0xdd, 3, "w").x87();
    FSTP80m = on_memory("fstpt", 0xdb, 7, "w").x87();
    FILD32m = on_memory("fildl", 0xdb, 0, "m").x87();
    FILD64m = on_memory("fildll", 0xdf, 5, "m").x87();
    FISTP32m = on_memory("fistpl", 0xdb, 3, "w").x87();
    FISTP64m = on_memory("fistpll", 0xdf, 7, "w").x87();
    FLDCW = on_memory("fldcw", 0xd9, 5, "m").x87();
    FNSTCW = on_memory("fnstcw", 0xd9, 7, "w").x87();
    FADDP = fixed("faddp %st, %st(1)", 0xde_c1).x87();
    FMULP = fixed("fmulp %st, %st(1)", 0xde_c9).x87();
    FSUBP = fixed("fsubrp %st, %st(1)", 0xde_e9).x87();
    FDIVP = fixed("fdivrp %st, %st(1)", 0xde_f9).x87();
    FSQRT = fixed("fsqrt", 0xd9_fa).x87();
    FXCH = fixed("fxch %st(1)", 0xd9_c9).x87();
    FLDZ = fixed("fldz", 0xd9_ee).x87();
    FPOP = fixed("fstp %st(0)", 0xdd_d8).x87();
    FUCOMIP = fixed("fucomip %st(1), %st", 0xdf_e9).x87().writing(&[FPSTACK, EFLAGS]);
}
