//! The records of `.eh_frame`, around the steps that each function has already encoded.
//!
//! Each function has a *frame description entry* (FDE), which points back to a *common information entry* (CIE). There
//! is one CIE for each personality, and one for the functions that have none. Brackets mark what only the former have.
//!
//! ```text
//! CIE:  length | 0 | version | "z[PL]R" | code factor | data factor | return address column
//!       | size of: [encoding, personality, encoding of the exception table,] encoding of code | steps at any entry
//! FDE:  length | distance back to the CIE | start of the code | its size | size of: [exception table] | steps
//! ```
//!
//! Every address is a distance of four bytes, so the section is read-only and has the same fields in ELF32 and ELF64.

use rustc_hash::FxHashMap;

use crate::elf::Address;
use crate::exceptions::{INDIRECT, RELATIVE};
use crate::unwind::{DATA_FACTOR, encode_step, push_signed, push_unsigned};
use crate::{Cfi, Encoder, FixupKind, Platform};

const LENGTH_BYTES: usize = 4;
/// Where an FDE points to its CIE, a CIE has this.
const CIE_ID: u32 = 0;
const VERSION: u8 = 1;

/// How a function with landing pads handles exceptions.
#[derive(Clone, Copy)]
pub(crate) struct Handling {
    /// The word that holds the address of the personality routine.
    pub(crate) personality: Address,
    pub(crate) table: Address,
}

/// A field that needs a [`FixupKind::DISTANCE`].
pub(crate) struct Distance {
    pub(crate) offset: u64,
    pub(crate) to: Address,
}

#[derive(Default)]
pub(crate) struct EhFrame {
    pub(crate) bytes: Vec<u8>,
    pub(crate) distances: Vec<Distance>,
    /// The offset of each CIE.
    cie_for_personality: FxHashMap<Option<Address>, usize>,
}

impl EhFrame {
    /// Adds the FDE of a function that has `size` bytes from `code` on.
    pub(crate) fn add(
        &mut self,
        encoder: &dyn Encoder,
        code: Address,
        size: u32,
        steps: &[u8],
        handling: Option<Handling>,
    ) {
        let personality = handling.map(|handling| handling.personality);
        let known = self.cie_for_personality.get(&personality).copied();
        let cie = known.unwrap_or_else(|| self.add_cie(encoder, personality));
        let start = self.open_record();
        let distance_to_cie = (self.bytes.len() - cie) as u32;
        self.bytes.extend(distance_to_cie.to_le_bytes());
        self.push_distance(code);
        self.bytes.extend(size.to_le_bytes());
        if let Some(handling) = handling {
            self.bytes.push(FixupKind::DISTANCE_BYTES);
            self.push_distance(handling.table);
        } else {
            self.bytes.push(0);
        }
        self.bytes.extend_from_slice(steps);
        self.close_record(start, encoder.platform());
    }

    fn add_cie(&mut self, encoder: &dyn Encoder, personality: Option<Address>) -> usize {
        // It and a first FDE seldom take more.
        const USUAL_BYTES: usize = 128;
        self.bytes.reserve(USUAL_BYTES);
        let platform = encoder.platform();
        let start = self.open_record();
        self.bytes.extend(CIE_ID.to_le_bytes());
        self.bytes.push(VERSION);
        self.bytes.extend_from_slice(if personality.is_some() { b"zPLR\0" } else { b"zR\0" });
        push_unsigned(&mut self.bytes, platform.instruction_align);
        push_signed(&mut self.bytes, DATA_FACTOR);
        self.bytes.push(platform.return_address_column as u8);
        // After their size, the letters `P`, `L` and `R` have an encoding each, and `P` has its address too.
        if let Some(personality) = personality {
            self.bytes.extend([3 + FixupKind::DISTANCE_BYTES, INDIRECT]);
            self.push_distance(personality);
            self.bytes.extend([RELATIVE, RELATIVE]);
        } else {
            self.bytes.extend([1, RELATIVE]);
        }
        // At a function's entry, the frame is only what the call pushed.
        let pushed = platform.pushed_bytes();
        encode_step(Cfi::DefCfa(platform.stack_pointer, pushed), encoder, &mut self.bytes);
        if pushed != 0 {
            self.bytes.push(gimli::DW_CFA_offset.0 | platform.return_address_column as u8);
            push_unsigned(&mut self.bytes, (i64::from(-pushed) / DATA_FACTOR) as u64);
        }
        self.close_record(start, platform);
        self.cie_for_personality.insert(personality, start);
        start
    }

    fn push_distance(&mut self, to: Address) {
        self.distances.push(Distance { offset: self.bytes.len() as u64, to });
        self.bytes.extend([0; FixupKind::DISTANCE_BYTES as usize]);
    }

    /// Leaves room for a record's length, and returns its offset.
    fn open_record(&mut self) -> usize {
        let start = self.bytes.len();
        self.bytes.extend([0; LENGTH_BYTES]);
        start
    }

    /// Pads the record at `start` and fills in its length. A gap between two objects' records would end the table.
    fn close_record(&mut self, start: usize, platform: &Platform) {
        let end = self.bytes.len().next_multiple_of(platform.address_bytes.into());
        self.bytes.resize(end, gimli::DW_CFA_nop.0);
        let length = (end - start - LENGTH_BYTES) as u32;
        self.bytes[start..][..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    }
}
