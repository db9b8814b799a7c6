//! `cargo xtask model CPU`: prints the pipeliner's model of a processor, as `llvm-mca` knows it.
//!
//! | file | job |
//! |---|---|
//! | `samples` | Writes an instruction of each row of the target's table |
//! | `mca` | Asks `llvm-mca` for their latencies and units, and for the cycles in which short sequences issue |
//! | `derive` | Finds from those what its tables do not say, and groups the rows into classes |
//! | `write` | Prints the model file |

mod derive;
mod mca;
mod samples;
mod write;

use std::process::ExitCode;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// The model file of the processor `cpu`.
fn model_file(cpu: &str) -> Outcome<String> {
    let configured = |architecture: &mir_target::Architecture| {
        let target = (architecture.configure)(cpu, "").ok()?;
        (target.warnings.is_empty() && target.pipelining.is_some()).then_some((architecture.name, target))
    };
    let found = mir_target::ARCHITECTURES.iter().find_map(configured);
    let (architecture, target) = found.ok_or_else(|| format!("no target with a pipeliner has a processor `{cpu}`"))?;
    let triple = format!("{architecture}-linux-gnu");
    let samples = samples::Samples { target: &target, triple: &triple };
    let model = derive::model(&samples, &mca::Mca { triple: &triple, cpu })?;
    Ok(write::json(cpu, &model))
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [cpu] = &arguments[..] else {
        eprintln!("usage: cargo xtask model CPU");
        return ExitCode::from(2);
    };
    match model_file(cpu) {
        Ok(text) => {
            print!("{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("xtask: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn the_bundled_models_are_what_llvm_mca_gives() {
    if !mir_testing::has_tools(&[mca::PROGRAM]) {
        return;
    }
    for cpu in mir_pipeliner::Model::bundled_names().filter(|&name| name != "generic") {
        let text = model_file(cpu).unwrap();
        mir_pipeliner::Model::from_json(&text).unwrap();
        mir_testing::expect_file(format!("../../mir-pipeliner/models/{cpu}.json"), &text);
    }
}

#[test]
fn an_unknown_processor_is_refused() {
    assert!(model_file("cortex-z1").unwrap_err().to_string().contains("`cortex-z1`"));
}
