//! `divide-by-constants`: division and remainder by multiplication with a magic number (Granlund and Montgomery).
//!
//! Needs generic MIR of any type; a vector must be divided by one constant in all lanes. The arithmetic
//! is in the type of the division, and is left for the legalizers.

use extant_bits::inverse;
use extant_mir::{Flags, Function, Inst, Pred, Reg, Settings, op};
use smallvec::{SmallVec, smallvec};

use super::Emitter;
use super::known_bits::{Recorded, facts};
use crate::emitter::Unlegalized;

/// Rewrites each division by a constant. Where size matters, only those that become shifts are rewritten.
pub fn run(function: &mut Function, settings: &Settings) {
    for index in 0..function.layout.len() {
        let mut cursor = function.first(function.layout[index]);
        while let Some(inst) = cursor {
            cursor = function.next(inst);
            if !matches!(function[inst].opcode(), op::G_SDIV | op::G_UDIV | op::G_SREM | op::G_UREM) {
                continue;
            }
            let is_shift = function.constant(function.input(inst, 1)).is_some_and(|by| by.count_ones() == 1);
            if settings.prefer_size && !is_shift && !function.ty(function.result(inst)).is_vector() {
                continue;
            }
            if let Some(value) = by_constant(&mut Emitter::new(function.before(inst), &Unlegalized), inst) {
                replace(function, inst, value);
            }
        }
    }
}

/// Makes the result of `inst` hold `value`, without a copy if `value` was computed just for that.
fn replace(function: &mut Function, inst: Inst, value: Reg) {
    match function.producer(value).filter(|_| function.use_count(value) == 0) {
        Some(last) => {
            function.set_result(last, 0, function.result(inst));
            function.erase(inst);
        }
        None => function.rewrite(inst, op::COPY, &[value.into()]),
    }
}

/// The result of the division or remainder `inst`, if its divisor is a constant other than zero.
pub(super) fn by_constant(emit: &mut Emitter, inst: Inst) -> Option<Reg> {
    let (opcode, dividend) = (emit[inst].opcode(), emit.input(inst, 0));
    let divisor = emit.constant(emit.input(inst, 1)).filter(|&divisor| divisor != 0)?;
    let (ty, is_signed) = (emit.ty(dividend), matches!(opcode, op::G_SDIV | op::G_SREM));
    if ty.is_vector() && ty.bits() > 64 {
        return None;
    }
    let is_remainder = matches!(opcode, op::G_SREM | op::G_UREM);
    let magnitude = if is_signed { divisor.unsigned_abs() } else { ty.unsigned(divisor) };
    let is_shift = magnitude.is_power_of_two() && (is_signed || divisor > 0 || ty.bits() <= 64);
    let shift = magnitude.trailing_zeros();

    if is_remainder && magnitude == 1 {
        return Some(emit.add_constant(ty, 0));
    }
    if is_remainder && is_shift {
        let mask = emit.low_bits(ty, shift);
        if !is_signed {
            return Some(emit.and(dividend, mask));
        }
        let (biased, high_bits) = (bias_towards_zero(emit, dividend, shift), emit.not(mask));
        let whole = emit.and(biased, high_bits);
        return Some(emit.sub(dividend, whole));
    }
    let quotient = if emit[inst].flags.contains(Flags::EXACT) && (ty.bits() <= 64 || is_shift && divisor > 0) {
        let shifted = if is_signed { emit.ashr(dividend, shift) } else { emit.lshr(dividend, shift) };
        let odd = if is_signed { divisor >> shift } else { (magnitude >> shift) as i64 };
        emit.binary_with(op::G_MUL, shifted, inverse(odd))
    } else if is_signed {
        let quotient = signed_quotient(emit, dividend, magnitude);
        if divisor < 0 { emit.neg(quotient) } else { quotient }
    } else if is_shift {
        emit.lshr(dividend, shift)
    } else if divisor < 0 {
        let (fits, one) = (emit.icmp_with(Pred::Uge, dividend, divisor), emit.add_constant(ty, 1));
        let zero = emit.add_constant(ty, 0);
        emit.select(fits, one, zero)
    } else {
        unsigned_quotient(emit, dividend, magnitude)
    };
    if !is_remainder {
        return Some(quotient);
    }
    let whole = emit.binary_with(op::G_MUL, quotient, divisor);
    Some(emit.sub(dividend, whole))
}

