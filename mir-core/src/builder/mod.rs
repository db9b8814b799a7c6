//! The way in for a front end: it writes blocks of generic instructions, and uses mutable variables in place of phis.

mod named;
mod numbers;
mod shorthands;
mod variables;

pub use numbers::ValueOrNumber;
pub use variables::Variable;

use rustc_hash::FxHashMap;

use crate::saved::inferred_successors;
use crate::{
    Block, BlockFlags, BlockOrder, Cell, Error, ErrorKind, Function, Inst, Location, Module, Opcode, OpcodeFlags,
    Operand, Position, Session, Signature, SourceLine, Symbol, Type, VReg,
};

/// Builds one generic function. Addresses are of type `i64`, unless [`Self::with_address_type`] says otherwise.
///
/// Blocks can be filled in any order. A mistake, such as adding values of two types, is reported by [`Self::finish`].
/// An operation on constant integers gives a constant, and no instruction, unless [`Self::instruction`] appends it.
/// Values, blocks and variables mean nothing to another builder, which may panic on them.
///
/// ```
/// use mir_core::{Builder, Condition, Module, Signature, Type};
///
/// let mut module = Module::new("x86_64-unknown-linux-gnu");
/// let symbol = module.define_function("factorial");
/// let mut b = Builder::new(symbol, Signature::new(&[Type::I64], &[Type::I64]));
/// let one = b.int(Type::I64, 1);
/// let (count, product) = (b.variable(b.param(0)), b.variable(one));
/// let [test, body, done] = [b.block(), b.block(), b.block()];
/// b.jump(test);
///
/// b.switch_to(test);
/// let n = b.get(count);
/// let goes_on = b.compare(Condition::Sgt, n, 1);
/// b.branch(goes_on, body, done);
///
/// b.switch_to(body);
/// let so_far = b.get(product);
/// let (grown, less) = (b.mul(so_far, n), b.sub(n, 1));
/// b.set(product, grown);
/// b.set(count, less);
/// b.jump(test);
///
/// b.switch_to(done);
/// let result = b.get(product);
/// b.ret(&[result]);
///
/// let function = b.finish(&module)?;
/// assert_eq!(function.phis(test).count(), 2);
/// # Ok::<(), mir_core::Error>(())
/// ```
pub struct Builder {
    function: Function,
    address_type: Type,
    params: Vec<VReg>,
    block: Block,
    location: Location,
    variables: variables::Variables,
    /// The variables that a debugger shows, and what they are assigned.
    cell_for_variable: FxHashMap<Variable, Cell>,
    assignments: Vec<named::Assignment>,
    weighted_branches: Vec<WeightedBranch>,
    /// The first mistake, which is kept so that no other method has to return a `Result`.
    mistake: Option<Error>,
}

/// A branch whose probability is known. Edges are made only at the end, so it waits until then.
struct WeightedBranch {
    block: Block,
    /// That of going to the first successor.
    probability: f32,
}

impl Builder {
    /// Starts the function that defines `symbol`, in its entry block.
    pub fn new(symbol: Symbol, signature: Signature) -> Self {
        let types: Vec<_> = signature.params.iter().map(|param| param.ty).collect();
        let mut function = Function::new(symbol, signature);
        let block = function.add_block();
        let mut builder = Self {
            function,
            address_type: Type::I64,
            params: Vec::new(),
            block,
            location: Location::default(),
            variables: variables::Variables::default(),
            cell_for_variable: FxHashMap::default(),
            assignments: Vec::new(),
            weighted_branches: Vec::new(),
            mistake: None,
        };
        let arguments = builder.instruction(Opcode::G_ARGUMENTS, &types, &[]);
        builder.params = builder.function.results(arguments).collect();
        builder
    }

    /// The builder for a target whose addresses are of type `ty`, which is `i32` or `i64`. Call it before all else.
    ///
    /// ```
    /// # use mir_core::{Builder, Module, Signature, Type};
    /// # let symbol = Module::new("riscv32").define_function("f");
    /// let mut b = Builder::new(symbol, Signature::default()).with_address_type(Type::I32);
    /// let address = b.stack_slot(4, 4);
    /// assert_eq!(b.function().ty(address), Type::I32);
    /// ```
    #[must_use]
    pub fn with_address_type(mut self, ty: Type) -> Self {
        match ty {
            Type::I32 | Type::I64 => self.address_type = ty,
            _ => self.note_mistake(format!("an address cannot be of type {ty}")),
        }
        self
    }

