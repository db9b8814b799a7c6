//! Loads, stores and their addressing forms, and thread-local variables.

use mir_core::{Constant, Error, Inst, Label, Opcode, Operand, TlsModel, Type, VReg};

use super::lanes::control_for_doubleword;
use crate::fences;
use crate::registers::*;
use crate::rows::ACCESSES;
use crate::table::*;
use crate::target::Power;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// The control of `xxpermdi` that exchanges the two doublewords.
const SWAP_HALVES: i64 = 2;

/// The row by offset that loads a value of type `ty`.
fn load_row(ty: Type) -> Opcode {
    match ty {
        Type::F32 => LFS,
        Type::F64 => LFD,
        _ if ty.is_int() => [LBZ, LHZ, LWZ, LD].by_size(ty),
        _ => LXV,
    }
}

/// The row by offset that stores a value of type `ty`.
fn store_row(ty: Type) -> Opcode {
    match ty {
        Type::F32 => STFS,
        Type::F64 => STFD,
        _ if ty.is_int() => [STB, STH, STW, STD].by_size(ty),
        _ => STXV,
    }
}

impl Power {
    pub(super) fn load(&self, s: &mut Selector<'_>, inst: Inst) {
        let result = s.value(inst, 0);
        let row = load_row(s.ty(result));
        fences::fence_before(s, inst);
        if let Some(wide) = s.sign_extended_result(inst) {
            emit_access(s, if row == LHZ { LHA } else { LWA }, wide, inst);
            s.copy(result, wide);
        } else if row == LXV && !self.is_power9 {
            // POWER8's only misaligned load puts the first doubleword in the upper half.
            let swapped = s.temporary(Type::V2I64);
            emit_indexed(s, LXVD2X, swapped, inst);
            emit!(s, XXPERMDI, result, swapped, swapped, SWAP_HALVES);
        } else {
            emit_access(s, row, result, inst);
        }
        fences::fence_after_load(s, inst);
    }

    /// Emits the load that defines `input` so that it reverses the bytes into `result`, if nothing else reads it.
    pub(super) fn load_reversed(&self, s: &mut Selector<'_>, result: VReg, input: VReg) -> bool {
        let Some(load) = s.foldable_load(input) else { return false };
        emit_indexed(s, [LBZX, LHBRX, LWBRX, LDBRX].by_size(s.ty(input)), result, load);
        true
    }

    /// Emits the load that defines `input` so that it fills every lane of `result`, if nothing else reads it.
    pub(super) fn load_splat(&self, s: &mut Selector<'_>, result: VReg, input: VReg) -> bool {
        let row = match s.ty(input).bytes() {
            4 if self.is_power9 => LXVWSX,
            8 => LXVDSX,
            _ => return false,
        };
        let fits = s.ty(input) == s.ty(result).element();
        let Some(load) = s.foldable_load(input).filter(|_| fits) else { return false };
        emit_indexed(s, row, result, load);
        true
    }

    pub(super) fn store(&self, s: &mut Selector<'_>, inst: Inst) {
        let value = s.value(inst, 0);
        let ty = s.ty(value);
        fences::fence_before(s, inst);
        match store_row(ty) {
            STXV if !self.is_power9 => {
                let value = s.register(value);
                let swapped = s.compute(XXPERMDI, ty, &[value.into(), value.into(), SWAP_HALVES.into()]);
                emit_indexed(s, STXVD2X, swapped, inst);
            }
            STFS | STFD if s.int(value) == Some(0) => {
                let zero = s.new_int(ty.as_int(), 0);
                emit_access(s, store_row(ty.as_int()), zero, inst);
            }
            STH | STW | STD if let Some(swap) = s.foldable(value, Opcode::G_BSWAP) => {
                emit_indexed(s, [STBX, STHBRX, STWBRX, STDBRX].by_size(ty), s.value(swap, 1), inst);
            }
            // A doubleword of a vector need not pass through a general register.
            STD if let Some(extraction) = s.foldable(value, Opcode::G_EXTRACT_LANE)
                && let Some(lane) = s.int(s.value(extraction, 2)) =>
            {
                let vector = Operand::from(s.register(s.value(extraction, 1)));
                let control = control_for_doubleword(lane as u32 * 64);
                let half = s.compute(VECTOR_TO_FLOAT, Type::F64, &[vector, vector, control.into()]);
                emit_access(s, STFD, half, inst);
            }
            row => emit_access(s, row, value, inst),
        }
    }
}

