//! Random functions for the toy machine that are rich in copies, ties and tuples, in SSA form or not.

use mir_core::{
    Block, ClobberSet, DebugSource, DebugValue, Dominators, Function, IdMap, Inst, Location, Memory, Module, Opcode,
    Operand, PReg, Position, Properties, RegClass, RegFlags, RegOperand, Session, SubReg, VReg,
};
use mir_testing::Random;

use crate::toy::{FPR, GPR, HALF, ISA, LOW, PAIR, QUAD, SP, opcode};

struct Generator {
    random: Random,
    function: Function,
    block: Block,
    is_ssa: bool,
    has_tuples: bool,
    has_flags: bool,
    /// The registers that may be read here, the newest last.
    known: Vec<VReg>,
}

/// The function of the toy machine for `seed`.
pub fn toy_function(seed: u64) -> Function {
    let mut function = Function::default();
    function.set_isa(ISA.clone());
    let (is_ssa, has_tuples) = (!seed.is_multiple_of(3), seed % 4 == 1);
    function.properties = Properties::SELECTED | if is_ssa { Properties::SSA } else { Properties::NO_PHIS };
    let block = function.add_block();
    let mut generator =
        Generator { random: Random::new(seed), function, block, is_ssa, has_tuples, has_flags: false, known: vec![] };
    generator.fill();
    generator.function
}

impl Generator {
    fn fill(&mut self) {
        // Each block is reached from an earlier one, and then some get a second edge to anywhere.
        let count = 1 + self.random.below(9);
        for index in 1..count {
            let block = self.function.add_block();
            self.function.block_mut(block).frequency = (1 + self.random.below(4)) as f32;
            let from =
                Some(Block::new(self.random.below(index))).filter(|&from| self.function.successors(from).len() < 2);
            self.function.add_edge(from.unwrap_or(Block::new(index - 1)), block, 0.5);
        }
        for from in (0..count).map(Block::new).filter(|_| count > 1) {
            if self.function.successors(from).len() < 2 && self.random.below(5) > 0 {
                let to = Block::new(1 + self.random.below(count - 1));
                self.function.add_edge(from, to, 0.5);
            }
        }
        let dominators = Session::default().context(&Module::default()).analysis::<Dominators>(&self.function);
        let mut known_for_block = IdMap::<Block, Vec<VReg>>::default();
        known_for_block.reset(count, Vec::new());
        for &block in dominators.preorder() {
            self.known = dominators.parent(block).map(|parent| known_for_block[parent].clone()).unwrap_or_default();
            self.fill_block(block);
            known_for_block[block] = self.known.clone();
        }
        for block in (0..count).map(Block::new) {
            for phi in Vec::from_iter(self.function.phis(block)) {
                for from in self.function.predecessors(block).to_vec() {
                    self.known = known_for_block[from].clone();
                    let input = self.pick(self.function.class(self.function.value(phi, 0)));
                    self.function.push_operands(phi, &[input.into(), from.into()]);
                }
            }
        }
        let mut layout = self.function.layout().to_vec();
        (2..count).for_each(|place| layout.swap(place, 1 + self.random.below(place)));
        self.function.set_layout(&layout);
    }

    fn fill_block(&mut self, block: Block) {
        (self.block, self.has_flags) = (block, false);
        if block == self.function.entry() {
            let classes = [(GPR, 0), (GPR, 1), (PAIR, 13), (QUAD, 17)];
            for (class, reg) in classes.into_iter().take(if self.has_tuples { 4 } else { 2 }) {
                self.function.block_mut(block).live_ins.push(PReg::new(reg));
                self.define(Opcode::COPY, class, &[PReg::new(reg).into()]);
            }
        } else if self.is_ssa {
            for _ in 0..self.random.below(4) {
                let class = if self.has_tuples && self.random.below(3) == 0 { PAIR } else { GPR };
                self.define(Opcode::PHI, class, &[]);
            }
        }
        (0..self.random.below(10)).for_each(|_| self.add_inst());
        let observed = self.input(GPR);
        self.emit(opcode("USE"), &[observed]);
        (0..self.random.below(3)).for_each(|_| self.add_inst());
        let successors = self.function.successors(block).to_vec();
        let share = 1.0 / successors.len() as f32;
        self.function.probabilities_mut(block).fill(share);
        if let [_, taken] = successors[..] {
            let tested = self.input(GPR);
            match self.has_flags && self.random.below(2) == 0 {
                true => self.emit(opcode("BNE"), &[taken.into()]),
                false => self.emit(opcode("BNZ"), &[tested, taken.into()]),
            };
        }
        match successors.first() {
            Some(&next) => self.emit(Opcode::JUMP, &[next.into()]),
            None => self.emit(opcode("RET"), &[]),
        };
    }

