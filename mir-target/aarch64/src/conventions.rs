//! The calling conventions of AArch64.

use std::sync::Arc;

use mir_core::{Convention, PReg, Param, ParamFlags, Signature, Type};
use mir_target_api::legalise::{Passing, VectorRegisters};
use mir_target_api::{Abi, Assignment, Conventions, Placement, VaField, groups};

use super::registers::*;

/// The integer argument registers of `preserve_nonecc`: first those that an AAPCS64 callee keeps.
#[rustfmt::skip]
const PRESERVE_NONE_ARGUMENTS: [PReg; 24] = [
    x(20), x(21), x(22), x(23), x(24), x(25), x(26), x(27), x(28),
    x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7),
    x(10), x(11), x(12), x(13), x(14), x(9), x(15),
];

pub(super) fn conventions() -> Conventions {
    let preserving = |clobbers| {
        let mut abi = aapcs();
        abi.clobbers = clobbers;
        abi.binds_eagerly = true;
        abi
    };
    let mut none = preserving(PRESERVE_NONE_CLOBBERS);
    none.placement = Arc::new(Aapcs::PreserveNone);

    // A variadic function stores its integer registers just below the arguments on the stack.
    let mut windows = preserving(WIN64_CLOBBERS);
    windows.placement = Arc::new(Aapcs::Windows);
    windows.va_list = &[(0, VaField::NextOnStack)];
    windows.home_offset = -8 * INTEGER_ARGUMENTS.len() as i32;

    Conventions::new(aapcs())
        .with(Convention::Cold, aapcs())
        .with(Convention::PreserveMost, preserving(PRESERVE_MOST_CLOBBERS))
        .with(Convention::PreserveAll, preserving(PRESERVE_ALL_CLOBBERS))
        .with(Convention::PreserveNone, none)
        .with(Convention::Win64, windows)
}

fn aapcs() -> Abi {
    let mut abi = Abi::new(Type::I64, SP, FP, C_CLOBBERS);
    abi.placement = Arc::new(Aapcs::Plain);
    abi.arguments.integers = &INTEGER_ARGUMENTS;
    abi.arguments.floats = &FLOAT_ARGUMENTS;
    abi.results = abi.arguments;
    abi.result_address = Some(x(8));
    abi.static_chain = Some(x(15));
    abi.va_list = &[
        (0, VaField::NextOnStack),
        (8, VaField::SaveArea(64)),
        (16, VaField::SaveArea(192)),
        (24, VaField::IntegerOffset(-64)),
        (28, VaField::FloatOffset(-128)),
    ];
    abi.exception_registers = Some([x(0), x(1)]);
    abi.saved_by_prologue = const { &[x(9), x(10), x(11), x(12), x(13), x(14), x(15), x(18)] };
    abi
}

/// How a type that no register holds is passed.
pub(super) fn passing(ty: Type) -> Passing {
    const REGISTERS: VectorRegisters =
        VectorRegisters { min_bits: 64, max_bits: 128, promotes_lanes: true, has_halves: true };
    let lane = ty.element();
    let is_in_short_vector = matches!(lane, Type::I8 | Type::I16 | Type::I32 | Type::F32) && ty.lanes() == 1;
    match REGISTERS.passing(ty) {
        _ if matches!(ty, Type::F16 | Type::BF16) => Passing::Carried(Type::F32),
        _ if ty.is_int() && ty.bits() < 32 => Passing::Carried(Type::I32),
        _ if !ty.is_vector() => Passing::Parts,
        Some(passing) => passing,
        None if is_in_short_vector || lane == Type::I64 => Passing::Lanes(Type::F64),
        None if lane.is_int() && lane.bits() < 32 => Passing::Lanes(Type::I32),
        None => Passing::lane_by_lane(ty, Type::F32),
    }
}

/// The rules of AAPCS64, and of the conventions that vary them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Aapcs {
    Plain,
    /// Unless the function is variadic, words get other registers first.
    PreserveNone,
    /// In a variadic function, floats travel as integers.
    Windows,
}

/// The bytes of `param` in an array on the stack.
fn packed_bytes(param: &Param) -> u32 {
    match param.ty {
        Type::F32 if param.size == 2 => 2,
        ty if ty.is_vector() && param.size <= 8 => 8,
        ty => ty.bytes(),
    }
}

/// Whether `group` is an array that gets consecutive registers or none. Narrow integers travel one by one.
fn is_block(group: &[Param]) -> bool {
    let first = &group[0];
    first.flags.contains(ParamFlags::IN_ARRAY)
        && !first.flags.intersects(ParamFlags::LOOSE | ParamFlags::BY_VALUE)
        && !(first.ty.is_int() && first.ty != Type::I64)
        && group.iter().all(|member| (member.ty, member.size) == (first.ty, first.size))
}

