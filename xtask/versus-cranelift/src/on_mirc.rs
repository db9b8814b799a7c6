//! The language on `mir-jit`.

use std::num::NonZeroUsize;

use mir_core::{
    Block, Builder, Condition, Data, Linkage, Memory, Module, Opcode, Program, SymbolKind, Type, VReg, Variable,
};
use mir_jit::{Jit, Level, Settings};

use crate::generator::{BackEnd, Comparison, Generator, Operator, Signature, Trap, Ty};
use crate::lower::lower;
use crate::session::{Environment, Unit, WORD_BYTES};
use crate::{Outcome, run_time};

pub struct Mirc(Jit);

impl Mirc {
    /// The verifier is off, as Cranelift's is. All else is as by default: unwind tables are registered, and the stack is probed.
    pub fn new(level: Level) -> Outcome<Self> {
        let mut settings = Settings::default();
        settings.options.level = level;
        settings.options.trusts_programs = true;
        settings.threads = Some(NonZeroUsize::MIN);
        let jit = Jit::new(settings)?;
        for host in run_time::host_functions() {
            jit.define_host_symbol(host.name, host.address)?;
        }
        Ok(Self(jit))
    }
}

impl BackEnd for Mirc {
    fn add(&mut self, unit: &Unit, environment: &Environment) -> Outcome<()> {
        let Program { mut module, mut functions } = Program::default();
        for global in &unit.globals {
            module.define_data(&global.name, Data::zeroed(global.bytes.into()), WORD_BYTES.into());
        }
        for function in &unit.functions {
            let b = Builder::new(module.define_function(&function.name), signature_of(&function.signature));
            let mut generator = Building { b, module: &mut module };
            lower(&mut generator, function, environment)?;
            functions.push(generator.b.finish_unverified(&module)?);
        }
        self.0.add(Program { module, functions })?;
        Ok(())
    }

    fn address_of(&self, name: &str) -> *const u8 {
        self.0.address_of(name).expect("it is defined")
    }

    fn trap_at(&self, address: *const u8) -> Option<u32> {
        self.0.locate(address)?.trap_code()
    }
}

fn type_of(ty: Ty) -> Type {
    if ty == Ty::Int { Type::I64 } else { Type::F64 }
}

fn signature_of(signature: &Signature) -> mir_core::Signature {
    let params: Vec<_> = signature.params.iter().copied().map(type_of).collect();
    mir_core::Signature::new(&params, &[type_of(signature.result)])
}

fn word() -> Memory {
    Memory::new(WORD_BYTES, WORD_BYTES.into())
}

struct Building<'a> {
    b: Builder,
    module: &'a mut Module,
}

