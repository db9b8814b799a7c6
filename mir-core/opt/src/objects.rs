//! Gives each access the object that its address points into, for alias analysis.
//!
//! The reader does this for what it can see. Promoting slots and inlining show more: a pointer that went through a
//! variable or a parameter. Objects flow along sums that are marked `FROM_POINTER`, selects and phis. The search is
//! optimistic, so a pointer that a loop steps keeps its object.

use mir_core::{
    BlockOrder, Constant, Context, Error, Function, IdMap, Inst, InstFlags, Label, MemoryBase, Opcode, ParamFlags,
    Pass, Transform, VReg,
};

use crate::generic_pass::generic_pass;

const FOUND: Transform = Transform::new("find-objects.find", "accesses given an object or an offset");

/// A sweep carries what changed once around each loop. If this many do not settle the phis, none of them is trusted.
const MAX_SWEEPS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Nothing has flowed in yet.
    Open,
    /// Only undefined values have. They fit any object, but the address is then not sure to be valid.
    Undefined,
    /// An object, and the offset in it if that is known too.
    Known(MemoryBase, Option<i32>),
    Unknown,
}

impl Origin {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Open, origin) | (origin, Self::Open) => origin,
            (Self::Undefined, Self::Undefined) => self,
            (Self::Undefined, Self::Known(base, _)) | (Self::Known(base, _), Self::Undefined) => {
                Self::Known(base, None)
            }
            (Self::Known(a, _), Self::Known(b, _)) if a == b => {
                if self == other {
                    self
                } else {
                    Self::Known(a, None)
                }
            }
            _ => Self::Unknown,
        }
    }
}

/// The pass `find-objects`, on generic SSA.
#[derive(Default)]
pub struct FindObjects {
    origins: IdMap<VReg, Origin>,
    /// The instructions that make a pointer from others, in reverse postorder.
    derivations: Vec<Inst>,
    /// The accesses whose object or offset is not known, each with its address.
    accesses: Vec<(Inst, VReg)>,
}

impl FindObjects {
    fn survey(&mut self, function: &Function, order: &BlockOrder) {
        self.derivations.clear();
        self.accesses.clear();
        for inst in order.blocks().iter().flat_map(|&block| function.insts(block)) {
            let address_operand = match function.opcode(inst) {
                Opcode::G_MEMSET => 0,
                Opcode::G_LOAD | Opcode::G_STORE => 1,
                Opcode::G_ATOMIC_RMW | Opcode::G_CMPXCHG => 2,
                opcode => {
                    let is_choice = matches!(opcode, Opcode::PHI | Opcode::G_SELECT);
                    if is_choice || (opcode == Opcode::G_ADD && function.flags(inst).contains(InstFlags::FROM_POINTER))
                    {
                        self.derivations.push(inst);
                    }
                    continue;
                }
            };
            if function.memory(inst).is_some_and(|memory| memory.base == MemoryBase::Unknown || memory.offset.is_none())
            {
                self.accesses.push((inst, function.value(inst, address_operand)));
            }
        }
    }

    fn start(&mut self, function: &Function) {
        self.origins.reset(function.vreg_count(), Origin::Unknown);
        self.derivations.iter().for_each(|&inst| self.origins[function.value(inst, 0)] = Origin::Open);
        let arguments =
            function.first_inst(function.entry()).filter(|&inst| function.opcode(inst) == Opcode::G_ARGUMENTS);
        let values = arguments.into_iter().flat_map(|inst| function.results(inst));
        for (number, (value, param)) in (0..).zip(values.zip(function.signature.params.iter())) {
            // A copy lies in the frame, which the lowering of calls writes under another name.
            if !param.flags.contains(ParamFlags::BY_VALUE) {
                let is_alone = param.flags.contains(ParamFlags::NO_ALIAS);
                let base = if is_alone { MemoryBase::NoAliasArgument } else { MemoryBase::Argument };
                self.origins[value] = Origin::Known(base(number), Some(0));
            }
        }
    }

    fn origin(&self, function: &Function, pointer: VReg) -> Origin {
        match function.constant(pointer) {
            None => self.origins[pointer],
            Some(Constant::Slot(slot, offset)) => Origin::Known(MemoryBase::Slot(slot), Some(offset)),
            Some(Constant::Address(Label::Symbol(symbol), offset)) => {
                Origin::Known(MemoryBase::Symbol(symbol), Some(offset))
            }
            Some(Constant::Undef) => Origin::Undefined,
            Some(_) => Origin::Unknown,
        }
    }

    /// Returns whether anything has changed.
    fn sweep(&mut self, function: &Function, trusts_phis: bool) -> bool {
        let mut has_changed = false;
        for &inst in &self.derivations {
            let result = function.value(inst, 0);
            if self.origins[result] == Origin::Unknown {
                continue;
            }
            let meet = |met: Origin, input| met.meet(self.origin(function, input));
            let origin = match function.opcode(inst) {
                Opcode::PHI if trusts_phis => function.inputs(inst).fold(Origin::Open, meet),
                Opcode::PHI => Origin::Unknown,
                Opcode::G_SELECT => function.inputs(inst).skip(1).fold(Origin::Open, meet),
                _ => match self.origin(function, function.value(inst, 1)) {
                    Origin::Known(base, offset) => {
                        let added = function.int(function.value(inst, 2)).and_then(|added| i32::try_from(added).ok());
                        Origin::Known(base, offset.zip(added).and_then(|(offset, added)| offset.checked_add(added)))
                    }
                    other => other,
                },
            };
            has_changed |= std::mem::replace(&mut self.origins[result], origin) != origin;
        }
        has_changed
    }
}

impl Pass for FindObjects {
    generic_pass!("find-objects", [FOUND]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        self.survey(function, &context.analysis::<BlockOrder>(function));
        if self.accesses.is_empty() || !context.allows(FOUND) {
            return Ok(());
        }
        self.start(function);
        if (0..MAX_SWEEPS).all(|_| self.sweep(function, true)) {
            self.sweep(function, false);
        }
        for &(inst, address) in &self.accesses {
            if let Origin::Known(base, offset) = self.origin(function, address)
                && let Some(&memory) = function.memory(inst)
                && let placed = memory.placed_in(function, context.module(), base, offset)
                && placed != memory
            {
                function.set_memory(inst, Some(placed));
                context.record(FOUND, function, function.location(inst));
            }
        }
        Ok(())
    }
}
