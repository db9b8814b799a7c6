//! Lowers a node of debug metadata to an entry, with all the nodes that it leads to.

use mir_core::{DebugDatum, DebugEntry, DebugField, DebugFlags, DebugId, DebugTag};
use rustc_hash::FxHashSet;

use super::view::{Field, FieldValue, Kind};
use super::{Source, numbers, placements};
use crate::Result;
use crate::metadata::{Node, Operand};
use crate::names::as_lossy_text;

/// The buffers for lowering entries.
#[derive(Default)]
pub(super) struct EntryReader {
    /// The ids that have been named, and are neither defined nor in the batch.
    pending: Vec<DebugId>,
    /// Those, and the ids in the batch.
    seen: FxHashSet<DebugId>,
    batch: Vec<(DebugId, DebugEntry)>,
}

/// The lowering of one node.
struct Lowering<'a, 'r> {
    source: Source<'a>,
    reader: &'r mut EntryReader,
    node: Node,
    tag: DebugTag,
    flags: DebugFlags,
    fields: Vec<(DebugField, DebugDatum)>,
}

impl EntryReader {
    /// The entry for `node`, which is defined if need be. None if such a node does not become an entry.
    pub(super) fn entry(&mut self, source: Source, node: Node) -> Result<Option<DebugId>> {
        let (index, module) = (&source.top.debug, &source.top.module);
        let Some((root, _)) = index.find(node).filter(|&(_, kind)| kind != Kind::File) else { return Ok(None) };
        if module.debug.is_defined(root) {
            return Ok(Some(root));
        }
        self.start(root);
        let mut fields = Vec::new();
        while let Some(id) = self.pending.pop() {
            let (node, kind) = (index.nodes[id.index()], index.kinds[id.index()]);
            source.metadata.debug_fields(node, &mut fields)?;
            let entry = Lowering::run(source, self, node, kind, &fields)?;
            self.batch.push((id, entry));
        }
        match module.define_debug_entries(&mut self.batch) {
            Ok(()) => Ok(Some(root)),
            Err(fault) => source.refuse(index.nodes[fault.id.index()], fault.reason),
        }
    }

    fn start(&mut self, root: DebugId) {
        // Clearing takes time in the capacity, which one large batch must not leave to all that follow.
        const MAX_KEPT_CAPACITY: usize = 64;
        self.seen.clear();
        self.seen.shrink_to(MAX_KEPT_CAPACITY);
        self.batch.clear();
        self.pending.clear();
        self.seen.insert(root);
        self.pending.push(root);
    }
}

fn int(fields: &[(Field, FieldValue)], wanted: Field) -> Option<i128> {
    fields.iter().find_map(|field| match field {
        (name, FieldValue::Int(number)) if *name == wanted => Some(*number),
        _ => None,
    })
}

/// What a node becomes. A type that is not known here keeps only its name.
fn tag_of(kind: Kind, fields: &[(Field, FieldValue)]) -> DebugTag {
    let stated = || int(fields, Field::Tag).and_then(numbers::tag);
    let is_static = || int(fields, Field::Flags).is_some_and(|flags| flags as u32 & numbers::STATIC_MEMBER != 0);
    match kind {
        Kind::CompileUnit => DebugTag::Unit,
        Kind::Namespace => DebugTag::Namespace,
        Kind::ImportedEntity if stated() == Some(DebugTag::ImportAll) => DebugTag::ImportAll,
        Kind::ImportedEntity => DebugTag::Import,
        Kind::BasicType if int(fields, Field::Encoding).is_some_and(|encoding| encoding != 0) => DebugTag::BaseType,
        Kind::DerivedType if stated() == Some(DebugTag::Member) && is_static() => DebugTag::StaticMember,
        Kind::DerivedType | Kind::CompositeType => stated().unwrap_or(DebugTag::UnspecifiedType),
        Kind::SubroutineType => DebugTag::FunctionType,
        Kind::Enumerator => DebugTag::Enumerator,
        Kind::Subrange => DebugTag::Subrange,
        Kind::TemplateTypeParameter => DebugTag::TemplateType,
        Kind::TemplateValueParameter => {
            stated().filter(|tag| tag.is_template_argument()).unwrap_or(DebugTag::TemplateValue)
        }
        Kind::Subprogram => DebugTag::Subprogram,
        Kind::LexicalBlock => DebugTag::Block,
        Kind::LexicalBlockFile => DebugTag::BlockFile,
        Kind::LocalVariable => DebugTag::Variable,
        Kind::Label => DebugTag::Label,
        Kind::GlobalVariable => DebugTag::Global,
        Kind::GlobalVariableExpression => DebugTag::Placement,
        _ => DebugTag::UnspecifiedType,
    }
}

