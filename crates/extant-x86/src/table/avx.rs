//! The instructions that SSE lacks, in their forms for 128 bits. A shape is one float, or the lanes of an XMM register.

use extant_asm::forms::{SHAPELESS, Variant, variant};
use extant_mir::Shape;

use super::packed::lanes;
use super::row;
use super::sse::*;
use crate::form::Field::*;
use crate::form::Kind::{Lane, Part, Xmm, XmmOf};
use crate::form::*;

const FUSED: &[Variant] = &[
    variant(LONGS, 0, "ps"),
    variant(QUADS, REX_W, "pd"),
    variant(Shape::S32, 1, "ss"),
    variant(Shape::S64, REX_W + 1, "sd"),
];
const FLOAT_LANES: &[Variant] = lanes!(d 0 => "ps", q 1 => "pd");
pub const INTEGER_LANES: &[Variant] = lanes!(d 0, q REX_W);

pub const THREE: &[Field] = &[Reg(Xmm), InVex(Xmm), Rm(Xmm)];
pub const THREE_WITH_BYTE: &[Field] = &[Reg(Xmm), InVex(Xmm), Rm(Xmm), Byte];
pub const INSERT_HALF: &[Field] = &[Reg(Xmm), InVex(Xmm), Rm(XmmOf(16)), Byte];
pub const EXTRACT_HALF: &[Field] = &[Dest(XmmOf(16)), Reg(Xmm), Byte];
pub const MASKED: &[Field] = &[Reg(Xmm), InVex(Xmm), Memory];
/// For indices that are as wide as the lanes, narrower, and wider.
pub const GATHER: &[Field] = &[Reg(Xmm), InVex(Xmm), Tied, Tied, Gathered(Xmm)];
pub const GATHER_BY_HALF: &[Field] = &[Reg(Xmm), InVex(Xmm), Tied, Tied, Gathered(XmmOf(16))];
pub const GATHER_HALF: &[Field] = &[Reg(XmmOf(16)), InVex(XmmOf(16)), Tied, Tied, Gathered(Xmm)];

/// An instruction whose opcode follows `66 0f 38`.
pub const fn avx(template: &'static str, bits: u32, variants: &'static [Variant], fields: &'static [Field]) -> Row {
    row(template, VEX + P66 + X0F38 + bits, variants, fields)
}

/// One whose opcode follows `66 0f 3a`, and which ends in a byte.
pub const fn avx_with_byte(
    template: &'static str,
    bits: u32,
    variants: &'static [Variant],
    fields: &'static [Field],
) -> Row {
    row(template, VEX + P66 + X0F3A + bits, variants, fields)
}

const fn fused(template: &'static str, opcode: u32) -> Row {
    avx(template, opcode, FUSED, &[Reg(Xmm), Tied, InVex(Xmm), Rm(Xmm)])
}

/// A multiply-add whose even and odd lanes differ in the sign of the addend.
pub const fn alternating(template: &'static str, opcode: u32) -> Row {
    Row { variants: FUSED.split_at(2).0, ..fused(template, opcode) }
}

