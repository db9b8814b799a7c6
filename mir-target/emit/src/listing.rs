//! Finishes a walked function as assembly text.
//!
//! It prints the walk's events in order. The assembler makes the unwind and line tables from `.cfi_*` and `.loc`, and
//! works out the exception table from labels. Those of function number `N` are `.LFUNCN` and `.LENDN` around its code,
//! `.LBBN_*` for blocks, `.LMARKN_*` for debug information, `.LREGIONN_*` for the regions of its exception table and
//! `.LSAFEPOINTN_*` for stack maps.

use std::fmt::{self, Display};

use mir_core::{Block, Error, Function, Label, Module, Opcode, Operand, Symbol};

use super::debug::{LineRow, Mark};
use super::emitted::EmittedFunction;
use super::function::{Event, FunctionEmitter, constant_align};
use super::relax::Branch;
use super::text::{byte_list, pointer_name, symbol_name};
use super::{Encoder, Text, exceptions, inline_asm, stack_maps, unwind};

pub(super) fn finish(
    emitter: &FunctionEmitter,
    encoder: &dyn Encoder,
    module: &Module,
    function: &Function,
    emitted: &mut EmittedFunction,
) -> Result<(), Error> {
    let new_text = || Text::new(module, function);
    let mut code = new_text();
    print_code(emitter, encoder, emitted, &mut code)?;
    emitted.complaints = code.complaints;
    emitted.stand_ins = code.stand_ins;
    emitted.code.bytes = code.out.into_bytes();
    let mut pool = new_text();
    emitter.pool.iter().for_each(|&label| print_pool_entry(label, &mut pool));
    emitted.constants.bytes = pool.out.into_bytes();
    if let Some(personality) = emitted.personality {
        let mut table = new_text();
        exceptions::print(emitter, &mut table);
        emitted.exceptions.bytes = table.out.into_bytes();
        emitted.pointers.extend(function.exception_types().iter().flatten().chain([&personality]));
    }
    Ok(())
}

