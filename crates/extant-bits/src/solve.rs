//! Sparse fixpoints over a graph of values with dense `u32` numbers.
//!
//! The client describes the graph by one closure, the transfer function, and needs no use lists. A solver keeps its
//! buffers, so one serves many functions.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Facts;

const NONE: u32 = u32::MAX;

/// How many times a loop's phi may change before it is widened.
const EXACT_CHANGES: u8 = 2;

#[derive(Clone, Copy)]
struct Node {
    /// The position in the order of solving, or `NONE`.
    rank: u32,
    /// The first of the nodes that read the present facts.
    readers: u32,
    changes: u8,
    reached: bool,
    /// The facts can change no more, so readers need not be recorded.
    settled: bool,
    queued: bool,
    /// The node reads one that comes after it. Every cycle has such a node.
    closes_cycle: bool,
}

/// Solves [`Facts`] forward. It is optimistic: a phi ignores an input until that input is reached.
#[derive(Default)]
pub struct FactSolver {
    nodes: Vec<Node>,
    /// Facts by rank.
    facts: Vec<Facts>,
    /// Linked lists of (reader, next).
    readers: Vec<(u32, u32)>,
    /// (round, rank) of the nodes to visit again.
    queue: BinaryHeap<Reverse<(u32, u32)>>,
}

/// A transfer function's view of the facts found so far.
pub struct Inputs<'a> {
    solver: &'a mut FactSolver,
    reader: u32,
    all_settled: bool,
}

impl Inputs<'_> {
    /// The facts of `node`, which has `width` bits, or `None` if it has not been reached yet.
    #[inline]
    pub fn get(&mut self, node: u32, width: u32) -> Option<Facts> {
        let state = &mut self.solver.nodes[node as usize];
        if state.rank == NONE {
            return Some(Facts::unknown(width));
        }
        if !state.settled {
            self.all_settled = false;
            self.solver.readers.push((self.reader, state.readers));
            state.readers = self.solver.readers.len() as u32 - 1;
        }
        state.reached.then(|| self.solver.facts[state.rank as usize])
    }

    /// The facts of a phi of `nodes`.
    #[inline]
    pub fn phi(&mut self, nodes: impl IntoIterator<Item = u32>, width: u32) -> Option<Facts> {
        nodes.into_iter().filter_map(|node| self.get(node, width)).reduce(Facts::meet)
    }
}

