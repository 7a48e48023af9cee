//! Branch relaxation: chooses the branches that must take a longer form.
//!
//! Lengthening one branch can put others out of reach. That is worked out on the list of branches alone, so the
//! function is usually encoded just once more. A chain in which each branch pushes the next over its limit would take
//! a round for each link; after a few rounds, distances are therefore overstated by a factor that doubles each time.

use extant_mir::{Block, Function, SecondaryMap, Unsupported};

use super::Emission;
use super::encode::Encoded;

/// How many rounds use exact distances.
const EXACT_ROUNDS: u32 = 16;

#[derive(Clone, Copy, Debug, Default)]
struct Plan {
    offset: u32,
    is_chosen: bool,
}

#[derive(Debug, Default)]
pub(super) struct Relaxer {
    /// Indexed as the buffer's branches.
    branches: Vec<Plan>,
    block_starts: SecondaryMap<Block, u32>,
}

impl Relaxer {
    /// Relaxes every branch in `code` that does not reach, or that will not once the others have grown.
    pub fn relax(&mut self, function: &mut Function, target: &dyn Emission, code: &Encoded) -> Result<(), Unsupported> {
        self.branches.clear();
        self.branches.resize(code.buffer.branches.len(), Plan::default());
        self.block_starts.resize(function.block_count());
        for round in 0u32.. {
            self.predict_offsets(function, code);
            if !self.choose(code, round.saturating_sub(EXACT_ROUNDS).min(30)) {
                break;
            }
        }
        let mut previous = None;
        for (branch, _) in code.buffer.branches.iter().zip(&self.branches).filter(|(_, plan)| plan.is_chosen) {
            if previous.replace(branch.inst) != Some(branch.inst) && !target.relax(function, branch.inst) {
                let origin = function[branch.inst].origin;
                return Err(Unsupported::new(origin, "the function is too large for this branch to reach its block"));
            }
        }
        Ok(())
    }

    /// Finds where blocks and branches will be when the chosen branches have grown.
    fn predict_offsets(&mut self, function: &Function, code: &Encoded) {
        let mut branches = code.buffer.branches.iter().zip(&mut self.branches).peekable();
        let mut shift = 0;
        for (position, &block) in function.layout.iter().enumerate() {
            let old = code.blocks[block];
            let start = (old.unpadded + shift).next_multiple_of(1 << function[block].align_log2);
            self.block_starts[block] = start;
            shift = start - old.start;
            let end =
                function.layout.get(position + 1).map_or(code.buffer.offset(), |next| code.blocks[*next].unpadded);
            while let Some((branch, plan)) = branches.next_if(|(branch, _)| branch.offset < end) {
                plan.offset = branch.offset + shift;
                shift += if plan.is_chosen { branch.kind.growth.into() } else { 0 };
            }
        }
    }

    /// Chooses the branches that cannot reach `2^caution` times as far as they must. Returns whether there were any.
    fn choose(&mut self, code: &Encoded, caution: u32) -> bool {
        let mut changed = false;
        for (branch, plan) in code.buffer.branches.iter().zip(&mut self.branches).filter(|(_, plan)| !plan.is_chosen) {
            let distance = i64::from(self.block_starts[branch.to]) - i64::from(plan.offset) + branch.addend;
            let caution = if branch.kind.growth == 0 { 0 } else { caution };
            plan.is_chosen = !(branch.kind.patch)(&mut [0; 16], distance << caution);
            changed |= plan.is_chosen;
        }
        changed
    }
}
