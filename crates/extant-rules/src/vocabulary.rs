//! The names that rules may use.

use extant_bits::{Op, Predicate};

/// How an operator's operands and result are typed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Signature {
    /// Two operands of the result's type.
    Binary(Op),
    /// Three operands of the result's type.
    Ternary(Op),
    /// One operand of the result's type.
    Unary(Op),
    /// One operand. In a pattern it is narrower than the result; in a replacement it is kept or truncated if not.
    Extend(Op),
    /// One operand, wider than the result.
    Truncate,
    /// An operand of the result's type, and a width under its own.
    SignExtendInPlace,
    /// A predicate and two operands of one type. The result is a condition: 0 or 1.
    Compare,
    /// A condition, which holds if it is not zero, and two operands of the result's type.
    Select,
    /// An operand of the result's type. Only for replacements.
    Freeze,
}

/// A generic opcode, as rules know it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Operator {
    /// The opcode's name in lower case, without `G_`.
    pub name: &'static str,
    /// Its meaning.
    pub signature: Signature,
}

/// In a replacement, a truncation to the [narrow type](crate::NewType::Narrow).
pub(crate) const NARROW: &str = "narrow";

impl Operator {
    pub(crate) fn named(name: &str) -> Option<Operator> {
        use Signature::{Binary, Compare, Extend, Freeze, Select, SignExtendInPlace, Ternary, Truncate, Unary};
        const OPERATORS: &[(&str, Signature)] = &[
            ("add", Binary(Op::Add)),
            ("sub", Binary(Op::Sub)),
            ("mul", Binary(Op::Mul)),
            ("sdiv", Binary(Op::SDiv)),
            ("udiv", Binary(Op::UDiv)),
            ("srem", Binary(Op::SRem)),
            ("urem", Binary(Op::URem)),
            ("and", Binary(Op::And)),
            ("or", Binary(Op::Or)),
            ("xor", Binary(Op::Xor)),
            ("shl", Binary(Op::Shl)),
            ("lshr", Binary(Op::LShr)),
            ("ashr", Binary(Op::AShr)),
            ("smin", Binary(Op::SMin)),
            ("smax", Binary(Op::SMax)),
            ("umin", Binary(Op::UMin)),
            ("umax", Binary(Op::UMax)),
            ("fshl", Ternary(Op::FunnelLeft)),
            ("fshr", Ternary(Op::FunnelRight)),
            ("abs", Unary(Op::Abs)),
            ("ctpop", Unary(Op::Ctpop)),
            ("zext", Extend(Op::ZExt)),
            ("sext", Extend(Op::SExt)),
            ("anyext", Extend(Op::AnyExt)),
            ("trunc", Truncate),
            (NARROW, Truncate),
            ("sext_inreg", SignExtendInPlace),
            ("icmp", Compare),
            ("select", Select),
            ("freeze", Freeze),
        ];
        OPERATORS.iter().find(|row| row.0 == name).map(|&(name, signature)| Operator { name, signature })
    }

    pub(crate) fn commutes(self) -> bool {
        matches!(self.signature, Signature::Binary(Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor))
    }

    pub(crate) fn argument_count(self) -> usize {
        match self.signature {
            Signature::Unary(_) | Signature::Extend(_) | Signature::Truncate | Signature::Freeze => 1,
            Signature::Binary(_) | Signature::SignExtendInPlace => 2,
            Signature::Ternary(_) | Signature::Compare | Signature::Select => 3,
        }
    }
}

/// The poison flags, written after an operator as in `add.nsw`.
pub(crate) const FLAGS: &[&str] = &["nsw", "nuw", "exact", "nneg", "disjoint", "samesign"];

/// The predicates and their names.
pub const PREDICATES: [(&str, Predicate); 10] = [
    ("eq", Predicate::Eq),
    ("ne", Predicate::Ne),
    ("ult", Predicate::Ult),
    ("ule", Predicate::Ule),
    ("ugt", Predicate::Ugt),
    ("uge", Predicate::Uge),
    ("slt", Predicate::Slt),
    ("sle", Predicate::Sle),
    ("sgt", Predicate::Sgt),
    ("sge", Predicate::Sge),
];

/// What the analysis knows of a value. A proof assumes only that it is true, never that it is the best.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Fact {
    /// `zeros(x)`: bits that are clear. All bits above the width count as clear.
    Zeros,
    /// `ones(x)`: bits that are set.
    Ones,
    /// `unsigned_width(x)`: a width that the value is the zero extension of.
    UnsignedWidth,
    /// `signed_width(x)`: a width that the value is the sign extension of.
    SignedWidth,
}

impl Fact {
    pub(crate) const ALL: [Fact; 4] = [Fact::Zeros, Fact::Ones, Fact::UnsignedWidth, Fact::SignedWidth];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Fact::Zeros => "zeros",
            Fact::Ones => "ones",
            Fact::UnsignedWidth => "unsigned_width",
            Fact::SignedWidth => "signed_width",
        }
    }
}
