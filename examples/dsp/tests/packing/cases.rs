//! What the packer makes of small allocated functions, and what the verifier says of damaged bundles.

use std::sync::Arc;

use dsp::{Dsp, isa, model};
use mir_core::{Error, Opcode, Pipeline, Program, Properties, RunOptions, Session, text};
use mir_pipeliner::{Packer, PackerHooks};

fn parse(properties: &str, blocks: &str) -> Program {
    let header = format!("isa: dsp\nproperties: selected no-phis ties-resolved allocated {properties}");
    text::parse_for(&format!("mir 1\nfunction @f {{\n{header}\n{blocks}\n}}"), &isa()).unwrap()
}

/// One line for each block, with `|` between its cycles.
fn pack_with(hooks: Arc<dyn PackerHooks>, blocks: &str) -> Result<Vec<String>, Error> {
    let Program { module, mut functions } = parse("", blocks);
    let function = &mut functions[0];
    let mut options = RunOptions::default();
    options.verify = true;
    let pipeline = Pipeline::new(Properties::ALLOCATED, vec![Box::new(Packer::new(hooks, model()))])?;
    pipeline.with_options(&options)?.run(function, &mut Session::default().context(&module))?;
    let cycle = |bundle: Vec<_>| bundle.iter().map(|&inst| function.info(inst).name).collect::<Vec<_>>().join(" ");
    let line = |&block| function.bundles(block).into_iter().map(cycle).collect::<Vec<_>>().join(" | ");
    Ok(function.layout().iter().map(line).collect())
}

fn pack(blocks: &str) -> Vec<String> {
    pack_with(Arc::new(Dsp), blocks).unwrap()
}

const CHAIN: &str = "bb.0:
    $r1 = LOAD $r0, 0
    $r0 = ADDI $r1, 1
    RET implicit $r0";

#[test]
fn waits_get_no_ops_and_the_last_work_fills_the_delay_slots() {
    assert_eq!(pack(CHAIN), ["LOAD | NOP | RET | NOP | ADDI"]);
}

#[test]
fn with_interlocks_only_delay_slots_get_no_ops() {
    struct Interlocked;
    impl PackerHooks for Interlocked {
        fn nop(&self) -> Opcode {
            Dsp.nop()
        }

        fn delay_slots(&self, opcode: Opcode) -> u32 {
            Dsp.delay_slots(opcode)
        }

        fn has_interlocks(&self) -> bool {
            true
        }
    }
    assert_eq!(pack_with(Arc::new(Interlocked), CHAIN).unwrap(), ["LOAD | RET | NOP | ADDI"]);
}

#[test]
fn a_call_has_its_arguments_made_in_its_slots_but_leaves_nothing_in_flight() {
    let blocks = "bb.0:
        $r1 = LOAD $r0, 0
        $r0 = MOVI 1
        CALL @f, implicit $r0, implicit $r1, clobbers(call)
        UNREACHABLE";
    assert_eq!(pack(blocks), ["LOAD MOVI | CALL | NOP | NOP"]);
}

#[test]
fn a_wait_crosses_blocks_and_a_second_branch_gets_a_block() {
    let blocks = "bb.0:
        $r1 = DIVU $r1, $r2
        BRI $r0, 0, 0, %bb.2
        JUMP %bb.3
    bb.1:
        UNREACHABLE
    bb.2:
        $r0 = MOV $r1
        UNREACHABLE
    bb.3:
        $r1 = MOVI 0
        UNREACHABLE";
    let after_branch = "NOP | NOP | NOP | NOP | NOP | NOP | MOV";
    assert_eq!(pack(blocks), ["DIVU BRI | NOP | NOP", "JUMP | NOP | NOP", "", after_branch, "NOP | NOP | NOP | MOVI"]);
}

#[test]
fn a_load_stays_in_flight_on_the_back_edge_and_the_way_in_waits_outside_the_loop() {
    let blocks = "bb.0:
        $r2 = DIVU $r2, $r3
        JUMP %bb.1
    bb.1:
        $r2 = ADD $r2, $r1
        $r1 = LOAD $r0, 0
        $r0 = ADDI $r0, 4
        BR $r0, $r3, 1, %bb.1
        JUMP %bb.2
    bb.2:
        UNREACHABLE";
    assert_eq!(pack(blocks)[..2], [format!("DIVU{}", " | NOP".repeat(8)), "ADD LOAD ADDI | BR | NOP | NOP".into()]);
}

#[test]
fn a_step_passes_an_access_whose_offset_makes_up_for_it() {
    let blocks = "bb.0:
        $r1 = MUL $r1, $r1
        STORE $r1, $r0, 8
        $r0 = ADDI $r0, 16
        $r2 = MUL $r0, $r0
        UNREACHABLE";
    assert_eq!(pack(blocks), ["MUL ADDI | MUL | NOP | STORE"]);
    assert_eq!(pack(&blocks.replace("STORE $r1, $r0", "STORE $r0, $r0")), ["MUL STORE ADDI | MUL"]);
}

#[test]
fn inline_assembly_is_refused() {
    let blocks = "%asm.0: \"nop\"\nbb.0:\nINLINE_ASM %asm.0\nUNREACHABLE";
    let error = pack_with(Arc::new(Dsp), blocks).unwrap_err();
    assert!(error.to_string().contains("inline assembly cannot be packed") && error.offset().is_some(), "{error}");
}

#[test]
fn the_verifier_rejects_bundles_that_differ_from_their_listing() {
    let valid = "bb.0:
        $r1 = LOAD $r0, 0
        $r2 = bundled ADDI $r2, -1
        $r0 = delay-slot ADDI $r0, 4
        $r5 = bundled delay-slot MOV $r6
        delay-slot NOP
        bundled BR $r3, $r4, 1, %bb.2
        falls-through JUMP %bb.1
    bb.1:
        UNREACHABLE
    bb.2:
        $r7 = delay-slot MOVI 0
        CALL @f, implicit $r7
        RET";
    parse("packed", valid).verify().unwrap();
    assert!(parse("", valid).verify().unwrap_err().to_string().contains("not packed"));
    for (from, to, message) in [
        ("ADDI $r2, -1", "ADDI $r1, -1", "reads a result of its own bundle"),
        ("MOV $r6", "MOV $r0", "reads a result of its own bundle"),
        ("BR $r3", "BR $r2", "reads a result of its own bundle"),
        ("$r2 = bundled", "$r1 = bundled", "writes one register twice"),
        ("= LOAD", "= bundled LOAD", "no bundle for it to join"),
        ("= delay-slot ADDI", "= bundled delay-slot ADDI", "no bundle for it to join"),
        ("RET", "bundled RET", "no bundle for it to join"),
        ("BR $r3", "BR $r5", "depends on them"),
        ("MOVI 0", "MOV $r62", "depends on them"),
        ("delay-slot NOP", "NOP", "no branch and no call"),
        ("CALL", "delay-slot CALL", "in a delay slot"),
        ("UNREACHABLE", "bundled UNREACHABLE", "takes no code"),
        ("%bb.2\n        falls-through JUMP %bb.1", "%bb.1\nfalls-through JUMP %bb.2", "to the next block"),
    ] {
        let error = parse("packed", &valid.replacen(from, to, 1)).verify().expect_err(to);
        assert!(error.to_string().contains(message), "{to}: {error}");
    }
}
