//! The metadata of instructions: source lines, alias types, branch weights and loop hints.

use mir_core::{AliasType, Block, File, Inst, InstFlags, Line, SourceLine};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Body;
use crate::syntax::metadata::Node;
use crate::{MAX_NESTING, Result, refuse};

/// What is attached to the instruction being read.
#[derive(Clone, Copy, Default)]
pub(super) struct Attached {
    pub(super) location: Option<Node>,
    pub(super) access_tag: Option<Node>,
    pub(super) profile: Option<Node>,
    pub(super) loop_node: Option<Node>,
    pub(super) is_unpredictable: bool,
}

/// What the nodes that this body has used stand for.
#[derive(Default)]
pub(super) struct Metadata {
    pub(super) attached: Attached,
    line_for_location: FxHashMap<Node, Option<Line>>,
    file_for_scope: FxHashMap<Node, Option<File>>,
    /// For access tags and for the types that they name.
    alias_type_for_node: FxHashMap<Node, Option<AliasType>>,
}

impl Metadata {
    pub(super) fn reset(&mut self) {
        // Clearing takes time in the capacity, which one huge function must not leave to all that follow.
        fn clear<V>(map: &mut FxHashMap<Node, V>) {
            const MAX_KEPT_CAPACITY: usize = 4096;
            map.clear();
            map.shrink_to(MAX_KEPT_CAPACITY);
        }
        clear(&mut self.line_for_location);
        clear(&mut self.file_for_scope);
        clear(&mut self.alias_type_for_node);
    }
}

