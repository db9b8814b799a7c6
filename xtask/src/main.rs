//! The project's own tasks: demo, compile, test, bench.

fn main() {}
