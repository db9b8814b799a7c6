//! What gdb sees of a program that a front end has described through the builder.

use std::fs;
use std::path::Path;

use mir_core::{
    Builder, CallFlags, Data, DebugEncoding, DebugEntry, DebugField, DebugTag, DebugUnit, Module, Opcode, Program,
    Signature, SourceFile, SourceLine, Type, text,
};
use mir_testing::Toolchain;

use super::gdb::Debugger;
use super::{assert_agree, both_objects};

crate::for_each_target!(each_kind_of_entry_is_shown);

/// ```text
/// 1  enum colour { red = -1, green = 5 } shade = green;
/// 2  typedef int count; count primes[3] = { 2, 3, 5 };
/// 3  struct node { int key; bool is_last; struct node *next; };
/// 4  int main() {
/// 5      struct node first = { 7, true, &first };
/// 6      { double ratios[2] = { 0.5, 1.5 };
/// 7        stop(&first, ratios); }
/// 8      return 0; }
/// ```
fn program(triple: &str) -> Program {
    let mut module = Module::new(triple);
    let file = module.files.push(SourceFile::new("/src", "story.toy"));
    module.debug_unit = Some(DebugUnit::new(file, "toy", DebugUnit::C));
    let line = |number| SourceLine::new(file, number, 1);
    let shade = module.define_data("shade", Data::constant(&5_i32.to_le_bytes()), 4);
    let primes = module.define_data("primes", Data::constant([2, 3, 5].map(i32::to_le_bytes).as_flattened()), 4);

    let debug = &mut module.debug;
    let int = debug.base_type("int", 4, DebugEncoding::Signed);
    let truth = debug.base_type("bool", 1, DebugEncoding::Boolean);
    let double = debug.base_type("double", 8, DebugEncoding::Float);
    let colour = debug.enumeration("colour", 4, &[("red", -1), ("green", 5)]);
    let count =
        debug.add(DebugEntry::new(DebugTag::Typedef).with(DebugField::Name, "count").with(DebugField::Type, int));
    let (counts, doubles) = (debug.array(count, 3), debug.array(double, 2));
    let node = debug.structure("node", 16);
    let link = debug.pointer(node, 8);
    debug.set_members(node, &[("key", int, 0), ("is_last", truth, 4), ("next", link, 8)]);
    debug.global("shade", colour, shade, line(1));
    debug.global("primes", counts, primes, line(2));
    let scope = debug.function("main", Some(int), &[], line(4));
    let block = debug.block(line(6).in_scope(scope));
    let named_first = debug.variable("first", node, line(5).in_scope(scope));
    let named_ratios = debug.variable("ratios", doubles, line(6).in_scope(block));

    // The slots escape into a function that is not inlined, so their stores stay.
    let mut signature = Signature::new(&[Type::I64; 2], &[]);
    signature.flags = CallFlags::NO_INLINE;
    let stop = module.define_function("stop");
    let mut b = Builder::new(stop, signature);
    b.instruction(Opcode::G_TRAP, &[], &[]);
    b.ret(&[]);
    let mut functions = vec![b.finish(&module).unwrap()];

    let mut b = Builder::new(module.define_function("main"), Signature::new(&[], &[Type::I32]));
    b.set_line(line(4).in_scope(scope));
    let (first, ratios) = (b.stack_slot(16, 8), b.stack_slot(16, 8));
    b.name_slot(first, named_first);
    b.name_slot(ratios, named_ratios);
    let first_values = [(0, b.int(Type::I32, 7)), (4, b.int(Type::I8, 1)), (8, first)];
    let ratio_values = [(0, b.f64(0.5)), (8, b.f64(1.5))];
    for (position, slot, values) in
        [(line(5).in_scope(scope), first, &first_values[..]), (line(6).in_scope(block), ratios, &ratio_values)]
    {
        b.set_line(position);
        for &(offset, value) in values {
            let address = b.add(slot, offset);
            b.store(value, address);
        }
    }
    b.set_line(line(7).in_scope(block));
    b.call(stop, &[first, ratios], &[]);
    b.set_line(line(8).in_scope(scope));
    let zero = b.int(Type::I32, 0);
    b.ret(&[zero]);
    functions.push(b.finish(&module).unwrap());
    Program { module, functions }
}

fn each_kind_of_entry_is_shown(toolchain: &Toolchain, folder: &Path) {
    const EXPECTED: [(&str, &str); 10] = [
        ("p shade", "green"),
        ("p (enum colour) -1", "red"),
        ("p primes", "{2, 3, 5}"),
        ("whatis primes", "type = count [3]"),
        ("p sizeof primes", "12"),
        ("ptype first", "type = struct node { int key; bool is_last; struct node *next; }"),
        ("p first.next->next->key", "7"),
        ("p first.is_last", "true"),
        ("p ratios", "{0.5, 1.5}"),
        ("whatis main", "type = int (void)"),
    ];
    let Some(debugger) = Debugger::new(toolchain, folder) else { return };
    let (questions, expected) = (EXPECTED.map(|pair| pair.0), EXPECTED.map(|pair| pair.1.to_owned()));
    let saved = folder.join("story.mir");
    fs::write(&saved, text::print(&program(toolchain.triple))).unwrap();
    for level in ["-O0", "-O2", "-O3"] {
        for object in both_objects(toolchain, &saved, level) {
            let answers =
                debugger.ask_when_stopped(&[&object], &["break stop"], &[&["up-silently"], &questions[..]].concat());
            assert_agree(&questions, &answers[1..], &expected, false, &format!("{level} {}", object.display()));
        }
    }
}
