//! The generic operations that are one row each. Legality and selection both read this, so they cannot disagree.

use mir_core::{Opcode, Type};

use crate::legalise::Action;

#[derive(Clone, Copy, Debug)]
struct Entry {
    ty: Type,
    from: Type,
    row: Opcode,
}

/// For one processor, the row that does a generic operation on a type. A target fills it when it is configured, with
/// the rows that the processor's features allow.
///
/// The two types of an entry are those that [`Legality::action`](crate::legalise::Legality::action) is asked about.
///
/// ```
/// use mir_core::{Opcode, Type};
/// use mir_lower::{RowTable, legalise::Action};
///
/// let (add_words, add_doublewords) = (Opcode::target(0), Opcode::target(1));
/// let mut table = RowTable::default();
/// table.add(Opcode::G_ADD, [Type::V4I32, Type::V2I64], [add_words, add_doublewords]);
/// assert_eq!(table.row(Opcode::G_ADD, Type::V2I64, Type::V2I64), Some(add_doublewords));
/// assert_eq!(table.action(Opcode::G_ADD, Type::V4I32, Type::V4I32), Some(Action::Legal));
/// assert_eq!(table.action(Opcode::G_ADD, Type::V16I8, Type::V16I8), None);
/// ```
#[derive(Clone, Debug, Default)]
pub struct RowTable {
    entries_for_operation: Vec<Vec<Entry>>,
}

impl RowTable {
    /// Says that `operation` on each of `types` is the row in the same place of `rows`.
    pub fn add<const N: usize>(&mut self, operation: Opcode, types: [Type; N], rows: [Opcode; N]) {
        for (ty, row) in types.into_iter().zip(rows) {
            self.add_conversion(operation, ty, ty, row);
        }
    }

    /// Says that `operation` from the type `from` to `ty` is `row`. This replaces an earlier entry for those types.
    pub fn add_conversion(&mut self, operation: Opcode, ty: Type, from: Type, row: Opcode) {
        if self.entries_for_operation.len() <= operation.index() {
            self.entries_for_operation.resize_with(operation.index() + 1, Vec::new);
        }
        let entries = &mut self.entries_for_operation[operation.index()];
        entries.retain(|entry| (entry.ty, entry.from) != (ty, from));
        entries.push(Entry { ty, from, row });
    }

    /// The row for `operation` on those types, if there is one.
    #[inline]
    pub fn row(&self, operation: Opcode, ty: Type, from: Type) -> Option<Opcode> {
        let entries = self.entries_for_operation.get(operation.index())?;
        entries.iter().find(|entry| entry.ty == ty && entry.from == from).map(|entry| entry.row)
    }

    /// [`Action::Legal`], if there is a row.
    #[inline]
    pub fn action(&self, operation: Opcode, ty: Type, from: Type) -> Option<Action> {
        self.row(operation, ty, from).map(|_| Action::Legal)
    }
}
