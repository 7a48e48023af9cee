//! The reader of bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    extant_fuzz::run(extant_fuzz::check::bitcode, input);
});
