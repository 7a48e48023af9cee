// Prints a hash of what each family of intrinsics gives for the same bytes. The expected text is from llc's code.
// TARGETS: armv7
#include "neon-intrinsics.h"

#define F vget_low_f32(FQ)

static void lanewise(void) {
    KEEP(vqaddq_s16(HQ, HQ)) KEEP(vqsubq_s64(DQ, DQ)) KEEP(vhaddq_s8(BQ, BQ)) KEEP(vhadd_u16(UH, UH))
    KEEP(vrhaddq_u8(UBQ, UBQ)) KEEP(vrhadd_s32(S, S)) KEEP(vhsubq_s16(HQ, HQ)) KEEP(vhsub_u8(UB, UB))
    KEEP(vabdq_s8(BQ, BQ)) KEEP(vabaq_u16(UHQ, UHQ, UHQ)) KEEP(vmaxq_s32(SQ, SQ)) KEEP(vmin_u8(UB, UB))
    KEEP(vabsq_s16(HQ)) KEEP(vqabs_s8(B)) KEEP(vqnegq_s32(SQ)) KEEP(vclsq_s16(HQ)) KEEP(vqdmulhq_s16(HQ, HQ))
    KEEP(vqrdmulh_s32(S, S)) KEEP(vqdmulhq_lane_s16(HQ, H, 2)) KEEP(vrecpeq_u32(USQ)) KEEP(vbslq_u8(UBQ, UBQ, UBQ))
    KEEP(vpadd_u8(UB, UB)) KEEP(vpmax_s16(H, H)) KEEP(vpmin_u32(US, US)) KEEP(vmul_p8(ANY(poly8x8_t), ANY(poly8x8_t)))
}

static void shifts(void) {
    KEEP(vshlq_s16(HQ, vshrq_n_s16(HQ, 11))) KEEP(vshl_u8(UB, B)) KEEP(vqshlq_u32(USQ, vshrq_n_s32(SQ, 27)))
    KEEP(vrshlq_s32(SQ, vshrq_n_s32(SQ, 27))) KEEP(vqrshl_s16(H, vshr_n_s16(H, 12))) KEEP(vrshrq_n_s16(HQ, 3))
    KEEP(vrshr_n_u8(UB, 8)) KEEP(vqshlq_n_u16(UHQ, 2)) KEEP(vqshl_n_s8(B, 0)) KEEP(vqshluq_n_s16(HQ, 1))
    KEEP(vsriq_n_u8(UBQ, UBQ, 3)) KEEP(vsli_n_u32(US, US, 31)) KEEP(vrsraq_n_u16(UHQ, UHQ, 4))
    KEEP(vrshr_n_s64(ANY(int64x1_t), 33)) KEEP(vsri_n_u64(ANY(uint64x1_t), ANY(uint64x1_t), 64))
}

static void widening(void) {
    KEEP(vmull_s8(B, B)) KEEP(vmull_u16(vget_high_u16(UHQ), UH)) KEEP(vmlal_s16(SQ, H, H)) KEEP(vmlsl_u32(UDQ, US, US))
    KEEP(vmull_lane_s16(H, H, 3)) KEEP(vmlal_lane_u32(UDQ, US, US, 1)) KEEP(vmull_n_u32(US, 77)) KEEP(vqdmull_s16(H, H))
    KEEP(vqdmlal_s16(SQ, H, H)) KEEP(vabdl_u8(UB, UB)) KEEP(vabal_s16(SQ, H, H)) KEEP(vpaddlq_u8(UBQ))
    KEEP(vpaddl_s32(S)) KEEP(vpadalq_s16(SQ, HQ)) KEEP(vmull_p8(ANY(poly8x8_t), ANY(poly8x8_t)))
}

