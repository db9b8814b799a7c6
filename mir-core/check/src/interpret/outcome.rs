//! All that can be observed of a run, and whether one run may stand for another.

use mir_core::{Opcode, Ordering, Symbol};
use smallvec::SmallVec;

use super::memory::Byte;
use super::run::Values;
use super::value::Value;

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum End {
    /// The function returns.
    Returns,
    /// An exception leaves it.
    Unwinds,
    /// It executes `G_TRAP`.
    Traps,
    /// Its behaviour may be undefined, because of this.
    Undefined(&'static str),
    /// The interpreter gives up, because of this.
    Undecided(&'static str),
}

impl End {
    pub(super) const UNKNOWN_OPCODE: Self = Self::Undecided("an opcode that the interpreter lacks");
    pub(super) const TOO_WIDE: Self = Self::Undecided("a value of more than 128 bits");
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// That of a function without a body.
    Call(Symbol),
    /// A volatile or atomic one.
    Access { opcode: Opcode, ordering: Ordering },
}

/// An effect that must keep its place among the others.
#[derive(Clone, Debug)]
pub(super) struct Event {
    pub(super) action: Action,
    /// The arguments, or the value that is accessed.
    pub(super) values: SmallVec<[Value; 2]>,
    /// The bytes of each object that other code could read then.
    pub(super) seen: Vec<Vec<Byte>>,
}

/// What a run has done.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(super) end: End,
    pub(super) results: Values,
    pub(super) events: Vec<Event>,
    /// The module's variables and the buffers, at the end.
    pub(super) memory: Vec<Byte>,
    pub(super) steps: u64,
}

fn values_refine(new: &[Value], old: &[Value]) -> bool {
    new.len() == old.len() && new.iter().zip(old).all(|(new, &old)| new.refines(old))
}

/// The place of the first of the `new` bytes that may not stand for the `old` one.
fn first_difference(new: &[Byte], old: &[Byte]) -> Option<usize> {
    new.iter().zip(old).position(|(new, old)| new != old && !new.value().refines(old.value()))
}

impl Outcome {
    /// How the run ended.
    pub fn end(&self) -> End {
        self.end
    }

    /// What the function returned.
    pub fn results(&self) -> &[Value] {
        &self.results
    }

    /// Whether it constrains a transformed function at all.
    pub fn is_defined(&self) -> bool {
        !matches!(self.end, End::Undefined(_) | End::Undecided(_))
    }

    /// What keeps it from standing for the defined outcome `old`.
    pub(super) fn difference_from(&self, old: &Self) -> Option<String> {
        if self.end != old.end {
            return Some(format!("it ends with {:?}, not with {:?}", self.end, old.end));
        }
        for (number, (new, old)) in self.events.iter().zip(&old.events).enumerate() {
            if new.action != old.action || !values_refine(&new.values, &old.values) {
                let [new, old] = [new, old].map(|event| format!("{:?} with {:?}", event.action, event.values));
                return Some(format!("effect {number} is {new}, not {old}"));
            }
            if let Some(place) = new.seen.iter().zip(&old.seen).find_map(|(new, old)| first_difference(new, old)) {
                return Some(format!("effect {number}, {:?}, sees another byte {place} in an object", new.action));
            }
        }
        if self.events.len() != old.events.len() {
            return Some(format!("it has {} effects, not {}", self.events.len(), old.events.len()));
        }
        if !values_refine(&self.results, &old.results) {
            return Some(format!("it returns {:?}, not {:?}", self.results, old.results));
        }
        let place = first_difference(&self.memory, &old.memory)?;
        let [new, old] = [self, old].map(|outcome| outcome.memory[place].value());
        Some(format!("it leaves {new:?}, not {old:?}, in byte {place} of the variables and buffers"))
    }
}
