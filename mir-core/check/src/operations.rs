//! Compares an operation with what it was: its *settings*, the operands that are not registers, and which old input
//! each new one is.
//!
//! | what a pass did | how it shows | what is checked |
//! |---|---|---|
//! | renamed registers | the same opcode and settings | the inputs in order, or with the commuting pair exchanged |
//! | commuted with a new condition | the same opcode, another number | the inputs with some pair exchanged |
//! | chose a three-address form | another opcode | the same inputs, which may be repeated |
//! | folded a spill slot | another opcode, whose address is a spill slot | the slot's content as an input |
//! | commuted three tied inputs, then folded | another mnemonic, whose address is a spill slot | the same inputs, in any order |
//! | unfolded a load | an input that a new load makes | that the load has the old address |
//!
//! That another opcode computes the same is the target's promise, and is not checked.

use mir_core::{Block, Function, Inst, Opcode, OpcodeFlags, Operand, Shape};
use smallvec::{SmallVec, smallvec};

use crate::content::{Content, Port, Source};
use crate::proof::Prover;
use crate::trace::{Input, Operation};

/// The outcome of a check, with the fault in words.
pub(crate) type Verdict<T = ()> = Result<T, String>;

type Inputs = SmallVec<[Input; 4]>;
type Settings = SmallVec<[Operand; 4]>;

/// No rewritten instruction has more inputs, so all their pairings can be tried.
const MAX_REORDERED_INPUTS: usize = 8;

/// The inputs whose registers the allocator chooses.
fn free_inputs(operation: &Operation) -> Inputs {
    operation.inputs.iter().filter(|input| input.fixed.is_none()).cloned().collect()
}

/// The operands that are not registers, but for those in `skipped`.
fn settings(function: &Function, inst: Inst, skipped: std::ops::Range<usize>) -> Settings {
    let operands = function.operands(inst).iter().enumerate().filter(|(index, _)| !skipped.contains(index));
    operands.map(|(_, &operand)| operand).filter(|operand| operand.as_reg().is_none()).collect()
}

/// The operands from the base of an address to its offset.
fn address(function: &Function, inst: Inst) -> std::ops::Range<usize> {
    let row = function.info(inst);
    row.base_operand().map_or(0..0, |base| base..row.offset_operand().unwrap_or(base).max(base) + 1)
}

/// The positions among `inputs` of the two that the row of `inst` lets change places.
fn commuting_pair(function: &Function, inst: Inst, inputs: &Inputs) -> Option<(usize, usize)> {
    let position = |operand: u8| inputs.iter().position(|input| input.operand == usize::from(operand));
    let (a, b) = function.info(inst).commutes?;
    position(a).zip(position(b))
}

fn has_tie(function: &Function, inst: Inst) -> bool {
    function.info(inst).operands.iter().any(|shape| matches!(shape, Shape::Tied(..)))
}

