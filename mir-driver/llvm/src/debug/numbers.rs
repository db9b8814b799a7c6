//! The numbers that DWARF and LLVM give to tags, flags, languages and operations, and their names in the text.

use mir_core::{DebugFlags, DebugTag};

/// The tags that mean something here, each with its number and what it becomes.
const TAGS: [(&str, u16, DebugTag); 26] = [
    ("member", 0x0d, DebugTag::Member),
    ("pointer_type", 0x0f, DebugTag::Pointer),
    ("typedef", 0x16, DebugTag::Typedef),
    ("const_type", 0x26, DebugTag::Const),
    ("structure_type", 0x13, DebugTag::Structure),
    ("array_type", 0x01, DebugTag::Array),
    ("class_type", 0x02, DebugTag::Class),
    ("enumeration_type", 0x04, DebugTag::Enumeration),
    ("imported_declaration", 0x08, DebugTag::Import),
    ("reference_type", 0x10, DebugTag::Reference),
    ("union_type", 0x17, DebugTag::Union),
    ("inheritance", 0x1c, DebugTag::Inheritance),
    ("ptr_to_member_type", 0x1f, DebugTag::MemberPointer),
    ("friend", 0x2a, DebugTag::Friend),
    ("variant_part", 0x33, DebugTag::VariantPart),
    ("variable", 0x34, DebugTag::StaticMember),
    ("volatile_type", 0x35, DebugTag::Volatile),
    ("restrict_type", 0x37, DebugTag::Restrict),
    ("imported_module", 0x3a, DebugTag::ImportAll),
    ("unspecified_type", 0x3b, DebugTag::UnspecifiedType),
    ("rvalue_reference_type", 0x42, DebugTag::RvalueReference),
    ("template_alias", 0x43, DebugTag::Typedef),
    ("atomic_type", 0x47, DebugTag::Atomic),
    ("immutable_type", 0x4b, DebugTag::Const),
    ("GNU_template_template_param", 0x4106, DebugTag::TemplateTemplate),
    ("GNU_template_parameter_pack", 0x4107, DebugTag::TemplatePack),
];

/// The bits of `flags:`. Both bits of access together mean public.
const FLAGS: [(&str, u32, DebugFlags); 18] = [
    ("Prototyped", 1 << 8, DebugFlags::PROTOTYPED),
    ("Public", 3, DebugFlags::PUBLIC),
    ("Private", 1, DebugFlags::PRIVATE),
    ("Protected", 2, DebugFlags::PROTECTED),
    ("FwdDecl", 1 << 2, DebugFlags::DECLARATION),
    ("Virtual", 1 << 5, DebugFlags::VIRTUAL),
    ("Artificial", 1 << 6, DebugFlags::ARTIFICIAL),
    ("Explicit", 1 << 7, DebugFlags::EXPLICIT),
    ("ObjectPointer", 1 << 10, DebugFlags::OBJECT_POINTER),
    ("Vector", 1 << 11, DebugFlags::VECTOR),
    ("LValueReference", 1 << 13, DebugFlags::LVALUE_METHOD),
    ("RValueReference", 1 << 14, DebugFlags::RVALUE_METHOD),
    ("ExportSymbols", 1 << 15, DebugFlags::EXPORTS_SYMBOLS),
    ("BitField", 1 << 19, DebugFlags::BIT_FIELD),
    ("NoReturn", 1 << 20, DebugFlags::NO_RETURN),
    ("TypePassByValue", 1 << 22, DebugFlags::PASS_BY_VALUE),
    ("TypePassByReference", 1 << 23, DebugFlags::PASS_BY_REFERENCE),
    ("EnumClass", 1 << 24, DebugFlags::ENUM_CLASS),
];
pub(super) const STATIC_MEMBER: u32 = 1 << 12;

/// The bits of `spFlags:`.
const SUBPROGRAM_FLAGS: [(&str, u32, DebugFlags); 5] = [
    ("Virtual", 1, DebugFlags::VIRTUAL),
    ("PureVirtual", 2, DebugFlags::PURE_VIRTUAL),
    ("LocalToUnit", 1 << 2, DebugFlags::LOCAL),
    ("MainSubprogram", 1 << 8, DebugFlags::MAIN),
    ("Deleted", 1 << 9, DebugFlags::DELETED),
];
const DEFINITION: u32 = 1 << 3;

