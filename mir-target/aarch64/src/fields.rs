//! The placeholders of AArch64's templates: what each is, where its bits go, and how it is printed.
//!
//! A register is a view and a field, such as `{xn}`. The views are `w x b h s d q v`; `r` is `w` or `x` and `f` is `s`
//! or `d` by the row's variant, `z` is by an atomic's size, `t` is what a load or store of that variant moves, and
//! `S` and `D` are a single and a double that are spelled as a vector. `e` is a vector that is spelled as its first
//! lane, and `l` as one twice as long. The fields are `d n a m`, at bits
//! 0, 5, 10 and 16. A capital field is written, with `!` early, and with `+` also read. `{base}` is an address's `{xn}`.
//! `{u4@12}` and `{s9@12}` are numbers by width and first bit; `{bit@10}` is a bit number in the variant's width.

use mir_core::{Label, OpcodeInfo, Operand, Shape};

use super::immediates::{float_of_code, logical};
use super::platform::Fixup;
use super::registers::*;
use super::table::{ACCESSES, modifier};
use mir_target_api::emit::template::Placeholder;
use mir_target_api::emit::{Code, Text};

#[derive(Clone, Copy)]
pub(super) enum Field {
    Register {
        view: char,
        shift: u8,
    },
    /// The number divided by `scale`.
    Number {
        shift: u8,
        width: u8,
        scale: u8,
    },
    /// A number that is printed as the name at that place.
    Named {
        shift: u8,
        names: &'static [&'static str],
    },
    /// The ordering of an atomic: acquiring sets the first bit, and releasing the second.
    Ordering(u8, u8),
    /// Whether an index is scaled by the access's size, which is two to this power, and the text before that power.
    Scaling(u8, &'static str),
    /// The immediate of an addition, which becomes a subtraction if it is negative, and whether it is shifted by 12.
    Addend(bool),
    /// The offset of an access of two to this power bytes. A negative one takes the unscaled form.
    Offset(u8),
    Logical(u8),
    Float,
    /// A lane of two to this power bytes.
    Lane(u8),
    /// The count of a right shift, in lanes of two to this power bytes.
    RightShift(u8),
    TestedBit,
    Page,
    Callee(Fixup),
    Block,
}

