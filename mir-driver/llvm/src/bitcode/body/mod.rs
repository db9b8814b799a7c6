//! The reader of function bodies. It [decodes](decode) a body's records, and then hands each instruction's operands to
//! the [lowering](crate::lower).

mod arithmetic;
mod calls;
mod constants;
mod control;
mod decode;
mod lines;
mod memory;
mod records;
mod values;

use decode::{Decoded, Instruction, NONE};
use mir_core::Line;
use values::{CONSTANT, Slot, UNSEEN};

use super::codes::inst;
use super::constants::{Constants, address_flags};
use super::metadata::Scope;
use super::records::Fields;
use super::{Tables, damaged};
use crate::debug::DebugReader;
use crate::lower::{Argument, Case, Definition, Lowerer, Value, WINDOWS_EXCEPTIONS, kinds};
use crate::metadata::Metadata;
use crate::metadata::attachments::OnInstruction;
use crate::names::Name;
use crate::reader::Request;
use crate::top::{BlockLabel, Header, TopLevel};
use crate::types::{Ty, Types};
use crate::{Result, refuse};

/// What a thread keeps from body to body.
#[derive(Default)]
pub(crate) struct Reader {
    decoded: Decoded,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    slots: Vec<Slot>,
    /// The number that each block has in the lowering.
    blocks: Vec<u32>,
    lines: DebugReader,
    records: records::Records,
    // The rest serve one instruction at a time.
    parameters: Vec<Value>,
    arguments: Vec<Argument>,
    cases: Vec<Case>,
    weights: Vec<u32>,
}

/// The lowering of one body's records.
struct Body<'a> {
    bytes: &'a [u8],
    tables: &'a Tables,
    top: &'a TopLevel,
    types: Types<'a>,
    lower: Lowerer<'a>,
    /// The function's number among the globals.
    global: usize,
    header: &'a Header,
    decoded: &'a Decoded,
    constants: Constants<'a>,
    scope: Scope,
    buffers: &'a mut Buffers,
    /// The number of the next value.
    next_id: u32,
    /// What is attached to the current instruction.
    attached: OnInstruction,
    has_bundles: bool,
    /// The index of its place in the source.
    place: u32,
    /// The last of the places that got a line, and that line.
    last_line: (u32, Option<Line>),
    /// The number of constant expressions and aggregates around the current operand.
    constant_depth: u32,
    /// The work that constants may still take.
    spare_steps: usize,
}

/// About how many bytes an instruction takes as text.
const TEXT_BYTES_FOR_INSTRUCTION: usize = 50;

/// The steps that the constants of a body may take for each of its bytes.
const STEPS_FOR_BYTE: usize = 64;
/// All bodies share this many more, and as many for each byte of the file.
const SHARED_STEPS: usize = 1 << 20;

impl Reader {
    pub(crate) fn read(&mut self, tables: &Tables, request: Request) -> Result {
        let Request { top, types, input: bytes, global, symbol, function, lowering } = request;
        let header = top.headers[global].as_deref().expect("a function has a header");
        let (extent, scope) = (tables.body(global), tables.globals[global].scope);
        self.decoded.read(bytes, tables, extent, scope, &types)?;

        let (decoded, at) = (&self.decoded, extent.bytes().start);
        let (metadata, strings) = (tables.metadata(bytes), &tables.strings[..]);
        let text_bytes = decoded.instructions.len() * TEXT_BYTES_FOR_INSTRUCTION;
        let definition = Definition { top, types, metadata, strings, symbol, header, at, text_bytes };
        let first_constant = tables.constants.all.len() + header.parameters.len();
        let shared_steps = (SHARED_STEPS + STEPS_FOR_BYTE * bytes.len()) / top.bodies.len();
        let mut body = Body {
            bytes,
            tables,
            top,
            types,
            lower: Lowerer::new(definition, function, lowering),
            global,
            header,
            decoded,
            constants: Constants { module: &tables.constants, own: Some((&decoded.constants, first_constant)) },
            scope,
            buffers: &mut self.buffers,
            next_id: tables.constants.all.len() as u32,
            attached: OnInstruction::default(),
            has_bundles: false,
            place: NONE,
            last_line: (NONE, None),
            constant_depth: 0,
            spare_steps: STEPS_FOR_BYTE * extent.bytes().len() + shared_steps,
        };
        let outcome = body.start().and_then(|()| body.blocks()).and_then(|()| body.finish());
        for warning in std::mem::take(body.lower.warnings) {
            let warning = body.with_source_position(warning);
            body.lower.warnings.push(warning);
        }
        outcome.map_err(|error| body.with_source_position(error))
    }
}

