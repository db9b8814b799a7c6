//! Finds the loads and stores of interleaved vectors, for targets that deal out the lanes on the way.
//!
//! A vectoriser reads `a[2 * i]` and `a[2 * i + 1]` by one long load and a shuffle for each *field*:
//!
//! ```text
//! %all:v8i32 = G_LOAD %p                                %even, %odd = G_INTRINSIC load-of-two, %p
//! %even = G_SHUFFLE %all, undef, [0, 2, 4, 6]     =>
//! %odd  = G_SHUFFLE %all, undef, [1, 3, 5, 7]
//! ```
//!
//! It writes them by the inverse shuffle and one long store. A field that is longer than a register takes one access for
//! each register. The new accesses touch just the bytes of the old one, at its place, so nothing is reordered.

use mir_core::{
    BlockOrder, Constant, Context, Error, Function, Inst, Memory, Opcode as O, Operand, Pass, Properties, Transform,
    Type, UseCounts, VReg,
};
use smallvec::SmallVec;

use crate::Inserter;
use crate::legalise::{Values, remove_unused};
use crate::opcode_families::VECTOR_BITS;

const LOAD: Transform = Transform::new("strided-accesses.load", "loads that deal out lanes to several vectors");
const STORE: Transform = Transform::new("strided-accesses.store", "stores that interleave several vectors");

/// The most fields that are looked for.
const LONGEST_STRIDE: u32 = 4;

/// A load or a store of several vectors whose lanes alternate in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StridedAccess {
    /// Whether it is a load.
    pub is_load: bool,
    /// The type of each vector, which has at most 128 bits.
    pub field: Type,
    /// The number of vectors.
    pub stride: u32,
}

/// The name of the intrinsic that does an access, if the target has one. The target's selector must take it. A load
/// gives the vectors from an address, and a store takes them and then the address. Both have a memory operand.
pub type StridedIntrinsic = fn(StridedAccess) -> Option<String>;

type Lanes = SmallVec<[Option<u32>; 16]>;

fn mask_of(function: &Function, shuffle: Inst) -> Lanes {
    let Operand::Mask(mask) = function.operands(shuffle)[3] else { unreachable!("a shuffle has a mask") };
    function.shuffle_mask(mask).collect()
}

/// The `start` for which each defined one of `lanes` is `start + step * place`.
fn progression(lanes: impl Iterator<Item = Option<u32>>, step: u32) -> Option<u32> {
    let mut starts = (0..).zip(lanes).filter_map(|(place, lane)| Some(lane?.checked_sub(step * place)));
    let first = starts.next()?;
    starts.all(|start| start == first).then_some(first)?
}

/// The lanes of one field among the `lanes` of all.
fn field_lanes(lanes: &[Option<u32>], field: u32, stride: u32) -> impl Iterator<Item = Option<u32>> {
    lanes.iter().copied().skip(field as usize).step_by(stride as usize)
}

/// The `count` lanes of `inputs` from `start` on. The shuffles that only put vectors in a row are looked through.
fn slice(out: &mut Inserter<'_>, inputs: [VReg; 2], start: u32, count: u32) -> VReg {
    let lanes = out.function.ty(inputs[0]).lanes();
    let (side, within) = (start / lanes, start % lanes);
    if let Some(&input) = inputs.get(side as usize).filter(|_| within + count <= lanes) {
        if count == lanes {
            return input;
        }
        if let Some(inner) = out.function.defined_by(input, O::G_SHUFFLE)
            && let Some(start) =
                progression(mask_of(out.function, inner)[within as usize..][..count as usize].iter().copied(), 1)
            && let inner_inputs = [1, 2].map(|index| out.function.value(inner, index))
            && out.function.ty(inner_inputs[0]).lanes() < lanes
        {
            return slice(out, inner_inputs, start, count);
        }
    }
    out.shuffle(inputs, (start..start + count).map(|lane| (lane < 2 * lanes).then_some(lane)))
}

/// How one long access is done.
struct Plan {
    intrinsic: String,
    /// The part of a field that one new access moves.
    piece: Type,
    piece_count: u32,
    stride: u32,
    memory: Memory,
}