impl FactSolver {
    /// Solves for the nodes in `order`, which is fastest with definitions before uses. Of the other nodes under
    /// `node_count`, nothing is known.
    ///
    /// `transfer` computes a node's facts from its inputs. It returns `None` if it needs one that is not reached yet,
    /// and is called again when that changes.
    pub fn solve(
        &mut self,
        node_count: usize,
        order: &[u32],
        mut transfer: impl FnMut(u32, &mut Inputs<'_>) -> Option<Facts>,
    ) {
        let blank = Node {
            rank: NONE,
            readers: NONE,
            changes: 0,
            reached: false,
            settled: false,
            queued: true,
            closes_cycle: false,
        };
        self.nodes.clear();
        self.nodes.resize(node_count, blank);
        self.facts.clear();
        self.facts.resize(order.len(), Facts::unknown(0));
        self.readers.clear();
        for (rank, &node) in order.iter().enumerate() {
            self.nodes[node as usize].rank = rank as u32;
        }
        for &node in order {
            self.visit(node, 0, &mut transfer);
        }
        while let Some(Reverse((round, rank))) = self.queue.pop() {
            self.visit(order[rank as usize], round, &mut transfer);
        }
    }

    /// The solution for `node`, which has `width` bits. Nothing is known of a node made since.
    #[inline]
    pub fn get(&self, node: u32, width: u32) -> Facts {
        match self.nodes.get(node as usize) {
            Some(state) if state.reached => self.facts[state.rank as usize],
            _ => Facts::unknown(width),
        }
    }

    #[inline]
    fn visit(&mut self, node: u32, round: u32, transfer: &mut impl FnMut(u32, &mut Inputs<'_>) -> Option<Facts>) {
        self.nodes[node as usize].queued = false;
        if self.nodes[node as usize].settled {
            return;
        }
        let mut inputs = Inputs { solver: self, reader: node, all_settled: true };
        let Some(mut facts) = transfer(node, &mut inputs) else { return };
        let all_settled = inputs.all_settled;
        let state = &mut self.nodes[node as usize];
        let stored = &mut self.facts[state.rank as usize];
        if state.reached {
            // Meeting with the old facts makes the descent finite even if a transfer function is not monotone.
            facts = facts.meet(*stored);
            if facts == *stored {
                return;
            }
            if state.closes_cycle && state.changes >= EXACT_CHANGES {
                facts = facts.widen(*stored);
            }
        }
        *stored = facts;
        state.reached = true;
        state.changes = state.changes.saturating_add(1);
        state.settled = all_settled || facts.is_unknown();
        let (rank, readers) = (state.rank, std::mem::replace(&mut state.readers, NONE));
        self.wake(readers, round, rank);
    }

    /// Queues a list of readers. Those that the round has passed wait for the next, so that a phi with many inputs is
    /// visited once a round.
    #[inline]
    fn wake(&mut self, mut link: u32, round: u32, rank: u32) {
        while link != NONE {
            let (reader, next) = self.readers[link as usize];
            link = next;
            let reader = &mut self.nodes[reader as usize];
            let passed = reader.rank <= rank;
            reader.closes_cycle |= passed;
            if !reader.queued && !reader.settled {
                reader.queued = true;
                self.queue.push(Reverse((round + u32::from(passed), reader.rank)));
            }
        }
    }
}

/// Solves demanded bits backward, from the roots that the client names.
#[derive(Default)]
pub struct DemandSolver {
    demanded: Vec<u128>,
    /// The node's demand has grown since it was last passed on.
    pending: Vec<bool>,
    worklist: Vec<u32>,
}

impl DemandSolver {
    /// Starts afresh, with nothing demanded of `node_count` nodes.
    pub fn reset(&mut self, node_count: usize) {
        self.demanded.clear();
        self.demanded.resize(node_count, 0);
        self.pending.clear();
        self.pending.resize(node_count, false);
        self.worklist.clear();
    }

    /// Adds `bits` to what is demanded of `node`: for a root before solving, or for an operand during it.
    #[inline]
    pub fn demand(&mut self, node: u32, bits: u128) {
        let demanded = &mut self.demanded[node as usize];
        if bits & !*demanded != 0 {
            *demanded |= bits;
            if !std::mem::replace(&mut self.pending[node as usize], true) {
                self.worklist.push(node);
            }
        }
    }

    /// The demand of `node`, if it has grown since it was last passed on. The caller must then pass it on.
    #[inline]
    pub fn take(&mut self, node: u32) -> Option<u128> {
        std::mem::take(&mut self.pending[node as usize]).then(|| self.demanded[node as usize])
    }

    /// Calls `transfer` with each node whose demand has grown, until none has. `transfer` passes the demand on to the
    /// node's operands with [`DemandSolver::demand`].
    ///
    /// `order` is a hint, and may leave nodes out: with uses before definitions, most nodes are visited once.
    pub fn solve(&mut self, order: impl IntoIterator<Item = u32>, mut transfer: impl FnMut(u32, u128, &mut Self)) {
        let mut order = order.into_iter().fuse();
        while let Some(node) = order.next().or_else(|| self.worklist.pop()) {
            if let Some(demanded) = self.take(node) {
                transfer(node, demanded, self);
            }
        }
    }

    /// The demanded bits of `node`. All bits are demanded of a node made since.
    #[inline]
    pub fn get(&self, node: u32) -> u128 {
        self.demanded.get(node as usize).copied().unwrap_or(crate::ALL)
    }
}
