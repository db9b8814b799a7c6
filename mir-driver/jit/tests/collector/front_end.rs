//! Builds the programs of `mir_testing::heap`. It marks only parameters, loads and results of calls.

use std::sync::Arc;

use mir_core::{
    Block, Builder, CallFlags, Condition, Function, LandingPad, Memory, MemoryFlags, Module, Opcode, Operand, Program,
    Signature, Symbol, Type, VReg, Variable,
};
use mir_testing::heap::{self, Callee, Kind, PARAMETERS, Step};

const WORD: Type = Type::I64;

/// The entry is `entry`.
pub(super) fn build(source: &heap::Program) -> Program {
    let mut module = Module::default();
    let name = |place: usize| if place + 1 == source.functions.len() { "entry".into() } else { format!("f{place}") };
    let own: Vec<Symbol> = (0..source.functions.len()).map(|place| module.define_function(&name(place))).collect();
    let functions =
        source.functions.iter().zip(&own).map(|(source, &symbol)| function(&mut module, &own, source, symbol));
    let functions = functions.collect();
    Program { module, functions }
}

struct Writer<'a> {
    b: Builder,
    module: &'a mut Module,
    own: &'a [Symbol],
    kinds: &'a [Kind],
    variables: Vec<Variable>,
    blocks: Vec<Block>,
}

fn function(module: &mut Module, own: &[Symbol], source: &heap::Function, symbol: Symbol) -> Function {
    let mut b = Builder::new(symbol, Signature::new(&[WORD; PARAMETERS], &[WORD]));
    let undefined = b.function().new_constant(WORD, mir_core::Constant::Undef);
    let variables = source.variables.iter().map(|_| b.variable(undefined)).collect();
    let blocks: Vec<Block> = source.blocks.iter().map(|_| b.block()).collect();
    let mut writer = Writer { b, module, own, kinds: &source.variables, variables, blocks };
    (0..PARAMETERS).for_each(|index| writer.receive(index, writer.b.param(index)));
    writer.b.jump(writer.blocks[0]);
    for (number, steps) in source.blocks.iter().enumerate() {
        writer.b.switch_to(writer.blocks[number]);
        if source.handlers.contains(&number) {
            let mut pad = LandingPad::default();
            pad.is_cleanup = true;
            writer.b.function().block_mut(writer.blocks[number]).landing_pad = Some(Arc::new(pad));
            writer.b.function().attributes.personality =
                Some(writer.host("__gcc_personality_v0", &Signature::default()));
        }
        steps.iter().for_each(|step| writer.step(step));
    }
    writer.b.finish(writer.module).unwrap()
}

impl Writer<'_> {
    fn host(&mut self, name: &str, signature: &Signature) -> Symbol {
        self.module.symbol_named(name).unwrap_or_else(|| self.module.declare_function(name, signature))
    }

    fn get<const N: usize>(&mut self, variables: [heap::Variable; N]) -> [VReg; N] {
        variables.map(|variable| self.b.get(self.variables[variable]))
    }

    /// Assigns a value that the builder knows nothing of.
    fn receive(&mut self, variable: heap::Variable, value: VReg) {
        let value = if self.kinds[variable] == Kind::Object { self.b.managed(value) } else { value };
        self.b.set(self.variables[variable], value);
    }

    fn binary(&mut self, opcode: Opcode, inputs: [heap::Variable; 2]) -> VReg {
        let [left, right] = self.get(inputs);
        self.b.binary(opcode, left, right)
    }

    fn is_set(&mut self, variable: heap::Variable) -> VReg {
        let [value] = self.get([variable]);
        self.b.compare(Condition::Ne, value, 0)
    }

    fn step(&mut self, step: &Step) {
        let (to, value) = match *step {
            Step::Number(to, number) => (to, self.b.int(WORD, number)),
            Step::Copy(to, from) => (to, self.get([from])[0]),
            Step::Add(to, a, b) => (to, self.binary(Opcode::G_ADD, [a, b])),
            Step::Multiply(to, a, b) => (to, self.binary(Opcode::G_MUL, [a, b])),
            Step::And(to, a, b) => (to, self.binary(Opcode::G_AND, [a, b])),
            Step::Differ(to, a, b) => {
                let [left, right] = self.get([a, b]);
                let differs = self.b.compare(Condition::Ne, left, right);
                (to, self.b.convert(Opcode::G_ZEXT, WORD, differs))
            }
            Step::Select(to, test, a, b) => {
                let (test, [then, otherwise]) = (self.is_set(test), self.get([a, b]));
                (to, self.b.select(test, then, otherwise))
            }
            _ => return self.effect(step),
        };
        self.b.set(self.variables[to], value);
    }

    fn effect(&mut self, step: &Step) {
        match *step {
            Step::Load(to, address) => {
                let [address] = self.get([address]);
                let value = self.b.load(WORD, address);
                self.receive(to, value);
            }
            Step::Store(from, address) => {
                let [value, address] = self.get([from, address]);
                self.b.store(value, address);
            }
            Step::Call { result, callee, ref arguments, targets } => self.call(result, callee, arguments, targets),
            Step::GrowStack(bytes) => {
                let [bytes] = self.get([bytes]);
                let growth = self.b.instruction(Opcode::G_ALLOCA, &[WORD], &[bytes.into(), Operand::Imm(16)]);
                let (address, mut memory) = (self.b.function().value(growth, 0), Memory::new(8, 8));
                memory.flags = MemoryFlags::VOLATILE;
                self.b.store_with(bytes, address, memory);
            }
            Step::Jump(target) => self.b.jump(self.blocks[target]),
            Step::Branch(test, then, otherwise) => {
                let test = self.is_set(test);
                self.b.branch(test, self.blocks[then], self.blocks[otherwise]);
            }
            Step::Return(result) => {
                let results = self.get([result]);
                self.b.ret(&results);
            }
            _ => unreachable!("it only computes"),
        }
    }

    fn call(
        &mut self,
        result: Option<heap::Variable>,
        callee: Callee,
        arguments: &[heap::Variable],
        targets: Option<[usize; 2]>,
    ) {
        let results = &[WORD][..result.is_some().into()];
        let mut signature = Signature::new(&vec![WORD; arguments.len()], results);
        signature.flags.set(CallFlags::NEVER_COLLECTS, !callee.may_collect());
        let address = match callee {
            Callee::Own(place) => self.b.address_of(self.own[place]),
            Callee::Host(name) => {
                let symbol = self.host(name, &signature);
                self.b.address_of(symbol)
            }
            Callee::Indirect(address) => self.get([address])[0],
        };
        let mut inputs = vec![Operand::CallSite(self.b.function().add_call_site(signature)), address.into()];
        inputs.extend(arguments.iter().map(|&argument| Operand::from(self.get([argument])[0])));
        inputs.extend(targets.into_iter().flatten().map(|target| Operand::Block(self.blocks[target])));
        let call =
            self.b.instruction(if targets.is_some() { Opcode::G_INVOKE } else { Opcode::G_CALL }, results, &inputs);
        // The normal successor comes later in the list, and so is still empty.
        if let Some([normal, _]) = targets {
            self.b.switch_to(self.blocks[normal]);
        }
        if let Some(result) = result {
            let value = self.b.function().value(call, 0);
            self.receive(result, value);
        }
    }
}
