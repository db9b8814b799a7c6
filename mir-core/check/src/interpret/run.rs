//! One run: its objects, its frames, and the way from block to block.

use std::ops::Range;

use mir_core::{
    Block, Bodies, CallFlags, Constant, Data, Definition, Function, Inst, Label, Module, Opcode as O, Operand,
    ParamFlags, Type, VReg,
};
use smallvec::SmallVec;

use super::memory::{Byte, Objects, State};
use super::outcome::{Event, Outcome};
use super::value::{Value, mask};
use super::{Argument, End};
use crate::generate::Random;

const MAX_CALL_DEPTH: usize = 64;
/// The alignment of a buffer that is passed to the first function, and of a function's own constants.
const ALIGNMENT: u64 = 16;

pub(super) type Values = SmallVec<[Value; 4]>;

pub(super) struct Run<'a> {
    pub(super) module: &'a Module,
    pub(super) bodies: &'a dyn Bodies,
    /// The first ones are the module's symbols, in their order.
    pub(super) objects: Objects,
    pub(super) events: Vec<Event>,
    /// The object whose address a function without a body has kept.
    pub(super) escaped: Option<usize>,
    /// For a single execution, what picks the undefined bits. Without it, the run covers all executions.
    chooser: Option<Random>,
    steps: u64,
    max_steps: u64,
}

pub(super) struct Frame<'f> {
    pub(super) function: &'f Function,
    pub(super) arguments: Values,
    /// The objects of its slots.
    pub(super) slots: Range<usize>,
    values: Vec<Value>,
}

impl Frame<'_> {
    pub(super) fn set(&mut self, result: VReg, value: Value) {
        self.values[result.index()] = value;
    }
}

/// Where control goes after an instruction.
enum Next {
    Instruction,
    Block(Block),
    Caller,
}

impl<'a> Run<'a> {
    pub(super) fn new(module: &'a Module, bodies: &'a dyn Bodies, chooser: Option<Random>, max_steps: u64) -> Self {
        let (objects, events) = Default::default();
        Self { module, bodies, objects, events, escaped: None, chooser, steps: 0, max_steps }
    }

    pub(super) fn outcome(mut self, function: &Function, arguments: &[Argument]) -> Outcome {
        let mut lasting_objects = 0;
        let returned = self.set_up(arguments).and_then(|values| {
            lasting_objects = self.objects.count();
            self.enter(function, values, CallFlags::empty(), 0..0)
        });
        let (end, results) = returned.map_or_else(|end| (end, Values::new()), |results| (End::Returns, results));
        let memory = (0..lasting_objects).flat_map(|object| self.objects.content(object).to_vec()).collect();
        Outcome { end, results, events: self.events, memory, steps: self.steps }
    }

    /// Makes the objects of the symbols and of the buffers, and returns the values of the arguments.
    fn set_up(&mut self, arguments: &[Argument]) -> Result<Values, End> {
        let symbols = self.module.symbols().values();
        for info in symbols {
            let data = if let Definition::Data(data) = &info.definition { Some(data) } else { None };
            let object = self.objects.add(data.map_or(0, |data| data.size), info.align)?;
            self.objects.set_state(object, State::Constant);
        }
        for (object, info) in symbols.iter().enumerate() {
            if let Definition::Data(data) = &info.definition {
                self.initialise(object, data);
            }
        }
        let value_of = |argument: &Argument| match argument {
            Argument::Value(value) => Ok(*value),
            Argument::Buffer(bytes) => self.add_bytes(bytes, State::Writable).map(Value::exactly),
        };
        arguments.iter().map(value_of).collect()
    }

    fn initialise(&mut self, object: usize, data: &Data) {
        self.objects.content(object).fill(Byte::new(0));
        for (offset, chunk) in &data.chunks {
            put(&mut self.objects.content(object)[*offset as usize..], chunk);
        }
        for relocation in &data.relocations {
            let minus = relocation.minus.map_or(0, |symbol| self.objects.address(symbol.index()));
            let address = self.objects.address(relocation.symbol.index()).wrapping_add_signed(relocation.addend.into());
            let bytes = &address.wrapping_sub(minus).to_le_bytes()[..relocation.size.into()];
            put(&mut self.objects.content(object)[relocation.offset as usize..], bytes);
        }
        if !data.is_constant {
            self.objects.set_state(object, State::Writable);
        }
    }

