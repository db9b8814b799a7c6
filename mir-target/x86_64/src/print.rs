//! AT&T assembly for x86-64.

use mir_core::{Error, Label, Opcode, Operand};

use super::encode::{rm_place, wide_immediate_form};
use super::fields::{Address, Fields, Value};
use super::registers::{XMM0, assembly_name};
use super::row::{self, Encoding, format};
use super::table::{MOV64ri, modifier};
use mir_target_api::emit::Text;

const CONDITIONS: [&str; 16] = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

pub(super) fn value(value: Value, text: &mut Text) {
    let Some(label) = value.label else { return write!(text, "{}", value.number) };
    write!(text, "{}", text.label(label));
    if let Some(name) = usize::from(value.modifier).checked_sub(1).and_then(|index| modifier::NAMES.get(index)) {
        write!(text, "@{name}");
    }
    text.push_offset(value.number as i32);
}

fn address(address: &Address, text: &mut Text) {
    let has_registers = address.base.is_some() || address.index.is_some();
    if address.offset.label.is_some() || address.offset.number != 0 || !has_registers {
        value(address.offset, text);
    }
    if address.is_rip_relative() {
        text.push("(%rip)");
    } else if has_registers {
        text.push("(");
        if let Some(base) = address.base {
            write!(text, "%{}", assembly_name(base, 3));
        }
        if let Some(index) = address.index {
            write!(text, ",%{},{}", assembly_name(index, 3), address.scale);
        }
        text.push(")");
    }
}

pub(super) fn instruction(opcode: Opcode, operands: &[Operand], text: &mut Text) -> Result<(), Error> {
    let block = operands.first().and_then(Operand::block).map(|block| text.label(Label::Block(block)));
    if let (Opcode::JUMP, Some(block)) = (opcode, &block) {
        write!(text, "jmp\t{block}");
        return Ok(());
    }
    let mut fields = Fields::EMPTY;
    let row = fields.fill(opcode, operands)?;
    let encoding = Encoding(if row.format == format::FIXED { 0 } else { row.bits });
    let (mut mnemonic, mut size, mut rm_size) = (row.mnemonic, encoding.size(), encoding.rm_size());
    let mut immediate = fields.immediate;
    if let Some(value) = immediate.filter(|_| opcode == MOV64ri) {
        let form = wide_immediate_form(value);
        (mnemonic, size, rm_size) = (if form.1 { "movabs" } else { "mov" }, form.0, form.0);
    }
    write!(text, "{}{mnemonic}", if encoding.has(row::LOCK) { "lock " } else { "" });
    if let Some(condition) = immediate.take_if(|_| encoding.has(row::CONDITION)) {
        text.push(CONDITIONS[condition.number as usize % 16]);
    }
    if encoding.has(row::SUFFIX) {
        text.push(["b", "w", "l", "q"][size]);
    }
    match (row.format, immediate, block) {
        (format::FIXED, ..) => return Ok(()),
        (format::RELATIVE, _, Some(block)) => write!(text, "\t{block}"),
        (format::RELATIVE, Some(callee), _) => {
            text.push("\t");
            value(callee, text);
        }
        (format::TLS_CALL, Some(variable), _) => {
            text.push(".byte\t0x66\n\tleaq\t");
            value(Value { modifier: modifier::TLSGD, ..variable }, text);
            text.push("(%rip), %rdi\n\t.byte\t0x66, 0x66, 0x48\n\tcallq\t__tls_get_addr@plt");
        }
        (_, Some(immediate), _) => {
            text.push("\t$");
            value(immediate, text);
            text.push(", ");
        }
        _ if encoding.has(row::BY_CL) => text.push("\t%cl, "),
        _ if encoding.has(row::BY_XMM0) => text.push("\t%xmm0, "),
        _ => text.push(if encoding.has(row::STAR) { "\t*" } else { "\t" }),
    }
    let rm_place = rm_place(row.format, &fields);
    let count = fields.count.max(if matches!(row.format, format::REG_RM | format::RM_REG) { 2 } else { 0 });
    for step in 0..count {
        let place = if encoding.has(row::REVERSED) { step } else { count - 1 - step }.min(fields.count - 1);
        let place = if encoding.has(row::RM_FIRST) { [0, 2, 1][place] } else { place };
        text.push(if step > 0 { ", " } else { "" });
        match &fields.address {
            Some(memory) if place == rm_place => {
                text.push(if encoding.has(row::FS) { "%fs:" } else { "" });
                address(memory, text);
            }
            _ if encoding.has(row::YMM) => write!(text, "%ymm{}", fields.registers[place].index() - XMM0.index()),
            _ => {
                // A byte or a word of a vector moves to or from a 32-bit register.
                let rm_size = if fields.registers[0] >= XMM0 { rm_size.clamp(2, 3) } else { rm_size };
                write!(
                    text,
                    "%{}",
                    assembly_name(fields.registers[place], if place == rm_place { rm_size } else { size })
                );
            }
        }
    }
    Ok(())
}
