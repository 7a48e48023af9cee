//! The scalar instructions, each described once. Operands are results, then inputs, named `a`, `b`, `c`.

use extant_asm::forms::{Form, SHAPELESS, Variant, variant};
use extant_mir::Shape;

use crate::fields::Field::*;
use crate::fields::{Field, Reach, VD, VM, VN};
use crate::relocations::*;

const fn form(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    Form { template, bits, variants: SHAPELESS, fields }
}

const fn float(template: &'static str, bits: u32, fields: &'static [Field]) -> Form<Field> {
    const PRECISIONS: &[Variant] = &[variant(Shape::S32, 0, ".f32"), variant(Shape::S64, 1 << 8, ".f64")];
    Form { template, bits, variants: PRECISIONS, fields }
}

const EXPANDED: Form<Field> = form("", 0, &[]);

const UNARY: &[Field] = &[R(12), Flexible];
const BINARY: &[Field] = &[R(12), R(16), Flexible];
const UNARY_IF: &[Field] = &[R(12), Same(0), Flexible, Test];
const BINARY_IF: &[Field] = &[R(12), Same(0), R(16), Flexible, Test];
const PRODUCT: &[Field] = &[R(16), R(0), R(8)];
const ACCUMULATE: &[Field] = &[F(VD), Same(0), F(VN), F(VM)];

