//! The DSP's instructions as words, and back. Both directions follow the operands of the row.
//!
//! ```text
//! 31          27 26                        5 4     0
//! | bundle size | registers, and a condition |  row  |     then one word for each number, address or distance
//! ```
//!
//! Registers take six bits each, from bit 5 up, and a pair is named by its first. A condition follows them. The size is
//! in words, and is set only in a bundle's first instruction. A distance is in bytes, from the start of its instruction.

use mir_core::{Function, Opcode, OpcodeInfo, Operand, Shape};

use crate::machine::*;

pub(crate) const WORD_BYTES: u32 = 4;
const ROW_BITS: u32 = 5;
const FIELD_BITS: u32 = 6;
const SIZE_SHIFT: u32 = 27;

/// An instruction with a number for each operand of its row.
pub(crate) struct Decoded {
    pub(crate) opcode: Opcode,
    pub(crate) fields: Vec<u32>,
    pub(crate) bytes: u32,
}

/// The row by which `opcode` is encoded. Of the shared opcodes, only a jump is left when all is expanded.
pub(crate) fn row_of(opcode: Opcode) -> Option<(usize, &'static OpcodeInfo)> {
    let number = if opcode == Opcode::JUMP { GOTO } else { opcode }.target_row()?;
    Some((number, ROWS.get(number)?))
}

/// Whether an operand of that shape has a word of its own.
fn takes_a_word(shape: Shape) -> bool {
    shape.class().is_none() && shape != CONDITION
}

/// The words of an instruction that branches `distance` bytes. A label is left 0, for the linker.
pub(crate) fn encode(opcode: Opcode, operands: &[Operand], distance: i32) -> Option<Vec<u32>> {
    let (number, row) = row_of(opcode)?;
    let mut words = vec![number as u32];
    let mut shift = ROW_BITS;
    for (&shape, operand) in row.operands.iter().zip(operands) {
        let field = match (shape, *operand) {
            (Shape::Tied(..), _) => continue,
            (Shape::Label, _) => 0,
            (Shape::Block, _) => distance as u32,
            (_, Operand::Imm(number)) => number as u32,
            _ => isa().registers().units(operand.preg()?)[0].index() as u32,
        };
        if takes_a_word(shape) {
            words.push(field);
        } else {
            words[0] |= field << shift;
            shift += FIELD_BITS;
        }
    }
    Some(words)
}

/// The instruction whose words `word_at` gives, by their offsets in bytes.
pub(crate) fn decode(word_at: impl Fn(u32) -> Option<u32>) -> Option<Decoded> {
    let mut unread = word_at(0)? % (1 << SIZE_SHIFT);
    let mut take = |bits: u32| {
        let field = unread % (1 << bits);
        unread >>= bits;
        field
    };
    let opcode = Opcode::target(take(ROW_BITS) as usize);
    let (_, row) = row_of(opcode)?;
    let mut decoded = Decoded { opcode, fields: Vec::new(), bytes: WORD_BYTES };
    for &shape in row.operands {
        if let Shape::Tied(_, result) = shape {
            decoded.fields.push(decoded.fields[usize::from(result)]);
        } else if takes_a_word(shape) {
            decoded.fields.push(word_at(decoded.bytes)?);
            decoded.bytes += WORD_BYTES;
        } else {
            decoded.fields.push(take(FIELD_BITS));
        }
    }
    Some(decoded)
}

/// Writes the size of `bundle` into its first instruction.
pub(crate) fn set_bundle_size(bundle: &mut [u8]) {
    let words = (bundle.len() / WORD_BYTES as usize) as u8;
    bundle[SIZE_SHIFT as usize / 8] |= words << (SIZE_SHIFT % 8);
}

/// The bytes of the bundle that starts with `word`.
pub(crate) fn bundle_bytes(word: u32) -> u32 {
    (word >> SIZE_SHIFT) * WORD_BYTES
}

/// The code of a packed function that names no symbol and no slot, for a back end that has no other emitter.
pub fn assemble(function: &Function) -> Option<Vec<u8>> {
    let mut code = Vec::new();
    let mut start_for_block = vec![0; function.block_count()];
    // The first round finds where the blocks start, and the second has the right distances.
    for _ in 0..2 {
        code.clear();
        for &block in function.layout() {
            start_for_block[block.index()] = code.len() as i32;
            for bundle in function.bundles(block) {
                let start = code.len();
                for inst in bundle {
                    let operands = function.operands(inst);
                    let opcode = match function.opcode(inst) {
                        Opcode::COPY => MOVES[function.written_units(inst).iter().count() - 1],
                        opcode => opcode,
                    };
                    let target = operands.iter().find_map(Operand::block).unwrap_or(block);
                    let words = encode(opcode, operands, start_for_block[target.index()] - code.len() as i32)?;
                    code.extend(words.into_iter().flat_map(u32::to_le_bytes));
                }
                set_bundle_size(&mut code[start..]);
            }
        }
    }
    Some(code)
}
