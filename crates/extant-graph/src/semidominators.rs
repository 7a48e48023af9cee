//! Semidominators, as Lengauer and Tarjan define them, in O(n log n).

use cranelift_entity::EntityRef;

use crate::{Block, Cfg};

/// A reachable block. The others that it names are positions in the preorder of a depth-first search.
#[derive(Clone, Copy)]
pub(crate) struct Vertex {
    pub block: Block,
    pub parent: usize,
    pub semidominator: usize,
    /// An ancestor, and the least semidominator on the way up to it, its own left out.
    ancestor: usize,
    least: usize,
}

/// The reachable blocks, in preorder.
pub(crate) fn compute(cfg: &Cfg) -> Vec<Vertex> {
    let (mut vertices, mut numbers) = (Vec::new(), vec![None; cfg.block_count()]);
    let mut stack = vec![(Block::ENTRY, 0)];
    while let Some((block, parent)) = stack.pop() {
        if numbers[block.index()].is_none() {
            let number = vertices.len();
            numbers[block.index()] = Some(number);
            vertices.push(Vertex { block, parent, semidominator: parent, ancestor: parent, least: number });
            stack.extend(cfg.successors(block).iter().map(|&next| (next, number)));
        }
    }
    let mut path = Vec::new();
    for number in (1..vertices.len()).rev() {
        for from in cfg.predecessors(vertices[number].block).iter().filter_map(|from| numbers[from.index()]) {
            // Shorten the path through the vertices that are done.
            let mut top = from;
            while vertices[top].ancestor > number {
                path.push(top);
                top = vertices[top].ancestor;
            }
            while let Some(below) = path.pop() {
                vertices[below].least = vertices[below].least.min(vertices[top].least);
                vertices[below].ancestor = vertices[top].ancestor;
                top = below;
            }
            vertices[number].semidominator = vertices[number].semidominator.min(vertices[from].least);
        }
        vertices[number].least = vertices[number].semidominator;
    }
    vertices
}
