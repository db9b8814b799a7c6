//! The form of what the legaliser emits, where several would compute the same.

use std::sync::Arc;

use mir_core::{BlockOrder, Error, ErrorKind, Function, Isa, Module, Opcode as O, ParamFlags, Session, Type, text};
use mir_lower::legalise::{Action, Legality};

use super::differential::legalise;

/// The least target, with jump tables and a quick multiplication.
struct Plain;

impl Legality for Plain {
    fn action(&self, opcode: O, ty: Type, from: Type) -> Action {
        if matches!(opcode, O::G_UMULH | O::G_UDIV) { Action::Legal } else { Action::minimal(opcode, ty, from) }
    }

    fn min_jump_table_cases(&self) -> Option<u32> {
        Some(4)
    }
}

fn legalised(signature: &str, body: &str) -> Result<Function, Error> {
    let source = format!("mir 1\nfunction @f{signature} {{\nbb.0:\n{}\n}}", body.replace("; ", "\n"));
    let mut program = text::parse_for(&source, &Isa::generic()).unwrap();
    legalise(&mut program.functions[0], &program.module, Arc::new(Plain))?;
    Ok(program.functions.remove(0))
}

fn opcodes(function: &Function) -> Vec<O> {
    function.all_insts().map(|inst| function.opcode(inst)).collect()
}

fn count(function: &Function, opcode: O) -> usize {
    opcodes(function).into_iter().filter(|&own| own == opcode).count()
}

/// A switch in which each value goes to the block that it is paired with, from 1 to 4.
fn switch(cases: impl IntoIterator<Item = (i64, u32)>) -> Function {
    let labels: String = cases.into_iter().map(|(value, block)| format!(", i32 {value}, %bb.{block}")).collect();
    let arms: String = (1..=5).map(|block| format!("; bb.{block}:; G_RETURN i32 {block}")).collect();
    legalised("(i32) -> (i32)", &format!("%x:i32 = G_ARGUMENTS; G_SWITCH %x, %bb.5{labels}{arms}")).unwrap()
}

#[test]
fn dense_cases_make_one_table() {
    let function = switch((0..40).map(|value| (100 + value * 3, value as u32 % 4 + 1)));
    assert_eq!((count(&function, O::G_JUMP_TABLE), count(&function, O::G_BRANCH)), (1, 1));
}

#[test]
fn few_targets_within_a_word_make_a_bit_test() {
    let function = switch([9, 10, 13, 32, 44].map(|value| (value, 1)));
    assert_eq!([O::G_JUMP_TABLE, O::G_LSHR, O::G_BRANCH].map(|opcode| count(&function, opcode)), [0, 1, 2]);
}

#[test]
fn sparse_cases_make_a_shallow_tree() {
    let function = switch((0..256).map(|value| (value * 1000, value as u32 % 4 + 1)));
    let mut level = vec![function.entry()];
    for _ in 0..12 {
        level = level.iter().flat_map(|&block| function.successors(block)).copied().collect();
    }
    assert!(level.is_empty() && count(&function, O::G_JUMP_TABLE) == 0);
}

#[test]
fn a_function_with_very_many_switches_is_stored_in_the_order_of_its_walks() {
    let states = Function::MIN_BLOCKS_TO_ORDER + 99;
    let state = |own| {
        let [next, far] = [own % states + 1, own * 7919 % states + 1];
        format!("; bb.{own}:; G_SWITCH %x, %bb.{next}, i32 1, %bb.{far}, i32 90, %bb.{}", states + 1)
    };
    let machine: String = (1..=states).map(state).collect();
    let body = format!("%x:i32 = G_ARGUMENTS; JUMP %bb.1{machine}; bb.{}:; G_RETURN %x", states + 1);
    let function = legalised("(i32) -> (i32)", &body).unwrap();
    let order = Session::default().context(&Module::default()).analysis::<BlockOrder>(&function);
    assert_eq!(order.blocks(), function.layout());
    assert!(function.layout().is_sorted() && function.all_insts().is_sorted());
}

#[test]
fn division_by_a_constant_multiplies() {
    let function =
        legalised("(i64) -> (i64)", "%x:i64 = G_ARGUMENTS; %y:i64 = G_UDIV %x, i64 10; G_RETURN %y").unwrap();
    assert_eq!(opcodes(&function), [O::G_ARGUMENTS, O::G_UMULH, O::G_LSHR, O::G_RETURN]);
}

#[test]
fn an_odd_width_is_masked_once() {
    let body = "%x:i32 = G_ARGUMENTS; %a:i24 = G_TRUNC %x; %b:i24 = G_LSHR %a, i24 3; %y:i32 = G_ZEXT %b; G_RETURN %y";
    assert_eq!(
        opcodes(&legalised("(i32) -> (i32)", body).unwrap()),
        [O::G_ARGUMENTS, O::G_AND, O::G_LSHR, O::G_RETURN]
    );
}

#[test]
fn a_short_copy_ends_with_an_overlapping_word() {
    let body = "%to:i64, %from:i64 = G_ARGUMENTS; G_MEMCPY %to, %from, i64 23 :: (size 0, align 1); G_RETURN";
    let function = legalised("(i64, i64)", body).unwrap();
    assert_eq!([O::G_LOAD, O::G_STORE, O::G_CALL].map(|opcode| count(&function, opcode)), [3, 3, 0]);
}

#[test]
fn a_wide_parameter_is_split_and_many_results_go_through_memory() {
    let function = legalised("(i128) -> (i128, i128)", "%x:i128 = G_ARGUMENTS; G_RETURN %x, %x").unwrap();
    let params: Vec<_> = function.signature.params.iter().map(|param| (param.ty, param.align, param.flags)).collect();
    let expected =
        [(0, ParamFlags::RESULT_ADDRESS), (16, ParamFlags::SPLIT | ParamFlags::CONTINUES), (16, ParamFlags::SPLIT)];
    assert_eq!(params, expected.map(|(align, flags)| (Type::I64, align, flags)));
    assert_eq!((function.signature.results.len(), count(&function, O::G_STORE)), (0, 4));
}

#[test]
fn an_unknown_intrinsic_is_refused_at_its_place() {
    let error = legalised("() -> (i32)", "%y:i32 = G_INTRINSIC \"made.up\"; G_RETURN %y").unwrap_err();
    assert_eq!((error.kind(), error.offset().is_some()), (ErrorKind::Input, true));
    assert!(error.to_string().contains("`llvm.made.up`"), "{error}");
}
