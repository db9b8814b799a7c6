//! Turns what a builder has been given into a function, or into the error for its first mistake.

use std::mem::take;

use super::mistakes::Origin;
use super::{Builder, DirectCall, WeightedBranch};
use crate::saved::inferred_successors;
use crate::{Analysis, BlockFlags, Error, ErrorKind, Function, Inst, Module, Session};

impl Builder {
    /// Drops the blocks that nothing reaches, turns variables into SSA form, and verifies the function.
    ///
    /// Its calls are checked against the functions of `module` that are finished or
    /// [declared](Module::declare_function), and its signature against the calls of those that were finished before.
    pub fn finish(self, module: &Module) -> Result<Function, Error> {
        self.finish_with(module, true)
    }

    /// As [`Self::finish`], but leaves verifying to the compiler, which verifies all that it is given anyway. That is
    /// quicker, and a type error is then reported by the compiler, without the line of the front end that made it.
    pub fn finish_unverified(self, module: &Module) -> Result<Function, Error> {
        self.finish_with(module, false)
    }

    fn finish_with(mut self, module: &Module, verifies: bool) -> Result<Function, Error> {
        if let Some(mistake) = &module.mistake {
            return Err(mistake.clone());
        }
        let name = module.symbols().get(self.function.symbol).map_or("", |symbol| symbol.name());
        match self.complete(module, verifies) {
            Ok(()) => {
                self.tables.keep(self.function.vreg_count());
                Ok(self.function)
            }
            Err(error) => Err(error.with_kind(ErrorKind::Input).within(format_args!("in function `{name}`"))),
        }
    }

    fn complete(&mut self, module: &Module, verifies: bool) -> Result<(), Error> {
        if let Some((message, origin)) = &self.mistake {
            return Err(origin.error(message, module));
        }
        self.add_edges()?;
        self.traps.arrange(&mut self.function);
        // A block that nothing reaches must not give a phi an input, so those go first.
        let (mut order, mut merges) = (take(&mut self.tables.order), take(&mut self.tables.merges));
        order.compute(&self.function, &mut Session::default().context(module));
        if order.blocks().len() != self.function.layout().len() {
            self.function.remove_blocks(|block| !order.is_reachable(block));
        }
        self.tables.variables.place_phis(&mut self.function, &order, &mut merges);
        // Only a sound function can have its named variables described, and its safepoints placed.
        if verifies || self.function.variables().is_some() || self.managed.is_some() {
            self.function.find_fault(module).map_err(|(error, culprit)| self.blame(error, culprit, module))?;
        }
        self.describe_variables(module, &order, &merges)?;
        if let Some(managed) = self.managed.take() {
            let placed = self.place_safepoints(&managed, &order, &merges);
            placed.map_err(|(error, culprit)| self.blame(error, Some(culprit), module))?;
        }
        (self.tables.order, self.tables.merges) = (order, merges);
        self.check_calls(module)
    }

    /// `error` with the places where `culprit` was built.
    fn blame(&self, error: Error, culprit: Option<Inst>, module: &Module) -> Error {
        match culprit.and_then(|inst| self.origin_of(inst)) {
            Some(origin) => error.at_position(origin.position, module).made_by(origin.maker),
            None => error,
        }
    }

    fn origin_of(&self, inst: Inst) -> Option<Origin> {
        let line = self.function.location(inst).line.filter(|line| line.index() < self.function.table_sizes().lines);
        Some(Origin {
            maker: (*self.tables.maker_for_inst.get(inst)?)?,
            position: line.map(|line| self.function.source_line(line)),
        })
    }

    /// What names nothing is left to the verifier.
    fn check_calls(&self, module: &Module) -> Result<(), Error> {
        let (function, exists) = (&self.function, |symbol| module.symbols().get(symbol).is_some());
        if !exists(function.symbol) {
            return Ok(());
        }
        module.note_signature(function.symbol, &function.signature, false)?;
        for &DirectCall { callee, site, origin } in &self.tables.direct_calls {
            if exists(callee) && site.index() < function.table_sizes().call_sites {
                module.note_call(function.symbol, callee, function.call_site(site), origin)?;
            }
        }
        Ok(())
    }

    /// Adds an edge for each block that a terminator names. All are equally likely, unless the branch has a weight.
    fn add_edges(&mut self) -> Result<(), Error> {
        let function = &mut self.function;
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let targets = inferred_successors(function, block);
            for &target in &targets {
                if target.index() >= function.block_count() {
                    return Err(Error::input(format!("{target} belongs to another function")));
                }
                function.add_edge(block, target, 1.0 / targets.len() as f32);
            }
        }
        for &WeightedBranch { block, probability } in &self.weighted_branches {
            // A branch with the same block on both sides has only one edge.
            if let [first, second] = function.probabilities_mut(block) {
                *first = probability;
                *second = 1.0 - probability;
                function.block_mut(block).flags |= BlockFlags::WEIGHTED;
            }
        }
        Ok(())
    }
}
