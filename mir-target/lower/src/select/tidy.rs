//! The clean-up after selection: removes copies, zero extensions and comparisons that change nothing.
//!
//! A pattern cannot know which instruction will define its input, as that is selected later. So it emits a copy for a
//! truncation and an extension wherever one is asked for. Once all is selected, many of those are needless:
//!
//! ```text
//! %a = LOAD8 %p                 (its row says: zero from bit 8 up)
//! %b = ZERO_EXTEND8 %a          removed, and the readers of %b read %a
//! ```
//!
//! These zeros are a fact about registers, which only the target's rows know. The legaliser's known bits are about
//! generic values, whose upper bits are arbitrary in a register, so they cannot serve here.

use mir_core::{Block, Context, Function, Inst, Opcode, OpcodeFlags, Replacements, VReg};
use smallvec::SmallVec;

use super::Selection;
use crate::transforms::{REDUNDANT_COPY, REDUNDANT_EXTENSION, REUSE_FLAGS};

/// How many definitions are looked at to prove that upper bits are zero.
const MAX_SOURCES: usize = 16;

/// A function that has had no more instructions fits the processor's cache, so they need not be put in order.
const MAX_CACHED_INSTS: usize = 4096;

type Sources = SmallVec<[VReg; MAX_SOURCES]>;

#[derive(Default)]
pub(super) struct Tidy {
    replacements: Replacements,
}

impl Tidy {
    /// Removes needless copies and zero extensions, and renumbers the registers that are left. `blocks` are in reverse
    /// postorder, so a replacement is known before any reader but a phi is reached.
    pub(super) fn remove_redundant(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        blocks: &[Block],
        hooks: &dyn Selection,
    ) {
        let removes_copies = context.allows(REDUNDANT_COPY);
        let removes_extensions = context.allows(REDUNDANT_EXTENSION);
        self.replacements.clear_for(function);
        for &block in blocks {
            let mut cursor = function.cursor(block);
            while let Some(inst) = cursor.next(function) {
                let is_copy = function.opcode(inst) == Opcode::COPY;
                let is_candidate = match is_copy {
                    true => removes_copies,
                    false => removes_extensions && function.effects(inst).contains(OpcodeFlags::ZERO_EXTENDS),
                };
                if !is_candidate {
                    continue;
                }
                let Some([result, input]) = whole_result_and_input(function, inst) else { continue };
                let input = self.replacements.resolve(input);
                let is_redundant = if is_copy {
                    share_class(function, &[input], result)
                } else {
                    let sources = self.sources_with_zeros_above(function, hooks, input, function.info(inst).zero_above);
                    sources.is_some_and(|sources| share_class(function, &sources, result))
                };
                if is_redundant {
                    let transform = if is_copy { REDUNDANT_COPY } else { REDUNDANT_EXTENSION };
                    context.record(transform, function, function.location(inst));
                    self.replacements.add(result, input);
                    function.remove(inst);
                }
            }
        }
        if !self.replacements.is_empty() {
            self.replacements.apply_to_debug_values(function);
        }
        if function.inst_count() > MAX_CACHED_INSTS {
            function.compact_replacing(&self.replacements);
        } else {
            function.compact_vregs(&self.replacements);
        }
    }

    /// If `value` is zero from bit `bits` up, it and the registers that reach it through phis and copies. A cycle of
    /// phis brings no bits of its own, so it is enough that all other definitions have the zeros.
    fn sources_with_zeros_above(
        &self,
        function: &Function,
        hooks: &dyn Selection,
        value: VReg,
        bits: u8,
    ) -> Option<Sources> {
        let mut sources = Sources::from_slice(&[value]);
        let mut done = 0;
        while let Some(&source) = sources.get(done) {
            done += 1;
            let definition = function.definition(source)?;
            let passes_on = match function.opcode(definition) {
                Opcode::PHI => true,
                Opcode::COPY => whole_result_and_input(function, definition).is_some(),
                _ => false,
            };
            if !passes_on {
                // The target speaks only of the first result, and 0 means that it knows nothing.
                let has_zeros = (1..=bits).contains(&hooks.zero_above(function, definition));
                if !has_zeros || function.operands(definition)[0].vreg() != Some(source) {
                    return None;
                }
                continue;
            }
            for input in function.inputs(definition).map(|input| self.replacements.resolve(input)) {
                if !sources.contains(&input) {
                    sources.push(input);
                }
                if sources.len() > MAX_SOURCES {
                    return None;
                }
            }
        }
        Some(sources)
    }
}

/// Lets the target remove the comparisons that repeat what the flags hold.
pub(super) fn reuse_flags(function: &mut Function, context: &mut Context<'_>, blocks: &[Block], hooks: &dyn Selection) {
    if !context.allows(REUSE_FLAGS) {
        return;
    }
    let removed: usize = blocks.iter().map(|&block| hooks.reuse_flags(function, block)).sum();
    for _ in 0..removed {
        context.record(REUSE_FLAGS, function, function.location);
    }
}

/// The first two operands of `inst`, if both are whole virtual registers.
fn whole_result_and_input(function: &Function, inst: Inst) -> Option<[VReg; 2]> {
    let whole = |index: usize| function.operands(inst)[index].as_reg().filter(|reg| reg.sub.is_whole())?.reg.vreg();
    Some([whole(0)?, whole(1)?])
}

/// Constrains each of `sources` to the class of `result`, so that it can stand in for that. It declines if either
/// would lose more than one register from its choice, as the copy is then the smaller evil.
fn share_class(function: &mut Function, sources: &[VReg], result: VReg) -> bool {
    let (registers, wanted) = (function.isa().registers(), function.class(result));
    let size = |class| registers.class(class).registers().len();
    let fits = |&source: &VReg| {
        let own = function.class(source);
        registers.common_class(own, wanted).is_some_and(|common| size(common) + 1 >= size(own).max(size(wanted)))
    };
    sources.iter().all(fits) && sources.iter().all(|&source| function.constrain(source, wanted))
}
