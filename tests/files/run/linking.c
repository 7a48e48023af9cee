// What a static linker and the loader do for a program, `extant run` does too, whatever the program assumes of them.
// RUN: for model in -fno-pic -fPIE -fPIC; do \
// RUN:   clang -O1 -g -fcommon $model -S -emit-llvm %s -o %t.ll && extant run %t.ll | FileCheck %s --match-full-lines || exit; \
// RUN: done

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void last(void) { puts("constructor"); }
__attribute__((constructor(1000))) static void second(void) { puts("constructor 1000"); }
__attribute__((constructor(200))) static void first(void) { puts("constructor 200"); }
// CHECK: constructor 200
// CHECK-NEXT: constructor 1000
// CHECK-NEXT: constructor

static int chosen(void) { return 7; }
static void *choose(void) { return getenv("PATH") ? chosen : 0; }
int indirect(void) __attribute__((ifunc("choose")));
int (*volatile indirect_pointer)(void) = indirect;

extern int absent(void) __attribute__((weak));
__attribute__((weak)) int present(void) { return 3; }

int common[1000];
_Alignas(1 << 16) char aligned[3] = "ab";
int (*volatile far_function)(const char *) = puts;

__thread _Alignas(256) const char *name = "initial";
static void *in_thread(void *unused) {
    printf("%s %d\n", name, (int)((uintptr_t)&name % 256));
    name = "changed";
    return 0;
}

static void at_exit(void) { printf("atexit %s\n", name); }
__attribute__((destructor(200))) static void final(void) { puts("destructor 200"); }
__attribute__((destructor)) static void early(void) { puts("destructor"); }

#ifdef __SIZEOF_INT128__
typedef __int128 TwoWords;
#else
typedef long long TwoWords;
#endif

static int count_writable_code(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    for (char line[1000]; fgets(line, sizeof line, maps);) count += strstr(line, " rwx") != 0;
    return count;
}

int main(int argc, char **argv) {
    printf("ifunc %d %d\n", indirect(), indirect_pointer == indirect);
    // CHECK-NEXT: ifunc 7 1
    printf("weak %d %d\n", absent ? absent() : -1, present());
    // CHECK-NEXT: weak -1 3
    char *volatile address = aligned;
    common[argc] = 5;
    fprintf(stdout, "data %d %d %d %s\n", common[1], common[999], (int)((uintptr_t)address % (1 << 16)), address);
    // CHECK-NEXT: data 5 0 0 ab
    far_function(far_function == puts ? "same" : "different");
    // CHECK-NEXT: same
    volatile TwoWords huge = (TwoWords)argc << (8 * sizeof huge - 10);
    printf("libraries %lld %.3f\n", (long long)(huge / (huge / 1000)), cbrt(argc + 1));
    // CHECK-NEXT: libraries 1000 1.260
    name = "main";
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, in_thread, 0);
        pthread_join(thread, 0);
    }
    // CHECK-NEXT: initial 0
    // CHECK-NEXT: initial 0
    printf("writable code %d\n", count_writable_code());
    // CHECK-NEXT: writable code 0
    atexit(at_exit);
    exit(0);
    // CHECK-NEXT: atexit main
    // CHECK-NEXT: destructor
    // CHECK-NEXT: destructor 200
}
