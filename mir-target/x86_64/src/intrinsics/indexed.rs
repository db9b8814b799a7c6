//! The intrinsics of AVX-512 that move lanes by indexes or masks known only at run time. They go lane by lane.

use mir_core::{Memory, Opcode as O, Type, VReg};

use mir_target_api::legalise::{Emitter, Intrinsic, Values};

/// `stem` is the name without its extension and its width.
pub(super) fn lower(e: &Emitter<'_>, stem: &str, call: &Intrinsic<'_>) -> Option<Values> {
    let kind = stem.trim_start_matches("mask.").split(['.', '3']).next()?;
    let is_plain =
        |ty: Type| ty.is_vector() && ty.lanes().is_power_of_two() && matches!(ty.element_bits(), 8 | 16 | 32 | 64);
    let are_all = |ty: Type, values: &[VReg]| is_plain(ty) && values.iter().all(|&value| e.ty(value) == ty);
    let is_mask_for = |ty: Type, mask: VReg| e.ty(mask) == ty.with_element(Type::I1);
    let value = match (kind, call.results, call.arguments) {
        ("permvar", &[ty], &[table, indexes]) if are_all(ty, &[table]) && e.ty(indexes) == ty.as_int() => {
            look_up(e, &[table], indexes)
        }
        ("vpermi2var", &[ty], &[low, indexes, high]) if are_all(ty, &[low, high]) && e.ty(indexes) == ty.as_int() => {
            look_up(e, &[low, high], indexes)
        }
        ("pmultishift", &[ty], &[counts, words])
            if are_all(ty, &[counts, words]) && ty.element() == Type::I8 && ty.bits() >= 128 =>
        {
            let words = e.lanes(e.bitcast(Type::I64.vector(ty.lanes() / 8), words));
            let byte = |(lane, count): (usize, VReg)| {
                let (word, count) = (words[lane / 8], e.zext(Type::I64, e.and(count, 63)));
                e.trunc(Type::I8, e.apply(O::G_FSHR, &[word, word, count]))
            };
            e.build(ty, &e.lanes(counts).into_iter().enumerate().map(byte).collect::<Values>())
        }
        ("compress", &[ty], &[value, other, mask]) if are_all(ty, &[value, other]) && is_mask_for(ty, mask) => {
            let buffer = in_memory(e, &[other]);
            e.intrinsic("masked.compressstore", &[], &[value, buffer, mask]);
            e.load(ty, buffer, 0, &Memory::new(ty.bytes(), 1))
        }
        ("expand", &[ty], &[value, other, mask]) if are_all(ty, &[value, other]) && is_mask_for(ty, mask) => {
            e.intrinsic("masked.expandload", &[ty], &[in_memory(e, &[value]), mask, other])[0]
        }
        (_, &[ty], &[other, base, indexes, mask, scale]) if kind.starts_with("gather") && are_all(ty, &[other]) => {
            let (places, mask) = places_and_mask(e, ty, [base, indexes, mask, scale])?;
            let count = e.ty(mask).lanes();
            let found = e.intrinsic("masked.gather", &[ty.vector(count)], &[places, mask, e.slice(other, 0, count)])[0];
            let zero = e.int(ty.element(), 0);
            e.build(ty, &e.lanes(found).into_iter().chain((count..ty.lanes()).map(|_| zero)).collect::<Values>())
        }
        (_, [], &[base, mask, indexes, value, scale]) if kind.starts_with("scatter") && is_plain(e.ty(value)) => {
            let (places, mask) = places_and_mask(e, e.ty(value), [base, indexes, mask, scale])?;
            return Some(e.intrinsic("masked.scatter", &[], &[e.slice(value, 0, e.ty(mask).lanes()), places, mask]));
        }
        _ => return None,
    };
    Some(Values::from([value]))
}

/// The address of a frame slot that holds the `vectors`, which have one type.
fn in_memory(e: &Emitter<'_>, vectors: &[VReg]) -> VReg {
    let bytes = e.ty(vectors[0]).bytes();
    let (buffer, whole) = e.temporary(bytes * vectors.len() as u32);
    (0..).zip(vectors).for_each(|(place, &vector)| e.store(vector, buffer, place * bytes, &whole));
    buffer
}

/// The lanes of `tables` that the low bits of `indexes` name.
fn look_up(e: &Emitter<'_>, tables: &[VReg], indexes: VReg) -> VReg {
    let (ty, buffer) = (e.ty(tables[0]), in_memory(e, tables));
    let (last, size) = (ty.lanes() * tables.len() as u32 - 1, ty.element().bytes());
    let lane = |index: VReg| {
        let offset = e.shl(e.and(e.zext(Type::I64, index), last), size.ilog2());
        e.load(ty.element(), e.add(buffer, offset), 0, &Memory::new(size, 1))
    };
    e.build(ty, &e.lanes(indexes).into_iter().map(lane).collect::<Values>())
}

/// The addresses of the lanes of `ty` that have an index, and which of them are accessed.
fn places_and_mask(e: &Emitter<'_>, ty: Type, [base, indexes, mask, scale]: [VReg; 4]) -> Option<(VReg, VReg)> {
    let (count, scale) = (ty.lanes().min(e.ty(indexes).lanes()), e.int_of(scale)?);
    let is_regular = e.ty(base) == Type::I64
        && matches!(scale, 1 | 2 | 4 | 8)
        && matches!(e.ty(indexes).element(), Type::I32 | Type::I64)
        && count >= 2
        && e.ty(mask).element() == Type::I1
        && e.ty(mask).lanes() >= count;
    if !is_regular {
        return None;
    }
    let place =
        |lane: u32| e.add(base, e.shl(e.resize(O::G_SEXT, Type::I64, e.extract_lane(indexes, lane)), scale.ilog2()));
    let places = e.build(Type::I64.vector(count), &(0..count).map(place).collect::<Values>());
    Some((places, e.slice(mask, 0, count)))
}
