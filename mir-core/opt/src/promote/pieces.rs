//! Cuts slots into pieces, so that every access covers whole pieces.
//!
//! A copy from one slot to another carries the cuts of each side over to the other, until both sides match.
//!
//! ```text
//! byte                 0       8   12  16
//! accesses to s        | f64   |i32|
//! memcpy(t, s, 16)     |               |
//! pieces of s and t    | f64   |i32|i32|
//! ```

use std::ops::Range;

use mir_core::{Function, IdMap, Slot, Type};

use super::survey::{Access, Event, Span, Survey, fills_its_bytes};

/// Bytes that only `memcpy` and `memset` touch become words, unless there are more of them in a row than this.
const MAX_UNTYPED_BYTES: u32 = 32;
/// The widest integer that is put together from several pieces.
const MAX_JOINED_INT_BYTES: u32 = 16;
/// The widest other value that is. A whole vector would lose its register to that.
const MAX_JOINED_BYTES: u32 = 8;
/// Sweeps over the copies. Each carries the cuts along any chain that runs with or against the order of the code.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy, Default)]
struct Byte {
    /// A piece starts here.
    is_cut: bool,
    /// A load or a store covers it.
    is_typed: bool,
    /// At a cut: the number of the piece that starts there.
    piece: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) start: u32,
    pub(super) bytes: u32,
    pub(super) ty: Type,
    /// It is too long for registers, and stays in its slot.
    pub(super) is_in_memory: bool,
    /// An access of another size covers it, so a type such as `i1` would lose some of its bits.
    needs_all_bits: bool,
}

