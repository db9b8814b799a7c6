//! Typed 32-bit ids, and the dense table that they index.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// A dense index into a table.
pub trait Id: Copy {
    /// The id at `index`.
    fn new(index: usize) -> Self;
    /// The id's place in its table.
    fn index(self) -> usize;

    /// One more than its index, if that is how the id is stored. It only decides how an [`IdMap`] checks the id.
    #[inline(always)]
    fn ordinal(self) -> Option<usize> {
        None
    }
}

impl Id for u32 {
    #[inline]
    fn new(index: usize) -> Self {
        index as u32
    }

    #[inline]
    fn index(self) -> usize {
        self as usize
    }
}

/// Implements [`Id`] for a structure whose one field is its index, as a `u32`.
#[macro_export]
macro_rules! impl_id {
    ($name:ident) => {
        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// The id at `index`.
            #[inline]
            pub const fn new(index: usize) -> Self {
                debug_assert!(index < u32::MAX as usize);
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// The id's place in its table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Id for $name {
            #[inline(always)]
            fn ordinal(self) -> Option<usize> {
                Some(self.0.get() as usize)
            }

            #[inline]
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(out, "{}{}", $prefix, self.index())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, out)
            }
        }
    )*};
}

ids! {
    /// A basic block of a function.
    Block = "%bb.";
    /// An instruction of a function. Saving a function loses these numbers, so no decision may depend on their order.
    Inst = "inst.";
    /// A virtual register. In generic code it is a typed value: a result or a constant.
    VReg = "%";
    /// A slot in a function's frame.
    Slot = "%stack.";
    /// A function's constant bytes: the bits of a wide constant, or an entry of its constant pool.
    Bytes = "%const.";
    /// A function's table of branch targets.
    JumpTable = "%jump-table.";
    /// A string that a function holds, such as the name of a library function or of an intrinsic.
    Name = "name.";
    /// The signature of one call in a function.
    CallSite = "call.";
    /// One piece of inline assembly in a function.
    Asm = "asm.";
    /// A source position that a function holds.
    Line = "line.";
    /// A call whose callee was inlined into a function.
    InlinedCall = "%inlined.";
    /// A source variable of a function, or some of its bytes.
    Cell = "%cell.";
    /// A description of what a source variable holds.
    Term = "%term.";
    /// A point of the source program, at which each of a function's source variables holds one term.
    Moment = "%moment.";
    /// A node in a function's tree of types for alias analysis.
    AliasType = "type.";
    /// A function, variable or label of a module.
    Symbol = "symbol.";
    /// A group of a module's symbols that the linker keeps or drops together.
    Comdat = "comdat.";
    /// A source file of a module.
    File = "file.";
    /// An entry of a module's debug information: a unit, a type, a scope or a variable of the source.
    DebugId = "#";
}

/// A vector indexed by one kind of id.
#[derive(Debug, PartialEq, Eq)]
pub struct IdMap<K, V> {
    values: Vec<V>,
    key: PhantomData<fn(K)>,
}

impl<K, V: Clone> Clone for IdMap<K, V> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), key: PhantomData }
    }

    fn clone_from(&mut self, source: &Self) {
        self.values.clone_from(&source.values);
    }
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self { values: Vec::new(), key: PhantomData }
    }
}

impl<K: Id, V> IdMap<K, V> {
    /// Appends `value` and returns its id.
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        self.values.push(value);
        K::new(self.values.len() - 1)
    }

    /// The value for `key`, if the table reaches that far.
    #[inline]
    pub fn get(&self, key: K) -> Option<&V> {
        self.values.get(key.index())
    }

    /// The value for `key` to change, if the table reaches that far.
    #[inline]
    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.values.get_mut(key.index())
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there is no entry.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Removes all entries and keeps the memory.
    pub fn clear(&mut self) {
        self.values.clear();
    }

    /// Makes room for `count` more entries.
    pub fn reserve(&mut self, count: usize) {
        self.values.reserve(count);
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.values.truncate(len);
    }

    /// Makes the table `len` copies of `value`, keeping the memory.
    pub fn reset(&mut self, len: usize, value: V)
    where
        V: Clone,
    {
        self.values.clear();
        self.values.resize(len, value);
    }

    /// Extends the table with copies of `value` until it has at least `len` entries.
    #[inline]
    pub fn grow(&mut self, len: usize, value: V)
    where
        V: Clone,
    {
        if self.values.len() < len {
            self.values.resize(len, value);
        }
    }

    /// All ids, in order. The iterator does not borrow the table.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.values.len()).map(K::new)
    }

    /// All entries, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> + ExactSizeIterator {
        self.keys().zip(&self.values)
    }

    /// All values, in order.
    #[inline]
    pub fn values(&self) -> &[V] {
        &self.values
    }

    /// All values, in order, to change.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [V] {
        &mut self.values
    }
}

// An id that counts from one names the last of so many entries. Put that way, the stored number itself is compared
// with the length, and the subtraction goes into the address. Going through an `Option` would add a test for null.
impl<K: Id, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        if let Some(count) = key.ordinal() {
            if count > self.values.len() {
                out_of_range()
            }
            let [.., value] = &self.values[..count] else { out_of_range() };
            value
        } else if key.index() < self.values.len() {
            &self.values[key.index()]
        } else {
            out_of_range()
        }
    }
}

impl<K: Id, V> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if let Some(count) = key.ordinal() {
            if count > self.values.len() {
                out_of_range()
            }
            let [.., value] = &mut self.values[..count] else { out_of_range() };
            value
        } else if key.index() < self.values.len() {
            &mut self.values[key.index()]
        } else {
            out_of_range()
        }
    }
}

/// The failure of a look-up. It is not told the index or the length, which every look-up would have to keep at hand.
#[cold]
#[inline(never)]
#[cfg_attr(debug_assertions, track_caller)]
pub(crate) fn out_of_range() -> ! {
    panic!("an index is out of range")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_ends<K: Id>() {
        let mut map = IdMap::<K, char>::default();
        assert_eq!(map.get(K::new(0)), None);
        let keys = ['a', 'b'].map(|value| map.push(value));
        map[keys[1]] = 'c';
        assert_eq!(keys.map(|key| map[key]), ['a', 'c']);
        assert_eq!(map.get(K::new(2)), None);
        assert_eq!(map.get_mut(K::new(2)), None);
    }

    #[test]
    fn both_kinds_of_id_reach_exactly_the_entries() {
        check_ends::<Inst>();
        check_ends::<u32>();
    }
}
