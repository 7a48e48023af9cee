//! The instructions on vectors of integers. A shape gives the lanes of the inputs.

use extant_asm::forms::{SHAPELESS, Variant, variant};

use super::row;
use super::sse::*;
use crate::form::Field::*;
use crate::form::Kind::{Int, IntOf, Part, Xmm, XmmOf};
use crate::form::*;

/// The variants of a row, each with its own opcode. They are named by a letter, unless a text is given.
macro_rules! lanes {
    ($($letter:ident $opcode:expr $(=> $text:literal)?),*) => {
        &[$(variant(lanes!(@shape $letter), $opcode, [$($text,)? stringify!($letter)][0])),*]
    };
    (@shape b) => { BYTES };
    (@shape w) => { WORDS };
    (@shape d) => { LONGS };
    (@shape q) => { QUADS };
}

pub(super) use lanes;

const fn by_lane(template: &'static str, map: u32, variants: &'static [Variant]) -> Row {
    row(template, P66 + map, variants, UPDATE)
}

const fn update(template: &'static str, bits: u32) -> Row {
    row(template, P66 + bits, SHAPELESS, UPDATE)
}

const fn update_with_byte(template: &'static str, opcode: u32) -> Row {
    row(template, P66 + X0F3A + opcode, SHAPELESS, UPDATE_WITH_BYTE)
}

const fn shift(template: &'static str, extension: u32, variants: &'static [Variant]) -> Row {
    row(template, P66 + X0F + digit(extension), variants, &[Direct(Xmm), Tied, Byte])
}

const fn shift_by_register(template: &'static str, variants: &'static [Variant]) -> Row {
    row(template, P66 + X0F, variants, &[Reg(Xmm), Tied, Rm(XmmOf(16))])
}

const fn extension(template: &'static str, opcode: u32, variants: &'static [Variant], fields: &'static [Field]) -> Row {
    row(template, P66 + X0F38 + opcode, variants, fields)
}

const SHIFTS: &[Variant] = lanes!(w 0x71, d 0x72, q 0x73);
const WHOLE_SHIFT: &[Variant] = &[variant(extant_mir::Shape::NONE, 0x73, "")];
const WIDENINGS: &[Variant] = lanes!(b 0 => "bw", w 3 => "wd", d 5 => "dq");
const QUADRUPLINGS: &[Variant] = lanes!(b 1 => "bd", w 4 => "wq");
const BYTES_TO_QUADS: &[Variant] = lanes!(b 2 => "bq");
const FROM_QUARTER: &[Field] = &[Reg(Xmm), Rm(Part(4))];
const FROM_EIGHTH: &[Field] = &[Reg(Xmm), Rm(Part(2))];
const INSERTION: &[Field] = &[Reg(Xmm), Tied, Rm(IntOf(4)), Byte];

