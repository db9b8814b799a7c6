//! Makes random generic functions, which read their inputs from memory and leave their results there.

use mir_core::{
    AtomicOp, Block, Condition, Constant, Function, Inst, Isa, Label, Location, Memory, MemoryFlags, Module,
    Opcode as O, Operand, Ordering, Position, Signature, Symbol, SymbolKind, Type, VReg,
};

use mir_testing::Random;

use super::interpreter::REDUCTIONS;

/// The bytes that a function reads. Its results follow them.
pub(crate) const INPUT_BYTES: usize = 512;

/// Runs of zeros, of ones, of noise and of small floats, so that boundary values are common.
pub(crate) fn edgy_bytes(random: &mut Random, count: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < count {
        let length = random.pick(&[1, 1, 3, 4, 7, 8, 16]);
        let small = random.below(600) as f64 / 4.0 - 30.0;
        match random.below(8) {
            0 | 1 => bytes.extend(vec![0; length]),
            2 => bytes.extend(vec![0xff; length]),
            3 => bytes.push(random.pick(&[1, 0x7f, 0x80, 0x43, 0x5f])),
            4 if bytes.len().is_multiple_of(8) => bytes.extend(small.to_le_bytes()),
            4 => bytes.extend((small as f32).to_le_bytes()),
            _ => bytes.extend((0..length).map(|_| random.bits() as u8)),
        }
    }
    bytes.truncate(count);
    bytes
}

pub(crate) struct Generator {
    pub(crate) random: Random,
    pub(crate) module: Module,
    /// The main function, which takes the address of its memory, and those that it calls.
    pub(crate) functions: Vec<Function>,
    /// The bytes that the main function reads and writes.
    pub(crate) memory_bytes: usize,
    word: Type,
    block: Block,
    values: Vec<VReg>,
}

impl Generator {
    /// A number in `0..bound`, in the type of widths and lanes.
    fn below(&mut self, bound: u32) -> u32 {
        self.random.below(bound as usize) as u32
    }

    pub(crate) fn generate(seed: u64, word: Type) -> Self {
        let mut module = Module::default();
        let mut main = Function::new(module.declare("main", SymbolKind::Function), Signature::new(&[word], &[]));
        let block = main.add_block();
        let (functions, values) = (vec![main], Vec::new());
        let mut this =
            Self { random: Random::new(seed), module, functions, memory_bytes: INPUT_BYTES, word, block, values };
        this.define(O::G_ARGUMENTS, word, &[]);
        let ty = this.any_type();
        let mut last = this.value(ty);
        for _ in 0..=this.below(4) {
            last = this.step(last);
            this.values.push(last);
        }
        this.values.clone().into_iter().for_each(|value| this.keep(value));
        this.emit(O::G_RETURN, &[]);
        this
    }

    fn function(&mut self) -> &mut Function {
        &mut self.functions[0]
    }

    fn emit(&mut self, opcode: O, operands: &[Operand]) -> Inst {
        self.functions[0].insert(Position::End(self.block), opcode, operands, Location::default())
    }

    fn define(&mut self, opcode: O, ty: Type, operands: &[Operand]) -> VReg {
        let value = self.function().new_value(ty);
        self.emit(opcode, &[&[Operand::def(value)], operands].concat());
        value
    }

    fn int(&mut self, ty: Type, bits: i64) -> Operand {
        self.function().new_int(ty, bits).into()
    }

    fn address(&mut self, offset: usize) -> Operand {
        let offset = self.int(self.word, offset as i64);
        self.define(O::G_ADD, self.word, &[VReg::new(0).into(), offset]).into()
    }

    /// Gives the last instruction its memory operand.
    fn accesses(&mut self, memory: Memory) {
        let inst = self.functions[0].last_inst(self.block).unwrap();
        self.function().set_memory(inst, Some(memory));
    }

    /// Stores `value` among the results.
    fn keep(&mut self, value: VReg) {
        let (bytes, address) = (self.function().ty(value).bytes(), self.address(self.memory_bytes));
        self.emit(O::G_STORE, &[value.into(), address]);
        let align = self.random.pick(&[1, 4, 16]);
        self.accesses(Memory::new(bytes, align));
        self.memory_bytes += (bytes as usize + 1).next_multiple_of(16);
    }

    fn any_element(&mut self) -> Type {
        match self.below(10) {
            0 | 1 => self.random.pick(&[Type::F32, Type::F64]),
            2..=4 => Type::int(self.random.pick(&[1, 1, 1, 2, 3, 7, 24, 33, 48, 63, 65, 96, 128, 128, 129, 192, 256])),
            _ => Type::int(8 << self.below(4)),
        }
    }

