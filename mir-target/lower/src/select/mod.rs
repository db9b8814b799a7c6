//! Instruction selection: one backward pass over legal generic code.
//!
//! An instruction is selected only if it has an effect or if something selected reads its result, so a pattern folds
//! an address, a load or a comparison just by not asking for its value. Source order is kept.

mod depth_first;
mod patterns;
mod prepare;
mod selector;
mod stores;
mod survey;
mod tidy;

use std::sync::Arc;

use mir_core::{
    Block, BlockOrder, Constant, Context, Convention, Error, Function, FunctionFlags, Inst, Module, Opcode,
    OpcodeFlags, PReg, Pass, Properties, Reg, RegClass, Type, VReg,
};
pub use selector::Selector;
use survey::Tables;

use crate::{Abi, AsmPlace, Expander, Forest, calls};

/// What a target supplies to turn generic code into its own.
pub trait Selection: Send + Sync {
    /// The platform's calling convention.
    fn abi(&self) -> &Abi;

    /// That calling convention, if the target has it. [`Conventions`](crate::Conventions) can hold them.
    fn convention(&self, convention: Convention) -> Option<&Abi> {
        matches!(convention, Convention::C | Convention::Fast).then(|| self.abi())
    }

    /// The class for values of a legal type.
    fn class_for(&self, ty: Type) -> RegClass;

    /// Emits the code for the generic instruction `inst`, which defines each of its results that is
    /// [needed](Selector::is_needed).
    ///
    /// Calls and returns arrive with their arguments in place: see [`Selector::finish_call`]. Parameters, variadic
    /// lists, `G_ALLOCA`, `G_ANYEXT` and `G_FREEZE` never arrive. A `COPY` arrives only if its physical register is
    /// in no class. The intrinsic `stackguard` asks for the stack protector's guard value.
    fn select(&self, selector: &mut Selector<'_>, inst: Inst) -> Result<(), Error>;

    /// Emits code that puts a constant other than `Undef` into `to`, without changing any flags.
    fn materialise(&self, selector: &mut Selector<'_>, to: Reg, ty: Type, constant: Constant);

    /// For each row of the table, the opcode that this processor takes in its place, with the same operands; empty if
    /// there is no difference. So a pattern need not know of a newer encoding of its instruction.
    fn preferred_opcodes(&self) -> &[Opcode] {
        &[]
    }

    /// Whether a product by that odd number and a shift are better than one product by an even number.
    fn multiplies_quickly(&self, _factor: i64) -> bool {
        false
    }

    /// Whether the copy of an argument may take accesses that are less aligned than their size.
    fn copies_misaligned(&self) -> bool {
        true
    }

    /// Whether one wide store of a constant, however aligned, is better than two narrow ones. Memory is little-endian.
    fn merges_stores(&self) -> bool {
        false
    }

    /// The bit from which the first result of the selected `inst` is zero; 0 if none is known.
    fn zero_above(&self, function: &Function, inst: Inst) -> u8 {
        function.info(inst).zero_above
    }

    /// Improves a block once all of the function is selected, in reverse postorder. It is not called at -O0.
    fn refine(&self, _function: &mut Function, _block: Block) {}

    /// Replaces the pseudo-instruction `inst`, if it is one to be expanded in SSA form.
    fn expand(&self, _expander: &mut Expander<'_>, _inst: Inst) {}

    /// Whether a call of `callee` can become a jump, as far as the target is concerned.
    fn can_jump_to(&self, _function: &Function, _module: &Module, _callee: VReg) -> bool {
        true
    }

    /// What one code of an inline assembly constraint means for a value of type `ty`, which may be `Type::NONE`.
    /// `m`, `o`, `V`, `i`, `n`, `s`, `g`, `p` and `X` are known already.
    fn asm_constraint(&self, _code: &str, _ty: Type) -> Option<AsmPlace> {
        None
    }

    /// The register that inline assembly calls `name`, in a constraint or as a clobber.
    fn asm_register(&self, _name: &str) -> Option<PReg> {
        None
    }
}

/// The pass `select`.
pub struct Select {
    hooks: Arc<dyn Selection>,
    is_optimising: bool,
    calls: calls::Buffers,
    tables: Tables,
    tidy: tidy::Tidy,
    candidates: prepare::Candidates,
    depth_first: depth_first::DepthFirst,
    phis: Vec<Inst>,
}

impl Select {
    /// The pass for that target. Unless it `is_optimising`, and the function is optimised, it folds only what is quick
    /// to find.
    pub fn new(hooks: Arc<dyn Selection>, is_optimising: bool) -> Self {
        let (calls, tables, tidy, candidates, depth_first, phis) = Default::default();
        Self { hooks, is_optimising, calls, tables, tidy, candidates, depth_first, phis }
    }
}

impl Pass for Select {
    fn name(&self) -> &'static str {
        "select"
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::LEGAL
    }

    fn precedes(&self) -> Properties {
        Properties::SELECTED
    }

    fn establishes(&self) -> Properties {
        Properties::SELECTED
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let is_optimising = self.is_optimising && context.is_optimising();
        function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        calls::lower(function, context.module(), &*self.hooks, is_optimising, &mut self.calls)?;
        if is_optimising {
            self.candidates.find(function);
            if !function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT) {
                self.depth_first.run(function, &self.candidates.vectorised);
            }
            prepare::factor_products(function, &*self.hooks, &self.candidates.products);
            prepare::widen_shifts(function, &self.candidates.extensions);
            if self.hooks.merges_stores() {
                stores::merge(function, &self.candidates.storing, self.hooks.abi().word);
            }
        }
        prepare::copy_phi_constants(function, is_optimising, &mut self.phis);
        let order = context.analysis::<BlockOrder>(function);
        self.tables.survey(function, order.blocks(), &self.phis);
        let forest = Forest::default();
        let mut selector =
            Selector::new(function, context.module(), &*self.hooks, is_optimising, &mut self.tables, &forest);
        // In postorder a value's users come before it, phis apart.
        for &block in order.blocks().iter().rev() {
            let mut next = selector.last_inst(block);
            while let Some(inst) = next {
                next = selector.previous_inst(inst);
                selector.visit(inst)?;
            }
        }
        self.tidy.run(function, order.blocks(), &self.phis, &*self.hooks, is_optimising);
        debug_assert!(function.all_insts().all(|inst| !function.info(inst).flags.contains(OpcodeFlags::GENERIC)));
        Ok(())
    }
}
