//! Takes a module through inlining, for which its functions have to see each other.
//!
//! Such a module is compiled in three phases. Within each, the functions are shared among the threads.
//!
//! ```text
//! prepare    every function, largest first: read, then the passes before `inline`
//!            -- the call graph gives each function a rank, callees first --
//! optimise   the functions in use, by rank: `inline`, and the passes up to `settle`
//!            -- what is no longer used is dropped --
//! finish     the rest, largest first: `settle`, and the back end
//! ```
//!
//! A function sees the finished bodies of lower rank, and no others. It waits for one that is not ready. So the result
//! does not depend on the threads, and as functions are handed out by rank, no wait lasts for ever.

mod order;
mod usage;

use std::ops::Range;
use std::sync::{Mutex, OnceLock};

use mir_core::{Bodies, CallFlags, Function, IdMap, Module, Pipeline, Properties, Symbol};

use crate::guards::lock;
use crate::options::{Format, Level, Options};

/// A stretch of the way of a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// All of it, in a module that inlines nothing.
    Whole,
    Prepare,
    Optimise,
    Finish,
}

impl Phase {
    /// The places of its passes in `pipeline`.
    pub(crate) fn passes(self, pipeline: &Pipeline, options: &Options) -> Range<usize> {
        let count = pipeline.names().count();
        let place_of = |wanted| pipeline.names().position(|name| name == wanted);
        let (inline, settle) = match self {
            Self::Whole => return 0..count,
            // The user's order of passes must not be taken apart.
            _ if !options.run.run_passes.is_empty() => (0, count),
            _ => place_of("inline").zip(place_of("settle")).unwrap_or((0, 0)),
        };
        match self {
            Self::Prepare => 0..inline,
            Self::Optimise => inline..settle,
            Self::Whole | Self::Finish => settle..count,
        }
    }
}

/// A function between two phases.
pub(crate) struct Held {
    pub(crate) function: Function,
    /// Each mention of a symbol in it.
    mentions: Vec<Symbol>,
}

impl Held {
    /// A copy of `function` that takes no more memory than it needs.
    pub(crate) fn of(function: &mut Function, module: &Module) -> Self {
        // Code that is given at a later stage only passes through, and goes on as it was saved.
        if function.properties == Properties::SSA {
            function.shrink()
        } else {
            function.compact()
        }
        Self { function: function.clone(), mentions: usage::mentions(function, module) }
    }
}

struct Entry {
    /// Its place in [`Store::order`]; none if nothing uses it.
    rank: Option<usize>,
    is_always_inlined: bool,
    /// Whether a variable may hold the address of one of its blocks.
    has_labels: bool,
    prepared: Mutex<Option<Function>>,
    /// It holds none if the function has failed.
    optimised: OnceLock<Option<Held>>,
}

/// The functions of a module from the end of the first phase on, by their places in the input.
pub(crate) struct Store {
    entries: Vec<Entry>,
    index_for_symbol: IdMap<Symbol, Option<usize>>,
    is_mentioned_once: IdMap<Symbol, bool>,
    pub(crate) order: Vec<usize>,
    /// Below `-O3`, a function goes only because it was marked to be inlined.
    drops_all_unused: bool,
}

