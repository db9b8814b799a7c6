//! What a pass has beside its function: the module, cached analyses, counters and switches.
//!
//! No pass declares which analyses it preserves. A function counts its own edits, and an analysis is stamped with the
//! count at which it was computed. The counts only grow, so an equal stamp means that nothing in its scope has changed.
//!
//! ```text
//!                       control flow  code    `Dominators`      `Uses`
//!                                             (control flow)    (the sum)
//! both are computed          4         10     stamped 4         stamped 14
//! insert an instruction      4         11     current           outdated
//! add an edge                5         11     outdated          outdated
//! ```
//!
//! An outdated analysis stays in the cache, so that its buffers serve the next computation.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Analysis, Bodies, Error, Function, Location, Module, Pass, Scope, Symbol};

/// A transformation with a counter, a remark and a switch, named `pass.what`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Transform {
    name: &'static str,
    description: &'static str,
}

impl Transform {
    /// A transformation; `description` says what is counted, such as "instructions commuted".
    pub const fn new(name: &'static str, description: &'static str) -> Self {
        Self { name, description }
    }

    /// The name of its counter and switch.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What is counted.
    pub fn description(&self) -> &'static str {
        self.description
    }
}

/// The state of a function that an analysis describes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Revision {
    function: Symbol,
    edits: u64,
}

/// The cache's entry for one type of analysis.
struct Cached {
    key: TypeId,
    /// What `value` describes; `None` if it is kept only for its buffers.
    revision: Option<Revision>,
    /// `None` while it is taken out.
    value: Option<Arc<dyn Any + Send + Sync>>,
}

/// What one worker keeps from function to function: the analyses' buffers, the counters and the switches.
#[derive(Default)]
pub struct Session {
    analyses: Vec<Cached>,
    disabled: Vec<String>,
    counts: Option<BTreeMap<Transform, u64>>,
    warnings: Vec<Error>,
    products: Vec<Box<dyn Any + Send>>,
}

impl Session {
    /// Switches off the transformation of that name, or that pass where [another runs it](Context::allows_pass).
    pub fn disable(&mut self, name: &str) {
        self.disabled.push(name.into());
    }

    /// Starts counting transformations.
    pub fn enable_counts(&mut self) {
        self.counts.get_or_insert_default();
    }

    /// How often each transformation fired since counting started, by name.
    pub fn counts(&self) -> impl Iterator<Item = (Transform, u64)> {
        self.counts.iter().flatten().map(|(&transform, &count)| (transform, count))
    }

    /// Removes and returns the warnings so far.
    pub fn take_warnings(&mut self) -> Vec<Error> {
        std::mem::take(&mut self.warnings)
    }

    /// Removes and returns what passes [published](Context::publish) of type `T`, in order.
    pub fn take_published<T: Any>(&mut self) -> Vec<T> {
        let published = self.products.extract_if(.., |product| product.is::<T>());
        published.filter_map(|product| product.downcast().ok()).map(|product| *product).collect()
    }

    /// Removes and returns all that passes [published](Context::publish), in order.
    pub fn take_all_published(&mut self) -> Vec<Box<dyn Any + Send>> {
        std::mem::take(&mut self.products)
    }

    /// The context for compiling functions of `module`. It tells them apart by their symbols, so a clone of a function
    /// needs a new context. No earlier analysis stays valid.
    pub fn context<'a>(&'a mut self, module: &'a Module) -> Context<'a> {
        self.analyses.iter_mut().for_each(|cached| cached.revision = None);
        Context { module, bodies: None, session: self, is_optimising: true }
    }
}

/// What passes share while they work on one function.
pub struct Context<'a> {
    module: &'a Module,
    bodies: Option<&'a dyn Bodies>,
    session: &'a mut Session,
    pub(crate) is_optimising: bool,
}

