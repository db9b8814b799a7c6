//! `nomerge` and `noduplicate`. Each case is compiled without its attribute too, to show that a pass would strike.

use mir_testing::TOOLCHAINS;

use crate::folder::Folder;

/// Both arms of a branch run `before`, `arm` and `after`, in which `N` is the number of the arm.
fn in_both_arms(before: &str, arm: &str, after: &str) -> String {
    let code = |number: u8| [before, arm, after].join("\n").replace('N', &number.to_string());
    format!(
        "declare void @other(i32)\n\
        define void @f(i1 %c, ptr %p) {{\n  br i1 %c, label %a, label %b\n\
        a:\n{}\n  br label %join\n\
        b:\n{}\n  br label %join\n\
        join:\n  call void @other(i32 0)\n  call void @other(i32 0)\n  ret void\n}}\n",
        code(1),
        code(2)
    )
}

/// On each target, the instructions that hold one of `words` number `without`, or `with` if `#0` is `attribute`.
#[track_caller]
fn assert_counts(module: &str, level: &str, words: &[&str], attribute: &str, [without, with]: [usize; 2]) {
    let folder = Folder::new();
    for (attribute, expected) in [("", without), (attribute, with)] {
        folder.write("a.ll", &format!("{module}\nattributes #0 = {{ nounwind {attribute} }}\n"));
        for toolchain in &TOOLCHAINS {
            let text = folder.succeeds(&format!("{level} --verify -mtriple={} -S a.ll -o -", toolchain.triple));
            let instructions = text.lines().filter(|line| line.starts_with('\t') && !line.starts_with("\t."));
            let count = instructions.filter(|line| words.iter().any(|word| line.contains(word))).count();
            assert_eq!(count, expected, "{level} with `{attribute}`:\n{text}");
        }
    }
}

const OTHER: &str = "call void @other(i32 N)";

#[test]
fn calls_are_not_merged_across_the_arms_of_a_branch() {
    for (declaration, call) in [
        ("declare void @marked(i32)", "call void @marked(i32 7) #0"),
        ("declare void @marked(i32) #0", "call void @marked(i32 7)"),
    ] {
        for (level, before, after) in [("-O2", OTHER, ""), ("-O3", OTHER, ""), ("-O3", "", OTHER)] {
            let module = in_both_arms(before, call, after) + declaration;
            assert_counts(&module, level, &["marked"], "nomerge", [1, 2]);
        }
    }
}

#[test]
fn traps_are_not_merged() {
    for call in ["@llvm.trap()", "@llvm.ubsantrap(i8 3)", "@llvm.debugtrap()"] {
        let module = in_both_arms(OTHER, &format!("store volatile ptr %p, ptr %p\ncall void {call} #0"), "");
        assert_counts(&module, "-O2", &["ud2", "int3", "brk", "trap"], "nomerge", [1, 2]);
    }
}

#[test]
fn a_call_without_effects_does_not_stand_for_a_later_one() {
    let module = "declare i64 @marked(i64) nounwind willreturn memory(none)\n\
        define i64 @f(i64 %x) {\n\
          %a = call i64 @marked(i64 %x) #0\n  %b = call i64 @marked(i64 %x)\n  %c = call i64 @marked(i64 %x) #0\n\
          %d = mul i64 %a, %b\n  %e = mul i64 %d, %c\n  ret i64 %e\n}";
    for attribute in ["nomerge", "noduplicate"] {
        assert_counts(module, "-O3", &["marked"], attribute, [1, 3]);
    }
}

#[test]
fn a_loop_is_neither_unrolled_nor_rotated() {
    let unrolled = "declare void @marked(i32) #0\n\
        define void @f() {\nentry:\n  br label %loop\n\
        loop:\n  %i = phi i32 [0, %entry], [%next, %loop]\n  call void @marked(i32 %i)\n\
          %next = add i32 %i, 1\n  %c = icmp eq i32 %next, 3\n  br i1 %c, label %exit, label %loop\n\
        exit:\n  ret void\n}";
    assert_counts(unrolled, "-O3", &["marked"], "noduplicate", [3, 1]);
    let rotated = "declare i1 @marked() #0\ndeclare void @other()\n\
        define void @f() {\n  br label %loop\n\
        loop:\n  %c = call i1 @marked()\n  br i1 %c, label %body, label %exit\n\
        body:\n  call void @other()\n  br label %loop\n\
        exit:\n  ret void\n}";
    assert_counts(rotated, "-O3", &["marked"], "noduplicate", [2, 1]);
}

#[test]
fn a_jump_is_not_threaded_through_the_call() {
    let module = "declare void @marked() #0\ndeclare void @other(i32)\n\
        define void @f(i1 %c) {\n  br i1 %c, label %a, label %b\n\
        a:\n  call void @other(i32 1)\n  br label %join\n\
        b:\n  call void @other(i32 2)\n  br label %join\n\
        join:\n  %known = phi i1 [true, %a], [false, %b]\n  call void @marked()\n  br i1 %known, label %x, label %y\n\
        x:\n  call void @other(i32 3)\n  ret void\n\
        y:\n  call void @other(i32 4)\n  ret void\n}";
    assert_counts(module, "-O3", &["marked"], "noduplicate", [2, 1]);
}

#[test]
fn a_callee_is_inlined_only_if_that_moves_the_call() {
    let module = |linkage: &str| {
        format!(
            "declare void @marked() #0\n\
            define {linkage} void @holder() {{\n  call void @marked()\n  ret void\n}}\n\
            define void @f() {{\n  call void @holder()\n  ret void\n}}"
        )
    };
    assert_counts(&module("dso_local"), "-O3", &["marked"], "noduplicate", [2, 1]);
    assert_counts(&module("internal"), "-O3", &["holder"], "noduplicate", [0, 0]);
}
