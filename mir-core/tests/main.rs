//! The tests of mir-core, through its public interface.

mod forms;
mod toy;
mod verifier;
