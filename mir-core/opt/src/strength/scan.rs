//! Finds a loop's induction variables, the values that follow them, and the groups of addresses among those.

use mir_core::{Constant, Dominators, Function, Inst, Opcode, OpcodeFlags, VReg};

use super::affine::{Affine, Stride, adds};
use super::{Access, Addressing, Group, ReduceStrength, Rewrite, Site, Variable};

const MOST_VARIABLES: usize = 16;
const MOST_GROUPS: usize = 16;

impl ReduceStrength {
    fn define(&mut self, value: VReg, form: Affine) {
        self.form_for_value.grow(value.index() + 1, None);
        self.form_for_value[value] = Some(self.forms.len() as u32);
        self.forms.push(form);
    }

    fn form(&self, function: &Function, site: &Site<'_>, value: VReg) -> Option<Affine> {
        if site.is_invariant(function, value) {
            return Some(Affine::of_invariant(function, value));
        }
        Some(self.forms[(*self.form_for_value.get(value)?)? as usize].clone())
    }

    pub(super) fn find_variables(&mut self, function: &Function, site: &Site<'_>) {
        let [preheader, header, latch] = site.blocks;
        for phi in function.phis(header) {
            let value = function.value(phi, 0);
            let from = |block| function.phi_inputs(phi).find(|input| input.1 == block).map(|input| input.0);
            if let (Some(start), Some(next)) = (from(preheader), from(latch))
                && function.ty(value).is_int()
                && function.ty(value).bits() <= 64
                && function.constant(start) != Some(Constant::Undef)
                // An or need not be disjoint in the last iteration, whose step the rewritten loop may read.
                && let Some(sum) = function.defined_by(next, Opcode::G_ADD)
                && let terms = [function.value(sum, 1), function.value(sum, 2)]
                && let Some(place) = terms.iter().position(|&term| term == value)
                && site.is_invariant(function, terms[1 - place])
                && self.variables.len() < MOST_VARIABLES
            {
                self.define(value, Affine::of_variable(self.variables.len()));
                self.variables.push(Variable { value, start, step: terms[1 - place], next, stepped_in: None });
            }
        }
    }

    fn form_of_result(&self, function: &Function, site: &Site<'_>, inst: Inst) -> Option<Affine> {
        let (a, b) = (function.value(inst, 1), function.value(inst, 2));
        let changes = |value| !site.is_invariant(function, value);
        if ![a, b].iter().any(|&value| self.form_for_value.get(value).is_some_and(Option::is_some) && changes(value)) {
            return None;
        }
        let form = |value| self.form(function, site, value);
        match function.opcode(inst) {
            Opcode::G_SUB => form(a)?.plus(form(b)?.times(-1)),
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

    pub(super) fn is_free_scale(&self, stride: Stride, bytes: u32) -> bool {
        stride.factor.is_none()
            && match self.addressing {
                Addressing::Offset => false,
                Addressing::Index => stride.scale == 1,
                Addressing::IndexTimesSize => stride.scale == 1 || stride.scale == i64::from(bytes),
                Addressing::ScaledIndexAndOffset => matches!(stride.scale, 1 | 2 | 4 | 8),
            }
    }

    fn note_access(&mut self, function: &Function, dominators: &Dominators, site: &Site<'_>, inst: Inst) {
        let address = function.value(inst, 1);
        let Some(form) = self.form(function, site, address) else { return };
        let Some(stride) = form.stride.filter(|stride| stride.scale != 0) else { return };
        let (block, offset) = (function.block_of(inst), form.offset);
        let known = self.groups.iter().position(|group| group.form.is_parallel_to(&form));
        if known.is_none() && self.groups.len() < MOST_GROUPS {
            self.groups.push(Group {
                form,
                ty: function.ty(address),
                cost: 0.0,
                has_offsets: false,
                rewrite: Rewrite::Nothing,
            });
        } else if known.is_none() {
            return;
        }
        let place = known.unwrap_or(self.groups.len() - 1);
        let is_free_scale = self.is_free_scale(stride, function.ty(function.value(inst, 0)).bytes());
        let group = &mut self.groups[place];
        group.has_offsets |= offset != 0;
        group.form.offset = group.form.offset.min(offset);
        let is_simple = offset == 0 && group.form.terms.len() <= 1;
        if !is_free_scale || !is_simple && self.addressing != Addressing::ScaledIndexAndOffset {
            group.cost += function.block(block).frequency / function.block(site.blocks[1]).frequency;
        }
        let is_after_step =
            self.variables[stride.variable].stepped_in.is_some_and(|step| dominators.dominates(step, block));
        self.accesses.push(Access { inst, group: place, offset, is_after_step });
    }

    /// Finds the forms and groups, and returns whether the loop makes calls.
    pub(super) fn scan(&mut self, function: &Function, dominators: &Dominators, site: &Site<'_>) -> bool {
        let mut calls = false;
        for &block in site.loops.blocks(site.id) {
            for inst in function.insts(block) {
                match function.opcode(inst) {
                    Opcode::G_LOAD | Opcode::G_STORE => self.note_access(function, dominators, site, inst),
                    Opcode::G_ADD | Opcode::G_SUB | Opcode::G_OR | Opcode::G_SHL | Opcode::G_MUL => {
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
