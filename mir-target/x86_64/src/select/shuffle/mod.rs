//! Any shuffle of two vectors, in few instructions.
//!
//! A mask says for each byte of the result which byte of the inputs it is. A planner knows several ways to reduce a
//! mask to simpler ones, tries those that apply, and keeps the plan that costs least. Only that plan is emitted.

mod across_halves;
mod mask;
mod one_input;
mod two_inputs;

use mir_core::{Constant, Opcode, Operand, Type, VReg};
use mir_target_api::Selector;
use smallvec::SmallVec;

pub(super) use self::two_inputs::{UNPACK_HIGH, UNPACK_LOW};
use super::address::emit_folding;
use crate::features::Features;
use crate::vex::ymm;

/// An instruction that stays within 128 bits.
const STEP_COST: u32 = 4;
/// What an instruction that moves data between the halves of a `ymm` register adds: it takes three cycles, not one.
const CROSSING_COST: u32 = 1;
/// What a constant adds: it takes a register in a loop, and a load elsewhere.
const CONSTANT_COST: u32 = 1;

/// A vector that a step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Input(VReg),
    Zero,
    Undefined,
    /// The result of the step at that place in the plan.
    Step(usize),
}

enum Step {
    Row { row: Opcode, ty: Type, inputs: SmallVec<[Source; 3]>, immediate: Option<i64> },
    Constant(SmallVec<[u8; 32]>),
}

/// One way to compute a shuffle. It adds its steps to the plan, or declines.
type Way<'w> = &'w dyn Fn(&mut Planner) -> Option<Source>;

struct Planner {
    features: Features,
    /// The type of a whole register. On 256 bits, a mask of 16 bytes applies to both halves.
    ty: Type,
    steps: Vec<Step>,
    cost: u32,
}

impl Planner {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    fn is_wide(&self) -> bool {
        self.ty.bits() == 256
    }

    fn push(&mut self, step: Step, cost: u32) -> Source {
        self.steps.push(step);
        self.cost += cost;
        Source::Step(self.steps.len() - 1)
    }

    /// Adds exactly `row`.
    fn exact(&mut self, row: Opcode, ty: Type, inputs: &[Source], immediate: Option<i64>) -> Source {
        self.push(Step::Row { row, ty, inputs: inputs.into(), immediate }, STEP_COST)
    }

    /// Adds `row` on whole registers.
    fn apply(&mut self, row: Opcode, inputs: &[Source]) -> Source {
        self.exact(if self.is_wide() { ymm(row) } else { row }, self.ty, inputs, None)
    }

    /// Adds `row` on whole registers, with an immediate.
    fn apply_with(&mut self, row: Opcode, inputs: &[Source], immediate: usize) -> Source {
        self.exact(if self.is_wide() { ymm(row) } else { row }, self.ty, inputs, Some(immediate as i64))
    }

    /// A whole register of `bytes`, repeated if they are fewer.
    fn constant(&mut self, bytes: &[u8]) -> Source {
        let whole = bytes.iter().copied().cycle().take(self.ty.bytes() as usize).collect();
        self.push(Step::Constant(whole), CONSTANT_COST)
    }

    /// Takes the way that costs least, and of equals the first.
    fn cheapest(&mut self, ways: &[Way<'_>]) -> Option<Source> {
        let (length, cost) = (self.steps.len(), self.cost);
        let mut best: Option<(u32, Source, Vec<Step>)> = None;
        for way in ways {
            let result = way(self);
            let steps = self.steps.split_off(length);
            let total = std::mem::replace(&mut self.cost, cost);
            if let Some(result) = result.filter(|_| best.as_ref().is_none_or(|&(least, ..)| total < least)) {
                best = Some((total, result, steps));
            }
        }
        let (total, result, steps) = best?;
        self.steps.extend(steps);
        self.cost = total;
        Some(result)
    }

    fn emit(&self, s: &mut Selector<'_>, result: Source) -> VReg {
        let mut values = SmallVec::<[VReg; 8]>::new();
        let value_of = |s: &mut Selector<'_>, values: &[VReg], source: Source| match source {
            Source::Input(value) => value,
            Source::Zero => s.new_int(self.ty, 0),
            Source::Undefined => s.new_constant(self.ty, Constant::Undef),
            Source::Step(place) => values[place],
        };
        for step in &self.steps {
            let value = match step {
                Step::Constant(bytes) => {
                    let bytes = Constant::Bytes(s.add_bytes(bytes));
                    s.new_constant(self.ty, bytes)
                }
                Step::Row { row, ty, inputs, immediate } => {
                    let value = s.temporary(*ty);
                    let mut operands: SmallVec<[Operand; 5]> = smallvec::smallvec![value.into()];
                    operands.extend(inputs.iter().map(|&input| value_of(s, &values, input).into()));
                    operands.extend(immediate.map(Operand::Imm));
                    // A load may be folded only into the one step that reads it.
                    let last = inputs[inputs.len() - 1];
                    let is_only_reader = self.reads(last) == 1 && (inputs.len() == 1 || self.reads(inputs[0]) == 1);
                    if is_only_reader {
                        emit_folding(s, *row, &operands, inputs.len());
                    } else {
                        s.emit(*row, &operands);
                    }
                    value
                }
            };
            values.push(value);
        }
        value_of(s, &values, result)
    }

    /// How many operands of the plan are `source`.
    fn reads(&self, source: Source) -> usize {
        let in_step = |step: &Step| match step {
            Step::Row { inputs, .. } => inputs.iter().filter(|&&input| input == source).count(),
            Step::Constant(_) => 0,
        };
        self.steps.iter().map(in_step).sum()
    }
}

/// Emits a shuffle of two registers of `bits`. Each of `lanes` is a lane of both inputs in a row, or arbitrary.
pub(super) fn shuffle(
    s: &mut Selector<'_>,
    features: Features,
    bits: u32,
    inputs: [VReg; 2],
    lanes: &[Option<u32>],
) -> VReg {
    let [a, b] = inputs.map(|input| match s.constant(input) {
        Some(Constant::Undef) => Source::Undefined,
        Some(Constant::Int(0)) => Source::Zero,
        _ => Source::Input(input),
    });
    let lanes: SmallVec<[Option<usize>; 32]> = lanes.iter().map(|lane| lane.map(|lane| lane as usize)).collect();
    let mut planner = Planner { features, ty: Type::I8.vector(bits / 8), steps: Vec::new(), cost: 0 };
    let result = if planner.is_wide() {
        planner.shuffle_across_halves(a, b, mask::in_bytes(&lanes))
    } else {
        planner.shuffle(a, b, mask::in_bytes(&lanes))
    };
    planner.emit(s, result)
}
