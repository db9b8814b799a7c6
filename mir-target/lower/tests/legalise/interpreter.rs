//! Runs generic functions.

use mir_core::{
    AtomicOp, Block, Condition, Constant, Function, Inst, InstFlags, Label, Opcode as O, Operand, Type, VReg,
};
use num_bigint::{BigInt, Sign};
use num_traits::{ToPrimitive, Zero};

use super::scalar::{Lane, compare, evaluate, from_float, signed, to_float, wrap};

/// The bits of a whole value, with its first lane lowest.
pub(crate) type Value = BigInt;

pub(crate) struct Machine<'a> {
    /// The function with symbol `i` is `functions[i]`.
    pub(crate) functions: &'a [Function],
    /// Frames are added at its end.
    pub(crate) memory: Vec<u8>,
    /// Whether an undefined result is junk. If not, or if it comes from a division, the run gives none.
    pub(crate) tolerates_undefined: bool,
}

fn split(value: &Value, ty: Type) -> Vec<Lane> {
    (0..ty.lanes()).map(|lane| wrap(value >> (lane * ty.element_bits()), ty.element_bits())).collect()
}

fn join(lanes: impl DoubleEndedIterator<Item = Lane>, ty: Type) -> Value {
    lanes.rev().fold(BigInt::zero(), |all, lane| all << ty.element_bits() | wrap(lane, ty.element_bits()))
}

fn junk(ty: Type) -> Value {
    wrap(BigInt::from_bytes_le(Sign::Plus, &vec![0xa7; ty.bytes() as usize]), ty.bits())
}

fn index(value: &Value) -> usize {
    value.to_usize().unwrap_or(usize::MAX)
}

pub(crate) const REDUCTIONS: [(&str, O); 6] = [
    ("add", O::G_ADD),
    ("mul", O::G_MUL),
    ("and", O::G_AND),
    ("xor", O::G_XOR),
    ("smin", O::G_SMIN),
    ("umax", O::G_UMAX),
];

