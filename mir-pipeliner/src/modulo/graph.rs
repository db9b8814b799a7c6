//! The dependence graph of one loop, from a builder or from JSON.

use std::sync::Arc;

use mir_core::Error;
use serde::Deserialize;

use crate::json::{Place, VERSION, check_version, parse_json};
use crate::model::{MAX_CYCLES, in_range};
use crate::{Issue, Model, ModelBuilder};

const MAX_OPERATIONS: usize = 512;
const MAX_EDGES: usize = 16384;

/// `to` of some iteration starts at least `latency` cycles after `from` of `distance` iterations before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) latency: u32,
    pub(crate) distance: u32,
    /// The value that it carries in a register, if any.
    pub(crate) value: Option<usize>,
}

/// A result that occupies `weight` registers of one class from its producer to its last reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Value {
    pub(crate) producer: usize,
    pub(crate) bank: usize,
    pub(crate) weight: u32,
}

/// The operations of one iteration of a loop, the dependences among them, and the processor that runs them.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) model: Arc<Model>,
    pub(crate) names: Vec<String>,
    /// The byte at which each operation stands in the file, if the graph was read from one.
    pub(crate) offsets: Vec<usize>,
    pub(crate) classes: Vec<usize>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) values: Vec<Value>,
    /// Each register class's name and limit.
    pub(crate) banks: Vec<(String, u32)>,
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
    latency: Option<u32>,
    #[serde(default)]
    distance: u32,
    register: Option<String>,
}

impl Graph {
    /// An empty graph for that processor.
    pub fn new(model: Arc<Model>) -> Self {
        let banks = model.registers.clone();
        Self {
            model,
            names: Vec::new(),
            offsets: Vec::new(),
            classes: Vec::new(),
            edges: Vec::new(),
            values: Vec::new(),
            banks,
        }
    }

    /// Reads a graph, with its `model` or the name of a bundled `processor`.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        let form: GraphForm = parse_json(text)?;
        let file = Place::of_file(text);
        check_version(form.version.unwrap_or(VERSION)).map_err(|error| file.field("version").mark(error))?;
        let at_processor = |message: String| file.field("processor").mark(Error::input(message));
        let mut graph = Self::new(match (form.model, form.processor) {
            (Some(model), None) => Arc::new(model.build_at(file.field("model"))?),
            (None, Some(name)) => Model::bundled(&name).ok_or_else(|| {
                at_processor(format!("there is no processor `{name}`; try cortex-a55, pwr9 or generic"))
            })?,
            _ => return Err(at_processor("give either `model` or `processor`".into())),
        });
        for (operation, place) in form.operations.iter().zip(file.items_of("operations")) {
            if graph.names.contains(&operation.name) {
                let message = format!("two operations are named `{}`", operation.name);
                return Err(place.field("name").mark(Error::input(message)));
            }
            graph.add_operation(&operation.name, &operation.class).map_err(|error| place.field("class").mark(error))?;
            graph.offsets.extend(place.offset());
        }
        for (edge, place) in form.dependences.iter().zip(file.items_of("dependences")) {
            let find = |name: &String, key| {
                let found = graph.names.iter().position(|known| known == name);
                found.ok_or_else(|| place.field(key).mark(Error::input(format!("there is no operation `{name}`"))))
            };
            let (from, to) = (find(&edge.from, "from")?, find(&edge.to, "to")?);
            let latency =
                edge.latency.unwrap_or(graph.model.latency(graph.classes[from], graph.classes[to], usize::MAX));
            let added = match &edge.register {
                Some(class) => graph.add_flow(from, to, latency, edge.distance, class),
                None => graph.add_dependence(from, to, latency, edge.distance),
            };
            added.map_err(|error| place.mark(error))?;
        }
        Ok(graph)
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

    /// Makes `to` start at least `latency` cycles after `from` of `distance` iterations before.
    pub fn add_dependence(&mut self, from: usize, to: usize, latency: u32, distance: u32) -> Result<(), Error> {
        if from.max(to) >= self.len() {
            return Err(Error::input(format!("there is no operation {}", from.max(to))));
        }
        if self.edges.len() == MAX_EDGES {
            return Err(Error::input(format!("a graph has at most {MAX_EDGES} dependences")));
        }
        in_range("a latency", latency, 0, MAX_CYCLES)?;
        in_range("a distance", distance, 0, MAX_CYCLES)?;
        self.edges.push(Edge { from, to, latency, distance, value: None });
        Ok(())
    }

    /// Adds a dependence in which `to` reads the result of `from` from a register of one of the model's classes.
    pub fn add_flow(&mut self, from: usize, to: usize, latency: u32, distance: u32, class: &str) -> Result<(), Error> {
        let bank = self.banks.iter().position(|bank| bank.0 == class);
        let bank = bank.ok_or_else(|| Error::input(format!("the model has no register class `{class}`")))?;
        self.add_dependence(from, to, latency, distance)?;
        let value = Value { producer: from, bank, weight: 1 };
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
