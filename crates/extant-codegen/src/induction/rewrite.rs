//! The edits that change how a loop counts.

use extant_mir::{Builder, Function, Inst, Operand, Position, Reg, op};

use smallvec::SmallVec;

use super::affine::{Counter, Stream};
use super::{Group, LoopBlocks, address_input};

/// A new phi of the loop's header, with its values before the loop and for the next iteration.
#[derive(Clone, Copy)]
pub(super) struct NewCounter {
    value: Reg,
    start: Reg,
    next: Reg,
}

/// `value * factor`, in the cheapest way.
fn scaled(builder: &mut Builder, value: Reg, factor: i64) -> Reg {
    let ty = builder.ty(value);
    match builder.constant(value) {
        Some(constant) => builder.add_constant(ty, constant.wrapping_mul(factor)),
        None if factor == 1 => value,
        None if factor.count_ones() == 1 && factor.trailing_zeros() < ty.bits() => {
            builder.binary_with(op::G_SHL, value, factor.trailing_zeros().into())
        }
        None => builder.binary_with(op::G_MUL, value, factor),
    }
}

/// `sum + value * factor`.
fn add_scaled(builder: &mut Builder, sum: Reg, value: Reg, factor: i64) -> Reg {
    let subtracts = factor < 0 && builder.constant(value).is_none();
    let term = scaled(builder, value, if subtracts { factor.wrapping_neg() } else { factor });
    match (builder.constant(sum), builder.constant(term)) {
        _ if subtracts => builder.binary(op::G_SUB, sum, term),
        (Some(a), Some(b)) => constant_like(builder, sum, a.wrapping_add(b)),
        (_, Some(offset)) => builder.offset(sum, offset),
        (Some(offset), _) => builder.offset(term, offset),
        _ => builder.binary(op::G_ADD, sum, term),
    }
}

fn constant_like(builder: &mut Builder, model: Reg, value: i64) -> Reg {
    let ty = builder.ty(model);
    builder.add_constant(ty, value)
}

/// Adds a counter, whose increment goes at the end of the latch.
fn add_counter(function: &mut Function, loop_blocks: LoopBlocks, start: Reg, step: Reg) -> NewCounter {
    let value = function.add_reg_like(start);
    let mut builder = function.before(function.terminator(loop_blocks.latch));
    let next = builder.binary(op::G_ADD, value, step);
    builder.position = Position::Before(builder.first(loop_blocks.header).expect("the header has a phi"));
    builder.emit(
        op::PHI,
        value,
        (start, Operand::Block(loop_blocks.preheader), next, Operand::Block(loop_blocks.latch)),
    );
    NewCounter { value, start, next }
}

/// The sum of `offset` and of each value times its factor, all of the type of `model`.
fn linear(builder: &mut Builder, model: Reg, mut terms: SmallVec<[(Reg, i64); 2]>, offset: i64) -> Reg {
    terms.sort_by_key(|&(_, factor)| factor != 1);
    let (zero, constant) = (constant_like(builder, model, 0), constant_like(builder, model, offset));
    let sum = terms.into_iter().fold(zero, |sum, (value, factor)| add_scaled(builder, sum, value, factor));
    add_scaled(builder, sum, constant, 1)
}

/// Gives the accesses of `group` a pointer of their own.
pub(super) fn walk_by_pointer(
    function: &mut Function,
    loop_blocks: LoopBlocks,
    counter: Counter,
    group: &Group,
) -> NewCounter {
    let lowest = group.accesses.iter().map(|access| access.1).min().unwrap_or(0);
    let mut builder = function.before(function.terminator(loop_blocks.preheader));
    let Stream { scale, ref invariants, ref stride, .. } = group.stream;
    let (mut terms, step) = (invariants.clone(), counter.step.wrapping_mul(scale));
    let step = match stride {
        None => {
            terms.push((counter.start, scale));
            constant_like(&mut builder, counter.value, step)
        }
        Some(stride) => {
            let inner = stride.invariants.iter().copied().chain([(counter.start, scale)]).collect();
            let first = linear(&mut builder, counter.value, inner, stride.offset);
            terms.push(match builder.constant(first) {
                Some(first) => (stride.factor, first),
                None => (builder.binary(op::G_MUL, first, stride.factor), 1),
            });
            terms.retain(|term| term.1 != 0);
            scaled(&mut builder, stride.factor, step)
        }
    };
    let start = linear(&mut builder, counter.value, terms, lowest);
    let pointer = add_counter(function, loop_blocks, start, step);
    readdress(function, group, |builder, offset| builder.offset(pointer.value, offset.wrapping_sub(lowest)));
    pointer
}

/// Makes the accesses of `group` add only the scaled counter and a constant to a base.
pub(super) fn index_from_one_base(function: &mut Function, loop_blocks: LoopBlocks, counter: Counter, group: &Group) {
    let mut builder = function.before(function.terminator(loop_blocks.preheader));
    let base = linear(&mut builder, counter.value, group.stream.invariants.clone(), 0);
    readdress(function, group, |builder, offset| {
        let indexed = add_scaled(builder, base, counter.value, group.stream.scale);
        builder.offset(indexed, offset)
    });
}

/// Gives each access of `group` the `address` for its constant.
fn readdress(function: &mut Function, group: &Group, address: impl Fn(&mut Builder, i64) -> Reg) {
    for &(access, offset) in &group.accesses {
        let index = address_input(function, access).expect("a group holds accesses");
        let (old, new) = (function.input(access, index), address(&mut function.before(access), offset));
        function.set_input(access, index, new);
        function.erase_if_unused(old);
    }
}

/// Makes `compare` test a pointer of some scale, or else a count of what is left, and removes `counter`.
pub(super) fn replace_exit_test(
    function: &mut Function,
    loop_blocks: LoopBlocks,
    counter: Counter,
    compare: Inst,
    guide: Option<(NewCounter, i64)>,
) {
    let pred = function.inputs(compare)[0];
    let bound = function.input_regs(compare).find(|&reg| reg != counter.next).expect("the bound is invariant");
    let mut builder = function.before(function.terminator(loop_blocks.preheader));
    let (from, to) = if counter.step > 0 || guide.is_some() { (counter.start, bound) } else { (bound, counter.start) };
    let distance = add_scaled(&mut builder, to, from, -1);
    let (moving, end) = match guide {
        Some((pointer, scale)) => (pointer.next, add_scaled(&mut builder, pointer.start, distance, scale)),
        None => {
            let zero = constant_like(&mut builder, distance, 0);
            let step = constant_like(&mut builder, distance, counter.step.wrapping_abs().wrapping_neg());
            (add_counter(function, loop_blocks, distance, step).next, zero)
        }
    };
    function.rewrite(compare, op::G_ICMP, &[pred, moving.into(), end.into()]);
    function.move_to(compare, Position::Before(function.terminator(loop_blocks.latch)));
    for reg in [counter.value, counter.next] {
        function.erase(function.producer(reg).expect("a counter is a phi and an increment"));
    }
}
