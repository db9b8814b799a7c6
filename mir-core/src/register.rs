//! Names for registers, their units and their lanes.
//!
//! A physical register is a list of units, and two registers overlap when they share one. A register has no width of
//! its own: an instruction says how much of it it reads. A tuple (a pair, a quad, a condition field) has several
//! units, each of which is one lane of the virtual registers that it can hold.
//!
//! ```text
//! units        0    1    2    3
//! registers  [ r0 | r1 | r2 | r3 ]     one unit each
//! pairs      [   p0    |   p1    ]     r3 is `.sub1` of p1
//! a quad     [        q0         ]     p1 is `.sub2_3` of q0
//! ```

use crate::{Id, LaneMask, VReg};

macro_rules! table_indexes {
    ($($(#[$doc:meta])* $name:ident($repr:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name($repr);

        impl $name {
            /// The entry at `index` of the register file's table.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as $repr)
            }

            /// Its place in the register file's table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.index()
            }
        }
    )*};
}

table_indexes! {
    /// A physical register.
    PReg(u16);
    /// The smallest part of the register file that can be live on its own. There are at most 256.
    Unit(u8);
    /// A set of physical registers, with the number of bytes that a value in them has.
    RegClass(u8);
    /// What a call overwrites.
    ClobberSet(u8);
}

/// A virtual or a physical register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reg {
    /// A register still to be allocated.
    Virtual(VReg),
    /// A register of the processor.
    Physical(PReg),
}

impl Reg {
    /// The virtual register, if it is one.
    #[inline]
    pub const fn vreg(self) -> Option<VReg> {
        if let Self::Virtual(vreg) = self { Some(vreg) } else { None }
    }

    /// The physical register, if it is one.
    #[inline]
    pub const fn preg(self) -> Option<PReg> {
        if let Self::Physical(preg) = self { Some(preg) } else { None }
    }
}

impl From<VReg> for Reg {
    #[inline]
    fn from(vreg: VReg) -> Self {
        Self::Virtual(vreg)
    }
}

impl From<PReg> for Reg {
    #[inline]
    fn from(preg: PReg) -> Self {
        Self::Physical(preg)
    }
}

/// A run of a tuple's lanes, written `.sub1` or `.sub2_3`, or the whole register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubReg(
    /// The first lane in the high four bits, and the number of lanes in the low four.
    u8,
);

impl SubReg {
    /// The whole register.
    pub const WHOLE: Self = Self(0);

    /// `count` lanes from `first`. A tuple has at most [`LaneMask::MAX_LANES`], and a part has fewer than its tuple.
    ///
    /// # Panics
    /// If the part is empty or past those limits.
    pub const fn new(first: u32, count: u32) -> Self {
        assert!(count >= 1 && count < LaneMask::MAX_LANES && first + count <= LaneMask::MAX_LANES);
        Self((first << 4 | count) as u8)
    }

    /// Whether this is the whole register.
    #[inline]
    pub const fn is_whole(self) -> bool {
        self.0 == 0
    }

    /// The first lane.
    #[inline]
    pub const fn first(self) -> u32 {
        self.0 as u32 >> 4
    }

    /// The number of lanes; 0 for the whole register.
    #[inline]
    pub const fn count(self) -> u32 {
        self.0 as u32 & 15
    }

    /// The part `inner` of this part, as a part of the whole.
    #[inline]
    pub const fn compose(self, inner: Self) -> Self {
        if inner.is_whole() { self } else { Self::new(self.first() + inner.first(), inner.count()) }
    }

    /// This part as a part of `outer`, if it lies within that: the inverse of [`Self::compose`].
    pub const fn within(self, outer: Self) -> Option<Self> {
        if self.0 == outer.0 {
            Some(Self::WHOLE)
        } else if outer.is_whole() {
            Some(self)
        } else if self.is_whole() || self.first() < outer.first() {
            None
        } else if self.first() + self.count() <= outer.first() + outer.count() {
            Some(Self::new(self.first() - outer.first(), self.count()))
        } else {
            None
        }
    }

    /// The lanes of this part, in a register whose lanes are `all`.
    #[inline]
    pub const fn lanes(self, all: LaneMask) -> LaneMask {
        if self.is_whole() { all } else { LaneMask(LaneMask::first(self.count()).0 << self.first()) }
    }
}
