//! Rows that differ only in size and in where their operands are. `place` is a name's place on its line of the table.

// Underscores part the bytes of an opcode.
#![allow(clippy::mistyped_literal_suffixes)]

use mir_core::{OpcodeFlags as Flags, RegClass};

use super::registers::{EFLAGS, FPR32, FPR64, GPR32, RAX, RCX, RDX, VEC128, VEC256};
use super::row::format::*;
use super::row::*;

/// Four sizes each of `rr`, `ri`, `rm`, `mr` and `mi`.
pub(super) const fn arithmetic(mnemonic: &'static str, digit: u32, place: usize) -> Row {
    const OPERANDS: [[&str; 5]; 2] = [["dtr", "dti", "dtm", "ur", "ui"], ["rr", "ri", "rm", "mr", "mi"]];
    let (form, size, is_comparison) = (place / 4, place % 4, digit == 7);
    let operands = OPERANDS[is_comparison as usize][form];
    let row = match form {
        0 | 3 => integer(mnemonic, RM_REG, digit * 8 + 1, operands, size),
        2 => integer(mnemonic, REG_RM, digit * 8 + 3, operands, size),
        _ => integer(mnemonic, RM, 0x81, operands, size).digit(digit).flag(SHORT_IMMEDIATE | ACCUMULATOR),
    };
    let row = if matches!(digit, 3 | 5 | 7) { row } else { row.commutative() };
    if matches!(digit, 2 | 3) { row.sets_flags().reading(&[EFLAGS]) } else { row.sets_flags() }
}

/// Four sizes each of `mr` and `mi`, with a lock.
pub(super) const fn locked_arithmetic(mnemonic: &'static str, digit: u32, place: usize) -> Row {
    arithmetic(mnemonic, digit, 12 + place).locked()
}

/// Four sizes each of `r` and `m`.
pub(super) const fn unary(mnemonic: &'static str, code: u32, digit: u32, place: usize) -> Row {
    integer(mnemonic, RM, code, ["dt", "u"][place / 4], place % 4).digit(digit)
}

/// Four sizes each of `ri`, `rCL`, `mi` and `mCL`. A count of zero leaves the flags as they were.
pub(super) const fn shift(mnemonic: &'static str, digit: u32, place: usize) -> Row {
    let (form, size) = (place / 4, place % 4);
    let operands = ["dtb", "dt", "ub", "u"][form];
    let row = match form {
        0 | 2 => integer(mnemonic, RM, 0xc1, operands, size).flag(BY_ONE),
        _ => integer(mnemonic, RM, 0xd3, operands, size).flag(BY_CL).reading(&[RCX]),
    };
    row.digit(digit).sets_flags()
}

/// Three sizes each of `rri` and `rrCL`.
pub(super) const fn double_shift(mnemonic: &'static str, code: u32, place: usize) -> Row {
    let row = integer(mnemonic, RM_REG, code + place as u32 / 3, ["dtrb", "dtr"][place / 3], place % 3 + 1);
    if place < 3 { row.sets_flags() } else { row.flag(BY_CL).reading(&[RCX]).sets_flags() }
}

/// 32 and 64 bits each of `rrr` and `rmr`.
pub(super) const fn flagless_shift(mnemonic: &'static str, code: u32, place: usize) -> Row {
    integer(mnemonic, REG_RM_VVVV, code, ["drs", "dms"][place / 2], place % 2 + 2).flag(VEX)
}

/// Four sizes each of `r` and `m`, on `rdx:rax`, or on `ax` for bytes.
pub(super) const fn on_accumulator(mnemonic: &'static str, digit: u32, place: usize) -> Row {
    let (size, divides) = (place % 4, digit >= 6);
    let row = integer(mnemonic, RM, 0xf7, ["r", "m"][place / 4], size).digit(digit);
    let row = row.reading(if divides && size > 0 { &[RAX, RDX] } else { &[RAX] });
    let row = row.writing(if size > 0 { &[RAX, RDX, EFLAGS] } else { &[RAX, EFLAGS] });
    if divides { row.with(Flags::MAY_TRAP).timed("div") } else { row.timed("mul") }
}

