//! Turns a select into a branch, where that skips costly work or the branch is sure to be predicted.
//!
//! A conditional move waits for its condition and for both of its values. A predicted branch waits only for the value
//! that is chosen, and the other need not be computed at all.
//!
//! ```text
//! head: %q = G_FDIV %a, %b               head: %f = G_FREEZE %c
//!       %x = G_SELECT %c, %q, %a    =>         G_BRANCH %f, then, join
//!       %y = G_SELECT %c, %b, %z         then: %q = G_FDIV %a, %b
//!                                        join: %x = PHI %q, then, %a, head
//!                                              %y = PHI %b, then, %z, head
//! ```
//!
//! Neighbouring selects on one condition form a *group*, and share a branch. Into each arm moves its *slice*: the
//! instructions of the block that nothing but that arm needs. They have no effects, so they need not run on the other
//! path. A load moves only if no effect lies between it and the group, so it reads the same memory.
//!
//! A select on poison only gives poison, but a branch on poison is undefined behaviour. So the condition is frozen.

use mir_core::{
    Block, BlockFlags, Context, Error, Function, FunctionFlags, Inst, InstFlags, Location, Opcode, Operand, Pass,
    Position, Properties, Transform, Type, UseCounts, VReg,
};
use smallvec::SmallVec;

const COSTLY: Transform = Transform::new("select-to-branch.costly", "selects made branches to skip costly work");
const LOPSIDED: Transform = Transform::new("select-to-branch.lopsided", "selects made branches for their weights");

/// A longer run of selects is cut into several groups.
const MAX_GROUP: usize = 16;
/// Moving more instructions would keep too many of their inputs alive.
const MAX_SLICE: usize = 6;
/// How far before a group a load is looked for.
const MAX_LOAD_DISTANCE: usize = 32;
/// The probability that a lopsided select takes its rare value.
const RARE: f32 = 0.01;

/// Which selects a processor runs more quickly as branches. The default is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BranchPolicy {
    /// Those with a division or a square root that only one arm needs.
    pub skips_divisions: bool,
    /// Those with an indexed load that only one arm needs, as that may miss the cache.
    pub skips_loads: bool,
    /// Those that nearly always take the same value, even if nothing is skipped.
    pub follows_weights: bool,
    /// Whether a loop of one block stays one block whatever the above say, so that it can be pipelined.
    pub keeps_simple_loops: bool,
}

/// The pass `select-to-branch`, on generic SSA with frequencies.
#[derive(Default)]
pub struct SelectToBranch {
    policy: BranchPolicy,
    uses: UseCounts,
    /// The blocks that are worth a closer look, by ascending id.
    candidates: Vec<Block>,
}

/// One side of the branch.
#[derive(Clone, Copy)]
enum Side {
    Then,
    Otherwise,
}

impl Side {
    /// What `select` gives on this side.
    fn value(self, function: &Function, select: Inst) -> VReg {
        match self {
            Self::Then => function.value(select, 2),
            Self::Otherwise => function.value(select, 3),
        }
    }

    /// The flag of a select that rarely goes this way.
    fn rare_flag(self) -> InstFlags {
        match self {
            Self::Then => InstFlags::RARELY_TRUE,
            Self::Otherwise => InstFlags::RARELY_FALSE,
        }
    }
}

type Insts = SmallVec<[Inst; MAX_SLICE]>;

/// What would run on one side.
struct Arm {
    side: Side,
    is_rare: bool,
    /// Each instruction comes before those whose results it reads.
    slice: Insts,
}

fn condition_of(function: &Function, select: Inst) -> VReg {
    function.value(select, 1)
}

/// Whether `inst` is a select that a branch could stand for. One of truth values is really an and or an or.
fn is_convertible(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::G_SELECT
        && !function.flags(inst).contains(InstFlags::UNPREDICTABLE)
        && function.ty(condition_of(function, inst)) == Type::I1
        && function.constant(condition_of(function, inst)).is_none()
        && function.ty(function.value(inst, 0)) != Type::I1
}

/// The group that ends with the select `last`, in order.
fn group_ending_at(function: &Function, last: Inst) -> Insts {
    let is_member =
        |&inst: &Inst| is_convertible(function, inst) && condition_of(function, inst) == condition_of(function, last);
    let mut group: Insts = function.insts_before(last).take(MAX_GROUP - 1).take_while(is_member).collect();
    group.reverse();
    group.push(last);
    group
}

