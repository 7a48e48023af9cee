//! Groups the cases of a switch into jump tables, bit tests and plain ranges, in n log n time.

use std::ops::Range;

use extant_mir::Block;
use smallvec::SmallVec;

/// Consecutive values with one target.
#[derive(Clone, Copy, Debug)]
pub(super) struct Case {
    pub low: i64,
    pub high: i64,
    pub target: Block,
    /// The probability that the switch takes it.
    pub chance: f64,
}

impl Case {
    pub fn values(&self) -> i128 {
        i128::from(self.high) - i128::from(self.low) + 1
    }
}

/// How the cases of a cluster are told apart.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Method {
    /// They all have one target.
    Single,
    /// By a jump table.
    Table,
    /// By one mask for each target.
    Bits,
}

/// Neighbouring cases that one range check picks out.
#[derive(Clone, Debug)]
pub(super) struct Cluster {
    pub method: Method,
    pub cases: Range<usize>,
    pub low: i64,
    pub high: i64,
    pub chance: f64,
}

/// What a target and the settings allow.
#[derive(Clone, Copy, Debug)]
pub(super) struct Limits {
    /// The fewest cases in a table.
    pub table_cases: usize,
    /// A table has at most this many entries for each value that has a case.
    pub entries_per_value: i128,
    /// The width of a mask.
    pub mask_bits: u32,
}

/// Sorts `cases`, and joins neighbours with the same target.
pub(super) fn normalize(cases: &mut Vec<Case>) {
    cases.sort_unstable_by_key(|case| case.low);
    cases.dedup_by(|next, kept| {
        let joins = next.target == kept.target && next.low - 1 == kept.high;
        if joins {
            (kept.high, kept.chance) = (next.high, kept.chance + next.chance);
        }
        joins
    });
}

/// Covers normalized `cases` with clusters, from the lowest up, making each as long as it can be.
pub(super) fn partition(cases: &[Case], limits: Limits) -> Vec<Cluster> {
    // Cases `i..=j` are dense enough exactly if `surplus(j) >= start(i)`. With the best surplus from each case
    // on, which never rises, the farthest such `j` is found by bisection.
    let mut values = 0;
    let mut keys: Vec<(i128, i128)> = Vec::with_capacity(cases.len());
    for case in cases {
        let start = values * limits.entries_per_value - i128::from(case.low) + 1;
        values += case.values();
        keys.push((start, values * limits.entries_per_value - i128::from(case.high)));
    }
    for index in (1..keys.len()).rev() {
        keys[index - 1].1 = keys[index - 1].1.max(keys[index].1);
    }

    let mut clusters = Vec::new();
    let mut first = 0;
    while first < cases.len() {
        let dense = keys[first..].partition_point(|&(_, best_surplus)| best_surplus >= keys[first].0);
        let (method, count) = match bit_test_length(&cases[first..], limits.mask_bits) {
            Some(count) if count >= dense || dense < limits.table_cases => (Method::Bits, count),
            _ if dense >= limits.table_cases => (Method::Table, dense),
            _ => (Method::Single, 1),
        };
        let members = &cases[first..first + count];
        let (low, high) = (members[0].low, members[count - 1].high);
        let chance = members.iter().map(|case| case.chance).sum();
        clusters.push(Cluster { method, cases: first..first + count, low, high, chance });
        first += count;
    }
    clusters
}

/// Joins neighbouring ranges with the same target, for a switch that never sees the values between them.
pub(super) fn close_gaps(clusters: &mut Vec<Cluster>, cases: &[Case]) {
    clusters.dedup_by(|next, kept| {
        let target = |cluster: &Cluster| (cluster.method == Method::Single).then(|| cases[cluster.cases.start].target);
        let joins = target(kept).is_some() && target(kept) == target(next);
        if joins {
            (kept.cases.end, kept.high, kept.chance) = (next.cases.end, next.high, kept.chance + next.chance);
        }
        joins
    });
}

/// The most cases from the first on that masks tell apart in fewer steps than comparisons do.
fn bit_test_length(cases: &[Case], mask_bits: u32) -> Option<usize> {
    /// The comparisons that one, two and three masks must save.
    const BREAK_EVEN: [u32; 3] = [3, 5, 6];
    let (mut targets, mut comparisons, mut best) = (SmallVec::<[Block; 4]>::new(), 0, None);
    for (index, case) in cases.iter().enumerate() {
        if !targets.contains(&case.target) {
            targets.push(case.target);
        }
        if targets.len() > BREAK_EVEN.len() || case.high.abs_diff(cases[0].low) >= mask_bits.into() {
            break;
        }
        comparisons += if case.low == case.high { 1 } else { 2 };
        if comparisons >= BREAK_EVEN[targets.len() - 1] {
            best = Some(index + 1);
        }
    }
    best
}
