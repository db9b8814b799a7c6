//! Union-find.

use crate::Id;

/// A partition of ids into sets, each named by one of its members, its *leader*.
///
/// Every id starts in a set of its own, so there is no size to declare. The table covers only the ids up to the
/// greatest that has lost its leadership, and a partition in which nothing was merged costs nothing.
///
/// ```
/// let mut sets = mir_core::DisjointSets::<u32>::default();
/// sets.union(7, 3);
/// assert_eq!((sets.find(7), sets.find(100)), (3, 100));
/// sets.merge_into(7, 9);
/// assert_eq!((sets.find(3), sets.find(7)), (9, 9));
/// ```
#[derive(Clone, Debug)]
pub struct DisjointSets<T = u32> {
    /// For each id, the next on the way to its leader. A leader is its own parent, or lies beyond the table.
    parents: Vec<T>,
}

impl<T> Default for DisjointSets<T> {
    fn default() -> Self {
        Self { parents: Vec::new() }
    }
}

impl<T: Id + PartialEq> DisjointSets<T> {
    /// Puts every id into a set of its own again.
    #[inline]
    pub fn clear(&mut self) {
        self.parents.clear();
    }

    /// The leader of the set of `member`.
    #[inline]
    pub fn find(&mut self, mut member: T) -> T {
        while let Some(&parent) = self.parents.get(member.index())
            && parent != member
        {
            // Path halving: each id on the way is hung on its grandparent, which keeps later searches short.
            let grandparent = self.parents.get(parent.index()).copied().unwrap_or(parent);
            self.parents[member.index()] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Merges the sets of `a` and `b`. Of the two leaders, the one with the lower index stays.
    #[inline]
    pub fn union(&mut self, a: T, b: T) {
        let (a, b) = (self.find(a), self.find(b));
        if a.index() < b.index() { self.link(b, a) } else { self.link(a, b) }
    }

    /// Merges the set of `lost` into that of `kept`, whose leader stays.
    #[inline]
    pub fn merge_into(&mut self, lost: T, kept: T) {
        let (lost, kept) = (self.find(lost), self.find(kept));
        self.link(lost, kept);
    }

    #[inline]
    fn link(&mut self, child: T, parent: T) {
        if child.index() >= self.parents.len() {
            self.parents.extend((self.parents.len()..child.index() + 1).map(T::new));
        }
        self.parents[child.index()] = parent;
    }
}
