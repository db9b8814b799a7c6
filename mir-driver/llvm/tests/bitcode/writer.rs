//! Writes bitcode that LLVM would not.

const ID_WIDTH: u32 = 3;

#[derive(Default)]
pub(super) struct Writer {
    bits: Vec<bool>,
}

impl Writer {
    /// A file with this `producer`, and a module of what `fill` writes. Its names are all empty.
    pub(super) fn file(producer: &str, fill: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut file = Self::default();
        file.fixed(0xdec0_4342, 32);
        file.block_within(2, 13, |block| block.record(1, &producer.bytes().map(u64::from).collect::<Vec<_>>()));
        file.block_within(2, 8, |module| {
            module.record(1, &[2]);
            fill(module);
        });
        file.block_within(2, 23, |names| {
            // An abbreviation of the code 1 and a blob, and then an empty such blob.
            for (number, width) in [(2, ID_WIDTH), (2, 5), (1, 1), (1, 8), (0, 1), (5, 3), (4, ID_WIDTH), (0, 6)] {
                names.fixed(number, width);
            }
            names.align();
        });
        file.bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))).collect()
    }

    fn fixed(&mut self, number: u64, width: u32) {
        self.bits.extend((0..width).map(|place| number >> place & 1 == 1));
    }

    fn chunked(&mut self, number: u64, width: u32) {
        let rest = number >> (width - 1);
        self.fixed(number, width - 1);
        self.bits.push(rest != 0);
        if rest != 0 {
            self.chunked(rest, width);
        }
    }

    fn align(&mut self) {
        self.bits.resize(self.bits.len().next_multiple_of(32), false);
    }

    pub(super) fn record(&mut self, code: u64, numbers: &[u64]) {
        self.record_that_claims(numbers.len() as u64, code, numbers);
    }

    pub(super) fn record_that_claims(&mut self, count: u64, code: u64, numbers: &[u64]) {
        self.fixed(3, ID_WIDTH);
        [code, count].iter().chain(numbers).for_each(|&number| self.chunked(number, 6));
    }

    pub(super) fn block(&mut self, kind: u64, fill: impl FnOnce(&mut Self)) {
        self.block_within(ID_WIDTH, kind, fill);
    }

    fn block_within(&mut self, outer_id_width: u32, kind: u64, fill: impl FnOnce(&mut Self)) {
        let mut inner = Self::default();
        fill(&mut inner);
        inner.fixed(0, ID_WIDTH);
        inner.align();
        self.fixed(1, outer_id_width);
        self.chunked(kind, 8);
        self.chunked(ID_WIDTH.into(), 4);
        self.align();
        self.fixed(inner.bits.len() as u64 / 32, 32);
        self.bits.extend(inner.bits);
    }
}
