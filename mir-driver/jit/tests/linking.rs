//! Which definition a name gets, what is refused, and freeing.

use std::sync::atomic::{AtomicI64, Ordering};

use mir_jit::{Jit, Level, Settings};

use crate::{LEVELS, adding, assert_refused, function, jit, llvm};

extern "C" fn negate(x: i64) -> i64 {
    -x
}

#[test]
fn modules_use_earlier_ones_and_the_host_at_each_level() {
    const FIRST: &str = r#"
        @count = global i64 5
        @zeros = global [4096 x i64] zeroinitializer
        @table = constant [2 x ptr] [ptr @bump, ptr @negate]
        declare i64 @negate(i64)
        define i64 @bump(i64 %by) {
          %old = load i64, ptr @count
          %new = add i64 %old, %by
          store i64 %new, ptr @count
          ret i64 %new
        }
        @increase = alias i64 (i64), ptr @bump"#;
    // Its claims that the names are near are false here.
    const SECOND: &str = r#"
        @count = external dso_local global i64
        @zeros = external hidden global [4096 x i64]
        @table = external dso_local constant [2 x ptr]
        @hosts = external dso_local global i64
        declare dso_local i64 @increase(i64)
        declare hidden i64 @labs(i64)
        define i64 @f(i64 %x) {
          %a = call i64 @increase(i64 %x)
          %second = load ptr, ptr getelementptr (ptr, ptr @table, i64 1)
          %b = call i64 %second(i64 %a)
          store i64 %b, ptr @hosts
          %c = call i64 @labs(i64 %b)
          %zero = load i64, ptr getelementptr (i64, ptr @zeros, i64 4095)
          %count = load i64, ptr @count
          %d = mul i64 %c, %count
          %e = add i64 %d, %zero
          ret i64 %e
        }"#;
    for level in LEVELS {
        let (jit, hosts) = (jit(), AtomicI64::new(0));
        jit.define_host_symbol("negate", negate as *const u8).unwrap();
        jit.define_host_symbol("hosts", hosts.as_ptr().cast()).unwrap();
        jit.add_at(level, llvm(FIRST)).unwrap();
        jit.add_at(level, llvm(SECOND)).unwrap();
        assert_eq!([2, 3].map(|x| function(&jit, "f")(x)), [49, 100]);
        assert_eq!(hosts.load(Ordering::Relaxed), -10);
    }
}

#[test]
fn modules_that_are_added_together_call_each_other() {
    let half = |own: &str, other: &str, at_zero: i64| {
        llvm(&format!(
            "declare i64 @{other}(i64)
             define i64 @{own}(i64 %n) {{
               %done = icmp eq i64 %n, 0
               br i1 %done, label %end, label %more
             more:
               %less = sub i64 %n, 1
               %answer = call i64 @{other}(i64 %less)
               ret i64 %answer
             end:
               ret i64 {at_zero}
             }}"
        ))
    };
    let jit = jit();
    assert_refused(jit.add_all([half("even", "odd", 1), llvm("define")]), "in input 1");
    let both = jit.add_all([half("even", "odd", 1), half("odd", "even", 0)]).unwrap();
    assert_eq!([10, 11].map(|n| function(&jit, "even")(n)), [1, 0]);
    jit.free(both).unwrap();
    assert_eq!(jit.address_of("odd"), None);
}

#[test]
fn a_large_module_is_compiled_on_several_threads() {
    let link = |i: i64| {
        let body = format!("%y = call i64 @f{}(i64 %x)\n %z = add i64 %y, {i}\n ret i64 %z", i - 1);
        format!("define i64 @f{i}(i64 %x) {{\n {body}\n}}\n")
    };
    let mut settings = Settings::default();
    settings.threads = 4.try_into().ok();
    let jit = Jit::new(settings).unwrap();
    jit.add(adding("f0", 0)).unwrap();
    jit.add(llvm(&("declare i64 @f0(i64)\n".to_owned() + &(1..=200).map(link).collect::<String>()))).unwrap();
    assert_eq!(function(&jit, "f200")(1), 1 + 200 * 201 / 2);
    let names = std::fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path().join("comm"));
    assert!(names.flat_map(std::fs::read_to_string).any(|name| name == "mirc-3\n"));
}

