//! Widens the counters that a loop extends to the width of an address.
//!
//! ```text
//! i = phi(s, i + 1); a[sext(i + k)]; i + 1 < n      =>      w = phi(sext s, w + 1); a[w + sext k]; w + 1 < sext n
//! ```
//!
//! An extension moves through an operation that does not wrap. Where that promise is broken, the narrow result was
//! poison, so the wide one may be anything. The narrow counter becomes a truncation of the wide one.

use mir_core::{
    BlockOrder, Context, Error, Function, IdMap, Inst, InstFlags, Loop, Loops, Opcode, Operand, Pass, Position,
    Replacements, Transform, Type, VReg,
};

use super::counter::Counter;
use super::{Ends, is_invariant};
use crate::emit::Emitter;
use crate::flow::edges::terminator;
use crate::generic_pass::generic_pass;
use crate::preheader::{add_preheaders, preheader};

const WIDENED: Transform = Transform::new("widen-counters.widen", "extensions of a counter that a wide one replaces");

/// How many operations an extension moves through.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    Sign,
    Zero,
}

impl Extension {
    fn opcode(self) -> Opcode {
        if self == Self::Sign { Opcode::G_SEXT } else { Opcode::G_ZEXT }
    }

    /// The promise with which an operation lets the extension move through it.
    fn flag(self) -> InstFlags {
        if self == Self::Sign { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP }
    }
}

/// A narrow counter.
#[derive(Clone, Copy)]
struct Candidate {
    id: Loop,
    ends: Ends,
    counter: Counter,
    extension: Extension,
    /// Whether it never gets negative, so that both extensions of it are equal.
    has_no_sign: bool,
    /// The wide counter and its next value, once they are made.
    wide: Option<[VReg; 2]>,
}

/// The pass `widen-counters`. It leaves the narrow operations for [`DeadCode`](crate::DeadCode).
pub struct WidenCounters {
    address_type: Type,
    candidates: Vec<Candidate>,
    /// The place in `candidates` for each counter and its next value.
    candidate_for_value: IdMap<VReg, Option<u32>>,
    comparisons: Vec<Inst>,
    replacements: Replacements,
}

impl WidenCounters {
    /// The pass for a target whose addresses are of type `address_type`.
    pub fn new(address_type: Type) -> Self {
        let (candidates, candidate_for_value, comparisons, replacements) = Default::default();
        Self { address_type, candidates, candidate_for_value, comparisons, replacements }
    }

    fn find_candidates(&mut self, function: &Function, loops: &Loops) {
        self.candidates.clear();
        for id in loops.all() {
            let Some(ends) = Ends::of(function, loops, id).filter(|_| preheader(function, loops, id).is_some()) else {
                continue;
            };
            for counter in function.phis(loops.header(id)).filter_map(|phi| Counter::of(function, phi, ends.latch)) {
                let has = |extension: &Extension| function.flags(counter.sum).contains(extension.flag());
                let is_not_negative = |value| function.int(value).is_some_and(|number| number >= 0);
                if function.ty(counter.value).bits() < self.address_type.bits()
                    && is_invariant(function, loops, id, counter.step)
                    && let Some(extension) = [Extension::Sign, Extension::Zero].into_iter().find(has)
                {
                    let has_no_sign =
                        extension == Extension::Sign && is_not_negative(counter.start) && is_not_negative(counter.step);
                    self.candidates.push(Candidate { id, ends, counter, extension, has_no_sign, wide: None });
                }
            }
        }
    }

    fn candidate_of(&self, value: VReg) -> Option<usize> {
        self.candidate_for_value.get(value).copied().flatten().map(|place| place as usize)
    }

