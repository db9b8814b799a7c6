//! Masked loads and stores, and gathers. Each lane is accessed if the sign bit of its mask is set.

use mir_core::{Inst, Operand, Type, VReg};
use mir_target_api::{Selector, emit};

use super::address::Address;
use super::vector::signs_of;
use crate::table::*;
use crate::target::X86;
use crate::vex::at_width;

pub(super) const MASKED_ACCESSES: [&str; 3] = ["x86.memory.load", "x86.memory.store", "x86.memory.gather"];

impl X86 {
    /// Selects one of [`MASKED_ACCESSES`], unless its operands do not fit.
    pub(super) fn select_masked(&self, s: &mut Selector<'_>, inst: Inst) -> Option<()> {
        let result = s.results(inst).next();
        let inputs: smallvec::SmallVec<[VReg; 5]> = s.inputs(inst).collect();
        let is_register = |value: VReg| self.is_vector_register(s.ty(value)) && s.ty(value).element_bits() >= 32;
        let is_mask_for = |data: VReg, mask: VReg| is_register(data) && s.ty(mask).as_int() == s.ty(data).as_int();
        let is_address = |value: VReg| s.ty(value) == Type::I64;
        let for_lanes = |ty: Type, [singles, doubles]: [_; 2]| {
            at_width(if ty.element_bits() == 32 { singles } else { doubles }, ty)
        };
        match (result, &inputs[..]) {
            (Some(result), &[address, mask]) if is_address(address) && is_mask_for(result, mask) => {
                let (row, mask) = (for_lanes(s.ty(result), [VMASKMOVPSrm, VMASKMOVPDrm]), signs_of(s, mask));
                Address::of(s, address).emit(s, row, &[result.into(), mask.into()], &[], None);
            }
            (None, &[address, mask, value]) if is_address(address) && is_mask_for(value, mask) => {
                let (row, mask) = (for_lanes(s.ty(value), [VMASKMOVPSmr, VMASKMOVPDmr]), signs_of(s, mask));
                Address::of(s, address).emit(s, row, &[], &[mask.into(), value.into()], None);
            }
            (Some(result), &[other, base, indexes, mask, scale])
                if is_address(base)
                    && is_mask_for(result, mask)
                    && s.ty(other) == s.ty(result)
                    && is_register(indexes) =>
            {
                let scale = s.int(scale).filter(|scale| matches!(scale, 1 | 2 | 4 | 8))?;
                let (data, index) = (s.ty(result), s.ty(indexes));
                // The wider lanes fill their register, and the narrower ones take as much of theirs as they need.
                let lanes = data.lanes().min(index.lanes());
                let is_long = data.bits().max(index.bits()) == 256;
                if [data, index].iter().any(|ty| ty.bits() != (lanes * ty.element_bits()).max(128)) {
                    return None;
                }
                let rows = match (index.element_bits(), data.element_bits()) {
                    (32, 32) => [VPGATHERDDrm, VPGATHERDDYrm],
                    (32, _) => [VPGATHERDQrm, VPGATHERDQYrm],
                    (_, 32) => [VPGATHERQDrm, VPGATHERQDYrm],
                    _ => [VPGATHERQQrm, VPGATHERQQYrm],
                };
                let base = if s.int(base) == Some(0) { Operand::None } else { base.into() };
                let spent_mask = s.temporary(data);
                emit!(s, rows[usize::from(is_long)], result, spent_mask, other, mask, base, indexes, scale, 0);
            }
            _ => return None,
        }
        Some(())
    }
}
