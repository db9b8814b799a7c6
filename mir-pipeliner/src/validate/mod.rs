//! Checks an expansion against its source loop by running both. It reads only their code: nothing of the analysis,
//! the schedule or the expanders.
//!
//! The runs cover every way through the blocks. Where a load has passed a store through another pointer, further runs
//! make the two just touch, from either side, so the guards must turn those away.

mod decode;
mod interpreter;
mod steps;

use std::collections::BTreeMap;

use mir_core::{Block, Error, Function, Opcode, VReg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Expansion, Term};
use decode::Code;
use interpreter::{Access, Inputs, Interpreter, Root, Value, holds};
use steps::{Cell, Kind};

/// What one run did.
struct Run {
    accesses: Vec<Access>,
    writes: u64,
    live_outs: Vec<u64>,
    passes: u32,
}

struct Validator<'a> {
    expansion: &'a Expansion,
    /// The source loop, then the expansion.
    code: Code<'a>,
    /// The cells of each value that is read after the loop, in the source loop and in the expansion.
    live_outs: Vec<[Cell; 2]>,
}

impl Expansion {
    /// Checks that it stores and returns what the source loop does, and loads nothing else. A difference is an error
    /// of kind `Internal`. If no run reaches the kernel, as in a loop that is always too short, the kind is `Input`.
    pub fn validate(&self, function: &Function) -> Result<(), Error> {
        let blocks = [&[self.source], &self.blocks[..]].concat();
        let mut code = Code::new(function, &*self.hooks, &blocks)?;
        let cells = |&(value, joined)| [value, function.value(joined, 0)].map(|value| code.cell(value));
        let validator = Validator { expansion: self, live_outs: self.live_outs.iter().map(cells).collect(), code };
        let entries: Vec<Block> =
            function.predecessors(self.source).iter().copied().filter(|&at| at != self.source).collect();
        let (least, pass) = (self.least_trips, self.unrolling);
        // Behind a guard all short counts take one path.
        let short = (if pass == 1 { 1 } else { least - 1 })..least;
        let leaves_one = (pass > 2).then_some(least + pass + 1);
        for trips in short.chain(leaves_one) {
            validator.compare(entries[0], trips, &validator.inputs(entries[0], trips)?.0)?;
        }
        // One short of another whole pass, and long enough for a value to come through a chain of phis.
        let longest = least + (2 * pass).max(6) - 1;
        if validator.compare(entries[0], longest, &validator.inputs(entries[0], longest)?.0)?[1].passes < 2 {
            return Err(Error::input("it runs too few times"));
        }
        for entry in entries {
            let run = |trips| {
                let (inputs, counter) = validator.inputs(entry, trips)?;
                validator.compare(entry, trips, &inputs).map(|runs| (trips, inputs, counter, runs))
            };
            // A guard may ask for a few iterations more than the kernel needs.
            let shortest = run(least)?;
            let (trips, inputs, counter, [source, expanded]) =
                if shortest.3[1].passes > 0 { shortest } else { run(least + pass)? };
            for shift in validator.collisions(&source, &expanded, counter) {
                let inputs = Inputs { shifts: [&inputs.shifts[..], &[shift]].concat(), ..inputs };
                validator.compare(entry, trips, &inputs).map_err(|error| error.within("with overlapping pointers"))?;
            }
        }
        Ok(())
    }
}

