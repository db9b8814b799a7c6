//! `gc.statepoint`, `gc.result` and `gc.relocate`.
//!
//! A statepoint is read as the call that it wraps. Only its `gc.relocate`s tell which pointers it moves, and those may
//! stand anywhere. So they are stand-ins until the body ends, and only then does the call become a safepoint.
//!
//! ```text
//! %t = gc.statepoint(@f) ["gc-live"(%p, %d)]         %offset = G_SUB %d, %p
//!                                               =>   %moved = G_CALL @f, root %p
//! %e = gc.relocate(%t, 0, 1)                         %e = G_ADD %moved, %offset
//! ```
//!
//! A derived pointer is kept as its offset, so a collector sees only bases.

use mir_core::{Block, Constant, Function, Inst, KeptValue, Opcode, Operand, Position, Safepoint, Type, VReg};
use rustc_hash::FxHashMap;

use super::calls::{Call, TailMark};
use super::values::{Parts, Value};
use super::{Lowerer, Operands};
use crate::names::excerpt;
use crate::types::Ty;
use crate::{Result, refuse};

/// A statepoint's own arguments before those of its callee: id, bytes to patch, callee, count of arguments, flags.
const LEADING: usize = 5;
/// Two zeros follow them.
const TRAILING: usize = 2;

/// The operand bundles of a statepoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bundle {
    Live,
    Deopt,
}

pub(crate) const OTHER_BUNDLE: &str = "a statepoint can have only the bundles `gc-live` and `deopt`";

/// Refuses the `strategy` that a function names at byte `at`, if its collector needs other tables than stack maps.
pub(crate) fn check_strategy(strategy: &[u8], at: usize) -> Result {
    match strategy {
        b"erlang" | b"ocaml" => {
            refuse(at, format_args!("the frame tables of the strategy `{}` are not supported", excerpt(strategy)))
        }
        _ => Ok(()),
    }
}

struct Statepoint {
    call: Inst,
    /// It defines the token. Its inputs are the live values and then the state, so that those are kept up to date.
    token: Inst,
    live_count: usize,
    is_managed_for_state: Vec<bool>,
    result: Value,
    safepoint: Safepoint,
    /// The place among the kept values of each root, and of a vector's first lane.
    place_for_root: FxHashMap<VReg, usize>,
}

/// What a `gc.result` or a `gc.relocate` asks for.
#[derive(Clone, Copy)]
enum Wanted {
    Result { ty: Ty, part: usize },
    Relocated { base: i64, derived: i64 },
}

/// It is a copy of the token for now.
struct StandIn {
    inst: Inst,
    wanted: Wanted,
    at: usize,
}

#[derive(Default)]
pub(super) struct Statepoints {
    /// The bundles of the call that is being read.
    bundled: Vec<(Bundle, Value)>,
    /// Their tokens and their calls ascend.
    all: Vec<Statepoint>,
    stand_ins: Vec<StandIn>,
}

impl Statepoints {
    #[inline]
    pub(super) fn reset(&mut self) {
        if !self.is_empty() {
            *self = Self::default();
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.bundled.is_empty() && self.all.is_empty() && self.stand_ins.is_empty()
    }
}

impl Lowerer<'_> {
    /// Takes a value of a bundle of the statepoint that is lowered next.
    pub(crate) fn add_bundled(&mut self, bundle: Bundle, value: Value) {
        self.statepoints.bundled.push((bundle, value));
    }

    /// Emits the call that a statepoint wraps, with `emit`, and returns its token.
    #[cold]
    pub(super) fn statepoint(
        &mut self,
        call: &Call,
        emit: impl FnOnce(&mut Self, &mut Operands) -> Inst,
    ) -> Result<Value> {
        let (id, callee, wrapped) = self.unwrap_statepoint(call)?;
        let (live, state): (Vec<_>, _) =
            self.statepoints.bundled.drain(..).partition(|&(bundle, _)| bundle == Bundle::Live);
        let token = self.function.new_value(Ty::TOKEN.mir);
        let mut operands = vec![Operand::def(token)];
        for &(_, value) in &live {
            if !value.ty.has_pointers() || matches!(self.function.constant(value.leaf()), Some(Constant::Slot(..))) {
                return refuse(self.start, "`gc-live` can hold only pointers to objects, and no `alloca`");
            }
            operands.push(value.leaf().into());
        }
        for &(_, value) in &state {
            operands.push(self.state_word(value)?.into());
        }
        let definition = self.emit(Opcode::IMPLICIT_DEF, &operands);
        let mut inst = definition;
        let result = self.function_call(&wrapped, callee, |this, operands| {
            inst = emit(this, operands);
            inst
        })?;
        self.statepoints.all.push(Statepoint {
            call: inst,
            token: definition,
            live_count: live.len(),
            is_managed_for_state: state.iter().map(|(_, value)| value.ty.is_managed()).collect(),
            result,
            safepoint: Safepoint::new(id, Vec::new()),
            place_for_root: FxHashMap::default(),
        });
        Ok(Value::of(Ty::TOKEN, token))
    }

