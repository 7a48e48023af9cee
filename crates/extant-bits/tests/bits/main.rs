//! Checks the transfer functions, ranges and constant folding against a concrete model, and the solvers on small graphs.

mod model;
mod ranges;
mod solvers;
mod transfer;
