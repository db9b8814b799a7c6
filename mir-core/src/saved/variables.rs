//! The source variables of a function, to and from their saved model.

use super::{Word, id, number};
use crate::{CellInfo, Conversion, Error, Home, MomentInfo, Operator, Term, TermInfo, TermKind, Variables, saved};

pub(super) fn save(variables: &Variables) -> saved::Variables {
    let cell = |info: &CellInfo| saved::Cell {
        variable: number(info.variable),
        inlined_by: info.inlined_by.map(number),
        offset: info.offset,
        size: info.bytes,
    };
    let moment = |info: &MomentInfo| saved::Moment {
        cell: number(info.cell),
        term: number(info.term),
        previous: info.previous.map(number),
    };
    saved::Variables {
        cells: variables.cells.values().iter().map(cell).collect(),
        terms: variables.terms().values().iter().map(save_term).collect(),
        moments: variables.moments.values().iter().map(moment).collect(),
        homes: variables.homes.iter().map(|home| (number(home.cell), number(home.term))).collect(),
        realigned_bytes: variables.realigned_bytes,
    }
}

fn save_term(term: &TermInfo) -> saved::Term {
    let kind = match term.kind {
        TermKind::Unknown => saved::TermKind::Unknown,
        TermKind::Value(value) => saved::TermKind::Value(number(value)),
        TermKind::Tracked(value) => saved::TermKind::Tracked(value),
        TermKind::Int(bits) => saved::TermKind::Int(bits),
        TermKind::Slot(slot, offset) => saved::TermKind::Slot(number(slot), offset),
        TermKind::Unary(conversion, input) => saved::TermKind::Unary(Word::<Conversion>(conversion), number(input)),
        TermKind::Binary(operator, left, right) => {
            saved::TermKind::Binary(Word::<Operator>(operator), number(left), number(right))
        }
    };
    saved::Term { r#type: Word(term.ty), is: kind }
}

/// The verifier finds what is out of range.
pub(super) fn load(saved: &saved::Variables, variables: &mut Variables) -> Result<(), Error> {
    if saved.terms.first().is_some_and(|first| *first != save_term(&variables.terms()[Term::UNKNOWN])) {
        return Err(Error::input(format!("{} must be `_ unknown`", Term::UNKNOWN)));
    }
    for term in saved.terms.iter().skip(1) {
        let kind = match term.is {
            saved::TermKind::Unknown => TermKind::Unknown,
            saved::TermKind::Value(value) => TermKind::Value(id(value)),
            saved::TermKind::Tracked(value) => TermKind::Tracked(value),
            saved::TermKind::Int(bits) => TermKind::Int(bits),
            saved::TermKind::Slot(slot, offset) => TermKind::Slot(id(slot), offset),
            saved::TermKind::Unary(conversion, input) => TermKind::Unary(conversion.0, id(input)),
            saved::TermKind::Binary(operator, left, right) => TermKind::Binary(operator.0, id(left), id(right)),
        };
        variables.terms.push(TermInfo { ty: term.r#type.0, kind });
    }
    for &saved::Cell { variable, inlined_by, offset, size } in &saved.cells {
        variables.cells.push(CellInfo { variable: id(variable), inlined_by: inlined_by.map(id), offset, bytes: size });
    }
    for moment in &saved.moments {
        variables.add_moment(moment.previous.map(id), id(moment.cell), id(moment.term));
    }
    variables.homes = saved.homes.iter().map(|&(cell, term)| Home { cell: id(cell), term: id(term) }).collect();
    variables.realigned_bytes = saved.realigned_bytes;
    Ok(())
}
