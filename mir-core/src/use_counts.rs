//! How many operands read each value.

use crate::{Function, IdMap, VReg};

/// The number of uses of each value, for a pass that keeps the numbers right while it edits.
///
/// The analysis [`Uses`](crate::Uses) also says where the uses are, but costs more and is outdated by any edit.
#[derive(Clone, Debug, Default)]
pub struct UseCounts {
    count_for_value: IdMap<VReg, u32>,
}

impl UseCounts {
    /// Starts with no use of any value of `function`.
    pub fn reset(&mut self, function: &Function) {
        self.count_for_value.reset(function.vreg_count(), 0);
    }

    /// Counts the uses in all blocks of `function`, in place of any earlier counts.
    pub fn count(&mut self, function: &Function) {
        self.reset(function);
        for &block in function.layout() {
            for inst in function.insts(block) {
                for operand in function.operands(inst) {
                    if let Some(input) = operand.used_vreg() {
                        self.count_for_value[input] += 1;
                    }
                }
            }
        }
    }

    /// The number of uses of `value`. A value that was made after the count starts with none.
    #[inline]
    pub fn of(&self, value: VReg) -> u32 {
        self.count_for_value.get(value).copied().unwrap_or(0)
    }

    /// Notes a new use of `value`.
    #[inline]
    pub fn add(&mut self, value: VReg) {
        self.count_for_value.grow(value.index() + 1, 0);
        self.count_for_value[value] += 1;
    }

    /// Counts the uses of `old` as uses of `new`, which replaces it.
    #[inline]
    pub fn transfer(&mut self, old: VReg, new: VReg) {
        self.count_for_value.grow(old.index().max(new.index()) + 1, 0);
        let count = std::mem::take(&mut self.count_for_value[old]);
        self.count_for_value[new] += count;
    }

    /// Takes away one counted use of `value`, and returns how many are left.
    #[inline]
    pub fn remove(&mut self, value: VReg) -> u32 {
        let count = &mut self.count_for_value[value];
        *count -= 1;
        *count
    }
}
