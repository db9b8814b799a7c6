//! The naming rule: each value is named by its source register and its iteration, and every phi follows from that.
//!
//! A *piece* is a block that is being built. In it, iteration 0 is the first that the piece starts, and those already
//! in flight are negative. The register for `v` of iteration `i`, written `v@i`, is found by the first rule that fits:
//!
//! | `v` is | `v@i` is |
//! |---|---|
//! | defined outside the loop | `v` |
//! | an induction variable | the piece's base register for it, plus a number |
//! | `phi(initial, next)`, and `i` is surely not the loop's first iteration | `next@(i-1)` |
//! | `phi(initial, next)`, and `i` surely is | `initial` |
//! | computed in this piece for `i` | the result of that copy |
//! | anything else | `v@(i+k)` of each predecessor, which starts `k` iterations; a new phi if there are several |
//!
//! Take `x = LOAD` in stage 0 and `y = MUL x` in stage 1. The kernel multiplies for iteration -1, so it asks for
//! `x@-1`:
//!
//! ```text
//! prolog:  x0 = LOAD                            x@0
//! kernel:  x1 = PHI x0, prolog, x2, kernel      x@-1, which is x@0 at the end of either predecessor
//!          y1 = MUL x1                          y@-1
//!          x2 = LOAD                            x@0
//! ```
//!
//! Each rule only restates what the source loop means, so chains and rings of phis, and values that live through
//! several stages, need no cases of their own. A new phi is entered in the table before its inputs are looked up. That
//! ends the search round the back edge, as only finitely many iterations are in flight.

use std::collections::VecDeque;

use mir_core::{Block, Error, Function, Inst, Location, Opcode, Operand, Position, RegClass, VReg};
use rustc_hash::FxHashMap;

use super::kernel::{Instance, Plan};
use crate::address::width;
use crate::source::{Derived, FoldedAddress, Origin};
use crate::{Declined, NotPipelined, SourceLoop, Sum};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    /// A register of the source loop, in some iteration.
    Instance { value: VReg, iteration: i64 },
    /// An induction variable in iteration 0, plus a number.
    Induction { induction: usize, offset: i64 },
}

/// The register from which a piece computes the values of one induction variable.
#[derive(Clone, Copy)]
struct Base {
    register: VReg,
    /// By how much it exceeds the variable in iteration 0.
    excess: i64,
}

struct Piece {
    block: Block,
    predecessors: Vec<usize>,
    /// The iterations that it starts.
    starts: i64,
    /// The fewest iterations that were started before it.
    min_started: i64,
    /// Whether there are never more than that.
    is_count_exact: bool,
    /// The base of each induction variable, once it is needed.
    bases: Vec<Option<Base>>,
}

/// A phi that has no inputs yet, as its predecessors may be unfinished.
struct OpenPhi {
    piece: usize,
    name: Name,
    inst: Inst,
}

pub(super) struct Names<'a> {
    pub(super) source: &'a SourceLoop,
    pub(super) function: &'a mut Function,
    /// The location of the loop's branch, which all bookkeeping gets.
    pub(super) location: Location,
    /// The value of each phi on entry.
    pub(super) initials: Vec<VReg>,
    /// What the phi of each induction variable exceeds iteration 0 by.
    biases: Vec<i64>,
    pieces: Vec<Piece>,
    /// What each piece has computed, by the piece and the name.
    register_for_name: FxHashMap<(usize, Name), VReg>,
    open_phis: VecDeque<OpenPhi>,
}

pub(super) fn does_not_encode() -> Declined {
    Declined::because("the target has no single instruction for one of its strides or bounds")
}

impl<'a> Names<'a> {
    pub(super) fn new(source: &'a SourceLoop, function: &'a mut Function, biases: Vec<i64>) -> Self {
        let branch = function.first_terminator(source.block);
        let location = branch.map(|branch| function.location(branch)).unwrap_or_default();
        let (initials, pieces, register_for_name, open_phis) = Default::default();
        Self { source, function, location, initials, biases, pieces, register_for_name, open_phis }
    }

