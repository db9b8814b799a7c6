//! The generic operations that are one instruction with the same operands. Legality and selection both read this table.

use mir_core::{Opcode, Opcode as O, Type};
use mir_target_api::RowTable;

use crate::table::*;

const WORDS: [Type; 2] = [Type::I32, Type::I64];
const FLOATS: [Type; 2] = [Type::F32, Type::F64];
const INTEGER_VECTORS: [Type; 4] = [Type::V16I8, Type::V8I16, Type::V4I32, Type::V2I64];
/// Many instructions have no form for lanes of 64 bits.
const NARROW_VECTORS: [Type; 3] = [Type::V16I8, Type::V8I16, Type::V4I32];
const FLOAT_VECTORS: [Type; 2] = [Type::V4F32, Type::V2F64];

pub(crate) fn rows() -> RowTable {
    let mut table = RowTable::default();
    add_integers(&mut table);
    add_floats(&mut table);
    add_conversions(&mut table);
    add_integer_vectors(&mut table);
    table
}

fn add_integers(table: &mut RowTable) {
    table.add(O::G_SDIV, WORDS, SDIV);
    table.add(O::G_UDIV, WORDS, UDIV);
    table.add(O::G_CTLZ, WORDS, CLZ);
    table.add(O::G_BITREVERSE, WORDS, RBIT);
    table.add(O::G_BSWAP, [Type::I16, Type::I32, Type::I64], [REV16W, REVW, REVX]);
    table.add(O::G_SMULH, [Type::I64], [SMULH]);
    table.add(O::G_UMULH, [Type::I64], [UMULH]);
}

fn add_floats(table: &mut RowTable) {
    for (operation, on_scalars, on_vectors) in [
        (O::G_FADD, FADD, FADDv),
        (O::G_FSUB, FSUB, FSUBv),
        (O::G_FMUL, FMUL, FMULv),
        (O::G_FDIV, FDIV, FDIVv),
        (O::G_FNEG, FNEG, FNEGv),
        (O::G_FABS, FABS, FABSv),
        (O::G_FSQRT, FSQRT, FSQRTv),
        (O::G_FMINNUM, FMINNM, FMINNMv),
        (O::G_FMAXNUM, FMAXNM, FMAXNMv),
        (O::G_FMINIMUM, FMIN, FMINv),
        (O::G_FMAXIMUM, FMAX, FMAXv),
        (O::G_FFLOOR, FRINTM, FRINTMv),
        (O::G_FCEIL, FRINTP, FRINTPv),
        (O::G_FTRUNC, FRINTZ, FRINTZv),
        (O::G_FROUND, FRINTA, FRINTAv),
        (O::G_FROUNDEVEN, FRINTN, FRINTNv),
        (O::G_FRINT, FRINTX, FRINTXv),
        (O::G_FNEARBYINT, FRINTI, FRINTIv),
    ] {
        table.add(operation, FLOATS, on_scalars);
        table.add(operation, FLOAT_VECTORS, on_vectors);
    }
    table.add(O::G_FMA, FLOATS, FMADD);
    table.add(O::G_FMULADD, FLOATS, FMADD);
}

