//! Loops on the count register, and accesses that step their base. Both are formed last, so that every earlier pass
//! sees only plain counters and addresses.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Position};

use super::registers::*;
use super::table::*;
use crate::{Inserter, emit};

/// How many instructions away from a step its access is looked for.
const REACH: usize = 16;
const LARGEST_COUNTER_STEP: u64 = 4096;

pub(super) fn improve(function: &mut Function) {
    for place in 0..function.layout().len() {
        let block = function.layout()[place];
        count_in_register(function, block);
        let mut next = function.first_inst(block);
        while let Some(inst) = next {
            next = function.next_inst(inst);
            step_in_access(function, inst);
        }
    }
}

/// The register to which `inst` adds a number in place, and that number.
fn step_of(function: &Function, inst: Inst) -> Option<(PReg, i64)> {
    let (ADDI, [to, from, step]) = (function.opcode(inst), function.operands(inst)) else { return None };
    let is_free =
        |&register: &PReg| !function.isa().registers().unit_set(register).intersects(function.reserved_units());
    to.preg().filter(|&to| from.preg() == Some(to)).filter(is_free).zip(step.imm())
}

fn touches(function: &Function, inst: Inst, register: PReg) -> bool {
    let (read, written) = function.read_and_written_units(inst);
    (read | written).intersects(function.isa().registers().unit_set(register))
}

/// Whether `inst` may use registers that its operands do not name, or the count register.
fn is_opaque(function: &Function, inst: Inst) -> bool {
    function.info(inst).flags.contains(OpcodeFlags::CALL)
        || function.opcode(inst) == Opcode::INLINE_ASM
        || function.operands(inst).iter().any(|operand| operand.preg() == Some(CTR))
}

/// Merges `step` into the access just before it at the same offset, or just after it at none.
fn step_in_access(function: &mut Function, step: Inst) -> Option<()> {
    let (base, distance) = step_of(function, step)?;
    let nearest = |next: fn(&Function, Inst) -> Option<Inst>, offset: i64| {
        let others = std::iter::successors(next(function, step), |&inst| next(function, inst));
        let access = others.take(REACH).find(|&inst| touches(function, inst, base) || is_opaque(function, inst))?;
        let plain =
            |first: Opcode, updating: Opcode| Some(updating.after(function.opcode(access).place_after(first, 6)?));
        let row = plain(STB, STBU).or(plain(LBZ, LBZU))?;
        let [data, own_offset, own_base] = *function.operands(access) else { return None };
        let fits = function.info(access).operands[1].accepts(distance) && own_offset.imm() == Some(offset);
        (fits && own_base.preg() == Some(base) && data.preg() != Some(base)).then_some((access, row, data))
    };
    let (access, row, data) = nearest(Function::previous_inst, distance).or_else(|| nearest(Function::next_inst, 0))?;
    let (stepped, offset) = (Operand::def(base), distance.into());
    let operands =
        if data.is_def() { [data, stepped, offset, base.into()] } else { [stepped, data, offset, base.into()] };
    function.rewrite(access, row, &operands);
    function.remove(step);
    Some(())
}

/// If `block` repeats until a counter that nothing else reads is zero, lets the count register do that.
fn count_in_register(function: &mut Function, block: Block) -> Option<()> {
    let branch = function.first_terminator(block)?;
    let (is_on_set, jump) = (function.opcode(branch).place_after(BC_SET, 2)? == 0, function.next_inst(branch)?);
    let bit = function.operands(branch)[0].preg().filter(|&bit| number(bit) as usize % 4 == EQUAL)?;
    let [taken, other] = [function.operands(branch)[1].block()?, function.operands(jump).first()?.block()?];
    let (again, exit) = if is_on_set { (other, taken) } else { (taken, other) };
    // The back edge may have been split for copies that all went away.
    let is_only_jump =
        function.first_inst(again) == function.last_inst(again) && function.predecessors(again) == [block];
    let loops = again == block || is_only_jump && function.successors(again) == [block];
    let entries = function.predecessors(block);
    let entry =
        *entries.iter().find(|&&entry| entry != again).filter(|_| loops && entries.len() == 2 && exit != again)?;

    let field = field_of(bit);
    let compare = function.insts_reversed(block).skip(2).find(|&inst| touches(function, inst, field))?;
    let is_wide = function.opcode(compare).place_after(CMPWI, 4)? % 2 == 1;
    let [_, counter, Operand::Imm(0)] = *function.operands(compare) else { return None };
    let counter = counter.preg()?;
    let [step, last] = {
        let mut users = function.insts(block).filter(|&inst| touches(function, inst, counter));
        [users.next()?, users.next().filter(|_| users.next().is_none())?]
    };
    let distance = step_of(function, step)?.1;
    let size = distance.unsigned_abs();
    let registers = function.isa().registers();
    let live_in = |block: Block| registers.units_of_all(&function.block(block).live_ins);
    let is_possible = last == compare
        && (is_wide && size.is_power_of_two() && size <= LARGEST_COUNTER_STEP || size == 1)
        && !live_in(exit).intersects(registers.units_of_all(&[counter, field]))
        && !live_in(block).intersects(registers.unit_set(field))
        && entry != block
        && !function.insts(block).any(|inst| is_opaque(function, inst))
        && !function
            .insts_reversed(entry)
            .take_while(|&inst| function.is_terminator(inst))
            .any(|inst| is_opaque(function, inst));
    let Position::Before(end) = Some(function.before_terminators(entry)).filter(|_| is_possible)? else { return None };

    load_count(&mut Inserter::before(function, end), counter, distance, is_wide);
    function.rewrite(branch, if is_on_set { BDZ } else { BDNZ }, &[taken.into()]);
    function.remove(step);
    function.remove(compare);
    Some(())
}

/// Emits what puts into the count register how many steps of `distance` bring `counter` to zero.
fn load_count(out: &mut Inserter<'_>, mut counter: PReg, distance: i64, is_wide: bool) {
    if distance > 0 {
        emit!(out, NEG, SCRATCH, std::mem::replace(&mut counter, SCRATCH));
    }
    if !is_wide {
        // A word that starts at zero goes all the way round.
        emit!(out, ADDI, SCRATCH, std::mem::replace(&mut counter, SCRATCH), -1);
        emit!(out, KEEP_32, SCRATCH, SCRATCH);
        emit!(out, ADDI, SCRATCH, SCRATCH, 1);
    } else if distance.abs() > 1 {
        // A counter that would miss zero gives a count that no program lives to see the end of.
        emit!(
            out,
            RLDICL,
            SCRATCH,
            std::mem::replace(&mut counter, SCRATCH),
            64 - i64::from(distance.trailing_zeros()),
            0
        );
    }
    emit!(out, MTCTR, counter);
}
