//! Keeps debug values pointing at their definitions while instructions are replaced and removed.

use mir_core::{DebugSource, Function, IdMap, Inst, Opcode, Operand, Reg, SubReg};

use super::slots::Slots;
use crate::intervals::IntervalId;
use crate::numbering::segment_at;
use crate::plan::Plan;

/// How many instructions are searched for the definition of a removed copy's source.
const MAX_LOOK_BACK: usize = 256;
/// How many removed instructions a debug value is followed through. Those in unreachable code can form a ring.
const MAX_HOPS: usize = 64;

/// An interval that has a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Resident {
    value: u32,
    interval: IntervalId,
}

#[derive(Default)]
pub(crate) struct DebugValues {
    is_active: bool,
    /// Where the result of an instruction is made, if the instruction no longer makes it.
    source_for_inst: IdMap<Inst, Option<DebugSource>>,
    /// The first clone of each rematerialised definition.
    clone_for_inst: IdMap<Inst, Option<Inst>>,
    /// The intervals in registers that reach a block's border, by value.
    residents: Vec<Resident>,
}

impl DebugValues {
    /// Gives the values at the entries of blocks their registers or slots.
    pub(super) fn begin(&mut self, function: &mut Function, plan: &Plan, slots: &Slots) {
        self.open(function);
        if !self.is_active {
            return;
        }
        self.residents.clear();
        let residents =
            plan.intervals.all.iter().filter(|&(id, interval)| interval.register().is_some() && !plan.is_local(id));
        self.residents.extend(residents.map(|(id, interval)| Resident { value: interval.value, interval: id }));
        self.residents.sort_unstable();
        for value in function.debug_values_mut() {
            let DebugSource::BlockEntry { block, reg: Reg::Virtual(vreg), sub } = value.source else { continue };
            let start = plan.numbering.block(block).start;
            let register = plan.intervals.value_for_vreg[vreg].and_then(|value| {
                let own = self.residents[self.residents.partition_point(|resident| resident.value < value)..].iter();
                let mut own = own.take_while(|resident| resident.value == value).map(|resident| resident.interval);
                let interval = plan
                    .interval(own.find(|&interval| segment_at(plan.intervals.segments(interval), start).is_some())?);
                interval.register()
            });
            // A value that can be made again need not have been stored.
            let is_stored = |&value: &u32| {
                sub.is_whole()
                    && plan.intervals.values[value as usize].remat_def.is_none()
                    && segment_at(plan.intervals.segments(Plan::whole(value)), start).is_some()
            };
            let slot = || slots.get(plan.intervals.value_for_vreg[vreg].filter(is_stored)?);
            value.source = match register {
                Some(reg) => DebugSource::BlockEntry { block, reg: reg.into(), sub },
                None => slot().map_or(DebugSource::Lost, |slot| DebugSource::InSlot { block, slot }),
            };
        }
    }

    /// Loses the values at the entries of blocks, which are all in slots.
    pub(crate) fn begin_without_residents(&mut self, function: &mut Function) {
        self.open(function);
        for index in 0..function.debug_values().len() {
            if let DebugSource::BlockEntry { reg: Reg::Virtual(_), .. } = function.debug_values()[index].source {
                function.debug_values_mut()[index].source = DebugSource::Lost;
            }
        }
    }

    fn open(&mut self, function: &Function) {
        self.is_active = !function.debug_values().is_empty();
        self.source_for_inst.clear();
        self.clone_for_inst.clear();
    }

    fn set(&mut self, inst: Inst, source: DebugSource) {
        if self.is_active {
            self.source_for_inst.grow(inst.index() + 1, None);
            self.source_for_inst[inst] = Some(source);
        }
    }

    /// The result of `inst` goes to memory from now on.
    pub(super) fn lose(&mut self, inst: Inst) {
        self.set(inst, DebugSource::Lost);
    }

    pub(super) fn note_clone(&mut self, original: Inst, clone: Inst) {
        if self.is_active {
            self.clone_for_inst.grow(original.index() + 1, None);
            self.clone_for_inst[original].get_or_insert(clone);
        }
    }

    /// The result of `inst` is what the register at `operand` holds before it.
    #[inline]
    pub(crate) fn trace_back(&mut self, function: &Function, inst: Inst, operand: usize) {
        if self.is_active {
            self.find_definition(function, inst, operand);
        }
    }

    fn find_definition(&mut self, function: &Function, inst: Inst, operand: usize) {
        let Some(register) = function.operands(inst)[operand].preg() else { return };
        let units = function.isa().registers().unit_set(register);
        let mut source =
            DebugSource::BlockEntry { block: function.block_of(inst), reg: register.into(), sub: SubReg::WHOLE };
        for (distance, earlier) in function.insts_before(inst).enumerate() {
            if distance == MAX_LOOK_BACK || function.written_units(earlier).intersects(units) {
                let writes = |operand: &Operand| operand.is_def() && operand.preg() == Some(register);
                let found = function.operands(earlier).iter().position(writes);
                let def = |operand| DebugSource::Def { inst: earlier, operand: operand as u32, sub: SubReg::WHOLE };
                source = found.map_or(DebugSource::Lost, def);
                break;
            }
        }
        self.set(inst, source);
    }

    pub(crate) fn finish(&mut self, function: &mut Function) {
        for index in 0..function.debug_values().len() {
            let source = self.resolve(function, function.debug_values()[index].source);
            function.debug_values_mut()[index].source = source;
        }
    }

    /// Follows `source` through removed and rematerialised instructions to one that is in the code.
    fn resolve(&self, function: &Function, mut source: DebugSource) -> DebugSource {
        for _ in 0..MAX_HOPS {
            let DebugSource::Def { inst, operand, sub } = source else { return source };
            source = match (self.source_for_inst.get(inst), self.clone_for_inst.get(inst)) {
                (Some(&Some(DebugSource::Def { inst, operand, .. })), _) => DebugSource::Def { inst, operand, sub },
                (Some(&Some(DebugSource::BlockEntry { block, reg, .. })), _) => {
                    DebugSource::BlockEntry { block, reg, sub }
                }
                (Some(&Some(lost)), _) => lost,
                (_, Some(&Some(clone))) if !function.is_placed(inst) => DebugSource::Def { inst: clone, operand, sub },
                // A copy to a slot has become a spill, whose first operand holds the value.
                _ if function.is_placed(inst) && function.opcode(inst) == Opcode::SPILL => return source,
                _ if function.is_placed(inst)
                    && function.operands(inst).get(operand as usize).is_some_and(Operand::is_def) =>
                {
                    return source;
                }
                _ => DebugSource::Lost,
            };
        }
        DebugSource::Lost
    }
}
