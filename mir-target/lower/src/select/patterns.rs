//! Questions that every target's patterns ask about generic code.
//!
//! To fold an instruction is to repeat its work inside another. These questions say when that is right (a load must
//! still read the same) and when it pays (no other reader, and no move into a hotter block).

use mir_core::{Condition, Constant, Error, Inst, Label, Memory, MemoryFlags, Opcode, Operand, TlsModel, Type, VReg};

use super::Selector;
use super::survey::Usage;
use crate::Tree;

/// Frequencies that should be equal differ by rounding errors, which this factor covers.
const FREQUENCY_MARGIN: f32 = 0.99;
/// A block that runs more often than this in one call is in a loop that matters.
const MIN_HOT_FREQUENCY: f32 = 2.0;

impl<'a> Selector<'a> {
    /// The tree of `value`, with at most `depth` levels of operations. Those below the root are all
    /// [foldable](Self::foldable).
    pub fn tree(&self, value: VReg, depth: u32) -> &'a Tree<'a> {
        self.forest.tree(self, value, depth, |value, inst| self.use_count(value) == 1 && self.is_no_colder(inst))
    }

    /// The same, but a leaf unless the definition of `value` is foldable too.
    pub fn foldable_tree(&self, value: VReg, depth: u32) -> &'a Tree<'a> {
        let is_foldable =
            self.definition(value).is_some_and(|inst| self.use_count(value) == 1 && self.is_no_colder(inst));
        self.tree(value, if is_foldable { depth } else { 0 })
    }

    /// As [`Self::tree`], but whatever else reads the operations, for a pattern that takes them in at no cost.
    pub fn shared_tree(&self, value: VReg, depth: u32) -> &'a Tree<'a> {
        self.forest.tree(self, value, depth, |_, _| true)
    }

    #[inline]
    pub(super) fn usage(&self, value: VReg) -> Usage {
        self.tables.usage.get(value).copied().unwrap_or_default()
    }

    /// How many generic operands read `value`.
    #[inline]
    pub fn use_count(&self, value: VReg) -> u32 {
        self.usage(value).count
    }

    /// The two inputs of an instruction that has one result.
    #[inline(always)]
    pub fn pair(&self, inst: Inst) -> [VReg; 2] {
        let inputs = if let [_, a, b, ..] = self.operands(inst) { a.vreg().zip(b.vreg()) } else { None };
        inputs.expect("the instruction has two inputs").into()
    }

    /// The same, exchanged if the instruction commutes and only the first is a constant.
    #[inline(always)]
    pub fn pair_with_constant_last(&self, inst: Inst) -> [VReg; 2] {
        let [a, b] = self.pair(inst);
        let swaps = self.is_constant(a) && self.int(b).is_none() && self.info(inst).commutes.is_some();
        if swaps { [b, a] } else { [a, b] }
    }

    /// The definition of `value`, if it has `opcode` and folding it costs nothing: it has no other use, and runs at
    /// least as often as the instruction being selected.
    #[inline]
    pub fn foldable(&self, value: VReg, opcode: Opcode) -> Option<Inst> {
        self.defined_by(value, opcode).filter(|&def| self.use_count(value) == 1 && self.is_no_colder(def))
    }

    /// Whether `inst` runs at least as often as the instruction being selected.
    #[inline]
    pub fn is_no_colder(&self, inst: Inst) -> bool {
        let (there, here) = (self.block_of(inst), self.block_of(self.root));
        there == here
            || self.is_optimising() && self.block(there).frequency >= self.block(here).frequency * FREQUENCY_MARGIN
    }

    /// The load that defines `value`, if it has no other use and may run as part of the instruction being selected.
    #[inline]
    pub fn foldable_load(&self, value: VReg) -> Option<Inst> {
        self.defined_by(value, Opcode::G_LOAD).filter(|&load| self.use_count(value) == 1 && self.may_reload(load))
    }

    /// Whether `load` would read the same if it ran as part of the instruction being selected.
    #[inline]
    pub fn may_reload(&self, load: Inst) -> bool {
        let epochs = &self.tables.epoch_for_inst;
        epochs.get(load) == epochs.get(self.root) && self.memory(load).is_some_and(|memory| !memory.is_ordered())
    }

