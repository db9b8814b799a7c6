//! Variables, aliases and comdats, and the linkage that they share with functions.

use mir_core::{Comdat, Data, Definition, Linkage, Symbol, SymbolInfo, SymbolKind, TlsModel, Visibility};

use super::Scanner;
use super::index::{ComdatEntry, Global};
use crate::names::{Name, Span};
use crate::syntax::metadata::Node;
use crate::types::Ty;
use crate::{Result, refuse};

/// The least alignment of a variable that is larger than this and states none.
const LARGE_VARIABLE_ALIGN: u64 = 16;

/// The words that start a symbol's declaration.
#[derive(Clone, Copy, Default)]
pub(super) struct Prefix {
    linkage: Linkage,
    visibility: Visibility,
    is_dso_local: bool,
    is_mergeable: bool,
    is_odr: bool,
    is_discardable: bool,
    tls_model: Option<TlsModel>,
    /// A variable without an initial value.
    is_external: bool,
    is_appending: bool,
    /// Something else may write it before the program starts.
    is_initialised_elsewhere: bool,
    /// What follows is a copy for the optimiser, and another object has the definition.
    pub(super) is_defined_elsewhere: bool,
}

impl Prefix {
    pub(super) fn apply(self, info: &mut SymbolInfo, is_defined: bool, at: usize) -> Result {
        (info.linkage, info.visibility) = (self.linkage, self.visibility);
        (info.is_dso_local, info.is_mergeable) = (self.is_dso_local, self.is_mergeable);
        info.is_odr = self.is_odr;
        info.is_discardable = self.is_discardable || info.is_local();
        if let Some(model) = self.tls_model {
            (info.kind, info.tls_model) = (SymbolKind::ThreadLocal, model);
        }
        let is_misplaced = info.kind == SymbolKind::Function && self.linkage == Linkage::Common;
        if self.is_appending || is_misplaced || (info.is_local() && !is_defined) {
            return refuse(at, "the linkage does not fit this symbol");
        }
        Ok(())
    }
}

