// The back end's warnings follow clang's `-W` options.
// RUN: echo -e '#!/bin/sh\nexec extant cc --target=%triple -O2 -c %s -o out.o "$@"' > cc; chmod +x cc

// RUN: ./cc -Wframe-larger-than=500 2>&1 | FileCheck %s -DKIND=warning --implicit-check-not=warning:; rm out.o
// RUN: not ./cc -Wframe-larger-than=500 -Werror 2>&1 | FileCheck %s -DKIND=error; test ! -e out.o
// CHECK: [[KIND]]: {{.*}}`risky` is marked "dontcall-warn" (check the size), but `calls` calls it
// CHECK: [[KIND]]: {{.*}}stack frame size (10{{..}}) exceeds limit (500) in `large`

// RUN: not ./cc -Werror=attribute-warning; not ./cc -Wframe-larger-than=500 -Werror=frame-larger-than
// RUN: ./cc -Werror -Wno-error=attribute-warning 2>&1 | grep '^warning: .*risky'
// RUN: ./cc -Werror -Wno-attribute-warning -Wframe-larger-than=2000 2>&1 | not grep .
// RUN: ./cc -Werror -Wframe-larger-than=500 -w 2>&1 | not grep .

void risky(void) __attribute__((warning("check the size")));
void only_named(void) __attribute__((warning("never called")));
void use(void *);

void calls(void) { risky(); }
void names(void) { use(only_named); }

void large(void) {
  char buffer[1000];
  use(buffer);
}
