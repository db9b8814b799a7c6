//! What each of LLVM's intrinsics becomes, and the types that it takes.

use mir_core::Opcode as O;

use crate::names::{Span, is_among};
use crate::types::Ty;

/// How a call of an intrinsic is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lowering {
    /// That opcode, on the leading arguments that its pattern does not mark as constant.
    Plain(O),
    /// `G_INTRINSIC`, computing only its results.
    Pure,
    /// `G_INTRINSIC`, with effects.
    Effect,
    /// A target's own: `G_INTRINSIC`, pure if its attributes say so.
    Target,
    /// A hint to the optimiser, which leaves nothing.
    Nothing,
    /// That marker, for a variable of the frame.
    Lifetime(O),
    /// A hint that returns its first argument.
    Identity,
    /// That opcode, with a flag for a zero input.
    CountZeros(O),
    /// That funnel shift, or that rotation if both halves are one value.
    Funnel(O, O),
    /// That opcode on a block of memory.
    Block(O),
    /// A masked access whose address is that argument.
    Masked(usize),
    /// A three-way comparison, by sign or not.
    Compare {
        is_signed: bool,
    },
    IsConstant,
    /// A check that the optimiser may drop, and that stays.
    AllowCheck,
    ObjectSize,
    PointerMask,
    LoadRelative,
    ExceptionType,
    /// `G_INTRINSIC`, which returns twice or makes that happen.
    FarJump,
    /// `G_INTRINSIC`, with the register that the metadata names in its name.
    ReadRegister,
    Unknown,
}

use Lowering::*;

