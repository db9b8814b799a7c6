//! Calls of the C library's functions on memory and strings, and of those on floats whose result is exact.

use mir_core::{
    CallFlags, Condition, Constant, Convention, Inst, InstFlags, Label, Memory, Opcode as O, Operand, Type, VReg,
};
use smallvec::SmallVec;

use super::operation::{NO_FLAGS, Operation, is_word};
use super::{LIBRARY, Simplifier};

/// The most bytes of a constant string that are read.
const MAX_STRING: u64 = 4096;
/// The most bytes that are compared without a call.
const MAX_COMPARED: u32 = 16;

#[derive(Clone, Copy)]
enum Routine {
    /// `memcpy`, `memmove` or `memset`, as this opcode.
    Block(O),
    Strlen,
    Strnlen,
    Strchr,
    Strrchr,
    Memchr,
    Strcpy,
    Strcmp,
    Strncmp,
    Memcmp,
    Bcmp,
    /// One that is this opcode, unless it gives a NaN and sets `errno`.
    Arithmetic(O),
    /// One that is left to the library.
    Other,
}

impl Routine {
    /// The routine of that name and its parameters: `w` is as wide as an address, `i` is an `int`, `f` a `float`
    /// and `d` a `double`. Its result comes first.
    fn named(name: &str) -> Option<(Self, &'static str)> {
        Some(match name {
            "memcpy" => (Self::Block(O::G_MEMCPY), "wwww"),
            "memmove" => (Self::Block(O::G_MEMMOVE), "wwww"),
            "memset" => (Self::Block(O::G_MEMSET), "wwiw"),
            "strlen" => (Self::Strlen, "ww"),
            "strnlen" => (Self::Strnlen, "www"),
            "strchr" => (Self::Strchr, "wwi"),
            "strrchr" => (Self::Strrchr, "wwi"),
            "memchr" => (Self::Memchr, "wwiw"),
            "sqrt" => (Self::Arithmetic(O::G_FSQRT), "dd"),
            "sqrtf" => (Self::Arithmetic(O::G_FSQRT), "ff"),
            "fmod" => (Self::Arithmetic(O::G_FREM), "ddd"),
            "fmodf" => (Self::Arithmetic(O::G_FREM), "fff"),
            "strcpy" => (Self::Strcpy, "www"),
            "strcmp" => (Self::Strcmp, "iww"),
            "strncmp" => (Self::Strncmp, "iwww"),
            "memcmp" => (Self::Memcmp, "iwww"),
            "bcmp" => (Self::Bcmp, "iwww"),
            "stpcpy" | "strcat" => (Self::Other, "www"),
            "strncpy" | "strncat" => (Self::Other, "wwww"),
            _ => return None,
        })
    }
}

impl Simplifier<'_, '_> {
    /// Returns `None` if it leaves the call alone.
    pub(super) fn visit_call(&mut self, call: Inst) -> Option<()> {
        let &[result, Operand::CallSite(site), callee, ref arguments @ ..] = self.function.operands(call) else {
            return None;
        };
        let Constant::Address(Label::Symbol(symbol), 0) = self.function.constant(callee.vreg()?)? else { return None };
        let (info, signature) = (&self.context.module()[symbol], self.function.call_site(site));
        if info.is_local() || !signature.flags.contains(CallFlags::BUILTIN) {
            return None;
        }
        // A fortified function has one more parameter: the size of the object that it writes.
        let fortified = info.name().strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
        let (routine, letters) = Routine::named(fortified.unwrap_or(info.name()))?;
        let word = self.ty(callee.vreg()?);
        let letters = letters.bytes().chain(fortified.map(|_| b'w'));
        let types = signature.results.iter().chain(signature.params.iter()).map(|param| param.ty);
        let type_of = |letter| match letter {
            b'w' => word,
            b'f' => Type::F32,
            b'd' => Type::F64,
            _ => Type::I32,
        };
        let is_usual = types.eq(letters.map(type_of))
            && signature.convention == Convention::C
            && signature.fixed_count.is_none()
            && !self.function.flags(call).contains(InstFlags::MUST_TAIL);
        if !is_usual || !is_word(word) || !self.context.allows(LIBRARY) {
            return None;
        }
        let mut arguments: SmallVec<[VReg; 4]> = arguments.iter().filter_map(Operand::vreg).collect();
        if fortified.is_some() {
            let room = arguments.pop()?;
            self.is_room_enough(routine, &arguments, room).then_some(())?;
        }
        match self.routine_result(call, result.vreg()?, routine, &arguments) {
            Some(value) => self.replace(call, value),
            None => self.call_unfortified(call, fortified?)?,
        }
        self.context.record(LIBRARY, self.function, self.location);
        Some(())
    }

