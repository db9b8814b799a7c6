//! Instruction selection: one backward pass over legal generic code.
//!
//! An instruction is selected only if it has an effect or if something selected reads its result. Users are visited
//! before definitions, so a pattern folds an address, a load or a comparison just by not asking for its value:
//!
//! ```text
//! %p = G_ADD %base, 8      visited second: nothing selected reads %p, so it is dropped
//! %x = G_LOAD %p           visited first:  %x = LOAD %base, 8
//! ```
//!
//! Had another instruction asked for `%p`, the sum would be selected too, so folding is never wrong, only wasteful.
//! Source order is kept. The pass takes these steps, and `candidates` lists the work of the first two:
//!
//! | step | module | what it does |
//! |---|---|---|
//! | 1 | `calls` | applies the calling convention, while `statepoints` sets aside what a safepoint keeps |
//! | 2 | `prepare`, `depth_first`, `stores` | reshape generic code so that it selects well |
//! | 3 | `phis` | gives the constants of phis an instruction |
//! | 4 | `survey` | counts uses, and finds what is live and where effects lie |
//! | 5 | `selector` | asks the target for the code of each instruction |
//! | 6 | `tidy` | removes the copies, extensions and comparisons that turned out to be needless |

mod addresses;
mod candidates;
mod depth_first;
mod patterns;
mod phis;
mod prepare;
mod selector;
mod stores;
mod survey;
mod tidy;
mod traps;

use std::sync::Arc;

use mir_core::{
    Block, BlockOrder, Constant, Context, Convention, Error, Function, FunctionFlags, Inst, Module, Opcode,
    OpcodeFlags, PReg, Pass, Properties, Reg, RegClass, Transform, Type, VReg,
};
pub use selector::Selector;
use survey::Tables;

use crate::statepoints::Statepoints;
use crate::{Abi, AsmPlace, Expander, Forest, calls, transforms};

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

    /// Whether storing the constant `bits` as a `ty` is as quick as storing its two halves. It is asked only if the
    /// target [merges stores](Self::merges_stores). By default the constant must fit a signed immediate of 32 bits.
    fn is_cheap_to_store(&self, ty: Type, bits: i64) -> bool {
        ty.bits() <= 32 || i32::try_from(bits).is_ok()
    }

    /// The most bits by which a shift may scale an index and still be folded into the sum that reads it.
    fn max_index_shift(&self) -> u32 {
        3
    }

    /// How many vectors may be live at once before a block is reordered to need fewer. By default none is.
    fn max_live_vectors(&self) -> usize {
        usize::MAX
    }

    /// The bit from which the first result of the selected `inst` is zero; 0 if none is known.
    fn zero_above(&self, function: &Function, inst: Inst) -> u8 {
        function.info(inst).zero_above
    }

    /// Removes the comparisons in `block` whose answer the flags hold already, and returns how many. It is called for
    /// the blocks of an optimised function in reverse postorder, once all are selected.
    fn reuse_flags(&self, _function: &mut Function, _block: Block) -> usize {
        0
    }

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
    candidates: candidates::Candidates,
    depth_first: depth_first::DepthFirst,
    phis: Vec<Inst>,
    statepoints: Statepoints,
}

impl Select {
    /// The pass for that target. Unless it `is_optimising`, and the function is optimised, it folds only what is quick
    /// to find.
    pub fn new(hooks: Arc<dyn Selection>, is_optimising: bool) -> Self {
        let (calls, tables, tidy, candidates, depth_first, phis, statepoints) = Default::default();
        Self { hooks, is_optimising, calls, tables, tidy, candidates, depth_first, phis, statepoints }
    }

    /// Makes the optional rewrites of generic code.
    fn reshape(&mut self, function: &mut Function, context: &mut Context<'_>) {
        let hooks = &*self.hooks;
        // A strict function raises its floating-point exceptions in source order.
        if function.may_have_vectors() && !function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT) {
            let vectorised = candidates::blocks_with_vectors(function, hooks.max_live_vectors());
            self.depth_first.run(function, context, &vectorised, hooks.max_live_vectors());
        }
        prepare::factor_products(function, context, hooks, &self.candidates.products);
        prepare::widen_shifts(function, context, hooks, &self.candidates.extensions);
        if hooks.merges_stores() {
            stores::merge(function, context, hooks, &self.candidates.storing);
        }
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

    fn transforms(&self) -> &'static [Transform] {
        transforms::ALL
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let is_optimising = self.is_optimising && context.is_optimising();
        function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        self.statepoints.set_aside(function, &*self.hooks)?;
        self.candidates.find(function);
        calls::lower(function, context, &*self.hooks, is_optimising, &self.candidates.pending, &mut self.calls)?;
        self.statepoints.place(function);
        if is_optimising {
            self.reshape(function, context);
        }
        self.phis.clear();
        for &block in function.layout() {
            function.phis(block).for_each(|phi| self.phis.push(phi));
        }
        phis::copy_constants(function, context, &self.phis, is_optimising);

        let order = context.analysis::<BlockOrder>(function);
        self.tables.survey(function, order.blocks(), &self.phis);
        let forest = Forest::default();
        let mut selector =
            Selector::new(function, context.module(), &*self.hooks, is_optimising, &mut self.tables, &forest);
        // In postorder a value's users come before it, phis apart.
        for &block in order.blocks().iter().rev() {
            selector.select_block(block)?;
        }
        self.statepoints.join(function)?;

        if is_optimising {
            self.tidy.remove_redundant(function, context, order.blocks(), &*self.hooks);
            tidy::reuse_flags(function, context, order.blocks(), &*self.hooks);
            order.blocks().iter().for_each(|&block| function.mark_dead_definitions(block));
        }
        debug_assert!(function.all_insts().all(|inst| !function.info(inst).flags.contains(OpcodeFlags::GENERIC)));
        Ok(())
    }
}