    /// Asks the load that defines `input`, wherever it is and whatever else reads it, to define `result` too, as its
    /// value extended by the sign. The load's pattern finds that in [`Self::sign_extended_result`].
    pub fn extend_in_load(&mut self, result: VReg, input: VReg) -> bool {
        let is_plain = |&load: &Inst| self.memory(load).is_some_and(|memory| !memory.is_ordered());
        let Some(load) = self.defined_by(input, Opcode::G_LOAD).filter(is_plain) else { return false };
        match self.sign_extended_result(load) {
            None => self.ask_for_extra_result(load, result),
            Some(other) if self.ty(other).bits() >= self.ty(result).bits() => self.copy(result, other),
            Some(_) => return false,
        }
        true
    }

    /// The value that [`Self::extend_in_load`] asked `load` for.
    #[inline]
    pub fn sign_extended_result(&self, load: Inst) -> Option<VReg> {
        self.extra_result(load)
    }

    /// Asks the pattern of `inst`, which is not selected yet, to define `result` too.
    pub fn ask_for_extra_result(&mut self, inst: Inst, result: VReg) {
        self.tables.extra_result_for_inst[inst] = Some(result);
    }

    /// The value that the pattern of `inst` was [asked](Self::ask_for_extra_result) to define too.
    #[inline]
    pub fn extra_result(&self, inst: Inst) -> Option<VReg> {
        self.tables.extra_result_for_inst.get(inst).copied().flatten()
    }

    /// Whether the instruction being selected runs more often than the function, so that a constant is better kept
    /// in a register than read from memory each time.
    pub fn is_in_hot_loop(&self) -> bool {
        self.block(self.block_of(self.root)).frequency > MIN_HOT_FREQUENCY
    }

    /// The comparison that defines the truth value `value`, if its user should repeat it: the instruction, its
    /// condition with any negation applied, and its inputs, a constant last.
    pub fn comparison(&self, value: VReg) -> Option<(Inst, Condition, [VReg; 2])> {
        let (value, is_negated) = self.without_negation(value);
        let def = self.definition(value).filter(|&def| matches!(self.opcode(def), Opcode::G_ICMP | Opcode::G_FCMP))?;
        let (condition, [a, b]) = self.compared(def);
        // Out of a loop, one truth value is better kept than two inputs.
        if !self.is_no_colder(def) && self.int(b).is_none() {
            return None;
        }
        Some((def, if is_negated { condition.inverse() } else { condition }, [a, b]))
    }

    /// The condition and the inputs of the comparison `inst`, a constant last.
    pub fn compared(&self, inst: Inst) -> (Condition, [VReg; 2]) {
        let (a, b, condition) = (self.value(inst, 2), self.value(inst, 3), self.condition(inst));
        let swaps = self.is_constant(a) && !self.is_constant(b);
        if swaps { (condition.swapped(), [b, a]) } else { (condition, [a, b]) }
    }

    /// The truth value that `value` is or negates, and whether it negates it.
    pub fn without_negation(&self, value: VReg) -> (VReg, bool) {
        let negated = self.defined_by(value, Opcode::G_XOR).map(|xor| self.pair_with_constant_last(xor));
        match negated {
            Some([inner, mask]) if self.int(mask) == Some(-1) => (inner, true),
            _ => (value, false),
        }
    }

    /// A value whose low bits are those of `count` that a shift of `bits` bits looks at.
    pub fn low_bits_of_count(&self, mut count: VReg, bits: u32) -> VReg {
        let needed = i64::from(bits - 1);
        while let Some(def) = self.definition(count).filter(|_| self.use_count(count) == 1) {
            count = match self.opcode(def) {
                Opcode::G_ZEXT | Opcode::G_SEXT if self.ty(self.value(def, 1)) != Type::I1 => self.value(def, 1),
                Opcode::G_AND if self.int(self.value(def, 2)).is_some_and(|mask| mask & needed == needed) => {
                    self.value(def, 1)
                }
                _ => break,
            };
        }
        count
    }

