//! Expressions and conditions. Their leaves are mostly recent values, so that operations meet their own inputs.

use mir_core::Condition::{self, *};
use mir_core::{InstFlags, Opcode as O, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{Generator, INTEGERS, random_number};

pub(super) const CONDITIONS: [Condition; 12] = [Eq, Eq, Ne, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];
const FLOAT_CONDITIONS: [Condition; 6] = [FOeq, FUne, FOlt, FUge, FOgt, FUno];
const ARITHMETIC: [O; 10] =
    [O::G_ADD, O::G_ADD, O::G_ADD, O::G_SUB, O::G_SUB, O::G_MUL, O::G_AND, O::G_AND, O::G_OR, O::G_XOR];
const RARE_BINARY: [O; 10] = [
    O::G_SMIN,
    O::G_SMAX,
    O::G_UMIN,
    O::G_UMAX,
    O::G_ROTL,
    O::G_ROTR,
    O::G_SADDSAT,
    O::G_UADDSAT,
    O::G_SSUBSAT,
    O::G_USUBSAT,
];
const CHECKED: [O; 6] = [O::G_SADDO, O::G_UADDO, O::G_SSUBO, O::G_USUBO, O::G_SMULO, O::G_UMULO];
/// How many of the latest values of a type a leaf picks from.
const RECENT: usize = 4;
/// An operation that can make a promise does so once in this many times.
const PROMISE_ODDS: usize = 6;

/// The flags that `opcode` can have.
fn promises(opcode: O) -> &'static [InstFlags] {
    const BOTH: InstFlags = InstFlags::NO_SIGNED_WRAP.union(InstFlags::NO_UNSIGNED_WRAP);
    match opcode {
        O::G_ADD | O::G_SUB | O::G_MUL | O::G_SHL | O::G_TRUNC => {
            &[InstFlags::NO_SIGNED_WRAP, InstFlags::NO_SIGNED_WRAP, InstFlags::NO_UNSIGNED_WRAP, BOTH]
        }
        O::G_SDIV | O::G_UDIV | O::G_LSHR | O::G_ASHR => &[InstFlags::EXACT],
        O::G_OR => &[InstFlags::DISJOINT],
        O::G_ZEXT => &[InstFlags::NON_NEGATIVE],
        O::G_CTLZ | O::G_CTTZ => &[InstFlags::ZERO_IS_POISON],
        _ => &[],
    }
}

