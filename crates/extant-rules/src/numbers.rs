//! The arithmetic of guards and computed constants. Every number has 64 bits and wraps; a truth is 0 or 1.

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $value:expr;)*) => {
        $($(#[$doc])* #[inline] pub fn $name($($argument: i64),*) -> i64 { i64::from($value) })*

        /// Every function.
        pub const FUNCTIONS: &[Function] = &[$(Function {
            name: stringify!($name),
            arity: [$(stringify!($argument)),*].len(),
            call: |arguments| if let &[$($argument),*] = arguments { Some($name($($argument),*)) } else { None },
        }),*];
    };
}

/// One of the functions here.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// Its name.
    pub name: &'static str,
    /// How many arguments it takes.
    pub arity: usize,
    /// Calls it, if there are that many.
    pub call: fn(&[i64]) -> Option<i64>,
}

functions! {
    /// `a || b`.
    either(a, b) = a != 0 || b != 0;
    /// `a && b`.
    both(a, b) = a != 0 && b != 0;
    /// `!a`.
    is_false(a) = a == 0;
    /// `a == b`.
    equal(a, b) = a == b;
    /// `a != b`.
    differ(a, b) = a != b;
    /// `a <= b`, signed.
    at_most(a, b) = a <= b;
    /// `a >= b`, signed.
    at_least(a, b) = a >= b;
    /// `a < b`, signed.
    less(a, b) = a < b;
    /// `a > b`, signed.
    greater(a, b) = a > b;
    /// `a | b`.
    bit_or(a, b) = a | b;
    /// `a ^ b`.
    bit_xor(a, b) = a ^ b;
    /// `a & b`.
    bit_and(a, b) = a & b;
    /// `~a`.
    bit_not(a) = !a;
    /// `a << b`; zero if `b` is out of range.
    shift_left(a, b) = if (0..64).contains(&b) { a << b } else { 0 };
    /// `a >> b`, with copies of the sign; only those if `b` is out of range.
    shift_right(a, b) = a >> (b as u64).min(63);
    /// `a + b`.
    plus(a, b) = a.wrapping_add(b);
    /// `a - b`.
    minus(a, b) = a.wrapping_sub(b);
    /// `-a`.
    negate(a) = a.wrapping_neg();
    /// `a * b`.
    times(a, b) = a.wrapping_mul(b);
    /// `a / b`, unsigned; all ones if `b` is zero.
    quotient(a, b) = (a as u64).checked_div(b as u64).unwrap_or(u64::MAX) as i64;
    /// The number whose product with `a | 1` is 1.
    modular_inverse(a) = extant_bits::inverse(a | 1);
    /// The lesser, signed.
    min(a, b) = a.min(b);
    /// The lowest `count` bits set.
    mask(count) = !shift_left(-1, count);
    /// The low `count` bits of `a`, sign-extended.
    signed(a, count) = shift_right(shift_left(a, minus(64, count)), minus(64, count));
    /// Whether `a` is the sign extension of its low `count` bits.
    fits_signed(a, count) = signed(a, count) == a;
    /// Whether `a` is the zero extension of its low `count` bits.
    fits_unsigned(a, count) = a & !mask(count) == 0;
    /// Whether exactly one bit is set.
    is_power_of_two(a) = a.count_ones() == 1;
    /// Whether the set bits are the lowest ones, and there is one.
    is_mask(a) = a != 0 && a & plus(a, 1) == 0;
    /// The number of clear bits under the lowest set one.
    trailing_zeros(a) = a.trailing_zeros();
    /// The number of set bits under the lowest clear one.
    trailing_ones(a) = a.trailing_ones();
}
