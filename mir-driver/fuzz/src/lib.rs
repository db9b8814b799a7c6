//! What the fuzz targets do with an input. Any panic or internal error is a find; a refusal is not.

pub mod bitcode;
mod finds;
mod mutate;

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};

use mir_core::{Error, ErrorKind};
use mir_driver::{Compiler, Format, Input, Language, Level, Options};
use mir_pipeliner::{Graph, LoopReport, Mode, Model, ReportFormat, SearchOptions};

pub use finds::watch;
pub use mutate::{cross, mutate};

const TRIPLES: [&str; 3] = ["x86_64-linux-gnu", "powerpc64le-linux-gnu", "aarch64-linux-gnu"];
const VARIANTS: [&str; 5] = ["-O2", "-O0", "-O3", "-S", "--pipeline=always"];

/// Makes a fuzz target of a function on bytes.
#[macro_export]
macro_rules! target {
    ($test:expr) => {
        libfuzzer_sys::fuzz_target!(|text: &[u8]| -> libfuzzer_sys::Corpus { $crate::watch(text, $test) });
        libfuzzer_sys::fuzz_mutator!(|text: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate(text, size, most, seed)
        });
        libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            $crate::cross(first, second, out, seed)
        });
    };
}

/// A compiler on the caller's thread, and the flags that give the command the same settings.
fn compiler(variant: &str, triple: Option<&str>, model: Option<Arc<Model>>) -> (Compiler, String) {
    let mut options = Options::default();
    options.run.verify = true;
    options.falls_back_to_assembly = true;
    options.triple = triple.map(Into::into);
    options.pipelining.report = model.is_some();
    options.model = model;
    match variant {
        "-O0" => options.level = Level::Quick,
        "-O3" => options.level = Level::Full,
        "-S" => options.format = Format::Assembly,
        "--pipeline=always" => options.pipelining.mode = Mode::Always,
        _ => {}
    }
    let flags = format!("--verify {variant} {}", triple.map_or(String::new(), |triple| format!("-mtriple={triple}")));
    (Compiler::new(options).with_threads(NonZeroUsize::MIN), flags)
}

/// Compiles `text` for the target that it names, or else for each. Its length picks the flags.
pub fn compile(language: Language, text: &[u8]) -> Result<(), Error> {
    // They are kept between inputs, as a worker keeps its buffers between functions.
    static COMPILERS: LazyLock<[[(Compiler, String); 4]; VARIANTS.len()]> = LazyLock::new(|| {
        let triples = [None, Some(TRIPLES[0]), Some(TRIPLES[1]), Some(TRIPLES[2])];
        VARIANTS.map(|variant| triples.map(|triple| compiler(variant, triple, None)))
    });
    let (as_named, each) = COMPILERS[text.len() % COMPILERS.len()].split_at(1);
    let names_target = text.windows(6).any(|word| word == b"triple");
    let outcomes = (if names_target { as_named } else { each }).iter().map(|(compiler, flags)| {
        let compiled = compiler.compile(Input::Text(language, text.into()));
        // A short input may rightly give gigabytes of constant zeros, so the output is not kept.
        let written = compiled.and_then(|compiled| {
            compiled
                .write(&mut std::io::sink())
                .map_err(|error| error.downcast().unwrap_or_else(|error| Error::input(error.to_string())))
        });
        written.map_err(|error| error.within(flags))
    });
    let interest = |outcome: &Result<(), Error>| outcome.as_ref().map_or_else(|e| 2 * u8::from(is_fault(e)), |()| 1);
    outcomes.max_by_key(interest).expect("there is a target")
}

fn is_fault(error: &Error) -> bool {
    error.kind() != ErrorKind::Input
}

fn render(reports: &[LoopReport]) {
    for format in [ReportFormat::Text, ReportFormat::Json, ReportFormat::Html] {
        LoopReport::render(reports, format);
    }
}

/// Solves `text` if it is a scheduling problem. If it is a model, compiles some loops with it for one of the targets.
pub fn schedule(text: &[u8]) -> Result<(), Error> {
    let text = &String::from_utf8_lossy(text);
    if let Ok(graph) = Graph::from_json(text) {
        let search = graph.schedule(&SearchOptions::default());
        return search.map(|search| render(&[LoopReport::of_search("", &graph, &search)]));
    }
    let model = Model::from_json(text)?;
    let variant = ["-O2", "--pipeline=always"][text.len() % 2];
    let (compiler, flags) = compiler(variant, Some(TRIPLES[text.len() % 3]), Some(model.into()));
    let compiled = compiler.compile(Input::Text(Language::Llvm, include_bytes!("loops.ll").into()));
    compiled.map(|compiled| render(compiled.loop_reports())).map_err(|error| error.within(flags))
}
