//! What the few instructions before a generic integer say about it. Nothing here allows for wrapping.

use mir_core::{Function, Opcode, VReg};

/// How many instructions deep a value is looked at.
const MAX_DEPTH: u32 = 5;
/// A phi with more inputs is not looked at.
const MAX_PHI_INPUTS: usize = 3;
/// A front end is taken to handle at most this many iterations at once.
const MAX_FACTOR: u64 = 256;

/// The least and the greatest that a value can be.
#[derive(Clone, Copy)]
pub(super) struct Range {
    min: i128,
    pub(super) max: i128,
}

impl Range {
    /// That of `high - low`.
    pub(super) fn between(function: &Function, low: VReg, high: VReg) -> Option<Self> {
        // An end that is its start plus a length needs no bounds on the start.
        if let Some(sum) = function.defined_by(high, Opcode::G_ADD)
            && function.value(sum, 1) == low
        {
            return Self::of(function, function.value(sum, 2), MAX_DEPTH);
        }
        Some(Self::of(function, high, MAX_DEPTH)?.minus(Self::of(function, low, MAX_DEPTH)?))
    }

    fn of(function: &Function, value: VReg, depth: u32) -> Option<Self> {
        use Opcode as O;
        if let Some(number) = function.int(value) {
            return Some(Self { min: number.into(), max: number.into() });
        }
        let inst = function.definition(value).filter(|_| depth > 0)?;
        let input = |index| Self::of(function, function.value(inst, index), depth - 1);
        let natural = |index| input(index).filter(|range| range.min >= 0);
        let shift = || function.int(function.value(inst, 2)).filter(|shift| (0..64).contains(shift));
        let range = match function.opcode(inst) {
            O::G_ADD => input(1)?.plus(input(2)?),
            O::G_SUB => input(1)?.minus(input(2)?),
            O::G_OR => {
                let (left, right) = (natural(1)?, natural(2)?);
                Self { min: left.min.max(right.min), max: left.max + right.max }
            }
            O::G_AND | O::G_UMIN => Self::up_to([natural(1), natural(2)].into_iter().flatten().map(|it| it.max).min()?),
            O::G_UREM => Self::up_to(natural(2)?.max - 1),
            O::G_SHL => Self::up_to(natural(1)?.max << shift()?),
            O::G_LSHR => Self::up_to(natural(1).or_else(|| Self::of_type(function, value))?.max >> shift()?),
            O::G_ZEXT => natural(1).or_else(|| Self::of_type(function, function.value(inst, 1)))?,
            O::G_SEXT | O::G_TRUNC => input(1)?,
            O::G_SELECT => input(2)?.or(input(3)?),
            O::PHI if function.phi_inputs(inst).nth(MAX_PHI_INPUTS).is_none() => {
                let mut ranges = function.phi_inputs(inst).map(|(input, _)| Self::of(function, input, depth - 1));
                let first = ranges.next()??;
                ranges.try_fold(first, |all, range| Some(all.or(range?)))?
            }
            _ => return None,
        };
        // Within 64 bits, no further step can overflow.
        (i64::try_from(range.min).is_ok() && i64::try_from(range.max).is_ok()).then_some(range)
    }

    /// All that the type of `value` holds, without a sign.
    fn of_type(function: &Function, value: VReg) -> Option<Self> {
        let bits = function.ty(value).bits();
        (bits <= 64).then(|| Self::up_to((1 << bits) - 1))
    }

    fn up_to(max: i128) -> Self {
        Self { min: 0, max }
    }

    fn plus(self, other: Self) -> Self {
        Self { min: self.min + other.min, max: self.max + other.max }
    }

    fn minus(self, other: Self) -> Self {
        Self { min: self.min - other.max, max: self.max - other.min }
    }

    fn or(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// The value that `value` is a number away from, and that number. Setting bits is taken to add them.
pub(super) fn without_offset(function: &Function, mut value: VReg) -> (VReg, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_DEPTH {
        let Some(inst) = function.definition(value) else { break };
        let number = match function.opcode(inst) {
            Opcode::G_ADD | Opcode::G_OR => function.int(function.value(inst, 2)),
            Opcode::G_SUB => function.int(function.value(inst, 2)).map(i64::wrapping_neg),
            Opcode::G_TRUNC | Opcode::G_ZEXT | Opcode::G_SEXT => Some(0),
            _ => None,
        };
        let Some(number) = number else { break };
        value = function.value(inst, 1);
        offset = offset.wrapping_add(number);
    }
    (value, offset)
}

/// `count`, rounded down to a multiple of `factor`.
pub(super) struct Rounding {
    pub(super) count: VReg,
    pub(super) factor: u32,
}

/// What `value` rounds down, if it is `n & -factor` or `n - (n & (factor - 1))`.
pub(super) fn rounded_down(function: &Function, value: VReg) -> Option<Rounding> {
    let mask_of = |value| function.int(function.value(function.defined_by(value, Opcode::G_AND)?, 2));
    let inst = function.definition(value)?;
    let factor = match function.opcode(inst) {
        // The mask may also clear high bits that are known to be zero, but is one run of ones.
        Opcode::G_AND => {
            let mask = mask_of(value)? as u64;
            let low = mask.trailing_zeros();
            (mask.count_ones() > 1 && (mask >> low).trailing_ones() == mask.count_ones()).then(|| 1 << low)?
        }
        Opcode::G_SUB => (mask_of(function.value(inst, 2))? as u64).wrapping_add(1),
        _ => return None,
    };
    let is_factor = factor.is_power_of_two() && (2..=MAX_FACTOR).contains(&factor);
    is_factor.then(|| Rounding { count: function.value(inst, 1), factor: factor as u32 })
}
