// Assembly that refers to functions, variables and labels, by their names and as operands.
// RUN: %clang -O1 -S -emit-llvm %s -o code.ll; %llc -relocation-model=pic code.ll -o code.s; %as code.s -o gnu.o; %mc code.s -o llvm.o
// RUN: for level in -O0 -O2; do %llc $level -relocation-model=pic -filetype=obj code.ll -o direct$level.o; done
// RUN: for object in *.o; do %link $object -o program; %run ./program; done
// RUN: %gcc direct-O2.o -o program; %run ./program
// RUN: if [[ %triple = $(uname -m)-* ]]; then extant run code.ll; fi

#include <stdint.h>
#include "../../run/check.h"

#define HIDDEN __attribute__((visibility("hidden"), used))
HIDDEN int Numbers[3] = {10, 20, 30};
HIDDEN int Twice(int x) { return 2 * x; }
static int thrice(int x) { return 3 * x; }

#if defined __aarch64__
#define TAIL_CALL(name) "b " name
#define CALL(name) "bl " name
#define LOAD(name) "adrp x0, " name "\n ldr w0, [x0, :lo12:" name "]\n"
#define ADDRESS(name) "adrp %0, " name "\n add %0, %0, :lo12:" name
#define RETURN "ret"
#define FIRST_REGISTER "x0"
#define CLOBBERS "x1", "x8", "x9", "x16", "x17", "lr"
#define POINTER ".xword"
#define BARE ""
#elif defined __arm__
#define TAIL_CALL(name) "b " name
#define CALL(name) "bl " name
#define LOAD(name) "ldr r0, 2f\n 1: ldr r0, [pc, r0]\n bx lr\n 2: .word " name " - (1b + 8)\n"
#define ADDRESS(name) "ldr %0, 2f\n 1: add %0, pc, %0\n b 3f\n 2: .word " name " - (1b + 8)\n 3:"
#define RETURN "bx lr"
#define FIRST_REGISTER "r0"
#define CLOBBERS "r1", "r2", "r3", "ip", "lr"
#define POINTER ".word"
#define BARE "c"
#elif defined __x86_64__
#define TAIL_CALL(name) "jmp " name
#define LOAD(name) "movl " name "(%rip), %eax\n"
#define ADDRESS(name) "lea " name "(%%rip), %0"
#define RETURN "ret"
#define CLOBBERS "rcx", "rdx", "rsi"
#define POINTER ".quad"
#define BARE "c"
#else
#define TAIL_CALL(name) "tail " name
#define CALL(name) "call " name
#define LOAD(name) "1: auipc a0, %pcrel_hi(" name ")\n lw a0, %pcrel_lo(1b)(a0)\n"
#define ADDRESS(name) "lla %0, " name
#define RETURN "ret"
#define FIRST_REGISTER "a0"
#define CLOBBERS "a1", "a2", "t0", "t1", "ra"
#define POINTER ".dword"
#define BARE ""
#endif

#define FUNCTION(name, code) ".globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n" code "\n.size " name ", . - " name "\n"
__asm__(".text\n"
        FUNCTION("second_number", LOAD("Numbers + 4") RETURN)
        FUNCTION("forward", TAIL_CALL(".Lonward"))
        ".p2align 4\n .Lonward: " TAIL_CALL("Twice") "\n"
        ".globl other_name\n .hidden other_name\n .set other_name, forward\n"
        ".data\n .balign 8\n .globl table, table_size\n .hidden table, table_size\n"
        "table: " POINTER " Twice, Numbers + 8\n .Lend:\n STEP = 3\n table_size: .long .Lend - table + STEP\n"
        ".bss\n .globl zeros\n .hidden zeros\n zeros: .zero 40\n .text");
HIDDEN int second_number(void), forward(int), other_name(int);
extern __attribute__((visibility("hidden"))) struct { int (*function)(int); int *number; } table;
extern __attribute__((visibility("hidden"))) int table_size;
extern __attribute__((visibility("hidden"))) char zeros[40];

__attribute__((naked, noinline)) static int without_frame(int x) { __asm__(TAIL_CALL("%" BARE "0") : : "i"(thrice)); }

OPAQUE static int calls(int x) {
#ifdef __x86_64__
  __asm__ volatile("mov %1, %%edi; call %P2" : "=a"(x) : "r"(x), "X"(Twice) : "rdi", CLOBBERS, "memory");
  return x;
#else
  register long argument __asm__(FIRST_REGISTER) = x;
  __asm__ volatile(CALL("Twice") : "+r"(argument) : : CLOBBERS, "cc", "memory");
  return argument;
#endif
}

// A table in another section says where a statement is, as tracing and patching code do.
OPAQUE static void *marked(void) {
  void **entry;
  __asm__ volatile("7: nop\n .pushsection .data.rel.ro, \"aw\"\n .balign 8\n mark%=: " POINTER " 7b\n .popsection\n" ADDRESS("mark%=")
                   : "=r"(entry));
  return *entry;
}

// On Arm, the literal with the variable's address comes after the statements, whose sizes must be known exactly.
OPAQUE static int before_statements(void) {
  int first = *(volatile int *)Numbers;
  __asm__ volatile("nop");
  __asm__ volatile(".p2align 5");
  return first;
}

int main(void) {
  CHECK(before_statements() == 10);
  int *third;
  __asm__(ADDRESS("%" BARE "1") : "=r"(third) : "i"(&Numbers[2]));
  CHECK(third == HIDE(&Numbers[2]) && second_number() == 20);
  CHECK(forward(HIDE(4)) == 8 && other_name(HIDE(5)) == 10 && without_frame(HIDE(5)) == 15 && calls(HIDE(6)) == 12);
  CHECK(table.function(1) == 2 && *table.number == 30 && table_size == 2 * sizeof(void *) + 3 && zeros[HIDE(39)] == 0);
  CHECK((uintptr_t)marked() - (uintptr_t)HIDE(&marked) < 64);
  return 0;
}
