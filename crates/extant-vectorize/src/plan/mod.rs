//! Decides what to make of one loop: which vector code, with how many lanes, in which stages.

pub(crate) mod dag;
pub(crate) mod lower;
pub(crate) mod schedule;
mod widths;

use extant_edit::alias::Aliases;
use extant_edit::editor::Editor;
use extant_edit::loops::Outline;
use extant_ir::{Inst, Value};

use self::lower::Code;
use self::schedule::{Estimate, Schedule, scalar_cost};
use crate::analysis::count::Count;
use crate::analysis::dependences::Dependences;
use crate::analysis::evolution::{Evolution, WrapCheck};
use crate::analysis::memory::Memory;
use crate::analysis::trip::{Condition, Trip};
use crate::analysis::{Result, reductions};
use crate::costs::VectorCosts;
use crate::remark::{Obstacle, Summary};

/// The increment, the comparison and the branch of a loop.
const OVERHEAD: u32 = 3;
/// A loop is interleaved while its body costs no more than this, and its vectors hold no more trips than that.
const INTERLEAVED_COST: u32 = 48;
const MOST_TRIPS: u32 = 64;
const MOST_INTERLEAVE: u32 = 4;
/// The most lanes of the loop for the remainder.
const EPILOGUE_LANES: u32 = 8;
/// What one check at run time costs, and the end of one reduction.
const CHECK_COST: u32 = 5;
/// A scalar loop is unrolled as often as keeps it within this cost, and at most so often.
const UNROLLED_COST: u32 = 28;
const MOST_COPIES: u32 = 4;
/// What a request in the source may make of a loop.
const MAX_REQUESTED_COST: u32 = 4096;

/// One of the new loops. It does as many whole steps as are left.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    pub lanes: u32,
    /// How many copies of the code it has.
    pub copies: u32,
}

impl Stage {
    /// The trips in one step. That is a power of two, which those of later stages divide.
    pub fn trips(self) -> u32 {
        self.lanes * self.copies
    }
}

pub(crate) struct Vectors {
    pub memory: Memory,
    pub dependences: Dependences,
    pub code: Code,
    pub schedule: Schedule,
}

pub(crate) struct Plan {
    pub trip: Trip,
    pub count: Count,
    pub wrap_checks: Vec<WrapCheck>,
    /// None if the loop is only unrolled.
    pub vectors: Option<Vectors>,
    /// If so: by step, what each address moves by, where that is a constant.
    pub strides: Vec<Option<i64>>,
    pub stages: Vec<Stage>,
    /// About how many instructions it adds.
    pub growth: u32,
}

/// What is needed to plan for one loop.
#[derive(Clone, Copy)]
pub(crate) struct Planner<'e, 'a> {
    pub editor: &'e Editor<'a>,
    pub aliases: &'e Aliases,
    pub target: &'e dyn VectorCosts,
    pub outline: &'e Outline,
}

impl Planner<'_, '_> {
    fn hint(&self, name: &str) -> Option<u32> {
        self.outline.hint(self.editor, name).map(|value| value.min(u32::MAX.into()) as u32)
    }

    /// The power of two that a hint asks for.
    fn factor(&self, name: &str) -> Option<u32> {
        self.hint(name).filter(|&count| count > 0).map(|count| 1 << count.min(MOST_TRIPS).ilog2())
    }

    fn is_forced(&self) -> bool {
        self.hint("llvm.loop.vectorize.enable") == Some(1) || self.factor("llvm.loop.vectorize.width") > Some(1)
    }

    /// One plan, or one for each value of an invariant condition at which the loop can be vectorised.
    pub fn vectorize(&self) -> Result<Vec<Plan>> {
        let is_disabled = self.hint("llvm.loop.vectorize.enable") == Some(0)
            || self.hint("llvm.loop.vectorize.width") == Some(1)
            || self.hint("llvm.loop.isvectorized") == Some(1)
            || self.hint("llvm.loop.disable_nonforced").is_some() && !self.is_forced();
        match () {
            () if self.target.vector_bits() == 0 => return Err(Obstacle::NoVectors),
            () if is_disabled => return Err(Obstacle::Disabled),
            () if self.editor.limits.prefers_size && !self.is_forced() => return Err(Obstacle::PrefersSize),
            () => {}
        }
        let branches = self.outline.blocks.iter().filter_map(|&block| self.editor.branch(block));
        let invariant = branches.map(|branch| branch.0).find(|&it| self.is_invariant(it));
        let versions = invariant.into_iter().flat_map(|condition| [(condition, true), (condition, false)]);
        let versions: Vec<Plan> = versions.filter_map(|assumed| self.vectorize_assuming(Some(assumed)).ok()).collect();
        match versions.len() {
            2 => Ok(versions),
            count => self
                .vectorize_assuming(None)
                .map(|plan| vec![plan])
                .or_else(|why| if count > 0 { Ok(versions) } else { Err(why) }),
        }
    }

