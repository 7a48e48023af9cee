//! Writes the compile units: their line tables, their functions and their globals.

use std::ops::Range;

use extant_ir::{DiKey, DiKind, EntityRef, Error, Md, MdKind, Module, Pos, Result, View};
use extant_object::{Frame, Object, Symbol, SymbolId, SymbolKind, SymbolTable, Value, code_address};
use gimli::write::{self, Address, AttributeValue, Dwarf, LocationList, RangeList, UnitEntryId};
use gimli::{Encoding, Format, constants as dw};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::{WHOLE, fragment_of};
use super::entities::{Writer, size_of_variable};
use super::expression::{Evaluator, Operation, Pieces, computation, encode, is};
use super::{Place, Summary, Variable};

/// Adds the debug sections for `units` to `object`, and the `frames` of functions that have no summary.
pub fn add_to(
    object: &mut Object,
    module: &Module,
    units: &[Md],
    summaries: Vec<Summary>,
    frames: &[(SymbolId, u32, Frame)],
) -> Result<()> {
    let version = module.int_flag("Dwarf Version").unwrap_or(4).clamp(4, 5) as u16;
    let address_size = object.machine.pointer_size;
    let is_wide = module.int_flag("DWARF64") == Some(1) && address_size == 8;
    let encoding = Encoding { version, format: if is_wide { Format::Dwarf64 } else { Format::Dwarf32 }, address_size };
    let mut functions: FxHashMap<Md, Vec<&Summary>> = FxHashMap::default();
    summaries.iter().for_each(|summary| functions.entry(summary.unit).or_default().push(summary));
    let globals = attached_globals(module);
    let mut dwarf = Dwarf::new();
    // Text and bitcode number the units differently, but list them alike.
    let mut unwritten: FxHashSet<Md> = units.iter().copied().collect();
    for &unit in module.named("llvm.dbg.cu").iter().filter(|unit| unwritten.remove(unit)) {
        let functions = functions.remove(&unit).unwrap_or_default();
        let mut writer = Writer::new(module.view(), unit, encoding, &mut dwarf);
        writer.add_globals(unit, &globals, &object.symbols);
        writer.add_functions(&functions);
        let unit = writer.finish();
        dwarf.units.add(unit);
    }
    let described =
        summaries.iter().filter_map(|summary| Some((summary.symbol, summary.size, summary.frame.as_ref()?)));
    let frames = described.chain(frames.iter().map(|(symbol, size, frame)| (*symbol, *size, frame)));
    object.add_dwarf(dwarf, frames).map_err(|error| Error::new(Pos::NONE, error.to_string()))
}

/// Whether debug information can hold the address of `symbol` without asking anything more of the linker.
pub(super) fn has_address(symbol: &Symbol) -> bool {
    matches!(symbol.value, Value::Defined | Value::Common { .. }) && symbol.kind != SymbolKind::ThreadLocal
}

/// The symbol that each `DIGlobalVariableExpression` is attached to.
fn attached_globals(module: &Module) -> FxHashMap<Md, SymbolId> {
    let variables = module.globals.iter().filter(|(_, global)| global.as_variable().is_some());
    let attached = variables.flat_map(|(id, global)| global.attachments.iter().map(move |attached| (id, attached)));
    attached
        .filter(|(_, (kind, _))| *kind == MdKind::Dbg)
        .map(|(id, &(_, md))| (md, SymbolId(id.index() as u32)))
        .collect()
}