/// Names, their lowering, and a pattern `results:arguments` with a letter for each type:
///
/// - `I`, `F`, `V`: the one overloaded type, which holds integers, floats or anything; `e` is its element
/// - `B`, `n`, `P`: as many lanes as that type, of `i1`, any integer or pointers; `f` has them of any float
/// - `b`, `c`, `w`, `q`, `p`: `i1`, `i8`, `i32`, `i64`, `ptr`; `i` is any scalar integer and `v` any integer vector
/// - `a` is any type of a value, and `m` is metadata
/// - `#` makes the next argument a constant, and `*` stands for any further ones
const TABLE: &[(&str, Lowering, &str)] = &[
    ("lifetime.start", Lifetime(O::G_LIFETIME_START), ":*"),
    ("lifetime.end", Lifetime(O::G_LIFETIME_END), ":*"),
    ("assume donothing sideeffect pseudoprobe invariant.end fake.use", Nothing, ":*"),
    ("dbg.value dbg.declare dbg.label dbg.assign dbg.addr experimental.noalias.scope.decl", Nothing, ":*"),
    ("var.annotation codeview.annotation", Nothing, ":*"),
    ("va_end", Nothing, ":p"),
    ("invariant.start", Nothing, "p:qp"),
    ("expect expect.with.probability ssa.copy annotation ptr.annotation arithmetic.fence", Identity, "V:V*"),
    ("launder.invariant.group strip.invariant.group threadlocal.address", Identity, "p:p"),
    ("memcpy memcpy.inline", Block(O::G_MEMCPY), ":ppi#b"),
    ("memmove", Block(O::G_MEMMOVE), ":ppi#b"),
    ("memset memset.inline", Block(O::G_MEMSET), ":pci#b"),
    ("smin", Plain(O::G_SMIN), "I:II"),
    ("smax", Plain(O::G_SMAX), "I:II"),
    ("umin", Plain(O::G_UMIN), "I:II"),
    ("umax", Plain(O::G_UMAX), "I:II"),
    ("abs", Plain(O::G_ABS), "I:I#b"),
    ("ctpop", Plain(O::G_CTPOP), "I:I"),
    ("bswap", Plain(O::G_BSWAP), "I:I"),
    ("bitreverse", Plain(O::G_BITREVERSE), "I:I"),
    ("ctlz", CountZeros(O::G_CTLZ), "I:I#b"),
    ("cttz", CountZeros(O::G_CTTZ), "I:I#b"),
    ("fshl", Funnel(O::G_FSHL, O::G_ROTL), "I:III"),
    ("fshr", Funnel(O::G_FSHR, O::G_ROTR), "I:III"),
    ("sadd.sat", Plain(O::G_SADDSAT), "I:II"),
    ("uadd.sat", Plain(O::G_UADDSAT), "I:II"),
    ("ssub.sat", Plain(O::G_SSUBSAT), "I:II"),
    ("usub.sat", Plain(O::G_USUBSAT), "I:II"),
    ("sshl.sat ushl.sat", Pure, "I:II"),
    ("sadd.with.overflow", Plain(O::G_SADDO), "IB:II"),
    ("uadd.with.overflow", Plain(O::G_UADDO), "IB:II"),
    ("ssub.with.overflow", Plain(O::G_SSUBO), "IB:II"),
    ("usub.with.overflow", Plain(O::G_USUBO), "IB:II"),
    ("smul.with.overflow", Plain(O::G_SMULO), "IB:II"),
    ("umul.with.overflow", Plain(O::G_UMULO), "IB:II"),
    ("scmp", Compare { is_signed: true }, "n:II"),
    ("ucmp", Compare { is_signed: false }, "n:II"),
    ("fma", Plain(O::G_FMA), "F:FFF"),
    ("fmuladd", Plain(O::G_FMULADD), "F:FFF"),
    ("fabs", Plain(O::G_FABS), "F:F"),
    ("sqrt", Plain(O::G_FSQRT), "F:F"),
    ("copysign", Plain(O::G_FCOPYSIGN), "F:FF"),
    ("minnum", Plain(O::G_FMINNUM), "F:FF"),
    ("maxnum", Plain(O::G_FMAXNUM), "F:FF"),
    ("minimum", Plain(O::G_FMINIMUM), "F:FF"),
    ("maximum", Plain(O::G_FMAXIMUM), "F:FF"),
    ("floor", Plain(O::G_FFLOOR), "F:F"),
    ("ceil", Plain(O::G_FCEIL), "F:F"),
    ("trunc", Plain(O::G_FTRUNC), "F:F"),
    ("round", Plain(O::G_FROUND), "F:F"),
    ("roundeven", Plain(O::G_FROUNDEVEN), "F:F"),
    ("rint", Plain(O::G_FRINT), "F:F"),
    ("nearbyint", Plain(O::G_FNEARBYINT), "F:F"),
    ("fptosi.sat", Plain(O::G_FPTOSI_SAT), "n:F"),
    ("fptoui.sat", Plain(O::G_FPTOUI_SAT), "n:F"),
    ("sin cos tan asin acos atan sinh cosh tanh exp exp2 exp10 log log2 log10 canonicalize", Pure, "F:F"),
    ("pow atan2 minimumnum maximumnum", Pure, "F:FF"),
    ("powi", Pure, "F:Fi"),
    ("ldexp", Pure, "F:Fn"),
    ("frexp", Pure, "Fn:F"),
    ("sincos modf", Pure, "FF:F"),
    ("lround llround lrint llrint", Pure, "n:F"),
    ("is.fpclass", Pure, "B:F#w"),
    ("vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor", Pure, "e:I"),
    ("vector.reduce.smin vector.reduce.smax vector.reduce.umin vector.reduce.umax", Pure, "e:I"),
    ("vector.reduce.fmin vector.reduce.fmax vector.reduce.fminimum vector.reduce.fmaximum", Pure, "e:F"),
    ("vector.reduce.fadd vector.reduce.fmul", Pure, "e:eF"),
    ("vector.partial.reduce.add experimental.vector.partial.reduce.add", Pure, "I:Iv"),
    ("experimental.cttz.elts", Pure, "i:v#b"),
    ("masked.load", Masked(0), "V:pBV"),
    ("masked.store", Masked(1), ":VpB"),
    ("masked.gather", Masked(0), "V:PBV"),
    ("masked.scatter", Masked(1), ":VPB"),
    ("masked.expandload", Effect, "V:pBV"),
    ("masked.compressstore", Effect, ":VpB"),
    ("trap", Plain(O::G_TRAP), ":"),
    ("ubsantrap", Plain(O::G_TRAP), ":#c"),
    ("debugtrap eh.unwind.init", Effect, ":"),
    ("va_start", Plain(O::G_VA_START), ":p"),
    ("va_copy", Plain(O::G_VA_COPY), ":pp"),
    ("stacksave", Plain(O::G_STACK_SAVE), "p:"),
    ("stackrestore", Plain(O::G_STACK_RESTORE), ":p"),
    ("prefetch", Effect, ":p#w#w#w"),
    ("clear_cache", Effect, ":pp"),
    ("returnaddress frameaddress eh.dwarf.cfa", Effect, "p:#w"),
    ("eh.sjlj.setjmp", FarJump, "w:p"),
    ("eh.sjlj.longjmp", FarJump, ":p"),
    ("read_register read_volatile_register", ReadRegister, "i:m"),
    ("addressofreturnaddress sponentry thread.pointer", Effect, "p:"),
    ("readcyclecounter readsteadycounter", Effect, "q:"),
    ("get.rounding flt.rounds", Effect, "w:"),
    ("set.rounding", Effect, ":w"),
    ("is.constant", IsConstant, "b:a"),
    ("allow.ubsan.check allow.runtime.check", AllowCheck, "b:*"),
    ("objectsize", ObjectSize, "i:p#b#b#b"),
    ("ptrmask", PointerMask, "V:Vn"),
    ("load.relative", LoadRelative, "p:pi"),
    ("eh.typeid.for", ExceptionType, "w:p"),
];