    /// Whether the check of a fortified function cannot fail.
    fn is_room_enough(&mut self, routine: Routine, arguments: &[VReg], room: VReg) -> bool {
        let least_room = self.facts(room).unsigned_min();
        match routine {
            Routine::Block(_) => arguments[2] == room || self.facts(arguments[2]).unsigned_max() <= least_room,
            Routine::Strcpy if self.string_length(arguments[1]).is_some_and(|length| length < least_room) => true,
            Routine::Strcpy | Routine::Other => self.int(room) == Some(-1),
            _ => false,
        }
    }

    /// Makes `call` one of the library's function `name`, without its last argument.
    fn call_unfortified(&mut self, call: Inst, name: &str) -> Option<()> {
        let module = self.context.module();
        let label = match module.symbol_named(name) {
            Some(symbol) if module[symbol].is_defined() => return None,
            Some(symbol) => Label::Symbol(symbol),
            None => Label::Library(self.function.add_name(name)),
        };
        let mut signature = self.function.call_site(self.function.site_of(call)?).clone();
        signature.params.truncate(signature.params.len() - 1);
        let mut operands: SmallVec<[Operand; 8]> = self.function.operands(call).into();
        operands.pop();
        let word = self.ty(operands[2].vreg()?);
        let result = self.function.new_value(word);
        operands[0] = Operand::def(result);
        operands[1] = Operand::CallSite(self.function.add_call_site(signature));
        operands[2] = self.function.new_constant(word, Constant::Address(label, 0)).into();
        let plain = self.insert(O::G_CALL, &operands);
        self.function.set_flags(plain, self.function.flags(call));
        self.replace(call, result);
        Some(())
    }

    /// Does the work of `routine` without a call, and returns its result.
    fn routine_result(&mut self, call: Inst, result: VReg, routine: Routine, arguments: &[VReg]) -> Option<VReg> {
        let word = self.ty(arguments[0]);
        match (routine, arguments) {
            (Routine::Block(opcode), &[to, from, length]) => {
                let from = if opcode == O::G_MEMSET { self.resize(O::G_ZEXT, Type::I8, from) } else { from };
                self.block_operation(opcode, to, from, length);
                Some(to)
            }
            (Routine::Strlen, &[string]) => Some(self.number(word, self.string_length(string)? as i64)),
            (Routine::Strnlen, &[string, limit]) => {
                let length = self.string_length(string)?.min(word.zero_extend(self.int(limit)?));
                Some(self.number(word, length as i64))
            }
            (Routine::Strchr | Routine::Strrchr, &[string, wanted]) => {
                // The zero at the end can be found too.
                let places = 0..=self.string_length(string)?;
                match routine {
                    Routine::Strchr => self.find_byte(string, wanted, places),
                    _ => self.find_byte(string, wanted, places.rev()),
                }
            }
            (Routine::Memchr, &[start, wanted, length]) => {
                let length = Some(word.zero_extend(self.int(length)?)).filter(|&length| length <= MAX_STRING)?;
                self.find_byte(start, wanted, 0..length)
            }
            (Routine::Arithmetic(opcode), _) => {
                let operation = Operation::new(opcode, self.ty(result), arguments);
                let constant = self.evaluate_with(&operation, operation.a)?;
                Some(self.function.new_constant(operation.ty, constant))
            }
            (Routine::Strcpy, &[to, from]) => {
                let length = self.number(word, self.string_length(from)? as i64 + 1);
                self.block_operation(O::G_MEMCPY, to, from, length);
                Some(to)
            }
            (Routine::Strcmp, &[a, b]) => self.order_of_constants(a, b, u64::MAX, true),
            (Routine::Strncmp, &[a, b, limit]) => {
                self.order_of_constants(a, b, word.zero_extend(self.int(limit)?), true)
            }
            (Routine::Memcmp | Routine::Bcmp, &[a, b, length]) => {
                let length = word.zero_extend(self.int(length)?);
                let needs_order = matches!(routine, Routine::Memcmp) && !self.is_only_tested_for_zero(call, result);
                self.order_of_constants(a, b, length, false).or_else(|| self.compare_bytes(a, b, length, needs_order))
            }
            _ => None,
        }
    }

