//! Fills in the template of a selected `INLINE_ASM`.
//!
//! Its operands are the direct outputs, the `Asm`, then one for each other operand of the template. The template
//! has LLVM's escapes:
//!
//! | escape | what is printed |
//! |---|---|
//! | `$0`, `${0:m}` | an operand, plain or with a modifier |
//! | `$$` | a dollar sign |
//! | `$(a$\|b$)` | `a`, or `b` in Intel syntax |
//! | `${:uid}`, `${:comment}`, `${:private}` | a number of its own, the start of a comment, that of a local label |

use mir_core::{Error, Function, InlineAsm, Inst, Label, Operand};

use super::{Encoder, Platform, Text, blame};

/// The place of the `Asm` among the operands, and what it names.
pub fn asm_of(function: &Function, inst: Inst) -> Result<(usize, &InlineAsm), Error> {
    let named = |(place, operand): (usize, &Operand)| match *operand {
        Operand::Asm(asm) => Some((place, function.inline_asm(asm))),
        _ => None,
    };
    let found = function.operands(inst).iter().enumerate().find_map(named);
    found.ok_or_else(|| Error::input("INLINE_ASM lacks its text").at(function.location(inst)))
}

/// The operand of `inst` for each number in the template. `place` is that of `asm`.
pub fn numbered_operands<'a>(
    function: &'a Function,
    inst: Inst,
    place: usize,
    asm: &InlineAsm,
) -> Vec<Option<&'a Operand>> {
    let (outputs, others) = function.operands(inst).split_at(place);
    let (mut outputs, mut others) = (outputs.iter(), others.iter().skip(1));
    (asm.operands.iter()).map(|info| if info.is_result() { outputs.next() } else { others.next() }).collect()
}

/// A guess at the size that errs upward. If it is too low, the assembler reports a branch that does not reach.
pub(super) fn size_bound(asm: &InlineAsm, platform: &Platform) -> usize {
    // Directives that repeat may make any number of bytes, so they count as more than a short branch reaches.
    const UNKNOWN_SIZE: usize = 1 << 16;
    let repeats = [".rept", ".irp", ".space", ".skip", ".fill", ".zero"].iter().any(|name| asm.template.contains(name));
    asm.template.split(['\n', ';']).count() * usize::from(platform.longest_statement)
        + usize::from(repeats) * UNKNOWN_SIZE
}

/// Prints `inst` as whole lines. `serial` is unique in the function.
pub(super) fn print(inst: Inst, serial: usize, encoder: &dyn Encoder, text: &mut Text) -> Result<(), Error> {
    let function = text.function;
    let (place, asm) = asm_of(function, inst)?;
    let operands = numbered_operands(function, inst, place, asm);
    let malformed = |what: &str| Error::input(format!("inline assembly has {what}"));

    blame::open(inst, encoder.platform(), text);
    text.push(if asm.is_intel_syntax { "\t.intel_syntax noprefix\n\t" } else { "\t" });
    // Inside `$(att$|intel$)`, the number of the alternative.
    let mut alternative: Option<usize> = None;
    let mut rest = asm.template.as_str();
    // Each round prints plain text up to a dollar sign, and then the escape that starts there.
    loop {
        let is_shown = alternative.is_none_or(|number| number == usize::from(asm.is_intel_syntax));
        let (plain, escape) = rest.split_once('$').map_or((rest, None), |(plain, escape)| (plain, Some(escape)));
        text.push(if is_shown { plain } else { "" });
        let Some(escape) = escape else { break };
        let (field, after) = match escape.as_bytes().first() {
            Some(b'{') => escape[1..].split_once('}').ok_or_else(|| malformed("a `${` without its `}`"))?,
            Some(b'$' | b'(' | b'|' | b')') => escape.split_at(1),
            _ => escape.split_at(escape.bytes().take_while(u8::is_ascii_digit).count()),
        };
        rest = after;
        match (field, alternative) {
            ("(", _) => alternative = Some(0),
            ("|", Some(number)) => alternative = Some(number + 1),
            (")", Some(_)) => alternative = None,
            _ if !is_shown => {}
            ("$" | "|", _) => text.push(field),
            (")", _) => text.push("}"),
            (":uid", _) => write!(text, "{}{serial:010}", function.symbol.index() + 1),
            (":comment", _) => text.push(encoder.platform().comment),
            (":private", _) => text.push(".L"),
            _ => {
                let (number, modifier) = field.split_once(':').unwrap_or((field, ""));
                let index = number.parse::<usize>().ok().filter(|_| modifier.len() <= 1);
                let found = index.and_then(|index| Some((index, *(*operands.get(index)?)?)));
                let (index, operand) = found.ok_or_else(|| malformed(&format!("`${field}`, which is no operand")))?;
                match (operand, modifier) {
                    // A label is bare on every target, and `l` asks the same of a block's address.
                    (Operand::Block(block), _) => write!(text, "{}", text.label(Label::Block(block))),
                    (Operand::Label { label: Label::Block(_), .. }, "l") => text.push_asm_constant(operand, None)?,
                    _ => encoder.print_asm_operand(asm, index, modifier.chars().next(), operand, text)?,
                }
            }
        }
    }
    text.push(if asm.is_intel_syntax { "\n\t.att_syntax\n" } else { "\n" });
    blame::close(encoder.platform(), text);
    Ok(())
}
