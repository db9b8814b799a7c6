//! A function, built from its saved model. What the file leaves out is inferred: edges from terminators, and ties,
//! early clobbers and implicit registers from opcodes' rows. Only what building needs is checked; the verifier does
//! the rest.

mod declarations;
mod instructions;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::load_module::symbol;
use super::{id, inferred_successors};
use crate::text::Resolver;
use crate::{
    AsmOperand, Attributes, Block, Error, Function, InlineAsm, InlinedCallInfo, Inst, Isa, Label, Line, Location,
    LoopHints, Module, Operand, PReg, Param, Reg, RegClass, Signature, SlotInfo, SourceLine, Type, VReg, saved,
};

/// A block takes about as much memory as this many virtual registers.
const NUMBERS_PER_BLOCK: usize = 8;

struct Loader<'a> {
    function: Function,
    isa: Arc<Isa>,
    module: &'a mut Module,
    /// How many more register and block numbers the file may use. It bounds the memory that a small file can claim.
    numbers_left: &'a mut usize,
    register_for_name: FxHashMap<&'a str, PReg>,
    id_for_line: FxHashMap<SourceLine, Line>,
    inst_for_tag: FxHashMap<u32, Inst>,
    operands: Vec<Operand>,
}

pub(super) fn load_function(
    saved: &saved::Function,
    module: &mut Module,
    resolver: &Resolver<'_>,
    numbers_left: &mut usize,
) -> Result<Function, Error> {
    let mut function = Function::new(symbol(module, &saved.name), load_signature(&saved.signature));
    function.properties = saved.properties.0;
    function.attributes = Attributes {
        flags: saved.flags.0,
        cpu: saved.cpu.as_str().into(),
        features: saved.features.as_str().into(),
        stack_protector: saved.stack_protector.0,
        personality: saved.personality.as_ref().map(|name| symbol(module, name)),
        source_name: saved.source_name.clone(),
        prefix: saved.prefix.0.clone(),
        warn_stack_size: saved.warn_stack_size,
        patchable: crate::Patchable {
            nops_before: saved.nops_before,
            nops_after: saved.nops_after,
            section: saved.patch_section.clone(),
        },
    };
    if let Some(name) = &saved.isa {
        function.set_isa(resolver(module, name, &function.attributes)?);
    }
    let isa = function.isa().clone();
    let mut loader = Loader {
        function,
        isa: isa.clone(),
        module,
        numbers_left,
        register_for_name: isa.registers().registers().iter().map(|(id, info)| (info.name(), id)).collect(),
        id_for_line: FxHashMap::default(),
        inst_for_tag: FxHashMap::default(),
        operands: Vec::new(),
    };

    // Tables and registers come before the instructions that name them, and debug values after the instructions' tags.
    loader.function.location = Location::at_offset(saved.place).with_line(loader.line(saved.line, None));
    loader.tables(saved)?;
    loader.grow_vregs(saved.vreg_count as usize)?;
    saved.vregs.iter().try_for_each(|vreg| loader.declare(vreg).map_err(|error| error.at_offset(vreg.place)))?;
    loader.blocks(saved)?;
    for value in &saved.debug_values {
        loader.debug_value(value).map_err(|error| error.at_offset(value.place))?;
    }
    if let Some(variables) = &saved.variables {
        super::variables::load(variables, loader.function.variables_mut())?;
    }
    Ok(loader.function)
}

