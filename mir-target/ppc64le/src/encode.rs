//! Bytes and assembly text for PowerPC.

use mir_core::{Error, Function, InlineAsm, Label, Opcode, OpcodeFlags, Operand, PReg};
use smallvec::{SmallVec, smallvec};

use super::platform::{Fixup, PLATFORM};
use super::registers::*;
use super::table::*;
use mir_target_api::emit::{BranchForm, Code, Encoder, Move, Platform, Text};

/// `ori 0, 0, 0`
pub(super) const NOP_WORD: u32 = 0x6000_0000;
/// `b .`, which its lowest bit makes `bl .`.
const B: u32 = 0x4800_0000;
/// Where a caller keeps its TOC pointer while another module runs.
const TOC_SAVE: i64 = 24;

pub(super) struct PowerEncoder;

type Step = (Opcode, SmallVec<[Operand; 3]>);

fn stands_for_several(opcode: Opcode) -> bool {
    matches!(opcode, CALL_FAR | CALL_INDIRECT | CALL_TLS | JUMP_INDIRECT | JUMP_BY_TABLE | LONG_JUMP | SET_JUMP)
}

/// The instructions of a row that stands for several. The linker and the unwinder look at what follows a call.
fn sequence(opcode: Opcode, operands: &[Operand]) -> Option<SmallVec<[Step; 5]>> {
    let toc_save = || smallvec![TOC.into(), TOC_SAVE.into(), SP.into()];
    Some(match (opcode, operands) {
        // The linker turns the `nop` into a reload of the TOC pointer if the callee is in another module.
        (CALL_FAR, &[callee, ..]) => smallvec![(BL, smallvec![callee]), (NOP, smallvec![])],
        (CALL_INDIRECT, &[callee, ..]) => smallvec![
            (MTCTR, smallvec![callee]),
            (OR, smallvec![SCRATCH.into(), callee, callee]),
            (STD, toc_save()),
            (BCTRL, smallvec![]),
            (LD, toc_save()),
        ],
        (JUMP_INDIRECT | JUMP_BY_TABLE, &[target, ..]) => smallvec![(MTCTR, smallvec![target]), (BCTR, smallvec![])],
        (LONG_JUMP, _) => smallvec![
            in_buffer(LD, R0, Saved::Resumption),
            (MTCTR, smallvec![R0.into()]),
            in_buffer(LD, FP, Saved::FramePointer),
            in_buffer(LD, TOC, Saved::Toc),
            in_buffer(LD, r(30), Saved::BasePointer),
            in_buffer(LD, SP, Saved::StackPointer),
            (BCTR, smallvec![]),
        ],
        // The link register gets the address of `li 3, 1`, at which a long jump resumes.
        (SET_JUMP, _) => smallvec![
            in_buffer(STD, TOC, Saved::Toc),
            (LINK_AND_SKIP_2, smallvec![]),
            (LI, smallvec![r(3).into(), 1.into()]),
            (SKIP_3, smallvec![]),
            (MFLR, smallvec![R0.into()]),
            in_buffer(STD, R0, Saved::Resumption),
            (LI, smallvec![r(3).into(), 0.into()]),
        ],
        _ => return None,
    })
}

/// The words of the buffer of `__builtin_setjmp`, as LLVM has them.
enum Saved {
    FramePointer,
    Resumption,
    StackPointer,
    Toc,
    BasePointer,
}

/// An access to a word of that buffer, which r3 points to.
fn in_buffer(row: Opcode, register: PReg, word: Saved) -> Step {
    (row, smallvec![register.into(), (8 * word as i64).into(), r(3).into()])
}

/// Whether the function, or a callee that is entered past its own set-up, may read the TOC pointer.
fn needs_toc(function: &Function) -> bool {
    // Nothing may run before the assembly of a naked function, which sets up what it needs.
    let is_naked = function.attributes.flags.contains(mir_core::FunctionFlags::NAKED);
    function.all_insts().filter(|&inst| !(is_naked && function.opcode(inst).is_inline_asm())).any(|inst| {
        function.info(inst).flags.contains(OpcodeFlags::CALL)
            || function.operands(inst).iter().any(|operand| matches!(operand, Operand::Label { .. } | Operand::Asm(_)))
    })
}

impl PowerEncoder {
    #[inline(never)]
    fn encode_several(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
        if let Some(steps) = sequence(opcode, operands) {
            return steps.iter().try_for_each(|(opcode, operands)| self.encode(*opcode, operands, code));
        } else if let (CALL_TLS, [Operand::Label { label, .. }, ..]) = (opcode, operands) {
            let [high, low] = halves(*label, 0, modifier::GOT_TLSGD);
            self.encode(TOC_HIGH, &[r(3).into(), high], code)?;
            self.encode(ADDI, &[r(3).into(), r(3).into(), low], code)?;
            code.fix_up(Fixup::GeneralDynamicMark, *label, 0);
            code.fix_up_named(Fixup::Call, "__tls_get_addr", 0);
            code.word(B | 1);
            code.word(NOP_WORD);
        } else {
            return Err(Error::internal(format!("{opcode:?} cannot be encoded with the operands {operands:?}")));
        }
        Ok(())
    }
}

impl Encoder for PowerEncoder {
    fn platform(&self) -> &Platform {
        &PLATFORM
    }

