//! The way of a safepoint through selection and frame layout. A target has no part in it.
//!
//! ```text
//! generic      %q = G_CALL @f, %a, root %p, 7
//!
//! set aside    $first = COPY %a                     the call is lowered and selected like any other
//!              %q = STATEPOINT 7, %p(tied)
//!              CALL @f, clobbers, implicit $first
//!
//! joined       $first = COPY %a
//!              %q = STATEPOINT 7, %p(tied), "CALL", @f, clobbers, implicit $first
//! ```
//!
//! The allocator then leaves each kept value in a slot. An invoke ends its block, and so can define no register: its
//! roots are stored to slots here, and loaded again on both ways out.

use mir_core::{
    CallFlags, Constant, Error, Function, Inst, InstFlags, KeptKind, KeptOperand, KeptValue, Memory, Opcode,
    OpcodeFlags, Operand, PReg, Position, RegFlags, RegOperand, Slot, SlotKind, StatepointCall, Type, UnitSet, VReg,
};

use crate::{Inserter, Selection};

/// A stack map counts its locations in 16 bits, and a value takes up to three.
const MAX_KEPT: usize = 20_000;

/// The safepoints of one function while it is selected.
#[derive(Default)]
pub(crate) struct Statepoints {
    /// Each statepoint with its generic call.
    pairs: Vec<(Inst, Inst)>,
    /// Where invokes keep their roots. They are live only during one call, so all share them.
    root_slots: Vec<Slot>,
}

impl Statepoints {
    /// Makes each safepoint a plain call, and a statepoint that is in no block yet.
    #[inline]
    pub(crate) fn set_aside(&mut self, function: &mut Function, hooks: &dyn Selection) -> Result<(), Error> {
        self.pairs.clear();
        if !function.call_sites().iter().any(|site| site.flags.contains(CallFlags::SAFEPOINT)) {
            return Ok(());
        }
        self.root_slots.clear();
        let calls: Vec<Inst> = function.all_insts().filter(|&inst| function.is_safepoint(inst)).collect();
        calls.into_iter().try_for_each(|call| self.split(function, call, hooks.abi().word))
    }

    #[cold]
    fn split(&mut self, function: &mut Function, call: Inst, word: Type) -> Result<(), Error> {
        let safepoint = function.detach_safepoint(call);
        if safepoint.kept.len() > MAX_KEPT {
            let message = format!("a safepoint keeps more values than the limit of {MAX_KEPT}");
            return Err(Error::input(message).at(function.location(call)));
        }
        function.set_flags(call, function.flags(call) - InstFlags::TAIL);
        let (mut results, mut kept, mut slots_taken) = (Vec::new(), Vec::new(), 0);
        for value in &safepoint.kept {
            let mut kind = KeptKind::empty();
            kind.set(KeptKind::STATE, value.is_state);
            let (place, number) = match (function.constant(value.value), value.returned) {
                // Null needs no collector.
                (Some(Constant::Int(0) | Constant::Undef), _) => {
                    define_again(function, call, value, |out, result| {
                        let null = out.function.new_int(word, 0);
                        out.copy(result, null);
                    });
                    (Operand::None, 0)
                }
                (Some(Constant::Int(bits)), None) => (Operand::None, bits),
                (Some(Constant::Slot(slot, offset)), None) => {
                    kind |= KeptKind::ADDRESS;
                    (slot.into(), offset.into())
                }
                (_, None) => (in_register(function, call, value.value).into(), 0),
                (_, Some(_)) if function.opcode(call) == Opcode::G_INVOKE => {
                    kind |= KeptKind::ROOT;
                    slots_taken += 1;
                    (self.keep_in_slot(function, call, value, slots_taken - 1).into(), 0)
                }
                (_, Some(returned)) => {
                    kind |= KeptKind::ROOT;
                    let input = RegOperand::new(in_register(function, call, value.value), RegFlags::empty());
                    results.push(Operand::def(returned));
                    (input.with_tie(Some(results.len() - 1)).into(), 0)
                }
            };
            kept.extend((!kind.is_empty()).then_some(KeptOperand { kind, place, number }));
        }
        let convention = function.call_site(function.site_of(call).expect("it is a call")).convention;
        let mut operands = results;
        operands.extend(StatepointCall::leading_operands(safepoint.id, convention, &kept));
        self.pairs.push((function.create(Opcode::STATEPOINT, &operands, function.location(call)), call));
        Ok(())
    }

