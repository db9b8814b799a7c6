//! Describes the values that a pass has removed by those that it has left.
//!
//! A removed instruction can still be read. So a term that names its result becomes the instruction's operation on its
//! inputs, which may be gone in turn. That is right wherever the term is used: an input's definition dominates the
//! result's, so it cannot have run again without that running again too.

use smallvec::SmallVec;

use super::{Conversion, Operator, TermInfo, TermKind, Variables};
use crate::{Condition, Constant, Function, Inst, Opcode, Operand, Properties, Term, Type, VReg};

/// The widest constant that is described, in words.
const MAX_CONSTANT_WORDS: usize = 2;
/// How many replacements and copies are followed from one value. Those in unreachable code can form a ring.
const MAX_HOPS: usize = 64;

impl Function {
    /// Brings the variables up to date with the code. The runner of passes calls it after each.
    #[inline]
    pub fn settle_variables(&mut self) {
        if self.variables().is_some_and(|variables| !variables.is_settled(self.code_revision())) {
            self.settle_variables_with(&|_| SmallVec::new());
        }
    }

    /// As [`Self::settle_variables`]. For a value whose definition is gone, `stand_ins` may give a value that has the
    /// same low bits, or several whose bytes make it up, the lowest first.
    #[inline(never)]
    pub fn settle_variables_with(&mut self, stand_ins: &dyn Fn(VReg) -> SmallVec<[VReg; 4]>) {
        let Some(mut variables) = self.take_variables() else { return };
        let mut settler = Settler { function: self, variables: &mut variables, stand_ins };
        // The terms for inputs are added at the end, and get their turn.
        let mut next = 0;
        while let Some(&TermInfo { ty, kind }) = settler.variables.terms.get(Term::new(next)) {
            if let TermKind::Value(value) = kind {
                settler.variables.terms[Term::new(next)].kind =
                    settler.describe(value, ty).unwrap_or(TermKind::Unknown);
            }
            next += 1;
        }
        if self.properties.contains(Properties::ALLOCATED) {
            self.settle_debug_values(&variables.edits);
        }
        variables.edits.clear();
        variables.term_for_info = Default::default();
        variables.term_for_value = Default::default();
        variables.settled_revision = Some(self.code_revision());
        self.put_variables(variables);
    }

    /// The term for `value`, which is in SSA form.
    pub fn value_term(&mut self, value: VReg) -> Term {
        let (ty, mut variables) = (self.ty(value), self.take_variables().unwrap_or_default());
        let kind = match self.constant(value) {
            Some(constant) => variables.describe_constant(self, ty, constant).unwrap_or(TermKind::Unknown),
            None => TermKind::Value(value),
        };
        let term = variables.term(ty, kind);
        self.put_variables(variables);
        term
    }

    /// Says what `value` is, for when its definition will not tell: it is about to be changed, or it reads a register.
    /// It holds for the variables from the end of the pass on.
    pub fn describe_value(&mut self, value: VReg, term: Term) {
        self.variables_mut().term_for_value.insert(value, term);
    }

    /// The instruction that defined `value` last, with the index of that operand.
    pub(super) fn defining_operand(&self, value: VReg) -> Option<(Inst, usize)> {
        let inst = self.definition(value)?;
        Some((inst, self.operands(inst).iter().position(|operand| operand.defined_vreg() == Some(value))?))
    }
}

impl Variables {
    fn is_settled(&self, revision: u64) -> bool {
        self.settled_revision == Some(revision)
            && self.term_for_info.is_empty()
            && self.term_for_value.is_empty()
            && self.edits.is_empty()
    }

    /// They are now those of another function, which counts its revisions by itself.
    pub(crate) fn forget_revision(&mut self) {
        self.settled_revision = None;
    }

    /// Gives the values their new numbers. It is settled, so each has a definition in the code.
    pub(crate) fn renumber(&mut self, new_for_value: impl Fn(VReg) -> Option<VReg>) {
        for term in self.terms.values_mut() {
            if let TermKind::Value(value) = term.kind {
                term.kind = new_for_value(value).map_or(TermKind::Unknown, TermKind::Value);
            }
        }
    }

