//! AT&T assembly for x86-64.

use mir_core::{Error, Label, Opcode, OpcodeInfo, Operand, PReg, RegClass, Shape};

use super::fields::{Address, Fields, Value, WideMove};
use super::registers::{VEC256, XMM0, assembly_name};
use super::row::{self, Encoding, format};
use super::table::{MOV64ri, modifier};
use mir_target_api::emit::Text;
use smallvec::{SmallVec, smallvec};

const CONDITIONS: [&str; 16] = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

pub(super) fn value(value: Value, text: &mut Text) {
    let Some(label) = value.label else { return write!(text, "{}", value.number) };
    write!(text, "{}", text.label(label));
    if let Some(name) = usize::from(value.modifier).checked_sub(1).and_then(|index| modifier::NAMES.get(index)) {
        write!(text, "@{name}");
    }
    text.push_offset(value.number as i32);
}

/// Prints `register` as a member of `class`; an integer register, by its low `1 << size` bytes.
fn register(register: PReg, class: Option<RegClass>, size: usize, text: &mut Text) {
    match class {
        Some(VEC256) => write!(text, "%ymm{}", register.index() - XMM0.index()),
        _ => write!(text, "%{}", assembly_name(register, size)),
    }
}

/// The class of the operand at `place` among the fields.
fn class_at(row: &OpcodeInfo, place: usize) -> Option<RegClass> {
    let is_field =
        |shape: &&Shape| matches!(shape, Shape::Def(_) | Shape::EarlyDef(_) | Shape::Use(_) | Shape::Index(_));
    row.operands.iter().filter(is_field).nth(place)?.class()
}

fn address(address: &Address, index_class: Option<RegClass>, text: &mut Text) {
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
            text.push(",");
            register(index, index_class, 3, text);
            write!(text, ",{}", address.scale);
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
        // A size is the base-2 logarithm of the bytes.
        (mnemonic, size) = match WideMove::of(value) {
            WideMove::ZeroExtended => ("mov", 2),
            WideMove::SignExtended => ("mov", 3),
            WideMove::Whole => ("movabs", 3),
        };
        rm_size = size;
    }
    text.push(if encoding.has(row::LOCK) { "lock " } else { "" });
    text.push(if encoding.has(row::PREFIX_V) { "v" } else { "" });
    text.push(mnemonic);
    // Nothing else tells how much memory such an instruction reads.
    if encoding.has(row::NARROW_RESULT) && encoding.has(row::VEX) && fields.address.is_some() {
        text.push(if encoding.has(row::LONG) { "y" } else { "x" });
    }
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
    let places = fields.places(row.format, encoding);
    // The operands in Intel's order. A lone register stands in both fields of ModRM.
    let mut order: SmallVec<[usize; 4]> = match (row.format, places.vvvv) {
        (format::REG_RM, Some(merged)) => smallvec![0, merged, places.rm],
        (format::REG_RM | format::RM_REG, None) => smallvec![0, fields.count - 1],
        _ => (0..fields.count).collect(),
    };
    if encoding.has(row::RM_FIRST) {
        order.swap(1, 2);
    }
    if !encoding.has(row::REVERSED) {
        order.reverse();
    }
    // A byte or a word of a vector moves to or from a 32-bit register.
    let rm_size = if fields.registers[0] >= XMM0 { rm_size.clamp(2, 3) } else { rm_size };
    for (step, place) in order.into_iter().enumerate() {
        text.push(if step > 0 { ", " } else { "" });
        match &fields.address {
            Some(memory) if place == places.rm => {
                text.push(if encoding.has(row::FS) { "%fs:" } else { "" });
                address(memory, class_at(row, place), text);
            }
            _ => register(
                fields.registers[place],
                class_at(row, place),
                if place == places.rm { rm_size } else { size },
                text,
            ),
        }
    }
    Ok(())
}