impl<'a> Context<'a> {
    /// The function's module.
    #[inline]
    pub fn module(&self) -> &'a Module {
        self.module
    }

    /// The same context, in which passes can see `bodies`.
    pub fn with_bodies(self, bodies: &'a dyn Bodies) -> Self {
        Self { bodies: Some(bodies), ..self }
    }

    /// The other functions that a pass may look at.
    #[inline]
    pub fn bodies(&self) -> Option<&'a dyn Bodies> {
        self.bodies
    }

    /// Whether the function is to be optimised. If not, a pass does the least work that gives right code. A
    /// [`Pipeline`](crate::Pipeline) decides this for each function; outside one it is true.
    #[inline]
    pub fn is_optimising(&self) -> bool {
        self.is_optimising
    }

    /// The analysis `A` of `function`, computed if an edit has outdated it. The handle does not follow later edits.
    pub fn analysis<A: Analysis>(&mut self, function: &Function) -> Arc<A> {
        let cached = self.cached::<A>();
        if cached.revision == Some(revision::<A>(function))
            && let Some(Ok(current)) = cached.value.clone().map(Arc::downcast)
        {
            return current;
        }
        let analysis = self.take_shared::<A>(function);
        self.put_shared(function, analysis.clone());
        analysis
    }

    /// Takes `A` out, current, for a pass that keeps it right while it edits and then calls [`Self::put_back`].
    pub fn take<A: Analysis>(&mut self, function: &Function) -> A {
        // If a pass still holds a handle, the cached analysis cannot be moved out, so a second one is computed.
        Arc::try_unwrap(self.take_shared::<A>(function)).unwrap_or_else(|_| {
            let mut analysis = A::default();
            analysis.compute(function, self);
            analysis
        })
    }

    /// Stores `analysis` as right for `function` as it is now.
    pub fn put_back<A: Analysis>(&mut self, function: &Function, analysis: A) {
        self.put_shared(function, Arc::new(analysis));
    }

    /// Stores `analysis` only for its buffers: the next request computes it anew.
    pub fn put_back_outdated<A: Analysis>(&mut self, analysis: A) {
        let cached = self.cached::<A>();
        cached.revision = None;
        cached.value = Some(Arc::new(analysis));
    }

    /// Whether `A` is at hand without being computed.
    pub fn is_current<A: Analysis>(&mut self, function: &Function) -> bool {
        self.cached::<A>().revision == Some(revision::<A>(function))
    }

    /// Takes `A` out of the cache and brings it up to date. While it is out, it may ask the context for other analyses.
    fn take_shared<A: Analysis>(&mut self, function: &Function) -> Arc<A> {
        let cached = self.cached::<A>();
        let is_current = cached.revision.take() == Some(revision::<A>(function));
        let mut analysis = cached.value.take().and_then(|value| value.downcast::<A>().ok()).unwrap_or_default();
        if !is_current {
            // A pass that holds a handle keeps the old result, and the new one gets fresh buffers.
            if Arc::get_mut(&mut analysis).is_none() {
                analysis = Arc::default();
            }
            Arc::get_mut(&mut analysis).expect("the handle is not shared").compute(function, self);
        }
        analysis
    }

    fn put_shared<A: Analysis>(&mut self, function: &Function, analysis: Arc<A>) {
        let cached = self.cached::<A>();
        cached.revision = Some(revision::<A>(function));
        cached.value = Some(analysis);
    }

    fn cached<A: Analysis>(&mut self) -> &mut Cached {
        let key = TypeId::of::<A>();
        // There are only a few types of analysis, so a linear search beats a hash table.
        let analyses = &mut self.session.analyses;
        let index = analyses.iter().position(|cached| cached.key == key).unwrap_or_else(|| {
            analyses.push(Cached { key, revision: None, value: None });
            analyses.len() - 1
        });
        &mut analyses[index]
    }

    /// Whether `transform` may be applied.
    #[inline]
    pub fn allows(&self, transform: Transform) -> bool {
        !self.session.disabled.iter().any(|name| name == transform.name)
    }

    /// Whether `pass` may run as a part of another.
    pub fn allows_pass(&self, pass: &dyn Pass) -> bool {
        !self.session.disabled.iter().any(|name| name == pass.name())
    }

    /// Counts one application of `transform` to the code at `location`, and remarks on it through tracing.
    #[inline]
    pub fn record(&mut self, transform: Transform, function: &Function, location: Location) {
        if let Some(counts) = &mut self.session.counts {
            *counts.entry(transform).or_default() += 1;
        }
        tracing::debug!(
            target: "remark",
            transform = transform.name,
            function = self.module.symbols().get(function.symbol).map(|symbol| symbol.name()),
            line = location.line.map(|line| function.source_line(line).line),
        );
    }

    /// Reports something that the user should know and that does not stop compilation. It is built like an error:
    /// `Error::input(message).at(location)`.
    pub fn warn(&mut self, warning: Error) {
        self.session.warnings.push(warning);
    }

    /// Hands the pass's caller a result beside the function, such as a report or a stack map.
    pub fn publish<T: Any + Send>(&mut self, product: T) {
        self.session.products.push(Box::new(product));
    }
}

fn revision<A: Analysis>(function: &Function) -> Revision {
    let edits = match A::SCOPE {
        Scope::ControlFlow => function.control_flow_revision(),
        Scope::Code => function.control_flow_revision() + function.code_revision(),
    };
    Revision { function: function.symbol, edits }
}
