//! Runs one form of a block on symbols.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Unit, UnitSet};

use super::events::{Access, Event, Mismatch, Role};
use super::semantics::{Address, Parts, Semantics, Step};
use super::values::{Input, Source, Term, Terms, Value};

/// The state in which a terminator goes to other blocks.
pub(super) struct Exit {
    pub(super) targets: Vec<Block>,
    /// The value of each unit.
    pub(super) values: Vec<Value>,
    /// A value that is not zero on this way.
    pub(super) nonzero: Option<Value>,
}

/// What both forms of a function are run with.
pub(super) struct Rules<'a> {
    pub(super) semantics: &'a dyn Semantics,
    /// The units that every callee and caller may read, such as the stack pointer.
    pub(super) always_live: UnitSet,
    /// The further units that the caller may read.
    pub(super) preserved: UnitSet,
}

/// Takes an event, and returns its place among those of the old block.
pub(super) type Witness<'a> = dyn FnMut(Event, &Terms) -> Result<usize, Mismatch> + 'a;

pub(super) struct Run<'a> {
    function: &'a Function,
    rules: &'a Rules<'a>,
    terms: &'a mut Terms,
    witness: &'a mut Witness<'a>,
    values: Vec<Value>,
    /// What the current instruction writes, once all its steps have read.
    writes: Vec<(Unit, Value)>,
    barriers: usize,
    /// A value that is not zero if the current instruction branches.
    nonzero_if_taken: Option<Value>,
    /// One that is not zero since an earlier instruction did not.
    nonzero: Option<Value>,
}

/// An input that comes from memory, in place of the operand at `place`.
#[derive(Clone, Copy)]
struct Loaded {
    place: usize,
    value: Value,
}

impl<'a> Run<'a> {
    pub(super) fn new(
        function: &'a Function,
        rules: &'a Rules<'a>,
        terms: &'a mut Terms,
        witness: &'a mut Witness<'a>,
        values: Vec<Value>,
    ) -> Self {
        Self {
            function,
            rules,
            terms,
            witness,
            values,
            writes: Vec::new(),
            barriers: 0,
            nonzero_if_taken: None,
            nonzero: None,
        }
    }

    /// Runs `block`, and returns its exits, or the instruction whose event the witness refused.
    pub(super) fn block(mut self, block: Block) -> Result<Vec<Exit>, (Inst, Mismatch)> {
        let function = self.function;
        let mut exits = Vec::new();
        for inst in function.insts(block) {
            let nonzero_before = self.nonzero;
            self.instruction(inst).map_err(|mismatch| (inst, mismatch))?;
            if function.is_terminator(inst) {
                let mut targets: Vec<Block> = function.operands(inst).iter().filter_map(Operand::block).collect();
                // A jump through a table or a register names no block.
                if targets.is_empty() {
                    targets = function.successors(block).to_vec();
                }
                let nonzero = self.nonzero_if_taken.take().or(nonzero_before);
                exits.push(Exit { targets, values: self.values.clone(), nonzero });
            }
        }
        Ok(exits)
    }

    fn instruction(&mut self, inst: Inst) -> Result<(), Mismatch> {
        let mut steps = self.rules.semantics.steps(self.function, inst);
        // No sum is followed through a move of the stack pointer: what lies below that may be overwritten at any time.
        let moves_live =
            |step: &Step| matches!(*step, Step::Add { to, .. } if self.rules.always_live.contains(self.unit(to)));
        if steps.is_empty() || steps.iter().any(moves_live) {
            steps = vec![Step::AsWritten];
        }
        let is_paired = steps.iter().filter(|step| matches!(step, Step::Load { .. } | Step::Store { .. })).count() > 1;
        for step in &steps {
            self.step(inst, step, is_paired)?;
        }
        for (unit, value) in self.writes.drain(..) {
            self.values[unit.index()] = value;
        }
        for step in &steps {
            if let Step::Spoil { register, parts } = *step {
                let unit = self.unit(register);
                self.values[unit.index()].lost |= parts;
            }
        }
        Ok(())
    }

    fn unit(&self, register: PReg) -> Unit {
        let &[unit] = self.function.isa().registers().units(register) else { panic!("a step names a tuple") };
        unit
    }

