//! The placeholders of AArch64's templates: what each is, where its bits go, and how it is printed.
//!
//! A register is a view and a field, such as `{xn}`. The fields are `d n a m`, at bits 0, 5, 10 and 16. A capital field
//! is written: with `!` early, with `+` also read, and with `^` also read if the row has the bit [`Q`].
//!
//! | view | is |
//! |---|---|
//! | `w x b h s d q v` | spelled with that letter |
//! | `r`, `f` | `w` or `x`, and `s` or `d`, by the row's variant |
//! | `z` | `w` or `x` by the size of an atomic access or of a lane |
//! | `t` | what the load or store of that variant moves |
//! | `V` | a vector of 128 bits if the row has [`Q`], and else of 64 |
//! | `S`, `D` | a single and a double that are spelled as a vector |
//! | `e`, `l` | a vector that is spelled as its first lane, or as one twice as long |
//! | `E` | the vector of which a product takes one lane |
//! | `2 3 4` | a list of that many vectors, in one tuple |
//!
//! `{base}` is an address's `{xn}`. `{u4@12}` and `{s9@12}` are numbers by width and first bit; `{bit@10}` is a bit
//! number in the variant's width. `{T}` is the arrangement of the row's lanes, and `{2}` the suffix of an upper form.

use mir_core::{Label, OpcodeInfo, Operand, RegClass, Shape};

use super::immediates::{bytes_of_mask, float_of_code, logical};
use super::platform::Fixup;
use super::registers::*;
use super::table::{ACCESSES, Q, modifier, parts_of};
use mir_target_api::emit::template::Placeholder;
use mir_target_api::emit::{Code, Text};

