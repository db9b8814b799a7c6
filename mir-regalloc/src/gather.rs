//! Reads the function and its liveness into a plan in which each value is one piece and nothing is assigned.

use mir_core::{Function, Id, Inst, Opcode, OpcodeFlags, Operand, Reg, RegFlags, RegOperand, SubReg, UnitSet, VReg};
use mir_liveness::{LiveRange, Liveness};

use crate::bitmap::Word;
use crate::choices::partial_clobber_row;
use crate::line::{CLOBBER, Point, STEP, Segment, WRITE, gap_before};
use crate::pieces::{Mention, Partner, PieceId, Role, Run, Stage, Value};
use crate::plan::Plan;

/// An operand that names a virtual register.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) inst: Inst,
    pub(crate) operand: u32,
    /// None for a use whose value does not matter.
    pub(crate) mention: Option<u32>,
}

#[derive(Clone, Copy)]
struct Tally {
    count: u32,
    last: u32,
    definition: Option<Inst>,
    roles: Role,
}

#[derive(Default)]
pub(crate) struct Gatherer {
    /// In layout order.
    pub(crate) sites: Vec<Site>,
    pub(crate) statepoints: Vec<Inst>,
    /// In layout order, each with its value.
    mentions: Vec<(u32, Mention)>,
    tallies: Vec<Tally>,
    point_for_ordinal: Vec<Point>,
    lane: Vec<Segment>,
}

impl Gatherer {
    pub(crate) fn gather(&mut self, function: &Function, live: &Liveness, plan: &mut Plan, may_remake: bool) {
        let registers = function.isa().registers();
        plan.line.compute(function);
        plan.pieces.clear(function.vreg_count());
        plan.matrix.fixed.reset(registers.unit_count() + registers.clobber_sets().len(), plan.line.end());
        plan.is_folded.clear();
        plan.is_folded.resize(plan.line.step_count(), false);
        self.sites.clear();
        self.statepoints.clear();
        self.mentions.clear();
        self.tallies.clear();
        self.point_for_ordinal.clear();
        for rank in 0..plan.line.blocks.len() {
            let block = plan.line.blocks[rank];
            self.point_for_ordinal.push(block.start);
            for inst in function.insts(block.block) {
                let point = plan.line.point_of(inst);
                self.point_for_ordinal.push(point);
                self.note_operands(function, plan, inst, point, block.frequency);
            }
        }
        self.point_for_ordinal.push(plan.line.end());
        self.sort_mentions(plan);
        self.add_pieces(function, live, plan, may_remake);
        self.add_fixed(function, live, plan);
        plan.matrix.open();
    }

