//! Sets apart the members of a web that overlap, and groups the others into registers.
//!
//! In SSA form, two values overlap only if both are live at some block's border, or one is defined where the other is
//! still needed. So it is enough to keep one member, the *occupant*, for each border of each block:
//!
//! 1. `trace_ranges` enters each member at the borders where it is live. One that finds another there overlaps it.
//! 2. `check_definitions` finds the overlaps within blocks.
//! 3. `group` makes the phis direct that are left.
//!
//! Of each overlapping pair at least one is set apart, in time that is linear in the blocks that the web covers.

use mir_core::{Block, DebugSource, Function, Operand, Reg};

use super::{Border, Member, NONE, Occupant, Occurrence, Role, Webs};
use crate::phis::phi_input;

/// A value that is live into more blocks is set apart: with one definition, its interval is much quicker to compute.
const MAX_BLOCKS: u32 = 400;

impl Webs {
    /// Gives one register to the members that direct phis connect. The function is then no longer in SSA form.
    pub(crate) fn join(&mut self, function: &mut Function) {
        self.occupants_for_block.reset(function.block_count(), [Occupant { web: NONE, member: NONE }; 2]);
        for web in 0..self.members.len() as u32 {
            let first = self.members[web as usize].first_occurrence;
            if first != NONE {
                self.trace_ranges(function, web, first);
                self.check_definitions(web, first);
                self.group(function, web, first);
            }
        }
        // A shared register may hold another member on entry to a block.
        for index in 0..function.debug_values().len() {
            let source = &mut function.debug_values_mut()[index].source;
            if let DebugSource::BlockEntry { reg: Reg::Virtual(vreg), .. } = *source
                && let Some(member) = self.members.get(self.member_for_vreg[vreg] as usize)
                && !member.is_alone
                && !member.is_apart
            {
                *source = DebugSource::Lost;
            }
        }
    }

    /// Enters `member` at one border of `block`, and tells whether that was free.
    #[inline]
    fn occupy(&mut self, block: Block, border: Border, web: u32, member: u32) -> bool {
        let occupant = &mut self.occupants_for_block[block][border as usize];
        if occupant.web != web {
            *occupant = Occupant { web, member };
            return true;
        }
        if occupant.member != member {
            let other = occupant.member;
            self.set_apart(member, other);
        }
        false
    }

    /// Walks up from each read to the definition. A member that meets another is set apart, so its walk may end there.
    fn trace_ranges(&mut self, function: &Function, web: u32, mut next: u32) {
        while let Some(&Occurrence { inst, operand, block, member, next: following, role }) =
            self.occurrences.get(next as usize)
        {
            next = following;
            let home = self.members[member as usize].home;
            let start = match role {
                Role::Written | Role::WrittenByPhi => continue,
                Role::ReadByPhi => phi_input(&function.operands(inst)[operand as usize..]).from,
                Role::Read | Role::ReadByTerminator => block,
            };
            // The copies for phis go before the terminators, so what a terminator reads must survive them too.
            if role != Role::Read && !self.occupy(start, Border::Exit, web, member) || start == home {
                continue;
            }
            self.pending.push(start);
            while let Some(block) = self.pending.pop() {
                if !self.occupy(block, Border::Entry, web, member) {
                    continue;
                }
                let own = &mut self.members[member as usize];
                own.blocks += 1;
                if own.blocks > MAX_BLOCKS {
                    own.is_apart = true;
                    continue;
                }
                for &predecessor in function.predecessors(block) {
                    if self.occupy(predecessor, Border::Exit, web, member) && predecessor != home {
                        self.pending.push(predecessor);
                    }
                }
            }
        }
    }

    /// The member of `web` that is live out of `block`.
    #[inline]
    fn leaving(&self, block: Block, web: u32) -> Option<u32> {
        Some(self.occupants_for_block[block][Border::Exit as usize])
            .filter(|occupant| occupant.web == web)
            .map(|occupant| occupant.member)
    }

    /// Sets apart each member that is still needed after another's definition in the same block.
    fn check_definitions(&mut self, web: u32, mut next: u32) {
        let mut latest: Option<Occurrence> = None;
        loop {
            let this = self.occurrences.get(next as usize).copied();
            // At the end of a block, the member that was defined last must be the one that leaves.
            if let Some(last) = latest.take_if(|last| this.is_none_or(|this| this.block != last.block))
                && let Some(leaving) = self.leaving(last.block, web).filter(|&leaving| leaving != last.member)
            {
                self.set_apart(last.member, leaving);
            }
            let Some(this) = this else { return };
            next = this.next;
            if let Some(last) = latest.filter(|last| last.member != this.member) {
                let overlaps = match this.role {
                    // All phis of a block define their results at once.
                    Role::Read | Role::ReadByTerminator | Role::WrittenByPhi => true,
                    Role::Written => last.inst == this.inst,
                    // That read happens at the end of a predecessor.
                    Role::ReadByPhi => false,
                };
                if overlaps {
                    self.set_apart(last.member, this.member);
                }
            }
            if matches!(this.role, Role::Written | Role::WrittenByPhi) {
                latest = Some(this);
            }
        }
    }

    /// Makes each phi direct whose remaining copies would overwrite nothing, and groups it with its inputs.
    fn group(&mut self, function: &Function, web: u32, mut next: u32) {
        while let Some(&Occurrence { inst, member, next: following, role, .. }) = self.occurrences.get(next as usize) {
            next = following;
            // The value of an unread phi would be in no register, where a debug value may still name it.
            let Member { is_apart, is_read, .. } = self.members[member as usize];
            if role != Role::WrittenByPhi || is_apart || !is_read {
                continue;
            }
            let inputs = function.operands(inst)[1..].chunks_exact(2);
            // An input that can share the phi's register.
            let groupable = |webs: &Self, pair: &[Operand]| {
                let (other, input) = webs.member(&pair[0])?;
                (input.reads() && webs.web_of(other) == web && !webs.members[other as usize].is_apart).then_some(other)
            };
            // Any other is copied to that register at the end of its block, where no grouped member may be live.
            let is_safe = |pair: &[Operand]| {
                groupable(self, pair).is_some()
                    || self.leaving(phi_input(pair).from, web).is_none_or(|live| self.members[live as usize].is_apart)
            };
            if !inputs.clone().all(is_safe) || !inputs.clone().any(|pair| groupable(self, pair).is_some()) {
                continue;
            }
            self.members[member as usize].is_direct = true;
            for pair in inputs {
                match groupable(self, pair) {
                    Some(other) => self.groups.union(member, other),
                    None => {
                        self.occupants_for_block[phi_input(pair).from][Border::Exit as usize] = Occupant { web, member }
                    }
                }
            }
        }
    }
}
