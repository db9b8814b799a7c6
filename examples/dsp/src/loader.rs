//! Loads an ELF32 object for the simulator.

use std::collections::HashMap;
use std::error::Error;

use object::read::elf::ElfFile32;
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

use crate::Image;
use crate::encoder::R_DSP_32;

impl Image {
    /// The code and data of `object`, linked, to be started at the function `entry`.
    pub fn load(object: &[u8], entry: &str) -> Result<Self, Box<dyn Error>> {
        let file = ElfFile32::<object::Endianness>::parse(object)?;
        let mut bytes = Vec::new();
        let mut start_for_section = HashMap::new();
        let is_loaded = |name: &str| [".text", ".rodata", ".data", ".bss"].iter().any(|kind| name.starts_with(kind));
        for section in file.sections().filter(|section| section.name().is_ok_and(is_loaded)) {
            let start = bytes.len().next_multiple_of(section.align().max(1) as usize);
            start_for_section.insert(section.index(), start);
            bytes.resize(start, 0);
            bytes.extend(section.data()?);
            bytes.resize(start + section.size() as usize, 0);
        }
        let address_of = |symbol: object::read::elf::ElfSymbol32<'_, '_>| {
            let start = symbol.section_index().and_then(|section| start_for_section.get(&section));
            let start = start.ok_or_else(|| format!("`{}` is not defined", symbol.name().unwrap_or_default()))?;
            Ok::<_, String>(Self::START + *start as u32 + symbol.address() as u32)
        };

        for section in file.sections() {
            let Some(&start) = start_for_section.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let is_address = matches!(relocation.flags(), RelocationFlags::Elf { r_type } if r_type.0 == R_DSP_32);
                let (true, RelocationTarget::Symbol(symbol)) = (is_address, relocation.target()) else {
                    return Err("a relocation is not supported".into());
                };
                let address = address_of(file.symbol_by_index(symbol)?)?.wrapping_add(relocation.addend() as u32);
                bytes[start + offset as usize..][..4].copy_from_slice(&address.to_le_bytes());
            }
        }
        let entry = file.symbol_by_name(entry).ok_or_else(|| format!("there is no function `{entry}`"))?;
        Ok(Self { bytes, entry: address_of(entry)? })
    }
}
