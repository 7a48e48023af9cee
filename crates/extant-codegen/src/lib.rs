//! Internal to extant: the code generator that all targets share.
