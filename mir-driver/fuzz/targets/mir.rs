//! MIR as text, through the passes that it has not had yet.

#![no_main]

mir_fuzz::target!(|text| mir_fuzz::compile(mir_driver::Language::Mir, text));
