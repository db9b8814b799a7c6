//! What all threads of a compiler share and none changes: the options, the targets and the user's passes.

use std::sync::{Arc, Mutex};

use mir_core::{Attributes, Error, FunctionFlags, Module, Pass, Pipeline, Properties};
use mir_llvm::TargetFacts;
use mir_target::Target;
use mir_target::emit::{self, Encoder};

use crate::guards::lock;
use crate::options::{Format, FramePointer, Level, Options};
use crate::passes;
use crate::targets::Targets;

/// The user's change to the list of passes.
pub(crate) type EditPasses = dyn Fn(&mut Vec<Box<dyn Pass>>, &Target) + Send + Sync;

/// The user's change to each module.
pub(crate) type EditModule = dyn Fn(&mut Module) -> Result<(), Error> + Send + Sync;

pub(crate) struct Setup {
    pub(crate) options: Options,
    pub(crate) targets: Targets,
    pub(crate) edit_passes: Option<Box<EditPasses>>,
    pub(crate) edit_module: Option<Box<EditModule>>,
    /// The triple of the last module and its target. Most often the next module has the same.
    last_target: Mutex<Option<(String, Arc<Target>)>>,
}

impl Setup {
    pub(crate) fn new(options: Options) -> Self {
        Self {
            options,
            targets: Targets::default(),
            edit_passes: None,
            edit_module: None,
            last_target: Mutex::default(),
        }
    }

    pub(crate) fn with_targets(self, targets: Targets) -> Self {
        Self { targets, last_target: Mutex::default(), ..self }
    }

    /// A new pipeline. It fails if the options name a pass or a transformation that `target` does not have.
    pub(crate) fn pipeline_for(&self, target: &Target) -> Result<Pipeline, Error> {
        let mut passes = passes::list(target, &self.options);
        if let Some(edit) = &self.edit_passes {
            edit(&mut passes, target);
        }
        let mut pipeline = Pipeline::new(Properties::SSA, passes)?.with_options(&self.options.run)?;
        for name in &self.options.disabled {
            // A transformation is switched off in the worker's session, and a pass here.
            if pipeline.names().any(|pass| pass == name) {
                pipeline.disable(name)?;
            } else if pipeline.transforms().all(|transform| transform.name() != name) {
                return Err(Error::input(format!("there is no pass and no transformation `{name}` to switch off")));
            }
        }
        Ok(pipeline)
    }

    /// Whether a new pipeline can take over between any two passes. A user's pass may remember earlier functions, and a
    /// list of passes to run has an order of its own.
    pub(crate) fn can_renew_passes(&self) -> bool {
        self.edit_passes.is_none() && self.options.run.run_passes.is_empty()
    }

    /// The triple to compile for, given the one that a module names, which may be empty.
    pub(crate) fn triple_for(&self, named: &str) -> String {
        let named = self.options.triple.as_deref().unwrap_or(named);
        let triple = if named.is_empty() { Targets::host_triple() } else { named };
        match &self.options.architecture {
            Some(architecture) => format!("{architecture}{}", &triple[triple.find('-').unwrap_or(triple.len())..]),
            None => triple.into(),
        }
    }

    /// The target of `module` as a whole, whose triple is settled.
    pub(crate) fn target_of(&self, module: &Module) -> Result<Arc<Target>, Error> {
        let mut last = lock(&self.last_target);
        if let Some((_, target)) = last.as_ref().filter(|(triple, _)| *triple == module.triple) {
            return Ok(target.clone());
        }
        let target = Arc::new(self.configure(&module.triple).map_err(|error| error.at_offset(0))?);
        *last = Some((module.triple.clone(), target.clone()));
        Ok(target)
    }

    fn configure(&self, triple: &str) -> Result<Target, Error> {
        let cpu = self.options.cpu.as_deref().or(self.options.default_cpu.as_deref()).unwrap_or("");
        let features = self.options.features.as_deref().unwrap_or("");
        self.targets.configure(triple, cpu, features)
    }

    /// What the reader must know of the target of a module that names the triple `named`. If there is no such target,
    /// that is reported once the module is read.
    pub(crate) fn target_facts(&self, named: &str) -> Option<TargetFacts> {
        let target = self.configure(&self.triple_for(named)).ok()?;
        let mut facts = TargetFacts::new(target.legality.word());
        facts.code_model = target.code_model;
        Some(facts)
    }

    /// The emitter's options. `format` is assembly in place of an object for a module that needs the assembler.
    pub(crate) fn emit_options(&self, format: Format) -> emit::Options {
        let mut emit = emit::Options::default();
        emit.output = if format == Format::Assembly { emit::Output::Assembly } else { emit::Output::Object };
        emit.function_sections = self.options.function_sections;
        emit.data_sections = self.options.data_sections;
        emit
    }

    /// Makes a function's attributes say what the options ask of every function.
    pub(crate) fn apply_options(&self, attributes: &mut Attributes) {
        self.override_processor(attributes);
        attributes.flags |= match self.options.level {
            Level::Quick => FunctionFlags::NO_OPTIMISATION,
            Level::Small => FunctionFlags::OPTIMISE_SIZE,
            Level::Optimised | Level::Full => FunctionFlags::empty(),
        };
        if self.options.probes_stack {
            attributes.flags.insert(FunctionFlags::PROBE_STACK);
        }
        if self.options.keeps_unwind_tables {
            attributes.flags.remove(FunctionFlags::NO_UNWIND_TABLE);
        }
        if !attributes.flags.intersects(FunctionFlags::FRAME_POINTER | FunctionFlags::FRAME_POINTER_UNLESS_LEAF) {
            attributes.flags |= match self.options.frame_pointer {
                FramePointer::IfNeeded => FunctionFlags::empty(),
                FramePointer::UnlessLeaf => FunctionFlags::FRAME_POINTER_UNLESS_LEAF,
                FramePointer::Always => FunctionFlags::FRAME_POINTER,
            };
        }
    }

    fn override_processor(&self, attributes: &mut Attributes) {
        let default = self.options.default_cpu.as_ref().filter(|_| attributes.cpu.is_empty());
        if let Some(cpu) = self.options.cpu.as_ref().or(default) {
            attributes.cpu = cpu.as_str().into();
        }
        // A function that was saved under the same options has the features already.
        if let Some(added) = self.options.features.as_ref().filter(|added| !attributes.features.ends_with(*added)) {
            attributes.features = format!("{},{added}", attributes.features).trim_start_matches(',').into();
        }
    }
}

pub(crate) fn encoder_of(target: &Target) -> Result<&dyn Encoder, Error> {
    let refusal = || Error::input(format!("the target `{}` writes only IR: it has no encoder", target.isa.name()));
    let encoder = target.encoder.as_deref().ok_or_else(refusal)?;
    let (in_code, in_objects) = (target.legality.word().bytes(), encoder.platform().address_bytes);
    if in_code != u32::from(in_objects) {
        let name = target.isa.name();
        return Err(Error::input(format!(
            "the target `{name}` has addresses of {in_code} bytes, but its `Platform::address_bytes` is {in_objects}"
        )));
    }
    Ok(encoder)
}
