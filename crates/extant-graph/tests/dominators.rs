//! The dominator tree of random graphs, against the definition.

use cranelift_entity::EntityRef;
use extant_graph::{Block, Cfg, Dominators};

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    let (mut cfg, mut without, mut dominators) = (Cfg::default(), Cfg::default(), Dominators::default());
    for seed in 0..3000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = rng.usize(2..24);
        let edges: Vec<Vec<Block>> =
            (0..count).map(|_| (0..rng.usize(1..4)).map(|_| Block::new(rng.usize(1..count))).collect()).collect();
        cfg.compute(count, |block| edges[block.index()].clone());
        dominators.compute(&cfg);
        for &a in cfg.order() {
            without.compute(count, |block| if block == a { Vec::new() } else { edges[block.index()].clone() });
            for &b in cfg.order() {
                assert_eq!(dominators.dominates(a, b), a == b || !without.is_reachable(b), "seed {seed}: {a}, {b}");
            }
        }
    }
}
