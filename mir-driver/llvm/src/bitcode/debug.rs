//! The [view](crate::debug::view) of debug metadata that is bitcode.

use mir_core::Type;
use smallvec::SmallVec;

use super::codes::{constant, node as code};
use super::constants::Form;
use super::damaged;
use super::metadata::{Nodes, Scope};
use super::records::{Fields, signed};
use crate::debug::view::{Field, FieldValue, Kind, Place};
use crate::metadata::{Node, Operand};
use crate::{Result, refuse};

/// What one number of a record is.
#[derive(Clone, Copy)]
enum Slot {
    Unused,
    Number(Field),
    /// One more than the number of some metadata, or 0 for none.
    Link(Field),
    /// A size or an offset. Since LLVM 21 it is a link, and a flag says so.
    Extent(Field),
}

/// The numbers of the record with that code, after the first, which has flags. Later versions only add to the end.
#[rustfmt::skip]
fn layout(code: u32) -> (Kind, &'static [Slot]) {
    use Field::*;
    use Slot::*;
    match code {
        code::TUPLE | code::DISTINCT_TUPLE => (Kind::Tuple, &[]),
        code::LOCATION => (Kind::Location, &[]),
        code::EXPRESSION => (Kind::Expression, &[]),
        code::FILE => (Kind::File, &[Link(Filename), Link(Directory)]),
        code::COMPILE_UNIT => (Kind::CompileUnit, &[
            Number(Language), Link(File), Link(Producer), Unused, Link(Flags), Unused, Unused, Number(EmissionKind),
            Link(Enums), Link(RetainedTypes), Unused, Link(Globals), Link(Imports),
        ]),
        code::NAMESPACE => (Kind::Namespace, &[Link(Scope), Link(Name)]),
        code::IMPORTED_ENTITY => (Kind::ImportedEntity, &[
            Number(Tag), Link(Scope), Link(Entity), Number(Line), Link(Name), Link(File), Link(Elements),
        ]),
        code::BASIC_TYPE => (Kind::BasicType, &[
            Number(Tag), Link(Name), Extent(Size), Number(Align), Number(Encoding), Number(Flags),
        ]),
        code::DERIVED_TYPE => (Kind::DerivedType, &[
            Number(Tag), Link(Name), Link(File), Number(Line), Link(Scope), Link(Type), Extent(Size), Number(Align),
            Extent(Offset), Number(Flags), Link(ExtraData),
        ]),
        code::COMPOSITE_TYPE => (Kind::CompositeType, &[
            Number(Tag), Link(Name), Link(File), Number(Line), Link(Scope), Link(Type), Extent(Size), Number(Align),
            Extent(Offset), Number(Flags), Link(Elements), Unused, Link(ContainingType), Link(TemplateParams), Unused,
            Link(Discriminator),
        ]),
        code::SUBROUTINE_TYPE => (Kind::SubroutineType, &[Number(Flags), Link(Types), Number(Convention)]),
        code::ENUMERATOR => (Kind::Enumerator, &[Unused, Link(Name)]),
        code::SUBRANGE => (Kind::Subrange, &[Link(Count), Link(LowerBound), Link(UpperBound)]),
        code::TEMPLATE_TYPE => (Kind::TemplateTypeParameter, &[Link(Name), Link(Type), Number(Defaulted)]),
        code::TEMPLATE_VALUE => (Kind::TemplateValueParameter, &[
            Number(Tag), Link(Name), Link(Type), Number(Defaulted), Link(Value),
        ]),
        code::SUBPROGRAM => (Kind::Subprogram, &[
            Link(Scope), Link(Name), Link(LinkageName), Link(File), Number(Line), Link(Type), Unused,
            Link(ContainingType), Number(SpFlags), Number(VirtualIndex), Number(Flags), Link(Unit),
            Link(TemplateParams), Link(Declaration), Link(Elements),
        ]),
        code::LEXICAL_BLOCK => (Kind::LexicalBlock, &[Link(Scope), Link(File), Number(Line), Number(Column)]),
        code::LEXICAL_BLOCK_FILE => (Kind::LexicalBlockFile, &[Link(Scope), Link(File), Number(Discriminator)]),
        code::LOCAL_VARIABLE => (Kind::LocalVariable, &[
            Link(Scope), Link(Name), Link(File), Number(Line), Link(Type), Number(Arg), Number(Flags), Number(Align),
        ]),
        code::LABEL => (Kind::Label, &[Link(Scope), Link(Name), Link(File), Number(Line), Number(Column)]),
        code::GLOBAL_VARIABLE => (Kind::GlobalVariable, &[
            Link(Scope), Link(Name), Link(LinkageName), Link(File), Number(Line), Link(Type), Number(IsLocal),
            Number(IsDefinition), Link(Declaration), Link(TemplateParams), Number(Align),
        ]),
        code::GLOBAL_VARIABLE_EXPRESSION => (Kind::GlobalVariableExpression, &[Link(Entity), Link(Expr)]),
        code::STRING_TYPE | code::FIXED_POINT_TYPE => (Kind::ForeignType, &[Unused, Link(Name)]),
        code::SUBRANGE_TYPE => (Kind::ForeignType, &[Link(Name), Unused, Unused, Link(Scope)]),
        code::MODULE | code::COMMON_BLOCK | code::PROPERTY | code::GENERIC_SUBRANGE => (Kind::Ignored, &[]),
        _ => (Kind::Other, &[]),
    }
}

