//! Arm's unwind tables, `.ARM.exidx` and `.ARM.extab`, made from the same rules as `.eh_frame`.
//!
//! Every function has an index entry. It says that unwinding is impossible, or holds up to three opcodes that undo
//! the prologue, or points to more. With a personality routine, the exception table follows the opcodes.

use gimli::leb128::write::Leb128;

use crate::{
    Atom, Contents, Fixup, FixupKind, Formula, Frame, FrameRule, Label, Object, Role, Section, SectionKind, Style,
    SymbolId, Target, abi,
};

/// The frame is found by this register while stack probes run.
const PROBE_LIMIT: u16 = 12;
const STACK_POINTER: u16 = 13;
const LINK_REGISTER: u16 = 14;
/// DWARF's number for `d0`.
const FIRST_DOUBLE: u16 = 256;
const CANNOT_UNWIND: u32 = 1;
const FINISH: u8 = 0xb0;

/// The distance from a word of an unwind table to code, or to another table.
pub static DISTANCE: FixupKind = FixupKind {
    relocation: abi::R_ARM_PREL31,
    formula: Formula::Relative,
    patch: |bytes, distance| {
        bytes[..4].copy_from_slice(&(distance as u32 & u32::MAX >> 1).to_le_bytes());
        true
    },
    growth: 0,
};

/// A relocation that patches nothing, and only makes the linker include a personality routine.
pub static DEPENDENCY: FixupKind =
    FixupKind { relocation: abi::R_ARM_NONE, formula: Formula::Symbolic, patch: |_, _| true, growth: 0 };

/// The opcodes that undo the prologue.
pub(crate) fn opcodes(frame: &Frame) -> Vec<u8> {
    let (mut base, mut offset, mut saved) = (STACK_POINTER, 0, Vec::new());
    for &(_, rule) in frame.rules.iter().take_while(|(_, rule)| *rule != FrameRule::Remember) {
        match rule {
            FrameRule::Address(STACK_POINTER, distance) if base == PROBE_LIMIT => {
                (base, offset) = (STACK_POINTER, distance)
            }
            // The last epilogue need not remember the state.
            FrameRule::Address(STACK_POINTER, _) => break,
            FrameRule::AddressOffset(distance) if distance < offset => break,
            FrameRule::Address(register, distance) => (base, offset) = (register, distance),
            FrameRule::AddressOffset(distance) => offset = distance,
            FrameRule::Saved(register, place) => saved.push((place, register)),
            _ => {}
        }
    }
    saved.sort_unstable();
    let mut opcodes = if base == STACK_POINTER { vec![] } else { vec![0x90 | base as u8] };
    let mut position = -offset;
    for run in saved.chunk_by(|a, b| (a.1 >= FIRST_DOUBLE) == (b.1 >= FIRST_DOUBLE)) {
        let ((place, first), count) = (run[0], run.len() as u8);
        move_by(place - position, &mut opcodes);
        let mask: u16 = run.iter().filter(|saved| saved.1 < FIRST_DOUBLE).map(|saved| 1 << saved.1).sum();
        match first.checked_sub(FIRST_DOUBLE) {
            Some(number) => opcodes.extend([0xc9, (number as u8) << 4 | (count - 1)]),
            None if count > 1 && mask == ((1 << (count - 1)) - 1) << 4 | 1 << LINK_REGISTER => {
                opcodes.push(0xa8 | (count - 2))
            }
            None => opcodes.extend((0x8000 | mask >> 4).to_be_bytes()),
        }
        position = place + i32::from(count) * if first >= FIRST_DOUBLE { 8 } else { 4 };
    }
    move_by(-position, &mut opcodes);
    opcodes
}

