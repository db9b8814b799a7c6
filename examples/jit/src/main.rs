//! A just-in-time compiler: it builds a function that calls back into the host, compiles it to memory, runs it,
//! redefines it, and says how long that took.
//!
//! `cargo run --release -p jit`

#![allow(unsafe_code)]

use std::time::Instant;

use mir_core::{Builder, Condition, Error, Program, Signature, SymbolKind, Type};
use mir_jit::{Jit, Level, Settings};

extern "C" fn square(x: i64) -> i64 {
    x.wrapping_mul(x)
}

/// `total(n)`: `factor` times the sum of the host's `square` of 1 to `n`.
fn build(factor: i64) -> Result<Program, Error> {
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

/// A JIT keeps its buffers from module to module, so make it once.
fn jit() -> Result<Jit, Error> {
    let jit = Jit::new(Settings::default())?;
    jit.define_host_symbol("square", square as *const u8)?;
    jit.allow_redefinition("total")?;
    Ok(jit)
}

fn compile_and_call(jit: &Jit, level: Level, factor: i64, n: i64) -> Result<i64, Error> {
    let module = jit.add_at(level, build(factor)?)?;
    // SAFETY: `total` was built with this signature in the C convention, and its module outlives the call.
    let total: extern "C" fn(i64) -> i64 = unsafe { jit.function("total") }.expect("it was just defined");
    let result = total(n);
    jit.free(module)?;
    Ok(result)
}

fn main() -> Result<(), Error> {
    let jit = jit()?;
    for level in [Level::Quick, Level::Optimised, Level::Full] {
        println!("{level:?}: 3 * (1 + 4 + ... + 100) = {}", compile_and_call(&jit, level, 3, 10)?);
        let mut times = Vec::new();
        for factor in 0..1001 {
            let start = Instant::now();
            compile_and_call(&jit, level, factor, 10)?;
            times.push(start.elapsed());
        }
        times.sort();
        println!("  median time to build, compile, load, call and free it: {:.0?}", times[times.len() / 2]);
    }
    Ok(())
}

#[test]
fn compiled_code_calls_the_host() {
    let jit = jit().unwrap();
    for level in [Level::Quick, Level::Optimised, Level::Full] {
        assert_eq!(compile_and_call(&jit, level, 3, 10).unwrap(), 1155);
        assert_eq!(compile_and_call(&jit, level, -7, 2).unwrap(), -35);
    }
}
