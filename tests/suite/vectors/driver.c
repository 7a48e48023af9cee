/* Runs each pair of functions on the same bytes, and fails if they write different ones. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef void Function(const unsigned char *in, unsigned char *out);
extern Function *const ours[], *const theirs[];

static uint64_t state = 1;
static unsigned next(void) { return (state = state * 6364136223846793005u + 1442695040888963407u) >> 40; }

/* Later rounds have more and longer runs of the bytes that the ends of ranges are made of. */
static void fill(unsigned char *bytes, size_t size, unsigned round) {
    static const unsigned char edges[] = {0, 0, 0xff, 0xff, 0x7f, 0x80, 1};
    for (size_t i = 0; i < size; i++) {
        bytes[i] = next() % 8 < round ? edges[next() % sizeof edges] : next();
        if (i && next() % 16 < round) bytes[i] = bytes[i - 1];
    }
}

int main(void) {
    static unsigned char in[4096], expected[8192], found[8192];
    int failures = 0;
    for (int f = 0; ours[f]; f++) {
        for (unsigned round = 0; round < 12; round++) {
            fill(in, sizeof in, round);
            theirs[f](in, memset(expected, 0xa5, sizeof expected));
            ours[f](in, memset(found, 0xa5, sizeof found));
            size_t at = 0;
            while (at < sizeof found && found[at] == expected[at]) at++;
            if (at == sizeof found) continue;
            printf("ours%d: byte %zu is %#x instead of %#x\n", f, at, found[at], expected[at]);
            failures++;
            break;
        }
    }
    return failures != 0;
}