fn load_signature(saved: &saved::Signature) -> Signature {
    let param = |param: &saved::Param| Param {
        ty: param.r#type.0,
        size: param.size.unwrap_or(param.r#type.0.bytes()),
        align: param.align,
        extension: param.extension.0,
        flags: param.flags.0,
    };
    Signature {
        convention: saved.convention.0,
        params: saved.params.iter().map(param).collect(),
        results: saved.results.iter().map(param).collect(),
        fixed_count: saved.fixed_count,
        flags: saved.flags.0,
    }
}

fn load_asm(saved: &saved::InlineAsm) -> InlineAsm {
    let operands = saved.operands.iter().map(|operand| AsmOperand {
        is_indirect: operand.indirect,
        ..AsmOperand::new(operand.role.0, &operand.constraint, operand.r#type.0)
    });
    InlineAsm {
        template: saved.template.clone(),
        operands: operands.collect(),
        clobbers: saved.clobbers.clone(),
        is_intel_syntax: saved.intel_syntax,
    }
}

impl Loader<'_> {
    fn unknown(&self, what: &str, name: &str) -> Error {
        Error::input(format!("the instruction set `{}` has no {what} `{name}`", self.isa.name()))
    }

    /// Takes `numbers` from the file's allowance.
    fn spend(&mut self, numbers: usize) -> Result<(), Error> {
        let refusal = || Error::input("the numbers of registers and blocks are too high for a file of this size");
        *self.numbers_left = self.numbers_left.checked_sub(numbers).ok_or_else(refusal)?;
        Ok(())
    }

    /// Adds untyped virtual registers until there are `count`.
    fn grow_vregs(&mut self, count: usize) -> Result<(), Error> {
        self.spend(count.saturating_sub(self.function.vreg_count()))?;
        while self.function.vreg_count() < count {
            self.function.new_value(Type::NONE);
        }
        Ok(())
    }

    fn vreg(&mut self, number: u32) -> Result<VReg, Error> {
        self.grow_vregs(number as usize + 1).map(|()| id(number))
    }

    fn register(&self, name: &str) -> Result<PReg, Error> {
        self.register_for_name.get(name).copied().ok_or_else(|| self.unknown("register", name))
    }

    fn reg(&mut self, reg: &saved::Reg) -> Result<Reg, Error> {
        match reg {
            saved::Reg::Virtual(number) => self.vreg(*number).map(Reg::from),
            saved::Reg::Physical(name) => self.register(name).map(Reg::from),
        }
    }

    fn class(&self, name: &str) -> Option<RegClass> {
        self.isa.registers().classes().iter().find(|(_, info)| info.name() == name).map(|(class, _)| class)
    }

    fn line(&mut self, saved: Option<saved::Line>, inlined_by: Option<u32>) -> Option<Line> {
        self.line_at(saved, inlined_by, None)
    }

    fn line_at(&mut self, saved: Option<saved::Line>, inlined_by: Option<u32>, moment: Option<u32>) -> Option<Line> {
        let saved::Line { file, line, column, scope } = saved?;
        let position = SourceLine {
            file: id(file),
            line,
            column,
            inlined_by: inlined_by.map(id),
            scope: scope.map(id),
            moment: moment.map(id),
        };
        Some(*self.id_for_line.entry(position).or_insert_with(|| self.function.add_source_line(position)))
    }

    fn tables(&mut self, saved: &saved::Function) -> Result<(), Error> {
        self.function.frame.reserved = saved.reserved.iter().map(|n| self.register(n)).collect::<Result<_, _>>()?;
        let function = &mut self.function;
        function.frame.outgoing_bytes = saved.outgoing_bytes;
        function.frame.is_dynamic = saved.dynamic_stack;
        for &saved::Slot { kind, size, align, offset } in &saved.slots {
            function.frame.slots.push(SlotInfo { kind: kind.0, size, align, offset });
        }
        for bytes in &saved.constants {
            function.push_bytes(&bytes.0);
        }
        for targets in &saved.jump_tables {
            function.add_jump_table(targets.iter().copied().map(id).collect());
        }
        for asm in &saved.inline_asms {
            function.add_inline_asm(load_asm(asm));
        }
        for (number, parent) in (0..).zip(&saved.alias_types) {
            function.add_alias_type(parent.map(id), saved.alias_keys.get(&number).copied());
        }
        for (index, name) in saved.exception_types.iter().enumerate() {
            if function.add_exception_type(name.as_ref().map(|name| symbol(self.module, name))) as usize != index {
                return Err(Error::input("an exception type is listed twice"));
            }
        }
        for call in &saved.inlined_calls {
            let callee = call.callee.as_ref().map(|name| symbol(self.module, name));
            let info = InlinedCallInfo { callee, line: self.line(call.line, call.inlined_by) };
            self.function.add_inlined_call(info);
        }
        Ok(())
    }

    fn label(&mut self, saved: &saved::Label) -> Label {
        match *saved {
            saved::Label::Symbol(ref name) => Label::Symbol(symbol(self.module, name)),
            saved::Label::Library(ref name) => Label::Library(self.function.add_name(name)),
            saved::Label::Constant(bytes) => Label::Constant(id(bytes)),
            saved::Label::JumpTable(table) => Label::JumpTable(id(table)),
            saved::Label::Block(block) => Label::Block(id(block)),
        }
    }

    fn blocks(&mut self, saved: &saved::Function) -> Result<(), Error> {
        // Blocks keep their numbers, so those in the gaps are made too, and left out of the layout.
        let ends = saved.blocks.iter().map(|block| block.number as usize + 1);
        let count = ends.fold(saved.block_count as usize, usize::max);
        self.spend(count * NUMBERS_PER_BLOCK)?;
        for _ in 0..count {
            self.function.add_block();
        }
        self.function.set_layout(&saved.blocks.iter().map(|block| id(block.number)).collect::<Vec<_>>());
        let mut defined = FxHashSet::default();
        for block in &saved.blocks {
            if !defined.insert(id::<Block>(block.number)) {
                return Err(Error::input(format!("bb.{} is defined twice", block.number)).at_offset(block.place));
            }
            self.block(block).map_err(|error| error.at_offset(block.place))?;
        }
        // In this order each new predecessor goes to the end of its sorted list.
        let mut by_number: Vec<_> = saved.blocks.iter().collect();
        by_number.sort_unstable_by_key(|block| block.number);
        for block in by_number {
            self.edges(block, &defined).map_err(|error| error.at_offset(block.place))?;
        }
        Ok(())
    }

    fn edges(&mut self, saved: &saved::Block, defined: &FxHashSet<Block>) -> Result<(), Error> {
        let from = id(saved.number);
        let edges: Vec<(Block, f32)> = if let Some(listed) = &saved.successors {
            listed.iter().map(|&(to, probability)| (id(to), probability)).collect()
        } else {
            let targets = inferred_successors(&self.function, from);
            self.spend(targets.len())?;
            targets.iter().map(|&to| (to, 1.0 / targets.len() as f32)).collect()
        };
        for (to, probability) in edges {
            if !defined.contains(&to) {
                return Err(Error::input(format!("{from} goes to {to}, which is not defined")));
            }
            if self.function.predecessors(to).last() == Some(&from) {
                return Err(Error::input(format!("{from} lists its successor {to} twice")));
            }
            self.function.add_edge(from, to, probability);
        }
        Ok(())
    }

    fn block(&mut self, saved: &saved::Block) -> Result<(), Error> {
        let block = id(saved.number);
        let live_ins = saved.live_ins.iter().map(|name| self.register(name)).collect::<Result<_, _>>()?;
        let line = self.line(saved.loop_line, None);
        let info = self.function.block_mut(block);
        info.frequency = saved.frequency.unwrap_or(1.0);
        info.flags = saved.flags.0;
        info.align_log2 = saved.align_log2;
        info.symbol = saved.symbol.as_ref().map(|name| symbol(self.module, name));
        info.live_ins = live_ins;
        info.loop_hints = LoopHints {
            no_pipelining: saved.no_pipelining,
            is_kernel: saved.kernel,
            initiation_interval: saved.initiation_interval,
            is_remainder: saved.remainder,
            max_trips: saved.max_trips,
            unroll_factor: saved.unroll_factor,
            line,
        };
        info.landing_pad = saved.landing_pad.as_ref().map(|pad| Arc::new(pad.load()));
        for inst in &saved.instructions {
            self.inst(block, inst).map_err(|error| error.at_offset(inst.place))?;
        }
        Ok(())
    }
}
