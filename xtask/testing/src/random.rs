//! Seeded random numbers, and the seeds that a random test tries.

use std::ops::Range;

/// The seeds for a random test: `0..default_count`, unless the variable `SEEDS` gives a count or `FIRST..END`.
pub fn seeds(default_count: u64) -> Range<u64> {
    let Ok(setting) = std::env::var("SEEDS") else { return 0..default_count };
    let (first, end) = setting.split_once("..").unwrap_or(("0", &setting));
    let number = |text: &str| text.parse().expect("SEEDS is a count, or FIRST..END");
    number(first)..number(end)
}

/// The SplitMix64 generator. Neighbouring seeds give unrelated numbers.
#[derive(Clone, Debug)]
pub struct Random {
    state: u64,
}

impl Random {
    /// The generator for `seed`.
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    /// 64 random bits.
    pub fn bits(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// A number in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// True once in `odds` times.
    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// One of `items`.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
