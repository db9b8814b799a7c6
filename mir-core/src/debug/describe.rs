//! One call for each of the entries that most front ends need.

use super::{DebugEntry, DebugField, DebugFlags, DebugInfo, DebugTag};
use crate::{DebugId, SourceLine, Symbol};

/// What the bits of a base type mean. The numbers are DWARF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugEncoding {
    /// True or false.
    Boolean = 0x02,
    /// A binary floating-point number.
    Float = 0x04,
    /// An integer with a sign.
    Signed = 0x05,
    /// An integer without one.
    Unsigned = 0x07,
    /// A byte of text.
    Character = 0x08,
}

fn named(tag: DebugTag, name: &str) -> DebugEntry {
    DebugEntry::new(tag).with(DebugField::Name, name)
}

fn bits(bytes: u64) -> i128 {
    i128::from(bytes) * 8
}

/// Sizes and offsets are in bytes here. Each `position` gives the file, the line and the scope of a declaration.
///
/// ```
/// use mir_core::{DebugEncoding, Module, SourceFile, SourceLine};
///
/// let mut module = Module::new("x86_64-unknown-linux-gnu");
/// let file = module.files.push(SourceFile::new("/src", "list.toy"));
/// let debug = &mut module.debug;
/// let int = debug.base_type("int", 8, DebugEncoding::Signed);
/// let node = debug.structure("node", 16);
/// let link = debug.pointer(node, 8);
/// debug.set_members(node, &[("key", int, 0), ("next", link, 8)]);
/// let sum = debug.function("sum", Some(int), &[link], SourceLine::new(file, 3, 1));
/// let list = debug.parameter("list", link, 0, SourceLine::new(file, 3, 8).in_scope(sum));
/// assert_eq!(debug.variable_bits(list), Some(64));
/// module.verify()?;
/// # Ok::<(), mir_core::Error>(())
/// ```
impl DebugInfo {
    /// A type of numbers, characters or truth values.
    pub fn base_type(&mut self, name: &str, bytes: u64, encoding: DebugEncoding) -> DebugId {
        let entry = named(DebugTag::BaseType, name).with(DebugField::Bits, bits(bytes));
        self.add(entry.with(DebugField::Encoding, encoding as u32))
    }

    /// A pointer of that size to `target`.
    pub fn pointer(&mut self, target: DebugId, bytes: u64) -> DebugId {
        self.add(DebugEntry::new(DebugTag::Pointer).with(DebugField::Type, target).with(DebugField::Bits, bits(bytes)))
    }

    /// An array of `count` elements.
    pub fn array(&mut self, element: DebugId, count: u64) -> DebugId {
        let range = self.add(DebugEntry::new(DebugTag::Subrange).with(DebugField::Count, count));
        let mut entry = DebugEntry::new(DebugTag::Array).with(DebugField::Type, element);
        let element_bits = self.bare_type(element).and_then(|element| element.number(DebugField::Bits));
        if let Some(bits) = element_bits.and_then(|bits| bits.checked_mul(count)) {
            entry.set(DebugField::Bits, bits);
        }
        self.add(entry.with(DebugField::Elements, vec![range]))
    }

    /// An enumeration of that size, with the name and the value of each enumerator.
    pub fn enumeration(&mut self, name: &str, bytes: u64, enumerators: &[(&str, i64)]) -> DebugId {
        let add = |&(name, value)| self.add(named(DebugTag::Enumerator, name).with(DebugField::Value, value));
        let elements: Vec<_> = enumerators.iter().map(add).collect();
        let entry = named(DebugTag::Enumeration, name).with(DebugField::Bits, bits(bytes));
        self.add(entry.with(DebugField::Elements, elements))
    }

    /// A structure of that size. Its members are [set](Self::set_members) later, so that they can point to it.
    pub fn structure(&mut self, name: &str, bytes: u64) -> DebugId {
        self.add(named(DebugTag::Structure, name).with(DebugField::Bits, bits(bytes)))
    }

    /// Gives `structure` its members, each with a name, a type and an offset.
    pub fn set_members(&mut self, structure: DebugId, members: &[(&str, DebugId, u64)]) {
        let add = |&(name, ty, offset)| {
            self.add(named(DebugTag::Member, name).with(DebugField::Type, ty).with(DebugField::Offset, bits(offset)))
        };
        let elements: Vec<_> = members.iter().map(add).collect();
        self[structure].set(DebugField::Elements, elements);
    }

    /// A function with the types of its result and its parameters. It is the scope of the function's lines.
    pub fn function(
        &mut self,
        name: &str,
        result: Option<DebugId>,
        parameters: &[DebugId],
        position: SourceLine,
    ) -> DebugId {
        let mut ty = DebugEntry::new(DebugTag::FunctionType).with(DebugField::Elements, parameters);
        if let Some(result) = result {
            ty.set(DebugField::Type, result);
        }
        let mut entry = named(DebugTag::Subprogram, name).at(position).with(DebugField::Type, self.add(ty));
        entry.flags = DebugFlags::PROTOTYPED;
        self.add(entry)
    }

    /// A lexical block, which is a scope in the scope of `position`.
    pub fn block(&mut self, position: SourceLine) -> DebugId {
        self.add(DebugEntry::new(DebugTag::Block).at(position))
    }

    /// A local variable in the scope of `position`.
    pub fn variable(&mut self, name: &str, ty: DebugId, position: SourceLine) -> DebugId {
        self.add(named(DebugTag::Variable, name).at(position).with(DebugField::Type, ty))
    }

    /// The parameter at `index`, from 0, of the function that is the scope of `position`.
    pub fn parameter(&mut self, name: &str, ty: DebugId, index: usize, position: SourceLine) -> DebugId {
        let variable = self.variable(name, ty, position);
        self[variable].set(DebugField::Argument, index as i128 + 1);
        variable
    }

    /// The variable at `symbol`, which may be thread-local.
    pub fn global(&mut self, name: &str, ty: DebugId, symbol: Symbol, position: SourceLine) -> DebugId {
        let global = self.add(named(DebugTag::Global, name).at(position).with(DebugField::Type, ty));
        let placement = DebugEntry::new(DebugTag::Placement).with(DebugField::Entity, global);
        let placement = self.add(placement.with(DebugField::Symbol, symbol));
        self.roots.push(placement);
        global
    }
}
