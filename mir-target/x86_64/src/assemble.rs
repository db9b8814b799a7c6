//! Inline assembly that only asks or hints to the processor, as around `cpuid`, becomes rows. Its module then needs no
//! assembler.

use mir_core::{Function, InlineAsm, Inst, Opcode, Operand, PReg, Type};
use smallvec::{SmallVec, smallvec};

use super::registers::{RBX, XMM0, assembly_name};
use super::table::*;
use mir_target_api::Inserter;
use mir_target_api::emit::inline_asm::{asm_of, numbered_operands};

/// The rows whose text is their mnemonic, and that leave the frame and the flow of control alone.
const PLAIN: [Opcode; 11] = [CPUID, XGETBV, RDTSC, RDTSCP, PAUSE, NOP, INT3, UD2, LFENCE, MFENCE, SFENCE];

type Step = (Opcode, SmallVec<[Operand; 3]>);

/// Replaces the allocated `INLINE_ASM` `inst`, if each of its statements is known.
pub(super) fn replace_by_rows(function: &mut Function, inst: Inst) -> Option<()> {
    let (place, asm) = asm_of(function, inst).ok()?;
    let named = numbered_operands(function, inst, place, asm);
    // Clang's `<cpuid.h>` is written for both syntaxes.
    let text = asm.template.replace("$(q$|$)", "").replace("$(%$|$)", if asm.is_intel_syntax { "" } else { "%" });
    let mut steps = Vec::<Step>::new();
    for statement in text.split(['\n', ';']).map(str::trim).filter(|statement| !statement.is_empty()) {
        if let Some(opcode) = PLAIN.into_iter().find(|&opcode| isa().info(opcode).mnemonic == statement) {
            steps.push((opcode, smallvec![]));
            continue;
        }
        let (mnemonic, list) = statement.split_once([' ', '\t'])?;
        let [first, second] = <[&str; 2]>::from(list.split_once(',')?).map(|word| register(asm, &named, word.trim()));
        let (to, from) = if asm.is_intel_syntax { (first?, second?) } else { (second?, first?) };
        let flip = |to: PReg, from: PReg| (XOR64rr, smallvec![to.into(), to.into(), from.into()]);
        match mnemonic {
            "mov" | "movq" => steps.push((MOV64rr, smallvec![to.into(), from.into()])),
            "xchg" | "xchgq" if to == from => {}
            // No flags live across assembly.
            "xchg" | "xchgq" => steps.extend([flip(to, from), flip(from, to), flip(to, from)]),
            _ => return None,
        }
    }
    steps.first()?;
    let mut out = Inserter::before(function, inst);
    steps.iter().for_each(|(opcode, operands)| _ = out.emit(*opcode, operands));
    function.remove(inst);
    Some(())
}

/// The whole integer register that `word` spells: `rbx`, or an operand.
fn register(asm: &InlineAsm, named: &[Option<&Operand>], word: &str) -> Option<PReg> {
    let Some(field) = word.strip_prefix('$') else {
        let name = word.strip_prefix(if asm.is_intel_syntax { "" } else { "%" })?;
        return (name == assembly_name(RBX, 3)).then_some(RBX);
    };
    let widened = field.strip_prefix('{').and_then(|field| field.strip_suffix(":q}"));
    let index: usize = widened.unwrap_or(field).parse().ok()?;
    asm.operands.get(index).filter(|operand| !operand.is_memory() && (widened.is_some() || operand.ty == Type::I64))?;
    named[index]?.preg().filter(|&register| register < XMM0)
}
