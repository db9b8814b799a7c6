//! A target: its tables and all its hooks, and the lowering passes that run on them.

use std::sync::Arc;

use mir_core::{Error, Isa, Pass};
use mir_lower::{ExpandLate, ExpandPseudos, Finishing, LayOutFrame, Select, Selection};
use mir_opt::Addressing;
use mir_regalloc::{CoalescerHooks, SpillHooks, TwoAddressHooks};

use crate::emit::Encoder;
use crate::legalise::Legality;

/// One architecture, set up for one processor and its features.
#[derive(Clone)]
#[non_exhaustive]
pub struct Target {
    /// Its registers and opcodes.
    pub isa: Arc<Isa>,
    /// The legaliser's hooks.
    pub legality: Arc<dyn Legality>,
    /// The two-address pass's hooks.
    pub two_address: Arc<dyn TwoAddressHooks>,
    /// The coalescer's hooks.
    pub coalescer: Arc<dyn CoalescerHooks>,
    /// The allocator's hooks.
    pub spilling: Arc<dyn SpillHooks>,
    /// Its encoder and printer, if it writes ELF objects or assembly.
    pub encoder: Option<Arc<dyn Encoder>>,
    /// Hot loops start at a multiple of two to this power.
    pub loop_align_log2: u8,
    /// The addresses that strength reduction may count on.
    pub addressing: Addressing,
    /// The hooks of the pipeliner and the block scheduler, which do not run without them.
    pub pipelining: Option<Arc<dyn mir_pipeliner::PipelinerHooks>>,
    /// The processor's model. Without one, nothing is scheduled unless the user asks for it.
    pub model: Option<Arc<mir_pipeliner::Model>>,
    selection: Arc<dyn Selection>,
    finishing: Arc<dyn Finishing>,
}

impl Target {
    /// The target whose hooks are all on `hooks`. It has no encoder yet.
    pub fn new<T>(isa: Arc<Isa>, hooks: Arc<T>) -> Self
    where
        T: Legality + Selection + Finishing + TwoAddressHooks + CoalescerHooks + SpillHooks + 'static,
    {
        Self {
            isa,
            legality: hooks.clone(),
            two_address: hooks.clone(),
            coalescer: hooks.clone(),
            spilling: hooks.clone(),
            encoder: None,
            loop_align_log2: 0,
            addressing: Addressing::Offset,
            pipelining: None,
            model: None,
            selection: hooks.clone(),
            finishing: hooks,
        }
    }

    /// The pass `select`, which lowers calls and replaces generic instructions. The function has [`Self::isa`].
    pub fn select(&self, is_optimising: bool) -> Box<dyn Pass> {
        Box::new(Select::new(self.selection.clone(), is_optimising))
    }

    /// The pass `expand-pseudos`, which follows selection.
    pub fn expand_pseudos(&self) -> Box<dyn Pass> {
        Box::new(ExpandPseudos::new(self.selection.clone()))
    }

    /// The pass `expand-late`, which follows allocation.
    pub fn expand_late(&self) -> Box<dyn Pass> {
        Box::new(ExpandLate::new(self.finishing.clone()))
    }

    /// The pass `frame`, which follows `expand-late`.
    pub fn frame(&self, is_optimising: bool) -> Box<dyn Pass> {
        Box::new(LayOutFrame::new(self.selection.clone(), self.finishing.clone(), is_optimising))
    }
}

/// An entry in a list of targets.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Architecture {
    /// Its name, which is also its instruction set's.
    pub name: &'static str,
    /// Whether it serves a target triple.
    pub serves: fn(triple: &str) -> bool,
    /// The target for a processor and a list of features such as `+a,-b`; either may be empty.
    pub configure: fn(cpu: &str, features: &str) -> Result<Target, Error>,
}

impl Architecture {
    /// The architecture with those fields.
    pub const fn new(
        name: &'static str,
        serves: fn(&str) -> bool,
        configure: fn(&str, &str) -> Result<Target, Error>,
    ) -> Self {
        Self { name, serves, configure }
    }
}