fn place_block(abi: &Abi, group: &[Param], assignment: &mut Assignment) {
    let (registers, used) = abi.arguments.bank_for(&group[0], &mut assignment.used);
    if let Some(taken) = registers.get(*used..*used + group.len()) {
        *used += group.len();
        taken.iter().for_each(|&register| assignment.place_in_register(register));
        return;
    }
    // No later argument gets a register that the block has passed over.
    *used = registers.len();
    let stated = if group[0].align == 0 { packed_bytes(&group[0]) } else { group[0].align };
    for (index, member) in group.iter().enumerate() {
        assignment.place_on_stack(packed_bytes(member).into(), if index == 0 { stated.clamp(8, 16) } else { 1 });
    }
}

/// Places a parameter that belongs to no block. It `starts_split` if it is the first of several parts of a value.
fn place_single(abi: &Abi, param: &Param, starts_split: bool, assignment: &mut Assignment) {
    let used = &mut assignment.used;
    if starts_split && param.ty == Type::I64 {
        used.integers = used.integers.next_multiple_of(2);
        if used.integers >= INTEGER_ARGUMENTS.len() {
            return assignment.place_on_stack(8, 16);
        }
    } else if param.ty.is_vector() && packed_bytes(param) == 8 && used.floats >= FLOAT_ARGUMENTS.len() {
        return assignment.place_on_stack(8, 8);
    }
    assignment.place_alone(abi, param);
}

/// Places `param` in a register of `preserve_nonecc`, if it is an integer and one is free.
fn place_in_word_register(param: &Param, assignment: &mut Assignment) -> bool {
    let is_narrow = param.ty.bits() < 32 && !param.flags.intersects(ParamFlags::IN_ARRAY | ParamFlags::LOOSE);
    let registers: &[PReg] = if is_narrow { &INTEGER_ARGUMENTS } else { &PRESERVE_NONE_ARGUMENTS };
    let is_placed = param.ty.is_int() && assignment.place_in_first_free(registers);
    if is_placed {
        assignment.last_place().holds_address = param.flags.contains(ParamFlags::BY_VALUE);
    }
    is_placed
}

/// Whether `named` parameters lie on the stack while integer registers are left. A `va_list` of Windows would walk from
/// those registers into them.
fn leaves_a_gap(abi: &Abi, named: &[Param]) -> bool {
    let mut signature = Signature::default();
    signature.params.extend(named.iter().copied());
    let mut assignment = Assignment::default();
    Aapcs::Plain.place_arguments(abi, &signature, false, &mut assignment);
    assignment.next_offset != 0 && assignment.used.integers < INTEGER_ARGUMENTS.len()
}

impl Placement for Aapcs {
    fn place_arguments(&self, abi: &Abi, signature: &Signature, _: bool, assignment: &mut Assignment) {
        let is_variadic = signature.fixed_count.is_some();
        let has_word_registers = *self == Self::PreserveNone && !is_variadic;
        let mut all_integers;
        let mut params = &signature.params[..];
        if has_word_registers {
            assignment.used.integers = INTEGER_ARGUMENTS.len();
        } else if *self == Self::Windows && is_variadic {
            all_integers = params.to_vec();
            // A short vector stays in its float register.
            let is_float = |param: &Param| {
                param.ty == Type::F32 || param.ty == Type::F64 && !param.flags.contains(ParamFlags::SPLIT)
            };
            for param in all_integers.iter_mut().filter(|param| is_float(param)) {
                param.ty = param.ty.as_int();
            }
            params = &all_integers;
            let named = &params[..signature.fixed_count.unwrap_or(0) as usize];
            if leaves_a_gap(abi, named) {
                assignment.difference = Some("a variadic `win64cc` function cannot have these parameters on the stack");
            }
        }
        for group in groups(params) {
            let is_block = is_block(group);
            for (index, param) in group.iter().enumerate() {
                if has_word_registers && place_in_word_register(param, assignment) {
                    continue;
                } else if is_block {
                    place_block(abi, &group[index..], assignment);
                    break;
                }
                let is_first = index == 0 || param.flags.contains(ParamFlags::STARTS_MEMBER);
                place_single(abi, param, is_first && param.flags.contains(ParamFlags::SPLIT), assignment);
            }
            assignment.next_offset = assignment.next_offset.next_multiple_of(8);
        }
        assignment.area_bytes = assignment.next_offset;
    }
}
