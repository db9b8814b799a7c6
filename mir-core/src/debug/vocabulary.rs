//! The kinds, fields and flags of debug entries. They follow DWARF's, and cover what C, C++ and Rust need.

use bitflags::bitflags;

use crate::named_enum::named_enum;

named_enum! {
    /// What a [`DebugEntry`](crate::DebugEntry) describes. Most may have a name, a scope, a file and a line.
    #[non_exhaustive]
    DebugTag {
        /// A compile unit, with a producer and a language. Its elements are written even if nothing else names them.
        Unit = "unit",
        /// A namespace, or a module of Rust.
        Namespace = "namespace",
        /// Makes its entity known in its scope, under its name if it has one.
        Import = "import",
        /// Makes all that is in its entity known in its scope.
        ImportAll = "import-all",

        /// A number, a character or a truth value, with bits and an encoding.
        BaseType = "base-type",
        /// A type of which only the name is known.
        UnspecifiedType = "unspecified-type",
        /// A pointer to its type, or to anything if it has none.
        Pointer = "pointer",
        /// A reference to its type.
        Reference = "reference",
        /// A reference to an object that may be moved from.
        RvalueReference = "rvalue-reference",
        /// A pointer to a member of its containing type.
        MemberPointer = "member-pointer",
        /// Its type, made `const`.
        Const = "const",
        /// Its type, made `volatile`.
        Volatile = "volatile",
        /// Its type, made `restrict`.
        Restrict = "restrict",
        /// Its type, made atomic.
        Atomic = "atomic",
        /// Another name for its type.
        Typedef = "typedef",
        /// Its elements are members, base classes, methods and variant parts.
        Structure = "structure",
        /// A structure whose members are private unless they say otherwise.
        Class = "class",
        /// A structure whose members overlap.
        Union = "union",
        /// Its elements are enumerators, and its type is the integer that holds them.
        Enumeration = "enumeration",
        /// An array of its type. Its elements are a subrange for each dimension.
        Array = "array",
        /// Its type is the result's, and its elements are the types of the parameters.
        FunctionType = "function-type",

        /// A field at an offset. In a variant part, its value is that of the discriminator which selects it.
        Member = "member",
        /// The declaration of a class's variable.
        StaticMember = "static-member",
        /// A base class. If that is virtual, the offset counts the bytes before the virtual table that tell its place.
        Inheritance = "inheritance",
        /// Makes its type a friend of a class.
        Friend = "friend",
        /// Members of which the discriminator selects one.
        VariantPart = "variant-part",
        /// A name for a value.
        Enumerator = "enumerator",
        /// One dimension of an array, with a count or with bounds.
        Subrange = "subrange",
        /// A template's argument that is a type.
        TemplateType = "template-type",
        /// A template's argument that is a value.
        TemplateValue = "template-value",
        /// A template's argument that is a template, whose name is its value.
        TemplateTemplate = "template-template",
        /// Any number of a template's arguments, which are its elements.
        TemplatePack = "template-pack",

        /// A function. Its elements are listed even where no code is left of them: variables, labels and imports.
        Subprogram = "subprogram",
        /// A lexical block.
        Block = "block",
        /// Its scope, continued in another file.
        BlockFile = "block-file",
        /// A local variable, or a parameter if it has an argument's number.
        Variable = "variable",
        /// A label. It is the scope of the line of the instruction that it stands before, which gives it an address.
        Label = "label",
        /// A variable that lasts as long as the program or the thread.
        Global = "global",
        /// Where the global that is its entity is: at a symbol, or nowhere but with a value. With bits and an offset, it
        /// places only that part.
        Placement = "placement",
    }
}

impl DebugTag {
    /// Whether a variable can have it as its type.
    pub const fn is_type(self) -> bool {
        self as u8 >= Self::BaseType as u8 && self as u8 <= Self::FunctionType as u8
    }

    /// Whether it is a structure, a class or a union.
    pub const fn is_record(self) -> bool {
        matches!(self, Self::Structure | Self::Class | Self::Union)
    }

    /// Whether it is an argument of a template.
    pub const fn is_template_argument(self) -> bool {
        matches!(self, Self::TemplateType | Self::TemplateValue | Self::TemplateTemplate | Self::TemplatePack)
    }

    /// Whether code can lie in it.
    pub const fn is_local_scope(self) -> bool {
        matches!(self, Self::Subprogram | Self::Block | Self::BlockFile | Self::Label)
    }
}

