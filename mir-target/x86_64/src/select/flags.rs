//! Removes comparisons whose answer the flags hold already.
//!
//! Selection gives each reader of the flags a comparison of its own. One walk over a block follows the last writer of
//! the flags, and drops a comparison in these cases:
//!
//! ```text
//! cmp a, b; cmov..; cmp a, b      it repeats the writer, or the comparison before the predecessor's branch
//! cmp a, b; setl t; test t, t     it tests a truth value that was made from the writer's flags
//! and a, b; test a, a             it compares with zero a result whose instruction has set the flags by it
//! ```

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, Position, Shape};
use smallvec::SmallVec;

use crate::fold::register_form;
use crate::registers::EFLAGS;
use crate::sizes::*;
use crate::table::*;
use crate::vex::written;
use mir_target_api::opcode_families::Family;

/// How far the readers of a comparison, and the definition of what it tests, are looked for.
const WINDOW: usize = 12;

/// The instructions on 32 and 64 bits that set the zero and sign flags by their result.
const BIT_MANIPULATIONS: [[Opcode; 2]; 4] =
    [[ANDN32rrr, ANDN64rrr], [BLSR32rr, BLSR64rr], [BLSI32rr, BLSI64rr], [BZHI32rrr, BZHI64rrr]];

#[inline]
fn writes_flags(function: &Function, inst: Inst) -> bool {
    let (opcode, effects) = (function.opcode(inst), function.effects(inst));
    if effects.contains(OpcodeFlags::CALL) {
        return true;
    }
    match opcode.target_row() {
        Some(_) => function.info(inst).implicit_defs.contains(&EFLAGS),
        None => opcode.is_inline_asm(),
    }
}

/// The operand index of the condition code of `inst`, if it has one.
fn code_operand(function: &Function, inst: Inst) -> Option<usize> {
    let row = function.info(inst);
    let has_code =
        matches!(row.operands.last(), Some(Shape::Imm { min: 0, max: 15, .. })) && row.implicit_uses.contains(&EFLAGS);
    has_code.then(|| row.operands.len() - 1)
}

/// An instruction that reads the flags by a condition code.
pub(crate) struct Reader {
    inst: Inst,
    /// The index of the operand that holds the code.
    index: usize,
    pub(crate) code: i64,
}

type Readers = SmallVec<[Reader; 4]>;

/// The instructions that read the flags of `writer`, if all have a condition code.
pub(crate) fn readers(function: &Function, writer: Inst) -> Option<Readers> {
    let mut readers = SmallVec::new();
    let following = function.insts_after(writer);
    for (distance, inst) in following.enumerate() {
        if distance == 4 * WINDOW {
            return None;
        }
        if function.info(inst).implicit_uses.contains(&EFLAGS) {
            let index = code_operand(function, inst)?;
            readers.push(Reader { inst, index, code: function.operands(inst)[index].imm()? });
        }
        if writes_flags(function, inst) {
            return Some(readers);
        }
    }
    let is_live_out =
        function.isa().registers().unit_set(EFLAGS).intersects(function.live_out_units(function.block_of(writer)));
    (!is_live_out).then_some(readers)
}

fn is_comparison(opcode: Opcode) -> bool {
    matches!(
        written(opcode),
        CMP8rr
            | CMP16rr
            | CMP32rr
            | CMP64rr
            | CMP8ri
            | CMP16ri
            | CMP32ri
            | CMP64ri
            | TEST8rr
            | TEST16rr
            | TEST32rr
            | TEST64rr
            | TEST8ri
            | TEST16ri
            | TEST32ri
            | TEST64ri
            | UCOMISSrr
            | UCOMISDrr
    )
}

/// Returns how many comparisons it removed from `block`.
pub(super) fn reuse(function: &mut Function, block: Block) -> usize {
    let mut removed = 0;
    let mut writer = None;
    let mut next = function.first_inst(block);
    while let Some(inst) = next {
        next = function.next_inst(inst);
        if !writes_flags(function, inst) {
            continue;
        }
        if !is_comparison(function.opcode(inst)) {
            writer = Some(inst);
        } else if let Some(writer) = writer
            && (repeats(function, inst, writer) || retests(function, inst, writer))
        {
            function.remove(inst);
            removed += 1;
        } else if writer.is_none()
            && let Some(earlier) = in_predecessor(function, block, inst)
        {
            function.remove(inst);
            removed += 1;
            function.block_mut(block).live_ins.push(EFLAGS);
            writer = Some(earlier);
        } else if let Some(def) = flags_from_definition(function, inst, writer) {
            function.remove(inst);
            removed += 1;
            writer = Some(def);
        } else {
            writer = Some(inst);
        }
    }
    removed
}

