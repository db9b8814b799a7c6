//! The registers of AArch64, their classes, and what calls do to them.

use mir_core::{ClobberSet, Convention, PReg, RegClass, RegisterFile};

/// The integer register of that number.
pub(super) const fn x(number: usize) -> PReg {
    PReg::new(number)
}

/// The vector register of that number.
pub(super) const fn v(number: usize) -> PReg {
    PReg::new(32 + number)
}

/// Never allocated: frames and late expansions use it.
pub(super) const SCRATCH: PReg = x(16);
pub(super) const FP: PReg = x(29);
pub(super) const LR: PReg = x(30);
pub(super) const SP: PReg = x(31);
pub(super) const ZR: PReg = PReg::new(64);
pub(super) const NZCV: PReg = PReg::new(65);

/// Integers of up to 32 bits.
pub(super) const GPR32: RegClass = RegClass::new(0);
pub(super) const GPR64: RegClass = RegClass::new(1);
pub(super) const FPR32: RegClass = RegClass::new(2);
pub(super) const FPR64: RegClass = RegClass::new(3);
pub(super) const VEC128: RegClass = RegClass::new(4);
/// `v0` to `v15`, the only registers whose lanes of 16 bits a product can name.
pub(super) const VEC128_LOW: RegClass = RegClass::new(5);
/// Two, three and four consecutive vector registers.
const TUPLE_CLASSES: [RegClass; 3] = [RegClass::new(6), RegClass::new(7), RegClass::new(8)];

/// The class of a list of one to four vectors.
pub(super) fn tuple_class(count: usize) -> RegClass {
    if count == 1 { VEC128 } else { TUPLE_CLASSES[count - 2] }
}

pub(super) const C_CLOBBERS: ClobberSet = ClobberSet::new(0);
pub(super) const PRESERVE_MOST_CLOBBERS: ClobberSet = ClobberSet::new(1);
pub(super) const PRESERVE_ALL_CLOBBERS: ClobberSet = ClobberSet::new(2);
pub(super) const PRESERVE_NONE_CLOBBERS: ClobberSet = ClobberSet::new(3);
pub(super) const WIN64_CLOBBERS: ClobberSet = ClobberSet::new(4);

pub(super) const INTEGER_ARGUMENTS: [PReg; 8] = [x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)];
pub(super) const FLOAT_ARGUMENTS: [PReg; 8] = [v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)];

/// The registers of the structure loads and stores that have no operand for them.
pub(super) const PINNED: &[PReg] = &[v(28), v(29), v(30), v(31)];

/// The fixed registers of a compare-and-swap of 128 bits.
pub(super) mod wide_swap {
    use mir_core::PReg;
    use mir_target_api::Pair;

    use super::{NZCV, x};

    /// What is compared with. `casp` leaves the old value there.
    pub(crate) const EXPECTED: Pair<PReg> = Pair { low: x(0), high: x(1) };
    pub(crate) const NEW: Pair<PReg> = Pair { low: x(2), high: x(3) };
    /// The loop's address, the old value that it gives, and the value that it stores.
    pub(crate) const ADDRESS_IN_LOOP: PReg = x(4);
    pub(crate) const OLD: Pair<PReg> = Pair { low: x(6), high: x(7) };
    pub(crate) const STORED: Pair<PReg> = Pair { low: x(14), high: x(15) };

    pub(crate) const CASP_READS: &[PReg] = &[EXPECTED.low, EXPECTED.high, NEW.low, NEW.high];
    pub(crate) const CASP_WRITES: &[PReg] = &[EXPECTED.low, EXPECTED.high];
    pub(crate) const LOOP_READS: &[PReg] = &[EXPECTED.low, EXPECTED.high, NEW.low, NEW.high, ADDRESS_IN_LOOP];
    pub(crate) const LOOP_WRITES: &[PReg] = &[OLD.low, OLD.high, STORED.low, STORED.high, NZCV];
}

pub(super) fn is_vector(register: PReg) -> bool {
    (v(0)..=v(31)).contains(&register)
}

/// The number by which instructions name `register`. The stack pointer and the zero register share one.
pub(super) fn number(register: PReg) -> u32 {
    if register == ZR { 31 } else { register.index() as u32 % 32 }
}

/// Adds the tuples of `count` vectors, and their class. None wraps around from `v31` to `v0`.
fn add_tuples(file: &mut RegisterFile, count: usize) {
    // The registers that a function would have to save come last.
    let starts = (0..=8 - count).chain(16..=32 - count).chain(9 - count..16);
    let add = |first: usize| {
        let parts: Vec<PReg> = (first..first + count).map(v).collect();
        file.add_tuple(format!("v{first}_v{}", first + count - 1), &parts)
    };
    let tuples: Vec<PReg> = starts.map(add).collect();
    file.add_class(format!("vec128x{count}"), 16 * count as u32, &tuples);
}

pub(super) fn register_file() -> RegisterFile {
    let mut file = RegisterFile::default();
    let names = (0..31)
        .map(|number| format!("x{number}"))
        .chain(["sp".into()])
        .chain((0..32).map(|number| format!("v{number}")));
    for name in names.chain(["xzr".into(), "nzcv".into()]) {
        file.add_register(name);
    }
    // Argument registers come after the other free ones, which calls never ask for.
    let changed: Vec<PReg> = (8..19).chain(0..8).map(x).collect();
    let kept: Vec<PReg> = (19..30).map(x).collect();
    let changed_vectors: Vec<PReg> = (0..8).chain(16..32).map(v).collect();
    let half_kept: Vec<PReg> = (8..16).map(v).collect();
    let (integers, vectors) =
        ([&changed, &kept, &[LR, SP, ZR][..]].concat(), [&changed_vectors[..], &half_kept].concat());
    file.add_class("gpr32", 4, &integers);
    file.add_class("gpr64", 8, &integers);
    file.add_class("fpr32", 4, &vectors);
    file.add_class("fpr64", 8, &vectors);
    file.add_class("vec128", 16, &vectors);
    let low_vectors: Vec<PReg> = (0..16).map(v).collect();
    file.add_class("vec128_low", 16, &low_vectors);
    for count in 2..=4 {
        add_tuples(&mut file, count);
    }
    file.add_clobbers("c", &[&changed, &changed_vectors, &[NZCV][..]].concat(), &half_kept, 8);
    file.reserve(&[SCRATCH, LR, SP, ZR]);
    file.set_callee_saved(&[&kept[..], &half_kept].concat());

    let always: Vec<PReg> = (0..9).chain(16..18).map(x).chain([NZCV]).collect();
    let temporaries: Vec<PReg> = (9..16).map(x).collect();
    let most = [&always[..], &[x(18)], &changed_vectors].concat();
    file.add_convention(Convention::PreserveMost, &most, &half_kept, 8);
    file.add_convention(Convention::PreserveAll, &[&always[..], &[x(18)], &FLOAT_ARGUMENTS].concat(), &[], 0);
    let all_but_frame_pointer: Vec<PReg> = (0..29).map(x).chain(vectors).chain([NZCV]).collect();
    file.add_convention(Convention::PreserveNone, &all_but_frame_pointer, &[], 0);
    file.add_convention(Convention::Win64, &[always, temporaries, changed_vectors].concat(), &half_kept, 8);
    file
}
