//! DWARF, in version 4 or 5.
//!
//! ```text
//! with each function    record: rows and marks -> scopes: a tree with ranges and variables -> Subprogram
//! for each unit         unit, functions, entries, globals, lines: gimli's entries -> sections of its own
//! for the module        the units' sections, one after another
//! ```
//!
//! A unit has its own copy of each type that it needs, so units can be written on any threads. gimli knows no symbols.
//! Each address that it meets is recorded as a [`Reference`], which becomes a relocation in an object and a label in
//! assembly.

mod entries;
mod functions;
mod globals;
mod lines;
mod record;
mod scopes;
mod sections;
mod unit;
mod values;

use std::sync::OnceLock;

pub(crate) use lines::{assembler_writes_lines, file_directives};
use mir_core::{DebugField, DebugFlags, DebugId, DebugTag, Error, Module};
pub(crate) use record::{Change, LineRow, Mark, Recorder, Subprogram, VariableLocation};
use rustc_hash::FxHashMap;
pub(crate) use sections::{Anchor, DebugSection};

use crate::{EmittedFunction, Options, Output, Platform};

/// What goes into one compile unit.
#[derive(Debug, Default)]
struct UnitPlan {
    /// None for the module's own unit.
    entry: Option<DebugId>,
    /// Places in the module's list.
    functions: Vec<usize>,
    written: OnceLock<Result<Vec<DebugSection>, Error>>,
}

/// The compile units of a module's debug information.
///
/// [`write_module_with`](crate::write_module_with) writes those that are not [prepared](Self::prepare) already, which
/// other threads may have done.
#[derive(Debug, Default)]
pub struct DebugUnits {
    plans: Vec<UnitPlan>,
}

impl DebugUnits {
    /// The units of `module` with those `functions`. Every later call gets the same two.
    pub fn new(module: &Module, functions: &[EmittedFunction]) -> Self {
        let mut plans = Vec::<UnitPlan>::new();
        if module.debug_unit.is_none() {
            return Self { plans };
        }
        let mut place_for_unit = FxHashMap::default();
        let roots = module.debug.roots.iter().map(|&id| Some(id).filter(|&id| module.debug[id].tag == DebugTag::Unit));
        let described = functions.iter().enumerate().filter_map(|(place, function)| {
            let entry = function.subprogram.as_ref()?.position.scope;
            Some((unit_of(module, entry), Some(place)))
        });
        for (entry, function) in roots.map(|unit| (unit, None)).chain(described) {
            let place = *place_for_unit.entry(entry).or_insert_with(|| {
                plans.push(UnitPlan { entry, ..UnitPlan::default() });
                plans.len() - 1
            });
            plans[place].functions.extend(function);
        }
        plans.retain(|plan| plan.entry.is_none_or(|unit| !module.debug[unit].flags.contains(DebugFlags::OMITTED)));
        Self { plans }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.plans.len()
    }

    /// Makes the sections of the unit at `index`, and keeps them.
    pub fn prepare(
        &self,
        index: usize,
        platform: &Platform,
        module: &Module,
        functions: &[EmittedFunction],
        options: &Options,
    ) {
        self.unit(index, Subject { module, functions, platform, output: options.output });
    }

    fn unit(&self, index: usize, subject: Subject) -> &Result<Vec<DebugSection>, Error> {
        let plan = &self.plans[index];
        plan.written.get_or_init(|| unit::write(subject, plan.entry, &plan.functions))
    }

    /// The sections of all units. Where the assembler writes the lines, `.debug_line` is empty.
    pub(crate) fn sections(&self, subject: Subject) -> Result<Vec<DebugSection>, Error> {
        let mut joined = Vec::new();
        for index in 0..self.count() {
            sections::append(&mut joined, self.unit(index, subject).as_ref().map_err(Error::clone)?)?;
        }
        Ok(joined)
    }
}

/// What is being described.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) module: &'a Module,
    pub(crate) functions: &'a [EmittedFunction],
    pub(crate) platform: &'a Platform,
    pub(crate) output: Output,
}

fn unit_of(module: &Module, subprogram: Option<DebugId>) -> Option<DebugId> {
    module.debug[subprogram?].entry(DebugField::Unit)
}

/// Text as DWARF can hold it: with no zero byte, and not empty.
fn clean(text: &str) -> Vec<u8> {
    let spelt = if text.is_empty() { "?" } else { text };
    spelt.bytes().map(|byte| if byte == 0 { b'?' } else { byte }).collect()
}
