//! The text of a function: its header, its tables and its blocks.

use super::print_instruction::{Printer, reg, signature};
use super::writer::{List, alignment, entry, given, joined, line, named, put, quoted, word};
use crate::saved::{self, DebugSource};
use crate::{Isa, Properties};

const UNUSED_PER_LINE: usize = 12;

pub(super) fn print(function: &saved::Function, isa: &Isa) -> String {
    let mut text = format!("\nfunction {}", named('@', &function.name));
    let out = &mut text;
    put!(out, "{} {{\n", given(&function.signature).map(signature).unwrap_or_default());
    print_attributes(out, function);
    let mut printer = Printer::new(function, isa);
    let mut body = String::new();
    function.blocks.iter().for_each(|block| print_block(&mut body, &mut printer, block));

    // Ids must survive saving, so the counts and the unused registers are written where the body does not imply them.
    let vreg_end = function.vregs.last().map_or(0, |vreg| vreg.number + 1);
    entry(out, "  vregs", Some(function.vreg_count).filter(|&count| count != vreg_end));
    let block_end = function.blocks.iter().map(|block| block.number + 1).max().unwrap_or(0);
    entry(out, "  blocks", Some(function.block_count).filter(|&count| count != block_end));
    for chunk in printer.unreferenced().chunks(UNUSED_PER_LINE) {
        entry(out, "  unused", Some(chunk.join(", ")));
    }
    print_tables(out, function);
    text + &body + "}\n"
}

pub(super) fn print_blocks(function: &saved::Function, isa: &Isa) -> Vec<String> {
    let mut printer = Printer::new(function, isa);
    let text_of = |block| {
        let mut text = String::new();
        print_block(&mut text, &mut printer, block);
        text
    };
    function.blocks.iter().map(text_of).collect()
}

fn registers(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| joined(names.iter().map(|name| named('$', name)), ", "))
}

fn print_attributes(out: &mut String, function: &saved::Function) {
    entry(out, "  isa", function.isa.as_deref().map(word));
    let properties = Some(function.properties).filter(|properties| properties.0 != Properties::SSA);
    entry(out, "  properties", properties.map(|properties| joined(properties.iter(), " ")));
    entry(out, "  flags", given(&function.flags).map(|flags| joined(flags.iter(), " ")));
    entry(out, "  cpu", given(&function.cpu).map(quoted));
    entry(out, "  features", given(&function.features).map(quoted));
    entry(out, "  stack-protector", given(&function.stack_protector));
    entry(out, "  personality", function.personality.as_ref().map(|name| named('@', name)));
    entry(out, "  source-name", function.source_name.as_ref().map(quoted));
    entry(out, "  prefix", given(&function.prefix).map(|bytes| quoted(&bytes.0)));
    entry(out, "  nops-before", given(&function.nops_before));
    entry(out, "  nops-after", given(&function.nops_after));
    entry(out, "  patch-section", function.patch_section.as_ref().map(quoted));
    entry(out, "  warn-stack-size", function.warn_stack_size);
    entry(out, "  line", function.line.map(line));
    entry(out, "  reserved", registers(&function.reserved));
    let mut frame = List::default();
    frame.keyed("outgoing", given(&function.outgoing_bytes)).when(function.dynamic_stack, "dynamic");
    entry(out, "  frame", given(&frame.text));
}

