//! Calling conventions, and the attributes of functions, calls and parameters.
//!
//! A *group* has the attributes of one function, result or parameter, and a *list* has the groups of one header or call.
//! A file has few groups, and most of what they say of functions is strings. So each such attribute is spelt out as
//! text has it, and given to the one grammar that knows what it means.

use std::io::Write;

use mir_core::{Convention, ParamFlags};
use rustc_hash::FxHashMap;

use super::damaged;
use super::records::Fields;
use super::stream::Block;
use super::types::TypeList;
use crate::attributes::FunctionAttributes;
use crate::parameters::{Demands, NamedConvention, Parameter};
use crate::syntax::cursor::Cursor;
use crate::types::{Ty, Types};
use crate::{Result, refuse};

/// The names of the attributes, by their numbers from 1 on.
#[rustfmt::skip]
const NAMES: [&str; 105] = [
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
    "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
    "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
    "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent",
    "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
    "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree",
    "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress",
    "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype",
    "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
    "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
    "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
    "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
];

/// The place of a group that is a function's own. A result has place 0, and the parameters follow.
const FUNCTION_PLACE: u64 = u32::MAX as u64;

pub(super) fn convention(number: u64) -> NamedConvention {
    NamedConvention::Known(match number {
        // The second is System V's, asked for by name.
        0 | 78 => Convention::C,
        8 => Convention::Fast,
        9 => Convention::Cold,
        14 => Convention::PreserveMost,
        15 => Convention::PreserveAll,
        21 => Convention::PreserveNone,
        79 => Convention::Win64,
        _ => return NamedConvention::Foreign,
    })
}

enum Attribute<'a> {
    /// With its number or the id of its type, or else 0.
    Word(&'static str, u64),
    /// A key and a value.
    Keyed(&'a [u64], &'a [u64]),
}

impl<'a> Attribute<'a> {
    fn read(fields: &mut Fields<'a>) -> Result<Self> {
        const PLAIN: u64 = 0;
        const NUMBER: u64 = 1;
        const KEY: u64 = 3;
        const KEY_AND_VALUE: u64 = 4;
        const TYPE: u64 = 6;
        const RANGE: u64 = 7;
        const RANGES: u64 = 8;
        let form = fields.next()?;
        if matches!(form, KEY | KEY_AND_VALUE) {
            return Ok(Self::Keyed(string(fields)?, if form == KEY { &[] } else { string(fields)? }));
        }
        let number = fields.next()?;
        let Some(name) = usize::try_from(number.wrapping_sub(1)).ok().and_then(|place| NAMES.get(place)) else {
            return refuse(fields.at, format_args!("mirc does not know attribute {number}"));
        };
        let argument = match form {
            PLAIN => 0,
            NUMBER | TYPE => fields.next()?,
            RANGE | RANGES => {
                let count = if form == RANGE { 1 } else { fields.next()? };
                let bits = fields.next()?;
                (0..count).try_for_each(|_| fields.skip_range(bits)).map(|()| 0)?
            }
            _ => return damaged(fields.at, "an attribute has an unknown form"),
        };
        Ok(Self::Word(name, argument))
    }

    /// Appends it to `text` as LLVM prints it, but for arguments that mean nothing to a back end.
    fn spell(&self, text: &mut Vec<u8>) -> std::io::Result<()> {
        match *self {
            Self::Keyed(key, value) => {
                spell_string(key, text)?;
                text.push(b'=');
                spell_string(value, text)
            }
            Self::Word("alignstack", bytes) => write!(text, "alignstack({bytes})"),
            // Each half has the place of an argument. All ones, which stands for none, is past any that counts.
            Self::Word("allocsize", places) => write!(text, "allocsize({}, {})", places >> 32, places as u32),
            Self::Word("memory", effects) => {
                // Each kind of memory has two bits, and the top byte is a version. The first two kinds never change.
                const ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];
                let access = |kind: u32| (effects >> (2 * kind) & 3) as usize;
                let rest = (2..28).fold(0, |all, kind| all | access(kind));
                let [arguments, hidden, rest] = [access(0), access(1), rest].map(|access| ACCESSES[access]);
                write!(text, "memory({rest}, argmem: {arguments}, inaccessiblemem: {hidden})")
            }
            Self::Word(name, _) => text.write_all(name.as_bytes()),
        }
    }
}

/// Reads a string that ends in a zero.
fn string<'a>(fields: &mut Fields<'a>) -> Result<&'a [u64]> {
    let characters = fields.take(fields.rest().iter().take_while(|&&character| character != 0).count() as u64)?;
    fields.next().map(|_| characters)
}

fn spell_string(characters: &[u64], text: &mut Vec<u8>) -> std::io::Result<()> {
    text.push(b'"');
    for &character in characters {
        match character as u8 {
            byte @ (..b' ' | b'"' | b'\\') => write!(text, "\\{byte:02X}")?,
            byte => text.push(byte),
        }
    }
    text.write_all(b"\"")
}

/// What a group says of a parameter or a result.
#[derive(Clone, Copy, Debug)]
struct ParameterGroup {
    place: u64,
    parameter: Parameter,
    demands: Demands,
}

