//! Vectors of 128 bits. Lane 0 is the one that the processor numbers last.

use mir_core::{Condition, Constant, Inst, Opcode, Operand, Type, VReg};
use smallvec::SmallVec;

use super::{by_width, rotate};
use crate::table::*;
use mir_target_api::legalise::Action;
use mir_target_api::widths::by_size;
use mir_target_api::{Selector, emit};

/// The row that takes the operands of a generic operation as they are.
fn plain_row(opcode: Opcode, ty: Type) -> Option<Opcode> {
    use Opcode as O;
    let (float, bits) = (|row| by_width(row, ty.element()), ty.element_bits());
    Some(match opcode {
        O::G_AND => XXLAND,
        O::G_OR => XXLOR,
        O::G_XOR => XXLXOR,
        O::G_ADD => by_size(VADD8, ty),
        O::G_SUB => by_size(VSUB8, ty),
        O::G_MUL if bits == 32 => VMULUWM,
        O::G_SHL => by_size(VSL8, ty),
        O::G_LSHR => by_size(VSR8, ty),
        O::G_ASHR => by_size(VSRA8, ty),
        O::G_ROTL => by_size(VRL8, ty),
        O::G_SMIN => by_size(VMINS8, ty),
        O::G_SMAX => by_size(VMAXS8, ty),
        O::G_UMIN => by_size(VMINU8, ty),
        O::G_UMAX => by_size(VMAXU8, ty),
        O::G_SADDSAT if bits < 64 => by_size(VADDSS8, ty),
        O::G_UADDSAT if bits < 64 => by_size(VADDUS8, ty),
        O::G_SSUBSAT if bits < 64 => by_size(VSUBSS8, ty),
        O::G_USUBSAT if bits < 64 => by_size(VSUBUS8, ty),
        O::G_CTLZ => by_size(VCLZ8, ty),
        O::G_CTPOP => by_size(VPOPCNT8, ty),
        O::G_FADD => float(XVADDSP),
        O::G_FSUB => float(XVSUBSP),
        O::G_FMUL => float(XVMULSP),
        O::G_FDIV => float(XVDIVSP),
        O::G_FMINNUM => float(XVMINSP),
        O::G_FMAXNUM => float(XVMAXSP),
        O::G_FNEG => float(XVNEGSP),
        O::G_FABS => float(XVABSSP),
        O::G_FSQRT => float(XVSQRTSP),
        O::G_SITOFP => float(XVCVSXWSP),
        O::G_UITOFP => float(XVCVUXWSP),
        O::G_FPTOSI => float(XVCVSPSXWS),
        O::G_FPTOUI => float(XVCVSPUXWS),
        _ => return None,
    })
}

