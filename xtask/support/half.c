// The conversions of `_Float16` that libgcc lacks on RISC-V before version 13, for the programs that tests link.
typedef union {
  _Float16 value;
  unsigned short bits;
} Half;

enum { SIGN = 0x8000, INFINITE = 0x7c00, QUIET = 0x200 };

float __extendhfsf2(_Float16 value) {
  unsigned bits = (Half){value}.bits, magnitude = bits & ~SIGN;
  union { unsigned bits; float value; } wide = {magnitude << 13};
  if (magnitude >= INFINITE) wide.bits |= 0x7f800000;
  else wide.value *= 0x1p112f;
  wide.bits |= (bits & SIGN) << 16;
  return wide.value;
}

_Float16 __trunctfhf2(long double value) {
  long double magnitude = __builtin_fabsl(value);
  unsigned bits = value != value ? INFINITE | QUIET : INFINITE;
  if (magnitude < 0x1p16L) {
    long double units = magnitude * 0x1p24L;
    for (bits = 0; units >= 2048; bits += 1024) units /= 2;
    // Adding a number with no fraction bits rounds to even.
    bits += (unsigned)(units + 0x1p112L - 0x1p112L);
  }
  return (Half){.bits = bits | (__builtin_signbitl(value) ? SIGN : 0)}.value;
}

_Float16 __truncdfhf2(double value) { return __trunctfhf2(value); }
_Float16 __truncsfhf2(float value) { return __trunctfhf2(value); }
