//! The builder's methods for common constants and instructions.

use smallvec::{SmallVec, smallvec};

use super::{Builder, ValueOrNumber, WeightedBranch};
use crate::verify::is_well_typed;
use crate::{Block, Condition, Constant, Label, Memory, Opcode, Operand, Signature, SlotKind, Symbol, Type, VReg};

macro_rules! binary {
    ($($method:ident $opcode:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $method(&mut self, a: VReg, b: impl Into<ValueOrNumber>) -> VReg {
            self.binary(Opcode::$opcode, a, b)
        }
    )*};
}

impl Builder {
    /// An integer constant; of a vector type, with that number in every lane. For a float, `value` is its bits.
    pub fn int(&mut self, ty: Type, value: i64) -> VReg {
        self.function.new_int(ty, value)
    }

    /// A constant of type `f32`.
    pub fn f32(&mut self, value: f32) -> VReg {
        self.int(Type::F32, value.to_bits().into())
    }

    /// A constant of type `f64`.
    pub fn f64(&mut self, value: f64) -> VReg {
        self.int(Type::F64, value.to_bits() as i64)
    }

    /// The address of a function, or of a variable that is not thread-local.
    pub fn address_of(&mut self, symbol: Symbol) -> VReg {
        self.function.new_constant(self.address_type, Constant::Address(Label::Symbol(symbol), 0))
    }

    /// The address of the running thread's copy of a thread-local variable.
    #[track_caller]
    pub fn address_of_thread_local(&mut self, symbol: Symbol) -> VReg {
        self.compute(Opcode::G_TLS_ADDRESS, self.address_type, &[Label::Symbol(symbol).into()])
    }

    /// The address of `size` new bytes in the frame, aligned to the power of two `align`.
    pub fn stack_slot(&mut self, size: u64, align: u32) -> VReg {
        let slot = self.function.frame.add_slot(SlotKind::Local, size, align);
        self.function.new_constant(self.address_type, Constant::Slot(slot, 0))
    }

