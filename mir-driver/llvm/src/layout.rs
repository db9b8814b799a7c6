//! The alignments that `target datalayout` gives to scalars and vectors.

use mir_core::Type;

/// Pairs of a width in bits and an alignment in bytes.
type Alignments = Vec<(u32, u64)>;

#[derive(Debug)]
pub(crate) struct Layout {
    /// Ascending by width.
    integers: Alignments,
    floats: Alignments,
    vectors: Alignments,
}

impl Default for Layout {
    /// What the 64-bit targets agree on, for a module that states no layout.
    fn default() -> Self {
        let integers = vec![(8, 1), (16, 2), (32, 4), (64, 8), (128, 16)];
        Self { integers, floats: Vec::new(), vectors: Vec::new() }
    }
}

impl Layout {
    /// The layout that `text` describes, or why it is refused.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        const MALFORMED: &str = "the data layout is malformed";
        if text.is_empty() {
            return Ok(Self::default());
        }
        // LLVM's own defaults, which a stated layout amends.
        let mut layout = Self { integers: vec![(8, 1), (16, 2), (32, 4), (64, 4)], ..Self::default() };
        for item in text.split('-') {
            let (kind, numbers) = item.split_at_checked(1).ok_or(MALFORMED)?;
            let mut numbers = numbers.split(':').map(|digits| digits.parse::<u32>().ok());
            let (first, second) = (numbers.next().flatten(), numbers.next().flatten());
            let table = match kind {
                "E" => return Err("big-endian targets are not supported"),
                "p" if first.unwrap_or(0) == 0 && second != Some(64) => {
                    return Err("only targets with 64-bit pointers are supported");
                }
                "a" if second.unwrap_or(0) > 8 => return Err("a least alignment of aggregates is not supported"),
                "i" => &mut layout.integers,
                "f" => &mut layout.floats,
                "v" => &mut layout.vectors,
                _ => continue,
            };
            let bits = first.ok_or(MALFORMED)?;
            let align = second.filter(|align| align.is_power_of_two() && (8..1 << 16).contains(align));
            if table.len() > 64 {
                return Err(MALFORMED);
            }
            table.retain(|&(known, _)| known != bits);
            table.push((bits, u64::from(align.ok_or(MALFORMED)? / 8)));
            table.sort_unstable();
        }
        Ok(layout)
    }

    /// The alignment of `ty` in memory.
    #[inline]
    pub(crate) fn align(&self, ty: Type) -> u64 {
        let bits = ty.bits();
        if ty.is_int() {
            let wide_enough = self.integers.iter().find(|&&(width, _)| width >= bits);
            return wide_enough.or(self.integers.last()).map_or(1, |&(_, align)| align);
        }
        let table = if ty.is_vector() { &self.vectors } else { &self.floats };
        let stated = table.iter().find(|&&(width, _)| width == bits);
        stated.map_or(u64::from(ty.bytes()).next_power_of_two(), |&(_, align)| align)
    }
}
