//! Loads, stores and their addressing forms, and thread-local variables.

use mir_core::{Constant, Error, Inst, Label, Memory, Opcode, Operand, TlsModel, Type, VReg};

use mir_target_api::{Selector, Tree, emit};

use super::constants::FOLDED_OFFSET_LIMIT;
use super::operands::Extension;
use super::{or_zero, part, tree_with};
use crate::atomics;
use crate::immediates::{HIGH_REACH, LOW_REACH};
use crate::registers::x;
use crate::table::*;

/// The row by scaled offset that loads a value of type `ty`.
fn load_row(ty: Type) -> Opcode {
    match ty {
        Type::I8 => LDRBui,
        Type::I16 => LDRHui,
        Type::I32 => LDRWui,
        Type::I64 => LDRXui,
        Type::F32 => LDRSui,
        Type::F64 => LDRDui,
        _ => LDRQui,
    }
}

/// The row by scaled offset that stores a value of type `ty`.
fn store_row(ty: Type) -> Opcode {
    match ty {
        Type::I8 => STRBui,
        Type::I16 => STRHui,
        Type::I32 => STRWui,
        Type::I64 => STRXui,
        Type::F32 => STRSui,
        Type::F64 => STRDui,
        _ => STRQui,
    }
}

pub(super) fn load(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    let ty = s.ty(result);
    if let Some(wide) = s.sign_extended_result(inst) {
        let row = match s.ty(wide) {
            Type::I64 => [LDRSBXui, LDRSHXui, LDRSWui].by_size(ty),
            _ => [LDRSBWui, LDRSHWui].by_size(ty),
        };
        emit_access(s, row, wide.into(), inst);
        s.copy(result, wide);
    } else if !atomics::select_ordered_load(s, inst) {
        emit_access(s, load_row(ty), result.into(), inst);
    }
}

fn float_like(ty: Type) -> Type {
    if ty.bits() == 32 { Type::F32 } else { Type::F64 }
}

/// Does the integer `load` straight into a vector register, and returns that.
pub(super) fn load_as_float(s: &mut Selector<'_>, load: Inst) -> VReg {
    let ty = float_like(s.ty(s.value(load, 0)));
    let loaded = s.temporary(ty);
    emit_access(s, load_row(ty), loaded.into(), load);
    loaded
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) {
    if atomics::select_ordered_store(s, inst) {
        return;
    }
    // A lane goes to memory without a move to an integer register. The first word or doubleword is a float there.
    if let Some(&Tree::ExtractLane(node, vector, &Tree::Int(_, lane))) =
        tree_with(s, s.value(inst, 0), &[Opcode::G_EXTRACT_LANE], 1)
    {
        if lane == 0 && node.ty.bits() >= 32 {
            let ty = float_like(node.ty);
            let first = s.temporary(ty);
            s.copy(first, vector.value());
            emit_access(s, store_row(ty), first.into(), inst);
        } else {
            s.emit_access(ST1_LANEv.by_size(node.ty), &[vector.into(), lane.into(), s.value(inst, 1).into()], inst);
        }
        return;
    }
    let value = stored_form(s, s.value(inst, 0));
    let ty = s.ty(value);
    let data = if ty.is_int() { or_zero(s, value) } else { value.into() };
    emit_access(s, store_row(ty), data, inst);
}

/// `value`, or for a constant float the integer with its bits, which is quicker to make.
fn stored_form(s: &mut Selector<'_>, value: VReg) -> VReg {
    match (s.ty(value), s.int(value)) {
        (ty @ (Type::F32 | Type::F64), Some(bits)) => s.new_int(ty.as_int(), bits),
        _ => value,
    }
}

/// Whether the offset of `row` can be `offset`.
fn reaches(row: Opcode, offset: i64) -> bool {
    isa().info(row).operands[2].accepts(offset)
}

