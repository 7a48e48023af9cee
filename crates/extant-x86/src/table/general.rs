//! The instructions on general registers. A shape is the size of the operands.

use extant_asm::forms::{SHAPELESS, Variant, variant};
use extant_mir::Shape;

use super::{PSEUDO, row};
use crate::form::Field::*;
use crate::form::Kind::{Int, IntOf};
use crate::form::*;

/// The opcode for bytes is one less than that for the other sizes.
pub const ANY_SIZE: &[Variant] = &[
    variant(Shape::S32, 0, "l"),
    variant(Shape::S64, REX_W, "q"),
    variant(Shape::S16, WORD_SIZE, "w"),
    variant(Shape::S8, u32::MAX, "b"),
];
pub const WIDE: &[Variant] = ANY_SIZE.split_at(2).0;
const NARROW: &[Variant] = &[ANY_SIZE[0], ANY_SIZE[2], ANY_SIZE[3]];
const LONG: &[Variant] = WIDE.split_at(1).0;
const QUAD: &[Variant] = WIDE.split_at(1).1;
const BYTE: &[Variant] = ANY_SIZE.split_at(3).1;

const UPDATE: &[Field] = &[Dest(Int), Tied, Reg(Int)];
const UPDATE_BY_IMMEDIATE: &[Field] = &[Dest(Int), Tied, Imm];
const FROM_RM: &[Field] = &[Reg(Int), Rm(Int)];
const UPDATE_BY_RM: &[Field] = &[Reg(Int), Tied, Rm(Int)];
const THREE_OPERANDS: &[Field] = &[Reg(Int), Rm(Int), InVex(Int)];
const ARITHMETIC_IMMEDIATE: u32 = 0x81 + HAS_SHORT_IMMEDIATE + HAS_ACCUMULATOR_FORM;

const fn update(template: &'static str, bits: u32) -> Row {
    row(template, bits, ANY_SIZE, UPDATE)
}

const fn update_from_memory(template: &'static str, bits: u32) -> Row {
    row(template, bits, ANY_SIZE, &[Reg(Int), Tied, Memory])
}

const fn update_by_immediate(template: &'static str, extension: u32) -> Row {
    row(template, ARITHMETIC_IMMEDIATE + digit(extension), ANY_SIZE, UPDATE_BY_IMMEDIATE)
}

const fn unary(template: &'static str, bits: u32) -> Row {
    row(template, bits, ANY_SIZE, &[Dest(Int), Tied])
}

const fn shift_by_immediate(template: &'static str, extension: u32) -> Row {
    row(template, 0xc1 + digit(extension), ANY_SIZE, &[Dest(Int), Tied, Count])
}

const fn shift_by_cl(template: &'static str, extension: u32) -> Row {
    row(template, 0xd3 + digit(extension), ANY_SIZE, &[Dest(Int), Tied, Implied])
}

