//! The placeholders of PowerPC's templates: what each is, where its bits go, and how it is printed.
//!
//! A register is a view and a field, such as `{ra}`. The views are `r f v`, `x` for a vector in a VSX instruction, `b`
//! for a condition bit, `c` for a condition field and `m` for one as a mask; `d` is what a load or store of the row's
//! variant moves. The fields are `t a b c`, at bits 21, 16, 11 and 6. A capital field is written, with `!` early, and
//! with `+` also read. `{base}` is an address's `{ra}`. `{u5@11}` and `{s16}` are numbers by width and first bit.

use mir_core::{Label, OpcodeInfo, Operand, Shape};

use super::modifier;
use super::platform::Fixup;
use super::registers::*;
use super::rows::ACCESSES;
use mir_target_api::emit::template::Placeholder;
use mir_target_api::emit::{Code, Text};

/// Where an operand goes in the word of an instruction.
#[derive(Clone, Copy)]
pub(super) enum Field {
    Register {
        shift: u8,
    },
    /// A vector register among all 64 of VSX, with the bit that says so.
    Extended {
        shift: u8,
        upper_half: u32,
    },
    /// A condition field, as one bit of eight.
    Mask,
    Number {
        shift: u8,
        width: u8,
    },
    /// Six bits, of which the highest stands apart.
    Split {
        shift: u8,
        highest: u8,
    },
    /// Sixteen bits that are added, or the low half of an address. The step says how many low bits are not its own.
    Low {
        step: u8,
    },
    /// The same for the high half.
    High,
    Callee,
    /// The thread pointer, marked with the variable whose offset is added to it.
    Thread,
    /// It has no bits that are known before layout.
    Block,
}

/// What the placeholder `name` stands for in the template of `row`.
pub(super) fn placeholder(name: &'static str, row: &OpcodeInfo) -> Placeholder<Field> {
    use Placeholder::Operand as Is;
    let access = &ACCESSES[usize::from(row.format)];
    let range = |min, max| Shape::Imm { min, max, step: 1 };
    let offset = |step: u8| {
        Is(Field::Low { step }, Shape::Offset { min: -0x8000, max: 0x8000 - i64::from(step), step: step.into() })
    };
    let (kind, shift) = name.split_once('@').map_or((name, 0), |(kind, at)| (kind, at.parse().expect("a bit number")));
    match kind {
        "op" => Placeholder::Text(access.mnemonic),
        "base" => Is(Field::Register { shift: 16 }, Shape::Base(GPR)),
        "addend" => offset(1),
        "offset" => offset(access.step),
        "high" => Is(Field::High, range(-0x8000, 0x7fff)),
        "turn" => Is(Field::Split { shift: 11, highest: 1 }, range(0, 63)),
        "edge" => Is(Field::Split { shift: 6, highest: 5 }, range(0, 63)),
        "any" => Is(Field::Block, range(i64::MIN, i64::MAX)),
        "label" => Is(Field::Callee, Shape::Label),
        "thread" => Is(Field::Thread, Shape::Label),
        "block" => Is(Field::Block, Shape::Block),
        _ if let Ok(width) = kind[1..].parse::<u8>() => {
            let least = if kind.starts_with('s') { -1 << (width - 1) } else { 0 };
            Is(Field::Number { shift, width }, range(least, least + (1 << width) - 1))
        }
        _ => register(name.as_bytes(), row),
    }
}

/// The placeholder for a register, such as `rT`, `xa` or `rA!+`.
fn register(name: &[u8], row: &OpcodeInfo) -> Placeholder<Field> {
    /// The primary opcode of `lxv` and `stxv`, which keep the sixth bit of their register elsewhere than all others.
    const VECTOR_BY_OFFSET: u64 = 61;
    let place = b"tabc".iter().position(|field| field.eq_ignore_ascii_case(&name[1])).expect("a known field");
    let shift = [21, 16, 11, 6][place];
    let view = if name[0] == b'd' { ACCESSES[usize::from(row.format)].view } else { name[0] };
    let (field, class) = match view {
        b'r' => (Field::Register { shift }, GPR),
        b'f' => (Field::Register { shift }, FPR),
        b'v' => (Field::Register { shift }, VECTOR),
        b'x' if row.bits >> 26 == VECTOR_BY_OFFSET => (Field::Extended { shift, upper_half: 8 }, VECTOR),
        b'x' => (Field::Extended { shift, upper_half: [1, 4, 2, 8][place] }, VECTOR),
        b'b' => (Field::Register { shift }, BIT),
        b'c' => (Field::Register { shift: shift + 2 }, FIELD),
        _ => (Field::Mask, FIELD),
    };
    let shape = match (name[1].is_ascii_uppercase(), name.contains(&b'!')) {
        (false, _) => Shape::Use(class),
        (true, false) => Shape::Def(class),
        (true, true) => Shape::EarlyDef(class),
    };
    if name.ends_with(b"+") { Placeholder::Updated(field, shape) } else { Placeholder::Operand(field, shape) }
}