/// The location of a global variable, from the expression and the symbol of each of its parts.
fn global_location(ir: View, variable: Md, parts: &mut [(&[u64], Option<SymbolId>)], word: u32) -> Vec<Operation> {
    let (size, mut pieces) = (size_of_variable(ir, variable), Pieces::default());
    parts.sort_by_key(|(expression, _)| fragment_of(expression).start);
    for &(expression, symbol) in &*parts {
        let fragment = fragment_of(expression);
        let bits = if fragment == WHOLE { size } else { fragment.end - fragment.start };
        let found = match (symbol, &computation(expression).collect::<Vec<_>>()[..]) {
            (_, &[(push, &[number]), (last, _)]) if is(push, dw::DW_OP_constu) && is(last, dw::DW_OP_stack_value) => {
                let bytes = number.to_le_bytes();
                bytes.get(..bits.div_ceil(8) as usize).map(|bytes| vec![Operation::Bytes(bytes.into())])
            }
            _ => Evaluator::new(word)
                .run(expression, false, true, bits, |evaluator, _| evaluator.push([Operation::Address(symbol?)], word)),
        };
        match found {
            Some(operations) if fragment == WHOLE => return operations,
            Some(operations) => pieces.add(fragment.start, bits, operations),
            None => {}
        }
    }
    pieces.finish(size)
}

