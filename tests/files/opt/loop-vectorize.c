// What `explain` says of each loop, and the widths and instructions that come out. tests/traps/vector-loops.c runs such loops.
// TARGETS: x86_64
// RUN: %clang -O2 -g -Xclang -disable-llvm-passes -S -emit-llvm %s -o %t.ll
// RUN: extant explain --optimize %t.ll | FileCheck %s
// RUN: extant explain --optimize --function blend --format json %t.ll | FileCheck %s --check-prefix=JSON
// RUN: extant opt -O2 %t.ll -o %t.once.ll && opt -passes=verify -disable-output %t.once.ll
// RUN: FileCheck %s --check-prefix=IR < %t.once.ll
// RUN: extant explain --optimize %t.once.ll | not grep '^  vectorised'
// RUN: extant llc --optimize %t.ll -o - | FileCheck %s --check-prefix=SSE
// RUN: clang --target=aarch64-linux-gnu -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | extant llc --optimize -o - | FileCheck %s --check-prefix=NEON
// RUN: clang --target=armv7-linux-gnueabihf -mfpu=neon -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | extant explain --optimize | FileCheck %s --check-prefix=ARM
// RUN: clang --target=riscv64-linux-gnu -O2 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | extant explain --optimize | FileCheck %s --check-prefix=RISCV
typedef unsigned char u8;
#define I for (int i = 0; i < n; i++)

// CHECK: @blend: loop ({{.*}}loop-vectorize.c:[[@LINE+8]])
// CHECK-NEXT: vectorised: 16 lanes of 8 to 16 bits
// JSON: "outcome": "vectorised: 16 lanes
// JSON-NEXT: "vectorized": true
// IR-LABEL: @blend(
// IR: mul <16 x i16>
// NEON: umlal
// RISCV: the target has no vectors
void blend(u8 *restrict out, u8 *a, u8 *b, u8 k, int n) { I out[i] = (a[i] * k + b[i] * (u8)~k + 128) >> 8; }

// CHECK: @mean
// CHECK-NEXT: after 2 checks at run time
// SSE: pavgb
// NEON: urhadd
void mean(u8 *out, u8 *a, u8 *b, int n) { I out[i] = (a[i] + b[i] + 1) >> 1; }

// CHECK: @brighten
// CHECK-NEXT: 16 lanes of 8 bits
// SSE: paddusb
// NEON: uqadd
void brighten(u8 *restrict out, u8 *a, int n) { I out[i] = out[i] + a[i] > 255 ? 255 : out[i] + a[i]; }

// SSE: packuswb
// NEON: sqxtun
void pack(u8 *restrict out, short *a, int n) { I out[i] = a[i] < 0 ? 0 : a[i] > 255 ? 255 : a[i]; }

// SSE: psadbw
// NEON: uabd
// NEON: uadalp
int distance(u8 *a, u8 *b, int n) { int sum = 0; I sum += __builtin_abs(a[i] - b[i]); return sum; }

// SSE: pmaddwd
// NEON: sm{{ull|lal}}
int dot(short *a, short *b, int n) { int sum = 0; I sum += a[i] * b[i]; return sum; }

// CHECK: @residual
// CHECK-NEXT: unswitched
// NEON-DAG: uaddl
// NEON-DAG: usubl
void residual(short *restrict out, u8 *a, u8 *b, int n, int adds) { I out[i] = adds ? a[i] + b[i] : a[i] - b[i]; }

// CHECK: @checked
// CHECK-NEXT: {{^}}  vectorised
void checked(int *restrict out, unsigned long size, unsigned long n) {
    for (unsigned long i = 0; i < n; i++) { if (i >= size) __builtin_trap(); out[i] += 3; }
}

// CHECK: @near
// CHECK-NEXT: vectorised: 4 lanes of 8 bits
void near(u8 *a, int n) { I a[i + 12] = a[i] ^ a[i] >> 1; }

// CHECK: @scale
// CHECK-NEXT: {{^}}  vectorised
// ARM: @scale
// ARM-NEXT: flush subnormal
void scale(float *a, int n) { I a[i] *= 3; }

// CHECK: @dependent
// CHECK-NEXT: not vectorised: a trip depends on memory that a nearby trip accesses; unrolled 4 times
void dependent(int *a, int n) { I a[i + 1] = a[i] ^ i; }

// CHECK: @ordered
// CHECK-NEXT: not vectorised: it reduces floats in an order
float ordered(float *a, int n) { float sum = 0; I sum += a[i]; return sum; }

// CHECK: @guarded
// CHECK-NEXT: not vectorised: a store is conditional
void guarded(int *a, int n) { I if (a[i] > 9) a[i] = 9; }

// CHECK: @within
// CHECK-NEXT: {{^}}  vectorised
// CHECK: @beyond
// CHECK-NEXT: not vectorised: a conditional load might fault
int table[400];
void within(int *restrict a) { int n = 400; I a[i] = a[i] & 1 ? table[i] : 7; }
void beyond(int *restrict a) { int n = 401; I a[i] = a[i] & 1 ? table[i] : 7; }

// CHECK: @search
// CHECK-NEXT: not vectorised: the number of its trips is not known
int search(int *a, int n) { I if (!a[i]) return i; return -1; }

// CHECK: @device
// CHECK-NEXT: not vectorised: it has a volatile
void device(volatile int *a, int n) { I a[i] = i; }

// CHECK: @forbidden
// CHECK-NEXT: not vectorised: an attribute or its metadata forbids that{{$}}
void forbidden(int *a, int n) { _Pragma("clang loop vectorize(disable) unroll(disable)") I a[i] += 1; }

// CHECK: @requested
// CHECK-NEXT: vectorised: 16 lanes of 32 bits, 2 vectors at a time
void requested(int *a, int n) { _Pragma("clang loop vectorize_width(16) interleave_count(2)") I a[i] += 1; }

// CHECK: @repeated
// CHECK-NEXT: unrolled 8 times
void repeated(int *a, int n) { _Pragma("unroll 8") I a[i] = a[a[i]]; }

// CHECK: @small
// CHECK-NEXT: not vectorised: the function is optimised for size{{$}}
__attribute__((minsize)) void small(int *a, int n) { I a[i] += 1; }