/// The field of an entry with that `tag` which takes `field` as it is.
fn plain_field(tag: DebugTag, field: Field) -> Option<DebugField> {
    Some(match (field, tag) {
        (Field::Name, _) => DebugField::Name,
        (Field::Scope, _) => DebugField::Scope,
        (_, DebugTag::UnspecifiedType | DebugTag::Block | DebugTag::BlockFile) => return None,
        (Field::LinkageName, _) => DebugField::LinkageName,
        (Field::Line, _) => DebugField::Line,
        (Field::Type, _) => DebugField::Type,
        (Field::Size, _) => DebugField::Bits,
        (Field::Align, _) => DebugField::Align,
        (Field::Offset, _) => DebugField::Offset,
        (Field::Encoding, _) => DebugField::Encoding,
        (Field::ContainingType, _) | (Field::ExtraData, DebugTag::MemberPointer) => DebugField::ContainingType,
        (Field::Discriminator, _) => DebugField::Discriminator,
        (Field::Count, _) => DebugField::Count,
        (Field::LowerBound, _) => DebugField::LowerBound,
        (Field::UpperBound, _) => DebugField::UpperBound,
        (Field::Arg, _) => DebugField::Argument,
        (Field::Unit, _) => DebugField::Unit,
        (Field::Declaration, _) => DebugField::Specification,
        (Field::VirtualIndex, _) => DebugField::VirtualIndex,
        (Field::Entity, _) => DebugField::Entity,
        _ => return None,
    })
}

impl<'a, 'r> Lowering<'a, 'r> {
    fn run(
        source: Source<'a>,
        reader: &'r mut EntryReader,
        node: Node,
        kind: Kind,
        fields: &[(Field, FieldValue)],
    ) -> Result<DebugEntry> {
        let tag = tag_of(kind, fields);
        let capacity = if tag == DebugTag::Block { 2 } else { fields.len() };
        let mut lowering =
            Self { source, reader, node, tag, flags: DebugFlags::empty(), fields: Vec::with_capacity(capacity) };
        for (field, value) in fields.iter().filter(|(_, value)| *value != FieldValue::Null) {
            lowering.field(*field, value)?;
        }
        match tag {
            DebugTag::Unit => lowering.unit(fields)?,
            DebugTag::Placement => {
                let symbol = source.top.debug.symbol_for_node.get(&node).copied();
                let mut words = Vec::new();
                if let Some((_, FieldValue::Node(expression))) = fields.iter().find(|(field, _)| *field == Field::Expr)
                {
                    source.metadata.expression(*expression, &mut words)?;
                }
                placements::place(symbol, &words, &mut lowering.fields);
            }
            // A bit-field's extra data is where its storage starts, which DWARF 4 no longer needs.
            DebugTag::Member if lowering.flags.contains(DebugFlags::BIT_FIELD) => {
                lowering.fields.retain(|(field, _)| *field != DebugField::Value);
            }
            _ => {}
        }
        Ok(DebugEntry::with_fields(tag, lowering.flags, lowering.fields))
    }

