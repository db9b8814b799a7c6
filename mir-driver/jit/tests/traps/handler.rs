//! A signal handler that finds the trap, and jumps out of the compiled code.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::Once;

use mir_jit::{Jit, Settings};

use crate::llvm;

/// Rust cannot call a function that returns twice, so compiled code does.
const ENTER: &str = "
    declare i32 @__sigsetjmp(ptr, i32) returns_twice
    define i64 @enter(ptr %buffer, ptr %function, i64 %a, i64 %b, i64 %c) {
      %again = call i32 @__sigsetjmp(ptr %buffer, i32 1) returns_twice
      %is_first = icmp eq i32 %again, 0
      br i1 %is_first, label %run, label %trapped
    run:
      %result = notail call i64 %function(i64 %a, i64 %b, i64 %c)
      ret i64 %result
    trapped:
      ret i64 0
    }";

/// It is larger than the `sigjmp_buf` of each host.
type JumpBuffer = [u128; 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Trap {
    pub(super) code: u32,
    pub(super) line: u32,
}

thread_local! {
    static RUNNING: Cell<(*const Jit, *mut JumpBuffer)> = const { Cell::new((null(), null_mut())) };
    static CAUGHT: Cell<Option<Trap>> = const { Cell::new(None) };
}

unsafe extern "C" {
    fn siglongjmp(buffer: *mut JumpBuffer, value: c_int) -> !;
}

fn program_counter(context: &libc::ucontext_t) -> usize {
    #[cfg(target_arch = "x86_64")]
    return context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize;
    #[cfg(target_arch = "aarch64")]
    return context.uc_mcontext.pc as usize;
    #[cfg(target_arch = "powerpc64")]
    return context.uc_mcontext.gp_regs[32] as usize;
}

/// A fault that is no listed trap ends the tests.
extern "C" fn on_signal(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
    let (jit, buffer) = RUNNING.get();
    // SAFETY: the kernel passes the thread's registers, and `call` keeps the JIT alive while it is set.
    let (jit, context) = unsafe { (jit.as_ref().expect("compiled code is running"), &*context.cast()) };
    let location = jit.locate(std::ptr::without_provenance(program_counter(context))).expect("it is in compiled code");
    let code = location.trap_code().unwrap_or_else(|| panic!("{location} has no code"));
    CAUGHT.set(Some(Trap { code, line: location.source().map_or(0, |position| position.line) }));
    drop(location);
    // SAFETY: `enter` has filled the buffer and has not returned, and no frame above it has anything to drop.
    unsafe { siglongjmp(buffer, 1) }
}

/// A JIT whose functions [`call`] can run.
pub(super) fn catching(settings: Settings) -> Jit {
    static INSTALL: Once = Once::new();
    // SAFETY: zeros are an action with an empty mask, and the handler has the signature that `SA_SIGINFO` asks for.
    INSTALL.call_once(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_signal as *const () as usize, libc::SA_SIGINFO);
        for signal in [libc::SIGILL, libc::SIGTRAP, libc::SIGSEGV] {
            assert_eq!(libc::sigaction(signal, &action, null_mut()), 0);
        }
    });
    let jit = Jit::new(settings).unwrap();
    jit.add(llvm(ENTER)).unwrap();
    jit
}

/// Calls the function `name` of three integers.
pub(super) fn call(jit: &Jit, name: &str, [a, b, c]: [i64; 3]) -> Result<i64, Trap> {
    type Enter = extern "C" fn(*mut JumpBuffer, *const u8, i64, i64, i64) -> i64;
    // SAFETY: that is its signature.
    let enter: Enter = unsafe { jit.function("enter") }.unwrap();
    let buffer: *mut JumpBuffer = &mut [0; _];
    RUNNING.set((jit, buffer));
    let result = enter(buffer, jit.address_of(name).unwrap(), a, b, c);
    RUNNING.set((null(), null_mut()));
    CAUGHT.take().map_or(Ok(result), Err)
}
