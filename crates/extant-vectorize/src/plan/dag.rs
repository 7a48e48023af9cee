//! The vector code of a loop, for any number of lanes. Equal nodes are one, and operands come before their users.

use cranelift_entity::{PrimaryMap, entity_impl};
use extant_bits::low_bits;
use extant_ir::{Detail, Flags, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::costs::Operation;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Node(u32);
entity_impl!(Node);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// An integer in each lane.
    Constant(u64),
    /// A uniform value in each lane, truncated if those are narrower.
    Splat(Value),
    /// The values of the counter that is this step.
    Counter(usize),
    /// What the reduction whose phi is this step has come to in each lane.
    Accumulator(usize),
    /// A field of the group with this index.
    Field(usize, u32),
    Apply(Operation, Detail, Flags),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct NodeData {
    pub source: Source,
    pub operands: SmallVec<[Node; 3]>,
    pub lane: Type,
    /// What a lane takes of a register. Those of a mask are as wide as what was compared.
    pub bits: u32,
    pub is_invariant: bool,
}

#[derive(Default)]
pub(crate) struct Dag {
    pub nodes: PrimaryMap<Node, NodeData>,
    known: FxHashMap<NodeData, Node>,
}

impl std::ops::Index<Node> for Dag {
    type Output = NodeData;

    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}

impl Dag {
    pub fn add(&mut self, source: Source, operands: &[Node], lane: Type, bits: u32) -> Node {
        let is_invariant = match source {
            Source::Constant(_) | Source::Splat(_) => true,
            Source::Apply(..) => operands.iter().all(|&operand| self[operand].is_invariant),
            _ => false,
        };
        let data = NodeData { source, operands: operands.into(), lane, bits, is_invariant };
        *self.known.entry(data).or_insert_with_key(|data| self.nodes.push(data.clone()))
    }

    pub fn constant(&mut self, number: u64, lane: Type) -> Node {
        let bits = lane.int_bits().expect("the constant is an integer");
        self.add(Source::Constant(number & low_bits(bits) as u64), &[], lane, bits.max(8))
    }

    /// An operation on integers whose result is like its last operand. Masks meet at the widest.
    pub fn apply(&mut self, operation: Operation, operands: &[Node]) -> Node {
        let lane = self[operands[operands.len() - 1]].lane;
        let bits = operands.iter().filter(|&&it| self[it].lane == lane).map(|&it| self[it].bits).max().unwrap_or(8);
        self.add(Source::Apply(operation, Detail::None, Flags::NONE), operands, lane, bits)
    }

    pub fn cast(&mut self, opcode: Opcode, node: Node, lane: Type, bits: u32) -> Node {
        self.add(Source::Apply(Operation::Plain(opcode), Detail::None, Flags::NONE), &[node], lane, bits)
    }

    pub fn opcode(&self, node: Node) -> Option<Opcode> {
        if let Source::Apply(Operation::Plain(opcode), ..) = self[node].source { Some(opcode) } else { None }
    }

    /// Whether `node` costs the same in narrower lanes.
    pub fn is_free(&self, node: Node) -> bool {
        !matches!(self[node].source, Source::Field(..) | Source::Apply(..))
    }

    /// The integers of `node` in lanes of `bits`: truncated, or extended as `is_signed` says.
    pub fn resize(&mut self, node: Node, bits: u32, is_signed: bool) -> Node {
        let (NodeData { source, ref operands, bits: old, .. }, lane) = (self[node].clone(), Type::int(bits));
        match (source, self.opcode(node)) {
            _ if self[node].lane == lane => node,
            (Source::Constant(number), _) if self[node].lane != Type::I1 => {
                self.constant(if is_signed { extant_bits::signed(old, number.into()) as u64 } else { number }, lane)
            }
            _ if self[node].lane == Type::I1 => self.extend(node, bits, is_signed),
            _ if bits < old && self.is_free(node) => self.add(source, &[], lane, bits),
            (_, Some(Opcode::Trunc)) if bits < old => self.resize(operands[0], bits, is_signed),
            (_, Some(opcode @ (Opcode::ZExt | Opcode::SExt)))
                if bits < old || self[operands[0]].lane != Type::I1 && (is_signed || opcode == Opcode::ZExt) =>
            {
                self.resize(operands[0], bits, opcode == Opcode::SExt)
            }
            _ if bits < old => self.cast(Opcode::Trunc, node, lane, bits),
            _ => self.extend(node, bits, is_signed),
        }
    }

    fn extend(&mut self, node: Node, bits: u32, is_signed: bool) -> Node {
        self.cast(if is_signed { Opcode::SExt } else { Opcode::ZExt }, node, Type::int(bits), bits)
    }

    pub fn not(&mut self, mask: Node) -> Node {
        let ones = self.constant(1, Type::I1);
        match self[mask].operands[..] {
            [inner, last] if last == ones && self.opcode(mask) == Some(Opcode::Xor) => inner,
            _ => self.apply(Operation::Plain(Opcode::Xor), &[mask, ones]),
        }
    }

    pub fn select(&mut self, mask: Node, yes: Node, no: Node) -> Node {
        if let [inner, last] = self[mask].operands[..]
            && self.opcode(mask) == Some(Opcode::Xor)
            && self[last].source == Source::Constant(1)
        {
            return self.select(inner, no, yes);
        }
        // `mask ? a + x : a` is `a + (x & mask)`, where `x` may be narrow, and the sum stays a plain one.
        for (sum, base, holds) in [(yes, no, true), (no, yes, false)] {
            if let (Some(Opcode::Add), &[a, b]) = (self.opcode(sum), &self[sum].operands[..])
                && (a == base || b == base)
            {
                let term = self.keep_where(if a == base { b } else { a }, mask, holds);
                return self.apply(Operation::Plain(Opcode::Add), &[base, term]);
            }
        }
        if yes == no { yes } else { self.apply(Operation::Plain(Opcode::Select), &[mask, yes, no]) }
    }

    /// `node` in the lanes where `mask` is as `holds` says, and zero in the others.
    fn keep_where(&mut self, node: Node, mask: Node, holds: bool) -> Node {
        let (bits, narrow) = (self[node].bits, self[mask].bits);
        let (inner, is_signed) = match (self[node].source, self.opcode(node)) {
            (_, Some(opcode @ (Opcode::ZExt | Opcode::SExt))) => {
                let least = self[self[node].operands[0]].bits;
                (self.resize(node, narrow.max(least).min(bits), false), opcode == Opcode::SExt)
            }
            (Source::Constant(..0x100), _) => (self.resize(node, narrow.min(bits), false), false),
            _ => (node, false),
        };
        let zero = self.constant(0, self[inner].lane);
        let [yes, no] = if holds { [inner, zero] } else { [zero, inner] };
        let kept = self.apply(Operation::Plain(Opcode::Select), &[mask, yes, no]);
        self.resize(kept, bits, is_signed)
    }
}