impl Field {
    /// What `operand` adds to the row's bits. A label adds its fix-up to `code`.
    #[inline(always)]
    pub(super) fn encode(self, operand: Operand, shape: Shape, code: &mut Code) -> Option<u32> {
        if let Self::Register { shift } = self {
            return Some(number(operand.preg()?) << shift);
        }
        let value = operand.imm().filter(|&value| shape.accepts(value)).map(|value| value as u32);
        Some(match (self, operand) {
            (Self::Extended { shift, upper_half }, _) => number(operand.preg()?) << shift | upper_half,
            (Self::Mask, _) => 0x80 >> number(operand.preg()?) << 12,
            (Self::Block, _) => 0,
            (_, Operand::Label { label, offset, modifier }) => {
                code.fix_up(self.fixup(modifier)?, label, offset.into());
                if matches!(self, Self::Thread) { number(THREAD) << 11 } else { 0 }
            }
            (Self::Number { shift, width }, _) => (value? & ((1 << width) - 1)) << shift,
            (Self::Split { shift, highest }, _) => (value? & 31) << shift | value? >> 5 << highest,
            _ => value? & 0xffff,
        })
    }

    /// The fix-up of a label with the modifier `part` in this field.
    fn fixup(self, part: u8) -> Option<Fixup> {
        Some(match self {
            Self::Callee if part == 0 => Fixup::Call,
            Self::Thread if part == 0 => Fixup::InitialExecMark,
            Self::High => match part {
                modifier::IN_TOC => Fixup::TocHigh,
                modifier::GOT => Fixup::GotHigh,
                modifier::TPREL => Fixup::LocalExecHigh,
                modifier::GOT_TPREL => Fixup::InitialExecHigh,
                modifier::GOT_TLSGD => Fixup::GeneralDynamicHigh,
                _ => return None,
            },
            // A low half's modifier follows that of its high half.
            Self::Low { step } => match (part.checked_sub(1)?, step > 1) {
                (modifier::IN_TOC, false) => Fixup::TocLow,
                (modifier::IN_TOC, true) => Fixup::TocLowDs,
                (modifier::GOT, true) => Fixup::GotLowDs,
                (modifier::TPREL, false) => Fixup::LocalExecLow,
                (modifier::TPREL, true) => Fixup::LocalExecLowDs,
                (modifier::GOT_TPREL, true) => Fixup::InitialExecLowDs,
                (modifier::GOT_TLSGD, false) => Fixup::GeneralDynamicLow,
                _ => return None,
            },
            _ => return None,
        })
    }

    pub(super) fn print(self, operand: Operand, text: &mut Text<'_>) -> Option<()> {
        match (self, operand) {
            (Self::Register { .. }, _) => write!(text, "{}", number(operand.preg()?)),
            (Self::Extended { .. }, _) => write!(text, "{}", 32 + number(operand.preg()?)),
            (Self::Mask, _) => write!(text, "{}", 0x80 >> number(operand.preg()?)),
            (_, Operand::Block(block)) => write!(text, "{}", text.label(Label::Block(block))),
            (_, Operand::Label { label, offset, modifier }) => {
                self.fixup(modifier)?;
                write!(text, "{}", text.label(label));
                text.push_offset(offset);
                match modifier::NAMES.get(usize::from(modifier).wrapping_sub(1)) {
                    Some(name) => name.split('_').for_each(|word| write!(text, "@{word}")),
                    None if matches!(self, Self::Thread) => text.push("@tls"),
                    None => {}
                }
            }
            _ => write!(text, "{}", operand.imm()?),
        }
        Some(())
    }
}