/// Whether `inst` computes the same if it moves down to `first`, the first select of a group.
fn can_sink(function: &Function, inst: Inst, first: Inst) -> bool {
    // Another select stays, to be judged on its own.
    let is_plain = function.opcode(inst).is_operation()
        && !is_convertible(function, inst)
        && function.block_of(inst) == function.block_of(first)
        && !function.has_effects(inst)
        && function.results(inst).count() == 1;
    if !is_plain || !function.reads_changeable_memory(inst) {
        return is_plain;
    }
    let earlier = function.insts_before(first).take(MAX_LOAD_DISTANCE);
    earlier.take_while(|&other| !function.has_effects(other)).any(|other| other == inst)
}

/// The arm of `group` on that side. Only a value of which `has_one_use` holds is computed in it.
fn arm(function: &Function, group: &[Inst], side: Side, has_one_use: impl Fn(VReg) -> bool) -> Arm {
    let mut slice = Insts::new();
    let add = |slice: &mut Insts, value: VReg| {
        if let Some(inst) = function.definition(value)
            && slice.len() < MAX_SLICE
            && has_one_use(value)
            && !group.contains(&inst)
            && can_sink(function, inst, group[0])
        {
            slice.push(inst);
        }
    };
    group.iter().for_each(|&select| add(&mut slice, side.value(function, select)));
    // Breadth first, so the one reader of each result is in the slice before its definition.
    let mut done = 0;
    while let Some(&inst) = slice.get(done) {
        function.inputs(inst).for_each(|input| add(&mut slice, input));
        done += 1;
    }
    let is_rare = group.iter().any(|&select| function.flags(select).contains(side.rare_flag()));
    Arm { side, is_rare, slice }
}

impl SelectToBranch {
    /// The pass for a processor with that policy.
    pub fn new(policy: BranchPolicy) -> Self {
        Self { policy, ..Self::default() }
    }

    fn is_costly(&self, function: &Function, inst: Inst) -> bool {
        let is_variable = |value: VReg| function.constant(value).is_none();
        match function.opcode(inst) {
            Opcode::G_FDIV | Opcode::G_FREM | Opcode::G_FSQRT => self.policy.skips_divisions,
            // A division by a constant becomes a multiplication.
            opcode if opcode.is_division() => self.policy.skips_divisions && is_variable(function.value(inst, 2)),
            // A variable, or a field of an object that is at hand, is most likely in the cache.
            Opcode::G_LOAD => {
                let sum = function.defined_by(function.value(inst, 1), Opcode::G_ADD);
                self.policy.skips_loads && sum.is_some_and(|sum| is_variable(function.value(sum, 2)))
            }
            _ => false,
        }
    }

    /// Why a branch with these arms is better than their selects, if it is.
    fn reason(&self, function: &Function, [then, otherwise]: &[Arm; 2]) -> Option<Transform> {
        let is_costly = |arm: &Arm| arm.slice.iter().any(|&inst| self.is_costly(function, inst));
        // Nothing is saved in an arm that nearly always runs.
        let saves = |arm: &Arm, other: &Arm| is_costly(arm) && !other.is_rare;
        if saves(then, otherwise) || saves(otherwise, then) {
            return Some(COSTLY);
        }
        (self.policy.follows_weights && then.is_rare != otherwise.is_rare).then_some(LOPSIDED)
    }

    /// Finds the blocks with a select that might be converted. Most functions have none, and this spares them the
    /// count of uses and any walk along blocks.
    fn find_candidates(&mut self, function: &Function) {
        self.candidates.clear();
        for inst in (0..function.inst_count()).map(Inst::new) {
            if is_convertible(function, inst) && function.is_placed(inst) {
                let block = function.block_of(inst);
                let is_kept = self.policy.keeps_simple_loops && function.successors(block).contains(&block);
                let arms = [Side::Then, Side::Otherwise].map(|side| arm(function, &[inst], side, |_| true));
                if !is_kept && self.reason(function, &arms).is_some() {
                    self.candidates.push(block);
                }
            }
        }
        self.candidates.sort_unstable();
    }

    /// Converts the groups of `block`, and returns the new blocks in their order. It goes backward, so that splitting
    /// moves no instruction twice.
    fn convert_in(&mut self, function: &mut Function, context: &mut Context<'_>, block: Block) -> Vec<Block> {
        let mut new_blocks = Vec::new();
        let mut next = function.last_inst(block);
        while let Some(last) = next {
            next = function.previous_inst(last);
            if !is_convertible(function, last) {
                continue;
            }
            let group = group_ending_at(function, last);
            next = function.previous_inst(group[0]);
            let has_one_use = |value| self.uses.of(value) == 1;
            let arms = [Side::Then, Side::Otherwise].map(|side| arm(function, &group, side, has_one_use));
            if let Some(reason) = self.reason(function, &arms).filter(|&reason| context.allows(reason)) {
                context.record(reason, function, function.location(last));
                // A phi may read other values than its select did.
                group.iter().flat_map(|&select| function.inputs(select)).for_each(|input| _ = self.uses.remove(input));
                self.uses.add(condition_of(function, last));
                new_blocks.extend(convert(function, &group, &arms).into_iter().rev());
                group.iter().flat_map(|&phi| function.inputs(phi)).for_each(|input| self.uses.add(input));
                next = function.last_inst(block);
            }
        }
        new_blocks.reverse();
        new_blocks
    }
}