    /// A known register of `class`, more likely a new one.
    fn pick(&mut self, class: RegClass) -> VReg {
        let fits = |&&vreg: &&VReg| ISA.registers().is_subclass(self.function.class(vreg), class);
        let choices = Vec::from_iter(self.known.iter().rev().filter(fits).copied());
        let reach = [1, 2, 4, usize::MAX][self.random.below(4)].min(choices.len());
        choices[self.random.below(reach)]
    }

    /// `pick`, or now and then a part of a tuple or an undefined input.
    fn input(&mut self, class: RegClass) -> Operand {
        let flags = if self.random.below(60) == 0 { RegFlags::UNDEF } else { RegFlags::empty() };
        let (class, sub) =
            if self.has_tuples && self.random.below(3) == 0 { self.container(class) } else { (class, SubReg::WHOLE) };
        RegOperand::new(self.pick(class), flags).with_sub(sub).into()
    }

    /// A tuple class, and a part of it that has `class`.
    fn container(&mut self, class: RegClass) -> (RegClass, SubReg) {
        match class {
            GPR if self.random.below(2) == 0 => (PAIR, SubReg::new(self.random.below(2) as u32, 1)),
            GPR => (QUAD, SubReg::new(self.random.below(4) as u32, 1)),
            PAIR => (QUAD, SubReg::new(2 * self.random.below(2) as u32, 2)),
            _ => (class, SubReg::WHOLE),
        }
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = self.function.insert(Position::End(self.block), opcode, operands, Location::default());
        self.has_flags |= self.function.info(inst).implicit_defs.contains(&crate::toy::FLAGS[0]);
        if self.function.info(inst).base_operand().is_some() && self.function.info(inst).name != "LEA" {
            self.function.set_memory(inst, Some(Memory::new(8, 8)));
        }
        inst
    }

    fn result(&mut self, class: RegClass) -> Operand {
        let vreg = self.function.new_vreg(class);
        self.known.push(vreg);
        Operand::def(vreg)
    }

    fn define(&mut self, opcode: Opcode, class: RegClass, inputs: &[Operand]) {
        let reuses = !self.is_ssa && self.known.len() > 3 && matches!(class, GPR | PAIR) && self.random.below(4) > 0;
        let result = if !reuses {
            self.result(class)
        } else if self.has_tuples && opcode == Opcode::COPY && self.random.below(2) == 0 {
            let (tuple, sub) = self.container(class);
            RegOperand::new(self.pick(tuple), RegFlags::DEF).with_sub(sub).into()
        } else {
            Operand::def(self.pick(class))
        };
        let inst = self.emit(opcode, &[&[result], inputs].concat());
        let variable = self.function.debug_values().len() as u32;
        let source = DebugSource::Def { inst, operand: 0, sub: SubReg::WHOLE };
        self.function.debug_values_mut().push(DebugValue::new(variable, source));
    }

