//! The tests of the driver as a library.

mod arm32;
mod batch;
mod late_passes;
mod passes;
mod resuming;
mod trust;

use mir_core::{Context, Error, Function, Pass};
use mir_driver::{Compiler, Input, Language, Options};

const TRIPLES: [&str; 3] = ["x86_64-linux-gnu", "powerpc64le-linux-gnu", "aarch64-linux-gnu"];

fn llvm(text: &str) -> Input {
    Input::Text(Language::Llvm, text.into())
}

/// A module with a function of each name. Later ones are larger, and so are compiled first.
fn functions(names: &[&str]) -> String {
    let mut text = format!("target triple = \"{}\"\n", TRIPLES[0]);
    for (place, name) in names.iter().enumerate() {
        text += &format!("define void @{name}() {{\n{}  ret void\n}}\n", "  fence seq_cst\n".repeat(place));
    }
    text
}

type Run = fn(&mut Function, &mut Context<'_>) -> Result<(), Error>;

/// The pass `probe`, which does what a test says.
#[derive(Clone, Copy)]
struct Probe {
    run: Run,
    is_optional: bool,
}

impl Pass for Probe {
    fn name(&self) -> &'static str {
        "probe"
    }

    fn is_optional(&self) -> bool {
        self.is_optional
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        (self.run)(function, context)
    }
}

/// A compiler whose last pass is `run`.
fn ending_with(options: Options, run: Run) -> Compiler {
    Compiler::new(options).with_passes(move |passes, _| passes.push(Box::new(Probe { run, is_optional: false })))
}

fn publish_name(function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
    context.publish(context.module()[function.symbol].name().to_owned());
    Ok(())
}
