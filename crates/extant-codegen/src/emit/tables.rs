//! The read-only data that belongs to a function: its constant pool and its jump tables.

use extant_mir::{Block, Function, Operand, Properties, SymbolKind};
use extant_object::{Atom, Contents, Role, Section, SectionKind, Style, Target};

use super::Placement;
use super::encode::Encoded;

impl Placement<'_> {
    /// A read-only section for a table that refers to the code, and so must be dropped along with it.
    pub(super) fn table_section(&self, name: &'static [u8]) -> Section {
        let Section { group, owner, .. } = self.section;
        let section = Section { group, owner, ..Section::new(name, SectionKind::READ_ONLY) };
        if self.stands_alone && owner.is_none() {
            section.with_suffix(&self.names.symbols[self.names.owner].name)
        } else {
            section
        }
    }
}

/// The section in which the linker merges equal constants of `size` bytes, if there is one.
pub fn constant_section(size: u64) -> Option<Section> {
    let name: &[u8] = match size {
        4 => b".rodata.cst4",
        8 => b".rodata.cst8",
        16 => b".rodata.cst16",
        32 => b".rodata.cst32",
        _ => return None,
    };
    Some(Section::new(name, SectionKind::READ_ONLY.holding(Contents::Constants(size as u8))))
}

/// Adds an atom for each constant that `code` still refers to.
pub(super) fn add_pool(function: &Function, placement: &Placement<'_>, code: &Atom, atoms: &mut Vec<Atom>) {
    if function.pool.is_empty() {
        return;
    }
    let mut is_used = vec![false; function.pool.len()];
    for fixup in &code.fixups {
        if let Target::Label(label) = fixup.target
            && label.role == Role::Constant
        {
            is_used[label.number as usize] = true;
        }
    }
    for (index, bytes) in function.pool.iter().enumerate().filter(|&(index, _)| is_used[index]) {
        let size = bytes.len() as u64;
        let section = constant_section(size).unwrap_or(Section::new(b".rodata", SectionKind::READ_ONLY));
        let mut atom = Atom::new(section, size);
        atom.push_label(placement.names.label(Role::Constant, index as u32));
        atom.push_bytes(bytes, Style::Numbers(size.min(8) as u8));
        atoms.push(atom);
    }
}

/// Adds an atom for each jump table in use. Its entries are 32-bit distances from its own start.
pub(super) fn add_jump_tables(
    function: &Function,
    code: &Encoded,
    placement: &Placement<'_>,
    code_atom: &mut Atom,
    atoms: &mut Vec<Atom>,
) {
    if function.jump_tables.is_empty() {
        return;
    }
    let names = placement.names;
    let insts = function.all_insts();
    for jump in insts.filter(|&inst| function[inst].has(Properties::TERMINATOR)) {
        let inputs = function.inputs(jump);
        let Some(index) = inputs.iter().find_map(|&input| jump_table_index(function, input)) else { continue };
        let edges: Vec<Block> = inputs.iter().filter_map(|input| input.as_edge()).collect();
        code_atom.labels.extend(edges.iter().map(|&block| (names.block(block), code.start_of(block))));
        let table = names.label(Role::JumpTable, index);
        let mut atom = Atom::new(placement.table_section(b".rodata"), 4);
        atom.push_label(table);
        for &edge in &function.jump_tables[index as usize].entries {
            atom.push_reference(4, Target::Label(names.block(edges[edge as usize])), Some(Target::Label(table)), 0);
        }
        atoms.push(atom);
    }
}

fn jump_table_index(function: &Function, operand: Operand) -> Option<u32> {
    let Operand::Symbol(symbol, _) = operand else { return None };
    if let SymbolKind::JumpTable(index) = function[symbol].kind { Some(index) } else { None }
}
