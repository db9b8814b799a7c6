//! A calling convention as data, and the assignment of arguments to registers and to the stack.

use mir_core::{ClobberSet, PReg, Param, ParamFlags, Type};
use smallvec::SmallVec;

/// How registers and the stack share the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentLayout {
    /// Each kind of register is used up on its own, and the rest goes on the stack. The halves of a double word
    /// stay together. This is System V on x86-64.
    Independent,
    /// The same, but arrays stay together too, a double word starts at an even register, and no later argument gets
    /// a register that a group has passed over. This is AAPCS64.
    Grouped,
    /// Every argument has a place in one image in memory, whose first words travel in the integer registers. This is
    /// ELFv2 on PowerPC.
    Shadowed,
}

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
    /// For 80-bit floats.
    pub extended_floats: &'static [PReg],
    /// For the second half of a vector of 256 bits, beside each of `floats`. If there are none, it takes two of those.
    pub upper_halves: &'static [PReg],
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

/// A target's calling convention. Start from [`Abi::new`] and set the fields that differ.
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
    pub layout: ArgumentLayout,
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
    /// Where the unwinder leaves the exception and the selector.
    pub exception_registers: Option<[PReg; 2]>,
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
            layout: ArgumentLayout::Independent,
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
            exception_registers: None,
        }
    }
}

pub(super) const INTEGERS: usize = 0;
pub(super) const FLOATS: usize = 1;

impl Banks {
    /// The number and the registers of the bank for `ty`.
    fn bank_for(&self, ty: Type) -> (usize, &'static [PReg]) {
        match ty {
            _ if ty.is_int() => (INTEGERS, self.integers),
            Type::F80 => (3, self.extended_floats),
            _ if (ty.is_vector() || ty == Type::F128) && !self.vectors.is_empty() => (2, self.vectors),
            _ if self.floats.is_empty() => (INTEGERS, self.integers),
            _ => (FLOATS, self.floats),
        }
    }

    /// Whether `param` is a part of a vector that a register of more than 128 bits carries.
    pub(super) fn is_wide(&self, param: &Param) -> bool {
        !self.upper_halves.is_empty() && param.ty.is_vector() && param.flags.contains(ParamFlags::SPLIT)
    }

    /// A register for each result, if there are enough.
    pub(super) fn assign_results(&self, results: &[Param]) -> Option<SmallVec<[PReg; 4]>> {
        let mut used = [0; 4];
        let mut is_upper_half = false;
        let next = |result: &Param| {
            if std::mem::take(&mut is_upper_half) {
                return self.upper_halves.get(used[FLOATS] - 1).copied();
            }
            is_upper_half = self.is_wide(result) && result.flags.contains(ParamFlags::CONTINUES);
            let (bank, registers) = self.bank_for(result.ty);
            used[bank] += 1;
            registers.get(used[bank] - 1).copied()
        };
        results.iter().map(next).collect()
    }
}

/// The bytes that `param` gets on the stack outside a shadowed layout, before its group is rounded up to a word.
pub(super) fn stack_bytes(param: &Param) -> u32 {
    match param.ty {
        _ if param.flags.contains(ParamFlags::BY_VALUE) => param.size.max(1),
        Type::F32 if param.size == 2 => 2,
        ty if ty.is_vector() && ty.bytes() == 16 && param.size <= 8 => 8,
        ty => ty.bytes().next_power_of_two(),
    }
}

/// Where one argument travels: in a register, in memory, or, in a variadic call, both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) register: Option<PReg>,
    /// Its offset in the argument area.
    pub(super) offset: Option<u64>,
}

/// Where all arguments of one signature travel.
#[derive(Debug, Default)]
pub(super) struct Assignment {
    pub(super) places: SmallVec<[Place; 8]>,
    /// How many registers of each bank are taken.
    pub(super) used: [usize; 4],
    /// Where the next argument in memory would start.
    pub(super) next_offset: u64,
    /// The size of the argument area that the caller provides.
    pub(super) area_bytes: u64,
    /// The integer argument registers, one bit each, that carry their word of the argument area.
    pub(super) image_registers: u32,
}

impl Assignment {
    /// Whether an argument lies in the argument area. An empty copy does, though the area may then have no bytes.
    pub(super) fn uses_memory(&self) -> bool {
        self.places.iter().any(|place| place.offset.is_some())
    }
}

impl Abi {
    pub(super) fn assign(&self, params: &[Param], is_variadic: bool) -> Assignment {
        let mut assignment = Assignment::default();
        for group in params.split_inclusive(|param| !param.flags.contains(ParamFlags::CONTINUES)) {
            let special = match group[0].flags {
                flags if flags.contains(ParamFlags::RESULT_ADDRESS) => self.result_address,
                flags if flags.contains(ParamFlags::NEST) => self.static_chain,
                _ => None,
            };
            let is_double_word = group.len() == 2 && group[0].flags.contains(ParamFlags::SPLIT) && group[0].ty.is_int();
            match self.layout {
                _ if special.is_some() && group.len() == 1 => {
                    assignment.places.push(Place { register: special, offset: None })
                }
                _ if group.len() == 2
                    && self.arguments.is_wide(&group[0])
                    && assignment.used[FLOATS] < self.arguments.floats.len() =>
                {
                    self.assign_together(&group[..1], &mut assignment);
                    let register = self.arguments.upper_halves.get(assignment.used[FLOATS] - 1).copied();
                    assignment.places.push(Place { register, offset: None });
                }
                ArgumentLayout::Shadowed => self.assign_shadowed(group, is_variadic, &mut assignment),
                ArgumentLayout::Grouped if is_double_word || self.is_packed_array(group) => {
                    self.assign_together(group, &mut assignment)
                }
                ArgumentLayout::Independent if is_double_word => self.assign_together(group, &mut assignment),
                _ => group.chunks(1).for_each(|alone| self.assign_together(alone, &mut assignment)),
            }
        }
        if self.layout != ArgumentLayout::Shadowed {
            assignment.area_bytes = assignment.next_offset;
        } else if is_variadic || assignment.area_bytes > self.register_image_bytes() {
            assignment.area_bytes = assignment.next_offset.max(self.register_image_bytes());
        } else {
            assignment.area_bytes = 0;
        }
        assignment
    }

