//! Carries out a split: deals a piece's segments and mentions to its children, and makes the joints between them.

use mir_core::{Id, SubReg};

use crate::line::{Point, Segment};
use crate::pieces::{Joint, Mention, Partner, PieceId, Place, Role, Run, Stage};
use crate::plan::Plan;

#[derive(Clone, Copy)]
struct Child {
    stage: Stage,
    /// First the counts, then the places in the pools.
    segments: Run,
    mentions: Run,
}

#[derive(Default)]
pub(crate) struct Cutter {
    children: Vec<Child>,
    /// From each point on, the piece belongs to that child. Each point is a gap or the start of a block.
    cuts: Vec<(Point, u32)>,
    segments: Vec<(u32, Segment)>,
    mentions: Vec<(u32, Mention)>,
    /// The pieces that the last split made.
    pub(crate) made: Vec<PieceId>,
}

impl Cutter {
    pub(super) fn begin(&mut self) {
        self.children.clear();
        self.cuts.clear();
    }

    pub(super) fn add_child(&mut self, stage: Stage) -> u32 {
        self.children.push(Child { stage, segments: Run::default(), mentions: Run::default() });
        self.children.len() as u32 - 1
    }

    pub(super) fn set_stage(&mut self, child: u32, stage: Stage) {
        self.children[child as usize].stage = stage;
    }

    /// Gives `child` all from `point` to the next cut. Points must not descend.
    #[inline]
    pub(super) fn cut(&mut self, point: Point, child: u32) {
        debug_assert!(self.cuts.last().is_none_or(|last| last.0 <= point));
        self.cuts.pop_if(|last| last.0 == point);
        if self.cuts.last().is_none_or(|last| last.1 != child) {
            self.cuts.push((point, child));
        }
    }

    /// Splits `parent`, unless one child would get all of it.
    pub(super) fn finish(&mut self, plan: &mut Plan, parent: PieceId) -> bool {
        self.deal(plan, parent);
        if self.segments.iter().all(|segment| segment.0 == self.segments[0].0) {
            return false;
        }
        let pieces = &mut plan.pieces;
        self.segments.iter().for_each(|&(child, _)| self.children[child as usize].segments.end += 1);
        self.mentions.iter().for_each(|&(child, _)| self.children[child as usize].mentions.end += 1);
        let mut ends = [pieces.segment_pool.len() as u32, pieces.mention_pool.len() as u32];
        for child in &mut self.children {
            for (run, end) in [&mut child.segments, &mut child.mentions].into_iter().zip(&mut ends) {
                let count = std::mem::replace(run, Run { start: *end, end: *end }).end;
                *end += count;
            }
        }
        pieces.segment_pool.resize(ends[0] as usize, self.segments[0].1);
        for &(child, segment) in &self.segments {
            let run = &mut self.children[child as usize].segments;
            pieces.segment_pool[run.end as usize] = segment;
            run.end += 1;
        }
        pieces.mention_pool.extend(self.mentions.iter().map(|mention| mention.1));
        for &(child, mention) in &self.mentions {
            let run = &mut self.children[child as usize].mentions;
            pieces.mention_pool[run.end as usize] = mention;
            run.end += 1;
        }
        pieces.all[parent].place = Place::Cut;
        self.made.clear();
        for child in self.children.iter().filter(|child| !child.segments.range().is_empty()) {
            self.made.push(pieces.add_child(parent, child.stage, child.segments, child.mentions));
        }
        true
    }

    fn deal(&mut self, plan: &mut Plan, parent: PieceId) {
        self.segments.clear();
        self.mentions.clear();
        let (line, pieces) = (&plan.line, &mut plan.pieces);
        let mut mentions = pieces.all[parent].mentions.range().peekable();
        let mut cut = 0;
        for place in pieces.all[parent].segments.range() {
            let Segment { mut start, end } = pieces.segment_pool[place];
            while self.cuts.get(cut + 1).is_some_and(|next| next.0 <= start) {
                cut += 1;
            }
            loop {
                let child = self.cuts[cut].1;
                let next = self.cuts.get(cut + 1).copied().filter(|next| next.0 < end);
                let until = next.map_or(end, |next| next.0);
                self.segments.push((child, Segment { start, end: until }));
                // A mention's point may lie just before the segment that its instruction starts.
                while let Some(mention) = mentions.next_if(|&mention| pieces.mention_pool[mention].point < until) {
                    self.mentions.push((child, pieces.mention_pool[mention]));
                }
                let Some((gap, following)) = next else { break };
                let block = line.block_at(gap);
                if gap != block.start {
                    let leaving = pieces.piece_for_mention.len() as u32;
                    pieces.piece_for_mention.extend([PieceId::new(0); 2]);
                    pieces.joints.push(Joint { gap, leaving });
                    let side = |id, partner, point, role| Mention {
                        id,
                        point,
                        frequency: block.frequency,
                        partner: Partner::Mention(partner),
                        role,
                        subs: [SubReg::WHOLE; 2],
                    };
                    self.mentions.push((child, side(leaving, leaving + 1, gap - 1, Role::LEAVES)));
                    self.mentions.push((following, side(leaving + 1, leaving, gap, Role::ENTERS)));
                }
                (start, cut) = (gap, cut + 1);
            }
        }
        debug_assert!(mentions.next().is_none());
    }
}
