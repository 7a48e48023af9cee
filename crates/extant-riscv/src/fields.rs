//! How operands are encoded, written and sampled.

use extant_asm::Printer;
use extant_asm::forms::{self, Dice, place};
use extant_mir::{Operand, PhysReg, Shape};
use extant_object::FixupKind;

use crate::registers::{SP, ZERO, description, f, number, x};
use crate::relocations::{self, I_TYPE, Pair, S_TYPE, scatter};

/// A way in which operands appear in an instruction.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// A general register, at this bit.
    General(u32),
    /// The same, where selection may put `zero`.
    OrZero(u32),
    /// A general result that also holds the address on the way to it.
    ResultAndBase,
    /// A floating-point register, at this bit.
    Float(u32),
    /// A floating-point register that is both inputs.
    FloatTwice,
    /// A signed number of 12 bits.
    Immediate,
    /// A number under the shape's width.
    Amount,
    /// An unsigned number of 20 bits.
    Upper,
    /// A base register or a slot, and an offset, in a load.
    Source,
    /// The same, in a store.
    Destination,
    /// The mode in which a conversion rounds.
    Rounding,
    /// Whether an atomic access acquires (2) and releases (1).
    Order,
    /// The reads (2) and writes (1) that a fence orders, at this bit.
    Accesses(u32),
    /// An edge, or a distance in bytes. The encoder fills it in once it has chosen the length.
    Target(&'static Reach),
    /// A symbol or an edge. The encoder puts an `auipc` of the base register before the instruction.
    Far(&'static Pair),
    /// The high part of a thread-local variable's offset.
    ThreadHigh,
    /// The low part.
    ThreadLow,
}

/// How a branch holds its distance.
#[derive(Debug)]
pub struct Reach {
    /// When compressed.
    pub short: &'static FixupKind,
    /// Otherwise.
    pub full: &'static FixupKind,
    /// The first distance that is too long for each of those.
    pub limits: [i64; 2],
}

/// That of a conditional branch.
pub static BRANCH_REACH: Reach =
    Reach { short: &relocations::SHORT_BRANCH, full: &relocations::BRANCH, limits: [1 << 8, 1 << 12] };
/// That of a jump.
pub static JUMP_REACH: Reach =
    Reach { short: &relocations::SHORT_JUMP, full: &relocations::JUMP, limits: [1 << 11, 1 << 20] };

/// A rounding mode, numbered as in instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rounding {
    /// To nearest, ties to even.
    Even,
    /// Towards zero.
    Inward,
    /// Towards minus infinity.
    Down,
    /// Towards plus infinity.
    Up,
    /// To nearest, ties away from zero.
    Away,
    /// As the program has set it.
    Current = 7,
}

impl From<Rounding> for Operand {
    fn from(mode: Rounding) -> Operand {
        Operand::Imm(mode as i64)
    }
}

fn name(register: Operand) -> &'static str {
    &description(register.phys()).name
}

impl forms::Field for Field {
    fn operand_count(self) -> usize {
        if matches!(self, Field::Source | Field::Destination) { 2 } else { 1 }
    }

    fn encode(self, _: Shape, operands: &[Operand]) -> u32 {
        let (register, value) = (|| number(operands[0].phys()), || operands[0].imm());
        match self {
            Field::General(position) | Field::OrZero(position) | Field::Float(position) => register() << position,
            Field::ResultAndBase => register() << 7 | register() << 15,
            Field::FloatTwice => register() << 15 | register() << 20,
            Field::Immediate | Field::Amount => scatter(value(), I_TYPE),
            Field::Upper => place(value(), 12, 20),
            Field::Source => register() << 15 | scatter(operands[1].imm(), I_TYPE),
            Field::Destination => register() << 15 | scatter(operands[1].imm(), S_TYPE),
            Field::Rounding => place(value(), 12, 3),
            Field::Order => place(value(), 25, 2),
            Field::Accesses(position) => place(value(), position, 2),
            Field::Target(_) | Field::Far(_) | Field::ThreadHigh | Field::ThreadLow => 0,
        }
    }

