#![doc = include_str!("../README.md")]

mod calls;
mod expand;
mod frame;
mod idioms;
mod inserter;
pub mod legalise;
pub mod opcode_families;
mod pair_atomics;
mod row_table;
mod select;
pub mod selection_helpers;
mod statepoints;
mod strided;
mod transforms;
mod tree;

pub use calls::{
    Abi, AsmPlace, Assignment, Banks, Conventions, Place, Placement, RegisterCounts, ResultRegisters, VaField, groups,
};
pub use expand::{ExpandLate, ExpandPseudos, Expander, plain};
pub use frame::{Finishing, FramePlan, LayOutFrame, StackStep, Zeroing};
pub use idioms::VectorIdioms;
pub use inserter::Inserter;
pub use pair_atomics::{Pair, PairAccess, PairAtomics};
pub use row_table::RowTable;
pub use select::{Select, Selection, Selector};
pub use strided::{StridedAccess, StridedAccesses, StridedIntrinsic};
pub use tree::{Forest, Node, Tree};