pub(super) const C: u16 = 0x02;
const C_PLUS_PLUS: u16 = 0x04;
const RUST: u16 = 0x1c;

/// The names of languages without a version, with their own numbers and those that DWARF 5 has for them.
const LANGUAGE_NAMES: [(&str, u16, u16); 3] =
    [("C", 0x03, C), ("C_plus_plus", 0x04, C_PLUS_PLUS), ("Rust", 0x19, RUST)];

#[rustfmt::skip]
const LANGUAGES: [(&str, u16); 25] = [
    ("C89", 0x01), ("C", C), ("C_plus_plus", C_PLUS_PLUS), ("Fortran90", 0x08), ("C99", 0x0c), ("Ada95", 0x0d),
    ("Fortran95", 0x0e), ("ObjC", 0x10), ("ObjC_plus_plus", 0x11), ("D", 0x13), ("OpenCL", 0x15), ("Go", 0x16),
    ("C_plus_plus_03", 0x19), ("C_plus_plus_11", 0x1a), ("Rust", RUST), ("C11", 0x1d), ("Swift", 0x1e), ("Julia", 0x1f),
    ("C_plus_plus_14", 0x21), ("Fortran03", 0x22), ("Fortran08", 0x23), ("Zig", 0x27), ("C_plus_plus_17", 0x2a),
    ("C_plus_plus_20", 0x2b), ("C17", 0x2c),
];

#[rustfmt::skip]
const ENCODINGS: [(&str, u16); 19] = [
    ("signed", 0x05), ("unsigned", 0x07), ("address", 0x01), ("boolean", 0x02), ("complex_float", 0x03), ("float", 0x04),
    ("signed_char", 0x06), ("unsigned_char", 0x08), ("imaginary_float", 0x09), ("packed_decimal", 0x0a),
    ("numeric_string", 0x0b), ("edited", 0x0c), ("signed_fixed", 0x0d), ("unsigned_fixed", 0x0e), ("decimal_float", 0x0f),
    ("UTF", 0x10), ("UCS", 0x11), ("ASCII", 0x12), ("lo_user", 0x80),
];

/// The calling conventions that a debugger must know of, as it could not call such a function in the usual way.
#[rustfmt::skip]
const CONVENTIONS: [(&str, u16); 11] = [
    ("nocall", 0x03), ("LLVM_vectorcall", 0xc0), ("LLVM_Win64", 0xc1), ("LLVM_X86_64SysV", 0xc2), ("LLVM_AAPCS", 0xc3),
    ("LLVM_AAPCS_VFP", 0xc4), ("LLVM_Swift", 0xc8), ("LLVM_PreserveMost", 0xc9), ("LLVM_PreserveAll", 0xca),
    ("LLVM_X86RegCall", 0xcb), ("LLVM_PreserveNone", 0xcd),
];

pub(super) const DEREF: u16 = 0x06;
pub(super) const CONSTU: u16 = 0x10;
pub(super) const CONSTS: u16 = 0x11;
pub(super) const MINUS: u16 = 0x1c;
pub(super) const MUL: u16 = 0x1e;
pub(super) const PLUS: u16 = 0x22;
pub(super) const PLUS_UCONST: u16 = 0x23;
pub(super) const DEREF_SIZE: u16 = 0x94;
pub(super) const STACK_VALUE: u16 = 0x9f;
pub(super) const FRAGMENT: u16 = 0x1000;
const LIT0: u16 = 0x30;
/// Stands for any operation that is not listed. No operation has this number.
const UNKNOWN_OPERATION: u16 = u16::MAX;

