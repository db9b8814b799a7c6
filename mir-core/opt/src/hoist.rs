//! Loop-invariant code motion on selected SSA: moves instructions to the preheader while registers are left for them.
//!
//! An instruction may move if it is pure, cannot fault, and reads only values from outside the loop. It then gives the
//! same result in every iteration, and does no harm if the loop would not have reached it.
//!
//! Its result holds a register throughout the loop, so each move is paid from an estimate of the free registers. The
//! demand is the invariants that the loop reads, the values that it carries, and the most temporaries of any one block.
//! Values that merely pass by are not counted, as they can be spilled around the loop. The hottest blocks go first.
//!
//! Loops are taken innermost first, and each looks only at its own blocks. Those include the preheaders of its inner
//! loops, so an instruction can move out of a nest one loop at a time.

use std::sync::Arc;

use mir_core::{
    Block, Context, Error, Function, FunctionFlags, Id, IdMap, Inst, Isa, Loop, Loops, MemoryFlags, Opcode,
    OpcodeFlags, Pass, Properties, RegClass, Replacements, Transform, UnitSet, VReg,
};
use rustc_hash::FxHashMap;

use crate::expression::{Purity, are_equal, hash, is_constant, merge, physical_results_are_dead};
use crate::preheader::{add_preheaders, preheader};

const HOISTED: Transform = Transform::new("hoist.invariant", "instructions moved out of a loop");

/// The most banks of registers that are told apart; any others share the last.
const BANKS: usize = 4;
/// A block that runs in less than this share of its loop's iterations neither limits hoisting nor gains.
const RARE: f32 = 0.125;

/// A block gains from hoisting only if it runs this many times as often as the preheader.
const MIN_GAIN: f32 = 1.5;

/// A number of registers for each bank.
type PerBank = [i32; BANKS];

/// How the loop that was measured last uses a value.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The last loop that counted it as an invariant.
    counted_in: Option<Loop>,
    /// The block in whose backward scan it is live.
    live_in: Option<Block>,
    /// Whether it takes a register throughout that loop; one that only rare blocks read can be spilled.
    is_lasting: bool,
    /// Its uses in that loop's own blocks.
    uses: u32,
    /// Whether a loop reads it without needing a copy of it.
    is_read_in_place: bool,
}

/// A block, with the innermost loop that it is in.
#[derive(Clone, Copy)]
struct Member {
    of: Loop,
    block: Block,
}

/// The pass `hoist`, on selected SSA.
#[derive(Default)]
pub struct Hoist {
    /// The instruction set and the usable units for which the banks were found.
    banks_of: Option<(Arc<Isa>, UnitSet)>,
    bank_for_class: IdMap<RegClass, usize>,
    registers: PerBank,
    callee_saved: PerBank,
    values: IdMap<VReg, Usage>,
    /// For each loop, the registers that it and its inner loops leave free.
    free_for_loop: Vec<PerBank>,
    members: Vec<Member>,
    hoisted_for_hash: FxHashMap<u64, Inst>,
    replacements: Replacements,
    purity: Purity,
}

impl Hoist {
    /// Groups the classes that share registers.
    fn find_banks(&mut self, function: &Function) {
        let (file, usable) = (function.isa().registers(), !function.reserved_units());
        if self.banks_of.as_ref().is_some_and(|(isa, known)| Arc::ptr_eq(isa, function.isa()) && *known == usable) {
            return;
        }
        self.banks_of = Some((function.isa().clone(), usable));
        let mut banks = [UnitSet::EMPTY; BANKS];
        self.bank_for_class.clear();
        for class in file.classes().values() {
            let bank = banks.iter().position(|bank| bank.is_empty() || bank.intersects(class.units()));
            let bank = bank.unwrap_or(BANKS - 1);
            banks[bank] |= class.units();
            self.bank_for_class.push(bank);
        }
        self.registers = banks.map(|bank| (bank & usable).iter().count() as i32);
        self.callee_saved = banks.map(|bank| (bank & usable & file.callee_saved()).iter().count() as i32);
    }

    fn bank(&self, function: &Function, value: VReg) -> usize {
        self.bank_for_class[function.class(value)]
    }

