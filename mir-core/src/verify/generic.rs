//! The operands and types of generic instructions.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Verdict, Verifier, ensure};
use crate::{
    AsmOperand, AsmRole, AtomicOp, Constant, Function, InlineAsm, Inst, Label, Opcode, Operand, Ordering, Param,
    Properties, RegFlags, RegOperand, SymbolKind, Type, VReg,
};

/// The type of the target's addresses, if it is known.
#[derive(Clone, Copy)]
pub(super) struct Addresses(pub(super) Option<Type>);

impl Addresses {
    pub(super) fn include(self, ty: Type) -> bool {
        self.0.map_or(matches!(ty, Type::I16 | Type::I32 | Type::I64), |known| ty == known)
    }
}

/// An operand, with a value reduced to its type.
#[derive(Clone, Copy)]
pub(super) enum Typed {
    Def(Type),
    Use(Type),
    Other(Operand),
}

use Typed::{Def, Other, Use};

impl Typed {
    pub(super) fn ty(self) -> Option<Type> {
        if let Def(ty) | Use(ty) = self { Some(ty) } else { None }
    }

    pub(super) fn replacing(self, old: Type, new: Type) -> Self {
        match self {
            Def(ty) if ty == old => Def(new),
            Use(ty) if ty == old => Use(new),
            other => other,
        }
    }
}

/// The value that `operand` reads or writes, if it does only that: the whole of it, with no tie and no other flag.
#[inline]
pub(super) fn plain_value(operand: RegOperand) -> Option<VReg> {
    let is_plain = operand.sub.is_whole() && RegFlags::DEF.contains(operand.flags) && operand.tied_to().is_none();
    operand.reg.vreg().filter(|_| is_plain)
}

macro_rules! any_of {
    ($($name:ident)*) => { $(Opcode::$name)|* };
}

fn ints(ty: Type) -> bool {
    !ty.has_floats()
}

fn same_lanes(a: Type, b: Type) -> bool {
    a.as_int().with_element(Type::I1) == b.as_int().with_element(Type::I1)
}

/// Whether `mask` is what comparing two values of `compared` gives, before or after legalising.
fn is_mask_for(mask: Type, compared: Type) -> bool {
    mask == compared.with_element(Type::I1) || compared.is_vector() && mask == compared.as_int()
}

