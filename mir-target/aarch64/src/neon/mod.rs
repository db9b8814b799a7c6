//! The intrinsics of `<arm_neon.h>` and the checksums of `<arm_acle.h>`.
//!
//! Each becomes generic operations and intrinsics named `row.OPCODE`, which are one instruction on whole registers. A
//! vector of 64 bits or a scalar is the first lanes of a register whose other lanes are arbitrary, or, for an
//! instruction on floats, copies of the first, which raise no exception of their own.

pub(super) mod operations;
mod rows;
pub(super) mod structures;

use mir_core::{Opcode, Type, VReg};

use self::rows::{Form, rows_for};
use super::table::*;
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

const ROW_PREFIX: &str = "row.";

/// The instruction that the intrinsic `name` stands for, if it is one that this module makes.
pub(super) fn row_named(name: &str) -> Option<Opcode> {
    let row = isa().opcode_named(name.strip_prefix(ROW_PREFIX)?)?;
    let is_vector = isa().info(row).timing.starts_with("vector");
    if is_vector || CRC32.contains(&row) || CRC32C.contains(&row) { Some(row) } else { structures::on_tuples(row) }
}

fn name_of(row: Opcode) -> String {
    format!("{ROW_PREFIX}{}", isa().info(row).name)
}

fn emit_row(e: &Emitter<'_>, row: Opcode, ty: Type, arguments: &[VReg]) -> VReg {
    e.intrinsic(&name_of(row), &[ty], arguments)[0]
}

/// Whether `ty` is a scalar, or a vector of 64 or 128 bits, with lanes of a size that NEON has.
fn has_neon_size(ty: Type) -> bool {
    matches!(ty.element_bits(), 8 | 16 | 32 | 64) && (!ty.is_vector() || matches!(ty.bits(), 64 | 128))
}

fn whole_type(ty: Type) -> Type {
    ty.vector(128 / ty.element_bits())
}

/// A whole register that starts with `value`.
fn whole(e: &Emitter<'_>, value: VReg) -> VReg {
    let (ty, first) = (e.ty(value), e.parts(value)[0]);
    if e.ty(first).is_vector() { first } else { e.insert_lane(e.undef(whole_type(ty)), first, 0) }
}

/// The `ty` that the whole register `vector` starts with.
fn start_of(e: &Emitter<'_>, ty: Type, vector: VReg) -> VReg {
    e.join(ty, &[if ty.lanes() > 1 { vector } else { e.extract_lane(vector, 0) }])
}

/// Two vectors of 64 bits in one register.
fn side_by_side(e: &Emitter<'_>, low: VReg, high: VReg) -> VReg {
    let lanes = e.ty(low).lanes();
    e.shuffle(whole(e, low), whole(e, high), (0..lanes).chain(2 * lanes..3 * lanes).map(Some))
}

/// Converts `value` to or from `f16`.
pub(super) fn convert_half(e: &Emitter<'_>, ty: Type, value: VReg) -> VReg {
    let by_row = |row, ty: Type, value| start_of(e, ty, emit_row(e, row, whole_type(ty), &[e.fill_register(value)]));
    match (ty, e.ty(value)) {
        (Type::F16, Type::F32) => e.bitcast(ty, by_row(FCVTNvH, Type::I16, value)),
        // Rounding to odd first makes the second rounding right.
        (Type::F16, Type::F64) => convert_half(e, ty, by_row(FCVTXNvS, Type::F32, value)),
        (Type::F16, _) => e.call("__trunctfhf2", &[ty], &[e.convert(Opcode::G_FPEXT, Type::F128, value)])[0],
        _ => e.convert(Opcode::G_FPEXT, ty, by_row(FCVTLvH, Type::F32, e.as_int(value))),
    }
}

pub(super) fn lower(e: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
    if let Some(kind) = call.name.strip_prefix("vector.reduce.") {
        return Some(Values::from([operations::reduce(e, kind, call)?]));
    }
    let name = call.name.strip_prefix("aarch64.")?;
    let name =
        ["neon.scalar.", "neon.", "sisd.", "crypto."].iter().find_map(|kind| name.strip_prefix(kind)).unwrap_or(name);
    let types = || call.results.iter().copied().chain(call.arguments.iter().map(|&argument| e.ty(argument)));
    if !types().all(has_neon_size) {
        return None;
    } else if name.starts_with("ld") || name.starts_with("st") {
        return structures::lower(e, name, call);
    } else if types().any(|ty| ty.has_floats() && ty.element_bits() == 16) {
        return None;
    }
    let &[ty] = call.results else { return None };
    let value = match (name.split_once('.').unwrap_or((name, "")), call.arguments) {
        ((name, "lane" | "laneq"), &[a, b, lane]) if e.ty(b).is_vector() => {
            let lane = u32::try_from(e.int_of(lane)?).ok().filter(|&lane| lane < e.ty(b).lanes())?;
            compute(e, name, ty, &[a, e.shuffle(b, b, (0..ty.lanes()).map(|_| Some(lane)))])?
        }
        (("tbl1" | "tbl2" | "tbl3" | "tbl4", ""), [tables @ .., indexes]) => look_up(e, ty, None, tables, *indexes)?,
        (("tbx1" | "tbx2" | "tbx3" | "tbx4", ""), [kept, tables @ .., indexes]) => {
            look_up(e, ty, Some(*kept), tables, *indexes)?
        }
        ((name, ""), [_, _]) if let Some(kind) = name.strip_prefix("crc32") => {
            let (family, size) = kind.strip_prefix('c').map_or((CRC32, kind), |size| (CRC32C, size));
            let (row, _) = family.into_iter().zip(["b", "h", "w", "x"]).find(|&(_, letter)| letter == size)?;
            emit_row(e, row, ty, call.arguments)
        }
        ((name, "" | "scalar"), _) => compute(e, name, ty, call.arguments)?,
        _ => return None,
    };
    Some(Values::from([value]))
}

