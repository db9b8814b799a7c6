//! Finishes a walked function as bytes and relocations.

use mir_core::{Function, Label, Linkage, Module};
use rustc_hash::FxHashMap;

use super::code::Referent;
use super::emitted::{BlockSymbol, Destination, EmittedFunction, Relocation};
use super::function::{Event, FunctionEmitter, constant_align, pool_index};
use super::{Encoder, FixupKind, exceptions, unwind};

/// A step of the frame's description, with the advance before it.
const USUAL_STEP_BYTES: usize = 3;
const USUAL_MAX_STEPS: usize = 40;

pub(super) fn finish(
    emitter: &mut FunctionEmitter,
    encoder: &dyn Encoder,
    module: &Module,
    function: &Function,
    emitted: &mut EmittedFunction,
) {
    emitted.code.bytes = emitter.relaxer.fill(&mut emitter.code, encoder);
    if encoder.platform().has_bundles {
        emitter.finish_bundles(encoder, &mut emitted.code.bytes);
    }
    write_pool(emitter, function, emitted);
    resolve_fixups(emitter, module, function, emitted);

    let relaxer = &emitter.relaxer;
    for &block in function.layout() {
        if let Some(symbol) = function.block(block).symbol {
            emitted.block_symbols.push(BlockSymbol { symbol, offset: relaxer.block_offset(block) });
        }
    }
    if let Some(steps) = &mut emitted.frame_steps {
        steps.reserve(USUAL_STEP_BYTES * emitter.events.len().min(USUAL_MAX_STEPS));
    }
    // The offset up to which the steps so far describe the frame.
    let mut described = 0;
    for &(point, event) in &emitter.events {
        let offset = relaxer.offset(point);
        // A step after the last instruction would describe nothing.
        if let (Event::Frame(step), Some(steps)) = (event, &mut emitted.frame_steps)
            && offset < emitted.code_bytes
        {
            unwind::encode_advance((offset - described) / u32::from(encoder.platform().instruction_align), steps);
            unwind::encode_step(step, encoder, steps);
            described = offset;
        }
    }
    if emitted.personality.is_some() {
        emitted.exceptions = exceptions::encode(emitter, function, emitted.code_bytes);
    }
}

/// Lays out the constants and jump tables, and notes the offset of each.
fn write_pool(emitter: &mut FunctionEmitter, function: &Function, emitted: &mut EmittedFunction) {
    let part = &mut emitted.constants;
    for &label in &emitter.pool {
        let align = match label {
            Label::Constant(bytes) => constant_align(function.bytes(bytes)),
            _ => FixupKind::DISTANCE_BYTES.into(),
        };
        let start = part.bytes.len().next_multiple_of(align);
        part.bytes.resize(start, 0);
        part.align = part.align.max(align as u64);
        emitter.offset_for_entry[pool_index(label).expect("it is in the pool")] = Some(start as u32);
        match label {
            Label::Constant(bytes) => part.bytes.extend_from_slice(function.bytes(bytes)),
            // An entry is the distance from the start of the table to its block. The linker subtracts the entry's own
            // address, so the entry's offset in the table is added back.
            Label::JumpTable(table) => {
                for &block in &function.jump_tables()[table] {
                    let addend = i64::from(emitter.relaxer.block_offset(block)) + (part.bytes.len() - start) as i64;
                    part.push_distance(Destination::Code, addend);
                }
            }
            _ => unreachable!("nothing else is in the pool"),
        }
    }
}

/// Turns the labels of fix-ups into destinations that need no function to be understood.
fn resolve_fixups(emitter: &FunctionEmitter, module: &Module, function: &Function, emitted: &mut EmittedFunction) {
    let mut destination_for_name = FxHashMap::default();
    // A run-time function is the module's own if that has a symbol of its name which a linker would find.
    let mut named = |name| {
        *destination_for_name.entry(name).or_insert_with(|| {
            let symbol = module.symbol_named(name).filter(|&symbol| module[symbol].linkage != Linkage::Private);
            symbol.map(Destination::Symbol).unwrap_or_else(|| {
                emitted.library_names.push(name.into());
                Destination::Library(emitted.library_names.len() as u32 - 1)
            })
        })
    };
    let relocations = emitter.code.fixups.iter().map(|fixup| {
        let (destination, offset) = match fixup.referent {
            Referent::Label(Label::Symbol(symbol)) => (Destination::Symbol(symbol), 0),
            Referent::Label(Label::Library(name)) => (named(function.name(name)), 0),
            Referent::Named(name) => (named(name), 0),
            Referent::Label(Label::Block(block)) => (Destination::Code, emitter.relaxer.block_offset(block)),
            Referent::Label(entry) => {
                let offset = pool_index(entry).and_then(|index| emitter.offset_for_entry[index]);
                (Destination::Constants, offset.expect("any other label is in the pool"))
            }
        };
        Relocation { offset: fixup.offset, kind: fixup.kind, destination, addend: fixup.addend + i64::from(offset) }
    });
    emitted.code.relocations = relocations.collect();
}
