// Needs no library. It ends through the kernel's `exit`, whose call is a few words of data, with 0 if all is right.
typedef int Lanes __attribute__((vector_size(16)));

volatile unsigned word = 0x12345678;
volatile double scale = 1.5;
struct __attribute__((packed)) { char pad; int field : 13; unsigned whole; } volatile odd = {1, -77, 0xdeadbeef};

// mov r7, #1; svc #0
__attribute__((section(".text.leave"))) static const unsigned leave[] = {0xe3a07001, 0xef000000};

void _start(void) {
  Lanes lanes = (Lanes){word, 2, 3, 4} * (Lanes){2, word, 1, 1};
  int is_right = (word >> 9 & 0x3ff) == 0x22b && __builtin_ctz(word) == 3 && odd.field == -77 &&
                 odd.whole == 0xdeadbeef && (int)(scale * 2.0) == 3 && lanes[0] + lanes[1] == 0x48d159e0;
  ((void (*volatile)(int))leave)(!is_right);
}
