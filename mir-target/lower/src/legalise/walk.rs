//! Visits each instruction after those that it reads, and replaces it unless it is legal.
//!
//! Blocks are walked in reverse postorder, so the replacement of a value is known before any of its readers, and is put
//! into their operands as the walk gets there. Only a phi can read a value that comes later. So a phi of an illegal type
//! is first split into empty phis, one for each part, and all phis get their inputs at the end.
//!
//! Nearly every instruction is legal, and `find_work` passes over those without building an [`Operation`].

use mir_core::{
    Block, BlockFlags, Error, Function, Inst, Opcode as O, Operand, Position, Replacements, Signature, Type, UseCounts,
    VReg,
};
use smallvec::SmallVec;

use super::emitter::PendingLoop;
use super::legal_forms::{Form, LegalForms};
use super::operation::{key_types, misuses_bit, needs_inspection};
use super::{Action, Emitter, Intrinsic, Operation, Values, calls, freeze};

/// A phi of a type that no register holds.
struct SplitPhi {
    phi: Inst,
    /// The place of its first part in `Walk::part_phis`.
    first_part: usize,
}

/// The state of one walk, whose buffers serve the next.
#[derive(Default)]
pub(super) struct Walk {
    /// What stands for each result of a replaced instruction. It is empty until one is replaced.
    replacements: Replacements,
    split_phis: Vec<SplitPhi>,
    part_phis: Vec<Inst>,
    /// The uses in the input. They are counted when the first atomic operation asks.
    uses: Option<UseCounts>,
    /// The function's signature as it was, if it had to be rewritten.
    signature: Option<Signature>,
    result_address: Option<VReg>,
    legal_forms: LegalForms,
}

impl Walk {
    /// Legalises `blocks`, which are in reverse postorder. Returns whether a result was replaced.
    pub(super) fn run(&mut self, emit: &Emitter<'_>, blocks: &[Block]) -> Result<bool, Error> {
        self.replacements.clear();
        self.split_phis.clear();
        self.part_phis.clear();
        self.uses = None;
        self.result_address = None;
        self.signature = None;
        self.open(emit);
        for &block in blocks {
            let mut next = emit.function().first_inst(block);
            while let Some((inst, was_changed)) = self.find_work(emit, next) {
                next = emit.function().next_inst(inst);
                emit.start_at(inst);
                self.replace(emit, inst, was_changed);
                emit.check()?;
            }
        }
        self.complete_phis(emit, blocks);
        let deferred = emit.take_deferred();
        deferred.loops.iter().rev().for_each(|pending| link_loop(&mut emit.function_mut(), pending));
        freeze::define_sources(&mut emit.function_mut(), deferred.freezes);
        emit.check()?;
        Ok(!self.replacements.is_empty())
    }

    /// Rewrites the signature and the instruction that receives the parameters.
    fn open(&mut self, emit: &Emitter<'_>) {
        if calls::is_legal(&emit.function().signature, &emit.registers, emit.target) {
            return;
        }
        let (signature, entry) = (emit.function().signature.clone(), emit.function().entry());
        let first = emit.function().first_inst(entry).filter(|&first| emit.function().opcode(first) == O::G_ARGUMENTS);
        emit.move_to(Position::Start(entry));
        let inst = first.unwrap_or_else(|| emit.insert(O::G_ARGUMENTS, &[]));
        let old: Values = emit.function().results(inst).collect();
        let (new, address) = emit.lower_arguments(inst, &signature);
        self.bind(&old, &new);
        (self.signature, self.result_address) = (Some(signature), address);
    }

    pub(super) fn replacement(&self, value: VReg) -> Option<VReg> {
        self.replacements.get(value)
    }

    #[inline]
    fn resolve(&self, value: VReg) -> VReg {
        self.replacements.get(value).unwrap_or(value)
    }

    fn bind(&mut self, old: &[VReg], new: &[VReg]) {
        for (&old, &new) in old.iter().zip(new) {
            self.replacements.add(old, new);
        }
    }

    /// Puts replacements in the operands of `inst`, and says whether there was one.
    #[inline(always)]
    fn substitute(&self, function: &mut Function, inst: Inst) -> bool {
        let is_replaced = |operand: &Operand| {
            operand.vreg().is_some_and(|value| self.replacements.get(value).is_some()) && !operand.is_def()
        };
        if self.replacements.is_empty() || !function.operands(inst).iter().any(is_replaced) {
            return false;
        }
        for operand in function.operands_mut(inst).iter_mut().filter(|operand| !operand.is_def()) {
            if let Some(input) = operand.vreg() {
                *operand = self.resolve(input).into();
            }
        }
        true
    }

