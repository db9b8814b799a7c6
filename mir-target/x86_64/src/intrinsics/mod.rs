//! Rewrites x86's intrinsics as generic operations, or as the few that selection takes.
//!
//! Selection knows an instruction by the name of its intrinsic on 128 bits, and takes that on 256 bits too.

mod avx;
mod avx512;
mod indexed;
mod masked;
mod sse;

use mir_core::Condition::Slt;
use mir_core::{Type, VReg};
use mir_target_api::legalise::{Emitter, Intrinsic, Values};

use crate::target::X86;

impl X86 {
    pub(crate) fn rewrite_intrinsic(&self, e: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
        let Some(name) = call.name.strip_prefix("x86.") else { return self.masked_access(e, call) };
        if name.starts_with("sse") {
            return self.rewrite_sse(e, name, call);
        }
        let extensions = ["avx.", "avx2.", "avx512.", "aesni.", "fma."];
        let name = extensions.iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name);
        let stem = [".128", ".256", ".512"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
        (self.rewrite_avx(e, stem, call))
            .or_else(|| indexed::lower(e, stem, call))
            .or_else(|| avx512::lower(e, stem, call))
    }
}

/// Whether `ty` is 128, 256 or 512 bits of lanes that instructions compute on.
fn is_in_registers(ty: Type) -> bool {
    ty.is_vector()
        && matches!(ty.bits(), 128 | 256 | 512)
        && matches!(ty.element(), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64)
}

fn are_all(e: &Emitter<'_>, ty: Type, values: &[VReg]) -> bool {
    values.iter().all(|&value| e.ty(value) == ty)
}

/// The mask of the lanes whose sign bit is set.
fn is_negative(e: &Emitter<'_>, value: VReg) -> VReg {
    e.test(Slt, e.as_int(value), 0)
}
