//! The source lines of a body, with their scopes and the calls that LLVM has inlined.

use mir_core::{DebugField, DebugId, DebugTag, File, Function, InlinedCall, InlinedCallInfo, Line, SourceLine};
use rustc_hash::FxHashMap;

use super::Source;
use super::entries::EntryReader;
use super::view::Place;
use crate::Result;
use crate::metadata::Node;

/// What some nodes stand for. Neighbouring instructions mostly name the same one, so the last is at hand.
struct Memo<T> {
    last: Option<(Node, T)>,
    all: FxHashMap<Node, T>,
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self { last: None, all: FxHashMap::default() }
    }
}

impl<T: Copy> Memo<T> {
    fn clear(&mut self) {
        // Clearing takes time in the capacity, which one huge function must not leave to all that follow.
        const MAX_KEPT_CAPACITY: usize = 1024;
        if self.last.take().is_some() {
            self.all.clear();
            self.all.shrink_to(MAX_KEPT_CAPACITY);
        }
    }

    #[inline(always)]
    fn get(&mut self, node: Node) -> Option<T> {
        if self.last.is_none_or(|(last, _)| last != node) {
            self.last = Some((node, *self.all.get(&node)?));
        }
        self.last.map(|(_, value)| value)
    }

    #[inline]
    fn insert(&mut self, node: Node, value: T) -> T {
        self.last = Some((node, value));
        self.all.insert(node, value);
        value
    }
}

#[derive(Clone, Copy)]
struct Scope {
    id: DebugId,
    /// Code in a scope without a file has no line.
    file: Option<File>,
}

/// One thread's way to the debug information that a body uses.
#[derive(Default)]
pub(crate) struct DebugReader {
    entries: EntryReader,
    line_for_location: Memo<Option<Line>>,
    scope_for_node: Memo<Scope>,
    /// None while the calls around it are being looked for.
    call_for_location: Memo<Option<InlinedCall>>,
    /// The calls that are being looked for, from the innermost on.
    chain: Vec<(Node, Place)>,
    /// The label that stands before the next instruction, and its call.
    label: Option<(DebugId, Option<InlinedCall>)>,
}

impl DebugReader {
    /// Starts on another body.
    pub(crate) fn reset(&mut self) {
        self.line_for_location.clear();
        self.scope_for_node.clear();
        self.call_for_location.clear();
        self.label = None;
    }

    /// Takes the `!dbg` of `function` itself.
    pub(crate) fn subprogram(&mut self, source: Source, function: &mut Function, node: Node) -> Result {
        let id = self.entry(source, node, |tag| tag == DebugTag::Subprogram, "a `DISubprogram`")?;
        let entry = &source.top.module.debug[id];
        let line = entry.number(DebugField::Line).unwrap_or(0) as u32;
        let position = entry.file().map(|file| SourceLine::new(file, line, 0).in_scope(id));
        function.attributes.source_name = entry.text(DebugField::Name).map(str::to_owned);
        function.location.line = position.map(|position| function.add_source_line(position));
        Ok(())
    }

    /// The variable that a record names.
    pub(crate) fn variable(&mut self, source: Source, node: Node) -> Result<DebugId> {
        self.entry(source, node, |tag| tag == DebugTag::Variable, "a `DILocalVariable`")
    }

    /// Takes the record of a label, which has that `line`.
    pub(crate) fn label(&mut self, source: Source, function: &Function, node: Node, line: Option<Line>) -> Result {
        let id = self.entry(source, node, |tag| tag == DebugTag::Label, "a `DILabel`")?;
        self.label = line.map(|line| (id, function.source_line(line).inlined_by));
        Ok(())
    }

    /// The line for an instruction whose location has that `line`. The first after a label has the label as its scope,
    /// which marks its address whatever the passes do.
    #[inline]
    pub(crate) fn labelled(&mut self, source: Source, function: &mut Function, line: Option<Line>) -> Option<Line> {
        let Some((label, call)) = self.label.take() else { return line };
        let (position, debug) = (function.source_line(line?), &source.top.module.debug);
        // In another scope, the instruction would lose the variables of its own.
        let is_in_scope = position.inlined_by == call && position.scope == debug[label].entry(DebugField::Scope);
        if is_in_scope { Some(function.add_source_line(position.in_scope(label))) } else { line }
    }

    /// The line of the `DILocation` that is `node`.
    #[inline(always)]
    pub(crate) fn line(&mut self, source: Source, function: &mut Function, node: Node) -> Result<Option<Line>> {
        self.line_for_location.get(node).map_or_else(|| self.new_line(source, function, node), Ok)
    }

    fn new_line(&mut self, source: Source, function: &mut Function, node: Node) -> Result<Option<Line>> {
        let line = self.line_at(source, function, source.metadata.place(node)?)?;
        Ok(self.line_for_location.insert(node, line))
    }

    /// A new line for `place`.
    #[inline]
    pub(crate) fn line_at(&mut self, source: Source, function: &mut Function, place: Place) -> Result<Option<Line>> {
        let call = place.inlined_at.map(|location| self.call(source, function, location)).transpose()?;
        self.line_in_call(source, function, place, call)
    }

    #[inline]
    fn line_in_call(
        &mut self,
        source: Source,
        function: &mut Function,
        place: Place,
        call: Option<InlinedCall>,
    ) -> Result<Option<Line>> {
        let scope = self.scope_for_node.get(place.scope).map_or_else(|| self.new_scope(source, place.scope), Ok)?;
        Ok(scope.file.map(|file| {
            let mut position = SourceLine::new(file, place.line, place.column).in_scope(scope.id);
            position.inlined_by = call;
            function.add_source_line(position)
        }))
    }

    #[inline(never)]
    fn new_scope(&mut self, source: Source, node: Node) -> Result<Scope> {
        let is_scope = |tag: DebugTag| tag.is_local_scope() && tag != DebugTag::Label;
        let id = self.entry(source, node, is_scope, "a `DISubprogram` or a lexical block")?;
        Ok(self.scope_for_node.insert(node, Scope { id, file: source.top.module.debug[id].file() }))
    }

    /// The inlined call that stood at `location`. New ones are added from the outermost on.
    fn call(&mut self, source: Source, function: &mut Function, location: Node) -> Result<InlinedCall> {
        self.chain.clear();
        let (mut next, mut outer) = (Some(location), None);
        while let Some(node) = next.take() {
            match self.call_for_location.get(node) {
                Some(None) => return source.refuse(node, "this location is inlined at itself"),
                Some(known) => outer = known,
                None => {
                    let place = source.metadata.place(node)?;
                    self.call_for_location.insert(node, None);
                    self.chain.push((node, place));
                    next = place.inlined_at;
                }
            }
        }
        while let Some((node, place)) = self.chain.pop() {
            let line = self.line_in_call(source, function, place, outer)?;
            let call = function.add_inlined_call(InlinedCallInfo::without_symbol(line));
            outer = self.call_for_location.insert(node, Some(call));
        }
        Ok(outer.expect("the location is known by now"))
    }

    fn entry(&mut self, source: Source, node: Node, is_wanted: fn(DebugTag) -> bool, wanted: &str) -> Result<DebugId> {
        match self.entries.entry(source, node)? {
            Some(id) if is_wanted(source.top.module.debug[id].tag) => Ok(id),
            _ => source.refuse(node, format_args!("this metadata is used as {wanted}, but is none")),
        }
    }
}
