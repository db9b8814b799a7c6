//! Lays the blocks of a loop end to end. Phis become selects, and only the exits remain branches.
//!
//! Each block has a *predicate*, which says whether the source would have run it. That of a block which always follows
//! its dominator is the dominator's. Any other is the disjunction of the edges into it.

use mir_core::{
    Block, Constant, Function, Inst, InstFlags, Location, MemoryFlags, Opcode, Operand, Position, Slot, SlotKind, Type,
    VReg,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::body::{Body, SCRATCH_BYTES, needs_scratch};

/// The operand of a load or a store that is its address.
const ADDRESS: usize = 1;
/// The place of the header.
const HEADER: usize = 0;

/// A truth value, or its negation.
#[derive(Clone, Copy)]
struct Literal {
    value: VReg,
    is_negated: bool,
}

/// `None` is always true.
type Predicate = Option<Literal>;

/// An edge of the source loop.
#[derive(Clone, Copy)]
struct Way {
    from: usize,
    /// What the branch there must find to take it.
    condition: Predicate,
}

/// An edge that leaves the loop.
#[derive(Clone, Copy)]
struct Exit {
    way: Way,
    to: Block,
    /// The share of the iterations that take it.
    probability: f32,
}

struct Flattener<'a> {
    function: &'a mut Function,
    body: &'a Body,
    scratch: &'a mut Option<Slot>,
    /// The edges into each block.
    ways_in: Vec<SmallVec<[Way; 2]>>,
    /// By the block, and by the dominator that is taken to run.
    predicates: FxHashMap<(usize, usize), Predicate>,
    /// The block that is being filled.
    current: Block,
    /// The location of the instruction that is being converted.
    location: Location,
}

/// Converts the loop, and returns its new blocks. Of the old ones, all but the header are left empty and without
/// edges. `scratch` is the function's scratch slot, once it has one.
pub(super) fn flatten(function: &mut Function, body: &Body, scratch: &mut Option<Slot>) -> Vec<Block> {
    let header = body.header();
    let places = 0..body.blocks.len();
    let latch = places.end - 1;
    let ways_in = places.clone().map(|place| ways_into(function, body, place)).collect();
    let exits: Vec<Option<Exit>> = places.clone().map(|place| exit_from(function, body, place)).collect();
    function.clear_edges_of_all(body.blocks.iter().copied());

    let (predicates, location) = Default::default();
    let mut flattener = Flattener { function, body, scratch, ways_in, predicates, current: header, location };
    let mut chain = vec![header];
    for place in places {
        flattener.append(place);
        if place == latch {
            let (old, new) = (body.blocks[latch], flattener.current);
            flattener.function.map_phi_predecessors(header, |from| Some(if from == old { new } else { from }));
            flattener.end(exits[place], header);
        } else if exits[place].is_some() {
            let next = flattener.function.add_block();
            flattener.function.block_mut(next).frequency = flattener.function.block(header).frequency;
            flattener.end(exits[place], next);
            chain.push(next);
        }
    }
    chain
}

/// What the branch that ends `block` must find to go to `target`.
fn condition_toward(function: &Function, block: Block, target: Block) -> Literal {
    let branch = function.last_inst(block).expect("a block has a terminator");
    Literal { value: function.value(branch, 0), is_negated: function.operands(branch)[1].block() != Some(target) }
}

fn ways_into(function: &Function, body: &Body, place: usize) -> SmallVec<[Way; 2]> {
    // The other side of an exit needs no condition, as an iteration that has come further did not leave.
    let way = |from| {
        let forks = body.successors(function, from).len() > 1;
        Way { from, condition: forks.then(|| condition_toward(function, body.blocks[from], body.blocks[place])) }
    };
    body.predecessors(function, place).into_iter().map(way).collect()
}

fn exit_from(function: &Function, body: &Body, place: usize) -> Option<Exit> {
    let (block, to) = (body.blocks[place], body.exit(function, place)?);
    let share = function.block(block).frequency / function.block(body.header()).frequency.max(f32::MIN_POSITIVE);
    let way = Way { from: place, condition: Some(condition_toward(function, block, to)) };
    Some(Exit { way, to, probability: share.min(1.0) * function.probability(block, to) })
}

