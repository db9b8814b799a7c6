//! Tail merging (cross-jumping): keeps one copy of the instructions with which several blocks end before they jump to
//! the same place.
//!
//! ```text
//! a: A; X; Y; jump c            a: A; jump t
//! b: B; X; Y; jump c     =>     b: B; jump t
//!                               t: X; Y; jump c
//! ```
//!
//! Registers are physical, so equal instructions do the same in either block. The predecessors of a join are grouped by
//! a hash of their last instructions, and a group's common tail grows backward while all its members agree. The new
//! block is a join too, where some of them may share more. It saves code and costs a jump, so hot blocks are left
//! alone.

use mir_core::{
    Block, Context, Error, Function, FunctionFlags, Inst, InstFlags, Opcode, OpcodeFlags, Pass, Position, Properties,
    Transform,
};
use rustc_hash::FxHashMap;

use crate::expression::{are_equal, hash};
use crate::forward::{ForwardBlocks, plain_jump};

const MERGED: Transform = Transform::new("merge-tails.merge", "tails of blocks replaced by a jump to an equal one");

/// A shorter tail is merged only if it is all of its block.
const MIN_TAIL_LENGTH: usize = 2;
/// A block keeps its tail, and saves a jump, if it runs this often in a call...
const HOT_FREQUENCY: f32 = 4.0;
/// ...and brings this share of its successor's runs.
const HOT_SHARE: f32 = 0.1;
/// The table is cleared for each join, which takes time in its capacity.
const KEPT_TABLE_CAPACITY: usize = 64;

/// A predecessor of the current join.
#[derive(Clone, Copy)]
struct Member {
    /// The same number for all whose tails have the same hash.
    group: u32,
    jump: Inst,
}

/// The pass `merge-tails`, after frame layout.
#[derive(Default)]
pub struct MergeTails {
    joins: Vec<Block>,
    group_for_hash: FxHashMap<u64, u32>,
    members: Vec<Member>,
    /// The first instruction of each member's tail.
    starts: Vec<Inst>,
    forward: ForwardBlocks,
}

/// The instruction before `inst`, if it may be part of a merged tail.
fn earlier(function: &Function, inst: Inst) -> Option<Inst> {
    let fixed =
        OpcodeFlags::NOT_DUPLICABLE | OpcodeFlags::RESERVES | OpcodeFlags::STORES_CONDITIONALLY | OpcodeFlags::TRAPS;
    function.previous_inst(inst).filter(|&previous| {
        !matches!(function.opcode(previous), Opcode::CFI | Opcode::INLINE_ASM | Opcode::STATEPOINT)
            && !function.effects(previous).intersects(fixed)
            && !function.flags(previous).contains(InstFlags::NO_MERGE)
    })
}

/// A hash of the shortest tail before `jump` that is worth merging, if there is one.
fn hash_of_tail(function: &Function, jump: Inst) -> Option<u64> {
    let (mut inst, mut key) = (earlier(function, jump)?, 0u64);
    for length in 1..=MIN_TAIL_LENGTH {
        key = key.rotate_left(17) ^ hash(function, inst);
        if length == MIN_TAIL_LENGTH || function.previous_inst(inst).is_none() {
            break;
        }
        inst = earlier(function, inst)?;
    }
    Some(key)
}

