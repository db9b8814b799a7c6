//! Loads, stores, atomics and thread-local variables.

use mir_core::{AtomicOp, Error, Inst, Memory, MemoryFlags, Opcode, Operand, Ordering, TlsModel, Type, VReg};

use super::address::{Address, emit_at};
use super::integer::extension;
use super::{exact_bits, immediate, x87};
use crate::fold::with_memory;
use crate::registers::*;
use crate::sizes::*;
use crate::table::*;
use crate::vex::ymm;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Selector, emit};

/// The load and the store of a float or vector.
fn float_moves(s: &Selector<'_>, access: Inst, ty: Type) -> [Opcode; 2] {
    match ty {
        Type::F32 => [MOVSSrm, MOVSSmr],
        Type::F64 => [MOVSDrm, MOVSDmr],
        _ if ty.bits() == 256 => [MOVUPSrm, MOVUPSmr].map(ymm),
        _ if s.memory(access).is_some_and(|memory| memory.align() >= 16) => [MOVAPSrm, MOVAPSmr],
        _ => [MOVUPSrm, MOVUPSmr],
    }
}

pub(super) fn load(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    if let Some(wide) = s.sign_extended_result(inst) {
        emit_at(s, with_memory(extension(s.ty(wide), s.ty(result), true), 1), &[wide.into()], inst, &[]);
        return s.copy(result, wide);
    }
    let opcode = match s.ty(result) {
        Type::I8 => MOVZX32rm8,
        Type::I16 => MOVZX32rm16,
        Type::I32 => MOV32rm,
        Type::I64 => MOV64rm,
        Type::F80 => return x87::load(s, inst),
        ty => {
            let [load, _] = float_moves(s, inst, ty);
            load
        }
    };
    emit_at(s, opcode, &[result.into()], inst, &[]);
}

pub(super) fn store(s: &mut Selector<'_>, inst: Inst) {
    let mut value = s.value(inst, 0);
    let mut ty = s.ty(value);
    // A constant float is stored as an integer, which needs no load from the pool.
    if let Some(bits) = s.int(value).filter(|_| matches!(ty, Type::F32 | Type::F64)) {
        ty = ty.as_int();
        value = s.new_int(ty, bits);
    }
    let is_sequential = s.memory(inst).is_some_and(|memory| memory.ordering == Ordering::Sequential);
    if ty == Type::F80 {
        x87::store(s, inst);
    } else if !ty.is_int() {
        let [_, store] = float_moves(s, inst, ty);
        emit_at(s, store, &[], inst, &[value.into()]);
        if is_sequential {
            emit!(s, MFENCE);
        }
    } else if is_sequential {
        // An exchange is a full barrier, and quicker than a store and a fence.
        let old = s.temporary(ty);
        emit_at(s, sized(XCHG, ty.bits()), &[old.into(), value.into()], inst, &[]);
    } else if let Some(number) = immediate(s, value) {
        emit_at(s, sized(STORE.on_immediate, ty.bits()), &[], inst, &[number.into()]);
    } else if !update_in_place(s, inst, value) {
        emit_at(s, sized(STORE.on_register, ty.bits()), &[], inst, &[value.into()]);
    }
}

/// Emits one instruction for the `store` of `value`, if that is an operation on what the same address held.
fn update_in_place(s: &mut Selector<'_>, store: Inst, value: VReg) -> bool {
    let Some(definition) = s.definition(value).filter(|_| s.use_count(value) == 1) else { return false };
    let (family, is_shift) = match s.opcode(definition) {
        Opcode::G_ADD => (ADD, false),
        Opcode::G_SUB => (SUB, false),
        Opcode::G_AND => (AND, false),
        Opcode::G_OR => (OR, false),
        Opcode::G_XOR => (XOR, false),
        Opcode::G_SHL => (SHL, true),
        Opcode::G_LSHR => (SHR, true),
        Opcode::G_ASHR => (SAR, true),
        _ => return false,
    };
    let address = s.value(store, 1);
    let is_same_address =
        |from: VReg| from == address || s.constant(from).is_some() && s.constant(from) == s.constant(address);
    let is_old = |term: VReg| s.foldable_load(term).is_some_and(|load| is_same_address(s.value(load, 1)));
    let other = match s.pair(definition) {
        _ if s.memory(store).is_none_or(|memory| memory.is_ordered()) => return false,
        [old, other] if is_old(old) => other,
        [other, old] if is_old(old) && s.info(definition).commutes.is_some() => other,
        _ => return false,
    };
    let bits = s.ty(value).bits();
    let (form, operand) = match immediate(s, other) {
        Some(count) if is_shift => (family.on_immediate, Operand::Imm(count & i64::from(bits - 1))),
        None if is_shift => return false,
        Some(number) => (family.on_immediate, number.into()),
        None => (family.on_register, other.into()),
    };
    emit_at(s, with_memory(sized(form, bits), 0), &[], store, &[operand]);
    true
}

