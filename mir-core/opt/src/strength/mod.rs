//! Strength reduction in the innermost loops of generic SSA.
//!
//! ```text
//! for (i = 0; i != n; i++)             for (p = a, left = n; left != 0; p += 3, left--)
//!     a[3*i] = a[3*i + 1];      =>         p[0] = p[1];
//! ```
//!
//! 1. `scan` finds the induction variables, and writes each address as an [affine sum](Affine) of one of them.
//!    Addresses that differ only by a number form a group.
//! 2. A group gets a pointer of its own if that is cheaper than the target's indexed addressing.
//! 3. In `exit`, a variable that then only ends the loop counts down to zero, and one that does nothing is removed.
//!
//! All sums wrap at the width of their type, as the instructions that they came from do. Addition and multiplication
//! obey their usual laws under wrapping, so a stepped pointer equals the old address in every iteration, and no
//! assumption about overflow is needed.

mod affine;
mod editor;
mod exit;
mod scan;
mod selected;
mod stand_ins;

use mir_core::{
    Block, Context, Dominators, Error, Function, IdMap, Inst, Loop, Loops, Opcode, Pass, Position, Transform, Type,
    VReg,
};

use self::affine::{Affine, Stride, is_invariant};
use self::editor::Editor;
use self::exit::exit_test;
use self::selected::SelectedAddress;
use crate::generic_pass::generic_pass;
use crate::preheader::{add_preheaders, preheader};

const POINTER: Transform = Transform::new("reduce-strength.pointer", "groups of addresses given a stepped pointer");
const INDEXED: Transform = Transform::new("reduce-strength.index", "groups of addresses given one base and index");
const COUNTED: Transform = Transform::new("reduce-strength.count", "exit tests changed to count down to zero");
const STEPPED: Transform = Transform::new("reduce-strength.step", "exit tests moved to the stepped value");

/// A pointer costs one addition in each iteration. It pays if it saves arithmetic in more than this share of them.
const POINTER_COST: f32 = 0.6;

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

/// The most pointers that strength reduction adds to one loop. Each holds a register throughout the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PointerBudget {
    /// In a loop that makes no call. The default, 12, suits a target with 32 general registers.
    pub without_calls: u32,
    /// In a loop that makes a call, where each pointer takes a callee-saved register. The default is 2.
    pub with_calls: u32,
}

impl Default for PointerBudget {
    fn default() -> Self {
        Self { without_calls: 12, with_calls: 2 }
    }
}

/// A basic induction variable: `value = phi(start, next)` with `next = value + step`.
#[derive(Clone, Copy)]
struct Induction {
    value: VReg,
    start: VReg,
    step: VReg,
    next: VReg,
    /// The block of the step, once the scan has passed it.
    stepped_in: Option<Block>,
}

/// Addresses that differ only by a number.
struct Group {
    /// The form of the lowest address.
    form: Affine,
    ty: Type,
    /// How often, beside the header, arithmetic would run for it if it kept the loop's index.
    cost: f32,
    has_offsets: bool,
    rewrite: Rewrite,
}

/// How the addresses of a group are computed from now on.
#[derive(Clone, Copy)]
enum Rewrite {
    Nothing,
    Pointer(VReg),
    Indexed { base: VReg },
}

/// A load or store whose address is in a group.
struct GroupMember {
    inst: Inst,
    group: usize,
    offset: i64,
    /// Its variable has always been stepped by the time it runs.
    is_after_step: bool,
    selected: Option<SelectedAddress>,
}

/// The pass `reduce-strength`.
#[derive(Default)]
pub struct ReduceStrength {
    addressing: Addressing,
    budget: PointerBudget,
    editor: Editor,
    stand_ins: stand_ins::StandIns,
    variables: Vec<Induction>,
    /// The forms of the current loop's values that change with a variable.
    forms: Vec<Affine>,
    form_for_value: IdMap<VReg, Option<u32>>,
    groups: Vec<Group>,
    accesses: Vec<GroupMember>,
}

