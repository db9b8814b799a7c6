//! Tests of the legaliser.

mod differential;
mod generator;
mod idioms;
mod interpreter;
mod scalar;
mod shapes;
