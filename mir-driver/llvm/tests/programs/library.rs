//! Collections, formatting and unwinding, for rustc to turn into IR.

pub fn longest(words: &[&str], scale: f64, wide: u128) -> Option<String> {
    let mut lengths: Vec<_> = words.iter().map(|word| (word.len(), *word)).collect();
    lengths.reverse();
    std::panic::catch_unwind(move || format!("{:?} {} {}", lengths[0], scale as u32, wide * wide / 3)).ok()
}
