//! Takes an address apart into base, index, scale and offset, for a target to fill its addressing modes from.
//!
//! ```text
//! %s = G_SHL %i, 2            scaled_index(%s)    = %i, 2
//! %t = G_ADD %base, %s        address_terms(%t)   = %base, %s
//! %p = G_ADD %t, 8            base_and_offset(%p) = %t, 8
//! ```
//!
//! An access that adds the terms itself saves an instruction only if no one else needs the sum, and it keeps two
//! registers alive in place of one. Most of this file weighs those two.

use mir_core::{InstFlags, Opcode, VReg};

use super::Selector;

/// How many constants in a chain of sums are gathered into one offset.
const MAX_OFFSET_TERMS: usize = 6;
/// How many accesses in other blocks may each repeat a sum.
const MAX_REPEATS: u32 = 4;

impl Selector<'_> {
    /// The two terms of `value`, a constant last, if it is a sum or an or of disjoint bits.
    #[inline(always)]
    pub fn terms(&self, value: VReg) -> Option<[VReg; 2]> {
        let def = self.definition(value)?;
        let adds = match self.opcode(def) {
            Opcode::G_OR => self.flags(def).contains(InstFlags::DISJOINT),
            opcode => opcode == Opcode::G_ADD,
        };
        if adds { Some(self.pair_with_constant_last(def)) } else { None }
    }

    /// `address` as a base and the constant added to it. A loop's stepped pointer is left whole, as its old value
    /// would have to outlive the step.
    #[inline]
    pub fn base_and_offset(&self, address: VReg) -> (VReg, i64) {
        let (mut base, mut offset) = (address, 0i64);
        for _ in 0..MAX_OFFSET_TERMS {
            let Some([inner, step]) = self.terms(base) else { break };
            let Some(step) = self.int(step) else { break };
            if self.usage(base).feeds_phi && self.defined_by(inner, Opcode::PHI).is_some() {
                break;
            }
            (base, offset) = (inner, offset.wrapping_add(step));
        }
        (base, offset)
    }

    /// The terms of the sum `value`, if an address should add them itself: nothing else needs the sum, or it is
    /// made in this block.
    #[inline]
    pub fn address_terms(&self, value: VReg) -> Option<[VReg; 2]> {
        self.terms(value).filter(|_| self.dissolves_in_address(value))
    }

    /// `value` as an index and the number of bits by which an address should shift it, at most `max_shift`.
    pub fn scaled_index(&self, value: VReg, max_shift: u32) -> (VReg, u32) {
        self.shifted(value, max_shift).filter(|_| self.dissolves_in_address(value)).unwrap_or((value, 0))
    }

    /// The same for a sum that is no address: the shift must be in this block.
    pub fn scaled_here(&self, value: VReg, max_shift: u32) -> (VReg, u32) {
        let is_here = self.definition(value).is_some_and(|def| self.is_here(def));
        self.shifted(value, max_shift).filter(|_| is_here).unwrap_or((value, 0))
    }

    fn shifted(&self, value: VReg, max_shift: u32) -> Option<(VReg, u32)> {
        let [index, count] = self.pair(self.defined_by(value, Opcode::G_SHL)?);
        Some((index, u32::try_from(self.int(count)?).ok().filter(|&count| count <= max_shift)?))
    }

    /// The terms of the sum `value`, if folding it costs nothing.
    pub fn foldable_terms(&self, value: VReg) -> Option<[VReg; 2]> {
        self.terms(value)
            .filter(|_| self.use_count(value) == 1 && self.definition(value).is_some_and(|def| self.is_no_colder(def)))
    }

    /// Whether only the addresses of loads and stores read `value`.
    pub fn is_only_address(&self, value: VReg) -> bool {
        self.usage(value).count == self.usage(value).as_address
    }

    /// Whether the sum or shift `value` is better computed by the address that is being selected than read.
    fn dissolves_in_address(&self, value: VReg) -> bool {
        let (usage, Some(def)) = (self.usage(value), self.definition(value)) else { return false };
        let is_here = self.is_here(def);
        if usage.count == usage.as_address || usage.count == 1 {
            // Each block that repeats the sum keeps both of its terms alive.
            return is_here || usage.count <= MAX_REPEATS && self.is_no_colder(def);
        }
        // It is computed anyway. Repeating it shortens the path to the load, unless a loop steps by it.
        is_here && (!usage.feeds_phi || self.opcode(def) == Opcode::G_SHL)
    }
}
