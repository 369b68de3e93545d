#include "modules.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#define DLOPEN_VERSION "GLIBC_2.2.5"
#else
#define DLOPEN_VERSION "GLIBC_2.17"
#endif

typedef struct {
    const char *prefix, *path;
} Search;

static int match(struct dl_phdr_info *library, size_t size, void *argument) {
    Search *search = argument;
    if (strncmp(basename(library->dlpi_name), search->prefix, strlen(search->prefix)) == 0)
        search->path = library->dlpi_name;
    return search->path != NULL;
}

__attribute__((noinline)) const char *loaded_library(const char *prefix) {
    Search search = {prefix, NULL};
    dl_iterate_phdr(match, &search);
    return search.path;
}

static int holds(struct dl_phdr_info *library, size_t size, void *argument) {
    Module *found = argument, this = {.base = library->dlpi_addr};
    for (int s = 0; s < library->dlpi_phnum; s++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[s];
        const uintptr_t start = this.base + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && found->base - start < segment->p_memsz)
            this.path = library->dlpi_name;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            this.code = start;
            this.code_bytes = segment->p_memsz;
        }
    }
    if (this.path)
        *found = this;
    return this.path != NULL;
}

// dladdr would wait for a thread that is loading a library, which may itself wait for the log.
Module module_holding(const void *address) {
    Module found = {.base = (uintptr_t)address};
    dl_iterate_phdr(holds, &found);
    return found;
}

// By its handle, since a library that Python or a plug-in has opened is not in the global scope.
void *runtime_function(const char *name) {
    const char *path = loaded_library("libomptarget.so");
    void *found = path ? dlsym(dlopen(path, RTLD_LAZY | RTLD_NOLOAD), name) : NULL;
    return found ? found : dlsym(RTLD_NEXT, name);
}

// libomptarget reaches OMPT by opening "libomp.so", and goes without if that name is not on the
// library path, as on Debian. So that name is made to mean the libomp that is already loaded.
// The real dlopen searches its caller's paths: the last line must compile to a jump, not a call,
// which it does while this function has nothing on its stack.
EXPORTED void *dlopen(const char *file, int mode) {
    static void *(*real)(const char *, int);
    // Nsight Compute takes over dlsym, which then gives its own dlopen, and that calls this one.
    if (!real)
        real = getenv("OFFLAB_PROFILE_COUNTING") ? dlvsym(RTLD_NEXT, "dlopen", DLOPEN_VERSION)
                                                 : dlsym(RTLD_NEXT, "dlopen");
    const char *libomp = file && strcmp(file, "libomp.so") == 0 ? loaded_library(file) : NULL;
    return real(libomp ? libomp : file, mode);
}
