//! Sums of vectors of which only the total of all lanes is read.
//!
//! ```text
//! loop:  %sum  = phi zero, %next              loop:  %sum  = phi zero, %next           ; v4i32
//!        %next = add v16i32 %sum, %products          %next = G_SDOT %a, %b, %sum
//! exit:  %total = reduce.add %next            exit:  %total = reduce.add %next
//! ```
//!
//! A *member* is an addition, a phi or a partial reduction that only members and whole reductions read. Addition wraps
//! and is associative, so a member may be replaced by any vector with the same total: its terms may land in any lane,
//! and it may have fewer lanes. Members that read each other form a *web*. If one of a web's [terms](super::terms) has
//! an instruction, the whole web is rebuilt in the type that suits that.

use mir_core::{DisjointSets, Function, IdMap, Inst, Opcode as O, Operand, Type, VReg};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rewriter::Rewriter;
use super::{SUM, has_usual_lanes};
use crate::opcode_families::VECTOR_BITS;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Addition,
    Phi,
    /// `vector.partial.reduce.add`, which does not say in which lanes its terms land.
    Partial,
    /// `vector.reduce.add`.
    Total,
}

fn role(function: &Function, inst: Inst) -> Option<Role> {
    let role = match (function.opcode(inst), function.operands(inst)) {
        (O::G_ADD, _) => Role::Addition,
        (O::PHI, _) => Role::Phi,
        (O::G_INTRINSIC, &[_, Operand::Name(name), _]) if function.name(name) == "vector.reduce.add" => Role::Total,
        (O::G_INTRINSIC, &[_, Operand::Name(name), _, _]) if function.name(name) == "vector.partial.reduce.add" => {
            Role::Partial
        }
        _ => return None,
    };
    let result = function.ty(function.results(inst).next()?);
    let is_usual = |ty: Type| has_usual_lanes(ty) && ty.lanes().is_power_of_two() && ty.element() == result.element();
    let has_right_result = if role == Role::Total { !result.is_vector() } else { is_usual(result) };
    (has_right_result && function.inputs(inst).all(|input| is_usual(function.ty(input)))).then_some(role)
}

/// A member or a whole reduction.
#[derive(Clone, Copy)]
struct Part {
    inst: Inst,
    role: Role,
}

/// A part of a web that is rebuilt.
#[derive(Clone, Copy)]
struct Rebuilt {
    inst: Inst,
    role: Role,
    /// The type of the web's new members.
    ty: Type,
}

/// The sizes that decide the type of a web's new members.
#[derive(Clone, Copy)]
struct Web {
    /// The bits of its smallest member. The new ones take no more registers.
    member_bits: u32,
    /// The most bits that an instruction reads of one term, if any term has an instruction.
    term_bits: Option<u32>,
}

#[derive(Default)]
pub(super) struct Sums {
    is_member: IdMap<VReg, bool>,
    /// The members and the whole reductions, each after those that it reads, but for phis.
    parts: Vec<Part>,
    has_reductions: bool,
}

impl Sums {
    pub(super) fn is_empty(&self) -> bool {
        !self.has_reductions
    }

    fn is_member(&self, value: VReg) -> bool {
        self.is_member.get(value) == Some(&true)
    }

    pub(super) fn includes(&self, function: &Function, inst: Inst) -> bool {
        function.results(inst).next().is_some_and(|result| self.is_member(result))
    }

    /// Finds the members. All that could be are taken for members, until something else is found to read them.
    pub(super) fn find(&mut self, function: &Function, candidates: &[Inst]) {
        self.is_member.clear();
        self.parts.clear();
        self.parts.extend(candidates.iter().filter_map(|&inst| Some(Part { inst, role: role(function, inst)? })));
        self.has_reductions = self.parts.iter().any(|part| matches!(part.role, Role::Partial | Role::Total));
        if !self.has_reductions {
            return;
        }
        self.is_member.reset(function.vreg_count(), false);
        for &Part { inst, role } in &self.parts {
            self.is_member[function.value(inst, 0)] = role != Role::Total;
        }
        let mut readers: Vec<Inst> =
            candidates.iter().copied().filter(|&inst| role(function, inst).is_none()).collect();
        while let Some(reader) = readers.pop() {
            for input in function.inputs(reader) {
                if std::mem::take(&mut self.is_member[input]) {
                    readers.extend(function.definition(input));
                }
            }
        }
        self.parts.retain(|&Part { inst, role }| role == Role::Total || self.is_member[function.value(inst, 0)]);
    }

