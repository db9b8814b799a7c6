//! Frame layout: which registers are saved, where each slot lies, and where prologue and epilogues go.
//!
//! ```text
//! stack pointer before the call ->  what the call pushed, and the saved registers
//!                                   guard, buffers, then the other slots, the most used nearest to their base
//! stack pointer                 ->  outgoing arguments
//! ```
//!
//! The steps depend on each other in this order: a walk finds the registers that are written and the slots that are
//! used; the target sizes its save area; the slots get their offsets; each access gets a base register; and the
//! prologue and epilogues are written, around only the blocks that need them if `shrink_wrap` can arrange that.

mod accesses;
mod branch_targets;
mod finishing;
mod naked;
mod preserved;
mod probes;
mod shrink_wrap;
mod zeroing;

use std::sync::Arc;

use mir_core::{
    Block, Context, Error, Frame, Function, FunctionFlags, IdMap, Inst, Opcode, OpcodeFlags, Operand, Pass, Properties,
    Reg, RegOperand, Slot, SlotInfo, SlotKind, UnitSet,
};

use crate::{Inserter, Selection};
use mir_emit::inline_asm::asm_of;

pub use finishing::{Finishing, FramePlan};
pub(crate) use probes::PROBE_INTERVAL;
pub use probes::StackStep;
pub use zeroing::Zeroing;

/// Makes uses per byte a whole number.
const DENSITY_SCALE: i64 = 1 << 16;

fn too_large(function: &Function) -> Error {
    Error::input(format!("the stack frame is too large (the limit is {} bytes)", Frame::MAX_BYTES))
        .at(function.location)
}

/// Warns in llc's words if the function sets a limit to its frame and exceeds it.
fn warn_of_size(function: &Function, plan: &FramePlan, context: &mut Context<'_>) {
    let Some(limit) = function.attributes.warn_stack_size else { return };
    let size = plan.bytes.saturating_sub(plan.pushed_bytes);
    if size > limit.into() {
        let name = context.module()[function.symbol].name();
        let message = format!("stack frame size ({size}) exceeds limit ({limit}) in function '{name}'");
        context.warn(Error::input(message).at(function.location));
    }
}

/// The pass `frame`.
pub struct LayOutFrame {
    selection: Arc<dyn Selection>,
    hooks: Arc<dyn Finishing>,
    plan: FramePlan,
    preserved: preserved::Preserved,
    use_count: IdMap<Slot, u32>,
    slots: Vec<Slot>,
    accesses: accesses::Accesses,
    /// Whether the block calls or accesses a slot.
    uses_stack: IdMap<Block, bool>,
    exits: Vec<Inst>,
}

impl LayOutFrame {
    /// The pass for that target. In a function that is not optimised, the prologue stays in the entry block.
    pub fn new(selection: Arc<dyn Selection>, hooks: Arc<dyn Finishing>) -> Self {
        let (plan, preserved, use_count, slots, accesses, uses_stack, exits) = Default::default();
        Self { selection, hooks, plan, preserved, use_count, slots, accesses, uses_stack, exits }
    }

    /// Finds the accesses, the exits and the blocks that call or access a slot, and starts the plan.
    #[inline(never)]
    fn survey(&mut self, function: &Function) {
        let registers = function.isa().registers();
        self.use_count.reset(function.frame.slots.len(), 0);
        self.uses_stack.reset(function.block_count(), false);
        self.accesses.insts.clear();
        self.accesses.has_statepoints = false;
        self.exits.clear();
        let (mut written, mut has_calls) = (self.preserved.written_unseen, false);
        for &block in function.layout() {
            for inst in function.insts(block) {
                let effects = function.effects(inst);
                if effects.contains(OpcodeFlags::RETURN) {
                    self.exits.push(inst);
                    continue;
                }
                // Inline assembly may call or push.
                if effects.contains(OpcodeFlags::CALL) || is_real_assembly(function, inst) {
                    has_calls = true;
                    self.uses_stack[block] = true;
                    self.accesses.has_statepoints |= function.opcode(inst) == Opcode::STATEPOINT;
                }
                for operand in function.operands(inst) {
                    match operand {
                        Operand::Reg(def @ RegOperand { reg: Reg::Physical(register), .. }) if def.is_def() => {
                            written |= registers.unit_set(*register);
                        }
                        &Operand::Clobbers(set) => written |= registers.clobber_sets()[set].whole(),
                        &Operand::Slot(slot) => self.note_access(block, inst, slot),
                        _ => {}
                    }
                }
            }
        }
        self.start_plan(function, written, has_calls);
    }

