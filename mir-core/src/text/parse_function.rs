//! The grammar of a function: its header, its tables and its blocks.

use super::lexer::Kind;
use super::parser::{Numbering, Parsed, Parser};
use crate::saved::{self, DebugSource, Hex, Words};
use crate::{AsmRole, Properties};

impl Parser<'_> {
    pub(super) fn function(&mut self) -> Parsed<saved::Function> {
        let place = self.place();
        let mut function = saved::Function { place, ..saved::Function::new(self.name('@')?, Words(Properties::SSA)) };
        if self.peek() == "(" {
            function.signature = self.signature()?;
        }
        self.expect("{")?;
        self.end_line()?;
        self.avoid_spelled_numbers();
        while !self.eat("}") {
            if self.kind() == Kind::FileEnd {
                return Err(self.expected("`}`"));
            } else if self.peek().starts_with("bb.") {
                function.blocks.push(self.block_header()?);
            } else if let Some(block) = function.blocks.last_mut() {
                self.block_line(block)?;
            } else {
                self.header_line(&mut function)?;
            }
            self.end_line()?;
        }
        function.vregs = std::mem::take(&mut self.declarations);
        Ok(function)
    }

    /// Looks ahead over the body for `%7` and `bb.3`, so that a name such as `%sum` gets a number that is not in use.
    fn avoid_spelled_numbers(&mut self) {
        let (mut vregs, mut blocks) = (Numbering::default(), Numbering::default());
        let body = (0..).map(|distance| self.ahead(distance));
        for (_, text) in body.take_while(|&(kind, text)| kind != Kind::FileEnd && text != "}") {
            if let Some(name) = text.trim_start_matches('%').strip_prefix("bb.") {
                blocks.avoid(name);
            } else if let Some(name) = text.strip_prefix('%') {
                vregs.avoid(name.split('.').next().unwrap_or_default());
            }
        }
        (self.vreg_numbers, self.block_numbers) = (vregs, blocks);
    }

    pub(super) fn block_number(&mut self, prefix: &str) -> Parsed<u32> {
        let name = self.need("a block", |text| text.strip_prefix(prefix).filter(|name| !name.is_empty()))?;
        Ok(self.block_numbers.number(name))
    }

    fn flag_line<T: bitflags::Flags + Copy>(&mut self, what: &str) -> Parsed<Words<T>> {
        let mut flags = Words(T::empty());
        while self.eat_flag(&mut flags) || self.eat(",") {}
        if self.kind() == Kind::LineEnd { Ok(flags) } else { Err(self.expected(what)) }
    }

    fn header_line(&mut self, function: &mut saved::Function) -> Parsed {
        if self.variables_line(&mut function.variables)? {
            return Ok(());
        }
        if self.kind() == Kind::Local {
            return self.table_line(function);
        }
        if self.eat("debug-value") {
            function.debug_values.push(self.debug_value()?);
            return Ok(());
        }
        const WHAT: &str = "a property of the function, or a block such as `bb.0:`";
        if self.text_ahead(1) != ":" {
            return Err(self.expected(WHAT));
        }
        // Made before the key is taken, so that it points at the key.
        let unknown = self.expected(WHAT);
        let (key, _colon) = (self.advance(), self.advance());
        match key {
            "isa" => function.isa = Some(self.string()?),
            "properties" => function.properties = self.flag_line("a property")?,
            "flags" => function.flags = self.flag_line("a function's flag")?,
            "cpu" => function.cpu = self.string()?,
            "features" => function.features = self.string()?,
            "stack-protector" => function.stack_protector = self.spelled()?,
            "personality" => function.personality = Some(self.name('@')?),
            "source-name" => function.source_name = Some(self.string()?),
            "prefix" => function.prefix = saved::Hex(self.bytes()?),
            "nops-before" => function.nops_before = self.number()?,
            "nops-after" => function.nops_after = self.number()?,
            "patch-section" => function.patch_section = Some(self.string()?),
            "warn-stack-size" => function.warn_stack_size = Some(self.number()?),
            "line" => function.line = Some(self.line()?),
            "reserved" => function.reserved = self.list(|parser| parser.name('$'))?,
            "frame" => _ = self.list(|parser| parser.frame_option(function))?,
            "vregs" => function.vreg_count = self.number()?,
            "blocks" => function.block_count = self.number()?,
            "unused" => _ = self.list(Self::reg_operand)?,
            "exception-types" => {
                function.exception_types =
                    self.list(|parser| (!parser.eat("_")).then(|| parser.name('@')).transpose())?;
            }
            _ => return Err(unknown),
        }
        Ok(())
    }

    fn frame_option(&mut self, function: &mut saved::Function) -> Parsed {
        match self.advance() {
            "outgoing" => function.outgoing_bytes = self.number()?,
            "dynamic" => function.dynamic_stack = true,
            _ => return Err(self.expected_instead("`outgoing` or `dynamic`")),
        }
        Ok(())
    }

    fn table_line(&mut self, function: &mut saved::Function) -> Parsed {
        match self.peek().split_inclusive('.').next().unwrap_or_default() {
            prefix @ "%stack." => {
                self.table_key(prefix, function.slots.len())?;
                function.slots.push(saved::Slot {
                    kind: self.spelled()?,
                    size: self.option("size", Self::number)?.ok_or_else(|| self.expected("`, size`"))?,
                    align: self.option("align", Self::number)?.unwrap_or(1),
                    offset: self.option("offset", Self::number)?.unwrap_or(0),
                });
            }
            prefix @ "%const." => {
                self.table_key(prefix, function.constants.len())?;
                function.constants.push(Hex(self.bytes()?));
            }
            prefix @ "%jump-table." => {
                self.table_key(prefix, function.jump_tables.len())?;
                function.jump_tables.push(self.list(|parser| parser.block_number("%bb."))?);
            }
            prefix @ "%asm." => {
                self.table_key(prefix, function.inline_asms.len())?;
                let mut asm = saved::InlineAsm::new(self.string()?);
                self.options(|parser| parser.asm_option(&mut asm))?;
                function.inline_asms.push(asm);
            }
            prefix @ "%type." => {
                let number = function.alias_types.len();
                self.table_key(prefix, number)?;
                function.alias_types.push((!self.eat("_")).then(|| self.numbered(prefix)).transpose()?);
                function.alias_keys.extend(self.option("key", Self::number::<u32>)?.map(|key| (number as u32, key)));
            }
            prefix @ "%inlined." => {
                self.table_key(prefix, function.inlined_calls.len())?;
                function.inlined_calls.push(saved::InlinedCall {
                    callee: (!self.eat("_")).then(|| self.name('@')).transpose()?,
                    line: self.eat("at").then(|| self.line()).transpose()?,
                    inlined_by: self.inlined_by()?,
                });
            }
            _ => return Err(self.expected("an entry of a table, or a block such as `bb.0:`")),
        }
        Ok(())
    }

    fn asm_option(&mut self, asm: &mut saved::InlineAsm) -> Parsed {
        if self.eat("intel-syntax") {
            asm.intel_syntax = true;
        } else if self.eat("clobber") {
            asm.clobbers.push(self.string()?);
        } else {
            let (role, constraint, r#type) = (self.spelled::<AsmRole>()?, self.string()?, self.spelled()?);
            asm.operands.push(saved::AsmOperand { role, constraint, r#type, indirect: self.eat("indirect") });
        }
        Ok(())
    }

    fn debug_value(&mut self) -> Parsed<saved::DebugValue> {
        let (place, variable) = (self.place(), self.number()?);
        self.expect(":")?;
        let source = if self.eat("_") {
            DebugSource::Lost
        } else if self.eat("#") {
            let tag = self.number()?;
            if let Some(reg) = self.option("before", |parser| parser.name('$'))? {
                DebugSource::Before { tag, reg }
            } else if let Some(reg) = self.option("after", |parser| parser.name('$'))? {
                DebugSource::After { tag, reg }
            } else {
                DebugSource::Def { tag, operand: self.option("operand", Self::number)?.unwrap_or(0) }
            }
        } else {
            let block = self.block_number("%bb.")?;
            self.expect(",")?;
            match self.take_numbered("%stack.") {
                Some(slot) => DebugSource::InSlot { block, slot },
                None => DebugSource::BlockEntry { block, reg: self.reg_operand()?.reg },
            }
        };
        let sub = if self.eat(",") { self.spelled()? } else { Default::default() };
        Ok(saved::DebugValue { variable, source, sub, place })
    }

    fn block_header(&mut self) -> Parsed<saved::Block> {
        let place = self.place();
        let mut block = saved::Block { place, ..saved::Block::new(self.block_number("bb.")?) };
        if self.peek() == "(" {
            self.parenthesised(|parser| parser.list(|parser| parser.block_option(&mut block)))?;
        }
        self.expect(":").map(|()| block)
    }

    fn block_option(&mut self, block: &mut saved::Block) -> Parsed {
        if self.eat_flag(&mut block.flags) {
            return Ok(());
        }
        let numbers = |parser: &mut Self| parser.parenthesised(|parser| parser.list(Self::number));
        match (self.advance(), &mut block.landing_pad) {
            ("frequency", _) => block.frequency = Some(self.float()?),
            ("align", _) => block.align_log2 = self.align_log2()?,
            ("symbol", _) => block.symbol = Some(self.name('@')?),
            ("no-pipelining", _) => block.no_pipelining = true,
            ("kernel", _) => block.kernel = true,
            ("initiation-interval", _) => block.initiation_interval = Some(self.number()?),
            ("remainder", _) => block.remainder = true,
            ("max-trips", _) => block.max_trips = Some(self.number()?),
            ("unroll-factor", _) => block.unroll_factor = Some(self.number()?),
            ("loop-line", _) => block.loop_line = Some(self.line()?),
            ("landing-pad", pad) => *pad = Some(saved::LandingPad::new()),
            ("cleanup", Some(pad)) => pad.cleanup = true,
            ("catch", Some(pad)) => {
                numbers(self)?.into_iter().for_each(|caught| pad.push(crate::Clause::Catch(caught)))
            }
            ("filter", Some(pad)) => pad.push(crate::Clause::Filter(numbers(self)?)),
            _ => return Err(self.expected_instead("a property of this block")),
        }
        Ok(())
    }

    fn block_line(&mut self, block: &mut saved::Block) -> Parsed {
        if self.eat_key("liveins") {
            block.live_ins = self.list(|parser| parser.name('$'))?;
        } else if self.eat_key("successors") {
            let edges = self.list(|parser| {
                let successor = parser.block_number("%bb.")?;
                Ok((successor, (parser.peek() == "(").then(|| parser.parenthesised(Self::float)).transpose()?))
            })?;
            let even = 1.0 / edges.len() as f32;
            block.successors = Some(edges.iter().map(|&(to, probability)| (to, probability.unwrap_or(even))).collect());
        } else {
            block.instructions.push(self.inst()?);
        }
        Ok(())
    }
}
