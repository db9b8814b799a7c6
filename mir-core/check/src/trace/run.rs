//! Runs each block of a function once on symbols, to make its trace.
//!
//! At the start of a block each place holds its own symbol, "what was here on entry". A move passes symbols on, and an
//! operation notes those that it reads and writes new ones. No block depends on another; `proof` connects them.

use mir_core::{
    Block, Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Reg, RegClass, RegFlags, RegOperand, Slot, SlotKind,
    SubReg, UnitSet,
};
use smallvec::{SmallVec, smallvec};

use super::{Input, Operation, Original, Trace};
use crate::content::{ALL_BYTES, Content, Lanes, Place, Places, Port, Source, lane_bytes};

impl Trace {
    pub(crate) fn new(function: &Function, original: Option<Original<'_>>) -> Self {
        let mut trace = Self::default();
        trace.operations.reset(function.inst_count(), None);
        trace.number_for_constant = original.map(|old| old.trace.number_for_constant.clone()).unwrap_or_default();
        let lane_offsets = lane_offsets(function);
        let reserved = function.reserved_units();
        let mut run = Evaluator { function, original, trace, block: function.entry(), lane_offsets, reserved };
        for &block in function.layout() {
            run.block = block;
            for inst in function.insts(block) {
                if run.run_move(inst).or_else(|| run.run_stored_constant(inst)).is_none() {
                    run.run_operation(inst);
                }
            }
        }
        run.trace
    }
}

/// The bytes at which a lane of any class starts in a slot.
fn lane_offsets(function: &Function) -> Vec<u16> {
    let mut offsets = Vec::new();
    for (class, info) in function.isa().registers().classes().iter() {
        let bytes = lane_bytes(function, class);
        offsets.extend((0..info.lane_count() as u16).map(|lane| lane.saturating_mul(bytes)));
    }
    offsets.sort_unstable();
    offsets.dedup();
    offsets
}

/// A tied input is read from the register of its result, so where no row gives it a class, it has that one's.
fn class_of_tied_result(function: &Function, inst: Inst, input: RegOperand) -> Option<RegClass> {
    Some(function.class(function.operands(inst)[input.tied_to()?].vreg()?))
}

/// A register or a slot that an operation reads or writes.
struct OperandPlaces {
    operand: usize,
    places: Places,
    fixed: Option<PReg>,
    /// Nothing for a slot.
    reg: Option<RegOperand>,
}

type OperandList = SmallVec<[OperandPlaces; 4]>;

struct Evaluator<'a> {
    function: &'a Function,
    original: Option<Original<'a>>,
    trace: Trace,
    block: Block,
    /// The bytes at which a lane of any class starts in a slot.
    lane_offsets: Vec<u16>,
    reserved: UnitSet,
}

