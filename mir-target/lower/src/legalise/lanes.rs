//! Takes vectors apart into their lanes, and builds them from lanes.

use mir_core::{Condition, Constant, Opcode as O, Operand, Type, VReg};

use super::operation::Results;
use super::parts::{Form, full_vector};
use super::{Action, Emitter, Operation, Values};
use crate::opcode_families::VECTOR_BITS;

/// How many insertions are looked through for a lane: enough for the bytes of a register.
const MAX_INSERTIONS: u32 = 16;

impl Emitter<'_> {
    /// Emits the reading of one lane.
    pub fn extract_lane(&self, vector: VReg, lane: u32) -> VReg {
        let index = self.int(self.registers.word, lane.into());
        self.emit(Operation::new(O::G_EXTRACT_LANE, self.ty(vector).element(), &[vector, index]))
    }

    /// Emits the replacement of one lane.
    pub fn insert_lane(&self, vector: VReg, value: VReg, lane: u32) -> VReg {
        self.apply(O::G_INSERT_LANE, &[vector, value, self.int(self.registers.word, lane.into())])
    }

    /// The constant lane that an extraction or insertion names, and the type of its vector.
    pub fn lane_of(&self, operation: &Operation) -> (Option<u64>, Type) {
        let index = *operation.inputs().last().expect("the index is an input");
        (self.int_of(index).map(|lane| self.ty(index).zero_extend(lane)), self.ty(operation.inputs()[0]))
    }

    /// The result of a shuffle that moves nothing, or of an access to a lane that is known or out of range.
    pub(super) fn fold_lanes(&self, operation: &Operation) -> Option<VReg> {
        let [a, b] = operation.first();
        if operation.opcode == O::G_SHUFFLE {
            let (mask, count) = (self.shuffle_mask(operation), self.ty(a).lanes());
            let starts_at = |start| (start..).zip(&mask).all(|(same, lane)| lane.is_none_or(|lane| lane == same));
            return match () {
                _ if operation.ty() != self.ty(a) => None,
                _ if starts_at(0) => Some(a),
                _ => starts_at(count).then_some(b),
            };
        }
        let (Some(lane), ty) = self.lane_of(operation) else { return None };
        match operation.opcode {
            _ if lane >= ty.lanes().into() => Some(self.undef(operation.ty())),
            O::G_EXTRACT_LANE => self.known_lane(a, lane as u32),
            _ => (self.constant_of(b) == Some(Constant::Undef)).then_some(a),
        }
    }

    /// A lane that takes no instruction to read.
    pub fn known_lane(&self, mut vector: VReg, lane: u32) -> Option<VReg> {
        let element = self.ty(vector).element();
        for _ in 0..MAX_INSERTIONS {
            match self.constant_of(vector) {
                Some(Constant::Bytes(_)) => return Some(self.constant_field(vector, lane * element.bits(), element)),
                Some(uniform) => return Some(self.constant(element, uniform)),
                None if self.form(vector) != Form::Held => return None,
                None => {}
            }
            if let Some(&known) = self.table.borrow().get(vector).and_then(|lanes| lanes.get(lane as usize)) {
                return Some(known);
            }
            match self.source(vector)? {
                (value, O::G_SPLAT) => return Some(value),
                (earlier, O::G_INSERT_LANE) => {
                    let function = self.function();
                    let insertion = function.definition(vector)?;
                    if function.int(function.value(insertion, 3))? == i64::from(lane) {
                        return Some(function.value(insertion, 2));
                    }
                    vector = earlier;
                }
                _ => return None,
            }
        }
        None
    }

    /// The value of every lane, if they are known to be the same.
    pub fn uniform_lane(&self, vector: VReg) -> Option<VReg> {
        match self.source(vector)? {
            (value, O::G_SPLAT) => Some(value),
            (source, O::G_SHUFFLE) => {
                let shuffle = Operation::of_inst(&self.function(), self.function().definition(vector)?);
                let is_first = self.shuffle_mask(&shuffle).into_iter().flatten().all(|lane| lane == 0);
                is_first.then(|| self.extract_lane(source, 0))
            }
            _ => None,
        }
    }

    /// Leaves only constant indices, as wide as a word.
    pub(super) fn lower_lane_index(&self, operation: &Operation) -> Option<Results> {
        if !matches!(operation.opcode, O::G_EXTRACT_LANE | O::G_INSERT_LANE) {
            return None;
        }
        let (word, last, [vector, value]) = (self.registers.word, operation.inputs().len() - 1, operation.first());
        let index = self.zext(word, operation.inputs()[last]);
        let ty = self.ty(vector);
        if self.int_of(index).is_some() {
            let normal = operation.map_inputs(|place, input| if place == last { index } else { input });
            return (index != operation.inputs()[last]).then(|| self.emit_all(normal));
        }
        if self.registers.is_in_vectors(ty) {
            return Some([self.access_lane_in_memory(operation, index); 2]);
        }
        // The lanes are scalars already, so a chain of selects picks one.
        let is_chosen = |lane: usize| self.test(Condition::Eq, index, lane as u64);
        let mut lanes = self.lanes(vector).into_iter().enumerate();
        let result = match operation.opcode {
            O::G_EXTRACT_LANE => {
                let (_, first) = lanes.next()?;
                lanes.fold(first, |other, (lane, own)| self.select(is_chosen(lane), own, other))
            }
            _ => self.build(ty, &lanes.map(|(lane, old)| self.select(is_chosen(lane), value, old)).collect::<Values>()),
        };
        Some([result; 2])
    }

    /// Reads or replaces a lane through a frame slot. The index is masked, so that no index reaches past the slot.
    pub(super) fn access_lane_in_memory(&self, operation: &Operation, index: VReg) -> VReg {
        let [vector, value] = operation.first();
        let (ty, mut parts) = (self.ty(vector), self.pieces(vector, VECTOR_BITS));
        let room = ty.lanes().next_power_of_two();
        let (base, whole) = if parts.len() == 1 { self.scratch() } else { self.temporary(ty.vector(room).bytes()) };
        let size = ty.element().bytes();
        let address = self.add(base, self.mul(self.and(index, room - 1), size));
        let mut somewhere = whole.part(size.into(), size);
        somewhere.offset = None;
        let offsets = (0..).step_by(VECTOR_BITS as usize / 8);
        for (offset, &part) in offsets.clone().zip(&parts) {
            self.store(part, base, offset, &whole);
        }
        if operation.opcode == O::G_EXTRACT_LANE {
            return self.load(ty.element(), address, 0, &somewhere);
        }
        self.store(value, address, 0, &somewhere);
        for (offset, part) in offsets.zip(&mut parts) {
            *part = self.load(self.ty(*part), base, offset, &whole);
        }
        self.join_pieces(ty, &parts)
    }

    /// Reads or replaces a constant lane of a vector that no one register holds.
    pub(super) fn access_lane_of_parts(&self, operation: &Operation) -> VReg {
        let ([vector, value], (lane, ty)) = (operation.first(), self.lane_of(operation));
        let (mut parts, lane) = (self.parts(vector), lane.unwrap_or(0) as u32);
        let piece = self.ty(parts[0]);
        let (place, within) = ((lane / piece.lanes()) as usize, lane % piece.lanes());
        parts[place] = match (operation.opcode, piece.is_vector()) {
            (O::G_EXTRACT_LANE, false) => return parts[place],
            (O::G_EXTRACT_LANE, true) => return self.trunc(ty.element(), self.extract_lane(parts[place], within)),
            (_, false) => value,
            (_, true) => self.insert_lane(parts[place], self.convert(O::G_SEXT, piece.element(), value), within),
        };
        self.join(ty, &parts)
    }

    /// The lanes of a vector.
    pub fn lanes(&self, vector: VReg) -> Values {
        let (ty, parts) = (self.ty(vector), self.pieces(vector, VECTOR_BITS));
        let piece = self.ty(parts[0]);
        if !piece.is_vector() {
            return parts;
        }
        let is_direct = self.is_native(O::G_EXTRACT_LANE, piece, piece);
        // Without an instruction for it, each register is stored once and its lanes are loaded.
        let mut stored = None;
        let mut read = |part: VReg, lane: u32| {
            let (address, memory) = self.scratch();
            if stored.replace(part) != Some(part) {
                self.store(part, address, 0, &memory);
            }
            self.load(piece.element(), address, lane * piece.element().bytes(), &memory)
        };
        let lane = |lane: u32| {
            let (part, lane) = (parts[(lane / piece.lanes()) as usize], lane % piece.lanes());
            let value = match is_direct {
                true => self.extract_lane(part, lane),
                false => self.known_lane(part, lane).unwrap_or_else(|| read(part, lane)),
            };
            self.trunc(ty.element(), value)
        };
        (0..ty.lanes()).map(lane).collect()
    }

    /// The vector of type `ty` with these lanes.
    pub fn build(&self, ty: Type, lanes: &[VReg]) -> VReg {
        let (part, _) = self.registers.split(ty);
        if !part.is_vector() {
            return self.join(ty, lanes);
        }
        let piece = full_vector(part);
        let lanes: Values = lanes.iter().map(|&lane| self.convert(O::G_SEXT, piece.element(), lane)).collect();
        let parts: Values = lanes.chunks(piece.lanes() as usize).map(|lanes| self.build_piece(piece, lanes)).collect();
        self.join_pieces(ty, &parts)
    }

    /// A vector of 128 bits that starts with these lanes.
    pub(super) fn build_piece(&self, ty: Type, lanes: &[VReg]) -> VReg {
        debug_assert_eq!(ty, full_vector(ty));
        let is_undefined = |&lane: &VReg| self.constant_of(lane) == Some(Constant::Undef);
        let defined = || (0..).zip(lanes.iter().copied()).filter(|(_, lane)| !is_undefined(lane));
        let variables = || defined().filter(|&(_, lane)| self.int_of(lane).is_none());
        let size = ty.element().bytes();
        // The constant lanes form the base. The others there repeat one of those, so that it may be uniform.
        let base = match defined().find_map(|(_, lane)| self.int_of(lane)) {
            None => self.undef(ty),
            Some(filler) => {
                let bits = |lane: u32| lanes.get(lane as usize).and_then(|&lane| self.int_of(lane)).unwrap_or(filler);
                let bytes: [u8; 16] =
                    std::array::from_fn(|at| (bits(at as u32 / size) >> (at as u32 % size * 8)) as u8);
                self.constant_of_bytes(ty, &bytes)
            }
        };
        let Some((_, first)) = variables().next() else { return base };
        let vector = if defined().count() > 1
            && defined().all(|(_, lane)| lane == first)
            && self.target.action(O::G_SPLAT, ty, ty) == Action::Legal
        {
            self.convert(O::G_SPLAT, ty, first)
        } else if self.is_native(O::G_INSERT_LANE, ty, ty) {
            variables().fold(base, |vector, (index, lane)| self.insert_lane(vector, lane, index))
        } else {
            let (address, memory) = self.scratch();
            defined().for_each(|(index, lane)| self.store(lane, address, index * size, &memory));
            self.load(ty, address, 0, &memory)
        };
        self.table.borrow_mut().set(vector, lanes);
        vector
    }

    /// Computes `operation` lane by lane. Inputs that are no vectors go to every lane.
    pub(super) fn scalarise(&self, operation: &Operation) -> Results {
        let split = |&input: &VReg| if self.ty(input).is_vector() { self.lanes(input) } else { Values::new() };
        let inputs: smallvec::SmallVec<[Values; 3]> = operation.inputs().iter().map(split).collect();
        let is_comparison = matches!(operation.detail, Operand::Condition(_));
        let mut scalar = *operation;
        scalar.results = operation.results.map(Type::element);
        let mut results = [Values::new(), Values::new()];
        for lane in 0..operation.ty().lanes() as usize {
            let on_lane = scalar.map_inputs(|place, whole| {
                let input = inputs[place].get(lane).copied().unwrap_or(whole);
                if operation.opcode == O::G_SELECT && place == 0 { self.trunc(Type::I1, input) } else { input }
            });
            let values = match is_comparison {
                true => [self.convert(O::G_SEXT, scalar.ty(), self.emit(on_lane.with_type(Type::I1))); 2],
                false => self.emit_all(on_lane),
            };
            results.iter_mut().zip(values).for_each(|(lanes, value)| lanes.push(value));
        }
        let first = self.build(operation.ty(), &results[0]);
        [first, if operation.results[1] == Type::NONE { first } else { self.build(operation.results[1], &results[1]) }]
    }
}
