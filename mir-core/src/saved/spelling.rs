//! The words by which saved files name types, subregisters, variants and flags.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    AsmRole, AtomicOp, Condition, Convention, Conversion, DebugField, DebugTag, Extension, LaneMask, Linkage, Operator,
    Ordering, SlotKind, StackProtector, SubReg, SymbolKind, TlsModel, Type, Visibility,
};

/// A value that one word names.
pub(crate) trait Spelling: Copy {
    /// What the word is, for errors.
    const WHAT: &str;

    fn word(self) -> String;
    fn from_word(word: &str) -> Option<Self>;
}

macro_rules! spelled_by_name {
    ($($name:ident = $what:literal;)*) => {$(
        impl Spelling for $name {
            const WHAT: &str = $what;

            fn word(self) -> String {
                self.name().into()
            }

            fn from_word(word: &str) -> Option<Self> {
                Self::from_name(word)
            }
        }
    )*};
}

spelled_by_name! {
    AsmRole = "an operand's role";
    AtomicOp = "an atomic operation";
    Condition = "a condition";
    Convention = "a calling convention";
    DebugField = "a field or a flag of a debug entry";
    DebugTag = "a kind of debug entry";
    Conversion = "a conversion";
    Extension = "an extension";
    Linkage = "a linkage";
    Operator = "an operator";
    Ordering = "an ordering";
    SlotKind = "a kind of slot";
    StackProtector = "a stack protector";
    SymbolKind = "a kind of symbol";
    TlsModel = "a thread-local model";
    Visibility = "a visibility";
}

impl Spelling for Type {
    const WHAT: &str = "a type";

    fn word(self) -> String {
        self.to_string()
    }

    fn from_word(word: &str) -> Option<Self> {
        if word == "_" { Some(Self::NONE) } else { Self::from_name(word) }
    }
}

impl Spelling for SubReg {
    const WHAT: &str = "a subregister";

    fn word(self) -> String {
        match self.count() {
            0 => "whole".into(),
            1 => format!("sub{}", self.first()),
            count => format!("sub{}_{}", self.first(), self.first() + count - 1),
        }
    }

    fn from_word(word: &str) -> Option<Self> {
        let Some(lanes) = word.strip_prefix("sub") else { return (word == "whole").then_some(Self::WHOLE) };
        let (first, last) = lanes.split_once('_').unwrap_or((lanes, lanes));
        let (first, last) = (first.parse::<u32>().ok()?, last.parse::<u32>().ok()?);
        let is_part = first <= last && last < LaneMask::MAX_LANES && last - first + 1 < LaneMask::MAX_LANES;
        is_part.then(|| Self::new(first, last - first + 1))
    }
}

/// A value that is saved as its word.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word<T>(pub(crate) T);

impl<T: Spelling> std::fmt::Display for Word<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0.word())
    }
}

impl<T: Spelling> Serialize for Word<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.word())
    }
}

impl<'de, T: Spelling> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        T::from_word(&word).map(Self).ok_or_else(|| D::Error::custom(format!("`{word}` is not {}", T::WHAT)))
    }
}

/// Flags that are saved as a list of words: `NO_SIGNED_WRAP` is `no-signed-wrap`.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Words<T>(pub(crate) T);

fn flag_letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|letter| if letter == '_' { '-' } else { letter.to_ascii_lowercase() })
}

impl<T: bitflags::Flags + Copy> Words<T> {
    pub(crate) fn iter(self) -> impl Iterator<Item = String> {
        self.0.iter_names().map(|(name, _)| flag_letters(name).collect())
    }

    /// Sets the flag that `word` names. Returns false if there is none.
    pub(crate) fn add(&mut self, word: &str) -> bool {
        let flag = T::FLAGS.iter().find(|flag| flag_letters(flag.name()).eq(word.chars()));
        flag.map(|flag| self.0.insert(*flag.value())).is_some()
    }
}

impl<T: bitflags::Flags + Copy> Serialize for Words<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de, T: bitflags::Flags + Copy> Deserialize<'de> for Words<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut flags = Self(T::empty());
        let unknown = Vec::<String>::deserialize(deserializer)?.into_iter().find(|word| !flags.add(word));
        unknown.map_or(Ok(flags), |word| Err(D::Error::custom(format!("there is no flag `{word}` here"))))
    }
}

/// Bytes that are saved as hexadecimal digits.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Hex(pub(crate) Vec<u8>);

/// The byte that two hexadecimal digits stand for.
pub(crate) fn byte_of_digits(digits: &[u8]) -> Option<u8> {
    let &[high, low] = digits else { return None };
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits = self.0.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        serializer.serialize_str(&digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect::<String>())
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = String::deserialize(deserializer)?.as_bytes().chunks(2).map(byte_of_digits).collect::<Option<_>>();
        bytes.map(Self).ok_or_else(|| D::Error::custom("expected pairs of hexadecimal digits"))
    }
}
