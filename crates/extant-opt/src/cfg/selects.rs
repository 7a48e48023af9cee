//! If-conversion: a branch around a few harmless instructions becomes selects, and two tests of one value become one.
//!
//! Needs a tidy function. Blocks are merged as it goes, so that a nest of branches is done in one pass.

use cranelift_entity::SecondaryMap;
use extant_edit::build::Build;
use extant_edit::editor::Editor;
use extant_ir::{Block, Detail, Inst, IntPredicate, MdKind, Opcode, Value};
use smallvec::SmallVec;

use crate::debug;
use crate::tidy::has_label;

/// What the instructions that run needlessly and the selects may cost together, if the join then goes, and if it stays.
const BUDGETS: [u32; 2] = [5, 2];
/// A join with more edges than this is left alone, since each change looks through its phis.
const MAX_EDGES: usize = 32;
/// A branch that goes one way this many times as often as the other is predicted well.
const PREDICTABLE: u64 = 99;

struct Converter<'e, 'a> {
    editor: &'e mut Editor<'a>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

/// Gives the number of branches that it has removed.
pub(crate) fn run(editor: &mut Editor) -> u64 {
    let mut predecessors = SecondaryMap::with_capacity(editor.body.block_count());
    editor
        .body
        .blocks()
        .for_each(|block| predecessors[block] = SmallVec::from_slice(editor.graph.cfg.predecessors(block)));
    let (mut converter, mut count) = (Converter { editor, predecessors }, 0);
    for mut head in converter.editor.body.blocks() {
        while converter.is_live(head) && converter.convert(head).or_else(|| converter.merge_tests(head)).is_some() {
            count += 1;
            // It may now be the side of a branch further up.
            if let (&[above], Some(_)) = (&converter.predecessors[head][..], converter.editor.jump_target(head)) {
                head = above;
            }
        }
    }
    count
}

impl Converter<'_, '_> {
    fn is_live(&self, block: Block) -> bool {
        block == Block::ENTRY || !self.predecessors[block].is_empty()
    }

    fn has_one_entry(&self, block: Block) -> bool {
        self.predecessors[block].len() == 1
            && !has_label(self.editor, block)
            && self.editor.body.phis(block).next().is_none()
    }

    /// What it costs to run all of `block` but its terminator in any case, if that is harmless and at most `budget`.
    fn cost(&self, block: Block, budget: u32) -> Option<u32> {
        let (editor, last) = (&*self.editor, self.editor.terminator(block));
        editor.body.insts(block).take_while(|&inst| inst != last).zip(0..).try_fold(0, |sum, (inst, count)| {
            let is_harmless = match editor.body[inst].opcode {
                Opcode::Load => editor.is_simple_access(inst) && editor.can_load(inst, editor.operand(inst, 0)),
                Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem | Opcode::FDiv | Opcode::FRem => false,
                _ => editor.can_speculate(inst) && editor.view().intrinsic(inst) != Some(extant_ir::Intrinsic::Sqrt),
            };
            let cost = editor.cost(inst).max((editor.body[inst].opcode == Opcode::GetElementPtr).into());
            Some(sum + cost).filter(|&sum| is_harmless && sum <= budget && count < 4 * budget)
        })
    }

    /// Moves all of `side` but its terminator to the end of `head`.
    fn speculate(&mut self, side: Block, head: Block) {
        let (end, last) = (self.editor.terminator(head), self.editor.terminator(side));
        self.editor
            .insts(side)
            .into_iter()
            .filter(|&inst| inst != last)
            .for_each(|inst| self.editor.speculate(inst, end));
        self.predecessors[side].clear();
    }

    fn is_predictable(&self, branch: Inst) -> bool {
        matches!(self.editor.weights(branch).as_deref(), Some(&[a, b]) if a.max(b) / PREDICTABLE >= a.min(b))
            && self.editor.body.attachment(branch, MdKind::Unpredictable).is_none()
    }

