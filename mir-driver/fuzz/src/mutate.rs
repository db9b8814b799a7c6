//! Changes whole lines and words, which leaves far more inputs valid than changing bytes does.

use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;
use mir_driver::Targets;

/// Lists of words that can stand for each other.
struct Dictionary {
    lists: Vec<Vec<&'static str>>,
    lists_for_word: HashMap<&'static str, Vec<usize>>,
}

static DICTIONARY: LazyLock<Dictionary> = LazyLock::new(|| {
    let lines = include_str!("dictionary.txt").lines().filter(|line| !line.starts_with('#'));
    let mut lists: Vec<Vec<&str>> = lines.map(|line| line.split(' ').collect()).collect();
    for triple in crate::TRIPLES {
        let isa = &Box::leak(Box::new(Targets::default().configure(triple, "", "").expect("it is built in"))).isa;
        let mut opcodes_for_shape = HashMap::<_, Vec<&str>>::new();
        for row in isa.target_opcodes().map(|opcode| isa.info(opcode)) {
            opcodes_for_shape.entry(row.operands.len()).or_default().push(row.name);
        }
        lists.extend(opcodes_for_shape.into_values());
        lists.push(isa.registers().registers().values().iter().map(|register| register.name()).collect());
        lists.push(isa.registers().classes().values().iter().map(|class| class.name()).collect());
        lists.push(isa.modifiers().to_vec());
    }
    let mut lists_for_word = HashMap::<_, Vec<usize>>::new();
    for (place, list) in lists.iter().enumerate() {
        list.iter().for_each(|&word| lists_for_word.entry(word).or_default().push(place));
    }
    Dictionary { lists, lists_for_word }
});

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "_-.%@".contains(letter)
}

/// The words of `text`, and each character between them.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()).max(first.len_utf8());
        tokens.push(&rest[..length]);
        rest = &rest[length..];
    }
    tokens
}

fn number(near: i128, dice: &mut Rng) -> i128 {
    match dice.u8(..4) {
        0 => near.saturating_add(dice.i128(-2..3)),
        1 => dice.i128(0..18),
        2 => (1 << dice.u32(..13)) + dice.i128(-1..2),
        _ => [1, 1, -1][dice.usize(..3)] * (1 << [15, 16, 20, 31, 32, 63, 64][dice.usize(..7)]) + dice.i128(-1..2),
    }
}

/// A word that might stand where `word` does.
fn replacement(word: &str, tokens: &[&str], dice: &mut Rng) -> String {
    if let Ok(old) = word.parse() {
        return number(old, dice).to_string();
    }
    // An intrinsic's name stands between `@llvm.` and its types, which the reader does not look at.
    let (prefix, key) = word.strip_prefix("@llvm.").map_or(("", word), |_| ("@llvm.", "memcpy"));
    if let Some(&list) = DICTIONARY.lists_for_word.get(key).and_then(|lists| dice.choice(lists)) {
        return format!("{prefix}{}", dice.choice(&DICTIONARY.lists[list]).expect("no list is empty"));
    }
    let is_alike =
        |other: &&&str| other.as_bytes()[0] == word.as_bytes()[0] && other.contains('.') == word.contains('.');
    dice.choice(tokens.iter().filter(is_alike).collect::<Vec<_>>()).map_or(word, |other| other).into()
}

fn change_word(text: &str, dice: &mut Rng) -> Option<String> {
    let mut tokens = tokens(text);
    let words: Vec<usize> = (0..tokens.len()).filter(|&place| tokens[place].starts_with(is_in_word)).collect();
    let place = *dice.choice(&words)?;
    let (old, new) = (tokens[place], replacement(tokens[place], &tokens, dice));
    let is_on_line = |token: &&mut &str| **token != "\n";
    match dice.u8(..16) {
        // A type must change everywhere, or in all of one instruction.
        0..4 => tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = &new),
        4 => tokens[place..].iter_mut().take_while(is_on_line).filter(|token| **token == old).for_each(|t| *t = &new),
        5 => tokens[place] = "",
        6 => tokens.swap(place, *dice.choice(&words)?),
        7 => _ = tokens.splice(place..place, [*dice.choice(dice.clone().choice(&DICTIONARY.lists)?)?, " "]),
        8 => _ = tokens.splice(place..place, [&new, " "]),
        9 => {
            // An operand goes, or comes twice.
            let start = tokens[..place].iter().rposition(|&token| token == ",")?;
            let end = place + tokens[place..].iter().position(|&token| token == "," || token == "\n")?;
            let copies = tokens[start..end].repeat(2 * dice.usize(..2));
            tokens.splice(start..end, copies);
        }
        _ => tokens[place] = &new,
    }
    Some(tokens.concat())
}

fn change_line(text: &str, dice: &mut Rng) -> Option<String> {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (first, second) = (dice.choice(0..lines.len())?, dice.usize(..lines.len()));
    match dice.u8(..5) {
        0 | 1 => _ = lines.remove(first),
        2 => lines.insert(second, lines[first]),
        3 => lines.swap(first, first.saturating_sub(1)),
        _ => lines.swap(first, second),
    }
    Some(lines.concat())
}

fn put(bytes: &[u8], out: &mut [u8]) -> usize {
    let size = bytes.len().min(out.len());
    out[..size].copy_from_slice(&bytes[..size]);
    size
}

/// Changes the first `size` bytes of `buffer` into at most `most`, and gives their new number.
pub fn mutate(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let dice = &mut Rng::with_seed(seed.into());
    let changed = str::from_utf8(&buffer[..size]).ok().and_then(|text| match dice.u8(..16) {
        0 => None,
        1..4 => change_line(text, dice),
        _ => change_word(text, dice),
    });
    match changed {
        Some(text) => put(text.as_bytes(), &mut buffer[..most]),
        None => libfuzzer_sys::fuzzer_mutate(buffer, size, most),
    }
}

/// Puts a line of `second` among those of `first`.
pub fn cross(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    let mut dice = Rng::with_seed(seed.into());
    let [mut lines, others] = [first, second].map(|text| text.split(|&byte| byte == b'\n').collect::<Vec<_>>());
    lines.insert(dice.usize(..lines.len()), others[dice.usize(..others.len())]);
    put(&lines.join(&b'\n'), out)
}
