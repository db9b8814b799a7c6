//! Atomic accesses of 128 bits, and the intrinsics for locked operations that give a flag.

use mir_core::{Inst, Opcode, Ordering, PReg, Type, VReg};

use super::address::Address;
use super::immediate;
use crate::registers::*;
use crate::sizes::*;
use crate::table::*;
use mir_target_api::legalise::Values;
use mir_target_api::opcode_families::Family;
use mir_target_api::{Pair, PairAccess, Selector, emit};

/// What `cmpxchg16b` compares with, and where it leaves the old value.
const EXPECTED: Pair<PReg> = Pair { low: RAX, high: RDX };
/// What it stores.
const NEW: Pair<PReg> = Pair { low: RBX, high: RCX };

pub(super) fn select_pair(s: &mut Selector<'_>, inst: Inst, access: PairAccess) {
    const UPPER_HALF_TWICE: i64 = 0b11_10_11_10;
    let memory = s.memory(inst).copied();
    match access {
        PairAccess::Load { address, old } => {
            let whole = s.temporary(Type::V2I64);
            Address::of(s, address).emit(s, MOVAPSrm, &[whole.into()], &[], memory);
            let upper = s.compute(PSHUFDrri, Type::V2I64, &[whole.into(), UPPER_HALF_TWICE.into()]);
            emit!(s, MOVSDto64rr, old.low, whole);
            emit!(s, MOVSDto64rr, old.high, upper);
        }
        PairAccess::Store { address, new } => {
            let [low, high] = [new.low, new.high].map(|half| s.compute(MOV64toPQIrr, Type::V2I64, &[half.into()]));
            let whole = s.compute(PUNPCKLQDQrr, Type::V2I64, &[low.into(), high.into()]);
            Address::of(s, address).emit(s, MOVAPSmr, &[], &[whole.into()], memory);
            if memory.is_none_or(|memory| memory.ordering == Ordering::Sequential) {
                emit!(s, MFENCE);
            }
        }
        PairAccess::CompareAndSwap { address, expected, new, old } => {
            // Four registers are taken, so the address gets only one.
            let address = Address::new(s.register(address), None, 0, 0);
            s.copy_pair(NEW, new);
            s.copy_pair(EXPECTED, expected);
            address.emit(s, LOCK_CMPXCHG16B, &[], &[], memory);
            s.copy_pair(old, EXPECTED);
        }
    }
}

/// An intrinsic that is one locked instruction and the test of a flag.
#[derive(Clone, Copy)]
pub(super) enum Locked {
    /// `(address, operand, condition code)`: whether the condition holds after the operation.
    Arithmetic(Binary),
    /// `(address, constant bit number)`: the old bit, in its place.
    BitInPlace([Opcode; 3]),
    /// `(address, bit number)`: the old bit, as 0 or 1.
    Bit([Opcode; 3]),
}

impl Locked {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("x86.atomic.")? {
            "add.cc" => Self::Arithmetic(LOCK_ADD),
            "sub.cc" => Self::Arithmetic(LOCK_SUB),
            "and.cc" => Self::Arithmetic(LOCK_AND),
            "or.cc" => Self::Arithmetic(LOCK_OR),
            "xor.cc" => Self::Arithmetic(LOCK_XOR),
            "bts" => Self::BitInPlace([LOCK_BTS16mr, LOCK_BTS32mr, LOCK_BTS64mr]),
            "btr" => Self::BitInPlace([LOCK_BTR16mr, LOCK_BTR32mr, LOCK_BTR64mr]),
            "btc" => Self::BitInPlace([LOCK_BTC16mr, LOCK_BTC32mr, LOCK_BTC64mr]),
            "bts.rm" => Self::Bit([LOCK_BTS16mr, LOCK_BTS32mr, LOCK_BTS64mr]),
            "btr.rm" => Self::Bit([LOCK_BTR16mr, LOCK_BTR32mr, LOCK_BTR64mr]),
            "btc.rm" => Self::Bit([LOCK_BTC16mr, LOCK_BTC32mr, LOCK_BTC64mr]),
            _ => return None,
        })
    }

    /// Selects `inst`, unless its operands do not fit.
    pub(super) fn select(self, s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        let (results, inputs): (Values, Values) = (s.results(inst).collect(), s.inputs(inst).collect());
        let (&[result], &[address, operand, ref rest @ ..]) = (&results[..], &inputs[..]) else { return None };
        let is_whole_integer = |&value: &VReg| matches!(s.ty(value), Type::I8 | Type::I16 | Type::I32 | Type::I64);
        if s.ty(address) != Type::I64 || ![result, operand].iter().all(is_whole_integer) {
            return None;
        }
        let (address, ty) = (Address::of(s, address), s.ty(result));
        match (self, rest) {
            (Self::Arithmetic(family), &[condition]) if ty == Type::I8 => {
                let condition = s.int(condition).filter(|code| (cc::O..=cc::G).contains(code))?;
                let bits = s.ty(operand).bits();
                match immediate(s, operand) {
                    Some(number) => address.emit(s, sized(family.on_immediate, bits), &[], &[number.into()], None),
                    None => address.emit(s, sized(family.on_register, bits), &[], &[operand.into()], None),
                };
                emit!(s, SETCCr, result, condition);
            }
            (Self::Bit(family), []) if ty == Type::I8 => {
                address.emit(s, from_16_bits(family, s.ty(operand))?, &[], &[operand.into()], None);
                emit!(s, SETCCr, result, cc::B);
            }
            (Self::BitInPlace(family), []) => {
                let place = s.int(operand)? & i64::from(ty.bits() - 1);
                let number = s.new_int(ty, place);
                address.emit(s, from_16_bits(family, ty)?, &[], &[number.into()], None);
                let flag = s.compute(SETCCr, Type::I8, &[cc::B.into()]);
                let bit = s.compute(MOVZX32rr8, ty, &[flag.into()]);
                emit!(s, [SHL32ri, SHL64ri].by_width(ty), result, bit, place);
            }
            _ => return None,
        }
        Some(())
    }
}

/// The row for `ty`, of a family that has none for bytes.
fn from_16_bits(family: [Opcode; 3], ty: Type) -> Option<Opcode> {
    let place = ty.bytes().ilog2().checked_sub(1)?;
    Some(family[place as usize])
}
