//! Loops on the count register, and accesses that step their base. Both are formed last, so that every earlier pass
//! sees only plain counters and addresses.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, PReg};
use smallvec::SmallVec;

use super::registers::*;
use super::table::*;
use mir_target_api::{Inserter, emit};

/// How many instructions away from a step its access is looked for.
const REACH: usize = 16;
const LONGEST_REBASED_LOOP: usize = 256;
/// How many instructions are searched for a reader of a register, before it is taken to have one.
const LIVENESS_BUDGET: usize = 400;
const LARGEST_COUNTER_STEP: u64 = 4096;

pub(super) fn improve(function: &mut Function) {
    for place in 0..function.layout().len() {
        let block = function.layout()[place];
        let own_loop = Loop::of(function, block);
        own_loop.and_then(|own_loop| count_in_register(function, own_loop));
        let mut next = function.first_inst(block);
        while let Some(inst) = next {
            next = function.next_inst(inst);
            step_in_access(function, inst).or_else(|| step_first(function, own_loop?, inst));
        }
    }
}

/// A loop of one block, which ends in a conditional branch and a jump.
#[derive(Clone, Copy)]
struct Loop {
    block: Block,
    /// The one block that enters it.
    entry: Block,
    exit: Block,
    /// Whether the conditional branch is the one that leaves.
    branches_out: bool,
}

impl Loop {
    fn of(function: &Function, block: Block) -> Option<Self> {
        let branch = function.first_terminator(block)?;
        function.opcode(branch).place_after(BC_SET, 2)?;
        let (taken, other) =
            (function.operands(branch)[1].block()?, function.operands(function.next_inst(branch)?).first()?.block()?);
        // The back edge may have been split for copies that all went away.
        let leads_back = |next: Block| {
            next == block
                || function.first_inst(next) == function.last_inst(next)
                    && function.predecessors(next) == [block]
                    && function.successors(next) == [block]
        };
        let (again, exit) = if leads_back(taken) { (taken, other) } else { (other, taken) };
        let &[first, second] = function.predecessors(block) else { return None };
        let entry = if first == again { second } else { first };
        let mut terminators = function.insts_reversed(entry).take_while(|&inst| function.is_terminator(inst));
        let is_simple = leads_back(again)
            && !leads_back(exit)
            && !terminators.any(|inst| is_opaque(function, inst))
            && !function.insts(block).any(|inst| is_opaque(function, inst));
        is_simple.then_some(Self { block, entry, exit, branches_out: exit == taken })
    }

    fn before<'a>(&self, function: &'a mut Function) -> Inserter<'a> {
        let end = function.first_terminator(self.entry).expect("a block has a terminator");
        Inserter::before(function, end)
    }
}

/// Whether `register` may be read on some way from the start of `block`. Allocation leaves no record of that.
fn is_live_in(function: &Function, block: Block, register: PReg) -> bool {
    let units = function.isa().registers().unit_set(register);
    let (mut reached, mut done, mut budget) = (SmallVec::<[Block; 32]>::from_slice(&[block]), 0, LIVENESS_BUDGET);
    'blocks: while let Some(&block) = reached.get(done) {
        done += 1;
        for inst in function.insts(block) {
            let (read, written) = function.read_and_written_units(inst);
            if budget == 0 || read.intersects(units) {
                return true;
            } else if written & units == units && !function.is_terminator(inst) {
                continue 'blocks;
            }
            budget -= 1;
        }
        if reached.len() + function.successors(block).len() > budget {
            return true;
        }
        for &next in function.successors(block) {
            if !reached.contains(&next) {
                reached.push(next);
            }
        }
    }
    false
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
        || function.opcode(inst).is_inline_asm()
        || function.operands(inst).iter().any(|operand| operand.preg() == Some(CTR))
}

/// The offset of `inst`, if it is an access by offset that uses `base` as its base and for nothing else.
fn offset_from(function: &Function, inst: Inst, base: PReg) -> Option<i64> {
    function.opcode(inst).place_after(STB, ACCESSES.len())?;
    let [data, offset, own_base] = *function.operands(inst) else { return None };
    offset.imm().filter(|_| own_base.preg() == Some(base) && data.preg() != Some(base))
}

