//! Generic MIR, as the rewrite rules see it.

use extant_bits::{Facts, Op, Predicate};
use extant_mir::facts::{operation, predicate};
use extant_mir::{Flags, Inst, Opcode, Pred, Reg, op};
use extant_rules::Rewrite;

use super::Phase;

use super::rewriter::{Rewriter, Value};

#[inline(always)]
fn opcode(op: Op) -> Opcode {
    match op {
        Op::Add => op::G_ADD,
        Op::Sub => op::G_SUB,
        Op::Mul => op::G_MUL,
        Op::SDiv => op::G_SDIV,
        Op::UDiv => op::G_UDIV,
        Op::SRem => op::G_SREM,
        Op::URem => op::G_UREM,
        Op::And => op::G_AND,
        Op::Or => op::G_OR,
        Op::Xor => op::G_XOR,
        Op::Shl => op::G_SHL,
        Op::LShr => op::G_LSHR,
        Op::AShr => op::G_ASHR,
        Op::SMin => op::G_SMIN,
        Op::SMax => op::G_SMAX,
        Op::UMin => op::G_UMIN,
        Op::UMax => op::G_UMAX,
        Op::FunnelRight => op::G_FSHR,
        Op::Abs => op::G_ABS,
        Op::Ctpop => op::G_CTPOP,
        Op::ZExt => op::G_ZEXT,
        Op::SExt => op::G_SEXT,
        Op::AnyExt => op::G_ANYEXT,
        Op::Trunc => op::G_TRUNC,
        Op::SExtInReg(_) => op::G_SEXT_INREG,
        Op::Compare(_) => op::G_ICMP,
        Op::Select => op::G_SELECT,
        _ => unreachable!("no rule for the MIR names this operation"),
    }
}

/// Where the registers start among the inputs: a comparison's predicate comes first.
#[inline(always)]
fn first_register(op: Op) -> usize {
    usize::from(matches!(op, Op::Compare(_)))
}

impl Rewriter<'_> {
    pub fn has_sext_inreg(&self, like: Value, from: i64) -> bool {
        self.phase == Phase::BeforeLegalization || self.costs.has_sext_inreg(like.ty, from as u32)
    }

    pub fn freeze(&mut self, root: Inst, value: Reg) -> Reg {
        self.build(root, op::G_FREEZE, self.function.ty(value), value, Flags::empty())
    }
}

impl Rewrite for Rewriter<'_> {
    type Inst = Inst;
    type Value = Value;
    type Id = Reg;
    type Flags = Flags;

    #[inline]
    fn op(&self, inst: Inst) -> Option<Op> {
        operation(self.function, inst)
    }

    #[inline]
    fn predicate(&self, compare: Inst) -> Option<Predicate> {
        predicate(self.function.inputs(compare)[0].pred())
    }

    #[inline(always)]
    fn root<const N: usize>(&self, inst: Inst, op: Op) -> Option<(Value, [Value; N])> {
        let root = self.value(self.function.result(inst));
        let mut operands = [root; N];
        for (slot, input) in operands.iter_mut().zip(&self.function.inputs(inst)[first_register(op)..][..N]) {
            *slot = self.value(input.reg());
            if slot.ty.bits() > self.widest || slot.ty.is_vector() != root.ty.is_vector() {
                return None;
            }
        }
        (root.ty.bits() <= self.widest && self.tracks(root.ty)).then_some((root, operands))
    }

    #[inline(always)]
    fn producer(&self, value: Value, op: Op) -> Option<Inst> {
        value.produced_by(opcode(op))
    }

    #[inline(always)]
    fn may_be_operation(&self, value: Value) -> bool {
        value.opcode.is_integer_operation()
    }

    #[inline]
    fn operand(&self, inst: Inst, op: Op, index: usize) -> Option<Value> {
        Some(self.value(self.function.input(inst, first_register(op) + index)))
            .filter(|value| value.ty.bits() <= self.widest)
    }

    #[inline]
    fn has_flags(&self, inst: Inst, flags: Flags) -> bool {
        self.function[inst].flags.contains(flags)
    }

    fn is_only_for(&self, inner: Inst, root: Inst) -> bool {
        Rewriter::is_only_for(self, inner, root)
    }

    #[inline]
    fn id(&self, value: Value) -> Reg {
        value.reg
    }

    #[inline]
    fn constant(&self, value: Value) -> Option<i64> {
        value.constant()
    }

    #[inline]
    fn width(&self, value: Value) -> u32 {
        value.ty.bits()
    }

    #[inline]
    fn have_one_type(&self, a: Value, b: Value) -> bool {
        a.ty == b.ty
    }

    #[inline]
    fn known(&self, value: Value) -> Facts {
        self.facts(value.reg)
    }

    fn number(&mut self, like: Value, number: i64) -> Reg {
        self.function.add_constant(like.ty, number)
    }

    fn add(&mut self, root: Inst, op: Op, like: Value, inputs: &[Reg], flags: Flags) -> Reg {
        let (opcode, ty) = (opcode(op), like.ty);
        match op {
            Op::ZExt | Op::SExt | Op::AnyExt => self.resize(root, opcode, ty, inputs[0], flags),
            Op::FunnelRight if self.function.constant(inputs[2]) == Some(0) => inputs[1],
            Op::FunnelRight if inputs[0] == inputs[1] => self.build(root, op::G_ROTR, ty, &inputs[1..], flags),
            Op::SExtInReg(from) => self.build(root, opcode, ty, (inputs[0], i64::from(from)), flags),
            Op::Compare(wanted) => {
                let pred = *Pred::ALL.iter().find(|&&pred| predicate(pred) == Some(wanted)).expect("the MIR has each");
                self.build(root, opcode, ty, (pred, inputs[0], inputs[1]), flags)
            }
            _ => self.build(root, opcode, ty, inputs, flags),
        }
    }

    fn apply(&mut self, root: Inst, value: Reg, name: &'static str, text: &'static str) {
        self.note_rule(root, name, text);
        self.replace(root, value);
    }
}
