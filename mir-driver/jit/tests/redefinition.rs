//! Functions that are replaced while they are in use.

use std::sync::atomic::{AtomicI64, Ordering};

use mir_jit::{Jit, Level};

use crate::{LEVELS, adding, assert_refused, function, is_child, jit, last_words_of_child, llvm};

#[test]
fn every_caller_gets_the_newest_body() {
    const FIRST: &str = "
        @pointer = constant ptr @f
        define dso_local i64 @f(i64 %x) {
          ret i64 1
        }
        define i64 @neighbour(i64 %x) {
          %direct = call i64 @f(i64 %x)
          %callee = load volatile ptr, ptr @pointer
          %indirect = call i64 %callee(i64 %x)
          %sum = add i64 %direct, %indirect
          ret i64 %sum
        }";
    for level in LEVELS {
        let jit = jit();
        let address = jit.allow_redefinition("f").unwrap();
        jit.add_at(level, llvm(FIRST)).unwrap();
        let (f, neighbour) = (function(&jit, "f"), function(&jit, "neighbour"));
        assert_eq!([f(5), neighbour(5)], [1, 2]);
        let second = jit.add_at(level, adding("f", 10)).unwrap();
        assert_eq!([f(5), neighbour(5)], [15, 30]);
        jit.add_at(level, adding("f", 20)).unwrap();
        jit.free(second).unwrap();
        assert_eq!([f(5), neighbour(5)], [25, 50]);
        assert_eq!([jit.address_of("f"), jit.allow_redefinition("f").ok()], [Some(address); 2]);
    }
}

#[test]
fn other_threads_see_each_body_whole_and_in_order() {
    const VERSIONS: i64 = 100;
    // A body's data and code must agree, or it returns a number that is out of range.
    let version = |number: i64| {
        llvm(&format!(
            "@own = internal global i64 {}
             define i64 @version(i64 %x) {{
               %own = load volatile i64, ptr @own
               %number = sub i64 %own, {}
               ret i64 %number
             }}",
            1001 * number,
            1000 * number,
        ))
    };
    let (jit, newest_seen) = (jit(), AtomicI64::new(0));
    jit.allow_redefinition("version").unwrap();
    jit.add(version(0)).unwrap();
    let call = function(&jit, "version");
    std::thread::scope(|scope| {
        let watch = || {
            let mut last = 0;
            while last != VERSIONS {
                let now = call(0);
                assert!((last..=VERSIONS).contains(&now), "{last}, then {now}");
                newest_seen.fetch_max(now, Ordering::Relaxed);
                last = now;
                std::thread::yield_now();
            }
        };
        let watchers = [scope.spawn(watch), scope.spawn(watch)];
        for number in 1..=VERSIONS {
            jit.add_at(Level::Quick, version(number)).unwrap();
            while newest_seen.load(Ordering::Relaxed) != number && !watchers.iter().all(|watcher| watcher.is_finished())
            {
                std::thread::yield_now();
            }
        }
    });
}

#[test]
fn compiled_code_can_compile_its_own_replacement() {
    extern "C" fn tier_up(jit: &Jit) {
        jit.add_at(Level::Full, adding("lazy", 7)).unwrap();
    }
    const STAND_IN: &str = "
        @jit = external global i8
        declare void @tier_up(ptr)
        define i64 @lazy(i64 %x) {
          call void @tier_up(ptr @jit)
          %y = tail call i64 @lazy(i64 %x)
          ret i64 %y
        }";
    let jit = jit();
    jit.define_host_symbol("jit", (&raw const jit).cast()).unwrap();
    jit.define_host_symbol("tier_up", tier_up as *const u8).unwrap();
    jit.allow_redefinition("lazy").unwrap();
    jit.add_at(Level::Full, llvm(STAND_IN)).unwrap();
    assert_eq!([1, 2].map(|x| function(&jit, "lazy")(x)), [8, 9]);
}

#[test]
fn a_function_can_be_named_before_it_is_defined() {
    let jit = jit();
    // These fill more than one table of entries.
    (0..1200).for_each(|number| _ = jit.allow_redefinition(&format!("f{number}")).unwrap());
    let caller = "declare i64 @f1199(i64)\ndefine i64 @g(i64 %x) {\n %y = call i64 @f1199(i64 %x)\n ret i64 %y\n}";
    jit.add(llvm(caller)).unwrap();
    jit.add_all([adding("f1199", 3), adding("f511", 4), adding("f512", 5)]).unwrap();
    assert_eq!(["g", "f511", "f512"].map(|name| function(&jit, name)(0)), [3, 4, 5]);
}

#[test]
fn redefinition_must_be_allowed_first() {
    let jit = jit();
    jit.add(adding("fixed", 1)).unwrap();
    assert_refused(jit.allow_redefinition("fixed"), "defined already");
    let compiled = jit.compile(Level::Full, adding("late", 1)).unwrap();
    jit.allow_redefinition("late").unwrap();
    assert_refused(jit.load(&[compiled]), "compiled before");
    assert_refused(jit.add(llvm("@late = global i64 0")), "gives it no body");
}

#[test]
fn a_call_whose_body_is_freed_aborts_with_a_message() {
    if is_child() {
        let jit = jit();
        jit.allow_redefinition("f").unwrap();
        jit.free(jit.add(adding("f", 1)).unwrap()).unwrap();
        function(&jit, "f")(0);
    } else {
        assert!(last_words_of_child().contains("called while it had no definition"));
    }
}