    /// Members of unlike types travel one by one, and so do narrow integers, which may be stored extended.
    fn is_packed_array(&self, group: &[Param]) -> bool {
        let first = &group[0];
        first.flags.contains(ParamFlags::IN_ARRAY)
            && !(first.ty.is_int() && first.ty.bits() < self.word.bits())
            && group.iter().all(|member| (member.ty, member.size) == (first.ty, first.size))
    }

    /// Whether there is a register for each of `results`.
    pub fn can_return(&self, results: &[Param]) -> bool {
        self.results.assign_results(results).is_some()
    }

    /// The bytes of the argument area that the integer registers can carry.
    pub(super) fn register_image_bytes(&self) -> u64 {
        self.arguments.integers.len() as u64 * self.word_bytes()
    }

    pub(super) fn word_bytes(&self) -> u64 {
        self.word.bytes().into()
    }

    /// The alignment in the argument area of an argument that starts with `first`.
    fn stack_align_of(&self, first: &Param) -> u64 {
        let own = if first.align == 0 { first.size.next_power_of_two().min(self.stack_align) } else { first.align };
        u64::from(own).max(self.word_bytes())
    }

    /// Gives `group` consecutive registers, or else consecutive bytes of the stack.
    fn assign_together(&self, group: &[Param], assignment: &mut Assignment) {
        let first = &group[0];
        let (bank, registers) = self.arguments.bank_for(first.ty);
        let is_grouped = self.layout == ArgumentLayout::Grouped;
        if !first.flags.contains(ParamFlags::BY_VALUE) {
            let mut start = assignment.used[bank];
            if is_grouped && bank == INTEGERS && first.flags.contains(ParamFlags::SPLIT) && group.len() > 1 {
                start = start.next_multiple_of(2);
            }
            if let Some(taken) = registers.get(start..start + group.len()) {
                assignment
                    .places
                    .extend(taken.iter().map(|&register| Place { register: Some(register), offset: None }));
                assignment.used[bank] = start + group.len();
                return;
            }
            if is_grouped {
                assignment.used[bank] = registers.len();
            }
        }
        let is_one_part = group.len() == 1 && first.flags.contains(ParamFlags::SPLIT) && first.ty.is_int();
        let align = if is_one_part { self.word_bytes() } else { self.stack_align_of(first) };
        let mut offset = assignment.next_offset.next_multiple_of(align);
        for param in group {
            assignment.places.push(Place { register: None, offset: Some(offset) });
            offset += u64::from(stack_bytes(param));
        }
        assignment.next_offset = offset.next_multiple_of(self.word_bytes());
    }

    /// While it assigns, `area_bytes` is the end of the last argument that is in memory.
    fn assign_shadowed(&self, group: &[Param], is_variadic: bool, assignment: &mut Assignment) {
        let (first, word) = (&group[0], self.word_bytes());
        let is_packed = first.flags.contains(ParamFlags::IN_ARRAY);
        // A value in several integer or float registers is aligned as one word is.
        let is_words = !first.flags.contains(ParamFlags::BY_VALUE)
            && first.ty.bytes() <= self.word.bytes()
            && (!is_packed || first.ty.is_float());
        let align = if is_words { word } else { self.stack_align_of(first) };
        let mut offset = assignment.next_offset.next_multiple_of(align);
        for param in group {
            let is_by_value = param.flags.contains(ParamFlags::BY_VALUE);
            let (bank, registers) = self.arguments.bank_for(param.ty);
            let size = u64::from(if is_by_value { param.size } else { param.ty.bytes() });
            let size = if is_packed && bank != INTEGERS { size } else { size.next_multiple_of(word) };
            let register = if bank == INTEGERS {
                registers.get((offset / word) as usize).filter(|_| !is_by_value)
            } else {
                assignment.used[bank] += 1;
                registers.get(assignment.used[bank] - 1)
            };
            // The word that the last float register leaves half empty travels whole: GCC takes both floats from it.
            let shares_word = param.flags.contains(ParamFlags::CONTINUES)
                && assignment.used[bank] == registers.len()
                && !(offset + size).is_multiple_of(word);
            let is_in_memory = register.is_none() || bank != INTEGERS && (is_variadic || shares_word);
            if is_in_memory {
                let words = offset / word..(offset + size).min(self.register_image_bytes()).div_ceil(word);
                assignment.image_registers |= words.fold(0, |mask, index| mask | 1 << index);
                assignment.area_bytes = offset + size;
            }
            assignment.places.push(Place { register: register.copied(), offset: is_in_memory.then_some(offset) });
            offset += size;
        }
        assignment.next_offset = offset.next_multiple_of(word);
        assignment.used[INTEGERS] = ((assignment.next_offset / word) as usize).min(self.arguments.integers.len());
    }
}
