//! The passes that remove repeated computations, loads and stores, and what they know about memory.

mod accesses;
pub(crate) mod address;
mod dead_stores;
mod expressions;
mod history;
mod loads;
mod numbering;
pub(crate) mod objects;

pub use dead_stores::DeadStores;
pub use numbering::NumberValues;
