//! Finds the phis whose result and inputs can simply be one register, so that no copy is made only to be joined again.
//!
//! A *web* is the values that phis of one class connect, and those values are its *members*. Where two members overlap,
//! both are *set apart* and left to the coalescer, which weighs frequencies. The others are *grouped*, phi by phi, and
//! each group becomes one register.
//!
//! ```text
//! loop:  i = PHI 0, next       i dies at the ADD: one group, and no copy
//!        next = ADD i, 1
//!
//! loop:  i = PHI 0, next       i is live where next is defined: both are set apart
//!        next = ADD i, 1
//!        use i
//! ```
//!
//! This module finds the webs and lists their occurrences. `join` finds the overlaps.

mod join;

use mir_core::{Block, DisjointSets, Function, IdMap, Inst, Opcode, Operand, RegFlags, RegOperand, VReg};

use crate::phis::{PhiInput, phi_input};

const NONE: u32 = u32::MAX;

/// A phi's result or input.
#[derive(Clone, Copy)]
struct Member {
    vreg: VReg,
    /// The block that defines it.
    home: Block,
    /// The member that stands for its web.
    web: u32,
    /// On the member that stands for a web: the ends of the web's list of occurrences.
    first_occurrence: u32,
    last_occurrence: u32,
    /// How many blocks it is known to be live into.
    blocks: u32,
    /// Whether its web has no other member.
    is_alone: bool,
    /// Whether it overlaps another member, and so keeps its own register.
    is_apart: bool,
    is_read: bool,
    /// Whether it is read outside its home. A phi reads at the end of the predecessor.
    escapes: bool,
    /// Whether its phi needs no register of its own.
    is_direct: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Read,
    ReadByTerminator,
    ReadByPhi,
    Written,
    WrittenByPhi,
}

/// An operand that names a member. Those of one web are linked in layout order.
#[derive(Clone, Copy)]
struct Occurrence {
    inst: Inst,
    operand: u32,
    block: Block,
    member: u32,
    next: u32,
    role: Role,
}

/// The member that is live at a block's border, if `web` is the one at hand.
#[derive(Clone, Copy)]
struct Occupant {
    web: u32,
    member: u32,
}

#[derive(Clone, Copy)]
enum Border {
    Entry,
    Exit,
}

#[derive(Default)]
pub(crate) struct Webs {
    member_for_vreg: IdMap<VReg, u32>,
    members: Vec<Member>,
    /// The members that phis connect.
    webs: DisjointSets,
    /// The members that will share a register.
    groups: DisjointSets,
    occurrences: Vec<Occurrence>,
    /// Indexed by [`Border`].
    occupants_for_block: IdMap<Block, [Occupant; 2]>,
    pending: Vec<Block>,
}

impl Webs {
    /// Finds the webs of `phis`, and every operand that names a member.
    pub(crate) fn collect(&mut self, function: &Function, phis: &[Inst]) {
        self.member_for_vreg.reset(function.vreg_count(), NONE);
        self.members.clear();
        self.webs.clear();
        self.groups.clear();
        self.occurrences.clear();
        for &phi in phis {
            let result = function.value(phi, 0);
            let (own, class) = (self.add(function, result), function.class(result));
            let is_plain = function.isa().registers().class(class).lane_count() == 1;
            for PhiInput { value: input, .. } in function.operands(phi)[1..].chunks_exact(2).map(phi_input) {
                let Some(vreg) = input.reg.vreg().filter(|_| input.reads()) else { continue };
                let other = self.add(function, vreg);
                // Tuples, and inputs of another class, are left to the coalescer.
                if is_plain && function.class(vreg) == class {
                    self.webs.union(own, other);
                    self.members[own as usize].is_alone = false;
                    self.members[other as usize].is_alone = false;
                }
            }
        }
        for member in 0..self.members.len() {
            self.members[member].web = self.webs.find(member as u32);
        }
        for &block in function.layout() {
            for inst in function.insts(block) {
                // Few instructions name a member, so this test is all that most of them cost.
                let is_member =
                    |operand: &Operand| operand.vreg().is_some_and(|vreg| self.member_for_vreg[vreg] != NONE);
                if function.operands(inst).iter().any(is_member) {
                    self.visit(function, block, inst);
                }
            }
        }
    }

    /// The member for `vreg`, which may be new.
    fn add(&mut self, function: &Function, vreg: VReg) -> u32 {
        let member = &mut self.member_for_vreg[vreg];
        if *member == NONE {
            *member = self.members.len() as u32;
            let definition = function.definition(vreg).filter(|&inst| function.is_placed(inst));
            self.members.push(Member {
                vreg,
                home: definition.map_or(function.entry(), |inst| function.block_of(inst)),
                web: *member,
                first_occurrence: NONE,
                last_occurrence: NONE,
                blocks: 0,
                is_alone: true,
                is_apart: definition.is_none(),
                is_read: false,
                escapes: false,
                is_direct: false,
            });
        }
        *member
    }

