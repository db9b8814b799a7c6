//! Turns the `DIExpression` of a record into a term, by running it on a stack of terms.
//!
//! The expression is in DWARF's operations, but stands for instructions that LLVM has removed. So each operation is
//! taken in the type of its inputs, and one whose meaning that leaves open makes the variable unknown.

use std::ops::Range;

use mir_core::{Conversion, Operator, Term, TermKind, Type, Variables};
use smallvec::SmallVec;

const DEREF: u64 = 0x06;
const CONSTU: u64 = 0x10;
const CONSTS: u64 = 0x11;
const AND: u64 = 0x1a;
const DIV: u64 = 0x1b;
const MINUS: u64 = 0x1c;
const MOD: u64 = 0x1d;
const MUL: u64 = 0x1e;
const NOT: u64 = 0x20;
const OR: u64 = 0x21;
const PLUS: u64 = 0x22;
const PLUS_UCONST: u64 = 0x23;
const SHL: u64 = 0x24;
const SHR: u64 = 0x25;
const SHRA: u64 = 0x26;
const XOR: u64 = 0x27;
const EQ: u64 = 0x29;
const NE: u64 = 0x2e;
const LIT0: u64 = 0x30;
const LIT31: u64 = 0x4f;
const DEREF_SIZE: u64 = 0x94;
const STACK_VALUE: u64 = 0x9f;
const LLVM_FRAGMENT: u64 = 0x1000;
const LLVM_CONVERT: u64 = 0x1001;
const LLVM_ARG: u64 = 0x1005;
const LLVM_EXTRACT_BITS_SEXT: u64 = 0x1006;
const LLVM_EXTRACT_BITS_ZEXT: u64 = 0x1007;
const BREGX: u64 = 0x92;
const LLVM_TAG_OFFSET: u64 = 0x1002;
const LLVM_ENTRY_VALUE: u64 = 0x1003;
const ATE_SIGNED: u64 = 5;

/// The operations of an expression, each with its operands.
fn operations(mut words: &[u64]) -> impl Iterator<Item = &[u64]> + Clone {
    std::iter::from_fn(move || {
        let operands = match *words.first()? {
            LLVM_FRAGMENT | LLVM_CONVERT | LLVM_EXTRACT_BITS_SEXT | LLVM_EXTRACT_BITS_ZEXT | BREGX => 2,
            CONSTU | CONSTS | PLUS_UCONST | DEREF_SIZE | LLVM_ARG | LLVM_TAG_OFFSET | LLVM_ENTRY_VALUE => 1,
            _ => 0,
        };
        words.split_off(..words.len().min(1 + operands))
    })
}

/// The expression without its fragment, and the bits of the variable that the fragment names.
pub(super) fn split_fragment(words: &[u64]) -> (&[u64], Option<Range<u64>>) {
    match operations(words).last() {
        Some(&[LLVM_FRAGMENT, start, bits]) => (&words[..words.len() - 3], Some(start..start.saturating_add(bits))),
        _ => (words, None),
    }
}

/// An entry of the stack.
#[derive(Clone, Copy)]
enum Entry {
    Term(Term),
    /// It takes the type of what it is combined with.
    Number(i64),
}

/// The machine that runs an expression.
pub(super) struct Evaluator<'a> {
    pub(super) variables: &'a mut Variables,
    pub(super) address_type: Type,
}

