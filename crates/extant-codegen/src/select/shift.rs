//! Operands that an instruction shifts by itself.

use extant_asm::Line;
use extant_bits::Op;
use extant_mir::{Opcode, Reg, op};

use super::Selector;
use crate::semantics::{Semantics, Term};

/// A shift of a register operand, in the order in which instructions number them. As an immediate, 0 is no shift.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    /// Left.
    Lsl,
    /// Right, with zeros.
    Lsr,
    /// Right, with the sign.
    Asr,
    /// A rotation to the right.
    Ror,
}

impl Shift {
    /// Every value, in order.
    pub const ALL: &[Shift] = &[Shift::Lsl, Shift::Lsr, Shift::Asr, Shift::Ror];

    /// Its name in assembly.
    pub fn name(self) -> &'static str {
        ["lsl", "lsr", "asr", "ror"][self as usize]
    }

    /// Reads a comma, and the name of a shift.
    pub fn read(line: &mut Line) -> Option<Shift> {
        line.expect(",")?;
        let name = line.word();
        Shift::ALL.iter().copied().find(|shift| shift.name() == name)
    }

    /// The generic instruction that does it.
    pub fn opcode(self) -> Opcode {
        [op::G_SHL, op::G_LSHR, op::G_ASHR, op::G_ROTR][self as usize]
    }

    /// The immediate that stands for this, by `amount`.
    pub fn by(self, amount: u32) -> i64 {
        (self as i64) << 6 | i64::from(amount)
    }

    /// Undoes [`Shift::by`], from the low eight bits of `immediate`.
    pub fn split(immediate: i64) -> (Shift, u32) {
        (Shift::ALL[immediate as usize >> 6 & 3], immediate as u32 & 63)
    }

    /// States this shift of `value`.
    pub fn state(self, semantics: &mut Semantics, value: Term, amount: u32) -> Term {
        let op = match self {
            _ if amount == 0 => return value,
            Shift::Lsl => Op::Shl,
            Shift::Lsr => Op::LShr,
            Shift::Asr => Op::AShr,
            Shift::Ror => {
                let amount = semantics.constant(amount.into(), semantics.width(value));
                return semantics.apply(Op::FunnelRight, &[value, value, amount]);
            }
        };
        semantics.apply_with(op, value, amount.into())
    }
}

impl Selector<'_> {
    /// Whether folding the producer of `reg` into a user here, at no cost, keeps no more registers alive in a loop.
    pub fn is_worth_folding(&self, reg: Reg) -> bool {
        self.producer(reg).is_some_and(|producer| self.is_not_hotter(producer)) && !self.feeds_phi(reg)
    }

    /// `reg` as a register and the immediate of a [`Shift`] by a constant, which may be none.
    pub fn shifted(&self, reg: Reg, may_rotate: bool) -> (Reg, i64) {
        let as_shift = |shift: &Shift| {
            let (value, amount) = self.shifted_by_constant(reg, shift.opcode())?;
            Some((value, if amount == 0 { 0 } else { shift.by(amount) }))
        };
        let found = Shift::ALL[..3 + usize::from(may_rotate)].iter().find_map(as_shift);
        found.filter(|_| self.is_worth_folding(reg)).unwrap_or((reg, 0))
    }
}
