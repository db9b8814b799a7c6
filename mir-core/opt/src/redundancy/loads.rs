//! Finds the value of a load without loading it.
//!
//! First comes the latest access to its address that dominates it, if no write in between may change the bytes. Failing
//! that, the value is looked for on each edge into the nearest join, and a phi takes the place of the load. One edge
//! may lack it and get a load of its own, which takes a load out of a loop that stores to the same address:
//!
//! ```text
//!                                       first = load p
//! loop: x = load p            =>        loop: x = phi(first, y)
//!       y = x + 1; store y, p                 y = x + 1; store y, p
//! ```

use mir_core::{
    Block, Constant, Context, Definition, Dominators, Function, Inst, Label, Memory, MemoryFlags, Module, Opcode,
    Operand, Position, Type, VReg,
};
use smallvec::SmallVec;

use super::accesses::{Access, Content};
use super::address::{Address, Root};
use super::history::State;
use super::numbering::{FORWARDED, MERGED, NumberValues};
use super::objects::Place;
use crate::emit::Emitter;
use crate::flow::edges::{input_from, jump_target, terminator};
use crate::motion::is_same_value;

/// The most edges into a join at which a value is looked for, and the most values that one phi is made of.
const MAX_EDGES: usize = 8;
const MAX_PLANNED: usize = 24;
/// How many joins in a row the search passes.
const MAX_JOINS: u32 = 3;

/// A plain load.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub(super) inst: Inst,
    pub(super) state: State,
    /// Whether it runs whenever its block is entered.
    pub(super) is_sure_to_run: bool,
}

/// A step of a program for a stack machine, which leaves the value of a load.
#[derive(Clone, Copy)]
pub(super) enum Planned {
    Known(VReg),
    /// A new load at the end of that block.
    Load(Block, Address),
    /// A phi in that block, which takes a value for each predecessor from the stack.
    Phi(Block),
}

/// What is looked for.
#[derive(Clone, Copy)]
struct Search<'a> {
    dominators: &'a Dominators,
    place: Place,
    ty: Type,
}

fn has_whole_bytes(ty: Type) -> bool {
    ty.element_bits().is_multiple_of(8)
}

/// The value of type `ty` that lies `skipped` bytes into the stored `value`. All targets put the low byte first.
fn extract(function: &mut Function, load: Inst, value: VReg, skipped: u32, ty: Type) -> Option<VReg> {
    let whole = function.ty(value);
    if !has_whole_bytes(whole) || !has_whole_bytes(ty) {
        return None;
    }
    let mut out = Emitter::before(function, load);
    if whole.bits() == ty.bits() {
        return Some(out.reinterpret(value, ty));
    }
    if whole.is_vector() || whole.bits() > 64 || ty.is_vector() {
        return None;
    }
    let bits = out.reinterpret(value, whole.as_int());
    let shifted = out.shift(Opcode::G_LSHR, bits, 8 * skipped);
    let part = out.reinterpret(shifted, ty.as_int());
    Some(out.reinterpret(part, ty))
}

/// The value of type `ty` all of whose bytes are `byte`.
fn repeated(function: &mut Function, byte: VReg, ty: Type) -> Option<VReg> {
    let bytes = [function.int(byte)? as u8; 8];
    let is_number = bytes[0] == 0 || has_whole_bytes(ty) && ty.element_bits() <= 64;
    is_number.then(|| function.new_int(ty, i64::from_le_bytes(bytes)))
}

fn is_constant_data(module: &Module, root: Root) -> bool {
    let Root::Label(Label::Symbol(symbol)) = root else { return false };
    matches!(&module[symbol].definition, Definition::Data(data) if data.is_constant)
}

impl NumberValues {
    /// The number of an access below `limit` that shows what the place holds in `state`, which is one of `block`.
    fn find_access(
        &mut self,
        function: &Function,
        search: &Search<'_>,
        block: Block,
        state: State,
        limit: u32,
    ) -> Option<u32> {
        let number = self.accesses.latest(search.dominators, &search.place, block, limit)?;
        let (objects, earlier) = (&self.objects, self.accesses.get(number).state);
        let changes = |write: &_| objects.may_change(function, write, &search.place);
        self.history.is_undisturbed(function, earlier, state, changes).then_some(number)
    }

    /// The value for `load` that the access `number` shows.
    fn value_from(&mut self, function: &mut Function, search: &Search<'_>, load: Inst, number: u32) -> Option<VReg> {
        let access = self.accesses.get(number);
        let skipped = search.place.address.offset.abs_diff(access.offset);
        match access.content {
            Content::Loaded(value) | Content::Stored(value) if function.ty(value) == search.ty => {
                share_alias_type(function, value, load);
                Some(value)
            }
            // A wider load is poison as a whole if any of its bytes is.
            Content::Loaded(value) if function.ty(value).bits() != search.ty.bits() => None,
            Content::Loaded(value) | Content::Stored(value) => extract(function, load, value, skipped, search.ty),
            Content::Block if function.opcode(access.inst) == Opcode::G_MEMSET => {
                repeated(function, function.value(access.inst, 1), search.ty)
            }
            Content::Block => {
                // The bytes are those that the source had before the copy.
                let mut place = self.copied_part(function, search, access)?;
                place.size = search.place.size;
                let search = Search { place, ..*search };
                let before = self.history.before(access.state);
                let source = self.find_access(function, &search, access.block, before, number)?;
                let source = Some(source).filter(|&it| !matches!(self.accesses.get(it).content, Content::Block))?;
                self.value_from(function, &search, load, source)
            }
        }
    }

