//! Scalar floats.

use mir_core::{Inst, Opcode, Type, VReg};

use super::by_width;
use crate::table::*;
use crate::target::Power;
use mir_target_api::common::fused_factors;
use mir_target_api::{Selector, emit};

/// The row for a generic operation on singles or on doubles.
pub(crate) fn float_opcode(opcode: Opcode, ty: Type) -> Option<Opcode> {
    use Opcode as O;
    Some(match opcode {
        O::G_FADD => by_width(XSADDSP, ty),
        O::G_FSUB => by_width(XSSUBSP, ty),
        O::G_FMUL => by_width(XSMULSP, ty),
        O::G_FDIV => by_width(XSDIVSP, ty),
        O::G_FMA | O::G_FMULADD => by_width(FMADDS, ty),
        O::G_FSQRT => by_width(FSQRTS, ty),
        O::G_FNEG => FNEG,
        O::G_FABS => FABS,
        O::G_FCOPYSIGN => FCPSGN,
        O::G_FMINNUM => XSMINDP,
        O::G_FMAXNUM => XSMAXDP,
        O::G_FFLOOR => FRIM,
        O::G_FCEIL => FRIP,
        O::G_FTRUNC => FRIZ,
        O::G_FROUND => FRIN,
        O::G_FRINT => XSRDPIC,
        _ => return None,
    })
}

impl Power {
    pub(super) fn select_float(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (opcode, (to, from)) = (s.opcode(inst), s.result_and_input_types(inst));
        let (Some(result), Some(input)) = (s.results(inst).next(), s.inputs(inst).next()) else { return false };
        let step = |s: &mut Selector<'_>, row, value: VReg| s.compute(row, Type::F64, &[value.into()]);
        match (opcode, to) {
            (O::G_FPEXT, _) if s.constant(input).is_none() => emit!(s, O::COPY, mir_core::Operand::def(result), input),
            (O::G_FPEXT, _) => emit!(s, FMR, result, input),
            (O::G_FPTRUNC, _) => emit!(s, FRSP, result, input),
            (O::G_SITOFP | O::G_UITOFP, _) => {
                let row = by_width(if opcode == O::G_SITOFP { FCFIDS } else { FCFIDUS }, to);
                emit!(s, row, result, step(s, self.move_to_float(), input))
            }
            (O::G_FPTOSI | O::G_FPTOUI, _) => {
                let row = if opcode == O::G_FPTOSI { by_width(FCTIWZ, to) } else { FCTIDUZ };
                emit!(s, self.move_from_float(), result, step(s, row, input))
            }
            (O::G_BITCAST, Type::F64) => emit!(s, MTVSRD, result, input),
            (O::G_BITCAST, Type::I64) => emit!(s, MFVSRD, result, input),
            (O::G_BITCAST, Type::I32) => emit!(s, MFVSRWZ, result, step(s, XSCVDPSPN, input)),
            (O::G_BITCAST, Type::F32) => {
                let high = s.compute(RLDICR, Type::I64, &[input.into(), 32.into(), 31.into()]);
                emit!(s, XSCVSPDPN, result, step(s, MTVSRD, high))
            }
            (O::G_FCOPYSIGN, _) => emit!(s, FCPSGN, result, s.value(inst, 2), input),
            (O::G_FADD | O::G_FSUB, _) if let Some(([a, b], addend)) = contraction(s, inst) => {
                emit!(s, by_width(if opcode == O::G_FADD { FMADDS } else { FMSUBS }, to), result, a, b, addend)
            }
            _ if let Some(row) = float_opcode(opcode, from) => s.emit_in_place_of(inst, row),
            _ => return false,
        };
        true
    }
}

/// The factors of a product that the sum or difference `inst` may be fused with, and its other input.
fn contraction(s: &Selector<'_>, inst: Inst) -> Option<([VReg; 2], VReg)> {
    let fused = |product, other| Some((fused_factors(s, inst, product)?, other));
    let [a, b] = s.pair(inst);
    fused(a, b).or(fused(b, a).filter(|_| s.opcode(inst) == Opcode::G_FADD))
}
