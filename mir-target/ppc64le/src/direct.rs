//! The generic operations that are one instruction on a processor, with their operands as they are. Legality and
//! selection both read this table.

use mir_core::{Opcode as O, Type};
use mir_target_api::RowTable;

use crate::table::*;

const WHOLE_INTEGERS: [Type; 2] = [Type::I32, Type::I64];
const FLOATS: [Type; 2] = [Type::F32, Type::F64];
const INTEGER_VECTORS: [Type; 4] = [Type::V16I8, Type::V8I16, Type::V4I32, Type::V2I64];
const VECTORS_UP_TO_WORDS: [Type; 3] = [Type::V16I8, Type::V8I16, Type::V4I32];
const FLOAT_VECTORS: [Type; 2] = [Type::V4F32, Type::V2F64];

pub(crate) fn rows_for(is_power9: bool, has_direct_move: bool) -> RowTable {
    let mut table = RowTable::default();
    integers(&mut table);
    floats(&mut table);
    integer_vectors(&mut table);
    float_vectors(&mut table);
    if is_power9 {
        version_3(&mut table);
    }
    if has_direct_move {
        table.add_conversion(O::G_BITCAST, Type::F64, Type::I64, MTVSRD);
        table.add_conversion(O::G_BITCAST, Type::I64, Type::F64, MFVSRD);
    }
    table
}

fn integers(table: &mut RowTable) {
    // The low bits of a left shift do not depend on what lies above a narrow input.
    let all = [Type::I32, Type::I64, Type::I16, Type::I8, Type::I1];
    table.add(O::G_SHL, all, [SLW, SLD, SLW, SLW, SLW]);

    table.add(O::G_LSHR, WHOLE_INTEGERS, [SRW, SRD]);
    table.add(O::G_ASHR, WHOLE_INTEGERS, [SRAW, SRAD]);
    table.add(O::G_SMULH, WHOLE_INTEGERS, [MULHW, MULHD]);
    table.add(O::G_UMULH, WHOLE_INTEGERS, [MULHWU, MULHDU]);
    table.add(O::G_SDIV, WHOLE_INTEGERS, [DIVW, DIVD]);
    table.add(O::G_UDIV, WHOLE_INTEGERS, [DIVWU, DIVDU]);
    table.add(O::G_CTLZ, WHOLE_INTEGERS, [CNTLZW, CNTLZD]);
    table.add(O::G_CTPOP, WHOLE_INTEGERS, [POPCNTW, POPCNTD]);
}

fn floats(table: &mut RowTable) {
    table.add(O::G_FADD, FLOATS, [XSADDSP, XSADDDP]);
    table.add(O::G_FSUB, FLOATS, [XSSUBSP, XSSUBDP]);
    table.add(O::G_FMUL, FLOATS, [XSMULSP, XSMULDP]);
    table.add(O::G_FDIV, FLOATS, [XSDIVSP, XSDIVDP]);
    table.add(O::G_FMA, FLOATS, [FMADDS, FMADD]);
    table.add(O::G_FMULADD, FLOATS, [FMADDS, FMADD]);
    table.add(O::G_FSQRT, FLOATS, [FSQRTS, FSQRT]);
    table.add_conversion(O::G_FPTRUNC, Type::F32, Type::F64, FRSP);

    // A single is held as a double, and these give a single for singles, so one row serves both.
    for (operation, row) in [
        (O::G_FNEG, FNEG),
        (O::G_FABS, FABS),
        (O::G_FMINNUM, XSMINDP),
        (O::G_FMAXNUM, XSMAXDP),
        (O::G_FFLOOR, FRIM),
        (O::G_FCEIL, FRIP),
        (O::G_FTRUNC, FRIZ),
        (O::G_FROUND, FRIN),
        (O::G_FRINT, XSRDPIC),
    ] {
        table.add(operation, FLOATS, [row; 2]);
    }
}

