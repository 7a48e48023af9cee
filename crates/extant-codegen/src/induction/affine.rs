//! Addresses as affine functions of a loop's induction variables, here called counters.

use extant_graph::Loop;
use extant_mir::{ControlFlow, Flags, Function, Inst, Leaf, Reg, op};
use smallvec::SmallVec;

/// How deep an address's expression is followed.
const DEPTH: u32 = 6;

/// A phi of the loop's header that grows by a constant in each iteration.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counter {
    pub value: Reg,
    pub start: Reg,
    pub next: Reg,
    pub step: i64,
}

/// All of an address but its constant: `scale * counter + the sum of factor * invariant`.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub(super) struct Stream {
    /// An index into the loop's counters.
    pub counter: Option<usize>,
    pub scale: i64,
    pub invariants: SmallVec<[(Reg, i64); 2]>,
    pub stride: Option<Stride>,
}

/// With this, `scale * counter` stands for `factor * (scale * counter + the sum of factor * invariant + offset)`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct Stride {
    /// An invariant.
    pub factor: Reg,
    pub invariants: SmallVec<[(Reg, i64); 2]>,
    pub offset: i64,
}

/// An address, taken apart. The arithmetic wraps, as the instructions' does.
#[derive(Debug, Default)]
pub(super) struct Affine {
    pub stream: Stream,
    pub offset: i64,
    /// The instructions of the loop that compute it.
    pub steps: SmallVec<[Inst; 8]>,
}

pub(super) struct Scope<'a> {
    pub function: &'a Function,
    pub flow: &'a ControlFlow,
    pub around: Loop,
    pub counters: &'a [Counter],
}

impl Scope<'_> {
    pub(super) fn is_invariant(&self, reg: Reg) -> bool {
        self.function
            .producer(reg)
            .is_none_or(|inst| !self.flow.loops.contains(self.around, self.function.block_of(inst)))
    }

    /// `address` as a function of one counter, if it is one.
    pub(super) fn analyse(&self, address: Reg) -> Option<Affine> {
        let mut affine = Affine::default();
        self.add(&mut affine, address, 1, DEPTH)?;
        affine.stream.invariants.sort_unstable();
        (affine.stream.scale != 0).then_some(affine)
    }

    fn add(&self, sum: &mut Affine, reg: Reg, factor: i64, depth: u32) -> Option<()> {
        let function = self.function;
        if let Some(Leaf::Constant(value)) = function.leaf(reg) {
            sum.offset = sum.offset.wrapping_add(value.wrapping_mul(factor));
            return Some(());
        }
        if self.is_invariant(reg) {
            sum.stream.invariants.push((reg, factor));
            return Some(());
        }
        if let Some(index) = self.counters.iter().position(|counter| reg == counter.value || reg == counter.next) {
            let ahead = if reg == self.counters[index].next { self.counters[index].step } else { 0 };
            sum.offset = sum.offset.wrapping_add(ahead.wrapping_mul(factor));
            sum.stream.scale = sum.stream.scale.wrapping_add(factor);
            return (*sum.stream.counter.get_or_insert(index) == index && sum.stream.stride.is_none()).then_some(());
        }
        let inst = function.producer(reg).filter(|_| depth > 0)?;
        let constant = || function.constant(function.input(inst, 1));
        let (first, second) = match function[inst].opcode() {
            op::G_ADD => (factor, Some(factor)),
            op::G_OR if function[inst].flags.contains(Flags::DISJOINT) => (factor, Some(factor)),
            op::G_SUB => (factor, Some(factor.wrapping_neg())),
            op::G_XOR if constant() == Some(-1) => {
                sum.offset = sum.offset.wrapping_sub(factor);
                (factor.wrapping_neg(), None)
            }
            op::G_SHL => (factor.checked_shl(u32::try_from(constant()?).ok()?)?, None),
            op::G_MUL if constant().is_none() => return self.add_product(sum, inst, factor, depth),
            op::G_MUL => (factor.wrapping_mul(constant()?), None),
            _ => return None,
        };
        sum.steps.push(inst);
        self.add(sum, function.input(inst, 0), first, depth - 1)?;
        second.map_or(Some(()), |factor| self.add(sum, function.input(inst, 1), factor, depth - 1))
    }

    /// Adds the product of an invariant and a function of a counter, if no other term has a counter.
    fn add_product(&self, sum: &mut Affine, product: Inst, factor: i64, depth: u32) -> Option<()> {
        let (a, b) = (self.function.input(product, 0), self.function.input(product, 1));
        let (stride, index) = [(a, b), (b, a)].into_iter().find(|&(stride, _)| self.is_invariant(stride))?;
        let mut inner = Affine::default();
        self.add(&mut inner, index, factor, depth - 1)?;
        let Stream { counter: counter @ Some(_), scale, invariants, stride: None } = inner.stream else { return None };
        if sum.stream.counter.is_some() {
            return None;
        }
        (sum.stream.counter, sum.stream.scale) = (counter, scale);
        sum.stream.stride = Some(Stride { factor: stride, invariants, offset: inner.offset });
        sum.steps.push(product);
        sum.steps.extend(inner.steps);
        Some(())
    }
}
