//! From `llvm-mca`'s answers to a model.
//!
//! Its tables give latencies, slots and units. The rest shows in when the instructions of a sequence issue:
//!
//! | sequence | shows |
//! |---|---|
//! | a branch, the row | The row *leads* if it does not share the branch's cycle. |
//! | the row, a branch | A slow row *overtakes* if the branch does not wait for its result to be written. |
//! | a product, the row | A quick row overtakes if it does not wait for the product to be written. |
//! | a row, one that reads its result | A *bypass* saves what their distance is short of the latency. |

use std::collections::BTreeMap;

use mir_core::{OpcodeFlags, UnitSet};

use crate::Outcome;
use crate::mca::{Core, Entry, Mca};
use crate::samples::{Sample, Samples};

/// With at most this latency, a row holds a branch up for no longer than its issue may.
const MAX_QUICK_LATENCY: u32 = 2;
/// How many rows of a `timing` decide which class has its name. Only those of the first half do.
const VOTING_ROWS: usize = 32;

/// All that the rows of one class share.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Timing {
    pub(crate) entry: Entry,
    pub(crate) leads: bool,
    pub(crate) overtakes: bool,
}

pub(crate) struct Class {
    pub(crate) name: String,
    pub(crate) timing: Timing,
    /// Its rows, unless it is named after their `timing`.
    pub(crate) opcodes: Vec<&'static str>,
    /// The row with the most operands, which stands for all.
    sample: Sample,
}

/// The way by which the classes `from` reach one operand of the class `to` sooner.
pub(crate) struct Bypass {
    pub(crate) from: Vec<String>,
    pub(crate) to: String,
    pub(crate) operand: usize,
    pub(crate) saves: u32,
}

pub(crate) struct Model {
    pub(crate) core: Core,
    pub(crate) units: BTreeMap<String, u32>,
    /// The first has the plainest instructions.
    pub(crate) classes: Vec<Class>,
    pub(crate) bypasses: Vec<Bypass>,
}

/// A row that the processor has.
struct Row {
    sample: Sample,
    text: String,
    timing: Timing,
}

pub(crate) fn model(samples: &Samples<'_>, mca: &Mca<'_>) -> Outcome<Model> {
    let all: Vec<Sample> = samples.isa().target_opcodes().filter_map(|row| samples.of(row, UnitSet::EMPTY)).collect();
    let texts = samples.texts(all.iter())?;
    let tables = mca.tables(&texts)?;
    let as_row = |((sample, text), entry): ((Sample, String), Option<Entry>)| {
        Some(Row { sample, text, timing: Timing { entry: entry?, leads: false, overtakes: false } })
    };
    let mut rows: Vec<Row> = all.into_iter().zip(texts).zip(tables.entries).filter_map(as_row).collect();
    let core = mca.core(&rows.first().ok_or("the processor has no instruction")?.text)?;
    for row in &mut rows {
        row.timing.entry.slots = row.timing.entry.slots.min(core.issue_width);
    }
    if core.window.is_none() {
        find_order(samples, mca, &core, &mut rows)?;
    }
    let mut units = tables.units;
    drop_idle_units(&core, &mut units, &mut rows);
    let classes = classes(samples, rows);
    let bypasses = bypasses(samples, mca, &classes)?;
    Ok(Model { core, units, classes, bypasses })
}

/// Finds the rows that lead and those that overtake, on a core that issues in order.
fn find_order(samples: &Samples<'_>, mca: &Mca<'_>, core: &Core, rows: &mut [Row]) -> Outcome<()> {
    let info = |row: &Row| samples.isa().info(row.sample.opcode);
    let products = rows.iter().filter(|row| info(row).timing == "multiply");
    let product = products.max_by_key(|row| row.timing.entry.latency).ok_or("no row multiplies")?;
    // Neither may read what the row writes: this branch tests a register, and both get registers that no row has.
    let taken = rows.iter().fold(UnitSet::EMPTY, |all, row| all | row.sample.taken);
    let tests_register = |row: &&Row| info(row).flags.contains(OpcodeFlags::TERMINATOR) && info(row).operands.len() > 1;
    let branch = rows.iter().filter(tests_register).find(|row| row.sample.taken != UnitSet::EMPTY);
    let probes = [branch.ok_or("no branch tests a register")?, product];
    let probes: Option<Vec<Sample>> = probes.iter().map(|row| samples.of(row.sample.opcode, taken)).collect();
    let [branch, product] = &samples.texts(probes.ok_or("no register is left")?.iter())?[..] else { unreachable!() };

    let sequence = |row: &Row| match row.timing.entry.latency {
        ..=MAX_QUICK_LATENCY => format!("{product}\n{}", row.text),
        _ => format!("{}\n{branch}", row.text),
    };
    let after_branch: Vec<String> = rows.iter().map(|row| format!("{branch}\n{}", row.text)).collect();
    let after_branch = mca.issue_cycles(&after_branch)?;
    let beside_other = mca.issue_cycles(&rows.iter().map(sequence).collect::<Vec<_>>())?;
    for (row, (after_branch, beside_other)) in rows.iter_mut().zip(after_branch.iter().zip(&beside_other)) {
        let could_share =
            row.timing.entry.slots < core.issue_width && !info(row).flags.contains(OpcodeFlags::TERMINATOR);
        row.timing.leads = could_share && distance(after_branch)? > 0;
        row.timing.overtakes = distance(beside_other)? <= 1;
    }
    Ok(())
}

