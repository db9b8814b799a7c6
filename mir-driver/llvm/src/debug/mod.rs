//! Debug metadata, lowered to the module's [debug entries](mir_core::DebugInfo) and to source lines.
//!
//! The scan gives every node that could become an entry an id, which is its place among those nodes, and reads only the
//! files and the compile units. All else is lowered by the thread that first needs it, with all that it names.

mod entries;
mod lines;
pub(crate) mod numbers;
mod placements;
pub(crate) mod view;

use entries::EntryReader;
pub(crate) use lines::DebugReader;
use mir_core::{DebugField, DebugFlags, DebugId, DebugTag, DebugUnit, File, SourceFile, Symbol};
use rustc_hash::FxHashMap;
use view::{Field, FieldValue, Kind};

use crate::metadata::{Metadata, Node};
use crate::names::as_lossy_text;
use crate::top::TopLevel;
use crate::{Result, refuse};

/// What the scan learns of a file's debug metadata.
#[derive(Debug, Default)]
pub(crate) struct DebugIndex {
    /// The `!dbg` of the variables, in their order, and the symbol that each is attached to.
    attached: Vec<Node>,
    symbol_for_node: FxHashMap<Node, Symbol>,
    /// The value of the module's flag `Dwarf Version`.
    pub(crate) version: Option<i64>,
    /// By their ids. They ascend.
    nodes: Vec<Node>,
    kinds: Vec<Kind>,
    file_for_node: FxHashMap<Node, File>,
}

impl DebugIndex {
    /// Takes a `!dbg` of the variable `symbol`.
    pub(crate) fn attach(&mut self, node: Node, symbol: Symbol) {
        self.attached.push(node);
        self.symbol_for_node.insert(node, symbol);
    }

    #[inline]
    fn find(&self, node: Node) -> Option<(DebugId, Kind)> {
        let place = self.nodes.binary_search_by_key(&node.0, |node| node.0).ok()?;
        Some((DebugId::new(place), self.kinds[place]))
    }
}

/// A file whose debug metadata is being read.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) top: &'a TopLevel,
    pub(crate) metadata: Metadata<'a>,
}

impl Source<'_> {
    #[cold]
    fn refuse<T>(self, node: Node, message: impl std::fmt::Display) -> Result<T> {
        refuse(self.metadata.offset(node), message)
    }
}

impl TopLevel {
    /// Reads the files, and the list of `units` in `!llvm.dbg.cu`. The variables and the flags have been read.
    pub(crate) fn add_debug_information(&mut self, units: Option<Node>, metadata: Metadata) -> Result {
        (self.debug.nodes, self.debug.kinds) = metadata.debug_nodes().into_iter().unzip();
        self.module.debug.reserve(self.debug.nodes.len());
        self.add_files(metadata);
        let Some(list) = units else { return Ok(()) };
        let (mut reader, mut items) = (EntryReader::default(), metadata.items(list)?);
        while let Some(item) = items.next()? {
            let source = Source { top: self, metadata };
            let id = item.node().map(|node| reader.entry(source, node)).transpose()?.flatten();
            let Some(id) = id.filter(|&id| self.module.debug[id].tag == DebugTag::Unit) else {
                return source.refuse(list, "`!llvm.dbg.cu` must list only compile units");
            };
            if !self.module.debug[id].flags.contains(DebugFlags::OMITTED) {
                self.add_unit(id);
            }
        }
        self.add_unlisted_placements(&mut reader, metadata)
    }

    /// When LLVM splits or shrinks a global, it attaches new placements to the symbols, and the unit keeps listing only
    /// the old one. This adds the new ones to that unit.
    fn add_unlisted_placements(&mut self, reader: &mut EntryReader, metadata: Metadata) -> Result {
        let is_unlisted = |node| self.debug.find(node).is_none_or(|(id, _)| !self.module.debug.is_defined(id));
        let mut placements = FxHashMap::<DebugId, Vec<DebugId>>::default();
        for &node in self.debug.attached.iter().filter(|&&node| is_unlisted(node)) {
            let source = Source { top: self, metadata };
            let id = reader.entry(source, node)?.filter(|&id| self.module.debug[id].tag == DebugTag::Placement);
            let Some((id, global)) = id.and_then(|id| Some((id, self.module.debug[id].entry(DebugField::Entity)?)))
            else {
                return source.refuse(node, "this metadata is used as a `DIGlobalVariableExpression`, but is none");
            };
            placements.entry(global).or_default().push(id);
        }
        let debug = &mut self.module.debug;
        for unit in debug.roots.clone() {
            let listed = debug[unit].list(DebugField::Elements);
            let entities = listed.iter().filter(|&&id| debug[id].tag == DebugTag::Placement);
            let entities = entities.filter_map(|&id| debug[id].entry(DebugField::Entity));
            let added: Vec<_> = entities.filter_map(|global| placements.remove(&global)).flatten().collect();
            if !added.is_empty() {
                let elements = [listed, &added].concat();
                debug[unit].set(DebugField::Elements, elements);
            }
        }
        Ok(())
    }

    /// Adds the files in the order of their names, as that of their nodes differs between text and bitcode.
    fn add_files(&mut self, metadata: Metadata) {
        let (mut files, mut fields) = (Vec::new(), Vec::new());
        for (&node, _) in self.debug.nodes.iter().zip(&self.debug.kinds).filter(|&(_, &kind)| kind == Kind::File) {
            let mut file = SourceFile::default();
            // What looks like a file may stand in a comment, so a fault counts only where the file is named.
            if metadata.debug_fields(node, &mut fields).is_err() {
                continue;
            }
            for field in &fields {
                match field {
                    (Field::Filename, FieldValue::String(name)) => file.name = as_lossy_text(name),
                    (Field::Directory, FieldValue::String(name)) => file.directory = as_lossy_text(name),
                    _ => {}
                }
            }
            files.push((file, node));
        }
        files.sort_by(|(a, _), (b, _)| (&a.directory, &a.name).cmp(&(&b.directory, &b.name)));
        for same in files.chunk_by(|(a, _), (b, _)| a == b) {
            let id = self.module.files.push(same[0].0.clone());
            self.debug.file_for_node.extend(same.iter().map(|&(_, node)| (node, id)));
        }
    }

    /// The first unit is also the module's own.
    fn add_unit(&mut self, id: DebugId) {
        let (module, version) = (&mut self.module, self.debug.version);
        module.debug.roots.push(id);
        let entry = &module.debug[id];
        module.debug_unit.get_or_insert_with(|| {
            let file = entry.file().expect("a unit has a file");
            let language = entry.number(DebugField::Language).map_or(numbers::C, |language| language as u16);
            let mut unit = DebugUnit::new(file, entry.text(DebugField::Producer).unwrap_or_default(), language);
            unit.version = version.map_or(unit.version, |version| version.clamp(4, 5) as u16);
            unit
        });
    }
}