static void narrowing(void) {
    KEEP(vqmovn_s16(HQ)) KEEP(vqmovn_u64(UDQ)) KEEP(vqmovun_s32(SQ)) KEEP(vrshrn_n_u16(UHQ, 8))
    KEEP(vqshrn_n_s32(SQ, 14)) KEEP(vqshrn_n_u16(UHQ, 7)) KEEP(vqshrun_n_s16(HQ, 6)) KEEP(vqrshrn_n_s64(DQ, 31))
    KEEP(vqrshrn_n_u32(USQ, 16)) KEEP(vqrshrun_n_s16(HQ, 5)) KEEP(vraddhn_u16(UHQ, UHQ)) KEEP(vrsubhn_s32(SQ, SQ))
    KEEP(vaddhn_s16(HQ, HQ)) KEEP(vcombine_u16(vsubhn_u32(USQ, USQ), vmovn_u32(USQ)))
}

static void floats(void) {
    KEEP(vabdq_f32(FQ, FQ)) KEEP(vmaxq_f32(FQ, FQ)) KEEP(vmin_f32(F, F)) KEEP(vrecpeq_f32(FQ)) KEEP(vrecpsq_f32(FQ, FQ))
    KEEP(vrsqrteq_f32(vabsq_f32(FQ))) KEEP(vpadd_f32(F, F)) KEEP(vpmax_f32(F, F)) KEEP(vcagtq_f32(FQ, FQ))
    KEEP(vcvtq_s32_f32(FQ)) KEEP(vmlaq_lane_f32(FQ, FQ, F, 1)) KEEP(vmulq_n_f32(FQ, vgetq_lane_f32(FQ, 3)))
    KEEP(vsetq_lane_f32(vget_lane_f32(F, 1), FQ, 2))
}

static void tables(void) {
    uint8x8_t index = vshr_n_u8(UB, 3);
    KEEP(vtbl1_u8(UB, index)) KEEP(vtbl2_u8(ANY(uint8x8x2_t), index)) KEEP(vtbl3_u8(ANY(uint8x8x3_t), index))
    KEEP(vtbl4_u8(ANY(uint8x8x4_t), index)) KEEP(vtbx1_u8(UB, UB, index)) KEEP(vtbx3_u8(UB, ANY(uint8x8x3_t), index))
    KEEP(vzipq_u8(UBQ, UBQ)) KEEP(vuzp_u16(UH, UH)) KEEP(vtrnq_u32(USQ, USQ)) KEEP(vzip_u32(US, US))
    KEEP(vextq_u16(UHQ, UHQ, 3)) KEEP(vrev32q_u8(UBQ))
}

static void loads(void) {
    KEEP(vld2q_u16(AT)) KEEP(vld3_u8(AT)) KEEP(vld4q_f32(AT)) KEEP(vld1q_u8_x2(AT)) KEEP(vld1_u32_x3(AT))
    KEEP(vld3q_u8(AT)) KEEP(vld4_dup_u8(AT)) KEEP(vld4_lane_u8(AT, ANY(uint8x8x4_t), 7)) KEEP(vld1_u64(AT))
    KEEP(vld3q_lane_u16(AT, ANY(uint16x8x3_t), 5)) KEEP(vld2_lane_u32(AT, ANY(uint32x2x2_t), 1)) KEEP(vld2_u64(AT))
}

static void stores(void) {
    STORE(vst2q_u8, ANY(uint8x16x2_t)) STORE(vst3_u16, ANY(uint16x4x3_t)) STORE(vst4q_u32, ANY(uint32x4x4_t))
    STORE(vst1q_u16_x3, ANY(uint16x8x3_t)) STORE(vst2_lane_u8, ANY(uint8x8x2_t), 6) STORE(vst1q_u8, UBQ)
    STORE(vst3q_lane_u16, ANY(uint16x8x3_t), 1) STORE(vst4q_lane_u32, ANY(uint32x4x4_t), 3)
}

int main(void) {
    REPORT(lanewise) REPORT(shifts) REPORT(widening) REPORT(narrowing)
    REPORT(floats) REPORT(tables) REPORT(loads) REPORT(stores)
}
