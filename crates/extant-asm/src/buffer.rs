//! The bytes of machine code, and the fields in them that await an address.

use std::ops::Range;

use extant_mir::{Block, Inst, Operand, Symbol};
use extant_object::{FixupKind, Formula};

/// A field that holds the distance to a block of the same function.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// The instruction that holds it.
    pub inst: Inst,
    /// Where it is.
    pub offset: u32,
    /// How it is encoded.
    pub kind: &'static FixupKind,
    /// The block.
    pub to: Block,
    /// What is added to the distance.
    pub addend: i64,
}

/// What a field refers to that the function cannot fill by itself.
#[derive(Clone, Copy, Debug)]
pub enum Destination {
    /// A symbol.
    Symbol(Symbol),
    /// The absolute address of a block.
    Block(Block),
    /// The instruction at this offset.
    Instruction(u32),
}

/// A field that becomes a relocation.
#[derive(Clone, Copy, Debug)]
pub struct OpenField {
    /// Where it is.
    pub offset: u32,
    /// How it is encoded.
    pub kind: &'static FixupKind,
    /// What it refers to.
    pub to: Destination,
    /// What is added to that address.
    pub addend: i64,
}

/// What a target encodes instructions into. A fixup is recorded just before the bytes that it patches.
#[derive(Debug, Default)]
pub struct CodeBuffer {
    /// The bytes so far.
    pub bytes: Vec<u8>,
    /// In ascending order.
    pub branches: Vec<Branch>,
    /// The other fixups.
    pub open_fields: Vec<OpenField>,
    /// The ranges that hold data.
    pub literals: Vec<Range<u32>>,
    /// The instruction being encoded, if it belongs to a function.
    pub current: Option<Inst>,
}

impl CodeBuffer {
    /// How many bytes the function has so far.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Appends bytes.
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends a little-endian word.
    #[inline]
    pub fn put_u32(&mut self, word: u32) {
        self.put(&word.to_le_bytes());
    }

    /// Records that the `length` bytes that come next are data.
    pub fn mark_literal(&mut self, length: u32) {
        let start = self.offset();
        match self.literals.last_mut().filter(|last| last.end == start) {
            Some(last) => last.end += length,
            None => self.literals.push(start..start + length),
        }
    }

    /// Records that the bytes that come next hold the address of `operand`: a symbol, an edge or a block.
    #[inline]
    pub fn fixup(&mut self, kind: &'static FixupKind, operand: Operand) {
        self.fixup_plus(kind, operand, 0);
    }

    /// As [`fixup`](Self::fixup), for a processor that measures from `-addend` bytes after the field.
    pub fn fixup_plus(&mut self, kind: &'static FixupKind, operand: Operand, addend: i64) {
        let offset = self.offset();
        let (to, addend) = match (operand, self.current) {
            (Operand::Symbol(symbol, own), _) => (Destination::Symbol(symbol), own.wrapping_add(addend)),
            (_, Some(inst)) if kind.formula == Formula::Relative => {
                return self.branches.push(Branch { inst, offset, kind, to: operand.block(), addend });
            }
            _ => (Destination::Block(operand.block()), addend),
        };
        self.open_fields.push(OpenField { offset, kind, to, addend });
    }

    /// Records that the bytes that come next refer to the instruction at `offset`, as the second of a pair does.
    pub fn fixup_to_instruction(&mut self, kind: &'static FixupKind, offset: u32) {
        self.open_fields.push(OpenField {
            offset: self.offset(),
            kind,
            to: Destination::Instruction(offset),
            addend: 0,
        });
    }
}
