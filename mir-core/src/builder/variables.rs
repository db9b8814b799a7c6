//! Turns mutable variables into SSA form, once the whole graph is known.
//!
//! This is the construction of Braun and others (2013), with every block sealed at the end. A read before any write in
//! its block gets a *merge*: a value that stands for the variable on entry to that block. Merges ask their
//! predecessors in turn, which may make more merges. Up to here every read has the right value, but most merges are
//! needless. A merge is *trivial* if its inputs, itself aside, are all one value: it is then replaced by that value,
//! which may make others trivial. The merges that are left become phis.
//!
//! ```text
//! entry:  x = 1; y = 2
//! loop:   x1 = merge(1, x2)     stays, as a phi
//!         y1 = merge(2, y1)     trivial: it is 2
//!         x2 = x1 + y1
//! ```

use rustc_hash::FxHashMap;

use crate::{
    Block, BlockOrder, Constant, Function, IdMap, Location, Opcode, Operand, Position, Replacements, Type, VReg,
};

/// A mutable variable of one [`Builder`](crate::Builder).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    number: u32,
}

struct Merge {
    block: Block,
    variable: Variable,
    value: VReg,
    /// One for each predecessor.
    inputs: Vec<VReg>,
}

#[derive(Default)]
pub(super) struct Variables {
    types: Vec<Type>,
    /// What a variable holds at the end of a block so far.
    value_for_place: FxHashMap<(Block, Variable), VReg>,
    merges: Vec<Merge>,
    /// The value of each merge that needs no phi.
    replacements: Replacements,
}

impl Variables {
    pub(super) fn add(&mut self, ty: Type) -> Variable {
        self.types.push(ty);
        Variable { number: self.types.len() as u32 - 1 }
    }

    pub(super) fn ty(&self, variable: Variable) -> Type {
        self.types[variable.number as usize]
    }

    pub(super) fn set(&mut self, block: Block, variable: Variable, value: VReg) {
        self.value_for_place.insert((block, variable), value);
    }

    pub(super) fn get(&mut self, function: &mut Function, block: Block, variable: Variable) -> VReg {
        let ty = self.ty(variable);
        *self.value_for_place.entry((block, variable)).or_insert_with(|| {
            let value = function.new_value(ty);
            self.merges.push(Merge { block, variable, value, inputs: Vec::new() });
            value
        })
    }

    /// Defines every value that [`Self::get`] made up. `function` has its edges, and only reachable blocks.
    pub(super) fn place_phis(&mut self, function: &mut Function, order: &BlockOrder) {
        self.merges.retain(|merge| order.is_reachable(merge.block));
        // The list grows as it is walked: a predecessor that does not write the variable gets a merge of its own.
        let mut done = 0;
        while let Some(&Merge { block, variable, .. }) = self.merges.get(done) {
            for place in 0..function.predecessors(block).len() {
                let input = self.get(function, function.predecessors(block)[place], variable);
                self.merges[done].inputs.push(input);
            }
            done += 1;
        }
        let mut merges = std::mem::take(&mut self.merges);
        // The earliest come last, as they are taken first: then most inputs are settled when they are looked at.
        merges.sort_by_key(|merge| std::cmp::Reverse((order.rank(merge.block), merge.variable.number)));
        self.replace_trivial(function, &merges);
        for merge in &merges {
            if self.replacements.get(merge.value).is_none() && function.constant(merge.value).is_none() {
                let pairs = merge.inputs.iter().zip(function.predecessors(merge.block));
                let inputs = pairs.flat_map(|(&input, &from)| [input.into(), from.into()]);
                let operands: Vec<_> = [Operand::def(merge.value)].into_iter().chain(inputs).collect();
                function.insert(Position::Start(merge.block), Opcode::PHI, &operands, Location::default());
            }
        }
        function.replace_uses(|value| self.replacements.resolve_and_compress(value));
        self.merges = merges;
    }

    /// The block, the variable and the value of each merge.
    pub(super) fn merged(&self) -> impl Iterator<Item = (Block, Variable, VReg)> {
        self.merges.iter().map(|merge| (merge.block, merge.variable, merge.value))
    }

    /// What stands for `value` once the phis are placed.
    pub(super) fn resolve(&self, value: VReg) -> VReg {
        self.replacements.resolve(value)
    }

    /// Replaces trivial merges until none is left. A merge is looked at again only when an input of it is replaced.
    fn replace_trivial(&mut self, function: &mut Function, merges: &[Merge]) {
        self.replacements.clear_for(function);
        let mut readers_for_value = IdMap::<VReg, Vec<usize>>::default();
        readers_for_value.reset(function.vreg_count(), Vec::new());
        let mut pending: Vec<_> = (0..merges.len()).collect();
        while let Some(place) = pending.pop() {
            let Merge { value, ref inputs, .. } = merges[place];
            if self.replacements.get(value).is_some() {
                continue;
            }
            let mut others = inputs
                .iter()
                .map(|&input| self.replacements.resolve_and_compress(input))
                .filter(|&input| input != value);
            let Some(first) = others.next() else {
                // No path to here assigns the variable.
                function.set_constant(value, Constant::Undef);
                continue;
            };
            if let Some(second) = others.find(|&input| input != first) {
                // It stays a phi until one of these two is replaced.
                readers_for_value[first].push(place);
                readers_for_value[second].push(place);
            } else {
                self.replacements.add(value, first);
                pending.append(&mut readers_for_value[value]);
            }
        }
    }
}