/// The cycles between the two instructions of a sequence.
fn distance(issue_cycles: &[u32]) -> Outcome<u32> {
    match *issue_cycles {
        [first, second] => Ok(second.saturating_sub(first)),
        _ => Err("a sequence was not simulated".into()),
    }
}

/// Drops each unit that is never the bottleneck, because every row loads another, or the issue slots, as much.
fn drop_idle_units(core: &Core, units: &mut BTreeMap<String, u32>, rows: &mut [Row]) {
    for (name, count) in units.clone().into_iter().rev() {
        let held = |entry: &Entry, unit: &str| entry.uses.get(unit).copied().unwrap_or(0);
        let entries = || rows.iter().map(|row| &row.timing.entry);
        let is_below_issue = entries().all(|entry| held(entry, &name) * core.issue_width <= entry.slots * count);
        let is_below = |(other, &others): (&String, &u32)| {
            *other != name && entries().all(|entry| held(entry, &name) * others <= held(entry, other) * count)
        };
        if is_below_issue || units.iter().any(is_below) {
            units.remove(&name);
            rows.iter_mut().for_each(|row| _ = row.timing.entry.uses.remove(&name));
        }
    }
}

/// Groups the rows by their `timing`, and those by what was measured. A table has its plainest rows first, so the
/// group with most of the first rows takes the timing's name.
fn classes(samples: &Samples<'_>, rows: Vec<Row>) -> Vec<Class> {
    let info = |sample: &Sample| samples.isa().info(sample.opcode);
    let mut names: Vec<&str> = Vec::new();
    let mut rows_for_name: BTreeMap<&str, Vec<(Timing, Sample)>> = BTreeMap::new();
    for Row { sample, timing, .. } in rows {
        let name = info(&sample).timing;
        if !names.contains(&name) {
            names.push(name);
        }
        rows_for_name.entry(name).or_default().push((timing, sample));
    }
    let mut classes = Vec::new();
    for name in names {
        let rows = &rows_for_name[name];
        let mut groups: Vec<(Timing, Vec<Sample>)> = Vec::new();
        for (timing, sample) in rows {
            match groups.iter_mut().find(|(known, _)| known == timing) {
                Some((_, members)) => members.push(sample.clone()),
                None => groups.push((timing.clone(), vec![sample.clone()])),
            }
        }
        let votes = |timing: &Timing| {
            rows.iter().take(VOTING_ROWS.min(rows.len().div_ceil(2))).filter(|(own, _)| own == timing).count()
        };
        groups.sort_by_key(|(timing, _)| std::cmp::Reverse(votes(timing)));
        for (place, (timing, members)) in groups.into_iter().enumerate() {
            let registers = |sample: &&Sample| info(sample).operands.iter().filter_map(|shape| shape.class()).count();
            let sample = members.iter().rev().max_by_key(registers).expect("a group has a row").clone();
            let (name, opcodes) = match place {
                0 => (name.into(), Vec::new()),
                _ => (format!("{name}-{}", place + 1), members.iter().map(|member| info(member).name).collect()),
            };
            classes.push(Class { name, timing, opcodes, sample });
        }
    }
    classes
}

fn bypasses(samples: &Samples<'_>, mca: &Mca<'_>, classes: &[Class]) -> Outcome<Vec<Bypass>> {
    struct Probe<'a> {
        from: &'a Class,
        to: &'a Class,
        operand: usize,
        reader: Sample,
    }
    let isa = samples.isa();
    let mut probes = Vec::new();
    for to in classes.iter().filter(|to| to.timing.entry.has_bypass) {
        // The first of several results may come before the latency, which is no bypass.
        for from in classes.iter().filter(|from| from.timing.entry.slots == 1) {
            let (Some(result), Some(reader)) =
                (from.sample.result(isa), samples.of(to.sample.opcode, from.sample.taken))
            else {
                continue;
            };
            let probe = |operand| Some(Probe { from, to, operand, reader: reader.reading(isa, operand, result)? });
            probes.extend((0..isa.info(reader.opcode).operands.len()).filter_map(probe));
        }
    }
    let texts = samples.texts(probes.iter().flat_map(|probe| [&probe.from.sample, &probe.reader]))?;
    let sequences: Vec<String> = texts.chunks(2).map(|pair| pair.join("\n")).collect();

    let mut bypasses: Vec<Bypass> = Vec::new();
    for (Probe { from, to, operand, .. }, cycles) in probes.into_iter().zip(mca.issue_cycles(&sequences)?) {
        let saves = from.timing.entry.latency.saturating_sub(distance(&cycles)?);
        let is_same = |known: &&mut Bypass| known.to == to.name && known.operand == operand && known.saves == saves;
        match bypasses.iter_mut().find(is_same) {
            _ if saves == 0 => {}
            Some(known) => known.from.push(from.name.clone()),
            None => bypasses.push(Bypass { from: vec![from.name.clone()], to: to.name.clone(), operand, saves }),
        }
    }
    Ok(bypasses)
}
