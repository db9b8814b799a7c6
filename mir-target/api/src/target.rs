//! A target: its tables and all its hooks, and the lowering passes that run on them.

use std::sync::Arc;

use mir_core::{Error, Isa, Pass};
use mir_lower::{ExpandLate, ExpandPseudos, Finishing, LayOutFrame, Select, Selection};
use mir_opt::{Addressing, BranchPolicy, PointerBudget};
use mir_regalloc::{CoalescerHooks, SpillHooks, TwoAddressHooks};

use crate::Catalogue;
use crate::emit::Encoder;
use crate::legalise::Legality;

/// A point of the pipeline at which a target runs passes of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// On generic code of any types: after `sink`, and before `vector-idioms` and `legalise`.
    Generic,
    /// On selected code in SSA form: after `hoist`, and before `pipeline-loops`.
    Selected,
    /// On physical registers and frame slots: after `expand-late`, and before `frame`.
    Allocated,
    /// With prologue and epilogues in place: after `frame`, and before blocks are merged and laid out.
    Framed,
    /// With the blocks in their final order: after `duplicate-tails`, and before encoding. A VLIW packs its bundles here.
    Final,
}

/// A pass that a target contributes.
#[derive(Clone)]
struct OwnPass {
    stage: Stage,
    make: Arc<dyn Fn() -> Box<dyn Pass> + Send + Sync>,
}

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
    /// The code model of what it selects, as `-mcmodel` names it. A module may ask for this one or for `small`.
    pub code_model: &'static str,
    /// The meaning of the instructions that its passes at [`Stage::Allocated`] and [`Stage::Framed`] change. With it,
    /// `--verify` proves that each of those passes keeps the meaning of the code.
    pub semantics: Option<Arc<dyn mir_check::Semantics>>,
    /// Hot loops start at a multiple of two to this power.
    pub loop_align_log2: u8,
    /// The addresses that strength reduction may count on.
    pub addressing: Addressing,
    /// How many registers strength reduction may spend on new pointers in one loop.
    pub pointer_budget: PointerBudget,
    /// Which selects become branches.
    pub branch_policy: BranchPolicy,
    /// The hooks of the pipeliner and the block scheduler, which do not run without them.
    pub pipelining: Option<Arc<dyn mir_pipeliner::PipelinerHooks>>,
    /// The processor's model. Without one, nothing is scheduled unless the user asks for it.
    pub model: Option<Arc<mir_pipeliner::Model>>,
    /// Its architecture's processors and features. The driver sets it, and the inliner learns from it what they imply.
    pub catalogue: Option<Catalogue>,
    /// What the user should know of the processor and features that it was set up for. The driver reports each once
    /// for a module, at the first function that is compiled for them.
    pub warnings: Vec<Error>,
    selection: Arc<dyn Selection>,
    finishing: Arc<dyn Finishing>,
    own_passes: Vec<OwnPass>,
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
            code_model: "small",
            semantics: None,
            loop_align_log2: 0,
            addressing: Addressing::Offset,
            pointer_budget: PointerBudget::default(),
            branch_policy: BranchPolicy::default(),
            pipelining: None,
            model: None,
            selection: hooks.clone(),
            finishing: hooks,
            catalogue: None,
            warnings: Vec::new(),
            own_passes: Vec::new(),
        }
    }

    /// Adds a pass at `stage`, after those added there before. `make` is called once for each worker thread.
    ///
    /// Flags name passes, so every processor of an architecture should get the same ones.
    pub fn add_pass<P: Pass + 'static>(&mut self, stage: Stage, make: impl Fn() -> P + Send + Sync + 'static) {
        self.own_passes.push(OwnPass { stage, make: Arc::new(move || Box::new(make())) });
    }

    /// New instances of the target's own passes at `stage`, in order.
    pub fn passes(&self, stage: Stage) -> Vec<Box<dyn Pass>> {
        self.own_passes.iter().filter(|pass| pass.stage == stage).map(|pass| (pass.make)()).collect()
    }

    /// The pass `select`, which lowers calls and replaces generic instructions. The function has [`Self::isa`].
    /// Unless it `is_optimising`, it treats every function as one that is not optimised.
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
    pub fn frame(&self) -> Box<dyn Pass> {
        Box::new(LayOutFrame::new(self.selection.clone(), self.finishing.clone()))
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
    /// Its processors and features. Without them, names are neither listed nor checked before `configure` gets them.
    pub catalogue: Option<Catalogue>,
}

impl Architecture {
    /// The architecture with those fields.
    pub const fn new(
        name: &'static str,
        serves: fn(&str) -> bool,
        configure: fn(&str, &str) -> Result<Target, Error>,
    ) -> Self {
        Self { name, serves, configure, catalogue: None }
    }

    /// The architecture with that catalogue.
    pub const fn with_catalogue(self, catalogue: Catalogue) -> Self {
        Self { catalogue: Some(catalogue), ..self }
    }
}
