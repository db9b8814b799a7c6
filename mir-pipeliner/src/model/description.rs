//! A processor as its user describes it, with a builder or in JSON, and the checks that make a model of that.

use std::collections::BTreeMap;

use mir_core::Error;
use serde::Deserialize;

use super::{Claim, Class, Issue, MAX_CYCLES, Model, in_range};
use crate::json::{Place, VERSION, check_version, parse_json};

const MAX_ALTERNATIVES: usize = 64;
const MAX_ENTRIES: usize = 255;

/// The use of one unit, out of some alternatives.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "ReservationForm")]
pub struct Reservation {
    units: Vec<String>,
    start: u32,
    cycles: u32,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a unit's name, or {\"units\", \"start\", \"cycles\"}")]
enum ReservationForm {
    Unit(String),
    Full {
        units: Vec<String>,
        #[serde(default)]
        start: u32,
        #[serde(default = "one")]
        cycles: u32,
    },
}

impl From<ReservationForm> for Reservation {
    fn from(form: ReservationForm) -> Self {
        match form {
            ReservationForm::Unit(unit) => Self::any_of([unit]),
            ReservationForm::Full { units, start, cycles } => Self { units, start, cycles },
        }
    }
}

impl Reservation {
    /// Any one of `units`, in the cycle of issue.
    pub fn any_of(units: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { units: units.into_iter().map(Into::into).collect(), start: 0, cycles: 1 }
    }

