//! The dependences within a run of instructions of one block, and around the back edge if the block is a loop.

use mir_core::{Function, IdMap, Inst, Opcode, UnitSet, VReg};

use crate::address::{Address, Order, accesses_memory, copied, order, root, stores};
use crate::timing::{class_of, physical_order};
use crate::{Model, PipelinerHooks};

/// The end of a chain of inputs.
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Input {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) latency: u32,
    /// The passes through the block that lie between.
    pub(super) distance: u32,
    /// It is an order that must be kept, rather than a value that is read.
    pub(super) is_order: bool,
    /// The next input with the same `to`, and the next with the same `from` and no distance.
    next: [u32; 2],
}

pub(super) struct Item {
    pub(super) inst: Inst,
    pub(super) class: usize,
    pub(super) has_result: bool,
    /// How many operands of the region read its results.
    reads: u32,
    /// Where its chains of inputs and of readers start.
    first: [u32; 2],
}

/// A register, and the offsets from it at which an access starts and ends.
type Span = (VReg, i64, i64);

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
    inputs: Vec<Input>,
    accesses: Vec<Access>,
    /// Each read of a phi of the loop, with its reader.
    phi_reads: Vec<(VReg, usize)>,
}

struct Access {
    item: usize,
    /// It only reads, and may pass others that do.
    is_plain_load: bool,
    /// Found when it is first compared.
    span: Option<Option<Span>>,
}

impl Region {
    /// With `is_loop`, `insts` are all of a one-block loop but its phis.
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
            self.items.push(Item { inst, class, has_result, reads: 0, first: [END; 2] });
        }
        self.movable = insts.iter().take_while(|&&inst| !function.is_terminator(inst)).count();
        let mut has_physical = false;
        for (to, &inst) in insts.iter().enumerate() {
            for (index, operand) in function.reg_operands(inst) {
                match operand.reg.vreg() {
                    Some(value) if operand.is_use() => self.add_read(function, model, value, (to, index), is_loop),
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
            function.phis(function.block_of(insts[0])).for_each(|phi| self.separate(function, phi));
        }
    }

    fn item(&self, function: &Function, value: VReg) -> Option<usize> {
        let inst = function.definition(value)?;
        Some(self.item_for_inst[inst] as usize)
            .filter(|&index| self.items.get(index).is_some_and(|item| item.inst == inst))
    }

    /// Adds an input; one without a latency is only an order.
    #[inline]
    fn add(&mut self, from: usize, to: usize, latency: Option<u32>, distance: u32) {
        let place = self.inputs.len() as u32;
        let mut next = [std::mem::replace(&mut self.items[to].first[0], place), END];
        self.items[from].reads += u32::from(latency.is_some());
        if distance == 0 {
            next[1] = std::mem::replace(&mut self.items[from].first[1], place);
        }
        self.inputs.push(Input {
            from,
            to,
            latency: latency.unwrap_or(0),
            distance,
            is_order: latency.is_none(),
            next,
        });
    }

    #[inline]
    fn chain(&self, item: usize, which: usize) -> impl Iterator<Item = &Input> {
        let mut place = self.items[item].first[which];
        std::iter::from_fn(move || self.inputs.get(place as usize).inspect(|input| place = input.next[which]))
    }

    /// What `item` waits for.
    #[inline]
    pub(super) fn inputs(&self, item: usize) -> impl Iterator<Item = &Input> {
        self.chain(item, 0)
    }

    /// What waits for `item` within one pass.
    #[inline]
    pub(super) fn readers(&self, item: usize) -> impl Iterator<Item = &Input> {
        self.chain(item, 1)
    }

    /// Whether `item` needs another register, rather than that of a value which only it reads.
    pub(super) fn takes_register(&self, item: usize) -> bool {
        let is_freed = |input: &Input| {
            let from = &self.items[input.from];
            !input.is_order && input.distance == 0 && from.reads == 1 && from.has_result
        };
        self.items[item].has_result && !self.inputs(item).any(is_freed)
    }

    fn add_read(
        &mut self,
        function: &Function,
        model: &Model,
        mut value: VReg,
        (to, operand): (usize, usize),
        is_loop: bool,
    ) {
        const MAX_DISTANCE: u32 = 4;
        let (block, mut distance) = (function.block_of(self.items[to].inst), 0);
        for step in 0..2 * MAX_DISTANCE {
            if let Some(from) = self.item(function, value) {
                let latency = model.latency(self.items[from].class, self.items[to].class, operand);
                self.add(from, to, Some(latency), distance);
                // A copy takes no time, but hides a bypass and the wait for its source.
                let Some(source) = copied(function, self.items[from].inst) else { return };
                value = source;
                continue;
            }
            if !is_loop {
                return;
            }
            let phi = function.defined_by(value, Opcode::PHI).filter(|&phi| function.block_of(phi) == block);
            let Some((next, _)) = phi.and_then(|phi| function.phi_inputs(phi).find(|input| input.1 == block)) else {
                return;
            };
            self.phi_reads.extend((step == 0).then_some((value, to)));
            (value, distance) = (next, distance + 1);
        }
    }

    fn span(&mut self, function: &Function, hooks: &dyn PipelinerHooks, access: usize) -> Option<Span> {
        let access = &mut self.accesses[access];
        *access.span.get_or_insert_with(|| {
            let (address, size) = Address::with_size(function, self.items[access.item].inst)?;
            let (root, offset) = root(function, hooks, address.base);
            Some((root, offset + address.offset, offset + address.offset + size))
        })
    }

    fn add_access(&mut self, function: &Function, hooks: &dyn PipelinerHooks, to: usize) {
        let (inst, own) = (self.items[to].inst, self.accesses.len());
        let is_plain_load = order(function, inst, inst) == Order::Free && !stores(function, inst);
        self.accesses.push(Access { item: to, is_plain_load, span: None });
        for place in 0..own {
            let from = self.accesses[place].item;
            if is_plain_load && self.accesses[place].is_plain_load {
                continue;
            }
            let stays = match order(function, self.items[from].inst, inst) {
                Order::Free => false,
                Order::IfOverlapping => {
                    let spans = self.span(function, hooks, own).zip(self.span(function, hooks, place));
                    !spans.is_some_and(|(a, b)| a.0 == b.0 && (a.2 <= b.1 || b.2 <= a.1))
                }
                Order::Fixed => true,
            };
            if stays {
                self.add(from, to, None, 0);
            }
        }
    }

    /// Keeps the readers of `phi` before its next value, so that both fit one register.
    fn separate(&mut self, function: &Function, phi: Inst) {
        let (block, value) = (function.block_of(phi), function.value(phi, 0));
        let Some((next, _)) = function.phi_inputs(phi).find(|input| input.1 == block && input.0 != value) else {
            return;
        };
        let Some(writer) = self.item(function, next) else { return self.copies += 1 };
        let mut is_read_late = false;
        for place in 0..self.phi_reads.len() {
            let (read, from) = self.phi_reads[place];
            is_read_late |= read == value && from > writer;
            if read == value && from < writer {
                self.add(from, writer, None, 0);
            }
        }
        self.copies += u32::from(is_read_late);
    }
}
