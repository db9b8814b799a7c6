//! Carries what a callee's instructions index into the caller's tables: slots, constants, source lines and the rest.

use mir_core::{
    AliasType, Constant, Function, IdMap, InlinedCall, InlinedCallInfo, Label, Line, Location, Memory, MemoryBase,
    MemoryFlags, Module, Operand, Slot, SourceLine, TermKind, VReg,
};
use rustc_hash::FxHashMap;

use super::variables::{Sides, VariableCopier};
use crate::motion::is_in_constant;

#[derive(Default)]
pub(super) struct Tables {
    /// The caller's slot for each of the callee's that the copy names.
    pub(super) slots: IdMap<Slot, Option<Slot>>,
    lines: IdMap<Line, Option<Line>>,
    /// The caller's number for the call that is being inlined, once a line needs it.
    own_call: Option<InlinedCall>,
    /// The same for the calls that had been inlined into the callee.
    inner_calls: IdMap<InlinedCall, InlinedCall>,
    call_location: Location,
    variables: VariableCopier,
    alias_types: IdMap<AliasType, Option<AliasType>>,
    /// The caller's types for alias analysis. It lasts for all calls of one caller.
    alias_type_for_key: FxHashMap<u32, AliasType>,
}

impl Tables {
    pub(super) fn start_caller(&mut self, caller: &Function) {
        self.alias_type_for_key.clear();
        self.alias_type_for_key.extend(caller.alias_types().filter_map(|id| Some((caller.alias_type_key(id)?, id))));
    }

    pub(super) fn start_call(&mut self, callee: &Function, call_location: Location) {
        self.slots.reset(callee.frame.slots.len(), None);
        self.alias_types.reset(callee.alias_types().len(), None);
        self.lines.clear();
        self.inner_calls.clear();
        self.own_call = None;
        self.call_location = call_location;
        callee.variables().into_iter().for_each(|variables| self.variables.start(variables));
    }

    pub(super) fn slot(&mut self, caller: &mut Function, callee: &Function, slot: Slot) -> Slot {
        *self.slots[slot].get_or_insert_with(|| caller.frame.slots.push(callee.frame.slots[slot]))
    }

    pub(super) fn constant(&mut self, caller: &mut Function, callee: &Function, constant: Constant) -> Constant {
        match constant {
            Constant::Bytes(bytes) => Constant::Bytes(caller.add_bytes(callee.bytes(bytes))),
            Constant::Address(label, offset) => Constant::Address(copy_label(caller, callee, label), offset),
            Constant::Slot(slot, offset) => Constant::Slot(self.slot(caller, callee, slot), offset),
            other => other,
        }
    }

    /// An operand that is neither a value nor a block.
    pub(super) fn operand(&mut self, caller: &mut Function, callee: &Function, operand: Operand) -> Operand {
        match operand {
            Operand::Slot(slot) => Operand::Slot(self.slot(caller, callee, slot)),
            Operand::Label { label, offset, modifier } => {
                Operand::Label { label: copy_label(caller, callee, label), offset, modifier }
            }
            Operand::CallSite(site) => Operand::CallSite(caller.add_call_site(callee.call_site(site).clone())),
            Operand::Asm(asm) => Operand::Asm(caller.add_inline_asm(callee.inline_asm(asm).clone())),
            Operand::Name(name) => Operand::Name(caller.add_name(callee.name(name))),
            Operand::Mask(mask) => Operand::Mask(caller.add_bytes(callee.bytes(mask))),
            other => other,
        }
    }

    /// What held of a parameter, or for as long as the callee ran, says nothing in the caller.
    pub(super) fn memory(
        &mut self,
        caller: &mut Function,
        callee: &Function,
        module: &Module,
        mut memory: Memory,
    ) -> Memory {
        if !is_in_constant(module, &memory) {
            memory.flags -= MemoryFlags::INVARIANT;
        }
        match memory.base {
            MemoryBase::Symbol(_) => {}
            MemoryBase::Slot(slot) => memory.base = MemoryBase::Slot(self.slot(caller, callee, slot)),
            _ => {
                memory.base = MemoryBase::Unknown;
                memory.offset = None;
                memory.flags -= MemoryFlags::DEREFERENCEABLE;
            }
        }
        memory.alias_type = memory.alias_type.map(|id| self.alias_type(caller, callee, id));
        memory
    }

