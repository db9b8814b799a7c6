//! Copies the planned code of a callee to the place of one call.
//!
//! The callee's entry goes where the call stands, and so does each block that control simply runs into. The returns
//! jump to a new block, in which the caller goes on.

use mir_core::{
    Block, BlockFlags, CallFlags, Constant, DebugSource, DebugValue, Function, IdMap, Inst, InstFlags, Location,
    Memory, Module, Opcode, Operand, ParamFlags, Position, Replacements, Slot, SlotKind, TermKind, VReg,
};
use smallvec::SmallVec;

use super::plan::{Plan, Visit};
use super::tables::Tables;
use super::unwinding::Handler;
use crate::call::Call;
use crate::emit::Emitter;

/// The caller's blocks in which one of the callee's starts and ends. A call that may unwind cuts it.
#[derive(Clone, Copy, Default)]
struct Extent {
    start: Option<Block>,
    end: Option<Block>,
}

#[derive(Default)]
pub(super) struct Buffers {
    pub(super) tables: Tables,
    values: IdMap<VReg, Option<VReg>>,
    extents: IdMap<Block, Extent>,
    /// Each phi of the callee with its copy, which gets its inputs when all edges are known.
    phis: Vec<(Inst, Inst)>,
    /// The callee's returns, each with the block that its copy would end.
    returns: Vec<(Inst, Block)>,
    /// The caller's slots whose lifetime the callee starts itself.
    started: Vec<Slot>,
    pub(super) operands: Vec<Operand>,
}

impl Buffers {
    pub(super) fn start(&mut self, caller: &Function) {
        self.tables.start_caller(caller);
    }
}

pub(super) struct Copier<'a> {
    pub(super) caller: &'a mut Function,
    pub(super) callee: &'a Function,
    call: Inst,
    module: &'a Module,
    plan: &'a Plan,
    pub(super) buffers: &'a mut Buffers,
    /// Where exceptions go, if the call is an invoke.
    pub(super) handler: Option<Handler>,
    /// The block of the call, and the one that is being filled.
    first_block: Block,
    pub(super) block: Block,
    /// Whether the callee's calls can still leave the frame as jumps.
    keeps_tail_calls: bool,
}

impl<'a> Copier<'a> {
    pub(super) fn new(
        caller: &'a mut Function,
        callee: &'a Function,
        call: Inst,
        module: &'a Module,
        plan: &'a Plan,
        buffers: &'a mut Buffers,
    ) -> Self {
        buffers.tables.start_call(callee, caller.location(call));
        buffers.values.reset(callee.vreg_count(), None);
        buffers.extents.reset(callee.block_count(), Extent::default());
        buffers.phis.clear();
        buffers.returns.clear();
        buffers.started.clear();
        let (block, handler) = (caller.block_of(call), Handler::of(caller, call));
        let keeps_tail_calls = caller.flags(call).contains(InstFlags::TAIL);
        Self { caller, callee, call, module, plan, buffers, handler, first_block: block, block, keeps_tail_calls }
    }

    /// Returns the block in which the caller goes on. The call's results are replaced through `results`, and the
    /// calls that have become direct are added to `revealed`.
    pub(super) fn run(mut self, results: &mut Replacements, revealed: &mut Vec<Inst>) -> Block {
        let location = self.caller.location(self.call);
        let before = self.caller.previous_inst(self.call);
        let first_slot = self.caller.frame.slots.len();
        self.pass_arguments(location);
        let address_type = self.caller.ty(Call::of(self.caller, self.call).callee(self.caller));
        let no_inputs: &[VReg] = &[];
        let stack = self
            .plan
            .grows_stack
            .then(|| self.emitter(location).compute(Opcode::G_STACK_SAVE, address_type, no_inputs));

        self.buffers.extents[self.callee.entry()].start = Some(self.block);
        let is_straight = self.plan.is_straight(self.callee);
        let mut previous = None;
        for &visit in &self.plan.visits {
            self.copy_block(visit, previous, is_straight, revealed);
            previous = Some(visit);
        }
        self.fill_phis();
        self.join_returns(results, location, is_straight);

        // The callee's variables live only as long as it runs, so that those of several calls can share their bytes.
        let start = before.map_or(Position::Start(self.first_block), Position::After);
        for slot in (first_slot..self.caller.frame.slots.len()).map(Slot::new) {
            if !self.buffers.started.contains(&slot) {
                self.caller.insert(start, Opcode::G_LIFETIME_START, &[slot.into()], location);
                self.emitter(location).insert(Opcode::G_LIFETIME_END, &[slot.into()]);
            }
        }
        if let Some(stack) = stack {
            self.emitter(location).insert(Opcode::G_STACK_RESTORE, &[stack.into()]);
        }
        self.copy_debug_values();
        self.finish_invoke(location);
        self.caller.remove(self.call);
        self.block
    }

