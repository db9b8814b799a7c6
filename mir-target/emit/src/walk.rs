//! Walks a function in layout order: encodes its instructions, decides its jumps, and notes what its tables need.
//!
//! No block of the IR falls through, so this is where jumps to the next block vanish:
//!
//! ```text
//! the block ends with      the next block is      what is written
//! JUMP b                   b                      nothing
//! branch a; JUMP b         b                      branch a
//! branch a; JUMP b         a                      inverse b
//! branch a; JUMP b         another                the likelier target first: as it is, or inverse b; JUMP a
//! ```

mod bundles;

use mir_core::{Block, Error, Function, Inst, InstFlags, Module, Opcode, OpcodeFlags, Operand, Properties, SourceLine};

use super::debug::{self, Change, LineRow, Mark};
use super::emitted::EmittedFunction;
use super::function::{Event, FunctionEmitter};
use super::patchable::{self, PatchSite};
use super::relax::Branch;
use super::{Code, Encoder, Output, inline_asm, locations, stack_maps, unwind};

const MAX_BLOCK_ALIGN_LOG2: u8 = 16;

/// Fills the buffers of `emitter` with the code, the gaps and the events of `function`. It is described for
/// debuggers if it has the position of its `definition`.
pub(super) fn run(
    emitter: &mut FunctionEmitter,
    encoder: &dyn Encoder,
    module: &Module,
    function: &Function,
    definition: Option<SourceLine>,
    emitted: &mut EmittedFunction,
) -> Result<(), Error> {
    let lines = match definition {
        None => Lines::None,
        Some(_) if debug::assembler_writes_lines(module, emitted.output) => Lines::Directives,
        Some(_) => Lines::Rows,
    };
    let mut noted = OpcodeFlags::TERMINATOR | OpcodeFlags::TRAPS;
    noted.set(OpcodeFlags::CALL, function.attributes.personality.is_some());
    let noted_effects = (definition.is_none() && emitted.output == Output::Object).then_some(noted);
    let marks_all = locations::can_change(function);
    let mut walk =
        Walk { emitter, emitted, encoder, function, noted_effects, lines, marks_all, starts_block: false, pad: None };
    if let Some(position) = definition {
        let row = walk.emitter.recorder.start(position);
        walk.add_row(row);
    }
    walk.run()
}

/// How source lines are written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lines {
    None,
    Rows,
    Directives,
}

/// Whether `inst` is the target's, and has none of the effects `noted`.
#[inline]
fn is_only_bytes(function: &Function, inst: Inst, noted: OpcodeFlags) -> bool {
    function.opcode(inst).target_row().is_some() && !function.effects(inst).intersects(noted)
}

/// Encodes `first` and what follows, while that [is only bytes](is_only_bytes). Returns the first that it leaves.
#[inline(never)]
fn encode_run(
    function: &Function,
    first: Inst,
    noted: OpcodeFlags,
    encoder: &dyn Encoder,
    code: &mut Code,
) -> Result<Option<Inst>, Error> {
    let mut inst = first;
    loop {
        let result = encoder.encode(function.opcode(inst), function.operands(inst), code);
        result.map_err(|error| error.at(function.location(inst)))?;
        match function.next_inst(inst) {
            Some(next) if is_only_bytes(function, next, noted) => inst = next,
            left => return Ok(left),
        }
    }
}

struct Walk<'a> {
    emitter: &'a mut FunctionEmitter,
    emitted: &'a mut EmittedFunction,
    encoder: &'a dyn Encoder,
    function: &'a Function,
    /// The effects for which an instruction needs more than its bytes; none if all do, for lines or for text.
    noted_effects: Option<OpcodeFlags>,
    lines: Lines,
    /// Whether source variables change their places from one instruction to the next.
    marks_all: bool,
    /// Whether the next instruction is the first of a block other than the entry.
    starts_block: bool,
    /// The landing pad of the last call, if there was a call.
    pad: Option<Option<Block>>,
}

