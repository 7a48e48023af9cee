//! Tests of the condition flags.

use extant_bits::Predicate;
use extant_mir::{Operand, Pred};

/// A test of the flags, numbered as in instructions. The lowest bit negates it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cond(pub u8);

impl Cond {
    pub const O: Cond = Cond(0);
    pub const B: Cond = Cond(2);
    pub const AE: Cond = Cond(3);
    pub const E: Cond = Cond(4);
    pub const NE: Cond = Cond(5);
    pub const BE: Cond = Cond(6);
    pub const A: Cond = Cond(7);
    pub const S: Cond = Cond(8);
    pub const NS: Cond = Cond(9);
    pub const P: Cond = Cond(10);
    pub const NP: Cond = Cond(11);
    pub const L: Cond = Cond(12);
    pub const GE: Cond = Cond(13);
    pub const LE: Cond = Cond(14);
    pub const G: Cond = Cond(15);
    /// Equality of floats. This and its inverse take two instructions, and only a branch may have them.
    pub const E_AND_NP: Cond = Cond(16);
    pub const NE_OR_P: Cond = Cond(17);

    /// The test for `pred` after a compare; none for the orders of floats whose inputs must be exchanged.
    pub fn of(pred: Pred) -> Option<Cond> {
        Some(match pred {
            Pred::Eq | Pred::FUeq => Cond::E,
            Pred::Ne | Pred::FOne => Cond::NE,
            Pred::Ult | Pred::FUlt => Cond::B,
            Pred::Ule | Pred::FUle => Cond::BE,
            Pred::Ugt | Pred::FOgt => Cond::A,
            Pred::Uge | Pred::FOge => Cond::AE,
            Pred::Slt => Cond::L,
            Pred::Sle => Cond::LE,
            Pred::Sgt => Cond::G,
            Pred::Sge => Cond::GE,
            Pred::FUno => Cond::P,
            Pred::FOrd => Cond::NP,
            Pred::FOeq => Cond::E_AND_NP,
            Pred::FUne => Cond::NE_OR_P,
            Pred::FOlt | Pred::FOle | Pred::FUgt | Pred::FUge => return None,
        })
    }

    pub fn of_integers(pred: Pred) -> Cond {
        Cond::of(pred).expect("one test decides any comparison of integers")
    }

    pub fn from_operand(operand: Operand) -> Cond {
        Cond(operand.imm() as u8)
    }

    pub fn inverse(self) -> Cond {
        Cond(self.0 ^ 1)
    }

    pub fn takes_two(self) -> bool {
        self.0 >= Cond::E_AND_NP.0
    }

    /// What passing says about two integers that were compared.
    pub fn predicate(self) -> Option<Predicate> {
        Some(match self {
            Cond::E => Predicate::Eq,
            Cond::NE => Predicate::Ne,
            Cond::B => Predicate::Ult,
            Cond::BE => Predicate::Ule,
            Cond::A => Predicate::Ugt,
            Cond::AE => Predicate::Uge,
            Cond::L => Predicate::Slt,
            Cond::LE => Predicate::Sle,
            Cond::G => Predicate::Sgt,
            Cond::GE => Predicate::Sge,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"][usize::from(self.0)]
    }
}

impl From<Cond> for Operand {
    fn from(cond: Cond) -> Operand {
        Operand::Imm(cond.0.into())
    }
}
