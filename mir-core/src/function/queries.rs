//! Reading instructions.

use super::Function;
use crate::ids::out_of_range;
use crate::{
    Block, Condition, Inst, InstFlags, Location, Memory, MemoryFlags, Opcode, OpcodeFlags, OpcodeInfo, Operand,
    Position, RegOperand, VReg,
};

impl Function {
    /// One more than the greatest index of an instruction, removed ones included.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The opcode of `inst`.
    #[inline]
    pub fn opcode(&self, inst: Inst) -> Opcode {
        self.insts[inst].opcode
    }

    /// The row of its opcode.
    #[inline]
    pub fn info(&self, inst: Inst) -> &OpcodeInfo {
        self.isa.info(self.opcode(inst))
    }

    /// Its flags.
    #[inline]
    pub fn flags(&self, inst: Inst) -> InstFlags {
        self.insts[inst].flags
    }

    /// Where it comes from.
    #[inline]
    pub fn location(&self, inst: Inst) -> Location {
        self.insts[inst].location
    }

    /// Its memory operand.
    #[inline]
    pub fn memory(&self, inst: Inst) -> Option<&Memory> {
        // The 0 of an instruction without one wraps around to an index that does not exist.
        self.memories.get((self.insts[inst].memory as usize).wrapping_sub(1))
    }

    /// The [code](Memory::trapping) with which it traps or may fault.
    pub fn trap_code(&self, inst: Inst) -> Option<u32> {
        self.memory(inst)?.trap_code()
    }

    /// Its operands.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        self.insts[inst].operands(&self.operands)
    }

    /// Its operand at `index`, which must be a virtual register.
    #[inline]
    pub fn value(&self, inst: Inst, index: usize) -> VReg {
        let data = &self.insts[inst];
        let operand = self.operands.get(data.first_operand as usize + index);
        let Some(operand) = operand.filter(|_| index < data.operand_count as usize) else { out_of_range() };
        operand.vreg().expect("the operand is a virtual register")
    }

    /// The condition of a generic comparison.
    #[inline]
    pub fn condition(&self, inst: Inst) -> Condition {
        let Operand::Condition(condition) = self.operands(inst)[1] else { panic!("{inst} is no comparison") };
        condition
    }

    /// Its register operands, each with its index.
    #[inline]
    pub fn reg_operands(&self, inst: Inst) -> impl DoubleEndedIterator<Item = (usize, RegOperand)> {
        self.operands(inst).iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_reg()?)))
    }

    /// The virtual registers that it writes.
    #[inline]
    pub fn results(&self, inst: Inst) -> impl DoubleEndedIterator<Item = VReg> {
        self.operands(inst).iter().filter_map(Operand::defined_vreg)
    }

    /// The virtual registers that are its inputs.
    #[inline]
    pub fn inputs(&self, inst: Inst) -> impl DoubleEndedIterator<Item = VReg> {
        self.operands(inst).iter().filter_map(Operand::used_vreg)
    }

    /// A phi's values, each with the predecessor that it comes from.
    #[inline]
    pub fn phi_inputs(&self, phi: Inst) -> impl Iterator<Item = (VReg, Block)> {
        self.operands(phi)[1..].chunks_exact(2).filter_map(|pair| pair[0].vreg().zip(pair[1].block()))
    }

    /// What it may do: its row's flags, adjusted by its own.
    #[inline]
    pub fn effects(&self, inst: Inst) -> OpcodeFlags {
        self.insts[inst].effects
    }

    /// Whether an instruction may have one of those [effects](Self::effects). It takes no time, and may say yes for one
    /// that is gone.
    #[inline]
    pub fn may_have(&self, effects: OpcodeFlags) -> bool {
        self.effects_seen.intersects(effects)
    }

    /// Whether it is in the run of instructions that ends its block.
    #[inline]
    pub fn is_terminator(&self, inst: Inst) -> bool {
        self.effects(inst).contains(OpcodeFlags::TERMINATOR)
    }

    /// Whether it does more than compute its register results: it stores, calls, branches, has side effects, or is a
    /// load that is ordered or has no memory operand.
    #[inline]
    pub fn has_effects(&self, inst: Inst) -> bool {
        let effects = self.effects(inst);
        let acts = OpcodeFlags::STORES | OpcodeFlags::CALL | OpcodeFlags::SIDE_EFFECTS | OpcodeFlags::TERMINATOR;
        effects.intersects(acts)
            || effects.contains(OpcodeFlags::LOADS) && self.memory(inst).is_none_or(Memory::is_ordered)
    }

    /// Whether it reads memory that a store or a call could change.
    #[inline]
    pub fn reads_changeable_memory(&self, inst: Inst) -> bool {
        self.effects(inst).contains(OpcodeFlags::LOADS)
            && self.memory(inst).is_none_or(|memory| !memory.flags.contains(MemoryFlags::INVARIANT))
    }

    /// The block that it is in; it must be in one.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.insts[inst].block.expect("the instruction is in a block")
    }

    /// Whether it is in a block.
    #[inline]
    pub fn is_placed(&self, inst: Inst) -> bool {
        self.insts[inst].block.is_some()
    }

    /// The instruction after it in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].next
    }

    /// The instruction before it in its block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.insts[inst].previous
    }

    /// The first instruction of `block`.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last
    }

    /// The instructions of `block`, first to last.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// The instructions of `block`, last to first.
    #[inline]
    pub fn insts_reversed(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.last_inst(block), |&inst| self.previous_inst(inst))
    }

    /// All instructions, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.layout.iter().flat_map(|&block| self.insts(block))
    }

    /// The phis of `block`.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| self.opcode(inst) == Opcode::PHI)
    }

    /// The first of the terminators that end `block`.
    #[inline]
    pub fn first_terminator(&self, block: Block) -> Option<Inst> {
        self.insts_reversed(block).take_while(|&inst| self.is_terminator(inst)).last()
    }

    /// The place just before the terminators of `block`.
    #[inline]
    pub fn before_terminators(&self, block: Block) -> Position {
        self.first_terminator(block).map_or(Position::End(block), Position::Before)
    }

    /// The place just after the phis of `block`, and after an instruction that must open it, such as `G_ARGUMENTS`.
    #[inline]
    pub fn after_phis(&self, block: Block) -> Position {
        let opens = |&inst: &Inst| {
            matches!(
                self.opcode(inst),
                Opcode::PHI | Opcode::G_ARGUMENTS | Opcode::G_LANDING_PAD | Opcode::G_ASM_OUTPUTS
            )
        };
        self.insts(block).find(|inst| !opens(inst)).map_or(Position::End(block), Position::Before)
    }
}
