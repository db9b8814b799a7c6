//! One compile unit, and where each entry stands in it.
//!
//! An entry of the module becomes a DIE, one of DWARF's entries, when something first names it. The DIE starts empty,
//! below that of its scope, and is [filled](UnitWriter::fill) later. So nothing recurses through types, and the order of
//! the output follows the uses, not the ids.

use gimli::write::{Address, AttributeValue, DwarfUnit, FileId, Range, RangeList, Sections, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding, Format, SectionId};
use mir_core::{DebugField, DebugId, DebugInfo, DebugTag, Error, File, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sections::Buffer;
use super::{Anchor, DebugSection, Mark, Subject, Subprogram, clean, entries, lines};
use crate::Output;

/// gimli recurses through the tree, so what would lie deeper than this in namespaces and types stands at the top.
const MAX_NESTING: u32 = 500;

/// A longer string goes to `.debug_str`, where the linker keeps one copy. That costs a relocation.
const MAX_INLINE_STRING: usize = 11;

#[derive(Clone, Copy)]
pub(super) struct Die {
    pub(super) id: UnitEntryId,
    depth: u32,
}

pub(super) struct UnitWriter<'a> {
    pub(super) subject: Subject<'a>,
    pub(super) debug: &'a DebugInfo,
    pub(super) dwarf: DwarfUnit,
    pub(super) main: &'a SourceFile,
    pub(super) root: Die,
    pub(super) id_for_file: FxHashMap<File, FileId>,
    /// For a block that has none of its own, it is that of the scope around it.
    pub(super) die_for_entry: FxHashMap<DebugId, Die>,
    /// The functions that are described once for all their copies, and those of their blocks that declare something.
    pub(super) shared: FxHashSet<DebugId>,
    /// The DIEs that are still empty.
    pub(super) unfilled: Vec<(DebugId, Die)>,
    pub(super) filled_records: FxHashSet<DebugId>,
    /// By gimli's numbers of symbols.
    anchors: Vec<Anchor>,
    path: Vec<DebugId>,
}

/// The sections for the unit `entry`, or for the module's own, with the functions at those `places`.
pub(super) fn write(subject: Subject, entry: Option<DebugId>, places: &[usize]) -> Result<Vec<DebugSection>, Error> {
    let debug = &subject.module.debug;
    let mut writer = UnitWriter::new(subject, entry);
    let shared = writer.add_shared(places);
    for &place in places {
        writer.add_function(place);
    }
    writer.add_code_ranges(places);
    let listed = entry.map_or(&debug.roots[..], |unit| debug[unit].list(DebugField::Elements));
    writer.add_listed(listed);
    writer.add_foreign_globals(entry, listed, &shared);
    while let Some((id, die)) = writer.unfilled.pop() {
        writer.fill(id, die);
    }
    writer.finish().map_err(|error| Error::input(format!("the debug information cannot be written: {error}")))
}

