//! The immediates that say how an instruction treats its other operands.

use extant_mir::{Operand, Pred};

/// A test of the condition flags, numbered as in instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cond(pub u8);

impl Cond {
    pub const EQ: Cond = Cond(0);
    pub const NE: Cond = Cond(1);
    pub const HS: Cond = Cond(2);
    pub const LO: Cond = Cond(3);
    pub const MI: Cond = Cond(4);
    pub const PL: Cond = Cond(5);
    pub const VS: Cond = Cond(6);
    pub const VC: Cond = Cond(7);
    pub const HI: Cond = Cond(8);
    pub const LS: Cond = Cond(9);
    pub const GE: Cond = Cond(10);
    pub const LT: Cond = Cond(11);
    pub const GT: Cond = Cond(12);
    pub const LE: Cond = Cond(13);
}

impl Cond {
    /// The test for `pred` after a compare; none for the two float predicates that need two tests.
    pub fn of(pred: Pred) -> Option<Cond> {
        Some(match pred {
            Pred::Eq | Pred::FOeq => Cond::EQ,
            Pred::Ne | Pred::FUne => Cond::NE,
            Pred::Uge => Cond::HS,
            Pred::Ult => Cond::LO,
            Pred::FOlt => Cond::MI,
            Pred::FUge => Cond::PL,
            Pred::FUno => Cond::VS,
            Pred::FOrd => Cond::VC,
            Pred::Ugt | Pred::FUgt => Cond::HI,
            Pred::Ule | Pred::FOle => Cond::LS,
            Pred::Sge | Pred::FOge => Cond::GE,
            Pred::Slt | Pred::FUlt => Cond::LT,
            Pred::Sgt | Pred::FOgt => Cond::GT,
            Pred::Sle | Pred::FUle => Cond::LE,
            Pred::FOne | Pred::FUeq => return None,
        })
    }

    /// The opposite test.
    pub fn inverse(self) -> Cond {
        Cond(self.0 ^ 1)
    }

    /// Values of N, Z, C and V, in that order from bit 3, that pass the test.
    pub fn passing_flags(self) -> i64 {
        match self {
            Cond::EQ | Cond::LE => 0b0100,
            Cond::HS | Cond::HI => 0b0010,
            Cond::MI | Cond::LT => 0b1000,
            Cond::VS => 0b0001,
            _ => 0,
        }
    }

    /// Its name in assembly.
    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"][usize::from(self.0)]
    }
}

/// Declares an enum whose values are numbered as in instructions, and named as in assembly.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $number:literal $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum $name { $(#[doc = concat!("`", $text, "`.")] $variant = $number,)* }

        impl $name {
            /// Every value, in order of number.
            pub const ALL: &[$name] = &[$($name::$variant),*];

            /// Its name in assembly.
            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text,)* }
            }

            /// The immediate that stands for this, by `amount`.
            pub fn by(self, amount: u32) -> i64 {
                (self as i64) << 6 | i64::from(amount)
            }

            /// Undoes [`Self::by`].
            pub fn split(immediate: i64) -> ($name, u32) {
                ($name::ALL[immediate as usize >> 6], immediate as u32 & 63)
            }
        }
    };
}

numbered! {
    /// A shift of a register operand. The immediate 0 is no shift.
    Shift { Lsl = 0 "lsl", Lsr = 1 "lsr", Asr = 2 "asr", Ror = 3 "ror", }
}

numbered! {
    /// An extension of a register operand, which is then shifted left.
    Extend {
        Uxtb = 0 "uxtb", Uxth = 1 "uxth", Uxtw = 2 "uxtw", Uxtx = 3 "uxtx",
        Sxtb = 4 "sxtb", Sxth = 5 "sxth", Sxtw = 6 "sxtw", Sxtx = 7 "sxtx",
    }
}

impl Extend {
    /// The extension from `bits`, if there is one.
    pub fn from_bits(bits: u32, is_signed: bool) -> Option<Extend> {
        let size = [8, 16, 32, 64].iter().position(|&size| size == bits)?;
        Some(Extend::ALL[size + 4 * usize::from(is_signed)])
    }

    /// How many bits of the register it reads.
    pub fn bits(self) -> u32 {
        8 << (self as u32 & 3)
    }

    /// Whether it copies the sign.
    pub fn is_signed(self) -> bool {
        self as u32 >= 4
    }
}

/// When an access adds its offset to its base register, numbered as in instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Update {
    /// After the access.
    Post = 1,
    /// Never.
    None = 2,
    /// Before the access.
    Pre = 3,
}

impl From<Cond> for Operand {
    fn from(cond: Cond) -> Operand {
        Operand::Imm(cond.0.into())
    }
}

impl From<Update> for Operand {
    fn from(update: Update) -> Operand {
        Operand::Imm(update as i64)
    }
}
