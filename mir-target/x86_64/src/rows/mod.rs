//! The macro in which the instruction table is written, and all that is derived from the written rows.
//!
//! The rows are built when the target is first used. As constants they would take much of this crate's build time, and
//! the loader would have to relocate all their pointers.

mod memory_forms;
mod vex_forms;

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use mir_core::{Isa, Opcode, OpcodeInfo, Shape};
use smallvec::SmallVec;

use self::memory_forms::MemoryForms;
pub(crate) use self::memory_forms::{MemoryForm, Operands};
use self::vex_forms::{encode_with_vex, widen};
use crate::forms::Form;
use crate::registers::register_file;
use crate::row::{self, Encoding, Row, format};
use crate::table::{modifier, written_rows};

/// Defines an opcode for each name, and `written_rows`. A line, up to its semicolon, is one instruction in all its forms.
/// It has one or more lists of names, each with the expression of their row, in which `$place` is a name's place in
/// its list.
macro_rules! rows {
    ($place:ident; $($($($name:ident)+ = $row:expr),+;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum RowNumber { $($($($name,)+)+)* }

        $($($(
            #[allow(dead_code)]
            pub(crate) const $name: Opcode = Opcode::target(RowNumber::$name as usize);
        )+)+)*

        #[allow(non_snake_case, unused_variables)]
        pub(crate) fn written_rows() -> $crate::rows::Rows {
            let mut rows = $crate::rows::Rows::new();
            $(rows.add_line(&[$((concat!($(stringify!($name), " "),+), |$place| $row)),+]);)*
            rows
        }
    };
}
pub(crate) use rows;

/// Names that each end in a space, and the row for each place among them.
type NamedRows = (&'static str, fn(usize) -> Row);

/// The instruction set, which all processors share, and how its rows are related.
pub(crate) struct Table {
    pub(crate) isa: Arc<Isa>,
    pub(crate) vex_for_row: Vec<Opcode>,
    pub(crate) ymm_for_row: Vec<Option<Opcode>>,
    pub(crate) written_for_row: Vec<Opcode>,
    pub(crate) memory_forms: MemoryForms,
    pub(crate) form_for_row: Vec<Form>,
}

#[inline]
pub(crate) fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| written_rows().complete());
    &TABLE
}

/// The rows so far, in the order of their opcodes.
pub(crate) struct Rows {
    infos: Vec<OpcodeInfo>,
    /// The rows of each line.
    lines: Vec<Range<usize>>,
    /// The lists of operands of the last few rows. Neighbours often have the same.
    recent_shapes: [&'static [Shape]; 4],
}

impl Rows {
    pub(crate) fn new() -> Self {
        /// A little more than there are with all derived forms. Growing the list would double the time to build it.
        const EXPECTED_ROWS: usize = 2400;
        Self { infos: Vec::with_capacity(EXPECTED_ROWS), lines: Vec::new(), recent_shapes: Default::default() }
    }

    pub(crate) fn add_line(&mut self, lists: &[NamedRows]) {
        let start = self.infos.len();
        for (names, row_at) in lists {
            for (place, name) in names.split_ascii_whitespace().enumerate() {
                let row = row_at(place);
                self.add(name, row.info(), row.shapes());
            }
        }
        self.lines.push(start..self.infos.len());
    }

    fn add(&mut self, name: &'static str, mut info: OpcodeInfo, shapes: &[Shape]) -> Opcode {
        info.name = name;
        info.operands = self.recent_shapes.into_iter().find(|&recent| recent == shapes).unwrap_or_else(|| {
            self.recent_shapes.rotate_right(1);
            self.recent_shapes[0] = shapes.to_vec().leak();
            self.recent_shapes[0]
        });
        self.infos.push(info);
        Opcode::target(self.infos.len() - 1)
    }

    /// Adds a line with what `change` makes of each row of `line` that has `flag`, and returns where each went.
    fn derive_line(
        &mut self,
        line: Range<usize>,
        flag: u64,
        rename: fn(&str) -> String,
        change: fn(&mut OpcodeInfo, &mut [Shape]),
    ) -> SmallVec<[(usize, Opcode); 8]> {
        let start = self.infos.len();
        let mut derived = SmallVec::new();
        for source in line {
            let mut info = self.infos[source];
            if info.format != format::FIXED && Encoding(info.bits).has(flag) {
                let mut shapes = SmallVec::<[Shape; 8]>::from_slice(info.operands);
                change(&mut info, &mut shapes);
                derived.push((source, self.add(rename(info.name).leak(), info, &shapes)));
            }
        }
        self.lines.extend((!derived.is_empty()).then_some(start..self.infos.len()));
        derived
    }

    fn complete(mut self) -> Table {
        let mut vex_forms = Vec::new();
        for line in self.lines.clone() {
            vex_forms.extend(self.derive_line(line, row::HAS_VEX, |name| ["V", name].concat(), encode_with_vex));
        }
        let mut ymm_forms = Vec::new();
        for line in self.lines.clone() {
            let is_vex = |info: &OpcodeInfo| info.format != format::FIXED && Encoding(info.bits).has(row::VEX);
            if is_vex(&self.infos[line.start]) {
                ymm_forms.extend(self.derive_line(line, row::HAS_YMM, wide_name, widen));
            }
        }

        let mut vex_for_row: Vec<Opcode> = (0..self.infos.len()).map(Opcode::target).collect();
        let mut written_for_row = vex_for_row.clone();
        let mut ymm_for_row = vec![None; self.infos.len()];
        let row_of = |opcode: Opcode| opcode.target_row().expect("it is a row of the table");
        for (source, derived) in vex_forms {
            vex_for_row[source] = derived;
            written_for_row[row_of(derived)] = Opcode::target(source);
        }
        for (source, derived) in ymm_forms {
            let written = written_for_row[source];
            written_for_row[row_of(derived)] = written;
            ymm_for_row[source] = Some(derived);
            ymm_for_row[row_of(written)] = Some(derived);
        }
        let memory_forms = MemoryForms::of(&self.infos, &self.lines);
        let isa = Arc::new(Isa::new("x86_64", register_file(), &self.infos).with_modifiers(modifier::NAMES));
        let form_for_row = self.infos.iter().map(Form::of).collect();
        Table { isa, vex_for_row, ymm_for_row, written_for_row, memory_forms, form_for_row }
    }
}

/// As in LLVM, a `Y` stands before the letters for the operands.
fn wide_name(name: &str) -> String {
    let (stem, operands) = name.split_at(name.find(char::is_lowercase).unwrap_or(name.len()));
    [stem, "Y", operands].concat()
}
