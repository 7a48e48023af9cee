/* Runs each generated function on the same few inputs, and prints one line with a hash of what it wrote. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "survive.h"

enum { ROUNDS = 12, MOST_VISITS = 40 };

extern void (*const functions[])(const void *in, void *out, void *shared);

/* Each input is read-only. It ends where memory does, and so does `page`. */
static uint8_t *inputs[ROUNDS];
uint64_t *page;
/* Being one object, `shared` can also be reached from `out`. */
static _Alignas(16) struct { uint64_t shared[INPUT_BYTES / 8], out[OUTPUT_BYTES / 8]; } written;

/* Spoils the registers that a callee need not keep. */
void clobber(void) {
#if defined __x86_64__
  __asm__(".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n mov $0x5a5a5a5aa5a5a5a5, %\\r\n .endr\n"
          ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pcmpeqd %xmm\\n, %xmm\\n\n .endr");
#elif defined __aarch64__
  __asm__(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n mov x\\n, #0x6666666666666666\n .endr\n"
          ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n dup v\\n\\().2d, x0\n .endr\n"
          ".irp n,8,9,10,11,12,13,14,15\n mov v\\n\\().d[1], x0\n .endr");
#elif defined __arm__
  __asm__(".irp n,0,1,2,3,12\n mvn r\\n, #0x5a00\n .endr\n"
          ".irp n,0,1,2,3,8,9,10,11,12,13,14,15\n vdup.32 q\\n, r0\n .endr");
#else
  __asm__("li t0, 0x5a5a5a5aa5a5a5a5\n"
          ".irp r,t1,t2,t3,t4,t5,t6,a0,a1,a2,a3,a4,a5,a6,a7\n mv \\r, t0\n .endr\n"
          ".irp r,t0,t1,t2,t3,t4,t5,t6,t7,t8,t9,t10,t11,a0,a1,a2,a3,a4,a5,a6,a7\n fmv.d.x f\\r, t0\n .endr");
#endif
}

static uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 33;
}

/* Later rounds have more runs of the bytes that make small numbers, extremes and moderate floats. */
static void fill(uint8_t *input, unsigned round) {
  static const uint8_t edges[] = {0, 0, 0, 0, 0xff, 0xff, 0xff, 0x80, 0x7f, 1, 0x40, 0x41, 0xc0, 0x3f};
  for (unsigned at = 0; at < INPUT_BYTES;) {
    int is_edge = next_random() % ROUNDS < round;
    uint8_t byte = is_edge ? edges[next_random() % sizeof edges] : next_random();
    for (unsigned run = is_edge ? 1 + next_random() % round : 1; run > 0 && at < INPUT_BYTES; run--)
      input[at++] = byte;
  }
}

/* Sets the protection of the machine's page that holds `address`. */
static void protect(void *address, int protection) {
  uintptr_t size = getpagesize();
  if (mprotect((void *)((uintptr_t)address & -size), size, protection))
    abort();
}

/* The last `bytes` of a page whose neighbours cannot be accessed. */
static void *fenced(unsigned bytes) {
  uint8_t *pages = mmap(0, 3 * getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uint8_t *start = pages + 2 * getpagesize() - bytes;
  protect(start, PROT_READ | PROT_WRITE);
  return start;
}

static uint64_t mix(uint64_t hash, const uint64_t *words, unsigned bytes) {
  for (unsigned at = 0; at < bytes / 8; at++)
    hash = (hash ^ hash >> 29 ^ words[at]) * 0x9e3779b97f4a7c15u;
  return hash;
}

static jmp_buf way_out;

/* Records a step of a function that may never end, and leaves that function after enough of them. */
uint32_t visit(uint32_t state, uint32_t block) {
  uint64_t count = ++written.out[0];
  written.out[count] = (uint64_t)block << 32 | state;
  if (count == MOST_VISITS)
    _longjmp(way_out, 1);
  return mix(0, written.out, 8 * (count + 1)) >> 32;
}

/* Nothing throws. */
void personality(void) {}

static void call(unsigned index, unsigned round) {
  if (!_setjmp(way_out))
    functions[index](inputs[round], written.out, written.shared);
}

static uint64_t run(unsigned index) {
  uint64_t hash = 0;
  for (unsigned round = 0; round < ROUNDS; round++) {
    memcpy(written.shared, inputs[round], INPUT_BYTES);
    memset(written.out, 0, OUTPUT_BYTES);
    for (unsigned part = 0; part < PAGE_BYTES / INPUT_BYTES; part++)
      memcpy(page + part * INPUT_BYTES / 8, inputs[(round + part) % ROUNDS], INPUT_BYTES);
    call(index, round);
    hash = mix(mix(mix(hash, written.shared, INPUT_BYTES), written.out, OUTPUT_BYTES), page, PAGE_BYTES);
  }
  return hash;
}

int main(void) {
  for (unsigned round = 0; round < ROUNDS; round++) {
    fill(inputs[round] = fenced(INPUT_BYTES), round);
    protect(inputs[round], PROT_READ);
  }
  page = fenced(PAGE_BYTES);
  catch_signals();
  for (unsigned index = 0; functions[index]; index++) {
    if (SURVIVES())
      printf("%016llx\n", (unsigned long long)run(index));
    else
      puts("crash");
  }
}