    /// Adds a piece for `block` that starts that many iterations. A kernel follows itself too.
    pub(super) fn add_piece(&mut self, block: Block, predecessors: &[usize], starts: i64, is_kernel: bool) -> usize {
        let piece = self.pieces.len();
        let before = predecessors.iter().map(|&before| &self.pieces[before]);
        let min_started = before.clone().map(|before| before.min_started + before.starts).min().unwrap_or(0);
        let is_count_exact =
            !is_kernel && predecessors.len() <= 1 && before.clone().all(|before| before.is_count_exact);
        let predecessors = predecessors.iter().copied().chain(is_kernel.then_some(piece)).collect();
        let bases = vec![None; self.source.inductions.len()];
        self.pieces.push(Piece { block, predecessors, starts, min_started, is_count_exact, bases });
        piece
    }

    /// Adds a piece for `block` that goes on with the iteration of `previous`, and may use its sums.
    pub(super) fn continue_piece(&mut self, block: Block, previous: usize, starts: i64) -> usize {
        let piece = self.add_piece(block, &[previous], starts, false);
        let is_sum = |&(&(owner, name), _): &(&(usize, Name), &VReg)| {
            owner == previous && matches!(name, Name::Induction { .. })
        };
        let sums = self.register_for_name.iter().filter(is_sum);
        let inherited: Vec<_> = sums.map(|(&(_, name), &register)| ((piece, name), register)).collect();
        self.register_for_name.extend(inherited);
        piece
    }

    /// Makes the piece `kernel` follow `latch` instead of itself.
    pub(super) fn set_latch(&mut self, kernel: usize, latch: usize) {
        *self.pieces[kernel].predecessors.last_mut().expect("a kernel follows itself") = latch;
    }

    pub(super) fn block(&self, piece: usize) -> Block {
        self.pieces[piece].block
    }

    /// The register that holds `value` of `iteration` at the present end of `piece`. This is the table above.
    pub(super) fn value(&mut self, piece: usize, mut value: VReg, mut iteration: i64) -> Result<VReg, NotPipelined> {
        let Piece { min_started, is_count_exact, .. } = self.pieces[piece];
        loop {
            match self.source.origin_for_value.get(&value) {
                None => return Ok(value),
                Some(&Origin::Derived(derived)) => return Ok(self.derived(piece, derived, iteration)?),
                Some(&Origin::Phi(phi)) if min_started + iteration > 0 => {
                    value = self.source.phis[phi].next;
                    iteration -= 1;
                }
                Some(&Origin::Phi(phi)) if is_count_exact => return Ok(self.initials[phi]),
                Some(_) => return self.look_up(piece, value, iteration),
            }
        }
    }

    /// The last two rules: for the result of an operation, or a phi that may or may not be in its first iteration.
    fn look_up(&mut self, piece: usize, value: VReg, iteration: i64) -> Result<VReg, NotPipelined> {
        let name = Name::Instance { value, iteration };
        if let Some(&known) = self.register_for_name.get(&(piece, name)) {
            return Ok(known);
        }
        match self.pieces[piece].predecessors[..] {
            [] => Err(Error::internal(format!("{value} is read before it is computed")).into()),
            [only] => self.at_end(only, name),
            _ => Ok(self.open_phi(piece, name, value)),
        }
    }

    /// What a successor of `piece` knows as `name`. Its iteration 0 is the first that `piece` has not started.
    fn at_end(&mut self, piece: usize, name: Name) -> Result<VReg, NotPipelined> {
        let starts = self.pieces[piece].starts;
        match name {
            Name::Instance { value, iteration } => self.operand(piece, value, iteration + starts),
            Name::Induction { induction, offset } => Ok(self.derived(piece, Derived { induction, offset }, starts)?),
        }
    }

    /// An operation's input. If that is an induction variable, a scheduled operation has already computed it.
    fn operand(&mut self, piece: usize, value: VReg, iteration: i64) -> Result<VReg, NotPipelined> {
        match self.source.derived(value) {
            Some(_) => self.look_up(piece, value, iteration),
            None => self.value(piece, value, iteration),
        }
    }

