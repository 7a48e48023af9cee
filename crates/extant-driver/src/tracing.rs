//! What a function has at its entry for profilers and tracers.

use extant_asm::Encoding;
use extant_ir::{AttrSet, support};
use extant_mir::{EntryHook, Hardening};
use extant_object::{Atom, Label, Role, Section, SectionKind, Target};

/// The size of `bti c` and of `endbr64`.
const MARK_BYTES: i64 = 4;

pub(super) fn entry_hook(attributes: AttrSet) -> Option<EntryHook> {
    let is_gnu = attributes.string("instrument-function-entry-inlined") == Some(support::GNU_MCOUNT);
    let is_fentry = attributes.string("fentry-call") == Some(b"true");
    is_gnu.then_some(EntryHook::GnuMcount).or(is_fentry.then_some(EntryHook::Fentry))
}

fn nops(attributes: AttrSet, name: &str) -> u16 {
    attributes.string(name).and_then(support::number).unwrap_or(0) as u16
}

pub(super) fn entry_nops(attributes: AttrSet) -> u16 {
    nops(attributes, "patchable-function-entry")
}

/// For a patchable function: the `nop`s that end where its `code` starts, and its entry in the table of such places.
pub(super) fn patch_site(
    attributes: AttrSet,
    hardening: Hardening,
    code: &Atom,
    target: &dyn Encoding,
) -> Result<Option<[Atom; 2]>, String> {
    let before = nops(attributes, "patchable-function-prefix");
    let Some(owner) = code.symbol.filter(|_| before != 0 || entry_nops(attributes) != 0) else { return Ok(None) };
    let nop = extant_asm::bytes_of_text("nop", target)?;
    let (mut prefix, bytes) = (Atom::new(code.section.clone(), code.align), nop.len() as u64 * u64::from(before));
    prefix.push_bytes(
        &nop.repeat(bytes.next_multiple_of(code.align) as usize / nop.len()),
        extant_object::Style::Numbers(1),
    );

    let name = attributes.string("patchable-function-entry-section").unwrap_or(b"__patchable_function_entries");
    let size = target.object_machine().pointer_size;
    let section = Section { group: code.section.group, ..Section::named(name.to_vec(), SectionKind::DATA) };
    let mut entry = Atom::new(section, size.into());
    let is_after_mark = before == 0 && hardening.marks_targets && !hardening.hides_entry;
    let offset = if is_after_mark { MARK_BYTES } else { -(bytes as i64) };
    entry.push_reference(size, Target::Label(Label::sole(owner, Role::Begin)), None, offset);
    Ok(Some([prefix, entry]))
}
