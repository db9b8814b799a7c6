//! An instruction as the packer sees it, and how many cycles must lie between two.
//!
//! | the later one | issues, counted from the earlier one |
//! |---|---|
//! | reads its result, or loads what it stored | after its latency |
//! | writes the same register or memory | so that it lands later |
//! | writes what it reads | in the same cycle or later, as a bundle reads before it writes |
//! | is a branch | up to its delay slots *before* it |
//! | is a call or a return | so that it is finished when the delay slots have run |
//!
//! No result is counted on to arrive late: an old value is never read while a new one is in flight. So an added cycle,
//! such as padding or an interrupt, does no harm.

use mir_core::{Error, Function, Inst, InstFlags, Opcode, OpcodeFlags, UnitSet};

use super::PackerHooks;
use super::pointers::{Extent, Passable};
use crate::Model;
use crate::address::{Order, accesses_memory, order, stores};
use crate::model::{FREE, MAX_CYCLES};
use crate::timing::class_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    /// It has effects that its operands do not show, so it overlaps with nothing.
    Fence,
    /// A `CFI`, which takes no code. It follows all before it, and only a branch may pass it.
    Marker,
    /// A terminator or a call. If it `leaves` the function, the code that it goes to expects nothing in flight.
    Branch {
        delay_slots: u32,
        leaves: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Operation {
    pub(super) inst: Inst,
    pub(super) class: usize,
    pub(super) role: Role,
    /// The cycles from its issue until its results have landed and its units are free; at least 1.
    pub(super) span: u32,
    read: UnitSet,
    pub(super) written: UnitSet,
    pub(super) accesses_memory: bool,
    /// It writes a reserved register such as the stack pointer, which says what memory is valid.
    moves_frame: bool,
    pub(super) extent: Option<Extent>,
    pub(super) passable: Option<Passable>,
}

/// The class of `inst`. Unlike before allocation, a copy and a jump are real instructions.
fn late_class(model: &Model, function: &Function, inst: Inst) -> Result<usize, Error> {
    let class = match function.opcode(inst) {
        Opcode::CFI => return Ok(FREE),
        Opcode::JUMP => model.class_named("branch").or(model.class_named("default")),
        Opcode::COPY => model.class_named("default"),
        _ => Some(class_of(model, function, inst)).filter(|&class| class != FREE),
    };
    class.ok_or_else(|| Error::input(format!("the model has no class for `{}`", function.info(inst).name)))
}

impl Operation {
    pub(super) fn new(function: &Function, inst: Inst, model: &Model, hooks: &dyn PackerHooks) -> Result<Self, Error> {
        let (opcode, effects) = (function.opcode(inst), function.effects(inst));
        if opcode.is_inline_asm() {
            return Err(Error::input("inline assembly cannot be packed into bundles, as its timing is not known"));
        }
        if function.flags(inst).contains(InstFlags::UNWINDS) {
            return Err(Error::input("a call with a landing pad cannot be packed into bundles"));
        }
        let role = if opcode == Opcode::CFI {
            Role::Marker
        } else if effects.intersects(OpcodeFlags::TERMINATOR | OpcodeFlags::CALL) {
            let leaves = effects.intersects(OpcodeFlags::CALL | OpcodeFlags::RETURN);
            Role::Branch { delay_slots: hooks.delay_slots(opcode).min(MAX_CYCLES), leaves }
        } else if effects
            .intersects(OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::RESERVES | OpcodeFlags::STORES_CONDITIONALLY)
        {
            Role::Fence
        } else {
            Role::Plain
        };

        let (read, written) = function.units_at_issue(inst);
        // What a call's flags say of memory is about its callee, unless it has an address of its own.
        let is_for_callee = effects.contains(OpcodeFlags::CALL) && function.info(inst).base_operand().is_none();
        let accesses_memory = accesses_memory(function, inst) && !is_for_callee;
        let class = late_class(model, function, inst)?;
        let has_results = !written.is_empty() || accesses_memory || role == Role::Fence;
        let latency = if has_results { model.classes[class].latency } else { 0 };
        let held = model.classes[class].alternatives.iter().flatten().map(|claim| claim.start + claim.cycles);
        let span = held.fold(latency.max(1), u32::max);
        if matches!(role, Role::Branch { delay_slots, .. } if span > delay_slots + 1) {
            let name = function.info(inst).name;
            return Err(Error::input(format!("in the model, `{name}` is not finished when its delay slots have run")));
        }
        let moves_frame = role == Role::Plain && written.intersects(function.reserved_units());
        Ok(Self { inst, class, role, span, read, written, accesses_memory, moves_frame, extent: None, passable: None })
    }

    /// If it is a branch: the number of its delay slots.
    pub(super) fn delay_slots(&self) -> Option<u32> {
        match self.role {
            Role::Branch { delay_slots, .. } => Some(delay_slots),
            _ => None,
        }
    }

    /// The same operation as another run, or a later pass through its own, sees it.
    pub(super) fn seen_from_afar(&self) -> Self {
        Self { extent: None, passable: None, ..*self }
    }

    /// The fewest cycles from its issue to that of `later`, which follows it in the program; none if any will do.
    pub(super) fn gap(&self, later: &Self, function: &Function, model: &Model) -> Option<i32> {
        let span = self.span as i32;
        let by_role = match (self.role, later.role) {
            (Role::Branch { delay_slots, .. }, _) => Some(delay_slots as i32 + 1),
            (_, Role::Marker) => Some(0),
            (Role::Fence, _) | (_, Role::Fence) => Some(span),
            (_, Role::Branch { delay_slots, leaves: true }) => Some(span - 1 - delay_slots as i32),
            (_, Role::Branch { delay_slots, leaves: false }) => Some(-(delay_slots as i32)),
            (Role::Marker, _) => Some(1),
            _ => None,
        };
        by_role.max(self.register_gap(later, function, model)).max(self.memory_gap(later, function, model))
    }

    /// The gap after which the result of `later` lands behind that of `self`.
    fn overwriting_gap(&self, later: &Self, model: &Model) -> i32 {
        let latency = |operation: &Self| model.classes[operation.class].latency.max(1) as i32;
        (latency(self) - latency(later) + 1).max(1)
    }

    fn register_gap(&self, later: &Self, function: &Function, model: &Model) -> Option<i32> {
        let passes = |access: &Self, step: &Self| access.passable.is_some_and(|passable| passable.step == step.inst);
        if passes(self, later) || passes(later, self) {
            return None;
        }
        let mut gap = self.read.intersects(later.written).then_some(0);
        if self.written.intersects(later.written) {
            gap = Some(self.overwriting_gap(later, model));
        }
        if self.written.intersects(later.read) {
            let registers = function.isa().registers();
            let is_result = |register| registers.unit_set(register).intersects(self.written);
            // A bypass may serve only some operands.
            for (index, operand) in function.reg_operands(later.inst) {
                if operand.is_use() && operand.reg.preg().is_some_and(is_result) {
                    gap = gap.max(Some(model.latency(self.class, later.class, index).max(1) as i32));
                }
            }
        }
        gap
    }

    fn memory_gap(&self, later: &Self, function: &Function, model: &Model) -> Option<i32> {
        if !(self.accesses_memory && later.accesses_memory) {
            let meets_frame = self.moves_frame && later.accesses_memory || self.accesses_memory && later.moves_frame;
            return meets_frame.then_some(i32::from(self.moves_frame));
        }
        let are_apart = |(a, b): (Extent, Extent)| a.is_apart_from(b);
        let least = match order(function, self.inst, later.inst) {
            _ if self.moves_frame || later.moves_frame => 1,
            Order::Free => return None,
            Order::IfOverlapping if self.extent.zip(later.extent).is_some_and(are_apart) => return None,
            Order::IfOverlapping => 0,
            Order::Fixed => 1,
        };
        Some(match (stores(function, self.inst), function.effects(later.inst).contains(OpcodeFlags::LOADS)) {
            (false, _) => least,
            (true, true) => model.classes[self.class].latency.max(1) as i32,
            (true, false) => self.overwriting_gap(later, model),
        })
    }

    /// The gap after which `later` needs no unit that `self` may still hold. It is for where no table of reservations
    /// covers both, so it does not count how many of a unit there are.
    pub(super) fn unit_gap(&self, later: &Self, model: &Model) -> Option<i32> {
        let claims = |operation: &Self| model.classes[operation.class].alternatives.iter().flatten();
        let gaps = claims(self).flat_map(|held| {
            let wanted = claims(later).filter(move |wanted| wanted.unit == held.unit);
            wanted.map(move |wanted| (held.start + held.cycles) as i32 - wanted.start as i32)
        });
        gaps.max()
    }
}
