//! What the generated matcher asks of a program. The IR and the MIR each implement it.

use extant_bits::{Facts, Op, Predicate, low_bits};

/// A function that rules can look into and change.
///
/// Besides this, the matcher calls `hints(root)` for an object that answers the rules' questions about cost, and
/// `of_type(new_type)` for a stand-in with a [`NewType`](crate::NewType).
pub trait Rewrite {
    /// An instruction.
    type Inst: Copy;
    /// An integer, or a vector of integers, of up to 64 bits, with what patterns need to know of it.
    type Value: Copy;
    /// What an instruction names as its operand.
    type Id: Copy + Eq;
    /// Poison flags.
    type Flags;

    /// What `inst` does, if rules know it.
    fn op(&self, inst: Self::Inst) -> Option<Op>;

    /// The result of `inst` and its `N` operands, if rules can reason about them all.
    fn root<const N: usize>(&self, inst: Self::Inst, op: Op) -> Option<(Self::Value, [Self::Value; N])>;

    /// The instruction that gives `value`, if it does `op`, whatever its predicate or its width.
    fn producer(&self, value: Self::Value, op: Op) -> Option<Self::Inst>;

    /// A quick test that [`Rewrite::producer`] might find something.
    fn may_be_operation(&self, value: Self::Value) -> bool;

    /// An operand of `inst`, which does `op`, if rules can reason about it.
    fn operand(&self, inst: Self::Inst, op: Op, index: usize) -> Option<Self::Value>;

    /// Whether `inst` has all of `flags`.
    fn has_flags(&self, inst: Self::Inst, flags: Self::Flags) -> bool;

    /// Whether `inner` goes away with `root`, and its work would not move into a loop.
    fn is_only_for(&self, inner: Self::Inst, root: Self::Inst) -> bool;

    /// How an instruction names `value`.
    fn id(&self, value: Self::Value) -> Self::Id;

    /// The constant in every lane of `value`, sign-extended.
    fn constant(&self, value: Self::Value) -> Option<i64>;

    /// The width of a lane of `value`.
    fn width(&self, value: Self::Value) -> u32;

    /// Whether `a` and `b` have one type.
    fn have_one_type(&self, a: Self::Value, b: Self::Value) -> bool;

    /// What is known of `value`.
    fn known(&self, value: Self::Value) -> Facts;

    /// The constant with the low bits of `number`, and the type of `like`.
    fn number(&mut self, like: Self::Value, number: i64) -> Self::Id;

    /// Adds an instruction before `root`, with a result of the type of `like`. An extension keeps or truncates an
    /// operand that is wide enough already.
    fn add(&mut self, root: Self::Inst, op: Op, like: Self::Value, inputs: &[Self::Id], flags: Self::Flags)
    -> Self::Id;

    /// Makes `value` stand for `root`, as the rule with this name and text says.
    fn apply(&mut self, root: Self::Inst, value: Self::Id, name: &'static str, text: &'static str);

    /// The predicate of a comparison.
    #[inline]
    fn predicate(&self, compare: Self::Inst) -> Option<Predicate> {
        if let Op::Compare(predicate) = self.op(compare)? { Some(predicate) } else { None }
    }

    /// The width that an extension in place extends from.
    #[inline]
    fn immediate(&self, inst: Self::Inst) -> Option<i64> {
        if let Op::SExtInReg(from) = self.op(inst)? { Some(from.into()) } else { None }
    }

    /// The bits that are clear, with all above the width.
    #[inline]
    fn zeros(&self, value: Self::Value) -> i64 {
        (self.known(value).zeros() | !low_bits(self.width(value))) as i64
    }

    /// The bits that are set.
    #[inline]
    fn ones(&self, value: Self::Value) -> i64 {
        self.known(value).ones() as i64
    }

    /// A width that `value` is the zero extension of.
    #[inline]
    fn unsigned_width(&self, value: Self::Value) -> i64 {
        self.known(value).unsigned_width().into()
    }

    /// A width that `value` is the sign extension of.
    #[inline]
    fn signed_width(&self, value: Self::Value) -> i64 {
        self.known(value).signed_width().into()
    }
}
