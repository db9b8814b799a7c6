//! Scalar floats. A register holds a single in the format of a double, and integers are converted in float registers.

use mir_core::{Inst, InstFlags, Opcode, Operand, Type, VReg};

use super::inputs_of;
use crate::table::*;
use crate::target::Power;
use mir_target_api::Tree::{Fadd, Fmul, Fsub};
use mir_target_api::opcode_families::Family;
use mir_target_api::{Node, Selector, emit};

impl Power {
    pub(super) fn select_float(&self, s: &mut Selector<'_>, inst: Inst) -> bool {
        use Opcode as O;
        let (Some(result), Some(input)) = (s.results(inst).next(), s.inputs(inst).next()) else { return false };
        let ty = s.ty(result);
        let step = |s: &mut Selector<'_>, row, value: VReg| s.compute(row, Type::F64, &[value.into()]);
        match s.opcode(inst) {
            O::G_FPEXT if s.constant(input).is_none() => emit!(s, O::COPY, Operand::def(result), input),
            O::G_FPEXT => emit!(s, FMR, result, input),
            O::G_SITOFP => emit!(s, [FCFIDS, FCFID].by_width(ty), result, step(s, self.move_to_float(), input)),
            O::G_UITOFP => emit!(s, [FCFIDUS, FCFIDU].by_width(ty), result, step(s, self.move_to_float(), input)),
            O::G_FPTOSI => emit!(s, self.move_from_float(), result, step(s, [FCTIWZ, FCTIDZ].by_width(ty), input)),
            O::G_FPTOUI => emit!(s, self.move_from_float(), result, step(s, FCTIDUZ, input)),
            O::G_BITCAST if ty == Type::I32 => emit!(s, MFVSRWZ, result, step(s, XSCVDPSPN, input)),
            O::G_BITCAST if ty == Type::F32 => {
                // The conversion from the format of singles reads the upper word.
                let high = s.compute(RLDICR, Type::I64, &[input.into(), 32.into(), 31.into()]);
                emit!(s, XSCVSPDPN, result, step(s, MTVSRD, high))
            }
            O::G_FCOPYSIGN => emit!(s, FCPSGN, result, s.value(inst, 2), input),
            O::G_FMA | O::G_FMULADD if let Some(negation) = s.foldable(s.value(inst, 3), O::G_FNEG) => {
                emit!(s, [FMSUBS, FMSUB].by_width(ty), result, input, s.value(inst, 2), s.value(negation, 1))
            }
            O::G_FADD | O::G_FSUB if s.flags(inst).contains(InstFlags::CONTRACT) && fuse(s, result) => return true,
            _ => return self.select_direct(s, inst),
        };
        true
    }
}

/// Emits the sum or difference `result` together with a product in it, if both may be contracted.
fn fuse(s: &mut Selector<'_>, result: VReg) -> bool {
    let contracts = |product: &Node| product.flags.contains(InstFlags::CONTRACT);
    let (rows, product, addend) = match *s.tree(result, 2) {
        Fadd(_, Fmul(product, ..), addend) | Fadd(_, addend, Fmul(product, ..)) if contracts(product) => {
            ([FMADDS, FMADD], product, addend)
        }
        Fsub(_, Fmul(product, ..), subtrahend) if contracts(product) => ([FMSUBS, FMSUB], product, subtrahend),
        _ => return false,
    };
    let [a, b] = inputs_of(s, product);
    emit!(s, rows.by_width(product.ty), result, a, b, addend);
    true
}