fn print_tables(out: &mut String, function: &saved::Function) {
    for (index, slot) in function.slots.iter().enumerate() {
        let mut list = List::default();
        list.item(slot.kind).keyed("size", Some(slot.size)).keyed("align", Some(slot.align));
        put!(out, "  %stack.{index}: {}\n", list.keyed("offset", given(&slot.offset)).text);
    }
    for (index, bytes) in function.constants.iter().enumerate() {
        put!(out, "  %const.{index}: {}\n", quoted(&bytes.0));
    }
    for (index, targets) in function.jump_tables.iter().enumerate() {
        put!(out, "  %jump-table.{index}: {}\n", joined(targets.iter().map(|block| format!("%bb.{block}")), ", "));
    }
    for (index, asm) in function.inline_asms.iter().enumerate() {
        let mut list = List::default();
        list.item(quoted(&asm.template)).when(asm.intel_syntax, "intel-syntax");
        for saved::AsmOperand { role, constraint, r#type, indirect } in &asm.operands {
            let indirect = if *indirect { " indirect" } else { "" };
            list.item(format_args!("{role} {} {type}{indirect}", quoted(constraint)));
        }
        let list = asm.clobbers.iter().fold(&mut list, |list, name| list.keyed("clobber", Some(quoted(name))));
        put!(out, "  %asm.{index}: {}\n", list.text);
    }
    for (number, parent) in (0..).zip(&function.alias_types) {
        let mut list = List::default();
        list.item(parent.map_or("_".into(), |parent| format!("%type.{parent}")));
        put!(out, "  %type.{number}: {}\n", list.keyed("key", function.alias_keys.get(&number)).text);
    }
    for (index, call) in function.inlined_calls.iter().enumerate() {
        let callee = call.callee.as_ref().map_or("_".into(), |name| named('@', name).to_string());
        put!(out, "  %inlined.{index}: {callee}");
        call.line.iter().for_each(|&position| put!(out, " at {}", line(position)));
        call.inlined_by.iter().for_each(|outer| put!(out, " in %inlined.{outer}"));
        out.push('\n');
    }
    let types =
        function.exception_types.iter().map(|name| name.as_ref().map_or("_".into(), |n| named('@', n).to_string()));
    entry(out, "  exception-types", given(&joined(types, ", ")));
    function.variables.iter().for_each(|variables| super::variables::print(out, variables));
    for value in &function.debug_values {
        let mut list = List::default();
        match &value.source {
            DebugSource::Def { tag, operand } => list.item(format_args!("#{tag}")).keyed("operand", Some(operand)),
            DebugSource::BlockEntry { block, reg: held } => list.item(format_args!("%bb.{block}")).item(reg(held)),
            DebugSource::InSlot { block, slot } => list.item(format_args!("%bb.{block}, %stack.{slot}")),
            DebugSource::Before { tag, reg } => list.item(format_args!("#{tag}, before {}", named('$', reg))),
            DebugSource::After { tag, reg } => list.item(format_args!("#{tag}, after {}", named('$', reg))),
            DebugSource::Lost => list.item("_"),
        };
        put!(out, "  debug-value {}: {}\n", value.variable, list.unless_default(value.sub).text);
    }
}

fn print_block(out: &mut String, printer: &mut Printer<'_>, block: &saved::Block) {
    let mut list = List::default();
    list.keyed("frequency", block.frequency.map(|frequency| format!("{frequency:?}")))
        .flags(block.flags)
        .keyed("align", given(&block.align_log2).copied().map(alignment))
        .keyed("symbol", block.symbol.as_ref().map(|name| named('@', name)))
        .when(block.no_pipelining, "no-pipelining")
        .when(block.kernel, "kernel")
        .keyed("initiation-interval", block.initiation_interval)
        .when(block.remainder, "remainder")
        .keyed("max-trips", block.max_trips)
        .keyed("unroll-factor", block.unroll_factor)
        .keyed("loop-line", block.loop_line.map(line));
    if let Some(pad) = &block.landing_pad {
        list.item("landing-pad")
            .when(pad.cleanup, "cleanup")
            .keyed("catch", given(&pad.catches).map(|types| format!("({})", joined(types, ", "))))
            .keyed("filter", pad.filter.as_ref().map(|types| format!("({})", joined(types, ", "))));
        for clause in &pad.later {
            match clause {
                saved::Clause::Catch(caught) => list.item(format_args!("catch ({caught})")),
                saved::Clause::Filter(allowed) => list.item(format_args!("filter ({})", joined(allowed, ", "))),
            };
        }
    }
    put!(out, "bb.{}{}:\n", block.number, given(&list.text).map(|list| format!(" ({list})")).unwrap_or_default());
    let edge = |(successor, probability): &(u32, f32)| format!("%bb.{successor}({probability:?})");
    entry(out, "  successors", block.successors.as_ref().map(|edges| joined(edges.iter().map(edge), ", ")));
    entry(out, "  liveins", registers(&block.live_ins));
    block.instructions.iter().for_each(|inst| printer.inst(out, inst));
}