    fn add_inst(&mut self) {
        let (a, b, number) = (self.input(GPR), self.input(GPR), Operand::Imm(8 * self.random.below(9) as i64));
        match self.random.below(if self.has_tuples { 42 } else { 32 }) {
            0..=7 => self.define(Opcode::COPY, GPR, &[a]),
            8..=10 => self.define(opcode("ADD"), GPR, &[a, b]),
            11..=13 => self.define(opcode("AND"), GPR, &[a, b]),
            14 | 15 => self.define(opcode("SUB"), GPR, &[a, b]),
            16 => self.define(opcode("AND_M"), GPR, &[a, b, number]),
            17 if self.has_flags => self.define(opcode("CMOV"), GPR, &[a, b, Operand::Imm(0)]),
            17 | 18 => _ = self.emit(opcode("CMP"), &[a, b]),
            19 => self.define(opcode("LI"), GPR, &[number]),
            20 => {
                let choice = [opcode("ZERO"), opcode("ONES"), Opcode::IMPLICIT_DEF][self.random.below(3)];
                self.define(choice, GPR, &[]);
            }
            21 => self.define(opcode("NOT"), GPR, &[a]),
            22 => _ = self.emit(opcode("STORE"), &[a, b, number]),
            23 => self.define(opcode("LOAD"), GPR, &[a, number]),
            24 => {
                let class = [HALF, LOW, FPR][self.random.below(3)];
                self.define(Opcode::COPY, class, &[a]);
                let narrow = self.pick(class).into();
                let widen = if class == HALF && self.random.below(3) > 0 { opcode("ZEXT") } else { Opcode::COPY };
                self.define(widen, GPR, &[narrow]);
            }
            25 => {
                let operands = [self.result(GPR), self.result(GPR), a, b];
                self.emit(opcode("XCHG"), &operands);
            }
            26 => {
                let operands = [self.result(GPR), a, b];
                let choice = ["MUL", "MAC"][self.random.below(2)];
                self.emit(opcode(choice), &operands);
            }
            27 => {
                let (argument, clobbers) = (PReg::new(0), Operand::Clobbers(ClobberSet::new(0)));
                self.emit(Opcode::COPY, &[Operand::def(argument), a]);
                self.emit(opcode("USE"), &[clobbers, Operand::implicit_use(argument), Operand::implicit_def(argument)]);
                self.define(Opcode::COPY, GPR, &[argument.into()]);
                self.has_flags = false;
            }
            28 => {
                let tied = |input: Operand, def| input.as_reg().unwrap().with_tie(Some(def)).into();
                let clobbers = Operand::Clobbers(ClobberSet::new(0));
                let operands = [self.result(GPR), self.result(GPR), number, tied(a, 0), tied(b, 1), clobbers];
                self.emit(Opcode::STATEPOINT, &operands);
                self.has_flags = false;
            }
            29 if self.random.below(3) == 0 => _ = self.emit(Opcode::COPY, &[Operand::def(SP), a]),
            29 => self.define(Opcode::COPY, GPR, &[SP.into()]),
            30 | 31 => _ = self.emit(opcode("USE"), &[a, b]),
            kind => self.add_tuple_inst(kind - 32, a, b),
        }
    }

    fn add_tuple_inst(&mut self, kind: usize, a: Operand, b: Operand) {
        let (pair, quad) = (self.input(PAIR), self.input(QUAD));
        let part = |first, count| Operand::SubReg(SubReg::new(first, count));
        let lane = self.random.below(2) as u32;
        match kind {
            0 => self.define(Opcode::REG_SEQUENCE, PAIR, &[a, part(lane, 1), b, part(1 - lane, 1)]),
            1 => self.define(Opcode::REG_SEQUENCE, QUAD, &[pair, part(0, 2), b, part(2 + lane, 1)]),
            2 => self.define(Opcode::INSERT_SUBREG, PAIR, &[pair, a, part(lane, 1)]),
            3 => self.define(Opcode::INSERT_SUBREG, QUAD, &[quad, pair, part(2 * lane, 2)]),
            4 | 5 => self.define(Opcode::COPY, PAIR, &[pair]),
            6 => self.define(opcode("SWAP"), PAIR, &[pair]),
            7 if lane == 0 => self.define(Opcode::IMPLICIT_DEF, PAIR, &[]),
            7 => self.define(opcode("LI_PAIR"), PAIR, &[Operand::Imm(3)]),
            _ => _ = self.emit(opcode("USE"), &[pair, quad]),
        }
    }
}
