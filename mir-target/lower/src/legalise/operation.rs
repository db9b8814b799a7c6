//! A computing or accessing instruction that is in no function yet.

use mir_core::{Condition, Function, Inst, InstFlags, Memory, Opcode as O, OpcodeGroup, Operand, Ordering, Type, VReg};
use smallvec::SmallVec;

use super::parts::Registers;

/// The values of an operation's results. Those past its last result mean nothing.
pub(super) type Results = [VReg; 2];

/// A generic operation on given inputs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Operation {
    /// What it does.
    pub opcode: O,
    /// The types of its results; [`Type::NONE`] for those that it lacks.
    pub results: [Type; 2],
    /// The operand that is no value: a condition, an atomic operation, a mask, a number or none.
    pub detail: Operand,
    /// Facts about it.
    pub flags: InstFlags,
    /// Its memory operand.
    pub memory: Option<Memory>,
    inputs: [VReg; 4],
    input_count: u8,
}

impl Operation {
    /// The operation with one result of type `ty`, and at most four inputs.
    pub fn new(opcode: O, ty: Type, inputs: &[VReg]) -> Self {
        let blank = Self {
            opcode,
            results: [ty, Type::NONE],
            detail: Operand::None,
            flags: InstFlags::empty(),
            memory: None,
            inputs: [VReg::new(0); 4],
            input_count: 0,
        };
        blank.with_inputs(inputs)
    }

    /// The same operation on other inputs.
    pub fn with_inputs(mut self, inputs: &[VReg]) -> Self {
        self.inputs[..inputs.len()].copy_from_slice(inputs);
        self.input_count = inputs.len() as u8;
        self
    }

    /// The same operation with that operand that is no value.
    pub fn with_detail(self, detail: impl Into<Operand>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// The same operation with a first result of type `ty`.
    pub fn with_type(self, ty: Type) -> Self {
        Self { results: [ty, self.results[1]], ..self }
    }

    /// Its inputs.
    pub fn inputs(&self) -> &[VReg] {
        &self.inputs[..self.input_count.into()]
    }

    /// The type of its first result.
    pub fn ty(&self) -> Type {
        self.results[0]
    }

    /// What a comparison tests.
    pub fn condition(&self) -> Condition {
        let Operand::Condition(condition) = self.detail else { panic!("{:?} is no comparison", self.opcode) };
        condition
    }

    /// Its first inputs; those past the last mean nothing.
    pub(super) fn first<const N: usize>(&self) -> [VReg; N] {
        std::array::from_fn(|index| self.inputs[if index < self.input_count.into() { index } else { 0 }])
    }

    /// The same operation on what `map` gives for each input and its place.
    pub(super) fn map_inputs(mut self, mut map: impl FnMut(usize, VReg) -> VReg) -> Self {
        for (index, input) in self.inputs[..self.input_count.into()].iter_mut().enumerate() {
            *input = map(index, *input);
        }
        self
    }

    pub(super) fn with_flags(self, flags: InstFlags) -> Self {
        Self { flags, ..self }
    }

    pub(super) fn result_types(&self) -> impl Iterator<Item = Type> + use<> {
        self.results.into_iter().filter(|&ty| ty != Type::NONE)
    }

    pub(super) fn of_inst(function: &Function, inst: Inst) -> Self {
        let mut operation = Self::new(function.opcode(inst), Type::NONE, &[]);
        for (index, operand) in function.operands(inst).iter().enumerate() {
            match operand.vreg() {
                Some(value) if operand.is_def() => operation.results[index] = function.ty(value),
                Some(value) => {
                    operation.inputs[usize::from(operation.input_count)] = value;
                    operation.input_count += 1;
                }
                None => operation.detail = *operand,
            }
        }
        Self { flags: function.flags(inst), memory: function.memory(inst).copied(), ..operation }
    }

    pub(super) fn operands(&self, results: &[VReg]) -> SmallVec<[Operand; 7]> {
        let mut operands: SmallVec<_> = results.iter().map(|&result| Operand::def(result)).collect();
        operands.extend(self.inputs().iter().map(|&input| input.into()));
        match self.detail {
            Operand::None => {}
            Operand::Condition(_) | Operand::Atomic(_) => operands.insert(results.len(), self.detail),
            _ => operands.push(self.detail),
        }
        operands
    }
}

/// Whether an operation may have to be replaced for more than its types, whatever the target's action is: for a
/// constant divisor, a variable lane index, an ordering or an alignment.
#[inline]
pub(super) fn needs_inspection(opcode: O, memory: Option<&Memory>, registers: &Registers) -> bool {
    match opcode.group() {
        OpcodeGroup::Division | OpcodeGroup::Atomic => true,
        OpcodeGroup::Access => {
            !registers.allows_misaligned || memory.is_some_and(|memory| memory.ordering != Ordering::NotAtomic)
        }
        _ => matches!(opcode, O::G_EXTRACT_LANE | O::G_INSERT_LANE),
    }
}

/// Whether an operation with those [key types](key_types) has an `i1` where no selector takes one.
#[inline]
pub(super) fn misuses_bit(opcode: O, ty: Type, from: Type) -> bool {
    (ty == Type::I1 || from == Type::I1) && !(opcode.is_logic() || opcode.is_resize() || opcode == O::G_SELECT)
}

/// The two types by which a target is asked about an opcode, given its first result's and its first input's.
#[inline]
pub(super) fn key_types(opcode: O, result: Type, input: Type) -> (Type, Type) {
    use OpcodeGroup::*;
    match (opcode, opcode.group()) {
        (O::G_STORE | O::G_EXTRACT_LANE | O::G_MASK_BITS, _) | (_, Comparison) => (input, input),
        (O::G_SELECT, _) | (_, Resize | Bitcast | FloatConversion | Regrouping | Idiom) => (result, input),
        _ => (result, result),
    }
}
