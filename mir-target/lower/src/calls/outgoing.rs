//! What leaves a function: the arguments of its calls, and its results.

use mir_core::{
    ClobberSet, Constant, Error, Extension, Frame, Function, Inst, InstFlags, Label, Memory, Opcode, Operand, PReg,
    Param, ParamFlags, Position, Signature, Slot, SlotKind, Type, VReg,
};
use smallvec::SmallVec;

use super::tail::Outgoing;
use super::{Abi, Lowering, Place, Received, ResultRegisters, abi_of, narrow_received, slot_memory};
use crate::Inserter;

/// A larger argument is copied by `memcpy`.
const MAX_INLINE_COPY: u32 = 128;

/// Rounding the stack pointer further could pass over a guard page.
const MAX_ALIGNMENT: u32 = 4096;

/// Physical registers, each with the value that it must hold.
type Moves = SmallVec<[(PReg, VReg); 8]>;

fn result_registers(abi: &Abi, results: &[Param]) -> Result<ResultRegisters, Error> {
    abi.assign_results(results).ok_or_else(|| Error::input("the results do not fit in registers"))
}

impl Lowering<'_> {
    /// Lowers a `G_CALL` or `G_INVOKE`. With `may_jump`, one that is marked `TAIL` may become a jump.
    pub(super) fn lower_call(&mut self, function: &mut Function, inst: Inst, may_jump: bool) -> Result<(), Error> {
        let results: SmallVec<[VReg; 4]> = function.results(inst).collect();
        let (site, mut callee) = (function.operands(inst)[results.len()], function.value(inst, results.len() + 1));
        let Operand::CallSite(id) = site else { unreachable!("a call names its signature") };
        let signature = function.call_site(id).clone();
        let abi = abi_of(self.hooks, &signature)?;
        let symbol = match function.constant(callee) {
            Some(Constant::Address(Label::Symbol(symbol), 0)) => Some(symbol),
            _ => None,
        };
        let arguments: SmallVec<[VReg; 8]> = function.inputs(inst).skip(1).collect();
        let assignment = abi.assign(&signature, true);
        self.check_agreement(&signature, &assignment, symbol)?;
        let result_registers = result_registers(abi, &signature.results)?;
        let call =
            Outgoing { abi, signature: &signature, assignment: &assignment, result_registers: &result_registers };
        let is_jump = self.becomes_jump(function, inst, &call, may_jump)?;
        let unwinding = match function.operands(inst) {
            [.., Operand::Block(normal), Operand::Block(pad)] => Some((*normal, *pad)),
            _ => None,
        };

        let mut out = Inserter::before(function, inst);
        // An indirect call takes the address from the global offset table, and passes through no stub.
        if abi.binds_eagerly && symbol.is_some_and(|symbol| !self.module[symbol].is_near()) {
            callee = out.compute(Opcode::COPY, abi.word, &[callee.into()]);
        }
        let moves = self.place_arguments(&mut out, &call, &arguments, is_jump)?;
        let clobbers = if unwinding.is_some() { self.clobbers_of_invoke(out.function, abi) } else { abi.clobbers };
        let operands = &mut self.buffers.operands;
        operands.clear();
        operands.extend([site, callee.into()]);
        operands.extend(unwinding.map(|(_, pad)| Operand::Block(pad)));
        operands.extend((!is_jump).then_some(Operand::Clobbers(clobbers)));
        for (register, value) in moves {
            out.copy(register, value);
            operands.push(Operand::implicit_use(register));
        }
        if !is_jump {
            operands.extend(result_registers.iter().map(|&register| Operand::implicit_def(register)));
        }
        function.rewrite(inst, Opcode::G_CALL, operands);
        let mut flags = function.flags(inst) - InstFlags::TAIL;
        flags.set(InstFlags::MUST_TAIL, is_jump);
        flags.set(InstFlags::UNWINDS, unwinding.is_some());
        function.set_flags(inst, flags);
        if is_jump {
            self.drop_return_after(function, inst);
            return Ok(());
        }

        let location = function.location(inst);
        // A call that may unwind ends its block, so its results are read at the start of the next.
        let next = if let Some((normal, _)) = unwinding {
            function.insert(Position::After(inst), Opcode::JUMP, &[normal.into()], location);
            let isa = function.isa().clone();
            let live_ins = result_registers.iter().copied().filter(|&register| isa.registers().is_in_a_class(register));
            function.block_mut(normal).live_ins.extend(live_ins);
            function.first_inst(normal)
        } else {
            function.next_inst(inst)
        };
        let mut out = Inserter::before(function, next.expect("a block has a terminator")).located(location);
        let mut received = SmallVec::<[Received; 2]>::new();
        for ((value, result), register) in results.into_iter().zip(&signature.results).zip(result_registers) {
            let extension = if abi.trusts_result_extension { result.extension } else { Extension::None };
            received.extend(self.receive(&mut out, value, register, extension));
        }
        narrow_received(&mut out, &received);
        Ok(())
    }

    /// An unwinder restores only the registers that the platform's convention keeps.
    fn clobbers_of_invoke(&self, function: &Function, abi: &Abi) -> ClobberSet {
        let (sets, platform) = (function.isa().registers().clobber_sets(), self.hooks.abi().clobbers);
        let keeps_more = sets[platform].whole().intersects(!sets[abi.clobbers].whole());
        if keeps_more { platform } else { abi.clobbers }
    }

    /// Stores the arguments that travel in memory, and returns what the registers must hold.
    fn place_arguments(
        &mut self,
        out: &mut Inserter<'_>,
        &Outgoing { abi, signature, assignment, .. }: &Outgoing<'_>,
        arguments: &[VReg],
        is_jump: bool,
    ) -> Result<Moves, Error> {
        let linkage = u64::from(abi.linkage_bytes);
        let area_bytes = assignment.area_bytes.max(assignment.image_bytes(abi));
        let needed = (linkage + area_bytes).next_multiple_of(abi.stack_align.into());
        if needed > Frame::MAX_BYTES {
            return Err(Error::input("the arguments are larger than a frame can be"));
        }
        let uses_memory = assignment.uses_memory();
        // A jump leaves its stack arguments where this function got its own.
        let area = if is_jump {
            uses_memory.then(|| out.function.frame.add_incoming(0, needed, abi.stack_align))
        } else {
            out.function.frame.outgoing_bytes = out.function.frame.outgoing_bytes.max(needed as u32);
            uses_memory.then(|| self.outgoing_slot(out.function))
        };
        if let Some(area) = area.filter(|_| assignment.area_align > abi.stack_align && !is_jump) {
            let needed = assignment.area_align;
            if !abi.can_realign_stack || needed > MAX_ALIGNMENT {
                return Err(Error::input(format!("an argument in memory cannot be aligned to {needed}")));
            }
            let align = &mut out.function.frame.slots[area].align;
            *align = needed.max(*align);
        }
        let mut values = SmallVec::<[VReg; 8]>::from_slice(arguments);
        let all = || signature.params.iter().zip(&assignment.places).enumerate();
        let copies = || all().filter(|(_, (param, _))| param.flags.contains(ParamFlags::BY_VALUE));
        // Copies come first, as they may call. A jump's may come from the very area that they go to.
        for (index, (param, place)) in copies().filter(|(_, (_, place))| is_jump || place.holds_address) {
            if place.holds_address && param.align > abi.stack_align {
                return Err(Error::input(format!("an argument in memory cannot be aligned to {}", param.align)));
            }
            values[index] = self.copy_to_frame(out, values[index], param)?;
        }
        for (index, (param, place)) in copies().filter(|(_, (_, place))| !place.holds_address) {
            if let Some((area, offset)) = area.zip(place.offset) {
                self.copy_argument(out, values[index], param, area, linkage + offset)?;
            }
        }
        let mut moves = Moves::new();
        for (index, (param, place)) in all() {
            if param.flags.contains(ParamFlags::BY_VALUE) && !place.holds_address {
                continue;
            }
            let value = self.extend(out, values[index], param);
            if let Some((area, offset)) = area.zip(place.offset) {
                let part = self.stored_part(out, value, place);
                self.store_to_slot(out, part, area, linkage + offset);
            }
            moves.extend(place.register.map(|register| (register, value)));
        }
        for carried in &assignment.image {
            let area = area.expect("a word that a register carries belongs to an argument in memory");
            moves.push((carried.register, self.load_from_slot(out, abi.word, area, linkage + carried.offset)));
        }
        // Where that register carries an argument, the count is not passed.
        if let Some(register) = abi.variadic_float_count.filter(|_| signature.fixed_count.is_some())
            && moves.iter().all(|&(taken, _)| taken != register)
        {
            moves.push((register, out.function.new_int(Type::I32, assignment.used.floats as i64)));
        }
        Ok(moves)
    }

    /// The part of a register that an argument leaves unused would overwrite the next, or what lies above the area.
    fn stored_part(&self, out: &mut Inserter<'_>, value: VReg, place: &Place) -> VReg {
        match (out.function.ty(value), place.bytes) {
            (ty, 8) if ty.is_vector() => {
                let words = out.compute(Opcode::G_BITCAST, Type::V2I64, &[value.into()]);
                let first = out.function.new_int(self.abi.word, 0);
                out.compute(Opcode::G_EXTRACT_LANE, Type::I64, &[words.into(), first.into()])
            }
            (Type::F32, 2) => {
                let bits = out.compute(Opcode::G_BITCAST, Type::I32, &[value.into()]);
                out.compute(Opcode::G_TRUNC, Type::I16, &[bits.into()])
            }
            _ => value,
        }
    }

    /// Copies the argument at `from` to a new slot, and returns the address of that.
    fn copy_to_frame(&mut self, out: &mut Inserter<'_>, from: VReg, param: &Param) -> Result<VReg, Error> {
        let slot = out.function.frame.add_slot(SlotKind::Local, param.size.into(), self.abi.stack_align);
        self.copy_argument(out, from, param, slot, 0)?;
        Ok(self.slot_address(out.function, slot, 0))
    }

    /// Copies the argument that is passed by value from the address `from` to `offset` in `area`.
    fn copy_argument(
        &mut self,
        out: &mut Inserter<'_>,
        from: VReg,
        param: &Param,
        area: Slot,
        offset: u64,
    ) -> Result<(), Error> {
        let word = self.abi.word;
        if param.size > MAX_INLINE_COPY {
            let to = self.slot_address(out.function, area, offset);
            let length = out.function.new_int(word, param.size.into());
            let call = self.emit_library_call(out, "memcpy", &[to, from, length]);
            return self.lower_call(out.function, call, false);
        }
        let widest = if self.hooks.copies_misaligned() { word.bytes() } else { param.align.clamp(1, word.bytes()) };
        let mut done = 0;
        while done < param.size {
            let ty = Type::int(8 << (param.size - done).min(widest).ilog2());
            let address = out.offset(from, done.into());
            let value = out.load(ty, address, Memory::new(0, param.align.max(1).into()).part(done.into(), ty.bytes()));
            let to = self.slot_address(out.function, area, offset + u64::from(done));
            let memory = slot_memory(out.function, area, offset + u64::from(done), ty);
            out.store(value, to, memory);
            done += ty.bytes();
        }
        Ok(())
    }

    /// Inserts a generic call without results, which is still to be lowered.
    pub(super) fn emit_library_call(&self, out: &mut Inserter<'_>, name: &str, arguments: &[VReg]) -> Inst {
        let types: SmallVec<[Type; 4]> = arguments.iter().map(|&value| out.function.ty(value)).collect();
        let site = out.function.add_call_site(Signature::new(&types, &[]));
        let label = Label::Library(out.function.add_name(name));
        let callee = out.function.new_constant(self.abi.word, Constant::Address(label, 0));
        let mut operands = SmallVec::<[Operand; 6]>::from_slice(&[Operand::CallSite(site), callee.into()]);
        operands.extend(arguments.iter().map(|&value| value.into()));
        out.emit(Opcode::G_CALL, &operands)
    }

    pub(super) fn lower_return(&mut self, function: &mut Function, inst: Inst) -> Result<(), Error> {
        let registers = result_registers(self.abi, &function.signature.results)?;
        let mut out = Inserter::before(function, inst);
        let mut moves = Moves::new();
        for (index, &register) in registers.iter().enumerate() {
            let (value, result) = (out.function.value(inst, index), out.function.signature.results[index]);
            moves.push((register, self.extend(&mut out, value, &result)));
        }
        // Some conventions return the address of a result in memory.
        if moves.is_empty()
            && let Some(address) = self.result_address
        {
            moves.extend(self.abi.results.integers.first().map(|&register| (register, address)));
        }
        self.buffers.operands.clear();
        for &(register, value) in &moves {
            out.copy(register, value);
            self.buffers.operands.push(Operand::implicit_use(register));
        }
        function.set_operands(inst, &self.buffers.operands);
        Ok(())
    }
}
