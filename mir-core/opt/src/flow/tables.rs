//! Replaces a switch that only picks constants by arithmetic, or by a look-up in a number or in a table.
//!
//! ```text
//! switch x: 1 => 10, 2 => 20, 3 => 30      i = x - 1; if i <= 2: i * 10 + 10
//! switch x: 1 => 7,  2 => 3,  3 => 9       i = x - 1; if i <= 2: low byte of 0x090307 >> i * 8
//! ```

use mir_core::{
    Block, BlockFlags, BlockOrder, Condition, Constant, Context, Error, Function, FunctionFlags, IdMap, Inst,
    InstFlags, Label, Memory, MemoryFlags, Opcode, Operand, Pass, Position, Transform, Type, VReg,
};
use smallvec::SmallVec;

use super::edges::{
    cases, default_target, drop_all_stale_inputs, edit_cost, end_with, is_dead_end, is_narrow_switch, terminator,
};
use crate::budget::Budget;
use crate::emit::Emitter;
use crate::generic_pass::generic_pass;
use crate::motion::is_same_value;

const REPLACED: Transform = Transform::new("switch-tables.replace", "switches replaced by a table or by arithmetic");

const MIN_CASES: usize = 3;
const MAX_ENTRIES: u64 = 4096;
/// A table has at most this many entries for each case, unless it is no longer than [`SHORT_TABLE`].
const MAX_SPARSENESS: u64 = 4;
const SHORT_TABLE: u64 = 32;
const MAX_TABLES: usize = 4;

/// An edge by which a switch, or an empty block after it, leads to the block that takes its values.
#[derive(Clone, Copy)]
struct Arrival {
    from: Block,
    join: Block,
}

impl Arrival {
    fn through(function: &Function, block: Block, target: Block) -> Self {
        match function.first_inst(target).filter(|&first| function.opcode(first) == Opcode::JUMP) {
            Some(_) => Self { from: target, join: function.successors(target)[0] },
            None => Self { from: block, join: target },
        }
    }
}

/// What one phi takes for each number in the range of the cases.
enum Column {
    Same(VReg),
    Numbers(Vec<i64>),
}

/// The pass `switch-tables`. It hides the cases from other passes, so it runs late.
pub struct SwitchTables {
    address_type: Type,
    budget: Budget,
    /// For each number in the range of the cases, the predecessor of the join that it leads to.
    sources: Vec<Block>,
    input_for_block: IdMap<Block, Option<VReg>>,
    bypassed: Vec<Block>,
}

/// The first number and the step, if `numbers` of type `ty` rise evenly.
fn progression(ty: Type, numbers: &[i64]) -> Option<(i64, i64)> {
    let step = numbers[1].wrapping_sub(numbers[0]);
    numbers.windows(2).all(|pair| ty.sign_extend(pair[0].wrapping_add(step)) == pair[1]).then_some((numbers[0], step))
}

/// The narrowest of `types` that holds all `numbers`, extended by their sign.
fn narrowest(types: &[Type], numbers: &[i64]) -> Type {
    let holds_all = |ty: &Type| numbers.iter().all(|&number| ty.sign_extend(number) == number);
    types.iter().copied().find(holds_all).unwrap_or(Type::I64)
}

impl SwitchTables {
    /// The pass for a target whose addresses are of type `address_type`.
    pub fn new(address_type: Type) -> Self {
        let (budget, input_for_block) = Default::default();
        Self { address_type, budget, sources: Vec::new(), input_for_block, bypassed: Vec::new() }
    }

    /// Fills `sources`. Returns the least case, and the block to which all cases lead.
    fn find_sources(&mut self, function: &Function, block: Block, switch: Inst) -> Option<(i64, Block)> {
        let numbers = cases(function, switch).filter_map(|case| function.int(case.constant));
        let (low, high, count) = (numbers.clone().min()?, numbers.clone().max()?, numbers.count());
        let length = high.abs_diff(low).checked_add(1)?;
        if count < MIN_CASES || length > MAX_ENTRIES || length > SHORT_TABLE.max(MAX_SPARSENESS * count as u64) {
            return None;
        }
        let first = Arrival::through(function, block, cases(function, switch).next()?.target);
        let default = default_target(function, switch);
        // The gaps between the cases take the default's values, or any if that never runs.
        let gap = if length == count as u64 || is_dead_end(function, default) {
            first
        } else {
            Arrival::through(function, block, default)
        };
        self.sources.clear();
        self.sources.resize(length as usize, gap.from);
        for case in cases(function, switch) {
            let arrival = Some(Arrival::through(function, block, case.target)).filter(|it| it.join == first.join)?;
            self.sources[function.int(case.constant)?.abs_diff(low) as usize] = arrival.from;
        }
        (gap.join == first.join).then_some((low, first.join))
    }

    fn column(&mut self, function: &Function, phi: Inst) -> Option<Column> {
        self.input_for_block.grow(function.block_count(), None);
        for (input, from) in function.phi_inputs(phi) {
            self.input_for_block[from] = Some(input);
        }
        let inputs = self.sources.iter().filter_map(|&from| self.input_for_block[from]);
        let first = inputs.clone().next()?;
        if inputs.clone().all(|input| is_same_value(function, input, first)) {
            return Some(Column::Same(first));
        }
        let ty = function.ty(first);
        let number = |input| function.int(input).or((function.constant(input) == Some(Constant::Undef)).then_some(0));
        let numbers = inputs.map(number).collect::<Option<_>>()?;
        (!ty.is_vector() && ty.bits() <= 64).then_some(Column::Numbers(numbers))
    }

