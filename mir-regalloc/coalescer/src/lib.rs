//! A register coalescer that joins by value and by lane.
//!
//! [`Coalescer`] gives both sides of a copy one virtual register, hottest copy first, unless they would hold different
//! values in the same lane at the same time. Where they would, it tries to remove the copy in other ways. A target
//! describes its instructions in an [`Isa`](mir_core::Isa), and may add [`CoalescerHooks`].
//!
//! ```
//! use std::sync::Arc;
//! use mir_coalescer::Coalescer;
//! use mir_core::{Isa, Pass, RegisterFile, Session, text};
//!
//! let mut registers = RegisterFile::default();
//! let all = ["r0", "r1"].map(|name| registers.add_register(name));
//! registers.add_class("gpr", 8, &all);
//! let source = "mir 1
//!     function @f {
//!       isa: toy
//!       properties: selected no-phis ties-resolved
//!     bb.0:
//!       liveins: $r0
//!       %0:gpr = COPY $r0
//!       %1:gpr = COPY %0
//!       $r0 = COPY %1
//!       $r1 = COPY %0
//!       UNREACHABLE
//!     }";
//! let mut program = text::parse_for(source, &Arc::new(Isa::new("toy", registers, &[])))?;
//! Coalescer::default().run(&mut program.functions[0], &mut Session::default().context(&program.module))?;
//! // %0 and %1 overlap, but hold the same value.
//! assert!(text::print(&program).contains("$r0 = COPY %0"));
//! # Ok::<(), mir_core::Error>(())
//! ```

mod cleanup;
mod debug;
mod hooks;
mod join;
mod lanes;
mod occurrences;
mod pass;
mod ranges;
mod remake;
mod rescue;
mod reserved;
mod work;

pub use hooks::CoalescerHooks;
pub use pass::Coalescer;
