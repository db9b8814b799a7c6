//! A function, turned into its saved model.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Hex, Word, Words, number, symbol_name};
use crate::{
    Asm, Block, Bytes, Constant, DebugSource, DebugValue, Function, InlineAsm, InlinedCallInfo, Inst, Isa, Label, Line,
    Memory, MemoryBase, Module, Operand, PReg, Param, Properties, Reg, Signature, SourceLine, SubReg, VReg, saved,
};

/// The blocks that the terminators of `block` name, each once: its successors where a file does not list them.
pub(crate) fn inferred_successors(function: &Function, block: Block) -> SmallVec<[Block; 8]> {
    let mut targets = SmallVec::new();
    for inst in function.first_terminator(block).into_iter().flat_map(|first| function.insts_from(first)) {
        for operand in function.operands(inst) {
            match *operand {
                Operand::Block(target) => targets.push(target),
                Operand::Label { label: Label::JumpTable(table), .. } => {
                    targets.extend(function.jump_tables().get(table).into_iter().flatten().copied());
                }
                _ => {}
            }
        }
    }
    // Two targets can repeat only as neighbours, so the usual block needs no hash set.
    if targets.len() > 2 {
        let mut seen = FxHashSet::with_capacity_and_hasher(targets.len(), Default::default());
        targets.retain(|&mut target| seen.insert(target));
    }
    targets.dedup();
    targets
}

struct Saver<'a> {
    function: &'a Function,
    module: &'a Module,
    /// The numbers by which debug values name instructions, whose ids are not saved.
    tag_for_inst: FxHashMap<Inst, u32>,
    annotations_for_inst: FxHashMap<Inst, Vec<(String, i64)>>,
}

pub(crate) fn save_function(function: &Function, module: &Module) -> saved::Function {
    let mut saver =
        Saver { function, module, tag_for_inst: Default::default(), annotations_for_inst: Default::default() };
    for note in function.annotations() {
        saver.annotations_for_inst.entry(note.inst).or_default().push((function.name(note.key).into(), note.value));
    }
    // Debug values come before the blocks, as they decide which instructions get a tag.
    let debug_values = function.debug_values().iter().map(|value| saver.debug_value(value)).collect();
    let Function { attributes, frame, .. } = function;
    let sizes = function.table_sizes();
    let name = |symbol| symbol_name(module, symbol);
    let slots = frame.slots.values().iter();
    // What allocation leaves of virtual registers has no meaning.
    let vreg_count = if function.properties.contains(Properties::ALLOCATED) { 0 } else { function.vreg_count() };
    saved::Function {
        name: name(function.symbol),
        properties: Words(function.properties),
        isa: (!Arc::ptr_eq(function.isa(), &Isa::generic())).then(|| function.isa().name().into()),
        signature: save_signature(&function.signature),
        flags: Words(attributes.flags),
        cpu: attributes.cpu.to_string(),
        features: attributes.features.to_string(),
        stack_protector: Word(attributes.stack_protector),
        personality: attributes.personality.map(name),
        source_name: attributes.source_name.clone(),
        prefix: Hex(attributes.prefix.clone()),
        warn_stack_size: attributes.warn_stack_size,
        nops_before: attributes.patchable.nops_before,
        nops_after: attributes.patchable.nops_after,
        patch_section: attributes.patchable.section.clone(),
        line: saver.line(function.location.line),
        slots: slots
            .map(|slot| saved::Slot { kind: Word(slot.kind), size: slot.size, align: slot.align, offset: slot.offset })
            .collect(),
        reserved: saver.register_names(&frame.reserved),
        outgoing_bytes: frame.outgoing_bytes,
        dynamic_stack: frame.is_dynamic,
        vreg_count: vreg_count as u32,
        block_count: function.block_count() as u32,
        vregs: (0..vreg_count).filter_map(|index| saver.vreg(VReg::new(index))).collect(),
        constants: (0..sizes.bytes).map(|index| Hex(function.bytes(Bytes::new(index)).to_vec())).collect(),
        jump_tables: function.jump_tables().values().iter().map(|t| t.iter().copied().map(number).collect()).collect(),
        inline_asms: (0..sizes.inline_asms).map(|index| save_asm(function.inline_asm(Asm::new(index)))).collect(),
        alias_types: function.alias_types().map(|node| function.alias_type_parent(node).map(number)).collect(),
        alias_keys: function
            .alias_types()
            .filter_map(|node| Some((number(node), function.alias_type_key(node)?)))
            .collect(),
        inlined_calls: function.inlined_calls().values().iter().map(|call| saver.inlined_call(call)).collect(),
        exception_types: function.exception_types().iter().map(|descriptor| descriptor.map(name)).collect(),
        debug_values,
        variables: function.variables().map(super::variables::save),
        blocks: function.layout().iter().map(|&block| saver.block(block)).collect(),
        place: 0,
    }
}

