//! Where the bytes of a vector come from, seen through shuffles and bitcasts.

use mir_core::{Constant, Opcode as O, Operand, Type, VReg};
use mir_target_api::Selector;
use smallvec::SmallVec;

/// How many shuffles in a row are looked through.
const DEEPEST: usize = 4;

/// One byte of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Byte {
    pub(super) source: VReg,
    pub(super) place: u8,
}

/// For each byte of a vector, the byte that it copies; none if it is arbitrary.
#[derive(Clone, Copy)]
pub(super) struct Gather {
    pub(super) bytes: [Option<Byte>; 16],
}

/// The vector that `value` is a bitcast of, or else itself.
pub(super) fn without_casts(s: &Selector<'_>, value: VReg) -> VReg {
    let input = s.defined_by(value, O::G_BITCAST).map(|cast| s.value(cast, 1));
    input.filter(|&input| s.ty(input).is_vector()).unwrap_or(value)
}

impl Gather {
    /// The bytes of `value` itself.
    pub(super) fn whole(s: &Selector<'_>, value: VReg) -> Self {
        let source = without_casts(s, value);
        Self { bytes: std::array::from_fn(|place| Some(Byte { source, place: place as u8 })) }
    }

    /// The same, with the upper half arbitrary.
    pub(super) fn lower_half(mut self) -> Self {
        self.bytes[8..].fill(None);
        self
    }

    /// The registers that it reads, in the order of their first bytes.
    pub(super) fn sources(&self) -> SmallVec<[VReg; 4]> {
        let mut sources = SmallVec::new();
        for byte in self.bytes.iter().flatten() {
            if !sources.contains(&byte.source) {
                sources.push(byte.source);
            }
        }
        sources
    }

    /// The same bytes, with those of `source` taken from its inputs, if it is a shuffle.
    pub(super) fn through(mut self, s: &Selector<'_>, source: VReg) -> Option<Self> {
        let shuffle = s.defined_by(source, O::G_SHUFFLE)?;
        let Operand::Mask(mask) = s.operands(shuffle)[3] else { return None };
        let lanes: SmallVec<[Option<u32>; 16]> = s.shuffle_mask(mask).collect();
        let lane_bytes = s.ty(source).element().bytes() as u8;
        let inputs = s.pair(shuffle).map(|input| without_casts(s, input));
        for slot in &mut self.bytes {
            let Some(Byte { place, .. }) = slot.filter(|byte| byte.source == source) else { continue };
            *slot = lanes[usize::from(place / lane_bytes)].and_then(|lane| {
                let in_both = lane as u8 * lane_bytes + place % lane_bytes;
                let source = inputs[usize::from(in_both / 16)];
                (s.constant(source) != Some(Constant::Undef)).then_some(Byte { source, place: in_both % 16 })
            });
        }
        Some(self)
    }

    /// The same bytes, taken from the inputs of all shuffles that lead to them.
    pub(super) fn traced(mut self, s: &Selector<'_>) -> Self {
        for _ in 0..DEEPEST {
            let Some(further) = self.sources().into_iter().find_map(|source| self.through(s, source)) else { break };
            self = further;
        }
        self
    }

    /// If all bytes come from one register, that and the one `start` for which each byte is at `start + offset(place)`.
    fn follows(&self, offset: impl Fn(u8) -> u8) -> Option<Byte> {
        let mut starts = (0..).zip(self.bytes).filter_map(|(place, byte)| {
            byte.map(|byte| byte.place.checked_sub(offset(place)).map(|place| Byte { place, ..byte }))
        });
        let first = starts.next()?;
        starts.all(|start| start == first).then_some(first)?
    }

    /// The first of a run of bytes that these are in order.
    pub(super) fn run(&self) -> Option<Byte> {
        self.follows(|place| place)
    }
}

/// What every lane of a vector is.
#[derive(Clone, Copy)]
pub(super) enum Splat {
    Scalar(VReg),
    Lane { vector: VReg, lane: i64 },
}

impl Splat {
    /// What the bytes of `gather` repeat, as lanes of the vector type `ty`.
    pub(super) fn in_gather(s: &Selector<'_>, gather: &Gather, ty: Type) -> Option<Self> {
        let lane_bytes = ty.element().bytes() as u8;
        let first = gather.follows(|place| place % lane_bytes).filter(|first| first.place % lane_bytes == 0)?;
        let (vector, lane) = (first.source, i64::from(first.place / lane_bytes));
        let scalar = match s.definition(vector).map(|inst| (s.opcode(inst), inst)) {
            Some((O::G_SPLAT, splat)) => Some(s.value(splat, 1)),
            Some((O::G_INSERT_LANE, inst)) if s.int(s.value(inst, 3)) == Some(lane) => Some(s.value(inst, 2)),
            _ => None,
        };
        let scalar = scalar.filter(|&scalar| s.ty(scalar).bits() == ty.element_bits());
        Some(scalar.map_or(Self::Lane { vector, lane }, Self::Scalar))
    }

    /// `value` as a splat that an instruction makes.
    pub(super) fn of(s: &Selector<'_>, value: VReg) -> Option<Self> {
        let inst = s.definition(value)?;
        match s.opcode(inst) {
            O::G_SPLAT => Some(Self::Scalar(s.value(inst, 1))),
            O::G_SHUFFLE | O::G_BITCAST => Self::in_gather(s, &Gather::whole(s, value).traced(s), s.ty(value)),
            _ => None,
        }
    }
}
