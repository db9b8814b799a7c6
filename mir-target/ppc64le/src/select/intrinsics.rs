//! The intrinsics that PowerPC selects itself.

use mir_core::{Error, FunctionFlags, Inst, Opcode, Operand, RegClass, Shape, Type, VReg};

use super::Test;
use crate::frame::LINK_SAVE;
use crate::registers::*;
use crate::table::*;
use crate::target::Power;
use mir_target_api::legalise::Values;
use mir_target_api::selection_helpers::{row_operands, set_jump};
use mir_target_api::{Selector, emit};

/// Not one of LLVM's: the legaliser asks for it.
pub(crate) const ADD_TOWARD_ZERO_NAME: &str = "ppc.add.toward.zero";

pub(crate) const INTRINSICS: &[&str] = &[
    "eh.sjlj.setjmp",
    "eh.sjlj.longjmp",
    "ppc.setrnd",
    "ppc.readflm",
    "ppc.tbegin",
    "ppc.tend",
    "ppc.tcheck",
    "ppc.sync",
    "ppc.lwsync",
    "ppc.isync",
    ADD_TOWARD_ZERO_NAME,
];

/// Where the C library keeps the stack protector's guard, from the thread pointer.
const GUARD_OFFSET: i64 = -0x7010;

impl Power {
    pub(super) fn select_intrinsic(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        let result = s.results(inst).next();
        let depth = s.frame_depth(inst);
        let inputs: smallvec::SmallVec<[VReg; 4]> = s.inputs(inst).collect();
        let name = s.intrinsic_name(inst);
        if let Some(row) = self.row_for_intrinsic(name) {
            return select_row(s, inst, row, &inputs).ok_or_else(|| s.unsupported(inst));
        }
        // Hand-written IR can give an intrinsic any types. All of these work on integers, but for a few doubles.
        let fits = |value, is_float| if is_float { s.ty(value) == Type::F64 } else { s.ty(value).is_int() };
        let gives_float = matches!(name, "ppc.setrnd" | "ppc.readflm" | ADD_TOWARD_ZERO_NAME);
        let gives_one = s.results(inst).nth(1).is_none() && result.is_none_or(|result| fits(result, gives_float));
        if !gives_one || !inputs.iter().all(|&input| fits(input, name == ADD_TOWARD_ZERO_NAME)) {
            return Err(s.unsupported(inst));
        }
        match (name, result, &inputs[..]) {
            // The slot makes the prologue save the link register there.
            ("returnaddress", Some(result), _) if depth == Some(0) => {
                emit!(s, LD, result, 0, s.frame.add_incoming(LINK_SAVE, 8, 8))
            }
            ("returnaddress", Some(result), _) if let Some(depth) = depth => {
                emit!(s, LD, result, LINK_SAVE, frame_address(s, depth + 1))
            }
            ("frameaddress", Some(result), _) if depth == Some(0) => emit!(s, OR, result, FP, FP),
            ("frameaddress", Some(result), _) if let Some(depth) = depth => {
                emit!(s, LD, result, 0, frame_address(s, depth - 1))
            }
            ("eh.sjlj.setjmp", Some(result), &[buffer]) => {
                set_jump(s, SET_JUMP, [r(3), r(3), FP], C_CLOBBERS, result, buffer);
                return Ok(());
            }
            ("eh.sjlj.longjmp", None, &[buffer]) => {
                s.copy(r(3), buffer);
                emit!(s, LONG_JUMP)
            }
            ("stackguard", Some(result), []) if s.module().triple.contains("-linux") => {
                emit!(s, LD, result, GUARD_OFFSET, THREAD)
            }
            ("stackguard", Some(result), []) => emit!(s, LOAD_GUARD, result),
            ("thread.pointer", Some(result), []) => emit!(s, OR, result, THREAD, THREAD),
            ("prefetch", None, &[address, is_write, ..]) => {
                emit!(s, if s.int(is_write) == Some(1) { DCBTST } else { DCBT }, address)
            }
            ("readcyclecounter", Some(result), []) => emit!(s, MFTB, result),
            ("debugtrap", None, []) => emit!(s, TRAP),
            ("ppc.sync", None, []) => emit!(s, SYNC),
            ("ppc.lwsync", None, []) => emit!(s, LWSYNC),
            ("ppc.isync", None, []) => emit!(s, ISYNC),
            ("ppc.readflm", Some(result), []) => emit!(s, MFFS, result),
            ("get.rounding", Some(result), []) => {
                let status = s.compute(MFFS, Type::F64, &[]);
                let bits = s.compute(self.move_from_float(), Type::I64, &[status.into()]);
                emit!(s, RLDICL, result, other_numbering(s, bits), 0, 62)
            }
            ("set.rounding", None, &[mode]) => {
                let (old, mode) = (s.temporary(Type::F64), other_numbering(s, mode));
                set_rounding(s, old, mode)
            }
            ("ppc.setrnd", Some(old), &[mode]) => set_rounding(s, old, mode),
            (ADD_TOWARD_ZERO_NAME, Some(sum), &[a, b]) => emit!(s, ADD_TOWARD_ZERO, sum, s.temporary(Type::F64), a, b),
            ("ppc.tbegin", Some(has_begun), &[kind]) if let Some(kind @ 0..=1) = s.int(kind) => {
                let field = s.new_vreg(FIELD);
                emit!(s, BEGIN_TRANSACTION, field, kind);
                Test { bit: bit_of(field, EQUAL), if_set: false }.set(s, has_begun);
                return Ok(());
            }
            ("ppc.tend", Some(result), &[all]) if let Some(all @ 0..=1) = s.int(all) => {
                emit!(s, TEND, all);
                emit!(s, READ_FIELD, result, CR0)
            }
            ("ppc.tcheck", Some(result), []) => emit!(s, CHECK_TRANSACTION, result),
            _ => return Err(s.unsupported(inst)),
        };
        Ok(())
    }
}

