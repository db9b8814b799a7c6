//! Copy propagation over the allocator's own copies, spills and reloads.
//!
//! One whose destination already holds the value is removed, and a reload becomes a copy if another register holds it.
//!
//! ```text
//! r0 = RELOAD s        r0 equals s
//! SPILL r0, s          removed
//! r1 = RELOAD s        becomes r1 = COPY r0
//! ```
//!
//! A fact holds at the start of a block if it holds at the end of every predecessor. Blocks are visited once, in
//! reverse postorder, and one that has not been visited has no facts. So nothing is assumed around a loop.

use mir_core::{
    Block, BlockOrder, Function, IdMap, Inst, Opcode, OpcodeFlags, Operand, PReg, Reg, RegClass, RegOperand,
    RegisterFile, Slot, UnitSet,
};

use super::Editor;
use crate::pool::PoolRange;
use crate::transforms;

/// Older facts are dropped beyond this many.
const MAX_FACTS: usize = 24;

/// What a register is known to equal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Register(PReg),
    Slot(Slot),
}

impl Storage {
    #[inline]
    fn of(operand: Operand) -> Option<Self> {
        match operand {
            Operand::Slot(slot) => Some(Self::Slot(slot)),
            _ => operand.preg().map(Self::Register),
        }
    }
}

/// `register` and `equals` agree in the bytes of a value of `class`.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fact {
    register: PReg,
    equals: Storage,
    class: RegClass,
}

#[derive(Default)]
pub(super) struct Forwarder {
    facts: Vec<Fact>,
    /// At least the units that the facts name.
    units: UnitSet,
    reserved: UnitSet,
    facts_for_block: IdMap<Block, PoolRange>,
    pool: Vec<Fact>,
}

impl Forwarder {
    pub(super) fn run(&mut self, editor: &mut Editor<'_, '_>) {
        let order = editor.context.analysis::<BlockOrder>(editor.function);
        self.facts_for_block.reset(editor.function.block_count(), PoolRange::default());
        self.pool.clear();
        self.reserved = editor.function.reserved_units();
        for &block in order.blocks() {
            self.enter(editor.function, block);
            let mut cursor = editor.function.cursor(block);
            while let Some(inst) = cursor.next(editor.function) {
                self.visit(editor, inst);
            }
            self.facts_for_block[block] = PoolRange::new(self.pool.len(), self.pool.len() + self.facts.len());
            self.facts.iter().for_each(|&fact| self.pool.push(fact));
        }
    }

    /// Starts `block` with the facts that all its predecessors leave. The unwinder leaves none.
    fn enter(&mut self, function: &Function, block: Block) {
        self.facts.clear();
        self.units = UnitSet::EMPTY;
        let predecessors = function.predecessors(block);
        let Some((&first, others)) = predecessors.split_first().filter(|_| function.block(block).landing_pad.is_none())
        else {
            return;
        };
        let leaving = |block| &self.pool[self.facts_for_block[block].range()];
        for fact in leaving(first) {
            if others.iter().all(|&other| leaving(other).contains(fact)) {
                self.facts.push(*fact);
            }
        }
        let registers = function.isa().registers();
        for fact in &self.facts {
            self.units |= registers.unit_set(fact.register);
            if let Storage::Register(equals) = fact.equals {
                self.units |= registers.unit_set(equals);
            }
        }
    }

    #[inline]
    fn visit(&mut self, editor: &mut Editor<'_, '_>, inst: Inst) {
        let function = &*editor.function;
        let opcode = function.opcode(inst);
        if matches!(opcode, Opcode::COPY | Opcode::SPILL | Opcode::RELOAD)
            && let &[first, second, Operand::Class(class)] = function.operands(inst)
            && let Some(register) = first.preg()
            && let Some(equals) = Storage::of(second)
        {
            self.visit_move(editor, inst, Fact { register, equals, class });
        } else if !self.facts.is_empty() {
            self.forget_written(function, inst);
        }
    }

    /// Visits a copy, spill or reload, after which `fact` holds.
    fn visit_move(&mut self, editor: &mut Editor<'_, '_>, inst: Inst, fact: Fact) {
        let function = &*editor.function;
        let registers = function.isa().registers();
        let (opcode, class) = (function.opcode(inst), registers.class(fact.class));
        let is_wide = |known: &&Fact| registers.class(known.class).bytes() >= class.bytes();
        let says_the_same = |known: &Fact| {
            (known.register, known.equals) == (fact.register, fact.equals)
                || (Storage::Register(known.register), known.equals) == (fact.equals, Storage::Register(fact.register))
        };
        if self.facts.iter().filter(is_wide).any(says_the_same) {
            editor.record(transforms::FORWARD, inst);
            return if opcode == Opcode::SPILL { editor.function.remove(inst) } else { editor.remove_move(inst) };
        }
        // A register that holds what is reloaded, found before the reload makes any fact obsolete.
        let mut known = self.facts.iter().filter(is_wide);
        let source = known
            .find(|known| opcode == Opcode::RELOAD && known.equals == fact.equals && class.contains(known.register));
        let source = source.map(|known| known.register).filter(|&source| !registers.overlap(source, fact.register));
        self.forget_written(function, inst);
        // A reserved register may change where no operand says so.
        let mut named = registers.unit_set(fact.register);
        if let Storage::Register(equals) = fact.equals {
            if registers.overlap(equals, fact.register) {
                return;
            }
            named |= registers.unit_set(equals);
        }
        if !named.intersects(self.reserved) {
            if self.facts.len() == MAX_FACTS {
                self.facts.remove(0);
            }
            self.facts.push(fact);
            self.units |= named;
        }
        if let Some(source) = source {
            let operands = [Operand::def(fact.register), source.into(), Operand::Class(fact.class)];
            editor.function.rewrite(inst, Opcode::COPY, &operands);
            editor.function.set_memory(inst, None);
            editor.record(transforms::FORWARD, inst);
        }
    }

    /// Drops the facts about the registers and slots that `inst` writes.
    #[inline(always)]
    fn forget_written(&mut self, function: &Function, inst: Inst) {
        let registers = function.isa().registers();
        for operand in function.operands(inst) {
            match operand {
                Operand::Reg(def @ RegOperand { reg: Reg::Physical(register), .. })
                    if def.is_def() && registers.unit_set(*register).intersects(self.units) =>
                {
                    self.forget_units(registers, registers.unit_set(*register));
                }
                &Operand::Clobbers(set) => self.forget_units(registers, registers.clobber_sets()[set].whole_or_part()),
                &Operand::Slot(slot) if function.effects(inst).contains(OpcodeFlags::STORES) => self.forget_slot(slot),
                _ => {}
            }
        }
    }

    #[inline(never)]
    fn forget_units(&mut self, registers: &RegisterFile, written: UnitSet) {
        let is_written = |register| registers.unit_set(register).intersects(written);
        self.facts.retain(|fact| {
            !is_written(fact.register) && !matches!(fact.equals, Storage::Register(equals) if is_written(equals))
        });
        self.units &= !written;
    }

    #[inline(never)]
    fn forget_slot(&mut self, slot: Slot) {
        self.facts.retain(|fact| fact.equals != Storage::Slot(slot));
    }
}
