//! Comments around each piece of the source's assembly, by which an assembler's complaint is traced back to it.
//!
//! ```text
//! # inline assembly 7.0          function number 7, its first piece
//! frobnicate %eax                a complaint about this line finds the comment above it
//! # end of inline assembly
//! ```

use std::fmt::{self, Display};

use mir_core::{Error, Inst};

use super::{EmittedFunction, Platform, Text};

const OPENING: &str = " inline assembly ";
const CLOSING: &str = " end of inline assembly";
/// In an opening comment, in place of the numbers of a function and of a piece in it.
const OF_MODULE: &str = "of the module";

/// Opens the inline assembly `inst`, and notes in `text` the error for a complaint about it.
pub(super) fn open(inst: Inst, platform: &Platform, text: &mut Text) {
    let (module, function, number) = (text.module, text.function, text.complaints.len());
    writeln!(text, "\t{}{OPENING}{}.{number}", platform.comment, function.symbol.index());
    let error = Error::input("the assembler refused this inline assembly").at(function.location(inst));
    let name = module[function.symbol].name();
    text.complaints.push(error.with_source_position(function, module).within(format_args!("@{name}")));
}

pub(super) fn close(platform: &Platform, text: &mut Text) {
    writeln!(text, "\t{}{CLOSING}", platform.comment);
}

/// The lines for the `assembly` that stands outside any function.
pub(super) fn of_module(assembly: &str, platform: &Platform) -> impl Display {
    let comment = platform.comment;
    fmt::from_fn(move |out| match assembly {
        "" => writeln!(out),
        _ => writeln!(out, "\t{comment}{OPENING}{OF_MODULE}\n{assembly}\n\t{comment}{CLOSING}"),
    })
}

/// The error for an assembler's complaint about a line of `text`, the assembly that was written of `functions`. Lines
/// count from 1. It returns `None` unless the line is the source's own assembly.
pub fn blame_line(functions: &[EmittedFunction], text: &str, line: usize) -> Option<Error> {
    let lines: Vec<&str> = text.lines().take(line).collect();
    let (statement, before) = lines.split_last().filter(|_| lines.len() == line)?;
    let comment = before.iter().rfind(|line| line.contains(OPENING) || line.ends_with(CLOSING))?;
    let (_, name) = comment.split_once(OPENING)?;
    let error = if name == OF_MODULE {
        Error::input("the assembler refused the assembly outside any function")
    } else {
        let (symbol, number) = name.split_once('.')?;
        let symbol: usize = symbol.parse().ok()?;
        let function = functions.iter().find(|function| function.symbol.index() == symbol)?;
        function.complaints.get(number.parse::<usize>().ok()?)?.clone()
    };
    Some(error.with_details(&format!("the statement is `{}`", statement.trim())))
}
