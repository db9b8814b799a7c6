//! The registers of PowerPC, their classes, and what calls do to them.

use mir_core::{ClobberSet, Convention, Operand, PReg, Reg, RegClass, RegFlags, RegOperand, RegisterFile, SubReg};

/// The integer register of that number.
pub(super) const fn r(number: usize) -> PReg {
    PReg::new(number)
}

/// The float register of that number.
pub(super) const fn f(number: usize) -> PReg {
    PReg::new(32 + number)
}

/// The vector register of that number, which VSX instructions call by 32 more.
pub(super) const fn v(number: usize) -> PReg {
    PReg::new(64 + number)
}

/// The condition bit of that number.
pub(super) const fn condition_bit(number: usize) -> PReg {
    PReg::new(96 + number)
}

/// The condition field of that number: a tuple of four bits.
pub(super) const fn cr(number: usize) -> PReg {
    PReg::new(FIRST_FIELD + number)
}

/// Never allocated, as some fields read its number as zero. Late expansions keep data in it.
pub(super) const R0: PReg = r(0);
pub(super) const SP: PReg = r(1);
pub(super) const TOC: PReg = r(2);
/// Never allocated: late expansions keep addresses in it, and an indirect call its callee.
pub(super) const SCRATCH: PReg = r(12);
pub(super) const THREAD: PReg = r(13);
pub(super) const FP: PReg = r(31);
/// Number 0 in a field that reads it as zero.
pub(super) const ZERO: PReg = PReg::new(128);
pub(super) const LR: PReg = PReg::new(129);
pub(super) const CTR: PReg = PReg::new(130);
pub(super) const CARRY: PReg = PReg::new(131);
const FIRST_FIELD: usize = 132;
pub(super) const CR0: PReg = cr(0);
pub(super) const CR6: PReg = cr(6);
pub(super) const CR7: PReg = cr(7);

/// The bits of a condition field.
pub(super) const LESS: usize = 0;
pub(super) const GREATER: usize = 1;
pub(super) const EQUAL: usize = 2;
pub(super) const UNORDERED: usize = 3;

pub(super) const GPR: RegClass = RegClass::new(0);
/// Singles too are held in the format of doubles.
pub(super) const FPR: RegClass = RegClass::new(1);
pub(super) const VECTOR: RegClass = RegClass::new(2);
pub(super) const BIT: RegClass = RegClass::new(3);
pub(super) const FIELD: RegClass = RegClass::new(4);

pub(super) const C_CLOBBERS: ClobberSet = ClobberSet::new(0);
pub(super) const COLD_CLOBBERS: ClobberSet = ClobberSet::new(1);

/// `N` registers in a row.
pub(super) const fn run_from<const N: usize>(first: PReg) -> [PReg; N] {
    let (mut run, mut place) = ([first; N], 0);
    while place < N {
        run[place] = PReg::new(first.index() + place);
        place += 1;
    }
    run
}

/// The class of `register`; that of integers for one that has none.
pub(super) fn class_of(register: PReg) -> RegClass {
    match register.index() {
        32..64 => FPR,
        64..96 => VECTOR,
        96..128 => BIT,
        FIRST_FIELD.. => FIELD,
        _ => GPR,
    }
}

/// The number by which instructions name `register`.
pub(super) fn number(register: PReg) -> u32 {
    register.index().checked_sub(FIRST_FIELD).unwrap_or(register.index() % 32) as u32
}

/// The field that holds the condition bit `bit`.
pub(super) fn field_of(bit: PReg) -> PReg {
    cr(number(bit) as usize / 4)
}

/// A use of one bit of `field`.
pub(super) fn bit_of(field: impl Into<Reg>, place: usize) -> Operand {
    match field.into() {
        Reg::Physical(field) => condition_bit(4 * number(field) as usize + place).into(),
        field => RegOperand::new(field, RegFlags::empty()).with_sub(SubReg::new(place as u32, 1)).into(),
    }
}

