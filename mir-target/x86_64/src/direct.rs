//! The generic operations that are one instruction on a processor. Legality and selection both read this table.

use mir_core::{Opcode, Opcode as O, Type};
use mir_target_api::RowTable;

use crate::features::Features;
use crate::table::*;
use crate::vex::ymm;

const INTEGER_VECTORS: [Type; 4] = [BYTES, WORDS, DOUBLEWORDS, QUADWORDS];
const BYTES: Type = Type::V16I8;
const WORDS: Type = Type::V8I16;
const DOUBLEWORDS: Type = Type::V4I32;
const QUADWORDS: Type = Type::V2I64;

/// The vector of twice as many lanes.
fn doubled(ty: Type) -> Type {
    ty.vector(2 * ty.lanes())
}

struct Builder {
    table: RowTable,
    features: Features,
}

impl Builder {
    fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Adds a row on 128 bits, and its form on 256 if the processor has that: with AVX for floats, else with AVX2.
    fn conversion(&mut self, operation: Opcode, ty: Type, from: Type, row: Opcode) {
        self.table.add_conversion(operation, ty, from, row);
        let is_wide = self.has(if ty.has_floats() || from.has_floats() { Features::AVX } else { Features::AVX2 });
        if ty.is_vector() && is_wide {
            self.table.add_conversion(operation, doubled(ty), doubled(from), ymm(row));
        }
    }

    fn add<const N: usize>(&mut self, operation: Opcode, types: [Type; N], rows: [Opcode; N]) {
        for (ty, row) in types.into_iter().zip(rows) {
            self.conversion(operation, ty, ty, row);
        }
    }

    fn floats(&mut self) {
        let all = [Type::F32, Type::F64, Type::V4F32, Type::V2F64];
        self.add(O::G_FADD, all, [ADDSSrr, ADDSDrr, ADDPSrr, ADDPDrr]);
        self.add(O::G_FSUB, all, [SUBSSrr, SUBSDrr, SUBPSrr, SUBPDrr]);
        self.add(O::G_FMUL, all, [MULSSrr, MULSDrr, MULPSrr, MULPDrr]);
        self.add(O::G_FDIV, all, [DIVSSrr, DIVSDrr, DIVPSrr, DIVPDrr]);
        self.add(O::G_FSQRT, all, [SQRTSSrr, SQRTSDrr, SQRTPSrr, SQRTPDrr]);
        if self.has(Features::SSE4_1) {
            for rounding in [O::G_FFLOOR, O::G_FCEIL, O::G_FTRUNC, O::G_FROUNDEVEN, O::G_FRINT, O::G_FNEARBYINT] {
                self.add(rounding, all, [ROUNDSSrri, ROUNDSDrri, ROUNDPSrri, ROUNDPDrri]);
            }
        }
        if self.has(Features::FMA) {
            for fused in [O::G_FMA, O::G_FMULADD] {
                self.add(fused, all, [VFMADD231SSr, VFMADD231SDr, VFMADD231PSr, VFMADD231PDr]);
            }
        }
    }

    fn conversions(&mut self) {
        use Type as T;
        for (operation, ty, from, row) in [
            (O::G_FPEXT, T::F64, T::F32, CVTSS2SDrr),
            (O::G_FPTRUNC, T::F32, T::F64, CVTSD2SSrr),
            (O::G_SITOFP, T::F32, T::I32, CVTSI2SSrr),
            (O::G_SITOFP, T::F32, T::I64, CVTSI642SSrr),
            (O::G_SITOFP, T::F64, T::I32, CVTSI2SDrr),
            (O::G_SITOFP, T::F64, T::I64, CVTSI642SDrr),
            (O::G_FPTOSI, T::I32, T::F32, CVTTSS2SIrr),
            (O::G_FPTOSI, T::I64, T::F32, CVTTSS2SI64rr),
            (O::G_FPTOSI, T::I32, T::F64, CVTTSD2SIrr),
            (O::G_FPTOSI, T::I64, T::F64, CVTTSD2SI64rr),
            (O::G_BITCAST, T::F32, T::I32, MOVDI2SSrr),
            (O::G_BITCAST, T::F64, T::I64, MOV64toSDrr),
            (O::G_BITCAST, T::I32, T::F32, MOVSS2DIrr),
            (O::G_BITCAST, T::I64, T::F64, MOVSDto64rr),
            (O::G_SITOFP, T::V4F32, T::V4I32, CVTDQ2PSrr),
            (O::G_FPTOSI, T::V4I32, T::V4F32, CVTTPS2DQrr),
        ] {
            self.conversion(operation, ty, from, row);
        }
        if self.has(Features::AVX) {
            let doubles = doubled(T::V2F64);
            self.table.add_conversion(O::G_FPEXT, doubles, T::V4F32, ymm(CVTPS2PDrr));
            self.table.add_conversion(O::G_SITOFP, doubles, T::V4I32, ymm(CVTDQ2PDrr));
            self.table.add_conversion(O::G_FPTRUNC, T::V4F32, doubles, ymm(CVTPD2PSrr));
            self.table.add_conversion(O::G_FPTOSI, T::V4I32, doubles, ymm(CVTTPD2DQrr));
        }
    }

