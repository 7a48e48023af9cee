//! `emit`: machine code emission, from finished MIR to the atoms of an object.
//!
//! Needs: physical registers, blocks in their final order, and each instruction either one that the target can encode
//! or a marker ([`is_marker`]). Leaves: every branch within its range. The code is always encoded, even when text is
//! wanted, so that both outputs relax the same branches.

mod encode;
mod exceptions;
mod print;
mod relax;
mod tables;
mod unwind;

use extant_asm::forms::Dice;
use extant_asm::{CodeBuffer, Encoding, Inlined, Names, Printer};
use extant_mir::{Block, Function, Inst, Opcode, Operand, Origin, Shape, Unsupported, op};
use extant_object::{Atom, Attributes, Frame, Label, Role, Section, SymbolId};
use rustc_hash::FxHashSet;

use self::encode::Encoded;
use self::relax::Relaxer;
pub use self::tables::constant_section;

/// The sizes in bytes of C's types, if the module states them. A linker can check that objects agree on them.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeSizes {
    /// That of `wchar_t`.
    pub wchar: Option<u64>,
    /// That of the smallest enumeration.
    pub least_enum: Option<u64>,
}

/// What emission asks of an architecture.
pub trait Emission: Encoding {
    /// The `e_flags` of an ELF file.
    fn elf_flags(&self) -> u32 {
        0
    }

    /// The build attributes of an ELF file.
    fn attributes(&self, _sizes: TypeSizes) -> Option<Attributes> {
        None
    }

    /// The directives that stand once, at the start of assembly text.
    fn file_directives(&self, _sizes: TypeSizes) -> String {
        String::new()
    }

    /// The directives, each on its own line, after which an assembler accepts this CPU's instructions.
    fn directives(&self) -> String;

    /// The power of two that a function's address should be a multiple of.
    fn function_align_log2(&self, prefer_size: bool) -> u8;

    /// Appends the bytes of `inst`. It may stand for several machine instructions, or for none.
    fn encode(&self, function: &Function, inst: Inst, code: &mut CodeBuffer);

    /// Appends the text of `inst`, without the tab before it and the line break after it.
    fn print(&self, function: &Function, inst: Inst, text: &mut Printer<'_>);

    /// A random instance of a target opcode, to compare with an assembler's; none if it has no encoding of its own.
    fn sample(&self, opcode: Opcode, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)>;

    /// Rewrites `branch`, which cannot reach its block, into code that reaches further. It may add instructions, but
    /// no blocks. Returns false if there is no such code.
    fn relax(&self, function: &mut Function, branch: Inst) -> bool;
}

/// Whether instructions with this opcode only inform the emitter, and never reach the target.
pub fn is_marker(opcode: Opcode) -> bool {
    matches!(
        opcode,
        op::FRAME_EVENT | op::UNWINDS_TO | op::LANDING_PAD | op::ARGUMENTS | op::UNDEFINED | op::UNREACHABLE
    )
}

/// What the module decides about one function.
pub struct Placement<'a> {
    /// The function's own symbol, and those that it refers to.
    pub names: Names<'a>,
    /// Where its code goes.
    pub section: Section,
    /// The least alignment of its code, in bytes.
    pub align: u64,
    /// Whether it has a section of its own, which its tables must then have too, to be dropped with it.
    pub stands_alone: bool,
    /// The IR blocks whose address is taken.
    pub addressed_blocks: &'a [(extant_ir::Label, Block)],
    /// Whether it must be possible to unwind out of it.
    pub needs_unwind_table: bool,
    /// Whether it gets an entry in `.debug_frame` even if `.eh_frame` has one.
    pub forces_debug_frame: bool,
    /// Whether the key that signs its return address is AArch64's second.
    pub uses_b_key: bool,
    /// Whether assembly text is wanted.
    pub needs_listing: bool,
    /// The [directives](Emission::directives) that open that text, where functions differ in their features.
    pub directives: &'a str,
}

/// What debug information needs to know of a function.
pub struct Code<'a> {
    /// Its symbol.
    pub symbol: SymbolId,
    /// In bytes.
    pub size: u32,
    /// The origin and the offset of each instruction.
    pub starts: &'a [(Origin, u32)],
    /// How to unwind, if `.eh_frame` does not say.
    pub frame: Option<Frame>,
}