    fn fixup(self, _: Shape, operands: &[Operand]) -> Option<(&'static FixupKind, Operand)> {
        match self {
            Field::ThreadHigh => Some((&relocations::THREAD_HIGH, operands[0])),
            Field::ThreadLow => Some((&relocations::THREAD_LOW, operands[0])),
            _ => None,
        }
    }

    fn print(self, _: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        let operand = operands[0];
        match (self, operand) {
            (Field::Source | Field::Destination, _) => write!(text, "{}({})", operands[1].imm(), name(operand)),
            (Field::Rounding, Operand::Imm(mode)) => {
                text.push(["rne", "rtz", "rdn", "rup", "rmm", "", "", "dyn"][mode as usize])
            }
            (Field::Order, Operand::Imm(order)) => text.push(["", ".rl", ".aq", ".aqrl"][order as usize]),
            (Field::Accesses(_), Operand::Imm(set)) => text.push(["", "w", "r", "rw"][set as usize]),
            (Field::Target(_), Operand::Imm(distance)) => write!(text, ".{distance:+}"),
            (_, Operand::Imm(value)) => write!(text, "{value}"),
            (_, Operand::Phys(_)) => text.push(name(operand)),
            _ => text.address(operand),
        }
    }

    fn has_samples(self) -> bool {
        !matches!(self, Field::Far(_) | Field::ThreadHigh | Field::ThreadLow)
    }

    fn sample(self, shape: Shape, dice: &mut Dice, operands: &mut Vec<Operand>) {
        let sampled = match self {
            Field::OrZero(_) if dice.between(0, 2) == 0 => ZERO.into(),
            Field::General(_) | Field::OrZero(_) => sample_register(dice, operands, x),
            Field::Float(_) | Field::FloatTwice => sample_register(dice, operands, f),
            Field::Immediate => sample_immediate(dice).into(),
            Field::Amount => dice.between(0, i64::from(shape.bits()) - 1).into(),
            Field::Upper => (sample_immediate(dice) << dice.pick(&[0, 0, 8]) & 0xf_ffff).into(),
            Field::Source | Field::Destination => {
                let base = sample_register(dice, &[], x);
                operands.push(base);
                sample_immediate(dice).into()
            }
            Field::Rounding => dice.pick(&[0, 1, 2, 3, 4, 7]).into(),
            Field::Order => dice.between(0, 3).into(),
            Field::Accesses(_) => dice.between(1, 3).into(),
            // An assembler compresses every branch that it can.
            Field::Target(&Reach { limits: [short, full], .. }) => match shape {
                Shape::NONE => (2 * dice.between(-short / 2, short / 2 - 1)).into(),
                _ => (2 * dice.between(short / 2 + 1, full / 2 - 1) * dice.pick(&[1, -1])).into(),
            },
            Field::ResultAndBase | Field::Far(_) | Field::ThreadHigh | Field::ThreadLow => {
                unreachable!("it needs a symbol")
            }
        };
        operands.push(sampled);
    }
}

/// Often one that makes an instruction compressible: the first operand again, a popular register or the stack pointer.
fn sample_register(dice: &mut Dice, before: &[Operand], bank: fn(u16) -> PhysReg) -> Operand {
    let first =
        before.first().and_then(|&first| if let Operand::Phys(first) = first { Some(number(first)) } else { None });
    let choices =
        [dice.between(1, 31), dice.between(8, 15), dice.between(8, 15), SP.0.into(), first.unwrap_or(9).max(1).into()];
    bank(dice.pick(&choices) as u16).into()
}

fn sample_immediate(dice: &mut Dice) -> i64 {
    let choices = [dice.between(-2048, 2047), dice.between(-33, 32), dice.between(-33, 64) << dice.between(2, 4)];
    dice.pick(&choices)
}
