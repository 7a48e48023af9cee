// A packed aggregate of vectors or floats lies on the stack where clang's code looks for it, and the other way round.
// RUN: for side in CALLER CALLEE; do %clang -O1 -D$side -S -emit-llvm %s -o $side.ll; \
// RUN:   %clang -O1 -c $side.ll -o $side-clang.o; %llc -filetype=obj $side.ll -o $side.o; done
// RUN: %link CALLER.o CALLEE-clang.o -o program; %run ./program
// RUN: %link CALLER-clang.o CALLEE.o -o program; %run ./program
typedef float v4 __attribute__((vector_size(16)));
typedef struct __attribute__((packed)) { v4 a, b; } vectors;
typedef struct __attribute__((packed)) { long double a; } quad;
typedef struct __attribute__((packed)) { double a, b; } doubles;
typedef struct { _Alignas(16) double a; double b; } aligned;
#define EIGHT double, double, double, double, double, double, double, double
#define SUM int sum(EIGHT, float f, vectors v, quad q, aligned a, float g, doubles d, float h)
SUM;

#ifdef CALLER
int main(void) {
  vectors v = {{1, 1, 1, 2}, {4, 1, 1, 1}};
  return sum(0, 0, 0, 0, 0, 0, 0, 0, 1, v, (quad){8}, (aligned){0, 16}, 32, (doubles){0, 64}, 128) != 255;
}
#else
SUM { return f + v.a[3] + v.b[0] + (double)q.a + a.b + g + d.b + h; }
#endif
