//! How numbers are stored in bits, and the abbreviations that say so for a whole record.

/// The most bits in a number of fixed width, and in a chunk.
pub(super) const MAX_WIDTH: u64 = 32;
/// The width of the chunks of a record that has no abbreviation.
pub(super) const PLAIN_CHUNK: u32 = 6;
/// Blocks and blobs start and end at a multiple of this many bits.
pub(super) const WORD_BITS: usize = 32;
/// An abbreviation may give this many more numbers than it takes bits. That bounds the memory for a block's records.
const MAX_FREE_NUMBERS: usize = 4;

const CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A place among the bits of a file. The low bit of a byte comes first.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
}

impl Bits<'_> {
    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let byte = self.at / 8;
        let word = match self.bytes.get(byte..byte + 8).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => last_word(self.bytes, byte),
        };
        word >> (self.at % 8)
    }

    #[inline(always)]
    pub(super) fn fixed(&mut self, width: u32) -> u64 {
        let number = self.peek() & ((1 << width) - 1);
        self.at += width as usize;
        number
    }

    /// A number in chunks, the top bit of which says that another follows. What is past 64 bits is dropped.
    #[inline(always)]
    pub(super) fn chunked(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        if chunk < more {
            return chunk;
        }
        let (mut number, mut shift) = (chunk - more, 0u32);
        while chunk >= more {
            chunk = self.fixed(width);
            shift = shift.saturating_add(width - 1);
            number |= (chunk & (more - 1)).unbounded_shl(shift);
        }
        number
    }

    /// Moves past `count` numbers in plain chunks, nine chunks at a time.
    pub(super) fn skip_plain(&mut self, mut count: usize) {
        const TOP_BITS: u64 = 0o404040404040404040;
        while count != 0 {
            let mut last_chunks = !self.peek() & TOP_BITS;
            while last_chunks != 0 && count > 1 {
                last_chunks &= last_chunks - 1;
                count -= 1;
            }
            if last_chunks != 0 {
                self.at += last_chunks.trailing_zeros() as usize + 1;
                return;
            }
            self.at += 9 * PLAIN_CHUNK as usize;
        }
    }

    #[inline(always)]
    pub(super) fn scalar(&mut self, encoding: Scalar) -> u64 {
        match encoding {
            Scalar::Literal(number) => number,
            Scalar::Fixed(width) => self.fixed(width),
            Scalar::Chunked(width) => self.chunked(width),
            Scalar::Character => CHARACTERS[self.fixed(6) as usize].into(),
        }
    }

    pub(super) fn align(&mut self) {
        self.at = self.at.next_multiple_of(WORD_BITS);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// How one number is stored.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar {
    Literal(u64),
    Fixed(u32),
    Chunked(u32),
    Character,
}

impl Scalar {
    pub(super) fn least_bits(self) -> usize {
        match self {
            Self::Literal(_) => 0,
            Self::Fixed(width) | Self::Chunked(width) => width as usize,
            Self::Character => 6,
        }
    }
}

/// A [`Scalar`] in a form that takes no branch to tell apart from the others.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    width: u32,
    mask: u64,
    /// The bit of a chunk that says that another follows. For other numbers, it is above the mask.
    more: u64,
    literal: u64,
}

impl Step {
    pub(super) const PLAIN: Self = Self::chunked(PLAIN_CHUNK);

    pub(super) const fn fixed(width: u32) -> Self {
        Self { width, mask: (1 << width) - 1, more: 1 << width, literal: 0 }
    }

    const fn chunked(width: u32) -> Self {
        Self { more: 1 << (width - 1), ..Self::fixed(width) }
    }

    fn of(scalar: Scalar) -> Option<Self> {
        match scalar {
            Scalar::Literal(literal) => Some(Self { literal, ..Self::fixed(0) }),
            Scalar::Fixed(width) => Some(Self::fixed(width)),
            Scalar::Chunked(width) => Some(Self::chunked(width)),
            Scalar::Character => None,
        }
    }

    pub(super) fn least_bits(self) -> usize {
        self.width as usize
    }
}

/// An abbreviation of nothing but numbers, as all those of instructions are.
#[derive(Clone, Debug)]
pub(super) struct Steps {
    pub(super) code: Step,
    pub(super) scalars: Vec<Step>,
    pub(super) element: Option<Step>,
}

impl Steps {
    fn of(code: Scalar, scalars: &[Scalar], tail: Tail) -> Option<Self> {
        let element = match tail {
            Tail::None => None,
            Tail::Array(element) => Some(Step::of(element)?),
            Tail::Blob | Tail::Unusable => return None,
        };
        let scalars = scalars.iter().map(|&scalar| Step::of(scalar)).collect::<Option<_>>()?;
        Some(Self { code: Step::of(code)?, scalars, element })
    }
}