    /// New code in the block of the call goes before it, as what follows the call is moved only later.
    pub(super) fn position(&self) -> Position {
        if self.block == self.first_block { Position::Before(self.call) } else { Position::End(self.block) }
    }

    pub(super) fn emitter(&mut self, location: Location) -> Emitter<'_> {
        let position = self.position();
        Emitter::at(self.caller, position, location)
    }

    /// Ends the block that is being filled.
    pub(super) fn jump(&mut self, target: Block, location: Location) {
        self.emitter(location).insert(Opcode::JUMP, &[target.into()]);
        self.caller.add_edge(self.block, target, 1.0);
        self.caller.block_mut(self.block).flags -= BlockFlags::WEIGHTED;
    }

    fn pass_arguments(&mut self, location: Location) {
        let callee = self.callee;
        let Some(first) = callee.first_inst(callee.entry()).filter(|&inst| callee.opcode(inst) == Opcode::G_ARGUMENTS)
        else {
            return;
        };
        let call = Call::of(self.caller, self.call);
        let arguments: SmallVec<[VReg; 8]> = call.arguments(self.caller).collect();
        for ((parameter, param), mut argument) in
            callee.results(first).zip(callee.signature.params.iter()).zip(arguments)
        {
            if param.flags.contains(ParamFlags::BY_VALUE) {
                // The callee may write to its copy, and takes it for as aligned as the convention makes it.
                let align = param.align.max(param.ty.bytes());
                let slot = self.caller.frame.add_slot(SlotKind::Local, param.size.max(1).into(), align);
                let copy = self.caller.new_constant(param.ty, Constant::Slot(slot, 0));
                let length = self.caller.new_int(param.ty, param.size.into());
                let inst =
                    self.emitter(location).insert(Opcode::G_MEMCPY, &[copy, argument, length].map(Operand::from));
                self.caller.set_memory(inst, Some(Memory::new(param.size, 1)));
                self.keeps_tail_calls = false;
                argument = copy;
            }
            self.buffers.values[parameter] = Some(argument);
        }
    }

    /// The caller's value for one of the callee's. It is made when it is first defined or read.
    #[inline]
    pub(super) fn value(&mut self, value: VReg) -> VReg {
        if let Some(copy) = self.buffers.values[value] {
            return copy;
        }
        let own = self
            .callee
            .constant(value)
            .map(|constant| self.buffers.tables.constant(self.caller, self.callee, constant));
        let copy = match own.or_else(|| self.plan.known(value)) {
            Some(constant) => self.caller.new_constant(self.callee.ty(value), constant),
            None => self.caller.new_value(self.callee.ty(value)),
        };
        *self.buffers.values[value].insert(copy)
    }

    fn start_of(&mut self, block: Block) -> Block {
        *self.buffers.extents[block].start.get_or_insert_with(|| self.caller.add_block())
    }

    /// Whether control runs from `visit` into its target without a jump, as nothing else leads there.
    fn runs_on(&self, visit: Visit, is_straight: bool) -> bool {
        visit.only_target.is_some_and(|target| is_straight || self.callee.predecessors(target).len() == 1)
    }

    fn copy_block(&mut self, visit: Visit, previous: Option<Visit>, is_straight: bool, revealed: &mut Vec<Inst>) {
        let callee = self.callee;
        let comes_from =
            previous.filter(|&previous| self.runs_on(previous, is_straight)).map(|previous| previous.block);
        if comes_from.is_none() {
            self.block = self.start_of(visit.block);
            self.describe_block(visit.block);
        }
        let last = callee.last_inst(visit.block).expect("a block has a terminator");
        for inst in callee.insts(visit.block) {
            match (callee.opcode(inst), comes_from) {
                (Opcode::G_ARGUMENTS, _) => {}
                (Opcode::PHI, Some(from)) => {
                    let (input, _) =
                        callee.phi_inputs(inst).find(|&(_, block)| block == from).expect("a phi has each input");
                    self.buffers.values[callee.value(inst, 0)] = Some(self.value(input));
                }
                (Opcode::PHI, None) => {
                    let result = Operand::def(self.value(callee.value(inst, 0)));
                    let copy = self.emitter(Location::default()).insert(Opcode::PHI, &[result]);
                    self.buffers.phis.push((inst, copy));
                }
                (Opcode::G_RETURN, _) => self.buffers.returns.push((inst, self.block)),
                _ if inst == last && visit.only_target.is_some() => {}
                _ if callee.results(inst).next().is_some_and(|result| self.plan.known(result).is_some()) => {}
                (Opcode::G_CALL, _)
                    if self.handler.is_some() && callee.call_flags(inst).contains(CallFlags::RESUMES) =>
                {
                    return self.resume_in_caller(inst);
                }
                _ => self.copy_inst(inst, revealed),
            }
        }
        if self.runs_on(visit, is_straight) {
            return;
        }
        self.buffers.extents[visit.block].end = Some(self.block);
        match visit.only_target {
            Some(target) => {
                let location = self.buffers.tables.location(self.caller, callee, callee.location(last));
                let target = self.start_of(target);
                self.jump(target, location);
            }
            None if callee.opcode(last) == Opcode::G_RETURN => {}
            None => self.copy_edges(visit.block),
        }
    }

    fn describe_block(&mut self, block: Block) {
        if block == self.callee.entry() {
            return;
        }
        let info = self.callee.block(block);
        let mut hints = info.loop_hints;
        hints.line = hints.line.map(|line| self.buffers.tables.line(self.caller, self.callee, line));
        let landing_pad = info.landing_pad.as_ref().map(|pad| self.copy_landing_pad(pad));
        let copy = self.caller.block_mut(self.block);
        copy.loop_hints = hints;
        copy.landing_pad = landing_pad;
    }

    fn copy_edges(&mut self, block: Block) {
        let callee = self.callee;
        for (&successor, &probability) in callee.successors(block).iter().zip(callee.probabilities(block)) {
            let successor = self.start_of(successor);
            self.caller.add_edge(self.block, successor, probability);
        }
        let is_weighted = callee.block(block).flags.contains(BlockFlags::WEIGHTED);
        self.caller.block_mut(self.block).flags.set(BlockFlags::WEIGHTED, is_weighted);
    }

    #[inline]
    fn copy_inst(&mut self, inst: Inst, revealed: &mut Vec<Inst>) {
        let callee = self.callee;
        self.buffers.operands.clear();
        for &operand in callee.operands(inst) {
            let copy = match (operand, operand.vreg()) {
                (_, Some(value)) if operand.is_def() => Operand::def(self.value(value)),
                (_, Some(value)) => self.value(value).into(),
                (Operand::Block(block), _) => self.start_of(block).into(),
                _ => self.buffers.tables.operand(self.caller, callee, operand),
            };
            self.buffers.operands.push(copy);
        }
        let (opcode, mut flags) = (callee.opcode(inst), callee.flags(inst));
        let location = self.buffers.tables.location(self.caller, callee, callee.location(inst));
        let copy = self.caller.create(opcode, &self.buffers.operands, location);
        self.caller.place(copy, self.position());
        if let Some(&memory) = callee.memory(inst) {
            let memory = self.buffers.tables.memory(self.caller, callee, self.module, memory);
            self.caller.set_memory(copy, Some(memory));
        }
        match (opcode, self.buffers.operands.first()) {
            (Opcode::G_LIFETIME_START, Some(&Operand::Slot(slot))) => self.buffers.started.push(slot),
            (Opcode::G_CALL | Opcode::G_INVOKE, _) => {
                // The mark promises that the call leaves this frame alone, and the frame is now the caller's.
                flags -=
                    if self.keeps_tail_calls { InstFlags::MUST_TAIL } else { InstFlags::TAIL | InstFlags::MUST_TAIL };
                if Call::of(callee, inst).symbol(callee).is_none()
                    && Call::of(self.caller, copy).symbol(self.caller).is_some()
                {
                    revealed.push(copy);
                }
                if opcode == Opcode::G_CALL {
                    self.catch_exceptions_of(copy);
                }
            }
            _ => {}
        }
        self.caller.set_flags(copy, flags);
    }

    fn fill_phis(&mut self) {
        for place in 0..self.buffers.phis.len() {
            let (phi, copy) = self.buffers.phis[place];
            let block = self.caller.block_of(copy);
            self.buffers.operands.clear();
            for (input, from) in self.callee.phi_inputs(phi) {
                let end = self.buffers.extents[from].end;
                if let Some(end) = end.filter(|end| self.caller.predecessors(block).binary_search(end).is_ok()) {
                    let input = self.value(input);
                    self.buffers.operands.extend([Operand::from(input), end.into()]);
                }
            }
            self.caller.push_operands(copy, &self.buffers.operands);
        }
    }

    /// Defines the call's results, and leaves off in the block in which the caller goes on.
    fn join_returns(&mut self, results: &mut Replacements, location: Location, is_straight: bool) {
        let returns = std::mem::take(&mut self.buffers.returns);
        if !is_straight {
            let after = self.caller.add_block();
            for &(_, block) in &returns {
                self.block = block;
                self.jump(after, location);
            }
            self.block = after;
        }
        for place in 0..self.callee.signature.results.len() {
            let result = self.caller.value(self.call, place);
            match returns[..] {
                [] => self.caller.set_constant(result, Constant::Undef),
                [(only, _)] => results.add(result, self.value(self.callee.value(only, place))),
                _ => {
                    let mut operands = SmallVec::<[Operand; 9]>::from_slice(&[Operand::def(result)]);
                    for &(inst, block) in &returns {
                        operands.extend([Operand::from(self.value(self.callee.value(inst, place))), block.into()]);
                    }
                    self.emitter(location).insert(Opcode::PHI, &operands);
                }
            }
        }
        self.buffers.returns = returns;
    }

    fn copy_debug_values(&mut self) {
        let value_for = |value| match (self.buffers.values[value], self.plan.known(value)) {
            (Some(copy), _) => TermKind::Value(copy),
            (None, Some(Constant::Int(bits))) if self.callee.ty(value).is_int() => TermKind::Int(bits),
            _ => TermKind::Unknown,
        };
        self.buffers.tables.finish_variables(self.caller, self.callee, value_for);
        for value in self.callee.debug_values() {
            let source = self.copy_debug_source(value.source).unwrap_or(DebugSource::Lost);
            self.caller.debug_values_mut().push(DebugValue::new(value.variable, source));
        }
    }

    fn copy_debug_source(&self, source: DebugSource) -> Option<DebugSource> {
        let DebugSource::Def { inst, operand, sub } = source else { return None };
        let copy = self.buffers.values[self.callee.operands(inst).get(operand as usize)?.vreg()?]?;
        let inst = self.caller.definition(copy)?;
        let operand = self.caller.results(inst).position(|result| result == copy)? as u32;
        Some(DebugSource::Def { inst, operand, sub })
    }
}
