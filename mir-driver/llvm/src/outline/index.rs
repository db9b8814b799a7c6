//! The first pass over a file: where each thing at the top level stands. Anything may be named before it is defined.

use mir_core::Symbol;

use crate::metadata::Node;
use crate::names::{Name, NameTable, Span};
use crate::syntax::cursor::Cursor;
use crate::{Result, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GlobalKind {
    /// A variable, an alias or an indirect function.
    Assigned,
    Declared,
    Defined,
}

/// Something named with `@`.
#[derive(Debug)]
pub(crate) struct Global {
    pub(crate) name: Name,
    pub(crate) kind: GlobalKind,
    /// Its first token.
    pub(crate) start: usize,
    /// The token after its name.
    pub(crate) after_name: usize,
    /// The token after a defined function's header; for the others, the token after all of it.
    pub(crate) end: usize,
    pub(crate) body: Span,
    /// None for LLVM's own, whose names start with `llvm.`.
    pub(crate) symbol: Option<Symbol>,
}

impl Global {
    /// Parses the name of the global that starts at byte `start`.
    fn named(cursor: &mut Cursor, kind: GlobalKind, start: usize) -> Result<Self> {
        let name = cursor.name()?;
        Ok(Self { name, kind, start, after_name: cursor.at, end: cursor.at, body: Span::default(), symbol: None })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ComdatEntry {
    pub(crate) name: Name,
    /// The token after `comdat`.
    pub(crate) at: usize,
}

/// Where things stand, as bytes of the text. Each table of names gives a place in the list before it.
#[derive(Debug, Default)]
pub(crate) struct Index {
    pub(crate) globals: Vec<Global>,
    pub(crate) global_for_name: NameTable,
    /// The token after each `type`.
    pub(crate) named_types: Vec<usize>,
    pub(crate) type_for_name: NameTable,
    /// The brace of each group of attributes.
    pub(crate) groups: Vec<usize>,
    pub(crate) group_for_name: NameTable,
    pub(crate) comdats: Vec<ComdatEntry>,
    pub(crate) comdat_for_name: NameTable,
    pub(crate) offset_for_node: NameTable,
    pub(crate) module_flags: Option<Node>,
    pub(crate) compile_units: Option<Node>,
    pub(crate) dependent_libraries: Option<Node>,
    pub(crate) has_debug_nodes: bool,
    /// The opening quotes of these strings.
    pub(crate) triple: Option<usize>,
    pub(crate) layout: Option<usize>,
    pub(crate) source_name: Option<usize>,
    pub(crate) assembly: Vec<usize>,
}

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

impl Index {
    pub(super) fn new(text: &[u8]) -> Result<Self> {
        if text.len() >= u32::MAX as usize {
            return refuse(0, crate::FILE_TOO_LARGE);
        }
        let start = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut cursor = Cursor::new(text, start);
        refuse_other_formats(cursor)?;
        let mut index = Self::default();
        index.offset_for_node.reset(text.len());
        index.group_for_name.reset(text.len());
        while !cursor.is_at_end() {
            index.entity(&mut cursor)?;
        }
        Ok(index)
    }

    /// Notes the thing at the cursor, and moves past it.
    fn entity(&mut self, cursor: &mut Cursor) -> Result {
        let start = cursor.at;
        match cursor.peek() {
            b'!' => return self.metadata(cursor),
            b'@' => {
                let global = Global::named(cursor, GlobalKind::Assigned, start)?;
                cursor.expect(b'=')?;
                skip_entity(cursor)?;
                return self.add_global(cursor, global);
            }
            b'%' => {
                let name = assigned_name(cursor)?;
                cursor.expect_word("type")?;
                add(&mut self.type_for_name, name, self.named_types.len(), cursor, start)?;
                self.named_types.push(cursor.at);
                return cursor.skip_token();
            }
            b'$' => {
                let name = assigned_name(cursor)?;
                cursor.expect_word("comdat")?;
                add(&mut self.comdat_for_name, name, self.comdats.len(), cursor, start)?;
                self.comdats.push(ComdatEntry { name, at: cursor.at });
                return cursor.skip_token();
            }
            // A summary for link-time optimisation.
            b'^' => return assigned_name(cursor).and_then(|_| skip_entity(cursor)),
            _ => {}
        }
        match cursor.word() {
            b"define" => self.function(cursor, GlobalKind::Defined, start),
            b"declare" => self.function(cursor, GlobalKind::Declared, start),
            b"attributes" if cursor.peek() == b'#' => {
                let name = assigned_name(cursor)?;
                add(&mut self.group_for_name, name, self.groups.len(), cursor, start)?;
                self.groups.push(cursor.at);
                cursor.skip_brackets()
            }
            b"target" if cursor.eat_word("triple") => assigned_string(cursor, &mut self.triple),
            b"target" if cursor.eat_word("datalayout") => assigned_string(cursor, &mut self.layout),
            b"source_filename" => assigned_string(cursor, &mut self.source_name),
            b"module" if cursor.eat_word("asm") => {
                self.assembly.push(cursor.at);
                cursor.string().map(drop)
            }
            b"uselistorder" | b"uselistorder_bb" => skip_entity(cursor),
            _ => Cursor { at: start, ..*cursor }.expected("a function, a variable, a type or metadata of LLVM IR"),
        }
    }

    fn metadata(&mut self, cursor: &mut Cursor) -> Result {
        let start = cursor.at;
        let name = assigned_name(cursor)?;
        let node = cursor.node_in_place()?;
        match name {
            Name::Number(_) => add(&mut self.offset_for_node, name, node.start(), cursor, start)?,
            Name::Text(span) => match span.of(cursor.text) {
                b"llvm.module.flags" => self.module_flags = Some(node),
                b"llvm.dependent-libraries" => self.dependent_libraries = Some(node),
                b"llvm.dbg.cu" => self.compile_units = Some(node),
                _ => {}
            },
        }
        self.has_debug_nodes |= cursor.byte(node.start() + 1) == b'D';
        Ok(())
    }

    fn function(&mut self, cursor: &mut Cursor, kind: GlobalKind, start: usize) -> Result {
        while cursor.peek() != b'@' {
            cursor.skip_token()?;
        }
        let global = Global::named(cursor, kind, start)?;
        if kind == GlobalKind::Declared {
            skip_entity(cursor)?;
            return self.add_global(cursor, global);
        }
        // The body starts at the first brace that belongs to no metadata.
        while cursor.peek() != b'{' {
            match cursor.peek_word() {
                b"prefix" | b"prologue" => return refuse(cursor.at, "prefix and prologue data are not supported"),
                b"define" | b"declare" => return cursor.expected("`{`"),
                word @ [b'a'..=b'z', ..] => cursor.pass(word),
                _ if cursor.peek() == b'!' => {
                    cursor.attachment_kind()?;
                    if cursor.byte(cursor.at + 1).is_ascii_digit() {
                        cursor.skip_token()?;
                    } else {
                        cursor.node_in_place()?;
                    }
                }
                _ => cursor.skip_token()?,
            }
        }
        self.add_global(cursor, global)?;
        let opening = cursor.at;
        cursor.skip_body()?;
        self.globals.last_mut().expect("it was just added").body = Span::new(opening, cursor.at);
        Ok(())
    }

    fn add_global(&mut self, cursor: &Cursor, global: Global) -> Result {
        add(&mut self.global_for_name, global.name, self.globals.len(), cursor, global.start)?;
        self.globals.push(Global { end: cursor.at, ..global });
        Ok(())
    }
}

#[inline(always)]
fn add(table: &mut NameTable, name: Name, value: usize, cursor: &Cursor, at: usize) -> Result {
    if table.get_or_insert(name, value as u32, cursor.text).is_some() {
        return refuse(at, format_args!("`{}` is defined twice", name.show(cursor.text)));
    }
    Ok(())
}

#[inline(always)]
fn assigned_name(cursor: &mut Cursor) -> Result<Name> {
    let name = cursor.name()?;
    cursor.expect(b'=').map(|()| name)
}

fn assigned_string(cursor: &mut Cursor, place: &mut Option<usize>) -> Result {
    cursor.expect(b'=')?;
    *place = Some(cursor.at);
    cursor.string().map(drop)
}

/// Moves to the next thing at the top level. Line ends mean nothing, so only its first tokens give it away.
fn skip_entity(cursor: &mut Cursor) -> Result {
    while !cursor.is_at_end() {
        let start = cursor.at;
        let is_next = if matches!(cursor.peek(), b'@' | b'%' | b'$' | b'!' | b'^') {
            cursor.skip_token()?;
            cursor.peek() == b'='
        } else {
            match cursor.word() {
                b"" => cursor.skip_token().map(|()| false)?,
                b"define" | b"declare" | b"attributes" | b"source_filename" | b"uselistorder" => true,
                b"module" => cursor.peek() != b':',
                b"target" => cursor.peek() != b'(',
                _ => false,
            }
        };
        if is_next {
            cursor.at = start;
            break;
        }
    }
    Ok(())
}

fn refuse_other_formats(cursor: Cursor) -> Result {
    let why = match &cursor.text[cursor.at..] {
        [b'-', b'-', b'-', ..] | [b'#', b' ', ..] if memchr::memmem::find(cursor.text, b"\nname:").is_some() => {
            "this is LLVM's machine IR in YAML, which is not mirc's `.mir`: give mirc the `.ll` file that it came from"
        }
        [0x7f, b'E', b'L', b'F', ..] => "this is an object file, not LLVM IR: make the IR with `clang -S -emit-llvm`",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "this file is in UTF-16: convert it to UTF-8",
        _ => return Ok(()),
    };
    refuse(cursor.at, why)
}