    fn describe_constant(&mut self, function: &Function, ty: Type, constant: Constant) -> Option<TermKind> {
        let mut bytes = [0; 8 * MAX_CONSTANT_WORDS];
        let own = bytes.get_mut(..ty.bytes() as usize)?;
        match constant {
            Constant::Slot(slot, offset) => return Some(TermKind::Slot(slot, offset)),
            Constant::Int(bits) if !ty.is_vector() && ty.bits() <= 64 => return Some(TermKind::Int(bits)),
            Constant::Int(bits) if ty.element_bits().is_multiple_of(8) => {
                for lane in own.chunks_mut(ty.element().bytes() as usize) {
                    lane.copy_from_slice(&i128::from(bits).to_le_bytes()[..lane.len()]);
                }
            }
            Constant::Bytes(id) => own.copy_from_slice(function.bytes(id).get(..own.len())?),
            _ => return None,
        }
        Some(self.wide_constant(ty, u128::from_le_bytes(bytes)))
    }

    /// The constant of type `ty`, which has at most 128 bits.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Term {
        let kind = self.wide_constant(ty, bits);
        self.term(ty, kind)
    }

    fn wide_constant(&mut self, ty: Type, bits: u128) -> TermKind {
        if ty.bits() <= 64 {
            return TermKind::Int(bits as i64);
        }
        let [low, high] = [bits, bits >> 64].map(|word| self.term(Type::I64, TermKind::Int(word as i64)));
        TermKind::Binary(Operator::Concat, low, high)
    }
}

struct Settler<'a> {
    function: &'a Function,
    variables: &'a mut Variables,
    stand_ins: &'a dyn Fn(VReg) -> SmallVec<[VReg; 4]>,
}

impl Settler<'_> {
    /// The low bits of `value`, as a `ty`.
    fn describe(&mut self, mut value: VReg, ty: Type) -> Option<TermKind> {
        let function = self.function;
        // Outside SSA form a register is no value.
        if !function.properties.contains(Properties::SSA) || value.index() >= function.vreg_count() {
            return None;
        }
        for _ in 0..MAX_HOPS {
            if let Some(&term) = self.variables.term_for_value.get(&value) {
                return Some(TermKind::Unary(Conversion::Low, term));
            }
            let own = if function.ty(value) == Type::NONE { ty } else { function.ty(value) };
            // A float's register need not hold its bits, so a term keeps the kind of its value.
            if own != ty && !(own.is_int() && ty.is_int()) {
                return (own.bits() >= ty.bits()).then(|| TermKind::Unary(Conversion::Low, self.leaf(value)));
            }
            let definition = function.defining_operand(value).map(|(inst, _)| inst);
            if let Some(inst) = definition.filter(|&inst| function.is_placed(inst)) {
                return (function.opcode(inst) != Opcode::IMPLICIT_DEF).then_some(TermKind::Value(value));
            }
            let kind = match (function.constant(value), &(self.stand_ins)(value)[..]) {
                (Some(constant), _) => self.variables.describe_constant(function, own, constant)?,
                (None, &[new]) => {
                    value = new;
                    continue;
                }
                (None, []) if let Some(source) = copied(function, definition?) => {
                    value = source;
                    continue;
                }
                (None, []) => self.operation(definition?)?,
                (None, parts) => self.concatenation(parts)?,
            };
            return match own.bits().cmp(&ty.bits()) {
                std::cmp::Ordering::Less => None,
                std::cmp::Ordering::Equal => Some(kind),
                std::cmp::Ordering::Greater => Some(TermKind::Unary(Conversion::Low, self.variables.term(own, kind))),
            };
        }
        None
    }

    fn leaf(&mut self, value: VReg) -> Term {
        self.variables.term(self.function.ty(value), TermKind::Value(value))
    }

    /// A balanced tree over `parts`, of which there are several.
    fn concatenation(&mut self, parts: &[VReg]) -> Option<TermKind> {
        const MAX_PARTS: usize = 8;
        let bits = self.function.ty(parts[0]).bits();
        if parts.len() > MAX_PARTS || !bits.is_multiple_of(8) || bits as usize * parts.len() > Type::MAX_BITS as usize {
            return None;
        }
        let (low, high) = parts.split_at(parts.len() / 2);
        let [low, high] = [low, high].map(|half| match *half {
            [only] => self.leaf(only),
            _ => {
                let kind = self.concatenation(half).unwrap_or(TermKind::Unknown);
                self.variables.term(Type::int(bits * half.len() as u32), kind)
            }
        });
        Some(TermKind::Binary(Operator::Concat, low, high))
    }

    /// What the removed `inst` computed.
    fn operation(&mut self, inst: Inst) -> Option<TermKind> {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        let input = |operand: &Operand| operand.used_vreg().filter(|&input| function.ty(input).is_int());
        Some(match function.operands(inst) {
            [_, narrow] if matches!(opcode, Opcode::G_ZEXT | Opcode::G_ANYEXT) => {
                TermKind::Unary(Conversion::ZeroExtend, self.leaf(input(narrow)?))
            }
            [_, narrow] if opcode == Opcode::G_SEXT => {
                TermKind::Unary(Conversion::SignExtend, self.leaf(input(narrow)?))
            }
            [_, Operand::Condition(condition), left, right] if opcode == Opcode::G_ICMP => {
                let (left, right) = (self.leaf(input(left)?), self.leaf(input(right)?));
                match comparison(*condition) {
                    Some(operator) => TermKind::Binary(operator, left, right),
                    None => TermKind::Binary(comparison(condition.swapped())?, right, left),
                }
            }
            [_, left, right] => TermKind::Binary(operator(opcode)?, self.leaf(input(left)?), self.leaf(input(right)?)),
            _ => return None,
        })
    }
}