impl Evaluator<'_> {
    fn read(&self, places: &Places) -> Lanes {
        places.lanes.iter().map(|&place| self.trace.content(self.block, place).cut_to(places.bytes)).collect()
    }

    fn read_register(&self, operand: RegOperand) -> Lanes {
        let places = Places::of_register(self.function, operand);
        if operand.reads() { self.read(&places) } else { smallvec![Content::UNDEFINED; places.lanes.len()] }
    }

    fn set(&mut self, place: Place, content: Content) {
        self.trace.contents.insert((self.block, place), content);
    }

    fn write(&mut self, places: &Places, lanes: &[Content]) {
        // A store also destroys the lanes of other classes that lie within its bytes.
        if let Some(&Place::Slot(slot, _)) = places.lanes.first() {
            let end = places.lanes.len() * usize::from(places.bytes);
            for &offset in self.lane_offsets.iter().filter(|&&offset| usize::from(offset) < end) {
                self.trace.contents.insert((self.block, Place::Slot(slot, offset)), Content::UNDEFINED);
            }
        }
        for (lane, &place) in places.lanes.iter().enumerate() {
            self.set(place, lanes.get(lane).map_or(Content::UNDEFINED, |content| content.cut_to(places.bytes)));
        }
    }

    /// Forgets the lanes that `def` says do not matter.
    fn discard_other_lanes(&mut self, def: RegOperand) {
        if !def.sub.is_whole() && !def.reads() {
            self.write(&Places::of_register(self.function, def.with_sub(SubReg::WHOLE)), &[]);
        }
    }

    fn write_register(&mut self, def: RegOperand, lanes: &[Content]) {
        self.discard_other_lanes(def);
        self.write(&Places::of_register(self.function, def), lanes);
    }

    /// Runs `inst` if it is a move.
    fn run_move(&mut self, inst: Inst) -> Option<()> {
        use Operand::{Class, Reg};
        let function = self.function;
        let spill_places = |slot: Slot, class| {
            let lanes = function.isa().registers().class(class).lane_count() as usize;
            (function.frame.slots[slot].kind == SlotKind::Spill)
                .then(|| Places::of_slot(slot, lanes, lane_bytes(function, class)))
        };
        match (function.opcode(inst), function.operands(inst)) {
            (Opcode::PHI, &[def, ref pairs @ ..]) => {
                for pair in pairs.chunks_exact(2) {
                    self.trace.phi_inputs.insert((def.vreg()?, pair[1].block()?, self.block), pair[0].as_reg()?);
                }
            }
            (Opcode::COPY, &[Reg(def), Reg(input), ref rest @ ..]) => {
                let bytes = if let [Class(class), ..] = *rest { lane_bytes(function, class) } else { ALL_BYTES };
                let lanes: Lanes = self.read_register(input).iter().map(|content| content.cut_to(bytes)).collect();
                self.write_register(def, &lanes);
            }
            (Opcode::IMPLICIT_DEF, &[Reg(def), ..]) => self.write_register(def, &[]),
            (Opcode::SPILL, &[Reg(input), Operand::Slot(slot), Class(class), ..]) => {
                self.write(&spill_places(slot, class)?, &self.read_register(input));
            }
            (Opcode::RELOAD, &[Reg(def), Operand::Slot(slot), Class(class), ..]) => {
                self.write_register(def, &self.read(&spill_places(slot, class)?));
            }
            (Opcode::REG_SEQUENCE, &[Reg(def), ref parts @ ..]) => {
                let count = Places::of_register(function, def).lanes.len();
                self.build_tuple(def, smallvec![Content::UNDEFINED; count], parts)?;
            }
            (Opcode::INSERT_SUBREG, &[Reg(def), Reg(base), ref parts @ ..]) => {
                self.build_tuple(def, self.read_register(base), parts)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// Runs `inst` if it is new and stores the operands of one of the original's constants to a spill slot.
    fn run_stored_constant(&mut self, inst: Inst) -> Option<()> {
        let (function, original) = (self.function, self.original.filter(|old| old.operation(inst).is_none())?);
        let (row, operands) = (function.info(inst), function.operands(inst));
        let (base, offset) = (row.base_operand()?, row.offset_operand()?);
        let Operand::Slot(slot) = operands[base] else { return None };
        let is_plain = row.flags == OpcodeFlags::STORES && function.reg_operands(inst).next().is_none();
        if !is_plain || operands[offset] != Operand::Imm(0) || function.frame.slots[slot].kind != SlotKind::Spill {
            return None;
        }
        let (stored, bytes) = (operands[..base].iter().chain(&operands[offset + 1..]), function.memory(inst)?.size);
        let number = *original.trace.number_for_stored.get(&(stored.copied().collect(), bytes))?;
        let content = Content::whole(Source::Constant(number, Port::Free(0), 0));
        self.write(&Places::of_slot(slot, 1, bytes as u16), &[content]);
        Some(())
    }

    /// Writes `lanes` to `def`, with the `parts`, pairs of an input and its position, put in.
    fn build_tuple(&mut self, def: RegOperand, mut lanes: Lanes, parts: &[Operand]) -> Option<()> {
        for pair in parts.chunks_exact(2) {
            let &[Operand::Reg(input), Operand::SubReg(sub)] = pair else { return None };
            let part = lanes.iter_mut().skip(sub.first() as usize);
            part.zip(self.read_register(input)).for_each(|(lane, content)| *lane = content);
        }
        self.write_register(def, &lanes);
        Some(())
    }

    /// Notes what `inst` reads, and gives its results new symbols.
    fn run_operation(&mut self, inst: Inst) {
        let function = self.function;
        let original = self.original.filter(|original| original.operation(inst).is_some());
        let (reads, writes) = self.inputs_and_results(inst, original);
        let input = |run: &Self, access: &OperandPlaces| {
            let lanes = access.reg.map_or_else(|| run.read(&access.places), |reg| run.read_register(reg));
            let asked = function.info(inst).operands.get(access.operand).and_then(|shape| shape.class());
            let class = asked.or_else(|| class_of_tied_result(function, inst, access.reg?));
            // The original says how many bytes matter. The new function must deliver at least those.
            let needed =
                class.filter(|_| run.original.is_none()).map_or(ALL_BYTES, |class| lane_bytes(function, class));
            Input {
                operand: access.operand,
                fixed: access.fixed,
                lanes: lanes.iter().map(|c| c.cut_to(needed)).collect(),
            }
        };
        let mut inputs: SmallVec<[Input; 2]> = reads.iter().map(|access| input(self, access)).collect();
        // Early clobbers are written first, and the untied inputs read again: one that shares their register is lost.
        let is_early =
            |access: &&OperandPlaces| access.reg.is_some_and(|reg| reg.flags.contains(RegFlags::EARLY_CLOBBER));
        if writes.iter().any(|access| is_early(&access)) {
            writes.iter().filter(is_early).for_each(|access| self.write(&access.places, &[]));
            let is_untied = |(_, access): &(_, &OperandPlaces)| access.reg.is_some_and(|reg| reg.tied_to().is_none());
            inputs.iter_mut().zip(&reads).filter(is_untied).for_each(|(late, access)| *late = input(self, access));
        }
        function.operands(inst).iter().for_each(|&operand| self.clobber(operand));

        let constant = match original.and_then(|original| original.operation(inst)) {
            Some(old) => old.constant,
            None => self.constant_number(inst),
        };
        // Several results may be parts of one register, so all discard before any is written.
        writes.iter().filter_map(|access| access.reg).for_each(|def| self.discard_other_lanes(def));
        let mut free = 0;
        for access in &writes {
            let port = access.fixed.map_or(Port::Free(free), Port::Fixed);
            free = free.saturating_add(access.fixed.is_none().into());
            let source = |lane| constant.map_or(Source::Result(inst, port, lane), |c| Source::Constant(c, port, lane));
            let lanes: Lanes = (0..access.places.lanes.len() as u8).map(source).map(Content::whole).collect();
            self.write(&access.places, &lanes);
        }
        self.trace.operations[inst] = Some(Operation { inputs, constant });
    }

    /// If `operand` is a set of clobbers, forgets what it overwrites.
    fn clobber(&mut self, operand: Operand) {
        let Operand::Clobbers(set) = operand else { return };
        let set = &self.function.isa().registers().clobber_sets()[set];
        for unit in set.whole_or_part().iter() {
            let kept = self.trace.content(self.block, Place::Unit(unit)).cut_to(set.kept_bytes() as u16);
            self.set(Place::Unit(unit), if set.whole().contains(unit) { Content::UNDEFINED } else { kept });
        }
    }

    /// What `inst` reads and what it writes, in the order of its operands.
    fn inputs_and_results(&self, inst: Inst, original: Option<Original<'_>>) -> (OperandList, OperandList) {
        let function = self.function;
        let same_form = original.filter(|original| original.function.opcode(inst) == function.opcode(inst));
        let (mut reads, mut writes) = (OperandList::new(), OperandList::new());
        for (index, &operand) in function.operands(inst).iter().enumerate() {
            let before = same_form.and_then(|original| original.function.operands(inst).get(index)?.as_reg());
            if let Operand::Reg(reg) = operand {
                let was_chosen = before.is_some_and(|before| before.reg.vreg().is_some());
                let fixed = reg.reg.preg().filter(|_| operand.is_implicit() && !was_chosen);
                let access =
                    OperandPlaces { operand: index, places: Places::of_register(function, reg), fixed, reg: Some(reg) };
                if reg.is_def() { &mut writes } else { &mut reads }.push(access);
            } else if let Some((original, slot)) =
                original.and_then(|o| Some((o, o.folded_slot(function, inst, operand)?)))
            {
                let replaced = match before {
                    Some(before) => [Some(before), None],
                    None => self.replaced_by_fold(inst, original.function, reads.len(), writes.len()),
                };
                for reg in replaced.into_iter().flatten() {
                    let old = Places::of_register(original.function, reg);
                    let stated = function.memory(inst).map_or(0, |memory| memory.size as usize / old.lanes.len());
                    let bytes = if stated == 0 { old.bytes } else { stated as u16 };
                    // A load may take fewer bytes than the class has, if the operation ignores the others.
                    let bytes = if reg.is_def() { bytes } else { bytes.max(old.bytes) };
                    let access = OperandPlaces {
                        operand: index,
                        places: Places::of_slot(slot, old.lanes.len(), bytes),
                        fixed: None,
                        reg: None,
                    };
                    if reg.is_def() { &mut writes } else { &mut reads }.push(access);
                }
            }
        }
        (reads, writes)
    }

    /// The input and the result of the original that a folded slot stands for, given how many come before it.
    fn replaced_by_fold(&self, inst: Inst, old: &Function, reads: usize, writes: usize) -> [Option<RegOperand>; 2] {
        let explicit = |function: &Function, is_def: bool| -> SmallVec<[RegOperand; 4]> {
            let operands = function.operands(inst).iter().filter(|operand| !operand.is_implicit());
            operands.filter_map(Operand::as_reg).filter(|reg| reg.is_def() == is_def).collect()
        };
        let (effects, old_inputs, old_results) =
            (self.function.effects(inst), explicit(old, false), explicit(old, true));
        let is_written =
            effects.contains(OpcodeFlags::STORES) && explicit(self.function, true).len() < old_results.len();
        // If a load was unfolded before, the original has no operand for its value, which is then like the result.
        let input = old_inputs.get(reads).or(old_results.first()).or(old_inputs.first());
        let input = input.map(|input| RegOperand::new(input.reg, RegFlags::empty()).with_sub(input.sub));
        [
            input.filter(|_| effects.contains(OpcodeFlags::LOADS)),
            old_results.get(writes).copied().filter(|_| is_written),
        ]
    }

    /// The number that `inst` shares with all equal instructions, if it always gives the same result.
    fn constant_number(&mut self, inst: Inst) -> Option<u32> {
        let function = self.function;
        if !function.effects(inst).contains(OpcodeFlags::REMATERIALISABLE)
            || function.has_effects(inst)
            || function.reads_changeable_memory(inst)
        {
            return None;
        }
        let is_reserved = |register| (function.isa().registers().unit_set(register) & !self.reserved).is_empty();
        let inputs = function.operands(inst).iter().filter(|operand| !operand.is_def()).map(|&operand| match operand {
            Operand::Reg(input) if !input.reads() => Some(Operand::None),
            Operand::Reg(input) => matches!(input.reg, Reg::Physical(r) if is_reserved(r)).then(|| input.reg.into()),
            other => Some(other),
        });
        let inputs: SmallVec<[Operand; 4]> = inputs.collect::<Option<_>>()?;
        let key = (function.opcode(inst), inputs.clone(), function.memory(inst).copied());
        let next = self.trace.number_for_constant.len() as u32;
        let number = *self.trace.number_for_constant.entry(key).or_insert(next);
        if let Some(class) = function.info(inst).operands.first().and_then(|shape| shape.class()) {
            self.trace
                .number_for_stored
                .entry((inputs, function.isa().registers().class(class).bytes()))
                .or_insert(number);
        }
        Some(number)
    }
}
