//! The text of instructions and operands.

use super::parse_instruction::is_instruction_keyword;
use super::writer::{List, alignment, given, joined, line, named, offset, put, quoted, word};
use crate::saved::{self, Constant, Label, MemoryBase, Operand, Reg, Word, Words};
use crate::{Isa, RegFlags, Type};

/// A virtual register's declaration, and how the function's operands refer to it.
struct Known<'a> {
    vreg: &'a saved::VReg,
    is_defined: bool,
    is_referenced: bool,
}

/// Prints instructions, and says what each register is where it is defined, or at each use if nothing defines it.
pub(super) struct Printer<'a> {
    isa: &'a Isa,
    known_for_vreg: Vec<Option<Known<'a>>>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(function: &'a saved::Function, isa: &'a Isa) -> Self {
        let mut printer = Self { isa, known_for_vreg: (0..function.vreg_count).map(|_| None).collect() };
        for vreg in &function.vregs {
            printer.known_for_vreg[vreg.number as usize] =
                Some(Known { vreg, is_defined: false, is_referenced: false });
        }
        for operand in function.blocks.iter().flat_map(|block| &block.instructions).flat_map(|inst| &inst.operands) {
            if let Operand::Reg(operand) = operand
                && let Some(known) = printer.known(&operand.reg)
            {
                known.is_referenced = true;
                known.is_defined |= operand.flags.0.contains(RegFlags::DEF);
            }
        }
        printer
    }

    fn known(&mut self, reg: &Reg) -> Option<&mut Known<'a>> {
        let Reg::Virtual(number) = *reg else { return None };
        self.known_for_vreg.get_mut(number as usize)?.as_mut()
    }

    /// The declarations of the registers that no instruction names.
    pub(super) fn unreferenced(&self) -> Vec<String> {
        let unreferenced = self.known_for_vreg.iter().flatten().filter(|known| !known.is_referenced);
        unreferenced.map(|known| format!("%{}{}", known.vreg.number, self.declaration(known.vreg))).collect()
    }

    fn declaration(&self, vreg: &saved::VReg) -> String {
        let ty = vreg.r#type;
        let class = vreg.class.as_ref().map(|class| format!(":{}", word(class)));
        let is_class_name = |name: String| self.isa.registers().classes().values().iter().any(|c| c.name() == name);
        match (&vreg.constant, class) {
            (Some(value), class) => format!("{}({ty} {})", class.unwrap_or_default(), constant(ty.0, value)),
            (None, Some(class)) if ty.0 == Type::NONE => class,
            (None, Some(class)) => format!("{class}({ty})"),
            // `:f32` would be read back as the class of that name.
            (None, None) if is_class_name(ty.to_string()) => format!("({ty})"),
            (None, None) => format!(":{ty}"),
        }
    }

    pub(super) fn inst(&mut self, out: &mut String, inst: &saved::Inst) {
        // The explicit definitions at the front stand before the `=`.
        let is_result = |operand: &&Operand| match operand {
            Operand::Reg(reg) => reg.flags.0.contains(RegFlags::DEF) && !reg.flags.0.contains(RegFlags::IMPLICIT),
            _ => false,
        };
        let (results, inputs) = inst.operands.split_at(inst.operands.iter().take_while(is_result).count());
        for (index, result) in results.iter().enumerate() {
            out.push_str(if index == 0 { "  " } else { ", " });
            self.operand(out, result, true);
        }
        out.push_str(if results.is_empty() { "  " } else { " = " });
        inst.flags.iter().for_each(|flag| put!(out, "{flag} "));
        if is_instruction_keyword(&inst.opcode) {
            put!(out, "{}", quoted(&inst.opcode));
        } else {
            put!(out, "{}", word(&inst.opcode));
        }
        for (index, input) in inputs.iter().enumerate() {
            out.push_str(if index == 0 { " " } else { ", " });
            self.operand(out, input, false);
        }
        inst.memory.iter().for_each(|access| put!(out, " :: ({})", memory(access)));
        inst.line.iter().for_each(|&position| put!(out, " at {}", line(position)));
        inst.inlined_by.iter().for_each(|call| put!(out, " in %inlined.{call}"));
        inst.moment.iter().for_each(|moment| put!(out, " %moment.{moment}"));
        if !inst.annotations.is_empty() {
            let notes = inst.annotations.iter().map(|(key, value)| format!("{} {value}", word(key)));
            put!(out, " [{}]", joined(notes, ", "));
        }
        inst.tag.iter().for_each(|tag| put!(out, " #{tag}"));
        out.push('\n');
    }

    fn operand(&mut self, out: &mut String, operand: &Operand, is_result: bool) {
        match operand {
            Operand::Reg(operand) => self.reg_operand(out, operand, is_result),
            Operand::Imm(value) => put!(out, "{value}"),
            Operand::Block(block) => put!(out, "%bb.{block}"),
            Operand::Slot(slot) => put!(out, "%stack.{slot}"),
            Operand::Address(address) => {
                address.modifier.iter().for_each(|name| put!(out, "target-flags({}) ", word(name)));
                put!(out, "{}{}", label(&address.label), offset(address.offset));
            }
            Operand::Clobbers(name) => put!(out, "clobbers({})", word(name)),
            Operand::Class(name) => put!(out, "class({})", word(name)),
            Operand::Subreg(sub) => put!(out, "{sub}"),
            Operand::Condition(condition) => put!(out, "{condition}"),
            Operand::Atomic(operation) => put!(out, "atomic({operation})"),
            Operand::CallSite(site) => out.push_str(&signature(site)),
            Operand::Asm(asm) => put!(out, "%asm.{asm}"),
            Operand::Name(name) => put!(out, "{}", quoted(name)),
            Operand::Mask(bytes) => put!(out, "mask(%const.{bytes})"),
            Operand::None => out.push('_'),
        }
    }

    fn reg_operand(&mut self, out: &mut String, operand: &saved::RegOperand, is_result: bool) {
        let mut flags = operand.flags.0;
        if flags.contains(RegFlags::DEF | RegFlags::IMPLICIT) {
            out.push_str("implicit-def ");
            flags -= RegFlags::DEF | RegFlags::IMPLICIT;
        } else if is_result {
            flags -= RegFlags::DEF;
        }
        Words(flags).iter().for_each(|flag| put!(out, "{flag} "));
        out.push_str(&reg(&operand.reg));
        if let (Reg::Virtual(_), Some(sub)) = (&operand.reg, given(&operand.sub)) {
            put!(out, ".{sub}");
        }
        let is_def = operand.flags.0.contains(RegFlags::DEF);
        if let Some(vreg) = self.known(&operand.reg).filter(|known| is_def || !known.is_defined).map(|k| k.vreg) {
            out.push_str(&self.declaration(vreg));
        }
        operand.tied_to.iter().for_each(|def| put!(out, "(tied-def {def})"));
    }
}