fn move_by(bytes: i32, opcodes: &mut Vec<u8>) {
    const LONGEST_STEP: u32 = 0x100;
    if bytes > 0x200 {
        opcodes.push(0xb2);
        return opcodes.extend(Leb128::unsigned((bytes as u64 - 0x204) / 4).bytes());
    }
    let mut rest = bytes.unsigned_abs();
    while rest > 0 {
        let step = rest.min(LONGEST_STEP);
        opcodes.push(u8::from(bytes < 0) << 6 | (step / 4 - 1) as u8);
        rest -= step;
    }
}

/// Adds `head`, then the opcodes, as words whose first byte is the most significant.
fn push_opcodes(atom: &mut Atom, head: &[u8], opcodes: &[u8]) {
    let mut bytes = [head, opcodes].concat();
    bytes.resize(bytes.len().next_multiple_of(4), FINISH);
    bytes.chunks_exact_mut(4).for_each(<[u8]>::reverse);
    atom.push_bytes(&bytes, Style::Numbers(4));
}

fn push_distance(atom: &mut Atom, target: Target) {
    atom.fixups.push(Fixup { offset: atom.size() as u32, kind: &DISTANCE, target, addend: 0 });
    atom.push_number(4, 0);
}

/// The section named `start` that goes with the code in `code`.
fn beside(code: &Section, start: &[u8], contents: Contents) -> Section {
    let suffix = if *code.name == *b".text" { &[][..] } else { &code.name };
    Section { name: [start, suffix].concat().into(), kind: SectionKind::READ_ONLY.holding(contents), ..*code }
}

impl Object {
    /// Replaces the frames of all functions by index entries, and puts the opcodes before their exception tables.
    pub(crate) fn add_unwind_index(&mut self) {
        for position in 0..self.atoms.len() {
            let atom = &mut self.atoms[position];
            if let Some(function) = atom.symbol.filter(|_| atom.is_function()) {
                let frame = atom.frame.take();
                self.add_index_entry(position, function, frame.as_deref());
            }
        }
    }

    fn add_index_entry(&mut self, position: usize, function: SymbolId, frame: Option<&Frame>) {
        let code = self.atoms[position].section.clone();
        let mut entry = Atom::new(beside(&code, b".ARM.exidx", Contents::UnwindIndex), 4);
        push_distance(&mut entry, Target::Label(Label::sole(function, Role::Begin)));
        let Some(frame) = frame else {
            entry.push_number(4, CANNOT_UNWIND.into());
            return self.atoms.push(entry);
        };
        let opcodes = opcodes(frame);
        let mut depend_on = |routine: &[u8]| {
            let target = Target::Symbol(self.import(routine.into()));
            entry.fixups.push(Fixup { offset: 0, kind: &DEPENDENCY, target, addend: 0 });
        };
        let mut table = Atom::new(beside(&code, b".ARM.extab", Contents::Bytes), 4);
        match frame.personality {
            None if opcodes.len() <= 3 => {
                depend_on(b"__aeabi_unwind_cpp_pr0");
                push_opcodes(&mut entry, &[0x80], &opcodes);
                return self.atoms.push(entry);
            }
            None => {
                depend_on(b"__aeabi_unwind_cpp_pr1");
                push_opcodes(&mut table, &[0x81, ((opcodes.len() + 1) / 4) as u8], &opcodes);
                table.push_number(4, 0);
            }
            Some(routine) => {
                push_distance(&mut table, Target::Symbol(routine));
                push_opcodes(&mut table, &[(opcodes.len() / 4) as u8], &opcodes);
            }
        }
        let label = Label::sole(function, Role::UnwindTable);
        table.labels.push((label, 0));
        push_distance(&mut entry, Target::Label(label));
        let section = table.section.clone();
        self.atoms.extend([entry, table]);
        if frame.personality.is_some() {
            // The exception table is the atom after the code. Moved to the end, it comes right after the opcodes.
            let handlers = std::mem::replace(&mut self.atoms[position + 1], Atom::new(code, 1));
            self.atoms.push(Atom { section, ..handlers });
        }
    }
}
