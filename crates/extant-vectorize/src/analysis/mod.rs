//! Whether the trips of a loop can run side by side. Nothing here changes the function.

pub(crate) mod count;
pub(crate) mod dependences;
pub(crate) mod evolution;
pub(crate) mod memory;
pub(crate) mod reductions;
pub(crate) mod trip;
pub(crate) mod values;

/// An answer, or the reason that there is none.
pub(crate) type Result<T> = std::result::Result<T, crate::remark::Obstacle>;
