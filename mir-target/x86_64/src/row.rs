//! How a row of the x86-64 table is written, and how its encoding is packed into [`OpcodeInfo::bits`].
//!
//! A row's operands are a string with one letter each:
//!
//! | letter | operand |
//! |---|---|
//! | `d`, `t`, `r` | a result, an input tied to it, an input; all of the row's first class |
//! | `s` | an input of the row's second class |
//! | `m`, `w`, `u`, `a` | an address (base, index, scale, offset) that is read, written, updated, only computed |
//! | `h` | an address of which only the low half is computed |
//! | `v` | an address that is read, whose index is a vector of the second class |
//! | `e`, `T` | a result that shares no register with an input; an input tied to the second result |
//! | `i`, `b`, `q`, `c` | an immediate of the row's size (at most 32 bits), of 8 bits, of 64 bits; a condition code |
//! | `k`, `l` | a block, a label |

use mir_core::{OpcodeFlags, OpcodeInfo, PReg, RegClass, Shape};

use super::registers::{EFLAGS, FPSTACK, GPR32, GPR64};

/// Where the operands go, not counting tied inputs and immediates.
pub(super) mod format {
    /// The first in ModRM.reg, the second in ModRM.rm. A lone one goes in both.
    pub(crate) const REG_RM: u8 = 0;
    /// The first in ModRM.rm, the second in ModRM.reg.
    pub(crate) const RM_REG: u8 = 1;
    /// The only one in ModRM.rm, beside a fixed digit.
    pub(crate) const RM: u8 = 2;
    /// The only one in the low bits of the opcode.
    pub(crate) const IN_OPCODE: u8 = 3;
    /// As `REG_RM`, and the third in VEX.vvvv.
    pub(crate) const REG_RM_VVVV: u8 = 4;
    /// None: `bits` holds all the bytes, the first one highest, and the mnemonic all the text.
    pub(crate) const FIXED: u8 = 5;
    /// A distance to a block or a label.
    pub(crate) const RELATIVE: u8 = 6;
    /// The general-dynamic sequence for a thread-local variable.
    pub(crate) const TLS_CALL: u8 = 7;
    /// The first in ModRM.reg, the second in VEX.vvvv, the third in ModRM.rm, and a fourth in the immediate.
    pub(crate) const REG_VVVV_RM: u8 = 8;
    /// The first in VEX.vvvv, the second in ModRM.rm, beside a fixed digit.
    pub(crate) const VVVV_RM: u8 = 9;
    /// The first in ModRM.rm, the second in VEX.vvvv, the third in ModRM.reg.
    pub(crate) const RM_VVVV_REG: u8 = 10;
}

