//! The dependences within a run of instructions of one block, and around the back edge if the block is a loop.

use mir_core::{Function, IdMap, Inst, Opcode, UnitSet, VReg};
use smallvec::SmallVec;

use crate::address::{Address, Order, accesses_memory, copied, order, root};
use crate::timing::{class_of, physical_order};
use crate::{Hooks, Model};

#[derive(Clone, Copy)]
pub(super) struct Input {
    pub(super) from: usize,
    pub(super) latency: u32,
    /// The passes through the block that lie between.
    pub(super) distance: u32,
    /// It is an order that must be kept, rather than a value that is read.
    pub(super) is_order: bool,
}

pub(super) struct Item {
    pub(super) inst: Inst,
    pub(super) class: usize,
    pub(super) inputs: SmallVec<[Input; 4]>,
    pub(super) readers: SmallVec<[u32; 4]>,
    pub(super) has_result: bool,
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
    accesses: Vec<(usize, Option<Span>)>,
}

impl Region {
    /// With `is_loop`, `insts` are all of a one-block loop but its phis.
    pub(super) fn build(
        &mut self,
        function: &Function,
        hooks: &dyn Hooks,
        model: &Model,
        insts: &[Inst],
        is_loop: bool,
    ) {
        self.items.clear();
        self.accesses.clear();
        self.item_for_inst.grow(function.inst_count(), 0);
        for (index, &inst) in insts.iter().enumerate() {
            self.item_for_inst[inst] = index as u32;
            let opcode = function.opcode(inst).index();
            self.class_for_opcode.resize(self.class_for_opcode.len().max(opcode + 1), None);
            let class = *self.class_for_opcode[opcode].get_or_insert_with(|| class_of(model, function, inst));
            let has_result = function.results(inst).next().is_some();
            self.items.push(Item { inst, class, inputs: SmallVec::new(), readers: SmallVec::new(), has_result });
        }
        self.movable = insts.iter().take_while(|&&inst| !function.is_terminator(inst)).count();
        for (to, &inst) in insts.iter().enumerate() {
            for (index, operand) in function.reg_operands(inst).filter(|operand| operand.1.is_use()) {
                if let Some(value) = operand.reg.vreg() {
                    self.add_read(function, model, value, (to, index), is_loop);
                }
            }
            if accesses_memory(function, inst) {
                self.add_access(function, hooks, to);
            }
        }
        physical_order(function, insts.iter().copied().enumerate(), !UnitSet::EMPTY, |from, to, is_flow| {
            let latency = if is_flow { model.classes[self.items[from].class].latency } else { 0 };
            self.add(to, Input { from, latency, distance: 0, is_order: !is_flow });
        });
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

    fn add(&mut self, to: usize, input: Input) {
        self.items[to].inputs.push(input);
        if input.distance == 0 {
            self.items[input.from].readers.push(to as u32);
        }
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
        for _ in 0..2 * MAX_DISTANCE {
            if let Some(from) = self.item(function, value) {
                let latency = model.latency(self.items[from].class, self.items[to].class, operand);
                self.add(to, Input { from, latency, distance, is_order: false });
                // A copy takes no time, but hides a bypass and the wait for its source.
                let Some(source) = copied(function, self.items[from].inst) else { return };
                value = source;
                continue;
            }
            let phi = function.defined_by(value, Opcode::PHI).filter(|&phi| is_loop && function.block_of(phi) == block);
            let Some((next, _)) = phi.and_then(|phi| function.phi_inputs(phi).find(|input| input.1 == block)) else {
                return;
            };
            (value, distance) = (next, distance + 1);
        }
    }

    fn add_access(&mut self, function: &Function, hooks: &dyn Hooks, to: usize) {
        let inst = self.items[to].inst;
        let range = Address::with_size(function, inst).map(|(address, size)| {
            let (root, offset) = root(function, hooks, address.base);
            (root, offset + address.offset, offset + address.offset + size)
        });
        for place in 0..self.accesses.len() {
            let (from, other) = self.accesses[place];
            let are_apart = range.zip(other).is_some_and(|(a, b)| a.0 == b.0 && (a.2 <= b.1 || b.2 <= a.1));
            match order(function, self.items[from].inst, inst) {
                Order::Free => {}
                Order::IfOverlapping if are_apart => {}
                _ => self.add(to, Input { from, latency: 0, distance: 0, is_order: true }),
            }
        }
        self.accesses.push((to, range));
    }

    /// Keeps the readers of `phi` before its next value, so that both fit one register.
    fn separate(&mut self, function: &Function, phi: Inst) {
        let (block, value) = (function.block_of(phi), function.value(phi, 0));
        let Some((next, _)) = function.phi_inputs(phi).find(|input| input.1 == block && input.0 != value) else {
            return;
        };
        let Some(writer) = self.item(function, next) else { return self.copies += 1 };
        let mut is_read_late = false;
        for from in 0..self.items.len() {
            if function.inputs(self.items[from].inst).any(|input| input == value) {
                is_read_late |= from > writer;
                if from < writer {
                    self.add(writer, Input { from, latency: 0, distance: 0, is_order: true });
                }
            }
        }
        self.copies += u32::from(is_read_late);
    }
}
