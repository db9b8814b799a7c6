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
    pieces_for_row: Vec<Vec<Piece<Field>>>,
}

impl<Field: Copy> Templates<Field> {
    /// Completes `rows`. `read` says what each placeholder of a row stands for.
    pub fn new(rows: &[OpcodeInfo], read: impl Fn(&'static str, &OpcodeInfo) -> Placeholder<Field>) -> Self {
        let (rows, pieces_for_row) = rows.iter().map(|row| complete(row, &read)).unzip();
        Self { rows, pieces_for_row }
    }

    /// The word of an instruction: the row's bits, changed by exclusive or with what `encode` gives for each operand.
    #[inline]
    pub fn word(
        &self,
        opcode: Opcode,
        operands: &[Operand],
        mut encode: impl FnMut(Field, Operand, Shape) -> Option<u32>,
    ) -> Result<u32, Error> {
        let (row, pieces) = self.of(opcode, operands)?;
        let mut word = row.bits as u32;
        for piece in pieces {
            if let Piece::Operand(field, index) = *piece {
                word ^= encode(field, operands[index], row.operands[index]).ok_or_else(|| unfit(row, operands))?;
            }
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
        let (row, pieces) = self.of(opcode, operands)?;
        for piece in pieces {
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
        (0..self.rows.len()).filter(move |&row| reads(&self.pieces_for_row[row]) == Some("")).map(Opcode::target)
    }

    /// The row and the pieces of an instruction that has an encoding and enough operands.
    #[inline]
    fn of(&self, opcode: Opcode, operands: &[Operand]) -> Result<(&OpcodeInfo, &[Piece<Field>]), Error> {
        let fits = |&row: &usize| {
            let info = &self.rows[row];
            !info.flags.contains(mir_core::OpcodeFlags::PSEUDO) && operands.len() >= info.operands.len()
        };
        let row =
            opcode.target_row().filter(fits).ok_or_else(|| Error::internal(format!("{opcode:?} has no encoding")))?;
        Ok((&self.rows[row], &self.pieces_for_row[row]))
    }
}

fn unfit(row: &OpcodeInfo, operands: &[Operand]) -> Error {
    Error::internal(format!("{} cannot be encoded with the operands {operands:?}", row.name))
}

/// `row` with the shapes of its operands, and the pieces of its template.
fn complete<Field>(
    row: &OpcodeInfo,
    read: impl Fn(&'static str, &OpcodeInfo) -> Placeholder<Field>,
) -> (OpcodeInfo, Vec<Piece<Field>>) {
    let mut defs = Vec::new();
    let mut others = Vec::new();
    let mut pieces = Vec::new();
    // Until all definitions are counted, another operand is known by its place among the others.
    let mut places_of_others = Vec::new();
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
    for place in places_of_others {
        if let Piece::Operand(_, index) = &mut pieces[place] {
            *index += defs.len();
        }
    }
    defs.append(&mut others);
    let mut row = *row;
    // A target completes its rows once, and they live as long as the program.
    row.operands = defs.leak();
    (row, pieces)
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
                let end = template.find('}').expect("a placeholder is closed");
                (Token::Placeholder(&template[1..end]), end + 1)
            }
            _ => {
                let end = template.find(['{', '}']).unwrap_or(template.len());
                (Token::Text(&template[..end]), end)
            }
        };
        template = &template[length..];
        Some(token)
    })
}
