//! Writes generic code of any type, and folds what is trivial as it goes.
//!
//! Expansions are written for the general case. The folding is what makes them short when a word is
//! known to be zero or an amount is constant, even where the combiner does not run.

use std::ops::{Deref, DerefMut};

use extant_mir::{Builder, Leaf, Opcode, Pred, Reg, Ty, op};
use smallvec::SmallVec;

/// The registers that stand for the results of an instruction.
pub type Results = SmallVec<[Reg; 2]>;

/// What an expansion may ask about the machine, to choose among ways that are all right.
pub trait Operations {
    /// Whether `opcode` on `ty` is an instruction.
    fn has(&self, opcode: Opcode, ty: Ty) -> bool;

    /// The same, when its last input is `constant`.
    fn has_with(&self, opcode: Opcode, ty: Ty, _constant: i64) -> bool {
        self.has(opcode, ty)
    }

    /// The type of a comparison of two `ty`s.
    fn condition(&self, ty: Ty) -> Ty;
}

/// The machine as code sees it before legalization: it promises no instruction, and conditions are `i1`.
pub(crate) struct Unlegalized;

impl Operations for Unlegalized {
    fn has(&self, _: Opcode, _: Ty) -> bool {
        false
    }

    fn condition(&self, ty: Ty) -> Ty {
        ty.with_bits(1)
    }
}

/// A [`Builder`] that folds constants and identities.
pub struct Emitter<'a> {
    builder: Builder<'a>,
    pub(super) operations: &'a dyn Operations,
}

