//! Dead code elimination: removes unreachable blocks, and instructions that no effect depends on.
//!
//! It is a mark and sweep. The roots are the instructions with effects, and those that write a reserved or live-out
//! register. A marked instruction marks the definitions of its inputs. All else is dead, even a cycle of phis, in which
//! counting uses would never reach zero.

use mir_core::{BlockOrder, Context, Error, Function, IdMap, Inst, Pass, Properties, Reg, Transform, Unit};

use crate::motion::is_removable_call;

const REMOVED: Transform = Transform::new("dead-code.remove", "dead instructions removed");

#[derive(Clone, Copy, Default)]
struct Node {
    is_live: bool,
    /// The instructions whose physical results it reads are `DeadCode::writers[first_writer..end_of_writers]`.
    first_writer: u32,
    end_of_writers: u32,
}

/// The pass `dead-code`, on generic or selected SSA.
#[derive(Default)]
pub struct DeadCode {
    nodes: IdMap<Inst, Node>,
    writer_for_unit: IdMap<Unit, Option<Inst>>,
    writers: Vec<Inst>,
    /// Marked instructions whose inputs are still to be marked.
    pending: Vec<Inst>,
    all: Vec<Inst>,
}

impl DeadCode {
    fn keep(&mut self, inst: Inst) {
        if !std::mem::replace(&mut self.nodes[inst].is_live, true) {
            self.pending.push(inst);
        }
    }

    /// Keeps what has effects, and links each read of a physical register to its writer.
    fn find_roots(&mut self, function: &Function) {
        let (registers, reserved) = (function.isa().registers(), function.reserved_units());
        self.writer_for_unit.reset(registers.unit_count(), None);
        for &block in function.layout() {
            let is_local = |writer: &Inst| function.block_of(*writer) == block;
            for inst in function.insts(block) {
                self.all.push(inst);
                let mut is_root = function.has_effects(inst) && !is_removable_call(function, inst);
                let start = self.writers.len() as u32;
                // Definitions stand both before and after the uses, and must not hide the earlier writer.
                let mut writes_physical = false;
                for (_, operand) in function.reg_operands(inst) {
                    let Reg::Physical(reg) = operand.reg else { continue };
                    writes_physical |= operand.is_def();
                    if operand.is_use() {
                        let writers = registers.units(reg).iter().filter_map(|&unit| self.writer_for_unit[unit]);
                        self.writers.extend(writers.filter(is_local));
                    }
                }
                self.nodes[inst].first_writer = start;
                self.nodes[inst].end_of_writers = self.writers.len() as u32;
                if writes_physical {
                    for reg in function.operands(inst).iter().filter(|o| o.is_def()).filter_map(|o| o.preg()) {
                        for &unit in registers.units(reg) {
                            self.writer_for_unit[unit] = Some(inst);
                            is_root |= reserved.contains(unit);
                        }
                    }
                }
                if is_root {
                    self.keep(inst);
                }
            }
            // A physical register outlives its block only as a live-in of a successor.
            for &successor in function.successors(block) {
                for &unit in function.block(successor).live_ins.iter().flat_map(|&reg| registers.units(reg)) {
                    self.writer_for_unit[unit].filter(is_local).into_iter().for_each(|writer| self.keep(writer));
                }
            }
        }
    }
}

impl Pass for DeadCode {
    fn name(&self) -> &'static str {
        "dead-code"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn transforms(&self) -> &'static [Transform] {
        &[REMOVED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        function.remove_unreachable(&context.analysis::<BlockOrder>(function));
        if !context.allows(REMOVED) {
            return Ok(());
        }
        self.nodes.reset(function.inst_count(), Node::default());
        self.writers.clear();
        self.all.clear();
        self.find_roots(function);
        while let Some(inst) = self.pending.pop() {
            for definition in function.inputs(inst).filter_map(|input| function.definition(input)) {
                self.keep(definition);
            }
            for index in self.nodes[inst].first_writer..self.nodes[inst].end_of_writers {
                self.keep(self.writers[index as usize]);
            }
        }
        for &inst in self.all.iter().filter(|&&inst| !self.nodes[inst].is_live) {
            context.record(REMOVED, function, function.location(inst));
            function.remove(inst);
        }
        Ok(())
    }
}
