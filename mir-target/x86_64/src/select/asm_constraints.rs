//! The constraints of inline assembly, and its names for registers.

use mir_core::{PReg, Type};
use mir_target_api::AsmPlace;

use crate::registers::*;

/// The statements that make a flag output 0 or 1, in AT&T and in Intel syntax.
const READ_FLAG: &str = "\n\tset? ${#:b}\n\t$(movzbl ${#:b}, ${#:k}$|movzx ${#:k}, ${#:b}$)";

/// Where the constraint `code` puts a value of type `ty`.
pub(super) fn place_for(code: &str, ty: Type) -> Option<AsmPlace> {
    let fits_integer = ty != Type::NONE && ty.bits() <= 64;
    Some(match code {
        "r" | "q" | "l" if fits_integer => AsmPlace::Class(if ty.bits() > 32 { GPR64 } else { GPR32 }),
        "a" | "A" if fits_integer => AsmPlace::Register(RAX),
        "b" if fits_integer => AsmPlace::Register(RBX),
        "c" if fits_integer => AsmPlace::Register(RCX),
        "d" if fits_integer => AsmPlace::Register(RDX),
        "S" if fits_integer => AsmPlace::Register(RSI),
        "D" if fits_integer => AsmPlace::Register(RDI),
        // The registers that have a second byte with a name, and those that need no REX prefix.
        "Q" if fits_integer => AsmPlace::OneOf(&[RAX, RCX, RDX, RBX]),
        "R" if fits_integer => AsmPlace::OneOf(&[RAX, RCX, RDX, RSI, RDI, RBX]),
        _ if fits_integer && code.starts_with("{@cc") => AsmPlace::Condition(READ_FLAG),

        "x" | "v" if ty != Type::F80 => AsmPlace::Class(match ty.bits() {
            ..64 => FPR32,
            64..128 => FPR64,
            256 => VEC256,
            _ => VEC128,
        }),
        "Yz" => AsmPlace::Register(XMM0),
        "{st}" | "{st(0)}" | "{st(1)}" if matches!(ty, Type::F32 | Type::F64 | Type::F80) => {
            AsmPlace::Stack(FPSTACK, code.contains('1').into())
        }

        "I" => AsmPlace::Immediate(0, 31),
        "J" => AsmPlace::Immediate(0, 63),
        "K" => AsmPlace::Immediate(-128, 127),
        "L" => AsmPlace::UncheckedImmediate,
        "M" => AsmPlace::Immediate(0, 3),
        "N" => AsmPlace::Immediate(0, 255),
        "O" => AsmPlace::Immediate(0, 127),
        "e" => AsmPlace::Immediate(i32::MIN.into(), i32::MAX.into()),
        "Z" => AsmPlace::Immediate(0, u32::MAX.into()),
        _ => return None,
    })
}

/// The register of that name, at any of its widths.
pub(super) fn register_named(name: &str) -> Option<PReg> {
    let name = name.to_ascii_lowercase().replace("ymm", "xmm").replace("zmm", "xmm");
    let number = |kind: &str| name.strip_prefix(kind)?.trim_matches(['(', ')']).parse::<u8>().ok();
    // No value is ever kept in these, so any reserved register can stand for them in a clobber.
    let is_unused = ["st", "mm", "k", "tmm"].into_iter().filter_map(number).any(|number| number < 8)
        || matches!(number("xmm").or(number("r")), Some(16..32));
    let has_name = |&register: &PReg| (0..4).any(|size| assembly_name(register, size) == name);
    match name.as_str() {
        _ if is_unused || name == "st" => Some(FPSTACK),
        "cc" | "flags" | "eflags" | "dirflag" | "fpsr" | "fpcr" | "mxcsr" => Some(EFLAGS),
        _ => (RAX.index()..=XMM15.index()).map(PReg::new).find(has_name),
    }
}
