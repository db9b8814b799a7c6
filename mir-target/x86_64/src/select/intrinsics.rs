//! Which intrinsics x86-64 selects itself, and the patterns for those on integers.

use mir_core::{Error, Inst, Memory, Operand, Type, VReg};

use super::address::Address;
use super::atomics::{Locked, select_pair};
use super::masked::MASKED_ACCESSES;
use super::memory::load_from_thread;
use super::{rounding, vector_intrinsics};
use crate::features::Features;
use crate::registers::*;
use crate::table::*;
use crate::target::X86;
use mir_target_api::opcode_families::Family;
use mir_target_api::selection_helpers::set_jump;
use mir_target_api::{PairAccess, Selector, emit};

const ON_INTEGERS: &[&str] = &[
    "clear_cache",
    "eh.sjlj.setjmp",
    "eh.sjlj.longjmp",
    "x86.rdtsc",
    "x86.mmx.emms",
    "x86.sse3.monitor",
    "x86.sse3.mwait",
    "x86.rdtscp",
    "x86.xgetbv",
    "x86.avx.vzeroupper",
    "x86.avx.vzeroall",
    "x86.rdrand.16",
    "x86.rdrand.32",
    "x86.rdrand.64",
    "x86.rdseed.16",
    "x86.rdseed.32",
    "x86.rdseed.64",
    "x86.bmi.bzhi.32",
    "x86.bmi.bzhi.64",
    "x86.bmi.bextr.32",
    "x86.bmi.bextr.64",
    "x86.bmi.pdep.32",
    "x86.bmi.pdep.64",
    "x86.bmi.pext.32",
    "x86.bmi.pext.64",
    "x86.sse2.pause",
    "x86.sse2.lfence",
    "x86.sse2.mfence",
    "x86.sse.sfence",
];

/// Where glibc and musl keep the stack protector's guard in the thread's control block.
const GUARD_OFFSET: i64 = 0x28;

fn has_guard_in_thread(triple: &str) -> bool {
    triple.contains("-linux") || triple.contains("-musl")
}

impl X86 {
    /// Whether the intrinsic of that name has a pattern, beside those that all targets have.
    pub(crate) fn selects_intrinsic(&self, name: &str) -> bool {
        ON_INTEGERS.contains(&name)
            || Locked::named(name).is_some()
            || self.vector_intrinsic(name).is_some()
            || self.has(Features::AVX) && MASKED_ACCESSES.contains(&name)
    }

    pub(super) fn select_intrinsic(&self, s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
        let name = s.intrinsic_name(inst);
        let selected = if let Some(access) = PairAccess::of(s, inst) {
            select_pair(s, inst, access);
            Some(())
        } else if let Some(locked) = Locked::named(name) {
            locked.select(s, inst)
        } else if let Some(row) = self.vector_intrinsic(name) {
            vector_intrinsics::select(s, inst, row)
        } else if MASKED_ACCESSES.contains(&name) {
            self.select_masked(s, inst)
        } else {
            return select_on_integers(s, inst);
        };
        selected.ok_or_else(|| s.unsupported(inst))
    }
}