impl Machine<'_> {
    pub(crate) fn run(&mut self, function: &Function, arguments: &[Value]) -> Option<Vec<Value>> {
        let mut place_slot = |size: u64| {
            let address = self.memory.len().next_multiple_of(16);
            self.memory.resize(address + size as usize, 0x6d);
            address
        };
        let slots: Vec<usize> = function.frame.slots.values().iter().map(|slot| place_slot(slot.size)).collect();
        let initial = |value: VReg| match (function.constant(value), function.ty(value)) {
            (Some(Constant::Int(bits)), ty) => join((0..ty.lanes()).map(|_| bits.into()), ty),
            (Some(Constant::Bytes(id)), ty) => wrap(BigInt::from_bytes_le(Sign::Plus, function.bytes(id)), ty.bits()),
            (Some(Constant::Slot(slot, offset)), _) => BigInt::from(slots[slot.index()]) + offset,
            (_, ty) => junk(ty),
        };
        let mut values: Vec<Value> = (0..function.vreg_count()).map(VReg::new).map(initial).collect();
        let (mut block, mut previous) = (function.entry(), function.entry());
        for _ in 0..100_000 {
            let incoming = |phi| function.phi_inputs(phi).find(|&(_, from)| from == previous).unwrap().0;
            let merged: Vec<_> = function.phis(block).map(|phi| (phi, values[incoming(phi).index()].clone())).collect();
            let phi_count = merged.len();
            merged.into_iter().for_each(|(phi, value)| values[function.value(phi, 0).index()] = value);
            previous = block;
            for inst in function.insts(block).skip(phi_count) {
                let inputs: Vec<Value> = function.inputs(inst).map(|input| values[input.index()].clone()).collect();
                let results = match function.opcode(inst) {
                    O::G_ARGUMENTS => arguments.to_vec(),
                    O::G_RETURN => return Some(inputs),
                    _ if function.is_terminator(inst) => {
                        block = successor(function, inst, &inputs)?;
                        break;
                    }
                    _ => self.execute(function, inst, &inputs)?,
                };
                function.results(inst).zip(results).for_each(|(result, value)| values[result.index()] = value);
            }
        }
        panic!("the function does not end")
    }

    fn read(&self, address: &Value, ty: Type) -> Value {
        wrap(BigInt::from_bytes_le(Sign::Plus, &self.memory[index(address)..][..ty.bytes() as usize]), ty.bits())
    }

    fn write(&mut self, address: &Value, ty: Type, value: &Value) {
        let mut bytes = value.to_bytes_le().1;
        bytes.resize(ty.bytes() as usize, 0);
        self.memory[index(address)..][..bytes.len()].copy_from_slice(&bytes);
    }

    fn undefined(&self, ty: Type) -> Option<Value> {
        self.tolerates_undefined.then(|| junk(ty))
    }

    fn lane(&self, opcode: O, ty: Type, from: Type, inputs: &[Lane]) -> Option<[Lane; 2]> {
        let traps = opcode.is_division();
        let junk = || Some([self.undefined(ty.element()).filter(|_| !traps)?, BigInt::zero()]);
        evaluate(opcode, ty, from, inputs).or_else(junk)
    }

    fn block_access(&mut self, is_fill: bool, inputs: &[Value]) -> Vec<Value> {
        let (to, length) = (index(&inputs[0]), index(&inputs[2]));
        match is_fill {
            true => self.memory[to..to + length].fill(index(&inputs[1]) as u8),
            false => self.memory.copy_within(index(&inputs[1])..index(&inputs[1]) + length, to),
        }
        Vec::new()
    }

    fn execute(&mut self, function: &Function, inst: Inst, inputs: &[Value]) -> Option<Vec<Value>> {
        let opcode = function.opcode(inst);
        let types: Vec<Type> = function.inputs(inst).map(|input| function.ty(input)).collect();
        let results: Vec<Type> = function.results(inst).map(|result| function.ty(result)).collect();
        let (ty, from) = (results.first().copied().unwrap_or(types[0]), types[0]);
        let lanes: Vec<Vec<Lane>> = inputs.iter().zip(&types).map(|(value, &ty)| split(value, ty)).collect();
        let detail = function.operands(inst).iter().find(|operand| operand.vreg().is_none()).copied();
        let each = 0..ty.lanes() as usize;
        let value = match (opcode, detail) {
            (O::G_CALL, _) => {
                return match function.constant(function.inputs(inst).next()?)? {
                    Constant::Address(Label::Symbol(callee), 0) => {
                        self.run(&self.functions[callee.index()], &inputs[1..])
                    }
                    Constant::Address(Label::Library(name), 0) => {
                        self.library(function.name(name), ty, &types[1..], &inputs[1..])
                    }
                    other => panic!("a call of {other:?}"),
                };
            }
            (O::G_MEMCPY | O::G_MEMMOVE | O::G_MEMSET, _) => {
                return Some(self.block_access(opcode == O::G_MEMSET, inputs));
            }
            (O::G_LOAD, _) => self.read(&inputs[0], ty),
            (O::G_STORE, _) => {
                self.write(&inputs[1], from, &inputs[0]);
                return Some(Vec::new());
            }
            (O::G_CMPXCHG, _) => {
                let old = self.read(&inputs[0], ty);
                self.write(&inputs[0], ty, if old == inputs[1] { &inputs[2] } else { &old });
                return Some(vec![old.clone(), (old == inputs[1]).into()]);
            }
            (O::G_ATOMIC_RMW, Some(Operand::Atomic(kind))) => {
                let (old, opcode) =
                    (self.read(&inputs[0], ty), if kind == AtomicOp::SMax { O::G_SMAX } else { O::G_SUB });
                self.write(&inputs[0], ty, &evaluate(opcode, ty, ty, &[old.clone(), inputs[1].clone()])?[0]);
                old
            }
            (O::G_INTRINSIC, Some(Operand::Name(name))) if function.name(name) == "vector.partial.reduce.add" => {
                // Any distribution over the lanes is right.
                let total: Lane = lanes[1].iter().sum();
                join(each.map(|lane| if lane == 0 { &lanes[0][0] + &total } else { lanes[0][lane].clone() }), ty)
            }
            (O::G_INTRINSIC, Some(Operand::Name(name))) => {
                let &(_, step) = REDUCTIONS.iter().find(|(kind, _)| function.name(name).ends_with(kind))?;
                lanes[0].iter().cloned().reduce(|a, b| evaluate(step, ty, ty, &[a, b]).unwrap()[0].clone())?
            }
            (_, Some(Operand::Condition(condition))) => join(
                each.map(|lane| (-i32::from(compare(condition, from, &lanes[0][lane], &lanes[1][lane]))).into()),
                ty,
            ),
            (O::G_SELECT, _) => {
                let is_mask = |lane: &Lane| lane.is_zero() || *lane == wrap(-1, from.element_bits());
                let pick = |lane: usize| match &lanes[0][lane % lanes[0].len()] {
                    condition if !is_mask(condition) => junk(ty.element()),
                    condition => lanes[1 + usize::from(condition.is_zero())][lane].clone(),
                };
                join(each.map(pick), ty)
            }
            (O::G_BITCAST, _) => inputs[0].clone(),
            (O::G_SPLAT, _) => join(each.map(|_| inputs[0].clone()), ty),
            (O::G_EXTRACT_LANE | O::G_INSERT_LANE, _) if index(inputs.last()?) >= lanes[0].len() => {
                self.undefined(ty)?
            }
            (O::G_EXTRACT_LANE, _) => lanes[0][index(&inputs[1])].clone(),
            (O::G_INSERT_LANE, _) => {
                join(each.map(|lane| if lane == index(&inputs[2]) { &inputs[1] } else { &lanes[0][lane] }.clone()), ty)
            }
            (O::G_SHUFFLE, Some(Operand::Mask(mask))) => {
                let both = lanes.concat();
                let pick = |lane: Option<u32>| lane.map_or(junk(ty.element()), |lane| both[lane as usize].clone());
                join(function.shuffle_mask(mask).map(pick).collect::<Vec<_>>().into_iter(), ty)
            }
            (O::G_ZEXT_HALF | O::G_SEXT_HALF, Some(Operand::Imm(half))) => {
                let bits = from.element_bits() + u32::from(opcode == O::G_ZEXT_HALF);
                join(each.map(|lane| signed(&lanes[0][half as usize * ty.lanes() as usize + lane], bits)), ty)
            }
            (O::G_ZEXT_LOW | O::G_SEXT_LOW, _) => {
                let bits = from.element_bits() + u32::from(opcode == O::G_ZEXT_LOW);
                join(each.map(|lane| signed(&lanes[0][lane], bits)), ty)
            }
            (O::G_EXTRACT_HALF, Some(Operand::Imm(half))) => {
                join(each.map(|lane| lanes[0][half as usize * ty.lanes() as usize + lane].clone()), ty)
            }
            (O::G_TRUNC_PAIR | O::G_CONCAT, _) => join(lanes.concat().into_iter(), ty),
            (O::G_ASHR_ROUND | O::G_LSHR_ROUND, Some(Operand::Imm(count))) => {
                let bits = from.element_bits() + u32::from(opcode == O::G_LSHR_ROUND);
                join(each.map(|lane| (signed(&lanes[0][lane], bits) + (1i64 << (count - 1))) >> count), ty)
            }
            (O::G_PACK_SSAT | O::G_PACK_SUSAT | O::G_PACK_USAT, _) => {
                join(lanes.concat().into_iter().map(|lane| evaluate(opcode, ty, from, &[lane]).unwrap()[0].clone()), ty)
            }
            (O::G_SADD_GROUPS | O::G_UADD_GROUPS | O::G_UABD_GROUPS | O::G_SDOT | O::G_UDOT | O::G_USDOT, _) => {
                let (sums, narrow) = lanes.split_last()?;
                let mut sums = sums.clone();
                for lane in 0..from.lanes() as usize {
                    let inputs: Vec<Lane> = narrow.iter().map(|input| input[lane].clone()).collect();
                    sums[lane / (from.lanes() / ty.lanes()) as usize] += &evaluate(opcode, ty, from, &inputs)?[0];
                }
                join(sums.into_iter(), ty)
            }
            (O::G_MASK_BITS, _) => join(lanes[0].iter().map(|lane| lane >> (from.element_bits() - 1)), Type::I1),
            _ if function.flags(inst).contains(InstFlags::ZERO_IS_POISON) && inputs[0].is_zero() => {
                self.undefined(ty)?
            }
            _ => {
                let on_lane = |lane| {
                    self.lane(
                        opcode,
                        ty,
                        from,
                        &lanes.iter().map(|input: &Vec<Lane>| Lane::clone(&input[lane])).collect::<Vec<_>>(),
                    )
                };
                let pairs: Vec<[Lane; 2]> = each.map(on_lane).collect::<Option<_>>()?;
                let gather = |(place, &ty): (usize, &Type)| join(pairs.iter().map(|pair| pair[place].clone()), ty);
                return Some(results.iter().enumerate().map(gather).collect());
            }
        };
        Some(vec![value])
    }

    /// Runs a library function, whose types are read from its name. `part` is the type of its first result.
    fn library(&mut self, name: &str, part: Type, types: &[Type], parts: &[Value]) -> Option<Vec<Value>> {
        let modes = [("si", Type::I32), ("di", Type::I64), ("ti", Type::I128), ("sf", Type::F32), ("df", Type::F64)];
        let mode = |letters: &str| modes.iter().find(|mode| mode.0 == letters).map(|mode| mode.1);
        let mut stem = name.trim_start_matches('_').trim_end_matches(['2', '3']);
        let mut named = Vec::new();
        while let Some(ty) = mode(&stem[stem.len().saturating_sub(2)..]).filter(|_| name.starts_with("__")) {
            named.insert(0, ty);
            stem = &stem[..stem.len() - 2];
        }
        if named.is_empty() {
            named.push(if name.ends_with('f') { Type::F32 } else { Type::F64 });
            stem = stem.trim_end_matches('f');
        }
        let (from, ty) = (named[0], named[named.len() - 1]);
        let mut inputs = Vec::new();
        let mut filled = 0;
        for (value, part) in parts.iter().zip(types) {
            match inputs.last_mut().filter(|_| filled % from.bits() != 0) {
                Some(last) => *last |= value << (filled % from.bits()),
                None => inputs.push(value.clone()),
            }
            filled += part.bits();
        }
        let by_order = |unordered: i32| {
            to_float(&inputs[0], from).partial_cmp(&to_float(&inputs[1], from)).map_or(unordered, |order| order as i32)
        };
        let opcode = match stem {
            "memcpy" | "memmove" | "memset" => return Some(self.block_access(stem == "memset", parts)),
            "atomic_compare_exchange" => {
                let ty = Type::int(index(&parts[0]) as u32 * 8);
                let (old, expected) = (self.read(&parts[1], ty), self.read(&parts[2], ty));
                self.write(&parts[1], ty, &self.read(&parts[if old == expected { 3 } else { 1 }], ty));
                self.write(&parts[2], ty, &old);
                return Some(vec![(old == expected).into()]);
            }
            "eq" | "lt" | "le" => return Some(vec![wrap(by_order(1), 32)]),
            "gt" | "ge" => return Some(vec![wrap(by_order(-1), 32)]),
            "unord" => return Some(vec![compare(Condition::FUno, from, &inputs[0], &inputs[1]).into()]),
            "ldexp" => {
                let scaled = to_float(&inputs[0], ty) * 2f64.powi(inputs[1].to_i32()?);
                return Some(split(&from_float(scaled, ty), part.vector(ty.bits() / part.bits())));
            }
            "frexp" => {
                let number = to_float(&inputs[0], ty);
                let exponent =
                    (-1100..1100).find(|&power| number < 2f64.powi(power)).filter(|_| number != 0.0).unwrap_or(0);
                self.write(&inputs[1], Type::I32, &wrap(exponent, 32));
                return Some(split(
                    &from_float(number / 2f64.powi(exponent), ty),
                    part.vector(ty.bits() / part.bits()),
                ));
            }
            "add" => O::G_FADD,
            "sub" => O::G_FSUB,
            "mul" if ty.is_int() => O::G_MUL,
            "mul" => O::G_FMUL,
            "div" if ty.is_int() => O::G_SDIV,
            "div" => O::G_FDIV,
            "udiv" => O::G_UDIV,
            "mod" => O::G_SREM,
            "umod" => O::G_UREM,
            "fix" => O::G_FPTOSI,
            "fixuns" => O::G_FPTOUI,
            "float" => O::G_SITOFP,
            "floatun" => O::G_UITOFP,
            "extend" | "trunc" => O::G_FPEXT,
            "fmod" => O::G_FREM,
            "sqrt" => O::G_FSQRT,
            "floor" => O::G_FFLOOR,
            _ => panic!("`{name}` is not in the library"),
        };
        Some(split(&self.lane(opcode, ty, from, &inputs)?[0], part.vector(ty.bits() / part.bits())))
    }
}

fn successor(function: &Function, inst: Inst, inputs: &[Value]) -> Option<Block> {
    let blocks: Vec<Block> = function.operands(inst).iter().filter_map(Operand::block).collect();
    Some(match (function.opcode(inst), function.operands(inst)) {
        (O::JUMP, _) => blocks[0],
        (O::G_BRANCH, _) => blocks[usize::from(inputs[0].is_zero())],
        (O::G_SWITCH, _) => blocks[inputs[1..].iter().position(|case| *case == inputs[0]).map_or(0, |place| place + 1)],
        (O::G_JUMP_TABLE, &[_, Operand::Label { label: Label::JumpTable(table), .. }]) => {
            function.jump_tables()[table][index(&inputs[0])]
        }
        _ => return None,
    })
}