    /// The member that `operand` names, if it names one.
    #[inline]
    fn member(&self, operand: &Operand) -> Option<(u32, RegOperand)> {
        let operand = operand.as_reg()?;
        Some((self.member_for_vreg[operand.reg.vreg()?], operand)).filter(|&(member, _)| member != NONE)
    }

    /// Notes the members that `inst` names, inputs first.
    #[inline(never)]
    fn visit(&mut self, function: &Function, block: Block, inst: Inst) {
        let (operands, is_phi) = (function.operands(inst), function.opcode(inst) == Opcode::PHI);
        let mut writes_member = false;
        for (index, operand) in operands.iter().enumerate() {
            let Some((member, operand)) = self.member(operand) else { continue };
            if operand.is_def() {
                writes_member = true;
                continue;
            }
            let (role, reader) = match is_phi {
                true => (Role::ReadByPhi, phi_input(&operands[index..]).from),
                false if function.is_terminator(inst) => (Role::ReadByTerminator, block),
                false => (Role::Read, block),
            };
            let own = &mut self.members[member as usize];
            own.is_read = true;
            own.escapes |= own.home != reader;
            self.note(Occurrence { inst, operand: index as u32, block, member, next: NONE, role });
        }
        if writes_member {
            self.visit_results(function, block, inst);
        }
    }

    fn visit_results(&mut self, function: &Function, block: Block, inst: Inst) {
        let operands = function.operands(inst);
        if function.opcode(inst) == Opcode::PHI {
            let (member, role) = (self.member_for_vreg[function.value(inst, 0)], Role::WrittenByPhi);
            return self.note(Occurrence { inst, operand: 0, block, member, next: NONE, role });
        }
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_def()) {
            let Some((member, def)) = self.member(operand) else { continue };
            self.note(Occurrence { inst, operand: index as u32, block, member, next: NONE, role: Role::Written });
            // A tie or an early clobber takes the result's register before the other inputs are read.
            let tied =
                function.reg_operands(inst).find(|(_, input)| input.tied_to() == Some(index)).map(|(tied, _)| tied);
            let is_early = def.flags.contains(RegFlags::EARLY_CLOBBER);
            if tied.is_none() && !is_early {
                continue;
            }
            let commutes = function.info(inst).commutes.map(|(a, b)| [usize::from(a), usize::from(b)]);
            for (place, operand) in operands.iter().enumerate().filter(|&(place, _)| Some(place) != tied) {
                let Some((other, _)) = self.member(operand).filter(|(_, input)| input.is_use()) else { continue };
                // If the two inputs commute, the two-address pass can tie this one instead.
                let can_swap =
                    tied.is_some_and(|tied| commutes == Some([tied, place]) || commutes == Some([place, tied]));
                if self.web_of(other) == self.web_of(member) && (is_early || !can_swap) {
                    self.set_apart(member, other);
                }
            }
        }
    }

    #[inline]
    fn web_of(&self, member: u32) -> u32 {
        self.members[member as usize].web
    }

    /// Appends `occurrence` to the list of its web.
    #[inline]
    fn note(&mut self, occurrence: Occurrence) {
        if self.members[occurrence.member as usize].is_alone {
            return;
        }
        let (web, place) = (self.web_of(occurrence.member), self.occurrences.len() as u32);
        let Member { first_occurrence: first, last_occurrence: last, .. } = &mut self.members[web as usize];
        match self.occurrences.get_mut(std::mem::replace(last, place) as usize) {
            Some(previous) => previous.next = place,
            None => *first = place,
        }
        self.occurrences.push(occurrence);
    }

    fn set_apart(&mut self, a: u32, b: u32) {
        self.members[a as usize].is_apart = true;
        self.members[b as usize].is_apart = true;
    }

    /// Whether the phi that defines `result` needs a copy of `input`, and that is read outside its own block.
    pub(crate) fn may_keep_copy(&mut self, result: VReg, input: VReg) -> bool {
        let (own, other) = (self.member_for_vreg[result], self.member_for_vreg[input]);
        self.members.get(other as usize).is_some_and(|member| member.escapes)
            && !(self.is_direct(result) && self.groups.find(own) == self.groups.find(other))
    }

    /// Whether the predecessors of the phi that defines `result` may write that register themselves.
    pub(crate) fn is_direct(&self, result: VReg) -> bool {
        self.members[self.member_for_vreg[result] as usize].is_direct
    }

    /// Renames the members that [`Self::join`] has grouped.
    pub(crate) fn rename(&mut self, function: &mut Function) {
        for place in 0..self.occurrences.len() {
            let Occurrence { inst, operand, member, .. } = self.occurrences[place];
            let group = self.groups.find(member);
            if group != member {
                function.set_reg(inst, operand as usize, self.members[group as usize].vreg);
            }
        }
    }
}