impl Validator<'_> {
    /// Inputs with which the source loop runs `trips` times, if any do, and the root of its counter.
    fn inputs(&self, entry: Block, trips: u32) -> Result<(Inputs, Root), Error> {
        let (function, block, mut inputs) = (self.code.function, self.expansion.source, Inputs::default());
        let Some(&(Some((test, cells)), taken)) = self.code.pieces[0].branches.first() else {
            return Err(Error::internal("the exit test is not understood"));
        };
        let mut interpreter = Interpreter::new(&self.code, &inputs);
        let mut sides_after = |previous| {
            interpreter.run_block(previous, 0)?;
            Ok::<_, Error>([interpreter.read(cells[0])?, interpreter.read(cells[1])?])
        };
        let (first, second) = (sides_after(entry)?, sides_after(block)?);
        let side = usize::from(first[0].number == second[0].number);
        let step = second[side].number.wrapping_sub(first[side].number);
        let last = first[side].number.wrapping_add(step.wrapping_mul(u64::from(trips) - 1));
        let repeats_if = taken == block;
        let repeats = |counter, bound| {
            repeats_if == if side == 0 { holds(test, counter, bound) } else { holds(test, bound, counter) }
        };
        let ends = |&bound: &u64| !repeats(last, bound) && repeats(last.wrapping_sub(step), bound);
        let bound = [last, last.wrapping_sub(1), last.wrapping_add(1)].into_iter().find(ends).unwrap_or(last);
        match (if side == 0 { test.right } else { Term::Reg(test.left) }, first[side].root) {
            (Term::Reg(mut register), _) => {
                while let Some(copy) =
                    function.defined_by(register, Opcode::COPY).filter(|_| self.code.is_inside(register))
                {
                    register = function.value(copy, 1);
                }
                inputs.bound = Some((register, bound));
            }
            (Term::Imm(number), Root::Outside(root)) => inputs.shifts.push((root, (number as u64).wrapping_sub(bound))),
            _ => return Err(Error::internal("the counter is not understood")),
        }
        Ok((inputs, first[side].root))
    }

    /// Runs the source loop, which is part 0, or the expansion; `None` if that takes more than `fuel` blocks.
    fn run(&self, entry: Block, part: usize, fuel: usize, inputs: &Inputs) -> Result<Option<Run>, Error> {
        let region = if part == 0 { &self.code.blocks[..1] } else { &self.code.blocks[1..] };
        let mut interpreter = Interpreter::new(&self.code, inputs);
        let (mut previous, mut place, mut passes) = (entry, 0, 0);
        for _ in 0..fuel {
            passes += u32::from(region[place] == self.expansion.kernel);
            let next = interpreter.run_block(previous, part + place)?;
            previous = region[place];
            let Some(found) = region.iter().position(|&block| block == next) else {
                let live_outs = self.live_outs.iter().map(|cells| Ok(interpreter.read(cells[part])?.number));
                let live_outs = live_outs.collect::<Result<_, Error>>()?;
                let writes = interpreter.writes.iter().fold(0u64, |sum, write| sum.wrapping_add(write.1));
                return Ok(Some(Run { accesses: interpreter.accesses, writes, live_outs, passes }));
            };
            place = found;
        }
        Ok(None)
    }

    fn compare(&self, entry: Block, trips: u32, inputs: &Inputs) -> Result<[Run; 2], Error> {
        let fault = |what: &str| Error::internal(format!("in {trips} iterations, {what}"));
        let source = self.run(entry, 0, trips as usize, inputs)?;
        let source = source.ok_or_else(|| Error::input("its counter wraps"))?;
        let expanded = self.run(entry, 1, trips as usize + self.code.blocks.len(), inputs)?;
        let expanded = expanded.ok_or_else(|| fault("it does not end"))?;
        let keys: FxHashSet<u64> = source.accesses.iter().map(|access| access.key).collect();
        if let Some(place) = source.live_outs.iter().zip(&expanded.live_outs).position(|(a, b)| a != b) {
            Err(fault(&format!("{} is wrong after the loop", self.expansion.live_outs[place].0)))
        } else if source.writes != expanded.writes {
            Err(fault("the stores differ in their values, addresses or order"))
        } else if expanded.accesses.iter().any(|access| !keys.contains(&access.key)) {
            Err(fault("it loads what the source loop does not"))
        } else {
            Ok([source, expanded])
        }
    }

    /// The least and the greatest shifts of a pointer by which two accesses that changed order would meet.
    fn collisions(&self, source: &Run, expanded: &Run, counter: Root) -> Vec<(VReg, u64)> {
        let place_for_key: FxHashMap<u64, usize> =
            source.accesses.iter().enumerate().rev().map(|(place, access)| (access.key, place)).collect();
        let located = |access: &Access| match access.address? {
            Value { number, root: Root::Outside(root) } => {
                Some((place_for_key[&access.key], access.kind, root, number as i64))
            }
            _ => None,
        };
        let may_alias = |a: Kind, b: Kind| {
            (a.writes || b.writes) && self.code.may_alias[a.memory * self.code.memories.len() + b.memory]
        };
        let accesses: Vec<_> = expanded.accesses.iter().filter_map(located).collect();
        let mut range_for_roots = BTreeMap::new();
        for (index, a) in accesses.iter().enumerate() {
            for b in accesses[..index].iter().filter(|b| b.0 > a.0 && a.2 != b.2 && may_alias(a.1, b.1)) {
                let rank = |root: VReg| (Root::Outside(root) == counter, root);
                let (moved, fixed) = if rank(a.2) < rank(b.2) { (a, b) } else { (b, a) };
                let equal = fixed.3.wrapping_sub(moved.3);
                let (low, high) =
                    (equal.wrapping_sub(i64::from(moved.1.size) - 1), equal.wrapping_add(i64::from(fixed.1.size) - 1));
                let range = range_for_roots.entry((moved.2, fixed.2)).or_insert([low, high]);
                *range = [range[0].min(low), range[1].max(high)];
            }
        }
        range_for_roots.into_iter().flat_map(|((moved, _), range)| range.map(|shift| (moved, shift as u64))).collect()
    }
}
