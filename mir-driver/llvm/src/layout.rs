//! What `target datalayout` says: the width of pointers, and the alignments of scalars and vectors.
//!
//! The string is a list of items with hyphens between them, such as `e-p:32:32-i64:64`. An item is a letter and
//! numbers of bits: `i64:64` aligns `i64` to 64 bits, and `p:32:32` gives the size and the alignment of a pointer.

use mir_core::Type;

use crate::names::excerpt;
use crate::{TargetFacts, refuse};

const MALFORMED: &str = "the data layout is malformed";
/// The most widths of one kind of type that a layout may list.
const MAX_WIDTHS: usize = 64;
/// Alignments in bits are below this.
const ALIGN_LIMIT: u32 = 1 << 16;

/// The alignment in bytes of the types that have so many bits.
#[derive(Clone, Copy, Debug)]
struct Alignment {
    bits: u32,
    align: u64,
}

#[derive(Debug)]
pub(crate) struct Layout {
    /// What a `ptr` becomes.
    pub(crate) pointer_type: Type,
    pub(crate) pointer_align: u64,
    /// Each ascends by width.
    integers: Vec<Alignment>,
    floats: Vec<Alignment>,
    vectors: Vec<Alignment>,
}

impl Layout {
    /// The layout of a module for `triple`, which has `stated` one at byte `at` unless that is empty.
    pub(crate) fn of_module(stated: &str, at: usize, triple: &str, target: Option<TargetFacts>) -> crate::Result<Self> {
        let wanted = target.map(|target| target.pointer_type);
        if stated.is_empty() {
            return Ok(Self::natural(wanted.unwrap_or(Type::I64)));
        }
        let layout = Self::parse(stated).or_else(|why| {
            let triple = excerpt(triple.as_bytes());
            refuse(at, format_args!("{why} (target `{triple}`)"))
        })?;
        match wanted {
            Some(wanted) if wanted != layout.pointer_type => {
                let (found, wanted) = (layout.pointer_type.bits(), wanted.bits());
                refuse(
                    at,
                    format_args!("the module has {found}-bit pointers, but the target has {wanted}-bit pointers"),
                )
            }
            _ => Ok(layout),
        }
    }

    /// Everything aligned to its size, for a module that states no layout.
    fn natural(pointer_type: Type) -> Self {
        Self {
            pointer_type,
            pointer_align: pointer_type.bytes().into(),
            integers: [8, 16, 32, 64, 128].map(|bits| Alignment { bits, align: u64::from(bits / 8) }).into(),
            floats: Vec::new(),
            vectors: Vec::new(),
        }
    }

    /// The layout that `text` describes, or why it is refused.
    fn parse(text: &str) -> Result<Self, &'static str> {
        // A stated layout amends LLVM's own defaults, in which no integer is aligned to more than four bytes.
        let mut layout = Self::natural(Type::I64);
        layout.integers.retain(|entry| entry.bits <= 32);
        layout.integers.push(Alignment { bits: 64, align: 4 });
        let mut managed_bits = None;
        for item in text.split('-') {
            let (letter, numbers) = item.split_at_checked(1).ok_or(MALFORMED)?;
            let mut numbers = numbers.split(':').map(|digits| digits.parse::<u32>().ok());
            let numbers: [Option<u32>; 5] = std::array::from_fn(|_| numbers.next().flatten());
            match (letter, numbers) {
                ("E", _) => return Err("big-endian targets are not supported"),
                ("p", [Some(1), bits, ..]) => managed_bits = bits,
                // Other address spaces are refused where a type names one.
                ("p", [None | Some(0), bits, align, _preferred, index_bits]) => {
                    layout.set_pointer(bits, align, index_bits)?
                }
                ("a", [_, Some(9..), ..]) => return Err("a least alignment of aggregates is not supported"),
                ("i", [bits, align, ..]) => set_alignment(&mut layout.integers, bits, align)?,
                ("f", [bits, align, ..]) => set_alignment(&mut layout.floats, bits, align)?,
                ("v", [bits, align, ..]) => set_alignment(&mut layout.vectors, bits, align)?,
                _ => {}
            }
        }
        if managed_bits.is_some_and(|bits| bits != layout.pointer_type.bits()) {
            return Err("pointers into address space 1 must be as wide as the others");
        }
        Ok(layout)
    }

    fn set_pointer(
        &mut self,
        bits: Option<u32>,
        align: Option<u32>,
        index_bits: Option<u32>,
    ) -> Result<(), &'static str> {
        let Some(bits @ (32 | 64)) = bits else { return Err("only pointers of 32 or 64 bits are supported") };
        if index_bits.is_some_and(|index_bits| index_bits != bits) {
            return Err("offsets that are narrower than a pointer are not supported");
        }
        self.pointer_type = Type::int(bits);
        self.pointer_align = align_in_bytes(align)?;
        Ok(())
    }

    /// The alignment of a number or a vector in memory.
    #[inline]
    pub(crate) fn align(&self, ty: Type) -> u64 {
        let bits = ty.bits();
        if ty.is_int() {
            // An integer that is not listed is aligned as the next wider one, or as the widest.
            let wide_enough = self.integers.iter().find(|entry| entry.bits >= bits);
            return wide_enough.or(self.integers.last()).map_or(1, |entry| entry.align);
        }
        let table = if ty.is_vector() { &self.vectors } else { &self.floats };
        let stated = table.iter().find(|entry| entry.bits == bits);
        stated.map_or(u64::from(ty.bytes()).next_power_of_two(), |entry| entry.align)
    }
}

fn set_alignment(table: &mut Vec<Alignment>, bits: Option<u32>, align: Option<u32>) -> Result<(), &'static str> {
    let entry = Alignment { bits: bits.ok_or(MALFORMED)?, align: align_in_bytes(align)? };
    match table.binary_search_by_key(&entry.bits, |known| known.bits) {
        Ok(place) => table[place] = entry,
        Err(_) if table.len() > MAX_WIDTHS => return Err(MALFORMED),
        Err(place) => table.insert(place, entry),
    }
    Ok(())
}

fn align_in_bytes(bits: Option<u32>) -> Result<u64, &'static str> {
    let bits = bits.filter(|bits| bits.is_power_of_two() && (8..ALIGN_LIMIT).contains(bits));
    Ok(u64::from(bits.ok_or(MALFORMED)? / 8))
}
