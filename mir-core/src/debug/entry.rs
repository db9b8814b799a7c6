//! One piece of the description of a source program.

use super::{DebugField, DebugFlags, DebugTag};
use crate::{DebugId, File, SourceLine, Symbol};

/// What a field of a [`DebugEntry`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugDatum {
    /// An integer.
    Number(i64),
    /// A string.
    Text(Box<str>),
    /// A larger integer, from its lowest byte on, or an expression.
    Bytes(Box<[u8]>),
    /// Another entry.
    Entry(DebugId),
    /// Other entries.
    List(Box<[DebugId]>),
    /// A symbol of the module.
    Symbol(Symbol),
}

macro_rules! datum_from {
    ($($source:ty => |$value:ident| $datum:expr;)*) => {$(
        impl From<$source> for DebugDatum {
            fn from($value: $source) -> Self {
                $datum
            }
        }
    )*};
}

datum_from! {
    i128 => |number| number.try_into().map_or_else(|_| Self::Bytes(number.to_le_bytes().into()), Self::Number);
    i64 => |number| Self::Number(number);
    u64 => |number| i128::from(number).into();
    i32 => |number| Self::Number(number.into());
    u32 => |number| Self::Number(number.into());
    File => |file| Self::Number(file.index() as i64);
    &str => |text| Self::Text(text.into());
    DebugId => |id| Self::Entry(id);
    &[DebugId] => |ids| Self::List(ids.into());
    Vec<DebugId> => |ids| Self::List(ids.into());
    Symbol => |symbol| Self::Symbol(symbol);
}

impl DebugDatum {
    /// The integer that it is, of either size.
    pub fn integer(&self) -> Option<i128> {
        match self {
            Self::Number(number) => Some((*number).into()),
            Self::Bytes(bytes) => Some(i128::from_le_bytes((**bytes).try_into().ok()?)),
            _ => None,
        }
    }

    /// The entries that it names.
    pub fn entries(&self) -> &[DebugId] {
        match self {
            Self::Entry(id) => std::slice::from_ref(id),
            Self::List(ids) => ids,
            _ => &[],
        }
    }
}

/// A unit, type, scope or variable of the source program: a tag, flags, and only the fields that it has.
///
/// [`DebugInfo`](crate::DebugInfo) makes the common ones in one call. This makes any:
///
/// ```
/// use mir_core::{DebugEntry, DebugField, DebugTag};
///
/// let namespace = DebugEntry::new(DebugTag::Namespace).with(DebugField::Name, "shapes");
/// assert_eq!(namespace.text(DebugField::Name), Some("shapes"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugEntry {
    /// What it describes.
    pub tag: DebugTag,
    /// Its yes-or-no properties.
    pub flags: DebugFlags,
    /// Ascending.
    fields: Vec<(DebugField, DebugDatum)>,
}

impl DebugEntry {
    /// An entry without fields and flags.
    pub const fn new(tag: DebugTag) -> Self {
        Self { tag, flags: DebugFlags::empty(), fields: Vec::new() }
    }

    /// An entry with those fields, in any order. Of two with one name, the first counts.
    pub fn with_fields(tag: DebugTag, flags: DebugFlags, mut fields: Vec<(DebugField, DebugDatum)>) -> Self {
        fields.sort_by_key(|&(field, _)| field);
        fields.dedup_by_key(|&mut (field, _)| field);
        Self { tag, flags, fields }
    }

    /// The entry with `field` set.
    #[must_use]
    pub fn with(mut self, field: DebugField, datum: impl Into<DebugDatum>) -> Self {
        self.set(field, datum);
        self
    }

    /// The entry with the file, the line and the scope of `position`.
    #[must_use]
    pub fn at(mut self, position: SourceLine) -> Self {
        if let Some(scope) = position.scope {
            self.set(DebugField::Scope, scope);
        }
        self.with(DebugField::File, position.file).with(DebugField::Line, position.line)
    }

    /// Sets a field.
    pub fn set(&mut self, field: DebugField, datum: impl Into<DebugDatum>) {
        match self.fields.binary_search_by_key(&field, |&(field, _)| field) {
            Ok(place) => self.fields[place].1 = datum.into(),
            Err(place) => self.fields.insert(place, (field, datum.into())),
        }
    }

    /// The fields that it has.
    pub fn fields(&self) -> &[(DebugField, DebugDatum)] {
        &self.fields
    }

    /// What `field` holds, if it has that.
    #[inline]
    pub fn get(&self, field: DebugField) -> Option<&DebugDatum> {
        self.fields.iter().find(|(own, _)| *own == field).map(|(_, datum)| datum)
    }

    /// The number in `field`, if there is one and it is not negative.
    #[inline]
    pub fn number(&self, field: DebugField) -> Option<u64> {
        self.get(field)?.integer()?.try_into().ok()
    }

    /// The text in `field`.
    #[inline]
    pub fn text(&self, field: DebugField) -> Option<&str> {
        if let DebugDatum::Text(text) = self.get(field)? { Some(text) } else { None }
    }

    /// The entry in `field`.
    #[inline]
    pub fn entry(&self, field: DebugField) -> Option<DebugId> {
        if let DebugDatum::Entry(id) = self.get(field)? { Some(*id) } else { None }
    }

    /// The entries in `field`; none if it does not have that.
    #[inline]
    pub fn list(&self, field: DebugField) -> &[DebugId] {
        self.get(field).map_or(&[], DebugDatum::entries)
    }

    /// The file that declares it.
    #[inline]
    pub fn file(&self) -> Option<File> {
        self.number(DebugField::File).map(|index| File::new(index as usize))
    }
}
