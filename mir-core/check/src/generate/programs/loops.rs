//! Loops that count up, count down, wrap around, or step a pointer.

use mir_core::Condition::{self, *};
use mir_core::{Block, InstFlags, Opcode, Type, VReg};

use super::expressions::CONDITIONS;
use super::{Exits, Exposure, Generator, Local, Object, Pointer};

const NSW: InstFlags = InstFlags::NO_SIGNED_WRAP;
const NUW: InstFlags = InstFlags::NO_UNSIGNED_WRAP;
const NO_FLAGS: InstFlags = InstFlags::empty();

/// `for (counter = start; counter condition bound; counter += step)`.
#[derive(Clone, Copy)]
struct Range {
    start: VReg,
    condition: Condition,
    bound: VReg,
    step: i64,
    flags: InstFlags,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The counter stays within 0 to 7.
    Index,
    Wrapping,
    Pointer,
}

impl Generator<'_> {
    /// A number from 1 to 7 that is known or not.
    fn count(&mut self, ty: Type) -> VReg {
        if self.random.one_in(2) {
            return self.builder.int(ty, 1 + self.random.below(5) as i64);
        }
        let small = self.small(ty);
        self.builder.or(small, 1)
    }

    fn range(&mut self) -> Range {
        let ty = self.integer_type();
        let zero = self.builder.int(ty, 0);
        match self.random.below(8) {
            0 => {
                let start = self.whole_object();
                let length = 4 * (1 + self.random.below(4) as u32);
                let (bound, condition) = (self.displaced(start, length), self.random.pick(&[Ne, Ult]));
                Range { start, condition, bound, step: 4, flags: InstFlags::FROM_POINTER, kind: Kind::Pointer }
            }
            1 => {
                // The bound is a few steps away, but the condition may not see that.
                let (start, step) = (self.expression(Type::I8, 0), self.random.pick(&[1, -1, 3, 16, -32]));
                let bound = self.builder.add(start, step * self.random.below(4) as i64);
                let (condition, flags) = (self.random.pick(&CONDITIONS), self.random.pick(&[NO_FLAGS, NSW, NUW]));
                Range { start, condition, bound, step, flags, kind: Kind::Wrapping }
            }
            2 | 3 => {
                let (condition, flags) = (self.random.pick(&[Ne, Sgt, Ugt]), self.random.pick(&[NO_FLAGS, NSW]));
                Range { start: self.count(ty), condition, bound: zero, step: -1, flags, kind: Kind::Index }
            }
            _ => {
                let condition = self.random.pick(&[Ne, Slt, Slt, Ult, Sle]);
                let is_exact = condition == Ne || self.random.one_in(2);
                let (start, bound) = if is_exact { (zero, self.count(ty)) } else { (self.small(ty), self.small(ty)) };
                let step = if is_exact { 1 } else { self.random.pick(&[1, 1, 2]) };
                let flags = self.random.pick(&[NO_FLAGS, NSW, NSW, NUW, NSW | NUW]);
                Range { start, condition, bound, step, flags, kind: Kind::Index }
            }
        }
    }

    /// Goes on to `body` if `counter` is in range.
    fn test(&mut self, range: Range, counter: VReg, body: Block, done: Block) {
        let is_inverted = self.random.one_in(4);
        let condition = if is_inverted { range.condition.inverse() } else { range.condition };
        // An address must not get into the expressions.
        let holds = match range.kind {
            Kind::Pointer => self.builder.compare(condition, counter, range.bound),
            _ => self.compare(condition, counter, range.bound),
        };
        let [then, otherwise] = if is_inverted { [done, body] } else { [body, done] };
        self.builder.branch(holds, then, otherwise);
    }

    pub(super) fn any_loop(&mut self) {
        let range = self.range();
        let counter = self.new_local(range.start);
        let [header, body, latch, done] = [(); 4].map(|()| self.builder.block());
        let is_tested_first = !self.random.one_in(3);
        if range.condition != Ne && self.random.one_in(8) {
            // A second way in makes the loop irreducible.
            self.branch(latch, header);
        } else {
            self.builder.jump(header);
        }

        self.builder.switch_to(header);
        self.scoped(|this| {
            let value = this.get(counter);
            if is_tested_first {
                this.test(range, value, body, done)
            } else {
                this.builder.jump(body)
            }
            this.arm(body, latch, |this| this.loop_body(range, counter, Exits { latch, done }));
        });

        self.builder.switch_to(latch);
        let inputs = [self.get(counter), self.builder.int(counter.ty, range.step)];
        let next = self.flagged(Opcode::G_ADD, range.flags, counter.ty, &inputs);
        self.set(counter, next);
        if is_tested_first {
            self.builder.jump(header);
        } else {
            self.scoped(|this| this.test(range, next, header, done));
        }

        self.builder.switch_to(done);
        if range.kind != Kind::Pointer && self.random.one_in(2) {
            let last = self.get(counter);
            self.values.push(last);
        }
    }

    fn loop_body(&mut self, range: Range, counter: Local, exits: Exits) {
        let (outer_exits, objects, counters) = (self.exits.replace(exits), self.objects.len(), self.counters.len());
        if range.kind == Kind::Pointer {
            let pointer = Pointer::In(counter);
            self.objects.push(Object { pointer, size: 16, align: 4, exposure: Exposure::Indexed, is_constant: false });
        } else {
            let value = self.get(counter);
            self.values.push(value);
            self.counters.extend(Some(counter).filter(|_| range.kind == Kind::Index));
            if self.random.one_in(3) {
                self.widened_use(value);
            }
        }
        if self.random.one_in(4) {
            self.early_exit();
        }
        self.statements();
        self.exits = outer_exits;
        self.objects.truncate(objects);
        self.counters.truncate(counters);
    }

    /// Stores an extension of something that is computed from `counter`.
    fn widened_use(&mut self, counter: VReg) {
        let ty = self.ty(counter);
        let opcode = self.random.pick(&[Opcode::G_ADD, Opcode::G_SUB, Opcode::G_MUL]);
        let (flags, other) = (self.random.pick(&[NO_FLAGS, NSW, NSW, NUW]), self.expression(ty, 0));
        let narrow = self.flagged(opcode, flags, ty, &[counter, other]);
        let wide = self.resize(Type::I64, narrow);
        self.store(wide);
    }
}