    /// A comparison of invariants stays in its loop, beside its branch.
    fn is_invariant(&self, condition: Value) -> bool {
        let is_outside = |&value: &Value| self.outline.is_invariant(self.editor, value);
        let is_waiting =
            |inst| self.editor.can_speculate(inst) && self.editor.body.operands(inst).iter().all(is_outside);
        is_outside(&condition) || condition.as_inst().is_some_and(is_waiting)
    }

    fn vectorize_assuming(&self, assumption: Option<Condition>) -> Result<Plan> {
        let Planner { editor, aliases, target, outline } = *self;
        let trip = Trip::of(editor, outline, assumption, true)?;
        let mut evolution = Evolution::new(editor, &trip);
        let count = Count::of(editor, &trip, &mut evolution)?;
        let reductions = reductions::find(editor, &trip)?;
        let memory = Memory::of(editor, &trip, &mut evolution, &count)?;
        let (wrap_checks, dependences) = (evolution.checks, Dependences::of(editor, aliases, &trip, &memory)?);
        let code = lower::lower(editor, target, &trip, &memory, &reductions)?;
        let vectors = Vectors { schedule: Schedule::of(&code, &memory), memory, dependences, code };
        let mut plan =
            Plan { trip, count, wrap_checks, vectors: None, strides: Vec::new(), stages: Vec::new(), growth: 0 };
        self.choose_stages(&mut plan, &vectors)?;
        Ok(Plan { vectors: Some(vectors), ..plan })
    }

    fn register_bits(&self) -> u32 {
        let preferred = self.editor.view().function_attrs().string("prefer-vector-width");
        let preferred = preferred.and_then(|text| str::from_utf8(text).ok()?.parse::<u32>().ok());
        self.target.vector_bits().min(preferred.map_or(u32::MAX, |bits| 1 << bits.max(128).ilog2()))
    }

    fn choose_stages(&self, plan: &mut Plan, vectors: &Vectors) -> Result<()> {
        let Vectors { memory, dependences, code, schedule } = vectors;
        let (target, register_bits, pointer_bits) =
            (self.target, self.register_bits(), self.editor.module.layout().pointer_bits());
        let estimate = |lanes| Estimate { target, code, memory, schedule, register_bits, pointer_bits, lanes };
        let [narrowest, _] = vectors.widths().ok_or(Obstacle::Unprofitable)?;
        let trips =
            plan.count.most.map_or(u32::MAX, |most| most.saturating_sub(memory.reads_ahead.into()).min(1 << 20) as u32);
        let (scalar, requested) = (scalar_cost(self.editor, &plan.trip), self.factor("llvm.loop.vectorize.width"));
        let fullest = (register_bits / narrowest) << u32::from(target.pairs_vectors());
        let most = requested.unwrap_or(fullest).min(dependences.most_lanes).min(trips);
        // What a vector costs, and with it what one trip does, in parts of an instruction.
        let costs = (1..=most.max(1).ilog2()).map(|log2| Ok((1 << log2, estimate(1 << log2).total()?)));
        let costs: Vec<(u32, u32)> = costs.collect::<Result<_>>()?;
        let per_trip = |&(lanes, cost): &(u32, u32)| (2 * cost + OVERHEAD) * MOST_TRIPS / lanes;
        let best = if requested.is_some() { costs.last() } else { costs.iter().min_by_key(|&it| per_trip(it)) };
        let &(lanes, cost) = best.ok_or(Obstacle::Unprofitable)?;
        let gains = |&(lanes, cost): &(u32, u32)| 8 * (cost + OVERHEAD) < 7 * lanes * scalar;
        let checks = (dependences.checks.len() + plan.wrap_checks.len() + code.accumulations.len()) as u32;
        let saving = u64::from(trips / lanes) * u64::from((lanes * scalar).saturating_sub(cost + OVERHEAD));
        if !self.is_forced() && (!gains(&(lanes, cost)) || saving <= u64::from(CHECK_COST * (1 + checks))) {
            return Err(Obstacle::Unprofitable);
        }
        let accumulators: u32 =
            code.accumulations.iter().map(|it| estimate(lanes).registers(code.dag[it.next].bits)).sum();
        // A copy between arrays that may overlap is most often a short one.
        let is_short = checks > 0
            && memory.groups.iter().all(|group| group.fields == 1)
            && schedule.nodes().all(|node| code.dag[node].operands.is_empty());
        let fits = |&copies: &u32| {
            copies * cost <= if is_short { 2 * cost } else { INTERLEAVED_COST }
                && copies * lanes <= MOST_TRIPS.min(trips)
                && 2 * copies * accumulators <= target.vector_registers()
                && !self.editor.limits.prefers_size
        };
        let chosen = (1..=MOST_INTERLEAVE.ilog2()).rev().map(|log2| 1 << log2).find(fits).unwrap_or(1);
        let asked = self.factor("llvm.loop.interleave.count").filter(|copies| copies * cost <= MAX_REQUESTED_COST);
        let is_rolled = self.hint("llvm.loop.unroll.disable").is_some();
        let main = Stage { lanes, copies: asked.unwrap_or(if is_rolled { 1 } else { chosen }) };
        (plan.stages, plan.growth) = (vec![main], main.copies * cost + CHECK_COST * (2 + checks));
        let left = if plan.count.is_exact { trips % main.trips() } else { main.trips() / 4 };
        let is_epilogue = |&&(few, _): &&(u32, u32)| few <= left.min(lanes).min(EPILOGUE_LANES) && few < main.trips();
        if let Some(&(lanes, cost)) =
            costs.iter().rfind(is_epilogue).filter(|&it| gains(it) && !is_short && !self.editor.limits.prefers_size)
        {
            plan.stages.push(Stage { lanes, copies: 1 });
            plan.growth += cost + 2 * CHECK_COST;
        }
        Ok(())
    }

