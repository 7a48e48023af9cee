/* What the generated callers and callees use. Each fills what it passes from two pools, and notes what it receives. */

#include <stdarg.h>

struct signature {
  void (*caller)(void *callee);
  void *callee;
};

enum { POOL = 1024 };

extern unsigned long long numbers[POOL], salt;
extern unsigned char bytes[], trace[];

#define VECTOR(element, size) __typeof__(element __attribute__((vector_size(size))))

/* Only ten bytes of an x87 number mean anything. */
#define SIZE(type) (__LDBL_MANT_DIG__ == 64 && __builtin_types_compatible_p(type, long double) ? 10 : sizeof(type))

/* The sum leaves other bits in the register above a small integer. */
#define FILL_NUMBER(place, n) place = numbers[n % POOL] + salt
#define FILL_FLAG(place, n) place = (numbers[n % POOL] + salt) & 1
#define NOTE_NUMBER(place, at) { long long wide = place; __builtin_memcpy(trace + at, &wide, 8); }

#define FILL_BYTES(type, place, n) { type value; __builtin_memcpy(&value, bytes + n % POOL, sizeof value); place = value; }
#define NOTE_BYTES(type, place, at) { type value = place; __builtin_memcpy(trace + at, &value, SIZE(type)); }
