//! Emits operations on any types as legal instructions.
//!
//! What is emitted is legalised at once, so an expansion is written for any type and may use any operation that is
//! nearer to the least target than its own. A value of a type that no register holds is only a name for its parts.
//!
//! # Why cells
//!
//! Expansions nest their calls, as in `emit.add(emit.mul(a, b), c)`, which `&mut self` would forbid. So the emitter is
//! shared, and what changes lies in cells, by one rule: **no borrow of a cell is held across a call that may emit**.
//! Each access goes through a short method that lets go before it returns. Only `function` and the table of parts hand
//! out a guard, which must be gone by the next call that emits; a breach panics at once.

use std::cell::{Cell, Ref, RefCell, RefMut};

use mir_core::{
    Block, Constant, Error, Function, Inst, Location, Opcode as O, OpcodeGroup, Operand, Ordering, Position, Slot,
    SmallList, Type, VReg,
};
use smallvec::SmallVec;

use super::operation::{Results, key_types, misuses_bit, needs_inspection};
use super::parts::{PartTable, Registers};
use super::{Action, Legality, Lowered, Operation};

/// A list of values.
pub type Values = SmallList<VReg, 4>;

/// A loop of one block, to be linked in where `entry`, a jump to it, stands in the middle of another.
#[derive(Clone, Copy)]
pub(super) struct PendingLoop {
    pub(super) entry: Inst,
    pub(super) body: Block,
    pub(super) repeats: VReg,
    pub(super) probability: f32,
}

/// Emits generic operations on any types before the instruction that is being replaced, legalising and folding them.
pub struct Emitter<'a> {
    pub(super) target: &'a dyn Legality,
    pub(super) registers: Registers,
    function: RefCell<&'a mut Function>,
    pub(super) table: RefCell<&'a mut PartTable>,
    site: Site,
    /// The slot that all expansions share, once one has asked for it.
    pub(super) scratch: Cell<Option<Slot>>,
    deferred: RefCell<Deferred>,
}

/// The instruction that is being replaced.
struct Site {
    /// Where the next instruction goes.
    position: Cell<Position>,
    location: Cell<Location>,
    /// Whether its result is read, if it is an atomic operation.
    is_result_used: Cell<bool>,
    /// How many expansions are open.
    depth: Cell<u32>,
    /// The first reason why it cannot be replaced. Expansions go on with stand-ins, and the walk then stops.
    error: RefCell<Option<Error>>,
}

/// What must wait until the walk is over.
#[derive(Default)]
pub(super) struct Deferred {
    /// Cutting a block in two would disturb the walk.
    pub(super) loops: Vec<PendingLoop>,
    /// The `G_FREEZE`s that are left for the selector. Their sources are known only once phis are complete.
    pub(super) freezes: Vec<Inst>,
}

/// Expansions nest far less deeply than this, unless a target's answers send them in a circle.
const MAX_DEPTH: u32 = 64;

impl<'a> Emitter<'a> {
    pub(super) fn new(
        function: &'a mut Function,
        target: &'a dyn Legality,
        registers: Registers,
        table: &'a mut PartTable,
    ) -> Self {
        table.clear();
        let site = Site {
            position: Cell::new(Position::End(function.entry())),
            location: Cell::new(function.location),
            is_result_used: Cell::new(true),
            depth: Cell::new(0),
            error: RefCell::default(),
        };
        Self {
            target,
            registers,
            function: RefCell::new(function),
            table: RefCell::new(table),
            site,
            scratch: Cell::new(None),
            deferred: RefCell::default(),
        }
    }

    /// Starts the replacement of `inst`: what is emitted goes before it, and has its location.
    pub(super) fn start_at(&self, inst: Inst) {
        self.move_to(Position::Before(inst));
        self.site.location.set(self.function().location(inst));
    }

    pub(super) fn move_to(&self, position: Position) {
        self.site.position.set(position);
    }

    /// Whether the result of the atomic operation that is being replaced is read.
    pub(super) fn is_result_used(&self) -> bool {
        self.site.is_result_used.get()
    }

    pub(super) fn set_result_used(&self, is_used: bool) {
        self.site.is_result_used.set(is_used);
    }

    /// Fails if anything was refused since the last call.
    pub(super) fn check(&self) -> Result<(), Error> {
        self.site.error.take().map_or(Ok(()), Err)
    }

    pub(super) fn defer_freeze(&self, freeze: Inst) {
        self.deferred.borrow_mut().freezes.push(freeze);
    }

    pub(super) fn take_deferred(&self) -> Deferred {
        self.deferred.take()
    }

    #[cold]
    fn fail(&self, error: Error) {
        self.site.error.borrow_mut().get_or_insert(error.at(self.site.location.get()));
    }

