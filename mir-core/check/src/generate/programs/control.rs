//! Statements, branches and switches.

use mir_core::{Block, Condition, Opcode, VReg};

use super::Generator;

impl Generator<'_> {
    pub(super) fn statement(&mut self) {
        let Some(left) = self.statements_left.checked_sub(1) else { return self.assignment() };
        self.statements_left = left;
        match self.random.below(30) {
            0..=2 => self.assignment(),
            3..=5 => {
                let ty = self.random.pick(&self.types);
                let value = self.expression(ty, 2);
                self.store(value);
            }
            6 | 7 => self.update(),
            8 | 9 => self.copy_or_fill(),
            10 => self.ordered_access(),
            11 => self.lifetime(),
            12 => self.repoint(),
            13..=16 => self.call(),
            17..=21 => self.conditional(),
            22 => self.early_exit(),
            23 | 24 => self.multiway(),
            _ => self.any_loop(),
        }
    }

    pub(super) fn statements(&mut self) {
        for _ in 0..1 + self.random.below(2) {
            self.statement();
        }
    }

    pub(super) fn assignment(&mut self) {
        let local = self.random.pick(&self.locals);
        let depth = self.random.pick(&[0, 1, 1, 2, 3]);
        // A constant on one path is what lets a later branch be threaded.
        let value = if self.random.one_in(3) { self.number(local.ty) } else { self.expression(local.ty, depth) };
        self.set(local, value);
    }

    pub(super) fn leave(&mut self) {
        let ty = self.builder.function().signature.results[0].ty;
        let result = self.expression(ty, 2);
        self.builder.ret(&[result]);
    }

    /// Branches on one condition, or on two with a short circuit.
    pub(super) fn branch(&mut self, then: Block, otherwise: Block) {
        let first = self.condition(1);
        if !self.random.one_in(4) {
            return self.builder.branch(first, then, otherwise);
        }
        let middle = self.builder.block();
        let [yes, no] = self.random.pick(&[[middle, otherwise], [then, middle]]);
        self.builder.branch(first, yes, no);
        self.builder.switch_to(middle);
        let second = self.scoped(|this| this.condition(1));
        self.builder.branch(second, then, otherwise);
    }

    /// Fills `block`, and lets it go on to `next` unless that has ended it.
    pub(super) fn arm(&mut self, block: Block, next: Block, fill: impl FnOnce(&mut Self)) {
        self.builder.switch_to(block);
        self.scoped(fill);
        if !self.builder.is_terminated() {
            self.builder.jump(next);
        }
    }

    fn conditional(&mut self) {
        let [then, otherwise, join] = [(); 3].map(|()| self.builder.block());
        self.branch(then, otherwise);
        match self.random.below(6) {
            0 => {
                // Both arms draw the same numbers, so they start or end alike.
                let (seed, is_first) = (self.random.bits(), self.random.one_in(2));
                for arm in [then, otherwise] {
                    self.arm(arm, join, |this| this.twin(seed, is_first));
                }
            }
            1 | 2 => [then, otherwise].into_iter().for_each(|arm| self.arm(arm, join, Self::statements)),
            3 => [then, otherwise].into_iter().for_each(|arm| self.arm(arm, join, Self::assignment)),
            _ => {
                self.arm(then, join, Self::statements);
                self.arm(otherwise, join, |_| {});
            }
        }
        self.builder.switch_to(join);
    }

    /// An assignment of its own, and before or after it a store whose place `seed` decides.
    fn twin(&mut self, seed: u64, is_first: bool) {
        if !is_first {
            self.scoped(Self::assignment);
        }
        let value = self.number(self.types[0]);
        let own = std::mem::replace(&mut self.random.0, seed);
        self.store(value);
        self.random.0 = own;
        if is_first {
            self.assignment();
        }
    }

    /// A `break`, a `continue`, a return, a trap, or an assumption.
    pub(super) fn early_exit(&mut self) {
        let [leaves, stays] = [(); 2].map(|()| self.builder.block());
        self.branch(leaves, stays);
        self.builder.switch_to(leaves);
        match (self.random.below(8), self.exits) {
            (0..=2, Some(exits)) => self.builder.jump(exits.done),
            (3 | 4, Some(exits)) => self.builder.jump(exits.latch),
            (5, _) => {
                self.builder.instruction(Opcode::G_TRAP, &[], &[]);
                self.builder.unreachable();
            }
            (6, _) => self.builder.unreachable(),
            _ => self.scoped(Self::leave),
        }
        self.builder.switch_to(stays);
    }

    /// A switch, or a chain of comparisons with the same effect.
    fn multiway(&mut self) {
        let ty = self.integer_type();
        let tested = if self.random.one_in(3) { self.small(ty) } else { self.expression(ty, 1) };
        let [default, join] = [(); 2].map(|()| self.builder.block());
        let mut cases = Vec::<(i64, Block)>::new();
        let mut number = self.random.pick(&[0, 0, 1, -2, 125]);
        for _ in 0..self.random.pick(&[1, 2, 3, 4, 6, 10]) {
            let target = match (self.random.below(8), cases.last()) {
                (0, _) => default,
                (1 | 2, Some(&(_, earlier))) => earlier,
                _ => self.builder.block(),
            };
            cases.push((number, target));
            number += self.random.pick(&[1, 1, 1, 2]);
        }
        if self.random.one_in(3) {
            self.chain(tested, &cases, default);
        } else {
            self.builder.switch(tested, &cases, default);
        }

        let mut arms: Vec<Block> = cases.iter().map(|&(_, target)| target).filter(|&it| it != default).collect();
        arms.dedup();
        arms.push(default);
        let picked = self.random.one_in(2).then(|| self.random.pick(&self.locals));
        for (place, &arm) in arms.iter().enumerate() {
            let falls_into = arms.get(place + 1).filter(|_| self.random.one_in(10));
            self.arm(arm, *falls_into.unwrap_or(&join), |this| match picked {
                _ if arm == default && this.random.one_in(8) => this.builder.unreachable(),
                Some(local) => {
                    let value = this.number(local.ty);
                    this.set(local, value);
                }
                None if this.random.one_in(2) => {}
                None => this.statement(),
            });
        }
        self.builder.switch_to(join);
    }

    fn chain(&mut self, tested: VReg, cases: &[(i64, Block)], default: Block) {
        for &(number, target) in cases {
            let next = self.builder.block();
            let is_equal = self.builder.compare(Condition::Eq, tested, number);
            self.builder.branch(is_equal, target, next);
            self.builder.switch_to(next);
        }
        self.builder.jump(default);
    }
}
