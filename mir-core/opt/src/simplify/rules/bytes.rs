//! Integers that are put together byte by byte: from neighbouring loads, or from another integer in reverse.

use mir_core::{Inst, InstFlags, Memory, Opcode as O, OpcodeFlags, Type, VReg, fold};

use crate::simplify::Simplifier;
use crate::simplify::operation::{NO_FLAGS, Operation, is_word};

/// How many operations are followed from one or.
const MAX_OPERATIONS: u32 = 40;
/// How many instructions may lie between the first load and the or.
const MAX_DISTANCE: usize = 64;

/// Where one byte of an integer comes from.
#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Zero,
    /// That byte of a value, from its low end.
    Of {
        value: VReg,
        index: u8,
    },
    /// Several bytes, or a sign.
    Mixed,
}

/// The bytes of an integer, from its low end. Those past its width are zero.
type Bytes = [Byte; 8];

fn has_whole_bytes(ty: Type) -> bool {
    is_word(ty) && ty.bits().is_multiple_of(8)
}

impl Simplifier<'_, '_> {
    pub(super) fn gather_bytes(&mut self, or: &Operation) -> Option<VReg> {
        let moves_bytes = |value| {
            let is_shift = matches!(self.source_opcode(value), Some(O::G_SHL | O::G_LSHR));
            is_shift && self.source(value).and_then(|shift| self.count(&shift)).is_some_and(|count| count % 8 == 0)
        };
        let is_masked = |value| self.source_opcode(value) == Some(O::G_AND);
        let is_promising = moves_bytes(or.a) || moves_bytes(or.b) || is_masked(or.a) && is_masked(or.b);
        if !is_promising || !has_whole_bytes(or.ty) {
            return None;
        }
        let bytes = self.bytes_of_operation(or, &mut { MAX_OPERATIONS })?;
        let start = bytes.iter().position(|&byte| byte != Byte::Zero)?;
        let end = bytes.iter().rposition(|&byte| byte != Byte::Zero)? + 1;
        let run = Some(&bytes[start..end]).filter(|run| matches!(run.len(), 2 | 4 | 8))?;
        let gathered = self.part_of_one_value(run).or_else(|| self.merged_load(run))?;
        let wide = self.resize(O::G_ZEXT, or.ty, gathered);
        Some(self.with_number(O::G_SHL, NO_FLAGS, wide, 8 * start as i64))
    }

    fn bytes_of(&self, value: VReg, budget: &mut u32) -> Bytes {
        let source = self.source(value).filter(|source| self.is_used_once(value) || source.opcode.is_resize());
        source.and_then(|source| self.bytes_of_operation(&source, budget)).unwrap_or_else(|| {
            let size = self.ty(value).bytes() as usize;
            std::array::from_fn(|index| if index < size { Byte::Of { value, index: index as u8 } } else { Byte::Zero })
        })
    }

    fn bytes_of_operation(&self, operation: &Operation, budget: &mut u32) -> Option<Bytes> {
        let &Operation { opcode, ty, a, b, .. } = operation;
        *budget = budget.checked_sub(1).filter(|_| has_whole_bytes(self.ty(a)))?;
        let size = ty.bytes() as usize;
        let mut bytes;
        match opcode {
            O::G_ZEXT | O::G_TRUNC => bytes = self.bytes_of(a, budget),
            O::G_BSWAP => {
                bytes = self.bytes_of(a, budget);
                bytes[..size].reverse();
            }
            O::G_SHL | O::G_LSHR | O::G_ASHR => {
                let count = self.count(operation).filter(|count| count % 8 == 0)? as usize / 8;
                let input = self.bytes_of(a, budget);
                bytes = [if opcode == O::G_ASHR { Byte::Mixed } else { Byte::Zero }; 8];
                match opcode {
                    O::G_SHL => bytes[count..size].copy_from_slice(&input[..size - count]),
                    _ => bytes[..size - count].copy_from_slice(&input[count..size]),
                }
            }
            O::G_AND => {
                let mask = self.int(b)?.to_le_bytes();
                bytes = self.bytes_of(a, budget);
                for (byte, mask) in bytes.iter_mut().zip(mask).filter(|&(_, mask)| mask != 0xff) {
                    *byte = if mask == 0 { Byte::Zero } else { Byte::Mixed };
                }
            }
            O::G_OR => {
                bytes = self.bytes_of(a, budget);
                for (byte, other) in bytes.iter_mut().zip(self.bytes_of(b, budget)) {
                    if other != Byte::Zero {
                        *byte = if *byte == Byte::Zero { other } else { Byte::Mixed };
                    }
                }
            }
            _ => return None,
        }
        bytes[size..].fill(Byte::Zero);
        Some(bytes)
    }

