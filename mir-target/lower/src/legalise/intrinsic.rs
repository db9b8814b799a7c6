//! The intrinsics that mean the same on every target.
//!
//! The target is asked first, to replace an intrinsic or to keep it for its selector. What it does not know is written
//! here with generic operations or calls. An intrinsic's types come unchecked from the input, so each expansion checks
//! them, and declines what does not fit.

use mir_core::Condition::{Eq, FUno, Ne, Slt};
use mir_core::{InstFlags, Memory, Opcode as O, OpcodeGroup, Operand, Type, VReg};
use smallvec::SmallVec;

use super::float::is_half;
use super::{Emitter, Values};

/// The functions of `<math.h>` that take and return what their intrinsics do.
const MATH: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "log", "log10", "log2", "pow",
    "sin", "sinh", "tan", "tanh",
];

/// The other intrinsics that work on a vector lane by lane.
const BY_LANE: &[&str] = &["frexp", "llrint", "llround", "lrint", "lround", "modf", "powi", "sincos"];

/// Those that targets select as they are, which take integers and give at most one.
const ON_INTEGERS: &[&str] = &[
    "clear_cache",
    "debugtrap",
    "eh.dwarf.cfa",
    "eh.sjlj.longjmp",
    "eh.sjlj.setjmp",
    "frameaddress",
    "get.rounding",
    "prefetch",
    "readcyclecounter",
    "returnaddress",
    "set.rounding",
    "stackguard",
    "thread.pointer",
];

/// A call of an intrinsic.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Intrinsic<'a> {
    /// Its name, as `G_INTRINSIC` has it.
    pub name: &'a str,
    /// The types of its results.
    pub results: &'a [Type],
    /// Its arguments.
    pub arguments: &'a [VReg],
    /// Facts about the call.
    pub flags: InstFlags,
}

impl<'a> Intrinsic<'a> {
    /// A call without flags.
    pub fn new(name: &'a str, results: &'a [Type], arguments: &'a [VReg]) -> Self {
        Self { name, results, arguments, flags: InstFlags::empty() }
    }
}

