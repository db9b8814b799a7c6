//! The instructions of PowerPC. The notation of templates is in [`super::fields`], and the kinds of row are in
//! [`super::rows`].
//!
//! `N` is a name's place on its line. The order of the lines means nothing.

use std::sync::{Arc, LazyLock};

use mir_core::{Isa, Label, OpcodeFlags as Flags, Operand};

use super::fields::{Field, placeholder};
pub(super) use super::modifier;
use super::registers::pair::{LOAD_READS, LOAD_WRITES, LOOP_READS, LOOP_WRITES, STORE_READS};
use super::registers::*;
use super::rows::*;
use mir_target_api::emit::template::Templates;

/// The high and the low half of an address.
pub(super) fn halves(label: Label, offset: i32, high: u8) -> [Operand; 2] {
    [high, high + 1].map(|modifier| Operand::Label { label, offset, modifier })
}

/// `offset` as what `addis` adds and the signed rest.
pub(super) fn split_offset(offset: i64) -> (i64, i64) {
    let low = i64::from(offset as i16);
    (offset.wrapping_sub(low) >> 16, low)
}

/// Whether `number` fits a signed field of 16 bits.
pub(super) fn is_short(number: i64) -> bool {
    i16::try_from(number).is_ok()
}

pub(super) static TEMPLATES: LazyLock<Templates<Field>> = LazyLock::new(|| Templates::new(ROWS, placeholder));

/// The registers and instructions, which all processors share.
pub(super) fn isa() -> &'static Arc<Isa> {
    static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
        Arc::new(Isa::new("ppc64le", register_file(), &TEMPLATES.rows).with_modifiers(modifier::NAMES))
    });
    &ISA
}

/// The templates for lanes of 8 to 64 bits.
macro_rules! by_lane {
    ($before:literal, $after:literal) => {
        [
            concat!($before, "b", $after),
            concat!($before, "h", $after),
            concat!($before, "w", $after),
            concat!($before, "d", $after),
        ]
    };
}

/// The templates for several mnemonics with the same operands.
macro_rules! each {
    ($($mnemonic:literal)*: $operands:literal) => {
        [$(concat!($mnemonic, " ", $operands)),*]
    };
}

const JUMP_BUFFER: &[mir_core::PReg] = &[r(3)];
const CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::CHEAP);
const LONG_CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::PSEUDO);
const ENDS_BLOCK: Flags = Flags::TERMINATOR.union(Flags::BARRIER).union(Flags::VARIADIC);
const RETURNS: Flags = ENDS_BLOCK.union(Flags::RETURN);

