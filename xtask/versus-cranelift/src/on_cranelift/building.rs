//! The front end's requests as Cranelift's instructions.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{
    self, AbiParam, Block, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, TrapCode, Value, types,
};
use cranelift_frontend::{FunctionBuilder, Switch, Variable};
use cranelift_jit::JITModule;
use cranelift_module::{DataDescription, DataId, Linkage, Module};

use crate::generator::{Comparison, Generator, Operator, Signature, Trap, Ty};
use crate::session::WORD_BYTES;

fn type_of(ty: Ty) -> ir::Type {
    if ty == Ty::Int { types::I64 } else { types::F64 }
}

pub fn signature_of(module: &JITModule, signature: &Signature) -> ir::Signature {
    let mut made = module.make_signature();
    made.params.extend(signature.params.iter().map(|&ty| AbiParam::new(type_of(ty))));
    made.returns.push(AbiParam::new(type_of(signature.result)));
    made
}

pub struct Building<'a> {
    b: FunctionBuilder<'a>,
    module: &'a mut JITModule,
    entry: Block,
}

impl<'a> Building<'a> {
    pub fn new(mut b: FunctionBuilder<'a>, module: &'a mut JITModule) -> Self {
        let entry = b.create_block();
        b.append_block_params_for_function_params(entry);
        b.switch_to_block(entry);
        Self { b, module, entry }
    }

    pub fn finish(mut self) {
        self.b.seal_all_blocks();
        self.b.finalize(self.module.target_config());
    }

    fn address_of(&mut self, data: DataId) -> Value {
        let global = self.module.declare_data_in_func(data, self.b.func);
        self.b.ins().symbol_value(types::I64, global)
    }
}

impl Generator for Building<'_> {
    type Value = Value;
    type Block = Block;
    type Variable = Variable;

    fn param(&mut self, index: usize) -> Value {
        self.b.block_params(self.entry)[index]
    }

    fn int(&mut self, number: i64) -> Value {
        self.b.ins().iconst(types::I64, number)
    }

    fn float(&mut self, number: f64) -> Value {
        self.b.ins().f64const(number)
    }

    fn binary(&mut self, operator: Operator, ty: Ty, a: Value, b: Value) -> Value {
        let next = self.b.ins();
        match (ty, operator) {
            (Ty::Float, Operator::Add) => next.fadd(a, b),
            (Ty::Float, Operator::Sub) => next.fsub(a, b),
            (Ty::Float, Operator::Mul) => next.fmul(a, b),
            (Ty::Float, _) => next.fdiv(a, b),
            (_, Operator::Add) => next.iadd(a, b),
            (_, Operator::Sub) => next.isub(a, b),
            (_, Operator::Mul) => next.imul(a, b),
            (_, Operator::Div) => next.sdiv(a, b),
            (_, Operator::Rem) => next.srem(a, b),
            (_, Operator::And) => next.band(a, b),
            (_, Operator::Or) => next.bor(a, b),
            (_, Operator::Xor) => next.bxor(a, b),
            (_, Operator::Shl) => next.ishl(a, b),
            (_, Operator::Shr) => next.ushr(a, b),
        }
    }

    fn compare(&mut self, comparison: Comparison, ty: Ty, a: Value, b: Value) -> Value {
        let (of_integers, of_floats) = match comparison {
            Comparison::Equal => (IntCC::Equal, FloatCC::Equal),
            Comparison::Unequal => (IntCC::NotEqual, FloatCC::NotEqual),
            Comparison::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Comparison::AtMost => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Comparison::UnsignedAtLeast => (IntCC::UnsignedGreaterThanOrEqual, FloatCC::UnorderedOrGreaterThanOrEqual),
        };
        if ty == Ty::Int { self.b.ins().icmp(of_integers, a, b) } else { self.b.ins().fcmp(of_floats, a, b) }
    }

    fn convert(&mut self, to: Ty, value: Value) -> Value {
        match to {
            Ty::Int => self.b.ins().fcvt_to_sint_sat(types::I64, value),
            Ty::Float => self.b.ins().fcvt_from_sint(types::F64, value),
        }
    }

    fn widen(&mut self, flag: Value) -> Value {
        self.b.ins().uextend(types::I64, flag)
    }

    fn load(&mut self, ty: Ty, address: Value) -> Value {
        self.b.ins().load(type_of(ty), MemFlagsData::trusted(), address, 0)
    }

    fn store(&mut self, value: Value, address: Value) {
        self.b.ins().store(MemFlagsData::trusted(), value, address, 0);
    }

    fn slot(&mut self, bytes: u32) -> Value {
        let align_log2 = WORD_BYTES.ilog2() as u8;
        let slot = self.b.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, align_log2));
        self.b.ins().stack_addr(types::I64, slot, 0)
    }

    fn global(&mut self, name: &str) -> Value {
        let id = self.module.declare_data(name, Linkage::Import, true, false).expect("the name is a variable's");
        self.address_of(id)
    }

    fn string(&mut self, bytes: &[u8]) -> Value {
        let id = self.module.declare_anonymous_data(false, false).expect("it has no name to clash");
        let mut data = DataDescription::new();
        data.define(bytes.into());
        self.module.define_data(id, &data).expect("it is new");
        self.address_of(id)
    }

    fn call(&mut self, name: &str, arguments: &[Value], signature: &Signature) -> Value {
        let signature = signature_of(self.module, signature);
        let id = self.module.declare_function(name, Linkage::Import, &signature).expect("the signatures agree");
        let callee = self.module.declare_func_in_func(id, self.b.func);
        let call = self.b.ins().call(callee, arguments);
        self.b.inst_results(call)[0]
    }

    fn call_pointer(&mut self, callee: Value, arguments: &[Value], signature: &Signature) -> Value {
        let signature = self.b.import_signature(signature_of(self.module, signature));
        let call = self.b.ins().call_indirect(signature, callee, arguments);
        self.b.inst_results(call)[0]
    }

    fn trap_if(&mut self, flag: Value, trap: Trap) {
        self.b.ins().trapnz(flag, TrapCode::unwrap_user(trap as u8));
    }

    fn block(&mut self) -> Block {
        self.b.create_block()
    }

    fn enter(&mut self, block: Block) {
        self.b.switch_to_block(block);
    }

    fn jump(&mut self, target: Block) {
        self.b.ins().jump(target, &[]);
    }

    fn branch(&mut self, flag: Value, then: Block, otherwise: Block) {
        self.b.ins().brif(flag, then, &[], otherwise, &[]);
    }

    fn switch(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        let mut switch = Switch::new();
        cases.iter().for_each(|&(number, block)| switch.set_entry((number as u64).into(), block));
        switch.emit(&mut self.b, value, default);
    }

    fn variable(&mut self, ty: Ty, initial: Value) -> Variable {
        let variable = self.b.declare_var(type_of(ty));
        self.b.def_var(variable, initial);
        variable
    }

    fn set(&mut self, variable: Variable, value: Value) {
        self.b.def_var(variable, value);
    }

    fn get(&mut self, variable: Variable) -> Value {
        self.b.use_var(variable)
    }

    fn ret(&mut self, value: Value) {
        self.b.ins().return_(&[value]);
    }
}
