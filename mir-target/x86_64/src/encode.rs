//! The bytes of one instruction, from its row and its operands.

use mir_core::{Error, Label, Opcode, OpcodeInfo, Operand, PReg};

use super::fields::{self, Address, Fields, Value, WideMove, is_high};
use super::forms::{Layout, RARE_FLAGS};
use super::platform::Fixup;
use super::registers::{RAX, RBP, RDI, RSP, XMM0};
use super::row::{self, Encoding, format};
use super::rows::table;
use super::table::{LONG_JUMP, MOV64ri, SET_JUMP, modifier};
use mir_target_api::emit::{Code, FixupKind};

/// Gives 0 now, and 1 when the buffer at `rdi` is jumped to.
const SET_JUMP_CODE: [&[u8]; 6] = [
    &[0x48, 0x8d, 0x05, 8, 0, 0, 0], // leaq 1f(%rip), %rax
    &[0x48, 0x89, 0x47, 8],          // movq %rax, 8(%rdi)
    &[0x31, 0xc0],                   // xorl %eax, %eax
    &[0xeb, 9],                      // jmp 2f
    &[0xf3, 0x0f, 0x1e, 0xfa],       // 1: endbr64
    &[0xb8, 1, 0, 0, 0],             // movl $1, %eax; 2:
];

const LONG_JUMP_CODE: [&[u8]; 4] = [
    &[0x48, 0x8b, 0x2f],     // movq (%rdi), %rbp
    &[0x48, 0x8b, 0x47, 8],  // movq 8(%rdi), %rax
    &[0x48, 0x8b, 0x67, 16], // movq 16(%rdi), %rsp
    &[0xff, 0xe0],           // jmpq *%rax
];

#[inline(always)]
pub(super) fn instruction(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
    encode_by_form(opcode, operands, code).unwrap_or_else(|| encode_any(opcode, operands, code))
}

