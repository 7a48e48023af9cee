//! `switch`, as a search tree over [clusters](super::clusters) that is balanced by probability.

use std::ops::Range;

use extant_ir::{self as ir, Opcode as Ir};
use extant_mir::{Block, JumpTable, Operand, Pred, Reg, SymbolData, SymbolKind, Ty, Weight, op};
use smallvec::SmallVec;

use super::Lowering;
use super::branches::weight;
use super::clusters::{Case, Cluster, Limits, Method, close_gaps, normalize, partition};
use super::control::{Destination, UNKNOWN};

/// Up to this many clusters are tested one after the other.
const CHAIN_LENGTH: usize = 3;
/// A table may have this many extra entries, to start at zero and so save a subtraction.
const TABLE_PADDING: i64 = 8;
/// How often a case that leads to `unreachable` is taken, relative to the others.
const DEAD_END_WEIGHT: f64 = 1e-4;

struct Switch {
    value: Reg,
    cases: Vec<Case>,
    /// None if no other value can occur.
    default: Option<Block>,
    /// Whether the branches are left for later heuristics to weigh.
    is_unweighted: bool,
}

/// Some neighbouring clusters, and what is known where the search has come down to them.
struct Subtree {
    /// Where their code starts; the current block if none.
    block: Option<Block>,
    clusters: Range<usize>,
    low: i64,
    high: i64,
    default_chance: f64,
}

impl Switch {
    fn weights(&self, yes: f64, no: f64) -> [Weight; 2] {
        if self.is_unweighted || yes + no <= 0.0 { UNKNOWN } else { [yes, no].map(|part| weight(part / (yes + no))) }
    }
}

