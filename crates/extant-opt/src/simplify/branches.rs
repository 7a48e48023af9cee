//! Terminators, and the edges on which the branch that comes next is already decided.

use extant_bits::{Op, Predicate};
use extant_edit::bits::{bit_op, comparison, integer};
use extant_edit::build::Build;
use extant_edit::editor::phi_operands;
use extant_ir::{Block, Detail, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::Rewriter;
use super::conditions::DEPTH;
use crate::thread::Thread;

/// No edges are threaded out of a `switch`, or into a phi, with more operands than this.
const MAX_OPERANDS: usize = 512;
/// How many instructions may lie between a landing pad and a `resume` that make it needless.
const MAX_CLEANUP: usize = 32;

impl Rewriter<'_, '_> {
    pub(super) fn terminator(&mut self, inst: Inst) {
        match self.editor.body[inst].opcode {
            Opcode::Br => self.simplify_branch(inst),
            Opcode::Switch => self.simplify_switch(inst),
            Opcode::Invoke => self.simplify_invoke(inst),
            _ => {}
        }
    }

    /// Makes `terminator` another one.
    pub(super) fn end_with(&mut self, terminator: Inst, opcode: Opcode, operands: &[Value]) {
        self.tables.released.extend(self.editor.body.operands(terminator));
        operands.iter().filter_map(|operand| operand.as_inst()).for_each(|used| self.tables.entries[used].uses += 1);
        self.editor.set_terminator(terminator, opcode, operands);
        self.changes += 1;
    }

    fn simplify_branch(&mut self, inst: Inst) {
        let Some((condition, [yes, no])) = self.editor.branch(self.block) else { return };
        if let Some(not) =
            self.editor.producer(condition, Opcode::Xor).filter(|&not| self.editor.operand(not, 1) == Value::TRUE)
        {
            self.swap_arms(inst);
            self.set_operand(inst, 0, self.editor.operand(not, 0));
            return self.simplify_branch(inst);
        }
        let holds = match condition {
            _ if condition == Value::TRUE || yes == no => true,
            _ if condition == Value::FALSE || condition.is_undefined() => false,
            _ if self.editor.is_unreachable(yes) || self.editor.is_unreachable(no) => {
                let holds = self.editor.is_unreachable(no);
                self.assume(condition, holds, DEPTH);
                holds
            }
            _ => return,
        };
        self.end_with(inst, Opcode::Br, &[if holds { yes } else { no }.into()]);
    }

    fn simplify_switch(&mut self, inst: Inst) {
        let value = self.editor.operand(inst, 0);
        if let Some(target) = self.switch_target(inst, value) {
            return self.end_with(inst, Opcode::Br, &[target.into()]);
        }
        if let Some(select) = self.editor.producer(value, Opcode::Select)
            && let [Some(yes), Some(no)] = [1, 2].map(|arm| self.switch_target(inst, self.editor.operand(select, arm)))
        {
            self.end_with(inst, Opcode::Br, &[self.editor.operand(select, 0), yes.into(), no.into()]);
            return self.simplify_branch(inst);
        }
        self.drop_cases(inst, value);
        let default = self.editor.body.operands(inst)[1];
        if let &[_, _, case, target] = self.editor.body.operands(inst) {
            let (weights, condition) = (self.editor.weights(inst), self.compare(Predicate::Eq, value, case));
            self.end_with(inst, Opcode::Br, &[condition, target, default]);
            weights.inspect(|weights| self.editor.set_weights(inst, &[weights[1], weights[0]]));
            return self.simplify_branch(inst);
        } else if self.editor.body.operands(inst).len() == 2 {
            return self.end_with(inst, Opcode::Br, &[default]);
        }
        for (case, target) in self.editor.body.cases(inst) {
            let slot = &mut self.tables.flow.cases[target];
            *slot = Some((self.block, Some(case).filter(|_| slot.is_none_or(|(from, _)| from != self.block))));
        }
    }

    /// Where `switch` goes for `value`, if that is a constant.
    fn switch_target(&self, switch: Inst, value: Value) -> Option<Block> {
        (value.is_undefined() || integer(self.view(), value).is_some()).then_some(())?;
        let body = &self.editor.body;
        body.cases(switch)
            .find(|&(case, _)| case == value)
            .map(|(_, target)| target)
            .or(body.operands(switch)[1].as_block())
    }

    /// Drops the cases that cannot occur or that go where the default does. If the default cannot occur, and that
    /// leaves at most two targets, the last case takes its place.
    fn drop_cases(&mut self, switch: Inst, value: Value) -> Option<()> {
        let (view, range, facts) = (self.view(), self.range(value, DEPTH)?, self.facts(value));
        let mut default = view.operands(switch)[1].as_block()?;
        let excluded: SmallVec<[Value; 4]> =
            self.conditions(value).filter(|(orders, _)| orders.implies(Predicate::Ne)).map(|row| row.1).collect();
        let is_possible = |case: Value| {
            let allows =
                |is_signed, number: i128| (range.interval(is_signed).0..=range.interval(is_signed).1).contains(&number);
            let (Some(unsigned), Some(signed)) = (view.as_u64(case), view.as_i64(case)) else { return true };
            facts.allows(unsigned.into())
                && allows(false, unsigned.into())
                && allows(true, signed.into())
                && !excluded.contains(&case)
        };
        let mut cases: Vec<(usize, (Value, Block))> =
            (1..).zip(view.cases(switch)).filter(|(_, (case, _))| is_possible(*case)).collect();
        let (least, greatest) = range.interval(false);
        let (mut rows, is_complete) = (vec![0], greatest - least < cases.len() as i128);
        if is_complete || self.editor.is_unreachable(default) {
            cases.retain(|&(_, (_, target))| !self.editor.is_unreachable(target));
            let others = |target| cases.iter().filter(|case| case.1.1 != target).count();
            if let Some(&(row, (_, target))) = cases.iter().rev().take(2).find(|case| others(case.1.1) <= 1) {
                (rows[0], default) = (row, target);
            }
        }
        cases.retain(|&(_, (_, target))| target != default);
        (2 * cases.len() + 2 < view.operands(switch).len()).then_some(())?;
        rows.extend(cases.iter().map(|case| case.0));
        let weights = self.editor.weights(switch);
        let operands = phi_operands([(value, default)].into_iter().chain(cases.into_iter().map(|case| case.1)));
        self.end_with(switch, Opcode::Switch, &operands);
        self.editor
            .set_weights(switch, &weights.map(|weights| rows.iter().map(|&row| weights[row]).collect::<Vec<_>>())?);
        Some(())
    }

    fn simplify_invoke(&mut self, inst: Inst) {
        let operands = self.editor.body.operands(inst);
        let &[normal, unwind, callee] = &operands[operands.len() - 3..] else { return };
        let (Some(normal), Some(unwind)) = (normal.as_block(), unwind.as_block()) else { return };
        if self.editor.effects(inst).may_unwind && self.only_resumes(unwind).is_none() {
            return;
        }
        let operands = [&operands[..operands.len() - 3], &[callee]].concat();
        self.editor.body.set_operands(inst, &operands);
        self.editor.body[inst].opcode = Opcode::Call;
        self.editor.body.retain_attachments(inst, |kind| kind != extant_ir::MdKind::Prof);
        self.editor.add_jump(self.block, normal, inst);
        self.changes += 1;
        self.visit(inst);
    }

    /// Succeeds if the landing pad `pad` catches nothing, and does nothing but pass its exception on.
    fn only_resumes(&self, pad: Block) -> Option<()> {
        let editor = &*self.editor;
        let landing = editor.body.insts(pad).find(|&inst| editor.body[inst].opcode == Opcode::LandingPad)?;
        editor.body.operands(landing).is_empty().then_some(())?;
        // The values that are the exception, or that hold it first.
        let mut exception = SmallVec::<[Value; 8]>::from_slice(&[landing.into()]);
        let (mut inst, mut from, mut block) = (editor.body.next_inst(landing)?, pad, pad);
        for _ in 0..MAX_CLEANUP {
            let operands = editor.body.operands(inst);
            let source = match editor.body[inst].opcode {
                Opcode::Resume => return exception.contains(&editor.operand(inst, 0)).then_some(()),
                Opcode::Br => {
                    (from, block) = (block, editor.jump_target(block)?);
                    inst = editor.body.first_inst(block)?;
                    continue;
                }
                Opcode::Phi if operands.len() <= MAX_OPERANDS => editor.input(inst, from),
                Opcode::ExtractValue => operands[1].is_zero().then_some(operands[0]),
                Opcode::InsertValue => Some(operands[usize::from(operands[2].is_zero())]),
                _ if editor.has_side_effects(inst) && !editor.is_hint(inst) => return None,
                _ => None,
            };
            if source.is_some_and(|source| exception.contains(&editor.resolve(source))) {
                exception.push(inst.into());
            }
            inst = editor.body.next_inst(inst)?;
        }
        None
    }

    /// Notes each edge from `block` on which the branch of the next block is decided.
    pub(super) fn find_threads(&mut self, block: Block) {
        let last = self.editor.terminator(block);
        if !self.editor.can_redirect(block) || self.editor.body.operands(last).len() > MAX_OPERANDS {
            return;
        }
        for position in 0..self.editor.graph.cfg.successors(block).len() {
            let (editor, next) = (&*self.editor, self.editor.graph.cfg.successors(block)[position]);
            if self.tables.is_settled[block] && self.tables.is_settled[next] {
                continue;
            }
            let branch = editor.terminator(next);
            let is_conditional = editor.body[branch].opcode == Opcode::Switch || editor.branch(next).is_some();
            let is_join = (2..=MAX_OPERANDS / 2).contains(&editor.graph.cfg.predecessors(next).len());
            if !is_conditional || !is_join || editor.graph.is_header(next) || !self.is_live_edge(block, next) {
                continue;
            }
            let count = self.tables.conditions.count();
            self.assume_edge(block, next);
            let value = self.value_on_edge(self.editor.operand(branch, 0), next, 2 * DEPTH);
            self.tables.conditions.truncate(count);
            let target = value.and_then(|value| match self.editor.branch(next) {
                Some((_, targets)) => {
                    (value == Value::TRUE || value == Value::FALSE).then(|| targets[usize::from(value == Value::FALSE)])
                }
                None => self.switch_target(branch, value),
            });
            self.tables.threads.extend(target.map(|target| Thread { from: block, block: next, target }));
        }
    }

    /// A constant, or a value from before `next`, that `value` equals when control comes from the current block.
    fn value_on_edge(&mut self, mut value: Value, next: Block, depth: u32) -> Option<Value> {
        let is_in_next = |this: &Self, value: Value| {
            value.as_inst().is_some_and(|inst| this.editor.body.block_of(inst) == Some(next))
        };
        if let Some(phi) = self.editor.producer(value, Opcode::Phi).filter(|_| is_in_next(self, value)) {
            value = self.editor.input(phi, self.block)?;
        }
        let Some(inst) = value.as_inst() else { return Some(value) };
        let (data, is_new) = (self.editor.body[inst], is_in_next(self, value));
        if let Some(constant) = self.constant_here(value) {
            return Some(constant);
        }
        let is_logic = data.ty == extant_ir::Type::I1;
        let computed =
            (depth > 0 && (is_new || is_logic)).then(|| self.compute_on_edge(inst, next, depth - 1)).flatten();
        let by_range = || self.range(value, DEPTH).and_then(|range| range.as_constant());
        match computed {
            None if is_new => None,
            None => Some(by_range().map_or(value, |bits| self.bits(data.ty, bits))),
            _ => computed,
        }
    }

    fn compute_on_edge(&mut self, inst: Inst, next: Block, depth: u32) -> Option<Value> {
        let (data, operands) = (self.editor.body[inst], self.editor.operands(inst));
        let op = match data.detail {
            Detail::ICmp(predicate) => Op::Compare(comparison(predicate)),
            _ => bit_op(self.view(), inst).filter(|_| data.opcode != Opcode::Call)?.0,
        };
        self.type_of(operands[0]).is_scalar().then_some(())?;
        let inputs: SmallVec<[_; 3]> =
            operands.iter().map(|&operand| self.value_on_edge(operand, next, depth)).collect();
        let truth = |holds| if holds { Value::TRUE } else { Value::FALSE };
        match (op, &inputs[..]) {
            (Op::Compare(predicate), &[Some(a), Some(b)]) => self.decide(predicate, a, b).map(truth),
            (Op::Select, &[Some(Value::TRUE), chosen, _] | &[Some(Value::FALSE), _, chosen]) => chosen,
            (Op::Select, &[_, Some(yes), Some(no)]) if yes == no => Some(yes),
            (Op::And, _) if inputs.contains(&Some(Value::FALSE)) => Some(Value::FALSE),
            (Op::Or, _) if inputs.contains(&Some(Value::TRUE)) => Some(Value::TRUE),
            _ => {
                let mut values = [0; 3];
                for (bits, input) in values.iter_mut().zip(inputs) {
                    *bits = integer(self.view(), input?)?;
                }
                let bits = op.evaluate(data.ty.int_bits()?, self.type_of(operands[0]).int_bits()?, values)?;
                Some(self.bits(data.ty, bits))
            }
        }
    }
}
