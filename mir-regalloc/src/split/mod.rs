//! Cutting a piece that gets no register into smaller ones.

mod cut;
mod early_exit;
mod local;
mod placement;
mod region;
mod shortlist;
mod spans;

pub(crate) use cut::Cutter;
pub(crate) use early_exit::spare_early_exits;
pub(crate) use local::{LocalSplitter, split_blocks};
pub(crate) use region::{Goal, RegionSplitter};
