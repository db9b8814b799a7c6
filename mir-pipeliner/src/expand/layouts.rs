//! The three layouts: which operations of which iterations go into which block, and how the blocks are joined.

use mir_core::{Block, BlockFlags, Error, Function, Inst, Opcode, Operand, Position, VReg};
use rustc_hash::FxHashMap;

use super::kernel::Plan;
use super::names::{Names, does_not_encode};
use crate::source::{Induced, Phi};
use crate::{Layout, Schedule, SourceLoop, Term, Test};

/// The probability that a guard or a prolog block goes on toward the kernel.
const ONWARD: f32 = 0.94;
/// The fewest passes through a kernel that frequencies assume, so that the allocator favours it.
const LEAST_PASSES: f32 = 8.0;

/// A test, where it leads, and how likely it is to hold.
type Branch = (Test, Block, f32);

struct Builder<'a> {
    names: Names<'a>,
    plan: Plan,
    schedule: &'a Schedule,
    /// How each block ends: maybe a branch, then a jump. They are written last.
    endings: Vec<(Block, Option<Branch>, Block)>,
    /// The blocks that leave the loop, each with its live-out values.
    exits: Vec<(Block, Vec<VReg>)>,
    /// The passes through the kernel for each entry into the loop.
    passes: f32,
}

/// Builds the blocks, and returns the kernel and the phis of the live-out values.
pub(super) fn build(
    source: &SourceLoop,
    function: &mut Function,
    schedule: &Schedule,
    layout: Layout,
) -> Result<(Block, Vec<(VReg, Inst)>), Error> {
    let copies = if let Layout::Unrolled(copies) = layout { Some(copies) } else { None };
    if copies.is_none() && !source.hazards(schedule).is_empty() {
        return Err(Error::input("only the unrolled layout checks pointers for overlap"));
    }
    // A guard needs an iteration that has a successor, so there are at least two before the first test.
    let plan = Plan::new(source, function, schedule, copies.unwrap_or(1), copies.is_none());
    if copies.is_some() && plan.stages + plan.copies < 3 {
        return Err(Error::input("one stage that is not unrolled is the source loop"));
    }
    let outside = function.predecessors(source.block).iter().filter(|&&block| block != source.block);
    let entries: f32 =
        outside.map(|&block| function.block(block).frequency * function.probability(block, source.block)).sum();
    let passes =
        (function.block(source.block).frequency / entries.max(1e-30) / plan.copies as f32).clamp(LEAST_PASSES, 1e6);
    let first = function.layout().len();
    let names = Names::new(source, function, plan.biases.clone());
    let mut builder = Builder { names, plan, schedule, endings: Vec::new(), exits: Vec::new(), passes };
    let kernel = match copies {
        Some(_) => builder.unrolled()?,
        None => builder.staged(layout == Layout::Peeled)?,
    };
    let live_outs = builder.finish()?;
    for place in first..function.layout().len() {
        let info = function.block_mut(function.layout()[place]);
        info.frequency *= entries;
        info.flags |= BlockFlags::WEIGHTED;
    }
    Ok((kernel, live_outs))
}