    #[inline]
    fn note_operands(&mut self, function: &Function, plan: &mut Plan, inst: Inst, point: Point, frequency: f32) {
        let (opcode, first_site) = (function.opcode(inst), self.sites.len());
        let operands = function.operands(inst);
        self.statepoints.extend((opcode == Opcode::STATEPOINT).then_some(inst));
        for (index, operand) in (0..).zip(operands) {
            let &Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(vreg), .. }) = operand else { continue };
            let mut role = Role::empty();
            role.set(Role::READS, operand.reads());
            role.set(Role::WRITES, operand.is_def());
            role.set(Role::EARLY, operand.flags.contains(RegFlags::EARLY_CLOBBER));
            let mention = if role.is_empty() {
                let known = plan.pieces.value_for_vreg[vreg].map(|value| self.tallies[value as usize].last);
                known.filter(|&last| self.mentions[last as usize].1.point == point)
            } else {
                let names_part = |other: RegOperand| other.reg == operand.reg && !other.sub.is_whole();
                if opcode == Opcode::STATEPOINT
                    && (plan.choices.lane_count(function.class(vreg)) == 1
                        || !operands.iter().filter_map(Operand::as_reg).any(names_part))
                {
                    role |= Role::ANYWHERE;
                }
                Some(self.note_mention(plan, vreg, inst, point, frequency, role))
            };
            self.sites.push(Site { inst, operand: index, mention });
        }
        if self.sites.len() == first_site {
            return;
        }
        if let (Opcode::COPY, [Operand::Reg(to), Operand::Reg(from), ..]) = (opcode, operands) {
            self.note_copy([*to, *from], first_site);
        } else if plan.line.inst_at(point) != inst {
            // Terminators share a step, so what an earlier one writes must not hold the inputs of a later one.
            let earlier = std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst));
            for earlier in earlier.take_while(|&earlier| plan.line.point_of(earlier) == point) {
                for unit in function.read_and_written_units(earlier).1.iter() {
                    plan.matrix.fixed.set_segment(unit.index() as u16, Segment { start: point, end: point + CLOBBER });
                }
            }
        }
    }

    #[inline]
    fn note_mention(
        &mut self,
        plan: &mut Plan,
        vreg: VReg,
        inst: Inst,
        point: Point,
        frequency: f32,
        role: Role,
    ) -> u32 {
        let pieces = &mut plan.pieces;
        let value = *pieces.value_for_vreg[vreg].get_or_insert_with(|| {
            pieces.values.push(Value { vreg, definitions: 0, remake: None, is_spilled: false });
            self.tallies.push(Tally { count: 0, last: u32::MAX, definition: None, roles: Role::empty() });
            pieces.values.len() as u32 - 1
        });
        let tally = &mut self.tallies[value as usize];
        tally.roles |= role;
        if role.contains(Role::WRITES) {
            tally.definition = Some(inst);
            pieces.values[value as usize].definitions += 1;
        }
        match self.mentions.get_mut(tally.last as usize) {
            Some((_, known)) if known.point == point => known.role |= role,
            _ => {
                (tally.last, tally.count) = (self.mentions.len() as u32, tally.count + 1);
                let subs = [SubReg::WHOLE; 2];
                self.mentions.push((value, Mention { id: 0, point, frequency, partner: Partner::None, role, subs }));
            }
        }
        tally.last
    }

    fn note_copy(&mut self, sides: [RegOperand; 2], first_site: usize) {
        let mut sites = self.sites[first_site..].iter();
        let partners = sides.map(|side| match side.reg {
            Reg::Physical(register) => Partner::Fixed(register),
            Reg::Virtual(_) => sites.next().and_then(|site| site.mention).map_or(Partner::None, Partner::Mention),
        });
        for (own, other) in [(0, 1), (1, 0)] {
            if let Partner::Mention(index) = partners[own]
                && partners[own] != partners[other]
            {
                let mention = &mut self.mentions[index as usize].1;
                mention.partner = partners[other];
                mention.subs = [sides[own].sub, sides[other].sub];
            }
        }
    }

    /// Groups the mentions by value. Each tally is left with the end of its group.
    fn sort_mentions(&mut self, plan: &mut Plan) {
        let mut end = 0;
        for tally in &mut self.tallies {
            tally.last = end;
            end += tally.count;
        }
        for (value, mention) in &mut self.mentions {
            let tally = &mut self.tallies[*value as usize];
            mention.id = tally.last;
            tally.last += 1;
        }
        let pool = &mut plan.pieces.mention_pool;
        pool.extend(self.mentions.iter().map(|mention| mention.1));
        for &(_, mut mention) in &self.mentions {
            if let Partner::Mention(other) = &mut mention.partner {
                *other = self.mentions[*other as usize].1.id;
            }
            pool[mention.id as usize] = mention;
        }
        for mention in self.sites.iter_mut().filter_map(|site| site.mention.as_mut()) {
            *mention = self.mentions[*mention as usize].1.id;
        }
        plan.pieces.piece_for_mention.resize(end as usize, PieceId::new(0));
    }

    fn add_pieces(&mut self, function: &Function, live: &Liveness, plan: &mut Plan, may_remake: bool) {
        let reserved = function.reserved_units();
        for index in 0..self.tallies.len() {
            let (tally, pieces) = (self.tallies[index], &mut plan.pieces);
            let mentions = Run { start: tally.last - tally.count, end: tally.last };
            let value = &mut pieces.values[index];
            if may_remake
                && value.definitions == 1
                && !tally.roles.contains(Role::ANYWHERE)
                && let Some(inst) = tally.definition
                && let Some(writes_more) = remaking(function, inst, reserved)
            {
                value.remake = Some(inst);
                let mut own = pieces.mention_pool[mentions.range()].iter_mut();
                if let Some(definition) = own.find(|mention| mention.role.contains(Role::WRITES)) {
                    definition.role.set(Role::REMADE, !writes_more);
                }
            }
            let (vreg, first) = (value.vreg, pieces.segment_pool.len());
            let class = function.class(vreg);
            for segment in self.convert(live, live.range(vreg)) {
                append(&mut pieces.segment_pool, first, segment);
            }
            let (segments, lane_count) = (Run::new(first, pieces.segment_pool.len()), plan.choices.lane_count(class));
            let piece = pieces.add(index as u32, (class, lane_count), Stage::Assign, [segments, mentions], 0);
            // A tuple that is made at once and soon read, such as a condition, gains nothing from a free lane.
            let is_brief = pieces.values[index].definitions == 1 && pieces.all[piece].size <= 4 * STEP;
            if lane_count > 1 && !is_brief {
                self.add_lanes(function, live, plan, piece, vreg);
            }
        }
    }

    /// A lane is needed where it is live, and where an operand names it though it is undefined.
    fn add_lanes(&mut self, function: &Function, live: &Liveness, plan: &mut Plan, piece: PieceId, vreg: VReg) {
        let all = function.isa().registers().class(function.class(vreg)).lanes();
        plan.pieces.all[piece].first_lane = Some(plan.pieces.lane_pool.len() as u32);
        let mut segments = std::mem::take(&mut self.lane);
        for lane in all.iter() {
            segments.clear();
            segments.extend(self.convert(live, live.lane(vreg, lane)));
            for mention in plan.pieces.mentions(piece) {
                let operands = plan.line.insts_at(function, mention.point).flat_map(|inst| function.reg_operands(inst));
                let names_lane = |operand: RegOperand| {
                    operand.reg == vreg.into() && operand.is_use() && operand.sub.lanes(all).0 >> lane & 1 != 0
                };
                if operands.map(|operand| operand.1).any(names_lane) {
                    segments.push(Segment { start: mention.point, end: mention.point + CLOBBER });
                }
            }
            segments.sort_unstable();
            let first = plan.pieces.segment_pool.len();
            segments.iter().for_each(|&segment| append(&mut plan.pieces.segment_pool, first, segment));
            plan.pieces.lane_pool.push(Run::new(first, plan.pieces.segment_pool.len()));
        }
        self.lane = segments;
    }

    fn add_fixed(&self, function: &Function, live: &Liveness, plan: &mut Plan) {
        let (registers, matrix) = (function.isa().registers(), &mut plan.matrix);
        matrix.saved = UnitSet::EMPTY;
        for unit in live.tracked_units().iter().filter(|&unit| !live.unit(unit).is_empty()) {
            matrix.saved.insert(unit);
            self.convert(live, live.unit(unit))
                .for_each(|segment| matrix.fixed.set_segment(unit.index() as u16, segment));
        }
        // Calls that share a word of the matrix are entered together.
        let point = |at| self.point_for_ordinal[live.indexes().ordinal(at)] + CLOBBER;
        for calls in live.clobbers().chunk_by(|a, b| a.1 == b.1 && point(a.0) / 64 == point(b.0) / 64) {
            let (first, set) = (point(calls[0].0), calls[0].1);
            let mask = calls.iter().fold(0, |mask, call| mask | 1 << (point(call.0) % 64));
            let units = (registers.clobber_sets()[set].whole() & live.tracked_units()).iter();
            for row in units.map(|unit| unit.index() as u16).chain([partial_clobber_row(registers, set.index())]) {
                matrix.fixed.set(Word { row, column: first as usize / 64 }, mask);
            }
        }
    }

    fn convert(&self, live: &Liveness, range: LiveRange<'_>) -> impl Iterator<Item = Segment> {
        let step = |point| self.point_for_ordinal[live.indexes().ordinal(point)];
        range.segments().iter().map(move |&mir_liveness::Segment { start, end, .. }| {
            let first = step(start) + if start >= start.register() { WRITE } else { 0 };
            let length = if end == end.base() {
                0
            } else if end == end.dead() {
                STEP
            } else {
                CLOBBER
            };
            Segment { start: first, end: (step(end) + length).max(first + 1) }
        })
    }
}

