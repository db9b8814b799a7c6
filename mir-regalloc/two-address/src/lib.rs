//! Phi elimination and the two-address pass.
//!
//! [`PhiElimination`] takes a selected function out of SSA form. [`TwoAddress`] then gives each tied input the
//! register of its result, with a copy only where commuting, moving an instruction, a three-address form and an
//! unfolded load all fail, and turns `REG_SEQUENCE` and `INSERT_SUBREG` into copies to parts of a tuple. A target
//! describes its instructions in an [`Isa`](mir_core::Isa), and may add [`TwoAddressHooks`].
//!
//! ```
//! use std::sync::Arc;
//! use mir_core::{Isa, OpcodeInfo, Pass, RegClass, RegisterFile, Session, Shape, text};
//! use mir_two_address::TwoAddress;
//!
//! const GPR: RegClass = RegClass::new(0);
//! const ADD: OpcodeInfo = OpcodeInfo::new("ADD", &[Shape::Def(GPR), Shape::Tied(GPR, 0), Shape::Use(GPR)]);
//! let mut registers = RegisterFile::default();
//! let all = ["r0", "r1"].map(|name| registers.add_register(name));
//! registers.add_class("gpr", 8, &all);
//! let isa = Arc::new(Isa::new("toy", registers, &[ADD.commuting(1, 2)]));
//! let source = "mir 1
//!     function @f {
//!       isa: toy
//!       properties: selected no-phis
//!     bb.0:
//!       liveins: $r0, $r1
//!       %0:gpr = COPY $r0
//!       %1:gpr = COPY $r1
//!       %2:gpr = ADD %0, %1
//!       $r0 = COPY %0
//!       $r1 = COPY %2
//!       UNREACHABLE
//!     }";
//! let mut program = text::parse_for(source, &isa)?;
//! TwoAddress::default().run(&mut program.functions[0], &mut Session::default().context(&program.module))?;
//! // %0 lives on, so the sum overwrites %1 instead.
//! assert!(text::print(&program).contains("%2:gpr = COPY %1"));
//! # Ok::<(), mir_core::Error>(())
//! ```

mod forms;
mod hints;
mod hooks;
mod motion;
mod pass;
mod phis;
mod statepoints;
mod ties;
mod tuples;
mod work;

pub use hooks::TwoAddressHooks;
pub use pass::TwoAddress;
pub use phis::PhiElimination;

use mir_core::{Function, FunctionFlags};

fn is_optimised(function: &Function) -> bool {
    !function.attributes.flags.contains(FunctionFlags::NO_OPTIMISATION)
}