named_enum! {
    /// A property of a [`DebugEntry`](crate::DebugEntry). Sizes, offsets and alignments are in bits.
    #[derive(PartialOrd, Ord)]
    #[non_exhaustive]
    DebugField {
        /// Text: its name in the source.
        Name = "name",
        /// Text: the name of its symbol.
        LinkageName = "linkage-name",
        /// An entry: what it lies in. Without one it is at the top of its unit.
        Scope = "scope",
        /// A number: the module's file that declares it.
        File = "file",
        /// A number: the line that declares it.
        Line = "line",
        /// An entry: its type, or the type that it is made from. Without one that is `void`.
        Type = "type",
        /// A number: its size.
        Bits = "bits",
        /// A number: where it starts in what it is part of.
        Offset = "offset",
        /// A number: its alignment.
        Align = "align",
        /// A number: DWARF's for how a base type is encoded.
        Encoding = "encoding",
        /// A number: which parameter it is, from 1.
        Argument = "argument",
        /// A list, whose meaning depends on the tag.
        Elements = "elements",
        /// A list: the arguments of its template.
        Templates = "templates",
        /// A number, the 16 bytes of a larger one, a symbol for its address, or text.
        Value = "value",
        /// A number, or the entry of a variable that holds it: the length of a dimension.
        Count = "count",
        /// As the count: the first index.
        LowerBound = "lower-bound",
        /// As the count: the last index.
        UpperBound = "upper-bound",
        /// An entry: the unit that a function belongs to. Without one that is the module's.
        Unit = "unit",
        /// An entry: the declaration of the method or the static member that it defines.
        Specification = "specification",
        /// An entry: the class of a member pointer, or the one that holds the virtual table.
        ContainingType = "containing-type",
        /// A number: a method's place in the virtual table.
        VirtualIndex = "virtual-index",
        /// A number: DWARF's for a function type's calling convention.
        Convention = "convention",
        /// An entry: the member that selects a variant.
        Discriminator = "discriminator",
        /// An entry: what is imported or placed.
        Entity = "entity",
        /// A symbol: where a global is.
        Symbol = "symbol",
        /// Bytes: DWARF operations that lead from that symbol's address to the global.
        Expression = "expression",
        /// Text: the front end's name.
        Producer = "producer",
        /// A number: DWARF's for the language.
        Language = "language",
    }
}

bitflags! {
    /// The yes-or-no properties of a [`DebugEntry`](crate::DebugEntry).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct DebugFlags: u32 {
        /// It is defined elsewhere.
        const DECLARATION = 1;
        /// The compiler made it up.
        const ARTIFICIAL = 1 << 1;
        /// Other units cannot name the function or the global.
        const LOCAL = 1 << 2;
        /// A private member.
        const PRIVATE = 1 << 3;
        /// A protected member.
        const PROTECTED = 1 << 4;
        /// A public member.
        const PUBLIC = 1 << 5;
        /// A virtual method or base class.
        const VIRTUAL = 1 << 6;
        /// A pure virtual method.
        const PURE_VIRTUAL = 1 << 7;
        /// An explicit constructor or conversion.
        const EXPLICIT = 1 << 8;
        /// A deleted method.
        const DELETED = 1 << 9;
        /// A method that is called on lvalues only.
        const LVALUE_METHOD = 1 << 10;
        /// A method that is called on rvalues only.
        const RVALUE_METHOD = 1 << 11;
        /// The parameter `this`, or its type.
        const OBJECT_POINTER = 1 << 12;
        /// A function of C that has a prototype.
        const PROTOTYPED = 1 << 13;
        /// A function type that takes further arguments.
        const VARIADIC = 1 << 14;
        /// A function that does not return.
        const NO_RETURN = 1 << 15;
        /// The function with which the source program starts.
        const MAIN = 1 << 16;
        /// An array that is a vector.
        const VECTOR = 1 << 17;
        /// A member that is a bit-field.
        const BIT_FIELD = 1 << 18;
        /// A class that calls copy as they do a structure of C.
        const PASS_BY_VALUE = 1 << 19;
        /// A class of which calls pass the address.
        const PASS_BY_REFERENCE = 1 << 20;
        /// An enumeration whose names are not known outside it.
        const ENUM_CLASS = 1 << 21;
        /// An enumerator without a sign.
        const UNSIGNED = 1 << 22;
        /// An inline namespace, or an anonymous member, whose names are known outside it.
        const EXPORTS_SYMBOLS = 1 << 23;
        /// A template's argument that is the default.
        const DEFAULTED = 1 << 24;
        /// A unit that is there only for the lines in messages, and is not written.
        const OMITTED = 1 << 25;
    }
}