/// The value whose low bits are the result of `inst`.
fn copied(function: &Function, inst: Inst) -> Option<VReg> {
    let [Operand::Reg(to), Operand::Reg(from)] = function.operands(inst) else { return None };
    let (result, source) = (to.reg.vreg()?, from.reg.vreg()?);
    let keeps_bits = match function.opcode(inst) {
        Opcode::COPY => {
            to.sub.is_whole() && from.sub.is_whole() && function.ty(source).bits() >= function.ty(result).bits()
        }
        Opcode::G_TRUNC => function.ty(result).is_int(),
        Opcode::G_BITCAST | Opcode::G_FREEZE => true,
        _ => false,
    };
    keeps_bits.then_some(source)
}

fn operator(opcode: Opcode) -> Option<Operator> {
    Some(match opcode {
        Opcode::G_ADD => Operator::Add,
        Opcode::G_SUB => Operator::Sub,
        Opcode::G_MUL => Operator::Mul,
        Opcode::G_SDIV => Operator::SDiv,
        Opcode::G_UDIV => Operator::UDiv,
        Opcode::G_SREM => Operator::SRem,
        Opcode::G_UREM => Operator::URem,
        Opcode::G_AND => Operator::And,
        Opcode::G_OR => Operator::Or,
        Opcode::G_XOR => Operator::Xor,
        Opcode::G_SHL => Operator::Shl,
        Opcode::G_LSHR => Operator::LShr,
        Opcode::G_ASHR => Operator::AShr,
        _ => return None,
    })
}

fn comparison(condition: Condition) -> Option<Operator> {
    Some(match condition {
        Condition::Eq => Operator::Eq,
        Condition::Ne => Operator::Ne,
        Condition::Slt => Operator::Slt,
        Condition::Sle => Operator::Sle,
        Condition::Ult => Operator::Ult,
        Condition::Ule => Operator::Ule,
        _ => return None,
    })
}
