//! The intrinsics on scalars that AArch64 selects itself.

use mir_core::{Error, Inst, Label, Type, VReg};

use crate::aarch64::registers::FP;
use crate::aarch64::table::*;
use crate::{Selector, emit};

pub(in crate::aarch64) const INTRINSICS: &[&str] = &[
    "returnaddress",
    "frameaddress",
    "stackguard",
    "thread.pointer",
    "prefetch",
    "readcyclecounter",
    "get.rounding",
    "debugtrap",
    "aarch64.hint",
];

pub(super) fn select(s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
    let (result, depth) = (s.results(inst).next(), s.frame_depth(inst));
    let inputs: smallvec::SmallVec<[VReg; 4]> = s.inputs(inst).collect();
    match (s.intrinsic_name(inst), result, &inputs[..]) {
        ("returnaddress", Some(result), _) if let Some(depth) = depth => {
            _ = emit!(s, LDRXui, result, frame_address(s, depth), 8)
        }
        ("frameaddress", Some(result), _) if let Some(depth) = depth => {
            let address = frame_address(s, depth);
            s.copy(result, address);
        }
        // Without a memory operand it is read anew each time, and so never waits in a slot of the frame.
        ("stackguard", Some(result), []) => {
            let label = Label::Library(s.add_name("__stack_chk_guard"));
            emit!(s, LDRXui, result, s.compute(GOT_ADDRESS, Type::I64, &[label.into()]), 0);
        }
        ("thread.pointer", Some(result), []) => _ = emit!(s, THREAD_POINTER, result),
        ("prefetch", None, &[address, is_write, locality, is_data]) => {
            let [is_write, locality, is_data] =
                [is_write, locality, is_data].map(|value| s.int(value).unwrap_or(0) & 3);
            let kind = if is_data == 0 { 1 } else { 2 * (is_write & 1) };
            emit!(s, PRFM, kind << 3 | if locality == 0 { 1 } else { (3 - locality) << 1 }, address);
        }
        ("readcyclecounter", Some(result), []) => _ = emit!(s, READ_COUNTER, result),
        // The control register counts nearest, up, down, zero from 0; C's `FLT_ROUNDS` calls them 1, 2, 3, 0.
        ("get.rounding", Some(result), []) => {
            let control = s.compute(READ_FPCR, Type::I64, &[]);
            let stepped = s.compute(ADDWrh, Type::I32, &[control.into(), (1 << 22).into()]);
            emit!(s, UBFMW, result, stepped, 22, 23);
        }
        ("debugtrap", None, []) => _ = emit!(s, BRK, 0xf000),
        ("aarch64.hint", None, &[kind]) if let Some(kind @ 0..128) = s.int(kind) => _ = emit!(s, HINT, kind),
        _ => return Err(s.unsupported(inst)),
    }
    Ok(())
}

/// The address of the frame record `depth` calls up, which holds the one above it and the return address.
fn frame_address(s: &mut Selector<'_>, depth: i64) -> VReg {
    if !s.frame.reserved.contains(&FP) {
        s.frame.reserved.push(FP);
    }
    let own = s.compute(MOVXr, Type::I64, &[FP.into()]);
    (0..depth).fold(own, |frame, _| s.compute(LDRXui, Type::I64, &[frame.into(), 0.into()]))
}
