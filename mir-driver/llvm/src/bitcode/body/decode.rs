//! The first pass over a body, which decodes its records.
//!
//! The lowering needs an instruction's metadata with its operands, but that stands after all instructions.

use crate::Result;
use crate::bitcode::codes::{block, inst};
use crate::bitcode::constants::ConstantTable;
use crate::bitcode::metadata::Scope;
use crate::bitcode::records::{Fields, Record};
use crate::bitcode::stream::{Entry, Extent};
use crate::bitcode::{Tables, damaged};
use crate::debug::view::Place;
use crate::metadata::attachments::{OnFunction, OnInstruction};
use crate::types::Types;

pub(super) struct Instruction {
    pub(super) record: Record,
    /// Each is a place in its list, or else past its end.
    pub(super) place: u32,
    pub(super) attached: u32,
    pub(super) has_bundles: bool,
    /// The number of the records of debug information that stand before it.
    pub(super) record_count: u32,
}

pub(super) const NONE: u32 = u32::MAX;

/// The records of one body.
#[derive(Default)]
pub(super) struct Decoded {
    pub(super) block_count: u64,
    pub(super) constants: ConstantTable,
    pub(super) instructions: Vec<Instruction>,
    /// The records of debug information.
    pub(super) records: Vec<Record>,
    bundles: Vec<Record>,
    pub(super) numbers: Vec<u64>,
    pub(super) places: Vec<Place>,
    pub(super) attached: Vec<OnInstruction>,
    pub(super) on_function: OnFunction,
}

impl Decoded {
    /// Decodes the body at `extent`, whose metadata is in `scope`.
    pub(super) fn read(
        &mut self,
        bytes: &[u8],
        tables: &Tables,
        extent: Extent,
        scope: Scope,
        types: &Types,
    ) -> Result {
        self.clear();
        let (mut entries, mut has_bundles) = (tables.info.open(bytes, extent), false);
        loop {
            let first_number = self.numbers.len();
            let head = match entries.next_with_numbers(&mut self.numbers)? {
                Entry::Record(head) => head,
                Entry::End => return Ok(()),
                Entry::Block(inner) => {
                    self.inner_block(bytes, tables, inner, scope, types)?;
                    continue;
                }
            };
            let record = Record::new(head, first_number..self.numbers.len());
            match record.code {
                inst::BLOCK_COUNT => self.block_count = record.fields(&self.numbers).next()?,
                inst::LOCATION => {
                    self.places.push(read_place(record.fields(&self.numbers), tables, scope)?);
                    self.numbers.truncate(first_number);
                    self.locate_last();
                }
                inst::SAME_LOCATION => self.locate_last(),
                // It precedes its call.
                inst::BUNDLE => {
                    has_bundles = true;
                    self.bundles.push(record);
                }
                inst::BLOCK_ADDRESS_USERS => {}
                // It is stored after the instruction that it stands before.
                inst::DEBUG_VALUE..=inst::DEBUG_DECLARE_VALUE if let Some(last) = self.instructions.last_mut() => {
                    last.record_count += 1;
                    self.records.push(record);
                }
                _ => {
                    self.instructions.push(Instruction {
                        record,
                        place: NONE,
                        attached: NONE,
                        has_bundles,
                        record_count: 0,
                    });
                    has_bundles = false;
                }
            }
        }
    }

    /// The operand bundles of the call at byte `at`: those between it and the instruction before.
    pub(super) fn bundles_of(&self, at: usize) -> impl Iterator<Item = Fields<'_>> {
        let earlier = &self.instructions[..self.instructions.partition_point(|inst| inst.record.at() < at)];
        let start = earlier.last().map_or(0, |previous| previous.record.at());
        let later = &self.bundles[self.bundles.partition_point(|bundle| bundle.at() < start)..];
        later.iter().take_while(move |bundle| bundle.at() < at).map(|bundle| bundle.fields(&self.numbers))
    }

    fn clear(&mut self) {
        self.block_count = 0;
        self.constants.clear();
        self.instructions.clear();
        self.records.clear();
        self.bundles.clear();
        self.numbers.clear();
        self.places.clear();
        self.attached.clear();
        self.on_function = OnFunction::default();
    }

    /// Gives the last place to the last instruction.
    #[inline]
    fn locate_last(&mut self) {
        if let Some(last) = self.instructions.last_mut() {
            last.place = (self.places.len() as u32).checked_sub(1).unwrap_or(NONE);
        }
    }

    #[inline(never)]
    fn inner_block(&mut self, bytes: &[u8], tables: &Tables, inner: Extent, scope: Scope, types: &Types) -> Result {
        match inner.kind {
            block::CONSTANTS | block::METADATA if !self.instructions.is_empty() => {
                damaged(inner.start / 8, "constants or metadata follow an instruction")
            }
            block::CONSTANTS => self.constants.read(tables.info.open(bytes, inner), &tables.types, types),
            block::ATTACHMENTS => tables.each_attachment(bytes, inner, |instruction, kind, id, at| {
                let node = tables.metadata.resolve(id, scope, at)?;
                let Some(number) = instruction else {
                    return self.on_function.add(kind, node, tables.metadata(bytes), at);
                };
                let Some(instruction) =
                    usize::try_from(number).ok().and_then(|number| self.instructions.get_mut(number))
                else {
                    return damaged(at, "metadata is attached to no instruction");
                };
                if instruction.attached == NONE {
                    instruction.attached = self.attached.len() as u32;
                    self.attached.push(OnInstruction::default());
                }
                self.attached[instruction.attached as usize].add(kind, node);
                Ok(())
            }),
            // The scan has read the metadata, and the names of values mean nothing.
            _ => Ok(()),
        }
    }
}

#[inline]
fn read_place(mut fields: Fields, tables: &Tables, own: Scope) -> Result<Place> {
    let (line, column) = (fields.next()? as u32, fields.next()? as u32);
    let scope = tables.metadata.resolve(fields.next()?.wrapping_sub(1), own, fields.at)?;
    let inlined_at = tables.metadata.resolve_optional(fields.next()?, own, fields.at)?;
    Ok(Place { line, column, scope, inlined_at })
}

impl Tables {
    /// Passes each attachment in the block at `extent` to `take`: the number of its instruction, or none for the
    /// function; its kind; the number of its node; and its byte.
    #[inline]
    pub(in crate::bitcode) fn each_attachment(
        &self,
        bytes: &[u8],
        extent: Extent,
        mut take: impl FnMut(Option<u64>, &[u8], u64, usize) -> Result,
    ) -> Result {
        let (mut records, mut numbers) = (self.info.open(bytes, extent), Vec::new());
        loop {
            numbers.clear();
            let head = match records.next_with_numbers(&mut numbers)? {
                Entry::Record(head) => head,
                Entry::Block(_) => continue,
                Entry::End => return Ok(()),
            };
            let (instruction, pairs) = numbers.as_rchunks();
            for &[kind, id] in pairs {
                take(instruction.first().copied(), self.metadata.kind(kind, head.at())?, id, head.at())?;
            }
        }
    }
}
