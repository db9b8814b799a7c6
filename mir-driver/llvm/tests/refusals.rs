//! Each fault and each limit gets its own message, at its own place.

/// `source` has a `§` where the error must point.
pub(crate) fn assert_refused(source: &str, message: &str) {
    let text = source.replace('§', "");
    let shown = &text[..text.len().min(300)];
    let Err(error) = mir_llvm::read(text.as_bytes()) else { panic!("accepted: {shown}") };
    assert!(error.to_string().contains(message), "`{error}` for {shown}");
    if let Some(place) = source.find('§') {
        assert_eq!(error.offset(), Some(place), "`{error}` for {shown}");
    }
}

#[test]
fn faults_in_a_body() {
    for (body, message) in [
        ("%y = add i32 %x, §%z ret void", "`%z` is not defined"),
        ("%y = add i64 §%x, 1 ret void", "defined with type `i32`"),
        ("%y = load i64, ptr %p %z = load i8, ptr §%y ret void", "defined with type `i64`"),
        ("%y = add i32 %x, 1 §%y = add i32 %x, 1 ret void", "defined twice"),
        ("%2 = add i32 %x, 1 §%1 = add i32 %x, 1 ret void", "out of order"),
        ("%y = add i32 §%y, 1 ret void", "does not dominate"),
        (
            "br i1 %c, label %a, label %b a: %y = bitcast ptr %p to ptr br label %b b: store i8 0, ptr §%y ret void",
            "dominate",
        ),
        ("br i1 %c, label %a, label %b a: br label %b b: §%y = phi i8 [0, %a] ret void", "do not match"),
        ("br i1 %c, label %b, label %b b: §%y = phi i8 [0, %0], [1, %0] ret void", "do not match"),
        ("br label %b b: %y = add i32 %x, 1 §%z = phi i8 [0, %0] ret void", "top of a block"),
        ("br label §%0", "entry block"),
        ("br label §%nowhere", "not defined"),
        ("%y = add i32 %x, 1 §next: ret void", "no terminator"),
        ("ret §i32 %x", "expected type `void`"),
        ("§%y = store i32 %x, ptr %p ret void", "cannot have a name"),
        ("%y = fadd §i32 %x, %x ret void", "floating-point"),
        ("%y = zext i32 %x to §i8 ret void", "cannot convert"),
        ("store float §0.1, ptr %p ret void", "not exactly"),
        ("store double §1, ptr %p ret void", "floating-point value"),
        ("%y = getelementptr {i8}, ptr %p, i32 0, §i32 1 ret void", "field"),
        ("switch i32 %x, label %a [i32 1, label %a §i32 1, label %a] a: ret void", "twice"),
        ("§%y = load atomic i32, ptr %p acquire, align 2 ret void", "alignment"),
        ("store i8 0, ptr %p, !tbaa §!9 ret void", "not defined"),
        ("§%y = call i32 @llvm.ctlz.i32(i32 %x, i1 %c) ret void", "do not fit `llvm.ctlz`"),
        ("§call void @llvm.coro.destroy(ptr %p) ret void", "`llvm.coro.destroy` is not supported"),
        ("call void asm \"\", §\"r,r\"(i32 %x) ret void", "do not fit"),
        ("§callbr void asm \"\", \"!i\"() to label %a [] a: ret void", "do not fit the labels"),
        ("§call void asm \"\", \"!i\"() ret void", "must be called by `callbr`"),
        ("§callbr void null() to label %a [] a: ret void", "only inline assembly"),
        ("call void %p() §[ \"kcfi\"(i32 1) ] ret void", "bundles"),
        ("§call swiftcc void %p() ret void", "convention"),
        ("%y = load i8, ptr §addrspace(256) null ret void", "address spaces"),
        ("%y = load <§vscale x 4 x i32>, ptr %p ret void", "scalable"),
        ("%y = load §i32769, ptr %p ret void", "limit of 32768"),
        ("%y = load <§4097 x i8>, ptr %p ret void", "limit of 4096"),
        ("%y = load [1025 x i8], ptr %p %z = freeze [1025 x i8] §%y ret void", "limit of 1024"),
        ("§%y = alloca [2147483648 x i8] ret void", "frame is larger"),
    ] {
        assert_refused(&format!("define void @f(i32 %x, ptr %p, i1 %c) {{ {body} }}"), message);
    }
}