    /// The registers that the loop's own blocks leave free.
    fn measure(&mut self, function: &Function, loops: &Loops, id: Loop, members: &[Member]) -> PerBank {
        let header = loops.header(id);
        // The registers that are held throughout the loop, and the most that one block's temporaries hold at once.
        let mut lasting = [0; BANKS];
        let mut peak = [0; BANKS];
        let mut calls = false;
        function.phis(header).for_each(|phi| lasting[self.bank(function, function.value(phi, 0))] += 1);
        for &Member { block, .. } in members {
            let is_rare = function.block(block).frequency < RARE * function.block(header).frequency;
            let mut live = [0; BANKS];
            for inst in function.insts_reversed(block).take_while(|&inst| function.opcode(inst) != Opcode::PHI) {
                calls |= !is_rare && function.effects(inst).contains(OpcodeFlags::CALL);
                for (_, operand) in function.reg_operands(inst) {
                    // An inner loop may have merged a value that this one still names.
                    let Some(vreg) = operand.reg.vreg().map(|vreg| self.replacements.resolve(vreg)) else { continue };
                    let bank = self.bank(function, vreg);
                    let value = &mut self.values[vreg];
                    if operand.is_def() {
                        live[bank] -= i32::from(value.live_in.take() == Some(block));
                        continue;
                    }
                    value.is_read_in_place |= function.opcode(inst) != Opcode::COPY && operand.tied_to().is_none();
                    let is_new = value.counted_in.replace(id) != Some(id);
                    value.is_lasting &= !is_new;
                    value.uses = if is_new { 1 } else { value.uses + 1 };
                    let Some(definition) = function.definition(vreg) else { continue };
                    let home = function.block_of(definition);
                    if !loops.contains(id, home) {
                        // An invariant, which counts once.
                        lasting[bank] += i32::from(!is_rare && !value.is_lasting);
                        value.is_lasting |= !is_rare;
                    } else if !is_rare && (home != header || function.opcode(definition) != Opcode::PHI) {
                        // A temporary. Going backward, it is live from its last use on.
                        live[bank] += i32::from(value.live_in.replace(block) != Some(block));
                        peak[bank] = peak[bank].max(live[bank]);
                    }
                }
            }
        }
        std::array::from_fn(|bank| {
            let free = self.registers[bank] - lasting[bank] - peak[bank];
            // What lasts across a call needs a callee-saved register.
            if calls { free.min(self.callee_saved[bank] - lasting[bank]) } else { free }
        })
    }

    /// The one result of `inst`, if it may leave the loop and that would save time.
    fn hoistable_result(&mut self, function: &Function, loops: &Loops, id: Loop, inst: Inst) -> Option<VReg> {
        let is_outside = |input| {
            let definition = function.definition(self.replacements.resolve(input));
            definition.is_some_and(|definition| !loops.contains(id, function.block_of(definition)))
        };
        if !function.inputs(inst).all(is_outside) {
            return None;
        }
        let mut results = function.results(inst);
        let result = results.next().filter(|_| results.next().is_none())?;
        let effects = function.effects(inst);
        let may_fault = effects.contains(OpcodeFlags::MAY_TRAP)
            || effects.contains(OpcodeFlags::LOADS)
                && function.memory(inst).is_none_or(|memory| !memory.flags.contains(MemoryFlags::DEREFERENCEABLE));
        // To copy a cheap value in the loop costs what it did to make it there. A load costs more than a copy.
        let is_made_in_place = is_constant(function, inst) && function.memory(inst).is_none();
        let is_cheap = effects.contains(OpcodeFlags::CHEAP) || is_made_in_place;
        (!may_fault
            && (!is_cheap || self.values[result].is_read_in_place)
            && self.purity.holds(function, inst)
            && physical_results_are_dead(function, inst))
        .then_some(result)
    }

