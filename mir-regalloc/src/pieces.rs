//! Values, and the pieces into which their live ranges are cut. Each piece ends up in one register or on the stack.
//!
//! The code is not edited until all is decided. Where two pieces of a value meet inside a block there is a joint: a
//! mention on each side, which acts as a copy would.

use bitflags::bitflags;
use mir_core::{Id, IdMap, Inst, PReg, RegClass, SubReg, VReg};

use crate::line::{Point, STEP, Segment};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PieceId(u32);

impl Id for PieceId {
    #[inline]
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A run of entries in one of the pools.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Run {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Role: u8 {
        const READS = 1;
        const WRITES = 1 << 1;
        const EARLY = 1 << 2;
        /// An operand of a statepoint, for which a slot is as good as a register.
        const ANYWHERE = 1 << 3;
        /// The side of a joint at which a piece starts.
        const ENTERS = 1 << 4;
        /// The side of a joint at which a piece ends.
        const LEAVES = 1 << 5;
        /// A definition that is dropped if its piece is on the stack, as it is run again where it is needed.
        const REMADE = 1 << 6;
        const JOINT = Self::ENTERS.bits() | Self::LEAVES.bits();
    }
}

/// The other side of a copy or a joint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Partner {
    None,
    Fixed(PReg),
    Mention(u32),
}

/// All that one step does with one value, or one side of a joint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mention {
    /// Stays the same in the copies that child pieces hold.
    pub(crate) id: u32,
    /// The first point of its step; for the leaving side of a joint, the last point before the gap.
    pub(crate) point: Point,
    pub(crate) frequency: f32,
    pub(crate) partner: Partner,
    pub(crate) role: Role,
    /// The parts of this value and of the partner that a copy moves.
    pub(crate) subs: [SubReg; 2],
}

impl Mention {
    #[inline]
    pub(crate) fn is_joint(&self) -> bool {
        self.role.intersects(Role::JOINT)
    }

    /// How often memory is accessed for it if its piece is on the stack.
    #[inline]
    pub(crate) fn spill_cost(&self) -> f32 {
        if self.role.contains(Role::READS | Role::WRITES) && !self.role.contains(Role::ANYWHERE) {
            2.0 * self.frequency
        } else if self.role.intersects(Role::ANYWHERE | Role::JOINT | Role::REMADE) {
            0.5 * self.frequency
        } else {
            self.frequency
        }
    }
}

/// What may still be done with a piece. A piece only moves down this list, and its children are smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// It may take or evict from a register.
    Assign,
    /// It has waited until all others had their turn, and is split if no register is free.
    Split,
    /// A split by regions did not shrink it, so it is only split by blocks.
    SplitBlocks,
    /// What a split left over: it is spilled if it gets no register.
    Spill,
    /// It carries a spilled value through one instruction, and must have a register.
    Carrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Open,
    /// With its place among the choices of its class.
    Register(PReg, u16),
    Stack,
    /// Its children stand for it.
    Cut,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub(crate) value: u32,
    pub(crate) class: RegClass,
    pub(crate) stage: Stage,
    pub(crate) place: Place,
    /// The number of splits that led to it.
    pub(crate) depth: u8,
    /// Whether it got the register that it wanted most.
    pub(crate) is_content: bool,
    pub(crate) lane_count: u8,
    pub(crate) segments: Run,
    pub(crate) mentions: Run,
    /// For a tuple that is not split, where the segments of its lanes are listed.
    pub(crate) first_lane: Option<u32>,
    /// The number of its points.
    pub(crate) size: u32,
    /// What a register saves it, for each point.
    pub(crate) weight: f32,
    /// It evicts only pieces with a lower number, which inherit its own; so evictions never go in circles.
    pub(crate) cascade: u32,
}

impl Piece {
    #[inline]
    pub(crate) fn register(&self) -> Option<PReg> {
        if let Place::Register(register, _) = self.place { Some(register) } else { None }
    }
}

/// A virtual register. Value `i` starts as piece `i`, which keeps its whole range and all its mentions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    pub(crate) vreg: VReg,
    pub(crate) definitions: u32,
    /// Its only definition, if that can be run again in place of a reload.
    pub(crate) remake: Option<Inst>,
    pub(crate) is_spilled: bool,
}

/// A move of a value from one of its pieces to the next. The mention that enters has the id after `leaving`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joint {
    pub(crate) gap: Point,
    pub(crate) leaving: u32,
}

#[derive(Default)]
pub(crate) struct Pieces {
    pub(crate) values: Vec<Value>,
    pub(crate) value_for_vreg: IdMap<VReg, Option<u32>>,
    pub(crate) all: IdMap<PieceId, Piece>,
    pub(crate) segment_pool: Vec<Segment>,
    pub(crate) lane_pool: Vec<Run>,
    /// It opens with the mentions of the code, each at its id.
    pub(crate) mention_pool: Vec<Mention>,
    pub(crate) piece_for_mention: Vec<PieceId>,
    pub(crate) joints: Vec<Joint>,
}

