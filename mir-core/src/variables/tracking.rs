//! Follows the variables' values once registers are no longer values.
//!
//! When SSA form ends, each value that a term names gets a number, and a [`DebugValue`] that says where it is made. The
//! passes up to the allocator keep those right. After that, a debug value names a physical register at an instruction,
//! and counts only while the instruction is in the code and still writes that register.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{TermKind, Variables};
use crate::{Block, DebugSource, DebugValue, Function, IdMap, Inst, Moment, PReg, SubReg, Term, Type, VReg};

/// What a pass has done to allocated code, as far as debug values are concerned.
#[derive(Clone, Copy, Debug)]
pub(super) enum Edit {
    Copied { original: Inst, first: Inst, last: Inst },
    Entered { block: Block, first: Inst },
    Merged(Inst),
    Repurposed(Block, PReg),
}

/// Where a debug value is found.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Anchor {
    Inst(Inst),
    Block(Block),
}

fn anchor(source: DebugSource) -> Option<Anchor> {
    match source {
        DebugSource::Before { inst, .. } | DebugSource::After { inst, .. } => Some(Anchor::Inst(inst)),
        DebugSource::BlockEntry { block, .. } | DebugSource::InSlot { block, .. } => Some(Anchor::Block(block)),
        _ => None,
    }
}

impl Function {
    /// Says that `value` is what `register` holds on entry to the function, whether or not anything reads it.
    pub fn describe_parameter(&mut self, value: VReg, register: PReg) {
        let source = DebugSource::BlockEntry { block: self.entry(), reg: register.into(), sub: SubReg::WHOLE };
        let (ty, kind) = (self.ty(value), self.track(source));
        let term = self.variables_mut().term(ty, kind);
        self.describe_value(value, term);
    }

    fn track(&mut self, source: DebugSource) -> TermKind {
        let number = self.debug_values().len() as u32;
        self.debug_values_mut().push(DebugValue::new(number, source));
        TermKind::Tracked(number)
    }

    /// Gives the variables' values debug values. The function is about to leave SSA form.
    #[inline]
    pub fn track_variables(&mut self) {
        if self.variables().is_some() {
            self.track_values();
        }
    }

    #[inline(never)]
    fn track_values(&mut self) {
        self.settle_variables();
        let mut variables = self.take_variables().expect("it has variables");
        let is_used = self.find_used_terms(&variables);
        let mut kind_for_value = IdMap::<VReg, Option<TermKind>>::default();
        kind_for_value.reset(self.vreg_count(), None);
        for (term, &is_used) in variables.terms.values_mut().iter_mut().zip(is_used.values()) {
            if !is_used {
                term.kind = TermKind::Unknown;
            }
            let TermKind::Value(value) = term.kind else { continue };
            let definition = self.defining_operand(value).filter(|_| self.has_room(value, term.ty));
            term.kind = definition.map_or(TermKind::Unknown, |(inst, operand)| {
                let source = DebugSource::Def { inst, operand: operand as u32, sub: SubReg::WHOLE };
                *kind_for_value[value].get_or_insert_with(|| self.track(source))
            });
        }
        self.put_variables(variables);
    }

    /// Whether the class of `value` has all bytes of a `ty`. A pass narrows it if the others are never read.
    fn has_room(&self, value: VReg, ty: Type) -> bool {
        self.try_class(value).is_some_and(|class| self.isa().registers().class(class).bytes() >= ty.bytes())
    }

