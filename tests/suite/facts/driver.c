// Runs single instructions on given registers. argv[1] holds machine code, and argv[2] records of a code offset and
// the machine's state. Each record is written to argv[3] with a hash of memory, and the state after the instruction.
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

enum { STATE_WORDS = 128, MEMORY_WORDS = 1 << 13, CODE_BYTES = 1 << 20 };

// Loads the state, calls the code, and stores the state.
void run_on(uint64_t *state, void *code);

static void fill(uint64_t *memory) {
  for (int i = 0; i < MEMORY_WORDS; i++) memory[i] = (i + 1) * 0x9e3779b97f4a7c15;
}

int main(int argc, char **argv) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS;
  char *code = mmap(0, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0);
  uint64_t *memory = mmap((void *)0x10000000, 8 * MEMORY_WORDS, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0);
  FILE *codes = fopen(argv[1], "rb"), *in = fopen(argv[2], "rb"), *out = fopen(argv[3], "wb");
  if (code == MAP_FAILED || memory == MAP_FAILED || !codes || !in || !out) return 1;
  __builtin___clear_cache(code, code + fread(code, 1, CODE_BYTES, codes));
  fill(memory);
  struct { uint64_t offset, stores, state[STATE_WORDS]; } record;
  while (fread(&record, sizeof record, 1, in) == 1) {
    run_on(record.state, code + record.offset);
    if (record.stores) {
      for (int i = 0; i < MEMORY_WORDS; i++) record.stores = record.stores * 0x100000001b3 + memory[i];
      fill(memory);
    }
    fwrite(&record, sizeof record, 1, out);
  }
  return fclose(out);
}
