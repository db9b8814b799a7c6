//! Walks a function in layout order: encodes its instructions, decides its jumps, and notes what its tables need.

use mir_core::{
    Block, Error, Function, FunctionFlags, Inst, InstFlags, Label, Line, Module, Opcode, OpcodeFlags, Operand,
    SourceLine,
};

use super::code::Referent;
use super::emitted::{EmittedFunction, LineRow, Subprogram};
use super::patchable::{self, PatchSite};
use super::relax::{Branch, Point, Relaxer};
use super::unwind::{self, FrameStates};
use super::{Cfi, Code, Encoder, Options, Output, inline_asm, listing, machine_code};

/// Something that happens at a point of the code.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Frame(Cfi),
    Line(LineRow),
    /// Calls from here on unwind to that landing pad, or to none.
    Region(Option<Block>),
    // Only assembly text needs the rest.
    Block(Block),
    Inst(Inst),
    Branch,
    /// All of the code is a nop, as it would be empty.
    Filler,
    /// The nops of a patchable entry.
    EntryNops,
}

/// Emits functions one after another, and keeps its buffers between them.
#[derive(Debug, Default)]
pub struct FunctionEmitter {
    pub(super) code: Code,
    pub(super) relaxer: Relaxer,
    pub(super) events: Vec<(Point, Event)>,
    /// The constants and jump tables that the code names, in the order of their first use.
    pub(super) pool: Vec<Label>,
    /// By [`pool_index`]: set for what is in the pool, and in the end its offset there.
    pub(super) offset_for_entry: Vec<Option<u32>>,
    frames: FrameStates,
}

/// A small number for a constant or a jump table.
pub(super) fn pool_index(label: Label) -> Option<usize> {
    match label {
        Label::Constant(bytes) => Some(bytes.index() * 2),
        Label::JumpTable(table) => Some(table.index() * 2 + 1),
        _ => None,
    }
}

/// The alignment of a pool entry that holds `bytes`.
pub(super) fn constant_align(bytes: &[u8]) -> usize {
    bytes.len().next_power_of_two().min(32)
}

impl FunctionEmitter {
    /// Emits `function`, whose registers are allocated, whose frame is laid out, and which has no pseudo-instruction.
    pub fn emit(
        &mut self,
        encoder: &dyn Encoder,
        module: &Module,
        function: &Function,
        options: &Options,
    ) -> Result<EmittedFunction, Error> {
        let result = self.emit_unlocated(encoder, module, function, options.output);
        result.map_err(|error| error.at(function.location))
    }

    fn emit_unlocated(
        &mut self,
        encoder: &dyn Encoder,
        module: &Module,
        function: &Function,
        output: Output,
    ) -> Result<EmittedFunction, Error> {
        if function.layout().is_empty() {
            return Err(Error::input("the function has no blocks"));
        }
        let (platform, flags) = (encoder.platform(), function.attributes.flags);
        let mut emitted = EmittedFunction::new(function.symbol, output);
        self.code.bytes.clear();
        self.code.fixups.clear();
        self.events.clear();
        self.pool.clear();
        self.offset_for_entry.clear();
        self.relaxer.reset(function.block_count());
        self.frames.compute(function, platform)?;

        let is_small = flags.intersects(FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD);
        let preferred = if is_small { platform.instruction_align.into() } else { 1 << platform.function_align_log2 };
        emitted.code.align = module[function.symbol].align.max(preferred);
        emitted.prefix = patchable::short_nops(function.attributes.patchable.nops_before, encoder);
        emitted.prefix.extend(&function.attributes.prefix);
        let position = function.location.line.filter(|_| module.debug_unit.is_some());
        let position = position.map(|line| function.source_line(line));
        let source_name = || function.attributes.source_name.clone();
        emitted.subprogram = position.map(|position| Subprogram { source_name: source_name(), position, rows: vec![] });
        let mut walk = Walk {
            emitter: self,
            emitted: &mut emitted,
            encoder,
            function,
            line: None,
            position,
            is_in_prologue: true,
            pad: None,
        };
        walk.run()?;

        if self.events.iter().any(|(_, event)| matches!(event, Event::Region(Some(_)))) {
            let missing = || Error::input("a function with landing pads needs a personality");
            emitted.personality = Some(function.attributes.personality.ok_or_else(missing)?);
        }
        if !flags.contains(FunctionFlags::NO_UNWIND_TABLE) || emitted.personality.is_some() || position.is_some() {
            emitted.frame_steps = Some(Vec::new());
        }
        self.relaxer.relax(&self.code, !emitted.has_inline_assembly, encoder)?;
        emitted.code_bytes = self.relaxer.offset(self.relaxer.point(&self.code));
        for index in 0..self.code.fixups.len() {
            if let Referent::Label(label) = self.code.fixups[index].referent {
                self.add_to_pool(label);
            }
        }
        match output {
            Output::Object => machine_code::finish(self, encoder, module, function, &mut emitted),
            Output::Assembly => listing::finish(self, encoder, module, function, &mut emitted)?,
        }
        Ok(emitted)
    }

