//! Finds the [`Facts`] of a value when a rule asks for them. Most values are never asked about.

use mir_core::{Constant, IdMap, Inst, InstFlags, Label, Opcode as O, SymbolKind, VReg};

use super::Simplifier;
use super::facts::Facts;
use super::operation::{NSW, Operation, is_word};

/// How many operations deep a question goes. What was found for earlier questions counts as none.
const MAX_DEPTH: u32 = 6;
/// A phi of more inputs than this seldom has any fact.
const MAX_PHI_INPUTS: usize = 8;

#[derive(Default)]
pub(super) struct Cache {
    /// A place in `entries`, which counts only if that entry names the value. So this table is never cleared.
    place_for_value: IdMap<VReg, u32>,
    entries: Vec<Entry>,
}

struct Entry {
    value: VReg,
    facts: Facts,
}

impl Cache {
    pub(super) fn clear(&mut self) {
        self.entries.clear();
    }

    fn get(&self, value: VReg) -> Option<Facts> {
        let entry = self.entries.get(*self.place_for_value.get(value)? as usize)?;
        (entry.value == value).then_some(entry.facts)
    }

    fn insert(&mut self, value: VReg, facts: Facts) {
        self.place_for_value.grow(value.index() + 1, 0);
        self.place_for_value[value] = self.entries.len() as u32;
        self.entries.push(Entry { value, facts });
    }
}

impl Simplifier<'_, '_> {
    /// What is known of `value`, an integer of up to 64 bits.
    #[inline]
    pub(super) fn facts(&mut self, value: VReg) -> Facts {
        self.facts_within(value, MAX_DEPTH)
    }

    /// What is known of the result of `operation`.
    pub(super) fn result_facts(&mut self, operation: &Operation) -> Facts {
        self.operation_facts(operation, MAX_DEPTH)
    }

    /// A flag that `operation` lacks and may be given, because selectors or later passes gain from it.
    #[inline]
    pub(super) fn provable_flag(&mut self, operation: &Operation) -> Option<InstFlags> {
        if operation.opcode != O::G_OR || operation.has(InstFlags::DISJOINT) || !is_word(operation.ty) {
            return None;
        }
        let shared = self.facts(operation.a).possible_ones() & self.facts(operation.b).possible_ones();
        (shared == 0).then_some(InstFlags::DISJOINT)
    }

    #[inline]
    fn facts_within(&mut self, value: VReg, depth: u32) -> Facts {
        let ty = self.ty(value);
        match self.function.definition(value) {
            None => self.constant_facts(value),
            Some(inst) => match self.function.opcode(inst) {
                O::G_LOAD | O::G_CALL | O::G_ARGUMENTS => Facts::unknown(ty),
                _ => self.computed_facts(value, inst, depth),
            },
        }
    }

    #[inline]
    fn constant_facts(&self, value: VReg) -> Facts {
        let ty = self.ty(value);
        let aligned = |align: u64, offset: i32| {
            let offset = i64::from(offset) as u64;
            Facts::of_bits(ty, (align - 1) & !offset, (align - 1) & offset)
        };
        match self.function.constant(value) {
            Some(Constant::Int(number)) => Facts::exactly(ty, number),
            Some(Constant::Slot(slot, offset)) => aligned(self.function.frame.slots[slot].align.into(), offset),
            Some(Constant::Address(Label::Symbol(symbol), offset)) => {
                let module = self.context.module();
                let is_trusted = module[symbol].kind == SymbolKind::Data && module.has_exact_definition(symbol);
                aligned(if is_trusted { module[symbol].align } else { 1 }, offset)
            }
            _ => Facts::unknown(ty),
        }
    }

    fn computed_facts(&mut self, value: VReg, inst: Inst, depth: u32) -> Facts {
        if let Some(facts) = self.state.known.get(value) {
            return facts;
        }
        let facts = match self.source(value) {
            _ if depth == 0 => return Facts::unknown(self.ty(value)),
            Some(operation) => self.operation_facts(&operation, depth - 1),
            None if self.function.opcode(inst) == O::PHI => self.phi_facts(inst, depth - 1),
            None => Facts::unknown(self.ty(value)),
        };
        self.state.known.insert(value, facts);
        facts
    }

    fn operation_facts(&mut self, operation: &Operation, depth: u32) -> Facts {
        // A freeze makes any number of poison, whatever holds of its input otherwise.
        if !is_word(self.ty(operation.a)) || matches!(operation.opcode, O::G_ICMP | O::G_FREEZE) {
            return Facts::unknown(operation.ty);
        }
        match operation.input_count {
            1 => self.facts_within(operation.a, depth).through_unary(operation),
            2 => self.facts_within(operation.a, depth).through_binary(operation, self.facts_within(operation.b, depth)),
            _ if operation.opcode == O::G_SELECT => {
                self.facts_within(operation.b, depth).either(self.facts_within(operation.c, depth))
            }
            _ => Facts::unknown(operation.ty),
        }
    }

    /// An input that comes round a loop may not have had its turn, so only its own instruction is looked at.
    fn phi_facts(&mut self, phi: Inst, depth: u32) -> Facts {
        let result = self.function.value(phi, 0);
        let unknown = Facts::unknown(self.ty(result));
        let input_count = self.function.operands(phi).len() / 2;
        if input_count > MAX_PHI_INPUTS {
            return unknown;
        }
        let rank = self.order.rank(self.function.block_of(phi));
        let mut merged: Option<Facts> = None;
        let (mut rises, mut falls) = (false, false);
        for index in 0..input_count {
            let Some((input, from)) = self.function.phi_inputs(phi).nth(index) else { return unknown };
            let input = self.state.replacements.resolve(input);
            let facts = if self.order.rank(from) < rank || self.function.constant(input).is_some() {
                self.facts_within(input, depth)
            } else {
                let Some(source) = self.source(input) else { return unknown };
                match (source.opcode, self.int(source.b)) {
                    (O::G_ADD, Some(step)) if source.a == result && source.has(NSW) => {
                        rises |= step > 0;
                        falls |= step < 0;
                        continue;
                    }
                    (O::G_ZEXT, _) => Facts::unknown(self.ty(source.a)).through_unary(&source),
                    (O::G_AND, Some(mask)) => Facts::of_bits(source.ty, !mask as u64, 0),
                    _ => return unknown,
                }
            };
            merged = Some(merged.map_or(facts, |merged| merged.either(facts)));
        }
        match (merged, rises, falls) {
            (Some(start), false, false) => start,
            (Some(start), true, false) => unknown.within(start.min.into(), i128::MAX),
            (Some(start), false, true) => unknown.within(i128::MIN, start.max.into()),
            _ => unknown,
        }
    }
}