/// Emits `row`, or the same in another form, on `data` at the address of the generic `access`.
fn emit_access(s: &mut Selector<'_>, row: Opcode, data: Operand, access: Inst) {
    let (address, memory) = (s.value(access, 1), s.memory(access).copied());
    let size = Access::by_scaled_offset(row).expect("the row has a scaled offset").size.into();
    let (mut base, mut offset) = s.base_and_offset(address);
    match s.constant(base) {
        Some(Constant::Slot(slot, own))
            if let Some(offset) = offset.checked_add(own.into()).filter(|&offset| reaches(row, offset)) =>
        {
            s.emit_with_memory(row, &[data, slot.into(), offset.into()], memory);
            return;
        }
        Some(Constant::Address(label, own))
            if let Ok(total @ 0..FOLDED_OFFSET_LIMIT) = i32::try_from(offset.wrapping_add(own.into())) =>
        {
            // The access takes the low 12 bits of the address only if they are a multiple of its size.
            let is_aligned = matches!(label, Label::Symbol(symbol) if s.module()[symbol].align >> size != 0)
                && total % (1 << size) == 0;
            if is_aligned && s.is_near(label) {
                let page = s.compute(ADRP, Type::I64, &[part(label, total, 0)]);
                s.emit_with_memory(row, &[data, page.into(), part(label, total, modifier::LO12)], memory);
                return;
            }
            // All accesses of the symbol then share one base.
            if reaches(row, total.into()) {
                base = s.new_constant(Type::I64, Constant::Address(label, 0));
                offset = total.into();
            }
        }
        _ => {}
    }
    if offset == 0
        && let Some((base, index)) = base_and_index(s, base, size)
    {
        return emit_indexed(s, row, data, base, index, memory);
    }
    let unscaled = in_form(row, &BY_BYTE_OFFSET);
    let low = offset % LOW_REACH;
    let (row, base, offset) = if reaches(row, offset) {
        (row, base, offset)
    } else if reaches(unscaled, offset) {
        (unscaled, base, offset)
    } else if (0..HIGH_REACH).contains(&offset) && reaches(row, low) {
        // The high part is the same for neighbouring fields, and so is computed once.
        (row, s.compute(ADDXrh, Type::I64, &[base.into(), (offset - low).into()]), low)
    } else {
        (row, address, 0)
    };
    s.emit_with_memory(row, &[data, base.into(), offset.into()], memory);
}

/// The register that an access adds to its base.
#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) value: VReg,
    /// Whether it is multiplied by the size of the access.
    pub(super) is_scaled: bool,
}

/// `address` as a base and an index, if an access of two to the power `size` bytes should add them itself.
fn base_and_index(s: &Selector<'_>, address: VReg, size: u32) -> Option<(VReg, Index)> {
    let [a, b] = s.address_terms(address)?;
    let as_index = |term: VReg| match s.scaled_index(term, size) {
        (value, shift) if shift == size => Index { value, is_scaled: size != 0 },
        _ => Index { value: term, is_scaled: false },
    };
    let is_symbol = s.constant(b).is_some() && s.int(b).is_none();
    let is_first_index = is_symbol || !as_index(b).is_scaled && as_index(a).is_scaled;
    let (base, index) = if is_first_index { (b, as_index(a)) } else { (a, as_index(b)) };
    // An addition does a shift that the access cannot, and may serve several accesses.
    (index.is_scaled || s.foldable(index.value, Opcode::G_SHL).is_none()).then_some((base, index))
}

/// Emits the access at `base + index`.
pub(super) fn emit_indexed(
    s: &mut Selector<'_>,
    row: Opcode,
    data: Operand,
    base: VReg,
    index: Index,
    memory: Option<Memory>,
) {
    let is_scaled = Operand::Imm(index.is_scaled.into());
    if let Some(Extension { input, bits: 32, is_signed }) = Extension::of(s, index.value) {
        let operands = [data, base.into(), input.into(), i64::from(is_signed).into(), is_scaled];
        s.emit_with_memory(in_form(row, &BY_WORD_INDEX), &operands, memory);
    } else {
        s.emit_with_memory(in_form(row, &BY_INDEX), &[data, base.into(), index.value.into(), is_scaled], memory);
    }
}

/// Selects the address of a thread-local variable: the thread pointer plus an offset, which the model says how to find.
pub(super) fn thread_local(s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
    let (result, (label, model)) = (s.value(inst, 0), s.thread_local(inst)?);
    let (thread, offset) = (s.compute(THREAD_POINTER, Type::I64, &[]), s.temporary(Type::I64));
    match model {
        TlsModel::LocalExec => {
            emit!(s, ADDXrh, offset, thread, part(label, 0, modifier::TPREL_HI12));
            emit!(s, ADDXri, result, offset, part(label, 0, modifier::TPREL_LO12));
            return Ok(());
        }
        TlsModel::InitialExec => {
            let page = s.compute(ADRP, Type::I64, &[part(label, 0, modifier::GOTTPREL)]);
            let operands = [offset.into(), page.into(), part(label, 0, modifier::GOTTPREL_LO12)];
            s.emit_with_memory(LDRXui, &operands, Some(Memory::constant(8, 8)));
        }
        TlsModel::LocalDynamic | TlsModel::GeneralDynamic => {
            emit!(s, TLS_DESCRIPTOR, label);
            s.copy(offset, x(0));
        }
    }
    emit!(s, ADDXrr, result, thread, offset);
    Ok(())
}