    fn block_operation(&mut self, opcode: O, to: VReg, from: VReg, length: VReg) {
        let inst = self.insert(opcode, &[to.into(), from.into(), length.into()]);
        self.function.set_memory(inst, Some(Memory::new(0, 1)));
        self.visit_block_operation(inst);
    }

    fn string_length(&self, string: VReg) -> Option<u64> {
        let place = self.constant_place(string)?;
        (0..MAX_STRING).map_while(|index| place.byte(index)).position(|byte| byte == 0).map(|length| length as u64)
    }

    /// The address of the first of `places` in the constant at `start` that holds the byte `wanted`, or null.
    fn find_byte(&mut self, start: VReg, wanted: VReg, places: impl Iterator<Item = u64>) -> Option<VReg> {
        let (constant, wanted) = (self.constant_place(start)?, self.int(wanted)? as u8);
        for place in places {
            if constant.byte(place)? == wanted {
                return Some(self.with_number(O::G_ADD, InstFlags::FROM_POINTER, start, place as i64));
            }
        }
        Some(self.number(self.ty(start), 0))
    }

    /// The order of at most `limit` constant bytes, as -1, 0 or 1.
    fn order_of_constants(&mut self, a: VReg, b: VReg, limit: u64, ends_at_zero: bool) -> Option<VReg> {
        let mut order = 0;
        for index in 0..limit {
            let (x, y) = (self.constant_place(a)?.byte(index)?, self.constant_place(b)?.byte(index)?);
            order = x.cmp(&y) as i64;
            if order != 0 || ends_at_zero && x == 0 {
                break;
            }
            if index == MAX_STRING {
                return None;
            }
        }
        Some(self.number(Type::I32, order))
    }

    /// Whether all that reads the result of `call` is an equality with zero that closely follows it.
    fn is_only_tested_for_zero(&self, call: Inst, result: VReg) -> bool {
        const MAX_DISTANCE: usize = 4;
        let is_test = |inst| {
            self.decode(inst).is_some_and(|test| {
                let is_equality = test.opcode == O::G_ICMP && test.condition.is_equality();
                is_equality && test.other_than(result).is_some_and(|other| self.int(other) == Some(0))
            })
        };
        self.is_used_once(result) && self.function.insts_after(call).take(MAX_DISTANCE).any(is_test)
    }

    /// Compares a few bytes as one integer, or as two that may overlap.
    fn compare_bytes(&mut self, a: VReg, b: VReg, length: u64, needs_order: bool) -> Option<VReg> {
        let length = u32::try_from(length).ok().filter(|length| (1..=MAX_COMPARED).contains(length))?;
        if needs_order && length != 1 {
            return None;
        }
        let size = (1 << length.ilog2()).min(self.ty(a).bytes());
        if length > 2 * size {
            return None;
        }
        let load_both = |this: &mut Self, offset: u32| {
            [a, b].map(|start| {
                let address = this.with_number(O::G_ADD, InstFlags::FROM_POINTER, start, offset.into());
                this.load(Type::int(8 * size), address, Memory::new(size, 1))
            })
        };
        let [x, y] = load_both(self, 0);
        if needs_order {
            let [x, y] = [x, y].map(|byte| self.convert(O::G_ZEXT, Type::I32, byte));
            return Some(self.binary(O::G_SUB, InstFlags::NO_SIGNED_WRAP, x, y));
        }
        let mut difference = self.binary(O::G_XOR, NO_FLAGS, x, y);
        if length != size {
            let [x, y] = load_both(self, length - size);
            let rest = self.binary(O::G_XOR, NO_FLAGS, x, y);
            difference = self.binary(O::G_OR, NO_FLAGS, difference, rest);
        }
        let differs = self.compare_with(Condition::Ne, difference, 0);
        Some(self.convert(O::G_ZEXT, Type::I32, differs))
    }
}