fn save_signature(signature: &Signature) -> saved::Signature {
    let param = |param: &Param| saved::Param {
        r#type: Word(param.ty),
        size: (param.size != param.ty.bytes()).then_some(param.size),
        align: param.align,
        extension: Word(param.extension),
        flags: Words(param.flags),
    };
    saved::Signature {
        convention: Word(signature.convention),
        params: signature.params.iter().map(param).collect(),
        results: signature.results.iter().map(param).collect(),
        fixed_count: signature.fixed_count,
        flags: Words(signature.flags),
    }
}

fn save_asm(asm: &InlineAsm) -> saved::InlineAsm {
    let operands = asm.operands.iter().map(|operand| saved::AsmOperand {
        role: Word(operand.role),
        constraint: operand.constraint.clone(),
        r#type: Word(operand.ty),
        indirect: operand.is_indirect,
    });
    saved::InlineAsm {
        template: asm.template.clone(),
        operands: operands.collect(),
        clobbers: asm.clobbers.clone(),
        intel_syntax: asm.is_intel_syntax,
    }
}

impl Saver<'_> {
    fn line(&self, line: Option<Line>) -> Option<saved::Line> {
        let SourceLine { file, line, column, scope, .. } = self.function.source_line(line?);
        Some(saved::Line { file: number(file), line, column, scope: scope.map(number) })
    }

    fn inlined_by(&self, line: Option<Line>) -> Option<u32> {
        self.function.source_line(line?).inlined_by.map(number)
    }

    fn inlined_call(&self, call: &InlinedCallInfo) -> saved::InlinedCall {
        saved::InlinedCall {
            callee: call.callee.map(|callee| symbol_name(self.module, callee)),
            line: self.line(call.line),
            inlined_by: self.inlined_by(call.line),
        }
    }

    fn register_name(&self, register: PReg) -> String {
        self.function.isa().registers().registers()[register].name().into()
    }

    fn register_names(&self, registers: &[PReg]) -> Vec<String> {
        registers.iter().map(|&register| self.register_name(register)).collect()
    }

    fn reg(&self, reg: Reg) -> saved::Reg {
        match reg {
            Reg::Virtual(vreg) => saved::Reg::Virtual(number(vreg)),
            Reg::Physical(register) => saved::Reg::Physical(self.register_name(register)),
        }
    }

    fn tag(&mut self, inst: Inst) -> u32 {
        let next = self.tag_for_inst.len() as u32;
        *self.tag_for_inst.entry(inst).or_insert(next)
    }

    fn debug_value(&mut self, value: &DebugValue) -> saved::DebugValue {
        let (source, sub) = match value.source {
            DebugSource::Def { inst, operand, sub } if self.function.is_placed(inst) => {
                (saved::DebugSource::Def { tag: self.tag(inst), operand }, sub)
            }
            DebugSource::Before { inst, reg } if self.function.is_placed(inst) => {
                (saved::DebugSource::Before { tag: self.tag(inst), reg: self.register_name(reg) }, SubReg::WHOLE)
            }
            DebugSource::After { inst, reg } if self.function.is_placed(inst) => {
                (saved::DebugSource::After { tag: self.tag(inst), reg: self.register_name(reg) }, SubReg::WHOLE)
            }
            DebugSource::InSlot { block, slot } => {
                (saved::DebugSource::InSlot { block: number(block), slot: number(slot) }, SubReg::WHOLE)
            }
            DebugSource::BlockEntry { block, reg, sub } => {
                (saved::DebugSource::BlockEntry { block: number(block), reg: self.reg(reg) }, sub)
            }
            _ => (saved::DebugSource::Lost, SubReg::WHOLE),
        };
        saved::DebugValue { variable: value.variable, source, sub: Word(sub), place: 0 }
    }

    fn vreg(&self, vreg: VReg) -> Option<saved::VReg> {
        let function = self.function;
        let saved = saved::VReg {
            number: number(vreg),
            r#type: Word(function.ty(vreg)),
            class: function.try_class(vreg).map(|class| function.isa().registers().class(class).name().into()),
            constant: function.constant(vreg).map(|constant| match constant {
                Constant::Int(bits) => saved::Constant::Int(bits),
                Constant::Bytes(bytes) => saved::Constant::Bytes(number(bytes)),
                Constant::Undef => saved::Constant::Undef,
                Constant::Address(label, offset) => saved::Constant::Address(self.label(label), offset),
                Constant::Slot(slot, offset) => saved::Constant::Slot(number(slot), offset),
            }),
            place: 0,
        };
        (saved != saved::VReg::new(saved.number)).then_some(saved)
    }

    fn label(&self, label: Label) -> saved::Label {
        match label {
            Label::Symbol(symbol) => saved::Label::Symbol(symbol_name(self.module, symbol)),
            Label::Library(name) => saved::Label::Library(self.function.name(name).into()),
            Label::Constant(bytes) => saved::Label::Constant(number(bytes)),
            Label::JumpTable(table) => saved::Label::JumpTable(number(table)),
            Label::Block(block) => saved::Label::Block(number(block)),
        }
    }

    fn block(&mut self, block: Block) -> saved::Block {
        let (function, info) = (self.function, self.function.block(block));
        let (successors, probabilities) = (function.successors(block), function.probabilities(block));
        // The edges are left out if loading would infer the same ones, with the same probabilities.
        let is_inferred = successors[..] == inferred_successors(function, block)[..]
            && probabilities.iter().all(|&probability| probability == 1.0 / successors.len() as f32);
        let edges = successors.iter().copied().map(number).zip(probabilities.iter().copied());
        saved::Block {
            number: number(block),
            frequency: (info.frequency != 1.0).then_some(info.frequency),
            flags: Words(info.flags),
            align_log2: info.align_log2,
            symbol: info.symbol.map(|symbol| symbol_name(self.module, symbol)),
            live_ins: self.register_names(&info.live_ins),
            no_pipelining: info.loop_hints.no_pipelining,
            kernel: info.loop_hints.is_kernel,
            initiation_interval: info.loop_hints.initiation_interval,
            remainder: info.loop_hints.is_remainder,
            max_trips: info.loop_hints.max_trips,
            unroll_factor: info.loop_hints.unroll_factor,
            loop_line: self.line(info.loop_hints.line),
            landing_pad: info.landing_pad.as_deref().map(saved::LandingPad::save),
            successors: (!is_inferred).then(|| edges.collect()),
            instructions: function.insts(block).map(|inst| self.inst(inst)).collect(),
            place: 0,
        }
    }

    fn inst(&mut self, inst: Inst) -> saved::Inst {
        let function = self.function;
        saved::Inst {
            opcode: function.info(inst).name.into(),
            flags: Words(function.flags(inst)),
            operands: function.operands(inst).iter().map(|&operand| self.operand(operand)).collect(),
            memory: function.memory(inst).map(|memory| self.memory(memory)),
            line: self.line(function.location(inst).line),
            inlined_by: self.inlined_by(function.location(inst).line),
            moment: function.moment(inst).map(number),
            annotations: self.annotations_for_inst.remove(&inst).unwrap_or_default(),
            tag: self.tag_for_inst.get(&inst).copied(),
            place: 0,
        }
    }

    fn memory(&self, memory: &Memory) -> saved::Memory {
        saved::Memory {
            base: match memory.base {
                MemoryBase::Unknown => saved::MemoryBase::Unknown,
                MemoryBase::Slot(slot) => saved::MemoryBase::Slot(number(slot)),
                MemoryBase::Symbol(symbol) => saved::MemoryBase::Symbol(symbol_name(self.module, symbol)),
                MemoryBase::Argument(argument) => saved::MemoryBase::Argument(argument),
                MemoryBase::NoAliasArgument(argument) => saved::MemoryBase::NoaliasArgument(argument),
            },
            offset: memory.offset,
            size: memory.size,
            align_log2: memory.align_log2,
            flags: Words(memory.flags),
            ordering: Word(memory.ordering),
            alias_type: memory.alias_type.map(number),
            trap_code: memory.trap_code,
        }
    }

    fn operand(&self, operand: Operand) -> saved::Operand {
        let (function, isa) = (self.function, self.function.isa());
        match operand {
            Operand::Reg(operand) => saved::Operand::Reg(saved::RegOperand {
                reg: self.reg(operand.reg),
                sub: Word(operand.sub),
                flags: Words(operand.flags),
                tied_to: operand.tied_to().map(|def| def as u32),
            }),
            Operand::Imm(value) => saved::Operand::Imm(value),
            Operand::Block(block) => saved::Operand::Block(number(block)),
            Operand::Slot(slot) => saved::Operand::Slot(number(slot)),
            Operand::Label { label, offset, modifier } => {
                let name = |index: u8| isa.modifiers().get(usize::from(index)).copied().unwrap_or("?").into();
                let modifier = modifier.checked_sub(1).map(name);
                saved::Operand::Address(saved::Address { label: self.label(label), offset, modifier })
            }
            Operand::Clobbers(set) => saved::Operand::Clobbers(isa.registers().clobber_sets()[set].name().into()),
            Operand::Class(class) => saved::Operand::Class(isa.registers().class(class).name().into()),
            Operand::SubReg(sub) => saved::Operand::Subreg(Word(sub)),
            Operand::Condition(condition) => saved::Operand::Condition(Word(condition)),
            Operand::Atomic(operation) => saved::Operand::Atomic(Word(operation)),
            Operand::CallSite(site) => saved::Operand::CallSite(save_signature(function.call_site(site))),
            Operand::Asm(asm) => saved::Operand::Asm(number(asm)),
            Operand::Name(name) => saved::Operand::Name(function.name(name).into()),
            Operand::Mask(bytes) => saved::Operand::Mask(number(bytes)),
            Operand::None => saved::Operand::None,
        }
    }
}
