//! What the rewrites share: questions about values and the target, and ways to emit instructions.

use mir_core::{
    Constant, Context, Function, Inst, Location, Opcode as O, Operand, Position, Transform, Type, UseCounts, VReg,
};
use smallvec::SmallVec;

use super::range::{Range, Ranges, Sign};
use super::with_bits;
use crate::legalise::{Action, Legality};
use crate::opcode_families::VECTOR_BITS;
use crate::{Forest, Inserter, Tree};

/// The levels of operations in a tree. The deepest idiom is a rounded product of two extensions.
const TREE_DEPTH: u32 = 5;

pub(super) struct Rewriter<'a, 'c, 't> {
    pub(super) function: &'a mut Function,
    pub(super) target: &'a dyn Legality,
    pub(super) ranges: &'a mut Ranges,
    pub(super) position: Position,
    pub(super) has_changed: bool,
    context: &'a mut Context<'c>,
    forest: &'t Forest<'t>,
    /// The uses before this step. A new value counts as having one.
    uses: &'a UseCounts,
    location: Location,
}

impl<'a, 'c, 't> Rewriter<'a, 'c, 't> {
    pub(super) fn new(
        function: &'a mut Function,
        context: &'a mut Context<'c>,
        target: &'a dyn Legality,
        forest: &'t Forest<'t>,
        ranges: &'a mut Ranges,
        uses: &'a UseCounts,
    ) -> Self {
        let (position, location) = (Position::End(function.entry()), function.location);
        Self { function, target, ranges, position, has_changed: false, context, forest, uses, location }
    }

    pub(super) fn move_before(&mut self, inst: Inst) {
        self.position = Position::Before(inst);
        self.location = self.function.location(inst);
    }

    /// Runs `rewrite` if `transform` is allowed, and counts it if it gives a value. It emits nothing if it gives none.
    pub(super) fn attempt(
        &mut self,
        transform: Transform,
        rewrite: impl FnOnce(&mut Self) -> Option<VReg>,
    ) -> Option<VReg> {
        let value = self.context.allows(transform).then(|| rewrite(self))??;
        self.record(transform);
        Some(value)
    }

    pub(super) fn record(&mut self, transform: Transform) {
        self.context.record(transform, self.function, self.location);
        self.has_changed = true;
    }

    /// The tree of `value`, which is to be replaced.
    pub(super) fn tree(&self, value: VReg) -> &'t Tree<'t> {
        self.forest.tree(self.function, value, TREE_DEPTH, |value, inst| self.may_fold(value, inst))
    }

    /// The tree of an operand of what is to be replaced.
    pub(super) fn operand_tree(&self, value: VReg) -> &'t Tree<'t> {
        match self.function.definition(value) {
            Some(inst) if self.may_fold(value, inst) => self.tree(value),
            _ => self.forest.tree(self.function, value, 0, |_, _| false),
        }
    }

    /// The tree of a value that what is to be replaced multiplies by itself.
    pub(super) fn squared_tree(&self, value: VReg) -> &'t Tree<'t> {
        if self.uses.of(value) <= 2 { self.tree(value) } else { self.operand_tree(value) }
    }

    /// Arithmetic that something else reads is a leaf, so that no rewrite repeats it.
    fn may_fold(&self, value: VReg, inst: Inst) -> bool {
        self.has_one_use(value) || matches!(self.function.opcode(inst), O::G_ZEXT | O::G_SEXT | O::G_SHUFFLE)
    }

    pub(super) fn ty(&self, value: VReg) -> Type {
        self.function.ty(value)
    }

    pub(super) fn range(&self, value: VReg, sign: Sign) -> Range {
        self.ranges.of(self.function, value, sign)
    }

    /// Whether the lanes of `value` are those of `bits` bits, extended by `sign`.
    pub(super) fn fits(&self, value: VReg, bits: u32, sign: Sign) -> bool {
        self.range(value, sign).fits(bits, sign)
    }

    /// What the target does with `opcode` on registers with lanes of `bits`, from those with lanes of `from_bits`.
    pub(super) fn action(&self, opcode: O, bits: u32, from_bits: u32) -> Action {
        let [ty, from] = [bits, from_bits].map(|bits| Type::int(bits).vector(VECTOR_BITS / bits));
        let are_held = self.target.holds(ty) && self.target.holds(from);
        if are_held { self.target.action(opcode, ty, from) } else { Action::Scalarise }
    }

