//! Reads the operands of scalar instructions.

use extant_asm::forms::fits_signed;
use extant_asm::{Line, Parsed};
use extant_mir::{Operand, PhysReg, Shape};
use smallvec::smallvec;

use crate::fields::{Field, is_offset, is_pair_offset};
use crate::immediates;
use crate::modifiers::{Cond, Extend, Shift, Update};
use crate::registers::{FP, LR, SP, ZR, d, x};

pub fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let (bits, top) = (shape.bits(), i64::from(shape.bits()) - 1);
    let single: Operand = match field {
        Field::R(_) => general(line, bits, ZR)?,
        Field::Rsp(_) => general(line, bits, SP)?,
        Field::W(_) => general(line, 32, ZR)?,
        Field::X(_) => general(line, 64, ZR)?,
        Field::Base => general(line, 64, SP)?,
        Field::F(_) => float(line, bits)?,
        Field::FSized(_, bits) => float(line, bits)?,
        Field::V(_) | Field::VTwice => d(line.numbered("v", 32)?).into(),
        Field::Named(_, words) => (line.choose(words)? as i64).into(),
        Field::Order(..) => (line.choose(["", "l", "a", "al"])? as i64).into(),
        Field::Arithmetic => {
            let value = line.immediate(0..=0xff_f000)? << left_shift(line, &[0, 12])?;
            Some(value).filter(|&value| immediates::is_arithmetic(value))?.into()
        }
        Field::Logical => line.bits(bits).filter(|&value| immediates::logical(value, bits).is_some())?.into(),
        Field::Float => line.float_byte()?.into(),
        Field::Unsigned(_, width) => line.immediate(0..=(1 << width) - 1)?.into(),
        Field::Test(_) | Field::OppositeTest => Cond::read(line)?.into(),
        Field::Bit(_) | Field::LeftShift | Field::TestedBit => line.immediate(0..=top)?.into(),
        Field::Destination(_, _, width) => line.destination_if(|to| to % 4 == 0 && fits_signed(to, width + 2))?,
        Field::Relocated(relocation) => relocated(relocation.prefix, line)?,
        _ => return several(field, shape, line),
    };
    Some(smallvec![single])
}

fn several(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let (bits, top) = (shape.bits(), i64::from(shape.bits()) - 1);
    Some(match field {
        Field::Shifted | Field::Rotated => {
            let register = general(line, bits, ZR)?;
            let shift = line.attempt(|line| Some(Shift::read(line)?.by(line.immediate(0..=top)? as u32))).unwrap_or(0);
            let is_allowed = matches!(field, Field::Rotated) || Shift::split(shift).0 != Shift::Ror;
            is_allowed.then(|| smallvec![register, shift.into()])?
        }
        Field::Extended => {
            let (register, extend, amount) = extended(line, bits)?;
            smallvec![register, extend.by(amount).into()]
        }
        Field::Wide => {
            smallvec![
                line.immediate(0..=0xffff)?.into(),
                left_shift(line, &[0, 16, 32, 48][..bits as usize / 16])?.into()
            ]
        }
        Field::Extract | Field::Insert => {
            let lowest = line.immediate(0..=top)?;
            line.expect(",")?;
            smallvec![lowest.into(), line.immediate(1..=top + 1 - lowest)?.into()]
        }
        Field::Address | Field::UpdatedAddress | Field::PairAddress => address(field, bits / 8, line)?,
        _ => return None,
    })
}

/// A general register that is `bits` wide, where number 31 is `register_31`.
pub fn general(line: &mut Line, bits: u32, register_31: PhysReg) -> Option<Operand> {
    let is_wide = bits == 64;
    let register = match line.numbered(if is_wide { "x" } else { "w" }, 31) {
        Some(number) => x(number),
        None => match (line.word(), is_wide) {
            ("sp", true) | ("wsp", false) => Some(SP).filter(|_| register_31 == SP)?,
            ("xzr", true) | ("wzr", false) => Some(ZR).filter(|_| register_31 == ZR)?,
            ("fp", true) => FP,
            ("lr", true) => LR,
            _ => return None,
        },
    };
    Some(register.into())
}

/// The letter of a float register, or of a lane, that is `bits` wide.
pub fn letter(bits: u32) -> Option<&'static str> {
    ["b", "h", "s", "d", "q"].get(bits.checked_ilog2()?.checked_sub(3)? as usize).copied()
}

pub fn float(line: &mut Line, bits: u32) -> Option<Operand> {
    Some(d(line.numbered(letter(bits)?, 32)?).into())
}

/// The amount of an optional `lsl`.
pub fn left_shift(line: &mut Line, allowed: &[i64]) -> Option<i64> {
    match line.attempt(Shift::read) {
        None => Some(0),
        Some(shift) => line.immediate(0..=63).filter(|amount| shift == Shift::Lsl && allowed.contains(amount)),
    }
}

/// A register, how it is extended to `bits`, and by how much it is then shifted.
fn extended(line: &mut Line, bits: u32) -> Option<(Operand, Extend, u32)> {
    let written_bits = if line.rest.starts_with('w') { 32 } else { 64 };
    let register = general(line, written_bits, ZR)?;
    let whole = Extend::from_bits(bits, false)?;
    let extend = match line.eat(",").then(|| line.word()) {
        None | Some("lsl") => whole,
        Some(name) => *Extend::ALL.iter().find(|extend| extend.name() == name)?,
    };
    let amount = line.attempt(|line| line.immediate(0..=4)).unwrap_or(0);
    (extend.bits().clamp(32, bits) == written_bits).then_some((register, extend, amount as u32))
}

/// A symbol, after the `prefix` that says which part of its address is meant.
fn relocated(prefix: &str, line: &mut Line) -> Option<Operand> {
    line.eat("#");
    line.expect(prefix)?;
    line.symbol()
}

fn address(field: Field, bytes: u32, line: &mut Line) -> Option<Parsed> {
    line.expect("[")?;
    let base = general(line, 64, SP)?;
    let any_offset = |line: &mut Line| line.immediate(-1 << 20..=1 << 20);
    let inner = line.attempt(|line| line.expect(",").and_then(|()| any_offset(line)));
    if inner.is_none() && line.eat(",") {
        if let Some(symbol) = line.attempt(|line| relocated(":lo12:", line)) {
            return (matches!(field, Field::Address) && line.eat("]")).then(|| smallvec![base, symbol, 0.into()]);
        }
        let (index, extend, amount) = extended(line, 64)?;
        let is_allowed = matches!(field, Field::Address) && extend.bits() >= 32 && [0, bytes.ilog2()].contains(&amount);
        return (is_allowed && line.eat("]")).then(|| smallvec![base, index, extend.by(amount).into()]);
    }
    line.expect("]")?;
    let (offset, update) = match inner {
        Some(offset) if line.eat("!") => (offset, Update::Pre),
        None if line.eat(",") => (any_offset(line)?, Update::Post),
        _ => (inner.unwrap_or(0), Update::None),
    };
    let fits = match field {
        Field::Address => update == Update::None && is_offset(offset, bytes),
        Field::UpdatedAddress => update != Update::None && fits_signed(offset, 9),
        _ => is_pair_offset(offset, bytes),
    };
    fits.then(|| smallvec![base, offset.into(), update.into()])
}
