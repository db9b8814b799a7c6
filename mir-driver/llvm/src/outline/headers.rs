//! The headers of declared and defined functions.

use super::Scanner;
use super::index::{Global, GlobalKind};
use crate::attributes::FunctionAttributes;
use crate::intrinsics::Intrinsic;
use crate::lower::check_strategy;
use crate::metadata::attachments::OnFunction;
use crate::names::Name;
use crate::top::{DeclaredParameter, Header};
use crate::{Result, refuse};

impl Scanner<'_> {
    pub(super) fn header(&mut self, global: &Global) -> Result<Header> {
        let mut attached = OnFunction::default();
        self.parser.word();
        self.function_attachments(&mut attached, global)?;
        let prefix = self.symbol_prefix()?;
        let convention = self.parser.convention()?;
        let result = self.parser.result()?;
        if self.parser.peek() == b'(' {
            return refuse(self.parser.at, "a function cannot return a function; typed pointers are not supported");
        }
        if self.parser.peek() != b'@' {
            return self.parser.expected("the name of a function or variable");
        }
        self.parser.at = global.after_name;
        let first_parameter = self.top.parameters.len();
        let is_variadic = self.parameters()?;

        // What follows the parameters may come in any order.
        let (mut attributes, mut personality) = (FunctionAttributes::default(), None);
        while self.parser.at < global.end {
            let at = self.parser.at;
            if self.parser.eat_word("personality") {
                personality = self.symbol_operand()?;
            } else if self.parser.eat_word("gc") {
                check_strategy(self.parser.text_string()?.as_bytes(), at)?;
            } else if !(self.parser.eat_word("unnamed_addr")
                || self.parser.eat_word("local_unnamed_addr")
                || self.placement(global)?)
            {
                self.parser.address_space()?;
                self.parser.function_attributes(&self.top.groups, &mut attributes)?;
                self.function_attachments(&mut attached, global)?;
            }
            if self.parser.at == at {
                return self.parser.expected("an attribute that mirc knows");
            }
        }

        let mut intrinsic = None;
        match (global.symbol, global.name) {
            (Some(symbol), _) => {
                let has_body = global.kind == GlobalKind::Defined;
                self.top.describe_function(symbol, prefix, has_body, &attributes, self.parser.text, global.start)?;
            }
            (None, Name::Text(span)) if global.kind == GlobalKind::Declared => {
                intrinsic = Some(Intrinsic::named(span, self.parser.text));
            }
            _ => return refuse(global.start, "an intrinsic cannot have a body"),
        }
        let parameters = first_parameter..self.top.parameters.len();
        Ok(Header { convention, result, parameters, is_variadic, attributes, personality, attached, intrinsic })
    }

    /// Parses the list of parameters, and returns whether more may follow them.
    fn parameters(&mut self) -> Result<bool> {
        let parser = &mut self.parser;
        parser.expect(b'(')?;
        if parser.eat(b')') {
            return Ok(false);
        }
        loop {
            if parser.eat_word("...") {
                return parser.expect(b')').map(|()| true);
            }
            let parameter = parser.parameter()?;
            let name = (parser.peek() == b'%').then(|| parser.name()).transpose()?;
            self.top.parameters.push(DeclaredParameter { parameter, name });
            if !parser.eat(b',') {
                return parser.expect(b')').map(|()| false);
            }
        }
    }

    fn function_attachments(&mut self, attached: &mut OnFunction, global: &Global) -> Result {
        while self.parser.peek() == b'!' && self.parser.at < global.end {
            let (at, kind) = (self.parser.at, self.parser.attachment_kind()?);
            let node = self.parser.cursor.node(self.parser.index)?;
            match kind {
                b"associated" if let Some(symbol) = global.symbol => self.associate(symbol, node)?,
                _ => attached.add(kind, node, self.parser.metadata(), at)?,
            }
        }
        Ok(())
    }
}
