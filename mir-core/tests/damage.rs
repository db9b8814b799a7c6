//! Damaged files never make the readers or the verifier panic, and what they accept is saved without loss.

use mir_core::{Error, Program, json, text};
use proptest::collection::vec;
use proptest::prelude::any;
use proptest::sample::Index;

use crate::forms::EVERYTHING;
use crate::toy::{for_all, isa, parse};

/// Deletes, repeats and exchanges the words and lines of `valid`.
fn damage(valid: &str, read: impl Fn(&str) -> Result<Program, Error>) {
    for_all(600, (any::<bool>(), vec((0..4, any::<[Index; 2]>()), 1..3)), |(by_lines, edits)| {
        let ends_piece = |letter: char| letter == '\n' || !by_lines && " ,.:(".contains(letter);
        let mut pieces: Vec<_> = valid.split_inclusive(ends_piece).collect();
        for (kind, places) in edits {
            let [a, b] = places.map(|place| place.index(pieces.len()));
            match kind {
                0 => _ = pieces.remove(a),
                1 => pieces.insert(a, pieces[b]),
                2 => pieces.swap(a, b),
                _ => pieces[a] = ["0,", "-1 ", "4294967295,", "9223372036854775808 ", "é\""][b % 5],
            }
        }
        let damaged = pieces.concat();
        match read(&damaged).and_then(|program| program.verify().map(|()| program)) {
            Ok(program) => {
                let saved = text::print(&program);
                assert_eq!(text::print(&parse(&saved)), saved);
            }
            Err(error) => assert!(error.offset().is_some_and(|offset| damaged.is_char_boundary(offset)), "{error}"),
        }
    });
}

#[test]
fn damaged_text() {
    damage(EVERYTHING, |damaged| text::parse_for(damaged, isa()));
}

#[test]
fn damaged_json() {
    damage(include_str!("saved/version1.json"), |damaged| json::parse_for(damaged, isa()));
}
