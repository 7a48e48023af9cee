//! Reads vector instructions, in the tables' spelling and in those that people prefer.

use extant_asm::forms::{Form, SHAPELESS, Variant, form, variant};
use extant_asm::{CodeBuffer, Line, Parsed, find_word};
use extant_mir::{Operand, Shape};
use extant_neon::bytes_from_mask;
use smallvec::smallvec;

use super::scalar::{doubles, general};
use crate::fields::{VD, VM};
use crate::neon::fields::Field;
use crate::neon::table::ROWS;
use crate::registers::{PC, SP, d, q};

const EITHER_SIZE: &[Variant] = &[variant(Shape::new(8, 8), 0, ""), variant(Shape::new(16, 8), 1 << 6, "")];

/// What selection never makes.
static HANDWRITTEN: &[Form<Field>] = &[
    form("vswp {0}, {1}", 0xf3b2_0000, EITHER_SIZE, &[Field::V(VD), Field::V(VM)]),
    form("vld1.8 {0}, {1}", 0xf420_0600, SHAPELESS, &[Field::List(3), Field::Base]),
    form("vst1.8 {0}, {1}", 0xf400_0600, SHAPELESS, &[Field::List(3), Field::Base]),
];

pub fn assemble(line: Line) -> Option<u32> {
    let (mnemonic, operands) = line.split();
    let spelled = |operands: &str| with_any_type(line, mnemonic, operands);
    // The first input may be left out if it is the result.
    spelled(operands).or_else(|| spelled(&format!("{}, {operands}", operands.split_once(',')?.0)))
}

fn in_tables(line: Line) -> Option<u32> {
    let code = &mut CodeBuffer::default();
    find_word(ROWS, line, read, code).or_else(|| find_word(HANDWRITTEN, line, read, code))
}

/// A type may say more than the instruction needs to know.
fn with_any_type(line: Line, mnemonic: &str, operands: &str) -> Option<u32> {
    let named = |name: &str| in_tables(line.with(&format!("{name} {operands}")));
    let (stem, ty) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
    let width = ty.trim_start_matches(['s', 'u', 'i', 'p', 'f']);
    let size = || ["8", "16", "32", "64"].iter().position(|&known| known == width);
    named(mnemonic)
        .or_else(|| ty.starts_with(['s', 'u']).then(|| named(&format!("{stem}.i{width}")))?)
        .or_else(|| named(&format!("{stem}.{width}")))
        .or_else(|| match stem {
            "vand" | "vbic" | "vorr" | "vorn" | "veor" | "vbsl" | "vbit" | "vbif" | "vmvn" | "vswp" => named(stem),
            "vmov" => in_tables(line.with(&format!("vorr {operands}, {}", operands.split_once(',')?.1))),
            "vld1" | "vst1" if !operands.split_once('}')?.0.contains('[') => {
                Some(named(&format!("{stem}.8"))? | (size()? as u32) << 6)
            }
            "vext" => {
                let (vectors, start) = operands.rsplit_once(',')?;
                in_tables(line.with(&format!("vext.8 {vectors}, ({}) << {}", start.replace('#', ""), size()?)))
            }
            _ => None,
        })
}

fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let bits = i64::from(shape.bits());
    let single: Operand = match field {
        Field::V(_) if shape.total_bits() == 64 => d(line.numbered("d", 32)?).into(),
        Field::V(_) | Field::Wide(_) => q(line.numbered("q", 16)?).into(),
        Field::General => general(line)?,
        Field::Start => line.immediate(0..=i64::from(shape.total_bits() / 8) - 1)?.into(),
        Field::Left(least) => line.immediate(least..=bits - 1)?.into(),
        Field::Width => line.immediate(bits..=bits)?.into(),
        Field::Right => line.immediate(1..=bits)?.into(),
        Field::Float => line.float_byte()?.into(),
        Field::ByteMask => {
            let value = line.bits(64)? as u64;
            (0..256).find(|&mask| bytes_from_mask(mask) == value)?.into()
        }
        Field::Table(count) | Field::List(count) => list(line, count, 1, |_| Some(()))?.0,
        Field::Halves(0, count) => list(line, count, 2, |_| Some(()))?.0,
        Field::SplatList(count) => {
            list(line, count * shape.total_bits().div_ceil(64), 1, |line| line.expect("[").and(line.expect("]")))?.0
        }
        _ => return read_pair(field, shape, line).map(|(first, second)| smallvec![first, second]),
    };
    Some(smallvec![single])
}

/// The fields that have two operands.
fn read_pair(field: Field, shape: Shape, line: &mut Line) -> Option<(Operand, Operand)> {
    let bits = shape.bits();
    let lane = |line: &mut Line| {
        line.expect("[")?;
        line.immediate(0..=i64::from(64 / bits) - 1).filter(|_| line.eat("]"))
    };
    Some(match field {
        Field::Lane | Field::Repeated => (d(line.numbered("d", 32)?).into(), lane(line)?.into()),
        // The lane's number takes bits from the register's.
        Field::Factor => (d(line.numbered("d", bits as u16 / 2)?).into(), lane(line)?.into()),
        Field::LaneList(count) => list(line, count, 1, lane).map(|(first, lane)| (first, lane.into()))?,
        Field::ShiftedByte | Field::FilledByte => {
            let value = line.bits(bits)? & i64::MAX >> (63 - bits);
            let is_filled = matches!(field, Field::FilledByte);
            let fits = |&shift: &i64| {
                value >> shift < 256 && value & ((1 << shift) - 1) == i64::from(is_filled) * ((1 << shift) - 1)
            };
            let shift = if is_filled { &[8, 16][..] } else { &[0, 8, 16, 24] }.iter().copied().find(fits)?;
            ((value >> shift).into(), shift.into())
        }
        Field::Base => base(line)?,
        _ => return None,
    })
}

/// The first of `count` registers that are `step` apart, and what follows each of them alike.
fn list<T: PartialEq + Copy>(
    line: &mut Line,
    count: u32,
    step: usize,
    suffix: impl Fn(&mut Line) -> Option<T>,
) -> Option<(Operand, T)> {
    let members = doubles(line, suffix)?;
    let (first, suffix) = members[0];
    let expected = (first..).step_by(step).take(count as usize).map(|number| (number, suffix));
    members.into_iter().eq(expected).then(|| (d(first).into(), suffix))
}

fn base(line: &mut Line) -> Option<(Operand, Operand)> {
    line.expect("[")?;
    let base = general(line)?;
    // An access is as right without its promise of alignment.
    line.attempt(|line| {
        line.eat(",");
        line.expect(":").and_then(|()| line.number())
    });
    line.expect("]")?;
    let step = match line.eat(",") {
        true => general(line).filter(|&step| step != SP.into() && step != PC.into())?,
        false => i64::from(line.eat("!")).into(),
    };
    Some((base, step))
}
