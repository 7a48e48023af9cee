//! The IR, as the rewrite rules see it.

use extant_bits::{Facts, Op};
use extant_edit::bits::{bit_op, int_predicate, lane_width};
use extant_edit::build::Build;
use extant_edit::program::USUAL_INTEGERS;
use extant_ir::{Detail, Flags, Inst, InstData, Intrinsic, Opcode, Value};
use extant_rules::Rewrite;

use super::Rewriter;

mod matcher {
    use extant_ir::{Flags, Inst};

    use super::Rewriter;

    include!(concat!(env!("OUT_DIR"), "/matcher.rs"));
}

/// The instruction for `op`, and the intrinsic if that is a call.
#[inline(always)]
fn spelling(op: Op) -> (Opcode, Option<Intrinsic>) {
    let call = |intrinsic| (Opcode::Call, Some(intrinsic));
    let opcode = match op {
        Op::Add => Opcode::Add,
        Op::Sub => Opcode::Sub,
        Op::Mul => Opcode::Mul,
        Op::UDiv => Opcode::UDiv,
        Op::SDiv => Opcode::SDiv,
        Op::URem => Opcode::URem,
        Op::SRem => Opcode::SRem,
        Op::Shl => Opcode::Shl,
        Op::LShr => Opcode::LShr,
        Op::AShr => Opcode::AShr,
        Op::And => Opcode::And,
        Op::Or => Opcode::Or,
        Op::Xor => Opcode::Xor,
        Op::Trunc => Opcode::Trunc,
        Op::ZExt => Opcode::ZExt,
        Op::SExt => Opcode::SExt,
        Op::Select => Opcode::Select,
        Op::Compare(_) => Opcode::ICmp,
        Op::SMin => return call(Intrinsic::SMin),
        Op::SMax => return call(Intrinsic::SMax),
        Op::UMin => return call(Intrinsic::UMin),
        Op::UMax => return call(Intrinsic::UMax),
        Op::Abs => return call(Intrinsic::Abs),
        Op::Ctpop => return call(Intrinsic::Ctpop),
        Op::FunnelLeft => return call(Intrinsic::Fshl),
        Op::FunnelRight => return call(Intrinsic::Fshr),
        _ => unreachable!("no rule for the IR names this operation"),
    };
    (opcode, None)
}

impl<'e, 'a> Rewriter<'e, 'a> {
    /// What the first rule that matches `inst` makes of it.
    pub(super) fn apply_rules(&mut self, inst: Inst) -> Option<Value> {
        matcher::keep_value(self, inst).then(|| self.replacement.take())?
    }

    #[inline]
    fn fits_rules(&self, value: Value) -> bool {
        lane_width(self.view(), self.type_of(value)).is_some_and(|width| width <= 64)
    }

    #[inline]
    fn hints(&self, root: Value) -> Hints<'_, 'e, 'a> {
        Hints { rewriter: self, root }
    }
}

impl Rewrite for Rewriter<'_, '_> {
    type Inst = Inst;
    type Value = Value;
    type Id = Value;
    type Flags = Flags;

    #[inline]
    fn op(&self, inst: Inst) -> Option<Op> {
        bit_op(self.view(), inst).map(|(op, _)| op)
    }

    #[inline]
    fn root<const N: usize>(&self, inst: Inst, op: Op) -> Option<(Value, [Value; N])> {
        let operands: [Value; N] = *self.editor.body.operands(inst).first_chunk()?;
        let is_mixed = op == Op::Select && self.type_of(operands[0]).is_int() != self.editor.body[inst].ty.is_int();
        (self.fits_rules(inst.into()) && self.fits_rules(operands[0]) && !is_mixed).then_some((inst.into(), operands))
    }

    #[inline(always)]
    fn producer(&self, value: Value, op: Op) -> Option<Inst> {
        let (opcode, intrinsic) = spelling(op);
        let inst = self.editor.producer(value, opcode)?;
        let is_mixed = || self.type_of(self.editor.operand(inst, 0)).is_int() != self.editor.body[inst].ty.is_int();
        ((intrinsic.is_none() || self.view().intrinsic(inst) == intrinsic) && !(op == Op::Select && is_mixed()))
            .then_some(inst)
    }

    #[inline(always)]
    fn may_be_operation(&self, value: Value) -> bool {
        let is_opaque = |opcode| matches!(opcode, Opcode::Load | Opcode::Phi | Opcode::GetElementPtr);
        value.as_inst().is_some_and(|inst| !is_opaque(self.editor.body[inst].opcode))
    }

    #[inline]
    fn operand(&self, inst: Inst, op: Op, index: usize) -> Option<Value> {
        let keeps_type = !matches!(op, Op::Trunc | Op::Compare(_));
        Some(self.editor.operand(inst, index)).filter(|&operand| keeps_type || self.fits_rules(operand))
    }

    #[inline]
    fn has_flags(&self, inst: Inst, flags: Flags) -> bool {
        self.editor.body[inst].flags.contains(flags)
    }