    fn any_type(&mut self) -> Type {
        let (element, lanes) = (self.any_element(), self.random.pick(&[1, 2, 2, 3, 4, 4, 4, 5, 8, 8, 16, 17]));
        if self.below(2) == 0 || element.bits() * lanes > 1100 { element } else { element.vector(lanes) }
    }

    fn value(&mut self, ty: Type) -> VReg {
        let known = self.values.iter().copied().find(|&value| self.functions[0].ty(value) == ty);
        match (self.below(8), known) {
            (0 | 1, Some(known)) => known,
            (2, _) => {
                let (any, power) = (self.random.bits() as i64 >> self.below(64), 1i64 << self.below(64));
                let bits = self.random.pick(&[0, 1, -1, 7, 10, -6, any, any, power, power.wrapping_neg()]);
                self.function().new_int(ty, bits)
            }
            (3, _) if ty.is_vector() || ty.bits() > 64 => {
                let bytes = edgy_bytes(&mut self.random, ty.bytes() as usize);
                let id = self.function().add_bytes(&bytes);
                self.function().new_constant(ty, Constant::Bytes(id))
            }
            _ => {
                let offset = self.below(16) as usize * 16;
                let (address, align) = (self.address(offset), self.random.pick(&[1, 2, 16]));
                let value = self.define(O::G_LOAD, ty, &[address]);
                self.accesses(Memory::new(ty.bytes(), align));
                value
            }
        }
    }

    /// A value that is less than `bound`.
    fn bounded(&mut self, ty: Type, bound: u32) -> Operand {
        if self.below(2) == 0 {
            let number = self.below(bound);
            return self.int(ty, number.into());
        }
        let (value, bound) = (self.value(ty), self.int(ty, bound.into()));
        self.define(O::G_UREM, ty, &[value.into(), bound]).into()
    }

    /// Emits something that reads `input`, and returns its result.
    fn step(&mut self, input: VReg) -> VReg {
        let (ty, a) = (self.function().ty(input), Operand::from(input));
        let (b, flag) = (Operand::from(self.value(ty)), ty.with_element(Type::I1));
        match self.below(24) {
            0..=2 => {
                let names = if ty.has_floats() {
                    "foeq fune fone fueq folt fuge fogt fule fole fugt foge fult ford funo"
                } else {
                    "eq ne slt sge sgt sle ult uge ugt ule"
                };
                let condition = Condition::from_name(self.random.pick(&names.split(' ').collect::<Vec<_>>())).unwrap();
                self.define(if ty.has_floats() { O::G_FCMP } else { O::G_ICMP }, flag, &[condition.into(), a, b])
            }
            3 if ty == flag => {
                let chosen = ty.with_element(self.any_element());
                let [then, otherwise] = [(); 2].map(|()| Operand::from(self.value(chosen)));
                self.define(O::G_SELECT, chosen, &[a, then, otherwise])
            }
            3 => {
                let kind = self.random.pick(&[flag, Type::I1]);
                let condition = self.value(kind);
                self.define(O::G_SELECT, ty, &[condition.into(), a, b])
            }
            4..=6 => self.convert(input),
            7 => {
                let element =
                    (0..20).map(|_| self.any_element()).find(|element| ty.bits().is_multiple_of(element.bits()));
                let to = element.map_or(Type::int(ty.bits()), |element| match ty.bits() / element.bits() {
                    1 => element,
                    lanes @ ..=64 => element.vector(lanes),
                    _ => Type::int(ty.bits()),
                });
                if to == ty || to.bytes() > 200 { input } else { self.define(O::G_BITCAST, to, &[a]) }
            }
            8..=11 if ty.is_vector() => self.move_lanes(input, b),
            8 if ty.bits() <= 128 => {
                let lanes = self.random.pick(&[2, 3, 4, 8]);
                self.define(O::G_SPLAT, ty.vector(lanes), &[a])
            }
            9 | 12 => self.switch(input),
            13 => self.call(input),
            10 => self.access_memory(input),
            _ if ty.has_floats() => {
                let unary = [O::G_FNEG, O::G_FABS, O::G_FSQRT, O::G_FFLOOR];
                let binary = [
                    O::G_FADD,
                    O::G_FMUL,
                    O::G_FDIV,
                    O::G_FREM,
                    O::G_FCOPYSIGN,
                    O::G_FMINNUM,
                    O::G_FMAXNUM,
                    O::G_FMINIMUM,
                    O::G_FMAXIMUM,
                ];
                let opcode = self.random.pick(&[&unary[..], &binary].concat());
                self.define(opcode, ty, &[a, b][..if unary.contains(&opcode) { 1 } else { 2 }])
            }
            _ => self.arithmetic(ty, a, b),
        }
    }

