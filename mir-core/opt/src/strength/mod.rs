//! Strength reduction in the innermost loops of generic SSA.
//!
//! Addresses that differ only by a number form a group. A group gets a pointer of its own if that is cheaper than the
//! target's indexed addressing. A variable that then only ends the loop counts down to zero instead, and one that
//! does nothing is removed.

mod affine;
mod editor;
mod exit;
mod scan;

use mir_core::{
    Block, Context, Dominators, Error, Function, IdMap, Inst, Loop, Loops, Opcode, Pass, Position, Properties,
    Transform, Type, VReg,
};

use self::affine::{Affine, Stride, is_invariant};
use self::editor::Editor;
use self::exit::exit_test;
use crate::preheader::{add_preheaders, preheader};

const POINTER: Transform = Transform::new("reduce-strength.pointer", "groups of addresses given a stepped pointer");
const INDEXED: Transform = Transform::new("reduce-strength.index", "groups of addresses given one base and index");
const COUNTED: Transform = Transform::new("reduce-strength.count", "exit tests changed to count down to zero");
const STEPPED: Transform = Transform::new("reduce-strength.step", "exit tests moved to the stepped value");

/// The richest address that a target's loads and stores have, beside a base and an offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Addressing {
    /// None.
    #[default]
    Offset,
    /// A base and an index.
    Index,
    /// A base and an index, which may be multiplied by the size of the access.
    IndexTimesSize,
    /// A base, an index times 1, 2, 4 or 8, and an offset.
    ScaledIndexAndOffset,
}

/// `value = phi(start, next)` with `next = value + step`.
#[derive(Clone, Copy)]
struct Variable {
    value: VReg,
    start: VReg,
    step: VReg,
    next: VReg,
    /// The block of the step, once the scan has passed it.
    stepped_in: Option<Block>,
}

struct Group {
    /// The form of the lowest address.
    form: Affine,
    ty: Type,
    /// How often, beside the header, arithmetic would run for it if it kept the loop's index.
    cost: f32,
    has_offsets: bool,
    rewrite: Rewrite,
}

#[derive(Clone, Copy)]
enum Rewrite {
    Nothing,
    Pointer(VReg),
    Indexed { base: VReg },
}

struct Access {
    inst: Inst,
    group: usize,
    offset: i64,
    is_after_step: bool,
}

/// The pass `reduce-strength`.
#[derive(Default)]
pub struct ReduceStrength {
    addressing: Addressing,
    editor: Editor,
    variables: Vec<Variable>,
    /// The forms of the current loop's values that change with a variable.
    forms: Vec<Affine>,
    form_for_value: IdMap<VReg, Option<u32>>,
    groups: Vec<Group>,
    accesses: Vec<Access>,
}

/// The loop that is being changed.
struct Site<'a> {
    loops: &'a Loops,
    id: Loop,
    /// Its preheader, header and latch.
    blocks: [Block; 3],
}

impl Site<'_> {
    fn is_invariant(&self, function: &Function, value: VReg) -> bool {
        is_invariant(function, self.loops, self.id, value)
    }
}

impl ReduceStrength {
    /// The pass for a target with that addressing.
    pub fn new(addressing: Addressing) -> Self {
        Self { addressing, ..Self::default() }
    }