/// Whether operands have the types that an opcode computes on, for opcodes that only compute.
fn computes(opcode: Opcode, operands: &[Typed]) -> Option<bool> {
    Some(match (opcode, operands) {
        (
            any_of!(G_ADD G_SUB G_MUL G_SDIV G_UDIV G_SREM G_UREM G_AND G_OR G_XOR G_SHL G_LSHR G_ASHR G_ROTL G_ROTR
                G_SMULH G_UMULH G_SMIN G_SMAX G_UMIN G_UMAX G_SADDSAT G_UADDSAT G_SSUBSAT G_USUBSAT),
            &[Def(d), Use(a), Use(b)],
        ) => ints(d) && [a, b] == [d; 2],
        (any_of!(G_FSHL G_FSHR), &[Def(d), Use(a), Use(b), Use(c)]) => ints(d) && [a, b, c] == [d; 3],
        (any_of!(G_ABS G_CTLZ G_CTTZ G_CTPOP G_BITREVERSE), &[Def(d), Use(a)]) => ints(d) && a == d,
        (Opcode::G_BSWAP, &[Def(d), Use(a)]) => ints(d) && a == d && d.element_bits().is_multiple_of(8),
        (any_of!(G_SADDO G_UADDO G_SSUBO G_USUBO G_SMULO G_UMULO), &[Def(d), Def(flag), Use(a), Use(b)]) => {
            ints(d) && [a, b] == [d; 2] && is_mask_for(flag, d)
        }
        (any_of!(G_ADD_WIDE G_SUB_WIDE), &[Def(low), Def(high), Use(a), Use(b), Use(c), Use(d)]) => {
            low.is_int() && [high, a, b, c, d] == [low; 5]
        }
        (Opcode::G_UMUL_WIDE, &[Def(low), Def(high), Use(a), Use(b)]) => low.is_int() && [high, a, b] == [low; 3],
        (
            any_of!(G_FADD G_FSUB G_FMUL G_FDIV G_FREM G_FMINNUM G_FMAXNUM G_FMINIMUM G_FMAXIMUM G_FCOPYSIGN),
            &[Def(d), Use(a), Use(b)],
        ) => d.has_floats() && [a, b] == [d; 2],
        (any_of!(G_FMA G_FMULADD), &[Def(d), Use(a), Use(b), Use(c)]) => d.has_floats() && [a, b, c] == [d; 3],
        (
            any_of!(G_FNEG G_FABS G_FSQRT G_FFLOOR G_FCEIL G_FTRUNC G_FROUND G_FROUNDEVEN G_FRINT G_FNEARBYINT),
            &[Def(d), Use(a)],
        ) => d.has_floats() && a == d,
        (any_of!(G_ICMP G_FCMP), &[Def(d), Other(Operand::Condition(condition)), Use(a), Use(b)]) => {
            [condition.is_float(), a.has_floats()] == [opcode == Opcode::G_FCMP; 2] && a == b && is_mask_for(d, a)
        }
        (Opcode::G_SELECT, &[Def(d), Use(c), Use(a), Use(b)]) => {
            [a, b] == [d; 2] && (c == Type::I1 || is_mask_for(c, d))
        }
        (Opcode::G_FREEZE, &[Def(d), Use(a)]) => a == d,
        (Opcode::G_BITCAST, &[Def(d), Use(a)]) => a.bits() == d.bits(),
        (Opcode::G_TRUNC, &[Def(narrow), Use(wide)]) | (any_of!(G_ZEXT G_SEXT G_ANYEXT), &[Def(wide), Use(narrow)]) => {
            ints(narrow) && ints(wide) && same_lanes(narrow, wide) && narrow.bits() < wide.bits()
        }
        (Opcode::G_FPTRUNC, &[Def(narrow), Use(wide)]) | (Opcode::G_FPEXT, &[Def(wide), Use(narrow)]) => {
            narrow.has_floats() && wide.has_floats() && same_lanes(narrow, wide) && narrow.bits() < wide.bits()
        }
        (any_of!(G_FPTOSI G_FPTOUI G_FPTOSI_SAT G_FPTOUI_SAT), &[Def(int), Use(float)])
        | (any_of!(G_SITOFP G_UITOFP), &[Def(float), Use(int)]) => {
            ints(int) && float.has_floats() && same_lanes(int, float)
        }
        (Opcode::G_EXTRACT_LANE, &[Def(d), Use(vector), Use(index)]) => {
            vector.is_vector() && d == vector.element() && index.is_int()
        }
        (Opcode::G_INSERT_LANE, &[Def(d), Use(vector), Use(v), Use(index)]) => {
            d.is_vector() && vector == d && v == d.element() && index.is_int()
        }
        (Opcode::G_SPLAT, &[Def(d), Use(v)]) => d.is_vector() && v == d.element(),
        (any_of!(G_ZEXT_HALF G_SEXT_HALF), &[Def(wide), Use(narrow), Other(Operand::Imm(0 | 1))]) => {
            halves(wide, narrow)
        }
        (Opcode::G_TRUNC_PAIR, &[Def(narrow), Use(wide), Use(b)]) => halves(wide, narrow) && b == wide,
        (any_of!(G_ZEXT_LOW G_SEXT_LOW), &[Def(d), Use(a)]) => {
            ints(d) && ints(a) && d.is_vector() && d.lanes() <= a.lanes() && d.element_bits() > a.element_bits()
        }
        (Opcode::G_EXTRACT_HALF, &[Def(half), Use(whole), Other(Operand::Imm(0 | 1))]) => is_half_of(half, whole),
        (Opcode::G_CONCAT, &[Def(whole), Use(low), Use(high)]) => is_half_of(low, whole) && high == low,
        (
            any_of!(G_SAVG_FLOOR G_UAVG_FLOOR G_SAVG_CEIL G_UAVG_CEIL G_SABD G_UABD G_SMULH_ROUND),
            &[Def(d), Use(a), Use(b)],
        ) => has_usual_lanes(d) && [a, b] == [d; 2],
        (any_of!(G_ASHR_ROUND G_LSHR_ROUND), &[Def(d), Use(a), Other(Operand::Imm(count))]) => {
            has_usual_lanes(d) && a == d && (1..d.element_bits().into()).contains(&count)
        }
        (any_of!(G_PACK_SSAT G_PACK_SUSAT G_PACK_USAT), &[Def(narrow), Use(wide), Use(b)]) => {
            has_groups(wide, narrow) && halves(wide, narrow) && b == wide
        }
        (any_of!(G_SADD_GROUPS G_UADD_GROUPS), &[Def(d), Use(a), Use(sum)]) => has_groups(d, a) && sum == d,
        (any_of!(G_UABD_GROUPS G_SDOT G_UDOT G_USDOT), &[Def(d), Use(a), Use(b), Use(sum)]) => {
            has_groups(d, a) && b == a && sum == d
        }
        (Opcode::G_MASK_BITS, &[Def(d), Use(a)]) => d == Type::I32 && a.is_vector() && a.lanes() <= 32,
        _ => return None,
    })
}

