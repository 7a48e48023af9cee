//! Checks the transfer functions against a concrete model, and the solvers on small graphs.

mod model;
mod solvers;
mod transfer;