    fn field(&mut self, field: Field, value: &FieldValue) -> Result {
        let is_unit = self.tag == DebugTag::Unit;
        match (field, value) {
            (Field::File, _) => self.file(value)?,
            _ if is_unit => {}
            _ if let Some(own) = plain_field(self.tag, field) => self.plain(own, value)?,
            _ if self.tag == DebugTag::UnspecifiedType => {}
            (Field::Flags, FieldValue::Int(bits)) => self.flags |= numbers::flags(*bits as u32),
            (Field::SpFlags, FieldValue::Int(bits)) => self.flags |= numbers::subprogram_flags(*bits as u32),
            (Field::IsUnsigned, FieldValue::Int(1)) => self.flags |= DebugFlags::UNSIGNED,
            (Field::Defaulted, FieldValue::Int(1)) => self.flags |= DebugFlags::DEFAULTED,
            (Field::ExportSymbols, FieldValue::Int(1)) => self.flags |= DebugFlags::EXPORTS_SYMBOLS,
            (Field::IsLocal, FieldValue::Int(1)) => self.flags |= DebugFlags::LOCAL,
            (Field::IsDefinition, FieldValue::Int(0)) => self.flags |= DebugFlags::DECLARATION,
            (Field::Convention, FieldValue::Int(number)) => {
                self.fields
                    .extend(numbers::convention(*number).map(|cc| (DebugField::Convention, i32::from(cc).into())));
            }
            (Field::Types, _) => self.signature(value)?,
            (Field::TemplateParams, _) => self.list(DebugField::Templates, [value])?,
            (Field::Elements, _) if !matches!(self.tag, DebugTag::Import | DebugTag::ImportAll) => {
                self.list(DebugField::Elements, [value])?;
            }
            (Field::Value, _) if self.tag == DebugTag::TemplatePack => self.list(DebugField::Elements, [value])?,
            (Field::ExtraData, _) if !matches!(self.tag, DebugTag::Member | DebugTag::StaticMember) => {}
            (Field::Value | Field::ExtraData, FieldValue::Int(_) | FieldValue::String(_) | FieldValue::Symbol(_)) => {
                self.plain(DebugField::Value, value)?;
            }
            (
                Field::Flags | Field::SpFlags | Field::Tag,
                FieldValue::String(_) | FieldValue::Node(_) | FieldValue::Other,
            ) => {
                return self.wrong_kind("tag or flags");
            }
            _ => {}
        }
        Ok(())
    }

    #[cold]
    fn wrong_kind<T>(&self, field: &str) -> Result<T> {
        self.source.refuse(self.node, format_args!("the `{field}` of this {} is of the wrong kind", self.tag.name()))
    }

    fn file(&mut self, value: &FieldValue) -> Result {
        let file =
            if let FieldValue::Node(node) = value { self.source.top.debug.file_for_node.get(node) } else { None };
        let Some(&file) = file else { return self.wrong_kind("file") };
        self.fields.push((DebugField::File, file.into()));
        Ok(())
    }

    /// Copies `value` to `field`. Whether the field can hold such a value is checked with the whole batch.
    fn plain(&mut self, field: DebugField, value: &FieldValue) -> Result {
        use DebugField::{Count, LowerBound, UpperBound, Value};
        let datum = match value {
            FieldValue::Null => return Ok(()),
            FieldValue::Int(0) if !matches!(field, Value | Count | LowerBound | UpperBound) => return Ok(()),
            FieldValue::Int(number) => (*number).into(),
            FieldValue::String(text) if text.is_empty() => return Ok(()),
            FieldValue::String(text) => DebugDatum::Text(as_lossy_text(text).into()),
            FieldValue::Symbol(symbol) => (*symbol).into(),
            FieldValue::Node(node) => match self.reference(field, *node)? {
                Some(id) => id.into(),
                None => return Ok(()),
            },
            FieldValue::Other => return self.wrong_kind(field.name()),
        };
        self.fields.push((field, datum));
        Ok(())
    }