    fn integer_vectors(&mut self) {
        self.add(O::G_ADD, INTEGER_VECTORS, [PADDBrr, PADDWrr, PADDDrr, PADDQrr]);
        self.add(O::G_SUB, INTEGER_VECTORS, [PSUBBrr, PSUBWrr, PSUBDrr, PSUBQrr]);
        for (operation, on_integers, on_floats) in
            [(O::G_AND, PANDrr, ANDPSrr), (O::G_OR, PORrr, ORPSrr), (O::G_XOR, PXORrr, XORPSrr)]
        {
            if self.has(Features::AVX) {
                self.table.add(operation, INTEGER_VECTORS.map(doubled), [ymm(on_floats); 4]);
            }
            self.add(operation, INTEGER_VECTORS, [on_integers; 4]);
        }
        self.add(O::G_MUL, [WORDS], [PMULLWrr]);
        self.add(O::G_SMULH, [WORDS], [PMULHWrr]);
        self.add(O::G_UMULH, [WORDS], [PMULHUWrr]);
        self.add(O::G_SMIN, [WORDS], [PMINSWrr]);
        self.add(O::G_SMAX, [WORDS], [PMAXSWrr]);
        self.add(O::G_UMIN, [BYTES], [PMINUBrr]);
        self.add(O::G_UMAX, [BYTES], [PMAXUBrr]);
        self.add(O::G_SADDSAT, [BYTES, WORDS], [PADDSBrr, PADDSWrr]);
        self.add(O::G_UADDSAT, [BYTES, WORDS], [PADDUSBrr, PADDUSWrr]);
        self.add(O::G_SSUBSAT, [BYTES, WORDS], [PSUBSBrr, PSUBSWrr]);
        self.add(O::G_USUBSAT, [BYTES, WORDS], [PSUBUSBrr, PSUBUSWrr]);
        self.add(O::G_UAVG_CEIL, [BYTES, WORDS], [PAVGBrr, PAVGWrr]);
        if self.has(Features::SSSE3) {
            self.add(O::G_SMULH_ROUND, [WORDS], [PMULHRSWrr]);
            self.add(O::G_ABS, [BYTES, WORDS, DOUBLEWORDS], [PABSBrr, PABSWrr, PABSDrr]);
        }
        if self.has(Features::SSE4_1) {
            self.add(O::G_MUL, [DOUBLEWORDS], [PMULLDrr]);
            self.add(O::G_SMIN, [BYTES, DOUBLEWORDS], [PMINSBrr, PMINSDrr]);
            self.add(O::G_SMAX, [BYTES, DOUBLEWORDS], [PMAXSBrr, PMAXSDrr]);
            self.add(O::G_UMIN, [WORDS, DOUBLEWORDS], [PMINUWrr, PMINUDrr]);
            self.add(O::G_UMAX, [WORDS, DOUBLEWORDS], [PMAXUWrr, PMAXUDrr]);
            self.extensions();
        }
        if self.has(Features::AVX2) {
            self.add(O::G_SHL, [DOUBLEWORDS, QUADWORDS], [VPSLLVDrr, VPSLLVQrr]);
            self.add(O::G_LSHR, [DOUBLEWORDS, QUADWORDS], [VPSRLVDrr, VPSRLVQrr]);
            self.add(O::G_ASHR, [DOUBLEWORDS], [VPSRAVDrr]);
        }
    }

    /// An extension reads the first lanes of 128 bits, whatever the width of its result.
    fn extensions(&mut self) {
        for (ty, from, by_zero, by_sign) in [
            (WORDS, BYTES, PMOVZXBWrr, PMOVSXBWrr),
            (DOUBLEWORDS, BYTES, PMOVZXBDrr, PMOVSXBDrr),
            (QUADWORDS, BYTES, PMOVZXBQrr, PMOVSXBQrr),
            (DOUBLEWORDS, WORDS, PMOVZXWDrr, PMOVSXWDrr),
            (QUADWORDS, WORDS, PMOVZXWQrr, PMOVSXWQrr),
            (QUADWORDS, DOUBLEWORDS, PMOVZXDQrr, PMOVSXDQrr),
        ] {
            for (operation, row) in [(O::G_ZEXT_LOW, by_zero), (O::G_SEXT_LOW, by_sign)] {
                self.table.add_conversion(operation, ty, from, row);
                if self.has(Features::AVX2) {
                    self.table.add_conversion(operation, doubled(ty), from, ymm(row));
                }
            }
        }
    }
}

pub(crate) fn rows_for(features: Features) -> RowTable {
    let mut builder = Builder { table: RowTable::default(), features };
    builder.floats();
    builder.conversions();
    builder.integer_vectors();
    builder.table
}
