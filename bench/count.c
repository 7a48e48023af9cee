/* A plugin for QEMU 7 and 8: when the program ends, it writes how many instructions it executed to $COUNT_FILE. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Debian ships no header for plugins. */
size_t qemu_plugin_tb_n_insns(const void *block);
void qemu_plugin_register_vcpu_tb_exec_inline(void *block, int operation, void *counter, uint64_t amount);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
enum { INLINE_ADD = 0 };

int qemu_plugin_version = 1;

static uint64_t executed;

static void translated(uint64_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_inline(block, INLINE_ADD, &executed, qemu_plugin_tb_n_insns(block));
}

static void exited(uint64_t id, void *unused) {
    FILE *out = fopen(getenv("COUNT_FILE"), "w");
    fprintf(out, "%" PRIu64, executed);
    fclose(out);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, exited, NULL);
    return 0;
}
