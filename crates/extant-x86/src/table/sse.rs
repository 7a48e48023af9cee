//! The instructions on floats: SSE's, and those of the x87 unit. A shape is one float, or the lanes of a register.

use extant_asm::forms::{SHAPELESS, Variant, variant};
use extant_mir::Shape;

use super::general::WIDE;
use super::{PSEUDO, row};
use crate::form::Field::*;
use crate::form::Kind::{Int, IntOf, Part, Xmm, XmmOf};
use crate::form::*;

pub const BYTES: Shape = Shape::new(16, 8);
pub const WORDS: Shape = Shape::new(8, 16);
pub const LONGS: Shape = Shape::new(4, 32);
pub const QUADS: Shape = Shape::new(2, 64);
pub const S80: Shape = Shape::new(1, 80);

const FLOATS: &[Variant] = &[
    variant(Shape::S64, PF2, "sd"),
    variant(Shape::S32, PF3, "ss"),
    variant(LONGS, 0, "ps"),
    variant(QUADS, P66, "pd"),
];
const SCALAR: &[Variant] = FLOATS.split_at(2).0;
pub const PACKED: &[Variant] = FLOATS.split_at(2).1;
const HORIZONTAL: &[Variant] = &[variant(LONGS, PF2, "ps"), variant(QUADS, P66, "pd")];
const ROUNDINGS: &[Variant] =
    &[variant(LONGS, 0, "ps"), variant(QUADS, 1, "pd"), variant(Shape::S32, 2, "ss"), variant(Shape::S64, 3, "sd")];
const DOTS: &[Variant] = &[ROUNDINGS[0], variant(QUADS, NO_WIDE + 1, "pd")];
const PRECISIONS: &[Variant] = &[variant(Shape::S32, PF3, "ss2sd"), variant(Shape::S64, PF2, "sd2ss")];
const TRANSFERS: &[Variant] =
    &[variant(Shape::S64, PF2, "sd"), variant(Shape::S32, PF3, "ss"), variant(Shape::S128, 0, "ups")];
pub(super) const MOVD_SIZES: &[Variant] = &[variant(Shape::S32, 0, "d"), variant(Shape::S64, REX_W, "q")];

pub const UPDATE: &[Field] = &[Reg(Xmm), Tied, Rm(Xmm)];
pub(super) const UPDATE_WITH_BYTE: &[Field] = &[Reg(Xmm), Tied, Rm(Xmm), Byte];
pub const FROM_RM: &[Field] = &[Reg(Xmm), Rm(Xmm)];
pub(super) const FROM_HALF: &[Field] = &[Reg(Xmm), Rm(Part(8))];
pub const FROM_RM_WITH_BYTE: &[Field] = &[Reg(Xmm), Rm(Xmm), Byte];

pub(super) const fn whole(template: &'static str, bits: u32) -> Row {
    row(template, bits, SHAPELESS, FROM_RM)
}

/// An instruction on one float keeps the other lanes of its result. AVX names their source, so it has only the `_LOW` form.
const fn without_scalars_in_avx(variants: &[Variant]) -> [Variant; 4] {
    let (mut all, mut index) = ([variants[0]; 4], 0);
    while index < all.len() {
        all[index] = variants[index];
        all[index].bits += if variants[index].shape.lanes() == 1 { NO_VEX } else { 0 };
        index += 1;
    }
    all
}

/// Fills half a register, or an XMM register from a YMM one.
const fn narrowing(template: &'static str, bits: u32) -> Row {
    row(template, NAMES_ITS_WIDTH + bits, SHAPELESS, &[Reg(XmmOf(16)), Rm(Xmm)])
}

const fn arithmetic(template: &'static str, opcode: u32) -> Row {
    row(template, X0F + opcode, FLOATS, UPDATE)
}

const fn bitwise(template: &'static str, opcode: u32) -> Row {
    row(template, X0F + opcode, SHAPELESS, UPDATE)
}

const fn on_stack(template: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    row(template, bits, SHAPELESS, fields)
}