    /// The first instruction from `next` on that is not plainly legal, and whether an input of it was replaced.
    #[inline(never)]
    fn find_work(&self, emit: &Emitter<'_>, mut next: Option<Inst>) -> Option<(Inst, bool)> {
        let function = &mut *emit.function_mut();
        loop {
            let inst = next?;
            let opcode = function.opcode(inst);
            let was_changed = opcode != O::PHI && self.substitute(function, inst);
            if was_changed || !self.is_plainly_legal(emit, function, inst, opcode) {
                return Some((inst, was_changed));
            }
            next = function.next_inst(inst);
        }
    }

    /// Whether `inst` is sure to stay as it is. For an operation this is a short cut to what `Emitter::lower` would
    /// say, from the same predicates. It may say no in error, as the emitter then has the last word.
    #[inline(always)]
    fn is_plainly_legal(&self, emit: &Emitter<'_>, function: &Function, inst: Inst, opcode: O) -> bool {
        let (registers, operands) = (&emit.registers, function.operands(inst));
        let ty = |index: usize| type_of(function, operands.get(index));
        let input = match opcode {
            O::JUMP | O::G_BRANCH | O::G_ARGUMENTS => return true,
            O::PHI => return registers.holds(ty(0)),
            O::G_RETURN => return self.signature.is_none(),
            O::G_CALL | O::G_INVOKE => return calls::is_legal(call_site(function, inst), registers, emit.target),
            O::G_LIFETIME_START | O::G_LIFETIME_END => return false,
            // Its operands do not show the types of its results.
            O::G_INLINE_ASM_GOTO => return false,
            O::G_INTRINSIC | O::G_FREEZE | O::G_MEMCPY | O::G_MEMMOVE | O::G_MEMSET => return false,
            // It may fold, whatever its action is.
            O::G_SHUFFLE => return false,
            O::G_LOAD | O::G_STORE if needs_inspection(opcode, function.memory(inst), registers) => return false,
            O::G_LOAD | O::G_STORE => ty(0),
            _ if !opcode.is_operation() => {
                return operands.iter().filter_map(Operand::vreg).all(|value| registers.holds(function.ty(value)));
            }
            O::G_ICMP | O::G_FCMP => ty(2),
            _ => ty(1 + usize::from(operands.get(1).is_some_and(Operand::is_def))),
        };
        let form = Form { opcode, result: ty(0), input };
        self.legal_forms.contains(form, || is_legal_operation(emit, form, operands))
    }

    /// Replaces `inst` and notes what stands for its results, unless it turns out to be legal.
    fn replace(&mut self, emit: &Emitter<'_>, inst: Inst, was_changed: bool) {
        let opcode = emit.function().opcode(inst);
        if !opcode.is_operation() && was_changed && self.is_plainly_legal(emit, &emit.function(), inst, opcode) {
            return;
        }
        if matches!(opcode, O::G_CALL | O::G_INVOKE) && emit.function().is_safepoint(inst) {
            // What it keeps is legal, and no convention applies to it.
            let safepoint = emit.function_mut().detach_safepoint(inst);
            self.replace(emit, inst, false);
            return emit.function_mut().attach_safepoint(inst, &safepoint);
        }
        let results: Values = emit.function().results(inst).collect();
        let inputs = || -> Values { emit.function().inputs(inst).collect() };
        let types = || -> SmallVec<[Type; 4]> { results.iter().map(|&result| emit.ty(result)).collect() };
        let values: Values = match opcode {
            O::PHI => return self.split_phi(emit, inst, results[0]),
            O::COPY => inputs(),
            O::G_LIFETIME_START | O::G_LIFETIME_END => Values::new(),
            O::IMPLICIT_DEF => types().into_iter().map(|ty| emit.undef(ty)).collect(),
            O::G_RETURN => {
                let signature = self.signature.as_ref().expect("other returns are legal");
                return emit.lower_return(inst, signature, &inputs(), self.result_address);
            }
            O::G_CALL | O::G_INVOKE => {
                let (signature, inputs) = (call_site(&emit.function(), inst).clone(), inputs());
                return self.bind(&results, &emit.emit_call(&signature, inputs[0], &inputs[1..], Some(inst)));
            }
            O::G_INLINE_ASM | O::G_INLINE_ASM_GOTO => {
                return self.bind(&results, &emit.lower_inline_asm(inst, &types()));
            }
            O::G_ASM_OUTPUTS => return self.bind(&results, &emit.define_in_parts(inst, &types(), &[])),
            O::G_INTRINSIC => {
                let function = emit.function();
                let Operand::Name(name) = function.operands(inst)[results.len()] else { unreachable!("it has a name") };
                let (name, flags) = (function.name(name).to_owned(), function.flags(inst));
                let memory = function.memory(inst).copied();
                drop(function);
                emit.emit_intrinsic(&Intrinsic { name: &name, results: &types(), arguments: &inputs(), flags }, memory)
            }
            O::G_MEMCPY | O::G_MEMMOVE | O::G_MEMSET => {
                let operation = Operation::of_inst(&emit.function(), inst);
                emit.lower_block_access(&operation);
                Values::new()
            }
            _ if opcode.is_operation() => {
                let operation = Operation::of_inst(&emit.function(), inst);
                if opcode == O::G_ATOMIC_RMW {
                    emit.set_result_used(self.is_used(emit, results[0]));
                }
                let is_legal = was_changed && self.is_plainly_legal(emit, &emit.function(), inst, opcode);
                let folded = emit.fold(&operation).map(|value| [value; 2]);
                let Some(values) = folded.or_else(|| if is_legal { None } else { emit.lower(&operation) }) else {
                    return;
                };
                values[..].into()
            }
            _ => {
                emit.refuse(Type::I1, format!("{opcode:?} is not supported on a type that no register holds"));
                return;
            }
        };
        self.bind(&results, &values);
        emit.function_mut().remove(inst);
    }