/// What is done with an operation on vectors, unless it is what the least target does.
pub(crate) fn vector_action(opcode: Opcode, ty: Type, from: Type, has_direct_move: bool) -> Option<Action> {
    use Opcode as O;
    Some(match opcode {
        O::G_SPLAT | O::G_EXTRACT_LANE | O::G_INSERT_LANE if has_direct_move || ty.has_floats() => Action::Legal,
        O::G_SHUFFLE | O::G_SEXT_HALF | O::G_TRUNC_PAIR | O::G_SELECT => Action::Legal,
        O::G_ICMP | O::G_FCMP | O::G_FMA | O::G_FMULADD => Action::Legal,
        O::G_MUL if ty == Type::V8I16 => Action::Legal,
        O::G_ZEXT_HALF | O::G_ABS | O::G_ROTR | O::G_FSHL | O::G_FSHR | O::G_CTTZ | O::G_BSWAP | O::G_FCOPYSIGN => {
            Action::Expand
        }
        _ => plain_row(opcode, ty).filter(|_| ty.lanes() == from.lanes()).map(|_| Action::Legal)?,
    })
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, result, from) = (s.opcode(inst), s.value(inst, 0), s.result_and_input_types(inst).1);
    let (ty, inputs) = (s.ty(result), s.inputs(inst).collect::<SmallVec<[VReg; 3]>>());
    match (opcode, &inputs[..]) {
        (O::G_SPLAT, &[value]) => splat(s, result, value),
        (O::G_EXTRACT_LANE, &[vector, lane]) if let Some(lane) = s.int(lane) => extract(s, result, vector, lane),
        (O::G_INSERT_LANE, &[vector, value, lane]) if let Some(lane) = s.int(lane) => {
            insert(s, result, vector, value, lane)
        }
        (O::G_SHUFFLE, &[a, b]) if let Operand::Mask(id) = s.operands(inst)[3] => {
            let mask: SmallVec<[Option<u32>; 16]> = s.shuffle_mask(id).collect();
            shuffle(s, result, [a, b], &mask);
        }
        (O::G_ICMP | O::G_FCMP, &[a, b]) => compare(s, result, s.condition(inst), [a, b]),
        (O::G_SELECT, &[mask, then, otherwise]) => _ = emit!(s, XXSEL, result, otherwise, then, mask),
        (O::G_SEXT_HALF, &[a]) => {
            emit!(s, by_size(if s.operands(inst)[2].imm() == Some(0) { VUPKL8 } else { VUPKH8 }, from), result, a);
        }
        (O::G_TRUNC_PAIR, &[a, b]) => _ = emit!(s, by_size(VPACK8, ty), result, b, a),
        (O::G_FMA | O::G_FMULADD, &[a, b, c]) => _ = emit!(s, by_width(XVMADDASP, ty.element()), result, c, a, b),
        (O::G_MUL, &[a, b]) if ty == Type::V8I16 => _ = emit!(s, VMLADDUHM, result, a, b, s.new_int(ty, 0)),
        _ if let Some(row) = plain_row(opcode, ty) => _ = s.emit_in_place_of(inst, row),
        _ => return false,
    }
    true
}

fn constant(s: &mut Selector<'_>, byte: impl FnMut(usize) -> u8) -> VReg {
    let bytes = s.add_bytes(&std::array::from_fn::<u8, 16, _>(byte));
    s.new_constant(Type::V16I8, Constant::Bytes(bytes))
}

fn splat(s: &mut Selector<'_>, result: VReg, value: VReg) {
    let (ty, value) = (s.ty(result), s.register(value));
    let scalar = match ty.element() {
        Type::F64 => value,
        Type::F32 => s.compute(XSCVDPSPN, Type::F64, &[value.into()]),
        _ => s.compute(MTVSRD, Type::F64, &[value.into()]),
    };
    let doubled = if ty.lanes() == 2 { result } else { s.temporary(ty) };
    emit!(s, FLOAT_TO_VECTOR, doubled, scalar, scalar);
    if doubled != result {
        emit!(s, by_size(VSPLT8, ty), result, doubled, if ty.has_floats() { 0 } else { i64::from(ty.lanes() - 1) });
    }
}

fn extract(s: &mut Selector<'_>, result: VReg, vector: VReg, lane: i64) {
    let (ty, vector) = (s.ty(result), s.register(vector));
    let first_bit = lane as u32 * ty.bits();
    let scalar = if ty == Type::F64 { result } else { s.temporary(Type::F64) };
    if ty == Type::F32 {
        emit!(s, WORD_TO_FLOAT, scalar, vector, vector, 3 - lane);
        emit!(s, XSCVSPDPN, result, scalar);
        return;
    }
    emit!(s, VECTOR_TO_FLOAT, scalar, vector, vector, if first_bit < 64 { 2 } else { 0 });
    match first_bit % 64 {
        _ if ty == Type::F64 => {}
        0 => _ = emit!(s, MFVSRD, result, scalar),
        count => {
            let half = s.compute(MFVSRD, Type::I64, &[scalar.into()]);
            rotate::shift_right(s, result, half, 64, count);
        }
    }
}