impl Lowering<'_> {
    pub(super) fn switch(&mut self, inst: ir::Inst) {
        let ir = self.ir;
        let operands = ir.body.operands(inst);
        let (value, default) = (self.value(operands[0]), operands[1].as_block().expect("the default is a block"));
        let ty = self.builder.ty(value);
        if ty.bits() > 64 {
            return self.wide_switch(inst, value, default);
        }
        // A narrow value is extended once, not for each comparison.
        let is_narrow = ty.bits() < 32;
        let (value, low, high) = match ty.unsigned(-1) {
            all_ones if is_narrow => (self.resize(op::G_ZEXT, Ty::I32, value), 0, all_ones as i64),
            all_ones => (value, !(all_ones >> 1) as i64, (all_ones >> 1) as i64),
        };

        let (chances, is_profiled) = self.switch_chances(inst);
        let mut default_chance = chances[0];
        let mut cases = Vec::with_capacity(chances.len());
        for ((constant, target), &chance) in ir.body.cases(inst).zip(&chances[1..]) {
            let bits = ir.as_i64(constant).expect("a case is an integer");
            let low = if is_narrow { ty.unsigned(bits) as i64 } else { bits };
            if target == default {
                default_chance += chance;
            } else {
                cases.push(Case { low, high: low, target, chance });
            }
        }
        normalize(&mut cases);
        if cases.is_empty() {
            return self.goto(inst, Destination::Ir(default));
        }
        let mut clusters = partition(&cases, self.switch_limits());
        let is_unreachable = ir.first_inst(default).is_some_and(|first| ir.body[first].opcode == Ir::Unreachable);
        if is_unreachable {
            close_gaps(&mut clusters, &cases);
        }
        let is_unweighted = !is_profiled && cases.len() <= CHAIN_LENGTH;
        let switch = Switch { value, cases, default: (!is_unreachable).then_some(default), is_unweighted };
        self.search(
            &switch,
            &clusters,
            Subtree { block: None, clusters: 0..clusters.len(), low, high, default_chance },
        );
    }

    /// The probability of the default and of each case, and whether a profile gave them.
    fn switch_chances(&self, inst: ir::Inst) -> (Vec<f64>, bool) {
        let ir = self.ir;
        let guess = |target: Block| match ir.last_inst(target) {
            Some(last) if ir.body[last].opcode == Ir::Unreachable => DEAD_END_WEIGHT,
            _ => 1.0,
        };
        let guessed: Vec<f64> = ir.body.successors(self.source).map(guess).collect();
        let profiled =
            ir.branch_weights(inst).map(|weights| weights.map(|weight| weight.max(1) as f64).collect::<Vec<_>>());
        let profiled = profiled.filter(|weights| weights.len() == guessed.len());
        let is_profiled = profiled.is_some();
        let mut chances = profiled.unwrap_or(guessed);
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
        (chances, is_profiled)
    }

    fn switch_limits(&self) -> Limits {
        let has_tables = self.ir.function_attrs().string("no-jump-tables") != Some(b"true");
        Limits {
            table_cases: if has_tables { self.target.jump_table_threshold() } else { usize::MAX },
            entries_per_value: if self.settings.prefer_size { 3 } else { 10 },
            mask_bits: self.word.bits(),
        }
    }

    /// A switch on more than 64 bits is too rare for more than one comparison for each case.
    fn wide_switch(&mut self, inst: ir::Inst, value: Reg, default: Block) {
        for (constant, target) in self.ir.body.cases(inst) {
            let (constant, next) = (self.value(constant), self.new_block());
            let is_equal = self.compare(Pred::Eq, value, constant);
            self.branch(is_equal, [Destination::Ir(target), Destination::Inner(next)], UNKNOWN);
            self.enter(next);
        }
        self.jump(Destination::Ir(default));
    }

    fn search(&mut self, switch: &Switch, clusters: &[Cluster], root: Subtree) {
        let mut chance_before = vec![0.0];
        for cluster in clusters {
            chance_before.push(chance_before[chance_before.len() - 1] + cluster.chance);
        }
        let mut subtrees = vec![root];
        while let Some(tree) = subtrees.pop() {
            if let Some(block) = tree.block {
                self.enter(block);
            }
            let Range { start, end } = tree.clusters;
            if end - start <= CHAIN_LENGTH {
                self.chain(switch, &clusters[start..end], &tree);
                continue;
            }
            let half = (chance_before[start] + chance_before[end]) / 2.0;
            let mut middle = start + 1 + chance_before[start + 1..end - 1].partition_point(|&before| before < half);
            if middle > start + 1 && half - chance_before[middle - 1] < chance_before[middle] - half {
                middle -= 1;
            }
            let (pivot, default_chance) = (clusters[middle].low, tree.default_chance / 2.0);
            let blocks = [self.new_block(), self.new_block()];
            let chance = |from: usize, to: usize| chance_before[to] - chance_before[from] + default_chance;
            let is_below = self.compare_with(Pred::Slt, switch.value, pivot);
            self.branch(
                is_below,
                blocks.map(Destination::Inner),
                switch.weights(chance(start, middle), chance(middle, end)),
            );
            subtrees.push(Subtree {
                block: Some(blocks[1]),
                clusters: middle..end,
                low: pivot,
                default_chance,
                ..tree
            });
            subtrees.push(Subtree {
                block: Some(blocks[0]),
                clusters: start..middle,
                high: pivot - 1,
                default_chance,
                ..tree
            });
        }
    }

    /// Tests `clusters` in turn, the likeliest first.
    fn chain(&mut self, switch: &Switch, clusters: &[Cluster], tree: &Subtree) {
        let leaves_no_gap = clusters[0].low == tree.low
            && clusters[clusters.len() - 1].high == tree.high
            && clusters.windows(2).all(|pair| pair[0].high + 1 == pair[1].low);
        let fallback = switch.default.filter(|_| !leaves_no_gap).map(Destination::Ir);
        let mut order: SmallVec<[&Cluster; CHAIN_LENGTH]> = clusters.iter().collect();
        order.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        for (index, cluster) in order.iter().enumerate() {
            let later = &order[index + 1..];
            let next = (!later.is_empty()).then(|| self.new_block());
            let miss = next.map(Destination::Inner).or(fallback);
            let miss_chance = later.iter().map(|cluster| cluster.chance).sum::<f64>() + tree.default_chance;
            match cluster.method {
                Method::Single => self.test_range(switch, cluster, tree, miss, miss_chance),
                _ => self.test_group(switch, cluster, tree, miss, miss_chance),
            }
            if let Some(next) = next {
                self.enter(next);
            }
        }
    }

    fn test_range(
        &mut self,
        switch: &Switch,
        cluster: &Cluster,
        tree: &Subtree,
        miss: Option<Destination>,
        miss_chance: f64,
    ) {
        let hit = Destination::Ir(switch.cases[cluster.cases.start].target);
        let Some(miss) = miss else { return self.jump(hit) };
        let is_within = if cluster.low == cluster.high {
            self.compare_with(Pred::Eq, switch.value, cluster.low)
        } else if cluster.low == tree.low {
            self.compare_with(Pred::Sle, switch.value, cluster.high)
        } else if cluster.high == tree.high {
            self.compare_with(Pred::Sge, switch.value, cluster.low)
        } else {
            let index = self.rebase(switch.value, cluster.low);
            self.compare_with(Pred::Ule, index, cluster.high.wrapping_sub(cluster.low))
        };
        self.branch(is_within, [hit, miss], switch.weights(cluster.chance, miss_chance));
    }

    fn rebase(&mut self, value: Reg, base: i64) -> Reg {
        if base == 0 { value } else { self.builder.binary_with(op::G_ADD, value, base.wrapping_neg()) }
    }

    /// A range check, unless nothing can miss, and then a table or bit tests.
    fn test_group(
        &mut self,
        switch: &Switch,
        cluster: &Cluster,
        tree: &Subtree,
        miss: Option<Destination>,
        miss_chance: f64,
    ) {
        // Values below the cluster may count as its holes only if no later cluster could want them.
        let can_start_at_zero = cluster.low >= 0
            && !matches!(miss, Some(Destination::Inner(_)))
            && match cluster.method {
                Method::Table => cluster.low <= TABLE_PADDING,
                _ => cluster.high < self.word.bits().into(),
            };
        let base = if can_start_at_zero { 0 } else { cluster.low };
        let cases = &switch.cases[cluster.cases.clone()];
        let has_holes = cases.iter().map(Case::values).sum::<i128>() <= i128::from(cluster.high - base);
        let holes = switch.default.filter(|_| has_holes).map(|default| (default, tree.default_chance / 2.0));
        let hole_chance = holes.map_or(0.0, |(_, chance)| chance);

        let index = self.rebase(switch.value, base);
        if let Some(miss) = miss.filter(|_| tree.low < base || tree.high > cluster.high) {
            let (is_within, inside) = (self.compare_with(Pred::Ule, index, cluster.high - base), self.new_block());
            let weights = switch.weights(cluster.chance + hole_chance, miss_chance - hole_chance);
            self.branch(is_within, [Destination::Inner(inside), miss], weights);
            self.enter(inside);
        }
        let index = self.resize(op::G_ZEXT, self.word, index);
        match cluster.method {
            Method::Table => self.jump_through_table(index, base, cases, holes),
            _ => self.test_bits(switch, index, base, cases, holes),
        }
    }

    fn jump_through_table(&mut self, index: Reg, base: i64, cases: &[Case], holes: Option<(Block, f64)>) {
        let targets = total_by_target(cases.iter().map(|case| (case.target, case.chance)).chain(holes));
        let edge_to = |target: Block| targets.partition_point(|&(other, _)| other < target) as u32;
        let (mut entries, hole) = (Vec::new(), holes.map_or(0, |(default, _)| edge_to(default)));
        for case in cases {
            entries.resize((case.low - base) as usize, hole);
            entries.resize((case.high - base) as usize + 1, edge_to(case.target));
        }
        let kind = SymbolKind::JumpTable(self.builder.jump_tables.len() as u32);
        self.builder.jump_tables.push(JumpTable { entries });
        let mut inputs = vec![index.into(), Operand::Symbol(self.builder.symbol(SymbolData::local(kind)), 0)];
        let total: f64 = targets.iter().map(|&(_, chance)| chance).sum();
        inputs
            .extend(targets.iter().map(|&(target, chance)| self.edge(Destination::Ir(target), weight(chance / total))));
        self.builder.emit(op::G_BRJT, (), &inputs[..]);
    }

    fn test_bits(&mut self, switch: &Switch, index: Reg, base: i64, cases: &[Case], holes: Option<(Block, f64)>) {
        let mut targets = total_by_target(cases.iter().map(|case| (case.target, case.chance)));
        targets.sort_by(|a, b| b.1.total_cmp(&a.1));
        targets.extend(holes);
        for (position, &(target, chance)) in targets.iter().enumerate() {
            let later = &targets[position + 1..];
            let miss = match *later {
                [] => return self.jump(Destination::Ir(target)),
                [(last, _)] => Destination::Ir(last),
                _ => Destination::Inner(self.new_block()),
            };
            let values = cases.iter().filter(|case| case.target == target).flat_map(|case| case.low..=case.high);
            let is_member = self.has_bit(values.fold(0, |mask, value| mask | 1 << (value - base)), index);
            let miss_chance = later.iter().map(|&(_, chance)| chance).sum();
            self.branch(is_member, [Destination::Ir(target), miss], switch.weights(chance, miss_chance));
            let Destination::Inner(next) = miss else { return };
            self.enter(next);
        }
    }

    fn has_bit(&mut self, mask: u64, index: Reg) -> Reg {
        if mask.is_power_of_two() {
            return self.compare_with(Pred::Eq, index, mask.trailing_zeros().into());
        }
        let mask = self.word_constant(mask as i64);
        let shifted = self.builder.binary(op::G_LSHR, mask, index);
        let bit = self.builder.binary_with(op::G_AND, shifted, 1);
        self.compare_with(Pred::Ne, bit, 0)
    }
}

/// Each distinct target, in ascending order, with the sum of its chances.
fn total_by_target(edges: impl Iterator<Item = (Block, f64)>) -> Vec<(Block, f64)> {
    let mut targets: Vec<_> = edges.collect();
    targets.sort_by_key(|&(target, _)| target);
    targets.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|edge| edge.1).sum())).collect()
}
