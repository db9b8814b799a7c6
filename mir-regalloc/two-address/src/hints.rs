//! Guesses at the registers that values will share, which tell whether a tie is going to cost a copy.
//!
//! ```text
//! %a = COPY $r0
//! %b = COPY $r1               %b comes from $r1
//! %c = ADD %a(tied), %b       commuting lets %b and %c both stay in $r1
//! $r1 = COPY %c               %c goes to $r1
//! ```
//!
//! A register that merges several values, as a former phi does, attracts values in the same way as a physical one.
//!
//! One backward sweep finds where each value goes. Where it comes from is passed on as the instructions are visited,
//! so no chain of ties is walked twice. A wrong guess costs a copy, and never makes the code wrong.

use mir_core::{DisjointSets, Function, IdMap, Inst, Opcode, Operand, PReg, Reg, VReg};
use mir_liveness::Liveness;

use crate::TwoAddressHooks;
use crate::work::Work;

/// A physical register, or the register of a phi, and the copy that ties a value to it.
#[derive(Clone, Copy)]
struct Hint {
    reg: Reg,
    copy: Inst,
}

/// Where a virtual register's value comes from and goes to.
#[derive(Clone, Copy, Default)]
struct Flow {
    from: Option<Hint>,
    to: Option<Hint>,
    /// The next in a ring of *siblings*: registers that are copies of one value.
    sibling: Option<VReg>,
}

/// How many copies of one value are looked at.
const MAX_SIBLINGS: usize = 6;
/// A physical register is taken to be disturbed over more instructions than this.
const MAX_HINT_DISTANCE: usize = 256;

#[derive(Default)]
pub(crate) struct Hints {
    flows: IdMap<VReg, Flow>,
    /// The registers that copies connect, which the coalescer is expected to join.
    webs: DisjointSets<VReg>,
}

/// Whether `reg` holds several values, judging by its first and last segments.
#[inline]
fn is_merged(live: &Liveness, reg: Reg) -> bool {
    reg.vreg().is_some_and(|vreg| matches!(live.range(vreg).segments(), [first, .., last] if first.value != last.value))
}

impl Hints {
    /// Sweeps the function, and lists in `pending`, last first, the instructions that have something to lower.
    pub(crate) fn gather(&mut self, work: &Work<'_>, hooks: &dyn TwoAddressHooks, pending: &mut Vec<Inst>) {
        let function = &*work.function;
        let mentions = work.live().mentions();
        // Only ties ask for hints.
        let has_ties = mentions.may_have_ties();
        self.flows.reset(if has_ties { function.vreg_count() } else { 0 }, Flow::default());
        self.webs.clear();
        for &block in function.layout().iter().rev() {
            for inst in function.insts_reversed(block) {
                match function.opcode(inst) {
                    Opcode::COPY if has_ties => self.note_copy(work, inst),
                    Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG => pending.push(inst),
                    _ if mentions.may_have_tie(inst) => self.note_tie(work, hooks, inst, pending),
                    _ => {}
                }
            }
        }
    }

    /// If `inst` has a tie, lists it and passes the goal of its result on to the inputs that could become the result.
    #[inline]
    fn note_tie(&mut self, work: &Work<'_>, hooks: &dyn TwoAddressHooks, inst: Inst, pending: &mut Vec<Inst>) {
        let function = &*work.function;
        let mut ties = function.reg_operands(inst).filter_map(|(index, input)| Some((index, input.tied_to()?)));
        let Some((tied, def)) = ties.next() else { return };
        pending.push(inst);
        let Some(to) = function.operands(inst)[def].vreg().and_then(|def| self.goal(work, def, inst)) else { return };
        for index in [Some(tied), partner(hooks, function, inst, tied)].into_iter().flatten() {
            let input = function.operands(inst)[index].vreg();
            if let Some(input) = input.filter(|&input| work.dies_at(input.into(), inst)) {
                self.flows[input].to = Some(to);
            }
        }
    }

    /// Where the result `def` of `inst` goes. A register that merges several values is its own goal.
    fn goal(&self, work: &Work<'_>, def: VReg, inst: Inst) -> Option<Hint> {
        let own = is_merged(work.live(), def.into()).then_some(Hint { reg: def.into(), copy: inst });
        own.or_else(|| self.flows.get(def)?.to)
    }

    /// Where the input `reg` of `inst` comes from.
    fn origin(&self, work: &Work<'_>, reg: Reg, inst: Inst) -> Option<Hint> {
        let own = is_merged(work.live(), reg).then_some(Hint { reg, copy: inst });
        own.or_else(|| self.siblings(reg).find_map(|sibling| self.flows.get(sibling)?.from))
    }

