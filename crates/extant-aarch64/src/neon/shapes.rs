//! The sets of arrangements that vector instructions come in, with the bits that spell each.

use extant_asm::forms::{Variant, subrange, variant};
use extant_mir::Shape;

/// `lanes` of `bits`, spelled by `size` and the bit that marks a full register.
const fn arranged(lanes: u32, bits: u32, size: u32) -> Variant {
    let is_full = lanes * bits == 128;
    variant(Shape::new(lanes, bits), (is_full as u32) << 30 | size, if is_full { "2" } else { "" })
}

/// Every arrangement, given what spells lanes of 8, 16, 32 and 64 bits. `{s}` is the `2` of high halves.
const fn all([b, h, s, d]: [u32; 4]) -> [Variant; 7] {
    [
        arranged(8, 8, b),
        arranged(16, 8, b),
        arranged(4, 16, h),
        arranged(8, 16, h),
        arranged(2, 32, s),
        arranged(4, 32, s),
        arranged(2, 64, d),
    ]
}

/// Single lanes, likewise. `{s}` is the lane's letter.
const fn lanes([b, h, s, d]: [u32; 4]) -> [Variant; 4] {
    [variant(Shape::S8, b, "b"), variant(Shape::S16, h, "h"), variant(Shape::S32, s, "s"), variant(Shape::S64, d, "d")]
}

// Most instructions spell the lane width in bits 22 and 23.
pub const BHSD: &[Variant] = &all([0, 1 << 22, 2 << 22, 3 << 22]);
pub const BHS: &[Variant] = subrange(BHSD, 0, 6);
pub const BH: &[Variant] = subrange(BHSD, 0, 4);
pub const B: &[Variant] = subrange(BHSD, 0, 2);
pub const HS: &[Variant] = subrange(BHSD, 2, 6);
pub const S: &[Variant] = subrange(BHSD, 4, 6);
pub const ACROSS: &[Variant] = &[BHSD[0], BHSD[1], BHSD[2], BHSD[3], BHSD[5]];
pub const POLYNOMIAL: &[Variant] = &[BHSD[0], BHSD[1], arranged(1, 64, 3 << 22), BHSD[6]];

// Floats spell it in bit 22.
pub const FLOATS: &[Variant] = subrange(&all([0, 0, 0, 1 << 22]), 4, 7);
pub const NARROW_FLOATS: &[Variant] = subrange(&all([0, 0, 1 << 22, 0]), 2, 6);
pub const TWO_FLOATS: &[Variant] = &[FLOATS[0], FLOATS[2]];

// Shifts spell it with the amount, and logic not at all.
pub const UNSIZED: &[Variant] = &all([0; 4]);
pub const UNSIZED_BHS: &[Variant] = subrange(UNSIZED, 0, 6);
pub const UNSIZED_S: &[Variant] = subrange(UNSIZED, 4, 6);
pub const ONLY_16B: &[Variant] = &[variant(Shape::new(16, 8), 0, "")];
pub const ONLY_4S: &[Variant] = &[variant(Shape::new(4, 32), 0, "")];
pub const ONLY_2D: &[Variant] = &[variant(Shape::new(2, 64), 0, "")];

pub const IMMEDIATES: &[Variant] = subrange(&all([0xe000, 0x8000, 0, 0]), 0, 6);
pub const WIDE_IMMEDIATES: &[Variant] = subrange(IMMEDIATES, 2, 6);
pub const FLOAT_IMMEDIATES: &[Variant] = subrange(&all([0, 0, 0, 1 << 29]), 4, 7);

const LANE_SIZES: [u32; 4] = [1 << 16, 2 << 16, 4 << 16, 8 << 16];
pub const LANES: &[Variant] = &lanes(LANE_SIZES);
pub const LANES_BH: &[Variant] = subrange(LANES, 0, 2);
pub const LANES_BHS: &[Variant] = subrange(LANES, 0, 3);
pub const LANES_OUT: &[Variant] = &lanes([1 << 16, 2 << 16, 4 << 16, 1 << 30 | 8 << 16]);

/// `{s}` is the lane's letter.
pub const SPLATS: &[Variant] = &{
    let mut variants = all(LANE_SIZES);
    let mut index = 0;
    while index < variants.len() {
        variants[index].text = LANES[index / 2].text;
        index += 1;
    }
    variants
};

pub const MEMORY: &[Variant] = &all([0, 1 << 10, 2 << 10, 3 << 10]);
pub const MEMORY_LANES: &[Variant] = &lanes([0, 0x4000, 0x8000, 0x8400]);

/// `{s}` is the suffix of `crc32`.
pub const CHECKSUMS: &[Variant] = &[
    variant(Shape::S8, 0, "b"),
    variant(Shape::S16, 1 << 10, "h"),
    variant(Shape::S32, 2 << 10, "w"),
    variant(Shape::S64, 1 << 31 | 3 << 10, "x"),
];