mir_core::instruction_table! {
    pub(super) ROWS[N];

    // Constants and moves. The pseudo-instructions stay whole until after allocation, so that they can be
    // rematerialised.
    LI = row("li {rT}, {s16}", primary(14)).with(CONSTANT);
    LIS = row("lis {rT}, {s16}", primary(15)).with(CONSTANT);
    NUMBER = row("{rT} {any}", 0).with(LONG_CONSTANT);
    ADDRESS = row("{rT} {label}", 0).with(LONG_CONSTANT);
    LOAD_GUARD = row("{rT}", 0).with(Flags::LOADS).with(Flags::PSEUDO).timed("load");
    GOT_ADDRESS = row("{rT} {label}", 0).with(LONG_CONSTANT).timed("load");
    SLOT_ADDRESS = row("{rT} {base} {addend}", 0).with(CONSTANT).with(Flags::PSEUDO);
    POOL_SINGLE POOL_DOUBLE POOL_VECTOR = row(["{fT} {label}", "{fT} {label}", "{vT} {label}"][N], 0).with(LONG_CONSTANT).timed("load-double");
    TOC_HIGH = row("addis {rT}, 2, {high}", primary(15) | 2 << 16).with(CONSTANT);

    // Integer arithmetic. `subf` takes its first input from its second.
    ADDI = row("addi {rT}, {base}, {addend}", primary(14)).with(Flags::ADDS_IMMEDIATE);
    ADDIS = row("addis {rT}, {ra}, {high}", primary(15));
    ADD_THREAD = row("add {rT}, {ra}, {thread}", x(266));
    SUBFIC = row("subfic {rT}, {ra}, {s16}", primary(8)).writing(&[CARRY]);
    NEG = row("neg {rT}, {ra}", x(104));
    MULLI = row("mulli {rT}, {ra}, {s16}", primary(7)).timed("multiply");
    MADDLD = row("maddld {rT}, {ra}, {rb}, {rc}", primary(4) | 51).timed("multiply");
    ADD = row("add {rT}, {ra}, {rb}", x(266)).commuting(1, 2);
    SUBF = row("subf {rT}, {ra}, {rb}", x(40));
    ADDC = row("addc {rT}, {ra}, {rb}", x(10)).writing(&[CARRY]);
    SUBFC = row("subfc {rT}, {ra}, {rb}", x(8)).writing(&[CARRY]);
    ADDE = row("adde {rT}, {ra}, {rb}", x(138)).writing(&[CARRY]).reading(&[CARRY]);
    SUBFE = row("subfe {rT}, {ra}, {rb}", x(136)).writing(&[CARRY]).reading(&[CARRY]);
    MULLW = row("mullw {rT}, {ra}, {rb}", x(235)).timed("multiply");
    MULLD = row("mulld {rT}, {ra}, {rb}", x(233)).timed("multiply");
    MULHW = row("mulhw {rT}, {ra}, {rb}", x(75)).timed("multiply");
    MULHD = row("mulhd {rT}, {ra}, {rb}", x(73)).timed("multiply");
    MULHWU = row("mulhwu {rT}, {ra}, {rb}", x(11)).timed("multiply");
    MULHDU = row("mulhdu {rT}, {ra}, {rb}", x(9)).timed("multiply");
    DIVW = row("divw {rT}, {ra}, {rb}", x(491)).timed("divide-32");
    DIVD = row("divd {rT}, {ra}, {rb}", x(489)).timed("divide-64");
    DIVWU = row("divwu {rT}, {ra}, {rb}", x(459)).timed("divide-32");
    DIVDU = row("divdu {rT}, {ra}, {rb}", x(457)).timed("divide-64");
    MODSW = row("modsw {rT}, {ra}, {rb}", x(779)).timed("divide-32");
    MODSD = row("modsd {rT}, {ra}, {rb}", x(777)).timed("divide-64");
    MODUW = row("moduw {rT}, {ra}, {rb}", x(267)).timed("divide-32");
    MODUD = row("modud {rT}, {ra}, {rb}", x(265)).timed("divide-64");

    // Logic, shifts and rotations. Masks count their bits from the highest.
    AND = row("and {rA}, {rt}, {rb}", x(28)).commuting(1, 2);
    OR = row("or {rA}, {rt}, {rb}", x(444)).commuting(1, 2);
    XOR = row("xor {rA}, {rt}, {rb}", x(316)).commuting(1, 2);
    NAND = row("nand {rA}, {rt}, {rb}", x(476)).commuting(1, 2);
    NOR = row("nor {rA}, {rt}, {rb}", x(124)).commuting(1, 2);
    EQV = row("eqv {rA}, {rt}, {rb}", x(284)).commuting(1, 2);
    ANDC = row("andc {rA}, {rt}, {rb}", x(60));
    ORC = row("orc {rA}, {rt}, {rb}", x(412));
    ORI = row("ori {rA}, {rt}, {u16}", primary(24));
    ORIS = row("oris {rA}, {rt}, {u16}", primary(25));
    XORI = row("xori {rA}, {rt}, {u16}", primary(26));
    XORIS = row("xoris {rA}, {rt}, {u16}", primary(27));
    ANDI_RECORD = row("andi. {rA}, {rt}, {u16}", primary(28)).writing(&[CR0]).zeroing_above(32);
    ANDIS_RECORD = row("andis. {rA}, {rt}, {u16}", primary(29)).writing(&[CR0]).zeroing_above(32);
    SLW = row("slw {rA}, {rt}, {rb}", x(24)).zeroing_above(32);
    SLD = row("sld {rA}, {rt}, {rb}", x(27));
    SRW = row("srw {rA}, {rt}, {rb}", x(536)).zeroing_above(32);
    SRD = row("srd {rA}, {rt}, {rb}", x(539));
    SRAW = row("sraw {rA}, {rt}, {rb}", x(792)).writing(&[CARRY]);
    SRAD = row("srad {rA}, {rt}, {rb}", x(794)).writing(&[CARRY]);
    SRAWI = row("srawi {rA}, {rt}, {u5@11}", x(824)).writing(&[CARRY]);
    SRADI = row("sradi {rA}, {rt}, {turn}", x(826)).writing(&[CARRY]);
    EXTSWSLI = row("extswsli {rA}, {rt}, {turn}", x(890));
    EXTSB = row("extsb {rA}, {rt}", x(954));
    EXTSH = row("extsh {rA}, {rt}", x(922));
    EXTSW = row("extsw {rA}, {rt}", x(986));
    CNTLZW = row("cntlzw {rA}, {rt}", x(26)).timed("count").zeroing_above(7);
    CNTLZD = row("cntlzd {rA}, {rt}", x(58)).timed("count").zeroing_above(7);
    CNTTZW = row("cnttzw {rA}, {rt}", x(538)).timed("count").zeroing_above(7);
    CNTTZD = row("cnttzd {rA}, {rt}", x(570)).timed("count").zeroing_above(7);
    POPCNTW = row("popcntw {rA}, {rt}", x(378)).timed("count");
    POPCNTD = row("popcntd {rA}, {rt}", x(506)).timed("count");
    RLWINM = restricted("rlwinm {rA}, {rt}, {u5@11}, {u5@6}, {u5@1}", primary(21));
    RLWIMI = restricted("rlwimi {rA+}, {rt}, {u5@11}, {u5@6}, {u5@1}", primary(20));
    ROTLW = restricted("rotlw {rA}, {rt}, {rb}", primary(23) | 31 << 1).zeroing_above(32);
    ROTLD = restricted("rotld {rA}, {rt}, {rb}", primary(30) | 8 << 1);
    RLDICL = restricted("rldicl {rA}, {rt}, {turn}, {edge}", primary(30));
    RLDICR = restricted("rldicr {rA}, {rt}, {turn}, {edge}", primary(30) | 4);
    RLDIC = restricted("rldic {rA}, {rt}, {turn}, {edge}", primary(30) | 8);
    RLDIMI = restricted("rldimi {rA+}, {rt}, {turn}, {edge}", primary(30) | 12);
    KEEP_8 KEEP_16 KEEP_32
        = restricted(["clrldi {rA}, {rt}, 56", "clrldi {rA}, {rt}, 48", "clrldi {rA}, {rt}, 32"][N], primary(30) | [0x620, 0x420, 0x20][N])
            .zeroing_above(8 << N).with(Flags::ZERO_EXTENDS);

    // Conditions. A select is `d, then, else, bit`; `LOW_BIT` gives whether the low bit equals its number.
    CMPW CMPD = row(["cmpw {cT}, {ra}, {rb}", "cmpd {cT}, {ra}, {rb}"][N], x(0) | (N as u64) << 21);
    CMPLW CMPLD = row(["cmplw {cT}, {ra}, {rb}", "cmpld {cT}, {ra}, {rb}"][N], x(32) | (N as u64) << 21);
    CMPWI CMPDI = row(["cmpwi {cT}, {ra}, {s16}", "cmpdi {cT}, {ra}, {s16}"][N], primary(11) | (N as u64) << 21);
    CMPLWI CMPLDI = row(["cmplwi {cT}, {ra}, {u16}", "cmpldi {cT}, {ra}, {u16}"][N], primary(10) | (N as u64) << 21);
    CRAND = restricted("crand {bT}, {ba}, {bb}", xl(257));
    CRANDC = restricted("crandc {bT}, {ba}, {bb}", xl(129));
    CRNOR = restricted("crnor {bT}, {ba}, {bb}", xl(33));
    CROR = restricted("cror {bT}, {ba}, {bb}", xl(449));
    MCRF = row("mcrf {cT}, {ca}", xl(0));
    MFCR = restricted("mfcr {rT}", x(19));
    MFOCRF = restricted("mfocrf {rT}, {ma}", x(19) | 1 << 20);
    MTOCRF = restricted("mtocrf {mA}, {rt}", x(144) | 1 << 20);
    ISEL = restricted("isel {rT}, {ra}, {rb}, {bc}", x(15));
    SELECT_FLOAT SELECT_VECTOR = row(["{fT} {fa} {fb} {bc}", "{vT} {va} {vb} {bc}"][N], 0).with(Flags::PSEUDO);
    LOW_BIT = row("{bT} {ra} {u1}", 0).with(Flags::PSEUDO);
    READ_FIELD = restricted("{rT} {ca}", 0).with(Flags::PSEUDO).zeroing_above(4);

    // Loads and stores. Each line follows `ACCESSES`: by offset, by index, and by an offset that steps the base.
    [BY_OFFSET] STB STH STW STD STFS STFD STXV LBZ LHZ LWZ LD LFS LFD LXV LHA LWA
        = transfer(["{op} {dt}, {offset}({base})", "{op} {dT}, {offset}({base})"], ACCESSES[N].by_offset, N);
    [BY_INDEX] STBX STHX STWX STDX STFSX STFDX STXVX LBZX LHZX LWZX LDX LFSX LFDX LXVX LHAX LWAX
        = transfer(["{op}x {dt}, {ra}, {rb}", "{op}x {dT}, {ra}, {rb}"], x(ACCESSES[N].by_index), N);
    [UPDATING_STORES] STBU STHU STWU STDU STFSU STFDU = updating(N);
    [UPDATING_LOADS] LBZU LHZU LWZU LDU LFSU LFDU = updating(LOADS + N);
    STDUX = store("stdux {rt}, {rA+}, {rb}", x(181));
    LHBRX = load("lhbrx {rT}, {ra}, {rb}", x(790));
    LWBRX = load("lwbrx {rT}, {ra}, {rb}", x(534));
    LDBRX = load("ldbrx {rT}, {ra}, {rb}", x(532));
    STHBRX = store("sthbrx {rt}, {ra}, {rb}", x(918));
    STWBRX = store("stwbrx {rt}, {ra}, {rb}", x(662));
    STDBRX = store("stdbrx {rt}, {ra}, {rb}", x(660));
    LXVD2X = load_vector("lxvd2x {xT}, {ra}, {rb}", x(844));
    STXVD2X = store("stxvd2x {xt}, {ra}, {rb}", x(972));
    LXVDSX = load_vector("lxvdsx {xT}, {ra}, {rb}", x(332));
    LXVWSX = power9(load_vector("lxvwsx {xT}, {ra}, {rb}", x(364)));
    LVX = load_vector("lvx {vT}, {ra}, {rb}", x(103));
    STVX = store("stvx {vt}, {ra}, {rb}", x(231));
    DCBT = row("dcbt 0, {rb}", x(278)).with(Flags::SIDE_EFFECTS).timed("load");
    DCBTST = row("dcbtst 0, {rb}", x(246)).with(Flags::SIDE_EFFECTS).timed("load");

    // Atomics. The operands of the loops are described in `reservation_loops`.
    LBARX = ordered("lbarx {rT}, 0, {rb}", x(52)).with(Flags::RESERVES);
    LHARX = ordered("lharx {rT}, 0, {rb}", x(116)).with(Flags::RESERVES);
    LWARX = ordered("lwarx {rT}, 0, {rb}", x(20)).with(Flags::RESERVES);
    LDARX = ordered("ldarx {rT}, 0, {rb}", x(84)).with(Flags::RESERVES);
    STBCX_RECORD = conditional_store("stbcx. {rt}, 0, {rb}", x(694));
    STHCX_RECORD = conditional_store("sthcx. {rt}, 0, {rb}", x(726));
    STWCX_RECORD = conditional_store("stwcx. {rt}, 0, {rb}", x(150));
    STDCX_RECORD = conditional_store("stdcx. {rt}, 0, {rb}", x(214));
    RMW_LOOP8 RMW_LOOP16 RMW_LOOP32 RMW_LOOP64 = reservation_loop("{rT!} {ra} {rb} {any}");
    RMW_LOOP_MASKED = reservation_loop("{rT!} {ra} {rb} {any} {rc}");
    CAS_LOOP8 CAS_LOOP16 CAS_LOOP32 CAS_LOOP64 CAS_LOOP_MASKED = reservation_loop("{rT!} {ra} {rb} {u1} {rc}");
    LQ = ordered("lq 8, 0(3)", primary(56) | 8 << 21 | 3 << 16).reading(LOAD_READS).writing(LOAD_WRITES);
    STQ = ordered("stq 6, 0(3)", primary(62) | 6 << 21 | 3 << 16 | 2).reading(STORE_READS);
    LQARX = ordered("lqarx 8, 0, 3", x(276) | 8 << 21 | 3 << 11).reading(LOAD_READS).writing(LOAD_WRITES).with(Flags::RESERVES);
    STQCX_RECORD = conditional_store("stqcx. 6, 0, 3", x(182) | 6 << 21 | 3 << 11).reading(STORE_READS);
    CAS_LOOP_PAIR = reservation_loop("").reading(LOOP_READS).writing(LOOP_WRITES);
    SYNC = ordered("sync", x(598));
    LWSYNC = ordered("lwsync", x(598) | 1 << 21);
    ISYNC = ordered("isync", xl(150));
    BRANCH_TO_NEXT = ordered("bne- 7, .+4", 0x40de_0004).reading(&[CR7]);
    AWAIT_LOAD = ordered("{ra}", 0).writing(&[CR7]).with(Flags::PSEUDO);
    COMPILER_FENCE = ordered("", 0).with(Flags::PSEUDO);
    TBEGIN = ordered("tbegin. {u1@21}", x(654) | 1).writing(&[CR0]);
    TEND = ordered("tend. {u1@25}", x(686) | 1).writing(&[CR0]);
    TCHECK = ordered("tcheck {cT}", x(718));
    BEGIN_TRANSACTION = ordered("{cT} {u1}", 0).with(Flags::PSEUDO);
    CHECK_TRANSACTION = ordered("{rT}", 0).with(Flags::PSEUDO);

    // Control. Clobbers, a landing pad or a jump table may follow the operands of the row. A row without bits is a
    // sequence that must stay together: see `encode`.
    BC_SET BC_CLEAR = branch(["bc 12, {ba}, {block}", "bc 4, {ba}, {block}"][N], primary(16) | [12, 4][N] << 21);
    BDNZ BDZ = branch(["bdnz {block}", "bdz {block}"][N], primary(16) | [16, 18][N] << 21).reading(&[CTR]).writing(&[CTR]);
    BCTR = branch("bctr", 0x4e80_0420).with(ENDS_BLOCK).reading(&[CTR]);
    JUMP_INDIRECT = branch("{ra}", 0).with(ENDS_BLOCK).with(Flags::INDIRECT_BRANCH).writing(&[CTR]);
    JUMP_BY_TABLE = branch("{ra}", 0).with(ENDS_BLOCK).with(Flags::NOT_DUPLICABLE).writing(&[CTR]);
    BL = call("bl {label}", primary(18) | 1);
    BCTRL = call("bctrl", 0x4e80_0421).reading(&[CTR]);
    CALL_FAR = call("{label}", 0);
    CALL_INDIRECT = call("{ra}", 0);
    CALL_TLS = call("{label}", 0);
    SET_JUMP = call("", 0).reading(JUMP_BUFFER);
    LONG_JUMP = ordered("", 0).reading(JUMP_BUFFER);
    LINK_AND_SKIP_2 = ordered("bcl 20, 31, .+12", 0x429f_000d).writing(&[LR]);
    SKIP_3 = ordered("b .+16", primary(18) | 16);
    TAIL_B = call("b {label}", primary(18)).writing(&[]).with(RETURNS);
    BLR = branch("blr", 0x4e80_0020).with(RETURNS);
    TRAP = row("trap", 0x7fe0_0008).with(Flags::SIDE_EFFECTS);
    NOP = row("nop", primary(24));
    READ_STACK = ordered("{rT}", 0).reading(&[SP]).with(Flags::PSEUDO);
    SET_STACK = ordered("{ra}", 0).writing(&[SP]).with(Flags::PSEUDO);

    // Special registers. The time base comes as `low, high`; setting the rounding mode gives the old FPSCR.
    MFLR = row("mflr {rT}", 0x7c08_02a6).reading(&[LR]);
    MTLR = row("mtlr {rt}", 0x7c08_03a6).writing(&[LR]);
    MTCTR = row("mtctr {rt}", 0x7c09_03a6).writing(&[CTR]);
    MFTB MFTBU = row(["mfspr {rT}, 268", "mfspr {rT}, 269"][N], [0x7c0c_42a6, 0x7c0d_42a6][N]).with(Flags::SIDE_EFFECTS);
    READ_TIME_BASE = row("{rT} {rA}", 0).with(Flags::SIDE_EFFECTS).with(Flags::PSEUDO);
    MFFS = ordered("mffs {fT}", double(583));
    MTFSF = ordered("mtfsf {u8@17}, {fb}", double(711));
    MTFSB0 MTFSB1 = ordered(["mtfsb0 {u5@21}", "mtfsb1 {u5@21}"][N], double([70, 38][N]));
    SET_ROUNDING SET_ROUNDING_TO = ordered(["{fT} {ra}", "{fT} {u2}"][N], 0).with(Flags::PSEUDO);
    ADD_TOWARD_ZERO = classic("{fT} {fA!} {fa} {fb}", 0).with(Flags::PSEUDO);

    // Floats.
    FLOAT_ZERO = vector("{fT}", 0).with(CONSTANT).with(Flags::PSEUDO);
    FLOAT_XOR = vector("xxlxor {fT}, {fa}, {fb}", xx3(154));
    TO_FLOAT_BY_STACK FROM_FLOAT_BY_STACK = row(["{fT} {ra}", "{rT} {fa}"][N], 0).with(Flags::PSEUDO);
    MTVSRD = row("mtvsrd {fT}, {ra}", x(179));
    MFVSRD = row("mfvsrd {rA}, {ft}", x(51));
    MFVSRWZ = row("mfvsrwz {rA}, {ft}", x(115)).zeroing_above(32);
    FCMPU = row("fcmpu {cT}, {fa}, {fb}", double(0)).timed("float-compare");
    XSADDSP = float("xsaddsp {fT}, {fa}, {fb}", xx3(0)).commuting(1, 2);
    XSADDDP = float("xsadddp {fT}, {fa}, {fb}", xx3(32)).commuting(1, 2);
    XSMULSP = float("xsmulsp {fT}, {fa}, {fb}", xx3(16)).commuting(1, 2);
    XSMULDP = float("xsmuldp {fT}, {fa}, {fb}", xx3(48)).commuting(1, 2);
    XSSUBSP = float("xssubsp {fT}, {fa}, {fb}", xx3(8));
    XSSUBDP = float("xssubdp {fT}, {fa}, {fb}", xx3(40));
    XSMAXDP = float("xsmaxdp {fT}, {fa}, {fb}", xx3(160));
    XSMINDP = float("xsmindp {fT}, {fa}, {fb}", xx3(168));
    XSDIVSP = float("xsdivsp {fT}, {fa}, {fb}", xx3(24)).timed("float-divide-32");
    XSDIVDP = float("xsdivdp {fT}, {fa}, {fb}", xx3(56)).timed("float-divide-64");
    FMADDS = classic("fmadds {fT}, {fa}, {fc}, {fb}", single(29));
    FMADD = classic("fmadd {fT}, {fa}, {fc}, {fb}", double(29));
    FMSUBS = classic("fmsubs {fT}, {fa}, {fc}, {fb}", single(28));
    FMSUB = classic("fmsub {fT}, {fa}, {fc}, {fb}", double(28));
    FSQRTS = classic("fsqrts {fT}, {fb}", single(22)).timed("float-divide-32");
    FSQRT = classic("fsqrt {fT}, {fb}", double(22)).timed("float-divide-64");
    FCFIDS = classic("fcfids {fT}, {fb}", single(846));
    FCFID = classic("fcfid {fT}, {fb}", double(846));
    FCFIDUS = classic("fcfidus {fT}, {fb}", single(974));
    FCFIDU = classic("fcfidu {fT}, {fb}", double(974));
    FCTIWZ = classic("fctiwz {fT}, {fb}", double(15));
    FCTIDZ = classic("fctidz {fT}, {fb}", double(815));
    FCTIDUZ = classic("fctiduz {fT}, {fb}", double(943));
    FRSP = classic("frsp {fT}, {fb}", double(12));
    FRIM = classic("frim {fT}, {fb}", double(488));
    FRIP = classic("frip {fT}, {fb}", double(456));
    FRIZ = classic("friz {fT}, {fb}", double(424));
    FRIN = classic("frin {fT}, {fb}", double(392));
    FMR = restricted("fmr {fT}, {fb}", double(72));
    FNEG = restricted("fneg {fT}, {fb}", double(40));
    FABS = restricted("fabs {fT}, {fb}", double(264));
    FCPSGN = restricted("fcpsgn {fT}, {fa}, {fb}", double(8));
    XSRDPIC = float("xsrdpic {fT}, {fb}", xx2(107));
    XSCVDPSPN = float("xscvdpspn {fT}, {fb}", xx2(267));
    XSCVSPDPN = float("xscvspdpn {fT}, {fb}", xx2(331));

    // Vectors. The processor numbers lanes from the other end.
    VSPLTISB = vector("vspltisb {vT}, {s5@16}", vx(780)).with(CONSTANT);
    XXPERMDI = permute("xxpermdi {xT}, {xa}, {xb}, {u2@8}", xx3(10));
    VSPLT8 = permute("vspltb {vT}, {vb}, {u4@16}", vx(524));
    VSPLT16 = permute("vsplth {vT}, {vb}, {u3@16}", vx(588));
    VSPLT32 = permute("vspltw {vT}, {vb}, {u2@16}", vx(652));
    MTVSRWS = power9(permute("mtvsrws {xT}, {ra}", x(403)));
    MTVSRDD = power9(permute("mtvsrdd {xT}, {ra}, {rb}", x(435)));
    INTEGER_TO_VECTOR = row("mtvsrd {xT}, {ra}", x(179));
    VPERM = permute("vperm {vT}, {va}, {vb}, {vc}", vx(43));
    [VPACK] VPACK8 VPACK16 VPACK32
        = permute(["vpkuhum {vT}, {va}, {vb}", "vpkuwum {vT}, {va}, {vb}", "vpkudum {vT}, {va}, {vb}"][N], vx([14, 78, 1102][N]));
    FLOAT_TO_VECTOR = permute("xxpermdi {xT}, {fa}, {fb}, 0", xx3(10));
    VECTOR_TO_FLOAT = permute("xxpermdi {fT}, {xa}, {xb}, {u2@8}", xx3(10));
    WORD_TO_FLOAT = permute("xxsldwi {fT}, {xa}, {xb}, {u2@8}", xx3(2));
    XXLAND = vector("xxland {xT}, {xa}, {xb}", xx3(130));
    XXLOR = vector("xxlor {xT}, {xa}, {xb}", xx3(146));
    XXLXOR = vector("xxlxor {xT}, {xa}, {xb}", xx3(154));
    XXLNOR = vector("xxlnor {xT}, {xa}, {xb}", xx3(162));
    XXSEL = vector("xxsel {xT}, {xa}, {xb}, {xc}", primary(60) | 3 << 4);
    VMULUWM = vector_float("vmuluwm {vT}, {va}, {vb}", vx(137));
    VMLADDUHM = vector_float("vmladduhm {vT}, {va}, {vb}, {vc}", vx(34));
    [VADD] VADD8 VADD16 VADD32 VADD64 = vector(by_lane!("vaddu", "m {vT}, {va}, {vb}")[N], vx([0, 64, 128, 192][N]));
    [VSUB] VSUB8 VSUB16 VSUB32 VSUB64 = vector(by_lane!("vsubu", "m {vT}, {va}, {vb}")[N], vx([1024, 1088, 1152, 1216][N]));
    [VADDUS] VADDUS8 VADDUS16 VADDUS32 = vector(by_lane!("vaddu", "s {vT}, {va}, {vb}")[N], vx([512, 576, 640][N]));
    [VADDSS] VADDSS8 VADDSS16 VADDSS32 = vector(by_lane!("vadds", "s {vT}, {va}, {vb}")[N], vx([768, 832, 896][N]));
    [VSUBUS] VSUBUS8 VSUBUS16 VSUBUS32 = vector(by_lane!("vsubu", "s {vT}, {va}, {vb}")[N], vx([1536, 1600, 1664][N]));
    [VSUBSS] VSUBSS8 VSUBSS16 VSUBSS32 = vector(by_lane!("vsubs", "s {vT}, {va}, {vb}")[N], vx([1792, 1856, 1920][N]));
    [VMAXU] VMAXU8 VMAXU16 VMAXU32 VMAXU64 = vector(by_lane!("vmaxu", " {vT}, {va}, {vb}")[N], vx([2, 66, 130, 194][N]));
    [VMAXS] VMAXS8 VMAXS16 VMAXS32 VMAXS64 = vector(by_lane!("vmaxs", " {vT}, {va}, {vb}")[N], vx([258, 322, 386, 450][N]));
    [VMINU] VMINU8 VMINU16 VMINU32 VMINU64 = vector(by_lane!("vminu", " {vT}, {va}, {vb}")[N], vx([514, 578, 642, 706][N]));
    [VMINS] VMINS8 VMINS16 VMINS32 VMINS64 = vector(by_lane!("vmins", " {vT}, {va}, {vb}")[N], vx([770, 834, 898, 962][N]));
    [VSL_LANES] VSL8 VSL16 VSL32 VSL64 = vector(by_lane!("vsl", " {vT}, {va}, {vb}")[N], vx([260, 324, 388, 1476][N]));
    [VSR_LANES] VSR8 VSR16 VSR32 VSR64 = vector(by_lane!("vsr", " {vT}, {va}, {vb}")[N], vx([516, 580, 644, 1732][N]));
    [VSRA] VSRA8 VSRA16 VSRA32 VSRA64 = vector(by_lane!("vsra", " {vT}, {va}, {vb}")[N], vx([772, 836, 900, 964][N]));
    [VRL] VRL8 VRL16 VRL32 VRL64 = vector(by_lane!("vrl", " {vT}, {va}, {vb}")[N], vx([4, 68, 132, 196][N]));
    [VCMPEQU] VCMPEQU8 VCMPEQU16 VCMPEQU32 VCMPEQU64 = vector(by_lane!("vcmpequ", " {vT}, {va}, {vb}")[N], vx([6, 70, 134, 199][N]));
    [VCMPGTU] VCMPGTU8 VCMPGTU16 VCMPGTU32 VCMPGTU64 = vector(by_lane!("vcmpgtu", " {vT}, {va}, {vb}")[N], vx([518, 582, 646, 711][N]));
    [VCMPGTS] VCMPGTS8 VCMPGTS16 VCMPGTS32 VCMPGTS64 = vector(by_lane!("vcmpgts", " {vT}, {va}, {vb}")[N], vx([774, 838, 902, 967][N]));
    [VCLZ] VCLZ8 VCLZ16 VCLZ32 VCLZ64 = vector(by_lane!("vclz", " {vT}, {vb}")[N], vx([1794, 1858, 1922, 1986][N]));
    [VPOPCNT] VPOPCNT8 VPOPCNT16 VPOPCNT32 VPOPCNT64 = vector(by_lane!("vpopcnt", " {vT}, {vb}")[N], vx([1795, 1859, 1923, 1987][N]));
    [VMRGL] VMRGL8 VMRGL16 VMRGL32 = permute(by_lane!("vmrgl", " {vT}, {va}, {vb}")[N], vx([268, 332, 396][N]));
    [VMRGH] VMRGH8 VMRGH16 VMRGH32 = permute(by_lane!("vmrgh", " {vT}, {va}, {vb}")[N], vx([12, 76, 140][N]));
    [VUPKL] VUPKL8 VUPKL16 VUPKL32 = permute(by_lane!("vupkls", " {vT}, {vb}")[N], vx([654, 718, 1742][N]));
    [VUPKH] VUPKH8 VUPKH16 VUPKH32 = permute(by_lane!("vupkhs", " {vT}, {vb}")[N], vx([526, 590, 1614][N]));
    XVADDSP XVADDDP = vector_float(["xvaddsp {xT}, {xa}, {xb}", "xvadddp {xT}, {xa}, {xb}"][N], xx3([64, 96][N]));
    XVSUBSP XVSUBDP = vector_float(["xvsubsp {xT}, {xa}, {xb}", "xvsubdp {xT}, {xa}, {xb}"][N], xx3([72, 104][N]));
    XVMULSP XVMULDP = vector_float(["xvmulsp {xT}, {xa}, {xb}", "xvmuldp {xT}, {xa}, {xb}"][N], xx3([80, 112][N]));
    XVDIVSP XVDIVDP = vector_float(["xvdivsp {xT}, {xa}, {xb}", "xvdivdp {xT}, {xa}, {xb}"][N], xx3([88, 120][N]));
    XVMAXSP XVMAXDP = vector_float(["xvmaxsp {xT}, {xa}, {xb}", "xvmaxdp {xT}, {xa}, {xb}"][N], xx3([192, 224][N]));
    XVMINSP XVMINDP = vector_float(["xvminsp {xT}, {xa}, {xb}", "xvmindp {xT}, {xa}, {xb}"][N], xx3([200, 232][N]));
    XVCMPEQSP XVCMPEQDP = vector_float(["xvcmpeqsp {xT}, {xa}, {xb}", "xvcmpeqdp {xT}, {xa}, {xb}"][N], xx3([67, 99][N]));
    XVCMPGTSP XVCMPGTDP = vector_float(["xvcmpgtsp {xT}, {xa}, {xb}", "xvcmpgtdp {xT}, {xa}, {xb}"][N], xx3([75, 107][N]));
    XVCMPGESP XVCMPGEDP = vector_float(["xvcmpgesp {xT}, {xa}, {xb}", "xvcmpgedp {xT}, {xa}, {xb}"][N], xx3([83, 115][N]));
    XVMADDASP XVMADDADP = vector_float(["xvmaddasp {xT+}, {xa}, {xb}", "xvmaddadp {xT+}, {xa}, {xb}"][N], xx3([65, 97][N]));
    XVMADDMSP XVMADDMDP = vector_float(["xvmaddmsp {xT+}, {xa}, {xb}", "xvmaddmdp {xT+}, {xa}, {xb}"][N], xx3([73, 105][N]));
    XVMSUBASP XVMSUBADP = vector_float(["xvmsubasp {xT+}, {xa}, {xb}", "xvmsubadp {xT+}, {xa}, {xb}"][N], xx3([81, 113][N]));
    XVMSUBMSP XVMSUBMDP = vector_float(["xvmsubmsp {xT+}, {xa}, {xb}", "xvmsubmdp {xT+}, {xa}, {xb}"][N], xx3([89, 121][N]));
    XVNEGSP XVNEGDP = vector_float(["xvnegsp {xT}, {xb}", "xvnegdp {xT}, {xb}"][N], xx2([441, 505][N]));
    XVABSSP XVABSDP = vector_float(["xvabssp {xT}, {xb}", "xvabsdp {xT}, {xb}"][N], xx2([409, 473][N]));
    XVSQRTSP XVSQRTDP = vector_float(["xvsqrtsp {xT}, {xb}", "xvsqrtdp {xT}, {xb}"][N], xx2([139, 203][N]));
    XVCVSXWSP XVCVSXDDP = vector_float(["xvcvsxwsp {xT}, {xb}", "xvcvsxddp {xT}, {xb}"][N], xx2([184, 504][N]));
    XVCVUXWSP XVCVUXDDP = vector_float(["xvcvuxwsp {xT}, {xb}", "xvcvuxddp {xT}, {xb}"][N], xx2([168, 488][N]));
    XVCVSPSXWS XVCVDPSXDS = vector_float(["xvcvspsxws {xT}, {xb}", "xvcvdpsxds {xT}, {xb}"][N], xx2([152, 472][N]));
    XVCVSPUXWS XVCVDPUXDS = vector_float(["xvcvspuxws {xT}, {xb}", "xvcvdpuxds {xT}, {xb}"][N], xx2([136, 456][N]));

    // More of AltiVec and VSX. An intrinsic finds any row on vectors by its mnemonic.
    VADDCUW VSUBCUW VADDUQM VSUBUQM
        = vector(each!("vaddcuw" "vsubcuw" "vadduqm" "vsubuqm": "{vT}, {va}, {vb}")[N], vx([384, 1408, 256, 1280][N]));
    VADDCUQ VSUBCUQ = vector(each!("vaddcuq" "vsubcuq": "{vT}, {va}, {vb}")[N], vx([320, 1344][N]));
    VADDEUQM VADDECUQ VSUBEUQM VSUBECUQ VSEL
        = vector(each!("vaddeuqm" "vaddecuq" "vsubeuqm" "vsubecuq" "vsel": "{vT}, {va}, {vb}, {vc}")[N], vx([60, 61, 62, 63, 42][N]));
    [VAVGS] VAVGSB VAVGSH VAVGSW = vector(each!("vavgsb" "vavgsh" "vavgsw": "{vT}, {va}, {vb}")[N], vx([1282, 1346, 1410][N]));
    [VAVGU] VAVGUB VAVGUH VAVGUW = vector(each!("vavgub" "vavguh" "vavguw": "{vT}, {va}, {vb}")[N], vx([1026, 1090, 1154][N]));
    VMULESB VMULESH VMULESW VMULEUB VMULEUH VMULEUW
        = vector_float(each!("vmulesb" "vmulesh" "vmulesw" "vmuleub" "vmuleuh" "vmuleuw": "{vT}, {va}, {vb}")[N], vx([776, 840, 904, 520, 584, 648][N]));
    VMULOSB VMULOSH VMULOSW VMULOUB VMULOUH VMULOUW
        = vector_float(each!("vmulosb" "vmulosh" "vmulosw" "vmuloub" "vmulouh" "vmulouw": "{vT}, {va}, {vb}")[N], vx([264, 328, 392, 8, 72, 136][N]));
    VMHADDSHS VMHRADDSHS = vector_float(each!("vmhaddshs" "vmhraddshs": "{vT}, {va}, {vb}, {vc}")[N], vx([32, 33][N]));
    VMSUMMBM VMSUMSHM VMSUMSHS VMSUMUBM VMSUMUHM VMSUMUHS
        = vector_float(each!("vmsummbm" "vmsumshm" "vmsumshs" "vmsumubm" "vmsumuhm" "vmsumuhs": "{vT}, {va}, {vb}, {vc}")[N], vx([37, 40, 41, 36, 38, 39][N]));
    VSUMSWS VSUM2SWS VSUM4SBS VSUM4SHS VSUM4UBS
        = vector_float(each!("vsumsws" "vsum2sws" "vsum4sbs" "vsum4shs" "vsum4ubs": "{vT}, {va}, {vb}")[N], vx([1928, 1672, 1800, 1608, 1544][N]));
    VPKSHSS VPKSWSS VPKSDSS VPKSHUS VPKSWUS VPKSDUS
        = permute(each!("vpkshss" "vpkswss" "vpksdss" "vpkshus" "vpkswus" "vpksdus": "{vT}, {va}, {vb}")[N], vx([398, 462, 1486, 270, 334, 1358][N]));
    VPKUHUS VPKUWUS VPKUDUS VPKPX
        = permute(each!("vpkuhus" "vpkuwus" "vpkudus" "vpkpx": "{vT}, {va}, {vb}")[N], vx([142, 206, 1230, 782][N]));
    VUPKHPX VUPKLPX VGBBD = permute(each!("vupkhpx" "vupklpx" "vgbbd": "{vT}, {vb}")[N], vx([846, 974, 1292][N]));
    VSL VSR VSLO VSRO VBPERMQ
        = permute(each!("vsl" "vsr" "vslo" "vsro" "vbpermq": "{vT}, {va}, {vb}")[N], vx([452, 708, 1036, 1100, 1356][N]));
    VPERMXOR = permute("vpermxor {vT}, {va}, {vb}, {vc}", vx(45));
    VPMSUMB VPMSUMH VPMSUMW VPMSUMD
        = vector_float(each!("vpmsumb" "vpmsumh" "vpmsumw" "vpmsumd": "{vT}, {va}, {vb}")[N], vx([1032, 1096, 1160, 1224][N]));
    VCIPHER VCIPHERLAST VNCIPHER VNCIPHERLAST
        = vector_float(each!("vcipher" "vcipherlast" "vncipher" "vncipherlast": "{vT}, {va}, {vb}")[N], vx([1288, 1289, 1352, 1353][N]));
    VSBOX = vector_float("vsbox {vT}, {va}", vx(1480));
    VSHASIGMAW VSHASIGMAD
        = vector(each!("vshasigmaw" "vshasigmad": "{vT}, {va}, {u1@15}, {u4@11}")[N], vx([1666, 1730][N]));
    VMAXFP VMINFP VCMPEQFP VCMPGEFP VCMPGTFP VCMPBFP
        = vector_float(each!("vmaxfp" "vminfp" "vcmpeqfp" "vcmpgefp" "vcmpgtfp" "vcmpbfp": "{vT}, {va}, {vb}")[N], vx([1034, 1098, 198, 454, 710, 966][N]));
    VMADDFP VNMSUBFP = vector_float(each!("vmaddfp" "vnmsubfp": "{vT}, {va}, {vc}, {vb}")[N], vx([46, 47][N]));
    VREFP VRSQRTEFP VEXPTEFP VLOGEFP
        = vector_float(each!("vrefp" "vrsqrtefp" "vexptefp" "vlogefp": "{vT}, {vb}")[N], vx([266, 330, 394, 458][N]));
    VRFIM VRFIN VRFIP VRFIZ
        = vector_float(each!("vrfim" "vrfin" "vrfip" "vrfiz": "{vT}, {vb}")[N], vx([714, 522, 650, 586][N]));
    VCFSX VCFUX VCTSXS VCTUXS
        = vector_float(each!("vcfsx" "vcfux" "vctsxs" "vctuxs": "{vT}, {vb}, {u5@16}")[N], vx([842, 778, 970, 906][N]));
    XVRESP XVREDP XVRSQRTESP XVRSQRTEDP XVRSPIP XVRDPIP
        = vector_float(each!("xvresp" "xvredp" "xvrsqrtesp" "xvrsqrtedp" "xvrspip" "xvrdpip": "{xT}, {xb}")[N], xx2([154, 218, 138, 202, 169, 233][N]));
    XVCVDPSP XVCVSPDP XVCVDPSXWS XVCVDPUXWS XVCVSPSXDS XVCVSPUXDS
        = vector_float(each!("xvcvdpsp" "xvcvspdp" "xvcvdpsxws" "xvcvdpuxws" "xvcvspsxds" "xvcvspuxds": "{xT}, {xb}")[N], xx2([393, 457, 216, 200, 408, 392][N]));
    XVCVSXDSP XVCVUXDSP XVCVSXWDP XVCVUXWDP
        = vector_float(each!("xvcvsxdsp" "xvcvuxdsp" "xvcvsxwdp" "xvcvuxwdp": "{xT}, {xb}")[N], xx2([440, 424, 248, 232][N]));
    XXLEQV = vector("xxleqv {xT}, {xa}, {xb}", xx3(186));
    VCMPEQUB_RECORD VCMPEQUH_RECORD VCMPEQUW_RECORD VCMPEQUD_RECORD
        = predicate(each!("vcmpequb." "vcmpequh." "vcmpequw." "vcmpequd.": "{vT}, {va}, {vb}")[N], vx([6, 70, 134, 199][N]));
    VCMPGTUB_RECORD VCMPGTUH_RECORD VCMPGTUW_RECORD VCMPGTUD_RECORD
        = predicate(each!("vcmpgtub." "vcmpgtuh." "vcmpgtuw." "vcmpgtud.": "{vT}, {va}, {vb}")[N], vx([518, 582, 646, 711][N]));
    VCMPGTSB_RECORD VCMPGTSH_RECORD VCMPGTSW_RECORD VCMPGTSD_RECORD
        = predicate(each!("vcmpgtsb." "vcmpgtsh." "vcmpgtsw." "vcmpgtsd.": "{vT}, {va}, {vb}")[N], vx([774, 838, 902, 967][N]));
    VCMPEQFP_RECORD VCMPGEFP_RECORD VCMPGTFP_RECORD VCMPBFP_RECORD
        = predicate(each!("vcmpeqfp." "vcmpgefp." "vcmpgtfp." "vcmpbfp.": "{vT}, {va}, {vb}")[N], vx([198, 454, 710, 966][N]));
    XVCMPEQSP_RECORD XVCMPGESP_RECORD XVCMPGTSP_RECORD
        = predicate(each!("xvcmpeqsp." "xvcmpgesp." "xvcmpgtsp.": "{xT}, {xa}, {xb}")[N], xx3([67, 83, 75][N]));
    XVCMPEQDP_RECORD XVCMPGEDP_RECORD XVCMPGTDP_RECORD
        = predicate(each!("xvcmpeqdp." "xvcmpgedp." "xvcmpgtdp.": "{xT}, {xa}, {xb}")[N], xx3([99, 115, 107][N]));
    LVSL LVSR = permute(each!("lvsl" "lvsr": "{vT}, {ra}, {rb}")[N], x([6, 38][N]));
    LVEBX LVEHX LVEWX LVXL
        = load_vector(each!("lvebx" "lvehx" "lvewx" "lvxl": "{vT}, {ra}, {rb}")[N], x([7, 39, 71, 359][N]));
    STVEBX STVEHX STVEWX STVXL
        = store(each!("stvebx" "stvehx" "stvewx" "stvxl": "{vt}, {ra}, {rb}")[N], x([135, 167, 199, 487][N]));
    LXVW4X = load_vector("lxvw4x {xT}, {ra}, {rb}", x(780));
    STXVW4X = store("stxvw4x {xt}, {ra}, {rb}", x(908));

    // The same, of version 3.0.
    VABSDUB VABSDUH VABSDUW VRLWNM VRLDNM
        = power9(vector(each!("vabsdub" "vabsduh" "vabsduw" "vrlwnm" "vrldnm": "{vT}, {va}, {vb}")[N], vx([1027, 1091, 1155, 389, 453][N])));
    VCMPNEB VCMPNEH VCMPNEW VCMPNEZB VCMPNEZH VCMPNEZW
        = power9(vector(each!("vcmpneb" "vcmpneh" "vcmpnew" "vcmpnezb" "vcmpnezh" "vcmpnezw": "{vT}, {va}, {vb}")[N], vx([7, 71, 135, 263, 327, 391][N])));
    VCMPNEB_RECORD VCMPNEH_RECORD VCMPNEW_RECORD
        = power9(predicate(each!("vcmpneb." "vcmpneh." "vcmpnew.": "{vT}, {va}, {vb}")[N], vx([7, 71, 135][N])));
    VCMPNEZB_RECORD VCMPNEZH_RECORD VCMPNEZW_RECORD
        = power9(predicate(each!("vcmpnezb." "vcmpnezh." "vcmpnezw.": "{vT}, {va}, {vb}")[N], vx([263, 327, 391][N])));
    VSLV VSRV VBPERMD = power9(permute(each!("vslv" "vsrv" "vbpermd": "{vT}, {va}, {vb}")[N], vx([1860, 1796, 1484][N])));
    VPRTYBW VPRTYBD VPRTYBQ
        = power9(vector(each!("vprtybw" "vprtybd" "vprtybq": "{vT}, {vb}")[N], vx([8 << 16 | 1538, 9 << 16 | 1538, 10 << 16 | 1538][N])));
    VEXTSB2W VEXTSB2D VEXTSH2W VEXTSH2D VEXTSW2D
        = power9(vector(each!("vextsb2w" "vextsb2d" "vextsh2w" "vextsh2d" "vextsw2d": "{vT}, {vb}")[N], vx([16 << 16 | 1538, 24 << 16 | 1538, 17 << 16 | 1538, 25 << 16 | 1538, 26 << 16 | 1538][N])));
    VCLZLSBB VCTZLSBB = power9(permute(each!("vclzlsbb" "vctzlsbb": "{rT}, {vb}")[N], vx([1538, 1 << 16 | 1538][N])));
    XVCVHPSP XVCVSPHP XVXEXPSP XVXEXPDP XVXSIGSP XVXSIGDP
        = power9(vector_float(each!("xvcvhpsp" "xvcvsphp" "xvxexpsp" "xvxexpdp" "xvxsigsp" "xvxsigdp": "{xT}, {xb}")[N], xx2([24 << 14 | 475, 25 << 14 | 475, 8 << 14 | 475, 475, 9 << 14 | 475, 1 << 14 | 475][N])));
    [VCTZ] VCTZ8 VCTZ16 VCTZ32 VCTZ64 = power9(vector(by_lane!("vctz", " {vT}, {vb}")[N], vx((28 + N as u64) << 16 | 1538)));
    XXBRH XXBRW XXBRD = power9(permute(each!("xxbrh" "xxbrw" "xxbrd": "{xT}, {xb}")[N], xx2([7, 15, 23][N] << 14 | 475)));
    XVIEXPSP XVIEXPDP = power9(vector(each!("xviexpsp" "xviexpdp": "{xT}, {xa}, {xb}")[N], xx3([216, 248][N])));
    LXVL LXVLL = power9(load_vector(each!("lxvl" "lxvll": "{xT}, {ra}, {rb}")[N], x([269, 301][N])));
    STXVL STXVLL = power9(store(each!("stxvl" "stxvll": "{xt}, {ra}, {rb}")[N], x([397, 429][N])));
}
