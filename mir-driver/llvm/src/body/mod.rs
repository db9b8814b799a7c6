//! The body of one function, parsed, checked and turned into generic MIR in a single pass.
//!
//! There is no syntax tree: each instruction's parser checks its types and emits its MIR at once. What cannot be known
//! yet is noted and settled when the body ends:
//!
//! | noted | settled by |
//! |---|---|
//! | a name that is used before its definition | [`locals`] |
//! | whether definitions dominate their uses, and phis match their predecessors | [`finish`] |
//! | which invokes lead to a landing pad | [`exceptions`] |
//! | the object that a phi of pointers points into | [`provenance`] |
//! | by which edge an output of `asm goto` arrives | [`asm_goto`] |

mod addresses;
mod aggregates;
mod arithmetic;
mod asm_goto;
mod attachments;
mod calls;
mod constants;
mod constrained;
mod control;
mod diagnostics;
mod exceptions;
mod expectations;
mod finish;
mod inline_asm;
mod intrinsic_calls;
mod large_aggregates;
mod lifetimes;
mod locals;
mod memory;
mod naked;
pub(crate) mod profiling;
mod provenance;
mod values;

use mir_core::{
    Block, CallFlags, Error, Function, FunctionFlags, Inst, InstFlags, Location, MemoryBase, Opcode, Operand,
    ParamFlags, Position, Session, Signature, StackProtector, Type, VReg,
};
use smallvec::SmallVec;

use crate::names::Name;
use crate::outline::headers::Header;
use crate::outline::{DeclaredParameter, Outline, TopLevel};
use crate::syntax::Parser;
use crate::syntax::cursor::{Cursor, is_word_byte};
use crate::syntax::function_attributes::Protection;
use crate::types::{Ty, TypeTable, Types};
use crate::{Result, refuse};
use calls::CallKind;
use values::Value;

type Operands = SmallVec<[Operand; 12]>;

/// One thread's buffers for reading bodies, of any number of files.
#[derive(Default)]
pub struct BodyReader {
    types: TypeTable,
    locals: locals::Locals,
    flow: control::Flow,
    origins: provenance::Origins,
    metadata: attachments::Metadata,
    session: Session,
    warnings: Vec<Error>,
}

impl std::fmt::Debug for BodyReader {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("BodyReader").finish_non_exhaustive()
    }
}

/// The reading of one body.
struct Body<'a> {
    parser: Parser<'a>,
    top: &'a TopLevel,
    /// The function's number in the index.
    global: usize,
    header: &'a Header,
    function: &'a mut Function,
    locals: &'a mut locals::Locals,
    flow: &'a mut control::Flow,
    origins: &'a mut provenance::Origins,
    metadata: &'a mut attachments::Metadata,
    warnings: &'a mut Vec<Error>,
    block: Block,
    /// Where new instructions go: the end of `block`, but for the constant expressions of a phi.
    position: Position,
    /// The first byte of the instruction being read.
    start: usize,
    /// The number of constant expressions and aggregates around the cursor.
    constant_depth: u32,
    is_in_phi: bool,
    /// A bound on the size of the slots so far.
    frame_bytes: u64,
    /// Whether a lifetime starts through a pointer that names no one variable.
    starts_unknown_lifetime: bool,
    /// What the last `llvm.expect` said.
    expectation: Option<expectations::Expectation>,
}

const ENTRY: Block = Block::new(0);

impl BodyReader {
    /// Makes `function` body `index` of `text`. After an error it holds nothing of use.
    ///
    /// # Panics
    ///
    /// If `outline` was scanned from another text, or has no such body.
    pub fn read(
        &mut self,
        outline: &Outline,
        text: &[u8],
        index: usize,
        function: &mut Function,
    ) -> std::result::Result<(), Error> {
        assert_eq!(text.len(), outline.text_length, "the outline is of another text");
        let number = outline.top.bodies[index];
        let global = &outline.index.globals[number];
        function.reset(outline.body_symbol(index), Signature::default());
        function.reserve_for_text(global.body.len());
        self.types.clear();
        self.locals.reset(global.body.len());
        self.flow.reset();
        self.origins.reset();
        self.metadata.reset();
        self.warnings.clear();
        let types = Types { layout: &outline.layout, shared: &outline.types, own: &mut self.types };
        let mut body = Body {
            parser: Parser::new(Cursor::new(text, global.body.start() + 1), &outline.index, types),
            top: &outline.top,
            global: number,
            header: outline.top.headers[number].as_ref().expect("a function has a header"),
            function,
            locals: &mut self.locals,
            flow: &mut self.flow,
            origins: &mut self.origins,
            metadata: &mut self.metadata,
            warnings: &mut self.warnings,
            block: ENTRY,
            position: Position::End(ENTRY),
            start: global.start,
            constant_depth: 0,
            is_in_phi: false,
            frame_bytes: 0,
            starts_unknown_lifetime: false,
            expectation: None,
        };
        let outcome = body.describe_function().and_then(|()| body.blocks());
        let outcome = outcome.and_then(|()| body.finish(&mut self.session));
        outcome.map_err(|error| body.with_source_position(error))
    }