impl Prover<'_> {
    /// The original block that `block` leads to, through blocks that were put on an edge.
    pub(crate) fn destination(&self, mut block: Block) -> Block {
        while self.is_new_block(block) {
            block = self.function.successors(block)[0];
        }
        block
    }

    fn with_old_target(&self, operand: Operand) -> Operand {
        operand.block().map_or(operand, |block| self.destination(block).into())
    }

    /// Checks `inst`, which was `old`. Returns the load that was taken out of it, if one was.
    pub(crate) fn check_operation(&mut self, inst: Inst, old: &Operation, new: &Operation) -> Verdict<Option<Inst>> {
        let (before, after, block) = (self.original.function, self.function, self.function.block_of(inst));
        self.check_ties(inst)?;
        for input in old.inputs.iter().filter(|input| input.fixed.is_some()) {
            let same = new.inputs.iter().find(|other| other.fixed == input.fixed).ok_or("an implicit input is gone")?;
            self.check_input(block, input, same)?;
        }
        let (old_inputs, new_inputs) = (free_inputs(old), free_inputs(new));
        let load = self.unfolded_load(inst, &new_inputs);
        if before.opcode(inst) == after.opcode(inst) && load.is_none() {
            let is_kept = self.keeps_settings(inst)?;
            // An input that changes sides may change a condition with it, and nothing else may.
            let swaps = if is_kept {
                commuting_pair(before, inst, &old_inputs).into_iter().collect()
            } else {
                all_swaps(&old_inputs)
            };
            return self.pair_in_order(block, &old_inputs, &new_inputs, is_kept, &swaps).map(|()| None);
        }

        self.check_new_form(inst, old_inputs, &new_inputs, load).map(|()| load)
    }

    /// Checks an instruction that has another opcode now, or from which `load` was taken out.
    fn check_new_form(
        &mut self,
        inst: Inst,
        mut old_inputs: Inputs,
        new_inputs: &Inputs,
        load: Option<Inst>,
    ) -> Verdict {
        let (before, after, block) = (self.original.function, self.function, self.function.block_of(inst));
        if before.opcode(inst).target_row().is_none() || after.opcode(inst).target_row().is_none() {
            return Err("its opcode has changed".into());
        }
        let is_folded = self.check_fold(inst)?;
        let old_settings = settings(before, inst, if load.is_some() { address(before, inst) } else { 0..0 });
        let mut new_settings = settings(after, inst, if is_folded { address(after, inst) } else { 0..0 });
        new_settings.iter_mut().for_each(|operand| *operand = self.with_old_target(*operand));
        let is_number = |operand: &&Operand| matches!(operand, Operand::Imm(_) | Operand::None);
        if !old_settings.iter().filter(|operand| !is_number(operand)).all(|operand| new_settings.contains(operand)) {
            return Err("a label, block, slot or set of clobbers is gone".into());
        }
        if let Some(load) = load {
            self.substitute_load(inst, load, &mut old_inputs)?;
        }
        // A commutation that changes the mnemonic and a fold that commutes again can give the inputs any order.
        let is_commuted_and_folded = is_folded
            && old_inputs.len() > 2
            && has_tie(before, inst)
            && before.info(inst).mnemonic != after.info(inst).mnemonic;
        if old_inputs.len() != new_inputs.len() || is_commuted_and_folded {
            return self.pair_as_sets(block, &old_inputs, new_inputs);
        }
        // Folding and unfolding alone keep the order of the inputs. A form that the target chose may have any.
        let is_new_form = match load {
            Some(_) => is_folded || !has_tie(after, inst),
            None => !is_folded && has_tie(after, inst),
        };
        let swaps = if is_new_form || old_settings != new_settings {
            all_swaps(&old_inputs)
        } else {
            commuting_pair(before, inst, &old_inputs).or(commuting_pair(after, inst, new_inputs)).into_iter().collect()
        };
        self.pair_in_order(block, &old_inputs, new_inputs, true, &swaps)
    }

    /// For an instruction with its old opcode: whether all its numbers are the same. All else must be.
    fn keeps_settings(&self, inst: Inst) -> Verdict<bool> {
        let (before, after) = (self.original.function, self.function);
        let (old_operands, new_operands) = (before.operands(inst), after.operands(inst));
        if new_operands.len() < old_operands.len()
            || !new_operands[old_operands.len()..].iter().all(Operand::is_implicit)
        {
            return Err("it has another number of operands".into());
        }
        let (mut is_kept, opcode) = (true, after.opcode(inst));
        for (index, (&old, &new)) in old_operands.iter().zip(new_operands).enumerate() {
            let is_same = match (old, new) {
                (Operand::Reg(old), Operand::Reg(new)) => {
                    let is_fixed = old.reg.preg().is_some() && (old.is_def() || opcode.is_inline_asm());
                    old.is_def() == new.is_def() && (old.reg == new.reg || !is_fixed)
                }
                (Operand::Reg(_), Operand::Slot(_)) => opcode == Opcode::STATEPOINT,
                (Operand::Imm(old), Operand::Imm(new)) => {
                    is_kept &= old == new;
                    true
                }
                _ => old == self.with_old_target(new),
            };
            if !is_same {
                return Err(format!("operand {index} has changed"));
            }
        }
        Ok(is_kept)
    }

    /// Checks that each tied input is where its result is.
    fn check_ties(&self, inst: Inst) -> Verdict {
        let (before, after) = (self.original.function, self.function);
        if before.opcode(inst) != after.opcode(inst) {
            return Ok(());
        }
        // Virtual registers may differ until ties are resolved, which the verifier knows.
        let place = |index: usize| match *after.operands(inst).get(index)? {
            Operand::Reg(operand) => operand.reg.preg().map(Operand::from),
            other => Some(other),
        };
        let differ = |a, b| place(a).zip(place(b)).is_some_and(|(a, b)| a != b);
        for (index, input) in before.reg_operands(inst) {
            let Some(def) = input.tied_to() else { continue };
            if differ(index, def) {
                return Err(format!("operand {index} is not where its tied result is"));
            }
            // An undefined input may be in any register, but `x ^ x` is zero only if both reads get the same one.
            let result = before.operands(inst)[def].as_reg();
            let is_early = result.is_some_and(|result| result.flags.contains(mir_core::RegFlags::EARLY_CLOBBER));
            let mut untied_reads = before
                .reg_operands(inst)
                .filter(|(_, other)| other.tied_to().is_none() && other.with_tie(Some(def)) == input);
            let ties =
                || before.reg_operands(inst).filter(|(_, other)| other.tied_to().is_some() && other.reg == input.reg);
            if !input.reads()
                && !is_early
                && untied_reads.any(|(untied, _)| ties().all(|(tied, _)| differ(tied, untied)))
            {
                return Err("an undefined value that is read twice is in two registers".into());
            }
        }
        Ok(())
    }

    /// Whether the address of `inst` is now a spill slot.
    fn check_fold(&self, inst: Inst) -> Verdict<bool> {
        let address = &self.function.operands(inst)[address(self.function, inst)];
        let is_folded =
            address.first().is_some_and(|&base| self.original.folded_slot(self.function, inst, base).is_some());
        let is_at_start =
            matches!(address, [_] | [.., Operand::Imm(0)]) && address.iter().all(|o| o.as_reg().is_none());
        if is_folded && !is_at_start {
            Err("it does not address the start of its spill slot".into())
        } else {
            Ok(is_folded)
        }
    }

    /// The new instruction that makes one of `inputs`, if `inst` used to load.
    fn unfolded_load(&self, inst: Inst, inputs: &Inputs) -> Option<Inst> {
        let is_load = |inst: &Inst| self.original.operation(*inst).is_none();
        let mut makers = inputs.iter().filter_map(|input| match input.lanes.first()?.source {
            Source::Result(maker, ..) => Some(maker),
            _ => None,
        });
        makers.find(is_load).filter(|_| self.original.function.effects(inst).contains(OpcodeFlags::LOADS))
    }

    /// Checks that `load` has the old address of `inst`, and puts its result in place of that among `inputs`.
    fn substitute_load(&mut self, inst: Inst, load: Inst, inputs: &mut Inputs) -> Verdict {
        let (before, after) = (self.original.function, self.function);
        let (old_address, new_address) = (address(before, inst), address(after, load));
        let blank = |operand: &Operand| operand.as_reg().is_none().then_some(*operand);
        let old_parts = before.operands(inst)[old_address.clone()].iter().map(blank);
        if old_address.is_empty() || !old_parts.eq(after.operands(load)[new_address].iter().map(blank)) {
            return Err("the load that was taken out of it has another address".into());
        }
        let first = inputs.iter().take_while(|input| input.operand < old_address.start).count();
        let count = inputs.iter().filter(|input| old_address.contains(&input.operand)).count();
        let old_registers: Inputs = inputs.drain(first..first + count).collect();
        let new_registers = self.trace.operations[load].as_ref().map(free_inputs).unwrap_or_default();
        self.pair_in_order(after.block_of(inst), &old_registers, &new_registers, true, &[])?;
        let class = after.info(load).operands.first().and_then(|shape| shape.class()).ok_or("a load has no result")?;
        let lanes = (0..after.isa().registers().class(class).lane_count() as u8).map(|lane| {
            Content::whole(Source::Result(load, Port::Free(0), lane)).cut_to(crate::content::lane_bytes(after, class))
        });
        inputs.insert(first, Input { operand: old_address.start, fixed: None, lanes: lanes.collect() });
        Ok(())
    }

    /// Proves that `new` reads what `old` read.
    fn check_input(&mut self, block: Block, old: &Input, new: &Input) -> Verdict {
        self.prove(block, &old.lanes, &new.lanes).map_err(|refutation| {
            format!("operand {} is wrong: on a path through {}, {}", new.operand, refutation.block, refutation.reason)
        })
    }

    /// Checks that the inputs are the old ones, in their order if that is allowed, or after one of `swaps`.
    fn pair_in_order(
        &mut self,
        block: Block,
        old: &Inputs,
        new: &Inputs,
        may_stay: bool,
        swaps: &[(usize, usize)],
    ) -> Verdict {
        if new.len() != old.len() {
            return Err("it has another number of inputs".into());
        }
        let mut check = |(a, b): (usize, usize)| {
            let swapped = |place| match place {
                _ if place == a => b,
                _ if place == b => a,
                _ => place,
            };
            (0..old.len()).try_for_each(|place| self.check_input(block, &old[place], &new[swapped(place)]))
        };
        let in_order = if may_stay { check((0, 0)) } else { Err("a number in it has changed".into()) };
        in_order.or_else(|fault| if swaps.iter().any(|&swap| check(swap).is_ok()) { Ok(()) } else { Err(fault) })
    }

    /// Checks that the inputs are the old ones, of which a new form may repeat some and drop undefined ones.
    fn pair_as_sets(&mut self, block: Block, old: &Inputs, new: &Inputs) -> Verdict {
        if old.len().max(new.len()) > MAX_REORDERED_INPUTS {
            return Err("it has another number of inputs".into());
        }
        let mut is_explained: SmallVec<[bool; 8]> = smallvec![false; new.len()];
        for input in old {
            let mut is_kept = self.prove(block, &input.lanes, &[]).is_ok();
            for (other, is_explained) in new.iter().zip(&mut is_explained) {
                let is_equal = self.prove(block, &input.lanes, &other.lanes).is_ok();
                is_kept |= is_equal;
                *is_explained |= is_equal;
            }
            if !is_kept {
                return Err(format!("it no longer reads what was operand {}", input.operand));
            }
        }
        let stray = new.iter().zip(is_explained).find(|(_, is_explained)| !is_explained);
        stray.map_or(Ok(()), |(input, _)| Err(format!("operand {} is none of its old inputs", input.operand)))
    }
}

/// Every pair of positions among `inputs`.
fn all_swaps(inputs: &Inputs) -> Vec<(usize, usize)> {
    (0..inputs.len().min(MAX_REORDERED_INPUTS)).flat_map(|b| (0..b).map(move |a| (a, b))).collect()
}
