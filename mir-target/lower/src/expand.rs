//! The expansion of pseudo-instructions, which may make new blocks: once in SSA form and once after allocation.
//!
//! Selection works within one block, so code that needs a branch is selected as one pseudo-instruction and expanded
//! just afterwards. Code into which the allocator must put no spill, such as a loop between a reserving load and a
//! conditional store, stays one instruction until after allocation.
//!
//! Blocks are walked backward, so that splitting a block many times moves no instruction twice.

use std::sync::Arc;

use mir_core::{
    Block, Context, Error, Function, Inst, Location, Opcode, OpcodeFlags, Operand, PReg, Pass, Position, Properties,
    RegClass, UnitSet,
};
use smallvec::SmallVec;

use crate::{Finishing, Inserter, Selection};

/// Replaces one pseudo-instruction. Blocks are walked backward, so all that follows it is expanded already. Code
/// that is inserted before it in its block is visited next.
pub struct Expander<'a> {
    /// The function.
    pub function: &'a mut Function,
    /// The block that is being walked.
    block: Block,
    location: Location,
    /// Where the walk goes on; `None` is the end of `block`.
    resume_before: Option<Inst>,
    /// Whether the instruction is gone, even if its id is still in use.
    is_replaced: bool,
    refusal: Option<Error>,
}

impl Expander<'_> {
    /// Inserts instructions just before `inst`.
    pub fn before(&mut self, inst: Inst) -> Inserter<'_> {
        Inserter::before(self.function, inst)
    }

    /// Lets `emit` write the code of `inst`, whose first instruction may keep its id.
    #[inline]
    fn replace(&mut self, inst: Inst, emit: impl FnOnce(&mut Inserter<'_>)) {
        Inserter::replace(self.function, inst, emit);
        self.is_replaced = true;
    }

    /// Appends instructions to `block`, with the pseudo-instruction's location.
    pub fn at_end(&mut self, block: Block) -> Inserter<'_> {
        Inserter::at_end(self.function, block, self.location)
    }

    /// Ends the pass with an error: `inst` is malformed in a way that the verifier cannot know, so it was given so.
    pub fn refuse(&mut self, inst: Inst, reason: &str) {
        let name = self.function.info(inst).name;
        self.refusal = Some(Error::input(format!("`{name}` is malformed: {reason}")).at(self.location));
    }

    /// Removes `inst` and splits its block there. Returns the head, which has neither terminator nor edge, and the
    /// tail, whose live-ins are the physical registers that it reads before it writes them.
    pub fn split_at(&mut self, inst: Inst) -> (Block, Block) {
        let tail = self.function.split_block(inst);
        self.function.remove(inst);
        let mut live = self.function.live_out_units(tail);
        for inst in self.function.insts_reversed(tail) {
            let (read, written) = self.function.read_and_written_units(inst);
            live = live & !written | read;
        }
        self.set_live_ins(tail, live);
        self.resume_before = None;
        (self.block, tail)
    }

    /// A new block between a head and its `tail`, which runs `share` times as often and keeps the tail's live-ins.
    pub fn add_block(&mut self, tail: Block, share: f32) -> Block {
        let block = self.function.add_block();
        let (frequency, live_ins) = (self.function.block(tail).frequency, self.function.block(tail).live_ins.clone());
        let info = self.function.block_mut(block);
        (info.frequency, info.live_ins) = (frequency * share, live_ins);
        block
    }

    fn set_live_ins(&mut self, block: Block, live: UnitSet) {
        let (isa, reserved) = (self.function.isa().clone(), self.function.reserved_units());
        let registers = (live & !reserved).iter().map(|unit| isa.registers().register_of_unit(unit));
        self.function.block_mut(block).live_ins = registers.collect();
    }

    /// Expands `d = SELECT then, else, condition...` into a branch over an empty block and a phi. The selects on the
    /// same condition just before it share the branch: those for which `is_select` holds. `branch` appends what goes
    /// to the given block if the condition holds.
    ///
    /// ```text
    /// head:      branch to tail if the condition holds
    /// otherwise: (empty; leaving SSA form puts the copies of `else` here)
    /// tail:      d = PHI then, head, else, otherwise
    /// ```
    pub fn select_as_diamond(
        &mut self,
        last: Inst,
        is_select: impl Fn(Opcode) -> bool,
        branch: impl FnOnce(&mut Inserter<'_>, &[Operand], Block),
    ) {
        const MAX_RUN: usize = 16;
        let function = &*self.function;
        let condition = SmallVec::<[Operand; 4]>::from_slice(&function.operands(last)[3..]);
        let shares = |&inst: &Inst| is_select(function.opcode(inst)) && function.operands(inst)[3..] == condition[..];
        let earlier = std::iter::once(last).chain(function.insts_before(last));
        let run: SmallVec<[Inst; 4]> = earlier.take_while(shares).take(MAX_RUN).collect();
        let (head, tail) = self.split_at(last);
        let otherwise = self.add_block(tail, 0.5);
        let after_phis = self.function.first_inst(tail).map_or(Position::End(tail), Position::Before);
        let mut arms = SmallVec::<[(Operand, [Operand; 2]); 4]>::new();
        for &select in run.iter().rev() {
            let operands = self.function.operands(select);
            // A select that reads an earlier one of the run reads that one's arm on the same side.
            let arm = |side: usize| {
                let earlier = arms.iter().find(|(result, _)| result.vreg() == operands[1 + side].vreg());
                earlier.map_or(operands[1 + side], |(_, arms)| arms[side])
            };
            let (result, [then, other]) = (operands[0], [arm(0), arm(1)]);
            arms.push((result, [then, other]));
            self.function.rewrite(select, Opcode::PHI, &[result, then, head.into(), other, otherwise.into()]);
            self.function.place(select, after_phis);
        }
        branch(&mut self.at_end(head), &condition, tail);
        self.function.add_edge(head, tail, 0.5);
        self.at_end(head).jump(otherwise, 0.5);
        self.at_end(otherwise).jump(tail, 1.0);
    }
}

