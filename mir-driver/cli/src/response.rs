//! Response files: `@FILE` stands for the arguments in FILE, quoted as GNU tools read them.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::input::read_text;

/// No build nests or repeats response files this often, so one that does names itself.
const MAX_FILES: usize = 2000;

/// All the arguments, and the files that were read for them.
pub(crate) fn expand(
    words: impl DoubleEndedIterator<Item = OsString>,
) -> Result<(Vec<OsString>, Vec<PathBuf>), String> {
    let (mut pending, mut expanded, mut files) = (words.rev().collect::<Vec<_>>(), Vec::new(), Vec::new());
    while let Some(word) = pending.pop() {
        let Some(path) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            expanded.push(word);
            continue;
        };
        files.push(path.into());
        if files.len() > MAX_FILES {
            return Err(format!("more than {MAX_FILES} response files; does `{path}` name itself?"));
        }
        let text = read_text(path.as_ref())?.replace("\r\n", "\n");
        let words = split(text.trim_start_matches('\u{feff}')).ok_or_else(|| format!("`{path}` has an open quote"))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok((expanded, files))
}

fn split(text: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.get_or_insert_default().extend(characters.next()),
            _ if quote == Some(character) => quote = None,
            '"' | '\'' if quote.is_none() => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[test]
fn quotes_and_escapes_keep_words_whole() {
    assert_eq!(split("-o 'a b'\r\n\"it's\" c\\ d ''").unwrap(), ["-o", "a b", "it's", "c d", ""]);
    assert_eq!(split("'open"), None);
}