impl<'a> Emitter<'a> {
    /// Adds code where `builder` does.
    pub fn new(builder: Builder<'a>, operations: &'a dyn Operations) -> Emitter<'a> {
        Emitter { builder, operations }
    }

    /// Whether `opcode` on `ty` is an instruction.
    pub fn has(&self, opcode: Opcode, ty: Ty) -> bool {
        self.operations.has(opcode, ty)
    }

    /// The constant `value` in the type of `model`.
    pub fn constant_like(&mut self, model: Reg, value: i64) -> Reg {
        let ty = self.ty(model);
        self.add_constant(ty, value)
    }

    /// The integer whose bits are `words`, lowest first.
    pub fn wide_constant(&mut self, ty: Ty, words: &[u64]) -> Reg {
        if ty.bits() <= 64 {
            return self.add_constant(ty, words[0] as i64);
        }
        let pieces: SmallVec<[Reg; 4]> = (0..ty.bits().div_ceil(64) as usize)
            .map(|index| self.add_constant(Ty::I64, words.get(index).map_or(0, |&word| word as i64)))
            .collect();
        self.value(op::G_MERGE, ty, &pieces[..])
    }

    /// The integer in which only bit `index` is set.
    pub fn bit(&mut self, ty: Ty, index: u32) -> Reg {
        let one = self.add_constant(ty, 1);
        self.shl(one, index)
    }

    /// The integer in which the lowest `count` bits are set.
    pub fn low_bits(&mut self, ty: Ty, count: u32) -> Reg {
        if count < 64 {
            return self.add_constant(ty, !(-1 << count));
        }
        let ones = self.add_constant(ty, -1);
        self.lshr(ones, ty.bits() - count)
    }

    /// `opcode a, b`.
    pub fn binary(&mut self, opcode: Opcode, a: Reg, b: Reg) -> Reg {
        let commutes = matches!(opcode, op::G_ADD | op::G_MUL | op::G_UMULH | op::G_AND | op::G_OR | op::G_XOR);
        let (a, b) = if commutes && self.constant(a).is_some() { (b, a) } else { (a, b) };
        let ty = self.ty(a);
        if let (Some(a), Some(b)) = (self.constant(a), self.constant(b))
            && let Some(value) = evaluate(opcode, ty, a, b)
        {
            return self.add_constant(ty, value);
        }
        match (opcode, self.constant(a), self.constant(b)) {
            (op::G_ADD | op::G_SUB | op::G_OR | op::G_XOR | op::G_SHL | op::G_LSHR | op::G_ASHR, _, Some(0))
            | (op::G_SHL | op::G_LSHR | op::G_ASHR, Some(0), _)
            | (op::G_MUL, _, Some(1))
            | (op::G_AND, _, Some(-1)) => a,
            (op::G_MUL | op::G_AND, _, Some(0)) | (op::G_OR, _, Some(-1)) => b,
            (op::G_UMULH, _, Some(0 | 1)) => self.add_constant(ty, 0),
            _ => self.builder.binary(opcode, a, b),
        }
    }

    /// `opcode a, constant`.
    pub fn binary_with(&mut self, opcode: Opcode, a: Reg, constant: i64) -> Reg {
        let b = self.constant_like(a, constant);
        self.binary(opcode, a, b)
    }

    /// `!a`.
    pub fn not(&mut self, a: Reg) -> Reg {
        self.binary_with(op::G_XOR, a, -1)
    }

    /// `-a`.
    pub fn neg(&mut self, a: Reg) -> Reg {
        let zero = self.constant_like(a, 0);
        self.sub(zero, a)
    }

    /// All ones if `a` is negative, or else zero.
    pub fn sign_of(&mut self, a: Reg) -> Reg {
        let bits = self.ty(a).bits();
        self.ashr(a, bits - 1)
    }

    /// An integer comparison.
    pub fn icmp(&mut self, pred: Pred, a: Reg, b: Reg) -> Reg {
        let (ty, condition) = (self.ty(a), self.operations.condition(self.ty(a)));
        match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) if !ty.is_vector() => self.add_constant(condition, holds(pred, a, b).into()),
            (Some(_), None) => self.compare(condition, pred.swapped(), b, a),
            _ => self.compare(condition, pred, a, b),
        }
    }

    /// An integer comparison with a constant.
    pub fn icmp_with(&mut self, pred: Pred, a: Reg, constant: i64) -> Reg {
        let b = self.constant_like(a, constant);
        self.icmp(pred, a, b)
    }

    /// A comparison of floats.
    pub fn fcmp(&mut self, pred: Pred, a: Reg, b: Reg) -> Reg {
        let condition = self.operations.condition(self.ty(a));
        self.value(op::G_FCMP, condition, (pred, a, b))
    }

    /// The condition that holds when the result of a comparison does not.
    pub fn invert(&mut self, condition: Reg) -> Reg {
        let truth = if self.ty(condition).is_vector() { -1 } else { 1 };
        self.binary_with(op::G_XOR, condition, truth)
    }

    /// `if condition { a } else { b }`.
    pub fn select(&mut self, condition: Reg, a: Reg, b: Reg) -> Reg {
        match self.constant(condition) {
            Some(0) => b,
            None if a != b => self.builder.select(condition, a, b),
            _ => a,
        }
    }

    /// `value` as a `ty`: itself, truncated, or extended by the opcode `extend`.
    pub fn resize(&mut self, extend: Opcode, ty: Ty, value: Reg) -> Reg {
        let from = self.ty(value);
        match self.leaf(value) {
            Some(Leaf::Constant(bits)) if extend != op::G_ZEXT || bits >= 0 || ty.bits() <= from.bits() => {
                self.add_constant(ty, bits)
            }
            Some(Leaf::Constant(bits)) if from.bits() < 64 => self.add_constant(ty, from.unsigned(bits) as i64),
            Some(Leaf::Undefined) if extend == op::G_ANYEXT => self.add_leaf(ty, Leaf::Undefined),
            _ => self.builder.resize(extend, ty, value),
        }
    }

    /// `value` as a `ty`, truncated or extended with zeros.
    pub fn zext(&mut self, ty: Ty, value: Reg) -> Reg {
        self.resize(op::G_ZEXT, ty, value)
    }

    /// The low bits of `value`.
    pub fn trunc(&mut self, ty: Ty, value: Reg) -> Reg {
        self.resize(op::G_ANYEXT, ty, value)
    }

    /// The bits of `value` as a `ty`.
    pub fn bitcast(&mut self, ty: Ty, value: Reg) -> Reg {
        match self.leaf(value) {
            Some(leaf @ (Leaf::Constant(_) | Leaf::Undefined)) if self.ty(value).as_int() == ty.as_int() => {
                self.add_leaf(ty, leaf)
            }
            _ => self.builder.bitcast(ty, value),
        }
    }

    /// The bits of `value` as an integer.
    pub fn bits_of(&mut self, value: Reg) -> Reg {
        let ty = self.ty(value).as_int();
        self.bitcast(ty, value)
    }

    /// The result of one of the six overflow opcodes, and its condition.
    pub fn with_overflow(&mut self, opcode: Opcode, a: Reg, b: Reg) -> (Reg, Reg) {
        let (ty, condition) = (self.ty(a), self.operations.condition(self.ty(a)));
        let results = (self.add_reg(ty), self.add_reg(condition));
        self.emit(opcode, results, (a, b));
        results
    }

    /// A funnel shift of `high` and `low`.
    pub fn funnel(&mut self, opcode: Opcode, high: Reg, low: Reg, amount: Reg) -> Reg {
        let ty = self.ty(high);
        self.value(opcode, ty, (high, low, amount))
    }
}

