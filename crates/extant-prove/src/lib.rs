//! Internal to extant: SMT semantics and proofs.
