//! Calls and addresses that no instruction of any target reaches.

use crate::{LEVELS, function, jit, llvm};

#[test]
fn modules_reach_each_other_beyond_4_gibibytes() {
    // Each function uses its own data after a call, so it needs its own TOC pointer back on PowerPC.
    const EARLY: &str = "
        @early_data = global i64 1000
        define i64 @early(i64 %x) {
          %own = load volatile i64, ptr @early_data
          %sum = add i64 %own, %x
          ret i64 %sum
        }";
    const LATE: &str = "
        @gap = internal global [900000000 x i8] zeroinitializer
        @keep = global ptr @gap
        @late_data = global i64 20
        @early_data = external global i64
        declare i64 @early(i64)
        define i64 @late(i64 %x) {
          store i64 3000, ptr @early_data
          %a = call i64 @early(i64 %x)
          %own = load volatile i64, ptr @late_data
          %sum = add i64 %own, %a
          %b = tail call i64 @early(i64 %sum)
          ret i64 %b
        }";
    let jit = jit();
    jit.add(llvm(EARLY)).unwrap();
    // Untouched zeros take only address space.
    for gap in 0..8 {
        jit.add(llvm(&format!("@gap{gap} = global [900000000 x i8] zeroinitializer"))).unwrap();
    }
    for level in LEVELS {
        let module = jit.add_at(level, llvm(LATE)).unwrap();
        let [early, late] = ["early", "late"].map(|name| jit.address_of(name).unwrap().addr());
        assert!(early.abs_diff(late) > 1 << 32);
        assert_eq!(function(&jit, "late")(1), 6021);
        jit.free(module).unwrap();
    }
}

#[test]
fn calls_cross_a_module_that_is_longer_than_they_reach() {
    const ALIGN: usize = if cfg!(target_arch = "aarch64") { 1 << 27 } else { 1 << 25 };
    let text = format!(
        "@data = internal global i64 100
         declare i64 @labs(i64)
         define i64 @first(i64 %x) noinline align {ALIGN} {{
           %a = call i64 @labs(i64 %x)
           %b = musttail call i64 @last(i64 %a)
           ret i64 %b
         }}
         define internal i64 @near_first(i64 %x) noinline {{
           %old = atomicrmw add ptr @data, i64 %x seq_cst
           ret i64 %old
         }}
         define void @between() align {ALIGN} {{
           ret void
         }}
         define i64 @last(i64 %x) noinline align {ALIGN} {{
           %a = call i64 @near_first(i64 %x)
           %b = call i64 @labs(i64 %a)
           %now = load volatile i64, ptr @data
           %sum = add i64 %b, %now
           ret i64 %sum
         }}"
    );
    let jit = jit();
    jit.add(llvm(&text)).unwrap();
    let [first, last] = ["first", "last"].map(|name| jit.address_of(name).unwrap().addr());
    assert_eq!((first % ALIGN, last - first), (0, 2 * ALIGN));
    assert_eq!(function(&jit, "first")(-7), 207);
}
