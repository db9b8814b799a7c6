//! Runs `llvm-mca` on many short sequences at once, and reads what it prints.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::process::Command;

use serde_json::Value;

use crate::Outcome;

pub(crate) const PROGRAM: &str = "llvm-mca-22";

/// What the processor's tables say of one instruction.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) latency: u32,
    pub(crate) slots: u32,
    /// The cycles for which it holds each unit.
    pub(crate) uses: BTreeMap<String, u32>,
    /// Whether it can read some result early.
    pub(crate) has_bypass: bool,
}

pub(crate) struct Tables {
    /// The count of each unit. A group of units is one too, and an instruction on a member also holds the group.
    pub(crate) units: BTreeMap<String, u32>,
    /// The entry of each instruction that the processor has.
    pub(crate) entries: Vec<Option<Entry>>,
}

pub(crate) struct Core {
    pub(crate) issue_width: u32,
    /// The entries of its reorder buffer, if it issues out of order.
    pub(crate) window: Option<u32>,
}

pub(crate) struct Mca<'a> {
    pub(crate) triple: &'a str,
    pub(crate) cpu: &'a str,
}

impl Mca<'_> {
    /// What it prints for `sequences`, each of which is a region that is named by its place.
    fn run(&self, sequences: &[String], flags: &[&str]) -> Outcome<String> {
        let mut input = String::new();
        for (place, sequence) in sequences.iter().enumerate() {
            writeln!(input, "/*LLVM-MCA-BEGIN {place}*/\n{sequence}\n/*LLVM-MCA-END*/")?;
        }
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, input)?;
        let mut command = Command::new(PROGRAM);
        command.args([format!("-mtriple={}", self.triple), format!("-mcpu={}", self.cpu)]);
        command.args(["-iterations=1", "-all-views=false", "-skip-unsupported-instructions=any"]).args(flags);
        let output = command.arg(file.path()).output().map_err(|error| format!("cannot run `{PROGRAM}`: {error}"))?;
        if !output.status.success() {
            let messages = String::from_utf8_lossy(&output.stderr);
            return Err(format!("`{PROGRAM}` failed: {}", messages.lines().last().unwrap_or_default()).into());
        }
        Ok(String::from_utf8(output.stdout)?)
    }

    /// `instruction` is any that the processor has.
    pub(crate) fn core(&self, instruction: &str) -> Outcome<Core> {
        let printed = self.run(&[instruction.into()], &["-summary-view", "-retire-stats"])?;
        let number = |label: &str| printed.lines().find_map(|line| line.strip_prefix(label)?.trim().parse().ok());
        let issue_width = number("Dispatch Width:").ok_or("no issue width is printed")?;
        Ok(Core { issue_width, window: number("Total ROB Entries:").filter(|&entries| entries > 1) })
    }

    pub(crate) fn tables(&self, instructions: &[String]) -> Outcome<Tables> {
        let printed = self.run(instructions, &["-instruction-tables=full", "-instruction-info"])?;
        let mut tables = Tables { units: BTreeMap::new(), entries: vec![None; instructions.len()] };
        for region in printed.split("Code Region - ").skip(1) {
            let place: usize = region.lines().next().unwrap_or_default().trim().parse()?;
            let (units, rest) = region.split_once("Instruction Info:").ok_or("no table is printed")?;
            if tables.units.is_empty() {
                tables.units = units.lines().filter_map(unit).collect();
            }
            let row = rest.lines().skip_while(|line| !line.ends_with("Instructions:")).nth(1).unwrap_or_default();
            tables.entries[place] = Some(entry(row, &tables.units).ok_or_else(|| format!("cannot read `{row}`"))?);
        }
        Ok(tables)
    }

    /// For each sequence, the cycle in which each of its instructions issues.
    pub(crate) fn issue_cycles(&self, sequences: &[String]) -> Outcome<Vec<Vec<u32>>> {
        let mut cycles = vec![Vec::new(); sequences.len()];
        if sequences.is_empty() {
            return Ok(cycles);
        }
        let printed: Value =
            serde_json::from_str(&self.run(sequences, &["-timeline", "-timeline-max-cycles=0", "-json"])?)?;
        for region in printed["CodeRegions"].as_array().into_iter().flatten() {
            let place: usize = region["Name"].as_str().unwrap_or_default().parse()?;
            let timeline = region["TimelineView"]["TimelineInfo"].as_array().into_iter().flatten();
            cycles[place] = timeline.filter_map(|times| Some(times["CycleIssued"].as_u64()? as u32)).collect();
        }
        Ok(cycles)
    }
}

/// A unit's name without its processor's: `load` for `CoreUnitLoad`.
fn short_name(name: &str) -> String {
    name.split_once("Unit").map_or(name, |(_, own)| own).to_lowercase().replace('_', "-")
}

/// The name and the count in a line such as `[0] - CoreUnitALU:2`.
fn unit(line: &str) -> Option<(String, u32)> {
    let (name, count) = line.split_whitespace().nth(2)?.split_once(':')?;
    Some((short_name(name), count.parse().ok()?))
}

/// Reads the columns: micro-operations, latency, throughput, marks, latency with a bypass, units and the rest.
fn entry(row: &str, units: &BTreeMap<String, u32>) -> Option<Entry> {
    let mut columns = row.split_whitespace().filter(|&word| !matches!(word, "*" | "U" | "-"));
    let slots = columns.next()?.parse().ok()?;
    let latency = columns.next()?.parse().ok()?;
    let with_bypass: u32 = columns.nth(1)?.parse().ok()?;
    let mut uses = BTreeMap::new();
    // Each is a name, perhaps with its cycles in brackets. If there is none, this column is the next one.
    for used in columns.next()?.split(',') {
        let (name, cycles) = used.trim_end_matches(']').split_once('[').unwrap_or((used, "1"));
        if units.contains_key(&short_name(name)) {
            uses.insert(short_name(name), cycles.parse().ok()?);
        }
    }
    uses.retain(|_, &mut cycles| cycles > 0);
    Some(Entry { latency, slots, uses, has_bypass: with_bypass < latency })
}
