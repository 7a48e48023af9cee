//! What a function's exception table is made from.

use crate::Symbol;

/// An entry of [`Exceptions::types`], counted from 1. It is the selector that a `catch` of that type sees.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct TypeId(pub u32);

/// One reason to stop at a landing pad.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Clause {
    /// The exception has this type.
    Catch(TypeId),
    /// The exception has none of these types.
    Filter(Vec<TypeId>),
}

/// Which exceptions a landing pad takes.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct LandingPad {
    /// The clauses, in the order in which they are tried.
    pub clauses: Vec<Clause>,
    /// Whether it also takes those that no clause matches.
    pub is_cleanup: bool,
}

/// The exception handling of one function.
#[derive(Clone, Debug, Default)]
pub struct Exceptions {
    /// The routine that interprets the table; none if no exception lands in the function.
    pub personality: Option<Symbol>,
    /// The type descriptions. `None` matches every exception.
    pub types: Vec<Option<Symbol>>,
    /// What [`LANDING_PAD`](crate::op::LANDING_PAD) instructions refer to. Several may share one.
    pub pads: Vec<LandingPad>,
}
