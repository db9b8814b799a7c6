//! Sends a piece to the stack. Each of its instructions either takes the slot as an operand, or gets a carrier: a
//! piece that holds the value in a register for that one step.

use mir_core::{Error, Function, Inst, Opcode, OpcodeFlags, Operand, Reg, RegFlags, Slot, UnitSet};

use super::Job;
use super::evict::unassign_rivals;
use crate::line::{CLOBBER, Point, STEP, Segment, WRITE, gap_before};
use crate::pieces::{Mention, Partner, PieceId, Role, Run, Stage};
use crate::plan::Plan;
use crate::{Fold, transforms};

#[derive(Default)]
pub(super) struct Spiller {
    operands: Vec<usize>,
    folded: Vec<Operand>,
    carriers: Vec<PieceId>,
    /// For each carrier that the search has placed: its choice, and the units taken before it on reading and writing.
    trail: Vec<(u16, [UnitSet; 2])>,
}

impl Spiller {
    pub(super) fn spill(&mut self, plan: &mut Plan, job: &Job<'_, '_>, id: PieceId) {
        plan.pieces.mark_spilled(id);
        for place in plan.piece(id).mentions.range() {
            let mention = plan.pieces.mention_pool[place];
            if mention.role.intersects(Role::JOINT | Role::ANYWHERE | Role::REMADE) {
                continue;
            }
            if !*plan.is_folded_at(mention.point) && self.can_fold(plan, job, id, &mention) {
                *plan.is_folded_at(mention.point) = true;
            } else {
                add_carrier(plan, id, place);
            }
        }
    }

    fn can_fold(&mut self, plan: &Plan, job: &Job<'_, '_>, id: PieceId, mention: &Mention) -> bool {
        const UNFOLDABLE: RegFlags = RegFlags::IMPLICIT.union(RegFlags::UNDEF).union(RegFlags::EARLY_CLOBBER);
        let (function, class, value) = (job.function, plan.piece(id).class, plan.pieces.value_of(id));
        let names_value =
            |&inst: &Inst| function.operands(inst).iter().any(|operand| operand.vreg() == Some(value.vreg));
        let mut insts = plan.line.insts_at(function, mention.point).filter(names_value);
        let (Some(inst), None) = (insts.next(), insts.next()) else { return false };
        self.operands.clear();
        for (index, operand) in function.reg_operands(inst).filter(|operand| operand.1.reg == Reg::Virtual(value.vreg))
        {
            if !operand.sub.is_whole() || operand.flags.intersects(UNFOLDABLE) {
                return false;
            }
            self.operands.push(index);
        }
        match function.opcode(inst) {
            Opcode::COPY => can_fold_copy(plan, function, id, mention),
            Opcode::IMPLICIT_DEF => true,
            opcode => {
                self.folded.clear();
                let fold = Fold { inst, operands: &self.operands, slot: Slot::new(0), class };
                opcode.target_row().is_some()
                    && value.remake.is_none()
                    && function.memory(inst).is_none()
                    && !function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES)
                    && job.context.allows(transforms::FOLD)
                    && job.hooks.fold(function, fold, &mut self.folded).is_some()
            }
        }
    }

    /// Finds registers for `id` and the other carriers of its step together, by search, and evicts all else.
    pub(super) fn rearrange_carriers(
        &mut self,
        plan: &mut Plan,
        job: &Job<'_, '_>,
        id: PieceId,
        victims: &mut Vec<PieceId>,
    ) -> Result<(), Error> {
        let gap = gap_before(plan.pieces.hull(id).start);
        let registers = job.function.isa().registers();
        self.carriers.clear();
        self.carriers.push(id);
        for row in 0..registers.unit_count() as u16 {
            let _ = plan.matrix.visit_tenants(row, Segment { start: gap, end: gap + STEP }, &mut |tenant| {
                let carrier = tenant.filter(|&tenant| plan.piece(tenant).stage == Stage::Carrier);
                self.carriers.extend(carrier.filter(|carrier| !self.carriers.contains(carrier)));
                std::ops::ControlFlow::Continue(())
            });
        }
        self.carriers.sort_by_key(|&carrier| (plan.choices.all_of(plan.piece(carrier).class).len(), carrier));
        if !self.search(plan, job.function, gap) {
            let (inst, class) = (plan.line.inst_at(gap), registers.class(plan.piece(id).class).name());
            let name = job.function.info(inst).name;
            let message = format!("{name} needs more registers of class {class} than are available at that point");
            return Err(Error::input(message).at(job.function.location(inst)));
        }
        self.carriers.iter().for_each(|&carrier| plan.unassign(carrier));
        victims.clear();
        for (&carrier, &(place, _)) in self.carriers.iter().zip(&self.trail) {
            unassign_rivals(plan, carrier, place, victims);
            plan.assign(carrier, place);
        }
        Ok(())
    }

    /// Backtracks over all registers, those beyond a limit too.
    fn search(&mut self, plan: &Plan, function: &Function, gap: Point) -> bool {
        const MAX_STEPS: usize = 100_000;
        self.trail.clear();
        let (mut from, mut taken) = (0, [UnitSet::EMPTY; 2]);
        for _ in 0..MAX_STEPS {
            let Some(&carrier) = self.carriers.get(self.trail.len()) else { return true };
            let (piece, hull) = (plan.piece(carrier), plan.pieces.hull(carrier));
            let needs = [hull.start == gap, hull.end == gap + STEP];
            let fitting = (0..).zip(plan.choices.all_of(piece.class)).skip(from).find_map(|(place, choice)| {
                let units = function.isa().registers().unit_set(choice.register);
                let is_taken = (0..2).any(|side| needs[side] && taken[side].intersects(units));
                (!is_taken && !plan.matrix.meets_fixed(&plan.pieces, piece, choice)).then_some((place, units))
            });
            if let Some((place, units)) = fitting {
                self.trail.push((place, taken));
                (0..2).filter(|&side| needs[side]).for_each(|side| taken[side] |= units);
                from = 0;
            } else if let Some((place, before)) = self.trail.pop() {
                (from, taken) = (usize::from(place) + 1, before);
            } else {
                break;
            }
        }
        false
    }
}

