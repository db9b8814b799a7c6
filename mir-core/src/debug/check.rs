//! The rules for debug entries: each field holds what it should, and nothing lies in itself or is made of itself.

use std::borrow::Borrow;

use smallvec::{SmallVec, smallvec};

use super::{DebugDatum, DebugEntry, DebugField, DebugTag};
use crate::{DebugId, Module};

/// An entry that breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("debug entry {id}: {reason}")]
#[non_exhaustive]
pub struct DebugFault {
    /// The entry.
    pub id: DebugId,
    /// What is wrong with it.
    pub reason: String,
}

/// Checks entries, which ascend by their ids. All else that they name is in `module`, and has been checked.
pub(super) fn check_batch<E: Borrow<DebugEntry>>(module: &Module, batch: &[(DebugId, E)]) -> Result<(), DebugFault> {
    let place_of = |id: DebugId| batch.binary_search_by_key(&id, |&(id, _)| id).ok();
    let entry_at = |place: usize| batch[place].1.borrow();
    let tag_of = |id| place_of(id).map(entry_at).or_else(|| module.debug.get(id)).map(|entry| entry.tag);
    for (id, entry) in batch {
        check_entry(module, entry.borrow(), tag_of).map_err(|reason| DebugFault { id: *id, reason })?;
    }
    // What was checked before names nothing new, so a cycle lies within the batch.
    let Some(place) = find_cycle(batch.len(), |place| foundations(entry_at(place)).filter_map(place_of)) else {
        return Ok(());
    };
    let reason = format!("this {} lies in itself or is made of itself", entry_at(place).tag.name());
    Err(DebugFault { id: batch[place].0, reason })
}

fn check_entry(
    module: &Module,
    entry: &DebugEntry,
    tag_of: impl Fn(DebugId) -> Option<DebugTag>,
) -> Result<(), String> {
    let own = entry.tag.name();
    if let Some(field) = required_field(entry.tag).filter(|&field| entry.get(field).is_none()) {
        return Err(format!("this {own} has no `{}`", field.name()));
    }
    for &(field, ref datum) in entry.fields() {
        let name = field.name();
        if !holds(module, field, datum) {
            return Err(format!("the `{name}` of this {own} is of the wrong kind or out of range"));
        }
        for &id in datum.entries() {
            let tag =
                tag_of(id).ok_or_else(|| format!("the `{name}` of this {own} names {id}, which does not exist"))?;
            if !may_name(entry.tag, field, tag) {
                return Err(format!("the `{name}` of this {own} cannot name an entry of kind `{}`", tag.name()));
            }
        }
    }
    Ok(())
}

fn required_field(tag: DebugTag) -> Option<DebugField> {
    match tag {
        DebugTag::Block | DebugTag::BlockFile | DebugTag::Variable | DebugTag::Label => Some(DebugField::Scope),
        DebugTag::Placement => Some(DebugField::Entity),
        DebugTag::Unit => Some(DebugField::File),
        _ => None,
    }
}

/// Whether `datum` is of a kind and a size that `field` takes.
fn holds(module: &Module, field: DebugField, datum: &DebugDatum) -> bool {
    use DebugField::*;
    let is_up_to = |limit: u64| datum.integer().is_some_and(|number| (0..=limit.into()).contains(&number));
    match (field, datum) {
        (Name | LinkageName | Producer | Value, DebugDatum::Text(_)) => true,
        (Scope | Type | Unit | Specification | ContainingType | Discriminator | Entity, DebugDatum::Entry(_)) => true,
        (Count | LowerBound | UpperBound, DebugDatum::Entry(_) | DebugDatum::Number(_)) => true,
        (Elements | Templates, DebugDatum::List(_)) | (Expression, DebugDatum::Bytes(_)) => true,
        (Symbol | Value, DebugDatum::Symbol(symbol)) => module.symbols().get(*symbol).is_some(),
        (File, DebugDatum::Number(index)) => (0..module.files.len() as i64).contains(index),
        (Value, _) => datum.integer().is_some(),
        (Bits | Offset | Align, _) => is_up_to(u64::MAX),
        (Line | VirtualIndex | Argument, _) => is_up_to(u32::MAX.into()),
        (Language, _) => is_up_to(u16::MAX.into()),
        (Encoding | Convention, _) => is_up_to(u8::MAX.into()),
        _ => false,
    }
}