/// The buffers that emission reuses from one function to the next.
#[derive(Debug, Default)]
pub struct Emitter {
    code: Encoded,
    relaxer: Relaxer,
}

impl Emitter {
    /// Says whether the next function has debug information.
    pub fn prepare_to_describe(&mut self, is_wanted: bool) {
        self.code.starts = is_wanted.then(Vec::new);
    }

    /// What debug information needs to know of the `function` that was emitted last.
    pub fn describe(
        &self,
        function: &Function,
        target: &dyn Emission,
        placement: &Placement<'_>,
    ) -> Result<Code<'_>, Unsupported> {
        let needs_frame =
            placement.forces_debug_frame || !placement.needs_unwind_table || target.object_machine().uses_ehabi();
        Ok(Code {
            symbol: placement.names.owner,
            size: self.code.buffer.offset(),
            starts: self.code.starts.as_deref().unwrap_or_default(),
            frame: needs_frame.then(|| unwind::frame(function, &self.code)).transpose()?,
        })
    }

    /// What the statements of assembly in the `function` that was emitted last have yet to add to the object.
    pub fn take_statements(&mut self, function: &Function, names: Names<'_>) -> Vec<Inlined> {
        self.code.take_statements(function, names)
    }

    /// Appends to `atoms` the code of `function`, and then the tables and constants that it uses.
    pub fn emit(
        &mut self,
        function: &mut Function,
        target: &dyn Emission,
        placement: &Placement<'_>,
        atoms: &mut Vec<Atom>,
    ) -> Result<(), Unsupported> {
        self.code.encode(function, target)?;
        while !self.code.patch_branches() {
            self.relaxer.relax(function, target, &self.code)?;
            self.code.encode(function, target)?;
        }
        if self.code.buffer.bytes.len() > i32::MAX as usize {
            return Err(Unsupported::new(Origin::NONE, "a function's code is limited to 2 GiB"));
        }

        let block_align_log2 = function.layout.iter().map(|&block| function[block].align_log2).max().unwrap_or(0);
        let mut atom = Atom::new(
            placement.section.clone(),
            placement.align.max(1 << block_align_log2).max(self.code.stated_align),
        );
        let owner = placement.names.owner;
        atom.symbol = Some(owner);
        atom.labels.push((Label::sole(owner, Role::Begin), 0));
        self.code.fill(&mut atom, function, placement.names);
        atom.labels.extend(unreachable_labels(function, placement).map(|label| (label, 0)));
        let position = atoms.len();
        if placement.needs_unwind_table {
            let mut frame = unwind::frame(function, &self.code)?;
            frame.uses_b_key = placement.uses_b_key;
            if let Some(personality) = function.exceptions.personality {
                frame.personality = Some(exceptions::global(function, personality));
                frame.exception_table = Some(Label::sole(owner, Role::ExceptionTable));
                atoms.push(exceptions::table(
                    function,
                    &self.code,
                    placement,
                    target.object_machine().uses_ehabi(),
                    &mut atom,
                ));
            }
            atom.frame = Some(Box::new(frame));
        }
        tables::add_pool(function, placement, &atom, atoms);
        tables::add_jump_tables(function, &self.code, placement, &mut atom, atoms);
        if placement.needs_listing {
            atom.listing = Some(print::listing(function, target, &atom, placement));
        }
        atoms.insert(position, atom);
        Ok(())
    }
}

/// The labels of blocks whose address is taken, but that were dropped because nothing jumps there. Any address will do
/// for them, so they get the function's.
fn unreachable_labels(function: &Function, placement: &Placement<'_>) -> impl Iterator<Item = Label> {
    let blocks = if placement.addressed_blocks.is_empty() { &[][..] } else { &function.layout };
    let present: FxHashSet<u32> = blocks.iter().filter_map(|&block| function[block].address_of).collect();
    let missing = placement.addressed_blocks.iter().filter(move |(label, _)| !present.contains(&label.0));
    missing.map(|(label, _)| placement.names.label(Role::Address, label.0))
}
