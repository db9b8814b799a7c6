//! Turns the source variables that live in promoted slots into ones that are assigned values.
//!
//! A variable gets a cell for each piece that it overlaps. Whatever the rewrite writes to a piece is then assigned to
//! its cells. A merge that needs no phi for the code gets none for a variable either, which is unknown from there on.

use mir_core::{
    Assignments, Cell, CellInfo, Conversion, Dominators, Function, Home, Module, Position, Slot, Term, TermKind, Type,
    VReg, Variables,
};
use smallvec::SmallVec;

use super::merges::Merges;
use super::pieces::Pieces;
use super::survey::Survey;

/// A cell that lies in a piece, that many bytes from its start.
#[derive(Clone, Copy)]
struct Tenant {
    cell: Cell,
    offset: u32,
    bytes: u32,
    /// The piece does not hold the variable but its address.
    is_indirect: bool,
}

/// The variables in the pieces of one round.
pub(super) struct Tenants {
    tenants_for_piece: Vec<SmallVec<[Tenant; 1]>>,
    writes: Vec<(Position, usize, Option<VReg>)>,
}

/// The slot and the offset that `term` loads from, and the type of their address.
fn loaded_slot(variables: &Variables, term: Term) -> Option<(Slot, u32, Type)> {
    let TermKind::Unary(Conversion::Load, address) = variables.terms()[term].kind else { return None };
    let address = variables.terms()[address];
    let TermKind::Slot(slot, offset) = address.kind else { return None };
    Some((slot, offset.try_into().ok()?, address.ty))
}

impl Tenants {
    /// Takes their homes from the variables in the slots that are promoted. There are none without variables.
    pub(super) fn evict(function: &mut Function, module: &Module, survey: &Survey, pieces: &Pieces) -> Option<Self> {
        function.variables()?;
        function.settle_variables();
        let variables = function.variables_mut();
        let mut tenants = Self { tenants_for_piece: vec![SmallVec::new(); pieces.count()], writes: Vec::new() };
        let mut left_in_memory = Vec::new();
        for home in std::mem::take(&mut variables.homes) {
            let pointer =
                variables.terms()[home.term].kind.inputs().next().and_then(|pointer| loaded_slot(variables, pointer));
            let place = loaded_slot(variables, home.term).or(pointer);
            let Some((slot, start, address)) = place.filter(|&(slot, ..)| !survey.usage[slot].is_pinned) else {
                variables.homes.push(home);
                continue;
            };
            let info = variables.cells[home.cell];
            let own_bytes = || u32::try_from(module.debug.variable_bits(info.variable)?.div_ceil(8)).ok();
            let Some(size) = pointer.map(|_| address.bytes()).or(info.bytes).or_else(own_bytes) else { continue };
            for number in pieces.of_slot(slot) {
                let piece = pieces.get(number);
                let (first, end) = (start.max(piece.start), start.saturating_add(size).min(piece.start + piece.bytes));
                let bytes = end.saturating_sub(first);
                if bytes == 0 || pointer.is_some() && (bytes != size || piece.is_in_memory) {
                    continue;
                }
                let cell = if bytes == size {
                    home.cell
                } else {
                    variables.cells.push(CellInfo::part(info, first - start, bytes))
                };
                if piece.is_in_memory {
                    left_in_memory.push((cell, address, TermKind::Slot(slot, first as i32)));
                } else {
                    let tenant = Tenant { cell, offset: first - piece.start, bytes, is_indirect: pointer.is_some() };
                    tenants.tenants_for_piece[number].push(tenant);
                }
            }
        }
        // Whatever else reads these slots would find stale bytes.
        variables.move_slots(|slot| survey.usage[slot].is_pinned.then_some((slot, 0)));
        for (cell, ty, address) in left_in_memory {
            let address = variables.term(ty, address);
            let term = variables.convert(Conversion::Load, Type::NONE, address);
            variables.homes.push(Home { cell, term });
        }
        Some(tenants)
    }

    /// `piece` holds `value` from `position` on; with none, nothing that means anything.
    pub(super) fn note_write(&mut self, position: Position, piece: usize, value: Option<VReg>) {
        self.writes.push((position, piece, value));
    }

    pub(super) fn finish(self, function: &mut Function, dominators: &Dominators, merges: &Merges) {
        let phis = merges.all.iter().filter(|merge| merge.value.is_some());
        let writes =
            phis.map(|merge| (Position::Start(merge.block), merge.piece as usize, merge.value)).chain(self.writes);
        let mut assignments = Assignments::default();
        for (position, piece, value) in writes {
            for tenant in &self.tenants_for_piece[piece] {
                let whole = value.map_or(Term::UNKNOWN, |value| function.value_term(value));
                let variables = function.variables_mut();
                let mut term = variables.part(whole, tenant.offset, tenant.bytes);
                if tenant.is_indirect {
                    term = variables.convert(Conversion::Load, Type::NONE, term);
                }
                assignments.assign(position, tenant.cell, term);
            }
        }
        assignments.apply(function, dominators);
    }
}
