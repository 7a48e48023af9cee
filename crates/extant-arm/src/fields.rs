//! The kinds of operand of scalar instructions: how each is encoded and written.

use extant_asm::Printer;
use extant_asm::forms::{self, Dice, float_from_byte, place};
use extant_codegen::select::Shift;
use extant_mir::{Operand, Shape};
use extant_neon::nzcv::Cond;
use extant_object::FixupKind;

use crate::immediates;
use crate::registers::{d, description, r, s};
use crate::relocations::{PC_AHEAD, Relocation};

/// Bits of the mode of an address, beside the [`Shift`] of its index register.
pub mod mode {
    /// The index register is subtracted.
    pub const MINUS: i64 = 1 << 8;
    /// The base register takes the address.
    pub const PRE: i64 = 1 << 9;
    /// The access is at the base register, which then takes the address.
    pub const POST: i64 = 1 << 10;
}

/// Where the number of a float register goes: the positions of four of its bits, and of the fifth.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatPlace(u32, u32);

/// The destination.
pub const VD: FloatPlace = FloatPlace(12, 22);
/// The first source.
pub const VN: FloatPlace = FloatPlace(16, 7);
/// The second source.
pub const VM: FloatPlace = FloatPlace(0, 5);

impl FloatPlace {
    /// The bits for `register`, taken as one of `bits`.
    pub fn encode(self, register: Operand, bits: u32) -> u32 {
        let number = number(register);
        let (four, fifth) = if bits == 32 { (number >> 1, number & 1) } else { (number & 15, number >> 4) };
        four << self.0 | fifth << self.1
    }
}

/// How an access spells its offset.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reach {
    /// 12 bits, or a shifted register.
    Word,
    /// 8 bits, or a register.
    Half,
    /// 8 bits, in words.
    Float,
}

impl Reach {
    /// Whether it takes this immediate offset.
    pub fn fits(self, offset: i64) -> bool {
        offset.unsigned_abs() & !self.mask() == 0
    }

    /// The bits that the size of an offset may have.
    pub fn mask(self) -> u64 {
        match self {
            Reach::Word => 0xfff,
            Reach::Half => 0xff,
            Reach::Float => 0x3fc,
        }
    }
}

