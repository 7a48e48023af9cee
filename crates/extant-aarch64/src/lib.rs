//! Internal to extant: the AArch64 target.
