//! Encodes one function, and records where its blocks, calls and markers are.

use extant_asm::{CodeBuffer, Destination, Inlined, Name, Names, OpenField, Unit};
use extant_mir::{Block, Function, Inst, Operand, Origin, Properties, SecondaryMap, Unsupported, op};
use extant_object::{Atom, Fixup, Role, Target};

use super::{Emission, is_marker};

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

/// One function as it was last encoded.
#[derive(Debug, Default)]
pub(super) struct Encoded {
    pub(super) buffer: CodeBuffer,
    pub(super) blocks: SecondaryMap<Block, BlockPlace>,
    /// In ascending order, as are the calls.
    pub(super) markers: Vec<Marker>,
    pub(super) calls: Vec<Call>,
    /// The origin and the offset of every instruction, if they are wanted.
    pub(super) starts: Option<Vec<(Origin, u32)>>,
    /// The most that a statement of assembly needs its function to be aligned to.
    pub(super) stated_align: u64,
    /// The inline assembly that has fixups, symbols or other sections.
    statements: Vec<(Marker, Unit)>,
}

impl Encoded {
    /// Encodes all of `function` afresh.
    pub(super) fn encode(&mut self, function: &Function, target: &dyn Emission) -> Result<(), Unsupported> {
        self.stated_align = 1;
        self.statements.clear();
        self.buffer.bytes.clear();
        self.buffer.branches.clear();
        self.markers.clear();
        self.calls.clear();
        self.starts.iter_mut().for_each(Vec::clear);
        self.buffer.open_fields.clear();
        self.buffer.literals.clear();
        self.blocks.clear();
        self.blocks.resize(function.block_count());
        for &block in &function.layout {
            let unpadded = self.buffer.offset();
            let start = unpadded.next_multiple_of(1 << function[block].align_log2);
            if start != unpadded {
                self.buffer.bytes.resize(start as usize, 0);
                (target.object_machine().fill_with_nops)(&mut self.buffer.bytes[unpadded as usize..]);
            }
            self.blocks[block] = BlockPlace { unpadded, start };
            for inst in function.insts(block) {
                if let Some(starts) = &mut self.starts {
                    starts.push((function[inst].origin, self.buffer.bytes.len() as u32));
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
        let offset = self.buffer.offset();
        let unit = extant_asm::place_statement(function, inst, offset, target)?;
        self.buffer.put(&unit.fragments[0].bytes);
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
            operands: extant_asm::addresses_of(function, inst).map(address).collect(),
        };
        self.statements.drain(..).map(inlined).collect()
    }

    #[inline]
    fn encode_inst(&mut self, function: &Function, target: &dyn Emission, inst: Inst) {
        let (data, start) = (&function[inst], self.buffer.offset());
        if !is_marker(data.opcode()) {
            self.buffer.current = Some(inst);
            target.encode(function, inst, &mut self.buffer);
            if data.has(Properties::CALL) {
                self.calls.push(Call { inst, start, end: self.buffer.offset(), landing_pad: None });
            }
        } else if data.opcode() == op::UNWINDS_TO {
            let call = self.calls.last_mut().expect("`UNWINDS_TO` follows a call");
            call.landing_pad = Some(function.inputs(inst)[0].block());
        } else {
            self.markers.push(Marker { inst, offset: start });
        }
    }

    pub(super) fn start_of(&self, block: Block) -> u32 {
        self.blocks[block].start
    }

    /// Fills in the branches. Returns whether all of them reach.
    pub(super) fn patch_branches(&mut self) -> bool {
        self.buffer.branches.iter().all(|branch| {
            let distance = i64::from(self.blocks[branch.to].start) - i64::from(branch.offset);
            (branch.kind.patch)(&mut self.buffer.bytes[branch.offset as usize..], distance + branch.addend)
        })
    }

    /// Gives `atom` the bytes, the fixups, and the labels that those and other functions may refer to.
    pub(super) fn fill(&self, atom: &mut Atom, function: &Function, names: Names<'_>) {
        atom.bytes = self.buffer.bytes.clone();
        atom.literals = self.buffer.literals.clone();
        atom.fixups.reserve_exact(self.buffer.open_fields.len());
        for &OpenField { offset, kind, to, addend } in &self.buffer.open_fields {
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
