//! One trip of an innermost loop: its blocks and instructions in order, and which values are the same in every trip.

use cranelift_entity::SecondaryMap;
use extant_edit::editor::Editor;
use extant_edit::loops::{Counter, Outline};
use extant_graph::Loop;
use extant_ir::{Block, Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Result;
use crate::remark::Obstacle;

/// They bound the work on one loop. A set of blocks is the bits of a `u32`.
const MAX_BLOCKS: usize = 24;
const MAX_STEPS: usize = 300;

/// A condition, and a value that it has.
pub(crate) type Condition = (Value, bool);

/// An instruction of the loop, other than a branch.
pub(crate) struct Step {
    pub inst: Inst,
    /// An index into [`Trip::blocks`].
    pub block: usize,
    /// A call has only its arguments, and a phi has an input for each of [`Trip::edges_into`].
    pub operands: SmallVec<[Value; 3]>,
    /// Whether it has one value in all trips. For a load, that rests on checks of the stores.
    pub is_uniform: bool,
}

/// A forward edge between two of [`Trip::blocks`].
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub condition: Option<Condition>,
}

/// A way out of the loop, which every trip that comes so far tests.
#[derive(Clone, Copy)]
pub(crate) struct Exit {
    /// What holds if it is not taken.
    pub stays: Condition,
    pub target: Block,
}

/// A phi of the header.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub phi: Inst,
    pub start: Value,
    pub next: Value,
    pub counter: Option<Counter>,
}

#[derive(Default)]
pub(crate) struct Trip {
    /// In reverse postorder, from the header to the latch.
    pub blocks: Vec<Block>,
    pub edges: Vec<Edge>,
    /// In order. The last is the latch's.
    pub exits: Vec<Exit>,
    /// The first are the phis of `carried`.
    pub steps: Vec<Step>,
    pub carried: Vec<Carried>,
    /// The invariant condition that is taken to be known.
    pub assumption: Option<Condition>,
    /// Whether it holds hints, which are no steps.
    pub has_hints: bool,
    places: FxHashMap<Inst, usize>,
    /// What stands for the phis and selects that the assumption decides.
    decided: FxHashMap<Inst, Value>,
}

/// What plainly stands in the way in each innermost loop. Most loops get no further.
pub(crate) fn screen(editor: &Editor) -> SecondaryMap<Loop, Option<Obstacle>> {
    let (view, loops) = (editor.view(), &editor.graph.loops);
    let obstacle = |inst: Inst| match view[inst].opcode {
        Opcode::Br => None,
        Opcode::Call if is_ignored(editor, inst) => None,
        Opcode::Call if view.intrinsic(inst).is_some() && !editor.has_side_effects(inst) => None,
        opcode if opcode.is_call() => Some(Obstacle::Call),
        opcode if opcode.is_terminator() || opcode == Opcode::Alloca => Some(Obstacle::Irregular),
        _ => (editor.touches_memory(inst) && !editor.is_simple_access(inst)).then_some(Obstacle::Ordered),
    };
    let (mut verdicts, mut sizes) =
        (SecondaryMap::<_, Option<Obstacle>>::new(), SecondaryMap::<Loop, [usize; 2]>::new());
    for &block in editor.graph.cfg.order() {
        let Some(id) = loops.innermost(block).filter(|&id| loops.is_leaf(id) && verdicts[id].is_none()) else {
            continue;
        };
        let [blocks, steps] = &mut sizes[id];
        (*blocks, *steps) = (*blocks + 1, *steps + view.insts(block).count());
        let is_large = *blocks > MAX_BLOCKS || *steps > MAX_STEPS;
        verdicts[id] = view.insts(block).find_map(obstacle).or(is_large.then_some(Obstacle::TooLarge));
    }
    verdicts
}

fn is_ignored(editor: &Editor, inst: Inst) -> bool {
    matches!(editor.view().intrinsic(inst), Some(Intrinsic::Assume | Intrinsic::NoAliasScopeDecl))
}

impl Trip {
    /// With `hoists_loads`, a load from a fixed address counts as uniform.
    pub fn of(editor: &Editor, outline: &Outline, assumption: Option<Condition>, hoists_loads: bool) -> Result<Trip> {
        let mut trip = Trip { assumption, ..Trip::default() };
        trip.find_paths(editor, outline)?;
        let (mut has_stored, latch) = (false, outline.latch.ok_or(Obstacle::Irregular)?);
        for block in 0..trip.blocks.len() {
            for inst in editor.body.insts(trip.blocks[block]) {
                let opcode = editor.body[inst].opcode;
                trip.has_hints |= is_ignored(editor, inst);
                if opcode == Opcode::Br || is_ignored(editor, inst) {
                    continue;
                }
                let operands = trip.read_operands(editor, block, inst);
                if let Some(value) = trip.decide(opcode, block, &operands) {
                    trip.decided.insert(inst, value);
                    continue;
                }
                let is_uniform = operands.iter().all(|&operand| trip.is_uniform(operand))
                    && match opcode {
                        // It is done early, so no address or exit may hang on what a store of the first trip changes.
                        Opcode::Load => {
                            let is_safe = trip.place(operands[0]).is_none() && trip.exits.len() == 1;
                            hoists_loads && trip.is_certain(block) && (!has_stored || is_safe)
                        }
                        _ => editor.can_speculate(inst),
                    };
                has_stored |= opcode == Opcode::Store;
                trip.places.insert(inst, trip.steps.len());
                trip.steps.push(Step { inst, block, operands, is_uniform });
            }
        }
        for phi in editor.body.phis(outline.header) {
            let inputs = editor.input(phi, outline.preheader).zip(editor.input(phi, latch));
            let (start, next) = inputs.ok_or(Obstacle::Irregular)?;
            let counter = outline.counter(editor, phi.into());
            trip.carried.push(Carried { phi, start, next: trip.resolve(next), counter });
        }
        let conditions = trip.edges.iter_mut().filter_map(|edge| edge.condition.as_mut());
        for (condition, _) in conditions.chain(trip.exits.iter_mut().map(|exit| &mut exit.stays)) {
            *condition = condition.as_inst().and_then(|inst| trip.decided.get(&inst)).copied().unwrap_or(*condition);
        }
        Ok(trip)
    }

