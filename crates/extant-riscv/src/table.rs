//! Every instruction: its properties, text, encoding and operands.
//!
//! Where there is a `W` form, it is the shape `S32`. The compressed forms follow from these encodings.

use extant_asm::forms::{Form, SHAPELESS, Variant, form as shaped, variant};
use extant_mir::{Opcode, Shape};

use crate::fields::{BRANCH_REACH, Field, JUMP_REACH};
use crate::registers::{SCRATCH, number};
use crate::relocations::*;

const RD: Field = Field::General(7);
const RS1: Field = Field::General(15);
const RS2: Field = Field::General(20);
const FD: Field = Field::Float(7);
const FS1: Field = Field::Float(15);
const FS2: Field = Field::Float(20);

const UNARY: &[Field] = &[RD, RS1];
const BINARY: &[Field] = &[RD, RS1, RS2];
const ORDERED: &[Field] = &[RD, Field::OrZero(15), Field::OrZero(20)];
const IMMEDIATE: &[Field] = &[RD, RS1, Field::Immediate];
const SHIFT: &[Field] = &[RD, RS1, Field::Amount];
const COMPARED: &[Field] = &[Field::OrZero(15), Field::OrZero(20), Field::Target(&BRANCH_REACH)];
const ATOMIC: &[Field] = &[RD, Field::OrZero(20), RS1, Field::Order];
const FLOAT_UNARY: &[Field] = &[FD, Field::FloatTwice];
const FLOAT_BINARY: &[Field] = &[FD, FS1, FS2];
const FLOAT_TERNARY: &[Field] = &[FD, FS1, FS2, Field::Float(27)];

const WIDTHS: &[Variant] = &[variant(Shape::S64, 0, ""), variant(Shape::S32, 8, "w")];
const DOUBLEWORD: &[Variant] = &[variant(Shape::S64, 0, "")];
const SIZES: &[Variant] = &[
    variant(Shape::S8, 0, "b"),
    variant(Shape::S16, 1 << 12, "h"),
    variant(Shape::S32, 2 << 12, "w"),
    variant(Shape::S64, 3 << 12, "d"),
];
const SMALL_SIZES: &[Variant] = SIZES.split_at(3).0;
const LARGE_SIZES: &[Variant] = SIZES.split_at(2).1;
const FLOATS: &[Variant] = &[variant(Shape::S32, 0, "s"), variant(Shape::S64, 1 << 25, "d")];
const FLOAT_BITS: &[Variant] = &[variant(Shape::S32, 0, "w"), variant(Shape::S64, 1 << 25, "d")];
/// A `double` holds any word, so that conversion names no rounding mode.
const FROM_WORD: &[Variant] = &[variant(Shape::S32, 7 << 12, "s"), variant(Shape::S64, 1 << 25, "d")];
/// A branch is compressed if it can be, until it is found not to reach and gets the shape `S32`.
const LENGTHS: &[Variant] = &[variant(Shape::NONE, 0, ""), variant(Shape::S32, 0, "")];

/// The scratch register as the base.
const VIA_SCRATCH: u32 = number(SCRATCH) << 15;

const fn plain(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    shaped(template, bits, SHAPELESS, fields)
}

/// An instruction that is expanded after register allocation.
const PSEUDO: Form<Field> = plain("", 0, &[]);

/// The shape of `opcode` when it works on `bits`.
pub fn shape_for(opcode: Opcode, bits: u32) -> Shape {
    if ROWS[opcode.row()].variants[0].shape == Shape::NONE { Shape::NONE } else { Shape::new(1, bits) }
}

