//! The JSON form of a program: the same content as the [text form](crate::text), for other tools to read and write.
//!
//! ```
//! let text = "mir 1\nfunction @f {\nbb.0:\n  G_ARGUMENTS\n  G_RETURN\n}";
//! let program = mir_core::text::parse_for(text, &mir_core::Isa::generic())?;
//! let json = mir_core::json::print(&program);
//! assert!(json.contains(r#"{"opcode":"G_RETURN"}"#));
//! # Ok::<(), mir_core::Error>(())
//! ```

use std::io::{self, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::saved::{self, Document};
use crate::text::{Resolver, content_start, resolver_for};
use crate::{Error, Isa, Program};

/// The program as JSON, with a line for each symbol, block and instruction.
pub fn print(program: &Program) -> String {
    let mut document = Document::new(saved::VERSION, saved::save_module(&program.module));
    document.functions = program.functions.iter().map(|f| saved::save_function(f, &program.module)).collect();
    let mut bytes = Vec::new();
    let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, LineBreaks::default());
    document.serialize(&mut serializer).expect("every key is a string");
    String::from_utf8(bytes).expect("JSON is UTF-8") + "\n"
}

/// Reads a program, and asks `resolver` for the instruction sets that it names. The result is not yet verified.
pub fn parse(json: &str, resolver: &Resolver<'_>) -> Result<Program, Error> {
    #[derive(Deserialize)]
    struct Version {
        mir: u32,
    }

    let start = content_start(json);
    let body = &json[start..];
    // Serde gives a line and a column, and repeats them at the end of its message.
    let located = |error: serde_json::Error| {
        let line_start: usize = body.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
        let offset = body.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let message = error.to_string();
        Error::input(message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason)).at_offset(start + offset)
    };
    // The version is read alone first, so that a newer file is refused as that and not for an unknown field.
    let version = serde_json::from_str::<Version>(body).map_err(located)?;
    saved::check_version(version.mir).map_err(|error| error.at_offset(start))?;
    let mut document = serde_json::from_str(body).map_err(located)?;
    note_places(&mut document, json);
    saved::load(document, json.len(), resolver)
}

/// As [`parse`], for a program whose functions are generic or belong to `isa`.
pub fn parse_for(json: &str, isa: &Arc<Isa>) -> Result<Program, Error> {
    parse(json, &resolver_for(isa))
}

/// Serde does not say where a value stood. But each record has a required key that no other record of the same
/// list's kind has, so the occurrences of that key are the records, in order.
fn note_places(document: &mut Document, json: &str) {
    /// The objects around a key of a symbol: the document, the module and the symbol.
    const SYMBOL_DEPTH: i32 = 3;
    let [mut symbols, mut debug_entries, mut functions, mut insts] = [const { Vec::new() }; 4];
    let bytes = json.as_bytes();
    let mut next = 0;
    let mut depth = 0;
    while let Some(&byte) = bytes.get(next) {
        let start = next;
        next += 1;
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        if byte != b'"' {
            continue;
        }
        // Skip to the end of the string. It is a key if a colon follows.
        while let Some(&byte) = bytes.get(next).filter(|&&byte| byte != b'"') {
            next += 1 + usize::from(byte == b'\\');
        }
        next += 1;
        if json.get(next..).is_some_and(|rest| rest.trim_start().starts_with(':')) {
            match &json[start..next] {
                r#""kind""# if depth == SYMBOL_DEPTH => symbols.push(start),
                r#""describes""# => debug_entries.push(start),
                r#""properties""# => functions.push(start),
                r#""opcode""# => insts.push(start),
                _ => {}
            }
        }
    }
    // Slots have a kind too, but in a file with the module first they all come after the symbols.
    document.module.symbols.iter_mut().zip(symbols).for_each(|(symbol, place)| symbol.place = place);
    document.module.debug_entries.iter_mut().zip(debug_entries).for_each(|(entry, place)| entry.place = place);
    let mut insts = insts.into_iter();
    for (function, place) in document.functions.iter_mut().zip(functions) {
        function.place = place;
        function.vregs.iter_mut().for_each(|vreg| vreg.place = place);
        function.debug_values.iter_mut().for_each(|value| value.place = place);
        for block in &mut function.blocks {
            block.instructions.iter_mut().zip(&mut insts).for_each(|(inst, place)| inst.place = place);
            block.place = block.instructions.first().map_or(place, |first| first.place);
        }
    }
}

/// Starts a line for each object in a list, down to the instructions.
#[derive(Default)]
struct LineBreaks {
    open_lists: usize,
    starts_element: bool,
}

impl serde_json::ser::Formatter for LineBreaks {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_lists += 1;
        out.write_all(b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open_lists -= 1;
        out.write_all(b"]")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.starts_element = true;
        out.write_all(if is_first { b"" } else { b"," })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, is_first: bool) -> io::Result<()> {
        self.starts_element = false;
        out.write_all(if is_first { b"" } else { b"," })
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        const INSTRUCTION_DEPTH: usize = 3;
        if self.starts_element && self.open_lists <= INSTRUCTION_DEPTH {
            write!(out, "\n{:1$}", "", self.open_lists)?;
        }
        out.write_all(b"{")
    }
}
