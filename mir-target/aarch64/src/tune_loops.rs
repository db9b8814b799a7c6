//! The pass `tune-loops`, which gives a loop the vector instructions that an in-order core's scheduler should see.
//!
//! ```text
//! %d = USRAvS %a, %b, 3        =>    %t = USHRvS %b, 3          where the one is no quicker than the two
//!                                    %d = ADDvS %a, %t
//! %d = FMLAvS %k, %a, %b       =>    %t = ORRv %k, %k           if %k is needed again
//!                                    %d = FMLAvS %t, %a, %b
//! ```
//!
//! The move would be made anyway, but after scheduling, and right before the instruction that waits for it.

use std::sync::Arc;

use mir_core::{Block, Context, Error, Function, Inst, Opcode, Operand, Pass, Position, Properties, Transform, VReg};
use mir_pipeliner::Model;
use smallvec::SmallVec;

use crate::registers::VEC128;
use crate::table::*;

const SPLIT: Transform = Transform::new("tune-loops.split", "slow accumulations made two instructions");
const MOVE: Transform = Transform::new("tune-loops.move", "moves of overwritten inputs made before scheduling");

/// A longer loop is not scheduled as a whole.
const MAX_LOOP: usize = 256;
/// The place of the input that an instruction overwrites with its result.
const OVERWRITTEN: usize = 1;

/// The two rows that do the work of one that accumulates.
struct Parts {
    operation: Opcode,
    addition: Opcode,
}

impl Parts {
    fn of(opcode: Opcode) -> Option<Self> {
        let among = |fused: &[Opcode], operations: &[Opcode], additions: &[Opcode]| {
            let size = fused.iter().position(|&row| row == opcode)?;
            Some(Self { operation: operations[size], addition: additions[size] })
        };
        let wider = &ADDv[1..];
        among(&SSRAv, &SSHRv, &ADDv)
            .or_else(|| among(&USRAv, &USHRv, &ADDv))
            .or_else(|| among(&SABAv, &SABDv, &ADDv))
            .or_else(|| among(&UABAv, &UABDv, &ADDv))
            .or_else(|| among(&SADALPv, &SADDLPv, wider))
            .or_else(|| among(&UADALPv, &UADDLPv, wider))
            .or_else(|| among(&SABALv, &SABDLv, wider))
            .or_else(|| among(&UABALv, &UABDLv, wider))
    }
}

/// The whole vector that `inst` overwrites with its result.
fn overwritten(function: &Function, inst: Inst) -> Option<VReg> {
    let input = function.operands(inst).get(OVERWRITTEN)?.as_reg()?;
    let is_tied = input.tied_to().is_some() && input.sub.is_whole() && input.reads();
    input.reg.vreg().filter(|&value| is_tied && function.class(value) == VEC128)
}

/// Whether the loop reads `value` again after `inst`, in this iteration or because it never changes.
fn is_read_again(function: &Function, inst: Inst, value: VReg) -> bool {
    let is_invariant = function.definition(value).is_some_and(|def| function.block_of(def) != function.block_of(inst));
    is_invariant || function.insts_after(inst).any(|later| function.inputs(later).any(|input| input == value))
}

fn move_first(function: &mut Function, inst: Inst, value: VReg) {
    let moved = function.new_vreg(VEC128);
    function.insert(Position::Before(inst), ORRv, &[moved.into(), value.into(), value.into()], function.location(inst));
    function.set_reg(inst, OVERWRITTEN, moved);
}

/// The parts of `opcode`, if they give its result as soon.
fn quicker_parts(model: &Model, opcode: Opcode) -> Option<Parts> {
    let latency = |opcode| model.latency_of(isa().info(opcode));
    Parts::of(opcode).filter(|parts| latency(parts.operation) + latency(parts.addition) <= latency(opcode))
}

fn tune(model: &Model, function: &mut Function, block: Block, context: &mut Context<'_>) {
    let mut cursor = function.cursor(block);
    while let Some(inst) = cursor.next(function) {
        let Some(sum) = overwritten(function, inst) else { continue };
        let location = function.location(inst);
        if let Some(parts) = quicker_parts(model, function.opcode(inst))
            && context.allows(SPLIT)
        {
            let (result, term) = (function.value(inst, 0), function.new_vreg(VEC128));
            let mut operands: SmallVec<[Operand; 3]> = function.operands(inst)[OVERWRITTEN..].into();
            operands[0] = Operand::def(term);
            function.insert(Position::Before(inst), parts.operation, &operands, location);
            function.rewrite(inst, parts.addition, &[Operand::def(result), sum.into(), term.into()]);
            context.record(SPLIT, function, location);
        } else if is_read_again(function, inst, sum) && context.allows(MOVE) {
            move_first(function, inst, sum);
            context.record(MOVE, function, location);
        }
    }
}

pub(crate) struct TuneLoops {
    /// That of an in-order core. Any other has the pass too, so that flags can name it, but it does nothing there.
    pub(crate) model: Option<Arc<Model>>,
}

impl Pass for TuneLoops {
    fn name(&self) -> &'static str {
        "tune-loops"
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn transforms(&self) -> &'static [Transform] {
        &[SPLIT, MOVE]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let Some(model) = &self.model else { return Ok(()) };
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            if function.successors(block).contains(&block) && function.insts(block).nth(MAX_LOOP).is_none() {
                tune(model, function, block, context);
            }
        }
        Ok(())
    }
}