/// Whether `opcode` computes one result of type `ty` from such `inputs`.
pub(crate) fn is_well_typed(function: &Function, opcode: Opcode, ty: Type, inputs: &[Operand]) -> bool {
    let typed = |&input: &Operand| input.vreg().map_or(Other(input), |value| Use(function.ty(value)));
    let operands: SmallVec<[Typed; 4]> = [Def(ty)].into_iter().chain(inputs.iter().map(typed)).collect();
    computes(opcode, &operands) == Some(true)
}

/// Whether `ty` is a vector of bytes, or of integers of two, four or eight bytes.
fn has_usual_lanes(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.element(), Type::I8 | Type::I16 | Type::I32 | Type::I64)
}

/// Whether each lane of `wide` covers a group of lanes of `narrow`.
fn has_groups(wide: Type, narrow: Type) -> bool {
    has_usual_lanes(wide) && has_usual_lanes(narrow) && wide.bits() == narrow.bits() && wide.lanes() < narrow.lanes()
}

fn is_half_of(half: Type, whole: Type) -> bool {
    half.is_vector() && half.element() == whole.element() && whole.lanes() == 2 * half.lanes()
}

fn halves(wide: Type, narrow: Type) -> bool {
    ints(wide) && ints(narrow) && wide.is_vector() && wide.bits() == narrow.bits() && narrow.lanes() == 2 * wide.lanes()
}

/// The same for the opcodes that need a memory operand.
fn accesses(opcode: Opcode, operands: &[Typed], addresses: Addresses) -> Option<bool> {
    Some(match (opcode, operands) {
        (Opcode::G_LOAD, &[Def(_), Use(address)]) | (Opcode::G_STORE, &[Use(_), Use(address)]) => {
            addresses.include(address)
        }
        (Opcode::G_ATOMIC_RMW, &[Def(old), Other(Operand::Atomic(operation)), Use(address), Use(v)]) => {
            let on_floats = operation.is_float();
            addresses.include(address) && v == old && (operation == AtomicOp::Swap || v.has_floats() == on_floats)
        }
        (Opcode::G_CMPXCHG, &[Def(old), Def(Type::I1), Use(address), Use(expected), Use(new)]) => {
            addresses.include(address) && old.is_int() && [expected, new] == [old; 2]
        }
        (Opcode::G_FENCE, []) => true,
        (any_of!(G_MEMCPY G_MEMMOVE), &[Use(to), Use(from), Use(length)]) => {
            addresses.include(to) && [from, length] == [to; 2]
        }
        (Opcode::G_MEMSET, &[Use(to), Use(Type::I8), Use(length)]) => addresses.include(to) && length == to,
        _ => return None,
    })
}

