//! The intrinsics that stand for one vector instruction, on 128 or 256 bits. Those named `vex` and `f16c` are our own.

use mir_core::{Inst, Opcode, Operand, PReg, RegClass, Shape, Type, VReg};
use smallvec::SmallVec;

use super::address::{Address, emit_folding};
use super::lanes::first_lane;
use super::partial_loads;
use crate::features::Features;
use crate::registers::*;
use crate::table::*;
use crate::target::X86;
use crate::vex::try_ymm;
use mir_target_api::{Selector, emit};

macro_rules! by_name {
    ($name:expr; $($text:literal $row:ident)*) => {
        match $name {
            $($text => $row,)*
            _ => return None,
        }
    };
}

/// The instruction for the intrinsic `x86.<extension>.<name>`.
fn row_for(extension: &str, name: &str) -> Option<(Opcode, Features)> {
    Some(match extension {
        "sse" => (
            by_name! { name;
                "min.ps" MINPSrr "max.ps" MAXPSrr "min.ss" MINSSrr "max.ss" MAXSSrr "cmp.ps" CMPPSrri "cmp.ss" CMPSSrri
                "rcp.ps" RCPPSrr "rsqrt.ps" RSQRTPSrr "rcp.ss" RCPSSrr "rsqrt.ss" RSQRTSSrr "movmsk.ps" MOVMSKPSrr
                "cvtss2si" CVTSS2SIrr "cvtss2si64" CVTSS2SI64rr "cvttss2si" CVTTSS2SIrr "cvttss2si64" CVTTSS2SI64rr
                "ldmxcsr" LDMXCSR "stmxcsr" STMXCSR
            },
            Features::empty(),
        ),
        "sse2" => (
            by_name! { name;
                "min.pd" MINPDrr "max.pd" MAXPDrr "min.sd" MINSDrr "max.sd" MAXSDrr "cmp.pd" CMPPDrri "cmp.sd" CMPSDrri
                "cvtsd2si" CVTSD2SIrr "cvtsd2si64" CVTSD2SI64rr "cvttsd2si" CVTTSD2SIrr "cvttsd2si64" CVTTSD2SI64rr
                "cvtpd2dq" CVTPD2DQrr "cvttpd2dq" CVTTPD2DQrr "cvtps2dq" CVTPS2DQrr "cvttps2dq" CVTTPS2DQrr
                "cvtpd2ps" CVTPD2PSrr "cvtps2pd" CVTPS2PDrr "cvtdq2pd" CVTDQ2PDrr "cvtsd2ss" CVTSD2SSrr
                "movmsk.pd" MOVMSKPDrr "pmovmskb.128" PMOVMSKBrr "maskmov.dqu" MASKMOVDQU "clflush" CLFLUSH
                "packsswb.128" PACKSSWBrr "packssdw.128" PACKSSDWrr "packuswb.128" PACKUSWBrr
                "pavg.b" PAVGBrr "pavg.w" PAVGWrr "pmadd.wd" PMADDWDrr "psad.bw" PSADBWrr
                "pmulh.w" PMULHWrr "pmulhu.w" PMULHUWrr "pmulu.dq" PMULUDQrr
                "psll.w" PSLLWrr "psll.d" PSLLDrr "psll.q" PSLLQrr "psrl.w" PSRLWrr "psrl.d" PSRLDrr "psrl.q" PSRLQrr
                "psra.w" PSRAWrr "psra.d" PSRADrr
            },
            Features::empty(),
        ),
        "sse3" => (
            by_name! { name;
                "addsub.ps" ADDSUBPSrr "addsub.pd" ADDSUBPDrr "hadd.ps" HADDPSrr "hadd.pd" HADDPDrr
                "hsub.ps" HSUBPSrr "hsub.pd" HSUBPDrr "ldu.dq" MOVUPSrm
            },
            Features::SSE3,
        ),
        "ssse3" => (
            by_name! { name.strip_suffix(".128")?;
                "phadd.w" PHADDWrr "phadd.d" PHADDDrr "phadd.sw" PHADDSWrr "phsub.w" PHSUBWrr "phsub.d" PHSUBDrr
                "phsub.sw" PHSUBSWrr "pmadd.ub.sw" PMADDUBSWrr "pmul.hr.sw" PMULHRSWrr "pshuf.b" PSHUFBrr
                "psign.b" PSIGNBrr "psign.w" PSIGNWrr "psign.d" PSIGNDrr
            },
            Features::SSSE3,
        ),
        "sse41" => (
            by_name! { name;
                "dpps" DPPSrri "dppd" DPPDrri "insertps" INSERTPSrri "mpsadbw" MPSADBWrri "packusdw" PACKUSDWrr
                "phminposuw" PHMINPOSUWrr "pmuldq" PMULDQrr "ptestz" PTESTrr "ptestc" PTESTrr "ptestnzc" PTESTrr
                "round.ps" ROUNDPSrri "round.pd" ROUNDPDrri "round.ss" ROUNDSSrri "round.sd" ROUNDSDrri
            },
            Features::SSE4_1,
        ),
        "sse42" if name.starts_with("crc32") => (
            by_name! { name; "crc32.32.8" CRC32r8 "crc32.32.16" CRC32r16 "crc32.32.32" CRC32r32 "crc32.64.64" CRC32r64 },
            Features::CRC32,
        ),
        "sse42" => (
            by_name! { name.strip_suffix("128").map_or(name, |name| name.get(..9).unwrap_or(name));
                "pcmpistri" PCMPISTRIrri "pcmpistrm" PCMPISTRMrri "pcmpestri" PCMPESTRIrri "pcmpestrm" PCMPESTRMrri
            },
            Features::SSE4_2,
        ),
        "vex" if name.starts_with("vpermil") => {
            (by_name! { name; "vpermilvar.ps" VPERMILPSrr "vpermilvar.pd" VPERMILPDrr }, Features::AVX)
        }
        "vex" => (
            by_name! { name;
                "psllv.d" VPSLLVDrr "psllv.q" VPSLLVQrr "psrlv.d" VPSRLVDrr "psrlv.q" VPSRLVQrr "psrav.d" VPSRAVDrr
                "permd" VPERMDrr
            },
            Features::AVX2,
        ),
        "f16c" => (by_name! { name; "widen" VCVTPH2PSrr "narrow" VCVTPS2PHrri }, Features::F16C),
        // A front end names these only for a processor that has them.
        "aesni" | "" => (
            by_name! { name;
                "aesenc" AESENCrr "aesenclast" AESENCLASTrr "aesdec" AESDECrr "aesdeclast" AESDECLASTrr
                "aesimc" AESIMCrr "aeskeygenassist" AESKEYGENASSISTrri "pclmulqdq" PCLMULQDQrri
                "sha1rnds4" SHA1RNDS4rri "sha1nexte" SHA1NEXTErr "sha1msg1" SHA1MSG1rr "sha1msg2" SHA1MSG2rr
                "sha256rnds2" SHA256RNDS2rr "sha256msg1" SHA256MSG1rr "sha256msg2" SHA256MSG2rr
            },
            Features::empty(),
        ),
        _ => return None,
    })
}

