//! The intrinsics of extensions after SSE4.2 that SSE's instructions or generic operations can compute.

use mir_core::Condition::*;
use mir_core::{Memory, Opcode as O, Type, VReg};

use super::indexed_intrinsics;
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

/// The intrinsics whose wider forms do the same on each 128 bits, by extension.
const PIECEWISE: &[(&str, &str)] = &[
    ("sse.", "min.ps max.ps cmp.ps rcp.ps rsqrt.ps"),
    ("sse2.", "min.pd max.pd cmp.pd cvt.ps2dq cvtt.ps2dq pavg.b pavg.w pmadd.wd psad.bw pmulh.w pmulhu.w"),
    ("sse2.", "packsswb.128 packssdw.128 packuswb.128 psll.w psll.d psll.q psrl.w psrl.d psrl.q psra.w psra.d"),
    ("sse2.", "pslli.w pslli.d pslli.q psrli.w psrli.d psrli.q psrai.w psrai.d"),
    ("sse3.", "addsub.ps addsub.pd hadd.ps hadd.pd hsub.ps hsub.pd"),
    ("ssse3.", "phadd.w.128 phadd.d.128 phadd.sw.128 phsub.w.128 phsub.d.128 phsub.sw.128 pmadd.ub.sw.128"),
    ("ssse3.", "pmul.hr.sw.128 pshuf.b.128 psign.b.128 psign.w.128 psign.d.128"),
    ("sse41.", "packusdw pblendvb blendv.ps blendv.pd dp.ps round.ps round.pd"),
    ("aesni.", "aesenc aesenclast aesdec aesdeclast"),
    ("", "pclmulqdq"),
];

/// The name of the intrinsic on 128 bits that `stem` is a wider form of.
fn narrow_name(stem: &str) -> Option<String> {
    let stem = match stem {
        "pmaddubs.w" => "pmadd.ub.sw",
        "pmaddw.d" => "pmadd.wd",
        _ => stem,
    };
    let mut all = PIECEWISE.iter().flat_map(|(extension, names)| names.split(' ').map(move |name| (extension, name)));
    let (extension, name) = all.find(|(_, name)| name.trim_end_matches(".128") == stem)?;
    let has_no_dot = ["cvt", "blendv", "dp"].iter().any(|start| name.starts_with(start));
    Some(format!("x86.{extension}{}", if has_no_dot { name.replace('.', "") } else { name.into() }))
}