    /// Whether a home, or the moment of an instruction in the code, leads to each term.
    fn find_used_terms(&self, variables: &Variables) -> IdMap<Term, bool> {
        let (mut is_used, mut is_reached) = (IdMap::<Term, bool>::default(), IdMap::<Moment, bool>::default());
        is_used.reset(variables.terms.len(), false);
        is_reached.reset(variables.moments.len(), false);
        let mut pending: Vec<Term> = variables.homes.iter().map(|home| home.term).collect();
        for inst in self.all_insts() {
            let mut next = self.moment(inst);
            while let Some(moment) = next.filter(|&moment| !std::mem::replace(&mut is_reached[moment], true)) {
                pending.push(variables.moments[moment].term);
                next = variables.moments[moment].previous;
            }
        }
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut is_used[term], true) {
                pending.extend(variables.terms[term].kind.inputs());
            }
        }
        is_used
    }

    #[inline]
    pub(super) fn note_edit(&mut self, edit: Edit) {
        if self.variables().is_some() {
            self.variables_mut().edits.push(edit);
        }
    }

    /// In allocated code: the instructions from `first` to `last` do what `original` does, beside it or in its place.
    #[inline]
    pub fn note_copy(&mut self, original: Inst, first: Inst, last: Inst) {
        self.note_edit(Edit::Copied { original, first, last });
    }

    /// In allocated code: a copy of `block` starts with `first`.
    #[inline]
    pub fn note_copy_of_block(&mut self, block: Block, first: Inst) {
        self.note_edit(Edit::Entered { block, first });
    }

    /// In allocated code: `register` no longer holds on entry to `block` what it did.
    #[inline]
    pub fn note_repurposed(&mut self, block: Block, register: PReg) {
        self.note_edit(Edit::Repurposed(block, register));
    }

    /// Makes the debug values of allocated code follow `edits`, and loses those that no longer hold.
    pub(super) fn settle_debug_values(&mut self, edits: &[Edit]) {
        let mut values = std::mem::take(self.debug_values_mut());
        let mut places_for_anchor = FxHashMap::<Anchor, SmallVec<[u32; 2]>>::default();
        for (place, value) in (0..).zip(&mut values) {
            value.source = self.with_register(value.source).unwrap_or(DebugSource::Lost);
            if let Some(anchor) = anchor(value.source).filter(|_| !edits.is_empty()) {
                places_for_anchor.entry(anchor).or_default().push(place);
            }
        }
        for &edit in edits {
            let edited = match edit {
                Edit::Copied { original: inst, .. } | Edit::Merged(inst) => Anchor::Inst(inst),
                Edit::Entered { block, .. } | Edit::Repurposed(block, _) => Anchor::Block(block),
            };
            for place in places_for_anchor.get(&edited).cloned().unwrap_or_default() {
                let value = &mut values[place as usize];
                if let Some(source) = edit.apply(&mut value.source) {
                    let copy = DebugValue::new(value.variable, source);
                    anchor(source)
                        .into_iter()
                        .for_each(|at| places_for_anchor.entry(at).or_default().push(values.len() as u32));
                    values.push(copy);
                }
            }
        }
        values.retain(|value| self.still_holds(value.source));
        *self.debug_values_mut() = values;
    }

    /// `source` by the name of a whole physical register. Late passes reorder operands, so an index would not last.
    fn with_register(&self, source: DebugSource) -> Option<DebugSource> {
        let part = |register, sub| self.isa().registers().sub_register(register, sub);
        Some(match source {
            DebugSource::Def { inst, operand, sub } => {
                let operand = self.operands(inst).get(operand as usize)?;
                let reg = part(operand.preg()?, sub)?;
                // A copy whose result lives in a slot has become a spill of its source.
                if operand.is_def() { DebugSource::After { inst, reg } } else { DebugSource::Before { inst, reg } }
            }
            DebugSource::BlockEntry { block, reg, sub } => {
                DebugSource::BlockEntry { block, reg: part(reg.preg()?, sub)?.into(), sub: SubReg::WHOLE }
            }
            other => other,
        })
    }

    fn still_holds(&self, source: DebugSource) -> bool {
        match source {
            DebugSource::After { inst, reg } => {
                let writes = |operand: &crate::Operand| operand.is_def() && operand.preg() == Some(reg);
                self.is_placed(inst) && self.operands(inst).iter().any(writes)
            }
            DebugSource::Before { inst, .. } => self.is_placed(inst),
            other => other != DebugSource::Lost,
        }
    }
}

impl Edit {
    /// Changes `source`, which is found where the edit was made, or returns a further one for the same value.
    fn apply(self, source: &mut DebugSource) -> Option<DebugSource> {
        match (self, *source) {
            (Self::Copied { last, .. }, DebugSource::After { reg, .. }) => Some(DebugSource::After { inst: last, reg }),
            (Self::Copied { first, .. }, DebugSource::Before { reg, .. }) => {
                Some(DebugSource::Before { inst: first, reg })
            }
            (Self::Entered { first, .. }, DebugSource::BlockEntry { reg, .. }) => {
                Some(DebugSource::Before { inst: first, reg: reg.preg()? })
            }
            (Self::Repurposed(_, register), DebugSource::BlockEntry { reg, .. }) if reg.preg() != Some(register) => {
                None
            }
            _ => {
                *source = DebugSource::Lost;
                None
            }
        }
    }
}
