//! What only the saved code of format version 1 needs, which has no value wider than 128 bits.
//!
//! It passes a `ymm` register as two values: the `xmm` register, and one of [`UPPER_HALVES`]. An upper half moves
//! through `xmm15`, by an instruction that names no other operand.

use mir_core::{Function, Inst, Opcode, OpcodeFlags};
use mir_target_api::{Selector, emit};

use crate::registers::{UPPER_HALVES, XMM15};
use crate::table::*;
use crate::vex::{has_tied_input, vex, written};

const SET_UPPER: [Opcode; 8] =
    [SET_UPPER0, SET_UPPER1, SET_UPPER2, SET_UPPER3, SET_UPPER4, SET_UPPER5, SET_UPPER6, SET_UPPER7];
const GET_UPPER: [Opcode; 8] =
    [GET_UPPER0, GET_UPPER1, GET_UPPER2, GET_UPPER3, GET_UPPER4, GET_UPPER5, GET_UPPER6, GET_UPPER7];

/// Selects the copy `inst` if it is to or from the upper half of a `ymm` register.
pub(super) fn copy_upper_half(s: &mut Selector<'_>, inst: Inst) -> bool {
    let number = |index: usize| UPPER_HALVES.iter().position(|&half| s.operands(inst)[index].preg() == Some(half));
    match (number(0), number(1)) {
        (Some(to), None) => {
            s.copy(XMM15, s.value(inst, 1));
            emit!(s, SET_UPPER[to]);
        }
        (None, Some(from)) => {
            emit!(s, GET_UPPER[from]);
            s.copy(s.value(inst, 0), XMM15);
        }
        _ => return false,
    }
    true
}

/// If the allocated `inst` reads an upper half, gives SSE's encodings to the moves since that half arrived.
///
/// The allocator takes an `xmm` register to be free once its lower half is read, and a move with VEX would clear the rest.
pub(crate) fn keep_upper_halves_before(function: &mut Function, inst: Inst) {
    if !GET_UPPER.contains(&function.opcode(inst)) {
        return;
    }
    let is_no_call = |&earlier: &Inst| !function.info(earlier).flags.contains(OpcodeFlags::CALL);
    let since_arrival: Vec<Inst> = function.insts_before(inst).take_while(is_no_call).collect();
    for earlier in since_arrival {
        let opcode = function.opcode(earlier);
        let in_sse = written(opcode);
        if vex(in_sse) == opcode && !has_tied_input(in_sse) {
            function.set_opcode(earlier, in_sse);
        }
    }
}
