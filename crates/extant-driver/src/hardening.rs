//! Reads which hardening a module asks for, and announces it to the linker.

use extant_abi::hardening::{Property, Protection};
use extant_ir::{Attr, AttrSet, Error, Module, Pos, Result};
use extant_mir::{Hardening, Key, Signing, Zeroing};
use extant_object::{Atom, Contents, Object, Section, SectionKind, abi};

/// The module flags that promise something of all its code, on one architecture or another.
const PROMISES: [&str; 5] = [
    "branch-target-enforcement",
    "cf-protection-branch",
    "cf-protection-return",
    "guarded-control-stack",
    "sign-return-address",
];

/// What a function with `attributes` asks for.
pub(crate) fn requested(module: &Module, attributes: AttrSet) -> Hardening {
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
    let probes_stack = attributes.string("probe-stack").is_some();
    // Zeroing more than the argument registers does no harm.
    let zeroing = attributes
        .string("zero-call-used-regs")
        .filter(|value| value.starts_with(b"used") || value.starts_with(b"all"));
    let zeroing = zeroing.filter(|_| !attributes.has(Attr::Naked)).map(|value| Zeroing {
        only_used: value.starts_with(b"used"),
        only_general: value.split(|&byte| byte == b'-').any(|word| word == b"gpr"),
    });
    Hardening { probes_stack, marks_targets, hides_entry, zeroing, signing, key }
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
