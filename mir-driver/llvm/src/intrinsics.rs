//! What each of LLVM's intrinsics becomes, and the types that it takes.

use mir_core::Opcode as O;

use crate::names::Span;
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
    /// The same, which also says what that argument is likely to be.
    Expect,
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
    /// A record of what a source variable holds, in its older form.
    Record(RecordKind),
    /// A call that is a safepoint.
    Statepoint,
    /// The result of such a call, or a pointer that it has relocated.
    Projection,
    Unknown,
}

use Lowering::*;

/// Intrinsics that are read alike.
///
/// The pattern is `results:arguments`, with a letter for each type:
///
/// - `I`, `F`, `V`: the one overloaded type, which holds integers, floats or anything; `e` is its element
/// - `B`, `n`, `P`: as many lanes as that type, of `i1`, any integer or pointers; `f` has them of any float
/// - `b`, `c`, `w`, `q`, `p`: `i1`, `i8`, `i32`, `i64`, `ptr`; `i` is any scalar integer and `v` any integer vector
/// - `a` is any type of a value, `m` is metadata, and `t` a token
/// - `#` makes the next argument a constant, and `*` stands for any further ones
struct Row {
    names: &'static [&'static str],
    lowering: Lowering,
    pattern: &'static str,
}

/// The records of debug information that speak of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    Value,
    Declare,
    Assign,
}

const fn row(names: &'static [&'static str], lowering: Lowering, pattern: &'static str) -> Row {
    Row { names, lowering, pattern }
}

