//! A compiler for a little language, on `mir-core` and `mir-driver`: it builds functions with mutable variables,
//! compiles them in parallel, writes an object, links it and runs it.
//!
//! `cargo run -p little-language [FILE]`

mod lower;
mod syntax;

use std::error::Error;
use std::process::Command;

use mir_driver::{Compiler, Options};

const SAMPLE: &str = "
(function collatz (n)
  (set steps 0)
  (while (< 1 n)
    (set n (if (% n 2) (+ (* 3 n) 1) (/ n 2)))
    (set steps (+ steps 1)))
  steps)

(function fibonacci (n)
  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (- n 2)))))

(function main ()
  (print (collatz 27))
  (print (fibonacci 30))
  0)";

/// Compiles and runs `source`, and returns what it prints.
fn run(source: &str) -> Result<String, Box<dyn Error>> {
    let program = lower::program(&syntax::parse(source)?)?;
    let compiled = Compiler::new(Options::default()).compile(program)?;

    let folder = tempfile::tempdir()?;
    let (object, executable) = (folder.path().join("program.o"), folder.path().join("program"));
    std::fs::write(&object, compiled.to_vec()?)?;
    if !Command::new("cc").arg(&object).arg("-o").arg(&executable).status()?.success() {
        return Err("linking failed".into());
    }
    let output = Command::new(executable).output()?;
    if output.status.code().is_none() {
        return Err(format!("the program ended by {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = std::env::args_os().nth(1).map_or(Ok(SAMPLE.into()), std::fs::read_to_string)?;
    print!("{}", run(&source)?);
    Ok(())
}

#[test]
fn the_sample_runs() {
    if mir_testing::has_tools(&["cc"]) {
        assert_eq!(run(SAMPLE).unwrap(), "111\n832040\n");
    }
}
