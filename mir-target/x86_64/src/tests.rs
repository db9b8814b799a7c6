//! The table against assemblers, the map of memory forms, and the shared emitter on this target.

use std::process::Command;

use mir_core::{Opcode, Operand, Shape};

use super::encoder::X86Encoder;
use super::fields::is_high;
use super::fold::{memory_form, register_form};
use super::registers::RSP;
use super::table::modifier::*;
use super::table::*;
use super::vex::written as written_as;
use mir_row_check::RowCheck;
use mir_target_api::emit::{FunctionEmitter, Options, Output, write_module};

fn modifiers(opcode: Opcode, index: usize) -> &'static [u8] {
    match (opcode, isa().info(opcode).operands[index]) {
        _ if matches!(isa().info(opcode).operands[0], Shape::EarlyDef(_)) => &[],
        (TLS_GD, _) => &[TLSGD],
        (_, Shape::Label) => &[0, PLT],
        (MOV64rm, Shape::Offset { .. }) => &[0, GOTPCREL, GOTTPOFF, TPOFF],
        (CALL64m | TAILJMP64m, Shape::Offset { .. }) => &[0, GOTPCREL],
        (LEA64r | MOV32rm | MOV64rm_FS, Shape::Offset { .. }) | (MOV64ri, _) => &[0, TPOFF],
        // Assemblers do not sign-extend the address in a 32-bit `lea`.
        (LEA32r, _) => &[],
        (_, Shape::Offset { .. }) | (MOV32ri, _) => &[0],
        _ => &[],
    }
}

fn accepts(opcode: Opcode, operands: &mut [Operand]) -> bool {
    // Assemblers give these the short VEX prefix by other means than ours, each in its own way.
    let may_be_turned =
        matches!(written_as(opcode), MOVSSrr | MOVSDrr | MOVQrr | CMPSSrri | CMPSDrri | CMPPSrri | CMPPDrri);
    if may_be_turned
        && written_as(opcode) != opcode
        && operands.iter().filter_map(Operand::preg).next_back().is_some_and(is_high)
    {
        return false;
    }
    if let [data, mask, _, _, _, index, ..] = *operands
        && matches!(isa().info(opcode).operands[0], Shape::EarlyDef(_))
        && (index == Operand::None || data == mask || data == index || mask == index)
    {
        return false;
    }
    let Some(first) = isa().info(opcode).base_operand() else {
        return !matches!(operands, [Operand::Label { offset: 1.., .. }, ..]);
    };
    let [base, index, Operand::Imm(scale), offset, ..] = &mut operands[first..] else { unreachable!() };
    *scale = 1 << scale.ilog2();
    if let Operand::Label { modifier: GOTPCREL | GOTTPOFF, offset, .. } = offset {
        (*base, *index, *offset) = (Operand::None, Operand::None, 0);
    }
    index.preg() != Some(RSP) || *scale == 1 && base != index
}

#[test]
fn every_row_encodes_as_the_assemblers_encode_it() {
    let triple = "x86_64-linux-gnu";
    let check = RowCheck {
        isa: isa(),
        encoder: &X86Encoder,
        triple,
        llvm_flags: &[],
        nop: NOP,
        modifiers: &modifiers,
        accepts: &accepts,
    };
    if mir_testing::has_tools(&check.tools().each_ref().map(String::as_str)) {
        check.run();
    }
}

#[test]
fn memory_forms_read_write_or_update_the_right_bytes() {
    let form = |opcode, operand| memory_form(opcode, operand).map(|form| (form.opcode, form.bytes, form.align));
    assert_eq!(form(ADD32rr, 2), Some((ADD32rm, 4, 1)));
    assert_eq!([form(ADD16rr, 0), form(ADD16rr, 1)], [Some((ADD16mr, 2, 1)); 2]);
    assert_eq!([form(CMP64rr, 0), form(CMP64rr, 1)], [Some((CMP64mr, 8, 1)), Some((CMP64rm, 8, 1))]);
    assert_eq!(form(MOVSX64rr8, 1), Some((MOVSX64rm8, 1, 1)));
    assert_eq!(form(ANDSSrr, 2), Some((ANDSSrm, 16, 16)));
    assert_eq!(register_form(IMUL32rmi), IMUL32rri);
    // These have a form with memory that does something else, or none at all.
    for (opcode, operand) in [(MOV64ri, 0), (MOVSSrr, 2), (BT32rr, 0), (TAILJMP64r, 0), (IMUL32rr, 0), (MOVZX32rr8, 0)]
    {
        assert_eq!(form(opcode, operand), None);
    }
}