    /// Moves `inst` to `preheader`, or replaces it by an equal one there, if that fits into `free`.
    fn hoist(
        &mut self,
        function: &mut Function,
        inst: Inst,
        result: VReg,
        preheader: Block,
        free: &mut PerBank,
    ) -> bool {
        self.replacements.apply_to(function, inst);
        let key = hash(function, inst);
        let equal = self.hoisted_for_hash.get(&key).copied();
        let equal = equal.filter(|&equal| function.is_placed(equal) && function.block_of(equal) == preheader);
        // An input that nothing else in the loop reads gives its register back.
        let mut after = *free;
        for input in function.inputs(inst).filter(|&input| self.values[input].uses == 1) {
            after[self.bank(function, input)] += 1;
        }
        let bank = self.bank(function, result);
        if equal.is_some_and(|equal| {
            are_equal(function, inst, equal) && merge(function, &mut self.replacements, inst, equal)
        }) {
            let (old, kept) = (self.values[result], &mut self.values[self.replacements.resolve(result)]);
            after[bank] -= i32::from(kept.uses == 0);
            kept.uses += old.uses;
            kept.is_read_in_place |= old.is_read_in_place;
        } else {
            after[bank] -= 1;
            // Keep one register in reserve. In a bank that is already full, allow only what makes it no worse.
            if after[bank] < free[bank].min(1) {
                return false;
            }
            function.place(inst, function.before_terminators(preheader));
            // A debugger should not seem to step into the loop and out again.
            function.set_location(inst, function.location(inst).with_line(None));
            self.hoisted_for_hash.insert(key, inst);
        }
        function.inputs(inst).for_each(|input| self.values[input].uses = self.values[input].uses.saturating_sub(1));
        *free = after;
        true
    }

    /// Hoists from one loop, whose own blocks are `members`.
    fn visit(&mut self, function: &mut Function, context: &mut Context<'_>, loops: &Loops, members: &[Member]) {
        let id = members[0].of;
        let own = self.measure(function, loops, id, members);
        let mut free = min_per_bank(own, self.free_for_loop[id.index()]);
        let target = preheader(function, loops, id).filter(|&block| function.live_out_units(block).is_empty());
        if let Some(preheader) = target {
            for &Member { block, .. } in members {
                let rare = RARE * function.block(loops.header(id)).frequency;
                if function.block(block).frequency < rare.max(MIN_GAIN * function.block(preheader).frequency) {
                    break;
                }
                let mut cursor = function.cursor(block);
                while let Some(inst) = cursor.next(function) {
                    if let Some(result) = self.hoistable_result(function, loops, id, inst)
                        && self.hoist(function, inst, result, preheader, &mut free)
                    {
                        context.record(HOISTED, function, function.location(inst));
                    }
                }
            }
        }
        if let Some(parent) = loops.parent(id) {
            self.free_for_loop[parent.index()] = min_per_bank(free, self.free_for_loop[parent.index()]);
        }
    }
}

fn min_per_bank(a: PerBank, b: PerBank) -> PerBank {
    std::array::from_fn(|bank| a[bank].min(b[bank]))
}

impl Pass for Hoist {
    fn name(&self) -> &'static str {
        "hoist"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA | Properties::SELECTED
    }

    fn transforms(&self) -> &'static [Transform] {
        &[HOISTED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.attributes.flags.contains(FunctionFlags::STRICT_FLOAT)
            || !context.allows(HOISTED)
            || context.analysis::<Loops>(function).all().len() == 0
        {
            return Ok(());
        }
        add_preheaders(function, context);
        let loops = context.analysis::<Loops>(function);
        self.find_banks(function);
        self.values.reset(function.vreg_count(), Usage::default());
        self.free_for_loop.clear();
        self.free_for_loop.resize(loops.all().len(), [i32::MAX; BANKS]);
        self.hoisted_for_hash.clear();
        self.replacements.clear();
        self.purity = Purity::default();

        let mut members = std::mem::take(&mut self.members);
        members.clear();
        let outermost = loops.all().filter(|&id| loops.parent(id).is_none());
        let blocks = outermost.flat_map(|id| loops.blocks(id));
        members.extend(blocks.filter_map(|&block| Some(Member { of: loops.innermost(block)?, block })));
        let frequency = |block| function.block(block).frequency;
        // Inner loops have the lower numbers. Within a loop, the hottest block comes first.
        members.sort_by(|a, b| a.of.cmp(&b.of).then(frequency(b.block).total_cmp(&frequency(a.block))));
        for members in members.chunk_by(|a, b| a.of == b.of) {
            self.visit(function, context, &loops, members);
        }
        self.members = members;
        self.replacements.apply(function);
        Ok(())
    }
}