    /// Returns the address of a new object that holds `bytes`.
    fn add_bytes(&mut self, bytes: &[u8], state: State) -> Result<u128, End> {
        let object = self.objects.add(bytes.len() as u64, ALIGNMENT)?;
        put(self.objects.content(object), bytes);
        self.objects.set_state(object, state);
        Ok(self.objects.address(object))
    }

    pub(super) fn is_single_execution(&self) -> bool {
        self.chooser.is_some()
    }

    /// `value` as one use of it sees it: in a single execution, with some choice for its undefined bits.
    pub(super) fn settled(&mut self, value: Value) -> Value {
        let Some(chooser) = self.chooser.as_mut().filter(|_| value.undefined != 0) else { return value };
        let mixed = u128::from(chooser.bits()) << 64 | u128::from(chooser.bits());
        let chosen = chooser.pick(&[0, u128::MAX, mixed, mixed]);
        Value { bits: value.bits | chosen & value.undefined, undefined: 0, poison: value.poison }
    }

    pub(super) fn read(&mut self, frame: &Frame<'_>, value: VReg) -> Result<Value, End> {
        let function = frame.function;
        let Some(constant) = function.constant(value) else { return Ok(frame.values[value.index()]) };
        let ty = function.ty(value);
        let (start, offset) = match constant {
            _ if ty.bits() > 128 => return Err(End::TOO_WIDE),
            Constant::Undef => return Ok(Value::undefined(ty)),
            Constant::Int(number) => {
                let lane = Value::new(ty.element(), number as u128);
                return Ok(Value::from_lanes(ty.element_bits(), (0..ty.lanes()).map(|_| lane)));
            }
            Constant::Bytes(bytes) => {
                let bytes = function.bytes(bytes).iter().map(|&byte| Value::exactly(byte.into()));
                return Ok(Value::from_lanes(8, bytes).map(|bits| bits & mask(ty.bits())));
            }
            _ if ty != Type::I64 => return Err(End::Undecided("an address that has not 64 bits")),
            Constant::Slot(slot, offset) => (self.objects.address(frame.slots.start + slot.index()), offset),
            Constant::Address(Label::Symbol(symbol), offset) => (self.objects.address(symbol.index()), offset),
            Constant::Address(Label::Constant(bytes), offset) => {
                (self.add_bytes(function.bytes(bytes), State::Constant)?, offset)
            }
            _ => return Err(End::Undecided("the address of a block or of a library's function")),
        };
        Ok(Value::new(ty, start.wrapping_add_signed(offset.into())))
    }

    /// Runs `function` for a call that has `flags`, and that must not touch the objects `barred`.
    pub(super) fn enter(
        &mut self,
        function: &Function,
        arguments: Values,
        flags: CallFlags,
        barred: Range<usize>,
    ) -> Result<Values, End> {
        if self.objects.promises.len() == MAX_CALL_DEPTH {
            return Err(End::Undecided("calls that are nested too deeply"));
        }
        let first_object = self.objects.count();
        let mut own_arguments = arguments;
        for (argument, param) in own_arguments.iter_mut().zip(function.signature.params.iter()) {
            if param.flags.contains(ParamFlags::BY_VALUE) {
                let original = argument.known().ok_or(End::Undefined("an undefined address"))?;
                let bytes = self.objects.access(original, param.size.into(), false)?.to_vec();
                let copy = self.objects.add(param.size.into(), param.align.max(param.ty.bytes()).into())?;
                self.objects.content(copy).copy_from_slice(&bytes);
                *argument = Value::exactly(self.objects.address(copy));
            }
        }
        let flags = flags | function.signature.flags;
        let mut end_of_frame = self.objects.count();
        let results = self.promising(flags, &own_arguments, barred, |run| {
            let slots = run.add_slots(function)?;
            end_of_frame = slots.end;
            let values = vec![Value::default(); function.vreg_count()];
            run.execute(&mut Frame { function, arguments: own_arguments.clone(), slots, values })
        });
        (first_object..end_of_frame).for_each(|object| self.mark_lifetime(object, State::Freed));
        results
    }

    fn add_slots(&mut self, function: &Function) -> Result<Range<usize>, End> {
        let first = self.objects.count();
        for slot in function.frame.slots.values() {
            self.objects.add(slot.size, slot.align.into())?;
        }
        for marker in function.insts_where(|opcode, _| opcode == O::G_LIFETIME_START) {
            if let Operand::Slot(slot) = function.operands(marker)[0] {
                self.objects.set_state(first + slot.index(), State::Dead);
            }
        }
        Ok(first..self.objects.count())
    }