impl Body<'_> {
    /// Parses the metadata that ends an instruction.
    #[inline]
    pub(super) fn attachments(&mut self) -> Result {
        if self.parser.peek() == b',' && self.constant_depth == 0 { self.attachment_list() } else { Ok(()) }
    }

    fn attachment_list(&mut self) -> Result {
        while self.parser.eat(b',') {
            let kind = self.parser.attachment_kind()?;
            let (node, attached) = (self.parser.cursor.node(self.parser.index)?, &mut self.metadata.attached);
            match kind {
                b"tbaa" => attached.access_tag = Some(node),
                b"dbg" => attached.location = Some(node),
                b"prof" => attached.profile = Some(node),
                b"llvm.loop" => attached.loop_node = Some(node),
                b"unpredictable" => attached.is_unpredictable = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the attached source line to the instructions from index `first_inst` on.
    pub(super) fn locate_from(&mut self, first_inst: usize) -> Result {
        let new = first_inst..self.function.inst_count();
        if let Some(node) = self.metadata.attached.location.filter(|_| !new.is_empty()) {
            let line = self.line(node)?;
            for inst in new.map(Inst::new) {
                self.function.set_location(inst, self.function.location(inst).with_line(line));
            }
        }
        Ok(())
    }

    pub(super) fn line(&mut self, location: Node) -> Result<Option<Line>> {
        if let Some(&line) = self.metadata.line_for_location.get(&location) {
            return Ok(line);
        }
        let (mut fields, mut line, mut column, mut file) = (location.items(self.parser.text), 0, 0, None);
        while let Some((name, mut value)) = fields.next_field()? {
            match name {
                b"line" => line = value.number()? as u32,
                b"column" => column = value.number()? as u32,
                b"scope" => file = self.file_of_scope(value.node(self.parser.index)?)?,
                _ => {}
            }
        }
        let line = file.map(|file| self.function.add_source_line(SourceLine::new(file, line, column)));
        self.metadata.line_for_location.insert(location, line);
        Ok(line)
    }

    fn file_of_scope(&mut self, scope: Node) -> Result<Option<File>> {
        if let Some(&file) = self.metadata.file_for_scope.get(&scope) {
            return Ok(file);
        }
        let field = scope.items(self.parser.text).field("file")?;
        let node = field.map(|value| value.as_node(self.parser.index)).transpose()?.flatten();
        let file = node.and_then(|node| self.top.file_for_node.get(&node).copied());
        self.metadata.file_for_scope.insert(scope, file);
        Ok(file)
    }

    pub(super) fn describe_subprogram(&mut self, subprogram: Node) -> Result {
        let (mut fields, mut line) = (subprogram.items(self.parser.text), 0);
        while let Some((name, mut value)) = fields.next_field()? {
            match name {
                b"name" => self.function.attributes.source_name = Some(value.lossy_string()?),
                b"line" => line = value.number()? as u32,
                _ => {}
            }
        }
        let file = self.file_of_scope(subprogram)?;
        self.function.location.line = file.map(|file| self.function.add_source_line(SourceLine::new(file, line, 0)));
        Ok(())
    }

    /// The type that the tag `!{base, type, offset}` gives its access.
    pub(super) fn alias_type(&mut self, tag: Node) -> Result<Option<AliasType>> {
        if let Some(&known) = self.metadata.alias_type_for_node.get(&tag) {
            return Ok(known);
        }
        let mut items = tag.items(self.parser.text);
        let (is_tag, accessed) = (items.next()?.is_some_and(|base| base.as_string().is_none()), items.next()?);
        let node = accessed.filter(|_| is_tag).map(|item| item.as_node(self.parser.index)).transpose()?.flatten();
        let alias_type = node.map(|node| self.scalar_alias_type(node, 0)).transpose()?.flatten();
        self.metadata.alias_type_for_node.insert(tag, alias_type);
        Ok(alias_type)
    }

    /// The type `!{name, parent, 0}`, or the root `!{name}`. Nothing is concluded from nodes of another form.
    fn scalar_alias_type(&mut self, node: Node, depth: u32) -> Result<Option<AliasType>> {
        if let Some(&known) = self.metadata.alias_type_for_node.get(&node) {
            return Ok(known);
        }
        if depth > MAX_NESTING {
            return refuse(node.start(), format_args!("alias types nest deeper than the limit of {MAX_NESTING}"));
        }
        let mut items = node.items(self.parser.text);
        let has_name = items.next()?.is_some_and(|name| name.as_string().is_some());
        let parent = items.next()?.map(|item| item.as_node(self.parser.index)).transpose()?.flatten();
        let is_scalar = has_name && (items.next()?.is_none() || items.next()?.is_none());
        let key = self.top.keeps_facts.then_some(node.start() as u32);
        let alias_type = match parent {
            _ if !is_scalar => None,
            None => Some(self.function.add_keyed_alias_type(None, key)),
            Some(parent) => {
                self.scalar_alias_type(parent, depth + 1)?.map(|id| self.function.add_keyed_alias_type(Some(id), key))
            }
        };
        self.metadata.alias_type_for_node.insert(node, alias_type);
        Ok(alias_type)
    }

    /// The probabilities of `count` edges, none of them zero, if `profile` has as many weights.
    pub(super) fn branch_weights(&self, profile: Node, count: usize) -> Result<Option<SmallVec<[f32; 4]>>> {
        let (mut items, mut weights) = (profile.items(self.parser.text), SmallVec::<[f32; 4]>::new());
        if items.next()?.and_then(|kind| kind.as_string()) != Some(b"branch_weights") {
            return Ok(None);
        }
        while let Some(item) = items.next()? {
            weights.extend(item.as_integer().map(|weight| (weight as u32 as f32).max(0.01)));
        }
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        weights.iter_mut().for_each(|weight| *weight /= total as f32);
        Ok((weights.len() == count).then_some(weights))
    }

    /// The flag for a select whose weights in `profile` are lopsided.
    pub(super) fn select_bias(&self, profile: Node) -> Result<InstFlags> {
        Ok(match self.branch_weights(profile, 2)?.as_deref() {
            Some(&[if_true, _]) if if_true < InstFlags::RARE_PROBABILITY => InstFlags::RARELY_TRUE,
            Some(&[_, if_false]) if if_false < InstFlags::RARE_PROBABILITY => InstFlags::RARELY_FALSE,
            _ => InstFlags::empty(),
        })
    }

    pub(super) fn read_loop_hints(&mut self, header: Block, node: Node) -> Result {
        let (text, mut hints) = (self.parser.text, self.function.block(header).loop_hints);
        let mut items = node.items(text);
        while let Some(item) = items.next()? {
            let Some(property) = item.as_node(self.parser.index)?.filter(|&property| property != node) else {
                continue;
            };
            if property.kind(text) == b"DILocation" {
                hints.line = if hints.line.is_some() { hints.line } else { self.line(property)? };
                continue;
            }
            let mut parts = property.items(text);
            let (name, value) = (parts.next()?.and_then(|name| name.as_string()), parts.next()?);
            let value = value.and_then(|value| value.as_integer());
            match name {
                Some(b"llvm.loop.pipeline.disable") => hints.no_pipelining = value != Some(0),
                Some(b"llvm.loop.pipeline.initiationinterval") => {
                    hints.initiation_interval =
                        value.and_then(|value| value.try_into().ok()).filter(|&value| value != 0);
                }
                _ => {}
            }
        }
        self.function.block_mut(header).loop_hints = hints;
        Ok(())
    }
}