/// A use of `register` that does not keep it alive.
pub(super) fn unknown(register: PReg) -> RegOperand {
    RegOperand::new(register, RegFlags::UNDEF)
}

/// Some registers of each kind.
struct Banks {
    integers: Vec<PReg>,
    floats: Vec<PReg>,
    vectors: Vec<PReg>,
    bits: Vec<PReg>,
}

impl Banks {
    fn all(&self) -> Vec<PReg> {
        [&self.integers[..], &self.floats, &self.vectors, &self.bits].concat()
    }
}

pub(super) fn register_file() -> RegisterFile {
    let mut file = RegisterFile::default();
    let plain = ["r", "f", "v"].into_iter().flat_map(|bank| (0..32).map(move |number| format!("{bank}{number}")));
    let bit_names = (0..32).map(|bit| format!("cr{}{}", bit / 4, ["lt", "gt", "eq", "un"][bit % 4]));
    for name in plain.chain(bit_names).chain(["zero", "lr", "ctr", "carry"].map(String::from)) {
        file.add_register(name);
    }
    let bits = |fields: &[usize]| -> Vec<PReg> {
        fields.iter().flat_map(|field| run_from::<4>(condition_bit(4 * field))).collect()
    };
    for field in 0..8 {
        file.add_tuple(format!("cr{field}"), &bits(&[field]));
    }
    let changed = Banks {
        integers: (3..12).rev().map(r).collect(),
        floats: (0..14).map(f).collect(),
        vectors: (0..20).map(v).collect(),
        bits: bits(&[0, 1, 5, 6, 7]),
    };
    let kept = Banks {
        // The frame pointer is taken last.
        integers: (14..31).rev().map(r).chain([FP]).collect(),
        floats: (14..32).rev().map(f).collect(),
        vectors: (20..32).rev().map(v).collect(),
        bits: bits(&[2, 3, 4]),
    };
    let fixed = [R0, SP, TOC, SCRATCH, THREAD, ZERO];
    // A class lists its registers as the allocator prefers them: first those that need no saving.
    file.add_class("gpr", 8, &[&changed.integers[..], &kept.integers, &fixed].concat());
    file.add_class("fpr", 8, &[&changed.floats[..], &kept.floats].concat());
    file.add_class("vector", 16, &[&changed.vectors[..], &kept.vectors].concat());
    file.add_class("bit", 1, &[&changed.bits[..], &kept.bits].concat());
    file.add_class("field", 4, &[0, 1, 5, 6, 7, 2, 3, 4].map(cr));
    file.add_clobbers("c", &[changed.all(), vec![CARRY]].concat(), &[], 0);
    file.reserve(&[&fixed[..], &[LR, CTR]].concat());
    file.set_callee_saved(&kept.all());
    file.add_convention(Convention::Cold, &[r(3), r(11), f(1), v(2), CARRY], &[], 0);
    file
}

/// The fixed registers of [atomic accesses of 128 bits](super::pair_atomics).
pub(super) mod pair {
    use mir_core::PReg;
    use mir_target_api::Pair;

    use super::{CR0, r};

    pub(crate) const PLACE: PReg = r(3);
    pub(crate) const EXPECTED: Pair<PReg> = Pair { high: r(4), low: r(5) };
    pub(crate) const NEW: Pair<PReg> = Pair { high: r(6), low: r(7) };
    pub(crate) const OLD: Pair<PReg> = Pair { high: r(8), low: r(9) };

    pub(crate) const LOAD_READS: &[PReg] = &[PLACE];
    pub(crate) const LOAD_WRITES: &[PReg] = &[OLD.high, OLD.low];
    pub(crate) const STORE_READS: &[PReg] = &[PLACE, NEW.high, NEW.low];
    pub(crate) const LOOP_READS: &[PReg] = &[PLACE, EXPECTED.high, EXPECTED.low, NEW.high, NEW.low];
    pub(crate) const LOOP_WRITES: &[PReg] = &[OLD.high, OLD.low, CR0];
}
