//! Bitcode reads as its text does.

mod damage;
mod writer;

use std::fs;
use std::process::Command;

use mir_core::{Function, Program, text};
use mir_llvm::{BodyReader, Outline};
use mir_testing::{files_in, has_tools, run_with_input};

use crate::folder;

const TOOLS: &[&str] = &["llvm-as-22", "llvm-dis-22"];

fn assemble(source: &[u8]) -> Vec<u8> {
    run_with_input(Command::new("llvm-as-22").arg("--disable-verify"), source)
}

fn disassemble(bitcode: &[u8]) -> Vec<u8> {
    run_with_input(&mut Command::new("llvm-dis-22"), bitcode)
}

/// The lines of the machine IR and the warnings that `input` reads as.
fn reading(input: &[u8], keeps_facts: bool) -> Vec<String> {
    let mut outline = Outline::scan(input).unwrap();
    if keeps_facts {
        outline.keep_facts();
    }
    let (mut reader, mut functions) = (BodyReader::default(), vec![Function::default(); outline.body_count()]);
    let mut lines = Vec::new();
    for (index, function) in functions.iter_mut().enumerate() {
        reader.read(&outline, input, index, function).unwrap();
        lines.extend(reader.take_warnings().iter().map(|warning| format!("{warning} {:?}", warning.source_position())));
    }
    let printed = text::print(&Program { module: outline.into_module(), functions });
    // The key of an alias type is the number of its node, which only tells it from the others.
    lines.extend(printed.lines().map(|line| line.split_once(", key ").map_or(line, |(start, _)| start).into()));
    lines
}

#[track_caller]
fn assert_read_alike(bitcode: &[u8], text: &[u8], what: impl std::fmt::Debug) {
    assert!(mir_llvm::is_bitcode(bitcode) && !mir_llvm::is_bitcode(text));
    for keeps_facts in [false, true] {
        let (found, expected) = (reading(bitcode, keeps_facts), reading(text, keeps_facts));
        let differences: Vec<_> = found.iter().zip(&expected).filter(|(own, right)| own != right).take(8).collect();
        assert!(found == expected, "{what:?}, with facts {keeps_facts}: {differences:#?}");
    }
}

#[test]
fn every_kind_of_record_reads_as_its_text() {
    if !has_tools(TOOLS) {
        return;
    }
    for path in files_in(folder("cases"), &["ll"]).into_iter().chain([folder("bitcode/records.ll")]) {
        // LLVM respells the text, and drops debug information that states no version.
        let text = disassemble(&assemble(&fs::read(&path).unwrap()));
        assert_read_alike(&assemble(&text), &text, path);
    }
}

#[test]
fn a_wrapper_and_padding_change_nothing() {
    if !has_tools(TOOLS) {
        return;
    }
    let bitcode = assemble(&fs::read(folder("bitcode/records.ll")).unwrap());
    let text = disassemble(&bitcode);
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 7].map(u32::to_le_bytes).concat();
    assert_read_alike(&[&header, &bitcode, &[0xff; 12][..]].concat(), &text, "wrapped");
    assert_read_alike(&[&bitcode, &[0; 100][..]].concat(), &text, "padded");
}

#[test]
fn what_text_is_refused_for_is_refused_in_its_place() {
    if !has_tools(TOOLS) {
        return;
    }
    let in_body =
        |line: &str| format!("define void @f(ptr %p) {{\n br label %b\nb:\n fence acquire\n {line}\n ret void\n}}");
    let second_call = "instruction 2 (`call`) of block 2 of `@f`";
    for (source, place) in [
        (in_body("call void @llvm.invented()") + "declare void @llvm.invented()", second_call),
        (in_body("call swiftcc void %p()"), second_call),
        (in_body("call void %p() [ \"invented\"() ]"), second_call),
        (in_body("call void asm unwind \"\", \"\"()"), second_call),
        (in_body("call void %p() \"dontcall-error\"=\"no\""), second_call),
        (in_body("load <vscale x 2 x i8>, ptr %p"), "instruction 2 (`load`) of block 2 of `@f`"),
        (in_body("store atomic i32 0, ptr %p monotonic, align 1"), "instruction 2 (`store`) of block 2 of `@f`"),
        ("define void @f() safestack { ret void }".into(), "`@f`"),
        ("define void @f() prefix i8 0 { ret void }".into(), "`@f`"),
        ("define void @f() !kcfi_type !{i32 1} { ret void }".into(), "`@f`"),
        ("@a = global i8 0 @g = addrspace(1) global i8 0".into(), "`@g`"),
        ("@g = dllexport global i8 0".into(), "`@g`"),
        ("@g = global i8 0, code_model \"large\"".into(), "`@g`"),
        ("@g = global i8 0, sanitize_memtag".into(), "`@g`"),
        ("@g = global i8 0, !exclude !{}".into(), "`@g`"),
        ("@g = global i64 add (i64 ptrtoint (ptr @g to i64), i64 ptrtoint (ptr @g to i64))".into(), "`@g`"),
        ("define void @f() sanitize_address { ret void }".into(), ""),
        ("!llvm.module.flags = !{!0} !0 = !{i32 1, !\"kcfi\", i32 1}".into(), ""),
        ("target datalayout = \"E\"".into(), ""),
    ] {
        let bitcode = assemble(source.as_bytes());
        let [error, of_text] = [&bitcode, source.as_bytes()].map(|input| mir_llvm::read(input).expect_err(&source));
        assert_eq!(error.to_string(), of_text.to_string());
        assert_eq!(
            mir_llvm::place_in_bitcode(&bitcode, error.offset().unwrap()).unwrap_or_default(),
            place,
            "{source}"
        );
    }
}