    /// The function. The handle must be dropped before anything is emitted.
    #[inline]
    pub fn function(&self) -> Ref<'_, Function> {
        Ref::map(self.function.borrow(), |function| &**function)
    }

    #[inline]
    pub(crate) fn function_mut(&self) -> RefMut<'_, Function> {
        RefMut::map(self.function.borrow_mut(), |function| &mut **function)
    }

    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: VReg) -> Type {
        self.function().ty(value)
    }

    /// The constant that `value` is, if it is one.
    #[inline]
    pub fn constant_of(&self, value: VReg) -> Option<Constant> {
        self.function().constant(value)
    }

    /// The bits of `value`, or of each of its lanes, extended by their sign, if they are one known number.
    #[inline]
    pub fn int_of(&self, value: VReg) -> Option<i64> {
        self.function().int(value)
    }

    /// A new constant.
    pub fn constant(&self, ty: Type, constant: Constant) -> VReg {
        self.function_mut().new_constant(ty, constant)
    }

    /// The constant with these bits, extended by their sign, in each lane.
    pub fn int(&self, ty: Type, bits: i64) -> VReg {
        self.constant(ty, Constant::Int(bits))
    }

    /// An arbitrary value.
    pub fn undef(&self, ty: Type) -> VReg {
        self.constant(ty, Constant::Undef)
    }

    pub(super) fn new_value(&self, ty: Type) -> VReg {
        self.function_mut().new_value(ty)
    }

    /// Refuses the instruction that is being replaced, and returns a stand-in of type `ty`.
    #[cold]
    pub fn refuse(&self, ty: Type, why: impl Into<String>) -> VReg {
        self.fail(Error::input(why));
        self.undef(ty)
    }

    #[cold]
    pub(super) fn unsupported(&self, operation: &Operation) -> Results {
        let (ty, _) = self.key_types(operation);
        self.refuse(ty, format!("{:?} on {ty} is not supported on this target", operation.opcode));
        operation.results.map(|ty| self.undef(ty))
    }

    /// Inserts an instruction exactly as it is given.
    pub(super) fn insert(&self, opcode: O, operands: &[Operand]) -> Inst {
        let mut function = self.function_mut();
        let inst = function.create(opcode, operands, self.site.location.get());
        function.place(inst, self.site.position.get());
        inst
    }

    /// Emits `operation`, and returns its first result.
    pub fn emit(&self, operation: Operation) -> VReg {
        self.emit_all(operation)[0]
    }

    /// Emits `operation`, and returns both its results. Those that it lacks mean nothing.
    pub fn emit_all(&self, operation: Operation) -> [VReg; 2] {
        if let Some(value) = self.fold(&operation) {
            return [value; 2];
        }
        self.lower(&operation).unwrap_or_else(|| {
            let values: SmallVec<[VReg; 2]> = operation.result_types().map(|ty| self.new_value(ty)).collect();
            let inst = self.insert(operation.opcode, &operation.operands(&values));
            let mut function = self.function_mut();
            function.set_flags(inst, operation.flags);
            function.set_memory(inst, operation.memory);
            [values.first(), values.last()].map(|value| *value.unwrap_or(&operation.inputs()[0]))
        })
    }

    pub(super) fn key_types(&self, operation: &Operation) -> (Type, Type) {
        key_types(operation.opcode, operation.ty(), self.ty(operation.inputs()[0]))
    }

    pub(super) fn action(&self, opcode: O, ty: Type) -> Action {
        self.target.action(opcode, ty, ty)
    }

    /// Whether the target has its own way to do `opcode` on `ty`.
    pub(super) fn is_native(&self, opcode: O, ty: Type, from: Type) -> bool {
        self.registers.holds(ty)
            && self.registers.holds(from)
            && matches!(self.target.action(opcode, ty, from), Action::Legal | Action::Custom)
    }

    /// Emits the replacement of `operation`, or returns none if it is legal.
    pub(super) fn lower(&self, operation: &Operation) -> Option<Results> {
        let depth = self.site.depth.get();
        if depth > MAX_DEPTH {
            let (ty, _) = self.key_types(operation);
            self.fail(Error::internal(format!("legalising {:?} on {ty} goes round in circles", operation.opcode)));
        }
        if self.site.error.borrow().is_some() {
            return Some(operation.results.map(|ty| self.undef(ty)));
        }
        self.site.depth.set(depth + 1);
        let results = self.dispatch(operation);
        self.site.depth.set(depth);
        results
    }

    /// Chooses the replacement. The walk's short cut for legal instructions asks the same questions, in the same order:
    /// [`needs_inspection`], the target's action, and whether registers hold the types.
    fn dispatch(&self, operation: &Operation) -> Option<Results> {
        let opcode = operation.opcode;
        if needs_inspection(opcode, operation.memory.as_ref(), &self.registers)
            && let results @ Some(_) = self.inspect(operation)
        {
            return results;
        }
        let (ty, from) = self.key_types(operation);
        let mut action = self.target.action(opcode, ty, from);
        // A target sees a comparison of vectors only once its result has lanes as wide as its inputs'.
        let gives_mask = matches!(opcode, O::G_ICMP | O::G_FCMP) && operation.ty() != ty.as_int() && ty.is_vector();
        if action == Action::Custom && !gives_mask {
            match self.target.lower(self, operation) {
                Lowered::Value(value) => return Some([value; 2]),
                Lowered::Pair(first, second) => return Some([first, second]),
                Lowered::Done => return Some(operation.first()),
                Lowered::As(other) => action = other,
            }
        }
        if opcode.group() == OpcodeGroup::Idiom {
            return self.lower_idiom(operation, action).map(|value| [value; 2]);
        }
        let types = || operation.result_types().chain(operation.inputs().iter().map(|&input| self.ty(input)));
        let is_atomic = opcode.group() == OpcodeGroup::Atomic
            || operation.memory.is_some_and(|memory| memory.ordering != Ordering::NotAtomic);
        let has_vectors = types().any(Type::is_vector);
        if !types().all(|ty| self.registers.holds(ty))
            || has_vectors && self.changes_register(operation, action)
            || misuses_bit(opcode, ty, from)
        {
            return Some(match opcode {
                _ if is_atomic => self.call_atomic(operation),
                O::G_LOAD | O::G_STORE => self.access_parts(operation),
                O::G_BITCAST => [self.bitcast_parts(ty, operation.inputs()[0]); 2],
                O::G_SELECT if !from.is_vector() => [self.select_parts(operation); 2],
                _ if has_vectors => self.split_vectors(operation),
                _ if ty.has_floats() || from.has_floats() => [self.expand_float(operation); 2],
                _ => self.split_integers(operation),
            });
        }
        Some(match action {
            Action::Legal | Action::Custom => return None,
            _ if opcode == O::G_BITCAST => [self.bitcast_in_memory(ty, operation.inputs()[0]); 2],
            _ if is_atomic => self.call_atomic(operation),
            _ if opcode.group() == OpcodeGroup::Access => self.unsupported(operation),
            Action::Split if has_vectors => self.split_in_halves(operation),
            _ if has_vectors => self.expand_vector(operation, action),
            Action::Library => [self.call_library(operation); 2],
            Action::Promote => self.promote_held(operation),
            _ if ty.has_floats() || from.has_floats() => [self.expand_float(operation); 2],
            _ => self.expand_integer(operation),
        })
    }

    /// The replacement of an operation that [needs inspection](needs_inspection), if its operands call for one.
    fn inspect(&self, operation: &Operation) -> Option<Results> {
        if operation.opcode.is_division() {
            return self.divide_by_constant(operation).map(|value| [value; 2]);
        }
        self.lower_access(operation).or_else(|| self.lower_lane_index(operation))
    }

    /// Whether `operation` goes from vector registers of one width to those of another, and the target cannot do that.
    fn changes_register(&self, operation: &Operation, action: Action) -> bool {
        let (result, input) = (operation.ty(), self.ty(operation.inputs()[0]));
        let differ = result.is_vector() && input.is_vector() && result.bits() != input.bits();
        differ && (action != Action::Legal || operation.opcode == O::G_SHUFFLE)
    }

    /// Emits a loop that runs at least once. `body` gets the values of this iteration, and returns those of the next
    /// and whether there is one. What it emits may be used after the loop.
    pub(super) fn emit_loop<const N: usize>(
        &self,
        initial: [VReg; N],
        probability: f32,
        body: impl FnOnce([VReg; N]) -> ([VReg; N], VReg),
    ) -> [VReg; N] {
        let block = self.function_mut().add_block();
        let initial_registers = initial.map(|value| self.registers_of(value));
        let entry = self.insert(O::JUMP, &[block.into()]);
        let outside = self.function().block_of(entry);
        let resume = self.site.position.replace(Position::End(block));
        let phis = initial_registers.map(|registers| -> SmallVec<[Inst; 4]> {
            let phi = |first: VReg| [Operand::def(self.new_value(self.ty(first))), first.into(), outside.into()];
            registers.into_iter().map(|first| self.insert(O::PHI, &phi(first))).collect()
        });
        let (next, repeats) = body(std::array::from_fn(|index| {
            let registers: Values = phis[index].iter().map(|&phi| self.function().value(phi, 0)).collect();
            self.join_registers(self.ty(initial[index]), &mut registers.into_iter())
        }));
        for (phis, value) in phis.iter().zip(next) {
            for (&phi, register) in phis.iter().zip(self.registers_of(value)) {
                self.function_mut().push_operands(phi, &[register.into(), block.into()]);
            }
        }
        self.site.position.set(resume);
        self.deferred.borrow_mut().loops.push(PendingLoop { entry, body: block, repeats, probability });
        next
    }
}