    /// The integer of the bytes in `run`, if they are neighbours in one value.
    fn part_of_one_value(&mut self, run: &[Byte]) -> Option<VReg> {
        let Byte::Of { value: whole, .. } = run[0] else { return None };
        let (first, is_reversed) = arrangement(run, |value, index| (value == whole).then_some(index.into()))?;
        let shifted = self.with_number(O::G_LSHR, NO_FLAGS, whole, 8 * first);
        let part = self.resize(O::G_ZEXT, Type::int(8 * run.len() as u32), shifted);
        Some(self.reversed_if(is_reversed, part))
    }

    /// The same, if they are neighbours in memory.
    fn merged_load(&mut self, run: &[Byte]) -> Option<VReg> {
        let Byte::Of { value: anchor, .. } = run[0] else { return None };
        let anchor_load = self.mergeable_load(anchor)?;
        let anchor_address = self.function.value(anchor_load, 1);
        let (first, is_reversed) = arrangement(run, |value, index| {
            let address = self.function.value(self.mergeable_load(value)?, 1);
            self.distance(address, anchor_address)?.checked_add(index.into())
        })?;
        let size = run.len() as u32;
        // The loads may differ in their types for alias analysis, and in what else is known of them.
        let known = self.plain_memory(anchor_load)?.part(first, size);
        let mut memory = Memory::new(size, known.align());
        memory.base = known.base;
        memory.offset = known.offset;
        let address = self.with_number(O::G_ADD, InstFlags::FROM_POINTER, anchor_address, first);
        let loaded = self.load(Type::int(8 * size), address, memory);
        Some(self.reversed_if(is_reversed, loaded))
    }

    /// The plain load that gives `value`, if nothing else reads that, and it would still give the same here.
    fn mergeable_load(&self, value: VReg) -> Option<Inst> {
        let load = self.function.defined_by(value, O::G_LOAD).filter(|_| self.is_used_once(value))?;
        let mir_core::Position::Before(current) = self.position else { return None };
        self.plain_memory(load)?;
        let is_harmless = |&inst: &Inst| {
            !self.function.has_effects(inst) && !self.function.effects(inst).contains(OpcodeFlags::STORES)
        };
        self.function.insts_before(current).take(MAX_DISTANCE).take_while(is_harmless).find(|&inst| inst == load)
    }

    /// `a - b`, if the two addresses differ by a constant.
    fn distance(&self, a: VReg, b: VReg) -> Option<i64> {
        if let Some((a, b)) = self.function.constant(a).zip(self.function.constant(b)) {
            return fold::distance(a, b);
        }
        let (a, b) = (self.displaced(a), self.displaced(b));
        (a.base == b.base).then(|| a.offset.checked_sub(b.offset))?
    }

    fn reversed_if(&mut self, is_reversed: bool, value: VReg) -> VReg {
        if is_reversed { self.convert(O::G_BSWAP, self.ty(value), value) } else { value }
    }
}

/// If the places of the bytes in `run` go up or down by one: the lowest place, and whether they go down.
fn arrangement(run: &[Byte], place_of: impl Fn(VReg, u8) -> Option<i64>) -> Option<(i64, bool)> {
    let mut places = [0; 8];
    for (place, &byte) in places.iter_mut().zip(run) {
        let Byte::Of { value, index } = byte else { return None };
        *place = place_of(value, index)?;
    }
    let places = &places[..run.len()];
    let goes_by = |step: i64| places.windows(2).all(|pair| pair[0].checked_add(step) == Some(pair[1]));
    if goes_by(1) { Some((places[0], false)) } else { goes_by(-1).then(|| (places[run.len() - 1], true)) }
}
