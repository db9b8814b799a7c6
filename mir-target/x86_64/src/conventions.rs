//! The calling conventions of x86-64.

use std::sync::Arc;

use mir_core::{Convention, PReg, Param, ParamFlags, Signature, Type};
use mir_target_api::legalise::{Passing, VectorRegisters};
use mir_target_api::{Abi, Assignment, Conventions, Placement, RegisterCounts, ResultRegisters, VaField, groups};

use super::registers::*;

const XMM_BITS: u32 = 128;
const YMM_BYTES: u32 = 32;
const ZMM_BYTES: u32 = 64;

/// The integer argument registers of `preserve_nonecc`: first those that a System V callee keeps.
const PRESERVE_NONE_ARGUMENTS: [PReg; 12] = [R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, R11, RAX];

/// All conventions of a processor whose vector registers have `vector_bits`.
pub(super) fn conventions(vector_bits: u32) -> Conventions {
    let rules = SystemV { vector_bits, word_registers: None, float_results: 2 };
    let system_v = system_v(rules);
    let preserving = |clobbers| {
        let mut abi = system_v.clone();
        abi.clobbers = clobbers;
        abi.binds_eagerly = true;
        abi
    };

    let mut fast = system_v.clone();
    fast.placement = Arc::new(SystemV { float_results: 3, ..rules });

    let mut cold = preserving(COLD_CLOBBERS);
    cold.probe_registers = &[R11];

    // These two keep `rax` even for a result in memory.
    let mut most = preserving(PRESERVE_MOST_CLOBBERS);
    most.returns_result_address = false;
    let mut all = preserving(PRESERVE_ALL_CLOBBERS);
    all.returns_result_address = false;
    all.kept_register_bytes = vector_bits.min(8 * YMM_BYTES) / 8;

    let mut none = preserving(PRESERVE_NONE_CLOBBERS);
    none.placement = Arc::new(SystemV { word_registers: Some(&PRESERVE_NONE_ARGUMENTS), ..rules });
    none.va_list = &[];

    let mut windows = preserving(WIN64_CLOBBERS);
    windows.placement = Arc::new(Windows { results: rules });
    windows.arguments.integers = &[RCX, RDX, R8, R9];
    windows.arguments.floats = &XMM[..4];
    windows.variadic_float_count = None;
    windows.va_list = &[(0, VaField::NextOnStack)];

    Conventions::new(system_v.clone())
        .with(Convention::Fast, fast)
        .with(Convention::Cold, cold)
        .with(Convention::PreserveMost, most)
        .with(Convention::PreserveAll, all)
        .with(Convention::PreserveNone, none)
        .with(Convention::Win64, windows)
}

fn system_v(rules: SystemV) -> Abi {
    let mut abi = Abi::new(Type::I64, RSP, RBP, C_CLOBBERS);
    abi.placement = Arc::new(rules);
    abi.arguments.integers = &[RDI, RSI, RDX, RCX, R8, R9];
    abi.arguments.floats = &XMM[..8];
    // LLVM returns more than the ABI's two of each kind in registers, and Rust relies on it.
    abi.results.integers = &[RAX, RDX, RCX];
    abi.results.floats = &XMM[..4];
    abi.returns_result_address = true;
    abi.can_realign_stack = true;
    abi.static_chain = Some(R10);
    abi.variadic_float_count = Some(RAX);
    abi.va_list = &[
        (0, VaField::IntegerOffset(0)),
        (4, VaField::FloatOffset(48)),
        (8, VaField::NextOnStack),
        (16, VaField::SaveArea(0)),
    ];
    abi.exception_registers = Some([RAX, RDX]);
    abi.saved_by_prologue = &CALLER_SAVED;
    abi
}

