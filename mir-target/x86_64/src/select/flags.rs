//! Removes comparisons whose answer the flags hold already.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, Position, Shape};
use smallvec::SmallVec;

use crate::registers::EFLAGS;
use crate::table::*;

/// How far the readers of a comparison, and the definition of what it tests, are looked for.
const WINDOW: usize = 12;

pub(crate) fn writes_flags(function: &Function, inst: Inst) -> bool {
    let row = function.info(inst);
    row.implicit_defs.contains(&EFLAGS)
        || row.flags.contains(OpcodeFlags::CALL)
        || function.opcode(inst).is_inline_asm()
}

/// The operand index of the condition code of `inst`, if it has one.
pub(crate) fn code_operand(function: &Function, inst: Inst) -> Option<usize> {
    let row = function.info(inst);
    let has_code =
        matches!(row.operands.last(), Some(Shape::Imm { min: 0, max: 15, .. })) && row.implicit_uses.contains(&EFLAGS);
    has_code.then(|| row.operands.len() - 1)
}

/// The instructions that read the flags of `writer`, each with its condition code's index and value, if all have one.
pub(crate) fn readers(function: &Function, writer: Inst) -> Option<SmallVec<[(Inst, usize, i64); 4]>> {
    let mut readers = SmallVec::new();
    let following = std::iter::successors(function.next_inst(writer), |&inst| function.next_inst(inst));
    for (distance, inst) in following.enumerate() {
        if distance == 4 * WINDOW {
            return None;
        }
        if function.info(inst).implicit_uses.contains(&EFLAGS) {
            let index = code_operand(function, inst)?;
            readers.push((inst, index, function.operands(inst)[index].imm()?));
        }
        if writes_flags(function, inst) {
            return Some(readers);
        }
    }
    let is_live_out =
        function.isa().registers().unit_set(EFLAGS).intersects(function.live_out_units(function.block_of(writer)));
    (!is_live_out).then_some(readers)
}

pub(super) fn reuse(function: &mut Function, block: Block) {
    let mut writer = None;
    let mut next = function.first_inst(block);
    while let Some(inst) = next {
        next = function.next_inst(inst);
        if !writes_flags(function, inst) {
            continue;
        }
        let opcode = function.opcode(inst);
        let is_comparison = [CMP8rr, TEST8ri, TEST8rr]
            .iter()
            .any(|&first| opcode.place_after(first, if first == CMP8rr { 8 } else { 4 }).is_some())
            || matches!(opcode, UCOMISSrr | UCOMISDrr);
        if is_comparison
            && writer.is_some_and(|writer| repeats(function, inst, writer) || retests(function, inst, writer))
        {
            function.remove(inst);
        } else if let Some(earlier) =
            (is_comparison && writer.is_none()).then(|| in_predecessor(function, block, inst)).flatten()
        {
            function.remove(inst);
            function.block_mut(block).live_ins.push(EFLAGS);
            writer = Some(earlier);
        } else if let Some(def) = flags_from_definition(function, inst, writer) {
            function.remove(inst);
            writer = Some(def);
        } else {
            writer = Some(inst);
        }
    }
}

/// The same comparison at the end of the only predecessor of `block`, if `comparison` is all that the block does.
fn in_predecessor(function: &Function, block: Block, comparison: Inst) -> Option<Inst> {
    let &[predecessor] = function.predecessors(block) else { return None };
    let is_alone = function.first_inst(block) == Some(comparison)
        && function.next_inst(comparison).is_some_and(|next| function.opcode(next) == JCC);
    let writer = function
        .previous_inst(function.first_terminator(predecessor).filter(|&first| function.opcode(first) == JCC)?)?;
    (is_alone && repeats(function, comparison, writer)).then_some(writer)
}