/// The condition that the intrinsic of that name reads from the flags, if it does.
fn flag_for(name: &str) -> Option<i64> {
    let string_test = name.strip_prefix("x86.sse42.pcmp").and_then(|rest| rest.get(5..)?.strip_suffix("128"));
    Some(match string_test.or(name.strip_prefix("x86.sse41.ptest"))? {
        "z" => cc::E,
        "c" => cc::B,
        "nzc" | "a" => cc::A,
        "o" => cc::O,
        "s" => cc::S,
        _ => return None,
    })
}

impl X86 {
    /// The instruction for that intrinsic, if the processor has it.
    pub(crate) fn vector_intrinsic(&self, name: &str) -> Option<Opcode> {
        let name = name.strip_prefix("x86.")?;
        let (extension, name) = name.split_once('.').unwrap_or(("", name));
        row_for(extension, name).filter(|&(_, needs)| self.has(needs)).map(|(row, _)| row)
    }
}

type Inputs = SmallVec<[VReg; 5]>;

/// Selects the intrinsic `inst` as `row`, unless its operands do not fit.
pub(super) fn select(s: &mut Selector<'_>, inst: Inst, row: Opcode) -> Option<()> {
    let results: Inputs = s.results(inst).collect();
    let mut inputs: Inputs = s.inputs(inst).collect();
    let is_wide = results.iter().chain(&inputs).any(|&value| s.ty(value).bits() == 256);
    let row = if is_wide && row != VPERMDrr { try_ymm(row)? } else { row };
    let info = *s.isa().info(row);
    if info.base_operand().is_some() {
        return select_access(s, row, &results, &inputs);
    }
    let fixed = take_fixed_inputs(s, row, &mut inputs)?;
    let (defined, shapes) = match info.operands {
        [Shape::Def(class), rest @ ..] => (Some(*class), rest),
        all => (None, all),
    };
    // These instructions leave out the first argument, which only gives the other lanes.
    let skipped = usize::from(matches!(row, CVTSD2SSrr | ROUNDSSrri | ROUNDSDrri));
    if inputs.len() != skipped + shapes.len() {
        return None;
    }
    let mut operands = SmallVec::<[Operand; 4]>::new();
    for (&input, shape) in inputs[skipped..].iter().zip(shapes) {
        operands.push(match shape.class() {
            None => Operand::Imm(immediate_for(s, row, input)?),
            Some(class) if !suits(s.ty(input), class) => return None,
            Some(FPR32) => first_lane(s, input, Type::F32).into(),
            Some(FPR64) => first_lane(s, input, Type::F64).into(),
            Some(_) if fixed.is_empty() => input.into(),
            // A constant must be made before the fixed registers are taken.
            Some(_) => s.register(input).into(),
        });
    }
    for (register, value) in fixed {
        s.copy(register, value);
    }
    match (defined, &results[..]) {
        (Some(class), &[result]) if !suits(s.ty(result), class) => return None,
        (Some(class @ (FPR32 | FPR64)), &[result]) => {
            let other_lanes = Some(inputs[0]).filter(|&first| s.ty(first) == s.ty(result))?;
            let (ty, merge) = if class == FPR32 { (Type::F32, MOVSSrr) } else { (Type::F64, MOVSDrr) };
            let first = s.compute(row, ty, &operands);
            emit!(s, merge, result, other_lanes, first);
        }
        (Some(_), &[result]) if matches!(row, CVTPS2PDrr | CVTDQ2PDrr) => {
            partial_loads::widen(s, row, result, inputs[0])
        }
        (Some(_), &[result]) => {
            let last_register = shapes.iter().filter(|shape| shape.class().is_some()).count();
            operands.insert(0, result.into());
            emit_folding(s, row, &operands, last_register);
        }
        (None, &[result]) => {
            s.emit(row, &operands);
            take_fixed_result(s, inst, *info.implicit_defs.first()?, result)?;
        }
        (None, []) if info.implicit_defs.is_empty() => _ = s.emit(row, &operands),
        _ => return None,
    }
    Some(())
}

