//! The random instructions inside a generated block.

use mir_core::{
    Block, DebugSource, DebugValue, File, Function, Inst, Label, Location, Memory, Opcode, OpcodeFlags, Operand,
    Position, RegClass, RegFlags, RegOperand, Shape, SourceLine, SubReg, Symbol, VReg,
};

use super::table::*;
use super::{Machine, Random};

// An opcode that is listed more often is picked more often.
const WORD_OPCODES: &[Opcode] = &[
    LI, LI, LI_HALF, ZERO, ADD, ADD, ADD, ADD_LOAD, ADD_STORE, SUB, SUB, SUB_LOAD, AND, AND, DOUBLE, ADD3, ADD_HALF,
    EXTEND, MULTIPLY, ACCUMULATE, BUTTERFLY, LOAD, STORE, STORE, STORE,
];
const PAIR_OPCODES: &[Opcode] = &[LI_PAIR, WIDEN, PAIR_ADD, PAIR_SWAP, STORE_PAIR, STORE_PAIR];
const QUAD_OPCODES: &[Opcode] = &[QUAD_ROTATE, LOAD_QUAD, STORE_QUAD];
const VECTOR_OPCODES: &[Opcode] = &[LI_VECTOR, TO_FLOAT, FROM_FLOAT, VECTOR_ADD, STORE_VECTOR];

