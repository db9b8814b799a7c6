//! Shuffles, each by the cheapest of: no instruction, one or two [permutes], or a look-up in a table of its sources.
//!
//! A shuffle of shuffles is taken as one where that is cheaper. So a shuffle of long vectors, which the legaliser has
//! cut into shuffles of two registers each, becomes one look-up in up to four.

use mir_core::{Constant, Inst, Opcode, Operand, Type, VReg};
use mir_target_api::{Selector, emit};
use smallvec::SmallVec;

use super::gather::{Byte, Gather, Splat};
use super::permutes::{self, EARLIER, Goal, Step};
use super::{lanes, rows};
use crate::table::*;

/// The most registers in the table of a look-up.
const LONGEST_TABLE: usize = 4;

/// A shuffle as the search sees it.
struct Problem {
    sources: SmallVec<[VReg; 4]>,
    goal: Goal,
}

impl Problem {
    fn new(gather: &Gather) -> Self {
        let mut sources = gather.sources();
        // Shuffles of the same registers then have the same table, which is built once.
        sources.sort_unstable();
        let number =
            |byte: Byte| Some(16 * sources.iter().position(|&source| source == byte.source)? as u8 + byte.place);
        Self { goal: gather.bytes.map(|byte| number(byte?)), sources }
    }

    fn plan(&self, most_steps: usize) -> Option<SmallVec<[Step; 2]>> {
        (self.sources.len() <= 2).then(|| permutes::plan(&self.goal, most_steps))?
    }

    /// Emits the shuffle in at most `most_steps` permutes, if there are such.
    fn permute(&self, s: &mut Selector<'_>, result: VReg, most_steps: usize) -> bool {
        let Some(steps) = self.plan(most_steps) else { return false };
        let mut last = self.sources[0];
        for Step { permute, inputs } in steps {
            let [first, second] = inputs.map(|input| if input == EARLIER { last } else { self.sources[input] });
            let mut operands: SmallVec<[Operand; 4]> = smallvec::smallvec![first.into()];
            operands.extend(permute.replaced.map(Operand::Imm));
            operands.extend(permute.has_two_inputs.then_some(second.into()));
            operands.extend(permute.last.map(Operand::Imm));
            last = s.compute(permute.row, Type::V16I8, &operands);
        }
        s.copy(result, last);
        true
    }

    fn look_up(&self, s: &mut Selector<'_>, result: VReg) {
        let indexes = s.add_bytes(&self.goal.map(|byte| byte.unwrap_or(0)));
        let indexes = s.new_constant(Type::V16I8, Constant::Bytes(indexes));
        let (row, table) = match self.sources[..] {
            [only] => (TBLv, only),
            _ => (TBL_TUPLE[self.sources.len() - 2], rows::tuple_of(s, &self.sources)),
        };
        emit!(s, row, result, table, indexes);
    }
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) {
    let result = s.value(inst, 0);
    let own = Gather::whole(s, result).through(s, result).expect("the instruction is a shuffle");
    let traced = if s.is_optimising() { own.traced(s) } else { own };
    if own.sources().is_empty() || traced.sources().is_empty() {
        emit!(s, Opcode::IMPLICIT_DEF, Operand::def(result));
        return;
    }
    // A scalar that is only inserted to be spread is spread at once, unless nothing but its own lane is asked for.
    if let Some(Splat::Scalar(scalar)) = Splat::in_gather(s, &traced, s.ty(result))
        && traced.run().is_none()
    {
        return lanes::splat(s, result, scalar);
    }
    if !(narrow_into_upper_half(s, result, &traced) || Problem::new(&traced).permute(s, result, 1)) {
        gather(s, result, own);
    }
}

/// Emits the cheapest code that puts those bytes, which come from at most two registers, into `result`.
pub(super) fn gather(s: &mut Selector<'_>, result: VReg, mut gather: Gather) {
    let problem = Problem::new(&gather);
    // Only in a loop is the load of a look-up's indexes paid for once. A table of two may cost a copy, too.
    let most_steps = if !s.is_optimising() || s.is_in_hot_loop() && problem.sources.len() == 1 { 1 } else { 2 };
    if problem.permute(s, result, most_steps) {
        return;
    }
    for _ in 0..LONGEST_TABLE {
        let Some(absorbed) = gather.sources().into_iter().find_map(|source| absorb(s, gather, source)) else { break };
        gather = absorbed;
    }
    Problem::new(&gather).look_up(s, result);
}

/// `gather` with the inputs of the shuffle `source` in its table, if that saves work.
fn absorb(s: &Selector<'_>, gather: Gather, source: VReg) -> Option<Gather> {
    s.foldable(source, Opcode::G_SHUFFLE)?;
    let absorbed = gather.through(s, source)?;
    let length = absorbed.sources().len();
    // One more register in a table costs as much as a permute.
    let is_one_permute = || Problem::new(&Gather::whole(s, source).traced(s)).plan(1).is_some();
    let pays = length <= gather.sources().len() || !is_one_permute();
    (pays && (1..=LONGEST_TABLE).contains(&length)).then_some(absorbed)
}

/// Emits two lower halves in a row, of which the second comes from an instruction that narrows, as its upper form.
fn narrow_into_upper_half(s: &mut Selector<'_>, result: VReg, gather: &Gather) -> bool {
    let half = |start: usize| {
        let bytes = std::array::from_fn(|place| gather.bytes[start..start + 8].get(place).copied().flatten());
        Gather { bytes }.run().filter(|first| first.place == 0).map(|first| first.source)
    };
    let (Some(low), Some(high)) = (half(0), half(8)) else { return false };
    let Some(narrowing) = s.foldable(high, Opcode::G_INTRINSIC) else { return false };
    rows::narrow_into_upper_half(s, result, low, narrowing).is_some()
}
