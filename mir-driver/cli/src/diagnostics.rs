//! Errors and warnings as text, with the line of the input that they point at.

use std::io::{IsTerminal, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};
use mir_core::{Error, ErrorKind};

/// Prints to standard error, and goes on if that is closed.
pub(crate) fn print(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn renderer() -> Renderer {
    let has_colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if has_colour { Renderer::styled() } else { Renderer::plain() }
}

/// An error that points at no input.
pub(crate) fn plain(message: &str) -> String {
    renderer().render(&[Group::with_title(Level::ERROR.primary_title(message))]) + "\n"
}

/// The line of an input that holds some byte.
struct Excerpt {
    /// Its number, from 1.
    number: usize,
    text: String,
    /// Where that byte is in `text`.
    position: usize,
}

impl Excerpt {
    fn around(offset: usize, input: &[u8]) -> Self {
        let offset = offset.min(input.len());
        let start = input[..offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
        let end = input[offset..].iter().position(|&byte| byte == b'\n').map_or(input.len(), |length| offset + length);
        // The halves are decoded apart, as replacing bad UTF-8 changes lengths.
        let before = String::from_utf8_lossy(&input[start..offset]);
        let before = before.trim_start_matches('\u{feff}');
        let after = String::from_utf8_lossy(&input[offset..end]);
        Self {
            number: 1 + input[..start].iter().filter(|&&byte| byte == b'\n').count(),
            text: format!("{before}{}", after.trim_end()),
            position: before.len(),
        }
    }

    fn column(&self) -> usize {
        self.text[..self.position].chars().count() + 1
    }

    /// The word to underline.
    fn word(&self) -> Range<usize> {
        let rest = &self.text[self.position..];
        self.position..self.position + rest.find([' ', ',', '(', ')']).unwrap_or(rest.len())
    }
}

fn in_text<'a>(title: Title<'a>, error: &Error, name: &'a str, text: &[u8]) -> Group<'a> {
    let line = Excerpt::around(error.offset().unwrap_or(0), text);
    if error.offset().is_none() || line.text.is_empty() || line.text.contains('\0') {
        return title.element(Origin::path(name).line(line.number).char_column(line.column()));
    }
    let mark = AnnotationKind::Primary.span(line.word());
    title.element(Snippet::source(line.text).line_start(line.number).path(name).annotation(mark))
}

fn in_bitcode<'a>(title: Title<'a>, error: &Error, name: &'a str, bytes: &[u8]) -> Group<'a> {
    let place = error.offset().map(|offset| match mir_driver::place_in_bitcode(bytes, offset) {
        Some(place) => format!("this is {place}, at byte {offset}"),
        None => format!("this is at byte {offset}"),
    });
    title.element(Origin::path(name)).elements(place.map(|place| Level::NOTE.message(place)))
}

/// `error` with its place in `text`, the contents of the file `name`.
pub(crate) fn located(level: Level<'_>, error: &Error, name: &str, text: &[u8]) -> String {
    let message = error.to_string();
    let (message, details) = message.split_once('\n').unwrap_or((&message, ""));
    let title = level.primary_title(message);
    let mut group = if mir_driver::is_bitcode(text) {
        in_bitcode(title, error, name, text)
    } else {
        in_text(title, error, name, text)
    };
    if let Some(position) = error.source_position() {
        // A message is printed as it is, and a file's name may hold a terminal's control codes.
        let position = position.replace(char::is_control, "?");
        group = group.element(Level::NOTE.message(format!("in the source, this is {position}")));
    }
    if error.kind() == ErrorKind::Internal {
        group = group.element(Level::NOTE.message("this is a fault in mirc, not in the input"));
    }
    let rendered = renderer().render(&[group]);
    if details.is_empty() { format!("{rendered}\n") } else { format!("{rendered}\n{details}\n") }
}
