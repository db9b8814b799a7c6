//! The registers of x86-64, their classes, and what calls do to them.

use mir_core::{ClobberSet, Convention, PReg, RegClass, RegisterFile};

macro_rules! registers {
    ($($name:ident)*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Number { $($name),* }
        $(pub(crate) const $name: PReg = PReg::new(Number::$name as usize);)*
        const NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

// The low four bits of an id are the register's number in instructions.
registers! {
    RAX RCX RDX RBX RSP RBP RSI RDI R8 R9 R10 R11 R12 R13 R14 R15
    XMM0 XMM1 XMM2 XMM3 XMM4 XMM5 XMM6 XMM7 XMM8 XMM9 XMM10 XMM11 XMM12 XMM13 XMM14 XMM15
    EFLAGS FPSTACK
    UPPER0 UPPER1 UPPER2 UPPER3 UPPER4 UPPER5 UPPER6 UPPER7
}

/// Integers of up to 32 bits.
pub(crate) const GPR32: RegClass = RegClass::new(0);
pub(crate) const GPR64: RegClass = RegClass::new(1);
pub(crate) const FPR32: RegClass = RegClass::new(2);
pub(crate) const FPR64: RegClass = RegClass::new(3);
pub(crate) const VEC128: RegClass = RegClass::new(4);
/// The same registers as `ymm`, with AVX.
pub(crate) const VEC256: RegClass = RegClass::new(5);

/// What a System V call overwrites.
pub(crate) const C_CLOBBERS: ClobberSet = ClobberSet::new(0);
pub(crate) const COLD_CLOBBERS: ClobberSet = ClobberSet::new(1);
pub(crate) const PRESERVE_MOST_CLOBBERS: ClobberSet = ClobberSet::new(2);
pub(crate) const PRESERVE_ALL_CLOBBERS: ClobberSet = ClobberSet::new(3);
pub(crate) const PRESERVE_NONE_CLOBBERS: ClobberSet = ClobberSet::new(4);
pub(crate) const WIN64_CLOBBERS: ClobberSet = ClobberSet::new(5);

pub(crate) const CALLEE_SAVED: [PReg; 6] = [RBX, R14, R15, R12, R13, RBP];
pub(crate) const CALLER_SAVED: [PReg; 9] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];
pub(crate) const XMM: [PReg; 16] =
    [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15];

/// The upper halves of `ymm0` to `ymm7`. A call or a return that reads one of them passes a whole `ymm` register.
pub(crate) const UPPER_HALVES: [PReg; 8] = [UPPER0, UPPER1, UPPER2, UPPER3, UPPER4, UPPER5, UPPER6, UPPER7];

pub(crate) fn register_file() -> RegisterFile {
    let mut file = RegisterFile::default();
    for name in NAMES {
        file.add_register(name.to_ascii_lowercase());
    }
    let integers = [&CALLER_SAVED[..], &CALLEE_SAVED, &[RSP]].concat();
    file.add_class("gpr32", 4, &integers);
    file.add_class("gpr64", 8, &integers);
    file.add_class("fpr32", 4, &XMM);
    file.add_class("fpr64", 8, &XMM);
    file.add_class("vec128", 16, &XMM);
    file.add_class("vec256", 32, &XMM);
    file.add_clobbers("c", &[&CALLER_SAVED[..], &XMM, &[EFLAGS]].concat(), &[], 0);
    file.reserve(&[&[RSP, FPSTACK][..], &UPPER_HALVES].concat());
    file.set_callee_saved(&CALLEE_SAVED);
    let all = [&CALLER_SAVED[..], &CALLEE_SAVED, &XMM].concat();
    let changed_by_convention = [
        (Convention::Cold, vec![RAX]),
        (Convention::PreserveMost, [&[R11][..], &XMM].concat()),
        (Convention::PreserveAll, vec![R11]),
        (Convention::PreserveNone, all.iter().copied().filter(|&register| register != RBP).collect()),
        (Convention::Win64, [&[RAX, RCX, RDX, R8, R9, R10, R11][..], &XMM[..6]].concat()),
    ];
    for (convention, changed) in changed_by_convention {
        // Of a vector register that is kept, only the `xmm` part is.
        file.add_convention(convention, &[&changed[..], &[EFLAGS]].concat(), &XMM, 16);
    }
    file
}

/// The name in assembly of the low `1 << size` bytes of an integer register, or of a whole vector register.
pub(crate) fn assembly_name(register: PReg, size: usize) -> &'static str {
    #[rustfmt::skip]
    const SPELLINGS: [[&str; 16]; 5] = [
        ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
        ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
        ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"],
        ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"],
        ["xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"],
    ];
    SPELLINGS[if register >= XMM0 { 4 } else { size }][register.index() % 16]
}
