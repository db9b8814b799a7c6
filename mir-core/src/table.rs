//! The macro with which a target writes its instruction table.

/// Defines a table of [`OpcodeInfo`](crate::OpcodeInfo) rows, and an [`Opcode`](crate::Opcode) constant for each.
///
/// A line is one or more names and the const expression of their row, whose name the macro fills in. In the expression,
/// the constant named in the header is a name's place on its line. A name in brackets before a line makes it a family:
/// an array of its opcodes, from which code picks by size or form. So nothing depends on the order of the lines.
///
/// ```
/// use mir_core::{OpcodeInfo, RegClass, Shape::*};
///
/// const R: [RegClass; 2] = [RegClass::new(0), RegClass::new(1)];
/// mir_core::instruction_table! {
///     pub ROWS[N];
///     NOP = OpcodeInfo::new("", &[]);
///     [NEG] NEG32 NEG64 = OpcodeInfo::new("", &[Def(R[N]), Use(R[N])]).encoded("neg", 0, 0x4b00 | (N as u64) << 15);
/// }
/// let row = ROWS[NEG64.target_row().unwrap()];
/// assert_eq!((row.name, row.bits), ("NEG64", 0xcb00));
/// assert_eq!(NEG, [NEG32, NEG64]);
/// ```
#[macro_export]
macro_rules! instruction_table {
    ($visibility:vis $table:ident[$place:ident]; $($([$family:ident])? $first:ident $($rest:ident)* = $row:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum RowNumber { $($first, $($rest,)*)* }

        $(
            #[allow(non_upper_case_globals, missing_docs, dead_code)]
            $visibility const $first: $crate::Opcode = $crate::Opcode::target(RowNumber::$first as usize);
            $(
                #[allow(non_upper_case_globals, missing_docs, dead_code)]
                $visibility const $rest: $crate::Opcode = $crate::Opcode::target(RowNumber::$rest as usize);
            )*
            $crate::instruction_table!(@family $visibility, [$($family)?] $first $($rest)*);
        )*

        /// One row for each opcode.
        #[allow(dead_code)]
        $visibility static $table: &[$crate::OpcodeInfo] = &[$(
            $crate::instruction_table!(@row $place $first $first $row),
            $($crate::instruction_table!(@row $place $first $rest $row),)*
        )*];
    };
    (@family $visibility:vis, [] $($name:ident)*) => {};
    (@family $visibility:vis, [$family:ident] $($name:ident)*) => {
        #[allow(non_upper_case_globals, missing_docs, dead_code)]
        $visibility const $family: [$crate::Opcode; [$($name),*].len()] = [$($name),*];
    };
    (@row $place:ident $first:ident $name:ident $row:expr) => {
        const {
            const $place: usize = RowNumber::$name as usize - RowNumber::$first as usize;
            let mut row: $crate::OpcodeInfo = $row;
            row.name = stringify!($name);
            row
        }
    };
}