    /// The types of the first result and of the first input of `inst`; `Type::NONE` for one that it lacks.
    #[inline]
    pub fn result_and_input_types(&self, inst: Inst) -> (Type, Type) {
        let type_of = |value: Option<VReg>| value.map_or(Type::NONE, |value| self.ty(value));
        match self.operands(inst) {
            [result, input, ..] if result.is_def() && !input.is_def() && input.vreg().is_some() => {
                (type_of(result.vreg()), type_of(input.vreg()))
            }
            _ => (type_of(self.results(inst).next()), type_of(self.inputs(inst).next())),
        }
    }

    /// For the `G_JUMP_TABLE` `inst`: its index, its table operand, a register with the table's address, and the
    /// memory operand of an entry, which is the distance in 32 bits from the table to a block.
    pub fn jump_table(&mut self, inst: Inst) -> (VReg, Operand, VReg, Memory) {
        let (index, table @ Operand::Label { label, .. }) = (self.value(inst, 0), self.operands(inst)[1]) else {
            unreachable!("the verifier checks the operands")
        };
        let word = self.ty(index);
        let base = self.new_constant(word, Constant::Address(label, 0));
        let mut entry = Memory::constant(4, 4);
        entry.flags -= MemoryFlags::DEREFERENCEABLE;
        (index, table, self.register(base), entry)
    }

    /// How many calls up the intrinsic `frameaddress` or `returnaddress` looks, if that is a small constant.
    pub fn frame_depth(&self, inst: Inst) -> Option<i64> {
        const MAX_DEPTH: i64 = 1024;
        self.int(self.inputs(inst).next()?).filter(|depth| (0..=MAX_DEPTH).contains(depth))
    }

    /// Whether `inst` is in the block that is being selected.
    #[inline]
    pub fn is_here(&self, inst: Inst) -> bool {
        self.block_of(inst) == self.block_of(self.root)
    }

    /// Whether `label` lies at a distance from the code that the linker fixes.
    pub fn is_near(&self, label: Label) -> bool {
        match label {
            Label::Symbol(symbol) => self.module()[symbol].is_near(),
            Label::Library(_) => false,
            _ => true,
        }
    }

    /// The thread-local variable of the `G_TLS_ADDRESS` `inst`, and the quickest way to reach it.
    pub fn thread_local(&self, inst: Inst) -> Result<(Label, TlsModel), Error> {
        let Operand::Label { label: label @ Label::Symbol(symbol), offset: 0, .. } = self.operands(inst)[1] else {
            return Err(self.unsupported(inst));
        };
        let info = &self.module()[symbol];
        let possible = match (self.module().is_for_executable, info.is_near() && info.is_defined()) {
            (true, true) => TlsModel::LocalExec,
            (true, false) => TlsModel::InitialExec,
            (false, _) => TlsModel::GeneralDynamic,
        };
        Ok((label, possible.max(info.tls_model)))
    }

    /// The name of the intrinsic `inst`.
    pub fn intrinsic_name(&self, inst: Inst) -> &str {
        let name = self.operands(inst).iter().find_map(|operand| match operand {
            Operand::Name(name) => Some(self.name(*name)),
            _ => None,
        });
        name.unwrap_or_default()
    }

    /// The bytes of a float or vector constant, padded with zeros. `ty` must fit them.
    pub fn constant_bytes<const BYTES: usize>(&self, ty: Type, constant: Constant) -> [u8; BYTES] {
        assert!(ty.bytes() as usize <= BYTES, "a constant of type {ty} does not fit {BYTES} bytes");
        let mut bytes = [0; BYTES];
        match constant {
            Constant::Int(bits) => {
                let lane_bytes = ty.element().bytes() as usize;
                for lane in bytes[..ty.bytes() as usize].chunks_mut(lane_bytes) {
                    lane.copy_from_slice(&i128::from(bits).to_le_bytes()[..lane_bytes]);
                }
            }
            Constant::Bytes(id) => bytes.iter_mut().zip(self.bytes(id)).for_each(|(to, from)| *to = *from),
            _ => {}
        }
        bytes
    }
}
