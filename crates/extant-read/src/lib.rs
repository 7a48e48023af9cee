//! Internal to extant: readers of LLVM text and bitcode.