fn select_on_integers(s: &mut Selector<'_>, inst: Inst) -> Result<(), Error> {
    let (result, depth) = (s.results(inst).next(), s.frame_depth(inst));
    let inputs: smallvec::SmallVec<[VReg; 4]> = s.inputs(inst).collect();
    let second = s.results(inst).nth(1);
    if !s.results(inst).chain(s.inputs(inst)).all(|value| s.ty(value).is_int()) {
        return Err(s.unsupported(inst));
    }
    let word = Some(Memory::new(8, 8));
    match (s.intrinsic_name(inst), result, &inputs[..]) {
        ("returnaddress", Some(result), _) if depth == Some(0) => {
            let slot = s.frame.add_incoming(-8, 8, 8);
            Address::of_slot(slot, 0).emit(s, MOV64rm, &[result.into()], &[], word);
        }
        ("returnaddress", Some(result), _) if let Some(depth) = depth => {
            Address::new(frame_address(s, depth), None, 0, 8).emit(s, MOV64rm, &[result.into()], &[], word);
        }
        ("frameaddress", Some(result), _) if let Some(depth) = depth => {
            let address = frame_address(s, depth);
            s.copy(result, address);
        }
        ("eh.sjlj.setjmp", Some(result), &[buffer]) => {
            set_jump(s, SET_JUMP, [RDI, RAX, RBP], C_CLOBBERS, result, buffer)
        }
        ("eh.sjlj.longjmp", None, &[buffer]) => {
            s.copy(RDI, buffer);
            emit!(s, LONG_JUMP);
        }
        // Without a memory operand it is read anew each time, and so never waits in a slot of the frame.
        ("stackguard", Some(result), []) if has_guard_in_thread(&s.module().triple) => {
            load_from_thread(s, result, GUARD_OFFSET, None)
        }
        ("stackguard", Some(result), []) => _ = emit!(s, LOAD_GUARD, result),
        ("thread.pointer", Some(result), []) => load_from_thread(s, result, 0, Some(Memory::constant(8, 8))),
        ("prefetch", None, &[address, _, locality, _]) => {
            let opcode =
                [PREFETCHNTA, PREFETCHT2, PREFETCHT1, PREFETCHT0][s.int(locality).unwrap_or(3).clamp(0, 3) as usize];
            Address::of(s, address).emit(s, opcode, &[], &[], None);
        }
        ("readcyclecounter" | "x86.rdtsc", Some(result), []) => {
            emit!(s, RDTSC);
            join_halves(s, result);
        }
        ("x86.rdtscp", Some(result), []) if let Some(processor) = second => {
            emit!(s, RDTSCP);
            s.copy(processor, RCX);
            join_halves(s, result);
        }
        ("x86.xgetbv", Some(result), &[number]) => {
            s.copy(RCX, number);
            emit!(s, XGETBV);
            join_halves(s, result);
        }
        (name, Some(result), &[value, control])
            if let Some(kind) = name.strip_prefix("x86.bmi.")
                && [value, control].iter().all(|&input| s.ty(input) == s.ty(result))
                && kind.ends_with(&s.ty(result).bits().to_string()) =>
        {
            let (rows, first, second) = match &kind[..4] {
                "bzhi" => ([BZHI32rrr, BZHI64rrr], value, control),
                "bext" => ([BEXTR32rrr, BEXTR64rrr], value, control),
                "pdep" => ([PDEP32rrr, PDEP64rrr], control, value),
                _ => ([PEXT32rrr, PEXT64rrr], control, value),
            };
            emit!(s, rows.by_width(s.ty(result)), result, first, second);
        }
        (name, Some(result), [])
            if let Some(is_valid) = second.filter(|_| name.starts_with("x86.rd") && s.ty(result).bits() >= 16) =>
        {
            let rows = if name.starts_with("x86.rdseed") {
                [RDSEED16, RDSEED32, RDSEED64]
            } else {
                [RDRAND16, RDRAND32, RDRAND64]
            };
            emit!(s, rows[s.ty(result).bytes().ilog2() as usize - 1], result);
            emit!(s, MOVZX32rr8, is_valid, s.compute(SETCCr, Type::I8, &[cc::B.into()]));
        }
        ("x86.avx.vzeroall", None, []) => _ = emit!(s, VZEROALL),
        ("x86.mmx.emms", None, []) => _ = emit!(s, EMMS),
        ("x86.sse3.monitor", None, [_, _, _]) | ("x86.sse3.mwait", None, [_, _]) => {
            let (row, registers) =
                if inputs.len() == 3 { (MONITOR, [RAX, RCX, RDX]) } else { (MWAIT, [RCX, RAX, RDX]) };
            registers.into_iter().zip(&inputs).for_each(|(register, &value)| s.copy(register, value));
            emit!(s, row);
        }
        // It is only a hint, and this function's caller may hold values in the upper halves.
        ("x86.avx.vzeroupper", None, []) if s.signature.convention == mir_core::Convention::PreserveAll => {}
        // No value may be in a `ymm` register then.
        ("x86.avx.vzeroupper", None, []) => _ = s.emit(VZEROUPPER, &XMM.map(Operand::implicit_def)),
        ("get.rounding", Some(result), []) => rounding::get(s, result),
        ("set.rounding", None, &[mode]) => rounding::set(s, mode),
        ("debugtrap", None, []) => _ = emit!(s, INT3),
        ("x86.sse2.pause", None, []) => _ = emit!(s, PAUSE),
        ("x86.sse2.lfence", None, []) => _ = emit!(s, LFENCE),
        ("x86.sse2.mfence", None, []) => _ = emit!(s, MFENCE),
        ("x86.sse.sfence", None, []) => _ = emit!(s, SFENCE),
        // Instruction fetch sees earlier stores.
        ("clear_cache", None, _) => {}
        _ => return Err(s.unsupported(inst)),
    }
    Ok(())
}

/// Makes `result` of `edx` and `eax`.
fn join_halves(s: &mut Selector<'_>, result: VReg) {
    let (low, high) = (s.temporary(Type::I64), s.temporary(Type::I64));
    s.copy(low, RAX);
    s.copy(high, RDX);
    let high = s.compute(SHL64ri, Type::I64, &[high.into(), 32.into()]);
    emit!(s, OR64rr, result, low, high);
}

fn frame_address(s: &mut Selector<'_>, depth: i64) -> VReg {
    let own = s.compute(MOV64rr, Type::I64, &[RBP.into()]);
    (0..depth).fold(own, |frame, _| s.compute(MOV64rm, Type::I64, &[frame.into(), Operand::None, 1.into(), 0.into()]))
}
