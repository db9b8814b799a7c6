//! The headers of declared and defined functions.

use std::ops::Range;

use mir_core::{Definition, Symbol};

use super::index::{Global, GlobalKind};
use super::{DeclaredParameter, Scanner};
use crate::attributes::FunctionAttributes;
use crate::intrinsics::Intrinsic;
use crate::names::Name;
use crate::parameters::{NamedConvention, Parameter};
use crate::syntax::metadata::Node;
use crate::{Result, refuse};

/// What the metadata on a function says.
#[derive(Debug, Default)]
pub(crate) struct Attached {
    pub(crate) subprogram: Option<Node>,
    /// The signature and the hash of its type, which `-fsanitize=function` looks for before its entry.
    pub(crate) prefix: Option<[[u8; 4]; 2]>,
}

#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) convention: NamedConvention,
    pub(crate) result: Parameter,
    /// Its part of the list of all parameters.
    pub(crate) parameters: Range<usize>,
    pub(crate) is_variadic: bool,
    pub(crate) attributes: FunctionAttributes,
    pub(crate) personality: Option<Symbol>,
    pub(crate) attached: Attached,
    pub(crate) intrinsic: Option<Intrinsic>,
}

impl Scanner<'_> {
    pub(super) fn header(&mut self, number: usize, global: &Global) -> Result<Header> {
        let mut attached = Attached::default();
        self.parser.word();
        self.function_attachments(&mut attached, global)?;
        let prefix = self.symbol_prefix()?;
        let convention = self.parser.convention()?;
        let result = self.parser.result()?;
        if self.parser.peek() == b'(' {
            return refuse(self.parser.at, "a function cannot return a function; typed pointers are not supported");
        }
        if self.parser.peek() != b'@' {
            return self.parser.expected("the name of a function or variable");
        }
        self.parser.at = global.after_name;
        let first_parameter = self.top.parameters.len();
        let is_variadic = self.parameters()?;

        // What follows the parameters may come in any order.
        let (mut attributes, mut personality) = (FunctionAttributes::default(), None);
        while self.parser.at < global.end {
            let at = self.parser.at;
            if self.parser.eat_word("personality") {
                personality = self.symbol_operand()?;
            } else if self.parser.eat_word("gc") {
                return refuse(at, "garbage collection strategies are not supported");
            } else if !(self.parser.eat_word("unnamed_addr")
                || self.parser.eat_word("local_unnamed_addr")
                || self.placement(global)?)
            {
                self.parser.address_space()?;
                self.parser.function_attributes(&self.top.groups, &mut attributes)?;
                self.function_attachments(&mut attached, global)?;
            }
            if self.parser.at == at {
                return self.parser.expected("an attribute that mirc knows");
            }
        }

        let is_compiled = global.kind == GlobalKind::Defined && !prefix.is_defined_elsewhere;
        let mut intrinsic = None;
        match (global.symbol, global.name) {
            (Some(symbol), _) => {
                let info = &mut self.top.module[symbol];
                prefix.apply(info, is_compiled, global.start)?;
                info.is_bound_eagerly = attributes.is_bound_eagerly;
                if is_compiled {
                    attributes.check_for_definition(self.parser.text)?;
                    info.definition = Definition::Code;
                    self.top.bodies.push(number);
                    self.default_section(symbol, attributes.section("implicit-section-name", self.parser.text))?;
                } else if global.kind == GlobalKind::Defined
                    && attributes.check_for_definition(self.parser.text).is_ok()
                {
                    self.top.copies.push(number);
                }
            }
            (None, Name::Text(span)) if global.kind == GlobalKind::Declared => {
                intrinsic = Some(Intrinsic::named(span, self.parser.text));
            }
            _ => return refuse(global.start, "an intrinsic cannot have a body"),
        }
        let parameters = first_parameter..self.top.parameters.len();
        Ok(Header { convention, result, parameters, is_variadic, attributes, personality, attached, intrinsic })
    }

    /// Parses the list of parameters, and returns whether more may follow them.
    fn parameters(&mut self) -> Result<bool> {
        let parser = &mut self.parser;
        parser.expect(b'(')?;
        if parser.eat(b')') {
            return Ok(false);
        }
        loop {
            if parser.eat_word("...") {
                return parser.expect(b')').map(|()| true);
            }
            let parameter = parser.parameter()?;
            let name = (parser.peek() == b'%').then(|| parser.name()).transpose()?;
            self.top.parameters.push(DeclaredParameter { parameter, name });
            if !parser.eat(b',') {
                return parser.expect(b')').map(|()| false);
            }
        }
    }

    fn function_attachments(&mut self, attached: &mut Attached, global: &Global) -> Result {
        while self.parser.peek() == b'!' && self.parser.at < global.end {
            let (at, kind) = (self.parser.at, self.parser.attachment_kind()?);
            let node = self.parser.cursor.node(self.parser.index)?;
            match kind {
                b"dbg" => attached.subprogram = Some(node),
                b"associated" if let Some(symbol) = global.symbol => self.associate(symbol, node)?,
                b"func_sanitize" => {
                    let mut items = node.items(self.parser.text);
                    let [signature, hash] = [items.next()?, items.next()?].map(|item| item?.as_integer());
                    let Some(words) = signature.zip(hash) else {
                        return refuse(
                            at,
                            "this form of `!func_sanitize` is not supported: add -fno-sanitize=function",
                        );
                    };
                    attached.prefix = Some(<[i64; 2]>::from(words).map(|word| (word as u32).to_le_bytes()));
                }
                b"kcfi_type" | b"pcsections" => {
                    return refuse(at, format_args!("`!{}` is not supported", kind.escape_ascii()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