extant_mir::instructions! {
    table: 4;
    rows: Row;

    // Fused multiply-add. The digits say which two inputs are multiplied, and which is added.
    FMADD132 [TIED] = fused("vfmadd132{s} {3}, {2}, {0}", 0x98);
    FMADD213 [TIED] = fused("vfmadd213{s} {3}, {2}, {0}", 0xa8);
    FMADD231 [TIED] = fused("vfmadd231{s} {3}, {2}, {0}", 0xb8);
    FMSUB132 [TIED] = fused("vfmsub132{s} {3}, {2}, {0}", 0x9a);
    FMSUB213 [TIED] = fused("vfmsub213{s} {3}, {2}, {0}", 0xaa);
    FMSUB231 [TIED] = fused("vfmsub231{s} {3}, {2}, {0}", 0xba);
    FNMADD132 [TIED] = fused("vfnmadd132{s} {3}, {2}, {0}", 0x9c);
    FNMADD213 [TIED] = fused("vfnmadd213{s} {3}, {2}, {0}", 0xac);
    FNMADD231 [TIED] = fused("vfnmadd231{s} {3}, {2}, {0}", 0xbc);
    FNMSUB132 [TIED] = fused("vfnmsub132{s} {3}, {2}, {0}", 0x9e);
    FNMSUB213 [TIED] = fused("vfnmsub213{s} {3}, {2}, {0}", 0xae);
    FNMSUB231 [TIED] = fused("vfnmsub231{s} {3}, {2}, {0}", 0xbe);
    FMADDSUB132 [TIED] = alternating("vfmaddsub132{s} {3}, {2}, {0}", 0x96);
    FMADDSUB213 [TIED] = alternating("vfmaddsub213{s} {3}, {2}, {0}", 0xa6);
    FMADDSUB231 [TIED] = alternating("vfmaddsub231{s} {3}, {2}, {0}", 0xb6);

    // Halves of registers. These move integers as well.
    /// `= whole, half, #which`.
    VINSERT [] = avx_with_byte("vinsertf128 {3}, {2}, {1}, {0}", ONLY_WIDE + 0x18, SHAPELESS, INSERT_HALF);
    VEXTRACT [] = avx_with_byte("vextractf128 {2}, {1}, {0}", ONLY_WIDE + 0x19, SHAPELESS, EXTRACT_HALF);
    /// Each four bits of the immediate pick one of the four halves.
    VPERM2 [] = avx_with_byte("vperm2f128 {3}, {2}, {1}, {0}", ONLY_WIDE + 0x06, SHAPELESS, THREE_WITH_BYTE);

    // Shuffles within each half.
    VPERMIL_IMM [] = avx_with_byte("vpermil{s} {2}, {1}, {0}", 0x04, FLOAT_LANES, FROM_RM_WITH_BYTE);
    /// `= value, indices`.
    VPERMIL [] = avx("vpermil{s} {2}, {1}, {0}", 0x0c, FLOAT_LANES, THREE);
    /// `= if clear, if set, mask`, by the sign of each lane of that.
    VBLENDV [] = avx_with_byte(
        "v{s} {3}, {2}, {1}, {0}",
        0,
        lanes!(b 0x4c => "pblendvb", d 0x4a => "blendvps", q 0x4b => "blendvpd"),
        &[Reg(Xmm), InVex(Xmm), Rm(Xmm), InByte(Xmm)],
    );

    // Shuffles across the halves. These need AVX2.
    VPERMQ [] = avx_with_byte("vpermq {2}, {1}, {0}", ONLY_WIDE + REX_W, SHAPELESS, FROM_RM_WITH_BYTE);
    /// `= indices, value`.
    VPERMD [] = avx("vpermd {2}, {1}, {0}", ONLY_WIDE + 0x36, SHAPELESS, THREE);
    VPERMPS [] = avx("vpermps {2}, {1}, {0}", ONLY_WIDE + 0x16, SHAPELESS, THREE);
    VPBROADCAST [] = avx("vpbroadcast{s} {1}, {0}", 0, lanes!(b 0x78, w 0x79, d 0x58, q 0x59), &[Reg(Xmm), Rm(Lane)]);
    VBROADCASTSS [] = avx("vbroadcastss {1}, {0}", 0x18, SHAPELESS, &[Reg(Xmm), Rm(XmmOf(4))]);
    VBROADCASTSD [] = avx("vbroadcastsd {1}, {0}", ONLY_WIDE + 0x19, SHAPELESS, &[Reg(Xmm), Rm(XmmOf(8))]);

    // Shifts of each lane by its own amount. These need AVX2.
    VPSLLV [] = avx("vpsllv{s} {2}, {1}, {0}", 0x47, INTEGER_LANES, THREE);
    VPSRLV [] = avx("vpsrlv{s} {2}, {1}, {0}", 0x45, INTEGER_LANES, THREE);
    VPSRAV [] = avx("vpsrav{s} {2}, {1}, {0}", 0x46, INTEGER_LANES.split_at(1).0, THREE);

    // Accesses to the lanes in which a mask has its sign set. The others load as zero, and never fault.
    /// `= mask, address`.
    VMASKLOAD [LOADS TRAPS] = avx("vmaskmov{s} {2}, {1}, {0}", 0x2c, FLOAT_LANES, MASKED);
    /// `= value, mask, address`.
    VMASKSTORE [STORES TRAPS] = avx("vmaskmov{s} {0}, {1}, {2}", 0x2e, FLOAT_LANES, MASKED);
    /// `value, spent mask = other lanes, mask, address`. The index is in a third register. The letters give the width of
    /// an index and of a lane. These need AVX2.
    VGATHER_DD [TIED EARLY LOADS TRAPS] = avx("vpgatherdd {1}, {4}, {0}", 0x90, SHAPELESS, GATHER);
    VGATHER_DQ [TIED EARLY LOADS TRAPS] = avx("vpgatherdq {1}, {4}, {0}", REX_W + 0x90, SHAPELESS, GATHER_BY_HALF);
    VGATHER_QD [TIED EARLY LOADS TRAPS] = avx("vpgatherqd {1}, {4}, {0}", 0x91, SHAPELESS, GATHER_HALF);
    VGATHER_QQ [TIED EARLY LOADS TRAPS] = avx("vpgatherqq {1}, {4}, {0}", REX_W + 0x91, SHAPELESS, GATHER);

    /// [`PTEST`](super::PTEST) of the signs alone.
    VTEST [WRITES_FLAGS] = avx("vtest{s} {1}, {0}", 0x0e, FLOAT_LANES, FROM_RM);
    CVTPH2PS [] = avx("vcvtph2ps {1}, {0}", 0x13, SHAPELESS, FROM_HALF);
    CVTPS2PH [] = avx_with_byte("vcvtps2ph {2}, {1}, {0}", 0x1d, SHAPELESS, &[Dest(Part(8)), Reg(Xmm), Byte]);
    /// Clears the high halves, so that code without AVX does not depend on them. No value is in one at the time.
    VZEROUPPER [EFFECTS] = row("vzeroupper", VEX + X0F + 0x77, SHAPELESS, &[]);
}

/// The three orders of each multiply-add. Among the first four, the lowest bit of the index negates the addend, and the
/// next one the product.
pub const MULTIPLY_ADDS: [[extant_mir::Opcode; 3]; 5] = [
    [FMADD132, FMADD213, FMADD231],
    [FMSUB132, FMSUB213, FMSUB231],
    [FNMADD132, FNMADD213, FNMADD231],
    [FNMSUB132, FNMSUB213, FNMSUB231],
    [FMADDSUB132, FMADDSUB213, FMADDSUB231],
];
