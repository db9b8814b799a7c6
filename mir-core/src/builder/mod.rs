//! The way in for a front end: it writes blocks of generic instructions, and uses mutable variables in place of phis.

mod finish;
mod managed;
mod mistakes;
mod named;
mod numbers;
mod shorthands;
mod tables;
mod traps;
mod variables;

use std::panic::Location as Maker;

pub(crate) use mistakes::Callees;
pub use numbers::ValueOrNumber;
pub use variables::Variable;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::mistakes::Origin;
use crate::{
    Block, CallSite, Cell, Constant, Function, Inst, InstFlags, Label, Location, Opcode, OpcodeFlags, Operand,
    Signature, SourceLine, Symbol, Type, VReg,
};

/// Room for so many is made at once, as growing the tables step by step takes long beside building a small function.
/// Each table then stays within the kibibyte up to which allocators are quickest.
const USUAL_INSTRUCTIONS: usize = 23;

/// Builds one generic function. Addresses are of type `i64`, unless [`Self::with_address_type`] says otherwise.
///
/// Blocks can be filled in any order. A mistake, such as adding values of two types, is reported by [`Self::finish`],
/// with the line of the front end that made it and the position that [`Self::set_line`] gave.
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
    params: SmallVec<[VReg; 6]>,
    /// The block that the front end has switched to, and the one in hand. They differ after a conditional trap.
    head: Block,
    block: Block,
    location: Location,
    traps: traps::Traps,
    tables: Box<tables::Tables>,
    /// The variables that a debugger shows, and what they are assigned.
    cell_for_variable: FxHashMap<Variable, Cell>,
    assignments: Vec<named::Assignment>,
    weighted_branches: Vec<WeightedBranch>,
    /// Set if its calls are safepoints.
    managed: Option<Box<managed::Managed>>,
    /// The first mistake, which is kept so that no other method has to return a `Result`.
    mistake: Option<(String, Origin)>,
}

/// A call of a symbol. Only at the end is there a module to say what that is.
struct DirectCall {
    callee: Symbol,
    site: CallSite,
    origin: Origin,
}

/// A branch whose probability is known. Edges are made only at the end, so it waits until then.
struct WeightedBranch {
    block: Block,
    /// That of going to the first successor.
    probability: f32,
}

impl Builder {
    /// Starts the function that defines `symbol`, in its entry block.
    #[track_caller]
    pub fn new(symbol: Symbol, signature: Signature) -> Self {
        let types: SmallVec<[Type; 6]> = signature.params.iter().map(|param| param.ty).collect();
        let mut function = Function::new(symbol, signature);
        function.reserve(USUAL_INSTRUCTIONS);
        let block = function.add_block();
        let mut builder = Self {
            function,
            address_type: Type::I64,
            params: SmallVec::new(),
            head: block,
            block,
            location: Location::default(),
            traps: traps::Traps::default(),
            tables: tables::Tables::take(),
            cell_for_variable: FxHashMap::default(),
            assignments: Vec::new(),
            weighted_branches: Vec::new(),
            managed: None,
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
    #[track_caller]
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

    #[track_caller]
    fn origin(&self) -> Origin {
        Origin { maker: Maker::caller(), position: self.location.line.map(|line| self.function.source_line(line)) }
    }

    #[cold]
    #[track_caller]
    fn note_mistake(&mut self, message: String) {
        let origin = self.origin();
        self.mistake.get_or_insert((message, origin));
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
        self.head = block;
        self.block = self.traps.end_of(block);
    }

    /// Gives later instructions that position in the source program. The first one is the function's too, and its
    /// scope is the function's [description](crate::DebugInfo::function), if it has one.
    pub fn set_line(&mut self, line: SourceLine) {
        self.location.line = Some(self.function.add_source_line(line));
        self.function.location.line = self.function.location.line.or(self.location.line);
    }

    /// Whether the block in hand has its terminator, so that nothing more can go there. Source code that follows a
    /// `return` needs a new [block](Self::block), which is dropped if nothing jumps to it.
    pub fn is_terminated(&self) -> bool {
        let last = self.function.last_inst(self.block);
        last.is_some_and(|last| self.function.effects(last).contains(OpcodeFlags::BARRIER))
    }

    #[cold]
    #[track_caller]
    fn note_terminated(&mut self, what: &str) {
        self.note_mistake(format!("{} has its terminator already, but gets {what}", self.block));
    }

    /// Appends any generic instruction, with new values of the types `results`, which [`Function::results`] lists.
    #[track_caller]
    pub fn instruction(&mut self, mut opcode: Opcode, results: &[Type], inputs: &[Operand]) -> Inst {
        if opcode.target_row().is_some() {
            self.note_mistake(format!("the opcode {opcode:?} is not generic"));
            opcode = Opcode::IMPLICIT_DEF;
        }
        if self.is_terminated() {
            self.note_terminated(self.function.isa().clone().info(opcode).name);
        }
        if let &[Operand::CallSite(site), callee, ..] = inputs
            && let Some(Constant::Address(Label::Symbol(callee), 0)) =
                callee.vreg().and_then(|callee| self.function.constant(callee))
        {
            self.tables.direct_calls.push(DirectCall { callee, site, origin: self.origin() });
        }
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for &ty in results {
            operands.push(Operand::def(self.function.new_value(ty)));
        }
        for &input in inputs {
            operands.push(input);
        }
        let inst = self.function.append(self.block, opcode, InstFlags::empty(), &operands, self.location);
        self.tables.maker_for_inst.grow(inst.index(), None);
        self.tables.maker_for_inst.push(Some(Maker::caller()));
        inst
    }

    /// A new variable that holds `initial` from here on, and has its type. It is undefined on paths that avoid this.
    #[track_caller]
    pub fn variable(&mut self, initial: VReg) -> Variable {
        let variable = self.tables.variables.add(self.function.ty(initial));
        self.set(variable, initial);
        variable
    }

    /// Assigns `value` to `variable`.
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: VReg) {
        let (wanted, given) = (self.tables.variables.ty(variable), self.function.ty(value));
        if wanted != given {
            self.note_mistake(format!("a variable of type {wanted} is assigned a value of type {given}"));
        }
        if self.is_terminated() {
            self.note_terminated("an assignment");
        }
        self.tables.variables.set(self.head, variable, value);
        self.note_assignment(self.block, variable, value);
    }

    /// The value that `variable` holds here.
    pub fn get(&mut self, variable: Variable) -> VReg {
        self.tables.variables.get(&mut self.function, self.head, variable)
    }
}
