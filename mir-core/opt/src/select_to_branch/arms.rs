//! Finds a group of selects, and the slice that would run on each side of its branch.

use mir_core::{Function, Inst, InstFlags, Opcode, Type, VReg};
use smallvec::SmallVec;

/// A longer run of selects is cut into several groups.
const MAX_GROUP: usize = 16;
/// Moving more instructions would keep too many of their inputs alive.
const MAX_SLICE: usize = 6;
/// How far before a group a load is looked for.
const MAX_LOAD_DISTANCE: usize = 32;

/// One side of the branch.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Then,
    Otherwise,
}

impl Side {
    /// What `select` gives on this side.
    pub(super) fn value(self, function: &Function, select: Inst) -> VReg {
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

pub(super) type Insts = SmallVec<[Inst; MAX_SLICE]>;

/// What would run on one side.
pub(super) struct Arm {
    pub(super) side: Side,
    pub(super) is_rare: bool,
    /// Each instruction comes before those whose results it reads.
    pub(super) slice: Insts,
}

pub(super) fn condition_of(function: &Function, select: Inst) -> VReg {
    function.value(select, 1)
}

/// Whether `inst` is a select that a branch could stand for. One of truth values is really an and or an or.
#[inline(always)]
pub(super) fn is_convertible(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::G_SELECT
        && !function.flags(inst).contains(InstFlags::UNPREDICTABLE)
        && function.ty(condition_of(function, inst)) == Type::I1
        && function.constant(condition_of(function, inst)).is_none()
        && function.ty(function.value(inst, 0)) != Type::I1
}

/// The group that ends with the select `last`, in order.
pub(super) fn group_ending_at(function: &Function, last: Inst) -> Insts {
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
pub(super) fn arm(function: &Function, group: &[Inst], side: Side, has_one_use: impl Fn(VReg) -> bool) -> Arm {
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