#[test]
fn faults_at_the_top_level() {
    for (source, message) in [
        ("§int main() {}", "LLVM IR"),
        ("define void @f(§i8* %p) { ret void }", "typed pointers"),
        ("§---\nname: f\nbody: |\n", "YAML"),
        ("target datalayout = §\"e-p:16:16\"", "32 or 64 bits"),
        ("target datalayout = §\"e-p:64:64:64:32\"", "narrower than a pointer"),
        ("target datalayout = §\"E\"", "big-endian"),
        ("define void @f() §{ ret void", "file ends"),
        ("@a = global i8 0 §@a = global i8 0", "twice"),
        ("@a = global ptr §@b", "not declared"),
        ("@a = global [2 x i8] [i8 0§]", "expected `,`"),
        ("@a = global §[2000000000000 x i8] zeroinitializer", "limit"),
        ("@a = global i64 §mul (i64 ptrtoint (ptr @a to i64), i64 2)", "no relocation"),
        ("§@a = alias i8, ptr @b @b = alias i8, ptr @a", "cycle"),
        ("%t = type { %t }", "nest"),
        ("define void @f() §#3 { ret void }", "not defined"),
        ("define void @f() §safestack { unreachable }", "`safestack` is not supported"),
        ("define void @f() \"§split-stack\" { ret void }", "`split-stack` is not supported"),
        ("define void @f() \"§sign-return-address-key\"=\"b_key\" { ret void }", "not supported"),
        ("define void @f() \"§instrument-function-exit\"=\"other\" { ret void }", "not supported"),
        ("define void @f() §!func_sanitize !{i32 1, ptr @f} { ret void }", "-fno-sanitize=function"),
        (
            "define void @f() { §call void @llvm.eh.sjlj.longjmp(ptr null) unreachable }
            !llvm.module.flags = !{!0} !0 = !{i32 8, !\"cf-protection-return\", i32 1}",
            "shadow stack",
        ),
        ("@g = global i8 0 §@a = common alias i8, ptr @g", "linkage"),
        ("attributes #0 = { §invented }", "attribute"),
        ("!llvm.module.flags = !{!0} !0 = !{i32 1, §!\"Code Model\", i32 4}", "code model"),
    ] {
        assert_refused(source, message);
    }
}

#[test]
fn deep_input_is_refused_before_the_stack_ends() {
    const DEPTH: usize = 20_000;
    let nested = |open: &str, core: &str, close: &str| open.repeat(DEPTH) + core + &close.repeat(DEPTH);
    let address = nested("getelementptr (i8, ptr ", "@a", ", i64 1)");
    let named: String = (0..DEPTH).map(|level| format!("%t{level} = type {{ %t{} }}\n", level + 1)).collect();
    let alias_types: String =
        (1..DEPTH).map(|level| format!("!{level} = !{{!\"t\", !{}, i64 0}}\n", level + 1)).collect();
    for source in [
        format!("@a = external global {}", nested("[1 x ", "i8", "]")),
        format!("@a = external global {}", nested("<1 x ", "i8", ">")),
        format!("{named}%t{DEPTH} = type {{}}"),
        format!("@a = global ptr {address}"),
        format!("@a = global i8 0 define ptr @f() {{ ret ptr {address} }}"),
        format!("define void @f() {{ store i8 0, ptr null, !tbaa !0 ret void }} !0 = !{{!1, !1, i64 0}} {alias_types}"),
    ] {
        assert_refused(&source, "limit");
    }
}

#[test]
fn faults_in_statepoints() {
    let statepoint = |numbers: &str, bundles: &str| {
        format!(
            "%t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, {}, i32 0, i32 0) {bundles}",
            numbers.replace("f", "ptr elementtype(i32 ()) @f")
        )
    };
    let plain = statepoint("i32 0, f, i32 0, i32 0", "[\"gc-live\"(ptr addrspace(1) %p)]");
    let relocate = "%q = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1";
    for (body, message) in [
        (format!("§{}", statepoint("i32 8, f, i32 0, i32 0", "")), "bytes to patch"),
        (format!("§{}", statepoint("i32 0, f, i32 0, i32 1", "")), "with flags"),
        (format!("§{}", statepoint("i32 0, f, i32 1, i32 0", "")), "another number of arguments"),
        (format!("§{}", statepoint("i32 0, ptr null, i32 0, i32 0", "")), "`elementtype`"),
        (format!("§{}", statepoint("i32 0", "")), "do not fit"),
        (statepoint("i32 0, f, i32 0, i32 0", "[§\"gc-transition\"()]"), "only the bundles"),
        (format!("%a = alloca ptr §{}", statepoint("i32 0, f, i32 0, i32 0", "[\"gc-live\"(ptr %a)]")), "no `alloca`"),
        (format!("§{}", statepoint("i32 0, f, i32 0, i32 0", "[\"deopt\"(i128 1)]")), "not `i128`"),
        (format!("{plain} §{relocate}(token %t, i32 0, i32 1)"), "no such value"),
        (format!("{plain} §%r = call i64 @llvm.experimental.gc.result.i64(token %t)"), "no such value"),
        (format!("§{relocate}(token %other, i32 0, i32 0)"), "neither a statepoint's"),
    ] {
        assert_refused(&format!("define void @f(ptr addrspace(1) %p, token %other) {{ {body} ret void }}"), message);
    }
    assert_refused("define void @f() §gc \"ocaml\" { ret void }", "frame tables");
}
