//! Groups the cases of a switch into ranges, jump tables and bit tests.

use std::ops::Range;

use mir_core::Block;

/// Neighbouring values that go to one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub(super) low: i64,
    pub(super) high: i64,
    pub(super) target: Block,
    pub(super) probability: f32,
}

/// How the cases of a cluster are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// There is only one.
    Range,
    Table,
    /// By a mask for each target, with a bit for each value.
    Bits,
}

/// Neighbouring cases that one test of the bounds selects.
#[derive(Clone, Debug)]
pub(super) struct Cluster {
    pub(super) kind: Kind,
    pub(super) cases: Range<usize>,
    pub(super) low: i64,
    pub(super) high: i64,
    pub(super) probability: f32,
}

/// What the target and the function allow.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) word_bits: u32,
    /// None if there may be no table.
    pub(super) min_table_cases: Option<u32>,
    /// The most entries of a table for each of its cases.
    pub(super) max_sparseness: u64,
}

/// Groups `cases`, which are sorted, greedily from the lowest.
pub(super) fn find(cases: &[Case], limits: Limits, clusters: &mut Vec<Cluster>) {
    clusters.clear();
    let mut start = 0;
    while start < cases.len() {
        let rest = &cases[start..];
        let (kind, count) = match (table_length(rest, limits, start == 0), bit_test_length(rest, limits.word_bits)) {
            (0, 0) => (Kind::Range, 1),
            (table, bits) if table > bits => (Kind::Table, table),
            (_, bits) => (Kind::Bits, bits),
        };
        let probability = rest[..count].iter().map(|case| case.probability).sum();
        clusters.push(Cluster {
            kind,
            cases: start..start + count,
            low: rest[0].low,
            high: rest[count - 1].high,
            probability,
        });
        start += count;
    }
}

/// How many of the first cases make a table; 0 if too few do. Only one search `tries_all`, or time would be quadratic.
fn table_length(cases: &[Case], limits: Limits, tries_all: bool) -> usize {
    /// How many cases that leave the table too sparse are looked past.
    const PATIENCE: usize = 16;
    /// A longer range counts as this many values, so that a table's size is bounded by its input's.
    const MAX_RANGE: u64 = 16;
    let Some(min_cases) = limits.min_table_cases else { return 0 };
    let (mut values, mut length) = (0, 0);
    for (index, case) in cases.iter().enumerate() {
        values += case.high.abs_diff(case.low).min(MAX_RANGE - 1) + 1;
        if case.high.abs_diff(cases[0].low) < values * limits.max_sparseness {
            length = index + 1;
        } else if index > length + PATIENCE && !tries_all {
            break;
        }
    }
    if length >= min_cases.max(2) as usize { length } else { 0 }
}

/// How many of the first cases are told apart more quickly by bit tests than by comparisons; 0 if none are.
fn bit_test_length(cases: &[Case], word_bits: u32) -> usize {
    let mut targets = smallvec::SmallVec::<[Block; 4]>::new();
    let (mut comparisons, mut length) = (0, 0);
    for (index, case) in
        cases.iter().enumerate().take_while(|(_, case)| case.high.abs_diff(cases[0].low) < word_bits.into())
    {
        if !targets.contains(&case.target) {
            targets.push(case.target);
        }
        comparisons += if case.low == case.high { 1 } else { 2 };
        // The test of the bounds and one test for each target must replace enough comparisons.
        match (targets.len(), comparisons) {
            (1, 3..) | (2, 5..) | (3, 6..) => length = index + 1,
            (4, _) => break,
            _ => {}
        }
    }
    length
}
