//! The instructions of AArch64. The notation of templates is in [`super::fields`].
//!
//! `N` is a name's place on its line, and the row's variant: 32 then 64 bits, an atomic's size, or one of [`ACCESSES`].

use std::sync::{Arc, LazyLock};

use mir_core::{Isa, OpcodeFlags as Flags, OpcodeInfo};

use super::fields::{Field, placeholder};
use super::pair_atomics::{CASP_READS, CASP_WRITES, LOOP_READS, LOOP_WRITES};
use super::registers::*;
use mir_target_api::emit::template::Templates;
pub(super) use mir_target_api::widths::sized;

/// Condition codes. Flipping the low bit inverts one.
pub(super) mod cc {
    pub(crate) const EQ: i64 = 0;
    pub(crate) const NE: i64 = 1;
    pub(crate) const HS: i64 = 2;
    pub(crate) const LO: i64 = 3;
    pub(crate) const MI: i64 = 4;
    pub(crate) const PL: i64 = 5;
    pub(crate) const VS: i64 = 6;
    pub(crate) const VC: i64 = 7;
    pub(crate) const HI: i64 = 8;
    pub(crate) const LS: i64 = 9;
    pub(crate) const GE: i64 = 10;
    pub(crate) const LT: i64 = 11;
    pub(crate) const GT: i64 = 12;
    pub(crate) const LE: i64 = 13;
}

/// Modifiers of labels.
pub(super) mod modifier {
    pub(crate) const NAMES: &[&str] =
        &["lo12", "got", "got_lo12", "gottprel", "gottprel_lo12", "tprel_hi12", "tprel_lo12_nc"];
    pub(crate) const LO12: u8 = 1;
    pub(crate) const GOT: u8 = 2;
    pub(crate) const GOT_LO12: u8 = 3;
    pub(crate) const GOTTPREL: u8 = 4;
    pub(crate) const GOTTPREL_LO12: u8 = 5;
    pub(crate) const TPREL_HI12: u8 = 6;
    pub(crate) const TPREL_LO12: u8 = 7;
}

/// One kind of load or store, which every addressing form has a row for.
pub(super) struct Access {
    pub(super) mnemonic: &'static str,
    pub(super) unscaled: &'static str,
    pub(super) view: char,
    /// It moves two to this power bytes.
    pub(super) size: u8,
    bits: u64,
}

const fn access(mnemonic: &'static str, unscaled: &'static str, view: char, size: u8, operation: u64) -> Access {
    let bits = (size as u64 & 3) << 30 | (!matches!(view, 'w' | 'x') as u64) << 26 | operation << 22;
    Access { mnemonic, unscaled, view, size, bits }
}

/// The stores, the loads in the same order, then the loads that extend a sign.
pub(super) const ACCESSES: [Access; 19] = [
    access("strb", "sturb", 'w', 0, 0),
    access("strh", "sturh", 'w', 1, 0),
    access("str", "stur", 'w', 2, 0),
    access("str", "stur", 'x', 3, 0),
    access("str", "stur", 's', 2, 0),
    access("str", "stur", 'd', 3, 0),
    access("str", "stur", 'q', 4, 2),
    access("ldrb", "ldurb", 'w', 0, 1),
    access("ldrh", "ldurh", 'w', 1, 1),
    access("ldr", "ldur", 'w', 2, 1),
    access("ldr", "ldur", 'x', 3, 1),
    access("ldr", "ldur", 's', 2, 1),
    access("ldr", "ldur", 'd', 3, 1),
    access("ldr", "ldur", 'q', 4, 3),
    access("ldrsb", "ldursb", 'w', 0, 3),
    access("ldrsh", "ldursh", 'w', 1, 3),
    access("ldrsb", "ldursb", 'x', 0, 2),
    access("ldrsh", "ldursh", 'x', 1, 2),
    access("ldrsw", "ldursw", 'x', 2, 2),
];
/// The place in [`ACCESSES`] of the first load.
pub(super) const LOADS: usize = 7;

pub(super) static TEMPLATES: LazyLock<Templates<Field>> = LazyLock::new(|| Templates::new(ROWS, placeholder));

/// The registers and instructions, which all processors share.
pub(super) fn isa() -> &'static Arc<Isa> {
    static ISA: LazyLock<Arc<Isa>> = LazyLock::new(|| {
        Arc::new(Isa::new("aarch64", register_file(), &TEMPLATES.rows).with_modifiers(modifier::NAMES))
    });
    &ISA
}

const fn row(template: &'static str, bits: u64, variant: usize) -> OpcodeInfo {
    OpcodeInfo::new("", &[]).encoded(template, variant as u8, bits).timed("alu")
}

/// A row whose top bit is its width, and which writes an integer register.
const fn integer(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    row(template, bits | (wide as u64) << 31, wide).zeroing_above(if wide == 0 { 32 } else { 0 })
}

const fn shifted(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits, wide).timed("alu-shifted")
}

/// A row whose width is also in bit 22.
const fn bit_field(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits | (wide as u64) << 22, wide)
}

const fn comparison(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits | 31, wide).zeroing_above(0).writing(&[NZCV])
}

const fn conditional(template: &'static str, bits: u64, wide: usize) -> OpcodeInfo {
    integer(template, bits, wide).reading(&[NZCV])
}

const fn float(template: &'static str, bits: u64, double: usize) -> OpcodeInfo {
    row(template, bits | (double as u64) << 22, double).timed("float")
}

/// A conversion: from or to 32 bits for a single and a double, then 64 bits for both.
const fn conversion(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    float(templates[place / 2], bits | (place as u64 / 2) << 31, place % 2)
}

/// One addressing form of one of the accesses, by the templates of a store and of a load.
const fn transfer(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    let (access, is_load) = (&ACCESSES[place], place >= LOADS);
    let row = row(templates[is_load as usize], bits | access.bits, place);
    match (is_load, access.view) {
        (false, _) => row.with(Flags::STORES).timed("store"),
        (true, 'w') => {
            row.with(Flags::LOADS).timed("load").zeroing_above(if place < 14 { 8 << access.size } else { 32 })
        }
        (true, _) => row.with(Flags::LOADS).timed("load"),
    }
}

const fn indexed(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    transfer(templates, bits, place).timed(if place >= LOADS { "load-indexed" } else { "store" })
}

/// A pair of `w`, `x`, `s`, `d` or `q` registers, stored and then loaded.
const fn pair(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    let (kind, is_load) = (place % 5, place >= 5);
    let bits = bits | [0, 2 << 30, 1 << 26, 1 << 30 | 1 << 26, 2 << 30 | 1 << 26][kind] | (is_load as u64) << 22;
    let row = row(templates[is_load as usize], bits, kind + 2);
    if is_load { row.with(Flags::LOADS).timed("load-pair") } else { row.with(Flags::STORES).timed("store") }
}

