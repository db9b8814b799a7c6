//! Makes one function into bytes or text.
//!
//! ```text
//! walk -> code with gaps, and events -> relax -> machine_code: bytes, relocations and tables
//!                                             -> listing: assembly text
//! ```
//!
//! Both outputs share the first two steps, so the text has exactly the branches that the object has. What the tables
//! need is noted as [`Event`]s at points of the code, since offsets are known only after relaxation.

use mir_core::{Block, Error, Function, FunctionFlags, Inst, Label, Module, OpcodeFlags, Properties};

use super::code::Referent;
use super::debug::{LineRow, Mark, Recorder};
use super::emitted::EmittedFunction;
use super::frame_states::FrameStates;
use super::relax::{Point, Relaxer};
use super::{Cfi, Code, Encoder, Options, Output, listing, locations, machine_code, patchable, stack_maps, walk};

/// No load of a constant needs more alignment than that of the widest vector.
const MAX_CONSTANT_ALIGN: usize = 32;

/// Something that happens at a point of the code.
#[derive(Clone, Copy, Debug)]
pub(super) enum Event {
    Frame(Cfi),
    /// Calls from here on unwind to that landing pad, or to none.
    Region(Option<Block>),
    /// The instruction that starts here has a trap code.
    Trap(Inst),
    /// That statepoint ends here.
    AfterStatepoint(Inst),
    BundleStart,
    BundleEnd,
    // Only assembly text needs the rest.
    Line(LineRow),
    Mark(Mark),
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
    pub(super) frames: FrameStates,
    pub(super) has_statepoints: bool,
    pub(super) recorder: Recorder,
    /// The instructions that take code, each with its start, if source variables need that.
    pub(super) marked: Vec<(Inst, Mark)>,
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
    bytes.len().next_power_of_two().min(MAX_CONSTANT_ALIGN)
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
        let is_packed = function.properties.contains(Properties::PACKED);
        match (is_packed, encoder.platform().has_bundles) {
            (false, true) => return Err(Error::input("only IR can be written before bundles are packed")),
            (true, false) => return Err(Error::input("the function is packed, but the target has no bundles")),
            _ => self.reset(function),
        }
        self.frames.compute(function, encoder.platform())?;
        let mut emitted = start_output(encoder, module, function, output);
        let definition = function.location.line.filter(|_| module.debug_unit.is_some());
        let definition = definition.map(|line| function.source_line(line));
        walk::run(self, encoder, module, function, definition, &mut emitted)?;

        if self.events.iter().any(|(_, event)| matches!(event, Event::Region(Some(_)))) {
            let missing = || Error::input("a function with landing pads needs a personality");
            emitted.personality = Some(function.attributes.personality.ok_or_else(missing)?);
        }
        // Landing pads, debuggers and collectors need an unwind table, whatever the function says.
        let wants_table = !function.attributes.flags.contains(FunctionFlags::NO_UNWIND_TABLE);
        if wants_table || emitted.personality.is_some() || definition.is_some() || self.has_statepoints {
            emitted.frame_steps = Some(Vec::new());
        }
        self.relaxer.relax(&self.code, !emitted.has_inline_assembly, encoder)?;
        if is_packed {
            self.check_packed_branches()?;
        }
        emitted.code_bytes = self.relaxer.offset(self.relaxer.point(&self.code));
        if self.has_statepoints {
            emitted.stack_maps = stack_maps::collect(self, encoder, function)?;
        }
        // Only the constants and jump tables that the code still names are written.
        for index in 0..self.code.fixups.len() {
            if let Referent::Label(label) = self.code.fixups[index].referent {
                self.add_to_pool(label);
            }
        }
        if let Some(position) = definition {
            let variables = locations::find(function, module, encoder, &self.marked);
            let relaxer = (output == Output::Object).then_some(&self.relaxer);
            emitted.subprogram = Some(Box::new(self.recorder.finish(module, function, position, variables, relaxer)));
        }
        if function.may_have(OpcodeFlags::TRAPS) {
            emitted.traps = self.trap_sites(function);
        }
        match output {
            Output::Object => machine_code::finish(self, encoder, module, function, &mut emitted),
            Output::Assembly => listing::finish(self, encoder, module, function, &mut emitted)?,
        }
        Ok(emitted)
    }

    fn reset(&mut self, function: &Function) {
        self.code.bytes.clear();
        self.code.fixups.clear();
        self.events.clear();
        self.marked.clear();
        self.has_statepoints = false;
        self.pool.clear();
        self.offset_for_entry.clear();
        self.relaxer.reset(function.block_count());
    }

    #[inline]
    pub(super) fn add_to_pool(&mut self, label: Label) {
        let Some(index) = pool_index(label) else { return };
        if self.offset_for_entry.len() <= index {
            self.offset_for_entry.resize(index + 1, None);
        }
        if self.offset_for_entry[index].replace(0).is_none() {
            self.pool.push(label);
        }
    }
}

/// What is known of the output before any instruction is encoded.
fn start_output(encoder: &dyn Encoder, module: &Module, function: &Function, output: Output) -> EmittedFunction {
    let (platform, attributes) = (encoder.platform(), &function.attributes);
    let mut emitted = EmittedFunction::new(function.symbol, output);
    let is_small = attributes.flags.intersects(FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD);
    let preferred = if is_small { platform.instruction_align.into() } else { 1 << platform.function_align_log2 };
    emitted.code.align = module[function.symbol].align.max(preferred);
    emitted.prefix = patchable::short_nops(attributes.patchable.nops_before, encoder);
    emitted.prefix.extend(&attributes.prefix);
    emitted
}