    #[inline]
    fn add_to_pool(&mut self, label: Label) {
        let Some(index) = pool_index(label) else { return };
        if self.offset_for_entry.len() <= index {
            self.offset_for_entry.resize(index + 1, None);
        }
        if self.offset_for_entry[index].replace(0).is_none() {
            self.pool.push(label);
        }
    }
}

struct Walk<'a> {
    emitter: &'a mut FunctionEmitter,
    emitted: &'a mut EmittedFunction,
    encoder: &'a dyn Encoder,
    function: &'a Function,
    /// The last line that was looked at.
    line: Option<Line>,
    /// The position of the last row; none without debug information.
    position: Option<SourceLine>,
    is_in_prologue: bool,
    /// The landing pad of the last call, if there was a call.
    pad: Option<Option<Block>>,
}

impl Walk<'_> {
    fn run(&mut self) -> Result<(), Error> {
        let function = self.function;
        if let Some(position) = self.position {
            self.note(Event::Line(LineRow { position, is_statement: true, ends_prologue: false }));
        }
        self.emitted.symbol_other = self.encoder.encode_entry(function, &mut self.emitter.code);
        for (place, &block) in function.layout().iter().enumerate() {
            self.block(block, place > 0, function.layout().get(place + 1).copied())?;
        }
        // Distinct functions have distinct addresses.
        let FunctionEmitter { code, relaxer, .. } = &mut *self.emitter;
        if code.bytes.is_empty() && relaxer.point(code).gaps == 0 {
            code.bytes.resize(self.encoder.platform().instruction_align.into(), 0);
            self.encoder.fill_with_nops(&mut code.bytes);
            self.note_for_text(Event::Filler);
        }
        Ok(())
    }

    #[inline]
    fn note(&mut self, event: Event) {
        self.emitter.events.push((self.emitter.relaxer.point(&self.emitter.code), event));
    }

    #[inline]
    fn note_for_text(&mut self, event: Event) {
        if self.emitted.output == Output::Assembly {
            self.note(event);
        }
    }

    fn block(&mut self, block: Block, may_pad: bool, next: Option<Block>) -> Result<(), Error> {
        const MAX_ALIGN_LOG2: u8 = 16;
        let function = self.function;
        let FunctionEmitter { code, relaxer, events, frames, .. } = &mut *self.emitter;
        let align_log2 = function.block(block).align_log2;
        if align_log2 > MAX_ALIGN_LOG2 {
            return Err(Error::input(format!("{block} is aligned to more than 2^{MAX_ALIGN_LOG2} bytes")));
        }
        self.emitted.code.align = self.emitted.code.align.max(1 << align_log2);
        if align_log2 > 0 && may_pad {
            relaxer.add_padding(code, 1 << align_log2);
        }
        let point = relaxer.point(code);
        relaxer.point_for_block[block] = point;
        events.extend((self.emitted.output == Output::Assembly).then_some((point, Event::Block(block))));
        let is_reachable = frames.enter(block, |step| events.push((point, Event::Frame(step))));

        let mut insts = function.insts(block);
        if block == function.entry() && self.patchable_entry()? {
            insts.next();
        }
        for inst in insts {
            let (opcode, operands) = (function.opcode(inst), function.operands(inst));
            match opcode {
                Opcode::CFI if is_reachable => self.note(Event::Frame(unwind::step_of(function, inst)?)),
                Opcode::CFI | Opcode::IMPLICIT_DEF | Opcode::UNREACHABLE => {}
                Opcode::INLINE_ASM | Opcode::INLINE_ASM_GOTO => self.inline_assembly(inst)?,
                Opcode::JUMP if operands.first().and_then(Operand::block) == next => {}
                _ => {
                    self.note_line(inst);
                    let flags = function.info(inst).flags;
                    let named_block = || operands.iter().find_map(Operand::block);
                    if flags.contains(OpcodeFlags::CALL) {
                        let pad = function.flags(inst).contains(InstFlags::UNWINDS).then(named_block).flatten();
                        if function.attributes.personality.is_some() && self.pad.replace(pad) != Some(pad) {
                            self.note(Event::Region(pad));
                        }
                    } else if flags.contains(OpcodeFlags::TERMINATOR)
                        && !flags.contains(OpcodeFlags::GENERIC)
                        && named_block().is_some()
                    {
                        if self.branch(block, inst, next) {
                            break;
                        }
                        continue;
                    }
                    self.note_for_text(Event::Inst(inst));
                    let result = self.encoder.encode(opcode, operands, &mut self.emitter.code);
                    result.map_err(|error| error.at(function.location(inst)))?;
                }
            }
        }
        Ok(())
    }

    /// Adds the nops that the function asks for after its entry. Returns whether its first instruction went before.
    fn patchable_entry(&mut self) -> Result<bool, Error> {
        let (function, count) = (self.function, self.function.attributes.patchable.nops_after);
        let is_mark = |&inst: &Inst| self.encoder.is_landing_mark(function.opcode(inst), function.operands(inst));
        let mark = function.first_inst(function.entry()).filter(|_| count != 0).filter(is_mark);
        if let Some(mark) = mark {
            self.note_for_text(Event::Inst(mark));
            self.encoder.encode(function.opcode(mark), function.operands(mark), &mut self.emitter.code)?;
        }
        let after_mark = if mark.is_some() { self.emitter.code.bytes.len() } else { 0 };
        self.emitted.patch_site = PatchSite::of(function, self.encoder, after_mark)?;
        if count != 0 {
            self.note_for_text(Event::EntryNops);
            self.emitter.code.extend(&patchable::long_nops(count, self.encoder));
        }
        Ok(mark.is_some())
    }

    /// Adds a branch. Returns whether it has dealt with the jump after it too.
    fn branch(&mut self, block: Block, inst: Inst, next: Option<Block>) -> bool {
        let function = self.function;
        let operands = function.operands(inst).iter().take_while(|operand| !operand.is_implicit()).copied().collect();
        let branch = Branch { opcode: function.opcode(inst), operands };
        let taken = branch.target();
        let jump = function.next_inst(inst).filter(|&after| function.opcode(after) == Opcode::JUMP);
        let other = jump.and_then(|jump| function.operands(jump).first()?.block()).filter(|&other| Some(other) != next);
        // If neither target follows, the likelier one should cost one branch, not two.
        let is_likelier = |other| function.probability(block, other) > function.probability(block, taken);
        let other = other.filter(|&other| Some(taken) == next || is_likelier(other));
        let Some(inverse) = other.and_then(|other| branch.inverse(other, self.encoder)) else {
            self.add_branch(branch);
            return false;
        };
        self.add_branch(inverse);
        if Some(taken) != next {
            self.add_branch(Branch::jump(taken));
        }
        true
    }

    fn add_branch(&mut self, branch: Branch) {
        self.note_for_text(Event::Branch);
        self.emitter.relaxer.add_branch(&self.emitter.code, branch, self.encoder);
    }

    fn inline_assembly(&mut self, inst: Inst) -> Result<(), Error> {
        let asm = inline_asm::asm_of(self.function, inst)?.1;
        if asm.template.trim().is_empty() {
            return Ok(());
        }
        self.emitted.has_inline_assembly = true;
        self.note_line(inst);
        self.note_for_text(Event::Inst(inst));
        let size = inline_asm::size_bound(asm, self.encoder.platform());
        self.emitter.code.bytes.resize(self.emitter.code.bytes.len() + size, 0);
        for operand in self.function.operands(inst) {
            if let Operand::Label { label, .. } = *operand {
                self.emitter.add_to_pool(label);
            }
        }
        Ok(())
    }

    #[inline]
    fn note_line(&mut self, inst: Inst) {
        let Some(previous) = self.position else { return };
        let Some(line) = self.function.location(inst).line.filter(|&line| Some(line) != self.line) else { return };
        self.line = Some(line);
        let position = self.function.source_line(line);
        if position != previous && position.line != 0 {
            let ends_prologue = std::mem::take(&mut self.is_in_prologue);
            let is_statement = ends_prologue || (position.file, position.line) != (previous.file, previous.line);
            self.position = Some(position);
            self.note(Event::Line(LineRow { position, is_statement, ends_prologue }));
        }
    }
}