/// The same for the other opcodes whose operands follow from the opcode alone.
fn controls(opcode: Opcode, operands: &[Typed], addresses: Addresses) -> Option<bool> {
    use Operand::{Block, Imm, Slot};
    Some(match (opcode, operands) {
        (Opcode::G_BRANCH, &[Use(c), Other(Block(_)), Other(Block(_))]) => c == Type::I1,
        (Opcode::G_JUMP_TABLE, &[Use(address), Other(Operand::Label { label: Label::JumpTable(_), .. })])
        | (any_of!(G_INDIRECT_BRANCH G_STACK_RESTORE G_VA_START), &[Use(address)])
        | (Opcode::G_STACK_SAVE, &[Def(address)])
        | (Opcode::G_VA_ARG, &[Def(_), Use(address)]) => addresses.include(address),
        (Opcode::G_VA_COPY, &[Use(to), Use(from)]) => addresses.include(to) && from == to,
        (Opcode::G_LANDING_PAD, &[Def(exception), Def(selector), ref roots @ ..]) => {
            let is_root = |root: &Typed| matches!(*root, Def(ty) if ty == exception);
            addresses.include(exception) && Addresses(None).include(selector) && roots.iter().all(is_root)
        }
        (Opcode::G_ALLOCA, &[Def(d), Use(bytes), Other(Imm(align))]) => {
            addresses.include(d) && bytes == d && u32::try_from(align).is_ok_and(u32::is_power_of_two)
        }
        (Opcode::G_TRAP, []) | (any_of!(G_LIFETIME_START G_LIFETIME_END), [Other(Slot(_))]) => true,
        _ => return None,
    })
}

/// Whether `ordering` has a meaning for an opcode that needs a memory operand.
fn can_have(opcode: Opcode, ordering: Ordering) -> bool {
    match opcode {
        Opcode::G_LOAD => !matches!(ordering, Ordering::Release | Ordering::AcquireRelease),
        Opcode::G_STORE => !matches!(ordering, Ordering::Acquire | Ordering::AcquireRelease),
        any_of!(G_ATOMIC_RMW G_CMPXCHG) => ordering != Ordering::NotAtomic,
        Opcode::G_FENCE => ordering.acquires() || ordering.releases(),
        _ => ordering == Ordering::NotAtomic,
    }
}

fn defines(operands: &[Typed], params: &[Param]) -> bool {
    operands.len() == params.len()
        && operands.iter().zip(params).all(|pair| matches!(pair, (Def(ty), p) if *ty == p.ty))
}

fn passes(operands: &[Typed], params: &[Param]) -> bool {
    operands.len() == params.len()
        && operands.iter().zip(params).all(|pair| matches!(pair, (Use(ty), p) if *ty == p.ty))
}