    fn open_phi(&mut self, piece: usize, name: Name, like: VReg) -> VReg {
        let result = self.function.new_vreg_like(like);
        let start = Position::Start(self.block(piece));
        let inst = self.function.insert(start, Opcode::PHI, &[Operand::def(result)], self.location);
        self.register_for_name.insert((piece, name), result);
        self.open_phis.push_back(OpenPhi { piece, name, inst });
        result
    }

    /// Gives all phis their inputs, which may open further phis. No piece has its terminators yet.
    pub(super) fn close_phis(&mut self) -> Result<(), NotPipelined> {
        while let Some(OpenPhi { piece, name, inst }) = self.open_phis.pop_front() {
            let class = self.function.class(self.function.value(inst, 0));
            for place in 0..self.pieces[piece].predecessors.len() {
                let predecessor = self.pieces[piece].predecessors[place];
                let block = self.block(predecessor);
                let input = self.at_end(predecessor, name)?;
                let input = self.in_class(block, input, class);
                self.function.push_operands(inst, &[input.into(), block.into()]);
            }
        }
        Ok(())
    }

    /// `value` in a register of `class`. If that takes a copy, it is appended to `block`.
    pub(super) fn in_class(&mut self, block: Block, value: VReg, class: RegClass) -> VReg {
        if self.function.isa().registers().is_subclass(self.function.class(value), class) {
            return value;
        }
        let copy = self.function.new_vreg(class);
        self.function.insert(Position::End(block), Opcode::COPY, &[Operand::def(copy), value.into()], self.location);
        copy
    }

    /// The present base of an induction variable in `piece`.
    fn base(&mut self, piece: usize, induction: usize) -> Base {
        if let Some(known) = self.pieces[piece].bases[induction] {
            return known;
        }
        let variable = self.source.inductions[induction];
        let base = match self.pieces[piece].predecessors[..] {
            [] => Base { register: self.initials[variable.phi], excess: 0 },
            // Straight-line code never steps the register; it only falls further behind.
            [only] => {
                let Base { register, excess } = self.base(only, induction);
                Base { register, excess: excess - self.pieces[only].starts * variable.step }
            }
            // All ways into a join must agree on the excess. The kernel's bias saves a sum on the ways from it.
            _ => {
                let excess = self.biases[induction];
                let like = self.source.phis[variable.phi].result;
                Base { register: self.open_phi(piece, Name::Induction { induction, offset: excess }, like), excess }
            }
        };
        self.pieces[piece].bases[induction] = Some(base);
        base
    }

    /// A register that holds `derived` of `iteration`.
    pub(super) fn derived(&mut self, piece: usize, derived: Derived, iteration: i64) -> Result<VReg, Declined> {
        let induction = derived.induction;
        let base = self.base(piece, induction);
        let variable = self.source.inductions[induction];
        let offset = derived.offset + iteration * variable.step;
        let name = Name::Induction { induction, offset };
        if let Some(&known) = self.register_for_name.get(&(piece, name)) {
            return Ok(known);
        }
        let like = self.source.phis[variable.phi].result;
        let bits = width(self.function, like);
        // A narrow sum may clear its register's upper bits, and its readers may rely on that.
        if offset == base.excess && bits >= 64 {
            return Ok(base.register);
        }
        let increment = Sum::Increment { left: base.register, right: offset - base.excess, bits };
        let sum = self.sum(self.block(piece), increment)?;
        self.function.constrain(sum, self.function.class(like));
        self.register_for_name.insert((piece, name), sum);
        Ok(sum)
    }

    /// Appends `sum` to `block`.
    pub(super) fn sum(&mut self, block: Block, sum: Sum) -> Result<VReg, Declined> {
        self.source.hooks.insert_sum(self.function, block, sum, self.location).ok_or_else(does_not_encode)
    }

