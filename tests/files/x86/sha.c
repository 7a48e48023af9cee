// Not every machine that runs the tests has these instructions, so this only looks at their operands.
// TARGETS: x86_64
// RUN: %clang -O2 -msha -S -emit-llvm %s -o %t.ll
// RUN: %llc %t.ll -o - | FileCheck %s
// RUN: not %llc -mattr=-sha %t.ll -o - 2>&1 | FileCheck %s --check-prefix=WITHOUT
// WITHOUT: the intrinsic `llvm.x86.sha1msg1` is not supported
#include <immintrin.h>

// CHECK-LABEL: sha1:
// CHECK: sha1msg1 %xmm1, %xmm0
// CHECK-NEXT: sha1msg2 %xmm2, %xmm0
// CHECK-NEXT: sha1nexte %xmm3, %xmm0
// CHECK-NEXT: sha1rnds4 $2, %xmm4, %xmm0
__m128i sha1(__m128i a, __m128i b, __m128i c, __m128i d, __m128i e) {
  return _mm_sha1rnds4_epu32(_mm_sha1nexte_epu32(_mm_sha1msg2_epu32(_mm_sha1msg1_epu32(a, b), c), d), e, 2);
}

// CHECK-LABEL: sha256:
// CHECK: sha256msg1 %xmm2, %xmm1
// CHECK-NEXT: sha256msg2 %xmm3, %xmm1
// CHECK-NEXT: sha256rnds2 %xmm0, %xmm4, %xmm1
void sha256(__m128i *out, __m128i key, __m128i a, __m128i b, __m128i c, __m128i d) {
  *out = _mm_sha256rnds2_epu32(_mm_sha256msg2_epu32(_mm_sha256msg1_epu32(a, b), c), d, key);
}