extant_mir::instructions! {
    table: 2;
    rows: Row;

    // Moves.
    MOVAPS [] = row("movaps {1}, {0}", REVERSIBLE + X0F + 0x28, SHAPELESS, FROM_RM);
    /// Clears the rest of the register.
    FLOAD [LOADS TRAPS] = row("mov{s} {1}, {0}", X0F + 0x10, TRANSFERS, &[Reg(Xmm), Memory]);
    FSTORE [STORES TRAPS] = row("mov{s} {0}, {1}", X0F + 0x11, TRANSFERS, &[Reg(Xmm), Memory]);
    /// Loads 16 aligned bytes, atomically on a processor with AVX.
    LOAD_ATOMIC [LOADS STORES EFFECTS] = row("movdqa {1}, {0}", P66 + X0F + 0x6f, SHAPELESS, &[Reg(Xmm), Memory]);
    /// Stores them likewise.
    STORE_ATOMIC [STORES EFFECTS] = row("movdqa {0}, {1}", P66 + X0F + 0x7f, SHAPELESS, &[Reg(Xmm), Memory]);
    /// Clears the rest of the register.
    MOVD_IN [] = row("mov{s} {1}, {0}", P66 + X0F + 0x6e, MOVD_SIZES, &[Reg(Xmm), Direct(Int)]);
    MOVD_OUT [] = row("mov{s} {1}, {0}", P66 + X0F + 0x7e, MOVD_SIZES, &[Direct(Int), Reg(Xmm)]);
    /// `value =` all zeros. This and the next three serve registers of both widths.
    FZERO [CHEAP] = PSEUDO;
    /// `value =` all ones.
    FONES [CHEAP] = PSEUDO;
    /// `value = Symbol`: a load from the constant pool.
    POOL_CONSTANT [CHEAP] = PSEUDO;
    /// `= if it fails, if it passes, test`: a branch around a move.
    FSELECT [TIED COMMUTES READS_FLAGS] = row("", 0, SHAPELESS, &[Reg(Xmm), Tied, Direct(Xmm), Cond]);

    // Floats, one or all in a register.
    FADD [TIED COMMUTES] = arithmetic("add{s} {2}, {0}", 0x58);
    FMUL [TIED COMMUTES] = arithmetic("mul{s} {2}, {0}", 0x59);
    FSUB [TIED] = arithmetic("sub{s} {2}, {0}", 0x5c);
    FDIV [TIED] = arithmetic("div{s} {2}, {0}", 0x5e);
    /// `if a < b { a } else { b }`.
    FMIN [TIED] = arithmetic("min{s} {2}, {0}", 0x5d);
    /// `if a > b { a } else { b }`.
    FMAX [TIED] = arithmetic("max{s} {2}, {0}", 0x5f);
    FSQRT [] = row("sqrt{s} {1}, {0}", X0F + 0x51, &without_scalars_in_avx(FLOATS), FROM_RM);
    /// Gives a mask.
    FCMP [TIED] = row("cmp{s} {3}, {2}, {0}", X0F + 0xc2, FLOATS, UPDATE_WITH_BYTE);
    UCOMI [WRITES_FLAGS] =
        row("ucomi{s} {1}, {0}", X0F + 0x2e, &[variant(Shape::S32, 0, "ss"), variant(Shape::S64, P66, "sd")], FROM_RM);
    FROUND [] = row("round{s} {2}, {1}, {0}", P66 + X0F3A + 0x08, &without_scalars_in_avx(ROUNDINGS), FROM_RM_WITH_BYTE);
    FAND [TIED COMMUTES] = bitwise("andps {2}, {0}", 0x54);
    /// `!a & b`.
    FANDN [TIED] = bitwise("andnps {2}, {0}", 0x55);
    FOR [TIED COMMUTES] = bitwise("orps {2}, {0}", 0x56);
    FXOR [TIED COMMUTES] = bitwise("xorps {2}, {0}", 0x57);

    // Conversions of one number. The shape is that of the integer, or else of the input.
    CVTSI2SS [] = row("cvtsi2ss{s} {1}, {0}", NO_VEX + PF3 + X0F + 0x2a, WIDE, &[Reg(Xmm), Rm(Int)]);
    CVTSI2SD [] = row("cvtsi2sd{s} {1}, {0}", NO_VEX + PF2 + X0F + 0x2a, WIDE, &[Reg(Xmm), Rm(Int)]);
    CVTTSS2SI [] = row("cvttss2si {1}, {0}", PF3 + X0F + 0x2c, WIDE, &[Reg(Int), Rm(XmmOf(4))]);
    CVTTSD2SI [] = row("cvttsd2si {1}, {0}", PF2 + X0F + 0x2c, WIDE, &[Reg(Int), Rm(XmmOf(8))]);
    CVT_FLOAT [] = row("cvt{s} {1}, {0}", NO_VEX + X0F + 0x5a, PRECISIONS, FROM_RM);

    // Conversions of all lanes.
    CVTDQ2PS [] = whole("cvtdq2ps {1}, {0}", X0F + 0x5b);
    CVTPS2DQ [] = whole("cvtps2dq {1}, {0}", P66 + X0F + 0x5b);
    CVTTPS2DQ [] = whole("cvttps2dq {1}, {0}", PF3 + X0F + 0x5b);
    CVTDQ2PD [] = row("cvtdq2pd {1}, {0}", PF3 + X0F + 0xe6, SHAPELESS, FROM_HALF);
    CVTPD2DQ [] = narrowing("cvtpd2dq {1}, {0}", PF2 + X0F + 0xe6);
    CVTTPD2DQ [] = narrowing("cvttpd2dq {1}, {0}", P66 + X0F + 0xe6);
    CVTPS2PD [] = row("cvtps2pd {1}, {0}", X0F + 0x5a, SHAPELESS, FROM_HALF);
    CVTPD2PS [] = narrowing("cvtpd2ps {1}, {0}", P66 + X0F + 0x5a);

    // Lanes of floats.
    /// The low lanes come from the first input, and the high ones from the second.
    SHUF [TIED] = row("shuf{s} {3}, {2}, {0}", X0F + 0xc6, PACKED, UPDATE_WITH_BYTE);
    /// The first input, with the first lane of the second.
    MOVE_LOW [TIED] = row("mov{s} {2}, {0}", REVERSIBLE + X0F + 0x10, SCALAR, &[Reg(Xmm), Tied, Direct(Xmm)]);
    INSERTPS [TIED] = row("insertps {3}, {2}, {0}", NO_WIDE + P66 + X0F3A + 0x21, SHAPELESS, &[Reg(Xmm), Tied, Direct(Xmm), Byte]);
    BLEND [TIED] = row("blend{s} {3}, {2}, {0}", P66 + X0F3A + 0x0c, ROUNDINGS.split_at(2).0, UPDATE_WITH_BYTE);
    /// Alternate lanes from the low halves.
    UNPCKL [TIED] = row("unpckl{s} {2}, {0}", X0F + 0x14, PACKED, UPDATE);
    UNPCKH [TIED] = row("unpckh{s} {2}, {0}", X0F + 0x15, PACKED, UPDATE);
    /// The first 64 bits, twice.
    MOVDDUP [] = row("movddup {1}, {0}", NO_WIDE + PF2 + X0F + 0x12, SHAPELESS, &[Reg(Xmm), Rm(XmmOf(8))]);
    MOVMSK [] = row("movmsk{s} {1}, {0}", X0F + 0x50, PACKED, &[Reg(IntOf(4)), Direct(Xmm)]);

    // A `_LOW` form keeps the other lanes of its first input.
    SQRT_LOW [TIED] = row("sqrt{s} {2}, {0}", X0F + 0x51, SCALAR, UPDATE);
    ROUND_LOW [TIED] = row("round{s} {3}, {2}, {0}", P66 + X0F3A + 0x08, ROUNDINGS.split_at(2).1, UPDATE_WITH_BYTE);
    CVT_FLOAT_LOW [TIED] = row("cvt{s} {2}, {0}", X0F + 0x5a, PRECISIONS, UPDATE);
    CVTSI2SS_LOW [TIED] = row("cvtsi2ss{s} {2}, {0}", PF3 + X0F + 0x2a, WIDE, &[Reg(Xmm), Tied, Rm(Int)]);
    CVTSI2SD_LOW [TIED] = row("cvtsi2sd{s} {2}, {0}", PF2 + X0F + 0x2a, WIDE, &[Reg(Xmm), Tied, Rm(Int)]);

    // For intrinsics alone.
    RCP [] = whole("rcpps {1}, {0}", X0F + 0x53);
    RCP_LOW [TIED] = row("rcpss {2}, {0}", NO_WIDE + PF3 + X0F + 0x53, SHAPELESS, &[Reg(Xmm), Tied, Rm(XmmOf(4))]);
    RSQRT [] = whole("rsqrtps {1}, {0}", X0F + 0x52);
    RSQRT_LOW [TIED] = row("rsqrtss {2}, {0}", NO_WIDE + PF3 + X0F + 0x52, SHAPELESS, &[Reg(Xmm), Tied, Rm(XmmOf(4))]);
    CVTSS2SI [] = row("cvtss2si {1}, {0}", PF3 + X0F + 0x2d, WIDE, &[Reg(Int), Rm(XmmOf(4))]);
    CVTSD2SI [] = row("cvtsd2si {1}, {0}", PF2 + X0F + 0x2d, WIDE, &[Reg(Int), Rm(XmmOf(8))]);
    ADDSUB [TIED] = row("addsub{s} {2}, {0}", X0F + 0xd0, HORIZONTAL, UPDATE);
    HADD [TIED] = row("hadd{s} {2}, {0}", X0F + 0x7c, HORIZONTAL, UPDATE);
    HSUB [TIED] = row("hsub{s} {2}, {0}", X0F + 0x7d, HORIZONTAL, UPDATE);
    DOT [TIED] = row("dp{s} {3}, {2}, {0}", P66 + X0F3A + 0x40, DOTS, UPDATE_WITH_BYTE);
    LDMXCSR [LOADS EFFECTS] = row("ldmxcsr {0}", X0F + 0xae + digit(2), SHAPELESS, &[Memory]);
    STMXCSR [STORES EFFECTS] = row("stmxcsr {0}", X0F + 0xae + digit(3), SHAPELESS, &[Memory]);

    // The x87 unit. Its stack is empty between the operations of the IR.
    X87_LOAD [LOADS EFFECTS] = row(
        "fld{s} {0}",
        0,
        &[variant(Shape::S32, 0xd9, "s"), variant(Shape::S64, 0xdd, "l"), variant(S80, 0xdb + digit(5), "t")],
        &[Memory],
    );
    X87_STORE [STORES EFFECTS] = row(
        "fstp{s} {0}",
        digit(3),
        &[variant(Shape::S32, 0xd9, "s"), variant(Shape::S64, 0xdd, "l"), variant(S80, 0xdb + digit(4), "t")],
        &[Memory],
    );
    X87_LOAD_INTEGER [LOADS EFFECTS] = on_stack("fildll {0}", 0xdf + digit(5), &[Memory]);
    X87_STORE_INTEGER [STORES EFFECTS] = on_stack("fistpll {0}", 0xdf + digit(7), &[Memory]);
    X87_LOAD_CONTROL [LOADS EFFECTS] = on_stack("fldcw {0}", 0xd9 + digit(5), &[Memory]);
    X87_STORE_CONTROL [STORES EFFECTS] = on_stack("fnstcw {0}", 0xd9 + digit(7), &[Memory]);
    /// Each of these four has its first input on top.
    X87_ADD [EFFECTS] = on_stack("faddp %st, %st(1)", 0xde, &[FixedRm(1)]);
    X87_MUL [EFFECTS] = on_stack("fmulp %st, %st(1)", 0xde + digit(1), &[FixedRm(1)]);
    X87_SUB [EFFECTS] = on_stack("fsubp %st, %st(1)", 0xde + digit(4), &[FixedRm(1)]);
    X87_DIV [EFFECTS] = on_stack("fdivp %st, %st(1)", 0xde + digit(6), &[FixedRm(1)]);
    X87_SQRT [EFFECTS] = on_stack("fsqrt", 0xd9 + digit(7), &[FixedRm(2)]);
    /// Pops only the first input.
    X87_COMPARE [EFFECTS WRITES_FLAGS] = on_stack("fucomip %st(1), %st", 0xdf + digit(5), &[FixedRm(1)]);
    X87_POP [EFFECTS] = on_stack("fstp %st(0)", 0xdd + digit(3), &[FixedRm(0)]);
}
