//! LLVM's bitcode, through its reader and the verifier.

#![no_main]

use mir_fuzz::bitcode;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| -> libfuzzer_sys::Corpus { mir_fuzz::watch(bytes, bitcode::read) });
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    bitcode::mutate(bytes, size, most, seed)
});
