//! The clean-up after selection: copies and zero extensions that change nothing, dead flags, and renumbering.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Reg, Replacements, VReg};
use smallvec::SmallVec;

use super::Selection;

/// How many definitions are looked at to prove that upper bits are zero.
const ZERO_PROOF_BUDGET: usize = 16;

#[derive(Default)]
pub(super) struct Tidy {
    replacements: Replacements,
}

impl Tidy {
    /// `blocks` are in reverse postorder.
    pub(super) fn run(
        &mut self,
        function: &mut Function,
        blocks: &[Block],
        phis: &[Inst],
        hooks: &dyn Selection,
        is_optimising: bool,
    ) {
        self.replacements.clear_for(function);
        for &block in blocks {
            let mut next = function.first_inst(block);
            while let Some(inst) = next {
                next = function.next_inst(inst);
                self.replacements.apply_to(function, inst);
                let is_copy = function.opcode(inst) == Opcode::COPY;
                if !(is_copy || is_optimising && function.info(inst).flags.contains(OpcodeFlags::ZERO_EXTENDS)) {
                    continue;
                }
                let Some((result, input)) = whole_pair(function, inst) else { continue };
                let is_redundant = if is_copy {
                    widen(function, &[input], result)
                } else {
                    self.sources_with_zeros_above(function, hooks, input, function.info(inst).zero_above)
                        .is_some_and(|sources| widen(function, &sources, result))
                };
                if is_redundant {
                    self.replacements.add(result, input);
                    function.remove(inst);
                }
            }
        }
        if !self.replacements.is_empty() {
            phis.iter().for_each(|&phi| self.replacements.apply_to(function, phi));
        }
        if is_optimising {
            blocks.iter().for_each(|&block| hooks.refine(function, block));
            blocks.iter().for_each(|&block| function.mark_dead_definitions(block));
            function.compact();
        }
    }

    /// If `value` is zero from bit `bits` up, it and the registers that reach it through phis and copies.
    fn sources_with_zeros_above(
        &self,
        function: &Function,
        hooks: &dyn Selection,
        value: VReg,
        bits: u8,
    ) -> Option<SmallVec<[VReg; 16]>> {
        let mut sources = SmallVec::<[VReg; 16]>::from_slice(&[value]);
        let mut done = 0;
        while let Some(&source) = sources.get(done) {
            done += 1;
            let def = function.definition(source)?;
            if function.opcode(def) == Opcode::PHI
                || function.opcode(def) == Opcode::COPY && whole_pair(function, def).is_some()
            {
                for input in function.inputs(def).map(|input| self.replacements.resolve(input)) {
                    if !sources.contains(&input) {
                        sources.push(input);
                    }
                    if sources.len() > ZERO_PROOF_BUDGET {
                        return None;
                    }
                }
            } else if !(1..=bits).contains(&hooks.zero_above(function, def))
                || function.operands(def)[0].vreg() != Some(source)
            {
                return None;
            }
        }
        Some(sources)
    }
}

/// The result and the input of `inst`, if both are whole virtual registers.
fn whole_pair(function: &Function, inst: Inst) -> Option<(VReg, VReg)> {
    let whole = |index: usize| match function.operands(inst)[index].as_reg()? {
        operand if operand.sub.is_whole() => {
            if let Reg::Virtual(vreg) = operand.reg {
                Some(vreg)
            } else {
                None
            }
        }
        _ => None,
    };
    whole(0).zip(whole(1))
}

/// Lets each of `sources` stand in for `result`, unless that would take more than one register from its choice.
fn widen(function: &mut Function, sources: &[VReg], result: VReg) -> bool {
    let (registers, wanted) = (function.isa().registers(), function.class(result));
    let size = |class| registers.class(class).registers().len();
    let fits = |&source: &VReg| {
        let own = function.class(source);
        registers.common_class(own, wanted).is_some_and(|common| size(common) + 1 >= size(own).max(size(wanted)))
    };
    sources.iter().all(fits) && sources.iter().all(|&source| function.constrain(source, wanted))
}
