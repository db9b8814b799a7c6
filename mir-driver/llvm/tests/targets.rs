//! What the reader does with the facts about a target.

use mir_core::{Definition, Type};
use mir_llvm::{Outline, TargetFacts};

/// The size of a structure of a byte and a pointer, in a module that starts with `header`.
fn size_of_pair(header: &str, target: Option<TargetFacts>) -> u64 {
    let source = format!("{header}\n@v = global {{ i8, ptr }} undef");
    let module = Outline::scan_for(source.as_bytes(), |_| target).unwrap().into_module();
    let Definition::Data(data) = &module.symbols().values()[0].definition else { panic!("{header}") };
    data.size
}

#[test]
fn the_layout_or_else_the_target_decides_the_pointers() {
    assert_eq!(size_of_pair("", None), 16);
    assert_eq!(size_of_pair("", Some(TargetFacts::new(Type::I32))), 8);
    assert_eq!(size_of_pair(r#"target datalayout = "e-p:32:32""#, None), 8);
    assert_eq!(size_of_pair(r#"target datalayout = "e-p:32:16""#, None), 6);
    // A pointer is not aligned as the integer of its width is.
    assert_eq!(size_of_pair(r#"target datalayout = "e-i64:32-p270:32:32""#, None), 16);
}

#[test]
fn a_module_may_ask_for_the_code_model_of_its_target() {
    let is_read = |number: u32, code_model| {
        let source = format!(r#"!llvm.module.flags = !{{!0}} !0 = !{{i32 1, !"Code Model", i32 {number}}}"#);
        let mut target = TargetFacts::new(Type::I64);
        target.code_model = code_model;
        Outline::scan_for(source.as_bytes(), |_| Some(target)).is_ok()
    };
    assert_eq!([1, 2, 3, 4].map(|number| is_read(number, "small")), [true, false, false, false]);
    assert_eq!([1, 2, 3, 4].map(|number| is_read(number, "medium")), [true, false, true, false]);
}

/// The verifier, told that addresses are `i32`, finds any `i64` that the reader still takes for one.
#[test]
fn every_case_reads_with_32_bit_pointers() {
    // The initial values of `variables.ll` hold addresses in `i64`, which no relocation of a 32-bit target fills.
    for (path, source) in crate::cases().into_iter().filter(|(path, _)| !path.ends_with("variables.ll")) {
        let program = crate::read(&format!("{source}\ntarget datalayout = \"e-p:32:32-i64:64\""));
        program.verify_with_address_type(Type::I32).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    }
}