impl Writer<'_> {
    fn add_globals(&mut self, unit: Md, attached: &FxHashMap<Md, SymbolId>, symbols: &SymbolTable) {
        let ir = self.ir;
        let Some(unit) = ir.md_debug(unit) else { return };
        let (mut order, mut parts) = (Vec::new(), FxHashMap::<Md, Vec<_>>::default());
        for &md in ir.di_list(unit, DiKey::Globals) {
            let Some(node) = ir.md_debug(md).filter(|node| node.kind == DiKind::GlobalVariableExpression) else {
                continue;
            };
            let symbol = attached.get(&md).copied().filter(|&symbol| has_address(&symbols[symbol]));
            order.push(node.md(DiKey::Var));
            parts.entry(node.md(DiKey::Var)).or_default().push((ir.md_expression(node.md(DiKey::Expr)), symbol));
        }
        for variable in order {
            let Some((entry, mut parts)) = self.entry(variable).zip(parts.remove(&variable)) else { continue };
            let location = global_location(ir, variable, &mut parts, 8 * u32::from(self.unit.address_size()));
            if !location.is_empty() {
                self.set(entry, dw::DW_AT_location, AttributeValue::Exprloc(encode(&location)));
            }
        }
        for key in [DiKey::Enums, DiKey::RetainedTypes, DiKey::Imports] {
            ir.di_list(unit, key).iter().for_each(|&md| _ = self.entry(md));
        }
    }

    fn add_functions(&mut self, functions: &[&Summary]) {
        // A subprogram with one body is described by that body. Any other has an entry that its bodies refer to.
        let (mut seen, mut shared) = (FxHashSet::default(), FxHashSet::default());
        for (index, scope) in functions.iter().flat_map(|function| function.scopes.iter().enumerate()) {
            if scope.call.is_some() || (index == 0 && !seen.insert(scope.node)) {
                shared.insert(scope.node);
            }
        }
        for function in functions {
            self.add_lines(function);
            self.add_scopes(function, &shared);
        }
        let code = functions.iter().filter(|function| function.size > 0).map(|function| write::Range::StartLength {
            begin: code_address(function.symbol, 0),
            length: function.size.into(),
        });
        let (root, ranges) = (self.unit.root(), RangeList(code.collect()));
        if !ranges.0.is_empty() {
            let ranges = self.unit.ranges.add(ranges);
            self.set(root, dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, dw::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
    }

    fn add_lines(&mut self, function: &Summary) {
        if function.size == 0 {
            return;
        }
        self.unit.line_program.begin_sequence(Some(code_address(function.symbol, 0)));
        for row in &function.rows {
            let file = self.file(row.file);
            let state = self.unit.line_program.row();
            (state.address_offset, state.file) = (row.address.into(), file);
            (state.line, state.column) = (row.line.into(), row.column.into());
            (state.is_statement, state.prologue_end) = (row.is_statement, row.ends_prologue);
            self.unit.line_program.generate_row();
        }
        self.unit.line_program.end_sequence(function.size.into());
    }

    fn add_scopes(&mut self, function: &Summary, shared: &FxHashSet<Md>) {
        let mut entries: Vec<UnitEntryId> = Vec::with_capacity(function.scopes.len());
        for scope in &function.scopes {
            let entry = match (entries.get(scope.parent), scope.call) {
                (None, _) => self.add_body(function, shared.contains(&scope.node)),
                (Some(&parent), Some(call)) => {
                    let entry = self.add_instance(parent, dw::DW_TAG_inlined_subroutine, scope.node);
                    let file = self.file(self.ir.md_debug(call.scope).map_or(Md::NULL, |node| node.md(DiKey::File)));
                    self.set(entry, dw::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
                    self.set(entry, dw::DW_AT_call_line, AttributeValue::Udata(call.line.into()));
                    self.set_number(entry, dw::DW_AT_call_column, call.column.into());
                    self.set_ranges(entry, function.symbol, &scope.ranges);
                    entry
                }
                (Some(&parent), None) if scope.variables.is_empty() => parent,
                (Some(&parent), None) => {
                    let entry = self.unit.add(parent, dw::DW_TAG_lexical_block);
                    self.set_ranges(entry, function.symbol, &scope.ranges);
                    entry
                }
            };
            scope.variables.iter().for_each(|variable| self.add_variable(entry, function.symbol, variable));
            entries.push(entry);
        }
    }

    fn add_body(&mut self, function: &Summary, is_shared: bool) -> UnitEntryId {
        let node = function.scopes[0].node;
        let own = if is_shared { None } else { self.entry(node) };
        let entry = own.unwrap_or_else(|| self.add_instance(self.unit.root(), dw::DW_TAG_subprogram, node));
        self.set_ranges(entry, function.symbol, std::slice::from_ref(&(0..function.size)));
        let frame_base = encode(&[Operation::Plain(dw::DW_OP_call_frame_cfa)]);
        self.set(entry, dw::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        entry
    }

    /// Adds an entry for one of the bodies of `subprogram`.
    fn add_instance(&mut self, parent: UnitEntryId, tag: dw::DwTag, subprogram: Md) -> UnitEntryId {
        let (origin, entry) = (self.entry(subprogram), self.unit.add(parent, tag));
        if let Some(origin) = origin {
            self.set(origin, dw::DW_AT_inline, AttributeValue::Inline(dw::DW_INL_inlined));
            self.set(entry, dw::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        }
        entry
    }

    fn set_ranges(&mut self, entry: UnitEntryId, function: SymbolId, ranges: &[Range<u32>]) {
        if let [only] = ranges {
            self.set(entry, dw::DW_AT_low_pc, AttributeValue::Address(code_address(function, only.start)));
            return self.set(entry, dw::DW_AT_high_pc, AttributeValue::Udata(only.len() as u64));
        }
        let base = write::Range::BaseAddress { address: code_address(function, 0) };
        let pairs =
            ranges.iter().map(|range| write::Range::OffsetPair { begin: range.start.into(), end: range.end.into() });
        let list = self.unit.ranges.add(RangeList([base].into_iter().chain(pairs).collect()));
        self.set(entry, dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn add_variable(&mut self, scope: UnitEntryId, function: SymbolId, variable: &Variable) {
        let Some(entry) = self.add_local(scope, variable.node) else { return };
        let location = match &variable.place {
            Place::Fixed(operations) => AttributeValue::Exprloc(encode(operations)),
            Place::Ranges(ranges) if ranges.is_empty() => return,
            Place::Ranges(ranges) => {
                let base = write::Location::BaseAddress { address: code_address(function, 0) };
                let pairs = ranges.iter().map(|(range, operations)| write::Location::OffsetPair {
                    begin: range.start.into(),
                    end: range.end.into(),
                    data: encode(operations),
                });
                let list = LocationList([base].into_iter().chain(pairs).collect());
                AttributeValue::LocationListRef(self.unit.locations.add(list))
            }
        };
        self.set(entry, dw::DW_AT_location, location);
    }
}
