//! The rules for a function's tables, and that every id in it refers to something.

use super::generic::Addresses;
use super::{Verdict, Verifier, ensure};
use crate::{
    Block, BlockFlags, Constant, DebugSource, DebugTag, Frame, Inst, Label, Line, Memory, MemoryBase, Operand, PReg,
    ParamFlags, Properties, Reg, RegClass, Signature, Slot, SlotKind, SourceLine, SymbolKind, Type, VReg,
};

/// The largest alignment of a block, as a power of two.
const MAX_BLOCK_ALIGN_LOG2: u8 = 16;
/// Alias queries walk up the tree of types.
const MAX_ALIAS_TYPE_DEPTH: u32 = 1024;

#[inline]
pub(super) fn in_range(index: usize, count: usize, what: impl std::fmt::Debug) -> Verdict {
    ensure!(index < count, "{what:?} does not exist");
    Ok(())
}

impl Verifier<'_> {
    pub(super) fn check_layout(&mut self) -> Verdict {
        let function = self.function;
        ensure!(!function.layout().is_empty(), "the function has no block");
        self.is_in_layout.reset(function.block_count(), false);
        for &block in function.layout() {
            in_range(block.index(), function.block_count(), block)?;
            ensure!(!std::mem::replace(&mut self.is_in_layout[block], true), "{block} is laid out twice");
        }
        Ok(())
    }

    pub(super) fn check_tables(&self) -> Verdict {
        let function = self.function;
        ensure!(self.has(Properties::SSA | Properties::SELECTED), "a function is in SSA form until it is selected");
        ensure!(self.has(Properties::SELECTED) || !self.has(Properties::ALLOCATED), "it is allocated but not selected");
        ensure!(self.has(Properties::ALLOCATED) || !self.has(Properties::FRAMED), "it is framed but not allocated");
        ensure!(self.has(Properties::ALLOCATED) || !self.has(Properties::PACKED), "it is packed but not allocated");
        check_signature(&function.signature, self.addresses)?;
        self.check_line(function.location.line)?;
        if let Some(SourceLine { scope: Some(scope), .. }) =
            function.location.line.map(|line| function.source_line(line))
        {
            let is_subprogram = self.module.debug[scope].tag == DebugTag::Subprogram;
            ensure!(is_subprogram, "the scope {scope} of the function's own line is no subprogram");
        }
        self.check_inlined_calls()?;
        self.check_frame()?;
        let mut symbols = function.exception_types().iter().chain([&function.attributes.personality]).flatten();
        symbols.try_for_each(|&symbol| self.module.check_symbol_exists(symbol))?;

        // A parent comes before its children, which rules out cycles.
        let mut depths = Vec::new();
        for node in function.alias_types() {
            let above = function.alias_type_parent(node).map_or(Some(&0), |parent| depths.get(parent.index()));
            let depth = above.ok_or_else(|| format!("%{node} comes before its parent"))? + 1;
            ensure!(depth <= MAX_ALIAS_TYPE_DEPTH, "alias types are nested more than {MAX_ALIAS_TYPE_DEPTH} deep");
            depths.push(depth);
        }
        Ok(())
    }

    fn check_frame(&self) -> Verdict {
        let frame = &self.function.frame;
        for (slot, info) in frame.slots.iter() {
            ensure!(info.align.is_power_of_two(), "the alignment of {slot} is no power of two");
            let extent = info.size.max(info.offset.unsigned_abs()).max(info.align.into());
            ensure!(extent <= Frame::MAX_BYTES, "{slot} does not fit in a frame of {} bytes", Frame::MAX_BYTES);
        }
        // Also those that no instruction reads, as realigning the frame rewrites them all.
        for value in (0..self.function.vreg_count()).map(VReg::new) {
            if let Some(Constant::Slot(slot, _)) = self.function.constant(value) {
                self.check_slot(slot)?;
            }
        }
        ensure!(u64::from(frame.outgoing_bytes) <= Frame::MAX_BYTES, "the outgoing arguments do not fit in a frame");
        frame.reserved.iter().try_for_each(|&register| self.check_register(register))
    }

    pub(super) fn check_block_info(&self, block: Block) -> Verdict {
        let (function, info) = (self.function, self.function.block(block));
        let is_amount = |value: &f32| value.is_finite() && *value >= 0.0;
        ensure!(is_amount(&info.frequency), "its frequency is {}", info.frequency);
        ensure!(function.probabilities(block).iter().all(is_amount), "a probability is negative or not finite");
        ensure!(info.align_log2 <= MAX_BLOCK_ALIGN_LOG2, "its alignment is above 2^{MAX_BLOCK_ALIGN_LOG2}");
        function.successors(block).iter().chain(function.predecessors(block)).try_for_each(|&b| self.check_block(b))?;
        info.live_ins.iter().try_for_each(|&register| self.check_register(register))?;
        self.check_line(info.loop_hints.line)?;
        if let Some(symbol) = info.symbol {
            self.module.check_symbol_exists(symbol)?;
            ensure!(info.flags.contains(BlockFlags::ADDRESS_TAKEN), "it has a symbol, but is not marked address-taken");
        }
        if let Some(pad) = &info.landing_pad {
            ensure!(function.attributes.personality.is_some(), "a function with a landing pad needs a personality");
            let mut types = pad.clauses.iter().flat_map(crate::Clause::types);
            let is_listed = |&place: &u32| (place as usize) < function.exception_types().len();
            ensure!(types.all(is_listed), "it names an exception type that does not exist");
        }
        Ok(())
    }

    pub(super) fn check_references(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let row = function.opcode(inst).target_row();
        let isa = function.isa();
        ensure!(row.is_none_or(|row| row < isa.target_opcodes().len()), "`{}` has no opcode {row:?}", isa.name());
        self.check_line(function.location(inst).line)?;
        function.memory(inst).map_or(Ok(()), |memory| self.check_memory(memory))?;
        for &operand in function.operands(inst) {
            match operand {
                Operand::Reg(operand) => self.check_reg(operand.reg)?,
                _ => self.check_reference(operand)?,
            }
        }
        Ok(())
    }

    fn check_reference(&self, operand: Operand) -> Verdict {
        let (function, sizes) = (self.function, self.function.table_sizes());
        match operand {
            Operand::Reg(operand) => self.check_reg(operand.reg),
            Operand::Block(block) => self.check_block(block),
            Operand::Slot(slot) => {
                ensure!(!self.has(Properties::FRAMED), "{slot} is left in a framed function");
                self.check_slot(slot)
            }
            Operand::Label { label, modifier, .. } => {
                ensure!(usize::from(modifier) <= function.isa().modifiers().len(), "there is no modifier {modifier}");
                self.check_label(label)
            }
            Operand::Clobbers(set) => in_range(set.index(), self.registers.clobber_sets().len(), set),
            Operand::Class(class) => self.check_class(class),
            Operand::CallSite(site) => in_range(site.index(), sizes.call_sites, site)
                .and_then(|()| check_signature(function.call_site(site), self.addresses)),
            Operand::Asm(asm) => in_range(asm.index(), sizes.inline_asms, asm),
            Operand::Name(name) => in_range(name.index(), sizes.names, name),
            Operand::Mask(bytes) => in_range(bytes.index(), sizes.bytes, bytes),
            Operand::Imm(_) | Operand::SubReg(_) | Operand::Condition(_) | Operand::Atomic(_) | Operand::None => Ok(()),
        }
    }

    #[inline(always)]
    fn check_reg(&self, reg: Reg) -> Verdict {
        match reg {
            Reg::Physical(register) => self.check_register(register),
            Reg::Virtual(vreg) => {
                in_range(vreg.index(), self.function.vreg_count(), vreg)?;
                check_type(self.function.ty(vreg))?;
                self.function.try_class(vreg).map_or(Ok(()), |class| self.check_class(class))?;
                self.function.constant(vreg).map_or(Ok(()), |constant| self.check_constant(vreg, constant))
            }
        }
    }

    #[inline]
    fn check_constant(&self, value: VReg, constant: Constant) -> Verdict {
        let ty = self.function.ty(value);
        ensure!(ty != Type::NONE, "the constant {value} has no type");
        match constant {
            Constant::Int(_) | Constant::Undef => return Ok(()),
            Constant::Bytes(bytes) => {
                self.check_label(Label::Constant(bytes))?;
                ensure!(self.function.bytes(bytes).len() == ty.bytes() as usize, "{bytes} is not as large as {ty}");
                return Ok(());
            }
            Constant::Address(label, _) => {
                self.check_label(label)?;
                let is_thread_local =
                    matches!(label, Label::Symbol(symbol) if self.module[symbol].kind == SymbolKind::ThreadLocal);
                ensure!(!is_thread_local, "the address of a thread-local variable is no constant: use G_TLS_ADDRESS");
            }
            Constant::Slot(slot, _) => self.check_slot(slot)?,
        }
        ensure!(self.addresses.include(ty), "the address {value} has the type {ty}");
        Ok(())
    }

    fn check_label(&self, label: Label) -> Verdict {
        let (function, sizes) = (self.function, self.function.table_sizes());
        match label {
            Label::Symbol(symbol) => self.module.check_symbol_exists(symbol),
            Label::Library(name) => {
                in_range(name.index(), sizes.names, name)?;
                let name = function.name(name);
                ensure!(!name.is_empty() && !name.contains('\0'), "a library's name is not empty and has no null byte");
                Ok(())
            }
            Label::Constant(bytes) => in_range(bytes.index(), sizes.bytes, bytes),
            Label::JumpTable(table) => in_range(table.index(), function.jump_tables().len(), table),
            Label::Block(block) => {
                self.check_block(block)?;
                let is_marked = function.block(block).flags.contains(BlockFlags::ADDRESS_TAKEN);
                ensure!(is_marked, "{block} is not marked address-taken");
                Ok(())
            }
        }
    }

    fn check_memory(&self, memory: &Memory) -> Verdict {
        ensure!(memory.trap_code == 0 || memory.trap_code().is_some(), "it has a trap code, but is not marked `traps`");
        ensure!(memory.align_log2 < 64, "an access is aligned to 2^{}", memory.align_log2);
        let alias_types = self.function.table_sizes().alias_types;
        memory.alias_type.map_or(Ok(()), |node| in_range(node.index(), alias_types, node))?;
        match memory.base {
            MemoryBase::Slot(slot) => self.check_slot(slot),
            MemoryBase::Symbol(symbol) => self.module.check_symbol_exists(symbol),
            _ => Ok(()),
        }
    }

    #[inline]
    fn check_block(&self, block: Block) -> Verdict {
        ensure!(self.is_in_layout.get(block) == Some(&true), "{block} is not in the function");
        Ok(())
    }

    fn check_slot(&self, slot: Slot) -> Verdict {
        in_range(slot.index(), self.function.frame.slots.len(), slot)
    }

    pub(super) fn is_spill_slot(&self, slot: Slot) -> bool {
        self.function.frame.slots[slot].kind == SlotKind::Spill
    }

    fn check_register(&self, register: PReg) -> Verdict {
        self.has_physical_registers.set(true);
        in_range(register.index(), self.registers.registers().len(), register)
    }

    fn check_class(&self, class: RegClass) -> Verdict {
        in_range(class.index(), self.registers.classes().len(), class)
    }

    fn check_line(&self, line: Option<Line>) -> Verdict {
        let Some(line) = line else { return Ok(()) };
        in_range(line.index(), self.function.table_sizes().lines, line)?;
        let SourceLine { file, inlined_by, scope, moment, .. } = self.function.source_line(line);
        let moments = self.function.variables().map_or(0, |variables| variables.moments.len());
        moment.iter().try_for_each(|moment| in_range(moment.index(), moments, moment))?;
        if let Some(scope) = scope {
            let is_scope = self.module.debug.get(scope).is_some_and(|entry| entry.tag.is_local_scope());
            ensure!(is_scope, "the scope {scope} of a line is neither a subprogram nor a block");
        }
        inlined_by.iter().try_for_each(|call| in_range(call.index(), self.function.inlined_calls().len(), call))?;
        in_range(file.index(), self.module.files.len(), file)
    }

    fn check_inlined_calls(&self) -> Verdict {
        for (call, info) in self.function.inlined_calls().iter() {
            info.callee.into_iter().try_for_each(|callee| self.module.check_symbol_exists(callee))?;
            self.check_line(info.line)?;
            // An outer call comes first, which rules out cycles.
            let outer = info.line.and_then(|line| self.function.source_line(line).inlined_by);
            ensure!(outer.is_none_or(|outer| outer < call), "{call} comes before the call that it lies in");
        }
        Ok(())
    }

    /// The rules for debug values and annotations.
    pub(super) fn check_notes(&self) -> Verdict {
        let function = self.function;
        for note in function.annotations() {
            in_range(note.inst.index(), function.inst_count(), note.inst)?;
            in_range(note.key.index(), function.table_sizes().names, note.key)?;
        }
        for value in function.debug_values() {
            self.check_debug_source(value.source)
                .map_err(|fault| format!("debug value {}: {fault}", value.variable))?;
        }
        function.variables().map_or(Ok(()), |variables| self.check_variables(variables))
    }

    fn check_debug_source(&self, source: DebugSource) -> Verdict {
        let function = self.function;
        match source {
            DebugSource::Def { inst, operand, .. } => {
                in_range(inst.index(), function.inst_count(), inst)?;
                // Once spilled, a value is written to a slot.
                let writes = |operand: &Operand| operand.is_def() || self.has(Properties::ALLOCATED);
                let is_def = function.operands(inst).get(operand as usize).is_some_and(writes);
                ensure!(is_def || !function.is_placed(inst), "operand {operand} is no definition");
                Ok(())
            }
            DebugSource::BlockEntry { block, reg, .. } => {
                in_range(block.index(), function.block_count(), block).and_then(|()| self.check_reg(reg))
            }
            DebugSource::InSlot { block, slot } => {
                in_range(block.index(), function.block_count(), block).and_then(|()| self.check_slot(slot))
            }
            DebugSource::Before { inst, reg } | DebugSource::After { inst, reg } => {
                in_range(inst.index(), function.inst_count(), inst).and_then(|()| self.check_register(reg))
            }
            DebugSource::Lost => Ok(()),
        }
    }
}