    /// The part of the source of the block copy `access` that went to the place.
    fn copied_part(&self, function: &Function, search: &Search<'_>, access: Access) -> Option<Place> {
        let source = self.objects.block_at(function, access.inst, 1);
        let skipped = search.place.address.offset.abs_diff(access.offset);
        Some(Place { address: source.address.moved(skipped.into())?, ..source })
    }

    /// Lets `load` read the constant that the access `number` has copied. Its value can then be folded.
    fn read_original(
        &self,
        function: &mut Function,
        module: &Module,
        search: &Search<'_>,
        load: Inst,
        number: u32,
    ) -> bool {
        let access = self.accesses.get(number);
        let is_copy = matches!(function.opcode(access.inst), Opcode::G_MEMCPY | Opcode::G_MEMMOVE);
        let source = is_copy.then(|| self.copied_part(function, search, access)).flatten();
        let Some(source) = source.filter(|source| is_constant_data(module, source.address.root)) else { return false };
        let old = function.value(load, 1);
        let pointer = source.address.compute(&mut Emitter::before(function, load), old);
        function.set_reg(load, 1, pointer);
        let mut memory = Memory::new(search.ty.bytes(), 1);
        memory.flags = MemoryFlags::INVARIANT;
        function.set_memory(load, Some(memory));
        true
    }