const CONDITIONS: &[&str] = &["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
const ARRANGEMENTS: [&str; 7] = ["16b", "8h", "4s", "2d", "8b", "4h", "2s"];
const SHIFTS: &[&str] = &["lsl", "lsr", "asr", "ror"];
const EXTENSIONS: &[&str] = &["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw"];
const ATOMIC_OPERATIONS: &[&str] = &["ldadd", "ldclr", "ldeor", "ldset", "ldsmax", "ldsmin", "ldumax", "ldumin", "swp"];

pub(super) fn placeholder(name: &'static str, row: &OpcodeInfo) -> Placeholder<Field> {
    use Placeholder::Operand as Is;
    let variant = usize::from(row.format);
    let range = |min, max| Shape::Imm { min, max, step: 1 };
    let named =
        |shift, names: &'static [&'static str]| Is(Field::Named { shift, names }, range(0, names.len() as i64 - 1));
    let (kind, shift) = name.split_once('@').map_or((name, 0), |(kind, at)| (kind, at.parse().expect("a bit number")));
    let (bits, size) = (32 << (variant & 1), ACCESSES.get(variant).map_or(0, |access| access.size));
    let scaled = |width: u8, scale: u8| {
        let (most, step) = (i64::from(scale) << (width - 1), scale.into());
        Is(Field::Number { shift, width, scale }, Shape::Offset { min: -most, max: most - i64::from(scale), step })
    };
    match kind {
        "op" => Placeholder::Text(ACCESSES[variant].mnemonic),
        "unscaled-op" => Placeholder::Text(ACCESSES[variant].unscaled),
        "size" => Placeholder::Text(["b", "h", "", ""][variant]),
        "T" => Placeholder::Text(ARRANGEMENTS[variant]),
        "wider" => Placeholder::Text(ARRANGEMENTS[variant + 1]),
        "half" => Placeholder::Text(ARRANGEMENTS[4 + variant]),
        "letter" => Placeholder::Text(["b", "h", "w", "x"][variant]),
        "lane" => Is(Field::Lane(row.format), range(0, (16 >> variant) - 1)),
        "left" => Is(Field::Number { shift: 16, width: 6, scale: 1 }, range(0, (8 << variant) - 1)),
        "right" => Is(Field::RightShift(row.format), range(1, 8 << variant)),
        "base" => Is(Field::Register { view: 'x', shift: 5 }, Shape::Base(GPR64)),
        "cond" => named(shift, CONDITIONS),
        "shift" => named(22, &SHIFTS[..3]),
        "shift-or-rotate" => named(22, SHIFTS),
        "extension" => named(13, EXTENSIONS),
        "index-extension" => named(15, &["uxtw", "sxtw"]),
        "atomic" => named(12, ATOMIC_OPERATIONS),
        "atomic-order" => Is(Field::Ordering(23, 22), range(0, 3)),
        "cas-order" => Is(Field::Ordering(22, 15), range(0, 3)),
        "acquire" => named(15, &["", "a"]),
        "release" => named(15, &["", "l"]),
        "scaling" => Is(Field::Scaling(size, ""), range(0, (size > 0).into())),
        "shifted-index" => Is(Field::Scaling(size, ", lsl"), range(0, (size > 0).into())),
        "bit" => Is(Field::Number { shift, width: 6, scale: 1 }, range(0, bits - 1)),
        "piece" => {
            Is(Field::Number { shift: 21, width: 2, scale: 16 }, Shape::Imm { min: 0, max: bits - 16, step: 16 })
        }
        "amount" => Is(Field::Number { shift: 10, width: 3, scale: 1 }, range(0, 4)),
        "addend" => Is(Field::Addend(false), Shape::Offset { min: -4095, max: 4095, step: 1 }),
        "high-addend" => Is(Field::Addend(true), Shape::Imm { min: -4095 << 12, max: 4095 << 12, step: 4096 }),
        "offset" => Is(Field::Offset(size), Shape::Offset { min: -256, max: 4095 << size, step: 1 << size }),
        "byte-offset" => scaled(9, 1),
        "pair-offset" => scaled(7, 1 << size),
        "logical" => Is(Field::Logical(bits as u8), range(i64::MIN, i64::MAX)),
        "float" => Is(Field::Float, range(0, 255)),
        "tested-bit" => Is(Field::TestedBit, range(0, bits - 1)),
        "any" => Is(Field::Block, range(i64::MIN, i64::MAX)),
        "page" => Is(Field::Page, Shape::Label),
        "callee" => Is(Field::Callee(if row.bits >> 31 == 1 { Fixup::Call } else { Fixup::Jump }), Shape::Label),
        "block" => Is(Field::Block, Shape::Block),
        _ if let Ok(width) = kind[1..].parse::<u8>() => {
            let (min, max) =
                if kind.starts_with('s') { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) };
            Is(Field::Number { shift, width, scale: 1 }, range(min, max))
        }
        _ => register(name.as_bytes(), variant),
    }
}

fn register(name: &[u8], variant: usize) -> Placeholder<Field> {
    let view = match name[0] {
        b'r' => ['w', 'x'][variant & 1],
        b'f' => ['s', 'd'][variant & 1],
        // Of the four sizes of an atomic access.
        b'z' => ['w', 'w', 'w', 'x'][variant],
        b't' => ACCESSES[variant].view,
        view => view.into(),
    };
    let class = match view {
        'w' => GPR32,
        'x' => GPR64,
        'd' | 'D' => FPR64,
        'q' | 'v' | 'e' | 'l' => VEC128,
        _ => FPR32,
    };
    let place = b"dnam".iter().position(|field| field.eq_ignore_ascii_case(&name[1])).expect("a known field");
    let view = match view {
        'e' | 'l' => ['b', 'h', 's', 'd'][variant + usize::from(view == 'l')],
        'S' | 'D' => 'v',
        _ => view,
    };
    let field = Field::Register { view, shift: [0, 5, 10, 16][place] };
    match (name[1].is_ascii_uppercase(), &name[2..]) {
        (false, _) => Placeholder::Operand(field, Shape::Use(class)),
        (true, b"+") => Placeholder::Updated(field, Shape::Def(class)),
        (true, b"!+") => Placeholder::Updated(field, Shape::EarlyDef(class)),
        (true, b"!") => Placeholder::Operand(field, Shape::EarlyDef(class)),
        (true, _) => Placeholder::Operand(field, Shape::Def(class)),
    }
}

