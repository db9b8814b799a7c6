//! The DIEs for code: functions, inlined calls, lexical blocks, and their variables with their locations.
//!
//! A function that is inlined somewhere in the unit is described once, without addresses. Each copy of it then has DIEs
//! that add only addresses and locations, and name those shared ones as their origins.

use gimli::write::{AttributeValue, Expression, Location, LocationList, Range, RangeList};
use mir_core::{DebugField, DebugId, DebugTag};
use rustc_hash::FxHashSet;

use super::scopes::{self, Scope};
use super::unit::{Die, UnitWriter};
use super::{Mark, VariableLocation, entries};

impl UnitWriter<'_> {
    /// Finds the functions that have several copies in the unit, and adds the DIEs that the copies share. Returns
    /// those functions.
    pub(super) fn add_shared(&mut self, places: &[usize]) -> Vec<DebugId> {
        let debug = self.debug;
        let (mut functions, mut own_entries) = (Vec::new(), FxHashSet::default());
        for &place in places {
            for (number, scope) in self.subprogram(place).scopes.iter().enumerate() {
                let Some(entry) = scope.entry else { continue };
                let is_copy = scope.inlined_by.is_some() || (number == 0 && !own_entries.insert(entry));
                if is_copy && self.shared.insert(entry) && debug[entry].tag == DebugTag::Subprogram {
                    functions.push(entry);
                }
            }
        }
        for &place in places {
            let all = &self.subprogram(place).scopes;
            if all[0].entry.is_some_and(|entry| self.shared.contains(&entry)) {
                self.shared.extend(all.iter().filter_map(|scope| scope.entry));
            }
        }
        let listed = functions.iter().flat_map(|&function| debug[function].list(DebugField::Elements));
        self.shared.extend(listed.filter_map(|&id| scopes::scope_of(debug, id)));
        for &function in &functions {
            let die = self.die(function);
            self.set(die, gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            let mut variables = debug[function].list(DebugField::Elements).to_vec();
            variables.retain(|&id| debug[id].tag == DebugTag::Variable);
            variables.sort_by_key(|&id| scopes::rank(debug, id));
            for variable in variables {
                self.die(variable);
            }
            self.add_listed(debug[function].list(DebugField::Elements));
        }
        functions
    }

    pub(super) fn add_function(&mut self, place: usize) {
        let subprogram = self.subprogram(place);
        let own = subprogram.scopes[0].entry;
        let is_shared = own.is_some_and(|entry| self.shared.contains(&entry));
        let mut dies = Vec::with_capacity(subprogram.scopes.len());
        for scope in &subprogram.scopes {
            let is_copy = is_shared || scope.inlined_by.is_some();
            let die = match dies.get(scope.parent) {
                None => Some(self.add_outermost(place, own, is_shared)),
                Some(&parent) => self.add_inner(place, scope, parent, is_copy),
            };
            if let Some(die) = die {
                for location in &scope.variables {
                    self.add_variable(place, die, location, is_copy);
                }
                for &(label, mark) in &scope.labels {
                    let (label, address) = (self.add_local(die, label, is_copy), self.address(place, mark));
                    self.set(label, gimli::DW_AT_low_pc, AttributeValue::Address(address));
                }
            }
            dies.push(die);
        }
        if let Some(own) = own.filter(|_| !is_shared) {
            self.add_listed(self.debug[own].list(DebugField::Elements));
        }
        self.add_sequence(place, subprogram);
    }

    fn add_outermost(&mut self, place: usize, entry: Option<DebugId>, is_shared: bool) -> Die {
        let die = match entry {
            Some(entry) if is_shared => self.add_local(self.root, entry, true),
            Some(entry) => self.die(entry),
            None => self.add_undescribed(place),
        };
        self.set_ranges(die, place, &[(Mark::START, Mark::END)]);
        let frame_base = Expression::raw(vec![gimli::DW_OP_call_frame_cfa.0]);
        self.set(die, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        die
    }

    /// The DIE of a function that has lines, but no entry.
    fn add_undescribed(&mut self, place: usize) -> Die {
        let (subprogram, info) = (self.subprogram(place), &self.subject.module[self.subject.functions[place].symbol]);
        let die = self.add(self.root, gimli::DW_TAG_subprogram);
        let name = subprogram.source_name.as_deref().unwrap_or(info.name());
        self.set_text(die, gimli::DW_AT_name, name);
        if name != info.name() {
            self.set_text(die, gimli::DW_AT_linkage_name, info.name());
        }
        self.set_file(die, gimli::DW_AT_decl_file, subprogram.position.file);
        self.set_number(die, gimli::DW_AT_decl_line, subprogram.position.line.into());
        if !info.is_local() {
            self.set_flag(die, gimli::DW_AT_external);
        }
        die
    }

    /// The DIE of a block or an inlined call, unless it has no code.
    fn add_inner(&mut self, place: usize, scope: &Scope, parent: Option<Die>, is_copy: bool) -> Option<Die> {
        let ranges: Vec<_> = scope.ranges.iter().copied().filter(|&range| !self.is_empty(place, range)).collect();
        let (parent, entry) = parent.zip(scope.entry).filter(|_| !ranges.is_empty())?;
        let die = if self.debug[entry].tag == DebugTag::Subprogram {
            let (origin, die) = (self.die(entry), self.add(parent, gimli::DW_TAG_inlined_subroutine));
            self.set_die(die, gimli::DW_AT_abstract_origin, origin);
            die
        } else {
            self.add_local(parent, entry, is_copy)
        };
        self.set_ranges(die, place, &ranges);
        if let Some(call) = scope.call_position {
            self.set_file(die, gimli::DW_AT_call_file, call.file);
            self.set_number(die, gimli::DW_AT_call_line, call.line.into());
            self.set_number(die, gimli::DW_AT_call_column, call.column.into());
        }
        Some(die)
    }

    /// Adds a DIE for `entry` below `parent`: one that names the shared DIE, or else the entry's only one.
    fn add_local(&mut self, parent: Die, entry: DebugId, is_copy: bool) -> Die {
        let tag = entries::dwarf_tag(&self.debug[entry], self.version());
        let die = self.add(parent, tag);
        if is_copy {
            let origin = self.die(entry);
            if self.dwarf.unit.get(origin.id).tag() == tag {
                self.set_die(die, gimli::DW_AT_abstract_origin, origin);
            }
        } else {
            self.die_for_entry.insert(entry, die);
            self.unfilled.push((entry, die));
        }
        die
    }

    fn add_variable(&mut self, place: usize, parent: Die, location: &VariableLocation, is_copy: bool) {
        let die = self.add_local(parent, location.variable, is_copy);
        if let Some(whole) = &location.whole {
            return self.set(die, gimli::DW_AT_location, AttributeValue::Exprloc(Expression::raw(whole.to_vec())));
        }
        let mut list = Vec::with_capacity(location.ranges.len() + 1);
        for &(start, end, ref expression) in &location.ranges {
            // DWARF 4 has two bytes for the length of an expression.
            if self.is_empty(place, (start, end)) || expression.len() > u16::MAX.into() {
                continue;
            }
            let data = Expression::raw(expression.to_vec());
            if let Some((begin, end)) = self.offset(place, start).zip(self.offset(place, end)) {
                if list.is_empty() {
                    list.push(Location::BaseAddress { address: self.address(place, Mark::START) });
                }
                list.push(Location::OffsetPair { begin, end, data });
            } else {
                list.push(Location::StartEnd {
                    begin: self.address(place, start),
                    end: self.address(place, end),
                    data,
                });
            }
        }
        if !list.is_empty() {
            let list = self.dwarf.unit.locations.add(LocationList(list));
            self.set(die, gimli::DW_AT_location, AttributeValue::LocationListRef(list));
        }
    }

    fn is_empty(&self, place: usize, (start, end): (Mark, Mark)) -> bool {
        self.offset(place, start).zip(self.offset(place, end)).map_or(start >= end, |(start, end)| start >= end)
    }

    /// Gives `die` its code, which is at least one range of the function at `place`.
    fn set_ranges(&mut self, die: Die, place: usize, ranges: &[(Mark, Mark)]) {
        let offsets = |writer: &Self, (start, end)| writer.offset(place, start).zip(writer.offset(place, end));
        if let [range @ (start, end)] = *ranges {
            let low = AttributeValue::Address(self.address(place, start));
            let high = match offsets(self, range) {
                Some((start, end)) => AttributeValue::Udata(end - start),
                None => AttributeValue::Address(self.address(place, end)),
            };
            self.set(die, gimli::DW_AT_low_pc, low);
            return self.set(die, gimli::DW_AT_high_pc, high);
        }
        let mut list = Vec::with_capacity(ranges.len() + 1);
        for &range @ (start, end) in ranges {
            if let Some((begin, end)) = offsets(self, range) {
                if list.is_empty() {
                    list.push(Range::BaseAddress { address: self.address(place, Mark::START) });
                }
                list.push(Range::OffsetPair { begin, end });
            } else {
                list.push(Range::StartEnd { begin: self.address(place, start), end: self.address(place, end) });
            }
        }
        let list = self.dwarf.unit.ranges.add(RangeList(list));
        self.set(die, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }
}
