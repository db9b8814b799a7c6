//! The generic operations that AArch64 selects: the rows of [`crate::direct`], and those that have patterns.

use mir_core::{AtomicOp, Convention, FunctionFlags, Opcode, Param, Type};

use mir_target_api::PairAtomics;
use mir_target_api::legalise::{Action, Emitter, Intrinsic, Legality, Lowered, Operation, Passing, Values};
use mir_target_api::opcode_families::is_full_vector;
use mir_target_api::selection_helpers::COMMON_INTRINSICS;

use crate::neon;
use crate::select::INTRINSICS;
use crate::target::Aarch64;

fn integer_action(opcode: Opcode, ty: Type) -> Option<Action> {
    use Opcode as O;
    let is_whole = ty.bits() >= 32;
    Some(match opcode {
        O::G_CTPOP if is_whole => Action::Custom,
        O::G_ICMP | O::G_LSHR | O::G_ASHR | O::G_SREM | O::G_UREM | O::G_CTTZ | O::G_ABS if is_whole => Action::Legal,
        O::G_ROTL | O::G_ROTR | O::G_SADDO | O::G_UADDO | O::G_SSUBO | O::G_USUBO if is_whole => Action::Legal,
        O::G_ADD_WIDE | O::G_SUB_WIDE if ty == Type::I64 => Action::Legal,
        // These would read the arbitrary bits above a narrow integer.
        O::G_ICMP | O::G_LSHR | O::G_ASHR | O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM => Action::Promote,
        O::G_CTPOP | O::G_CTLZ | O::G_CTTZ | O::G_ABS | O::G_BITREVERSE => Action::Promote,
        O::G_SMULH | O::G_UMULH => Action::Promote,
        _ => return None,
    })
}

/// A conversion between a float and a narrow integer goes through a word.
fn conversion_action(opcode: Opcode, to: Type, from: Type) -> Option<Action> {
    use Opcode as O;
    let (integer, float) = match opcode {
        O::G_SITOFP | O::G_UITOFP => (from, to),
        O::G_FPTOSI | O::G_FPTOUI => (to, from),
        _ => return None,
    };
    (integer.bits() < 32 && matches!(float, Type::F32 | Type::F64)).then_some(Action::Promote)
}

impl Aarch64 {
    fn vector_action(&self, opcode: Opcode, ty: Type, from: Type) -> Option<Action> {
        use Opcode as O;
        const TWO_SINGLES: Type = Type::F32.vector(2);
        Some(match (opcode, ty, from) {
            (O::G_BITCAST | O::G_LOAD | O::G_STORE, ..) => return None,
            (O::G_FPEXT, Type::V2F64, TWO_SINGLES) | (O::G_FPTRUNC, TWO_SINGLES, Type::V2F64) => Action::Custom,
            (O::G_FPTOSI | O::G_FPTOUI, Type::V2I64, TWO_SINGLES) => Action::Custom,
            _ if !is_full_vector(ty) || from.is_vector() && !is_full_vector(from) => return None,
            _ if opcode.is_float_conversion() && ty.lanes() != from.lanes() || opcode.is_division() => return None,
            (O::G_EXTRACT_LANE | O::G_INSERT_LANE | O::G_SHUFFLE | O::G_SPLAT, ..) => Action::Legal,
            (O::G_SELECT | O::G_ICMP | O::G_FCMP | O::G_MASK_BITS, ..) => Action::Legal,
            (O::G_SHL | O::G_LSHR | O::G_ASHR | O::G_MUL | O::G_FMA | O::G_FMULADD, ..) => Action::Legal,
            (O::G_ZEXT_HALF | O::G_SEXT_HALF | O::G_SADD_GROUPS | O::G_UADD_GROUPS, ..) => Action::Legal,
            (O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT, ..) => Action::Legal,
            (O::G_SDOT | O::G_UDOT, Type::V4I32, Type::V16I8) if self.has_dot_products => Action::Legal,
            (O::G_SMULH | O::G_UMULH | O::G_CTLZ | O::G_CTTZ, Type::V2I64, _) => Action::Scalarise,
            (O::G_SMULH | O::G_UMULH, ..) | (O::G_SMULH_ROUND, Type::V8I16 | Type::V4I32, _) => Action::Legal,
            (O::G_ROTL | O::G_ROTR | O::G_CTPOP | O::G_BITREVERSE, ..) => Action::Custom,
            _ => Action::Expand,
        })
    }
}

impl Legality for Aarch64 {
    fn holds(&self, ty: Type) -> bool {
        is_full_vector(ty) || matches!(ty, Type::F32 | Type::F64 | Type::F128)
    }

    fn action(&self, opcode: Opcode, ty: Type, from: Type) -> Action {
        if let Some(action) = self.rows.action(opcode, ty, from) {
            return action;
        }
        let own = match ty {
            _ if ty.is_vector() || from.is_vector() => self.vector_action(opcode, ty, from),
            _ if matches!(opcode, Opcode::G_FPEXT | Opcode::G_FPTRUNC) && [ty, from].contains(&Type::F16) => {
                Some(Action::Custom)
            }
            _ if [ty, from].iter().any(|ty| ty.bits() > 64) => None,
            _ if ty != from => conversion_action(opcode, ty, from),
            _ if ty.is_int() => integer_action(opcode, ty),
            _ => (opcode == Opcode::G_FCMP).then_some(Action::Legal),
        };
        own.unwrap_or_else(|| Action::minimal(opcode, ty, from))
    }

    fn lower(&self, emit: &Emitter<'_>, operation: &Operation) -> Lowered {
        if operation.ty().is_vector() {
            return neon::operations::lower(emit, operation);
        }
        if operation.opcode == Opcode::G_CTPOP {
            // Only the vector unit has an instruction for it.
            let shuns_vectors = emit.function().attributes.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT);
            return Lowered::As(if shuns_vectors { Action::Expand } else { Action::Legal });
        }
        Lowered::Value(neon::convert_half(emit, operation.ty(), operation.inputs()[0]))
    }

    fn has_intrinsic(&self, name: &str) -> bool {
        COMMON_INTRINSICS.contains(&name) || INTRINSICS.contains(&name) || neon::row_named(name).is_some()
    }

    fn lower_intrinsic(&self, emit: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
        neon::lower(emit, call)
    }

    fn has_strided_loads(&self) -> bool {
        true
    }

    fn pair_atomics(&self) -> PairAtomics {
        if self.has_lse2 { PairAtomics::All } else { PairAtomics::CompareAndSwap }
    }

    fn has_atomic(&self, operation: AtomicOp, _: Type, _: bool) -> bool {
        super::atomics::OPERATIONS.contains(&operation)
    }

    fn returns_in_registers(&self, convention: Convention, results: &[Param]) -> bool {
        self.conventions.can_return(convention, results)
    }

    fn passing(&self, ty: Type) -> Passing {
        super::conventions::passing(ty)
    }

    fn largest_access(&self) -> Type {
        Type::V16I8
    }

    fn allows_misaligned(&self) -> bool {
        self.allows_misaligned
    }

    fn min_jump_table_cases(&self) -> Option<u32> {
        Some(6)
    }
}
