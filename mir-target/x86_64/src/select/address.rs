//! Addresses: a base, a scaled index and an offset.

use mir_core::{Constant, Inst, Label, Memory, Opcode, Operand, Slot, Type, VReg};
use smallvec::SmallVec;

use crate::fold::memory_form;
use crate::rows::Operands;
use mir_target_api::Selector;

/// The size of the widest register.
pub(super) const MAX_CONSTANT_BYTES: usize = 32;
/// The greatest scale is 8.
pub(super) const LARGEST_SHIFT: u32 = 3;

/// `base + index * scale + offset`. The base may be a slot and the offset a label, and either register may be absent.
#[derive(Clone, Copy)]
pub(super) struct Address {
    base: Operand,
    index: Option<VReg>,
    /// The base-2 logarithm of the scale.
    shift: u32,
    offset: Operand,
}

impl Address {
    /// Offsets stay well inside 32 bits, as a frame's size or a symbol's distance is added to them.
    pub(super) const LARGEST_OFFSET: i64 = 1 << 20;

    pub(super) fn new(base: impl Into<Operand>, index: Option<VReg>, shift: u32, offset: impl Into<Operand>) -> Self {
        Self { base: base.into(), index, shift, offset: offset.into() }
    }

    pub(super) fn of_label(label: Label, offset: i32, modifier: u8) -> Self {
        Self::new(Operand::None, None, 0, Operand::Label { label, offset, modifier })
    }

    pub(super) fn of_slot(slot: Slot, offset: i64) -> Self {
        Self::new(slot, None, 0, offset)
    }

    /// The address that the load or store `access` uses.
    pub(super) fn of_access(s: &mut Selector<'_>, access: Inst) -> Self {
        Self::of(s, s.value(access, 1))
    }

    /// The best form of the address `value`.
    #[inline(always)]
    pub(super) fn of(s: &mut Selector<'_>, value: VReg) -> Self {
        // Most addresses are no sums.
        if s.terms(value).is_none() { Self::with_base(s, value, None, 0, 0) } else { Self::of_terms(s, value) }
    }

    fn of_terms(s: &mut Selector<'_>, value: VReg) -> Self {
        let (base, offset) = peel(s, value);
        match s.address_terms(base) {
            Some(terms) => Self::of_sum(s, terms, offset, |s, term| s.scaled_index(term, LARGEST_SHIFT), peel),
            None => Self::with_base(s, base, None, 0, offset),
        }
    }

