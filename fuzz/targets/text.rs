//! The reader of text, the verifier and the printer.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    extant_fuzz::run(extant_fuzz::check::text, input);
});
