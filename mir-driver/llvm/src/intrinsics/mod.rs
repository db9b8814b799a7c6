//! Finds an intrinsic by its name, and checks the types of a call against its pattern in [`table`].

mod table;

use mir_core::Opcode as O;

use crate::names::Span;
use crate::types::Ty;
use Lowering::*;
use table::{CONSTRAINED, TABLE, TARGET_NAMESPACES};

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

/// The records of debug information that speak of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    Value,
    Declare,
    Assign,
}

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
