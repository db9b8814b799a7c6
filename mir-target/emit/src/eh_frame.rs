//! The records of `.eh_frame`, around the steps that each function has already encoded.

use super::exceptions::{INDIRECT, RELATIVE};
use super::unwind::{DATA_FACTOR, encode_step, push_signed, push_unsigned};
use super::{Cfi, Encoder};

/// A symbol of the file and what is added to it.
pub(super) type Place = (u32, i64);

#[derive(Default)]
pub(super) struct EhFrame {
    pub(super) bytes: Vec<u8>,
    /// The offsets of the four-byte distances, each with what it reaches.
    pub(super) distances: Vec<(u64, Place)>,
    /// The offset of each common entry, by the pointer to its personality.
    common_for_personality: rustc_hash::FxHashMap<Option<Place>, usize>,
}

impl EhFrame {
    /// Adds a function. `handling` is the pointer to its personality and its exception table.
    pub(super) fn add(
        &mut self,
        encoder: &dyn Encoder,
        code: Place,
        size: u32,
        steps: &[u8],
        handling: Option<[Place; 2]>,
    ) {
        let personality = handling.map(|[personality, _]| personality);
        let known = self.common_for_personality.get(&personality).copied();
        let common = known.unwrap_or_else(|| self.add_common(encoder, personality));
        let start = self.bytes.len();
        self.bytes.extend([0; 4]);
        self.bytes.extend(((start + 4 - common) as u32).to_le_bytes());
        self.push_distance(code);
        self.bytes.extend(size.to_le_bytes());
        self.bytes.push(if handling.is_some() { 4 } else { 0 });
        if let Some([_, table]) = handling {
            self.push_distance(table);
        }
        self.bytes.extend_from_slice(steps);
        self.close(start);
    }

    fn add_common(&mut self, encoder: &dyn Encoder, personality: Option<Place>) -> usize {
        const VERSION: u8 = 1;
        let (platform, start) = (encoder.platform(), self.bytes.len());
        self.bytes.extend([0; 8]);
        self.bytes.push(VERSION);
        self.bytes.extend_from_slice(if personality.is_some() { b"zPLR\0" } else { b"zR\0" });
        push_unsigned(&mut self.bytes, platform.instruction_align);
        push_signed(&mut self.bytes, DATA_FACTOR);
        self.bytes.push(platform.return_address_column as u8);
        if let Some(personality) = personality {
            self.bytes.extend([7, INDIRECT]);
            self.push_distance(personality);
            self.bytes.extend([RELATIVE, RELATIVE]);
        } else {
            self.bytes.extend([1, RELATIVE]);
        }
        let pushed = platform.pushed_bytes();
        encode_step(Cfi::DefCfa(platform.stack_pointer, pushed), encoder, &mut self.bytes);
        if pushed != 0 {
            self.bytes.push(gimli::DW_CFA_offset.0 | platform.return_address_column as u8);
            push_unsigned(&mut self.bytes, (i64::from(-pushed) / DATA_FACTOR) as u64);
        }
        self.close(start);
        self.common_for_personality.insert(personality, start);
        start
    }

    fn push_distance(&mut self, place: Place) {
        self.distances.push((self.bytes.len() as u64, place));
        self.bytes.extend([0; 4]);
    }

    /// Pads the record at `start` and fills in its length. A gap between two objects' records would end the table.
    fn close(&mut self, start: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(8), gimli::DW_CFA_nop.0);
        let length = (self.bytes.len() - start - 4) as u32;
        self.bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
    }
}