/// The fields of the mandatory prefix and of the escape bytes.
pub(super) const PREFIX_AND_MAP: u64 = 15 << 8;
/// The operand size is 64 bits.
pub(super) const WIDE: u64 = 1 << 32;
/// The operand size is 16 bits.
pub(super) const HALF: u64 = 1 << 33;
pub(super) const LOCK: u64 = 1 << 34;
/// The address is in the thread's segment.
pub(super) const FS: u64 = 1 << 35;
/// The mnemonic takes a letter for the size.
pub(super) const SUFFIX: u64 = 1 << 36;
/// The text names `%cl`.
pub(super) const BY_CL: u64 = 1 << 37;
/// The text has a star before the operand.
pub(super) const STAR: u64 = 1 << 38;
/// The text has the operands in the row's order.
pub(super) const REVERSED: u64 = 1 << 39;
/// The address must be a multiple of 16.
pub(super) const ALIGNED: u64 = 1 << 40;
/// Setting bit 1 of the opcode takes a sign-extended byte for the immediate.
pub(super) const SHORT_IMMEDIATE: u64 = 1 << 41;
/// There is a form without ModRM for the accumulator.
pub(super) const ACCUMULATOR: u64 = 1 << 42;
/// There is a form for a count of 1.
pub(super) const BY_ONE: u64 = 1 << 43;
/// The immediate is a condition code, which is added to the opcode.
pub(super) const CONDITION: u64 = 1 << 44;
/// The immediate is one byte, whatever the size.
pub(super) const BYTE_IMMEDIATE: u64 = 1 << 45;
/// The text names `%xmm0`.
pub(super) const BY_XMM0: u64 = 1 << 46;
/// The text names ModRM.rm before VEX.vvvv.
pub(super) const RM_FIRST: u64 = 1 << 47;
/// It has a VEX prefix.
pub(super) const VEX: u64 = 1 << 48;
/// VEX.L is set: it works on 256 bits.
pub(super) const LONG: u64 = 1 << 49;
/// The text has a `v` before the mnemonic.
pub(super) const PREFIX_V: u64 = 1 << 50;
/// It is an instruction of SSE that has a VEX form.
pub(super) const HAS_VEX: u64 = 1 << 51;
/// It, or its VEX form, has a form on 256 bits.
pub(super) const HAS_YMM: u64 = 1 << 52;
/// On 256 bits its result is still an `xmm` register.
pub(super) const NARROW_RESULT: u64 = 1 << 53;
/// On 256 bits its last input is still an `xmm` register, of which it reads twice as much.
pub(super) const NARROW_INPUT: u64 = 1 << 54;
/// On 256 bits its last input is as it is on 128: a count, or a lane to broadcast.
pub(super) const SCALAR_INPUT: u64 = 1 << 55;
/// With VEX it names a register for the lanes that it does not compute, which do not matter to us.
pub(super) const MERGES: u64 = 1 << 56;
/// It is a fused multiply-add.
pub(super) const FUSED: u64 = 1 << 57;
/// It is a move, and the next opcode does the same with ModRM's fields exchanged.
pub(super) const REVERSIBLE: u64 = 1 << 58;

/// A row's `bits`. Sizes are base-2 logarithms of bytes.
#[derive(Clone, Copy)]
pub(super) struct Encoding(pub(super) u64);

impl Encoding {
    pub(super) const fn has(self, flag: u64) -> bool {
        self.0 & flag != 0
    }

    pub(super) const fn opcode(self) -> u8 {
        self.0 as u8
    }

    /// 0 for none, 1 for `0f`, 2 for `0f 38`, 3 for `0f 3a`.
    pub(super) const fn map(self) -> u8 {
        (self.0 >> 8) as u8 & 3
    }

    /// 0 for none, 1 for `66`, 2 for `f3`, 3 for `f2`.
    pub(super) const fn prefix(self) -> u8 {
        (self.0 >> 10) as u8 & 3
    }

    pub(super) const fn digit(self) -> u8 {
        (self.0 >> 12) as u8 & 7
    }

    /// The size of the operation, and of an integer register outside ModRM.rm.
    pub(super) const fn size(self) -> usize {
        (self.0 >> 16) as usize & 3
    }

    /// The size of the register or memory in ModRM.rm.
    pub(super) const fn rm_size(self) -> usize {
        (self.0 >> 20) as usize & 7
    }

    pub(super) const fn with_rm_size(self, size: usize) -> Self {
        Self(self.0 & !(7 << 20) | (size as u64) << 20)
    }
}

/// The most explicit operands that a row has.
pub(super) const MAX_OPERANDS: usize = 8;

/// A row that is being written.
#[derive(Clone, Copy)]
pub(super) struct Row {
    info: OpcodeInfo,
    shapes: [Shape; MAX_OPERANDS],
    shape_count: usize,
}

pub(super) const fn integer_class(size: usize) -> RegClass {
    if size == 3 { GPR64 } else { GPR32 }
}

const fn immediate(min: i64, max: i64) -> Shape {
    Shape::Imm { min, max, step: 1 }
}

/// The offset of every address.
pub(super) const OFFSET: Shape = Shape::Offset { min: i32::MIN as i64, max: i32::MAX as i64, step: 1 };

