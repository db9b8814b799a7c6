//! Keeps pointers into objects from outliving safepoints, so that a collector sees only the starts of objects.
//!
//! The distance of such a pointer from its *base*, the start of its object, is an integer that no collection changes.
//! It is taken where the pointer is defined, and added to the base again at each use.
//!
//! ```text
//! %d = PHI %p, %e                 %d = PHI %p, %e
//!                                 %base = PHI %p, %base
//!                         =>      %offset = G_SUB %d, %base
//! G_CALL @f                       G_CALL @f
//!                                 %again = G_ADD %base, %offset
//! %e = G_ADD %d, 8                %e = G_ADD %again, 8
//! ```

use rustc_hash::FxHashMap;

use super::liveness::live_across;
use super::pointers::{Kind, Pointers, alternatives};
use crate::{Error, Function, Inst, Opcode, Operand, Position, VReg};

type Outcome<T> = Result<T, (Error, Inst)>;

/// An interior pointer as a sum.
#[derive(Clone, Copy)]
struct Split {
    base: VReg,
    offset: VReg,
}

pub(super) fn replace_by_offsets(
    function: &mut Function,
    pointers: &mut Pointers,
    safepoints: &FxHashMap<Inst, u64>,
) -> Outcome<()> {
    let live = live_across(function, safepoints, |value| pointers.kind(value) == Kind::Interior);
    let mut outliving: Vec<VReg> = live.into_values().flatten().collect();
    if outliving.is_empty() {
        return Ok(());
    }
    outliving.sort_unstable();
    outliving.dedup();

    // The instructions that are added from here on read a pointer only right after its definition.
    let users: Vec<Inst> = function.all_insts().collect();
    let mut bases = Bases { function, pointers, base_for_value: FxHashMap::default(), unfinished: Vec::new() };
    let mut split_for_value = FxHashMap::default();
    for value in outliving {
        let base = bases.of(value)?;
        split_for_value.insert(value, Split { base, offset: bases.offset_of(value, base) });
    }
    bases.finish_choices()?;
    users.into_iter().for_each(|user| add_again(function, user, &split_for_value));
    Ok(())
}

/// Makes `user` read a new sum in place of each pointer that is split.
fn add_again(function: &mut Function, user: Inst, split_for_value: &FxHashMap<VReg, Split>) {
    for index in 0..function.operands(user).len() {
        let input = function.operands(user)[index].used_vreg();
        let Some(&Split { base, offset }) = input.and_then(|input| split_for_value.get(&input)) else { continue };
        let position = match function.operands(user).get(index + 1) {
            Some(&Operand::Block(from)) if function.opcode(user) == Opcode::PHI => function.before_terminators(from),
            _ => Position::Before(user),
        };
        let sum = function.new_vreg_like(base);
        function.insert(
            position,
            Opcode::G_ADD,
            &[Operand::def(sum), base.into(), offset.into()],
            function.location(user),
        );
        function.set_reg(user, index, sum);
    }
}

struct Bases<'a> {
    function: &'a mut Function,
    pointers: &'a mut Pointers,
    base_for_value: FxHashMap<VReg, VReg>,
    /// The choices of bases that still have the inputs of the choices of pointers that they are copied from.
    unfinished: Vec<Inst>,
}

impl Bases<'_> {
    fn definition(&self, pointer: VReg) -> Inst {
        self.function.definition(pointer).expect("an interior pointer is computed")
    }

    /// The base of `start`; null if it is an integer.
    fn of(&mut self, start: VReg) -> Outcome<VReg> {
        let mut chain = Vec::new();
        let mut value = start;
        let base = loop {
            match self.pointers.kind(value) {
                Kind::Integer => break self.function.new_int(self.function.ty(value), 0),
                Kind::Base => break value,
                Kind::Interior if let Some(&known) = self.base_for_value.get(&value) => break known,
                Kind::Interior => chain.push(value),
            }
            let inst = self.definition(value);
            if alternatives(self.function, inst).is_some() {
                break self.copy_choice(inst);
            }
            let mut inputs = self.function.inputs(inst).filter(|&input| self.pointers.includes(input));
            value = match (inputs.next(), inputs.next()) {
                (Some(only), None) => only,
                _ => return Err((Error::input("the sum of two managed pointers outlives a call"), inst)),
            };
        };
        self.base_for_value.extend(chain.into_iter().map(|value| (value, base)));
        Ok(base)
    }

    /// Where a pointer is chosen, its base is chosen in the same way.
    fn copy_choice(&mut self, choice: Inst) -> VReg {
        let function = &mut *self.function;
        let base = function.new_vreg_like(function.value(choice, 0));
        let mut operands = function.operands(choice).to_vec();
        operands[0] = Operand::def(base);
        let copy =
            function.insert(Position::Before(choice), function.opcode(choice), &operands, function.location(choice));
        self.unfinished.push(copy);
        self.pointers.add_base(base);
        base
    }

    fn finish_choices(&mut self) -> Outcome<()> {
        while let Some(choice) = self.unfinished.pop() {
            let first = if self.function.opcode(choice) == Opcode::G_SELECT { 2 } else { 1 };
            for index in first..self.function.operands(choice).len() {
                if let Some(input) = self.function.operands(choice)[index].vreg() {
                    let base = self.of(input)?;
                    self.function.set_reg(choice, index, base);
                }
            }
        }
        Ok(())
    }

    /// The distance of `pointer` from its `base`.
    fn offset_of(&mut self, pointer: VReg, base: VReg) -> VReg {
        let inst = self.definition(pointer);
        let function = &mut *self.function;
        // The address of a field or of an element needs no instruction, and a constant no register.
        if function.opcode(inst) == Opcode::G_ADD && function.value(inst, 1) == base {
            return function.value(inst, 2);
        }
        let position = match function.opcode(inst) {
            Opcode::PHI => function.after_phis(function.block_of(inst)),
            _ => Position::After(inst),
        };
        let offset = function.new_vreg_like(base);
        function.insert(
            position,
            Opcode::G_SUB,
            &[Operand::def(offset), pointer.into(), base.into()],
            function.location(inst),
        );
        offset
    }
}
