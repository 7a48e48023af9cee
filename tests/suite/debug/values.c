// Each variable whose name ends in `_N` only ever has the value N, with `m` for minus. The test stops at every
// instruction of `probe` and of what it calls.

#define NOINLINE __attribute__((noinline))

volatile int minus_five = -5, seven = 7, sink;
volatile signed char minus_three = -3;
volatile long long huge = 81985529216486895;
volatile double half = 0.5;
int table[8] = {0, 1, 4, 9, 16, 25, 36, 49};

struct point {
    int x;
    short y;
    unsigned flag : 3;
    const char *name;
};

struct point origin = {1, 2, 5, "origin"};

NOINLINE void stop(void) { sink = 0; }

NOINLINE void move(struct point *point) { point->x += seven; }

// Only the low byte of the extension is read, so it is converted or removed.
NOINLINE int convert(signed char narrow_m3) {
    int wide_m3 = narrow_m3;
#ifndef LEFT_TO_EXTANT
    // LLVM would convert it first, and leave a record that says 253.
    sink = wide_m3;
#endif
    sink = wide_m3 & 0xff;
    stop(); // CONVERTED
    return wide_m3 & 0x7f;
}

// Nothing reads the bits that the mask and the constant set.
NOINLINE int unread(int x_m5) {
    int masked_4091 = x_m5 & 0xfff;
    int marked_69627 = masked_4091 | 0x10000;
    short half_4091 = marked_69627;
    *(volatile char *)&sink = marked_69627;
    stop();
    return (unsigned char)half_4091;
}

NOINLINE int pressure(int x_7) {
    int a_8 = seven + 1, b_9 = seven + 2, c_10 = seven + 3, d_11 = seven + 4, e_12 = seven + 5, f_13 = seven + 6;
    int g_14 = seven + 7, h_15 = seven + 8, i_16 = seven + 9, j_17 = seven + 10, k_18 = seven + 11, l_19 = seven + 12;
    sink = a_8, sink = b_9, sink = c_10, sink = d_11, sink = e_12, sink = f_13;
    sink = g_14, sink = h_15, sink = i_16, sink = j_17, sink = k_18, sink = l_19;
    stop();
    sink = l_19, sink = k_18, sink = j_17, sink = i_16, sink = h_15, sink = g_14;
    sink = f_13, sink = e_12, sink = d_11, sink = c_10, sink = b_9, sink = a_8;
    return x_7;
}

NOINLINE int loop(int count_3) {
    int sum = 0, outside_m5 = minus_five;
    for (int i = 0; i < count_3; i++) {
        int square = table[i], inside_7 = seven;
        if (square & 1)
            stop();
        sum += square * inside_7 + outside_m5; // LOOP
        sink = sum;
    }
    return sum;
}

static inline __attribute__((always_inline)) int inner(int doubled_14) {
    stop(); // INLINED
    return doubled_14 + seven;
}

NOINLINE int outer(int x_7) {
    struct point point = {3, 4, 6, "local"};
    _Alignas(64) int aligned[2] = {11, 12};
    move(&point);
    move((struct point *)aligned);
    int result_21 = inner(2 * x_7);
    return result_21 + point.y + aligned[1];
}

NOINLINE int probe(void) {
    long long wide_81985529216486895 = huge;
    double real_2 = half * 4;
    _Bool truth_1 = seven > 3;
    long index_m5 = minus_five;
    unsigned char byte_253 = minus_three;
    int total = convert(minus_three) + unread(minus_five) + pressure(seven) + loop(seven - 4);
    sink = table[index_m5 + 6] + byte_253 + (truth_1 ? seven : 0) + (int)real_2;
    huge = wide_81985529216486895;
    return total + outer(seven);
}

int main(void) { return probe() == 0; }
