//! The pass `peepholes`: shorter or quicker forms that only allocated code can be given.

use mir_core::{
    Context, Error, Function, Inst, OpcodeFlags, Operand, PReg, Pass, Position, Properties, RegFlags, Shape, Transform,
};
use mir_target_api::opcode_families::Family;
use mir_target_api::plain;
use smallvec::SmallVec;

use crate::fold::{memory_form, register_form, with_memory};
use crate::registers::EFLAGS;
use crate::row::{self, Encoding};
use crate::select::flag_readers;
use crate::sizes::{ADD, DEC, INC};
use crate::table::*;
use crate::vex::{vex, written};

const ZERO: Transform = Transform::new("peepholes.zero", "moves of zero made an exclusive or");
const STEP: Transform = Transform::new("peepholes.step", "additions of 1 or -1 made `inc` or `dec`");
const BREAK_DEPENDENCE: Transform =
    Transform::new("peepholes.break-dependence", "registers cleared before a conversion");
const FOLD_LOAD: Transform =
    Transform::new("peepholes.fold-load", "reloads of floats and vectors folded into their only reader");

pub(crate) struct Peepholes {
    pub(crate) has_avx: bool,
}

impl Peepholes {
    /// Improves `inst`, and says how.
    #[inline(always)]
    fn improve(&self, function: &mut Function, inst: Inst, context: &Context<'_>) -> Option<Transform> {
        let allowed = |transform: Transform| context.allows(transform).then_some(transform);
        let opcode = function.opcode(inst);
        match if self.has_avx { written(opcode) } else { opcode } {
            MOV32ri
                if let &[to, Operand::Imm(0)] = function.operands(inst)
                    && !function.may_be_live_before(inst, EFLAGS) =>
            {
                allowed(ZERO).inspect(|_| function.rewrite(inst, MOV32r0, &[to]))
            }
            // A conversion keeps the rest of its register, and so would wait for whatever wrote that last.
            CVTSI2SSrr | CVTSI642SSrr | CVTSI2SDrr | CVTSI642SDrr | CVTSI2SSrm | CVTSI642SSrm | CVTSI2SDrm
            | CVTSI642SDrm => allowed(BREAK_DEPENDENCE).inspect(|_| {
                let to = function.operands(inst)[0];
                let row = if self.has_avx { vex(V_SET0) } else { V_SET0 };
                function.insert(Position::Before(inst), row, &[plain(to)], function.location(inst));
            }),
            ADD8ri | ADD16ri | ADD32ri | ADD64ri | ADD8mi | ADD16mi | ADD32mi | ADD64mi => {
                allowed(STEP).filter(|_| step_by_one(function, inst).is_some())
            }
            _ if self.has_avx => allowed(FOLD_LOAD).filter(|_| fold_previous_load(function, inst).is_some()),
            _ => None,
        }
    }
}

/// Folds a load with VEX into `inst`, which follows it and is its only reader.
///
/// The allocator leaves such a load where it rematerialises a constant, and where it reloads the first of two inputs.
///
/// ```text
/// vmovups 32(%rsp), %ymm4
/// vpaddd  %ymm5, %ymm4, %ymm7    =>    vpaddd 32(%rsp), %ymm5, %ymm7
/// ```
#[inline(never)]
fn fold_previous_load(function: &mut Function, inst: Inst) -> Option<()> {
    let load = function.previous_inst(inst)?;
    let load_row = Encoding(function.info(load).bits);
    if !matches!(written(function.opcode(load)), MOVAPSrm | MOVUPSrm | MOVSSrm | MOVSDrm) || !load_row.has(row::VEX) {
        return None;
    }
    let memory = *function.memory(load).filter(|memory| !memory.is_ordered())?;
    let &[loaded, base, index, scale, offset, ..] = function.operands(load) else { return None };
    let (register, info) = (loaded.preg()?, function.info(inst));
    let mut operands = SmallVec::<[Operand; 4]>::from_slice(function.operands(inst).get(..info.operands.len())?);
    let reads_it = |&place: &usize| !operands[place].is_def() && operands[place].preg() == Some(register);
    let &[mut place] = &(0..operands.len()).filter(reads_it).collect::<SmallVec<[usize; 4]>>()[..] else { return None };
    if !matches!(info.operands[place], Shape::Use(_)) {
        return None;
    }
    if let Some((first, second)) = info.commutes
        && place == usize::from(first)
    {
        operands.swap(first.into(), second.into());
        place = second.into();
    }
    let form = memory_form(function.opcode(inst), place)?;
    // With VEX only `vmovaps` needs alignment. An instruction on one lane would wait for the old value of its result.
    let row = Encoding(isa().info(form.opcode).bits);
    let is_as_good = row.has(row::VEX)
        && written(form.opcode) != MOVAPSrm
        && !row.has(row::MERGES)
        && form.bytes <= 1 << load_row.rm_size();
    if !is_as_good || !is_last_read(function, inst, register) {
        return None;
    }
    function.rewrite(inst, form.opcode, &form.operands(&operands, [base, index, scale, offset]));
    function.set_memory(inst, Some(memory));
    function.remove(load);
    Some(())
}

/// Whether `register` is overwritten soon after `reader`, and not read before that.
///
/// Allocated blocks do not list the vector registers that are live into them, so one that reaches the end may be.
fn is_last_read(function: &Function, reader: Inst, register: PReg) -> bool {
    const LOOK_AHEAD: usize = 32;
    let units = function.isa().registers().unit_set(register);
    for inst in function.insts_from(reader).take(LOOK_AHEAD) {
        if inst != reader && function.read_units(inst).intersects(units) {
            return false;
        }
        let is_overwritten =
            function.operands(inst).iter().any(|operand| operand.is_def() && operand.preg() == Some(register));
        if is_overwritten || function.info(inst).flags.contains(OpcodeFlags::RETURN) {
            return true;
        }
    }
    false
}

/// Turns the addition of 1 or -1 into `inc` or `dec`, which are shorter but leave the carry alone.
#[inline(never)]
fn step_by_one(function: &mut Function, inst: Inst) -> Option<()> {
    let opcode = function.opcode(inst);
    let on_register = register_form(opcode);
    let size = ADD.on_immediate.place_of(on_register)?;
    let explicit = &function.operands(inst)[..function.info(inst).operands.len()];
    let (shorter, kept) = match explicit {
        [kept @ .., Operand::Imm(1)] => (INC[size], kept),
        [kept @ .., Operand::Imm(-1)] => (DEC[size], kept),
        _ => return None,
    };
    let flags = function.operands(inst)[explicit.len()].as_reg()?;
    let reads_carry = |code| matches!(code, cc::B | cc::AE | cc::BE | cc::A);
    if !flags.flags.contains(RegFlags::DEAD)
        && flag_readers(function, inst)?.iter().any(|reader| reads_carry(reader.code))
    {
        return None;
    }
    let kept = SmallVec::<[Operand; 4]>::from_slice(kept);
    function.rewrite(inst, if opcode == on_register { shorter } else { with_memory(shorter, 0) }, &kept);
    Some(())
}

impl Pass for Peepholes {
    fn name(&self) -> &'static str {
        "peepholes"
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        &[ZERO, STEP, BREAK_DEPENDENCE, FOLD_LOAD]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        for place in 0..function.layout().len() {
            let mut cursor = function.cursor(function.layout()[place]);
            while let Some(inst) = cursor.next(function) {
                if let Some(transform) = self.improve(function, inst, context) {
                    context.record(transform, function, function.location(inst));
                }
            }
        }
        Ok(())
    }
}
