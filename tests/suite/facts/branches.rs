//! Checks what comparisons and branches state: each branch runs, after a comparison if it has none of its own.

use anyhow::{Result, ensure};
use extant_bits::{Facts, Predicate};
use extant_codegen::semantics::Semantics;
use extant_mir::{Inst, Operand};

use super::rigs::State;
use super::{Plan, Run};

/// How often each sample is tried.
const RUNS: usize = 6;

/// That the run at `index` takes its branch, or does not.
pub struct BranchClaim {
    text: String,
    index: usize,
    is_taken: bool,
}

impl Plan<'_> {
    fn semantics(&self, inst: Inst) -> Semantics {
        let mut semantics = Semantics::default();
        semantics.read(self.facts, &self.function, inst);
        semantics
    }

    /// Pairs each of `samples` that compares or branches with a random one that does the other.
    pub(super) fn add_branches(&mut self, samples: &[Inst]) {
        let does = |inst| (self.semantics(inst).is_comparison(), self.semantics(inst).branch_condition().is_some());
        let [whole, compares, branches] = [(true, true), (true, false), (false, true)]
            .map(|kind| samples.iter().copied().filter(|&inst| does(inst) == kind).collect::<Vec<_>>());
        for _ in 0..RUNS {
            whole.iter().for_each(|&branch| self.add_branch(branch, branch));
            for &compare in compares.iter().filter(|_| !branches.is_empty()) {
                let branch = self.dice.pick(&branches);
                self.add_branch(compare, branch);
            }
        }
    }

    /// Registers whose low bits are close to each other, to zero, or to a constant of `compare`.
    fn close_state(&mut self, compare: Inst) -> State {
        let constants = self.function.inputs(compare).iter().filter_map(|input| match *input {
            Operand::Imm(value) => Some(value as u64),
            _ => None,
        });
        let centers: Vec<u64> = constants.chain([0, self.dice.bits()]).collect();
        let center = self.dice.pick(&centers);
        std::array::from_fn(|_| {
            let dirt = self.dice.bits().unbounded_shl(self.dice.pick(&[7, 15, 31, 32, 64, 64]));
            center.wrapping_add_signed(self.dice.pick(&[0, 0, 1, -1])) ^ dirt
        })
    }

    fn add_branch(&mut self, compare: Inst, branch: Inst) {
        let (mut semantics, word) = (self.semantics(compare), self.function.machine.word.bits());
        let mut state = self.close_state(compare);
        state.iter_mut().for_each(|register| *register &= u64::MAX >> (64 - word));
        let value = |index: usize| {
            let place = self.place(self.function.inputs(compare)[index]);
            Some(place.map_or(Facts::unknown(word), |place| Facts::constant(word, state[place].into())))
        };
        let Some([a, b]) = semantics.compared_facts(value) else { return };
        let (Some(left), Some(right)) = (a.as_constant(), b.as_constant()) else { return };
        let predicate: Predicate = self.semantics(branch).branch_condition().expect("it is a branch");

        // The branch skips the mark. Its length may depend on its distance, but not between two short ones.
        let (last, mark) = (self.function.inputs(branch).len() - 1, self.rig.mark);
        self.function.set_input(branch, last, 8);
        let own = if self.rig.branches_from_start { self.encode(branch).len() } else { 0 };
        self.function.set_input(branch, last, (own + mark.len()) as i64);
        let insts = if compare == branch { &[branch][..] } else { &[compare, branch] };
        let texts: Vec<_> = insts.iter().map(|&inst| self.function.display_inst(inst).to_string()).collect();
        let text = format!("`{}` on {left:#x} and {right:#x}", texts.join("; "));
        let is_taken = predicate.holds(a.width(), left, right);
        self.branch_claims.push(BranchClaim { text, index: self.runs.len(), is_taken });
        self.runs.push(Run { offset: self.code.len(), stores: false, state });
        for &inst in insts {
            let code = self.encode(inst);
            self.code.extend(code);
            self.checked.insert(self.name(inst));
        }
        self.code.extend(mark.iter().chain(self.rig.ret));
    }

    pub(super) fn judge_branch(&self, claim: &BranchClaim, outcomes: &[(u64, State)]) -> Result<()> {
        let general = ..16;
        let is_taken = self.runs[claim.index].state[general] == outcomes[claim.index].1[general];
        ensure!(is_taken == claim.is_taken, "{} goes the other way than it claims", claim.text);
        Ok(())
    }
}
