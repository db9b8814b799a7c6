//! Panics and backtraces through compiled frames, and the way from an address to its line.

use std::ffi::c_void;
use std::panic::catch_unwind;

use mir_core::{Builder, Program, Signature, SourceFile, SourceLine, SymbolKind, Type};
use mir_jit::Jit;

use crate::{LEVELS, function, jit, llvm};

/// The function `name`, which calls `callee` on `line` of `story.txt`, and adds its own argument on the next.
pub(crate) fn calling(name: &str, callee: &str, line: u32) -> Program {
    let mut program = Program::default();
    let file = program.module.files.push(SourceFile::new("/books", "story.txt"));
    let callee = program.module.declare(callee, SymbolKind::Function);
    let mut b = Builder::new(program.module.define_function(name), Signature::new(&[Type::I64], &[Type::I64]));
    b.set_line(SourceLine::new(file, line - 1, 1));
    let argument = b.mul(b.param(0), 3);
    b.set_line(SourceLine::new(file, line, 5));
    let answer = b.call(callee, &[argument], &[Type::I64])[0];
    b.set_line(SourceLine::new(file, line + 1, 1));
    let sum = b.add(answer, b.param(0));
    b.ret(&[sum]);
    program.functions.push(b.finish(&program.module).unwrap());
    program
}

#[test]
fn a_panic_crosses_compiled_frames_and_runs_their_cleanups() {
    extern "C-unwind" fn fail(x: i64) -> i64 {
        std::panic::resume_unwind(Box::new(x))
    }
    const CLEANING: &str = "
        @cleaned = global i64 0
        declare i64 @inner(i64)
        declare i32 @__gcc_personality_v0(...)
        define i64 @outer(i64 %x) personality ptr @__gcc_personality_v0 {
          %y = invoke i64 @inner(i64 %x) to label %done unwind label %clean
        done:
          ret i64 %y
        clean:
          %exception = landingpad { ptr, i32 } cleanup
          store i64 %x, ptr @cleaned
          resume { ptr, i32 } %exception
        }";
    for level in LEVELS {
        let jit = jit();
        jit.define_host_symbol("fail", fail as *const u8).unwrap();
        jit.allow_redefinition("inner").unwrap();
        jit.add_at(level, llvm(CLEANING)).unwrap();
        // The second takes the place of the first, with another table.
        let freed = jit.add(llvm("define i64 @inner(i64 %x) {\n ret i64 %x\n}")).unwrap();
        jit.free(freed).unwrap();
        jit.add_at(level, calling("inner", "fail", 10)).unwrap();
        let outer = function(&jit, "outer");
        assert_eq!(catch_unwind(|| outer(7)).unwrap_err().downcast_ref(), Some(&21_i64));
        // SAFETY: it is a variable of this type.
        assert_eq!(unsafe { *jit.address_of("cleaned").unwrap().cast::<i64>() }, 7);
    }
}

/// The return addresses on the stack, as the unwinder that `std::backtrace` uses finds them.
fn return_addresses() -> Vec<usize> {
    #[expect(improper_ctypes, reason = "the unwinder only passes the list on")]
    unsafe extern "C" {
        fn _Unwind_Backtrace(visit: extern "C" fn(*mut c_void, &mut Vec<usize>) -> i32, list: &mut Vec<usize>) -> i32;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    }
    extern "C" fn visit(frame: *mut c_void, list: &mut Vec<usize>) -> i32 {
        // SAFETY: the unwinder gave this frame.
        list.push(unsafe { _Unwind_GetIP(frame) });
        0
    }
    let mut list = Vec::new();
    // SAFETY: the list is passed on as it is.
    unsafe { _Unwind_Backtrace(visit, &mut list) };
    list
}

#[test]
fn a_backtrace_names_compiled_frames_and_goes_on_past_them() {
    extern "C" fn trace(jit: &Jit, depth_of_test: usize) -> i64 {
        let addresses = return_addresses();
        let located = addresses.iter().filter_map(|&address| jit.locate((address.wrapping_sub(1)) as *const u8));
        let described = located.map(|at| format!("{} {:?}", at.function(), at.source().map(|line| line.to_string())));
        let expected = ["plain None", "inner Some(\"story.txt:10:5\")", "outer Some(\"story.txt:20:5\")"];
        assert_eq!(described.collect::<Vec<_>>(), expected);
        assert!(addresses.len() > depth_of_test + expected.len());
        1
    }
    // By itself this would get no unwind table.
    const PLAIN: &str = "
        @jit = external global i8
        declare i64 @trace(ptr, i64) nounwind
        define i64 @plain(i64 %x) nounwind {
          %depth = udiv i64 %x, 9
          %y = call i64 @trace(ptr @jit, i64 %depth)
          %z = add i64 %y, 1
          ret i64 %z
        }";
    for level in LEVELS {
        let jit = jit();
        jit.define_host_symbol("jit", (&raw const jit).cast()).unwrap();
        jit.define_host_symbol("trace", trace as *const u8).unwrap();
        jit.add_at(level, llvm(PLAIN)).unwrap();
        jit.add_at(level, calling("inner", "plain", 10)).unwrap();
        jit.add_at(level, calling("outer", "inner", 20)).unwrap();
        let depth = return_addresses().len() as i64;
        assert_eq!(function(&jit, "outer")(depth), 2 + 4 * depth);
        let entry = jit.address_of("outer").unwrap();
        assert_eq!(jit.locate(entry).unwrap().to_string(), "outer+0x0 at story.txt:19:1");
        assert!(jit.locate(entry.wrapping_sub(1)).is_none() && jit.locate(trace as *const u8).is_none());
    }
}