    /// Out of line, so that the walk around it keeps its state in registers.
    #[inline(never)]
    fn note_access(&mut self, block: Block, inst: Inst, slot: Slot) {
        self.use_count[slot] += 1;
        self.accesses.insts.push(inst);
        self.uses_stack[block] = true;
    }

    /// Fills in the shared fields of the plan, for a function that writes the units in `written`.
    fn start_plan(&mut self, function: &Function, mut written: UnitSet, has_calls: bool) {
        let (abi, registers) = (self.selection.abi(), function.isa().registers());
        let has_frame_pointer = function.frame.reserved.contains(&abi.frame_pointer);
        if has_frame_pointer {
            written |= registers.unit_set(abi.frame_pointer);
        }
        let mut saved = std::mem::take(&mut self.plan.saved);
        saved.clear();
        saved.extend((written & self.preserved.by_prologue).iter().map(|unit| registers.register_of_unit(unit)));
        let probe_interval = function.attributes.flags.contains(FunctionFlags::PROBE_STACK).then_some(PROBE_INTERVAL);
        let is_dynamic = function.frame.is_dynamic;
        let outgoing =
            function.frame.slots.values().iter().find(|slot| has_frame_pointer && slot.kind == SlotKind::Outgoing);
        let align = outgoing.map_or(abi.stack_align, |slot| slot.align);
        let is_distrusted = function.attributes.flags.contains(FunctionFlags::REALIGN_STACK);
        let realignment = (is_distrusted || align > abi.stack_align).then_some(align);
        self.plan = FramePlan {
            saved,
            has_calls,
            has_frame_pointer,
            is_dynamic,
            realignment,
            probe_interval,
            ..FramePlan::default()
        };
    }

    /// Tells source variables which slots have got no place, and how to address the others.
    fn place_variables(&self, function: &mut Function) {
        let has_place = |(slot, info): (Slot, &SlotInfo)| match info.kind {
            SlotKind::Incoming => true,
            SlotKind::Outgoing => false,
            _ => self.use_count[slot] > 0,
        };
        let has_place: Vec<bool> = function.frame.slots.iter().map(has_place).collect();
        let variables = function.variables_mut();
        variables.move_slots(|slot| has_place[slot.index()].then_some((slot, 0)));
        let is_realigned = self.plan.realignment.is_some() && !self.plan.is_dynamic;
        variables.realigned_bytes = is_realigned.then_some(self.plan.bytes as u32);
    }

    /// Sets each used slot's offset from the stack pointer before the call, and the size of the frame.
    fn place_slots(&mut self, function: &mut Function) -> Result<(), Error> {
        let (abi, plan, frame) = (self.selection.abi(), &mut self.plan, &mut function.frame);
        let is_placed_here = |kind| !matches!(kind, SlotKind::Incoming | SlotKind::Outgoing);
        self.slots.clear();
        self.slots.extend(
            frame.slots.keys().filter(|&slot| self.use_count[slot] > 0 && is_placed_here(frame.slots[slot].kind)),
        );
        let is_guarded = self.slots.iter().any(|&slot| frame.slots[slot].kind == SlotKind::Guard);
        let is_based_at_top = plan.is_dynamic && plan.frame_pointer_distance.is_some();
        self.slots.sort_by_cached_key(|&slot| {
            let info = frame.slots[slot];
            // An overrun goes upward, so it must meet the guard, and no other variable, above the buffers.
            let rank = match info.kind {
                SlotKind::Guard if is_guarded => 0,
                SlotKind::Buffer if is_guarded => 1,
                _ => 2,
            };
            // Small offsets have shorter encodings, so they go to the slots with the most uses per byte.
            let density = i64::from(self.use_count[slot]) * DENSITY_SCALE / info.size.clamp(8, Frame::MAX_BYTES) as i64;
            (rank, if is_based_at_top { -density } else { density })
        });
        let mut distance = plan.save_bytes;
        for &slot in &self.slots {
            let info = &mut frame.slots[slot];
            distance = (distance + info.size.min(Frame::MAX_BYTES + 1)).next_multiple_of(info.align.max(1).into());
            info.offset = -(distance as i64);
        }
        let outgoing = frame.outgoing_bytes.max(abi.linkage_bytes);
        let red_zone = if function.attributes.flags.contains(FunctionFlags::NO_RED_ZONE) { 0 } else { plan.red_zone };
        let is_leaf = !plan.has_calls && !plan.is_dynamic && plan.realignment.is_none() && frame.outgoing_bytes == 0;
        plan.bytes = if is_leaf && distance <= plan.leaf_bytes + red_zone {
            plan.leaf_bytes
        } else {
            (distance + u64::from(outgoing)).next_multiple_of(abi.stack_align.into())
        };
        if plan.bytes > Frame::MAX_BYTES { Err(too_large(function)) } else { Ok(()) }
    }
}

