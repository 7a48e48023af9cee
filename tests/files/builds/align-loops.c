// `-falign-loops` holds for inner and outer loops, and padding does not put a constant out of reach.
// RUN: extant cc --target=%triple -O1 -falign-loops=64 -S %s -o - | FileCheck %s
// CHECK-LABEL: sum:
// CHECK-COUNT-2: .p2align 6
// CHECK-LABEL: main:
// RUN: extant cc --target=%triple -O1 -falign-loops=8192 -static -fuse-ld=lld %s -o program; %run ./program

volatile double step = 1;

__attribute__((noinline)) double sum(int rows, int columns) {
  double total = step * 0.3;
  do {
    int column = columns;
    do total += step * 1.1;
    while (--column);
    total *= 1.7;
  } while (--rows);
  return total;
}

int main(void) { return (int)sum(2, 3) != 16; }
