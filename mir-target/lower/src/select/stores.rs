//! Merges stores of constants to neighbouring bytes into wider stores.

use mir_core::{Block, Constant, Function, Inst, Memory, Opcode, OpcodeFlags, Type, VReg};
use smallvec::SmallVec;

use crate::Inserter;

/// How many earlier stores a store is compared with.
const WINDOW: usize = 8;

/// A plain store of an integer constant at a constant distance from a base.
#[derive(Clone, Copy)]
struct Store {
    inst: Inst,
    base: Base,
    offset: i64,
    bytes: i64,
    bits: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Value(VReg),
    /// A slot or a label, without its offset.
    Fixed(Constant),
}

fn base_and_offset(function: &Function, address: VReg) -> (Base, i64) {
    let sum = function.defined_by(address, Opcode::G_ADD);
    let step =
        sum.and_then(|sum| Some((function.value(sum, 1), i32::try_from(function.int(function.value(sum, 2))?).ok()?)));
    let (base, offset) = match (function.constant(address), step) {
        (Some(Constant::Slot(slot, offset)), _) => (Base::Fixed(Constant::Slot(slot, 0)), offset),
        (Some(Constant::Address(label, offset)), _) => (Base::Fixed(Constant::Address(label, 0)), offset),
        (_, Some((base, offset))) => (Base::Value(base), offset),
        _ => (Base::Value(address), 0),
    };
    (base, offset.into())
}

/// Merges while the wider constant is still a small immediate, for a target with quick misaligned stores.
pub(super) fn merge(function: &mut Function, blocks: &[Block], word: Type) {
    let mut open = SmallVec::<[Store; WINDOW]>::new();
    for &block in blocks {
        open.clear();
        let mut next = function.first_inst(block);
        while let Some(inst) = next {
            next = function.next_inst(inst);
            if !function
                .info(inst)
                .flags
                .intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES | OpcodeFlags::SIDE_EFFECTS)
            {
                continue;
            }
            if function.opcode(inst) != Opcode::G_STORE || function.memory(inst).is_none_or(Memory::is_ordered) {
                open.clear();
                continue;
            }
            let (value, (base, offset)) = (function.value(inst, 0), base_and_offset(function, function.value(inst, 1)));
            let (ty, bytes) = (function.ty(value), i64::from(function.ty(value).bytes()));
            // An earlier store moves down to a later one, so it may pass only stores to other bytes of its object.
            open.retain(|earlier| {
                earlier.base == base && (earlier.offset + earlier.bytes <= offset || offset + bytes <= earlier.offset)
            });
            let Some(bits) = function.int(value).filter(|_| ty.is_int()) else { continue };
            let mut store = Store { inst, base, offset, bytes, bits: ty.zero_extend(bits) };
            while let Some(place) = open.iter().position(|&earlier| joined(earlier, store, word).is_some()) {
                store = join(function, open.remove(place), store, word);
            }
            if open.len() == WINDOW {
                open.remove(0);
            }
            open.push(store);
        }
    }
}

/// The store at the place of `later` that does the work of both.
fn joined(earlier: Store, later: Store, word: Type) -> Option<Store> {
    let [low, high] = if earlier.offset < later.offset { [earlier, later] } else { [later, earlier] };
    if low.bytes != high.bytes || low.offset + low.bytes != high.offset || 2 * low.bytes > word.bytes().into() {
        return None;
    }
    let bits = low.bits | high.bits << (8 * low.bytes);
    (low.bytes < 4 || i32::try_from(bits as i64).is_ok()).then_some(Store {
        inst: later.inst,
        bytes: 2 * low.bytes,
        bits,
        ..low
    })
}

fn join(function: &mut Function, earlier: Store, later: Store, word: Type) -> Store {
    let mut both = joined(earlier, later, word).expect("the stores are neighbours");
    let low = if earlier.offset < later.offset { earlier.inst } else { later.inst };
    let (address, mut memory) =
        (function.value(low, 1), function.memory(low).expect("a store has one").part(0, both.bytes as u32));
    memory.alias_type = None;
    let value = function.new_int(Type::int(8 * both.bytes as u32), both.bits as i64);
    Inserter::before(function, later.inst).store(value, address, memory);
    both.inst = function.previous_inst(later.inst).expect("it was just inserted");
    function.remove(earlier.inst);
    function.remove(later.inst);
    both
}
