//! Managed values: pointers to objects that a collector may move at any call.
//!
//! A front end only marks where such a pointer first appears. When the function is finished, three steps make its
//! calls [safepoints](crate::safepoint):
//!
//! | step | file |
//! |---|---|
//! | Which other values point to those objects, or into them? | [`pointers`] |
//! | A pointer into an object does not outlive a call: its offset does, and is added again where it is used. | [`interior`] |
//! | Each call takes the pointers that outlive it, and later code reads what it gives back. | [`relocate`] |

mod interior;
mod liveness;
mod pointers;
mod relocate;

use rustc_hash::FxHashMap;

use self::pointers::Pointers;
use super::Builder;
use super::variables::Merges;
use crate::{BlockOrder, CallFlags, Error, Function, Inst, InstFlags, MemoryFlags, Opcode, VReg};

/// What a front end has said of a function that works with a collector.
#[derive(Default)]
pub(super) struct Managed {
    marked: Vec<VReg>,
    /// The numbers of safepoints, each with the count of instructions from which on it holds.
    ids: Vec<(usize, u64)>,
}

/// ```
/// use mir_core::{Builder, Module, Signature, Type};
///
/// let mut module = Module::default();
/// let allocate = module.declare_function("allocate", &Signature::new(&[], &[Type::I64]));
/// let mut b = Builder::new(module.define_function("wrap"), Signature::new(&[Type::I64], &[Type::I64]));
/// let inner = b.managed(b.param(0));
/// let outer = b.call(allocate, &[], &[Type::I64])[0];
/// // This stores the pointer as the collector has left it.
/// b.store(inner, outer);
/// b.ret(&[outer]);
/// b.finish(&module)?;
/// # Ok::<(), mir_core::Error>(())
/// ```
impl Builder {
    /// Marks `value` as a pointer to the start of an object that a collector may move, or null, and returns it.
    /// It also does what [`Self::use_safepoints`] does.
    ///
    /// What is computed from it needs no mark: a variable or a select that takes it, and a pointer into the object that
    /// comes from adding or subtracting an integer, or from setting or clearing its low four bits with a constant.
    #[track_caller]
    pub fn managed(&mut self, value: VReg) -> VReg {
        let (ty, wanted) = (self.function.ty(value), self.address_type);
        if ty != wanted {
            self.note_mistake(format!("a managed value is of type {wanted}, not {ty}"));
        }
        self.managed.get_or_insert_default().marked.push(value);
        value
    }

    /// Makes every call of the function a safepoint with a stack map, unless its signature says
    /// [`CallFlags::NEVER_COLLECTS`]. A function without managed values needs that only to have its frame described.
    pub fn use_safepoints(&mut self) {
        self.managed.get_or_insert_default();
    }

    /// Gives the stack maps of later calls that number, in place of 0. It also does what [`Self::use_safepoints`] does.
    pub fn set_safepoint_id(&mut self, id: u64) {
        self.managed.get_or_insert_default().ids.push((self.function.inst_count(), id));
    }

    /// Makes the calls safepoints. The function is verified, and in SSA form.
    #[cold]
    pub(super) fn place_safepoints(
        &mut self,
        managed: &Managed,
        order: &BlockOrder,
        merges: &Merges,
    ) -> Result<(), (Error, Inst)> {
        let function = &mut self.function;
        if let Some(call) = function.all_insts().find(|&inst| function.is_safepoint(inst)) {
            return Err((
                Error::input("the builder places the safepoints of this function, but the call is one already"),
                call,
            ));
        }
        let marked = managed.marked.iter().map(|&value| merges.resolve(value));
        let mut pointers = Pointers::find(function, order, marked)?;
        forget_invariance(function, &pointers);

        let id_of = |call: Inst| {
            let later = managed.ids.partition_point(|&(start, _)| start <= call.index());
            managed.ids[..later].last().map_or(0, |&(_, id)| id)
        };
        let calls = function.all_insts().filter(|&inst| may_collect(function, inst));
        let id_for_call: FxHashMap<Inst, u64> = calls.map(|call| (call, id_of(call))).collect();
        interior::replace_by_offsets(function, &mut pointers, &id_for_call)?;
        relocate::tie_roots(function, order, &pointers, &id_for_call);
        Ok(())
    }
}

/// A call that must become a jump leaves no frame to describe.
fn may_collect(function: &Function, inst: Inst) -> bool {
    matches!(function.opcode(inst), Opcode::G_CALL | Opcode::G_INVOKE)
        && !function.call_flags(inst).contains(CallFlags::NEVER_COLLECTS)
        && !function.flags(inst).contains(InstFlags::MUST_TAIL)
}

/// Even an object that the program never changes is freed when it moves, and a pointer to it is changed.
fn forget_invariance(function: &mut Function, pointers: &Pointers) {
    let loads: Vec<Inst> = function.insts_where(|opcode, _| opcode == Opcode::G_LOAD).collect();
    for load in loads {
        if function.results(load).chain(function.inputs(load)).any(|value| pointers.includes(value))
            && let Some(mut memory) = function.memory(load).copied()
        {
            memory.flags -= MemoryFlags::INVARIANT;
            function.set_memory(load, Some(memory));
        }
    }
}
