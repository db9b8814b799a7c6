//! Errors and warnings as text, with the line of the input that they point at.

use std::io::{IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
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
    renderer().render(&[annotate_snippets::Group::with_title(Level::ERROR.primary_title(message))]) + "\n"
}

/// `error` with its place in `text`, the contents of the file `name`.
pub(crate) fn located(level: Level<'_>, error: &Error, name: &str, text: &[u8]) -> String {
    let message = error.to_string();
    let (message, details) = message.split_once('\n').unwrap_or((&message, ""));
    let offset = error.offset().unwrap_or(0).min(text.len());
    let start = text[..offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let end = text[offset..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |length| offset + length);
    let number = 1 + text[..start].iter().filter(|&&byte| byte == b'\n').count();
    let before = String::from_utf8_lossy(&text[start..offset]);
    let before = before.trim_start_matches('\u{feff}');
    let line = format!("{before}{}", String::from_utf8_lossy(&text[offset..end]).trim_end());

    let title = level.primary_title(message);
    let mut group = if error.offset().is_none() || line.is_empty() || line.contains('\0') {
        title.element(Origin::path(name).line(number).char_column(before.chars().count() + 1))
    } else {
        let word = line[before.len()..].find([' ', ',', '(', ')']).unwrap_or(line.len() - before.len());
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + word);
        title.element(Snippet::source(&line).line_start(number).path(name).annotation(mark))
    };
    if error.kind() == ErrorKind::Internal {
        group = group.element(Level::NOTE.message("this is a fault in mirc, not in the input"));
    }
    let rendered = renderer().render(&[group]);
    if details.is_empty() { format!("{rendered}\n") } else { format!("{rendered}\n{details}\n") }
}
