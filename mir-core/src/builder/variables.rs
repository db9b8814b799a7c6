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

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{
    Block, BlockOrder, Constant, Function, IdMap, Location, Opcode, Operand, Position, Replacements, Type, VReg,
};

/// A mutable variable of one [`Builder`](crate::Builder).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable {
    number: u32,
}

/// What a variable holds at the end of a block that reads or writes it.
#[derive(Clone, Copy)]
struct Mention {
    variable: Variable,
    block: Block,
    value: VReg,
    /// Its merge, if the block reads it first.
    on_entry: Option<VReg>,
}

struct Merge {
    block: Block,
    variable: Variable,
    value: VReg,
    /// A range of [`Merges::inputs`], with one for each predecessor.
    inputs: Range<u32>,
}

#[derive(Default)]
pub(super) struct Variables {
    types: Vec<Type>,
    mentions: Vec<Mention>,
    mention_for_place: FxHashMap<(Block, Variable), u32>,
}

#[derive(Default)]
pub(super) struct Merges {
    list: Vec<Merge>,
    inputs: Vec<VReg>,
    /// What the variable in hand holds at the end of a block. An entry for another variable means nothing.
    value_for_block: IdMap<Block, Option<(Variable, VReg)>>,
    /// The value of each merge that needs no phi.
    replacements: Replacements,
    readers: Vec<Reader>,
    first_reader_for_value: IdMap<VReg, Option<u32>>,
    /// The merges to look at.
    pending: Vec<u32>,
}

/// A merge that waits for a value to be replaced, in a list that is linked by places in one vector.
#[derive(Clone, Copy)]
struct Reader {
    merge: u32,
    next: Option<u32>,
}

impl Variables {
    pub(super) fn clear(&mut self) {
        self.types.clear();
        self.mentions.clear();
        self.mention_for_place.clear();
    }

    pub(super) fn add(&mut self, ty: Type) -> Variable {
        self.types.push(ty);
        Variable { number: self.types.len() as u32 - 1 }
    }

    pub(super) fn ty(&self, variable: Variable) -> Type {
        self.types[variable.number as usize]
    }

    fn mention(&mut self, block: Block, variable: Variable, first: impl FnOnce() -> Mention) -> &mut Mention {
        let place = *self.mention_for_place.entry((block, variable)).or_insert_with(|| {
            self.mentions.push(first());
            self.mentions.len() as u32 - 1
        });
        &mut self.mentions[place as usize]
    }

    pub(super) fn set(&mut self, block: Block, variable: Variable, value: VReg) {
        self.mention(block, variable, || Mention { variable, block, value, on_entry: None }).value = value;
    }

    pub(super) fn get(&mut self, function: &mut Function, block: Block, variable: Variable) -> VReg {
        let ty = self.ty(variable);
        let first = || {
            let value = function.new_value(ty);
            Mention { variable, block, value, on_entry: Some(value) }
        };
        self.mention(block, variable, first).value
    }

    /// Defines every value that [`Self::get`] made up. `function` has its edges, and only reachable blocks.
    /// `merges` starts empty. No variable can be read or written afterwards.
    pub(super) fn place_phis(&mut self, function: &mut Function, order: &BlockOrder, merges: &mut Merges) {
        if self.mentions.iter().all(|mention| mention.on_entry.is_none()) {
            return;
        }
        self.mentions.retain(|mention| order.is_reachable(mention.block));
        self.mentions.sort_by_key(|mention| mention.variable);
        merges.value_for_block.reset(function.block_count(), None);
        for mentions in self.mentions.chunk_by(|a, b| a.variable == b.variable) {
            merges.add_for_variable(function, mentions);
        }
        // The earliest come last, as they are taken first: then most inputs are settled when they are looked at.
        merges.list.sort_unstable_by_key(|merge| {
            Reverse(u64::from(order.rank(merge.block)) << 32 | u64::from(merge.variable.number))
        });
        merges.replace_trivial(function);
        merges.insert_phis(function);
        function.replace_uses(|value| merges.replacements.resolve_and_compress(value));
    }
}