    /// Keeps the `root` of an invoke in the shared slot with that number.
    fn keep_in_slot(&mut self, function: &mut Function, invoke: Inst, root: &KeptValue, number: usize) -> Slot {
        let word = function.ty(root.value);
        if number == self.root_slots.len() {
            self.root_slots.push(function.frame.add_slot(SlotKind::Local, word.bytes().into(), word.bytes()));
        }
        let slot = self.root_slots[number];
        let address = function.new_constant(word, Constant::Slot(slot, 0));
        let memory = Memory::of_slot(slot, word.bytes(), word.bytes().into());
        Inserter::before(function, invoke).store(root.value, address, memory);
        define_again(function, invoke, root, |out, result| out.load_into(result, address, memory));
        slot
    }

    /// Puts each statepoint right before its call, now that the code for the arguments, which may call too, is there.
    #[inline]
    pub(crate) fn place(&self, function: &mut Function) {
        self.pairs.iter().for_each(|&(statepoint, call)| function.place(statepoint, Position::Before(call)));
    }

    /// Makes each statepoint and its selected call one instruction.
    #[inline]
    pub(crate) fn join(&self, function: &mut Function) -> Result<(), Error> {
        self.pairs.iter().try_for_each(|&(statepoint, _)| join(function, statepoint))
    }
}

/// Lets `define` make what `call` gives back of a root, on each way out.
fn define_again(function: &mut Function, call: Inst, root: &KeptValue, define: impl Fn(&mut Inserter<'_>, VReg)) {
    let location = function.location(call);
    for (result, position) in function.ways_out(call, root) {
        define(&mut Inserter::at(function, position, location), result);
    }
}

/// A constant is made before the arguments are in their registers, where any code may stand.
fn in_register(function: &mut Function, call: Inst, value: VReg) -> VReg {
    let ty = function.ty(value);
    if function.is_constant(value) {
        Inserter::before(function, call).compute(Opcode::COPY, ty, &[value.into()])
    } else {
        value
    }
}

#[cold]
fn join(function: &mut Function, statepoint: Inst) -> Result<(), Error> {
    let location = function.location(statepoint);
    let refusal = || Error::input("this target cannot make this call a safepoint").at(location);
    let is_call = |&inst: &Inst| function.effects(inst).contains(OpcodeFlags::CALL);
    let call = function.insts_after(statepoint).find(is_call).ok_or_else(refusal)?;
    let mut own = function.operands(call).to_vec();
    // The allocator would take the register of an indirect callee for a kept value, so it gets a physical one now.
    for index in 0..own.len() {
        if let Some(vreg) = own[index].vreg() {
            let register = free_register(function, vreg, &own).filter(|_| !own[index].is_def()).ok_or_else(refusal)?;
            function.insert_copy(Position::Before(call), register.into(), vreg.into(), location);
            own[index] = register.into();
        }
    }
    let mut operands = function.operands(statepoint).to_vec();
    let name = function.info(call).name;
    operands.push(Operand::Name(function.add_name(name)));
    operands.extend(own);
    function.set_operands(statepoint, &operands);
    function.place(statepoint, Position::Before(call));
    function.set_flags(statepoint, function.flags(call));
    function.remove(call);
    StatepointCall::of(function, statepoint).map(drop).ok_or_else(refusal)
}

/// A register for `vreg` that a call with these `operands` does not read. One that it clobbers anyway costs nothing.
fn free_register(function: &Function, vreg: VReg, operands: &[Operand]) -> Option<PReg> {
    let registers = function.isa().registers();
    let (mut taken, mut clobbered) = (function.reserved_units(), UnitSet::EMPTY);
    for operand in operands {
        match *operand {
            Operand::Clobbers(set) => clobbered = registers.clobber_sets()[set].whole(),
            _ if let Some(register) = operand.preg().filter(|_| !operand.is_def()) => {
                taken |= registers.unit_set(register)
            }
            _ => {}
        }
    }
    let candidates = registers.class(function.class(vreg)).registers().iter().copied();
    let free = candidates.filter(|&register| !registers.unit_set(register).intersects(taken));
    free.min_by_key(|&register| !registers.unit_set(register).intersects(clobbered))
}