const fn atomic(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    row(template, bits | (size as u64) << 30, size).with(ORDERED).timed("load")
}

const fn branch(template: &'static str, bits: u64, variant: usize) -> OpcodeInfo {
    row(template, bits, variant).with(Flags::TERMINATOR).timed("branch")
}

const fn call(template: &'static str, bits: u64) -> OpcodeInfo {
    row(template, bits, 0).with(ORDERED).with(Flags::CALL).with(Flags::VARIADIC).timed("branch")
}

/// A vector instruction whose variant is the size of its lanes.
const fn lanes(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    row(template, bits, size).timed("vector")
}

const fn vector(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    lanes(template, bits | (size as u64) << 22, size)
}

const fn floats(template: &'static str, bits: u64, double: usize) -> OpcodeInfo {
    lanes(template, bits | (double as u64) << 22, 2 + double).timed("vector-float")
}

const fn element(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    lanes(template, bits | 1 << 16 << size, size)
}

/// From three sizes of lanes in the lower half, then in the upper.
const fn widening(templates: [&'static str; 2], bits: u64, place: usize) -> OpcodeInfo {
    lanes(templates[place / 3], bits | (place as u64 / 3) << 30 | 8 << 16 << (place % 3), place % 3)
}

const fn checksum(template: &'static str, bits: u64, size: usize) -> OpcodeInfo {
    row(template, bits | (size as u64) << 10 | (size as u64 / 3) << 31, size).zeroing_above(32).timed("multiply")
}

/// A load or a store of `count` interleaved vectors, in one of the seven arrangements.
const fn structure(template: &'static str, bits: u64, count: usize, arrangement: usize) -> OpcodeInfo {
    let bits = bits | (STRUCTURE[0].index() % 32) as u64;
    let row = row(template, bits | (1 - arrangement as u64 / 4) << 30 | (arrangement as u64 % 4) << 10, arrangement);
    let registers = STRUCTURE.split_at(count).0;
    match bits >> 22 & 1 {
        0 => row.reading(registers).with(Flags::STORES).timed("store"),
        _ => row.writing(registers).with(Flags::LOADS).timed("load-pair"),
    }
}

const CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::CHEAP);
const LONG_CONSTANT: Flags = Flags::REMATERIALISABLE.union(Flags::PSEUDO);
const ORDERED: Flags = Flags::LOADS.union(Flags::STORES).union(Flags::SIDE_EFFECTS);
const ENDS_BLOCK: Flags = Flags::TERMINATOR.union(Flags::BARRIER).union(Flags::VARIADIC);
const RETURNS: Flags = ENDS_BLOCK.union(Flags::RETURN);

