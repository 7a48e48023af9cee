//! What a call may do, from attributes and from the callee's optimised body.

use extant_ir::{Attr, AttrSet, Attributes, Function, Intrinsic, View};

/// The ways in which memory may be accessed, as in the `memory` attribute.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct ModRef(u8);

impl ModRef {
    /// In no way.
    pub const NONE: ModRef = ModRef(0);
    /// By reading.
    pub const READ: ModRef = ModRef(1);
    /// By writing.
    pub const WRITE: ModRef = ModRef(2);
    /// In any way.
    pub const BOTH: ModRef = ModRef(3);

    /// Whether reading is among them.
    pub fn reads(self) -> bool {
        self.0 & 1 != 0
    }

    /// Whether writing is among them.
    pub fn writes(self) -> bool {
        self.0 & 2 != 0
    }
}

impl std::ops::BitOr for ModRef {
    type Output = ModRef;

    fn bitor(self, other: ModRef) -> ModRef {
        ModRef(self.0 | other.0)
    }
}

impl std::ops::BitAnd for ModRef {
    type Output = ModRef;

    fn bitand(self, other: ModRef) -> ModRef {
        ModRef(self.0 & other.0)
    }
}

/// A set of a function's first parameters.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Params(u16);

impl Params {
    pub(crate) fn remove(&mut self, index: usize) {
        self.0 &= !1u16.unbounded_shl(index as u32);
    }

    /// Whether it holds parameter `index`.
    pub fn contains(self, index: usize) -> bool {
        self.0.unbounded_shr(index as u32) & 1 != 0
    }

    /// Adds parameter `index`, if that is among the first.
    pub fn insert(&mut self, index: usize) {
        self.0 |= 1u16.unbounded_shl(index as u32);
    }
}

/// What a function or a call may do. The default allows everything.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Effects {
    /// To what its pointer arguments point into.
    pub arguments: ModRef,
    /// To memory that the module cannot name.
    pub inaccessible: ModRef,
    /// To any other memory.
    pub other: ModRef,
    /// Whether it may throw.
    pub may_unwind: bool,
    /// Whether it may run for ever, or end the program.
    pub may_diverge: bool,
    /// Whether it is sure not to return.
    pub never_returns: bool,
    /// Whether its result is a new object.
    pub allocates: bool,
    /// The pointers that nothing can access memory by after the call.
    pub uncaptured: Params,
    /// The pointers that it does not read through.
    pub unread: Params,
    /// The pointers that it does not write through.
    pub unwritten: Params,
}

impl Default for Effects {
    fn default() -> Self {
        let (all, none) = (ModRef::BOTH, Params::default());
        Effects {
            arguments: all,
            inaccessible: all,
            other: all,
            may_unwind: true,
            may_diverge: true,
            never_returns: false,
            allocates: false,
            uncaptured: none,
            unread: none,
            unwritten: none,
        }
    }
}

/// The bits of `captures` that stand for provenance, by any way out.
const PROVENANCE: u64 = 0xcc;

impl Effects {
    /// Those of a function that returns, and accesses only what its arguments point to.
    pub fn on_arguments(arguments: ModRef) -> Effects {
        let (inaccessible, other) = (ModRef::NONE, ModRef::NONE);
        Effects { arguments, inaccessible, other, may_unwind: false, may_diverge: false, ..Effects::default() }
    }

    /// What the declaration of `function` says.
    pub fn declared(view: View, function: &Function) -> Effects {
        let stated = Effects::stated(view, function.attributes);
        function.intrinsic.map_or(stated, |intrinsic| Effects::of_intrinsic(intrinsic).refine(stated))
    }

