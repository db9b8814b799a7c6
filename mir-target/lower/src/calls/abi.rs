//! A calling convention as data.

use std::sync::Arc;

use mir_core::{ClobberSet, Convention, PReg, Param, ParamFlags, Signature, Type};

use super::placement::{Assignment, InTurn, Placement, ResultRegisters};

/// The registers for arguments or for results, by kind.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Banks {
    /// For integers and addresses.
    pub integers: &'static [PReg],
    /// For floats, and for vectors if those have none of their own.
    pub floats: &'static [PReg],
    /// For vectors and 128-bit floats.
    pub vectors: &'static [PReg],
}

/// What `va_start` writes to one field of a `va_list`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VaField {
    /// The address of the first unnamed argument on the stack.
    NextOnStack,
    /// That many bytes into the area where the integer, then the float argument registers are saved.
    SaveArea(i32),
    /// In 32 bits, that number plus the bytes in the save area of the integer registers that named arguments took.
    IntegerOffset(i32),
    /// The same for the float registers, of 16 bytes each.
    FloatOffset(i32),
}

/// One calling convention. Start from [`Abi::new`] and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Abi {
    /// The type of an address and of a word on the stack.
    pub word: Type,
    /// The stack pointer, which the register file reserves.
    pub stack_pointer: PReg,
    /// The register that is reserved in a function that needs a frame pointer.
    pub frame_pointer: PReg,
    /// The alignment of the stack pointer at a call.
    pub stack_align: u32,
    /// What a call overwrites.
    pub clobbers: ClobberSet,
    /// How registers and the stack share the arguments.
    pub placement: Arc<dyn Placement>,
    /// The argument registers.
    pub arguments: Banks,
    /// The result registers.
    pub results: Banks,
    /// The bytes between the stack pointer at a call and the arguments.
    pub linkage_bytes: u32,
    /// What a narrower integer is extended to.
    pub extended_type: Type,
    /// Whether a caller may rely on the extension of a result.
    pub trusts_result_extension: bool,
    /// The register for the address of a result in memory, if that is not an ordinary argument.
    pub result_address: Option<PReg>,
    /// Whether the callee also returns that address.
    pub returns_result_address: bool,
    /// Whether the prologue heeds [`FramePlan::realignment`](crate::FramePlan::realignment).
    pub can_realign_stack: bool,
    /// The register for the static chain.
    pub static_chain: Option<PReg>,
    /// The register in which a variadic callee is told how many float registers hold arguments.
    pub variadic_float_count: Option<PReg>,
    /// The fields of a `va_list`, each with its offset.
    pub va_list: &'static [(i32, VaField)],
    /// If a `va_list` has no save area: where in the argument area a variadic function stores its integer registers.
    /// If that is negative, the prologue must leave the incoming slot there alone.
    pub home_offset: i32,
    /// Where the unwinder leaves the exception and the selector.
    pub exception_registers: Option<[PReg; 2]>,
    /// Whether a call must avoid the dynamic linker's lazy binding, which keeps only what the platform's convention does.
    pub binds_eagerly: bool,
    /// Of the registers that only other conventions than the platform's keep, those that the prologue can save.
    /// The others are spilled.
    pub saved_by_prologue: &'static [PReg],
    /// The registers that this convention keeps, but that a prologue overwrites when it probes the stack.
    pub probe_registers: &'static [PReg],
    /// The bytes that a function keeps of a partly clobbered register, if that is more than its callers count on.
    pub kept_register_bytes: u32,
}

impl Abi {
    /// A convention with independent banks, all still empty, and a stack aligned to two words.
    pub fn new(word: Type, stack_pointer: PReg, frame_pointer: PReg, clobbers: ClobberSet) -> Self {
        Self {
            word,
            stack_pointer,
            frame_pointer,
            stack_align: 2 * word.bytes(),
            clobbers,
            placement: Arc::new(InTurn),
            arguments: Banks::default(),
            results: Banks::default(),
            linkage_bytes: 0,
            extended_type: Type::I32,
            trusts_result_extension: false,
            result_address: None,
            returns_result_address: false,
            can_realign_stack: false,
            static_chain: None,
            variadic_float_count: None,
            va_list: &[],
            home_offset: 0,
            exception_registers: None,
            binds_eagerly: false,
            saved_by_prologue: &[],
            probe_registers: &[],
            kept_register_bytes: 0,
        }
    }

    /// The register that `param` has to itself, as the address of the result or as the static chain.
    pub fn special_register(&self, param: &Param) -> Option<PReg> {
        match param.flags {
            flags if flags.contains(ParamFlags::RESULT_ADDRESS) => self.result_address,
            flags if flags.contains(ParamFlags::NEST) => self.static_chain,
            _ => None,
        }
    }

    pub(super) fn assign(&self, signature: &Signature, is_call: bool) -> Assignment {
        let mut assignment = Assignment::default();
        self.placement.place_arguments(self, signature, is_call, &mut assignment);
        assignment
    }

    pub(super) fn assign_results(&self, results: &[Param]) -> Option<ResultRegisters> {
        self.placement.place_results(self, results)
    }

    /// The bytes of all integer argument registers.
    pub(super) fn register_image_bytes(&self) -> u64 {
        self.arguments.integers.len() as u64 * self.word_bytes()
    }

    pub(super) fn word_bytes(&self) -> u64 {
        self.word.bytes().into()
    }
}

/// The calling conventions of a target that has several.
#[derive(Clone, Debug)]
pub struct Conventions {
    platform: Abi,
    others: Vec<(Convention, Abi)>,
}

impl Conventions {
    /// Only the platform's convention, which also serves as [`Convention::Fast`] unless that is added.
    pub fn new(platform: Abi) -> Self {
        Self { platform, others: Vec::new() }
    }

    /// These and one more. The register file must know what it keeps, if that differs: see
    /// [`RegisterFile::add_convention`](mir_core::RegisterFile::add_convention).
    #[must_use]
    pub fn with(mut self, convention: Convention, abi: Abi) -> Self {
        self.others.push((convention, abi));
        self
    }

    /// The platform's convention.
    pub fn platform(&self) -> &Abi {
        &self.platform
    }

    /// That convention, if the target has it.
    pub fn get(&self, convention: Convention) -> Option<&Abi> {
        if convention == Convention::C {
            return Some(&self.platform);
        }
        let added = self.others.iter().find(|(known, _)| *known == convention);
        added.map(|(_, abi)| abi).or((convention == Convention::Fast).then_some(&self.platform))
    }

    /// Whether `convention` has a register for each of `results`.
    pub fn can_return(&self, convention: Convention, results: &[Param]) -> bool {
        self.get(convention).unwrap_or(&self.platform).assign_results(results).is_some()
    }
}
