//! Location lists: joins each variable's IR value at a step with the register or slot that holds it there.
//!
//! So a debugger shows the values that belong to the line that it shows, however the code was reordered.

use std::ops::Range;

use extant_ir::{self as ir, Const, DiKey, DiKind, EntityRef, Md, Opcode, Value, View, dw_op};
use extant_mir::{FrameLayout, Function, Slot};
use extant_object::{SymbolId, SymbolTable};
use extant_regalloc::Location;
use gimli::constants as dw;
use rustc_hash::FxHashSet;

use super::bindings::{Binding, Bindings, Track, WHOLE};
use super::entities::size_of_variable;
use super::expression::{Evaluator, Operation, Pieces, computation, is};
use super::locations::Locations;
use super::scopes::Tree;
use super::steps::Steps;
use super::units::has_address;
use super::values::{Holder, Values, extended_by};
use super::{Budget, Place, Variable};

/// DWARF 4 has 16 bits for the length of an expression in a list.
const MOST_OPERATIONS: usize = 1024;

/// All that is known of one function.
pub(super) struct Finder<'a> {
    pub ir: View<'a>,
    pub function: &'a Function,
    pub layout: &'a FrameLayout,
    pub symbols: &'a SymbolTable,
    pub values: &'a Values,
    pub steps: &'a Steps,
    pub locations: &'a Locations,
}

/// A place in both the IR and the code, and how far the answers that were found for it hold.
struct ProgramPoint {
    position: u32,
    point: u32,
    positions: Range<u32>,
    until: u32,
    /// Whether an answer depended on what registers or spill slots hold.
    is_passing: bool,
}

impl ProgramPoint {
    fn new(position: u32, point: u32) -> ProgramPoint {
        ProgramPoint { position, point, positions: 0..u32::MAX, until: u32::MAX, is_passing: false }
    }
}