    /// The address `terms[0] + terms[1] + offset`, with what `scale` and `peel` take off the terms.
    pub(super) fn of_sum(
        s: &mut Selector<'_>,
        terms: [VReg; 2],
        mut offset: i64,
        scale: impl Fn(&Selector<'_>, VReg) -> (VReg, u32),
        peel: impl Fn(&Selector<'_>, VReg) -> (VReg, i64),
    ) -> Self {
        let mut peeled = |s: &Selector<'_>, term: VReg, shift: u32| {
            // A term that something else needs is in a register anyway, and its base may not be.
            let is_alone = s.use_count(term) == 1 || s.is_only_address(term);
            let (inner, step) = if is_alone { peel(s, term) } else { (term, 0) };
            let sum = offset + (step << shift);
            if i32::try_from(sum).is_err() {
                return term;
            }
            offset = sum;
            inner
        };
        let [a, b] = terms.map(|term| peeled(s, term, 0));
        // A slot or a label can only be the base, and a shifted term is better as the index.
        let is_shifted = |term: VReg| matches!(scale(s, term), (_, 1..));
        let is_index_first = s.constant(b).is_some() || s.constant(a).is_none() && !is_shifted(b) && is_shifted(a);
        let (base, term) = if is_index_first { (b, a) } else { (a, b) };
        let (index, shift) = scale(s, term);
        let index = peeled(s, index, shift);
        Self::with_base(s, base, Some(index), shift, offset)
    }

    #[inline(always)]
    fn with_base(s: &mut Selector<'_>, base: VReg, index: Option<VReg>, shift: u32, offset: i64) -> Self {
        let total = |own: i32| Some(offset + i64::from(own)).filter(|total| total.abs() < Self::LARGEST_OFFSET);
        match s.constant(base) {
            Some(Constant::Slot(slot, own)) if let Some(total) = total(own) => Self::new(slot, index, shift, total),
            Some(Constant::Address(label, own)) if let Some(total) = total(own) => {
                if index.is_none() && s.is_near(label) {
                    return Self::of_label(label, total as i32, 0);
                }
                // One register then serves all offsets from the label.
                Self::new(s.new_constant(Type::I64, Constant::Address(label, 0)), index, shift, total)
            }
            _ => Self::new(base, index, shift, offset),
        }
    }

    #[inline]
    pub(super) fn operands(self) -> [Operand; 4] {
        [self.base, self.index.map_or(Operand::None, Operand::from), Operand::Imm(1 << self.shift), self.offset]
    }

    /// The address `bytes` further on.
    pub(super) fn plus(mut self, bytes: i32) -> Option<Self> {
        match &mut self.offset {
            Operand::Label { offset, .. } => *offset = offset.checked_add(bytes)?,
            offset => *offset = i64::from((offset.imm()? as i32).checked_add(bytes)?).into(),
        }
        Some(self)
    }

    /// Whether it does more than one addition or shift would.
    pub(super) fn is_compound(&self) -> bool {
        self.index.is_some() && (self.shift != 0 || self.offset != Operand::Imm(0) || self.base.vreg().is_none())
    }

    /// Emits `opcode` with the address between two runs of operands.
    #[inline(always)]
    pub(super) fn emit(
        self,
        s: &mut Selector<'_>,
        opcode: Opcode,
        before: &[Operand],
        after: &[Operand],
        memory: Option<Memory>,
    ) -> Inst {
        s.emit_with_memory(opcode, &Operands::around(before, self.operands(), after), memory)
    }
}

/// `value` as a base and an offset that an address can hold.
fn peel(s: &Selector<'_>, value: VReg) -> (VReg, i64) {
    Some(s.base_and_offset(value)).filter(|(_, offset)| i32::try_from(*offset).is_ok()).unwrap_or((value, 0))
}

/// Emits `opcode` on the address and with the memory operand of the load or store `access`.
#[inline(always)]
pub(super) fn emit_at(
    s: &mut Selector<'_>,
    opcode: Opcode,
    before: &[Operand],
    access: Inst,
    after: &[Operand],
) -> Inst {
    let address = Address::of_access(s, access);
    s.emit_access(opcode, &Operands::around(before, address.operands(), after), access)
}

/// Emits `opcode`, reading its operand `index` from memory if that is a load or a float constant that nothing else
/// needs. An opcode that commutes tries its other input too.
pub(super) fn emit_folding(s: &mut Selector<'_>, opcode: Opcode, operands: &[Operand], index: usize) -> Inst {
    if let Some(inst) = try_folding(s, opcode, operands, index) {
        return inst;
    }
    if let Some((a, b)) = s.isa().info(opcode).commutes {
        let mut exchanged = SmallVec::<[Operand; 4]>::from_slice(operands);
        exchanged.swap(a.into(), b.into());
        if let Some(inst) = try_folding(s, opcode, &exchanged, index) {
            return inst;
        }
    }
    s.emit(opcode, operands)
}

/// Emits `opcode` with memory for its operand `index`, or else nothing.
pub(super) fn try_folding(s: &mut Selector<'_>, opcode: Opcode, operands: &[Operand], index: usize) -> Option<Inst> {
    let value = operands[index].vreg()?;
    let (ty, load) = (s.ty(value), s.foldable_load(value));
    if load.is_none() && ty.is_int() {
        return None;
    }
    // In a loop a constant is better kept in a register.
    let pooled =
        s.constant(value).filter(|&constant| ty != Type::F80 && constant != Constant::Undef && !s.is_in_hot_loop());
    if load.is_none() && pooled.is_none() {
        return None;
    }
    let form = memory_form(s.row(opcode), index).filter(|form| form.count == 1)?;
    let (address, memory) = if let Some(load) = load {
        let memory = *s.memory(load)?;
        if u32::from(form.bytes) > ty.bytes() || u64::from(form.align) > memory.align() {
            return None;
        }
        (Address::of_access(s, load), memory)
    } else {
        let bytes = s.constant_bytes(ty, pooled?);
        if bytes == [0; MAX_CONSTANT_BYTES] {
            return None;
        }
        pool_entry(s, &bytes[..ty.bytes().max(form.bytes.into()) as usize])
    };
    Some(s.emit_with_memory(form.opcode, &form.operands(operands, address.operands()), Some(memory)))
}

/// The address and the memory operand of `bytes` in the constant pool.
pub(super) fn pool_entry(s: &mut Selector<'_>, bytes: &[u8]) -> (Address, Memory) {
    let label = Label::Constant(s.add_bytes(bytes));
    (Address::of_label(label, 0, 0), Memory::constant(bytes.len() as u32, bytes.len() as u64))
}
