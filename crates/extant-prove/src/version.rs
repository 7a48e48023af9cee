//! One of the two functions that are compared, with what is taken as known about the rest of its module.

use extant_edit::effects::Effects;
use extant_ir::{Body, GlobalId, Value, View};

#[derive(Clone, Copy)]
pub(crate) struct Version<'a> {
    pub view: View<'a>,
    /// What the function says of itself.
    pub promised: Effects,
    /// What a call of each function may do.
    pub effects: &'a dyn Fn(GlobalId) -> Effects,
    /// The body of each function whose calls are run through, and so are no events.
    pub followed: &'a dyn Fn(GlobalId) -> Option<&'a Body>,
    /// Whether the change may rest on the bodies of other callees.
    pub may_know_callees: bool,
    /// Constant tables that are not yet in the module: what stands for the address of each, and its contents.
    pub tables: &'a [(Value, Value)],
}

impl<'a> Version<'a> {
    /// The function of `view`, where nothing is known of others.
    pub fn of(view: View<'a>) -> Self {
        let promised = Effects::declared(view, view.function());
        Version {
            view,
            promised,
            effects: &|_| Effects::default(),
            followed: &|_| None,
            may_know_callees: false,
            tables: &[],
        }
    }
}
