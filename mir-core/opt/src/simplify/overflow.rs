//! Arithmetic that reports overflow, where the report is known or not read.

use mir_core::{Inst, InstFlags, Opcode as O, Type, fold};

use super::facts::Facts;
use super::operation::{NO_FLAGS, NSW, NUW, all_bits, is_word, signed_max, signed_min};
use super::{OVERFLOW, Simplifier};

/// The operation without the report, and the flag that says that it does not overflow.
fn unchecked(opcode: O) -> (O, InstFlags) {
    match opcode {
        O::G_SADDO => (O::G_ADD, NSW),
        O::G_UADDO => (O::G_ADD, NUW),
        O::G_SSUBO => (O::G_SUB, NSW),
        O::G_USUBO => (O::G_SUB, NUW),
        O::G_SMULO => (O::G_MUL, NSW),
        _ => (O::G_MUL, NUW),
    }
}

/// Whether a sum, difference or product of such inputs never wraps in the way that `flag` names.
pub(super) fn never_wraps(opcode: O, flag: InstFlags, a: Facts, b: Facts) -> bool {
    let fits = |exact: Option<u64>| exact.is_some_and(|exact| exact <= all_bits(a.ty));
    match opcode {
        _ if flag == NSW => {
            let [min, max] = a.exact_bounds(opcode, b);
            min >= signed_min(a.ty).into() && max <= signed_max(a.ty).into()
        }
        O::G_ADD => fits(a.unsigned_max().checked_add(b.unsigned_max())),
        O::G_SUB => a.unsigned_min() >= b.unsigned_max(),
        _ => fits(a.unsigned_max().checked_mul(b.unsigned_max())),
    }
}

impl Simplifier<'_, '_> {
    pub(super) fn visit_overflow(&mut self, inst: Inst) {
        let [result, report, a, b] = [0, 1, 2, 3].map(|index| self.function.value(inst, index));
        let (checked, ty) = (self.function.opcode(inst), self.ty(result));
        let (opcode, no_wrap) = unchecked(checked);
        if self.ty(report) != Type::I1 {
            return;
        }
        let folded = self.int(a).zip(self.int(b)).and_then(|(a, b)| fold::overflowing(checked, ty, a, b));
        let (overflows, flags) = match folded {
            Some(folded) => (folded.overflows, NO_FLAGS),
            None if is_word(ty) && never_wraps(opcode, no_wrap, self.facts(a), self.facts(b)) => (false, no_wrap),
            None if self.state.uses.of(report) == 0 => (false, NO_FLAGS),
            None => return,
        };
        if self.applies(OVERFLOW) {
            let value = self.binary(opcode, flags, a, b);
            let answer = self.truth(overflows);
            self.redirect(report, answer);
            self.replace(inst, value);
        }
    }
}
