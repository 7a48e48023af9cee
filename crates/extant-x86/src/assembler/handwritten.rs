//! The instructions, and the forms of them, that selection never makes.

use std::sync::LazyLock;

use extant_asm::forms::{SHAPELESS, Variant, variant};
use extant_mir::Shape;

use crate::form::Field::*;
use crate::form::Kind::{Int, IntOf, Xmm};
use crate::form::*;
use crate::table::*;

const NARROW: &[Variant] = ANY_SIZE.split_at(2).1;
const WORD: &[Variant] = NARROW.split_at(1).0;
const QUAD: &[Variant] = WIDE.split_at(1).1;
const NOT_BYTE: &[Variant] = ANY_SIZE.split_at(3).0;
const INT_FROM_RM: &[Field] = &[Reg(Int), Rm(Int)];
const HALF_FROM_MEMORY: &[Field] = &[Reg(Xmm), Tied, Memory];
const LANE_TO_MEMORY: &[Field] = &[Reg(Xmm), Byte, Memory];
const HALVES: &[Variant] = &[variant(Shape::S32, 0, "s"), variant(Shape::S64, P66, "d")];
const WITH_MEMORY: &[Field] = &[Reg(Xmm), Memory];

/// A fused operation of AMD's FMA4.
const fn four_operands(template: &'static str, opcode: u32) -> Row {
    const SHAPES: &[Variant] =
        &[variant(LONGS, 0, "ps"), variant(QUADS, 1, "pd"), variant(Shape::S32, 2, "ss"), variant(Shape::S64, 3, "sd")];
    row(template, VEX + REX_W + P66 + X0F3A + opcode, SHAPES, &[Reg(Xmm), InVex(Xmm), InByte(Xmm), Rm(Xmm)])
}