/// Packs an opcode that is written with its mandatory prefix and escape bytes, such as `0x66_0f_38_00`.
const fn pack(code: u32) -> u64 {
    let (map, prefix) = match (code >> 8 & 0xffff, code >> 8 & 0xff) {
        (0x0f38, _) => (2, code >> 24),
        (0x0f3a, _) => (3, code >> 24),
        (_, 0x0f) => (1, code >> 16),
        _ => (0, code >> 8),
    };
    let prefix = match prefix {
        0 => 0,
        0x66 => 1,
        0xf3 => 2,
        0xf2 => 3,
        _ => panic!("unknown prefix"),
    };
    (code & 0xff | map << 8 | prefix << 10) as u64
}

/// A row on registers of the two `classes`, in which integer registers have `size`.
pub(super) const fn row(
    mnemonic: &'static str,
    format: u8,
    code: u32,
    operands: &str,
    classes: [RegClass; 2],
    size: usize,
) -> Row {
    let bits = pack(code) | (size as u64) << 16 | (size as u64) << 20;
    let info = OpcodeInfo::new("", &[]).encoded(mnemonic, format, bits).timed("alu");
    let mut row = Row { info, shapes: [Shape::Label; MAX_OPERANDS], shape_count: 0 };
    let mut letters = operands.as_bytes();
    // The row is changed in place, as copying it for each operand would double the time to build the table.
    while let [letter, rest @ ..] = letters {
        letters = rest;
        match *letter {
            b'd' => row.add(Shape::Def(classes[0])),
            b't' => row.add(Shape::Tied(classes[0], 0)),
            b'r' => row.add(Shape::Use(classes[0])),
            b's' => row.add(Shape::Use(classes[1])),
            b'm' => row.add_access(GPR64, OpcodeFlags::LOADS),
            b'w' => row.add_access(GPR64, OpcodeFlags::STORES),
            b'u' => row.add_access(GPR64, OpcodeFlags::LOADS.union(OpcodeFlags::STORES)),
            b'a' => row.add_address(GPR64, GPR64),
            b'h' => row.add_address(GPR32, GPR32),
            b'v' => row.add_access(classes[1], OpcodeFlags::LOADS),
            b'e' => row.add(Shape::EarlyDef(classes[0])),
            b'T' => row.add(Shape::Tied(classes[0], 1)),
            b'i' if size == 3 => row.add(immediate(i32::MIN as i64, i32::MAX as i64)),
            b'i' => row.add(immediate(-(1 << ((8 << size) - 1)), (1 << (8 << size)) - 1)),
            b'b' => {
                row.add(immediate(0, 255));
                row.info.bits |= BYTE_IMMEDIATE;
            }
            b'q' => row.add(immediate(i64::MIN, i64::MAX)),
            b'c' => {
                row.add(immediate(0, 15));
                row.info.bits |= CONDITION;
                row.info.implicit_uses = &[EFLAGS];
            }
            b'k' => row.add(Shape::Block),
            b'l' => row.add(Shape::Label),
            _ => panic!("unknown operand letter"),
        }
    }
    row
}

/// An integer operation of `size`. `code` is that of the wider sizes; the one for bytes is one less.
pub(super) const fn integer(mnemonic: &'static str, format: u8, code: u32, operands: &str, size: usize) -> Row {
    let code = if size == 0 { code - 1 } else { code };
    let row = row(mnemonic, format, code, operands, [integer_class(size), GPR32], size);
    let row = row.flag(SUFFIX | [0, HALF, 0, WIDE][size]);
    if size == 2 && matches!(operands.as_bytes(), [b'd', ..]) { row.zeroing_above(32) } else { row }
}

/// An instruction without operands.
pub(super) const fn fixed(text: &'static str, bytes: u64) -> Row {
    let mut row = row(text, format::FIXED, 0, "", [GPR32; 2], 2);
    row.info.bits = bytes;
    row
}

impl Row {
    const fn add(&mut self, shape: Shape) {
        self.shapes[self.shape_count] = shape;
        self.shape_count += 1;
    }

