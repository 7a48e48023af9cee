//! The kinds of operand of vector instructions: how each is encoded and written.

use extant_asm::Printer;
use extant_asm::forms::{self, Dice, float_from_byte, place};
use extant_mir::{Operand, Shape};
use extant_neon::bytes_from_mask;

use crate::fields::{FloatPlace, VD, VM, VN, number, print_register, sample_general};
use crate::registers::{SPR, d, description, q, s};

/// A kind of operand. Where two operands name a lane, the first may be an S, a D or a Q register.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    /// A vector as big as the shape.
    V(FloatPlace),
    /// A Q register.
    Wide(FloatPlace),
    /// A general register.
    General,
    /// An operand that is in the same register as another, and is encoded by that one.
    Same,
    /// The lane that is moved to or from a general register.
    Lane,
    /// The lane that is repeated.
    Repeated,
    /// The lane by which a vector is multiplied.
    Factor,
    /// A lane that is an S register.
    Single(FloatPlace),
    /// The byte at which `vext` starts.
    Start,
    /// The amount of a left shift, which is at least this.
    Left(i64),
    /// The amount of a shift by the whole width of a lane.
    Width,
    /// The amount of a right shift.
    Right,
    /// A byte, and how far left it goes among zeros.
    ShiftedByte,
    /// A byte, and how far left it goes with ones behind it.
    FilledByte,
    /// One bit for each byte of a 64-bit lane.
    ByteMask,
    /// The immediate of `vmov.f32`, already encoded.
    Float,
    /// This many consecutive D registers to look bytes up in.
    Table(u32),
    /// This many consecutive D registers.
    List(u32),
    /// The low (0) or the high (1) halves of this many consecutive Q registers.
    Halves(u32, u32),
    /// One lane, and the same in the following D registers: this many in all.
    LaneList(u32),
    /// All lanes of this many consecutive vectors.
    SplatList(u32),
    /// A register that holds an address, and what is then added to it: nothing (0), the size of the access (1), or
    /// another register.
    Base,
}

/// The D register that holds a lane, and the lane's offset in it in bytes.
fn locate(shape: Shape, operands: &[Operand]) -> (u32, u32) {
    let unit = if description(operands[0].phys()).class == SPR { 4 } else { 8 };
    let byte = number(operands[0]) * unit + operands[1].imm() as u32 * shape.bits() / 8;
    (byte / 8, byte % 8)
}

fn double(at: FloatPlace, number: u32) -> u32 {
    at.encode(d(number as u16).into(), 64)
}

fn encode_byte(byte: i64) -> u32 {
    place(byte, 0, 4) | place(byte >> 4, 16, 3) | place(byte >> 7, 24, 1)
}

fn encode_shift(code: i64) -> u32 {
    place(code, 16, 6) | place(code >> 6, 7, 1)
}

fn print_list(numbers: impl Iterator<Item = u32>, suffix: &str, text: &mut Printer<'_>) {
    for (index, number) in numbers.enumerate() {
        write!(text, "{}d{number}{suffix}", if index == 0 { "{" } else { ", " });
    }
    text.push("}");
}

impl forms::Field for Field {
    fn operand_count(self) -> usize {
        use Field::*;
        match self {
            Lane | Repeated | Factor | Single(_) | LaneList(_) | ShiftedByte | FilledByte | Base => 2,
            _ => 1,
        }
    }

    fn encode(self, shape: Shape, operands: &[Operand]) -> u32 {
        let (imm, bits) = (|index: usize| operands[index].imm(), i64::from(shape.bits()));
        let in_lane = |encode: &dyn Fn(u32, u32) -> u32| {
            let (register, offset) = locate(shape, operands);
            encode(register, offset)
        };
        match self {
            Field::V(at) | Field::Wide(at) => at.encode(operands[0], 64),
            Field::General => number(operands[0]) << 12,
            Field::Same | Field::Width => 0,
            Field::Lane => in_lane(&|register, offset| double(VN, register) | (offset >> 2) << 21 | (offset & 3) << 5),
            Field::Repeated => in_lane(&|register, offset| double(VM, register) | offset << 17),
            Field::Factor => in_lane(&|register, offset| double(VM, register | offset << 2)),
            Field::Single(at) => {
                in_lane(&|register, offset| at.encode(s((2 * register + offset / 4) as u16).into(), 32))
            }
            Field::Start => place(imm(0), 8, 4),
            Field::Left(_) => encode_shift(bits + imm(0)),
            Field::Right => encode_shift(2 * bits - imm(0)),
            Field::ShiftedByte => encode_byte(imm(0)) | place(imm(1) / 8, 9, 2),
            Field::FilledByte => encode_byte(imm(0)) | place(imm(1) / 16, 8, 1),
            Field::ByteMask | Field::Float => encode_byte(imm(0)),
            Field::Table(_) => VN.encode(operands[0], 64),
            Field::List(_) | Field::SplatList(_) => VD.encode(operands[0], 64),
            Field::Halves(half, _) => double(VD, number(operands[0]) + half),
            Field::LaneList(_) => in_lane(&|register, offset| double(VD, register) | offset << 5),
            Field::Base => {
                let step = match operands[1] {
                    Operand::Imm(0) => 15,
                    Operand::Imm(_) => 13,
                    register => number(register),
                };
                number(operands[0]) << 16 | step
            }
        }
    }

