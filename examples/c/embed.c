// Compiles a loop that calls back into C, runs it, and shows what an error looks like.
//
//     cc embed.c $(pkg-config --cflags --libs extant) && ./a.out

#include <extant.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char SQUARES[] =
    "declare void @report(i64)\n"
    "define i64 @sum_squares(ptr %values, i64 %count) {\n"
    "entry:\n"
    "  br label %loop\n"
    "loop:\n"
    "  %index = phi i64 [ 0, %entry ], [ %next, %loop ]\n"
    "  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]\n"
    "  %place = getelementptr i16, ptr %values, i64 %index\n"
    "  %narrow = load i16, ptr %place\n"
    "  %value = sext i16 %narrow to i64\n"
    "  %square = mul i64 %value, %value\n"
    "  call void @report(i64 %square)\n"
    "  %more = add i64 %sum, %square\n"
    "  %next = add i64 %index, 1\n"
    "  %again = icmp ult i64 %next, %count\n"
    "  br i1 %again, label %loop, label %exit\n"
    "exit:\n"
    "  ret i64 %more\n"
    "}\n";

static const char WRONG[] = "define i32 @wrong() {\n  ret i64 1\n}\n";

static void report(int64_t square) { printf("square %lld\n", (long long)square); }

static void check(ExtantError *error) {
    if (error) {
        fprintf(stderr, "%s\n", extant_error_message(error));
        extant_error_free(error);
        exit(1);
    }
}

static ExtantError *add(ExtantEngine *engine, const char *name, const char *text) {
    ExtantModule *module;
    ExtantError *error = extant_module_parse(name, text, strlen(text), &module);
    if (!error) error = extant_engine_add(engine, module, NULL);
    extant_module_free(module);
    return error;
}

int main(void) {
    ExtantOptions *options = extant_options_new();
    ExtantEngine *engine;
    check(extant_options_add_symbol(options, "report", (void *)(uintptr_t)report));
    check(extant_engine_new(options, &engine));
    extant_options_free(options);

    void *address;
    check(add(engine, "squares.ll", SQUARES));
    check(extant_engine_address(engine, "sum_squares", &address));
    int64_t (*sum_squares)(const int16_t *, int64_t) = (int64_t(*)(const int16_t *, int64_t))(uintptr_t)address;
    const int16_t values[] = {-3, 7};
    printf("sum %lld\n", (long long)sum_squares(values, 2));

    ExtantError *error = add(engine, "wrong.ll", WRONG);
    if (error) printf("error at line %zu:\n%s\n", extant_error_line(error), extant_error_message(error));
    extant_error_free(error);
    extant_engine_free(engine);
    return 0;
}
