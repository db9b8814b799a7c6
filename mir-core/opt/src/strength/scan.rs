//! Finds a loop's induction variables, the values that follow them, and the groups of addresses among those.

use mir_core::{Constant, Dominators, Function, Inst, Opcode, OpcodeFlags, VReg};

use super::affine::{Affine, Stride, adds};
use super::selected::SelectedAddress;
use super::{Addressing, Group, GroupMember, Induction, ReduceStrength, Rewrite, Site};

/// Both lists are searched linearly, and no target has registers for more.
const MAX_VARIABLES: usize = 16;
const MAX_GROUPS: usize = 16;

impl ReduceStrength {
    fn define(&mut self, value: VReg, form: Affine) {
        self.form_for_value.grow(value.index() + 1, None);
        self.form_for_value[value] = Some(self.forms.len() as u32);
        self.forms.push(form);
    }

    /// `value` as an affine sum, if it is one.
    fn form(&self, function: &Function, site: &Site<'_>, value: VReg) -> Option<Affine> {
        if site.is_invariant(function, value) {
            return Some(Affine::of_invariant(function, value));
        }
        Some(self.forms[(*self.form_for_value.get(value)?)? as usize].clone())
    }

    /// Finds the basic induction variables: the phis that grow by an invariant in each iteration.
    pub(super) fn find_variables(&mut self, function: &Function, site: &Site<'_>) {
        let Site { preheader, header, latch, .. } = *site;
        for phi in function.phis(header) {
            let value = function.value(phi, 0);
            let from = |block| function.phi_inputs(phi).find(|&(_, from)| from == block).map(|(input, _)| input);
            if let (Some(start), Some(next)) = (from(preheader), from(latch))
                && function.ty(value).is_int()
                && function.ty(value).bits() <= 64
                && function.constant(start) != Some(Constant::Undef)
                // An or need not be disjoint in the last iteration, whose step the rewritten loop may read.
                && let Some(sum) = function.defined_by(next, Opcode::G_ADD)
                && let terms = [function.value(sum, 1), function.value(sum, 2)]
                && let Some(place) = terms.iter().position(|&term| term == value)
                && site.is_invariant(function, terms[1 - place])
                && self.variables.len() < MAX_VARIABLES
            {
                self.define(value, Affine::of_variable(self.variables.len()));
                self.variables.push(Induction { value, start, step: terms[1 - place], next, stepped_in: None });
            }
        }
    }

    /// The result of the binary operation `inst` as an affine sum, if it changes with an induction variable.
    fn form_of_result(&self, function: &Function, site: &Site<'_>, inst: Inst) -> Option<Affine> {
        let (a, b) = (function.value(inst, 1), function.value(inst, 2));
        let changes = |value| !site.is_invariant(function, value);
        if ![a, b].iter().any(|&value| self.form_for_value.get(value).is_some_and(Option::is_some) && changes(value)) {
            return None;
        }
        let form = |value| self.form(function, site, value);
        match function.opcode(inst) {
            Opcode::G_SUB => form(a)?.plus(form(b)?.times(-1)),
            // `!a` is `-1 - a`, which is how `n - 1 - i` arrives.
            Opcode::G_XOR if function.int(b) == Some(-1) => form(b)?.plus(form(a)?.times(-1)),
            Opcode::G_SHL => {
                let count = function.int(b).filter(|count| (0..function.ty(a).bits().into()).contains(count))?;
                Some(form(a)?.times(1 << count))
            }
            Opcode::G_MUL => {
                let (a, b) = if changes(b) { (b, a) } else { (a, b) };
                match function.int(b) {
                    Some(by) => Some(form(a)?.times(by)),
                    None => form(a)?.times_invariant(Some(b).filter(|&b| !changes(b))?),
                }
            }
            _ if adds(function, inst) => form(a)?.plus(form(b)?),
            _ => None,
        }
    }

    /// Whether an access of `bytes` bytes can multiply its index as `stride` asks, with no further instruction.
    pub(super) fn is_free_scale(&self, stride: Stride, bytes: u32) -> bool {
        stride.factor.is_none()
            && match self.addressing {
                Addressing::Offset => false,
                Addressing::Index => stride.scale == 1,
                Addressing::IndexTimesSize => stride.scale == 1 || stride.scale == i64::from(bytes),
                Addressing::ScaledIndexAndOffset => matches!(stride.scale, 1 | 2 | 4 | 8),
            }
    }

    /// Puts the load or store `inst` into the group of its address, and charges the group for the arithmetic it needs.
    fn note_access(&mut self, function: &Function, dominators: &Dominators, site: &Site<'_>, inst: Inst) {
        let is_own = |selected: &SelectedAddress| self.editor.uses.of(function.value(selected.select, 0)) == 1;
        let selected = SelectedAddress::of(function, inst).filter(is_own);
        let address = selected.map_or(function.value(inst, 1), |at| function.value(at.select, at.operand));
        let Some(form) = self.form(function, site, address) else { return };
        let Some(stride) = form.stride.filter(|stride| stride.scale != 0) else { return };
        let (block, offset) = (function.block_of(inst), form.offset);
        let place = match self.groups.iter().position(|group| group.form.is_parallel_to(&form)) {
            Some(place) => place,
            None if self.groups.len() == MAX_GROUPS => return,
            None => {
                let ty = function.ty(address);
                self.groups.push(Group { form, ty, cost: 0.0, has_offsets: false, rewrite: Rewrite::Nothing });
                self.groups.len() - 1
            }
        };
        let is_free_scale = self.is_free_scale(stride, function.ty(function.value(inst, 0)).bytes());
        let group = &mut self.groups[place];
        group.has_offsets |= offset != 0;
        group.form.offset = group.form.offset.min(offset);
        // A base and an index fit any indexed address. An offset as well fits only the richest.
        let is_simple = offset == 0 && group.form.terms.len() <= 1;
        if selected.is_some() || !is_free_scale || !is_simple && self.addressing != Addressing::ScaledIndexAndOffset {
            group.cost += function.block(block).frequency / function.block(site.header).frequency;
        }
        let is_after_step =
            self.variables[stride.variable].stepped_in.is_some_and(|step| dominators.dominates(step, block));
        self.accesses.push(GroupMember { inst, group: place, offset, is_after_step, selected });
    }

    /// Finds the forms and groups, and returns whether the loop makes calls.
    pub(super) fn scan(&mut self, function: &Function, dominators: &Dominators, site: &Site<'_>) -> bool {
        let mut calls = false;
        for &block in site.loops.blocks(site.id) {
            for inst in function.insts(block) {
                match function.opcode(inst) {
                    Opcode::G_LOAD | Opcode::G_STORE => self.note_access(function, dominators, site, inst),
                    Opcode::G_ADD | Opcode::G_SUB | Opcode::G_OR | Opcode::G_XOR | Opcode::G_SHL | Opcode::G_MUL => {
                        let Some(form) = self.form_of_result(function, site, inst) else { continue };
                        let result = function.value(inst, 0);
                        if let Some(variable) = form.stride.map(|stride| &mut self.variables[stride.variable])
                            && variable.next == result
                        {
                            variable.stepped_in = Some(block);
                        }
                        self.define(result, form);
                    }
                    _ => calls |= function.effects(inst).contains(OpcodeFlags::CALL),
                }
            }
        }
        calls
    }
}