    /// Steps the induction variables that `plan` steps after `place` operations of the kernel. Later addresses are
    /// based on the new values, so that the old ones die here and one register serves both.
    pub(super) fn step_inductions(&mut self, kernel: usize, plan: &Plan, place: usize) -> Result<(), Declined> {
        for induction in (0..plan.steps_after.len()).filter(|&induction| plan.steps_after[induction] == place) {
            let offset = self.biases[induction];
            let register = self.derived(kernel, Derived { induction, offset }, plan.copies)?;
            let excess = offset + plan.copies * self.source.inductions[induction].step;
            self.pieces[kernel].bases[induction] = Some(Base { register, excess });
        }
        Ok(())
    }

    /// Appends a clone of an operation to `piece`, with new results and the inputs of its iteration.
    ///
    /// The clone keeps the ties, flags, location and memory operand of the original. A memory operand states only what
    /// holds in every execution, so it is true of each clone as it stands.
    pub(super) fn emit(&mut self, piece: usize, Instance { node, iteration }: Instance) -> Result<(), NotPipelined> {
        let node = self.source.nodes[node];
        let block = self.block(piece);
        if let Some(derived) = node.materialises {
            let register = self.derived(piece, derived, iteration)?;
            let value = self.function.value(node.inst, 0);
            self.register_for_name.insert((piece, Name::Instance { value, iteration }), register);
            return Ok(());
        }
        let clone = self.function.duplicate(node.inst);
        for index in 0..self.function.operands(clone).len() {
            let operand = self.function.operands(clone)[index];
            let Some(value) = operand.vreg() else { continue };
            let mut class = self.function.class(value);
            let register = if operand.is_def() {
                let result = self.function.new_vreg(class);
                self.register_for_name.insert((piece, Name::Instance { value, iteration }), result);
                result
            } else if let Some(folded) = node.folded.filter(|folded| folded.address.base_operand == index) {
                class = self.function.info(clone).operands[index].class().unwrap_or(class);
                self.rebase_address(piece, clone, folded, iteration)?
            } else if let Some(derived) =
                self.source.derived(value).filter(|_| !self.source.is_counted() && iteration < 0)
            {
                // This kernel is not unrolled, so one sum is cheaper than a copy for each stage that the value waits.
                self.derived(piece, derived, iteration)?
            } else {
                self.operand(piece, value, iteration)?
            };
            let register = self.in_class(block, register, class);
            self.function.set_reg(clone, index, register);
        }
        self.function.place(clone, Position::End(block));
        if self.function.variables().is_some() {
            self.rename_in_moment(piece, clone, iteration);
        }
        Ok(())
    }

    /// Lets the source variables at `clone` name the values of its iteration, as far as `piece` has those already.
    fn rename_in_moment(&mut self, piece: usize, clone: Inst, iteration: i64) {
        let Self { function, source, pieces, register_for_name, initials, .. } = self;
        let Piece { min_started, is_count_exact, ref bases, .. } = pieces[piece];
        let known =
            |value, iteration| Some((*register_for_name.get(&(piece, Name::Instance { value, iteration }))?, 0));
        function.rename_in_moment(clone, |value| match *source.origin_for_value.get(&value)? {
            Origin::Derived(Derived { induction, offset }) => {
                let base = bases[induction]?;
                Some((base.register, offset + iteration * source.inductions[induction].step - base.excess))
            }
            Origin::Phi(phi) if min_started + iteration > 0 => known(source.phis[phi].next, iteration - 1),
            Origin::Phi(phi) if is_count_exact => Some((initials[phi], 0)),
            _ => known(value, iteration),
        });
    }

    /// The base register for the address of `clone`. Its offset takes up the distance to `iteration` if that encodes.
    /// Otherwise the offset stays, and a sum makes the base that the source loop had.
    fn rebase_address(
        &mut self,
        piece: usize,
        clone: Inst,
        FoldedAddress { address, target }: FoldedAddress,
        iteration: i64,
    ) -> Result<VReg, Declined> {
        let base = self.base(piece, target.induction);
        let offset = target.offset + iteration * self.source.inductions[target.induction].step - base.excess;
        if self.function.info(clone).operands[address.offset_operand].accepts(offset) {
            self.function.operands_mut(clone)[address.offset_operand] = offset.into();
            return Ok(base.register);
        }
        self.derived(piece, Derived { offset: target.offset - address.offset, ..target }, iteration)
    }
}