static WRITTEN: &[Row] = &[
    row("mov{s} {1}, {0}", 0x8b, NARROW, &[Reg(Int), Memory]),
    row(
        "mov{s} {1}, {0}",
        0xb8,
        &[
            variant(Shape::S8, 0u32.wrapping_sub(8), "b"),
            variant(Shape::S16, WORD_SIZE, "w"),
            variant(Shape::S64, REX_W, "q"),
        ],
        &[InOpcode(Int), FullImm],
    ),
    row("xchg{s} {0}, {1}", 0x87, ANY_SIZE, &[Reg(Int), Direct(Int)]),
    row("xchg{s} {1}, {0}", 0x87, ANY_SIZE, &[Reg(Int), Memory]),
    row("xadd{s} {1}, {0}", X0F + 0xc1, ANY_SIZE, &[Dest(Int), Reg(Int)]),
    row("cmpxchg{s} {1}, {0}", X0F + 0xb1, ANY_SIZE, &[Dest(Int), Reg(Int)]),
    row("adc{s} {1}, {0}", 0x13, ANY_SIZE, &[Reg(Int), Memory]),
    row("sbb{s} {1}, {0}", 0x1b, ANY_SIZE, &[Reg(Int), Memory]),
    row("test{s} {1}, {0}", 0x85, ANY_SIZE, &[Reg(Int), Memory]),
    row("mul{s} {0}", 0xf7 + digit(4), NARROW, &[Rm(Int)]),
    row("imul{s} {0}", 0xf7 + digit(5), NARROW, &[Rm(Int)]),
    row("div{s} {0}", 0xf7 + digit(6), NARROW, &[Rm(Int)]),
    row("idiv{s} {0}", 0xf7 + digit(7), NARROW, &[Rm(Int)]),
    row("imul{s} {1}, {0}", X0F + 0xaf, WORD, INT_FROM_RM),
    row("imul{s} {2}, {1}, {0}", 0x69 + HAS_SHORT_IMMEDIATE, WORD, &[Reg(Int), Rm(Int), Imm]),
    row("cmov{2}{s} {1}, {0}", X0F + 0x40, WORD, &[Reg(Int), Rm(Int), Cond]),
    row("lea{s} {1}, {0}", 0x8d, WORD, &[Reg(Int), Memory]),
    row("movzb{s} {1}, {0}", X0F + 0xb6, NOT_BYTE, &[Reg(Int), Rm(IntOf(1))]),
    row("movsb{s} {1}, {0}", X0F + 0xbe, WORD, &[Reg(Int), Rm(IntOf(1))]),
    row("movzw{s} {1}, {0}", X0F + 0xb7, QUAD, &[Reg(Int), Rm(IntOf(2))]),
    row("movbe{s} {1}, {0}", X0F38 + 0xf0, NOT_BYTE, &[Reg(Int), Memory]),
    row("movbe{s} {0}, {1}", X0F38 + 0xf1, NOT_BYTE, &[Reg(Int), Memory]),
    row("movnti{s} {0}, {1}", X0F + 0xc3, WIDE, &[Reg(Int), Memory]),
    row("nop{s} {0}", X0F + 0x1f, NOT_BYTE, &[Rm(Int)]),
    row("pushq {0}", 0x68 + HAS_SHORT_IMMEDIATE, &[variant(Shape::S64, 0, "")], &[Imm]),
    row("retq {0}", 0xc2, &[variant(Shape::S16, 0, "")], &[FullImm]),
    row("int {0}", 0xcd, SHAPELESS, &[Byte]),
    row("popcnt{s} {1}, {0}", PF3 + X0F + 0xb8, WORD, INT_FROM_RM),
    row("lzcnt{s} {1}, {0}", PF3 + X0F + 0xbd, WORD, INT_FROM_RM),
    row("tzcnt{s} {1}, {0}", PF3 + X0F + 0xbc, WORD, INT_FROM_RM),
    row("blsmsk{s} {1}, {0}", VEX + X0F38 + 0xf3 + digit(2), WIDE, &[InVex(Int), Rm(Int)]),
    row("bsr{s} {1}, {0}", X0F + 0xbd, WORD, INT_FROM_RM),
    row("bsf{s} {1}, {0}", X0F + 0xbc, NOT_BYTE, INT_FROM_RM),
    row("bts{s} {1}, {0}", X0F + 0xab, WIDE, &[Memory, Reg(Int)]),
    row("btr{s} {1}, {0}", X0F + 0xb3, WIDE, &[Memory, Reg(Int)]),
    row("bt{s} {1}, {0}", X0F + 0xa3, WIDE, &[Memory, Reg(Int)]),
    row("bts{s} {1}, {0}", X0F + 0xba + digit(5), WIDE, &[Dest(Int), Byte]),
    row("btr{s} {1}, {0}", X0F + 0xba + digit(6), WIDE, &[Dest(Int), Byte]),
    row("bt{s} {1}, {0}", X0F + 0xba + digit(4), WIDE, &[Memory, Byte]),
    row("btc{s} {1}, {0}", X0F + 0xbb, WIDE, &[Dest(Int), Reg(Int)]),
    row("btc{s} {1}, {0}", X0F + 0xba + digit(7), WIDE, &[Dest(Int), Byte]),
    row("rcl{s} %cl, {0}", 0xd3 + digit(2), ANY_SIZE, &[Dest(Int)]),
    row("rcr{s} %cl, {0}", 0xd3 + digit(3), ANY_SIZE, &[Dest(Int)]),
    row("rcl{s} {1}, {0}", 0xc1 + digit(2), ANY_SIZE, &[Dest(Int), Count]),
    row("rcr{s} {1}, {0}", 0xc1 + digit(3), ANY_SIZE, &[Dest(Int), Count]),
    row("adcx{s} {1}, {0}", P66 + X0F38 + 0xf6, WIDE, &[Reg(Int), Rm(Int)]),
    row("adox{s} {1}, {0}", PF3 + X0F38 + 0xf6, WIDE, &[Reg(Int), Rm(Int)]),
    row("movaps {1}, {0}", X0F + 0x28, SHAPELESS, WITH_MEMORY),
    row("movaps {0}, {1}", X0F + 0x29, SHAPELESS, WITH_MEMORY),
    row("movdqa {1}, {0}", REVERSIBLE + P66 + X0F + 0x6f, SHAPELESS, &[Reg(Xmm), Rm(Xmm)]),
    row("movdqu {1}, {0}", REVERSIBLE + PF3 + X0F + 0x6f, SHAPELESS, &[Reg(Xmm), Rm(Xmm)]),
    row("movdqu {0}, {1}", PF3 + X0F + 0x7f, SHAPELESS, WITH_MEMORY),
    row("movntdq {0}, {1}", P66 + X0F + 0xe7, SHAPELESS, WITH_MEMORY),
    row("pcmpestrm {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0x60, SHAPELESS, &[Reg(Xmm), Rm(Xmm), Byte]),
    row("pcmpestri {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0x61, SHAPELESS, &[Reg(Xmm), Rm(Xmm), Byte]),
    row("pcmpistrm {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0x62, SHAPELESS, &[Reg(Xmm), Rm(Xmm), Byte]),
    row("pcmpistri {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0x63, SHAPELESS, &[Reg(Xmm), Rm(Xmm), Byte]),
    row("prefetch {0}", X0F + 0x0d, SHAPELESS, &[Memory]),
    row("prefetchw {0}", X0F + 0x0d + digit(1), SHAPELESS, &[Memory]),
    row("fildl {0}", 0xdb, SHAPELESS, &[Memory]),
    row("fistpl {0}", 0xdb + digit(3), SHAPELESS, &[Memory]),
    row("fldenv {0}", 0xd9 + digit(4), SHAPELESS, &[Memory]),
    row("fnstenv {0}", 0xd9 + digit(6), SHAPELESS, &[Memory]),
    row("pushq {0}", 0xff + digit(6), SHAPELESS, &[Memory]),
    row("popq {0}", 0x8f, SHAPELESS, &[Memory]),
    row("rdseed {0}", X0F + 0xc7 + digit(7), WIDE, &[Direct(Int)]),
    row("rdrand {0}", X0F + 0xc7 + digit(6), WIDE, &[Direct(Int)]),
    row("stmxcsr {0}", X0F + 0xae + digit(3), SHAPELESS, &[Memory]),
    row("movupd {1}, {0}", REVERSIBLE + P66 + X0F + 0x10, SHAPELESS, FROM_RM),
    row("movupd {0}, {1}", P66 + X0F + 0x11, SHAPELESS, WITH_MEMORY),
    row("movups {1}, {0}", REVERSIBLE + X0F + 0x10, SHAPELESS, FROM_RM),
    row("movapd {1}, {0}", REVERSIBLE + P66 + X0F + 0x28, SHAPELESS, FROM_RM),
    row("movapd {0}, {1}", P66 + X0F + 0x29, SHAPELESS, WITH_MEMORY),
    row("movnt{s} {0}, {1}", X0F + 0x2b, PACKED, WITH_MEMORY),
    row("movntdqa {1}, {0}", P66 + X0F38 + 0x2a, SHAPELESS, WITH_MEMORY),
    row("lddqu {1}, {0}", PF2 + X0F + 0xf0, SHAPELESS, WITH_MEMORY),
    row("movd {1}, {0}", NO_WIDE + P66 + X0F + 0x6e, SHAPELESS, WITH_MEMORY),
    row("movd {0}, {1}", NO_WIDE + P66 + X0F + 0x7e, SHAPELESS, WITH_MEMORY),
    row("movq {1}, {0}", NO_WIDE + PF3 + X0F + 0x7e, SHAPELESS, WITH_MEMORY),
    row("movq {0}, {1}", NO_WIDE + P66 + X0F + 0xd6, SHAPELESS, WITH_MEMORY),
    row("movsldup {1}, {0}", PF3 + X0F + 0x12, SHAPELESS, FROM_RM),
    row("movshdup {1}, {0}", PF3 + X0F + 0x16, SHAPELESS, FROM_RM),
    row("movhlps {2}, {0}", NO_WIDE + X0F + 0x12, SHAPELESS, &[Reg(Xmm), Tied, Direct(Xmm)]),
    row("movlhps {2}, {0}", NO_WIDE + X0F + 0x16, SHAPELESS, &[Reg(Xmm), Tied, Direct(Xmm)]),
    row("movlp{s} {2}, {0}", NO_WIDE + X0F + 0x12, HALVES, HALF_FROM_MEMORY),
    row("movhp{s} {2}, {0}", NO_WIDE + X0F + 0x16, HALVES, HALF_FROM_MEMORY),
    row("movlp{s} {0}, {1}", NO_WIDE + X0F + 0x13, HALVES, WITH_MEMORY),
    row("movhp{s} {0}, {1}", NO_WIDE + X0F + 0x17, HALVES, WITH_MEMORY),
    row("pextrb {1}, {0}, {2}", NO_WIDE + P66 + X0F3A + 0x14, SHAPELESS, LANE_TO_MEMORY),
    row("pextrw {1}, {0}, {2}", NO_WIDE + P66 + X0F3A + 0x15, SHAPELESS, LANE_TO_MEMORY),
    row("pextrd {1}, {0}, {2}", NO_WIDE + P66 + X0F3A + 0x16, SHAPELESS, LANE_TO_MEMORY),
    row("pextrq {1}, {0}, {2}", NO_WIDE + REX_W + P66 + X0F3A + 0x16, SHAPELESS, LANE_TO_MEMORY),
    row("andpd {2}, {0}", P66 + X0F + 0x54, SHAPELESS, UPDATE),
    row("andnpd {2}, {0}", P66 + X0F + 0x55, SHAPELESS, UPDATE),
    row("orpd {2}, {0}", P66 + X0F + 0x56, SHAPELESS, UPDATE),
    row("xorpd {2}, {0}", P66 + X0F + 0x57, SHAPELESS, UPDATE),
    row("comiss {1}, {0}", NO_WIDE + X0F + 0x2f, SHAPELESS, FROM_RM),
    row("comisd {1}, {0}", NO_WIDE + P66 + X0F + 0x2f, SHAPELESS, FROM_RM),
    row("extractps {2}, {1}, {0}", NO_WIDE + P66 + X0F3A + 0x17, SHAPELESS, &[Dest(IntOf(4)), Reg(Xmm), Byte]),
    row("vldmxcsr {0}", VEX + X0F + 0xae + digit(2), SHAPELESS, &[Memory]),
    row("vstmxcsr {0}", VEX + X0F + 0xae + digit(3), SHAPELESS, &[Memory]),
    row("vmovddup {1}, {0}", ONLY_WIDE + VEX + PF2 + X0F + 0x12, SHAPELESS, FROM_RM),
    avx("vbroadcastf128 {1}, {0}", ONLY_WIDE + 0x1a, SHAPELESS, WITH_MEMORY),
    avx("vbroadcasti128 {1}, {0}", ONLY_WIDE + 0x5a, SHAPELESS, WITH_MEMORY),
    avx("vpmaskmov{s} {2}, {1}, {0}", 0x8c, INTEGER_LANES, MASKED),
    avx("vpmaskmov{s} {0}, {1}, {2}", 0x8e, INTEGER_LANES, MASKED),
    avx("vgatherdps {1}, {4}, {0}", 0x92, SHAPELESS, GATHER),
    avx("vgatherdpd {1}, {4}, {0}", REX_W + 0x92, SHAPELESS, GATHER_BY_HALF),
    avx("vgatherqps {1}, {4}, {0}", 0x93, SHAPELESS, GATHER_HALF),
    avx("vgatherqpd {1}, {4}, {0}", REX_W + 0x93, SHAPELESS, GATHER),
    four_operands("vfmadd{s} {3}, {2}, {1}, {0}", 0x68),
    four_operands("vfmsub{s} {3}, {2}, {1}, {0}", 0x6c),
    four_operands("vfnmadd{s} {3}, {2}, {1}, {0}", 0x78),
    four_operands("vfnmsub{s} {3}, {2}, {1}, {0}", 0x7c),
    alternating("vfmsubadd132{s} {3}, {2}, {0}", 0x97),
    alternating("vfmsubadd213{s} {3}, {2}, {0}", 0xa7),
    alternating("vfmsubadd231{s} {3}, {2}, {0}", 0xb7),
    avx_with_byte("vinserti128 {3}, {2}, {1}, {0}", ONLY_WIDE + 0x38, SHAPELESS, INSERT_HALF),
    avx_with_byte("vextracti128 {2}, {1}, {0}", ONLY_WIDE + 0x39, SHAPELESS, EXTRACT_HALF),
    avx_with_byte("vperm2i128 {3}, {2}, {1}, {0}", ONLY_WIDE + 0x46, SHAPELESS, THREE_WITH_BYTE),
    avx_with_byte("vpermpd {2}, {1}, {0}", ONLY_WIDE + REX_W + 0x01, SHAPELESS, FROM_RM_WITH_BYTE),
    avx_with_byte("vpblendd {3}, {2}, {1}, {0}", 0x02, SHAPELESS, THREE_WITH_BYTE),
];

static IN_AVX: LazyLock<Vec<Row>> =
    LazyLock::new(|| WRITTEN.iter().flat_map(|row| [false, true].map(|is_wide| vex::form_of(row, is_wide))).collect());

/// The rows, and if `with_avx` their forms in that.
pub fn rows(with_avx: bool) -> impl Iterator<Item = &'static Row> {
    WRITTEN.iter().chain(if with_avx { &IN_AVX[..] } else { &[] })
}