pub(super) fn read_modify_write(s: &mut Selector<'_>, inst: Inst) {
    let (old, Operand::Atomic(operation)) = (s.value(inst, 0), s.operands(inst)[1]) else {
        unreachable!("the verifier checks the operands")
    };
    let address = Address::of(s, s.value(inst, 2));
    let (mut value, memory) = (s.value(inst, 3), s.memory(inst).copied());
    let (ty, bits) = (s.ty(old), exact_bits(s.ty(old)));
    let without_result = match operation {
        AtomicOp::Swap => None,
        AtomicOp::Add | AtomicOp::Sub if s.is_needed(old) => None,
        AtomicOp::Add => Some(LOCK_ADD),
        AtomicOp::Sub => Some(LOCK_SUB),
        AtomicOp::And => Some(LOCK_AND),
        AtomicOp::Or => Some(LOCK_OR),
        _ => Some(LOCK_XOR),
    };
    if let Some(family) = without_result {
        match immediate(s, value) {
            Some(number) => address.emit(s, sized(family.on_immediate, bits), &[], &[number.into()], memory),
            None => address.emit(s, sized(family.on_register, bits), &[], &[value.into()], memory),
        };
        return;
    }
    // Only `xchg` and `xadd` give the old value.
    if operation == AtomicOp::Sub {
        value = match s.int(value) {
            Some(number) => s.new_int(ty, number.wrapping_neg()),
            None => s.compute([NEG32r, NEG64r].by_width(ty), ty, &[value.into()]),
        };
    }
    let exchange = if operation == AtomicOp::Swap { XCHG } else { LOCK_XADD };
    address.emit(s, sized(exchange, bits), &[old.into(), value.into()], &[], memory);
}

pub(super) fn compare_and_swap(s: &mut Selector<'_>, inst: Inst) {
    let [old, success, address, expected, new] = [0, 1, 2, 3, 4].map(|index| s.value(inst, index));
    let (address, new, memory) = (Address::of(s, address), s.register(new), s.memory(inst).copied());
    s.copy(RAX, expected);
    address.emit(s, sized(LOCK_CMPXCHG, exact_bits(s.ty(old))), &[], &[new.into()], memory);
    s.copy(old, RAX);
    emit!(s, SETCCr, success, cc::E);
}

/// Only a store followed by a load can be seen out of order.
pub(super) fn fence(s: &mut Selector<'_>, inst: Inst) {
    let is_weak =
        |memory: &Memory| memory.ordering != Ordering::Sequential || memory.flags.contains(MemoryFlags::SINGLE_THREAD);
    emit!(s, if s.memory(inst).is_some_and(is_weak) { COMPILER_FENCE } else { MFENCE });
}

/// Loads the word at `offset` in the thread's control block, whose first word is its own address.
pub(super) fn load_from_thread(s: &mut Selector<'_>, result: VReg, offset: i64, memory: Option<Memory>) {
    Address::new(Operand::None, None, 0, offset).emit(s, MOV64rm_FS, &[result.into()], &[], memory);
}

pub(super) fn thread_local(s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
    let (result, (label, model)) = (s.value(inst, 0), s.thread_local(inst)?);
    let (part, constant) = (s.temporary(Type::I64), Some(Memory::constant(8, 8)));
    let modified = |modifier| Operand::Label { label, offset: 0, modifier };
    match model {
        TlsModel::LocalExec => {
            load_from_thread(s, part, 0, constant);
            Address::new(part, None, 0, modified(modifier::TPOFF)).emit(s, LEA64r, &[result.into()], &[], None);
        }
        TlsModel::InitialExec => {
            Address::of_label(label, 0, modifier::GOTTPOFF).emit(s, MOV64rm, &[part.into()], &[], constant);
            Address::new(Operand::None, None, 0, 0).emit(s, ADD64rm_FS, &[result.into(), part.into()], &[], constant);
        }
        TlsModel::LocalDynamic | TlsModel::GeneralDynamic => {
            emit!(s, TLS_GD, modified(modifier::TLSGD), Operand::Clobbers(C_CLOBBERS));
            s.copy(result, RAX);
        }
    }
    Ok(())
}
