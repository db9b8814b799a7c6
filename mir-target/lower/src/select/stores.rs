//! Merges stores of constants to neighbouring bytes into wider stores.
//!
//! ```text
//! store i8 1, p                     store i32 %x, p + 4
//! store i32 %x, p + 4         =>    store i16 0x0201, p
//! store i8 2, p + 1
//! ```
//!
//! The earlier store moves down to the later one. That is right if nothing in between reads or writes its bytes. So a
//! store stays *open* only while all that touches memory after it is plain stores to other bytes of the same base.

use mir_core::{Block, Constant, Context, Function, Inst, Memory, Opcode, OpcodeFlags, Type, VReg};
use smallvec::SmallVec;

use super::Selection;
use crate::Inserter;
use crate::transforms::MERGE_STORES;

/// How many earlier stores a store is compared with.
const MAX_OPEN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Base {
    Value(VReg),
    /// A slot or a label, without its offset.
    Fixed(Constant),
}

/// The bytes that a store writes.
#[derive(Clone, Copy)]
struct Span {
    base: Base,
    offset: i64,
    bytes: i64,
}

impl Span {
    fn of(function: &Function, store: Inst) -> Self {
        let address = function.value(store, 1);
        let (base, offset) = match function.constant(address) {
            Some(Constant::Slot(slot, offset)) => (Base::Fixed(Constant::Slot(slot, 0)), offset),
            Some(Constant::Address(label, offset)) => (Base::Fixed(Constant::Address(label, 0)), offset),
            _ => as_constant_sum(function, address).unwrap_or((Base::Value(address), 0)),
        };
        Self { base, offset: offset.into(), bytes: function.ty(function.value(store, 0)).bytes().into() }
    }

    fn end(&self) -> i64 {
        self.offset + self.bytes
    }

    /// Whether the two are sure to have no byte in common.
    fn is_apart_from(&self, other: &Self) -> bool {
        self.base == other.base && (self.end() <= other.offset || other.end() <= self.offset)
    }
}

fn as_constant_sum(function: &Function, address: VReg) -> Option<(Base, i32)> {
    let sum = function.defined_by(address, Opcode::G_ADD)?;
    let offset = function.int(function.value(sum, 2))?.try_into().ok()?;
    Some((Base::Value(function.value(sum, 1)), offset))
}

/// A plain store of an integer constant.
#[derive(Clone, Copy)]
struct Store {
    inst: Inst,
    span: Span,
    bits: u64,
}

impl Store {
    fn ty(&self) -> Type {
        Type::int(8 * self.span.bytes as u32)
    }
}

/// Merges the stores in `blocks`.
pub(super) fn merge(function: &mut Function, context: &mut Context<'_>, hooks: &dyn Selection, blocks: &[Block]) {
    const TOUCHES_MEMORY: OpcodeFlags = OpcodeFlags::LOADS.union(OpcodeFlags::STORES).union(OpcodeFlags::SIDE_EFFECTS);
    if !context.allows(MERGE_STORES) {
        return;
    }
    let mut open = SmallVec::<[Store; MAX_OPEN]>::new();
    for &block in blocks {
        open.clear();
        let mut cursor = function.cursor(block);
        while let Some(inst) = cursor.next(function) {
            if !function.info(inst).flags.intersects(TOUCHES_MEMORY) {
                continue;
            }
            if function.opcode(inst) != Opcode::G_STORE || function.memory(inst).is_none_or(Memory::is_ordered) {
                open.clear();
                continue;
            }
            let span = Span::of(function, inst);
            open.retain(|earlier| earlier.span.is_apart_from(&span));

            let value = function.value(inst, 0);
            let ty = function.ty(value);
            let Some(bits) = function.int(value).filter(|_| ty.is_int()) else { continue };
            let mut store = Store { inst, span, bits: ty.zero_extend(bits) };
            // The merged store may have a neighbour of its own width in turn.
            while let Some((place, both)) = find_neighbour(&open, store, hooks) {
                store = replace_pair(function, open.remove(place), store, both);
                context.record(MERGE_STORES, function, function.location(store.inst));
            }
            if open.len() == MAX_OPEN {
                open.remove(0);
            }
            open.push(store);
        }
    }
}

/// The place in `open` of the first store that `later` can merge with, and the store that does the work of both. Its
/// instruction is still that of the lower half.
fn find_neighbour(open: &[Store], later: Store, hooks: &dyn Selection) -> Option<(usize, Store)> {
    open.iter().enumerate().find_map(|(place, &earlier)| {
        let [low, high] = if earlier.span.offset < later.span.offset { [earlier, later] } else { [later, earlier] };
        let are_halves = low.span.bytes == high.span.bytes && low.span.end() == high.span.offset;
        let span = Span { bytes: 2 * low.span.bytes, ..low.span };
        if !are_halves || span.bytes > hooks.abi().word.bytes().into() {
            return None;
        }
        let both = Store { inst: low.inst, span, bits: low.bits | high.bits << (8 * low.span.bytes) };
        hooks.is_cheap_to_store(both.ty(), both.bits as i64).then_some((place, both))
    })
}

/// Puts `both`, from [`find_neighbour`], in the place of `later`, and returns it with its own instruction.
fn replace_pair(function: &mut Function, earlier: Store, later: Store, both: Store) -> Store {
    let address = function.value(both.inst, 1);
    let mut memory = function.memory(both.inst).expect("an open store has one").part(0, both.ty().bytes());
    // The halves may be of different types.
    memory.alias_type = None;
    let value = function.new_int(both.ty(), both.bits as i64);
    Inserter::before(function, later.inst).store(value, address, memory);
    let inst = function.previous_inst(later.inst).expect("it was just inserted");
    function.remove(earlier.inst);
    function.remove(later.inst);
    Store { inst, ..both }
}
