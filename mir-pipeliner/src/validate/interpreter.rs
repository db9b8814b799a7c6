//! Runs a loop, or its expansion, on symbolic values.
//!
//! A load's result is a hash of its inputs and of all earlier stores that may touch its bytes. So two runs agree only
//! if each operand is the right value of the right iteration, and conflicting accesses kept their order.

use mir_core::{Block, Condition, Error, VReg};

use super::decode::{Code, read_too_soon};
use super::steps::{AccessKind, Cell, Decision, DecodedBranch, DecodedQuestion, Question, Step, mix};
use crate::Test;

/// A number that is added to a register from outside the loop, and to all that are a known distance from it.
#[derive(Clone, Copy)]
pub(super) struct Shift {
    pub(super) root: VReg,
    pub(super) by: u64,
}

/// The number in the register that the exit test compares the counter with.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub(super) register: VReg,
    pub(super) number: u64,
}

/// Where the registers from outside the loop differ from their arbitrary numbers.
#[derive(Default)]
pub(super) struct Inputs {
    pub(super) shifts: Vec<Shift>,
    pub(super) bound: Option<Bound>,
    /// The register that the counter starts from. To shift it would change the number of iterations.
    pub(super) counter: Option<VReg>,
}

/// What a value is a constant distance from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    /// A register from outside the loop, whose number the validator may choose.
    Outside(VReg),
    /// The result that has this hash.
    Result(u64),
    /// The address of the scratch slot.
    Scratch,
}

/// The contents of a register.
#[derive(Clone, Copy)]
pub(super) struct Symbolic {
    pub(super) number: u64,
    pub(super) root: Root,
    /// For an address that may be the scratch slot's instead: the hash of the select. Otherwise 0.
    choice: u64,
}

impl Symbolic {
    /// A number that is the same only for the same value.
    #[inline]
    pub(super) fn identity(self) -> u64 {
        self.number ^ self.choice
    }
}

/// One execution of a memory access.
#[derive(Clone, Copy)]
pub(super) struct TracedAccess {
    /// The hash of its instruction and inputs.
    pub(super) key: u64,
    pub(super) kind: AccessKind,
    pub(super) address: Option<Symbolic>,
}

pub(super) struct Write {
    access: TracedAccess,
    /// The hash of it and of the writes that it must follow.
    pub(super) hash: u64,
}

pub(super) struct Interpreter<'a> {
    code: &'a Code<'a>,
    values: Vec<Option<Symbolic>>,
    /// The inputs of the current block's phis, which are all read before any is written.
    entering: Vec<Option<Symbolic>>,
    /// Every access in order.
    pub(super) accesses: Vec<TracedAccess>,
    pub(super) writes: Vec<Write>,
    /// The hashes of the other instructions that may fault.
    pub(super) risks: Vec<u64>,
}

/// A number that is no known distance from any other.
fn opaque(number: u64) -> Symbolic {
    Symbolic { number, root: Root::Result(number), choice: 0 }
}