/// Whether an operand of `class` can be a value of type `ty`. The intrinsics on one lane take whole vectors.
fn suits(ty: Type, class: RegClass) -> bool {
    match class {
        GPR32 => matches!(ty, Type::I8 | Type::I16 | Type::I32),
        GPR64 => ty == Type::I64,
        _ => ty.is_vector() && ty.bits() == if class == VEC256 { 256 } else { 128 },
    }
}

fn immediate_for(s: &Selector<'_>, row: Opcode, input: VReg) -> Option<i64> {
    /// The conditions of `cmpps` without VEX.
    const SSE_CONDITIONS: i64 = 8;
    let number = s.int(input).filter(|_| s.ty(input).is_int())? & 0xff;
    let is_comparison_of_sse = matches!(s.row(row), CMPSSrri | CMPSDrri | CMPPSrri | CMPPDrri);
    (!is_comparison_of_sse || number < SSE_CONDITIONS).then_some(number)
}

/// Selects an intrinsic whose only argument is an address.
fn select_access(s: &mut Selector<'_>, row: Opcode, results: &[VReg], inputs: &[VReg]) -> Option<()> {
    let defined: &[Operand] = match (row, results) {
        (MOVUPSrm, &[result]) if suits(s.ty(result), VEC128) => &[result.into()],
        (LDMXCSR | STMXCSR | CLFLUSH, []) => &[],
        _ => return None,
    };
    match *inputs {
        [address] if s.ty(address) == Type::I64 => _ = Address::of(s, address).emit(s, row, defined, &[], None),
        _ => return None,
    }
    Some(())
}

/// Removes the inputs that `row` reads from fixed registers, and returns each with its register.
fn take_fixed_inputs(s: &Selector<'_>, row: Opcode, inputs: &mut Inputs) -> Option<SmallVec<[(PReg, VReg); 2]>> {
    // The last place comes first, so that a removal moves none of the others.
    let places: &[(usize, PReg, RegClass)] = match row {
        PCMPESTRIrri | PCMPESTRMrri => &[(3, RDX, GPR32), (1, RAX, GPR32)],
        SHA256RNDS2rr => &[(2, XMM0, VEC128)],
        MASKMOVDQU => &[(2, RDI, GPR64)],
        _ => &[],
    };
    let take = |&(place, register, class): &(usize, PReg, RegClass)| {
        suits(s.ty(*inputs.get(place)?), class).then(|| (register, inputs.remove(place)))
    };
    places.iter().map(take).collect()
}

/// Makes `result` of a flag, if the intrinsic `inst` is named for one, and else of `register`.
fn take_fixed_result(s: &mut Selector<'_>, inst: Inst, register: PReg, result: VReg) -> Option<()> {
    let is_integer = s.ty(result) == Type::I32;
    match (flag_for(s.intrinsic_name(inst)), register) {
        (Some(flag), _) if is_integer => {
            let byte = s.compute(SETCCr, Type::I8, &[flag.into()]);
            emit!(s, MOVZX32rr8, result, byte);
        }
        (None, RCX) if is_integer => s.copy(result, RCX),
        (None, XMM0) if suits(s.ty(result), VEC128) => s.copy(result, XMM0),
        _ => return None,
    }
    Some(())
}