/// Appends instructions to one block after another.
pub(super) struct Writer<'a> {
    machine: &'a Machine,
    pub(super) function: Function,
    pub(super) random: Random,
    pub(super) block: Block,
    /// The values whose definitions dominate the end of `block`, oldest first.
    pub(super) values: Vec<VReg>,
    callee: Symbol,
    // Each function leaves out some features, so that the others meet more often.
    has_pairs: bool,
    has_quads: bool,
    has_vectors: bool,
    has_calls: bool,
    longest_block: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(machine: &'a Machine, function: Function, mut random: Random, callee: Symbol) -> Self {
        let [has_pairs, has_quads, has_vectors, has_calls] = [(); 4].map(|()| random.one_in(2));
        let has_quads = has_quads && has_pairs && machine.has_room_for_quads;
        let (block, longest_block, values) = (function.entry(), random.pick(&[3, 6, 12, 24]), Vec::new());
        Self {
            machine,
            function,
            random,
            block,
            values,
            callee,
            has_pairs,
            has_quads,
            has_vectors,
            has_calls,
            longest_block,
        }
    }

    /// Appends an instruction with a source line of its own, and now and then a debug value.
    pub(super) fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let function = &mut self.function;
        let line = SourceLine::new(File::new(0), function.inst_count() as u32 + 1, 0);
        let location = Location::default().with_line(Some(function.add_source_line(line)));
        let inst = function.insert(Position::End(self.block), opcode, operands, location);
        if function.info(inst).base_operand().is_some() {
            function.set_memory(inst, Some(Memory::new(0, 1)));
        }
        self.values.extend(function.results(inst));
        if operands.first().is_some_and(|first| first.is_def() && first.vreg().is_some()) && self.random.one_in(8) {
            let source = DebugSource::Def { inst, operand: 0, sub: SubReg::WHOLE };
            function.debug_values_mut().push(DebugValue::new(line.line, source));
        }
        inst
    }

    pub(super) fn any_class(&mut self) -> RegClass {
        match self.random.below(12) {
            0 => HALF,
            1 => LOW,
            2..=4 if self.has_pairs => PAIR,
            5 if self.has_quads => QUAD,
            6 if self.has_vectors => FLOAT,
            7 if self.has_vectors => VECTOR,
            _ => WORD,
        }
    }

    /// A part of a register of class `whole` that has the lanes of `part`.
    fn part(&mut self, whole: RegClass, part: RegClass) -> Option<SubReg> {
        let registers = self.machine.isa().registers();
        let (all, count) = (registers.class(whole).lane_count(), registers.class(part).lane_count());
        let first = self.random.below(all.checked_sub(count)? as usize + 1) as u32;
        let sub = if all == count { SubReg::WHOLE } else { SubReg::new(first, count) };
        (registers.class_with_part(whole, sub, part) == Some(whole)).then_some(sub)
    }

    /// A value that can stand where `class` is needed, or a part of one; more often a recent one.
    pub(super) fn existing(&mut self, class: RegClass) -> Option<RegOperand> {
        (0..8).find_map(|_| {
            let window = if self.random.one_in(2) { self.values.len().min(4) } else { self.values.len() };
            let value = self.random.pick(&self.values[self.values.len() - window..]);
            let sub = self.part(self.function.class(value), class)?;
            Some(RegOperand::new(value, RegFlags::empty()).with_sub(sub))
        })
    }

    /// An input of `class`. Making one leaves the flags and all physical registers alone.
    pub(super) fn input(&mut self, class: RegClass) -> RegOperand {
        if self.random.one_in(60) {
            return self.undefined(class);
        }
        self.existing(class).unwrap_or_else(|| match class {
            PAIR | QUAD => self.sequence(class),
            LOW => {
                let word = self.input(WORD);
                self.copy(LOW, word.into())
            }
            _ => {
                self.plain(if class == FLOAT || class == VECTOR { LI_VECTOR } else { LI });
                self.latest()
            }
        })
    }

    fn latest(&self) -> RegOperand {
        RegOperand::new(self.values[self.values.len() - 1], RegFlags::empty())
    }

    fn define(&mut self, class: RegClass, opcode: Opcode, inputs: &[Operand]) -> RegOperand {
        let result = Operand::def(self.function.new_vreg(class));
        self.emit(opcode, &[&[result], inputs].concat());
        self.latest()
    }

    pub(super) fn copy(&mut self, class: RegClass, input: Operand) -> RegOperand {
        self.define(class, Opcode::COPY, &[input])
    }

    /// A `REG_SEQUENCE` of `class`, in which some lanes may be missing or undefined.
    fn sequence(&mut self, class: RegClass) -> RegOperand {
        let lanes = self.machine.isa().registers().class(class).lane_count();
        let (part, step) = if class == QUAD && self.random.one_in(3) { (PAIR, 2) } else { (WORD, 1) };
        let mut inputs = Vec::new();
        for first in (0..lanes).step_by(step) {
            let input = match self.random.below(12) {
                0 => continue,
                1 => self.undefined(part),
                _ => self.input(part),
            };
            inputs.extend([input.into(), Operand::SubReg(SubReg::new(first, step as u32))]);
        }
        self.define(class, Opcode::REG_SEQUENCE, &inputs)
    }

    fn insert_part(&mut self, class: RegClass) {
        let part = if class == QUAD && self.random.one_in(3) { PAIR } else { WORD };
        let Some(sub) = self.part(class, part) else { return };
        let base = if self.random.one_in(6) { self.undefined(class) } else { self.input(class) };
        let inputs = [base.into(), self.input(part).into(), Operand::SubReg(sub)];
        self.define(class, Opcode::INSERT_SUBREG, &inputs);
    }

    /// An instruction whose operands follow from its row.
    fn plain(&mut self, opcode: Opcode) {
        let mut operands = Vec::<Operand>::new();
        for &shape in self.machine.isa().info(opcode).operands {
            let operand = match (shape, shape.class(), operands.last()) {
                (Shape::Def(class) | Shape::EarlyDef(class), ..) => {
                    let class = if class == WORD && self.random.one_in(12) { LOW } else { class };
                    self.function.new_vreg(class).into()
                }
                // An input is often read twice, above all an undefined one.
                (Shape::Use(_), _, Some(&Operand::Reg(last)))
                    if [ADD, SUB, AND, ACCUMULATE].contains(&opcode)
                        && self.random.one_in(if last.reads() { 8 } else { 2 }) =>
                {
                    last.into()
                }
                (_, Some(class), _) => self.input(class).into(),
                _ => Operand::Imm(self.random.below(if opcode == SELECT { 2 } else { 5 }) as i64),
            };
            operands.push(operand);
        }
        self.emit(opcode, &operands);
    }

    /// Sets the flags, and lets a few instructions that keep them follow.
    pub(super) fn set_flags(&mut self) {
        let opcode = self.random.pick(&[COMPARE, COMPARE, ADD, SUB]);
        self.plain(opcode);
        for _ in 0..self.random.below(3) {
            let opcode = self.random.pick(WORD_OPCODES);
            let row = self.machine.isa().info(opcode);
            if row.implicit_defs.is_empty() && !row.flags.contains(OpcodeFlags::STORES) {
                self.plain(opcode)
            } else {
                self.any_copy()
            }
        }
    }

    fn any_copy(&mut self) {
        let from = self.any_class();
        let to = match from {
            HALF | WORD | LOW => self.random.pick(&[from, from, HALF, WORD, LOW]),
            FLOAT | VECTOR => self.random.pick(&[FLOAT, VECTOR]),
            tuple => tuple,
        };
        let input = self.input(from);
        self.copy(to, input.into());
    }

    /// A call with up to two arguments in fixed registers, which unwinds to `pad` if there is one.
    pub(super) fn call(&mut self, pad: Option<Block>) -> Inst {
        let registers = &[R0, R1][..self.random.below(3)];
        let arguments: Vec<_> = registers.iter().map(|_| self.input(WORD)).collect();
        for (&register, argument) in registers.iter().zip(arguments) {
            self.emit(Opcode::COPY, &[Operand::def(register), argument.into()]);
        }
        let mut operands = vec![Label::Symbol(self.callee).into()];
        operands.extend(pad.map(Operand::from));
        operands.push(Operand::Clobbers(CLOBBERS));
        operands.extend(registers.iter().chain(&[SP]).map(|&register| Operand::implicit_use(register)));
        operands.push(Operand::implicit_def(R0));
        self.emit(CALL, &operands)
    }

    fn statepoint(&mut self) {
        let tied = self.random.below(7);
        let mut operands: Vec<_> = (0..tied).map(|_| Operand::def(self.function.new_vreg(WORD))).collect();
        operands.push(Operand::Imm(self.function.inst_count() as i64));
        for place in 0..tied + self.random.below(3) {
            let mut pointer = self.input(WORD);
            // A stack map names whole registers and slots.
            if !pointer.sub.is_whole() || !pointer.reads() {
                pointer = self.copy(WORD, pointer.into());
            }
            operands.push(pointer.with_tie((place < tied).then_some(place)).into());
        }
        operands.push(Operand::Clobbers(CLOBBERS));
        self.emit(Opcode::STATEPOINT, &operands);
    }

    /// An instruction with fixed inputs and results, as x86's division has.
    fn divide(&mut self) {
        let (dividend, divisor) = (self.input(WORD), self.input(WORD));
        self.emit(Opcode::COPY, &[Operand::def(R0), dividend.into()]);
        self.emit(DIVIDE, &[divisor.into()]);
        for register in [R0, R1] {
            if !self.random.one_in(3) {
                self.copy(WORD, register.into());
            }
        }
    }

    pub(super) fn fill_block(&mut self) {
        for _ in 0..self.random.below(self.longest_block + 1) {
            let tuple = if self.has_quads && self.random.one_in(2) { QUAD } else { PAIR };
            // The width of each range is the odds of its kind, in 64.
            match self.random.below(64) {
                0..=9 => self.any_copy(),
                10..=12 => {
                    self.set_flags();
                    self.plain(SELECT);
                }
                13..=14 => self.divide(),
                15 => _ = self.copy(WORD, SP.into()),
                16 => {
                    let class = self.any_class();
                    self.define(class, Opcode::IMPLICIT_DEF, &[]);
                }
                17..=21 if self.has_calls => {
                    self.call(None);
                    self.copy(WORD, R0.into());
                }
                22 if self.has_calls => self.statepoint(),
                23..=26 if self.has_pairs => _ = self.sequence(tuple),
                27..=30 if self.has_pairs => self.insert_part(tuple),
                31..=38 if self.has_pairs => self.one_of(if tuple == QUAD { QUAD_OPCODES } else { PAIR_OPCODES }),
                39..=45 if self.has_vectors => self.one_of(VECTOR_OPCODES),
                _ => self.one_of(WORD_OPCODES),
            };
        }
    }

    fn one_of(&mut self, opcodes: &[Opcode]) {
        let opcode = self.random.pick(opcodes);
        self.plain(opcode);
    }
}
