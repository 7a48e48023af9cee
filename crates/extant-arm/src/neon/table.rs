//! The vector instructions, each described once. Operands are results, then inputs.
//!
//! Each is named after its twin in the 64-bit instruction set, as [`extant_neon::Op`] is. An instruction that
//! widens or narrows has the shape of its narrow side.

use extant_asm::forms::{Form, SHAPELESS, form};

use super::fields::Field;
use super::fields::Field::*;
use super::shapes::*;
use crate::fields::{VD, VM, VN};

extant_asm::layouts! {$
    unary: "{s} {0}, {1}", [V(VD), V(VM)];
    unary_accumulate: "{s} {0}, {2}", [V(VD), Same, V(VM)];
    against_zero: "{s} {0}, {1}, #0", [V(VD), V(VM)];
    binary: "{s} {0}, {1}, {2}", [V(VD), V(VN), V(VM)];
    accumulate: "{s} {0}, {2}, {3}", [V(VD), Same, V(VN), V(VM)];
    logic: " {0}, {1}, {2}", [V(VD), V(VN), V(VM)];
    blend: " {0}, {2}, {3}", [V(VD), Same, V(VN), V(VM)];
    shift: "{s} {0}, {1}, {2}", [V(VD), V(VM), V(VN)];
    left: "{s} {0}, {1}, {2}", [V(VD), V(VM), Left(0)];
    right: "{s} {0}, {1}, {2}", [V(VD), V(VM), Right];
    right_accumulate: "{s} {0}, {2}, {3}", [V(VD), Same, V(VM), Right];
    extend: "{s} {0}, {1}", [Wide(VD), V(VM)];
    shift_long: "{s} {0}, {1}, {2}", [Wide(VD), V(VM), Left(1)];
    long: "{s} {0}, {1}, {2}", [Wide(VD), V(VN), V(VM)];
    long_accumulate: "{s} {0}, {2}, {3}", [Wide(VD), Same, V(VN), V(VM)];
    wide: "{s} {0}, {1}, {2}", [Wide(VD), Wide(VN), V(VM)];
    narrow: "{s} {0}, {1}", [V(VD), Wide(VM)];
    narrow_shift: "{s} {0}, {1}, {2}", [V(VD), Wide(VM), Right];
    high_half: "{s} {0}, {1}, {2}", [V(VD), Wide(VN), Wide(VM)];
    by_lane: "{s} {0}, {1}, {2}", [V(VD), V(VN), Factor];
    by_lane_accumulate: "{s} {0}, {2}, {3}", [V(VD), Same, V(VN), Factor];
    long_by_lane: "{s} {0}, {1}, {2}", [Wide(VD), V(VN), Factor];
    long_by_lane_accumulate: "{s} {0}, {2}, {3}", [Wide(VD), Same, V(VN), Factor];
}