    fn find_paths(&mut self, editor: &Editor, outline: &Outline) -> Result<()> {
        let (mut pending, mut exiting) = (Vec::<(usize, Block, Option<Condition>)>::new(), Vec::new());
        for &block in &outline.blocks {
            let (here, known) = (self.blocks.len(), self.edges.len());
            let entries = pending.extract_if(.., |edge| edge.1 == block);
            self.edges.extend(entries.map(|(from, _, condition)| Edge { from, to: here, condition }));
            if self.edges.len() == known && block != outline.header {
                continue;
            }
            self.blocks.push(block);
            let Some((condition, [yes, no])) = editor.branch(block) else {
                pending.push((here, editor.jump_target(block).ok_or(Obstacle::Irregular)?, None));
                continue;
            };
            match ([yes, no].map(|target| outline.contains(editor, target)), self.assumption) {
                (_, Some((assumed, value))) if assumed == condition => {
                    pending.push((here, if value { yes } else { no }, None));
                }
                ([true, true], _) if yes == no => return Err(Obstacle::Irregular),
                ([true, true], _) => {
                    pending.extend([(here, yes, Some((condition, true))), (here, no, Some((condition, false)))]);
                }
                ([stays, _], _) => {
                    self.exits.push(Exit { stays: (condition, stays), target: if stays { no } else { yes } });
                    exiting.push(here);
                    pending.push((here, if stays { yes } else { no }, None));
                }
            }
        }
        let last = self.blocks.len() - 1;
        if pending != [(last, outline.header, None)] {
            return Err(Obstacle::Irregular);
        }
        let is_counted = exiting.last() == Some(&last) && exiting.iter().all(|&block| self.is_certain(block));
        if is_counted { Ok(()) } else { Err(Obstacle::Uncounted) }
    }

    fn read_operands(&self, editor: &Editor, block: usize, inst: Inst) -> SmallVec<[Value; 3]> {
        if editor.body[inst].opcode == Opcode::Phi {
            let inputs = self.edges_into(block).filter_map(|edge| editor.input(inst, self.blocks[edge.from]));
            return inputs.map(|input| self.resolve(input)).collect();
        }
        let operands = editor.body.call(inst).map_or(editor.body.operands(inst), |call| call.args);
        operands.iter().map(|&operand| self.resolve(editor.resolve(operand))).collect()
    }

    fn decide(&self, opcode: Opcode, block: usize, operands: &[Value]) -> Option<Value> {
        match (opcode, self.assumption) {
            (Opcode::Phi, _) if block > 0 && operands.iter().all(|&input| input == operands[0]) => Some(operands[0]),
            (Opcode::Select, Some((assumed, value))) if operands[0] == assumed => {
                Some(operands[2 - usize::from(value)])
            }
            _ => None,
        }
    }

    /// What stands for `value` under the assumption.
    pub fn resolve(&self, value: Value) -> Value {
        value.as_inst().and_then(|inst| self.decided.get(&inst)).copied().unwrap_or(value)
    }

    /// The index of the step that gives `value`; none if that comes from outside.
    pub fn place(&self, value: Value) -> Option<usize> {
        self.places.get(&value.as_inst()?).copied()
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.place(value).is_none_or(|place| self.steps[place].is_uniform)
    }

    /// The counter that `value` is the phi of.
    pub fn counter(&self, value: Value) -> Option<Counter> {
        self.carried.get(self.place(value)?)?.counter
    }

    pub fn edges_into(&self, block: usize) -> impl DoubleEndedIterator<Item = Edge> {
        self.edges.iter().copied().filter(move |edge| edge.to == block)
    }

    /// Whether a trip that passes `from` and does not leave is sure to pass the later block `to`.
    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        !self.edges.iter().any(|edge| (from..to).contains(&edge.from) && edge.to > to)
    }

    /// Whether each whole trip passes `block`.
    pub fn is_certain(&self, block: usize) -> bool {
        self.leads_to(0, block)
    }

    /// The blocks that can be reached from `start` without leaving any of `barriers`, as a set.
    fn reach(&self, start: usize, barriers: u32) -> u32 {
        let step = |set: u32, edge: &Edge| set | ((set & !barriers) >> edge.from & 1) << edge.to;
        self.edges.iter().fold(1 << start, step)
    }

    /// Whether each whole trip passes one of `blocks`.
    pub fn is_covered_by(&self, blocks: impl Iterator<Item = usize>) -> bool {
        let set = blocks.fold(0, |set, block| set | 1 << block);
        (self.reach(0, set) & !set) >> (self.blocks.len() - 1) & 1 == 0
    }

    /// Whether one trip may pass both `first` and then `second`.
    pub fn may_pass_both(&self, first: usize, second: usize) -> bool {
        self.reach(first, 0) >> second & 1 != 0
    }

    /// The last block that every path to `block` passes before it.
    pub fn dominator(&self, block: usize) -> usize {
        (1..block).rev().find(|&above| self.reach(0, 1 << above) >> block & 1 == 0).unwrap_or(0)
    }
}