impl Pieces {
    pub(crate) fn clear(&mut self, vreg_count: usize) {
        self.values.clear();
        self.value_for_vreg.reset(vreg_count, None);
        self.all.clear();
        self.segment_pool.clear();
        self.lane_pool.clear();
        self.mention_pool.clear();
        self.piece_for_mention.clear();
        self.joints.clear();
    }

    /// Adds a piece whose segments and mentions are in the pools, and makes it the owner of those mentions.
    pub(crate) fn add(
        &mut self,
        value: u32,
        shape: (RegClass, u8),
        stage: Stage,
        runs: [Run; 2],
        depth: u8,
    ) -> PieceId {
        // Keeps the weight of a short piece from depending on the exact distance between its mentions.
        const SIZE_BIAS: f32 = 25.0 * STEP as f32;
        // Spilling a piece that spans no whole step frees no register.
        const TOO_SHORT_TO_SPILL: f32 = 1e30;
        let [segments, mentions] = runs;
        let id = PieceId::new(self.all.len());
        let (mut size, mut spans_a_step) = (0, false);
        for segment in &self.segment_pool[segments.range()] {
            size += segment.end - segment.start;
            spans_a_step |= segment.end - segment.start > STEP;
        }
        let (mut cost, mut roles, mut has_partner) = (0.0, Role::empty(), false);
        for mention in &self.mention_pool[mentions.range()] {
            self.piece_for_mention[mention.id as usize] = id;
            cost += mention.spill_cost();
            roles |= mention.role;
            has_partner |= mention.partner != Partner::None;
        }
        cost *= if has_partner { 1.01 } else { 1.0 };
        let is_remade = self.values[value as usize].remake.is_some();
        cost *= if is_remade { 0.5 } else { 1.0 };
        let can_shrink = spans_a_step || is_remade || roles.intersects(Role::JOINT | Role::ANYWHERE);
        self.all.push(Piece {
            value,
            class: shape.0,
            lane_count: shape.1,
            stage,
            place: Place::Open,
            depth,
            is_content: false,
            segments,
            mentions,
            first_lane: None,
            size,
            weight: if can_shrink { cost / (size as f32 + SIZE_BIAS) } else { TOO_SHORT_TO_SPILL },
            cascade: 0,
        })
    }

    /// Adds a piece of the same value as `parent`.
    pub(crate) fn add_child(&mut self, parent: PieceId, stage: Stage, segments: Run, mentions: Run) -> PieceId {
        let Piece { value, class, lane_count, depth, .. } = self.all[parent];
        self.add(value, (class, lane_count), stage, [segments, mentions], depth + 1)
    }

    #[inline]
    pub(crate) fn segments(&self, piece: PieceId) -> &[Segment] {
        &self.segment_pool[self.all[piece].segments.range()]
    }

    /// Where `piece` needs row number `lane` of a choice.
    #[inline]
    pub(crate) fn lane_segments(&self, piece: &Piece, lane: usize) -> &[Segment] {
        let run = match piece.first_lane {
            Some(first) if lane < piece.lane_count.into() => self.lane_pool[first as usize + lane],
            _ => piece.segments,
        };
        &self.segment_pool[run.range()]
    }

    /// From its first point to its last.
    #[inline]
    pub(crate) fn hull(&self, piece: PieceId) -> Segment {
        let segments = self.segments(piece);
        Segment { start: segments[0].start, end: segments[segments.len() - 1].end }
    }

    #[inline]
    pub(crate) fn mentions(&self, piece: PieceId) -> &[Mention] {
        &self.mention_pool[self.all[piece].mentions.range()]
    }

    #[inline]
    pub(crate) fn value_of(&self, piece: PieceId) -> &Value {
        &self.values[self.all[piece].value as usize]
    }

    /// The piece that holds the mention with that id.
    #[inline]
    pub(crate) fn owner(&self, mention: u32) -> &Piece {
        &self.all[self.piece_for_mention[mention as usize]]
    }

    /// Whether `mention` is cheaper in a register than on the stack.
    #[inline]
    pub(crate) fn wants_register(&self, mention: &Mention) -> bool {
        match mention.partner {
            Partner::Mention(other) if mention.is_joint() => self.owner(other).place != Place::Stack,
            _ => !mention.role.intersects(Role::ANYWHERE | Role::REMADE),
        }
    }

    pub(crate) fn mark_spilled(&mut self, piece: PieceId) {
        self.all[piece].place = Place::Stack;
        self.values[self.all[piece].value as usize].is_spilled = true;
    }
}