/// Emits `row`, which has no form by offset, on `data` at the address of the generic `access`.
fn emit_indexed(s: &mut Selector<'_>, row: Opcode, data: VReg, access: Inst) {
    let address = s.value(access, 1);
    let [base, index] = match s.address_terms(address) {
        Some(terms) => terms.map(Operand::from),
        None => [ZERO.into(), address.into()],
    };
    s.emit_access(row, &[data.into(), base, index], access);
}

/// The two operands of an address.
enum Address {
    ByOffset { offset: Operand, base: Operand },
    ByIndex([VReg; 2]),
}

/// Emits `row`, or the same by index, on `data` at the address of the generic `access`.
fn emit_access(s: &mut Selector<'_>, row: Opcode, data: VReg, access: Inst) {
    let kind = BY_OFFSET.place_of(row).expect("the row is an access by offset");
    match address(s, s.value(access, 1), ACCESSES[kind].step.into()) {
        Address::ByOffset { offset, base } => s.emit_access(row, &[data.into(), offset, base], access),
        Address::ByIndex([base, index]) => {
            s.emit_access(BY_INDEX[kind], &[data.into(), base.into(), index.into()], access)
        }
    };
}

/// The best form of the address `value`, for an access whose offset must be a multiple of `step`.
fn address(s: &mut Selector<'_>, value: VReg, step: i64) -> Address {
    /// Offsets up to these are left to frame layout and to the linker. They are far from what either can reach.
    const FARTHEST_IN_SLOT: u32 = 1 << 19;
    const FARTHEST_IN_SYMBOL: i32 = 1 << 20;

    let (base, offset) = s.base_and_offset(value);
    let total = |own: i32| i32::try_from(offset.wrapping_add(own.into())).ok();
    match s.constant(base) {
        Some(Constant::Slot(slot, own))
            if let Some(total) = total(own)
                && total.unsigned_abs() < FARTHEST_IN_SLOT =>
        {
            Address::ByOffset { offset: i64::from(total).into(), base: slot.into() }
        }
        Some(Constant::Address(label, own)) if let Some(total @ 0..FARTHEST_IN_SYMBOL) = total(own) => {
            address_in_symbol(s, label, total, step)
        }
        _ => address_from_register(s, base, offset, step),
    }
}

fn address_in_symbol(s: &mut Selector<'_>, label: Label, offset: i32, step: i64) -> Address {
    // The distance from the TOC pointer must be a multiple of the step too, and that pointer is only aligned to 8.
    let is_aligned = match (step, label) {
        (1, _) => true,
        (4, Label::Symbol(symbol)) => s.module()[symbol].align >= 4 && offset % 4 == 0,
        _ => false,
    };
    if is_aligned && s.is_near(label) {
        let [high, low] = halves(label, offset, modifier::IN_TOC);
        return Address::ByOffset { offset: low, base: s.compute(TOC_HIGH, Type::I64, &[high]).into() };
    }
    let base = s.new_constant(Type::I64, Constant::Address(label, 0));
    address_from_register(s, base, offset.into(), step)
}

fn address_from_register(s: &mut Selector<'_>, base: VReg, offset: i64, step: i64) -> Address {
    let (high, low) = split_offset(offset);
    if offset == 0
        && let Some(terms) = s.address_terms(base)
    {
        Address::ByIndex(terms)
    } else if offset % step != 0 || !is_short(high) {
        Address::ByIndex([base, s.new_int(Type::I64, offset)])
    } else {
        let base = if high == 0 { base } else { s.compute(ADDIS, Type::I64, &[base.into(), high.into()]) };
        Address::ByOffset { offset: low.into(), base: base.into() }
    }
}

/// Emits the sequence that the ABI lays down for the address of a thread-local variable.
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