mir_core::instruction_table! {
    pub(super) ROWS[N];

    // Constants and moves. The pseudo-instructions stay whole until after allocation, so that they can be remade.
    MOVZW MOVZX = integer("movz {rD}, {u16@5}, lsl {piece}", 0x5280_0000, N).with(CONSTANT);
    MOVNW MOVNX = integer("movn {rD}, {u16@5}, lsl {piece}", 0x1280_0000, N).with(CONSTANT);
    MOVKW MOVKX = integer("movk {rD+}, {u16@5}, lsl {piece}", 0x7280_0000, N);
    MOVLW MOVLX = integer(["orr {rD}, wzr, {logical}", "orr {rD}, xzr, {logical}"][N], 0x3200_03e0, N).with(CONSTANT);
    MOVWi MOVXi = integer("{rD} {any}", 0, N).with(LONG_CONSTANT);
    ADDRESS = row("{xD} {page}", 0, 0).with(LONG_CONSTANT);
    GOT_ADDRESS = row("{xD} {page}", 0, 0).with(LONG_CONSTANT).timed("load");
    LOAD_GUARD = row("{xD}", 0, 0).with(Flags::LOADS).with(Flags::PSEUDO).timed("load");
    SLOT_ADDRESS = row("{xD} {base} {addend}", 0, 0).with(CONSTANT).with(Flags::PSEUDO);
    ADRP = row("adrp {xD}, {page}", 0x9000_0000, 0).with(CONSTANT);
    MOVWr MOVXr = integer("mov {rD}, {rm}", 0x2a00_03e0, N).with(Flags::CHEAP).with([Flags::ZERO_EXTENDS, Flags::empty()][N]);

    // Integer arithmetic.
    ADDWri = integer("add {wD}, {wn}, {addend}", 0x1100_0000, 0);
    ADDXri = integer("add {xD}, {base}, {addend}", 0x1100_0000, 1).with(Flags::ADDS_IMMEDIATE);
    ADDWrh ADDXrh = integer("add {rD}, {rn}, {high-addend}, lsl #12", 0x1140_0000, N);
    ADDWrr ADDXrr = integer("add {rD}, {rn}, {rm}", 0x0b00_0000, N).commuting(1, 2);
    ADDWrs ADDXrs = shifted("add {rD}, {rn}, {rm}, {shift} {bit@10}", 0x0b00_0000, N);
    ADDWrx ADDXrx = shifted("add {rD}, {rn}, {wm}, {extension} {amount}", 0x0b20_0000, N);
    SUBWrr SUBXrr = integer("sub {rD}, {rn}, {rm}", 0x4b00_0000, N);
    SUBWrs SUBXrs = shifted("sub {rD}, {rn}, {rm}, {shift} {bit@10}", 0x4b00_0000, N);
    SUBWrx SUBXrx = shifted("sub {rD}, {rn}, {wm}, {extension} {amount}", 0x4b20_0000, N);
    ADD_TO_STACK = shifted("add {xD}, {xn}, {xm}, uxtx", 0x0b20_6000, 1);
    ADDSWrr ADDSXrr = integer("adds {rD}, {rn}, {rm}", 0x2b00_0000, N).writing(&[NZCV]);
    SUBSWrr SUBSXrr = integer("subs {rD}, {rn}, {rm}", 0x6b00_0000, N).writing(&[NZCV]);
    ADCXrr = conditional("adc {rD}, {rn}, {rm}", 0x1a00_0000, 1);
    SBCXrr = conditional("sbc {rD}, {rn}, {rm}", 0x5a00_0000, 1);
    CMPWri CMPXri = comparison("cmp {rn}, {addend}", 0x7100_0000, N);
    CMPWrh CMPXrh = comparison("cmp {rn}, {high-addend}, lsl #12", 0x7140_0000, N);
    CMPWrr CMPXrr = comparison("cmp {rn}, {rm}", 0x6b00_0000, N);
    CMPWrs CMPXrs = comparison("cmp {rn}, {rm}, {shift} {bit@10}", 0x6b00_0000, N).timed("alu-shifted");
    CMPWrx CMPXrx = comparison("cmp {rn}, {wm}, {extension} {amount}", 0x6b20_0000, N).timed("alu-shifted");
    CMP_WITH_STACK = comparison("cmp {xn}, {xm}, uxtx", 0x6b20_6000, 1);
    CCMPXrr = conditional("ccmp {xn}, {xm}, {u4@0}, {cond@12}", 0x7a40_0000, 1).writing(&[NZCV]);
    TSTWri TSTXri = comparison("tst {rn}, {logical}", 0x7200_0000, N);
    TSTWrr TSTXrr = comparison("tst {rn}, {rm}", 0x6a00_0000, N);
    MADDW MADDX = integer("madd {rD}, {rn}, {rm}, {ra}", 0x1b00_0000, N).timed("multiply");
    MSUBW MSUBX = integer("msub {rD}, {rn}, {rm}, {ra}", 0x1b00_8000, N).timed("multiply");
    SMADDL UMADDL = row(["smaddl {xD}, {wn}, {wm}, {xa}", "umaddl {xD}, {wn}, {wm}, {xa}"][N], 0x9b20_0000 | (N as u64) << 23, 0).timed("multiply");
    SMULH UMULH = row(["smulh {xD}, {xn}, {xm}", "umulh {xD}, {xn}, {xm}"][N], 0x9b40_7c00 | (N as u64) << 23, 0).timed("multiply");
    SDIVW SDIVX = integer("sdiv {rD}, {rn}, {rm}", 0x1ac0_0c00, N).timed("divide");
    UDIVW UDIVX = integer("udiv {rD}, {rn}, {rm}", 0x1ac0_0800, N).timed("divide");

    // Logic: with a register, with a shifted one, and the same with that operand inverted; then with a mask.
    ANDWrr ANDXrr = integer("and {rD}, {rn}, {rm}", 0x0a00_0000, N).commuting(1, 2);
    ANDWrs ANDXrs = shifted("and {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x0a00_0000, N);
    BICWrr BICXrr = integer("bic {rD}, {rn}, {rm}", 0x0a20_0000, N);
    BICWrs BICXrs = shifted("bic {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x0a20_0000, N);
    ANDWri ANDXri = integer("and {rD}, {rn}, {logical}", 0x1200_0000, N);
    ORRWrr ORRXrr = integer("orr {rD}, {rn}, {rm}", 0x2a00_0000, N).commuting(1, 2);
    ORRWrs ORRXrs = shifted("orr {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x2a00_0000, N);
    ORNWrr ORNXrr = integer("orn {rD}, {rn}, {rm}", 0x2a20_0000, N);
    ORNWrs ORNXrs = shifted("orn {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x2a20_0000, N);
    ORRWri ORRXri = integer("orr {rD}, {rn}, {logical}", 0x3200_0000, N);
    EORWrr EORXrr = integer("eor {rD}, {rn}, {rm}", 0x4a00_0000, N).commuting(1, 2);
    EORWrs EORXrs = shifted("eor {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x4a00_0000, N);
    EONWrr EONXrr = integer("eon {rD}, {rn}, {rm}", 0x4a20_0000, N);
    EONWrs EONXrs = shifted("eon {rD}, {rn}, {rm}, {shift-or-rotate} {bit@10}", 0x4a20_0000, N);
    EORWri EORXri = integer("eor {rD}, {rn}, {logical}", 0x5200_0000, N);

    // Shifts and bits.
    LSLVW LSLVX = integer("lsl {rD}, {rn}, {rm}", 0x1ac0_2000, N);
    LSRVW LSRVX = integer("lsr {rD}, {rn}, {rm}", 0x1ac0_2400, N);
    ASRVW ASRVX = integer("asr {rD}, {rn}, {rm}", 0x1ac0_2800, N);
    RORVW RORVX = integer("ror {rD}, {rn}, {rm}", 0x1ac0_2c00, N);
    UBFMW UBFMX = bit_field("ubfm {rD}, {rn}, {bit@16}, {bit@10}", 0x5300_0000, N);
    SBFMW SBFMX = bit_field("sbfm {rD}, {rn}, {bit@16}, {bit@10}", 0x1300_0000, N);
    EXTRW EXTRX = bit_field("extr {rD}, {rn}, {rm}, {bit@10}", 0x1380_0000, N);
    UXTB UXTH = row(["and {wD}, {wn}, #0xff", "and {wD}, {wn}, #0xffff"][N], [0x1200_1c00, 0x1200_3c00][N], 0).zeroing_above(8 << N).with(Flags::ZERO_EXTENDS);
    SXTB SXTH SXTW = row(["sxtb {xD}, {wn}", "sxth {xD}, {wn}", "sxtw {xD}, {wn}"][N], 0x9340_0000 | ((8 << N) - 1) << 10, 0).timed("alu-shifted");
    CLZW CLZX = integer("clz {rD}, {rn}", 0x5ac0_1000, N);
    RBITW RBITX = integer("rbit {rD}, {rn}", 0x5ac0_0000, N);
    REVW REVX = integer("rev {rD}, {rn}", 0x5ac0_0800 | (N as u64) << 10, N);
    REV16W = integer("rev16 {wD}, {wn}", 0x5ac0_0400, 0);
    CSELW CSELX = conditional("csel {rD}, {rn}, {rm}, {cond@12}", 0x1a80_0000, N);
    CSINCW CSINCX = conditional("csinc {rD}, {rn}, {rm}, {cond@12}", 0x1a80_0400, N);
    CSINVW CSINVX = conditional("csinv {rD}, {rn}, {rm}, {cond@12}", 0x5a80_0000, N);
    CSNEGW CSNEGX = conditional("csneg {rD}, {rn}, {rm}, {cond@12}", 0x5a80_0400, N);

    // Loads and stores: by scaled offset, by byte offset, by index, by 32-bit index, and stepping after and before.
    STRBui STRHui STRWui STRXui STRSui STRDui STRQui LDRBui LDRHui LDRWui LDRXui LDRSui LDRDui LDRQui LDRSBWui LDRSHWui
        LDRSBXui LDRSHXui LDRSWui
        = transfer(["{op} {td}, [{base}, {offset}]", "{op} {tD}, [{base}, {offset}]"], 0x3900_0000, N)
        .with([Flags::empty(), Flags::REMATERIALISABLE, Flags::REMATERIALISABLE][N / LOADS]);
    STURB STURH STURW STURX STURS STURD STURQ LDURB LDURH LDURW LDURX LDURS LDURD LDURQ LDURSBW LDURSHW LDURSBX LDURSHX
        LDURSW
        = transfer(["{unscaled-op} {td}, [{base}, {byte-offset@12}]", "{unscaled-op} {tD}, [{base}, {byte-offset@12}]"], 0x3800_0000, N);
    STRBrx STRHrx STRWrx STRXrx STRSrx STRDrx STRQrx LDRBrx LDRHrx LDRWrx LDRXrx LDRSrx LDRDrx LDRQrx LDRSBWrx LDRSHWrx
        LDRSBXrx LDRSHXrx LDRSWrx
        = indexed(["{op} {td}, [{xn}, {xm}{shifted-index}]", "{op} {tD}, [{xn}, {xm}{shifted-index}]"], 0x3820_6800, N);
    STRBrw STRHrw STRWrw STRXrw STRSrw STRDrw STRQrw LDRBrw LDRHrw LDRWrw LDRXrw LDRSrw LDRDrw LDRQrw LDRSBWrw LDRSHWrw
        LDRSBXrw LDRSHXrw LDRSWrw
        = indexed(["{op} {td}, [{xn}, {wm}, {index-extension}{scaling}]", "{op} {tD}, [{xn}, {wm}, {index-extension}{scaling}]"], 0x3820_4800, N);
    STRBpost STRHpost STRWpost STRXpost STRSpost STRDpost STRQpost LDRBpost LDRHpost LDRWpost LDRXpost LDRSpost LDRDpost
        LDRQpost LDRSBWpost LDRSHWpost LDRSBXpost LDRSHXpost LDRSWpost
        = transfer(["{op} {td}, [{xN!+}], {s9@12}", "{op} {tD}, [{xN!+}], {s9@12}"], 0x3800_0400, N).zeroing_above(0);
    STRBpre STRHpre STRWpre STRXpre STRSpre STRDpre STRQpre LDRBpre LDRHpre LDRWpre LDRXpre LDRSpre LDRDpre LDRQpre
        LDRSBWpre LDRSHWpre LDRSBXpre LDRSHXpre LDRSWpre
        = transfer(["{op} {td}, [{xN!+}, {s9@12}]!", "{op} {tD}, [{xN!+}, {s9@12}]!"], 0x3800_0c00, N).zeroing_above(0);
    STPW STPX STPS STPD STPQ LDPW LDPX LDPS LDPD LDPQ
        = pair(["stp {td}, {ta}, [{base}, {pair-offset@15}]", "ldp {tD}, {tA}, [{base}, {pair-offset@15}]"], 0x2900_0000, N);
    STPXpre STPDpre = pair(["stp {td}, {ta}, [{xN!+}, {pair-offset@15}]!", ""], 0x2980_0000, 1 + 2 * N);
    LDPXpost LDPDpost = pair(["", "ldp {tD}, {tA}, [{xN!+}], {pair-offset@15}"], 0x2880_0000, 6 + 2 * N);
    PRFM = row("prfm {u5@0}, [{xn}]", 0xf980_0000, 0).with(Flags::SIDE_EFFECTS).timed("load");

    // Atomics. The loops are `old, scratch, status = address, operand, operation, ordering` and
    // `old, status = address, expected, new, ordering`; an ordering is 1 to acquire plus 2 to release.
    LDARB LDARH LDARW LDARX = atomic("ldar{size} {zD}, [{xn}]", 0x08df_fc00, N);
    STLRB STLRH STLRW STLRX = atomic("stlr{size} {zd}, [{xn}]", 0x089f_fc00, N);
    LDXRB LDXRH LDXRW LDXRX = atomic("ld{acquire}xr{size} {zD}, [{xn}]", 0x085f_7c00, N).with(Flags::RESERVES);
    STXRB STXRH STXRW STXRX = atomic("st{release}xr{size} {wM!}, {zd}, [{xn}]", 0x0800_7c00, N).with(Flags::STORES_CONDITIONALLY);
    LDOPB LDOPH LDOPW LDOPX = atomic("{atomic}{atomic-order}{size} {zm}, {zD}, [{xn}]", 0x3820_0000, N);
    CASB CASH CASW CASX = atomic("cas{cas-order}{size} {zM+}, {zd}, [{xn}]", 0x08a0_7c00, N);
    RMW_LOOPB RMW_LOOPH RMW_LOOPW RMW_LOOPX = atomic("{zD!} {zD!} {wD!} {xn} {zm} {any} {any}", 0, N).writing(&[NZCV]).with(Flags::PSEUDO);
    CAS_LOOPB CAS_LOOPH CAS_LOOPW CAS_LOOPX = atomic("{zD!} {wD!} {xn} {zm} {zm} {any}", 0, N).writing(&[NZCV]).with(Flags::PSEUDO);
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
    CBZW CBZX CBNZW CBNZX = branch(["cbz {rd}, {block}", "cbnz {rd}, {block}"][N / 2], 0x3400_0000 | (N as u64 / 2) << 24 | (N as u64 % 2) << 31, N % 2);
    TBZW TBZX TBNZW TBNZX = branch(["tbz {rd}, {tested-bit}, {block}", "tbnz {rd}, {tested-bit}, {block}"][N / 2], 0x3600_0000 | (N as u64 / 2) << 24, N % 2);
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
    FMOVSi FMOVDi = float("fmov {fD}, {float}", 0x1e20_1000, N).with(CONSTANT).timed("float-move");
    FZEROS FZEROD VZERO = row(["movi {SD}.2d, #0", "movi {DD}.2d, #0", "movi {vD}.2d, #0"][N], 0x6f00_e400, 0).with(CONSTANT).timed("float-move");
    FMOVSr FMOVDr = float("fmov {fD}, {fn}", 0x1e20_4000, N).with(Flags::CHEAP);
    FMOVWS FMOVXD = float("fmov {fD}, {rn}", 0x1e27_0000 | (N as u64) << 31, N).timed("float-move");
    FMOVSW FMOVDX = float("fmov {rD}, {fn}", 0x1e26_0000 | (N as u64) << 31, N).timed("float-move");
    FABSS FABSD = float("fabs {fD}, {fn}", 0x1e20_c000, N);
    FNEGS FNEGD = float("fneg {fD}, {fn}", 0x1e21_4000, N);
    FSQRTS FSQRTD = float("fsqrt {fD}, {fn}", 0x1e21_c000, N).timed("float-root");
    FRINTNS FRINTND = float("frintn {fD}, {fn}", 0x1e24_4000, N);
    FRINTPS FRINTPD = float("frintp {fD}, {fn}", 0x1e24_c000, N);
    FRINTMS FRINTMD = float("frintm {fD}, {fn}", 0x1e25_4000, N);
    FRINTZS FRINTZD = float("frintz {fD}, {fn}", 0x1e25_c000, N);
    FRINTAS FRINTAD = float("frinta {fD}, {fn}", 0x1e26_4000, N);
    FRINTXS FRINTXD = float("frintx {fD}, {fn}", 0x1e27_4000, N);
    FRINTIS FRINTID = float("frinti {fD}, {fn}", 0x1e27_c000, N);
    FCVTDS FCVTSD = float(["fcvt {dD}, {sn}", "fcvt {sD}, {dn}"][N], [0x1e22_c000, 0x1e22_4000][N], N);
    FADDS FADDD = float("fadd {fD}, {fn}, {fm}", 0x1e20_2800, N).commuting(1, 2);
    FSUBS FSUBD = float("fsub {fD}, {fn}, {fm}", 0x1e20_3800, N);
    FMULS FMULD = float("fmul {fD}, {fn}, {fm}", 0x1e20_0800, N).commuting(1, 2).timed("float-multiply");
    FDIVS FDIVD = float("fdiv {fD}, {fn}, {fm}", 0x1e20_1800, N).timed(["float-divide-32", "float-divide-64"][N]);
    FMAXS FMAXD = float("fmax {fD}, {fn}, {fm}", 0x1e20_4800, N);
    FMINS FMIND = float("fmin {fD}, {fn}, {fm}", 0x1e20_5800, N);
    FMAXNMS FMAXNMD = float("fmaxnm {fD}, {fn}, {fm}", 0x1e20_6800, N);
    FMINNMS FMINNMD = float("fminnm {fD}, {fn}, {fm}", 0x1e20_7800, N);
    FMADDS FMADDD = float("fmadd {fD}, {fn}, {fm}, {fa}", 0x1f00_0000, N).timed("float-multiply-add");
    FMSUBS FMSUBD = float("fmsub {fD}, {fn}, {fm}, {fa}", 0x1f00_8000, N).timed("float-multiply-add");
    FCMPS FCMPD = float("fcmp {fn}, {fm}", 0x1e20_2000, N).writing(&[NZCV]).timed("float-compare");
    FCMPSz FCMPDz = float("fcmp {fn}, #0.0", 0x1e20_2008, N).writing(&[NZCV]).timed("float-compare");
    FCSELS FCSELD = float("fcsel {fD}, {fn}, {fm}, {cond@12}", 0x1e20_0c00, N).reading(&[NZCV]);
    SCVTFWS SCVTFWD SCVTFXS SCVTFXD = conversion(["scvtf {fD}, {wn}", "scvtf {fD}, {xn}"], 0x1e22_0000, N);
    UCVTFWS UCVTFWD UCVTFXS UCVTFXD = conversion(["ucvtf {fD}, {wn}", "ucvtf {fD}, {xn}"], 0x1e23_0000, N);
    FCVTZSWS FCVTZSWD FCVTZSXS FCVTZSXD = conversion(["fcvtzs {wD}, {fn}", "fcvtzs {xD}, {fn}"], 0x1e38_0000, N).timed("float-move");
    FCVTZUWS FCVTZUWD FCVTZUXS FCVTZUXD = conversion(["fcvtzu {wD}, {fn}", "fcvtzu {xD}, {fn}"], 0x1e39_0000, N).timed("float-move");

    // Vectors. A select is `d, then, else, condition`.
    ORRv = row("orr {vD}.16b, {vn}.16b, {vm}.16b", 0x4ea0_1c00, 0).commuting(1, 2).timed("vector");
    ANDv = vector("and {vD}.16b, {vn}.16b, {vm}.16b", 0x4e20_1c00, 0).commuting(1, 2);
    EORv = vector("eor {vD}.16b, {vn}.16b, {vm}.16b", 0x6e20_1c00, 0).commuting(1, 2);
    BSLv = vector("bsl {vD+}.16b, {vn}.16b, {vm}.16b", 0x6e60_1c00, 0);
    NOTv = vector("not {vD}.16b, {vn}.16b", 0x6e20_5800, 0);
    ADDvB ADDvH ADDvS ADDvD = vector("add {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_8400, N);
    SUBvB SUBvH SUBvS SUBvD = vector("sub {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_8400, N);
    SQADDvB SQADDvH SQADDvS SQADDvD = vector("sqadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_0c00, N);
    UQADDvB UQADDvH UQADDvS UQADDvD = vector("uqadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_0c00, N);
    SQSUBvB SQSUBvH SQSUBvS SQSUBvD = vector("sqsub {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_2c00, N);
    UQSUBvB UQSUBvH UQSUBvS UQSUBvD = vector("uqsub {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_2c00, N);
    SSHLvB SSHLvH SSHLvS SSHLvD = vector("sshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_4400, N);
    USHLvB USHLvH USHLvS USHLvD = vector("ushl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_4400, N);
    CMEQvB CMEQvH CMEQvS CMEQvD = vector("cmeq {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_8c00, N);
    CMGTvB CMGTvH CMGTvS CMGTvD = vector("cmgt {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_3400, N);
    CMGEvB CMGEvH CMGEvS CMGEvD = vector("cmge {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_3c00, N);
    CMHIvB CMHIvH CMHIvS CMHIvD = vector("cmhi {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_3400, N);
    CMHSvB CMHSvH CMHSvS CMHSvD = vector("cmhs {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_3c00, N);
    ZIP1vB ZIP1vH ZIP1vS ZIP1vD = vector("zip1 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_3800, N);
    ZIP2vB ZIP2vH ZIP2vS ZIP2vD = vector("zip2 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_7800, N);
    UZP1vB UZP1vH UZP1vS UZP1vD = vector("uzp1 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_1800, N);
    UZP2vB UZP2vH UZP2vS UZP2vD = vector("uzp2 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_5800, N);
    TRN1vB TRN1vH TRN1vS TRN1vD = vector("trn1 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_2800, N);
    TRN2vB TRN2vH TRN2vS TRN2vD = vector("trn2 {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e00_6800, N);
    MULvB MULvH MULvS = vector("mul {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_9c00, N).timed("vector-multiply");
    SMAXvB SMAXvH SMAXvS = vector("smax {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_6400, N);
    SMINvB SMINvH SMINvS = vector("smin {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_6c00, N);
    UMAXvB UMAXvH UMAXvS = vector("umax {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_6400, N);
    UMINvB UMINvH UMINvS = vector("umin {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_6c00, N);
    ABSvB ABSvH ABSvS ABSvD = vector("abs {vD}.{T}, {vn}.{T}", 0x4e20_b800, N);
    NEGvB NEGvH NEGvS NEGvD = vector("neg {vD}.{T}, {vn}.{T}", 0x6e20_b800, N);
    CLZvB CLZvH CLZvS = vector("clz {vD}.{T}, {vn}.{T}", 0x6e20_4800, N);
    CNTvB = vector("cnt {vD}.{T}, {vn}.{T}", 0x4e20_5800, N);
    REV64vB REV64vH REV64vS = vector("rev64 {vD}.{T}, {vn}.{T}", 0x4e20_0800, N);
    FADDvS FADDvD = floats("fadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_d400, N);
    FSUBvS FSUBvD = floats("fsub {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4ea0_d400, N);
    FMULvS FMULvD = floats("fmul {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_dc00, N);
    FDIVvS FDIVvD = floats("fdiv {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_fc00, N);
    FMAXvS FMAXvD = floats("fmax {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_f400, N);
    FMINvS FMINvD = floats("fmin {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4ea0_f400, N);
    FMAXNMvS FMAXNMvD = floats("fmaxnm {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_c400, N);
    FMINNMvS FMINNMvD = floats("fminnm {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4ea0_c400, N);
    FCMEQvS FCMEQvD = floats("fcmeq {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_e400, N);
    FCMGEvS FCMGEvD = floats("fcmge {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_e400, N);
    FCMGTvS FCMGTvD = floats("fcmgt {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_e400, N);
    FABSvS FABSvD = floats("fabs {vD}.{T}, {vn}.{T}", 0x4ea0_f800, N);
    FNEGvS FNEGvD = floats("fneg {vD}.{T}, {vn}.{T}", 0x6ea0_f800, N);
    FSQRTvS FSQRTvD = floats("fsqrt {vD}.{T}, {vn}.{T}", 0x6ea1_f800, N);
    FRINTNvS FRINTNvD = floats("frintn {vD}.{T}, {vn}.{T}", 0x4e21_8800, N);
    FRINTMvS FRINTMvD = floats("frintm {vD}.{T}, {vn}.{T}", 0x4e21_9800, N);
    FRINTPvS FRINTPvD = floats("frintp {vD}.{T}, {vn}.{T}", 0x4ea1_8800, N);
    FRINTZvS FRINTZvD = floats("frintz {vD}.{T}, {vn}.{T}", 0x4ea1_9800, N);
    FRINTAvS FRINTAvD = floats("frinta {vD}.{T}, {vn}.{T}", 0x6e21_8800, N);
    FRINTXvS FRINTXvD = floats("frintx {vD}.{T}, {vn}.{T}", 0x6e21_9800, N);
    FRINTIvS FRINTIvD = floats("frinti {vD}.{T}, {vn}.{T}", 0x6ea1_9800, N);
    SCVTFvS SCVTFvD = floats("scvtf {vD}.{T}, {vn}.{T}", 0x4e21_d800, N);
    UCVTFvS UCVTFvD = floats("ucvtf {vD}.{T}, {vn}.{T}", 0x6e21_d800, N);
    FCVTZSvS FCVTZSvD = floats("fcvtzs {vD}.{T}, {vn}.{T}", 0x4ea1_b800, N);
    FCVTZUvS FCVTZUvD = floats("fcvtzu {vD}.{T}, {vn}.{T}", 0x6ea1_b800, N);
    FMLAvS FMLAvD = floats("fmla {vD+}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_cc00, N);
    SHLvB SHLvH SHLvS SHLvD = lanes("shl {vD}.{T}, {vn}.{T}, {left}", 0x4f00_5400 | 8 << 16 << N, N);
    USHRvB USHRvH USHRvS USHRvD = lanes("ushr {vD}.{T}, {vn}.{T}, {right}", 0x6f00_0400, N);
    SSHRvB SSHRvH SSHRvS SSHRvD = lanes("sshr {vD}.{T}, {vn}.{T}, {right}", 0x4f00_0400, N);
    UXTLvB UXTLvH UXTLvS UXTL2vB UXTL2vH UXTL2vS
        = widening(["uxtl {vD}.{wider}, {vn}.{half}", "uxtl2 {vD}.{wider}, {vn}.{T}"], 0x2f00_a400, N);
    SXTLvB SXTLvH SXTLvS SXTL2vB SXTL2vH SXTL2vS
        = widening(["sxtl {vD}.{wider}, {vn}.{half}", "sxtl2 {vD}.{wider}, {vn}.{T}"], 0x0f00_a400, N);
    EXTv = vector("ext {vD}.16b, {vn}.16b, {vm}.16b, {u4@11}", 0x6e00_0000, 0);
    TBLv = vector("tbl {vD}.16b, {{{vn}.16b}}, {vm}.16b", 0x4e00_0000, 0);
    TBXv = vector("tbx {vD+}.16b, {{{vn}.16b}}, {vm}.16b", 0x4e00_1000, 0);
    CNT8B = vector("cnt {DD}.8b, {Dn}.8b", 0x0e20_5800, 0);
    ADDV8B = vector("addv {bD}, {Dn}.8b", 0x0e31_b800, 0);

    // Lanes, from and to the four integers and the two floats.
    DUPvB DUPvH DUPvS DUPvD = element("dup {vD}.{T}, {zn}", 0x4e00_0c00, N);
    DUP_FLOATvS DUP_FLOATvD = element(["dup {vD}.4s, {Sn}.s[0]", "dup {vD}.2d, {Dn}.d[0]"][N], 0x4e00_0400, 2 + N);
    DUP_LANEvB DUP_LANEvH DUP_LANEvS DUP_LANEvD = element("dup {vD}.{T}, {vn}{lane}", 0x4e00_0400, N);
    INSvB INSvH INSvS INSvD = element("ins {vD+}{lane}, {zn}", 0x4e00_1c00, N);
    INS_FLOATvS INS_FLOATvD = element(["ins {vD+}{lane}, {Sn}.s[0]", "ins {vD+}{lane}, {Dn}.d[0]"][N], 0x6e00_0400, 2 + N);
    UMOVvB UMOVvH UMOVvS UMOVvD
        = element("umov {zD}, {vn}{lane}", 0x0e00_3c00 | (N as u64 / 3) << 30, N).zeroing_above([8, 16, 32, 0][N]);
    EXTRACT_FLOATvS EXTRACT_FLOATvD = element("dup {fD}, {vn}{lane}", 0x5e00_0400, 2 + N);
    SELECT_V = row("{vD} {vn} {vm} {cond}", 0, 0).reading(&[NZCV]).with(Flags::PSEUDO);

    // The rows that only intrinsics reach. One that widens or narrows is named for its narrower lanes.
    SHADDvB SHADDvH SHADDvS = vector("shadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_0400, N);
    UHADDvB UHADDvH UHADDvS = vector("uhadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_0400, N);
    SRHADDvB SRHADDvH SRHADDvS = vector("srhadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_1400, N);
    URHADDvB URHADDvH URHADDvS = vector("urhadd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_1400, N);
    SHSUBvB SHSUBvH SHSUBvS = vector("shsub {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_2400, N);
    UHSUBvB UHSUBvH UHSUBvS = vector("uhsub {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_2400, N);
    SABDvB SABDvH SABDvS = vector("sabd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_7400, N);
    UABDvB UABDvH UABDvS = vector("uabd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_7400, N);
    SMAXPvB SMAXPvH SMAXPvS = vector("smaxp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_a400, N);
    UMAXPvB UMAXPvH UMAXPvS = vector("umaxp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_a400, N);
    SMINPvB SMINPvH SMINPvS = vector("sminp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_ac00, N);
    UMINPvB UMINPvH UMINPvS = vector("uminp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_ac00, N);
    SQSHLvB SQSHLvH SQSHLvS SQSHLvD = vector("sqshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_4c00, N);
    UQSHLvB UQSHLvH UQSHLvS UQSHLvD = vector("uqshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_4c00, N);
    SRSHLvB SRSHLvH SRSHLvS SRSHLvD = vector("srshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_5400, N);
    URSHLvB URSHLvH URSHLvS URSHLvD = vector("urshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_5400, N);
    SQRSHLvB SQRSHLvH SQRSHLvS SQRSHLvD = vector("sqrshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_5c00, N);
    UQRSHLvB UQRSHLvH UQRSHLvS UQRSHLvD = vector("uqrshl {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_5c00, N);
    ADDPvB ADDPvH ADDPvS ADDPvD = vector("addp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_bc00, N);
    PMULvB = vector("pmul {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_9c00, N).timed("vector-multiply");
    SQDMULHvH SQDMULHvS = vector("sqdmulh {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_b400, N + 1).timed("vector-multiply");
    SQRDMULHvH SQRDMULHvS = vector("sqrdmulh {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_b400, N + 1).timed("vector-multiply");
    SQRDMLAHvH SQRDMLAHvS = vector("sqrdmlah {vD+}.{T}, {vn}.{T}, {vm}.{T}", 0x6e00_8400, N + 1).timed("vector-multiply");
    SQRDMLSHvH SQRDMLSHvS = vector("sqrdmlsh {vD+}.{T}, {vn}.{T}, {vm}.{T}", 0x6e00_8c00, N + 1).timed("vector-multiply");
    SDOTvS = vector("sdot {vD+}.4s, {vn}.16b, {vm}.16b", 0x4e00_9400, 2).timed("vector-multiply");
    UDOTvS = vector("udot {vD+}.4s, {vn}.16b, {vm}.16b", 0x6e00_9400, 2).timed("vector-multiply");
    SQABSvB SQABSvH SQABSvS SQABSvD = vector("sqabs {vD}.{T}, {vn}.{T}", 0x4e20_7800, N);
    SQNEGvB SQNEGvH SQNEGvS SQNEGvD = vector("sqneg {vD}.{T}, {vn}.{T}", 0x6e20_7800, N);
    SUQADDvB SUQADDvH SUQADDvS SUQADDvD = vector("suqadd {vD+}.{T}, {vn}.{T}", 0x4e20_3800, N);
    USQADDvB USQADDvH USQADDvS USQADDvD = vector("usqadd {vD+}.{T}, {vn}.{T}", 0x6e20_3800, N);
    CLSvB CLSvH CLSvS = vector("cls {vD}.{T}, {vn}.{T}", 0x4e20_4800, N);
    RBITvB = vector("rbit {vD}.{T}, {vn}.{T}", 0x6e60_5800, N);
    URECPEvS = vector("urecpe {vD}.{T}, {vn}.{T}", 0x4e21_c800, 2);
    URSQRTEvS = vector("ursqrte {vD}.{T}, {vn}.{T}", 0x6e21_c800, 2);
    SADDLPvB SADDLPvH SADDLPvS = vector("saddlp {vD}.{wider}, {vn}.{T}", 0x4e20_2800, N);
    UADDLPvB UADDLPvH UADDLPvS = vector("uaddlp {vD}.{wider}, {vn}.{T}", 0x6e20_2800, N);
    ADDVvB ADDVvH ADDVvS = vector("addv {eD}, {vn}.{T}", 0x4e31_b800, N);
    SMAXVvB SMAXVvH SMAXVvS = vector("smaxv {eD}, {vn}.{T}", 0x4e30_a800, N);
    UMAXVvB UMAXVvH UMAXVvS = vector("umaxv {eD}, {vn}.{T}", 0x6e30_a800, N);
    SMINVvB SMINVvH SMINVvS = vector("sminv {eD}, {vn}.{T}", 0x4e31_a800, N);
    UMINVvB UMINVvH UMINVvS = vector("uminv {eD}, {vn}.{T}", 0x6e31_a800, N);
    SADDLVvB SADDLVvH SADDLVvS = vector("saddlv {lD}, {vn}.{T}", 0x4e30_3800, N);
    UADDLVvB UADDLVvH UADDLVvS = vector("uaddlv {lD}, {vn}.{T}", 0x6e30_3800, N);
    SMULLvB SMULLvH SMULLvS = vector("smull {vD}.{wider}, {vn}.{half}, {vm}.{half}", 0x0e20_c000, N).timed("vector-multiply");
    UMULLvB UMULLvH UMULLvS = vector("umull {vD}.{wider}, {vn}.{half}, {vm}.{half}", 0x2e20_c000, N).timed("vector-multiply");
    SQDMULLvH SQDMULLvS = vector("sqdmull {vD}.{wider}, {vn}.{half}, {vm}.{half}", 0x0e20_d000, N + 1).timed("vector-multiply");
    PMULLvB = vector("pmull {vD}.{wider}, {vn}.{half}, {vm}.{half}", 0x0e20_e000, N).timed("vector-multiply");
    PMULLvD = vector("pmull {vD}.1q, {vn}.1d, {vm}.1d", 0x0e20_e000, 3).timed("vector-multiply");
    SQXTNvB SQXTNvH SQXTNvS = vector("sqxtn {vD}.{half}, {vn}.{wider}", 0x0e21_4800, N);
    UQXTNvB UQXTNvH UQXTNvS = vector("uqxtn {vD}.{half}, {vn}.{wider}", 0x2e21_4800, N);
    SQXTUNvB SQXTUNvH SQXTUNvS = vector("sqxtun {vD}.{half}, {vn}.{wider}", 0x2e21_2800, N);
    RADDHNvB RADDHNvH RADDHNvS = vector("raddhn {vD}.{half}, {vn}.{wider}, {vm}.{wider}", 0x2e20_4000, N);
    RSUBHNvB RSUBHNvH RSUBHNvS = vector("rsubhn {vD}.{half}, {vn}.{wider}, {vm}.{wider}", 0x2e20_6000, N);
    RSHRNvB RSHRNvH RSHRNvS = lanes("rshrn {vD}.{half}, {vn}.{wider}, {right}", 0x0f00_8c00, N);
    SQSHRUNvB SQSHRUNvH SQSHRUNvS = lanes("sqshrun {vD}.{half}, {vn}.{wider}, {right}", 0x2f00_8400, N);
    SQRSHRUNvB SQRSHRUNvH SQRSHRUNvS = lanes("sqrshrun {vD}.{half}, {vn}.{wider}, {right}", 0x2f00_8c00, N);
    SQSHRNvB SQSHRNvH SQSHRNvS = lanes("sqshrn {vD}.{half}, {vn}.{wider}, {right}", 0x0f00_9400, N);
    UQSHRNvB UQSHRNvH UQSHRNvS = lanes("uqshrn {vD}.{half}, {vn}.{wider}, {right}", 0x2f00_9400, N);
    SQRSHRNvB SQRSHRNvH SQRSHRNvS = lanes("sqrshrn {vD}.{half}, {vn}.{wider}, {right}", 0x0f00_9c00, N);
    UQRSHRNvB UQRSHRNvH UQRSHRNvS = lanes("uqrshrn {vD}.{half}, {vn}.{wider}, {right}", 0x2f00_9c00, N);
    SLIvB SLIvH SLIvS SLIvD = lanes("sli {vD+}.{T}, {vn}.{T}, {left}", 0x6f00_5400 | 8 << 16 << N, N);
    SQSHLUvB SQSHLUvH SQSHLUvS SQSHLUvD = lanes("sqshlu {vD}.{T}, {vn}.{T}, {left}", 0x6f00_6400 | 8 << 16 << N, N);
    SRIvB SRIvH SRIvS SRIvD = lanes("sri {vD+}.{T}, {vn}.{T}, {right}", 0x6f00_4400, N);
    FABDvS FABDvD = floats("fabd {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_d400, N);
    FACGEvS FACGEvD = floats("facge {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_ec00, N);
    FACGTvS FACGTvD = floats("facgt {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_ec00, N);
    FADDPvS FADDPvD = floats("faddp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_d400, N);
    FMAXPvS FMAXPvD = floats("fmaxp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_f400, N);
    FMINPvS FMINPvD = floats("fminp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_f400, N);
    FMAXNMPvS FMAXNMPvD = floats("fmaxnmp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6e20_c400, N);
    FMINNMPvS FMINNMPvD = floats("fminnmp {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x6ea0_c400, N);
    FMULXvS FMULXvD = floats("fmulx {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_dc00, N);
    FRECPSvS FRECPSvD = floats("frecps {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4e20_fc00, N);
    FRSQRTSvS FRSQRTSvD = floats("frsqrts {vD}.{T}, {vn}.{T}, {vm}.{T}", 0x4ea0_fc00, N);
    FRECPEvS FRECPEvD = floats("frecpe {vD}.{T}, {vn}.{T}", 0x4ea1_d800, N);
    FRSQRTEvS FRSQRTEvD = floats("frsqrte {vD}.{T}, {vn}.{T}", 0x6ea1_d800, N);
    FRECPXvS FRECPXvD = floats("frecpx {eD}, {en}", 0x5ea1_f800, N);
    FCVTNSvS FCVTNSvD = floats("fcvtns {vD}.{T}, {vn}.{T}", 0x4e21_a800, N);
    FCVTNUvS FCVTNUvD = floats("fcvtnu {vD}.{T}, {vn}.{T}", 0x6e21_a800, N);
    FCVTMSvS FCVTMSvD = floats("fcvtms {vD}.{T}, {vn}.{T}", 0x4e21_b800, N);
    FCVTMUvS FCVTMUvD = floats("fcvtmu {vD}.{T}, {vn}.{T}", 0x6e21_b800, N);
    FCVTASvS FCVTASvD = floats("fcvtas {vD}.{T}, {vn}.{T}", 0x4e21_c800, N);
    FCVTAUvS FCVTAUvD = floats("fcvtau {vD}.{T}, {vn}.{T}", 0x6e21_c800, N);
    FCVTPSvS FCVTPSvD = floats("fcvtps {vD}.{T}, {vn}.{T}", 0x4ea1_a800, N);
    FCVTPUvS FCVTPUvD = floats("fcvtpu {vD}.{T}, {vn}.{T}", 0x6ea1_a800, N);
    SCVTF_FIXEDvS SCVTF_FIXEDvD = lanes("scvtf {vD}.{T}, {vn}.{T}, {right}", 0x4f00_e400, N + 2).timed("vector-float");
    UCVTF_FIXEDvS UCVTF_FIXEDvD = lanes("ucvtf {vD}.{T}, {vn}.{T}, {right}", 0x6f00_e400, N + 2).timed("vector-float");
    FCVTZS_FIXEDvS FCVTZS_FIXEDvD = lanes("fcvtzs {vD}.{T}, {vn}.{T}, {right}", 0x4f00_fc00, N + 2).timed("vector-float");
    FCVTZU_FIXEDvS FCVTZU_FIXEDvD = lanes("fcvtzu {vD}.{T}, {vn}.{T}, {right}", 0x6f00_fc00, N + 2).timed("vector-float");
    FCVTXNvS = lanes("fcvtxn {vD}.{half}, {vn}.{wider}", 0x2e61_6800, 2).timed("vector-float");
    FCVTNvH = lanes("fcvtn {vD}.{half}, {vn}.{wider}", 0x0e21_6800, 1).timed("vector-float");
    FCVTLvH = lanes("fcvtl {vD}.{wider}, {vn}.{half}", 0x0e21_7800, 1).timed("vector-float");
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
    CRC32B CRC32H CRC32W CRC32X = checksum("crc32{letter} {wD}, {wn}, {zm}", 0x1ac0_4000, N);
    CRC32CB CRC32CH CRC32CW CRC32CX = checksum("crc32c{letter} {wD}, {wn}, {zm}", 0x1ac0_5000, N);

    // Structures, in whole vectors and then in halves. They pass through `STRUCTURE`, so no class of tuples is needed.
    LD2v16B LD2v8H LD2v4S LD2v2D LD2v8B LD2v4H LD2v2S
        = structure("ld2 {{v28.{T}, v29.{T}}}, [{xn}]", 0x0c40_8000, 2, N);
    LD3v16B LD3v8H LD3v4S LD3v2D LD3v8B LD3v4H LD3v2S
        = structure("ld3 {{v28.{T}, v29.{T}, v30.{T}}}, [{xn}]", 0x0c40_4000, 3, N);
    LD4v16B LD4v8H LD4v4S LD4v2D LD4v8B LD4v4H LD4v2S
        = structure("ld4 {{v28.{T}, v29.{T}, v30.{T}, v31.{T}}}, [{xn}]", 0x0c40_0000, 4, N);
    ST2v16B ST2v8H ST2v4S ST2v2D ST2v8B ST2v4H ST2v2S
        = structure("st2 {{v28.{T}, v29.{T}}}, [{xn}]", 0x0c00_8000, 2, N);
    ST3v16B ST3v8H ST3v4S ST3v2D ST3v8B ST3v4H ST3v2S
        = structure("st3 {{v28.{T}, v29.{T}, v30.{T}}}, [{xn}]", 0x0c00_4000, 3, N);
    ST4v16B ST4v8H ST4v4S ST4v2D ST4v8B ST4v4H ST4v2S
        = structure("st4 {{v28.{T}, v29.{T}, v30.{T}, v31.{T}}}, [{xn}]", 0x0c00_0000, 4, N);
}
