// Prints a hash of what each family of intrinsics gives for the same bytes. The expected text is from llc's code.
// TARGETS: aarch64
// CFLAGS: -march=armv8.2-a+crc+aes+sha2+sha3+dotprod+rdm
#include <arm_acle.h>

#include "neon-intrinsics.h"

static void lanewise(void) {
    KEEP(vqaddq_s16(HQ, HQ)) KEEP(vqadd_u8(UB, UB)) KEEP(vqsubq_s64(DQ, DQ)) KEEP(vqsub_u32(US, US))
    KEEP(vhaddq_s8(BQ, BQ)) KEEP(vhadd_u16(UH, UH)) KEEP(vrhaddq_u8(UBQ, UBQ)) KEEP(vrhadd_s32(S, S))
    KEEP(vhsubq_s16(HQ, HQ)) KEEP(vhsub_u8(UB, UB)) KEEP(vabdq_s8(BQ, BQ)) KEEP(vabaq_u16(UHQ, UHQ, UHQ))
    KEEP(vmaxq_s32(SQ, SQ)) KEEP(vmin_u8(UB, UB)) KEEP(vabsq_s16(HQ)) KEEP(vqabs_s8(B)) KEEP(vqnegq_s32(SQ))
    KEEP(vclsq_s16(HQ)) KEEP(vqdmulhq_s16(HQ, HQ)) KEEP(vqrdmulh_s32(S, S)) KEEP(vqdmulhq_lane_s16(HQ, H, 2))
    KEEP(vqrdmulh_laneq_s32(S, SQ, 3)) KEEP(vqrdmlahq_s16(HQ, HQ, HQ)) KEEP(vrecpeq_u32(USQ))
    KEEP(vqadds_s32(ANY(int32_t), ANY(int32_t))) KEEP(vqsub_u64(ANY(uint64x1_t), ANY(uint64x1_t)))
}

static void shifts(void) {
    KEEP(vshlq_s16(HQ, vshrq_n_s16(HQ, 11))) KEEP(vshl_u8(UB, B)) KEEP(vqshlq_u32(USQ, vshrq_n_s32(SQ, 27)))
    KEEP(vrshlq_s32(SQ, vshrq_n_s32(SQ, 27))) KEEP(vqrshl_s16(H, vshr_n_s16(H, 12))) KEEP(vrshrq_n_s16(HQ, 3))
    KEEP(vrshr_n_u8(UB, 8)) KEEP(vqshlq_n_u16(UHQ, 2)) KEEP(vqshl_n_s8(B, 0)) KEEP(vqshluq_n_s16(HQ, 1))
    KEEP(vsriq_n_u8(UBQ, UBQ, 3)) KEEP(vsli_n_u32(US, US, 31)) KEEP(vrsraq_n_u16(UHQ, UHQ, 4))
    KEEP(vsri_n_u64(ANY(uint64x1_t), ANY(uint64x1_t), 16)) KEEP(vsli_n_s64(ANY(int64x1_t), ANY(int64x1_t), 63))
}

static void widening(void) {
    KEEP(vmull_s8(B, B)) KEEP(vmull_high_u16(UHQ, UHQ)) KEEP(vmlal_s16(SQ, H, H)) KEEP(vmlsl_high_u32(UDQ, USQ, USQ))
    KEEP(vmull_lane_s16(H, H, 3)) KEEP(vmlal_high_laneq_u16(USQ, UHQ, UHQ, 7)) KEEP(vmull_n_u32(US, 77))
    KEEP(vqdmull_s16(H, H)) KEEP(vabdl_u8(UB, UB)) KEEP(vabal_high_s16(SQ, HQ, HQ)) KEEP(vpaddlq_u8(UBQ))
    KEEP(vpaddl_s32(S)) KEEP(vpadalq_s16(SQ, HQ)) KEEP(vdotq_u32(USQ, UBQ, UBQ)) KEEP(vdot_s32(S, B, B))
}

static void narrowing(void) {
    KEEP(vqmovn_s16(HQ)) KEEP(vqmovn_u64(UDQ)) KEEP(vqmovun_high_s32(UH, SQ)) KEEP(vrshrn_n_u16(UHQ, 8))
    KEEP(vrshrn_high_n_s32(H, SQ, 5)) KEEP(vqshrn_n_s32(SQ, 14)) KEEP(vqshrn_n_u16(UHQ, 7)) KEEP(vqshrun_n_s16(HQ, 6))
    KEEP(vqrshrn_n_s64(DQ, 31)) KEEP(vqrshrn_n_u32(USQ, 16)) KEEP(vqrshrun_n_s16(HQ, 5)) KEEP(vraddhn_u16(UHQ, UHQ))
    KEEP(vrsubhn_s32(SQ, SQ)) KEEP(vaddhn_s16(HQ, HQ)) KEEP(vsubhn_high_u32(UH, USQ, USQ))
}

