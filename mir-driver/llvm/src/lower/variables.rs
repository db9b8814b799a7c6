//! The records that say what source variables hold.
//!
//! They are collected until the body ends. Each variable is then cut into cells wherever one of its fragments starts
//! or ends. A cell that lives at one address throughout gets a home, and the others get assignments.
//!
//! No record makes a value or an instruction, so none can change the code.

use std::ops::Range;

use mir_core::{
    Assignments, Block, CellInfo, Conversion, DebugId, Dominators, Home, InlinedCall, Inst, Line, Position, Term,
    TermKind, Variables,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expressions::{Evaluator, split_fragment};
use super::{ENTRY, Lowerer};
use crate::literal::Literal;
use crate::metadata::Node;
use crate::types::Ty;

/// A variable in more cells than this is left without a place.
const MAX_CELLS: usize = 64;
/// The end of a variable whose size is not known, in bits.
const OPEN_END: u64 = u64::MAX;

/// What a record says beside its variable. Expressions are LLVM's words.
pub(crate) enum Statement<'a> {
    /// `#dbg_value`
    Value { inputs: &'a [Term], expression: &'a [u64] },
    /// `#dbg_declare`
    Declare { address: Term, expression: &'a [u64] },
    /// `#dbg_assign`, for the store that has `id` attached.
    Assign { value: Term, expression: &'a [u64], id: Node, address: Term, address_expression: &'a [u64] },
}

struct Record {
    /// Its variable, by the order of their first records.
    instance: u32,
    bits: Range<u64>,
    term: Term,
    /// It says where the variable lives, and not only what it is now.
    is_address: bool,
    block: Block,
    /// The number of instructions that were made before it.
    inst_count: usize,
}

#[derive(Default)]
pub(super) struct Records {
    all: Vec<Record>,
    instances: Vec<CellInfo>,
    number_for_instance: FxHashMap<(DebugId, Option<InlinedCall>), u32>,
    /// The block of the last instruction that had each `DIAssignID`.
    block_for_store: FxHashMap<Node, Block>,
}

impl Records {
    #[inline]
    pub(super) fn reset(&mut self) {
        if !self.all.is_empty() || !self.block_for_store.is_empty() {
            *self = Self::default();
        }
    }
}

impl Lowerer<'_> {
    /// The term for the local `number`, which a record says is of type `ty`.
    pub(crate) fn term_of_local(&mut self, number: u32, ty: Ty) -> Term {
        let value = self.locals.value(number);
        if value.ty == ty && ty.is_leaf() { self.function.value_term(value.leaf()) } else { Term::UNKNOWN }
    }

    /// A term for a local that is not yet mentioned. It stays unknown unless it is [filled in](Self::fill_term).
    pub(crate) fn term_of_later_local(&mut self, ty: Ty) -> Term {
        if ty.is_leaf() { self.function.variables_mut().reserve_term(ty.mir) } else { Term::UNKNOWN }
    }

    pub(crate) fn fill_term(&mut self, term: Term, number: u32, ty: Ty) {
        let local = self.term_of_local(number, ty);
        if term != Term::UNKNOWN {
            self.function.variables_mut().set_term(term, TermKind::Unary(Conversion::Low, local));
        }
    }

    pub(crate) fn term_of_literal(&mut self, literal: &Literal, ty: Ty) -> Term {
        if *literal == Literal::Undef || ty.mir.bits() > u128::BITS {
            return Term::UNKNOWN;
        }
        let bits = literal.bytes(ty.mir).iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        self.function.variables_mut().constant(ty.mir, bits)
    }

    /// Notes that the current instruction has the `DIAssignID` `id`.
    pub(crate) fn note_store_id(&mut self, id: Node) {
        self.records.block_for_store.insert(id, self.block);
    }

    /// Adds a record for `variable`, whose location is `line`, before the next instruction.
    pub(crate) fn add_record(&mut self, variable: DebugId, line: Option<Line>, statement: Statement<'_>) {
        let inlined_by = line.and_then(|line| self.function.source_line(line).inlined_by);
        let (Statement::Value { expression, .. }
        | Statement::Declare { expression, .. }
        | Statement::Assign { expression, .. }) = statement;
        let (words, fragment) = split_fragment(expression);
        let mut evaluator = Evaluator { address_type: self.address_type(), variables: self.function.variables_mut() };
        let (term, is_address) = match statement {
            Statement::Value { inputs, .. } => (evaluator.value(words, inputs), false),
            Statement::Declare { address, .. } => (evaluator.memory(words, &[address]), true),
            Statement::Assign { value, address: Term::UNKNOWN, .. } => (evaluator.value(words, &[value]), false),
            // If the store has moved or gone, memory is stale. The value will not do either, as a call may change the
            // variable without a record.
            Statement::Assign { id, address, address_expression, .. } => {
                let is_stored =
                    self.records.block_for_store.get(&id).is_some_and(|&block| block == self.block || block == ENTRY);
                (is_stored.then(|| evaluator.memory(address_expression, &[address])).flatten(), is_stored)
            }
        };
        let Records { all, instances, number_for_instance, .. } = &mut *self.records;
        let instance = *number_for_instance.entry((variable, inlined_by)).or_insert_with(|| {
            instances.push(CellInfo::new(variable, inlined_by));
            instances.len() as u32 - 1
        });
        let (bits, term) = (fragment.unwrap_or(0..OPEN_END), term.unwrap_or(Term::UNKNOWN));
        all.push(Record {
            instance,
            bits,
            term,
            is_address,
            block: self.block,
            inst_count: self.function.inst_count(),
        });
    }

    #[inline]
    pub(super) fn finish_variables(&mut self) {
        if !self.records.all.is_empty() {
            self.describe_variables();
        }
    }

    #[inline(never)]
    fn describe_variables(&mut self) {
        let mut records = std::mem::take(&mut self.records.all);
        let mut placed: Vec<(Record, Option<Inst>)> = Vec::with_capacity(records.len());
        for record in records.drain(..) {
            let searched = placed.last().filter(|(last, _)| last.block == record.block).map(|&(_, next)| next);
            let next = self.inst_after(&record, searched.map_or(0, |next| next.map_or(usize::MAX, Inst::index)));
            placed.push((record, next));
        }
        placed.sort_by_key(|(record, _)| record.instance);
        let (mut assignments, mut has_assignments) = (Assignments::default(), false);
        for of_one in placed.chunk_by(|(a, _), (b, _)| a.instance == b.instance) {
            has_assignments |= self.describe_variable(of_one, &mut assignments);
        }
        if has_assignments {
            let dominators = self.session.context(&self.top.module).analysis::<Dominators>(self.function);
            assignments.apply(self.function, &dominators);
        }
        self.locals.settle_variables(self.function);
        *self.records = Records::default();
    }

    /// The instruction that follows `record`, if its block is reachable. None before the index `first` can be.
    fn inst_after(&self, record: &Record, first: usize) -> Option<Inst> {
        self.function.first_inst(record.block)?;
        let mut later = (first.max(record.inst_count)..self.function.inst_count()).map(Inst::new);
        later.find(|&inst| self.function.is_placed(inst) && self.function.block_of(inst) == record.block)
    }

    /// Adds the cells of one variable, and returns whether any is assigned.
    fn describe_variable(&mut self, records: &[(Record, Option<Inst>)], assignments: &mut Assignments) -> bool {
        let whole = self.records.instances[records[0].0.instance as usize];
        let size = self.top.module.debug.variable_bits(whole.variable).unwrap_or(OPEN_END);
        let variables = self.function.variables_mut();
        let bytes_of = |bits: &Range<u64>| u32::try_from(bits.end.min(size).checked_sub(bits.start)?.div_ceil(8)).ok();
        // The stores to the fields of a structure that stays in its slot need not cut it up.
        let first = &records[0].0;
        let agrees = |(record, _): &(Record, _)| {
            record.is_address
                && record.bits.end <= first.bits.end
                && part_of(variables, first, record.bits.start, None) == record.term
        };
        let records = if first.is_address && records.iter().all(agrees) { &records[..1] } else { records };

        let mut cuts: SmallVec<[u64; 8]> =
            records.iter().flat_map(|(record, _)| [record.bits.start, record.bits.end]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let (cell_count, mut is_assigned) = (self.function.variables_mut().cells.len(), false);
        for bits in cuts.windows(2).map(|ends| ends[0]..ends[1]).filter(|_| cuts.len() <= MAX_CELLS) {
            let info = match (u32::try_from(bits.start / 8), bytes_of(&bits)) {
                _ if bits == (0..OPEN_END) => whole,
                (Ok(offset), Some(bytes @ 1..))
                    if bits.start.is_multiple_of(8) && bits.end.min(size).is_multiple_of(8) =>
                {
                    whole.part(offset, bytes)
                }
                _ => continue,
            };
            is_assigned |= self.describe_cell(info, &bits, records, assignments);
        }
        // A debugger is to know of it even without a place.
        if self.function.variables_mut().cells.len() == cell_count {
            self.function.variables_mut().cells.push(whole);
        }
        is_assigned
    }

    /// Adds the cell `info`, which has those `bits` of its variable, and returns whether it is assigned.
    fn describe_cell(
        &mut self,
        info: CellInfo,
        bits: &Range<u64>,
        records: &[(Record, Option<Inst>)],
        assignments: &mut Assignments,
    ) -> bool {
        let variables = self.function.variables_mut();
        let cell = variables.cells.push(info);
        let covering = records.iter().filter(|(record, _)| record.bits.contains(&bits.start));
        let terms: SmallVec<[(Term, bool, Option<Inst>); 4]> = covering
            .map(|(record, next)| (part_of(variables, record, bits.start, info.bytes), record.is_address, *next))
            .collect();
        let Some(&(first, ..)) = terms.first() else { return false };
        if terms.iter().all(|&(term, is_address, _)| is_address && term == first) {
            variables.homes.push(Home { cell, term: first });
            return false;
        }
        for (term, _, next) in terms {
            next.into_iter().for_each(|next| assignments.assign(Position::Before(next), cell, term));
        }
        true
    }
}

/// What `record` says of that many bytes from bit `start` of its variable.
fn part_of(variables: &mut Variables, record: &Record, start: u64, bytes: Option<u32>) -> Term {
    let offset = start.checked_sub(record.bits.start).filter(|offset| offset.is_multiple_of(8));
    match offset.and_then(|offset| u32::try_from(offset / 8).ok()) {
        Some(0) => record.term,
        Some(offset) => variables.part(record.term, offset, bytes.unwrap_or(1)),
        None => Term::UNKNOWN,
    }
}