/// Selects `inst` as the one instruction that it is named after, unless its operands do not fit.
fn select_row(s: &mut Selector<'_>, inst: Inst, opcode: Opcode, inputs: &[VReg]) -> Option<()> {
    let row = isa().info(opcode);
    let results: Values = s.results(inst).collect();
    if row.implicit_defs == [CR6] {
        let (&[answer], &[question, ref inputs @ ..]) = (&results[..], inputs) else { return None };
        return select_predicate(s, opcode, answer, question, inputs);
    }
    // An address is a sum of two registers, but for the accesses whose last operand is a length.
    let takes_length = matches!(opcode, LXVL | LXVLL | STXVL | STXVLL);
    let is_indexed = row.operands.last() == Some(&Shape::Use(GPR)) && !takes_length;
    let shapes = &row.operands[..row.operands.len() - usize::from(is_indexed)];
    let mut operands = row_operands(s, shapes, &results, inputs, holds)?;
    if is_indexed {
        operands.insert(1, ZERO.into());
    }
    s.emit(opcode, &operands);
    Some(())
}

/// Whether registers of `class` hold an intrinsic's operand of type `ty`.
fn holds(class: RegClass, ty: Type) -> bool {
    if class == GPR { ty.is_int() } else { class == VECTOR && ty.is_vector() }
}

/// Selects a comparison of vectors that answers a question about all lanes. In field 6, its equal bit says that the
/// comparison holds in no lane, and its less bit that it holds in all.
fn select_predicate(s: &mut Selector<'_>, opcode: Opcode, answer: VReg, question: VReg, inputs: &[VReg]) -> Option<()> {
    let (place, if_set) = match s.int(question).filter(|_| s.ty(answer) == Type::I32)? {
        0 => (EQUAL, true),  // In no lane?
        1 => (EQUAL, false), // In some lane?
        2 => (LESS, true),   // In all lanes?
        3 => (LESS, false),  // Not in all lanes?
        _ => return None,
    };
    let lanes = s.temporary(Type::V16I8);
    let bit = s.new_vreg(BIT);
    let operands = row_operands(s, isa().info(opcode).operands, &[lanes], inputs, holds)?;
    s.emit(opcode, &operands);
    s.copy(bit, condition_bit(4 * number(CR6) as usize + place));
    Test { bit: bit.into(), if_set }.set(s, answer);
    Some(())
}

/// Sets the rounding mode, by FPSCR's numbers. From here on no pass moves the function's float operations.
fn set_rounding(s: &mut Selector<'_>, old: VReg, mode: VReg) -> Inst {
    s.attributes.flags |= FunctionFlags::STRICT_FLOAT;
    match s.int(mode) {
        Some(mode) => emit!(s, SET_ROUNDING_TO, old, mode & 3),
        None => emit!(s, SET_ROUNDING, old, mode),
    }
}

/// Turns the low two bits between FPSCR's numbers for rounding modes and C's, which exchange 0 and 1.
fn other_numbering(s: &mut Selector<'_>, mode: VReg) -> VReg {
    let mode = Operand::from(s.register(mode));
    // The low bit flips unless the upper one is set.
    let upper = s.compute(RLDICL, Type::I64, &[mode, 63.into(), 63.into()]);
    let flipped = s.compute(XORI, Type::I64, &[upper.into(), 1.into()]);
    s.compute(XOR, Type::I64, &[mode, flipped.into()])
}

/// The stack pointer of the function `depth` calls up, at which that of its own caller is stored.
fn frame_address(s: &mut Selector<'_>, depth: i64) -> VReg {
    let own = s.compute(READ_STACK, Type::I64, &[]);
    (0..depth).fold(own, |frame, _| s.compute(LD, Type::I64, &[0.into(), frame.into()]))
}
