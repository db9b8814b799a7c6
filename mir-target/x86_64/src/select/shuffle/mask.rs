//! The masks of shuffles.

use std::array::from_fn;

/// For each lane of the result, a lane of both inputs in a row, or none if it is arbitrary.
pub(super) type Mask<const LANES: usize> = [Option<usize>; LANES];

/// Whether each lane that matters is the one that `expected` gives for its place.
pub(super) fn fits(mask: &[Option<usize>], expected: impl Fn(usize) -> usize) -> bool {
    mask.iter().enumerate().all(|(at, lane)| lane.is_none_or(|lane| lane == expected(at)))
}

/// The same mask on fewer and wider lanes, if it moves those whole.
pub(super) fn widen<const LANES: usize>(mask: &[Option<usize>]) -> Option<Mask<LANES>> {
    let size = mask.len() / LANES;
    let wide: Mask<LANES> = from_fn(|lane| mask[lane * size..][..size].iter().flatten().next().map(|byte| byte / size));
    fits(mask, |at| wide[at / size].unwrap_or(0) * size + at % size).then_some(wide)
}

/// The same mask on the bytes of a register.
pub(super) fn in_bytes<const BYTES: usize>(lanes: &[Option<usize>]) -> Mask<BYTES> {
    let size = BYTES / lanes.len();
    from_fn(|at| lanes[at / size].map(|lane| lane * size + at % size))
}

/// The lanes that come from the first (0) or second (1) input, as a mask on that input alone.
pub(super) fn only<const LANES: usize>(mask: &Mask<LANES>, input: usize) -> Mask<LANES> {
    mask.map(|lane| lane.filter(|lane| lane / LANES == input).map(|lane| lane % LANES))
}

/// The same shuffle with its inputs exchanged.
pub(super) fn exchanged<const LANES: usize>(mask: &Mask<LANES>) -> Mask<LANES> {
    mask.map(|lane| lane.map(|lane| lane ^ LANES))
}

/// The mask that leaves each lane in its place, and takes it from the same input as `mask` does.
pub(super) fn in_place<const LANES: usize>(mask: &Mask<LANES>) -> Mask<LANES> {
    from_fn(|at| mask[at].map(|lane| lane / LANES * LANES + at))
}

/// The immediate of `pshufd` and its like.
pub(super) fn two_bits_each(lanes: &[Option<usize>]) -> usize {
    lanes.iter().enumerate().map(|(at, lane)| (lane.unwrap_or(at) & 3) << (2 * at)).sum()
}

/// The immediate of a blend on that many lanes, if `mask` is one: a bit for each lane from the second input.
pub(super) fn blend_bits<const LANES: usize>(mask: &[Option<usize>]) -> Option<usize> {
    let bit = |(at, lane): (usize, &Option<usize>)| match *lane {
        Some(lane) if lane % LANES != at => None,
        Some(lane) => Some((lane / LANES) << at),
        None => Some(0),
    };
    widen::<LANES>(mask)?.iter().enumerate().map(bit).sum()
}

/// The operand of `pshufb` for a mask on one input. A byte that does not matter becomes zero.
pub(super) fn look_up_indexes<const BYTES: usize>(mask: &Mask<BYTES>) -> [u8; BYTES] {
    const GIVES_ZERO: u8 = 0x80;
    mask.map(|byte| byte.map_or(GIVES_ZERO, |byte| (byte % 16) as u8))
}

/// All ones in each byte that matters.
pub(super) fn kept_bytes<const BYTES: usize>(mask: &Mask<BYTES>) -> [u8; BYTES] {
    mask.map(|byte| if byte.is_some() { 0xff } else { 0 })
}

/// Finds a place for `wanted` among `places`: one that has it already, else the first that is free.
pub(super) fn claim(places: &mut [Option<usize>], wanted: usize) -> Option<usize> {
    let place = places.iter().position(|place| place.is_none_or(|held| held == wanted))?;
    places[place] = Some(wanted);
    Some(place)
}
