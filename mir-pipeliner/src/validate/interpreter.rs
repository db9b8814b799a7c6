//! Runs a loop, or its expansion, on symbolic values.
//!
//! A load's result is a hash of its inputs and of all earlier stores that may touch its bytes. So two runs agree only
//! if each operand is the right value of the right iteration, and conflicting accesses kept their order.

use mir_core::{Block, Condition, Error, VReg};

use super::decode::{Code, read_too_soon};
use super::steps::{Cell, Kind, Step, mix};
use crate::Test;

/// What a value is a constant distance from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    /// A register from outside the loop, whose number the validator may choose.
    Outside(VReg),
    /// The result that has this hash.
    Result(u64),
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) number: u64,
    pub(super) root: Root,
}

/// One execution of a memory access.
#[derive(Clone, Copy)]
pub(super) struct Access {
    /// The hash of its instruction and inputs.
    pub(super) key: u64,
    pub(super) kind: Kind,
    pub(super) address: Option<Value>,
}

/// The numbers chosen for registers from outside the loop.
#[derive(Clone, Default)]
pub(super) struct Inputs {
    pub(super) shifts: Vec<(VReg, u64)>,
    pub(super) bound: Option<(VReg, u64)>,
}

pub(super) struct Interpreter<'a> {
    code: &'a Code<'a>,
    values: Vec<Option<Value>>,
    entering: Vec<Option<Value>>,
    /// Every access in order.
    pub(super) accesses: Vec<Access>,
    /// Each write, with the hash of it and of those that it follows.
    pub(super) writes: Vec<(Access, u64)>,
}

fn opaque(number: u64) -> Value {
    Value { number, root: Root::Result(number) }
}

/// Whether `test` holds of two numbers.
pub(super) fn holds(test: Test, left: u64, right: u64) -> bool {
    let sign = u64::from(test.condition.is_signed()) << 63;
    let order = (left << (64 - test.bits) ^ sign).cmp(&(right << (64 - test.bits) ^ sign));
    match test.condition {
        Condition::Eq => order.is_eq(),
        Condition::Slt | Condition::Ult => order.is_lt(),
        Condition::Sle | Condition::Ule => order.is_le(),
        Condition::Sgt | Condition::Ugt => order.is_gt(),
        Condition::Sge | Condition::Uge => order.is_ge(),
        _ => order.is_ne(),
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(code: &'a Code<'a>, inputs: &Inputs) -> Self {
        let mut values = vec![None; code.cells.len()];
        code.numbers.iter().for_each(|&(cell, number)| values[cell] = Some(opaque(number)));
        for outside in &code.outside {
            // Far from zero and from each other, in any width from 32 bits up.
            let start = (mix(0, outside.root.index() as u64) >> 35) + (1 << 29);
            let shifts = inputs.shifts.iter().filter(|shift| shift.0 == outside.root).map(|shift| shift.1);
            let number = shifts.fold(start.wrapping_add(outside.offset), u64::wrapping_add);
            values[outside.cell] = Some(match inputs.bound {
                Some((bound, number)) if bound == outside.vreg => Value { number, root: Root::Outside(bound) },
                _ => Value { number, root: Root::Outside(outside.root) },
            });
        }
        Self { code, values, entering: Vec::new(), accesses: Vec::with_capacity(64), writes: Vec::with_capacity(32) }
    }

    #[inline]
    pub(super) fn read(&self, cell: Cell) -> Result<Value, Error> {
        self.values[cell].ok_or_else(|| read_too_soon(self.code.cells[cell].0))
    }

    /// Runs the block at `place` among the code's, coming from `previous`, and returns the block that follows.
    pub(super) fn run_block(&mut self, previous: Block, place: usize) -> Result<Block, Error> {
        let (block, piece) = (self.code.blocks[place], &self.code.pieces[place]);
        self.entering.clear();
        self.entering.resize(piece.phis.len(), None);
        for &(_, input, phi) in piece.entering.iter().filter(|input| input.0 == previous) {
            self.entering[phi] = Some(self.read(input)?);
        }
        for (&cell, value) in piece.phis.iter().zip(&self.entering) {
            let missing = || Error::internal(format!("a phi of {block} has no input from {previous}"));
            self.values[cell] = Some(value.ok_or_else(missing)?);
        }
        for step in &piece.steps {
            let (cell, value) = match *step {
                Step::Increment { to, from, by } => {
                    let from = self.read(from)?;
                    (to, Value { number: from.number.wrapping_add(by), ..from })
                }
                Step::Difference { to, left, right } => {
                    (to, opaque(self.read(left)?.number.wrapping_sub(self.read(right)?.number)))
                }
                Step::Hash { to, mut seed, ref inputs } => {
                    for &input in &self.code.inputs[inputs.clone()] {
                        seed = mix(seed, self.read(input)?.number);
                    }
                    (to, opaque(seed))
                }
                Step::Access { cell, address, kind } => {
                    let address = address.and_then(|address| self.values[address]);
                    (cell, opaque(self.access(Access { key: self.read(cell)?.number, kind, address })))
                }
            };
            self.values[cell] = Some(value);
        }
        for &(decision, target) in &piece.branches {
            let Some((test, [left, right])) = decision else { return Ok(target) };
            if holds(test, self.read(left)?.number, self.read(right)?.number) {
                return Ok(target);
            }
        }
        Err(Error::internal(format!("{block} has no end")))
    }

    /// Records `access`, and returns the hash of it and of the writes that it may see.
    fn access(&mut self, access: Access) -> u64 {
        let count = self.code.memories.len();
        let may_alias = &self.code.may_alias[access.kind.memory * count..][..count];
        let mut seen = 0u64;
        for (write, hash) in &self.writes {
            if may_alias[write.kind.memory] && !are_apart(write, &access) {
                seen = seen.wrapping_add(*hash);
            }
        }
        let result = mix(access.key, seen);
        self.accesses.push(access);
        if access.kind.writes {
            self.writes.push((access, result));
        }
        result
    }
}

/// Whether the addresses of two accesses are known, and their bytes are not the same.
#[inline]
fn are_apart(a: &Access, b: &Access) -> bool {
    let (Some(x), Some(y)) = (&a.address, &b.address) else { return false };
    let is_known = matches!((x.root, y.root), (Root::Outside(_), Root::Outside(_))) || x.root == y.root;
    is_known
        && y.number.wrapping_sub(x.number) >= a.kind.size.into()
        && x.number.wrapping_sub(y.number) >= b.kind.size.into()
}