    fn encode(&self, opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<(), Error> {
        if stands_for_several(opcode) {
            return self.encode_several(opcode, operands, code);
        }
        let word = word(opcode, operands, code)?;
        code.word(word);
        Ok(())
    }

    fn branch_forms(&self, opcode: Opcode) -> &'static [BranchForm] {
        match opcode {
            Opcode::JUMP => const { &[BranchForm::new(4, -1 << 25, (1 << 25) - 4)] },
            _ => const { &[BranchForm::new(4, -1 << 15, (1 << 15) - 4)] },
        }
    }

    fn encode_branch(&self, opcode: Opcode, operands: &[Operand], _: usize, distance: i32, code: &mut Code) {
        let word = match opcode {
            Opcode::JUMP => B | distance as u32 & 0x03ff_fffc,
            _ => word(opcode, operands, code).expect("a branch's operands are verified") | distance as u32 & 0xfffc,
        };
        code.word(word);
    }

    fn invert_branch(&self, opcode: Opcode, _: &mut [Operand]) -> Option<Opcode> {
        Some(match opcode {
            BC_SET => BC_CLEAR,
            BC_CLEAR => BC_SET,
            BDNZ => BDZ,
            BDZ => BDNZ,
            _ => return None,
        })
    }

    fn fill_with_nops(&self, padding: &mut [u8]) {
        padding.as_chunks_mut().0.fill(NOP_WORD.to_le_bytes());
    }

    fn shows_register(&self, register: PReg) -> bool {
        !matches!(class_of(register), BIT | FIELD)
    }

    fn plain_move(&self, opcode: Opcode, operands: &[Operand]) -> Option<Move> {
        super::late::plain_move(opcode, operands)
    }

    fn bytes_after_return(&self, opcode: Opcode) -> u8 {
        if matches!(opcode, CALL_FAR | CALL_INDIRECT) { 4 } else { 0 }
    }

    fn dwarf_register(&self, register: PReg) -> u16 {
        let first_of_class = match class_of(register) {
            _ if register == LR => return PLATFORM.return_address_column,
            BIT => return self.dwarf_register(field_of(register)),
            FPR => 32,
            FIELD => 68,
            VECTOR => 77,
            _ => 0,
        };
        first_of_class + number(register) as u16
    }

    fn print(&self, opcode: Opcode, operands: &[Operand], text: &mut Text<'_>) -> Result<(), Error> {
        match (opcode, operands) {
            (Opcode::JUMP, [Operand::Block(block), ..]) => write!(text, "b {}", text.label(Label::Block(*block))),
            (CALL_TLS, [Operand::Label { label, .. }, ..]) => {
                let name = text.label(*label);
                write!(text, "addis 3, 2, {name}@got@tlsgd@ha\n\taddi 3, 3, {name}@got@tlsgd@l\n\t");
                write!(text, "bl __tls_get_addr({name}@tlsgd)\n\tnop");
            }
            _ if let Some(steps) = sequence(opcode, operands) => {
                for (place, (opcode, operands)) in steps.iter().enumerate() {
                    text.push(if place == 0 { "" } else { "\n\t" });
                    self.print(*opcode, operands, text)?;
                }
            }
            _ => TEMPLATES.print(opcode, operands, text, super::fields::Field::print)?,
        }
        Ok(())
    }

    /// A caller from another module leaves the function's own address in r12.
    fn encode_entry(&self, function: &Function, code: &mut Code) -> u8 {
        const LOCAL_ENTRY_AT_8: u8 = 3 << 5;
        if !needs_toc(function) {
            return 0;
        }
        // Both halves are of the distance from the first instruction.
        code.fix_up_named(Fixup::RelativeHigh, ".TOC.", 0);
        code.word(0x3c4c_0000); // addis r2, r12, 0
        code.fix_up_named(Fixup::RelativeLow, ".TOC.", 4);
        code.word(0x3842_0000); // addi r2, r2, 0
        LOCAL_ENTRY_AT_8
    }

    fn print_entry(&self, function: &Function, text: &mut Text<'_>) {
        if needs_toc(function) {
            let name = text.function_name();
            writeln!(text, "0:\taddis 2, 12, .TOC.-0b@ha\n\taddi 2, 2, .TOC.-0b@l\n\t.localentry {name}, 8");
        }
    }

    fn print_asm_operand(
        &self,
        asm: &InlineAsm,
        index: usize,
        modifier: Option<char>,
        operand: Operand,
        text: &mut Text<'_>,
    ) -> Result<(), Error> {
        let is_memory = asm.operands[index].is_memory();
        match (operand, operand.preg(), modifier) {
            // These ask whether an address is indexed or updated, and whether an operand is a number.
            (_, _, Some('U' | 'X')) | (_, Some(_), Some('I')) => {}
            (_, None, Some('I')) => text.push("i"),
            (_, Some(base), Some('y')) if is_memory => write!(text, "0, {}", number(base)),
            (_, Some(base), None) if is_memory => write!(text, "0({})", number(base)),
            (_, Some(base), Some('a')) => write!(text, "0({})", number(base)),
            (_, Some(register), Some('x')) if class_of(register) == VECTOR => write!(text, "{}", 32 + number(register)),
            (_, Some(register), None | Some('x')) => write!(text, "{}", number(register)),
            _ => text.push_asm_constant(operand, modifier)?,
        }
        Ok(())
    }
}

#[inline(always)]
fn word(opcode: Opcode, operands: &[Operand], code: &mut Code) -> Result<u32, Error> {
    TEMPLATES.word(
        opcode,
        operands,
        #[inline(always)]
        |field, operand, shape| field.encode(operand, shape, code),
    )
}
