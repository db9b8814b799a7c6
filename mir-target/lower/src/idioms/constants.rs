//! Vectors whose lanes are constants, or all one scalar.

use mir_core::{Constant, Function, Opcode as O, Operand, Type, VReg};

/// The lanes of a constant vector that is given in bytes, extended by their signs.
pub(super) fn lanes_of(function: &Function, value: VReg) -> Option<impl Iterator<Item = i64>> {
    let Some(Constant::Bytes(id)) = function.constant(value) else { return None };
    let lane = function.ty(value).element();
    let number = move |bytes: &[u8]| lane.sign_extend(bytes.iter().rfold(0, |bits, &byte| bits << 8 | i64::from(byte)));
    super::has_usual_lanes(function.ty(value)).then(|| function.bytes(id).chunks(lane.bytes() as usize).map(number))
}

/// The constant of type `ty` that has the low bits of these lanes.
pub(super) fn from_lanes(function: &mut Function, ty: Type, lanes: &[i64]) -> VReg {
    let size = ty.element().bytes() as usize;
    let bytes: Vec<u8> = lanes.iter().flat_map(|lane| lane.to_le_bytes().into_iter().take(size)).collect();
    let id = function.add_bytes(&bytes);
    function.new_constant(ty, Constant::Bytes(id))
}

/// The scalar in every lane of `vector`, if it is a splat, or the insertion and shuffle that LLVM writes for one.
pub(super) fn splatted(function: &Function, vector: VReg) -> Option<VReg> {
    let inst = function.definition(vector)?;
    match (function.opcode(inst), function.operands(inst)) {
        (O::G_SPLAT, _) => Some(function.value(inst, 1)),
        (O::G_SHUFFLE, &[.., Operand::Mask(mask)]) => {
            let insertion = function.defined_by(function.value(inst, 1), O::G_INSERT_LANE)?;
            let is_first_lane = function.int(function.value(insertion, 3)) == Some(0);
            let repeats_it = function.shuffle_mask(mask).flatten().all(|lane| lane == 0);
            (is_first_lane && repeats_it).then(|| function.value(insertion, 2))
        }
        _ => None,
    }
}
