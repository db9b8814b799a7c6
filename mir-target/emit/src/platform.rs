//! What a target says of its objects and its assembler.

use mir_core::PReg;

use crate::RelocationType;
use crate::linking::Linking;

/// How debug information gives the offset of a thread-local variable among those of its module, in a field of an
/// address's size.
#[derive(Clone, Copy, Debug)]
pub struct ThreadOffset {
    pub(crate) relocation: u32,
    pub(crate) suffix: &'static str,
    pub(crate) bias: u32,
}

impl ThreadOffset {
    /// The ELF type `relocation`, which assembly asks for by `suffix` after the symbol. It gives `bias` less than the
    /// offset.
    pub const fn new(relocation: u32, suffix: &'static str, bias: u32) -> Self {
        Self { relocation, suffix, bias }
    }
}

/// The facts about a little-endian ELF platform that the emitter needs.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Platform {
    /// The ELF header's `e_machine`.
    pub machine: u16,
    /// The ELF header's `e_flags`.
    pub header_flags: u32,
    /// The size of an address: 8 for ELF64, or 4 for ELF32. It is the size of the target's word.
    pub address_bytes: u8,
    /// Whether an addend lies in the field that is relocated (`REL`), and not in the relocation (`RELA`).
    pub has_implicit_addends: bool,
    /// The relocation types that store an address in 1, 2, 4 and 8 bytes; 0 where there is none.
    pub absolute_relocations: [u32; 4],
    /// The relocation types that store an address minus their own in 1, 2, 4 and 8 bytes; 0 where there is none.
    pub relative_relocations: [u32; 4],
    /// The relocation type of each kind of fix-up that the target adds.
    pub target_relocations: &'static [RelocationType],
    /// Without this, debug information gives thread-local variables no location.
    pub thread_offset: Option<ThreadOffset>,
    /// How its code is linked in memory, if it can be.
    pub linking: Option<Linking>,
    /// What the size of every instruction is a multiple of.
    pub instruction_align: u8,
    /// The most bytes that one statement of inline assembly is assumed to take.
    pub longest_statement: u8,
    /// The alignment of a function that is not optimised for size, as a power of two.
    pub function_align_log2: u8,
    /// The stack pointer.
    pub stack_pointer: PReg,
    /// The DWARF number of the return address.
    pub return_address_column: u16,
    /// The DWARF number of the frame pointer, for stack maps.
    pub frame_pointer_column: Option<u16>,
    /// Whether a call pushes the return address.
    pub pushes_return_address: bool,
    /// Whether a register holds an `f32` in the format of an `f64`, and is spilled so.
    pub keeps_singles_as_doubles: bool,
    /// The name of a local symbol that marks the start of code in a section, such as `$x`.
    pub code_marker: Option<&'static str>,
    /// What starts a comment in assembly.
    pub comment: &'static str,
    /// The lines that open an assembly file, such as `.abiversion 2`.
    pub preamble: &'static str,
    /// Whether its code is right only if it is [packed](mir_core::Properties::PACKED). No other is then written.
    pub has_bundles: bool,
    /// The lines before each bundle in assembly.
    pub bundle_start: &'static str,
    /// The lines after each bundle in assembly.
    pub bundle_end: &'static str,
}

impl Platform {
    /// A 64-bit platform with four-byte instructions, a link register and no relocations.
    pub const fn new(machine: u16, stack_pointer: PReg, return_address_column: u16) -> Self {
        Self {
            machine,
            header_flags: 0,
            address_bytes: 8,
            has_implicit_addends: false,
            absolute_relocations: [0; 4],
            relative_relocations: [0; 4],
            target_relocations: &[],
            thread_offset: None,
            linking: None,
            instruction_align: 4,
            longest_statement: 4,
            function_align_log2: 4,
            stack_pointer,
            return_address_column,
            frame_pointer_column: None,
            pushes_return_address: false,
            keeps_singles_as_doubles: false,
            code_marker: None,
            comment: "#",
            preamble: "",
            has_bundles: false,
            bundle_start: "\t{\n",
            bundle_end: "\t}\n",
        }
    }

    /// What a call puts on the stack.
    pub(super) fn pushed_bytes(&self) -> i32 {
        if self.pushes_return_address { self.address_bytes.into() } else { 0 }
    }

    pub(super) fn is_64_bit(&self) -> bool {
        self.address_bytes == 8
    }

    /// What stands before a type in assembly, as in `@function`. Assemblers take `%` where `@` starts a comment.
    pub(super) fn type_sigil(&self) -> char {
        if self.comment == "@" { '%' } else { '@' }
    }
}
