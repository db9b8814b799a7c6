//! The alias types that `!tbaa` names.
//!
//! Most functions of a file use the same few tags. So a reader parses each node once for the file, and a function only
//! adds the types that it uses to its own table.

use mir_core::AliasType;
use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::metadata::Node;
use crate::{MAX_NESTING, Result, refuse};

/// What a node is as a type.
#[derive(Clone, Copy)]
enum Form {
    /// `!{name}`.
    Root,
    /// `!{name, parent, 0}`, with the place of that parent.
    Below(u32),
    /// Nothing is concluded from a node of another form.
    Other,
}

struct TypeNode {
    node: Node,
    /// None until it is parsed.
    form: Option<Form>,
    /// The last body that used it, and what it is there.
    body: u64,
    in_body: Option<AliasType>,
}

#[derive(Default)]
pub(super) struct AliasTypes {
    /// The file that the nodes are of.
    file: u64,
    /// The number of bodies so far, and so that of the current one.
    body: u64,
    types: Vec<TypeNode>,
    place_for_type: FxHashMap<Node, u32>,
    /// The place of the type that each tag gives its access.
    place_for_tag: FxHashMap<Node, Option<u32>>,
}

impl AliasTypes {
    pub(super) fn start_body(&mut self, file: u64) {
        if file != self.file {
            *self = Self { file, ..Self::default() };
        }
        self.body += 1;
    }

    fn place_of(&mut self, node: Node) -> u32 {
        *self.place_for_type.entry(node).or_insert_with(|| {
            self.types.push(TypeNode { node, form: None, body: 0, in_body: None });
            self.types.len() as u32 - 1
        })
    }
}

impl Lowerer<'_> {
    /// The type that `tag` gives its access.
    #[inline(never)]
    pub(crate) fn alias_type(&mut self, tag: Node) -> Result<Option<AliasType>> {
        let place = match self.alias_types.place_for_tag.get(&tag) {
            Some(&known) => known,
            None => self.parse_tag(tag)?,
        };
        place.map_or(Ok(None), |place| self.type_in_body(place, 0))
    }

    #[inline(always)]
    fn type_in_body(&mut self, place: u32, depth: u32) -> Result<Option<AliasType>> {
        let known = &self.alias_types.types[place as usize];
        if known.body == self.alias_types.body { Ok(known.in_body) } else { self.add_to_body(place, depth) }
    }

    #[inline(never)]
    fn add_to_body(&mut self, place: u32, depth: u32) -> Result<Option<AliasType>> {
        let TypeNode { node, form, .. } = self.alias_types.types[place as usize];
        if depth > MAX_NESTING {
            return refuse(
                self.metadata.offset(node),
                format_args!("alias types nest deeper than the limit of {MAX_NESTING}"),
            );
        }
        let form = form.map_or_else(|| self.parse_type(node), Ok)?;
        let key = self.top.keeps_facts.then_some(node.0);
        let in_body = match form {
            Form::Root => Some(self.function.add_alias_type(None, key)),
            Form::Below(parent) => {
                let parent = self.type_in_body(parent, depth + 1)?;
                parent.map(|parent| self.function.add_alias_type(Some(parent), key))
            }
            Form::Other => None,
        };
        let known = &mut *self.alias_types;
        known.types[place as usize] = TypeNode { node, form: Some(form), body: known.body, in_body };
        Ok(in_body)
    }

    /// Parses `!{base, type, offset}`, and returns the place of that type.
    #[cold]
    fn parse_tag(&mut self, tag: Node) -> Result<Option<u32>> {
        let mut items = self.metadata.items(tag)?;
        let is_tag = items.next_or_null()?.string().is_none();
        let node = items.next_or_null()?.node().filter(|_| is_tag);
        let place = node.map(|node| self.alias_types.place_of(node));
        self.alias_types.place_for_tag.insert(tag, place);
        Ok(place)
    }

    #[cold]
    fn parse_type(&mut self, node: Node) -> Result<Form> {
        let mut items = self.metadata.items(node)?;
        let has_name = items.next_or_null()?.string().is_some();
        let parent = items.next_or_null()?.node();
        let is_scalar = has_name && (items.next()?.is_none() || items.next()?.is_none());
        Ok(match parent {
            _ if !is_scalar => Form::Other,
            None => Form::Root,
            Some(parent) => Form::Below(self.alias_types.place_of(parent)),
        })
    }
}
