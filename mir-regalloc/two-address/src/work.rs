//! The function being changed, with the edits that keep its live intervals current.

use mir_core::{Function, IdMap, Inst, Opcode, Operand, Position, Reg, RegFlags, RegOperand, VReg};
use mir_liveness::{Definition, Liveness, Segment, SlotIndex};

/// The intervals that local edits could not keep right.
#[derive(Default)]
pub(crate) struct Stale {
    is_stale: IdMap<VReg, bool>,
    vregs: Vec<VReg>,
    /// A physical register's range has changed.
    pub(crate) units: bool,
}

impl Stale {
    pub(crate) fn clear(&mut self) {
        self.is_stale.clear();
        self.vregs.clear();
        self.units = false;
    }

    pub(crate) fn add(&mut self, vreg: VReg) {
        self.is_stale.grow(vreg.index() + 1, false);
        if !std::mem::replace(&mut self.is_stale[vreg], true) {
            self.vregs.push(vreg);
        }
    }

    #[inline]
    pub(crate) fn contains(&self, vreg: VReg) -> bool {
        self.is_stale.get(vreg) == Some(&true)
    }

    pub(crate) fn recompute(&mut self, function: &Function, live: &mut Liveness) {
        self.is_stale.clear();
        self.vregs.drain(..).for_each(|vreg| live.refresh(function, vreg));
    }
}

/// The function, and its live intervals.
pub(crate) struct Work<'a> {
    pub(crate) function: &'a mut Function,
    /// None in unoptimised code.
    pub(crate) live: Option<&'a mut Liveness>,
    pub(crate) stale: &'a mut Stale,
}

impl Work<'_> {
    pub(crate) fn live(&self) -> &Liveness {
        self.live.as_ref().expect("only optimised code asks about liveness")
    }

    pub(crate) fn point(&self, inst: Inst) -> SlotIndex {
        self.live().indexes().point(inst)
    }

    /// Whether `reg` is a virtual register whose range ends at `inst`.
    #[inline]
    pub(crate) fn dies_at(&self, reg: Reg, inst: Inst) -> bool {
        let point = self.point(inst);
        reg.vreg().and_then(|vreg| self.live().range(vreg).at(point)).is_some_and(|segment| segment.end < point.dead())
    }

    /// Whether `inst` names a physical register that has a range.
    pub(crate) fn names_tracked_units(&self, inst: Inst) -> bool {
        let (read, written) = self.function.read_and_written_units(inst);
        (read | written).intersects(self.live().tracked_units())
    }

    /// Whether nothing reads `def`, a physical definition of `inst`.
    pub(crate) fn is_dead(&self, inst: Inst, def: RegOperand) -> bool {
        let next = self.function.next_inst(inst).zip(def.reg.preg());
        def.flags.contains(RegFlags::DEAD)
            || next.is_some_and(|(next, reg)| !self.function.may_be_live_before(next, reg))
    }

    /// The register and the analysis, if the caller is to edit its range. Any other is computed anew at the end.
    pub(crate) fn editable(&mut self, reg: Reg) -> Option<(VReg, &mut Liveness)> {
        let (live, registers) = (self.live.as_deref_mut()?, self.function.isa().registers());
        match reg {
            Reg::Physical(reg) => self.stale.units |= registers.unit_set(reg).intersects(live.tracked_units()),
            Reg::Virtual(vreg) if registers.class(self.function.class(vreg)).lane_count() > 1 => self.stale.add(vreg),
            Reg::Virtual(vreg) if !self.stale.contains(vreg) => return Some((vreg, live)),
            Reg::Virtual(_) => {}
        }
        None
    }

    /// Notes that the operands that name `reg` have changed, in case local edits cannot keep its range right.
    pub(crate) fn invalidate_unless_editable(&mut self, reg: Reg) {
        _ = self.editable(reg);
    }

    /// Lets `change` edit the operands of `inst`, and keeps the mentions current. No range changes.
    #[inline]
    pub(crate) fn edit(&mut self, inst: Inst, change: impl FnOnce(&mut Function)) {
        self.begin_edit(inst);
        change(self.function);
        self.end_edit(inst);
    }

    #[inline]
    pub(crate) fn begin_edit(&mut self, inst: Inst) {
        if let Some(live) = &mut self.live {
            live.mentions_mut().forget(self.function, inst);
        }
    }

    #[inline]
    pub(crate) fn end_edit(&mut self, inst: Inst) {
        if let Some(live) = &mut self.live {
            live.mentions_mut().note(self.function, inst);
        }
    }

    /// Puts `inst`, which is in no block, at `position`.
    #[inline]
    pub(crate) fn place(&mut self, inst: Inst, position: Position) {
        match &mut self.live {
            Some(live) => _ = live.place(self.function, inst, position),
            None => self.function.place(inst, position),
        }
    }

    /// Inserts `def = COPY input` before `inst`, without changing any range.
    #[inline]
    pub(crate) fn copy_before(&mut self, inst: Inst, def: RegOperand, input: RegOperand) -> Inst {
        let operands = [Operand::from(def), RegOperand::new(input.reg, RegFlags::empty()).with_sub(input.sub).into()];
        let copy = self.function.create(Opcode::COPY, &operands, self.function.location(inst));
        self.place(copy, Position::Before(inst));
        copy
    }

    /// Gives `reg` a new value, from the instruction `def` to the instruction `last` in the same block.
    pub(crate) fn add_local_value(&mut self, reg: Reg, def: Inst, last: Inst) {
        let Some((vreg, live)) = self.editable(reg) else { return };
        let (start, end) = (live.indexes().point(def).register(), live.indexes().point(last).register());
        let segments = live.range(vreg).segments();
        let place = segments.partition_point(|segment| segment.end <= start);
        // An early clobber cuts its own input short.
        let end = segments.get(place).map_or(end, |next| next.start.min(end));
        let value = live.add_value(Definition { point: start, inst: Some(def) });
        live.splice(vreg, place..place, Some(Segment { start, end, value }));
    }

    /// Notes that the read of `reg` by `old` is now done by `new`, just before it.
    pub(crate) fn read_earlier(&mut self, reg: Reg, old: Inst, new: Inst) {
        let Some((vreg, live)) = self.editable(reg) else { return };
        let (old, new) = (live.indexes().point(old), live.indexes().point(new));
        if let Some(segment) = live.segment_mut(vreg, old).filter(|segment| segment.end < old.dead()) {
            segment.end = new.register();
        }
    }
}

/// Whether `inst` reads the value of `reg`.
pub(crate) fn reads(function: &Function, inst: Inst, reg: Reg) -> bool {
    function.reg_operands(inst).any(|(_, operand)| operand.reg == reg && operand.reads())
}

#[inline]
pub(crate) fn reg_operand(function: &Function, inst: Inst, index: usize) -> RegOperand {
    function.operands(inst)[index].as_reg().expect("the operand is a register")
}

/// The inputs of `inst` that are tied to a definition of another register, with their indexes.
#[inline]
pub(crate) fn open_ties(function: &Function, inst: Inst) -> impl Iterator<Item = (usize, RegOperand)> {
    function.reg_operands(inst).filter(move |(_, input)| {
        let def = input.tied_to().map(|def| reg_operand(function, inst, def));
        def.is_some_and(|def| (def.reg, def.sub) != (input.reg, input.sub))
    })
}