impl Walk<'_> {
    fn run(&mut self) -> Result<(), Error> {
        let function = self.function;
        self.emitted.symbol_other = self.encoder.encode_entry(function, &mut self.emitter.code);
        let is_packed = function.properties.contains(Properties::PACKED);
        for (place, &block) in function.layout().iter().enumerate() {
            if is_packed {
                self.packed_block(block, place > 0)?;
            } else {
                self.block(block, place > 0, function.layout().get(place + 1).copied())?;
            }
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

    #[inline]
    fn note_trap(&mut self, inst: Inst) {
        if self.function.effects(inst).contains(OpcodeFlags::TRAPS) {
            self.note(Event::Trap(inst));
        }
    }

    /// Aligns `block` and notes its start. Returns whether it is reachable.
    fn start_block(&mut self, block: Block, may_pad: bool) -> Result<bool, Error> {
        let function = self.function;
        self.starts_block = may_pad;
        let FunctionEmitter { code, relaxer, events, frames, .. } = &mut *self.emitter;
        let align_log2 = function.block(block).align_log2;
        if align_log2 > MAX_BLOCK_ALIGN_LOG2 {
            return Err(Error::input(format!("{block} is aligned to more than 2^{MAX_BLOCK_ALIGN_LOG2} bytes")));
        }
        // Offsets count from the function's entry, so that must be aligned as much.
        self.emitted.code.align = self.emitted.code.align.max(1 << align_log2);
        if align_log2 > 0 && may_pad {
            relaxer.add_padding(code, 1 << align_log2);
        }
        let point = relaxer.point(code);
        relaxer.point_for_block[block] = point;
        if self.emitted.output == Output::Assembly {
            events.push((point, Event::Block(block)));
        }
        Ok(frames.enter(block, |step| events.push((point, Event::Frame(step)))))
    }

    /// Walks `block`, after which `next` is laid out.
    fn block(&mut self, block: Block, may_pad: bool, next: Option<Block>) -> Result<(), Error> {
        let function = self.function;
        let is_reachable = self.start_block(block, may_pad)?;
        let mut upcoming = function.first_inst(block);
        if block == function.entry() && self.patchable_entry()? {
            upcoming = upcoming.and_then(|mark| function.next_inst(mark));
        }
        while let Some(inst) = upcoming {
            if let Some(noted) = self.noted_effects
                && is_only_bytes(function, inst, noted)
            {
                upcoming = encode_run(function, inst, noted, self.encoder, &mut self.emitter.code)?;
                continue;
            }
            upcoming = function.next_inst(inst);
            let (opcode, operands) = (function.opcode(inst), function.operands(inst));
            match opcode {
                Opcode::CFI if is_reachable => self.note(Event::Frame(unwind::step_of(function, inst)?)),
                Opcode::CFI | Opcode::IMPLICIT_DEF | Opcode::UNREACHABLE => {}
                Opcode::INLINE_ASM | Opcode::INLINE_ASM_GOTO => self.inline_assembly(inst)?,
                // It stands for the nops that may align the next block.
                Opcode::JUMP if operands.first().and_then(Operand::block) == next => self.note_for_variables(inst),
                _ => {
                    self.note_line(inst);
                    let flags = function.info(inst).flags;
                    let named_block = || operands.iter().find_map(Operand::block);
                    if flags.contains(OpcodeFlags::CALL) {
                        let pad = function.flags(inst).contains(InstFlags::UNWINDS).then(named_block).flatten();
                        // A new region starts at the first call, and at each that unwinds elsewhere than the last.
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
                    self.note_trap(inst);
                    self.note_for_text(Event::Inst(inst));
                    if opcode == Opcode::STATEPOINT {
                        self.statepoint(inst, is_reachable)?;
                        continue;
                    }
                    let result = self.encoder.encode(opcode, operands, &mut self.emitter.code);
                    result.map_err(|error| error.at(function.location(inst)))?;
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn statepoint(&mut self, inst: Inst, is_reachable: bool) -> Result<(), Error> {
        let (opcode, operands) = stack_maps::call_of(self.function, inst)?;
        let result = self.encoder.encode(opcode, operands, &mut self.emitter.code);
        if is_reachable {
            self.note(Event::AfterStatepoint(inst));
            self.emitter.has_statepoints = true;
        }
        result.map_err(|error| error.at(self.function.location(inst)))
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
        let operands = function.operands(inst);
        let explicit = operands.iter().position(Operand::is_implicit).unwrap_or(operands.len());
        let branch =
            Branch { opcode: function.opcode(inst), operands: smallvec::SmallVec::from_slice(&operands[..explicit]) };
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

    #[inline(always)]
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
        // Such a function is written only as text. The zeros just make the branches around it long enough.
        let size = inline_asm::size_bound(asm, self.encoder.platform());
        self.emitter.code.bytes.resize(self.emitter.code.bytes.len() + size, 0);
        for operand in self.function.operands(inst) {
            if let Operand::Label { label, .. } = *operand {
                self.emitter.add_to_pool(label);
            }
        }
        Ok(())
    }

    /// Notes the source position of `inst`, which comes next.
    #[inline]
    fn note_line(&mut self, inst: Inst) {
        if self.lines != Lines::None {
            self.note_position(inst);
        }
    }

    #[inline]
    fn note_for_variables(&mut self, inst: Inst) {
        if self.marks_all {
            let mark = self.mark_here();
            self.emitter.marked.push((inst, mark));
        }
    }

    fn note_position(&mut self, inst: Inst) {
        let function = self.function;
        self.note_for_variables(inst);
        let mut line = function.location(inst).line;
        // An instruction without a line counts as the one before it, unless that only happens to be laid out there.
        if std::mem::take(&mut self.starts_block) && line.is_none() {
            let mut rest = std::iter::successors(Some(inst), |&inst| function.next_inst(inst));
            line = rest.find_map(|inst| function.location(inst).line);
        }
        let Some(line) = line else { return };
        let Change { row, run } = self.emitter.recorder.change(function, line);
        if let Some(row) = row {
            self.add_row(row);
        }
        if let Some(position) = run {
            let mark = self.mark_here();
            self.emitter.recorder.add_run(mark, position);
        }
    }

    fn add_row(&mut self, row: LineRow) {
        if self.lines == Lines::Directives {
            return self.note(Event::Line(row));
        }
        let mark = self.mark_here();
        self.emitter.recorder.add_row(mark, row);
    }

    /// The mark before the next instruction.
    #[inline]
    fn mark_here(&mut self) -> Mark {
        let (mark, is_new) = self.emitter.recorder.mark(self.emitter.relaxer.point(&self.emitter.code));
        if is_new {
            self.note_for_text(Event::Mark(mark));
        }
        mark
    }
}
