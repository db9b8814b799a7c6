//! Inline assembly that is one instruction on registers, as C libraries write for `crc32` or `rbit`, becomes that row.
//! Its module then needs no assembler.

use mir_core::{Function, Inst, Opcode, OpcodeFlags, Operand, PReg, Shape};
use smallvec::SmallVec;

use super::fields::Field;
use super::registers::{SP, ZR, is_vector};
use super::table::TEMPLATES;
use mir_target_api::emit::inline_asm::{asm_of, numbered_operands};

/// Rewrites the allocated `INLINE_ASM` `inst`, if a row is spelled just like it.
pub(super) fn replace_by_row(function: &mut Function, inst: Inst) -> Option<()> {
    let (place, asm) = asm_of(function, inst).ok()?;
    let (mnemonic, list) = asm.template.trim().split_once([' ', '\t'])?;
    let named = numbered_operands(function, inst, place, asm);
    let (mut spelling, mut registers) = (mnemonic.to_owned(), SmallVec::<[PReg; 4]>::new());
    for word in list.split(',') {
        let field = word.trim_matches([' ', '\t']).strip_prefix('$')?;
        let field = field.strip_prefix('{').map_or(Some(field), |field| field.strip_suffix('}'))?;
        let (number, view) = field.split_once(':').unwrap_or((field, "x"));
        let index =
            number.parse::<usize>().ok().filter(|&at| asm.operands.get(at).is_some_and(|at| !at.is_memory()))?;
        let register = named[index]?.preg().filter(|&register| register != SP && register != ZR)?;
        let views: &[&str] = if is_vector(register) { &["h", "s", "d"] } else { &["w", "x"] };
        spelling.extend([if registers.is_empty() { " " } else { ", " }, views.iter().find(|&&known| known == view)?]);
        registers.push(register);
    }
    let view = |field| if let Field::Register { view, .. } = field { Some(view) } else { None };
    let is_plain = |&opcode: &Opcode| {
        let row = function.isa().info(opcode);
        (row.flags - OpcodeFlags::CHEAP - OpcodeFlags::ZERO_EXTENDS).is_empty()
            && row.implicit_defs.is_empty()
            && row.implicit_uses.is_empty()
            && matches!(row.operands, [Shape::Def(_), rest @ ..] if rest.iter().all(|at| matches!(at, Shape::Use(_))))
    };
    let opcode = TEMPLATES.spelled(&spelling, view).find(is_plain)?;
    // It must write its one output, and read only inputs.
    let (outputs, inputs) = function.operands(inst).split_at(place);
    let is_input = |register: &PReg| {
        inputs.iter().filter_map(Operand::as_reg).any(|input| input.reads() && input.reg == (*register).into())
    };
    let is_faithful = matches!(outputs, [only] if only.preg() == Some(registers[0]));
    (is_faithful && registers[1..].iter().all(is_input)).then_some(())?;
    let operands: SmallVec<[Operand; 4]> = registers.into_iter().map(Operand::from).collect();
    function.rewrite(inst, opcode, &operands);
    Some(())
}