fn integer_vectors(table: &mut RowTable) {
    for (operation, row) in [(O::G_AND, XXLAND), (O::G_OR, XXLOR), (O::G_XOR, XXLXOR)] {
        table.add(operation, INTEGER_VECTORS, [row; 4]);
    }
    table.add(O::G_ADD, INTEGER_VECTORS, VADD);
    table.add(O::G_SUB, INTEGER_VECTORS, VSUB);
    table.add(O::G_MUL, [Type::V4I32], [VMULUWM]);
    table.add(O::G_SHL, INTEGER_VECTORS, VSL_LANES);
    table.add(O::G_LSHR, INTEGER_VECTORS, VSR_LANES);
    table.add(O::G_ASHR, INTEGER_VECTORS, VSRA);
    table.add(O::G_ROTL, INTEGER_VECTORS, VRL);
    table.add(O::G_SMIN, INTEGER_VECTORS, VMINS);
    table.add(O::G_SMAX, INTEGER_VECTORS, VMAXS);
    table.add(O::G_UMIN, INTEGER_VECTORS, VMINU);
    table.add(O::G_UMAX, INTEGER_VECTORS, VMAXU);
    table.add(O::G_CTLZ, INTEGER_VECTORS, VCLZ);
    table.add(O::G_CTPOP, INTEGER_VECTORS, VPOPCNT);
    table.add(O::G_SADDSAT, VECTORS_UP_TO_WORDS, VADDSS);
    table.add(O::G_UADDSAT, VECTORS_UP_TO_WORDS, VADDUS);
    table.add(O::G_SSUBSAT, VECTORS_UP_TO_WORDS, VSUBSS);
    table.add(O::G_USUBSAT, VECTORS_UP_TO_WORDS, VSUBUS);
    table.add(O::G_SAVG_CEIL, VECTORS_UP_TO_WORDS, VAVGS);
    table.add(O::G_UAVG_CEIL, VECTORS_UP_TO_WORDS, VAVGU);
    table.add_conversion(O::G_UDOT, Type::V4I32, Type::V16I8, VMSUMUBM);
    table.add_conversion(O::G_UDOT, Type::V4I32, Type::V8I16, VMSUMUHM);
    table.add_conversion(O::G_SDOT, Type::V4I32, Type::V8I16, VMSUMSHM);
}

fn float_vectors(table: &mut RowTable) {
    table.add(O::G_FADD, FLOAT_VECTORS, [XVADDSP, XVADDDP]);
    table.add(O::G_FSUB, FLOAT_VECTORS, [XVSUBSP, XVSUBDP]);
    table.add(O::G_FMUL, FLOAT_VECTORS, [XVMULSP, XVMULDP]);
    table.add(O::G_FDIV, FLOAT_VECTORS, [XVDIVSP, XVDIVDP]);
    table.add(O::G_FMINNUM, FLOAT_VECTORS, [XVMINSP, XVMINDP]);
    table.add(O::G_FMAXNUM, FLOAT_VECTORS, [XVMAXSP, XVMAXDP]);
    table.add(O::G_FNEG, FLOAT_VECTORS, [XVNEGSP, XVNEGDP]);
    table.add(O::G_FABS, FLOAT_VECTORS, [XVABSSP, XVABSDP]);
    table.add(O::G_FSQRT, FLOAT_VECTORS, [XVSQRTSP, XVSQRTDP]);
    for (operation, ty, from, row) in [
        (O::G_SITOFP, Type::V4F32, Type::V4I32, XVCVSXWSP),
        (O::G_SITOFP, Type::V2F64, Type::V2I64, XVCVSXDDP),
        (O::G_UITOFP, Type::V4F32, Type::V4I32, XVCVUXWSP),
        (O::G_UITOFP, Type::V2F64, Type::V2I64, XVCVUXDDP),
        (O::G_FPTOSI, Type::V4I32, Type::V4F32, XVCVSPSXWS),
        (O::G_FPTOSI, Type::V2I64, Type::V2F64, XVCVDPSXDS),
        (O::G_FPTOUI, Type::V4I32, Type::V4F32, XVCVSPUXWS),
        (O::G_FPTOUI, Type::V2I64, Type::V2F64, XVCVDPUXDS),
    ] {
        table.add_conversion(operation, ty, from, row);
    }
}

/// What POWER9 added.
fn version_3(table: &mut RowTable) {
    table.add(O::G_SREM, WHOLE_INTEGERS, [MODSW, MODSD]);
    table.add(O::G_UREM, WHOLE_INTEGERS, [MODUW, MODUD]);
    table.add(O::G_CTTZ, WHOLE_INTEGERS, [CNTTZW, CNTTZD]);
    table.add(O::G_CTTZ, INTEGER_VECTORS, VCTZ);
    table.add(O::G_UABD, VECTORS_UP_TO_WORDS, [VABSDUB, VABSDUH, VABSDUW]);
    table.add(O::G_BSWAP, [Type::V8I16, Type::V4I32, Type::V2I64], [XXBRH, XXBRW, XXBRD]);
}
