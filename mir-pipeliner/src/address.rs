//! Addresses as a register plus a number, and which memory accesses must stay in order.

use mir_core::{Function, Inst, Opcode, OpcodeFlags, Operand, Shape, SlotKind, VReg};

use crate::{PipelinerHooks, Sum};

/// How far chains of copies and increments are followed.
const MAX_CHAIN: usize = 12;

/// A register plus a number.
#[derive(Clone, Copy)]
pub(crate) struct Displaced {
    pub(crate) register: VReg,
    pub(crate) offset: i64,
}

/// The bits of the registers of the class of `vreg`.
pub(crate) fn width(function: &Function, vreg: VReg) -> u32 {
    function.isa().registers().class(function.class(vreg)).bytes() * 8
}

/// The whole virtual register that `inst` copies, if it is a copy of one.
pub(crate) fn copied(function: &Function, inst: Inst) -> Option<VReg> {
    let source = function.operands(inst).get(1)?.as_reg()?;
    source.reg.vreg().filter(|_| function.opcode(inst) == Opcode::COPY && source.sub.is_whole() && source.reads())
}

/// The register and the number whose sum `value` is, in all its bits.
pub(crate) fn increment(function: &Function, hooks: &dyn PipelinerHooks, value: VReg) -> Option<Displaced> {
    let inst = function.definition(value).filter(|&inst| function.operands(inst)[0].vreg() == Some(value))?;
    let (left, right, bits) = match (copied(function, inst), hooks.as_sum(function, inst)) {
        (Some(source), _) => (source, 0, width(function, source)),
        (_, Some(Sum::Increment { left, right, bits })) => (left, right, bits),
        _ => return None,
    };
    // The limit keeps all later arithmetic on offsets far from overflow.
    (bits == width(function, value) && bits == width(function, left) && right.unsigned_abs() < 1 << 31)
        .then_some(Displaced { register: left, offset: right })
}

/// `value` as a number added to the register at the start of its chain of copies and increments. Two values with
/// the same root are a known distance apart.
pub(crate) fn root(function: &Function, hooks: &dyn PipelinerHooks, value: VReg) -> Displaced {
    let mut root = Displaced { register: value, offset: 0 };
    for _ in 1..MAX_CHAIN {
        let Some(step) = increment(function, hooks, root.register) else { break };
        root = Displaced { register: step.register, offset: root.offset + step.offset };
    }
    root
}

/// The real address, if `value` is a number added to a choice between that and the scratch slot.
pub(crate) fn behind_choice(function: &Function, hooks: &dyn PipelinerHooks, value: VReg) -> Option<Displaced> {
    let Displaced { register: chosen, offset } = root(function, hooks, value);
    let is_scratch = |input| {
        let definition = function.definition(root(function, hooks, input).register);
        definition.is_some_and(|inst| addresses_scratch(function, inst))
    };
    match hooks.as_choice(function, function.definition(chosen)?)? {
        [register, other] | [other, register] if is_scratch(other) => Some(Displaced { register, offset }),
        _ => None,
    }
}

/// Whether `inst` makes the address of a scratch slot.
pub(crate) fn addresses_scratch(function: &Function, inst: Inst) -> bool {
    let is_scratch = |operand: &Operand| matches!(*operand, Operand::Slot(slot) if function.frame.slots[slot].kind == SlotKind::Scratch);
    function.operands(inst).iter().any(is_scratch) && !accesses_memory(function, inst)
}

/// An address whose base is a virtual register and whose offset is a number.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub(crate) base: VReg,
    pub(crate) offset: i64,
    pub(crate) base_operand: usize,
    pub(crate) offset_operand: usize,
    pub(crate) has_index: bool,
}

impl Address {
    pub(crate) fn of(function: &Function, inst: Inst) -> Option<Self> {
        let (row, operands) = (function.info(inst), function.operands(inst));
        let (base_operand, offset_operand) = (row.base_operand()?, row.offset_operand()?);
        let base = operands[base_operand].as_reg().filter(|base| base.sub.is_whole() && base.reads())?.reg.vreg()?;
        let is_index =
            |(shape, operand): (&Shape, &Operand)| matches!(shape, Shape::Index(_)) && *operand != Operand::None;
        let has_index = row.operands.iter().zip(operands).any(is_index);
        let offset = operands[offset_operand].imm().filter(|offset| offset.unsigned_abs() < 1 << 32)?;
        Some(Self { base, offset, base_operand, offset_operand, has_index })
    }
}

/// The bytes that an access touches: `size` of them, from `offset` beyond `base`.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) base: VReg,
    pub(crate) offset: i64,
    pub(crate) size: i64,
}

impl Extent {
    /// Those of `inst`, if a register and a number are all of its address.
    pub(crate) fn of(function: &Function, hooks: &dyn PipelinerHooks, inst: Inst) -> Option<Self> {
        let size = function.memory(inst).map(|memory| i64::from(memory.size)).filter(|&size| size > 0)?;
        match Address::of(function, inst) {
            Some(Address { base, offset, has_index, .. }) => (!has_index).then_some(Self { base, offset, size }),
            None => hooks.as_plain_address(function, inst).map(|base| Self { base, offset: 0, size }),
        }
    }
}

pub(crate) fn accesses_memory(function: &Function, inst: Inst) -> bool {
    function.effects(inst).intersects(OpcodeFlags::LOADS | OpcodeFlags::STORES)
}

pub(crate) fn stores(function: &Function, inst: Inst) -> bool {
    function.effects(inst).contains(OpcodeFlags::STORES)
}

/// What the memory operands of two accesses say about their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Both only read, or they never touch the same bytes.
    Free,
    /// They must stay in order unless their addresses show that they are apart.
    IfOverlapping,
    /// One is volatile or atomic, or nothing is known of it.
    Fixed,
}

pub(crate) fn order(function: &Function, a: Inst, b: Inst) -> Order {
    match (function.memory(a), function.memory(b)) {
        (Some(first), Some(second)) if !first.is_ordered() && !second.is_ordered() => {
            let conflicts = (stores(function, a) || stores(function, b)) && function.may_alias(first, second);
            if conflicts { Order::IfOverlapping } else { Order::Free }
        }
        _ => Order::Fixed,
    }
}
