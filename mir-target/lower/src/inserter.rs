//! Writing a run of instructions at one place.

use mir_core::{Block, Condition, Function, Inst, Location, Memory, Opcode, Operand, Position, Reg, Type, VReg};

/// Emits one instruction through an [`Inserter`] or a [`Selector`](crate::Selector), converting each operand:
/// `emit!(out, ADD, sum, a, 1)`. The operands are evaluated first, so they may emit too.
#[macro_export]
macro_rules! emit {
    ($out:expr, $opcode:expr $(, $operand:expr)* $(,)?) => {{
        let operands: &[::mir_core::Operand] = &[$($operand.into()),*];
        let opcode = $opcode;
        $out.emit(opcode, operands)
    }};
}

/// Inserts instructions one after the other.
pub struct Inserter<'a> {
    /// The function that is written to.
    pub function: &'a mut Function,
    position: Position,
    location: Location,
    /// An instruction just before `position` that is to go, and that the first new one may overwrite.
    obsolete: Option<Inst>,
}

impl<'a> Inserter<'a> {
    /// Inserts before `inst`, with its location.
    #[inline]
    pub fn before(function: &'a mut Function, inst: Inst) -> Self {
        let location = function.location(inst);
        Self::at(function, Position::Before(inst), location)
    }

    /// Lets `emit` write the instructions that take the place of `inst`, which is no terminator.
    #[inline]
    pub(crate) fn replace(function: &'a mut Function, inst: Inst, emit: impl FnOnce(&mut Self)) {
        let next = function.next_inst(inst).expect("a block has a terminator");
        let location = function.location(inst);
        let mut out = Self { function, position: Position::Before(next), location, obsolete: Some(inst) };
        emit(&mut out);
        out.remove_obsolete();
    }

    #[inline]
    fn remove_obsolete(&mut self) {
        if let Some(inst) = self.obsolete.take() {
            self.function.remove(inst);
        }
    }

    /// Inserts at `position`.
    #[inline]
    pub(crate) fn at(function: &'a mut Function, position: Position, location: Location) -> Self {
        Self { function, position, location, obsolete: None }
    }

    /// Appends to `block`.
    pub fn at_end(function: &'a mut Function, block: Block, location: Location) -> Self {
        Self::at(function, Position::End(block), location)
    }

    /// The same place, with another location.
    pub fn located(self, location: Location) -> Self {
        Self { location, ..self }
    }

    /// Inserts an instruction, completed from its row.
    #[inline]
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> Inst {
        let Some(inst) = self.obsolete.take() else {
            return self.function.insert(self.position, opcode, operands, self.location);
        };
        self.function.rewrite(inst, opcode, operands);
        self.function.set_memory(inst, None);
        inst
    }

    /// Inserts a copy.
    pub fn copy(&mut self, to: impl Into<Reg>, from: impl Into<Reg>) -> Inst {
        self.remove_obsolete();
        self.function.insert_copy(self.position, to.into(), from.into(), self.location)
    }

    /// Inserts a jump at the end of a block, with its edge.
    pub fn jump(&mut self, to: Block, probability: f32) {
        let jump = self.emit(Opcode::JUMP, &[to.into()]);
        self.function.add_edge(self.function.block_of(jump), to, probability);
    }

    /// Inserts a step in the description of the frame.
    pub fn describe(&mut self, step: mir_emit::Cfi) {
        self.emit(Opcode::CFI, &step.operands());
    }

    /// Whether the next instruction leaves the function.
    pub fn is_before_return(&self) -> bool {
        matches!(self.position, Position::Before(next) if self.function.effects(next).contains(mir_core::OpcodeFlags::RETURN))
    }

    /// Inserts a loop in allocated code. `body` fills its one block, and ends with a conditional branch back to it.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Inserter<'_>, Block)) {
        self.remove_obsolete();
        let Position::Before(next) = self.position else { panic!("a loop goes before an instruction") };
        let head = self.function.block_of(next);
        let (tail, again) = (self.function.split_block(next), self.function.add_block());
        self.function.block_mut(again).frequency = self.function.block(head).frequency;
        Inserter::at_end(self.function, head, self.location).jump(again, 1.0);
        let mut out = Inserter::at_end(self.function, again, self.location);
        body(&mut out, again);
        out.function.add_edge(again, again, 0.5);
        out.jump(tail, 0.5);
    }

    /// Inserts a generic instruction with one result of type `ty`.
    pub fn compute(&mut self, opcode: Opcode, ty: Type, inputs: &[Operand]) -> VReg {
        let result = self.function.new_value(ty);
        let inst = self.emit(opcode, &[Operand::def(result)]);
        self.function.push_operands(inst, inputs);
        result
    }

    /// Inserts a generic operation on a value and a number.
    pub fn with_number(&mut self, opcode: Opcode, value: VReg, number: i64) -> VReg {
        let ty = self.function.ty(value);
        let number = self.function.new_int(ty, number);
        self.compute(opcode, ty, &[value.into(), number.into()])
    }

    /// Inserts a generic shuffle. `lanes` count through both inputs, and `None` is any value.
    pub(crate) fn shuffle(&mut self, [a, b]: [VReg; 2], lanes: impl ExactSizeIterator<Item = Option<u32>>) -> VReg {
        let ty = self.function.ty(a).vector(lanes.len() as u32);
        let mask = Operand::Mask(self.function.add_shuffle_mask(lanes));
        self.compute(Opcode::G_SHUFFLE, ty, &[a.into(), b.into(), mask])
    }

    /// The generic address `offset` bytes past `address`.
    pub fn offset(&mut self, address: VReg, offset: i64) -> VReg {
        if offset == 0 { address } else { self.with_number(Opcode::G_ADD, address, offset) }
    }

    /// Inserts a generic load of a new value.
    pub fn load(&mut self, ty: Type, address: VReg, memory: Memory) -> VReg {
        let value = self.function.new_value(ty);
        self.load_into(value, address, memory);
        value
    }

    /// Inserts a generic load that defines `value`.
    pub fn load_into(&mut self, value: VReg, address: VReg, memory: Memory) {
        let load = self.emit(Opcode::G_LOAD, &[Operand::def(value), address.into()]);
        self.function.set_memory(load, Some(memory));
    }

    /// Inserts a generic store.
    pub fn store(&mut self, value: VReg, address: VReg, memory: Memory) {
        let store = self.emit(Opcode::G_STORE, &[value.into(), address.into()]);
        self.function.set_memory(store, Some(memory));
    }

    /// Ends the block with a generic branch on a comparison.
    pub fn branch_if(&mut self, condition: Condition, [a, b]: [VReg; 2], targets: [Block; 2], probability: f32) {
        let holds = self.compute(Opcode::G_ICMP, Type::I1, &[condition.into(), a.into(), b.into()]);
        let branch = emit!(self, Opcode::G_BRANCH, holds, targets[0], targets[1]);
        let block = self.function.block_of(branch);
        self.function.add_edge(block, targets[0], probability);
        self.function.add_edge(block, targets[1], 1.0 - probability);
    }
}
