//! The bytes of one function, and the fields in them that are still open.

use extant_mir::{Block, EntityRef, Function, Inst, Operand, Origin, Properties, Symbol, op};
use extant_object::{Atom, Fixup, FixupKind, Formula, Role, Target};

use super::names::{Name, Names};
use super::{Emission, is_marker};
use crate::Unsupported;
use crate::asm::{self, Inlined, Unit};

/// A field that holds the distance to a block of the same function.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub inst: Inst,
    pub offset: u32,
    pub kind: &'static FixupKind,
    pub to: Block,
    pub addend: i64,
}

/// What a field refers to that the function cannot fill by itself.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Destination {
    Symbol(Symbol),
    Block(Block),
    Instruction(u32),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct OpenField {
    pub offset: u32,
    pub kind: &'static FixupKind,
    pub to: Destination,
    pub addend: i64,
}

/// Where a block is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockPlace {
    /// The end of the block before it.
    pub unpadded: u32,
    pub start: u32,
}

/// Where a marker is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marker {
    pub inst: Inst,
    pub offset: u32,
}

/// Where a call is, and where an exception from it lands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Call {
    pub inst: Inst,
    pub start: u32,
    pub end: u32,
    pub landing_pad: Option<Block>,
}

/// What a target encodes instructions into. A fixup is recorded just before the bytes that it patches.
#[derive(Debug, Default)]
pub struct CodeBuffer {
    pub(super) bytes: Vec<u8>,
    /// Indexed by block.
    pub(super) blocks: Vec<BlockPlace>,
    /// In ascending order, as are the markers and the calls.
    pub(super) branches: Vec<Branch>,
    pub(super) markers: Vec<Marker>,
    pub(super) calls: Vec<Call>,
    /// The origin and the offset of every instruction, if they are wanted.
    pub(super) starts: Option<Vec<(Origin, u32)>>,
    /// The most that a statement of assembly needs its function to be aligned to.
    pub(super) stated_align: u64,
    /// The statements that are more than their bytes.
    statements: Vec<(Marker, Unit)>,
    open_fields: Vec<OpenField>,
    literals: Vec<std::ops::Range<u32>>,
    current: Option<Inst>,
}

impl CodeBuffer {
    /// How many bytes the function has so far.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// The bytes so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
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

    pub(crate) fn open_fields(&self) -> &[OpenField] {
        &self.open_fields
    }

    /// Encodes all of `function` afresh.
    pub(super) fn encode(&mut self, function: &Function, target: &dyn Emission) -> Result<(), Unsupported> {
        self.stated_align = 1;
        self.statements.clear();
        self.bytes.clear();
        self.branches.clear();
        self.markers.clear();
        self.calls.clear();
        self.starts.iter_mut().for_each(Vec::clear);
        self.open_fields.clear();
        self.literals.clear();
        self.blocks.clear();
        self.blocks.resize(function.block_count(), BlockPlace::default());
        for &block in &function.layout {
            let unpadded = self.offset();
            let start = unpadded.next_multiple_of(1 << function[block].align_log2);
            if start != unpadded {
                self.bytes.resize(start as usize, 0);
                (target.object_machine().fill_with_nops)(&mut self.bytes[unpadded as usize..]);
            }
            self.blocks[block.index()] = BlockPlace { unpadded, start };
            for inst in function.insts(block) {
                if let Some(starts) = &mut self.starts {
                    starts.push((function[inst].origin, self.bytes.len() as u32));
                }
                match function[inst].opcode() {
                    op::ASSEMBLED => self.encode_statement(function, target, inst)?,
                    _ => self.encode_inst(function, target, inst),
                }
            }
        }
        Ok(())
    }

    fn encode_statement(&mut self, function: &Function, target: &dyn Emission, inst: Inst) -> Result<(), Unsupported> {
        let offset = self.offset();
        let unit = asm::place_statement(function, inst, offset, target)?;
        self.put(&unit.fragments[0].bytes);
        self.stated_align = self.stated_align.max(unit.fragments[0].align);
        self.statements.extend((!unit.is_only_bytes()).then_some((Marker { inst, offset }, unit)));
        Ok(())
    }

    /// Takes what the function's statements of assembly have yet to add to the object.
    pub(super) fn take_statements(&mut self, function: &Function, names: Names<'_>) -> Vec<Inlined> {
        let address = |operand| match operand {
            Operand::Symbol(symbol, _) if let Name::Known(target, offset) = names.symbol(&function[symbol]) => {
                (target, offset)
            }
            _ => unreachable!("the addresses of a statement come from the IR"),
        };
        let inlined = |(Marker { inst, offset }, unit)| Inlined {
            offset,
            unit,
            operands: asm::addresses_of(function, inst).map(address).collect(),
        };
        self.statements.drain(..).map(inlined).collect()
    }

    #[inline]
    fn encode_inst(&mut self, function: &Function, target: &dyn Emission, inst: Inst) {
        let (data, start) = (&function[inst], self.offset());
        if !is_marker(data.opcode()) {
            self.current = Some(inst);
            target.encode(function, inst, self);
            if data.has(Properties::CALL) {
                self.calls.push(Call { inst, start, end: self.offset(), landing_pad: None });
            }
        } else if data.opcode() == op::UNWINDS_TO {
            let call = self.calls.last_mut().expect("`UNWINDS_TO` follows a call");
            call.landing_pad = Some(function.inputs(inst)[0].block());
        } else {
            self.markers.push(Marker { inst, offset: start });
        }
    }

    pub(super) fn start_of(&self, block: Block) -> u32 {
        self.blocks[block.index()].start
    }

    /// Fills in the branches. Returns whether all of them reach.
    pub(super) fn patch_branches(&mut self) -> bool {
        self.branches.iter().all(|branch| {
            let distance = i64::from(self.blocks[branch.to.index()].start) - i64::from(branch.offset);
            (branch.kind.patch)(&mut self.bytes[branch.offset as usize..], distance + branch.addend)
        })
    }

    /// Gives `atom` the bytes, the fixups, and the labels that those and other functions may refer to.
    pub(super) fn fill(&self, atom: &mut Atom, function: &Function, names: Names<'_>) {
        atom.bytes = self.bytes.clone();
        atom.literals = self.literals.clone();
        atom.fixups.reserve_exact(self.open_fields.len());
        for &OpenField { offset, kind, to, addend } in &self.open_fields {
            let mut define = |label, at| {
                atom.labels.push((label, at));
                Name::Known(Target::Label(label), 0)
            };
            let name = match to {
                Destination::Symbol(symbol) => names.symbol(&function[symbol]),
                Destination::Block(block) => define(names.block(block), self.start_of(block)),
                Destination::Instruction(at) => define(names.label(Role::Instruction, at), at),
            };
            let (target, extra) = match name {
                Name::Known(target, extra) => (target, extra),
                Name::Runtime(name) => (import(atom, name), 0),
            };
            atom.fixups.push(Fixup { offset, kind, target, addend: addend.wrapping_add(extra) });
        }
        for &block in &function.layout {
            if let Some(number) = function[block].address_of {
                atom.labels.push((names.label(Role::Address, number), self.start_of(block)));
            }
        }
    }
}

fn import(atom: &mut Atom, name: &str) -> Target {
    let index = atom.imports.iter().position(|known| **known == *name.as_bytes()).unwrap_or_else(|| {
        atom.imports.push(name.as_bytes().into());
        atom.imports.len() - 1
    });
    Target::Import(index as u32)
}
