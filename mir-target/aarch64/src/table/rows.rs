//! One row for each instruction. The notation of templates is in [`crate::fields`].
//!
//! `N` is a name's place on its line. It chooses the row's variant: 32 or 64 bits, the size of an atomic access or of
//! lanes, or one of [`ACCESSES`]. The name in brackets is the array of a line's opcodes. Most vector rows also have
//! a [twin](super::twins) that is not written here.

use mir_core::OpcodeFlags as Flags;

use super::accesses::ACCESSES;
use super::formats::*;
use crate::registers::wide_swap::{CASP_READS, CASP_WRITES, LOOP_READS, LOOP_WRITES};
use crate::registers::*;

mir_core::instruction_table! {
    pub(crate) ROWS[N];

    // Constants and moves. The pseudo-instructions stay whole until after allocation, so that they can be
    // rematerialised.
    [MOVZ] MOVZW MOVZX = integer("movz {rD}, {u16@5}, lsl {piece}", 0x5280_0000, N).with(CONSTANT);
    [MOVN] MOVNW MOVNX = integer("movn {rD}, {u16@5}, lsl {piece}", 0x1280_0000, N).with(CONSTANT);
    [MOVK] MOVKW MOVKX = integer("movk {rD+}, {u16@5}, lsl {piece}", 0x7280_0000, N);
    [MOVL] MOVLW MOVLX = integer(["orr {rD}, wzr, {logical}", "orr {rD}, xzr, {logical}"][N], 0x3200_03e0, N).with(CONSTANT);
    [MOVi] MOVWi MOVXi = integer("{rD} {any}", 0, N).with(LONG_CONSTANT);
    ADDRESS = row("{xD} {page}", 0, 0).with(LONG_CONSTANT);
    GOT_ADDRESS = row("{xD} {page}", 0, 0).with(LONG_CONSTANT).timed("load");
    LOAD_GUARD = row("{xD}", 0, 0).with(Flags::LOADS).with(Flags::PSEUDO).timed("load");
    SLOT_ADDRESS = row("{xD} {base} {addend}", 0, 0).with(CONSTANT).with(Flags::PSEUDO);
    ADRP = row("adrp {xD}, {page}", 0x9000_0000, 0).with(CONSTANT);
    [MOVr] MOVWr MOVXr = integer("mov {rD}, {rm}", 0x2a00_03e0, N).with(Flags::CHEAP).with([Flags::ZERO_EXTENDS, Flags::empty()][N]);

    // Integer arithmetic.
    [ADDri] ADDWri ADDXri = integer(["add {wD}, {wn}, {addend}", "add {xD}, {base}, {addend}"][N], 0x1100_0000, N)
        .with([Flags::empty(), Flags::ADDS_IMMEDIATE][N]);
    [ADDrh] ADDWrh ADDXrh = integer("add {rD}, {rn}, {high-addend}, lsl #12", 0x1140_0000, N);
    [ADDrr] ADDWrr ADDXrr = integer("add {rD}, {rn}, {rm}", 0x0b00_0000, N).commuting(1, 2);
    [ADDrs] ADDWrs ADDXrs = shifted("add {rD}, {rn}, {rm}, {shift} {bit@10}", 0x0b00_0000, N);
    [ADDrx] ADDWrx ADDXrx = shifted("add {rD}, {rn}, {wm}, {extension} {amount}", 0x0b20_0000, N);
    [SUBrr] SUBWrr SUBXrr = integer("sub {rD}, {rn}, {rm}", 0x4b00_0000, N);
    [SUBrs] SUBWrs SUBXrs = shifted("sub {rD}, {rn}, {rm}, {shift} {bit@10}", 0x4b00_0000, N);
    [SUBrx] SUBWrx SUBXrx = shifted("sub {rD}, {rn}, {wm}, {extension} {amount}", 0x4b20_0000, N);
    ADD_TO_STACK = shifted("add {xD}, {xn}, {xm}, uxtx", 0x0b20_6000, 1);
    [ADDSrr] ADDSWrr ADDSXrr = integer("adds {rD}, {rn}, {rm}", 0x2b00_0000, N).writing(&[NZCV]);
    [SUBSrr] SUBSWrr SUBSXrr = integer("subs {rD}, {rn}, {rm}", 0x6b00_0000, N).writing(&[NZCV]);
    ADCXrr = conditional("adc {rD}, {rn}, {rm}", 0x1a00_0000, 1);
    SBCXrr = conditional("sbc {rD}, {rn}, {rm}", 0x5a00_0000, 1);
    [CMPri] CMPWri CMPXri = comparison("cmp {rn}, {addend}", 0x7100_0000, N);
    [CMPrh] CMPWrh CMPXrh = comparison("cmp {rn}, {high-addend}, lsl #12", 0x7140_0000, N);
    [CMPrr] CMPWrr CMPXrr = comparison("cmp {rn}, {rm}", 0x6b00_0000, N);
    [CMPrs] CMPWrs CMPXrs = comparison("cmp {rn}, {rm}, {shift} {bit@10}", 0x6b00_0000, N).timed("alu-shifted");
    [CMPrx] CMPWrx CMPXrx = comparison("cmp {rn}, {wm}, {extension} {amount}", 0x6b20_0000, N).timed("alu-shifted");
    CMP_WITH_STACK = comparison("cmp {xn}, {xm}, uxtx", 0x6b20_6000, 1);
    CCMPXrr = conditional("ccmp {xn}, {xm}, {u4@0}, {cond@12}", 0x7a40_0000, 1).writing(&[NZCV]);
    [TSTri] TSTWri TSTXri = comparison("tst {rn}, {logical}", 0x7200_0000, N);
    [TSTrr] TSTWrr TSTXrr = comparison("tst {rn}, {rm}", 0x6a00_0000, N);
    [MADD] MADDW MADDX = integer("madd {rD}, {rn}, {rm}, {ra}", 0x1b00_0000, N).timed("multiply");
    [MSUB] MSUBW MSUBX = integer("msub {rD}, {rn}, {rm}, {ra}", 0x1b00_8000, N).timed("multiply");
    SMADDL UMADDL = row(["smaddl {xD}, {wn}, {wm}, {xa}", "umaddl {xD}, {wn}, {wm}, {xa}"][N], 0x9b20_0000 | (N as u64) << 23, 0).timed("multiply");
    SMULH UMULH = row(["smulh {xD}, {xn}, {xm}", "umulh {xD}, {xn}, {xm}"][N], 0x9b40_7c00 | (N as u64) << 23, 0).timed("multiply");
    [SDIV] SDIVW SDIVX = integer("sdiv {rD}, {rn}, {rm}", 0x1ac0_0c00, N).timed("divide");
    [UDIV] UDIVW UDIVX = integer("udiv {rD}, {rn}, {rm}", 0x1ac0_0800, N).timed("divide");

    // Logic: with a register, with a shifted one, and the same with that operand inverted; then with a mask.
    [ANDrr] ANDWrr ANDXrr = integer("and {rD}, {rn}, {rm}", 0x0a00_0000, N).commuting(1, 2);
    [ANDrs] ANDWrs ANDXrs = shifted("and {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x0a00_0000, N);
    [BICrr] BICWrr BICXrr = integer("bic {rD}, {rn}, {rm}", 0x0a20_0000, N);
    [BICrs] BICWrs BICXrs = shifted("bic {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x0a20_0000, N);
    [ANDri] ANDWri ANDXri = integer("and {rD}, {rn}, {logical}", 0x1200_0000, N);
    [ORRrr] ORRWrr ORRXrr = integer("orr {rD}, {rn}, {rm}", 0x2a00_0000, N).commuting(1, 2);
    [ORRrs] ORRWrs ORRXrs = shifted("orr {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x2a00_0000, N);
    [ORNrr] ORNWrr ORNXrr = integer("orn {rD}, {rn}, {rm}", 0x2a20_0000, N);
    [ORNrs] ORNWrs ORNXrs = shifted("orn {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x2a20_0000, N);
    [ORRri] ORRWri ORRXri = integer("orr {rD}, {rn}, {logical}", 0x3200_0000, N);
    [EORrr] EORWrr EORXrr = integer("eor {rD}, {rn}, {rm}", 0x4a00_0000, N).commuting(1, 2);
    [EORrs] EORWrs EORXrs = shifted("eor {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x4a00_0000, N);
    [EONrr] EONWrr EONXrr = integer("eon {rD}, {rn}, {rm}", 0x4a20_0000, N);
    [EONrs] EONWrs EONXrs = shifted("eon {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x4a20_0000, N);
    [EORri] EORWri EORXri = integer("eor {rD}, {rn}, {logical}", 0x5200_0000, N);

    // Shifts and bits.
    [LSLV] LSLVW LSLVX = integer("lsl {rD}, {rn}, {rm}", 0x1ac0_2000, N);
    [LSRV] LSRVW LSRVX = integer("lsr {rD}, {rn}, {rm}", 0x1ac0_2400, N);
    [ASRV] ASRVW ASRVX = integer("asr {rD}, {rn}, {rm}", 0x1ac0_2800, N);
    [RORV] RORVW RORVX = integer("ror {rD}, {rn}, {rm}", 0x1ac0_2c00, N);
    [UBFM] UBFMW UBFMX = bit_field("ubfm {rD}, {rn}, {bit@16}, {bit@10}", 0x5300_0000, N);
    [SBFM] SBFMW SBFMX = bit_field("sbfm {rD}, {rn}, {bit@16}, {bit@10}", 0x1300_0000, N);
    [EXTR] EXTRW EXTRX = bit_field("extr {rD}, {rn}, {rm}, {bit@10}", 0x1380_0000, N);
    UXTB UXTH = row(["and {wD}, {wn}, #0xff", "and {wD}, {wn}, #0xffff"][N], [0x1200_1c00, 0x1200_3c00][N], 0).zeroing_above(8 << N).with(Flags::ZERO_EXTENDS);
    [SXT] SXTB SXTH SXTW = row(["sxtb {xD}, {wn}", "sxth {xD}, {wn}", "sxtw {xD}, {wn}"][N], 0x9340_0000 | ((8 << N) - 1) << 10, 0).timed("alu-shifted");
    [CLZ] CLZW CLZX = integer("clz {rD}, {rn}", 0x5ac0_1000, N);
    [RBIT] RBITW RBITX = integer("rbit {rD}, {rn}", 0x5ac0_0000, N);
    [REV] REVW REVX = integer("rev {rD}, {rn}", 0x5ac0_0800 | (N as u64) << 10, N);
    REV16W = integer("rev16 {wD}, {wn}", 0x5ac0_0400, 0);
    [CSEL] CSELW CSELX = conditional("csel {rD}, {rn}, {rm}, {cond@12}", 0x1a80_0000, N);
    [CSINC] CSINCW CSINCX = conditional("csinc {rD}, {rn}, {rm}, {cond@12}", 0x1a80_0400, N);
    [CSINV] CSINVW CSINVX = conditional("csinv {rD}, {rn}, {rm}, {cond@12}", 0x5a80_0000, N);
    [CSNEG] CSNEGW CSNEGX = conditional("csneg {rD}, {rn}, {rm}, {cond@12}", 0x5a80_0400, N);

    // Loads and stores: by scaled offset, by byte offset, by index, by 32-bit index, and stepping after and before.
    [BY_SCALED_OFFSET] STRBui STRHui STRWui STRXui STRSui STRDui STRQui LDRBui LDRHui LDRWui LDRXui LDRSui LDRDui LDRQui LDRSBWui LDRSHWui
        LDRSBXui LDRSHXui LDRSWui
        = transfer(["{op} {td}, [{base}, {offset}]", "{op} {tD}, [{base}, {offset}]"], 0x3900_0000, N)
        .with(if ACCESSES[N].is_load { Flags::REMATERIALISABLE } else { Flags::empty() });
    [BY_BYTE_OFFSET] STURB STURH STURW STURX STURS STURD STURQ LDURB LDURH LDURW LDURX LDURS LDURD LDURQ LDURSBW LDURSHW LDURSBX LDURSHX
        LDURSW
        = transfer(["{unscaled-op} {td}, [{base}, {byte-offset@12}]", "{unscaled-op} {tD}, [{base}, {byte-offset@12}]"], 0x3800_0000, N);
    [BY_INDEX] STRBrx STRHrx STRWrx STRXrx STRSrx STRDrx STRQrx LDRBrx LDRHrx LDRWrx LDRXrx LDRSrx LDRDrx LDRQrx LDRSBWrx LDRSHWrx
        LDRSBXrx LDRSHXrx LDRSWrx
        = indexed(["{op} {td}, [{xn}, {xm}{shifted-index}]", "{op} {tD}, [{xn}, {xm}{shifted-index}]"], 0x3820_6800, N);
    [BY_WORD_INDEX] STRBrw STRHrw STRWrw STRXrw STRSrw STRDrw STRQrw LDRBrw LDRHrw LDRWrw LDRXrw LDRSrw LDRDrw LDRQrw LDRSBWrw LDRSHWrw
        LDRSBXrw LDRSHXrw LDRSWrw
        = indexed(["{op} {td}, [{xn}, {wm}, {index-extension}{scaling}]", "{op} {tD}, [{xn}, {wm}, {index-extension}{scaling}]"], 0x3820_4800, N);
    [POST_INDEXED] STRBpost STRHpost STRWpost STRXpost STRSpost STRDpost STRQpost LDRBpost LDRHpost LDRWpost LDRXpost LDRSpost LDRDpost
        LDRQpost LDRSBWpost LDRSHWpost LDRSBXpost LDRSHXpost LDRSWpost
        = transfer(["{op} {td}, [{xN!+}], {s9@12}", "{op} {tD}, [{xN!+}], {s9@12}"], 0x3800_0400, N).zeroing_above(0);
    [PRE_INDEXED] STRBpre STRHpre STRWpre STRXpre STRSpre STRDpre STRQpre LDRBpre LDRHpre LDRWpre LDRXpre LDRSpre LDRDpre LDRQpre
        LDRSBWpre LDRSHWpre LDRSBXpre LDRSHXpre LDRSWpre
        = transfer(["{op} {td}, [{xN!+}, {s9@12}]!", "{op} {tD}, [{xN!+}, {s9@12}]!"], 0x3800_0c00, N).zeroing_above(0);
    [STP] STPW STPX STPS STPD STPQ = pair("stp {td}, {ta}, [{base}, {pair-offset@15}]", 0x2900_0000, N);
    [LDP] LDPW LDPX LDPS LDPD LDPQ = pair("ldp {tD}, {tA}, [{base}, {pair-offset@15}]", 0x2940_0000, N);
    STPXpre STPDpre = pair("stp {td}, {ta}, [{xN!+}, {pair-offset@15}]!", 0x2980_0000, [X_PAIR, D_PAIR][N]);
    LDPXpost LDPDpost = pair("ldp {tD}, {tA}, [{xN!+}], {pair-offset@15}", 0x28c0_0000, [X_PAIR, D_PAIR][N]);
    STPXpost STPDpost STPQpost = pair("stp {td}, {ta}, [{xN!+}], {pair-offset@15}", 0x2880_0000, [X_PAIR, D_PAIR, Q_PAIR][N]);
    LDPQpost = pair("ldp {tD}, {tA}, [{xN!+}], {pair-offset@15}", 0x28c0_0000, Q_PAIR);
    PRFM = row("prfm {u5@0}, [{xn}]", 0xf980_0000, 0).with(Flags::SIDE_EFFECTS).timed("load");

    // Atomics. The loops are `old, scratch, status = address, operand, operation, ordering` and
    // `old, status = address, expected, new, ordering`; an ordering is 1 to acquire plus 2 to release.
    [LDAR] LDARB LDARH LDARW LDARX = atomic("ldar{size} {zD}, [{xn}]", 0x08df_fc00, N);
    [STLR] STLRB STLRH STLRW STLRX = atomic("stlr{size} {zd}, [{xn}]", 0x089f_fc00, N);
    [LDXR] LDXRB LDXRH LDXRW LDXRX = atomic("ld{acquire}xr{size} {zD}, [{xn}]", 0x085f_7c00, N).with(Flags::RESERVES);
    [STXR] STXRB STXRH STXRW STXRX = atomic("st{release}xr{size} {wM!}, {zd}, [{xn}]", 0x0800_7c00, N).with(Flags::STORES_CONDITIONALLY);
    [LDOP] LDOPB LDOPH LDOPW LDOPX = atomic("{atomic}{atomic-order}{size} {zm}, {zD}, [{xn}]", 0x3820_0000, N);
    [CAS] CASB CASH CASW CASX = atomic("cas{cas-order}{size} {zM+}, {zd}, [{xn}]", 0x08a0_7c00, N);
    [RMW_LOOP] RMW_LOOPB RMW_LOOPH RMW_LOOPW RMW_LOOPX = atomic("{zD!} {zD!} {wD!} {xn} {zm} {any} {any}", 0, N).writing(&[NZCV]).with(Flags::PSEUDO);
    [CAS_LOOP] CAS_LOOPB CAS_LOOPH CAS_LOOPW CAS_LOOPX = atomic("{zD!} {wD!} {xn} {zm} {zm} {any}", 0, N).writing(&[NZCV]).with(Flags::PSEUDO);
    LDXP = atomic("ld{acquire}xp {xD}, {xA}, [{xn}]", 0x087f_0000, 3).with(Flags::RESERVES);
    STXP = atomic("st{release}xp {wM!}, {xd}, {xa}, [{xn}]", 0x0820_0000, 3).with(Flags::STORES_CONDITIONALLY);
    LOAD_PAIR_ATOMIC = atomic("ldp {xD!}, {xA!}, [{xn}]", 0xa940_0000, 0);
    STORE_PAIR_ATOMIC = atomic("stp {xd}, {xa}, [{xn}]", 0xa900_0000, 0);
    CASP = atomic("casp{cas-order} x0, x1, x2, x3, [{xn}]", 0x4820_7c02, 0).reading(CASP_READS).writing(CASP_WRITES);
    CAS_LOOP_PAIR = atomic("{u2}", 0, 0).reading(LOOP_READS).writing(LOOP_WRITES).with(Flags::PSEUDO);
    DMB_ISH DMB_ISHLD = row(["dmb ish", "dmb ishld"][N], [0xd503_3bbf, 0xd503_39bf][N], 0).with(ORDERED);
    COMPILER_FENCE = row("", 0, 0).with(ORDERED).with(Flags::PSEUDO);

    // Control. Clobbers, a landing pad or a jump table may follow the operands of the row.
    BCC = branch("b.{cond} {block}", 0x5400_0000, 0).reading(&[NZCV]);
    [CBZ] CBZW CBZX = branch("cbz {rd}, {block}", 0x3400_0000 | (N as u64) << 31, N);
    [CBNZ] CBNZW CBNZX = branch("cbnz {rd}, {block}", 0x3500_0000 | (N as u64) << 31, N);
    [TBZ] TBZW TBZX = branch("tbz {rd}, {tested-bit}, {block}", 0x3600_0000, N);
    [TBNZ] TBNZW TBNZX = branch("tbnz {rd}, {tested-bit}, {block}", 0x3700_0000, N);
    BR = branch("br {xn}", 0xd61f_0000, 0).with(ENDS_BLOCK).with(Flags::INDIRECT_BRANCH);
    BR_TABLE = branch("br {xn}", 0xd61f_0000, 0).with(ENDS_BLOCK).with(Flags::NOT_DUPLICABLE);
    BL = call("bl {callee}", 0x9400_0000).writing(&[LR]);
    BLR = call("blr {xn}", 0xd63f_0000).writing(&[LR]);
    TAIL_B = call("b {callee}", 0x1400_0000).with(RETURNS);
    TAIL_BR = call("br {xn}", 0xd61f_0000).with(RETURNS);
    RET = branch("ret", 0xd65f_03c0, 0).with(RETURNS);
    BRK = row("brk {u16@5}", 0xd420_0000, 0).with(Flags::SIDE_EFFECTS);
    NOP = row("nop", 0xd503_201f, 0);
    HINT = row("hint {u7@5}", 0xd503_201f, 0).with(Flags::SIDE_EFFECTS);
    STRIP_SIGNATURE = row("hint #7", 0xd503_20ff, 0).reading(&[LR]).writing(&[LR]).with(Flags::SIDE_EFFECTS);
    DSB DMB ISB = row(["dsb {u4@8}", "dmb {u4@8}", "isb {u4@8}"][N], 0xd503_309f + ((N as u64) << 5), 0).with(ORDERED);
    READ_STACK = row("{xD}", 0, 0).reading(&[SP]).with(ORDERED).with(Flags::PSEUDO);
    SET_STACK = row("{xn}", 0, 0).writing(&[SP]).with(ORDERED).with(Flags::PSEUDO);

    // System registers. The descriptor call is four instructions that the linker may rewrite together.
    THREAD_POINTER = row("mrs {xD}, tpidr_el0", 0xd53b_d040, 0);
    READ_COUNTER READ_FPCR = row(["mrs {xD}, cntvct_el0", "mrs {xD}, fpcr"][N], [0xd53b_e040, 0xd53b_4400][N], 0).with(Flags::SIDE_EFFECTS);
    WRITE_FPCR = row("msr fpcr, {xd}", 0xd51b_4400, 0).with(ORDERED);
    TLS_DESCRIPTOR = call("{page}", 0).writing(const { &[x(0), x(1), LR, NZCV] });

    // Floats.
    [FMOVi] FMOVSi FMOVDi = float("fmov {fD}, {float}", 0x1e20_1000, N).with(CONSTANT).timed("float-move");
    FZEROS FZEROD VZERO = row(["movi {SD}.2d, #0", "movi {DD}.2d, #0", "movi {vD}.2d, #0"][N], 0x6f00_e400, 0).with(CONSTANT).timed("float-move");
    [FMOVr] FMOVSr FMOVDr = float("fmov {fD}, {fn}", 0x1e20_4000, N).with(Flags::CHEAP);
    [FMOV_FROM_INTEGER] FMOVWS FMOVXD = float("fmov {fD}, {rn}", 0x1e27_0000 | (N as u64) << 31, N).timed("float-move");
    [FMOV_TO_INTEGER] FMOVSW FMOVDX = float("fmov {rD}, {fn}", 0x1e26_0000 | (N as u64) << 31, N).timed("float-move");
    [FABS] FABSS FABSD = float("fabs {fD}, {fn}", 0x1e20_c000, N);
    [FNEG] FNEGS FNEGD = float("fneg {fD}, {fn}", 0x1e21_4000, N);
    [FSQRT] FSQRTS FSQRTD = float("fsqrt {fD}, {fn}", 0x1e21_c000, N).timed("float-root");
    [FRINTN] FRINTNS FRINTND = float("frintn {fD}, {fn}", 0x1e24_4000, N);
    [FRINTP] FRINTPS FRINTPD = float("frintp {fD}, {fn}", 0x1e24_c000, N);
    [FRINTM] FRINTMS FRINTMD = float("frintm {fD}, {fn}", 0x1e25_4000, N);
    [FRINTZ] FRINTZS FRINTZD = float("frintz {fD}, {fn}", 0x1e25_c000, N);
    [FRINTA] FRINTAS FRINTAD = float("frinta {fD}, {fn}", 0x1e26_4000, N);
    [FRINTX] FRINTXS FRINTXD = float("frintx {fD}, {fn}", 0x1e27_4000, N);
    [FRINTI] FRINTIS FRINTID = float("frinti {fD}, {fn}", 0x1e27_c000, N);
    FCVTDS FCVTSD = float(["fcvt {dD}, {sn}", "fcvt {sD}, {dn}"][N], [0x1e22_c000, 0x1e22_4000][N], N);
    [FADD] FADDS FADDD = float("fadd {fD}, {fn}, {fm}", 0x1e20_2800, N).commuting(1, 2);
    [FSUB] FSUBS FSUBD = float("fsub {fD}, {fn}, {fm}", 0x1e20_3800, N);
    [FMUL] FMULS FMULD = float("fmul {fD}, {fn}, {fm}", 0x1e20_0800, N).commuting(1, 2).timed("float-multiply");
    [FDIV] FDIVS FDIVD = float("fdiv {fD}, {fn}, {fm}", 0x1e20_1800, N).timed(["float-divide-32", "float-divide-64"][N]);
    [FMAX] FMAXS FMAXD = float("fmax {fD}, {fn}, {fm}", 0x1e20_4800, N);
    [FMIN] FMINS FMIND = float("fmin {fD}, {fn}, {fm}", 0x1e20_5800, N);
    [FMAXNM] FMAXNMS FMAXNMD = float("fmaxnm {fD}, {fn}, {fm}", 0x1e20_6800, N);
    [FMINNM] FMINNMS FMINNMD = float("fminnm {fD}, {fn}, {fm}", 0x1e20_7800, N);
    [FMADD] FMADDS FMADDD = float("fmadd {fD}, {fn}, {fm}, {fa}", 0x1f00_0000, N).timed("float-multiply-add");
    [FMSUB] FMSUBS FMSUBD = float("fmsub {fD}, {fn}, {fm}, {fa}", 0x1f00_8000, N).timed("float-multiply-add");
    [FNMADD] FNMADDS FNMADDD = float("fnmadd {fD}, {fn}, {fm}, {fa}", 0x1f20_0000, N).timed("float-multiply-add");
    [FNMSUB] FNMSUBS FNMSUBD = float("fnmsub {fD}, {fn}, {fm}, {fa}", 0x1f20_8000, N).timed("float-multiply-add");
    [FNMUL] FNMULS FNMULD = float("fnmul {fD}, {fn}, {fm}", 0x1e20_8800, N).commuting(1, 2).timed("float-multiply");
    [FABD] FABDS FABDD = float("fabd {fD}, {fn}, {fm}", 0x7ea0_d400, N);
    [FCMP] FCMPS FCMPD = float("fcmp {fn}, {fm}", 0x1e20_2000, N).writing(&[NZCV]).timed("float-compare");
    [FCMPz] FCMPSz FCMPDz = float("fcmp {fn}, #0.0", 0x1e20_2008, N).writing(&[NZCV]).timed("float-compare");
    [FCSEL] FCSELS FCSELD = float("fcsel {fD}, {fn}, {fm}, {cond@12}", 0x1e20_0c00, N).reading(&[NZCV]);
    [SCVTF] SCVTFWS SCVTFWD SCVTFXS SCVTFXD = conversion(["scvtf {fD}, {wn}", "scvtf {fD}, {xn}"], 0x1e22_0000, N);
    [UCVTF] UCVTFWS UCVTFWD UCVTFXS UCVTFXD = conversion(["ucvtf {fD}, {wn}", "ucvtf {fD}, {xn}"], 0x1e23_0000, N);
    [FCVTZS] FCVTZSWS FCVTZSWD FCVTZSXS FCVTZSXD = conversion(["fcvtzs {wD}, {fn}", "fcvtzs {xD}, {fn}"], 0x1e38_0000, N).timed("float-move");
    [FCVTZU] FCVTZUWS FCVTZUWD FCVTZUXS FCVTZUXD = conversion(["fcvtzu {wD}, {fn}", "fcvtzu {xD}, {fn}"], 0x1e39_0000, N).timed("float-move");

    // Vectors. A select is `d, then, else, condition`.
    ORRv = row("orr {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ea0_1c00, 0).commuting(1, 2).timed("vector");
    ANDv = vector("and {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_1c00, 0).commuting(1, 2);
    EORv = vector("eor {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_1c00, 0).commuting(1, 2);
    BSLv = vector("bsl {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e60_1c00, 0);
    NOTv = vector("not {VD}.{T}, {Vn}.{T}", 0x6e20_5800, 0);
    [ADDv] ADDvB ADDvH ADDvS ADDvD = vector("add {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_8400, N);
    [SUBv] SUBvB SUBvH SUBvS SUBvD = vector("sub {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_8400, N);
    [SQADDv] SQADDvB SQADDvH SQADDvS SQADDvD = vector("sqadd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_0c00, N);
    [UQADDv] UQADDvB UQADDvH UQADDvS UQADDvD = vector("uqadd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_0c00, N);
    [SQSUBv] SQSUBvB SQSUBvH SQSUBvS SQSUBvD = vector("sqsub {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_2c00, N);
    [UQSUBv] UQSUBvB UQSUBvH UQSUBvS UQSUBvD = vector("uqsub {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_2c00, N);
    [SSHLv] SSHLvB SSHLvH SSHLvS SSHLvD = vector("sshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_4400, N);
    [USHLv] USHLvB USHLvH USHLvS USHLvD = vector("ushl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_4400, N);
    [CMEQv] CMEQvB CMEQvH CMEQvS CMEQvD = vector("cmeq {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_8c00, N);
    [CMGTv] CMGTvB CMGTvH CMGTvS CMGTvD = vector("cmgt {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_3400, N);
    [CMGEv] CMGEvB CMGEvH CMGEvS CMGEvD = vector("cmge {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_3c00, N);
    [CMHIv] CMHIvB CMHIvH CMHIvS CMHIvD = vector("cmhi {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_3400, N);
    [CMHSv] CMHSvB CMHSvH CMHSvS CMHSvD = vector("cmhs {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_3c00, N);
    [ZIP1v] ZIP1vB ZIP1vH ZIP1vS ZIP1vD = vector("zip1 {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e00_3800, N);
    [ZIP2v] ZIP2vB ZIP2vH ZIP2vS ZIP2vD = vector("zip2 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_7800, N);
    [UZP1v] UZP1vB UZP1vH UZP1vS UZP1vD = vector("uzp1 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_1800, N);
    [UZP2v] UZP2vB UZP2vH UZP2vS UZP2vD = vector("uzp2 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_5800, N);
    [TRN1v] TRN1vB TRN1vH TRN1vS TRN1vD = vector("trn1 {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e00_2800, N);
    [TRN2v] TRN2vB TRN2vH TRN2vS TRN2vD = vector("trn2 {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e00_6800, N);
    [MULv] MULvB MULvH MULvS = vector("mul {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_9c00, N).timed("vector-multiply");
    [SMAXv] SMAXvB SMAXvH SMAXvS = vector("smax {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_6400, N);
    [SMINv] SMINvB SMINvH SMINvS = vector("smin {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_6c00, N);
    [UMAXv] UMAXvB UMAXvH UMAXvS = vector("umax {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_6400, N);
    [UMINv] UMINvB UMINvH UMINvS = vector("umin {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_6c00, N);
    [ABSv] ABSvB ABSvH ABSvS ABSvD = vector("abs {VD}.{T}, {Vn}.{T}", 0x4e20_b800, N);
    [NEGv] NEGvB NEGvH NEGvS NEGvD = vector("neg {VD}.{T}, {Vn}.{T}", 0x6e20_b800, N);
    [CLZv] CLZvB CLZvH CLZvS = vector("clz {VD}.{T}, {Vn}.{T}", 0x6e20_4800, N);
    CNTvB = vector("cnt {VD}.{T}, {Vn}.{T}", 0x4e20_5800, N);
    [REV64v] REV64vB REV64vH REV64vS = vector("rev64 {VD}.{T}, {Vn}.{T}", 0x4e20_0800, N);
    [FADDv] FADDvS FADDvD = floats("fadd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_d400, N);
    [FSUBv] FSUBvS FSUBvD = floats("fsub {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ea0_d400, N);
    [FMULv] FMULvS FMULvD = floats("fmul {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_dc00, N);
    [FDIVv] FDIVvS FDIVvD = floats("fdiv {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_fc00, N);
    [FMAXv] FMAXvS FMAXvD = floats("fmax {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_f400, N);
    [FMINv] FMINvS FMINvD = floats("fmin {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ea0_f400, N);
    [FMAXNMv] FMAXNMvS FMAXNMvD = floats("fmaxnm {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_c400, N);
    [FMINNMv] FMINNMvS FMINNMvD = floats("fminnm {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ea0_c400, N);
    [FCMEQv] FCMEQvS FCMEQvD = floats("fcmeq {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_e400, N);
    [FCMGEv] FCMGEvS FCMGEvD = floats("fcmge {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_e400, N);
    [FCMGTv] FCMGTvS FCMGTvD = floats("fcmgt {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6ea0_e400, N);
    [FABSv] FABSvS FABSvD = floats("fabs {VD}.{T}, {Vn}.{T}", 0x4ea0_f800, N);
    [FNEGv] FNEGvS FNEGvD = floats("fneg {VD}.{T}, {Vn}.{T}", 0x6ea0_f800, N);
    [FSQRTv] FSQRTvS FSQRTvD = floats("fsqrt {VD}.{T}, {Vn}.{T}", 0x6ea1_f800, N);
    [FRINTNv] FRINTNvS FRINTNvD = floats("frintn {VD}.{T}, {Vn}.{T}", 0x4e21_8800, N);
    [FRINTMv] FRINTMvS FRINTMvD = floats("frintm {VD}.{T}, {Vn}.{T}", 0x4e21_9800, N);
    [FRINTPv] FRINTPvS FRINTPvD = floats("frintp {VD}.{T}, {Vn}.{T}", 0x4ea1_8800, N);
    [FRINTZv] FRINTZvS FRINTZvD = floats("frintz {VD}.{T}, {Vn}.{T}", 0x4ea1_9800, N);
    [FRINTAv] FRINTAvS FRINTAvD = floats("frinta {VD}.{T}, {Vn}.{T}", 0x6e21_8800, N);
    [FRINTXv] FRINTXvS FRINTXvD = floats("frintx {VD}.{T}, {Vn}.{T}", 0x6e21_9800, N);
    [FRINTIv] FRINTIvS FRINTIvD = floats("frinti {VD}.{T}, {Vn}.{T}", 0x6ea1_9800, N);
    [SCVTFv] SCVTFvS SCVTFvD = floats("scvtf {VD}.{T}, {Vn}.{T}", 0x4e21_d800, N);
    [UCVTFv] UCVTFvS UCVTFvD = floats("ucvtf {VD}.{T}, {Vn}.{T}", 0x6e21_d800, N);
    [FCVTZSv] FCVTZSvS FCVTZSvD = floats("fcvtzs {VD}.{T}, {Vn}.{T}", 0x4ea1_b800, N);
    [FCVTZUv] FCVTZUvS FCVTZUvD = floats("fcvtzu {VD}.{T}, {Vn}.{T}", 0x6ea1_b800, N);
    [FMLAv] FMLAvS FMLAvD = floats("fmla {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_cc00, N);
    [SHLv] SHLvB SHLvH SHLvS SHLvD = lanes("shl {VD}.{T}, {Vn}.{T}, {left}", 0x4f00_5400 | 8 << 16 << N, N);
    [USHRv] USHRvB USHRvH USHRvS USHRvD = lanes("ushr {VD}.{T}, {Vn}.{T}, {right}", 0x6f00_0400, N);
    [SSHRv] SSHRvB SSHRvH SSHRvS SSHRvD = lanes("sshr {VD}.{T}, {Vn}.{T}, {right}", 0x4f00_0400, N);
    [UXTLv] UXTLvB UXTLvH UXTLvS = extension("uxtl {vD}.{wider}, {Vn}.{T}", 0x2f00_a400, N);
    [UXTL2v] UXTL2vB UXTL2vH UXTL2vS = extension("uxtl2 {vD}.{wider}, {vn}.{T}", 0x2f00_a400 | Q, N);
    [SXTLv] SXTLvB SXTLvH SXTLvS = extension("sxtl {vD}.{wider}, {Vn}.{T}", 0x0f00_a400, N);
    [SXTL2v] SXTL2vB SXTL2vH SXTL2vS = extension("sxtl2 {vD}.{wider}, {vn}.{T}", 0x0f00_a400 | Q, N);
    EXTv = vector("ext {vD}.16b, {vn}.16b, {vm}.16b, {u4@11}", 0x6e00_0000, 0);
    TBLv = vector("tbl {VD}.{T}, {{{vn}.16b}}, {Vm}.{T}", 0x4e00_0000, 0);
    TBXv = vector("tbx {VD+}.{T}, {{{vn}.16b}}, {Vm}.{T}", 0x4e00_1000, 0);
    CNT8B = vector("cnt {DD}.8b, {Dn}.8b", 0x0e20_5800, 0);
    ADDV8B = vector("addv {bD}, {Dn}.8b", 0x0e31_b800, 0);

    // Lanes, from and to the four integers and the two floats.
    [DUPv] DUPvB DUPvH DUPvS DUPvD = element("dup {VD}.{T}, {zn}", 0x4e00_0c00, N);
    [DUP_FLOATv] DUP_FLOATvS DUP_FLOATvD = element(["dup {VD}.{T}, {Sn}.s[0]", "dup {vD}.2d, {Dn}.d[0]"][N], 0x4e00_0400, 2 + N);
    [DUP_LANEv] DUP_LANEvB DUP_LANEvH DUP_LANEvS DUP_LANEvD = element("dup {VD}.{T}, {vn}{lane}", 0x4e00_0400, N);
    [INSv] INSvB INSvH INSvS INSvD = element("ins {vD+}{lane}, {zn}", 0x4e00_1c00, N);
    [INS_FLOATv] INS_FLOATvS INS_FLOATvD = element(["ins {vD+}{lane}, {Sn}.s[0]", "ins {vD+}{lane}, {Dn}.d[0]"][N], 0x6e00_0400, 2 + N);
    [UMOVv] UMOVvB UMOVvH UMOVvS UMOVvD
        = element("umov {zD}, {vn}{lane}", 0x0e00_3c00 | (N as u64 / 3) << 30, N).zeroing_above([8, 16, 32, 0][N]);
    [EXTRACT_FLOATv] EXTRACT_FLOATvS EXTRACT_FLOATvD = element("dup {fD}, {vn}{lane}", 0x5e00_0400, 2 + N);
    SELECT_V = row("{vD} {vn} {vm} {cond}", 0, 0).reading(&[NZCV]).with(Flags::PSEUDO);

    // The rows of intrinsics, some of which idioms reach too.
    [SHADDv] SHADDvB SHADDvH SHADDvS = vector("shadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_0400, N);
    [UHADDv] UHADDvB UHADDvH UHADDvS = vector("uhadd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_0400, N);
    [SRHADDv] SRHADDvB SRHADDvH SRHADDvS = vector("srhadd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_1400, N);
    [URHADDv] URHADDvB URHADDvH URHADDvS = vector("urhadd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_1400, N);
    [SHSUBv] SHSUBvB SHSUBvH SHSUBvS = vector("shsub {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_2400, N);
    [UHSUBv] UHSUBvB UHSUBvH UHSUBvS = vector("uhsub {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_2400, N);
    [SABDv] SABDvB SABDvH SABDvS = vector("sabd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_7400, N);
    [UABDv] UABDvB UABDvH UABDvS = vector("uabd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_7400, N);
    [SMAXPv] SMAXPvB SMAXPvH SMAXPvS = vector("smaxp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_a400, N);
    [UMAXPv] UMAXPvB UMAXPvH UMAXPvS = vector("umaxp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_a400, N);
    [SMINPv] SMINPvB SMINPvH SMINPvS = vector("sminp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_ac00, N);
    [UMINPv] UMINPvB UMINPvH UMINPvS = vector("uminp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_ac00, N);
    [SQSHLv] SQSHLvB SQSHLvH SQSHLvS SQSHLvD = vector("sqshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_4c00, N);
    [UQSHLv] UQSHLvB UQSHLvH UQSHLvS UQSHLvD = vector("uqshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_4c00, N);
    [SRSHLv] SRSHLvB SRSHLvH SRSHLvS SRSHLvD = vector("srshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_5400, N);
    [URSHLv] URSHLvB URSHLvH URSHLvS URSHLvD = vector("urshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_5400, N);
    [SQRSHLv] SQRSHLvB SQRSHLvH SQRSHLvS SQRSHLvD = vector("sqrshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_5c00, N);
    [UQRSHLv] UQRSHLvB UQRSHLvH UQRSHLvS UQRSHLvD = vector("uqrshl {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_5c00, N);
    [ADDPv] ADDPvB ADDPvH ADDPvS ADDPvD = vector("addp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_bc00, N);
    PMULvB = vector("pmul {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_9c00, N).timed("vector-multiply");
    [SQDMULHv] SQDMULHvH SQDMULHvS = vector("sqdmulh {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_b400, N + 1).timed("vector-multiply");
    [SQRDMULHv] SQRDMULHvH SQRDMULHvS = vector("sqrdmulh {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_b400, N + 1).timed("vector-multiply");
    [SQRDMLAHv] SQRDMLAHvH SQRDMLAHvS = vector("sqrdmlah {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e00_8400, N + 1).timed("vector-multiply");
    [SQRDMLSHv] SQRDMLSHvH SQRDMLSHvS = vector("sqrdmlsh {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e00_8c00, N + 1).timed("vector-multiply");
    SDOTvS = vector("sdot {vD+}.4s, {vn}.16b, {vm}.16b", 0x4e00_9400, 2).timed("vector-multiply");
    UDOTvS = vector("udot {vD+}.4s, {vn}.16b, {vm}.16b", 0x6e00_9400, 2).timed("vector-multiply");
    [SQABSv] SQABSvB SQABSvH SQABSvS SQABSvD = vector("sqabs {VD}.{T}, {Vn}.{T}", 0x4e20_7800, N);
    [SQNEGv] SQNEGvB SQNEGvH SQNEGvS SQNEGvD = vector("sqneg {VD}.{T}, {Vn}.{T}", 0x6e20_7800, N);
    [SUQADDv] SUQADDvB SUQADDvH SUQADDvS SUQADDvD = vector("suqadd {VD+}.{T}, {Vn}.{T}", 0x4e20_3800, N);
    [USQADDv] USQADDvB USQADDvH USQADDvS USQADDvD = vector("usqadd {VD+}.{T}, {Vn}.{T}", 0x6e20_3800, N);
    [CLSv] CLSvB CLSvH CLSvS = vector("cls {VD}.{T}, {Vn}.{T}", 0x4e20_4800, N);
    RBITvB = vector("rbit {VD}.{T}, {Vn}.{T}", 0x6e60_5800, N);
    URECPEvS = vector("urecpe {VD}.{T}, {Vn}.{T}", 0x4e21_c800, 2);
    URSQRTEvS = vector("ursqrte {VD}.{T}, {Vn}.{T}", 0x6e21_c800, 2);
    [SADDLPv] SADDLPvB SADDLPvH SADDLPvS = vector("saddlp {vD}.{wider}, {vn}.{T}", 0x4e20_2800, N);
    [UADDLPv] UADDLPvB UADDLPvH UADDLPvS = vector("uaddlp {vD}.{wider}, {vn}.{T}", 0x6e20_2800, N);
    [ADDVv] ADDVvB ADDVvH ADDVvS = vector("addv {eD}, {vn}.{T}", 0x4e31_b800, N);
    [SMAXVv] SMAXVvB SMAXVvH SMAXVvS = vector("smaxv {eD}, {vn}.{T}", 0x4e30_a800, N);
    [UMAXVv] UMAXVvB UMAXVvH UMAXVvS = vector("umaxv {eD}, {vn}.{T}", 0x6e30_a800, N);
    [SMINVv] SMINVvB SMINVvH SMINVvS = vector("sminv {eD}, {vn}.{T}", 0x4e31_a800, N);
    [UMINVv] UMINVvB UMINVvH UMINVvS = vector("uminv {eD}, {vn}.{T}", 0x6e31_a800, N);
    [SADDLVv] SADDLVvB SADDLVvH SADDLVvS = vector("saddlv {lD}, {vn}.{T}", 0x4e30_3800, N);
    [UADDLVv] UADDLVvB UADDLVvH UADDLVvS = vector("uaddlv {lD}, {vn}.{T}", 0x6e30_3800, N);
    [SMULLv] SMULLvB SMULLvH SMULLvS = vector("smull{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_c000, N).timed("vector-multiply");
    [UMULLv] UMULLvB UMULLvH UMULLvS = vector("umull{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_c000, N).timed("vector-multiply");
    [SQDMULLv] SQDMULLvH SQDMULLvS = vector("sqdmull{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_d000, N + 1).timed("vector-multiply");
    PMULLvB = vector("pmull{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_e000, N).timed("vector-multiply");
    PMULLvD = vector("pmull{2} {vD}.1q, {Vn}.{T}, {Vm}.{T}", 0x0e20_e000, 3).timed("vector-multiply");
    [SQXTNv] SQXTNvB SQXTNvH SQXTNvS = vector("sqxtn{2} {VD^}.{T}, {vn}.{wider}", 0x0e21_4800, N);
    [UQXTNv] UQXTNvB UQXTNvH UQXTNvS = vector("uqxtn{2} {VD^}.{T}, {vn}.{wider}", 0x2e21_4800, N);
    [SQXTUNv] SQXTUNvB SQXTUNvH SQXTUNvS = vector("sqxtun{2} {VD^}.{T}, {vn}.{wider}", 0x2e21_2800, N);
    [RADDHNv] RADDHNvB RADDHNvH RADDHNvS = vector("raddhn{2} {VD^}.{T}, {vn}.{wider}, {vm}.{wider}", 0x2e20_4000, N);
    [RSUBHNv] RSUBHNvB RSUBHNvH RSUBHNvS = vector("rsubhn{2} {VD^}.{T}, {vn}.{wider}, {vm}.{wider}", 0x2e20_6000, N);
    [RSHRNv] RSHRNvB RSHRNvH RSHRNvS = lanes("rshrn{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x0f00_8c00, N);
    [SQSHRUNv] SQSHRUNvB SQSHRUNvH SQSHRUNvS = lanes("sqshrun{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x2f00_8400, N);
    [SQRSHRUNv] SQRSHRUNvB SQRSHRUNvH SQRSHRUNvS = lanes("sqrshrun{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x2f00_8c00, N);
    [SQSHRNv] SQSHRNvB SQSHRNvH SQSHRNvS = lanes("sqshrn{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x0f00_9400, N);
    [UQSHRNv] UQSHRNvB UQSHRNvH UQSHRNvS = lanes("uqshrn{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x2f00_9400, N);
    [SQRSHRNv] SQRSHRNvB SQRSHRNvH SQRSHRNvS = lanes("sqrshrn{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x0f00_9c00, N);
    [UQRSHRNv] UQRSHRNvB UQRSHRNvH UQRSHRNvS = lanes("uqrshrn{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x2f00_9c00, N);
    [SLIv] SLIvB SLIvH SLIvS SLIvD = lanes("sli {VD+}.{T}, {Vn}.{T}, {left}", 0x6f00_5400 | 8 << 16 << N, N);
    [SQSHLUv] SQSHLUvB SQSHLUvH SQSHLUvS SQSHLUvD = lanes("sqshlu {VD}.{T}, {Vn}.{T}, {left}", 0x6f00_6400 | 8 << 16 << N, N);
    [SRIv] SRIvB SRIvH SRIvS SRIvD = lanes("sri {VD+}.{T}, {Vn}.{T}, {right}", 0x6f00_4400, N);
    [FABDv] FABDvS FABDvD = floats("fabd {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6ea0_d400, N);
    [FACGEv] FACGEvS FACGEvD = floats("facge {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_ec00, N);
    [FACGTv] FACGTvS FACGTvD = floats("facgt {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6ea0_ec00, N);
    [FADDPv] FADDPvS FADDPvD = floats("faddp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_d400, N);
    [FMAXPv] FMAXPvS FMAXPvD = floats("fmaxp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_f400, N);
    [FMINPv] FMINPvS FMINPvD = floats("fminp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_f400, N);
    [FMAXNMPv] FMAXNMPvS FMAXNMPvD = floats("fmaxnmp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_c400, N);
    [FMINNMPv] FMINNMPvS FMINNMPvD = floats("fminnmp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_c400, N);
    [FMULXv] FMULXvS FMULXvD = floats("fmulx {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_dc00, N);
    [FRECPSv] FRECPSvS FRECPSvD = floats("frecps {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_fc00, N);
    [FRSQRTSv] FRSQRTSvS FRSQRTSvD = floats("frsqrts {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ea0_fc00, N);
    [FRECPEv] FRECPEvS FRECPEvD = floats("frecpe {VD}.{T}, {Vn}.{T}", 0x4ea1_d800, N);
    [FRSQRTEv] FRSQRTEvS FRSQRTEvD = floats("frsqrte {VD}.{T}, {Vn}.{T}", 0x6ea1_d800, N);
    [FRECPXv] FRECPXvS FRECPXvD = floats("frecpx {eD}, {en}", 0x5ea1_f800, N);
    [FCVTNSv] FCVTNSvS FCVTNSvD = floats("fcvtns {VD}.{T}, {Vn}.{T}", 0x4e21_a800, N);
    [FCVTNUv] FCVTNUvS FCVTNUvD = floats("fcvtnu {VD}.{T}, {Vn}.{T}", 0x6e21_a800, N);
    [FCVTMSv] FCVTMSvS FCVTMSvD = floats("fcvtms {VD}.{T}, {Vn}.{T}", 0x4e21_b800, N);
    [FCVTMUv] FCVTMUvS FCVTMUvD = floats("fcvtmu {VD}.{T}, {Vn}.{T}", 0x6e21_b800, N);
    [FCVTASv] FCVTASvS FCVTASvD = floats("fcvtas {VD}.{T}, {Vn}.{T}", 0x4e21_c800, N);
    [FCVTAUv] FCVTAUvS FCVTAUvD = floats("fcvtau {VD}.{T}, {Vn}.{T}", 0x6e21_c800, N);
    [FCVTPSv] FCVTPSvS FCVTPSvD = floats("fcvtps {VD}.{T}, {Vn}.{T}", 0x4ea1_a800, N);
    [FCVTPUv] FCVTPUvS FCVTPUvD = floats("fcvtpu {VD}.{T}, {Vn}.{T}", 0x6ea1_a800, N);
    [SCVTF_FIXEDv] SCVTF_FIXEDvS SCVTF_FIXEDvD = lanes("scvtf {VD}.{T}, {Vn}.{T}, {right}", 0x4f00_e400, N + 2).timed("vector-float");
    [UCVTF_FIXEDv] UCVTF_FIXEDvS UCVTF_FIXEDvD = lanes("ucvtf {VD}.{T}, {Vn}.{T}, {right}", 0x6f00_e400, N + 2).timed("vector-float");
    [FCVTZS_FIXEDv] FCVTZS_FIXEDvS FCVTZS_FIXEDvD = lanes("fcvtzs {VD}.{T}, {Vn}.{T}, {right}", 0x4f00_fc00, N + 2).timed("vector-float");
    [FCVTZU_FIXEDv] FCVTZU_FIXEDvS FCVTZU_FIXEDvD = lanes("fcvtzu {VD}.{T}, {Vn}.{T}, {right}", 0x6f00_fc00, N + 2).timed("vector-float");
    FCVTXNvS = lanes("fcvtxn{2} {VD^}.{T}, {vn}.{wider}", 0x2e61_6800, 2).timed("vector-float");
    FCVTNvH = lanes("fcvtn{2} {VD^}.{T}, {vn}.{wider}", 0x0e21_6800, 1).timed("vector-float");
    FCVTLvH = lanes("fcvtl{2} {vD}.{wider}, {Vn}.{T}", 0x0e21_7800, 1).timed("vector-float");
    AESEvB = lanes("aese {vD+}.{T}, {vn}.{T}", 0x4e28_4800, N);
    AESDvB = lanes("aesd {vD+}.{T}, {vn}.{T}", 0x4e28_5800, N);
    AESMCvB = lanes("aesmc {vD}.{T}, {vn}.{T}", 0x4e28_6800, N);
    AESIMCvB = lanes("aesimc {vD}.{T}, {vn}.{T}", 0x4e28_7800, N);
    SHA1CvS = lanes("sha1c {qD+}, {en}, {vm}.4s", 0x5e00_0000, 2);
    SHA1PvS = lanes("sha1p {qD+}, {en}, {vm}.4s", 0x5e00_1000, 2);
    SHA1MvS = lanes("sha1m {qD+}, {en}, {vm}.4s", 0x5e00_2000, 2);
    SHA1HvS = lanes("sha1h {eD}, {en}", 0x5e28_0800, 2);
    SHA1SU0vS = lanes("sha1su0 {vD+}.{T}, {vn}.{T}, {vm}.{T}", 0x5e00_3000, 2);
    SHA256SU1vS = lanes("sha256su1 {vD+}.{T}, {vn}.{T}, {vm}.{T}", 0x5e00_6000, 2);
    SHA1SU1vS = lanes("sha1su1 {vD+}.{T}, {vn}.{T}", 0x5e28_1800, 2);
    SHA256SU0vS = lanes("sha256su0 {vD+}.{T}, {vn}.{T}", 0x5e28_2800, 2);
    SHA256HvS = lanes("sha256h {qD+}, {qn}, {vm}.4s", 0x5e00_4000, 2);
    SHA256H2vS = lanes("sha256h2 {qD+}, {qn}, {vm}.4s", 0x5e00_5000, 2);
    [CRC32] CRC32B CRC32H CRC32W CRC32X = checksum("crc32{letter} {wD}, {wn}, {zm}", 0x1ac0_4000, N);
    [CRC32C] CRC32CB CRC32CH CRC32CW CRC32CX = checksum("crc32c{letter} {wD}, {wn}, {zm}", 0x1ac0_5000, N);

    // More logic and comparisons. `bit` and `bif` are `d, kept, inserted, condition`.
    BICv = vector("bic {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e60_1c00, 0);
    ORNv = vector("orn {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ee0_1c00, 0);
    BITv = vector("bit {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6ea0_1c00, 0);
    BIFv = vector("bif {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6ee0_1c00, 0);
    [CMTSTv] CMTSTvB CMTSTvH CMTSTvS CMTSTvD = vector("cmtst {VD}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_8c00, N);
    [CMEQzv] CMEQzvB CMEQzvH CMEQzvS CMEQzvD = vector("cmeq {VD}.{T}, {Vn}.{T}, #0", 0x4e20_9800, N);
    [CMGTzv] CMGTzvB CMGTzvH CMGTzvS CMGTzvD = vector("cmgt {VD}.{T}, {Vn}.{T}, #0", 0x4e20_8800, N);
    [CMGEzv] CMGEzvB CMGEzvH CMGEzvS CMGEzvD = vector("cmge {VD}.{T}, {Vn}.{T}, #0", 0x6e20_8800, N);
    [CMLTzv] CMLTzvB CMLTzvH CMLTzvS CMLTzvD = vector("cmlt {VD}.{T}, {Vn}.{T}, #0", 0x4e20_a800, N);
    [CMLEzv] CMLEzvB CMLEzvH CMLEzvS CMLEzvD = vector("cmle {VD}.{T}, {Vn}.{T}, #0", 0x6e20_9800, N);
    [FCMEQzv] FCMEQzvS FCMEQzvD = floats("fcmeq {VD}.{T}, {Vn}.{T}, #0.0", 0x4ea0_d800, N);
    [FCMGTzv] FCMGTzvS FCMGTzvD = floats("fcmgt {VD}.{T}, {Vn}.{T}, #0.0", 0x4ea0_c800, N);
    [FCMGEzv] FCMGEzvS FCMGEzvD = floats("fcmge {VD}.{T}, {Vn}.{T}, #0.0", 0x6ea0_c800, N);
    [FCMLTzv] FCMLTzvS FCMLTzvD = floats("fcmlt {VD}.{T}, {Vn}.{T}, #0.0", 0x4ea0_e800, N);
    [FCMLEzv] FCMLEzvS FCMLEzvD = floats("fcmle {VD}.{T}, {Vn}.{T}, #0.0", 0x6ea0_d800, N);

    // Accumulation. The sum so far is the first input.
    [MLAv] MLAvB MLAvH MLAvS = vector("mla {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_9400, N).timed("vector-multiply");
    [MLSv] MLSvB MLSvH MLSvS = vector("mls {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_9400, N).timed("vector-multiply");
    [FMLSv] FMLSvS FMLSvD = floats("fmls {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4ea0_cc00, N);
    [SABAv] SABAvB SABAvH SABAvS = vector("saba {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x4e20_7c00, N);
    [UABAv] UABAvB UABAvH UABAvS = vector("uaba {VD+}.{T}, {Vn}.{T}, {Vm}.{T}", 0x6e20_7c00, N);
    [SSRAv] SSRAvB SSRAvH SSRAvS SSRAvD = lanes("ssra {VD+}.{T}, {Vn}.{T}, {right}", 0x4f00_1400, N);
    [SRSHRv] SRSHRvB SRSHRvH SRSHRvS SRSHRvD = lanes("srshr {VD}.{T}, {Vn}.{T}, {right}", 0x4f00_2400, N);
    [URSHRv] URSHRvB URSHRvH URSHRvS URSHRvD = lanes("urshr {VD}.{T}, {Vn}.{T}, {right}", 0x6f00_2400, N);
    [USRAv] USRAvB USRAvH USRAvS USRAvD = lanes("usra {VD+}.{T}, {Vn}.{T}, {right}", 0x6f00_1400, N);
    [SADALPv] SADALPvB SADALPvH SADALPvS = vector("sadalp {vD+}.{wider}, {vn}.{T}", 0x4e20_6800, N);
    [UADALPv] UADALPvB UADALPvH UADALPvS = vector("uadalp {vD+}.{wider}, {vn}.{T}", 0x6e20_6800, N);

    // Widening and narrowing. Such a row is named for its narrower lanes.
    [SADDLv] SADDLvB SADDLvH SADDLvS = vector("saddl{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_0000, N);
    [UADDLv] UADDLvB UADDLvH UADDLvS = vector("uaddl{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_0000, N);
    [SADDWv] SADDWvB SADDWvH SADDWvS = vector("saddw{2} {vD}.{wider}, {vn}.{wider}, {Vm}.{T}", 0x0e20_1000, N);
    [UADDWv] UADDWvB UADDWvH UADDWvS = vector("uaddw{2} {vD}.{wider}, {vn}.{wider}, {Vm}.{T}", 0x2e20_1000, N);
    [SSUBLv] SSUBLvB SSUBLvH SSUBLvS = vector("ssubl{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_2000, N);
    [USUBLv] USUBLvB USUBLvH USUBLvS = vector("usubl{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_2000, N);
    [SSUBWv] SSUBWvB SSUBWvH SSUBWvS = vector("ssubw{2} {vD}.{wider}, {vn}.{wider}, {Vm}.{T}", 0x0e20_3000, N);
    [USUBWv] USUBWvB USUBWvH USUBWvS = vector("usubw{2} {vD}.{wider}, {vn}.{wider}, {Vm}.{T}", 0x2e20_3000, N);
    [SABALv] SABALvB SABALvH SABALvS = vector("sabal{2} {vD+}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_5000, N);
    [UABALv] UABALvB UABALvH UABALvS = vector("uabal{2} {vD+}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_5000, N);
    [SABDLv] SABDLvB SABDLvH SABDLvS = vector("sabdl{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_7000, N);
    [UABDLv] UABDLvB UABDLvH UABDLvS = vector("uabdl{2} {vD}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_7000, N);
    [SMLALv] SMLALvB SMLALvH SMLALvS = vector("smlal{2} {vD+}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_8000, N).timed("vector-multiply");
    [UMLALv] UMLALvB UMLALvH UMLALvS = vector("umlal{2} {vD+}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_8000, N).timed("vector-multiply");
    [SMLSLv] SMLSLvB SMLSLvH SMLSLvS = vector("smlsl{2} {vD+}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x0e20_a000, N).timed("vector-multiply");
    [UMLSLv] UMLSLvB UMLSLvH UMLSLvS = vector("umlsl{2} {vD+}.{wider}, {Vn}.{T}, {Vm}.{T}", 0x2e20_a000, N).timed("vector-multiply");
    [SSHLLv] SSHLLvB SSHLLvH SSHLLvS = extension("sshll{2} {vD}.{wider}, {Vn}.{T}, {left}", 0x0f00_a400, N);
    [USHLLv] USHLLvB USHLLvH USHLLvS = extension("ushll{2} {vD}.{wider}, {Vn}.{T}, {left}", 0x2f00_a400, N);
    [XTNv] XTNvB XTNvH XTNvS = vector("xtn{2} {VD^}.{T}, {vn}.{wider}", 0x0e21_2800, N);
    [SHRNv] SHRNvB SHRNvH SHRNvS = lanes("shrn{2} {VD^}.{T}, {vn}.{wider}, {right}", 0x0f00_8400, N);
    [ADDHNv] ADDHNvB ADDHNvH ADDHNvS = vector("addhn{2} {VD^}.{T}, {vn}.{wider}, {vm}.{wider}", 0x0e20_4000, N);
    [SUBHNv] SUBHNvB SUBHNvH SUBHNvS = vector("subhn{2} {VD^}.{T}, {vn}.{wider}, {vm}.{wider}", 0x0e20_6000, N);
    FCVTLvS = lanes("fcvtl{2} {vD}.{wider}, {Vn}.{T}", 0x0e61_7800, 2).timed("vector-float");
    FCVTNvS = lanes("fcvtn{2} {VD^}.{T}, {vn}.{wider}", 0x0e61_6800, 2).timed("vector-float");

    // Products by one lane of a register, whose number is the last operand.
    [MUL_LANEv] MUL_LANEvH MUL_LANEvS = vector("mul {VD}.{T}, {Vn}.{T}, {Em}{element}", 0x4f00_8000, N + 1).timed("vector-multiply");
    [MLA_LANEv] MLA_LANEvH MLA_LANEvS = vector("mla {VD+}.{T}, {Vn}.{T}, {Em}{element}", 0x6f00_0000, N + 1).timed("vector-multiply");
    [MLS_LANEv] MLS_LANEvH MLS_LANEvS = vector("mls {VD+}.{T}, {Vn}.{T}, {Em}{element}", 0x6f00_4000, N + 1).timed("vector-multiply");
    [SQDMULH_LANEv] SQDMULH_LANEvH SQDMULH_LANEvS = vector("sqdmulh {VD}.{T}, {Vn}.{T}, {Em}{element}", 0x4f00_c000, N + 1).timed("vector-multiply");
    [SQRDMULH_LANEv] SQRDMULH_LANEvH SQRDMULH_LANEvS = vector("sqrdmulh {VD}.{T}, {Vn}.{T}, {Em}{element}", 0x4f00_d000, N + 1).timed("vector-multiply");
    [SMULL_LANEv] SMULL_LANEvH SMULL_LANEvS = vector("smull{2} {vD}.{wider}, {Vn}.{T}, {Em}{element}", 0x0f00_a000, N + 1).timed("vector-multiply");
    [UMULL_LANEv] UMULL_LANEvH UMULL_LANEvS = vector("umull{2} {vD}.{wider}, {Vn}.{T}, {Em}{element}", 0x2f00_a000, N + 1).timed("vector-multiply");
    [SMLAL_LANEv] SMLAL_LANEvH SMLAL_LANEvS = vector("smlal{2} {vD+}.{wider}, {Vn}.{T}, {Em}{element}", 0x0f00_2000, N + 1).timed("vector-multiply");
    [UMLAL_LANEv] UMLAL_LANEvH UMLAL_LANEvS = vector("umlal{2} {vD+}.{wider}, {Vn}.{T}, {Em}{element}", 0x2f00_2000, N + 1).timed("vector-multiply");
    [SMLSL_LANEv] SMLSL_LANEvH SMLSL_LANEvS = vector("smlsl{2} {vD+}.{wider}, {Vn}.{T}, {Em}{element}", 0x0f00_6000, N + 1).timed("vector-multiply");
    [UMLSL_LANEv] UMLSL_LANEvH UMLSL_LANEvS = vector("umlsl{2} {vD+}.{wider}, {Vn}.{T}, {Em}{element}", 0x2f00_6000, N + 1).timed("vector-multiply");
    [FMUL_LANEv] FMUL_LANEvS FMUL_LANEvD = floats("fmul {VD}.{T}, {Vn}.{T}, {Em}{element}", 0x4f80_9000, N);
    [FMLA_LANEv] FMLA_LANEvS FMLA_LANEvD = floats("fmla {VD+}.{T}, {Vn}.{T}, {Em}{element}", 0x4f80_1000, N);
    [FMLS_LANEv] FMLS_LANEvS FMLS_LANEvD = floats("fmls {VD+}.{T}, {Vn}.{T}, {Em}{element}", 0x4f80_5000, N);

    // Constants: a byte in each lane, shifted and perhaps inverted; a bit for each byte; and a float's code.
    MOVIvB = lanes("movi {VD}.{T}, {byte}", 0x4f00_e400, 0).with(CONSTANT);
    [MOVIv] MOVIvH MOVIvS = lanes("movi {VD}.{T}, {byte}, lsl {byte-place}", [0x4f00_8400, 0x4f00_0400][N], N + 1).with(CONSTANT);
    [MVNIv] MVNIvH MVNIvS = lanes("mvni {VD}.{T}, {byte}, lsl {byte-place}", [0x6f00_8400, 0x6f00_0400][N], N + 1).with(CONSTANT);
    MOVIvD = lanes("movi {vD}.2d, {byte-mask}", 0x6f00_e400, 3).with(CONSTANT);
    [FMOVv] FMOVvS FMOVvD = lanes("fmov {VD}.{T}, {vector-float}", [0x4f00_f400, 0x6f00_f400][N], N + 2).with(CONSTANT);

    // More moves of lanes. A look-up is `d, table, indexes`, and `tbx` has what it keeps before those.
    REV16vB = vector("rev16 {VD}.{T}, {Vn}.{T}", 0x4e20_1800, 0);
    [REV32v] REV32vB REV32vH = vector("rev32 {VD}.{T}, {Vn}.{T}", 0x6e20_0800, N);
    [INS_LANEv] INS_LANEvB INS_LANEvH INS_LANEvS INS_LANEvD = element("ins {vD+}{lane}, {vn}{source-lane}", 0x6e00_0400, N);
    [TBL_TUPLE] TBL2v TBL3v TBL4v = look_up(["tbl {VD}.{T}, {2n}, {Vm}.{T}", "tbl {VD}.{T}, {3n}, {Vm}.{T}", "tbl {VD}.{T}, {4n}, {Vm}.{T}"][N], 0x4e00_0000, N + 2);
    [TBX_TUPLE] TBX2v TBX3v TBX4v = look_up(["tbx {VD+}.{T}, {2n}, {Vm}.{T}", "tbx {VD+}.{T}, {3n}, {Vm}.{T}", "tbx {VD+}.{T}, {4n}, {Vm}.{T}"][N], 0x4e00_1000, N + 2);
    [LD1Rv] LD1RvB LD1RvH LD1RvS LD1RvD = row("ld1r {{{VD}.{T}}}, [{xn}]", 0x4d40_c000 | (N as u64) << 10, N).with(Flags::LOADS).timed("load");
    [LD1_LANEv] LD1_LANEvB LD1_LANEvH LD1_LANEvS LD1_LANEvD = one_lane("ld1 {{{vD+}.{element-size}}}{accessed-lane}, [{xn}]", 0x0d40_0000, N).with(Flags::LOADS).timed("load");
    [ST1_LANEv] ST1_LANEvB ST1_LANEvH ST1_LANEvS ST1_LANEvD = one_lane("st1 {{{vd}.{element-size}}}{accessed-lane}, [{xn}]", 0x0d00_0000, N).with(Flags::STORES).timed("store");

    // Structures: interleaved vectors in memory, and a tuple of registers. Whole vectors come before halves.
    [LD2] LD2t16B LD2t8H LD2t4S LD2t2D LD2t8B LD2t4H LD2t2S = structure("ld2 {2D}, [{xn}]", 0x0c40_8000, N);
    [LD2post] LD2t16Bpost LD2t8Hpost LD2t4Spost LD2t2Dpost LD2t8Bpost LD2t4Hpost LD2t2Spost
        = structure("ld2 {2D}, [{xN!+}], #{list-bytes@2}", 0x0c40_8000 | STEPS_BY_SIZE, N);
    [LD3] LD3t16B LD3t8H LD3t4S LD3t2D LD3t8B LD3t4H LD3t2S = structure("ld3 {3D}, [{xn}]", 0x0c40_4000, N);
    [LD3post] LD3t16Bpost LD3t8Hpost LD3t4Spost LD3t2Dpost LD3t8Bpost LD3t4Hpost LD3t2Spost
        = structure("ld3 {3D}, [{xN!+}], #{list-bytes@3}", 0x0c40_4000 | STEPS_BY_SIZE, N);
    [LD4] LD4t16B LD4t8H LD4t4S LD4t2D LD4t8B LD4t4H LD4t2S = structure("ld4 {4D}, [{xn}]", 0x0c40_0000, N);
    [LD4post] LD4t16Bpost LD4t8Hpost LD4t4Spost LD4t2Dpost LD4t8Bpost LD4t4Hpost LD4t2Spost
        = structure("ld4 {4D}, [{xN!+}], #{list-bytes@4}", 0x0c40_0000 | STEPS_BY_SIZE, N);
    [ST2] ST2t16B ST2t8H ST2t4S ST2t2D ST2t8B ST2t4H ST2t2S = structure("st2 {2d}, [{xn}]", 0x0c00_8000, N);
    [ST2post] ST2t16Bpost ST2t8Hpost ST2t4Spost ST2t2Dpost ST2t8Bpost ST2t4Hpost ST2t2Spost
        = structure("st2 {2d}, [{xN!+}], #{list-bytes@2}", 0x0c00_8000 | STEPS_BY_SIZE, N);
    [ST3] ST3t16B ST3t8H ST3t4S ST3t2D ST3t8B ST3t4H ST3t2S = structure("st3 {3d}, [{xn}]", 0x0c00_4000, N);
    [ST3post] ST3t16Bpost ST3t8Hpost ST3t4Spost ST3t2Dpost ST3t8Bpost ST3t4Hpost ST3t2Spost
        = structure("st3 {3d}, [{xN!+}], #{list-bytes@3}", 0x0c00_4000 | STEPS_BY_SIZE, N);
    [ST4] ST4t16B ST4t8H ST4t4S ST4t2D ST4t8B ST4t4H ST4t2S = structure("st4 {4d}, [{xn}]", 0x0c00_0000, N);
    [ST4post] ST4t16Bpost ST4t8Hpost ST4t4Spost ST4t2Dpost ST4t8Bpost ST4t4Hpost ST4t2Spost
        = structure("st4 {4d}, [{xN!+}], #{list-bytes@4}", 0x0c00_0000 | STEPS_BY_SIZE, N);

    // The same on fixed registers. Nothing selects these, but saved files may hold them.
    [LD2_PINNED] LD2v16B LD2v8H LD2v4S LD2v2D LD2v8B LD2v4H LD2v2S
        = pinned("ld2 {{v28.{T}, v29.{T}}}, [{xn}]", 0x0c40_8000, 2, N);
    [LD3_PINNED] LD3v16B LD3v8H LD3v4S LD3v2D LD3v8B LD3v4H LD3v2S
        = pinned("ld3 {{v28.{T}, v29.{T}, v30.{T}}}, [{xn}]", 0x0c40_4000, 3, N);
    [LD4_PINNED] LD4v16B LD4v8H LD4v4S LD4v2D LD4v8B LD4v4H LD4v2S
        = pinned("ld4 {{v28.{T}, v29.{T}, v30.{T}, v31.{T}}}, [{xn}]", 0x0c40_0000, 4, N);
    [ST2_PINNED] ST2v16B ST2v8H ST2v4S ST2v2D ST2v8B ST2v4H ST2v2S
        = pinned("st2 {{v28.{T}, v29.{T}}}, [{xn}]", 0x0c00_8000, 2, N);
    [ST3_PINNED] ST3v16B ST3v8H ST3v4S ST3v2D ST3v8B ST3v4H ST3v2S
        = pinned("st3 {{v28.{T}, v29.{T}, v30.{T}}}, [{xn}]", 0x0c00_4000, 3, N);
    [ST4_PINNED] ST4v16B ST4v8H ST4v4S ST4v2D ST4v8B ST4v4H ST4v2S
        = pinned("st4 {{v28.{T}, v29.{T}, v30.{T}, v31.{T}}}, [{xn}]", 0x0c00_0000, 4, N);
}
