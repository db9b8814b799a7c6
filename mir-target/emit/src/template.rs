//! Rows whose assembly template is their whole description, for targets with one word to an instruction.
//!
//! A placeholder in braces says what an operand is, where its bits go and how it is printed. Definitions are numbered
//! first and then the other operands, each in the order of the text.
//!
//! ```text
//! "add {xD}, {xn}, {xm}"      operands   0: Def, 1: Use, 2: Use
//!                             word       the row's bits, with each register's number in its field
//!                             text       add x0, x1, x2
//! ```

use std::ops::Range;

use mir_core::{Error, Opcode, OpcodeInfo, Operand, Shape};

use crate::Text;

/// What a target makes of one placeholder.
pub enum Placeholder<Field> {
    /// Fixed text that depends on the row.
    Text(&'static str),
    /// An operand.
    Operand(Field, Shape),
    /// A definition and the input of that shape that is tied to it.
    Updated(Field, Shape),
}

enum Piece<Field> {
    Text(&'static str),
    Operand(Field, usize),
}

/// A target's rows, completed with their shapes, and the pieces of each template.
pub struct Templates<Field> {
    /// The rows, each with the operand shapes that its template gives.
    pub rows: Vec<OpcodeInfo>,
    /// The pieces of all templates, one after another, and the same without the text.
    pieces: Vec<Piece<Field>>,
    fields: Vec<Placed<Field>>,
    spans_for_row: Vec<Spans>,
}

/// A field, with the index and the shape of its operand.
struct Placed<Field> {
    field: Field,
    index: usize,
    shape: Shape,
}

/// Where the pieces and the fields of one row are.
struct Spans {
    pieces: Range<usize>,
    fields: Range<usize>,
}

/// The operands of the row that is being completed.
#[derive(Default)]
struct Shapes {
    defs: Vec<Shape>,
    others: Vec<Shape>,
    /// Until all definitions are counted, another operand is known by its place among the others. These pieces have one.
    places_of_others: Vec<usize>,
}

impl<Field: Copy> Templates<Field> {
    /// Completes `rows`. `read` says what each placeholder of a row stands for.
    pub fn new(rows: &[OpcodeInfo], read: impl Fn(&'static str, &OpcodeInfo) -> Placeholder<Field>) -> Self {
        /// About as many as a row has on average.
        const PIECES_PER_ROW: usize = 8;
        let mut templates = Self {
            rows: rows.to_vec(),
            pieces: Vec::with_capacity(PIECES_PER_ROW * rows.len()),
            fields: Vec::with_capacity(PIECES_PER_ROW / 2 * rows.len()),
            spans_for_row: Vec::with_capacity(rows.len()),
        };
        let mut shapes = Shapes::default();
        for row in &mut templates.rows {
            let (first_piece, first_field) = (templates.pieces.len(), templates.fields.len());
            row.operands = read_template(row, &read, &mut shapes, &mut templates.pieces);
            for piece in &templates.pieces[first_piece..] {
                if let Piece::Operand(field, index) = *piece {
                    templates.fields.push(Placed { field, index, shape: row.operands[index] });
                }
            }
            let (pieces, fields) = (first_piece..templates.pieces.len(), first_field..templates.fields.len());
            templates.spans_for_row.push(Spans { pieces, fields });
        }
        templates
    }

    /// The word of an instruction: the row's bits, changed by exclusive or with what `encode` gives for each operand.
    #[inline(always)]
    pub fn word(
        &self,
        opcode: Opcode,
        operands: &[Operand],
        mut encode: impl FnMut(Field, Operand, Shape) -> Option<u32>,
    ) -> Result<u32, Error> {
        let (row, spans) = self.of(opcode, operands)?;
        let mut word = row.bits as u32;
        for placed in &self.fields[spans.fields.clone()] {
            word ^= encode(placed.field, operands[placed.index], placed.shape).ok_or_else(|| unfit(row, operands))?;
        }
        Ok(word)
    }

    /// Fills in the template of an instruction, with `print` for each operand.
    pub fn print(
        &self,
        opcode: Opcode,
        operands: &[Operand],
        text: &mut Text<'_>,
        print: impl Fn(Field, Operand, &mut Text<'_>) -> Option<()>,
    ) -> Result<(), Error> {
        let (row, spans) = self.of(opcode, operands)?;
        for piece in &self.pieces[spans.pieces.clone()] {
            match *piece {
                Piece::Text(fixed) => text.push(fixed),
                Piece::Operand(field, index) => {
                    print(field, operands[index], text).ok_or_else(|| unfit(row, operands))?
                }
            }
        }
        Ok(())
    }

    /// The rows whose template reads as `text`, with the letter that `spell` gives for each operand, in their order.
    pub fn spelled(&self, text: &str, spell: impl Fn(Field) -> Option<char>) -> impl Iterator<Item = Opcode> {
        let reads = move |pieces: &[Piece<Field>]| {
            let mut operands = 0..;
            pieces.iter().try_fold(text, |rest, piece| match *piece {
                Piece::Text(fixed) => rest.strip_prefix(fixed),
                Piece::Operand(field, index) => {
                    rest.strip_prefix(spell(field).filter(|_| operands.next() == Some(index))?)
                }
            })
        };
        let pieces_of = |row: usize| &self.pieces[self.spans_for_row[row].pieces.clone()];
        (0..self.rows.len()).filter(move |&row| reads(pieces_of(row)) == Some("")).map(Opcode::target)
    }

    /// The row and the spans of an instruction that has an encoding and enough operands.
    #[inline(always)]
    fn of(&self, opcode: Opcode, operands: &[Operand]) -> Result<(&OpcodeInfo, &Spans), Error> {
        let fits = |&row: &usize| {
            let info = &self.rows[row];
            !info.flags.contains(mir_core::OpcodeFlags::PSEUDO) && operands.len() >= info.operands.len()
        };
        let row = opcode.target_row().filter(fits).ok_or_else(|| unknown(opcode))?;
        Ok((&self.rows[row], &self.spans_for_row[row]))
    }
}

#[cold]
fn unknown(opcode: Opcode) -> Error {
    Error::internal(format!("{opcode:?} has no encoding"))
}

#[cold]
fn unfit(row: &OpcodeInfo, operands: &[Operand]) -> Error {
    Error::internal(format!("{} cannot be encoded with the operands {operands:?}", row.name))
}

/// Appends the pieces of the template of `row`, and returns the shapes of its operands.
fn read_template<Field>(
    row: &OpcodeInfo,
    read: impl Fn(&'static str, &OpcodeInfo) -> Placeholder<Field>,
    Shapes { defs, others, places_of_others }: &mut Shapes,
    pieces: &mut Vec<Piece<Field>>,
) -> &'static [Shape] {
    defs.clear();
    for token in tokens(row.mnemonic) {
        let placeholder = match token {
            Token::Text(text) => Placeholder::Text(text),
            Token::Placeholder(name) => read(name, row),
        };
        match placeholder {
            Placeholder::Text(text) => pieces.push(Piece::Text(text)),
            Placeholder::Updated(field, shape) => {
                let class = shape.class().expect("only a register is updated");
                others.push(Shape::Tied(class, defs.len() as u8));
                pieces.push(Piece::Operand(field, defs.len()));
                defs.push(shape);
            }
            Placeholder::Operand(field, shape @ (Shape::Def(_) | Shape::EarlyDef(_))) => {
                pieces.push(Piece::Operand(field, defs.len()));
                defs.push(shape);
            }
            Placeholder::Operand(field, shape) => {
                places_of_others.push(pieces.len());
                pieces.push(Piece::Operand(field, others.len()));
                others.push(shape);
            }
        }
    }
    for place in places_of_others.drain(..) {
        if let Piece::Operand(_, index) = &mut pieces[place] {
            *index += defs.len();
        }
    }
    defs.append(others);
    // A target completes its rows once, and they live as long as the program.
    defs.to_vec().leak()
}

enum Token {
    Text(&'static str),
    /// What stands between a pair of braces.
    Placeholder(&'static str),
}

/// Splits a template. Doubled braces stand for themselves.
fn tokens(mut template: &'static str) -> impl Iterator<Item = Token> {
    std::iter::from_fn(move || {
        let (token, length) = match template.as_bytes() {
            [] => return None,
            [b'{', b'{', ..] | [b'}', b'}', ..] => (Token::Text(&template[..1]), 2),
            [b'{', ..] => {
                let end = template.bytes().position(|byte| byte == b'}').expect("a placeholder is closed");
                (Token::Placeholder(&template[1..end]), end + 1)
            }
            _ => {
                let end = template.bytes().position(|byte| matches!(byte, b'{' | b'}')).unwrap_or(template.len());
                (Token::Text(&template[..end]), end)
            }
        };
        template = &template[length..];
        Some(token)
    })
}
