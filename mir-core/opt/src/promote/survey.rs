//! Lists the accesses to slots, and pins each slot that is used in any other way.

use mir_core::{Constant, Dominators, Function, IdMap, Inst, Opcode, Operand, Slot, SlotKind, Type, VReg};

/// A larger slot stays in memory.
const MAX_SLOT_BYTES: u64 = 1024;

/// Some bytes of a slot.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) slot: Slot,
    pub(super) start: u32,
    pub(super) end: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Access {
    Load(Span),
    Store(Span),
    /// A `memset` with a known byte.
    Fill(Span),
    /// A `memcpy` or `memmove`, with each side that is in a slot.
    Copy {
        to: Option<Span>,
        from: Option<Span>,
    },
    Starts(Slot),
    Ends(Slot),
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub(super) inst: Inst,
    pub(super) access: Access,
}

#[derive(Clone, Copy)]
pub(super) struct Usage {
    /// Something other than a marker of its lifetime names it.
    pub(super) is_addressed: bool,
    /// It has to stay in memory.
    pub(super) is_pinned: bool,
}

#[derive(Default)]
pub(super) struct Survey {
    /// In the preorder of the dominator tree.
    pub(super) events: Vec<Event>,
    pub(super) usage: IdMap<Slot, Usage>,
    /// Whether a select or a phi takes the address of a slot.
    pub(super) chooses_address: bool,
    /// Whether an instruction other than a marker has a slot itself as an operand, as a target's may.
    pub(super) has_target_operands: bool,
    phis: Vec<Inst>,
}

/// Whether a value of type `ty` has as many bits as the bytes that it is stored in.
pub(super) fn fills_its_bytes(ty: Type) -> bool {
    ty.bits() == 8 * ty.bytes()
}

impl Survey {
    pub(super) fn run(&mut self, function: &mut Function, dominators: &Dominators) {
        self.events.clear();
        self.phis.clear();
        self.usage.clear();
        self.chooses_address = false;
        self.has_target_operands = false;
        for info in function.frame.slots.values() {
            let is_variable = matches!(info.kind, SlotKind::Local | SlotKind::Buffer);
            let is_pinned = !is_variable || info.size > MAX_SLOT_BYTES;
            self.usage.push(Usage { is_addressed: !is_variable, is_pinned });
        }
        // How many of the first slots are known to stay. Once all do, the rest of the function can change nothing.
        let mut staying = 0;
        for &block in dominators.preorder() {
            let mut cursor = function.cursor(block);
            while let Some(inst) = cursor.next(function) {
                self.visit(function, inst);
            }
            staying +=
                self.usage.values()[staying..].iter().take_while(|usage| usage.is_pinned && usage.is_addressed).count();
            if staying == self.usage.len() && !self.chooses_address {
                return;
            }
        }
        // An input of a phi may have become the address of a slot after the walk had passed the phi.
        while let Some(phi) = self.phis.pop() {
            self.chooses_address |= self.pin_inputs(function, phi);
        }
    }

    /// `span`, if its slot is being promoted.
    #[inline]
    pub(super) fn promoted(&self, span: Option<Span>) -> Option<Span> {
        span.filter(|span| !self.usage[span.slot].is_pinned)
    }

    #[inline]
    fn visit(&mut self, function: &mut Function, inst: Inst) {
        let access = match function.opcode(inst) {
            Opcode::G_LOAD => self.scalar_span(function, inst).map(Access::Load),
            Opcode::G_STORE => {
                self.pin(function, function.value(inst, 0));
                self.scalar_span(function, inst).map(Access::Store)
            }
            Opcode::G_MEMSET => {
                let length = block_length(function, inst).filter(|_| function.int(function.value(inst, 1)).is_some());
                self.pin(function, function.value(inst, 2));
                self.span(function, function.value(inst, 0), length).map(Access::Fill)
            }
            Opcode::G_MEMCPY | Opcode::G_MEMMOVE => self.copy(function, inst),
            opcode @ (Opcode::G_LIFETIME_START | Opcode::G_LIFETIME_END) => match *function.operands(inst) {
                [Operand::Slot(slot)] if opcode == Opcode::G_LIFETIME_START => Some(Access::Starts(slot)),
                [Operand::Slot(slot)] => Some(Access::Ends(slot)),
                _ => None,
            },
            Opcode::PHI => return self.phis.push(inst),
            Opcode::G_ADD if fold_offset(function, inst) => None,
            opcode => {
                let takes_address = self.pin_inputs(function, inst);
                self.chooses_address |= takes_address && opcode == Opcode::G_SELECT;
                None
            }
        };
        self.events.extend(access.map(|access| Event { inst, access }));
    }

