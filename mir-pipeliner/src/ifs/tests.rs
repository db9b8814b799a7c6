//! The check of a conversion rejects each way of corrupting one.

use mir_core::{BlockOrder, Function, Inst, Isa, Loops, Opcode, Position, Session};

use super::body::Body;
use super::flatten::flatten;
use crate::validate::Paths;

/// `x = *p; if (x > 0) { y = *q; if (y == x) break; *p = y; sum += y; }`
const LOOP: &str = "mir 1
function @f(i64, i64, i64) -> (i64) {
  properties: ssa
bb.0:
  %0:i64, %1:i64, %2:i64 = G_ARGUMENTS
  JUMP %bb.1
bb.1:
  %3:i64 = PHI %0, %bb.0, %11, %bb.4
  %4:i64 = PHI %2, %bb.0, %10, %bb.4
  %5:i64 = G_LOAD %3 :: (size 8, align 8)
  %6:i1 = G_ICMP sgt, %5, i64 0
  G_BRANCH %6, %bb.2, %bb.4
bb.2:
  %7:i64 = G_LOAD %1 :: (size 8, align 8)
  %8:i1 = G_ICMP eq, %7, %5
  G_BRANCH %8, %bb.5, %bb.3
bb.3:
  G_STORE %7, %3 :: (size 8, align 8)
  %9:i64 = G_ADD %4, %7
  JUMP %bb.4
bb.4:
  %10:i64 = PHI %4, %bb.1, %9, %bb.3
  %11:i64 = G_ADD %3, i64 8
  %12:i1 = G_ICMP eq, %11, %2
  G_BRANCH %12, %bb.5, %bb.1
bb.5:
  %13:i64 = PHI %4, %bb.2, %10, %bb.4
  G_RETURN %13
}
";

/// Converts `text`, applies `corrupt` to the last instruction with `opcode` in the loop, and checks the result.
/// Returns `None` if the loop cannot be converted.
fn verdict(text: &str, opcode: Opcode, corrupt: impl Fn(&mut Function, Inst)) -> Option<Result<(), String>> {
    let mut program = mir_core::text::parse_for(text, &Isa::generic()).unwrap();
    let mut session = Session::default();
    let mut context = session.context(&program.module);
    let function = &mut program.functions[0];
    let (loops, order) = (context.analysis::<Loops>(function), context.analysis::<BlockOrder>(function));
    let body = Body::new(function, &order, loops.blocks(loops.all().next().unwrap()))?;
    let paths = Paths::record(function, &body.blocks);
    let chain = flatten(function, &body, &mut None);
    let insts = chain.iter().flat_map(|&block| function.insts(block));
    let victim = insts.filter(|&inst| function.opcode(inst) == opcode).last().unwrap();
    corrupt(function, victim);
    Some(paths.check(function, &chain).map_err(|error| error.to_string()))
}

fn assert_rejected(opcode: Opcode, corrupt: impl Fn(&mut Function, Inst), message: &str) {
    let error = verdict(LOOP, opcode, corrupt).unwrap().unwrap_err();
    assert!(error.contains(message), "{opcode:?}: {error}");
}

#[test]
fn a_corrupted_conversion_is_rejected() {
    assert_eq!(verdict(LOOP, Opcode::G_STORE, |_, _| ()), Some(Ok(())));
    let use_real_address = |function: &mut Function, access| {
        let select = function.definition(function.value(access, 1)).unwrap();
        function.set_reg(access, 1, function.value(select, 2));
    };
    assert_rejected(Opcode::G_STORE, use_real_address, "accesses");
    assert_rejected(Opcode::G_LOAD, use_real_address, "accesses");
    assert_rejected(Opcode::G_SELECT, |function, select| function.operands_mut(select).swap(2, 3), "%10 is wrong");
    // The exit of the arm is taken though the arm does not run.
    assert_rejected(Opcode::G_AND, |function, and| function.set_reg(and, 1, function.value(and, 2)), "goes on to");
    let store_before_exit = |function: &mut Function, store| {
        let exit = function.last_inst(function.layout()[1]).unwrap();
        function.place(function.definition(function.value(store, 1)).unwrap(), Position::Before(exit));
        function.place(store, Position::Before(exit));
    };
    assert_rejected(Opcode::G_STORE, store_before_exit, "accesses");
}

#[test]
fn an_arm_that_could_fault_or_show_is_not_converted() {
    for (plain, risky) in [
        ("G_ADD %4, %7", "G_UDIV %4, %7"),
        ("G_LOAD %1 :: (size 8, align 8", "G_LOAD %1 :: (size 8, align 8, volatile"),
        ("%7, %3 :: (size 8, align 8", "%7, %3 :: (size 8, align 8, volatile"),
        ("%7, %3 :: (size 8, align 8", "%7, %3 :: (size 8, align 8, relaxed"),
    ] {
        assert_eq!(verdict(&LOOP.replace(plain, risky), Opcode::G_STORE, |_, _| ()), None, "{risky}");
    }
    // Outside the arms they stay as they are.
    let volatile = LOOP.replace("G_LOAD %3 :: (size 8, align 8", "G_LOAD %3 :: (size 8, align 8, volatile");
    assert_eq!(verdict(&volatile, Opcode::G_STORE, |_, _| ()), Some(Ok(())));
}