    /// Computes the entry of `numbers` at `index`, as an integer of type `ty`.
    fn look_up(&self, out: &mut Emitter<'_>, index: VReg, ty: Type, numbers: &[i64]) -> VReg {
        if let Some((first, step)) = progression(ty, numbers) {
            let index = out.reinterpret(index, ty);
            let scaled = if step == 1 { index } else { out.with_number(Opcode::G_MUL, index, step) };
            return if first == 0 { scaled } else { out.with_number(Opcode::G_ADD, scaled, first) };
        }
        let word = self.address_type;
        let index = out.reinterpret(index, word);
        let times = |out: &mut Emitter<'_>, factor: u32| out.shift(Opcode::G_SHL, index, factor.ilog2());
        let field = narrowest(&[Type::I1, Type::I8, Type::I16], numbers);
        let entry = if numbers.len() as u32 * field.bits() <= word.bits() {
            let packed = numbers.iter().rev().fold(0, |all, &number| all << field.bits() | field.zero_extend(number));
            let inputs = [out.function.new_int(word, packed as i64), times(out, field.bits())];
            let shifted = out.compute(Opcode::G_LSHR, word, &inputs);
            out.reinterpret(shifted, field)
        } else {
            let element = narrowest(&[Type::I8, Type::I16, Type::I32], numbers);
            let size = element.bytes();
            let bytes: Vec<u8> =
                numbers.iter().flat_map(|it| it.to_le_bytes().into_iter().take(size as usize)).collect();
            let label = Label::Constant(out.function.add_bytes(&bytes));
            let inputs = [out.function.new_constant(word, Constant::Address(label, 0)), times(out, size)];
            let address = out.compute_flagged(Opcode::G_ADD, InstFlags::FROM_POINTER, word, &inputs);
            let loaded = out.function.new_value(element);
            let mut memory = Memory::new(size, size.into());
            memory.flags = MemoryFlags::INVARIANT;
            out.access(Opcode::G_LOAD, Operand::def(loaded), address, memory);
            loaded
        };
        if out.function.ty(entry).bits() < ty.bits() {
            out.compute(Opcode::G_SEXT, ty, &[entry])
        } else {
            out.reinterpret(entry, ty)
        }
    }

    fn replace(&mut self, function: &mut Function, block: Block, switch: Inst) -> Option<()> {
        let (low, join) = self.find_sources(function, block, switch)?;
        if !self.budget.spend(edit_cost(function, join) + self.sources.len() * function.phis(join).count()) {
            return None;
        }
        let columns = function.phis(join).map(|phi| Some((phi, self.column(function, phi)?)));
        let columns: SmallVec<[_; MAX_TABLES]> = columns.collect::<Option<_>>()?;
        let tables = columns.iter().filter(|(_, column)| matches!(column, Column::Numbers(_))).count();
        if !(1..=MAX_TABLES).contains(&tables) {
            return None;
        }

        let (value, default) = (function.value(switch, 0), default_target(function, switch));
        let mut head = Emitter::before(function, switch);
        let index = if low == 0 { value } else { head.with_number(Opcode::G_ADD, value, low.wrapping_neg()) };
        let look_up = function.add_block();
        let jump = function.insert(Position::End(look_up), Opcode::JUMP, &[join.into()], function.location(switch));
        function.add_edge(look_up, join, 1.0);
        for (phi, column) in columns {
            let ty = function.ty(function.value(phi, 0));
            let input = match column {
                Column::Same(input) => input,
                Column::Numbers(numbers) => {
                    let mut out = Emitter::before(function, jump);
                    let bits = self.look_up(&mut out, index, ty.as_int(), &numbers);
                    out.reinterpret(bits, ty)
                }
            };
            function.push_operands(phi, &[input.into(), look_up.into()]);
        }

        self.bypassed.extend_from_slice(function.successors(block));
        if is_dead_end(function, default) {
            end_with(function, block, Some(look_up));
            return Some(());
        }
        let fits = Emitter::before(function, switch).compare(Condition::Ule, index, self.sources.len() as i64 - 1);
        let missing = function.probability(block, default).clamp(f32::MIN_POSITIVE, 1.0);
        function.rewrite(switch, Opcode::G_BRANCH, &[fits.into(), look_up.into(), default.into()]);
        function.clear_edges(block);
        function.add_edge(block, look_up, 1.0 - missing);
        function.add_edge(block, default, missing);
        if missing == 1.0 {
            function.block_mut(block).flags -= BlockFlags::WEIGHTED;
        }
        Some(())
    }
}

impl Pass for SwitchTables {
    generic_pass!("switch-tables", [REPLACED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        // Who forbids jump tables does not want a switch to become an indexed load either.
        if function.attributes.flags.contains(FunctionFlags::NO_JUMP_TABLES) || !context.allows(REPLACED) {
            return Ok(());
        }
        self.budget = Budget::for_function(function);
        self.bypassed.clear();
        for place in 0..function.layout().len() {
            let block = function.layout()[place];
            let last = terminator(function, block);
            if is_narrow_switch(function, last) && self.replace(function, block, last).is_some() {
                context.record(REPLACED, function, function.location(last));
            }
        }
        if !self.bypassed.is_empty() {
            drop_all_stale_inputs(function, &mut self.bypassed);
            function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        }
        Ok(())
    }
}