    /// The id, the callee and the call that are in the arguments of `call`.
    fn unwrap_statepoint<'c>(&self, call: &Call<'c>) -> Result<(u64, Value, Call<'c>)> {
        let number = |index: usize| {
            let value = call.arguments.get(index)?.value;
            value.ty.is_int().then(|| self.function.int(value.leaf()))?
        };
        let count = call.arguments.len().saturating_sub(LEADING + TRAILING);
        let end = LEADING + count;
        let ([Some(id), Some(patch_bytes), Some(stated_count), Some(flags), Some(0), Some(0)], Ty::TOKEN) =
            ([0, 1, 3, 4, end, end + 1].map(number), call.result.ty)
        else {
            return refuse(
                self.start,
                "the types or constants of the call do not fit `llvm.experimental.gc.statepoint`",
            );
        };
        if patch_bytes != 0 || flags != 0 {
            return refuse(self.start, "a statepoint with bytes to patch or with flags is not supported");
        }
        let callee = call.arguments[2];
        let Some(result) = callee.parameter.pointee.filter(|&ty| ty == Ty::VOID || ty.is_sized()) else {
            return refuse(self.start, "the callee of a statepoint needs an `elementtype`");
        };
        let fixed_count = callee.parameter.callee_fixed_count.map(|count| usize::from(count.get() - 1));
        if stated_count != count as i64 || fixed_count.is_some_and(|fixed| fixed > count) {
            return refuse(self.start, "the statepoint has another number of arguments than it states");
        }
        let mut wrapped = Call { tail_mark: TailMark::None, fixed_count, ..call.clone() };
        wrapped.result.ty = result;
        wrapped.arguments = call.arguments[LEADING..end].to_vec();
        if wrapped.arguments.iter().any(|argument| !argument.value.ty.is_sized()) {
            return refuse(self.start, "an argument of the statepoint's callee has no size");
        }
        Ok((id as u64, callee.value, wrapped))
    }

    /// A value of the bundle `deopt` as a word. A constant is extended by its sign, as llc does, and any other by zeros.
    fn state_word(&mut self, value: Value) -> Result<VReg> {
        let (ty, word) = (value.ty.mir, self.address_type());
        if !value.ty.is_leaf() || ty.is_vector() || ty.bits() > word.bits() {
            let ty = self.types.show(value.ty);
            return refuse(
                self.start,
                format_args!("`deopt` can hold only scalars that fit in a register, not `{ty}`"),
            );
        }
        Ok(match self.function.constant(value.leaf()) {
            Some(Constant::Int(bits)) if ty != Type::I1 && !ty.is_float() => self.function.new_int(word, bits),
            Some(Constant::Int(bits)) => self.function.new_int(word, ty.zero_extend(bits) as i64),
            Some(Constant::Undef) => self.function.new_int(word, 0),
            _ if ty.is_float() => {
                let bits = self.apply(Opcode::G_BITCAST, Type::int(ty.bits()), [value.leaf()]);
                self.resize(bits, word, Opcode::G_ZEXT)
            }
            _ => self.resize(value.leaf(), word, Opcode::G_ZEXT),
        })
    }

    /// `gc.result`, or `gc.relocate` with its two indexes. The types of `call` have been checked.
    #[cold]
    pub(super) fn projection(&mut self, call: &Call) -> Result<Value> {
        let (ty, token) = (call.result.ty, call.arguments[0].value.leaf());
        let indexes: Vec<i64> =
            call.arguments[1..].iter().filter_map(|index| self.function.int(index.value.leaf())).collect();
        let value = self.new_value(ty)?;
        for (part, result) in self.parts(value).into_iter().enumerate() {
            let wanted = match indexes[..] {
                [base, derived] => Wanted::Relocated { base, derived },
                _ => Wanted::Result { ty, part },
            };
            let inst = self.emit(Opcode::COPY, &[Operand::def(result), token.into()]);
            self.statepoints.stand_ins.push(StandIn { inst, wanted, at: self.start });
        }
        Ok(value)
    }

    /// Makes the calls safepoints, and gives the stand-ins their values. It comes once the landing pads are connected.
    #[cold]
    pub(super) fn finish_statepoints(&mut self) -> Result {
        let Statepoints { mut all, stand_ins, .. } = std::mem::take(self.statepoints);
        all.iter_mut().for_each(|statepoint| statepoint.keep_state(self.function));
        for StandIn { inst, wanted, at } in stand_ins {
            let token = self.function.value(inst, 1);
            // The optimiser leaves this in code that never runs.
            if self.function.constant(token) == Some(Constant::Undef) {
                self.function.rewrite(inst, Opcode::IMPLICIT_DEF, &[self.function.operands(inst)[0]]);
                continue;
            }
            let Some((place, has_unwound)) = self.statepoint_of(&all, token) else {
                return refuse(at, "the token is neither a statepoint's, nor that of a landing pad of one alone");
            };
            let value = match wanted {
                Wanted::Result { ty, part } if ty == all[place].result.ty && !has_unwound => {
                    let parts: Parts = self.parts(all[place].result);
                    Some(parts[part])
                }
                Wanted::Result { .. } => None,
                Wanted::Relocated { base, derived } => {
                    all[place].relocate(self.function, inst, [base, derived], has_unwound)
                }
            };
            let Some(value) = value else { return refuse(at, "the statepoint has no such value of this type") };
            self.function.set_reg(inst, 1, value);
        }
        for statepoint in all {
            self.function.truncate_operands(statepoint.token, 1);
            self.function.attach_safepoint(statepoint.call, &statepoint.safepoint);
        }
        Ok(())
    }

    /// The place in `all` of the statepoint that `token` stands for, and whether it is that of its landing pad.
    fn statepoint_of(&self, all: &[Statepoint], token: VReg) -> Option<(usize, bool)> {
        let definition = self.function.defined_by(token, Opcode::IMPLICIT_DEF)?;
        if let Ok(place) = all.binary_search_by_key(&definition, |statepoint| statepoint.token) {
            return Some((place, false));
        }
        let only_source =
            |block: Block| if let [only] = *self.function.predecessors(block) { Some(only) } else { None };
        let pad = only_source(self.function.block_of(definition))
            .filter(|&pad| self.function.block(pad).landing_pad.is_some())?;
        let invoke = self.function.last_inst(only_source(pad)?)?;
        Some((all.binary_search_by_key(&invoke, |statepoint| statepoint.call).ok()?, true))
    }
}

