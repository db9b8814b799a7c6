//! Which object each pointer points into, followed through `getelementptr`, selects and phis.
//!
//! Most pointers are settled as they are read. A phi, a select or a pointer that is used before its definition gets a
//! node in a graph, which is solved when the body ends: a node has a base if all that flows into it has that one.
//!
//! ```text
//! %p = phi ptr [ @a, %entry ], [ %q, %loop ]       @a --> node of %p <--> node of %q
//! %q = getelementptr i8, ptr %p, i64 4             only @a flows in, so both point into @a
//! ```
//!
//! It is an optimistic data-flow analysis: a node starts with no base, gets the first that flows in, and becomes unknown
//! at a second. That is right because `getelementptr` keeps a pointer's provenance however far it moves it.

use mir_core::{Constant, Function, IdMap, Inst, Label, Memory, MemoryBase, Module, VReg};

#[derive(Clone, Copy, Default)]
enum Origin {
    #[default]
    Unknown,
    /// An object, and the offset in it if that is known too.
    Known(MemoryBase, Option<i32>),
    /// That of the node of this index.
    Pending(u32),
}

const NO_EDGE: u32 = u32::MAX;
/// The table of origins grows by this many values at a time.
const VALUES_AHEAD: usize = 32;

struct Node {
    /// None while nothing has flowed in.
    base: Option<MemoryBase>,
    first_edge: u32,
}

struct Edge {
    to: u32,
    /// The next edge from the same node.
    next: u32,
}

/// A load or store whose address is still pending.
struct WaitingAccess {
    inst: Inst,
    node: u32,
}

#[derive(Default)]
pub(super) struct Origins {
    origin_for_value: IdMap<VReg, Origin>,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The nodes whose base has changed since it last flowed on.
    changed: Vec<u32>,
    waiting_accesses: Vec<WaitingAccess>,
}

impl Origins {
    pub(super) fn reset(&mut self) {
        self.origin_for_value.clear();
        self.nodes.clear();
        self.edges.clear();
        self.changed.clear();
        self.waiting_accesses.clear();
    }

    #[inline(always)]
    fn get(&self, function: &Function, pointer: VReg) -> Origin {
        match function.constant(pointer) {
            None => self.origin_for_value.get(pointer).copied().unwrap_or_default(),
            Some(Constant::Slot(slot, offset)) => Origin::Known(MemoryBase::Slot(slot), Some(offset)),
            Some(Constant::Address(Label::Symbol(symbol), offset)) => {
                Origin::Known(MemoryBase::Symbol(symbol), Some(offset))
            }
            Some(_) => Origin::Unknown,
        }
    }

    #[inline]
    fn set(&mut self, pointer: VReg, origin: Origin) {
        if self.origin_for_value.len() <= pointer.index() {
            self.origin_for_value.grow(pointer.index() + VALUES_AHEAD, Origin::Unknown);
        }
        self.origin_for_value[pointer] = origin;
    }

    pub(super) fn set_root(&mut self, pointer: VReg, base: MemoryBase) {
        self.set(pointer, Origin::Known(base, Some(0)));
    }

    pub(super) fn set_pending(&mut self, pointer: VReg) -> u32 {
        let node = self.nodes.len() as u32;
        self.nodes.push(Node { base: None, first_edge: NO_EDGE });
        self.set(pointer, Origin::Pending(node));
        node
    }

    /// Notes that `pointer` is `from` plus some bytes.
    #[inline(always)]
    pub(super) fn derive(&mut self, function: &Function, pointer: VReg, from: VReg, bytes: Option<i64>) {
        match self.get(function, from) {
            Origin::Unknown => {}
            Origin::Known(base, offset) => {
                let sum = offset.zip(bytes).and_then(|(offset, bytes)| bytes.checked_add(offset.into()));
                self.set(pointer, Origin::Known(base, sum.and_then(|sum| sum.try_into().ok())));
            }
            pending => self.set(pointer, pending),
        }
    }

    /// Notes that `pointer` is one of `inputs`.
    pub(super) fn merge(&mut self, function: &Function, pointer: VReg, inputs: impl IntoIterator<Item = VReg>) {
        let node = self.set_pending(pointer);
        for input in inputs.into_iter().filter(|&input| function.constant(input) != Some(Constant::Undef)) {
            self.flow(self.get(function, input), node);
        }
    }

    /// Notes that `placeholder`, which is pending, stood for `real`.
    pub(super) fn settle(&mut self, function: &Function, placeholder: VReg, real: VReg) {
        let origin = self.get(function, real);
        if let Origin::Pending(node) = self.origin_for_value[placeholder] {
            self.flow(origin, node);
        }
        self.set(placeholder, origin);
    }

    fn flow(&mut self, origin: Origin, to: u32) {
        match origin {
            Origin::Unknown => self.meet(to, MemoryBase::Unknown),
            Origin::Known(base, _) => self.meet(to, base),
            Origin::Pending(from) => {
                let next = std::mem::replace(&mut self.nodes[from as usize].first_edge, self.edges.len() as u32);
                self.edges.push(Edge { to, next });
            }
        }
    }

    /// A node changes at most twice, so solving takes linear time.
    fn meet(&mut self, node: u32, base: MemoryBase) {
        let known = &mut self.nodes[node as usize].base;
        let met = Some(if known.is_none_or(|known| known == base) { base } else { MemoryBase::Unknown });
        if std::mem::replace(known, met) != met {
            self.changed.push(node);
        }
    }

    /// Gives `inst`, which accesses `delta` bytes past `address`, the operand `memory` with its base filled in.
    #[inline(always)]
    pub(super) fn describe(
        &mut self,
        function: &mut Function,
        module: &Module,
        inst: Inst,
        address: VReg,
        delta: u64,
        mut memory: Memory,
    ) {
        match self.get(function, address) {
            Origin::Unknown => {}
            Origin::Known(base, offset) => {
                let offset = offset.and_then(|offset| offset.checked_add(delta.try_into().ok()?));
                memory = memory.placed_in(function, module, base, offset);
            }
            Origin::Pending(node) => self.waiting_accesses.push(WaitingAccess { inst, node }),
        }
        function.set_memory(inst, Some(memory));
    }

    /// Lets the bases flow until nothing changes, and gives the waiting accesses theirs.
    pub(super) fn solve(&mut self, function: &mut Function, module: &Module) {
        while let Some(node) = self.changed.pop() {
            let Node { base, first_edge: mut edge } = self.nodes[node as usize];
            while let Some(&Edge { to, next }) = self.edges.get(edge as usize) {
                self.meet(to, base.unwrap_or_default());
                edge = next;
            }
        }
        for &WaitingAccess { inst, node } in &self.waiting_accesses {
            let base = self.nodes[node as usize].base.filter(|&base| base != MemoryBase::Unknown);
            if let (Some(base), Some(memory)) = (base, function.memory(inst)) {
                function.set_memory(inst, Some(memory.placed_in(function, module, base, None)));
            }
        }
    }
}