impl Field {
    /// What `operand` changes in the row's bits, by exclusive or. A label adds its relocation to `code`.
    #[inline]
    pub(super) fn encode(self, operand: Operand, shape: Shape, code: &mut Code) -> Option<u32> {
        const NEGATED: u32 = 1 << 30;
        const UNSCALED: u32 = 1 << 24;
        let value = match (self, operand) {
            (Self::Register { shift, .. }, _) => return Some(number(operand.preg()?) << shift),
            (Self::Block, _) => return Some(0),
            (_, Operand::Label { label, offset, modifier }) => {
                code.fix_up(self.fixup(modifier)?, label, offset.into());
                return Some(0);
            }
            _ => operand.imm().filter(|&value| shape.accepts(value))?,
        };
        Some(match self {
            Self::Number { shift, width, scale } => ((value / i64::from(scale)) as u32 & ((1 << width) - 1)) << shift,
            Self::Named { shift, .. } => (value as u32) << shift,
            Self::Ordering(acquire, release) => (value as u32 & 1) << acquire | (value as u32 >> 1) << release,
            Self::Scaling(..) => (value as u32) << 12,
            Self::Addend(is_high) => {
                (value.unsigned_abs() as u32 >> (12 * u32::from(is_high))) << 10 | if value < 0 { NEGATED } else { 0 }
            }
            Self::Offset(_) if value < 0 => UNSCALED | (value as u32 & 0x1ff) << 12,
            Self::Offset(size) => (value as u32 >> size) << 10,
            Self::Logical(bits) => logical(value as u64, bits.into())? << 10,
            Self::Lane(size) => (value as u32) << (17 + size),
            Self::RightShift(size) => ((16 << size) - value as u32) << 16,
            Self::Float => (value as u32) << 13,
            Self::TestedBit => (value as u32 >> 5) << 31 | (value as u32 & 31) << 19,
            _ => return None,
        })
    }

    fn fixup(self, part: u8) -> Option<Fixup> {
        Some(match (self, part) {
            (Self::Page, 0) => Fixup::Page,
            (Self::Page, modifier::GOT) => Fixup::GotPage,
            (Self::Page, modifier::GOTTPREL) => Fixup::InitialExecPage,
            (Self::Callee(kind), 0) => kind,
            (Self::Addend(false), modifier::LO12) => Fixup::Low,
            (Self::Addend(false), modifier::TPREL_LO12) => Fixup::LocalExecLow,
            (Self::Addend(true), modifier::TPREL_HI12) => Fixup::LocalExecHigh,
            (Self::Offset(size), modifier::LO12) => Fixup::low_for_access(size),
            (Self::Offset(3), modifier::GOT_LO12) => Fixup::GotLow,
            (Self::Offset(3), modifier::GOTTPREL_LO12) => Fixup::InitialExecLow,
            _ => return None,
        })
    }

    pub(super) fn print(self, operand: Operand, text: &mut Text<'_>) -> Option<()> {
        match (self, operand) {
            (Self::Register { view, .. }, _) => print_register(operand.preg()?, view, text),
            (_, Operand::Block(block)) => write!(text, "{}", text.label(Label::Block(block))),
            (_, Operand::Label { label, offset, modifier }) => {
                self.fixup(modifier)?;
                if let Some(name) = modifier::NAMES.get(usize::from(modifier).wrapping_sub(1)) {
                    write!(text, "{}:{name}:", if matches!(self, Self::Addend(true)) { "#" } else { "" });
                }
                write!(text, "{}", text.label(label));
                text.push_offset(offset);
            }
            (Self::Named { names, .. }, _) => text.push(names.get(operand.imm()? as usize)?),
            (Self::Ordering(..), _) => text.push(["", "a", "l", "al"].get(operand.imm()? as usize)?),
            (Self::Scaling(..), Operand::Imm(0)) => {}
            (Self::Scaling(size, before), _) => write!(text, "{before} #{size}"),
            (Self::Lane(size), _) => write!(text, ".{}[{}]", ["b", "h", "s", "d"][usize::from(size)], operand.imm()?),
            (Self::Logical(32), _) => write!(text, "#{:#x}", operand.imm()? as u32),
            (Self::Logical(_), _) => write!(text, "#{:#x}", operand.imm()?),
            (Self::Float, _) => write!(text, "#{:?}", f64::from_bits(float_of_code(operand.imm()? as u8, 64))),
            (Self::Addend(true), _) => write!(text, "#{}", operand.imm()? >> 12),
            _ => write!(text, "#{}", operand.imm()?),
        }
        Some(())
    }
}

pub(super) fn print_register(register: mir_core::PReg, view: char, text: &mut Text<'_>) {
    match (register, view) {
        (SP, 'w') => text.push("wsp"),
        (SP, _) => text.push("sp"),
        (ZR, _) => write!(text, "{view}zr"),
        _ => write!(text, "{view}{}", number(register)),
    }
}