impl<'a> Body<'a> {
    fn metadata(&self) -> Metadata<'a> {
        self.tables.metadata(self.bytes)
    }

    /// Describes the function, and numbers its parameters and constants.
    fn start(&mut self) -> Result {
        let Decoded { instructions, constants, block_count, on_function, .. } = self.decoded;
        let (parameter_count, buffers) = (self.header.parameters.len(), &mut *self.buffers);
        let value_count = parameter_count + constants.all.len() + instructions.len();
        if !(1..=instructions.len() as u64).contains(block_count)
            || self.next_id as usize + value_count >= CONSTANT as usize
        {
            return damaged(self.lower.start(), "a function has a wrong number of blocks or values");
        }
        buffers.blocks.clear();
        buffers.blocks.resize(*block_count as usize, UNSEEN);
        buffers.slots.clear();
        buffers.slots.resize(value_count, Slot { ty: Ty::VOID, local: UNSEEN });
        for (slot, constant) in buffers.slots[parameter_count..].iter_mut().zip(&constants.all) {
            *slot = Slot { ty: constant.ty, local: CONSTANT };
        }

        self.buffers.lines.reset();
        self.buffers.records.early.clear();
        if let Some(subprogram) = on_function.subprogram {
            let source = self.debug_source();
            self.buffers.lines.subprogram(source, self.lower.function, subprogram)?;
        }
        self.buffers.parameters.clear();
        self.lower.enter_function(on_function, &mut self.buffers.parameters)?;
        for number in 0..parameter_count {
            self.define(self.buffers.parameters[number])?;
        }
        self.next_id += constants.all.len() as u32;
        Ok(())
    }

    #[inline(never)]
    fn blocks(&mut self) -> Result {
        let (mut instructions, mut records) = (self.decoded.instructions.iter(), &self.decoded.records[..]);
        for number in 0..self.decoded.block_count {
            let label = self.block_mention(number)?;
            let at = instructions.as_slice().first().map_or(self.lower.start(), |first| first.record.at());
            self.lower.start_block(label, at)?;
            while !self.lower.is_terminated() {
                let Some(instruction) = instructions.next() else { return damaged(at, "a block has no terminator") };
                if let Some(before @ [_, ..]) = records.split_off(..instruction.record_count as usize) {
                    self.debug_records(before, instruction.record)?;
                }
                self.instruction(instruction)?;
            }
        }
        instructions.next().map_or(Ok(()), |extra| damaged(extra.record.at(), "an instruction is in no block"))
    }

    fn finish(&mut self) -> Result {
        self.finish_records();
        for &BlockLabel { block, symbol, .. } in self.top.labels.get(&self.global).into_iter().flatten() {
            let Name::Number(number) = block else { unreachable!("bitcode numbers its blocks") };
            let block = self.block(number.into())?;
            self.lower.export_block(block, symbol);
        }
        self.lower.finish()
    }

    #[inline(always)]
    fn instruction(&mut self, instruction: &Instruction) -> Result {
        let fields = &mut instruction.record.fields(&self.decoded.numbers);
        self.lower.start_instruction(fields.at);
        self.attached = self.decoded.attached.get(instruction.attached as usize).copied().unwrap_or_default();
        (self.has_bundles, self.place) = (instruction.has_bundles, instruction.place);
        let value = match instruction.record.code {
            code @ (inst::LOAD | inst::ATOMIC_LOAD) => self.load(fields, code == inst::ATOMIC_LOAD)?,
            code @ (inst::STORE | inst::ATOMIC_STORE) => {
                self.store(fields, code == inst::ATOMIC_STORE).map(|()| Value::VOID)?
            }
            inst::ADDRESS => {
                let (promises, indexed) = (address_flags(fields.next()?), self.ty(fields)?);
                self.element_address(promises, indexed, fields, Self::operand)?
            }
            inst::BINARY => {
                let left = self.operand(fields)?;
                let right = self.operand_as(left.ty, fields)?;
                self.binary(fields.next()?, fields.optional(), left, right)?
            }
            inst::COMPARE => {
                let left = self.operand(fields)?;
                let right = self.operand_as(left.ty, fields)?;
                self.compare(fields.next()?, fields.optional(), left, right)?
            }
            inst::CAST => {
                let (input, to) = (self.operand(fields)?, self.ty(fields)?);
                self.cast(fields.next()?, fields.optional(), input, to)?
            }
            inst::BRANCH => self.branch(fields).map(|()| Value::VOID)?,
            inst::CALL => self.call(fields)?,
            inst::PHI => self.phi(fields)?,
            inst::ALLOCA => self.alloca(fields)?,
            code => self.other_instruction(code, &mut fields.clone())?,
        };
        if let Some(id) = self.attached.store_id {
            self.lower.note_store_id(id);
        }
        if instruction.place != NONE {
            self.locate()?;
        }
        if value.ty == Ty::VOID { Ok(()) } else { self.define(value) }
    }

    #[inline(never)]
    fn other_instruction(&mut self, code: u32, fields: &mut Fields) -> Result<Value> {
        let without_result = match code {
            inst::SELECT => {
                let then = self.operand(fields)?;
                let (otherwise, condition) = (self.operand_as(then.ty, fields)?, self.operand(fields)?);
                return self.select(fields.optional(), [condition, then, otherwise]);
            }
            inst::NEGATE => {
                let (input, _opcode) = (self.operand(fields)?, fields.next()?);
                return self.negate(fields.optional(), input);
            }
            inst::FREEZE => {
                let input = self.value_of(kinds::VALUE, self.operand(fields)?)?;
                return Ok(self.lower.freeze(input));
            }
            inst::EXTRACT_LANE => return self.extract_lane(self.operand(fields)?, self.operand(fields)?),
            inst::INSERT_LANE => {
                let vector = self.operand(fields)?;
                return self.insert_lane(vector, self.operand_as(vector.ty.element(), fields)?, self.operand(fields)?);
            }
            inst::SHUFFLE => {
                let first = self.operand(fields)?;
                return self.shuffle(first, self.operand_as(first.ty, fields)?, self.id_at(fields.next()?));
            }
            inst::EXTRACT_VALUE => return self.extract_value(fields),
            inst::INSERT_VALUE => return self.insert_value(fields),
            inst::INVOKE => return self.invoke(fields),
            inst::CALL_AND_BRANCH => return self.call_and_branch(fields),
            inst::LANDING_PAD => return self.landing_pad(fields),
            inst::READ_MODIFY_WRITE => return self.read_modify_write(fields),
            inst::COMPARE_EXCHANGE => return self.compare_exchange(fields),
            inst::VA_ARG => return self.va_arg(fields),
            inst::RETURN => self.return_(fields),
            inst::SWITCH => self.switch(fields),
            inst::INDIRECT_BRANCH => self.indirect_branch(fields),
            inst::RESUME => self.resume(fields),
            inst::FENCE => self.fence(fields),
            inst::UNREACHABLE => {
                self.lower.unreachable();
                Ok(())
            }
            inst::FIRST_FOR_WINDOWS..=inst::LAST_FOR_WINDOWS => refuse(fields.at, WINDOWS_EXCEPTIONS),
            _ => damaged(fields.at, format_args!("LLVM 15 to 22 have no instruction of kind {code}")),
        };
        without_result.map(|()| Value::VOID)
    }
}