    fn print(self, shape: Shape, operands: &[Operand], text: &mut Printer<'_>) {
        let imm = |index: usize| operands[index].imm();
        let from_first = || number(operands[0])..;
        match self {
            Field::V(_) | Field::Wide(_) | Field::General => print_register(operands[0], text),
            Field::Same => {}
            Field::Width => write!(text, "#{}", imm(0)),
            Field::Lane | Field::Repeated | Field::Factor => {
                let (register, offset) = locate(shape, operands);
                write!(text, "d{register}[{}]", offset * 8 / shape.bits());
            }
            Field::Single(_) => {
                let (register, offset) = locate(shape, operands);
                write!(text, "s{}", 2 * register + offset / 4);
            }
            Field::Start | Field::Left(_) | Field::Right => write!(text, "#{}", imm(0)),
            Field::ShiftedByte => write!(text, "#{:#x}", imm(0) << imm(1)),
            Field::FilledByte => write!(text, "#{:#x}", ((imm(0) + 1) << imm(1)) - 1),
            Field::ByteMask => write!(text, "#{:#x}", bytes_from_mask(imm(0))),
            Field::Float => write!(text, "#{:.8}", float_from_byte(imm(0) as u32)),
            Field::Table(count) | Field::List(count) => print_list(from_first().take(count as usize), "", text),
            Field::Halves(half, count) => {
                print_list(from_first().skip(half as usize).step_by(2).take(count as usize), "", text);
            }
            Field::LaneList(count) => {
                let (register, offset) = locate(shape, operands);
                print_list(register..register + count, &format!("[{}]", offset * 8 / shape.bits()), text);
            }
            Field::SplatList(count) => {
                print_list(from_first().take((count * shape.total_bits().div_ceil(64)) as usize), "[]", text);
            }
            Field::Base => {
                text.push("[");
                print_register(operands[0], text);
                match operands[1] {
                    Operand::Imm(step) => text.push(if step == 0 { "]" } else { "]!" }),
                    register => {
                        text.push("], ");
                        print_register(register, text);
                    }
                }
            }
        }
    }

    fn sample(self, shape: Shape, dice: &mut Dice, operands: &mut Vec<Operand>) {
        let bits = i64::from(shape.bits());
        let mut quad = |last| Operand::Phys(q(dice.between(0, last) as u16));
        let first = match self {
            Field::V(_) | Field::SplatList(_) if shape.total_bits() == 128 => quad(15),
            Field::Wide(_) | Field::Lane | Field::Repeated | Field::LaneList(1) => quad(15),
            Field::Halves(_, count) => quad((16 - count).into()),
            Field::Factor if bits == 16 => quad(3),
            Field::Factor | Field::Single(_) => quad(7),
            Field::V(_) => d(dice.between(0, 31) as u16).into(),
            Field::Table(count) | Field::List(count) | Field::LaneList(count) | Field::SplatList(count) => {
                d(dice.between(0, (32 - count).into()) as u16).into()
            }
            Field::General | Field::Base => sample_general(dice, operands),
            Field::Same => 0.into(),
            Field::Start => dice.between(0, i64::from(shape.total_bits() / 8) - 1).into(),
            Field::Left(least) => dice.between(least, bits - 1).into(),
            Field::Width => bits.into(),
            Field::Right => dice.between(1, bits).into(),
            // With no bit or every bit set, a value has several encodings.
            Field::ShiftedByte | Field::FilledByte | Field::ByteMask | Field::Float => dice.between(1, 254).into(),
        };
        operands.push(first);
        let second = match self {
            Field::LaneList(2..) => dice.between(0, 64 / bits - 1),
            Field::Lane | Field::Repeated | Field::Factor | Field::Single(_) | Field::LaneList(_) => {
                dice.between(0, 128 / bits - 1)
            }
            Field::ShiftedByte => dice.between(0, bits / 8 - 1) * 8,
            Field::FilledByte => dice.pick(&[8, 16]),
            Field::Base => {
                let steps = [0.into(), 1.into(), sample_general(dice, operands)];
                return operands.push(dice.pick(&steps));
            }
            _ => return,
        };
        operands.push(second.into());
    }
}
