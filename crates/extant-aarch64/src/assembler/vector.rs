//! Reads the operands of vector instructions.

use extant_asm::forms::{Form, form};
use extant_asm::{Line, Parsed};
use extant_mir::{Operand, Shape};
use extant_neon::bytes_from_mask;
use smallvec::smallvec;

use super::scalar::{float, general, left_shift, letter};
use crate::neon::fields::Field;
use crate::neon::shapes::MEMORY;
use crate::registers::{SP, ZR, q};

/// What selection never makes.
pub static HANDWRITTEN: &[Form<Field>] = &[
    form("ld1 {0}, [{1}]", 0x0c40_7000, MEMORY, &[Field::List(1), Field::Base]),
    form("st1 {0}, [{1}]", 0x0c00_7000, MEMORY, &[Field::List(1), Field::Base]),
];

pub fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let (bits, total) = (shape.bits(), shape.total_bits());
    let last_lane = || i64::from(128 / bits) - 1;
    let single: Operand = match field {
        Field::V(_) => q(arranged(line, total, bits)?).into(),
        Field::Wide(_) => q(arranged(line, 128, 2 * bits)?).into(),
        Field::Paired(_) => q(arranged(line, total, 2 * bits)?).into(),
        Field::Bytes(_) => q(arranged(line, total, 8)?).into(),
        Field::Bare(_) => q(line.numbered("v", 32)?).into(),
        Field::Scalar(_, lanes) => float(line, lanes * bits)?,
        Field::General(_) => general(line, bits, ZR)?,
        Field::GeneralSized(_, bits) => general(line, bits, ZR)?,
        Field::Base => general(line, 64, SP)?,
        Field::Index(_) | Field::MemoryIndex => line.immediate(0..=last_lane())?.into(),
        Field::Start => line.immediate(0..=i64::from(total / 8) - 1)?.into(),
        Field::Left | Field::Rotation => line.immediate(0..=i64::from(bits) - 1)?.into(),
        Field::Right => line.immediate(1..=bits.into())?.into(),
        Field::Float => line.float_byte()?.into(),
        Field::Width => line.immediate(bits.into()..=bits.into())?.into(),
        Field::ByteMask => {
            let value = line.bits(64)? as u64;
            (0..256).find(|&mask| bytes_from_mask(mask) == value)?.into()
        }
        Field::FilledByte => {
            let byte = line.immediate(0..=255).filter(|_| line.eat(",") && line.word() == "msl")?;
            return Some(smallvec![byte.into(), line.immediate(8..=16).filter(|shift| shift % 8 == 0)?.into()]);
        }
        Field::List(count) => list(line, count, |line| arranged(line, total, bits))?,
        Field::Table(count) => list(line, count, |line| arranged(line, 128, 8))?,
        Field::LaneList(count) => list(line, count, |line| suffixed(line, letter(bits)?))?,
        Field::Factor => {
            let number = suffixed(line, letter(bits)?).filter(|&number| (bits > 16 || number < 16) && line.eat("["))?;
            return Some(smallvec![
                q(number).into(),
                line.immediate(0..=last_lane()).filter(|_| line.eat("]"))?.into()
            ]);
        }
        Field::ShiftedByte => {
            let byte = line.immediate(0..=255)?;
            return Some(smallvec![byte.into(), left_shift(line, [0, 8, 16, 24].get(..bits as usize / 8)?)?.into()]);
        }
        _ => return None,
    };
    Some(smallvec![single])
}

fn suffixed(line: &mut Line, suffix: &str) -> Option<u16> {
    line.numbered("v", 32).filter(|_| line.eat(".") && line.word() == suffix)
}

fn arranged(line: &mut Line, total_bits: u32, bits: u32) -> Option<u16> {
    let letter = letter(bits)?;
    suffixed(line, &format!("{}{letter}", total_bits / bits))
}

/// The first of `count` consecutive registers, each named or as a range.
fn list(line: &mut Line, count: u32, member: impl Fn(&mut Line) -> Option<u16>) -> Option<Operand> {
    line.expect("{")?;
    let first = member(line)?;
    let is_at = |line: &mut Line, step: u32| member(line) == Some((first + step as u16) % 32);
    let is_whole =
        if line.eat("-") { is_at(line, count - 1) } else { (1..count).all(|step| line.eat(",") && is_at(line, step)) };
    (is_whole && line.eat("}")).then(|| q(first).into())
}
