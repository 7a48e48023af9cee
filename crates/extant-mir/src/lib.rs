//! Internal to extant: machine IR and the description of a machine.
