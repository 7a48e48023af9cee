#include <signal.h>
#include <unwind.h>
#include "check.h"

typedef long Function(long *count, long value);
Function returns_early, shares_its_end, loops_afterwards, has_a_buffer;
int main(void);

static _Unwind_Reason_Code look_for_main(struct _Unwind_Context *context, void *found) {
  *(int *)found |= (_Unwind_GetRegionStart(context) | 1) == ((_Unwind_Ptr)main | 1);
  return _URC_NO_REASON;
}

// On the other targets, gcc makes no unwind tables for this file.
static void unwind(int signal) {
#if defined __x86_64__ || defined __aarch64__
  int found = 0;
  _Unwind_Backtrace(look_for_main, &found);
  CHECK(found);
#endif
}

long observe(long value) {
#ifndef __x86_64__
  unwind(0);
#endif
  return value;
}

#ifdef __x86_64__
// With the trap flag set, each instruction raises a signal.
__asm__(".text\nflip_trap_flag: .cfi_startproc; pushfq; .cfi_adjust_cfa_offset 8; xorq $256, (%rsp)\n"
        "popfq; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc");
void flip_trap_flag(void);
#else
static void flip_trap_flag(void) {}
#endif

int main(void) {
  Function *functions[] = {returns_early, shares_its_end, loops_afterwards, has_a_buffer};
  static const long expected[4][3] = {{34, 36, 6}, {90, 90, 90}, {33, 22, 33}, {12, 7, 6}};
  signal(SIGTRAP, unwind);
  for (int f = 0; f < 4; f++)
    for (int c = 0; c < 3; c++) {
      long count[] = {c == 0 ? -1 : c, 11, 13};
      flip_trap_flag();
      long result = functions[f](count, 6);
      flip_trap_flag();
      CHECK(result == expected[f][c]);
    }
}