/// How a type that no register holds is passed, where vector registers have `vector_bits`.
pub(super) fn passing(ty: Type, vector_bits: u32) -> Passing {
    let is_half = ty.has_floats() && ty.element_bits() == 16;
    let registers =
        VectorRegisters { min_bits: XMM_BITS, max_bits: vector_bits, promotes_lanes: false, has_halves: true };
    match ty.is_vector() {
        false if is_half => Passing::Carried(Type::F32),
        false => Passing::Parts,
        true if is_half && ty.bits() < XMM_BITS => Passing::Carried(Type::V8I16),
        true => registers.passing(ty).unwrap_or_else(|| Passing::lane_by_lane(ty, Type::F32)),
    }
}

/// The alignment of the parts of `whole`. That of a vector tells how wide a register it needs.
pub(super) fn align_of_parts(whole: &Param, vector_bits: u32) -> u32 {
    match passing(whole.ty, vector_bits) {
        Passing::Promoted(vector) => vector.bytes(),
        _ => Param::from(whole.ty).alignment(),
    }
}

/// The rules of System V, which all conventions but Microsoft's share.
#[derive(Clone, Copy, Debug)]
struct SystemV {
    vector_bits: u32,
    /// The registers for integers of 32 and 64 bits, if they are not the ordinary ones.
    word_registers: Option<&'static [PReg]>,
    /// How many SSE registers return `f32` and `f64`. Further ones go to the x87 stack.
    float_results: usize,
}

impl SystemV {
    /// Whether `parts` starts with the two halves of a `ymm` register, as legal code of format version 1 has them.
    fn starts_with_halves(&self, parts: &[Param]) -> bool {
        let is_half =
            |part: &Param| part.ty.is_vector() && part.ty.bits() == XMM_BITS && part.flags.contains(ParamFlags::SPLIT);
        self.vector_bits > XMM_BITS && matches!(parts, [low, high, ..] if is_half(low) && is_half(high))
    }

    /// Whether `part` is of a vector that LLVM would pass in a `zmm` register.
    fn needs_zmm(&self, part: &Param) -> bool {
        self.vector_bits >= 8 * ZMM_BYTES && part.ty.is_vector() && part.align >= ZMM_BYTES
    }

    /// A variadic function gets all its vectors of 256 bits on the stack.
    fn place_ymm(&self, abi: &Abi, param: &Param, is_variadic: bool, assignment: &mut Assignment) {
        if !is_variadic && let Some(register) = abi.arguments.take(param, &mut assignment.used) {
            assignment.place_in_register(register);
        } else {
            assignment.place_on_stack(YMM_BYTES.into(), YMM_BYTES);
        }
    }

    fn place_halves(&self, abi: &Abi, low: &Param, is_variadic: bool, assignment: &mut Assignment) {
        let number = assignment.used.floats;
        if !is_variadic && let Some(register) = abi.arguments.take(low, &mut assignment.used) {
            assignment.place_in_register(register);
            assignment.place_in_register(UPPER_HALVES[number]);
        } else {
            assignment.place_on_stack(16, YMM_BYTES);
            assignment.place_on_stack(16, 16);
        }
    }

    /// Places `param` in a register of `preserve_nonecc`, if that is the convention and one is free.
    fn place_in_word_register(&self, abi: &Abi, param: &Param, assignment: &mut Assignment) -> bool {
        let Some(words) = self.word_registers.filter(|_| param.ty.is_int()) else { return false };
        let is_placed =
            assignment.place_in_first_free(if param.ty.bits() < 32 { abi.arguments.integers } else { words });
        if is_placed {
            assignment.last_place().holds_address = param.flags.contains(ParamFlags::BY_VALUE);
        }
        is_placed
    }
}

/// Whether `group` is an `i128` of its own, whose halves lie both in registers or both on the stack.
fn is_double_word(group: &[Param]) -> bool {
    let apart = ParamFlags::IN_ARRAY | ParamFlags::LOOSE;
    matches!(group, [low, _] if low.ty.is_int() && low.flags.contains(ParamFlags::SPLIT) && !low.flags.intersects(apart))
}