    const fn add_address(&mut self, base: RegClass, index: RegClass) {
        self.add(Shape::Base(base));
        self.add(Shape::Index(index));
        self.add(immediate(1, 8));
        self.add(OFFSET);
    }

    /// Adds an address whose memory is read or written, as `effects` say.
    const fn add_access(&mut self, index: RegClass, effects: OpcodeFlags) {
        self.add_address(GPR64, index);
        self.info.flags = self.info.flags.union(effects);
        self.info.timing = if effects.contains(OpcodeFlags::STORES) { "store" } else { "load" };
    }

    pub(super) const fn flag(mut self, flag: u64) -> Self {
        self.info.bits |= flag;
        self
    }

    pub(super) const fn flag_if(self, condition: bool, flag: u64) -> Self {
        if condition { self.flag(flag) } else { self }
    }

    /// The row of an instruction that has no form on 256 bits.
    pub(super) const fn only_128(mut self) -> Self {
        self.info.bits &= !HAS_YMM;
        self
    }

    /// The row of an instruction that has no VEX form.
    pub(super) const fn only_sse(mut self) -> Self {
        self.info.bits &= !HAS_VEX;
        self.only_128()
    }

    /// The row of an instruction that only has a VEX form.
    pub(super) const fn only_vex(mut self) -> Self {
        self.info.bits &= !(HAS_VEX | ALIGNED);
        self.flag(VEX)
    }

    /// The row whose inputs at those places commute, if both are registers.
    pub(super) const fn commuting(self, a: u8, b: u8) -> Self {
        match self.shapes[b as usize] {
            Shape::Use(_) => Self { info: self.info.commuting(a, b), ..self },
            _ => self,
        }
    }

    pub(super) const fn digit(self, digit: u32) -> Self {
        self.flag((digit as u64) << 12)
    }

    /// The row with another size for the register or memory in ModRM.rm.
    pub(super) const fn rm_size(mut self, size: usize) -> Self {
        self.info.bits = Encoding(self.info.bits).with_rm_size(size).0;
        self
    }

    pub(super) const fn with(self, flags: OpcodeFlags) -> Self {
        Self { info: self.info.with(flags), ..self }
    }

    pub(super) const fn with_if(self, condition: bool, flags: OpcodeFlags) -> Self {
        if condition { self.with(flags) } else { self }
    }

    pub(super) const fn reading(self, registers: &'static [PReg]) -> Self {
        Self { info: self.info.reading(registers), ..self }
    }

    pub(super) const fn writing(self, registers: &'static [PReg]) -> Self {
        Self { info: self.info.writing(registers), ..self }
    }

    pub(super) const fn zeroing_above(self, bit: u8) -> Self {
        Self { info: self.info.zeroing_above(bit), ..self }
    }

    pub(super) const fn timed(self, timing: &'static str) -> Self {
        Self { info: self.info.timed(timing), ..self }
    }

    pub(super) const fn sets_flags(self) -> Self {
        self.writing(&[EFLAGS])
    }

    /// The row whose two inputs commute, if both are registers.
    pub(super) const fn commutative(self) -> Self {
        match (self.shapes, self.shape_count) {
            ([_, Shape::Tied(..), Shape::Use(_), ..], 3) => Self { info: self.info.commuting(1, 2), ..self },
            ([Shape::Use(_), Shape::Use(_), ..], 2) => Self { info: self.info.commuting(0, 1), ..self },
            _ => self,
        }
    }

    pub(super) const fn locked(self) -> Self {
        self.flag(LOCK).with(OpcodeFlags::SIDE_EFFECTS)
    }

    /// The row as an x87 instruction: these keep their order, among themselves and with calls.
    pub(super) const fn x87(self) -> Self {
        self.reading(&[FPSTACK]).writing(&[FPSTACK]).with(OpcodeFlags::SIDE_EFFECTS).timed("float")
    }

    /// The row without its name and its operands.
    pub(super) const fn info(&self) -> OpcodeInfo {
        self.info
    }

    pub(super) fn shapes(&self) -> &[Shape] {
        &self.shapes[..self.shape_count]
    }
}
