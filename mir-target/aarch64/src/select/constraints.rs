//! The constraints and register names of inline assembly.

use mir_core::{PReg, Type};
use mir_target_api::AsmPlace;

use crate::registers::*;

/// `v0` to `v15`. Those that a callee may change come first, and of them those that arguments need last.
#[rustfmt::skip]
const LOWER_VECTORS: [PReg; 16] = [
    v(7), v(6), v(5), v(4), v(3), v(2), v(1), v(0),
    v(8), v(9), v(10), v(11), v(12), v(13), v(14), v(15),
];

/// What one code of a constraint means for a value of type `ty`.
pub(super) fn place(code: &str, ty: Type) -> Option<AsmPlace> {
    Some(match (code, ty.bits()) {
        ("r", ..=32) if ty != Type::NONE => AsmPlace::Class(GPR32),
        ("r", 33..=64) => AsmPlace::Class(GPR64),
        ("w", ..64) => AsmPlace::Class(FPR32),
        ("w", 64..128) => AsmPlace::Class(FPR64),
        ("w", _) => AsmPlace::Class(VEC128),
        ("x", _) => AsmPlace::OneOf(&LOWER_VECTORS),
        ("y", _) => AsmPlace::OneOf(&LOWER_VECTORS[..8]),
        _ if ty.is_int() && code.starts_with("{@cc") => AsmPlace::Condition("\n\tcset ${#:w}, ?"),
        ("K" | "L" | "M" | "N", _) => AsmPlace::UncheckedImmediate,
        ("Q", _) => AsmPlace::Memory,
        ("I", _) => AsmPlace::Immediate(0, 4095),
        ("J", _) => AsmPlace::Immediate(-4095, 0),
        ("Z" | "z", _) => AsmPlace::Immediate(0, 0),
        ("S", _) => AsmPlace::Immediate(i64::MIN, i64::MAX),
        _ => return None,
    })
}

pub(super) fn register_named(name: &str) -> Option<PReg> {
    let name = name.to_ascii_lowercase();
    let numbered =
        |views: &[char], count: usize| name.strip_prefix(views)?.parse().ok().filter(|&number| number < count);
    match name.as_str() {
        "cc" | "nzcv" => Some(NZCV),
        // No value is ever kept in these, or in the predicates of SVE, so clobbering the flags stands for them.
        "fpsr" | "fpcr" | "ffr" => Some(NZCV),
        _ if numbered(&['p'], 16).is_some() => Some(NZCV),
        "fp" => Some(FP),
        "lr" => Some(LR),
        "sp" => Some(SP),
        _ if let Some(number) = numbered(&['w', 'x', 'r'], 31) => Some(x(number)),
        _ => numbered(&['b', 'h', 's', 'd', 'q', 'v', 'z'], 32).map(v),
    }
}