impl Scanner<'_> {
    pub(super) fn symbol_prefix(&mut self) -> Result<Prefix> {
        let (parser, mut prefix) = (&mut self.parser, Prefix::default());
        loop {
            let start = parser.at;
            match parser.word() {
                b"private" => prefix.linkage = Linkage::Private,
                b"internal" => prefix.linkage = Linkage::Internal,
                word @ (b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr") => {
                    prefix.linkage = Linkage::Weak;
                    prefix.is_odr = word.ends_with(b"_odr");
                    prefix.is_discardable = word.starts_with(b"linkonce");
                }
                b"common" => prefix.linkage = Linkage::Common,
                b"extern_weak" => (prefix.linkage, prefix.is_external) = (Linkage::Weak, true),
                b"external" => prefix.is_external = true,
                b"appending" => prefix.is_appending = true,
                b"available_externally" => (prefix.is_defined_elsewhere, prefix.is_odr) = (true, true),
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
                b"dllimport" | b"dllexport" => return refuse(start, "this is IR for Windows; mirc writes ELF"),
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

    /// Puts `symbol` in the section that an attribute names, unless it has one of its own.
    pub(super) fn default_section(&mut self, symbol: Symbol, name: Option<Span>) -> Result {
        if let Some(name) = name.filter(|_| self.top.module[symbol].section.is_none()) {
            self.top.module[symbol].section = Some(self.parser.decode(name)?.into());
        }
        Ok(())
    }

    pub(super) fn comdats(&mut self) -> Result {
        for &ComdatEntry { name, at } in &self.parser.index.comdats {
            self.parser.at = at;
            let is_deduplicated = match self.parser.word() {
                b"any" => true,
                b"nodeduplicate" => false,
                _ => return refuse(at, "ELF has only the comdat kinds `any` and `nodeduplicate`"),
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
                    self.parser.attribute_group(&self.top.groups)?.section(section_key(&definition), self.parser.text);
                self.default_section(symbol, section.filter(|_| prefix.tls_model.is_none()))?;
                continue;
            }
            self.parser.expect(b',')?;
            if !self.placement(global)? {
                self.variable_property(symbol)?;
            }
        }
        let info = &mut self.top.module[symbol];
        // Annotations are for the optimiser, and take no room in the object.
        if info.section.as_deref() == Some("llvm.metadata") {
            return Ok(());
        }
        if !prefix.is_defined_elsewhere {
            info.definition = definition;
        }
        prefix.apply(info, info.is_defined(), global.start)
    }

    fn variable(&mut self, symbol: Symbol, prefix: Prefix) -> Result<Definition> {
        let is_constant = self.parser.word() == b"constant";
        let at = self.parser.at;
        let ty =
            self.parser.type_that(|ty| ty.is_sized() || (prefix.is_external && ty == Ty::OPAQUE), "a sized type")?;
        if prefix.is_external {
            return Ok(Definition::External);
        }
        let (size, align) = (self.parser.types.size(ty), self.parser.types.align(ty));
        if size > Data::MAX_BYTES {
            return refuse(at, format_args!("the variable is larger than the limit of {} bytes", Data::MAX_BYTES));
        }
        // As LLVM does; an alignment that is stated replaces this.
        self.top.module[symbol].align =
            if size > LARGE_VARIABLE_ALIGN { align.max(LARGE_VARIABLE_ALIGN) } else { align };
        let mut data = Data::zeroed(size);
        data.is_constant = is_constant && !prefix.is_initialised_elsewhere;
        self.initial_value(ty, 0, &mut data)?;
        if prefix.linkage == Linkage::Common && (is_constant || !data.chunks.is_empty() || !data.relocations.is_empty())
        {
            return refuse(at, "a common variable must be writable and zero");
        }
        Ok(Definition::Data(data))
    }

    fn variable_property(&mut self, symbol: Symbol) -> Result {
        let (at, parser) = (self.parser.at, &mut self.parser);
        if parser.peek() == b'!' {
            let kind = parser.attachment_kind()?;
            if matches!(kind, b"absolute_symbol" | b"exclude") {
                return refuse(at, format_args!("`!{}` is not supported", kind.escape_ascii()));
            }
            let node = parser.cursor.node(parser.index)?;
            return if kind == b"associated" { self.associate(symbol, node) } else { Ok(()) };
        }
        match parser.word() {
            b"no_sanitize_address" | b"no_sanitize_hwaddress" | b"sanitize_address_dyninit" => Ok(()),
            b"code_model" if parser.raw_string()? == b"small" => Ok(()),
            _ => refuse(at, "this property of a variable is not supported"),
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
        match self.address(self.parser.pointer)?.as_place() {
            Some((resolver, 0)) if is_indirect => {
                self.top.module[symbol].kind = SymbolKind::Function;
                Ok(Definition::Indirect { resolver })
            }
            Some((target, offset)) if !is_indirect => Ok(Definition::Alias { target, offset }),
            _ => refuse(at, "expected the address of a function or variable"),
        }
    }

    /// Makes each alias name what is no alias, and gives it that one's kind.
    pub(super) fn resolve_aliases(&mut self) -> Result {
        let module = &mut self.top.module;
        for global in &self.parser.index.globals {
            let Some(symbol) = global.symbol else { continue };
            if let Definition::Indirect { resolver } = module[symbol].definition
                && !matches!(module[resolver].definition, Definition::Code | Definition::Alias { .. })
            {
                return refuse(global.start, "the resolver must be a function of this module");
            }
            let (mut end, mut total, mut links) = (symbol, 0i64, 0);
            while let Definition::Alias { target, offset } = module[end].definition {
                (end, total, links) = (target, total.wrapping_add(offset), links + 1);
                if links > crate::MAX_NESTING {
                    return refuse(global.start, "the aliases form a cycle, or a chain past the limit of nesting");
                }
            }
            if links != 0 {
                if !module[end].is_defined() {
                    return refuse(global.start, "an alias must name something that this module defines");
                }
                module[symbol].kind = module[end].kind;
                module[symbol].definition = Definition::Alias { target: end, offset: total };
            }
        }
        Ok(())
    }

    /// Parses `ptr @symbol` or `ptr null`.
    pub(super) fn symbol_operand(&mut self) -> Result<Option<Symbol>> {
        let at = self.parser.at;
        self.parser.expect_type(self.parser.pointer)?;
        let address = self.address(self.parser.pointer)?;
        match address.as_place() {
            Some((symbol, 0)) => Ok(Some(symbol)),
            _ if address.as_number() == Some(0) => Ok(None),
            _ => refuse(at, "expected the address of a function or variable"),
        }
    }
}

/// The attribute that names the section for a variable with such contents.
fn section_key(definition: &Definition) -> &'static str {
    match definition {
        Definition::Data(data) if data.is_constant && data.relocations.is_empty() => "rodata-section",
        Definition::Data(data) if data.is_constant => "relro-section",
        Definition::Data(data) if data.relocations.is_empty() && data.chunks.is_empty() => "bss-section",
        _ => "data-section",
    }
}