impl Finder<'_> {
    /// Gives each scope its variables: the parameters in their order, and then the others.
    pub fn add_variables(&self, tree: &mut Tree) {
        let ir = self.ir;
        let scope_of = |tree: &Tree, (node, inlined_at)| tree.find((ir.md_debug(node)?.md(DiKey::Scope), inlined_at));
        let mut seen = FxHashSet::default();
        if ir.has_records() {
            let mut budget = Budget::for_size(self.steps.origins.len() + ir.inst_count());
            let bindings = Bindings::new(ir, &mut budget);
            let mut positions = self.steps.describe(|inst| bindings.position(inst));
            self.steps.reordered().into_iter().for_each(|steps| positions[steps].fill(None));
            for &(key, ref statements) in &bindings.variables {
                let Some(scope) = scope_of(tree, key).map(|index| &mut tree.scopes[index]) else { continue };
                let size = size_of_variable(ir, key.0);
                let place = bindings
                    .tracks(statements, &mut budget)
                    .and_then(|tracks| self.place(&tracks, size, &scope.ranges, &positions, &mut budget));
                scope.variables.push(Variable { node: key.0, place: place.unwrap_or(Place::Ranges(Vec::new())) });
                seen.insert(key);
            }
        }
        for (scope, inlined_at) in tree.keys.clone() {
            let retained = ir.md_debug(scope).map_or(&[][..], |node| ir.di_list(node, DiKey::RetainedNodes));
            let is_variable = |&node: &Md| ir.md_debug(node).is_some_and(|node| node.kind == DiKind::LocalVariable);
            for node in retained.iter().copied().filter(is_variable).filter(|&node| seen.insert((node, inlined_at))) {
                if let Some(index) = scope_of(tree, (node, inlined_at)) {
                    tree.scopes[index].variables.push(Variable { node, place: Place::Ranges(Vec::new()) });
                }
            }
        }
        for scope in &mut tree.scopes {
            let argument = |variable: &Variable| ir.md_debug(variable.node).map_or(0, |node| node.uint(DiKey::Arg));
            scope.variables.sort_by_key(|variable| argument(variable).wrapping_sub(1));
        }
    }

    /// Where a variable of `size` bits is during the steps of its `scope`.
    fn place(
        &self,
        tracks: &[Track],
        size: u64,
        scope: &[Range<u32>],
        positions: &[Option<u32>],
        budget: &mut Budget,
    ) -> Option<Place> {
        let mut moment = ProgramPoint::new(0, 0);
        let mut current = self.describe(tracks, size, &mut moment);
        if !moment.is_passing && moment.positions.end == u32::MAX {
            return (!current.is_empty()).then_some(Place::Fixed(current));
        }
        budget.spend(scope.iter().map(|steps| steps.len()).sum())?;
        let mut list: Vec<(Range<u32>, Vec<Operation>)> = Vec::new();
        for point in scope.iter().flat_map(|steps| 2 * steps.start..2 * steps.end) {
            let addresses = self.steps.address(point)..self.steps.address(point + 1);
            let Some(position) = positions[point as usize / 2].filter(|_| !addresses.is_empty()) else { continue };
            if point >= moment.until || !moment.positions.contains(&position) {
                budget.spend(tracks.len())?;
                moment = ProgramPoint::new(position, point);
                current = self.describe(tracks, size, &mut moment);
            }
            match list.last_mut() {
                _ if current.is_empty() => {}
                Some((last, known)) if last.end == addresses.start && *known == current => last.end = addresses.end,
                _ => list.push((addresses, current.clone())),
            }
        }
        Some(Place::Ranges(list))
    }

    /// The expression for a whole variable; empty if nothing of it is known.
    fn describe(&self, tracks: &[Track], size: u64, moment: &mut ProgramPoint) -> Vec<Operation> {
        let mut pieces = Pieces::default();
        for track in tracks {
            let (binding, positions) = track.at(moment.position);
            moment.positions = moment.positions.start.max(positions.start)..moment.positions.end.min(positions.end);
            let Some(binding) = binding else { continue };
            let (offset, is_whole) = (track.fragment.start, track.fragment == WHOLE);
            let bits = if is_whole { size } else { track.fragment.end - offset };
            let is_plain = !binding.is_address
                && binding.values.len() == 1
                && computation(binding.expression).all(|(op, _)| op == dw_op::ARG || is(op, dw::DW_OP_stack_value));
            let words = binding.values.first().and_then(|value| value.as_inst()).map(|inst| self.values.words_of(inst));
            if let Some(words) = words.filter(|words| is_plain && words.len() > 1 && bits > self.word().into()) {
                for (word, low) in words.zip((0..bits).step_by(self.word() as usize)) {
                    let bits = (bits - low).min(self.word().into());
                    pieces.add(offset + low, bits, self.plain_word(word, bits, moment).unwrap_or_default());
                }
                continue;
            }
            let plain = is_plain.then(|| self.plain(binding.values[0], bits, moment)).flatten();
            match plain.or_else(|| self.computed(binding, bits, moment)).filter(|found| found.len() <= MOST_OPERATIONS)
            {
                Some(operations) if is_whole => return operations,
                Some(operations) => pieces.add(offset, bits, operations),
                None => {}
            }
        }
        Some(pieces.finish(size)).filter(|operations| operations.len() <= MOST_OPERATIONS).unwrap_or_default()
    }

    fn word(&self) -> u32 {
        self.function.machine.word.bits()
    }

    fn frame_address(&self, slot: Slot, offset: i64) -> Operation {
        Operation::Frame(self.layout.place(&self.function.frame, slot).wrapping_add(offset))
    }

    fn locate(&self, word: u32, moment: &mut ProgramPoint) -> Option<Location> {
        let (location, until) = self.locations.find(word, moment.point);
        (moment.until, moment.is_passing) = (moment.until.min(until), true);
        location
    }

    /// The place that holds the low `bits` of `value` as they are.
    fn plain(&self, value: Value, bits: u64, moment: &mut ProgramPoint) -> Option<Vec<Operation>> {
        let bytes: Vec<u8> = match self.ir.constant(value) {
            None => return self.plain_word(self.values.words_of(value.as_inst()?).next()?, bits, moment),
            Some(Const::Int(number)) => number.to_le_bytes().into(),
            Some(Const::Float(number)) => number.to_le_bytes().into(),
            Some(Const::WideInt(words)) => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Some(_) => return None,
        };
        let length = bits.div_ceil(8);
        let bytes = bytes
            .get(..length as usize)
            .filter(|_| length > 0 && length <= self.ir.alloc_size(self.ir.type_of(value)))?;
        Some(vec![Operation::Bytes(bytes.into())])
    }

    fn plain_word(&self, index: u32, bits: u64, moment: &mut ProgramPoint) -> Option<Vec<Operation>> {
        let word =
            Some(self.values.words[index as usize]).filter(|word| (1..=word.intact_bits.into()).contains(&bits))?;
        Some(vec![match word.holder {
            Holder::Constant(number) => {
                Operation::Bytes(i128::from(number).to_le_bytes()[..bits.div_ceil(8) as usize].into())
            }
            Holder::Register(..) => match self.locate(index, moment)? {
                Location::Register(register) => Operation::Register(self.function.machine.register(register).dwarf),
                Location::Slot(slot) => self.frame_address(slot, 0),
            },
            Holder::Slot(..) | Holder::Nothing => return None,
        }])
    }

    fn computed(&self, binding: Binding, bits: u64, moment: &mut ProgramPoint) -> Option<Vec<Operation>> {
        let Binding { values, is_list, expression, is_address } = binding;
        let operand = |evaluator: &mut Evaluator, index: usize| self.push(evaluator, *values.get(index)?, moment);
        Evaluator::new(self.word()).run(expression, is_list, is_address, bits, operand)
    }

    /// Pushes an integer or a pointer.
    fn push(&self, evaluator: &mut Evaluator, value: Value, moment: &mut ProgramPoint) -> Option<()> {
        let (ir, ty) = (self.ir, self.ir.type_of(value));
        let bits = if ty.is_pointer() { self.word() } else { ty.int_bits()? };
        let operation = match ir.constant(value) {
            None => return self.push_result(evaluator, value.as_inst()?, bits, moment),
            Some(Const::Int(_)) => Operation::Number(ir.as_i64(value)?),
            Some(Const::Zero) => Operation::Number(0),
            Some(Const::Global(global)) => {
                Operation::Address(Some(SymbolId(global.index() as u32)).filter(|&id| has_address(&self.symbols[id]))?)
            }
            Some(_) => return None,
        };
        evaluator.push([operation], bits)
    }

    fn push_result(
        &self,
        evaluator: &mut Evaluator,
        inst: ir::Inst,
        bits: u32,
        moment: &mut ProgramPoint,
    ) -> Option<()> {
        if let Some(operations) = self.fetch(inst, bits, moment) {
            return evaluator.push(operations, bits);
        }
        // An extension that was removed, converted or folded is done again by the debugger.
        let operand = extended_by(self.ir, inst)?;
        let from = self.ir.type_of(operand).int_bits()?;
        let narrow = self.fetch(inst, from, moment).or_else(|| self.fetch(operand.as_inst()?, from, moment))?;
        evaluator.push(narrow, from)?;
        evaluator.extend(from, self.ir.body[inst].opcode == Opcode::SExt)?;
        evaluator.narrow(bits)
    }

    /// What pushes a word whose low `bits` are those of the result of `inst`.
    fn fetch(&self, inst: ir::Inst, bits: u32, moment: &mut ProgramPoint) -> Option<Vec<Operation>> {
        let index = self.values.words_of(inst).next()?;
        let word = Some(self.values.words[index as usize]).filter(|word| bits <= word.intact_bits)?;
        Some(match word.holder {
            Holder::Constant(number) => vec![Operation::Number(number)],
            Holder::Slot(slot, offset, 0) => vec![self.frame_address(slot, offset)],
            Holder::Slot(slot, offset, align_log2) => {
                vec![
                    self.frame_address(slot, offset),
                    Operation::Number(-1 << align_log2),
                    Operation::Plain(dw::DW_OP_and),
                ]
            }
            Holder::Register(reg, _) if self.function.ty(reg).is_scalar_int() => match self.locate(index, moment)? {
                Location::Register(register) => {
                    vec![Operation::Contents(self.function.machine.register(register).dwarf)]
                }
                Location::Slot(slot) => vec![self.frame_address(slot, 0), Operation::Plain(dw::DW_OP_deref)],
            },
            Holder::Register(..) | Holder::Nothing => return None,
        })
    }
}
