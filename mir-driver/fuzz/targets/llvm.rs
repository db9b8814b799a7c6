//! LLVM's text IR, through the whole pipeline.

#![no_main]

mir_fuzz::target!(|text| mir_fuzz::compile(mir_driver::Language::Llvm, text));