    fn read(&self, register: PReg) -> Value {
        self.values[self.unit(register).index()]
    }

    fn write(&mut self, register: PReg, value: Value) {
        self.writes.push((self.unit(register), value));
    }

    fn write_term(&mut self, register: PReg, term: Term) {
        let value = self.terms.value(term);
        self.write(register, value);
    }

    fn event(&mut self, inst: Inst, term: Term, role: Role, data: Option<Value>) -> Result<usize, Mismatch> {
        self.barriers += usize::from(matches!(role, Role::Barrier));
        let term = self.terms.id(term);
        (self.witness)(Event { inst, term, role, data }, self.terms)
    }

    fn step(&mut self, inst: Inst, step: &Step, is_paired: bool) -> Result<(), Mismatch> {
        let function = self.function;
        match *step {
            Step::AsWritten => self.operation(inst, function.opcode(inst), function.operands(inst), None)?,
            Step::Like { row, ref operands } => self.operation(inst, row, operands, None)?,
            Step::LikeWithLoad { row, ref operands, place, ref address, bytes } => {
                let value =
                    self.access(inst, address, None, Access { bytes, is_operand: true, ..Access::default() }, None)?;
                self.operation(inst, row, operands, Some(Loaded { place, value }))?;
            }
            Step::Spoil { .. } => {}
            Step::Add { to, from, amount } => self.write(to, self.read(from).plus(amount)),
            Step::Negate { to, from } => self.write_term(to, Term::Negated(self.read(from))),
            Step::ZeroExtend { to, from, bits } => {
                self.write_term(to, Term::ZeroExtended { value: self.read(from), bits })
            }
            Step::RotateRight { to, from, count } => {
                self.write_term(to, Term::RotatedRight { value: self.read(from), count })
            }
            Step::TestZero { to, from, bits } => self.write_term(to, Term::IsZero { value: self.read(from), bits }),
            Step::Load { to, ref address, bytes, format } => {
                let value =
                    self.access(inst, address, format, Access { bytes, is_paired, ..Access::default() }, None)?;
                self.write(to, value);
            }
            Step::Store { from, ref address, bytes, format } => {
                // An operand may say that its value does not matter.
                let data = function.read_units(inst).contains(self.unit(from)).then(|| self.read(from));
                self.access(
                    inst,
                    address,
                    format,
                    Access { bytes, is_paired, writes: true, ..Access::default() },
                    data,
                )?;
            }
            Step::Branch { bit, if_set, target } => {
                self.event(inst, Term::Branch { if_set, target }, Role::Barrier, Some(self.read(bit)))?;
            }
            Step::CountDown { counter, if_zero, target } => {
                let left = self.read(counter).plus(-1);
                let is_zero = self.terms.value(Term::IsZero { value: left, bits: 64 });
                self.event(inst, Term::Branch { if_set: if_zero, target }, Role::Barrier, Some(is_zero))?;
                self.write(counter, left);
                *if if_zero { &mut self.nonzero } else { &mut self.nonzero_if_taken } = Some(left);
            }
        }
        Ok(())
    }

    /// Makes a load or a store, and returns what a load gives.
    fn access(
        &mut self,
        inst: Inst,
        address: &Address,
        format: Option<Opcode>,
        mut access: Access,
        data: Option<Value>,
    ) -> Result<Value, Mismatch> {
        access.memory = self.function.memory(inst).copied();
        let address = match *address {
            Address::Offset(base, offset) => vec![Input::Value(*access.address.insert(self.read(base).plus(offset)))],
            Address::Operands(ref operands) => {
                let input = |&operand: &Operand| {
                    operand.preg().map_or(Input::Fixed(operand), |part| Input::Value(self.read(part)))
                };
                operands.iter().map(input).collect()
            }
        };
        let term = Term::Access { address, writes: access.writes, format };
        let event = self.event(inst, term, Role::Access(access), data)?;
        Ok(Value::of(Source::Outcome { event, place: 0 }))
    }