    fn search<'a>(&self, function: &Function, dominators: &'a Dominators, load: Inst) -> Search<'a> {
        Search { dominators, place: self.objects.accessed(function, load), ty: function.ty(function.value(load, 0)) }
    }

    pub(super) fn visit_load(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
        load: Load,
    ) {
        let Load { inst, state, .. } = load;
        let (block, result) = (function.block_of(inst), function.value(inst, 0));
        let search = self.search(function, dominators, inst);
        let mut known = None;
        if context.allows(FORWARDED)
            && let Some(number) = self.find_access(function, &search, block, state, u32::MAX)
        {
            known = self.value_from(function, &search, inst, number);
            if known.is_some() || self.read_original(function, context.module(), &search, inst, number) {
                context.record(FORWARDED, function, function.location(inst));
            }
        } else if context.allows(MERGED)
            && let Some(join) = self.history.join_above(function, &self.objects, state, &search.place)
            && (2..=MAX_EDGES).contains(&function.predecessors(join).len())
        {
            if function.predecessors(join).iter().any(|&from| dominators.dominates(join, from)) {
                self.waiting.push(load);
            } else {
                known = self.merge_at(function, context, &search, load, join);
            }
        }
        if let Some(value) = known {
            self.replacements.add(result, value);
            function.remove(inst);
        }
        // Even a load that is gone shortens the way back for the next one.
        self.accesses.add(inst, block, state, &search.place, Content::Loaded(known.unwrap_or(result)));
    }

    /// Tries the loads at the top of loops, and returns whether one was replaced.
    pub(super) fn merge_waiting_loads(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        dominators: &Dominators,
    ) -> bool {
        let mut waiting = std::mem::take(&mut self.waiting);
        // They stay in place until all are done, as they may be the roots of other addresses.
        waiting.retain(|&load| {
            let search = self.search(function, dominators, load.inst);
            let join = self.history.join_above(function, &self.objects, load.state, &search.place);
            let value = join.and_then(|join| self.merge_at(function, context, &search, load, join));
            value.inspect(|&value| self.replacements.add(function.value(load.inst, 0), value)).is_some()
        });
        waiting.iter().for_each(|load| function.remove(load.inst));
        self.waiting = waiting;
        !self.waiting.is_empty()
    }

    /// What `address`, as it is at the start of `join`, was at the end of the predecessor `from`.
    fn address_on_edge(
        &self,
        function: &Function,
        dominators: &Dominators,
        address: Address,
        from: Block,
        join: Block,
    ) -> Option<Address> {
        let Root::Value(root) = address.root else { return Some(address) };
        let Some(inst) = function.definition(root) else { return Some(address) };
        let block = function.is_placed(inst).then(|| function.block_of(inst))?;
        if block != join {
            return dominators.dominates(block, join).then_some(address);
        }
        let input = (function.opcode(inst) == Opcode::PHI).then(|| input_from(function, inst, from))?;
        let input =
            Some(self.replacements.resolve(input)).filter(|&it| function.constant(it) != Some(Constant::Undef))?;
        Address::of(function, input).moved(address.offset.into())
    }

    /// Plans the value that the place has at the end of `block`.
    fn plan_at_end(&mut self, function: &Function, search: &Search<'_>, block: Block, joins: u32) -> Option<()> {
        let state = self.history.at_end(block).filter(|_| self.plan.len() < MAX_PLANNED)?;
        if let Some(number) = self.find_access(function, search, block, state, u32::MAX) {
            let (Content::Loaded(value) | Content::Stored(value)) = self.accesses.get(number).content else {
                return None;
            };
            return (function.ty(value) == search.ty).then(|| self.plan.push(Planned::Known(value)));
        }
        let join =
            self.history.join_above(function, &self.objects, state, &search.place).filter(|_| joins < MAX_JOINS)?;
        self.plan_phi(function, search, join, joins + 1, false)
    }

    /// Plans a phi of the values on the edges into `join`. If `may_load`, one of them may be loaded anew.
    fn plan_phi(
        &mut self,
        function: &Function,
        search: &Search<'_>,
        join: Block,
        joins: u32,
        mut may_load: bool,
    ) -> Option<()> {
        let predecessors = Some(function.predecessors(join)).filter(|all| (2..=MAX_EDGES).contains(&all.len()))?;
        for &from in predecessors {
            let address = self.address_on_edge(function, search.dominators, search.place.address, from, join)?;
            let on_edge = Search { place: Place { address, ..search.place }, ..*search };
            let planned = self.plan.len();
            if self.plan_at_end(function, &on_edge, from, joins).is_none() {
                // A load on a back edge would run as often as the one that it replaces.
                let has_room = jump_target(function, from).is_some() && !search.dominators.dominates(join, from);
                if !std::mem::take(&mut may_load) || !has_room {
                    return None;
                }
                self.plan.truncate(planned);
                self.plan.push(Planned::Load(from, address));
            }
        }
        self.plan.push(Planned::Phi(join));
        Some(())
    }

    /// Makes a phi in `join` for the value of `load`.
    fn merge_at(
        &mut self,
        function: &mut Function,
        context: &mut Context<'_>,
        search: &Search<'_>,
        load: Load,
        join: Block,
    ) -> Option<VReg> {
        self.plan.clear();
        self.plan_phi(function, search, join, 1, load.is_sure_to_run && function.block_of(load.inst) == join)?;
        let mut stack = SmallVec::<[VReg; MAX_PLANNED]>::new();
        for step in 0..self.plan.len() {
            let value = match self.plan[step] {
                Planned::Known(value) => {
                    share_alias_type(function, value, load.inst);
                    self.replacements.resolve(value)
                }
                Planned::Load(block, address) => self.load_at_end(function, load.inst, block, address),
                Planned::Phi(block) => {
                    let start = stack.len() - function.predecessors(block).len();
                    let merged = add_phi(function, load.inst, block, &stack[start..]);
                    stack.truncate(start);
                    merged
                }
            };
            stack.push(value);
        }
        context.record(MERGED, function, function.location(load.inst));
        stack.pop()
    }

    /// Puts a copy of `load` that reads `address` at the end of `block`.
    fn load_at_end(&mut self, function: &mut Function, load: Inst, block: Block, mut address: Address) -> VReg {
        if let Root::Value(root) = &mut address.root {
            *root = self.replacements.resolve(*root);
        }
        let (jump, like) = (terminator(function, block), function.value(load, 1));
        let pointer = address.compute(&mut Emitter::before(function, jump), like);
        self.objects.derive(function, pointer, like);
        let (copy, result) = (function.duplicate(load), function.new_vreg_like(function.value(load, 0)));
        function.set_reg(copy, 0, result);
        function.set_reg(copy, 1, pointer);
        function.place(copy, Position::Before(jump));
        result
    }
}

/// If a load gives `value`, which now serves for `load` too, lets it claim only a type that both claimed.
fn share_alias_type(function: &mut Function, value: VReg, load: Inst) {
    let Some(kept) = function.defined_by(value, Opcode::G_LOAD) else { return };
    let Some((&(mut memory), other)) = function.memory(kept).zip(function.memory(load)) else { return };
    if memory.alias_type.take().is_some_and(|own| Some(own) != other.alias_type) {
        function.set_memory(kept, Some(memory));
    }
}

/// The value that is one of `inputs`, by the predecessor from which `block` is entered.
fn add_phi(function: &mut Function, load: Inst, block: Block, inputs: &[VReg]) -> VReg {
    if inputs.iter().all(|&input| is_same_value(function, input, inputs[0])) {
        return inputs[0];
    }
    let result = function.new_vreg_like(inputs[0]);
    let pairs = inputs.iter().zip(function.predecessors(block)).flat_map(|(&input, &from)| [input.into(), from.into()]);
    let operands: SmallVec<[Operand; 2 * MAX_EDGES + 1]> = std::iter::once(Operand::def(result)).chain(pairs).collect();
    function.insert(Position::Start(block), Opcode::PHI, &operands, function.location(load));
    result
}
