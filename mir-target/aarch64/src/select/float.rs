//! Scalar floats.

use mir_core::{Inst, Opcode, Type, VReg};

use super::by_width;
use crate::table::*;
use mir_target_api::common::fused_factors;
use mir_target_api::{Selector, emit};

/// The row for singles that takes the operands of a generic operation as they are.
pub(crate) fn float_opcode(opcode: Opcode) -> Option<Opcode> {
    use Opcode as O;
    Some(match opcode {
        O::G_FADD => FADDS,
        O::G_FSUB => FSUBS,
        O::G_FMUL => FMULS,
        O::G_FDIV => FDIVS,
        O::G_FMA | O::G_FMULADD => FMADDS,
        O::G_FNEG => FNEGS,
        O::G_FABS => FABSS,
        O::G_FSQRT => FSQRTS,
        O::G_FMINNUM => FMINNMS,
        O::G_FMAXNUM => FMAXNMS,
        O::G_FMINIMUM => FMINS,
        O::G_FMAXIMUM => FMAXS,
        O::G_FFLOOR => FRINTMS,
        O::G_FCEIL => FRINTPS,
        O::G_FTRUNC => FRINTZS,
        O::G_FROUND => FRINTAS,
        O::G_FROUNDEVEN => FRINTNS,
        O::G_FRINT => FRINTXS,
        O::G_FNEARBYINT => FRINTIS,
        _ => return None,
    })
}

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> bool {
    use Opcode as O;
    let (opcode, (to, from)) = (s.opcode(inst), s.result_and_input_types(inst));
    let conversion = |first: Opcode, integer: Type, float: Type| {
        by_width(first, float).after(if integer == Type::I64 { 2 } else { 0 })
    };
    let row = match opcode {
        O::G_FPEXT => FCVTDS,
        O::G_FPTRUNC => FCVTSD,
        O::G_SITOFP => conversion(SCVTFWS, from, to),
        O::G_UITOFP => conversion(UCVTFWS, from, to),
        O::G_FPTOSI | O::G_FPTOSI_SAT => conversion(FCVTZSWS, to, from),
        O::G_FPTOUI | O::G_FPTOUI_SAT => conversion(FCVTZUWS, to, from),
        O::G_BITCAST => by_width(if to.is_int() { FMOVSW } else { FMOVWS }, to),
        O::G_FADD | O::G_FSUB if contract(s, inst) => return true,
        _ if let Some(row) = float_opcode(opcode) => by_width(row, to),
        _ => return false,
    };
    s.emit_in_place_of(inst, row);
    true
}

/// Fuses a sum with a product, if both allow that.
fn contract(s: &mut Selector<'_>, inst: Inst) -> bool {
    let (result, [a, b], subtracts) = (s.value(inst, 0), s.pair(inst), s.opcode(inst) == Opcode::G_FSUB);
    let product = |value: VReg| fused_factors(s, inst, value);
    let fused = product(b).map(|factors| (factors, a)).or_else(|| Some((product(a).filter(|_| !subtracts)?, b)));
    let Some((factors, addend)) = fused else { return false };
    emit!(s, by_width(if subtracts { FMSUBS } else { FMADDS }, s.ty(result)), result, factors[0], factors[1], addend);
    true
}