/// Adds `2^shift - 1` to a negative number, so that a shift rounds it towards zero.
fn bias_towards_zero(emit: &mut Emitter, dividend: Reg, shift: u32) -> Reg {
    let bits = emit.ty(dividend).bits();
    let sign = if shift == 1 { dividend } else { emit.sign_of(dividend) };
    let bias = emit.lshr(sign, bits - shift);
    emit.add(dividend, bias)
}

fn signed_quotient(emit: &mut Emitter, dividend: Reg, divisor: u64) -> Reg {
    let ty = emit.ty(dividend);
    if divisor == 1 {
        return dividend;
    }
    if divisor.is_power_of_two() {
        let biased = bias_towards_zero(emit, dividend, divisor.ilog2());
        return emit.ashr(biased, divisor.ilog2());
    }
    let magic = Magic::find(ty.bits(), divisor, 1);
    let multiplier = emit.wide_constant(ty, &magic.multiplier);
    let mut high = emit.binary(op::G_SMULH, dividend, multiplier);
    if magic.has_bit(ty.bits() - 1) {
        // The signed multiplication read the multiplier as negative; adding the dividend corrects that.
        high = emit.add(high, dividend);
    }
    // Both have the same sign, but a narrow dividend may have to be extended to show it.
    let signed = if ty.is_vector() || ty.bits() >= 32 { dividend } else { high };
    let (rounded_down, is_negative) = (emit.ashr(high, magic.shift), emit.lshr(signed, ty.bits() - 1));
    emit.add(rounded_down, is_negative)
}

fn unsigned_quotient(emit: &mut Emitter, mut dividend: Reg, divisor: u64) -> Reg {
    let ty = emit.ty(dividend);
    let leading_zeros = ty.bits() - facts(emit, dividend, &Recorded::default()).unsigned_width();
    let mut magic = Magic::find(ty.bits(), divisor, leading_zeros);
    if magic.has_bit(ty.bits()) && divisor.is_multiple_of(2) {
        let twos = divisor.trailing_zeros();
        dividend = emit.lshr(dividend, twos);
        magic = Magic::find(ty.bits(), divisor >> twos, twos);
    }
    let multiplier = emit.wide_constant(ty, &magic.multiplier);
    let high = emit.binary(op::G_UMULH, dividend, multiplier);
    if !magic.has_bit(ty.bits()) {
        return emit.lshr(high, magic.shift);
    }
    // The multiplier's top bit did not fit. It adds the dividend, and the sum is halved so that it fits.
    let gap = emit.sub(dividend, high);
    let half_gap = emit.lshr(gap, 1);
    let mean = emit.add(half_gap, high);
    emit.lshr(mean, magic.shift - 1)
}

/// Division as `dividend * multiplier >> (width + shift)`.
struct Magic {
    /// Lowest word first. It may be one bit wider than the dividend.
    multiplier: SmallVec<[u64; 3]>,
    shift: u32,
}

impl Magic {
    /// The least shift that is exact for magnitudes up to `2^(width - spare_bits)`. The divisor is no power of two.
    fn find(width: u32, divisor: u64, spare_bits: u32) -> Magic {
        let mut shift = 0;
        loop {
            let (mut multiplier, remainder) = divide_power_of_two(width + shift, divisor);
            // Rounding the multiplier up must not add a whole unit to the largest product.
            if u128::from(divisor - remainder) <= 1 << (shift + spare_bits).min(64) {
                for word in &mut multiplier {
                    *word = word.wrapping_add(1);
                    if *word != 0 {
                        break;
                    }
                }
                return Magic { multiplier, shift };
            }
            shift += 1;
        }
    }

    fn has_bit(&self, index: u32) -> bool {
        self.multiplier[index as usize / 64] >> (index % 64) & 1 != 0
    }
}

/// The quotient and remainder of `2^exponent` by `divisor`.
fn divide_power_of_two(exponent: u32, divisor: u64) -> (SmallVec<[u64; 3]>, u64) {
    let mut words = smallvec![0; exponent as usize / 64];
    words.push(1 << (exponent % 64));
    let mut remainder = 0;
    for word in words.iter_mut().rev() {
        let partial = u128::from(remainder) << 64 | u128::from(*word);
        (*word, remainder) = ((partial / u128::from(divisor)) as u64, (partial % u128::from(divisor)) as u64);
    }
    (words, remainder)
}
