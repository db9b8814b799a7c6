//! Reshapes generic code so that a backward pass can select it well.
//!
//! An address can absorb a shift only if the shift comes last in the computation of its index. Two rewrites put it there.

use mir_core::{Context, Function, Inst, InstFlags, Opcode, Operand};

use super::Selection;
use crate::Inserter;
use crate::transforms::{FACTOR_PRODUCT, WIDEN_SHIFT};

/// Splits each product that the target would rather see as a smaller product and a shift. The two are equal modulo
/// the width, so overflow changes nothing.
///
/// ```text
/// %i = G_MUL %x, 12    =>    %t = G_MUL %x, 3
///                            %i = G_SHL %t, 2
/// ```
pub(super) fn factor_products(
    function: &mut Function,
    context: &mut Context<'_>,
    hooks: &dyn Selection,
    products: &[Inst],
) {
    for &product in products {
        let Some(factor) = function.int(function.value(product, 2)).filter(|&factor| factor > 0) else { continue };
        let (result, input) = (function.value(product, 0), function.value(product, 1));
        let ty = function.ty(result);
        let shift = factor.trailing_zeros();
        let odd_factor = factor >> shift;
        if ty.is_int() && shift > 0 && hooks.multiplies_quickly(odd_factor) && context.allows(FACTOR_PRODUCT) {
            let smaller = Inserter::before(function, product).with_number(Opcode::G_MUL, input, odd_factor);
            let count = function.new_int(ty, shift.into());
            function.rewrite(product, Opcode::G_SHL, &[Operand::def(result), smaller.into(), count.into()]);
            context.record(FACTOR_PRODUCT, function, function.location(product));
        }
    }
}

/// Turns the extension of a shift into the shift of an extension. That is right only if the shift loses no bits.
///
/// ```text
/// %s = no-signed-wrap G_SHL %x, 2          %w = G_SEXT %x
/// %i = G_SEXT %s                     =>    %i = G_SHL %w, 2
/// %p = G_ADD %base, %i                     %p = G_ADD %base, %i
/// ```
pub(super) fn widen_shifts(
    function: &mut Function,
    context: &mut Context<'_>,
    hooks: &dyn Selection,
    extensions: &[Inst],
) {
    for &extension in extensions {
        let Some(shift) = lossless_shift_of_index(function, extension) else { continue };
        let is_foldable = |count: &i64| (1..=hooks.max_index_shift().into()).contains(count);
        let Some(count) = function.int(function.value(shift, 2)).filter(is_foldable) else { continue };
        if context.allows(WIDEN_SHIFT) {
            let (opcode, result) = (function.opcode(extension), function.value(extension, 0));
            let (ty, input) = (function.ty(result), function.value(shift, 1));
            let wide = Inserter::before(function, extension).compute(opcode, ty, &[input.into()]);
            let count = function.new_int(ty, count);
            function.rewrite(extension, Opcode::G_SHL, &[Operand::def(result), wide.into(), count.into()]);
            context.record(WIDEN_SHIFT, function, function.location(extension));
        }
    }
}

/// The shift that `extension` extends, if the two and a sum stand in a row as in [`widen_shifts`]. Uses are not counted
/// yet, and that order is the sign that the shift serves only this index.
fn lossless_shift_of_index(function: &Function, extension: Inst) -> Option<Inst> {
    let shift = function.defined_by(function.value(extension, 1), Opcode::G_SHL)?;
    let no_wrap = match function.opcode(extension) {
        Opcode::G_SEXT => InstFlags::NO_SIGNED_WRAP,
        Opcode::G_ZEXT => InstFlags::NO_UNSIGNED_WRAP,
        // The calling convention has made it a copy.
        _ => return None,
    };
    let sum = function.next_inst(extension).filter(|&next| function.opcode(next) == Opcode::G_ADD)?;
    let is_index = function.value(sum, 2) == function.value(extension, 0);
    let is_adjacent = function.previous_inst(extension) == Some(shift);
    (function.flags(shift).contains(no_wrap) && is_index && is_adjacent).then_some(shift)
}
