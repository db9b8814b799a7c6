//! The macro in which the instruction table is written, and the list of rows that it makes.
//!
//! The rows are built when the target is first used. As constants they would take most of this crate's build time, and
//! the loader would have to relocate all their pointers.

use mir_core::{OpcodeInfo, Shape};

use crate::row::Row;

/// Defines an opcode for each name, and `written_rows`. A line is one instruction in all its forms: its names, and the
/// expression of their row, in which `$place` is a name's place on the line.
macro_rules! rows {
    ($place:ident; $($($name:ident)+ = $row:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum RowNumber { $($($name,)+)* }

        $($(
            #[allow(dead_code)]
            pub(crate) const $name: Opcode = Opcode::target(RowNumber::$name as usize);
        )+)*

        #[allow(non_snake_case, unused_variables)]
        fn written_rows() -> $crate::rows::Rows {
            let mut rows = $crate::rows::Rows::default();
            $(rows.add_line(concat!($(stringify!($name), " "),+), |$place| $row);)*
            rows
        }
    };
}
pub(crate) use rows;

/// The rows of the table, in the order of their opcodes.
#[derive(Default)]
pub(crate) struct Rows {
    pub(crate) infos: Vec<OpcodeInfo>,
    /// The operands of the last row, which the next often shares.
    last_shapes: &'static [Shape],
}

impl Rows {
    /// Adds a row for each of `names`, which each end in a space.
    pub(crate) fn add_line(&mut self, names: &'static str, row_at: fn(usize) -> Row) {
        for (place, name) in names.split_terminator(' ').enumerate() {
            let row = row_at(place);
            self.add(name, row.info(), row.shapes());
        }
    }

    fn add(&mut self, name: &'static str, mut info: OpcodeInfo, shapes: &[Shape]) {
        if shapes != self.last_shapes {
            self.last_shapes = shapes.to_vec().leak();
        }
        info.name = name;
        info.operands = self.last_shapes;
        self.infos.push(info);
    }
}
