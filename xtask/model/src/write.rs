//! Prints a model as JSON, with a line for each class and each bypass.

use std::collections::BTreeMap;

use crate::derive::{Bypass, Class, Model, Timing};

/// The opcodes on one line of a class's list.
const OPCODES_PER_LINE: usize = 6;

fn quoted(names: &[impl AsRef<str>]) -> String {
    let names: Vec<String> = names.iter().map(|name| format!("\"{}\"", name.as_ref())).collect();
    names.join(", ")
}

/// The most reservations that a class may have.
const MAX_RESERVATIONS: u32 = 16;

/// The tables give a unit's cycles in all. Out of order, where those fit, they are that many units for one cycle.
fn reservations(model: &Model, uses: &BTreeMap<String, u32>) -> Vec<String> {
    let is_wide = |unit: &String, cycles: u32| model.core.window.is_some() && cycles <= model.units[unit];
    let count = |(unit, &cycles): (&String, &u32)| if is_wide(unit, cycles) { cycles } else { 1 };
    let all_fit = uses.iter().map(count).sum::<u32>() <= MAX_RESERVATIONS;
    let written = |(unit, &cycles): (&String, &u32)| match cycles == 1 || all_fit && is_wide(unit, cycles) {
        true => vec![format!("\"{unit}\""); cycles as usize],
        false => vec![format!("{{\"units\": [\"{unit}\"], \"cycles\": {cycles}}}")],
    };
    uses.iter().flat_map(written).collect()
}

fn class(model: &Model, name: &str, timing: &Timing, opcodes: &[&str]) -> String {
    let mut fields = vec![format!("\"latency\": {}", timing.entry.latency)];
    if timing.entry.slots != 1 {
        fields.push(format!("\"slots\": {}", timing.entry.slots));
    }
    if !timing.entry.uses.is_empty() {
        let uses = reservations(model, &timing.entry.uses);
        fields.push(format!("\"uses\": [{}]", uses.join(", ")));
    }
    fields.extend(timing.leads.then(|| "\"leads\": true".into()));
    fields.extend(timing.overtakes.then(|| "\"overtakes\": true".into()));
    if !opcodes.is_empty() {
        let lines: Vec<String> = opcodes.chunks(OPCODES_PER_LINE).map(quoted).collect();
        fields.push(format!("\"opcodes\": [\n      {}]", lines.join(",\n      ")));
    }
    format!("\n    \"{name}\": {{{}}}", fields.join(", "))
}

fn bypass(Bypass { from, to, operand, saves }: &Bypass) -> String {
    format!("\n    {{\"from\": [{}], \"to\": [\"{to}\"], \"operand\": {operand}, \"saves\": {saves}}}", quoted(from))
}

pub(crate) fn json(name: &str, model: &Model) -> String {
    let mut fields = vec!["\"version\": 1".into(), format!("\"name\": \"{name}\"")];
    fields.push(match model.core.window {
        Some(window) => format!("\"kind\": \"out-of-order\", \"window\": {window}, \"window_in_slots\": true"),
        None => "\"kind\": \"in-order\", \"ordered_writeback\": true".into(),
    });
    fields.push(format!("\"issue_width\": {}", model.core.issue_width));
    let units: Vec<String> = model.units.iter().map(|(name, count)| format!("\"{name}\": {count}")).collect();
    fields.push(format!("\"units\": {{{}}}", units.join(", ")));

    let default = model.classes.first().map(|plainest| class(model, "default", &plainest.timing, &[]));
    let named = model.classes.iter().map(|Class { name, timing, opcodes, .. }| class(model, name, timing, opcodes));
    let classes: Vec<String> = default.into_iter().chain(named).collect();
    fields.push(format!("\"classes\": {{{}\n  }}", classes.join(",")));
    if !model.bypasses.is_empty() {
        let bypasses: Vec<String> = model.bypasses.iter().map(bypass).collect();
        fields.push(format!("\"bypasses\": [{}\n  ]", bypasses.join(",")));
    }
    format!("{{\n  {}\n}}\n", fields.join(",\n  "))
}
