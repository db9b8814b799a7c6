//! The search for one or two instructions that do a shuffle.
//!
//! A register is described by the numbers of its bytes: 0 to 15 are those of the first source, and 16 to 31 those of
//! the second. An instruction is such a list too, of the bytes of its own two inputs, so applying it is a look-up.

use std::sync::LazyLock;

use mir_core::Opcode;
use smallvec::{SmallVec, smallvec};

use crate::table::*;

type Bytes = [u8; 16];

/// The bytes that are wanted; none where any will do.
pub(super) type Goal = [Option<u8>; 16];

/// An instruction that moves lanes.
#[derive(Clone, Copy)]
pub(super) struct Permute {
    pub(super) row: Opcode,
    /// The immediate that ends its operands.
    pub(super) last: Option<i64>,
    /// For `ins`, the lane that it replaces, which stands between its inputs.
    pub(super) replaced: Option<i64>,
    pub(super) has_two_inputs: bool,
    /// It moves runs of at least this many bytes.
    grain: usize,
    bytes: Bytes,
}

impl Permute {
    /// The instruction that gives each lane of two to the power `size` bytes the lane `source(lane)`.
    fn new(row: Opcode, size: usize, source: impl Fn(usize) -> usize) -> Self {
        let grain = 1 << size;
        let bytes: Bytes = std::array::from_fn(|place| (source(place / grain) * grain + place % grain) as u8);
        let has_two_inputs = bytes.iter().any(|&byte| byte >= 16);
        Self { row, last: None, replaced: None, has_two_inputs, grain, bytes }
    }

    fn with(self, last: usize) -> Self {
        Self { last: Some(last as i64), ..self }
    }

    fn byte(&self, place: usize, inputs: [&Bytes; 2]) -> u8 {
        let byte = usize::from(self.bytes[place]);
        inputs[byte / 16][byte % 16]
    }

    fn reaches(&self, goal: &Goal, inputs: [&Bytes; 2]) -> bool {
        (0..16).all(|place| goal[place].is_none_or(|wanted| wanted == self.byte(place, inputs)))
    }
}

/// All but `ins`, with the widest lanes first.
static PERMUTES: LazyLock<Vec<Permute>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for size in (0..4).rev() {
        let lanes = 16 >> size;
        // The odd lanes of a `zip` or a `trn` come from the second input.
        let side = |lane: usize| lane % 2 * lanes;
        all.push(Permute::new(ZIP1v[size], size, |lane| lane / 2 + side(lane)));
        all.push(Permute::new(ZIP2v[size], size, |lane| (lane + lanes) / 2 + side(lane)));
        if lanes > 2 {
            all.extend((0..lanes).map(|lane| Permute::new(DUP_LANEv[size], size, |_| lane).with(lane)));
            all.push(Permute::new(UZP1v[size], size, |lane| 2 * lane));
            all.push(Permute::new(UZP2v[size], size, |lane| 2 * lane + 1));
            all.push(Permute::new(TRN1v[size], size, |lane| (lane & !1) + side(lane)));
            all.push(Permute::new(TRN2v[size], size, |lane| (lane | 1) + side(lane)));
        }
        for (family, group_bytes) in [(&REV64v[..], 8), (&REV32v, 4), (&[REV16vB], 2)] {
            all.extend(family.get(size).map(|&row| Permute::new(row, size, |lane| lane ^ ((group_bytes >> size) - 1))));
        }
        let odd_starts = (1..lanes).step_by(2);
        all.extend(odd_starts.map(|start| Permute::new(EXTv, size, |lane| start + lane).with(start << size)));
    }
    all
});

/// One instruction of a plan. An input is a source, or [`EARLIER`].
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) permute: Permute,
    pub(super) inputs: [usize; 2],
}

/// The input that is the result of the step before.
pub(super) const EARLIER: usize = 2;

fn source(index: usize) -> Bytes {
    std::array::from_fn(|place| (16 * index + place) as u8)
}

/// The `ins` that replaces the one lane of `kept` that is not as wanted by a lane of `other`.
fn insertion(goal: &Goal, inputs @ [kept, _]: [&Bytes; 2]) -> Option<Permute> {
    let is_wrong = |&place: &usize| goal[place].is_some_and(|wanted| wanted != kept[place]);
    let (first, last) = ((0..16).find(is_wrong)?, (0..16).rfind(is_wrong)?);
    let size = (0..4).find(|size| first >> size == last >> size)?;
    let (replaced, lanes) = (first >> size, 16 >> size);
    let moving = |from: usize| Permute {
        replaced: Some(replaced as i64),
        ..Permute::new(INS_LANEv[size], size, |lane| if lane == replaced { lanes + from } else { lane }).with(from)
    };
    (0..lanes).map(moving).find(|permute| permute.reaches(goal, inputs))
}

/// One instruction that reaches `goal` from one of the `pairs` of `registers`.
fn last_step(goal: &Goal, registers: &[Bytes; 3], pairs: &[[usize; 2]]) -> Option<Step> {
    let contents = |inputs: [usize; 2]| inputs.map(|input| &registers[input]);
    let plain = PERMUTES.iter().find_map(|permute| {
        let &inputs = pairs.iter().find(|&&inputs| permute.reaches(goal, contents(inputs)))?;
        Some(Step { permute: *permute, inputs })
    });
    // An `ins` comes last, since it overwrites an input.
    plain
        .or_else(|| pairs.iter().find_map(|&inputs| Some(Step { permute: insertion(goal, contents(inputs))?, inputs })))
}

/// The fewest steps, up to `most`, that reach `goal`. There are none if it is the first source as it is.
pub(super) fn plan(goal: &Goal, most: usize) -> Option<SmallVec<[Step; 2]>> {
    let mut registers = [source(0), source(1), source(0)];
    if (0..).zip(goal).all(|(place, wanted)| wanted.is_none_or(|wanted| wanted == place)) {
        return Some(smallvec![]);
    }
    let has_two_sources = goal.iter().flatten().any(|&byte| byte >= 16);
    let (first_pairs, last_pairs): (&[_], &[_]) = if has_two_sources {
        (&[[0, 1], [1, 0], [0, 0], [1, 1]], &[[EARLIER; 2], [EARLIER, 0], [0, EARLIER], [EARLIER, 1], [1, EARLIER]])
    } else {
        (&[[0, 0]], &[[EARLIER; 2], [EARLIER, 0], [0, EARLIER]])
    };
    if let Some(step) = last_step(goal, &registers, first_pairs) {
        return Some(smallvec![step]);
    }
    // Few instructions move words, so all can be tried. Of the many on narrower lanes, only reversals are.
    let moves_words = |word: &[Option<u8>]| (0..).zip(word).all(|(at, byte)| byte.is_none_or(|byte| byte % 4 == at));
    let is_of_words = goal.chunks(4).all(moves_words);
    let is_promising =
        |permute: &&Permute| if is_of_words { permute.grain >= 4 } else { REV64v.contains(&permute.row) };
    for &permute in PERMUTES.iter().filter(|_| most > 1).filter(is_promising) {
        for &inputs in first_pairs {
            registers[EARLIER] =
                std::array::from_fn(|place| permute.byte(place, inputs.map(|input| &registers[input])));
            if let Some(last) = last_step(goal, &registers, last_pairs) {
                return Some(smallvec![Step { permute, inputs }, last]);
            }
        }
    }
    None
}