    fn note_copy(&mut self, work: &Work<'_>, copy: Inst) {
        let &[Operand::Reg(def), Operand::Reg(input), ..] = work.function.operands(copy) else { return };
        if !def.sub.is_whole() || !input.sub.is_whole() {
            return;
        }
        let hint = |reg: Reg| (reg.preg().is_some() || is_merged(work.live(), reg)).then_some(Hint { reg, copy });
        let (from, to) = (hint(input.reg), hint(def.reg));
        if let Reg::Virtual(def) = def.reg {
            self.flows[def].from = from;
        }
        let Reg::Virtual(input) = input.reg else { return };
        self.flows[input].to = to.or(def.reg.vreg().and_then(|def| self.flows[def].to)).or(self.flows[input].to);
        let Reg::Virtual(def) = def.reg else { return };
        let (a, b) = (self.webs.find(def), self.webs.find(input));
        if a != b {
            self.webs.merge_into(a, b);
            if from.is_none() && to.is_none() {
                // Exchanging their successors splices the two rings into one.
                let next = self.flows[def].sibling.replace(def).unwrap_or(def);
                self.flows[def].sibling = self.flows[input].sibling.replace(next).or(Some(input));
            }
        }
    }

    /// `reg`, and some other copies of its value.
    fn siblings(&self, reg: Reg) -> impl Iterator<Item = VReg> {
        let next = move |&vreg: &VReg| self.flows.get(vreg)?.sibling.filter(|&next| reg != next.into());
        std::iter::successors(reg.vreg(), next).take(MAX_SIBLINGS)
    }

    /// Whether the value in `reg` dies at `inst`, also in the copies that the coalescer is likely to join with it.
    pub(crate) fn value_dies(&self, work: &Work<'_>, reg: Reg, inst: Inst) -> bool {
        work.dies_at(reg, inst) && self.siblings_die(work, reg, inst)
    }

    /// Whether no other copy of the value in `reg` outlives `inst`.
    pub(crate) fn siblings_die(&self, work: &Work<'_>, reg: Reg, inst: Inst) -> bool {
        let after = work.point(inst).dead();
        self.siblings(reg).skip(1).all(|sibling| work.live().range(sibling).at(after).is_none())
    }

    /// Notes that `def` takes over the register of `input`.
    pub(crate) fn pass_on(&mut self, work: &Work<'_>, input: Reg, def: Reg, inst: Inst) {
        let from = self.origin(work, input, inst);
        if let Some(def) = def.vreg() {
            self.flows.grow(def.index() + 1, Flow::default());
            self.flows[def].from = from;
        }
    }

    /// The register that `input` is likely to be in at `inst`.
    pub(crate) fn source(&mut self, work: &Work<'_>, input: Reg, inst: Inst) -> Option<Reg> {
        let hint = self.origin(work, input, inst)?;
        self.resolve(work, hint, inst)
    }

    /// The register in which the result `def` of `inst` is wanted.
    pub(crate) fn destination(&mut self, work: &Work<'_>, def: Reg, inst: Inst) -> Option<Reg> {
        let hint = self.goal(work, def.vreg()?, inst)?;
        self.resolve(work, hint, inst)
    }

    /// The register that `hint` suggests at `inst`, unless something between overwrites it.
    fn resolve(&mut self, work: &Work<'_>, hint: Hint, inst: Inst) -> Option<Reg> {
        match hint.reg {
            Reg::Virtual(vreg) => Some(self.webs.find(vreg).into()),
            Reg::Physical(reg) => is_undisturbed(work, reg, hint.copy, inst).then_some(hint.reg),
        }
    }
}

/// Whether `reg` is free for a value between two instructions.
fn is_undisturbed(work: &Work<'_>, reg: PReg, a: Inst, b: Inst) -> bool {
    let (live, registers) = (work.live(), work.function.isa().registers());
    let (start, end) = (work.point(a).min(work.point(b)).dead(), work.point(a).max(work.point(b)));
    if live.indexes().ordinal(end).saturating_sub(live.indexes().ordinal(start)) > MAX_HINT_DISTANCE {
        return false;
    }
    let clobbers = &live.clobbers()[live.clobbers().partition_point(|clobber| clobber.point < start)..];
    let call = clobbers.first().filter(|clobber| clobber.point < end);
    call.is_none_or(|call| !registers.clobber_sets()[call.set].whole().intersects(registers.unit_set(reg)))
        && registers.units(reg).iter().all(|&unit| !live.unit(unit).is_live_within(start, end))
}

/// The untied register input that the one at `index` commutes with.
pub(crate) fn partner(hooks: &dyn TwoAddressHooks, function: &Function, inst: Inst, index: usize) -> Option<usize> {
    let (a, b) = hooks.commutable(function, inst).filter(|&(a, b)| a == index || b == index)?;
    let other = if a == index { b } else { a };
    function.operands(inst)[other].as_reg().is_some_and(|reg| reg.tied_to().is_none()).then_some(other)
}
