//! The generic operations that PowerPC selects.

use mir_core::{AtomicOp, Convention, Opcode, Param, Type};

use super::idioms;
use super::select::{ADD_TOWARD_ZERO_NAME, INTRINSICS};
use super::target::Power;
use mir_target_api::PairAtomics;
use mir_target_api::legalise::{Action, Emitter, Intrinsic, Legality, Lowered, Operation, Passing, Values};
use mir_target_api::opcode_families::is_full_vector;
use mir_target_api::selection_helpers::COMMON_INTRINSICS;

/// These answer for the operations that are not [one row](super::direct). `None` is the least target's answer.
impl Power {
    fn integer_action(&self, opcode: Opcode, ty: Type) -> Option<Action> {
        use Opcode as O;
        // These look at all 32 or 64 bits of a register.
        let when_whole = if ty.bits() >= 32 { Action::Legal } else { Action::Promote };
        Some(match opcode {
            O::G_ICMP | O::G_SREM | O::G_UREM => when_whole,
            _ if ty.bits() < 32 && self.rows.row(opcode, Type::I32, Type::I32).is_some() => Action::Promote,
            O::G_BSWAP if ty != Type::I8 => Action::Legal,
            O::G_ROTL | O::G_ROTR if ty.bits() >= 32 => Action::Legal,
            O::G_ADD_WIDE | O::G_SUB_WIDE if ty == Type::I64 => Action::Legal,
            _ => return None,
        })
    }

    fn conversion_action(&self, opcode: Opcode, to: Type, from: Type) -> Option<Action> {
        use Opcode as O;
        let (integer, float) = if to.is_int() { (to, from) } else { (from, to) };
        Some(match opcode {
            _ if !matches!(float, Type::F32 | Type::F64) => return None,
            O::G_FPEXT | O::G_FPTRUNC if matches!(from, Type::F32 | Type::F64) => Action::Legal,
            O::G_BITCAST if self.has_direct_move && integer.is_int() => Action::Legal,
            O::G_FPTOSI | O::G_FPTOUI if integer.bits() >= 32 => Action::Legal,
            O::G_SITOFP | O::G_UITOFP if integer == Type::I64 => Action::Legal,
            O::G_SITOFP | O::G_UITOFP | O::G_FPTOSI | O::G_FPTOUI => Action::Promote,
            _ => return None,
        })
    }

    fn vector_action(&self, opcode: Opcode, ty: Type, from: Type) -> Option<Action> {
        use Opcode as O;
        Some(match opcode {
            // Integers reach a vector register only through a float register.
            O::G_SPLAT | O::G_EXTRACT_LANE | O::G_INSERT_LANE if self.has_direct_move || ty.has_floats() => {
                Action::Legal
            }
            O::G_SHUFFLE | O::G_SEXT_HALF | O::G_ZEXT_HALF | O::G_TRUNC_PAIR | O::G_SELECT => Action::Legal,
            O::G_ICMP | O::G_FCMP | O::G_FMA | O::G_FMULADD => Action::Legal,
            O::G_ZEXT_LOW if self.holds(ty) && self.holds(from) => Action::Legal,
            O::G_MUL if ty == Type::V8I16 => Action::Legal,
            O::G_SMULH | O::G_UMULH if ty.element_bits() < 64 => Action::Legal,
            O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT => Action::Legal,
            O::G_USDOT if ty == Type::V4I32 && from == Type::V16I8 => Action::Legal,
            _ if idioms::is_lowered(opcode, ty, from) => Action::Custom,
            O::G_ABS | O::G_ROTR | O::G_FSHL | O::G_FSHR | O::G_CTTZ | O::G_FCOPYSIGN => Action::Expand,
            _ => return None,
        })
    }
}

impl Legality for Power {
    fn holds(&self, ty: Type) -> bool {
        is_full_vector(ty) || matches!(ty, Type::F32 | Type::F64 | Type::F128)
    }

    fn action(&self, opcode: Opcode, ty: Type, from: Type) -> Action {
        let own = match ty {
            _ if self.rows.row(opcode, ty, from).is_some() => Some(Action::Legal),
            _ if ty.is_vector() || from.is_vector() => self.vector_action(opcode, ty, from),
            Type::I32 if from == Type::PPCF128 && matches!(opcode, Opcode::G_FPTOSI | Opcode::G_FPTOUI) => {
                Some(Action::Custom)
            }
            _ if ty.bits().max(from.bits()) > 64 => None,
            _ if ty != from => self.conversion_action(opcode, ty, from),
            _ if ty.is_int() => self.integer_action(opcode, ty),
            _ => matches!(opcode, Opcode::G_FCMP | Opcode::G_FCOPYSIGN).then_some(Action::Legal),
        };
        own.unwrap_or_else(|| Action::minimal(opcode, ty, from))
    }

    fn lower(&self, emit: &Emitter<'_>, operation: &Operation) -> Lowered {
        if operation.ty().is_vector() {
            return idioms::lower(emit, operation);
        }
        // A double-double has the same integer part as the sum of its halves, if that is rounded toward zero.
        let sum = emit.intrinsic(ADD_TOWARD_ZERO_NAME, &[Type::F64], &emit.parts(operation.inputs()[0]))[0];
        Lowered::Value(emit.convert(operation.opcode, operation.ty(), sum))
    }

    fn has_intrinsic(&self, name: &str) -> bool {
        COMMON_INTRINSICS.contains(&name) || INTRINSICS.contains(&name) || self.row_for_intrinsic(name).is_some()
    }

    fn lower_intrinsic(&self, emit: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
        super::altivec::lower(emit, call)
    }

    fn pair_atomics(&self) -> PairAtomics {
        if self.has_quadword_atomics { PairAtomics::All } else { PairAtomics::None }
    }

    fn has_atomic(&self, operation: AtomicOp, _: Type, _: bool) -> bool {
        super::reservation_loops::OPERATIONS.contains(&operation)
    }

    fn returns_in_registers(&self, convention: Convention, results: &[Param]) -> bool {
        self.conventions.can_return(convention, results)
    }

    fn passing(&self, ty: Type) -> Passing {
        super::conventions::passing(ty)
    }

    fn align_of_parts(&self, whole: &Param) -> u32 {
        super::conventions::align_of_parts(whole)
    }

    fn long_double(&self) -> Type {
        Type::PPCF128
    }

    fn largest_access(&self) -> Type {
        if self.is_power9 { Type::V16I8 } else { Type::I64 }
    }

    fn min_jump_table_cases(&self) -> Option<u32> {
        Some(8)
    }
}