extant_mir::instructions! {
    table: 2;
    rows: Form<Field>;

    // Integers, lane by lane.
    VADD [COMMUTES] = binary!("vadd.i", 0xf200_0800, BHSD);
    VSUB [] = binary!("vsub.i", 0xf300_0800, BHSD);
    VMUL [COMMUTES] = binary!("vmul.i", 0xf200_0910, BHS);
    VPMUL [COMMUTES] = binary!("vmul.p", 0xf300_0910, B);
    VMLA [TIED] = accumulate!("vmla.i", 0xf200_0900, BHS);
    VMLS [TIED] = accumulate!("vmls.i", 0xf300_0900, BHS);
    VSQADD [COMMUTES] = binary!("vqadd.s", 0xf200_0010, BHSD);
    VUQADD [COMMUTES] = binary!("vqadd.u", 0xf300_0010, BHSD);
    VSQSUB [] = binary!("vqsub.s", 0xf200_0210, BHSD);
    VUQSUB [] = binary!("vqsub.u", 0xf300_0210, BHSD);
    VSHADD [COMMUTES] = binary!("vhadd.s", 0xf200_0000, BHS);
    VUHADD [COMMUTES] = binary!("vhadd.u", 0xf300_0000, BHS);
    VSRHADD [COMMUTES] = binary!("vrhadd.s", 0xf200_0100, BHS);
    VURHADD [COMMUTES] = binary!("vrhadd.u", 0xf300_0100, BHS);
    VSHSUB [] = binary!("vhsub.s", 0xf200_0200, BHS);
    VUHSUB [] = binary!("vhsub.u", 0xf300_0200, BHS);
    VSMAX [COMMUTES] = binary!("vmax.s", 0xf200_0600, BHS);
    VUMAX [COMMUTES] = binary!("vmax.u", 0xf300_0600, BHS);
    VSMIN [COMMUTES] = binary!("vmin.s", 0xf200_0610, BHS);
    VUMIN [COMMUTES] = binary!("vmin.u", 0xf300_0610, BHS);
    VSABD [COMMUTES] = binary!("vabd.s", 0xf200_0700, BHS);
    VUABD [COMMUTES] = binary!("vabd.u", 0xf300_0700, BHS);
    VSABA [TIED] = accumulate!("vaba.s", 0xf200_0710, BHS);
    VUABA [TIED] = accumulate!("vaba.u", 0xf300_0710, BHS);
    VSQDMULH [COMMUTES] = binary!("vqdmulh.s", 0xf200_0b00, HS);
    VSQRDMULH [COMMUTES] = binary!("vqrdmulh.s", 0xf300_0b00, HS);
    VABS [] = unary!("vabs.s", 0xf3b1_0300, ONE_BHS);
    VNEG [] = unary!("vneg.s", 0xf3b1_0380, ONE_BHS);
    VSQABS [] = unary!("vqabs.s", 0xf3b0_0700, ONE_BHS);
    VSQNEG [] = unary!("vqneg.s", 0xf3b0_0780, ONE_BHS);
    VCLS [] = unary!("vcls.s", 0xf3b0_0400, ONE_BHS);
    VCLZ [] = unary!("vclz.i", 0xf3b0_0480, ONE_BHS);
    VCNT [] = unary!("vcnt.", 0xf3b0_0500, ONE_B);
    VURECPE [] = unary!("vrecpe.u", 0xf3b3_0400, ONE_S);
    VURSQRTE [] = unary!("vrsqrte.u", 0xf3b3_0480, ONE_S);

    // Neighbouring lanes.
    VADDP [] = binary!("vpadd.i", 0xf200_0b10, DOUBLES);
    VSMAXP [] = binary!("vpmax.s", 0xf200_0a00, DOUBLES);
    VUMAXP [] = binary!("vpmax.u", 0xf300_0a00, DOUBLES);
    VSMINP [] = binary!("vpmin.s", 0xf200_0a10, DOUBLES);
    VUMINP [] = binary!("vpmin.u", 0xf300_0a10, DOUBLES);
    VSADDLP [] = unary!("vpaddl.s", 0xf3b0_0200, ONE_BHS);
    VUADDLP [] = unary!("vpaddl.u", 0xf3b0_0280, ONE_BHS);
    VSADALP [TIED] = unary_accumulate!("vpadal.s", 0xf3b0_0600, ONE_BHS);
    VUADALP [TIED] = unary_accumulate!("vpadal.u", 0xf3b0_0680, ONE_BHS);

    // Logic.
    VAND [COMMUTES] = logic!("vand", 0xf200_0110, UNSIZED);
    VBIC [] = logic!("vbic", 0xf210_0110, UNSIZED);
    VORR [COMMUTES] = logic!("vorr", 0xf220_0110, UNSIZED);
    VORN [] = logic!("vorn", 0xf230_0110, UNSIZED);
    VEOR [COMMUTES] = logic!("veor", 0xf300_0110, UNSIZED);
    VBSL [TIED] = blend!("vbsl", 0xf310_0110, UNSIZED);
    VBIT [TIED] = blend!("vbit", 0xf320_0110, UNSIZED);
    VBIF [TIED] = blend!("vbif", 0xf330_0110, UNSIZED);
    VMVN [] = form("vmvn {0}, {1}", 0xf3b0_0580, UNSIZED, &[V(VD), V(VM)]);

    // Comparisons.
    VCMEQ [COMMUTES] = binary!("vceq.i", 0xf300_0810, BHS);
    VCMTST [COMMUTES] = binary!("vtst.", 0xf200_0810, BHS);
    VCMGT [] = binary!("vcgt.s", 0xf200_0300, BHS);
    VCMHI [] = binary!("vcgt.u", 0xf300_0300, BHS);
    VCMGE [] = binary!("vcge.s", 0xf200_0310, BHS);
    VCMHS [] = binary!("vcge.u", 0xf300_0310, BHS);
    VCMGT_ZERO [] = against_zero!("vcgt.s", 0xf3b1_0000, ONE_BHS);
    VCMGE_ZERO [] = against_zero!("vcge.s", 0xf3b1_0080, ONE_BHS);
    VCMEQ_ZERO [] = against_zero!("vceq.i", 0xf3b1_0100, ONE_BHS);
    VCMLE_ZERO [] = against_zero!("vcle.s", 0xf3b1_0180, ONE_BHS);
    VCMLT_ZERO [] = against_zero!("vclt.s", 0xf3b1_0200, ONE_BHS);
    VFCMGT_ZERO [] = against_zero!("vcgt.f", 0xf3b1_0400, ONE_S);
    VFCMGE_ZERO [] = against_zero!("vcge.f", 0xf3b1_0480, ONE_S);
    VFCMEQ_ZERO [] = against_zero!("vceq.f", 0xf3b1_0500, ONE_S);
    VFCMLE_ZERO [] = against_zero!("vcle.f", 0xf3b1_0580, ONE_S);
    VFCMLT_ZERO [] = against_zero!("vclt.f", 0xf3b1_0600, ONE_S);
    VFCMEQ [] = binary!("vceq.f", 0xf200_0e00, UNSIZED_S);
    VFCMGE [] = binary!("vcge.f", 0xf300_0e00, UNSIZED_S);
    VFCMGT [] = binary!("vcgt.f", 0xf320_0e00, UNSIZED_S);
    VFACGE [] = binary!("vacge.f", 0xf300_0e10, UNSIZED_S);
    VFACGT [] = binary!("vacgt.f", 0xf320_0e10, UNSIZED_S);

    // Shifts.
    VSSHL [] = shift!("vshl.s", 0xf200_0400, BHSD);
    VUSHL [] = shift!("vshl.u", 0xf300_0400, BHSD);
    VSQSHL [] = shift!("vqshl.s", 0xf200_0410, BHSD);
    VUQSHL [] = shift!("vqshl.u", 0xf300_0410, BHSD);
    VSRSHL [] = shift!("vrshl.s", 0xf200_0500, BHSD);
    VURSHL [] = shift!("vrshl.u", 0xf300_0500, BHSD);
    VSQRSHL [] = shift!("vqrshl.s", 0xf200_0510, BHSD);
    VUQRSHL [] = shift!("vqrshl.u", 0xf300_0510, BHSD);
    VSHL [] = left!("vshl.i", 0xf280_0510, UNSIZED);
    VSQSHL_IMM [] = left!("vqshl.s", 0xf280_0710, UNSIZED);
    VUQSHL_IMM [] = left!("vqshl.u", 0xf380_0710, UNSIZED);
    VSQSHLU [] = left!("vqshlu.s", 0xf380_0610, UNSIZED);
    VSSHR [] = right!("vshr.s", 0xf280_0010, UNSIZED);
    VUSHR [] = right!("vshr.u", 0xf380_0010, UNSIZED);
    VSRSHR [] = right!("vrshr.s", 0xf280_0210, UNSIZED);
    VURSHR [] = right!("vrshr.u", 0xf380_0210, UNSIZED);
    VSSRA [TIED] = right_accumulate!("vsra.s", 0xf280_0110, UNSIZED);
    VUSRA [TIED] = right_accumulate!("vsra.u", 0xf380_0110, UNSIZED);
    VSRI [TIED] = right_accumulate!("vsri.", 0xf380_0410, UNSIZED);
    VSLI [TIED] = form("vsli.{s} {0}, {2}, {3}", 0xf380_0510, UNSIZED, &[V(VD), Same, V(VM), Left(0)]);

    // Widening.
    VSXTL [] = extend!("vmovl.s", 0xf280_0a10, EXTENDING);
    VUXTL [] = extend!("vmovl.u", 0xf380_0a10, EXTENDING);
    VSHLL [] = form("vshll.i{s} {0}, {1}, {2}", 0xf3b2_0300, ONE_DOUBLES, &[Wide(VD), V(VM), Width]);
    VSSHLL [] = shift_long!("vshll.s", 0xf280_0a10, SHIFT_LONG);
    VUSHLL [] = shift_long!("vshll.u", 0xf380_0a10, SHIFT_LONG);
    VSADDL [COMMUTES] = long!("vaddl.s", 0xf280_0000, DOUBLES);
    VUADDL [COMMUTES] = long!("vaddl.u", 0xf380_0000, DOUBLES);
    VSSUBL [] = long!("vsubl.s", 0xf280_0200, DOUBLES);
    VUSUBL [] = long!("vsubl.u", 0xf380_0200, DOUBLES);
    VSADDW [] = wide!("vaddw.s", 0xf280_0100, DOUBLES);
    VUADDW [] = wide!("vaddw.u", 0xf380_0100, DOUBLES);
    VSSUBW [] = wide!("vsubw.s", 0xf280_0300, DOUBLES);
    VUSUBW [] = wide!("vsubw.u", 0xf380_0300, DOUBLES);
    VSABDL [COMMUTES] = long!("vabdl.s", 0xf280_0700, DOUBLES);
    VUABDL [COMMUTES] = long!("vabdl.u", 0xf380_0700, DOUBLES);
    VSABAL [TIED] = long_accumulate!("vabal.s", 0xf280_0500, DOUBLES);
    VUABAL [TIED] = long_accumulate!("vabal.u", 0xf380_0500, DOUBLES);
    VSMULL [COMMUTES] = long!("vmull.s", 0xf280_0c00, DOUBLES);
    VUMULL [COMMUTES] = long!("vmull.u", 0xf380_0c00, DOUBLES);
    VSMLAL [TIED] = long_accumulate!("vmlal.s", 0xf280_0800, DOUBLES);
    VUMLAL [TIED] = long_accumulate!("vmlal.u", 0xf380_0800, DOUBLES);
    VSMLSL [TIED] = long_accumulate!("vmlsl.s", 0xf280_0a00, DOUBLES);
    VUMLSL [TIED] = long_accumulate!("vmlsl.u", 0xf380_0a00, DOUBLES);
    VSQDMULL [COMMUTES] = long!("vqdmull.s", 0xf280_0d00, DOUBLES_HS);
    VPMULL [COMMUTES] = long!("vmull.p", 0xf280_0e00, DOUBLES_B);

    // Narrowing.
    VXTN [] = narrow!("vmovn.i", 0xf3b2_0200, ONE_NARROWING);
    VSQXTUN [] = narrow!("vqmovun.s", 0xf3b2_0240, ONE_NARROWING);
    VSQXTN [] = narrow!("vqmovn.s", 0xf3b2_0280, ONE_NARROWING);
    VUQXTN [] = narrow!("vqmovn.u", 0xf3b2_02c0, ONE_NARROWING);
    VSHRN [] = narrow_shift!("vshrn.i", 0xf280_0810, SHIFT_NARROW);
    VRSHRN [] = narrow_shift!("vrshrn.i", 0xf280_0850, SHIFT_NARROW);
    VSQSHRUN [] = narrow_shift!("vqshrun.s", 0xf380_0810, SHIFT_NARROW);
    VSQRSHRUN [] = narrow_shift!("vqrshrun.s", 0xf380_0850, SHIFT_NARROW);
    VSQSHRN [] = narrow_shift!("vqshrn.s", 0xf280_0910, SHIFT_NARROW);
    VUQSHRN [] = narrow_shift!("vqshrn.u", 0xf380_0910, SHIFT_NARROW);
    VSQRSHRN [] = narrow_shift!("vqrshrn.s", 0xf280_0950, SHIFT_NARROW);
    VUQRSHRN [] = narrow_shift!("vqrshrn.u", 0xf380_0950, SHIFT_NARROW);
    VADDHN [] = high_half!("vaddhn.i", 0xf280_0400, NARROWING);
    VSUBHN [] = high_half!("vsubhn.i", 0xf280_0600, NARROWING);
    VRADDHN [] = high_half!("vraddhn.i", 0xf380_0400, NARROWING);
    VRSUBHN [] = high_half!("vrsubhn.i", 0xf380_0600, NARROWING);

    // Products with one lane.
    VMUL_LANE [] = by_lane!("vmul.i", 0xf280_0840, BY_LANE);
    VFMUL_LANE [] = by_lane!("vmul.f", 0xf280_0940, BY_LANE_S);
    VSMULL_LANE [] = long_by_lane!("vmull.s", 0xf280_0a40, DOUBLES_HS);
    VUMULL_LANE [] = long_by_lane!("vmull.u", 0xf380_0a40, DOUBLES_HS);
    VMLA_LANE [TIED] = by_lane_accumulate!("vmla.i", 0xf280_0040, BY_LANE);
    VFMLA_LANE [TIED] = by_lane_accumulate!("vmla.f", 0xf280_0140, BY_LANE_S);
    VSMLAL_LANE [TIED] = long_by_lane_accumulate!("vmlal.s", 0xf280_0240, DOUBLES_HS);
    VUMLAL_LANE [TIED] = long_by_lane_accumulate!("vmlal.u", 0xf380_0240, DOUBLES_HS);
    VMLS_LANE [TIED] = by_lane_accumulate!("vmls.i", 0xf280_0440, BY_LANE);
    VFMLS_LANE [TIED] = by_lane_accumulate!("vmls.f", 0xf280_0540, BY_LANE_S);
    VSMLSL_LANE [TIED] = long_by_lane_accumulate!("vmlsl.s", 0xf280_0640, DOUBLES_HS);
    VUMLSL_LANE [TIED] = long_by_lane_accumulate!("vmlsl.u", 0xf380_0640, DOUBLES_HS);

    // Floats. All but `vabs` and `vneg` flush subnormals to zero, and only `vfma` and `vfms` are fused.
    VFADD [COMMUTES] = binary!("vadd.f", 0xf200_0d00, UNSIZED_S);
    VFSUB [] = binary!("vsub.f", 0xf220_0d00, UNSIZED_S);
    VFMUL [COMMUTES] = binary!("vmul.f", 0xf300_0d10, UNSIZED_S);
    VFABD [] = binary!("vabd.f", 0xf320_0d00, UNSIZED_S);
    VFMAX [COMMUTES] = binary!("vmax.f", 0xf200_0f00, UNSIZED_S);
    VFMIN [COMMUTES] = binary!("vmin.f", 0xf220_0f00, UNSIZED_S);
    VFRECPS [] = binary!("vrecps.f", 0xf200_0f10, UNSIZED_S);
    VFRSQRTS [] = binary!("vrsqrts.f", 0xf220_0f10, UNSIZED_S);
    VFMLA [TIED] = accumulate!("vmla.f", 0xf200_0d10, UNSIZED_S);
    VFMLS [TIED] = accumulate!("vmls.f", 0xf220_0d10, UNSIZED_S);
    VFMA [TIED] = accumulate!("vfma.f", 0xf200_0c10, UNSIZED_S);
    VFMS [TIED] = accumulate!("vfms.f", 0xf220_0c10, UNSIZED_S);
    VFADDP [] = binary!("vpadd.f", 0xf300_0d00, TWO_FLOATS);
    VFMAXP [] = binary!("vpmax.f", 0xf300_0f00, TWO_FLOATS);
    VFMINP [] = binary!("vpmin.f", 0xf320_0f00, TWO_FLOATS);
    VFABS [] = unary!("vabs.f", 0xf3b1_0700, ONE_S);
    VFNEG [] = unary!("vneg.f", 0xf3b1_0780, ONE_S);
    VFRECPE [] = unary!("vrecpe.f", 0xf3b3_0500, ONE_S);
    VFRSQRTE [] = unary!("vrsqrte.f", 0xf3b3_0580, ONE_S);
    VSCVTF [] = unary!("vcvt.f32.s", 0xf3b3_0600, ONE_S);
    VUCVTF [] = unary!("vcvt.f32.u", 0xf3b3_0680, ONE_S);
    VFCVTZS [] = unary!("vcvt.s32.f", 0xf3b3_0700, ONE_S);
    VFCVTZU [] = unary!("vcvt.u32.f", 0xf3b3_0780, ONE_S);
    VFCVTL [] = extend!("vcvt.f32.f16", 0xf3b6_0700, HALF_FLOATS);
    VFCVTN [] = narrow!("vcvt.f16.f32", 0xf3b6_0600, HALF_FLOATS);

    // Constants.
    VMOVI [CHEAP] = form("vmov.i{s} {0}, {1}", 0xf280_0010, IMMEDIATES, &[V(VD), ShiftedByte]);
    VMVNI [CHEAP] = form("vmvn.i{s} {0}, {1}", 0xf280_0030, WIDE_IMMEDIATES, &[V(VD), ShiftedByte]);
    VMOVI_FILLED [CHEAP] = form("vmov.i32 {0}, {1}", 0xf280_0c10, UNSIZED_S, &[V(VD), FilledByte]);
    VMVNI_FILLED [CHEAP] = form("vmvn.i32 {0}, {1}", 0xf280_0c30, UNSIZED_S, &[V(VD), FilledByte]);
    VMOVI_MASK [CHEAP] = form("vmov.i64 {0}, {1}", 0xf280_0e30, UNSIZED_D, &[V(VD), ByteMask]);
    VFMOV_IMM [CHEAP] = form("vmov.f32 {0}, {1}", 0xf280_0f10, UNSIZED_S, &[V(VD), Float]);
    VORR_IMM [TIED] = form("vorr.i{s} {0}, {2}", 0xf280_0110, WIDE_IMMEDIATES, &[V(VD), Same, ShiftedByte]);
    VBIC_IMM [TIED] = form("vbic.i{s} {0}, {2}", 0xf280_0130, WIDE_IMMEDIATES, &[V(VD), Same, ShiftedByte]);

    // Lanes and permutations.
    VDUP [] = form("vdup.{s} {0}, {1}", 0xee80_0b10, SPLATS, &[V(VN), General]);
    VDUP_LANE [] = form("vdup.{s} {0}, {1}", 0xf3b0_0c00, LANE_SPLATS, &[V(VD), Repeated]);
    VINS [TIED] = form("vmov.{s} {1}, {2}", 0xee00_0b10, LANES, &[Same, Lane, General]);
    VINS_SINGLE [TIED] = form("vmov.f32 {1}, {2}", 0xeeb0_0a40, LANES_S, &[Same, Single(VD), Single(VM)]);
    VSMOV [] = form("vmov.s{s} {0}, {1}", 0xee10_0b10, LANES_BH, &[General, Lane]);
    VUMOV [] = form("vmov.u{s} {0}, {1}", 0xee90_0b10, LANES_BH, &[General, Lane]);
    VMOV_WORD [] = form("vmov.32 {0}, {1}", 0xee10_0b10, LANES_S, &[General, Lane]);
    VREV64 [] = unary!("vrev64.", 0xf3b0_0000, ONE_BHS);
    VREV32 [] = unary!("vrev32.", 0xf3b0_0080, ONE_BH);
    VREV16 [] = unary!("vrev16.", 0xf3b0_0100, ONE_B);
    VEXT [] = form("vext.8 {0}, {1}, {2}, {3}", 0xf2b0_0000, UNSIZED, &[V(VD), V(VN), V(VM), Start]);
    VTBL1 [] = form("vtbl.8 {0}, {1}, {2}", 0xf3b0_0800, EIGHT_BYTES, &[V(VD), Table(1), V(VM)]);
    VTBL2 [] = form("vtbl.8 {0}, {1}, {2}", 0xf3b0_0900, EIGHT_BYTES, &[V(VD), Table(2), V(VM)]);
    VTBL3 [] = form("vtbl.8 {0}, {1}, {2}", 0xf3b0_0a00, EIGHT_BYTES, &[V(VD), Table(3), V(VM)]);
    VTBL4 [] = form("vtbl.8 {0}, {1}, {2}", 0xf3b0_0b00, EIGHT_BYTES, &[V(VD), Table(4), V(VM)]);
    VTBX1 [TIED] = form("vtbx.8 {0}, {2}, {3}", 0xf3b0_0840, EIGHT_BYTES, &[V(VD), Same, Table(1), V(VM)]);
    VTBX2 [TIED] = form("vtbx.8 {0}, {2}, {3}", 0xf3b0_0940, EIGHT_BYTES, &[V(VD), Same, Table(2), V(VM)]);
    VTBX3 [TIED] = form("vtbx.8 {0}, {2}, {3}", 0xf3b0_0a40, EIGHT_BYTES, &[V(VD), Same, Table(3), V(VM)]);
    VTBX4 [TIED] = form("vtbx.8 {0}, {2}, {3}", 0xf3b0_0b40, EIGHT_BYTES, &[V(VD), Same, Table(4), V(VM)]);

    // These have two results, and each is tied to an input.
    VTRN [] = unary!("vtrn.", 0xf3b2_0080, ONE_BHS);
    VUZP [] = unary!("vuzp.", 0xf3b2_0100, INTERLEAVING);
    VZIP [] = unary!("vzip.", 0xf3b2_0180, INTERLEAVING);

    // Memory. Until registers are allocated, an access that adds to its base has the sum as an extra first result.
    VLD1_D [LOADS TRAPS] = form("vld1.8 {0}, {1}", 0xf420_0700, SHAPELESS, &[List(1), Base]);
    VLD1_Q [LOADS TRAPS] = form("vld1.8 {0}, {1}", 0xf420_0a00, SHAPELESS, &[List(2), Base]);
    VLD1_QQ [LOADS TRAPS] = form("vld1.8 {0}, {1}", 0xf420_0200, SHAPELESS, &[List(4), Base]);
    VLD2 [LOADS TRAPS] = form("vld2.{s} {0}, {1}", 0xf420_0800, FIELDS, &[List(2), Base]);
    VLD2_Q [LOADS TRAPS] = form("vld2.{s} {0}, {1}", 0xf420_0300, FIELDS, &[List(4), Base]);
    VLD3 [LOADS TRAPS] = form("vld3.{s} {0}, {1}", 0xf420_0400, FIELDS, &[List(3), Base]);
    VLD4 [LOADS TRAPS] = form("vld4.{s} {0}, {1}", 0xf420_0000, FIELDS, &[List(4), Base]);
    VLD3_LOW [LOADS TRAPS] = form("vld3.{s} {0}, {1}", 0xf420_0500, FIELDS, &[Halves(0, 3), Base]);
    VLD3_HIGH [LOADS TRAPS TIED] = form("vld3.{s} {1}, {2}", 0xf420_0500, FIELDS, &[Same, Halves(1, 3), Base]);
    VLD4_LOW [LOADS TRAPS] = form("vld4.{s} {0}, {1}", 0xf420_0100, FIELDS, &[Halves(0, 4), Base]);
    VLD4_HIGH [LOADS TRAPS TIED] = form("vld4.{s} {1}, {2}", 0xf420_0100, FIELDS, &[Same, Halves(1, 4), Base]);
    VLD1_LANE [LOADS TRAPS TIED] = form("vld1.{s} {1}, {2}", 0xf4a0_0000, MEMORY_LANES, &[Same, LaneList(1), Base]);
    VLD2_LANE [LOADS TRAPS TIED] = form("vld2.{s} {1}, {2}", 0xf4a0_0100, MEMORY_LANES, &[Same, LaneList(2), Base]);
    VLD3_LANE [LOADS TRAPS TIED] = form("vld3.{s} {1}, {2}", 0xf4a0_0200, MEMORY_LANES, &[Same, LaneList(3), Base]);
    VLD4_LANE [LOADS TRAPS TIED] = form("vld4.{s} {1}, {2}", 0xf4a0_0300, MEMORY_LANES, &[Same, LaneList(4), Base]);
    VST1_D [STORES TRAPS] = form("vst1.8 {0}, {1}", 0xf400_0700, SHAPELESS, &[List(1), Base]);
    VST1_Q [STORES TRAPS] = form("vst1.8 {0}, {1}", 0xf400_0a00, SHAPELESS, &[List(2), Base]);
    VST1_QQ [STORES TRAPS] = form("vst1.8 {0}, {1}", 0xf400_0200, SHAPELESS, &[List(4), Base]);
    VST2 [STORES TRAPS] = form("vst2.{s} {0}, {1}", 0xf400_0800, FIELDS, &[List(2), Base]);
    VST2_Q [STORES TRAPS] = form("vst2.{s} {0}, {1}", 0xf400_0300, FIELDS, &[List(4), Base]);
    VST3 [STORES TRAPS] = form("vst3.{s} {0}, {1}", 0xf400_0400, FIELDS, &[List(3), Base]);
    VST4 [STORES TRAPS] = form("vst4.{s} {0}, {1}", 0xf400_0000, FIELDS, &[List(4), Base]);
    VST3_LOW [STORES TRAPS] = form("vst3.{s} {0}, {1}", 0xf400_0500, FIELDS, &[Halves(0, 3), Base]);
    VST3_HIGH [STORES TRAPS] = form("vst3.{s} {0}, {1}", 0xf400_0500, FIELDS, &[Halves(1, 3), Base]);
    VST4_LOW [STORES TRAPS] = form("vst4.{s} {0}, {1}", 0xf400_0100, FIELDS, &[Halves(0, 4), Base]);
    VST4_HIGH [STORES TRAPS] = form("vst4.{s} {0}, {1}", 0xf400_0100, FIELDS, &[Halves(1, 4), Base]);
    VST1_LANE [STORES TRAPS] = form("vst1.{s} {0}, {1}", 0xf480_0000, MEMORY_LANES, &[LaneList(1), Base]);
    VST2_LANE [STORES TRAPS] = form("vst2.{s} {0}, {1}", 0xf480_0100, MEMORY_LANES, &[LaneList(2), Base]);
    VST3_LANE [STORES TRAPS] = form("vst3.{s} {0}, {1}", 0xf480_0200, MEMORY_LANES, &[LaneList(3), Base]);
    VST4_LANE [STORES TRAPS] = form("vst4.{s} {0}, {1}", 0xf480_0300, MEMORY_LANES, &[LaneList(4), Base]);
    VLD1R [LOADS TRAPS] = form("vld1.{s} {0}, {1}", 0xf4a0_0c00, MEMORY_SPLATS, &[SplatList(1), Base]);



    /// `= if false, if true, Cond`, on Q registers: a conditional move of each half.
    VMOV_Q_IF [READS_FLAGS TIED] = form("", 0, SHAPELESS, &[]);
}
