//! The solvers on hand-built loops.

use extant_bits::{DemandSolver, FactSolver, Facts, Op};

const WIDTH: u32 = 64;

enum Node {
    Given(Facts),
    Phi(Vec<u32>),
    Binary(Op, u32, u32),
}

fn constant(value: u128) -> Node {
    Node::Given(Facts::constant(WIDTH, value))
}

/// The facts of each node, and the number of visits that it took.
fn solve(nodes: &[Node]) -> (Vec<Facts>, usize) {
    let order: Vec<u32> = (0..nodes.len() as u32).collect();
    let (mut solver, mut visits) = (FactSolver::default(), 0);
    solver.solve(nodes.len(), &order, |node, inputs| {
        visits += 1;
        match &nodes[node as usize] {
            Node::Given(facts) => Some(*facts),
            Node::Phi(sources) => inputs.phi(sources.iter().copied(), WIDTH),
            Node::Binary(op, a, b) => Some(op.forward(WIDTH, &[inputs.get(*a, WIDTH)?, inputs.get(*b, WIDTH)?])),
        }
    });
    (order.iter().map(|&node| solver.get(node, WIDTH)).collect(), visits)
}

#[test]
fn an_extension_is_seen_around_a_loop() {
    let extended = Facts::sign_extended(WIDTH, 32);
    let (facts, _) = solve(&[Node::Given(extended), Node::Phi(vec![0, 2]), Node::Binary(Op::Xor, 1, 0)]);
    assert_eq!(facts[1], extended);
}

#[test]
fn a_counter_settles_quickly_and_keeps_its_alignment() {
    let (facts, visits) = solve(&[constant(0), constant(4), Node::Phi(vec![0, 3]), Node::Binary(Op::Add, 2, 1)]);
    assert_eq!(facts[2], Facts::new(WIDTH, 3, 0, 1));
    assert!(visits <= 24, "{visits} visits");
}

#[test]
fn widening_stops_at_the_widths_of_extensions() {
    for bits in [8, 16, 31, 32] {
        let (facts, _) = solve(&[
            constant(1),
            constant((1 << bits) - 1),
            Node::Phi(vec![0, 4]),
            Node::Binary(Op::Add, 2, 0),
            Node::Binary(Op::And, 3, 1),
        ]);
        assert_eq!(facts[2], Facts::zero_extended(WIDTH, bits));
    }
}

#[test]
fn a_phi_with_many_inputs_is_visited_once_a_round() {
    let mut nodes = vec![constant(1), Node::Phi(std::iter::once(0).chain(2..1002).collect())];
    nodes.extend((0..1000).map(|_| Node::Binary(Op::Add, 1, 0)));
    assert!(solve(&nodes).1 <= 12 * nodes.len());
}

#[test]
fn a_node_outside_the_order_is_unknown() {
    let mut solver = FactSolver::default();
    solver.solve(
        3,
        &[1, 2],
        |node, inputs| if node == 1 { Some(Facts::constant(8, 0)) } else { inputs.phi([0, 1], 8) },
    );
    assert!(solver.get(2, 8).is_unknown());
}

#[test]
fn demand_grows_around_a_loop() {
    // 0 is the input, 1 = phi(0, 2), 2 = 1 >> 16, and 3 is unused.
    let mut solver = DemandSolver::default();
    solver.reset(4);
    solver.demand(1, 1);
    solver.solve([3, 2], |node, demanded, solver| match node {
        1 => [0, 2].into_iter().for_each(|source| solver.demand(source, demanded)),
        2 => {
            let operands = [Facts::unknown(WIDTH), Facts::constant(WIDTH, 16)];
            solver.demand(1, Op::LShr.demanded(WIDTH, demanded, 0, &operands));
        }
        _ => {}
    });
    assert_eq!((solver.get(0), solver.get(3)), (0x0001_0001_0001_0001, 0));
}