fn print_code(
    emitter: &FunctionEmitter,
    encoder: &dyn Encoder,
    emitted: &EmittedFunction,
    text: &mut Text,
) -> Result<(), Error> {
    let (module, function) = (text.module, text.function);
    let (id, name) = (function.symbol.index(), symbol_name(module, function.symbol));
    let describes_frame = emitted.frame_steps.is_some();
    write!(text, "{name}:\n.LFUNC{id}:\n{}", if describes_frame { "\t.cfi_startproc\n" } else { "" });
    if let Some(personality) = emitted.personality {
        writeln!(text, "\t.cfi_personality {}, {}", exceptions::INDIRECT, pointer_name(personality));
        writeln!(text, "\t.cfi_lsda {}, .LEXCEPT{id}", exceptions::RELATIVE);
    }
    let (mut regions, mut trap_count, mut safepoints) = (0, 0, 0);
    let marks_in_use = emitted.subprogram.as_ref().map(|subprogram| subprogram.marks_in_use()).unwrap_or_default();
    for (place, &(point, event)) in emitter.events.iter().enumerate() {
        match event {
            Event::Frame(step) if describes_frame => unwind::print_step(step, encoder, text),
            Event::Frame(_) => {}
            Event::BundleStart => text.push(encoder.platform().bundle_start),
            Event::BundleEnd => text.push(encoder.platform().bundle_end),
            Event::EntryNops => {
                text.push(&super::patchable::long_nops_text(function.attributes.patchable.nops_after, encoder))
            }
            Event::Filler => write!(text, "{}", byte_list(&emitter.code.bytes)),
            Event::Line(LineRow { file, line, column, is_statement, ends_prologue }) => {
                write!(text, "\t.loc {} {} {}", file.index() + 1, line, column);
                if ends_prologue {
                    text.push(" prologue_end");
                }
                writeln!(text, " is_stmt {}", u8::from(is_statement));
            }
            Event::Mark(mark) if mark.number().is_some_and(|number| marks_in_use.contains(number)) => {
                writeln!(text, "{}:", mark_name(function.symbol, mark));
            }
            Event::Mark(_) => {}
            Event::Trap(_) => {
                writeln!(text, "{}:", super::traps::site_name(function.symbol, trap_count));
                trap_count += 1;
            }
            Event::Region(_) => {
                writeln!(text, ".LREGION{id}_{regions}:");
                regions += 1;
            }
            Event::AfterStatepoint(_) => {
                writeln!(text, ".LSAFEPOINT{id}_{safepoints}:");
                safepoints += 1;
            }
            Event::Block(block) => {
                let info = function.block(block);
                if block == function.entry() {
                    encoder.print_entry(function, text);
                } else if info.align_log2 > 0 {
                    writeln!(text, "\t.p2align {}", info.align_log2);
                }
                if let Some(symbol) = info.symbol {
                    writeln!(text, "{}:", symbol_name(module, symbol));
                }
                writeln!(text, "{}:", text.label(Label::Block(block)));
            }
            Event::Inst(inst) => {
                let result = match function.opcode(inst) {
                    Opcode::INLINE_ASM | Opcode::INLINE_ASM_GOTO => inline_asm::print(inst, place, encoder, text),
                    Opcode::STATEPOINT => stack_maps::call_of(function, inst)
                        .and_then(|(opcode, operands)| print_statement(opcode, operands, encoder, text)),
                    opcode => print_statement(opcode, function.operands(inst), encoder, text),
                };
                result.map_err(|error| error.at(function.location(inst)))?;
            }
            Event::Branch => match emitter.relaxer.branch_at(point) {
                (branch, false) => print_statement(branch.opcode, &branch.operands, encoder, text)?,
                // It is too far for any form, and is its inverse over a jump.
                (branch, true) => {
                    // No block has this number, so its label is free.
                    let after = Block::new(function.block_count() + place);
                    for part in branch.inverse(after, encoder).iter().chain([&Branch::jump(branch.target())]) {
                        print_statement(part.opcode, &part.operands, encoder, text)?;
                    }
                    writeln!(text, "{}:", text.label(Label::Block(after)));
                }
            },
        }
    }
    if emitted.personality.is_some() {
        writeln!(text, ".LREGION{id}_{regions}:");
    }
    write!(text, ".LEND{id}:\n{}", if describes_frame { "\t.cfi_endproc\n" } else { "" });
    writeln!(text, "\t.size {name}, .LEND{id}-.LFUNC{id}");
    Ok(())
}

/// The label of `mark` in the function `owner`.
pub(super) fn mark_name(owner: Symbol, mark: Mark) -> impl Display {
    fmt::from_fn(move |out| match mark.number() {
        Some(0) => write!(out, ".LFUNC{}", owner.index()),
        Some(number) => write!(out, ".LMARK{}_{number}", owner.index()),
        None => write!(out, ".LEND{}", owner.index()),
    })
}

fn print_statement(opcode: Opcode, operands: &[Operand], encoder: &dyn Encoder, text: &mut Text) -> Result<(), Error> {
    text.push("\t");
    encoder.print(opcode, operands, text)?;
    text.push("\n");
    Ok(())
}

fn print_pool_entry(label: Label, text: &mut Text) {
    let (function, name) = (text.function, text.label(label));
    match label {
        Label::Constant(bytes) => {
            let bytes = function.bytes(bytes);
            write!(text, "\t.balign {}\n{name}:\n{}", constant_align(bytes), byte_list(bytes));
        }
        Label::JumpTable(table) => {
            writeln!(text, "\t.balign 4\n{name}:");
            for &block in &function.jump_tables()[table] {
                writeln!(text, "\t.4byte {}-{name}", text.label(Label::Block(block)));
            }
        }
        _ => unreachable!("nothing else is in the pool"),
    }
}
