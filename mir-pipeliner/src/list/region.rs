//! The dependences within a run of instructions of one block, and around the back edge if the block is a loop.
//!
//! They come from virtual registers, from physical ones such as the flags, and from accesses that may overlap. All lie
//! in one vector, linked into a chain of inputs and a chain of readers for each instruction, so that a region allocates
//! nothing.

use mir_core::{Block, Function, IdMap, Inst, Opcode, UnitSet, VReg};

use crate::address::{Extent, Order, accesses_memory, copied, order, root, stores};
use crate::timing::{class_of, physical_order};
use crate::{Model, PipelinerHooks};

/// The end of a chain of inputs.
const END: u32 = u32::MAX;
/// How many phis and copies are followed from an operand to the instruction that it waits for.
const MAX_CHAIN: u32 = 8;
/// How many inputs of a phi are searched for the one from the region's block.
const MAX_LATCHES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Dependence {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) latency: u32,
    /// The passes through the block that lie between.
    pub(super) distance: u32,
    /// It is an order that must be kept, rather than a value that is read.
    pub(super) is_order: bool,
    /// The next dependence with the same `to`.
    next_input: u32,
    /// The next with the same `from` and no distance.
    next_reader: u32,
}

/// An instruction of the region.
pub(super) struct Item {
    pub(super) inst: Inst,
    pub(super) class: usize,
    pub(super) has_result: bool,
    /// How many operands of the region read its results.
    reads: u32,
    first_input: u32,
    first_reader: u32,
}

/// The bytes of an access, as offsets from a register.
#[derive(Clone, Copy)]
struct Span {
    root: VReg,
    start: i64,
    end: i64,
}

impl Span {
    fn is_apart_from(self, other: Self) -> bool {
        self.root == other.root && (self.end <= other.start || other.end <= self.start)
    }
}

/// An operand that reads a phi of the loop.
#[derive(Clone, Copy)]
struct PhiRead {
    phi: VReg,
    reader: usize,
}

#[derive(Default)]
pub(super) struct Region {
    pub(super) items: Vec<Item>,
    /// The items that may move; the block's terminators follow them, if the region reaches that far.
    pub(super) movable: usize,
    /// The phis that will need a copy in each pass.
    pub(super) copies: u32,
    /// Stale entries are told by the item's own instruction.
    item_for_inst: IdMap<Inst, u32>,
    /// Filled as opcodes are met.
    class_for_opcode: Vec<Option<usize>>,
    inputs: Vec<Dependence>,
    accesses: Vec<MemoryItem>,
    phi_reads: Vec<PhiRead>,
}

struct MemoryItem {
    item: usize,
    /// It only reads, and may pass others that do.
    is_plain_load: bool,
    /// Found when it is first compared.
    span: Option<Option<Span>>,
}

impl Region {
    /// With `is_loop`, `insts` are all of a loop but its phis, from its header to its latch.
    pub(super) fn build(
        &mut self,
        function: &Function,
        hooks: &dyn PipelinerHooks,
        model: &Model,
        insts: &[Inst],
        is_loop: bool,
    ) {
        self.items.clear();
        self.inputs.clear();
        self.accesses.clear();
        self.phi_reads.clear();
        self.item_for_inst.grow(function.inst_count(), 0);
        for (index, &inst) in insts.iter().enumerate() {
            self.item_for_inst[inst] = index as u32;
            let opcode = function.opcode(inst).index();
            if opcode >= self.class_for_opcode.len() {
                self.class_for_opcode.resize(opcode + 1, None);
            }
            let class = *self.class_for_opcode[opcode].get_or_insert_with(|| class_of(model, function, inst));
            let has_result = function.results(inst).next().is_some();
            self.items.push(Item { inst, class, has_result, reads: 0, first_input: END, first_reader: END });
        }
        self.movable = insts.iter().take_while(|&&inst| !function.is_terminator(inst)).count();
        let mut has_physical = false;
        for (to, &inst) in insts.iter().enumerate() {
            for (index, operand) in function.reg_operands(inst) {
                match operand.reg.vreg() {
                    Some(value) if operand.is_use() => self.add_read(function, model, value, to, index, is_loop),
                    Some(_) => {}
                    None => has_physical = true,
                }
            }
            if accesses_memory(function, inst) {
                self.add_access(function, hooks, to);
            }
        }
        if has_physical {
            physical_order(function, insts.iter().copied().enumerate(), !UnitSet::EMPTY, |from, to, is_flow| {
                let latency = is_flow.then(|| model.classes[self.items[from].class].latency);
                self.add(from, to, latency, 0);
            });
        }
        self.copies = 0;
        if is_loop {
            function.phis(function.block_of(insts[0])).for_each(|phi| self.order_phi_reads(function, phi));
        }
    }

