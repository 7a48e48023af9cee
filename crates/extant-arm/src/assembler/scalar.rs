//! Reads the operands of scalar instructions.

use extant_asm::forms::fits_signed;
use extant_asm::{Line, Parsed};
use extant_codegen::select::Shift;
use extant_mir::{Operand, Shape};
use extant_neon::nzcv::Cond;
use smallvec::smallvec;

use crate::fields::Field::*;
use crate::fields::{Field, Reach, mode, number};
use crate::immediates;
use crate::registers::{d, r, s};
use crate::relocations::PC_AHEAD;

pub fn read(field: Field, shape: Shape, line: &mut Line) -> Option<Parsed> {
    let single: Operand = match field {
        R(_) => general(line)?,
        Pair(_) => {
            let first = general(line).filter(|&first| number(first).is_multiple_of(2) && line.eat(","))?;
            general(line).filter(|&second| number(second) == number(first) + 1).and(Some(first))?
        }
        F(_) if shape == Shape::S64 => d(line.numbered("d", 32)?).into(),
        F(_) | S(_) => s(line.numbered("s", 32)?).into(),
        D(_) => d(line.numbered("d", 32)?).into(),
        Test => Cond::read(line)?.into(),
        Wide => line.immediate(0..=0xffff)?.into(),
        Field::Float => line.float_byte()?.into(),
        Rotation => match line.attempt(Shift::read) {
            Some(shift) => line.immediate(0..=24).filter(|amount| shift == Shift::Ror && amount % 8 == 0)?.into(),
            None => 0.into(),
        },
        Half(_) => (line.choose(["b", "t"])? as i64).into(),
        Saturation(least) => line.immediate(least..=least + 31)?.into(),
        List => list(line)?.into(),
        Destination(_) => line.destination_if(|to| to % 4 == 0 && fits_signed(to.saturating_sub(PC_AHEAD), 26))?,
        Relocated(_) => line.symbol()?,
        FloatList => {
            let members = doubles(line, |_| Some(()))?;
            let is_run = members.len() <= 16 && members.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0);
            return is_run.then(|| smallvec![d(members[0].0).into(), (members.len() as i64).into()]);
        }
        Extract | Insert => {
            let lowest = line.immediate(0..=31).filter(|_| line.eat(","))?;
            return Some(smallvec![lowest.into(), line.immediate(1..=32 - lowest)?.into()]);
        }
        Flexible => return flexible(line),
        Address(reach) => return address(reach, false, line),
        UpdatedAddress(reach) => return address(reach, true, line),
        _ => return None,
    };
    Some(smallvec![single])
}

pub fn general(line: &mut Line) -> Option<Operand> {
    let by_role = |name| ["sb", "sl", "fp", "ip", "sp", "lr", "pc"].iter().position(|&role| role == name);
    Some(r(line.numbered("r", 16).or_else(|| Some(9 + by_role(line.word())? as u16))?).into())
}

fn list(line: &mut Line) -> Option<i64> {
    line.expect("{")?;
    let mut mask = 0;
    while mask == 0 || line.eat(",") {
        let first = number(general(line)?);
        let last = if line.eat("-") { number(general(line)?) } else { first };
        mask |= (first <= last).then(|| (2 << last) - (1 << first))?;
    }
    line.eat("}").then_some(mask)
}

/// The numbers of the D registers in a list of at least one, each with what `suffix` reads after it.
pub fn doubles<T: Copy>(line: &mut Line, suffix: impl Fn(&mut Line) -> Option<T>) -> Option<Vec<(u16, T)>> {
    let span = |line: &mut Line| {
        let double = line.numbered("d", 32).map(|number| (number, number));
        double.or_else(|| line.numbered("q", 16).map(|number| (2 * number, 2 * number + 1)))
    };
    line.expect("{")?;
    let mut members = Vec::new();
    while members.is_empty() || line.eat(",") {
        let ((first, end), suffix) = (span(line)?, suffix(line)?);
        let last = if line.eat("-") { span(line)?.1 } else { end };
        members.extend((first <= last).then_some(first..=last)?.map(|number| (number, suffix)));
    }
    line.eat("}").then_some(members)
}

/// The immediate for an optional shift by a number.
pub fn fixed_shift(line: &mut Line) -> i64 {
    let shift = line.attempt(|line| {
        let shift = Shift::read(line)?;
        Some(shift.by(line.immediate(i64::from(shift != Shift::Lsl)..=31)? as u32))
    });
    shift.unwrap_or(0)
}

fn flexible(line: &mut Line) -> Option<Parsed> {
    let Some(register) = line.attempt(general) else {
        return Some(smallvec![line.bits(32).filter(|&value| immediates::fits(value))?.into(), 0.into(), 0.into()]);
    };
    Some(match line.attempt(|line| Some((Shift::read(line)?, general(line)?))) {
        Some((shift, amount)) => smallvec![register, shift.by(0).into(), amount],
        None => smallvec![register, fixed_shift(line).into(), 0.into()],
    })
}

fn address(reach: Reach, is_updated: bool, line: &mut Line) -> Option<Parsed> {
    line.expect("[")?;
    let base = general(line)?;
    let is_closed = line.eat("]");
    let has_offset = line.eat(",");
    let (offset, modifier) = if has_offset { offset(reach, line)? } else { (0.into(), 0) };
    let update = if is_closed {
        i64::from(has_offset) * mode::POST
    } else {
        line.expect("]")?;
        i64::from(line.eat("!")) * mode::PRE
    };
    (is_updated == (update != 0)).then(|| smallvec![base, offset, (modifier | update).into()])
}

fn offset(reach: Reach, line: &mut Line) -> Option<(Operand, i64)> {
    if let Some(value) = line.attempt(|line| line.bits(32)) {
        return reach.fits(value).then(|| (value.into(), 0));
    }
    let sign = i64::from(line.eat("-")) * mode::MINUS;
    let index = general(line).filter(|_| reach != Reach::Float)?;
    Some((index, sign | if reach == Reach::Word { fixed_shift(line) } else { 0 }))
}
