//! The tests of mir-core, through its public interface.

mod analyses;
mod builder;
mod builder_mistakes;
mod damage;
mod edges;
mod forms;
mod pipeline;
mod toy;
mod verifier;
