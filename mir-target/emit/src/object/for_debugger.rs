//! The ELF file that describes an [`Image`] to a debugger. Its sections have the addresses of the segments, and no
//! contents: the debugger reads those from the process.

use mir_core::Error;
use object::elf;

use super::functions::Placed;
use super::{Builder, Spot};
use crate::debug::{DebugUnits, Subject};
use crate::elf::{File, Home};
use crate::image::{Image, Segment};
use crate::sections::{ALLOCATED, EXECUTABLE, SectionKey, WRITABLE};
use crate::{EmittedFunction, Encoder, Output};

/// `frames` are the linked bytes of the image's unwind table.
pub(crate) fn describe<'a>(
    encoder: &'a dyn Encoder,
    image: &Image<'a>,
    functions: &'a [EmittedFunction],
    starts: [u64; 3],
    frames: &[u8],
) -> Result<File<'a>, Error> {
    let mut builder = Builder::new(encoder, image.module());
    let section_for_segment = Segment::ALL.map(|segment| {
        let (name, flags, bytes) = match (segment, image.extents()[segment as usize].bytes) {
            // The unwind table ends the segment, and sections must not overlap.
            (Segment::Code, bytes) => (".text", EXECUTABLE, image.unwind_table().unwrap_or(bytes)),
            (Segment::Constants, bytes) => (".rodata", 0, bytes),
            (Segment::Variables, bytes) => (".data", WRITABLE, bytes),
        };
        let section = builder.reserve(SectionKey::new(name, elf::SHT_NOBITS, ALLOCATED | flags), bytes, 1).section;
        builder.file.sections[section as usize].address = starts[segment as usize];
        section
    });
    if let Some(offset) = image.unwind_table() {
        let table = builder.append(SectionKey::bits(".eh_frame", ALLOCATED), frames.to_vec(), 1);
        builder.file.sections[table.section as usize].address = starts[Segment::Code as usize] + offset;
    }
    for symbol in image.module().symbols().keys() {
        if let Some(place) = image.place_of(symbol) {
            let home = Home::Section(section_for_segment[place.segment as usize]);
            builder.define(symbol, home, place.offset, place.bytes);
        }
    }
    for function in functions {
        builder.file.symbols[function.symbol.index()].other |= function.symbol_other;
    }
    let section = section_for_segment[Segment::Code as usize];
    let entries = image.functions().iter().map(|function| Spot { section, offset: function.offset() });
    let subject = Subject { module: image.module(), functions, platform: image.platform(), output: Output::Object };
    let sections = DebugUnits::new(image.module(), functions).sections(subject)?;
    builder.add_debug_sections(sections, &entries.map(Placed::of_code).collect::<Vec<_>>())?;
    builder.finish()
}
