//! Names each value by its source register and its iteration, and derives every phi from that.
//!
//! In a piece (a block being built), iteration 0 is the first that the piece starts, and those already in flight are
//! negative. A value that a piece does not define comes from its predecessors, through a phi if there are several.

use std::collections::VecDeque;

use mir_core::{Block, Error, Function, Inst, Location, Opcode, Operand, Position, RegClass, VReg};
use rustc_hash::FxHashMap;

use crate::address::width;
use crate::source::{Induced, Origin};
use crate::{SourceLoop, Sum};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    /// A register of the source loop, in some iteration.
    Value(VReg, i64),
    /// An induction variable in iteration 0, plus a number.
    Induction(usize, i64),
}

struct Piece {
    block: Block,
    predecessors: Vec<usize>,
    /// The iterations that it starts.
    starts: i64,
    /// The fewest iterations that were started before it, and whether there are never more.
    started: (i64, bool),
    /// For each induction variable: the register that addresses are based on, and by how much it exceeds iteration 0.
    bases: Vec<Option<(VReg, i64)>>,
}

pub(super) struct Names<'a> {
    pub(super) source: &'a SourceLoop,
    pub(super) function: &'a mut Function,
    pub(super) location: Location,
    /// The value of each phi on entry.
    pub(super) initials: Vec<VReg>,
    /// What the phi of each induction variable exceeds iteration 0 by.
    pub(super) biases: Vec<i64>,
    pieces: Vec<Piece>,
    register_for_name: FxHashMap<(usize, Name), VReg>,
    /// The phis that have no inputs yet.
    open: VecDeque<(usize, Name, Inst)>,
}

pub(super) fn does_not_encode() -> Error {
    Error::input("a stride or a bound is too large for one instruction")
}

impl<'a> Names<'a> {
    pub(super) fn new(source: &'a SourceLoop, function: &'a mut Function, biases: Vec<i64>) -> Self {
        let location =
            function.first_terminator(source.block).map(|branch| function.location(branch)).unwrap_or_default();
        let (initials, pieces, register_for_name, open) = Default::default();
        Self { source, function, location, initials, biases, pieces, register_for_name, open }
    }

    /// Adds a piece for `block` that starts that many iterations. A kernel follows itself too.
    pub(super) fn add_piece(&mut self, block: Block, predecessors: &[usize], starts: i64, is_kernel: bool) -> usize {
        let before = predecessors.iter().map(|&piece| &self.pieces[piece]);
        let least = before.clone().map(|piece| piece.started.0 + piece.starts).min().unwrap_or(0);
        let is_exact = !is_kernel && predecessors.len() <= 1 && before.clone().all(|piece| piece.started.1);
        let predecessors = predecessors.iter().copied().chain(is_kernel.then_some(self.pieces.len())).collect();
        let bases = vec![None; self.source.inductions.len()];
        self.pieces.push(Piece { block, predecessors, starts, started: (least, is_exact), bases });
        self.pieces.len() - 1
    }

    pub(super) fn block(&self, piece: usize) -> Block {
        self.pieces[piece].block
    }

    /// The register that holds `value` of `iteration` at the present end of `piece`.
    pub(super) fn value(&mut self, piece: usize, mut value: VReg, mut iteration: i64) -> Result<VReg, Error> {
        let (least, is_exact) = self.pieces[piece].started;
        loop {
            match self.source.origin_for_value.get(&value) {
                None => return Ok(value),
                Some(&Origin::Induced(induced)) => return self.induced(piece, induced, iteration),
                Some(&Origin::Phi(phi)) if least + iteration > 0 => {
                    (value, iteration) = (self.source.phis[phi].next, iteration - 1);
                }
                Some(&Origin::Phi(phi)) if is_exact => return Ok(self.initials[phi]),
                Some(_) => return self.held(piece, value, iteration),
            }
        }
    }

    /// The same for a value that an operation has put into a register, or a phi that may be in its first iteration.
    fn held(&mut self, piece: usize, value: VReg, iteration: i64) -> Result<VReg, Error> {
        let name = Name::Value(value, iteration);
        if let Some(&known) = self.register_for_name.get(&(piece, name)) {
            return Ok(known);
        }
        match self.pieces[piece].predecessors[..] {
            [] => Err(Error::internal(format!("{value} is read before it is computed"))),
            [only] => self.at_end(only, name),
            _ => Ok(self.open_phi(piece, name, value)),
        }
    }

    /// What a successor of `piece` knows as `name`.
    fn at_end(&mut self, piece: usize, name: Name) -> Result<VReg, Error> {
        let starts = self.pieces[piece].starts;
        match name {
            Name::Value(value, iteration) => self.operand(piece, value, iteration + starts),
            Name::Induction(induction, offset) => self.induced(piece, Induced { induction, offset }, starts),
        }
    }

    /// An operation's input. If that is an induction variable, an operation of its own has computed it.
    fn operand(&mut self, piece: usize, value: VReg, iteration: i64) -> Result<VReg, Error> {
        match self.source.induced(value) {
            Some(_) => self.held(piece, value, iteration),
            None => self.value(piece, value, iteration),
        }
    }

    fn open_phi(&mut self, piece: usize, name: Name, like: VReg) -> VReg {
        let result = self.function.new_vreg_like(like);
        let start = Position::Start(self.block(piece));
        let phi = self.function.insert(start, Opcode::PHI, &[Operand::def(result)], self.location);
        self.register_for_name.insert((piece, name), result);
        self.open.push_back((piece, name, phi));
        result
    }