/// Whether `test` holds of two numbers.
pub(super) fn holds(test: Test, left: u64, right: u64) -> bool {
    // Shifting up drops the bits that do not count. Flipping the top bit turns a signed order into an unsigned one.
    let sign = u64::from(test.condition.is_signed()) << 63;
    let comparable = |number: u64| number << (64 - test.bits) ^ sign;
    let order = comparable(left).cmp(&comparable(right));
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
            // Between 2^29 and 2^30: far from zero and from each other, and from wrapping in any width from 32 bits up.
            let start = (mix(0, outside.root.index() as u64) >> 35) + (1 << 29);
            let shifts = inputs.shifts.iter().filter(|shift| shift.root == outside.root).map(|shift| shift.by);
            let number = shifts.fold(start.wrapping_add(outside.offset), u64::wrapping_add);
            values[outside.cell] = Some(match inputs.bound {
                Some(Bound { register, number }) if register == outside.vreg => {
                    Symbolic { number, root: Root::Outside(register), choice: 0 }
                }
                _ if outside.is_scratch => Symbolic { number, root: Root::Scratch, choice: 0 },
                _ => Symbolic { number, root: Root::Outside(outside.root), choice: 0 },
            });
        }
        let (accesses, writes) = (Vec::with_capacity(64), Vec::with_capacity(32));
        Self { code, values, entering: Vec::new(), accesses, writes, risks: Vec::new() }
    }

    #[inline]
    pub(super) fn read(&self, cell: Cell) -> Result<Symbolic, Error> {
        self.values[cell].ok_or_else(|| read_too_soon(self.code.cells[cell].vreg))
    }

    /// Runs the block at `place` among the code's, coming from `previous`, and returns the block that follows.
    pub(super) fn run_block(&mut self, previous: Block, place: usize) -> Result<Block, Error> {
        self.enter(previous, place)?;
        self.run_steps(place)?;
        self.decide(place)
    }

    pub(super) fn copy(&mut self, from: Cell, to: Cell) -> Result<(), Error> {
        self.values[to] = Some(self.read(from)?);
        Ok(())
    }

    /// Sets the phis of a block.
    pub(super) fn enter(&mut self, previous: Block, place: usize) -> Result<(), Error> {
        let (block, decoded) = (self.code.blocks[place], &self.code.decoded[place]);
        self.entering.clear();
        self.entering.resize(decoded.phis.len(), None);
        for input in decoded.phi_inputs.iter().filter(|input| input.from == previous) {
            self.entering[input.phi] = Some(self.read(input.cell)?);
        }
        for (&cell, value) in decoded.phis.iter().zip(&self.entering) {
            let missing = || Error::internal(format!("a phi of {block} has no input from {previous}"));
            self.values[cell] = Some(value.ok_or_else(missing)?);
        }
        Ok(())
    }

    /// Runs all of a block but its phis and its branches.
    pub(super) fn run_steps(&mut self, place: usize) -> Result<(), Error> {
        // A sum keeps its root, so that addresses through one pointer can be told apart.
        for step in &self.code.decoded[place].steps {
            let (cell, value) = match *step {
                Step::Increment { to, from, by } => {
                    let from = self.read(from)?;
                    (to, Symbolic { number: from.number.wrapping_add(by), ..from })
                }
                Step::Difference { to, left, right } => {
                    (to, opaque(self.read(left)?.identity().wrapping_sub(self.read(right)?.identity())))
                }
                Step::Hash { to, mut seed, ref inputs } => {
                    for &input in &self.code.inputs[inputs.clone()] {
                        seed = mix(seed, self.read(input)?.identity());
                    }
                    (to, opaque(seed))
                }
                Step::Choice { cell, inputs: [first, second] } => match [self.read(first)?, self.read(second)?] {
                    [real, other] | [other, real] if other.root == Root::Scratch => {
                        (cell, Symbolic { choice: self.read(cell)?.number, ..real })
                    }
                    _ => continue,
                },
                Step::Scratch { cell } => (cell, Symbolic { root: Root::Scratch, ..self.read(cell)? }),
                Step::Risk { cell } => {
                    self.risks.push(self.read(cell)?.number);
                    continue;
                }
                Step::Access { cell, address, kind } => {
                    let address = address.and_then(|address| self.values[address]);
                    (cell, opaque(self.access(TracedAccess { key: self.read(cell)?.number, kind, address })))
                }
            };
            self.values[cell] = Some(value);
        }
        Ok(())
    }

    /// The question that ends a block, if one does.
    pub(super) fn question(&self, place: usize) -> Result<Option<Question>, Error> {
        let Some(DecodedQuestion { key, target }) = self.code.decoded[place].question else { return Ok(None) };
        Ok(Some(Question { key: self.read(key)?.number, target }))
    }

    /// The block that the tests and the jump of a block lead to.
    pub(super) fn decide(&self, place: usize) -> Result<Block, Error> {
        let block = self.code.blocks[place];
        for &DecodedBranch { decision, target } in &self.code.decoded[place].branches {
            let Some(Decision { test, left, right }) = decision else { return Ok(target) };
            if holds(test, self.read(left)?.number, self.read(right)?.number) {
                return Ok(target);
            }
        }
        Err(Error::internal(format!("{block} has no end")))
    }

    /// Records `access`, and returns the hash of it and of the writes that it may see.
    fn access(&mut self, access: TracedAccess) -> u64 {
        let may_alias = self.code.aliases_of(access.kind);
        // A sum does not depend on order. Where the order of two writes matters, the later one's hash covers the
        // earlier.
        let mut seen = 0u64;
        for Write { access: write, hash } in &self.writes {
            if may_alias[write.kind.memory] && !are_apart(write, &access) {
                seen = seen.wrapping_add(*hash);
            }
        }
        let result = mix(access.key, seen);
        self.accesses.push(access);
        if access.kind.writes {
            self.writes.push(Write { access, hash: result });
        }
        result
    }
}

/// Whether the addresses of two accesses are known, and their bytes are not the same.
#[inline]
fn are_apart(a: &TracedAccess, b: &TracedAccess) -> bool {
    let (Some(x), Some(y)) = (&a.address, &b.address) else { return false };
    // Pointers from outside have the numbers that the validator chose. Computed ones compare only with their own kin.
    let is_known = matches!((x.root, y.root), (Root::Outside(_), Root::Outside(_))) || x.root == y.root;
    is_known
        && y.number.wrapping_sub(x.number) >= a.kind.size.into()
        && x.number.wrapping_sub(y.number) >= b.kind.size.into()
}