#[rustfmt::skip]
const OPERATIONS: [(&str, u16); 38] = [
    ("stack_value", STACK_VALUE), ("LLVM_fragment", FRAGMENT), ("plus_uconst", PLUS_UCONST), ("LLVM_convert", 0x1001),
    ("LLVM_arg", 0x1005), ("constu", CONSTU), ("consts", CONSTS), ("deref", DEREF), ("dup", 0x12), ("drop", 0x13),
    ("over", 0x14), ("swap", 0x16), ("and", 0x1a), ("div", 0x1b), ("minus", MINUS), ("mod", 0x1d), ("mul", MUL),
    ("neg", 0x1f), ("not", 0x20), ("or", 0x21), ("plus", PLUS), ("shl", 0x24), ("shr", 0x25), ("shra", 0x26),
    ("xor", 0x27), ("eq", 0x29), ("ge", 0x2a), ("gt", 0x2b), ("le", 0x2c), ("lt", 0x2d), ("ne", 0x2e), ("bregx", 0x92),
    ("deref_size", DEREF_SIZE), ("LLVM_tag_offset", 0x1002), ("LLVM_entry_value", 0x1003),
    ("LLVM_implicit_pointer", 0x1004), ("LLVM_extract_bits_sext", 0x1006), ("LLVM_extract_bits_zext", 0x1007),
];

const EMISSION_KINDS: [&str; 4] = ["NoDebug", "FullDebug", "LineTablesOnly", "DebugDirectivesOnly"];

/// The number for a word such as `DW_TAG_member` or `DIFlagPublic`. One of a known family that means nothing here is 0.
pub(crate) fn of_word(word: &str) -> Option<u32> {
    let in_list = |list: &[(&str, u16)], name| list.iter().find(|row| row.0 == name).map(|row| row.1);
    let in_flags = |list: &[(&str, u32, _)], name| list.iter().find(|row| row.0 == name).map_or(0, |row| row.1);
    if let Some(name) = word.strip_prefix("DIFlag") {
        return Some(if name == "StaticMember" { STATIC_MEMBER } else { in_flags(&FLAGS, name) });
    }
    if let Some(name) = word.strip_prefix("DISPFlag") {
        return Some(if name == "Definition" { DEFINITION } else { in_flags(&SUBPROGRAM_FLAGS, name) });
    }
    let Some((family, name)) = word.strip_prefix("DW_").and_then(|rest| rest.split_once('_')) else {
        return EMISSION_KINDS.iter().position(|&kind| kind == word).map(|kind| kind as u32);
    };
    let literal = || Some(LIT0 + name.strip_prefix("lit")?.parse().ok().filter(|&number: &u16| number < 32)?);
    let number = match family {
        "TAG" => TAGS.iter().find(|row| row.0 == name).map(|row| row.1),
        "ATE" => in_list(&ENCODINGS, name),
        "LANG" => in_list(&LANGUAGES, name),
        "LNAME" => LANGUAGE_NAMES.iter().find(|row| row.0 == name).map(|row| row.1),
        "CC" => in_list(&CONVENTIONS, name),
        "OP" => in_list(&OPERATIONS, name).or_else(literal).or(Some(UNKNOWN_OPERATION)),
        _ => None,
    };
    Some(number.unwrap_or(0).into())
}

// Text gives 0 for a word that is not listed, where bitcode has its number. So these know only the listed ones.

pub(super) fn tag(number: i128) -> Option<DebugTag> {
    TAGS.iter().find(|row| i128::from(row.1) == number).map(|row| row.2)
}

pub(super) fn language(number: i128) -> Option<u16> {
    LANGUAGES.iter().map(|row| row.1).find(|&known| i128::from(known) == number)
}

pub(super) fn language_of_name(number: i128) -> Option<u16> {
    LANGUAGE_NAMES.iter().find(|row| i128::from(row.1) == number).map(|row| row.2)
}

pub(super) fn convention(number: i128) -> Option<u16> {
    CONVENTIONS.iter().map(|row| row.1).find(|&known| i128::from(known) == number)
}

fn flags_in(table: &[(&str, u32, DebugFlags)], bits: u32) -> DebugFlags {
    table.iter().filter(|row| bits & row.1 == row.1).map(|row| row.2).collect()
}

pub(super) fn flags(bits: u32) -> DebugFlags {
    let flags = flags_in(&FLAGS, bits);
    if flags.contains(DebugFlags::PUBLIC) { flags - DebugFlags::PRIVATE - DebugFlags::PROTECTED } else { flags }
}

pub(super) fn subprogram_flags(bits: u32) -> DebugFlags {
    let mut flags = flags_in(&SUBPROGRAM_FLAGS, bits);
    flags.set(DebugFlags::DECLARATION, bits & DEFINITION == 0);
    flags
}