impl Plan {
    /// Emits the access of the piece `index` of each field, at its distance from `address`.
    fn emit(&self, out: &mut Inserter<'_>, address: VReg, index: u32, results: &[VReg], inputs: &[VReg]) {
        let bytes = self.stride * self.piece.bytes();
        let offset = i64::from(index * bytes);
        let mut operands: SmallVec<[Operand; 6]> = results.iter().map(|&result| Operand::def(result)).collect();
        operands.push(Operand::Name(out.function.add_name(&self.intrinsic)));
        operands.extend(inputs.iter().map(|&input| Operand::from(input)));
        operands.push(out.offset(address, offset).into());
        let access = out.emit(O::G_INTRINSIC, &operands);
        out.function.set_memory(access, Some(self.memory.part(offset, bytes)));
    }
}

/// The pass `strided-accesses`, which a target adds at the stage `Generic`.
pub struct StridedAccesses {
    intrinsic_for: StridedIntrinsic,
    uses: UseCounts,
    /// The shuffles of loads, each with its load.
    readers: Vec<(Inst, Inst)>,
    stores: Vec<Inst>,
}

impl StridedAccesses {
    /// The pass for a target with those intrinsics.
    pub fn new(intrinsic_for: StridedIntrinsic) -> Self {
        Self { intrinsic_for, uses: UseCounts::default(), readers: Vec::new(), stores: Vec::new() }
    }

    fn plan(&self, function: &Function, access: Inst, stride: u32) -> Option<Plan> {
        let ty = function.ty(function.value(access, 0));
        let memory = *function.memory(access).filter(|memory| !memory.is_ordered())?;
        // One register is shuffled as quickly as it is dealt out.
        if ty.bits() <= VECTOR_BITS
            || !ty.lanes().is_multiple_of(stride)
            || memory.align() < ty.element().bytes().into()
        {
            return None;
        }
        let field_lanes = ty.lanes() / stride;
        let piece = ty.vector(field_lanes.min(VECTOR_BITS / ty.element_bits()).max(1));
        let piece_count = field_lanes / piece.lanes();
        let is_load = function.opcode(access) == O::G_LOAD;
        let intrinsic = (self.intrinsic_for)(StridedAccess { is_load, field: piece, stride })?;
        let divides = piece_count.is_power_of_two() && piece_count * piece.lanes() == field_lanes;
        divides.then_some(Plan { intrinsic, piece, piece_count, stride, memory })
    }

    /// Replaces `load`, if `readers` are all that read it and each takes one field.
    fn rewrite_load(&self, function: &mut Function, load: Inst, readers: &[Inst]) -> Option<()> {
        let (loaded, address) = (function.value(load, 0), function.value(load, 1));
        let total = function.ty(loaded).lanes();
        let (stride, fields) = (2..=LONGEST_STRIDE).find_map(|stride| {
            let field_of = |&reader: &Inst| {
                // A field may be padded with arbitrary lanes, to be shuffled with a longer vector.
                let lanes = mask_of(function, reader);
                let (own, padding) = lanes.split_at_checked((total / stride) as usize)?;
                let field = progression(own.iter().copied(), stride).filter(|&field| field < stride)?;
                padding.iter().all(Option::is_none).then_some(field as usize)
            };
            Some((stride, readers.iter().map(field_of).collect::<Option<SmallVec<[usize; 4]>>>()?))
        })?;
        if self.uses.of(loaded) as usize != readers.len() {
            return None;
        }
        let plan = self.plan(function, load, stride)?;

        let out = &mut Inserter::before(function, load);
        let mut pieces: SmallVec<[Values; 2]> = SmallVec::new();
        for index in 0..plan.piece_count {
            pieces.push((0..stride).map(|_| out.function.new_value(plan.piece)).collect());
            plan.emit(out, address, index, &pieces[index as usize], &[]);
        }
        for (&reader, field) in readers.iter().zip(fields) {
            let mut parts: Values = pieces.iter().map(|fields| fields[field]).collect();
            while parts.len() > 1 {
                let lanes = 2 * out.function.ty(parts[0]).lanes();
                parts = parts.chunks(2).map(|pair| out.shuffle([pair[0], pair[1]], (0..lanes).map(Some))).collect();
            }
            let result = out.function.value(reader, 0);
            let padded = (0..out.function.ty(result).lanes()).map(|lane| (lane < total / stride).then_some(lane));
            let mask = Operand::Mask(out.function.add_shuffle_mask(padded));
            let nothing = out.function.new_constant(out.function.ty(parts[0]), Constant::Undef);
            out.function.rewrite(reader, O::G_SHUFFLE, &[Operand::def(result), parts[0].into(), nothing.into(), mask]);
        }
        function.remove(load);
        Some(())
    }