/// Encodes an instruction of a common [`Layout`]. It declines any other, and one with the wrong operands.
#[inline(always)]
fn encode_by_form(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Option<Result<(), Error>> {
    let table = table();
    let form = *table.form_for_row.get(opcode.target_row()?)?;
    let row = table.isa.info(opcode);
    let operands = match operands {
        _ if !form.is_tied => operands,
        [result, named @ ..] if result.preg()? == named.first()?.preg()? => named,
        _ => return None,
    };
    // These flags are clear already. Saying so lets the compiler drop their tests.
    let encoding = Encoding(row.bits & !RARE_FLAGS);
    match (form.layout, operands) {
        (Layout::RegRm, [reg, rm, ..]) => {
            Some(encode_regular(format::REG_RM, encoding, &Fields::new(&[reg.preg()?, rm.preg()?], None), code))
        }
        (Layout::RmReg, [rm, reg, ..]) => {
            Some(encode_regular(format::RM_REG, encoding, &Fields::new(&[rm.preg()?, reg.preg()?], None), code))
        }
        (Layout::RmImmediate, [rm, value, ..]) => {
            Some(encode_regular(format::RM, encoding, &Fields::new(&[rm.preg()?], Some(immediate(value, row)?)), code))
        }
        (Layout::RegMemory, [reg, address @ ..]) => {
            encode_access(format::REG_RM, encoding, Fields::new(&[reg.preg()?, RAX], None), address, code)
        }
        (Layout::MemoryReg, [_, _, _, _, reg, ..]) => {
            encode_access(format::RM_REG, encoding, Fields::new(&[RAX, reg.preg()?], None), operands, code)
        }
        (Layout::MemoryImmediate, [_, _, _, _, value, ..]) => {
            encode_access(format::RM, encoding, Fields::new(&[RAX], Some(immediate(value, row)?)), operands, code)
        }
        (Layout::InOpcode, [register, ..]) => {
            Some(encode_regular(format::IN_OPCODE, encoding, &Fields::new(&[register.preg()?], None), code))
        }
        (Layout::InOpcodeImmediate, [register, value, ..]) => {
            let fields = Fields::new(&[register.preg()?], Some(immediate(value, row)?));
            Some(encode_regular(format::IN_OPCODE, encoding, &fields, code))
        }
        (Layout::Relative, [callee, ..]) => {
            let callee = immediate(callee, row)?;
            encode_relative(encoding, callee.label?, callee.number, code);
            Some(Ok(()))
        }
        _ => None,
    }
}

/// The value of `operand`, if the last operand of `row` can be that.
#[inline(always)]
fn immediate(operand: &Operand, row: &OpcodeInfo) -> Option<Value> {
    fields::value(operand, row.operands.last()?)
}

/// Encodes `fields` with the address that `operands` start with, if it is one.
#[inline(always)]
fn encode_access(
    format: u8,
    encoding: Encoding,
    fields: Fields,
    operands: &[Operand],
    code: &mut Code,
) -> Option<Result<(), Error>> {
    // The usual address gets a copy of the code too.
    if let [base, Operand::None, Operand::Imm(1), Operand::Imm(offset), ..] = *operands
        && let Some(base) = base.preg()
        && row::OFFSET.accepts(offset)
    {
        let offset = Value { number: offset, label: None, modifier: 0 };
        let address = Some(Address { base: Some(base), index: None, scale: 1, offset });
        return Some(encode_regular(format, encoding, &Fields { address, ..fields }, code));
    }
    Some(encode_regular(format, encoding, &Fields { address: Some(fields::address(operands)?), ..fields }, code))
}

/// Encodes any instruction, by its row's shapes.
#[inline(never)]
fn encode_any(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
    let mut fields = Fields::EMPTY;
    let row = fields.fill(opcode, operands)?;
    let encoding = Encoding(row.bits);
    match (row.format, fields.immediate) {
        (format::FIXED, _) if opcode == SET_JUMP => SET_JUMP_CODE.iter().for_each(|bytes| code.extend(bytes)),
        (format::FIXED, _) if opcode == LONG_JUMP => LONG_JUMP_CODE.iter().for_each(|bytes| code.extend(bytes)),
        (format::FIXED, _) => code.extend(&row.bits.to_be_bytes()[row.bits.leading_zeros() as usize / 8..]),
        (format::RELATIVE, Some(Value { label: Some(label), number, .. })) => {
            encode_relative(encoding, label, number, code)
        }
        (format::TLS_CALL, Some(Value { label: Some(label), number, .. })) => {
            // The linker knows these very bytes, and rewrites them where it finds a quicker model.
            code.extend(&[0x66, 0x48, 0x8d, 0x3d]);
            code.fix_up(Fixup::GeneralDynamic, label, number - 4);
            code.extend(&[0, 0, 0, 0, 0x66, 0x66, 0x48, 0xe8]);
            code.fix_up_named(Fixup::Call, "__tls_get_addr", -4);
            code.word(0);
        }
        (_, Some(value)) if opcode == MOV64ri => return move_wide_immediate(fields.registers[0], value, code),
        _ => return encode_regular(row.format, encoding, &fields, code),
    }
    Ok(())
}

#[inline]
fn encode_relative(encoding: Encoding, label: Label, offset: i64, code: &mut Code) {
    code.byte(encoding.opcode());
    code.fix_up(Fixup::Call, label, offset - 4);
    code.word(0);
}

#[inline]
fn number(register: PReg) -> u8 {
    register.index() as u8 & 15
}

fn move_wide_immediate(register: PReg, value: Value, code: &mut Code) -> Result<(), Error> {
    let (high, low) = (number(register) >> 3, number(register) & 7);
    let form = WideMove::of(value);
    match form {
        WideMove::ZeroExtended => code.extend(&[0x41, 0xb8 | low][usize::from(1 - high)..]),
        WideMove::SignExtended => code.extend(&[0x48 | high, 0xc7, 0xc0 | low]),
        WideMove::Whole => code.extend(&[0x48 | high, 0xb8 | low]),
    }
    absolute(value, if form == WideMove::Whole { 8 } else { 4 }, true, code)
}

/// Appends an immediate or a displacement of `bytes` bytes.
#[inline(always)]
fn absolute(value: Value, bytes: usize, is_signed: bool, code: &mut Code) -> Result<(), Error> {
    let mut number = value.number;
    if let Some(label) = value.label {
        code.fix_up(absolute_fixup(value.modifier, bytes, is_signed)?, label, std::mem::take(&mut number));
    }
    match bytes {
        1 => code.byte(number as u8),
        2 => code.extend(&(number as u16).to_le_bytes()),
        4 => code.word(number as u32),
        _ => code.extend(&number.to_le_bytes()),
    }
    Ok(())
}

#[cold]
fn absolute_fixup(modifier: u8, bytes: usize, is_signed: bool) -> Result<FixupKind, Error> {
    Ok(match (modifier, bytes) {
        (0, 8) => FixupKind::Absolute(8),
        (0, 4) if is_signed => Fixup::SignedAbsolute.into(),
        (0, 4) => FixupKind::Absolute(4),
        (modifier::TPOFF, 4) => Fixup::LocalExec.into(),
        _ => return Err(misplaced_label()),
    })
}

#[cold]
fn misplaced_label() -> Error {
    Error::internal("no relocation fits a label with this modifier in this place")
}

#[inline(always)]
fn encode_regular(format: u8, encoding: Encoding, fields: &Fields, code: &mut Code) -> Result<(), Error> {
    let mut places = fields.places(format, encoding);
    let (mut opcode, size) = (encoding.opcode(), encoding.size());
    // A move from a high register to a low one fits the short VEX prefix only in its other direction.
    if encoding.has(row::REVERSIBLE)
        && encoding.has(row::VEX)
        && !is_high(fields.registers[0])
        && is_high(fields.registers[1])
    {
        (places.reg, places.rm) = (Some(1), 0);
        opcode += 1;
    }
    let rm = fields.registers[places.rm];
    let mut has_modrm = format != format::IN_OPCODE;
    let reg = fields.registers[places.reg.unwrap_or(0)];
    let has_reg = places.reg.is_some();
    let reg_number = if has_reg { number(reg) } else { encoding.digit() };

    // A fourth register is named by the upper bits of an immediate.
    let fourth = (fields.count == 4).then(|| number(fields.registers[3]) << 4);
    let mut immediate_bytes = usize::from(fourth.is_some());
    if let Some(value) = fields.immediate {
        let is_number = value.label.is_none();
        let unused_bits = 64 - (8 << size);
        let fits_byte = is_number && i8::try_from(value.number << unused_bits >> unused_bits).is_ok();
        immediate_bytes = if encoding.has(row::BYTE_IMMEDIATE) { 1 } else { 1 << size.min(2) };
        if encoding.has(row::CONDITION) {
            (opcode, immediate_bytes) = (opcode + value.number as u8 % 16, 0);
        } else if encoding.has(row::BY_ONE) && is_number && value.number == 1 {
            (opcode, immediate_bytes) = (opcode + 0x10, 0);
        } else if encoding.has(row::SHORT_IMMEDIATE) && size > 0 && fits_byte {
            (opcode, immediate_bytes) = (opcode | 2, 1);
        } else if encoding.has(row::ACCUMULATOR) && rm == RAX && fields.address.is_none() {
            let is_test = opcode >= 0xf6;
            (opcode, has_modrm) = (opcode & 1 | if is_test { 0xa8 } else { encoding.digit() << 3 | 4 }, false);
        }
    }

    let high = |register: Option<PReg>| register.map_or(0, |register| number(register) >> 3);
    let (base, index) = fields.address.map_or((Some(rm), None), |address| (address.base, address.index));
    let rex = u8::from(encoding.has(row::WIDE)) << 3 | reg_number >> 3 << 2 | high(index) << 1 | high(base);
    // Without a REX prefix, the numbers of these bytes would mean ah, ch, dh and bh.
    let is_new_byte = |register: PReg, size: usize| size == 0 && (RSP..=RDI).contains(&register);
    let has_rex = rex != 0 || reg < XMM0 && is_new_byte(rm, encoding.rm_size()) || has_reg && is_new_byte(reg, size);
    // Most instructions have no prefix but REX, and no escape.
    let is_plain = !encoding.has(row::FS | row::HALF | row::LOCK | row::VEX | row::PREFIX_AND_MAP);
    if !is_plain {
        for (flag, prefix) in [(row::FS, 0x64), (row::HALF, 0x66), (row::LOCK, 0xf0)] {
            if encoding.has(flag) {
                code.byte(prefix);
            }
        }
    }
    if is_plain {
        if has_rex {
            code.byte(0x40 | rex);
        }
    } else if encoding.has(row::VEX) {
        vex_prefix(encoding, rex, places.vvvv.map_or(0, |place| number(fields.registers[place])), code);
    } else {
        if encoding.prefix() != 0 {
            code.byte([0, 0x66, 0xf3, 0xf2][encoding.prefix() as usize]);
        }
        if has_rex {
            code.byte(0x40 | rex);
        }
        match encoding.map() {
            0 => {}
            1 => code.byte(0x0f),
            map => code.extend(&[0x0f, if map == 2 { 0x38 } else { 0x3a }]),
        }
    }
    code.byte(if format == format::IN_OPCODE { opcode | number(rm) & 7 } else { opcode });

    let reg_bits = (reg_number & 7) << 3;
    match &fields.address {
        Some(address @ Address { offset: Value { label: Some(label), number, modifier }, .. })
            if address.is_rip_relative() =>
        {
            // The linker can turn these loads from the global offset table into direct references.
            let is_relaxable = encoding.map() == 0 && *number == 0 && (opcode == 0x8b || encoding.has(row::STAR));
            let kind = match *modifier {
                0 => FixupKind::Relative(4),
                modifier::PLT => Fixup::Call.into(),
                modifier::GOTPCREL if is_relaxable && has_rex => Fixup::RelaxableGotWithRex.into(),
                modifier::GOTPCREL if is_relaxable => Fixup::RelaxableGot.into(),
                modifier::GOTPCREL => Fixup::Got.into(),
                modifier::GOTTPOFF => Fixup::InitialExec.into(),
                _ => return Err(misplaced_label()),
            };
            code.byte(reg_bits | 5);
            code.fix_up(kind, *label, number - 4 - immediate_bytes as i64);
            code.word(0);
        }
        Some(address) => encode_address(address, reg_bits, code)?,
        None if has_modrm => code.byte(0xc0 | reg_bits | number(rm) & 7),
        None => {}
    }
    if let Some(byte) = fourth {
        code.byte(byte);
    }
    match fields.immediate {
        Some(value) if immediate_bytes > 0 => absolute(value, immediate_bytes, size == 3, code),
        _ => Ok(()),
    }
}

/// `rex` holds the bits W, R, X and B. The prefix stores all but W inverted, as it does `vvvv`.
fn vex_prefix(encoding: Encoding, rex: u8, vvvv: u8, code: &mut Code) {
    const REX_R: u8 = 4;
    let last_bits = (!vvvv & 15) << 3 | u8::from(encoding.has(row::LONG)) << 2 | encoding.prefix();
    if encoding.map() == 1 && rex & !REX_R == 0 {
        code.extend(&[0xc5, (!rex & REX_R) << 5 | last_bits]);
    } else {
        code.extend(&[0xc4, !rex << 5 | encoding.map(), rex >> 3 << 7 | last_bits]);
    }
}

#[inline(always)]
fn encode_address(address: &Address, reg_bits: u8, code: &mut Code) -> Result<(), Error> {
    // The numbers of rsp and rbp are escapes: for a SIB byte or no index, and for no base.
    let (escape, no_base) = (number(RSP), number(RBP));
    let base = address.base.map_or(no_base, |base| number(base) & 7);
    let offset = address.offset;
    let (mode, offset_bytes) = match (address.base, offset.label) {
        (None, _) => (0, 4),
        (_, None) if offset.number == 0 && base != no_base => (0, 0),
        (_, None) if i8::try_from(offset.number).is_ok() => (0x40, 1),
        _ => (0x80, 4),
    };
    if let Some(index) = address.index {
        let scale = address.scale.trailing_zeros() as u8;
        code.byte(mode | reg_bits | escape);
        code.byte(scale << 6 | (number(index) & 7) << 3 | base);
    } else if base == escape || address.base.is_none() {
        code.byte(mode | reg_bits | escape);
        code.byte(escape << 3 | base);
    } else {
        code.byte(mode | reg_bits | base);
    }
    if offset_bytes > 0 { absolute(offset, offset_bytes, true, code) } else { Ok(()) }
}