#[inline]
fn check_type(ty: Type) -> Verdict {
    let is_allowed = ty == Type::NONE || (1..=Type::MAX_VECTOR_BITS).contains(&ty.bits());
    ensure!(is_allowed, "a vector has from 1 to {} bits, unlike {ty}", Type::MAX_VECTOR_BITS);
    Ok(())
}

fn check_signature(signature: &Signature, addresses: Addresses) -> Verdict {
    for list in [&signature.params[..], &signature.results] {
        for param in list {
            ensure!(param.ty != Type::NONE, "a parameter or result has no type");
            check_type(param.ty)?;
            ensure!(param.align == 0 || param.align.is_power_of_two(), "a parameter's alignment is no power of two");
            ensure!(u64::from(param.size.max(param.align)) <= Frame::MAX_BYTES, "a parameter does not fit in a frame");
            let has_own_size =
                param.flags.contains(ParamFlags::BY_VALUE) || (1..=param.ty.bytes()).contains(&param.size);
            ensure!(has_own_size, "a parameter of type {} cannot take {} bytes", param.ty, param.size);
            let is_pointer = param.flags.intersects(ParamFlags::BY_VALUE | ParamFlags::RESULT_ADDRESS);
            ensure!(!is_pointer || addresses.include(param.ty), "an address is passed as {}", param.ty);
        }
        ensure!(
            list.last().is_none_or(|last| !last.flags.contains(ParamFlags::CONTINUES)),
            "the last parameter continues"
        );
    }
    let has_fixed = signature.fixed_count.is_none_or(|count| count as usize <= signature.params.len());
    ensure!(has_fixed, "a signature has fewer parameters than it calls fixed");
    Ok(())
}
