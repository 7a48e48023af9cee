//! Conditional branches: their weights, and branches on `and` and `or`.
//!
//! A branch on `a && b` becomes two, so that neither comparison has to be turned into a value.

use extant_ir::{self as ir, Detail, IntPredicate, Intrinsic, MdKind, Opcode as Ir, Value};
use extant_mir::{Block, Flags, Weight};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::control::{Destination, LIKELY, UNKNOWN, UNLIKELY, constant_condition};

/// What the weights of a branch add up to, once they have been scaled.
const CERTAIN: f64 = (1 << 24) as f64;

/// A branch that is still to be made.
struct Test {
    /// The block that it ends; the current one if none.
    block: Option<Block>,
    condition: Value,
    destinations: [Destination; 2],
    /// The probability that the condition holds.
    chance: Option<f64>,
}

impl Lowering<'_> {
    pub(super) fn br(&mut self, inst: ir::Inst) {
        let operands = self.ir.body.operands(inst);
        let target = |index: usize| Destination::Ir(operands[index].as_block().expect("a branch names blocks"));
        let condition = match (operands, constant_condition(self.ir, operands[0])) {
            ([_], _) => return self.goto(inst, target(0)),
            (_, Some(holds)) => return self.goto(inst, target(if holds { 1 } else { 2 })),
            ([_, yes, no], _) if yes == no => return self.goto(inst, target(1)),
            _ => operands[0],
        };
        let destinations = [target(1), target(2)];
        let may_split = self.settings.optimize && self.ir.attachment(inst, MdKind::Unpredictable).is_none();
        let chance = self.profiled_chance(inst).or_else(|| self.expected_chance(condition));
        let mut tests: SmallVec<[Test; 4]> = smallvec![Test { block: None, condition, destinations, chance }];
        while let Some(test) = tests.pop() {
            if let Some(block) = test.block {
                self.enter(block);
            }
            match self.connective(test.condition).filter(|_| may_split) {
                Some((is_and, sides)) => tests.extend(self.split(&test, is_and, sides)),
                None => {
                    let condition = self.value(test.condition);
                    self.branch(condition, test.destinations, test.chance.map_or(UNKNOWN, weights));
                }
            }
        }
    }

    /// The jump for `inst`. It may be all the code of a statement such as `break`, at which a debugger must be able to
    /// stop, so it stays if not optimising. One that only hands the block's results to phis is part of an expression.
    pub(super) fn goto(&mut self, inst: ir::Inst, to: Destination) {
        let (ir, block) = (self.ir, self.current_block());
        self.jump(to);
        let has_phi = |to: Block| ir.first_inst(to).is_some_and(|first| ir.body[first].opcode == Ir::Phi);
        let is_alone = || ir.first_inst(self.source) == Some(inst);
        if !self.settings.optimize && (is_alone() || !ir.body.successors(self.source).any(has_phi)) {
            let jump = self.builder.terminator(block);
            self.builder[jump].flags = Flags::NO_MERGE;
        }
    }

    /// The tests of the second side and of the first. Each side is taken to decide equally often.
    fn split(&mut self, test: &Test, is_and: bool, [first, second]: [Value; 2]) -> [Test; 2] {
        let middle = self.new_block();
        let mut destinations = test.destinations;
        destinations[usize::from(!is_and)] = Destination::Inner(middle);
        let chances =
            test.chance.map(|p| if is_and { ((1.0 + p) / 2.0, 2.0 * p / (1.0 + p)) } else { (p / 2.0, p / (2.0 - p)) });
        let (first_chance, second_chance) = chances.unzip();
        [
            Test { block: Some(middle), condition: second, destinations: test.destinations, chance: second_chance },
            Test { block: None, condition: first, destinations, chance: first_chance },
        ]
    }

    /// If `condition` is better tested in two steps: whether it is an `and`, and its two sides.
    fn connective(&self, condition: Value) -> Option<(bool, [Value; 2])> {
        let ir = self.ir;
        let local = |value: Value| value.as_inst().filter(|&inst| ir.block_of(inst) == Some(self.source));
        let inst = local(condition)?;
        let (is_and, sides) = match (ir.body[inst].opcode, ir.operands(inst)) {
            (Ir::And, &[a, b]) | (Ir::Select, &[a, b, Value::FALSE]) => (true, [a, b]),
            (Ir::Or, &[a, b]) | (Ir::Select, &[a, Value::TRUE, b]) => (false, [a, b]),
            _ => return None,
        };
        let (a, b) = (sides[0].as_inst()?, sides[1].as_inst()?);
        let are_lanes = [a, b].iter().all(|&side| ir.body[side].opcode == Ir::ExtractElement);
        let has_test = local(sides[0]).is_some() || local(sides[1]).is_some();
        (self.usage(inst).uses == 1 && has_test && !are_lanes && !self.are_one_test(is_and, a, b))
            .then_some((is_and, sides))
    }

    /// Whether two comparisons fold into one: they have the same inputs, or ask whether `x | y` is zero.
    fn are_one_test(&self, is_and: bool, a: ir::Inst, b: ir::Inst) -> bool {
        let ir = self.ir;
        let (Detail::ICmp(first), Detail::ICmp(second)) = (ir.body[a].detail, ir.body[b].detail) else { return false };
        let (a, b) = (ir.operands(a), ir.operands(b));
        let zero_test = if is_and { IntPredicate::Eq } else { IntPredicate::Ne };
        a == b || a == [b[1], b[0]] || (a[1] == b[1] && a[1].is_zero() && first == zero_test && second == zero_test)
    }

    fn profiled_chance(&self, inst: ir::Inst) -> Option<f64> {
        let mut weights = self.ir.branch_weights(inst)?.map(|weight| weight as f64);
        let (yes, no) = (weights.next()?, weights.next()?);
        (yes + no > 0.0).then(|| yes / (yes + no))
    }

    /// What `llvm.expect` says about `condition`, directly or through a comparison with a constant.
    fn expected_chance(&self, condition: Value) -> Option<f64> {
        let ir = self.ir;
        let expected = |value: Value| {
            let call = value.as_inst().filter(|&call| ir.intrinsic(call) == Some(Intrinsic::Expect))?;
            ir.as_u64(ir.operands(call)[1])
        };
        let inst = condition.as_inst()?;
        let holds = match (ir.body[inst].detail, ir.operands(inst)) {
            (Detail::ICmp(IntPredicate::Eq), &[a, b]) => expected(a)? == ir.as_u64(b)?,
            (Detail::ICmp(IntPredicate::Ne), &[a, b]) => expected(a)? != ir.as_u64(b)?,
            _ => expected(condition)? != 0,
        };
        let [yes, no] = (if holds { LIKELY } else { UNLIKELY }).map(|weight| f64::from(weight.0));
        Some(yes / (yes + no))
    }
}

fn weights(chance: f64) -> [Weight; 2] {
    [weight(chance), weight(1.0 - chance)]
}

/// The weight of an edge that is taken with this probability.
pub(super) fn weight(chance: f64) -> Weight {
    Weight(((chance * CERTAIN) as u32).max(1))
}
