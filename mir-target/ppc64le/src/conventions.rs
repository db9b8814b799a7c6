//! The calling conventions of PowerPC.

use std::sync::Arc;

use mir_core::{Convention, PReg, Param, ParamFlags, Signature, Type};
use mir_target_api::legalise::{Passing, VectorRegisters};
use mir_target_api::{Abi, Assignment, Conventions, Place, Placement, VaField, groups};

use super::registers::*;

const INTEGER_ARGUMENTS: [PReg; 8] = run_from(r(3));
const FLOAT_ARGUMENTS: [PReg; 13] = run_from(f(1));
const VECTOR_ARGUMENTS: [PReg; 12] = run_from(v(2));

const WORD: u64 = 8;
const LINKAGE_BYTES: u64 = 32;
/// The bytes of the argument area that the integer registers carry.
const IMAGE_BYTES: u64 = WORD * INTEGER_ARGUMENTS.len() as u64;

pub(super) fn conventions() -> Conventions {
    let mut fast = elf_version_2();
    fast.placement = Arc::new(Fast);

    let mut cold = elf_version_2();
    cold.clobbers = COLD_CLOBBERS;
    cold.binds_eagerly = true;
    cold.results.integers = &INTEGER_ARGUMENTS[..1];
    cold.results.floats = &FLOAT_ARGUMENTS[..1];
    cold.results.vectors = &VECTOR_ARGUMENTS[..1];
    cold.saved_by_prologue = const { &run_from::<8>(CR0) };
    cold.probe_registers = &[CR0];

    // LLVM takes the `preserve_*` conventions for the platform's here.
    Conventions::new(elf_version_2())
        .with(Convention::Fast, fast)
        .with(Convention::Cold, cold)
        .with(Convention::PreserveMost, elf_version_2())
        .with(Convention::PreserveAll, elf_version_2())
        .with(Convention::PreserveNone, elf_version_2())
}

fn elf_version_2() -> Abi {
    let mut abi = Abi::new(Type::I64, SP, FP, C_CLOBBERS);
    abi.placement = Arc::new(Shadowed);
    abi.arguments.integers = &INTEGER_ARGUMENTS;
    abi.arguments.floats = &FLOAT_ARGUMENTS;
    abi.arguments.vectors = &VECTOR_ARGUMENTS;
    abi.results.integers = &INTEGER_ARGUMENTS[..4];
    abi.results.floats = &FLOAT_ARGUMENTS[..8];
    abi.results.vectors = &VECTOR_ARGUMENTS[..8];
    abi.linkage_bytes = LINKAGE_BYTES as u32;
    abi.extended_type = Type::I64;
    abi.trusts_result_extension = true;
    abi.static_chain = Some(r(11));
    abi.va_list = &[(0, VaField::NextOnStack)];
    abi.exception_registers = Some([r(3), r(4)]);
    abi
}

/// How a type that no register holds is passed. A 16-bit float travels as an integer.
pub(super) fn passing(ty: Type) -> Passing {
    const REGISTERS: VectorRegisters =
        VectorRegisters { min_bits: 128, max_bits: 128, promotes_lanes: false, has_halves: false };
    if !ty.is_vector() {
        Passing::Parts
    } else if ty.element() == Type::I128 {
        Passing::Lanes(Type::V2I64)
    } else {
        REGISTERS.passing(ty).unwrap_or_else(|| Passing::lane_by_lane(ty, Type::I16))
    }
}

/// The alignment of the first of several parts of `whole`. It matters only in an array.
pub(super) fn align_of_parts(whole: &Param) -> u32 {
    if whole.ty == Type::PPCF128 { 8 } else { 1 << whole.ty.bytes().ilog2() }
}

/// The room of one parameter in the argument area.
struct Room {
    offset: u64,
    bytes: u64,
}

