//! Instructions that read only some bytes of a vector, and so can take those from the memory that it is loaded from.

use mir_core::{Constant, Inst, Opcode, Type, VReg};
use mir_target_api::{Selector, Tree, emit};

use super::address::Address;
use crate::fold::memory_form;
use crate::table::*;

/// How many moves of lanes are looked through for a load.
const DEPTH: u32 = 5;

/// Emits `row`, which widens the first lanes of `input`.
pub(super) fn widen(s: &mut Selector<'_>, row: Opcode, result: VReg, input: VReg) {
    let form = memory_form(s.row(row), 1);
    if !form.is_some_and(|form| load_part(s, form.opcode, result, input, 0, form.bytes.into())) {
        emit!(s, row, result, input);
    }
}

/// Selects the `G_EXTRACT_LANE` `inst` as a load of that lane, if its vector is loaded.
pub(super) fn load_lane(s: &mut Selector<'_>, inst: Inst) -> bool {
    let [result, vector, index] = [0, 1, 2].map(|place| s.value(inst, place));
    let row = match s.ty(result) {
        Type::I32 => MOV32rm,
        Type::I64 => MOV64rm,
        Type::F32 => MOVSSrm,
        Type::F64 => MOVSDrm,
        _ => return false,
    };
    let bytes = s.ty(result).bytes();
    s.int(index).is_some_and(|lane| load_part(s, row, result, vector, lane as u32 * bytes, bytes))
}

/// Emits `row` on `count` bytes of `vector` from `start` on, if those lie in memory.
fn load_part(s: &mut Selector<'_>, row: Opcode, result: VReg, vector: VReg, start: u32, count: u32) -> bool {
    let Some((load, offset)) = loaded_bytes(s, s.shared_tree(vector, DEPTH), start, count) else { return false };
    let Some(address) = Address::of_access(s, load).plus(offset as i32) else { return false };
    let memory = s.memory(load).map(|memory| memory.part(offset.into(), count));
    address.emit(s, row, &[result.into()], &[], memory);
    true
}

/// The load that gives `count` bytes of `tree` from `start` on, and their offset in it, if it may be repeated here.
fn loaded_bytes(s: &Selector<'_>, tree: &Tree<'_>, start: u32, count: u32) -> Option<(Inst, u32)> {
    use Tree::*;
    let is_undefined = |tree: &Tree<'_>| s.constant(tree.value()) == Some(Constant::Undef);
    match *tree {
        _ if start + count > tree.ty().bytes() => None,
        Load(_, load) => s.may_reload(load).then_some((load, start)),
        Bitcast(_, inner) => loaded_bytes(s, inner, start, count),
        InsertLane(_, base, lane, Int(_, 0)) if is_undefined(base) => loaded_bytes(s, lane, start, count),
        ExtractHalf(half, whole, which) => loaded_bytes(s, whole, start + which as u32 * half.ty.bytes(), count),
        Shuffle(node, first, _, mask) if start == 0 => {
            let size = node.ty.element().bytes();
            let first_lane = s.shuffle_mask(mask).next()??;
            let mut lanes = s.shuffle_mask(mask).take(count.div_ceil(size) as usize).zip(first_lane..);
            lanes
                .all(|(lane, in_a_row)| lane == Some(in_a_row))
                .then(|| loaded_bytes(s, first, first_lane * size, count))?
        }
        _ => None,
    }
}