/// Whether `comparison` sets the flags as `writer` did: it is the same, or compares what `writer` subtracted.
fn repeats(function: &Function, comparison: Inst, writer: Inst) -> bool {
    let (opcode, inputs) = (function.opcode(comparison), &function.operands(comparison)[..2]);
    let subtraction = opcode.place_after(CMP8rr, 8).map(|place| SUB8rr.after(place));
    inputs.iter().all(|input| input.preg().is_none())
        && (function.opcode(writer) == opcode && function.operands(writer)[..2] == *inputs
            || Some(function.opcode(writer)) == subtraction
                && function.operands(writer)[1..3]
                    .iter()
                    .zip(inputs)
                    .all(|(a, b)| (a.vreg(), a.imm()) == (b.vreg(), b.imm())))
}

/// The register that `inst` compares with zero, and the place of its size among the four.
fn tested(function: &Function, inst: Inst) -> Option<(Inst, usize)> {
    let size = function.opcode(inst).place_after(TEST8rr, 4)?;
    let value = function.operands(inst)[0].vreg().filter(|&value| function.operands(inst)[1].vreg() == Some(value))?;
    let def = function.definition(value).filter(|&def| function.is_placed(def))?;
    (function.operands(def)[0].vreg() == Some(value) && function.block_of(def) == function.block_of(inst))
        .then_some((def, size))
}

/// If `test` tests a truth value that was made from the flags of `writer`, points its readers at those flags.
fn retests(function: &mut Function, test: Inst, writer: Inst) -> bool {
    let Some((set, 0)) = tested(function, test).filter(|&(def, _)| function.opcode(def) == SETCCr) else {
        return false;
    };
    let since = std::iter::successors(Some(writer), |&inst| function.next_inst(inst)).take_while(|&inst| inst != test);
    let is_current = since.take(WINDOW).any(|inst| inst == set);
    let readers =
        readers(function, test).filter(|all| is_current && all.iter().all(|reader| matches!(reader.2, cc::E | cc::NE)));
    let (Some(readers), Some(code)) = (readers, function.operands(set)[1].imm()) else { return false };
    for (reader, index, old) in readers {
        function.operands_mut(reader)[index] = Operand::Imm(code ^ i64::from(old == cc::E));
    }
    true
}

/// The definition of what `test` compares with zero, if its flags serve instead. It is moved down if need be.
fn flags_from_definition(function: &mut Function, test: Inst, writer: Option<Inst>) -> Option<Inst> {
    let (def, size) = tested(function, test)?;
    let opcode = function.opcode(def);
    let is_in = |first: Opcode, count: usize| opcode.place_after(first, count).is_some_and(|place| place % 4 == size);
    let is_logic = [AND8rr, OR8rr, XOR8rr].into_iter().any(|first| is_in(first, 12));
    let is_arithmetic = is_in(ADD8rr, 12)
        || is_in(SUB8rr, 12)
        || [NEG8r, SHL8ri, SHR8ri, SAR8ri].into_iter().any(|first| is_in(first, 4));
    let needs_only_zero_and_sign = |all: SmallVec<[(Inst, usize, i64); 4]>| {
        all.iter().all(|reader| matches!(reader.2, cc::E | cc::NE | cc::S | cc::NS))
    };
    if !(is_logic || is_arithmetic && readers(function, test).is_some_and(needs_only_zero_and_sign)) {
        return None;
    }
    if writer != Some(def) {
        let value = function.value(def, 0);
        let between = std::iter::successors(function.next_inst(def), |&inst| function.next_inst(inst));
        let mut stops = between.take(WINDOW).filter(|&inst| {
            function.inputs(inst).any(|input| input == value) || function.effects(inst).contains(OpcodeFlags::CALL)
        });
        let is_free = !function.effects(def).contains(OpcodeFlags::LOADS)
            && readers(function, def).is_some_and(|all| all.is_empty());
        if !is_free || stops.next() != Some(test) {
            return None;
        }
        drop(stops);
        function.place(def, Position::Before(test));
    }
    Some(def)
}
