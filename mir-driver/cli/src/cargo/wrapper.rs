//! Cargo's wrapper of rustc: runs it for bitcode, and compiles what it leaves in libraries.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use mir_driver::Level;

use super::STAMP_VARIABLE;
use super::invocation::Invocation;
use super::linker::StandIn;
use super::objects::Objects;
use crate::choices::{Choices, OPTIMISER_VARIABLE, STRICT_VARIABLE};
use crate::cores::Jobserver;
use crate::status::Outcome;
use crate::{diagnostics, programs};

pub(crate) fn wrap_rustc(words: Vec<OsString>, jobserver: &Jobserver) -> Outcome {
    let invocation = Invocation::new(words)?;
    if !invocation.makes_code() {
        return programs::become_program(&mut invocation.command());
    }
    let choices = Choices::from_environment()?;
    let notes = match invocation.obstacle() {
        Some(reason) => {
            let note = choices.hand_over(&invocation.crate_name(), "LLVM", &reason)?;
            programs::run(&mut invocation.command())?;
            note
        }
        None => build(&invocation, choices, jobserver)?,
    };
    diagnostics::print(&notes);

    let mut variables = vec![STAMP_VARIABLE];
    variables.extend((invocation.level(choices) != Level::Quick).then_some(OPTIMISER_VARIABLE));
    variables.extend((!notes.is_empty()).then_some(STRICT_VARIABLE));
    match invocation.output("", "d").filter(|file| file.exists()) {
        Some(file) => depend_on(&variables, &file).map_err(|error| programs::cannot_use(&file, error)),
        None => Ok(()),
    }
}

/// Builds the crate with mirc, and returns the notes on what LLVM had to compile.
fn build(invocation: &Invocation, choices: Choices, jobserver: &Jobserver) -> Outcome<String> {
    let mut rustc = invocation.command();
    rustc.args(invocation.flags_for_bitcode(invocation.level(choices)));
    let stand_in = invocation.linker().map(|linker| StandIn::new(invocation, linker)).transpose()?;
    rustc.args(stand_in.as_ref().map(StandIn::flag));
    programs::run(&mut rustc)?;

    let mut objects = Objects::new(invocation, choices, jobserver);
    for archive in invocation.archives() {
        // A library with bitcode in it must not pass for finished.
        objects.compile_archive(&archive, &archive).inspect_err(|_| drop(fs::remove_file(&archive)))?;
    }
    Ok(objects.into_notes() + &stand_in.map(StandIn::into_notes).unwrap_or_default())
}

/// Adds `variables` to rustc's list of what the crate depends on. Cargo builds it again when one of them changes.
fn depend_on(variables: &[&str], list: &Path) -> io::Result<()> {
    let mut list = File::options().append(true).open(list)?;
    for name in variables {
        match std::env::var(name) {
            Ok(value) => writeln!(list, "# env-dep:{name}={value}")?,
            Err(_) => writeln!(list, "# env-dep:{name}")?,
        }
    }
    Ok(())
}
