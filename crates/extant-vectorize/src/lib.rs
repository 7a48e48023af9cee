//! Internal to extant: the loop vectoriser, and partial unrolling.
//!
//! Needs a tidy function whose loops are rotated. Each innermost loop whose trips can be counted may get new loops in
//! front of it, which do most of its trips in vectors, or in several copies of its body. Afterwards the intrinsics that
//! the editor lists must be declared, the function tidied, and its allocas promoted.

mod analysis;
mod costs;
mod emit;
mod plan;
mod remark;

use std::cell::OnceCell;

pub use costs::{Operation, VectorCosts};
use extant_edit::alias::Aliases;
use extant_edit::editor::Editor;
use extant_edit::loops;
use extant_ir::{Attr, Block, Inst};
pub use remark::{Obstacle, Outcome, Summary};

use crate::plan::{Plan, Planner};

/// What a function may grow by, in instructions, besides its own size.
const BUDGET: u32 = 2000;

/// What to try.
#[derive(Clone, Copy)]
pub struct Request<'t> {
    /// The target, if loops should be vectorised.
    pub target: Option<&'t dyn VectorCosts>,
    /// Whether the others may be unrolled.
    pub unrolls: bool,
    /// If not, each loop is only reported.
    pub may_change: bool,
}

/// What became of one innermost loop.
pub struct Change {
    /// A branch back to its header.
    pub branch: Inst,
    /// How it was changed, or why not.
    pub outcome: Outcome,
    /// If it was: its blocks, and the first block that does their work instead.
    pub bypass: Option<(Vec<Block>, Block)>,
}

struct NoVectors;

impl VectorCosts for NoVectors {}

/// Gives what became of each innermost loop.
pub fn run(editor: &mut Editor, aliases: &mut Aliases, request: Request) -> Vec<Change> {
    editor.graph.compute_loops();
    let extant_edit::Graph { cfg, loops, .. } = &editor.graph;
    let latch = |id| cfg.predecessors(loops.header(id)).iter().copied().find(|&from| loops.contains(id, from));
    let verdicts = analysis::trip::screen(editor);
    let verdict = |id| if request.may_change { verdicts[id].map_or(Ok(()), Err) } else { Err(Obstacle::Disabled) };
    let screen = |id| Some((editor.terminator(latch(id)?), verdict(id).map(|()| loops.header(id))));
    let mut screened: Vec<_> = loops.all().filter(|&id| loops.is_leaf(id)).filter_map(screen).collect();
    screened.sort_by_key(|&(branch, _)| branch);
    let mut outlines = Vec::new();
    if screened.iter().any(|(_, header)| header.is_ok()) {
        outlines = loops::outline(editor);
        outlines.retain(|outline| outline.latch.is_some() && outline.is_innermost(editor));
        outlines.sort_unstable_by_key(|outline| outline.header);
        aliases.objects.compute(editor);
    }
    let find =
        |header| outlines.binary_search_by_key(&header, |outline| outline.header).map_err(|_| Obstacle::Irregular);
    let may_use_vectors = !editor.view().function_attrs().has(Attr::NoImplicitFloat);
    let target = request.target.filter(|_| may_use_vectors).unwrap_or(&NoVectors);
    let (mut budget, old) = (BUDGET + editor.body.inst_count() as u32, editor.body.block_count());
    let (is_used_outside, mut results, mut changes) = (OnceCell::new(), emit::Results::default(), Vec::new());
    for (branch, header) in screened {
        let planned = header.and_then(find).map(|index| &outlines[index]).map_err(Outcome::Left).and_then(|outline| {
            let planner = Planner { editor, aliases, target, outline };
            choose(planner, request.unrolls, &mut budget).map(|(plans, outcome)| (outline, plans, outcome))
        });
        changes.push(match planned {
            Err(outcome) => Change { branch, outcome, bypass: None },
            Ok((outline, plans, outcome)) => {
                let is_used_outside = is_used_outside.get_or_init(|| loops::used_outside(editor));
                let used: Vec<Inst> = outline.insts(editor).filter(|&inst| is_used_outside[inst]).collect();
                let entry = emit::apply(editor, outline, &plans, &used, &mut results);
                Change { branch, outcome, bypass: Some((outline.blocks.clone(), entry)) }
            }
        });
    }
    emit::reload(editor, &results, old);
    changes
}

fn choose(planner: Planner, unrolls: bool, budget: &mut u32) -> Result<(Vec<Plan>, Outcome), Outcome> {
    let mut afford = |plans: &[Plan]| {
        budget
            .checked_sub(plans.iter().map(|plan| plan.growth).sum())
            .map(|left| *budget = left)
            .ok_or(Obstacle::OverBudget)
    };
    let obstacle = match planner.vectorize().and_then(|plans| afford(&plans).map(|()| plans)) {
        Ok(plans) => {
            let summary = plans[0].summary().expect("it has vectors");
            return Ok((plans, Outcome::Vectorized(summary)));
        }
        Err(obstacle) => obstacle,
    };
    let plans =
        unrolls.then(|| planner.unroll()).flatten().map(|plan| vec![plan]).filter(|plans| afford(plans).is_ok());
    let plans = plans.ok_or(Outcome::Left(obstacle))?;
    let outcome = Outcome::Unrolled(obstacle, plans[0].stages[0].copies);
    Ok((plans, outcome))
}
