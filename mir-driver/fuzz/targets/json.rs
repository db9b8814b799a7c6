//! MIR as JSON, through the passes that it has not had yet.

#![no_main]

mir_fuzz::target!(|text| mir_fuzz::compile(mir_driver::Language::Json, text));