impl MergeTails {
    /// Fills `members` with the predecessors of `join` that may give up their tails, sorted by group.
    fn find_groups(&mut self, function: &Function, join: Block) {
        self.members.clear();
        self.group_for_hash.clear();
        let is_for_size = function.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE);
        let hot = HOT_FREQUENCY.max(HOT_SHARE * function.block(join).frequency);
        let candidates = function.predecessors(join).iter().filter(|&&block| block != join);
        let candidates = candidates.filter(|&&block| is_for_size || function.block(block).frequency < hot);
        let jumps = candidates.filter_map(|&block| plain_jump(function, block));
        self.members.extend(jumps.map(|(jump, _)| Member { group: 0, jump }));
        // Most joins have no two tails to compare, or two that end in different opcodes.
        let last_opcode = |member: &Member| function.previous_inst(member.jump).map(|last| function.opcode(last));
        if self.members.len() < 2 || matches!(&self.members[..], [a, b] if last_opcode(a) != last_opcode(b)) {
            return self.members.clear();
        }
        let mut count = 0;
        self.members.retain_mut(|member| {
            let Some(key) = hash_of_tail(function, member.jump) else { return false };
            member.group = *self.group_for_hash.entry(key).or_insert(count);
            count += 1;
            true
        });
        self.group_for_hash.shrink_to(KEPT_TABLE_CAPACITY);
        self.members.sort_by_key(|member| member.group);
    }

    /// Moves `starts` back from the jumps while all members agree, and returns whether they moved.
    fn extend_tails(&mut self, function: &Function) -> bool {
        let mut has_moved = false;
        while let Some(model) = earlier(function, self.starts[0])
            && self.starts[1..]
                .iter()
                .all(|&start| earlier(function, start).is_some_and(|own| are_equal(function, model, own)))
        {
            self.starts.iter_mut().for_each(|start| *start = function.previous_inst(*start).unwrap_or(*start));
            has_moved = true;
        }
        has_moved
    }

    /// Makes all members jump to one copy of their tails, and returns its block.
    fn merge(&mut self, function: &mut Function, context: &mut Context<'_>) -> Block {
        let model = self.starts[0];
        let first = function.block_of(model);
        let tail = function.split_block(model);
        for (index, &start) in self.starts.iter().enumerate() {
            let block = if index == 0 { first } else { function.block_of(start) };
            let location = function.location(start);
            if index > 0 {
                context.record(MERGED, function, location);
                absorb(function, model, start);
                function.clear_edges(block);
                function.block_mut(tail).frequency += function.block(block).frequency;
            }
            function.insert(Position::End(block), Opcode::JUMP, &[tail.into()], location);
            function.add_edge(block, tail, 1.0);
        }
        // Registers now live across the start of a block, which must list them.
        let live = function.insts_reversed(tail).fold(function.live_out_units(tail), |live, inst| {
            let (read, written) = function.read_and_written_units(inst);
            live & !written | read
        });
        let registers = function.isa().registers();
        let live_ins =
            (live & !function.reserved_units()).iter().map(|unit| registers.register_of_unit(unit)).collect();
        function.block_mut(tail).live_ins = live_ins;
        tail
    }
}

/// Removes the tail from `start`, and leaves the equal one from `model` only the facts that both have.
fn absorb(function: &mut Function, model: Inst, start: Inst) {
    let mut next = Some((model, start));
    while let Some((kept, gone)) = next {
        next = function.next_inst(kept).zip(function.next_inst(gone));
        if function.memory(kept) != function.memory(gone) {
            function.set_memory(kept, None);
        }
        let line = |inst| function.location(inst).line.map(|line| function.source_line(line));
        if line(kept).map(|at| (at.file, at.line)) != line(gone).map(|at| (at.file, at.line)) {
            function.set_location(kept, function.location(kept).with_line(None));
        }
        function.merge_variables(kept, gone);
        function.set_flags(kept, function.flags(kept) & function.flags(gone));
        function.remove(gone);
    }
}

impl Pass for MergeTails {
    fn name(&self) -> &'static str {
        "merge-tails"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED | Properties::FRAMED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[MERGED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if !context.allows(MERGED) {
            return Ok(());
        }
        // A jump to a computed jump is about to be replaced by a copy of it.
        let dispatches = |block| {
            function.last_inst(block).is_some_and(|last| function.effects(last).contains(OpcodeFlags::INDIRECT_BRANCH))
        };
        let joins =
            function.layout().iter().filter(|&&block| function.predecessors(block).len() > 1 && !dispatches(block));
        self.joins.extend(joins);
        let block_count = function.block_count();
        while let Some(join) = self.joins.pop() {
            self.find_groups(function, join);
            let members = std::mem::take(&mut self.members);
            for group in members.chunk_by(|a, b| a.group == b.group).filter(|group| group.len() > 1) {
                self.starts.clear();
                self.starts.extend(group.iter().map(|member| member.jump));
                if self.extend_tails(function) {
                    let tail = self.merge(function, context);
                    self.joins.push(tail);
                }
            }
            self.members = members;
        }
        // A block that was all tail now only jumps.
        if function.block_count() > block_count { self.forward.run(function, context) } else { Ok(()) }
    }
}