pub(super) fn lower(e: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
    let name = call.name.strip_prefix("x86.")?;
    let name = ["avx.", "avx2.", "avx512.", "aesni.", "fma."]
        .iter()
        .find_map(|start| name.strip_prefix(start))
        .unwrap_or(name);
    let stem = [".128", ".256", ".512"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    let kind = stem.split('.').next()?;
    if let Some(values) = indexed_intrinsics::lower(e, stem, call) {
        return Some(values);
    }
    let are_all = |ty: Type, values: &[VReg]| values.iter().all(|&value| e.ty(value) == ty);
    let is_integers = |ty: Type| ty.is_vector() && !ty.has_floats();
    let is_negative = |value| e.test(Slt, e.as_int(value), 0);
    let value = match (kind, call.results, call.arguments) {
        ("addcarry" | "subborrow", &[Type::I8, ty @ (Type::I32 | Type::I64)], &[carry, a, b])
            if are_all(ty, &[a, b]) && e.ty(carry) == Type::I8 =>
        {
            let opcode = if kind == "addcarry" { O::G_UADDO } else { O::G_USUBO };
            let [partial, first] = e.apply_pair(opcode, Type::I1, &[a, b]);
            let [total, second] = e.apply_pair(opcode, Type::I1, &[partial, e.zext(ty, e.test(Ne, carry, 0))]);
            return Some(Values::from([e.zext(Type::I8, e.or(first, second)), total]));
        }
        ("maskstore", [], &[address, mask, value]) if e.ty(mask).is_vector() => {
            return Some(e.intrinsic("masked.store", &[], &[value, address, is_negative(mask)]));
        }
        ("maskload", &[ty], &[address, mask]) if e.ty(mask).is_vector() => {
            e.intrinsic("masked.load", &[ty], &[address, is_negative(mask), e.int(ty, 0)])[0]
        }
        ("sse" | "sse2", &[ty], &[a, b, code]) if stem.contains(".cmp.") && ty.has_floats() && are_all(ty, &[a, b]) => {
            // SSE's instruction has only the first eight of AVX's conditions.
            let code = e.int_of(code).filter(|&code| code >= 8 && ty.bits() == 128 && ty.is_vector())?;
            let all = e.bitcast(ty, compare(e, code, a, b));
            if stem.contains(".cmp.p") { all } else { e.insert_lane(a, e.extract_lane(all, 0), 0) }
        }
        ("movmsk" | "pmovmskb", &[Type::I32], &[value]) if e.ty(value).is_vector() => {
            e.zext(Type::I32, e.bitcast(Type::int(e.ty(value).lanes()), is_negative(value)))
        }
        ("ptestz" | "ptestc" | "ptestnzc", &[ty @ Type::I32], &[a, b]) if are_all(Type::I64.vector(4), &[a, b]) => {
            let is_zero = |value| {
                e.intrinsic(
                    "x86.sse41.ptestz",
                    &[ty],
                    &[e.parts(value).into_iter().fold(e.int(Type::V2I64, 0), |all, part| e.or(all, part)); 2],
                )[0]
            };
            test_bits(e, kind, [a, b], is_zero)
        }
        ("psllv" | "psrlv" | "psrav", &[ty], &[value, counts]) if is_integers(ty) && are_all(ty, call.arguments) => {
            let last = ty.element_bits() - 1;
            let (fits, within) = (e.test(Ule, counts, last), e.and(counts, last));
            match kind {
                "psllv" => e.select(fits, e.shl(value, within), e.int(ty, 0)),
                "psrlv" => e.select(fits, e.lshr(value, within), e.int(ty, 0)),
                _ => e.select(fits, e.ashr(value, within), e.sign_mask(value)),
            }
        }
        ("mask", [], &[address, value, mask]) if stem.starts_with("mask.pmov.") && stem.ends_with(".mem") => {
            let narrow = [("b.mem", Type::I8), ("w.mem", Type::I16), ("d.mem", Type::I32)];
            let (ty, (_, narrow)) = (e.ty(value), narrow.into_iter().find(|(end, _)| stem.ends_with(end))?);
            if !is_integers(ty)
                || ty.element_bits() <= narrow.bits()
                || !e.ty(mask).is_int()
                || e.ty(mask).bits() < ty.lanes()
            {
                return None;
            }
            let mask = e.bitcast(ty.with_element(Type::I1), e.trunc(Type::int(ty.lanes()), mask));
            return Some(e.intrinsic("masked.store", &[], &[e.trunc(ty.with_element(narrow), value), address, mask]));
        }
        ("vtestz" | "vtestc" | "vtestnzc" | "ktestz" | "ktestc", &[Type::I32], &[a, b])
            if e.ty(a).is_vector() && e.ty(a) == e.ty(b) =>
        {
            let [a, b] = [a, b].map(|value| e.bitcast(Type::int(e.ty(value).lanes()), is_negative(value)));
            test_bits(e, kind, [a, b], |bits| e.zext(Type::I32, e.test(Eq, bits, 0)))
        }
        ("vfmaddsub", &[ty], &[a, b, c]) if is_in_vectors(ty) && ty.has_floats() && are_all(ty, &[a, b, c]) => {
            let in_turn = (0..ty.lanes()).map(|lane| Some(lane + lane % 2 * ty.lanes()));
            e.apply(O::G_FMA, &[a, b, e.shuffle(e.apply(O::G_FNEG, &[c]), c, in_turn)])
        }
        ("ldu", &[ty], &[address]) if is_in_vectors(ty) && e.ty(address) == Type::I64 => {
            e.load(ty, address, 0, &Memory::new(ty.bytes(), 1))
        }
        ("mpsadbw", &[ty], &[a, b, code]) if ty == Type::I16.vector(16) && are_all(Type::I8.vector(32), &[a, b]) => {
            let (a, b, code) = (e.parts(a), e.parts(b), e.int_of(code)?);
            let half = |index: usize| {
                e.intrinsic(
                    "x86.sse41.mpsadbw",
                    &[Type::V8I16],
                    &[a[index], b[index], e.int(Type::I8, code >> (3 * index) & 7)],
                )[0]
            };
            e.join(ty, &[half(0), half(1)])
        }
        // These narrow, so each half of the input gives a quarter of 256 bits.
        ("cvt" | "cvtt" | "vcvtps2ph", &[ty], &[wide, ref rest @ ..])
            if is_in_vectors(ty) && is_in_vectors(e.ty(wide)) && (ty.bits(), e.ty(wide).bits()) == (128, 256) =>
        {
            let name =
                if rest.is_empty() { format!("x86.sse2.{}", stem.replace('.', "")) } else { format!("x86.{kind}.128") };
            let [low, high] = [0, 1].map(|half| e.intrinsic(&name, &[ty], &[&[e.parts(wide)[half]], rest].concat())[0]);
            e.shuffle(low, high, (0..ty.lanes()).map(|lane| Some(lane + lane / (ty.lanes() / 2) * (ty.lanes() / 2))))
        }
        ("vpdpbusd", &[ty], &[sum, a, b])
            if ty.element() == Type::I32
                && matches!(ty.bits(), 128 | 256 | 512)
                && e.ty(sum) == ty
                && [a, b].iter().all(|&bytes| e.ty(bytes).bits() == ty.bits()) =>
        {
            let name = if ty.bits() == 128 { "x86.sse2.pmadd.wd" } else { "x86.avx2.pmadd.wd" };
            let [unsigned, signed] = [a, b].map(|bytes| e.bitcast(Type::I16.vector(2 * ty.lanes()), bytes));
            let even = e.intrinsic(name, &[ty], &[e.and(unsigned, 0xff), e.ashr(e.shl(signed, 8), 8)])[0];
            let odd = e.intrinsic(name, &[ty], &[e.lshr(unsigned, 8), e.ashr(signed, 8)])[0];
            e.add(sum, e.add(even, odd))
        }
        ("pternlog", &[ty], &[a, b, c, table]) if is_integers(ty) && are_all(ty, &[a, b, c]) => {
            by_truth_table(e, e.int_of(table)?, &[a, b, c], ty)
        }
        (_, &[ty], _) if is_in_vectors(ty) && ty.bits() > 128 => {
            let (name, count) = (narrow_name(stem)?, ty.bits() as usize / 128);
            let parts: Vec<Values> = call.arguments.iter().map(|&argument| e.parts(argument)).collect();
            let piece = |index: usize| {
                let arguments: Values = parts.iter().map(|parts| parts[index % parts.len()]).collect();
                e.intrinsic(&name, &[ty.vector(ty.lanes() / count as u32)], &arguments)[0]
            };
            e.join(ty, &(0..count).map(piece).collect::<Values>())
        }
        _ => return None,
    };
    Some(Values::from([value]))
}

/// Whether `ty` fills one, two or four of SSE's registers.
fn is_in_vectors(ty: Type) -> bool {
    ty.is_vector()
        && matches!(ty.bits(), 128 | 256 | 512)
        && matches!(ty.element(), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64)
}

/// The flag that the end of `kind` names after a `ptest` or `vtest`: zero, carry, or neither.
fn test_bits(e: &Emitter<'_>, kind: &str, [a, b]: [VReg; 2], is_zero: impl Fn(VReg) -> VReg) -> VReg {
    let (zero, carry) = (|| is_zero(e.and(a, b)), || is_zero(e.and(e.not(a), b)));
    match &kind["ptest".len()..] {
        "z" => zero(),
        "c" => carry(),
        _ => e.xor(e.or(zero(), carry()), 1),
    }
}

/// The mask of the lanes for which AVX's condition of that number holds.
fn compare(e: &Emitter<'_>, code: i64, a: VReg, b: VReg) -> VReg {
    let (ty, code) = (e.ty(a).as_int(), code as usize % 16);
    let conditions = [FOeq, FOlt, FOle, FUno, FUne, FUge, FUgt, FOrd, FUeq, FUlt, FUle, Eq, FOne, FOge, FOgt, Ne];
    match conditions[code] {
        Eq => e.int(ty, 0),
        Ne => e.int(ty, -1),
        condition => e.convert(O::G_SEXT, ty, e.compare(condition, a, b)),
    }
}

/// The function of `inputs` whose values are the bits of `table`, with the first input as the highest of the index.
fn by_truth_table(e: &Emitter<'_>, table: i64, inputs: &[VReg], ty: Type) -> VReg {
    let [first, rest @ ..] = inputs else { return e.int(ty, -(table & 1)) };
    let differences = table ^ table >> (1 << rest.len());
    e.xor(by_truth_table(e, table, rest, ty), e.and(*first, by_truth_table(e, differences, rest, ty)))
}