impl Evaluator<'_> {
    /// What a variable holds, if the expression gives its value.
    pub(super) fn value(&mut self, words: &[u64], inputs: &[Term]) -> Option<Term> {
        match (operations(words).last(), words) {
            (None, _) | (_, [LLVM_ARG, 0]) => inputs.first().copied(),
            (Some([STACK_VALUE]), [computation @ .., _]) => self.run(computation, inputs),
            (Some([DEREF]), [address @ .., _]) => self.memory(address, inputs),
            _ => None,
        }
    }

    /// What a variable holds, if the expression gives its address.
    pub(super) fn memory(&mut self, words: &[u64], inputs: &[Term]) -> Option<Term> {
        let address = self.run(words, inputs).filter(|&address| self.ty(address) == self.address_type)?;
        Some(self.variables.convert(Conversion::Load, Type::NONE, address))
    }

    fn ty(&self, term: Term) -> Type {
        self.variables.terms()[term].ty
    }

    fn run(&mut self, words: &[u64], inputs: &[Term]) -> Option<Term> {
        let mut stack = SmallVec::<[Entry; 4]>::new();
        if !operations(words).any(|operation| operation[0] == LLVM_ARG) {
            stack.extend(inputs.first().copied().map(Entry::Term));
        }
        for operation in operations(words) {
            let entry = match *operation {
                [LLVM_ARG, index] => Entry::Term(*inputs.get(usize::try_from(index).ok()?)?),
                [CONSTU | CONSTS, number] => Entry::Number(number as i64),
                [literal @ LIT0..=LIT31] => Entry::Number((literal - LIT0) as i64),
                [PLUS_UCONST, number] => self.combine(Operator::Add, stack.pop()?, Entry::Number(number as i64))?,
                [NOT] => self.combine(Operator::Xor, stack.pop()?, Entry::Number(-1))?,
                [DEREF] => self.load(stack.pop()?, self.address_type)?,
                [DEREF_SIZE, bytes @ 1..=8] => self.load(stack.pop()?, Type::int(8 * bytes as u32))?,
                [LLVM_CONVERT, bits @ 1..=128, encoding] => {
                    self.resize(stack.pop()?, bits as u32, encoding == ATE_SIGNED)?
                }
                [code] => {
                    let right = stack.pop()?;
                    self.combine(operator(code)?, stack.pop()?, right)?
                }
                _ => return None,
            };
            stack.push(entry);
        }
        Some(self.term(stack.pop()?, Type::I64))
    }

    fn term(&mut self, entry: Entry, ty_of_number: Type) -> Term {
        match entry {
            Entry::Term(term) => term,
            Entry::Number(number) => self.variables.term(ty_of_number, TermKind::Int(number)),
        }
    }

    fn combine(&mut self, operator: Operator, left: Entry, right: Entry) -> Option<Entry> {
        let ty = match (left, right) {
            (Entry::Term(term), _) | (_, Entry::Term(term)) => self.ty(term),
            _ => Type::I64,
        };
        let (left_term, right_term) = (self.term(left, ty), self.term(right, ty));
        if !ty.is_int() || ty.bits() > 64 || self.ty(right_term) != ty {
            return None;
        }
        Some(Entry::Term(match (operator, right) {
            (Operator::Add, Entry::Number(number)) => self.variables.with_number(operator, left_term, number),
            (Operator::Sub, Entry::Number(number)) => {
                self.variables.with_number(Operator::Add, left_term, number.wrapping_neg())
            }
            (Operator::Eq | Operator::Ne, _) => {
                self.variables.term(Type::I1, TermKind::Binary(operator, left_term, right_term))
            }
            _ => self.variables.term(ty, TermKind::Binary(operator, left_term, right_term)),
        }))
    }

    fn load(&mut self, address: Entry, ty: Type) -> Option<Entry> {
        let address = self.term(address, self.address_type);
        (self.ty(address) == self.address_type)
            .then(|| Entry::Term(self.variables.convert(Conversion::Load, ty, address)))
    }

    fn resize(&mut self, input: Entry, bits: u32, is_signed: bool) -> Option<Entry> {
        let input = self.term(input, Type::I64);
        let conversion = match self.ty(input) {
            ty if !ty.is_int() => return None,
            ty if ty.bits() >= bits => Conversion::Low,
            _ if is_signed => Conversion::SignExtend,
            _ => Conversion::ZeroExtend,
        };
        Some(Entry::Term(self.variables.convert(conversion, Type::int(bits), input)))
    }
}

/// There is none for an order, as LLVM writes the signed one and the unsigned one alike.
fn operator(code: u64) -> Option<Operator> {
    Some(match code {
        PLUS => Operator::Add,
        MINUS => Operator::Sub,
        MUL => Operator::Mul,
        DIV => Operator::SDiv,
        MOD => Operator::SRem,
        AND => Operator::And,
        OR => Operator::Or,
        XOR => Operator::Xor,
        SHL => Operator::Shl,
        SHR => Operator::LShr,
        SHRA => Operator::AShr,
        EQ => Operator::Eq,
        NE => Operator::Ne,
        _ => return None,
    })
}