/// Whether an instruction of `block`, other than an exit, names one of `units`.
fn touches(function: &Function, block: Block, units: UnitSet) -> bool {
    let is_among = |register| function.isa().registers().unit_set(register).intersects(units);
    let mut insts = function.insts(block).filter(|&inst| !function.effects(inst).contains(OpcodeFlags::RETURN));
    insts.any(|inst| function.operands(inst).iter().filter_map(Operand::preg).any(is_among))
}

/// Whether `inst` is inline assembly with any text. An empty one is only a barrier.
#[inline]
fn is_real_assembly(function: &Function, inst: Inst) -> bool {
    function.opcode(inst).is_inline_asm()
        && asm_of(function, inst).is_ok_and(|(_, asm)| !asm.template.trim().is_empty())
}

impl Pass for LayOutFrame {
    fn name(&self) -> &'static str {
        "frame"
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn precedes(&self) -> Properties {
        Properties::FRAMED
    }

    fn establishes(&self) -> Properties {
        Properties::FRAMED
    }

    fn transforms(&self) -> &'static [mir_core::Transform] {
        &[shrink_wrap::SHRINK_WRAP]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::NAKED) {
            return naked::finish(function, &*self.hooks);
        }
        self.preserved.find(function, &*self.selection, &*self.hooks);
        self.survey(function);
        self.hooks.plan_frame(function, &mut self.plan);
        self.place_slots(function)?;
        if function.variables().is_some() {
            self.place_variables(function);
        }
        self.preserved.describe(function, &self.plan, self.selection.abi().stack_pointer);
        warn_of_size(function, &self.plan, context);
        if self.accesses.has_statepoints {
            self.accesses.resolve_statepoints(function, self.selection.abi(), &self.plan)?;
        }
        self.accesses.resolve(function, self.selection.abi(), &self.plan, &*self.hooks)?;
        let probes = self.plan.probe_interval.is_some_and(|interval| self.plan.bytes > interval);
        let always_signs = function.attributes.flags.contains(FunctionFlags::SIGN_EVERY_RETURN_ADDRESS);
        let start = if context.is_optimising() && !self.plan.has_frame_pointer && !probes && !always_signs {
            let stack_pointer = function.isa().registers().unit_set(self.selection.abi().stack_pointer);
            let of_frame = self.preserved.by_prologue | stack_pointer;
            let needs_frame = |function: &Function, block| self.uses_stack[block] || touches(function, block, of_frame);
            shrink_wrap::narrow_frame(function, context, needs_frame, &mut self.exits)
        } else {
            function.entry()
        };
        for &exit in &self.exits {
            self.hooks.epilogue(&mut Inserter::before(function, exit), &self.plan);
        }
        let (first, location) = (function.first_inst(start).expect("a block has a terminator"), function.location);
        self.hooks.prologue(&mut Inserter::before(function, first).located(location), &self.plan);
        if function.attributes.flags.intersects(FunctionFlags::ZERO_USED_REGISTERS | FunctionFlags::ZERO_ALL_REGISTERS)
        {
            let abi = self.selection.convention(function.signature.convention).unwrap_or(self.selection.abi());
            zeroing::zero_at_exits(function, abi, &*self.hooks)?;
        }
        if function.attributes.flags.contains(FunctionFlags::MARK_BRANCH_TARGETS) {
            branch_targets::mark(function, &*self.hooks);
        }
        Ok(())
    }
}