impl Emitter<'_> {
    /// Emits an intrinsic that only computes its results from its arguments.
    pub fn intrinsic(&self, name: &str, results: &[Type], arguments: &[VReg]) -> Values {
        self.emit_intrinsic(&Intrinsic { name, results, arguments, flags: InstFlags::PURE }, None)
    }

    /// Emits `call`; if the selector takes it, with that memory operand.
    pub fn emit_intrinsic(&self, call: &Intrinsic<'_>, memory: Option<Memory>) -> Values {
        if let Some(values) = self.target.lower_intrinsic(self, call) {
            return values;
        }
        let is_selected = self.target.has_intrinsic(call.name) || self.target.pair_atomics().has_intrinsic(call.name);
        if !is_selected && !crate::calls::lowers_intrinsic(call.name) {
            return self.expand_intrinsic(call).unwrap_or_else(|| {
                self.refuse(Type::I1, format!("the intrinsic `llvm.{}` is not supported on this target", call.name));
                call.results.iter().map(|&ty| self.undef(ty)).collect()
            });
        }
        let registers: Values = call.results.iter().flat_map(|&ty| self.new_registers(ty)).collect();
        let mut types = call.results.iter().copied().chain(call.arguments.iter().map(|&argument| self.ty(argument)));
        let fits = !ON_INTEGERS.contains(&call.name) || call.results.len() <= 1 && types.all(Type::is_int);
        if !fits || registers.len() != call.results.len() {
            self.refuse(Type::I1, format!("these types do not fit `llvm.{}`", call.name));
        }
        let mut operands: SmallVec<[Operand; 8]> = registers.iter().map(|&register| Operand::def(register)).collect();
        operands.push(Operand::Name(self.function_mut().add_name(call.name)));
        operands.extend(call.arguments.iter().flat_map(|&argument| self.registers_of(argument)).map(Operand::from));
        let inst = self.insert(O::G_INTRINSIC, &operands);
        self.function_mut().set_flags(inst, call.flags);
        self.function_mut().set_memory(inst, memory);
        let mut registers = registers.into_iter();
        call.results.iter().map(|&ty| self.join_registers(ty, &mut registers)).collect()
    }

    fn expand_intrinsic(&self, call: &Intrinsic<'_>) -> Option<Values> {
        if MATH.contains(&call.name) || BY_LANE.contains(&call.name) {
            return self.expand_math(call);
        }
        if let Some(kind) = call.name.strip_prefix("vector.reduce.") {
            return Some(Values::from([self.expand_reduction(kind, call)?]));
        }
        let all_are = |ty: Type, values: &[VReg]| values.iter().all(|&value| self.ty(value) == ty);
        let value = match (call.name, call.results, call.arguments) {
            ("prefetch", [], _) => return Some(Values::new()),
            ("debugtrap" | "ubsantrap", [], _) => {
                self.insert(O::G_TRAP, &[]);
                return Some(Values::new());
            }
            ("clear_cache", [], [_, _]) => return Some(self.call("__clear_cache", &[], call.arguments)),
            ("is.fpclass", &[ty], &[value, classes])
                if self.ty(value).has_floats() && ty == self.ty(value).with_element(Type::I1) =>
            {
                self.is_in_classes(value, self.int_of(classes)?)
            }
            ("canonicalize", &[ty], &[value]) if ty.has_floats() && all_are(ty, &[value]) => {
                let one = self.power_of_two(ty.element(), false, 0);
                self.apply(O::G_FMUL, &[value, self.convert(O::G_SPLAT, ty, one)])
            }
            ("minimumnum" | "maximumnum", &[ty], &[a, b]) if ty.has_floats() && all_are(ty, &[a, b]) => {
                let a = self.select(self.compare(FUno, a, a), b, a);
                self.order_with_zeros(call.name == "minimumnum", a, self.select(self.compare(FUno, b, b), a, b))
            }
            // A shift has lost bits if shifting back does not restore the value.
            ("sshl.sat" | "ushl.sat", &[ty], &[value, count]) if !ty.has_floats() && all_are(ty, &[value, count]) => {
                let shifted = self.shl(value, count);
                let (restored, limit) = match call.name {
                    "ushl.sat" => (self.lshr(shifted, count), self.int(ty, -1)),
                    _ => {
                        let least = self.sign_bit(ty);
                        (self.ashr(shifted, count), self.select(self.test(Slt, value, 0), least, self.not(least)))
                    }
                };
                self.select(self.compare(Eq, restored, value), shifted, limit)
            }
            ("vector.partial.reduce.add", &[ty], &[sum, more])
                if ty.is_vector()
                    && self.ty(more).is_vector()
                    && self.ty(more).element() == ty.element()
                    && all_are(ty, &[sum]) =>
            {
                let starts = (0..self.ty(more).lanes()).step_by(ty.lanes() as usize);
                starts.fold(sum, |sum, start| self.add(sum, self.slice(more, start, ty.lanes())))
            }
            ("experimental.cttz.elts", &[ty], &[vector, _])
                if ty.is_int() && self.ty(vector).is_vector() && !self.ty(vector).has_floats() =>
            {
                let is_set = if self.ty(vector).element() == Type::I1 { vector } else { self.test(Ne, vector, 0) };
                let bits = self.bitcast(Type::int(self.ty(vector).lanes()), is_set);
                self.zext(ty, self.apply(O::G_CTTZ, &[bits]))
            }
            ("masked.load" | "masked.gather" | "masked.expandload", &[ty], &[place, mask, other])
                if all_are(ty, &[other]) =>
            {
                let memory = Memory::new(ty.element().bytes(), 1);
                let places = self.masked_addresses(ty, place, mask, call.name == "masked.expandload")?;
                let lanes: Values =
                    places.into_iter().map(|place| self.load(ty.element(), place, 0, &memory)).collect();
                self.select(mask, self.build(ty, &lanes), other)
            }
            ("masked.store" | "masked.scatter" | "masked.compressstore", [], &[value, place, mask]) => {
                let memory = Memory::new(self.ty(value).element().bytes(), 1);
                let places = self.masked_addresses(self.ty(value), place, mask, call.name == "masked.compressstore")?;
                self.lanes(value).into_iter().zip(places).for_each(|(lane, place)| self.store(lane, place, 0, &memory));
                return Some(Values::new());
            }
            _ => return None,
        };
        Some(Values::from([value]))
    }

    /// The address of each lane; for one that is masked off, that of a spare slot, so that no branch is needed.
    /// If `is_packed`, such a lane takes no room in memory.
    fn masked_addresses(&self, ty: Type, place: VReg, mask: VReg, is_packed: bool) -> Option<Values> {
        let (size, word) = (ty.element().bytes(), self.registers.word);
        let fits =
            self.ty(mask) == ty.with_element(Type::I1) && [word, ty.with_element(word)].contains(&self.ty(place));
        if !fits || !ty.is_vector() || !ty.element_bits().is_multiple_of(8) {
            return None;
        }
        let places = match self.ty(place).is_vector() {
            true => self.lanes(place),
            false if is_packed => {
                let step = |next: &mut VReg, is_on: VReg| {
                    let after = self.add(*next, self.and(self.resize(O::G_SEXT, word, is_on), size));
                    Some(std::mem::replace(next, after))
                };
                self.lanes(mask).into_iter().scan(place, step).collect()
            }
            false => (0..ty.lanes()).map(|lane| self.add(place, lane * size)).collect(),
        };
        let (spare, _) = self.temporary(size);
        Some(self.lanes(mask).into_iter().zip(places).map(|(is_on, place)| self.select(is_on, place, spare)).collect())
    }

    fn expand_reduction(&self, kind: &str, call: &Intrinsic<'_>) -> Option<VReg> {
        let opcode = match kind {
            "add" => O::G_ADD,
            "mul" => O::G_MUL,
            "and" => O::G_AND,
            "or" => O::G_OR,
            "xor" => O::G_XOR,
            "smin" => O::G_SMIN,
            "smax" => O::G_SMAX,
            "umin" => O::G_UMIN,
            "umax" => O::G_UMAX,
            "fadd" => O::G_FADD,
            "fmul" => O::G_FMUL,
            "fmin" => O::G_FMINNUM,
            "fmax" => O::G_FMAXNUM,
            "fminimum" => O::G_FMINIMUM,
            "fmaximum" => O::G_FMAXIMUM,
            _ => return None,
        };
        let (&vector, start) = call.arguments.split_last()?;
        let element = self.ty(vector).element();
        if !self.ty(vector).is_vector()
            || call.results != [element]
            || element.has_floats() != (opcode.group() == OpcodeGroup::Float)
        {
            return None;
        }
        let combine = |a, b| self.apply(opcode, &[a, b]);
        match *start {
            [] => Some(self.reduce(opcode, vector)),
            [start] if self.ty(start) != element => None,
            [start] if call.flags.contains(InstFlags::REASSOCIATE) => Some(combine(start, self.reduce(opcode, vector))),
            // A float sum must keep its order.
            [start] => Some(self.lanes(vector).into_iter().fold(start, combine)),
            _ => None,
        }
    }

    fn expand_math(&self, call: &Intrinsic<'_>) -> Option<Values> {
        let (&Intrinsic { name, results, arguments, .. }, &value) = (call, call.arguments.first()?);
        let ty = self.ty(value);
        if !ty.has_floats() || results.iter().any(|result| result.with_element(ty) != ty) {
            return None;
        }
        if ty.is_vector() {
            return self.math_by_lane(call, ty);
        }
        if is_half(ty) {
            let widen = |ty| if is_half(ty) { Type::F32 } else { ty };
            let arguments: Values = arguments.iter().map(|&x| self.convert(O::G_FPEXT, widen(self.ty(x)), x)).collect();
            let wide = self.intrinsic(name, &results.iter().copied().map(widen).collect::<Vec<_>>(), &arguments);
            return Some(wide.into_iter().zip(results).map(|(x, &ty)| self.convert(O::G_FPTRUNC, ty, x)).collect());
        }
        let as_c_int = |number| self.resize(O::G_SEXT, Type::I32, number);
        let is_int = |number| self.ty(number).is_int();
        Some(match (name, results, arguments) {
            ("powi", &[result], &[_, power]) if result == ty && is_int(power) => {
                self.call(&format!("__powi{}2", self.mode(ty)), results, &[value, as_c_int(power)])
            }
            ("ldexp", &[result], &[_, power]) if result == ty && is_int(power) => {
                self.call_math(name, results, &[value, as_c_int(power)])
            }
            ("frexp" | "modf", &[first, second], [_]) if first == ty && second.has_floats() == (name == "modf") => {
                let written = if name == "frexp" { Type::I32 } else { ty };
                let (place, memory) = self.temporary(16);
                let returned = self.call_math(name, &[ty], &[value, place])[0];
                Values::from([returned, self.resize(O::G_SEXT, second, self.load(written, place, 0, &memory))])
            }
            ("sincos", _, [_]) if results == [ty; 2] => {
                ["sin", "cos"].iter().map(|name| self.call_math(name, &[ty], arguments)[0]).collect()
            }
            ("lrint" | "lround" | "llrint" | "llround", &[result], [_]) if result.is_int() => {
                let returned = if name.starts_with("ll") { Type::I64 } else { self.registers.word };
                Values::from([self.resize(O::G_SEXT, result, self.call_math(name, &[returned], arguments)[0])])
            }
            _ if MATH.contains(&name) && results == [ty] => self.call_math(name, results, arguments),
            _ => return None,
        })
    }

    fn math_by_lane(&self, call: &Intrinsic<'_>, ty: Type) -> Option<Values> {
        let split = |&value: &VReg| match self.ty(value) {
            own if own.with_element(ty) == ty => Some(self.lanes(value)),
            own => (!own.is_vector()).then(|| Values::repeating(value, ty.lanes() as usize)),
        };
        let inputs: Vec<Values> = call.arguments.iter().map(split).collect::<Option<_>>()?;
        let results: Vec<Type> = call.results.iter().map(|ty| ty.element()).collect();
        let on_lane = |lane: usize| {
            let arguments: Values = inputs.iter().map(|lanes| lanes[lane]).collect();
            self.emit_intrinsic(&Intrinsic { results: &results, arguments: &arguments, ..*call }, None)
        };
        let outputs: Vec<Values> = (0..ty.lanes() as usize).map(on_lane).collect();
        let gather = |(place, &ty): (usize, &Type)| {
            self.build(ty, &outputs.iter().map(|values| values[place]).collect::<Values>())
        };
        Some(call.results.iter().enumerate().map(gather).collect())
    }
}