/// A function with those blocks, written as `output`.
fn written(blocks: &str, output: Output) -> Vec<u8> {
    let program =
        mir_core::text::parse_for(&format!("mir 1\nfunction @f {{\nisa: x86_64\n{blocks}}}\n"), isa()).unwrap();
    let mut options = Options::default();
    options.output = output;
    let mut bytes = Vec::new();
    let function =
        FunctionEmitter::default().emit(&X86Encoder, &program.module, &program.functions[0], &options).unwrap();
    write_module(&X86Encoder, &program.module, &[function], &options, &mut bytes).unwrap();
    bytes
}

/// What `llvm-objdump` says of the object of a function with those blocks.
fn dumped(blocks: &str, flags: &[&str]) -> Option<String> {
    let object = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&object, written(blocks, Output::Object)).unwrap();
    let dump = || mir_testing::run(Command::new("llvm-objdump-22").args(flags).arg(object.path()));
    mir_testing::has_tools(&["llvm-objdump-22"]).then(dump)
}

#[test]
fn the_frame_is_described_in_any_block_order() {
    // The return without a frame stands between two blocks that have one.
    let blocks = "bb.0:\nJCC %bb.1, 4\nJUMP %bb.2\n\
        bb.1:\nPUSH64r $rbx\nCFI 2, 16\nCFI 3, undef $rbx, -16\nJUMP %bb.3\n\
        bb.2:\nRET\n\
        bb.3:\n$rbx = POP64r\nCFI 2, 8\nRET\n";
    let text = String::from_utf8(written(blocks, Output::Assembly)).unwrap();
    let steps: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("\t.cfi_")).collect();
    let framed = "def_cfa_offset 16; offset 3, -16";
    assert_eq!(
        steps.join("; "),
        format!("startproc; {framed}; def_cfa_offset 8; restore 3; {framed}; def_cfa_offset 8; endproc")
    );
    assert!(text.contains("\tjne\t.LBB0_2\n.LBB0_1:"), "{text}");

    let Some(frames) = dumped(blocks, &["--dwarf=frames"]) else { return };
    let rows: Vec<_> = frames.lines().filter_map(|line| line.trim().strip_prefix("0x")).collect();
    let expected = [
        "0: CFA=reg7+8: reg16=[CFA-8]",
        "3: CFA=reg7+16: reg3=[CFA-16], reg16=[CFA-8]",
        "5: CFA=reg7+8: reg16=[CFA-8]",
        "6: CFA=reg7+16: reg3=[CFA-16], reg16=[CFA-8]",
        "7: CFA=reg7+8: reg3=[CFA-16], reg16=[CFA-8]",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn branches_that_push_each_other_out_of_reach_all_arrive() {
    // Each branch just reaches over the next while that is short, and the last one is long.
    const CHAIN: usize = 30;
    let nops = |count| "NOP\n".repeat(count);
    let mut blocks = String::new();
    for link in 0..CHAIN {
        let (here, next) = (2 * link, 2 * link + 2);
        blocks += &format!("bb.{here}:\nJCC %bb.{}, 4\nJUMP %bb.{}\n", next + 1, here + 1);
        blocks += &format!("bb.{}:\nINT3\n{}JUMP %bb.{next}\n", here + 1, nops(124));
    }
    blocks += &format!("bb.{0}:\n{2}JUMP %bb.{1}\nbb.{1}:\nINT3\nRET\n", 2 * CHAIN, 2 * CHAIN + 1, nops(3));
    let Some(listing) = dumped(&blocks, &["-d", "--no-show-raw-insn"]) else { return };
    let marks = listing.lines().filter(|line| line.ends_with("int3")).map(|line| line.trim().split(':').next());
    let targets = listing.lines().filter_map(|line| line.split_once("je\t0x")).map(|(_, rest)| rest.split(' ').next());
    assert_eq!(targets.clone().count(), CHAIN);
    assert!(targets.eq(marks.skip(1)), "{listing}");
}
