//! The parser of function bodies. It hands each instruction's operands to the [lowering](crate::lower) as it goes.
//!
//! There is one grammar for every spelling. It is quick on LLVM's own because the [cursor](crate::syntax::cursor) tries
//! that first, and because the parsers of the most common instructions have all their steps inlined.

mod aggregates;
mod arithmetic;
mod attachments;
mod calls;
mod constants;
mod control;
mod lines;
mod locals;
mod memory;
mod records;
mod values;

use crate::debug::DebugReader;
use crate::lower::{Argument, Case, Definition, Lowerer, TailMark, Value, WINDOWS_EXCEPTIONS};
use crate::metadata::Metadata;
use crate::metadata::attachments::OnInstruction;
use crate::names::NameTable;
use crate::outline::index::Index;
use crate::reader::Request;
use crate::syntax::Parser;
use crate::syntax::cursor::{Cursor, is_word_byte};
use crate::top::{BlockLabel, Header, TopLevel};
use crate::types::Ty;
use crate::{Result, refuse};

/// What the parser keeps from body to body.
#[derive(Default)]
pub(crate) struct Buffers {
    local_for_name: NameTable,
    lines: DebugReader,
    records: records::Records,
    // The rest serve one instruction at a time.
    parameters: Vec<Value>,
    arguments: Vec<Argument>,
    cases: Vec<Case>,
    weights: Vec<u32>,
}

/// The parsing of one body.
struct Body<'a> {
    parser: Parser<'a>,
    lower: Lowerer<'a>,
    top: &'a TopLevel,
    /// The function's number in the index.
    global: usize,
    header: &'a Header,
    buffers: &'a mut Buffers,
    attached: OnInstruction,
    /// What the next value or block without a name is called.
    next_number: u32,
    /// The number of constant expressions and aggregates around the cursor.
    constant_depth: u32,
}

impl Buffers {
    pub(crate) fn read(&mut self, index: &Index, request: Request) -> Result {
        let Request { top, types, input: text, global: number, symbol, function, lowering } = request;
        let global = &index.globals[number];
        let header = top.headers[number].as_ref().expect("a function has a header");
        self.local_for_name.reset(global.body.len());
        self.lines.reset();
        self.records.reset();

        let (at, text_bytes) = (global.start, global.body.len());
        let metadata = Metadata::Text { text, index };
        let definition = Definition { top, types, metadata, strings: text, symbol, header, at, text_bytes };
        let mut body = Body {
            parser: Parser::new(Cursor::new(text, global.body.start() + 1), index, types),
            lower: Lowerer::new(definition, function, lowering),
            top,
            global: number,
            header,
            buffers: self,
            attached: Default::default(),
            next_number: 0,
            constant_depth: 0,
        };
        let outcome = body.start().and_then(|()| body.blocks()).and_then(|()| body.finish());
        for warning in std::mem::take(body.lower.warnings) {
            let warning = body.with_source_position(warning);
            body.lower.warnings.push(warning);
        }
        outcome.map_err(|error| body.with_source_position(error))
    }
}

