//! Tests of the scheduling core, and of the passes on a small target with a simulator.

mod generate;
mod loops;
mod scheduling;
mod toy;
mod validator;