fn insert(s: &mut Selector<'_>, result: VReg, vector: VReg, value: VReg, lane: i64) {
    let ty = s.ty(result);
    if s.constant(vector) == Some(Constant::Undef) {
        return splat(s, result, value);
    }
    let everywhere = s.temporary(ty);
    splat(s, everywhere, value);
    match (ty.lanes(), lane) {
        (2, 0) => emit!(s, XXPERMDI, result, vector, everywhere, 1),
        (2, _) => emit!(s, XXPERMDI, result, everywhere, vector, 1),
        _ => {
            let is_in_lane = |at: usize| at as i64 / i64::from(ty.element().bytes()) == lane;
            emit!(s, XXSEL, result, vector, everywhere, constant(s, |at| if is_in_lane(at) { 0xff } else { 0 }))
        }
    };
}

fn shuffle(s: &mut Selector<'_>, result: VReg, inputs: [VReg; 2], mask: &[Option<u32>]) {
    let (ty, first) = (s.ty(result), mask.iter().flatten().next().copied().unwrap_or(0));
    let (count, size) = (ty.lanes(), ty.element().bytes() as usize);
    let lane = |place: usize| mask[place].unwrap_or(first);
    let source = |lane: u32| (inputs[(lane / count) as usize], i64::from(count - 1 - lane % count));
    if count == 2 {
        let [(low, low_half), (high, high_half)] = [0, 1].map(|place| source(lane(place)));
        emit!(s, XXPERMDI, result, high, low, 2 * high_half + low_half);
    } else if mask.iter().flatten().all(|&lane| lane == first) {
        emit!(s, by_size(VSPLT8, ty), result, source(first).0, source(first).1);
    } else {
        let used = |side: u32| mask.iter().flatten().any(|lane| lane / count == side);
        let [a, b] = [inputs[usize::from(!used(0))], inputs[usize::from(used(1))]];
        emit!(s, VPERM, result, b, a, constant(s, |at| 31 - (lane(at / size) as usize * size + at % size) as u8));
    }
}

fn compare(s: &mut Selector<'_>, result: VReg, condition: Condition, inputs: [VReg; 2]) {
    use Condition::*;
    let (ty, [a, b]) = (s.ty(inputs[0]), inputs.map(|input| Operand::from(s.register(input))));
    let [equal, greater, at_least] = [XVCMPEQSP, XVCMPGTSP, XVCMPGESP].map(|row| by_width(row, ty.element()));
    // It holds if the first test does, or else a test whether `b` is greater.
    let tests = |condition| match condition {
        Eq => Some((by_size(VCMPEQU8, ty), [a, b], false)),
        Sgt => Some((by_size(VCMPGTS8, ty), [a, b], false)),
        Slt => Some((by_size(VCMPGTS8, ty), [b, a], false)),
        Ugt => Some((by_size(VCMPGTU8, ty), [a, b], false)),
        Ult => Some((by_size(VCMPGTU8, ty), [b, a], false)),
        FOeq => Some((equal, [a, b], false)),
        FOgt | FOne => Some((greater, [a, b], condition == FOne)),
        FOge | FOrd => Some((at_least, [a, b], condition == FOrd)),
        FOlt => Some((greater, [b, a], false)),
        FOle => Some((at_least, [b, a], false)),
        _ => None,
    };
    let is_inverse = tests(condition).is_none();
    let (row, operands, or_less) =
        tests(condition).or(tests(condition.inverse())).expect("one of each opposite pair is listed");
    let first = if is_inverse || or_less { s.temporary(ty) } else { result };
    emit!(s, row, first, operands[0], operands[1]);
    if first != result {
        let second = if or_less { s.compute(greater, ty, &[b, a]) } else { first };
        emit!(s, if is_inverse { XXLNOR } else { XXLOR }, result, first, second);
    }
}