    /// Runs an instruction of which only the row is known.
    fn operation(
        &mut self,
        inst: Inst,
        row: Opcode,
        operands: &[Operand],
        loaded: Option<Loaded>,
    ) -> Result<(), Mismatch> {
        let function = self.function;
        let effects =
            if row == function.opcode(inst) { function.effects(inst) } else { function.isa().info(row).flags };
        let mut inputs = self.inputs(row, operands, loaded);
        let unnamed = if effects.contains(OpcodeFlags::RETURN) {
            self.rules.always_live | self.rules.preserved
        } else if effects.contains(OpcodeFlags::CALL) || row.is_inline_asm() {
            self.rules.always_live
        } else {
            UnitSet::EMPTY
        };
        inputs.extend(unnamed.iter().map(|unit| Input::Value(self.kept_part(unit))));

        let term = Term::Operation { row, inputs, barriers: self.barriers };
        let role = if effects.intersects(OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::TERMINATOR) {
            Role::Barrier
        } else if effects.intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES) {
            let writes = effects.contains(OpcodeFlags::STORES);
            Role::Access(Access { writes, memory: function.memory(inst).copied(), ..Access::default() })
        } else if effects.contains(OpcodeFlags::MAY_TRAP) {
            Role::Trap
        } else {
            let term = self.terms.id(term);
            self.write_results(operands, |place| Source::Computed { term, place });
            return Ok(());
        };
        let event = self.event(inst, term, role, None)?;
        self.write_results(operands, |place| Source::Outcome { event, place });
        Ok(())
    }

    /// The value of `unit`, as far as a calling convention keeps it.
    fn kept_part(&self, unit: Unit) -> Value {
        let value = self.values[unit.index()];
        Value { lost: value.lost - Parts::UPPER, ..value }
    }

    /// All that the results of `row` depend on. Inputs that commute come in a fixed order.
    fn inputs(&self, row: Opcode, operands: &[Operand], loaded: Option<Loaded>) -> Vec<Input> {
        let registers = self.function.isa().registers();
        let values_at = |index: usize| -> Vec<Value> {
            if let Some(loaded) = loaded.filter(|loaded| loaded.place == index) {
                return vec![loaded.value];
            }
            let read = operands[index].as_reg().filter(|operand| operand.reads());
            let Some(register) = read.and_then(|operand| operand.reg.preg()) else { return Vec::new() };
            let parts = self.rules.semantics.parts_read(self.function, row, operands, index);
            let values = registers.units(register).iter().map(|unit| self.values[unit.index()]);
            values.map(|value| Value { lost: value.lost & parts, ..value }).collect()
        };
        let mut order: Vec<usize> = (0..operands.len()).collect();
        if let Some((first, second)) = self.function.isa().info(row).commutes
            && values_at(first.into()) > values_at(second.into())
        {
            order.swap(first.into(), second.into());
        }
        let mut inputs = Vec::new();
        for index in order {
            let operand = operands[index];
            match operand.preg() {
                _ if loaded.is_some_and(|loaded| loaded.place == index) => {}
                // Which register it is matters too, unless a row names it only for its value.
                Some(register) if operand.is_implicit() || row.target_row().is_none() => {
                    inputs.push(Input::Fixed(register.into()));
                }
                Some(_) => {}
                None => inputs.push(Input::Fixed(operand)),
            }
            inputs.extend(values_at(index).into_iter().map(Input::Value));
            // This keeps an input that is not read apart from its neighbours.
            inputs.push(Input::Fixed(Operand::None));
        }
        inputs
    }

    /// Gives each unit that `operands` clobber or define a value of its own.
    fn write_results(&mut self, operands: &[Operand], source: impl Fn(usize) -> Source) {
        let registers = self.function.isa().registers();
        let mut written = Vec::new();
        for operand in operands {
            if let Operand::Clobbers(set) = *operand {
                let clobbers = &registers.clobber_sets()[set];
                for unit in clobbers.whole_or_part().iter() {
                    let value = self.values[unit.index()];
                    self.writes.push((unit, Value { lost: value.lost | Parts::UPPER, ..value }));
                }
                written.extend(clobbers.whole().iter());
            }
        }
        let defined = operands.iter().filter(|operand| operand.is_def()).filter_map(Operand::preg);
        written.extend(defined.flat_map(|register| registers.units(register)));
        self.writes.extend(written.into_iter().enumerate().map(|(place, unit)| (unit, Value::of(source(place)))));
    }
}