    /// The id of `node`, which `field` names. It will be lowered too. None if it says nothing that is kept.
    fn reference(&mut self, field: DebugField, node: Node) -> Result<Option<DebugId>> {
        use DebugField::{Bits, Count, Entity, LowerBound, Offset, Scope, UpperBound};
        let found = self.source.top.debug.find(node);
        let kind = found.map_or_else(|| self.source.metadata.debug_kind(node), |(_, kind)| kind);
        match (field, kind, found) {
            (_, Kind::Ignored, _) | (Entity, Kind::File, _) => Ok(None),
            (Scope, Kind::File | Kind::CompileUnit, _) => Ok(None),
            // A size or a bound that is computed stays unknown.
            (Bits | Offset, Kind::Expression | Kind::LocalVariable | Kind::GlobalVariable, _) => Ok(None),
            (Count | LowerBound | UpperBound, Kind::Expression, _) => Ok(None),
            (_, Kind::File, _) | (_, _, None) => self.wrong_kind(field.name()),
            (_, _, Some((id, _))) => {
                if !self.source.top.module.debug.is_defined(id) && self.reader.seen.insert(id) {
                    self.reader.pending.push(id);
                }
                Ok(Some(id))
            }
        }
    }

    /// Calls `each` with the entry of each item of the tuple `value`, or with none for a null.
    fn items(&mut self, field: DebugField, value: &FieldValue, mut each: impl FnMut(Option<DebugId>)) -> Result {
        let metadata = self.source.metadata;
        let mut items = match *value {
            FieldValue::Null => return Ok(()),
            FieldValue::Node(tuple) if metadata.debug_kind(tuple) == Kind::Tuple => metadata.items(tuple)?,
            _ => return self.wrong_kind(field.name()),
        };
        while let Some(item) = items.next()? {
            match item {
                Operand::Null => each(None),
                Operand::Node(node) => self.reference(field, node)?.into_iter().for_each(|id| each(Some(id))),
                _ => return self.wrong_kind(field.name()),
            }
        }
        Ok(())
    }

    fn list<'v>(&mut self, field: DebugField, tuples: impl IntoIterator<Item = &'v FieldValue<'v>>) -> Result {
        let mut ids = Vec::new();
        for tuple in tuples {
            self.items(field, tuple, |id| ids.extend(id))?;
        }
        if !ids.is_empty() {
            self.fields.push((field, ids.into()));
        }
        Ok(())
    }

    /// The result comes first, and is null for `void`. A null after it stands for further arguments.
    fn signature(&mut self, types: &FieldValue) -> Result {
        let mut all = Vec::new();
        self.items(DebugField::Elements, types, |id| all.push(id))?;
        let Some((result, parameters)) = all.split_first() else { return Ok(()) };
        self.fields.extend(result.map(|result| (DebugField::Type, result.into())));
        self.flags.set(DebugFlags::VARIADIC, parameters.last() == Some(&None));
        let parameters: Vec<_> = parameters.iter().flatten().copied().collect();
        if !parameters.is_empty() {
            self.fields.push((DebugField::Elements, parameters.into()));
        }
        Ok(())
    }

    fn unit(&mut self, fields: &[(Field, FieldValue)]) -> Result {
        let value =
            |wanted| fields.iter().find(|(field, _)| *field == wanted).map_or(&FieldValue::Null, |(_, value)| value);
        // With `-grecord-command-line`, the flags are the command.
        let words = [Field::Producer, Field::Flags].into_iter().filter_map(|field| match value(field) {
            FieldValue::String(text) if !text.is_empty() => Some(as_lossy_text(text)),
            _ => None,
        });
        self.fields.push((DebugField::Producer, words.collect::<Vec<_>>().join(" ").as_str().into()));
        let named = || int(fields, Field::SourceLanguageName).and_then(numbers::language_of_name);
        let language = int(fields, Field::Language).and_then(numbers::language).or_else(named);
        self.fields.push((DebugField::Language, i32::from(language.unwrap_or(numbers::C)).into()));
        if int(fields, Field::EmissionKind).unwrap_or(0) == 0 {
            self.flags |= DebugFlags::OMITTED;
            return Ok(());
        }
        self.list(DebugField::Elements, [Field::Globals, Field::Enums, Field::RetainedTypes, Field::Imports].map(value))
    }
}
