//! The pass `update-forms`: an access takes over the step of its base register.
//!
//! An update form adds its offset to the base, accesses that address, and keeps it in the base. So it replaces an
//! access and a step that agree:
//!
//! ```text
//! addi r3, r3, 4     or     lwz  r5, 4(r3)     become     lwzu r5, 4(r3)
//! lwz  r5, 0(r3)            addi r3, r3, 4
//! ```
//!
//! In a loop they are made to agree, by starting the pointer one step short of its first access:
//!
//! ```text
//!                                     addi r3, r3, -8
//! loop:  stw  r5, 0(r3)        loop:  stwu r5, 8(r3)
//!        stw  r6, 4(r3)               stw  r6, 4(r3)
//!        addi r3, r3, 8
//! ```

use mir_core::{Context, Error, Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Pass, Properties, Transform};
use mir_target_api::emit;
use smallvec::SmallVec;

use super::{Loop, Step, is_live_in, is_opaque, touches};
use crate::table::*;

const MERGE: Transform = Transform::new("update-forms.merge", "steps merged into a neighbouring access");
const REBASE: Transform = Transform::new("update-forms.rebase", "pointers started early so that an access steps them");

/// How many instructions away from a step its access is looked for.
const REACH: usize = 16;
/// Each step in a loop may look at all of it, so this bounds the work.
const LONGEST_REBASED_LOOP: usize = 256;
/// The place of the offset among the operands of an access.
const OFFSET: usize = 1;

fn update_form(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        STB => STBU,
        STH => STHU,
        STW => STWU,
        STD => STDU,
        STFS => STFSU,
        STFD => STFDU,
        LBZ => LBZU,
        LHZ => LHZU,
        LWZ => LWZU,
        LD => LDU,
        LFS => LFSU,
        LFD => LFDU,
        _ => return None,
    })
}

/// The offset of `inst`, if it is an access by offset that uses `base` as its base and for nothing else.
fn offset_from(function: &Function, inst: Inst, base: PReg) -> Option<i64> {
    let [data, offset, own_base] = *function.operands(inst) else { return None };
    let is_only_base = own_base.preg() == Some(base) && data.preg() != Some(base);
    offset.imm().filter(|_| is_only_base && BY_OFFSET.contains(&function.opcode(inst)))
}

fn accepts_offset(function: &Function, access: Inst, offset: i64) -> bool {
    function.info(access).operands[OFFSET].accepts(offset)
}

/// Makes `access` do `step` first, in place of its own offset, if it has such a form.
fn absorb(function: &mut Function, access: Inst, step: Step) -> Option<()> {
    let row = update_form(function.opcode(access)).filter(|_| accepts_offset(function, access, step.distance))?;
    let [data, _, base] = *function.operands(access) else { return None };
    let stepped = Operand::def(step.register);
    let offset = step.distance.into();
    // Results come first.
    let operands = if data.is_def() { [data, stepped, offset, base] } else { [stepped, data, offset, base] };
    function.rewrite(access, row, &operands);
    function.remove(step.inst);
    Some(())
}

/// The first of `insts` to use `base`, if that is an access at `offset` from it.
fn nearest_access(function: &Function, insts: impl Iterator<Item = Inst>, base: PReg, offset: i64) -> Option<Inst> {
    let user = insts.take(REACH).find(|&inst| touches(function, inst, base) || is_opaque(function, inst))?;
    (offset_from(function, user, base)? == offset).then_some(user)
}

/// Merges `step` into the access just before it at the same offset, or just after it at none.
fn merge(function: &mut Function, step: Step) -> Option<()> {
    let before = nearest_access(function, function.insts_before(step.inst), step.register, step.distance);
    let access = before.or_else(|| nearest_access(function, function.insts_after(step.inst), step.register, 0))?;
    absorb(function, access, step).inspect(|()| function.note_copy(step.inst, access, access))
}

/// An access in a loop.
struct Access {
    inst: Inst,
    /// The distance of its address from the pointer, as that is at the start of a trip.
    offset: i64,
}

/// The accesses through the pointer that `step` moves, if nothing else in the loop uses that.
fn accesses_of(function: &Function, own_loop: Loop, step: Step) -> Option<SmallVec<[Access; 8]>> {
    let mut accesses = SmallVec::new();
    let mut moved = 0;
    for inst in function.insts(own_loop.block).filter(|&inst| touches(function, inst, step.register)) {
        if inst == step.inst {
            moved = step.distance;
        } else {
            accesses.push(Access { inst, offset: moved + offset_from(function, inst, step.register)? });
        }
    }
    Some(accesses)
}

/// If only accesses read the pointer that `step` moves, starts it one step short of the first, which then moves it.
fn rebase(function: &mut Function, own_loop: Loop, step: Step) -> Option<()> {
    if function.insts(own_loop.block).nth(LONGEST_REBASED_LOOP).is_some() {
        return None;
    }
    let accesses = accesses_of(function, own_loop, step)?;
    let (first, rest) = accesses.split_first()?;
    // A load that updates is cracked in two, and the other loads from its pointer would wait for that.
    if !rest.is_empty() && function.info(first.inst).flags.contains(OpcodeFlags::LOADS) {
        return None;
    }
    let shift = first.offset - step.distance;
    let fits = |access: &Access| accepts_offset(function, access.inst, access.offset - first.offset);
    if !is_short(shift) || !rest.iter().all(fits) {
        return None;
    }
    // The pointer is shifted after the loop too, and on the entry's other way.
    let reads_pointer = |next| is_live_in(function, next, step.register);
    if function.successors(own_loop.entry).len() > 2
        || own_loop.siblings(function).chain([own_loop.exit]).any(reads_pointer)
    {
        return None;
    }

    absorb(function, first.inst, step)?;
    function.note_repurposed(own_loop.block, step.register);
    for access in rest {
        function.operands_mut(access.inst)[OFFSET] = (access.offset - first.offset).into();
    }
    emit!(own_loop.before(function), ADDI, step.register, step.register, shift);
    Some(())
}

pub(crate) struct UpdateForms;

impl Pass for UpdateForms {
    fn name(&self) -> &'static str {
        "update-forms"
    }

    fn requires(&self) -> Properties {
        Properties::FRAMED
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        &[MERGE, REBASE]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let may_merge = context.allows(MERGE);
        let may_rebase = context.allows(REBASE);
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            // Few blocks have a step, so only they are asked whether they are a loop.
            let mut own_loop = None;
            let mut cursor = function.cursor(block);
            while let Some(inst) = cursor.next(function) {
                let Some(step) = Step::of(function, inst) else { continue };
                let location = function.location(inst);
                if may_merge && merge(function, step).is_some() {
                    context.record(MERGE, function, location);
                } else if may_rebase
                    && let Some(own_loop) = *own_loop.get_or_insert_with(|| Loop::of(function, block))
                    && rebase(function, own_loop, step).is_some()
                {
                    context.record(REBASE, function, location);
                }
            }
        }
        Ok(())
    }
}