impl Flattener<'_> {
    /// Moves the instructions of a block to the end of the current one, and drops its terminator.
    fn append(&mut self, place: usize) {
        let insts: Vec<Inst> = self.function.insts(self.body.blocks[place]).collect();
        for inst in insts {
            self.location = self.function.location(inst);
            if self.function.is_terminator(inst) {
                self.function.remove(inst);
            } else if place != HEADER {
                if self.function.opcode(inst) == Opcode::PHI {
                    self.convert_phi(inst, place);
                } else if needs_scratch(self.function, inst) {
                    self.select_address(inst, place);
                }
                self.function.place(inst, Position::End(self.current));
            }
        }
    }

    /// Ends the current block with `exit`, if there is one, and goes on in `next`.
    fn end(&mut self, exit: Option<Exit>, next: Block) {
        let block = self.current;
        match exit {
            None => _ = self.function.insert(Position::End(block), Opcode::JUMP, &[next.into()], self.location),
            Some(Exit { way, to, probability }) => {
                let leaves = self.taken(way, HEADER).expect("an exit has a condition");
                let [if_true, if_false] = leaves.order(to, next);
                let operands = [leaves.value.into(), if_true.into(), if_false.into()];
                self.function.insert(Position::End(block), Opcode::G_BRANCH, &operands, self.location);
                self.function.add_edge(block, to, probability);
                let old = self.body.blocks[way.from];
                self.function.map_phi_predecessors(to, |from| Some(if from == old { block } else { from }));
            }
        }
        self.function.add_edge(block, next, 1.0 - exit.map_or(0.0, |exit| exit.probability));
        self.current = next;
    }

    /// Makes `phi` the last of a chain of selects. It matters only if its dominator runs, so they test no more.
    fn convert_phi(&mut self, phi: Inst, place: usize) {
        let ways = self.ways_in[place].clone();
        let input_along = |way: &Way| {
            let mut inputs = self.function.phi_inputs(phi);
            inputs.find(|&(_, from)| from == self.body.blocks[way.from]).expect("a phi has all its inputs").0
        };
        let inputs: SmallVec<[VReg; 2]> = ways.iter().map(input_along).collect();
        let result = self.function.operands(phi)[0];
        let mut chosen = inputs[0];
        for (&way, &input) in ways.iter().zip(&inputs).skip(1) {
            let taken = self.taken(way, self.body.dominator(place)).expect("one of several ways has a condition");
            chosen = self.select(taken, input, chosen);
        }
        match self.function.definition(chosen).filter(|_| ways.len() > 1) {
            Some(last) => {
                let mut operands = self.function.operands(last).to_vec();
                operands[0] = result;
                self.function.remove(last);
                self.function.rewrite(phi, Opcode::G_SELECT, &operands);
                self.function.set_flags(phi, self.function.flags(last));
            }
            None => self.function.rewrite(phi, Opcode::COPY, &[result, chosen.into()]),
        }
    }

    /// Sends `access` to the scratch slot in the iterations that do not run its block.
    fn select_address(&mut self, access: Inst, place: usize) {
        let Some(runs) = self.runs(place, HEADER) else { return };
        let frame = &mut self.function.frame;
        let slot =
            *self.scratch.get_or_insert_with(|| frame.add_slot(SlotKind::Scratch, SCRATCH_BYTES.into(), SCRATCH_BYTES));
        let real = self.function.value(access, ADDRESS);
        let scratch = self.function.new_constant(self.function.ty(real), Constant::Slot(slot, 0));
        let address = self.select(runs, real, scratch);
        self.function.set_reg(access, ADDRESS, address);

        // The operand goes on describing the real access. Nothing depends on the order of those to the scratch slot.
        let mut memory = *self.function.memory(access).expect("an access has a memory operand");
        memory.offset = None;
        memory.align_log2 = memory.align_log2.min(SCRATCH_BYTES.ilog2() as u8);
        memory.flags -= MemoryFlags::DEREFERENCEABLE;
        self.function.set_memory(access, Some(memory));
    }

    /// Whether the source runs a block, given that it runs the block's dominator `root`.
    fn runs(&mut self, place: usize, root: usize) -> Predicate {
        if place == root {
            return None;
        }
        let dominator = self.body.dominator(place);
        if self.body.follows(place, dominator) {
            return self.runs(dominator, root);
        }
        if let Some(&known) = self.predicates.get(&(place, root)) {
            return known;
        }
        let ways = self.ways_in[place].clone();
        let mut predicate = self.taken(ways[0], root);
        for &way in &ways[1..] {
            let both = predicate.zip(self.taken(way, root));
            predicate = both.map(|(one, other)| self.combine(Opcode::G_OR, one, other));
        }
        self.predicates.insert((place, root), predicate);
        predicate
    }

    /// Whether the source takes `way`, given that it runs `root`.
    fn taken(&mut self, way: Way, root: usize) -> Predicate {
        match (self.runs(way.from, root), way.condition) {
            (Some(runs), Some(condition)) => {
                // In a block that does not run, the condition may be poison, which a conjunction would pass on.
                let value = self.emit(Opcode::G_FREEZE, Type::I1, &[condition.value]);
                Some(self.combine(Opcode::G_AND, runs, Literal { value, ..condition }))
            }
            (runs, condition) => runs.or(condition),
        }
    }

    fn combine(&mut self, opcode: Opcode, one: Literal, other: Literal) -> Literal {
        let inputs = [one, other].map(|Literal { value, is_negated }| {
            if !is_negated {
                return value;
            }
            let truth = self.function.new_int(Type::I1, -1);
            self.emit(Opcode::G_XOR, Type::I1, &[value, truth])
        });
        Literal { value: self.emit(opcode, Type::I1, &inputs), is_negated: false }
    }

    fn select(&mut self, condition: Literal, then: VReg, otherwise: VReg) -> VReg {
        let [if_true, if_false] = condition.order(then, otherwise);
        let result = self.emit(Opcode::G_SELECT, self.function.ty(then), &[condition.value, if_true, if_false]);
        // This keeps `select-to-branch` from turning it back.
        let select = self.function.definition(result).expect("it was just made");
        self.function.set_flags(select, InstFlags::UNPREDICTABLE);
        result
    }

    fn emit(&mut self, opcode: Opcode, ty: Type, inputs: &[VReg]) -> VReg {
        let result = self.function.new_value(ty);
        let mut operands = vec![Operand::def(result)];
        operands.extend(inputs.iter().map(|&input| Operand::from(input)));
        self.function.insert(Position::End(self.current), opcode, &operands, self.location);
        result
    }
}

impl Literal {
    /// What is chosen if its value is true, and what if that is false.
    fn order<T>(self, then: T, otherwise: T) -> [T; 2] {
        if self.is_negated { [otherwise, then] } else { [then, otherwise] }
    }
}