/// Replaces `group` by a branch and phis, and returns the new blocks in their order.
fn convert(function: &mut Function, group: &[Inst], [then, otherwise]: &[Arm; 2]) -> SmallVec<[Block; 3]> {
    let (head, location) = (function.block_of(group[0]), function.location(group[0]));
    let join = function.split_block(group[0]);
    let probability = match (then.is_rare, otherwise.is_rare) {
        (true, false) => RARE,
        (false, true) => 1.0 - RARE,
        _ => 0.5,
    };

    // An empty arm is only an edge. But the phis need two predecessors, so the rarer of two such gets a block.
    let then_has_block = !then.slice.is_empty() || otherwise.slice.is_empty() && then.is_rare;
    let otherwise_has_block = !otherwise.slice.is_empty() || !then_has_block;
    let then_block = then_has_block.then(|| place_arm(function, then, join, probability, location));
    let otherwise_block =
        otherwise_has_block.then(|| place_arm(function, otherwise, join, 1.0 - probability, location));

    let frozen = function.new_value(Type::I1);
    let freeze = [Operand::def(frozen), condition_of(function, group[0]).into()];
    function.insert(Position::End(head), Opcode::G_FREEZE, &freeze, location);
    let (if_true, if_false) = (then_block.unwrap_or(join), otherwise_block.unwrap_or(join));
    function.insert(Position::End(head), Opcode::G_BRANCH, &[frozen.into(), if_true.into(), if_false.into()], location);
    function.add_edge(head, if_true, probability);
    function.add_edge(head, if_false, 1.0 - probability);
    function.block_mut(head).flags.set(BlockFlags::WEIGHTED, then.is_rare != otherwise.is_rare);

    // The last select becomes a phi first, so that those which it reads are still selects.
    for (place, &select) in group.iter().enumerate().rev() {
        let earlier = &group[..place];
        let operands = [
            function.operands(select)[0],
            phi_input(function, earlier, select, then.side).into(),
            then_block.unwrap_or(head).into(),
            phi_input(function, earlier, select, otherwise.side).into(),
            otherwise_block.unwrap_or(head).into(),
        ];
        function.rewrite(select, Opcode::PHI, &operands);
        function.set_flags(select, InstFlags::empty());
    }
    [then_block, otherwise_block, Some(join)].into_iter().flatten().collect()
}

/// A new block that runs the slice of `arm`, `probability` times as often as `join`, and then goes there.
fn place_arm(function: &mut Function, arm: &Arm, join: Block, probability: f32, location: Location) -> Block {
    let block = function.add_block();
    function.block_mut(block).frequency = function.block(join).frequency * probability;
    arm.slice.iter().rev().for_each(|&inst| function.place(inst, Position::End(block)));
    function.insert(Position::End(block), Opcode::JUMP, &[join.into()], location);
    function.add_edge(block, join, 1.0);
    block
}

/// What `select` gives on that side. Where it reads one of the `earlier` selects of its group, that took the same side.
fn phi_input(function: &Function, earlier: &[Inst], select: Inst, side: Side) -> VReg {
    let mut value = side.value(function, select);
    while let Some(inner) = function.definition(value).filter(|inner| earlier.contains(inner)) {
        value = side.value(function, inner);
    }
    value
}

impl Pass for SelectToBranch {
    fn name(&self) -> &'static str {
        "select-to-branch"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        &[COSTLY, LOPSIDED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        // A strict function must raise the exceptions of both arms.
        let exempt = FunctionFlags::OPTIMISE_SIZE | FunctionFlags::COLD | FunctionFlags::STRICT_FLOAT;
        let is_wanted = self.policy.skips_divisions || self.policy.skips_loads || self.policy.follows_weights;
        if !is_wanted || function.attributes.flags.intersects(exempt) {
            return Ok(());
        }
        self.find_candidates(function);
        if self.candidates.is_empty() {
            return Ok(());
        }
        self.uses.count(function);
        let original = function.layout().to_vec();
        let mut layout = Vec::with_capacity(original.len());
        for block in original {
            layout.push(block);
            if self.candidates.binary_search(&block).is_ok() {
                layout.extend(self.convert_in(function, context, block));
            }
        }
        function.set_layout(&layout);
        Ok(())
    }
}
