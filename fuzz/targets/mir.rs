//! The reader and the verifier of MIR.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    extant_fuzz::run(extant_fuzz::check::mir, input);
});
