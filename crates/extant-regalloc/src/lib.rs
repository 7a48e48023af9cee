//! Internal to extant: the register allocator and its checker.