/// The operations that `experimental.constrained.` may precede, beside the intrinsics above.
const CONSTRAINED: &[(&str, Lowering, &str)] = &[
    ("fadd", Plain(O::G_FADD), "F:FF"),
    ("fsub", Plain(O::G_FSUB), "F:FF"),
    ("fmul", Plain(O::G_FMUL), "F:FF"),
    ("fdiv", Plain(O::G_FDIV), "F:FF"),
    ("frem", Plain(O::G_FREM), "F:FF"),
    ("fpext", Plain(O::G_FPEXT), "f:F"),
    ("fptrunc", Plain(O::G_FPTRUNC), "f:F"),
    ("fptosi", Plain(O::G_FPTOSI), "n:F"),
    ("fptoui", Plain(O::G_FPTOUI), "n:F"),
    ("sitofp", Plain(O::G_SITOFP), "f:I"),
    ("uitofp", Plain(O::G_UITOFP), "f:I"),
    ("fcmp fcmps", Plain(O::G_FCMP), "B:FF"),
];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Intrinsic {
    /// Its name without `llvm.` and without the suffixes that spell types.
    pub(crate) name: Span,
    pub(crate) lowering: Lowering,
    pattern: &'static str,
    /// Whether it takes the rounding mode and the handling of exceptions as metadata.
    pub(crate) is_constrained: bool,
}

fn is_type_suffix(part: &[u8]) -> bool {
    let is_number = |digits: &[u8]| !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
    match part {
        b"bf16" | b"ppcf128" | [b's', b'l' | b'_', b'_', ..] => true,
        [b'i' | b'f' | b'p', digits @ ..] => is_number(digits),
        [b'v', b'0'..=b'9', rest @ ..] => {
            let element = &rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..];
            !element.starts_with(b"v") && is_type_suffix(element)
        }
        _ => false,
    }
}

