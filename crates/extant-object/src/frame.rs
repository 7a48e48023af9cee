//! DWARF call frame information, as `.eh_frame` and as the directives from which an assembler makes it.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
    RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{DwEhPe, Encoding, Format, LittleEndian, Register};

use crate::{Atom, Error, Label, Machine, Object, Reference, Role, Section, SectionKind, Target, Value};

/// A 32-bit distance from the field itself.
pub(crate) const RELATIVE: DwEhPe = DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);
/// A 32-bit distance to a word that holds the address.
pub(crate) const INDIRECT: DwEhPe = DwEhPe(gimli::DW_EH_PE_indirect.0 | RELATIVE.0);

/// The byte that stands for such a distance in an exception table.
pub const INDIRECT_POINTER: u8 = INDIRECT.0;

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

/// The CIE of the frames that have no personality routine.
pub(crate) fn common_entry(machine: &Machine) -> CommonInformationEntry {
    let frames = &machine.frames;
    let encoding = Encoding { address_size: machine.pointer_size, format: Format::Dwarf32, version: 1 };
    let return_address = Register(frames.return_address);
    let mut entry = CommonInformationEntry::new(encoding, frames.code_alignment, frames.data_alignment, return_address);
    entry.fde_address_encoding = RELATIVE;
    let pushed = machine.bytes_pushed_by_call();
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
        let mut address_of = |target, offset: u32| {
            targets.push(target);
            Address::Symbol { symbol: targets.len() - 1, addend: offset.into() }
        };
        let mut table = FrameTable::default();
        let mut common_entries = rustc_hash::FxHashMap::default();
        let procedures = self.atoms.iter_mut().flat_map(|atom| {
            let (owner, whole) = (atom.symbol, atom.frame.take().map(|frame| (0..atom.bytes.len() as u32, *frame)));
            whole.into_iter().chain(atom.procedures.drain(..)).filter_map(move |procedure| Some((owner?, procedure)))
        });
        for (function, (code, frame)) in procedures {
            let key = (frame.personality, frame.exception_table.is_some(), frame.uses_b_key);
            let common = *common_entries.entry(key).or_insert_with(|| {
                let mut entry = common_entry(self.machine);
                let pointer = frame.personality.map(|routine| Target::Symbol(self.personality_pointers[&routine]));
                entry.personality = pointer.map(|pointer| (INDIRECT, address_of(pointer, 0)));
                entry.lsda_encoding = frame.exception_table.map(|_| RELATIVE);
                entry.signal_trampoline = frame.uses_b_key;
                table.add_cie(entry)
            });
            let begin = address_of(Target::Label(Label::sole(function, Role::Begin)), code.start);
            let mut entry = FrameDescriptionEntry::new(begin, code.len() as u32);
            entry.lsda = frame.exception_table.map(|label| address_of(Target::Label(label), 0));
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
        let start = self.add_nameless_symbol(Value::Defined);
        let section = Section::new(b".eh_frame", SectionKind::READ_ONLY);
        let mut atom = Atom::new(section, self.machine.pointer_size.into());
        atom.symbol = Some(start);
        atom.bytes = written.bytes.into_vec();
        mark_b_keys(&mut atom.bytes);
        atom.references.extend(written.open_fields.iter().map(|field| {
            let RelocationTarget::Symbol(index) = field.target else { unreachable!("only symbols were given") };
            let (offset, base) = (field.offset as u32, Some(Target::Symbol(start)));
            Reference {
                offset,
                size: field.size,
                target: targets[index],
                base,
                addend: field.addend - i64::from(offset),
            }
        }));
        self.atoms.push(atom);
    }
}

/// gimli cannot write the augmentation `B`, so it has written `S`, which has no data either and no other use here.
fn mark_b_keys(mut section: &mut [u8]) {
    while let Some(&length) = section.first_chunk() {
        let entry = section.split_off_mut(..4 + u32::from_le_bytes(length) as usize).expect("gimli wrote it whole");
        // In a CIE, the augmentation follows an identifier of zero and the version.
        if let [_, _, _, _, 0, 0, 0, 0, _, augmentation @ ..] = entry {
            let letters = augmentation.iter_mut().take_while(|letter| **letter != 0);
            letters.filter(|letter| **letter == b'S').for_each(|letter| *letter = b'B');
        }
    }
}
