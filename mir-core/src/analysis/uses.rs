//! A flat index from each virtual register to the operands that read it.
//!
//! It is a counting sort of all uses by register, so it needs no list for each register.

use super::{Analysis, Scope};
use crate::{Context, Function, Inst, Reg, VReg};

/// One operand that is a use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Use {
    /// The instruction.
    pub inst: Inst,
    /// The operand's index.
    pub operand: u32,
}

/// The uses of every virtual register.
#[derive(Default)]
pub struct Uses {
    /// The uses of register `i` run from `starts[i]` to `starts[i + 1]`.
    starts: Vec<u32>,
    uses: Vec<Use>,
    found: Vec<(VReg, Use)>,
}

impl Uses {
    /// The uses of `vreg`, in layout order. A register added since the analysis has none.
    #[inline]
    pub fn of(&self, vreg: VReg) -> &[Use] {
        match self.starts.get(vreg.index()..vreg.index() + 2) {
            Some(&[start, end]) => &self.uses[start as usize..end as usize],
            _ => &[],
        }
    }
}

impl Analysis for Uses {
    const SCOPE: Scope = Scope::Code;

    fn compute(&mut self, function: &Function, _: &mut Context<'_>) {
        self.found.clear();
        self.starts.clear();
        self.starts.resize(function.vreg_count() + 1, 0);
        for &block in function.layout() {
            for inst in function.insts(block) {
                for (index, operand) in function.reg_operands(inst) {
                    if let (true, Reg::Virtual(vreg)) = (operand.is_use(), operand.reg) {
                        self.starts[vreg.index()] += 1;
                        self.found.push((vreg, Use { inst, operand: index as u32 }));
                    }
                }
            }
        }

        // Turn each count into the end of its register's run.
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }

        // Fill each run from its end, which keeps the layout order and leaves `starts` at the starts.
        self.uses.clear();
        self.uses.resize(self.found.len(), Use { inst: Inst::new(0), operand: 0 });
        for &(vreg, found) in self.found.iter().rev() {
            self.starts[vreg.index()] -= 1;
            self.uses[self.starts[vreg.index()] as usize] = found;
        }
    }
}
