//! The records of debug information that stand between instructions, and the intrinsics that came before them.

use mir_core::{Line, Term};
use smallvec::{SmallVec, smallvec};

use super::Body;
use super::values::{CONSTANT, Operand, UNSEEN};
use crate::bitcode::codes::inst;
use crate::bitcode::records::{Fields, Record};
use crate::intrinsics::RecordKind;
use crate::lower::{Argument, Statement};
use crate::metadata::Node;
use crate::types::Ty;
use crate::{Result, refuse};

/// What the reader keeps of the records of a body.
#[derive(Default)]
pub(super) struct Records {
    /// The terms of the values that a record has named before anything else did, with their slots.
    pub(super) early: Vec<(Term, usize, Ty)>,
    expression: Vec<u64>,
    address_expression: Vec<u64>,
}

type Inputs = SmallVec<[Term; 2]>;

impl Body<'_> {
    /// Reads the number of some metadata.
    fn node(&self, fields: &mut Fields) -> Result<Node> {
        self.tables.metadata.resolve(fields.next()?, self.scope, fields.at)
    }

    fn is_described(&self) -> bool {
        self.lower.function.location.line.is_some()
    }

    /// Takes the `records` that stand before the instruction `next`.
    #[inline(never)]
    pub(super) fn debug_records(&mut self, records: &[Record], next: Record) -> Result {
        self.lower.blame(next.at());
        let result = self.result_type(next)?;
        records.iter().try_for_each(|&record| self.debug_record(record, result))
    }

    /// The type that `instruction` will give, without lowering it. That of an aggregate is of no use to a record.
    fn result_type(&self, instruction: Record) -> Result<Ty> {
        let fields = &mut instruction.fields(&self.decoded.numbers);
        Ok(match instruction.code {
            inst::BINARY | inst::NEGATE | inst::FREEZE | inst::SELECT | inst::INSERT_LANE => self.operand(fields)?.ty,
            inst::LOAD | inst::ATOMIC_LOAD | inst::CAST => self.operand(fields).and_then(|_| self.ty(fields))?,
            inst::READ_MODIFY_WRITE => self.operand(fields).and_then(|_| self.operand(fields))?.ty,
            inst::COMPARE => self.operand(fields)?.ty.with_element(Ty::I1),
            inst::EXTRACT_LANE => self.operand(fields)?.ty.element(),
            inst::EXTRACT_VALUE => self.member_path(self.operand(fields)?.ty, fields)?.ty,
            inst::VA_ARG => fields.take(2).and_then(|_| self.ty(fields))?,
            inst::ALLOCA => self.types.pointer(),
            inst::ADDRESS => fields.take(2).and_then(|_| self.operand(fields))?.ty.element(),
            inst::PHI => self.ty(fields)?,
            inst::SHUFFLE | inst::INSERT_VALUE | inst::COMPARE_EXCHANGE | inst::LANDING_PAD => Ty::OPAQUE,
            inst::CALL | inst::INVOKE | inst::CALL_AND_BRANCH => self.result_of_call(instruction.code, fields)?,
            _ => Ty::VOID,
        })
    }

    /// Takes a record that stands before an instruction with a `result` of that type.
    fn debug_record(&mut self, record: Record, result: Ty) -> Result {
        let fields = &mut record.fields(&self.decoded.numbers);
        let (location, variable) = (self.node(fields)?, self.node(fields)?);
        let kind = match record.code {
            inst::DEBUG_LABEL => {
                let (source, line) = (self.debug_source(), self.line_of_node(location)?);
                return self.buffers.lines.label(source, self.lower.function, variable, line);
            }
            _ if !self.is_described() => return Ok(()),
            inst::DEBUG_VALUE | inst::DEBUG_SIMPLE_VALUE => RecordKind::Value,
            inst::DEBUG_DECLARE => RecordKind::Declare,
            inst::DEBUG_ASSIGN => RecordKind::Assign,
            _ => return Ok(()),
        };
        let expression = self.node(fields)?;
        let inputs = if record.code == inst::DEBUG_SIMPLE_VALUE {
            // The record is stored after that instruction, so it counts back from past its result.
            let distance = fields.next()?.wrapping_sub((result != Ty::VOID).into());
            let id = self.id_at(distance);
            let operand = Operand { id, ty: self.type_of_earlier(id).unwrap_or(result) };
            smallvec![self.term(operand)?]
        } else {
            self.inputs(self.node(fields)?)?
        };
        let mut store = None;
        if kind == RecordKind::Assign {
            let [id, expression, address] = [self.node(fields)?, self.node(fields)?, self.node(fields)?];
            store = Some([id, address, expression]);
        }
        self.add_record(kind, &inputs, [variable, expression], store, |body| body.line_of_node(location))
    }

    /// Takes the call of an intrinsic such as `llvm.dbg.value`.
    #[cold]
    pub(super) fn record_of_call(&mut self, kind: RecordKind, arguments: &[Argument]) -> Result {
        if !self.is_described() {
            return Ok(());
        }
        let at = self.lower.start();
        let node = |place: usize| match arguments.get(place) {
            Some(argument) if argument.value.ty == Ty::METADATA => Ok(Node(argument.value.id)),
            _ => refuse(at, "an intrinsic of debug information lacks an argument of type `metadata`"),
        };
        let inputs = self.inputs(node(0)?)?;
        let store = if kind == RecordKind::Assign { Some([node(3)?, node(4)?, node(5)?]) } else { None };
        self.add_record(kind, &inputs, [node(1)?, node(2)?], store, |body| body.line_of(body.place))
    }

    /// An assignment has a `store`: its id, its address, and the expression on that.
    fn add_record(
        &mut self,
        kind: RecordKind,
        inputs: &[Term],
        [variable, expression]: [Node; 2],
        store: Option<[Node; 3]>,
        line: impl FnOnce(&mut Self) -> Result<Option<Line>>,
    ) -> Result {
        let first = |inputs: &[Term]| inputs.first().copied().unwrap_or(Term::UNKNOWN);
        let (source, records) = (self.debug_source(), &mut self.buffers.records);
        let (mut words, mut address_words) =
            (std::mem::take(&mut records.expression), std::mem::take(&mut records.address_expression));
        source.metadata.expression(expression, &mut words)?;
        let statement = match store {
            Some([id, address, address_expression]) => {
                let address = first(&self.inputs(address)?);
                source.metadata.expression(address_expression, &mut address_words)?;
                self.spend(address_words.len() / 4)?;
                Statement::Assign {
                    value: first(inputs),
                    expression: &words,
                    id,
                    address,
                    address_expression: &address_words,
                }
            }
            None if kind == RecordKind::Declare => Statement::Declare { address: first(inputs), expression: &words },
            None => Statement::Value { inputs, expression: &words },
        };
        // Any number of records may share one long expression or list.
        self.spend((words.len() + inputs.len()) / 4)?;
        let line = line(self)?;
        let variable = self.buffers.lines.variable(source, variable)?;
        self.lower.add_record(variable, line, statement);
        (self.buffers.records.expression, self.buffers.records.address_expression) = (words, address_words);
        Ok(())
    }

    /// The terms of a value, or of a `DIArgList` of them. Any other `node` stands for none.
    fn inputs(&mut self, node: Node) -> Result<Inputs> {
        let (nodes, mut inputs) = (self.tables.nodes(self.bytes), Inputs::new());
        for argument in nodes.arguments(node)? {
            if let Some([ty, id]) = nodes.typed_value(argument)? {
                inputs.push(self.term(Operand { id, ty: self.tables.types.get(ty, self.lower.start())? })?);
            }
        }
        Ok(inputs)
    }

    fn term(&mut self, Operand { id, ty }: Operand) -> Result<Term> {
        let slot = self.slot_of(id);
        Ok(match self.buffers.slots.get(slot).map_or(CONSTANT, |slot| slot.local) {
            UNSEEN => {
                let term = self.lower.term_of_later_local(ty);
                self.buffers.records.early.push((term, slot, ty));
                term
            }
            CONSTANT if ty.is_leaf() => {
                let at = self.lower.start();
                let literal =
                    self.constants.literal(self.constants.get_as(id, ty, &self.types, at)?, &self.types, at)?;
                // An address, or an expression on one, would keep a symbol in use.
                literal.map_or(Term::UNKNOWN, |literal| self.lower.term_of_literal(&literal, ty))
            }
            CONSTANT => Term::UNKNOWN,
            local => self.lower.term_of_local(local, ty),
        })
    }

    /// Gives the terms of the values that were named early theirs.
    #[inline]
    pub(super) fn finish_records(&mut self) {
        while let Some((term, slot, ty)) = self.buffers.records.early.pop() {
            let local = self.buffers.slots[slot].local;
            if local != UNSEEN {
                self.lower.fill_term(term, local, ty);
            }
        }
    }
}
