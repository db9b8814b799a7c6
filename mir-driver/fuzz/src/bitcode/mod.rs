//! Reads bitcode, and changes its records or its bits.

mod tree;

use fastrand::Rng;
use mir_core::{Error, ErrorKind, Function, Program};
use mir_llvm::{BodyReader, Outline};
use tree::Item;

/// Reads `bytes` for the back end and for the optimiser. What is accepted must verify.
///
/// The passes are left to the other targets, as text can give them all that bitcode can.
pub fn read(bytes: &[u8]) -> Result<(), Error> {
    let read = [false, true].into_iter().try_for_each(|keeps_facts| {
        read_program(bytes, keeps_facts)?.verify().map_err(|error| error.with_kind(ErrorKind::Internal))
    });
    read.inspect_err(|error| drop(mir_llvm::place_in_bitcode(bytes, error.offset().unwrap_or(0))))
}

fn read_program(bytes: &[u8], keeps_facts: bool) -> Result<Program, Error> {
    let (mut outline, mut reader) = (Outline::scan(bytes)?, BodyReader::default());
    if keeps_facts {
        outline.keep_facts();
    }
    let mut functions = vec![Function::default(); outline.body_count()];
    for (index, function) in functions.iter_mut().enumerate() {
        outline.seems_to_have_assembly(bytes, index);
        reader.read(&outline, bytes, index, function)?;
    }
    Ok(Program { module: outline.into_module(), functions })
}

/// Changes the first `size` of `bytes`, and returns their new number, which is at most `most`.
///
/// A flipped bit mostly garbles all that follows it. So three mutants of four have one record changed instead.
pub fn mutate(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let dice = &mut Rng::with_seed(seed.into());
    if dice.u8(..4) != 0
        && let Some(mut items) = tree::parse(&bytes[..size])
    {
        let mut place = dice.usize(..record_count(&items).max(1));
        change_record(&mut items, &mut place, dice);
        let changed = tree::write(&items);
        if changed.len() <= most {
            bytes[..changed.len()].copy_from_slice(&changed);
            return changed.len();
        }
    }
    for _ in 0..dice.usize(1..4).min(size) {
        bytes[dice.usize(..size)] ^= 1 << dice.u8(..8);
    }
    if dice.u8(..64) == 0 { dice.usize(..=size.min(most)) } else { size.min(most) }
}

fn record_count(items: &[Item]) -> usize {
    items.iter().map(|item| if let Item::Block { items, .. } = item { record_count(items) } else { 1 }).sum()
}

/// Changes the record that `place` others precede, and returns whether it is among `items`.
fn change_record(items: &mut Vec<Item>, place: &mut usize, dice: &mut Rng) -> bool {
    for index in 0..items.len() {
        let other = dice.usize(..items.len());
        match &mut items[index] {
            Item::Block { items, .. } => {
                if change_record(items, place, dice) {
                    return true;
                }
            }
            Item::Record { .. } if *place != 0 => *place -= 1,
            Item::Record { code, numbers, .. } => {
                let spot = dice.usize(..numbers.len().max(1));
                match dice.u8(..16) {
                    0 => *code = dice.u64(..68),
                    1 => numbers.insert(spot, number(0, dice)),
                    2 => numbers.truncate(spot),
                    3 => drop(items.remove(index)),
                    4 => items.insert(other, items[index].clone()),
                    5 => items[index] = items[other].clone(),
                    6 => items.swap(index, other),
                    _ if numbers.is_empty() => numbers.push(number(0, dice)),
                    _ => numbers[spot] = number(numbers[spot], dice),
                }
                return true;
            }
        }
    }
    false
}

fn number(near: u64, dice: &mut Rng) -> u64 {
    match dice.u8(..8) {
        0..3 => near.wrapping_add_signed(dice.i64(-3..4)),
        3..5 => dice.u64(..24),
        5 => dice.u64(..200),
        6 => near ^ 1 << dice.u32(..20),
        _ => (1u64.unbounded_shl([8, 16, 31, 32, 63, 64][dice.usize(..6)])).wrapping_add_signed(dice.i64(-8..2)),
    }
}
