//! Finds the phis whose result and inputs can simply be one register, so that no copy is made only to be joined again.
//!
//! A web is the values that phis of one class connect. Where two of them overlap, both are set apart and left to the
//! coalescer, which weighs frequencies. Of each overlapping pair at least one is found, in time that is linear in the
//! blocks that the web covers.

use mir_core::{Block, DebugSource, Function, IdMap, Inst, Opcode, Operand, Reg, RegFlags, RegOperand, VReg};

use crate::phis::phi_input;

const NONE: u32 = u32::MAX;
/// A value that is live into more blocks is set apart: with one definition, its interval is much quicker to compute.
const MOST_BLOCKS: u32 = 400;

/// A phi's result or input.
#[derive(Clone, Copy)]
struct Member {
    vreg: VReg,
    /// The block that defines it.
    home: Block,
    /// Towards the member that stands for its web, and for those that will share its register.
    parents: [u32; 2],
    /// On the member that stands for a web: the web's first and last occurrence.
    occurrences: (u32, u32),
    /// How many blocks it is known to be live into.
    blocks: u32,
    is_alone: bool,
    is_apart: bool,
    is_read: bool,
    /// Whether it is read outside its home. A phi reads at the end of the predecessor.
    escapes: bool,
    /// Whether its phi needs no register of its own.
    is_direct: bool,
}

const WEB: usize = 0;
const GROUP: usize = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Read,
    ReadByTerminator,
    ReadByPhi,
    Written,
    WrittenByPhi,
}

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
struct Tenant {
    web: u32,
    member: u32,
}

const ENTRY: usize = 0;
const EXIT: usize = 1;

#[derive(Default)]
pub(crate) struct Webs {
    member_for_vreg: IdMap<VReg, u32>,
    members: Vec<Member>,
    occurrences: Vec<Occurrence>,
    tenants_for_block: IdMap<Block, [Tenant; 2]>,
    pending: Vec<Block>,
}

impl Webs {
    /// Finds the webs of `phis`, and every operand that names a member. Edges may be split afterwards.
    pub(crate) fn collect(&mut self, function: &Function, phis: &[Inst]) {
        self.member_for_vreg.reset(function.vreg_count(), NONE);
        self.members.clear();
        self.occurrences.clear();
        for &phi in phis {
            let result = function.value(phi, 0);
            let (own, class) = (self.add(function, result), function.class(result));
            let is_plain = function.isa().registers().class(class).lane_count() == 1;
            for (input, _) in function.operands(phi)[1..].chunks_exact(2).map(phi_input) {
                let Some(vreg) = input.reg.vreg().filter(|_| input.reads()) else { continue };
                let other = self.add(function, vreg);
                if is_plain && function.class(vreg) == class {
                    self.unite(WEB, own, other);
                    self.members[own as usize].is_alone = false;
                    self.members[other as usize].is_alone = false;
                }
            }
        }
        for member in 0..self.members.len() {
            self.members[member].parents[WEB] = self.find(WEB, member as u32);
        }
        for &block in function.layout() {
            function.insts(block).for_each(|inst| self.visit(function, block, inst));
        }
    }