    fn alias_type(&mut self, caller: &mut Function, callee: &Function, id: AliasType) -> AliasType {
        if let Some(known) = self.alias_types[id] {
            return known;
        }
        let key = callee.alias_type_key(id);
        let shared = key.and_then(|key| self.alias_type_for_key.get(&key).copied());
        let copy = shared.unwrap_or_else(|| {
            let parent = callee.alias_type_parent(id).map(|parent| self.alias_type(caller, callee, parent));
            let copy = caller.add_alias_type(parent, key);
            self.alias_type_for_key.extend(key.map(|key| (key, copy)));
            copy
        });
        *self.alias_types[id].insert(copy)
    }

    /// Code of a callee without source lines counts as the call's.
    #[inline]
    pub(super) fn location(&mut self, caller: &mut Function, callee: &Function, location: Location) -> Location {
        match location.line {
            Some(line) => location.with_line(Some(self.line(caller, callee, line))),
            None if callee.location.line.is_none() => location.with_line(self.call_location.line),
            None => location,
        }
    }

    pub(super) fn line(&mut self, caller: &mut Function, callee: &Function, line: Line) -> Line {
        if self.own_call.is_none() {
            self.own_call = Some(caller.add_inlined_call(InlinedCallInfo::new(callee.symbol, self.call_location.line)));
            // An outer call comes first in the table, so each finds its own copied already.
            for inner in callee.inlined_calls().values() {
                let mut copy = *inner;
                copy.line = inner
                    .line
                    .map(|line| self.position(callee, line))
                    .map(|position| caller.add_source_line(position))
                    .or(self.call_location.line);
                self.inner_calls.push(caller.add_inlined_call(copy));
            }
        }
        self.lines.grow(line.index() + 1, None);
        if let Some(known) = self.lines[line] {
            return known;
        }
        let mut position = self.position(callee, line);
        position.moment = self.call_location.line.and_then(|call| caller.source_line(call).moment);
        if let Some((variables, moment)) = callee.variables().zip(callee.source_line(line).moment) {
            let call_for = &|inner| call_for(&self.inner_calls, self.own_call, inner);
            position.moment =
                self.variables.moment(&mut Sides { caller, callee: variables, call_for }, moment, position.moment);
        }
        *self.lines[line].insert(caller.add_source_line(position))
    }

    /// The callee's `line` as the caller would name it, without a moment.
    fn position(&self, callee: &Function, line: Line) -> SourceLine {
        let mut position = callee.source_line(line);
        position.inlined_by = call_for(&self.inner_calls, self.own_call, position.inlined_by);
        position.moment = None;
        position
    }

    /// Completes the source variables, once all code is copied. `value_for` says what the callee's values have become.
    pub(super) fn finish_variables(
        &mut self,
        caller: &mut Function,
        callee: &Function,
        value_for: impl Fn(VReg) -> TermKind,
    ) {
        let Some(variables) = callee.variables().filter(|_| self.own_call.is_some()) else { return };
        let call_for = &|inner| call_for(&self.inner_calls, self.own_call, inner);
        self.variables.copy_homes(&mut Sides { caller, callee: variables, call_for });
        self.variables.fill_terms(caller, variables, value_for, |slot| self.slots[slot]);
    }
}

/// The caller's name for a call that was inlined into the callee, or for the callee's own.
fn call_for(
    inner_calls: &IdMap<InlinedCall, InlinedCall>,
    own: Option<InlinedCall>,
    inner: Option<InlinedCall>,
) -> Option<InlinedCall> {
    inner.map(|inner| inner_calls[inner]).or(own)
}

fn copy_label(caller: &mut Function, callee: &Function, label: Label) -> Label {
    match label {
        Label::Library(name) => Label::Library(caller.add_name(callee.name(name))),
        Label::Constant(bytes) => Label::Constant(caller.add_bytes(callee.bytes(bytes))),
        other => other,
    }
}