    fn latch(&self, function: &Function) -> Block {
        function.block_of(self.items[self.items.len() - 1].inst)
    }

    /// The item that defines `value`, if the region has it.
    fn item(&self, function: &Function, value: VReg) -> Option<usize> {
        let inst = function.definition(value)?;
        Some(self.item_for_inst[inst] as usize)
            .filter(|&index| self.items.get(index).is_some_and(|item| item.inst == inst))
    }

    /// Adds an input; one without a latency is only an order.
    #[inline]
    fn add(&mut self, from: usize, to: usize, latency: Option<u32>, distance: u32) {
        let place = self.inputs.len() as u32;
        let next_input = std::mem::replace(&mut self.items[to].first_input, place);
        let mut next_reader = END;
        self.items[from].reads += u32::from(latency.is_some());
        if distance == 0 {
            next_reader = std::mem::replace(&mut self.items[from].first_reader, place);
        }
        self.inputs.push(Dependence {
            from,
            to,
            latency: latency.unwrap_or(0),
            distance,
            is_order: latency.is_none(),
            next_input,
            next_reader,
        });
    }

    #[inline]
    fn chain(&self, mut place: u32, next: impl Fn(&Dependence) -> u32) -> impl Iterator<Item = &Dependence> {
        std::iter::from_fn(move || self.inputs.get(place as usize).inspect(|input| place = next(input)))
    }

    /// What `item` waits for.
    #[inline]
    pub(super) fn inputs(&self, item: usize) -> impl Iterator<Item = &Dependence> {
        self.chain(self.items[item].first_input, |input| input.next_input)
    }

    /// What waits for `item` within one pass.
    #[inline]
    pub(super) fn readers(&self, item: usize) -> impl Iterator<Item = &Dependence> {
        self.chain(self.items[item].first_reader, |input| input.next_reader)
    }

    /// Whether `item` needs another register, rather than that of a value which only it reads.
    pub(super) fn takes_register(&self, item: usize) -> bool {
        let is_freed = |input: &Dependence| {
            let from = &self.items[input.from];
            !input.is_order && input.distance == 0 && from.reads == 1 && from.has_result
        };
        self.items[item].has_result && !self.inputs(item).any(is_freed)
    }

    /// Makes the item `to` wait for the definition of `value`, which it reads at `operand`.
    fn add_read(
        &mut self,
        function: &Function,
        model: &Model,
        mut value: VReg,
        to: usize,
        operand: usize,
        is_loop: bool,
    ) {
        let (block, mut distance) = (function.block_of(self.items[0].inst), 0);
        for step in 0..MAX_CHAIN {
            if let Some(from) = self.item(function, value) {
                let latency = model.latency(self.items[from].class, self.items[to].class, operand);
                self.add(from, to, Some(latency), distance);
                // A copy takes no time, but hides a bypass and the wait for its source.
                let Some(source) = copied(function, self.items[from].inst) else { return };
                value = source;
                continue;
            }
            if !is_loop {
                return self.order_read_in_latch(function, value, to);
            }
            let phi = function.defined_by(value, Opcode::PHI).filter(|&phi| function.block_of(phi) == block);
            let Some((next, _)) =
                phi.and_then(|phi| function.phi_inputs(phi).find(|&(_, from)| from == self.latch(function)))
            else {
                return;
            };
            self.phi_reads.extend((step == 0).then_some(PhiRead { phi: value, reader: to }));
            value = next;
            distance += 1;
        }
    }

