// Calls each function that the example does not, from C++.

#undef NDEBUG
#include <cassert>
#include <cstring>
#include <extant.h>
#include <string>

static void fails(ExtantError *error, const char *words) {
    assert(error && std::strstr(extant_error_message(error), words));
    extant_error_free(error);
}

static ExtantModule *parse(const std::string &text) {
    ExtantModule *module;
    assert(!extant_module_parse("test.ll", text.data(), text.size(), &module));
    return module;
}

static std::string take(ExtantBuffer *buffer) {
    std::string bytes(extant_buffer_data(buffer), extant_buffer_size(buffer));
    extant_buffer_free(buffer);
    return bytes;
}

static int call(ExtantEngine *engine, const char *name) {
    void *address;
    assert(!extant_engine_address(engine, name, &address));
    return reinterpret_cast<int (*)()>(address)();
}

static int seven() { return 7; }

static void files() {
    ExtantModule *module = parse("define i32 @f() { %x = add i32 2, 3  ret i32 %x }"), *other = module;
    ExtantError *error = extant_module_parse("bad.ll", "\n  nonsense", 11, &other);
    assert(!other && extant_error_line(error) == 2 && extant_error_column(error) == 3);
    fails(error, "bad.ll:2:3");
    ExtantBuffer *buffer;
    assert(!extant_module_optimize(module, nullptr, &other) && !extant_module_print(other, &buffer));
    assert(take(buffer).find("ret i32 5") != std::string::npos);

    ExtantOptions *options = extant_options_new();
    std::string warnings;
    extant_options_on_warning(options, [](void *all, const char *one) { *static_cast<std::string *>(all) += one; }, &warnings);
    fails(extant_options_set(options, "colour", "red"), "no option `colour`");
    fails(extant_options_set(options, "file-type", "exe"), "one of object, assembly, jit");
    fails(extant_options_set(options, nullptr, ""), "null");
    assert(!extant_options_set(options, "triple", "aarch64-linux-gnu") && !extant_options_set(options, "cpu", "abacus"));
    assert(!extant_options_set(options, "file-type", "assembly") && !extant_module_compile(module, options, &buffer));
    assert(take(buffer).find("w0, #5") != std::string::npos && warnings.find("abacus") != std::string::npos);
    extant_options_free(options);
    extant_module_free(module);
    extant_module_free(other);
}

static void engines() {
    ExtantModule *modules[] = {
        parse("declare i32 @host()  define i32 @helper() { %x = call i32 @host()  ret i32 %x }"),
        parse("declare i32 @helper()  define i32 @rate() { %x = call i32 @helper()  ret i32 %x }"),
        parse("declare i32 @rate()  define i32 @ask() { %x = call i32 @rate()  ret i32 %x }"),
        parse("define i32 @rate() { ret i32 8 }"),
    };
    ExtantOptions *options = extant_options_new();
    auto resolver = [](void *found, const char *name) -> const void * { return std::strcmp(name, "host") ? nullptr : found; };
    extant_options_set_resolver(options, resolver, reinterpret_cast<void *>(seven));
    assert(!extant_options_set(options, "file-type", "jit"));
    ExtantEngine *engine;
    ExtantBuffer *buffer;
    uint64_t id;
    assert(!extant_engine_new(options, &engine) && !extant_module_compile(modules[2], options, &buffer));
    std::string cached = take(buffer), names;
    assert(!extant_engine_add_runtime(engine, modules[0], nullptr) && !extant_engine_add_lazy(engine, modules[1], nullptr));
    fails(extant_engine_load(engine, cached.data(), cached.size() - 1, &id), "cut short");
    assert(!extant_engine_load(engine, cached.data(), cached.size(), &id) && call(engine, "ask") == 7);
    fails(extant_engine_add(engine, modules[3], nullptr), "defined already");
    assert(!extant_engine_redefine(engine, modules[3], nullptr) && call(engine, "ask") == 8);
    assert(!extant_engine_remove(engine, id));
    fails(extant_engine_remove(engine, id), "no such module");
    auto visitor = [](void *all, const char *name, void *, size_t, uint64_t) { *static_cast<std::string *>(all) += name; };
    assert(!extant_engine_symbols(engine, visitor, &names) && names == "raterate");
    for (ExtantModule *module : modules) extant_module_free(module);
    extant_options_free(options);
    extant_engine_free(engine);
}

int main() {
    assert(std::strchr(extant_version(), '.'));
    files();
    engines();
}