impl Body<'_> {
    /// Describes the function, and names its parameters.
    fn start(&mut self) -> Result {
        if let Some(subprogram) = self.header.attached.subprogram {
            self.describe_subprogram(subprogram)?;
        }
        self.buffers.parameters.clear();
        self.lower.enter_function(&self.header.attached, &mut self.buffers.parameters)?;
        for (number, declared) in self.top.parameters[self.header.parameters.clone()].iter().enumerate() {
            self.define(declared.name, self.buffers.parameters[number])?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result {
        for &BlockLabel { block: name, symbol, at } in self.top.labels.get(&self.global).into_iter().flatten() {
            let block = self.block_named(name, at)?;
            self.lower.export_block(block, symbol);
        }
        self.finish_records();
        self.lower.finish()
    }

    #[inline(never)]
    fn blocks(&mut self) -> Result {
        loop {
            self.label()?;
            while !self.lower.is_terminated() {
                self.instruction()?;
            }
            if self.parser.peek() == b'}' || self.parser.peek() == b'u' && self.parser.peek_word() == b"uselistorder" {
                return Ok(());
            }
        }
    }

    /// Parses `name:`, if it is there, and starts a block.
    #[inline(never)]
    fn label(&mut self) -> Result {
        let at = self.parser.at;
        let mut name = None;
        if is_word_byte(self.parser.peek()) || self.parser.peek() == b'"' {
            name = Some(self.parser.name_from(at)?).filter(|_| self.parser.eat(b':'));
            if name.is_none() {
                self.parser.at = at;
            }
        }
        let label = self.next_definition(name, at)?;
        self.lower.start_block(label, at)
    }

    #[inline(always)]
    fn instruction(&mut self) -> Result {
        self.lower.start_instruction(self.parser.at);
        let mut name = None;
        match self.parser.peek() {
            b'%' => {
                name = Some(self.parser.name()?);
                self.parser.expect(b'=')?;
            }
            b'#' if self.parser.starts_with("#dbg_label") => {
                self.parser.skip_token()?;
                return self.label_record();
            }
            // A record of a variable's location.
            b'#' if self.parser.starts_with("#dbg_") => return self.record(),
            _ => {}
        }
        let value = match self.parser.peek() {
            b's' if self.parser.eat_word("store") => self.store().map(|()| Value::VOID)?,
            b'b' if self.parser.eat_word("br") => self.branch().map(|()| Value::VOID)?,
            b'c' if self.parser.eat_word("call") => self.call(TailMark::None)?,
            b't' if self.parser.eat_word("tail") => self.marked_call(TailMark::Tail)?,
            b'l' if self.parser.eat_word("load") => self.load()?,
            b'g' if self.parser.eat_word("getelementptr") => self.element_address()?,
            b'i' if self.parser.eat_word("icmp") => self.compare_integers()?,
            b'p' if self.parser.eat_word("phi") => self.phi()?,
            b'a' if self.parser.eat_word("alloca") => self.alloca()?,
            _ => self.other_instruction()?,
        };
        self.attachments()?;
        if let Some(location) = std::mem::take(&mut self.attached).location {
            self.locate(location)?;
        }
        if value.ty != Ty::VOID {
            self.define(name, value)
        } else if name.is_some() {
            refuse(self.lower.start(), "an instruction without a result cannot have a name")
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn other_instruction(&mut self) -> Result<Value> {
        let at = self.parser.at;
        let without_result = match self.parser.word() {
            b"musttail" => return self.marked_call(TailMark::MustTail),
            b"notail" => return self.marked_call(TailMark::NoTail),
            b"invoke" => return self.invoke(),
            b"callbr" => return self.call_and_branch(),
            b"extractvalue" => return self.extract_value(),
            b"insertvalue" => return self.insert_value(),
            b"freeze" => return self.freeze(),
            b"landingpad" => return self.landing_pad(),
            b"atomicrmw" => return self.read_modify_write(),
            b"cmpxchg" => return self.compare_exchange(),
            b"va_arg" => return self.va_arg(),
            b"ret" => self.return_(),
            b"switch" => self.switch(),
            b"unreachable" => self.unreachable(),
            b"indirectbr" => self.indirect_branch(),
            b"resume" => self.resume(),
            b"fence" => self.fence(),
            word => return self.operation(word, at),
        };
        without_result.map(|()| Value::VOID)
    }

    #[cold]
    fn unknown_operation(&mut self, word: &[u8], at: usize) -> Result<Value> {
        let is_label = self.parser.peek() == b':';
        self.parser.at = at;
        match word {
            b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                refuse(at, WINDOWS_EXCEPTIONS)
            }
            _ if self.constant_depth != 0 => self.parser.expected("a value"),
            _ if is_label || self.parser.peek() == b'}' => refuse(at, "the block before this has no terminator"),
            _ => self.parser.expected("an instruction"),
        }
    }
}