    /// The same unit for `cycles` cycles, from `start` cycles after issue.
    pub fn during(self, start: u32, cycles: u32) -> Self {
        Self { start, cycles, ..self }
    }
}

fn one() -> u32 {
    1
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClassForm {
    latency: u32,
    #[serde(default = "one")]
    slots: u32,
    #[serde(default)]
    uses: Vec<Reservation>,
    #[serde(default)]
    overtakes: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct BypassForm {
    from: Vec<String>,
    to: Vec<String>,
    operand: Option<usize>,
    saves: u32,
}

/// A [`Model`] that is being described.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelBuilder {
    #[serde(default = "one")]
    version: u32,
    #[serde(default)]
    name: String,
    #[serde(default)]
    kind: Issue,
    issue_width: u32,
    #[serde(default)]
    window: u32,
    #[serde(default)]
    ordered_writeback: bool,
    #[serde(default)]
    units: BTreeMap<String, u32>,
    #[serde(default)]
    registers: BTreeMap<String, u32>,
    classes: BTreeMap<String, ClassForm>,
    #[serde(default)]
    bypasses: Vec<BypassForm>,
}

impl ModelBuilder {
    /// Adds `count` units of one kind.
    pub fn unit(mut self, name: &str, count: u32) -> Self {
        self.units.insert(name.into(), count);
        self
    }

    /// Limits the values of one register class that a [`Graph`](crate::Graph) may have live at once.
    pub fn registers(mut self, class: &str, count: u32) -> Self {
        self.registers.insert(class.into(), count);
        self
    }

    /// Adds a class of instructions that take one issue slot.
    pub fn class(mut self, name: &str, latency: u32, uses: impl IntoIterator<Item = Reservation>) -> Self {
        let uses = uses.into_iter().collect();
        self.classes.insert(name.into(), ClassForm { latency, slots: 1, uses, overtakes: false });
        self
    }

    /// Checks the description.
    pub fn build(self) -> Result<Model, Error> {
        self.build_at(Place::default())
    }

    /// Checks a description that was read from `place`, into which its errors point.
    pub(crate) fn build_at(self, place: Place<'_>) -> Result<Model, Error> {
        let at = |key| move |error| place.field(key).mark(error);
        check_version(self.version).map_err(at("version"))?;
        in_range("issue_width", self.issue_width, 1, 64).map_err(at("issue_width"))?;
        in_range("window", self.window, u32::from(self.kind == Issue::OutOfOrder), MAX_CYCLES).map_err(at("window"))?;
        let tables = [
            ("units", self.units.len()),
            ("classes", self.classes.len()),
            ("registers", self.registers.len()),
            ("bypasses", self.bypasses.len()),
        ];
        if let Some((key, _)) = tables.into_iter().find(|&(_, length)| length > MAX_ENTRIES) {
            return Err(at(key)(Error::input(format!("a model has at most {MAX_ENTRIES} entries in each table"))));
        }
        let mut units = vec![("issue".to_owned(), self.issue_width)];
        for (name, &count) in &self.units {
            let count = in_range(&format!("the count of unit `{name}`"), count, 1, 64);
            units.push((name.clone(), count.map_err(|error| place.field("units").field(name).mark(error))?));
        }
        let free = ClassForm { latency: 0, slots: 0, uses: Vec::new(), overtakes: true };
        let mut classes = vec![self.resolve("", &free, &units)?];
        for (name, form) in &self.classes {
            let at_class = |error| place.field("classes").field(name).mark(error);
            if name.is_empty() {
                return Err(at_class(Error::input("a class needs a name")));
            }
            let class = self.resolve(name, form, &units);
            classes.push(class.map_err(|error| at_class(error.within(format!("class `{name}`"))))?);
        }
        let registers = self.registers.into_iter().collect();
        let mut model = Model { name: self.name, kind: self.kind, window: self.window, units, registers, classes };
        for (index, bypass) in self.bypasses.iter().enumerate() {
            let own_place = || place.items_of("bypasses").nth(index).unwrap_or(place);
            let at_end = |key| move |error| own_place().field(key).mark(error);
            for (from, to) in bypass.from.iter().flat_map(|from| bypass.to.iter().map(move |to| (from, to))) {
                let from = model.required_class(from).map_err(at_end("from"))?;
                let to = model.required_class(to).map_err(at_end("to"))?;
                model.classes[to].bypasses.push((from, bypass.operand, bypass.saves));
            }
        }
        Ok(model)
    }

    fn resolve(&self, name: &str, form: &ClassForm, units: &[(String, u32)]) -> Result<Class, Error> {
        in_range("the number of reservations", form.uses.len() as u32, 0, 16)?;
        let mut alternatives = vec![Vec::new()];
        for Reservation { units: choices, start, cycles } in &form.uses {
            let (start, cycles) = (in_range("start", *start, 0, 64)?, in_range("cycles", *cycles, 1, 256)?);
            if !(1..=MAX_ALTERNATIVES).contains(&(alternatives.len() * choices.len())) {
                return Err(Error::input(format!("there must be 1 to {MAX_ALTERNATIVES} ways to choose its units")));
            }
            let mut extended = Vec::new();
            for choice in choices {
                let unit = units.iter().skip(1).position(|unit| unit.0 == *choice);
                let unit = 1 + unit.ok_or_else(|| Error::input(format!("there is no unit `{choice}`")))?;
                extended.extend(alternatives.iter().map(|claims: &Vec<Claim>| {
                    let own = claims.iter().filter(|other| (other.unit, other.start) == (unit, start)).count();
                    let room = units[unit].1.saturating_sub(own as u32);
                    [&claims[..], &[Claim { unit, start, cycles, room }]].concat()
                }));
            }
            alternatives = extended;
        }
        let fits = |claims: &Vec<Claim>| {
            claims.iter().all(|a| {
                let meets = |b: &&Claim| b.unit == a.unit && (b.start..b.start + b.cycles).contains(&a.start);
                claims.iter().filter(meets).count() as u32 <= units[a.unit].1
            })
        };
        alternatives.retain(fits);
        if alternatives.is_empty() {
            return Err(Error::input("it needs more of a unit at once than there are"));
        }
        Ok(Class {
            name: name.into(),
            latency: in_range("latency", form.latency, 0, MAX_CYCLES)?,
            slots: in_range("slots", form.slots, 0, self.issue_width)?,
            alternatives,
            writes_in_order: self.ordered_writeback && !form.overtakes,
            bypasses: Vec::new(),
        })
    }
}

impl Model {
    /// Starts the description of a processor. One that issues out of order gets a window of 64 instructions.
    pub fn builder(name: &str, kind: Issue, issue_width: u32) -> ModelBuilder {
        ModelBuilder {
            version: VERSION,
            name: name.into(),
            kind,
            issue_width,
            window: 64,
            ordered_writeback: false,
            units: BTreeMap::new(),
            registers: BTreeMap::new(),
            classes: BTreeMap::new(),
            bypasses: Vec::new(),
        }
    }

    /// Reads a model file.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        parse_json::<ModelBuilder>(text)?.build_at(Place::of_file(text))
    }
}