pub(super) fn reg(reg: &Reg) -> String {
    match reg {
        Reg::Virtual(number) => format!("%{number}"),
        Reg::Physical(name) => named('$', name).to_string(),
    }
}

fn label(label: &Label) -> String {
    match label {
        Label::Symbol(name) => named('@', name).to_string(),
        Label::Library(name) => named('&', name).to_string(),
        Label::Constant(bytes) => format!("%const.{bytes}"),
        Label::JumpTable(table) => format!("%jump-table.{table}"),
        Label::Block(block) => format!("address(%bb.{block})"),
    }
}

fn constant(ty: Type, constant: &Constant) -> String {
    match constant {
        Constant::Int(bits) if ty.has_floats() => format!("{:#x}", ty.zero_extend(*bits)),
        Constant::Int(bits) => bits.to_string(),
        Constant::Bytes(bytes) => format!("bytes %const.{bytes}"),
        Constant::Undef => "undef".into(),
        Constant::Address(target, bytes) => format!("{}{}", label(target), offset(*bytes)),
        Constant::Slot(slot, bytes) => format!("%stack.{slot}{}", offset(*bytes)),
    }
}

fn memory(memory: &saved::Memory) -> String {
    let mut list = List::default();
    list.keyed("size", given(&memory.size)).keyed("align", given(&memory.align_log2).copied().map(alignment));
    match &memory.base {
        MemoryBase::Unknown => &mut list,
        MemoryBase::Slot(slot) => list.item(format_args!("%stack.{slot}")),
        MemoryBase::Symbol(name) => list.item(named('@', name)),
        MemoryBase::Argument(argument) => list.keyed("argument", Some(argument)),
        MemoryBase::NoaliasArgument(argument) => list.keyed("noalias-argument", Some(argument)),
    };
    list.keyed("offset", memory.offset).flags(memory.flags).unless_default(memory.ordering);
    list.keyed("trap-code", given(&memory.trap_code));
    memory.alias_type.iter().for_each(|node| _ = list.item(format_args!("%type.{node}")));
    list.text
}

pub(super) fn signature(signature: &saved::Signature) -> String {
    let mut params: Vec<_> = signature.params.iter().map(param).collect();
    if let Some(count) = signature.fixed_count {
        params.insert(params.len().min(count as usize), "...".into());
    }
    let mut text = format!("({})", params.join(", "));
    if !signature.results.is_empty() {
        put!(text, " -> ({})", joined(signature.results.iter().map(param), ", "));
    }
    given(&signature.convention).iter().for_each(|convention| put!(text, " {convention}"));
    signature.flags.iter().for_each(|flag| put!(text, " {flag}"));
    text
}

fn param(param: &saved::Param) -> String {
    let words = [param.r#type.to_string()].into_iter().chain(given(&param.extension).map(Word::to_string));
    let size = param.size.map(|size| format!("size {size}"));
    let align = given(&param.align).map(|align| format!("align {align}"));
    joined(words.chain(param.flags.iter()).chain(size).chain(align), " ")
}
