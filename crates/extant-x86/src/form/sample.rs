//! Random instances of instructions, to compare with an assembler's.

use extant_asm::forms::Dice;
use extant_mir::{Operand, PhysReg, Shape};

use super::{Address, Field, Form};
use crate::registers::{RCX, RSP, number};

impl Form {
    /// None if the form does not exist, is never emitted as it is, or cannot do without a symbol.
    pub fn sample(self, dice: &mut Dice) -> Option<(Shape, Vec<Operand>)> {
        if !self.exists() || self.row.template.is_empty() || self.row.fields.contains(&Field::Far) {
            return None;
        }
        let shape = dice.pick(self.row.variants).shape;
        let mut operands: Vec<Operand> = self.plain_fields().map(|field| operand(field, shape, dice)).collect();
        if let Some(tied) = self.plain_fields().position(|field| field == Field::Tied) {
            operands[tied] = operands[0];
        }
        // Where these two commute, `llvm-mc` exchanges them to shorten the prefix, and GNU `as` does not.
        if let (false, [_, Field::InVex(_), Field::Rm(_), ..]) = (self.is_in_memory, self.row.fields)
            && self.row.fields[1].kind() == self.row.fields[2].kind()
            && number(operands[1].phys()) < 8
        {
            operands.swap(1, 2);
        }
        if self.has_address() {
            let takes_segment = !self.row.template.starts_with("lea{s}");
            let mut address = address(takes_segment, dice);
            if !self.index_kind().is_general() {
                address.index = Some(self.index_kind().register(dice.between(0, 15) as u16).into());
            }
            operands.extend(address.operands());
        }
        Some((shape, operands))
    }
}

fn general(dice: &mut Dice) -> PhysReg {
    PhysReg(dice.between(0, 15) as u16)
}

/// A number of up to `bits`, and often of eight.
fn signed(bits: u32, dice: &mut Dice) -> i64 {
    let bits = dice.pick(&[8, bits]);
    dice.bits() as i64 >> (64 - bits)
}

fn operand(field: Field, shape: Shape, dice: &mut Dice) -> Operand {
    if let Some(kind) = field.kind() {
        return kind.register(dice.between(0, 15) as u16).into();
    }
    match field {
        Field::Imm => signed(shape.bits().min(32), dice).into(),
        Field::FullImm => signed(shape.bits(), dice).into(),
        Field::Byte => dice.between(0, 255).into(),
        Field::Count => dice.between(1, i64::from(shape.bits()) - 1).into(),
        Field::Cond => dice.between(0, 15).into(),
        Field::Near => dice.between(0, 100).into(),
        _ => RCX.into(),
    }
}

fn address(takes_segment: bool, dice: &mut Dice) -> Address {
    let base = (dice.between(0, 9) > 0).then(|| general(dice).into());
    let index = Some(general(dice)).filter(|&index| index != RSP && dice.pick(&[false, true])).map(Operand::from);
    let offset = signed(32, dice);
    Address {
        base,
        index,
        scale_log2: if index.is_some() { dice.between(0, 3) as u8 } else { 0 },
        displacement: dice.pick(&[0, offset, offset]).into(),
        is_in_thread: takes_segment && dice.between(0, 9) == 5,
        ..Address::ZERO
    }
}