fn add_conversions(table: &mut RowTable) {
    use Type as T;
    /// The integer and the float of each member of a scalar family, and then of a vector family.
    const SIDES: [(Type, Type); 6] = [
        (T::I32, T::F32),
        (T::I32, T::F64),
        (T::I64, T::F32),
        (T::I64, T::F64),
        (T::V4I32, T::V4F32),
        (T::V2I64, T::V2F64),
    ];
    let with_sides = |scalars: [Opcode; 4], vectors: [Opcode; 2]| scalars.into_iter().chain(vectors).zip(SIDES);
    for (operation, scalars, vectors) in [(O::G_SITOFP, SCVTF, SCVTFv), (O::G_UITOFP, UCVTF, UCVTFv)] {
        for (row, (integer, float)) in with_sides(scalars, vectors) {
            table.add_conversion(operation, float, integer, row);
        }
    }
    // The instructions always saturate.
    for (operation, scalars, vectors) in [
        (O::G_FPTOSI, FCVTZS, FCVTZSv),
        (O::G_FPTOSI_SAT, FCVTZS, FCVTZSv),
        (O::G_FPTOUI, FCVTZU, FCVTZUv),
        (O::G_FPTOUI_SAT, FCVTZU, FCVTZUv),
    ] {
        for (row, (integer, float)) in with_sides(scalars, vectors) {
            table.add_conversion(operation, integer, float, row);
        }
    }
    table.add_conversion(O::G_FPEXT, T::F64, T::F32, FCVTDS);
    table.add_conversion(O::G_FPTRUNC, T::F32, T::F64, FCVTSD);
    for float in FLOATS {
        table.add_conversion(O::G_BITCAST, float, float.as_int(), FMOV_FROM_INTEGER.by_width(float));
        table.add_conversion(O::G_BITCAST, float.as_int(), float, FMOV_TO_INTEGER.by_width(float));
    }
}

fn add_integer_vectors(table: &mut RowTable) {
    table.add(O::G_AND, INTEGER_VECTORS, [ANDv; 4]);
    table.add(O::G_OR, INTEGER_VECTORS, [ORRv; 4]);
    table.add(O::G_XOR, INTEGER_VECTORS, [EORv; 4]);
    table.add(O::G_ADD, INTEGER_VECTORS, ADDv);
    table.add(O::G_SUB, INTEGER_VECTORS, SUBv);
    table.add(O::G_SADDSAT, INTEGER_VECTORS, SQADDv);
    table.add(O::G_UADDSAT, INTEGER_VECTORS, UQADDv);
    table.add(O::G_SSUBSAT, INTEGER_VECTORS, SQSUBv);
    table.add(O::G_USUBSAT, INTEGER_VECTORS, UQSUBv);
    table.add(O::G_ABS, INTEGER_VECTORS, ABSv);
    table.add(O::G_MUL, NARROW_VECTORS, MULv);
    table.add(O::G_SMIN, NARROW_VECTORS, SMINv);
    table.add(O::G_SMAX, NARROW_VECTORS, SMAXv);
    table.add(O::G_UMIN, NARROW_VECTORS, UMINv);
    table.add(O::G_UMAX, NARROW_VECTORS, UMAXv);
    table.add(O::G_SAVG_FLOOR, NARROW_VECTORS, SHADDv);
    table.add(O::G_UAVG_FLOOR, NARROW_VECTORS, UHADDv);
    table.add(O::G_SAVG_CEIL, NARROW_VECTORS, SRHADDv);
    table.add(O::G_UAVG_CEIL, NARROW_VECTORS, URHADDv);
    table.add(O::G_SABD, NARROW_VECTORS, SABDv);
    table.add(O::G_UABD, NARROW_VECTORS, UABDv);
    table.add(O::G_ASHR_ROUND, INTEGER_VECTORS, SRSHRv);
    table.add(O::G_LSHR_ROUND, INTEGER_VECTORS, URSHRv);
    table.add(O::G_BSWAP, [Type::V8I16, Type::V4I32, Type::V2I64], [REV16vB, REV32vB, REV64vB]);
    table.add(O::G_CTLZ, NARROW_VECTORS, CLZv);
    table.add(O::G_CTPOP, [Type::V16I8], [CNTvB]);
    table.add(O::G_BITREVERSE, [Type::V16I8], [RBITvB]);
    // The low halves of wide lanes are the even narrow ones.
    for (narrow, wide) in [(Type::V16I8, Type::V8I16), (Type::V8I16, Type::V4I32), (Type::V4I32, Type::V2I64)] {
        table.add_conversion(O::G_TRUNC_PAIR, narrow, wide, UZP1v.by_size(narrow));
    }
}
