//! Internal to extant: LLVM IR in memory, its verifier and its printer.