static void across(void) {
    KEEP(vpaddq_u8(UBQ, UBQ)) KEEP(vpmax_s16(H, H)) KEEP(vpminq_u32(USQ, USQ)) KEEP(vaddvq_s8(BQ)) KEEP(vaddv_u32(US))
    KEEP(vaddvq_u64(UDQ)) KEEP(vaddlvq_u8(UBQ)) KEEP(vaddlv_s16(H)) KEEP(vaddlv_s32(S)) KEEP(vaddlvq_u32(USQ))
    KEEP(vmaxvq_u16(UHQ)) KEEP(vminv_s8(B)) KEEP(vmaxv_s32(S)) KEEP(vaddvq_f32(FQ)) KEEP(vminnmvq_f64(GQ))
}

static void floats(void) {
    KEEP(vabdq_f32(FQ, FQ)) KEEP(vmaxq_f64(GQ, GQ)) KEEP(vminnmq_f32(FQ, FQ)) KEEP(vmulxq_f32(FQ, FQ))
    KEEP(vrecpeq_f32(FQ)) KEEP(vrecpsq_f64(GQ, GQ)) KEEP(vrsqrteq_f32(vabsq_f32(FQ))) KEEP(vpaddq_f32(FQ, FQ))
    KEEP(vcagtq_f32(FQ, FQ)) KEEP(vcvtnq_s32_f32(vmulq_n_f32(FQ, 1e-7f))) KEEP(vcvtmq_u64_f64(vmulq_n_f64(GQ, 1e-9)))
    KEEP(vcvtq_s32_f32(FQ)) KEEP(vfmaq_laneq_f32(FQ, FQ, FQ, 3)) KEEP(vfmsq_f64(GQ, GQ, GQ))
}

static void tables(void) {
    uint8x16_t index = vshrq_n_u8(UBQ, 2);
    KEEP(vqtbl1q_u8(UBQ, index)) KEEP(vqtbl2_u8(ANY(uint8x16x2_t), vget_low_u8(index)))
    KEEP(vqtbl3q_u8(ANY(uint8x16x3_t), index)) KEEP(vqtbx4q_u8(UBQ, ANY(uint8x16x4_t), index))
    KEEP(vtbl4_u8(ANY(uint8x8x4_t), vget_high_u8(index))) KEEP(vqtbx1_u8(UB, UBQ, vget_low_u8(index)))
}

static void loads(void) {
    KEEP(vld2q_u16(AT)) KEEP(vld3_u8(AT)) KEEP(vld4q_f32(AT)) KEEP(vld1q_u8_x2(AT)) KEEP(vld1_u32_x3(AT))
    KEEP(vld1q_u64_x4(AT)) KEEP(vld4_dup_u8(AT)) KEEP(vld2q_dup_u32(AT)) KEEP(vld4_lane_u8(AT, ANY(uint8x8x4_t), 7))
    KEEP(vld3q_lane_u16(AT, ANY(uint16x8x3_t), 5))
}

static void stores(void) {
    STORE(vst2q_u8, ANY(uint8x16x2_t)) STORE(vst3_u16, ANY(uint16x4x3_t)) STORE(vst4q_u32, ANY(uint32x4x4_t))
    STORE(vst1q_u16_x3, ANY(uint16x8x3_t)) STORE(vst2_lane_u8, ANY(uint8x8x2_t), 6)
    STORE(vst3q_lane_u64, ANY(uint64x2x3_t), 1) STORE(vst4q_lane_u32, ANY(uint32x4x4_t), 3)
}

static void ciphers(void) {
    uint32_t word = ANY(uint32_t);
    KEEP(__crc32b(word, in[9])) KEEP(__crc32h(word, ANY(uint16_t))) KEEP(__crc32cw(word, ANY(uint32_t)))
    KEEP(__crc32d(word, ANY(uint64_t))) KEEP(vaesmcq_u8(vaeseq_u8(UBQ, UBQ))) KEEP(vaesimcq_u8(vaesdq_u8(UBQ, UBQ)))
    KEEP(vmull_p64(ANY(poly64_t), ANY(poly64_t))) KEEP(vmull_high_p64(ANY(poly64x2_t), ANY(poly64x2_t)))
    KEEP(vmull_p8(ANY(poly8x8_t), ANY(poly8x8_t))) KEEP(vsha1cq_u32(USQ, word, USQ)) KEEP(vsha1h_u32(word))
    KEEP(vsha1su0q_u32(USQ, USQ, USQ)) KEEP(vsha1su1q_u32(USQ, USQ)) KEEP(vsha256hq_u32(USQ, USQ, USQ))
    KEEP(vsha256h2q_u32(USQ, USQ, USQ)) KEEP(vsha256su0q_u32(USQ, USQ)) KEEP(vsha256su1q_u32(USQ, USQ, USQ))
    KEEP(veor3q_u32(USQ, USQ, USQ)) KEEP(vbcaxq_s8(BQ, BQ, BQ)) KEEP(vrax1q_u64(UDQ, UDQ)) KEEP(vxarq_u64(UDQ, UDQ, 13))
}

int main(void) {
    REPORT(lanewise) REPORT(shifts) REPORT(widening) REPORT(narrowing) REPORT(across)
    REPORT(floats) REPORT(tables) REPORT(loads) REPORT(stores) REPORT(ciphers)
}