const TABLE: &[Row] = &[
    row(&["lifetime.start"], Lifetime(O::G_LIFETIME_START), ":*"),
    row(&["lifetime.end"], Lifetime(O::G_LIFETIME_END), ":*"),
    row(&["assume", "donothing", "sideeffect", "pseudoprobe", "invariant.end", "fake.use"], Nothing, ":*"),
    row(&["dbg.value"], Record(RecordKind::Value), ":*"),
    row(&["dbg.declare"], Record(RecordKind::Declare), ":*"),
    row(&["dbg.assign"], Record(RecordKind::Assign), ":*"),
    row(&["dbg.label", "dbg.addr", "experimental.noalias.scope.decl"], Nothing, ":*"),
    row(&["var.annotation", "codeview.annotation"], Nothing, ":*"),
    row(&["experimental.gc.statepoint"], Statepoint, ""),
    row(&["experimental.gc.result"], Projection, "a:t"),
    row(&["experimental.gc.relocate"], Projection, "V:t#w#w"),
    row(&["va_end"], Nothing, ":p"),
    row(&["invariant.start"], Nothing, "p:qp"),
    row(&["expect", "expect.with.probability"], Expect, "V:V*"),
    row(&["ssa.copy", "annotation", "ptr.annotation", "arithmetic.fence"], Identity, "V:V*"),
    row(&["launder.invariant.group", "strip.invariant.group", "threadlocal.address"], Identity, "p:p"),
    row(&["memcpy", "memcpy.inline"], Block(O::G_MEMCPY), ":ppi#b"),
    row(&["memmove"], Block(O::G_MEMMOVE), ":ppi#b"),
    row(&["memset", "memset.inline"], Block(O::G_MEMSET), ":pci#b"),
    row(&["smin"], Plain(O::G_SMIN), "I:II"),
    row(&["smax"], Plain(O::G_SMAX), "I:II"),
    row(&["umin"], Plain(O::G_UMIN), "I:II"),
    row(&["umax"], Plain(O::G_UMAX), "I:II"),
    row(&["abs"], Plain(O::G_ABS), "I:I#b"),
    row(&["ctpop"], Plain(O::G_CTPOP), "I:I"),
    row(&["bswap"], Plain(O::G_BSWAP), "I:I"),
    row(&["bitreverse"], Plain(O::G_BITREVERSE), "I:I"),
    row(&["ctlz"], CountZeros(O::G_CTLZ), "I:I#b"),
    row(&["cttz"], CountZeros(O::G_CTTZ), "I:I#b"),
    row(&["fshl"], Funnel(O::G_FSHL, O::G_ROTL), "I:III"),
    row(&["fshr"], Funnel(O::G_FSHR, O::G_ROTR), "I:III"),
    row(&["sadd.sat"], Plain(O::G_SADDSAT), "I:II"),
    row(&["uadd.sat"], Plain(O::G_UADDSAT), "I:II"),
    row(&["ssub.sat"], Plain(O::G_SSUBSAT), "I:II"),
    row(&["usub.sat"], Plain(O::G_USUBSAT), "I:II"),
    row(&["sshl.sat", "ushl.sat"], Pure, "I:II"),
    row(&["sadd.with.overflow"], Plain(O::G_SADDO), "IB:II"),
    row(&["uadd.with.overflow"], Plain(O::G_UADDO), "IB:II"),
    row(&["ssub.with.overflow"], Plain(O::G_SSUBO), "IB:II"),
    row(&["usub.with.overflow"], Plain(O::G_USUBO), "IB:II"),
    row(&["smul.with.overflow"], Plain(O::G_SMULO), "IB:II"),
    row(&["umul.with.overflow"], Plain(O::G_UMULO), "IB:II"),
    row(&["scmp"], Compare { is_signed: true }, "n:II"),
    row(&["ucmp"], Compare { is_signed: false }, "n:II"),
    row(&["fma"], Plain(O::G_FMA), "F:FFF"),
    row(&["fmuladd"], Plain(O::G_FMULADD), "F:FFF"),
    row(&["fabs"], Plain(O::G_FABS), "F:F"),
    row(&["sqrt"], Plain(O::G_FSQRT), "F:F"),
    row(&["copysign"], Plain(O::G_FCOPYSIGN), "F:FF"),
    row(&["minnum"], Plain(O::G_FMINNUM), "F:FF"),
    row(&["maxnum"], Plain(O::G_FMAXNUM), "F:FF"),
    row(&["minimum"], Plain(O::G_FMINIMUM), "F:FF"),
    row(&["maximum"], Plain(O::G_FMAXIMUM), "F:FF"),
    row(&["floor"], Plain(O::G_FFLOOR), "F:F"),
    row(&["ceil"], Plain(O::G_FCEIL), "F:F"),
    row(&["trunc"], Plain(O::G_FTRUNC), "F:F"),
    row(&["round"], Plain(O::G_FROUND), "F:F"),
    row(&["roundeven"], Plain(O::G_FROUNDEVEN), "F:F"),
    row(&["rint"], Plain(O::G_FRINT), "F:F"),
    row(&["nearbyint"], Plain(O::G_FNEARBYINT), "F:F"),
    row(&["fptosi.sat"], Plain(O::G_FPTOSI_SAT), "n:F"),
    row(&["fptoui.sat"], Plain(O::G_FPTOUI_SAT), "n:F"),
    row(
        &[
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "tanh",
            "exp",
            "exp2",
            "exp10",
            "log",
            "log2",
            "log10",
            "canonicalize",
        ],
        Pure,
        "F:F",
    ),
    row(&["pow", "atan2", "minimumnum", "maximumnum"], Pure, "F:FF"),
    row(&["powi"], Pure, "F:Fi"),
    row(&["ldexp"], Pure, "F:Fn"),
    row(&["frexp"], Pure, "Fn:F"),
    row(&["sincos", "modf"], Pure, "FF:F"),
    row(&["lround", "llround", "lrint", "llrint"], Pure, "n:F"),
    row(&["is.fpclass"], Pure, "B:F#w"),
    row(
        &["vector.reduce.add", "vector.reduce.mul", "vector.reduce.and", "vector.reduce.or", "vector.reduce.xor"],
        Pure,
        "e:I",
    ),
    row(&["vector.reduce.smin", "vector.reduce.smax", "vector.reduce.umin", "vector.reduce.umax"], Pure, "e:I"),
    row(&["vector.reduce.fmin", "vector.reduce.fmax", "vector.reduce.fminimum", "vector.reduce.fmaximum"], Pure, "e:F"),
    row(&["vector.reduce.fadd", "vector.reduce.fmul"], Pure, "e:eF"),
    row(&["vector.partial.reduce.add", "experimental.vector.partial.reduce.add"], Pure, "I:Iv"),
    row(&["experimental.cttz.elts"], Pure, "i:v#b"),
    row(&["masked.load"], Masked(0), "V:pBV"),
    row(&["masked.store"], Masked(1), ":VpB"),
    row(&["masked.gather"], Masked(0), "V:PBV"),
    row(&["masked.scatter"], Masked(1), ":VPB"),
    row(&["masked.expandload"], Effect, "V:pBV"),
    row(&["masked.compressstore"], Effect, ":VpB"),
    row(&["trap"], Plain(O::G_TRAP), ":"),
    row(&["ubsantrap"], Plain(O::G_TRAP), ":#c"),
    row(&["debugtrap", "eh.unwind.init"], Effect, ":"),
    row(&["va_start"], Plain(O::G_VA_START), ":p"),
    row(&["va_copy"], Plain(O::G_VA_COPY), ":pp"),
    row(&["stacksave"], Plain(O::G_STACK_SAVE), "p:"),
    row(&["stackrestore"], Plain(O::G_STACK_RESTORE), ":p"),
    row(&["prefetch"], Effect, ":p#w#w#w"),
    row(&["clear_cache"], Effect, ":pp"),
    row(&["returnaddress", "frameaddress", "eh.dwarf.cfa"], Effect, "p:#w"),
    row(&["eh.sjlj.setjmp"], FarJump, "w:p"),
    row(&["eh.sjlj.longjmp"], FarJump, ":p"),
    row(&["read_register", "read_volatile_register"], ReadRegister, "i:m"),
    row(&["addressofreturnaddress", "sponentry", "thread.pointer"], Effect, "p:"),
    row(&["readcyclecounter", "readsteadycounter"], Effect, "q:"),
    row(&["get.rounding", "flt.rounds"], Effect, "w:"),
    row(&["set.rounding"], Effect, ":w"),
    row(&["is.constant"], IsConstant, "b:a"),
    row(&["allow.ubsan.check", "allow.runtime.check"], AllowCheck, "b:*"),
    row(&["objectsize"], ObjectSize, "i:p#b#b#b"),
    row(&["ptrmask"], PointerMask, "V:Vn"),
    row(&["load.relative"], LoadRelative, "p:pi"),
    row(&["eh.typeid.for"], ExceptionType, "w:p"),
];