impl Room {
    /// Takes the next room for `group[index]`. Only the floats of an array are packed.
    fn take(group: &[Param], index: usize, assignment: &mut Assignment) -> Self {
        let (param, own_bytes) = (&group[index], u64::from(group[index].ty.bytes()));
        let is_in_array = param.flags.contains(ParamFlags::IN_ARRAY);
        let starts_split = param.flags.contains(ParamFlags::STARTS_MEMBER)
            || index == 0 && param.flags.contains(ParamFlags::SPLIT) && param.ty.is_int();
        let (bytes, align) = if param.flags.contains(ParamFlags::BY_VALUE) {
            (u64::from(param.size).next_multiple_of(WORD), u64::from(param.align).max(WORD))
        } else if is_in_array {
            let bytes = if param.ty.is_int() { WORD } else { own_bytes };
            (bytes, if starts_split { param.align.max(1).into() } else { own_bytes })
        } else {
            (own_bytes.max(WORD), own_bytes.max(WORD))
        };
        let offset = (LINKAGE_BYTES + assignment.next_offset).next_multiple_of(align) - LINKAGE_BYTES;
        if param.flags.contains(ParamFlags::BY_VALUE) {
            assignment.area_align = assignment.area_align.max(param.align);
            // LLVM aligns such a copy only to a word, although its callee relies on more.
            if is_in_array && offset > assignment.next_offset.next_multiple_of(WORD) {
                assignment.difference = Some("an array that is passed `byval` cannot be aligned to more than 8 here");
            }
        }
        assignment.next_offset = offset + bytes;
        if index + 1 == group.len() && !param.ty.is_int() {
            assignment.next_offset = assignment.next_offset.next_multiple_of(WORD);
        }
        Self { offset, bytes }
    }

    fn as_place(&self) -> Place {
        let mut place = Place::default();
        place.offset = Some(self.offset);
        place.bytes = self.bytes;
        place
    }
}

/// The rules of ELFv2: every argument has room in one image in memory, whose first words travel in the integer
/// registers.
#[derive(Debug)]
struct Shadowed;

impl Placement for Shadowed {
    fn place_arguments(&self, abi: &Abi, signature: &Signature, is_call: bool, assignment: &mut Assignment) {
        let is_variadic = signature.fixed_count.is_some();
        let mut needs_area = is_variadic;
        for group in groups(&signature.params) {
            for (index, param) in group.iter().enumerate() {
                if let Some(register) = abi.special_register(param) {
                    assignment.place_in_register(register);
                    continue;
                }
                let room = Room::take(group, index, assignment);
                let end = room.offset + room.bytes;
                let register = if param.flags.contains(ParamFlags::BY_VALUE) {
                    None
                } else if param.ty.is_int() {
                    if !room.offset.is_multiple_of(WORD) {
                        assignment.difference = Some("an array that mixes floats and narrow integers cannot be passed");
                    }
                    INTEGER_ARGUMENTS.get((room.offset / WORD) as usize).copied()
                } else {
                    abi.arguments.take(param, &mut assignment.used)
                };
                // The word that the last float register leaves half empty travels whole: GCC takes both floats from it.
                let shares_word =
                    register == FLOAT_ARGUMENTS.last().copied() && index + 1 < group.len() && !end.is_multiple_of(WORD);
                let is_also_in_memory = !param.ty.is_int() && (is_variadic && is_call || shares_word);
                if let Some(register) = register.filter(|_| !is_also_in_memory) {
                    assignment.place_in_register(register);
                    continue;
                }
                assignment.places.push(room.as_place());
                assignment.last_place().register = register;
                for word in room.offset / WORD..end.min(IMAGE_BYTES).div_ceil(WORD) {
                    assignment.carry_word(INTEGER_ARGUMENTS[word as usize], word * WORD);
                }
                needs_area |= end > IMAGE_BYTES;
            }
        }
        assignment.used.integers = (assignment.next_offset.min(IMAGE_BYTES) / WORD) as usize;
        if needs_area {
            assignment.area_bytes = assignment.next_offset.max(IMAGE_BYTES);
        }
    }
}

/// The rules of `fastcc`: each kind of register is used up on its own, and only the rest has room in memory.
#[derive(Debug)]
struct Fast;

impl Placement for Fast {
    fn place_arguments(&self, abi: &Abi, signature: &Signature, is_call: bool, assignment: &mut Assignment) {
        if signature.fixed_count.is_some() {
            return Shadowed.place_arguments(abi, signature, is_call, assignment);
        }
        let mut needs_area = false;
        for group in groups(&signature.params) {
            for (index, param) in group.iter().enumerate() {
                if param.flags.contains(ParamFlags::BY_VALUE) {
                    let room = Room::take(group, index, assignment);
                    assignment.places.push(room.as_place());
                    for offset in (room.offset..room.offset + room.bytes).step_by(WORD as usize) {
                        let Some(register) = abi.arguments.take(param, &mut assignment.used) else {
                            needs_area = true;
                            break;
                        };
                        assignment.carry_word(register, offset);
                    }
                } else if let Some(register) =
                    abi.special_register(param).or_else(|| abi.arguments.take(param, &mut assignment.used))
                {
                    assignment.place_in_register(register);
                } else {
                    let room = Room::take(group, index, assignment);
                    assignment.places.push(room.as_place());
                    needs_area = true;
                }
            }
        }
        if needs_area {
            assignment.area_bytes = assignment.next_offset.max(IMAGE_BYTES);
        }
    }
}
