//! A processor's units and latencies, in the form that the schedulers read.

mod description;

use std::sync::{Arc, OnceLock};

use mir_core::{Error, OpcodeFlags, OpcodeInfo};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use description::{ModelBuilder, Reservation};

/// The most cycles that any one latency or reservation may have.
pub(crate) const MAX_CYCLES: u32 = 1024;

/// How a processor issues instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Issue {
    /// In bundles, so that an initiation interval is a whole number of cycles.
    #[default]
    Vliw,
    /// In order, as many as fit in each cycle, so that an interval is a whole number of issue slots.
    InOrder,
    /// In any order, within a window.
    OutOfOrder,
}

/// A kind of unit, or a bank of registers, and how many of it there are.
#[derive(Clone, Debug)]
pub(crate) struct Resource {
    pub(crate) name: String,
    pub(crate) count: u32,
}

/// A forwarding path by which a result reaches its reader sooner than its latency says.
#[derive(Clone, Copy, Debug)]
struct Bypass {
    /// The producer's class.
    from: usize,
    /// The one operand of the reader that it serves, if it does not serve all.
    operand: Option<usize>,
    saves: u32,
}

/// A unit that is busy for a run of cycles after issue.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub(crate) unit: usize,
    pub(crate) start: u32,
    pub(crate) cycles: u32,
    /// How many of the unit there are, less those that the same instruction has claimed from the same cycle.
    pub(crate) room: u32,
}

/// The timing that some instructions share.
#[derive(Clone, Debug)]
pub(crate) struct Class {
    pub(crate) name: String,
    pub(crate) latency: u32,
    pub(crate) slots: u32,
    /// Each way of running it. The issue slots are not listed here.
    pub(crate) alternatives: Vec<Vec<Claim>>,
    /// Its result waits for those of earlier instructions.
    pub(crate) writes_in_order: bool,
    /// It must be the first to issue in its cycle.
    pub(crate) leads: bool,
    /// The bypasses into it.
    bypasses: Vec<Bypass>,
}

/// A processor: its issue width, its units, and the latency and reservations of each class of instruction.
#[derive(Clone, Debug)]
pub struct Model {
    name: String,
    pub(crate) kind: Issue,
    pub(crate) window: u32,
    /// Whether an instruction takes an entry of the window for each of its issue slots, and not just one.
    pub(crate) is_window_in_slots: bool,
    /// The first is [`ISSUE_SLOTS`].
    pub(crate) units: Vec<Resource>,
    pub(crate) registers: Vec<Resource>,
    /// Sorted by name. The first has no name and costs nothing.
    pub(crate) classes: Vec<Class>,
    /// The rows that are not in the class that their `timing` names.
    class_for_opcode: FxHashMap<String, usize>,
}

/// The class of an instruction that takes no code.
pub(crate) const FREE: usize = 0;
/// The unit that stands for the issue slots.
pub(crate) const ISSUE_SLOTS: usize = 0;

/// The name and the text of each bundled model.
const BUNDLED: [(&str, &str); 7] = [
    ("cortex-a53", include_str!("../../models/cortex-a53.json")),
    ("cortex-a55", include_str!("../../models/cortex-a55.json")),
    ("cortex-a510", include_str!("../../models/cortex-a510.json")),
    ("cortex-a520", include_str!("../../models/cortex-a520.json")),
    ("pwr8", include_str!("../../models/pwr8.json")),
    ("pwr9", include_str!("../../models/pwr9.json")),
    ("generic", include_str!("../../models/generic.json")),
];

impl Model {
    /// The bundled model with one of the [names](Self::bundled_names). It is read when it is first asked for.
    pub fn bundled(name: &str) -> Option<Arc<Self>> {
        static MODELS: [OnceLock<Arc<Model>>; BUNDLED.len()] = [const { OnceLock::new() }; BUNDLED.len()];
        let ((_, text), model) = BUNDLED.iter().zip(&MODELS).find(|((known, _), _)| *known == name)?;
        let read = || Arc::new(Self::from_json(text).expect("a bundled model is valid"));
        Some(model.get_or_init(read).clone())
    }

    /// The names of the bundled models. Each is a processor's, except `generic`, which is a wide out-of-order core.
    pub fn bundled_names() -> impl Iterator<Item = &'static str> {
        BUNDLED.into_iter().map(|(name, _)| name)
    }

    /// The processor's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The cycles from the issue of an instruction of that row to its result, without any bypass.
    pub fn latency_of(&self, row: &OpcodeInfo) -> u32 {
        self.classes[self.class_of_row(row)].latency
    }

    /// Whether the processor issues instructions in their order, one by one or in bundles.
    pub fn is_in_order(&self) -> bool {
        self.kind != Issue::OutOfOrder
    }

    /// The class that lists `row`, or the one that its `timing` names, or else `load`, `store`, `branch` or `default`.
    pub(crate) fn class_of_row(&self, row: &OpcodeInfo) -> usize {
        if let Some(&listed) = self.class_for_opcode.get(row.name) {
            return listed;
        }
        let kinds = [(OpcodeFlags::STORES, "store"), (OpcodeFlags::LOADS, "load"), (OpcodeFlags::TERMINATOR, "branch")];
        let by_kind = kinds.iter().filter(|(flag, _)| row.flags.contains(*flag)).map(|&(_, name)| name);
        let mut names = std::iter::once(row.timing).chain(by_kind).chain(["default"]);
        names.find_map(|name| self.class_named(name)).unwrap_or(FREE)
    }

    pub(crate) fn class_named(&self, name: &str) -> Option<usize> {
        self.classes.binary_search_by(|class| class.name.as_str().cmp(name)).ok().filter(|&class| class != FREE)
    }

    pub(crate) fn required_class(&self, name: &str) -> Result<usize, Error> {
        self.class_named(name).ok_or_else(|| Error::input(format!("the model has no class `{name}`")))
    }

    #[inline]
    pub(crate) fn issue_width(&self) -> u32 {
        self.units[ISSUE_SLOTS].count
    }

    /// The share of a cycle that a plain instruction takes among many of its kind, by its slot or its scarcest unit.
    pub(crate) fn plain_cycles(&self) -> f64 {
        let class = &self.classes[self.class_named("default").unwrap_or(FREE)];
        let claims = if let [only] = &class.alternatives[..] { &only[..] } else { &[] };
        let shares = claims.iter().map(|claim| f64::from(claim.cycles) / f64::from(self.units[claim.unit].count));
        shares.fold(1.0 / f64::from(self.issue_width()), f64::max)
    }

    /// The cycles from an instruction of class `from` to one of class `to` that reads its result at `operand`.
    #[inline]
    pub(crate) fn latency(&self, from: usize, to: usize, operand: usize) -> u32 {
        let bypasses = self.classes[to].bypasses.iter();
        let open = bypasses.filter(|bypass| bypass.from == from && bypass.operand.is_none_or(|only| only == operand));
        self.classes[from].latency.saturating_sub(open.map(|bypass| bypass.saves).max().unwrap_or(0))
    }
}

pub(crate) fn in_range(what: &str, value: u32, min: u32, max: u32) -> Result<u32, Error> {
    let error = || Error::input(format!("{what} is {value}, but must be from {min} to {max}"));
    (min..=max).contains(&value).then_some(value).ok_or_else(error)
}
