//! The source lines of instructions, and those that warnings and errors name.

use mir_core::{Error, File, Line, SourceLine};
use rustc_hash::FxHashMap;

use super::Body;
use crate::Result;
use crate::metadata::Node;
use crate::outline::index::Index;
use crate::syntax::cursor::Cursor;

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

/// The locations and scopes that this body has used.
#[derive(Default)]
pub(super) struct Lines {
    line_for_location: Memo<Option<Line>>,
    file_for_scope: Memo<Option<File>>,
}

impl Lines {
    pub(super) fn reset(&mut self) {
        self.line_for_location.clear();
        self.file_for_scope.clear();
    }
}

/// The fields of a `!DILocation`.
#[derive(Default)]
struct Place {
    line: u32,
    column: u32,
    scope: Option<Node>,
}

impl Place {
    /// That of `location`, if it is spelt as LLVM does.
    #[inline(always)]
    fn of_usual(location: Node, text: &[u8], index: &Index) -> Option<Self> {
        let mut cursor = Cursor { text, at: location.start() };
        cursor.eat_phrase("!DILocation(line: ").then_some(())?;
        let line = cursor.eat_short_number(cursor.at)?;
        let column = if cursor.eat_phrase(", column: ") { cursor.eat_short_number(cursor.at)? } else { 0 };
        cursor.eat_phrase(", scope: ").then_some(())?;
        let scope = cursor.node(index).ok()?;
        if cursor.eat_up_to_sigil(", inlinedAt: !") {
            cursor.eat_short_number(cursor.at + 1)?;
        }
        (cursor.peek() == b')').then_some(Self { line, column, scope: Some(scope) })
    }

    #[inline(never)]
    fn of_any(location: Node, text: &[u8], index: &Index) -> Result<Self> {
        let (mut fields, mut place) = (location.items(text), Self::default());
        while let Some((name, mut value)) = fields.next_field()? {
            match name {
                b"line" => place.line = value.number()? as u32,
                b"column" => place.column = value.number()? as u32,
                b"scope" => place.scope = Some(value.node(index)?),
                _ => {}
            }
        }
        Ok(place)
    }
}

impl Body<'_> {
    /// Gives the line of `location` to all that the current instruction has become.
    #[inline(never)]
    pub(super) fn locate(&mut self, location: Node) -> Result {
        if self.lower.has_emitted() {
            let line = self.line(location)?;
            self.lower.set_line(line);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn line(&mut self, location: Node) -> Result<Option<Line>> {
        self.buffers.lines.line_for_location.get(location).map_or_else(|| self.new_line(location), Ok)
    }

    fn new_line(&mut self, location: Node) -> Result<Option<Line>> {
        let (text, index) = (self.parser.text, self.parser.index);
        let Place { line, column, scope } =
            Place::of_usual(location, text, index).map_or_else(|| Place::of_any(location, text, index), Ok)?;
        let file = scope.map_or(Ok(None), |scope| self.file_of_scope(scope))?;
        let line = file.map(|file| self.lower.function.add_source_line(SourceLine::new(file, line, column)));
        Ok(self.buffers.lines.line_for_location.insert(location, line))
    }

    #[inline]
    fn file_of_scope(&mut self, scope: Node) -> Result<Option<File>> {
        match self.buffers.lines.file_for_scope.get(scope) {
            Some(file) => Ok(file),
            None => self.note_file(scope, scope.items(self.parser.text).field("file")?),
        }
    }

    /// The file that `field`, which is that of `scope`, names.
    #[inline(never)]
    fn note_file(&mut self, scope: Node, field: Option<Cursor>) -> Result<Option<File>> {
        let node = field.map(|value| value.as_node(self.parser.index)).transpose()?.flatten();
        let file = node.and_then(|node| self.top.file_for_node.get(&node).copied());
        Ok(self.buffers.lines.file_for_scope.insert(scope, file))
    }

    pub(super) fn describe_subprogram(&mut self, subprogram: Node) -> Result {
        let mut fields = subprogram.items(self.parser.text);
        let (mut name, mut file, mut line) = (None, None, None);
        // These three come early, and many fields follow.
        while (name.is_none() || file.is_none() || line.is_none())
            && let Some((key, mut value)) = fields.next_field()?
        {
            match key {
                b"name" => name = Some(value.lossy_string()?),
                b"file" => file = Some(value),
                b"line" => line = Some(value.number()? as u32),
                _ => {}
            }
        }
        let file = self.note_file(subprogram, file)?;
        let function = &mut *self.lower.function;
        function.attributes.source_name = name;
        function.location.line = file.map(|file| function.add_source_line(SourceLine::new(file, line.unwrap_or(0), 0)));
        Ok(())
    }

    /// `error` with the source line of the instruction that it points into, or else with the function's.
    #[cold]
    pub(super) fn with_source_position(&mut self, error: Error) -> Error {
        let line = error.offset().and_then(|offset| self.line_ahead(offset)).or(self.lower.function.location.line);
        error.on_line(line).with_source_position(self.lower.function, &self.top.module)
    }

    /// The line of the `!dbg` that ends the instruction around byte `offset`. The parser has not got that far.
    fn line_ahead(&mut self, offset: usize) -> Option<Line> {
        const ATTACHMENT: &[u8] = b", !dbg ";
        // LLVM prints these parts of an `invoke`, a `landingpad` and a `switch` on lines of their own.
        const CONTINUATIONS: [&[u8]; 6] = [b"to ", b"catch ", b"filter ", b"cleanup", b"i", b"]"];
        let text = self.parser.text;
        let mut start = offset;
        for row in text.get(offset..)?.split_inclusive(|&byte| byte == b'\n') {
            let words = row.trim_ascii_start();
            let is_instruction = words.starts_with(b"invoke") || words.starts_with(b"indirectbr");
            if start != offset && (is_instruction || !CONTINUATIONS.iter().any(|word| words.starts_with(word))) {
                break;
            }
            if let Some(column) = row.windows(ATTACHMENT.len()).rposition(|window| window == ATTACHMENT) {
                let node = Cursor::new(text, start + column + ATTACHMENT.len()).node(self.parser.index).ok()?;
                return self.line(node).ok()?;
            }
            start += row.len();
        }
        None
    }
}