extant_mir::instructions! {
    table: 1;
    rows: Row;

    // Moves.
    /// With 32 bits, also the zero extension.
    MOV [] = row("mov{s} {1}, {0}", 0x89, ANY_SIZE, &[Dest(Int), Reg(Int)]);
    /// A move to or from the stack pointer.
    MOV_SP [EFFECTS] = row("mov{s} {1}, {0}", 0x89, QUAD, &[Direct(Int), Reg(Int)]);
    LOAD [LOADS TRAPS] = row("mov{s} {1}, {0}", 0x8b, WIDE, &[Reg(Int), Memory]);
    /// Replaces the lowest byte, and keeps the others.
    MOV_LOW [TIED] = row("mov{s} {2}, {0}", 0x89, BYTE, &[Direct(Int), Tied, Reg(Int)]);
    MOV_LOW_FROM [TIED LOADS TRAPS] = row("mov{s} {2}, {0}", 0x8b, BYTE, &[Reg(Int), Tied, Memory]);
    STORE_IMM [STORES TRAPS] = row("mov{s} {0}, {1}", 0xc7, ANY_SIZE, &[Imm, Memory]);
    MOV_IMM [] = row("mov{s} {1}, {0}", 0xb8, LONG, &[InOpcode(Int), FullImm]);
    MOV_NEGATIVE [] = row("mov{s} {1}, {0}", 0xc7, QUAD, &[Direct(Int), Imm]);
    MOVABS [] = row("movabs{s} {1}, {0}", 0xb8, QUAD, &[InOpcode(Int), FullImm]);
    MOVZX8 [] = row("movzb{s} {1}, {0}", X0F + 0xb6, LONG, &[Reg(Int), Rm(IntOf(1))]);
    MOVZX16 [] = row("movzw{s} {1}, {0}", X0F + 0xb7, LONG, &[Reg(Int), Rm(IntOf(2))]);
    MOVSX8 [] = row("movsb{s} {1}, {0}", X0F + 0xbe, WIDE, &[Reg(Int), Rm(IntOf(1))]);
    MOVSX16 [] = row("movsw{s} {1}, {0}", X0F + 0xbf, WIDE, &[Reg(Int), Rm(IntOf(2))]);
    MOVSX32 [] = row("movsl{s} {1}, {0}", 0x63, QUAD, &[Reg(Int), Rm(IntOf(4))]);
    LEA [CHEAP] = row("lea{s} {1}, {0}", 0x8d, WIDE, &[Reg(Int), Memory]);
    PUSH [EFFECTS] = row("pushq {0}", 0x50, SHAPELESS, &[InOpcode(IntOf(8))]);
    POP [EFFECTS] = row("popq {0}", 0x58, SHAPELESS, &[InOpcode(IntOf(8))]);
    /// `value = #bits`.
    CONSTANT [CHEAP] = PSEUDO;
    /// `address = Symbol`, from the global offset table.
    GOT_ADDRESS [CHEAP] = PSEUDO;

    // Arithmetic and logic. A `_FROM` form has its second input in memory, where the memory form has its first.
    ADD [TIED COMMUTES WRITES_FLAGS] = update("add{s} {2}, {0}", 0x01);
    ADD_FROM [TIED WRITES_FLAGS LOADS TRAPS] = update_from_memory("add{s} {2}, {0}", 0x03);
    ADD_IMM [TIED WRITES_FLAGS] = update_by_immediate("add{s} {2}, {0}", 0);
    OR [TIED COMMUTES WRITES_FLAGS] = update("or{s} {2}, {0}", 0x09);
    OR_FROM [TIED WRITES_FLAGS LOADS TRAPS] = update_from_memory("or{s} {2}, {0}", 0x0b);
    OR_IMM [TIED WRITES_FLAGS] = update_by_immediate("or{s} {2}, {0}", 1);
    AND [TIED COMMUTES WRITES_FLAGS] = update("and{s} {2}, {0}", 0x21);
    AND_FROM [TIED WRITES_FLAGS LOADS TRAPS] = update_from_memory("and{s} {2}, {0}", 0x23);
    AND_IMM [TIED WRITES_FLAGS] = update_by_immediate("and{s} {2}, {0}", 4);
    SUB [TIED WRITES_FLAGS] = update("sub{s} {2}, {0}", 0x29);
    SUB_FROM [TIED WRITES_FLAGS LOADS TRAPS] = update_from_memory("sub{s} {2}, {0}", 0x2b);
    SUB_IMM [TIED WRITES_FLAGS] = update_by_immediate("sub{s} {2}, {0}", 5);
    XOR [TIED COMMUTES WRITES_FLAGS] = update("xor{s} {2}, {0}", 0x31);
    XOR_FROM [TIED WRITES_FLAGS LOADS TRAPS] = update_from_memory("xor{s} {2}, {0}", 0x33);
    XOR_IMM [TIED WRITES_FLAGS] = update_by_immediate("xor{s} {2}, {0}", 6);
    ADC [TIED COMMUTES READS_FLAGS WRITES_FLAGS] = update("adc{s} {2}, {0}", 0x11);
    ADC_IMM [TIED READS_FLAGS WRITES_FLAGS] = update_by_immediate("adc{s} {2}, {0}", 2);
    SBB [TIED READS_FLAGS WRITES_FLAGS] = update("sbb{s} {2}, {0}", 0x19);
    SBB_IMM [TIED READS_FLAGS WRITES_FLAGS] = update_by_immediate("sbb{s} {2}, {0}", 3);
    INC [TIED WRITES_FLAGS] = unary("inc{s} {0}", 0xff);
    DEC [TIED WRITES_FLAGS] = unary("dec{s} {0}", 0xff + digit(1));
    NOT [TIED] = unary("not{s} {0}", 0xf7 + digit(2));
    NEG [TIED WRITES_FLAGS] = unary("neg{s} {0}", 0xf7 + digit(3));
    IMUL [TIED COMMUTES WRITES_FLAGS] = row("imul{s} {2}, {0}", X0F + 0xaf, WIDE, UPDATE_BY_RM);
    IMUL_IMM [WRITES_FLAGS] = row("imul{s} {2}, {1}, {0}", 0x69 + HAS_SHORT_IMMEDIATE, WIDE, &[Reg(Int), Rm(Int), Imm]);
    /// `rax, rdx = rax, factor`.
    MUL_WIDE [WRITES_FLAGS] = row("mul{s} {3}", 0xf7 + digit(4), WIDE, &[Implied, Implied, Implied, Rm(Int)]);
    IMUL_WIDE [WRITES_FLAGS] = row("imul{s} {3}", 0xf7 + digit(5), WIDE, &[Implied, Implied, Implied, Rm(Int)]);
    /// `rax, rdx = rax, rdx, divisor`.
    DIV [TRAPS WRITES_FLAGS] = row("div{s} {4}", 0xf7 + digit(6), WIDE, &[Implied, Implied, Implied, Implied, Rm(Int)]);
    /// The same, but `rdx` is undefined until expansion puts [`SPREAD_SIGN`] before it.
    IDIV [TRAPS WRITES_FLAGS] = row("idiv{s} {4}", 0xf7 + digit(7), WIDE, &[Implied, Implied, Implied, Implied, Rm(Int)]);
    /// `rdx = rax`.
    SPREAD_SIGN [] = row("{s}", 0x99, &[variant(Shape::S32, 0, "cltd"), variant(Shape::S64, REX_W, "cqto")], &[Implied, Implied]);

    // Shifts. By a count of zero they leave the flags as they were, so nothing reads those of a shift by `cl`.
    ROL [TIED WRITES_FLAGS] = shift_by_cl("rol{s} %cl, {0}", 0);
    ROL_IMM [TIED WRITES_FLAGS] = shift_by_immediate("rol{s} {2}, {0}", 0);
    ROR [TIED WRITES_FLAGS] = shift_by_cl("ror{s} %cl, {0}", 1);
    ROR_IMM [TIED WRITES_FLAGS] = shift_by_immediate("ror{s} {2}, {0}", 1);
    SHL [TIED WRITES_FLAGS] = shift_by_cl("shl{s} %cl, {0}", 4);
    SHL_IMM [TIED WRITES_FLAGS] = shift_by_immediate("shl{s} {2}, {0}", 4);
    SHR [TIED WRITES_FLAGS] = shift_by_cl("shr{s} %cl, {0}", 5);
    SHR_IMM [TIED WRITES_FLAGS] = shift_by_immediate("shr{s} {2}, {0}", 5);
    SAR [TIED WRITES_FLAGS] = shift_by_cl("sar{s} %cl, {0}", 7);
    SAR_IMM [TIED WRITES_FLAGS] = shift_by_immediate("sar{s} {2}, {0}", 7);
    SHLD [TIED WRITES_FLAGS] = row("shld{s} %cl, {2}, {0}", X0F + 0xa5, WIDE, &[Dest(Int), Tied, Reg(Int), Implied]);
    SHLD_IMM [TIED WRITES_FLAGS] = row("shld{s} {3}, {2}, {0}", X0F + 0xa4, WIDE, &[Dest(Int), Tied, Reg(Int), Byte]);
    SHRD [TIED WRITES_FLAGS] = row("shrd{s} %cl, {2}, {0}", X0F + 0xad, WIDE, &[Dest(Int), Tied, Reg(Int), Implied]);
    SHRD_IMM [TIED WRITES_FLAGS] = row("shrd{s} {3}, {2}, {0}", X0F + 0xac, WIDE, &[Dest(Int), Tied, Reg(Int), Byte]);
    SHLX [] = row("shlx{s} {2}, {1}, {0}", VEX + P66 + X0F38 + 0xf7, WIDE, THREE_OPERANDS);
    SHRX [] = row("shrx{s} {2}, {1}, {0}", VEX + PF2 + X0F38 + 0xf7, WIDE, THREE_OPERANDS);
    SARX [] = row("sarx{s} {2}, {1}, {0}", VEX + PF3 + X0F38 + 0xf7, WIDE, THREE_OPERANDS);
    RORX [] = row("rorx{s} {2}, {1}, {0}", VEX + PF2 + X0F3A + 0xf0, WIDE, &[Reg(Int), Rm(Int), Byte]);

    // Bits.
    BSWAP [TIED] = row("bswap{s} {0}", X0F + 0xc8, WIDE, &[InOpcode(Int), Tied]);
    BTS [TIED WRITES_FLAGS] = row("bts{s} {2}, {0}", X0F + 0xab, WIDE, &[Direct(Int), Tied, Reg(Int)]);
    BTR [TIED WRITES_FLAGS] = row("btr{s} {2}, {0}", X0F + 0xb3, WIDE, &[Direct(Int), Tied, Reg(Int)]);
    BTC [TIED WRITES_FLAGS] = row("btc{s} {2}, {0}", X0F + 0xbb, WIDE, &[Direct(Int), Tied, Reg(Int)]);
    /// `index = result for zero, value`.
    BSR [TIED WRITES_FLAGS] = row("bsr{s} {2}, {0}", X0F + 0xbd, WIDE, UPDATE_BY_RM);
    /// The same for the lowest bit. A CPU with BMI runs it as [`TZCNT`], which is faster.
    BSF [TIED WRITES_FLAGS] = row("rep bsf{s} {2}, {0}", PF3 + X0F + 0xbc, WIDE, UPDATE_BY_RM);
    TZCNT [WRITES_FLAGS] = row("tzcnt{s} {1}, {0}", PF3 + X0F + 0xbc, WIDE, FROM_RM);
    LZCNT [WRITES_FLAGS] = row("lzcnt{s} {1}, {0}", PF3 + X0F + 0xbd, WIDE, FROM_RM);
    POPCNT [WRITES_FLAGS] = row("popcnt{s} {1}, {0}", PF3 + X0F + 0xb8, WIDE, FROM_RM);
    /// `!a & b`.
    ANDN [WRITES_FLAGS] = row("andn{s} {2}, {1}, {0}", VEX + X0F38 + 0xf2, WIDE, &[Reg(Int), InVex(Int), Rm(Int)]);
    /// `a & (a - 1)`.
    BLSR [WRITES_FLAGS] = row("blsr{s} {1}, {0}", VEX + X0F38 + 0xf3 + digit(1), WIDE, &[InVex(Int), Rm(Int)]);
    /// `a & -a`.
    BLSI [WRITES_FLAGS] = row("blsi{s} {1}, {0}", VEX + X0F38 + 0xf3 + digit(3), WIDE, &[InVex(Int), Rm(Int)]);
    /// The low `b` bits of `a`.
    BZHI [WRITES_FLAGS] = row("bzhi{s} {2}, {1}, {0}", VEX + X0F38 + 0xf5, WIDE, THREE_OPERANDS);

    /// `high, low = rdx, factor`.
    MULX [] = row("mulx{s} {3}, {1}, {0}", VEX + PF2 + X0F38 + 0xf6, WIDE, &[Reg(Int), InVex(Int), Implied, Rm(Int)]);
    PDEP [] = row("pdep{s} {2}, {1}, {0}", VEX + PF2 + X0F38 + 0xf5, WIDE, &[Reg(Int), InVex(Int), Rm(Int)]);
    PEXT [] = row("pext{s} {2}, {1}, {0}", VEX + PF3 + X0F38 + 0xf5, WIDE, &[Reg(Int), InVex(Int), Rm(Int)]);
    BEXTR [WRITES_FLAGS] = row("bextr{s} {2}, {1}, {0}", VEX + X0F38 + 0xf7, WIDE, THREE_OPERANDS);
    /// The shape is that of the data.
    CRC32 [TIED] = row("crc32{s} {2}, {0}", PF2 + X0F38 + 0xf1, NARROW, &[Reg(IntOf(4)), Tied, Rm(Int)]);
    CRC32_QUAD [TIED] = row("crc32{s} {2}, {0}", PF2 + X0F38 + 0xf1, QUAD, UPDATE_BY_RM);

    // Conditions.
    CMP [WRITES_FLAGS] = row("cmp{s} {1}, {0}", 0x39, ANY_SIZE, &[Rm(Int), Reg(Int)]);
    CMP_FROM [WRITES_FLAGS LOADS TRAPS] = row("cmp{s} {1}, {0}", 0x3b, ANY_SIZE, &[Reg(Int), Memory]);
    CMP_IMM [WRITES_FLAGS] = row("cmp{s} {1}, {0}", ARITHMETIC_IMMEDIATE + digit(7), ANY_SIZE, &[Rm(Int), Imm]);
    TEST [COMMUTES WRITES_FLAGS] = row("test{s} {1}, {0}", 0x85, ANY_SIZE, &[Rm(Int), Reg(Int)]);
    /// Only its zero flag is read.
    TEST_IMM [WRITES_FLAGS] = row("test{s} {1}, {0}", 0xf7 + HAS_ACCUMULATOR_FORM, ANY_SIZE, &[Rm(Int), Imm]);
    BT [WRITES_FLAGS] = row("bt{s} {1}, {0}", X0F + 0xa3, WIDE, &[Direct(Int), Reg(Int)]);
    BT_IMM [WRITES_FLAGS] = row("bt{s} {1}, {0}", X0F + 0xba + digit(4), WIDE, &[Direct(Int), Byte]);
    /// Leaves all but the low byte as it was.
    SET [READS_FLAGS] = row("set{1} {0}", X0F + 0x90, SHAPELESS, &[Dest(IntOf(1)), Cond]);
    /// `= old, test`: the same, where those other bytes matter.
    SET_INTO [TIED READS_FLAGS] = row("set{2} {0}", X0F + 0x90, SHAPELESS, &[Direct(IntOf(1)), Tied, Cond]);
    /// `= if it fails, if it passes, test`.
    CMOV [TIED COMMUTES READS_FLAGS] = row("cmov{3}{s} {2}, {0}", X0F + 0x40, WIDE, &[Reg(Int), Tied, Rm(Int), Cond]);

    // Control. An assembler picks the length of a branch by itself.
    /// `= test, Edge, Edge`.
    JCC [TERMINATOR READS_FLAGS] = row("j{0} {1}", 0x70, SHAPELESS, &[Cond, Near]);
    JCC_FAR [TERMINATOR READS_FLAGS] = row("j{0} {1}", X0F + 0x80, SHAPELESS, &[Cond, Far]);
    JMP [TERMINATOR] = row("jmp {0}", 0xeb, SHAPELESS, &[Near]);
    JMP_FAR [TERMINATOR] = row("jmp {0}", 0xe9, SHAPELESS, &[Far]);
    JMP_INDIRECT [TERMINATOR] = row("jmpq *{0}", 0xff + digit(4), SHAPELESS, &[Rm(IntOf(8))]);
    CALL_DIRECT [CALL EFFECTS WRITES_FLAGS] = row("callq {0}", 0xe8, SHAPELESS, &[Far]);
    CALL_INDIRECT [CALL EFFECTS WRITES_FLAGS] = row("callq *{0}", 0xff + digit(2), SHAPELESS, &[Rm(IntOf(8))]);
    RET [TERMINATOR EFFECTS] = row("retq", 0xc3, SHAPELESS, &[]);
    UD2 [EFFECTS] = row("ud2", X0F + 0x0b, SHAPELESS, &[]);
    INT3 [EFFECTS] = row("int3", 0xcc, SHAPELESS, &[]);
    /// Lets an indirect branch land here.
    ENDBR64 [EFFECTS] = row("endbr64", PF3 + X0F + 0x1e + digit(7), SHAPELESS, &[FixedRm(2)]);

    // Threads.
    XCHG [TIED LOADS STORES EFFECTS] = row("xchg{s} {0}, {2}", 0x87, ANY_SIZE, &[Reg(Int), Tied, Memory]);
    XADD [TIED LOADS STORES EFFECTS WRITES_FLAGS] = update_from_memory("lock xadd{s} {0}, {2}", LOCK + X0F + 0xc1);
    /// `rax = rax, new, address`.
    CMPXCHG [LOADS STORES EFFECTS WRITES_FLAGS] =
        row("lock cmpxchg{s} {2}, {3}", LOCK + X0F + 0xb1, ANY_SIZE, &[Implied, Implied, Reg(Int), Memory]);
    /// `rax, rdx = rax, rdx, rbx, rcx, address`.
    CMPXCHG16B [LOADS STORES EFFECTS WRITES_FLAGS] = row(
        "lock cmpxchg16b {6}",
        LOCK + REX_W + X0F + 0xc7 + digit(1),
        SHAPELESS,
        &[Implied, Implied, Implied, Implied, Implied, Implied, Memory],
    );
    MFENCE [LOADS STORES EFFECTS] = row("mfence", X0F + 0xae + digit(6), SHAPELESS, &[FixedRm(0)]);
    LFENCE [LOADS STORES EFFECTS] = row("lfence", X0F + 0xae + digit(5), SHAPELESS, &[FixedRm(0)]);
    SFENCE [LOADS STORES EFFECTS] = row("sfence", X0F + 0xae + digit(7), SHAPELESS, &[FixedRm(0)]);
    CLFLUSH [LOADS STORES EFFECTS] = row("clflush {0}", X0F + 0xae + digit(7), SHAPELESS, &[Memory]);
    PAUSE [LOADS STORES EFFECTS] = row("pause", PF3 + 0x90, SHAPELESS, &[]);
    /// A fence that the processor needs no instruction for.
    BARRIER [LOADS STORES EFFECTS] = PSEUDO;
    /// The shape is 8, 16, 32 or 64 bits for a locality of 0 to 3.
    PREFETCH [EFFECTS] = row(
        "prefetch{s} {0}",
        X0F + 0x18,
        &[
            variant(Shape::S8, digit(0), "nta"),
            variant(Shape::S16, digit(3), "t2"),
            variant(Shape::S32, digit(2), "t1"),
            variant(Shape::S64, digit(1), "t0"),
        ],
        &[Memory],
    );
    /// `rax = Symbol, Clobbers`: the address of a thread-local variable, from `__tls_get_addr`.
    THREAD_LOCAL_CALL [CALL WRITES_FLAGS] = PSEUDO;
    /// `rax = Symbol, Clobbers`: its offset from the thread pointer, from its descriptor.
    THREAD_DESCRIPTOR_CALL [CALL WRITES_FLAGS] = PSEUDO;
    /// Prefixes that pad the first call to the length in which the linker can replace it.
    PAD_WORD [EFFECTS] = row(".byte 0x66", 0x66, SHAPELESS, &[]);
    PAD_REX [EFFECTS] = row(".byte 0x48", 0x48, SHAPELESS, &[]);
}
