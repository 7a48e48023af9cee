// Inlined code keeps its frames, also in its loops' hints and from bitcode, and a cut variable is described in pieces.
// RUN: clang -O2 -g -Xclang -disable-llvm-passes -emit-llvm -S %s -o %t.ll && llvm-as %t.ll -o %t.bc
// RUN: for input in %t.ll %t.bc; do \
// RUN:   extant opt -O2 $input | opt -passes=verify -disable-auto-upgrade-debug-info -disable-output; \
// RUN:   extant llc --optimize -filetype=obj $input -o %t.o; \
// RUN:   llvm-dwarfdump --verify --quiet %t.o; \
// RUN:   llvm-dwarfdump --name=outer --show-children %t.o | FileCheck %s; \
// RUN: done

void work(long);

struct pair {
  long first, second;
};

static void inner(long count) {
  for (long i = 0; i < count; i++)
    work(i);
}

static void middle(long count) { inner(count); }

// CHECK: DW_AT_name ("pair")
// CHECK: DW_OP_piece 0x8, {{.*}} DW_OP_piece 0x8
void outer(long a, long b) {
  struct pair pair = {a, b};
  // CHECK: DW_AT_abstract_origin {{.*}} "middle"
  // CHECK: DW_AT_call_line ([[@LINE+3]])
  // CHECK: DW_AT_abstract_origin {{.*}} "inner"
  // CHECK: DW_AT_name ("i")
  middle(pair.first);
  work(pair.second);
  work(pair.first);
}
