//! Ties the pointers that outlive a call to it, and lets later code read what it gives back.
//!
//! Each such pointer becomes a variable, which its definition and every safepoint assign. The builder's own
//! construction of SSA form then places the phis.

use rustc_hash::FxHashMap;

use super::liveness::live_across;
use super::pointers::{Kind, Pointers};
use crate::builder::variables::{Variable, Variables};
use crate::{Block, BlockOrder, Function, Inst, KeptValue, Opcode, Operand, Safepoint, VReg};

pub(super) fn tie_roots(
    function: &mut Function,
    order: &BlockOrder,
    pointers: &Pointers,
    id_for_call: &FxHashMap<Inst, u64>,
) {
    let roots_for_call = live_across(function, id_for_call, |value| pointers.kind(value) == Kind::Base);
    let mut roots: Vec<VReg> = roots_for_call.values().flatten().copied().collect();
    roots.sort_unstable();
    roots.dedup();
    let mut variables = Variables::default();
    let variable_for_root = roots.into_iter().map(|root| (root, variables.add(function.ty(root)))).collect();
    let mut renamer = Renamer { function, variables, variable_for_root };

    // A landing pad comes after its invoke, which assigns the roots there.
    for &block in order.blocks() {
        let insts: Vec<Inst> = renamer.function.insts(block).collect();
        for inst in insts {
            if renamer.function.opcode(inst) != Opcode::PHI {
                renamer.rename_inputs(inst, |_| block);
            }
            renamer.assign_results(block, inst);
            if let Some(roots) = roots_for_call.get(&inst) {
                let kept = roots.iter().map(|&root| renamer.relocate(block, inst, root)).collect();
                renamer.function.attach_safepoint(inst, &Safepoint::new(id_for_call[&inst], kept));
            }
        }
    }
    // A phi reads at the end of a predecessor, and only now is it known what a variable holds there.
    for &block in order.blocks() {
        for phi in renamer.function.phis(block).collect::<Vec<_>>() {
            renamer.rename_inputs(phi, |next| next.and_then(Operand::block).expect("an input has its block"));
        }
    }
    renamer.variables.place_phis(renamer.function, order, &mut Default::default());
}

struct Renamer<'a> {
    function: &'a mut Function,
    variables: Variables,
    variable_for_root: FxHashMap<VReg, Variable>,
}

impl Renamer<'_> {
    /// `block_of` tells where an input is read, from the operand after it.
    fn rename_inputs(&mut self, inst: Inst, block_of: impl Fn(Option<&Operand>) -> Block) {
        for index in 0..self.function.operands(inst).len() {
            let operands = self.function.operands(inst);
            if let Some(&variable) = operands[index].used_vreg().and_then(|input| self.variable_for_root.get(&input)) {
                let block = block_of(operands.get(index + 1));
                let current = self.variables.get(self.function, block, variable);
                self.function.set_reg(inst, index, current);
            }
        }
    }

    fn assign_results(&mut self, block: Block, inst: Inst) {
        for result in self.function.results(inst) {
            if let Some(&variable) = self.variable_for_root.get(&result) {
                self.variables.set(block, variable, result);
            }
        }
    }

    /// Gives `root` new values after `call`, which stands in `block`.
    fn relocate(&mut self, block: Block, call: Inst, root: VReg) -> KeptValue {
        let variable = self.variable_for_root[&root];
        let (value, returned) = (self.variables.get(self.function, block, variable), self.function.new_vreg_like(root));
        self.variables.set(block, variable, returned);
        let mut kept = KeptValue::root(value, returned);
        if let Some(&Operand::Block(pad)) = self.function.operands(call).last() {
            let unwound = self.function.new_vreg_like(root);
            self.variables.set(pad, variable, unwound);
            kept.unwound = Some(unwound);
        }
        kept
    }
}