    /// The counter from which `value` is computed, with invariants of its loop, so that `extension` moves up to it.
    fn source(
        &self,
        function: &Function,
        loops: &Loops,
        value: VReg,
        extension: Extension,
        depth: u32,
    ) -> Option<usize> {
        if let Some(place) = self.candidate_of(value) {
            let candidate = &self.candidates[place];
            return (candidate.extension == extension || candidate.has_no_sign).then_some(place);
        }
        let inst = function.definition(value).filter(|_| depth < MAX_DEPTH)?;
        let is_linear = match function.opcode(inst) {
            Opcode::G_ADD | Opcode::G_SUB | Opcode::G_MUL => true,
            Opcode::G_SHL => function.int(function.value(inst, 2)).is_some(),
            _ => false,
        };
        if !is_linear || !function.flags(inst).contains(extension.flag()) {
            return None;
        }
        let (a, b) = (function.value(inst, 1), function.value(inst, 2));
        [(a, b), (b, a)].into_iter().find_map(|(counted, other)| {
            let place = self.source(function, loops, counted, extension, depth + 1)?;
            let id = self.candidates[place].id;
            // The other input is extended before the loop, so it must not be computed after it.
            (loops.contains(id, function.block_of(inst)) && is_invariant(function, loops, id, other)).then_some(place)
        })
    }

    /// Extends an invariant of the candidate's loop, in the preheader.
    fn extend(&self, function: &mut Function, place: usize, value: VReg, extension: Extension) -> VReg {
        match function.int(value) {
            Some(number) if extension == Extension::Sign => function.new_int(self.address_type, number),
            Some(number) => function.new_int(self.address_type, function.ty(value).zero_extend(number) as i64),
            None => {
                let jump = terminator(function, self.candidates[place].ends.entry);
                Emitter::before(function, jump).compute(extension.opcode(), self.address_type, &[value])
            }
        }
    }

    /// The wide counterpart of `value`, which is the candidate's counter or its next value.
    fn wide_counter(&mut self, function: &mut Function, loops: &Loops, place: usize, value: VReg) -> VReg {
        let Candidate { id, ends, counter, extension, has_no_sign, wide } = self.candidates[place];
        let [present, next] = wide.unwrap_or_else(|| {
            let [start, step] = [counter.start, counter.step].map(|it| self.extend(function, place, it, extension));
            let present = function.new_value(self.address_type);
            let flags = if has_no_sign { extension.flag() | InstFlags::NO_UNSIGNED_WRAP } else { extension.flag() };
            let mut out = Emitter::before(function, counter.sum);
            let next = out.compute_flagged(Opcode::G_ADD, flags, self.address_type, &[present, step]);
            let operands = [Operand::def(present), start.into(), ends.entry.into(), next.into(), ends.latch.into()];
            function.insert(Position::Start(loops.header(id)), Opcode::PHI, &operands, function.location(counter.sum));
            [present, next]
        });
        self.candidates[place].wide = Some([present, next]);
        if value == counter.value { present } else { next }
    }

    /// Computes the extension of `value`, which has the [source](Self::source) `place`, before `user`.
    fn widen(
        &mut self,
        function: &mut Function,
        loops: &Loops,
        place: usize,
        user: Inst,
        value: VReg,
        extension: Extension,
    ) -> VReg {
        if self.candidate_of(value) == Some(place) {
            return self.wide_counter(function, loops, place, value);
        }
        let inside =
            function.definition(value).filter(|_| !is_invariant(function, loops, self.candidates[place].id, value));
        let Some(inst) = inside else { return self.extend(function, place, value, extension) };
        let inputs = [1, 2].map(|index| {
            let input = function.value(inst, index);
            self.widen(function, loops, place, user, input, extension)
        });
        let opcode = function.opcode(inst);
        Emitter::before(function, user).compute_flagged(opcode, extension.flag(), self.address_type, &inputs)
    }

