//! The generic operations that x86-64 selects.

use mir_core::{AtomicOp, Convention, Opcode, Param, Type};

use super::features::Features;
use super::target::X86;
use mir_target_api::PairAtomics;
use mir_target_api::legalise::{Action, Emitter, Intrinsic, Legality, Lowered, Operation, Passing, Values};
use mir_target_api::opcode_families::is_full_vector;
use mir_target_api::selection_helpers::COMMON_INTRINSICS;

impl X86 {
    fn integer_action(&self, opcode: Opcode, ty: Type) -> Option<Action> {
        use Opcode as O;
        let from_32_bits = if ty.bits() >= 32 { Action::Legal } else { Action::Promote };
        Some(match opcode {
            O::G_SDIV | O::G_UDIV | O::G_SREM | O::G_UREM | O::G_CTLZ | O::G_CTTZ | O::G_ABS => from_32_bits,
            O::G_CTPOP if self.has(Features::POPCNT) => from_32_bits,
            O::G_ROTL | O::G_ROTR | O::G_SADDO | O::G_UADDO | O::G_SSUBO | O::G_USUBO => Action::Legal,
            O::G_BSWAP if ty != Type::I8 => Action::Legal,
            O::G_FSHL | O::G_FSHR | O::G_SMULO | O::G_UMULO if ty.bits() >= 32 => Action::Legal,
            O::G_SMULH | O::G_UMULH if ty != Type::I64 => Action::Promote,
            O::G_SMULH | O::G_UMULH | O::G_ADD_WIDE | O::G_SUB_WIDE | O::G_UMUL_WIDE if ty == Type::I64 => {
                Action::Legal
            }
            _ => return None,
        })
    }

    fn float_action(&self, opcode: Opcode, ty: Type) -> Option<Action> {
        use Opcode as O;
        Some(match opcode {
            O::G_FNEG | O::G_FABS => Action::Legal,
            O::G_FCOPYSIGN => Action::Legal,
            _ if ty == Type::F128 => return None,
            O::G_FCMP => Action::Legal,
            O::G_FADD | O::G_FSUB | O::G_FMUL | O::G_FDIV | O::G_FSQRT if ty == Type::F80 => Action::Legal,
            _ => return self.rows.action(opcode, ty, ty),
        })
    }
}

fn conversion_action(opcode: Opcode, to: Type, from: Type) -> Option<Action> {
    use Opcode as O;
    let is_native = |ty| matches!(ty, Type::F32 | Type::F64 | Type::F80);
    let integer = if to.is_int() { to } else { from };
    Some(match opcode {
        O::G_FPEXT | O::G_FPTRUNC if is_native(to) && is_native(from) => Action::Legal,
        _ if !is_native(to) && !is_native(from) || !integer.is_int() => return None,
        O::G_SITOFP | O::G_FPTOSI if integer.bits() >= 32 => Action::Legal,
        O::G_SITOFP | O::G_FPTOSI | O::G_UITOFP | O::G_FPTOUI if integer != Type::I64 => Action::Promote,
        _ => return None,
    })
}

impl Legality for X86 {
    fn holds(&self, ty: Type) -> bool {
        is_full_vector(ty) || matches!(ty, Type::F32 | Type::F64 | Type::F80 | Type::F128)
    }

    fn widest_vector(&self) -> u32 {
        if self.has(Features::AVX) { 256 } else { 128 }
    }

    fn action(&self, opcode: Opcode, ty: Type, from: Type) -> Action {
        let own = match ty {
            _ if ty.is_vector() || from.is_vector() => self.vector_action(opcode, ty, from),
            _ if ty.is_int() && ty.bits() > 64 => None,
            _ if ty.is_int() && from.is_int() => self.integer_action(opcode, ty).filter(|_| ty == from),
            _ if self.converts_itself(opcode, ty, from) => Some(Action::Custom),
            _ if ty != from => self.rows.action(opcode, ty, from).or_else(|| conversion_action(opcode, ty, from)),
            _ => self.float_action(opcode, ty),
        };
        own.unwrap_or_else(|| Action::minimal(opcode, ty, from))
    }

    fn has_intrinsic(&self, name: &str) -> bool {
        COMMON_INTRINSICS.contains(&name) || self.selects_intrinsic(name)
    }

    fn lower(&self, emit: &Emitter<'_>, operation: &Operation) -> Lowered {
        self.lower_custom(emit, operation)
    }

    fn lower_intrinsic(&self, emit: &Emitter<'_>, call: &Intrinsic<'_>) -> Option<Values> {
        self.rewrite_intrinsic(emit, call)
    }

    fn pair_atomics(&self) -> PairAtomics {
        match (self.has(Features::CX16), self.has(Features::AVX)) {
            (false, _) => PairAtomics::None,
            (true, false) => PairAtomics::CompareAndSwap,
            (true, true) => PairAtomics::AllWithVectors,
        }
    }

    fn has_atomic(&self, operation: AtomicOp, _: Type, is_result_used: bool) -> bool {
        match operation {
            AtomicOp::Swap | AtomicOp::Add | AtomicOp::Sub => true,
            AtomicOp::And | AtomicOp::Or | AtomicOp::Xor => !is_result_used,
            _ => false,
        }
    }

    fn returns_in_registers(&self, convention: Convention, results: &[Param]) -> bool {
        self.conventions.can_return(convention, results)
    }

    fn passing(&self, ty: Type) -> Passing {
        super::conventions::passing(ty, self.vector_bits)
    }

    fn passes_by_address(&self, convention: Convention, part: Type) -> Option<u32> {
        let bytes = if part.is_vector() { self.vector_bits / 8 } else { 16 };
        (convention == Convention::Win64 && part.bytes() > 8).then_some(bytes)
    }

    fn align_of_parts(&self, whole: &Param) -> u32 {
        super::conventions::align_of_parts(whole, self.vector_bits)
    }

    fn long_double(&self) -> Type {
        Type::F80
    }

    fn largest_access(&self) -> Type {
        Type::V16I8
    }

    fn min_jump_table_cases(&self) -> Option<u32> {
        Some(4)
    }
}
