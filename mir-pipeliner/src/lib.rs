#![doc = include_str!("../README.md")]

mod address;
mod cost;
mod declined;
mod expand;
mod hints;
mod hooks;
mod ifs;
mod json;
mod list;
mod model;
mod modulo;
mod options;
mod pack;
mod pass;
mod report;
mod source;
mod timing;
mod validate;

pub use declined::{Declined, NotPipelined};
pub use expand::{Expansion, Layout};
pub use hints::HintLoops;
pub use hooks::{PipelinerHooks, Sum, Term, Test};
pub use ifs::IfConversion;
pub use list::BlockScheduler;
pub use mir_core::Error;
pub use model::{Issue, Model, ModelBuilder, Reservation};
pub use modulo::{Attempt, Bounds, Graph, Outcome, Schedule, Search, SearchOptions, Verdict};
pub use options::{LayoutKind, Mode, PipelinerOptions};
pub use pack::{Packer, PackerHooks};
pub use pass::Pipeliner;
pub use report::{LoopReport, Printer, ReportFormat};
pub use source::SourceLoop;