    #[inline]
    fn scalar_span(&mut self, function: &Function, inst: Inst) -> Option<Span> {
        let ty = function.ty(function.value(inst, 0));
        let is_plain = function.memory(inst).is_some_and(|memory| !memory.is_ordered());
        let length = (is_plain && (ty.is_int() || fills_its_bytes(ty))).then_some(ty.bytes());
        self.span(function, function.value(inst, 1), length)
    }

    fn copy(&mut self, function: &Function, inst: Inst) -> Option<Access> {
        let length = block_length(function, inst);
        self.pin(function, function.value(inst, 2));
        let to = self.span(function, function.value(inst, 0), length);
        let from = self.span(function, function.value(inst, 1), length);
        // Pieces are copied one by one, which would be wrong if the two sides overlapped.
        if let Some((to, from)) = to.zip(from) {
            self.usage[to.slot].is_pinned |= to.slot == from.slot;
        }
        (to.is_some() || from.is_some()).then_some(Access::Copy { to, from })
    }

    /// The `length` bytes at `address`, if they lie in a slot. Without a length, the slot is pinned.
    #[inline]
    fn span(&mut self, function: &Function, address: VReg, length: Option<u32>) -> Option<Span> {
        let Constant::Slot(slot, offset) = function.constant(address)? else { return None };
        let span = u32::try_from(offset).ok().zip(length).and_then(|(start, length)| {
            let end = start.checked_add(length)?;
            (u64::from(end) <= function.frame.slots[slot].size).then_some(Span { slot, start, end })
        });
        let usage = &mut self.usage[slot];
        usage.is_addressed = true;
        usage.is_pinned |= span.is_none();
        span
    }

    /// Pins the slot whose address `value` is, and returns whether there is one.
    #[inline]
    fn pin(&mut self, function: &Function, value: VReg) -> bool {
        let Some(Constant::Slot(slot, _)) = function.constant(value) else { return false };
        self.usage[slot] = Usage { is_addressed: true, is_pinned: true };
        true
    }

    #[inline]
    fn pin_inputs(&mut self, function: &Function, inst: Inst) -> bool {
        let mut takes_address = false;
        for operand in function.operands(inst) {
            if let Operand::Slot(slot) = *operand {
                self.usage[slot] = Usage { is_addressed: true, is_pinned: true };
                self.has_target_operands = true;
            } else if let Some(value) = operand.vreg() {
                takes_address |= self.pin(function, value);
            }
        }
        takes_address
    }
}

/// The bytes that a block operation touches, if they are known and it is not volatile.
fn block_length(function: &Function, inst: Inst) -> Option<u32> {
    function.memory(inst).filter(|memory| !memory.is_ordered())?;
    u32::try_from(function.int(function.value(inst, 2))?).ok().filter(|&length| length != 0)
}

/// Makes the sum of a slot's address and a number a constant, and returns whether `sum` was such.
#[inline]
fn fold_offset(function: &mut Function, sum: Inst) -> bool {
    let Some(Constant::Slot(slot, offset)) = function.constant(function.value(sum, 1)) else { return false };
    let added = function.int(function.value(sum, 2)).and_then(|added| i32::try_from(added).ok());
    let Some(offset) = added.and_then(|added| offset.checked_add(added)) else { return false };
    function.set_constant(function.value(sum, 0), Constant::Slot(slot, offset));
    function.remove(sum);
    true
}