    fn convert(&mut self, head: Block) -> Option<()> {
        let ((condition, targets), branch) = (self.editor.branch(head)?, self.editor.terminator(head));
        let beyond = targets.map(|side| self.editor.jump_target(side).filter(|_| self.has_one_entry(side)));
        let (join, sources) = match (beyond, targets) {
            ([Some(a), Some(b)], _) if a == b => (a, targets),
            ([Some(join), _], [side, other]) if join == other => (join, [side, head]),
            ([_, Some(join)], [other, side]) if join == other => (join, [head, side]),
            _ => return None,
        };
        let edges = self.predecessors[join].len();
        (edges <= MAX_EDGES
            && sources[0] != sources[1]
            && !self.editor.graph.is_header(join)
            && !self.is_predictable(branch))
        .then_some(())?;
        let mut budget = BUDGETS[usize::from(edges > 2)];
        let sides = || sources.into_iter().filter(|&side| side != head);
        for side in sides() {
            budget -= self.cost(side, budget)?;
        }
        let mut choices = SmallVec::<[(Inst, [Value; 2]); 4]>::new();
        for phi in self.editor.body.phis(join) {
            let [yes, no] = [self.editor.input(phi, sources[0])?, self.editor.input(phi, sources[1])?];
            if yes != no {
                budget =
                    budget.checked_sub(1).filter(|_| !self.editor.view().is_aggregate(self.editor.body[phi].ty))?;
            }
            choices.push((phi, [yes, no]));
        }
        for side in sides() {
            self.speculate(side, head);
            debug::forget_block(self.editor, side, join);
        }
        for (phi, [yes, no]) in choices {
            let value = if yes == no { yes } else { self.editor.before(branch).select(condition, yes, no) };
            if let Some(select) = value.as_inst().filter(|_| yes != no) {
                let hints = self.editor.body.attachments(branch).to_vec();
                self.editor.body.set_attachments(select, &hints);
                self.editor
                    .body
                    .retain_attachments(select, |kind| matches!(kind, MdKind::Prof | MdKind::Unpredictable));
            }
            let others = self.editor.body.incoming(phi).filter(|(_, from)| !sources.contains(from));
            self.editor.body.set_operands(phi, &extant_edit::editor::phi_operands(others.chain([(value, head)])));
        }
        self.editor.set_terminator(branch, Opcode::Br, &[join.into()]);
        self.predecessors[join].retain(|from| !sources.contains(from));
        self.predecessors[join].push(head);
        if edges == 2 && !has_label(self.editor, join) && self.has_small_successors(join) {
            for phi in self.editor.body.phis(join).collect::<SmallVec<[_; 4]>>() {
                self.editor.replace(phi, self.editor.operand(phi, 0));
            }
            self.take_over_edges(join, head);
            self.editor.body.move_rest(self.editor.start_of(join), head);
            self.editor.body.erase(branch);
            self.editor.add_jump(join, join, branch);
        }
        Some(())
    }

    fn has_small_successors(&self, block: Block) -> bool {
        self.editor
            .body
            .successors(block)
            .zip(0..)
            .all(|(next, count)| count < MAX_EDGES && self.predecessors[next].len() <= MAX_EDGES)
    }

    /// Makes the successors of `old` expect to be reached from `new`.
    fn take_over_edges(&mut self, old: Block, new: Block) {
        for next in self.editor.body.successors(old).collect::<SmallVec<[_; 2]>>() {
            self.predecessors[next].retain(|from| *from != old && *from != new);
            self.predecessors[next].push(new);
            for phi in self.editor.body.phis(next).collect::<SmallVec<[_; 4]>>() {
                self.editor
                    .body
                    .operands_mut(phi)
                    .iter_mut()
                    .filter(|from| **from == old.into())
                    .for_each(|from| *from = new.into());
            }
        }
        self.predecessors[old].clear();
    }

    /// The value that `condition` tests against constants, in a way that the rules can join with another such test.
    fn subject(&self, condition: Value) -> Option<(Value, bool)> {
        let (editor, test) = (&*self.editor, condition.as_inst()?);
        let Detail::ICmp(predicate) = editor.body[test].detail else { return None };
        let (value, bound) = (editor.operand(test, 0), editor.view().as_u64(editor.operand(test, 1))?);
        if !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) {
            return Some((value, false));
        }
        let mask =
            editor.producer(value, Opcode::And).filter(|&mask| bound == 0 && editor.operand(mask, 1).is_const())?;
        Some((editor.operand(mask, 0), true))
    }

    /// Joins the branch of `head` with one right after it that has a target in common.
    fn merge_tests(&mut self, head: Block) -> Option<()> {
        let (first, targets) = self.editor.branch(head)?;
        let (stays_on_true, side, second, ends) = [true, false].into_iter().find_map(|on_true| {
            let (side, exit) = (targets[usize::from(!on_true)], targets[usize::from(on_true)]);
            let (second, ends) =
                self.editor.branch(side).filter(|(_, ends)| ends.contains(&exit) && ends[0] != ends[1])?;
            self.has_one_entry(side).then_some((on_true, side, second, ends))
        })?;
        let (exit, branch) = (targets[usize::from(stays_on_true)], self.editor.terminator(head));
        let is_weighted = |block| self.editor.weights(self.editor.terminator(block)).is_some();
        (self.subject(first)? == self.subject(second)?
            && self.has_small_successors(side)
            && !is_weighted(head)
            && !is_weighted(side))
        .then_some(())?;
        self.cost(side, 2)?;
        self.editor
            .body
            .phis(exit)
            .all(|phi| self.editor.input(phi, head) == self.editor.input(phi, side))
            .then_some(())?;
        let onward = ends[usize::from(ends[0] == exit)];
        self.speculate(side, head);
        ends.into_iter().for_each(|end| debug::forget_block(self.editor, side, end));
        let builder = &mut self.editor.before(branch);
        let [first, second] = [(first, stays_on_true), (second, ends[0] == onward)]
            .map(|(test, holds)| if holds { test } else { builder.not(test) });
        let both = builder.select(first, second, Value::FALSE);
        self.take_over_edges(side, head);
        self.editor.set_terminator(branch, Opcode::Br, &[both, onward.into(), exit.into()]);
        Some(())
    }
}