    /// Replaces `store`, if its value interleaves runs of lanes. A truncation may come between the two.
    fn rewrite_store(&self, function: &mut Function, store: Inst) -> Option<()> {
        let (stored, address) = (function.value(store, 0), function.value(store, 1));
        let interleaved = before_truncation(function, stored);
        let interleaving = function.defined_by(interleaved, O::G_SHUFFLE)?;
        if self.uses.of(stored) != 1 || self.uses.of(interleaved) != 1 {
            return None;
        }
        let (lanes, inputs) =
            (mask_of(function, interleaving), [1, 2].map(|index| function.value(interleaving, index)));
        let (starts, plan) = (2..=LONGEST_STRIDE).find_map(|stride| {
            let start = |field| progression(field_lanes(&lanes, field, stride), 1);
            let starts: SmallVec<[u32; 4]> = (0..stride).map(start).collect::<Option<_>>()?;
            Some((starts, self.plan(function, store, stride)?))
        })?;

        let out = &mut Inserter::before(function, store);
        let field_type = out.function.ty(stored).vector(plan.piece_count * plan.piece.lanes());
        let mut field = |&start: &u32| {
            let field = slice(out, inputs, start, field_type.lanes());
            if stored == interleaved { field } else { out.compute(O::G_TRUNC, field_type, &[field.into()]) }
        };
        let fields: Values = starts.iter().map(&mut field).collect();
        let (nothing, count) = (out.function.new_constant(field_type, Constant::Undef), plan.piece.lanes());
        for index in 0..plan.piece_count {
            let pieces: Values =
                fields.iter().map(|&field| slice(out, [field, nothing], index * count, count)).collect();
            plan.emit(out, address, index, &[], &pieces);
        }
        function.remove(store);
        Some(())
    }

    fn find_candidates(&mut self, function: &Function) {
        self.readers.clear();
        self.stores.clear();
        for inst in function.all_insts() {
            match function.opcode(inst) {
                O::G_SHUFFLE if let Some(load) = function.defined_by(function.value(inst, 1), O::G_LOAD) => {
                    self.readers.push((load, inst));
                }
                O::G_STORE if function.ty(function.value(inst, 0)).is_vector() => self.stores.push(inst),
                _ => {}
            }
        }
        self.readers.sort_by_key(|&(load, _)| function.value(load, 0));
    }
}

fn before_truncation(function: &Function, value: VReg) -> VReg {
    function.defined_by(value, O::G_TRUNC).map_or(value, |truncation| function.value(truncation, 1))
}

impl Pass for StridedAccesses {
    fn name(&self) -> &'static str {
        "strided-accesses"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        &[LOAD, STORE]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        let is_long = |ty: Type| ty.is_vector() && ty.bits() > VECTOR_BITS;
        if !function.may_have_vectors()
            || !(0..function.vreg_count()).any(|index| is_long(function.ty(VReg::new(index))))
        {
            return Ok(());
        }
        self.find_candidates(function);
        self.uses.count(function);
        let mut has_rewritten = false;
        // Loads come first, since a store's slices may read a loaded vector and would not be among its readers.
        for group in self.readers.chunk_by(|(a, _), (b, _)| a == b) {
            let ((load, _), readers) =
                (group[0], group.iter().map(|&(_, reader)| reader).collect::<SmallVec<[Inst; 4]>>());
            let location = function.location(load);
            if context.allows(LOAD) && self.rewrite_load(function, load, &readers).is_some() {
                context.record(LOAD, function, location);
                has_rewritten = true;
            }
        }
        for &store in &self.stores {
            let location = function.location(store);
            if context.allows(STORE) && self.rewrite_store(function, store).is_some() {
                context.record(STORE, function, location);
                has_rewritten = true;
            }
        }
        // The shuffles that fed the stores would hide from later passes that the fields have one use.
        if has_rewritten {
            let order = context.analysis::<BlockOrder>(function);
            function.remove_unreachable(&order);
            remove_unused(function, &order, &mut self.uses);
        }
        Ok(())
    }
}
