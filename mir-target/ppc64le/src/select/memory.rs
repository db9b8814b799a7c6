//! Loads, stores and their addressing forms, and thread-local variables.

use mir_core::{Constant, Error, Inst, Label, Opcode, Operand, TlsModel, Type, VReg};

use crate::atomics;
use crate::registers::*;
use crate::table::*;
use crate::target::Power;
use mir_target_api::widths::by_size;
use mir_target_api::{Selector, emit};

/// The row by offset that stores a value of type `ty`.
fn store_row(ty: Type) -> Opcode {
    match ty {
        Type::F32 => STFS,
        Type::F64 => STFD,
        _ if ty.is_int() => by_size(STB, ty),
        _ => STXV,
    }
}

/// Of three consecutive opcodes for 16 to 64 bits, the one for `ty`.
fn reversing(on_16_bits: Opcode, ty: Type) -> Opcode {
    on_16_bits.after(ty.bytes().ilog2() as usize - 1)
}

/// The row that does by index what `row` does by offset.
fn indexed(row: Opcode) -> Opcode {
    row.after(ACCESSES.len())
}

impl Power {
    pub(super) fn load(&self, s: &mut Selector<'_>, inst: Inst) {
        let result = s.value(inst, 0);
        let row = store_row(s.ty(result)).after(LOADS);
        atomics::fence_before(s, inst);
        if let Some(wide) = s.sign_extended_result(inst) {
            emit_access(s, if row == LHZ { LHA } else { LWA }, wide, inst);
            s.copy(result, wide);
        } else if row == LXV && !self.is_power9 {
            let swapped = s.temporary(Type::V2I64);
            emit_indexed(s, LXVD2X, swapped, inst);
            emit!(s, XXPERMDI, result, swapped, swapped, 2);
        } else {
            emit_access(s, row, result, inst);
        }
        atomics::fence_after_load(s, inst);
    }

    /// Emits the load that defines `input` so that it reverses the bytes into `result`, if nothing else reads it.
    pub(super) fn load_reversed(&self, s: &mut Selector<'_>, result: VReg, input: VReg) -> bool {
        s.foldable_load(input).map(|load| emit_indexed(s, reversing(LHBRX, s.ty(input)), result, load)).is_some()
    }

    pub(super) fn store(&self, s: &mut Selector<'_>, inst: Inst) {
        let (value, ty) = (s.value(inst, 0), s.ty(s.value(inst, 0)));
        atomics::fence_before(s, inst);
        match store_row(ty) {
            STXV if !self.is_power9 => {
                let value = s.register(value);
                let swapped = s.compute(XXPERMDI, ty, &[value.into(), value.into(), 2.into()]);
                emit_indexed(s, STXVD2X, swapped, inst);
            }
            STFS | STFD if s.int(value) == Some(0) => {
                let zero = s.new_int(ty.as_int(), 0);
                emit_access(s, store_row(ty.as_int()), zero, inst);
            }
            STH | STW | STD if let Some(swap) = s.foldable(value, Opcode::G_BSWAP) => {
                emit_indexed(s, reversing(STHBRX, ty), s.value(swap, 1), inst);
            }
            row => emit_access(s, row, value, inst),
        }
    }
}

/// Emits `row`, which has no form by offset, on `data` at the address of the generic `access`.
fn emit_indexed(s: &mut Selector<'_>, row: Opcode, data: VReg, access: Inst) {
    let address = s.value(access, 1);
    let [base, index] =
        s.address_terms(address).map_or([ZERO.into(), address.into()], |terms| terms.map(Operand::from));
    s.emit_access(row, &[data.into(), base, index], access);
}

/// Emits `row`, or the same by index, on `data` at the address of the generic `access`.
fn emit_access(s: &mut Selector<'_>, row: Opcode, data: VReg, access: Inst) {
    let (mut base, mut offset) = s.base_and_offset(s.value(access, 1));
    let step = ACCESSES[row.index() - STB.index()].step;
    let is_stepped = |offset: i64| offset % i64::from(step) == 0;
    match s.constant(base) {
        Some(Constant::Slot(slot, own))
            if let Ok(total) = i32::try_from(offset.wrapping_add(own.into()))
                && total.unsigned_abs() < 1 << 19 =>
        {
            s.emit_access(row, &[data.into(), i64::from(total).into(), slot.into()], access);
            return;
        }
        Some(Constant::Address(label, own))
            if let Ok(total @ 0..0x10_0000) = i32::try_from(offset.wrapping_add(own.into())) =>
        {
            // The TOC pointer is only aligned to 8 bytes.
            let is_aligned =
                step == 1 || step == 4 && matches!(label, Label::Symbol(symbol) if s.module()[symbol].align >= 4);
            if is_aligned && is_stepped(total.into()) && s.is_near(label) {
                let [high, low] = halves(label, total, modifier::IN_TOC);
                let high = s.compute(TOC_HIGH, Type::I64, &[high]);
                s.emit_access(row, &[data.into(), low, high.into()], access);
                return;
            }
            (base, offset) = (s.new_constant(Type::I64, Constant::Address(label, 0)), total.into());
        }
        _ => {}
    }
    let (high, low) = split_offset(offset);
    let (row, address) = match s.address_terms(base) {
        Some(terms) if offset == 0 => (indexed(row), terms.map(Operand::from)),
        _ if !is_stepped(offset) || !is_short(high) => {
            (indexed(row), [base, s.new_int(Type::I64, offset)].map(Operand::from))
        }
        _ if high == 0 => (row, [low.into(), base.into()]),
        _ => (row, [low.into(), s.compute(ADDIS, Type::I64, &[base.into(), high.into()]).into()]),
    };
    s.emit_access(row, &[data.into(), address[0], address[1]], access);
}

pub(super) fn thread_local(s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
    let (result, (label, model)) = (s.value(inst, 0), s.thread_local(inst)?);
    match model {
        TlsModel::LocalExec => {
            let [high, low] = halves(label, 0, modifier::TPREL);
            emit!(s, ADDI, result, s.compute(ADDIS, Type::I64, &[THREAD.into(), high]), low);
        }
        TlsModel::InitialExec => {
            let [high, low] = halves(label, 0, modifier::GOT_TPREL);
            let (high, offset) = (s.compute(TOC_HIGH, Type::I64, &[high]), s.temporary(Type::I64));
            s.emit_with_memory(LD, &[offset.into(), low, high.into()], Some(mir_core::Memory::constant(8, 8)));
            emit!(s, ADD_THREAD, result, offset, label);
        }
        TlsModel::LocalDynamic | TlsModel::GeneralDynamic => {
            let argument = r(3);
            emit!(s, CALL_TLS, label, Operand::Clobbers(C_CLOBBERS), Operand::implicit_def(argument));
            s.copy(result, argument);
        }
    }
    Ok(())
}