/// The next bits of a file, held in a register. Most instructions fit in one such window.
pub(super) struct Window<'a> {
    bytes: &'a [u8],
    word: u64,
    /// The number of bits in `word` that are not yet taken, and the place at which they end.
    left: u32,
    end: usize,
}

impl<'a> Window<'a> {
    const BITS: u32 = 57;

    #[inline(always)]
    pub(super) fn new(bits: Bits<'a>) -> Self {
        Self { bytes: bits.bytes, word: bits.peek(), left: Self::BITS, end: bits.at + Self::BITS as usize }
    }

    #[inline(always)]
    pub(super) fn at(&self) -> usize {
        self.end - self.left as usize
    }

    #[inline(always)]
    pub(super) fn take(&mut self, step: Step) -> u64 {
        let (mut chunk, mut used) = (self.word & step.mask, step.width);
        let mut number = chunk;
        if chunk >= step.more {
            let mut shift = 0;
            number -= step.more;
            while chunk >= step.more && used <= Self::BITS {
                chunk = self.word >> used & step.mask;
                (used, shift) = (used + step.width, shift + step.width - 1);
                number |= (chunk & (step.more - 1)) << shift;
            }
        }
        if used <= self.left {
            self.word >>= used;
            self.left -= used;
            return number | step.literal;
        }
        // The number runs past the window, so it is read again.
        let mut bits = Bits { bytes: self.bytes, at: self.at() };
        number = if step.more > step.mask { bits.fixed(step.width) } else { bits.chunked(step.width) };
        *self = Self::new(bits);
        number
    }
}

/// What follows the single numbers of a record.
#[derive(Clone, Copy, Debug)]
pub(super) enum Tail {
    None,
    Array(Scalar),
    /// Whole bytes.
    Blob,
    /// No record can have the abbreviation. Zig defines such a one, and never uses it.
    Unusable,
}

#[derive(Clone, Debug)]
pub(super) struct Abbreviation {
    pub(super) code: Scalar,
    pub(super) scalars: Vec<Scalar>,
    pub(super) tail: Tail,
    pub(super) steps: Option<Steps>,
}

/// Reads the definition of an abbreviation, which must stop before the bit `end`.
pub(super) fn read_abbreviation(bits: &mut Bits, end: usize) -> Option<Abbreviation> {
    const FIXED: u64 = 1;
    const CHUNKED: u64 = 2;
    const ARRAY: u64 = 3;
    const CHARACTER: u64 = 4;
    const BLOB: u64 = 5;
    let count = bits.chunked(5);
    let (mut scalars, mut has_array, mut has_blob, mut is_usable) = (Vec::new(), false, false, true);
    for remaining in (0..count).rev() {
        let is_literal = bits.fixed(1) == 1;
        match if is_literal { None } else { Some(bits.fixed(3)) } {
            _ if bits.at > end => return None,
            None => scalars.push(Scalar::Literal(bits.chunked(8))),
            Some(encoding @ (FIXED | CHUNKED)) => scalars.push(match (encoding, bits.chunked(5)) {
                (_, 0) => Scalar::Literal(0),
                (FIXED, width @ ..=MAX_WIDTH) => Scalar::Fixed(width as u32),
                (_, width @ 2..=MAX_WIDTH) => Scalar::Chunked(width as u32),
                _ => return None,
            }),
            Some(CHARACTER) => scalars.push(Scalar::Character),
            // It must be last but for the encoding of its elements.
            Some(ARRAY) => (has_array, is_usable) = (true, is_usable && remaining == 1),
            Some(BLOB) => (has_blob, is_usable) = (true, is_usable && remaining == 0 && !has_array),
            Some(_) => return None,
        }
    }
    let tail = match scalars.pop_if(|_| has_array) {
        Some(element) if element.least_bits() == 0 => Tail::Unusable,
        Some(element) => Tail::Array(element),
        None if has_blob => Tail::Blob,
        None => Tail::None,
    };
    let (&code, scalars) = scalars.split_first()?;
    let least_bits: usize = scalars.iter().map(|scalar| scalar.least_bits()).sum();
    Some(match is_usable && scalars.len() <= least_bits + MAX_FREE_NUMBERS {
        true => Abbreviation { code, scalars: scalars.into(), tail, steps: Steps::of(code, scalars, tail) },
        false => Abbreviation { code, scalars: Vec::new(), tail: Tail::Unusable, steps: None },
    })
}
