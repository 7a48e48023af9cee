//! Each analysis against its definition, on random graphs that have irreducible and unreachable parts.

use cranelift_entity::EntityRef;

use crate::{Block, Cfg, Dominators, Lists, Loops};

/// Calls `check` with the seed, the edges and the analyses of each graph. One set of analyses serves them all.
fn for_random_graphs(mut check: impl FnMut(u64, &[Vec<Block>], &Cfg, &Dominators, &Loops)) {
    let (mut cfg, mut dominators, mut loops) = (Cfg::default(), Dominators::default(), Loops::default());
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = rng.usize(2..24);
        let edges: Vec<Vec<Block>> =
            (0..count).map(|_| (0..rng.usize(1..4)).map(|_| Block::new(rng.usize(1..count))).collect()).collect();
        cfg.compute(count, |block| edges[block.index()].clone());
        dominators.compute(&cfg);
        loops.compute(&cfg, &dominators);
        check(seed, &edges, &cfg, &dominators, &loops);
    }
}

/// The blocks that paths from `start` reach without going on from `barrier`.
fn reached(edges: &[Vec<Block>], start: Block, barrier: Option<Block>) -> Vec<Block> {
    let (mut found, mut next) = (vec![start], 0);
    while let Some(&block) = found.get(next) {
        for &to in edges[block.index()].iter().filter(|_| Some(block) != barrier) {
            if !found.contains(&to) {
                found.push(to);
            }
        }
        next += 1;
    }
    found
}

#[test]
fn the_cfg_has_each_edge_once_and_orders_what_is_reachable() {
    for_random_graphs(|seed, edges, cfg, _, _| {
        let (blocks, reachable) = ((0..edges.len()).map(Block::new), reached(edges, Block::ENTRY, None));
        assert_eq!(cfg.order().len(), reachable.len(), "seed {seed}");
        for block in blocks.clone() {
            let from: Vec<Block> = blocks.clone().filter(|from| edges[from.index()].contains(&block)).collect();
            assert_eq!(cfg.predecessors(block), from, "seed {seed}: {block}");
            assert_eq!(cfg.is_reachable(block), reachable.contains(&block), "seed {seed}: {block}");
        }
        for &from in cfg.order() {
            assert_eq!(cfg.order()[cfg.position(from) as usize], from);
            for &to in cfg.successors(from).iter().filter(|&&to| cfg.position(to) <= cfg.position(from)) {
                assert!(reached(edges, to, None).contains(&from), "seed {seed}: {from} to {to} closes no cycle");
            }
        }
    });
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    for_random_graphs(|seed, edges, cfg, dominators, _| {
        for &a in cfg.order() {
            let without = reached(edges, Block::ENTRY, Some(a));
            for &b in cfg.order() {
                assert_eq!(dominators.dominates(a, b), a == b || !without.contains(&b), "seed {seed}: {a}, {b}");
            }
        }
    });
}

#[test]
fn the_dominator_tree_agrees_with_dominance() {
    for_random_graphs(|seed, _, cfg, dominators, _| {
        for &a in cfg.order() {
            let above: Vec<Block> = std::iter::successors(Some(a), |&block| dominators.parent(block)).collect();
            let depth = dominators.depth(a) - dominators.depth(Block::ENTRY);
            assert_eq!(depth as usize + 1, above.len(), "seed {seed}: {a}");
            for &b in cfg.order() {
                assert_eq!(above.contains(&b), dominators.dominates(b, a), "seed {seed}: {a}, {b}");
                let common = above.iter().find(|&&block| dominators.dominates(block, b));
                assert_eq!(Some(&dominators.common(a, b)), common, "seed {seed}: {a}, {b}");
            }
        }
    });
}

#[test]
fn a_loop_holds_what_reaches_a_latch_without_passing_its_header() {
    for_random_graphs(|seed, edges, cfg, dominators, loops| {
        let is_latch = |latch: Block, header| {
            cfg.is_reachable(latch) && dominators.dominates(header, latch) && edges[latch.index()].contains(&header)
        };
        for &block in cfg.order() {
            assert_eq!(loops.is_header(block), cfg.order().iter().any(|&latch| is_latch(latch, block)), "seed {seed}");
            for id in loops.all() {
                let header = loops.header(id);
                let ahead = reached(edges, block, Some(header));
                let leads_back = ahead.iter().any(|&latch| latch != header && is_latch(latch, header));
                let is_inside = block == header || (dominators.dominates(header, block) && leads_back);
                assert_eq!(loops.contains(id, block), is_inside, "seed {seed}: {id}, {block}");
            }
            let around: Vec<_> = loops.all().filter(|&id| loops.contains(id, block)).collect();
            let nest: Vec<_> = std::iter::successors(loops.innermost(block), |&id| loops.parent(id)).collect();
            assert_eq!((loops.depth(block) as usize, &nest), (around.len(), &around), "seed {seed}: {block}");
        }
    });
}

#[test]
fn a_deep_graph_needs_no_deep_stack() {
    const COUNT: usize = 200_000;
    let (mut cfg, mut dominators, mut loops) = (Cfg::default(), Dominators::default(), Loops::default());
    cfg.compute(COUNT, |block| [Block::new(if block.index() + 1 < COUNT { block.index() + 1 } else { 1 })]);
    dominators.compute(&cfg);
    loops.compute(&cfg, &dominators);
    assert_eq!(dominators.parent(Block::new(COUNT - 1)), Some(Block::new(COUNT - 2)));
    assert_eq!((loops.all().len(), loops.depth(Block::new(COUNT - 1))), (1, 1));
}

#[test]
fn grouping_replaces_the_lists_and_keeps_the_order_of_items() {
    let mut lists = Lists::default();
    lists.push('z');
    lists.end_list();
    lists.group(4, &[(2, 'b'), (0, 'c'), (2, 'a')]);
    let all: Vec<String> = (0..lists.count()).map(|index| lists.get(index).iter().collect()).collect();
    assert_eq!(all, ["c", "", "ba", ""]);
}
