//! How many operands read each value, for passes that keep the numbers right while they edit.

use mir_core::{Function, IdMap, VReg};

#[derive(Default)]
pub(crate) struct UseCounts(IdMap<VReg, u32>);

impl UseCounts {
    pub(crate) fn count(&mut self, function: &Function) {
        self.0.reset(function.vreg_count(), 0);
        for &block in function.layout() {
            function.insts(block).for_each(|inst| function.inputs(inst).for_each(|input| self.0[input] += 1));
        }
    }

    pub(crate) fn of(&self, value: VReg) -> u32 {
        self.0.get(value).copied().unwrap_or(0)
    }

    pub(crate) fn add(&mut self, value: VReg) {
        self.0.grow(value.index() + 1, 0);
        self.0[value] += 1;
    }

    /// Takes one use away, and returns how many are left.
    pub(crate) fn remove(&mut self, value: VReg) -> u32 {
        self.0[value] -= 1;
        self.0[value]
    }
}
