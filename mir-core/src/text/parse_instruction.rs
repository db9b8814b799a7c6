//! The grammar of instructions and operands.

use super::lexer::Kind;
use super::parser::{Parsed, Parser, integer};
use crate::saved::{self, Constant, Label, MemoryBase, Operand, Reg, Spelling, Word, Words};
use crate::{Condition, InstFlags, RegFlags, SubReg, Type};

fn add_reg_flag(flags: &mut Words<RegFlags>, word: &str) -> bool {
    if word == "implicit-def" { flags.add("implicit") && flags.add("def") } else { flags.add(word) }
}

fn is_reg_flag(word: &str) -> bool {
    add_reg_flag(&mut Words::default(), word)
}

/// Whether an opcode of this name has to be quoted.
pub(super) fn is_instruction_keyword(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && (is_reg_flag(word) || Words::<InstFlags>::default().add(word) || word.starts_with("bb."))
}

impl Parser<'_> {
    /// `results = flags OPCODE operands :: (memory) at file:line:column [annotations] #tag`; all but the opcode is
    /// optional.
    pub(super) fn inst(&mut self) -> Parsed<saved::Inst> {
        let mut inst = saved::Inst { place: self.place(), ..saved::Inst::new(String::new()) };
        if matches!(self.kind(), Kind::Local | Kind::Register) || is_reg_flag(self.peek()) {
            for mut result in self.list(Self::reg_operand)? {
                result.flags.0 |= RegFlags::DEF;
                inst.operands.push(Operand::Reg(result));
            }
            self.expect("=")?;
        }
        while self.eat_flag(&mut inst.flags) {}
        inst.opcode = self.string().map_err(|_| self.expected("an opcode"))?;
        if !matches!(self.peek(), "::" | "at" | "[" | "#") {
            inst.operands.append(&mut self.list(Self::operand)?);
        }
        loop {
            if self.eat("::") {
                let memory = inst.memory.insert(saved::Memory::new());
                self.parenthesised(|parser| parser.list(|parser| parser.memory_option(memory)))?;
            } else if self.eat("at") {
                inst.line = Some(self.line()?);
                inst.inlined_by = self.inlined_by()?;
                inst.moment = self.take_numbered("%moment.");
            } else if self.eat("[") {
                inst.annotations = self.list(|parser| Ok((parser.string()?, parser.bits()?)))?;
                self.expect("]")?;
            } else if self.eat("#") {
                inst.tag = Some(self.number()?);
            } else {
                return Ok(inst);
            }
        }
    }

    fn memory_option(&mut self, memory: &mut saved::Memory) -> Parsed {
        if self.kind() == Kind::Symbol {
            memory.base = MemoryBase::Symbol(self.name('@')?);
        } else if let Some(slot) = self.take_numbered("%stack.") {
            memory.base = MemoryBase::Slot(slot);
        } else if let Some(node) = self.take_numbered("%type.") {
            memory.alias_type = Some(node);
        } else if !self.eat_flag(&mut memory.flags) && !self.eat_spelled(&mut memory.ordering) {
            match self.advance() {
                "size" => memory.size = self.number()?,
                "align" => memory.align_log2 = self.align_log2()?,
                "trap-code" => memory.trap_code = self.number()?,
                "offset" => memory.offset = Some(self.number()?),
                "argument" => memory.base = MemoryBase::Argument(self.number()?),
                "noalias-argument" => memory.base = MemoryBase::NoaliasArgument(self.number()?),
                _ => return Err(self.expected_instead("a fact about the access, such as `size 8`")),
            }
        }
        Ok(())
    }

    fn operand(&mut self) -> Parsed<Operand> {
        if let Some(label) = self.label()? {
            return Ok(Operand::Address(saved::Address { label, offset: self.offset()?, modifier: None }));
        }
        if let Some(slot) = self.take_numbered("%stack.") {
            return Ok(Operand::Slot(slot));
        }
        if let Some(asm) = self.take_numbered("%asm.") {
            return Ok(Operand::Asm(asm));
        }
        match self.ahead(0) {
            (Kind::Local, text) if text.starts_with("%bb.") => self.block_number("%bb.").map(Operand::Block),
            (Kind::Local | Kind::Register, _) => self.reg_operand().map(Operand::Reg),
            (Kind::Quoted, _) => self.string().map(Operand::Name),
            (_, "(") => self.signature().map(Operand::CallSite),
            (_, text) if integer(text).is_some() => self.bits().map(Operand::Imm),
            (_, text) if is_reg_flag(text) => self.reg_operand().map(Operand::Reg),
            _ => self.word_operand(),
        }
    }

    fn word_operand(&mut self) -> Parsed<Operand> {
        let place = self.place();
        Ok(match self.advance() {
            "_" => Operand::None,
            "clobbers" => Operand::Clobbers(self.parenthesised(Self::string)?),
            "class" => Operand::Class(self.parenthesised(Self::string)?),
            "atomic" => Operand::Atomic(self.parenthesised(Self::spelled)?),
            "mask" => Operand::Mask(self.parenthesised(|parser| parser.numbered("%const."))?),
            "target-flags" => {
                let modifier = Some(self.parenthesised(Self::string)?);
                let label = self.label()?.ok_or_else(|| self.expected("a label"))?;
                Operand::Address(saved::Address { label, offset: self.offset()?, modifier })
            }
            word => match (Condition::from_word(word), SubReg::from_word(word), Type::from_name(word)) {
                (Some(condition), ..) => Operand::Condition(Word(condition)),
                (_, Some(sub), _) => Operand::Subreg(Word(sub)),
                (.., Some(ty)) => {
                    // A constant written in place, such as `i64 2`, is a register of its own.
                    let (number, constant) = (self.vreg_numbers.fresh(), Some(self.constant(ty)?));
                    self.declarations.push(saved::VReg { number, r#type: Word(ty), class: None, constant, place });
                    Operand::Reg(saved::RegOperand::new(Reg::Virtual(number)))
                }
                _ => return Err(self.expected_instead("an operand")),
            },
        })
    }

    fn label(&mut self) -> Parsed<Option<Label>> {
        Ok(match self.kind() {
            Kind::Symbol => Some(Label::Symbol(self.name('@')?)),
            Kind::Library => Some(Label::Library(self.name('&')?)),
            _ if self.eat("address") => Some(Label::Block(self.parenthesised(|parser| parser.block_number("%bb."))?)),
            _ => (self.take_numbered("%const.").map(Label::Constant))
                .or_else(|| self.take_numbered("%jump-table.").map(Label::JumpTable)),
        })
    }

    fn constant(&mut self, ty: Type) -> Parsed<Constant> {
        if let Some(label) = self.label()? {
            Ok(Constant::Address(label, self.offset()?))
        } else if let Some(slot) = self.take_numbered("%stack.") {
            Ok(Constant::Slot(slot, self.offset()?))
        } else if self.eat("undef") {
            Ok(Constant::Undef)
        } else if self.eat("bytes") {
            self.numbered("%const.").map(Constant::Bytes)
        } else if !ty.has_floats() || self.peek().starts_with("0x") {
            self.bits().map(Constant::Int)
        } else {
            let bits = |word: &str| match ty.element() {
                Type::F32 => word.parse::<f32>().ok().map(|value| value.to_bits().into()),
                Type::F64 => word.parse::<f64>().ok().map(|value| value.to_bits() as i64),
                _ => None,
            };
            self.need("a decimal f32 or f64, or hexadecimal bits", bits).map(Constant::Int)
        }
    }

    pub(super) fn reg_operand(&mut self) -> Parsed<saved::RegOperand> {
        let mut flags = Words::default();
        while self.take(|word| add_reg_flag(&mut flags, word).then_some(())).is_some() {}
        let (reg, sub) = match self.kind() {
            Kind::Register => (Reg::Physical(self.name('$')?), SubReg::WHOLE),
            _ => self.vreg()?,
        };
        let is_tied = self.text_ahead(1) == "tied-def";
        let tie = |parser: &mut Self| parser.expect("tied-def").and_then(|()| parser.number());
        let tied_to = is_tied.then(|| self.parenthesised(tie)).transpose()?;
        Ok(saved::RegOperand { reg, sub: Word(sub), flags, tied_to })
    }

    /// `%name`, then any of `.part`, `:class` and `(type value)`.
    fn vreg(&mut self) -> Parsed<(Reg, SubReg)> {
        let place = self.place();
        let (name, sub) = self.need("a register", |text| {
            let text = text.strip_prefix('%').filter(|text| !text.is_empty())?;
            text.split_once('.')
                .map_or(Some((text, SubReg::WHOLE)), |(name, sub)| Some((name, SubReg::from_word(sub)?)))
        })?;
        let number = self.vreg_numbers.number(name);
        let mut vreg = saved::VReg { place, ..saved::VReg::new(number) };
        vreg.class = self.eat(":").then(|| self.string()).transpose()?;
        let has_type = self.text_ahead(1) != "tied-def" && self.eat("(");
        if has_type {
            vreg.r#type = self.spelled()?;
            vreg.constant = (self.peek() != ")").then(|| self.constant(vreg.r#type.0)).transpose()?;
            self.expect(")")?;
        }
        if has_type || vreg.class.is_some() {
            self.declarations.push(vreg);
        }
        Ok((Reg::Virtual(number), sub))
    }

    /// `in %inlined.0`, if that comes next.
    pub(super) fn inlined_by(&mut self) -> Parsed<Option<u32>> {
        self.eat("in").then(|| self.numbered("%inlined.")).transpose()
    }

    pub(super) fn signature(&mut self) -> Parsed<saved::Signature> {
        let mut signature = saved::Signature::new();
        let mut param = |parser: &mut Self| {
            if signature.fixed_count.is_none() && parser.eat("...") {
                signature.fixed_count = Some(signature.params.len() as u32);
            } else {
                signature.params.push(parser.param()?);
            }
            Ok(())
        };
        self.parenthesised(|parser| parser.list(&mut param))?;
        if self.eat("->") {
            signature.results = self.parenthesised(|parser| parser.list(Self::param))?;
        }
        self.eat_spelled(&mut signature.convention);
        while self.eat_flag(&mut signature.flags) {}
        Ok(signature)
    }

    fn param(&mut self) -> Parsed<saved::Param> {
        let mut param = saved::Param::new(self.spelled()?);
        loop {
            if self.eat("size") {
                param.size = Some(self.number()?);
            } else if self.eat("align") {
                param.align = self.number()?;
            } else if !self.eat_flag(&mut param.flags) && !self.eat_spelled(&mut param.extension) {
                return Ok(param);
            }
        }
    }
}
