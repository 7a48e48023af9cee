// Runs each operation of strict-operations.sh on awkward values, and prints its exceptions and its result.
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct { _Alignas(32) unsigned long long words[8]; } Value;
extern const struct { const char *name; void (*run)(Value *, Value *, Value *, Value *); int inputs; char from, to; } operations[];

// Operations of several inputs take only the first few. The last of those becomes a signalling NaN.
enum { FEW = 9, SIGNALLING = FEW - 1 };
static const double numbers[] = {0, -0.0, 3, -2.5, 0.1, 0x1.8p127, INFINITY, NAN, INFINITY, 0.5, -0.5, 1, 100.75, 0x1p-140,
    0x1p-1070, 0x1p31, -0x1p31, 2147483647.5, -2147483648.5, 4e9, 1e10, 0x1p52 + 1, 0x1p63, -0x1p63, 0x1.8p63, 0x1p64, 1e300};
enum { MANY = sizeof numbers / sizeof *numbers };

#ifdef __x86_64__
typedef __float128 quad;
#else
typedef long double quad;
#endif
#if defined __x86_64__ || defined __aarch64__
typedef _Float16 half;
#else
typedef float half;
#endif
#define BY_TYPE(letter, F) switch (letter) { \
  case 'h': F(half); break; case 'f': F(float); break; case 'd': F(double); break; \
  case 'x': F(long double); break; case 'q': F(quad); break; }

static Value value(char letter, int index) {
  Value made = {0};
#define FILL(T) for (int at = 0; at < sizeof made; at += sizeof(T)) { \
    T number = numbers[index]; memcpy((char *)&made + at, &number, sizeof number); ((char *)&made)[at] |= index == SIGNALLING; }
  BY_TYPE(letter, FILL)
  if (letter == 'i') {
    made.words[0] = index < 4 ? index - 1 : 0x9e3779b97f4a7c15 * index >> (index % 3 * 20);
    made.words[1] = index % 2 ? 0 : made.words[0];
  }
  return made;
}

// Whether llc's answer is no guide.
static int is_open(const char *name, char from, int index) {
  int is_narrow = strstr(name, " i8 ") || strstr(name, " i16 "), is_unsigned = !strncmp(name, "fptoui", 6);
#ifdef __arm__
  if (from == 'i' && index == 1) return 1;  // It gives -0 for 0 when rounding down.
#endif
  // It converts to a wider integer, and raises "invalid" only beyond that.
  if (strncmp(name, "fpto", 4) || !(is_narrow || from == 'h')) return 0;
  double number = numbers[index], widest = from != 'x' ? INFINITY : is_unsigned ? 0x1p31 : 0;
  return (is_unsigned && number <= -1) || (fabs(number) > 127 && fabs(number) < widest);
}

int main(void) {
  const int modes[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
  for (int n = 0; operations[n].name; n++) {
    int inputs = operations[n].inputs, cases = inputs == 1 ? MANY : FEW * FEW;
    for (int i = 0; i < cases; i++) {
      int first = inputs == 1 ? i : i / FEW;
      char from = operations[n].from, to = operations[n].to;
      if (is_open(operations[n].name, from, first)) continue;
      Value a = value(from, first), b = value(from, i % FEW), c = value(from, i % 5);
      printf("%s: %d %d:", operations[n].name, first, inputs == 1 ? 0 : i % FEW);
      for (int mode = 0; mode < (strncmp(operations[n].name, "fcmp", 4) ? 4 : 1); mode++) {
        Value out = {0};
        fesetround(modes[mode]);
        feclearexcept(FE_ALL_EXCEPT);
        operations[n].run(&out, &a, &b, &c);
        int raised = fetestexcept(FE_ALL_EXCEPT), is_nan = 0;
        fesetround(FE_TONEAREST);
        if (strstr(operations[n].name, "lround")) raised &= ~FE_INEXACT;  // C leaves this open.
#define CLASSIFY(T) { T number; memcpy(&number, &out, sizeof number); is_nan = number != number; }
        BY_TYPE(to, CLASSIFY)
        // A NaN may have any payload, and an integer that does not fit is poison.
        if (is_nan || (to == 'i' && inputs == 1 && raised & FE_INVALID)) out = (Value){{-1}};
        printf(" %x=%llx,%llx", raised, out.words[0], out.words[1]);
      }
      puts("");
    }
  }
}
