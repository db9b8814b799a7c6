//! Keeps debug values pointing at their definitions while instructions are replaced and removed.

use mir_core::{DebugSource, Function, IdMap, Inst, Operand, Reg, SubReg};

use crate::line::segment_at;
use crate::pieces::{PieceId, Place};
use crate::plan::Plan;

#[derive(Default)]
pub(crate) struct DebugValues {
    is_active: bool,
    /// Where the result of an instruction is made, if the instruction no longer makes it.
    source_for_inst: IdMap<Inst, Option<DebugSource>>,
    remake_for_inst: IdMap<Inst, Option<Inst>>,
    /// The pieces in registers, by value.
    residents: Vec<(u32, PieceId)>,
}

impl DebugValues {
    /// Gives the values at the entries of blocks their registers.
    pub(super) fn begin(&mut self, function: &mut Function, plan: &Plan) {
        self.open(function);
        if !self.is_active {
            return;
        }
        self.residents.clear();
        let residents = plan.pieces.all.iter().filter(|piece| matches!(piece.1.place, Place::Register(..)));
        self.residents.extend(residents.filter(|piece| !plan.is_local(piece.0)).map(|(id, piece)| (piece.value, id)));
        self.residents.sort_unstable();
        for value in function.debug_values_mut() {
            let DebugSource::BlockEntry { block, reg: Reg::Virtual(vreg), sub } = value.source else { continue };
            let register = plan.pieces.value_for_vreg[vreg].and_then(|value| {
                let start = plan.line.block(block).start;
                let own = self.residents[self.residents.partition_point(|resident| resident.0 < value)..].iter();
                let mut own = own.take_while(|resident| resident.0 == value).map(|resident| resident.1);
                let piece = plan.piece(own.find(|&piece| segment_at(plan.pieces.segments(piece), start).is_some())?);
                piece.register()
            });
            value.source =
                register.map_or(DebugSource::Lost, |reg| DebugSource::BlockEntry { block, reg: reg.into(), sub });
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
        self.remake_for_inst.clear();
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

    pub(super) fn note_remade(&mut self, original: Inst, remade: Inst) {
        if self.is_active {
            self.remake_for_inst.grow(original.index() + 1, None);
            self.remake_for_inst[original].get_or_insert(remade);
        }
    }

    /// The result of `inst` is what the register at `operand` holds before it.
    pub(crate) fn trace_back(&mut self, function: &Function, inst: Inst, operand: usize) {
        const LOOK_BACK: usize = 256;
        let Some(register) = function.operands(inst)[operand].preg().filter(|_| self.is_active) else { return };
        let units = function.isa().registers().unit_set(register);
        let mut source =
            DebugSource::BlockEntry { block: function.block_of(inst), reg: register.into(), sub: SubReg::WHOLE };
        let earlier = std::iter::successors(function.previous_inst(inst), |&inst| function.previous_inst(inst));
        for (distance, earlier) in earlier.enumerate() {
            if distance == LOOK_BACK || function.read_and_written_units(earlier).1.intersects(units) {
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

    fn resolve(&self, function: &Function, mut source: DebugSource) -> DebugSource {
        const MAX_HOPS: usize = 64;
        for _ in 0..MAX_HOPS {
            let DebugSource::Def { inst, operand, sub } = source else { return source };
            source = match (self.source_for_inst.get(inst), self.remake_for_inst.get(inst)) {
                (Some(&Some(DebugSource::Def { inst, operand, .. })), _) => DebugSource::Def { inst, operand, sub },
                (Some(&Some(DebugSource::BlockEntry { block, reg, .. })), _) => {
                    DebugSource::BlockEntry { block, reg, sub }
                }
                (Some(&Some(lost)), _) => lost,
                (_, Some(&Some(remade))) if !function.is_placed(inst) => {
                    DebugSource::Def { inst: remade, operand, sub }
                }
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