    /// Rewrites a partial reduction that is no member, and so must keep its type.
    pub(super) fn rewrite_lone(&self, rewriter: &mut Rewriter<'_, '_, '_>, inst: Inst) -> Option<VReg> {
        if role(rewriter.function, inst) != Some(Role::Partial) || self.includes(rewriter.function, inst) {
            return None;
        }
        let [result, sum, term] = [0, 2, 3].map(|place| rewriter.function.value(inst, place));
        let ty = rewriter.ty(result);
        rewriter.term_bits(term).filter(|_| ty.bits() >= VECTOR_BITS && rewriter.ty(sum) == ty)?;
        rewriter.attempt(SUM, |rewriter| Some(rewriter.add_term(Some(sum), term, ty)))
    }

    pub(super) fn rewrite(&self, rewriter: &mut Rewriter<'_, '_, '_>) {
        let rebuilt = self.choose_types(rewriter);
        let mut new_for_old = FxHashMap::default();
        // Phis may read members that come after them, so they get their values first and their inputs last.
        for &Rebuilt { inst, ty, .. } in rebuilt.iter().filter(|part| part.role == Role::Phi) {
            rewriter.move_before(inst);
            new_for_old.insert(rewriter.function.value(inst, 0), rewriter.insert(O::PHI, ty, &[]));
        }
        for &Rebuilt { inst, role, ty } in rebuilt.iter().filter(|part| part.role != Role::Phi) {
            rewriter.move_before(inst);
            let inputs: SmallVec<[VReg; 2]> = rewriter.function.inputs(inst).collect();
            let sum = add_up(rewriter, &inputs, ty, &new_for_old);
            if role == Role::Total {
                rewriter.function.set_reg(inst, 2, sum);
                rewriter.record(SUM);
            } else {
                new_for_old.insert(rewriter.function.value(inst, 0), sum);
            }
        }
        for &Rebuilt { inst, ty, .. } in rebuilt.iter().filter(|part| part.role == Role::Phi) {
            let new_value = new_for_old[&rewriter.function.value(inst, 0)];
            let new_phi = rewriter.function.definition(new_value).expect("it was inserted above");
            for (input, predecessor) in rewriter.function.phi_inputs(inst).collect::<Vec<_>>() {
                rewriter.position = rewriter.function.before_terminators(predecessor);
                let sum = add_up(rewriter, &[input], ty, &new_for_old);
                rewriter.function.push_operands(new_phi, &[sum.into(), predecessor.into()]);
            }
        }
        for &Rebuilt { inst, .. } in rebuilt.iter().filter(|part| part.role != Role::Total) {
            rewriter.function.remove(inst);
            rewriter.has_changed = true;
        }
    }

    /// The parts of the webs that are worth rebuilding.
    fn choose_types(&self, rewriter: &Rewriter<'_, '_, '_>) -> Vec<Rebuilt> {
        let function = &*rewriter.function;
        let mut sets = DisjointSets::<VReg>::default();
        for &Part { inst, .. } in &self.parts {
            let members = function.inputs(inst).filter(|&input| self.is_member(input));
            members.for_each(|member| sets.union(function.value(inst, 0), member));
        }
        let mut webs = FxHashMap::<VReg, Web>::default();
        for &Part { inst, role } in &self.parts {
            let web = webs.entry(sets.find(function.value(inst, 0)));
            let web = web.or_insert(Web { member_bits: u32::MAX, term_bits: None });
            let vector = function.value(inst, if role == Role::Total { 2 } else { 0 });
            web.member_bits = web.member_bits.min(function.ty(vector).bits());
            for term in function.inputs(inst).filter(|&input| !self.is_member(input)) {
                web.term_bits = web.term_bits.max(rewriter.term_bits(term));
            }
        }
        let with_type = |&Part { inst, role }: &Part| {
            let result = function.value(inst, 0);
            let web = webs[&sets.find(result)];
            let lane = function.ty(result).element();
            let bits = web.term_bits?.min(web.member_bits).max(VECTOR_BITS);
            Some(Rebuilt { inst, role, ty: lane.vector(bits / lane.bits()) })
        };
        self.parts.iter().filter_map(with_type).collect()
    }
}

/// A vector of type `ty` with the total of `inputs`. Members come first, so that instructions can add terms to them.
fn add_up(rewriter: &mut Rewriter<'_, '_, '_>, inputs: &[VReg], ty: Type, new_for_old: &FxHashMap<VReg, VReg>) -> VReg {
    let mut sum = None;
    for &member in inputs.iter().filter_map(|input| new_for_old.get(input)) {
        sum = Some(rewriter.add_to(sum, member));
    }
    for &term in inputs.iter().filter(|input| !new_for_old.contains_key(input)) {
        sum = Some(rewriter.add_term(sum, term, ty));
    }
    sum.expect("a sum has an input")
}
