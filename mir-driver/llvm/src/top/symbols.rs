//! Variables and aliases, and the names and the linkage that they share with functions.

use mir_core::{Data, Definition, Linkage, Module, Symbol, SymbolInfo, SymbolKind, TlsModel, Visibility};

use super::TopLevel;
use super::data::Address;
use crate::attributes::FunctionAttributes;
use crate::names::{Span, excerpt};
use crate::syntax::cursor::Cursor;
use crate::types::{Ty, Types};
use crate::{Result, refuse};

pub(crate) const FOR_WINDOWS: &str = "this is IR for Windows; mirc writes ELF";
pub(crate) const OTHER_PROPERTY: &str = "this property of a variable is not supported";
pub(crate) const OTHER_COMDAT_KIND: &str = "ELF has only the comdat kinds `any` and `nodeduplicate`";

/// The least alignment of a variable that is larger than this and states none.
const LARGE_VARIABLE_ALIGN: u64 = 16;

/// What the words that start a symbol's declaration say.
#[derive(Clone, Copy, Default)]
pub(crate) struct Prefix {
    linkage: Linkage,
    pub(crate) visibility: Visibility,
    pub(crate) is_dso_local: bool,
    pub(crate) is_mergeable: bool,
    is_odr: bool,
    is_discardable: bool,
    pub(crate) tls_model: Option<TlsModel>,
    /// A variable without an initial value.
    pub(crate) is_external: bool,
    is_appending: bool,
    /// Something else may write it before the program starts.
    pub(crate) is_initialised_elsewhere: bool,
    /// What follows is a copy for the optimiser, and another object has the definition.
    pub(super) is_defined_elsewhere: bool,
}

impl Prefix {
    /// Takes `word` if it is a linkage, and returns whether it is.
    #[inline]
    pub(crate) fn set_linkage(&mut self, word: &[u8]) -> bool {
        match word {
            b"private" => self.linkage = Linkage::Private,
            b"internal" => self.linkage = Linkage::Internal,
            b"weak" | b"weak_odr" | b"linkonce" | b"linkonce_odr" => {
                self.linkage = Linkage::Weak;
                self.is_odr = word.ends_with(b"_odr");
                self.is_discardable = word.starts_with(b"linkonce");
            }
            b"common" => self.linkage = Linkage::Common,
            b"extern_weak" => (self.linkage, self.is_external) = (Linkage::Weak, true),
            b"external" => self.is_external = true,
            b"appending" => self.is_appending = true,
            b"available_externally" => (self.is_defined_elsewhere, self.is_odr) = (true, true),
            _ => return false,
        }
        true
    }

    /// The definition of a variable with these contents.
    pub(crate) fn variable(self, mut data: Data, is_constant: bool, at: usize) -> Result<Definition> {
        data.is_constant = is_constant && !self.is_initialised_elsewhere;
        if self.linkage == Linkage::Common && (is_constant || !data.chunks.is_empty() || !data.relocations.is_empty()) {
            return refuse(at, "a common variable must be writable and zero");
        }
        Ok(Definition::Data(data))
    }

    /// The name of the section that the `attributes` of a variable with that `definition` ask for.
    pub(crate) fn section(
        self,
        definition: &Definition,
        attributes: &FunctionAttributes,
        strings: &[u8],
    ) -> Option<Span> {
        attributes.section(section_key(definition), strings).filter(|_| self.tls_model.is_none())
    }

    pub(super) fn apply(self, info: &mut SymbolInfo, is_defined: bool, at: usize) -> Result {
        (info.linkage, info.visibility) = (self.linkage, self.visibility);
        (info.is_dso_local, info.is_mergeable) = (self.is_dso_local, self.is_mergeable);
        info.is_odr = self.is_odr;
        info.is_discardable = self.is_discardable || info.is_local();
        if let Some(model) = self.tls_model {
            (info.kind, info.tls_model) = (SymbolKind::ThreadLocal, model);
        }
        let is_misplaced = self.linkage == Linkage::Common && !matches!(info.definition, Definition::Data(_));
        if self.is_appending || is_misplaced || (info.is_local() && !is_defined) {
            return refuse(at, "the linkage does not fit this symbol");
        }
        Ok(())
    }
}

