//! The table of types, by whose places all other records name them.

use std::sync::Arc;

use mir_core::Type;
use smallvec::SmallVec;

use super::codes::ty as code;
use super::damaged;
use super::records::{Fields, Record};
use super::stream::Block;
use crate::types::{OTHER_ADDRESS_SPACE, SCALABLE_VECTORS, Shape, TYPED_POINTERS, Ty, Types};
use crate::{MAX_NESTING, Result, refuse};

#[derive(Debug)]
pub(super) struct FunctionType {
    pub(super) result: Ty,
    pub(super) parameters: Vec<Ty>,
    pub(super) is_variadic: bool,
}

#[derive(Debug)]
enum Entry {
    Value(Ty),
    Function(FunctionType),
    /// It is refused where something uses it, which can then be named.
    Refused(Arc<str>),
    Unread(Record),
}

#[derive(Debug, Default)]
pub(super) struct TypeList {
    entries: Vec<Entry>,
}

/// Why a type cannot be used.
enum Failure {
    Refused(Arc<str>),
    Damaged(mir_core::Error),
}

impl From<mir_core::Error> for Failure {
    fn from(error: mir_core::Error) -> Self {
        Self::Damaged(error)
    }
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Refused(why.into())
    }
}

impl TypeList {
    pub(super) fn read(mut block: Block, types: Types) -> Result<Self> {
        let (mut list, mut numbers) = (Self::default(), Vec::new());
        while let Some(head) = block.next_record()? {
            match head.code {
                code::COUNT | code::NAME => block.skip(head)?,
                code::TYPED_POINTER => return refuse(head.at(), TYPED_POINTERS),
                _ => list.entries.push(Entry::Unread(Record::read(&mut block, head, &mut numbers)?)),
            }
        }
        let mut resolver = Resolver { list, numbers: &numbers, types, depth: 0 };
        (0..resolver.list.entries.len()).try_for_each(|id| resolver.resolve(id))?;
        Ok(resolver.list)
    }

    /// The type `id`, which is named at byte `at`. It is not a function's.
    #[inline(always)]
    pub(super) fn get(&self, id: u64, at: usize) -> Result<Ty> {
        match self.entry(id) {
            Some(&Entry::Value(ty)) => Ok(ty),
            other => unusable(other, at),
        }
    }

    #[inline(always)]
    pub(super) fn function(&self, id: u64, at: usize) -> Result<&FunctionType> {
        match self.entry(id) {
            Some(Entry::Function(function)) => Ok(function),
            other => unusable(other, at),
        }
    }

    #[inline(always)]
    fn entry(&self, id: u64) -> Option<&Entry> {
        self.entries.get(usize::try_from(id).ok()?)
    }
}

#[cold]
fn unusable<T>(entry: Option<&Entry>, at: usize) -> Result<T> {
    match entry {
        Some(Entry::Refused(why)) => refuse(at, why),
        Some(_) => damaged(at, "a type is of the wrong kind"),
        None => damaged(at, "a type is not defined"),
    }
}

/// Turns records into types. A structure with a name may be used before it is defined.
struct Resolver<'a> {
    list: TypeList,
    numbers: &'a [u64],
    types: Types<'a>,
    depth: u32,
}

impl Resolver<'_> {
    fn resolve(&mut self, id: usize) -> Result {
        let Some(&Entry::Unread(record)) = self.list.entries.get(id) else { return Ok(()) };
        // A type that holds itself runs into this limit.
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return refuse(record.at(), format_args!("types nest deeper than the limit of {MAX_NESTING}"));
        }
        self.list.entries[id] = match self.entry(record.code, record.fields(self.numbers)) {
            Ok(entry) => entry,
            Err(Failure::Refused(why)) => Entry::Refused(why),
            Err(Failure::Damaged(error)) => return Err(error),
        };
        self.depth -= 1;
        Ok(())
    }

    /// Reads a type for which `fits` holds, as a part of another.
    fn part(&mut self, fields: &mut Fields, fits: fn(Ty) -> bool) -> std::result::Result<Ty, Failure> {
        let id = fields.next()?;
        self.resolve(id as usize)?;
        match self.list.entry(id) {
            Some(&Entry::Value(ty)) if fits(ty) => Ok(ty),
            Some(Entry::Refused(why)) => Err(Failure::Refused(why.clone())),
            other => Ok(unusable(other, fields.at)?),
        }
    }

    fn entry(&mut self, code: u32, mut fields: Fields) -> std::result::Result<Entry, Failure> {
        let is_member = |ty: Ty| ty.is_sized() || ty == Ty::OPAQUE;
        let unsupported = |name: &str| Err(format!("the type `{name}` is not supported").into());
        Ok(Entry::Value(match code {
            code::VOID => Ty::VOID,
            code::LABEL => Ty::LABEL,
            code::METADATA => Ty::METADATA,
            code::OPAQUE => Ty::OPAQUE,
            code::HALF => Ty::plain(Type::F16),
            code::BRAIN => Ty::plain(Type::BF16),
            code::FLOAT => Ty::plain(Type::F32),
            code::DOUBLE => Ty::plain(Type::F64),
            code::EXTENDED => Ty::plain(Type::F80),
            code::QUAD => Ty::plain(Type::F128),
            code::DOUBLE_DOUBLE => Ty::plain(Type::PPCF128),
            code::INTEGER => Ty::integer(fields.next()?)?,
            code::POINTER => match fields.next()? {
                0 => self.types.pointer(),
                1 => self.types.pointer().managed(),
                _ => return Ok(Entry::Refused(OTHER_ADDRESS_SPACE.into())),
            },
            code::ARRAY => {
                let (count, element) = (fields.next()?, self.part(&mut fields, is_member)?);
                self.types.literal(Shape::Array { element, count })?
            }
            code::VECTOR => {
                let (lanes, element) = (fields.next()?, self.part(&mut fields, |ty| ty.is_leaf() && !ty.is_vector())?);
                if fields.optional() != 0 {
                    return Ok(Entry::Refused(SCALABLE_VECTORS.into()));
                }
                element.checked_vector(lanes)?
            }
            code::STRUCTURE | code::NAMED_STRUCTURE => {
                let (is_packed, mut members) = (fields.next()? != 0, SmallVec::new());
                while !fields.is_empty() {
                    members.push(self.part(&mut fields, is_member)?);
                }
                let shape = Shape::Struct { fields: members, is_packed };
                if code == code::STRUCTURE { self.types.literal(shape)? } else { self.types.distinct(&shape)? }
            }
            code::FUNCTION => {
                let (is_variadic, result) = (fields.next()? != 0, self.part(&mut fields, |_| true)?);
                let mut parameters = Vec::with_capacity(fields.rest().len());
                while !fields.is_empty() {
                    parameters.push(self.part(&mut fields, |ty| ty != Ty::VOID)?);
                }
                return Ok(Entry::Function(FunctionType { result, parameters, is_variadic }));
            }
            code::TOKEN => Ty::TOKEN,
            code::MMX => return unsupported("x86_mmx"),
            code::AMX => return unsupported("x86_amx"),
            code::TARGET => return unsupported("target"),
            _ => damaged(fields.at, "a type is of an unknown kind")?,
        }))
    }
}
