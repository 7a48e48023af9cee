//! Internal to extant: ELF objects, assembly text and unwind tables.
