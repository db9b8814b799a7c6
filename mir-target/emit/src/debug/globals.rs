//! What a unit or a function lists: globals with their locations, imports, and types that nothing else may name.

use gimli::write::{AttributeValue, Expression};
use mir_core::{DebugDatum, DebugEntry, DebugField, DebugId, DebugInfo, DebugTag, Symbol, SymbolKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Anchor;
use super::unit::{Die, UnitWriter};

/// A global, and where its parts are.
type Placed<'a> = (DebugId, Vec<&'a DebugEntry>);

/// The globals that `listed` has placements for, in the order of their first.
fn globals_in<'a>(debug: &'a DebugInfo, listed: &[DebugId]) -> Vec<Placed<'a>> {
    let mut globals = Vec::<Placed>::new();
    let mut place_for_global = FxHashMap::default();
    for entry in listed.iter().map(|&id| &debug[id]).filter(|entry| entry.tag == DebugTag::Placement) {
        let global = entry.entry(DebugField::Entity).expect("a placement has an entity");
        let place = *place_for_global.entry(global).or_insert_with(|| {
            globals.push((global, Vec::new()));
            globals.len() - 1
        });
        globals[place].1.push(entry);
    }
    globals
}

impl UnitWriter<'_> {
    pub(super) fn add_listed(&mut self, listed: &[DebugId]) {
        let debug = self.debug;
        for &id in listed {
            let is_wanted = match debug[id].tag {
                DebugTag::Import | DebugTag::ImportAll => {
                    debug[id].entry(DebugField::Entity).is_some_and(|entity| can_be_imported(debug[entity].tag))
                }
                tag => tag.is_type(),
            };
            if is_wanted {
                self.die(id);
            }
        }
        for (global, placements) in globals_in(debug, listed) {
            let die = self.die(global);
            self.place_global(die, global, placements);
        }
    }

    /// In a function that was inlined from another unit, a debugger would look names up in this one, which lists `own`.
    /// So each of the `functions` gets its static variables, and those of its unit's that have a namesake here.
    pub(super) fn add_foreign_globals(&mut self, unit: Option<DebugId>, own: &[DebugId], functions: &[DebugId]) {
        let debug = self.debug;
        let name_of = |id: DebugId| debug[id].text(DebugField::Name);
        let foreign = functions.iter().filter_map(|&id| Some((debug[id].entry(DebugField::Unit)?, id)));
        let mut foreign = foreign.filter(|&(home, _)| Some(home) != unit).peekable();
        if foreign.peek().is_none() {
            return;
        }
        let is_outermost = |id: DebugId| debug[id].entry(DebugField::Scope).is_none();
        let own = globals_in(debug, own).into_iter().map(|(id, _)| id).filter(|&id| is_outermost(id));
        let own_names: FxHashSet<_> = own.filter_map(name_of).collect();
        // For each unit, by scope.
        let mut wanted = FxHashMap::<DebugId, FxHashMap<Option<DebugId>, Vec<Placed>>>::default();
        for (home, function) in foreign {
            let of_unit = wanted.entry(home).or_insert_with(|| {
                let mut for_scope = FxHashMap::<_, Vec<_>>::default();
                for placed @ (id, _) in globals_in(debug, debug[home].list(DebugField::Elements)) {
                    if name_of(id).is_some_and(|name| !is_outermost(id) || own_names.contains(name)) {
                        for_scope.entry(debug[id].entry(DebugField::Scope)).or_default().push(placed);
                    }
                }
                for_scope
            });
            let locals = debug[function].list(DebugField::Elements).iter().copied();
            let locals = locals.filter(|&id| debug[id].entry(DebugField::Scope) == Some(function));
            let mut taken: FxHashSet<_> = locals.map(name_of).collect();
            for (global, placements) in [Some(function), None].iter().filter_map(|scope| of_unit.get(scope)).flatten() {
                if taken.insert(name_of(*global)) {
                    let parent = self.die(function);
                    let die = self.add_part(parent, *global);
                    self.place_global(die, *global, placements.clone());
                }
            }
        }
    }

    fn place_global(&mut self, die: Die, global: DebugId, mut placements: Vec<&DebugEntry>) {
        placements.retain(|placement| self.has_place(placement));
        if let Some(whole) = placements.iter().find(|placement| placement.get(DebugField::Bits).is_none()) {
            if let Some(value) = whole.get(DebugField::Value) {
                return self.set_value(
                    die,
                    gimli::DW_AT_const_value,
                    value,
                    self.debug[global].entry(DebugField::Type),
                );
            }
            placements = vec![whole];
        }
        placements.sort_by_key(|placement| placement.number(DebugField::Offset));
        let (mut expression, mut described_bits) = (Expression::new(), 0);
        for placement in &placements {
            let offset = placement.number(DebugField::Offset).unwrap_or(0);
            let Some(gap) = offset.checked_sub(described_bits) else { continue };
            add_piece(&mut expression, gap);
            self.add_place(&mut expression, placement);
            let bits = placement.number(DebugField::Bits).unwrap_or(0);
            add_piece(&mut expression, bits);
            described_bits = offset.saturating_add(bits);
        }
        if !placements.is_empty() {
            // A debugger would show what the pieces leave out as zeros.
            let total_bits = self.debug.variable_bits(global).filter(|_| described_bits != 0);
            add_piece(&mut expression, total_bits.map_or(0, |bits| bits.saturating_sub(described_bits)));
            self.set(die, gimli::DW_AT_location, AttributeValue::Exprloc(expression));
        }
    }

    /// Whether the linker can tell where `symbol` is. One that is not defined here must not be asked for.
    pub(super) fn can_locate(&self, symbol: Symbol) -> bool {
        let info = &self.subject.module[symbol];
        info.is_defined() && (info.kind != SymbolKind::ThreadLocal || self.subject.platform.thread_offset.is_some())
    }

    fn has_place(&self, placement: &DebugEntry) -> bool {
        match placement.get(DebugField::Symbol) {
            Some(&DebugDatum::Symbol(symbol)) => self.can_locate(symbol),
            _ => placement.get(DebugField::Value).and_then(DebugDatum::integer).is_some(),
        }
    }

    fn add_place(&mut self, expression: &mut Expression, placement: &DebugEntry) {
        if let Some(&DebugDatum::Symbol(symbol)) = placement.get(DebugField::Symbol) {
            self.add_address(expression, symbol);
            if let Some(DebugDatum::Bytes(bytes)) = placement.get(DebugField::Expression) {
                bytes.iter().for_each(|&byte| expression.op(gimli::DwOp(byte)));
            }
        } else if let Some(value) = placement.get(DebugField::Value).and_then(DebugDatum::integer) {
            expression.op_constu(value as u64);
            expression.op(gimli::DW_OP_stack_value);
        }
    }

    /// Adds the operations that give the address of `symbol`, which [can be located](Self::can_locate).
    pub(super) fn add_address(&mut self, expression: &mut Expression, symbol: Symbol) {
        match self
            .subject
            .platform
            .thread_offset
            .filter(|_| self.subject.module[symbol].kind == SymbolKind::ThreadLocal)
        {
            Some(offset) => {
                expression.op_addr(self.anchor(Anchor::ThreadOffset(symbol), offset.bias.into()));
                let is_standard = self.version() >= 5;
                expression.op(if is_standard {
                    gimli::DW_OP_form_tls_address
                } else {
                    gimli::DW_OP_GNU_push_tls_address
                });
            }
            None => expression.op_addr(self.anchor(Anchor::Symbol(symbol), 0)),
        }
    }
}

/// Whether an entry with that tag has one DIE, which an import can name.
pub(super) fn can_be_imported(tag: DebugTag) -> bool {
    use DebugTag::{Global, Import, Namespace, StaticMember, Subprogram};
    tag.is_type() || matches!(tag, Namespace | Subprogram | Global | StaticMember | Import)
}

/// Ends a piece of that many bits, unless they are none.
fn add_piece(expression: &mut Expression, bits: u64) {
    match bits {
        0 => {}
        _ if bits.is_multiple_of(8) => expression.op_piece(bits / 8),
        _ => expression.op_bit_piece(bits, 0),
    }
}