    /// Whether the target has its own way to do `opcode` from lanes of `from_bits` to lanes of `bits`.
    pub(super) fn has_conversion(&self, opcode: O, bits: u32, from_bits: u32) -> bool {
        matches!(self.action(opcode, bits, from_bits), Action::Legal | Action::Custom)
    }

    /// Whether the target has its own way to do `opcode` on lanes of `bits`.
    pub(super) fn has(&self, opcode: O, bits: u32) -> bool {
        self.has_conversion(opcode, bits, bits)
    }

    /// Whether `ty` takes several registers, so that narrower lanes save instructions.
    pub(super) fn spans_registers(&self, ty: Type) -> bool {
        ty.bits() > self.target.widest_vector()
    }

    /// Whether only one operand reads `value`.
    pub(super) fn has_one_use(&self, value: VReg) -> bool {
        self.uses.of(value) <= 1
    }

    /// Inserts an instruction with one result, exactly as it is given.
    pub(super) fn insert(&mut self, opcode: O, ty: Type, inputs: &[Operand]) -> VReg {
        let result = self.function.new_value(ty);
        self.define(result, opcode, inputs);
        result
    }

    pub(super) fn define(&mut self, result: VReg, opcode: O, inputs: &[Operand]) -> Inst {
        let mut operands: SmallVec<[Operand; 5]> = smallvec::smallvec![Operand::def(result)];
        operands.extend_from_slice(inputs);
        self.function.insert(self.position, opcode, &operands, self.location)
    }

    /// Emits an operation, and simplifies it in turn.
    pub(super) fn emit(&mut self, opcode: O, ty: Type, inputs: &[VReg]) -> VReg {
        let result = self.function.new_value(ty);
        let inputs: SmallVec<[Operand; 3]> = inputs.iter().map(|&input| input.into()).collect();
        let inst = self.define(result, opcode, &inputs);
        self.simplify(inst).unwrap_or(result)
    }

    /// Emits an operation on a value and a number.
    pub(super) fn emit_with(&mut self, opcode: O, value: VReg, number: i64) -> VReg {
        let ty = self.ty(value);
        let number = self.function.new_int(ty, number);
        self.emit(opcode, ty, &[value, number])
    }

    /// `value` with lanes of `bits`: truncated, or extended by `sign`.
    pub(super) fn resize(&mut self, value: VReg, bits: u32, sign: Sign) -> VReg {
        let from = self.ty(value);
        let ty = with_bits(from, bits);
        if ty == from {
            return value;
        }
        if bits < from.element_bits() {
            return self.emit(O::G_TRUNC, ty, &[value]);
        }
        // Two extensions are one, unless zeros follow signs.
        match self.extended(value) {
            Some((inner, first)) if first == Sign::Unsigned || sign == Sign::Signed => self.resize(inner, bits, first),
            _ => self.emit(sign.pick(O::G_SEXT, O::G_ZEXT), ty, &[value]),
        }
    }

    /// The vector that `value` is an extension of, and how it is extended.
    pub(super) fn extended(&self, value: VReg) -> Option<(VReg, Sign)> {
        let inst = self.function.definition(value)?;
        let sign = match self.function.opcode(inst) {
            O::G_SEXT => Sign::Signed,
            O::G_ZEXT => Sign::Unsigned,
            _ => return None,
        };
        Some((self.function.value(inst, 1), sign))
    }

    /// The `count` lanes of `vector` from `start` on. Those past its end are `filler`: zero, or undefined.
    pub(super) fn slice(&mut self, vector: VReg, start: u32, count: u32, filler: Constant) -> VReg {
        let from = self.ty(vector);
        if start == 0 && count == from.lanes() {
            return vector;
        }
        if let (Some(number), true) = (self.function.int(vector), start + count <= from.lanes()) {
            return self.function.new_int(from.vector(count), number);
        }
        let past_end = (filler != Constant::Undef).then_some(from.lanes());
        let lanes = (start..start + count).map(|lane| if lane < from.lanes() { Some(lane) } else { past_end });
        let filler = self.function.new_constant(from, filler);
        self.shuffle(vector, filler, lanes)
    }

    pub(super) fn shuffle(&mut self, a: VReg, b: VReg, lanes: impl ExactSizeIterator<Item = Option<u32>>) -> VReg {
        Inserter::at(self.function, self.position, self.location).shuffle([a, b], lanes)
    }

    /// The lower and the upper half of the lanes of `vector`, which has an even number.
    pub(super) fn halves(&mut self, vector: VReg) -> [VReg; 2] {
        let half = self.ty(vector).lanes() / 2;
        [0, half].map(|start| self.slice(vector, start, half, Constant::Undef))
    }
}