/// Adds `segment` to the run that starts at `first`. Segments that touch or share a step become one.
#[inline]
fn append(pool: &mut Vec<Segment>, first: usize, segment: Segment) {
    match pool[first..].last_mut() {
        Some(last) if last.end >= segment.start || last.end > gap_before(segment.start) => {
            last.end = last.end.max(segment.end);
        }
        _ => pool.push(segment),
    }
}

/// If `inst` can be run again for its one result: whether it also writes a register such as the flags.
fn remaking(function: &Function, inst: Inst, reserved: UnitSet) -> Option<bool> {
    if !function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE)
        || function.has_effects(inst)
        || function.reads_changeable_memory(inst)
    {
        return None;
    }
    let registers = function.isa().registers();
    let mut writes_more = false;
    for (index, operand) in function.reg_operands(inst) {
        let is_harmless = match operand.reg {
            Reg::Virtual(_) => index == 0 && operand.is_def() && operand.sub.is_whole(),
            Reg::Physical(register) if operand.is_def() => {
                writes_more = true;
                !registers.unit_set(register).intersects(registers.allocatable())
                    && function.next_inst(inst).is_some_and(|next| !function.may_be_live_before(next, register))
            }
            Reg::Physical(register) => registers.unit_set(register).intersects(reserved),
        };
        if !is_harmless {
            return None;
        }
    }
    Some(writes_more)
}