impl Intrinsic {
    /// The intrinsic whose name, which starts with `llvm.`, is `span`.
    pub(crate) fn named(span: Span, text: &[u8]) -> Self {
        const CONSTRAINED_PREFIX: &[u8] = b"experimental.constrained.";
        let mut start = span.start() + "llvm.".len();
        let is_constrained = text[start..span.start() + span.len()].starts_with(CONSTRAINED_PREFIX);
        if is_constrained {
            start += CONSTRAINED_PREFIX.len();
        }
        let mut name = &text[start..span.start() + span.len()];
        while let Some(dot) = memchr::memrchr(b'.', name).filter(|&dot| is_type_suffix(&name[dot + 1..])) {
            name = &name[..dot];
        }
        // Only what gives one result from floats can be constrained.
        let has_constrained_form = |pattern: &str| ["F:F", "n:F"].iter().any(|start| pattern.starts_with(start));
        let plain = TABLE.iter().filter(|row| !is_constrained || has_constrained_form(row.2));
        let mut rows = plain.chain(CONSTRAINED.iter().filter(|_| is_constrained));
        let is_target = ["x86.", "aarch64.", "ppc."].iter().any(|prefix| name.starts_with(prefix.as_bytes()));
        let (lowering, pattern) = match rows.find(|(names, ..)| is_among(name, names)) {
            Some(&(_, lowering, pattern)) => (lowering, pattern),
            None if is_target && !is_constrained && name.is_ascii() => (Target, ""),
            None => (Unknown, ""),
        };
        Self { name: Span::new(start, start + name.len()), lowering, pattern, is_constrained }
    }

    /// The number of arguments before the first that must be a constant.
    pub(crate) fn value_count(&self) -> usize {
        self.pattern.bytes().skip_while(|&letter| letter != b':').skip(1).take_while(|&letter| letter != b'#').count()
    }

    /// Whether it gives `results` for `arguments`, each of which comes with whether it is a constant.
    pub(crate) fn accepts(&self, results: &[Ty], arguments: &[(Ty, bool)]) -> bool {
        let Some((result_letters, argument_letters)) = self.pattern.split_once(':') else { return true };
        let mut pairs = smallvec::SmallVec::<[(u8, Ty); 8]>::new();
        pairs.extend(result_letters.bytes().zip(results.iter().copied()));
        let (mut rest, mut must_be_constant) = (arguments.iter(), false);
        for letter in argument_letters.bytes() {
            match letter {
                b'#' => must_be_constant = true,
                b'*' => rest = [].iter(),
                _ => match rest.next() {
                    Some(&(ty, is_constant)) if is_constant || !must_be_constant => {
                        must_be_constant = false;
                        pairs.push((letter, ty));
                    }
                    _ => return false,
                },
            }
        }
        let overloaded = pairs.iter().find(|(letter, _)| b"IFV".contains(letter)).map_or(Ty::VOID, |&(_, ty)| ty);
        let fits = |&(letter, ty): &(u8, Ty)| match letter {
            b'I' => ty == overloaded && ty.has_ints(),
            b'F' => ty == overloaded && ty.has_floats(),
            b'V' => ty == overloaded && ty.is_leaf(),
            b'e' => overloaded.is_vector() && ty == overloaded.element(),
            b'B' => ty == overloaded.with_element(Ty::I1),
            b'P' => ty == overloaded.with_element(Ty::PTR),
            b'n' => ty.has_ints() && ty.has_lanes_of(overloaded),
            b'f' => ty.has_floats() && ty.has_lanes_of(overloaded),
            b'v' => ty.has_ints() && ty.is_vector(),
            b'i' => ty.is_int(),
            b'a' => ty.is_sized(),
            b'm' => ty == Ty::METADATA,
            b'b' => ty == Ty::I1,
            b'c' => ty == Ty::I8,
            b'w' => ty == Ty::I32,
            b'q' => ty == Ty::I64,
            _ => ty == Ty::PTR,
        };
        results.len() == result_letters.len() && rest.next().is_none() && pairs.iter().all(fits)
    }
}