impl Generator<'_> {
    pub(super) fn number(&mut self, ty: Type) -> VReg {
        let number = random_number(self.random, ty);
        self.builder.int(ty, number)
    }

    /// An instruction with exactly these flags, which the builder does not fold.
    pub(super) fn flagged(&mut self, opcode: O, flags: InstFlags, ty: Type, inputs: &[VReg]) -> VReg {
        let inputs: SmallVec<[Operand; 3]> = inputs.iter().map(|&input| input.into()).collect();
        let inst = self.builder.instruction(opcode, &[ty], &inputs);
        self.builder.function().set_flags(inst, flags);
        self.builder.function().value(inst, 0)
    }

    /// An instruction that may make a promise, and that later expressions may read.
    fn operation(&mut self, opcode: O, ty: Type, inputs: &[VReg]) -> VReg {
        let flags = match promises(opcode) {
            possible @ [_, ..] if self.random.one_in(PROMISE_ODDS) => self.random.pick(possible),
            _ => InstFlags::empty(),
        };
        let result = self.flagged(opcode, flags, ty, inputs);
        self.values.push(result);
        result
    }

    fn recent(&mut self, ty: Type) -> Option<VReg> {
        let function = self.builder.function();
        let fitting = self.values.iter().copied().rev().filter(|&value| function.ty(value) == ty);
        let recent: SmallVec<[VReg; RECENT]> = fitting.take(RECENT).collect();
        (!recent.is_empty()).then(|| self.random.pick(&recent))
    }

    fn leaf(&mut self, ty: Type) -> VReg {
        let locals: SmallVec<[_; 4]> = self.locals.iter().chain(&self.counters).filter(|it| it.ty == ty).collect();
        let local = (!locals.is_empty()).then(|| *self.random.pick(&locals));
        drop(locals);
        let value = match (self.random.below(10), local) {
            (0, _) => return self.number(ty),
            (1..=4, Some(local)) => self.get(local),
            (5, _) => self.load(ty),
            _ => return self.recent(ty).unwrap_or_else(|| self.load(ty)),
        };
        self.values.push(value);
        value
    }

    /// The second input of an operation.
    fn operand(&mut self, ty: Type, depth: u32) -> VReg {
        if self.random.one_in(2) { self.number(ty) } else { self.expression(ty, depth) }
    }

    /// An integer type of at most 64 bits, mostly one of the function's.
    pub(super) fn integer_type(&mut self) -> Type {
        if self.random.one_in(6) { self.random.pick(&INTEGERS) } else { self.random.pick(&self.types[..2]) }
    }

    /// A value of type `ty`, from at most `depth` levels of operations.
    pub(super) fn expression(&mut self, ty: Type, depth: u32) -> VReg {
        let Some(depth) = depth.checked_sub(1).filter(|_| !self.random.one_in(5)) else { return self.leaf(ty) };
        match self.random.below(12) {
            0 => {
                let inputs = [self.condition(depth), self.operand(ty, depth), self.operand(ty, depth)];
                self.operation(O::G_SELECT, ty, &inputs)
            }
            1 => self.repetition(ty).unwrap_or_else(|| self.leaf(ty)),
            _ if ty == Type::I1 => self.condition(depth),
            _ if ty.has_floats() => self.float_expression(ty, depth),
            2 | 3 if ty.is_int() => {
                let from = if self.random.one_in(3) { Type::I1 } else { self.integer_type() };
                let input = self.expression(from, depth);
                self.resize(ty, input)
            }
            _ => self.integer_expression(ty, depth),
        }
    }

    /// A recent operation once more, perhaps with other flags.
    fn repetition(&mut self, ty: Type) -> Option<VReg> {
        let value = self.recent(ty)?;
        let function = self.builder.function();
        let inst = function.definition(value)?;
        let (opcode, inputs) = (function.opcode(inst), function.inputs(inst).collect::<SmallVec<[VReg; 3]>>());
        let is_plain = function.operands(inst).len() == inputs.len() + 1 && !promises(opcode).is_empty();
        is_plain.then(|| self.operation(opcode, ty, &inputs))
    }

    pub(super) fn resize(&mut self, ty: Type, input: VReg) -> VReg {
        let opcode = match self.ty(input).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.random.pick(&[O::G_ZEXT, O::G_SEXT]),
            std::cmp::Ordering::Equal => return input,
            std::cmp::Ordering::Greater => O::G_TRUNC,
        };
        self.operation(opcode, ty, &[input])
    }

    fn integer_expression(&mut self, ty: Type, depth: u32) -> VReg {
        let a = self.expression(ty, depth);
        let (opcode, b) = match self.random.below(20) {
            0..=2 => {
                let count = match self.random.below(4) {
                    0 => self.small(ty),
                    1 => self.builder.int(ty, (8 * self.random.below(ty.element().bytes() as usize)) as i64),
                    _ => self.builder.int(ty, self.random.pick(&[1, 2, 3, i64::from(ty.element_bits()) - 1])),
                };
                (self.random.pick(&[O::G_SHL, O::G_LSHR, O::G_ASHR]), count)
            }
            3 => {
                // A variable divisor may be zero, unless a branch above has tested it.
                let divisor = match self.random.below(3) {
                    0 => self.leaf(ty),
                    _ => self.builder.int(ty, self.random.pick(&[1, 2, 3, 4, 8, -1, -4])),
                };
                (self.random.pick(&[O::G_SDIV, O::G_UDIV, O::G_SREM, O::G_UREM]), divisor)
            }
            4 => (self.random.pick(&RARE_BINARY), self.operand(ty, depth)),
            5 => {
                let unary = [O::G_ABS, O::G_CTLZ, O::G_CTTZ, O::G_CTPOP, O::G_BSWAP, O::G_FREEZE, O::G_FREEZE];
                let opcode = self.random.pick(&unary);
                return self.operation(opcode, ty, &[a]);
            }
            6 if ty.is_int() => {
                let inputs = [a.into(), self.operand(ty, depth).into()];
                let inst = self.builder.instruction(self.random.pick(&CHECKED), &[ty, Type::I1], &inputs);
                self.values.extend(self.builder.function().results(inst));
                return self.builder.function().value(inst, 0);
            }
            7 if ty.is_int() && ty.bits() >= 16 && self.random.one_in(2) => return self.gathered_bytes(ty),
            8 => {
                let inputs = [self.number(ty), a];
                let opcode = self.random.pick(&ARITHMETIC);
                return self.operation(opcode, ty, &inputs);
            }
            _ => (self.random.pick(&ARITHMETIC), self.operand(ty, depth)),
        };
        self.operation(opcode, ty, &[a, b])
    }

    fn float_expression(&mut self, ty: Type, depth: u32) -> VReg {
        let (opcode, from) = match (self.random.below(6), ty) {
            (0, Type::F32) => (O::G_FPTRUNC, Type::F64),
            (0, _) => (O::G_FPEXT, Type::F32),
            (1, _) => (self.random.pick(&[O::G_SITOFP, O::G_UITOFP]), self.integer_type()),
            (2, _) => (self.random.pick(&[O::G_FNEG, O::G_FABS]), ty),
            _ => {
                let inputs = [self.expression(ty, depth), self.operand(ty, depth)];
                let opcode = self.random.pick(&[O::G_FADD, O::G_FSUB, O::G_FMUL, O::G_FDIV]);
                return self.operation(opcode, ty, &inputs);
            }
        };
        let input = self.expression(from, depth);
        self.operation(opcode, ty, &[input])
    }

    /// An integer from 0 to 7.
    pub(super) fn small(&mut self, ty: Type) -> VReg {
        let any = self.leaf(ty);
        self.builder.and(any, 7)
    }

    pub(super) fn compare(&mut self, condition: Condition, a: VReg, b: VReg) -> VReg {
        let result = self.builder.compare(condition, a, b);
        if !condition.is_float() {
            self.comparisons.extend(self.builder.function().definition(result));
        }
        self.values.push(result);
        result
    }

    /// An `i1`. It often tests what an earlier one has, which may then decide it.
    pub(super) fn condition(&mut self, depth: u32) -> VReg {
        let condition = self.random.pick(&CONDITIONS);
        match (self.random.below(12), depth.checked_sub(1)) {
            (0, _) if self.types[2] == Type::I1 => self.leaf(Type::I1),
            (0, _) if self.types[2].has_floats() => {
                let (a, b) = (self.expression(self.types[2], depth), self.operand(self.types[2], 0));
                let condition = self.random.pick(&FLOAT_CONDITIONS);
                self.compare(condition, a, b)
            }
            (1, _) if let Some(earlier) = self.recent(Type::I1) => earlier,
            (2, Some(depth)) => self.junction(depth),
            (3..=6, _) if !self.comparisons.is_empty() => {
                let earlier = self.random.pick(&self.comparisons);
                let mut sides = [2, 3].map(|index| self.builder.function().value(earlier, index));
                let ty = self.ty(sides[0]);
                match self.random.below(5) {
                    0 => sides.reverse(),
                    1 => sides[1] = self.number(ty),
                    2 => sides = [sides[1], self.leaf(ty)],
                    3 => {
                        let step = self.builder.int(ty, self.random.pick(&[1, -1]));
                        sides[0] = self.operation(O::G_ADD, ty, &[sides[0], step]);
                    }
                    _ => {}
                }
                self.compare(condition, sides[0], sides[1])
            }
            _ => {
                let ty = self.integer_type();
                let (a, b) = (self.expression(ty, depth), self.operand(ty, 0));
                self.compare(condition, a, b)
            }
        }
    }

    fn junction(&mut self, depth: u32) -> VReg {
        let (a, b) = (self.condition(depth), self.condition(depth));
        let [no, yes] = [0, 1].map(|truth| self.builder.int(Type::I1, truth));
        match self.random.below(5) {
            0 => self.operation(O::G_AND, Type::I1, &[a, b]),
            1 => self.operation(O::G_OR, Type::I1, &[a, b]),
            2 => self.operation(O::G_SELECT, Type::I1, &[a, b, no]),
            3 => self.operation(O::G_SELECT, Type::I1, &[a, yes, b]),
            _ => self.operation(O::G_XOR, Type::I1, &[a, yes]),
        }
    }
}