    /// Replaces `inst`, an extension, if what it extends follows a counter.
    fn replace_extension(&mut self, function: &mut Function, loops: &Loops, inst: Inst) -> Option<()> {
        let (result, value) = (function.value(inst, 0), function.value(inst, 1));
        let kinds: &[_] = match function.opcode(inst) {
            _ if function.ty(result) != self.address_type => return None,
            Opcode::G_SEXT => &[Extension::Sign],
            _ if function.flags(inst).contains(InstFlags::NON_NEGATIVE) => &[Extension::Sign, Extension::Zero],
            _ => &[Extension::Zero],
        };
        let (place, extension) =
            kinds.iter().find_map(|&it| Some((self.source(function, loops, value, it, 0)?, it)))?;
        // An extension after the loop costs nothing that a wide counter would save.
        let is_worthwhile = loops.contains(self.candidates[place].id, function.block_of(inst));
        let wide = is_worthwhile.then(|| self.widen(function, loops, place, inst, value, extension))?;
        self.replacements.add(result, wide);
        function.remove(inst);
        Some(())
    }

    /// Lets `compare` test a wide counter in place of the narrow one, if its other input is invariant.
    fn widen_comparison(&mut self, function: &mut Function, loops: &Loops, compare: Inst) {
        for (own, other) in [(2, 3), (3, 2)] {
            let (value, bound) = (function.value(compare, own), function.value(compare, other));
            let Some(place) = self.candidate_of(value) else { continue };
            let Candidate { id, extension, wide, .. } = self.candidates[place];
            // An extension by the sign keeps both orders, and one by zeros only the unsigned one.
            if wide.is_some()
                && (extension == Extension::Sign || !function.condition(compare).is_signed())
                && loops.contains(id, function.block_of(compare))
                && is_invariant(function, loops, id, bound)
            {
                let wide = self.wide_counter(function, loops, place, value);
                let bound = self.extend(function, place, bound, extension);
                function.set_reg(compare, own, wide);
                return function.set_reg(compare, other, bound);
            }
        }
    }

    /// Turns the narrow counters that have wide ones into truncations of those.
    fn truncate_counters(&self, function: &mut Function, loops: &Loops) {
        for &Candidate { id, counter, wide, .. } in &self.candidates {
            let (Some([present, next]), Some(phi)) = (wide, function.definition(counter.value)) else { continue };
            function.rewrite(counter.sum, Opcode::G_TRUNC, &[Operand::def(counter.next), next.into()]);
            function.set_flags(counter.sum, InstFlags::empty());
            function.remove(phi);
            function.rewrite(phi, Opcode::G_TRUNC, &[Operand::def(counter.value), present.into()]);
            function.place(phi, function.after_phis(loops.header(id)));
        }
    }
}

impl Pass for WidenCounters {
    generic_pass!("widen-counters", [WIDENED]);

    fn run(&mut self, function: &mut Function, context: &mut Context<'_>) -> Result<(), Error> {
        if function.layout().len() == 1
            || !context.allows(WIDENED)
            || context.analysis::<Loops>(function).all().len() == 0
        {
            return Ok(());
        }
        add_preheaders(function, context);
        let loops = context.analysis::<Loops>(function);
        self.find_candidates(function, &loops);
        if self.candidates.is_empty() {
            return Ok(());
        }
        self.candidate_for_value.reset(function.vreg_count(), None);
        for (place, Candidate { counter, .. }) in self.candidates.iter().enumerate() {
            self.candidate_for_value[counter.value] = Some(place as u32);
            self.candidate_for_value[counter.next] = Some(place as u32);
        }
        self.comparisons.clear();
        self.replacements.clear();
        // The walk goes backward, so that it meets the extensions which an inner loop leaves in its preheader.
        let order = context.analysis::<BlockOrder>(function);
        for &block in order.blocks().iter().rev().filter(|&&block| loops.innermost(block).is_some()) {
            let mut cursor = function.cursor(block);
            while let Some(inst) = cursor.next(function) {
                match function.opcode(inst) {
                    Opcode::G_ICMP => self.comparisons.push(inst),
                    Opcode::G_SEXT | Opcode::G_ZEXT if self.replace_extension(function, &loops, inst).is_some() => {
                        context.record(WIDENED, function, function.location(inst));
                    }
                    _ => {}
                }
            }
        }
        while let Some(compare) = self.comparisons.pop() {
            self.widen_comparison(function, &loops, compare);
        }
        self.truncate_counters(function, &loops);
        self.replacements.apply(function);
        Ok(())
    }
}
