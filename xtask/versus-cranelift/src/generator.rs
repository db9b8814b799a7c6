//! What the front end asks of a back end. Both get the very same requests.

use crate::Outcome;
use crate::session::{Environment, Unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    /// 64 bits, which may be an address.
    Int,
    Float,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    UnsignedAtLeast,
}

/// Why a program stopped. The numbers are those that the run time gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trap {
    Bounds = 1,
    DivisionByZero = 2,
    Overflow = 3,
}

impl Trap {
    pub const ALL: [Self; 3] = [Self::Bounds, Self::DivisionByZero, Self::Overflow];
}

#[derive(Clone)]
pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

/// Builds one function.
pub trait Generator {
    type Value: Copy;
    type Block: Copy;
    type Variable: Copy;

    fn param(&mut self, index: usize) -> Self::Value;
    fn int(&mut self, number: i64) -> Self::Value;
    fn float(&mut self, number: f64) -> Self::Value;
    /// Integer division traps on zero and on overflow, and a shift takes its count modulo 64.
    fn binary(&mut self, operator: Operator, ty: Ty, a: Self::Value, b: Self::Value) -> Self::Value;
    fn compare(&mut self, comparison: Comparison, ty: Ty, a: Self::Value, b: Self::Value) -> Self::Value;
    /// A float that is out of range saturates.
    fn convert(&mut self, to: Ty, value: Self::Value) -> Self::Value;
    fn widen(&mut self, flag: Self::Value) -> Self::Value;
    fn load(&mut self, ty: Ty, address: Self::Value) -> Self::Value;
    fn store(&mut self, value: Self::Value, address: Self::Value);
    fn slot(&mut self, bytes: u32) -> Self::Value;
    fn global(&mut self, name: &str) -> Self::Value;
    fn string(&mut self, bytes: &[u8]) -> Self::Value;
    fn call(&mut self, name: &str, arguments: &[Self::Value], signature: &Signature) -> Self::Value;
    fn call_pointer(&mut self, callee: Self::Value, arguments: &[Self::Value], signature: &Signature) -> Self::Value;
    fn trap_if(&mut self, flag: Self::Value, trap: Trap);
    fn block(&mut self) -> Self::Block;
    fn enter(&mut self, block: Self::Block);
    fn jump(&mut self, target: Self::Block);
    fn branch(&mut self, flag: Self::Value, then: Self::Block, otherwise: Self::Block);
    fn switch(&mut self, value: Self::Value, cases: &[(i64, Self::Block)], default: Self::Block);
    fn variable(&mut self, ty: Ty, initial: Self::Value) -> Self::Variable;
    fn set(&mut self, variable: Self::Variable, value: Self::Value);
    fn get(&mut self, variable: Self::Variable) -> Self::Value;
    fn ret(&mut self, value: Self::Value);
}

pub trait BackEnd {
    /// Builds, compiles and links `unit`, so that it can be called.
    fn add(&mut self, unit: &Unit, environment: &Environment) -> Outcome<()>;
    fn address_of(&self, name: &str) -> *const u8;
    /// The number of the [`Trap`] that the instruction at `address` raises.
    fn trap_at(&self, address: *const u8) -> Option<u32>;
}