/// The operations that `experimental.constrained.` may precede, beside the intrinsics above.
const CONSTRAINED: &[Row] = &[
    row(&["fadd"], Plain(O::G_FADD), "F:FF"),
    row(&["fsub"], Plain(O::G_FSUB), "F:FF"),
    row(&["fmul"], Plain(O::G_FMUL), "F:FF"),
    row(&["fdiv"], Plain(O::G_FDIV), "F:FF"),
    row(&["frem"], Plain(O::G_FREM), "F:FF"),
    row(&["fpext"], Plain(O::G_FPEXT), "f:F"),
    row(&["fptrunc"], Plain(O::G_FPTRUNC), "f:F"),
    row(&["fptosi"], Plain(O::G_FPTOSI), "n:F"),
    row(&["fptoui"], Plain(O::G_FPTOUI), "n:F"),
    row(&["sitofp"], Plain(O::G_SITOFP), "f:I"),
    row(&["uitofp"], Plain(O::G_UITOFP), "f:I"),
    row(&["fcmp", "fcmps"], Plain(O::G_FCMP), "B:FF"),
];

/// The first words under which LLVM keeps the intrinsics of single targets. The target accepts or refuses each of these.
const TARGET_NAMESPACES: &[&str] = &[
    "aarch64",
    "amdgcn",
    "arm",
    "bpf",
    "hexagon",
    "loongarch",
    "mips",
    "nvvm",
    "ppc",
    "riscv",
    "s390",
    "ve",
    "wasm",
    "x86",
    "xcore",
];

