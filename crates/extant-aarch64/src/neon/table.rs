//! The vector instructions, each described once and named after its mnemonic. Operands are results, then inputs.
//!
//! An instruction that widens or narrows has the shape of its narrow side, and a shape of 128 bits means the high
//! half. Narrowing into the high half takes one more input, the low half, to which the result is tied.
//! An operand may be a Q register where the instruction reads only its low half.

use extant_asm::forms::{Form, form};

use super::fields::Field;
use super::fields::Field::*;
use super::shapes::*;

extant_asm::layouts! {$
    unary: " {0}, {1}", [V(0), V(5)];
    binary: " {0}, {1}, {2}", [V(0), V(5), V(16)];
    accumulate: " {0}, {2}, {3}", [V(0), Same, V(5), V(16)];
    long: "{s} {0}, {1}, {2}", [Wide(0), V(5), V(16)];
    long_accumulate: "{s} {0}, {2}, {3}", [Wide(0), Same, V(5), V(16)];
    narrow: "{s} {0}, {1}", [V(0), Wide(5)];
    narrow_shift: "{s} {0}, {1}, {2}", [V(0), Wide(5), Right];
    across: " {0}, {1}", [Scalar(0, 1), V(5)];
}

extant_mir::instructions! {
    table: 2;
    rows: Form<Field>;

    // Integers, lane by lane.
    VADD [COMMUTES] = binary!("add", 0x0e20_8400, BHSD);
    VSUB [] = binary!("sub", 0x2e20_8400, BHSD);
    VMUL [COMMUTES] = binary!("mul", 0x0e20_9c00, BHS);
    VPMUL [COMMUTES] = binary!("pmul", 0x2e20_9c00, B);
    VSQADD [COMMUTES] = binary!("sqadd", 0x0e20_0c00, BHSD);
    VUQADD [COMMUTES] = binary!("uqadd", 0x2e20_0c00, BHSD);
    VSQSUB [] = binary!("sqsub", 0x0e20_2c00, BHSD);
    VUQSUB [] = binary!("uqsub", 0x2e20_2c00, BHSD);
    VSHADD [COMMUTES] = binary!("shadd", 0x0e20_0400, BHS);
    VUHADD [COMMUTES] = binary!("uhadd", 0x2e20_0400, BHS);
    VSRHADD [COMMUTES] = binary!("srhadd", 0x0e20_1400, BHS);
    VURHADD [COMMUTES] = binary!("urhadd", 0x2e20_1400, BHS);
    VSHSUB [] = binary!("shsub", 0x0e20_2400, BHS);
    VUHSUB [] = binary!("uhsub", 0x2e20_2400, BHS);
    VSMAX [COMMUTES] = binary!("smax", 0x0e20_6400, BHS);
    VUMAX [COMMUTES] = binary!("umax", 0x2e20_6400, BHS);
    VSMIN [COMMUTES] = binary!("smin", 0x0e20_6c00, BHS);
    VUMIN [COMMUTES] = binary!("umin", 0x2e20_6c00, BHS);
    VSABD [COMMUTES] = binary!("sabd", 0x0e20_7400, BHS);
    VUABD [COMMUTES] = binary!("uabd", 0x2e20_7400, BHS);
    VSSHL [] = binary!("sshl", 0x0e20_4400, BHSD);
    VUSHL [] = binary!("ushl", 0x2e20_4400, BHSD);
    VSQSHL [] = binary!("sqshl", 0x0e20_4c00, BHSD);
    VUQSHL [] = binary!("uqshl", 0x2e20_4c00, BHSD);
    VSRSHL [] = binary!("srshl", 0x0e20_5400, BHSD);
    VURSHL [] = binary!("urshl", 0x2e20_5400, BHSD);
    VSQRSHL [] = binary!("sqrshl", 0x0e20_5c00, BHSD);
    VUQRSHL [] = binary!("uqrshl", 0x2e20_5c00, BHSD);
    VSQDMULH [COMMUTES] = binary!("sqdmulh", 0x0e20_b400, HS);
    VSQRDMULH [COMMUTES] = binary!("sqrdmulh", 0x2e20_b400, HS);
    VCMEQ [COMMUTES] = binary!("cmeq", 0x2e20_8c00, BHSD);
    VCMTST [COMMUTES] = binary!("cmtst", 0x0e20_8c00, BHSD);
    VCMGT [] = binary!("cmgt", 0x0e20_3400, BHSD);
    VCMGE [] = binary!("cmge", 0x0e20_3c00, BHSD);
    VCMHI [] = binary!("cmhi", 0x2e20_3400, BHSD);
    VCMHS [] = binary!("cmhs", 0x2e20_3c00, BHSD);
    VMLA [TIED] = accumulate!("mla", 0x0e20_9400, BHS);
    VMLS [TIED] = accumulate!("mls", 0x2e20_9400, BHS);
    VSABA [TIED] = accumulate!("saba", 0x0e20_7c00, BHS);
    VUABA [TIED] = accumulate!("uaba", 0x2e20_7c00, BHS);
    VSQRDMLAH [TIED] = accumulate!("sqrdmlah", 0x2e00_8400, HS);
    VSQRDMLSH [TIED] = accumulate!("sqrdmlsh", 0x2e00_8c00, HS);
    VABS [] = unary!("abs", 0x0e20_b800, BHSD);
    VNEG [] = unary!("neg", 0x2e20_b800, BHSD);
    VSQABS [] = unary!("sqabs", 0x0e20_7800, BHSD);
    VSQNEG [] = unary!("sqneg", 0x2e20_7800, BHSD);
    VCLS [] = unary!("cls", 0x0e20_4800, BHS);
    VCLZ [] = unary!("clz", 0x2e20_4800, BHS);
    VCNT [] = unary!("cnt", 0x0e20_5800, B);
    VRBIT [] = unary!("rbit", 0x2e60_5800, B);
    VURECPE [] = unary!("urecpe", 0x0e21_c800, S);
    VURSQRTE [] = unary!("ursqrte", 0x2e21_c800, S);
    VCMEQ_ZERO [] = form("cmeq {0}, {1}, #0", 0x0e20_9800, BHSD, &[V(0), V(5)]);
    VCMGT_ZERO [] = form("cmgt {0}, {1}, #0", 0x0e20_8800, BHSD, &[V(0), V(5)]);
    VCMGE_ZERO [] = form("cmge {0}, {1}, #0", 0x2e20_8800, BHSD, &[V(0), V(5)]);
    VCMLT_ZERO [] = form("cmlt {0}, {1}, #0", 0x0e20_a800, BHSD, &[V(0), V(5)]);
    VCMLE_ZERO [] = form("cmle {0}, {1}, #0", 0x2e20_9800, BHSD, &[V(0), V(5)]);

    // Logic.
    VAND [COMMUTES] = form("and {0}, {1}, {2}", 0x0e20_1c00, UNSIZED, &[Bytes(0), Bytes(5), Bytes(16)]);
    VORR [COMMUTES] = form("orr {0}, {1}, {2}", 0x0ea0_1c00, UNSIZED, &[Bytes(0), Bytes(5), Bytes(16)]);
    VEOR [COMMUTES] = form("eor {0}, {1}, {2}", 0x2e20_1c00, UNSIZED, &[Bytes(0), Bytes(5), Bytes(16)]);
    VBIC [] = form("bic {0}, {1}, {2}", 0x0e60_1c00, UNSIZED, &[Bytes(0), Bytes(5), Bytes(16)]);
    VORN [] = form("orn {0}, {1}, {2}", 0x0ee0_1c00, UNSIZED, &[Bytes(0), Bytes(5), Bytes(16)]);
    VBSL [TIED] = form("bsl {0}, {2}, {3}", 0x2e60_1c00, UNSIZED, &[Bytes(0), Same, Bytes(5), Bytes(16)]);
    VBIT [TIED] = form("bit {0}, {2}, {3}", 0x2ea0_1c00, UNSIZED, &[Bytes(0), Same, Bytes(5), Bytes(16)]);
    VBIF [TIED] = form("bif {0}, {2}, {3}", 0x2ee0_1c00, UNSIZED, &[Bytes(0), Same, Bytes(5), Bytes(16)]);
    VMVN [] = form("mvn {0}, {1}", 0x2e20_5800, UNSIZED, &[Bytes(0), Bytes(5)]);

    // Constants.
    VMOVI [CHEAP] = form("movi {0}, {1}", 0x0f00_0400, IMMEDIATES, &[V(0), ShiftedByte]);
    VMVNI [CHEAP] = form("mvni {0}, {1}", 0x2f00_0400, WIDE_IMMEDIATES, &[V(0), ShiftedByte]);
    VMOVI_FILLED [CHEAP] = form("movi {0}, {1}", 0x0f00_c400, UNSIZED_S, &[V(0), FilledByte]);
    VMVNI_FILLED [CHEAP] = form("mvni {0}, {1}", 0x2f00_c400, UNSIZED_S, &[V(0), FilledByte]);
    VMOVI_MASK [CHEAP] = form("movi {0}, {1}", 0x6f00_e400, ONLY_2D, &[V(0), ByteMask]);
    VFMOV_IMM [CHEAP] = form("fmov {0}, {1}", 0x0f00_f400, FLOAT_IMMEDIATES, &[V(0), Float]);
    VORR_IMM [TIED] = form("orr {0}, {2}", 0x0f00_1400, WIDE_IMMEDIATES, &[V(0), Same, ShiftedByte]);
    VBIC_IMM [TIED] = form("bic {0}, {2}", 0x2f00_1400, WIDE_IMMEDIATES, &[V(0), Same, ShiftedByte]);

    // Shifts by a constant.
    VSHL [] = form("shl {0}, {1}, {2}", 0x0f00_5400, UNSIZED, &[V(0), V(5), Left]);
    VSQSHL_IMM [] = form("sqshl {0}, {1}, {2}", 0x0f00_7400, UNSIZED, &[V(0), V(5), Left]);
    VUQSHL_IMM [] = form("uqshl {0}, {1}, {2}", 0x2f00_7400, UNSIZED, &[V(0), V(5), Left]);
    VSQSHLU [] = form("sqshlu {0}, {1}, {2}", 0x2f00_6400, UNSIZED, &[V(0), V(5), Left]);
    VSSHR [] = form("sshr {0}, {1}, {2}", 0x0f00_0400, UNSIZED, &[V(0), V(5), Right]);
    VUSHR [] = form("ushr {0}, {1}, {2}", 0x2f00_0400, UNSIZED, &[V(0), V(5), Right]);
    VSRSHR [] = form("srshr {0}, {1}, {2}", 0x0f00_2400, UNSIZED, &[V(0), V(5), Right]);
    VURSHR [] = form("urshr {0}, {1}, {2}", 0x2f00_2400, UNSIZED, &[V(0), V(5), Right]);
    VSSRA [TIED] = form("ssra {0}, {2}, {3}", 0x0f00_1400, UNSIZED, &[V(0), Same, V(5), Right]);
    VUSRA [TIED] = form("usra {0}, {2}, {3}", 0x2f00_1400, UNSIZED, &[V(0), Same, V(5), Right]);
    VSLI [TIED] = form("sli {0}, {2}, {3}", 0x2f00_5400, UNSIZED, &[V(0), Same, V(5), Left]);
    VSRI [TIED] = form("sri {0}, {2}, {3}", 0x2f00_4400, UNSIZED, &[V(0), Same, V(5), Right]);

    // Widening.
    VSADDL [COMMUTES] = long!("saddl", 0x0e20_0000, BHS);
    VUADDL [COMMUTES] = long!("uaddl", 0x2e20_0000, BHS);
    VSSUBL [] = long!("ssubl", 0x0e20_2000, BHS);
    VUSUBL [] = long!("usubl", 0x2e20_2000, BHS);
    VSABDL [COMMUTES] = long!("sabdl", 0x0e20_7000, BHS);
    VUABDL [COMMUTES] = long!("uabdl", 0x2e20_7000, BHS);
    VSMULL [COMMUTES] = long!("smull", 0x0e20_c000, BHS);
    VUMULL [COMMUTES] = long!("umull", 0x2e20_c000, BHS);
    VSQDMULL [COMMUTES] = long!("sqdmull", 0x0e20_d000, HS);
    VPMULL [COMMUTES] = long!("pmull", 0x0e20_e000, POLYNOMIAL);
    VSABAL [TIED] = long_accumulate!("sabal", 0x0e20_5000, BHS);
    VUABAL [TIED] = long_accumulate!("uabal", 0x2e20_5000, BHS);
    VSMLAL [TIED] = long_accumulate!("smlal", 0x0e20_8000, BHS);
    VUMLAL [TIED] = long_accumulate!("umlal", 0x2e20_8000, BHS);
    VSMLSL [TIED] = long_accumulate!("smlsl", 0x0e20_a000, BHS);
    VUMLSL [TIED] = long_accumulate!("umlsl", 0x2e20_a000, BHS);
    VSADDW [] = form("saddw{s} {0}, {1}, {2}", 0x0e20_1000, BHS, &[Wide(0), Wide(5), V(16)]);
    VUADDW [] = form("uaddw{s} {0}, {1}, {2}", 0x2e20_1000, BHS, &[Wide(0), Wide(5), V(16)]);
    VSSUBW [] = form("ssubw{s} {0}, {1}, {2}", 0x0e20_3000, BHS, &[Wide(0), Wide(5), V(16)]);
    VUSUBW [] = form("usubw{s} {0}, {1}, {2}", 0x2e20_3000, BHS, &[Wide(0), Wide(5), V(16)]);
    VSSHLL [] = form("sshll{s} {0}, {1}, {2}", 0x0f00_a400, UNSIZED_BHS, &[Wide(0), V(5), Left]);
    VSHLL [] = form("shll{s} {0}, {1}, {2}", 0x2e21_3800, BHS, &[Wide(0), V(5), Width]);
    VUSHLL [] = form("ushll{s} {0}, {1}, {2}", 0x2f00_a400, UNSIZED_BHS, &[Wide(0), V(5), Left]);
    VFCVTL [] = form("fcvtl{s} {0}, {1}", 0x0e21_7800, NARROW_FLOATS, &[Wide(0), V(5)]);

    // Narrowing.
    VXTN [] = narrow!("xtn", 0x0e21_2800, BHS);
    VSQXTN [] = narrow!("sqxtn", 0x0e21_4800, BHS);
    VUQXTN [] = narrow!("uqxtn", 0x2e21_4800, BHS);
    VSQXTUN [] = narrow!("sqxtun", 0x2e21_2800, BHS);
    VFCVTN [] = narrow!("fcvtn", 0x0e21_6800, NARROW_FLOATS);
    VSHRN [] = narrow_shift!("shrn", 0x0f00_8400, UNSIZED_BHS);
    VRSHRN [] = narrow_shift!("rshrn", 0x0f00_8c00, UNSIZED_BHS);
    VSQSHRN [] = narrow_shift!("sqshrn", 0x0f00_9400, UNSIZED_BHS);
    VUQSHRN [] = narrow_shift!("uqshrn", 0x2f00_9400, UNSIZED_BHS);
    VSQRSHRN [] = narrow_shift!("sqrshrn", 0x0f00_9c00, UNSIZED_BHS);
    VUQRSHRN [] = narrow_shift!("uqrshrn", 0x2f00_9c00, UNSIZED_BHS);
    VSQSHRUN [] = narrow_shift!("sqshrun", 0x2f00_8400, UNSIZED_BHS);
    VSQRSHRUN [] = narrow_shift!("sqrshrun", 0x2f00_8c00, UNSIZED_BHS);
    VADDHN [] = form("addhn{s} {0}, {1}, {2}", 0x0e20_4000, BHS, &[V(0), Wide(5), Wide(16)]);
    VRADDHN [] = form("raddhn{s} {0}, {1}, {2}", 0x2e20_4000, BHS, &[V(0), Wide(5), Wide(16)]);
    VSUBHN [] = form("subhn{s} {0}, {1}, {2}", 0x0e20_6000, BHS, &[V(0), Wide(5), Wide(16)]);
    VRSUBHN [] = form("rsubhn{s} {0}, {1}, {2}", 0x2e20_6000, BHS, &[V(0), Wide(5), Wide(16)]);

    // Floats, lane by lane.
    VFADD [COMMUTES] = binary!("fadd", 0x0e20_d400, FLOATS);
    VFSUB [] = binary!("fsub", 0x0ea0_d400, FLOATS);
    VFMUL [COMMUTES] = binary!("fmul", 0x2e20_dc00, FLOATS);
    VFMULX [COMMUTES] = binary!("fmulx", 0x0e20_dc00, FLOATS);
    VFDIV [] = binary!("fdiv", 0x2e20_fc00, FLOATS);
    VFABD [COMMUTES] = binary!("fabd", 0x2ea0_d400, FLOATS);
    VFMAX [COMMUTES] = binary!("fmax", 0x0e20_f400, FLOATS);
    VFMIN [COMMUTES] = binary!("fmin", 0x0ea0_f400, FLOATS);
    VFMAXNM [COMMUTES] = binary!("fmaxnm", 0x0e20_c400, FLOATS);
    VFMINNM [COMMUTES] = binary!("fminnm", 0x0ea0_c400, FLOATS);
    VFRECPS [] = binary!("frecps", 0x0e20_fc00, FLOATS);
    VFRSQRTS [] = binary!("frsqrts", 0x0ea0_fc00, FLOATS);
    VFCMEQ [COMMUTES] = binary!("fcmeq", 0x0e20_e400, FLOATS);
    VFCMGE [] = binary!("fcmge", 0x2e20_e400, FLOATS);
    VFCMGT [] = binary!("fcmgt", 0x2ea0_e400, FLOATS);
    VFACGE [] = binary!("facge", 0x2e20_ec00, FLOATS);
    VFACGT [] = binary!("facgt", 0x2ea0_ec00, FLOATS);
    VFMLA [TIED] = accumulate!("fmla", 0x0e20_cc00, FLOATS);
    VFMLS [TIED] = accumulate!("fmls", 0x0ea0_cc00, FLOATS);
    VFABS [] = unary!("fabs", 0x0ea0_f800, FLOATS);
    VFNEG [] = unary!("fneg", 0x2ea0_f800, FLOATS);
    VFSQRT [] = unary!("fsqrt", 0x2ea1_f800, FLOATS);
    VFRECPE [] = unary!("frecpe", 0x0ea1_d800, FLOATS);
    VFRSQRTE [] = unary!("frsqrte", 0x2ea1_d800, FLOATS);
    VFRINTA [] = unary!("frinta", 0x2e21_8800, FLOATS);
    VFRINTI [] = unary!("frinti", 0x2ea1_9800, FLOATS);
    VFRINTM [] = unary!("frintm", 0x0e21_9800, FLOATS);
    VFRINTN [] = unary!("frintn", 0x0e21_8800, FLOATS);
    VFRINTP [] = unary!("frintp", 0x0ea1_8800, FLOATS);
    VFRINTX [] = unary!("frintx", 0x2e21_9800, FLOATS);
    VFRINTZ [] = unary!("frintz", 0x0ea1_9800, FLOATS);
    VFCVTAS [] = unary!("fcvtas", 0x0e21_c800, FLOATS);
    VFCVTAU [] = unary!("fcvtau", 0x2e21_c800, FLOATS);
    VFCVTMS [] = unary!("fcvtms", 0x0e21_b800, FLOATS);
    VFCVTMU [] = unary!("fcvtmu", 0x2e21_b800, FLOATS);
    VFCVTNS [] = unary!("fcvtns", 0x0e21_a800, FLOATS);
    VFCVTNU [] = unary!("fcvtnu", 0x2e21_a800, FLOATS);
    VFCVTPS [] = unary!("fcvtps", 0x0ea1_a800, FLOATS);
    VFCVTPU [] = unary!("fcvtpu", 0x2ea1_a800, FLOATS);
    VFCVTZS [] = unary!("fcvtzs", 0x0ea1_b800, FLOATS);
    VFCVTZU [] = unary!("fcvtzu", 0x2ea1_b800, FLOATS);
    VSCVTF [] = unary!("scvtf", 0x0e21_d800, FLOATS);
    VUCVTF [] = unary!("ucvtf", 0x2e21_d800, FLOATS);
    VFCMEQ_ZERO [] = form("fcmeq {0}, {1}, #0.0", 0x0ea0_d800, FLOATS, &[V(0), V(5)]);
    VFCMGT_ZERO [] = form("fcmgt {0}, {1}, #0.0", 0x0ea0_c800, FLOATS, &[V(0), V(5)]);
    VFCMGE_ZERO [] = form("fcmge {0}, {1}, #0.0", 0x2ea0_c800, FLOATS, &[V(0), V(5)]);
    VFCMLT_ZERO [] = form("fcmlt {0}, {1}, #0.0", 0x0ea0_e800, FLOATS, &[V(0), V(5)]);
    VFCMLE_ZERO [] = form("fcmle {0}, {1}, #0.0", 0x2ea0_d800, FLOATS, &[V(0), V(5)]);

    // Products with one lane.
    VMUL_LANE [] = form("mul {0}, {1}, {2}", 0x0f00_8000, HS, &[V(0), V(5), Factor]);
    VSQDMULH_LANE [] = form("sqdmulh {0}, {1}, {2}", 0x0f00_c000, HS, &[V(0), V(5), Factor]);
    VSQRDMULH_LANE [] = form("sqrdmulh {0}, {1}, {2}", 0x0f00_d000, HS, &[V(0), V(5), Factor]);
    VFMUL_LANE [] = form("fmul {0}, {1}, {2}", 0x0f80_9000, FLOATS, &[V(0), V(5), Factor]);
    VMLA_LANE [TIED] = form("mla {0}, {2}, {3}", 0x2f00_0000, HS, &[V(0), Same, V(5), Factor]);
    VMLS_LANE [TIED] = form("mls {0}, {2}, {3}", 0x2f00_4000, HS, &[V(0), Same, V(5), Factor]);
    VFMLA_LANE [TIED] = form("fmla {0}, {2}, {3}", 0x0f80_1000, FLOATS, &[V(0), Same, V(5), Factor]);
    VFMLS_LANE [TIED] = form("fmls {0}, {2}, {3}", 0x0f80_5000, FLOATS, &[V(0), Same, V(5), Factor]);
    VSMULL_LANE [] = form("smull{s} {0}, {1}, {2}", 0x0f00_a000, HS, &[Wide(0), V(5), Factor]);
    VUMULL_LANE [] = form("umull{s} {0}, {1}, {2}", 0x2f00_a000, HS, &[Wide(0), V(5), Factor]);
    VSMLAL_LANE [TIED] = form("smlal{s} {0}, {2}, {3}", 0x0f00_2000, HS, &[Wide(0), Same, V(5), Factor]);
    VUMLAL_LANE [TIED] = form("umlal{s} {0}, {2}, {3}", 0x2f00_2000, HS, &[Wide(0), Same, V(5), Factor]);
    VSMLSL_LANE [TIED] = form("smlsl{s} {0}, {2}, {3}", 0x0f00_6000, HS, &[Wide(0), Same, V(5), Factor]);
    VUMLSL_LANE [TIED] = form("umlsl{s} {0}, {2}, {3}", 0x2f00_6000, HS, &[Wide(0), Same, V(5), Factor]);

    // Neighbours.
    VADDP [] = binary!("addp", 0x0e20_bc00, BHSD);
    VSMAXP [] = binary!("smaxp", 0x0e20_a400, BHS);
    VUMAXP [] = binary!("umaxp", 0x2e20_a400, BHS);
    VSMINP [] = binary!("sminp", 0x0e20_ac00, BHS);
    VUMINP [] = binary!("uminp", 0x2e20_ac00, BHS);
    VFADDP [] = binary!("faddp", 0x2e20_d400, FLOATS);
    VFMAXP [] = binary!("fmaxp", 0x2e20_f400, FLOATS);
    VFMINP [] = binary!("fminp", 0x2ea0_f400, FLOATS);
    VFMAXNMP [] = binary!("fmaxnmp", 0x2e20_c400, FLOATS);
    VFMINNMP [] = binary!("fminnmp", 0x2ea0_c400, FLOATS);
    VSADDLP [] = form("saddlp {0}, {1}", 0x0e20_2800, BHS, &[Paired(0), V(5)]);
    VUADDLP [] = form("uaddlp {0}, {1}", 0x2e20_2800, BHS, &[Paired(0), V(5)]);
    VSADALP [TIED] = form("sadalp {0}, {2}", 0x0e20_6800, BHS, &[Paired(0), Same, V(5)]);
    VUADALP [TIED] = form("uadalp {0}, {2}", 0x2e20_6800, BHS, &[Paired(0), Same, V(5)]);
    VSDOT [TIED] = form("sdot {0}, {2}, {3}", 0x0e00_9400, S, &[V(0), Same, Bytes(5), Bytes(16)]);
    VUDOT [TIED] = form("udot {0}, {2}, {3}", 0x2e00_9400, S, &[V(0), Same, Bytes(5), Bytes(16)]);

    // Reductions.
    VADDV [] = across!("addv", 0x0e31_b800, ACROSS);
    VSMAXV [] = across!("smaxv", 0x0e30_a800, ACROSS);
    VUMAXV [] = across!("umaxv", 0x2e30_a800, ACROSS);
    VSMINV [] = across!("sminv", 0x0e31_a800, ACROSS);
    VUMINV [] = across!("uminv", 0x2e31_a800, ACROSS);
    VFMAXV [] = across!("fmaxv", 0x6e30_f800, ONLY_4S);
    VFMINV [] = across!("fminv", 0x6eb0_f800, ONLY_4S);
    VFMAXNMV [] = across!("fmaxnmv", 0x6e30_c800, ONLY_4S);
    VFMINNMV [] = across!("fminnmv", 0x6eb0_c800, ONLY_4S);
    VADDP_SCALAR [] = across!("addp", 0x5ef1_b800, ONLY_2D);
    VFADDP_SCALAR [] = across!("faddp", 0x7e30_d800, TWO_FLOATS);
    VFMAXP_SCALAR [] = across!("fmaxp", 0x7e30_f800, TWO_FLOATS);
    VFMINP_SCALAR [] = across!("fminp", 0x7eb0_f800, TWO_FLOATS);
    VFMAXNMP_SCALAR [] = across!("fmaxnmp", 0x7e30_c800, TWO_FLOATS);
    VFMINNMP_SCALAR [] = across!("fminnmp", 0x7eb0_c800, TWO_FLOATS);
    VSADDLV [] = form("saddlv {0}, {1}", 0x0e30_3800, ACROSS, &[Scalar(0, 2), V(5)]);
    VUADDLV [] = form("uaddlv {0}, {1}", 0x2e30_3800, ACROSS, &[Scalar(0, 2), V(5)]);

    // Moving lanes.
    VZIP1 [] = binary!("zip1", 0x0e00_3800, BHSD);
    VZIP2 [] = binary!("zip2", 0x0e00_7800, BHSD);
    VUZP1 [] = binary!("uzp1", 0x0e00_1800, BHSD);
    VUZP2 [] = binary!("uzp2", 0x0e00_5800, BHSD);
    VTRN1 [] = binary!("trn1", 0x0e00_2800, BHSD);
    VTRN2 [] = binary!("trn2", 0x0e00_6800, BHSD);
    VREV16 [] = unary!("rev16", 0x0e20_1800, B);
    VREV32 [] = unary!("rev32", 0x2e20_0800, BH);
    VREV64 [] = unary!("rev64", 0x0e20_0800, BHS);
    VEXT [] = form("ext {0}, {1}, {2}, {3}", 0x2e00_0000, UNSIZED, &[Bytes(0), Bytes(5), Bytes(16), Start]);
    VDUP [] = form("dup {0}, {1}", 0x0e00_0c00, SPLATS, &[V(0), General(5)]);
    VDUP_LANE [] = form("dup {0}, {1}.{s}[{2}]", 0x0e00_0400, SPLATS, &[V(0), Bare(5), Index(17)]);
    VDUP_SCALAR [] = form("mov {0}, {1}.{s}[{2}]", 0x5e00_0400, LANES, &[Scalar(0, 1), Bare(5), Index(17)]);
    VUMOV [] = form("umov {0}, {1}.{s}[{2}]", 0x0e00_3c00, LANES_OUT, &[General(0), Bare(5), Index(17)]);
    VSMOV_W [] = form("smov {0}, {1}.{s}[{2}]", 0x0e00_2c00, LANES_BH, &[GeneralSized(0, 32), Bare(5), Index(17)]);
    VSMOV_X [] = form("smov {0}, {1}.{s}[{2}]", 0x4e00_2c00, LANES_BHS, &[GeneralSized(0, 64), Bare(5), Index(17)]);
    VINS [TIED] = form("mov {0}.{s}[{2}], {3}", 0x4e00_1c00, LANES, &[Bare(0), Same, Index(17), General(5)]);
    VINS_LANE [TIED] = form("mov {0}.{s}[{2}], {3}.{s}[{4}]", 0x6e00_0400, LANES, &[Bare(0), Same, Index(17), Bare(5), Index(11)]);
    VTBL1 [] = form("tbl {0}, {1}, {2}", 0x0e00_0000, UNSIZED, &[Bytes(0), Table(1), Bytes(16)]);
    VTBL2 [] = form("tbl {0}, {1}, {2}", 0x0e00_2000, UNSIZED, &[Bytes(0), Table(2), Bytes(16)]);
    VTBL3 [] = form("tbl {0}, {1}, {2}", 0x0e00_4000, UNSIZED, &[Bytes(0), Table(3), Bytes(16)]);
    VTBL4 [] = form("tbl {0}, {1}, {2}", 0x0e00_6000, UNSIZED, &[Bytes(0), Table(4), Bytes(16)]);
    VTBX1 [TIED] = form("tbx {0}, {2}, {3}", 0x0e00_1000, UNSIZED, &[Bytes(0), Same, Table(1), Bytes(16)]);
    VTBX2 [TIED] = form("tbx {0}, {2}, {3}", 0x0e00_3000, UNSIZED, &[Bytes(0), Same, Table(2), Bytes(16)]);
    VTBX3 [TIED] = form("tbx {0}, {2}, {3}", 0x0e00_5000, UNSIZED, &[Bytes(0), Same, Table(3), Bytes(16)]);
    VTBX4 [TIED] = form("tbx {0}, {2}, {3}", 0x0e00_7000, UNSIZED, &[Bytes(0), Same, Table(4), Bytes(16)]);

    // Memory.
    VLD2 [LOADS TRAPS] = form("ld2 {0}, [{1}]", 0x0c40_8000, MEMORY, &[List(2), Base]);
    VST2 [STORES TRAPS] = form("st2 {0}, [{1}]", 0x0c00_8000, MEMORY, &[List(2), Base]);
    VLD3 [LOADS TRAPS] = form("ld3 {0}, [{1}]", 0x0c40_4000, MEMORY, &[List(3), Base]);
    VST3 [STORES TRAPS] = form("st3 {0}, [{1}]", 0x0c00_4000, MEMORY, &[List(3), Base]);
    VLD4 [LOADS TRAPS] = form("ld4 {0}, [{1}]", 0x0c40_0000, MEMORY, &[List(4), Base]);
    VST4 [STORES TRAPS] = form("st4 {0}, [{1}]", 0x0c00_0000, MEMORY, &[List(4), Base]);
    VLD1X2 [LOADS TRAPS] = form("ld1 {0}, [{1}]", 0x0c40_a000, MEMORY, &[List(2), Base]);
    VST1X2 [STORES TRAPS] = form("st1 {0}, [{1}]", 0x0c00_a000, MEMORY, &[List(2), Base]);
    VLD1X3 [LOADS TRAPS] = form("ld1 {0}, [{1}]", 0x0c40_6000, MEMORY, &[List(3), Base]);
    VST1X3 [STORES TRAPS] = form("st1 {0}, [{1}]", 0x0c00_6000, MEMORY, &[List(3), Base]);
    VLD1X4 [LOADS TRAPS] = form("ld1 {0}, [{1}]", 0x0c40_2000, MEMORY, &[List(4), Base]);
    VST1X4 [STORES TRAPS] = form("st1 {0}, [{1}]", 0x0c00_2000, MEMORY, &[List(4), Base]);
    VLD1R [LOADS TRAPS] = form("ld1r {0}, [{1}]", 0x0d40_c000, MEMORY, &[List(1), Base]);
    VLD1_LANE [LOADS TRAPS TIED] = form("ld1 {0}[{2}], [{3}]", 0x0d40_0000, MEMORY_LANES, &[LaneList(1), Same, MemoryIndex, Base]);
    VST1_LANE [STORES TRAPS] = form("st1 {0}[{1}], [{2}]", 0x0d00_0000, MEMORY_LANES, &[LaneList(1), MemoryIndex, Base]);
    VLD2R [LOADS TRAPS] = form("ld2r {0}, [{1}]", 0x0d60_c000, MEMORY, &[List(2), Base]);
    VLD2_LANE [LOADS TRAPS TIED] = form("ld2 {0}[{2}], [{3}]", 0x0d60_0000, MEMORY_LANES, &[LaneList(2), Same, MemoryIndex, Base]);
    VST2_LANE [STORES TRAPS] = form("st2 {0}[{1}], [{2}]", 0x0d20_0000, MEMORY_LANES, &[LaneList(2), MemoryIndex, Base]);
    VLD3R [LOADS TRAPS] = form("ld3r {0}, [{1}]", 0x0d40_e000, MEMORY, &[List(3), Base]);
    VLD3_LANE [LOADS TRAPS TIED] = form("ld3 {0}[{2}], [{3}]", 0x0d40_2000, MEMORY_LANES, &[LaneList(3), Same, MemoryIndex, Base]);
    VST3_LANE [STORES TRAPS] = form("st3 {0}[{1}], [{2}]", 0x0d00_2000, MEMORY_LANES, &[LaneList(3), MemoryIndex, Base]);
    VLD4R [LOADS TRAPS] = form("ld4r {0}, [{1}]", 0x0d60_e000, MEMORY, &[List(4), Base]);
    VLD4_LANE [LOADS TRAPS TIED] = form("ld4 {0}[{2}], [{3}]", 0x0d60_2000, MEMORY_LANES, &[LaneList(4), Same, MemoryIndex, Base]);
    VST4_LANE [STORES TRAPS] = form("st4 {0}[{1}], [{2}]", 0x0d20_2000, MEMORY_LANES, &[LaneList(4), MemoryIndex, Base]);

    // Checksums and ciphers.
    CRC32 [] = form("crc32{s} {0}, {1}, {2}", 0x1ac0_4000, CHECKSUMS, &[GeneralSized(0, 32), GeneralSized(5, 32), General(16)]);
    CRC32C [] = form("crc32c{s} {0}, {1}, {2}", 0x1ac0_5000, CHECKSUMS, &[GeneralSized(0, 32), GeneralSized(5, 32), General(16)]);
    VAESE [TIED] = form("aese {0}, {2}", 0x4e28_4800, ONLY_16B, &[V(0), Same, V(5)]);
    VAESD [TIED] = form("aesd {0}, {2}", 0x4e28_5800, ONLY_16B, &[V(0), Same, V(5)]);
    VSHA1SU1 [TIED] = form("sha1su1 {0}, {2}", 0x5e28_1800, ONLY_4S, &[V(0), Same, V(5)]);
    VSHA256SU0 [TIED] = form("sha256su0 {0}, {2}", 0x5e28_2800, ONLY_4S, &[V(0), Same, V(5)]);
    VAESMC [] = unary!("aesmc", 0x4e28_6800, ONLY_16B);
    VAESIMC [] = unary!("aesimc", 0x4e28_7800, ONLY_16B);
    VSHA1SU0 [TIED] = accumulate!("sha1su0", 0x5e00_3000, ONLY_4S);
    VSHA256SU1 [TIED] = accumulate!("sha256su1", 0x5e00_6000, ONLY_4S);
    VSHA1C [TIED] = form("sha1c {0}, {2}, {3}", 0x5e00_0000, ONLY_4S, &[Scalar(0, 4), Same, Scalar(5, 1), V(16)]);
    VSHA1P [TIED] = form("sha1p {0}, {2}, {3}", 0x5e00_1000, ONLY_4S, &[Scalar(0, 4), Same, Scalar(5, 1), V(16)]);
    VSHA1M [TIED] = form("sha1m {0}, {2}, {3}", 0x5e00_2000, ONLY_4S, &[Scalar(0, 4), Same, Scalar(5, 1), V(16)]);
    VSHA256H [TIED] = form("sha256h {0}, {2}, {3}", 0x5e00_4000, ONLY_4S, &[Scalar(0, 4), Same, Scalar(5, 4), V(16)]);
    VSHA256H2 [TIED] = form("sha256h2 {0}, {2}, {3}", 0x5e00_5000, ONLY_4S, &[Scalar(0, 4), Same, Scalar(5, 4), V(16)]);
    VSHA1H [] = form("sha1h {0}, {1}", 0x5e28_0800, ONLY_4S, &[Scalar(0, 1), Scalar(5, 1)]);
    VEOR3 [] = form("eor3 {0}, {1}, {2}, {3}", 0xce00_0000, ONLY_16B, &[V(0), V(5), V(16), V(10)]);
    VBCAX [] = form("bcax {0}, {1}, {2}, {3}", 0xce20_0000, ONLY_16B, &[V(0), V(5), V(16), V(10)]);
    VRAX1 [] = binary!("rax1", 0xce60_8c00, ONLY_2D);
    VXAR [] = form("xar {0}, {1}, {2}, {3}", 0xce80_0000, ONLY_2D, &[V(0), V(5), V(16), Rotation]);
}
