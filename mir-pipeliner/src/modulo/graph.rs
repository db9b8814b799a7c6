//! The dependence graph of one loop, from a builder or from JSON.

use std::sync::Arc;

use mir_core::Error;
use serde::Deserialize;

use super::bounds::{cycle_within_iteration, depends_on_itself};
use super::problem::Problem;
use crate::json::{FieldError, InField, VERSION, check_version, read_json};
use crate::model::{MAX_CYCLES, Resource, in_range};
use crate::{Issue, Model, ModelBuilder};

// The search for recurrences takes cubic time in the operations.
const MAX_OPERATIONS: usize = 512;
const MAX_EDGES: usize = 16384;

/// `to` of some iteration starts at least `latency` cycles after `from` of `distance` iterations before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) latency: i32,
    pub(crate) distance: u32,
    /// The value that it carries in a register, if any.
    pub(crate) value: Option<usize>,
}

/// A result that occupies `weight` registers of one class from its producer to its last reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LiveValue {
    pub(crate) producer: usize,
    pub(crate) bank: usize,
    pub(crate) weight: u32,
}

/// The operations of one iteration of a loop, the dependences among them, and the processor that runs them.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) model: Arc<Model>,
    pub(crate) names: Vec<String>,
    pub(crate) classes: Vec<usize>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) values: Vec<LiveValue>,
    /// The classes of registers, each with the most that may be live at once.
    pub(crate) banks: Vec<Resource>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GraphForm {
    version: Option<u32>,
    processor: Option<String>,
    model: Option<ModelBuilder>,
    operations: Vec<OperationForm>,
    #[serde(default)]
    dependences: Vec<EdgeForm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OperationForm {
    name: String,
    class: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EdgeForm {
    from: String,
    to: String,
    latency: Option<i64>,
    #[serde(default)]
    distance: u32,
    register: Option<String>,
}

impl Graph {
    /// An empty graph for that processor.
    pub fn new(model: Arc<Model>) -> Self {
        let banks = model.registers.clone();
        Self { model, names: Vec::new(), classes: Vec::new(), edges: Vec::new(), values: Vec::new(), banks }
    }

    /// Reads a graph, with its `model` or the name of a bundled `processor`. An error has the offset of its cause.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        read_json(text, Self::from_form)
    }

    fn from_form(form: GraphForm) -> Result<Self, FieldError> {
        check_version(form.version.unwrap_or(VERSION)).in_field("version")?;
        let model = match (form.model, form.processor) {
            (Some(model), None) => Arc::new(model.build_fields().in_field("model")?),
            (None, Some(name)) => Model::bundled(&name)
                .ok_or_else(|| Error::input(format!("there is no processor `{name}`; try cortex-a55, pwr9 or generic")))
                .in_field("processor")?,
            _ => return Err(Error::input("give either `model` or `processor`")).in_field("processor"),
        };
        let mut graph = Self::new(model);
        for (place, operation) in form.operations.iter().enumerate() {
            graph.add_operation_form(operation).in_field(place).in_field("operations")?;
        }
        for (place, edge) in form.dependences.iter().enumerate() {
            graph.add_edge_form(edge).in_field(place).in_field("dependences")?;
        }
        // Scheduling would find this too, but could not say where it stands in the file.
        if let Some(edge) = cycle_within_iteration(&Problem::new(&graph)) {
            return Err(depends_on_itself(&graph, edge)).in_field(edge).in_field("dependences");
        }
        Ok(graph)
    }

    fn add_operation_form(&mut self, form: &OperationForm) -> Result<usize, FieldError> {
        if self.names.contains(&form.name) {
            return Err(Error::input(format!("two operations are named `{}`", form.name))).in_field("name");
        }
        self.add_operation(&form.name, &form.class).in_field("class")
    }

    fn add_edge_form(&mut self, form: &EdgeForm) -> Result<(), FieldError> {
        let find = |name: &String| {
            let found = self.names.iter().position(|known| known == name);
            found.ok_or_else(|| Error::input(format!("there is no operation `{name}`")))
        };
        let from = find(&form.from).in_field("from")?;
        let to = find(&form.to).in_field("to")?;
        // A graph has no operands, so only the bypasses that serve all of them count.
        let of_model = self.model.latency(self.classes[from], self.classes[to], usize::MAX);
        let latency = check_latency(form.latency.unwrap_or(of_model.into())).in_field("latency")?;
        check_distance(form.distance).in_field("distance")?;
        match &form.register {
            Some(_) if latency < 0 => Err(Error::input("a value cannot be read before it is made")).in_field("latency"),
            Some(class) => self.add_flow(from, to, latency.unsigned_abs(), form.distance, class).in_field("register"),
            None => Ok(self.add_dependence(from, to, latency, form.distance)?),
        }
    }

    /// Adds an operation of one of the model's classes, and returns its index. A graph has at most 512.
    pub fn add_operation(&mut self, name: &str, class: &str) -> Result<usize, Error> {
        if self.len() == MAX_OPERATIONS {
            return Err(Error::input(format!("a graph has at most {MAX_OPERATIONS} operations")));
        }
        self.classes.push(self.model.required_class(class)?);
        self.names.push(name.into());
        Ok(self.len() - 1)
    }

    /// Makes `to` start at least `latency` cycles after `from` of `distance` iterations before. With a negative
    /// latency, `to` may start that much earlier than `from`, but no more.
    pub fn add_dependence(
        &mut self,
        from: usize,
        to: usize,
        latency: impl Into<i64>,
        distance: u32,
    ) -> Result<(), Error> {
        if from.max(to) >= self.len() {
            return Err(Error::input(format!("there is no operation {}", from.max(to))));
        }
        if self.edges.len() == MAX_EDGES {
            return Err(Error::input(format!("a graph has at most {MAX_EDGES} dependences")));
        }
        let latency = check_latency(latency.into())?;
        check_distance(distance)?;
        self.edges.push(Edge { from, to, latency, distance, value: None });
        Ok(())
    }

    /// Adds a dependence in which `to` reads the result of `from` from a register of one of the model's classes.
    pub fn add_flow(&mut self, from: usize, to: usize, latency: u32, distance: u32, class: &str) -> Result<(), Error> {
        let bank = self.banks.iter().position(|bank| bank.name == class);
        let bank = bank.ok_or_else(|| Error::input(format!("the model has no register class `{class}`")))?;
        self.add_dependence(from, to, latency, distance)?;
        let value = LiveValue { producer: from, bank, weight: 1 };
        let index = self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        self.edges.last_mut().expect("it was just added").value = Some(index);
        Ok(())
    }

    /// The ticks in a cycle: the issue width if the processor is [`Issue::InOrder`], and otherwise 1.
    pub fn ticks_per_cycle(&self) -> u32 {
        if self.model.kind == Issue::InOrder { self.model.issue_width() } else { 1 }
    }

    pub(crate) fn len(&self) -> usize {
        self.classes.len()
    }
}

fn check_latency(latency: i64) -> Result<i32, Error> {
    if latency.unsigned_abs() > MAX_CYCLES.into() {
        return Err(Error::input(format!("a latency is {latency}, but must be from -{MAX_CYCLES} to {MAX_CYCLES}")));
    }
    Ok(latency as i32)
}

fn check_distance(distance: u32) -> Result<u32, Error> {
    in_range("a distance", distance, 0, MAX_CYCLES)
}