    fn arithmetic(&mut self, ty: Type, a: Operand, b: Operand) -> VReg {
        let names = "ADD SUB MUL SDIV UDIV SREM UREM SDIV UDIV AND OR XOR SHL LSHR ASHR ROTL ROTR FSHL FSHR SMULH UMULH SMIN \
            SMAX UMIN UMAX SADDSAT UADDSAT SSUBSAT USUBSAT ABS CTLZ CTTZ CTPOP BSWAP BITREVERSE FREEZE SADDO UADDO SSUBO USUBO \
            SMULO UMULO";
        let name = self.random.pick(&names.split(' ').collect::<Vec<_>>());
        let opcode = Isa::generic().opcode_named(&format!("G_{name}")).unwrap();
        let operands = match name {
            "SHL" | "LSHR" | "ASHR" => vec![a, self.bounded(ty, ty.element_bits())],
            "FSHL" | "FSHR" => vec![a, b, self.value(ty).into()],
            "BSWAP" if !ty.element_bits().is_multiple_of(16) => return self.arithmetic(ty, a, b),
            "ABS" | "CTLZ" | "CTTZ" | "CTPOP" | "BSWAP" | "BITREVERSE" | "FREEZE" => vec![a],
            _ if opcode.group() == mir_core::OpcodeGroup::Overflow => {
                let overflow = self.function().new_value(ty.with_element(Type::I1));
                self.values.push(overflow);
                vec![Operand::def(overflow), a, b]
            }
            _ => vec![a, b],
        };
        self.define(opcode, ty, &operands)
    }

    fn convert(&mut self, input: VReg) -> VReg {
        let from = self.function().ty(input);
        let to = from.with_element(self.any_element());
        let choices: &[O] = match (from.has_floats(), to.has_floats(), from.bits() < to.bits()) {
            _ if from == to || to.bytes() > 200 => return input,
            (false, false, true) => &[O::G_ZEXT, O::G_SEXT],
            (false, false, false) => &[O::G_TRUNC],
            (false, true, _) => &[O::G_SITOFP, O::G_UITOFP],
            (true, false, _) => &[O::G_FPTOSI, O::G_FPTOUI, O::G_FPTOSI_SAT, O::G_FPTOUI_SAT],
            (true, true, true) => &[O::G_FPEXT],
            (true, true, false) => &[O::G_FPTRUNC],
        };
        let opcode = self.random.pick(choices);
        self.define(opcode, to, &[input.into()])
    }

    fn move_lanes(&mut self, input: VReg, other: Operand) -> VReg {
        let (ty, a) = (self.function().ty(input), Operand::from(input));
        let index = self.bounded(Type::I64, ty.lanes());
        match self.below(5) {
            0 => self.define(O::G_EXTRACT_LANE, ty.element(), &[a, index]),
            1 => {
                let lane = self.value(ty.element());
                self.define(O::G_INSERT_LANE, ty, &[a, lane.into(), index])
            }
            2 if !ty.has_floats() => {
                let name = format!("vector.reduce.{}", self.random.pick(&REDUCTIONS).0);
                let name = self.function().add_name(&name);
                self.define(O::G_INTRINSIC, ty.element(), &[Operand::Name(name), a])
            }
            _ => {
                let (count, start) = (self.random.pick(&[ty.lanes(), ty.lanes(), 1, 2, 4, 6]), self.below(ty.lanes()));
                let (step, bound) = (self.below(5), ty.lanes() << self.below(2));
                let lane = |at| Some(if step < 3 { (start + at * step) % bound } else { self.below(bound) });
                let lanes: Vec<_> = (0..count).map(lane).collect();
                let mask = self.function().add_shuffle_mask(lanes);
                self.define(O::G_SHUFFLE, ty.vector(count), &[a, other, Operand::Mask(mask)])
            }
        }
    }

