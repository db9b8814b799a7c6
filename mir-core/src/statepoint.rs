//! Safepoints in selected code: a `STATEPOINT` that holds the target's call.
//!
//! The call and the relocation are one instruction, so no pass can put anything between them.
//!
//! ```text
//! %q = STATEPOINT 7, 0, 0,  1, %p(tied-def 0), 0,  "CALL", @f, clobbers(c), implicit $rdi
//!                 header    a kept value           the call, with its operands
//! ```
//!
//! The header is the safepoint's number, its calling convention and the size of the frame. Each kept value is a
//! [`KeptKind`], a place and a number:
//!
//! | the value is | place | number |
//! |---|---|---|
//! | a constant | nothing | the constant |
//! | in a virtual register | that register, which allocation turns into a slot | 0 |
//! | in the frame, or an address there | a slot, which frame layout turns into the stack or frame pointer | the offset |

use std::ops::Range;

use bitflags::bitflags;

use crate::{Convention, Function, Inst, Opcode, OpcodeFlags, Operand};

bitflags! {
    /// What a kept value of a [`StatepointCall`] is. These numbers are in saved files.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct KeptKind: u8 {
        /// A pointer that the collector updates.
        const ROOT = 1;
        /// A part of the state that the run-time system may read.
        const STATE = 2;
        /// The value is the address of its place, and not what lies there.
        const ADDRESS = 4;
    }
}

/// A kept value of a [`StatepointCall`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptOperand {
    /// What it is.
    pub kind: KeptKind,
    /// A register, a slot, or [`Operand::None`] for a constant.
    pub place: Operand,
    /// The offset from the place, or the constant.
    pub number: i64,
}

impl KeptOperand {
    fn of([kind, place, number]: [Operand; 3]) -> Option<Self> {
        let kind = KeptKind::from_bits(kind.imm()?.try_into().ok()?)?;
        matches!(place, Operand::Reg(_) | Operand::Slot(_) | Operand::None).then_some(Self {
            kind,
            place,
            number: number.imm()?,
        })
    }
}

/// The parts of a `STATEPOINT` that holds a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatepointCall {
    /// The safepoint's number.
    pub id: u64,
    /// LLVM's number of the call's convention, which its stack maps hold.
    pub convention: i64,
    /// Once the frame is laid out, the stack pointer's distance from where it was before the function was called;
    /// 0 if that varies.
    pub frame_bytes: i64,
    /// The values that the stack map lists.
    pub kept: Vec<KeptOperand>,
    /// The target's call.
    pub opcode: Opcode,
    /// The indexes of that call's operands.
    pub call_operands: Range<usize>,
}

impl StatepointCall {
    /// The header and the kept values of a new statepoint, which follow its results. The name of its call comes next.
    pub fn leading_operands(id: u64, convention: Convention, kept: &[KeptOperand]) -> Vec<Operand> {
        let convention = match convention {
            Convention::C => 0,
            Convention::Fast => 8,
            Convention::Cold => 9,
            Convention::PreserveMost => 14,
            Convention::PreserveAll => 15,
            Convention::PreserveNone => 21,
            Convention::Win64 => 79,
        };
        operands_of([id as i64, convention, 0], kept)
    }

    /// The header and the kept values as they are now.
    pub fn operands_before_call(&self) -> Vec<Operand> {
        operands_of([self.id as i64, self.convention, self.frame_bytes], &self.kept)
    }

    /// Whether the statepoint `inst` names a call.
    pub fn is_in(function: &Function, inst: Inst) -> bool {
        function.operands(inst).iter().any(|operand| matches!(operand, Operand::Name(_)))
    }

    /// The parts of `inst`, if it is a well-formed statepoint that holds a call.
    pub fn of(function: &Function, inst: Inst) -> Option<Self> {
        let operands = Some(function.operands(inst)).filter(|_| function.opcode(inst) == Opcode::STATEPOINT)?;
        let header = operands.iter().position(|operand| operand.imm().is_some())?;
        let (name_index, name) = operands.iter().enumerate().find_map(|(index, operand)| match *operand {
            Operand::Name(name) => Some((index, name)),
            _ => None,
        })?;
        let (&[Operand::Imm(id), Operand::Imm(convention), Operand::Imm(frame_bytes)], kept) =
            operands.get(header..name_index)?.split_first_chunk()?
        else {
            return None;
        };
        let (kept, []) = kept.as_chunks() else { return None };
        let kept = kept.iter().map(|&triple| KeptOperand::of(triple)).collect::<Option<_>>()?;
        let opcode = function.isa().opcode_named(function.name(name))?;
        let flags = function.isa().info(opcode).flags;
        let is_call = opcode.target_row().is_some()
            && flags.contains(OpcodeFlags::CALL)
            && !flags.intersects(OpcodeFlags::RETURN | OpcodeFlags::PSEUDO);
        let call_operands = name_index + 1..operands.len();
        is_call.then_some(Self { id: id as u64, convention, frame_bytes, kept, opcode, call_operands })
    }
}

fn operands_of(header: [i64; 3], kept: &[KeptOperand]) -> Vec<Operand> {
    let triple = |kept: &KeptOperand| [Operand::Imm(kept.kind.bits().into()), kept.place, Operand::Imm(kept.number)];
    header.map(Operand::Imm).into_iter().chain(kept.iter().flat_map(triple)).collect()
}
