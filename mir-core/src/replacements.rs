//! Replacing values without use lists.
//!
//! A [`Function`] does not know where a value is read, so "replace all uses" takes a walk. A pass therefore notes each
//! replacement here, and renames an instruction's inputs when its own walk gets there, or all of them at the end.

use crate::{Block, DebugSource, Function, IdMap, Inst, Operand, Reg, VReg};

/// A map from values to the values that take their place. A replacement may itself be replaced later.
#[derive(Clone, Debug, Default)]
pub struct Replacements {
    new_for_old: IdMap<VReg, Option<VReg>>,
    has_entries: bool,
}

impl Replacements {
    /// Forgets all replacements and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.new_for_old.clear();
        self.has_entries = false;
    }

    /// Like [`Self::clear`], but makes room for all values of `function`. That pays if many will be replaced.
    #[inline]
    pub fn clear_for(&mut self, function: &Function) {
        self.new_for_old.reset(function.vreg_count(), None);
        self.has_entries = false;
    }

    /// Whether nothing was added since it was cleared.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.has_entries
    }

    /// Lets `new` take the place of `old`. To replace a value by itself does nothing; longer cycles are not allowed.
    #[inline]
    pub fn add(&mut self, old: VReg, new: VReg) {
        self.new_for_old.grow(old.index() + 1, None);
        self.new_for_old[old] = (new != old).then_some(new);
        self.has_entries = true;
    }

    /// What directly replaces `value`, if anything does.
    #[inline]
    pub fn get(&self, value: VReg) -> Option<VReg> {
        self.new_for_old.get(value).copied().flatten()
    }

    /// The end of the chain of replacements that starts at `value`.
    #[inline]
    pub fn resolve(&self, mut value: VReg) -> VReg {
        while let Some(new) = self.get(value) {
            value = new;
        }
        value
    }

    /// Like [`Self::resolve`], with path compression. Use it where the input decides how long chains get.
    #[inline]
    pub fn resolve_and_compress(&mut self, mut value: VReg) -> VReg {
        let end = self.resolve(value);
        while value != end {
            value = self.new_for_old[value].replace(end).unwrap_or(end);
        }
        end
    }

    /// Renames the inputs of one instruction.
    #[inline]
    pub fn apply_to(&self, function: &mut Function, inst: Inst) {
        if self.is_empty() {
            return;
        }
        for operand in function.operands_mut(inst) {
            if let Operand::Reg(operand) = operand
                && let Reg::Virtual(old) = operand.reg
                && let Some(new) = self.get(old)
                && operand.is_use()
            {
                operand.reg = self.resolve(new).into();
            }
        }
    }

    /// Renames the inputs of all instructions, and the debug values.
    pub fn apply(&self, function: &mut Function) {
        if !self.is_empty() {
            function.replace_uses(|value| self.resolve(value));
            self.apply_to_debug_values(function);
        }
    }

    /// Ends a walk of `blocks` that met dominators first and renamed each instruction. Only phis and debug values can
    /// name a value that it replaced later.
    pub fn apply_to_phis(&self, function: &mut Function, blocks: &[Block]) {
        if self.is_empty() {
            return;
        }
        for &block in blocks {
            let mut cursor = function.cursor(block);
            while let Some(phi) = cursor.next_phi(function) {
                self.apply_to(function, phi);
            }
        }
        self.apply_to_debug_values(function);
    }

    /// Lets source variables and debug values name the replacement of each value whose instruction was removed. So a
    /// replacement for such a value must equal it in all bits.
    pub fn apply_to_debug_values(&self, function: &mut Function) {
        if function.variables().is_some() {
            function.settle_variables_with(&|old| self.get(old).map(|new| self.resolve(new)).into_iter().collect());
        }
        for index in 0..function.debug_values().len() {
            if let DebugSource::Def { inst, operand, sub } = function.debug_values()[index].source
                && !function.is_placed(inst)
                && let Some(old) = function.operands(inst).get(operand as usize).and_then(Operand::vreg)
                && let new = self.resolve(old)
                && let Some(inst) = function.definition(new)
                && let Some(operand) = function.operands(inst).iter().position(|def| def.vreg() == Some(new))
            {
                function.debug_values_mut()[index].source = DebugSource::Def { inst, operand: operand as u32, sub };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_are_followed_and_compressed() {
        let [a, b, c, other] = [0, 1, 2, 9].map(VReg::new);
        let mut replacements = Replacements::default();
        replacements.add(a, b);
        replacements.add(b, c);
        replacements.add(c, c);
        assert_eq!([a, b, c, other].map(|value| replacements.resolve(value)), [c, c, c, other]);
        assert_eq!(replacements.get(a), Some(b));
        assert_eq!(replacements.resolve_and_compress(a), c);
        assert_eq!(replacements.get(a), Some(c));
        replacements.clear();
        assert!(replacements.is_empty() && replacements.get(a).is_none());
    }
}
