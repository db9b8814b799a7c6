//! The rule that nothing which can cancel a reservation lies between a load-linked and its store-conditional, on any
//! path. Such a loop might never end.
//!
//! It is a forward dataflow from the blocks that reserve. A block's state on entry only rises, from `None` through
//! `Held` to `CancelledBy`, so it enters the worklist at most twice more.

use super::Verifier;
use crate::{Block, Error, IdMap, Inst, Opcode, OpcodeFlags};

/// The worst that holds on some path to a point.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reservation {
    None,
    Held,
    CancelledBy(Inst),
}

impl Verifier<'_> {
    pub(super) fn check_reservations(&self) -> Result<(), Error> {
        let function = self.function;
        let reserves = |inst| function.effects(inst).contains(OpcodeFlags::RESERVES);
        let mut pending: Vec<Block> = function.layout().to_vec();
        pending.retain(|&block| function.insts(block).any(reserves));
        let mut state_for_block = IdMap::default();
        state_for_block.reset(if pending.is_empty() { 0 } else { function.block_count() }, Reservation::None);
        while let Some(block) = pending.pop() {
            let state =
                function.insts(block).try_fold(state_for_block[block], |state, inst| self.after(state, inst))?;
            for &successor in function.successors(block) {
                let known = state_for_block[successor];
                if state > known && known <= Reservation::Held {
                    state_for_block[successor] = state;
                    pending.push(successor);
                }
            }
        }
        Ok(())
    }

    /// The state after `inst`, or the error if it is a conditional store whose reservation may be cancelled.
    fn after(&self, before: Reservation, inst: Inst) -> Result<Reservation, Error> {
        let effects = self.function.effects(inst);
        let cancels =
            effects.intersects(OpcodeFlags::STORES | OpcodeFlags::CALL) || self.function.opcode(inst) == Opcode::RELOAD;
        let ends = effects.contains(OpcodeFlags::STORES_CONDITIONALLY);
        Ok(match before {
            // A pseudo that is a whole loop does both.
            _ if effects.contains(OpcodeFlags::RESERVES) && !ends => Reservation::Held,
            Reservation::CancelledBy(culprit) if ends && !effects.contains(OpcodeFlags::RESERVES) => {
                let fault = "a store, spill or call stands between a reservation and its conditional store";
                return Err(self.inst_error(culprit, fault.into()));
            }
            _ if ends => Reservation::None,
            Reservation::Held if cancels => Reservation::CancelledBy(inst),
            unchanged => unchanged,
        })
    }
}