    /// Work that moves into a loop is hoisted again.
    #[inline]
    fn is_only_for(&self, inner: Inst, _: Inst) -> bool {
        self.uses(inner) == 1
    }

    #[inline]
    fn id(&self, value: Value) -> Value {
        value
    }

    #[inline]
    fn constant(&self, value: Value) -> Option<i64> {
        let view = self.view();
        value.is_const().then(|| view.as_i64(view.as_splat(value)?))?
    }

    #[inline]
    fn width(&self, value: Value) -> u32 {
        lane_width(self.view(), self.type_of(value)).unwrap_or_default()
    }

    #[inline]
    fn have_one_type(&self, a: Value, b: Value) -> bool {
        self.type_of(a) == self.type_of(b)
    }

    #[inline]
    fn known(&self, value: Value) -> Facts {
        self.facts(value)
    }

    fn number(&mut self, like: Value, number: i64) -> Value {
        self.int(self.type_of(like), number)
    }

    fn add(&mut self, _: Inst, op: Op, like: Value, inputs: &[Value], flags: Flags) -> Value {
        let ty = self.type_of(like);
        match (op, spelling(op)) {
            (Op::ZExt | Op::SExt, (opcode, _)) => self.resize(opcode, inputs[0], ty),
            (Op::Abs, _) => self.call(Intrinsic::Abs, ty, &[inputs[0], Value::FALSE], &[]),
            (_, (_, Some(intrinsic))) => self.call(intrinsic, ty, inputs, &[]),
            (Op::Compare(predicate), (opcode, _)) => {
                self.emit(InstData { opcode, flags, ty, detail: Detail::ICmp(int_predicate(predicate)) }, inputs)
            }
            (_, (opcode, _)) => self.emit(InstData { flags, ..InstData::new(opcode, ty) }, inputs),
        }
    }

    fn apply(&mut self, _: Inst, value: Value, _: &'static str, text: &'static str) {
        self.tables.rules.push(text);
        self.replacement = Some(value);
    }
}

/// The answers to the questions about cost of a rule that would replace `root`. None can make the rule wrong.
struct Hints<'r, 'e, 'a> {
    rewriter: &'r Rewriter<'e, 'a>,
    root: Value,
}

impl Hints<'_, '_, '_> {
    fn is_scalar(&self) -> bool {
        self.rewriter.type_of(self.root).is_int()
    }

    /// Whether the module declares the intrinsics that rules make, for the root's type.
    fn is_usual(&self) -> bool {
        USUAL_INTEGERS.contains(&self.rewriter.type_of(self.root))
    }

    fn is_constant(&self, value: Value) -> bool {
        value.is_const()
    }

    /// A comparison in the IR has one bit, so a wider value is never one.
    fn is_condition(&self, _: Value) -> bool {
        false
    }

    /// Whether the opposite of `condition` costs nothing.
    fn is_invertible(&self, condition: Value) -> bool {
        self.rewriter.only_use_of(condition, Opcode::ICmp).is_some()
    }

    /// Which extensions are free is for the back end to say.
    fn has_free_zext(&self, _: Value) -> bool {
        false
    }

    fn has_free_sext(&self, _: Value) -> bool {
        false
    }

    /// Whether `value` is computed from a widened counter, and `other` is too or is extended outside the counter's loop.
    fn follows_counter(&self, value: Value, other: Value, is_signed: i64) -> bool {
        let flag = if is_signed != 0 { Flags::NSW } else { Flags::NUW };
        self.rewriter.counter_of(value, other, flag, 4).is_some()
    }
}

impl Rewriter<'_, '_> {
    fn counter_of(&self, value: Value, other: Value, flag: Flags, depth: u32) -> Option<Inst> {
        let counter = self.counter_under(value, flag, depth)?;
        let (editor, header) = (&*self.editor, self.editor.body.block_of(counter)?);
        let is_above = |block| block != header && editor.graph.dominators.dominates(block, header);
        let is_invariant = other.as_inst().is_none_or(|inst| editor.body.block_of(inst).is_some_and(is_above));
        (value == other || is_invariant || self.counter_under(other, flag, depth).is_some()).then_some(counter)
    }

    /// The wide phi that `value` follows without wrapping.
    fn counter_under(&self, value: Value, flag: Flags, depth: u32) -> Option<Inst> {
        let editor = &*self.editor;
        let inst = value.as_inst().filter(|&inst| depth > 0 && editor.body[inst].flags.contains(flag))?;
        let first = editor.operand(inst, 0);
        match editor.body[inst].opcode {
            Opcode::Trunc if self.type_of(first) == self.word() => {
                let phi = editor.producer(first, Opcode::Add).map_or(first, |next| editor.operand(next, 0));
                editor
                    .producer(phi, Opcode::Phi)
                    .filter(|&phi| editor.body.block_of(phi).is_some_and(|block| editor.graph.is_header(block)))
            }
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl => {
                let second = editor.operand(inst, 1);
                self.counter_of(first, second, flag, depth - 1)
                    .or_else(|| self.counter_of(second, first, flag, depth - 1))
            }
            _ => None,
        }
    }
}