#[derive(Clone, Copy)]
pub(super) enum Field {
    Register {
        view: char,
        shift: u8,
    },
    /// A tuple, with the arrangement of its vectors.
    List {
        shift: u8,
        arrangement: &'static str,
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
    /// A mask for a register of that many bits.
    Logical(u8),
    /// The code of a float.
    Float,
    /// The byte of a constant vector, which lies in two places.
    VectorByte(ByteMeaning),
    /// A lane of two to the power `size` bytes.
    Lane {
        size: u8,
        role: LaneRole,
    },
    /// The count of a right shift, in lanes of two to this power bytes.
    RightShift(u8),
    TestedBit,
    Page,
    Callee(Fixup),
    Block,
}

#[derive(Clone, Copy)]
pub(super) enum ByteMeaning {
    Number,
    /// Each bit stands for a byte of zeros or of ones.
    Mask,
    Float,
}

/// What an instruction does with a lane, which decides where the lane's number goes.
#[derive(Clone, Copy)]
pub(super) enum LaneRole {
    Moved,
    /// The source of a move between two lanes.
    Source,
    Factor,
    Accessed,
}

impl LaneRole {
    fn encode(self, lane: u32, size: u8) -> u32 {
        // Each field has the lane's first byte, without the bits that must be zero.
        let byte = lane << size;
        match self {
            Self::Moved => byte << 17,
            Self::Source => byte << 11,
            Self::Factor => (byte >> 3) << 11 | (byte >> 1 & 3) << 20,
            Self::Accessed => (byte >> 3) << 30 | (byte & 7) << 10,
        }
    }
}

const LANE_LETTERS: [&str; 4] = ["b", "h", "s", "d"];
const CONDITIONS: &[&str] = &["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];
const WHOLE_ARRANGEMENTS: [&str; 4] = ["16b", "8h", "4s", "2d"];
const HALF_ARRANGEMENTS: [&str; 4] = ["8b", "4h", "2s", "1d"];
const SHIFTS: &[&str] = &["lsl", "lsr", "asr", "ror"];
const EXTENSIONS: &[&str] = &["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw"];
const ATOMIC_OPERATIONS: &[&str] = &["ldadd", "ldclr", "ldeor", "ldset", "ldsmax", "ldsmin", "ldumax", "ldumin", "swp"];

pub(super) fn placeholder(name: &'static str, row: &OpcodeInfo) -> Placeholder<Field> {
    use Placeholder::Operand as Is;
    // Most placeholders are registers, and every start of the compiler reads them all.
    if let [_, b'd' | b'D' | b'n' | b'm' | b'a'] = name.as_bytes() {
        return register(name.as_bytes(), row);
    }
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
    let lane = |role| Is(Field::Lane { size: row.format, role }, range(0, (16 >> variant) - 1));
    match kind {
        "op" => Placeholder::Text(ACCESSES[variant].mnemonic),
        "unscaled-op" => Placeholder::Text(ACCESSES[variant].unscaled),
        "size" => Placeholder::Text(["b", "h", "", ""][variant]),
        "T" => Placeholder::Text(arrangement(row)),
        "wider" => Placeholder::Text(WHOLE_ARRANGEMENTS[variant + 1]),
        "2" => Placeholder::Text(if row.bits & Q != 0 { "2" } else { "" }),
        // What follows the `@` is here the number of vectors.
        "list-bytes" if row.bits & Q != 0 => Placeholder::Text(["32", "48", "64"][usize::from(shift) - 2]),
        "list-bytes" => Placeholder::Text(["16", "24", "32"][usize::from(shift) - 2]),
        "element-size" => Placeholder::Text(LANE_LETTERS[variant]),
        "letter" => Placeholder::Text(["b", "h", "w", "x"][variant]),
        "lane" => lane(LaneRole::Moved),
        "source-lane" => lane(LaneRole::Source),
        "element" => lane(LaneRole::Factor),
        "accessed-lane" => lane(LaneRole::Accessed),
        "byte" => Is(Field::VectorByte(ByteMeaning::Number), range(0, 255)),
        "byte-mask" => Is(Field::VectorByte(ByteMeaning::Mask), range(0, 255)),
        "vector-float" => Is(Field::VectorByte(ByteMeaning::Float), range(0, 255)),
        "byte-place" => {
            Is(Field::Number { shift: 13, width: 2, scale: 8 }, Shape::Imm { min: 0, max: (8 << variant) - 8, step: 8 })
        }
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
        _ => register(name.as_bytes(), row),
    }
}

fn arrangement(row: &OpcodeInfo) -> &'static str {
    (if row.bits & Q != 0 { WHOLE_ARRANGEMENTS } else { HALF_ARRANGEMENTS })[usize::from(row.format)]
}

/// The letter and the class of a register's `view` in `row`.
fn letter_and_class(view: char, row: &OpcodeInfo) -> (char, RegClass) {
    let variant = usize::from(row.format);
    match view {
        'r' => letter_and_class(['w', 'x'][variant & 1], row),
        'f' => letter_and_class(['s', 'd'][variant & 1], row),
        'z' => letter_and_class(['w', 'w', 'w', 'x'][variant], row),
        't' => letter_and_class(ACCESSES[variant].view, row),
        'w' => (view, GPR32),
        'x' => (view, GPR64),
        'd' => (view, FPR64),
        'q' | 'v' => (view, VEC128),
        'V' => ('v', if row.bits & Q != 0 { VEC128 } else { FPR64 }),
        'S' => ('v', FPR32),
        'D' => ('v', FPR64),
        'e' => (['b', 'h', 's', 'd'][variant], VEC128),
        'l' => (['h', 's', 'd'][variant], VEC128),
        'E' => ('v', if variant == 1 { VEC128_LOW } else { VEC128 }),
        _ => (view, FPR32),
    }
}

fn register(name: &[u8], row: &OpcodeInfo) -> Placeholder<Field> {
    let [view, place, marks @ ..] = name else { panic!("a register has a view and a field") };
    let shift = match place.to_ascii_lowercase() {
        b'd' => 0,
        b'n' => 5,
        b'a' => 10,
        b'm' => 16,
        _ => panic!("{} names no field", row.name),
    };
    let (field, class) = if view.is_ascii_digit() {
        // A table always consists of whole vectors.
        let arrangement = if shift == 0 { arrangement(row) } else { "16b" };
        (Field::List { shift, arrangement }, tuple_class((view - b'0').into()))
    } else {
        let (view, class) = letter_and_class((*view).into(), row);
        (Field::Register { view, shift }, class)
    };
    match marks {
        _ if place.is_ascii_lowercase() => Placeholder::Operand(field, Shape::Use(class)),
        b"+" => Placeholder::Updated(field, Shape::Def(class)),
        b"^" if row.bits & Q != 0 => Placeholder::Updated(field, Shape::Def(class)),
        b"!+" => Placeholder::Updated(field, Shape::EarlyDef(class)),
        b"!" => Placeholder::Operand(field, Shape::EarlyDef(class)),
        _ => Placeholder::Operand(field, Shape::Def(class)),
    }
}

impl Field {
    /// What `operand` changes in the row's bits, by exclusive or. A label adds its relocation to `code`.
    #[inline(always)]
    pub(super) fn encode(self, operand: Operand, shape: Shape, code: &mut Code) -> Option<u32> {
        const NEGATED: u32 = 1 << 30;
        const UNSCALED: u32 = 1 << 24;
        if let Self::Register { shift, .. } = self {
            return Some(number(operand.preg()?) << shift);
        }
        let value = match (self, operand) {
            (Self::List { shift, .. }, _) => return Some(number(parts_of(operand.preg()?).next()?) << shift),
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
            Self::Lane { size, role } => role.encode(value as u32, size),
            Self::VectorByte(_) => (value as u32 >> 5) << 16 | (value as u32 & 31) << 5,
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
            (Self::List { arrangement, .. }, _) => {
                for (place, part) in parts_of(operand.preg()?).enumerate() {
                    write!(text, "{}v{}.{arrangement}", if place == 0 { "{" } else { ", " }, number(part));
                }
                text.push("}");
            }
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
            (Self::Lane { role: LaneRole::Accessed, .. }, _) => write!(text, "[{}]", operand.imm()?),
            (Self::Lane { size, .. }, _) => write!(text, ".{}[{}]", LANE_LETTERS[usize::from(size)], operand.imm()?),
            (Self::VectorByte(ByteMeaning::Mask), _) => write!(text, "#{:#x}", bytes_of_mask(operand.imm()? as u8)),
            (Self::Logical(32), _) => write!(text, "#{:#x}", operand.imm()? as u32),
            (Self::Logical(_), _) => write!(text, "#{:#x}", operand.imm()?),
            (Self::Float | Self::VectorByte(ByteMeaning::Float), _) => {
                write!(text, "#{:?}", f64::from_bits(float_of_code(operand.imm()? as u8, 64)))
            }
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
