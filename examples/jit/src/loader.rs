//! Loads the code and constants of an x86-64 object into memory that is first writable and then executable.

use std::collections::HashMap;
use std::error::Error;

use memmap2::{Mmap, MmapMut};
use object::elf;
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind};

/// Each symbol gets a stub: this code, and then its address, which is also its entry in the global offset table. The
/// host's functions may be too far away for a call, but a stub is always near.
const STUB: [u8; 8] = [
    0xff, 0x25, 2, 0, 0, 0, // jmp *2(%rip)
    0xcc, 0xcc, // int3; int3
];
const STUB_BYTES: usize = 16;

pub(crate) struct Image {
    memory: Mmap,
    offset_for_name: HashMap<String, usize>,
}

impl Image {
    /// Loads `object`. `resolve` gives the address of each symbol that it does not define.
    pub(crate) fn load(object: &[u8], resolve: impl Fn(&str) -> Option<*const u8>) -> Result<Self, Box<dyn Error>> {
        let file = object::read::elf::ElfFile64::<object::Endianness>::parse(object)?;
        if file.architecture() != object::Architecture::X86_64 || !cfg!(target_arch = "x86_64") {
            return Err("this loader knows only x86-64's relocations".into());
        }

        // The stubs come first, by symbol index, which counts the null symbol too. The sections follow.
        let mut size = (file.symbols().count() + 1) * STUB_BYTES;
        let mut start_for_section = HashMap::new();
        for section in file.sections() {
            if matches!(section.kind(), SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString) {
                size = size.next_multiple_of(section.align().max(1) as usize);
                start_for_section.insert(section.index(), size);
                size += section.size() as usize;
            }
        }
        let mut memory = MmapMut::map_anon(size)?;
        let base = memory.as_ptr() as i64;
        let offset_of = |symbol: &object::read::elf::ElfSymbol64<'_, '_>| {
            Some(start_for_section.get(&symbol.section_index()?)? + symbol.address() as usize)
        };

        // Copy each section and apply its relocations, which are all 32-bit distances.
        for section in file.sections() {
            let Some(&start) = start_for_section.get(&section.index()) else { continue };
            memory[start..][..section.size() as usize].copy_from_slice(section.data()?);
            for (offset, relocation) in section.relocations() {
                let RelocationTarget::Symbol(index) = relocation.target() else { continue };
                let symbol = file.symbol_by_index(index)?;
                let name = symbol.name()?;
                let stub = index.0 * STUB_BYTES;
                let address = offset_of(&symbol).map(|offset| base + offset as i64);
                let address = address.or_else(|| Some(resolve(name)? as i64));
                let address = address.ok_or_else(|| format!("`{name}` is writable or not defined"))?;
                memory[stub..][..STUB_BYTES].copy_from_slice([STUB, address.to_le_bytes()].as_flattened());

                let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
                let target = match r_type {
                    elf::R_X86_64_PLT32 if symbol.is_undefined() => base + stub as i64,
                    elf::R_X86_64_PLT32 | elf::R_X86_64_PC32 => address,
                    elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                        base + (stub + STUB.len()) as i64
                    }
                    other => return Err(format!("the relocation {other:?} is not supported").into()),
                };
                let place = start + offset as usize;
                let distance = i32::try_from(target + relocation.addend() - (base + place as i64))?;
                memory[place..][..4].copy_from_slice(&distance.to_le_bytes());
            }
        }
        let named = file.symbols().filter_map(|symbol| Some((symbol.name().ok()?.into(), offset_of(&symbol)?)));
        Ok(Self { offset_for_name: named.collect(), memory: memory.make_exec()? })
    }

    /// The address of a symbol that the object defines. It is valid until the image is dropped.
    pub(crate) fn address_of(&self, name: &str) -> Option<*const u8> {
        Some(self.memory[*self.offset_for_name.get(name)?..].as_ptr())
    }
}
