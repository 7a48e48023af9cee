// Without optimisation, each line that ends in a mark has an instruction at which a debugger can stop.

// RUN: %clang -O0 -g -S -emit-llvm %s -o %t.ll
// RUN: %llc -O0 -relocation-model=pic -filetype=obj %t.ll -o %t.o
// RUN: llvm-dwarfdump --debug-line %t.o | awk '/is_stmt/ && !/end_sequence/ { print $2 }' | sort -u > %t.found
// RUN: grep -n '// stop$' %s | cut -d: -f1 | sort > %t.marked
// RUN: test -s %t.marked && comm -13 %t.found %t.marked | diff /dev/null -

int total;

void leave_early(int x) {
    if (x)
        return; // stop
    total++;
    return; // stop
}

void loops(int n) {
    for (int i = 0; i < n; i++) {
        if (i == 1)
            continue; // stop
        if (i == 3)
            break; // stop
        total++;
        continue; // stop
    }
    while (1) { // stop
        total++;
        break; // stop
    }
    do {
        break; // stop
    } while (0);
    goto next; // stop
next:
    goto last; // stop
last:
    total++;
}

void cases(int x) {
    switch (x) { // stop
    case 1:
        break; // stop
    case 2:
        total++;
        break; // stop
    default:
        break; // stop
    }
}

int no_effect(int x) {
    switch (x) { // stop
    default:
        total++;
    }
    if (x) { // stop
    }
    x = x; // stop
    return x; // stop
}
