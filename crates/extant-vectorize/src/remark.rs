//! What became of a loop, in words for a user.

use std::fmt;

/// Why a loop is not vectorised.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Obstacle {
    /// The function or the loop asks not to be.
    Disabled,
    /// Code should be small.
    PrefersSize,
    /// The target has no vectors.
    NoVectors,
    /// The loop is not in the normal form.
    Irregular,
    /// The loop is over the limits on size.
    TooLarge,
    /// The function has used up its budget.
    OverBudget,
    /// It calls a function.
    Call,
    /// An access is volatile or atomic.
    Ordered,
    /// The trips cannot be counted.
    Uncounted,
    /// A phi is neither a counter nor a reduction.
    Recurrence,
    /// A reduction of floats lacks `reassoc`.
    FloatOrder,
    /// The target would flush subnormals.
    Subnormals,
    /// An address does not move by a small constant.
    Stride,
    /// A strided store leaves gaps.
    Gaps,
    /// A conditional load may fault.
    GuardedLoad,
    /// A conditional store cannot be masked.
    GuardedStore,
    /// Accesses of different trips must keep their order.
    Dependence,
    /// Too many pointers may overlap.
    TooManyChecks,
    /// The target has no lanes of some type.
    Type,
    /// The target lacks the operation of this name.
    Unsupported(&'static str),
    /// Vectors would not be faster.
    Unprofitable,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Disabled => "an attribute or its metadata forbids that",
            Obstacle::PrefersSize => "the function is optimised for size",
            Obstacle::NoVectors => "the target has no vectors",
            Obstacle::Irregular => "it has a `switch`, or edges other than plain branches to one latch",
            Obstacle::TooLarge => "it is too large",
            Obstacle::OverBudget => "the function has grown as much as it may",
            Obstacle::Call => "it calls a function",
            Obstacle::Ordered => "it has a volatile or atomic access",
            Obstacle::Uncounted => "the number of its trips is not known when it starts",
            Obstacle::Recurrence => "it carries a value from trip to trip that is neither a counter nor a reduction",
            Obstacle::FloatOrder => "it reduces floats in an order that their flags fix",
            Obstacle::Subnormals => "the target's vectors flush subnormal floats, which only `fast` allows",
            Obstacle::Stride => "an address does not move by a small constant",
            Obstacle::Gaps => "a store leaves gaps between elements",
            Obstacle::GuardedLoad => "a conditional load might fault",
            Obstacle::GuardedStore => "a store is conditional, and the target cannot mask it",
            Obstacle::Dependence => "a trip depends on memory that a nearby trip accesses",
            Obstacle::TooManyChecks => "too many pointers might overlap",
            Obstacle::Type => "the target's vectors have no lanes of one of its types",
            Obstacle::Unsupported(name) => return write!(f, "the target has no such `{name}` on vectors"),
            Obstacle::Unprofitable => "vectors would be no faster",
        })
    }
}

/// How a loop is vectorised.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Summary {
    /// How many trips one vector holds.
    pub lanes: u32,
    /// How many vectors the main loop does at a time.
    pub interleave: u32,
    /// The narrowest and the widest lanes, in bits.
    pub widths: [u32; 2],
    /// The lanes of the vector loop that does most of the remainder, if there is one.
    pub epilogue: Option<u32>,
    /// How many checks run before the loop.
    pub checks: u32,
    /// Whether the vector loop is made for one value of an invariant condition, or for each.
    pub is_unswitched: bool,
}

/// What became of an innermost loop.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Outcome {
    /// It is vectorised.
    Vectorized(Summary),
    /// It is not, but is unrolled so many times.
    Unrolled(Obstacle, u32),
    /// It stays as it is.
    Left(Obstacle),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Summary { lanes, interleave, widths: [narrowest, widest], epilogue, checks, is_unswitched } = match *self {
            Outcome::Left(obstacle) => return write!(f, "not vectorised: {obstacle}"),
            Outcome::Unrolled(obstacle, count) => {
                return write!(f, "not vectorised: {obstacle}; unrolled {count} times");
            }
            Outcome::Vectorized(summary) => summary,
        };
        write!(f, "vectorised: {lanes} lanes of {narrowest}")?;
        if widest != narrowest {
            write!(f, " to {widest}")?;
        }
        f.write_str(" bits")?;
        if interleave > 1 {
            write!(f, ", {interleave} vectors at a time")?;
        }
        if let Some(lanes) = epilogue {
            write!(f, ", then {lanes} lanes for the remainder")?;
        }
        if checks > 0 {
            write!(f, ", after {checks} check{} at run time", if checks == 1 { "" } else { "s" })?;
        }
        if is_unswitched { f.write_str(", unswitched") } else { Ok(()) }
    }
}