    fn execute(&mut self, frame: &mut Frame<'_>) -> Result<Values, End> {
        let function = frame.function;
        let mut block = function.entry();
        'blocks: loop {
            for inst in function.insts(block) {
                self.steps += 1;
                if self.steps > self.max_steps {
                    return Err(End::Undecided("too many steps"));
                }
                match self.step(frame, inst)? {
                    Next::Instruction => {}
                    Next::Caller => return function.inputs(inst).map(|result| self.read(frame, result)).collect(),
                    Next::Block(target) => {
                        self.assign_phis(frame, block, target)?;
                        block = target;
                        continue 'blocks;
                    }
                }
            }
            unreachable!("a verified block ends with a terminator");
        }
    }

    /// All phis read their inputs before any of them is assigned.
    fn assign_phis(&mut self, frame: &mut Frame<'_>, from: Block, to: Block) -> Result<(), End> {
        let function = frame.function;
        let mut values = SmallVec::<[Value; 8]>::new();
        for phi in function.phis(to) {
            let (input, _) =
                function.phi_inputs(phi).find(|&(_, block)| block == from).expect("each edge has an input");
            values.push(self.read(frame, input)?);
        }
        function.phis(to).zip(values).for_each(|(phi, value)| frame.set(function.value(phi, 0), value));
        Ok(())
    }

    fn step(&mut self, frame: &mut Frame<'_>, inst: Inst) -> Result<Next, End> {
        let function = frame.function;
        let operands = function.operands(inst);
        let go_to = |index: usize| Ok(Next::Block(operands[index].block().expect("the operand is a block")));
        match (function.opcode(inst), operands) {
            (O::PHI, _) => {}
            (O::JUMP, _) => return go_to(0),
            (O::G_BRANCH, _) => return go_to(if self.tested(frame, inst, 0)? != 0 { 1 } else { 2 }),
            (O::G_SWITCH, _) => {
                let tested = self.tested(frame, inst, 0)?;
                for case in (2..operands.len()).step_by(2) {
                    if self.tested(frame, inst, case)? == tested {
                        return go_to(case + 1);
                    }
                }
                return go_to(1);
            }
            (O::G_RETURN, _) => return Ok(Next::Caller),
            (O::UNREACHABLE, _) => return Err(End::Undefined("`UNREACHABLE` is reached")),
            (O::G_TRAP, _) => return Err(End::Traps),
            (O::G_ARGUMENTS, _) => {
                function
                    .results(inst)
                    .enumerate()
                    .for_each(|(place, result)| frame.set(result, frame.arguments[place]));
            }
            (O::G_CALL, _) => self.call(frame, inst)?,
            // Every landing pad takes every exception.
            (O::G_INVOKE, _) => match self.call(frame, inst) {
                Err(End::Unwinds) => return go_to(operands.len() - 1),
                other => return other.and_then(|()| go_to(operands.len() - 2)),
            },
            (O::G_LANDING_PAD, _) => function
                .results(inst)
                .take(super::calls::LANDED)
                .for_each(|result| frame.set(result, Value::exactly(1))),
            (opcode @ (O::G_LIFETIME_START | O::G_LIFETIME_END), &[Operand::Slot(slot)]) => {
                let state = if opcode == O::G_LIFETIME_START { State::Writable } else { State::Dead };
                self.mark_lifetime(frame.slots.start + slot.index(), state);
            }
            (opcode, _) => match function.memory(inst) {
                Some(memory) => self.access(frame, inst, memory)?,
                None if opcode.is_operation() || opcode == O::COPY => self.compute(frame, inst)?,
                None => return Err(End::UNKNOWN_OPCODE),
            },
        }
        Ok(Next::Instruction)
    }

    /// The operand at `index` of a branch or a switch.
    fn tested(&mut self, frame: &Frame<'_>, inst: Inst, index: usize) -> Result<u128, End> {
        let value = self.read(frame, frame.function.value(inst, index))?;
        value.known().ok_or(End::Undefined("a branch on a value that is undefined or poison"))
    }
}

/// Overwrites the start of `content`.
fn put(content: &mut [Byte], bytes: &[u8]) {
    content.iter_mut().zip(bytes).for_each(|(place, &byte)| *place = Byte::new(byte));
}
