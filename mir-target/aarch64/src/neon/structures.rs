//! Loads and stores of several vectors: `ld2` to `st4` with their forms for one lane and for all, and `ld1x2` to `st1x4`.

use mir_core::{Memory, Opcode, Type, VReg};

use super::{name_of, start_of, whole, whole_type};
use crate::table::*;
use mir_target_api::StridedAccess;
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

/// The families for two, three and four vectors.
const LOADS: [[Opcode; 7]; 3] = [LD2, LD3, LD4];
const STORES: [[Opcode; 7]; 3] = [ST2, ST3, ST4];

/// The structure access `row` itself, or the one on a tuple that does its work. None for any other instruction.
pub(super) fn on_tuples(row: Opcode) -> Option<Opcode> {
    let pinned = [LD2_PINNED, LD3_PINNED, LD4_PINNED, ST2_PINNED, ST3_PINNED, ST4_PINNED];
    let mut families = LOADS.into_iter().chain(STORES).zip(pinned);
    families.find_map(|(own, pinned)| Some(own[own.place_of(row).or(pinned.place_of(row))?]))
}

/// The row that loads or stores `count` interleaved vectors of type `ty`.
fn row_for(is_load: bool, ty: Type, count: usize) -> Option<Opcode> {
    let family = (if is_load { &LOADS } else { &STORES }).get(count.checked_sub(2)?)?;
    let (whole, halves) = family.split_at(4);
    let fits = super::has_neon_size(ty) && ty.lanes() > 1;
    fits.then(|| for_lanes(if ty.bits() == 64 { halves } else { whole }, ty))?
}

/// The intrinsic for an access that the pass `strided-accesses` has found.
pub(crate) fn strided_intrinsic(access: StridedAccess) -> Option<String> {
    let is_held = matches!(access.field.element(), Type::F32 | Type::F64) || !access.field.has_floats();
    row_for(access.is_load, access.field, access.stride as usize).filter(|_| is_held).map(name_of)
}

pub(super) fn lower(e: &Emitter<'_>, name: &str, call: &Intrinsic<'_>) -> Option<Values> {
    let (is_load, is_in_order) = (name.starts_with("ld"), name[2..].starts_with("1x"));
    let (count, form) = name[if is_in_order { 4 } else { 2 }..].split_at_checked(1)?;
    let count: usize = count.parse().ok().filter(|count| (2..=4).contains(count))?;
    let (&address, mut vectors) = call.arguments.split_last()?;
    let mut lane = None;
    if form == "lane" {
        let (&index, rest) = vectors.split_last()?;
        (lane, vectors) = (Some(u32::try_from(e.int_of(index)?).ok()?), rest);
    }
    let ty = if is_load { *call.results.first()? } else { e.ty(*vectors.first()?) };
    let fits = ty.is_vector()
        && e.ty(address) == Type::I64
        && lane.is_none_or(|lane| lane < ty.lanes())
        && call.results.len() == if is_load { count } else { 0 }
        && vectors.len() == if is_load && lane.is_none() { 0 } else { count }
        && call.results.iter().copied().chain(vectors.iter().map(|&vector| e.ty(vector))).all(|own| own == ty);
    if !fits {
        return None;
    }

    let moved = if form.is_empty() { ty } else { ty.element() };
    let memory = Memory::new(count as u32 * moved.bytes(), ty.element().bytes().into());
    let offset = |index: usize| index as u32 * moved.bytes();
    let load = |index: usize| e.load(moved, address, offset(index), &memory);
    let store = |index: usize, value: VReg| e.store(value, address, offset(index), &memory);
    Some(match (is_load, form, lane) {
        (_, "", _) if !is_in_order && ty.lanes() > 1 => {
            let row = row_for(is_load, ty, count)?;
            let registers = vectors.iter().map(|&vector| whole(e, e.as_int(vector)));
            let arguments: Values = registers.chain([address]).collect();
            let results = &[whole_type(ty.as_int()); 4][..call.results.len()];
            let name = name_of(row);
            let call = Intrinsic::new(&name, results, &arguments);
            let loaded = e.emit_intrinsic(&call, Some(memory));
            loaded.into_iter().map(|vector| e.bitcast(ty, start_of(e, ty.as_int(), vector))).collect()
        }
        (true, "", _) => (0..count).map(load).collect(),
        (true, "r", _) => (0..count).map(|index| e.convert(Opcode::G_SPLAT, ty, load(index))).collect(),
        (true, _, Some(lane)) => (0..count).map(|index| e.insert_lane(vectors[index], load(index), lane)).collect(),
        (false, "" | "lane", _) => {
            for (index, &vector) in vectors.iter().enumerate() {
                store(index, lane.map_or(vector, |lane| e.extract_lane(vector, lane)));
            }
            Values::new()
        }
        _ => return None,
    })
}
