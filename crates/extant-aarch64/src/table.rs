//! The scalar instructions, each described once. Operands are results, then inputs, named `a`, `b`, `c`.

use extant_asm::forms::{Form, SHAPELESS, Variant, form, variant};
use extant_mir::Shape;

use crate::fields::Field;
use crate::fields::Field::*;
use crate::relocations::*;

const fn narrow_and_wide(wide_bits: u32) -> [Variant; 2] {
    [variant(Shape::S32, 0, ""), variant(Shape::S64, wide_bits, "")]
}

const EXPANDED: Form<Field> = form("", 0, &[], &[]);

const WX: &[Variant] = &narrow_and_wide(1 << 31);
const BIT_FIELD: &[Variant] = &narrow_and_wide(1 << 31 | 1 << 22);
const RIGHT_SHIFT: &[Variant] = &narrow_and_wide(1 << 31 | 1 << 22 | 1 << 15);
const REVERSE: &[Variant] = &narrow_and_wide(1 << 31 | 1 << 10);
const TESTED: &[Variant] = &narrow_and_wide(0);
const W_ONLY: &[Variant] = &[variant(Shape::S32, 0, "")];
const X_ONLY: &[Variant] = &[variant(Shape::S64, 0, "")];

const HALF: Variant = variant(Shape::S16, 3 << 22, "");
const SD: &[Variant] = &narrow_and_wide(1 << 22);
const HS: &[Variant] = &[HALF, SD[0]];
const HD: &[Variant] = &[HALF, SD[1]];

const UNDER_W: &[Variant] = &[variant(Shape::S8, 0, "b"), variant(Shape::S16, 1 << 30, "h")];
const UNDER_X: &[Variant] = &[UNDER_W[0], UNDER_W[1], variant(Shape::S32, 2 << 30, "w")];
const SIZES: &[Variant] = &[UNDER_W[0], UNDER_W[1], variant(Shape::S32, 2 << 30, ""), variant(Shape::S64, 3 << 30, "")];
const FLOAT_SIZES: &[Variant] = &[SIZES[0], SIZES[1], SIZES[2], SIZES[3], variant(Shape::S128, 1 << 23, "")];
const FLOAT_PAIRS: &[Variant] = &[W_ONLY[0], variant(Shape::S64, 1 << 30, ""), variant(Shape::S128, 2 << 30, "")];

const RRR: &[Field] = &[R(0), R(5), R(16)];
const NZCV: Field = Unsigned(0, 4);
const COND: Field = Test(12);
const NEAR: Field = Destination(&CONDITIONAL, 5, 19);
const LSE_OPERATION: Field =
    Named(12, &["ldadd", "ldclr", "ldeor", "ldset", "ldsmax", "ldsmin", "ldumax", "ldumin", "swp"]);
const LSE_ORDER: Field = Order(23, 22);
const CAS_ORDER: Field = Order(22, 15);