/// The flag of a compile unit's language that makes it a name of DWARF 6.
const IS_LANGUAGE_NAME: u64 = 1 << 63;

impl<'a> Nodes<'a> {
    pub(crate) fn debug_nodes(self) -> Vec<(Node, Kind)> {
        self.tables
            .metadata
            .all()
            .map(|node| (node, self.debug_kind(node)))
            .filter(|(_, kind)| kind.is_listed())
            .collect()
    }

    pub(crate) fn debug_kind(self, node: Node) -> Kind {
        layout(self.tables.metadata.code(node)).0
    }

    pub(crate) fn debug_fields(self, node: Node, out: &mut Vec<(Field, FieldValue<'a>)>) -> Result {
        out.clear();
        let ((kind, slots), mut numbers) = (layout(self.tables.metadata.code(node)), SmallVec::<[u64; 32]>::new());
        let scope = self.decode(node, |number| numbers.push(number))?;
        let mut fields = Fields::new(&numbers, self.offset(node));
        let (flags, at) = (fields.next()?, fields.at);
        let has_flag = |place: u32| flags >> place & 1 != 0;
        // The first flag of all kinds says that the node is distinct.
        let is_current = match kind {
            Kind::Subprogram | Kind::Enumerator | Kind::Subrange | Kind::GlobalVariable => has_flag(2),
            Kind::LocalVariable => has_flag(1),
            _ => true,
        };
        if !is_current {
            return damaged(at, "some debug information has a form that is older than LLVM 15");
        }
        let links_extents = has_flag(if kind == Kind::CompositeType { 2 } else { 1 });
        for (&slot, &number) in slots.iter().zip(fields.rest()) {
            out.push(match slot {
                Slot::Number(field @ (Field::IsDefinition | Field::SpFlags)) => (field, FieldValue::Int(number.into())),
                Slot::Unused => continue,
                _ if number == 0 => continue,
                Slot::Number(Field::Language) if number & IS_LANGUAGE_NAME != 0 => {
                    (Field::SourceLanguageName, FieldValue::Int((number - IS_LANGUAGE_NAME).into()))
                }
                Slot::Link(field) => (field, self.field_value(number - 1, scope, at)?),
                Slot::Extent(field) if links_extents => match self.field_value(number - 1, scope, at)? {
                    FieldValue::Int(0) => continue,
                    FieldValue::Int(bits) => (field, FieldValue::Int((bits as u64).into())),
                    computed => (field, computed),
                },
                Slot::Number(field) | Slot::Extent(field) => (field, FieldValue::Int(number.into())),
            });
        }
        match kind {
            Kind::Namespace if has_flag(1) => out.push((Field::ExportSymbols, FieldValue::Int(1))),
            Kind::Enumerator => {
                out.push((Field::IsUnsigned, FieldValue::Int(has_flag(1).into())));
                out.push((Field::Value, FieldValue::Int(enumerator(fields, has_flag(1))?)));
            }
            _ => {}
        }
        Ok(())
    }

    fn field_value(self, id: u64, scope: Scope, at: usize) -> Result<FieldValue<'a>> {
        let node = self.tables.metadata.resolve(id, scope, at)?;
        let Some(value) = self.value(node)? else {
            return Ok(if let Operand::String(string) = self.operand(node)? {
                FieldValue::String(string)
            } else {
                FieldValue::Node(node)
            });
        };
        let Some(constant) = self.tables.constants().find(value) else { return Ok(FieldValue::Other) };
        let (ty, record) = (constant.ty, constant.record(at));
        Ok(match constant.form {
            Form::Global(global) => self.tables.symbol(global).map_or(FieldValue::Other, FieldValue::Symbol),
            Form::Int(bits) if ty.is_int() && ty.mir.bits() > 1 => FieldValue::Int(bits.into()),
            Form::Int(bits) if [Type::I1, Type::F32, Type::F64].contains(&ty.mir) => {
                FieldValue::Int(ty.mir.zero_extend(bits).into())
            }
            _ if let Some((constant::WIDE_INTEGER, words)) = record => {
                FieldValue::Int(wide(words.rest(), ty.mir.bits().into(), false))
            }
            _ => FieldValue::Other,
        })
    }

