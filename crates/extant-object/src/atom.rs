//! Functions and pieces of data.

use std::ops::Range;

use crate::{Fixup, Frame, Label, Section, SymbolId, Target};

/// How assembly text shows a run of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// As a string.
    Text,
    /// As numbers of 1, 2, 4 or 8 bytes.
    Numbers(u8),
    /// As zeros.
    Zeros,
}

/// A word of data that holds `target - base + addend`.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    /// Where it is in its atom.
    pub offset: u32,
    /// In bytes.
    pub size: u8,
    /// What it refers to.
    pub target: Target,
    /// What it is measured from. This must end up in the section of the word or in that of the target.
    pub base: Option<Target>,
    /// In bytes.
    pub addend: i64,
}

/// Bytes that stay together. Data with a long gap of zeros is several atoms in a row, the later ones unaligned.
#[derive(Debug)]
pub struct Atom {
    /// Where it goes.
    pub section: Section,
    /// In bytes; a power of two.
    pub align: u64,
    /// The symbol that it defines, at its start.
    pub symbol: Option<SymbolId>,
    /// The labels that it defines, with their offsets. Those of data are in ascending order.
    pub labels: Vec<(Label, u32)>,
    /// Its contents, with zeros in each field that is yet to be filled.
    pub bytes: Vec<u8>,
    /// How many zeros follow the bytes.
    pub trailing_zeros: u64,
    /// The instructions that hold an address.
    pub fixups: Vec<Fixup>,
    /// The names of functions that the code calls though the module may not declare them.
    pub imports: Vec<Box<[u8]>>,
    /// The words of data that hold an address, in ascending order.
    pub references: Vec<Reference>,
    /// How to unwind out of the code.
    pub frame: Option<Box<Frame>>,
    /// How to unwind out of each part of handwritten code.
    pub procedures: Vec<(Range<u32>, Frame)>,
    /// Whether assembly text that is written elsewhere defines it.
    pub is_handwritten: bool,
    /// The parts of its code that are data, in ascending order.
    pub literals: Vec<Range<u32>>,
    /// The code as assembly text, with its labels and frame directives. It is needed only for that output.
    pub listing: Option<Vec<u8>>,
    /// The style of each run of the bytes, and where the run ends.
    pub(crate) runs: Vec<(Style, u32)>,
}

impl Atom {
    /// An empty atom.
    pub fn new(section: Section, align: u64) -> Self {
        Atom {
            section,
            align,
            symbol: None,
            labels: Vec::new(),
            bytes: Vec::new(),
            trailing_zeros: 0,
            fixups: Vec::new(),
            imports: Vec::new(),
            references: Vec::new(),
            frame: None,
            procedures: Vec::new(),
            is_handwritten: false,
            literals: Vec::new(),
            listing: None,
            runs: Vec::new(),
        }
    }

    /// Its size in memory.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.trailing_zeros
    }

    /// Appends data. Any trailing zeros take up memory from here on.
    pub fn push_bytes(&mut self, bytes: &[u8], style: Style) {
        if self.trailing_zeros > 0 {
            self.bytes.resize(self.size() as usize, 0);
            self.trailing_zeros = 0;
            self.end_run(Style::Zeros);
        }
        self.bytes.extend_from_slice(bytes);
        self.end_run(style);
    }

    /// Appends the low `size` bytes of a number.
    pub fn push_number(&mut self, size: u8, value: u64) {
        self.push_bytes(&value.to_le_bytes()[..size.into()], Style::Numbers(size));
    }

    /// Appends a word of `size` bytes that holds `target - base + addend`.
    pub fn push_reference(&mut self, size: u8, target: Target, base: Option<Target>, addend: i64) {
        self.references.push(Reference { offset: self.size() as u32, size, target, base, addend });
        self.push_number(size, 0);
    }

    /// Defines a label at the end of the data so far.
    pub fn push_label(&mut self, label: Label) {
        self.push_bytes(&[], Style::Zeros);
        self.labels.push((label, self.bytes.len() as u32));
    }

    /// Whether its bytes are instructions. Those are stored whole, while data is pushed in runs.
    pub(crate) fn is_code(&self) -> bool {
        self.runs.is_empty() && self.trailing_zeros == 0
    }

    pub(crate) fn is_function(&self) -> bool {
        self.is_code() && self.section.kind.executable && self.symbol.is_some() && !self.is_handwritten
    }

    /// The function or variable to blame for a fault in this atom.
    pub(crate) fn owner(&self) -> Option<SymbolId> {
        self.symbol.or(self.labels.first().map(|(label, _)| label.owner))
    }

    fn end_run(&mut self, style: Style) {
        let end = self.bytes.len() as u32;
        match self.runs.last_mut() {
            Some((last, last_end)) if *last == style => *last_end = end,
            _ => self.runs.push((style, end)),
        }
    }
}
