//! The records of what source variables hold: `#dbg_value` and its kin, and the intrinsics that came before them.

use mir_core::Term;
use smallvec::SmallVec;

use super::Body;
use crate::intrinsics::RecordKind;
use crate::lower::{Argument, Statement};
use crate::metadata::Node;
use crate::names::Name;
use crate::types::Ty;
use crate::{Result, refuse};

/// What the parser keeps of the records of a body.
#[derive(Default)]
pub(super) struct Records {
    /// The terms of the locals that a record has named before anything else did.
    early: Vec<(Term, Name, Ty)>,
    expression: Vec<u64>,
    address_expression: Vec<u64>,
}

impl Records {
    #[inline]
    pub(super) fn reset(&mut self) {
        self.early.clear();
    }
}

impl Body<'_> {
    /// Parses a record, which starts with `#dbg_`.
    #[inline(never)]
    pub(super) fn record(&mut self) -> Result {
        self.parser.eat(b'#');
        let kind = match self.parser.word() {
            b"dbg_value" => Some(RecordKind::Value),
            b"dbg_declare" => Some(RecordKind::Declare),
            b"dbg_assign" => Some(RecordKind::Assign),
            _ => None,
        };
        let Some(kind) = kind.filter(|_| self.is_described()) else { return self.parser.skip_brackets() };
        self.parser.expect(b'(')?;
        let next_operand = |body: &mut Self| body.parser.expect(b',');
        self.record_operands(kind, next_operand, |body| {
            body.parser.expect(b',')?;
            let location = body.parser.cursor.node(body.parser.index)?;
            body.parser.expect(b')').map(|()| Some(location))
        })
    }

    /// Reads the call of an intrinsic such as `llvm.dbg.value`. The cursor stands before its attachments.
    #[cold]
    pub(super) fn record_of_call(&mut self, kind: RecordKind, arguments: &[Argument]) -> Result {
        self.attachments()?;
        if !self.is_described() {
            return Ok(());
        }
        let (end, location) = (self.parser.at, self.attached.location);
        let mut arguments = arguments.iter();
        let mut next_operand = |body: &mut Self| match arguments.next() {
            Some(argument) if argument.value.ty == Ty::METADATA => {
                body.parser.move_to(argument.value.id as usize);
                Ok(())
            }
            _ => refuse(body.lower.start(), "an intrinsic of debug information lacks an argument of type `metadata`"),
        };
        next_operand(self)?;
        self.record_operands(kind, next_operand, |_| Ok(location))?;
        self.parser.at = end;
        Ok(())
    }

    fn is_described(&self) -> bool {
        self.lower.function.location.line.is_some()
    }

    /// Parses the operands of a record from the first on. `advance` moves to each of the others.
    fn record_operands(
        &mut self,
        kind: RecordKind,
        mut advance: impl FnMut(&mut Self) -> Result,
        location: impl FnOnce(&mut Self) -> Result<Option<Node>>,
    ) -> Result {
        let inputs = self.record_inputs()?;
        let first = inputs.first().copied().unwrap_or(Term::UNKNOWN);
        advance(self)?;
        let variable = self.parser.cursor.node(self.parser.index)?;
        advance(self)?;
        let mut words = std::mem::take(&mut self.buffers.records.expression);
        let mut address_words = std::mem::take(&mut self.buffers.records.address_expression);
        self.record_expression(&mut words)?;
        let statement = match kind {
            RecordKind::Value => Statement::Value { inputs: &inputs, expression: &words },
            RecordKind::Declare => Statement::Declare { address: first, expression: &words },
            RecordKind::Assign => {
                advance(self)?;
                let id = self.parser.cursor.node(self.parser.index)?;
                advance(self)?;
                let address = self.record_inputs()?.first().copied().unwrap_or(Term::UNKNOWN);
                advance(self)?;
                self.record_expression(&mut address_words)?;
                Statement::Assign { value: first, expression: &words, id, address, address_expression: &address_words }
            }
        };
        let line = location(self)?.map_or(Ok(None), |location| self.line(location))?;
        let source = self.debug_source();
        let variable = self.buffers.lines.variable(source, variable)?;
        self.lower.add_record(variable, line, statement);
        (self.buffers.records.expression, self.buffers.records.address_expression) = (words, address_words);
        Ok(())
    }

    fn record_expression(&mut self, words: &mut Vec<u64>) -> Result {
        words.clear();
        if self.parser.starts_with("!DIExpression()") {
            let end = self.parser.at + "!DIExpression()".len();
            self.parser.move_to(end);
            return Ok(());
        }
        let node = self.parser.cursor.node(self.parser.index)?;
        self.parser.metadata().expression(node, words)
    }

    /// Parses a value, a `!DIArgList` of them, or the empty node that stands for none.
    fn record_inputs(&mut self) -> Result<SmallVec<[Term; 2]>> {
        let mut inputs = SmallVec::new();
        if self.parser.peek() != b'!' {
            inputs.push(self.record_input()?);
        } else if self.parser.starts_with("!DIArgList") {
            self.parser.eat(b'!');
            self.parser.word();
            self.parser.expect(b'(')?;
            while !self.parser.eat(b')') {
                if !inputs.is_empty() {
                    self.parser.expect(b',')?;
                }
                inputs.push(self.record_input()?);
            }
        } else {
            self.parser.cursor.node(self.parser.index)?;
        }
        Ok(inputs)
    }

    fn record_input(&mut self) -> Result<Term> {
        let ty = self.parser.ty()?;
        if self.parser.peek() == b'%' {
            let name = self.parser.name()?;
            if let Some(number) = self.buffers.local_for_name.get(name, self.parser.text) {
                return Ok(self.lower.term_of_local(number, ty));
            }
            let term = self.lower.term_of_later_local(ty);
            self.buffers.records.early.push((term, name, ty));
            return Ok(term);
        }
        if ty.is_leaf()
            && let Some(literal) = self.parser.literal(ty)?
        {
            return Ok(self.lower.term_of_literal(&literal, ty));
        }
        // An address, or an expression on one, would keep a symbol in use.
        self.parser.skip_item().map(|()| Term::UNKNOWN)
    }

    /// Gives the terms of the locals that were named early their values.
    #[inline]
    pub(super) fn finish_records(&mut self) {
        while let Some((term, name, ty)) = self.buffers.records.early.pop() {
            if let Some(number) = self.buffers.local_for_name.get(name, self.parser.text) {
                self.lower.fill_term(term, number, ty);
            }
        }
    }
}