/// The same comparison at the end of the only predecessor of `block`, if `comparison` is all that the block does.
fn in_predecessor(function: &Function, block: Block, comparison: Inst) -> Option<Inst> {
    let &[predecessor] = function.predecessors(block) else { return None };
    let is_alone = function.first_inst(block) == Some(comparison)
        && function.next_inst(comparison).is_some_and(|next| function.opcode(next) == JCC);
    if !is_alone {
        return None;
    }
    let branch = function.first_terminator(predecessor).filter(|&first| function.opcode(first) == JCC)?;
    let writer = function.previous_inst(branch)?;
    repeats(function, comparison, writer).then_some(writer)
}

/// Whether `comparison` sets the flags as `writer` did: it is the same, or compares what `writer` subtracted.
fn repeats(function: &Function, comparison: Inst, writer: Inst) -> bool {
    let (opcode, inputs) = (function.opcode(comparison), &function.operands(comparison)[..2]);
    // A physical register may have changed since.
    if inputs.iter().any(|input| input.preg().is_some()) {
        return false;
    }
    if function.opcode(writer) == opcode {
        return function.operands(writer)[..2] == *inputs;
    }
    let on_register = CMP.on_register.place_of(opcode).map(|size| SUB.on_register[size]);
    let on_immediate = CMP.on_immediate.place_of(opcode).map(|size| SUB.on_immediate[size]);
    // The subtraction's first input is tied, so the operands differ in their flags.
    let is_same = |(a, b): (&Operand, &Operand)| a.vreg() == b.vreg() && a.imm() == b.imm();
    Some(function.opcode(writer)) == on_register.or(on_immediate)
        && function.operands(writer)[1..3].iter().zip(inputs).all(is_same)
}

/// The definition, in the same block, of what `inst` compares with zero, and the place of its size among the four.
fn tested(function: &Function, inst: Inst) -> Option<(Inst, usize)> {
    let size = TEST.on_register.place_of(function.opcode(inst))?;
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
    let since = function.insts_from(writer).take_while(|&inst| inst != test);
    let is_current = since.take(WINDOW).any(|inst| inst == set);
    let tests_truth = |all: &Readers| all.iter().all(|reader| matches!(reader.code, cc::E | cc::NE));
    let Some(readers) = readers(function, test).filter(|all| is_current && tests_truth(all)) else { return false };
    let Some(code) = function.operands(set)[1].imm() else { return false };
    for reader in readers {
        function.operands_mut(reader.inst)[reader.index] = Operand::Imm(code ^ i64::from(reader.code == cc::E));
    }
    true
}

/// The definition of what `test` compares with zero, if its flags serve instead. It is moved down if need be.
fn flags_from_definition(function: &mut Function, test: Inst, writer: Option<Inst>) -> Option<Inst> {
    let (def, size) = tested(function, test)?;
    let opcode = register_form(function.opcode(def));
    let is_in = |family: &Binary| family.size_of(opcode) == Some(size);
    // Logic clears the carry and the overflow, just as the test does.
    let is_logic = [AND, OR, XOR].iter().any(is_in);
    let is_arithmetic = [ADD, SUB].iter().any(is_in)
        || BIT_MANIPULATIONS.iter().any(|rows| rows.place_of(opcode).is_some_and(|place| 4 << place == 1 << size))
        || [NEG, SHL.on_immediate, SHR.on_immediate, SAR.on_immediate].iter().any(|sizes| sizes[size] == opcode);
    let needs_only_zero_and_sign =
        |all: Readers| all.iter().all(|reader| matches!(reader.code, cc::E | cc::NE | cc::S | cc::NS));
    if !(is_logic || is_arithmetic && readers(function, test).is_some_and(needs_only_zero_and_sign)) {
        return None;
    }
    if writer != Some(def) {
        // It can move down to the test if nothing reads its result or its flags before, and it reads no memory.
        let value = function.value(def, 0);
        let between = function.insts_after(def);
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
