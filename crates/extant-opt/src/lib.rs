//! Internal to extant: passes over LLVM IR.