    fn add(&mut self, function: &Function, vreg: VReg) -> u32 {
        let member = &mut self.member_for_vreg[vreg];
        if *member == NONE {
            *member = self.members.len() as u32;
            let definition = function.definition(vreg).filter(|&inst| function.is_placed(inst));
            self.members.push(Member {
                vreg,
                home: definition.map_or(function.entry(), |inst| function.block_of(inst)),
                parents: [*member; 2],
                occurrences: (NONE, NONE),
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

    #[inline]
    fn find(&mut self, relation: usize, mut member: u32) -> u32 {
        loop {
            let parent = self.members[member as usize].parents[relation];
            if parent == member {
                return member;
            }
            self.members[member as usize].parents[relation] = self.members[parent as usize].parents[relation];
            member = parent;
        }
    }

    fn unite(&mut self, relation: usize, a: u32, b: u32) {
        let (a, b) = (self.find(relation, a), self.find(relation, b));
        self.members[a.max(b) as usize].parents[relation] = a.min(b);
    }

    #[inline]
    fn member(&self, operand: &Operand) -> Option<(u32, RegOperand)> {
        let operand = operand.as_reg()?;
        Some((self.member_for_vreg[operand.reg.vreg()?], operand)).filter(|found| found.0 != NONE)
    }

    /// Notes the members that `inst` names, inputs first.
    #[inline]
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
                true => (Role::ReadByPhi, phi_input(&operands[index..]).1),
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
            let tied = function.reg_operands(inst).find(|(_, input)| input.tied_to() == Some(index)).map(|tied| tied.0);
            let is_early = def.flags.contains(RegFlags::EARLY_CLOBBER);
            if tied.is_none() && !is_early {
                continue;
            }
            let commutes = function.info(inst).commutes.map(|(a, b)| [usize::from(a), usize::from(b)]);
            for (place, operand) in operands.iter().enumerate().filter(|&(place, _)| Some(place) != tied) {
                let Some((other, _)) = self.member(operand).filter(|(_, input)| input.is_use()) else { continue };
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
        self.members[member as usize].parents[WEB]
    }

    #[inline]
    fn note(&mut self, occurrence: Occurrence) {
        if self.members[occurrence.member as usize].is_alone {
            return;
        }
        let (web, place) = (self.web_of(occurrence.member), self.occurrences.len() as u32);
        let (first, last) = &mut self.members[web as usize].occurrences;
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

    /// Whether a phi's input is read outside the block that defines it.
    pub(crate) fn escapes(&self, input: VReg) -> bool {
        self.members.get(self.member_for_vreg[input] as usize).is_some_and(|member| member.escapes)
    }

    /// Whether the predecessors of the phi that defines `result` may write that register themselves.
    pub(crate) fn is_direct(&self, result: VReg) -> bool {
        self.members[self.member_for_vreg[result] as usize].is_direct
    }

    /// Gives one register to the members that direct phis connect. The function is then no longer in SSA form.
    pub(crate) fn join(&mut self, function: &mut Function) {
        self.tenants_for_block.reset(function.block_count(), [Tenant { web: NONE, member: NONE }; 2]);
        for web in 0..self.members.len() as u32 {
            let first = self.members[web as usize].occurrences.0;
            if first != NONE {
                self.trace_ranges(function, web, first);
                self.check_definitions(web, first);
                self.group(function, web, first);
            }
        }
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

    /// Renames the members that [`Self::join`] has grouped.
    pub(crate) fn rename(&mut self, function: &mut Function) {
        for place in 0..self.occurrences.len() {
            let Occurrence { inst, operand, member, .. } = self.occurrences[place];
            let group = self.find(GROUP, member);
            if group != member {
                function.set_reg(inst, operand as usize, self.members[group as usize].vreg);
            }
        }
    }

    /// Enters `member` at one border of `block`, and tells whether that was free.
    #[inline]
    fn occupy(&mut self, block: Block, border: usize, web: u32, member: u32) -> bool {
        let tenant = &mut self.tenants_for_block[block][border];
        if tenant.web != web {
            *tenant = Tenant { web, member };
            return true;
        }
        if tenant.member != member {
            let other = tenant.member;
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
                Role::ReadByPhi => phi_input(&function.operands(inst)[operand as usize..]).1,
                Role::Read | Role::ReadByTerminator => block,
            };
            if role != Role::Read && !self.occupy(start, EXIT, web, member) || start == home {
                continue;
            }
            self.pending.push(start);
            while let Some(block) = self.pending.pop() {
                if !self.occupy(block, ENTRY, web, member) {
                    continue;
                }
                let own = &mut self.members[member as usize];
                own.blocks += 1;
                if own.blocks > MOST_BLOCKS {
                    own.is_apart = true;
                    continue;
                }
                for &predecessor in function.predecessors(block) {
                    if self.occupy(predecessor, EXIT, web, member) && predecessor != home {
                        self.pending.push(predecessor);
                    }
                }
            }
        }
    }

    /// The member of `web` that is live out of `block`.
    #[inline]
    fn leaving(&self, block: Block, web: u32) -> Option<u32> {
        Some(self.tenants_for_block[block][EXIT]).filter(|tenant| tenant.web == web).map(|tenant| tenant.member)
    }

    /// Sets apart each member that is still needed after another's definition in the same block.
    fn check_definitions(&mut self, web: u32, mut next: u32) {
        let mut latest: Option<Occurrence> = None;
        loop {
            let this = self.occurrences.get(next as usize).copied();
            if let Some(last) = latest.take_if(|last| this.is_none_or(|this| this.block != last.block))
                && let Some(leaving) = self.leaving(last.block, web).filter(|&leaving| leaving != last.member)
            {
                self.set_apart(last.member, leaving);
            }
            let Some(this) = this else { return };
            next = this.next;
            if let Some(last) = latest.filter(|last| last.member != this.member)
                && match this.role {
                    Role::Read | Role::ReadByTerminator | Role::WrittenByPhi => true,
                    Role::Written => last.inst == this.inst,
                    Role::ReadByPhi => false,
                }
            {
                self.set_apart(last.member, this.member);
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
            let fellow = |webs: &Self, pair: &[Operand]| {
                let (other, input) = webs.member(&pair[0])?;
                (input.reads() && webs.web_of(other) == web && !webs.members[other as usize].is_apart).then_some(other)
            };
            let is_safe = |pair: &[Operand]| {
                fellow(self, pair).is_some()
                    || self.leaving(phi_input(pair).1, web).is_none_or(|live| self.members[live as usize].is_apart)
            };
            if !inputs.clone().all(is_safe) || !inputs.clone().any(|pair| fellow(self, pair).is_some()) {
                continue;
            }
            self.members[member as usize].is_direct = true;
            for pair in inputs {
                match fellow(self, pair) {
                    Some(other) => self.unite(GROUP, member, other),
                    None => self.tenants_for_block[phi_input(pair).1][EXIT] = Tenant { web, member },
                }
            }
        }
    }
}
