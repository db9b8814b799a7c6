//! Live range splitting: replacing an interval that gets no register by smaller ones, some of which do.
//!
//! | module | where it cuts |
//! |---|---|
//! | `region` | around the blocks in which some register is free; `spans`, `shortlist` and `placement` find them |
//! | `local` | around the uses in each block, or around runs of uses within one block |
//! | `early_exit` | where the part of the function that needs a frame begins |
//!
//! Each only chooses the points. `editor` makes the children, and any choice of points gives right code provided
//! that a value belongs to one child in a whole edge bundle.

mod constraint;
mod early_exit;
mod editor;
mod local;
mod placement;
mod region;
mod shortlist;
mod spans;

pub(crate) use early_exit::spare_early_exits;
pub(crate) use editor::SplitEditor;
pub(crate) use local::{LocalSplitter, split_blocks};
pub(crate) use region::{Goal, RegionSplitter};
