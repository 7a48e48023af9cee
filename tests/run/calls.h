// One side of a test of the calling convention. It is compiled twice, once by extant and once by another
// compiler, with MINE and THEIRS exchanged. Each side calls the other's functions.

#include <stdarg.h>

#include "check.h"

typedef struct { char a[3]; } three_bytes;
typedef struct { int a, b, c; } three_ints;
typedef struct { long long a, b; } two_longs;
typedef struct { float a, b, c; } three_floats;
typedef struct { double a, b, c, d; } four_doubles;
typedef struct { double a; long long b; } mixed;
typedef struct { int a[40]; } large;
typedef struct { _Alignas(16) long long a; long long b; } aligned;
typedef struct { long double a, b; } two_long_doubles;
typedef short short_vector __attribute__((vector_size(8)));
typedef int int_vector __attribute__((vector_size(16)));
typedef struct { int_vector a, b; } two_vectors;
typedef _Complex double complex_double;

#ifdef __SIZEOF_INT128__
typedef __int128 widest;
#else
typedef long long widest;
#endif

// Each type: its name, the type that it has as an unnamed argument, a value made from `n`, and a digest of `v`.
#define TYPES(X)                                                                                              \
  X(flag, _Bool, int, (n & 1), v)                                                                             \
  X(byte, signed char, int, -n, v)                                                                            \
  X(half_word, unsigned short, int, -n, v)                                                                    \
  X(word, int, int, -n * 77777, v)                                                                            \
  X(long_word, long long, long long, -n * 0x123456789ll, v)                                                   \
  X(widest, widest, widest, (widest)n << (4 * sizeof(widest)) | 5, (v >> (4 * sizeof v)) * 7 + (int)v)        \
  X(single, float, double, n * 0.25f, v * 4)                                                                  \
  X(twice, double, double, n * 0.5, v * 2)                                                                    \
  X(extended, long double, long double, n * 0.5L, v * 2)                                                      \
  X(complex, complex_double, complex_double, __builtin_complex(1.0 * n, 3.0), __real__ v * 7 + __imag__ v)    \
  SAME(X, three_bytes, ((three_bytes){{n, 2, 3}}), v.a[0] * 49 + v.a[1] * 7 + v.a[2])                         \
  SAME(X, three_ints, ((three_ints){1, n, -n}), v.a * 49 + v.b * 7 + v.c)                                     \
  SAME(X, two_longs, ((two_longs){n, -n}), v.a * 7 + v.b)                                                     \
  SAME(X, three_floats, ((three_floats){n, 2, -n}), v.a * 49 + v.b * 7 + v.c)                                 \
  SAME(X, four_doubles, ((four_doubles){n, 2, 3, -n}), v.a * 343 + v.b * 49 + v.c * 7 + v.d)                  \
  SAME(X, mixed, ((mixed){n, -n}), v.a * 7 + v.b)                                                             \
  SAME(X, large, ((large){{n, [39] = -n}}), v.a[0] * 49 + v.a[20] * 7 + v.a[39])                              \
  SAME(X, aligned, ((aligned){n, -n}), v.a * 7 + v.b)                                                         \
  SAME(X, two_long_doubles, ((two_long_doubles){n, -n}), v.a * 7 + v.b)                                       \
  SAME(X, short_vector, ((short_vector){n, 2, 3, -n}), v[0] * 49 + v[1] * 7 + v[3])                           \
  SAME(X, int_vector, ((int_vector){n, 2, 3, -n}), v[0] * 49 + v[2] * 7 + v[3])                               \
  SAME(X, two_vectors, ((two_vectors){{n, 1}, {2, 3, 4, -n}}), v.a[0] * 49 + v.b[0] * 7 + v.b[3])
#define SAME(X, type, make, digest) X(type, type, type, make, digest)

// An odd number of integers and floats between the values moves them over the end of each bank of registers.
#define PARAMETERS(T) int i, T a, double x, T b, T c, long long j, T d, float y, T e, T f, T g, char k, T h, T last
#define ARGUMENTS(M) 101, M(1), 102.0, M(2), M(3), 103ll, M(4), 104.0f, M(5), M(6), M(7), 105, M(8), M(9)

#define DEFINE(name, T, Unnamed, make, digest)                                                                \
  static T make_##name(int n) { return make; }                                                                \
  static long long digest_##name(T v) { return digest; }                                                      \
  static int is_##name(T v, int n) { return digest_##name(v) == digest_##name(make_##name(n)); }              \
  T THEIRS(fixed_##name)(PARAMETERS(T));                                                                      \
  T THEIRS(variadic_##name)(int, ...);                                                                        \
  T MINE(fixed_##name)(PARAMETERS(T)) {                                                                       \
    CHECK(i == 101 && x == 102 && j == 103 && y == 104 && k == 105);                                          \
    CHECK(is_##name(a, 1) && is_##name(b, 2) && is_##name(c, 3) && is_##name(d, 4));                          \
    CHECK(is_##name(e, 5) && is_##name(f, 6) && is_##name(g, 7) && is_##name(h, 8));                          \
    return last;                                                                                              \
  }                                                                                                           \
  T MINE(variadic_##name)(int count, ...) {                                                                   \
    va_list first, list;                                                                                      \
    va_start(first, count);                                                                                   \
    va_copy(list, first);                                                                                     \
    for (int n = 1; n <= count; n++) {                                                                        \
      CHECK(is_##name(va_arg(list, Unnamed), n));                                                             \
      CHECK(n % 2 ? va_arg(list, int) == n : va_arg(list, double) == n);                                      \
    }                                                                                                         \
    T again = va_arg(first, Unnamed);                                                                         \
    va_end(list);                                                                                             \
    va_end(first);                                                                                            \
    return again;                                                                                             \
  }
TYPES(DEFINE)

#define UNNAMED(M) 7, M(1), 1, M(2), 2.0, M(3), 3, M(4), 4.0, M(5), 5, M(6), 6.0, M(7), 7
#define CALL(name, T, Unnamed, make, digest)                                                                  \
  CHECK(is_##name(THEIRS(fixed_##name)(ARGUMENTS(make_##name)), 9));                                          \
  CHECK(is_##name(THEIRS(variadic_##name)(UNNAMED(make_##name)), 1));

void MINE(call_all)(void) { TYPES(CALL) }
