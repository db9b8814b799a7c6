//! `llvm.expect`, which gives weights to the next branch on its value.

use mir_core::{Condition, Opcode, VReg};
use smallvec::SmallVec;

use super::Lowerer;
use super::calls::Call;

/// How often a value is the expected one, if the call does not say.
const USUAL_PROBABILITY: f32 = 0.9995;
/// No edge is taken for impossible.
const LEAST_PROBABILITY: f32 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Expectation {
    value: VReg,
    number: i64,
    probability: f32,
}

impl Lowerer<'_> {
    pub(super) fn note_expectation(&mut self, call: &Call) {
        let constant = |index: usize| {
            let value = call.arguments.get(index)?.value;
            value.ty.is_leaf().then(|| self.function.int(value.leaf()))?
        };
        let stated = constant(2).map(|bits| f64::from_bits(bits as u64) as f32);
        let probability = stated.filter(|stated| (0.0..=1.0).contains(stated)).unwrap_or(USUAL_PROBABILITY);
        let value = call.arguments[0].value.leaf();
        self.expectation = constant(1).map(|number| Expectation { value, number, probability });
    }

    /// The probabilities of the `count` targets of the block's terminator, if it tests the expected value.
    #[cold]
    pub(super) fn expected_weights(&self, expected: Expectation, count: usize) -> Option<SmallVec<[f32; 4]>> {
        let likely = self.expected_target(expected)?;
        let other = (1.0 - expected.probability) / (count - 1).max(1) as f32;
        let weight = |index: usize| if index == likely { expected.probability } else { other };
        Some((0..count).map(|index| weight(index).max(LEAST_PROBABILITY)).collect())
    }

    /// The place among the terminator's targets of the one that the expected number leads to.
    fn expected_target(&self, Expectation { value, number, .. }: Expectation) -> Option<usize> {
        let function = &*self.function;
        let terminator = function.last_inst(self.block)?;
        let tested = function.operands(terminator).first()?.vreg()?;
        let is_true = match function.opcode(terminator) {
            Opcode::G_SWITCH if tested == value => {
                let case = function.inputs(terminator).skip(1).position(|case| function.int(case) == Some(number));
                return Some(case.map_or(0, |place| place + 1));
            }
            Opcode::G_BRANCH if tested == value => number != 0,
            Opcode::G_BRANCH => {
                let comparison = function.defined_by(tested, Opcode::G_ICMP)?;
                let other = function.int(function.value(comparison, 3))?;
                match function.condition(comparison) {
                    _ if function.value(comparison, 2) != value => return None,
                    Condition::Eq => number == other,
                    Condition::Ne => number != other,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(usize::from(!is_true))
    }
}
