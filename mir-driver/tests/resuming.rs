//! Whose fault a failure on saved code is.

use mir_core::{Error, ErrorKind, Opcode, Position};
use mir_driver::{Compiler, Format, Input, Language, Options};

use crate::{Run, TRIPLES, ending_with, llvm};

/// Loops, calls, selects and copies between kinds of register, none of which may be taken for a flaw.
const PROGRAM: &str = "
declare void @use(ptr, double)
define double @f(ptr %p, i32 %n, i1 %is_odd, float %x) {
entry:
  %slot = alloca i64
  %wide = zext i32 %n to i64
  %first = fpext float %x to double
  br label %loop
loop:
  %i = phi i64 [ %wide, %entry ], [ %next, %loop ]
  %low = phi i32 [ undef, %entry ], [ %narrow, %loop ]
  %sum = phi double [ %first, %entry ], [ %chosen, %loop ]
  %address = getelementptr i32, ptr %p, i64 %i
  store i32 %low, ptr %address
  %bits = bitcast i64 %i to double
  %added = fadd double %sum, %bits
  %chosen = select i1 %is_odd, double %added, double %sum
  call void @use(ptr %slot, double %chosen)
  %next = add i64 %i, -1
  %narrow = trunc i64 %next to i32
  %is_done = icmp eq i64 %next, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret double %chosen
}";

#[test]
fn a_fault_of_the_compiler_on_saved_code_is_internal() {
    let fails: Run = |_, _| Err(Error::internal("a fault"));
    let breaks_a_rule: Run = |function, _| {
        function.insert(Position::Start(function.entry()), Opcode::COPY, &[], function.location);
        Ok(())
    };
    for triple in TRIPLES {
        let mut options = Options::default();
        options.triple = Some(triple.into());
        let pipeline = Compiler::new(options.clone()).pipeline(triple).unwrap();
        for pass in pipeline.names().skip_while(|&pass| pass != "select") {
            let mut saving = options.clone();
            saving.format = Format::Mir;
            saving.run.stop_after = Some(pass.into());
            let saved = Compiler::new(saving).compile(llvm(PROGRAM)).unwrap().to_vec().unwrap();
            let mut resuming = options.clone();
            resuming.run.start_after = Some(pass.into());
            for fault in [fails, breaks_a_rule] {
                let input = Input::Text(Language::Mir, saved.clone());
                let error = ending_with(resuming.clone(), fault).compile(input).unwrap_err();
                assert_eq!(error.kind(), ErrorKind::Internal, "{triple}, after {pass}: {error}");
            }
        }
    }
}

#[test]
fn an_instruction_that_cannot_be_encoded_is_the_fault_of_who_made_it() {
    let with_scale = |scale| {
        let text = format!(
            "mir 1\ntriple: \"x86_64-linux-gnu\"\nfunction @f {{\n isa: x86_64
             properties: legal selected no-phis ties-resolved allocated
             bb.0:\n MOV64mr $rbx, $rcx, {scale}, 0, $rax\n RET\n}}"
        );
        Input::Text(Language::Mir, text.into())
    };
    let error = Compiler::new(Options::default()).compile(with_scale(3)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
    assert_eq!(error.to_string().matches("`f`").count() + error.to_string().matches("@f").count(), 1, "{error}");

    let spoils_the_scale = ending_with(Options::default(), |function, _| {
        let store = function.all_insts().find(|&inst| function.info(inst).name == "MOV64mr").unwrap();
        function.operands_mut(store)[2] = 3.into();
        Ok(())
    });
    assert_eq!(spoils_the_scale.compile(with_scale(4)).unwrap_err().kind(), ErrorKind::Internal);
}
