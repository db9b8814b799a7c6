//! A function or variable of a module: its definition, and how it is linked.

use crate::named_enum::named_enum;
use crate::{Comdat, Symbol};

named_enum! {
    /// Who can name a symbol, and what the linker does with several definitions.
    #[derive(Default)]
    #[non_exhaustive]
    Linkage {
        /// Visible to other objects; defined once.
        #[default]
        External = "external",
        /// Local to the object.
        Internal = "internal",
        /// Local to the object, and left out of its symbol table.
        Private = "private",
        /// Another definition may win. If it is only declared, it may be missing, and is then null.
        Weak = "weak",
        /// Zeroed data that the linker merges with definitions of the same name.
        Common = "common",
    }
}

named_enum! {
    /// Whether other shared objects see a symbol.
    #[derive(Default)]
    Visibility {
        /// They see it and may replace it.
        #[default]
        Default = "default",
        /// They do not see it.
        Hidden = "hidden",
        /// They see it and cannot replace it.
        Protected = "protected",
    }
}

named_enum! {
    /// What a symbol names.
    #[non_exhaustive]
    SymbolKind {
        /// A function.
        Function = "function",
        /// A variable or constant.
        Data = "data",
        /// A variable of which each thread has a copy.
        ThreadLocal = "thread-local",
        /// A block inside a function: the one whose `BlockInfo::symbol` it is.
        Label = "label",
    }
}

named_enum! {
    /// How a thread-local variable may be reached, from the most general way to the quickest.
    #[derive(Default, PartialOrd, Ord)]
    TlsModel {
        /// It may be in any shared object.
        #[default]
        GeneralDynamic = "general-dynamic",
        /// It is in this shared object.
        LocalDynamic = "local-dynamic",
        /// It is in an object that is loaded at start-up.
        InitialExec = "initial-exec",
        /// It is in the executable.
        LocalExec = "local-exec",
    }
}

/// An address inside a variable's initial value: `symbol + addend - minus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DataRelocation {
    /// Where it stands in the variable.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u8,
    /// The symbol whose address is taken.
    pub symbol: Symbol,
    /// What is added.
    pub addend: i64,
    /// A symbol whose address is subtracted.
    pub minus: Option<Symbol>,
}

impl DataRelocation {
    /// The address of `symbol`, in `size` bytes at `offset`.
    pub fn new(offset: u64, size: u8, symbol: Symbol) -> Self {
        Self { offset, size, symbol, addend: 0, minus: None }
    }
}

/// A variable's initial value. It is zero wherever it has no chunk, so a large zeroed array costs no memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Data {
    /// Its size in bytes.
    pub size: u64,
    /// Whether the program never writes it.
    pub is_constant: bool,
    /// Runs of bytes, each with its offset; ascending and disjoint.
    pub chunks: Vec<(u64, Vec<u8>)>,
    /// The addresses in it, ascending. Chunks hold zeros there.
    pub relocations: Vec<DataRelocation>,
}

impl Data {
    /// The largest variable, in bytes.
    pub const MAX_BYTES: u64 = 1 << 40;

    /// A writable variable of `size` zeros.
    pub fn zeroed(size: u64) -> Self {
        Self { size, ..Self::default() }
    }

    /// A constant that holds `bytes`.
    pub fn constant(bytes: &[u8]) -> Self {
        let mut data = Self { is_constant: true, ..Self::zeroed(bytes.len() as u64) };
        data.append(0, bytes);
        data
    }

    /// Sets the bytes at `offset`, which lies past all that were set before. The verifier refuses other offsets.
    pub fn append(&mut self, offset: u64, bytes: &[u8]) {
        // A short run of zeros takes less memory than a new chunk.
        const MAX_FILLED_GAP: u64 = 64;
        if bytes.iter().all(|&byte| byte == 0) {
            return;
        }
        if let Some((start, chunk)) = self.chunks.last_mut()
            && let Some(distance) = offset.checked_sub(*start)
            && let Some(gap) = distance.checked_sub(chunk.len() as u64)
            && gap <= MAX_FILLED_GAP
        {
            chunk.resize(distance as usize, 0);
            chunk.extend_from_slice(bytes);
        } else {
            self.chunks.push((offset, bytes.to_vec()));
        }
    }
}

/// What a module says a symbol is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Definition {
    /// Another object defines it.
    #[default]
    External,
    /// A function of this module, or a block of one.
    Code,
    /// A variable of this module.
    Data(Data),
    /// Another name for a place in a symbol that this module defines.
    Alias {
        /// That symbol.
        target: Symbol,
        /// Bytes past it.
        offset: i64,
    },
    /// A function whose address a resolver returns when the program is loaded.
    Indirect {
        /// That resolver.
        resolver: Symbol,
    },
}

/// One symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SymbolInfo {
    name: String,
    /// What it names.
    pub kind: SymbolKind,
    /// What it is.
    pub definition: Definition,
    /// Who can name it.
    pub linkage: Linkage,
    /// Whether other shared objects see it.
    pub visibility: Visibility,
    /// Whether it is known to end up in the same executable or shared object (`dso_local`).
    pub is_dso_local: bool,
    /// Whether its address means nothing, so that it may be merged with an equal constant.
    pub is_mergeable: bool,
    /// Whether the linker must keep it though nothing refers to it.
    pub is_retained: bool,
    /// Whether every definition of its name means the same, as for an inline function of C++.
    pub is_odr: bool,
    /// Whether its definition may be dropped if the module does not use it.
    pub is_discardable: bool,
    /// For a function: whether calls go through the global offset table, without a lazy stub.
    pub is_bound_eagerly: bool,
    /// For a thread-local variable, the most general way by which it must be reachable.
    pub tls_model: TlsModel,
    /// Its alignment, a power of two.
    pub align: u64,
    /// The section that the source asks for.
    pub section: Option<String>,
    /// The group that it is kept or dropped with.
    pub comdat: Option<Comdat>,
    /// A symbol whose section its own is tied to: the linker keeps the two in the same order, and drops it with that.
    pub associated: Option<Symbol>,
}

impl SymbolInfo {
    pub(crate) fn external(name: &str, kind: SymbolKind) -> Self {
        Self {
            name: name.into(),
            kind,
            definition: Definition::External,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            is_dso_local: false,
            is_mergeable: false,
            is_retained: false,
            is_odr: false,
            is_discardable: false,
            is_bound_eagerly: false,
            tls_model: TlsModel::GeneralDynamic,
            align: 1,
            section: None,
            comdat: None,
            associated: None,
        }
    }

    /// Its name in the object.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this module defines it.
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::External)
    }

    /// Whether no other object can name it.
    pub fn is_local(&self) -> bool {
        matches!(self.linkage, Linkage::Internal | Linkage::Private)
    }

    /// Whether position-independent code can reach it at a distance that the linker fixes.
    pub fn is_near(&self) -> bool {
        let may_be_null = self.linkage == Linkage::Weak && !self.is_defined();
        let is_indirect = matches!(self.definition, Definition::Indirect { .. });
        !may_be_null && !is_indirect && (self.is_dso_local || self.is_local() || self.visibility != Visibility::Default)
    }
}
