//! Vectors that are built from single loads at a constant stride.
//!
//! A vectoriser that thinks shuffles dear loads one field of each record by itself, and inserts it. Two loads of whole
//! records do the same. The first starts at the first field and the second ends at the last, so they read only the
//! fields and the gaps between them, which lie in the fields' pages.
//!
//! ```text
//! memory    g b a r g b a r g b a r g
//! first     g . . . g . . .                  & 0xff
//! second              . . . g . . . g        >> 24
//! ```

use mir_core::{Function, Inst, InstFlags, Memory, Opcode as O, Type, VReg};
use smallvec::SmallVec;

use super::rewriter::Rewriter;
use super::with_bits;

/// Fewer lanes are inserted as quickly.
const MIN_LANES: u32 = 4;
/// How many operations of an address are looked through.
const ADDRESS_DEPTH: u32 = 6;
/// For each lane, how many instructions are searched for one that may write to memory.
const DISTANCE_PER_LANE: usize = 32;

/// An address as a constant plus a sum of values, each with its factor.
#[derive(Default)]
struct LinearAddress {
    terms: SmallVec<[(VReg, i64); 4]>,
    offset: i64,
}

impl LinearAddress {
    fn of(function: &Function, address: VReg) -> Self {
        let mut this = Self::default();
        this.add(function, address, 1, ADDRESS_DEPTH);
        this.terms.sort_unstable();
        this
    }

    fn add(&mut self, function: &Function, value: VReg, factor: i64, depth: u32) {
        if let Some(number) = function.int(value) {
            self.offset = self.offset.wrapping_add(number.wrapping_mul(factor));
            return;
        }
        let Some(inst) = function.definition(value).filter(|_| depth > 0) else {
            return self.terms.push((value, factor));
        };
        let is_disjoint = function.flags(inst).contains(InstFlags::DISJOINT);
        let scale = match function.opcode(inst) {
            opcode if opcode == O::G_ADD || opcode == O::G_OR && is_disjoint => {
                return function.inputs(inst).for_each(|term| self.add(function, term, factor, depth - 1));
            }
            O::G_SHL => function.int(function.value(inst, 2)).filter(|count| (0..16).contains(count)).map(|n| 1 << n),
            O::G_MUL => function.int(function.value(inst, 2)),
            _ => None,
        };
        match scale {
            Some(scale) => self.add(function, function.value(inst, 1), factor.wrapping_mul(scale), depth - 1),
            None => self.terms.push((value, factor)),
        }
    }
}

impl Rewriter<'_, '_, '_> {
    /// The vector that the insertion `result` completes, from two loads, if its lanes are loaded at a stride.
    pub(super) fn gathered_loads(&mut self, result: VReg) -> Option<VReg> {
        let ty = self.ty(result);
        if ty.lanes() < MIN_LANES || !ty.lanes().is_power_of_two() || !self.target.allows_misaligned() {
            return None;
        }
        let loads = self.inserted_loads(result)?;
        let (field_bytes, stride) = (ty.element().bytes(), self.stride_of(&loads)?);
        if !matches!(stride, 2 | 4 | 8) || stride <= field_bytes || !self.may_load_again(&loads, result) {
            return None;
        }

        let start = self.function.value(loads[0], 1);
        let half = with_bits(ty, 8 * stride).vector(ty.lanes() / 2);
        let gap = stride - field_bytes;
        let first = self.load(half, start, 0);
        let first = self.emit_with(O::G_AND, first, (1 << ty.element_bits()) - 1);
        let second = self.load(half, start, half.bytes() - gap);
        let second = self.emit_with(O::G_LSHR, second, (8 * gap).into());
        let records = self.shuffle(first, second, (0..ty.lanes()).map(Some));
        Some(self.exact_truncation(records, ty, InstFlags::NO_UNSIGNED_WRAP))
    }

    /// The plain load of each lane of `vector`, if a chain of insertions fills it in order with nothing else.
    fn inserted_loads(&self, mut vector: VReg) -> Option<Vec<Inst>> {
        let function = &*self.function;
        let mut loads = Vec::new();
        for lane in (0..self.ty(vector).lanes()).rev() {
            let insertion = function.defined_by(vector, O::G_INSERT_LANE)?;
            let [earlier, field, index] = [1, 2, 3].map(|place| function.value(insertion, place));
            let load = function.defined_by(field, O::G_LOAD).filter(|_| function.int(index) == Some(lane.into()))?;
            if function.has_effects(load) || function.memory(load)?.is_ordered() || !self.has_one_use(field) {
                return None;
            }
            loads.push(load);
            vector = earlier;
        }
        loads.reverse();
        Some(loads)
    }

    /// The bytes from each of `loads` to the next, if that is one number.
    fn stride_of(&self, loads: &[Inst]) -> Option<u32> {
        let address_of = |load: Inst| LinearAddress::of(self.function, self.function.value(load, 1));
        let first = address_of(loads[0]);
        let stride = u32::try_from(address_of(loads[1]).offset.wrapping_sub(first.offset)).ok()?;
        let is_in_step = |(lane, &load): (i64, &Inst)| {
            let address = address_of(load);
            address.terms == first.terms && address.offset.wrapping_sub(first.offset) == lane * i64::from(stride)
        };
        (0..).zip(loads).all(is_in_step).then_some(stride)
    }

    /// Whether all `loads` stand shortly before the definition of `vector`, with no effect in between.
    fn may_load_again(&self, loads: &[Inst], vector: VReg) -> bool {
        let function = &*self.function;
        let Some(last) = function.definition(vector) else { return false };
        let earlier = function.insts_before(last).take(DISTANCE_PER_LANE * loads.len());
        let found = earlier.take_while(|&inst| !function.has_effects(inst)).filter(|inst| loads.contains(inst));
        found.take(loads.len()).count() == loads.len()
    }

    fn load(&mut self, ty: Type, base: VReg, offset: u32) -> VReg {
        let address = if offset == 0 { base } else { self.emit_with(O::G_ADD, base, offset.into()) };
        let result = self.function.new_value(ty);
        let load = self.define(result, O::G_LOAD, &[address.into()]);
        self.function.set_memory(load, Some(Memory::new(ty.bytes(), 1)));
        result
    }
}
