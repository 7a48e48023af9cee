//! Chains of shifts, masks and extensions, seen as one field of one register.

use extant_bits::run_of_ones;
use extant_mir::{Inst, Reg, op};

use super::Selector;

/// The `width` bits of `source` from bit `from`, extended, and shifted left by `to`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BitField {
    /// The register that holds the field.
    pub source: Reg,
    /// Its lowest bit there.
    pub from: u32,
    /// How many bits it has.
    pub width: u32,
    /// Its lowest bit in the result.
    pub to: u32,
    /// Whether its sign fills the result above it. Otherwise zeros do.
    pub is_signed: bool,
}

impl BitField {
    /// The bit of the result just above the field.
    pub fn end(self) -> u32 {
        self.to + self.width
    }

    /// The part of the field that lies in bits `low..high` of the result.
    fn within(self, low: u32, high: u32) -> Option<BitField> {
        let (to, end) = (self.to.max(low), self.end().min(high));
        (to < end).then(|| BitField { from: self.from + to - self.to, width: end - to, to, ..self })
    }

    fn masked(self, low: u32, high: u32) -> Option<BitField> {
        let keeps_sign_copies = self.is_signed && high > self.end();
        self.within(low, high).filter(|_| !keeps_sign_copies).map(|field| BitField { is_signed: false, ..field })
    }

    fn sign_extended(self, bits: u32) -> Option<BitField> {
        self.within(0, bits).map(|field| BitField { is_signed: field.is_signed || field.end() == bits, ..field })
    }

    fn shifted_right(self, amount: u32) -> Option<BitField> {
        self.within(amount, u32::MAX).map(|field| BitField { to: field.to - amount, ..field })
    }
}

impl Selector<'_> {
    /// The longest chain that ends in the scalar `inst` and makes a field that `fits`.
    pub fn bit_field(&self, inst: Inst, fits: impl Fn(BitField) -> bool) -> Option<BitField> {
        const LONGEST: usize = 4;
        let mut chain = [inst; LONGEST];
        let mut length = 1;
        while length < LONGEST && self.is_field_step(chain[length - 1]) {
            let inner = self.input(chain[length - 1], 0);
            let Some(producer) = self.producer(inner).filter(|&producer| self.is_field_step(producer)) else { break };
            let is_free = matches!(self[producer].opcode(), op::G_TRUNC | op::G_ANYEXT | op::G_ZEXT | op::G_SEXT);
            if !is_free && self.use_count(inner) > 1 {
                break;
            }
            chain[length] = producer;
            length += 1;
        }
        (1..=length).rev().filter(|_| self.is_field_step(inst)).find_map(|length| {
            let source = self.input(chain[length - 1], 0);
            let whole = BitField { source, from: 0, width: self.ty(source).bits(), to: 0, is_signed: false };
            let field = chain[..length].iter().rev().try_fold(whole, |field, &step| self.apply_step(step, field));
            field.filter(|&field| fits(field))
        })
    }

    /// [`Selector::bit_field`] for the producer of `reg`.
    pub fn field_in(&self, reg: Reg, fits: impl Fn(BitField) -> bool) -> Option<BitField> {
        self.bit_field(self.producer(reg)?, fits)
    }

    /// For a disjunction of `kept` and `inserted`, where the second is a field that overwrites nothing: a register that
    /// has the other bits, and the field. Unless that spares a mask on `kept`, the field must be one that `fits`.
    pub fn insertion(&self, kept: Reg, inserted: Reg, fits: impl Fn(BitField) -> bool) -> Option<(Reg, BitField)> {
        let ty = Some(self.ty(kept)).filter(|_| self.use_count(kept) == 1 && self.use_count(inserted) == 1)?;
        let field = self.field_in(inserted, |field| !field.is_signed && field.from + field.width <= ty.bits())?;
        let hole = u64::MAX >> (64 - field.width) << field.to;
        let is_shift =
            (field.from == 0 && field.end() == ty.bits()) || (field.to == 0 && field.from + field.width == ty.bits());
        match self.with_constant(kept, op::G_AND) {
            Some((base, mask)) if ty.unsigned(!mask) == hole && (fits(field) || !is_shift) => Some((base, field)),
            _ if is_shift || !fits(field) || self.sole(kept).is_none() => None,
            // A shift is free as an operand.
            _ if self.shifted(kept, false).0 != kept => None,
            _ => (self.facts(kept).zeros() as u64 & hole == hole).then_some((kept, field)),
        }
    }

    /// If `reg` is a word whose low halfword is that of another with its bytes swapped, extended by `shift`: that other.
    pub fn swapped_halfword(&self, reg: Reg, shift: extant_mir::Opcode) -> Option<Reg> {
        let (swapped, _) =
            self.shifted_by_constant(reg, shift).filter(|&(_, amount)| amount == 16 && self.ty(reg).bits() == 32)?;
        Some(self.input(self.foldable(swapped, op::G_BSWAP)?, 0))
    }

    fn is_field_step(&self, inst: Inst) -> bool {
        match self[inst].opcode() {
            op::G_AND | op::G_SHL | op::G_LSHR | op::G_ASHR => self.constant(self.input(inst, 1)).is_some(),
            op::G_ZEXT | op::G_SEXT | op::G_ANYEXT | op::G_TRUNC | op::G_SEXT_INREG => true,
            _ => false,
        }
    }

    fn apply_step(&self, step: Inst, field: BitField) -> Option<BitField> {
        let ty = self.ty(self.input(step, 0));
        let constant = || self.constant(self.input(step, 1)).map(|value| ty.unsigned(value));
        let amount = || constant().filter(|&amount| amount < ty.bits().into()).map(|amount| amount as u32);
        match self[step].opcode() {
            op::G_AND => run_of_ones(constant()?).and_then(|(low, width)| field.masked(low, low + width)),
            op::G_SHL => BitField { to: field.to + amount()?, ..field }.within(0, ty.bits()),
            op::G_LSHR => field.masked(0, ty.bits())?.shifted_right(amount()?),
            op::G_ASHR => field.sign_extended(ty.bits())?.shifted_right(amount()?),
            op::G_ZEXT => field.masked(0, ty.bits()),
            op::G_SEXT => field.sign_extended(ty.bits()),
            op::G_SEXT_INREG => field.sign_extended(self.inputs(step)[1].imm() as u32),
            _ => field.within(0, self.ty(self.result(step)).bits()),
        }
    }
}