/// Whether a spill or reload of the piece's class can name whatever register the other side of a copy gets.
fn can_fold_copy(plan: &Plan, function: &Function, id: PieceId, mention: &Mention) -> bool {
    let class = plan.piece(id).class;
    match mention.partner {
        Partner::Fixed(register) => function.isa().registers().class(class).contains(register),
        Partner::Mention(other) => {
            let part = function.isa().registers().class_of_part(plan.pieces.owner(other).class, mention.subs[1]);
            part.is_some_and(|part| plan.choices.includes(class, part))
        }
        Partner::None => false,
    }
}

/// Adds a carrier for the mention at `place` in the pool.
fn add_carrier(plan: &mut Plan, parent: PieceId, place: usize) {
    let pieces = &mut plan.pieces;
    let (Mention { point, role, .. }, first) = (pieces.mention_pool[place], pieces.segment_pool.len());
    let keeps_lanes = pieces.all[parent].lane_count > 1 && role.contains(Role::READS | Role::WRITES);
    if role.contains(Role::EARLY) || keeps_lanes {
        pieces.segment_pool.push(Segment { start: point, end: point + STEP });
    } else {
        let reading = role.contains(Role::READS).then_some(Segment { start: point, end: point + CLOBBER });
        let writing = role.contains(Role::WRITES).then_some(Segment { start: point + WRITE, end: point + STEP });
        pieces.segment_pool.extend(reading.into_iter().chain(writing));
    }
    let segments = Run::new(first, pieces.segment_pool.len());
    let carrier = pieces.add_child(parent, Stage::Carrier, segments, Run::new(place, place + 1));
    pieces.all[carrier].weight = f32::INFINITY;
}