impl Builder<'_> {
    fn piece(&mut self, predecessors: &[usize], starts: i64) -> usize {
        let block = self.names.function.add_block();
        self.names.add_piece(block, predecessors, starts, false)
    }

    /// The first piece. It has a phi for each initial value that depends on the way in.
    fn entry(&mut self) -> usize {
        let (entry, source) = (self.piece(&[], 0), self.names.source);
        for phi in &source.phis {
            let initial = phi.initial.unwrap_or_else(|| {
                let inputs: Vec<_> =
                    self.names.function.phi_inputs(phi.inst).filter(|input| input.1 != source.block).collect();
                self.phi(self.names.block(entry), phi.result, &inputs).0
            });
            self.names.initials.push(initial);
        }
        entry
    }

    fn phi(&mut self, block: Block, like: VReg, inputs: &[(VReg, Block)]) -> (VReg, Inst) {
        let result = self.names.function.new_vreg_like(like);
        let inputs = inputs.iter().flat_map(|&(value, block)| [value.into(), block.into()]);
        let operands: Vec<Operand> = std::iter::once(Operand::def(result)).chain(inputs).collect();
        let position = self.names.function.after_phis(block);
        (result, self.names.function.insert(position, Opcode::PHI, &operands, self.names.location))
    }

    /// Appends the kernel's operations for which `iteration` gives one, given their stage.
    fn emit(&mut self, piece: usize, iteration: impl Fn(i64) -> Option<i64>) -> Result<(), Error> {
        let mut operations = self.plan.order.iter().filter_map(|&(node, stage)| Some((node, iteration(stage)?)));
        operations.try_for_each(|(node, iteration)| self.names.emit(piece, node, iteration))
    }

    /// The kernel, which repeats while its counter and `limit` pass the test of the layout.
    fn kernel(&mut self, before: usize, limit: Option<Term>) -> Result<(usize, Test), Error> {
        let block = self.names.function.add_block();
        let kernel = self.names.add_piece(block, &[before], self.plan.copies, true);
        let operations = self.plan.operations().map(Some).chain([None]);
        for (place, operation) in operations.enumerate() {
            for induction in (0..self.plan.steps_after.len()).filter(|&at| self.plan.steps_after[at] == place) {
                self.names.advance(kernel, induction)?;
            }
            operation.map_or(Ok(()), |(node, iteration)| self.names.emit(kernel, node, iteration))?;
        }
        let mut hints = self.names.function.block(self.names.source.block).loop_hints;
        (hints.no_pipelining, hints.is_kernel) = (true, true);
        let info = self.names.function.block_mut(block);
        (info.loop_hints, info.frequency) = (hints, self.passes);
        let control = self.names.source.control;
        let counter = Induced { offset: control.counter.offset + self.plan.lead, ..control.counter };
        let left = self.names.induced(kernel, counter, self.plan.copies - 1)?;
        let (condition, right) = limit.map_or((control.condition, control.bound), |limit| (control.before, limit));
        Ok((kernel, Test { condition, left, right, bits: control.bits }))
    }

    /// An epilog that keeps the kernel's interleaving.
    fn interleaved_epilog(&mut self, predecessors: &[usize]) -> Result<usize, Error> {
        let epilog = self.piece(predecessors, 0);
        for step in 1..self.plan.stages {
            self.emit(epilog, |stage| (stage >= step).then_some(step - stage - 1))?;
        }
        Ok(epilog)
    }

    /// The source's test of whether an iteration follows `iteration`.
    fn goes_on(&mut self, piece: usize, iteration: i64) -> Result<Test, Error> {
        let control = self.names.source.control;
        let left = self.names.induced(piece, control.counter, iteration)?;
        Ok(Test { condition: control.condition, left, right: control.bound, bits: control.bits })
    }

    fn end(&mut self, piece: usize, branch: Option<(Test, usize, f32)>, otherwise: usize) {
        let branch = branch.map(|(test, target, probability)| (test, self.names.block(target), probability));
        self.endings.push((self.names.block(piece), branch, self.names.block(otherwise)));
    }

    /// Each of `values` in `iteration`, at the end of `piece`, in a register of its own class.
    fn values(&mut self, piece: usize, values: impl Iterator<Item = VReg>, iteration: i64) -> Result<Vec<VReg>, Error> {
        let find = |value| {
            let found = self.names.value(piece, value, iteration)?;
            Ok(self.names.fit(self.names.block(piece), found, self.names.function.class(value)))
        };
        values.map(find).collect()
    }

    fn leave(&mut self, piece: usize) -> Result<(), Error> {
        let values = self.values(piece, self.names.source.live_outs.iter().copied(), -1)?;
        self.exits.push((self.names.block(piece), values));
        Ok(())
    }

    fn staged(&mut self, is_peeled: bool) -> Result<Block, Error> {
        let mut prologs = Vec::new();
        let entry = self.entry();
        let mut last = entry;
        for step in 0..self.plan.stages - 1 {
            last = self.piece(&[last], 1);
            self.emit(last, |stage| (stage <= step).then_some(-stage))?;
            prologs.push((last, self.goes_on(last, 0)?));
        }
        let (kernel, repeats) = self.kernel(last, None)?;
        let onward: Vec<usize> = prologs.iter().map(|prolog| prolog.0).chain([kernel]).collect();
        self.end(entry, None, onward[0]);
        // The piece that runs into the next epilog block.
        let mut above = Some(kernel);
        if prologs.is_empty() {
            let after = self.piece(&[kernel], 0);
            self.end(kernel, Some((repeats, kernel, 1.0 - 1.0 / self.passes)), after);
            above = Some(after);
        }
        for (age, &(prolog, goes_on)) in prologs.iter().enumerate().rev() {
            let predecessors: Vec<usize> = above.into_iter().chain([prolog]).collect();
            let is_interleaved = is_peeled && above == Some(kernel);
            let epilog =
                if is_interleaved { self.interleaved_epilog(&predecessors)? } else { self.drain(&predecessors, age)? };
            self.end(prolog, Some((goes_on, onward[age + 1], ONWARD)), epilog);
            if let Some(above) = above {
                self.end(above, (above == kernel).then_some((repeats, kernel, 1.0 - 1.0 / self.passes)), epilog);
            }
            above = Some(epilog).filter(|_| !is_interleaved);
            if is_interleaved {
                self.leave(epilog)?;
            }
        }
        above.map_or(Ok(()), |last| self.leave(last))?;
        Ok(self.names.block(kernel))
    }

    /// An epilog block that finishes the iteration which is `age` behind the newest.
    fn drain(&mut self, predecessors: &[usize], age: usize) -> Result<usize, Error> {
        let (epilog, age) = (self.piece(predecessors, 0), age as i64);
        for step in age + 1..self.plan.stages {
            self.emit(epilog, |stage| (stage == step).then_some(-1 - age))?;
        }
        Ok(epilog)
    }

    fn unrolled(&mut self) -> Result<Block, Error> {
        let (entry, source) = (self.entry(), self.names.source);
        let guards = self.names.guards(entry, &self.plan, self.schedule)?;
        // The prolog is a first piece of its own, so that it bases nothing on what the guards computed.
        let prolog = self.piece(&[], self.plan.stages - 1);
        let limit = self.names.limit(self.names.block(prolog), &self.plan)?;
        for step in 0..self.plan.stages - 1 {
            self.emit(prolog, |stage| (stage <= step).then_some(step - stage))?;
        }
        let (kernel, repeats) = self.kernel(prolog, Some(limit))?;
        let epilog = self.interleaved_epilog(&[kernel])?;
        let [done, resumed] = [(); 2].map(|()| self.piece(&[epilog], 0));
        let short = self.piece(&[], 0);
        let goes_on = self.goes_on(epilog, -1)?;
        self.end(prolog, None, kernel);
        self.end(kernel, Some((repeats, kernel, 1.0 - 1.0 / self.passes)), epilog);
        self.end(epilog, Some((goes_on, resumed, 0.5)), done);
        self.leave(done)?;
        let onward = guards.iter().skip(1).map(|guard| guard.0).chain([self.names.block(prolog)]);
        let short_block = self.names.block(short);
        self.endings.extend(
            guards.iter().zip(onward).map(|(&(block, test), next)| (block, Some((test, next, ONWARD)), short_block)),
        );
        let mut entries = Vec::new();
        for (piece, frequency) in [(short, 1.0 - ONWARD), (resumed, 0.5)] {
            entries.push((self.names.block(piece), self.values(piece, source.phis.iter().map(|phi| phi.result), 0)?));
            self.names.function.block_mut(self.names.block(piece)).frequency = frequency;
        }
        self.remainder(&entries);
        Ok(self.names.block(kernel))
    }

    /// A copy of the source loop, entered from each of `entries` with those values for its phis.
    fn remainder(&mut self, entries: &[(Block, Vec<VReg>)]) {
        // With one way in, a target can prepare the loop there.
        let (source, before) = (self.names.source, self.names.function.add_block());
        let initial = |(place, phi): (usize, &Phi)| {
            let inputs: Vec<_> = entries.iter().map(|(entry, values)| (values[place], *entry)).collect();
            self.phi(before, phi.result, &inputs).0
        };
        let initials: Vec<VReg> = source.phis.iter().enumerate().map(initial).collect();
        let function = &mut *self.names.function;
        function.block_mut(before).frequency = 0.5;
        let (block, after) = (function.add_block(), function.add_block());
        let insts: Vec<Inst> = function.insts(source.block).collect();
        let results: Vec<VReg> = insts.iter().flat_map(|&inst| function.results(inst)).collect();
        let copy_for_value: FxHashMap<VReg, VReg> =
            results.into_iter().map(|value| (value, function.new_vreg_like(value))).collect();
        let renamed = |value: VReg| copy_for_value.get(&value).copied().unwrap_or(value);
        for (place, &inst) in insts.iter().enumerate() {
            let copy = function.duplicate(inst);
            let mut operands = function.operands(inst).to_vec();
            if let Some(phi) = source.phis.get(place) {
                operands.splice(1.., [phi.next.into(), source.block.into()]);
            }
            for operand in &mut operands {
                match operand {
                    Operand::Reg(register) => {
                        register.reg = register.reg.vreg().map_or(register.reg, |at| renamed(at).into())
                    }
                    Operand::Block(target) => *target = if *target == source.block { block } else { after },
                    _ => {}
                }
            }
            if let Some(&initial) = initials.get(place) {
                operands.extend([Operand::from(initial), before.into()]);
            }
            function.set_operands(copy, &operands);
            function.place(copy, Position::End(block));
        }
        function.add_edge(block, block, 0.75);
        function.add_edge(block, after, 0.25);
        let mut hints = function.block(source.block).loop_hints;
        hints.no_pipelining = true;
        let info = function.block_mut(block);
        (info.loop_hints, info.frequency) = (hints, 2.0);
        self.endings.extend(entries.iter().map(|entry| (entry.0, None, before)).chain([(before, None, block)]));
        self.exits.push((after, source.live_outs.iter().map(|&value| renamed(value)).collect()));
    }

    /// Joins the exits, completes the phis and writes the terminators.
    fn finish(mut self) -> Result<Vec<(VReg, Inst)>, Error> {
        self.names.close_phis()?;
        let (source, location, join) = (self.names.source, self.names.location, self.names.function.add_block());
        let mut live_outs = Vec::new();
        for (place, &value) in source.live_outs.iter().enumerate() {
            let inputs: Vec<_> = self.exits.iter().map(|exit| (exit.1[place], exit.0)).collect();
            live_outs.push((value, self.phi(join, value, &inputs).1));
        }
        self.endings.extend(self.exits.iter().map(|exit| (exit.0, None, join)));
        let function = self.names.function;
        for (block, branch, otherwise) in self.endings {
            if let Some((test, target, probability)) = branch {
                if !source.hooks.insert_branch(function, block, test, target, location) {
                    return Err(does_not_encode());
                }
                function.add_edge(block, target, probability);
            }
            function.insert(Position::End(block), Opcode::JUMP, &[otherwise.into()], location);
            function.add_edge(block, otherwise, 1.0 - branch.map_or(0.0, |branch| branch.2));
        }
        function.insert(Position::End(join), Opcode::JUMP, &[source.exit.into()], location);
        Ok(live_outs)
    }
}
