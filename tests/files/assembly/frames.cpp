// Exceptions pass through handwritten code that describes its frames.
// TARGETS: aarch64 riscv64 x86_64
// RUN: %clang -O1 -S -emit-llvm %s -o code.ll; %llc -filetype=obj code.ll -o direct.o; %llc code.ll -o code.s; %as code.s -o assembled.o
// RUN: for object in direct.o assembled.o; do %link $object -lstdc++ -lm -o program; %run ./program; done

#if defined __aarch64__
#define CALL_THROWER "stp x29, x30, [sp, -32]!; .cfi_adjust_cfa_offset 32; .cfi_rel_offset x29, 0; .cfi_offset lr, -24\n" \
                     "mov x29, sp; .cfi_def_cfa_register x29; sub sp, sp, 48; bl thrower; udf 0"
#elif defined __x86_64__
#define CALL_THROWER "push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0\n" \
                     "mov %rsp, %rbp; .cfi_def_cfa_register rbp; sub $48, %rsp; call thrower; ud2"
#else
#define CALL_THROWER "addi sp, sp, -32; .cfi_def_cfa_offset 32; sd ra, 8(sp); .cfi_rel_offset ra, 8; call thrower; unimp"
#endif

extern "C" void thrower() { throw 1; }
extern "C" void in_module();
asm("unused: .cfi_startproc; nop; .cfi_endproc\n"
    ".globl in_module; in_module: .cfi_startproc\n" CALL_THROWER "\n.cfi_endproc");

__attribute__((naked)) void in_function() { asm(CALL_THROWER); }

int main() {
  void (*volatile functions[])() = {in_module, in_function};
  int caught = 0;
  for (auto function : functions) {
    try { function(); } catch (int one) { caught += one; }
  }
  return caught - 2;
}
