//! Processor models, for which loops are then pipelined, and scheduling problems, which are then solved.

#![no_main]

mir_fuzz::target!(mir_fuzz::schedule);
