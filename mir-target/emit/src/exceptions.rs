//! The table by which a personality routine finds landing pads, in the format of GCC's `.gcc_except_table`.

use mir_core::{Block, Clause, Function, LandingPad};
use rustc_hash::FxHashMap;

use super::Text;
use super::emitted::{Destination, Part};
use super::function::{Event, FunctionEmitter};
use super::relax::Point;
use super::text::{byte_list, pointer_name};
use super::unwind::{push_signed, push_unsigned};

/// The encoding of a four-byte distance to an address.
pub(super) const RELATIVE: u8 = gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0;
/// The encoding of a four-byte distance to a word that holds an address.
pub(super) const INDIRECT: u8 = gimli::DW_EH_PE_indirect.0 | RELATIVE;
/// Landing pads are measured from the start of the function, and types are reached through pointers.
const HEADER: [u8; 2] = [gimli::DW_EH_PE_omit.0, INDIRECT];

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
                allowed.iter().for_each(|&place| push_unsigned(&mut self.filters, u64::from(place) + 1));
                self.filters.push(0);
                selector
            }
        }
    }

    fn add_actions(&mut self, handled: &LandingPad) -> u64 {
        let mut selectors: Vec<i64> = handled.clauses.iter().map(|clause| self.add_selector(clause)).collect();
        if selectors.is_empty() {
            return 0;
        }
        selectors.extend(handled.is_cleanup.then_some(0));
        let first = self.actions.len() as u64 + 1;
        for (place, &selector) in selectors.iter().enumerate() {
            push_signed(&mut self.actions, selector);
            self.actions.push(u8::from(place + 1 < selectors.len()));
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
        [start, end - start, pad].into_iter().for_each(|field| push_unsigned(&mut sites, field));
        push_unsigned(&mut sites, region.action);
    }
    let mut middle = vec![gimli::DW_EH_PE_uleb128.0];
    push_unsigned(&mut middle, sites.len() as u64);
    middle.extend(sites);
    middle.extend(actions);

    let mut part = Part { bytes: HEADER.to_vec(), relocations: Vec::new(), align: 1 };
    push_unsigned(&mut part.bytes, (middle.len() + 4 * function.exception_types().len()) as u64);
    part.bytes.extend(middle);
    for descriptor in function.exception_types().iter().rev() {
        match *descriptor {
            Some(symbol) => part.push_distance(Destination::Pointer(symbol), 0),
            None => part.bytes.extend([0; 4]),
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
