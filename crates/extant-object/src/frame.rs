//! DWARF call frame information, as `.eh_frame` and as the directives from which an assembler makes it.

use std::fmt;

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
    RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, Register};

use crate::{Atom, Error, Label, Machine, Object, Reference, Role, Section, SectionKind, SymbolId, Target};

/// A 32-bit distance from the field itself.
pub(crate) const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
/// A 32-bit distance to a word that holds the address.
pub(crate) const INDIRECT: DwEhPe = DwEhPe(gimli::DW_EH_PE_indirect.0 | RELATIVE.0);

/// The byte that stands for such a distance in an exception table.
pub const INDIRECT_POINTER: u8 = INDIRECT.0;

/// A change in how to find the caller's registers. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameRule {
    /// The frame's address is this register plus this offset.
    Address(u16, i32),
    /// The frame's address is the same register plus this offset.
    AddressOffset(i32),
    /// This register is saved at this offset from the frame's address.
    Saved(u16, i32),
    /// This register has the caller's value again.
    Restored(u16),
    /// Pushes all the rules in force.
    Remember,
    /// Pops the rules that were pushed last.
    Recall,
    /// The return address was signed, or its signature was removed.
    ToggleSigning,
}

impl FrameRule {
    pub(crate) fn instruction(self) -> CallFrameInstruction {
        match self {
            FrameRule::Address(register, offset) => CallFrameInstruction::Cfa(Register(register), offset),
            FrameRule::AddressOffset(offset) => CallFrameInstruction::CfaOffset(offset),
            FrameRule::Saved(register, offset) => CallFrameInstruction::Offset(Register(register), offset),
            FrameRule::Restored(register) => CallFrameInstruction::Restore(Register(register)),
            FrameRule::Remember => CallFrameInstruction::RememberState,
            FrameRule::Recall => CallFrameInstruction::RestoreState,
            FrameRule::ToggleSigning => CallFrameInstruction::NegateRaState,
        }
    }
}

/// Shows the rule as a directive.
impl fmt::Display for FrameRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FrameRule::Address(register, offset) => write!(f, ".cfi_def_cfa {register}, {offset}"),
            FrameRule::AddressOffset(offset) => write!(f, ".cfi_def_cfa_offset {offset}"),
            FrameRule::Saved(register, offset) => write!(f, ".cfi_offset {register}, {offset}"),
            FrameRule::Restored(register) => write!(f, ".cfi_restore {register}"),
            FrameRule::Remember => f.write_str(".cfi_remember_state"),
            FrameRule::Recall => f.write_str(".cfi_restore_state"),
            FrameRule::ToggleSigning => f.write_str(".cfi_negate_ra_state"),
        }
    }
}

/// How to unwind out of a function. Its atom defines the function's [`Role::Begin`] label.
#[derive(Debug, Default)]
pub struct Frame {
    /// Each rule, after the offset from which it holds, in ascending order.
    pub rules: Vec<(u32, FrameRule)>,
    /// The routine that the unwinder asks what to do in this frame.
    pub personality: Option<SymbolId>,
    /// The table that the personality routine reads.
    pub exception_table: Option<Label>,
}

/// Collects the bytes of a section, and the fields that gimli leaves open.
#[derive(Clone)]
pub(crate) struct Writer {
    pub bytes: EndianVec<LittleEndian>,
    pub open_fields: Vec<Relocation>,
}

impl Default for Writer {
    fn default() -> Self {
        Writer { bytes: EndianVec::new(LittleEndian), open_fields: Vec::new() }
    }
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.open_fields.push(relocation);
    }
}

/// The entry that frames without a personality routine share.
pub(crate) fn common_entry(machine: &Machine) -> CommonInformationEntry {
    let frames = &machine.frames;
    let encoding = Encoding { address_size: machine.pointer_size, format: Format::Dwarf32, version: 1 };
    let return_address = Register(frames.return_address);
    let mut entry = CommonInformationEntry::new(encoding, frames.code_alignment, frames.data_alignment, return_address);
    entry.fde_address_encoding = RELATIVE;
    let pushed = if frames.call_pushes_return_address { machine.pointer_size.into() } else { 0 };
    entry.add_instruction(CallFrameInstruction::Cfa(Register(frames.stack_pointer), pushed));
    if pushed != 0 {
        entry.add_instruction(CallFrameInstruction::Offset(return_address, -pushed));
    }
    entry
}

impl Object {
    /// Moves the frames of all atoms into one more atom, `.eh_frame`.
    pub(crate) fn add_eh_frame(&mut self) -> Result<(), Error> {
        let mut targets = Vec::new();
        let mut address_of = |target| {
            targets.push(target);
            Address::Symbol { symbol: targets.len() - 1, addend: 0 }
        };
        let mut table = FrameTable::default();
        let mut common_entries = rustc_hash::FxHashMap::default();
        for atom in &mut self.atoms {
            let (Some(frame), Some(function)) = (atom.frame.take(), atom.symbol) else { continue };
            let key = (frame.personality, frame.exception_table.is_some());
            let common = *common_entries.entry(key).or_insert_with(|| {
                let mut entry = common_entry(self.machine);
                let pointer = frame.personality.map(|routine| Target::Symbol(self.personality_pointers[&routine]));
                entry.personality = pointer.map(|pointer| (INDIRECT, address_of(pointer)));
                entry.lsda_encoding = frame.exception_table.map(|_| RELATIVE);
                table.add_cie(entry)
            });
            let begin = address_of(Target::Label(Label::sole(function, Role::Begin)));
            let mut entry = FrameDescriptionEntry::new(begin, atom.bytes.len() as u32);
            entry.lsda = frame.exception_table.map(|label| address_of(Target::Label(label)));
            for &(offset, rule) in &frame.rules {
                entry.add_instruction(offset, rule.instruction());
            }
            table.add_fde(common, entry);
        }
        if table.fde_count() > 0 {
            let mut section = EhFrame(Writer::default());
            table.write_eh_frame(&mut section).map_err(|e| Error::at(None, format!("cannot describe a frame: {e}")))?;
            self.add_eh_frame_atom(section.0, &targets);
        }
        Ok(())
    }

    fn add_eh_frame_atom(&mut self, written: Writer, targets: &[Target]) {
        let start = self.symbols.push(crate::Symbol {
            binding: crate::Binding::Private,
            value: crate::Value::Defined,
            ..crate::Symbol::undefined(Box::default())
        });
        let section = Section::new(b".eh_frame", SectionKind::READ_ONLY);
        let mut atom = Atom::new(section, self.machine.pointer_size.into());
        atom.symbol = Some(start);
        atom.bytes = written.bytes.into_vec();
        atom.references.extend(written.open_fields.iter().map(|field| {
            let RelocationTarget::Symbol(index) = field.target else { unreachable!("only symbols were given") };
            let (offset, base) = (field.offset as u32, Some(Target::Symbol(start)));
            Reference { offset, size: field.size, target: targets[index], base, addend: -i64::from(offset) }
        }));
        self.atoms.push(atom);
    }
}
