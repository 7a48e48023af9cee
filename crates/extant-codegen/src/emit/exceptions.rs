//! The exception table (LSDA), in the layout that the personality routines of C, C++ and Rust all read.
//!
//! After a header come the call sites, each with its landing pad and its first action; the actions, each a type's number
//! and a link to the next; the types, last first; and the lists of types that filters allow. An exception from a call
//! that no call site covers ends the program, so calls without a landing pad are covered too.

use extant_mir::{Block, Clause, EntityRef, Function, Inst, LandingPad, Symbol, op};
use extant_object::{Atom, INDIRECT_POINTER, Label, Role, Style, SymbolId, Target};
use rustc_hash::FxHashMap;

use super::Placement;
use super::encode::{Call, Encoded};

/// DWARF's encodings for a field that is left out, and for an unsigned one of four bytes.
const OMITTED: u8 = 0xff;
const FOUR_BYTES: u8 = 0x03;

/// The number of the label just before `call`. The next number is for the label just after it.
pub(super) fn label_number(call: Inst) -> u32 {
    call.index() as u32 * 2
}

/// The global that a personality routine or a type's description is.
pub(super) fn global(function: &Function, symbol: Symbol) -> SymbolId {
    let extant_mir::SymbolKind::Global(index) = function[symbol].kind else { unreachable!("only globals are named") };
    SymbolId(index)
}

/// Makes the table, and adds to `code_atom` the labels that it needs.
pub(super) fn table(
    function: &Function,
    code: &Encoded,
    placement: &Placement<'_>,
    is_ehabi: bool,
    code_atom: &mut Atom,
) -> Atom {
    let names = placement.names;
    let mut actions = Actions { is_ehabi, ..Actions::default() };
    let sites: Vec<(&[Call], Vec<u8>)> = code
        .calls
        .chunk_by(|a, b| a.landing_pad == b.landing_pad)
        .map(|calls| (calls, unsigned(calls[0].landing_pad.map_or(0, |block| actions.first(pad(function, block))))))
        .collect();

    let mut atom = Atom::new(placement.table_section(b".gcc_except_table"), 4);
    atom.push_label(Label::sole(names.owner, Role::ExceptionTable));
    let types = &function.exceptions.types;
    let sites_size = sites.iter().map(|(_, action)| 12 + action.len()).sum();
    let sites_header = [vec![FOUR_BYTES], unsigned(sites_size)].concat();
    let types_end = sites_header.len() + sites_size + actions.records.len() + 4 * types.len();
    let has_types = !types.is_empty() || !actions.filters.is_empty();
    let types_header = if has_types { [vec![INDIRECT_POINTER], unsigned(types_end)].concat() } else { vec![OMITTED] };
    atom.push_bytes(&[vec![OMITTED], types_header, sites_header].concat(), Style::Numbers(1));

    let begin = Some(Target::Label(Label::sole(names.owner, Role::Begin)));
    let mut define = |label, offset| {
        code_atom.labels.push((label, offset));
        Target::Label(label)
    };
    for (calls, action) in &sites {
        let (first, last) = (calls[0], calls[calls.len() - 1]);
        let start = define(names.label(Role::CallSite, label_number(first.inst)), first.start);
        let end = define(names.label(Role::CallSite, label_number(last.inst) + 1), last.end);
        atom.push_reference(4, start, begin, 0);
        atom.push_reference(4, end, Some(start), 0);
        match first.landing_pad {
            Some(block) => atom.push_reference(4, define(names.block(block), code.start_of(block)), begin, 0),
            None => atom.push_number(4, 0),
        }
        atom.push_bytes(action, Style::Numbers(1));
    }
    atom.push_bytes(&actions.records, Style::Numbers(1));
    types.iter().rev().for_each(|&description| push_type(function, names.owner, description, &mut atom));
    for &number in &actions.filters {
        if is_ehabi {
            push_type(function, names.owner, number.checked_sub(1).and_then(|index| types[index]), &mut atom);
        } else {
            atom.push_bytes(&unsigned(number), Style::Numbers(1));
        }
    }
    atom
}

/// Each type is the distance to a word that holds its address, so that the table needs nothing from the loader.
fn push_type(function: &Function, owner: SymbolId, description: Option<Symbol>, atom: &mut Atom) {
    let table = Some(Target::Label(Label::sole(owner, Role::ExceptionTable)));
    match description.map(|symbol| Label::sole(global(function, symbol), Role::Pointer)) {
        Some(pointer) => atom.push_reference(4, Target::Label(pointer), table, -(atom.size() as i64)),
        None => atom.push_number(4, 0),
    }
}

fn pad(function: &Function, block: Block) -> &LandingPad {
    let marker = function.insts(block).find(|&inst| function[inst].opcode() == op::LANDING_PAD);
    let index = function.inputs(marker.expect("a call unwinds only to a landing pad"))[0].imm();
    &function.exceptions.pads[index as usize]
}

#[derive(Default)]
struct Actions<'a> {
    records: Vec<u8>,
    /// The numbers of the types that each filter allows, and a zero after them.
    filters: Vec<usize>,
    filters_length: i64,
    /// Arm's lists hold the types themselves, and are counted in entries and not in bytes.
    is_ehabi: bool,
    chains: FxHashMap<&'a LandingPad, usize>,
}

impl<'a> Actions<'a> {
    /// One more than the offset of the first action of `pad`, or zero if it only cleans up.
    fn first(&mut self, pad: &'a LandingPad) -> usize {
        if pad.clauses.is_empty() {
            return 0;
        }
        if let Some(&known) = self.chains.get(pad) {
            return known;
        }
        let first = self.records.len() + 1;
        let mut selectors: Vec<i64> = pad.clauses.iter().map(|clause| self.selector(clause)).collect();
        selectors.extend(pad.is_cleanup.then_some(0));
        for (index, &selector) in selectors.iter().enumerate() {
            self.records.extend_from_slice(gimli::leb128::write::Leb128::signed(selector).bytes());
            // The link is the distance from itself to the next action.
            self.records.push(u8::from(index + 1 < selectors.len()));
        }
        self.chains.insert(pad, first);
        first
    }

    fn selector(&mut self, clause: &Clause) -> i64 {
        match clause {
            Clause::Catch(ty) => ty.0.into(),
            Clause::Filter(allowed) => {
                let length = |&number: &usize| if self.is_ehabi { 1 } else { unsigned(number).len() as i64 };
                let (selector, start) = (-1 - self.filters_length, self.filters.len());
                self.filters.extend(allowed.iter().map(|ty| ty.0 as usize).chain([0]));
                self.filters_length += self.filters[start..].iter().map(length).sum::<i64>();
                selector
            }
        }
    }
}

fn unsigned(number: usize) -> Vec<u8> {
    gimli::leb128::write::Leb128::unsigned(number as u64).bytes().to_vec()
}