extant_mir::instructions! {
    table: 3;
    rows: Row;

    // Arithmetic.
    PADD [TIED COMMUTES] = by_lane("padd{s} {2}, {0}", X0F, lanes!(b 0xfc, w 0xfd, d 0xfe, q 0xd4));
    PSUB [TIED] = by_lane("psub{s} {2}, {0}", X0F, lanes!(b 0xf8, w 0xf9, d 0xfa, q 0xfb));
    PADDS [TIED COMMUTES] = by_lane("padds{s} {2}, {0}", X0F, lanes!(b 0xec, w 0xed));
    PADDUS [TIED COMMUTES] = by_lane("paddus{s} {2}, {0}", X0F, lanes!(b 0xdc, w 0xdd));
    PSUBS [TIED] = by_lane("psubs{s} {2}, {0}", X0F, lanes!(b 0xe8, w 0xe9));
    PSUBUS [TIED] = by_lane("psubus{s} {2}, {0}", X0F, lanes!(b 0xd8, w 0xd9));
    PAVG [TIED COMMUTES] = by_lane("pavg{s} {2}, {0}", X0F, lanes!(b 0xe0, w 0xe3));
    PMINS [TIED COMMUTES] = by_lane("pmins{s} {2}, {0}", 0, lanes!(b X0F38 + 0x38, w X0F + 0xea, d X0F38 + 0x39));
    PMAXS [TIED COMMUTES] = by_lane("pmaxs{s} {2}, {0}", 0, lanes!(b X0F38 + 0x3c, w X0F + 0xee, d X0F38 + 0x3d));
    PMINU [TIED COMMUTES] = by_lane("pminu{s} {2}, {0}", 0, lanes!(b X0F + 0xda, w X0F38 + 0x3a, d X0F38 + 0x3b));
    PMAXU [TIED COMMUTES] = by_lane("pmaxu{s} {2}, {0}", 0, lanes!(b X0F + 0xde, w X0F38 + 0x3e, d X0F38 + 0x3f));
    PABS [] = row("pabs{s} {1}, {0}", P66 + X0F38, lanes!(b 0x1c, w 0x1d, d 0x1e), FROM_RM);
    PMULL [TIED COMMUTES] = by_lane("pmull{s} {2}, {0}", 0, lanes!(w X0F + 0xd5, d X0F38 + 0x40));
    PMULHW [TIED COMMUTES] = update("pmulhw {2}, {0}", X0F + 0xe5);
    PMULHUW [TIED COMMUTES] = update("pmulhuw {2}, {0}", X0F + 0xe4);
    /// The whole products of the even 32-bit lanes.
    PMULUDQ [TIED COMMUTES] = update("pmuludq {2}, {0}", X0F + 0xf4);
    PMULDQ [TIED COMMUTES] = update("pmuldq {2}, {0}", X0F38 + 0x28);
    /// The sums of neighbouring signed products.
    PMADDWD [TIED COMMUTES] = update("pmaddwd {2}, {0}", X0F + 0xf5);
    PMADDUBSW [TIED] = update("pmaddubsw {2}, {0}", X0F38 + 0x04);
    /// For each half, the sum of the distances between its bytes.
    PSADBW [TIED COMMUTES] = update("psadbw {2}, {0}", X0F + 0xf6);

    // Logic.
    PAND [TIED COMMUTES] = update("pand {2}, {0}", X0F + 0xdb);
    /// `!a & b`.
    PANDN [TIED] = update("pandn {2}, {0}", X0F + 0xdf);
    POR [TIED COMMUTES] = update("por {2}, {0}", X0F + 0xeb);
    PXOR [TIED COMMUTES] = update("pxor {2}, {0}", X0F + 0xef);
    PCMPEQ [TIED COMMUTES] = by_lane("pcmpeq{s} {2}, {0}", 0, lanes!(b X0F + 0x74, w X0F + 0x75, d X0F + 0x76, q X0F38 + 0x29));
    PCMPGT [TIED] = by_lane("pcmpgt{s} {2}, {0}", 0, lanes!(b X0F + 0x64, w X0F + 0x65, d X0F + 0x66, q X0F38 + 0x37));
    /// `= if clear, if set, xmm0`, by the sign of each lane of that.
    BLENDV [TIED] = row(
        "{s} %xmm0, {2}, {0}",
        NO_VEX + P66 + X0F38,
        lanes!(b 0x10 => "pblendvb", d 0x14 => "blendvps", q 0x15 => "blendvpd"),
        &[Reg(Xmm), Tied, Rm(XmmOf(16)), Implied],
    );
    PBLENDW [TIED] = update_with_byte("pblendw {3}, {2}, {0}", 0x0e);

    // Shifts: of each lane by an immediate or by the low half of a register, and of the whole by bytes.
    PSLL_IMM [TIED] = shift("psll{s} {2}, {0}", 6, SHIFTS);
    PSRL_IMM [TIED] = shift("psrl{s} {2}, {0}", 2, SHIFTS);
    PSRA_IMM [TIED] = shift("psra{s} {2}, {0}", 4, SHIFTS.split_at(2).0);
    PSLL [TIED] = shift_by_register("psll{s} {2}, {0}", lanes!(w 0xf1, d 0xf2, q 0xf3));
    PSRL [TIED] = shift_by_register("psrl{s} {2}, {0}", lanes!(w 0xd1, d 0xd2, q 0xd3));
    PSRA [TIED] = shift_by_register("psra{s} {2}, {0}", lanes!(w 0xe1, d 0xe2));
    PSLLDQ [TIED] = shift("pslldq {2}, {0}", 7, WHOLE_SHIFT);
    PSRLDQ [TIED] = shift("psrldq {2}, {0}", 3, WHOLE_SHIFT);
    /// `= high, low, #bytes`.
    PALIGNR [TIED] = update_with_byte("palignr {3}, {2}, {0}", 0x0f);

    // Changes of width, and shuffles.
    /// Alternate lanes from the low halves.
    PUNPCKL [TIED] = by_lane("punpckl{s} {2}, {0}", X0F, lanes!(b 0x60 => "bw", w 0x61 => "wd", d 0x62 => "dq", q 0x6c => "qdq"));
    PUNPCKH [TIED] = by_lane("punpckh{s} {2}, {0}", X0F, lanes!(b 0x68 => "bw", w 0x69 => "wd", d 0x6a => "dq", q 0x6d => "qdq"));
    /// To lanes two, four and eight times as wide.
    PMOVSX [] = extension("pmovsx{s} {1}, {0}", 0x20, WIDENINGS, FROM_HALF);
    PMOVSX4 [] = extension("pmovsx{s} {1}, {0}", 0x20, QUADRUPLINGS, FROM_QUARTER);
    PMOVSX8 [] = extension("pmovsx{s} {1}, {0}", 0x20, BYTES_TO_QUADS, FROM_EIGHTH);
    PMOVZX [] = extension("pmovzx{s} {1}, {0}", 0x30, WIDENINGS, FROM_HALF);
    PMOVZX4 [] = extension("pmovzx{s} {1}, {0}", 0x30, QUADRUPLINGS, FROM_QUARTER);
    PMOVZX8 [] = extension("pmovzx{s} {1}, {0}", 0x30, BYTES_TO_QUADS, FROM_EIGHTH);
    /// The signed lanes of both inputs, saturated to half their width.
    PACKSS [TIED] = by_lane("packss{s} {2}, {0}", X0F, lanes!(w 0x63 => "wb", d 0x6b => "dw"));
    PACKUS [TIED] = by_lane("packus{s} {2}, {0}", 0, lanes!(w X0F + 0x67 => "wb", d X0F38 + 0x2b => "dw"));
    PSHUFD [] = row("pshufd {2}, {1}, {0}", P66 + X0F + 0x70, SHAPELESS, FROM_RM_WITH_BYTE);
    PSHUFLW [] = row("pshuflw {2}, {1}, {0}", PF2 + X0F + 0x70, SHAPELESS, FROM_RM_WITH_BYTE);
    PSHUFHW [] = row("pshufhw {2}, {1}, {0}", PF3 + X0F + 0x70, SHAPELESS, FROM_RM_WITH_BYTE);
    PSHUFB [TIED] = update("pshufb {2}, {0}", X0F38);

    // To and from general registers.
    PINSRB [TIED] = row("pinsrb {3}, {2}, {0}", NO_WIDE + P66 + X0F3A + 0x20, SHAPELESS, INSERTION);
    PINSRW [TIED] = row("pinsrw {3}, {2}, {0}", NO_WIDE + P66 + X0F + 0xc4, SHAPELESS, INSERTION);
    PINSR [TIED] = row("pinsr{s} {3}, {2}, {0}", P66 + X0F3A + 0x22, MOVD_SIZES, &[Reg(Xmm), Tied, Rm(Int), Byte]);
    PEXTRB [] = row("pextrb {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0x14, SHAPELESS, &[Direct(IntOf(4)), Reg(Xmm), Byte]);
    PEXTRW [] = row("pextrw {2}, {1}, {0}", NO_WIDE + P66 + X0F + 0xc5, SHAPELESS, &[Reg(IntOf(4)), Direct(Xmm), Byte]);
    PEXTR [] = row("pextr{s} {2}, {1}, {0}", P66 + X0F3A + 0x16, MOVD_SIZES, &[Direct(Int), Reg(Xmm), Byte]);
    PMOVMSKB [] = row("pmovmskb {1}, {0}", P66 + X0F + 0xd7, SHAPELESS, &[Reg(IntOf(4)), Direct(Xmm)]);

    // For intrinsics alone.
    PHADD [TIED] = by_lane("phadd{s} {2}, {0}", X0F38, lanes!(w 0x01, d 0x02));
    PHADDSW [TIED] = update("phaddsw {2}, {0}", X0F38 + 0x03);
    PHSUB [TIED] = by_lane("phsub{s} {2}, {0}", X0F38, lanes!(w 0x05, d 0x06));
    PHSUBSW [TIED] = update("phsubsw {2}, {0}", X0F38 + 0x07);
    PSIGN [TIED] = by_lane("psign{s} {2}, {0}", X0F38, lanes!(b 0x08, w 0x09, d 0x0a));
    PMULHRSW [TIED COMMUTES] = update("pmulhrsw {2}, {0}", X0F38 + 0x0b);
    PHMINPOSUW [] = whole("phminposuw {1}, {0}", NO_WIDE + P66 + X0F38 + 0x41);
    MPSADBW [TIED] = update_with_byte("mpsadbw {3}, {2}, {0}", 0x42);
    PTEST [WRITES_FLAGS] = whole("ptest {1}, {0}", P66 + X0F38 + 0x17);
    /// `byte = a, b, test`: [`PTEST`], or with a shape [`VTEST`](super::VTEST), and a test of its flags, kept together until
    /// after allocation.
    PTEST_SET [WRITES_FLAGS] = super::PSEUDO;
    /// `= value, mask, rdi`.
    MASKMOVDQU [STORES EFFECTS] = row("maskmovdqu {1}, {0}", NO_WIDE + P66 + X0F + 0xf7, SHAPELESS, &[Reg(Xmm), Direct(Xmm), Implied]);
    PCLMULQDQ [TIED] = update_with_byte("pclmulqdq {3}, {2}, {0}", 0x44);
    AESENC [TIED] = update("aesenc {2}, {0}", X0F38 + 0xdc);
    AESENCLAST [TIED] = update("aesenclast {2}, {0}", X0F38 + 0xdd);
    AESDEC [TIED] = update("aesdec {2}, {0}", X0F38 + 0xde);
    AESDECLAST [TIED] = update("aesdeclast {2}, {0}", X0F38 + 0xdf);
    AESIMC [] = whole("aesimc {1}, {0}", NO_WIDE + P66 + X0F38 + 0xdb);
    AESKEYGENASSIST [] = row("aeskeygenassist {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0xdf, SHAPELESS, FROM_RM_WITH_BYTE);
    SHA1NEXTE [TIED] = row("sha1nexte {2}, {0}", NO_VEX + X0F38 + 0xc8, SHAPELESS, UPDATE);
    SHA1MSG1 [TIED] = row("sha1msg1 {2}, {0}", NO_VEX + X0F38 + 0xc9, SHAPELESS, UPDATE);
    SHA1MSG2 [TIED] = row("sha1msg2 {2}, {0}", NO_VEX + X0F38 + 0xca, SHAPELESS, UPDATE);
    SHA1RNDS4 [TIED] = row("sha1rnds4 {3}, {2}, {0}", NO_VEX + X0F3A + 0xcc, SHAPELESS, UPDATE_WITH_BYTE);
    SHA256RNDS2 [TIED] = row("sha256rnds2 %xmm0, {2}, {0}", NO_VEX + X0F38 + 0xcb, SHAPELESS, &[Reg(Xmm), Tied, Rm(Xmm), Implied]);
    SHA256MSG1 [TIED] = row("sha256msg1 {2}, {0}", NO_VEX + X0F38 + 0xcc, SHAPELESS, UPDATE);
    SHA256MSG2 [TIED] = row("sha256msg2 {2}, {0}", NO_VEX + X0F38 + 0xcd, SHAPELESS, UPDATE);
}
