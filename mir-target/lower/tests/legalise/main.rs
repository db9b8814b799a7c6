//! Tests of the legaliser.

mod differential;
mod generator;
mod interpreter;
mod scalar;
mod shapes;