    fn span(&mut self, function: &Function, hooks: &dyn PipelinerHooks, access: usize) -> Option<Span> {
        let access = &mut self.accesses[access];
        *access.span.get_or_insert_with(|| {
            let extent = Extent::of(function, hooks, self.items[access.item].inst)?;
            let base = root(function, hooks, extent.base);
            let start = base.offset + extent.offset;
            Some(Span { root: base.register, start, end: start + extent.size })
        })
    }

    /// Keeps the access `to` behind each earlier one that it may conflict with.
    fn add_access(&mut self, function: &Function, hooks: &dyn PipelinerHooks, to: usize) {
        let (inst, own) = (self.items[to].inst, self.accesses.len());
        let is_plain_load = order(function, inst, inst) == Order::Free && !stores(function, inst);
        self.accesses.push(MemoryItem { item: to, is_plain_load, span: None });
        for place in 0..own {
            let from = self.accesses[place].item;
            if is_plain_load && self.accesses[place].is_plain_load {
                continue;
            }
            let stays = match order(function, self.items[from].inst, inst) {
                Order::Free => false,
                Order::IfOverlapping => {
                    let spans = self.span(function, hooks, own).zip(self.span(function, hooks, place));
                    !spans.is_some_and(|(a, b)| a.is_apart_from(b))
                }
                Order::Fixed => true,
            };
            if stays {
                self.add(from, to, None, 0);
            }
        }
    }

    /// Keeps the readers of `phi` before its next value, so that both fit one register.
    fn order_phi_reads(&mut self, function: &Function, phi: Inst) {
        let (block, value) = (self.latch(function), function.value(phi, 0));
        let Some((next, _)) = function.phi_inputs(phi).find(|&(next, from)| from == block && next != value) else {
            return;
        };
        let Some(writer) = self.item(function, next) else {
            // The next value is another phi or an invariant, which lives in a register of its own.
            self.copies += 1;
            return;
        };
        // A tied result takes its register from an input, so that is needed from the start of the chain.
        let tied_item = |&item: &usize| self.item(function, tied_input(function, self.items[item].inst)?);
        let writer = std::iter::successors(Some(writer), tied_item).last().unwrap_or(writer);
        let overwritten = tied_input(function, self.items[writer].inst);
        let mut needs_copy = overwritten.is_some_and(|input| input != value);
        for place in 0..self.phi_reads.len() {
            let PhiRead { phi: read, reader: from } = self.phi_reads[place];
            needs_copy |= read == value && from > writer;
            if read == value && from < writer {
                self.add(from, writer, None, 0);
            }
        }
        self.copies += u32::from(needs_copy);
    }

    /// The same for a loop of several blocks: if `value` is a phi whose next value the region computes after `reader`.
    fn order_read_in_latch(&mut self, function: &Function, value: VReg, reader: usize) {
        let latch = self.latch(function);
        let leads_to =
            |&phi: &Inst| function.successors(latch).iter().take(2).any(|&next| next == function.block_of(phi));
        let Some(phi) = function.defined_by(value, Opcode::PHI).filter(leads_to) else { return };
        let next = function.phi_inputs(phi).take(MAX_LATCHES).find(|&(_, from)| from == latch);
        if let Some(writer) = next.and_then(|(next, _)| self.item(function, next)).filter(|&writer| writer > reader) {
            self.add(reader, writer, None, 0);
        }
    }
}

/// The input whose register `inst` overwrites with its result.
fn tied_input(function: &Function, inst: Inst) -> Option<VReg> {
    function.reg_operands(inst).find(|(_, operand)| operand.tied_to().is_some())?.1.reg.vreg()
}
