//! Response files: `@FILE` stands for the arguments in FILE, quoted as GNU tools read them.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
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
        let words = split(text.trim_start_matches('\u{feff}').as_bytes());
        pending.extend(words.ok_or_else(|| format!("`{path}` has an open quote"))?.into_iter().rev());
    }
    Ok((expanded, files))
}

/// The words of `text`, unless a quote is left open.
pub(crate) fn split(text: &[u8]) -> Option<Vec<OsString>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.get_or_insert_default().extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if quote.is_none() && byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    quote.is_none().then(|| words.into_iter().map(OsString::from_vec).collect())
}

/// The line that [`split`] makes `words` of.
pub(crate) fn join(words: &[OsString]) -> Vec<u8> {
    let mut line = Vec::new();
    for word in words {
        line.extend(b" \"");
        for &byte in word.as_bytes() {
            line.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            line.push(byte);
        }
        line.push(b'"');
    }
    line.push(b'\n');
    line
}

#[test]
fn quotes_and_escapes_keep_words_whole() {
    let words = split(b"-o 'a b'\r\n\"it's\" c\\ d '' \\\"\\\\").unwrap();
    assert_eq!(words, ["-o", "a b", "it's", "c d", "", "\"\\"]);
    assert_eq!(split(&join(&words)), Some(words));
    assert_eq!(split(b"'open"), None);
}