extant_mir::instructions! {
    table: 1;
    rows: Form<Field>;

    // Arithmetic and logic.
    /// A copy.
    MV [] = plain("mv {0}, {1}", 0x0000_0013, UNARY);
    /// A small constant.
    LI [] = plain("li {0}, {1}", 0x0000_0013, &[RD, Field::Immediate]);
    /// A constant shifted left by 12, and sign-extended.
    LUI [] = plain("lui {0}, {1}", 0x0000_0037, &[RD, Field::Upper]);
    /// `a + b`.
    ADD [COMMUTES] = shaped("add{s} {0}, {1}, {2}", 0x0000_0033, WIDTHS, BINARY);
    /// `a + #b`; `a` may be a slot.
    ADDI [CHEAP] = shaped("addi{s} {0}, {1}, {2}", 0x0000_0013, WIDTHS, IMMEDIATE);
    /// The low word, sign-extended.
    SEXT_W [] = plain("sext.w {0}, {1}", 0x0000_001b, UNARY);
    /// `a - b`.
    SUB [] = shaped("sub{s} {0}, {1}, {2}", 0x4000_0033, WIDTHS, BINARY);
    /// `-a`.
    NEG [] = shaped("neg{s} {0}, {1}", 0x4000_0033, WIDTHS, &[RD, RS2]);
    /// `a & b`.
    AND [COMMUTES] = plain("and {0}, {1}, {2}", 0x0000_7033, BINARY);
    /// `a & #b`.
    ANDI [] = plain("andi {0}, {1}, {2}", 0x0000_7013, IMMEDIATE);
    /// `a | b`.
    OR [COMMUTES] = plain("or {0}, {1}, {2}", 0x0000_6033, BINARY);
    /// `a | #b`.
    ORI [] = plain("ori {0}, {1}, {2}", 0x0000_6013, IMMEDIATE);
    /// `a ^ b`.
    XOR [COMMUTES] = plain("xor {0}, {1}, {2}", 0x0000_4033, BINARY);
    /// `a ^ #b`.
    XORI [] = plain("xori {0}, {1}, {2}", 0x0000_4013, IMMEDIATE);
    /// Shifts left, modulo the width.
    SLL [] = shaped("sll{s} {0}, {1}, {2}", 0x0000_1033, WIDTHS, BINARY);
    /// Shifts left by a constant.
    SLLI [] = shaped("slli{s} {0}, {1}, {2}", 0x0000_1013, WIDTHS, SHIFT);
    /// Shifts right with zeros, modulo the width.
    SRL [] = shaped("srl{s} {0}, {1}, {2}", 0x0000_5033, WIDTHS, BINARY);
    /// Shifts right with zeros by a constant.
    SRLI [] = shaped("srli{s} {0}, {1}, {2}", 0x0000_5013, WIDTHS, SHIFT);
    /// Shifts right with the sign, modulo the width.
    SRA [] = shaped("sra{s} {0}, {1}, {2}", 0x4000_5033, WIDTHS, BINARY);
    /// Shifts right with the sign by a constant.
    SRAI [] = shaped("srai{s} {0}, {1}, {2}", 0x4000_5013, WIDTHS, SHIFT);
    /// `a < b`, signed.
    SLT [] = plain("slt {0}, {1}, {2}", 0x0000_2033, ORDERED);
    /// `a < b`, unsigned.
    SLTU [] = plain("sltu {0}, {1}, {2}", 0x0000_3033, ORDERED);
    /// `a < #b`, signed.
    SLTI [] = plain("slti {0}, {1}, {2}", 0x0000_2013, IMMEDIATE);
    /// `a < #b`, unsigned.
    SLTIU [] = plain("sltiu {0}, {1}, {2}", 0x0000_3013, IMMEDIATE);
    /// `a == 0`.
    SEQZ [] = plain("seqz {0}, {1}", 0x0010_3013, UNARY);
    /// `a != 0`.
    SNEZ [] = plain("snez {0}, {1}", 0x0000_3033, &[RD, RS2]);
    /// `a * b`.
    MUL [COMMUTES] = shaped("mul{s} {0}, {1}, {2}", 0x0200_0033, WIDTHS, BINARY);
    /// The high half of the signed product.
    MULH [COMMUTES] = plain("mulh {0}, {1}, {2}", 0x0200_1033, BINARY);
    /// The high half of the unsigned product.
    MULHU [COMMUTES] = plain("mulhu {0}, {1}, {2}", 0x0200_3033, BINARY);
    /// Signed quotient.
    DIV [] = shaped("div{s} {0}, {1}, {2}", 0x0200_4033, WIDTHS, BINARY);
    /// Unsigned quotient.
    DIVU [] = shaped("divu{s} {0}, {1}, {2}", 0x0200_5033, WIDTHS, BINARY);
    /// Signed remainder.
    REM [] = shaped("rem{s} {0}, {1}, {2}", 0x0200_6033, WIDTHS, BINARY);
    /// Unsigned remainder.
    REMU [] = shaped("remu{s} {0}, {1}, {2}", 0x0200_7033, WIDTHS, BINARY);
    /// `= #value`, in one or two instructions.
    CONSTANT [CHEAP] = PSEUDO;
    /// `= #value`, in more.
    LONG_CONSTANT [] = PSEUDO;
    /// `= a, #left, #right`: `slli`, then `srli`. Equal amounts make a zero extension.
    SHIFTS [] = PSEUDO;
    /// The same with `srai`.
    SIGNED_SHIFTS [] = PSEUDO;
    /// `= a, b, Pred, c, d`: `a` if the comparison holds, by a branch over a move. `b` may be a small constant.
    SELECT [TIED] = PSEUDO;

    // Zba.
    /// The low word, zero-extended.
    ZEXT_W [] = plain("zext.w {0}, {1}", 0x0800_003b, UNARY);
    /// `zext(a) + b`.
    ADD_UW [] = plain("add.uw {0}, {1}, {2}", 0x0800_003b, BINARY);
    /// `zext(a) << #b`.
    SLLI_UW [] = shaped("slli.uw {0}, {1}, {2}", 0x0800_101b, DOUBLEWORD, SHIFT);
    /// `(a << 1) + b`.
    SH1ADD [] = plain("sh1add {0}, {1}, {2}", 0x2000_2033, BINARY);
    /// `(a << 2) + b`.
    SH2ADD [] = plain("sh2add {0}, {1}, {2}", 0x2000_4033, BINARY);
    /// `(a << 3) + b`.
    SH3ADD [] = plain("sh3add {0}, {1}, {2}", 0x2000_6033, BINARY);
    /// `(zext(a) << 1) + b`.
    SH1ADD_UW [] = plain("sh1add.uw {0}, {1}, {2}", 0x2000_203b, BINARY);
    /// `(zext(a) << 2) + b`.
    SH2ADD_UW [] = plain("sh2add.uw {0}, {1}, {2}", 0x2000_403b, BINARY);
    /// `(zext(a) << 3) + b`.
    SH3ADD_UW [] = plain("sh3add.uw {0}, {1}, {2}", 0x2000_603b, BINARY);

    // Zbb.
    /// `a & !b`.
    ANDN [] = plain("andn {0}, {1}, {2}", 0x4000_7033, BINARY);
    /// `a | !b`.
    ORN [] = plain("orn {0}, {1}, {2}", 0x4000_6033, BINARY);
    /// `a ^ !b`.
    XNOR [COMMUTES] = plain("xnor {0}, {1}, {2}", 0x4000_4033, BINARY);
    /// Leading zeros.
    CLZ [] = shaped("clz{s} {0}, {1}", 0x6000_1013, WIDTHS, UNARY);
    /// Trailing zeros.
    CTZ [] = shaped("ctz{s} {0}, {1}", 0x6010_1013, WIDTHS, UNARY);
    /// The number of set bits.
    CPOP [] = shaped("cpop{s} {0}, {1}", 0x6020_1013, WIDTHS, UNARY);
    /// Signed minimum.
    MIN [COMMUTES] = plain("min {0}, {1}, {2}", 0x0a00_4033, BINARY);
    /// Unsigned minimum.
    MINU [COMMUTES] = plain("minu {0}, {1}, {2}", 0x0a00_5033, BINARY);
    /// Signed maximum.
    MAX [COMMUTES] = plain("max {0}, {1}, {2}", 0x0a00_6033, BINARY);
    /// Unsigned maximum.
    MAXU [COMMUTES] = plain("maxu {0}, {1}, {2}", 0x0a00_7033, BINARY);
    /// The low byte, sign-extended.
    SEXT_B [] = plain("sext.b {0}, {1}", 0x6040_1013, UNARY);
    /// The low 16 bits, sign-extended.
    SEXT_H [] = plain("sext.h {0}, {1}", 0x6050_1013, UNARY);
    /// The low 16 bits, zero-extended.
    ZEXT_H [] = plain("zext.h {0}, {1}", 0x0800_403b, UNARY);
    /// Rotates left.
    ROL [] = shaped("rol{s} {0}, {1}, {2}", 0x6000_1033, WIDTHS, BINARY);
    /// Rotates right.
    ROR [] = shaped("ror{s} {0}, {1}, {2}", 0x6000_5033, WIDTHS, BINARY);
    /// Rotates right by a constant.
    RORI [] = shaped("rori{s} {0}, {1}, {2}", 0x6000_5013, WIDTHS, SHIFT);
    /// The bytes in reverse.
    REV8 [] = plain("rev8 {0}, {1}", 0x6b80_5013, UNARY);

    // Memory.
    /// Loads, and extends with the sign.
    LOAD [LOADS TRAPS] = shaped("l{s} {0}, {1}", 0x0000_0003, SIZES, &[RD, Field::Source]);
    /// Loads, and extends with zeros.
    LOADU [LOADS TRAPS] = shaped("l{s}u {0}, {1}", 0x0000_4003, SMALL_SIZES, &[RD, Field::Source]);
    /// Loads a float.
    FLOAD [LOADS TRAPS] = shaped("fl{s} {0}, {1}", 0x0000_0007, LARGE_SIZES, &[FD, Field::Source]);
    /// Stores an integer.
    STORE [STORES TRAPS] = shaped("s{s} {0}, {1}", 0x0000_0023, SIZES, &[Field::OrZero(20), Field::Destination]);
    /// Stores a float.
    FSTORE [STORES TRAPS] = shaped("fs{s} {0}, {1}", 0x0000_0027, LARGE_SIZES, &[FS2, Field::Destination]);

    // Symbols. Each of these but the last two is an `auipc` and one more instruction.
    /// [`LOAD`] from a symbol.
    LOAD_GLOBAL [LOADS TRAPS] = shaped("l{s} {0}, {1}", 0x0000_0003, SIZES, &[Field::ResultAndBase, Field::Far(&TO_DATA)]);
    /// [`LOADU`] from a symbol.
    LOADU_GLOBAL [LOADS TRAPS] = shaped("l{s}u {0}, {1}", 0x0000_4003, SMALL_SIZES, &[Field::ResultAndBase, Field::Far(&TO_DATA)]);
    /// [`FLOAD`] from a symbol.
    FLOAD_GLOBAL [LOADS TRAPS] = shaped("fl{s} {0}, {1}, t1", 0x0000_0007 | VIA_SCRATCH, LARGE_SIZES, &[FD, Field::Far(&TO_DATA)]);
    /// [`STORE`] to a symbol.
    STORE_GLOBAL [STORES TRAPS] = shaped("s{s} {0}, {1}, t1", 0x0000_0023 | VIA_SCRATCH, SIZES, &[Field::OrZero(20), Field::Far(&TO_STORED_DATA)]);
    /// [`FSTORE`] to a symbol.
    FSTORE_GLOBAL [STORES TRAPS] = shaped("fs{s} {0}, {1}, t1", 0x0000_0027 | VIA_SCRATCH, LARGE_SIZES, &[FS2, Field::Far(&TO_STORED_DATA)]);
    /// `= Symbol`: loads a constant into a register of either bank.
    POOL_CONSTANT [CHEAP] = PSEUDO;
    /// A symbol's address.
    ADDRESS [CHEAP] = plain("lla {0}, {1}", 0x0000_0013, &[Field::ResultAndBase, Field::Far(&TO_DATA)]);
    /// The same, from the global offset table.
    GOT_ADDRESS [CHEAP] = plain("la {0}, {1}", 0x0000_3003, &[Field::ResultAndBase, Field::Far(&TO_GOT)]);
    /// A variable's offset from the thread pointer, from that table.
    THREAD_OFFSET [CHEAP] = plain("la.tls.ie {0}, {1}", 0x0000_3003, &[Field::ResultAndBase, Field::Far(&TO_THREAD_OFFSET)]);
    /// The argument of `__tls_get_addr`.
    THREAD_INDEX [CHEAP] = plain("la.tls.gd {0}, {1}", 0x0000_0013, &[Field::ResultAndBase, Field::Far(&TO_THREAD_INDEX)]);
    /// The high part of an offset from the thread pointer.
    LUI_THREAD [CHEAP] = plain("lui {0}, %tprel_hi({1})", 0x0000_0037, &[RD, Field::ThreadHigh]);
    /// Adds the low part.
    ADDI_THREAD [] = plain("addi {0}, {1}, %tprel_lo({2})", 0x0000_0013, &[RD, RS1, Field::ThreadLow]);

    // Atomics.
    /// Loads, and reserves the address.
    LR [LOADS EFFECTS] = shaped("lr.{s}{2} {0}, ({1})", 0x1000_002f, LARGE_SIZES, &[RD, RS1, Field::Order]);
    /// Stores if the address is still reserved, and then gives zero.
    SC [LOADS STORES EFFECTS] = shaped("sc.{s}{3} {0}, {1}, ({2})", 0x1800_002f, LARGE_SIZES, ATOMIC);
    /// Stores the value, and gives the old contents.
    AMOSWAP [LOADS STORES EFFECTS] = shaped("amoswap.{s}{3} {0}, {1}, ({2})", 0x0800_002f, LARGE_SIZES, ATOMIC);
    /// Stores the sum, and gives the old contents.
    AMOADD [LOADS STORES EFFECTS] = shaped("amoadd.{s}{3} {0}, {1}, ({2})", 0x0000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the exclusive or, and gives the old contents.
    AMOXOR [LOADS STORES EFFECTS] = shaped("amoxor.{s}{3} {0}, {1}, ({2})", 0x2000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the conjunction, and gives the old contents.
    AMOAND [LOADS STORES EFFECTS] = shaped("amoand.{s}{3} {0}, {1}, ({2})", 0x6000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the disjunction, and gives the old contents.
    AMOOR [LOADS STORES EFFECTS] = shaped("amoor.{s}{3} {0}, {1}, ({2})", 0x4000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the signed minimum, and gives the old contents.
    AMOMIN [LOADS STORES EFFECTS] = shaped("amomin.{s}{3} {0}, {1}, ({2})", 0x8000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the signed maximum, and gives the old contents.
    AMOMAX [LOADS STORES EFFECTS] = shaped("amomax.{s}{3} {0}, {1}, ({2})", 0xa000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the unsigned minimum, and gives the old contents.
    AMOMINU [LOADS STORES EFFECTS] = shaped("amominu.{s}{3} {0}, {1}, ({2})", 0xc000_002f, LARGE_SIZES, ATOMIC);
    /// Stores the unsigned maximum, and gives the old contents.
    AMOMAXU [LOADS STORES EFFECTS] = shaped("amomaxu.{s}{3} {0}, {1}, ({2})", 0xe000_002f, LARGE_SIZES, ATOMIC);
    /// Orders some earlier accesses before some later ones.
    FENCE [LOADS STORES EFFECTS] = plain("fence {0}, {1}", 0x0000_000f, &[Field::Accesses(24), Field::Accesses(20)]);
    /// Orders all but earlier writes before later reads.
    FENCE_TSO [LOADS STORES EFFECTS] = plain("fence.tso", 0x8330_000f, &[]);
    /// `old = address, expected, new`.
    CAS_LOOP [LOADS STORES EFFECTS EARLY] = PSEUDO;
    /// `old word = address, expected, expected ^ new, mask`, for the part of a word under the mask.
    MASKED_CAS_LOOP [LOADS STORES EFFECTS EARLY] = PSEUDO;

    // Control.
    /// Branches if equal.
    BEQ [TERMINATOR] = shaped("beq {0}, {1}, {2}", 0x0000_0063, LENGTHS, COMPARED);
    /// Branches if not equal.
    BNE [TERMINATOR] = shaped("bne {0}, {1}, {2}", 0x0000_1063, LENGTHS, COMPARED);
    /// Branches if less, signed.
    BLT [TERMINATOR] = shaped("blt {0}, {1}, {2}", 0x0000_4063, LENGTHS, COMPARED);
    /// Branches if not less, signed.
    BGE [TERMINATOR] = shaped("bge {0}, {1}, {2}", 0x0000_5063, LENGTHS, COMPARED);
    /// Branches if less, unsigned.
    BLTU [TERMINATOR] = shaped("bltu {0}, {1}, {2}", 0x0000_6063, LENGTHS, COMPARED);
    /// Branches if not less, unsigned.
    BGEU [TERMINATOR] = shaped("bgeu {0}, {1}, {2}", 0x0000_7063, LENGTHS, COMPARED);
    /// Jumps within 1 MiB.
    J [TERMINATOR] = shaped("j {0}", 0x0000_006f, LENGTHS, &[Field::Target(&JUMP_REACH)]);
    /// Jumps within 2 GiB.
    FAR_JUMP [TERMINATOR] = plain("jump {0}, t1", 0x0000_0067 | VIA_SCRATCH, &[Field::Far(&TO_CODE)]);
    /// Jumps to a function.
    TAIL [TERMINATOR] = plain("tail {0}", 0x0000_0067 | VIA_SCRATCH, &[Field::Far(&TO_CODE)]);
    /// Jumps to an address.
    JR [TERMINATOR] = plain("jr {0}", 0x0000_0067, &[RS1]);
    /// Returns.
    RET [TERMINATOR] = plain("ret", 0x0000_8067, &[]);
    /// Calls a function.
    CALL_SYMBOL [CALL EFFECTS] = plain("call {0}", 0x0000_80e7, &[Field::Far(&TO_CODE)]);
    /// Calls an address.
    JALR [CALL EFFECTS] = plain("jalr {0}", 0x0000_00e7, &[RS1]);
    /// Raises an illegal instruction.
    UNIMP [EFFECTS] = plain("unimp", 0xc000_1073, &[]);
    /// Stops in the debugger.
    EBREAK [EFFECTS] = plain("ebreak", 0x0010_0073, &[]);
    /// `=` the stack pointer.
    GET_SP [EFFECTS] = PSEUDO;
    /// `= value`: sets the stack pointer.
    SET_SP [EFFECTS] = PSEUDO;

    // Floating point. Arithmetic rounds in the current mode.
    /// `a + b`.
    FADD [COMMUTES] = shaped("fadd.{s} {0}, {1}, {2}", 0x0000_7053, FLOATS, FLOAT_BINARY);
    /// `a - b`.
    FSUB [] = shaped("fsub.{s} {0}, {1}, {2}", 0x0800_7053, FLOATS, FLOAT_BINARY);
    /// `a * b`.
    FMUL [COMMUTES] = shaped("fmul.{s} {0}, {1}, {2}", 0x1000_7053, FLOATS, FLOAT_BINARY);
    /// `a / b`.
    FDIV [] = shaped("fdiv.{s} {0}, {1}, {2}", 0x1800_7053, FLOATS, FLOAT_BINARY);
    /// Square root.
    FSQRT [] = shaped("fsqrt.{s} {0}, {1}", 0x5800_7053, FLOATS, &[FD, FS1]);
    /// `a * b + c`.
    FMADD [COMMUTES] = shaped("fmadd.{s} {0}, {1}, {2}, {3}", 0x0000_7043, FLOATS, FLOAT_TERNARY);
    /// `a * b - c`.
    FMSUB [COMMUTES] = shaped("fmsub.{s} {0}, {1}, {2}, {3}", 0x0000_7047, FLOATS, FLOAT_TERNARY);
    /// `-(a * b) + c`.
    FNMSUB [COMMUTES] = shaped("fnmsub.{s} {0}, {1}, {2}, {3}", 0x0000_704b, FLOATS, FLOAT_TERNARY);
    /// `-(a * b) - c`.
    FNMADD [COMMUTES] = shaped("fnmadd.{s} {0}, {1}, {2}, {3}", 0x0000_704f, FLOATS, FLOAT_TERNARY);
    /// `a` with the sign of `b`.
    FSGNJ [] = shaped("fsgnj.{s} {0}, {1}, {2}", 0x2000_0053, FLOATS, FLOAT_BINARY);
    /// A copy.
    FMV [] = shaped("fmv.{s} {0}, {1}", 0x2000_0053, FLOATS, FLOAT_UNARY);
    /// Flips the sign.
    FNEG [] = shaped("fneg.{s} {0}, {1}", 0x2000_1053, FLOATS, FLOAT_UNARY);
    /// Clears the sign.
    FABS [] = shaped("fabs.{s} {0}, {1}", 0x2000_2053, FLOATS, FLOAT_UNARY);
    /// The lesser; a number if only one input is NaN.
    FMIN [COMMUTES] = shaped("fmin.{s} {0}, {1}, {2}", 0x2800_0053, FLOATS, FLOAT_BINARY);
    /// The greater, likewise.
    FMAX [COMMUTES] = shaped("fmax.{s} {0}, {1}, {2}", 0x2800_1053, FLOATS, FLOAT_BINARY);
    /// `a == b`.
    FEQ [] = shaped("feq.{s} {0}, {1}, {2}", 0xa000_2053, FLOATS, &[RD, FS1, FS2]);
    /// `a < b`.
    FLT [] = shaped("flt.{s} {0}, {1}, {2}", 0xa000_1053, FLOATS, &[RD, FS1, FS2]);
    /// `a <= b`.
    FLE [] = shaped("fle.{s} {0}, {1}, {2}", 0xa000_0053, FLOATS, &[RD, FS1, FS2]);
    /// To the nearest signed word, sign-extended.
    FCVT_TO_W [] = shaped("fcvt.w.{s} {0}, {1}, {2}", 0xc000_0053, FLOATS, &[RD, FS1, Field::Rounding]);
    /// To the nearest unsigned word, sign-extended.
    FCVT_TO_WU [] = shaped("fcvt.wu.{s} {0}, {1}, {2}", 0xc010_0053, FLOATS, &[RD, FS1, Field::Rounding]);
    /// To the nearest signed doubleword.
    FCVT_TO_L [] = shaped("fcvt.l.{s} {0}, {1}, {2}", 0xc020_0053, FLOATS, &[RD, FS1, Field::Rounding]);
    /// To the nearest unsigned doubleword.
    FCVT_TO_LU [] = shaped("fcvt.lu.{s} {0}, {1}, {2}", 0xc030_0053, FLOATS, &[RD, FS1, Field::Rounding]);
    /// From a signed word.
    FCVT_FROM_W [] = shaped("fcvt.{s}.w {0}, {1}", 0xd000_0053, FROM_WORD, &[FD, RS1]);
    /// From an unsigned word.
    FCVT_FROM_WU [] = shaped("fcvt.{s}.wu {0}, {1}", 0xd010_0053, FROM_WORD, &[FD, RS1]);
    /// From a signed doubleword.
    FCVT_FROM_L [] = shaped("fcvt.{s}.l {0}, {1}", 0xd020_7053, FLOATS, &[FD, RS1]);
    /// From an unsigned doubleword.
    FCVT_FROM_LU [] = shaped("fcvt.{s}.lu {0}, {1}", 0xd030_7053, FLOATS, &[FD, RS1]);
    /// From `double` to `float`.
    FCVT_S_D [] = plain("fcvt.s.d {0}, {1}", 0x4010_7053, &[FD, FS1]);
    /// From `float` to `double`.
    FCVT_D_S [] = plain("fcvt.d.s {0}, {1}", 0x4200_0053, &[FD, FS1]);
    /// The bits of a float, sign-extended.
    FMV_TO_X [] = shaped("fmv.x.{s} {0}, {1}", 0xe000_0053, FLOAT_BITS, &[RD, FS1]);
    /// The float with these bits.
    FMV_FROM_X [CHEAP] = shaped("fmv.{s}.x {0}, {1}", 0xf000_0053, FLOAT_BITS, &[FD, Field::OrZero(15)]);
    /// `= #bits`, through the scratch register.
    FLOAT_CONSTANT [CHEAP] = PSEUDO;
}