/// What the global is called that has only a `number`.
pub(crate) fn unnamed(number: u32) -> String {
    format!("__unnamed_{}", u64::from(number) + 1)
}

/// Adds the symbol of a global.
#[inline]
pub(crate) fn declare_symbol(module: &mut Module, name: &str, kind: SymbolKind, at: usize) -> Result<Symbol> {
    // A leading 1 asks for the name without the platform's prefix, and ELF has none.
    let name = name.strip_prefix('\u{1}').unwrap_or(name);
    let count = module.symbols().len();
    let symbol = module.declare(name, kind);
    if name.is_empty() || module.symbols().len() == count {
        return refuse(at, format_args!("the symbol name `{}` is empty or taken", excerpt(name.as_bytes())));
    }
    Ok(symbol)
}

impl TopLevel {
    /// Starts on the variable `symbol` of the sized type `ty`, and returns its contents for the initial value to fill.
    pub(crate) fn start_variable(&mut self, symbol: Symbol, ty: Ty, types: &Types, at: usize) -> Result<Data> {
        let (size, align) = (types.size(ty), types.align(ty));
        if size > Data::MAX_BYTES {
            return refuse(at, format_args!("the variable is larger than the limit of {} bytes", Data::MAX_BYTES));
        }
        // As LLVM does; an alignment that is stated replaces this.
        self.module[symbol].align = if size > LARGE_VARIABLE_ALIGN { align.max(LARGE_VARIABLE_ALIGN) } else { align };
        Ok(Data::zeroed(size))
    }

    /// Makes `symbol` an alias of `address`, or an indirect function with that resolver.
    pub(crate) fn alias(
        &mut self,
        symbol: Symbol,
        address: Address,
        is_indirect: bool,
        at: usize,
    ) -> Result<Definition> {
        match address.as_place() {
            Some((resolver, 0)) if is_indirect => {
                self.module[symbol].kind = SymbolKind::Function;
                Ok(Definition::Indirect { resolver })
            }
            Some((target, offset)) if !is_indirect => Ok(Definition::Alias { target, offset }),
            _ => refuse(at, "expected the address of a function or variable"),
        }
    }

    /// Puts `symbol` in the section whose `name` an attribute has in `strings`, unless it has one of its own.
    pub(crate) fn default_section(&mut self, symbol: Symbol, name: Option<Span>, strings: &[u8]) -> Result {
        if let Some(name) = name.filter(|_| self.module[symbol].section.is_none()) {
            self.module[symbol].section = Some(Cursor { text: strings, at: 0 }.decode(name)?.into());
        }
        Ok(())
    }

    /// Ends the description of a variable or an alias.
    pub(crate) fn define(&mut self, symbol: Symbol, prefix: Prefix, definition: Definition, at: usize) -> Result {
        let info = &mut self.module[symbol];
        // Annotations are for the optimiser, and take no room in the object.
        if info.section.as_deref() == Some("llvm.metadata") {
            return Ok(());
        }
        if !prefix.is_defined_elsewhere {
            info.definition = definition;
        }
        prefix.apply(info, info.is_defined(), at)
    }

    /// Makes each alias name what is no alias, and gives it that one's kind. `globals` has each symbol with its byte.
    pub(crate) fn resolve_aliases(&mut self, globals: impl Iterator<Item = (Symbol, usize)>) -> Result {
        let module = &mut self.module;
        for (symbol, at) in globals {
            if let Definition::Indirect { resolver } = module[symbol].definition
                && !matches!(module[resolver].definition, Definition::Code | Definition::Alias { .. })
            {
                return refuse(at, "the resolver must be a function of this module");
            }
            let (mut end, mut total, mut links) = (symbol, 0i64, 0);
            while let Definition::Alias { target, offset } = module[end].definition {
                (end, total, links) = (target, total.wrapping_add(offset), links + 1);
                if links > crate::MAX_NESTING {
                    return refuse(at, "the aliases form a cycle, or a chain past the limit of nesting");
                }
            }
            if links != 0 {
                if !module[end].is_defined() {
                    return refuse(at, "an alias must name something that this module defines");
                }
                module[symbol].kind = module[end].kind;
                module[symbol].definition = Definition::Alias { target: end, offset: total };
            }
        }
        Ok(())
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
