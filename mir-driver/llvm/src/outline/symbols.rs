//! Variables, aliases and comdats, and the linkage that they share with functions.

use mir_core::{Comdat, Definition, Symbol, TlsModel, Visibility};

use super::Scanner;
use super::index::{ComdatEntry, Global};
use crate::metadata::Node;
use crate::metadata::attachments::check_on_variable;
use crate::names::Name;
use crate::top::symbols::{FOR_WINDOWS, OTHER_COMDAT_KIND, OTHER_PROPERTY, Prefix};
use crate::types::Ty;
use crate::{Result, refuse};

impl Scanner<'_> {
    pub(super) fn symbol_prefix(&mut self) -> Result<Prefix> {
        let (parser, mut prefix) = (&mut self.parser, Prefix::default());
        loop {
            let start = parser.at;
            match parser.word() {
                b"dso_local" => prefix.is_dso_local = true,
                b"hidden" => prefix.visibility = Visibility::Hidden,
                b"protected" => prefix.visibility = Visibility::Protected,
                b"unnamed_addr" => prefix.is_mergeable = true,
                b"dso_preemptable" | b"default" | b"local_unnamed_addr" => {}
                b"externally_initialized" => prefix.is_initialised_elsewhere = true,
                b"thread_local" if parser.eat(b'(') => {
                    prefix.tls_model = Some(match parser.word() {
                        b"localdynamic" => TlsModel::LocalDynamic,
                        b"initialexec" => TlsModel::InitialExec,
                        b"localexec" => TlsModel::LocalExec,
                        _ => return refuse(start, "unknown model of thread-local storage"),
                    });
                    parser.expect(b')')?;
                }
                b"thread_local" => prefix.tls_model = Some(TlsModel::GeneralDynamic),
                b"dllimport" | b"dllexport" => return refuse(start, FOR_WINDOWS),
                word if prefix.set_linkage(word) => {}
                _ => {
                    parser.at = start;
                    parser.address_space()?;
                    if parser.at == start {
                        return Ok(prefix);
                    }
                }
            }
        }
    }

    /// Parses a section, a comdat or an alignment, and returns whether there was one.
    pub(super) fn placement(&mut self, global: &Global) -> Result<bool> {
        let (at, parser) = (self.parser.at, &mut self.parser);
        let mut info = global.symbol.map(|symbol| &mut self.top.module[symbol]);
        if parser.eat_word("align") {
            let align = parser.alignment()?;
            info.iter_mut().for_each(|info| info.align = align);
        } else if parser.eat_word("section") {
            let section = Some(parser.text_string()?).filter(|name| !name.is_empty());
            info.iter_mut().for_each(|info| info.section = section.clone());
        } else if parser.eat_word("comdat") {
            let mut name = global.name;
            if parser.eat(b'(') {
                name = parser.name()?;
                parser.expect(b')')?;
            }
            let Some(comdat) = parser.index.comdat_for_name.get(name, parser.text) else {
                return refuse(at, format_args!("the comdat `${}` is not defined", name.show(parser.text)));
            };
            info.iter_mut().for_each(|info| info.comdat = Some(Comdat::new(comdat as usize)));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub(super) fn comdats(&mut self) -> Result {
        for &ComdatEntry { name, at } in &self.parser.index.comdats {
            self.parser.at = at;
            let is_deduplicated = match self.parser.word() {
                b"any" => true,
                b"nodeduplicate" => false,
                _ => return refuse(at, OTHER_COMDAT_KIND),
            };
            let Name::Text(span) = name else { return refuse(at, "a comdat needs a name") };
            self.top.module.add_comdat(self.parser.decode(span)?, is_deduplicated);
        }
        Ok(())
    }

    /// Parses what starts with `@name =`.
    pub(super) fn assigned_global(&mut self, global: &Global) -> Result {
        self.parser.at = global.after_name;
        self.parser.expect(b'=')?;
        let prefix = self.symbol_prefix()?;
        let Some(symbol) = global.symbol else { return self.special_variable(global) };
        let keyword = self.parser.peek_word();
        let definition = match keyword {
            b"global" | b"constant" => self.variable(symbol, prefix)?,
            b"alias" | b"ifunc" => self.alias(symbol)?,
            _ => return self.parser.expected("`global`, `constant`, `alias` or `ifunc`"),
        };
        while self.parser.at < global.end {
            if self.parser.peek() == b'#' {
                let section =
                    prefix.section(&definition, self.parser.attribute_group(&self.top.groups)?, self.parser.text);
                self.top.default_section(symbol, section, self.parser.text)?;
                continue;
            }
            self.parser.expect(b',')?;
            if !self.placement(global)? {
                self.variable_property(symbol)?;
            }
        }
        self.top.define(symbol, prefix, definition, global.start)
    }

    fn variable(&mut self, symbol: Symbol, prefix: Prefix) -> Result<Definition> {
        let is_constant = self.parser.word() == b"constant";
        let at = self.parser.at;
        let ty =
            self.parser.type_that(|ty| ty.is_sized() || (prefix.is_external && ty == Ty::OPAQUE), "a sized type")?;
        if prefix.is_external {
            return Ok(Definition::External);
        }
        let mut data = self.top.start_variable(symbol, ty, &self.parser.types, at)?;
        self.initial_value(ty, 0, &mut data)?;
        prefix.variable(data, is_constant, at)
    }

    fn variable_property(&mut self, symbol: Symbol) -> Result {
        let (at, parser) = (self.parser.at, &mut self.parser);
        if parser.peek() == b'!' {
            let kind = parser.attachment_kind()?;
            check_on_variable(kind, at)?;
            let node = parser.cursor.node(parser.index)?;
            if kind == b"dbg" {
                self.top.debug.attach(node, symbol);
            }
            return if kind == b"associated" { self.associate(symbol, node) } else { Ok(()) };
        }
        match parser.word() {
            b"no_sanitize_address" | b"no_sanitize_hwaddress" | b"sanitize_address_dyninit" => Ok(()),
            b"code_model" if parser.raw_string()? == b"small" => Ok(()),
            _ => refuse(at, OTHER_PROPERTY),
        }
    }

    /// Reads the `node` of an `!associated` on `symbol`. It is empty or null once the optimiser has deleted the other.
    pub(super) fn associate(&mut self, symbol: Symbol, node: Node) -> Result {
        let item = node.items(self.parser.text).next()?;
        let Some(item) = item.filter(|item| item.peek_word() != b"null") else { return Ok(()) };
        let resume = std::mem::replace(&mut self.parser.at, item.at);
        self.top.module[symbol].associated = self.symbol_operand()?;
        self.parser.at = resume;
        Ok(())
    }

    fn alias(&mut self, symbol: Symbol) -> Result<Definition> {
        let is_indirect = self.parser.word() == b"ifunc";
        self.parser.ty()?;
        if self.parser.peek() == b'(' {
            self.parser.skip_brackets()?;
        }
        self.parser.expect(b',')?;
        let at = self.parser.at;
        // An expression may stand here without its type.
        if self.parser.peek_word() == b"ptr" {
            self.parser.expect_type(self.parser.pointer)?;
        }
        let address = self.address(self.parser.pointer)?;
        self.top.alias(symbol, address, is_indirect, at)
    }

    /// Parses `ptr @symbol` or `ptr null`.
    pub(super) fn symbol_operand(&mut self) -> Result<Option<Symbol>> {
        let at = self.parser.at;
        self.parser.expect_type(self.parser.pointer)?;
        self.address(self.parser.pointer)?.as_symbol(at)
    }
}