impl<'a> UnitWriter<'a> {
    fn new(subject: Subject<'a>, entry: Option<DebugId>) -> Self {
        let module = subject.module;
        let own = module.debug_unit.as_ref().expect("only a module with a unit is described");
        let entry = entry.map(|id| &module.debug[id]);
        let main = &module.files[entry.and_then(|entry| entry.file()).unwrap_or(own.file)];
        let producer = entry.and_then(|entry| entry.text(DebugField::Producer)).unwrap_or(&own.producer);
        let language =
            entry.and_then(|entry| entry.number(DebugField::Language)).map_or(own.language, |code| code as u16);

        let address_size = subject.platform.address_bytes;
        let encoding = Encoding { address_size, format: Format::Dwarf32, version: own.version };
        let mut dwarf = DwarfUnit::new(encoding);
        dwarf.unit.line_program = lines::new_program(subject, encoding, main);
        let root = Die { id: dwarf.unit.root(), depth: 0 };
        let (id_for_file, die_for_entry, shared, unfilled, filled_records, anchors, path) = Default::default();
        let debug = &module.debug;
        let mut writer = Self {
            subject,
            debug,
            dwarf,
            main,
            root,
            id_for_file,
            die_for_entry,
            shared,
            unfilled,
            filled_records,
            anchors,
            path,
        };
        if lines::assembler_writes_lines(module, subject.output) {
            writer.add_assemblers_files();
        }
        writer.set_text(root, gimli::DW_AT_producer, producer);
        writer.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DwLang(language)));
        writer.set_text(root, gimli::DW_AT_name, &main.name);
        if !main.directory.is_empty() {
            writer.set_text(root, gimli::DW_AT_comp_dir, &main.directory);
        }
        writer
    }

    /// The linker may scatter the functions, so the unit lists a range for each.
    fn add_code_ranges(&mut self, places: &[usize]) {
        if places.is_empty() {
            return;
        }
        let range = |&place: &usize| {
            let begin = self.address(place, Mark::START);
            match self.offset(place, Mark::END) {
                Some(length) => Range::StartLength { begin, length },
                None => Range::StartEnd { begin, end: self.address(place, Mark::END) },
            }
        };
        let ranges = RangeList(places.iter().map(range).collect());
        let ranges = self.dwarf.unit.ranges.add(ranges);
        self.set(self.root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        self.set(self.root, gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    }

    fn finish(mut self) -> gimli::write::Result<Vec<DebugSection>> {
        let mut buffers = Sections::new(Buffer::new(&self.anchors));
        self.dwarf.write(&mut buffers)?;
        let mut sections = Vec::new();
        buffers.for_each_mut(|id, buffer| {
            sections.extend(buffer.take(id));
            gimli::write::Result::Ok(())
        })?;
        if lines::assembler_writes_lines(self.subject.module, self.subject.output) {
            for section in sections.iter_mut().filter(|section| section.id == SectionId::DebugLine) {
                section.bytes.clear();
            }
        }
        Ok(sections)
    }

    pub(super) fn version(&self) -> u16 {
        self.dwarf.unit.version()
    }

    pub(super) fn subprogram(&self, place: usize) -> &'a Subprogram {
        self.subject.functions[place].subprogram.as_deref().expect("a unit has only functions that are described")
    }

    pub(super) fn anchor(&mut self, anchor: Anchor, addend: i64) -> Address {
        self.anchors.push(anchor);
        Address::Symbol { symbol: self.anchors.len() - 1, addend }
    }

    /// The offset of `mark` in the function at `place`. It is known only in an object.
    #[inline]
    pub(super) fn offset(&self, place: usize, mark: Mark) -> Option<u64> {
        let function = &self.subject.functions[place];
        let offset = || mark.number().map_or(function.code_bytes, |number| self.subprogram(place).offsets[number]);
        (self.subject.output == Output::Object).then(|| u64::from(offset() + mark.extra_bytes()))
    }

    pub(super) fn address(&mut self, place: usize, mark: Mark) -> Address {
        match self.offset(place, mark) {
            Some(offset) => self.anchor(Anchor::Code(place as u32, Mark::START), offset as i64),
            None => self.anchor(Anchor::Code(place as u32, mark), mark.extra_bytes().into()),
        }
    }

    pub(super) fn add(&mut self, parent: Die, tag: DwTag) -> Die {
        Die { id: self.dwarf.unit.add(parent.id, tag), depth: parent.depth + 1 }
    }

    #[inline]
    pub(super) fn set(&mut self, die: Die, name: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(die.id).set(name, value);
    }

    pub(super) fn set_number(&mut self, die: Die, name: DwAt, number: u64) {
        self.set(die, name, AttributeValue::Udata(number));
    }

    pub(super) fn set_flag(&mut self, die: Die, name: DwAt) {
        self.set(die, name, AttributeValue::FlagPresent);
    }

    pub(super) fn set_die(&mut self, die: Die, name: DwAt, target: Die) {
        self.set(die, name, AttributeValue::UnitRef(target.id));
    }

    pub(super) fn set_file(&mut self, die: Die, name: DwAt, file: File) {
        let file = self.file(file);
        self.set(die, name, AttributeValue::FileIndex(Some(file)));
    }

    pub(super) fn set_text(&mut self, die: Die, name: DwAt, text: &str) {
        let value = match clean(text) {
            short if short.len() <= MAX_INLINE_STRING => AttributeValue::String(short),
            long => AttributeValue::StringRef(self.dwarf.strings.add(long)),
        };
        self.set(die, name, value);
    }

    /// The one DIE of the entry `id`. It is added if need be, and so are those of the scopes around it.
    pub(super) fn die(&mut self, id: DebugId) -> Die {
        let (mut next, mut die) = (Some(id), self.root);
        while let Some(id) = next {
            if let Some(&known) = self.die_for_entry.get(&id) {
                die = known;
                break;
            }
            self.path.push(id);
            // What is declared in a class is defined at the top.
            let entry = &self.debug[id];
            next = entry.entry(DebugField::Scope).filter(|_| entry.get(DebugField::Specification).is_none());
        }
        while let Some(id) = self.path.pop() {
            let entry = &self.debug[id];
            let is_left_out = match entry.tag {
                DebugTag::Unit | DebugTag::BlockFile | DebugTag::VariantPart => true,
                DebugTag::Block => !self.shared.contains(&id) || die.depth >= MAX_NESTING,
                _ => false,
            };
            if !is_left_out {
                let parent = if die.depth < MAX_NESTING { die } else { self.root };
                die = self.add(parent, entries::dwarf_tag(entry, self.version()));
                self.unfilled.push((id, die));
            }
            self.die_for_entry.insert(id, die);
        }
        die
    }
}