/// The intrinsics after which float operations may round in another way.
pub(crate) const CHANGES_ROUNDING: [&[u8]; 2] = [b"set.rounding", b"ppc.setrnd"];

/// What the pattern of an intrinsic asks about an argument.
#[derive(Clone, Copy)]
pub(crate) struct ArgumentType {
    pub(crate) ty: Ty,
    pub(crate) is_constant: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Intrinsic {
    /// Its name without `llvm.` and without the suffixes that spell types.
    pub(crate) name: Span,
    pub(crate) lowering: Lowering,
    pattern: &'static str,
    /// Whether it takes the rounding mode and the handling of exceptions as metadata.
    pub(crate) is_constrained: bool,
}

/// Whether `part` of a name spells an overloaded type, as the last two of `memset.p0.i64` do.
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
        let plain = TABLE.iter().filter(|row| !is_constrained || has_constrained_form(row.pattern));
        let mut rows = plain.chain(CONSTRAINED.iter().filter(|_| is_constrained));
        let namespace = name.split(|&byte| byte == b'.').next().filter(|first| first.len() < name.len());
        let is_target = TARGET_NAMESPACES.iter().any(|known| Some(known.as_bytes()) == namespace);
        let (lowering, pattern) = match rows.find(|row| row.names.iter().any(|listed| listed.as_bytes() == name)) {
            Some(row) => (row.lowering, row.pattern),
            None if is_target && !is_constrained && name.is_ascii() => (Target, ""),
            None => (Unknown, ""),
        };
        Self { name: Span::new(start, start + name.len()), lowering, pattern, is_constrained }
    }

    /// Whether metadata or operand bundles are among the operands that matter.
    pub(crate) fn reads_metadata(&self) -> bool {
        self.is_constrained || matches!(self.lowering, ReadRegister | Record(_) | Statepoint)
    }

    /// The number of arguments before the first that must be a constant.
    pub(crate) fn value_count(&self) -> usize {
        self.pattern.bytes().skip_while(|&letter| letter != b':').skip(1).take_while(|&letter| letter != b'#').count()
    }

    /// Whether it gives `results` for `arguments`.
    pub(crate) fn accepts(&self, results: &[Ty], arguments: &[ArgumentType]) -> bool {
        let Some((result_letters, argument_letters)) = self.pattern.split_once(':') else { return true };
        // Each type is paired with its letter first, since the overloaded type may come after those that follow from it.
        let mut pairs = smallvec::SmallVec::<[(u8, Ty); 8]>::new();
        pairs.extend(result_letters.bytes().zip(results.iter().copied()));
        let (mut rest, mut must_be_constant) = (arguments.iter(), false);
        for letter in argument_letters.bytes() {
            match letter {
                b'#' => must_be_constant = true,
                b'*' => rest = [].iter(),
                _ => match rest.next() {
                    Some(&ArgumentType { ty, is_constant }) if is_constant || !must_be_constant => {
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
            b'P' => ty.has_pointers() && ty.has_lanes_of(overloaded),
            b'n' => ty.has_ints() && ty.has_lanes_of(overloaded),
            b'f' => ty.has_floats() && ty.has_lanes_of(overloaded),
            b'v' => ty.has_ints() && ty.is_vector(),
            b'i' => ty.is_int(),
            b'a' => ty.is_sized(),
            b'm' => ty == Ty::METADATA,
            b't' => ty == Ty::TOKEN,
            b'b' => ty == Ty::I1,
            b'c' => ty == Ty::I8,
            b'w' => ty == Ty::I32,
            b'q' => ty == Ty::I64,
            _ => ty.is_pointer(),
        };
        results.len() == result_letters.len() && rest.next().is_none() && pairs.iter().all(fits)
    }
}