impl Generator for Building<'_> {
    type Value = VReg;
    type Block = Block;
    type Variable = Variable;

    fn param(&mut self, index: usize) -> VReg {
        self.b.param(index)
    }

    fn int(&mut self, number: i64) -> VReg {
        self.b.int(Type::I64, number)
    }

    fn float(&mut self, number: f64) -> VReg {
        self.b.f64(number)
    }

    fn binary(&mut self, operator: Operator, ty: Ty, a: VReg, b: VReg) -> VReg {
        let opcode = match (ty, operator) {
            (Ty::Float, Operator::Add) => Opcode::G_FADD,
            (Ty::Float, Operator::Sub) => Opcode::G_FSUB,
            (Ty::Float, Operator::Mul) => Opcode::G_FMUL,
            (Ty::Float, _) => Opcode::G_FDIV,
            (_, Operator::Add) => Opcode::G_ADD,
            (_, Operator::Sub) => Opcode::G_SUB,
            (_, Operator::Mul) => Opcode::G_MUL,
            (_, Operator::Div) => Opcode::G_SDIV,
            (_, Operator::Rem) => Opcode::G_SREM,
            (_, Operator::And) => Opcode::G_AND,
            (_, Operator::Or) => Opcode::G_OR,
            (_, Operator::Xor) => Opcode::G_XOR,
            (_, Operator::Shl) => Opcode::G_SHL,
            (_, Operator::Shr) => Opcode::G_LSHR,
        };
        match opcode {
            // As with Cranelift, only a quotient can overflow.
            Opcode::G_SDIV | Opcode::G_SREM => {
                let on_overflow = (opcode == Opcode::G_SDIV).then_some(Trap::Overflow as u32);
                self.b.checked_division(opcode, a, b, Trap::DivisionByZero as u32, on_overflow)
            }
            Opcode::G_SHL | Opcode::G_LSHR => {
                let count = self.b.and(b, 63);
                self.b.binary(opcode, a, count)
            }
            _ => self.b.binary(opcode, a, b),
        }
    }

    fn compare(&mut self, comparison: Comparison, ty: Ty, a: VReg, b: VReg) -> VReg {
        let (of_integers, of_floats) = match comparison {
            Comparison::Equal => (Condition::Eq, Condition::FOeq),
            Comparison::Unequal => (Condition::Ne, Condition::FUne),
            Comparison::Less => (Condition::Slt, Condition::FOlt),
            Comparison::AtMost => (Condition::Sle, Condition::FOle),
            Comparison::UnsignedAtLeast => (Condition::Uge, Condition::FUge),
        };
        self.b.compare(if ty == Ty::Int { of_integers } else { of_floats }, a, b)
    }

    fn convert(&mut self, to: Ty, value: VReg) -> VReg {
        self.b.convert(if to == Ty::Int { Opcode::G_FPTOSI_SAT } else { Opcode::G_SITOFP }, type_of(to), value)
    }

    fn widen(&mut self, flag: VReg) -> VReg {
        self.b.convert(Opcode::G_ZEXT, Type::I64, flag)
    }

    fn load(&mut self, ty: Ty, address: VReg) -> VReg {
        self.b.load_with(type_of(ty), address, word())
    }

    fn store(&mut self, value: VReg, address: VReg) {
        self.b.store_with(value, address, word());
    }

    fn slot(&mut self, bytes: u32) -> VReg {
        self.b.stack_slot(bytes.into(), WORD_BYTES)
    }

    fn global(&mut self, name: &str) -> VReg {
        self.b.address_of(self.module.declare(name, SymbolKind::Data))
    }

    fn string(&mut self, bytes: &[u8]) -> VReg {
        let name = format!("string.{}", self.module.symbols().len());
        let symbol = self.module.define_data(&name, Data::constant(bytes), 1);
        self.module[symbol].linkage = Linkage::Private;
        self.b.address_of(symbol)
    }

    fn call(&mut self, name: &str, arguments: &[VReg], signature: &Signature) -> VReg {
        self.b.call(self.module.declare(name, SymbolKind::Function), arguments, &[type_of(signature.result)])[0]
    }

    fn call_pointer(&mut self, callee: VReg, arguments: &[VReg], signature: &Signature) -> VReg {
        self.b.call_with(callee, arguments, signature_of(signature))[0]
    }

    fn trap_if(&mut self, flag: VReg, trap: Trap) {
        self.b.trap_if(flag, trap as u32);
    }

    fn block(&mut self) -> Block {
        self.b.block()
    }

    fn enter(&mut self, block: Block) {
        self.b.switch_to(block);
    }

    fn jump(&mut self, target: Block) {
        self.b.jump(target);
    }

    fn branch(&mut self, flag: VReg, then: Block, otherwise: Block) {
        self.b.branch(flag, then, otherwise);
    }

    fn switch(&mut self, value: VReg, cases: &[(i64, Block)], default: Block) {
        self.b.switch(value, cases, default);
    }

    fn variable(&mut self, _: Ty, initial: VReg) -> Variable {
        self.b.variable(initial)
    }

    fn set(&mut self, variable: Variable, value: VReg) {
        self.b.set(variable, value);
    }

    fn get(&mut self, variable: Variable) -> VReg {
        self.b.get(variable)
    }

    fn ret(&mut self, value: VReg) {
        self.b.ret(&[value]);
    }
}