    fn plan_groups(&mut self, function: &mut Function, context: &mut Context<'_>, site: &Site<'_>, calls: bool) {
        let has_rich_addresses = self.addressing == Addressing::ScaledIndexAndOffset;
        // A loop that may be pipelined or unrolled needs offsets, and so pointers, throughout.
        let is_straight = site.blocks[1] == site.blocks[2] && !calls && !has_rich_addresses;
        let mut spare = if calls {
            2
        } else if has_rich_addresses {
            4
        } else {
            12
        };
        let (before, end) = (function.before_terminators(site.blocks[0]), step_position(function, site));
        for place in 0..self.groups.len() {
            let Group { ref form, ty, cost, has_offsets, .. } = self.groups[place];
            let Some(stride) = form.stride else { continue };
            if form.terms.is_empty() && stride.scale == 1 && stride.factor.is_none() {
                continue;
            }
            let is_indexable = has_rich_addresses && self.is_free_scale(stride, 0) && !form.terms.is_empty();
            let (variable, editor) = (self.variables[stride.variable], &mut self.editor);
            let (transform, rewrite) = if (is_straight || cost > 0.6) && spare > 0 && context.allows(POINTER) {
                spare -= 1;
                let [first, step] = [variable.start, variable.step].map(|value| {
                    let scaled = editor.with_number(function, before, Opcode::G_MUL, value, stride.scale);
                    stride
                        .factor
                        .map_or(scaled, |factor| editor.binary(function, before, Opcode::G_MUL, factor, scaled))
                });
                let base = editor.sum_of_terms(function, before, ty, form);
                let start = editor.binary(function, before, Opcode::G_ADD, base, first);
                let start = editor.with_number(function, before, Opcode::G_ADD, start, form.offset);
                (POINTER, Rewrite::Pointer(editor.add_variable(function, site.blocks, end, start, step).0))
            } else if is_indexable && (has_offsets || form.terms.len() > 1) && context.allows(INDEXED) {
                (INDEXED, Rewrite::Indexed { base: editor.sum_of_terms(function, before, ty, form) })
            } else {
                continue;
            };
            self.groups[place].rewrite = rewrite;
            context.record(transform, function, function.location);
        }
    }

    fn rewrite_accesses(&mut self, function: &mut Function) {
        for access in &self.accesses {
            let (group, at) = (&self.groups[access.group], Position::Before(access.inst));
            let (base, offset) = match (group.rewrite, group.form.stride) {
                (Rewrite::Pointer(pointer), _) => (pointer, access.offset.wrapping_sub(group.form.offset)),
                (Rewrite::Indexed { base }, Some(Stride { variable, scale, .. })) => {
                    // Behind the step, the old value would need a register of its own.
                    let variable = self.variables[variable];
                    let (index, passed) = match function.int(variable.step).filter(|_| access.is_after_step) {
                        Some(step) => (variable.next, step.wrapping_mul(scale)),
                        None => (variable.value, 0),
                    };
                    let scaled = self.editor.with_number(function, at, Opcode::G_MUL, index, scale);
                    (self.editor.binary(function, at, Opcode::G_ADD, base, scaled), access.offset.wrapping_sub(passed))
                }
                _ => continue,
            };
            let address = self.editor.with_number(function, at, Opcode::G_ADD, base, offset);
            self.editor.replace(function, access.inst, 1, address);
        }
    }
}

/// The end of the latch, but before a closing comparison, which stays next to its branch.
fn step_position(function: &Function, site: &Site<'_>) -> Position {
    let is_last = |&test: &Inst| function.next_inst(test) == function.last_inst(site.blocks[2]);
    exit_test(function, site).filter(is_last).map_or(function.before_terminators(site.blocks[2]), Position::Before)
}

impl Pass for ReduceStrength {
    fn name(&self) -> &'static str {
        "reduce-strength"
    }

    fn is_optional(&self) -> bool {
        true
    }

    fn requires(&self) -> Properties {
        Properties::SSA
    }

    fn precedes(&self) -> Properties {
        Properties::LEGAL
    }

    fn transforms(&self) -> &'static [Transform] {
        &[POINTER, INDEXED, COUNTED, STEPPED]
    }

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if context.analysis::<Loops>(function).all().len() == 0 {
            return Ok(());
        }
        add_preheaders(function, context);
        let (loops, dominators) = (context.analysis::<Loops>(function), context.analysis::<Dominators>(function));
        let mut has_counted = false;
        self.form_for_value.clear();
        self.forms.clear();
        for id in loops.all().filter(|&id| loops.is_innermost(id)) {
            let header = loops.header(id);
            let (Some(preheader), &[a, b]) = (preheader(function, &loops, id), function.predecessors(header)) else {
                continue;
            };
            let site = Site { loops: &loops, id, blocks: [preheader, header, if a == preheader { b } else { a }] };
            self.variables.clear();
            self.groups.clear();
            self.accesses.clear();
            self.find_variables(function, &site);
            if self.variables.is_empty() || !loops.contains(id, site.blocks[2]) {
                continue;
            }
            if !std::mem::replace(&mut has_counted, true) {
                self.editor.uses.count(function);
            }
            let calls = self.scan(function, &dominators, &site);
            self.plan_groups(function, context, &site, calls);
            self.rewrite_accesses(function);
            self.tidy_variables(function, context, &site);
        }
        Ok(())
    }
}
