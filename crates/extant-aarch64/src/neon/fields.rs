//! The kinds of operand of vector instructions: how each is encoded and written.

use extant_asm::Printer;
use extant_asm::forms::{self, Dice, place};
use extant_mir::{Operand, Shape};
use extant_neon::bytes_from_mask;

use crate::fields::{number, print_float, print_general, sample_general};
use crate::registers::{SP, ZR, q};

/// A kind of operand. A lone number is its bit position.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// A vector in the shape's arrangement.
    V(u32),
    /// A full vector whose lanes are twice as wide as the shape's.
    Wide(u32),
    /// A vector as big as the shape, whose lanes are twice as wide.
    Paired(u32),
    /// A vector of bytes as big as the shape.
    Bytes(u32),
    /// A vector register, without an arrangement.
    Bare(u32),
    /// A float register at this position, as wide as this many lanes.
    Scalar(u32, u32),
    /// A general register that can hold a lane.
    General(u32),
    /// A general register of this position and width.
    GeneralSized(u32, u32),
    /// An operand that is in the same register as another, and is not encoded again.
    Same,
    /// A lane number, encoded as its offset in bytes.
    Index(u32),
    /// The lane number of a load or store.
    MemoryIndex,
    /// The vector and the lane number by which another vector is multiplied.
    Factor,
    /// The byte at which `ext` starts.
    Start,
    /// The amount of a left shift.
    Left,
    /// The amount of a shift by the whole width of a lane.
    Width,
    /// The amount of a right shift.
    Right,
    /// The amount of `xar`.
    Rotation,
    /// A byte, and how far left it goes among zeros.
    ShiftedByte,
    /// A byte, and how far left it goes with ones behind it.
    FilledByte,
    /// One bit for each byte of a 64-bit lane.
    ByteMask,
    /// The immediate of `fmov`, already encoded.
    Float,
    /// This many consecutive vectors in the shape's arrangement.
    List(u32),
    /// This many consecutive vectors, of which one lane each is meant.
    LaneList(u32),
    /// This many consecutive vectors of 16 bytes.
    Table(u32),
    /// A register that holds an address, or the stack pointer.
    Base,
}

fn letter(bits: u32) -> &'static str {
    ["b", "h", "s", "d", "q"][bits.ilog2() as usize - 3]
}

fn print_vector(number: u32, total_bits: u32, bits: u32, text: &mut Printer<'_>) {
    write!(text, "v{number}.{}{}", total_bits / bits, letter(bits));
}

fn print_list(first: Operand, count: u32, text: &mut Printer<'_>, print: impl Fn(u32, &mut Printer<'_>)) {
    for index in 0..count {
        text.push(if index == 0 { "{ " } else { ", " });
        print((number(first) + index) % 32, text);
    }
    text.push(" }");
}

fn encode_byte(byte: i64) -> u32 {
    place(byte, 5, 5) | place(byte >> 5, 16, 3)
}

impl forms::Field for Field {
    fn operand_count(self) -> usize {
        match self {
            Field::Factor | Field::ShiftedByte | Field::FilledByte => 2,
            _ => 1,
        }
    }

    fn encode(self, shape: Shape, operands: &[Operand]) -> u32 {
        let imm = |index: usize| operands[index].imm();
        let bits = i64::from(shape.bits());
        match self {
            Field::V(at) | Field::Wide(at) | Field::Paired(at) | Field::Bytes(at) | Field::Bare(at) => {
                number(operands[0]) << at
            }
            Field::Scalar(at, _) | Field::General(at) | Field::GeneralSized(at, _) => number(operands[0]) << at,
            Field::List(_) | Field::LaneList(_) => number(operands[0]),
            Field::Table(_) | Field::Base => number(operands[0]) << 5,
            Field::Same | Field::Width => 0,
            Field::Index(at) => place(imm(0) * bits / 8, at, 4),
            Field::MemoryIndex => {
                let offset = imm(0) * bits / 8;
                place(offset, 10, 3) | place(offset >> 3, 30, 1)
            }
            Field::Factor => {
                let halfwords = imm(1) * bits / 16;
                number(operands[0]) << 16 | place(halfwords, 20, 2) | place(halfwords >> 2, 11, 1)
            }
            Field::Start => place(imm(0), 11, 4),
            Field::Left => place(bits + imm(0), 16, 7),
            Field::Right => place(2 * bits - imm(0), 16, 7),
            Field::Rotation => place(imm(0), 10, 6),
            Field::ShiftedByte => encode_byte(imm(0)) | place(imm(1) / 8, 13, 2),
            Field::FilledByte => encode_byte(imm(0)) | place(imm(1) / 16, 12, 1),
            Field::ByteMask | Field::Float => encode_byte(imm(0)),
        }
    }