    /// A front end need not write an intrinsic's attributes.
    fn of_intrinsic(intrinsic: Intrinsic) -> Effects {
        use Intrinsic::*;
        let uncaptured = Params(u16::MAX);
        let transfer =
            Effects { uncaptured, unread: Params(1), unwritten: Params(2), ..Effects::on_arguments(ModRef::BOTH) };
        match intrinsic {
            Memcpy | Memmove | MemcpyInline | Memset | MemsetInline => transfer,
            LifetimeStart | LifetimeEnd => Effects { uncaptured, ..Effects::on_arguments(ModRef::WRITE) },
            ObjectSize | IsConstant => Effects { uncaptured, ..Effects::on_arguments(ModRef::NONE) },
            Assume | NoAliasScopeDecl | SideEffect | Prefetch => {
                Effects { uncaptured, inaccessible: ModRef::BOTH, ..Effects::on_arguments(ModRef::NONE) }
            }
            LoadRelative | MaskedLoad | MaskedExpandLoad => Effects::on_arguments(ModRef::READ),
            MaskedGather => Effects { other: ModRef::READ, ..Effects::on_arguments(ModRef::READ) },
            Target | Unknown => Effects::default(),
            _ if intrinsic.is_pure() => Effects::on_arguments(ModRef::NONE),
            _ => Effects { may_unwind: false, ..Effects::default() },
        }
    }

    /// What the attributes of a function or a call say.
    pub fn stated(view: View, attributes: Attributes) -> Effects {
        let set = view.attrs(attributes.function);
        let memory = set.int(Attr::Memory).unwrap_or(u64::MAX);
        let at = |location: u32| ModRef((memory >> (2 * location)) as u8 & 3);
        let mut effects = Effects {
            arguments: at(0),
            inaccessible: at(1) | at(4) | at(5),
            other: at(2) | at(3),
            may_unwind: !set.has(Attr::NoUnwind),
            may_diverge: !set.has(Attr::WillReturn),
            never_returns: set.has(Attr::NoReturn),
            allocates: view.attrs(attributes.result).has(Attr::NoAlias),
            ..Effects::default()
        };
        for (index, &id) in view.param_attr_ids(attributes).iter().enumerate() {
            effects.note_param(index, view.attrs(id));
        }
        effects
    }

    #[inline]
    fn note_param(&mut self, index: usize, set: AttrSet) {
        if set.has(Attr::ByVal)
            || set.has(Attr::Captures) && set.int(Attr::Captures).is_some_and(|bits| bits & PROVENANCE == 0)
        {
            self.uncaptured.insert(index);
        }
        if set.has(Attr::ByVal) {
            // The call itself reads the object, and the callee has a copy.
            self.unwritten.insert(index);
        } else if set.has(Attr::ReadNone) || set.has(Attr::WriteOnly) {
            self.unread.insert(index);
        }
        if set.has(Attr::ReadNone) || set.has(Attr::ReadOnly) {
            self.unwritten.insert(index);
        }
    }

    /// What is left possible if both descriptions are true.
    pub fn refine(self, other: Effects) -> Effects {
        Effects {
            arguments: self.arguments & other.arguments,
            inaccessible: self.inaccessible & other.inaccessible,
            other: self.other & other.other,
            may_unwind: self.may_unwind && other.may_unwind,
            may_diverge: self.may_diverge && other.may_diverge,
            never_returns: self.never_returns || other.never_returns,
            allocates: self.allocates || other.allocates,
            uncaptured: Params(self.uncaptured.0 | other.uncaptured.0),
            unread: Params(self.unread.0 | other.unread.0),
            unwritten: Params(self.unwritten.0 | other.unwritten.0),
        }
    }

    /// What may be done through argument `index`.
    pub fn through(self, index: usize) -> ModRef {
        let (reads, writes) = (!self.unread.contains(index), !self.unwritten.contains(index));
        self.arguments & ModRef(u8::from(reads) | u8::from(writes) << 1)
    }

    /// What may be done to any memory.
    pub fn memory(self) -> ModRef {
        self.arguments | self.inaccessible | self.other
    }

    /// Whether a caller that has been simplified without knowing them is worth another walk.
    pub fn helps_callers(self) -> bool {
        !self.other.writes() || self.never_returns
    }

    /// Whether the next instruction is sure to run.
    pub fn continues(self) -> bool {
        !self.may_unwind && !self.may_diverge
    }

    /// The value of the `memory` attribute that says as much.
    pub fn memory_attribute(self) -> u64 {
        let Effects { arguments, inaccessible, other, .. } = self;
        let locations = [arguments, inaccessible, other, other, inaccessible, inaccessible];
        locations.iter().rev().fold(0, |bits, location| bits << 2 | u64::from(location.0))
    }
}