    fn is_used(&mut self, emit: &Emitter<'_>, value: VReg) -> bool {
        let uses = self.uses.get_or_insert_with(|| {
            let mut uses = UseCounts::default();
            uses.count(&emit.function());
            uses
        });
        uses.of(value) > 0
    }

    fn split_phi(&mut self, emit: &Emitter<'_>, phi: Inst, result: VReg) {
        let registers = emit.new_registers(emit.ty(result));
        self.split_phis.push(SplitPhi { phi, first_part: self.part_phis.len() });
        self.part_phis.extend(registers.iter().map(|&register| emit.insert(O::PHI, &[Operand::def(register)])));
        self.bind(&[result], &[emit.join_registers(emit.ty(result), &mut registers.into_iter())]);
    }

    /// Gives phis their inputs, which may come from blocks that were visited after them.
    fn complete_phis(&self, emit: &Emitter<'_>, blocks: &[Block]) {
        for &SplitPhi { phi, first_part } in &self.split_phis {
            let inputs: SmallVec<[(VReg, Block); 4]> = emit.function().phi_inputs(phi).collect();
            let split = |&(value, predecessor): &(VReg, Block)| {
                let last = emit.function().last_inst(predecessor);
                emit.move_to(last.map_or(Position::End(predecessor), Position::Before));
                emit.registers_of(self.resolve(value))
            };
            let registers: SmallVec<[Values; 4]> = inputs.iter().map(split).collect();
            let mut function = emit.function_mut();
            for part in 0..registers.first().map_or(0, |parts| parts.len()) {
                for (registers, &(_, predecessor)) in registers.iter().zip(&inputs) {
                    function.push_operands(
                        self.part_phis[first_part + part],
                        &[registers[part].into(), predecessor.into()],
                    );
                }
            }
            function.remove(phi);
        }
        let function = &mut *emit.function_mut();
        for &block in blocks.iter().filter(|_| !self.replacements.is_empty()) {
            let mut cursor = function.cursor(block);
            while let Some(phi) = cursor.next_phi(function) {
                self.substitute(function, phi);
            }
        }
    }
}

#[inline(always)]
fn type_of(function: &Function, operand: Option<&Operand>) -> Type {
    operand.and_then(Operand::vreg).map_or(Type::NONE, |value| function.ty(value))
}

/// Whether every operation of that form is legal, the ordering of an access apart. `operands` are those of one.
#[cold]
fn is_legal_operation(emit: &Emitter<'_>, Form { opcode, result, input }: Form, operands: &[Operand]) -> bool {
    let (key, from) = key_types(opcode, result, input);
    !needs_inspection(opcode, None, &emit.registers)
        && emit.registers.holds(result)
        && emit.registers.holds(input)
        && !misuses_bit(opcode, key, from)
        && (!result.is_vector() || !operands[1].is_def())
        && emit.target.action(opcode, key, from) == Action::Legal
}

fn call_site(function: &Function, call: Inst) -> &Signature {
    let site = function.operands(call).iter().find_map(|operand| match operand {
        Operand::CallSite(site) => Some(*site),
        _ => None,
    });
    function.call_site(site.expect("a call has a signature"))
}

/// Cuts the block in which the loop is entered. Loops are linked last first, so no instruction is moved twice.
fn link_loop(function: &mut Function, &PendingLoop { entry, body, repeats, probability }: &PendingLoop) {
    let head = function.block_of(entry);
    let exit = function.split_block(function.next_inst(entry).expect("a terminator follows"));
    let location = function.location(entry);
    function.insert(Position::End(body), O::G_BRANCH, &[repeats.into(), body.into(), exit.into()], location);
    function.add_edge(head, body, 1.0);
    function.add_edge(body, body, probability);
    function.add_edge(body, exit, 1.0 - probability);
    let frequency = function.block(head).frequency / (1.0 - probability);
    function.block_mut(body).frequency = frequency;
    function.block_mut(body).flags |= BlockFlags::WEIGHTED;
}
