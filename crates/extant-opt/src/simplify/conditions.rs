//! What holds at the current place because of the branches and assumptions that dominate it.
//!
//! Each value has a list of how it compares with others. An entry counts while its block dominates the current one.

use cranelift_entity::SecondaryMap;
use extant_bits::{Op, Orders, Predicate, Range};
use extant_edit::bits::{self, bit_op, comparison};
use extant_edit::build::Build;
use extant_ir::{Attr, Block, Detail, Flags, Inst, Linkage, MdKind, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Rewriter;

/// How many entries of one list are looked at.
const MAX_ENTRIES: usize = 8;
/// How many instructions deep a question is followed.
pub(super) const DEPTH: u32 = 2;
/// The default of a `switch` with no more cases than this knows that it is none of them.
const FEW_CASES: usize = 4;

#[derive(Clone, Copy)]
struct Condition {
    value: Inst,
    orders: Orders,
    other: Value,
    block: Block,
    previous: Option<u32>,
}

#[derive(Default)]
pub(super) struct Conditions {
    all: Vec<Condition>,
    latest: SecondaryMap<Inst, Option<u32>>,
}

impl Conditions {
    pub fn reset(&mut self, insts: usize) {
        self.all.clear();
        self.latest.clear();
        self.latest.resize(insts);
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        for condition in self.all.drain(count..).rev() {
            self.latest[condition.value] = condition.previous;
        }
    }
}

impl Rewriter<'_, '_> {
    /// Notes what holds when control goes from `from` to `to`.
    pub(super) fn assume_edge(&mut self, from: Block, to: Block) {
        let last = self.editor.terminator(from);
        if let Some((condition, [yes, no])) = self.editor.branch(from) {
            if yes != no {
                self.assume(condition, to == yes, 2 * DEPTH);
            }
        } else if self.editor.body[last].opcode == Opcode::Switch {
            let (value, operands) = (self.editor.operand(last, 0), self.editor.body.operands(last));
            match self.tables.flow.cases[to].filter(|case| case.0 == from) {
                Some((_, Some(case))) if operands[1] != to.into() => {
                    self.relate(value, Orders::of(Predicate::Eq), case)
                }
                None if operands[1] == to.into() && operands.len() <= 2 + 2 * FEW_CASES => {
                    let cases: SmallVec<[_; FEW_CASES]> = self.editor.body.cases(last).collect();
                    cases.into_iter().for_each(|(case, _)| self.relate(value, Orders::of(Predicate::Ne), case));
                }
                _ => {}
            }
        }
    }

    /// Notes that `condition` is true, or false, from here on.
    pub(super) fn assume(&mut self, condition: Value, holds: bool, depth: u32) {
        let Some(inst) = condition.as_inst() else { return };
        self.add_condition(inst, Orders::of(Predicate::Eq), if holds { Value::TRUE } else { Value::FALSE });
        let data = self.editor.body[inst];
        match (data.opcode, data.detail, &self.editor.operands(inst)[..], holds) {
            _ if depth == 0 => {}
            (_, Detail::ICmp(predicate), &[a, b], _) => {
                let predicate = comparison(predicate);
                self.relate(a, Orders::of(if holds { predicate } else { predicate.negated() }), b);
            }
            (Opcode::And, _, &[a, b], true)
            | (Opcode::Or, _, &[a, b], false)
            | (Opcode::Select, _, &[a, b, Value::FALSE], true)
            | (Opcode::Select, _, &[a, Value::TRUE, b], false) => {
                [a, b].into_iter().for_each(|part| self.assume(part, holds, depth - 1))
            }
            (Opcode::Xor, _, &[a, Value::TRUE], _) => self.assume(a, !holds, depth - 1),
            _ => {}
        }
    }

    /// Notes how `a` compares with `b` from here on.
    pub(super) fn relate(&mut self, a: Value, orders: Orders, b: Value) {
        a.as_inst().inspect(|&a| self.add_condition(a, orders, b));
        b.as_inst().inspect(|&b| self.add_condition(b, orders.swapped(), a));
        // A range check adds a constant first, and that says as much of the operand.
        if let (Some(sum), true) = (self.editor.producer(a, Opcode::Add), b.is_const())
            && let (Some(inner), Some(added)) =
                (self.editor.operand(sum, 0).as_inst(), self.range(self.editor.operand(sum, 1), 0))
            && let Some(range) = self.range(a, 0).filter(|_| added.as_constant().is_some())
        {
            let ty = self.editor.body[sum].ty;
            let range = range.forward(Op::Sub, ty.int_bits().unwrap_or_default(), added, [false; 2]);
            let ((min, max), (least, greatest)) =
                (range.interval(true), Range::of(self.facts(inner.into())).interval(true));
            for (predicate, bound, is_new) in
                [(Predicate::Sge, min, min > least), (Predicate::Sle, max, max < greatest)]
            {
                let bound = self.int(ty, bound as i64);
                is_new.then(|| self.add_condition(inner, Orders::of(predicate), bound));
            }
        }
    }

    fn add_condition(&mut self, value: Inst, orders: Orders, other: Value) {
        let previous = self.prune(value);
        let conditions = &mut self.tables.conditions;
        conditions.latest[value] = Some(conditions.all.len() as u32);
        conditions.all.push(Condition { value, orders, other, block: self.block, previous });
    }

    /// Drops the latest entries for `value` that the walk has left behind.
    #[inline]
    fn prune(&mut self, value: Inst) -> Option<u32> {
        let super::Simplifier { conditions, flow, .. } = &mut *self.tables;
        while let Some(latest) = conditions.latest[value].map(|index| conditions.all[index as usize])
            && !flow.dominates_current(latest.block)
        {
            conditions.latest[value] = latest.previous;
        }
        conditions.latest[value]
    }

    /// The values that `value` is known to compare with, and how.
    pub(super) fn conditions(&self, value: Value) -> impl Iterator<Item = (Orders, Value)> {
        let Conditions { all, latest } = &self.tables.conditions;
        let entry = |index: Option<u32>| index.map(|index| all[index as usize]);
        std::iter::successors(entry(value.as_inst().and_then(|inst| latest[inst])), move |later| entry(later.previous))
            .take(MAX_ENTRIES)
            .filter(|condition| self.tables.flow.dominates_current(condition.block))
            .map(|condition| (condition.orders, condition.other))
    }

    /// The constant that can stand for `value` here. An equal pointer may belong to another object, unless it is null.
    #[inline(always)]
    pub(super) fn constant_here(&mut self, value: Value) -> Option<Value> {
        self.tables.conditions.latest[value.as_inst()?]?;
        self.find_constant(value)
    }

    fn find_constant(&mut self, value: Value) -> Option<Value> {
        self.prune(value.as_inst()?)?;
        let (_, other) =
            self.conditions(value).find(|&(orders, other)| orders.implies(Predicate::Eq) && other.is_const())?;
        (self.view().as_u64(other).is_some() || other == Value::zero(Type::PTR) && !self.editor.limits.is_null_valid)
            .then_some(other)
    }

    /// The bounds of a scalar integer of up to 64 bits, here.
    pub(super) fn range(&self, value: Value, depth: u32) -> Option<Range> {
        let width = self.type_of(value).int_bits().filter(|&width| width <= Range::MAX_WIDTH)?;
        let mut range = Range::of(self.facts(value));
        let Some(inst) = value.as_inst() else { return Some(range) };
        if let Some(defined) = self.range_by_definition(inst, width, depth) {
            range = range.refine(defined);
        }
        let conditions: SmallVec<[_; MAX_ENTRIES]> = self.conditions(value).collect();
        // A value that is excluded moves a bound only once the bound has reached it.
        for &(orders, other) in conditions.iter().rev() {
            let other = if depth > 0 { self.range(other, 0)? } else { Range::of(self.facts(other)) };
            range = range.assuming(orders, other);
        }
        Some(range)
    }

    fn range_by_definition(&self, inst: Inst, width: u32, depth: u32) -> Option<Range> {
        let view = self.view();
        let Some((op, operands)) = bit_op(view, inst) else {
            return bits::promised_ranges(view, inst)
                .map(|(start, end)| Range::wrapping(width, start, end))
                .reduce(Range::meet);
        };
        let operand = |index: usize| self.range(self.editor.resolve(operands[index]), depth.checked_sub(1)?);
        let no_wrap = [Flags::NUW, Flags::NSW].map(|flag| view[inst].flags.contains(flag));
        match op {
            Op::Select => Some(operand(1)?.meet(operand(2)?)),
            Op::ZExt | Op::SExt | Op::Trunc => operand(0).map(|source| source.forward(op, width, source, no_wrap)),
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::UDiv
            | Op::URem
            | Op::And
            | Op::LShr
            | Op::UMin
            | Op::UMax
            | Op::SMin
            | Op::SMax => Some(operand(0)?.forward(op, width, operand(1)?, no_wrap)),
            _ => None,
        }
    }

    /// How `value` compares with others: by conditions, and with its operands by what it is.
    fn relations(&self, value: Value) -> SmallVec<[(Orders, Value); 8]> {
        use Predicate::*;
        let mut relations: SmallVec<_> = self.conditions(value).collect();
        let (view, Some(inst)) = (self.view(), value.as_inst()) else { return relations };
        let Some((op, &[a, b])) = bit_op(view, inst) else { return relations };
        let ([a, b], has) =
            ([a, b].map(|operand| self.editor.resolve(operand)), |flag| view[inst].flags.contains(flag));
        let mut both = |predicate| relations.extend([a, b].map(|operand| (Orders::of(predicate), operand)));
        match op {
            Op::And | Op::UMin => both(Ule),
            Op::Or | Op::UMax => both(Uge),
            Op::SMin => both(Sle),
            Op::SMax => both(Sge),
            Op::Add if has(Flags::NUW) => both(Uge),
            Op::Sub if has(Flags::NUW) => relations.push((Orders::of(Ule), a)),
            Op::LShr | Op::UDiv => relations.push((Orders::of(Ule), a)),
            Op::URem => relations.push((Orders::of(Ult), b)),
            _ => {}
        }
        if let (Op::Add, Some(step)) = (op, view.as_i64(b).filter(|&step| step != 0)) {
            let signed = [Ne, if step > 0 { Sgt } else { Slt }][usize::from(has(Flags::NSW))];
            let is_lower =
                step < 0 && self.range(a, 0).is_some_and(|range| range.interval(false).0 >= -i128::from(step));
            let unsigned = if has(Flags::NUW) { Ugt } else { [Ne, Ult][usize::from(is_lower)] };
            relations.push((Orders::of(signed) & Orders::of(unsigned), a));
            // One more than what is below a bound is not above it.
            let steps = if step == 1 { [(Ult, Ule), (Slt, Sle)] } else { [(Ugt, Uge), (Sgt, Sge)] };
            for (orders, bound) in self.conditions(a).filter(|_| step.unsigned_abs() == 1) {
                let weaker = steps.iter().filter(|(strict, _)| orders.implies(*strict));
                relations.extend(weaker.map(|&(_, weak)| (Orders::of(weak), bound)));
            }
        }
        relations
    }

    /// The ways in which the scalars `a` and `b` may compare here.
    pub(super) fn orders(&self, a: Value, b: Value) -> Orders {
        if a == b {
            return Orders::of(Predicate::Eq);
        }
        let mut orders = match self.type_of(a).is_pointer() {
            true => self.pointer_orders(a, b),
            false => self.range(a, DEPTH).zip(self.range(b, DEPTH)).map_or(Orders::ANY, |(a, b)| a.orders(b)),
        };
        if a.is_const() || b.is_const() {
            let directly = self.conditions(a).filter(|&(_, other)| other == b).map(|(orders, _)| orders);
            let swapped = self.conditions(b).filter(|&(_, other)| other == a).map(|(orders, _)| orders.swapped());
            return directly.chain(swapped).fold(orders, |all, next| all & next);
        }
        let (from_a, from_b) = (self.relations(a), self.relations(b));
        for &(first, middle) in &from_a {
            orders = if middle == b { orders & first } else { orders };
            for &(second, _) in from_b.iter().filter(|&&(_, other)| other == middle) {
                orders = orders & first.then(second.swapped());
            }
        }
        from_b.iter().filter(|&&(_, other)| other == a).fold(orders, |all, (next, _)| all & next.swapped())
    }

    /// The outcome of a comparison of scalars here, if it is known.
    pub(super) fn decide(&self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        let by_bits = || self.type_of(a).is_int().then(|| predicate.decide(self.facts(a), self.facts(b)))?;
        by_bits().or_else(|| self.orders(a, b).decide(predicate))
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.facts(value).is_non_negative() || self.range(value, DEPTH).is_some_and(Range::is_non_negative)
    }

    fn pointer_orders(&self, a: Value, b: Value) -> Orders {
        let ((base_a, offset_a), (base_b, offset_b)) = (self.editor.strip_offsets(a), self.editor.strip_offsets(b));
        if base_a == base_b {
            let is_inside =
                |offset| self.editor.extent(base_a).is_some_and(|(size, _)| (0..=size as i64).contains(&offset));
            return Orders::of(match offset_a.cmp(&offset_b) {
                std::cmp::Ordering::Equal => Predicate::Eq,
                _ if !is_inside(offset_a) || !is_inside(offset_b) => Predicate::Ne,
                std::cmp::Ordering::Less => Predicate::Ult,
                std::cmp::Ordering::Greater => Predicate::Ugt,
            });
        }
        match (a.is_zero(), b.is_zero()) {
            (false, true) if self.is_non_null(a, 2 * DEPTH) => Orders::of(Predicate::Ugt),
            (true, false) if self.is_non_null(b, 2 * DEPTH) => Orders::of(Predicate::Ult),
            _ => Orders::ANY,
        }
    }

    fn is_non_null(&self, pointer: Value, depth: u32) -> bool {
        let view = self.view();
        let is_null_invalid = !self.editor.limits.is_null_valid && view.type_of(pointer) == Type::PTR;
        let Some(inst) = pointer.as_inst() else {
            let (base, offset) = self.editor.strip_offsets(pointer);
            let is_inside = offset == 0 || self.editor.extent(base).is_some_and(|(size, _)| offset as u64 <= size);
            let is_there = |id| {
                view.module[id].linkage != Linkage::ExternWeak
                    && !matches!(view.module[id].kind, extant_ir::GlobalKind::Alias(_))
            };
            let is_number = matches!(view.constant(pointer), Some(extant_ir::Const::Expr(cast))
                if cast.opcode == Opcode::IntToPtr && view.as_u64(cast.operands[0]).is_some_and(|bits| bits as u32 != 0));
            return is_number || is_null_invalid && is_inside && base.as_global().is_some_and(is_there);
        };
        let says_so =
            |set: extant_ir::AttrSet| set.has(Attr::NonNull) || is_null_invalid && set.has(Attr::Dereferenceable);
        let operand = |index| depth > 0 && self.is_non_null(self.editor.operand(inst, index), depth - 1);
        let by_definition = match (view[inst].opcode, view.body.call(inst)) {
            (Opcode::Alloca, _) => is_null_invalid,
            (Opcode::Param, _) => says_so(view.param_attrs(view.function().attributes, inst.as_u32() as usize)),
            (Opcode::Load, _) => view.attachment(inst, MdKind::NonNull).is_some(),
            (Opcode::Select, _) => operand(1) && operand(2),
            (Opcode::GetElementPtr, _) => {
                let flags = view[inst].flags;
                (flags.contains(Flags::NUW) || is_null_invalid && flags.contains(Flags::INBOUNDS)) && operand(0)
            }
            (_, Some(call)) => {
                let callee = view.called_function(call).map(|callee| callee.attributes);
                callee
                    .into_iter()
                    .chain([call.site.attributes])
                    .any(|attributes| says_so(view.attrs(attributes.result)))
            }
            _ => false,
        };
        by_definition
            || self.conditions(pointer).any(|(orders, other)| other.is_zero() && orders.implies(Predicate::Ne))
    }
}
