//! The text of debug entries: `debug 4: member, public, name "next", type #2, offset 64`.

use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use super::writer::{List, joined, named, put, quoted};
use crate::saved::{self, DebugDatum, Hex};

pub(super) fn print_entry(out: &mut String, entry: &saved::DebugEntry) {
    let mut list = List::default();
    list.item(entry.describes).flags(entry.flags);
    for (field, datum) in &entry.fields {
        match datum {
            DebugDatum::Number(number) => list.item(format_args!("{field} {number}")),
            DebugDatum::Text(text) => list.item(format_args!("{field} {}", quoted(text))),
            DebugDatum::Bytes(bytes) => list.item(format_args!("{field} bytes {}", quoted(&bytes.0))),
            DebugDatum::Entry(number) => list.item(format_args!("{field} #{number}")),
            DebugDatum::List(numbers) => list.item(format_args!("{field} [{}]", references(numbers))),
            DebugDatum::Symbol(name) => list.item(format_args!("{field} {}", named('@', name))),
        };
    }
    put!(out, "debug {}: {}\n", entry.number, list.text);
}

/// `#1, #2`.
pub(super) fn references(numbers: &[u32]) -> String {
    joined(numbers.iter().map(|number| format!("#{number}")), ", ")
}

impl Parser<'_> {
    /// What follows the word `debug`.
    pub(super) fn debug_entry(&mut self) -> Parsed<saved::DebugEntry> {
        let (place, number) = (self.place(), self.number()?);
        self.expect(":")?;
        let mut entry = saved::DebugEntry { place, ..saved::DebugEntry::new(number, self.spelled()?) };
        self.options(|parser| {
            if !parser.eat_flag(&mut entry.flags) {
                entry.fields.insert(parser.spelled()?, parser.debug_datum()?);
            }
            Ok(())
        })?;
        Ok(entry)
    }

    pub(super) fn debug_reference(&mut self) -> Parsed<u32> {
        self.expect("#")?;
        self.number()
    }

    fn debug_datum(&mut self) -> Parsed<DebugDatum> {
        Ok(match self.kind() {
            Kind::Quoted => DebugDatum::Text(self.string()?),
            Kind::Symbol => DebugDatum::Symbol(self.name('@')?),
            _ if self.peek() == "#" => DebugDatum::Entry(self.debug_reference()?),
            _ if self.eat("bytes") => DebugDatum::Bytes(Hex(self.bytes()?)),
            _ if self.eat("[") => {
                let numbers = self.list(Self::debug_reference)?;
                self.expect("]")?;
                DebugDatum::List(numbers)
            }
            _ => DebugDatum::Number(self.number()?),
        })
    }
}
