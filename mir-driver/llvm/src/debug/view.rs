//! A node of debug metadata as its kind and its fields, however the input stores it.
//!
//! Tags, encodings, flags and truth values are LLVM's numbers. A field that is zero, null or empty may be given or left
//! out alike, with two exceptions. A constant that LLVM wraps as metadata, such as a subrange's count, is given only if
//! it is there. And a function or a global that has neither `SpFlags` nor `IsDefinition` is a definition.

use std::borrow::Cow;

use crate::metadata::Node;

/// Declares an enum whose variants have names in the text.
macro_rules! spelled {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $($text:literal)|+,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($(#[$doc])* $variant,)*
            /// Any other.
            Other,
        }

        impl $name {
            pub(crate) fn named(name: &[u8]) -> Self {
                match name {
                    $($($text)|+ => Self::$variant,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

spelled! {
    /// The class of a node.
    Kind {
        Tuple = b"",
        Location = b"DILocation",
        Expression = b"DIExpression",
        File = b"DIFile",
        CompileUnit = b"DICompileUnit",
        Namespace = b"DINamespace",
        ImportedEntity = b"DIImportedEntity",
        BasicType = b"DIBasicType",
        DerivedType = b"DIDerivedType",
        CompositeType = b"DICompositeType",
        SubroutineType = b"DISubroutineType",
        Enumerator = b"DIEnumerator",
        Subrange = b"DISubrange",
        TemplateTypeParameter = b"DITemplateTypeParameter",
        TemplateValueParameter = b"DITemplateValueParameter",
        Subprogram = b"DISubprogram",
        LexicalBlock = b"DILexicalBlock",
        LexicalBlockFile = b"DILexicalBlockFile",
        LocalVariable = b"DILocalVariable",
        Label = b"DILabel",
        GlobalVariable = b"DIGlobalVariable",
        GlobalVariableExpression = b"DIGlobalVariableExpression",
        /// A type of another language, of which only the name is kept.
        ForeignType = b"DIStringType" | b"DIFixedPointType" | b"DISubrangeType",
        /// Something of another language, or a module of clang. Where it is named, nothing is.
        Ignored = b"DIModule" | b"DICommonBlock" | b"DIObjCProperty" | b"DIGenericSubrange",
    }
}

impl Kind {
    /// Whether [`Metadata::debug_nodes`](crate::metadata::Metadata::debug_nodes) lists nodes of this kind.
    pub(crate) fn is_listed(self) -> bool {
        !matches!(self, Self::Tuple | Self::Location | Self::Expression | Self::Ignored | Self::Other)
    }
}

spelled! {
    /// A field of a node.
    Field {
        Tag = b"tag",
        Name = b"name",
        LinkageName = b"linkageName",
        Scope = b"scope",
        File = b"file",
        Line = b"line",
        Column = b"column",
        InlinedAt = b"inlinedAt",
        Type = b"type" | b"baseType",
        Size = b"size",
        Align = b"align",
        Offset = b"offset",
        Encoding = b"encoding",
        /// A number, but a string in a compile unit.
        Flags = b"flags",
        SpFlags = b"spFlags",
        ExtraData = b"extraData",
        Elements = b"elements" | b"retainedNodes",
        Enums = b"enums",
        RetainedTypes = b"retainedTypes",
        Globals = b"globals",
        Imports = b"imports",
        Types = b"types",
        TemplateParams = b"templateParams",
        ContainingType = b"containingType" | b"vtableHolder",
        Discriminator = b"discriminator",
        Convention = b"cc",
        Value = b"value",
        IsUnsigned = b"isUnsigned",
        Defaulted = b"defaulted",
        ExportSymbols = b"exportSymbols",
        IsLocal = b"isLocal",
        IsDefinition = b"isDefinition",
        Count = b"count",
        LowerBound = b"lowerBound",
        UpperBound = b"upperBound",
        Arg = b"arg",
        Unit = b"unit",
        Declaration = b"declaration",
        VirtualIndex = b"virtualIndex",
        Entity = b"entity" | b"var",
        Expr = b"expr",
        Filename = b"filename",
        Directory = b"directory",
        Producer = b"producer",
        Language = b"language",
        SourceLanguageName = b"sourceLanguageName",
        EmissionKind = b"emissionKind",
    }
}

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FieldValue<'a> {
    Null,
    /// A wrapped integer is extended by its sign, but for an `i1`. A wrapped `float` or `double` is its bits.
    Int(i128),
    String(Cow<'a, [u8]>),
    Node(Node),
    /// The address of a global.
    Symbol(mir_core::Symbol),
    /// Any other constant.
    Other,
}

/// The fields of a `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) scope: Node,
    pub(crate) inlined_at: Option<Node>,
}
