//! The immediates that say how an instruction treats its other operands.

pub use extant_codegen::select::Shift;
use extant_mir::Operand;
pub use extant_neon::nzcv::Cond;

/// An extension of a register operand, which is then shifted left. It is numbered as in instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Extend {
    Uxtb,
    Uxth,
    Uxtw,
    Uxtx,
    Sxtb,
    Sxth,
    Sxtw,
    Sxtx,
}

impl Extend {
    /// Every value, in order.
    pub const ALL: &[Extend] = {
        use self::Extend::*;
        &[Uxtb, Uxth, Uxtw, Uxtx, Sxtb, Sxth, Sxtw, Sxtx]
    };

    /// Its name in assembly.
    pub fn name(self) -> &'static str {
        ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"][self as usize]
    }

    /// The immediate that stands for this, and a shift by `amount`.
    pub fn by(self, amount: u32) -> i64 {
        (self as i64) << 6 | i64::from(amount)
    }

    /// Undoes [`Extend::by`].
    pub fn split(immediate: i64) -> (Extend, u32) {
        (Extend::ALL[immediate as usize >> 6], immediate as u32 & 63)
    }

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

impl From<Update> for Operand {
    fn from(update: Update) -> Operand {
        Operand::Imm(update as i64)
    }
}