macro_rules! shorthands {
    ($($name:ident $opcode:ident),*; $($shift:ident $shift_opcode:ident),*) => {
        impl Emitter<'_> {
            $(#[doc = concat!("`", stringify!($opcode), " a, b`.")]
            pub fn $name(&mut self, a: Reg, b: Reg) -> Reg {
                self.binary(op::$opcode, a, b)
            })*

            $(#[doc = concat!("`", stringify!($shift_opcode), " a, amount`.")]
            pub fn $shift(&mut self, a: Reg, amount: u32) -> Reg {
                self.binary_with(op::$shift_opcode, a, amount.into())
            })*
        }
    };
}

shorthands!(add G_ADD, sub G_SUB, mul G_MUL, and G_AND, or G_OR, xor G_XOR; shl G_SHL, lshr G_LSHR, ashr G_ASHR);

/// `opcode a, b` on sign-extended constants, where that is simple and the result is such a constant.
fn evaluate(opcode: Opcode, ty: Ty, a: i64, b: i64) -> Option<i64> {
    if ty.bits() > 64 {
        return match opcode {
            op::G_ADD => a.checked_add(b),
            op::G_SUB => a.checked_sub(b),
            op::G_AND | op::G_OR | op::G_XOR => evaluate(opcode, Ty::I64, a, b),
            op::G_UREM if a >= 0 && b > 0 => Some(a % b),
            _ => None,
        };
    }
    let amount = Some(ty.unsigned(b)).filter(|&amount| amount < ty.bits().into());
    Some(match opcode {
        op::G_ADD => a.wrapping_add(b),
        op::G_SUB => a.wrapping_sub(b),
        op::G_MUL => a.wrapping_mul(b),
        op::G_UMULH => ((u128::from(ty.unsigned(a)) * u128::from(ty.unsigned(b))) >> ty.bits()) as i64,
        op::G_UREM => ty.unsigned(a).checked_rem(ty.unsigned(b))? as i64,
        op::G_AND => a & b,
        op::G_OR => a | b,
        op::G_XOR => a ^ b,
        op::G_SHL => a << amount?,
        op::G_LSHR => (ty.unsigned(a) >> amount?) as i64,
        op::G_ASHR => a >> amount?,
        _ => return None,
    })
}

/// Compares sign-extended constants. Sign extension keeps the unsigned order too.
fn holds(pred: Pred, a: i64, b: i64) -> bool {
    let order = if pred.is_signed() { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
    match pred {
        Pred::Eq => order.is_eq(),
        Pred::Slt | Pred::Ult => order.is_lt(),
        Pred::Sle | Pred::Ule => order.is_le(),
        Pred::Sgt | Pred::Ugt => order.is_gt(),
        Pred::Sge | Pred::Uge => order.is_ge(),
        _ => order.is_ne(),
    }
}

impl<'a> Deref for Emitter<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Emitter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