/// Whether `field` of an entry with the tag `owner` may name one with the tag `named`.
fn may_name(owner: DebugTag, field: DebugField, named: DebugTag) -> bool {
    use DebugTag::*;
    match (field, owner) {
        (DebugField::Scope, _) if named == Label => false,
        (DebugField::Scope, Block | BlockFile | Variable | Label) => named.is_local_scope(),
        (DebugField::Scope, _) => {
            named.is_local_scope() || named.is_type() || matches!(named, Unit | Namespace | VariantPart)
        }
        (DebugField::Type, Subprogram) => named == FunctionType,
        (DebugField::Type, Friend) => named.is_type() || named == Subprogram,
        (DebugField::Type | DebugField::ContainingType, _) => named.is_type(),
        (DebugField::Elements, _) => is_element(owner, named),
        (DebugField::Templates, _) => {
            named.is_template_argument() && (owner.is_type() || matches!(owner, Subprogram | Global | VariantPart))
        }
        (DebugField::Unit, _) => named == Unit,
        (DebugField::Specification, Subprogram) => named == Subprogram,
        (DebugField::Specification, _) => named == StaticMember,
        (DebugField::Discriminator, _) => named == Member,
        (DebugField::Entity, Placement) => named == Global,
        (DebugField::Entity, _) => true,
        _ => matches!(named, Variable | Global),
    }
}

pub(super) fn is_element(owner: DebugTag, element: DebugTag) -> bool {
    use DebugTag::*;
    match owner {
        Unit => element.is_type() || matches!(element, Placement | Import | ImportAll | Subprogram),
        Subprogram => element.is_type() || matches!(element, Variable | Label | Import | ImportAll | Placement),
        Structure | Class | Union => {
            element.is_type()
                || matches!(element, Member | StaticMember | Inheritance | Friend | VariantPart | Subprogram)
        }
        VariantPart => element == Member,
        Enumeration => element == Enumerator,
        Array => element == Subrange,
        FunctionType => element.is_type(),
        TemplatePack => element.is_template_argument() && element != TemplatePack,
        _ => false,
    }
}

/// The entries that `entry` rests on. Only a record's members can lead a type back to itself, so those are left out.
fn foundations(entry: &DebugEntry) -> impl Iterator<Item = DebugId> {
    let founding = entry.fields().iter().filter(|(field, _)| match field {
        DebugField::Scope | DebugField::Specification | DebugField::Entity => true,
        DebugField::Type => entry.tag.is_type(),
        DebugField::Elements => entry.tag == DebugTag::FunctionType,
        _ => false,
    });
    founding.flat_map(|(_, datum)| datum.entries()).copied()
}

/// A node on a cycle of the graph of `count` nodes, if there is one. The search keeps its own stack, as chains are long.
fn find_cycle<I: Iterator<Item = usize>>(count: usize, successors: impl Fn(usize) -> I) -> Option<usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unseen,
        OnPath,
        Done,
    }
    let mut states: SmallVec<[State; 16]> = smallvec![State::Unseen; count];
    let mut path = SmallVec::<[(usize, I); 4]>::new();
    for start in 0..count {
        if states[start] == State::Unseen {
            states[start] = State::OnPath;
            path.push((start, successors(start)));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.next().map(|next| (next, states[next])) {
                Some((next, State::OnPath)) => return Some(next),
                Some((_, State::Done)) => {}
                Some((next, State::Unseen)) => {
                    states[next] = State::OnPath;
                    path.push((next, successors(next)));
                }
                None => {
                    states[*node] = State::Done;
                    path.pop();
                }
            }
        }
    }
    None
}