    /// A plan that repeats a small loop's body, with none of its exits in between.
    pub fn unroll(&self) -> Option<Plan> {
        let Planner { editor, outline, .. } = *self;
        let asked = self.factor("llvm.loop.unroll.count");
        let forbids = ["llvm.loop.unroll.disable", "llvm.loop.unroll.runtime.disable"].map(|name| self.hint(name));
        let is_optional = editor.limits.prefers_size || self.hint("llvm.loop.disable_nonforced").is_some();
        (forbids == [None; 2] && (asked.is_some() || !is_optional)).then_some(())?;
        let trip = Trip::of(editor, outline, None, false).ok().filter(|trip| !trip.has_hints)?;
        let mut evolution = Evolution::new(editor, &trip);
        let count = Count::of(editor, &trip, &mut evolution).ok()?;
        let cost = scalar_cost(editor, &trip).saturating_sub(OVERHEAD * trip.exits.len() as u32).max(1);
        let fits =
            |&copies: &u32| copies * cost <= UNROLLED_COST && count.most.is_none_or(|most| most >= (4 * copies).into());
        // Two copies of a body with branches save too little of it.
        let least = if trip.edges.iter().any(|edge| edge.condition.is_some()) { 2 } else { 1 };
        let chosen = (least..=MOST_COPIES.ilog2()).rev().map(|log2| 1 << log2).find(fits);
        let copies = asked.or(chosen).filter(|&copies| copies > 1 && copies * cost <= MAX_REQUESTED_COST)?;
        let (wrap_checks, stages) = (evolution.checks, vec![Stage { lanes: 1, copies }]);
        let mut strides = vec![None; trip.steps.len()];
        for step in
            trip.steps.iter().filter(|step| editor.body[step.inst].access().is_some() && trip.is_certain(step.block))
        {
            let (pointer, mut evolution) = (step.operands[step.operands.len() - 1], Evolution::new(editor, &trip));
            if let Some((place, form)) = trip.place(pointer).zip(evolution.of(pointer, true)) {
                strides[place] = Some(form.step).filter(|_| evolution.checks.is_empty());
            }
        }
        Some(Plan { trip, count, wrap_checks, vectors: None, strides, stages, growth: copies * cost + 2 * CHECK_COST })
    }
}

impl Vectors {
    /// The narrowest and the widest lanes that change from trip to trip.
    fn widths(&self) -> Option<[u32; 2]> {
        let all = || self.schedule.nodes().map(|node| &self.code.dag[node]);
        let stored = || self.code.transfers.iter().flat_map(|it| &it.fields).map(|&field| &self.code.dag[field]);
        let bits = || all().filter(|node| !node.is_invariant).chain(stored()).map(|node| node.bits);
        Some([bits().min()?, bits().max()?])
    }
}

impl Plan {
    pub fn summary(&self) -> Option<Summary> {
        let vectors = self.vectors.as_ref()?;
        Some(Summary {
            lanes: self.stages[0].lanes,
            interleave: self.stages[0].copies,
            widths: vectors.widths()?,
            epilogue: self.stages.get(1).map(|stage| stage.lanes),
            checks: (vectors.dependences.checks.len() + self.wrap_checks.len()) as u32,
            is_unswitched: self.trip.assumption.is_some(),
        })
    }

    /// Whether the new loops can give the value that `inst` has in the last trip.
    pub fn has_last_value(&self, inst: Inst) -> bool {
        let value = self.trip.resolve(inst.into());
        self.trip.is_uniform(value)
            || self.trip.counter(value).is_some()
            || self.trip.carried.iter().any(|carried| carried.next == value)
    }
}
