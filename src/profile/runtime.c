#include "runtime.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

Ref log_module_of(const void *address, int64_t *offset) {
    char path[PATH_MAX];
    const Module module = module_holding(address);
    if (!module.path || !realpath(module.path[0] ? module.path : "/proc/self/exe", path))
        return 0;
    *offset = (uintptr_t)address - module.base;
    return log_text(path);
}

void note_loaded(const char *name) {
    const char *folder = getenv("OFFLAB_PROFILE_FOLDER");
    if (!folder)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/loaded-%s", folder, name);
    const int file = open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
    if (file >= 0)
        close(file);
}

__attribute__((constructor)) static void note_runtimes(void) {
    const char *const names[] = {"libc.",    "libomp.",   "libgomp.",   "libnvomp",
                                 "libiomp5", "libcraymp", "libgfortran"};
    for (size_t each = 0; each < sizeof names / sizeof *names; each++)
        if (loaded_library(names[each]))
            note_loaded(names[each]);
}
