//! The table by which a personality routine finds landing pads, in the format of GCC's `.gcc_except_table`.
//!
//! The routine finds the *call site* that holds the return address, and tries that site's chain of *actions*. An action
//! is a *selector*: above zero a type to catch, below zero a filter, and zero a cleanup. It is also the number that the
//! landing pad receives.
//!
//! ```text
//! header       encodings, and the distance to the base of the types
//! call sites   start | size | landing pad | first action         a pad of 0: go on unwinding
//! actions      selector | distance to the next, or 0
//! types        ... | type 2 | type 1                             counted back from the base
//! base ->
//! filters      type numbers, each list ended by 0                selector -1 is the first byte
//! ```
//!
//! A call that no site covers ends the program, so calls without a landing pad need sites too. Only calls unwind, so one
//! site, here a *region*, runs from a call up to the next call that has another pad.

use mir_core::{Block, Clause, Function, LandingPad};
use rustc_hash::FxHashMap;

use super::emitted::{Destination, Part};
use super::function::{Event, FunctionEmitter};
use super::relax::Point;
use super::text::{byte_list, pointer_name};
use super::unwind::{push_signed, push_unsigned};
use super::{FixupKind, Text};

/// The encoding of a four-byte distance to an address.
pub(super) const RELATIVE: u8 = gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0;
/// The encoding of a four-byte distance to a word that holds an address.
pub(super) const INDIRECT: u8 = gimli::DW_EH_PE_indirect.0 | RELATIVE;
/// Landing pads are measured from the start of the function, and types are reached through pointers.
const HEADER: [u8; 2] = [gimli::DW_EH_PE_omit.0, INDIRECT];

const CLEANUP_SELECTOR: i64 = 0;
/// An action's distance to the next counts from that field itself, which is one byte long.
const NEXT_ACTION_FOLLOWS: u8 = 1;
const LAST_ACTION: u8 = 0;

/// A run of code, up to the next one, whose calls unwind alike.
struct Region {
    start: Point,
    pad: Option<Block>,
    /// One more than the offset of its first action; 0 for none.
    action: u64,
}

#[derive(Default)]
struct Tables {
    regions: Vec<Region>,
    actions: Vec<u8>,
    filters: Vec<u8>,
}

impl Tables {
    fn new(emitter: &FunctionEmitter, function: &Function) -> Self {
        let mut tables = Self::default();
        let mut action_for_clauses = FxHashMap::default();
        // Many calls may share one long list of clauses, which is then hashed only once.
        let mut action_for_address = FxHashMap::default();
        for &(start, event) in &emitter.events {
            let Event::Region(pad) = event else { continue };
            let action = pad.and_then(|pad| function.block(pad).landing_pad.as_deref()).map_or(0, |handled| {
                *action_for_address.entry(std::ptr::from_ref(handled)).or_insert_with(|| {
                    let key = (&handled.clauses, handled.is_cleanup);
                    *action_for_clauses.entry(key).or_insert_with(|| tables.add_actions(handled))
                })
            });
            tables.regions.push(Region { start, pad, action });
        }
        tables
    }

    /// The number by which an action names `clause`: from 1 up for a type, and from -1 down for a list of them.
    fn add_selector(&mut self, clause: &Clause) -> i64 {
        match clause {
            Clause::Catch(caught) => i64::from(*caught) + 1,
            Clause::Filter(allowed) => {
                let selector = -1 - self.filters.len() as i64;
                for &place in allowed {
                    push_unsigned(&mut self.filters, u64::from(place) + 1);
                }
                self.filters.push(0);
                selector
            }
        }
    }

    /// Adds the chain of actions for a landing pad, and returns its [`Region::action`].
    fn add_actions(&mut self, handled: &LandingPad) -> u64 {
        let mut selectors: Vec<i64> = handled.clauses.iter().map(|clause| self.add_selector(clause)).collect();
        // A pad without actions is a cleanup already.
        if selectors.is_empty() {
            return 0;
        }
        selectors.extend(handled.is_cleanup.then_some(CLEANUP_SELECTOR));
        let first = self.actions.len() as u64 + 1;
        for (place, &selector) in selectors.iter().enumerate() {
            push_signed(&mut self.actions, selector);
            self.actions.push(if place + 1 < selectors.len() { NEXT_ACTION_FOLLOWS } else { LAST_ACTION });
        }
        first
    }
}

pub(super) fn encode(emitter: &FunctionEmitter, function: &Function, code_bytes: u32) -> Part {
    let Tables { regions, actions, filters } = Tables::new(emitter, function);
    let relaxer = &emitter.relaxer;
    let mut sites = Vec::new();
    for (place, region) in regions.iter().enumerate() {
        let start = relaxer.offset(region.start);
        let end = regions.get(place + 1).map_or(code_bytes, |next| relaxer.offset(next.start));
        let pad = region.pad.map_or(0, |pad| relaxer.block_offset(pad));
        push_unsigned(&mut sites, start);
        push_unsigned(&mut sites, end - start);
        push_unsigned(&mut sites, pad);
        push_unsigned(&mut sites, region.action);
    }
    // Each size precedes what it measures and has no fixed length, so the table is built from the inside out.
    let mut middle = vec![gimli::DW_EH_PE_uleb128.0];
    push_unsigned(&mut middle, sites.len() as u64);
    middle.extend(sites);
    middle.extend(actions);

    let mut part = Part { bytes: HEADER.to_vec(), relocations: Vec::new(), align: 1 };
    const TYPE_BYTES: usize = FixupKind::DISTANCE_BYTES as usize;
    push_unsigned(&mut part.bytes, (middle.len() + TYPE_BYTES * function.exception_types().len()) as u64);
    part.bytes.extend(middle);
    for descriptor in function.exception_types().iter().rev() {
        match *descriptor {
            Some(symbol) => part.push_distance(Destination::Pointer(symbol), 0),
            // It catches everything.
            None => part.bytes.extend([0; TYPE_BYTES]),
        }
    }
    part.bytes.extend(filters);
    part
}

/// Prints the table. The code has a label `.LREGION` for each region, and one more at its end.
pub(super) fn print(emitter: &FunctionEmitter, text: &mut Text) {
    let function = text.function;
    let Tables { regions, actions, filters } = Tables::new(emitter, function);
    let id = function.symbol.index();
    write!(text, ".LEXCEPT{id}:\n{}\t.uleb128 .LTYPES{id}-.LHEAD{id}\n.LHEAD{id}:\n", byte_list(&HEADER));
    write!(text, "\t.byte {}\n\t.uleb128 .LACTIONS{id}-.LSITES{id}\n.LSITES{id}:\n", gimli::DW_EH_PE_uleb128.0);
    for (place, region) in regions.iter().enumerate() {
        write!(text, "\t.uleb128 .LREGION{id}_{place}-.LFUNC{id}, .LREGION{id}_{}-.LREGION{id}_{place}, ", place + 1);
        match region.pad {
            Some(pad) => writeln!(text, "{}-.LFUNC{id}, {}", text.label(mir_core::Label::Block(pad)), region.action),
            None => text.push("0, 0\n"),
        }
    }
    write!(text, ".LACTIONS{id}:\n{}", byte_list(&actions));
    for descriptor in function.exception_types().iter().rev() {
        match *descriptor {
            Some(symbol) => writeln!(text, "\t.4byte {}-.", pointer_name(symbol)),
            None => text.push("\t.4byte 0\n"),
        }
    }
    write!(text, ".LTYPES{id}:\n{}", byte_list(&filters));
}
