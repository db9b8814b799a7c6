#![doc = include_str!("../README.md")]

mod cse;
mod dead_code;
mod duplicate_returns;
mod duplicate_tails;
mod expression;
mod forward;
mod frequencies;
mod hoist;
mod layout;
mod merge_tails;
mod preheader;
mod probabilities;
mod reuse_compared;
mod select_to_branch;
mod share_slots;
mod sink;
mod split_branches;
mod strength;

pub use cse::CommonSubexpressions;
pub use dead_code::DeadCode;
pub use duplicate_returns::DuplicateReturns;
pub use duplicate_tails::DuplicateTails;
pub use forward::ForwardBlocks;
pub use frequencies::Frequencies;
pub use hoist::Hoist;
pub use layout::Layout;
pub use merge_tails::MergeTails;
pub use reuse_compared::ReuseCompared;
pub use select_to_branch::{BranchPolicy, SelectToBranch};
pub use share_slots::ShareSlots;
pub use sink::Sink;
pub use split_branches::SplitBranches;
pub use strength::{Addressing, PointerBudget, ReduceStrength};