    /// The type of addresses.
    pub fn address_type(&self) -> Type {
        self.address_type
    }

    fn note_mistake(&mut self, message: String) {
        self.mistake.get_or_insert(Error::input(message));
    }

    /// The value of a parameter.
    ///
    /// # Panics
    /// If the signature has no parameter at `index`.
    pub fn param(&self, index: usize) -> VReg {
        self.params[index]
    }

    /// The function so far, for its attributes, its tables and what this builder has no method for.
    pub fn function(&mut self) -> &mut Function {
        &mut self.function
    }

    /// A new block.
    pub fn block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Makes later instructions go to the end of `block`.
    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// Gives later instructions that position in the source program. The first one is the function's too, and its
    /// scope is the function's [description](crate::DebugInfo::function), if it has one.
    pub fn set_line(&mut self, line: SourceLine) {
        self.location.line = Some(self.function.add_source_line(line));
        self.function.location.line = self.function.location.line.or(self.location.line);
    }

    /// The block to write to. What follows a terminator goes to a block that nothing reaches, and is dropped.
    fn open_block(&mut self) -> Block {
        let last = self.function.last_inst(self.block);
        if last.is_some_and(|last| self.function.effects(last).contains(OpcodeFlags::BARRIER)) {
            self.block = self.function.add_block();
        }
        self.block
    }

    /// Appends any generic instruction, with new values of the types `results`, which [`Function::results`] lists.
    pub fn instruction(&mut self, mut opcode: Opcode, results: &[Type], inputs: &[Operand]) -> Inst {
        if opcode.target_row().is_some() {
            self.note_mistake(format!("the opcode {opcode:?} is not generic"));
            opcode = Opcode::IMPLICIT_DEF;
        }
        let results = results.iter().map(|&ty| Operand::def(self.function.new_value(ty)));
        let operands: smallvec::SmallVec<[Operand; 8]> = results.chain(inputs.iter().copied()).collect();
        let position = Position::End(self.open_block());
        self.function.insert(position, opcode, &operands, self.location)
    }

    /// A new variable that holds `initial` from here on, and has its type. It is undefined on paths that avoid this.
    pub fn variable(&mut self, initial: VReg) -> Variable {
        let variable = self.variables.add(self.function.ty(initial));
        self.set(variable, initial);
        variable
    }

    /// Assigns `value` to `variable`.
    pub fn set(&mut self, variable: Variable, value: VReg) {
        let (wanted, given) = (self.variables.ty(variable), self.function.ty(value));
        if wanted != given {
            self.note_mistake(format!("a variable of type {wanted} is assigned a value of type {given}"));
        }
        let block = self.open_block();
        self.variables.set(block, variable, value);
        self.note_assignment(block, variable, value);
    }

    /// The value that `variable` holds here.
    pub fn get(&mut self, variable: Variable) -> VReg {
        let block = self.open_block();
        self.variables.get(&mut self.function, block, variable)
    }

    /// Drops the blocks that nothing reaches, turns variables into SSA form, and verifies the function.
    pub fn finish(self, module: &Module) -> Result<Function, Error> {
        let name = module.symbols().get(self.function.symbol).map_or("", |symbol| symbol.name());
        self.complete(module).map_err(|e| e.with_kind(ErrorKind::Input).within(format_args!("in function `{name}`")))
    }

    fn complete(mut self, module: &Module) -> Result<Function, Error> {
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        self.add_edges()?;
        // A block that nothing reaches must not give a phi an input, so those go first.
        let order = Session::default().context(module).analysis::<BlockOrder>(&self.function);
        self.function.remove_blocks(|block| !order.is_reachable(block));
        self.variables.place_phis(&mut self.function, &order);
        self.function.verify(module)?;
        self.describe_variables(module, &order)?;
        Ok(self.function)
    }

    /// Adds an edge for each block that a terminator names. All are equally likely, unless the branch has a weight.
    fn add_edges(&mut self) -> Result<(), Error> {
        let function = &mut self.function;
        for block in function.layout().to_vec() {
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