    fn print(self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        let imm = |index: usize| operands[index].imm();
        let (bits, total) = (shape.bits(), shape.total_bits());
        match self {
            Field::V(_) => print_vector(number(operands[0]), total, bits, text),
            Field::Wide(_) => print_vector(number(operands[0]), 128, 2 * bits, text),
            Field::Paired(_) => print_vector(number(operands[0]), total, 2 * bits, text),
            Field::Bytes(_) => print_vector(number(operands[0]), total, 8, text),
            Field::Bare(_) => write!(text, "v{}", number(operands[0])),
            Field::Scalar(_, lanes) => print_float(operands[0], lanes * bits, text),
            Field::General(_) => print_general(operands[0], bits.max(32), text),
            Field::GeneralSized(_, bits) => print_general(operands[0], bits, text),
            Field::Base => print_general(operands[0], 64, text),
            Field::Same => {}
            Field::Width => write!(text, "#{}", imm(0)),
            Field::Index(_) | Field::MemoryIndex => write!(text, "{}", imm(0)),
            Field::Factor => write!(text, "v{}.{}[{}]", number(operands[0]), letter(bits), imm(1)),
            Field::ShiftedByte if imm(1) != 0 => write!(text, "#{}, lsl #{}", imm(0), imm(1)),
            Field::Start | Field::Left | Field::Right | Field::Rotation | Field::ShiftedByte => {
                write!(text, "#{}", imm(0));
            }
            Field::FilledByte => write!(text, "#{}, msl #{}", imm(0), imm(1)),
            Field::ByteMask => write!(text, "#{:#x}", bytes_from_mask(imm(0))),
            Field::Float => write!(text, "#{:.8}", forms::float_from_byte(imm(0) as u32)),
            Field::List(count) => print_list(operands[0], count, text, |v, text| print_vector(v, total, bits, text)),
            Field::Table(count) => print_list(operands[0], count, text, |v, text| print_vector(v, 128, 8, text)),
            Field::LaneList(count) => {
                print_list(operands[0], count, text, |v, text| write!(text, "v{v}.{}", letter(bits)));
            }
        }
    }

    fn sample(self, shape: Shape, dice: &mut Dice, operands: &mut Vec<Operand>) {
        let bits = i64::from(shape.bits());
        let mut vector = |last| Operand::Phys(q(dice.between(0, last) as u16));
        let first = match self {
            Field::General(_) | Field::GeneralSized(..) => sample_general(dice, ZR, operands),
            Field::Base => sample_general(dice, SP, operands),
            Field::Same => operands.first().copied().unwrap_or(Operand::Imm(0)),
            Field::Factor if bits == 16 => vector(15),
            Field::Index(_) | Field::MemoryIndex => dice.between(0, 128 / bits - 1).into(),
            Field::Start => dice.between(0, i64::from(shape.total_bits() / 8) - 1).into(),
            Field::Left | Field::Rotation => dice.between(0, bits - 1).into(),
            Field::Width => bits.into(),
            Field::Right => dice.between(1, bits).into(),
            Field::ShiftedByte | Field::FilledByte | Field::ByteMask | Field::Float => dice.between(0, 255).into(),
            _ => vector(31),
        };
        let second = match self {
            Field::Factor => Some(dice.between(0, 128 / bits - 1)),
            Field::ShiftedByte => Some(dice.between(0, bits / 8 - 1) * 8),
            Field::FilledByte => Some(dice.pick(&[8, 16])),
            _ => None,
        };
        operands.push(first);
        operands.extend(second.map(Operand::Imm));
    }
}
