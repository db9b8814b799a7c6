//! Makes a series of choices in every way, or at random.

use mir_core::Type;
use mir_testing::Random;

/// Of an integer with at most this many bits, every value is tried.
const MAX_EXHAUSTED_BITS: u32 = 6;

/// The values of a scalar that are tried: all of a narrow integer, and else those that are special for some rule.
pub(super) fn numbers(ty: Type) -> Vec<i64> {
    let special =
        [0.0, -0.0, 1.0, -1.0, 2.0, -0.25, 3.0, 0.1, 16_777_217.0, 1e-40, 1e38, 1e300, f64::INFINITY, f64::NAN];
    let powers = [2f64.powi(127), 2f64.powi(-127), 2f64.powi(1023), f64::MIN_POSITIVE / 2.0];
    let floats = special.into_iter().chain(powers);
    match (ty, i64::from(ty.bits())) {
        (Type::F32, _) => floats.map(|number| (number as f32).to_bits().into()).collect(),
        (Type::F64, _) => floats.map(|number| number.to_bits() as i64).collect(),
        (_, width) if ty.bits() <= MAX_EXHAUSTED_BITS => (0..1 << width).collect(),
        (_, width) => {
            let least = i64::MIN >> (64 - width.min(64));
            let small = [0, 1, 2, 3, 4, 8, 24, 255, 256, -1, -2, -8, -256, width / 2, width - 1, width];
            small.into_iter().chain([least, least + 1, !least, !least - 1, least / -2, 0x1234_5678_9abc_def1]).collect()
        }
    }
}

#[derive(Clone, Copy)]
struct Choice {
    taken: usize,
    bound: usize,
}

/// The choices of one series. What is asked may depend on the earlier answers.
#[derive(Default)]
pub(super) struct Choices {
    /// Those of the series before are replayed, but for the last one that can still change.
    made: Vec<Choice>,
    asked: usize,
    random: Option<Random>,
}

impl Choices {
    pub(super) fn below(&mut self, bound: usize) -> usize {
        if let Some(random) = &mut self.random {
            return random.below(bound);
        }
        if self.asked == self.made.len() {
            self.made.push(Choice { taken: 0, bound });
        }
        self.asked += 1;
        self.made[self.asked - 1].taken
    }

    /// Calls `series` once for each way to answer its questions.
    pub(super) fn all(mut series: impl FnMut(&mut Self)) {
        let mut choices = Self::default();
        loop {
            series(&mut choices);
            while choices.made.pop_if(|choice| choice.taken + 1 == choice.bound).is_some() {}
            let Some(last) = choices.made.last_mut() else { return };
            last.taken += 1;
            choices.asked = 0;
        }
    }

    /// Calls `series` with `count` sets of answers that `seed` decides.
    pub(super) fn some(count: usize, seed: u64, mut series: impl FnMut(&mut Self)) {
        let mut choices = Self { random: Some(Random::new(seed)), ..Self::default() };
        (0..count).for_each(|_| series(&mut choices));
    }
}