extant_mir::instructions! {
    table: 1;
    rows: Form<Field>;

    // Data processing. The last operand is a flexible one.

    /// `a & b`.
    AND [] = form("and {0}, {1}, {2}", 0xe000_0000, BINARY);
    /// `a ^ b`.
    EOR [] = form("eor {0}, {1}, {2}", 0xe020_0000, BINARY);
    /// `a - b`.
    SUB [] = form("sub {0}, {1}, {2}", 0xe040_0000, BINARY);
    /// `b - a`.
    RSB [] = form("rsb {0}, {1}, {2}", 0xe060_0000, BINARY);
    /// `a + b`. `a` may be a slot.
    ADD [CHEAP] = form("add {0}, {1}, {2}", 0xe080_0000, BINARY);
    /// `a | b`.
    ORR [] = form("orr {0}, {1}, {2}", 0xe180_0000, BINARY);
    /// `a & !b`.
    BIC [] = form("bic {0}, {1}, {2}", 0xe1c0_0000, BINARY);
    /// `a`.
    MOV [CHEAP] = form("mov {0}, {1}", 0xe1a0_0000, UNARY);
    /// `!a`.
    MVN [CHEAP] = form("mvn {0}, {1}", 0xe1e0_0000, UNARY);
    /// `a + b + carry`.
    ADC [READS_FLAGS] = form("adc {0}, {1}, {2}", 0xe0a0_0000, BINARY);
    /// `a - b - borrow`.
    SBC [READS_FLAGS] = form("sbc {0}, {1}, {2}", 0xe0c0_0000, BINARY);
    /// `b - a - borrow`.
    RSC [READS_FLAGS] = form("rsc {0}, {1}, {2}", 0xe0e0_0000, BINARY);

    // The same, setting the flags.

    /// [`AND`].
    ANDS [WRITES_FLAGS] = form("ands {0}, {1}, {2}", 0xe010_0000, BINARY);
    /// [`EOR`].
    EORS [WRITES_FLAGS] = form("eors {0}, {1}, {2}", 0xe030_0000, BINARY);
    /// [`SUB`].
    SUBS [WRITES_FLAGS] = form("subs {0}, {1}, {2}", 0xe050_0000, BINARY);
    /// [`RSB`].
    RSBS [WRITES_FLAGS] = form("rsbs {0}, {1}, {2}", 0xe070_0000, BINARY);
    /// [`ADD`].
    ADDS [WRITES_FLAGS] = form("adds {0}, {1}, {2}", 0xe090_0000, BINARY);
    /// [`ORR`].
    ORRS [WRITES_FLAGS] = form("orrs {0}, {1}, {2}", 0xe190_0000, BINARY);
    /// [`BIC`].
    BICS [WRITES_FLAGS] = form("bics {0}, {1}, {2}", 0xe1d0_0000, BINARY);
    /// [`MOV`].
    MOVS [WRITES_FLAGS] = form("movs {0}, {1}", 0xe1b0_0000, UNARY);
    /// [`SBC`].
    SBCS [READS_FLAGS WRITES_FLAGS] = form("sbcs {0}, {1}, {2}", 0xe0d0_0000, BINARY);
    /// [`RSC`].
    RSCS [READS_FLAGS WRITES_FLAGS] = form("rscs {0}, {1}, {2}", 0xe0f0_0000, BINARY);
    /// The flags of `a & b`.
    TST [WRITES_FLAGS] = form("tst {0}, {1}", 0xe110_0000, &[R(16), Flexible]);
    /// The flags of `a - b`.
    CMP [WRITES_FLAGS] = form("cmp {0}, {1}", 0xe150_0000, &[R(16), Flexible]);
    /// The flags of `a + b`.
    CMN [WRITES_FLAGS] = form("cmn {0}, {1}", 0xe170_0000, &[R(16), Flexible]);

    // The same, only if a test passes. The first input is the result otherwise.

    /// [`AND`].
    AND_IF [READS_FLAGS TIED] = form("and{4} {0}, {2}, {3}", 0x0000_0000, BINARY_IF);
    /// [`EOR`].
    EOR_IF [READS_FLAGS TIED] = form("eor{4} {0}, {2}, {3}", 0x0020_0000, BINARY_IF);
    /// [`SUB`].
    SUB_IF [READS_FLAGS TIED] = form("sub{4} {0}, {2}, {3}", 0x0040_0000, BINARY_IF);
    /// [`RSB`].
    RSB_IF [READS_FLAGS TIED] = form("rsb{4} {0}, {2}, {3}", 0x0060_0000, BINARY_IF);
    /// [`ADD`].
    ADD_IF [READS_FLAGS TIED] = form("add{4} {0}, {2}, {3}", 0x0080_0000, BINARY_IF);
    /// [`ORR`].
    ORR_IF [READS_FLAGS TIED] = form("orr{4} {0}, {2}, {3}", 0x0180_0000, BINARY_IF);
    /// [`BIC`].
    BIC_IF [READS_FLAGS TIED] = form("bic{4} {0}, {2}, {3}", 0x01c0_0000, BINARY_IF);
    /// [`MOV`].
    MOV_IF [READS_FLAGS TIED] = form("mov{3} {0}, {2}", 0x01a0_0000, UNARY_IF);
    /// [`MVN`].
    MVN_IF [READS_FLAGS TIED] = form("mvn{3} {0}, {2}", 0x01e0_0000, UNARY_IF);
    /// [`MOV_IF`] of a plain register, so that either input can be the one that is overwritten.
    SELECT [READS_FLAGS TIED COMMUTES] = form("mov{3} {0}, {2}", 0x01a0_0000, &[R(12), Same(0), R(0), Test]);
    /// [`CMP`]; the flags stay otherwise.
    CMP_IF [READS_FLAGS WRITES_FLAGS] = form("cmp{2} {0}, {1}", 0x0150_0000, &[R(16), Flexible, Test]);
    /// [`CMN`], likewise.
    CMN_IF [READS_FLAGS WRITES_FLAGS] = form("cmn{2} {0}, {1}", 0x0170_0000, &[R(16), Flexible, Test]);

    // Moves, extensions and bit fields.

    /// Reads or writes the stack pointer.
    MOV_SP [EFFECTS LOADS STORES] = form("mov {0}, {1}", 0xe1a0_0000, &[R(12), R(0)]);
    /// 16 bits among zeros.
    MOVW [CHEAP] = form("movw {0}, {1}", 0xe300_0000, &[R(12), Wide]);
    /// `a` with its top half replaced.
    MOVT [TIED] = form("movt {0}, {2}", 0xe340_0000, &[R(12), Same(0), Wide]);
    /// A signed byte of `a`, rotated first.
    SXTB [] = form("sxtb {0}, {1}{2}", 0xe6af_0070, &[R(12), R(0), Rotation]);
    /// `a` plus the [`SXTB`] of `b`.
    SXTAB [] = form("sxtab {0}, {1}, {2}{3}", 0xe6a0_0070, &[R(12), R(16), R(0), Rotation]);
    /// A signed halfword of `a`, rotated first.
    SXTH [] = form("sxth {0}, {1}{2}", 0xe6bf_0070, &[R(12), R(0), Rotation]);
    /// `a` plus the [`SXTH`] of `b`.
    SXTAH [] = form("sxtah {0}, {1}, {2}{3}", 0xe6b0_0070, &[R(12), R(16), R(0), Rotation]);
    /// An unsigned byte of `a`, rotated first.
    UXTB [] = form("uxtb {0}, {1}{2}", 0xe6ef_0070, &[R(12), R(0), Rotation]);
    /// `a` plus the [`UXTB`] of `b`.
    UXTAB [] = form("uxtab {0}, {1}, {2}{3}", 0xe6e0_0070, &[R(12), R(16), R(0), Rotation]);
    /// An unsigned halfword of `a`, rotated first.
    UXTH [] = form("uxth {0}, {1}{2}", 0xe6ff_0070, &[R(12), R(0), Rotation]);
    /// `a` plus the [`UXTH`] of `b`.
    UXTAH [] = form("uxtah {0}, {1}, {2}{3}", 0xe6f0_0070, &[R(12), R(16), R(0), Rotation]);
    /// A field of `a`, extended with zeros.
    UBFX [] = form("ubfx {0}, {1}, {2}", 0xe7e0_0050, &[R(12), R(0), Extract]);
    /// A field of `a`, extended with its sign.
    SBFX [] = form("sbfx {0}, {1}, {2}", 0xe7a0_0050, &[R(12), R(0), Extract]);
    /// `a`, with the low bits of `b` in a field.
    BFI [TIED] = form("bfi {0}, {2}, {3}", 0xe7c0_0010, &[R(12), Same(0), R(0), Insert]);
    /// `a`, with a field cleared.
    BFC [TIED] = form("bfc {0}, {2}", 0xe7c0_001f, &[R(12), Same(0), Insert]);
    /// `= #width, a`: the nearest signed number of that width.
    SSAT [] = form("ssat {0}, {1}, {2}", 0xe6a0_0010, &[R(12), Saturation(1), R(0)]);
    /// `= #width, a`: the nearest unsigned number of that width.
    USAT [] = form("usat {0}, {1}, {2}", 0xe6e0_0010, &[R(12), Saturation(0), R(0)]);
    /// Leading zeros.
    CLZ [] = form("clz {0}, {1}", 0xe16f_0f10, &[R(12), R(0)]);
    /// The bits in reverse.
    RBIT [] = form("rbit {0}, {1}", 0xe6ff_0f30, &[R(12), R(0)]);
    /// The bytes in reverse.
    REV [] = form("rev {0}, {1}", 0xe6bf_0f30, &[R(12), R(0)]);
    /// The bytes of each halfword swapped.
    REV16 [] = form("rev16 {0}, {1}", 0xe6bf_0fb0, &[R(12), R(0)]);
    /// The bytes of the low halfword swapped, and sign-extended.
    REVSH [] = form("revsh {0}, {1}", 0xe6ff_0fb0, &[R(12), R(0)]);
    /// `a + b`, saturated.
    QADD [] = form("qadd {0}, {1}, {2}", 0xe100_0050, &[R(12), R(0), R(16)]);
    /// `a - b`, saturated.
    QSUB [] = form("qsub {0}, {1}, {2}", 0xe120_0050, &[R(12), R(0), R(16)]);

    // Multiplication and division.

    /// `a * b`.
    MUL [] = form("mul {0}, {1}, {2}", 0xe000_0090, PRODUCT);
    /// `c + a * b`.
    MLA [] = form("mla {0}, {1}, {2}, {3}", 0xe020_0090, &[R(16), R(0), R(8), R(12)]);
    /// `c - a * b`.
    MLS [] = form("mls {0}, {1}, {2}, {3}", 0xe060_0090, &[R(16), R(0), R(8), R(12)]);
    /// `= a, b, #top of a, #top of b`: the product of two signed halfwords.
    SMUL_HALVES [] = form("smul{3}{4} {0}, {1}, {2}", 0xe160_0080, &[R(16), R(0), R(8), Half(5), Half(6)]);
    /// The same, plus a last input.
    SMLA_HALVES [] = form("smla{3}{4} {0}, {1}, {2}, {5}", 0xe100_0080, &[R(16), R(0), R(8), Half(5), Half(6), R(12)]);
    /// The high half of the signed product.
    SMMUL [] = form("smmul {0}, {1}, {2}", 0xe750_f010, PRODUCT);
    /// [`SMMUL`], plus `c`.
    SMMLA [] = form("smmla {0}, {1}, {2}, {3}", 0xe750_0010, &[R(16), R(0), R(8), R(12)]);
    /// `low, high = a, b`: the unsigned product.
    UMULL [] = form("umull {0}, {1}, {2}, {3}", 0xe080_0090, &[R(12), R(16), R(0), R(8)]);
    /// `low, high = low, high, a, b`: adds the unsigned product. Both results are tied.
    UMLAL [] = form("umlal {0}, {1}, {4}, {5}", 0xe0a0_0090, &[R(12), R(16), Same(0), Same(1), R(0), R(8)]);
    /// `low, high = a, b`: the signed product.
    SMULL [] = form("smull {0}, {1}, {2}, {3}", 0xe0c0_0090, &[R(12), R(16), R(0), R(8)]);
    /// `low, high = low, high, a, b`: adds the signed product. Both results are tied.
    SMLAL [] = form("smlal {0}, {1}, {4}, {5}", 0xe0e0_0090, &[R(12), R(16), Same(0), Same(1), R(0), R(8)]);
    /// The signed quotient.
    SDIV [TRAPS] = form("sdiv {0}, {1}, {2}", 0xe710_f010, PRODUCT);
    /// The unsigned quotient.
    UDIV [TRAPS] = form("udiv {0}, {1}, {2}", 0xe730_f010, PRODUCT);

    // Loads and stores.

    /// Loads a word.
    LDR [LOADS TRAPS] = form("ldr {0}, {1}", 0xe410_0000, &[R(12), Address(Reach::Word)]);
    /// Loads an unsigned byte.
    LDRB [LOADS TRAPS] = form("ldrb {0}, {1}", 0xe450_0000, &[R(12), Address(Reach::Word)]);
    /// Loads an unsigned halfword.
    LDRH [LOADS TRAPS] = form("ldrh {0}, {1}", 0xe010_00b0, &[R(12), Address(Reach::Half)]);
    /// Loads a signed byte.
    LDRSB [LOADS TRAPS] = form("ldrsb {0}, {1}", 0xe010_00d0, &[R(12), Address(Reach::Half)]);
    /// Loads a signed halfword.
    LDRSH [LOADS TRAPS] = form("ldrsh {0}, {1}", 0xe010_00f0, &[R(12), Address(Reach::Half)]);
    /// `= value, address`: stores a word.
    STR [STORES TRAPS] = form("str {0}, {1}", 0xe400_0000, &[R(12), Address(Reach::Word)]);
    /// Stores a byte.
    STRB [STORES TRAPS] = form("strb {0}, {1}", 0xe440_0000, &[R(12), Address(Reach::Word)]);
    /// Stores a halfword.
    STRH [STORES TRAPS] = form("strh {0}, {1}", 0xe000_00b0, &[R(12), Address(Reach::Half)]);
    /// `new base, value = address`: [`LDR`] that updates its base.
    LDR_UPDATE [LOADS TRAPS TIED] = form("ldr {1}, {2}", 0xe410_0000, &[Same(0), R(12), UpdatedAddress(Reach::Word)]);
    /// `new base, value = address`: [`LDRB`] that updates its base.
    LDRB_UPDATE [LOADS TRAPS TIED] = form("ldrb {1}, {2}", 0xe450_0000, &[Same(0), R(12), UpdatedAddress(Reach::Word)]);
    /// `new base, value = address`: [`LDRH`] that updates its base.
    LDRH_UPDATE [LOADS TRAPS TIED] = form("ldrh {1}, {2}", 0xe010_00b0, &[Same(0), R(12), UpdatedAddress(Reach::Half)]);
    /// `new base, value = address`: [`LDRSB`] that updates its base.
    LDRSB_UPDATE [LOADS TRAPS TIED] = form("ldrsb {1}, {2}", 0xe010_00d0, &[Same(0), R(12), UpdatedAddress(Reach::Half)]);
    /// `new base, value = address`: [`LDRSH`] that updates its base.
    LDRSH_UPDATE [LOADS TRAPS TIED] = form("ldrsh {1}, {2}", 0xe010_00f0, &[Same(0), R(12), UpdatedAddress(Reach::Half)]);
    /// `new base = address, value`: [`STR`] that updates its base.
    STR_UPDATE [STORES TRAPS TIED] = form("str {2}, {1}", 0xe400_0000, &[Same(0), UpdatedAddress(Reach::Word), R(12)]);
    /// `new base = address, value`: [`STRB`] that updates its base.
    STRB_UPDATE [STORES TRAPS TIED] = form("strb {2}, {1}", 0xe440_0000, &[Same(0), UpdatedAddress(Reach::Word), R(12)]);
    /// `new base = address, value`: [`STRH`] that updates its base.
    STRH_UPDATE [STORES TRAPS TIED] = form("strh {2}, {1}", 0xe000_00b0, &[Same(0), UpdatedAddress(Reach::Half), R(12)]);
    /// Loads an even register and the next.
    LDRD [LOADS TRAPS] = form("ldrd {0}, {1}", 0xe000_00d0, &[Pair(12), Address(Reach::Half)]);
    /// Stores an even register and the next.
    STRD [STORES TRAPS] = form("strd {0}, {1}", 0xe000_00f0, &[Pair(12), Address(Reach::Half)]);
    /// Loads registers from an address up.
    LDM [LOADS TRAPS] = form("ldm {0}, {1}", 0xe890_0000, &[R(16), List]);
    /// Loads registers from the word after an address up.
    LDMIB [LOADS TRAPS] = form("ldmib {0}, {1}", 0xe990_0000, &[R(16), List]);
    /// Stores registers from an address up.
    STM [STORES TRAPS] = form("stm {0}, {1}", 0xe880_0000, &[R(16), List]);
    /// Stores registers from the word after an address up.
    STMIB [STORES TRAPS] = form("stmib {0}, {1}", 0xe980_0000, &[R(16), List]);
    /// Pushes two or more registers.
    PUSH [STORES TRAPS] = form("push {0}", 0xe92d_0000, &[List]);
    /// Pops two or more registers.
    POP [LOADS TRAPS] = form("pop {0}", 0xe8bd_0000, &[List]);
    /// Loads a float register.
    VLDR [LOADS TRAPS] = float("vldr {0}, {1}", 0xec10_0a00, &[F(VD), Address(Reach::Float)]);
    /// Stores a float register.
    VSTR [STORES TRAPS] = float("vstr {0}, {1}", 0xec00_0a00, &[F(VD), Address(Reach::Float)]);
    /// `new base, value = base`: loads an S register, and steps past it.
    VLDR_NEXT [LOADS TRAPS TIED] = form("vldmia {2}!, {{1}}", 0xecb0_0a01, &[Same(0), S(VD), R(16)]);
    /// `new base = base, value`: stores an S register, and steps past it.
    VSTR_NEXT [STORES TRAPS TIED] = form("vstmia {1}!, {{2}}", 0xeca0_0a01, &[Same(0), R(16), S(VD)]);
    /// Pushes D registers.
    VPUSH [STORES TRAPS] = form("vpush {0}", 0xed2d_0b00, &[FloatList]);
    /// Pops D registers.
    VPOP [LOADS TRAPS] = form("vpop {0}", 0xecbd_0b00, &[FloatList]);
    /// Prefetches data.
    PLD [EFFECTS] = form("pld {0}", 0xf450_f000, &[Address(Reach::Word)]);

    // Atomics.

    /// Loads a word, and starts an exclusive access.
    LDREX [LOADS STORES EFFECTS] = form("ldrex {0}, [{1}]", 0xe190_0f9f, &[R(12), R(16)]);
    /// `failed = value, address`: stores a word, and ends an exclusive access.
    STREX [LOADS STORES EFFECTS] = form("strex {0}, {1}, [{2}]", 0xe180_0f90, &[R(12), R(0), R(16)]);
    /// Loads a byte, and starts an exclusive access.
    LDREXB [LOADS STORES EFFECTS] = form("ldrexb {0}, [{1}]", 0xe1d0_0f9f, &[R(12), R(16)]);
    /// `failed = value, address`: stores a byte, and ends an exclusive access.
    STREXB [LOADS STORES EFFECTS] = form("strexb {0}, {1}, [{2}]", 0xe1c0_0f90, &[R(12), R(0), R(16)]);
    /// Loads a halfword, and starts an exclusive access.
    LDREXH [LOADS STORES EFFECTS] = form("ldrexh {0}, [{1}]", 0xe1f0_0f9f, &[R(12), R(16)]);
    /// `failed = value, address`: stores a halfword, and ends an exclusive access.
    STREXH [LOADS STORES EFFECTS] = form("strexh {0}, {1}, [{2}]", 0xe1e0_0f90, &[R(12), R(0), R(16)]);
    /// Loads two words, and starts an exclusive access.
    LDREXD [LOADS STORES EFFECTS] = form("ldrexd {0}, [{1}]", 0xe1b0_0f9f, &[Pair(12), R(16)]);
    /// `failed = value, address`: stores two words, and ends an exclusive access.
    STREXD [LOADS STORES EFFECTS] = form("strexd {0}, {1}, [{2}]", 0xe1a0_0f90, &[R(12), Pair(0), R(16)]);
    /// Ends an exclusive access without a store.
    CLREX [EFFECTS] = form("clrex", 0xf57f_f01f, &[]);
    /// Orders all accesses.
    DMB [LOADS STORES EFFECTS] = form("dmb ish", 0xf57f_f05b, &[]);
    /// The same before ARMv7, given a zero.
    DMB_V6 [LOADS STORES EFFECTS] = form("mcr p15, #0, {0}, c7, c10, #5", 0xee07_0fba, &[R(12)]);
    /// The thread pointer.
    READ_TP [CHEAP] = form("mrc p15, #0, {0}, c13, c0, #3", 0xee1d_0f70, &[R(12)]);

    // Floats.

    /// `a + b`.
    FADD [] = float("vadd{s} {0}, {1}, {2}", 0xee30_0a00, &[F(VD), F(VN), F(VM)]);
    /// `a - b`.
    FSUB [] = float("vsub{s} {0}, {1}, {2}", 0xee30_0a40, &[F(VD), F(VN), F(VM)]);
    /// `a * b`.
    FMUL [] = float("vmul{s} {0}, {1}, {2}", 0xee20_0a00, &[F(VD), F(VN), F(VM)]);
    /// `-(a * b)`.
    FNMUL [] = float("vnmul{s} {0}, {1}, {2}", 0xee20_0a40, &[F(VD), F(VN), F(VM)]);
    /// `a / b`.
    FDIV [TRAPS] = float("vdiv{s} {0}, {1}, {2}", 0xee80_0a00, &[F(VD), F(VN), F(VM)]);
    /// `a + b * c`, rounded twice.
    FMLA [TIED] = float("vmla{s} {0}, {2}, {3}", 0xee00_0a00, ACCUMULATE);
    /// `a - b * c`, rounded twice.
    FMLS [TIED] = float("vmls{s} {0}, {2}, {3}", 0xee00_0a40, ACCUMULATE);
    /// `a + b * c`, rounded once.
    FMA [TIED] = float("vfma{s} {0}, {2}, {3}", 0xeea0_0a00, ACCUMULATE);
    /// `a`.
    VMOV [] = float("vmov{s} {0}, {1}", 0xeeb0_0a40, &[F(VD), F(VM)]);
    /// Clears the sign.
    FABS [] = float("vabs{s} {0}, {1}", 0xeeb0_0ac0, &[F(VD), F(VM)]);
    /// Flips the sign.
    FNEG [] = float("vneg{s} {0}, {1}", 0xeeb1_0a40, &[F(VD), F(VM)]);
    /// The square root.
    FSQRT [TRAPS] = float("vsqrt{s} {0}, {1}", 0xeeb1_0ac0, &[F(VD), F(VM)]);
    /// [`MOV_IF`] for floats.
    VMOV_IF [READS_FLAGS TIED COMMUTES] = float("vmov{3}{s} {0}, {2}", 0x0eb0_0a40, &[F(VD), Same(0), F(VM), Test]);
    /// A simple float constant.
    VMOV_IMM [CHEAP] = float("vmov{s} {0}, {1}", 0xeeb0_0a00, &[F(VD), Field::Float]);
    /// The bits of a general register.
    VMOV_TO_S [] = form("vmov {0}, {1}", 0xee00_0a10, &[S(VN), R(12)]);
    /// The bits of an S register.
    VMOV_FROM_S [] = form("vmov {0}, {1}", 0xee10_0a10, &[R(12), S(VN)]);
    /// `= low, high`.
    VMOV_TO_D [] = form("vmov {0}, {1}, {2}", 0xec40_0b10, &[D(VM), R(12), R(16)]);
    /// `low, high =`.
    VMOV_FROM_D [] = form("vmov {0}, {1}, {2}", 0xec50_0b10, &[R(12), R(16), D(VM)]);
    /// Single to double.
    VCVT_WIDEN [] = form("vcvt.f64.f32 {0}, {1}", 0xeeb7_0ac0, &[D(VD), S(VM)]);
    /// Double to single.
    VCVT_NARROW [] = form("vcvt.f32.f64 {0}, {1}", 0xeeb7_0bc0, &[S(VD), D(VM)]);
    /// To a signed integer in an S register, saturating.
    VCVT_TO_SIGNED [] = float("vcvt.s32{s} {0}, {1}", 0xeebd_0ac0, &[S(VD), F(VM)]);
    /// To an unsigned one.
    VCVT_TO_UNSIGNED [] = float("vcvt.u32{s} {0}, {1}", 0xeebc_0ac0, &[S(VD), F(VM)]);
    /// From a signed integer in an S register.
    VCVT_FROM_SIGNED [] = float("vcvt{s}.s32 {0}, {1}", 0xeeb8_0ac0, &[F(VD), S(VM)]);
    /// From an unsigned one.
    VCVT_FROM_UNSIGNED [] = float("vcvt{s}.u32 {0}, {1}", 0xeeb8_0a40, &[F(VD), S(VM)]);
    /// Compares, into the float status register.
    VCMP [EFFECTS] = float("vcmp{s} {0}, {1}", 0xeeb4_0a40, &[F(VD), F(VM)]);
    /// Compares with zero, likewise.
    VCMP_ZERO [EFFECTS] = float("vcmp{s} {0}, #0", 0xeeb5_0a40, &[F(VD)]);
    /// Copies the flags from there.
    VMRS [WRITES_FLAGS] = form("vmrs APSR_nzcv, fpscr", 0xeef1_fa10, &[]);

    // Control. A conditional branch has a second edge, which it falls through to.

    /// Jumps.
    B [TERMINATOR] = form("b {0}", 0xea00_0000, &[Destination(&JUMP)]);
    /// Branches if the test passes.
    B_COND [TERMINATOR READS_FLAGS] = form("b{0} {1}", 0x0a00_0000, &[Test, Destination(&JUMP)]);
    /// Jumps to an address, in either instruction set.
    BX [TERMINATOR] = form("bx {0}", 0xe12f_ff10, &[R(0)]);
    /// Jumps to `a + b`.
    ADD_PC [TERMINATOR] = form("add pc, {0}, {1}", 0xe080_f000, &[R(16), R(0)]);
    /// Calls.
    BL [EFFECTS CALL] = form("bl {0}", 0xeb00_0000, &[Destination(&CALL)]);
    /// Calls an address.
    BLX [EFFECTS CALL] = form("blx {0}", 0xe12f_ff30, &[R(0)]);
    /// An undefined instruction.
    TRAP [EFFECTS] = form("udf #65006", 0xe7ff_defe, &[]);
    /// A breakpoint.
    BKPT [EFFECTS] = form("bkpt #0", 0xe120_0070, &[]);

    // Literals: words of data among the code. Those that are distances count from the word itself.

    /// A number.
    WORD [EFFECTS] = form(".long {0}", 0x0000_0000, &[Number]);
    /// An address.
    WORD_ABSOLUTE [EFFECTS] = form(".long {0}", 0x0000_0000, &[Relocated(&ABSOLUTE)]);
    /// The distance to a symbol.
    WORD_RELATIVE [EFFECTS] = form(".long {0}-.", 0x0000_0000, &[Relocated(&RELATIVE)]);
    /// The distance to a GOT slot.
    WORD_GOT [EFFECTS] = form(".long {0}", 0x0000_0000, &[Relocated(&GOT)]);
    /// The distance to the argument of `__tls_get_addr`.
    WORD_TLS_INDEX [EFFECTS] = form(".long {0}", 0x0000_0000, &[Relocated(&TLS_INDEX)]);
    /// The distance to the GOT slot of a thread-local variable.
    WORD_GOT_TP [EFFECTS] = form(".long {0}", 0x0000_0000, &[Relocated(&GOT_TP)]);
    /// An offset from the thread pointer.
    WORD_TP [EFFECTS] = form(".long {0}", 0x0000_0000, &[Relocated(&TP)]);

    // These become other instructions after register allocation.

    /// `= #value`, in two instructions or from a literal.
    CONSTANT [CHEAP] = EXPANDED;
    /// `= number or Symbol, #row`: loads the literal that the opcode at that row makes.
    LITERAL [CHEAP] = EXPANDED;
    /// `= #bits`: loads an S or a D register, by the shape, from literals.
    FLOAT_LITERAL [CHEAP] = EXPANDED;
    /// `= #low, #high`: the same for both halves of a Q register.
    QUAD_LITERAL [CHEAP] = EXPANDED;
    /// [`LITERAL`] for a distance, giving the address that it leads to.
    PC_RELATIVE [CHEAP] = EXPANDED;
    /// The same, giving the word at that address.
    PC_INDIRECT [CHEAP] = EXPANDED;
    /// `= a, b or #0, #whether unordered counts as equal`: compares floats, into the flags.
    FCMP [WRITES_FLAGS] = EXPANDED;
    /// `old, new, status = address, value, #operation`: a read-modify-write from exclusive accesses.
    ATOMIC_LOOP [LOADS STORES EFFECTS EARLY WRITES_FLAGS] = EXPANDED;
    /// `old, status = address, expected, new`, likewise. `expected` is zero-extended.
    CAS_LOOP [LOADS STORES EFFECTS EARLY WRITES_FLAGS] = EXPANDED;
    /// `r4, r5, r12 = r6, r0, r1, r2, r3`: the same for two words, in those registers.
    CAS_PAIR_LOOP [LOADS STORES EFFECTS WRITES_FLAGS] = EXPANDED;
    /// `r0, r1 = address`: a volatile or atomic load of two words.
    LOAD_PAIR [LOADS STORES EFFECTS] = EXPANDED;
    /// `= r2, r3, address`: a volatile store of two words.
    STORE_PAIR [STORES EFFECTS] = EXPANDED;
}