impl Verifier<'_> {
    pub(super) fn check_generic(&self, inst: Inst) -> Verdict {
        let function = self.function;
        let mut operands = SmallVec::<[Typed; 8]>::new();
        for &operand in function.operands(inst) {
            operands.push(match operand.as_reg().and_then(plain_value) {
                Some(value) if operand.is_def() => Def(function.ty(value)),
                Some(value) => Use(function.ty(value)),
                None => Other(operand),
            });
        }
        let opcode = function.opcode(inst);
        // Most instructions only compute, and then no other rule is about them.
        if computes(opcode, &operands) == Some(true) {
            return Ok(());
        }
        let access = accesses(opcode, &operands, self.addresses);
        ensure!(access.is_none() || function.memory(inst).is_some(), "it needs a memory operand");
        if !self.takes(inst, &operands).ok_or("these are not the operands of this opcode")? {
            return Err(self.type_fault(inst, &operands));
        }
        if let (Some(_), Some(memory)) = (access, function.memory(inst)) {
            ensure!(can_have(opcode, memory.ordering), "its ordering cannot be `{}`", memory.ordering.name());
        }
        if let (Opcode::G_LOAD | Opcode::G_STORE, Some(memory)) = (opcode, function.memory(inst))
            && !self.has(Properties::LEGAL)
        {
            // Alias analysis trusts the size.
            let bytes = function.ty(function.value(inst, 0)).bytes();
            ensure!(memory.size == 0 || memory.size >= bytes, "it touches {bytes} bytes, more than it says");
        }
        if opcode == Opcode::G_INVOKE || opcode == Opcode::G_CALL && function.is_safepoint(inst) {
            self.check_safepoint(inst)?;
        }
        if opcode == Opcode::G_SWITCH {
            let mut seen = FxHashSet::default();
            for case in function.inputs(inst).skip(1) {
                let is_new = match function.constant(case) {
                    Some(Constant::Int(bits)) => seen.insert((bits, &[][..])),
                    Some(Constant::Bytes(bytes)) => seen.insert((0, function.bytes(bytes))),
                    _ => false,
                };
                ensure!(is_new, "the case {case} is no number, or repeats another");
            }
        }
        Ok(())
    }

    /// Whether `inst` could have operands of these types; nothing if they are not even of the right kinds.
    pub(super) fn takes(&self, inst: Inst, operands: &[Typed]) -> Option<bool> {
        let opcode = self.function.opcode(inst);
        (controls(opcode, operands, self.addresses))
            .or_else(|| accesses(opcode, operands, self.addresses))
            .or_else(|| self.follows_tables(inst, operands))
            .or_else(|| computes(opcode, operands))
    }

    fn are_asm_arguments(&self, asm: &InlineAsm, arguments: &[Typed]) -> bool {
        let mut arguments = arguments.iter();
        let fits = |operand: &AsmOperand| match (operand.role, arguments.next()) {
            (AsmRole::Label, Some(Other(Operand::Block(_)))) => !operand.is_indirect,
            (AsmRole::Label, _) => false,
            (_, Some(&Use(ty))) if operand.is_indirect => self.addresses.include(ty),
            (_, Some(&Use(ty))) => ty == operand.ty,
            _ => false,
        };
        asm.operands.iter().filter(|operand| !operand.is_result()).all(fits) && arguments.next().is_none()
    }

    /// As [`computes`], for the opcodes whose operands depend on a signature or on another table.
    fn follows_tables(&self, inst: Inst, operands: &[Typed]) -> Option<bool> {
        use Operand::{Block, CallSite};
        let function = self.function;
        let (results, rest) = operands.split_at(operands.iter().take_while(|o| matches!(o, Def(_))).count());
        Some(match (function.opcode(inst), results, rest) {
            (Opcode::G_ARGUMENTS, _, []) => defines(results, &function.signature.params),
            (Opcode::G_RETURN, [], _) => passes(rest, &function.signature.results),
            (Opcode::G_CALL, _, &[Other(CallSite(site)), Use(callee), ref arguments @ ..])
            | (
                Opcode::G_INVOKE,
                _,
                &[Other(CallSite(site)), Use(callee), ref arguments @ .., Other(Block(_)), Other(Block(_))],
            ) => {
                let signature = function.call_site(site);
                self.addresses.include(callee)
                    && passes(arguments, &signature.params)
                    && defines(results, &signature.results)
            }
            (Opcode::G_INTRINSIC, _, [Other(Operand::Name(_)), arguments @ ..]) => {
                arguments.iter().all(|argument| matches!(argument, Use(_)))
            }
            (Opcode::G_INLINE_ASM, _, &[Other(Operand::Asm(asm)), ref arguments @ ..]) => {
                let asm = function.inline_asm(asm);
                let types = asm.operands.iter().filter(|operand| operand.is_result()).map(|operand| Some(operand.ty));
                let defined = results.iter().map(|result| if let Def(ty) = *result { Some(ty) } else { None });
                types.eq(defined) && self.are_asm_arguments(asm, arguments)
            }
            (Opcode::G_INLINE_ASM_GOTO, [], &[Other(Operand::Asm(asm)), ref arguments @ .., Other(Block(_))]) => {
                self.are_asm_arguments(function.inline_asm(asm), arguments)
            }
            (Opcode::G_ASM_OUTPUTS, [_, ..], []) => true,
            (Opcode::G_SWITCH, [], &[Use(v), Other(Block(_)), ref cases @ ..]) => {
                v.is_int() && cases.chunks(2).all(|case| matches!(*case, [Use(ty), Other(Block(_))] if ty == v))
            }
            (Opcode::G_SHUFFLE, &[Def(d)], &[Use(a), Use(b), Other(Operand::Mask(mask))]) => {
                let is_mask = function.bytes(mask).len() == 2 * d.lanes() as usize
                    && function.shuffle_mask(mask).flatten().all(|lane| lane < 2 * a.lanes());
                a.is_vector() && b == a && d.is_vector() && d.element() == a.element() && is_mask
            }
            (Opcode::G_TLS_ADDRESS, &[Def(d)], &[Other(Operand::Label { label: Label::Symbol(symbol), .. })]) => {
                self.addresses.include(d) && self.module[symbol].kind == SymbolKind::ThreadLocal
            }
            _ => return None,
        })
    }
}
