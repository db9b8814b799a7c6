//! The intrinsics that AArch64 selects itself.

use mir_core::{Error, FunctionFlags, Inst, Type, VReg};

use super::vector::select_row;
use crate::registers::{FP, LR};
use crate::table::*;
use mir_target_api::legalise::Values;
use mir_target_api::{Selector, emit};

pub(crate) const INTRINSICS: &[&str] = &["aarch64.hint", "aarch64.dsb", "aarch64.dmb", "aarch64.isb"];

/// The first of the two bits of the control register that say how floats are rounded.
const ROUNDING_FIELD: i64 = 22;

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
    let (result, depth) = (s.results(inst).next(), s.frame_depth(inst));
    let inputs: Values = s.inputs(inst).collect();
    match (s.intrinsic_name(inst), result, &inputs[..]) {
        ("returnaddress", Some(result), _) if let Some(depth) = depth => {
            let frame = frame_address(s, depth);
            let signed = s.compute(LDRXui, Type::I64, &[frame.into(), 8.into()]);
            emit!(s, MOVXr, LR, signed);
            emit!(s, STRIP_SIGNATURE);
            emit!(s, MOVXr, result, LR);
        }
        ("frameaddress", Some(result), _) if let Some(depth) = depth => {
            let address = frame_address(s, depth);
            s.copy(result, address);
        }
        // Without a memory operand it is read anew each time, and so never waits in a slot of the frame.
        ("stackguard", Some(result), []) => _ = emit!(s, LOAD_GUARD, result),
        ("thread.pointer", Some(result), []) => _ = emit!(s, THREAD_POINTER, result),
        ("prefetch", None, &[address, is_write, locality, is_data]) => {
            let [is_write, locality, is_data] =
                [is_write, locality, is_data].map(|value| s.int(value).unwrap_or(0) & 3);
            emit!(s, PRFM, prefetch_operation(is_write & 1 != 0, locality, is_data != 0), address);
        }
        ("readcyclecounter", Some(result), []) => _ = emit!(s, READ_COUNTER, result),
        // The control register counts nearest, up, down, zero from 0; C's `FLT_ROUNDS` calls them 1, 2, 3, 0.
        ("get.rounding", Some(result), []) => {
            let control = s.compute(READ_FPCR, Type::I64, &[]);
            let stepped = s.compute(ADDWrh, Type::I32, &[control.into(), (1 << ROUNDING_FIELD).into()]);
            emit!(s, UBFMW, result, stepped, ROUNDING_FIELD, ROUNDING_FIELD + 1);
        }
        ("set.rounding", None, &[mode]) => set_rounding(s, mode),
        ("debugtrap", None, []) => _ = emit!(s, BRK, 0xf000),
        ("aarch64.hint", None, &[kind]) if let Some(kind @ 0..128) = s.int(kind) => _ = emit!(s, HINT, kind),
        ("aarch64.dsb", None, &[kind]) if let Some(kind @ 0..16) = s.int(kind) => _ = emit!(s, DSB, kind),
        ("aarch64.dmb", None, &[kind]) if let Some(kind @ 0..16) = s.int(kind) => _ = emit!(s, DMB, kind),
        ("aarch64.isb", None, &[kind]) if let Some(kind @ 0..16) = s.int(kind) => _ = emit!(s, ISB, kind),
        _ => select_row(s, inst).ok_or_else(|| s.unsupported(inst))?,
    }
    Ok(())
}

/// The operand of `prfm`: what is prefetched, into which cache, and whether it is kept there.
fn prefetch_operation(is_write: bool, locality: i64, is_data: bool) -> i64 {
    const FOR_LOAD: i64 = 0;
    const FOR_EXECUTION: i64 = 1 << 3;
    const FOR_STORE: i64 = 2 << 3;
    const STREAMING: i64 = 1;
    let purpose = match (is_data, is_write) {
        (false, _) => FOR_EXECUTION,
        (true, false) => FOR_LOAD,
        (true, true) => FOR_STORE,
    };
    // Locality 3 is the nearest cache, which is level 0.
    purpose | if locality == 0 { STREAMING } else { (3 - locality) << 1 }
}

fn set_rounding(s: &mut Selector<'_>, mode: VReg) {
    s.attributes.flags |= FunctionFlags::STRICT_FLOAT;
    let stepped = s.compute(ADDWri, Type::I32, &[mode.into(), (-1).into()]);
    let direction = s.compute(ANDXri, Type::I64, &[stepped.into(), 0b11.into()]);
    let control = s.compute(READ_FPCR, Type::I64, &[]);
    let cleared = s.compute(ANDXri, Type::I64, &[control.into(), (!(0b11_i64 << ROUNDING_FIELD)).into()]);
    let changed =
        s.compute(ORRXrs, Type::I64, &[cleared.into(), direction.into(), shift::LSL.into(), ROUNDING_FIELD.into()]);
    emit!(s, WRITE_FPCR, changed);
}

/// The address of the frame record `depth` calls up, which holds the one above it and the return address.
fn frame_address(s: &mut Selector<'_>, depth: i64) -> VReg {
    if !s.frame.reserved.contains(&FP) {
        s.frame.reserved.push(FP);
    }
    let own = s.compute(MOVXr, Type::I64, &[FP.into()]);
    (0..depth).fold(own, |frame, _| s.compute(LDRXui, Type::I64, &[frame.into(), 0.into()]))
}
