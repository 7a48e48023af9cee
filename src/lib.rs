//! A compiler back end that reads LLVM IR and writes machine code.