/// 16, 32 and 64 bits each of the two `operands`.
pub(super) const fn wider(mnemonic: &'static str, code: u32, operands: [&str; 2], place: usize) -> Row {
    integer(mnemonic, REG_RM, code, operands[place / 3], place % 3 + 1)
}

/// Three sizes each of `rr` and `ri`.
pub(super) const fn bit_test(place: usize) -> Row {
    let row = match place / 3 {
        0 => integer("bt", RM_REG, 0x0f_a3, "rs", place % 3 + 1),
        _ => integer("bt", RM, 0x0f_ba, "rb", place % 3 + 1).digit(4),
    };
    row.sets_flags()
}

/// A random number of `size`; the carry says whether there was one.
pub(super) const fn random(mnemonic: &'static str, digit: u32, size: usize) -> Row {
    let row = row(mnemonic, RM, 0x0f_c7, "d", [integer_class(size); 2], size).digit(digit);
    row.flag([0, HALF, 0, WIDE][size]).sets_flags().with(Flags::SIDE_EFFECTS)
}

/// `rr` and `rm`, from `from` to `to`.
pub(super) const fn extension(mnemonic: &'static str, code: u32, from: usize, to: usize, place: usize) -> Row {
    integer(mnemonic, REG_RM, code, ["ds", "dm"][place], to).rm_size(from).with_if(place == 1, Flags::REMATERIALISABLE)
}

/// `rr` and `rm`, from `from` to the whole register.
pub(super) const fn zero_extension(mnemonic: &'static str, code: u32, from: usize, place: usize) -> Row {
    extension(mnemonic, code, from, 2, place).zeroing_above(8 << from).with_if(place == 0, Flags::ZERO_EXTENDS)
}

pub(super) const FLOATS: [RegClass; 3] = [FPR32, FPR64, VEC128];

/// An SSE instruction whose ModRM.rm has `rm_size`. Sixteen bytes of memory must be aligned.
pub(super) const fn sse(
    mnemonic: &'static str,
    format: u8,
    code: u32,
    operands: &str,
    classes: [RegClass; 2],
    rm_size: usize,
) -> Row {
    let row = row(mnemonic, format, code, operands, classes, 2).rm_size(rm_size).flag(HAS_VEX);
    let has_vectors = classes[0].index() == VEC128.index() || classes[1].index() == VEC128.index();
    row.flag_if(rm_size == 4, ALIGNED).flag_if(rm_size == 4 && has_vectors, HAS_YMM)
}

/// An operation on whole vectors, with the two `operands`.
pub(super) const fn vector(mnemonic: &'static str, code: u32, operands: [&str; 2], place: usize) -> Row {
    sse(mnemonic, REG_RM, code, operands[place], [VEC128; 2], 4)
}

/// `rr` and `rm` on two vectors of integers. `code` is what follows `66 0f`.
pub(super) const fn packed(mnemonic: &'static str, code: u32, place: usize) -> Row {
    vector(mnemonic, if code > 0xff { 0x66_0f_00_00 } else { 0x66_0f_00 } | code, ["dtr", "dtm"], place)
}

/// A step of CRC-32C over a register of `size`.
pub(super) const fn checksum(size: usize) -> Row {
    let mnemonic = ["crc32b", "crc32w", "crc32l", "crc32q"][size];
    let (code, sum_size) = (0xf2_0f_38_f0 + (size > 0) as u32, if size == 3 { 3 } else { 2 });
    let row = row(mnemonic, REG_RM, code, "dts", [integer_class(size); 2], sum_size).rm_size(size);
    row.flag([0, HALF, 0, WIDE][size]).zeroing_above(32)
}

