//! The operands of inline assembly, in AT&T and in Intel syntax.

use mir_core::{AsmOperand, Error, InlineAsm, Label, Operand};
use mir_target_api::emit::Text;

use super::fields::Value;
use super::print::value;
use super::registers::{FPSTACK, RBX, XMM, XMM0, assembly_name};

/// The operators and sizes of Intel syntax, and the registers that have no number.
const INTEL_KEYWORDS: &str = "and eq ge gt le lt mod ne not offset or shl shr xor \
    bcst byte dword far flat fword mmword near oword ptr qword short tbyte word xmmword ymmword zmmword \
    al ah ax axl eax rax bl bh bx bxl ebx rbx cl ch cx cxl ecx rcx dl dh dx dxl edx rdx \
    sil si esi rsi dil di edi rdi bpl bp ebp rbp spl sp esp rsp eip rip eiz riz cs ds es fs gs ss st";

/// What stands before the number in the name of any other register.
const NUMBERED_REGISTERS: &str = "bnd cr db dr k mm r tmm tr xmm ymm zmm";

/// Whether the assembler may read `name` as something other than a symbol in Intel syntax.
fn is_intel_keyword(name: &str) -> bool {
    let is_among = |word: &str, list: &str| list.split_whitespace().any(|known| known.eq_ignore_ascii_case(word));
    match name.find(|letter: char| letter.is_ascii_digit()) {
        Some(first_digit) => is_among(&name[..first_digit], NUMBERED_REGISTERS),
        None => is_among(name, INTEL_KEYWORDS),
    }
}

/// Prints an operand of inline assembly, with one of GCC's modifiers.
pub(super) fn print(
    asm: &InlineAsm,
    info: &AsmOperand,
    modifier: Option<char>,
    operand: Operand,
    text: &mut Text,
) -> Result<(), Error> {
    let (percent, dollar) = if asm.is_intel_syntax { ("", "") } else { ("%", "$") };
    let register_mark = if modifier == Some('V') { "" } else { percent };
    let unknown = || Text::unfit_modifier(modifier);
    match (operand, operand.preg(), modifier) {
        (_, Some(base), _) if info.is_memory() || modifier == Some('a') => {
            let (base, offset) = (assembly_name(base, 3), if modifier == Some('H') { "8" } else { "0" });
            if asm.is_intel_syntax { write!(text, "[{base}+{offset}]") } else { write!(text, "{offset}(%{base})") }
        }
        (_, Some(FPSTACK), _) => write!(text, "{percent}{}", info.constraint.trim_matches(['{', '}'])),
        (_, Some(register), Some('h')) if register <= RBX => {
            write!(text, "{percent}{}", ["ah", "ch", "dh", "bh"][register.index()]);
        }
        (_, Some(register), Some('A')) => write!(text, "*{percent}{}", assembly_name(register, 3)),
        (_, Some(register), _) if XMM.contains(&register) => {
            let bank = match modifier {
                None | Some('V' | 'P') if info.ty.bits() == 256 => "ymm",
                None | Some('V' | 'P' | 'x' | 'b' | 'w' | 'k' | 'q') => "xmm",
                Some('t') => "ymm",
                Some('g') => "zmm",
                Some(_) => return Err(unknown()),
            };
            write!(text, "{register_mark}{bank}{}", register.index() - XMM0.index());
        }
        (_, Some(register), _) => {
            let size = match modifier {
                None | Some('V' | 'P') => info.ty.bytes().next_power_of_two().ilog2().min(3) as usize,
                Some(letter) => "bwkq".find(letter).ok_or_else(unknown)?,
            };
            write!(text, "{register_mark}{}", assembly_name(register, size));
        }
        (Operand::Imm(number), _, None | Some('b' | 'w' | 'k' | 'q')) => write!(text, "{dollar}{number}"),
        (Operand::Imm(number), _, Some('c' | 'P' | 'p' | 'a')) => write!(text, "{number}"),
        (Operand::Label { label, offset, modifier: part }, _, None | Some('c' | 'P' | 'p' | 'a' | 'l')) => {
            if modifier.is_none() && !info.is_memory() {
                text.push(if asm.is_intel_syntax { "offset " } else { "$" });
            }
            match label {
                Label::Symbol(symbol) if asm.is_intel_syntax && is_intel_keyword(&text.label(label).to_string()) => {
                    let name = text.stand_in(symbol);
                    write!(text, "{name}");
                    text.push_offset(offset);
                }
                _ => value(Value { number: offset.into(), label: Some(label), modifier: part }, text),
            }
            if modifier == Some('a') || modifier.is_none() && info.is_memory() {
                text.push(if asm.is_intel_syntax { "[rip]" } else { "(%rip)" });
            }
        }
        _ => text.push_asm_constant(operand, modifier)?,
    }
    Ok(())
}
