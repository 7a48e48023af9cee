//! Stack probes, marked branch targets and signed return addresses: what a module asks for, and how it is announced.
//!
//! The stack protector is in [`translate`](crate::translate), and so are the probes of objects of variable size. The
//! [frame pass](crate::frame) adds the rest.

use extant_ir::{Attr, AttrSet, Error, Module, Pos, Result};
use extant_mir::{Builder, Reg};
use extant_object::{Atom, Contents, Object, Section, SectionKind, abi};

/// The stack is touched at least once in this many bytes. On AArch64 and RISC-V, a callee that gcc or clang compiled
/// relies on its caller to leave no more than this untouched.
pub const PROBE_STEP: i64 = 1024;

/// The module flags that promise something of all its code, on one architecture or another.
const PROMISES: [&str; 5] = [
    "branch-target-enforcement",
    "cf-protection-branch",
    "cf-protection-return",
    "guarded-control-stack",
    "sign-return-address",
];

/// Which functions sign their return address.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Signing {
    /// None.
    #[default]
    Never,
    /// Those that store it.
    IfSaved,
    /// All.
    Always,
}

/// Which of the process's keys signs return addresses.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Key {
    /// The usual one.
    #[default]
    A,
    /// The other.
    B,
}

/// The protection that one function asks for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hardening {
    /// Whether the stack must never grow past its guard page.
    pub probes_stack: bool,
    /// Whether an indirect branch may only land on a mark.
    pub marks_targets: bool,
    /// Whether no indirect call may land on it, so that its entry has no mark.
    pub hides_entry: bool,
    /// Whether it signs its return address.
    pub signing: Signing,
    /// With what.
    pub key: Key,
}

/// How an indirect branch gets to a mark.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arrival {
    /// By a call or a tail call.
    Call,
    /// By a jump within the function, from the unwinder or from `longjmp`.
    Jump,
}

/// The GNU property that tells the linker which protections an object is fit for.
#[derive(Clone, Copy, Debug)]
pub struct Property {
    /// Its `pr_type`.
    pub kind: u32,
    /// The module flag that sets each bit, from the lowest up.
    pub flags: &'static [&'static str],
}

/// A target's part in hardening. A method that returns false has added nothing: the target lacks that protection.
pub trait Protection {
    /// At a function's entry, moves the stack pointer down by `bytes`, touching each [`PROBE_STEP`], and back again.
    fn probe_stack(&self, _builder: &mut Builder, _bytes: i64) -> bool {
        false
    }

    /// Adds the instruction on which an indirect branch may land.
    fn mark_target(&self, _builder: &mut Builder, _arrival: Arrival) -> bool {
        false
    }

    /// Signs the return address, with an instruction that is also a mark for calls.
    fn sign(&self, _builder: &mut Builder, _key: Key) -> bool {
        false
    }

    /// Checks and removes that signature.
    fn authenticate(&self, _builder: &mut Builder, _key: Key) {}

    /// In generic MIR, gives a return address without its signature.
    fn strip_signature(&self, _builder: &mut Builder, address: Reg) -> Reg {
        address
    }

    /// How objects announce their protections.
    fn property(&self) -> Option<Property> {
        None
    }
}

impl Hardening {
    /// What a function with `attributes` asks for.
    pub(crate) fn of(module: &Module, attributes: AttrSet) -> Hardening {
        // With the value 2, a flag only says that each function has the attribute that it should.
        let is_default = |flag: &str| module.int_flag(flag) == Some(1);
        let marks_targets = match attributes.string("branch-target-enforcement") {
            Some(value) => value != b"false",
            None => is_default("branch-target-enforcement") || is_default("cf-protection-branch"),
        };
        let signing = match attributes.string("sign-return-address") {
            _ if attributes.has(Attr::Naked) => Signing::Never,
            Some(b"all") => Signing::Always,
            Some(b"non-leaf") => Signing::IfSaved,
            None if is_default("sign-return-address-all") => Signing::Always,
            None if is_default("sign-return-address") => Signing::IfSaved,
            _ => Signing::Never,
        };
        let key = match attributes.string("sign-return-address-key") {
            _ if signing == Signing::Never => Key::A,
            Some(b"b_key") => Key::B,
            None if is_default("sign-return-address-with-bkey") => Key::B,
            _ => Key::A,
        };
        let hides_entry = attributes.has(Attr::NoCfCheck) && is_default("cf-protection-branch");
        let probes_stack = attributes.string("probe-stack") == Some(b"inline-asm");
        Hardening { probes_stack, marks_targets, hides_entry, signing, key }
    }
}

/// Adds `.note.gnu.property`, if the module promises anything.
pub(crate) fn add_note(module: &Module, protection: &dyn Protection, object: &mut Object) -> Result<()> {
    let Property { kind, flags } = protection.property().unwrap_or(Property { kind: 0, flags: &[] });
    let mut bits = 0;
    for promise in PROMISES.into_iter().filter(|promise| module.int_flag(promise).is_some_and(|value| value != 0)) {
        let refusal =
            || Error::new(Pos::NONE, format!("the module flag \"{promise}\" is not supported on this target"));
        bits |= 1 << flags.iter().position(|&flag| flag == promise).ok_or_else(refusal)?;
    }
    if bits != 0 {
        let section = Section::new(b".note.gnu.property", SectionKind::READ_ONLY.holding(Contents::Notes));
        let mut note = Atom::new(section, 8);
        let (name_bytes, description_bytes, value_bytes) = (4, 16, 4);
        let header = [name_bytes, description_bytes, abi::NT_GNU_PROPERTY_TYPE_0.0, u32::from_le_bytes(*b"GNU\0")];
        header.into_iter().chain([kind, value_bytes, bits, 0]).for_each(|word| note.push_number(4, word.into()));
        object.add_atom(note);
    }
    Ok(())
}
