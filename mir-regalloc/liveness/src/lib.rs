//! Slot indexes, and live intervals with value numbers and lanes.
//!
//! [`Liveness`] is an analysis of a selected function without phis. It numbers the instructions in layout order
//! ([`SlotIndexes`]) and gives a [`LiveRange`] to each virtual register, to each lane of a tuple and to each
//! allocatable register unit. A pass that edits the function can keep it current instead of computing it again.
//!
//! ```
//! use std::sync::Arc;
//! use mir_core::{Function, Isa, Location, Module, Opcode, Operand, Position, RegisterFile, Session};
//! use mir_liveness::Liveness;
//!
//! let mut registers = RegisterFile::default();
//! let r0 = registers.add_register("r0");
//! let class = registers.add_class("gpr", 8, &[r0]);
//! let mut function = Function::default();
//! function.set_isa(Arc::new(Isa::new("toy", registers, &[])));
//! let (end, here) = (Position::End(function.add_block()), Location::default());
//! let value = function.new_vreg(class);
//! let first = function.insert(end, Opcode::IMPLICIT_DEF, &[Operand::def(value)], here);
//! let last = function.insert(end, Opcode::COPY, &[Operand::def(r0), value.into()], here);
//! function.insert(end, Opcode::UNREACHABLE, &[], here);
//!
//! let live = Session::default().context(&Module::default()).analysis::<Liveness>(&function);
//! let segment = live.range(value).segments()[0];
//! assert_eq!(live.definition(segment.value).inst, Some(first));
//! assert_eq!(segment.end, live.indexes().point(last).register());
//! ```

mod build;
mod compare;
mod edit;
mod indexes;
mod liveness;
mod range;
mod units;

pub use indexes::{Point, SlotIndexes};
pub use liveness::Liveness;
pub use range::{Definition, LiveRange, Segment, Value};