/// A kind of operand. A lone number is its bit position.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// A general register.
    R(u32),
    /// An even general register, and with it the next.
    Pair(u32),
    /// A float register as wide as the shape.
    F(FloatPlace),
    /// An S register.
    S(FloatPlace),
    /// A D register.
    D(FloatPlace),
    /// An operand that is in the same register as the one with this index, and is not encoded again.
    Same(usize),
    /// An immediate or a register; the immediate of a [`Shift`]; and a register that holds the amount, or else 0.
    Flexible,
    /// A [`Cond`] on which the instruction runs.
    Test,
    /// The immediate of `movw`.
    Wide,
    /// The immediate of `vmov`, already encoded.
    Float,
    /// How far a register is rotated before it is extended: 0, 8, 16 or 24.
    Rotation,
    /// The lowest bit and the width of a field that is read.
    Extract,
    /// The lowest bit and the width of a field that is written.
    Insert,
    /// Whether the top half of a register is meant, and not the bottom.
    Half(u32),
    /// The width that `ssat` (from 1) or `usat` (from 0) saturates to.
    Saturation(i64),
    /// A base, an immediate or an index register, and a [`mode`].
    Address(Reach),
    /// The same, where the base is updated.
    UpdatedAddress(Reach),
    /// General registers, as a mask.
    List,
    /// The first of some D registers, and how many.
    FloatList,
    /// A block, a symbol, or a distance in bytes.
    Destination(&'static Relocation),
    /// A whole word of data.
    Number,
    /// A whole word that depends on a symbol.
    Relocated(&'static Relocation),
}

/// The number of a register in instructions.
#[inline]
pub fn number(register: Operand) -> u32 {
    description(register.phys()).encoding.into()
}

/// Writes a register's name.
pub fn print_register(register: Operand, text: &mut Printer<'_>) {
    text.push(&description(register.phys()).name);
}

fn encode_shifted(register: Operand, shift: i64) -> u32 {
    let (shift, amount) = Shift::split(shift);
    amount << 7 | (shift as u32) << 5 | number(register)
}

fn print_shifted(register: Operand, shift: i64, text: &mut Printer<'_>) {
    print_register(register, text);
    if let (shift, amount @ 1..) = Shift::split(shift) {
        write!(text, ", {} #{amount}", shift.name());
    }
}

fn encode_address(reach: Reach, operands: &[Operand]) -> u32 {
    let mode = operands[2].imm();
    let (is_negative, offset) = match (operands[1], reach) {
        (Operand::Imm(offset), _) => {
            let size = offset.unsigned_abs() as u32;
            let bits = match reach {
                Reach::Word => size,
                Reach::Half => 1 << 22 | (size >> 4) << 8 | size & 15,
                Reach::Float => size >> 2,
            };
            (offset < 0, bits)
        }
        (index, Reach::Word) => (mode & mode::MINUS != 0, 1 << 25 | encode_shifted(index, mode)),
        (index, _) => (mode & mode::MINUS != 0, number(index)),
    };
    let indexing = u32::from(mode & mode::POST == 0) << 24 | u32::from(mode & mode::PRE != 0) << 21;
    indexing | u32::from(!is_negative) << 23 | number(operands[0]) << 16 | offset
}

fn print_address(operands: &[Operand], text: &mut Printer<'_>) {
    let mode = operands[2].imm();
    text.push("[");
    print_register(operands[0], text);
    if mode & mode::POST != 0 {
        text.push("]");
    }
    match operands[1] {
        Operand::Imm(0) if mode == 0 => {}
        Operand::Imm(offset) => write!(text, ", #{offset}"),
        index => {
            text.push(if mode & mode::MINUS != 0 { ", -" } else { ", " });
            print_shifted(index, mode, text);
        }
    }
    if mode & mode::POST == 0 {
        text.push(if mode & mode::PRE != 0 { "]!" } else { "]" });
    }
}

/// A general register that is not among `operands`, because some instructions forbid repeats.
pub fn sample_general(dice: &mut Dice, operands: &[Operand]) -> Operand {
    let free: Vec<_> = (0..13).chain([14]).map(|n| Operand::Phys(r(n))).filter(|new| !operands.contains(new)).collect();
    dice.pick(&free)
}

fn sample_shift(dice: &mut Dice) -> i64 {
    dice.pick(Shift::ALL).by(dice.between(1, 31) as u32) * dice.between(0, 1)
}

fn sample_address(reach: Reach, update: i64, dice: &mut Dice, operands: &mut Vec<Operand>) {
    operands.push(sample_general(dice, operands));
    if reach == Reach::Float || dice.pick(&[false, true]) {
        let offset = (dice.bits() & reach.mask()) as i64 * dice.pick(&[1, -1]);
        operands.extend([offset, update].map(Operand::Imm));
    } else {
        let shift = if reach == Reach::Word { sample_shift(dice) } else { 0 };
        operands.extend([sample_general(dice, operands), Operand::Imm(shift | update | dice.pick(&[0, mode::MINUS]))]);
    }
}

impl forms::Field for Field {
    #[inline]
    fn operand_count(self) -> usize {
        match self {
            Field::Extract | Field::Insert | Field::FloatList => 2,
            Field::Flexible | Field::Address(_) | Field::UpdatedAddress(_) => 3,
            _ => 1,
        }
    }

    #[inline]
    fn encode(self, shape: Shape, operands: &[Operand]) -> u32 {
        let imm = |index: usize| operands[index].imm();
        match self {
            Field::R(at) | Field::Pair(at) => number(operands[0]) << at,
            Field::F(at) => at.encode(operands[0], shape.bits()),
            Field::S(at) => at.encode(operands[0], 32),
            Field::D(at) => at.encode(operands[0], 64),
            Field::Same(_) | Field::Relocated(_) => 0,
            Field::Flexible => match *operands {
                [Operand::Imm(value), ..] => {
                    1 << 25 | immediates::rotated(value).expect("selection checked the immediate")
                }
                [value, _, Operand::Imm(_)] => encode_shifted(value, imm(1)),
                _ => number(operands[2]) << 8 | 1 << 4 | encode_shifted(operands[0], imm(1)),
            },
            Field::Test => place(imm(0), 28, 4),
            Field::Wide => place(imm(0) >> 12, 16, 4) | place(imm(0), 0, 12),
            Field::Float => place(imm(0) >> 4, 16, 4) | place(imm(0), 0, 4),
            Field::Rotation => place(imm(0) / 8, 10, 2),
            Field::Extract => place(imm(0), 7, 5) | place(imm(1) - 1, 16, 5),
            Field::Insert => place(imm(0), 7, 5) | place(imm(0) + imm(1) - 1, 16, 5),
            Field::Half(at) => place(imm(0), at, 1),
            Field::Saturation(least) => place(imm(0) - least, 16, 5),
            Field::Address(reach) | Field::UpdatedAddress(reach) => encode_address(reach, operands),
            Field::List | Field::Number => imm(0) as u32,
            Field::FloatList => VD.encode(operands[0], 64) | (2 * imm(1)) as u32,
            Field::Destination(_) => match operands[0] {
                Operand::Imm(distance) => place((distance - PC_AHEAD) >> 2, 0, 24),
                _ => 0,
            },
        }
    }

    #[inline]
    fn fixup(self, _: Shape, operands: &[Operand]) -> Option<(&'static FixupKind, Operand)> {
        match (self, operands[0]) {
            (_, Operand::Imm(_)) => None,
            (Field::Destination(relocation) | Field::Relocated(relocation), address) => {
                Some((&relocation.kind, address))
            }
            _ => None,
        }
    }

    fn print(self, _: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        let imm = |index: usize| operands[index].imm();
        match self {
            Field::R(_) | Field::F(_) | Field::S(_) | Field::D(_) => print_register(operands[0], text),
            Field::Pair(_) => write!(text, "r{}, r{}", number(operands[0]), number(operands[0]) + 1),
            Field::Same(_) => {}
            Field::Flexible => match *operands {
                [Operand::Imm(value), ..] => write!(text, "#{}", value as u32),
                [value, _, Operand::Imm(_)] => print_shifted(value, imm(1), text),
                _ => {
                    print_register(operands[0], text);
                    write!(text, ", {} ", Shift::split(imm(1)).0.name());
                    print_register(operands[2], text);
                }
            },
            Field::Test => text.push(Cond::from_operand(operands[0]).name()),
            Field::Wide | Field::Saturation(_) => write!(text, "#{}", imm(0)),
            Field::Float => write!(text, "#{:.8}", float_from_byte(imm(0) as u32)),
            Field::Rotation if imm(0) == 0 => {}
            Field::Rotation => write!(text, ", ror #{}", imm(0)),
            Field::Extract | Field::Insert => write!(text, "#{}, #{}", imm(0), imm(1)),
            Field::Half(_) => text.push(if imm(0) == 0 { "b" } else { "t" }),
            Field::Address(_) | Field::UpdatedAddress(_) => print_address(operands, text),
            Field::List => {
                let names: Vec<_> =
                    (0..16).filter(|n| imm(0) >> n & 1 != 0).map(|n| &*description(r(n)).name).collect();
                write!(text, "{{{}}}", names.join(", "));
            }
            Field::FloatList if imm(1) == 1 => write!(text, "{{d{}}}", number(operands[0])),
            Field::FloatList => {
                write!(text, "{{d{}-d{}}}", number(operands[0]), number(operands[0]) + imm(1) as u32 - 1)
            }
            Field::Number => write!(text, "{}", imm(0) as u32),
            Field::Destination(relocation) | Field::Relocated(relocation) => match operands[0] {
                Operand::Imm(distance) => write!(text, ".{distance:+}"),
                address => text.address_with(address, relocation.suffix),
            },
        }
    }

    fn has_samples(self) -> bool {
        !matches!(self, Field::Relocated(_))
    }

    fn sample(self, shape: Shape, dice: &mut Dice, operands: &mut Vec<Operand>) {
        let numbers = match self {
            Field::R(_) => return operands.push(sample_general(dice, operands)),
            Field::Pair(_) => {
                let is_free = |&n: &u16| !operands.contains(&r(n).into()) && !operands.contains(&r(n + 1).into());
                let free: Vec<_> = (0..12).step_by(2).filter(is_free).collect();
                return operands.push(r(dice.pick(&free)).into());
            }
            Field::F(_) if shape == Shape::S64 => return operands.push(d(dice.between(0, 31) as u16).into()),
            Field::F(_) | Field::S(_) => return operands.push(s(dice.between(0, 31) as u16).into()),
            Field::D(_) => return operands.push(d(dice.between(0, 31) as u16).into()),
            Field::Same(index) => return operands.push(operands.get(index).copied().unwrap_or(Operand::Imm(0))),
            Field::Address(reach) => return sample_address(reach, 0, dice, operands),
            Field::UpdatedAddress(reach) => {
                return sample_address(reach, dice.pick(&[mode::PRE, mode::POST]), dice, operands);
            }
            Field::Flexible => {
                let (value, amount) = (sample_general(dice, operands), sample_general(dice, operands));
                let immediate = (dice.between(0, 255) as u32).rotate_right(2 * dice.between(0, 15) as u32);
                let choices = [
                    [i64::from(immediate).into(), 0.into(), 0.into()],
                    [value, sample_shift(dice).into(), 0.into()],
                    [value, dice.pick(Shift::ALL).by(0).into(), amount],
                ];
                return operands.extend(dice.pick(&choices));
            }
            Field::FloatList => {
                return operands.extend([d(dice.between(0, 16) as u16).into(), Operand::Imm(dice.between(1, 16))]);
            }
            Field::Test => vec![dice.between(0, 13)],
            Field::Wide => vec![dice.between(0, 0xffff)],
            Field::Float => vec![dice.between(0, 255)],
            Field::Rotation => vec![dice.between(0, 3) * 8],
            Field::Extract | Field::Insert => {
                let lowest = dice.between(0, 31);
                vec![lowest, dice.between(1, 32 - lowest)]
            }
            Field::Half(_) => vec![dice.between(0, 1)],
            Field::Saturation(least) => vec![least + dice.between(0, 31)],
            Field::List => vec![dice.between(0, 0x1fff) | 0x4010],
            Field::Destination(_) => vec![dice.between(-8000, 8000) * 4],
            Field::Number | Field::Relocated(_) => vec![dice.bits() as i64],
        };
        operands.extend(numbers.into_iter().map(Operand::Imm));
    }
}