extant_mir::instructions! {
    table: 1;
    rows: Form<Field>;

    // Addition and subtraction.

    /// `a + (b, shift)`.
    ADD [] = form("add {0}, {1}, {2}", 0x0b00_0000, WX, &[R(0), R(5), Shifted]);
    /// `a + (b, extension)`.
    ADD_EXT [] = form("add {0}, {1}, {2}", 0x0b20_0000, WX, &[Rsp(0), Rsp(5), Extended]);
    /// `a + #immediate`. `a` may be a slot.
    ADD_IMM [CHEAP] = form("add {0}, {1}, {2}", 0x1100_0000, WX, &[Rsp(0), Rsp(5), Arithmetic]);
    /// [`ADD`], setting the flags.
    ADDS [WRITES_FLAGS] = form("adds {0}, {1}, {2}", 0x2b00_0000, WX, &[R(0), R(5), Shifted]);
    /// [`ADD_IMM`], setting the flags.
    ADDS_IMM [WRITES_FLAGS] = form("adds {0}, {1}, {2}", 0x3100_0000, WX, &[R(0), Rsp(5), Arithmetic]);
    /// `a - (b, shift)`.
    SUB [] = form("sub {0}, {1}, {2}", 0x4b00_0000, WX, &[R(0), R(5), Shifted]);
    /// `a - (b, extension)`.
    SUB_EXT [] = form("sub {0}, {1}, {2}", 0x4b20_0000, WX, &[Rsp(0), Rsp(5), Extended]);
    /// `a - #immediate`.
    SUB_IMM [] = form("sub {0}, {1}, {2}", 0x5100_0000, WX, &[Rsp(0), Rsp(5), Arithmetic]);
    /// [`SUB`], setting the flags.
    SUBS [WRITES_FLAGS] = form("subs {0}, {1}, {2}", 0x6b00_0000, WX, &[R(0), R(5), Shifted]);
    /// [`SUB_IMM`], setting the flags.
    SUBS_IMM [WRITES_FLAGS] = form("subs {0}, {1}, {2}", 0x7100_0000, WX, &[R(0), Rsp(5), Arithmetic]);
    /// [`SUB_EXT`], setting the flags.
    SUBS_EXT [WRITES_FLAGS] = form("subs {0}, {1}, {2}", 0x6b20_0000, WX, &[R(0), Rsp(5), Extended]);
    /// `-(a, shift)`.
    NEG [] = form("neg {0}, {1}", 0x4b00_03e0, WX, &[R(0), Shifted]);
    /// `a + b + carry`.
    ADC [READS_FLAGS] = form("adc {0}, {1}, {2}", 0x1a00_0000, WX, RRR);
    /// `a - b - borrow`.
    SBC [READS_FLAGS] = form("sbc {0}, {1}, {2}", 0x5a00_0000, WX, RRR);
    /// [`SBC`], setting the flags.
    SBCS [READS_FLAGS WRITES_FLAGS] = form("sbcs {0}, {1}, {2}", 0x7a00_0000, WX, RRR);

    // Comparisons.

    /// The flags of `a + (b, shift)`.
    CMN [WRITES_FLAGS] = form("cmn {0}, {1}", 0x2b00_001f, WX, &[R(5), Shifted]);
    /// The flags of `a + (b, extension)`.
    CMN_EXT [WRITES_FLAGS] = form("cmn {0}, {1}", 0x2b20_001f, WX, &[Rsp(5), Extended]);
    /// The flags of `a + #immediate`.
    CMN_IMM [WRITES_FLAGS] = form("cmn {0}, {1}", 0x3100_001f, WX, &[Rsp(5), Arithmetic]);
    /// The flags of `a - (b, shift)`.
    CMP [WRITES_FLAGS] = form("cmp {0}, {1}", 0x6b00_001f, WX, &[R(5), Shifted]);
    /// The flags of `a - (b, extension)`.
    CMP_EXT [WRITES_FLAGS] = form("cmp {0}, {1}", 0x6b20_001f, WX, &[Rsp(5), Extended]);
    /// The flags of `a - #immediate`.
    CMP_IMM [WRITES_FLAGS] = form("cmp {0}, {1}", 0x7100_001f, WX, &[Rsp(5), Arithmetic]);
    /// The flags of `a & (b, shift)`.
    TST [WRITES_FLAGS] = form("tst {0}, {1}", 0x6a00_001f, WX, &[R(5), Rotated]);
    /// The flags of `a & #immediate`.
    TST_IMM [WRITES_FLAGS] = form("tst {0}, {1}", 0x7200_001f, WX, &[R(5), Logical]);
    /// `= a, b, #flags, test`: compares if the test passes, and else sets those flags.
    CCMP [READS_FLAGS WRITES_FLAGS] = form("ccmp {0}, {1}, {2}, {3}", 0x7a40_0000, WX, &[R(5), R(16), NZCV, COND]);
    /// [`CCMP`] with an immediate.
    CCMP_IMM [READS_FLAGS WRITES_FLAGS] = form("ccmp {0}, {1}, {2}, {3}", 0x7a40_0800, WX, &[R(5), Unsigned(16, 5), NZCV, COND]);
    /// [`CCMP`] with a negated immediate.
    CCMN_IMM [READS_FLAGS WRITES_FLAGS] = form("ccmn {0}, {1}, {2}, {3}", 0x3a40_0800, WX, &[R(5), Unsigned(16, 5), NZCV, COND]);
    /// `a` if the test passes, and else `b`.
    CSEL [READS_FLAGS] = form("csel {0}, {1}, {2}, {3}", 0x1a80_0000, WX, &[R(0), R(5), R(16), COND]);
    /// `a` if the test passes, and else `b + 1`.
    CSINC [READS_FLAGS] = form("csinc {0}, {1}, {2}, {3}", 0x1a80_0400, WX, &[R(0), R(5), R(16), COND]);
    /// `a` if the test passes, and else `!b`.
    CSINV [READS_FLAGS] = form("csinv {0}, {1}, {2}, {3}", 0x5a80_0000, WX, &[R(0), R(5), R(16), COND]);
    /// `a` if the test passes, and else `-b`.
    CSNEG [READS_FLAGS] = form("csneg {0}, {1}, {2}, {3}", 0x5a80_0400, WX, &[R(0), R(5), R(16), COND]);
    /// 1 if the test passes, and else 0.
    CSET [READS_FLAGS] = form("cset {0}, {1}", 0x1a9f_07e0, WX, &[R(0), OppositeTest]);
    /// -1 if the test passes, and else 0.
    CSETM [READS_FLAGS] = form("csetm {0}, {1}", 0x5a9f_03e0, WX, &[R(0), OppositeTest]);

    // Logic.

    /// `a & (b, shift)`.
    AND [] = form("and {0}, {1}, {2}", 0x0a00_0000, WX, &[R(0), R(5), Rotated]);
    /// `a & !(b, shift)`.
    BIC [] = form("bic {0}, {1}, {2}", 0x0a20_0000, WX, &[R(0), R(5), Rotated]);
    /// `a | (b, shift)`.
    ORR [] = form("orr {0}, {1}, {2}", 0x2a00_0000, WX, &[R(0), R(5), Rotated]);
    /// `a | !(b, shift)`.
    ORN [] = form("orn {0}, {1}, {2}", 0x2a20_0000, WX, &[R(0), R(5), Rotated]);
    /// `a ^ (b, shift)`.
    EOR [] = form("eor {0}, {1}, {2}", 0x4a00_0000, WX, &[R(0), R(5), Rotated]);
    /// `a ^ !(b, shift)`.
    EON [] = form("eon {0}, {1}, {2}", 0x4a20_0000, WX, &[R(0), R(5), Rotated]);
    /// `a & #immediate`.
    AND_IMM [] = form("and {0}, {1}, {2}", 0x1200_0000, WX, &[Rsp(0), R(5), Logical]);
    /// `a | #immediate`.
    ORR_IMM [] = form("orr {0}, {1}, {2}", 0x3200_0000, WX, &[Rsp(0), R(5), Logical]);
    /// `a ^ #immediate`.
    EOR_IMM [] = form("eor {0}, {1}, {2}", 0x5200_0000, WX, &[Rsp(0), R(5), Logical]);
    /// [`AND`], setting the flags.
    ANDS [WRITES_FLAGS] = form("ands {0}, {1}, {2}", 0x6a00_0000, WX, &[R(0), R(5), Rotated]);
    /// [`AND_IMM`], setting the flags.
    ANDS_IMM [WRITES_FLAGS] = form("ands {0}, {1}, {2}", 0x7200_0000, WX, &[R(0), R(5), Logical]);
    /// `!(a, shift)`.
    MVN [] = form("mvn {0}, {1}", 0x2a20_03e0, WX, &[R(0), Rotated]);

    // Moves.

    /// `a`. At 32 bits this is a zero-extension, and so not a copy.
    MOV [] = form("mov {0}, {1}", 0x2a00_03e0, WX, &[R(0), R(16)]);
    /// Reads or writes the stack pointer.
    MOV_SP [EFFECTS LOADS STORES] = form("add {0}, {1}, #0", 0x9100_0000, X_ONLY, &[Rsp(0), Rsp(5)]);
    /// 16 bits among zeros.
    MOVZ [] = form("movz {0}, {1}", 0x5280_0000, WX, &[R(0), Wide]);
    /// The complement of that.
    MOVN [] = form("movn {0}, {1}", 0x1280_0000, WX, &[R(0), Wide]);
    /// `a` with 16 bits replaced.
    MOVK [TIED] = form("movk {0}, {2}", 0x7280_0000, WX, &[R(0), Same, Wide]);

    // Shifts and bit fields.

    /// `a` shifted left, by `b` modulo the width.
    LSL [] = form("lsl {0}, {1}, {2}", 0x1ac0_2000, WX, RRR);
    /// `a` shifted right, by `b` modulo the width.
    LSR [] = form("lsr {0}, {1}, {2}", 0x1ac0_2400, WX, RRR);
    /// `a` shifted right with its sign, by `b` modulo the width.
    ASR [] = form("asr {0}, {1}, {2}", 0x1ac0_2800, WX, RRR);
    /// `a` rotated right, by `b` modulo the width.
    ROR [] = form("ror {0}, {1}, {2}", 0x1ac0_2c00, WX, RRR);
    /// [`LSL`] by an immediate.
    LSL_IMM [] = form("lsl {0}, {1}, {2}", 0x5300_0000, BIT_FIELD, &[R(0), R(5), LeftShift]);
    /// [`LSR`] by an immediate.
    LSR_IMM [] = form("lsr {0}, {1}, {2}", 0x5300_7c00, RIGHT_SHIFT, &[R(0), R(5), Bit(16)]);
    /// [`ASR`] by an immediate.
    ASR_IMM [] = form("asr {0}, {1}, {2}", 0x1300_7c00, RIGHT_SHIFT, &[R(0), R(5), Bit(16)]);
    /// `= high, low, #amount`: the low half of the pair, shifted right.
    EXTR [] = form("extr {0}, {1}, {2}, {3}", 0x1380_0000, BIT_FIELD, &[R(0), R(5), R(16), Bit(10)]);
    /// A field of `a`, extended with zeros.
    UBFX [] = form("ubfx {0}, {1}, {2}", 0x5300_0000, BIT_FIELD, &[R(0), R(5), Extract]);
    /// A field of `a`, extended with its sign.
    SBFX [] = form("sbfx {0}, {1}, {2}", 0x1300_0000, BIT_FIELD, &[R(0), R(5), Extract]);
    /// The low bits of `a`, extended with zeros and shifted left.
    UBFIZ [] = form("ubfiz {0}, {1}, {2}", 0x5300_0000, BIT_FIELD, &[R(0), R(5), Insert]);
    /// The low bits of `a`, extended with their sign and shifted left.
    SBFIZ [] = form("sbfiz {0}, {1}, {2}", 0x1300_0000, BIT_FIELD, &[R(0), R(5), Insert]);
    /// `a`, with the low bits of `b` in a field.
    BFI [TIED] = form("bfi {0}, {2}, {3}", 0x3300_0000, BIT_FIELD, &[R(0), Same, R(5), Insert]);
    /// `a`, with a field of `b` in its low bits.
    BFXIL [TIED] = form("bfxil {0}, {2}, {3}", 0x3300_0000, BIT_FIELD, &[R(0), Same, R(5), Extract]);
    /// Leading zeros.
    CLZ [] = form("clz {0}, {1}", 0x5ac0_1000, WX, &[R(0), R(5)]);
    /// The bits in reverse.
    RBIT [] = form("rbit {0}, {1}", 0x5ac0_0000, WX, &[R(0), R(5)]);
    /// The bytes in reverse.
    REV [] = form("rev {0}, {1}", 0x5ac0_0800, REVERSE, &[R(0), R(5)]);
    /// The bytes of each halfword swapped.
    REV16 [] = form("rev16 {0}, {1}", 0x5ac0_0400, WX, &[R(0), R(5)]);

    // Multiplication and division.

    /// `a * b`.
    MUL [] = form("mul {0}, {1}, {2}", 0x1b00_7c00, WX, RRR);
    /// `c + a * b`.
    MADD [] = form("madd {0}, {1}, {2}, {3}", 0x1b00_0000, WX, &[R(0), R(5), R(16), R(10)]);
    /// `c - a * b`.
    MSUB [] = form("msub {0}, {1}, {2}, {3}", 0x1b00_8000, WX, &[R(0), R(5), R(16), R(10)]);
    /// [`MUL`] of signed words.
    SMULL [] = form("smull {0}, {1}, {2}", 0x9b20_7c00, X_ONLY, &[X(0), W(5), W(16)]);
    /// [`MADD`] of signed words.
    SMADDL [] = form("smaddl {0}, {1}, {2}, {3}", 0x9b20_0000, X_ONLY, &[X(0), W(5), W(16), X(10)]);
    /// [`MSUB`] of signed words.
    SMSUBL [] = form("smsubl {0}, {1}, {2}, {3}", 0x9b20_8000, X_ONLY, &[X(0), W(5), W(16), X(10)]);
    /// [`MUL`] of unsigned words.
    UMULL [] = form("umull {0}, {1}, {2}", 0x9ba0_7c00, X_ONLY, &[X(0), W(5), W(16)]);
    /// [`MADD`] of unsigned words.
    UMADDL [] = form("umaddl {0}, {1}, {2}, {3}", 0x9ba0_0000, X_ONLY, &[X(0), W(5), W(16), X(10)]);
    /// [`MSUB`] of unsigned words.
    UMSUBL [] = form("umsubl {0}, {1}, {2}, {3}", 0x9ba0_8000, X_ONLY, &[X(0), W(5), W(16), X(10)]);
    /// The high half of the signed product.
    SMULH [] = form("smulh {0}, {1}, {2}", 0x9b40_7c00, X_ONLY, RRR);
    /// The high half of the unsigned product.
    UMULH [] = form("umulh {0}, {1}, {2}", 0x9bc0_7c00, X_ONLY, RRR);
    /// The signed quotient. It never faults, but is too slow to run in vain.
    SDIV [TRAPS] = form("sdiv {0}, {1}, {2}", 0x1ac0_0c00, WX, RRR);
    /// The unsigned quotient, likewise.
    UDIV [TRAPS] = form("udiv {0}, {1}, {2}", 0x1ac0_0800, WX, RRR);

    // Loads and stores. The shape is the size in memory.

    /// Loads, and extends with zeros.
    LDR [LOADS TRAPS] = form("ldr{s} {0}, {1}", 0x3840_0000, SIZES, &[R(0), Address]);
    /// Loads, and extends with the sign to 32 bits.
    LDRS_W [LOADS TRAPS] = form("ldrs{s} {0}, {1}", 0x38c0_0000, UNDER_W, &[W(0), Address]);
    /// Loads, and extends with the sign to 64 bits.
    LDRS_X [LOADS TRAPS] = form("ldrs{s} {0}, {1}", 0x3880_0000, UNDER_X, &[X(0), Address]);
    /// `= value, address`.
    STR [STORES TRAPS] = form("str{s} {0}, {1}", 0x3800_0000, SIZES, &[R(0), Address]);
    /// Loads a float register, and clears the rest of it.
    FLDR [LOADS TRAPS] = form("ldr {0}, {1}", 0x3c40_0000, FLOAT_SIZES, &[F(0), Address]);
    /// `= float register, address`.
    FSTR [STORES TRAPS] = form("str {0}, {1}", 0x3c00_0000, FLOAT_SIZES, &[F(0), Address]);
    /// `new base, value = address`: [`LDR`] that updates its base.
    LDR_UPDATE [LOADS TRAPS TIED] = form("ldr{s} {1}, {2}", 0x3840_0000, SIZES, &[Same, R(0), UpdatedAddress]);
    /// `new base, value = address`: [`LDRS_W`] that updates its base.
    LDRS_W_UPDATE [LOADS TRAPS TIED] = form("ldrs{s} {1}, {2}", 0x38c0_0000, UNDER_W, &[Same, W(0), UpdatedAddress]);
    /// `new base, value = address`: [`LDRS_X`] that updates its base.
    LDRS_X_UPDATE [LOADS TRAPS TIED] = form("ldrs{s} {1}, {2}", 0x3880_0000, UNDER_X, &[Same, X(0), UpdatedAddress]);
    /// `new base = address, value`: [`STR`] that updates its base.
    STR_UPDATE [STORES TRAPS TIED] = form("str{s} {2}, {1}", 0x3800_0000, SIZES, &[Same, UpdatedAddress, R(0)]);
    /// `new base, value = address`: [`FLDR`] that updates its base.
    FLDR_UPDATE [LOADS TRAPS TIED] = form("ldr {1}, {2}", 0x3c40_0000, FLOAT_SIZES, &[Same, F(0), UpdatedAddress]);
    /// `new base = address, value`: [`FSTR`] that updates its base.
    FSTR_UPDATE [STORES TRAPS TIED] = form("str {2}, {1}", 0x3c00_0000, FLOAT_SIZES, &[Same, UpdatedAddress, F(0)]);
    /// Loads two registers. Only frame code updates the base, the stack pointer.
    LDP [LOADS TRAPS] = form("ldp {0}, {1}, {2}", 0x2840_0000, WX, &[R(0), R(10), PairAddress]);
    /// Loads two words, and extends them with their signs.
    LDPSW [LOADS TRAPS] = form("ldpsw {0}, {1}, {2}", 0x6840_0000, W_ONLY, &[X(0), X(10), PairAddress]);
    /// Stores two registers.
    STP [STORES TRAPS] = form("stp {0}, {1}, {2}", 0x2800_0000, WX, &[R(0), R(10), PairAddress]);
    /// Loads two float registers.
    FLDP [LOADS TRAPS] = form("ldp {0}, {1}, {2}", 0x2c40_0000, FLOAT_PAIRS, &[F(0), F(10), PairAddress]);
    /// `new base, first, second = address`: [`FLDP`] that updates its base.
    FLDP_UPDATE [LOADS TRAPS TIED] = form("ldp {1}, {2}, {3}", 0x2c40_0000, FLOAT_PAIRS, &[Same, F(0), F(10), PairAddress]);
    /// `new base = address, first, second`: [`FSTP`] that updates its base.
    FSTP_UPDATE [STORES TRAPS TIED] = form("stp {2}, {3}, {1}", 0x2c00_0000, FLOAT_PAIRS, &[Same, PairAddress, F(0), F(10)]);
    /// Stores two float registers.
    FSTP [STORES TRAPS] = form("stp {0}, {1}, {2}", 0x2c00_0000, FLOAT_PAIRS, &[F(0), F(10), PairAddress]);
    /// `= #kind, address`: prefetches.
    PRFM [EFFECTS] = form("prfm {0}, {1}", 0xf880_0000, X_ONLY, &[Unsigned(0, 5), Address]);

    // Atomics.

    /// Loads with acquire order.
    LDAR [LOADS EFFECTS] = form("ldar{s} {0}, [{1}]", 0x08df_fc00, SIZES, &[R(0), Base]);
    /// Stores with release order.
    STLR [STORES EFFECTS] = form("stlr{s} {0}, [{1}]", 0x089f_fc00, SIZES, &[R(0), Base]);
    /// Loads, and starts an exclusive access.
    LDXR [LOADS STORES EFFECTS] = form("ldxr{s} {0}, [{1}]", 0x085f_7c00, SIZES, &[R(0), Base]);
    /// [`LDXR`] with acquire order.
    LDAXR [LOADS STORES EFFECTS] = form("ldaxr{s} {0}, [{1}]", 0x085f_fc00, SIZES, &[R(0), Base]);
    /// `failed = value, address`: ends an exclusive access.
    STXR [LOADS STORES EFFECTS] = form("stxr{s} {0}, {1}, [{2}]", 0x0800_7c00, SIZES, &[W(16), R(0), Base]);
    /// [`STXR`] with release order.
    STLXR [LOADS STORES EFFECTS] = form("stlxr{s} {0}, {1}, [{2}]", 0x0800_fc00, SIZES, &[W(16), R(0), Base]);
    /// `old = #operation, #order, value, address`: one of the read-modify-writes of Armv8.1.
    LSE [LOADS STORES EFFECTS] = form("{1}{2}{s} {3}, {0}, [{4}]", 0x3820_0000, SIZES, &[R(0), LSE_OPERATION, LSE_ORDER, R(16), Base]);
    /// `old = expected, #order, new, address`.
    CAS [LOADS STORES EFFECTS TIED] = form("cas{2}{s} {0}, {3}, [{4}]", 0x08a0_7c00, SIZES, &[R(16), Same, CAS_ORDER, R(0), Base]);
    /// Orders all accesses.
    DMB_ISH [LOADS STORES EFFECTS] = form("dmb ish", 0xd503_3bbf, SHAPELESS, &[]);
    /// Orders loads before later accesses.
    DMB_ISHLD [LOADS STORES EFFECTS] = form("dmb ishld", 0xd503_39bf, SHAPELESS, &[]);

    // Floats.

    /// `a + b`.
    FADD [] = form("fadd {0}, {1}, {2}", 0x1e20_2800, SD, &[F(0), F(5), F(16)]);
    /// `a - b`.
    FSUB [] = form("fsub {0}, {1}, {2}", 0x1e20_3800, SD, &[F(0), F(5), F(16)]);
    /// `a * b`.
    FMUL [] = form("fmul {0}, {1}, {2}", 0x1e20_0800, SD, &[F(0), F(5), F(16)]);
    /// `|a - b|`.
    FABD [] = form("fabd {0}, {1}, {2}", 0x7ea0_d400, SD, &[F(0), F(5), F(16)]);
    /// `-(a * b)`.
    FNMUL [] = form("fnmul {0}, {1}, {2}", 0x1e20_8800, SD, &[F(0), F(5), F(16)]);
    /// `a / b`.
    FDIV [TRAPS] = form("fdiv {0}, {1}, {2}", 0x1e20_1800, SD, &[F(0), F(5), F(16)]);
    /// The greater, or NaN.
    FMAX [] = form("fmax {0}, {1}, {2}", 0x1e20_4800, SD, &[F(0), F(5), F(16)]);
    /// The lesser, or NaN.
    FMIN [] = form("fmin {0}, {1}, {2}", 0x1e20_5800, SD, &[F(0), F(5), F(16)]);
    /// The greater number.
    FMAXNM [] = form("fmaxnm {0}, {1}, {2}", 0x1e20_6800, SD, &[F(0), F(5), F(16)]);
    /// The lesser number.
    FMINNM [] = form("fminnm {0}, {1}, {2}", 0x1e20_7800, SD, &[F(0), F(5), F(16)]);
    /// `c + a * b`, rounded once.
    FMADD [] = form("fmadd {0}, {1}, {2}, {3}", 0x1f00_0000, SD, &[F(0), F(5), F(16), F(10)]);
    /// `c - a * b`, rounded once.
    FMSUB [] = form("fmsub {0}, {1}, {2}, {3}", 0x1f00_8000, SD, &[F(0), F(5), F(16), F(10)]);
    /// `-c - a * b`, rounded once.
    FNMADD [] = form("fnmadd {0}, {1}, {2}, {3}", 0x1f20_0000, SD, &[F(0), F(5), F(16), F(10)]);
    /// `-c + a * b`, rounded once.
    FNMSUB [] = form("fnmsub {0}, {1}, {2}, {3}", 0x1f20_8000, SD, &[F(0), F(5), F(16), F(10)]);
    /// `a`.
    FMOV [] = form("fmov {0}, {1}", 0x1e20_4000, SD, &[F(0), F(5)]);
    /// Clears the sign.
    FABS [] = form("fabs {0}, {1}", 0x1e20_c000, SD, &[F(0), F(5)]);
    /// Flips the sign.
    FNEG [] = form("fneg {0}, {1}", 0x1e21_4000, SD, &[F(0), F(5)]);
    /// The square root.
    FSQRT [TRAPS] = form("fsqrt {0}, {1}", 0x1e21_c000, SD, &[F(0), F(5)]);
    /// Rounds to nearest, ties to even.
    FRINTN [] = form("frintn {0}, {1}", 0x1e24_4000, SD, &[F(0), F(5)]);
    /// Rounds up.
    FRINTP [] = form("frintp {0}, {1}", 0x1e24_c000, SD, &[F(0), F(5)]);
    /// Rounds down.
    FRINTM [] = form("frintm {0}, {1}", 0x1e25_4000, SD, &[F(0), F(5)]);
    /// Rounds towards zero.
    FRINTZ [] = form("frintz {0}, {1}", 0x1e25_c000, SD, &[F(0), F(5)]);
    /// Rounds to nearest, ties away from zero.
    FRINTA [] = form("frinta {0}, {1}", 0x1e26_4000, SD, &[F(0), F(5)]);
    /// Rounds in the current mode, and signals inexact.
    FRINTX [] = form("frintx {0}, {1}", 0x1e27_4000, SD, &[F(0), F(5)]);
    /// Rounds in the current mode.
    FRINTI [] = form("frinti {0}, {1}", 0x1e27_c000, SD, &[F(0), F(5)]);
    /// Converts a float of the shape's width to 16 bits.
    FCVT_H [] = form("fcvt {0}, {1}", 0x1e23_c000, SD, &[FSized(0, 16), F(5)]);
    /// Converts a float of the shape's width to 32 bits.
    FCVT_S [] = form("fcvt {0}, {1}", 0x1e22_4000, HD, &[FSized(0, 32), F(5)]);
    /// Converts a float of the shape's width to 64 bits.
    FCVT_D [] = form("fcvt {0}, {1}", 0x1e22_c000, HS, &[FSized(0, 64), F(5)]);
    /// Converts to a signed integer of 32 bits, saturating.
    FCVTZS_W [] = form("fcvtzs {0}, {1}", 0x1e38_0000, SD, &[W(0), F(5)]);
    /// Converts to a signed integer of 64 bits, saturating.
    FCVTZS_X [] = form("fcvtzs {0}, {1}", 0x9e38_0000, SD, &[X(0), F(5)]);
    /// Converts to an unsigned integer of 32 bits, saturating.
    FCVTZU_W [] = form("fcvtzu {0}, {1}", 0x1e39_0000, SD, &[W(0), F(5)]);
    /// Converts to an unsigned integer of 64 bits, saturating.
    FCVTZU_X [] = form("fcvtzu {0}, {1}", 0x9e39_0000, SD, &[X(0), F(5)]);
    /// Converts to a signed integer of 32 bits, rounding down.
    FCVTMS_W [] = form("fcvtms {0}, {1}", 0x1e30_0000, SD, &[W(0), F(5)]);
    /// Converts to a signed integer of 64 bits, rounding down.
    FCVTMS_X [] = form("fcvtms {0}, {1}", 0x9e30_0000, SD, &[X(0), F(5)]);
    /// Converts to a signed integer of 32 bits, rounding up.
    FCVTPS_W [] = form("fcvtps {0}, {1}", 0x1e28_0000, SD, &[W(0), F(5)]);
    /// Converts to a signed integer of 64 bits, rounding up.
    FCVTPS_X [] = form("fcvtps {0}, {1}", 0x9e28_0000, SD, &[X(0), F(5)]);
    /// Converts to a signed integer of 32 bits, rounding to nearest with ties away.
    FCVTAS_W [] = form("fcvtas {0}, {1}", 0x1e24_0000, SD, &[W(0), F(5)]);
    /// Converts to a signed integer of 64 bits, rounding to nearest with ties away.
    FCVTAS_X [] = form("fcvtas {0}, {1}", 0x9e24_0000, SD, &[X(0), F(5)]);
    /// Converts from a signed integer of 32 bits.
    SCVTF_W [] = form("scvtf {0}, {1}", 0x1e22_0000, SD, &[F(0), W(5)]);
    /// Converts from a signed integer of 64 bits.
    SCVTF_X [] = form("scvtf {0}, {1}", 0x9e22_0000, SD, &[F(0), X(5)]);
    /// Converts from an unsigned integer of 32 bits.
    UCVTF_W [] = form("ucvtf {0}, {1}", 0x1e23_0000, SD, &[F(0), W(5)]);
    /// Converts from an unsigned integer of 64 bits.
    UCVTF_X [] = form("ucvtf {0}, {1}", 0x9e23_0000, SD, &[F(0), X(5)]);
    /// The bits of a general register; the rest is cleared.
    FMOV_TO_FLOAT [] = form("fmov {0}, {1}", 0x1e27_0000, BIT_FIELD, &[F(0), R(5)]);
    /// The low bits of a float register.
    FMOV_FROM_FLOAT [] = form("fmov {0}, {1}", 0x1e26_0000, BIT_FIELD, &[R(0), F(5)]);
    /// A simple float constant.
    FMOV_IMM [CHEAP] = form("fmov {0}, {1}", 0x1e20_1000, SD, &[F(0), Float]);
    /// Clears a whole float register.
    FZERO [CHEAP] = form("movi {0}.2d, #0", 0x6f00_e400, SHAPELESS, &[V(0)]);
    /// Compares.
    FCMP [WRITES_FLAGS] = form("fcmp {0}, {1}", 0x1e20_2000, SD, &[F(5), F(16)]);
    /// Compares with zero.
    FCMP_ZERO [WRITES_FLAGS] = form("fcmp {0}, #0.0", 0x1e20_2008, SD, &[F(5)]);
    /// [`CCMP`] for floats.
    FCCMP [READS_FLAGS WRITES_FLAGS] = form("fccmp {0}, {1}, {2}, {3}", 0x1e20_0400, SD, &[F(5), F(16), NZCV, COND]);
    /// [`CSEL`] for floats.
    FCSEL [READS_FLAGS] = form("fcsel {0}, {1}, {2}, {3}", 0x1e20_0c00, SD, &[F(0), F(5), F(16), COND]);
    /// Copies a whole float register.
    MOV_VECTOR [] = form("mov {0}.16b, {1}.16b", 0x4ea0_1c00, SHAPELESS, &[V(0), VTwice]);
    /// The number of set bits in each of the low eight bytes.
    BIT_COUNTS [] = form("cnt {0}.8b, {1}.8b", 0x0e20_5800, SHAPELESS, &[V(0), V(5)]);
    /// The sum of the low eight bytes; the rest is cleared.
    SUM_BYTES [] = form("addv {0}, {1}.8b", 0x0e31_b800, SHAPELESS, &[FSized(0, 8), V(5)]);
    /// `a`, with the bits of `b` where `c` is set.
    INSERT_BITS [TIED] = form("bit {0}.8b, {2}.8b, {3}.8b", 0x2ea0_1c00, SHAPELESS, &[V(0), Same, V(5), V(16)]);

    // Addresses.

    /// The page of a symbol.
    ADRP [CHEAP] = form("adrp {0}, {1}", 0x9000_0000, X_ONLY, &[X(0), Relocated(&PAGE)]);
    /// The page of a symbol's GOT slot.
    ADRP_GOT [] = form("adrp {0}, {1}", 0x9000_0000, X_ONLY, &[X(0), Relocated(&GOT_PAGE)]);
    /// The page of a thread-local variable's GOT slot.
    ADRP_GOT_TP [] = form("adrp {0}, {1}", 0x9000_0000, X_ONLY, &[X(0), Relocated(&GOT_TP_PAGE)]);
    /// The page of a TLS descriptor.
    ADRP_DESCRIPTOR [] = form("adrp {0}, {1}", 0x9000_0000, X_ONLY, &[X(0), Relocated(&DESCRIPTOR_PAGE)]);
    /// Adds a symbol's place in its page.
    ADD_LOW [] = form("add {0}, {1}, {2}", 0x9100_0000, X_ONLY, &[X(0), X(5), Relocated(&LOW)]);
    /// Adds the high part of an offset from the thread pointer.
    ADD_TP_HIGH [] = form("add {0}, {1}, {2}", 0x9140_0000, X_ONLY, &[X(0), X(5), Relocated(&TP_HIGH)]);
    /// Adds the low part of it.
    ADD_TP_LOW [] = form("add {0}, {1}, {2}", 0x9100_0000, X_ONLY, &[X(0), X(5), Relocated(&TP_LOW)]);
    /// Adds a TLS descriptor's place in its page.
    ADD_DESCRIPTOR [] = form("add {0}, {1}, {2}", 0x9100_0000, X_ONLY, &[X(0), X(5), Relocated(&DESCRIPTOR_LOW)]);
    /// Reads a symbol's GOT slot.
    LDR_GOT [] = form("ldr {0}, [{1}, {2}]", 0xf940_0000, X_ONLY, &[X(0), X(5), Relocated(&GOT_LOW)]);
    /// Reads a thread-local variable's GOT slot.
    LDR_GOT_TP [] = form("ldr {0}, [{1}, {2}]", 0xf940_0000, X_ONLY, &[X(0), X(5), Relocated(&GOT_TP_LOW)]);
    /// Reads the function of a TLS descriptor.
    LDR_DESCRIPTOR [] = form("ldr {0}, [{1}, {2}]", 0xf940_0000, X_ONLY, &[X(0), X(5), Relocated(&DESCRIPTOR_LOAD)]);
    /// Calls that function.
    BLR_DESCRIPTOR [EFFECTS] = form(".tlsdesccall {1}\n\tblr\t{0}", 0xd63f_0000, X_ONLY, &[X(5), Relocated(&DESCRIPTOR_CALL)]);
    /// The thread pointer.
    MRS_TP [CHEAP] = form("mrs {0}, TPIDR_EL0", 0xd53b_d040, X_ONLY, &[X(0)]);

    // Control. A conditional branch has a second edge, which it falls through to.

    /// Jumps.
    B [TERMINATOR] = form("b {0}", 0x1400_0000, SHAPELESS, &[Destination(&JUMP, 0, 26)]);
    /// Branches if the test passes.
    B_COND [TERMINATOR READS_FLAGS] = form("b.{0} {1}", 0x5400_0000, SHAPELESS, &[Test(0), NEAR]);
    /// Branches on zero.
    CBZ [TERMINATOR] = form("cbz {0}, {1}", 0x3400_0000, WX, &[R(0), NEAR]);
    /// Branches on not zero.
    CBNZ [TERMINATOR] = form("cbnz {0}, {1}", 0x3500_0000, WX, &[R(0), NEAR]);
    /// Branches on a clear bit.
    TBZ [TERMINATOR] = form("tbz {0}, {1}, {2}", 0x3600_0000, TESTED, &[R(0), TestedBit, Destination(&TEST, 5, 14)]);
    /// Branches on a set bit.
    TBNZ [TERMINATOR] = form("tbnz {0}, {1}, {2}", 0x3700_0000, TESTED, &[R(0), TestedBit, Destination(&TEST, 5, 14)]);
    /// Jumps to an address.
    BR [TERMINATOR] = form("br {0}", 0xd61f_0000, SHAPELESS, &[X(5)]);
    /// Calls.
    BL [CALL EFFECTS] = form("bl {0}", 0x9400_0000, SHAPELESS, &[Destination(&CALL, 0, 26)]);
    /// Calls an address.
    BLR [CALL EFFECTS] = form("blr {0}", 0xd63f_0000, SHAPELESS, &[X(5)]);
    /// Returns.
    RET [TERMINATOR] = form("ret", 0xd65f_03c0, SHAPELESS, &[]);
    /// Raises a breakpoint exception.
    BRK [EFFECTS] = form("brk {0}", 0xd420_0000, SHAPELESS, &[Unsigned(5, 16)]);
    /// Does nothing.
    NOP [EFFECTS] = form("nop", 0xd503_201f, SHAPELESS, &[]);
    /// Lets an indirect call land here.
    BTI_C [EFFECTS] = form("bti c", 0xd503_245f, SHAPELESS, &[]);
    /// Lets an indirect jump land here.
    BTI_J [EFFECTS] = form("bti j", 0xd503_249f, SHAPELESS, &[]);
    /// Signs the link register, with the stack pointer as the salt.
    PACIASP [EFFECTS] = form("paciasp", 0xd503_233f, SHAPELESS, &[]);
    /// Checks that signature, and removes it.
    AUTIASP [EFFECTS] = form("autiasp", 0xd503_23bf, SHAPELESS, &[]);
    /// Signs with the other key.
    PACIBSP [EFFECTS] = form("pacibsp", 0xd503_237f, SHAPELESS, &[]);
    /// Checks that signature.
    AUTIBSP [EFFECTS] = form("autibsp", 0xd503_23ff, SHAPELESS, &[]);
    /// `x30 = x30` without its signature.
    XPACLRI [EFFECTS] = form("xpaclri", 0xd503_20ff, SHAPELESS, &[]);

    // These become several instructions after register allocation.

    /// `= #value`: exactly those 64 bits, in one or two instructions.
    CONSTANT [CHEAP] = EXPANDED;
    /// The same, in three or four.
    LONG_CONSTANT [] = EXPANDED;
    /// `= #bits`, by way of a general register.
    FLOAT_CONSTANT [CHEAP] = EXPANDED;
    /// `= Symbol`: loads a float register from the pool.
    POOL_CONSTANT [CHEAP] = EXPANDED;
    /// `= Symbol`: its address, from its page.
    ADDRESS [CHEAP] = EXPANDED;
    /// `= Symbol`: its address, from the GOT.
    GOT_ADDRESS [CHEAP] = EXPANDED;
    /// `x0 = Symbol, Clobbers`: the offset from the thread pointer, through a TLS descriptor.
    TLS_OFFSET [WRITES_FLAGS] = EXPANDED;
    /// [`CSEL`] for whole float registers.
    SELECT_VECTOR [READS_FLAGS TIED] = EXPANDED;
    /// `old, new = address, value, #operation`: a read-modify-write from exclusive accesses.
    ATOMIC_LOOP [LOADS STORES EFFECTS EARLY WRITES_FLAGS] = EXPANDED;
    /// `old = address, expected, new`, likewise.
    CAS_LOOP [LOADS STORES EFFECTS EARLY WRITES_FLAGS] = EXPANDED;
}
