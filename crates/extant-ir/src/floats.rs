//! Exact conversion between `double`, in which LLVM's text writes floats, and the other formats.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use crate::FloatKind;

const DOUBLE_FRACTION_BITS: u32 = 52;
const SINGLE_FRACTION_BITS: u32 = 23;

impl FloatKind {
    /// The bits of `value` in this format, if it has exactly that value.
    pub fn exactly(self, value: f64) -> Option<u128> {
        fn convert<F: Float>(value: f64) -> Option<u128>
        where
            Double: FloatConvert<F>,
        {
            let mut inexact = false;
            let converted: F = Double::from_bits(value.to_bits().into()).convert(&mut inexact).value;
            (!inexact).then(|| converted.to_bits())
        }
        match self {
            FloatKind::Double => Some(value.to_bits().into()),
            // By hand, because conversion would make a signalling NaN quiet.
            FloatKind::Float if value.is_nan() => {
                let bits = value.to_bits();
                let single = ((bits >> 32) as u32 & 1 << 31)
                    | (bits >> (DOUBLE_FRACTION_BITS - SINGLE_FRACTION_BITS)) as u32 & !(1 << 31);
                (single_as_double(single) == bits).then_some(single.into())
            }
            FloatKind::Float => convert::<Single>(value),
            FloatKind::Half => convert::<Half>(value),
            FloatKind::BFloat => convert::<BFloat>(value),
            FloatKind::X86Fp80 => convert::<X87DoubleExtended>(value),
            FloatKind::Fp128 => convert::<Quad>(value),
        }
    }
}

/// The bits of the `double` that has the value of a `float`, or the same NaN.
pub(crate) fn single_as_double(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    let fraction = u64::from(bits & ((1 << SINGLE_FRACTION_BITS) - 1)) << (DOUBLE_FRACTION_BITS - SINGLE_FRACTION_BITS);
    u64::from(bits >> 31) << 63 | f64::INFINITY.to_bits() | fraction
}
