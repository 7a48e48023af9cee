//! Coalescing: values that moves join, and that are never live together, become one *web*.
//!
//! A web is allocated as a whole until it is split, and all of its values share one spill slot.

use cranelift_entity::PrimaryMap;

use crate::liveness::{Liveness, covers};
use crate::order::Order;
use crate::registers::Members;
use crate::uses::{Affinity, Uses};
use crate::values::{Segment, Value, Values, common_choices};

/// How many segments may be shifted for each point of the function, and for any function.
const BUDGET: (usize, usize) = (64, 1 << 22);

/// A merge that shifts no more segments than this is done even when the budget is spent.
const SMALL_MERGE: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The parent in the union-find forest; after [`Webs::compute`], the root.
    leader: Value,
    /// The next value of the web, in a ring.
    next: Value,
    /// For the leader of several values, their list in [`Webs::merged`].
    merged: Option<u32>,
}

/// The web of each value. A web is named by one of its values, its leader.
#[derive(Debug, Default)]
pub struct Webs {
    nodes: PrimaryMap<Value, Node>,
    /// Lists of segments. Those from `lists_in_use` on are only kept for their memory.
    merged: Vec<Vec<Segment>>,
    lists_in_use: usize,
    incoming: Vec<Segment>,
    budget: usize,
}

impl Webs {
    /// Builds the webs, most frequent move first, and narrows each leader's choice of registers to its web's.
    pub fn compute(&mut self, order: &Order, values: &mut Values, uses: &mut Uses, liveness: &Liveness) {
        self.nodes.clear();
        self.nodes.extend(values.all().map(|value| Node { leader: value, next: value, merged: None }));
        self.lists_in_use = 0;
        self.budget = BUDGET.0 * order.end() as usize + BUDGET.1;
        uses.affinities.sort_unstable_by_key(|&Affinity { values: [a, b], frequency }| {
            u128::from(!frequency.to_bits()) << 64 | u128::from(a.0) << 32 | u128::from(b.0)
        });
        // A value that is live across `setjmp` must keep its slot to itself, since the call may return again.
        let outlives_return = |value| uses.second_returns.iter().any(|&point| covers(liveness.of(value), point));
        for &Affinity { values: pair, .. } in &uses.affinities {
            let (a, b) = (self.find(pair[0]), self.find(pair[1]));
            let allowed: Option<Members> = common_choices(values[a].allowed, values[b].allowed);
            if let Some(allowed) = allowed
                && a != b
                && values[a].family == values[b].family
                && !pair.into_iter().any(outlives_return)
                && let Some(leader) = self.merge(liveness, a, b)
            {
                values[leader].allowed = allowed;
            }
        }
        for value in values.all() {
            self.nodes[value].leader = self.find(value);
        }
    }

    fn find(&mut self, mut value: Value) -> Value {
        while self.leader(value) != value {
            let above = self.leader(self.leader(value));
            self.nodes[value].leader = above;
            value = above;
        }
        value
    }

    /// Joins two webs unless they overlap, and gives the new leader.
    fn merge(&mut self, liveness: &Liveness, a: Value, b: Value) -> Option<Value> {
        let is_a_larger = self.segments(liveness, a).len() >= self.segments(liveness, b).len();
        let (large, small) = if is_a_larger { (a, b) } else { (b, a) };
        let (many, few) = (self.segments(liveness, large), self.segments(liveness, small));
        let kept = few.first().map_or(many.len(), |first| many.partition_point(|other| other.end <= first.start));
        let work = many.len() - kept + few.len();
        if work > self.budget.max(SMALL_MERGE) {
            return None;
        }
        let is_disjoint = !overlap(&many[kept..], few);
        self.budget = self.budget.saturating_sub(work);
        if !is_disjoint {
            return None;
        }
        let mut incoming = std::mem::take(&mut self.incoming);
        incoming.clear();
        incoming.extend_from_slice(self.segments(liveness, small));
        merge_sorted(self.own_list(liveness, large), &incoming);
        self.incoming = incoming;
        let (large_next, small_next) = (self.nodes[large].next, self.nodes[small].next);
        self.nodes[large].next = small_next;
        self.nodes[small] = Node { leader: large, next: large_next, merged: None };
        Some(large)
    }

    fn own_list(&mut self, liveness: &Liveness, web: Value) -> &mut Vec<Segment> {
        let index = *self.nodes[web].merged.get_or_insert_with(|| {
            if self.lists_in_use == self.merged.len() {
                self.merged.push(Vec::new());
            }
            liveness.of(web).clone_into(&mut self.merged[self.lists_in_use]);
            self.lists_in_use += 1;
            self.lists_in_use as u32 - 1
        });
        &mut self.merged[index as usize]
    }

    #[inline]
    pub fn leader(&self, value: Value) -> Value {
        self.nodes[value].leader
    }

    /// The values of `web`.
    #[inline]
    pub fn members(&self, web: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(web), move |&value| Some(self.nodes[value].next).filter(|&next| next != web))
    }

    /// The sorted segments of all values of `web`.
    #[inline]
    pub fn segments<'a>(&'a self, liveness: &'a Liveness, web: Value) -> &'a [Segment] {
        self.nodes[web].merged.map_or(liveness.of(web), |index| &self.merged[index as usize])
    }
}

/// Whether two sorted lists share a point.
pub fn overlap(mut many: &[Segment], few: &[Segment]) -> bool {
    few.iter().any(|segment| {
        many = &many[many.partition_point(|other| other.end <= segment.start)..];
        many.first().is_some_and(|other| other.start < segment.end)
    })
}

/// Adds the sorted `extra` to the sorted `list`, from the back, so that only later segments shift.
fn merge_sorted(list: &mut Vec<Segment>, extra: &[Segment]) {
    let mut unmoved = list.len();
    list.extend_from_slice(extra);
    for (before, &segment) in extra.iter().enumerate().rev() {
        let place = list[..unmoved].partition_point(|other| other.start < segment.start);
        if place < unmoved {
            list.copy_within(place..unmoved, place + before + 1);
        }
        list[place + before] = segment;
        unmoved = place;
    }
}