impl Store {
    pub(crate) fn new(module: &Module, prepared: Vec<Held>, level: Level) -> Self {
        let mut index_for_symbol = IdMap::default();
        index_for_symbol.reset(module.symbols().len(), None);
        let mut entries = Vec::with_capacity(prepared.len());
        for (index, Held { function, .. }) in prepared.iter().enumerate() {
            index_for_symbol[function.symbol] = Some(index);
            let is_always_inlined = function.signature.flags.contains(CallFlags::ALWAYS_INLINE);
            let has_labels = function.layout().iter().any(|&block| function.block(block).symbol.is_some());
            entries.push(Entry {
                rank: None,
                is_always_inlined,
                has_labels,
                prepared: Mutex::default(),
                optimised: OnceLock::new(),
            });
        }
        let (is_mentioned_once, order) = Default::default();
        let mut store =
            Self { entries, index_for_symbol, is_mentioned_once, order, drops_all_unused: level == Level::Full };

        let counts = store.count_mentions(module, |index| &prepared[index].mentions);
        for (symbol, &count) in counts.iter() {
            store.is_mentioned_once.push(count == 1 && module[symbol].is_local() && store.may_drop(module, symbol));
        }
        let used = (0..prepared.len()).filter(|&index| counts[prepared[index].function.symbol] != 0);
        store.order = order::callees_first(&store, &prepared, used);
        for (index, held) in prepared.into_iter().enumerate() {
            store.entries[index].prepared = Mutex::new(Some(held.function));
        }
        for (rank, &index) in store.order.iter().enumerate() {
            store.entries[index].rank = Some(rank);
        }
        store
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn take_prepared(&self, index: usize) -> Function {
        lock(&self.entries[index].prepared).take().expect("a function is optimised once")
    }

    /// Ends the second phase of a function, and so the wait of its callers.
    pub(crate) fn publish(&self, index: usize, optimised: Option<Held>) {
        self.entries[index].optimised.get_or_init(|| optimised);
    }

    /// The function at `index`, which is in use, after the second phase.
    pub(crate) fn optimised(&self, index: usize) -> &Held {
        self.entries[index].optimised.get().and_then(Option::as_ref).expect("the second phase has succeeded")
    }

    /// The bodies that the function at `index` may inline.
    pub(crate) fn seen_from(&self, index: usize) -> impl Bodies {
        View { store: self, rank: self.entries[index].rank }
    }

    /// The module without what is no longer used, and the places of the functions that are left.
    pub(crate) fn survivors(&self, module: &Module, format: Format) -> (Module, Vec<usize>) {
        let is_ranked = |index: usize| self.entries[index].rank.is_some();
        let mut counts =
            self.count_mentions(module, |index| if is_ranked(index) { &self.optimised(index).mentions } else { &[] });
        // A pass may have added a call of the library's function whose name an unused one has.
        for (symbol, _) in
            self.index_for_symbol.iter().filter(|(_, index)| index.is_some_and(|index| !is_ranked(index)))
        {
            counts[symbol] = 0;
        }
        // Saved IR may yet go through inlining, so it keeps the copies that are there for that.
        let keeps_copies = matches!(format, Format::Mir | Format::Json);
        let is_kept = |symbol: Symbol| counts[symbol] != 0 && (keeps_copies || module[symbol].is_defined());
        let mut kept: Vec<_> = self
            .index_for_symbol
            .iter()
            .filter(|&(symbol, _)| is_kept(symbol))
            .filter_map(|(_, &index)| index)
            .collect();
        kept.sort_unstable();
        (usage::without_unused(module, &counts), kept)
    }

    fn may_drop(&self, module: &Module, symbol: Symbol) -> bool {
        let (info, entry) = (&module[symbol], self.index_for_symbol[symbol].map(|index| &self.entries[index]));
        let is_free = info.is_discardable && !info.is_retained && entry.is_none_or(|entry| !entry.has_labels);
        let is_wanted_gone = self.drops_all_unused || entry.is_some_and(|entry| entry.is_always_inlined);
        !info.is_defined() || (is_free && is_wanted_gone)
    }

    fn count_mentions<'a>(&self, module: &Module, mentions: impl Fn(usize) -> &'a [Symbol]) -> IdMap<Symbol, u32> {
        let mentions_in = |symbol| self.index_for_symbol[symbol].map_or(&[][..], &mentions);
        usage::count(module, |symbol| self.may_drop(module, symbol), mentions_in)
    }
}

struct View<'a> {
    store: &'a Store,
    rank: Option<usize>,
}

impl Bodies for View<'_> {
    fn body(&self, callee: Symbol) -> Option<&Function> {
        let entry = &self.store.entries[self.store.index_for_symbol[callee]?];
        (entry.rank? < self.rank?).then(|| entry.optimised.wait())?.as_ref().map(|held| &held.function)
    }

    fn is_dropped_with_its_call(&self, callee: Symbol) -> bool {
        self.store.is_mentioned_once[callee]
    }
}