#[test]
fn the_first_weak_definition_counts_and_a_missing_weak_name_is_null() {
    let module = |own: &str, start: i64| {
        llvm(&format!(
            "@shared = linkonce_odr hidden global i64 {start}
             declare extern_weak void @nothing_has_this_name()
             define i64 @{own}(i64 %x) {{
               %old = atomicrmw add ptr @shared, i64 %x seq_cst
               %null = ptrtoint ptr @nothing_has_this_name to i64
               %sum = add i64 %old, %null
               ret i64 %sum
             }}"
        ))
    };
    let jit = jit();
    let [first, _] = [module("f", 10), module("g", 20)].map(|module| jit.add(module).unwrap());
    assert_eq!([function(&jit, "f")(1), function(&jit, "g")(1), function(&jit, "f")(1)], [10, 11, 12]);
    assert_refused(jit.free(first), "later ones refer to it");

    let together = crate::jit();
    together.add_all([module("f", 10), llvm("@shared = global i64 30")]).unwrap();
    assert_eq!(function(&together, "f")(1), 30);

    jit.add(llvm("@block = common global [2 x i64] zeroinitializer")).unwrap();
    assert_refused(jit.add(llvm("@block = common global [3 x i64] zeroinitializer")), "defined already with 16");
}

#[test]
fn run_time_functions_are_found_even_if_the_process_is_not_searched() {
    const HELPERS: &str = "
        define i64 @f(i64 %x) {
          %wide = zext i64 %x to i128
          %quotient = udiv i128 1180591620717411303424, %wide
          %narrow = trunc i128 %quotient to i64
          %float = uitofp i64 %narrow to double
          %rest = frem double %float, 1000.0
          %result = fptosi double %rest to i64
          ret i64 %result
        }";
    let mut settings = Settings::default();
    settings.searches_process = false;
    let jit = Jit::new(settings).unwrap();
    jit.add(llvm(HELPERS)).unwrap();
    assert_eq!(function(&jit, "f")(1 << 40), (1 << 30) % 1000);
    assert_refused(
        jit.add(llvm("declare i64 @labs(i64)\n@p = global ptr @labs")),
        "`labs` is used, but nothing defines",
    );
}

#[test]
fn a_module_that_is_refused_leaves_nothing_behind() {
    let in_function = |line: &str| format!("define i64 @g() {{\n {line}\n ret i64 %x\n}}");
    let cases = [
        ("declare i64 @absent()\n".to_owned() + &in_function("%x = call i64 @absent()"), "`absent` is used, but"),
        ("define void @old() {\n ret void\n}".into(), "`old` is defined already; call `Jit::allow_redefinition`"),
        ("@old = global i8 0".into(), "`old` is defined already"),
        ("@own = thread_local global i64 1".into(), "`own` is thread-local"),
        (
            "@t = external thread_local global i64\n".to_owned() + &in_function("%x = load i64, ptr @t"),
            "`t` is thread-l",
        ),
        (r#"module asm ".quad 0""#.into(), "assembly text"),
        ("@huge = global [2000000000 x i8] zeroinitializer".into(), "more than 1 GiB"),
        ("@short = global i16 ptrtoint (ptr @fresh to i16)".into(), "cannot hold its address"),
        ("@run = global ptr null, section \".init_array\"".into(), "in the section `.init_array`"),
        ("@chosen = ifunc void (), ptr @choose\ndefine ptr @choose() {\n ret ptr null\n}".into(), "indirect function"),
    ];
    let jit = jit();
    jit.add(adding("old", 1)).unwrap();
    for (text, words) in cases {
        assert_refused(jit.add(llvm(&format!("@fresh = global i64 0\n{text}"))), words);
        assert_eq!(jit.address_of("fresh"), None);
    }
    let foreign = if cfg!(target_arch = "aarch64") { "x86_64-linux-gnu" } else { "aarch64-linux-gnu" };
    assert_refused(jit.add(llvm(&format!("target triple = \"{foreign}\""))), foreign);
    assert_refused(jit.define_host_symbol("old", std::ptr::null()), "defined already");
    assert_eq!(function(&jit, "old")(1), 2);
}

#[test]
fn freeing_forgets_names_and_gives_zeroed_memory_to_later_modules() {
    let counter = |step: i64| {
        llvm(&format!(
            "@count = global i64 0
             define i64 @f(i64 %x) {{
               %old = atomicrmw add ptr @count, i64 {step} seq_cst
               ret i64 %old
             }}"
        ))
    };
    let (jit, mut addresses) = (jit(), Vec::new());
    for step in 1..20 {
        let module = jit.add_at(Level::Quick, counter(step)).unwrap();
        assert_eq!([0, 0].map(|x| function(&jit, "f")(x)), [0, step]);
        let address = jit.address_of("f").unwrap();
        assert_eq!(jit.locate(address).unwrap().module(), module);
        jit.free(module).unwrap();
        assert!(jit.address_of("f").is_none() && jit.locate(address).is_none());
        assert_refused(jit.free(module), "freed already");
        addresses.push(address);
    }
    assert!(addresses.iter().all(|&address| address == addresses[0]));

    let used = jit.add(counter(1)).unwrap();
    let user = jit.add(llvm("@count = external global i64\n@pointer = global ptr @count")).unwrap();
    assert_refused(jit.free(used), "later ones refer to it");
    assert_refused(crate::jit().free(user), "another JIT");
    [user, used].into_iter().for_each(|module| jit.free(module).unwrap());
}