/// `SS`, `SD`, `PS` and `PD`, each with the two `operands`.
pub(super) const fn float(mnemonics: [&'static str; 4], code: u32, operands: [&str; 2], place: usize) -> Row {
    let kind = place / 2;
    let width = if kind < 2 { kind } else { 2 };
    let code = [0xf3_0f_00, 0xf2_0f_00, 0x0f_00, 0x66_0f_00][kind] | code;
    let is_scalar_and_unary = kind < 2 && operands[0].len() == 2;
    let row = sse(mnemonics[kind], REG_RM, code, operands[place % 2], [FLOATS[width]; 2], width + 2);
    row.flag_if(is_scalar_and_unary, MERGES).timed("float")
}

/// `rr` and `rm` on a float, a double and a vector. All read sixteen aligned bytes of memory.
pub(super) const fn logic(mnemonic: &'static str, code: u32, place: usize) -> Row {
    sse(mnemonic, REG_RM, code, ["dtr", "dtm"][place % 2], [FLOATS[place / 2]; 2], 4)
}

/// `rr` and `rm`, from the second class to the first.
pub(super) const fn convert(
    mnemonic: &'static str,
    code: u32,
    classes: [RegClass; 2],
    rm_size: usize,
    place: usize,
) -> Row {
    sse(mnemonic, REG_RM, code, ["ds", "dm"][place], classes, rm_size).timed("float")
}

/// `rr` and `rm` to 32 bits, then to 64 bits, from a value of `FLOATS[width]`.
pub(super) const fn to_integer(mnemonic: &'static str, code: u32, width: usize, place: usize) -> Row {
    let size = 2 + place / 2;
    let row = row(mnemonic, REG_RM, code, ["ds", "dm"][place % 2], [integer_class(size), FLOATS[width]], size);
    let row = row.rm_size(width + 2).flag(HAS_VEX).timed("float");
    if size == 3 { row.flag(WIDE) } else { row.zeroing_above(32) }
}

/// `rm` and `mr`.
pub(super) const fn transfer(
    mnemonic: &'static str,
    codes: [u32; 2],
    class: RegClass,
    size: usize,
    place: usize,
) -> Row {
    let row = row(mnemonic, [REG_RM, RM_REG][place], codes[place], ["dm", "wr"][place], [class; 2], 2);
    row.rm_size(size).flag(HAS_VEX).flag_if(size == 4, HAS_YMM).with_if(place == 0, Flags::REMATERIALISABLE)
}

/// `rr` and `rm` of an instruction that makes the first lanes of its input wider. It reads `1 << rm_size` bytes.
pub(super) const fn widening(mnemonic: &'static str, code: u32, rm_size: usize, place: usize) -> Row {
    convert(mnemonic, code, [VEC128; 2], rm_size, place).flag(HAS_YMM | NARROW_INPUT)
}

/// `rr` and `rm` of an instruction of AVX on two vectors. `code` is what follows `66 0f`.
pub(super) const fn avx(mnemonic: &'static str, code: u32, operands: [&str; 2], place: usize) -> Row {
    sse(mnemonic, REG_VVVV_RM, 0x66_0f_00_00 | code, operands[place], [VEC128; 2], 4).only_vex()
}

/// An instruction of AVX that exists only on 256 bits. Its ModRM.rm is of the second class.
pub(super) const fn avx_256(
    mnemonic: &'static str,
    format: u8,
    code: u32,
    operands: &str,
    classes: [RegClass; 2],
) -> Row {
    let rm_size = if classes[0].index() == VEC256.index() && classes[1].index() == VEC256.index() { 5 } else { 4 };
    sse(mnemonic, format, 0x66_0f_00_00 | code, operands, classes, rm_size).only_vex().only_128().flag(LONG)
}

/// `rr` and `rm` of a broadcast of `1 << size` bytes.
pub(super) const fn broadcast(mnemonic: &'static str, code: u32, size: usize, place: usize) -> Row {
    convert(mnemonic, 0x66_0f_38_00 | code, [VEC128; 2], size, place)
        .only_vex()
        .flag(HAS_YMM | SCALAR_INPUT)
        .timed("alu")
}

/// `rm` and `mr` under a mask.
pub(super) const fn masked_move(mnemonic: &'static str, code: u32, place: usize) -> Row {
    let (format, code, operands) = [(REG_VVVV_RM, code, "drm"), (RM_VVVV_REG, code + 2, "wrr")][place];
    sse(mnemonic, format, 0x66_0f_38_00 | code, operands, [VEC128; 2], 4).only_vex()
}

/// A gather on 128 bits, and then on 256, where its data and its indexes are of `long_classes`. It clears its mask.
pub(super) const fn gather(mnemonic: &'static str, code: u32, long_classes: [RegClass; 2], place: usize) -> Row {
    let row = row(mnemonic, REG_VVVV_RM, 0x66_0f_38_00 | code, "eetTv", [[VEC128; 2], long_classes][place], 2);
    row.flag(VEX | RM_FIRST).flag_if(place == 1, LONG)
}

/// `SS`, `SD`, `PS` and `PD` of a fused multiply-add, each with a register and with memory. `code` is that of `PS`.
pub(super) const fn fused(mnemonics: [&'static str; 4], code: u32, place: usize) -> Row {
    let kind = place / 2;
    let width = if kind < 2 { kind } else { 2 };
    let code = 0x66_0f_38_00 | code | (kind < 2) as u32;
    let row = sse(mnemonics[kind], REG_VVVV_RM, code, ["dtrr", "dtrm"][place % 2], [FLOATS[width]; 2], width + 2);
    row.only_vex().flag(FUSED).flag_if(kind % 2 == 1, WIDE).timed("float")
}

/// An instruction whose only operand is memory.
pub(super) const fn on_memory(mnemonic: &'static str, code: u32, digit: u32, operand: &str) -> Row {
    row(mnemonic, RM, code, operand, [GPR32; 2], 2).digit(digit)
}

/// A call or jump through a register or memory.
pub(super) const fn indirect(mnemonic: &'static str, digit: u32, place: usize) -> Row {
    row(mnemonic, RM, 0xff, ["r", "m"][place], [integer_class(3); 2], 3).digit(digit).flag(STAR).with(Flags::VARIADIC)
}

/// A call or jump to a label or a block.
pub(super) const fn relative(mnemonic: &'static str, code: u32, operands: &str) -> Row {
    row(mnemonic, RELATIVE, code, operands, [GPR32; 2], 2)
}

/// The texts of instructions that name one register three times.
macro_rules! thrice {
    ($mnemonic:literal $bank:literal: $($number:literal)*) => {
        [$(concat!($mnemonic, " ", $bank, $number, ", ", $bank, $number, ", ", $bank, $number)),*]
    };
}

// The rows that zero the registers of AVX-512. Each has its register in both fields of ModRM, and inverted in `vvvv`.

const fn modrm(number: usize) -> u64 {
    0xc0 | ((number as u64 % 8) * 0o11)
}

const fn vvvv(number: usize) -> u64 {
    (!number as u64 & 15) << 3
}

/// `number` counts from `zmm16`.
pub(super) const fn zero_high_zmm(number: usize) -> Row {
    let text = thrice!("vpxord" "%zmm": 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)[number];
    let prefix = if number < 8 { 0x62_a1_05 } else { 0x62_01_05 };
    fixed(text, (prefix | vvvv(number)) << 24 | 0x40_ef << 8 | modrm(number))
}

pub(super) const fn zero_mask(number: usize) -> Row {
    let text = thrice!("kxorw" "%k": 0 1 2 3 4 5 6 7)[number];
    fixed(text, (0xc5_84 | vvvv(number)) << 16 | 0x47 << 8 | modrm(number))
}
