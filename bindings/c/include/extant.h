// extant's interface for C. This file is generated from bindings/c/src.
//
// Errors. A function that can fail returns NULL if it has worked, and otherwise an error, which the caller frees. It
// then writes to none of its outputs, but for setting each output that would own something to NULL.
//
// Ownership. What a function makes is the caller's, to be given to the matching `_free`, which also takes NULL. No
// function keeps a pointer that it is given, unless it says so. Strings end with a zero, and are UTF-8.
//
// Threads. Any thread may use any object. Several may use one at once through const pointers, but not while another
// changes or frees it.

#ifndef EXTANT_H
#define EXTANT_H

#include <stddef.h>
#include <stdint.h>

// The contents of a file.
typedef struct ExtantBuffer ExtantBuffer;

// Compiles modules into this process, and lets later ones use what earlier ones define. Its functions take it as const,
// so any number of threads may call them at once. A module that fails leaves it as it was.
typedef struct ExtantEngine ExtantEngine;

// Why a function failed.
typedef struct ExtantError ExtantError;

// A module of LLVM IR. It never changes, and may be used any number of times.
typedef struct ExtantModule ExtantModule;

// How to compile, and where an engine finds symbols. Where a function takes options, NULL stands for the defaults.
typedef struct ExtantOptions ExtantOptions;

// Takes a function or a variable, whose name lasts for the call, and the number of its module.
typedef void (*ExtantVisitor)(void *context, const char *name, void *address, size_t size, uint64_t id);

// Gives the address for `name`, or NULL to let the search go on.
typedef const void *(*ExtantResolver)(void *context, const char *name);

// Takes a warning, which lasts for the call.
typedef void (*ExtantWarningHandler)(void *context, const char *message);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version, such as "0.1.0". The string is static.
const char *extant_version(void);

// Makes an engine with no modules, and opens the libraries that `options` name.
struct ExtantError *extant_engine_new(const struct ExtantOptions *options, struct ExtantEngine **engine);

// Compiles a module, links it, and runs its constructors. It is an error to define a name again. Here and below, `id`
// gets a number for extant_engine_remove, unless it is NULL.
struct ExtantError *extant_engine_add(const struct ExtantEngine *engine,
                                      const struct ExtantModule *module,
                                      uint64_t *id);

// Adds a module whose functions replace those of the same names and types. Other modules then call the new ones.
struct ExtantError *extant_engine_redefine(const struct ExtantEngine *engine,
                                           const struct ExtantModule *module,
                                           uint64_t *id);

// Adds a module, and compiles each of its functions on its first call. It is verified and its symbols are found now.
// That call cannot return an error: if compiling fails then, it prints why and aborts the process.
struct ExtantError *extant_engine_add_lazy(const struct ExtantEngine *engine,
                                           const struct ExtantModule *module,
                                           uint64_t *id);

// Adds a library of helpers, which later modules inline from. Only what they need of the rest is compiled.
struct ExtantError *extant_engine_add_runtime(const struct ExtantEngine *engine,
                                              const struct ExtantModule *module,
                                              uint64_t *id);

// Adds what extant_module_compile has made with the file type `jit`. It is an error if that is damaged, or is for
// another processor.
struct ExtantError *extant_engine_load(const struct ExtantEngine *engine, const void *data, size_t size, uint64_t *id);

// Finds a function or a variable. The address is good until its module is removed, or the engine is freed.
struct ExtantError *extant_engine_address(const struct ExtantEngine *engine, const char *name, void **address);

// Calls `visitor` with all that has been compiled. It may use the engine, and must not unwind.
struct ExtantError *extant_engine_symbols(const struct ExtantEngine *engine, ExtantVisitor visitor, void *context);

// Takes a module's names out of the engine. Its destructors run, and its memory is freed, once no other module needs it.
// No thread may be running its code by then.
struct ExtantError *extant_engine_remove(const struct ExtantEngine *engine,
                                         uint64_t id);

// Removes every module, and frees the engine. No thread may be running its code.
void extant_engine_free(struct ExtantEngine *engine);

// The message, with the file, the line and a caret if it has a place. It lasts as long as the error.
const char *extant_error_message(const struct ExtantError *error);

// The line of the text at fault, from 1; or 0.
size_t extant_error_line(const struct ExtantError *error);

// Its column, from 1; or 0.
size_t extant_error_column(const struct ExtantError *error);

// Frees an error.
void extant_error_free(struct ExtantError *error);

// Copies `size` bytes of text or bitcode, and reads all but the bodies of the functions. A fault in one of those is found
// when the module is used. Errors call the module by `name`.
struct ExtantError *extant_module_parse(const char *name,
                                        const void *data,
                                        size_t size,
                                        struct ExtantModule **module);

// Verifies the module, and gives it as text.
struct ExtantError *extant_module_print(const struct ExtantModule *module, struct ExtantBuffer **text);

// Runs only the optimiser, and gives the result as a new module. Compiling does not need this first.
struct ExtantError *extant_module_optimize(const struct ExtantModule *module,
                                           const struct ExtantOptions *options,
                                           struct ExtantModule **optimized);

// Optimises the module, and compiles it to an ELF object or to whatever else the option `file-type` says.
struct ExtantError *extant_module_compile(const struct ExtantModule *module,
                                          const struct ExtantOptions *options,
                                          struct ExtantBuffer **file);

// Frees a module. Code that has been made from it stays.
void extant_module_free(struct ExtantModule *module);

// The bytes, which a zero follows. They last as long as the buffer.
const char *extant_buffer_data(const struct ExtantBuffer *buffer);

// Their number, without that zero.
size_t extant_buffer_size(const struct ExtantBuffer *buffer);

// Frees a buffer.
void extant_buffer_free(struct ExtantBuffer *buffer);

// Makes the default options.
struct ExtantOptions *extant_options_new(void);

// Sets an option. An unknown key or value is an error. Of several choices below, the first is the default.
//
//     triple            such as aarch64-linux-gnu; by default the module's, or else this machine's
//     cpu               of functions that name none; by default this machine's for an engine, and else the baseline
//     features          such as +lse,-neon
//     abi               such as lp64d
//     opt-level         2, 0
//     optimizer         on, off: for IR that is optimised already
//     file-type         object, assembly, jit: for extant_engine_load
//     relocation-model  static, pic; by default pic if the module has a PIC Level
//     frame-pointer     none, non-leaf, all
//     threads           the most that one module is compiled on; 1 by default
//     library           a shared library in which an engine seeks symbols; each use adds one
//     perf-map          on: an engine names its code in /tmp/perf-PID.map
//     jitdump           a folder in which an engine writes jit-PID.dump
struct ExtantError *extant_options_set(struct ExtantOptions *options, const char *key, const char *value);

// Gives engines an address for `name`. What is there must outlive the code that uses it.
struct ExtantError *extant_options_add_symbol(struct ExtantOptions *options, const char *name, const void *address);

// Sets what engines ask for other symbols, before they look in the process. They keep `context`, and call `resolver` on
// each thread that compiles. It must not use the engine, run its code or unwind.
void extant_options_set_resolver(struct ExtantOptions *options, ExtantResolver resolver, void *context);

// Sets what takes warnings, in place of standard error. `context` is kept, and `handler` is called on each thread that
// compiles. It must not unwind.
void extant_options_on_warning(struct ExtantOptions *options, ExtantWarningHandler handler, void *context);

// Frees options. Engines have their own copies.
void extant_options_free(struct ExtantOptions *options);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* EXTANT_H */