impl Merges {
    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.inputs.clear();
        self.replacements.clear();
    }

    /// The block, the variable and the value of each merge.
    pub(super) fn merged(&self) -> impl Iterator<Item = (Block, Variable, VReg)> {
        self.list.iter().map(|merge| (merge.block, merge.variable, merge.value))
    }

    /// What stands for `value` once the phis are placed.
    pub(super) fn resolve(&self, value: VReg) -> VReg {
        self.replacements.resolve(value)
    }

    /// Makes all merges of the variable that has those `mentions`, with their inputs.
    fn add_for_variable(&mut self, function: &mut Function, mentions: &[Mention]) {
        let mut done = self.list.len();
        for &Mention { variable, block, value, on_entry } in mentions {
            self.value_for_block[block] = Some((variable, value));
            self.list.extend(on_entry.map(|value| Merge { block, variable, value, inputs: 0..0 }));
        }
        // The list grows as it is walked.
        while let Some(&Merge { block, variable, value, .. }) = self.list.get(done) {
            let first = self.inputs.len() as u32;
            for place in 0..function.predecessors(block).len() {
                let input = self.value_at_end(function, function.predecessors(block)[place], variable, value);
                self.inputs.push(input);
            }
            self.list[done].inputs = first..self.inputs.len() as u32;
            done += 1;
        }
    }

    /// Looks up through blocks with one predecessor, and makes a merge of the type of `like` where that finds nothing.
    /// Every block on the way keeps the answer, so none is passed twice.
    fn value_at_end(&mut self, function: &mut Function, start: Block, variable: Variable, like: VReg) -> VReg {
        let mut top = start;
        let value = loop {
            match (self.value_for_block[top], function.predecessors(top)) {
                (Some((known, value)), _) if known == variable => break value,
                (_, &[only]) if top != function.entry() => top = only,
                _ => {
                    let value = function.new_vreg_like(like);
                    self.list.push(Merge { block: top, variable, value, inputs: 0..0 });
                    self.value_for_block[top] = Some((variable, value));
                    break value;
                }
            }
        };
        let mut block = start;
        while block != top {
            self.value_for_block[block] = Some((variable, value));
            block = function.predecessors(block)[0];
        }
        value
    }

    /// Replaces trivial merges until none is left. A merge is looked at again only when an input of it is replaced.
    fn replace_trivial(&mut self, function: &mut Function) {
        self.replacements.clear_for(function);
        let Self { readers, first_reader_for_value, pending, .. } = self;
        readers.clear();
        first_reader_for_value.reset(function.vreg_count(), None);
        pending.extend(0..self.list.len() as u32);
        while let Some(place) = pending.pop() {
            let Merge { value, ref inputs, .. } = self.list[place as usize];
            if self.replacements.get(value).is_some() {
                continue;
            }
            let mut others = self.inputs[inputs.start as usize..inputs.end as usize]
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
                for input in [first, second] {
                    let next = first_reader_for_value[input].replace(readers.len() as u32);
                    readers.push(Reader { merge: place, next });
                }
            } else {
                self.replacements.add(value, first);
                let reader_at = |place: Option<u32>| place.map(|place| readers[place as usize]);
                let waiting =
                    std::iter::successors(reader_at(first_reader_for_value[value]), |reader| reader_at(reader.next));
                pending.extend(waiting.map(|reader| reader.merge));
            }
        }
    }

    fn insert_phis(&self, function: &mut Function) {
        let mut operands = SmallVec::<[Operand; 17]>::new();
        for merge in &self.list {
            if self.replacements.get(merge.value).is_some() || function.is_constant(merge.value) {
                continue;
            }
            operands.clear();
            operands.push(Operand::def(merge.value));
            for (&input, &from) in
                self.inputs[merge.inputs.start as usize..].iter().zip(function.predecessors(merge.block))
            {
                operands.extend_from_slice(&[input.into(), from.into()]);
            }
            function.insert(Position::Start(merge.block), Opcode::PHI, &operands, Location::default());
        }
    }
}