    /// A switch whose arms meet in a phi of the type of `input`.
    fn switch(&mut self, input: VReg) -> VReg {
        let ty = self.function().ty(input);
        let selector_type = Type::int(self.random.pick(&[2, 3, 8, 8, 16, 32, 64, 70, 128]));
        let (spread, start) =
            (self.random.pick(&[3u32, 8, 20, 70, 250]), self.random.pick(&[0, 0, 1, -5, 120, i64::MAX - 9]));
        let [value, mask, start_value] = [
            self.value(selector_type).into(),
            self.int(selector_type, spread.next_power_of_two() as i64 - 1),
            self.int(selector_type, start),
        ];
        let masked = self.define(O::G_AND, selector_type, &[value, mask]);
        let selector = self.define(O::G_ADD, selector_type, &[masked.into(), start_value]);
        let (head, join) = (self.block, self.function().add_block());
        let (mut arms, mut merged) = (vec![join], vec![input.into(), head.into()]);
        for _ in 0..=self.below(6) {
            self.block = self.function().add_block();
            arms.push(self.block);
            merged.extend([self.value(ty).into(), Operand::from(self.block)]);
            self.emit(O::JUMP, &[join.into()]);
            self.functions[0].add_edge(self.block, join, 1.0);
        }
        let mut cases: Vec<i64> = (0..self.below(30))
            .map(|_| selector_type.sign_extend(start.wrapping_add(self.below(spread).into())))
            .collect();
        cases.sort_unstable();
        cases.dedup();
        let mut operands = vec![selector.into(), self.random.pick(&arms).into()];
        for case in cases {
            operands.extend([self.int(selector_type, case), self.random.pick(&arms).into()]);
        }
        let mut targets: Vec<Block> = operands.iter().filter_map(Operand::block).collect();
        targets.sort_unstable();
        targets.dedup();
        let weights: Vec<f32> = targets.iter().map(|_| self.random.pick(&[0.01, 1.0, 1.0, 30.0])).collect();
        for (&target, weight) in targets.iter().zip(&weights) {
            self.function().add_edge(head, target, weight / weights.iter().sum::<f32>());
        }
        self.function().block_mut(head).flags |= mir_core::BlockFlags::WEIGHTED;
        self.block = head;
        self.emit(O::G_SWITCH, &operands);
        self.block = join;
        self.define(O::PHI, ty, &merged[if targets.contains(&join) { 0 } else { 2 }..])
    }

    /// Calls a new function that returns its parameters in the opposite order.
    fn call(&mut self, input: VReg) -> VReg {
        let types = [self.function().ty(input), self.any_type()];
        let signature = Signature::new(&types, &[types[1], types[0]]);
        let symbol: Symbol = self.module.declare(&format!("swap{}", self.functions.len()), SymbolKind::Function);
        let mut callee = Function::new(symbol, signature.clone());
        let (end, [a, b]) = (Position::End(callee.add_block()), types.map(|ty| callee.new_value(ty)));
        callee.insert(end, O::G_ARGUMENTS, &[Operand::def(a), Operand::def(b)], Location::default());
        callee.insert(end, O::G_RETURN, &[b.into(), a.into()], Location::default());
        self.functions.push(callee);
        let (other, result) = (self.value(types[1]), self.function().new_value(types[0]));
        let site = Operand::CallSite(self.function().add_call_site(signature));
        let address = self.functions[0].new_constant(self.word, Constant::Address(Label::Symbol(symbol), 0));
        let first =
            self.define(O::G_CALL, types[1], &[Operand::def(result), site, address.into(), input.into(), other.into()]);
        self.values.push(first);
        result
    }

    fn access_memory(&mut self, input: VReg) -> VReg {
        let (ty, start) = (self.function().ty(input), self.memory_bytes);
        let to = self.address(start);
        self.memory_bytes += 208;
        if ty.is_int() && [8, 16, 32, 64, 128].contains(&ty.bits()) && self.below(2) == 0 {
            let kind = Operand::Atomic(self.random.pick(&[AtomicOp::SMax, AtomicOp::Sub]));
            let old = self.define(O::G_ATOMIC_RMW, ty, &[kind, to, input.into()]);
            let mut memory = Memory::new(ty.bytes(), ty.bytes().into());
            memory.ordering = Ordering::Sequential;
            self.accesses(memory);
            return old;
        }
        let opcode = self.random.pick(&[O::G_MEMCPY, O::G_MEMMOVE, O::G_MEMSET]);
        let source = match opcode {
            O::G_MEMSET => self.value(Type::I8).into(),
            _ => self.address(if opcode == O::G_MEMMOVE { start - 16 } else { 0 }),
        };
        let length = self.below(200) >> self.below(4);
        let length = self.int(self.word, length.into());
        self.emit(opcode, &[to, source, length]);
        let mut memory = Memory::new(0, self.random.pick(&[1, 4, 16]));
        memory.flags.set(MemoryFlags::ALWAYS_INLINE, opcode != O::G_MEMMOVE && self.below(3) == 0);
        self.accesses(memory);
        input
    }
}