impl Piece {
    /// Notes an access of type `ty` to just this piece.
    fn offer(&mut self, ty: Type) {
        if self.ty == Type::NONE {
            self.ty = ty;
        } else if self.ty != ty && !(self.ty.is_vector() && ty.is_vector()) {
            let is_wide_and_whole = self.bytes > MAX_JOINED_BYTES && fills_its_bytes(self.ty) && fills_its_bytes(ty);
            if !is_wide_and_whole {
                self.ty = Type::int(8 * self.bytes);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Pieces {
    /// The bytes of all slots that are not pinned, with one more at the end of each.
    bytes: Vec<Byte>,
    bytes_for_slot: IdMap<Slot, Range<usize>>,
    pieces: Vec<Piece>,
    /// The two sides of each copy from slot to slot.
    links: Vec<[Span; 2]>,
    word_bytes: u32,
}

impl Pieces {
    /// Cuts the slots that `survey` has not pinned, and pins those for which that fails.
    pub(super) fn cut(&mut self, function: &Function, survey: &mut Survey) {
        self.bytes.clear();
        self.bytes_for_slot.clear();
        self.pieces.clear();
        self.links.clear();
        for (slot, usage) in survey.usage.iter() {
            let start = self.bytes.len();
            if usage.is_addressed && !usage.is_pinned {
                self.bytes.resize(start + function.frame.slots[slot].size as usize + 1, Byte::default());
            }
            self.bytes_for_slot.push(start..self.bytes.len());
        }
        if self.bytes.is_empty() {
            return;
        }
        survey.events.iter().for_each(|&event| self.mark(function, survey, event));
        if !self.match_copies() {
            self.links.iter().flatten().for_each(|span| survey.usage[span.slot].is_pinned = true);
        }
        survey.usage.keys().for_each(|slot| self.number_pieces(slot));
        self.choose_types(function, survey);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub(super) fn count(&self) -> usize {
        self.pieces.len()
    }

    #[inline]
    pub(super) fn get(&self, number: usize) -> Piece {
        self.pieces[number]
    }

    /// The numbers of the pieces that make up `span`.
    #[inline]
    pub(super) fn of_span(&self, span: Span) -> Range<usize> {
        let place = self.place(span);
        self.bytes[place.start].piece as usize..self.bytes[place.end].piece as usize
    }

    /// The numbers of all pieces of `slot`.
    pub(super) fn of_slot(&self, slot: Slot) -> Range<usize> {
        match self.bytes[self.bytes_for_slot[slot].clone()] {
            [first, .., last] => first.piece as usize..last.piece as usize,
            _ => 0..0,
        }
    }

    /// Whether some of the bytes of `slot` stay in memory.
    pub(super) fn keeps_memory(&self, slot: Slot) -> bool {
        self.pieces[self.of_slot(slot)].iter().any(|piece| piece.is_in_memory)
    }

    #[inline]
    fn place(&self, span: Span) -> Range<usize> {
        let first = self.bytes_for_slot[span.slot].start;
        first + span.start as usize..first + span.end as usize
    }

    fn mark(&mut self, function: &Function, survey: &Survey, Event { inst, access }: Event) {
        let (sides, is_typed) = match access {
            Access::Load(span) | Access::Store(span) => ([Some(span), None], true),
            Access::Fill(span) => ([Some(span), None], false),
            Access::Copy { to, from } => ([to, from], false),
            Access::Starts(_) | Access::Ends(_) => return,
        };
        let sides = sides.map(|side| survey.promoted(side));
        for &span in sides.iter().flatten() {
            let place = self.place(span);
            self.bytes[place.start].is_cut = true;
            self.bytes[place.end].is_cut = true;
            if is_typed {
                self.bytes[place].iter_mut().for_each(|byte| byte.is_typed = true);
            }
        }
        if !is_typed {
            self.word_bytes = function.ty(function.value(inst, 0)).bytes();
        }
        if let [Some(to), Some(from)] = sides {
            self.links.push([to, from]);
        }
    }

    /// Makes both sides of every copy alike, and returns whether that has come to an end.
    fn match_copies(&mut self) -> bool {
        for _ in 0..MAX_SWEEPS {
            let mut has_changed = false;
            for link in (0..self.links.len()).chain((0..self.links.len()).rev()) {
                let [to, from] = self.links[link].map(|span| self.place(span));
                for (to, from) in to.zip(from) {
                    let [a, b] = [self.bytes[to], self.bytes[from]];
                    has_changed |= a.is_cut != b.is_cut || a.is_typed != b.is_typed;
                    let joined = Byte { is_cut: a.is_cut | b.is_cut, is_typed: a.is_typed | b.is_typed, piece: 0 };
                    self.bytes[to] = joined;
                    self.bytes[from] = joined;
                }
            }
            if !has_changed {
                return true;
            }
        }
        false
    }

    /// Makes the pieces of `slot`. They run from its first cut to its last, as nothing touches the other bytes.
    fn number_pieces(&mut self, slot: Slot) {
        let bytes = &mut self.bytes[self.bytes_for_slot[slot].clone()];
        let mut previous_cut = None;
        for end in 0..bytes.len() as u32 {
            if bytes[end as usize].is_cut
                && let Some(start) = previous_cut.replace(end)
            {
                let is_typed = bytes[start as usize].is_typed;
                let is_in_memory = !is_typed && end - start > MAX_UNTYPED_BYTES;
                let mut start = start;
                while start < end {
                    let left = end - start;
                    let length =
                        if is_typed || is_in_memory { left } else { self.word_bytes.clamp(1, 1 << left.ilog2()) };
                    self.pieces.push(Piece {
                        start,
                        bytes: length,
                        ty: Type::NONE,
                        is_in_memory,
                        needs_all_bits: false,
                    });
                    start += length;
                }
            }
            bytes[end as usize].piece = self.pieces.len() as u32;
        }
    }

    fn choose_types(&mut self, function: &Function, survey: &mut Survey) {
        for index in 0..survey.events.len() {
            let Event { inst, access } = survey.events[index];
            let sides = match access {
                Access::Load(span) | Access::Store(span) if !survey.usage[span.slot].is_pinned => {
                    let (ty, pieces) = (function.ty(function.value(inst, 0)), self.of_span(span));
                    if pieces.len() == 1 {
                        self.pieces[pieces.start].offer(ty);
                        continue;
                    }
                    let limit = if ty.is_int() { MAX_JOINED_INT_BYTES } else { MAX_JOINED_BYTES };
                    survey.usage[span.slot].is_pinned |= ty.bytes() > limit;
                    [Some(span), None]
                }
                Access::Fill(span) => [Some(span), None],
                Access::Copy { to, from } => [to, from],
                _ => continue,
            };
            for span in sides.into_iter().filter_map(|side| survey.promoted(side)) {
                let pieces = self.of_span(span);
                self.pieces[pieces].iter_mut().for_each(|piece| piece.needs_all_bits = true);
            }
        }

        // A piece that is only copied takes the type of the other side, so that a float stays a float.
        for link in self.links.iter().chain(self.links.iter().rev()) {
            if link.iter().any(|span| survey.usage[span.slot].is_pinned) {
                continue;
            }
            for (to, from) in self.of_span(link[0]).zip(self.of_span(link[1])) {
                match [self.pieces[to].ty, self.pieces[from].ty] {
                    [Type::NONE, ty] => self.pieces[to].ty = ty,
                    [ty, Type::NONE] => self.pieces[from].ty = ty,
                    _ => {}
                }
            }
        }
        for piece in &mut self.pieces {
            if piece.ty == Type::NONE || (piece.needs_all_bits && !fills_its_bytes(piece.ty)) {
                piece.ty = Type::int(8 * piece.bytes);
            }
        }
    }
}