    /// Gives all phis their inputs. No piece has its terminators yet.
    pub(super) fn close_phis(&mut self) -> Result<(), Error> {
        while let Some((piece, name, phi)) = self.open.pop_front() {
            let class = self.function.class(self.function.value(phi, 0));
            for place in 0..self.pieces[piece].predecessors.len() {
                let predecessor = self.pieces[piece].predecessors[place];
                let (input, block) = (self.at_end(predecessor, name)?, self.block(predecessor));
                let input = self.fit(block, input, class);
                self.function.push_operands(phi, &[input.into(), block.into()]);
            }
        }
        Ok(())
    }

    /// `value` in a register of `class`.
    pub(super) fn fit(&mut self, block: Block, value: VReg, class: RegClass) -> VReg {
        if self.function.isa().registers().is_subclass(self.function.class(value), class) {
            return value;
        }
        let copy = self.function.new_vreg(class);
        self.function.insert(Position::End(block), Opcode::COPY, &[Operand::def(copy), value.into()], self.location);
        copy
    }

    /// The register that `piece` bases an induction variable on, and by how much it exceeds iteration 0.
    pub(super) fn base(&mut self, piece: usize, induction: usize) -> (VReg, i64) {
        if let Some(known) = self.pieces[piece].bases[induction] {
            return known;
        }
        let variable = self.source.inductions[induction];
        let base = match self.pieces[piece].predecessors[..] {
            [] => (self.initials[variable.phi], 0),
            [only] => {
                let (register, excess) = self.base(only, induction);
                (register, excess - self.pieces[only].starts * variable.step)
            }
            _ => {
                let (bias, like) = (self.biases[induction], self.source.phis[variable.phi].result);
                (self.open_phi(piece, Name::Induction(induction, bias), like), bias)
            }
        };
        self.pieces[piece].bases[induction] = Some(base);
        base
    }

    /// A register that holds `induced` of `iteration`.
    pub(super) fn induced(&mut self, piece: usize, induced: Induced, iteration: i64) -> Result<VReg, Error> {
        let (base, excess) = self.base(piece, induced.induction);
        let variable = self.source.inductions[induced.induction];
        let wanted = induced.offset + iteration * variable.step;
        let name = Name::Induction(induced.induction, wanted);
        if let Some(&known) = self.register_for_name.get(&(piece, name)) {
            return Ok(known);
        }
        let like = self.source.phis[variable.phi].result;
        let bits = width(self.function, like);
        // A narrow sum may clear its register's upper bits, and its readers may rely on that.
        if wanted == excess && bits >= 64 {
            return Ok(base);
        }
        let sum = self.sum(self.block(piece), Sum::Increment { left: base, right: wanted - excess, bits })?;
        self.function.constrain(sum, self.function.class(like));
        self.register_for_name.insert((piece, name), sum);
        Ok(sum)
    }

    pub(super) fn sum(&mut self, block: Block, sum: Sum) -> Result<VReg, Error> {
        self.source.hooks.insert_sum(self.function, block, sum, self.location).ok_or_else(does_not_encode)
    }

    /// Steps an induction variable for the next pass through a kernel. Later addresses are based on the new value.
    pub(super) fn advance(&mut self, piece: usize, induction: usize) -> Result<(), Error> {
        let (offset, starts) = (self.biases[induction], self.pieces[piece].starts);
        let next = self.induced(piece, Induced { induction, offset }, starts)?;
        self.pieces[piece].bases[induction] = Some((next, offset + starts * self.source.inductions[induction].step));
        Ok(())
    }

    /// Appends the operation `node` of `iteration` to `piece`.
    pub(super) fn emit(&mut self, piece: usize, node: usize, iteration: i64) -> Result<(), Error> {
        let (node, block) = (self.source.nodes[node], self.block(piece));
        if let Some(induced) = node.makes {
            let register = self.induced(piece, induced, iteration)?;
            self.register_for_name.insert((piece, Name::Value(self.function.value(node.inst, 0), iteration)), register);
            return Ok(());
        }
        let copy = self.function.duplicate(node.inst);
        for index in 0..self.function.operands(copy).len() {
            let operand = self.function.operands(copy)[index];
            let Some(value) = operand.vreg() else { continue };
            let mut class = self.function.class(value);
            let register = if operand.is_def() {
                let result = self.function.new_vreg(class);
                self.register_for_name.insert((piece, Name::Value(value, iteration)), result);
                result
            } else if let Some((address, induced)) = node.folds.filter(|folds| folds.0.base_operand == index) {
                let (base, excess) = self.base(piece, induced.induction);
                let offset = induced.offset + iteration * self.source.inductions[induced.induction].step - excess;
                let shapes = self.function.info(copy).operands;
                class = shapes[index].class().unwrap_or(class);
                if shapes[address.offset_operand].accepts(offset) {
                    self.function.operands_mut(copy)[address.offset_operand] = offset.into();
                    base
                } else {
                    self.induced(piece, Induced { offset: induced.offset - address.offset, ..induced }, iteration)?
                }
            } else {
                self.operand(piece, value, iteration)?
            };
            let register = self.fit(block, register, class);
            self.function.set_reg(copy, index, register);
        }
        self.function.place(copy, Position::End(block));
        Ok(())
    }
}
