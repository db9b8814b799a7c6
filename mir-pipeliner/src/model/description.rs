//! A processor as its user describes it, with a builder or in JSON, and the checks that make a model of that.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use mir_core::Error;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Bypass, Claim, Class, FREE, Issue, MAX_CYCLES, Model, Resource, in_range};
use crate::json::{FieldError, InField, VERSION, check_version, read_json};

// These limits are far beyond any processor. They bound the time and memory that a model file can ask for.
const MAX_ALTERNATIVES: usize = 64;
const MAX_ENTRIES: usize = 255;
const MAX_COUNT: u32 = 64;
const MAX_RESERVATIONS: u32 = 16;
const MAX_START: u32 = 64;
const MAX_HELD_CYCLES: u32 = 256;

/// The unit that each class which `leads` takes, so that a reservation table admits one of them in a cycle.
const FIRST_SLOT: &str = "first-slot";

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

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ClassForm {
    latency: u32,
    #[serde(default = "one")]
    slots: u32,
    #[serde(default)]
    uses: Vec<Reservation>,
    #[serde(default)]
    overtakes: bool,
    #[serde(default)]
    leads: bool,
    #[serde(default)]
    opcodes: Vec<String>,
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
    window_in_slots: bool,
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
        self.classes.insert(name.into(), ClassForm { latency, slots: 1, uses, ..ClassForm::default() });
        self
    }

    /// Checks the description.
    pub fn build(self) -> Result<Model, Error> {
        self.build_fields().map_err(|fault| fault.error)
    }

    /// Like [`Self::build`], but an error says which field of the JSON form is wrong.
    pub(crate) fn build_fields(mut self) -> Result<Model, FieldError> {
        check_version(self.version).in_field("version")?;
        in_range("issue_width", self.issue_width, 1, MAX_COUNT).in_field("issue_width")?;
        in_range("window", self.window, u32::from(self.kind == Issue::OutOfOrder), MAX_CYCLES).in_field("window")?;
        let tables = [
            ("units", self.units.len()),
            ("classes", self.classes.len()),
            ("registers", self.registers.len()),
            ("bypasses", self.bypasses.len()),
        ];
        if let Some((table, _)) = tables.into_iter().find(|&(_, entries)| entries > MAX_ENTRIES) {
            return Err(Error::input(format!("a model has at most {MAX_ENTRIES} entries in each table")))
                .in_field(table);
        }
        for form in self.classes.values_mut().filter(|form| form.leads) {
            form.uses.push(Reservation::any_of([FIRST_SLOT]));
            self.units.insert(FIRST_SLOT.into(), 1);
        }
        let mut units = vec![Resource { name: "issue".to_owned(), count: self.issue_width }];
        for (name, &count) in &self.units {
            in_range(&format!("the count of unit `{name}`"), count, 1, MAX_COUNT).in_field(name).in_field("units")?;
            units.push(Resource { name: name.clone(), count });
        }
        // The free class has the empty name, so it sorts first.
        let free = ClassForm { overtakes: true, ..ClassForm::default() };
        let mut classes = vec![self.build_class("", &free, &units)?];
        for (name, form) in &self.classes {
            let class = match name.as_str() {
                "" => Err(Error::input("a class needs a name").into()),
                _ => self.build_class(name, form, &units).map_err(|fault| fault.within(format!("class `{name}`"))),
            };
            classes.push(class.in_field(name).in_field("classes")?);
        }
        let registers = self.registers.into_iter().map(|(name, count)| Resource { name, count }).collect();
        let mut model = Model {
            name: self.name,
            kind: self.kind,
            window: self.window,
            is_window_in_slots: self.window_in_slots,
            units,
            registers,
            classes,
            class_for_opcode: class_for_opcode(self.classes)?,
        };
        for (place, bypass) in self.bypasses.iter().enumerate() {
            add_bypass(&mut model, bypass).in_field(place).in_field("bypasses")?;
        }
        Ok(model)
    }

    fn build_class(&self, name: &str, form: &ClassForm, units: &[Resource]) -> Result<Class, FieldError> {
        Ok(Class {
            name: name.into(),
            alternatives: alternatives(&form.uses, units).in_field("uses")?,
            latency: in_range("latency", form.latency, 0, MAX_CYCLES).in_field("latency")?,
            slots: in_range("slots", form.slots, 0, self.issue_width).in_field("slots")?,
            writes_in_order: self.ordered_writeback && !form.overtakes,
            leads: form.leads,
            bypasses: Vec::new(),
        })
    }
}