    /// Removes and returns the warnings about the body that was read last.
    pub fn take_warnings(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.warnings)
    }
}

impl Body<'_> {
    /// The MIR type of a pointer, which lengths and the indexes of lanes have too.
    #[inline]
    fn address_type(&self) -> Type {
        self.parser.pointer.mir
    }

    /// Those of `flags` that go into the IR. The back end has no use for the optimiser's facts.
    #[inline]
    fn kept_flags(&self, flags: CallFlags) -> CallFlags {
        if self.top.keeps_facts { flags } else { flags & CallFlags::NO_INLINE }
    }

    /// Gives the function what its header says.
    fn describe_function(&mut self) -> Result {
        let (header, module) = (self.header, &self.top.module);
        let (source, attributes) = (&header.attributes, &mut self.function.attributes);
        attributes.flags = source.flags | self.top.function_flags;
        let may_unwind = !source.call.flags.contains(CallFlags::NEVER_UNWINDS);
        let is_unwound = may_unwind || source.wants_unwind_table || header.personality.is_some();
        attributes.flags.set(FunctionFlags::NO_UNWIND_TABLE, !is_unwound && module.debug_unit.is_none());
        attributes.cpu = source.cpu.clone().unwrap_or_default();
        attributes.features = source.features.clone().unwrap_or_default();
        attributes.patchable.nops_before = source.nops_before.unwrap_or(0);
        attributes.patchable.nops_after = source.nops_after.unwrap_or(0);
        attributes.patchable.section = source.patch_section.as_deref().map(Into::into);
        attributes.personality = header.personality;
        attributes.flags.set(FunctionFlags::AWAITS_INLINING, self.top.keeps_facts && header.personality.is_some());
        attributes.warn_stack_size = source.warn_stack_size;
        attributes.prefix.extend(header.attached.prefix.iter().flatten().flatten());
        attributes.stack_protector = match source.protection {
            Protection::None => StackProtector::None,
            Protection::Texts | Protection::Strong => StackProtector::IfBuffers,
            Protection::All => StackProtector::Always,
        };
        self.function.location = Location::at_offset(self.start);
        if let Some(subprogram) = header.attached.subprogram {
            self.describe_subprogram(subprogram)?;
        }
        self.function.signature.flags = self.kept_flags(source.call.flags);
        // A hook counts the calls of this function, and one that returns twice needs a frame of its own.
        if !source.hooks.is_empty() || source.call.returns_twice {
            self.function.signature.flags |= CallFlags::NO_INLINE;
        }
        self.function.signature.convention = header.convention.resolve(self.start)?;
        header.result.flatten_result(&self.parser.types, self.start, &mut self.function.signature.results)
    }

    /// Makes the entry block and defines the parameters in it.
    fn arguments(&mut self) -> Result {
        self.new_block();
        let mut operands = Operands::new();
        for (number, DeclaredParameter { parameter, name }) in
            self.top.parameters[self.header.parameters.clone()].iter().enumerate()
        {
            parameter.flatten(&self.parser.types, self.start, &mut self.function.signature.params)?;
            let value = self.new_results(parameter.ty, &mut operands)?;
            if self.top.keeps_facts
                && parameter.is_noalias
                && let Some(param) = self.function.signature.params.last_mut()
            {
                param.flags |= ParamFlags::NO_ALIAS;
            }
            // A copy lies in the frame, which the lowering of calls writes under another name.
            if parameter.ty.is_pointer() && !parameter.is_by_value() {
                let base = if parameter.is_noalias { MemoryBase::NoAliasArgument } else { MemoryBase::Argument };
                self.origins.set_root(value.leaf(), base(number as u32));
            }
            self.define(*name, value, self.function.inst_count())?;
        }
        let signature = &mut self.function.signature;
        signature.fixed_count = self.header.is_variadic.then_some(signature.params.len() as u32);
        let inst = self.emit(Opcode::G_ARGUMENTS, &operands);
        self.function.set_location(inst, self.function.location);
        self.call_hooks(false);
        Ok(())
    }

    fn blocks(&mut self) -> Result {
        self.arguments()?;
        loop {
            self.start = self.parser.at;
            let label = self.label_definition()?;
            self.start_block(label)?;
            while !self.instruction()? {}
            if self.parser.peek() == b'}' || self.parser.peek_word() == b"uselistorder" {
                return Ok(());
            }
        }
    }

    /// Parses `name:`, if it is there.
    fn label_definition(&mut self) -> Result<Option<Name>> {
        let start = self.parser.at;
        if is_word_byte(self.parser.peek()) || self.parser.peek() == b'"' {
            let name = self.parser.name_from(start)?;
            if self.parser.eat(b':') {
                return Ok(Some(name));
            }
        }
        self.parser.at = start;
        Ok(None)
    }

    /// Reads one instruction, and returns whether it ends its block.
    #[inline]
    fn instruction(&mut self) -> Result<bool> {
        self.start = self.parser.at;
        let mut name = None;
        match self.parser.peek() {
            b'%' => {
                name = Some(self.parser.name()?);
                self.parser.expect(b'=')?;
            }
            // A record of a variable's location.
            b'#' if self.parser.text[self.start..].starts_with(b"#dbg_") => {
                self.parser.skip_token()?;
                return self.parser.skip_brackets().map(|()| false);
            }
            _ => {}
        }
        // One instruction of the text may become several, which all get its source line.
        let first_inst = self.function.inst_count();
        self.metadata.attached = Default::default();
        self.flow.is_terminated = false;
        let at = self.parser.at;
        let value = match self.parser.word() {
            b"load" => self.load()?,
            b"store" => self.store()?,
            b"br" => self.branch()?,
            b"phi" => self.phi()?,
            b"call" => self.call(InstFlags::empty(), CallKind::Plain)?,
            b"tail" => self.marked_call(InstFlags::TAIL)?,
            b"musttail" => self.marked_call(InstFlags::TAIL | InstFlags::MUST_TAIL)?,
            b"notail" => {
                self.parser.expect_word("call").and_then(|()| self.call(InstFlags::empty(), CallKind::NotTail))?
            }
            b"invoke" => self.call(InstFlags::empty(), CallKind::Invoke)?,
            b"callbr" => self.call(InstFlags::empty(), CallKind::AsmGoto)?,
            b"alloca" => self.alloca()?,
            b"ret" => self.return_()?,
            b"switch" => self.switch()?,
            b"unreachable" => self.terminate(Opcode::UNREACHABLE, &[]),
            b"indirectbr" => self.indirect_branch()?,
            b"extractvalue" => self.extract_value()?,
            b"insertvalue" => self.insert_value()?,
            b"freeze" => self.freeze()?,
            b"landingpad" => self.landing_pad()?,
            b"resume" => self.resume()?,
            b"atomicrmw" => self.read_modify_write()?,
            b"cmpxchg" => self.compare_exchange()?,
            b"fence" => self.fence()?,
            b"va_arg" => self.va_arg()?,
            word => self.operation(word, at)?,
        };
        self.attachments()?;
        if self.metadata.attached.location.is_some() {
            self.locate_from(first_inst)?;
        }
        if value.ty != Ty::VOID {
            self.define(name, value, first_inst)?;
        } else if name.is_some() {
            return refuse(self.start, "an instruction without a result cannot have a name");
        }
        Ok(self.flow.is_terminated)
    }

    #[cold]
    fn unknown_operation(&mut self, word: &[u8], at: usize) -> Result<Value> {
        let is_label = self.parser.peek() == b':';
        self.parser.at = at;
        match word {
            b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                refuse(at, "exception handling in the style of Windows is not supported")
            }
            _ if self.constant_depth != 0 => self.parser.expected("a value"),
            _ if is_label || self.parser.peek() == b'}' => refuse(at, "the block before this has no terminator"),
            _ => self.parser.expected("an instruction"),
        }
    }

    #[inline]
    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.function.create(opcode, operands, Location::at_offset(self.start));
        self.function.place(inst, self.position);
        inst
    }

    /// Emits an instruction with one result.
    #[inline]
    fn compute<const N: usize>(&mut self, opcode: Opcode, flags: InstFlags, ty: Type, inputs: [Operand; N]) -> VReg {
        let result = self.function.new_value(ty);
        let mut operands = [Operand::def(result); 4];
        operands[1..=N].copy_from_slice(&inputs);
        let inst = self.emit(opcode, &operands[..=N]);
        self.function.set_flags(inst, flags);
        result
    }

    /// Emits an instruction with one result, on values alone and without flags.
    #[inline]
    fn apply<const N: usize>(&mut self, opcode: Opcode, ty: Type, inputs: [VReg; N]) -> VReg {
        self.compute(opcode, InstFlags::empty(), ty, inputs.map(Operand::from))
    }
}
