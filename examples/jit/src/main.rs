//! A just-in-time compiler for an x86-64 host: it builds a function that calls back into the host, compiles it to
//! memory, runs it, and says how long that took.
//!
//! `cargo run --release -p jit`

#![allow(unsafe_code)]

mod loader;

use std::error::Error;
use std::num::NonZeroUsize;
use std::time::Instant;

use mir_core::{Builder, Condition, Program, Signature, SymbolKind, Type};
use mir_driver::{Compiler, Level, Options};

use crate::loader::Image;

extern "C" fn square(x: i64) -> i64 {
    x.wrapping_mul(x)
}

/// `total(n)`: `factor` times the sum of the host's `square` of 1 to `n`.
fn build(factor: i64) -> Result<Program, mir_core::Error> {
    let mut program = Program::default();
    let square = program.module.declare("square", SymbolKind::Function);
    let mut b = Builder::new(program.module.define_function("total"), Signature::new(&[Type::I64], &[Type::I64]));
    let zero = b.int(Type::I64, 0);
    let (left, sum) = (b.variable(b.param(0)), b.variable(zero));
    let [test, body, done] = [b.block(), b.block(), b.block()];
    b.jump(test);

    b.switch_to(test);
    let (n, so_far) = (b.get(left), b.get(sum));
    let goes_on = b.compare(Condition::Sgt, n, 0);
    b.branch(goes_on, body, done);

    b.switch_to(body);
    let term = b.call(square, &[n], &[Type::I64])[0];
    let (grown, less) = (b.add(so_far, term), b.sub(n, 1));
    b.set(sum, grown);
    b.set(left, less);
    b.jump(test);

    b.switch_to(done);
    let result = b.mul(so_far, factor);
    b.ret(&[result]);
    program.functions.push(b.finish(&program.module)?);
    Ok(program)
}

fn compile_and_call(compiler: &Compiler, factor: i64, n: i64) -> Result<i64, Box<dyn Error>> {
    let object = compiler.compile(build(factor)?)?.to_vec()?;
    let image = Image::load(&object, |name| (name == "square").then_some(square as *const u8))?;
    let address = image.address_of("total").ok_or("`total` is not defined")?;
    // SAFETY: `total` was built with this signature in the C convention, and `image` outlives the call.
    let total = unsafe { std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(address) };
    Ok(total(n))
}

/// A compiler keeps its buffers from call to call, so make it once. One small function needs no second thread.
fn compiler(level: Level) -> Compiler {
    let mut options = Options::default();
    options.level = level;
    Compiler::new(options).with_threads(NonZeroUsize::MIN)
}

fn main() -> Result<(), Box<dyn Error>> {
    for level in [Level::Quick, Level::Optimised] {
        let (compiler, mut times) = (compiler(level), Vec::new());
        println!("{level:?}: 3 * (1 + 4 + ... + 100) = {}", compile_and_call(&compiler, 3, 10)?);
        for factor in 0..1001 {
            let start = Instant::now();
            compile_and_call(&compiler, factor, 10)?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("  median time to build, compile, load and call it: {:.0?}", times[times.len() / 2]);
    }
    Ok(())
}

#[test]
#[cfg(target_arch = "x86_64")]
fn compiled_code_calls_the_host() {
    for compiler in [Level::Quick, Level::Optimised].map(compiler) {
        assert_eq!(compile_and_call(&compiler, 3, 10).unwrap(), 1155);
        assert_eq!(compile_and_call(&compiler, -7, 2).unwrap(), -35);
    }
}