/// The class of each opcode that one lists.
fn class_for_opcode(classes: BTreeMap<String, ClassForm>) -> Result<FxHashMap<String, usize>, FieldError> {
    let mut class_for_opcode = FxHashMap::default();
    class_for_opcode.reserve(classes.values().map(|form| form.opcodes.len()).sum());
    for (class, (name, form)) in (FREE + 1..).zip(classes) {
        for (place, opcode) in form.opcodes.into_iter().enumerate() {
            match class_for_opcode.entry(opcode) {
                Entry::Vacant(entry) => _ = entry.insert(class),
                Entry::Occupied(entry) => {
                    let error = Error::input(format!("the opcode `{}` is listed twice", entry.key()));
                    return Err(error).in_field(place).in_field("opcodes").in_field(&name).in_field("classes");
                }
            }
        }
    }
    Ok(class_for_opcode)
}

/// Every way to choose one unit for each of `uses`, except those that need more of a unit than there are.
fn alternatives(uses: &[Reservation], units: &[Resource]) -> Result<Vec<Vec<Claim>>, FieldError> {
    in_range("the number of reservations", uses.len() as u32, 0, MAX_RESERVATIONS)?;
    let mut alternatives = vec![Vec::new()];
    for (place, reservation) in uses.iter().enumerate() {
        alternatives = with_reservation(&alternatives, reservation, units).in_field(place)?;
    }
    // The demand for a unit is highest at the start of some claim.
    let fits = |claims: &Vec<Claim>| {
        claims.iter().all(|a| {
            let meets = |b: &&Claim| b.unit == a.unit && (b.start..b.start + b.cycles).contains(&a.start);
            claims.iter().filter(meets).count() as u32 <= units[a.unit].count
        })
    };
    alternatives.retain(fits);
    if alternatives.is_empty() {
        return Err(Error::input("it needs more of a unit at once than there are").into());
    }
    Ok(alternatives)
}

/// Each of `alternatives` with each choice for one more reservation.
fn with_reservation(
    alternatives: &[Vec<Claim>],
    reservation: &Reservation,
    units: &[Resource],
) -> Result<Vec<Vec<Claim>>, FieldError> {
    let start = in_range("start", reservation.start, 0, MAX_START).in_field("start")?;
    let cycles = in_range("cycles", reservation.cycles, 1, MAX_HELD_CYCLES).in_field("cycles")?;
    if !(1..=MAX_ALTERNATIVES).contains(&(alternatives.len() * reservation.units.len())) {
        return Err(Error::input(format!("there must be 1 to {MAX_ALTERNATIVES} ways to choose its units")).into());
    }
    let mut extended = Vec::new();
    for (place, choice) in reservation.units.iter().enumerate() {
        // The first unit is the issue slots, which cannot be reserved by name.
        let unit = (1..units.len()).find(|&unit| units[unit].name == *choice);
        let unit = unit.ok_or_else(|| Error::input(format!("there is no unit `{choice}`")));
        let unit = unit.in_field(place).in_field("units")?;
        for claims in alternatives {
            let own = claims.iter().filter(|other| other.unit == unit && other.start == start).count();
            let room = units[unit].count.saturating_sub(own as u32);
            extended.push([&claims[..], &[Claim { unit, start, cycles, room }]].concat());
        }
    }
    Ok(extended)
}

fn add_bypass(model: &mut Model, form: &BypassForm) -> Result<(), FieldError> {
    for (from_place, from) in form.from.iter().enumerate() {
        for (to_place, to) in form.to.iter().enumerate() {
            let from = model.required_class(from).in_field(from_place).in_field("from")?;
            let to = model.required_class(to).in_field(to_place).in_field("to")?;
            model.classes[to].bypasses.push(Bypass { from, operand: form.operand, saves: form.saves });
        }
    }
    Ok(())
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
            window_in_slots: false,
            ordered_writeback: false,
            units: BTreeMap::new(),
            registers: BTreeMap::new(),
            classes: BTreeMap::new(),
            bypasses: Vec::new(),
        }
    }

    /// Reads a model file. An error has the offset of its cause.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        read_json(text, ModelBuilder::build_fields)
    }
}
