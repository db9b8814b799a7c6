//! Keeps each short vector loop within one line of the instruction cache.
//!
//! A processor fetches from one line in a cycle. A loop of a few vector instructions needs no more than a cycle or two
//! for its work, so it runs at half its speed if it lies across two lines. Other loops gain too little for the padding,
//! and one that starts a line and just overruns it was measured at two thirds of its speed elsewhere.

use mir_core::{Block, Context, Error, Function, FunctionFlags, Pass, Properties, Transform};
use mir_target_api::emit::{Code, Encoder};

use crate::encoder::X86Encoder;

const ALIGN: Transform = Transform::new("align-short-loops.align", "short vector loops aligned to a cache line");

const LINE_BYTES: usize = 64;
const SHORT_BRANCH_BYTES: usize = 2;
/// A loop is of vectors if it reads or writes this many bytes at once.
const VECTOR_BYTES: u32 = 16;
/// A loop that runs less often in a call is not worth its padding.
const MIN_FREQUENCY: f32 = 2.0;

/// The pass `align-short-loops`.
pub(crate) struct AlignShortLoops;

/// The size of `block`, if it is a whole hot loop of vectors that fits a line.
fn short_loop_bytes(function: &Function, block: Block) -> Option<usize> {
    if !function.successors(block).contains(&block) || function.block(block).frequency < MIN_FREQUENCY {
        return None;
    }
    let mut accesses = function.insts(block).filter_map(|inst| function.memory(inst));
    if !accesses.any(|memory| memory.size >= VECTOR_BYTES) {
        return None;
    }
    let mut code = Code::default();
    for inst in function.insts(block).take_while(|&inst| !function.is_terminator(inst)) {
        let opcode = function.opcode(inst);
        if opcode.target_row().is_none() || code.size() > LINE_BYTES {
            return None;
        }
        X86Encoder.encode(opcode, function.operands(inst), &mut code).ok()?;
    }
    Some(code.size() + SHORT_BRANCH_BYTES).filter(|&bytes| bytes <= LINE_BYTES)
}

impl Pass for AlignShortLoops {
    fn name(&self) -> &'static str {
        "align-short-loops"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::ALLOCATED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[ALIGN]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::OPTIMISE_SIZE) || !context.allows(ALIGN) {
            return Ok(());
        }
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            if let Some(bytes) = short_loop_bytes(function, block) {
                let info = function.block_mut(block);
                info.align_log2 = info.align_log2.max(bytes.next_power_of_two().ilog2() as u8);
                context.record(ALIGN, function, function.location);
            }
        }
        Ok(())
    }
}
