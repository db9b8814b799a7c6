//! The rows that differ from a written one only in the bit [`Q`].
//!
//! ```text
//! ADDvH         add    v0.8h, v1.8h, v2.8h       SMULLvH          smull  v0.4s, v1.4h, v2.4h
//! ADDvH_SHORT   add    v0.4h, v1.4h, v2.4h       SMULLvH_UPPER    smull2 v0.4s, v1.8h, v2.8h
//! ```
//!
//! A row has a short form if its template has the view `V`, which promises that the lower half of its result depends
//! only on the lower halves of those operands. It has an upper form if its template has `{2}`. The upper form of an
//! instruction that narrows keeps the lower half of its result, and so has one more input.

use std::sync::LazyLock;

use mir_core::{Opcode, OpcodeInfo};

use super::{Q, ROWS, isa};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Twin {
    Short,
    Upper,
}

impl Twin {
    fn of(row: &OpcodeInfo) -> Option<Self> {
        /// One lane of 64 bits is no vector.
        const DOUBLEWORDS: u8 = 3;
        if row.bits & Q == 0 {
            row.mnemonic.contains("{2}").then_some(Self::Upper)
        } else {
            (row.format != DOUBLEWORDS && row.mnemonic.contains("{V")).then_some(Self::Short)
        }
    }
}

/// The twin of each written row. Twins follow the written rows, in their order.
static TWIN_FOR_ROW: LazyLock<Vec<Option<(Twin, Opcode)>>> = LazyLock::new(|| {
    let mut free = (ROWS.len()..).map(Opcode::target);
    ROWS.iter().map(|row| Some((Twin::of(row)?, free.next()?))).collect()
});

/// The written rows and their twins.
pub(super) fn all_rows() -> Vec<OpcodeInfo> {
    let mut rows = ROWS.to_vec();
    for (mut row, twin) in ROWS.iter().copied().zip(TWIN_FOR_ROW.iter()) {
        let Some((kind, _)) = twin else { continue };
        row.name = [row.name, if *kind == Twin::Short { "_SHORT" } else { "_UPPER" }].concat().leak();
        row.bits ^= Q;
        rows.push(row);
    }
    rows
}

fn twin(opcode: Opcode, wanted: Twin) -> Option<Opcode> {
    let (kind, twin) = (*TWIN_FOR_ROW.get(opcode.target_row()?)?)?;
    (kind == wanted).then_some(twin)
}

/// The instruction on vectors of 64 bits that computes the lower half of what `opcode` does.
pub(crate) fn short_form(opcode: Opcode) -> Option<Opcode> {
    twin(opcode, Twin::Short)
}

/// Whether `opcode` is the upper form of an instruction that narrows. Its first input gives the lower half.
pub(crate) fn narrows_into_upper_half(opcode: Opcode) -> bool {
    let row = isa().info(opcode);
    row.bits & Q != 0 && row.mnemonic.contains('^')
}

/// The instruction that widens from the upper halves of its inputs, or narrows into the upper half of its result.
pub(crate) fn upper_form(opcode: Opcode) -> Option<Opcode> {
    twin(opcode, Twin::Upper)
}

/// The lower half of these results reads upper halves, so a `V` in one of their templates would give wrong code.
#[test]
fn rows_that_read_across_halves_have_no_short_form() {
    let across = "addp faddp smaxp umaxp sminp uminp fmaxp fminp zip2 uzp1 uzp2 ext \
                  addv smaxv umaxv sminv uminv saddlv uaddlv";
    for mnemonic in across.split(' ') {
        let has_mnemonic = |&row: &usize| ROWS[row].mnemonic.split(' ').next() == Some(mnemonic);
        let rows: Vec<usize> = (0..ROWS.len()).filter(has_mnemonic).collect();
        assert!(!rows.is_empty(), "{mnemonic}");
        for row in rows {
            assert_eq!(short_form(Opcode::target(row)), None, "{}", ROWS[row].name);
        }
    }
}

/// A look-up has a short form, as each lane reads only its own index. But any index may name any byte of the table.
#[test]
fn a_short_look_up_reads_its_whole_table() {
    for look_up in [super::TBLv, super::TBXv] {
        let short = short_form(look_up).expect("it works lane by lane");
        assert!(isa().info(short).mnemonic.contains("{vn}.16b"));
    }
}
