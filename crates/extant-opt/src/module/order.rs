//! The order in which functions are optimised: callees first, and those that do not depend on each other together.

use cranelift_entity::SecondaryMap;
use extant_ir::GlobalId;

#[derive(Clone, Copy, Default)]
struct Node {
    /// Tarjan's numbers, from 1. `low` is `u32::MAX` once the node's component is complete.
    number: u32,
    low: u32,
    /// The longest chain of calls under it, leaving out those that close a cycle; from 1 once it is known.
    height: u32,
}

/// Gives `functions` in order, and which of them can call themselves.
pub(super) fn bottom_up<'a>(
    functions: &[GlobalId],
    callees: impl Fn(GlobalId) -> &'a [GlobalId],
) -> (Vec<GlobalId>, SecondaryMap<GlobalId, bool>) {
    let (mut nodes, mut is_recursive) = (SecondaryMap::<GlobalId, Node>::new(), SecondaryMap::new());
    let (mut path, mut open, mut count) = (Vec::new(), Vec::new(), 0);
    for &root in functions {
        path.extend((nodes[root].number == 0).then_some((root, 0)));
        while let Some((function, next)) = path.pop() {
            if next == 0 {
                count += 1;
                nodes[function] = Node { number: count, low: count, height: 0 };
                open.push(function);
            }
            if let Some(&callee) = callees(function).get(next) {
                path.push((function, next + 1));
                path.extend((nodes[callee].number == 0).then_some((callee, 0)));
                continue;
            }
            let below = || callees(function).iter().map(|&callee| nodes[callee]);
            let (low, height) = (
                below().fold(nodes[function].low, |low, node| low.min(node.low)),
                below().map(|node| node.height).max(),
            );
            (nodes[function].low, nodes[function].height) = (low, height.unwrap_or(0) + 1);
            if low == nodes[function].number {
                let component = open.split_off(open.iter().rposition(|&member| member == function).unwrap_or(0));
                for &member in &component {
                    nodes[member].low = u32::MAX;
                    is_recursive[member] = component.len() > 1 || callees(member).contains(&member);
                }
            }
        }
    }
    let mut order = functions.to_vec();
    order.sort_by_key(|&function| nodes[function].height);
    (order, is_recursive)
}
