//! The kinds of operand of scalar instructions: how each is encoded and written.

use extant_asm::Printer;
use extant_asm::forms::{self, Dice, fits_signed, place};
use extant_mir::{Operand, PhysReg, Shape};
use extant_object::FixupKind;

use crate::immediates;
use crate::modifiers::{Cond, Extend, Shift, Update};
use crate::registers::{SP, ZR, d, description, x};
use crate::relocations::{ACCESS_LOW, Relocation};

/// A kind of operand. A lone number is its bit position.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// A general register as wide as the shape, or the zero register.
    R(u32),
    /// A general register as wide as the shape, or the stack pointer.
    Rsp(u32),
    /// A general register, 32 bits wide.
    W(u32),
    /// A general register, 64 bits wide.
    X(u32),
    /// A float register as wide as the shape.
    F(u32),
    /// A float register of this position and width.
    FSized(u32, u32),
    /// A vector register, without its arrangement.
    V(u32),
    /// A vector register that is both inputs.
    VTwice,
    /// A register that holds an address, or the stack pointer.
    Base,
    /// A number at this position, which is written as one of these words.
    Named(u32, &'static [&'static str]),
    /// Whether to acquire (2) and whether to release (1), at these positions.
    Order(u32, u32),
    /// An operand that is in the same register as another, and is not encoded again.
    Same,
    /// A register and a [`Shift`] other than a rotation.
    Shifted,
    /// A register and any [`Shift`].
    Rotated,
    /// A register and an [`Extend`].
    Extended,
    /// The immediate of `add`.
    Arithmetic,
    /// The immediate of `and`.
    Logical,
    /// 16 bits, and how far left they go.
    Wide,
    /// The immediate of `fmov`, already encoded.
    Float,
    /// A number of this position and width.
    Unsigned(u32, u32),
    /// A [`Cond`].
    Test(u32),
    /// A [`Cond`], of which the opposite is encoded.
    OppositeTest,
    /// A bit number.
    Bit(u32),
    /// The amount of `lsl`.
    LeftShift,
    /// The lowest bit and the width of a field that is read.
    Extract,
    /// The lowest bit and the width of a field that is written.
    Insert,
    /// The bit that `tbz` tests.
    TestedBit,
    /// A base; an immediate, a symbol or an index register; and that register's [`Extend`].
    Address,
    /// A base, an immediate and an [`Update`] other than none.
    UpdatedAddress,
    /// A base, an immediate and an [`Update`], for two registers.
    PairAddress,
    /// A block, a symbol, or a distance in bytes, for a field of this position and width.
    Destination(&'static Relocation, u32, u32),
    /// A part of a symbol's address.
    Relocated(&'static Relocation),
}

/// The number of a register in instructions.
#[inline]
pub fn number(register: Operand) -> u32 {
    description(register.phys()).encoding.into()
}

/// The power of two that an access of this shape scales its offset by.
fn scale(shape: Shape) -> u32 {
    shape.bits().ilog2() - 3
}

/// Whether `offset` fits the 12 scaled bits of an access of `bytes`.
pub fn is_scaled_offset(offset: i64, bytes: u32) -> bool {
    let bytes = i64::from(bytes);
    (0..4096 * bytes).contains(&offset) && offset & (bytes - 1) == 0
}

/// Whether an access of `bytes` can have this immediate offset.
pub fn is_offset(offset: i64, bytes: u32) -> bool {
    is_scaled_offset(offset, bytes) || fits_signed(offset, 9)
}

/// Whether an access of two registers of `bytes` each can have this offset.
pub fn is_pair_offset(offset: i64, bytes: u32) -> bool {
    offset % i64::from(bytes) == 0 && fits_signed(offset / i64::from(bytes), 7)
}

/// Writes a general register that is `bits` wide.
pub fn print_general(register: Operand, bits: u32, text: &mut Printer<'_>) {
    let letter = if bits == 64 { 'x' } else { 'w' };
    match register.phys() {
        SP => text.push(if bits == 64 { "sp" } else { "wsp" }),
        ZR => write!(text, "{letter}zr"),
        PhysReg(number) => write!(text, "{letter}{number}"),
    }
}

/// Writes a float register that is `bits` wide.
pub fn print_float(register: Operand, bits: u32, text: &mut Printer<'_>) {
    write!(text, "{}{}", ["b", "h", "s", "d", "q"][bits.ilog2() as usize - 3], number(register));
}

fn encode_address(shape: Shape, offset: Operand, extend: Operand) -> u32 {
    match offset {
        Operand::Imm(offset) if is_scaled_offset(offset, shape.bits() / 8) => {
            1 << 24 | place(offset >> scale(shape), 10, 12)
        }
        Operand::Imm(offset) => place(offset, 12, 9),
        Operand::Symbol(..) => 1 << 24,
        index => {
            let (extend, amount) = Extend::split(extend.imm());
            1 << 21 | number(index) << 16 | (extend as u32) << 13 | u32::from(amount != 0) << 12 | 2 << 10
        }
    }
}

fn print_extended(register: Operand, modifier: Operand, shape: Shape, text: &mut Printer<'_>) {
    let (extend, amount) = Extend::split(modifier.imm());
    print_general(register, extend.bits().min(shape.bits()), text);
    write!(text, ", {}", extend.name());
    if amount != 0 {
        write!(text, " #{amount}");
    }
}

fn print_address(field: Field, operands: &[Operand], text: &mut Printer<'_>) {
    text.push("[");
    print_general(operands[0], 64, text);
    match (field, operands[1], operands[2].imm()) {
        (Field::Address, Operand::Symbol(..), _) => {
            text.push(", :lo12:");
            text.address(operands[1]);
        }
        (Field::Address, Operand::Phys(_), modifier) => {
            text.push(", ");
            match Extend::split(modifier) {
                (Extend::Uxtx, amount) => {
                    print_general(operands[1], 64, text);
                    if amount != 0 {
                        write!(text, ", lsl #{amount}");
                    }
                }
                _ => print_extended(operands[1], operands[2], Shape::S64, text),
            }
        }
        (Field::UpdatedAddress | Field::PairAddress, offset, update) if update != Update::None as i64 => {
            let offset = offset.imm();
            return if update == Update::Pre as i64 {
                write!(text, ", #{offset}]!")
            } else {
                write!(text, "], #{offset}")
            };
        }
        (_, Operand::Imm(0), _) => {}
        (_, offset, _) => write!(text, ", #{}", offset.imm()),
    }
    text.push("]");
}

/// A general register that is not among `operands`, because some instructions forbid repeats.
pub fn sample_general(dice: &mut Dice, register_31: PhysReg, operands: &[Operand]) -> Operand {
    loop {
        let number = dice.between(0, 31) as u16;
        let register = Operand::Phys(if number == 31 { register_31 } else { x(number) });
        if !operands.contains(&register) {
            return register;
        }
    }
}

impl forms::Field for Field {
    #[inline]
    fn operand_count(self) -> usize {
        match self {
            Field::Shifted | Field::Rotated | Field::Extended | Field::Wide | Field::Extract | Field::Insert => 2,
            Field::Address | Field::UpdatedAddress | Field::PairAddress => 3,
            _ => 1,
        }
    }

    #[inline]
    fn encode(self, shape: Shape, operands: &[Operand]) -> u32 {
        let imm = |index: usize| operands[index].imm();
        let bits = i64::from(shape.bits());
        let bit_field = |rotation: i64, top: i64| place(rotation & (bits - 1), 16, 6) | place(top, 10, 6);
        match self {
            Field::R(at) | Field::Rsp(at) | Field::W(at) | Field::X(at) | Field::F(at) | Field::FSized(at, _) => {
                number(operands[0]) << at
            }
            Field::V(at) => number(operands[0]) << at,
            Field::VTwice => number(operands[0]) << 5 | number(operands[0]) << 16,
            Field::Base => number(operands[0]) << 5,
            Field::Named(at, _) => (imm(0) as u32) << at,
            Field::Order(acquire, release) => place(imm(0) >> 1, acquire, 1) | place(imm(0), release, 1),
            Field::Same | Field::Relocated(_) => 0,
            Field::Shifted | Field::Rotated => {
                let (shift, amount) = Shift::split(imm(1));
                (shift as u32) << 22 | number(operands[0]) << 16 | amount << 10
            }
            Field::Extended => {
                let (extend, amount) = Extend::split(imm(1));
                number(operands[0]) << 16 | (extend as u32) << 13 | amount << 10
            }
            Field::Arithmetic if imm(0) < 4096 => place(imm(0), 10, 12),
            Field::Arithmetic => 1 << 22 | place(imm(0) >> 12, 10, 12),
            Field::Logical => immediates::logical(imm(0), shape.bits()).expect("selection checked the immediate") << 10,
            Field::Wide => place(imm(0), 5, 16) | place(imm(1) / 16, 21, 2),
            Field::Float => place(imm(0), 13, 8),
            Field::Unsigned(at, width) => place(imm(0), at, width),
            Field::Test(at) => place(imm(0), at, 4),
            Field::OppositeTest => place(imm(0) ^ 1, 12, 4),
            Field::Bit(at) => place(imm(0), at, 6),
            Field::LeftShift => bit_field(-imm(0), bits - 1 - imm(0)),
            Field::Extract => bit_field(imm(0), imm(0) + imm(1) - 1),
            Field::Insert => bit_field(-imm(0), imm(1) - 1),
            Field::TestedBit => place(imm(0), 19, 5) | place(imm(0) >> 5, 31, 1),
            Field::Address => number(operands[0]) << 5 | encode_address(shape, operands[1], operands[2]),
            Field::UpdatedAddress => number(operands[0]) << 5 | place(imm(1), 12, 9) | place(imm(2), 10, 2),
            Field::PairAddress => {
                number(operands[0]) << 5 | place(imm(1) >> scale(shape), 15, 7) | place(imm(2), 23, 2)
            }
            Field::Destination(_, at, width) => match operands[0] {
                Operand::Imm(distance) => place(distance >> 2, at, width),
                _ => 0,
            },
        }
    }

    #[inline]
    fn fixup(self, shape: Shape, operands: &[Operand]) -> Option<(&'static FixupKind, Operand)> {
        match (self, operands) {
            (Field::Address, &[_, symbol @ Operand::Symbol(..), _]) => {
                Some((&ACCESS_LOW[scale(shape) as usize].kind, symbol))
            }
            (Field::Destination(..), [Operand::Imm(_)]) => None,
            (Field::Destination(relocation, ..) | Field::Relocated(relocation), _) => {
                Some((&relocation.kind, operands[0]))
            }
            _ => None,
        }
    }

    fn print(self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        let imm = |index: usize| operands[index].imm();
        match self {
            Field::R(_) | Field::Rsp(_) => print_general(operands[0], shape.bits(), text),
            Field::W(_) => print_general(operands[0], 32, text),
            Field::X(_) | Field::Base => print_general(operands[0], 64, text),
            Field::F(_) => print_float(operands[0], shape.bits(), text),
            Field::FSized(_, bits) => print_float(operands[0], bits, text),
            Field::V(_) | Field::VTwice => write!(text, "v{}", number(operands[0])),
            Field::Named(_, words) => text.push(words[imm(0) as usize]),
            Field::Order(..) => text.push(["", "l", "a", "al"][imm(0) as usize]),
            Field::Same => {}
            Field::Shifted | Field::Rotated => {
                print_general(operands[0], shape.bits(), text);
                if imm(1) != 0 {
                    let (shift, amount) = Shift::split(imm(1));
                    write!(text, ", {} #{amount}", shift.name());
                }
            }
            Field::Extended => print_extended(operands[0], operands[1], shape, text),
            Field::Arithmetic if imm(0) >= 4096 => write!(text, "#{}, lsl #12", imm(0) >> 12),
            Field::Logical => write!(text, "#{:#x}", imm(0) as u64 & u64::MAX >> (64 - shape.bits())),
            Field::Wide if imm(1) != 0 => write!(text, "#{}, lsl #{}", imm(0), imm(1)),
            Field::Float => write!(text, "#{:.8}", forms::float_from_byte(imm(0) as u32)),
            Field::Test(_) | Field::OppositeTest => text.push(Cond(imm(0) as u8).name()),
            Field::Extract | Field::Insert => write!(text, "#{}, #{}", imm(0), imm(1)),
            Field::Arithmetic
            | Field::Wide
            | Field::Unsigned(..)
            | Field::Bit(_)
            | Field::LeftShift
            | Field::TestedBit => {
                write!(text, "#{}", imm(0));
            }
            Field::Address | Field::UpdatedAddress | Field::PairAddress => print_address(self, operands, text),
            Field::Destination(relocation, ..) | Field::Relocated(relocation) => match operands[0] {
                Operand::Imm(distance) => write!(text, ".{distance:+}"),
                address => {
                    text.push(relocation.prefix);
                    text.address(address);
                }
            },
        }
    }

    fn has_samples(self) -> bool {
        !matches!(self, Field::Relocated(_))
    }

    fn sample(self, shape: Shape, dice: &mut Dice, operands: &mut Vec<Operand>) {
        let bits = i64::from(shape.bits());
        match self {
            Field::R(_) | Field::W(_) | Field::X(_) | Field::Shifted | Field::Rotated | Field::Extended => {
                operands.push(sample_general(dice, ZR, operands));
            }
            Field::Rsp(_) | Field::Base | Field::Address | Field::UpdatedAddress | Field::PairAddress => {
                operands.push(sample_general(dice, SP, operands));
            }
            Field::F(_) | Field::FSized(..) | Field::V(_) | Field::VTwice => {
                let free: Vec<_> = (0..32).map(|n| Operand::Phys(d(n))).filter(|new| !operands.contains(new)).collect();
                operands.push(dice.pick(&free));
            }
            Field::Same => operands.push(operands.first().copied().unwrap_or(Operand::Imm(0))),
            _ => {}
        }
        if matches!(self, Field::Address) && dice.pick(&[false, true]) {
            let extend = dice.pick(&[Extend::Uxtw, Extend::Uxtx, Extend::Sxtw]).by(dice.pick(&[0, scale(shape)]));
            return operands.extend([sample_general(dice, ZR, operands), extend.into()]);
        }
        let numbers = match self {
            Field::Shifted => {
                vec![dice.pick(&Shift::ALL[..3]).by(dice.between(1, bits - 1) as u32) * dice.between(0, 1)]
            }
            Field::Rotated => vec![dice.pick(Shift::ALL).by(dice.between(1, bits - 1) as u32)],
            Field::Extended => vec![dice.pick(Extend::ALL).by(dice.between(0, 4) as u32)],
            Field::Arithmetic => vec![dice.between(0, 4095) << dice.pick(&[0, 12])],
            Field::Logical => {
                let period = shape.bits() >> dice.between(0, 4);
                let run = (1u64 << dice.between(1, i64::from(period) - 1)) - 1;
                let repeated = (0..64).step_by(period as usize).fold(0, |all, at| all | run << at);
                vec![repeated.rotate_right(dice.bits() as u32) as i64]
            }
            Field::Wide => vec![dice.between(0, 0xffff), dice.between(0, bits / 16 - 1) * 16],
            Field::Float => vec![dice.between(0, 255)],
            Field::Named(_, words) => vec![dice.between(0, words.len() as i64 - 1)],
            Field::Order(..) => vec![dice.between(0, 3)],
            Field::Unsigned(_, width) => vec![dice.between(0, (1 << width) - 1)],
            Field::Test(_) | Field::OppositeTest => vec![dice.between(0, 13)],
            Field::Bit(_) | Field::LeftShift | Field::TestedBit => vec![dice.between(0, bits - 1)],
            Field::Extract | Field::Insert => {
                let lowest = dice.between(0, bits - 1);
                vec![lowest, dice.between(1, bits - lowest)]
            }
            Field::Address => {
                let choices = [dice.between(-256, 255), dice.between(0, 4095) << scale(shape)];
                vec![dice.pick(&choices), 0]
            }
            Field::UpdatedAddress => vec![dice.between(-256, 255), dice.pick(&[Update::Pre, Update::Post]) as i64],
            Field::PairAddress => vec![dice.between(-64, 63) << scale(shape), dice.between(1, 3)],
            Field::Destination(..) => vec![dice.between(-8000, 8000) * 4],
            _ => vec![],
        };
        operands.extend(numbers.into_iter().map(Operand::Imm));
    }
}