impl ParameterGroup {
    fn read(place: u64, mut fields: Fields, types: &TypeList) -> Result<Self> {
        let (mut parameter, mut demands, at) = (Parameter::new(Ty::VOID), Demands::default(), fields.at);
        // Zig writes 0 where none is stated.
        let alignment = |bytes: u64| match bytes.count_ones() <= 1 && bytes <= crate::MAX_ALIGN {
            true => Ok(bytes as u32),
            false => refuse(at, crate::BAD_ALIGNMENT),
        };
        while !fields.is_empty() {
            let Attribute::Word(name, argument) = Attribute::read(&mut fields)? else { continue };
            match name {
                _ if parameter.add_attribute(name.as_bytes(), &mut demands) => {}
                "align" => (parameter.align, demands.is_pointer) = (alignment(argument)?, true),
                "alignstack" => parameter.stack_align = alignment(argument)?,
                "elementtype" if let Ok(callee) = types.function(argument, at) => {
                    parameter.set_callee_type(
                        callee.result,
                        callee.is_variadic.then_some(callee.parameters.len()),
                        at,
                    )?;
                    demands.is_pointer = true;
                }
                "byval" | "elementtype" => {
                    (parameter.pointee, demands.is_pointer) = (Some(types.get(argument, at)?), true);
                    if name == "byval" {
                        parameter.flags |= ParamFlags::BY_VALUE;
                    }
                }
                "range" => {}
                _ => return refuse(at, format_args!("a parameter cannot have the attribute `{name}`")),
            }
        }
        Ok(Self { place, parameter, demands })
    }
}

#[derive(Clone, Copy, Debug)]
enum Group {
    /// Its place in the list of the groups of functions.
    Function(usize),
    Parameter(ParameterGroup),
}

/// The attributes of one header or call.
#[derive(Debug, Default)]
pub(super) struct List {
    /// The place of its own group in the list of the groups of functions.
    pub(super) function: Option<usize>,
    /// By their places.
    parameters: Vec<ParameterGroup>,
}

impl List {
    /// The parameter of type `ty` at `place`, which is 0 for the result. It stands at byte `at`.
    #[inline(always)]
    pub(super) fn parameter(&self, place: usize, ty: Ty, types: &Types, at: usize) -> Result<Parameter> {
        let Ok(found) = self.parameters.binary_search_by_key(&(place as u64), |group| group.place) else {
            return Ok(Parameter::new(ty));
        };
        let group = &self.parameters[found];
        let parameter = Parameter { ty, ..group.parameter };
        parameter.check_attributes(group.demands, types, at).map(|()| parameter)
    }
}

/// Reads the groups, and then the lists.
#[derive(Default)]
pub(super) struct AttributeReader {
    group_for_id: FxHashMap<u64, Group>,
    pub(super) of_functions: Vec<FunctionAttributes>,
    /// What their spans point into.
    pub(super) text: Vec<u8>,
}

impl AttributeReader {
    pub(super) fn read_groups(&mut self, mut block: Block, types: &TypeList) -> Result {
        let mut numbers = Vec::new();
        while let Some(head) = block.next_record()? {
            block.read_into(head, &mut numbers)?;
            let mut fields = Fields::new(&numbers, head.at());
            let (id, place) = (fields.next()?, fields.next()?);
            let group = match place {
                FUNCTION_PLACE => self.function_group(fields)?,
                _ => Group::Parameter(ParameterGroup::read(place, fields, types)?),
            };
            self.group_for_id.insert(id, group);
        }
        Ok(())
    }

    fn function_group(&mut self, mut fields: Fields) -> Result<Group> {
        let mut group = FunctionAttributes::default();
        while !fields.is_empty() {
            let start = self.text.len();
            Attribute::read(&mut fields)?.spell(&mut self.text).expect("a vector takes all that is written");
            let mut cursor = Cursor { text: &self.text, at: start };
            if !cursor.function_attribute(&mut group).map_err(|error| super::moved(&error, fields.at))? {
                let name = self.text[start..].escape_ascii();
                return refuse(fields.at, format_args!("a function cannot have the attribute `{name}`"));
            }
        }
        self.of_functions.push(group);
        Ok(Group::Function(self.of_functions.len() - 1))
    }

    /// Appends the lists of `block` to `lists`.
    pub(super) fn read_lists(&self, mut block: Block, lists: &mut Vec<List>) -> Result {
        let mut ids = Vec::new();
        while let Some(head) = block.next_record()? {
            block.read_into(head, &mut ids)?;
            let mut list = List::default();
            for id in &ids {
                match self.group_for_id.get(id) {
                    Some(&Group::Function(group)) if list.function.is_none() => list.function = Some(group),
                    // Most say only `noundef`, and a call is quicker without them.
                    Some(Group::Parameter(group)) if group.parameter.is_plain() => {}
                    Some(&Group::Parameter(group)) => list.parameters.push(group),
                    _ => return damaged(head.at(), "a list of attributes is malformed"),
                }
            }
            list.parameters.sort_by_key(|group| group.place);
            lists.push(list);
        }
        Ok(())
    }
}
