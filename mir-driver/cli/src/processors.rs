//! `-mcpu` and `-mattr`: listing the names that they take, and checking them.

use mir_driver::{Options, Targets};

use crate::arguments::{asks_for_help, misuse};

const WIDTH: usize = 100;

/// A triple of the architecture that the command line names, if it names one.
fn named_triple(options: &Options) -> Option<String> {
    let of_architecture = options.architecture.as_ref().map(|architecture| format!("{architecture}-linux-gnu"));
    of_architecture.or_else(|| options.triple.clone())
}

/// What `-mcpu=help` and `-mattr=help` print, if one is given: the names of the chosen target, or else of all.
pub(crate) fn help(options: &Options) -> Option<String> {
    if !options.cpu.iter().chain(&options.features).any(|names| asks_for_help(names)) {
        return None;
    }
    let targets = Targets::default();
    let architectures = match &named_triple(options) {
        Some(triple) => std::slice::from_ref(targets.architecture(triple).unwrap_or_else(|error| misuse(error))),
        None => targets.architectures(),
    };
    let mut sections = Vec::new();
    for architecture in architectures {
        let (name, Some(catalogue)) = (architecture.name, architecture.catalogue) else { continue };
        sections.extend(section(&format!("Processors of {name}"), catalogue.processors().chain(["native"])));
        sections.extend(section(&format!("Processors that are too old for {name}"), catalogue.refused_processors()));
        sections.extend(section(&format!("Features of {name}"), catalogue.features()));
    }
    Some(sections.join("\n"))
}

/// `names` in alphabetical order under a heading, unless there are none.
fn section(heading: &str, names: impl Iterator<Item = &'static str>) -> Option<String> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    let column = names.iter().map(|name| name.len() + 2).max()?;
    let mut text = format!("{heading}:\n");
    for row in names.chunks((WIDTH / column).max(1)) {
        let line: String = row.iter().map(|name| format!("{name:column$}")).collect();
        text.extend(["  ", line.trim_end(), "\n"]);
    }
    Some(text)
}

/// Exits if the command line names a target, and a processor or feature that it lacks. Otherwise the names are checked
/// against each module's target.
pub(crate) fn check(options: &Options) {
    let targets = Targets::default();
    if let Some(triple) = named_triple(options).as_ref().filter(|triple| targets.architecture(triple).is_ok()) {
        targets.check_names(triple, options).unwrap_or_else(|error| misuse(error));
    }
}
