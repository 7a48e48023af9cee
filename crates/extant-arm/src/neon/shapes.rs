//! The sets of arrangements that vector instructions come in, with the bits that spell each.
//!
//! `{s}` stands for the lane width, unless a set says otherwise.

use extant_asm::forms::{Variant, subrange, variant};
use extant_mir::Shape;

const WIDTHS: [&str; 4] = ["8", "16", "32", "64"];

/// Every arrangement, given what spells lanes of 8, 16, 32 and 64 bits, and what spells a Q register.
const fn all(sizes: [u32; 4], quad: u32, texts: [&'static str; 4]) -> [Variant; 8] {
    let mut variants = [variant(Shape::NONE, 0, ""); 8];
    let mut index = 0;
    while index < variants.len() {
        let (size, is_quad) = (index / 2, index as u32 % 2);
        let shape = Shape::new(8 << is_quad >> size, 8 << size);
        variants[index] = variant(shape, sizes[size] | (is_quad * quad), texts[size]);
        index += 1;
    }
    variants
}

/// The D registers of 8, 16 and 32 bits, likewise.
const fn doubles([b, h, s, _]: [u32; 4], [byte, half, single]: [&'static str; 3]) -> [Variant; 3] {
    [variant(Shape::new(8, 8), b, byte), variant(Shape::new(4, 16), h, half), variant(Shape::new(2, 32), s, single)]
}

/// Single lanes, likewise.
const fn lanes([b, h, s, _]: [u32; 4]) -> [Variant; 3] {
    [variant(Shape::S8, b, "8"), variant(Shape::S16, h, "16"), variant(Shape::S32, s, "32")]
}

const fn size_at(position: u32) -> [u32; 4] {
    [0, 1 << position, 2 << position, 3 << position]
}

const QUAD: u32 = 1 << 6;
const NARROW_WIDTHS: [&str; 3] = ["8", "16", "32"];
const WIDE_WIDTHS: [&str; 3] = ["16", "32", "64"];

// Instructions with two inputs.
pub const BHSD: &[Variant] = &all(size_at(20), QUAD, WIDTHS);
pub const BHS: &[Variant] = subrange(BHSD, 0, 6);
pub const B: &[Variant] = subrange(BHSD, 0, 2);
pub const HS: &[Variant] = subrange(BHSD, 2, 6);
pub const DOUBLES: &[Variant] = &doubles(size_at(20), NARROW_WIDTHS);
pub const DOUBLES_B: &[Variant] = subrange(DOUBLES, 0, 1);
pub const DOUBLES_HS: &[Variant] = subrange(DOUBLES, 1, 3);
/// `{s}` is the width of the wide lanes, here and in the other narrowing sets.
pub const NARROWING: &[Variant] = &doubles(size_at(20), WIDE_WIDTHS);
pub const BY_LANE: &[Variant] = subrange(&all(size_at(20), 1 << 24, WIDTHS), 2, 6);
pub const BY_LANE_S: &[Variant] = subrange(BY_LANE, 2, 4);

// Instructions with one input.
pub const ONE_BHS: &[Variant] = subrange(&all(size_at(18), QUAD, WIDTHS), 0, 6);
pub const ONE_BH: &[Variant] = subrange(ONE_BHS, 0, 4);
pub const ONE_B: &[Variant] = subrange(ONE_BHS, 0, 2);
pub const ONE_S: &[Variant] = subrange(ONE_BHS, 4, 6);
pub const ONE_DOUBLES: &[Variant] = &doubles(size_at(18), NARROW_WIDTHS);
pub const ONE_NARROWING: &[Variant] = &doubles(size_at(18), WIDE_WIDTHS);
pub const HALF_FLOATS: &[Variant] = &[variant(Shape::new(4, 16), 0, "")];
/// To interleave two lanes with two is to transpose them, and has no encoding of its own.
pub const INTERLEAVING: &[Variant] = &[ONE_BHS[0], ONE_BHS[1], ONE_BHS[2], ONE_BHS[3], ONE_BHS[5]];

// Shifts spell the width with the amount. Floats have only one, and logic has none.
pub const UNSIZED: &[Variant] = &all([0; 4], QUAD, WIDTHS);
pub const UNSIZED_S: &[Variant] = subrange(UNSIZED, 4, 6);
pub const UNSIZED_D: &[Variant] = subrange(UNSIZED, 6, 8);
pub const TWO_FLOATS: &[Variant] = subrange(UNSIZED, 4, 5);
pub const EIGHT_BYTES: &[Variant] = subrange(UNSIZED, 0, 1);
pub const SHIFT_LONG: &[Variant] = &doubles([0; 4], NARROW_WIDTHS);
pub const SHIFT_NARROW: &[Variant] = &doubles([0; 4], WIDE_WIDTHS);
pub const EXTENDING: &[Variant] = &doubles([8 << 16, 16 << 16, 32 << 16, 0], NARROW_WIDTHS);

pub const IMMEDIATES: &[Variant] = subrange(&all([0xe00, 0x800, 0, 0], QUAD, WIDTHS), 0, 6);
pub const WIDE_IMMEDIATES: &[Variant] = subrange(IMMEDIATES, 2, 6);

pub const SPLATS: &[Variant] = subrange(&all([1 << 22, 1 << 5, 0, 0], 1 << 21, WIDTHS), 0, 6);
pub const LANE_SPLATS: &[Variant] = subrange(&all([1 << 16, 2 << 16, 4 << 16, 0], QUAD, WIDTHS), 0, 6);
pub const LANES: &[Variant] = &lanes([1 << 22, 1 << 5, 0, 0]);
pub const LANES_BH: &[Variant] = subrange(LANES, 0, 2);
pub const LANES_S: &[Variant] = subrange(LANES, 2, 3);

pub const FIELDS: &[Variant] = &lanes(size_at(6));
pub const MEMORY_LANES: &[Variant] = &lanes(size_at(10));
pub const MEMORY_SPLATS: &[Variant] = subrange(&all(size_at(6), 1 << 5, WIDTHS), 0, 6);
