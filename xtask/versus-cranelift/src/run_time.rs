//! What compiled code runs on: the host's functions, and the way out after a trap. It serves one thread on x86-64.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

use crate::generator::{BackEnd, Signature, Trap, Ty};

/// What the programs have printed.
pub static OUTPUT: Mutex<String> = Mutex::new(String::new());

extern "C" fn print(number: i64) -> i64 {
    OUTPUT.lock().unwrap().push_str(&format!("{number} "));
    number
}

extern "C" fn say(text: *const c_char) -> i64 {
    // SAFETY: the programs pass only string constants.
    OUTPUT.lock().unwrap().push_str(&unsafe { CStr::from_ptr(text) }.to_string_lossy());
    0
}

extern "C" fn root(number: f64) -> f64 {
    number.sqrt()
}

pub struct HostFunction {
    pub name: &'static str,
    pub address: *const u8,
    pub signature: Signature,
}

pub fn host_functions() -> [HostFunction; 3] {
    let host =
        |name, address, ty| HostFunction { name, address, signature: Signature { params: vec![ty], result: ty } };
    [host("print", print as _, Ty::Int), host("say", say as _, Ty::Int), host("root", root as _, Ty::Float)]
}

#[repr(C)]
struct Exit {
    result: i64,
    /// The number of the [`Trap`], or 0.
    trap: u64,
}

static mut STACK_AT_ENTRY: usize = 0;

std::arch::global_asm!(
    ".globl enter_compiled_code, leave_by_trap",
    "enter_compiled_code:",
    "push rbx; push rbp; push r12; push r13; push r14; push r15; push rax",
    "mov [rip + {stack}], rsp",
    "call rsi",
    "xor edx, edx",
    "2: pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
    "ret",
    "leave_by_trap:",
    "mov rsp, [rip + {stack}]",
    "mov rdx, rdi",
    "jmp 2b",
    stack = sym STACK_AT_ENTRY,
);

unsafe extern "C" {
    fn enter_compiled_code(argument: i64, function: *const u8) -> Exit;
    /// Makes the running [`call`] return that trap.
    fn leave_by_trap(trap: u64) -> !;
}

thread_local! {
    /// The back end whose code is running.
    static RUNNING: Cell<Option<*const dyn BackEnd>> = const { Cell::new(None) };
}

extern "C" fn on_signal(_: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes the interrupted thread's registers, and `call` borrows the back end while it is set.
    let (registers, back_end) =
        unsafe { (&mut (*context).uc_mcontext.gregs, &*RUNNING.get().expect("compiled code is running")) };
    let trap = back_end.trap_at(registers[libc::REG_RIP as usize] as *const u8).expect("the trap is known");
    registers[libc::REG_RDI as usize] = trap.into();
    registers[libc::REG_RIP as usize] = leave_by_trap as *const () as i64;
}

pub fn catch_traps() {
    // SAFETY: zeros are an action with an empty mask, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (on_signal as *const () as usize, libc::SA_SIGINFO);
        for signal in [libc::SIGILL, libc::SIGFPE] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// # Safety
/// The function `name` takes and returns one integer, and is safe to call with `argument`.
pub unsafe fn call(back_end: &(dyn BackEnd + 'static), name: &str, argument: i64) -> Result<i64, Trap> {
    RUNNING.set(Some(back_end));
    // SAFETY: the caller promises it.
    let Exit { result, trap } = unsafe { enter_compiled_code(argument, back_end.address_of(name)) };
    RUNNING.set(None);
    Trap::ALL.into_iter().find(|&known| known as u64 == trap).map_or(Ok(result), Err)
}
