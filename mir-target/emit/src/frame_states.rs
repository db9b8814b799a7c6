//! Carries the description of the frame along the edges of a function.
//!
//! A [`Cfi`] step holds along the edges of the control-flow graph, but an unwinder knows no edges: it reads the steps in
//! address order. So the state at each block's start and end is first found by a walk of the graph. Then, where a block
//! does not start in the state in which the one before it in the layout ends, steps are added for the difference.
//!
//! ```text
//!                      CFA after it
//! entry:  push rbx     rsp + 16
//!         jne slow
//!         pop rbx      rsp + 8
//!         ret
//! slow:                rsp + 16      added, with rbx's place: the state of `jne`, not that of `ret`
//!         call f
//! ```
//!
//! All predecessors of a block leave the same frame, so the first that the walk finds decides, and one visit is enough.

use mir_core::{Block, Error, Function, IdMap, Inst, Opcode, PReg, SmallList};

use crate::unwind::step_of;
use crate::{Cfi, Platform};

/// The canonical frame address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cfa {
    register: PReg,
    offset: i32,
}

/// A register whose caller's value is kept elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Saved {
    register: PReg,
    /// The step that said where.
    step: Cfi,
}

#[derive(Clone, Debug)]
pub(crate) struct State {
    cfa: Cfa,
    /// Whether the return address is signed.
    is_signed: bool,
    saved: SmallList<Saved, 8>,
}

impl State {
    /// The register and the offset that give the canonical frame address.
    pub(crate) fn cfa(&self) -> (PReg, i32) {
        (self.cfa.register, self.cfa.offset)
    }

    /// The distance from that address to where the caller's value of the `wanted` register is saved.
    pub(crate) fn saved_at(&self, wanted: impl Fn(PReg) -> bool) -> Option<i32> {
        self.saved.iter().find_map(|saved| match saved.step {
            Cfi::Offset(register, offset) if wanted(register) => Some(offset),
            _ => None,
        })
    }

    fn apply(&mut self, step: Cfi) {
        match step {
            Cfi::DefCfa(register, offset) => self.cfa = Cfa { register, offset },
            Cfi::DefCfaRegister(register) => self.cfa.register = register,
            Cfi::DefCfaOffset(offset) => self.cfa.offset = offset,
            Cfi::ToggleSigned => self.is_signed ^= true,
            Cfi::Restore(register) => self.saved.retain(|saved| saved.register != register),
            Cfi::Offset(register, _) | Cfi::Based(register, ..) | Cfi::Register(register, _) => {
                self.saved.retain(|saved| saved.register != register);
                self.saved.push(Saved { register, step });
            }
        }
    }

    /// Gives the steps that turn this state into `wanted`.
    fn steps_to(&self, wanted: &Self, mut add: impl FnMut(Cfi)) {
        if self.cfa.register != wanted.cfa.register {
            add(Cfi::DefCfa(wanted.cfa.register, wanted.cfa.offset));
        } else if self.cfa.offset != wanted.cfa.offset {
            add(Cfi::DefCfaOffset(wanted.cfa.offset));
        }
        if self.is_signed != wanted.is_signed {
            add(Cfi::ToggleSigned);
        }
        for saved in &self.saved {
            if wanted.saved.iter().all(|kept| kept.register != saved.register) {
                add(Cfi::Restore(saved.register));
            }
        }
        for saved in wanted.saved.iter().filter(|saved| !self.saved.contains(saved)) {
            add(saved.step);
        }
    }
}

/// The states of one block, as places in [`FrameStates::states`].
#[derive(Clone, Copy, Debug)]
struct BlockStates {
    start: u32,
    end: u32,
}

const STATE_AT_ENTRY: u32 = 0;

#[derive(Debug, Default)]
pub(crate) struct FrameStates {
    /// Only a block with steps makes a new state, so most blocks share one and are compared by its place alone.
    states: Vec<State>,
    /// Set for the blocks that are reachable.
    states_for_block: IdMap<Block, Option<BlockStates>>,
    pending: Vec<Block>,
    /// The state in which the block that was last entered ends.
    current: u32,
}

impl FrameStates {
    pub(crate) fn compute(&mut self, function: &Function, platform: &Platform) -> Result<(), Error> {
        let cfa = Cfa { register: platform.stack_pointer, offset: platform.pushed_bytes() };
        self.states.clear();
        self.states.push(State { cfa, is_signed: false, saved: SmallList::new() });
        self.current = STATE_AT_ENTRY;
        self.states_for_block.reset(function.block_count(), None);
        self.pending.clear();
        self.reach(function.entry(), STATE_AT_ENTRY);
        while let Some(block) = self.pending.pop() {
            let end = self.apply_steps_of(function, block)?;
            for &successor in function.successors(block) {
                let Some(known) = self.states_for_block[successor] else {
                    self.reach(successor, end);
                    continue;
                };
                // Code with and without a frame may share a block that never leaves, such as a trap.
                let is_dead_end =
                    || function.last_inst(successor).is_some_and(|last| function.opcode(last) == Opcode::UNREACHABLE);
                if known.start != end
                    && self.states[known.start as usize].cfa != self.states[end as usize].cfa
                    && !is_dead_end()
                {
                    return Err(Error::internal(format!("the predecessors of {successor} have different frames")));
                }
            }
        }
        Ok(())
    }

    fn reach(&mut self, block: Block, start: u32) {
        self.states_for_block[block] = Some(BlockStates { start, end: start });
        self.pending.push(block);
    }

    /// Finds and returns the state in which `block` ends.
    fn apply_steps_of(&mut self, function: &Function, block: Block) -> Result<u32, Error> {
        let states = self.states_for_block[block].as_mut().expect("a pending block has a state");
        for inst in function.insts(block) {
            if function.opcode(inst) != Opcode::CFI {
                continue;
            }
            if states.end == states.start {
                states.end = self.states.len() as u32;
                self.states.push(self.states[states.start as usize].clone());
            }
            self.states[states.end as usize].apply(step_of(function, inst)?);
        }
        Ok(states.end)
    }

    /// Shows `see` each reachable instruction that has `opcode`, with the state there.
    pub(crate) fn visit(
        &self,
        function: &Function,
        opcode: Opcode,
        mut see: impl FnMut(Inst, &State),
    ) -> Result<(), Error> {
        for &block in function.layout() {
            let Some(BlockStates { start, .. }) = self.states_for_block[block] else { continue };
            let mut state = self.states[start as usize].clone();
            for inst in function.insts(block) {
                match function.opcode(inst) {
                    Opcode::CFI => state.apply(step_of(function, inst)?),
                    own if own == opcode => see(inst, &state),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Gives the steps that `block`, the next in the layout, must start with. Returns whether it is reachable.
    #[inline]
    pub(crate) fn enter(&mut self, block: Block, add: impl FnMut(Cfi)) -> bool {
        let Some(BlockStates { start, end }) = self.states_for_block[block] else { return false };
        if start != self.current {
            self.states[self.current as usize].steps_to(&self.states[start as usize], add);
        }
        self.current = end;
        true
    }
}
