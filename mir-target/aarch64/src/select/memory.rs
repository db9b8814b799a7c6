//! Loads, stores and their addressing forms, and thread-local variables.

use mir_core::{Constant, Error, Inst, Label, Memory, Opcode, Operand, TlsModel, Type, VReg};

use super::operands::extension;
use super::{or_zero, part};
use crate::atomics;
use crate::registers::x;
use crate::table::*;
use mir_target_api::{Selector, emit};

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

/// The row of the same access as `row`, which is by scaled offset, in the form whose first row is `form`.
pub(crate) fn in_form(row: Opcode, form: Opcode) -> Opcode {
    form.after(row.index() - STRBui.index())
}

fn size_of(row: Opcode) -> u32 {
    ACCESSES[row.index() - STRBui.index()].size.into()
}

pub(super) fn load(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    if let Some(wide) = s.sign_extended_result(inst) {
        let row = if s.ty(wide) == Type::I64 { LDRSBXui } else { LDRSBWui };
        emit_access(s, row.after(s.ty(result).bytes().ilog2() as usize), wide.into(), inst);
        s.copy(result, wide);
    } else if !atomics::select_ordered_load(s, inst) {
        emit_access(s, store_row(s.ty(result)).after(LOADS), result.into(), inst);
    }
}

fn float_like(ty: Type) -> Type {
    if ty.bits() == 32 { Type::F32 } else { Type::F64 }
}

/// Does the integer `load` straight into a vector register, and returns that.
pub(super) fn load_as_float(s: &mut Selector<'_>, load: Inst) -> VReg {
    let ty = float_like(s.ty(s.value(load, 0)));
    let loaded = s.temporary(ty);
    emit_access(s, store_row(ty).after(LOADS), loaded.into(), load);
    loaded
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) {
    let (mut value, mut ty) = (s.value(inst, 0), s.ty(s.value(inst, 0)));
    if atomics::select_ordered_store(s, inst) {
        return;
    }
    let is_first = |&extraction: &Inst| ty.bits() >= 32 && s.int(s.value(extraction, 2)) == Some(0);
    if let Some(extraction) = s.foldable(value, Opcode::G_EXTRACT_LANE).filter(is_first) {
        ty = float_like(ty);
        value = s.temporary(ty);
        s.copy(value, s.value(extraction, 1));
    } else if let Some(bits) = s.int(value).filter(|_| matches!(ty, Type::F32 | Type::F64)) {
        ty = ty.as_int();
        value = s.new_int(ty, bits);
    }
    emit_access(s, store_row(ty), if ty.is_int() { or_zero(s, value) } else { value.into() }, inst);
}

/// Emits `row`, or the same in another form, on `data` at the address of the generic `access`.
fn emit_access(s: &mut Selector<'_>, row: Opcode, data: Operand, access: Inst) {
    let (address, memory, size) = (s.value(access, 1), s.memory(access).copied(), size_of(row));
    let (mut base, mut offset) = s.base_and_offset(address);
    let fits = |row: Opcode, offset: i64| isa().info(row).operands[2].accepts(offset);
    match s.constant(base) {
        Some(Constant::Slot(slot, own))
            if let Some(offset) = offset.checked_add(own.into()).filter(|&offset| fits(row, offset)) =>
        {
            s.emit_with_memory(row, &[data, slot.into(), offset.into()], memory);
            return;
        }
        Some(Constant::Address(label, own))
            if let Ok(total @ 0..0x10_0000) = i32::try_from(offset.wrapping_add(own.into())) =>
        {
            let is_aligned = matches!(label, Label::Symbol(symbol) if s.module()[symbol].align >> size != 0)
                && total % (1 << size) == 0;
            if is_aligned && s.is_near(label) {
                let page = s.compute(ADRP, Type::I64, &[part(label, total, 0)]);
                s.emit_with_memory(row, &[data, page.into(), part(label, total, modifier::LO12)], memory);
                return;
            }
            if fits(row, total.into()) {
                (base, offset) = (s.new_constant(Type::I64, Constant::Address(label, 0)), total.into());
            }
        }
        _ => {}
    }
    let unscaled = in_form(row, STURB);
    if offset == 0
        && let Some([a, b]) = s.address_terms(base)
    {
        let scaled = |term| Some(s.scaled_index(term, size)).filter(|(_, shift)| *shift == size).unwrap_or((term, 0));
        let is_first_index = s.constant(b).is_some() && s.int(b).is_none() || scaled(b).1 == 0 && scaled(a).1 != 0;
        let (base, index) = if is_first_index { (b, scaled(a)) } else { (a, scaled(b)) };
        // An addition does a shift that the access cannot, and may serve several accesses.
        if index.1 != 0 || s.foldable(index.0, Opcode::G_SHL).is_none() {
            return emit_indexed(s, row, data, base, index, memory);
        }
    }
    let (row, base, offset) = match () {
        () if fits(row, offset) => (row, base, offset),
        () if fits(unscaled, offset) => (unscaled, base, offset),
        // The high part is the same for neighbouring fields, and so is computed once.
        () if (0..1 << 24).contains(&offset) && fits(row, offset % 4096) => {
            (row, s.compute(ADDXrh, Type::I64, &[base.into(), (offset / 4096 * 4096).into()]), offset % 4096)
        }
        () => (row, address, 0),
    };
    s.emit_with_memory(row, &[data, base.into(), offset.into()], memory);
}

/// Emits the access at `base + (index << shift)`, where the shift is 0 or the access's size.
pub(super) fn emit_indexed(
    s: &mut Selector<'_>,
    row: Opcode,
    data: Operand,
    base: VReg,
    (index, shift): (VReg, u32),
    memory: Option<Memory>,
) {
    let is_scaled = Operand::Imm((shift != 0).into());
    match extension(s, index) {
        Some((narrow, 32, is_signed)) => s.emit_with_memory(
            in_form(row, STRBrw),
            &[data, base.into(), narrow.into(), i64::from(is_signed).into(), is_scaled],
            memory,
        ),
        _ => s.emit_with_memory(in_form(row, STRBrx), &[data, base.into(), index.into(), is_scaled], memory),
    };
}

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