/// Emits the intrinsic `name` of [`rows`] with a result of type `ty`, unless its types do not fit.
fn compute(e: &Emitter<'_>, name: &str, ty: Type, arguments: &[VReg]) -> Option<VReg> {
    let ((family, form), &input) = (rows_for(name)?, arguments.first()?);
    let from = e.ty(input);
    let row_for = |ty: Type| for_lanes(family, ty);
    Some(match (form, arguments) {
        (Form::ToSigned | Form::ToUnsigned, _) if (ty, from) == (Type::I64, Type::F32) => {
            compute(e, name, ty, &[e.convert(Opcode::G_FPEXT, Type::F64, input)])?
        }
        (Form::ToSigned | Form::ToUnsigned, _) if (ty, from) == (Type::I32, Type::F64) => {
            let narrowing = if form == Form::ToSigned { "sqxtn" } else { "uqxtn" };
            compute(e, narrowing, ty, &[compute(e, name, Type::I64, arguments)?])?
        }
        // The pairs of two short vectors are those of the register that holds both.
        (Form::Pairwise, &[a, b]) if from.bits() == 64 && e.ty(b) == from => {
            start_of(e, ty, emit_row(e, row_for(ty)?, whole_type(ty), &[side_by_side(e, a, b); 2]))
        }
        (Form::ByPairs, [_]) if from.element() == ty => {
            let row = row_for(ty)?;
            let halve = |vector, _| emit_row(e, row, whole_type(ty), &[vector; 2]);
            e.extract_lane((0..from.lanes().ilog2()).fold(e.fill_register(input), halve), 0)
        }
        (Form::Across, [_]) if from.is_vector() && !from.has_floats() && ty.is_int() => {
            across(e, name, row_for(from), ty, input)?
        }
        (Form::ByPairs | Form::Across, _) => return None,
        _ => {
            let row = row_for(if form == Form::Widening { from } else { ty })?;
            let shapes = &isa().info(row).operands[1..];
            let place = |(&argument, shape): (&VReg, &mir_core::Shape)| match shape.class() {
                Some(_) if ty.has_floats() || from.has_floats() => Some(e.fill_register(argument)),
                Some(_) => Some(whole(e, argument)),
                None => Some(e.int(Type::I32, e.int_of(argument)?)),
            };
            let placed: Values = arguments.iter().zip(shapes).map(place).collect::<Option<_>>()?;
            (arguments.len() == shapes.len()).then(|| start_of(e, ty, emit_row(e, row, whole_type(ty), &placed)))?
        }
    })
}

/// Combines the integer lanes of `vector` by `row`, which two lanes of 64 bits do not have.
fn across(e: &Emitter<'_>, name: &str, row: Option<Opcode>, ty: Type, vector: VReg) -> Option<VReg> {
    let from = e.ty(vector);
    let combined = match row {
        None if from == Type::V2I64 && name.ends_with("addv") => emit_row(e, ADDPvD, from, &[vector; 2]),
        _ => {
            let (row, is_half) = (row?, from.bits() == 64);
            // The upper half of the register must not change the result.
            let neutral = if name.contains("add") { e.int(from, 0) } else { vector };
            let lane = Type::int(from.element_bits() << u32::from(name.ends_with("lv")));
            emit_row(e, row, whole_type(lane), &[if is_half { side_by_side(e, vector, neutral) } else { vector }])
        }
    };
    Some(e.resize(if name.starts_with('s') { Opcode::G_SEXT } else { Opcode::G_ZEXT }, ty, e.extract_lane(combined, 0)))
}

/// A look-up gives zero for an index past its tables, or else the lane of `kept`.
fn look_up(e: &Emitter<'_>, ty: Type, kept: Option<VReg>, tables: &[VReg], indexes: VReg) -> Option<VReg> {
    if whole_type(ty) != Type::V16I8 || e.ty(indexes) != ty || tables.iter().any(|&table| e.ty(table) != Type::V16I8) {
        return None;
    }
    let row = match (kept, tables.len()) {
        (None, 1) => TBLv,
        (Some(_), 1) => TBXv,
        (None, count @ 2..=4) => TBL_TUPLE[count - 2],
        (Some(_), count @ 2..=4) => TBX_TUPLE[count - 2],
        _ => return None,
    };
    let inputs = kept.iter().chain(tables).chain([&indexes]);
    let arguments: Values = inputs.map(|&input| whole(e, input)).collect();
    Some(start_of(e, ty, emit_row(e, row, Type::V16I8, &arguments)))
}