    #[track_caller]
    fn compute(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> VReg {
        if let Some(constant) = self.fold(opcode, ty, inputs) {
            return self.function.new_constant(ty, constant);
        }
        let inst = self.instruction(opcode, &[ty], inputs);
        self.function.value(inst, 0)
    }

    /// The result of an operation on constant integers or addresses. Floats are left alone, as the function may still
    /// be marked `STRICT_FLOAT`. So is a mistake, which [`Self::finish`] reports.
    fn fold(&self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Option<Constant> {
        let function = &self.function;
        let is_integer = |value: VReg| function.constant(value).is_some() && function.ty(value).is_int();
        let is_foldable = ty.is_int()
            && inputs.iter().filter_map(Operand::vreg).all(is_integer)
            && is_well_typed(function, opcode, ty, inputs);
        is_foldable.then(|| function.evaluate_operation(opcode, ty, inputs, |value| function.constant(value)))?
    }

    /// An operation such as `G_FNEG`, whose result has the type of its input.
    #[track_caller]
    pub fn unary(&mut self, opcode: Opcode, a: VReg) -> VReg {
        self.convert(opcode, self.function.ty(a), a)
    }

    /// A conversion such as `G_SEXT` or `G_FPTOSI`, to `ty`.
    #[track_caller]
    pub fn convert(&mut self, opcode: Opcode, ty: Type, a: VReg) -> VReg {
        self.compute(opcode, ty, &[a.into()])
    }

    /// An operation such as `G_UDIV` or `G_SMAX`, whose result has the type of its inputs.
    #[track_caller]
    pub fn binary(&mut self, opcode: Opcode, a: VReg, b: impl Into<ValueOrNumber>) -> VReg {
        let b = self.value_like(a, b.into());
        self.compute(opcode, self.function.ty(a), &[a.into(), b.into()])
    }

    binary! {
        add G_ADD "The sum of two integers or addresses.";
        sub G_SUB "The difference of two integers or addresses.";
        mul G_MUL "The product of two integers.";
        and G_AND "The conjunction of two integers.";
        or G_OR "The disjunction of two integers.";
        xor G_XOR "The exclusive or of two integers.";
        fadd G_FADD "The sum of two floats.";
        fsub G_FSUB "The difference of two floats.";
        fmul G_FMUL "The product of two floats.";
        fdiv G_FDIV "The quotient of two floats.";
    }

    /// Whether `condition` holds of two integers or floats, as an `i1` for each lane.
    #[track_caller]
    pub fn compare(&mut self, condition: Condition, a: VReg, b: impl Into<ValueOrNumber>) -> VReg {
        let b = self.value_like(a, b.into());
        let opcode = if condition.is_float() { Opcode::G_FCMP } else { Opcode::G_ICMP };
        self.compute(opcode, self.function.ty(a).with_element(Type::I1), &[condition.into(), a.into(), b.into()])
    }

    /// `then` if `condition` holds, and `otherwise` if not.
    #[track_caller]
    pub fn select(&mut self, condition: VReg, then: VReg, otherwise: VReg) -> VReg {
        self.compute(Opcode::G_SELECT, self.function.ty(then), &[condition.into(), then.into(), otherwise.into()])
    }

    /// Loads a value of type `ty` from an address that need not be aligned.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: VReg) -> VReg {
        self.load_with(ty, address, Memory::new(ty.bytes(), 1))
    }

    /// A load of which `memory` tells more, such as its alignment, its ordering or the object that it reads.
    #[track_caller]
    pub fn load_with(&mut self, ty: Type, address: VReg, memory: Memory) -> VReg {
        let load = self.instruction(Opcode::G_LOAD, &[ty], &[address.into()]);
        self.function.set_memory(load, Some(memory));
        self.function.value(load, 0)
    }

    /// Stores `value` at an address that need not be aligned.
    #[track_caller]
    pub fn store(&mut self, value: VReg, address: VReg) {
        self.store_with(value, address, Memory::new(self.function.ty(value).bytes(), 1));
    }

    /// A store of which `memory` tells more.
    #[track_caller]
    pub fn store_with(&mut self, value: VReg, address: VReg, memory: Memory) {
        let store = self.instruction(Opcode::G_STORE, &[], &[value.into(), address.into()]);
        self.function.set_memory(store, Some(memory));
    }

    /// Calls `callee` by the platform's convention, and returns its results, which have the types `results`.
    /// A variadic callee, and a C function that takes an integer narrower than a register, need [`Self::call_with`].
    #[track_caller]
    pub fn call(&mut self, callee: Symbol, arguments: &[VReg], results: &[Type]) -> Vec<VReg> {
        let params: SmallVec<[Type; 6]> = arguments.iter().map(|&argument| self.function.ty(argument)).collect();
        let address = self.address_of(callee);
        self.call_with(address, arguments, Signature::new(&params, results))
    }

    /// Calls the function at `address`. `signature` can make the call variadic, and give a narrow integer the
    /// [`Extension`](crate::Extension) that C compilers count on.
    #[track_caller]
    pub fn call_with(&mut self, address: VReg, arguments: &[VReg], signature: Signature) -> Vec<VReg> {
        let results: SmallVec<[Type; 2]> = signature.results.iter().map(|result| result.ty).collect();
        let mut inputs: SmallVec<[Operand; 8]> =
            smallvec![Operand::CallSite(self.function.add_call_site(signature)), address.into()];
        inputs.extend(arguments.iter().copied().map(Operand::from));
        let call = self.instruction(Opcode::G_CALL, &results, &inputs);
        self.function.results(call).collect()
    }

    /// Ends the block with a jump.
    #[track_caller]
    pub fn jump(&mut self, target: Block) {
        self.instruction(Opcode::JUMP, &[], &[target.into()]);
    }

    /// Ends the block with a branch on an `i1`.
    #[track_caller]
    pub fn branch(&mut self, condition: VReg, then: Block, otherwise: Block) {
        self.instruction(Opcode::G_BRANCH, &[], &[condition.into(), then.into(), otherwise.into()]);
    }

    /// As [`Self::branch`], where `condition` holds with that probability, from 0 to 1.
    #[track_caller]
    pub fn weighted_branch(&mut self, condition: VReg, then: Block, otherwise: Block, probability: f32) {
        self.branch(condition, then, otherwise);
        self.weighted_branches.push(WeightedBranch { block: self.block, probability });
    }

    /// Ends the block with a jump to the case that equals the integer `value`, or to `default`.
    #[track_caller]
    pub fn switch(&mut self, value: VReg, cases: &[(i64, Block)], default: Block) {
        let mut inputs = vec![value.into(), default.into()];
        for &(number, target) in cases {
            inputs.extend([Operand::from(self.int(self.function.ty(value), number)), target.into()]);
        }
        self.instruction(Opcode::G_SWITCH, &[], &inputs);
    }

    /// Ends the block with a return of `results`.
    #[track_caller]
    pub fn ret(&mut self, results: &[VReg]) {
        self.instruction(
            Opcode::G_RETURN,
            &[],
            &results.iter().copied().map(Operand::from).collect::<SmallVec<[_; 2]>>(),
        );
    }

    /// Ends a block that control never leaves.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.instruction(Opcode::UNREACHABLE, &[], &[]);
    }
}