/// Makes `access` add `distance` to its base first, in place of `step`, if it has such a form.
fn update(function: &mut Function, access: Inst, step: Inst, distance: i64) -> Option<()> {
    let updating = |plain: Opcode, first: Opcode| Some(first.after(function.opcode(access).place_after(plain, 6)?));
    let row =
        updating(STB, STBU).or(updating(LBZ, LBZU)).filter(|_| function.info(access).operands[1].accepts(distance))?;
    let [data, _, base] = *function.operands(access) else { return None };
    let (stepped, offset) = (Operand::def(base.preg()?), distance.into());
    let operands = if data.is_def() { [data, stepped, offset, base] } else { [stepped, data, offset, base] };
    function.rewrite(access, row, &operands);
    function.remove(step);
    Some(())
}

/// Merges `step` into the access just before it at the same offset, or just after it at none.
fn step_in_access(function: &mut Function, step: Inst) -> Option<()> {
    let (base, distance) = step_of(function, step)?;
    let nearest = |next: fn(&Function, Inst) -> Option<Inst>, offset: i64| {
        let others = std::iter::successors(next(function, step), |&inst| next(function, inst));
        let access = others.take(REACH).find(|&inst| touches(function, inst, base) || is_opaque(function, inst))?;
        (offset_from(function, access, base)? == offset).then_some(access)
    };
    let access = nearest(Function::previous_inst, distance).or_else(|| nearest(Function::next_inst, 0))?;
    update(function, access, step, distance)
}

/// If only accesses read the pointer that `step` moves, starts it one step short of the first, which then moves it.
fn step_first(function: &mut Function, own_loop: Loop, step: Inst) -> Option<()> {
    let (base, distance) = step_of(function, step)?;
    if function.insts(own_loop.block).nth(LONGEST_REBASED_LOOP).is_some() {
        return None;
    }
    let (mut accesses, mut moved) = (SmallVec::<[(Inst, i64); 8]>::new(), 0);
    for inst in function.insts(own_loop.block).filter(|&inst| touches(function, inst, base)) {
        if inst == step {
            moved = distance;
        } else {
            accesses.push((inst, moved + offset_from(function, inst, base)?));
        }
    }
    let (&(first, start), rest) = accesses.split_first()?;
    // A load that updates is cracked, and the other loads from its pointer would wait for that.
    if !rest.is_empty() && function.info(first).flags.contains(OpcodeFlags::LOADS) {
        return None;
    }
    let fits = |&(inst, offset): &(Inst, i64)| function.info(inst).operands[1].accepts(offset - start);
    (is_short(start - distance) && rest.iter().all(fits)).then_some(())?;
    let others = function.successors(own_loop.entry);
    let outside = || others.iter().filter(|&&next| next != own_loop.block).chain([&own_loop.exit]);
    (others.len() <= 2 && !outside().any(|&next| is_live_in(function, next, base))).then_some(())?;
    update(function, first, step, distance)?;
    rest.iter().for_each(|&(inst, offset)| function.operands_mut(inst)[1] = (offset - start).into());
    emit!(own_loop.before(function), ADDI, base, base, start - distance);
    Some(())
}

/// If the loop repeats until a counter that nothing else reads is zero, lets the count register do that.
fn count_in_register(function: &mut Function, own_loop: Loop) -> Option<()> {
    let Loop { block, exit, branches_out, .. } = own_loop;
    let branch =
        function.first_terminator(block).filter(|&branch| (function.opcode(branch) == BC_SET) == branches_out)?;
    let [bit, taken] = *function.operands(branch) else { return None };
    let field = field_of(bit.preg().filter(|&bit| number(bit) as usize % 4 == EQUAL)?);
    let compare = function.insts_reversed(block).skip(2).find(|&inst| touches(function, inst, field))?;
    let is_wide = function.opcode(compare).place_after(CMPWI, 4)? % 2 == 1;
    let [_, counter, Operand::Imm(0)] = *function.operands(compare) else { return None };
    let counter = counter.preg()?;
    let users: SmallVec<[Inst; 3]> =
        function.insts(block).filter(|&inst| touches(function, inst, counter)).take(3).collect();
    let [step, last] = users[..] else { return None };
    let distance = step_of(function, step)?.1;
    let size = distance.unsigned_abs();
    let is_possible = last == compare
        && (is_wide && size.is_power_of_two() && size <= LARGEST_COUNTER_STEP || size == 1)
        && ![(exit, counter), (exit, field), (block, field)]
            .iter()
            .any(|&(at, register)| is_live_in(function, at, register));
    is_possible.then_some(())?;

    load_count(&mut own_loop.before(function), counter, distance, is_wide);
    function.rewrite(branch, if branches_out { BDZ } else { BDNZ }, &[taken]);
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
