//! The assignment of arguments and results to registers and to the stack.

use std::fmt::Debug;

use mir_core::{PReg, Param, ParamFlags, Signature};
use smallvec::SmallVec;

use super::{Abi, Banks};

/// A register for each result.
pub type ResultRegisters = SmallVec<[PReg; 4]>;

/// The rules of a calling convention that its lists of registers do not tell. Signatures arrive legalised.
///
/// By default each kind of register is used up on its own, and the rest goes on the stack.
pub trait Placement: Debug + Send + Sync {
    /// Gives each parameter of `signature` a place, for a call if `is_call` and else for a definition.
    fn place_arguments(&self, abi: &Abi, signature: &Signature, _is_call: bool, assignment: &mut Assignment) {
        for param in &signature.params {
            assignment.place_alone(abi, param);
        }
    }

    /// A register for each result, if there are enough.
    fn place_results(&self, abi: &Abi, results: &[Param]) -> Option<ResultRegisters> {
        let mut used = RegisterCounts::default();
        results.iter().map(|result| abi.results.take(result, &mut used)).collect()
    }
}

/// The default rules.
#[derive(Debug)]
pub(super) struct InTurn;

impl Placement for InTurn {}

/// The runs of `params` that belong to one array or split value. Any other parameter is a run of its own.
pub fn groups(params: &[Param]) -> impl Iterator<Item = &[Param]> {
    params.split_inclusive(|param| !param.flags.contains(ParamFlags::CONTINUES))
}

/// How many registers of each of the [`Banks`] are taken.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct RegisterCounts {
    /// Of [`Banks::integers`].
    pub integers: usize,
    /// Of [`Banks::floats`].
    pub floats: usize,
    /// Of [`Banks::vectors`].
    pub vectors: usize,
}

impl Banks {
    /// The registers that can carry `param`, and the count of those that are taken.
    pub fn bank_for<'a>(&self, param: &Param, used: &'a mut RegisterCounts) -> (&'static [PReg], &'a mut usize) {
        let needs_vector = param.ty.is_vector() || param.ty.bits() == 128;
        if !param.ty.is_int() && needs_vector && !self.vectors.is_empty() {
            (self.vectors, &mut used.vectors)
        } else if !param.ty.is_int() && !self.floats.is_empty() {
            (self.floats, &mut used.floats)
        } else {
            (self.integers, &mut used.integers)
        }
    }

    /// Takes the next register for `param`, if one is left.
    pub fn take(&self, param: &Param, used: &mut RegisterCounts) -> Option<PReg> {
        let (registers, count) = self.bank_for(param, used);
        let register = *registers.get(*count)?;
        *count += 1;
        Some(register)
    }
}

/// Where one argument travels: in a register, in memory, or, in a variadic call, both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Its register.
    pub register: Option<PReg>,
    /// Its offset in the argument area.
    pub offset: Option<u64>,
    /// The bytes that it has there. Of a vector or a float that is longer, only the first 2 or 8 are stored.
    pub bytes: u64,
    /// For an argument that is passed by value: the place holds the address of the copy, and not the copy.
    pub holds_address: bool,
}

/// A word of the argument area that travels in an integer register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ImageWord {
    pub(super) register: PReg,
    pub(super) offset: u64,
}

/// Where all arguments of one signature travel.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Assignment {
    /// One for each parameter, in their order.
    pub places: SmallVec<[Place; 8]>,
    /// The registers that are taken.
    pub used: RegisterCounts,
    /// Where the next argument in memory would start.
    pub next_offset: u64,
    /// The size of the argument area that the caller provides.
    pub area_bytes: u64,
    /// The largest alignment of an argument in that area.
    pub area_align: u32,
    /// Why other compilers would choose other places. The signature is then refused, unless it is private to the module.
    pub difference: Option<&'static str>,
    pub(super) image: SmallVec<[ImageWord; 4]>,
    /// The registers that [`Self::place_in_first_free`] has taken.
    picked: SmallVec<[PReg; 8]>,
}

impl Assignment {
    /// Places the next parameter in `register`.
    pub fn place_in_register(&mut self, register: PReg) {
        self.places.push(Place { register: Some(register), ..Place::default() });
    }

    /// Places the next parameter in the first of `registers` that no earlier call of this took, if there is one.
    pub fn place_in_first_free(&mut self, registers: &[PReg]) -> bool {
        let Some(&free) = registers.iter().find(|register| !self.picked.contains(register)) else { return false };
        self.picked.push(free);
        self.place_in_register(free);
        true
    }

    /// Places the next parameter in the next `bytes` of the argument area that have that alignment.
    pub fn place_on_stack(&mut self, bytes: u64, align: u32) {
        let offset = self.next_offset.next_multiple_of(align.into());
        self.places.push(Place { offset: Some(offset), bytes, ..Place::default() });
        self.next_offset = offset + bytes;
        self.area_bytes = self.area_bytes.max(self.next_offset);
        self.area_align = self.area_align.max(align);
    }

    /// Places `param` in the register that its flags ask for, in the next of its kind, or else in whole words of the
    /// stack.
    pub fn place_alone(&mut self, abi: &Abi, param: &Param) {
        let word = abi.word.bytes();
        if param.flags.contains(ParamFlags::BY_VALUE) {
            self.place_on_stack(u64::from(param.size.max(1)).next_multiple_of(word.into()), param.align.max(word));
        } else if let Some(register) = abi.special_register(param).or_else(|| abi.arguments.take(param, &mut self.used))
        {
            self.place_in_register(register);
        } else {
            let bytes = param.ty.bytes().next_power_of_two().max(word);
            self.place_on_stack(bytes.into(), bytes.min(abi.stack_align));
        }
    }

    /// The place of the parameter that was placed last.
    ///
    /// # Panics
    /// If none was.
    pub fn last_place(&mut self) -> &mut Place {
        self.places.last_mut().expect("a parameter has been placed")
    }

    /// Lets `register` carry the word at `offset` in the argument area: the caller loads it, and the callee stores it.
    pub fn carry_word(&mut self, register: PReg, offset: u64) {
        let word = ImageWord { register, offset };
        if !self.image.contains(&word) {
            self.image.push(word);
        }
    }

    /// Whether an argument lies in the argument area. An empty copy does, though the area may then have no bytes.
    pub(super) fn uses_memory(&self) -> bool {
        self.places.iter().any(|place| place.offset.is_some())
    }

    /// The bytes that hold the words which registers carry, even where the caller provides no area.
    pub(super) fn image_bytes(&self, abi: &Abi) -> u64 {
        self.image.iter().map(|word| word.offset + abi.word_bytes()).max().unwrap_or(0)
    }
}
