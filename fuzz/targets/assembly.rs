//! Each target's assembler, and the constraints of inline assembly.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    extant_fuzz::run(extant_fuzz::check::assembly, input);
});