/// The nearest instruction from `start` backward that `wanted` picks.
#[inline(always)]
fn find_backward(function: &Function, start: Option<Inst>, wanted: impl Fn(&Function, Inst) -> bool) -> Option<Inst> {
    let mut inst = start?;
    while !wanted(function, inst) {
        inst = function.previous_inst(inst)?;
    }
    Some(inst)
}

/// Calls `expand` on each instruction that `wanted` picks, last to first within each block.
fn walk(
    function: &mut Function,
    wanted: impl Fn(&Function, Inst) -> bool,
    mut expand: impl FnMut(&mut Expander<'_>, Inst),
) -> Result<(), Error> {
    for index in 0..function.layout().len() {
        let block = function.layout()[index];
        let mut next = function.last_inst(block);
        while let Some(inst) = find_backward(function, next, &wanted) {
            let (location, resume_before) = (function.location(inst), function.next_inst(inst));
            let mut expander = Expander { function, block, location, resume_before, is_replaced: false, refusal: None };
            expand(&mut expander, inst);
            if let Some(refusal) = expander.refusal {
                return Err(refusal);
            }
            let Expander { resume_before, is_replaced, .. } = expander;
            let stays = !is_replaced && function.is_placed(inst) && function.block_of(inst) == block;
            // If `inst` is gone, the walk goes on with the last of what took its place.
            next = match resume_before {
                _ if stays => function.previous_inst(inst),
                Some(following) => function.previous_inst(following),
                None => function.last_inst(block),
            };
        }
    }
    Ok(())
}

/// The pass `expand-pseudos`.
pub struct ExpandPseudos {
    hooks: Arc<dyn Selection>,
}

impl ExpandPseudos {
    /// The pass for that target.
    pub fn new(hooks: Arc<dyn Selection>) -> Self {
        Self { hooks }
    }
}

impl Pass for ExpandPseudos {
    fn name(&self) -> &'static str {
        "expand-pseudos"
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn run(&mut self, function: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        if !function.may_have(OpcodeFlags::PSEUDO) {
            return Ok(());
        }
        let is_pseudo = |function: &Function, inst| function.effects(inst).contains(OpcodeFlags::PSEUDO);
        walk(function, is_pseudo, |expander, inst| self.hooks.expand(expander, inst))
    }
}

/// The pass `expand-late`, which also turns copies, spills and reloads into the target's instructions.
pub struct ExpandLate {
    hooks: Arc<dyn Finishing>,
}

impl ExpandLate {
    /// The pass for that target.
    pub fn new(hooks: Arc<dyn Finishing>) -> Self {
        Self { hooks }
    }

    #[inline]
    fn expand(&self, expander: &mut Expander<'_>, inst: Inst) {
        let function = &*expander.function;
        match (function.opcode(inst), function.operands(inst)) {
            (Opcode::COPY, [to, from, rest @ ..]) => {
                let (to, is_undefined) = (to.preg(), from.as_reg().is_some_and(|from| !from.reads()));
                let Some((to, from)) = to.zip(from.preg()).filter(|(to, from)| to != from && !is_undefined) else {
                    return expander.function.remove(inst);
                };
                let class =
                    if let [Operand::Class(class), ..] = rest { Some(*class) } else { widest_class(function, to) };
                expander.replace(inst, |out| self.hooks.copy(out, to, from, class));
            }
            (
                opcode @ (Opcode::SPILL | Opcode::RELOAD),
                &[register, Operand::Slot(slot), Operand::Class(class), ..],
            ) => {
                let register = register.preg().expect("the function is allocated");
                let emit = if opcode == Opcode::SPILL { Finishing::spill } else { Finishing::reload };
                expander.replace(inst, |out| emit(&*self.hooks, out, register, slot, class));
            }
            (Opcode::IMPLICIT_DEF, _) => expander.function.remove(inst),
            _ => self.hooks.expand_late(expander, inst),
        }
    }

    /// As [`Self::expand`], and moves the debug values of `inst` to what takes its place in its block.
    #[inline(never)]
    fn expand_for_variables(&self, expander: &mut Expander<'_>, inst: Inst) {
        let (before, after) = (expander.function.previous_inst(inst), expander.function.next_inst(inst));
        self.expand(expander, inst);
        let function = &mut *expander.function;
        let stays = |&after: &Inst| function.is_placed(after) && function.block_of(after) == expander.block;
        let last = after.filter(stays).and_then(|after| function.previous_inst(after));
        let first = before.map_or(function.first_inst(expander.block), |before| function.next_inst(before));
        if let Some((first, last)) = first.zip(last).filter(|_| last != before && last != Some(inst)) {
            function.note_copy(inst, first, last);
        }
    }
}

fn widest_class(function: &Function, register: PReg) -> Option<RegClass> {
    let classes = function.isa().registers().classes().iter().filter(|(_, class)| class.contains(register));
    classes.max_by_key(|(_, class)| class.bytes()).map(|(id, _)| id)
}

impl Pass for ExpandLate {
    fn name(&self) -> &'static str {
        "expand-late"
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn precedes(&self) -> Properties {
        Properties::FRAMED
    }

    fn run(&mut self, function: &mut Function, _: &mut Context<'_>) -> Result<(), Error> {
        let sees_every_instruction = !self.hooks.expands_only_pseudos();
        let is_wanted = |function: &Function, inst| match function.opcode(inst) {
            Opcode::JUMP => sees_every_instruction,
            opcode => {
                opcode.target_row().is_none()
                    || function.effects(inst).contains(OpcodeFlags::PSEUDO)
                    || sees_every_instruction
            }
        };
        if function.variables().is_some() {
            return walk(function, is_wanted, |expander, inst| self.expand_for_variables(expander, inst));
        }
        walk(function, is_wanted, |expander, inst| self.expand(expander, inst))
    }
}

/// `operand`, without the flags of its physical register.
pub fn plain(operand: Operand) -> Operand {
    operand.preg().map_or(operand, Operand::from)
}