/// The loop that is being changed.
struct Site<'a> {
    loops: &'a Loops,
    id: Loop,
    preheader: Block,
    header: Block,
    latch: Block,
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

    /// The same pass with another limit on the pointers that it adds.
    pub fn with_budget(self, budget: PointerBudget) -> Self {
        Self { budget, ..self }
    }

    /// Decides how each group is rewritten, and computes its pointer or base in the preheader.
    fn plan_groups(&mut self, function: &mut Function, context: &mut Context<'_>, site: &Site<'_>, calls: bool) {
        let has_index_and_offset = self.addressing == Addressing::ScaledIndexAndOffset;
        // Pipelining or unrolling a loop of one block gives its addresses offsets. Where an address cannot have both
        // an index and an offset, such a loop needs pointers throughout.
        let needs_pointers = site.header == site.latch && !calls && !has_index_and_offset;
        let mut spare = if calls { self.budget.with_calls } else { self.budget.without_calls };
        let before = function.before_terminators(site.preheader);
        let step_at = step_position(function, site);
        for place in 0..self.groups.len() {
            let Group { ref form, ty, cost, has_offsets, .. } = self.groups[place];
            let Some(stride) = form.stride else { continue };
            let is_pointer_already = form.terms.is_empty() && stride.scale == 1 && stride.factor.is_none();
            if is_pointer_already {
                continue;
            }
            let is_indexable = has_index_and_offset && self.is_free_scale(stride, 0) && !form.terms.is_empty();
            let variable = self.variables[stride.variable];
            let editor = &mut self.editor;
            let wants_pointer = needs_pointers || cost > POINTER_COST;
            let (transform, rewrite) = if wants_pointer && spare > 0 && context.allows(POINTER) {
                spare -= 1;
                let first = editor.times_stride(function, before, variable.start, stride);
                let step = editor.times_stride(function, before, variable.step, stride);
                let base = editor.sum_of_terms(function, before, ty, form);
                let start = editor.binary(function, before, Opcode::G_ADD, base, first);
                let start = editor.with_number(function, before, Opcode::G_ADD, start, form.offset);
                let pointer = editor.add_variable(function, site, step_at, start, step);
                self.stand_ins.note_pointer(function, variable, pointer.value, start, stride);
                (POINTER, Rewrite::Pointer(pointer.value))
            } else if is_indexable && (has_offsets || form.terms.len() > 1) && context.allows(INDEXED) {
                (INDEXED, Rewrite::Indexed { base: editor.sum_of_terms(function, before, ty, form) })
            } else {
                continue;
            };
            self.groups[place].rewrite = rewrite;
            context.record(transform, function, function.location);
        }
    }

    /// Computes each address anew right before its access, where selection will fold it.
    fn rewrite_accesses(&mut self, function: &mut Function) {
        for access in &self.accesses {
            let group = &self.groups[access.group];
            let at = Position::Before(access.selected.map_or(access.inst, |selected| selected.select));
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
            let (base, offset) = match access.selected {
                Some(selected) => {
                    let outside = if selected.make_room(function, access.inst, offset) { offset } else { 0 };
                    let real = self.editor.with_number(function, at, Opcode::G_ADD, base, offset - outside);
                    self.editor.replace(function, selected.select, selected.operand, real);
                    (function.value(selected.select, 0), outside)
                }
                None => (base, offset),
            };
            let address = self.editor.with_number(function, Position::Before(access.inst), Opcode::G_ADD, base, offset);
            self.editor.replace(function, access.inst, 1, address);
        }
    }
}

/// The end of the latch, but before a closing comparison, which stays next to its branch.
fn step_position(function: &Function, site: &Site<'_>) -> Position {
    let is_last = |&test: &Inst| function.next_inst(test) == function.last_inst(site.latch);
    exit_test(function, site).filter(is_last).map_or(function.before_terminators(site.latch), Position::Before)
}

impl Pass for ReduceStrength {
    generic_pass!("reduce-strength", [POINTER, INDEXED, COUNTED, STEPPED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if context.analysis::<Loops>(function).all().len() == 0 {
            return Ok(());
        }
        add_preheaders(function, context);
        let loops = context.analysis::<Loops>(function);
        let mut has_counted = false;
        self.form_for_value.clear();
        self.forms.clear();
        for id in loops.all().filter(|&id| loops.is_innermost(id)) {
            let header = loops.header(id);
            let (Some(preheader), &[a, b]) = (preheader(function, &loops, id), function.predecessors(header)) else {
                continue;
            };
            let latch = if a == preheader { b } else { a };
            let site = Site { loops: &loops, id, preheader, header, latch };
            self.variables.clear();
            self.groups.clear();
            self.stand_ins.clear();
            self.accesses.clear();
            self.find_variables(function, &site);
            if self.variables.is_empty() || !loops.contains(id, site.latch) {
                continue;
            }
            // Counting takes a walk over the function, so it waits for the first loop that has a variable.
            if !std::mem::replace(&mut has_counted, true) {
                self.editor.uses.count(function);
            }
            let calls = self.scan(function, &context.analysis::<Dominators>(function), &site);
            self.plan_groups(function, context, &site, calls);
            self.rewrite_accesses(function);
            self.tidy_variables(function, context, &site);
        }
        Ok(())
    }
}
