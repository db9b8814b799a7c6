//! The mirc pipeline: compiles modules and their functions in parallel.
