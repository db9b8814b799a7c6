//! The text of a function's source variables.
//!
//! ```text
//! %cell.0: #12 in %inlined.0, offset 8, size 4
//! %term.2: i32 add %term.1, %term.1
//! %moment.1: %cell.0 = %term.2, after %moment.0
//! home: %cell.1 = %term.4
//! ```

use super::parser::{Parsed, Parser};
use super::writer::{List, entry, given, offset, put};
use crate::saved::{self, Spelling, TermKind, Word};

pub(super) fn print(out: &mut String, variables: &saved::Variables) {
    for (index, cell) in variables.cells.iter().enumerate() {
        let call = cell.inlined_by.map(|call| format!(" in %inlined.{call}")).unwrap_or_default();
        let mut list = List::default();
        list.item(format_args!("#{}{call}", cell.variable))
            .keyed("offset", given(&cell.offset))
            .keyed("size", cell.size);
        put!(out, "  %cell.{index}: {}\n", list.text);
    }
    for (index, term) in variables.terms.iter().enumerate() {
        put!(out, "  %term.{index}: {} ", term.r#type);
        match term.is {
            TermKind::Unknown => put!(out, "unknown\n"),
            TermKind::Value(value) => put!(out, "%{value}\n"),
            TermKind::Tracked(value) => put!(out, "debug-value {value}\n"),
            TermKind::Int(bits) => put!(out, "{bits}\n"),
            TermKind::Slot(slot, within) => put!(out, "%stack.{slot}{}\n", offset(within)),
            TermKind::Unary(conversion, input) => put!(out, "{conversion} %term.{input}\n"),
            TermKind::Binary(operator, left, right) => put!(out, "{operator} %term.{left}, %term.{right}\n"),
        }
    }
    for (index, moment) in variables.moments.iter().enumerate() {
        let after = moment.previous.map(|previous| format!(", after %moment.{previous}")).unwrap_or_default();
        put!(out, "  %moment.{index}: %cell.{} = %term.{}{after}\n", moment.cell, moment.term);
    }
    for (cell, term) in &variables.homes {
        put!(out, "  home: %cell.{cell} = %term.{term}\n");
    }
    entry(out, "  realigned-bytes", variables.realigned_bytes);
}

impl Parser<'_> {
    /// Parses a line of the header, if it is one about variables. Returns whether it is.
    pub(super) fn variables_line(&mut self, variables: &mut Option<saved::Variables>) -> Parsed<bool> {
        let key = self.peek().split_inclusive('.').next().unwrap_or_default();
        if !["%cell.", "%term.", "%moment.", "home", "realigned-bytes"].contains(&key) {
            return Ok(false);
        }
        let variables = variables.get_or_insert_with(saved::Variables::new);
        match key {
            "%cell." => {
                self.table_key(key, variables.cells.len())?;
                variables.cells.push(saved::Cell {
                    variable: self.debug_reference()?,
                    inlined_by: self.inlined_by()?,
                    offset: self.option("offset", Self::number)?.unwrap_or(0),
                    size: self.option("size", Self::number)?,
                });
            }
            "%term." => {
                self.table_key(key, variables.terms.len())?;
                variables.terms.push(saved::Term { r#type: self.spelled()?, is: self.term_kind()? });
            }
            "%moment." => {
                self.table_key(key, variables.moments.len())?;
                let (cell, term) = self.cell_and_term()?;
                let previous = self.option("after", |parser| parser.numbered(key))?;
                variables.moments.push(saved::Moment { cell, term, previous });
            }
            _ => {
                self.advance();
                self.expect(":")?;
                match key {
                    "home" => variables.homes.push(self.cell_and_term()?),
                    _ => variables.realigned_bytes = Some(self.number()?),
                }
            }
        }
        Ok(true)
    }

    fn cell_and_term(&mut self) -> Parsed<(u32, u32)> {
        let cell = self.numbered("%cell.")?;
        self.expect("=")?;
        Ok((cell, self.numbered("%term.")?))
    }

    fn term_kind(&mut self) -> Parsed<TermKind> {
        Ok(if self.eat("unknown") {
            TermKind::Unknown
        } else if self.eat("debug-value") {
            TermKind::Tracked(self.number()?)
        } else if let Some(slot) = self.take_numbered("%stack.") {
            TermKind::Slot(slot, self.offset()?)
        } else if let Some(conversion) = self.take(Spelling::from_word) {
            TermKind::Unary(Word(conversion), self.numbered("%term.")?)
        } else if let Some(operator) = self.take(Spelling::from_word) {
            let left = self.numbered("%term.")?;
            self.expect(",")?;
            TermKind::Binary(Word(operator), left, self.numbered("%term.")?)
        } else if self.peek().starts_with('%') {
            match self.reg_operand()?.reg {
                saved::Reg::Virtual(value) => TermKind::Value(value),
                saved::Reg::Physical(_) => return Err(self.expected_instead("a value")),
            }
        } else {
            TermKind::Int(self.bits()?)
        })
    }
}