    pub(crate) fn expression(self, node: Node, words: &mut Vec<u64>) -> Result {
        if self.debug_kind(node) != Kind::Expression {
            return refuse(self.offset(node), "this metadata is used as a `DIExpression`, but is none");
        }
        words.clear();
        // The first number has flags.
        let mut is_first = true;
        self.decode(node, |number| words.extend((!std::mem::take(&mut is_first)).then_some(number))).map(drop)
    }

    pub(crate) fn place(self, node: Node) -> Result<Place> {
        let at = self.offset(node);
        if self.debug_kind(node) != Kind::Location {
            return refuse(at, "this metadata is used as a `DILocation`, but is none");
        }
        let mut numbers = SmallVec::<[u64; 8]>::new();
        let own = self.decode(node, |number| numbers.push(number))?;
        let &[_is_distinct, line, column, scope, inlined_at, ..] = &numbers[..] else {
            return damaged(at, "a location is too short");
        };
        let scope = self.tables.metadata.resolve(scope, own, at)?;
        let inlined_at = self.tables.metadata.resolve_optional(inlined_at, own, at)?;
        Ok(Place { line: line as u32, column: column as u32, scope, inlined_at })
    }
}

/// The value in the record of an enumerator: its width, its name, and then its words.
fn enumerator(mut fields: Fields, is_unsigned: bool) -> Result<i128> {
    let (bits, _name) = (fields.next()?, fields.next()?);
    Ok(wide(fields.rest(), bits, is_unsigned))
}

/// The low 128 bits of the integer that has so many `bits` in `words`. High words of zeros are left out.
fn wide(words: &[u64], bits: u64, is_unsigned: bool) -> i128 {
    let number = words.iter().take(2).rev().fold(0, |number, &word| number << 64 | u128::from(signed(word) as u64));
    let spare = u128::BITS - bits.clamp(1, u128::BITS.into()) as u32;
    if is_unsigned { number as i128 } else { ((number << spare) as i128) >> spare }
}
