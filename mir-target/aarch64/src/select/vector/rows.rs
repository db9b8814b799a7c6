//! The intrinsics that the legaliser made for one row each, and the tuples that some of them take.

use mir_core::{Inst, Opcode, Operand, RegClass, RegFlags, RegOperand, Shape, SubReg, Type, VReg};
use mir_target_api::legalise::Values;
use mir_target_api::{Selector, emit};
use smallvec::SmallVec;

use super::products::{self, LongProduct};
use super::widening::Narrow;
use crate::neon::row_named;
use crate::registers::{FPR32, FPR64, GPR32, GPR64, tuple_class};
use crate::table::*;

/// The values of each operand of a row: one, or those of a tuple.
type Groups = SmallVec<[Values; 4]>;

fn length_of(class: RegClass) -> usize {
    isa().registers().class(class).lane_count() as usize
}

/// Deals out the results and inputs of the intrinsic `inst` to the operands of `row`, if they fit.
fn groups(s: &Selector<'_>, inst: Inst, row: Opcode) -> Option<Groups> {
    let (mut results, mut inputs) = (s.results(inst), s.inputs(inst));
    let mut groups = Groups::new();
    for shape in isa().info(row).operands {
        let length = shape.class().map_or(1, length_of);
        let group: Values = match shape {
            Shape::Def(_) => results.by_ref().take(length).collect(),
            _ => inputs.by_ref().take(length).collect(),
        };
        let fits = |&value: &VReg| match shape.class() {
            None => s.int(value).is_some_and(|number| shape.accepts(number)),
            Some(GPR32) => s.ty(value) == Type::I32,
            Some(GPR64) => s.ty(value) == Type::I64,
            Some(class) => class != FPR32 && s.ty(value).is_vector(),
        };
        (group.len() == length && group.iter().all(fits)).then_some(())?;
        groups.push(group);
    }
    (results.next().is_none() && inputs.next().is_none()).then_some(groups)
}

/// The row of the intrinsic `inst` and its [`groups`], if it is one for a row.
pub(super) fn row_of(s: &Selector<'_>, inst: Inst) -> Option<(Opcode, Groups)> {
    let row = row_named(s.intrinsic_name(inst))?;
    Some((row, groups(s, inst, row)?))
}

/// The operand for a group of inputs.
fn input(s: &mut Selector<'_>, group: &[VReg], shape: &Shape) -> Operand {
    match (shape.class(), group) {
        (None, &[number]) => Operand::Imm(s.int(number).expect("the groups fit")),
        (_, &[value]) => value.into(),
        _ => tuple_of(s, group).into(),
    }
}

/// Selects the intrinsic `inst`, if it stands for a row and its operands fit.
pub(crate) fn select_row(s: &mut Selector<'_>, inst: Inst) -> Option<()> {
    if let Some(product) = LongProduct::of_intrinsic(s, inst) {
        product.emit(s, s.value(inst, 0), None);
        return Some(());
    }
    let (mut row, mut groups) = row_of(s, inst)?;
    if products::has_form_by_element(row) {
        let values: Values = groups.iter().map(|group| group[0]).collect();
        let (&[result, ref accumulator @ ..], &[a, b]) = values.split_last_chunk()? else { return None };
        products::emit_product(s, row, result, accumulator.first().copied(), [a, b]);
        return Some(());
    }
    if let Some((upper, on_upper_halves)) = from_upper_halves(s, row, &groups) {
        (row, groups) = (upper, on_upper_halves);
    }

    let mut operands = SmallVec::<[Operand; 4]>::new();
    let mut loaded = None;
    for (group, shape) in groups.iter().zip(isa().info(row).operands) {
        operands.push(match *shape {
            Shape::Def(class) if group.len() > 1 => {
                let tuple = s.extra_result(inst).unwrap_or_else(|| s.new_vreg(class));
                loaded = Some(tuple);
                tuple.into()
            }
            _ => input(s, group, shape),
        });
    }
    s.emit_access(row, &operands, inst);
    if let Some(tuple) = loaded {
        for (place, &result) in groups[0].iter().enumerate() {
            if s.is_needed(result) {
                let part = RegOperand::new(tuple, RegFlags::empty()).with_sub(lane(place));
                emit!(s, Opcode::COPY, Operand::def(result), part);
            }
        }
    }
    Some(())
}

/// The upper form of a row that widens and its groups, if all its short inputs are the upper halves of registers.
fn from_upper_halves(s: &Selector<'_>, row: Opcode, groups: &Groups) -> Option<(Opcode, Groups)> {
    let upper = upper_form(row).filter(|&upper| !narrows_into_upper_half(upper))?;
    let mut groups = groups.clone();
    for (group, shape) in groups.iter_mut().zip(isa().info(row).operands) {
        if *shape == Shape::Use(FPR64) {
            let Narrow::Half { vector, is_upper: true } = Narrow::half(s, group[0], false) else { return None };
            group[0] = vector;
        }
    }
    Some((upper, groups))
}

/// If the intrinsic `inst` narrows, emits it into the upper half of `result`, beside the lower half of `low`.
pub(super) fn narrow_into_upper_half(s: &mut Selector<'_>, result: VReg, low: VReg, inst: Inst) -> Option<()> {
    let (row, groups) = row_of(s, inst)?;
    let upper = upper_form(row).filter(|&upper| narrows_into_upper_half(upper))?;
    let mut operands: SmallVec<[Operand; 4]> = smallvec::smallvec![result.into(), low.into()];
    for (group, shape) in groups.iter().zip(isa().info(row).operands).skip(1) {
        operands.push(input(s, group, shape));
    }
    s.emit(upper, &operands);
    Some(())
}

fn lane(place: usize) -> SubReg {
    SubReg::new(place as u32, 1)
}

/// Emits a tuple of two to four `vectors`. The coalescer then tries to compute each in its place.
pub(super) fn tuple_of(s: &mut Selector<'_>, vectors: &[VReg]) -> VReg {
    let class = tuple_class(vectors.len());
    let tuple = s.new_vreg(class);
    // Code often stores the structures that it loaded, with one field changed.
    if let Some((load, changed)) = loaded_but_for_one(s, vectors) {
        let loaded = s.extra_result(load).unwrap_or_else(|| s.new_vreg(class));
        s.ask_for_extra_result(load, loaded);
        let Some(place) = changed else { return loaded };
        emit!(s, Opcode::INSERT_SUBREG, Operand::def(tuple), loaded, vectors[place], Operand::SubReg(lane(place)));
        return tuple;
    }
    let mut operands: SmallVec<[Operand; 9]> = smallvec::smallvec![Operand::def(tuple)];
    for (place, &vector) in vectors.iter().enumerate() {
        operands.extend([vector.into(), Operand::SubReg(lane(place))]);
    }
    s.emit(Opcode::REG_SEQUENCE, &operands);
    tuple
}

/// The structure load whose results are `vectors`, but for at most one, and the place of that one.
fn loaded_but_for_one(s: &Selector<'_>, vectors: &[VReg]) -> Option<(Inst, Option<usize>)> {
    vectors[..2].iter().find_map(|&vector| {
        let load = s.defined_by(vector, Opcode::G_INTRINSIC)?;
        let (_, groups) = row_of(s, load).filter(|(_, groups)| groups[0].len() == vectors.len())?;
        let mut changed = (0..vectors.len()).filter(|&place| vectors[place] != groups[0][place]);
        let first = changed.next();
        changed.next().is_none().then_some((load, first))
    })
}
