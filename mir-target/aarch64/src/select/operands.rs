//! Second operands that an instruction shifts or extends on the way.

use mir_core::{Opcode, Operand, Reg, VReg};
use smallvec::{SmallVec, smallvec};

use mir_target_api::Selector;

/// How far the rows for a shifted and for an extended operand stand after the plain one.
pub(super) const SHIFTED: usize = 2;
pub(super) const EXTENDED: usize = 4;
const ROTATE: i64 = 3;

/// A second operand with the work that the instruction does on it: the distance to its row, and its operands.
type Modified = (usize, SmallVec<[Operand; 3]>);

/// `value` as a register with a constant shift, which a logic instruction may also `rotate`.
pub(super) fn shifted(s: &Selector<'_>, value: VReg, may_rotate: bool) -> Option<Modified> {
    let def = s.definition(value).filter(|&def| s.foldable(value, s.opcode(def)).is_some())?;
    let (bits, is_whole) = (i64::from(s.ty(value).bits()), s.ty(value).bits() >= 32);
    let kind = match s.opcode(def) {
        Opcode::G_SHL => 0,
        Opcode::G_LSHR if is_whole => 1,
        Opcode::G_ASHR if is_whole => 2,
        Opcode::G_ROTL | Opcode::G_ROTR if may_rotate => ROTATE,
        _ => return None,
    };
    let count = s.int(s.value(def, 2))?;
    let count = if s.opcode(def) == Opcode::G_ROTL { count.wrapping_neg() } else { count } & (bits - 1);
    Some((SHIFTED, smallvec![s.value(def, 1).into(), kind.into(), count.into()]))
}

/// What `value` extends, from how many bits, and whether by its sign. An extension that a load does is left to it.
pub(super) fn extension(s: &Selector<'_>, value: VReg) -> Option<(VReg, u32, bool)> {
    let def =
        s.definition(value).filter(|&def| s.use_count(value) == 1 || s.is_only_address(value) && s.is_here(def))?;
    let (input, bits, is_signed) = match s.opcode(def) {
        opcode @ (Opcode::G_ZEXT | Opcode::G_SEXT) => {
            (s.value(def, 1), s.ty(s.value(def, 1)).bits(), opcode == Opcode::G_SEXT)
        }
        Opcode::G_AND => {
            let mask = s.int(s.value(def, 2)).filter(|mask| mask & mask.wrapping_add(1) == 0)?;
            (s.value(def, 1), mask.count_ones(), false)
        }
        _ => return None,
    };
    let is_free = s.opcode(def) != Opcode::G_AND && s.defined_by(input, Opcode::G_LOAD).is_some();
    (matches!(bits, 8 | 16 | 32) && bits < s.ty(value).bits() && !is_free && s.is_no_colder(def))
        .then_some((input, bits, is_signed))
}

/// `value` as the second operand of an addition, a subtraction or a comparison.
pub(super) fn arithmetic_operand(s: &Selector<'_>, value: VReg) -> Option<Modified> {
    let scaled =
        s.foldable(value, Opcode::G_SHL).and_then(|shift| Some((s.value(shift, 1), s.int(s.value(shift, 2))?)));
    let (inner, amount) = scaled.filter(|(_, amount)| (0..=4).contains(amount)).unwrap_or((value, 0));
    let extended = extension(s, inner).map(|(input, bits, is_signed)| {
        let kind = i64::from(bits.ilog2() - 3) + 4 * i64::from(is_signed);
        (EXTENDED, smallvec![input.into(), kind.into(), amount.into()])
    });
    extended.or_else(|| shifted(s, value, false))
}

pub(super) fn emit_modified(
    s: &mut Selector<'_>,
    plain: Opcode,
    result: Reg,
    first: Operand,
    (distance, rest): Modified,
) {
    s.emit(plain.after(distance), &[&[result.into(), first], &rest[..]].concat());
}
