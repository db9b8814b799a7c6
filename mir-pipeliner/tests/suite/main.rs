//! Tests of the scheduling core, and of the passes on a small target with a simulator.

mod exits;
mod generate;
mod layouts;
mod loops;
mod scheduling;
mod toy;
mod validator;