/// Inserts an instruction with one result before `next`.
fn compute_before(function: &mut Function, next: Inst, opcode: Opcode, ty: Type, inputs: &[VReg]) -> VReg {
    let result = function.new_value(ty);
    let operands: Operands =
        [Operand::def(result)].into_iter().chain(inputs.iter().map(|&input| input.into())).collect();
    function.insert(Position::Before(next), opcode, &operands, function.location(next));
    result
}

impl Statepoint {
    /// A managed pointer of the state is a root too, even if nothing else needs it.
    fn keep_state(&mut self, function: &mut Function) {
        let values: Vec<VReg> = function.inputs(self.token).skip(self.live_count).collect();
        for (value, &is_managed) in values.into_iter().zip(&self.is_managed_for_state) {
            let mut kept = KeptValue::state(value);
            if is_managed {
                kept.returned = Some(function.new_vreg_like(value));
                self.place_for_root.insert(value, self.safepoint.kept.len());
            }
            self.safepoint.kept.push(kept);
        }
    }

    /// What the live value at the second of `indexes`, whose base is at the first, is at `stand_in`.
    fn relocate(
        &mut self,
        function: &mut Function,
        stand_in: Inst,
        indexes: [i64; 2],
        has_unwound: bool,
    ) -> Option<VReg> {
        let ty = function.ty(function.value(stand_in, 0));
        let [base, derived] = indexes.map(|index| {
            let index = usize::try_from(index).ok().filter(|&index| index < self.live_count)?;
            Some(function.value(self.token, 1 + index)).filter(|&value| function.ty(value) == ty)
        });
        let (base, derived) = base.zip(derived)?;
        let moved = self.moved(function, stand_in, base, has_unwound);
        if derived == base {
            return Some(moved);
        }
        let offset = compute_before(function, self.call, Opcode::G_SUB, ty, &[derived, base]);
        Some(compute_before(function, stand_in, Opcode::G_ADD, ty, &[moved, offset]))
    }

    /// Makes `base` a root, or each of its lanes, and returns what it is at `stand_in`.
    fn moved(&mut self, function: &mut Function, stand_in: Inst, base: VReg, has_unwound: bool) -> VReg {
        let (ty, kept) = (function.ty(base), &mut self.safepoint.kept);
        let word = ty.element();
        let first = *self.place_for_root.entry(base).or_insert_with(|| {
            for lane in 0..ty.lanes() {
                let mut pointer = base;
                if ty.is_vector() {
                    let lane = function.new_int(word, lane.into());
                    pointer = compute_before(function, self.call, Opcode::G_EXTRACT_LANE, word, &[base, lane]);
                }
                kept.push(KeptValue::root(pointer, function.new_value(word)));
            }
            kept.len() - ty.lanes() as usize
        });
        let mut moved = function.new_constant(ty, Constant::Undef);
        for (lane, root) in (0..).zip(&mut kept[first..][..ty.lanes() as usize]) {
            let result = if has_unwound { &mut root.unwound } else { &mut root.returned };
            let pointer = *result.get_or_insert_with(|| function.new_value(word));
            if !ty.is_vector() {
                return pointer;
            }
            let lane = function.new_int(word, lane);
            moved = compute_before(function, stand_in, Opcode::G_INSERT_LANE, ty, &[moved, pointer, lane]);
        }
        moved
    }
}