impl Placement for SystemV {
    fn place_arguments(&self, abi: &Abi, signature: &Signature, _: bool, assignment: &mut Assignment) {
        if self.vector_bits > XMM_BITS
            && signature.params.iter().chain(&signature.results).any(|part| self.needs_zmm(part))
        {
            assignment.difference = Some("with AVX-512, a vector of more than 256 bits cannot be passed");
        }
        if self.word_registers.is_some() {
            assignment.used.integers = abi.arguments.integers.len();
        }
        for group in groups(&signature.params) {
            let mut rest = group;
            while let [param, later @ ..] = rest {
                let is_whole_group = rest.len() == group.len();
                rest = if self.place_in_word_register(abi, param, assignment) {
                    later
                } else if self.starts_with_halves(rest) {
                    self.place_halves(abi, param, signature.fixed_count.is_some(), assignment);
                    &later[1..]
                } else if is_whole_group
                    && is_double_word(group)
                    && assignment.used.integers + 2 > abi.arguments.integers.len()
                {
                    assignment.place_on_stack(8, 16);
                    assignment.place_on_stack(8, 8);
                    &[]
                } else if param.ty.bytes() == YMM_BYTES && param.ty.is_vector() {
                    self.place_ymm(abi, param, signature.fixed_count.is_some(), assignment);
                    later
                } else if param.ty == Type::F80 {
                    assignment.place_on_stack(16, 16);
                    later
                } else {
                    assignment.place_alone(abi, param);
                    later
                };
            }
        }
    }

    fn place_results(&self, abi: &Abi, results: &[Param]) -> Option<ResultRegisters> {
        const X87_REGISTERS: usize = 2;
        let (mut registers, mut used, mut on_x87_stack) = (ResultRegisters::new(), RegisterCounts::default(), 0);
        while let rest @ [result, ..] = &results[registers.len()..] {
            let sse_registers = match result.ty {
                Type::F32 if result.size == 2 => 3,
                Type::F32 | Type::F64 => self.float_results,
                Type::F80 => 0,
                Type::F128 => 2,
                _ => usize::MAX,
            };
            if used.floats >= sse_registers {
                on_x87_stack += 1;
                if on_x87_stack > X87_REGISTERS || result.ty == Type::F128 || result.size == 2 {
                    return None;
                }
                registers.push(FPSTACK);
                continue;
            }
            registers.push(abi.results.take(result, &mut used)?);
            if self.starts_with_halves(rest) && result.flags.contains(ParamFlags::CONTINUES) {
                registers.push(UPPER_HALVES[used.floats - 1]);
            }
        }
        Some(registers)
    }
}

/// Microsoft's rules: each argument has a word of the stack, and the first four travel in registers instead.
#[derive(Debug)]
struct Windows {
    results: SystemV,
}

impl Placement for Windows {
    fn place_arguments(&self, abi: &Abi, signature: &Signature, is_call: bool, assignment: &mut Assignment) {
        let (integers, floats) = (abi.arguments.integers, abi.arguments.floats);
        if signature.results.iter().any(|part| self.results.needs_zmm(part)) {
            assignment.difference = Some("with AVX-512, a vector of more than 256 bits cannot be returned");
        }
        for param in &signature.params {
            if let Some(register) = abi.special_register(param) {
                assignment.place_in_register(register);
                continue;
            }
            let offset = assignment.next_offset;
            let position = (offset / 8) as usize;
            assignment.place_on_stack(8, 8);
            assignment.last_place().holds_address = param.flags.contains(ParamFlags::BY_VALUE);
            if position >= integers.len() {
                continue;
            }
            assignment.used.integers = position + 1;
            assignment.last_place().register =
                Some(if param.ty.is_int() { integers[position] } else { floats[position] });
            // A variadic callee looks for a float in the integer register.
            if is_call && signature.fixed_count.is_some() && !param.ty.is_int() {
                assignment.carry_word(integers[position], offset);
            } else {
                assignment.last_place().offset = None;
            }
        }
        assignment.area_bytes = assignment.area_bytes.max(8 * integers.len() as u64);
    }

    fn place_results(&self, abi: &Abi, results: &[Param]) -> Option<ResultRegisters> {
        self.results.place_results(abi, results)
    }
}
