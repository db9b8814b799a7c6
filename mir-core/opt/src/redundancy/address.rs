//! Addresses as a root and a constant offset, so that two with one root can be compared exactly.

use mir_core::{Constant, Function, InstFlags, Label, Opcode, Slot, VReg};

use crate::emit::Emitter;

/// How many sums of a constant are looked through.
const MAX_SUMS: usize = 4;
/// Offsets stay so small that two different ones never wrap around to one address.
const MAX_OFFSET: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Root {
    Value(VReg),
    Slot(Slot),
    Label(Label),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Address {
    pub(crate) root: Root,
    pub(crate) offset: i32,
}

impl Address {
    /// The address that `pointer` holds.
    pub(crate) fn of(function: &Function, pointer: VReg) -> Self {
        let whole = Self { root: Root::Value(pointer), offset: 0 };
        let mut address = whole;
        let mut value = pointer;
        for _ in 0..MAX_SUMS {
            let Some(sum) = function.defined_by(value, Opcode::G_ADD) else { break };
            let Some(moved) = function.int(function.value(sum, 2)).and_then(|bytes| address.moved(bytes)) else {
                break;
            };
            value = function.value(sum, 1);
            address = Self { root: Root::Value(value), ..moved };
        }
        let (root, bytes) = match function.constant(value) {
            Some(Constant::Slot(slot, bytes)) => (Root::Slot(slot), bytes),
            Some(Constant::Address(label, bytes)) => (Root::Label(label), bytes),
            _ => return address,
        };
        Self { root, ..address }.moved(bytes.into()).unwrap_or(whole)
    }

    /// The address `bytes` further on.
    pub(crate) fn moved(self, bytes: i64) -> Option<Self> {
        let offset = bytes.checked_add(self.offset.into()).filter(|offset| offset.unsigned_abs() < MAX_OFFSET)?;
        Some(Self { offset: offset as i32, ..self })
    }

    /// A value that holds the address. It is computed in the way of `like`, which has the same root.
    pub(crate) fn compute(self, out: &mut Emitter<'_>, like: VReg) -> VReg {
        let function = &mut *out.function;
        let ty = function.ty(like);
        match self.root {
            Root::Slot(slot) => function.new_constant(ty, Constant::Slot(slot, self.offset)),
            Root::Label(label) => function.new_constant(ty, Constant::Address(label, self.offset)),
            Root::Value(root) => {
                let sum = function.defined_by(like, Opcode::G_ADD);
                let flags = sum.map_or(InstFlags::empty(), |sum| function.flags(sum) & InstFlags::FROM_POINTER);
                out.displace(root, self.offset, flags)
            }
        }
    }
}
